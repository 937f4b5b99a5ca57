/* The search for the patches of one kernel, a step at a time, so that many can share a draft. */
#ifndef BC_DRIVER_PATCH_KERNEL_H
#define BC_DRIVER_PATCH_KERNEL_H

#include "driver/patch_instances.h"
#include "fix/judge.h"

enum bc_version_kind { BC_LOOPS_KEPT, BC_LOOPS_UNROLLED, BC_VERSION_COUNT };

/* One way to write a layout. */
struct bc_version {
    struct bc_changes changes; /* with no edits if there is no such version */
    bool passes;
    GPtrArray *changed; /* the instances that it changes */
    GPtrArray *reports; /* on its source, for as many of those as were judged */
    struct bc_code_cost code;
};

/* One launch of a kernel. */
struct bc_patcher {
    struct bc_instances *instances;
    struct bc_instance *own;
    GPtrArray *results;
    GArray *fixes;                 /* struct bc_array_fix */
    const struct bc_result *first; /* that a target did not refuse; NULL if there is no work */
    uint64_t dynamic_bytes, unset_integers; /* as in its struct bc_kernel */
    struct bc_patcher *next; /* a later launch of the same kernel, which waits for this */

    struct bc_draft *draft;
    bool has_started, is_measured;
    struct bankcheck_options *as_compiled; /* NULL with no compiler */
    struct bc_code_cost code;              /* on the draft as accepted, once it is measured */
    guint fix;                             /* the one at hand */
    size_t attempt;
    struct bc_version versions[BC_VERSION_COUNT];
    bool needs_own_draft;              /* a compiler failed, perhaps by another kernel's fault */
    struct bankcheck_error fault, why; /* of this attempt, and the one to report */
};

static inline const struct bc_array_fix *bc_fix_at_hand(const struct bc_patcher *patcher)
{
    return &g_array_index(patcher->fixes, struct bc_array_fix, patcher->fix);
}

/* Each layout is tried for all the instances of a template, and then for those of this size. */
static inline size_t bc_rank_at_hand(const struct bc_patcher *patcher)
{
    const struct bc_array_fix *fix = bc_fix_at_hand(patcher);
    return bc_rank_for_patch(fix, patcher->attempt % fix->count);
}

static inline bool bc_is_for_one_size(const struct bc_patcher *patcher)
{
    return patcher->attempt >= bc_fix_at_hand(patcher)->count;
}

/* The result's fix for an array, or NULL. */
struct bc_fix *bc_find_fix(const struct bc_result *result, const struct bc_array *array);

struct bc_patcher *bc_patcher_new(struct bc_instances *instances, const struct bc_kernel *kernel,
                                  const GPtrArray *results, const GArray *fixes);
void bc_patcher_free(struct bc_patcher *patcher);
bool bc_patcher_is_done(const struct bc_patcher *patcher);
/* Writes the versions of the next layout that can be written, unless it is then done. The draft
 * must show only what was accepted. */
bool bc_patcher_propose(struct bc_patcher *patcher, struct bc_draft *draft,
                        struct bankcheck_error *error);
/* The cost of the machine code for what the draft shows. */
bool bc_patcher_compile(const struct bc_patcher *patcher, struct bc_code_cost *code,
                        struct bankcheck_error *error);
/* patch_verdict.c: judges a version that the draft shows. Returns false if that could not be
 * compiled. */
bool bc_patcher_judge(struct bc_patcher *patcher, enum bc_version_kind kind);
/* Moves on, and returns the changes to accept or NULL. They last until the next proposal. */
const struct bc_changes *bc_patcher_decide(struct bc_patcher *patcher);
/* Code that several kernels share has changed. */
void bc_patcher_forget_costs(struct bc_patcher *patcher);

#endif
