/* `bankcheck fix`: better layouts for shared arrays, and advice for global accesses. */
#ifndef BC_FIX_FIX_H
#define BC_FIX_FIX_H

#include "fix/rewrite.h"
#include "fix/search.h"
#include "result/result.h"

/* The verified layouts for one array. */
struct bc_array_fix {
    struct bc_array array;
    struct bc_candidate candidates[BC_LAYOUT_COUNT];
    size_t count;
    uint32_t merged_bytes; /* the widest vector that a compiler makes of its accesses, or 0 */
    uint64_t gain;         /* the excess that the best layout removes, on all targets */
    bool is_part;          /* it is one of several buffers in the array */
};

/* Adds the fixes to the result of each run, for the sites on the chosen `lines`. Returns the
 * struct bc_array_fix of each named array, the greatest gain first. */
GArray *bc_fix_kernel(const struct bc_kernel *kernel, const GArray *runs, const GPtrArray *results,
                      const GArray *lines);
struct bc_rewrite bc_rewrite_for(const struct bc_array_fix *fix, size_t rank);
bool bc_undoes_padding(const struct bc_array_fix *fix, size_t rank);
/* Is a padding of rows ranked after this layout, though it costs no more? */
bool bc_has_padding_as_good(const struct bc_array_fix *fix, size_t rank);
/* The candidate that a patch tries in this place. Among equals, one that has to undo a padding
 * comes last, as that takes a division. */
size_t bc_rank_for_patch(const struct bc_array_fix *fix, size_t attempt);
/* Adds a fix for each global site of the run that has excess. */
void bc_advise_global(struct bc_result *result, const struct bc_kernel *kernel,
                      const struct bc_run *run, const GArray *lines);

#endif
