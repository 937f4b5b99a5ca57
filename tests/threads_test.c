/* Several threads share one set of options and get the same report. */
#include "support.h"

static const char kernel[] = "float *p; __shared__ float t[32][32]; t[tx][ty];\n"
                             "p[(bx * 256 + tid) * 2654435761u >> 12];";

static gpointer analyse(gpointer options)
{
    struct bankcheck_error error;
    struct bankcheck_report *report = bankcheck_analyse_text(options, kernel, &error);
    char *text = report ? bankcheck_render(report, options, "json", &error) : NULL;
    bankcheck_report_free(report);
    return text;
}

START_TEST(threads_agree)
{
    struct bankcheck_options *alone = options_from("grid=3000 block=32,8 jobs=1 fix");
    struct bankcheck_options *shared = options_from("grid=3000 block=32,8 jobs=3 fix");
    g_autofree char *expected = analyse(alone);
    GThread *threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("analysis", analyse, shared);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_autofree char *text = g_thread_join(threads[i]);
        ck_assert(!g_strcmp0(text, expected));
    }
    ck_assert_contains(expected, "\"requests\": 24000, \"cost\": 768000");
    bankcheck_options_free(alone);
    bankcheck_options_free(shared);
}
END_TEST

void add_tests(TCase *tests) { tcase_add_test(tests, threads_agree); }
