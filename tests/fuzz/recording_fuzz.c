/* libFuzzer target: the log of a recording. Its code is missing, so no disassembler is started. */
#include <glib.h>
#include <glib/gstdio.h>
#include <stdlib.h>

#include "bankcheck.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void put_file(const char *path, const void *bytes, size_t size)
{
    if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        abort();
}

static void analyse(const char *folder)
{
    struct bankcheck_error error;
    struct bankcheck_options *options = bankcheck_options_new();
    bankcheck_options_set(options, "jobs", "1", &error);
    struct bankcheck_report *report = bankcheck_analyse(options, &folder, 1, &error);
    bankcheck_free(report ? bankcheck_render(report, options, "text", &error)
                          : bankcheck_error_text(&error));
    bankcheck_report_free(report);
    bankcheck_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char header[] =
        "{\"format\": \"bankcheck-recording\", \"version\": 1, \"program\": \"p\", \"gpu\": true}";
    g_autofree char *folder = g_dir_make_tmp("bankcheck-XXXXXX", NULL);
    g_autofree char *header_path = g_build_filename(folder, "recording.json", NULL);
    g_autofree char *logs = g_build_filename(folder, "launches", NULL);
    g_autofree char *log = g_build_filename(logs, "1.ndjson", NULL);
    if (g_mkdir(logs, 0700) != 0)
        abort();
    put_file(header_path, header, sizeof header - 1);
    put_file(log, data, size);
    analyse(folder);
    const char *const made[] = {log, logs, header_path, folder};
    for (size_t i = 0; i < G_N_ELEMENTS(made); i++)
        (void)g_remove(made[i]);
    return 0;
}
