/* The search for the patches of one kernel, a step at a time, so that many can share a draft. */
#ifndef BC_DRIVER_PATCH_KERNEL_H
#define BC_DRIVER_PATCH_KERNEL_H

#include "driver/draft.h"
#include "fix/judge.h"

enum bc_version_kind { BC_LOOPS_KEPT, BC_LOOPS_UNROLLED, BC_VERSION_COUNT };

/* One way to write a layout. */
struct bc_version {
    struct bc_changes changes; /* with no edits if there is no such version */
    bool passes;
    struct bankcheck_report *report; /* on its source */
    struct bc_code_cost code;
};

/* One launch of a kernel. */
struct bc_patcher {
    struct bankcheck_options *options;
    GPtrArray *results;
    GArray *fixes;                 /* struct bc_array_fix */
    const struct bc_result *first; /* that a target did not refuse; NULL if there is no work */
    uint64_t dynamic_bytes, unset_integers; /* as in its struct bc_kernel */
    struct bc_patcher *next; /* a later launch of the same kernel, which waits for this */

    struct bc_draft *draft;
    struct bankcheck_options *as_source, *as_compiled; /* the second is NULL with no compiler */
    struct bankcheck_report *before;                   /* on the draft as accepted, or NULL */
    struct bc_code_cost code;                          /* likewise */
    guint fix;                                         /* the one at hand */
    size_t attempt;
    struct bc_version versions[BC_VERSION_COUNT];
    bool needs_own_draft;              /* a compiler failed, perhaps by another kernel's fault */
    struct bankcheck_error fault, why; /* of this attempt, and the one to report */
};

struct bc_patcher *bc_patcher_new(const struct bankcheck_options *options,
                                  const struct bc_kernel *kernel, const GPtrArray *results,
                                  const GArray *fixes);
void bc_patcher_free(struct bc_patcher *patcher);
bool bc_patcher_is_done(const struct bc_patcher *patcher);
/* Writes the versions of the next layout that can be written, unless it is then done. The draft
 * must show only what was accepted. */
bool bc_patcher_propose(struct bc_patcher *patcher, struct bc_draft *draft,
                        struct bankcheck_error *error);
/* Judges a version that the draft shows. Returns false if that could not be compiled. */
bool bc_patcher_judge(struct bc_patcher *patcher, enum bc_version_kind kind);
/* Moves on, and returns the changes to accept or NULL. They last until the next proposal. */
const struct bc_changes *bc_patcher_decide(struct bc_patcher *patcher);
/* Code that several kernels share has changed. */
void bc_patcher_forget_costs(struct bc_patcher *patcher);

#endif
