/* libFuzzer target for every trace format. The first byte chooses options. Build it with a small
 * -DBC_CHUNK_BYTES, so that short inputs have many chunks. */
#include <glib.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bankcheck.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct bankcheck_report *analyse(const char *path, uint8_t choices, const char *shard)
{
    struct bankcheck_error error;
    struct bankcheck_options *options = bankcheck_options_new();
    bankcheck_options_set(options, "input", "trace", &error);
    bankcheck_options_set(options, "jobs", "1", &error);
    if (choices & 1)
        bankcheck_options_set(options, "partial", NULL, &error);
    if (choices & 2)
        bankcheck_options_set(options, "split-launches", NULL, &error);
    if (choices & 4)
        bankcheck_options_set(options, "arch", "sm_13,gfx1100", &error);
    if (shard)
        bankcheck_options_set(options, "shard", shard, &error);
    struct bankcheck_report *report = bankcheck_analyse(options, &path, 1, &error);
    if (!report)
        bankcheck_free(bankcheck_error_text(&error));
    bankcheck_options_free(options);
    return report;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int fd = size ? memfd_create("trace", 0) : -1;
    if (fd < 0)
        return 0;
    if (write(fd, data + 1, size - 1) != (ssize_t)size - 1)
        abort();
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    const bool sharded = data[0] & 8;
    struct bankcheck_report *reports[] = {analyse(path, data[0], sharded ? "1/2" : NULL),
                                          sharded ? analyse(path, data[0], "2/2") : NULL};
    if (reports[0] && reports[1]) {
        struct bankcheck_error error;
        struct bankcheck_report *merged =
            bankcheck_merge((const struct bankcheck_report *const *)reports, 2, &error);
        if (!merged)
            abort();
        bankcheck_report_free(merged);
    }
    bankcheck_report_free(reports[0]);
    bankcheck_report_free(reports[1]);
    close(fd);
    return 0;
}
