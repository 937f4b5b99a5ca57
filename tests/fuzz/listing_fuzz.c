/* libFuzzer target: listings, from their text to the report. */
#include <glib.h>

#include "bankcheck.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const settings[][2] = {
        {"input", "sass"}, {"budget", "20000"}, {"jobs", "1"}, {"block", "48"}, {"grid", "3,2"}};
    struct bankcheck_error error;
    struct bankcheck_options *options = bankcheck_options_new();
    /* Half of the inputs go without a grid. */
    for (size_t i = 0; i < G_N_ELEMENTS(settings) - size % 2; i++)
        if (!bankcheck_options_set(options, settings[i][0], settings[i][1], &error))
            abort();
    /* A binary would start the disassembler; the other target covers those. */
    g_autofree char *text = g_strdup_printf("\n%.*s", (int)size, size ? (const char *)data : "");
    bankcheck_report_free(bankcheck_analyse_text(options, text, &error));
    bankcheck_options_free(options);
    return 0;
}
