/* A request whose lanes are evenly spaced has few forms, whichever instruction makes it. Each form
 * is measured once, and the addresses of a later request are not even worked out. */
#ifndef BC_READ_TRACE_STRIDED_H
#define BC_READ_TRACE_STRIDED_H

#include "read/trace/machine.h"

enum { BC_STRIDE_HASH_BITS = 11, BC_MAX_STRIDE_PERIOD = 256, BC_COSTS_OF_A_STRIDE = 4 };

/* Its active lanes are at base, base + stride, and so on. */
struct bc_strided {
    uint64_t base, stride;
    uint32_t mask;
};

/* What one stride and mask cost, which is one of a few, wherever the base lies. */
struct bc_known_stride {
    const struct bc_cost_model *model;
    uint64_t stride;
    uint32_t mask;
    uint32_t serial; /* of the sums that own the model; 0 if unused */
    uint32_t costs;
    uint8_t cost_at[BC_MAX_STRIDE_PERIOD]; /* by the base modulo the model's period; plus 1 */
    struct bc_cost cost[BC_COSTS_OF_A_STRIDE];
};

/* One thread's. Start with zeros. */
struct bc_known_strides {
    struct bc_known_stride stride[1 << BC_STRIDE_HASH_BITS];
};

/* Idle lanes get addresses too, if the active ones are all neighbours or `counts_idle_lanes`. */
BC_INLINE void bc_fill_strided(struct bc_strided request, bool counts_idle_lanes,
                               uint64_t address[BC_TRACED_LANES])
{
    const uint64_t stride = request.stride;
    const uint32_t first = bc_lowest(request.mask);
    const uint64_t run = request.mask >> (first % BC_TRACED_LANES);
    if (G_UNLIKELY(run & (run + 1)) && !counts_idle_lanes) {
        uint64_t next = request.base - stride;
        BC_EACH_BIT (lane, request.mask)
            address[lane] = next += stride;
        return;
    }
    typedef uint64_t four_lanes __attribute__((vector_size(32)));
    four_lanes next =
        (four_lanes){0, stride, 2 * stride, 3 * stride} + (request.base - first * stride);
#pragma GCC unroll 8
    for (size_t lane = 0; lane < BC_TRACED_LANES; lane += 4, next += 4 * stride)
        memcpy(&address[lane], &next, sizeof next);
}

/* Counts a request of an instruction that has a plain site and a period. */
void bc_strided_add(struct bc_known_strides *all, struct bc_sums *sums,
                    const struct bc_traced_op *instruction, const struct bc_strided *request,
                    const struct bc_position *position);

#endif
