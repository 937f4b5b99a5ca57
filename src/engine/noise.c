#include "engine/noise.h"

static bool same_lane(struct bc_lane a, struct bc_lane b)
{
    return a.base == b.base && a.span == b.span && a.align == b.align;
}

/* It is a known number if `each` has no span. */
BC_INLINE struct bc_value *noise_of(struct bc_domain *domain, uint32_t bits, struct bc_lane each,
                                    uint32_t reason)
{
    each.base &= bc_ones(bits);
    if (!each.span || each.align >= bits)
        return bc_value_uniform(domain, bits, each.base);
    if ((each.span | bc_ones(each.align)) >= bc_ones(bits))
        each.span = BC_UNBOUNDED;
    const uint64_t kind = (uint64_t)reason << 16 | bits << 8 | each.align;
    const uint64_t hash = (each.base * 3 + each.span * 5 + kind) * BC_MIXER;
    struct bc_kept_noise *kept = &domain->noise[(hash >> 48) % BC_KEPT_NOISES];
    if (kept->kind != kind || kept->base != each.base || kept->span != each.span) {
        bc_release(domain, kept->value);
        *kept = (struct bc_kept_noise){each.base, each.span, kind,
                                       bc_value_unknown(domain, bits, each, false, reason)};
        kept->value->is_noise = true;
    }
    return bc_retain(kept->value);
}

struct bc_value *bc_noise(struct bc_domain *domain, uint32_t bits, uint32_t reason)
{
    return noise_of(domain, bits, (struct bc_lane){.span = BC_UNBOUNDED}, reason);
}

struct bc_value *bc_as_noise(struct bc_domain *domain, struct bc_value *value)
{
    if (value->is_noise || value->dims || domain->active & ~value->unknown ||
        bc_popcount(domain->active) < 2 || value->dependence.slope)
        return value;
    const struct bc_lane first = bc_lane_of(value, bc_lowest(domain->active) & 63);
    uint64_t groups = 0;
    BC_EACH_BIT (lane, domain->active) {
        const struct bc_lane each = bc_lane_of(value, lane);
        if (!same_lane(each, first) || bc_has(groups, each.group % 64))
            return value;
        groups |= bc_bit(each.group % 64);
    }
    struct bc_value *noise = noise_of(domain, value->bits, first, value->reason);
    bc_release(domain, value);
    return noise;
}

/* Is the value of this width, and the same in every lane but for what is unknown? */
static bool get_lane(const struct bc_domain *domain, const struct bc_value *value, uint32_t bits,
                     struct bc_lane *each)
{
    *each = bc_lane_of(value, bc_lowest(domain->active) & 63);
    each->base &= bc_ones(bits);
    if (value->is_noise)
        return value->bits == bits;
    return !(value->dims & domain->box.wide) && (!each->span || value->bits == bits) &&
           bc_is_uniform(domain, value);
}

static uint32_t reason_of(const struct bc_domain *domain, const struct bc_value *value)
{
    return bc_is_known(domain, value) ? 0 : value->reason;
}

struct bc_value *bc_operate_noise(struct bc_domain *domain, const struct bc_instruction *in,
                                  struct bc_value *const operand[3])
{
    if (!operand[0]->is_noise && !operand[1]->is_noise && !operand[2]->is_noise)
        return NULL;
    const uint32_t reason = MAX(reason_of(domain, operand[0]), reason_of(domain, operand[1]));
    if (in->op == BC_OP_APPLY)
        return bc_noise(domain, in->bits, MAX(reason, reason_of(domain, operand[2])));
    const uint32_t bits = in->op == BC_OP_PAIR ? 32 : in->bits;
    struct bc_lane a;
    struct bc_lane b;
    if (!in->b || in->c || !get_lane(domain, operand[0], bits, &a) ||
        !get_lane(domain, operand[1], bits, &b))
        return NULL;
    return noise_of(domain, bc_result_bits(in), bc_operate_on_lane(domain, in, a, b), reason);
}

struct bc_value *bc_choose_noise(struct bc_domain *domain, const struct bc_choice *choice,
                                 uint32_t bits)
{
    const bool is_each_for_itself = choice->decider ? choice->decider->is_noise : !choice->together;
    if (choice->lanes[0] != choice->lanes[1] || bc_popcount(choice->lanes[0]) < 2 ||
        !(is_each_for_itself || choice->value[0]->is_noise || choice->value[1]->is_noise))
        return NULL;
    const uint64_t active = domain->active;
    struct bc_lane side[2];
    domain->active = choice->lanes[0];
    const bool are_alike = get_lane(domain, choice->value[0], bits, &side[0]) &&
                           get_lane(domain, choice->value[1], bits, &side[1]);
    const uint32_t reason =
        MAX(reason_of(domain, choice->value[0]), reason_of(domain, choice->value[1]));
    domain->active = active;
    if (!are_alike)
        return NULL;
    return noise_of(domain, bits, bc_hull(side[0], side[1], bits, choice->widens),
                    side[0].span || side[1].span ? reason : choice->reason);
}
