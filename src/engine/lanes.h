/* Known lanes, a vector at a time. bc_evaluate defines the results; this is the fast way there.
 * The vectors are explicit, since compilers leave plain loops scalar in so large a switch. */
#ifndef BC_ENGINE_LANES_H
#define BC_ENGINE_LANES_H

#include "engine/value.h"

typedef uint64_t bc_quad __attribute__((vector_size(32)));
typedef int64_t bc_signed_quad __attribute__((vector_size(32)));

/* Every warp has a multiple of 8 lanes. */
#define BC_EACH_QUAD _Pragma("GCC unroll 8") for (size_t i = 0; i < lanes / 8 * 2; i++)
#define BC_QUADS(value) ((bc_quad *)(value)->lane)
#define BC_ANY_OF(quad) ((quad)[0] | (quad)[1] | (quad)[2] | (quad)[3])

struct operands {
    const bc_quad *a, *b, *c;
    bool b_is_constant;
};

/* Vectors multiply 32-bit words in one instruction, and 64-bit ones in seven. */
BC_INLINE void multiply(uint64_t ones, size_t lanes, struct operands in, bc_quad *out)
{
    typedef uint32_t words __attribute__((vector_size(32)));
    if (ones <= UINT32_MAX) {
        BC_EACH_QUAD out[i] = (bc_quad)((words)in.a[i] * (words)in.b[i]) & ones;
    } else if (in.b_is_constant && bc_is_power_of_two(in.b[0][0])) {
        const uint32_t by = bc_lowest(in.b[0][0]) & 63;
        BC_EACH_QUAD out[i] = in.a[i] << by & ones;
    } else {
        BC_EACH_QUAD out[i] = in.a[i] * in.b[i] & ones;
    }
}

/* `sign` is the sign bit of a signed type, else 0. */
BC_INLINE void compare(enum bc_op op, uint64_t ones, uint64_t sign, size_t lanes,
                       struct operands in, bc_quad *out)
{
    const uint64_t flip = sign ^ bc_bit(63);
#define BC_IS_LESS_AT(i)                                                                           \
    ((bc_quad)((bc_signed_quad)((in.a[i] & ones) ^ flip) <                                         \
               (bc_signed_quad)((in.b[i] & ones) ^ flip)))
    const uint64_t wants_most = op == BC_OP_MAXIMUM ? UINT64_MAX : 0;
    if (op == BC_OP_LESS) {
        BC_EACH_QUAD out[i] = BC_IS_LESS_AT(i) >> 63;
    } else {
        BC_EACH_QUAD out[i] =
            (in.b[i] ^ ((in.a[i] ^ in.b[i]) & (BC_IS_LESS_AT(i) ^ wants_most))) & ones;
    }
}

BC_INLINE bool shift(const struct bc_instruction *instruction, uint64_t sign, size_t lanes,
                     struct operands in, bc_quad *out)
{
    const uint64_t ones = bc_ones(instruction->bits);
    const uint64_t by = in.b[0][0];
    if (!in.b_is_constant) {
        bc_quad differing = {0};
        BC_EACH_QUAD differing |= in.b[i] ^ by;
        if (BC_ANY_OF(differing))
            return false;
    }
    if (by >= instruction->bits)
        return false;
    if (instruction->op == BC_OP_SHIFT_LEFT) {
        BC_EACH_QUAD out[i] = in.a[i] << by & ones;
    } else if (!sign) {
        BC_EACH_QUAD out[i] = (in.a[i] & ones) >> by;
    } else {
        BC_EACH_QUAD out[i] = ((((in.a[i] & ones) ^ sign) >> by) - (sign >> by)) & ones;
    }
    return true;
}

/* Numbers below 2^31 divide exactly as doubles, which unlike integers have vector division. */
BC_INLINE bool divide(const struct bc_instruction *instruction, size_t lanes, struct operands in,
                      bc_quad *out)
{
    typedef int32_t integers __attribute__((vector_size(16)));
    typedef double reals __attribute__((vector_size(32)));
    bc_quad large = {0};
    BC_EACH_QUAD large |= in.a[i] | in.b[i] | (in.b[i] - 1);
    if (BC_ANY_OF(large) >> 31 || instruction->bits < 32)
        return false;
    BC_EACH_QUAD
    {
        const integers a = __builtin_convertvector(in.a[i], integers);
        const integers b = __builtin_convertvector(in.b[i], integers);
        const integers quotient = __builtin_convertvector(
            __builtin_convertvector(a, reals) / __builtin_convertvector(b, reals), integers);
        out[i] = __builtin_convertvector(
            instruction->op == BC_OP_REMAINDER ? a - quotient * b : quotient, bc_quad);
    }
    return true;
}

BC_INLINE bool may_overflow(const struct bc_instruction *instruction, size_t lanes,
                            struct operands in, const bc_quad *out)
{
    const uint64_t sign = bc_bit(instruction->bits - 1U);
    bc_quad flagged = {0};
    if (instruction->op == BC_OP_ADD) {
        BC_EACH_QUAD flagged |= (in.a[i] ^ out[i]) & (in.b[i] ^ out[i]) & sign;
    } else if (instruction->op == BC_OP_SUBTRACT) {
        BC_EACH_QUAD flagged |= (in.a[i] ^ in.b[i]) & (in.a[i] ^ out[i]) & sign;
    } else if (instruction->bits == 32) {
        BC_EACH_QUAD flagged |=
            ((((in.a[i] & UINT32_MAX) ^ sign) - sign) * (((in.b[i] & UINT32_MAX) ^ sign) - sign) +
             sign) >>
            32;
    } else {
        BC_EACH_QUAD flagged |= (in.a[i] | in.b[i]) >> (instruction->bits / 2 - 1);
    }
    return BC_ANY_OF(flagged) != 0;
}

/* Returns false if the lanes have to be done one by one. */
BC_INLINE bool bc_all_lanes(const struct bc_instruction *instruction,
                            const struct bc_value *const operand[3], struct bc_value *result,
                            size_t lanes)
{
    const struct operands in = {BC_QUADS(operand[0]), BC_QUADS(operand[1]), BC_QUADS(operand[2]),
                                instruction->b < 0};
    bc_quad *out = BC_QUADS(result);
    const uint64_t ones = bc_ones(instruction->bits);
    const uint64_t sign = instruction->flags & BC_SIGNED ? bc_bit(instruction->bits - 1U) : 0;
    switch (instruction->op) {
    case BC_OP_ADD: BC_EACH_QUAD out[i] = (in.a[i] + in.b[i]) & ones; break;
    case BC_OP_SUBTRACT: BC_EACH_QUAD out[i] = (in.a[i] - in.b[i]) & ones; break;
    case BC_OP_MULTIPLY: multiply(ones, lanes, in, out); break;
    case BC_OP_MOVE: BC_EACH_QUAD out[i] = in.a[i] & ones; return true;
    case BC_OP_PAIR: BC_EACH_QUAD out[i] = (in.a[i] & UINT32_MAX) | in.b[i] << 32; return true;
    case BC_OP_AND: BC_EACH_QUAD out[i] = in.a[i] & in.b[i] & ones; return true;
    case BC_OP_OR: BC_EACH_QUAD out[i] = (in.a[i] | in.b[i]) & ones; return true;
    case BC_OP_XOR: BC_EACH_QUAD out[i] = (in.a[i] ^ in.b[i]) & ones; return true;
    case BC_OP_EQUAL:
        BC_EACH_QUAD out[i] = (bc_quad)(((in.a[i] ^ in.b[i]) & ones) == 0) >> 63;
        return true;
    case BC_OP_SELECT:
        BC_EACH_QUAD out[i] = (in.c[i] ^ ((in.b[i] ^ in.c[i]) & -(in.a[i] & 1))) & ones;
        return true;
    case BC_OP_SIGN_EXTEND: {
        const uint64_t top = bc_bit(instruction->index - 1);
        BC_EACH_QUAD out[i] = (((in.a[i] & (2 * top - 1)) ^ top) - top) & ones;
        return true;
    }
    case BC_OP_LESS:
    case BC_OP_MINIMUM:
    case BC_OP_MAXIMUM: compare(instruction->op, ones, sign, lanes, in, out); return true;
    case BC_OP_SHIFT_LEFT:
    case BC_OP_SHIFT_RIGHT: return shift(instruction, sign, lanes, in, out);
    case BC_OP_DIVIDE:
    case BC_OP_REMAINDER: return divide(instruction, lanes, in, out);
    default: return false;
    }
    return !(sign && instruction->flags & BC_CHECKED && may_overflow(instruction, lanes, in, out));
}

/* The same, not inlined. */
bool bc_operate_at_once(const struct bc_instruction *in, const struct bc_value *const operand[3],
                        struct bc_value *out, size_t lanes);

#endif
