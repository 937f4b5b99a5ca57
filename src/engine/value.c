#include "engine/value.h"

#include <assert.h>
#include <string.h>

struct bc_value *bc_value_allocate(void)
{
    return g_aligned_alloc0(1, sizeof(struct bc_value), _Alignof(struct bc_value));
}

void bc_drop_deferred(struct bc_domain *domain, struct bc_value *value)
{
    value->deferred = NULL;
    for (size_t k = 0; k < 3; k++)
        bc_release(domain, value->deferred_operand[k]);
}

void bc_domain_clear(struct bc_domain *domain)
{
    for (size_t i = 0; i < BC_KEPT_NOISES; i++)
        bc_release(domain, domain->noise[i].value);
    while (domain->spare) {
        struct bc_value *value = domain->spare;
        domain->spare = value->next_spare;
        g_aligned_free(value);
    }
}

struct bc_value *bc_value_uniform(struct bc_domain *domain, uint32_t bits, uint64_t number)
{
    struct bc_value *value = bc_value_new(domain, bits);
    const size_t lanes = domain->lanes;
    for (size_t lane = 0; lane < lanes; lane++)
        value->lane[lane] = number & bc_ones(bits);
    return value;
}

void bc_broadcast(const struct bc_domain *domain, struct bc_value *value, uint64_t from)
{
    struct bc_unknown_offset *offset = &value->unknown_offset;
    const struct bc_lane each = bc_lane_of(value, from);
    const size_t lanes = domain->lanes;
    value->unknown = each.span ? bc_ones(lanes) : 0;
    for (size_t lane = 0; lane < lanes; lane++)
        value->lane[lane] = each.base;
    for (size_t lane = 0; each.span && lane < lanes; lane++)
        offset->span[lane] = each.span;
    memset(offset->align, (int)each.align, sizeof offset->align);
    memset(offset->group, 1, sizeof offset->group);
}

struct bc_value *bc_value_unknown(struct bc_domain *domain, uint32_t bits, struct bc_lane each,
                                  bool shared, uint32_t reason)
{
    struct bc_value *value = bc_value_new(domain, bits);
    value->reason = reason;
    value->dependence = (struct bc_param_dependence){.reason = reason,
                                                     .scale = shared && each.span == BC_UNBOUNDED};
    bc_set_lane(value, 0, each);
    bc_broadcast(domain, value, 0);
    for (uint32_t lane = 0; !shared && lane < BC_MAX_LANES; lane++)
        value->unknown_offset.group[lane] = (uint8_t)(lane + 1);
    return value;
}

struct bc_value *bc_mutable_new(struct bc_domain *domain, uint32_t bits)
{
    struct bc_value *copy = bc_value_new(domain, bits);
    memset(copy->stride, 0, sizeof copy->stride);
    copy->reason = 0;
    copy->dependence = (struct bc_param_dependence){0};
    return copy;
}

static bool same_key(const struct bc_key *a, const struct bc_key *b)
{
    return a->part[0] == b->part[0] && a->part[1] == b->part[1] && a->part[2] == b->part[2];
}

void bc_regroup(struct bc_value *copy, const struct bc_key *keys)
{
    uint8_t leader[UINT8_MAX + 1] = {0}; /* a hash table of each group's first lane, plus 1 */
    uint8_t groups = 0;
    BC_EACH_BIT (lane, copy->unknown) {
        const uint64_t *part = keys[lane].part;
        uint8_t slot =
            (uint8_t)(((part[2] * BC_MIXER + part[1]) * BC_MIXER + part[0]) * BC_MIXER >> 56);
        while (leader[slot] && !same_key(&keys[leader[slot] - 1], &keys[lane]))
            slot++;
        uint8_t *group = copy->unknown_offset.group;
        group[lane] = leader[slot] ? group[leader[slot] - 1] : ++groups;
        if (!leader[slot])
            leader[slot] = (uint8_t)(lane + 1);
    }
}

static void truncate_value(const struct bc_domain *domain, struct bc_value *copy, uint32_t bits)
{
    copy->bits = bits;
    const uint64_t ones = bc_ones(bits);
    const size_t lanes = domain->lanes;
    for (size_t lane = 0; lane < lanes; lane++)
        copy->lane[lane] &= ones;
    BC_EACH_BIT (lane, copy->unknown)
        bc_set_lane(copy, lane, bc_lane_of(copy, lane));
    BC_EACH_BIT (dim, domain->box.wide)
        copy->stride[dim] = bc_signed((uint64_t)copy->stride[dim], bits);
}

struct bc_value *bc_mutable_copy(struct bc_domain *domain, const struct bc_value *value,
                                 uint32_t bits)
{
    struct bc_value *copy = bc_mutable_new(domain, value->bits);
    memcpy(copy->lane, value->lane, domain->lanes * sizeof *copy->lane);
    /* A dimension opened after the value was made belongs to another loop than its stride. */
    BC_EACH_BIT (dim, value->dims & domain->box.wide) {
        if (domain->box.opened[dim] > value->epoch)
            continue;
        if (value->deferred)
            bc_box_shrink(&domain->box, (uint32_t)dim, 1);
        else
            copy->stride[dim] = value->stride[dim];
    }
    copy->unknown = value->unknown & domain->active;
    if (copy->unknown) {
        struct bc_unknown_offset *offset = &copy->unknown_offset;
        memcpy(offset->span, value->unknown_offset.span, domain->lanes * sizeof *offset->span);
        memcpy(offset->align, value->unknown_offset.align, sizeof offset->align);
        memcpy(offset->group, value->unknown_offset.group, sizeof offset->group);
        copy->reason = value->reason;
        copy->dependence = value->dependence;
    }
    if (bits < value->bits)
        truncate_value(domain, copy, bits);
    else
        bc_extend(domain, copy, bits, false);
    return copy;
}

struct bc_value *bc_freeze(const struct bc_domain *domain, struct bc_value *copy)
{
    assert(copy->references == 1 && copy->bits >= 1 && copy->bits <= 64);
    copy->dims = 0;
    copy->epoch = domain->box.epoch;
    for (uint32_t dim = 0; dim < BC_DIMS; dim++) {
        const bool applies = bc_has(domain->box.wide, dim);
        copy->stride[dim] = applies ? bc_signed((uint64_t)copy->stride[dim], copy->bits) : 0;
        copy->dims |= (uint32_t)(copy->stride[dim] != 0) << dim;
    }
    return copy;
}

bool bc_has_strides(const struct bc_domain *domain, const struct bc_value *copy)
{
    BC_EACH_BIT (dim, domain->box.wide)
        if (copy->stride[dim])
            return true;
    return false;
}

static bool wraps(struct bc_lane lane, uint32_t bits, bool is_signed)
{
    return bc_as_integer(lane.base, bits, is_signed) + lane.span >
               bc_type_maximum(bits, is_signed) ||
           lane.span == BC_UNBOUNDED;
}

/* How far the active lanes of a known value are from the limits of its type. */
static struct bc_slack slack_in_type(const struct bc_domain *domain, const struct bc_value *copy,
                                     uint64_t flip)
{
    const uint64_t top = bc_bit(63);
    int64_t ordered[BC_MAX_LANES];
    for (size_t lane = 0, lanes = domain->lanes; lane < lanes; lane++)
        ordered[lane] = (int64_t)(copy->lane[lane] ^ flip ^ top);
    const struct bc_extremes found = bc_extremes_of(domain, ordered);
    return (struct bc_slack){(uint64_t)found.least ^ top,
                             bc_ones(copy->bits) - ((uint64_t)found.most ^ top)};
}

void bc_keep_in_type(struct bc_domain *domain, const struct bc_value *copy, bool is_signed)
{
    if (!bc_has_strides(domain, copy) || !domain->active)
        return;
    /* With the sign bit flipped, signed numbers compare as unsigned ones. */
    const uint64_t flip = is_signed ? bc_bit(copy->bits - 1) : 0;
    if (!copy->unknown) {
        bc_box_confine(&domain->box, copy->stride, slack_in_type(domain, copy, flip));
        return;
    }
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    BC_EACH_BIT (lane, domain->active) {
        const struct bc_lane each = bc_lane_of(copy, lane);
        if (each.span && wraps(each, copy->bits, is_signed))
            continue;
        low = MIN(low, each.base ^ flip);
        high = MAX(high, (each.base ^ flip) + each.span);
    }
    if (low <= high)
        bc_box_confine(&domain->box, copy->stride,
                       (struct bc_slack){low, bc_ones(copy->bits) - high});
}

void bc_keep_only_sign(struct bc_domain *domain, struct bc_value *copy)
{
    if (copy->unknown)
        return;
    bc_keep_in_type(domain, copy, true);
    bc_keep_in_type(domain, copy, false);
    memset(copy->stride, 0, sizeof copy->stride);
}

/* A narrow value that may wrap can be anything of its type with the same low bits. */
static void forget_high_bits(struct bc_domain *domain, struct bc_value *copy, bool is_signed)
{
    struct bc_key keys[BC_MAX_LANES];
    bc_absorb_strides(domain, copy);
    BC_EACH_BIT (lane, copy->unknown) {
        const struct bc_lane each = bc_lane_of(copy, lane);
        const bool wrapping = wraps(each, copy->bits, is_signed);
        keys[lane] =
            (struct bc_key){{each.group, wrapping, wrapping ? each.base >> each.align : 0}};
        if (!wrapping)
            continue;
        const uint64_t minimum = (uint64_t)bc_type_minimum(copy->bits, is_signed);
        copy->lane[lane] = (minimum + (each.base & bc_ones(each.align))) & bc_ones(copy->bits);
        copy->unknown_offset.span[lane] = bc_ones(copy->bits) - bc_ones(each.align);
    }
    bc_regroup(copy, keys);
}

void bc_extend(struct bc_domain *domain, struct bc_value *copy, uint32_t bits, bool is_signed)
{
    const uint32_t from = copy->bits;
    if (bits == from)
        return;
    uint64_t wrapping = 0;
    BC_EACH_BIT (lane, copy->unknown)
        wrapping |= (uint64_t)wraps(bc_lane_of(copy, lane), from, is_signed) << lane;
    if (wrapping && from < 32) {
        forget_high_bits(domain, copy, is_signed);
        wrapping = 0;
    }
    bc_keep_in_type(domain, copy, is_signed);
    /* Lanes that share an unknown index are taken to keep their distances from each other. */
    const uint64_t anchor = copy->lane[bc_lowest(wrapping) & 63];
    BC_EACH_BIT (lane, wrapping) {
        copy->lane[lane] = anchor + (uint64_t)bc_signed(copy->lane[lane] - anchor, from);
        copy->lane[lane] &= bc_ones(bits);
        copy->unknown_offset.span[lane] = BC_UNBOUNDED;
        domain->assumed_no_wrap |= copy->lane[lane] != anchor;
    }
    if (is_signed && !wrapping)
        for (size_t lane = 0, lanes = domain->lanes; lane < lanes; lane++)
            copy->lane[lane] = (uint64_t)bc_signed(copy->lane[lane], from) & bc_ones(bits);
    else if (is_signed)
        BC_EACH_BIT (lane, bc_ones(domain->lanes) & ~wrapping)
            copy->lane[lane] = (uint64_t)bc_signed(copy->lane[lane], from) & bc_ones(bits);
    copy->bits = bits;
}

void bc_absorb_strides(struct bc_domain *domain, struct bc_value *copy)
{
    if (!bc_has_strides(domain, copy))
        return;
    const struct bc_slack reach = bc_box_reach(&domain->box, copy->stride);
    const uint64_t span = bc_add(reach.down, reach.up);
    uint64_t any = 0;
    BC_EACH_BIT (dim, domain->box.wide)
        any |= (uint64_t)copy->stride[dim];
    struct bc_key keys[BC_MAX_LANES];
    BC_EACH_BIT (lane, domain->active) {
        struct bc_lane each = bc_lane_of(copy, lane);
        keys[lane] = (struct bc_key){{each.group}};
        each.span = bc_add(each.span, span);
        each.base -= each.span == BC_UNBOUNDED ? 0 : reach.down;
        each.align = MIN(each.align, bc_lowest(any));
        bc_set_lane(copy, lane, each);
    }
    bc_regroup(copy, keys);
    memset(copy->stride, 0, sizeof copy->stride);
}

bool bc_same_unknown_offset(const struct bc_domain *domain, const struct bc_value *a,
                            const struct bc_value *b)
{
    if ((a->unknown ^ b->unknown) & domain->active)
        return false;
    uint8_t to_b[BC_MAX_LANES + 1] = {0};
    uint8_t to_a[BC_MAX_LANES + 1] = {0};
    BC_EACH_BIT (lane, a->unknown & domain->active) {
        const struct bc_lane x = bc_lane_of(a, lane);
        const struct bc_lane y = bc_lane_of(b, lane);
        if (!to_b[x.group] && !to_a[y.group]) {
            to_b[x.group] = (uint8_t)y.group;
            to_a[y.group] = (uint8_t)x.group;
        }
        if (x.span != y.span || x.align != y.align || to_b[x.group] != y.group)
            return false;
    }
    return true;
}

bool bc_differs_by_step(struct bc_domain *domain, const struct bc_value *before,
                        const struct bc_value *after, uint64_t *step)
{
    if (!before || !after)
        return false;
    struct bc_value *a = bc_mutable_copy(domain, before, before->bits);
    struct bc_value *b = bc_mutable_copy(domain, after, after->bits);
    const uint32_t first = bc_lowest(domain->active) & 63;
    *step = (b->lane[first] - a->lane[first]) & bc_ones(b->bits);
    bool same = bc_same_unknown_offset(domain, a, b) &&
                (a->bits == b->bits || (!a->unknown && !bc_has_strides(domain, a)));
    BC_EACH_BIT (lane, domain->active)
        same &= ((b->lane[lane] - a->lane[lane]) & bc_ones(b->bits)) == *step;
    BC_EACH_BIT (dim, domain->box.wide)
        same &= a->stride[dim] == b->stride[dim];
    bc_release(domain, a);
    bc_release(domain, b);
    return same;
}

bool bc_is_uniform(const struct bc_domain *domain, const struct bc_value *value)
{
    if (value->is_constant)
        return true;
    const uint64_t unknown = value->unknown & domain->active;
    const uint8_t *group = value->unknown_offset.group;
    if (unknown && unknown != domain->active)
        return false;
    const uint32_t first = bc_lowest(unknown) & 63;
    const bool is_whole_warp = unknown == bc_ones(domain->lanes);
    if (is_whole_warp && memcmp(group, group + 1, domain->lanes - 1) != 0)
        return false;
    BC_EACH_BIT (lane, is_whole_warp ? 0 : unknown)
        if (group[lane] != group[first])
            return false;
    return bc_all_equal(domain, value->lane);
}

uint32_t bc_either_reason(const struct bc_value *a, const struct bc_value *b)
{
    if (a->unknown && b->unknown)
        return MAX(a->reason, b->reason);
    return a->unknown ? a->reason : b->reason;
}
