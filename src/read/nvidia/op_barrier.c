/* Named barriers, the cluster's barrier and mbarriers. */
#include <string.h>

#include "base/array.h"
#include "read/nvidia/waits.h"

/* An mbarrier keeps this less its count from bit 1 on, and its parity in its top bit. */
enum { COUNT_BITS = 20, COUNT_BASE = 1 << COUNT_BITS };

static uint32_t because_of_other_warps(struct bc_lowering *l)
{
    return bc_unknown_reason(l, "depends on other warps");
}

static bc_ref other_warps(struct bc_lowering *l, uint32_t bits, uint8_t flags)
{
    return bc_unknown(l->ir, bits, flags, because_of_other_warps(l));
}

/* One register may hold both the number and the count. */
void bc_lower_named_barrier(struct bc_lowering *l)
{
    const struct bc_operand *operands = l->in->operands;
    const bool has_count = l->in->count > 1 && operands[1].kind != BC_OPERAND_PREDICATE;
    const bc_ref first = l->in->count ? bc_read_integer(l, operands, 32) : bc_literal(l->ir, 0);
    const bc_ref id = bc_field(l->ir, first, 0, 4, false);
    bc_ref threads = has_count ? bc_read_integer(l, &operands[1], 32) : 0;
    if (has_count && operands[0].reg && operands[0].reg == operands[1].reg)
        threads = bc_field(l->ir, threads, 16, 16, false);
    const struct bc_operand *vote =
        bc_has_modifier(l->in, "RED") ? bc_operand_of_kind(l->in, BC_OPERAND_PREDICATE) : NULL;
    l->reduction =
        vote ? (enum bc_reduction)(bc_which_modifier(l->in, "POPC OR AND") + 1) : BC_NO_REDUCTION;
    const bc_ref yes =
        l->reduction ? bc_cast_vote(l->ir, l->reduction, bc_read_predicate(l, vote)) : 0;
    bc_effect(l->ir,
              (struct bc_instruction){.op = BC_OP_BAR_ARRIVE, .a = id, .b = threads, .c = yes});
    if (!bc_has_modifier(l->in, "ARV"))
        bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_BAR_WAIT, .a = id});
}

/* B2R.RESULT count, predicate */
static void ask_barrier(struct bc_lowering *l)
{
    const struct bc_sass *in = l->in;
    const bool is_result = bc_has_modifier(in, "RESULT");
    for (const struct bc_operand *to = in->operands; to < in->operands + bc_count_results(in);
         to++) {
        const uint32_t bits = to->kind == BC_OPERAND_PREDICATE ? 1 : 32;
        const bool is_followed =
            is_result && l->reduction && (l->reduction == BC_COUNT_VOTES) == (bits == 32);
        bc_write(l, to, bits,
                 is_followed ? bc_count_votes(l->ir, l->reduction, because_of_other_warps(l))
                             : other_warps(l, bits, is_result || bits == 1 ? BC_UNIFORM : 0));
    }
}

static void cluster_barrier(struct bc_lowering *l)
{
    bc_effect(l->ir, (struct bc_instruction){.op = (enum bc_op)l->variant,
                                             .a = bc_literal(l->ir, BC_CLUSTER_BARRIER)});
}

/* Has the warp done nothing that others could see since it last waited at this barrier? */
static bool has_just_met(const struct bc_program *program, bc_ref id)
{
    for (guint i = program->code->len; i-- > 0;) {
        const struct bc_instruction *in = &g_array_index(program->code, struct bc_instruction, i);
        if (bc_op_has(in->op, BC_CONTROL) || bc_op_has(in->op, BC_COOPERATES))
            return in->op == BC_OP_BAR_WAIT && in->a == id && !in->guard;
        if (in->op == BC_OP_ACCESS &&
            g_array_index(program->sites, struct bc_site, in->index).kind.op != BC_WGMMA)
            return false;
    }
    return false;
}

/* The warps of a group share the B operand of their wgmma, so none gets far ahead. Kernels rely on
 * that when one thread hands a buffer back for all four. */
static void meet_in_warpgroup(struct bc_lowering *l)
{
    const bc_ref id = bc_literal(l->ir, BC_WARPGROUP_BARRIER);
    if (!bc_has_modifier(l->in, "ARRIVE") || has_just_met(l->program, id))
        return;
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_BAR_ARRIVE, .a = id});
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_BAR_WAIT, .a = id});
}

void bc_deliver_bytes(struct bc_lowering *l, bc_ref mbarrier, bc_ref bytes)
{
    const bc_ref none = bc_literal(l->ir, 0);
    bc_effect(l->ir,
              (struct bc_instruction){.op = BC_OP_MBAR_ARRIVE,
                                      .flags = BC_REMOTE,
                                      .a = mbarrier,
                                      .b = none,
                                      .c = bc_binary(l->ir, BC_OP_SUBTRACT, 32, none, bytes)});
}

static void arrive_somehow(struct bc_lowering *l, bc_ref mbarrier)
{
    bc_effect(l->ir, (struct bc_instruction){
                         .op = BC_OP_MBAR_ARRIVE, .a = mbarrier, .b = other_warps(l, 32, 0)});
}

void bc_lose_track_of_shared(struct bc_lowering *l)
{
    const bc_ref anywhere = other_warps(l, 32, 0);
    bc_effect(l->ir, (struct bc_instruction){
                         .op = BC_OP_FILL, .flags = BC_REMOTE, .a = anywhere, .b = anywhere});
    arrive_somehow(l, anywhere);
}

static void initialise(struct bc_lowering *l, bc_ref mbarrier, const struct bc_operand *state)
{
    const bc_ref left = bc_field(l->ir, bc_read_register(l, state->reg, 32), 1, COUNT_BITS, false);
    const bc_ref count = bc_binary(l->ir, BC_OP_SUBTRACT, 32, bc_literal(l->ir, COUNT_BASE), left);
    const bc_ref parity = bc_field(l->ir, bc_read_register(l, state->reg + 1U, 32), 31, 1, false);
    bc_effect(l->ir, (struct bc_instruction){
                         .op = BC_OP_MBAR_INIT, .a = mbarrier, .b = count, .c = parity});
}

/* The state from before the arrival, of which only the parity is followed. */
static void write_state(struct bc_lowering *l, bc_ref mbarrier, const struct bc_operand *to)
{
    const bc_ref parity = bc_compute(
        l->ir,
        (struct bc_instruction){
            .op = BC_OP_PHASE, .bits = 1, .a = mbarrier, .index = because_of_other_warps(l)});
    bc_write_register(l, to->reg, other_warps(l, 32, 0));
    bc_write_register(
        l, to->reg + 1U,
        bc_binary(l->ir, BC_OP_ADD, 32, other_warps(l, 31, 0),
                  bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, parity, bc_literal(l->ir, 31))));
}

/* AxTy arrives x times and expects y bytes, where R is the operand and X its negative. A0T1 is
 * undone when the warp's copies are complete, and so changes nothing here. */
static void arrive(struct bc_lowering *l, bc_ref mbarrier, const struct bc_operand *operand)
{
    enum { A1TR, A1T0, ART0, A0TR, A0TX, A0T1 };
    const int form = bc_which_modifier(l->in, "A1T0 ART0 A0TR A0TX A0T1") + 1;
    const bc_ref number = bc_read_register(l, operand->reg, 32);
    const bc_ref none = bc_literal(l->ir, 0);
    struct bc_instruction arrival = {.op = BC_OP_MBAR_ARRIVE,
                                     .flags = bc_has_modifier(l->in, "RED") ? BC_REMOTE : 0,
                                     .a = mbarrier,
                                     .b = form == ART0 ? number : bc_literal(l->ir, form <= A1T0),
                                     .c = form == A1TR || form == A0TR ? number : 0};
    if (form == A0TX)
        arrival.c = bc_binary(l->ir, BC_OP_SUBTRACT, 32, none, number);
    if (!bc_modifiers_within(l->in, "ARRIVE TRANS64 RED TMASK A1T0 ART0 A0TR A0TX A0T1"))
        arrival.b = other_warps(l, 32, 0);
    if (bc_is_wanted(l->in->operands))
        write_state(l, mbarrier, l->in->operands);
    bc_effect(l->ir, arrival);
}

/* What waiting computes, such as a count of its trips, is not known afterwards. */
static void forget_waiting(struct bc_lowering *l, const GArray *code)
{
    const uint32_t reason = bc_unknown_reason(l, "waits for other warps");
    const uint32_t verdict = l->in->operands[0].reg;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    BC_EACH (const uint32_t, index, code) {
        const struct bc_sass *in = &l->frame->routine->code[*index];
        const bool is_wide = bc_which_modifier(in, "64 WIDE") >= 0 || in->name[0] == 'C';
        if (!g_hash_table_add(seen, (gpointer)in) || !strcmp(in->name, "BRA"))
            continue;
        if (!strcmp(in->name, "YIELD") || !strcmp(in->name, "NANOSLEEP")) {
            bc_lower_yield(l);
            continue;
        }
        for (const struct bc_operand *to = in->operands; to < in->operands + bc_count_results(in);
             to++)
            if (to->reg != verdict)
                bc_clobber(l, to->reg, is_wide && to->kind == BC_OPERAND_REGISTER ? 2 : 1, reason);
    }
}

static void poll(struct bc_lowering *l, bc_ref mbarrier, const struct bc_operand *operand)
{
    const struct bc_wait_part *part = bc_wait_part(l);
    const bool may_differ = !bc_is_fixed(l->in->operands[1].reg) && l->in->operands[1].reg;
    if (!part) {
        bc_write(l, l->in->operands, 1,
                 bc_compute(l->ir, (struct bc_instruction){.op = BC_OP_UNKNOWN,
                                                           .bits = 1,
                                                           .a = mbarrier,
                                                           .index = because_of_other_warps(l)}));
        return;
    }
    const bc_ref parity = bc_field(l->ir, bc_read_register(l, operand->reg, 32), 31, 1, false);
    l->program->polls = true;
    if (may_differ)
        bc_part_unless_equal(l, mbarrier);
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_MBAR_WAIT, .a = mbarrier, .b = parity});
    forget_waiting(l, part->code);
    bc_write(l, l->in->operands, 1, bc_literal(l->ir, 1));
}

/* SYNCS result, [mbarrier], operand */
static void operate_mbarrier(struct bc_lowering *l)
{
    const struct bc_operand *operands = l->in->operands;
    const int operation = bc_which_modifier(l->in, "EXCH ARRIVE PHASECHK");
    if (bc_has_modifier(l->in, "CCTL"))
        return;
    if (!bc_expect_operands(l, 3, 3) ||
        (l->failed = operation < 0 || operands[1].kind != BC_OPERAND_MEMORY ||
                     operands[2].kind != BC_OPERAND_REGISTER ||
                     (!operation && bc_is_wanted(operands))))
        return;
    void (*const operations[])(struct bc_lowering *, bc_ref,
                               const struct bc_operand *) = {initialise, arrive, poll};
    operations[operation](l, bc_near_address(l, &operands[1]), &operands[2]);
}

/* The warp's copies arrive when they are complete, which is no sooner than here. */
static void arrive_after_copies(struct bc_lowering *l)
{
    const struct bc_operand *place = bc_operand_of_kind(l->in, BC_OPERAND_MEMORY);
    if (!bc_has_modifier(l->in, "TRANSCNT"))
        bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_MBAR_ARRIVE,
                                                 .a = bc_near_address(l, place),
                                                 .b = bc_literal(l->ir, 1)});
}

static void arrive_unseen(struct bc_lowering *l)
{
    arrive_somehow(l, bc_near_address(l, bc_operand_of_kind(l->in, BC_OPERAND_MEMORY)));
}

/* A warp asks for registers in a loop until it has them. */
static void take_registers(struct bc_lowering *l)
{
    if (l->in->operands[0].kind != BC_OPERAND_PREDICATE)
        return;
    l->program->polls = true;
    bc_write(l, l->in->operands, 1, bc_literal(l->ir, 1));
}

const struct bc_opcode_row bc_barrier_opcodes[] = {
    {"B2R", ask_barrier, NULL, 0},
    {"SYNCS", operate_mbarrier, NULL, 0},
    {"WARPGROUP", meet_in_warpgroup, NULL, 0},
    {"ARRIVES", arrive_after_copies, NULL, 0},
    {"UCGABAR_ARV", cluster_barrier, NULL, BC_OP_BAR_ARRIVE},
    {"UCGABAR_WAIT", cluster_barrier, NULL, BC_OP_BAR_WAIT},
    {"UTCBAR", arrive_unseen, "", 0},
    {"UGETNEXTWORKID", bc_lose_track_of_shared, NULL, 0},
    {"USETMAXREG", take_registers, NULL, 0},
    {0},
};
