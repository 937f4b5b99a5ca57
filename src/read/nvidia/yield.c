/* Loops that may wait for another thread hold a YIELD, and BSYNC does not wait for lanes that have
 * yielded. Whether such lanes run together afterwards is up to the scheduler, until the whole warp
 * synchronises. Meanwhile the warp is unconverged: its addresses are known, but not its masks. */
#include <string.h>

#include "read/nvidia/emit.h"

static void set(struct bc_lowering *l, bc_ref to, uint8_t bits, bc_ref value)
{
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_MOVE, .bits = bits, .to = to, .a = value});
}

static bc_ref active_lanes(struct bc_lowering *l) { return bc_ballot(l, bc_literal(l->ir, 1)); }

static bc_ref undecided(struct bc_lowering *l, uint32_t bits, uint8_t flags)
{
    return bc_unknown(
        l->ir, bits, flags,
        bc_add_reason(l->program, "after a divergent loop that yields, the scheduler decides which "
                                  "lanes run together (__syncwarp() would settle it)"));
}

void bc_prescan_yields(struct bc_lowering *l, const struct bc_routine *kernel)
{
    for (uint32_t i = 0; i < kernel->count && !l->unconverged; i++) {
        if (strcmp(kernel->code[i].name, "YIELD") != 0 &&
            strcmp(kernel->code[i].name, "NANOSLEEP") != 0 &&
            strcmp(kernel->code[i].name, "SYNCS") != 0 && !bc_has_modifier(&kernel->code[i], "ABS"))
            continue;
        l->unconverged = bc_register(l->program);
        l->yield_mask = bc_register(l->program);
        bc_note_sync(l, 0);
    }
}

void bc_lower_yield(struct bc_lowering *l)
{
    if (l->unconverged)
        set(l, l->yield_mask, 32, bc_binary(l->ir, BC_OP_AND, 32, l->yield_mask, active_lanes(l)));
}

void bc_part_unless_equal(struct bc_lowering *l, bc_ref value)
{
    if (!l->unconverged)
        return;
    const bc_ref differ =
        bc_compute(l->ir, (struct bc_instruction){.op = BC_OP_VARIES, .bits = 1, .a = value});
    set(l, l->unconverged, 1, bc_binary(l->ir, BC_OP_OR, 1, l->unconverged, differ));
}

void bc_note_join(struct bc_lowering *l)
{
    if (!l->unconverged)
        return;
    const bc_ref none = bc_literal(l->ir, 0);
    const bc_ref absent =
        bc_binary(l->ir, BC_OP_AND, 32, active_lanes(l), bc_invert(l->ir, 32, l->yield_mask));
    const bc_ref missed = bc_binary(l->ir, BC_OP_LESS, 32, none, absent);
    const bc_ref voters = bc_ballot(l, bc_binary(l->ir, BC_OP_OR, 1, l->unconverged, missed));
    set(l, l->unconverged, 1, bc_binary(l->ir, BC_OP_LESS, 32, none, voters));
}

void bc_note_sync(struct bc_lowering *l, bc_ref mask)
{
    const bc_ref all = bc_literal(l->ir, UINT32_MAX);
    if (!l->unconverged)
        return;
    const bc_ref is_whole = bc_binary(l->ir, BC_OP_EQUAL, 32, mask ? mask : all, all);
    set(l, l->unconverged, 1, bc_select(l->ir, 1, is_whole, bc_literal(l->ir, 0), l->unconverged));
    set(l, l->yield_mask, 32, bc_select(l->ir, 32, is_whole, all, l->yield_mask));
}

bc_ref bc_if_converged(struct bc_lowering *l, uint32_t bits, bc_ref value)
{
    return l->unconverged ? bc_select(l->ir, bits, l->unconverged, undecided(l, bits, 0), value)
                          : value;
}

/* Under an unknown guard, an operand would be merged with what its temporary held before. Slicing
 * cannot tell that a narrower guard never reads that. */
static bc_ref for_narrower_guard(struct bc_lowering *l, bc_ref operand, uint8_t bits)
{
    const struct bc_instruction copy = {
        .op = BC_OP_MOVE, .bits = bits, .flags = BC_DROPS_OLD, .a = operand};
    return l->ir->guard && operand > 0 ? bc_compute(l->ir, copy) : operand;
}

void bc_emit_request(struct bc_lowering *l, struct bc_instruction access,
                     const struct bc_operand *predicate)
{
    const bc_ref guard = l->ir->guard;
    const uint16_t unless = l->ir->unless;
    if (predicate || l->unconverged) {
        access.a = for_narrower_guard(l, access.a, access.bits);
        access.b = for_narrower_guard(l, access.b, 64);
        access.c = for_narrower_guard(l, access.c, 1);
    }
    if (predicate)
        bc_narrow_guard(l, predicate);
    if (l->unconverged) {
        const bc_ref passes = bc_take_guard(l);
        l->ir->guard =
            bc_binary(l->ir, BC_OP_AND, 1, passes, bc_if_converged(l, 1, bc_literal(l->ir, 1)));
    }
    bc_effect(l->ir, access);
    l->ir->guard = guard;
    l->ir->unless = unless;
}

/* The parts of an unconverged warp may each execute a branch by themselves. */
void bc_branch_if_unconverged(struct bc_lowering *l, uint32_t branch)
{
    if (l->unconverged && branch)
        bc_emit(l->program,
                (struct bc_instruction){.op = BC_OP_REPEAT, .a = l->unconverged, .index = branch});
}
