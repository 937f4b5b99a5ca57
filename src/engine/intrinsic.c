/* Values that come from outside a lane: the launch, memory, and the other lanes. */
#include <string.h>

#include "engine/deferred.h"
#include "engine/noise.h"
#include "engine/worker.h"

static struct bc_value *thread_special(struct bc_worker *worker, enum bc_special special)
{
    const uint32_t *block = worker->launch->block;
    const uint32_t lanes = worker->domain.lanes;
    struct bc_value *value = bc_value_new(&worker->domain, 32);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const uint32_t thread = worker->domain.box.blocks.warp * lanes + lane;
        const uint32_t index[] = {thread % block[0], thread / block[0] % block[1],
                                  thread / block[0] / block[1]};
        value->lane[lane] = special == BC_LANE ? lane : index[special - BC_THREAD_X];
    }
    return value;
}

static struct bc_value *grid_special(struct bc_worker *worker, uint32_t axis, bool is_size)
{
    struct bc_domain *domain = &worker->domain;
    if (!worker->launch->grid[0]) {
        const struct bc_lane any = {is_size, (axis ? UINT16_MAX : INT32_MAX) - 1U, 0, 0};
        return bc_value_unknown(domain, 32, any, true, BC_REASON_NO_GRID);
    }
    if (is_size)
        return bc_value_uniform(domain, 32, worker->launch->grid[axis]);
    if (bc_has(worker->anonymous_axes, axis))
        return bc_value_unknown(domain, 32,
                                (struct bc_lane){.span = worker->launch->grid[axis] - 1}, true,
                                worker->member ? BC_REASON_SCHEDULE : BC_REASON_OVER_BUDGET);
    struct bc_value *value = bc_value_uniform(domain, 32, domain->box.blocks.origin[axis]);
    if (!bc_has(domain->box.wide, axis))
        return value;
    memset(value->stride, 0, sizeof value->stride);
    value->stride[axis] = domain->box.blocks.step[axis];
    return bc_freeze(domain, value);
}

void bc_forget_specials(struct bc_worker *worker)
{
    bc_forget_invariants(worker);
    for (size_t special = 0; special < BC_SPECIAL_COUNT; special++) {
        bc_release(&worker->domain, worker->special[special]);
        worker->special[special] = NULL;
    }
}

struct bc_value *bc_special_value(struct bc_worker *worker, enum bc_special special)
{
    struct bc_domain *domain = &worker->domain;
    if (special >= BC_BLOCK_X && special <= BC_BLOCK_Z)
        return grid_special(worker, special - BC_BLOCK_X, false);
    struct bc_value **kept = &worker->special[special];
    if (*kept)
        return bc_retain(*kept);
    if (special <= BC_THREAD_Z || special == BC_LANE)
        *kept = thread_special(worker, special);
    else if (special <= BC_BLOCK_DIM_Z)
        *kept = bc_value_uniform(domain, 32, worker->launch->block[special - BC_BLOCK_DIM_X]);
    else if (special <= BC_GRID_DIM_Z)
        *kept = grid_special(worker, special - BC_GRID_DIM_X, true);
    else
        *kept =
            bc_value_uniform(domain, 32, special == BC_WARP ? worker->special_warp : domain->lanes);
    (*kept)->is_invariant = !(*kept)->unknown;
    return bc_retain(*kept);
}

/* Does the operand by itself tell all the active lanes apart? Mostly they are addresses that rise.
 */
static bool parts_all_lanes(const struct bc_domain *domain, const struct bc_value *value)
{
    uint64_t last = 0;
    BC_EACH_BIT (lane, value->is_noise ? 0 : domain->active) {
        if (value->lane[lane] < last)
            return false;
        last = value->lane[lane] + 1;
    }
    return bc_popcount(domain->active) > 1;
}

struct bc_value *bc_unknown_of(struct bc_domain *domain, struct bc_value *const operand[3],
                               uint32_t bits, uint32_t reason)
{
    const struct bc_lane any = {.span = BC_UNBOUNDED};
    const bool inherits_reason = reason == BC_REASON_UNSET;
    bool is_noise = false;
    for (size_t k = 0; k < 3; k++) {
        if (inherits_reason && !bc_is_known(domain, operand[k]))
            reason = MAX(reason, operand[k]->reason);
        is_noise = is_noise || parts_all_lanes(domain, operand[k]);
    }
    if (is_noise)
        return bc_noise(domain, bits, reason);
    /* Lanes of a deferred value that agree at the origin need not agree elsewhere. A copy of it
     * shrinks the box to that point. */
    for (size_t k = 0; k < 3; k++)
        if (!bc_equal_lanes_stay_equal(domain, operand[k]))
            bc_release(domain, bc_mutable_copy(domain, operand[k], operand[k]->bits));

    struct bc_value *out = bc_mutable_new(domain, bits);
    struct bc_key keys[BC_MAX_LANES];
    out->reason = reason;
    BC_EACH_BIT (lane, domain->active) {
        bc_set_lane(out, lane, any);
        out->unknown_offset.group[lane] = 1;
    }
    for (size_t k = 0; k < 3; k++) {
        if (bc_is_uniform(domain, operand[k]))
            continue;
        BC_EACH_BIT (lane, domain->active)
            keys[lane] =
                (struct bc_key){{operand[k]->lane[lane], bc_lane_of(operand[k], lane).group,
                                 out->unknown_offset.group[lane]}};
        bc_regroup(out, keys);
    }
    return bc_as_noise(domain, out);
}

struct bc_value *bc_mutable_unknown_of(struct bc_domain *domain, struct bc_value *const operand[3],
                                       uint32_t bits, uint32_t reason)
{
    struct bc_value *unknown = bc_unknown_of(domain, operand, bits, reason);
    struct bc_value *copy = bc_mutable_copy(domain, unknown, bits);
    bc_release(domain, unknown);
    return copy;
}

static struct bc_value *shuffle(struct bc_domain *domain, const struct bc_instruction *in,
                                struct bc_value *const operand[3])
{
    if (!bc_is_known(domain, operand[1])) {
        struct bc_value *const by_source[3] = {operand[1], operand[1], operand[1]};
        return bc_unknown_of(domain, by_source, in->bits, BC_REASON_UNSET);
    }
    struct bc_value *source = bc_mutable_copy(domain, operand[1], bc_lowest(domain->lanes));
    struct bc_value *from = bc_mutable_copy(domain, operand[0], in->bits);
    struct bc_value *out = bc_mutable_copy(domain, operand[0], in->bits);
    struct bc_key keys[BC_MAX_LANES];
    bc_box_collapse(&domain->box, source->stride);
    BC_EACH_BIT (lane, domain->active) {
        const uint64_t other = source->lane[lane];
        const bool present = bc_has(domain->active, other);
        const struct bc_lane got =
            present ? bc_lane_of(from, other) : (struct bc_lane){.span = BC_UNBOUNDED};
        keys[lane] = (struct bc_key){{got.group, present ? 0 : other + 1}};
        bc_set_lane(out, lane, got);
    }
    if (!from->unknown)
        out->reason = BC_REASON_ABSENT_LANE;
    bc_regroup(out, keys);
    bc_release(domain, source);
    bc_release(domain, from);
    return bc_freeze(domain, out);
}

static struct bc_value *collective(struct bc_domain *domain, const struct bc_instruction *in,
                                   struct bc_value *const operand[3])
{
    struct bc_value *out = bc_value_uniform(domain, in->bits, 0);
    for (size_t k = 0; k < 2; k++) {
        struct bc_value *copy = bc_mutable_copy(domain, operand[k], 64);
        bc_box_collapse(&domain->box, copy->stride);
        bc_release(domain, copy);
    }
    in->function->warp(out->lane, operand[0]->lane, operand[1]->lane, domain->active, in->index);
    BC_EACH_BIT (lane, domain->active)
        out->lane[lane] &= bc_ones(in->bits);
    return out;
}

static struct bc_value *read_memory(struct bc_worker *worker, const struct bc_instruction *in,
                                    struct bc_value *const operand[3])
{
    struct bc_domain *domain = &worker->domain;
    const struct bc_program *program = worker->cfg->program;
    const uint64_t size = bc_divide_up(in->bits, 8);
    uint64_t numbers[BC_MAX_LANES];
    if (bc_is_plain(domain, operand[0]) && bc_all_equal(domain, operand[0]->lane) &&
        bc_read_image(program, operand[0]->lane[bc_lowest(domain->active) & 63], size, numbers))
        return bc_value_uniform(domain, in->bits, numbers[0]);
    uint64_t found = 0;
    uint64_t last = BC_MAX_LANES;
    BC_EACH_BIT (lane, domain->active & ~operand[0]->unknown) {
        const uint64_t address = operand[0]->lane[lane];
        const bool repeats = last < BC_MAX_LANES && address == operand[0]->lane[last];
        numbers[lane] = repeats ? numbers[last] : 0;
        if (repeats ? bc_has(found, last) : bc_read_image(program, address, size, &numbers[lane]))
            found |= bc_bit(lane);
        last = lane;
    }
    if (!found)
        return bc_unknown_of(domain, operand, in->bits, in->index);
    struct bc_value *address = bc_mutable_copy(domain, operand[0], 64);
    bc_box_collapse(&domain->box, address->stride);
    bc_release(domain, address);
    struct bc_value *out = found == domain->active
                               ? bc_value_new(domain, in->bits)
                               : bc_mutable_unknown_of(domain, operand, in->bits, in->index);
    BC_EACH_BIT (lane, found)
        bc_set_lane(out, lane, (struct bc_lane){.base = numbers[lane]});
    return out;
}

static struct bc_value *ballot(struct bc_worker *worker, const struct bc_path *path,
                               const struct bc_instruction *in, uint64_t sure)
{
    const uint64_t active = worker->domain.active;
    const struct bc_guard_result result = bc_eval_guard(worker, path, in->a, false);
    worker->domain.active = active;
    const uint64_t open = active & (result.unknown | (result.yes & ~sure));
    const struct bc_lane votes = {result.yes & sure, open, bc_lowest(open), 0};
    return bc_value_unknown(&worker->domain, in->bits, votes, true,
                            result.unknown ? result.reason : path->certainty.reason);
}

static struct bc_value *varies(struct bc_domain *domain, const struct bc_path *path,
                               const struct bc_value *value, bool lanes_sure)
{
    if (bc_stays_uniform(domain, value))
        return bc_value_uniform(domain, 1, 0);
    if (lanes_sure && bc_is_known(domain, value) && !value->deferred)
        return bc_value_uniform(domain, 1, 1);
    return bc_value_unknown(domain, 1, (struct bc_lane){.span = 1}, true,
                            bc_is_known(domain, value) ? path->certainty.reason : value->reason);
}

/* It need not be known which lane is first, if all that may be agree. */
static struct bc_value *first(struct bc_worker *worker, const struct bc_path *path,
                              const struct bc_instruction *in)
{
    struct bc_domain *domain = &worker->domain;
    const uint64_t active = domain->active;
    const struct bc_guard_result result = bc_eval_guard(worker, path, in->b, false);
    const uint64_t sure = result.yes & ~path->certainty.maybe;
    const uint64_t candidates = ((result.yes | result.unknown) & bc_ones(bc_lowest(sure) + 1)) |
                                (result.yes ? 0 : bc_bit(bc_lowest(path->mask)));
    domain->active = candidates;
    struct bc_value *out = bc_mutable_copy(domain, bc_operand(worker, path, in->a), in->bits);
    const bool agree = bc_is_uniform(domain, out);
    const struct bc_lane chosen = agree ? bc_lane_of(out, bc_lowest(candidates) & 63)
                                        : (struct bc_lane){.span = BC_UNBOUNDED};
    if (!out->unknown)
        out->reason = result.unknown ? result.reason : path->certainty.reason;
    out->dependence = (struct bc_param_dependence){0};
    domain->active = active;
    BC_EACH_BIT (lane, active) {
        bc_set_lane(out, lane, chosen);
        out->unknown_offset.group[lane] = chosen.span != 0;
    }
    return bc_freeze(domain, out);
}

struct bc_value *bc_eval_intrinsic(struct bc_worker *worker, const struct bc_path *path,
                                   const struct bc_instruction *in, bool lanes_sure)
{
    struct bc_domain *domain = &worker->domain;
    if (in->op == BC_OP_SPECIAL)
        return bc_special_value(worker, (enum bc_special)in->index);
    struct bc_value *const operand[3] = {bc_operand(worker, path, in->a),
                                         bc_operand(worker, path, in->b),
                                         bc_operand(worker, path, in->c)};
    const struct bc_lane any = {.span = BC_UNBOUNDED};
    const uint64_t sure = lanes_sure ? domain->active : 0;
    switch (in->op) {
    case BC_OP_SHUFFLE:
        /* A lane that uses what it fetched has made sure that its source takes part. */
        return shuffle(domain, in, operand);
    case BC_OP_FIRST: return first(worker, path, in);
    case BC_OP_BALLOT: return ballot(worker, path, in, sure);
    case BC_OP_VARIES: return varies(domain, path, operand[0], lanes_sure);
    case BC_OP_READ: return read_memory(worker, in, operand);
    case BC_OP_COLLECTIVE:
        for (size_t k = 0; k < 2; k++)
            if (!bc_is_known(domain, operand[k]))
                return bc_value_unknown(domain, in->bits, any, in->flags & BC_UNIFORM,
                                        operand[k]->reason);
        return lanes_sure ? collective(domain, in, operand)
                          : bc_value_unknown(domain, in->bits, any, in->flags & BC_UNIFORM,
                                             path->certainty.reason);
    default:
        if (in->a)
            return bc_unknown_of(domain, operand, in->bits, in->index);
        return in->flags & BC_UNIFORM ? bc_value_unknown(domain, in->bits, any, true, in->index)
                                      : bc_noise(domain, in->bits, in->index);
    }
}
