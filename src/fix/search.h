/* The search for a better layout. */
#ifndef BC_FIX_SEARCH_H
#define BC_FIX_SEARCH_H

#include "fix/workload.h"

/* Simplest first. */
#define BC_LAYOUTS(X)                                                                              \
    X(ROW_PADDING, "row-padding")                                                                  \
    X(SWAPPED, "swap-dimensions")                                                                  \
    X(SWIZZLE, "swizzle")                                                                          \
    X(PERIODIC_PADDING, "periodic-padding")                                                        \
    X(XOR_MAP, "xor")
enum bc_layout { BC_LAYOUTS(BC_ENUMERATOR) BC_LAYOUT_COUNT };

struct bc_swizzle {
    uint32_t bits, base, shift; /* CuTe's B, M and S, on bytes */
};

struct bc_candidate {
    enum bc_layout layout;
    struct bc_remap remap;
    struct bc_swizzle swizzle;
    uint64_t cost, bytes_added;
    uint32_t complexity;
};

/* The best layout of each kind that lowers the cost and harms nothing, best first. Returns how
 * many there are. */
size_t bc_search(const struct bc_workload *workload, struct bc_candidate best[BC_LAYOUT_COUNT]);
/* The cheapest XOR of higher offset bits into the bank bits that it finds. */
struct bc_remap bc_solve_xor(const struct bc_workload *workload);
/* The offset bits that a swizzle may flip: those that choose a bank, above the granule. */
uint32_t bc_flippable_bits(const struct bc_workload *workload);
/* The TMA mode that is this swizzle, or NULL. */
const char *bc_tma_mode(struct bc_swizzle swizzle);
/* Does no target pay more than before, in wavefronts or in the sectors of copies? */
bool bc_harms_nothing(const struct bc_workload *workload, const struct bc_score *before,
                      const struct bc_score *after);

#endif
