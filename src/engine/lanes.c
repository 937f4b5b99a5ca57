/* Known lanes, a vector at a time. bc_evaluate defines the results; this is the fast way there. */
#include "engine/operate.h"

#define EACH_LANE for (size_t i = 0; i < lanes; i++)

struct operands {
    const uint64_t *restrict a, *restrict b, *restrict c;
};

BC_INLINE bool ring_operation(enum bc_op op, uint64_t ones, size_t lanes, struct operands in,
                              uint64_t *restrict out)
{
    switch (op) {
    case BC_OP_MOVE: EACH_LANE out[i] = in.a[i] & ones; return true;
    case BC_OP_PAIR: EACH_LANE out[i] = (in.a[i] & UINT32_MAX) | in.b[i] << 32; return true;
    case BC_OP_ADD: EACH_LANE out[i] = (in.a[i] + in.b[i]) & ones; return true;
    case BC_OP_SUBTRACT: EACH_LANE out[i] = (in.a[i] - in.b[i]) & ones; return true;
    case BC_OP_MULTIPLY: EACH_LANE out[i] = in.a[i] * in.b[i] & ones; return true;
    case BC_OP_AND: EACH_LANE out[i] = in.a[i] & in.b[i] & ones; return true;
    case BC_OP_OR: EACH_LANE out[i] = (in.a[i] | in.b[i]) & ones; return true;
    case BC_OP_XOR: EACH_LANE out[i] = (in.a[i] ^ in.b[i]) & ones; return true;
    case BC_OP_EQUAL: EACH_LANE out[i] = ((in.a[i] ^ in.b[i]) & ones) == 0; return true;
    case BC_OP_SELECT:
        EACH_LANE out[i] = (in.c[i] ^ ((in.b[i] ^ in.c[i]) & (0 - (in.a[i] & 1)))) & ones;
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
    EACH_LANE out[i] = ((in.a[i] & ones) ^ sign) < ((in.b[i] & ones) ^ sign);
    if (op != BC_OP_LESS)
        EACH_LANE out[i] =
            (in.b[i] ^ ((in.a[i] ^ in.b[i]) & (0 - (out[i] ^ (op == BC_OP_MAXIMUM))))) & ones;
    return true;
}

BC_INLINE bool shift(const struct bc_instruction *instruction, uint64_t sign, size_t lanes,
                     struct operands in, uint64_t *restrict out)
{
    const uint64_t ones = bc_ones(instruction->bits);
    const uint64_t by = in.b[0];
    uint64_t differing = 0;
    EACH_LANE differing |= in.b[i] ^ by;
    if (differing || by >= instruction->bits)
        return false;
    if (instruction->op == BC_OP_SHIFT_LEFT)
        EACH_LANE out[i] = in.a[i] << by & ones;
    else
        EACH_LANE out[i] = ((((in.a[i] & ones) ^ sign) >> by) - (sign >> by)) & ones;
    return true;
}

/* Numbers below 2^31 divide exactly as doubles, which unlike integers have vector division. */
BC_INLINE bool divide(const struct bc_instruction *instruction, size_t lanes, struct operands in,
                      uint64_t *restrict out)
{
    uint64_t large = 0;
    EACH_LANE large |= in.a[i] | in.b[i] | (in.b[i] - 1);
    if (large >> 31 || instruction->bits < 32)
        return false;
    EACH_LANE out[i] = (uint32_t)(int32_t)((double)(int32_t)in.a[i] / (double)(int32_t)in.b[i]);
    if (instruction->op == BC_OP_REMAINDER)
        EACH_LANE out[i] = (uint32_t)in.a[i] - (uint32_t)out[i] * (uint32_t)in.b[i];
    return true;
}

BC_INLINE bool may_overflow(const struct bc_instruction *instruction, size_t lanes,
                            struct operands in, const uint64_t *restrict out)
{
    const uint64_t sign = bc_bit(instruction->bits - 1U);
    uint64_t flagged = 0;
    if (instruction->op == BC_OP_ADD)
        EACH_LANE flagged |= (in.a[i] ^ out[i]) & (in.b[i] ^ out[i]) & sign;
    else if (instruction->op == BC_OP_SUBTRACT)
        EACH_LANE flagged |= (in.a[i] ^ in.b[i]) & (in.a[i] ^ out[i]) & sign;
    else if (instruction->op == BC_OP_MULTIPLY && instruction->bits == 32)
        EACH_LANE flagged |=
            ((uint64_t)((int64_t)(int32_t)in.a[i] * (int32_t)in.b[i]) + sign) >> 32;
    else if (instruction->op == BC_OP_MULTIPLY)
        EACH_LANE flagged |= (in.a[i] | in.b[i]) >> (instruction->bits / 2 - 1);
    return flagged != 0;
}

/* Returns false if the lanes have to be done one by one. */
BC_VECTORISED static bool all_lanes(const struct bc_instruction *instruction, size_t lanes,
                                    const struct bc_value *const operand[3], uint64_t *restrict out)
{
    const struct operands in = {operand[0]->lane, operand[1]->lane, operand[2]->lane};
    const enum bc_op op = instruction->op;
    const uint64_t ones = bc_ones(instruction->bits);
    const uint64_t sign = instruction->flags & BC_SIGNED ? bc_bit(instruction->bits - 1U) : 0;
    lanes &= ~(size_t)7;
    if (ring_operation(op, ones, lanes, in, out))
        return !(sign && instruction->flags & BC_CHECKED &&
                 may_overflow(instruction, lanes, in, out));
    if (op == BC_OP_SIGN_EXTEND) {
        const uint32_t from = instruction->index;
        EACH_LANE out[i] = (uint64_t)bc_signed(in.a[i], from) & ones;
        return true;
    }
    if (op == BC_OP_SHIFT_LEFT || op == BC_OP_SHIFT_RIGHT)
        return shift(instruction, sign, lanes, in, out);
    if (op == BC_OP_DIVIDE || op == BC_OP_REMAINDER)
        return divide(instruction, lanes, in, out);
    return ordered_operation(op, ones, sign, lanes, in, out);
}

void bc_operate_lanes(const struct bc_domain *domain, const struct bc_instruction *in,
                      const struct bc_value *const operand[3], struct bc_value *out,
                      struct bc_undefined *undefined)
{
    if (all_lanes(in, domain->lanes, operand, out->lane))
        return;
    BC_EACH_BIT (lane, domain->active) {
        const char *code = bc_evaluate(in, operand[0]->lane[lane], operand[1]->lane[lane],
                                       operand[2]->lane[lane], &out->lane[lane]);
        if (code) {
            undefined->lanes |= bc_bit(lane);
            undefined->code = code;
        }
    }
}

BC_VECTORISED static uint64_t lowest_bits(const uint64_t *lane, size_t lanes)
{
    uint64_t mask = 0;
    lanes &= ~(size_t)7;
    EACH_LANE mask |= (lane[i] & 1) << i;
    return mask;
}

uint64_t bc_true_lanes(const struct bc_domain *domain, const struct bc_value *value)
{
    return lowest_bits(value->lane, domain->lanes);
}
