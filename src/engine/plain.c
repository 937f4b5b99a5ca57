/* The inner loop where nothing folds: a run of operations on known values. */
#include "engine/lanes.h"
#include "engine/worker.h"

/* Lanes that fail the guard keep their old number. */
BC_INLINE void blend(const struct bc_instruction *in, size_t lanes, const bc_quad *guard,
                     const bc_quad *old, bc_quad *out)
{
    const uint64_t unless = in->flags & BC_UNLESS ? 1 : 0;
    BC_EACH_QUAD out[i] ^= (out[i] ^ old[i]) & (((guard[i] ^ unless) & 1) - 1);
}

BC_INLINE bool is_plain(const struct bc_value *value, uint32_t wide)
{
    return value && !((value->dims & wide) | value->unknown);
}

/* Among an instruction's entries, the one that has this result, or else a free one, or NULL. */
BC_INLINE struct bc_invariant *find_invariant(struct bc_invariant *kept,
                                              const struct bc_value *const operand[3])
{
    for (size_t k = 0; k < BC_INVARIANTS_EACH; k++, kept++)
        if ((kept->operand[0] == operand[0] && kept->operand[1] == operand[1] &&
             kept->operand[2] == operand[2]) ||
            !kept->result)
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

/* What a run of instructions keeps at hand. */
struct registers {
    struct bc_value **file[2]; /* scratch and carried */
    uint32_t last_carried, wide;
};

BC_INLINE struct bc_value **slot_of(const struct registers *registers, bc_ref ref)
{
    const bool is_carried = (uint32_t)ref - 1 < registers->last_carried;
    return registers->file[is_carried] + ref;
}

/* These return false if the operation needs the general path. This one is for the rarer cases: it
 * has a guard, or its result may be kept. */
BC_INLINE bool compute_apart(struct bc_domain *domain, const struct bc_instruction *in,
                             const struct bc_value *const operand[3], const struct bc_value *guard,
                             struct bc_invariant *kept, struct bc_value **to, size_t lanes)
{
    struct bc_value *out = bc_value_new(domain, bc_result_bits(in));
    if (!bc_operate_at_once(in, operand, out, lanes) &&
        !(kept && evaluate_all(in, lanes, operand, out->lane))) {
        bc_release(domain, out);
        return false;
    }
    if (guard)
        blend(in, lanes, BC_QUADS(guard), BC_QUADS(*to), BC_QUADS(out));
    if (kept)
        *kept = (struct bc_invariant){{operand[0], operand[1], operand[2]}, bc_retain(out)};
    out->is_invariant = kept;
    bc_replace(domain, to, out);
    return true;
}

BC_INLINE bool compute(struct bc_domain *domain, const struct bc_instruction *in,
                       const struct bc_value *const operand[3], struct bc_value **to, size_t lanes)
{
    struct bc_value *out = bc_value_new(domain, bc_result_bits(in));
    const bool is_done = bc_all_lanes(in, operand, out, lanes);
    if (is_done)
        bc_replace(domain, to, out);
    else
        bc_release(domain, out);
    return is_done;
}

BC_INLINE bool step(struct bc_worker *worker, const struct registers *registers,
                    const struct bc_instruction *in, size_t lanes)
{
    struct bc_domain *domain = &worker->domain;
    struct bc_value **to = slot_of(registers, in->to);
    struct bc_value *a = *slot_of(registers, in->a);
    const struct bc_value *b = *slot_of(registers, in->b);
    const struct bc_value *c = in->c ? *slot_of(registers, in->c) : b;
    if (!a || !b || !c || (a->dims | b->dims | c->dims) & registers->wide ||
        a->unknown | b->unknown | c->unknown)
        return false;
    if (in->guard && !(in->flags & BC_DROPS_OLD)) {
        const struct bc_value *guard = *slot_of(registers, in->guard);
        return is_plain(guard, registers->wide) && is_plain(*to, registers->wide) &&
               (*to)->bits == bc_result_bits(in) &&
               compute_apart(domain, in, (const struct bc_value *const[]){a, b, c}, guard, NULL, to,
                             lanes);
    }
    if (in->op == BC_OP_MOVE && a->bits == in->bits) {
        bc_replace(domain, to, bc_retain(a));
        return true;
    }
    if (a->is_invariant && b->is_invariant && c->is_invariant && worker->invariants) {
        struct bc_invariant *kept =
            find_invariant(&worker->invariants[(in - worker->cfg->code) * BC_INVARIANTS_EACH],
                           (const struct bc_value *const[]){a, b, c});
        if (kept && kept->result) {
            bc_replace(domain, to, bc_retain(kept->result));
            return true;
        }
        if (kept)
            return compute_apart(domain, in, (const struct bc_value *const[]){a, b, c}, NULL, kept,
                                 to, lanes);
    }
    return compute(domain, in, (const struct bc_value *const[]){a, b, c}, to, lanes);
}

BC_INLINE const struct bc_instruction *run_plain(struct bc_worker *worker, struct bc_path *path,
                                                 const struct bc_instruction *in,
                                                 const struct bc_instruction *end, size_t lanes)
{
    const struct registers registers = {
        {worker->scratch, path->reg}, worker->last_carried, worker->domain.box.wide};
    for (; in < end; in++) {
        if (in->op == BC_OP_SPECIAL && !in->guard && worker->special[in->index])
            bc_replace(&worker->domain, slot_of(&registers, in->to),
                       bc_retain(worker->special[in->index]));
        else if (!bc_op_has(in->op, BC_LANE_WISE) || !step(worker, &registers, in, lanes))
            break;
    }
    return in;
}

BC_VECTORISED static const struct bc_instruction *run_plain_lanes(struct bc_worker *worker,
                                                                  struct bc_path *path,
                                                                  const struct bc_instruction *in,
                                                                  const struct bc_instruction *end)
{
    return BC_WITH_LANES(worker->domain.lanes, run_plain, worker, path, in, end);
}

const struct bc_instruction *bc_run_plain(struct bc_worker *worker, struct bc_path *path,
                                          const struct bc_instruction *in,
                                          const struct bc_instruction *end)
{
    return run_plain_lanes(worker, path, in, end);
}
