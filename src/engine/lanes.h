/* Known lanes, a vector at a time. bc_evaluate defines the results; this is the fast way there. */
#ifndef BC_ENGINE_LANES_H
#define BC_ENGINE_LANES_H

#include "engine/value.h"

#define BC_EACH_LANE for (size_t i = 0; i < lanes; i++)

struct operands {
    const uint64_t *restrict a, *restrict b, *restrict c;
    bool b_is_constant;
};

/* Vectors multiply 32-bit words in one instruction, and 64-bit ones in seven. */
BC_INLINE void multiply(uint64_t ones, size_t lanes, struct operands in, uint64_t *restrict out)
{
    typedef uint32_t word __attribute__((may_alias));
    if (ones <= UINT32_MAX) {
        for (size_t i = 0; i < 2 * lanes; i++)
            ((word *)out)[i] = ((const word *)in.a)[i] * ((const word *)in.b)[i];
        BC_EACH_LANE out[i] &= ones;
    } else if (in.b_is_constant && bc_is_power_of_two(in.b[0])) {
        const uint32_t by = bc_lowest(in.b[0]) & 63;
        BC_EACH_LANE out[i] = in.a[i] << by & ones;
    } else {
        BC_EACH_LANE out[i] = in.a[i] * in.b[i] & ones;
    }
}

BC_INLINE bool ring_operation(enum bc_op op, uint64_t ones, size_t lanes, struct operands in,
                              uint64_t *restrict out)
{
    switch (op) {
    case BC_OP_MOVE: BC_EACH_LANE out[i] = in.a[i] & ones; return true;
    case BC_OP_PAIR: BC_EACH_LANE out[i] = (in.a[i] & UINT32_MAX) | in.b[i] << 32; return true;
    case BC_OP_ADD: BC_EACH_LANE out[i] = (in.a[i] + in.b[i]) & ones; return true;
    case BC_OP_SUBTRACT: BC_EACH_LANE out[i] = (in.a[i] - in.b[i]) & ones; return true;
    case BC_OP_MULTIPLY: multiply(ones, lanes, in, out); return true;
    case BC_OP_AND: BC_EACH_LANE out[i] = in.a[i] & in.b[i] & ones; return true;
    case BC_OP_OR: BC_EACH_LANE out[i] = (in.a[i] | in.b[i]) & ones; return true;
    case BC_OP_XOR: BC_EACH_LANE out[i] = (in.a[i] ^ in.b[i]) & ones; return true;
    case BC_OP_EQUAL: BC_EACH_LANE out[i] = ((in.a[i] ^ in.b[i]) & ones) == 0; return true;
    case BC_OP_SELECT:
        BC_EACH_LANE out[i] = (in.c[i] ^ ((in.b[i] ^ in.c[i]) & (0 - (in.a[i] & 1)))) & ones;
        return true;
    default: return false;
    }
}

/* `sign` is the sign bit of a signed type, else 0. */
BC_INLINE bool ordered_operation(enum bc_op op, uint64_t ones, uint64_t sign, size_t lanes,
                                 struct operands in, uint64_t *restrict out)
{
    if (op != BC_OP_LESS && op != BC_OP_MINIMUM && op != BC_OP_MAXIMUM)
        return false;
    if (ones <= UINT32_MAX)
        BC_EACH_LANE out[i] = (((in.a[i] & ones) ^ sign) - ((in.b[i] & ones) ^ sign)) >> 63;
    else
        BC_EACH_LANE out[i] = ((in.a[i] & ones) ^ sign) < ((in.b[i] & ones) ^ sign);
    if (op != BC_OP_LESS)
        BC_EACH_LANE out[i] =
            (in.b[i] ^ ((in.a[i] ^ in.b[i]) & (0 - (out[i] ^ (op == BC_OP_MAXIMUM))))) & ones;
    return true;
}

BC_INLINE bool shift(const struct bc_instruction *instruction, uint64_t sign, size_t lanes,
                     struct operands in, uint64_t *restrict out)
{
    const uint64_t ones = bc_ones(instruction->bits);
    const uint64_t by = in.b[0];
    uint64_t differing = 0;
    if (!in.b_is_constant)
        BC_EACH_LANE differing |= in.b[i] ^ by;
    if (differing || by >= instruction->bits)
        return false;
    if (instruction->op == BC_OP_SHIFT_LEFT)
        BC_EACH_LANE out[i] = in.a[i] << by & ones;
    else if (!sign)
        BC_EACH_LANE out[i] = (in.a[i] & ones) >> by;
    else
        BC_EACH_LANE out[i] = ((((in.a[i] & ones) ^ sign) >> by) - (sign >> by)) & ones;
    return true;
}

/* Numbers below 2^31 divide exactly as doubles, which unlike integers have vector division. */
BC_INLINE bool divide(const struct bc_instruction *instruction, size_t lanes, struct operands in,
                      uint64_t *restrict out)
{
    uint64_t large = 0;
    BC_EACH_LANE large |= in.a[i] | in.b[i] | (in.b[i] - 1);
    if (large >> 31 || instruction->bits < 32)
        return false;
    BC_EACH_LANE out[i] = (uint32_t)(int32_t)((double)(int32_t)in.a[i] / (double)(int32_t)in.b[i]);
    if (instruction->op == BC_OP_REMAINDER)
        BC_EACH_LANE out[i] = (uint32_t)in.a[i] - (uint32_t)out[i] * (uint32_t)in.b[i];
    return true;
}

BC_INLINE bool may_overflow(const struct bc_instruction *instruction, size_t lanes,
                            struct operands in, const uint64_t *restrict out)
{
    const uint64_t sign = bc_bit(instruction->bits - 1U);
    uint64_t flagged = 0;
    if (instruction->op == BC_OP_ADD)
        BC_EACH_LANE flagged |= (in.a[i] ^ out[i]) & (in.b[i] ^ out[i]) & sign;
    else if (instruction->op == BC_OP_SUBTRACT)
        BC_EACH_LANE flagged |= (in.a[i] ^ in.b[i]) & (in.a[i] ^ out[i]) & sign;
    else if (instruction->op == BC_OP_MULTIPLY && instruction->bits == 32)
        BC_EACH_LANE flagged |=
            ((uint64_t)((int64_t)(int32_t)in.a[i] * (int32_t)in.b[i]) + sign) >> 32;
    else if (instruction->op == BC_OP_MULTIPLY)
        BC_EACH_LANE flagged |= (in.a[i] | in.b[i]) >> (instruction->bits / 2 - 1);
    return flagged != 0;
}

/* Returns false if the lanes have to be done one by one. */
BC_INLINE bool bc_all_lanes(const struct bc_instruction *instruction, size_t lanes,
                            const struct bc_value *const operand[3], uint64_t *restrict out)
{
    const struct operands in = {operand[0]->lane, operand[1]->lane, operand[2]->lane,
                                instruction->b < 0};
    const enum bc_op op = instruction->op;
    const uint64_t ones = bc_ones(instruction->bits);
    const uint64_t sign = instruction->flags & BC_SIGNED ? bc_bit(instruction->bits - 1U) : 0;
    lanes &= ~(size_t)7;
    if (ring_operation(op, ones, lanes, in, out))
        return !(sign && instruction->flags & BC_CHECKED &&
                 may_overflow(instruction, lanes, in, out));
    if (op == BC_OP_SIGN_EXTEND) {
        const uint32_t from = instruction->index;
        BC_EACH_LANE out[i] = (uint64_t)bc_signed(in.a[i], from) & ones;
        return true;
    }
    if (op == BC_OP_SHIFT_LEFT || op == BC_OP_SHIFT_RIGHT)
        return shift(instruction, sign, lanes, in, out);
    if (op == BC_OP_DIVIDE || op == BC_OP_REMAINDER)
        return divide(instruction, lanes, in, out);
    return ordered_operation(op, ones, sign, lanes, in, out);
}

#endif
