#include "engine/deferred.h"

#include "engine/lanes.h"

enum { MAX_TRIPS = 256, MAX_POINTS = 1 << 16 };

bool bc_is_deferred(const struct bc_domain *domain, const struct bc_value *value)
{
    BC_EACH_BIT (dim, value->dims & domain->box.wide)
        if (domain->box.opened[dim] > value->epoch)
            return false;
    return value->deferred && value->dims & domain->box.wide;
}

bool bc_stays_uniform(const struct bc_domain *domain, const struct bc_value *value)
{
    for (size_t k = 0; value->deferred && k < 3; k++)
        if (!bc_stays_uniform(domain, value->deferred_operand[k]))
            return false;
    return bc_is_uniform(domain, value);
}

/* Lanes share their strides, so two that agree on all that is affine agree everywhere. */
static bool always_agree(const struct bc_value *value, uint64_t a, uint64_t b)
{
    for (size_t k = 0; value->deferred && k < 3; k++)
        if (!always_agree(value->deferred_operand[k], a, b))
            return false;
    return value->lane[a] == value->lane[b];
}

bool bc_equal_lanes_stay_equal(const struct bc_domain *domain, const struct bc_value *value)
{
    for (uint64_t rest = value->deferred ? domain->active : 0; rest;) {
        const uint64_t first = bc_lowest(rest);
        BC_EACH_BIT (lane, rest) {
            if (value->lane[lane] != value->lane[first])
                continue;
            if (!always_agree(value, first, lane))
                return false;
            rest &= ~bc_bit(lane);
        }
    }
    return true;
}

static bool is_always_defined(const struct bc_instruction *in, const struct bc_value *b)
{
    const int64_t constant = in->b < 0 ? bc_signed(b->lane[0], in->bits) : -1;
    if (in->op == BC_OP_DIVIDE || in->op == BC_OP_REMAINDER)
        return constant > 0;
    if (in->op == BC_OP_APPLY)
        return !in->function->is_undefined;
    if (!(in->flags & BC_CHECKED))
        return true;
    if (in->op == BC_OP_SHIFT_LEFT || in->op == BC_OP_SHIFT_RIGHT)
        return constant >= 0 && constant < in->bits;
    return !(in->flags & BC_SIGNED) || !bc_op_has(in->op, BC_OVERFLOWS);
}

bool bc_can_defer(const struct bc_domain *domain, const struct bc_instruction *in,
                  struct bc_value *const operand[3])
{
    uint32_t dims = 0;
    uint32_t length = 1;
    for (size_t k = 0; k < 3; k++) {
        if (!bc_is_known(domain, operand[k]))
            return false;
        dims |= operand[k]->dims & domain->box.wide;
        length += operand[k]->deferred ? operand[k]->deferred_length : operand[k]->dims != 0;
    }
    return (dims & domain->deferrable || in->op == BC_OP_APPLY) &&
           length <= BC_MAX_DEFERRED_LENGTH && is_always_defined(in, operand[1]);
}

/* Keeps the work between two looks at the budget small. */
static void limit_points(struct bc_box *box, uint32_t dims)
{
    uint64_t points = 1;
    BC_EACH_BIT (dim, dims) {
        if (dim >= BC_AXES)
            bc_box_shrink(box, (uint32_t)dim, CLAMP(MAX_POINTS / points, 1, MAX_TRIPS));
        points *= box->extent[dim];
    }
}

struct bc_value *bc_defer(struct bc_domain *domain, const struct bc_instruction *in,
                          struct bc_value *const operand[3])
{
    struct bc_value *out = bc_mutable_new(domain, bc_result_bits(in));
    struct bc_undefined none = {0};
    bc_operate_lanes(domain, in, (const struct bc_value *const *)operand, out, &none);
    out->deferred = in;
    out->deferred_length = 1;
    out->epoch = domain->box.epoch;
    for (size_t k = 0; k < 3; k++) {
        struct bc_value *part = operand[k];
        const bool as_it_is = !part->dims || bc_is_deferred(domain, part);
        part = out->deferred_operand[k] =
            as_it_is ? bc_retain(part)
                     : bc_freeze(domain, bc_mutable_copy(domain, part, part->bits));
        out->dims |= part->dims;
        out->deferred_length += part->deferred ? part->deferred_length : part->dims != 0;
    }
    if (out->dims & domain->deferrable)
        limit_points(&domain->box, out->dims & domain->box.wide);
    return out;
}

/* Returns where the value's lanes will be. */
static const struct bc_value *add_steps(struct bc_replay_steps *steps, struct bc_domain *domain,
                                        const struct bc_value *value)
{
    if (!value->dims)
        return value;
    for (uint32_t i = 0; i < steps->count; i++)
        if (steps->step[i].source == value)
            return steps->step[i].result;
    struct bc_replay_step step = {.source = value, .result = bc_value_new(domain, value->bits)};
    for (size_t k = 0; value->deferred && k < 3; k++)
        step.operand[k] = add_steps(steps, domain, value->deferred_operand[k]);
    steps->step[steps->count++] = step;
    return step.result;
}

void bc_replay_init(struct bc_replay_steps *steps, struct bc_domain *domain,
                    const struct bc_value *value)
{
    steps->count = 0;
    add_steps(steps, domain, value);
}

void bc_replay_clear(struct bc_replay_steps *steps, struct bc_domain *domain)
{
    while (steps->count)
        bc_release(domain, steps->step[--steps->count].result);
}

BC_INLINE void move_to(const struct bc_value *value, const uint64_t point[BC_DIMS], size_t lanes,
                       bc_quad *out)
{
    const uint64_t ones = bc_ones(value->bits);
    uint64_t offset = 0;
    BC_EACH_BIT (dim, value->dims)
        offset += (uint64_t)value->stride[dim] * point[dim];
    BC_EACH_QUAD out[i] = (BC_QUADS(value)[i] + offset) & ones;
}

BC_INLINE void run_steps(struct bc_replay_steps *steps, const struct bc_domain *domain,
                         const uint64_t point[BC_DIMS], size_t lanes)
{
    const struct bc_replay_step *end = steps->step + steps->count;
    for (const struct bc_replay_step *step = steps->step; step < end; step++) {
        const struct bc_instruction *in = step->source->deferred;
        if (!in)
            move_to(step->source, point, lanes, BC_QUADS(step->result));
        else if (!bc_all_lanes(in, step->operand, step->result, lanes))
            bc_operate_lanes(domain, in, step->operand, step->result, &(struct bc_undefined){0});
    }
}

BC_VECTORISED static void replay_lanes(struct bc_replay_steps *steps,
                                       const struct bc_domain *domain,
                                       const uint64_t point[BC_DIMS])
{
    BC_WITH_LANES(domain->lanes, run_steps, steps, domain, point);
}

const uint64_t *bc_replay_at(struct bc_replay_steps *steps, const struct bc_domain *domain,
                             const uint64_t point[BC_DIMS])
{
    replay_lanes(steps, domain, point);
    return steps->step[steps->count - 1].result->lane;
}
