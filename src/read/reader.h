/* What a reader is given, and where it hands its kernels. A reader needs only options and a sink,
 * so it can run alone. */
#ifndef BC_READ_READER_H
#define BC_READ_READER_H

#include "base/text.h"
#include "fix/rewrite.h"
#include "read/input.h"
#include "read/options.h"
#include "result/kernel.h"

/* A kernel that a reader cannot read. */
struct bc_refusal {
    struct bc_kernel
        *kernel; /* its launch and parameters as far as known; no name for a whole file */
    const struct bankcheck_error *why;
    bool has_shared;  /* the kernel's shared bytes are the launch's dynamic ones */
    bool may_compile; /* cleared by the sink if that fails */
    bool compiled;    /* set by the sink, which then has its results */
};

/* What a sink is handed lasts only for the call. */
struct bc_sink {
    /* For `analyse`: a program, whose launch has a block; or runs from bc_job_runs, filled. */
    bool (*take_program)(struct bc_sink *sink, struct bc_kernel *kernel,
                         const struct bc_program *program, struct bankcheck_error *error);
    bool (*take_runs)(struct bc_sink *sink, struct bc_kernel *kernel, GArray *runs,
                      struct bankcheck_error *error);
    /* For `list`. */
    void (*take_listed)(struct bc_sink *sink, const struct bc_listed_kernel *kernel);
    /* These may be NULL. */
    bool (*take_refusal)(struct bc_sink *sink, struct bc_refusal *refusal,
                         struct bankcheck_error *error);
    void (*note_file)(struct bc_sink *sink, const char *path);
    void (*note_source)(struct bc_sink *sink, const char *name, const char *text, size_t size);
    void (*note_trace_size)(struct bc_sink *sink, uint64_t bytes);
};

/* Some inputs under one set of options. Start with the first two members. */
struct bc_job {
    const struct bc_read_options *options;
    struct bc_sink *sink;
    struct bc_dict swept; /* name: the text of its value in this round of the sweep */
    /* Sets of names, for finding options that nothing took and what they may have meant. */
    struct bc_dict used, seen, kernel_names, matched_patterns;
    bool has_refused; /* a kernel, whose parameters are then not known */
};

void bc_job_clear(struct bc_job *job);

struct bc_reader {
    const char *const *kinds; /* its names for --input; NULL-terminated */
    /* A folder that it recognises is its alone, whatever code was saved beside its files. */
    bool owns_folders;
    /* A bit for each vendor whose code it reads. Such readers share a folder. */
    uint32_t vendors;
    bool (*recognises)(const struct bc_input *input, const struct bc_read_options *options);
    /* One of these two. The second gets each run of consecutive inputs that are the reader's. */
    bool (*analyse)(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error);
    bool (*analyse_all)(struct bc_job *job, struct bc_input *inputs, size_t count,
                        struct bankcheck_error *error);
    bool (*list)(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error);
    /* Optional: fills the empty `changes`, or fails with why the array cannot be patched. */
    bool (*rewrite)(struct bc_job *job, struct bc_input *input, const char *kernel,
                    const struct bc_rewrite *rewrite, struct bc_changes *changes,
                    struct bankcheck_error *error);
};

extern const struct bc_reader bc_amd_reader, bc_binary_reader, bc_trace_reader,
    bc_description_reader;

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
/* The same, where the kind of the elements may be known too. */
struct bc_element {
    uint32_t bytes;
    enum { BC_ANY_NUMBERS, BC_INTEGERS, BC_FLOATS } kind;
};
bool bc_job_typed_data(struct bc_job *job, const char *name, int index, struct bc_element element,
                       GBytes **bytes, struct bankcheck_error *error);

/* A struct bc_run with an empty tally for each chosen target, in an array that owns them. Those
 * that are `refused` need no requests. */
GArray *bc_job_runs(const struct bc_job *job, const struct bc_kernel *kernel);
/* The same with the program run on each; NULL after an error. */
GArray *bc_job_run(const struct bc_job *job, const struct bc_kernel *kernel,
                   const struct bc_program *program, struct bankcheck_error *error);

#endif
