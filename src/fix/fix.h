/* `bankcheck fix`: better layouts for shared arrays, and advice for global accesses. */
#ifndef BC_FIX_FIX_H
#define BC_FIX_FIX_H

#include "fix/search.h"

/* The verified layouts for one array. */
struct bc_array_fix {
    struct bc_array array;
    struct bc_candidate candidates[BC_LAYOUT_COUNT];
    size_t count;
};

/* Adds "fixes" to each result's JSON. Returns the struct bc_array_fix of each named array. */
GArray *bc_fix_kernel(const struct bc_kernel *kernel, const GArray *results, json_t *results_json,
                      const struct bankcheck_options *options);
/* Appends an entry to `fixes` for each global site of the result that has excess. */
void bc_advise_global(json_t *fixes, const struct bc_kernel *kernel, const struct bc_result *result,
                      const struct bankcheck_options *options);

#endif
