/* The command: it parses options, calls the library and prints. */
#ifndef BC_CLI_CLI_H
#define BC_CLI_CLI_H

#include <glib.h>
#include <stdio.h>

#include "bankcheck.h"

enum cli_status { CLI_OK, CLI_GATE_FAILED, CLI_ERROR };

struct cli_progress {
    gint64 next; /* when to draw */
    bool shown;
};

struct cli_sink {
    FILE *stream;             /* NULL until the first write */
    char *temporary, *target; /* for a regular file */
    bool replaces;
    int failure; /* the errno of the first write that failed */
};

struct cli {
    struct bankcheck_options *options;
    GPtrArray *operands; /* the command's name, if any, then the files */
    GPtrArray *read;     /* every other argument that may name a file that is read */
    const char *format, *output, *text;
    const char *gpu, *keep; /* for `run` */
    char *temporary;        /* its recording, if that is not kept */
    guint after_dashes;     /* how many of the operands follow -- */
    bool with_data;
    bool help, version, patch, has_width;
    struct bankcheck_error error;
    struct cli_sink sink;
    struct cli_progress progress;
};

G_GNUC_PRINTF(2, 3) bool cli_fail(struct cli *cli, const char *format, ...);
bool cli_parse(struct cli *cli, int count, char **arguments);
char *cli_help(void);

/* Is a first operand "run" the command? It may also be a file or a folder of traces. */
bool cli_names_program(const struct cli *cli);
/* Records the program that the operands name, and puts the recording in their place. */
bool cli_record(struct cli *cli);

void cli_catch_early_ends(void);
/* Gives the library and the tools that it starts a temporary folder of their own. */
void cli_gather_temporary_files(void);
/* These name a file and a folder, or NULL, that the two after them remove. */
void cli_remove_file_at_end(const char *path);
void cli_remove_folder_at_end(const char *folder);
void cli_clean_up(void);
void cli_end_by_signal(int signal_number);

/* Refuses an output that is one of the inputs. */
bool cli_check_output(struct cli *cli);
/* To standard output or the -o file. `context` is the struct cli. */
bool cli_write(void *context, const char *bytes, size_t size);
/* Puts the -o file in its place if it `is_whole`, and else drops it. Returns whether all is well.
 */
bool cli_close_output(struct cli *cli, bool is_whole);

void cli_progress_start(struct cli_progress *progress, struct bankcheck_options *options);
void cli_progress_end(struct cli_progress *progress);

#endif
