/* The search for a better layout. */
#ifndef BC_FIX_SEARCH_H
#define BC_FIX_SEARCH_H

#include "fix/workload.h"

/* In the order of the instructions that they add to an access. */
#define BC_LAYOUTS(X)                                                                              \
    X(PLAIN_LAYOUT, "plain")                                                                       \
    X(ROW_PADDING, "row-padding")                                                                  \
    X(SWAPPED, "swap-dimensions")                                                                  \
    X(SWIZZLE, "swizzle")                                                                          \
    X(PERIODIC_PADDING, "periodic-padding")                                                        \
    X(XOR_MAP, "xor")
enum bc_layout { BC_LAYOUTS(BC_ENUMERATOR) BC_LAYOUT_COUNT };

struct bc_candidate {
    enum bc_layout layout;
    struct bc_remap remap;
    struct bc_swizzle swizzle;
    uint64_t cost, bytes_added;
    bool lowers_occupancy;
    uint32_t complexity;
};

/* The best layout of each kind that lowers the cost and harms nothing, best first. Returns how
 * many there are. With a prior layout, they take its place. `scores` receives a row of targets for
 * the array as it is, then one for each layout. */
size_t bc_search(const struct bc_workload *workload, struct bc_prior prior,
                 struct bc_candidate best[BC_LAYOUT_COUNT], struct bc_score *scores);
/* The array as it would be without its prior layout. */
struct bc_array bc_plain_array(struct bc_array array, const struct bc_prior *prior);
/* The cheapest XOR of higher offset bits into the bank bits that it finds. */
struct bc_remap bc_solve_xor(const struct bc_workload *workload, struct bc_prior prior);
/* The offset bits that a swizzle may flip: those that choose a bank, above the granule. */
uint32_t bc_flippable_bits(const struct bc_workload *workload);
/* The TMA mode that is this swizzle, or NULL. */
const char *bc_tma_mode(struct bc_swizzle swizzle);
/* Does no target pay more than before, in wavefronts or in the sectors of copies? */
bool bc_harms_nothing(const struct bc_workload *workload, const struct bc_score *before,
                      const struct bc_score *after);

#endif
