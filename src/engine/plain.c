/* The inner loop where nothing folds: a run of operations on known values. */
#include "engine/lanes.h"
#include "engine/worker.h"

/* Lanes that fail the guard keep their old number. */
BC_INLINE void blend(const struct bc_instruction *in, size_t lanes, const uint64_t *restrict guard,
                     const uint64_t *restrict old, uint64_t *restrict out)
{
    const uint64_t unless = in->flags & BC_UNLESS ? 1 : 0;
    lanes &= ~(size_t)7;
    BC_EACH_LANE out[i] ^= (out[i] ^ old[i]) & (((guard[i] ^ unless) & 1) - 1);
}

BC_INLINE bool is_plain(const struct bc_value *value, uint32_t wide)
{
    return value && !(value->dims & wide) && !value->unknown;
}

/* Takes the general path, once, and keeps what it gives. */
static void keep_invariant(struct bc_worker *worker, struct bc_path *path,
                           const struct bc_instruction *in, struct bc_invariant *kept)
{
    bc_step(worker, path, in);
    const struct bc_value *out = bc_operand(worker, path, in->to);
    if (!is_plain(out, worker->domain.box.wide))
        return;
    kept->result =
        bc_value_uniform(&worker->domain, out->bits, out->lane[bc_lowest(path->mask) & 63]);
    kept->result->is_invariant = true;
    bc_assign(worker, path, in->to, bc_retain(kept->result));
}

/* What follows from a launch's arguments alone, such as a divisor's reciprocal, is the same in
 * every warp. Returns whether the instruction is done. */
BC_INLINE bool reuse_invariant(struct bc_worker *worker, struct bc_path *path,
                               const struct bc_instruction *in, struct bc_invariant now)
{
    if (!now.a->is_invariant || !now.b->is_invariant || !now.c->is_invariant || in->guard ||
        !worker->invariants)
        return false;
    struct bc_invariant *kept = &worker->invariants[in - worker->cfg->code];
    if (!kept->a) {
        *kept = now;
        keep_invariant(worker, path, in, kept);
        return true;
    }
    if (!kept->result || kept->a != now.a || kept->b != now.b || kept->c != now.c)
        return false;
    bc_assign(worker, path, in->to, bc_retain(kept->result));
    return true;
}

BC_INLINE const struct bc_instruction *run_plain(struct bc_worker *worker, struct bc_path *path,
                                                 const struct bc_instruction *in,
                                                 const struct bc_instruction *end, size_t lanes)
{
    struct bc_domain *domain = &worker->domain;
    const uint32_t wide = domain->box.wide;
    for (; in < end && bc_op_has(in->op, BC_LANE_WISE); in++) {
        struct bc_value *a = *bc_slot(worker, path, in->a);
        const struct bc_value *b = *bc_slot(worker, path, in->b);
        const struct bc_value *c = in->c ? *bc_slot(worker, path, in->c) : b;
        const bool keeps_old = in->guard && !(in->flags & BC_DROPS_OLD);
        const struct bc_value *guard = keeps_old ? *bc_slot(worker, path, in->guard) : b;
        const struct bc_value *old = keeps_old ? *bc_slot(worker, path, in->to) : b;
        if (!is_plain(a, wide) || !is_plain(b, wide) || !is_plain(c, wide) ||
            (keeps_old &&
             !(is_plain(guard, wide) && is_plain(old, wide) && old->bits == bc_result_bits(in))))
            break;
        if (in->op == BC_OP_MOVE && a->bits == in->bits && !keeps_old) {
            bc_assign(worker, path, in->to, bc_retain(a));
            continue;
        }
        if (reuse_invariant(worker, path, in, (struct bc_invariant){a, b, c, NULL}))
            continue;
        struct bc_value *out = bc_value_new(domain, bc_result_bits(in));
        if (!bc_all_lanes(in, lanes, (const struct bc_value *const[]){a, b, c}, out->lane)) {
            bc_release(domain, out);
            break;
        }
        if (keeps_old)
            blend(in, lanes, guard->lane, old->lane, out->lane);
        bc_assign(worker, path, in->to, out);
    }
    return in;
}

BC_VECTORISED static const struct bc_instruction *run_plain_lanes(struct bc_worker *worker,
                                                                  struct bc_path *path,
                                                                  const struct bc_instruction *in,
                                                                  const struct bc_instruction *end)
{
    const size_t lanes = worker->domain.lanes;
    return lanes == 32 ? run_plain(worker, path, in, end, 32)
                       : run_plain(worker, path, in, end, lanes);
}

const struct bc_instruction *bc_run_plain(struct bc_worker *worker, struct bc_path *path,
                                          const struct bc_instruction *in,
                                          const struct bc_instruction *end)
{
    return run_plain_lanes(worker, path, in, end);
}
