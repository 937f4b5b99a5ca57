/* One value from two: where paths meet, and under guards and selects. */
#include <string.h>

#include "engine/noise.h"

struct bc_lane bc_hull(struct bc_lane a, struct bc_lane b, uint32_t bits, bool widens)
{
    const int64_t apart = bc_signed(b.base - a.base, bits);
    const uint64_t distance = bc_magnitude(apart);
    const struct bc_lane low = apart < 0 ? b : a;
    const struct bc_lane high = apart < 0 ? a : b;
    struct bc_lane both = {.base = low.base,
                           .span = MAX(low.span, bc_add(high.span, distance)),
                           .align = MIN(MIN(a.align, b.align), bc_lowest(distance))};
    if (both.span == BC_UNBOUNDED || (widens && both.span != a.span)) {
        both.base = a.base;
        both.span = BC_UNBOUNDED;
    }
    return both;
}

/* Lanes with the same number here surely choose the same side. */
static uint64_t chooser(const struct bc_choice *choice, uint64_t lane)
{
    if (choice->decider)
        return bc_lane_of(choice->decider, lane).group << 1 | (choice->decider->lane[lane] & 1);
    return choice->together ? 0 : lane;
}

/* Lanes that are unknown anyway take on the others' strides, and the difference becomes unknown
 * too. */
static void adopt_strides(struct bc_domain *domain, struct bc_value *unknown,
                          const struct bc_value *other)
{
    BC_EACH_BIT (dim, domain->box.wide)
        unknown->stride[dim] =
            (int64_t)((uint64_t)unknown->stride[dim] - (uint64_t)other->stride[dim]);
    domain->active = unknown->unknown;
    bc_absorb_strides(domain, unknown);
    memcpy(unknown->stride, other->stride, sizeof unknown->stride);
}

/* The lanes of a value share its strides, so those of the two must be made to agree. */
static void agree_on_strides(struct bc_domain *domain, const struct bc_choice *choice,
                             struct bc_value *const side[2])
{
    int64_t differing[BC_DIMS] = {0};
    bool differ = false;
    BC_EACH_BIT (dim, domain->box.wide) {
        differing[dim] = side[0]->stride[dim] != side[1]->stride[dim];
        differ |= differing[dim] != 0;
    }
    if (!differ)
        return;
    if (!(choice->lanes[0] & choice->lanes[1]) && !side[0]->unknown && !side[1]->unknown) {
        bc_box_collapse(&domain->box, differing);
        return;
    }
    for (size_t k = 0; k < 2 && !(choice->lanes[0] & choice->lanes[1]); k++) {
        if (side[k]->unknown == choice->lanes[k] && !side[!k]->unknown) {
            adopt_strides(domain, side[k], side[!k]);
            return;
        }
    }
    for (size_t k = 0; k < 2; k++) {
        domain->active = choice->lanes[k];
        bc_absorb_strides(domain, side[k]);
    }
}

static void choose_lanes(const struct bc_choice *choice, struct bc_value *const side[2],
                         struct bc_value *out)
{
    if (!(choice->lanes[0] & choice->lanes[1]) && !side[0]->unknown && !side[1]->unknown) {
        for (size_t k = 0; k < 2; k++)
            BC_EACH_BIT (lane, choice->lanes[k])
                out->lane[lane] = side[k]->lane[lane];
        return;
    }
    struct bc_key keys[BC_MAX_LANES];
    BC_EACH_BIT (lane, choice->lanes[0] | choice->lanes[1]) {
        if (!bc_has(choice->lanes[0] & choice->lanes[1], lane)) {
            const uint64_t k = bc_has(choice->lanes[1], lane);
            const struct bc_lane only = bc_lane_of(side[k], lane);
            keys[lane] = (struct bc_key){{only.group | (k + 1) << 16}};
            bc_set_lane(out, lane, only);
            continue;
        }
        const struct bc_lane a = bc_lane_of(side[0], lane);
        const struct bc_lane b = bc_lane_of(side[1], lane);
        const struct bc_lane both = bc_hull(a, b, out->bits, choice->widens);
        keys[lane] = (struct bc_key){{a.group | b.group << 8 | chooser(choice, lane) << 24,
                                      (a.base - both.base) & bc_ones(out->bits),
                                      (b.base - both.base) & bc_ones(out->bits)}};
        bc_set_lane(out, lane, both);
    }
    bc_regroup(out, keys);
}

struct bc_value *bc_choose(struct bc_domain *domain, const struct bc_choice *choice, uint32_t bits)
{
    struct bc_value *noise = bc_choose_noise(domain, choice, bits);
    if (noise)
        return noise;
    const uint64_t active = domain->active;
    struct bc_value *side[2];
    for (size_t k = 0; k < 2; k++) {
        domain->active = choice->lanes[k];
        side[k] = bc_mutable_copy(domain, choice->value[k], bits);
    }
    const bool had_unknown = side[0]->unknown || side[1]->unknown;
    const uint32_t reason = had_unknown ? bc_either_reason(side[0], side[1]) : choice->reason;
    if (choice->lanes[0] && choice->lanes[1])
        agree_on_strides(domain, choice, side);
    struct bc_value *out = bc_mutable_new(domain, bits);
    out->reason = reason;
    memcpy(out->stride, side[!choice->lanes[0]]->stride, sizeof out->stride);
    choose_lanes(choice, side, out);
    bc_release(domain, side[0]);
    bc_release(domain, side[1]);
    domain->active = choice->lanes[0] | choice->lanes[1];
    out = bc_as_noise(domain, bc_freeze(domain, out));
    domain->active = active;
    return out;
}
