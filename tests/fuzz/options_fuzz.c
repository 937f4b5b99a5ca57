/* libFuzzer target: the first byte picks an option, and the rest is its value, or the contents of
 * its file: architecture rows, launches, NumPy arrays, and reports, which are also rendered. */
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bankcheck.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use_report(struct bankcheck_report *report, const struct bankcheck_options *options)
{
    static const char *const formats[] = {"json", "text", "csv", "sarif", "html", "explain"};
    struct bankcheck_error error;
    bool worse = false;
    if (!report)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        bankcheck_free(bankcheck_render(report, options, formats[i], &error));
    bankcheck_free(bankcheck_diff(report, report, "text", &worse, &error));
    bankcheck_report_free(
        bankcheck_merge((const struct bankcheck_report *const[]){report}, 1, &error));
    bankcheck_report_free(report);
}

static void use_option(struct bankcheck_options *options, const struct bankcheck_option *option,
                       const char *text, const char *path)
{
    static const char kernel[] =
        "const int *p; int n; __shared__ double t[16][16];\n"
        "t[tx % 16][tx / 16] = p[p[tx]]; if (tx < n) *(float4 *)&t[tx % 16][0];";
    struct bankcheck_error error;
    g_autofree char *data = g_strconcat("p=", path, NULL);
    const bool is_file =
        !strcmp(option->name, "launches") || (text[0] == '{' && option->letter == 'a');
    /* The fuzzer's text must not name files to read. */
    if (strchr(text, '/') && strcmp(option->name, "shard") != 0 &&
        strcmp(option->name, "data") != 0)
        return;
    const char *value = !option->argument              ? NULL
                        : is_file                      ? path
                        : strcmp(option->name, "data") ? text
                                                       : data;
    if (strcmp(option->name, "sweep") != 0 &&
        bankcheck_options_set(options, option->name, value, &error) &&
        bankcheck_options_set(options, "budget", "20000", &error))
        use_report(bankcheck_analyse_text(options, kernel, &error), options);
    else
        bankcheck_options_set(options, option->name, value, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    struct bankcheck_error error;
    struct bankcheck_options *options = bankcheck_options_new();
    const struct bankcheck_option *option = bankcheck_option_at(data[0]);
    const int file = memfd_create("input", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autofree char *text = g_strndup((const char *)data + 1, size - 1);
    bankcheck_options_set(options, "jobs", "1", &error);
    if (write(file, data + 1, size - 1) >= 0 && option)
        use_option(options, option, text, path);
    else
        use_report(bankcheck_report_load(path, &error), options);
    close(file);
    bankcheck_options_free(options);
    return 0;
}
