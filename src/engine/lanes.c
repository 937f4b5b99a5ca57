/* Known lanes: all at once where that works, else one by one. */
#include "engine/lanes.h"

#include "engine/operate.h"

BC_VECTORISED static bool operate_at_once(const struct bc_instruction *in,
                                          const struct bc_value *const operand[3],
                                          struct bc_value *out, size_t lanes)
{
    return BC_WITH_LANES(lanes, bc_all_lanes, in, operand, out);
}

bool bc_operate_at_once(const struct bc_instruction *in, const struct bc_value *const operand[3],
                        struct bc_value *out, size_t lanes)
{
    return operate_at_once(in, operand, out, lanes);
}

void bc_operate_lanes(const struct bc_domain *domain, const struct bc_instruction *in,
                      const struct bc_value *const operand[3], struct bc_value *out,
                      struct bc_undefined *undefined)
{
    if (operate_at_once(in, operand, out, domain->lanes))
        return;
    uint64_t last = BC_MAX_LANES;
    BC_EACH_BIT (lane, domain->active) {
        /* Operations that come here are dear, and their operands mostly the same in every lane. */
        bool same = last < BC_MAX_LANES && !undefined->lanes;
        for (size_t k = 0; same && k < 3; k++)
            same = operand[k]->lane[lane] == operand[k]->lane[last];
        if (same) {
            out->lane[lane] = out->lane[last];
            continue;
        }
        last = lane;
        const enum bc_fault fault = bc_evaluate(in, operand[0]->lane[lane], operand[1]->lane[lane],
                                                operand[2]->lane[lane], &out->lane[lane]);
        if (fault != BC_NO_FAULT) {
            undefined->lanes |= bc_bit(lane);
            undefined->fault = fault;
        }
    }
}

BC_INLINE uint64_t lowest_bits(const bc_quad *lane, size_t lanes)
{
    bc_quad mask = {0};
    BC_EACH_QUAD mask |= (lane[i] & 1) << 4 * i;
    return mask[0] | mask[1] << 1 | mask[2] << 2 | mask[3] << 3;
}

BC_VECTORISED static uint64_t scan_truth(const struct bc_value *value, size_t lanes)
{
    return BC_WITH_LANES(lanes, lowest_bits, BC_QUADS(value));
}

uint64_t bc_true_lanes(const struct bc_domain *domain, const struct bc_value *value)
{
    return scan_truth(value, domain->lanes);
}

BC_INLINE struct bc_extremes extremes_of(const int64_t *lane, uint64_t active, size_t lanes)
{
    const int64_t first = lane[bc_lowest(active) & 63];
    int64_t least = first;
    int64_t most = first;
    lanes &= ~(size_t)7;
    for (size_t i = 0; i < lanes; i++) {
        const int64_t each =
            first ^ ((first ^ lane[i]) & -(int64_t)(active == UINT64_MAX ? 1 : active >> i & 1));
        least = MIN(least, each);
        most = MAX(most, each);
    }
    return (struct bc_extremes){least, most};
}

BC_VECTORISED static struct bc_extremes scan_extremes(const int64_t *lane, size_t lanes,
                                                      uint64_t active)
{
    return lanes == 32 && active == UINT32_MAX ? extremes_of(lane, UINT64_MAX, 32)
                                               : extremes_of(lane, active, lanes);
}

struct bc_extremes bc_extremes_of(const struct bc_domain *domain, const int64_t *lane)
{
    return scan_extremes(lane, domain->lanes, domain->active);
}

BC_VECTORISED static bool scan_equal(const uint64_t *lane, size_t lanes, uint64_t active)
{
    const uint64_t first = lane[bc_lowest(active) & 63];
    uint64_t differing = 0;
    if (lane[bc_length(active | 1) - 1] != first)
        return !active;
    lanes &= ~(size_t)7;
    for (size_t i = 0; i < lanes; i++)
        differing |= (lane[i] ^ first) & (0 - (active >> i & 1));
    return !differing;
}

bool bc_all_equal(const struct bc_domain *domain, const uint64_t *lane)
{
    return scan_equal(lane, domain->lanes, domain->active);
}
