/* Emitting values. Operands that decide an operation, as RZ and PT often do, leave nothing of it.
 */
#include "sass/emit.h"

bool bc_is_literal(const struct bc_lowering *l, bc_ref ref, uint64_t value)
{
    uint64_t found = 0;
    return bc_constant_value(l->program, ref, &found) && found == value;
}

bc_ref bc_give_up(struct bc_lowering *l)
{
    l->failed = true;
    return bc_literal(l, 0);
}

void bc_effect(struct bc_lowering *l, struct bc_instruction in)
{
    in.guard = l->guard;
    in.flags |= l->unless;
    bc_emit(l->program, in);
}

void bc_narrow_guard(struct bc_lowering *l, const struct bc_operand *predicate)
{
    bc_ref guard = l->guard;
    const bool unless = l->unless;
    l->guard = bc_read_register(l, predicate->reg, 1);
    l->unless = predicate->inverted ? BC_UNLESS : 0;
    if (!guard)
        return;
    l->guard = l->unless = 0;
    guard = unless ? bc_invert(l, 1, guard) : guard;
    l->guard = bc_binary(l, BC_OP_AND, 1, guard, bc_read_predicate(l, predicate));
}

bc_ref bc_compute(struct bc_lowering *l, struct bc_instruction in)
{
    if (in.op <= BC_OP_APPLY && in.a <= 0 && in.b <= 0 && in.c <= 0)
        return bc_emit_value(l->program, in);
    in.to = l->temporaries < BC_MOST_TEMPORARIES ? (bc_ref)(BC_FIRST_TEMPORARY + l->temporaries++)
                                                 : bc_register(l->program);
    bc_effect(l, in);
    return in.to;
}

/* The result of `a op b` where b alone decides it or leaves a as it is; else 0. */
static bc_ref simplify(const struct bc_lowering *l, enum bc_op op, uint32_t bits, bc_ref a,
                       bc_ref b)
{
    const bool zero = bc_is_literal(l, b, 0);
    const bool ones = bc_is_literal(l, b, bc_ones(bits));
    switch (op) {
    case BC_OP_ADD:
    case BC_OP_SUBTRACT:
    case BC_OP_XOR:
    case BC_OP_SHIFT_LEFT:
    case BC_OP_SHIFT_RIGHT: return zero ? a : 0;
    case BC_OP_OR: return zero ? a : ones ? b : 0;
    case BC_OP_AND: return ones ? a : zero ? b : 0;
    case BC_OP_MULTIPLY: return bc_is_literal(l, b, 1) ? a : zero ? b : 0;
    default: return 0;
    }
}

bc_ref bc_ordered(struct bc_lowering *l, enum bc_op op, uint32_t bits, bool is_signed, bc_ref a,
                  bc_ref b)
{
    const bool commutes = op != BC_OP_SUBTRACT && op != BC_OP_SHIFT_LEFT && op != BC_OP_SHIFT_RIGHT;
    bc_ref result = simplify(l, op, bits, a, b);
    if (!result && commutes)
        result = simplify(l, op, bits, b, a);
    if (result)
        return result;
    if (op == BC_OP_LESS && (a == b || (!is_signed && bc_is_literal(l, b, 0))))
        return bc_literal(l, 0);
    return bc_compute(
        l,
        (struct bc_instruction){
            .op = op, .bits = (uint8_t)bits, .flags = is_signed ? BC_SIGNED : 0, .a = a, .b = b});
}

bc_ref bc_binary(struct bc_lowering *l, enum bc_op op, uint32_t bits, bc_ref a, bc_ref b)
{
    return bc_ordered(l, op, bits, false, a, b);
}

bc_ref bc_select(struct bc_lowering *l, uint32_t bits, bc_ref condition, bc_ref yes, bc_ref no)
{
    if (condition < 0 || yes == no)
        return bc_is_literal(l, condition, 0) ? no : yes;
    return bc_compute(
        l, (struct bc_instruction){
               .op = BC_OP_SELECT, .bits = (uint8_t)bits, .a = condition, .b = yes, .c = no});
}

/* As a difference, which unlike XOR keeps strides and unknown addends. */
bc_ref bc_invert(struct bc_lowering *l, uint32_t bits, bc_ref a)
{
    return bc_binary(l, bits == 1 ? BC_OP_XOR : BC_OP_SUBTRACT, bits, bc_literal(l, bc_ones(bits)),
                     a);
}

bc_ref bc_pair(struct bc_lowering *l, bc_ref low, bc_ref high)
{
    return bc_binary(l, BC_OP_PAIR, 64, low, high);
}

bc_ref bc_low(struct bc_lowering *l, bc_ref pair)
{
    return bc_compute(l, (struct bc_instruction){.op = BC_OP_MOVE, .bits = 32, .a = pair});
}

bc_ref bc_high(struct bc_lowering *l, bc_ref pair)
{
    return bc_low(l, bc_binary(l, BC_OP_SHIFT_RIGHT, 64, pair, bc_literal(l, 32)));
}

bc_ref bc_widen(struct bc_lowering *l, uint32_t bits, bc_ref a, uint32_t from, bool is_signed)
{
    if (from >= bits)
        return a;
    if (!is_signed && from < 32)
        a = bc_binary(l, BC_OP_AND, 32, a, bc_literal(l, bc_ones(from)));
    if (!is_signed && bits == 32)
        return a;
    return bc_compute(l, (struct bc_instruction){.op = is_signed ? BC_OP_SIGN_EXTEND : BC_OP_MOVE,
                                                 .bits = (uint8_t)bits,
                                                 .a = a,
                                                 .index = from});
}

bc_ref bc_field(struct bc_lowering *l, bc_ref word, uint32_t at, uint32_t width, bool is_signed)
{
    const bool is_top = at + width >= 32;
    word = bc_ordered(l, BC_OP_SHIFT_RIGHT, 32, is_signed && is_top, word, bc_literal(l, at));
    return is_top ? word : bc_widen(l, 32, word, width, is_signed);
}

bc_ref bc_apply(struct bc_lowering *l, uint32_t bits, bc_lane_function *function, uint32_t index,
                const bc_ref operands[3])
{
    return bc_compute(l, (struct bc_instruction){.op = BC_OP_APPLY,
                                                 .bits = (uint8_t)bits,
                                                 .a = operands[0],
                                                 .b = operands[1],
                                                 .c = operands[2],
                                                 .index = index,
                                                 .lane_function = function});
}

bc_ref bc_special(struct bc_lowering *l, enum bc_special special)
{
    return bc_compute(l,
                      (struct bc_instruction){.op = BC_OP_SPECIAL, .bits = 32, .index = special});
}

bc_ref bc_unknown(struct bc_lowering *l, uint32_t bits, uint8_t flags, uint32_t reason)
{
    return bc_compute(
        l, (struct bc_instruction){
               .op = BC_OP_UNKNOWN, .bits = (uint8_t)bits, .flags = flags, .index = reason});
}

uint32_t bc_blame(struct bc_lowering *l, const char *what)
{
    return bc_add_reason(l->program, "%s at 0x%04x %s", l->in->opcode, l->in->line->pc, what);
}
