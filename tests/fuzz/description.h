/* What the two libFuzzer targets for descriptions share. The input's length chooses options. */
#ifndef BC_TESTS_FUZZ_DESCRIPTION_H
#define BC_TESTS_FUZZ_DESCRIPTION_H

#include <glib.h>
#include <string.h>

#include "bankcheck.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline int fuzz_description(const char *kind, const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    /* Includes stay inside the working folder. */
    if (!text || strstr(text, "\"/") || strstr(text, "</") || strstr(text, "../"))
        return 0;
    struct bankcheck_error error;
    struct bankcheck_options *options = bankcheck_options_new();
    bankcheck_options_set(options, "input", kind, &error);
    bankcheck_options_set(options, "jobs", "1", &error);
    bankcheck_options_set(options, "budget", "3000", &error);
    if (size % 4)
        bankcheck_options_set(options, "block", "16,2", &error);
    if (size % 3)
        bankcheck_options_set(options, "grid", "2", &error);
    if (size % 16 == 5)
        bankcheck_options_set(options, "patch", NULL, &error);
    struct bankcheck_report *report = bankcheck_analyse_text(options, text, &error);
    if (!report)
        bankcheck_free(bankcheck_error_text(&error));
    bankcheck_report_free(report);
    bankcheck_options_free(options);
    return 0;
}

#endif
