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

/* Without the hints gcc takes the lane loops after these tests for cold, and leaves them scalar. */
BC_INLINE bool is_plain(const struct bc_value *value, uint32_t wide)
{
    return G_LIKELY(value) && G_LIKELY(!((value->dims & wide) | value->unknown));
}

/* The entry that has this result, or else a free one, or NULL. */
BC_INLINE struct bc_invariant *find_invariant(const struct bc_worker *worker,
                                              const struct bc_instruction *in,
                                              const struct bc_value *const operand[3])
{
    if (!worker->invariants || !operand[0]->is_invariant || !operand[1]->is_invariant ||
        !operand[2]->is_invariant)
        return NULL;
    struct bc_invariant *kept = &worker->invariants[(in - worker->cfg->code) * BC_INVARIANTS_EACH];
    for (size_t k = 0; k < BC_INVARIANTS_EACH; k++, kept++)
        if (!kept->result || (kept->operand[0] == operand[0] && kept->operand[1] == operand[1] &&
                              kept->operand[2] == operand[2]))
            return kept;
    return NULL;
}

/* An operation with no vector form, for all the lanes. Returns false if it fails in one. */
static bool evaluate_all(const struct bc_instruction *in, size_t lanes,
                         const struct bc_value *const operand[3], uint64_t *out)
{
    for (size_t lane = 0; lane < lanes; lane++) {
        const uint64_t c = in->c ? operand[2]->lane[lane] : 0;
        if (bc_evaluate(in, operand[0]->lane[lane], operand[1]->lane[lane], c, &out[lane]) !=
            BC_NO_FAULT)
            return false;
    }
    return true;
}

/* A new reference, or NULL if the operation needs the general path. */
BC_INLINE struct bc_value *compute(struct bc_worker *worker, const struct bc_instruction *in,
                                   const struct bc_value *const operand[3],
                                   struct bc_invariant *kept, size_t lanes)
{
    if (kept && kept->result)
        return bc_retain(kept->result);
    struct bc_value *out = bc_value_new(&worker->domain, bc_result_bits(in));
    if (G_UNLIKELY(!bc_all_lanes(in, lanes, operand, out->lane)) &&
        !(kept && evaluate_all(in, lanes, operand, out->lane))) {
        bc_release(&worker->domain, out);
        return NULL;
    }
    if (kept)
        *kept = (struct bc_invariant){{operand[0], operand[1], operand[2]}, bc_retain(out)};
    out->is_invariant = kept;
    return out;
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
        const struct bc_value *const operand[] = {a, b, c};
        struct bc_value *out = compute(
            worker, in, operand, keeps_old ? NULL : find_invariant(worker, in, operand), lanes);
        if (!out)
            break;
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
