/* What a compiler knows of a value: its constant part, and how the rest is aligned. */
#include "read/source/merge.h"

uint32_t spec_alignment_of(struct form form) { return MIN(form.align, bc_lowest(form.constant)); }

static struct form scaled(struct form form, uint64_t by)
{
    return (struct form){form.terms * by, form.constant * by, MIN(form.align + bc_lowest(by), 64),
                         .masked = form.masked};
}

static struct form sum(struct form a, struct form b)
{
    return (struct form){a.terms + b.terms, a.constant + b.constant, MIN(a.align, b.align),
                         .masked = a.masked + b.masked};
}

/* The same operation on the same values gives the same term. */
static struct form opaque(const struct bc_instruction *in, const struct form operands[3],
                          uint32_t align)
{
    uint64_t hash = spec_mix(in->op, in->op == BC_OP_APPLY ? in->index : in->flags & BC_SIGNED);
    for (size_t i = 0; i < 3; i++)
        hash = spec_mix(spec_mix(hash, operands[i].terms), operands[i].constant);
    return (struct form){
        .terms = hash, .align = MIN(align, 64), .masked = operands[0].masked + operands[1].masked};
}

/* The low bits that both operands fix are worked out, and the others are a new term. */
static struct form bitwise(const struct bc_instruction *in, struct form a, struct form b)
{
    const uint32_t known = MIN(a.align, b.align);
    const uint64_t low = bc_ones(known);
    uint64_t constant = 0;
    bc_evaluate(in, a.constant & low, b.constant & low, 0, &constant);
    const uint64_t low_bits = spec_mix(a.constant & low, b.constant & low);
    a.masked += in->op == BC_OP_AND && !a.is_constant ? bc_mix(a.constant & low) : 0;
    a.constant &= ~low;
    b.constant &= ~low;
    if (b.is_constant ? !b.constant : a.is_constant && !a.constant)
        return in->op == BC_OP_AND ? spec_constant_form(constant)
                                   : sum(b.is_constant ? a : b, spec_constant_form(constant));
    const uint32_t zeros =
        in->op == BC_OP_AND ? MAX(spec_alignment_of(a), spec_alignment_of(b)) : known;
    struct form form = opaque(in, (struct form[3]){a, b}, zeros);
    form.constant = constant;
    /* nvcc moves no constant out of an XOR, so neighbours that go through one stay apart. */
    if (in->op == BC_OP_XOR)
        form.terms = spec_mix(form.terms, low_bits);
    return form;
}

static struct form shifted_right(const struct bc_instruction *in, struct form a, uint32_t by)
{
    a.masked += bc_mix(a.constant & bc_ones(MIN(a.align, by)));
    if (a.align >= by && (int64_t)a.constant >= 0) {
        struct form form =
            opaque(in, (struct form[3]){{.terms = a.terms, .masked = a.masked}, {.constant = by}},
                   a.align - by);
        form.constant = a.constant >> by;
        return form;
    }
    a.constant &= ~bc_ones(a.align);
    return opaque(in, (struct form[3]){a, {.constant = by}}, 0);
}

static struct form divided(const struct bc_instruction *in, struct form a, struct form b)
{
    if (in->op == BC_OP_DIVIDE)
        return shifted_right(in, a, bc_lowest(b.constant));
    const struct bc_instruction mask = {.op = BC_OP_AND, .bits = in->bits};
    return bitwise(&mask, a, spec_constant_form(b.constant - 1));
}

struct form spec_result_form(const struct bc_instruction *in, const struct form operands[3])
{
    struct form a = operands[0];
    struct form b = operands[1];
    uint64_t result = 0;
    if (in->op == BC_OP_SELECT && a.is_constant)
        return operands[a.constant ? 1 : 2];
    if (a.is_constant && b.is_constant && operands[2].is_constant &&
        bc_evaluate(in, a.constant, b.constant, operands[2].constant, &result) == BC_NO_FAULT)
        return spec_constant_form(result);
    a.constant = a.is_constant ? (uint64_t)bc_signed(a.constant, in->bits) : a.constant;
    b.constant = b.is_constant ? (uint64_t)bc_signed(b.constant, in->bits) : b.constant;
    switch (in->bits < 32 ? BC_OP_COUNT : in->op) {
    case BC_OP_MOVE:
    case BC_OP_SIGN_EXTEND: return a;
    case BC_OP_ADD: return sum(a, b);
    case BC_OP_SUBTRACT: return sum(a, scaled(b, UINT64_MAX));
    case BC_OP_MULTIPLY:
        if (a.is_constant || b.is_constant)
            return a.is_constant ? scaled(b, a.constant) : scaled(a, b.constant);
        return opaque(in, operands, spec_alignment_of(a) + spec_alignment_of(b));
    case BC_OP_SHIFT_LEFT:
        return b.is_constant && b.constant < 64 ? scaled(a, bc_bit(b.constant))
                                                : opaque(in, operands, spec_alignment_of(a));
    case BC_OP_SHIFT_RIGHT:
        return b.is_constant && b.constant < 64 ? shifted_right(in, a, (uint32_t)b.constant)
                                                : opaque(in, operands, 0);
    case BC_OP_DIVIDE:
    case BC_OP_REMAINDER:
        return b.is_constant && bc_is_power_of_two(b.constant) ? divided(in, a, b)
                                                               : opaque(in, operands, 0);
    case BC_OP_AND:
    case BC_OP_OR:
    case BC_OP_XOR: return bitwise(in, a, b);
    case BC_OP_SELECT:
        return opaque(in, operands, MIN(spec_alignment_of(b), spec_alignment_of(operands[2])));
    default: return opaque(in, operands, 0);
    }
}
