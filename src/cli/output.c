/* Writing the result, and the progress bar. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"

static bool is_same_file(const char *path, const struct stat *output)
{
    struct stat input;
    const int failed = strcmp(path, "-") ? stat(path, &input) : fstat(STDIN_FILENO, &input);
    return !failed && input.st_dev == output->st_dev && input.st_ino == output->st_ino;
}

bool cli_check_output(struct cli *cli)
{
    struct stat output;
    if (!cli->output || stat(cli->output, &output) || !S_ISREG(output.st_mode))
        return true;
    const GPtrArray *const lists[] = {cli->operands, cli->read};
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++)
        for (guint i = 0; i < lists[k]->len; i++)
            if (is_same_file(lists[k]->pdata[i], &output))
                return cli_fail(cli, "-o would overwrite the input '%s'", cli->output);
    return true;
}

static bool write_stream(struct cli *cli, FILE *stream, const char *name, const char *text)
{
    const bool written = stream && fputs(text, stream) != EOF && fflush(stream) == 0;
    /* A reader that has seen enough, such as head, is no failure. */
    return written || errno == EPIPE ||
           cli_fail(cli, "cannot write %s: %s", name, g_strerror(errno));
}

bool cli_write(struct cli *cli, const char *text)
{
    if (!cli->output || !strcmp(cli->output, "-"))
        return write_stream(cli, stdout, "the output", text);
    struct stat status;
    const bool exists = stat(cli->output, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        FILE *device = fopen(cli->output, "w");
        const bool written = write_stream(cli, device, cli->output, text);
        if (device)
            (void)fclose(device);
        return written;
    }
    g_autoptr(GError) failure = NULL;
    g_autofree char *target = realpath(cli->output, NULL); /* a link stays a link */
    return g_file_set_contents_full(target ? target : cli->output, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT,
                                    exists ? (int)(status.st_mode & 0777) : 0666, &failure) ||
           cli_fail(cli, "cannot write %s: %s", cli->output, failure->message);
}

static void draw_progress(void *context, const char *what, double done)
{
    enum { BAR = 30, NAME = 36 };
    struct cli_progress *progress = context;
    const gint64 now = g_get_monotonic_time();
    if (now < progress->next)
        return;
    progress->next = now + G_USEC_PER_SEC / 10;
    progress->shown = true;
    g_autoptr(GString) name = g_string_new(NULL);
    g_autofree char *start = g_strndup(what ? what : "", NAME);
    bc_append_printable(name, start);
    done = CLAMP(done, 0, 1);
    (void)fprintf(stderr, "\r[%-*.*s] %3.0f%% %s\033[K", BAR, (int)(done * BAR),
                  "##############################", 100 * done, name->str);
}

void cli_progress_start(struct cli_progress *progress, struct bankcheck_options *options)
{
    *progress = (struct cli_progress){.next = g_get_monotonic_time() + G_USEC_PER_SEC};
    if (isatty(STDERR_FILENO))
        bankcheck_options_progress(options, draw_progress, progress);
}

void cli_progress_end(struct cli_progress *progress)
{
    if (progress->shown)
        (void)fputs("\r\033[K", stderr);
}
