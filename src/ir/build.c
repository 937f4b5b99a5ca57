#include "ir/build.h"

void bc_effect(struct bc_builder *ir, struct bc_instruction in)
{
    in.guard = ir->guard;
    in.flags |= ir->unless;
    bc_emit(ir->program, in);
}

/* What the instruction comes to without being emitted; else 0. */
static bc_ref simplify(struct bc_program *program, const struct bc_instruction *in)
{
    const bc_ref operand = bc_deciding_operand(program->constants, in);
    const bool is_below_zero = !(in->flags & BC_SIGNED) && bc_is_constant(program, in->b, 0);
    if (in->op == BC_OP_LESS && (in->a == in->b || is_below_zero))
        return bc_constant(program, 0);
    return operand ? operand : bc_fold_constants(program, in);
}

static bool is_variable(const struct bc_builder *ir, bc_ref operand)
{
    return operand > 0 && operand <= ir->last_variable;
}

/* Where the instruction is or would be remembered; NULL if its result may change. */
static struct bc_instruction *slot_of(const struct bc_builder *ir, const struct bc_instruction *in)
{
    if (!ir->recent || (!bc_op_has(in->op, BC_LANE_WISE) && in->op != BC_OP_SPECIAL) ||
        is_variable(ir, in->a) || is_variable(ir, in->b) || is_variable(ir, in->c))
        return NULL;
    const uint32_t mixer = 0x9e3779b1;
    const uint32_t hash = ((uint32_t)in->a * mixer + (uint32_t)in->b) * mixer + in->op + in->index;
    return &ir->recent->slot[hash * mixer >> 24];
}

static bool computes_same(const struct bc_instruction *x, const struct bc_instruction *y)
{
    return x->op == y->op && x->bits == y->bits && x->flags == y->flags && x->a == y->a &&
           x->b == y->b && x->c == y->c && x->index == y->index &&
           (x->op != BC_OP_APPLY || x->function == y->function);
}

bc_ref bc_compute(struct bc_builder *ir, struct bc_instruction in)
{
    const bc_ref simpler = simplify(ir->program, &in);
    if (simpler)
        return simpler;
    struct bc_instruction *slot = slot_of(ir, &in);
    if (slot && computes_same(slot, &in))
        return slot->to;
    in.to = ir->next_temporary < ir->end_of_temporaries ? ir->next_temporary++
                                                        : bc_register(ir->program);
    bc_effect(ir, in);
    if (slot)
        *slot = in;
    return in.to;
}

bc_ref bc_ordered(struct bc_builder *ir, enum bc_op op, uint32_t bits, bool is_signed, bc_ref a,
                  bc_ref b)
{
    const struct bc_instruction in = {
        .op = op, .bits = (uint8_t)bits, .flags = is_signed ? BC_SIGNED : 0, .a = a, .b = b};
    return bc_compute(ir, in);
}

bc_ref bc_binary(struct bc_builder *ir, enum bc_op op, uint32_t bits, bc_ref a, bc_ref b)
{
    return bc_ordered(ir, op, bits, false, a, b);
}

bc_ref bc_select(struct bc_builder *ir, uint32_t bits, bc_ref condition, bc_ref yes, bc_ref no)
{
    const struct bc_instruction in = {
        .op = BC_OP_SELECT, .bits = (uint8_t)bits, .a = condition, .b = yes, .c = no};
    return bc_compute(ir, in);
}

/* As a difference, which unlike XOR keeps strides and unknown addends. */
bc_ref bc_invert(struct bc_builder *ir, uint32_t bits, bc_ref a)
{
    const enum bc_op op = bits == 1 ? BC_OP_XOR : BC_OP_SUBTRACT;
    return bc_binary(ir, op, bits, bc_literal(ir, bc_ones(bits)), a);
}

bc_ref bc_pair(struct bc_builder *ir, bc_ref low, bc_ref high)
{
    return bc_binary(ir, BC_OP_PAIR, 64, low, high);
}

bc_ref bc_low(struct bc_builder *ir, bc_ref pair)
{
    return bc_compute(ir, (struct bc_instruction){.op = BC_OP_MOVE, .bits = 32, .a = pair});
}

bc_ref bc_high(struct bc_builder *ir, bc_ref pair)
{
    return bc_low(ir, bc_binary(ir, BC_OP_SHIFT_RIGHT, 64, pair, bc_literal(ir, 32)));
}

bc_ref bc_widen(struct bc_builder *ir, uint32_t bits, bc_ref a, uint32_t from, bool is_signed)
{
    if (from >= bits)
        return a;
    if (is_signed) {
        const struct bc_instruction in = {
            .op = BC_OP_SIGN_EXTEND, .bits = (uint8_t)bits, .a = a, .index = from};
        return bc_compute(ir, in);
    }
    if (from < 32)
        a = bc_binary(ir, BC_OP_AND, 32, a, bc_literal(ir, bc_ones(from)));
    return bits == 32 ? a : bc_binary(ir, BC_OP_MOVE, bits, a, 0);
}

bc_ref bc_field(struct bc_builder *ir, bc_ref word, uint32_t at, uint32_t width, bool is_signed)
{
    const bool is_top = at + width >= 32;
    word = bc_ordered(ir, BC_OP_SHIFT_RIGHT, 32, is_signed && is_top, word, bc_literal(ir, at));
    return is_top ? word : bc_widen(ir, 32, word, width, is_signed);
}

bc_ref bc_apply(struct bc_builder *ir, uint32_t bits, const struct bc_function *function,
                uint32_t mode, const bc_ref operands[3])
{
    return bc_compute(ir, (struct bc_instruction){.op = BC_OP_APPLY,
                                                  .bits = (uint8_t)bits,
                                                  .a = operands[0],
                                                  .b = operands[1],
                                                  .c = operands[2],
                                                  .index = mode,
                                                  .function = function});
}

bc_ref bc_special(struct bc_builder *ir, enum bc_special special)
{
    const struct bc_instruction in = {.op = BC_OP_SPECIAL, .bits = 32, .index = special};
    return bc_compute(ir, in);
}

bc_ref bc_unknown(struct bc_builder *ir, uint32_t bits, uint8_t flags, uint32_t reason)
{
    const struct bc_instruction in = {
        .op = BC_OP_UNKNOWN, .bits = (uint8_t)bits, .flags = flags, .index = reason};
    return bc_compute(ir, in);
}

bc_ref bc_wrap_ticket(struct bc_builder *ir, bc_ref ticket, bc_ref limit)
{
    const bc_ref period = bc_binary(ir, BC_OP_ADD, 64, limit, bc_literal(ir, 1));
    return bc_low(ir, bc_binary(ir, BC_OP_REMAINDER, 64, ticket, period));
}

/* All agree if nobody objects. */
bc_ref bc_cast_vote(struct bc_builder *ir, enum bc_reduction reduction, bc_ref predicate)
{
    return bc_binary(ir, BC_OP_XOR, 1, predicate, bc_literal(ir, reduction == BC_ALL_VOTES));
}

bc_ref bc_count_votes(struct bc_builder *ir, enum bc_reduction reduction, uint32_t reason)
{
    const bc_ref count =
        bc_compute(ir, (struct bc_instruction){
                           .op = BC_OP_VOTES, .bits = 32, .flags = BC_UNIFORM, .index = reason});
    if (reduction == BC_COUNT_VOTES)
        return count;
    const bc_ref none = bc_binary(ir, BC_OP_EQUAL, 32, count, bc_literal(ir, 0));
    return bc_binary(ir, BC_OP_XOR, 1, none, bc_literal(ir, reduction == BC_ANY_VOTE));
}
