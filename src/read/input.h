/* A file, a folder, a pipe or text in memory, opened for a reader. */
#ifndef BC_READ_INPUT_H
#define BC_READ_INPUT_H

#include "base/error.h"

enum { BC_HEAD_BYTES = 1 << 18 };

struct bc_input {
    const char *name; /* as reports show it */
    const char *path; /* of a regular file or a folder; NULL for a pipe or text in memory */
    bool is_folder;
    GBytes *head;  /* the first BC_HEAD_BYTES; all of text in memory */
    int fd;        /* of a pipe, positioned after the head; else -1 */
    GBytes *whole; /* kept by bc_input_bytes */
    const struct bc_reader
        *reader; /* of a file that is not to be compiled; kept by bc_reader_for */

    /* Sweeps and launch files analyse an input many times: a reader may keep work here. */
    void *cache;
    GDestroyNotify free_cache;
};

/* `path` must outlive the input, which is to be cleared even if this fails. */
bool bc_input_open(struct bc_input *input, const char *path, struct bankcheck_error *error);
void bc_input_from_text(struct bc_input *input, const char *name, const char *text);
void bc_input_clear(struct bc_input *input);
/* All of an input of at most `limit` bytes; a large file is mapped. The input keeps it. */
GBytes *bc_input_bytes(struct bc_input *input, size_t limit, struct bankcheck_error *error);

#endif
