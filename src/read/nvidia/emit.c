/* The guard of the instruction at hand, and giving up on it. */
#include "read/nvidia/emit.h"

bc_ref bc_give_up(struct bc_lowering *l)
{
    l->failed = true;
    return bc_literal(l->ir, 0);
}

void bc_narrow_guard(struct bc_lowering *l, const struct bc_operand *predicate)
{
    if (!l->ir->guard) {
        l->ir->guard = bc_read_register(l, predicate->reg, 1);
        l->ir->unless = predicate->inverted ? BC_UNLESS : 0;
        return;
    }
    const bc_ref passes = bc_take_guard(l);
    l->ir->guard = bc_binary(l->ir, BC_OP_AND, 1, passes, bc_read_predicate(l, predicate));
}

bc_ref bc_take_guard(struct bc_lowering *l)
{
    const bc_ref guard = l->ir->guard;
    const bool unless = l->ir->unless;
    l->ir->guard = l->ir->unless = 0;
    return !guard ? bc_literal(l->ir, 1) : unless ? bc_invert(l->ir, 1, guard) : guard;
}

void bc_narrow_to(struct bc_lowering *l, bc_ref predicate)
{
    const bc_ref passes = bc_take_guard(l);
    l->ir->guard = bc_binary(l->ir, BC_OP_AND, 1, passes, predicate);
}

uint32_t bc_unknown_reason(struct bc_lowering *l, const char *what)
{
    return bc_add_reason(l->program, "%s at 0x%04x %s", l->in->opcode, l->in->line->pc, what);
}
