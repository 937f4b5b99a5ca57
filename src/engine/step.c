/* Executing one instruction that computes a value. */
#include <string.h>

#include "engine/deferred.h"
#include "engine/noise.h"
#include "engine/worker.h"

/* A predicate with the same value over the whole box. */
static struct bc_value *invariant_predicate(struct bc_domain *domain, const struct bc_value *value)
{
    struct bc_value *predicate = bc_mutable_copy(domain, value, 1);
    if (predicate->unknown != domain->active) {
        int64_t halves[BC_DIMS];
        bc_box_divide(&domain->box, predicate->stride, 2, (struct bc_slack){0, 0}, halves);
    }
    return predicate;
}

BC_INLINE struct bc_guard_result eval_predicate(struct bc_domain *domain,
                                                const struct bc_value *value, bool inverted)
{
    struct bc_guard_result result = {0};
    if (value->is_noise && value->bits == 1)
        return (struct bc_guard_result){.unknown = domain->active,
                                        .together = bc_popcount(domain->active) == 1,
                                        .reason = value->reason};
    if (!bc_is_plain(domain, value)) {
        struct bc_value *predicate = invariant_predicate(domain, value);
        result.unknown = predicate->unknown;
        result.together = result.unknown && bc_is_uniform(domain, predicate);
        result.reason = predicate->reason;
        bc_release(domain, predicate);
    }
    const uint64_t holds = bc_true_lanes(domain, value);
    result.yes = (inverted ? ~holds : holds) & domain->active & ~result.unknown;
    return result;
}

struct bc_guard_result bc_eval_guard(struct bc_worker *worker, const struct bc_path *path,
                                     bc_ref guard, bool inverted)
{
    worker->domain.active = path->mask;
    if (!guard)
        return (struct bc_guard_result){.yes = path->mask};
    return eval_predicate(&worker->domain, bc_operand(worker, path, guard), inverted);
}

static struct bc_value *select_value(struct bc_domain *domain, struct bc_value *decider,
                                     struct bc_guard_result result, struct bc_value *yes,
                                     struct bc_value *no, uint32_t bits)
{
    struct bc_value *only = result.yes == domain->active ? yes : result.yes ? NULL : no;
    if (only && !result.unknown && only->is_constant)
        return bc_value_uniform(domain, bits, only->lane[0]);
    if (only && !result.unknown && only->bits == bits && !only->dims)
        return bc_retain(only);
    const struct bc_choice choice = {
        .value = {yes, no},
        .lanes = {result.yes | result.unknown, domain->active & ~result.yes},
        .decider = decider,
        .reason = result.reason,
    };
    return bc_choose(domain, &choice, bits);
}

/* Takes a value that is never `number`, and lowers the ranges that end there. */
static struct bc_value *exclude(struct bc_domain *domain, struct bc_value *value, uint32_t number)
{
    if (!number || bc_is_known(domain, value) || value->dims & domain->box.wide)
        return value;
    struct bc_value *out = bc_mutable_copy(domain, value, value->bits);
    bc_release(domain, value);
    BC_EACH_BIT (lane, out->unknown) {
        struct bc_lane range = bc_lane_of(out, lane);
        if (bc_add(range.base, range.span) == number)
            range.span = (range.span - 1) & ~bc_ones(range.align);
        bc_set_lane(out, lane, range);
    }
    return bc_freeze(domain, out);
}

static void make_undefined(struct bc_worker *worker, const struct bc_instruction *in,
                           const struct bc_undefined *undefined, bool sure, struct bc_value *out)
{
    if (sure && in->flags & BC_CHECKED)
        worker->counts.outcome->faults[in->index] |= (uint8_t)bc_bit(undefined->fault);
    out->reason = BC_REASON_UNDEFINED;
    out->dependence = (struct bc_param_dependence){0};
    BC_EACH_BIT (lane, undefined->lanes) {
        bc_set_lane(out, lane, (struct bc_lane){.span = BC_UNBOUNDED});
        out->unknown_offset.group[lane] = (uint8_t)(lane + 1);
    }
}

static uint64_t first_two(uint64_t lanes)
{
    return lanes & bc_ones(bc_lowest(lanes & (lanes - 1)) + 1);
}

static struct bc_value *convert(struct bc_domain *domain, const struct bc_instruction *in,
                                const struct bc_value *value)
{
    const bool extends = in->op == BC_OP_SIGN_EXTEND && in->index < in->bits;
    struct bc_value *out = bc_mutable_copy(domain, value, extends ? in->index : in->bits);
    bc_extend(domain, out, in->bits, true);
    return bc_freeze(domain, out);
}

/* Two lanes stand for all. NULL if the result is no noise. */
static struct bc_value *convert_noise(struct bc_domain *domain, const struct bc_instruction *in,
                                      const struct bc_value *noise)
{
    const uint64_t active = domain->active;
    domain->active = first_two(active);
    struct bc_value *out = bc_as_noise(domain, convert(domain, in, noise));
    domain->active = active;
    if (out->is_noise)
        return out;
    bc_release(domain, out);
    return NULL;
}

/* An operation on values with strides or unknown lanes. */
static struct bc_value *operate_over_box(struct bc_domain *domain, const struct bc_instruction *in,
                                         struct bc_value *const operand[3],
                                         struct bc_undefined *undefined)
{
    if (in->op == BC_OP_MOVE || in->op == BC_OP_SIGN_EXTEND)
        return convert(domain, in, operand[0]);
    if (in->op == BC_OP_SELECT) {
        const struct bc_guard_result result = eval_predicate(domain, operand[0], false);
        struct bc_value *chosen =
            select_value(domain, operand[0], result, operand[1], operand[2], in->bits);
        return exclude(domain, chosen, in->index);
    }
    const bool opaque = in->op == BC_OP_APPLY;
    if (opaque &&
        (operand[0]->unknown | operand[1]->unknown | operand[2]->unknown) & domain->active)
        return bc_unknown_of(domain, operand, in->bits, BC_REASON_UNSET);
    struct bc_value *copy[3];
    for (size_t k = 0; k < 3; k++) {
        const uint32_t bits = in->op == BC_OP_PAIR ? 32 : opaque ? 64 : in->bits;
        copy[k] =
            k < 2 || opaque ? bc_mutable_copy(domain, operand[k], bits) : bc_retain(operand[k]);
        if (opaque)
            bc_box_collapse(&domain->box, copy[k]->stride);
        else if (k < 2 && bc_op_has(in->op, BC_BITWISE) && in->index == BC_ONLY_SIGN)
            bc_keep_only_sign(domain, copy[k]);
    }
    struct bc_value *out = NULL;
    if (copy[0]->unknown || copy[1]->unknown) {
        out = bc_operate_unknown(domain, in, copy[0], copy[1]);
    } else {
        out = bc_mutable_new(domain, bc_result_bits(in));
        bc_operate_lanes(domain, in, (const struct bc_value *const *)copy, out, undefined);
        if (!opaque)
            bc_operate_strides(domain, in, copy[0], copy[1], out);
        bc_freeze(domain, out);
    }
    for (size_t k = 0; k < 3; k++)
        bc_release(domain, copy[k]);
    return out;
}

static bool are_uniform(const struct bc_domain *domain, struct bc_value *const operand[3])
{
    return bc_stays_uniform(domain, operand[0]) && bc_stays_uniform(domain, operand[1]) &&
           bc_stays_uniform(domain, operand[2]);
}

/* Two lanes stand for all: one for the result, and one to show that it has no slope. */
static struct bc_value *operate_uniformly(struct bc_domain *domain, const struct bc_instruction *in,
                                          struct bc_value *const operand[3],
                                          struct bc_undefined *undefined)
{
    const uint64_t active = domain->active;
    domain->active = first_two(active);
    struct bc_value *out = operate_over_box(domain, in, operand, undefined);
    domain->active = active;
    undefined->lanes = undefined->lanes ? active : 0;
    if (out->references == 1)
        bc_broadcast(domain, out, bc_lowest(active));
    return out;
}

static bool shrinks_box(struct bc_domain *domain, const struct bc_instruction *in,
                        struct bc_value *const operand[3])
{
    const struct bc_box box = domain->box;
    const guint cut_off = box.cut_off->len;
    bc_release(domain, operate_over_box(domain, in, operand, &(struct bc_undefined){0}));
    bool shrank = false;
    BC_EACH_BIT (dim, box.wide & domain->deferrable)
        shrank |= domain->box.extent[dim] < MIN(box.extent[dim], UINT64_C(8) * BC_WORTH_FOLDING);
    domain->box = box;
    g_array_set_size(box.cut_off, cut_off);
    return shrank;
}

/* A comparison of affine values may well be a guard, which has to shrink the box. A function would
 * leave one point of it, and its result may only ever meet data. */
static bool defers(struct bc_domain *domain, const struct bc_instruction *in,
                   struct bc_value *const operand[3])
{
    if ((!domain->deferrable && in->op != BC_OP_APPLY) || !bc_can_defer(domain, in, operand))
        return false;
    if (in->op == BC_OP_APPLY)
        return true;
    for (size_t k = 0; k < 3; k++)
        if (bc_is_deferred(domain, operand[k]))
            return true;
    return bc_result_bits(in) > 1 && shrinks_box(domain, in, operand);
}

/* Machine code packs flags and bytes into a register without clearing it first. It never looks at
 * the other bits, so they may as well be 0. */
static struct bc_value *first_operand(const struct bc_worker *worker, const struct bc_path *path,
                                      const struct bc_instruction *in)
{
    struct bc_value *value = bc_operand(worker, path, in->a);
    const bool packs = in->op == BC_OP_AND && in->b < 0 && !worker->cfg->program->structured;
    return packs && value == worker->undefined ? bc_operand(worker, path, 0) : value;
}

static bool is_false(const struct bc_domain *domain, const struct bc_value *predicate)
{
    return bc_is_plain(domain, predicate) && !(bc_true_lanes(domain, predicate) & domain->active);
}

static struct bc_value *operate(struct bc_worker *worker, const struct bc_path *path,
                                const struct bc_instruction *in, bool sure)
{
    struct bc_domain *domain = &worker->domain;
    struct bc_value *const operand[3] = {first_operand(worker, path, in),
                                         bc_operand(worker, path, in->b),
                                         bc_operand(worker, path, in->c)};
    if (in->op == BC_OP_MOVE && operand[0]->bits == in->bits)
        return bc_retain(operand[0]);
    if (in->op == BC_OP_AND && in->bits == 1 && is_false(domain, operand[0]))
        return bc_value_uniform(domain, 1, 0);
    struct bc_undefined undefined = {0};
    const bool converts = in->op == BC_OP_MOVE || in->op == BC_OP_SIGN_EXTEND;
    struct bc_value *out = converts && operand[0]->is_noise ? convert_noise(domain, in, operand[0])
                                                            : bc_operate_noise(domain, in, operand);
    if (out)
        return out;
    const bool varies = (operand[0]->dims | operand[1]->dims | operand[2]->dims) & domain->box.wide;
    const bool is_known =
        !((operand[0]->unknown | operand[1]->unknown | operand[2]->unknown) & domain->active);
    if (worker->forgoes_functions && in->op == BC_OP_APPLY && varies)
        return bc_unknown_of(domain, operand, in->bits,
                             is_known ? BC_REASON_OVER_BUDGET : BC_REASON_UNSET);
    if (!is_known && are_uniform(domain, operand)) {
        out = operate_uniformly(domain, in, operand, &undefined);
    } else if (varies || !is_known) {
        out = defers(domain, in, operand) ? bc_defer(domain, in, operand)
                                          : operate_over_box(domain, in, operand, &undefined);
    } else {
        out = bc_value_new(domain, bc_result_bits(in));
        bc_operate_lanes(domain, in, (const struct bc_value *const *)operand, out, &undefined);
    }
    if (undefined.lanes)
        make_undefined(worker, in, &undefined, sure, out);
    return bc_as_noise(domain, out);
}

void bc_step(struct bc_worker *worker, struct bc_path *path, const struct bc_instruction *in)
{
    struct bc_domain *domain = &worker->domain;

    const struct bc_guard_result result =
        in->guard ? bc_eval_guard(worker, path, in->guard, in->flags & BC_UNLESS)
                  : (struct bc_guard_result){.yes = path->mask};
    domain->active = result.yes | result.unknown;
    if (!domain->active)
        return;
    struct bc_certainty certainty = path->certainty;
    if (result.unknown)
        bc_mark_guarded(&certainty, domain->active, &result);
    struct bc_value *value = NULL;
    if (worker->member && (in->op == BC_OP_ACCESS || bc_op_has(in->op, BC_COOPERATES)))
        value = bc_cooperate(worker, path, in, bc_sure_lanes(&certainty, domain->active));
    if (in->op == BC_OP_ACCESS)
        bc_access(worker, path, in, certainty);
    if (!in->to)
        return;
    if (!value)
        value = bc_op_has(in->op, BC_LANE_WISE)
                    ? operate(worker, path, in, !certainty.unsure)
                    : bc_eval_intrinsic(worker, path, in, !(certainty.maybe & domain->active));
    if (result.yes != path->mask && !(in->flags & BC_DROPS_OLD)) {
        struct bc_value *computed = value;
        struct bc_value *old = bc_operand(worker, path, in->to);
        domain->active = path->mask;
        value = select_value(domain, bc_operand(worker, path, in->guard), result, computed, old,
                             old == worker->undefined ? computed->bits
                                                      : MAX(computed->bits, old->bits));
        bc_release(domain, computed);
    }
    bc_assign(worker, path, in->to, value);
}
