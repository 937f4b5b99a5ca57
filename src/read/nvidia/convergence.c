/* Which join an instruction on a convergence barrier means. Each copy of a function has barriers of
 * its own, so saving and restoring them around a call changes nothing. A kernel that runs out of
 * barriers also parks open ones in registers, and may take them back under other numbers. From then
 * on joins are told by their addresses: a BSSY names the instruction after its BSYNC. */
#include "read/nvidia/emit.h"

/* Its id plus 1, or 0 if there is none. */
static uint32_t join_ending_at(const struct bc_convergence *state, uint32_t end)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(state->by_end, GUINT_TO_POINTER(end)));
}

static uint32_t open_join(struct bc_lowering *l, uint32_t barrier, uint32_t end)
{
    struct bc_convergence *state = &l->frame->convergence;
    state->have_moved |= bc_has(state->saved, barrier);
    const uint32_t set = state->have_moved ? l->frames++ : l->frame->number;
    const uint32_t same = state->have_moved ? join_ending_at(state, end) : 0;
    const uint32_t id = same ? same - 1 : set * BC_CONVERGENCE_BARRIERS + barrier;
    state->open |= 1U << barrier;
    state->latest[barrier] = (struct bc_open_join){id, end};
    g_hash_table_insert(state->by_end, GUINT_TO_POINTER(end), GUINT_TO_POINTER(id + 1));
    return id;
}

bool bc_find_join(struct bc_lowering *l, enum bc_op op, uint32_t barrier, uint32_t end,
                  uint32_t *id)
{
    struct bc_convergence *state = &l->frame->convergence;
    const uint32_t next = (uint32_t)(l->in - l->frame->routine->code) + 1;
    if (op == BC_OP_JOIN) {
        *id = open_join(l, barrier, end);
        return true;
    }
    if (op == BC_OP_WAIT)
        state->open &= ~(1U << barrier);
    if (!state->have_moved) {
        *id = l->frame->number * BC_CONVERGENCE_BARRIERS + barrier;
        return true;
    }
    if (op == BC_OP_LEAVE) {
        *id = state->latest[barrier].id;
        return next < state->latest[barrier].end;
    }
    const uint32_t found = join_ending_at(state, next);
    *id = found - 1;
    return found;
}

void bc_lower_barrier_move(struct bc_lowering *l)
{
    struct bc_convergence *state = &l->frame->convergence;
    const struct bc_operand *barrier = bc_operand_of_kind(l->in, BC_OPERAND_BARRIER);
    const uint32_t bit = barrier ? 1U << barrier->number : 0;
    const struct bc_operand *to = l->in->operands;
    if (l->in->count && to->kind == BC_OPERAND_REGISTER) {
        if (!bc_is_wanted(to))
            return;
        state->saved |= state->open & bit;
        bc_clobber(l, to->reg, 1, bc_unknown_reason(l, "saves a convergence barrier"));
    } else if (barrier) {
        state->have_moved |= state->saved && !(state->saved & bit);
        state->saved &= ~bit;
        if (state->have_moved)
            state->latest[barrier->number].end = 0;
    }
}
