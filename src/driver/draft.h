/* An input and its headers as patched so far, in a temporary folder, where the source reader and a
 * compiler can both read them. Each state of it is preprocessed and compiled once for all kernels.
 */
#ifndef BC_DRIVER_DRAFT_H
#define BC_DRIVER_DRAFT_H

#include "driver/driver.h"

/* What the patches for all inputs have done. */
struct bc_history {
    GHashTable *edits;     /* a file's name: a GPtrArray with the struct bc_edit of each step */
    struct bc_dict arrays; /* those that are patched */
};

/* An input to be patched. */
struct bc_patch_job {
    struct bc_collector *collector;
    struct bc_input *input;
    const struct bc_reader *reader;
    struct bc_dict sources; /* its files */
    GPtrArray *patchers;    /* its kernels' launches, which the collector owns */
    GPtrArray *instances;   /* struct bc_instances */
    GHashTable *latest;     /* of those, by the kernel's name */
};

struct bc_draft {
    const struct bc_patch_job *job;
    struct bc_history *history;
    char *root, *path;      /* the latter of the input's copy */
    GPtrArray *made;        /* the files and folders under the root, in their order */
    struct bc_dict names;   /* a copy's path: the name of its file */
    struct bc_dict written; /* a file's name: what its copy holds */

    struct bc_input source, compiled; /* open if they have a name */
};

/* To be cleared even if it fails. */
bool bc_draft_init(struct bc_draft *draft, const struct bc_patch_job *job,
                   struct bankcheck_error *error);
void bc_draft_clear(struct bc_draft *draft);
/* Makes the copies hold what was accepted, with these struct bc_changes on top. */
bool bc_draft_show(struct bc_draft *draft, const GPtrArray *changes, struct bankcheck_error *error);
void bc_draft_accept(struct bc_draft *draft, const GPtrArray *changes);

/* From those that a kernel was analysed with, the options for reading it in the draft. To be freed.
 */
struct bankcheck_options *bc_draft_options(const struct bc_draft *draft,
                                           const struct bankcheck_options *given,
                                           const char *kernel);
/* NULL after an error. */
struct bankcheck_report *bc_draft_analyse(struct bc_draft *draft,
                                          const struct bankcheck_options *options,
                                          struct bankcheck_error *error);
/* As a reader's `rewrite`, for an array as it was declared before any patch. The draft must show
 * only what was accepted. */
bool bc_draft_rewrite(struct bc_draft *draft, const struct bankcheck_options *given,
                      const char *kernel, const char *route, struct bc_rewrite rewrite,
                      struct bc_changes *changes, struct bankcheck_error *error);

#endif
