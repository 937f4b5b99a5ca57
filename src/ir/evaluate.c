/* The meaning of each operation, on one lane. */
#include "ir/ir.h"

static bc_wide as_number(const struct bc_instruction *instruction, uint64_t x)
{
    if (instruction->flags & BC_SIGNED)
        return bc_signed(x, instruction->bits);
    return x & bc_ones(instruction->bits);
}

static bool overflows(const struct bc_instruction *instruction, bc_wide a, bc_wide b)
{
    bc_wide exact = 0;
    if (instruction->op == BC_OP_ADD)
        exact = a + b;
    else if (instruction->op == BC_OP_SUBTRACT)
        exact = a - b;
    else if (instruction->op == BC_OP_MULTIPLY)
        exact = a * b;
    else if (instruction->op == BC_OP_DIVIDE)
        exact = a / b;
    return exact != bc_signed((uint64_t)exact, instruction->bits);
}

static enum bc_fault fault(const struct bc_instruction *instruction, bc_wide a, bc_wide b)
{
    const enum bc_op op = instruction->op;
    if ((op == BC_OP_DIVIDE || op == BC_OP_REMAINDER) && b == 0)
        return BC_DIVISION_BY_ZERO;
    if (!(instruction->flags & BC_CHECKED))
        return BC_NO_FAULT;
    if ((op == BC_OP_SHIFT_LEFT || op == BC_OP_SHIFT_RIGHT) && (b < 0 || b >= instruction->bits))
        return BC_UNDEFINED_SHIFT;
    if (instruction->flags & BC_SIGNED && overflows(instruction, a, b))
        return BC_OVERFLOW;
    return BC_NO_FAULT;
}

static uint64_t compute(const struct bc_instruction *instruction, uint64_t a, uint64_t b,
                        uint64_t c)
{
    const bc_wide x = as_number(instruction, a);
    const bc_wide y = as_number(instruction, b);
    const uint64_t shift = MIN(b & bc_ones(instruction->bits), 64);
    switch (instruction->op) {
    case BC_OP_SIGN_EXTEND: return (uint64_t)bc_signed(a, instruction->index);
    case BC_OP_PAIR: return (a & UINT32_MAX) | b << 32;
    case BC_OP_ADD: return a + b;
    case BC_OP_SUBTRACT: return a - b;
    case BC_OP_MULTIPLY: return a * b;
    case BC_OP_DIVIDE: return y ? (uint64_t)(x / y) : 0;
    case BC_OP_REMAINDER: return y ? (uint64_t)(x % y) : 0;
    case BC_OP_AND: return a & b;
    case BC_OP_OR: return a | b;
    case BC_OP_XOR: return a ^ b;
    case BC_OP_SHIFT_LEFT: return shift < 64 ? a << shift : 0;
    case BC_OP_SHIFT_RIGHT: return (uint64_t)(x >> shift);
    case BC_OP_MINIMUM: return x < y ? a : b;
    case BC_OP_MAXIMUM: return x < y ? b : a;
    case BC_OP_EQUAL: return x == y;
    case BC_OP_LESS: return x < y;
    case BC_OP_SELECT: return a & 1 ? b : c;
    case BC_OP_APPLY: return instruction->function->lane(a, b, c, instruction->index);
    default: return a;
    }
}

enum bc_fault bc_evaluate(const struct bc_instruction *instruction, uint64_t a, uint64_t b,
                          uint64_t c, uint64_t *result)
{
    *result = compute(instruction, a, b, c) & bc_ones(instruction->bits);
    const struct bc_function *function = instruction->function;
    if (function && function->is_undefined && function->is_undefined(a, instruction->index))
        return BC_UNDEFINED_RESULT;
    return fault(instruction, as_number(instruction, a), as_number(instruction, b));
}

bc_ref bc_fold_constants(struct bc_program *program, const struct bc_instruction *instruction)
{
    const bc_ref operands[] = {instruction->a, instruction->b, instruction->c};
    uint64_t number[G_N_ELEMENTS(operands)] = {0};
    if (!bc_op_has(instruction->op, BC_LANE_WISE))
        return 0;
    for (size_t k = 0; k < G_N_ELEMENTS(operands); k++)
        if (operands[k] && !bc_constant_value(program, operands[k], &number[k]))
            return 0;
    uint64_t result = 0;
    if (bc_evaluate(instruction, number[0], number[1], number[2], &result) != BC_NO_FAULT)
        return 0;
    return bc_constant(program, result);
}

/* The result of `a op b` where b alone decides it or leaves a as it is; else 0. */
static bc_ref apply_identity(const GArray *constants, const struct bc_instruction *in, bc_ref a,
                             bc_ref b)
{
    if (b >= 0)
        return 0;
    const uint64_t number = g_array_index(constants, uint64_t, -b - 1);
    switch (in->op) {
    case BC_OP_ADD:
    case BC_OP_SUBTRACT:
    case BC_OP_XOR:
    case BC_OP_SHIFT_LEFT:
    case BC_OP_SHIFT_RIGHT: return number == 0 ? a : 0;
    case BC_OP_DIVIDE: return number == 1 ? a : 0;
    case BC_OP_MULTIPLY:
        if (number == 1)
            return a;
        return number == 0 ? b : 0;
    case BC_OP_OR:
        if (number == 0)
            return a;
        return number == bc_ones(in->bits) ? b : 0;
    case BC_OP_AND:
        if (number == bc_ones(in->bits))
            return a;
        return number == 0 ? b : 0;
    default: return 0;
    }
}

bc_ref bc_deciding_operand(const GArray *constants, const struct bc_instruction *in)
{
    if (in->op == BC_OP_SELECT && (in->a < 0 || in->b == in->c))
        return in->a < 0 && !(g_array_index(constants, uint64_t, -in->a - 1) & 1) ? in->c : in->b;
    const bc_ref result = apply_identity(constants, in, in->a, in->b);
    return result || !bc_op_has(in->op, BC_COMMUTES) ? result
                                                     : apply_identity(constants, in, in->b, in->a);
}
