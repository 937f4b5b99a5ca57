/* Loops that may wait for another thread hold a YIELD, and BSYNC does not wait for lanes that have
 * yielded. Whether such lanes run together afterwards is up to the scheduler, until the whole warp
 * synchronises. Meanwhile the warp is "loose": its addresses are known, but not its masks. */
#include <string.h>

#include "sass/emit.h"

static void set(struct bc_lowering *l, bc_ref to, uint8_t bits, bc_ref value)
{
    bc_effect(l, (struct bc_instruction){.op = BC_OP_MOVE, .bits = bits, .to = to, .a = value});
}

static bc_ref active_lanes(struct bc_lowering *l) { return bc_ballot(l, bc_literal(l, 1)); }

static bc_ref undecided(struct bc_lowering *l, uint32_t bits, uint8_t flags)
{
    return bc_unknown(
        l, bits, flags,
        bc_add_reason(l->program, "after a divergent loop that yields, the scheduler decides which "
                                  "lanes run together (__syncwarp() would settle it)"));
}

void bc_survey_yields(struct bc_lowering *l, const struct bc_routine *kernel)
{
    for (uint32_t i = 0; i < kernel->count && !l->loose; i++) {
        if (strcmp(kernel->code[i].name, "YIELD") != 0 &&
            strcmp(kernel->code[i].name, "NANOSLEEP") != 0 &&
            !bc_has_modifier(&kernel->code[i], "ABS"))
            continue;
        l->loose = bc_register(l->program);
        l->company = bc_register(l->program);
        bc_note_sync(l, 0);
    }
}

void bc_lower_yield(struct bc_lowering *l)
{
    if (l->loose)
        set(l, l->company, 32, bc_binary(l, BC_OP_AND, 32, l->company, active_lanes(l)));
}

void bc_note_join(struct bc_lowering *l)
{
    if (!l->loose)
        return;
    const bc_ref none = bc_literal(l, 0);
    const bc_ref absent =
        bc_binary(l, BC_OP_AND, 32, active_lanes(l), bc_invert(l, 32, l->company));
    const bc_ref missed = bc_binary(l, BC_OP_LESS, 32, none, absent);
    const bc_ref voters = bc_ballot(l, bc_binary(l, BC_OP_OR, 1, l->loose, missed));
    set(l, l->loose, 1, bc_binary(l, BC_OP_LESS, 32, none, voters));
}

void bc_note_sync(struct bc_lowering *l, bc_ref mask)
{
    const bc_ref all = bc_literal(l, UINT32_MAX);
    if (!l->loose)
        return;
    const bc_ref is_whole = bc_binary(l, BC_OP_EQUAL, 32, mask ? mask : all, all);
    set(l, l->loose, 1, bc_select(l, 1, is_whole, bc_literal(l, 0), l->loose));
    set(l, l->company, 32, bc_select(l, 32, is_whole, all, l->company));
}

bc_ref bc_unless_loose(struct bc_lowering *l, uint32_t bits, bc_ref value)
{
    return l->loose ? bc_select(l, bits, l->loose, undecided(l, bits, 0), value) : value;
}

void bc_emit_request(struct bc_lowering *l, struct bc_instruction access)
{
    const bc_ref guard = l->guard;
    const uint8_t unless = l->unless;
    if (l->loose) {
        l->guard = l->unless = 0;
        const bc_ref passes = !guard ? bc_literal(l, 1) : unless ? bc_invert(l, 1, guard) : guard;
        l->guard = bc_binary(l, BC_OP_AND, 1, passes, bc_unless_loose(l, 1, bc_literal(l, 1)));
    }
    bc_effect(l, access);
    l->guard = guard;
    l->unless = unless;
}

/* A detour that a loose warp may take, which counts the branch once more. */
void bc_doubt_if_loose(struct bc_lowering *l, uint32_t branch)
{
    const bc_ref guard = l->guard;
    const uint8_t unless = l->unless;
    if (!l->loose || !branch)
        return;
    l->guard = l->unless = 0;
    const uint32_t past = bc_label(l->program);
    const bc_ref detours = bc_binary(l, BC_OP_AND, 1, l->loose, undecided(l, 1, BC_UNIFORM));
    const struct bc_instruction detour[] = {
        {.op = BC_OP_JOIN, .index = BC_DETOUR_JOIN},
        {.op = BC_OP_JUMP, .flags = BC_UNLESS, .guard = detours, .index = past},
        {.op = BC_OP_ISSUE, .index = 1},
        {.op = BC_OP_FORK, .a = bc_literal(l, 0), .index = branch},
        {.op = BC_OP_LABEL, .index = past},
        {.op = BC_OP_WAIT, .index = BC_DETOUR_JOIN},
    };
    g_array_append_vals(l->program->code, detour, G_N_ELEMENTS(detour));
    l->guard = guard;
    l->unless = unless;
}
