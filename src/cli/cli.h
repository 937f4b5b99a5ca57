/* The command: it parses options, calls the library and prints. */
#ifndef BC_CLI_CLI_H
#define BC_CLI_CLI_H

#include <glib.h>

#include "bankcheck.h"

enum cli_status { CLI_OK, CLI_GATE_FAILED, CLI_ERROR };

struct cli {
    struct bankcheck_options *options;
    GPtrArray *operands; /* the command's name, if any, then the files */
    GPtrArray *read;     /* every other argument that may name a file that is read */
    const char *format, *output, *text;
    bool help, version, patch, has_width;
    struct bankcheck_error error;
};

G_GNUC_PRINTF(2, 3) bool cli_fail(struct cli *cli, const char *format, ...);
bool cli_parse(struct cli *cli, int count, char **arguments);
char *cli_help(void);

/* Refuses an output that is one of the inputs. */
bool cli_check_output(struct cli *cli);
/* To standard output, or in one step to the -o file. */
bool cli_write(struct cli *cli, const char *text);

struct cli_progress {
    gint64 next; /* when to draw */
    bool shown;
};
void cli_progress_start(struct cli_progress *progress, struct bankcheck_options *options);
void cli_progress_end(struct cli_progress *progress);

#endif
