#include "support.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/parts.h"

static GPtrArray *kept_json, *kept_text;
static char *reports_path; /* every report, a line each, for the schema check at the end */

static void set_up(void)
{
    kept_json = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
    kept_text = g_ptr_array_new_with_free_func(g_free);
}

static void tear_down(void)
{
    g_ptr_array_unref(kept_json);
    g_ptr_array_unref(kept_text);
}

static const char *keep_text(char *text)
{
    g_ptr_array_add(kept_text, text);
    return text;
}

static const char *source_dir(void)
{
    return g_getenv("SOURCE_DIR") ? g_getenv("SOURCE_DIR") : ".";
}

const char *source_path(const char *relative)
{
    return keep_text(g_build_filename(source_dir(), relative, NULL));
}

struct bankcheck_options *options_from(const char *settings)
{
    struct bankcheck_options *options = bankcheck_options_new();
    g_auto(GStrv) words = NULL;
    if (*settings)
        ck_assert(g_shell_parse_argv(settings, NULL, &words, NULL));
    for (char **word = words; word && *word; word++) {
        struct bankcheck_error error;
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        ck_assert_msg(bankcheck_options_set(options, parts[0], parts[1], &error), "%s",
                      error.message);
    }
    return options;
}

/* The JSON, or else the error text. */
static const char *analyse(const char *text, const char *path, const char *settings, bool *failed)
{
    struct bankcheck_options *options = options_from(settings);
    struct bankcheck_error error;
    struct bankcheck_report *report = text
                                          ? bankcheck_analyse_text(options, text, &error)
                                          : bankcheck_analyse(options, &path, path != NULL, &error);
    *failed = !report;
    char *output =
        report ? bankcheck_render(report, options, "json", &error) : bankcheck_error_text(&error);
    bankcheck_report_free(report);
    bankcheck_options_free(options);
    return keep_text(output);
}

static const json_t *expect_report(const char *text, const char *path, const char *settings)
{
    bool failed = false;
    const char *output = analyse(text, path, settings, &failed);
    ck_assert_msg(!failed, "%.900s", output);
    json_t *json = json_loads(output, 0, NULL);
    ck_assert_ptr_nonnull(json);
    g_ptr_array_add(kept_json, json);
    FILE *reports = fopen(reports_path, "a");
    ck_assert(reports && json_dumpf(json, reports, JSON_COMPACT) == 0 &&
              fputc('\n', reports) != EOF);
    ck_assert(fclose(reports) == 0);
    return json;
}

static const char *expect_error(const char *text, const char *path, const char *settings)
{
    bool failed = false;
    const char *output = analyse(text, path, settings, &failed);
    ck_assert_msg(failed, "no error on %.600s", text ? text : path);
    return output;
}

const json_t *report_on(const char *text, const char *settings)
{
    return expect_report(text, NULL, settings);
}
const json_t *report_on_file(const char *path, const char *settings)
{
    return expect_report(NULL, path, settings);
}
const char *error_on(const char *text, const char *settings)
{
    return expect_error(text, NULL, settings);
}
const char *error_on_file(const char *path, const char *settings)
{
    return expect_error(NULL, path, settings);
}

const json_t *at(const json_t *json, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (char **step = steps; *step; step++)
        json = json_is_array(json) ? json_array_get(json, strtoul(*step, NULL, 10))
                                   : json_object_get(json, *step);
    return json;
}

int64_t integer_at(const json_t *json, const char *path)
{
    ck_assert_msg(json_is_integer(at(json, path)), "%s is no integer", path);
    return json_integer_value(at(json, path));
}

const char *string_at(const json_t *json, const char *path)
{
    ck_assert_msg(json_is_string(at(json, path)), "%s is no string", path);
    return json_string_value(at(json, path));
}

static void keep_place_and_cost(json_t *site)
{
    const json_t *worst = at(site, "worst");
    json_object_set_new(
        site, "worst",
        json_pack("[O?O?O?]", at(worst, "block"), at(worst, "warp"), at(worst, "cost")));
}

bool equals_enumerated(const json_t *result, const json_t *enumerated)
{
    json_t *copy[] = {json_deep_copy(result), json_deep_copy(enumerated)};
    for (size_t i = 0; i < json_array_size(at(result, "sites")); i++) {
        const json_t *time = at(json_array_get(at(result, "sites"), i), "worst.time");
        const bool in_parts = (uint64_t)json_integer_value(time) >= BC_TIME_OF_A_PART;
        for (size_t k = 0; in_parts && k < G_N_ELEMENTS(copy); k++)
            keep_place_and_cost(json_array_get(at(copy[k], "sites"), i));
    }
    const bool equal = json_equal(copy[0], copy[1]);
    json_decref(copy[0]);
    json_decref(copy[1]);
    return equal;
}

static bool reports_fit_schema(void)
{
    g_autofree char *script = g_build_filename(source_dir(), "tests", "validate.py", NULL);
    const char *python = g_getenv("PYTHON") ? g_getenv("PYTHON") : "/usr/bin/python3";
    const char *command[] = {python, script, reports_path, NULL};
    int status = 0;
    return g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                        &status, NULL) &&
           status == 0;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    if (!g_close(g_file_open_tmp("bankcheck-reports-XXXXXX", &reports_path, NULL), NULL))
        return EXIT_FAILURE;
    Suite *suite = suite_create(argv[0]);
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 600);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_failed(runner) == 0 && reports_fit_schema();
    srunner_free(runner);
    (void)g_unlink(reports_path);
    g_free(reports_path);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const json_t *result_of_sass(const char *code, const char *settings)
{
    g_autofree char *whole = g_strconcat("S2R R0, SR_TID.X;", code, ";EXIT", NULL);
    g_auto(GStrv) instructions = g_strsplit(whole, ";", -1);
    g_autoptr(GString) listing = g_string_new("\tcode for sm_90\n\tFunction : k\n");
    for (unsigned i = 0; instructions[i]; i++)
        g_string_append_printf(listing, "/*%04x*/ %s ;\n", 16 * i, instructions[i]);
    g_autofree char *all = g_strconcat("block=32 ", settings, NULL);
    return at(report_on(listing->str, all), "results.0");
}
