/* What a reader is given, and what it calls to report on a kernel. */
#ifndef BC_JOB_READER_H
#define BC_JOB_READER_H

#include "base/text.h"
#include "job/options.h"
#include "report/kernel.h"

enum { BC_HEAD_BYTES = 1 << 18 };

struct bc_input {
    const char *name; /* as reports show it */
    const char *path; /* of a regular file or a folder; NULL for a pipe or text in memory */
    bool is_folder;
    GBytes *head;  /* the first BC_HEAD_BYTES; all of text in memory */
    int fd;        /* of a pipe, positioned after the head; else -1 */
    GBytes *whole; /* kept by bc_input_bytes */
    /* Sweeps and launch files analyse an input many times: a reader may keep work here. */
    void *cache;
    GDestroyNotify free_cache;
};

/* All of an input of at most `limit` bytes; a large file is mapped. The input keeps it. */
GBytes *bc_input_bytes(struct bc_input *input, size_t limit, struct bankcheck_error *error);

struct bc_job {
    const struct bankcheck_options *options;
    json_t *swept; /* name: the text of its value in this round of the sweep */
    json_t *used;  /* the arguments, data and swept names that some kernel took */
    json_t *seen;  /* the names of the parameters that were asked about */
    json_t *kernel_names;
    bool matched; /* some kernel was wanted */
    struct bankcheck_report *report;
    const struct bc_reader *reader;
    struct bc_input *input; /* the one at hand, unless the reader takes them all at once */
};

/* A new layout for a shared array, as a change to its declaration and its subscripts. */
struct bc_rewrite {
    const char *array;
    enum { BC_PAD_ROWS, BC_SWAP_LAST_DIMENSIONS, BC_MAP_INDEX } kind;
    uint64_t padding;  /* BC_PAD_ROWS: elements added to the last dimension */
    const char *map;   /* BC_MAP_INDEX: a C expression in `i`, the flat element index */
    uint64_t elements; /* BC_MAP_INDEX: how many the array then needs */
};

struct bc_reader {
    const char *const *kinds; /* its names for --input; NULL-terminated */
    bool (*recognises)(const struct bc_input *input, const struct bankcheck_options *options);
    /* One of these two. The second gets each run of consecutive inputs that are the reader's. */
    bool (*analyse)(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error);
    bool (*analyse_all)(struct bc_job *job, struct bc_input *inputs, size_t count,
                        struct bankcheck_error *error);
    /* Appends {"kernel", "parameters": [{"index", "name", "type"}], ...} for each wanted kernel. */
    bool (*list)(struct bc_job *job, struct bc_input *input, json_t *kernels,
                 struct bankcheck_error *error);
    /* Optional: the input's text with these layouts, or NULL and why it cannot be patched. The
     * kernel's sites must keep their order. */
    char *(*rewrite)(struct bc_job *job, struct bc_input *input, const char *kernel,
                     const struct bc_rewrite *rewrites, size_t count,
                     struct bankcheck_error *error);
};

extern const struct bc_reader bc_binary_reader, bc_trace_reader, bc_description_reader;

/* Records a file that an input led to, so that -o does not overwrite it. */
void bc_job_note_file(struct bc_job *job, const char *path);
/* Does --kernel choose it, by either name? `other_name` may be NULL. */
bool bc_job_wants(struct bc_job *job, const char *name, const char *other_name);
/* The text given for a parameter by --sweep or --arg, or NULL. `name` may be NULL, and `index`
 * negative. What no kernel asks for is an error at the end of the job. */
const char *bc_job_arg(struct bc_job *job, const char *name, int index);
/* This round's value of a swept macro, or NULL. Ask when the macro is used. */
const char *bc_job_swept(struct bc_job *job, const char *name);
/* Sets *bytes to a new reference to the --data for a pointer parameter, or to NULL. `element` is
 * the size of what it points to, or 0 if that is not known. */
bool bc_job_data(struct bc_job *job, const char *name, int index, uint32_t element, GBytes **bytes,
                 struct bankcheck_error *error);

/* Runs a program on each chosen target and reports. The launch needs its block; a grid of 0 means
 * one block if the program never reads the block index, and otherwise any grid. */
bool bc_job_run(struct bc_job *job, struct bc_kernel *kernel, const struct bc_program *program,
                struct bankcheck_error *error);

/* For readers that fill tallies themselves: a struct bc_result with an empty tally for each chosen
 * target, in an array that owns them. Those that are `refused` need no requests. */
GArray *bc_job_results(const struct bc_job *job, const struct bc_kernel *kernel);
bool bc_job_report(struct bc_job *job, const struct bc_kernel *kernel, GArray *results,
                   struct bankcheck_error *error);

#endif
