/* Floating point. Integer division goes through it, and so do tests such as `beta == 0`. */
#include <math.h>
#include <string.h>

#include "ir/float.h"
#include "read/nvidia/emit.h"
#include "read/nvidia/idioms.h"

#define COMPARISONS "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T"
#define INTEGERS "U8 S8 U16 S16 U32 S32 U64 S64"
enum { DOUBLE = 0x100 };

static uint32_t width(const struct bc_lowering *l) { return l->variant & DOUBLE ? 64 : 32; }

static union bc_float_mode mode_of(const struct bc_lowering *l, enum bc_float_operation operation)
{
    union bc_float_mode mode = {.index = 0};
    mode.operation = operation & 0xf;
    mode.rounding =
        (unsigned)MAX(bc_which_modifier(l->in, "RN RM RP RZ ROUND FLOOR CEIL TRUNC"), 0) & 3;
    mode.from_double = mode.to_double = width(l) == 64;
    mode.flushes = bc_has_modifier(l->in, "FTZ");
    mode.saturates = bc_has_modifier(l->in, "SAT");
    return mode;
}

static bc_ref read_float(struct bc_lowering *l, const struct bc_operand *operand, uint32_t bits)
{
    /* A listing does not show a NaN's payload. */
    if (operand->kind == BC_OPERAND_FLOAT)
        return isnan(operand->real)
                   ? bc_unknown(l->ir, bits, BC_UNIFORM, bc_unknown_reason(l, "gives a NaN"))
                   : bc_literal(l->ir, bc_float_bits(operand->real, bits));
    bc_ref value = bc_read_bits(l, operand, bits);
    if (operand->absolute)
        value = bc_binary(l->ir, BC_OP_AND, bits, value, bc_literal(l->ir, bc_ones(bits - 1)));
    return operand->negated
               ? bc_binary(l->ir, BC_OP_XOR, bits, value, bc_literal(l->ir, bc_bit(bits - 1)))
               : value;
}

static bc_ref operate(struct bc_lowering *l, union bc_float_mode mode, uint32_t bits,
                      const struct bc_operand *from, uint32_t count)
{
    bc_ref sources[3] = {0};
    for (uint32_t k = 0; k < count; k++)
        sources[k] = read_float(l, &from[k], mode.from_double ? 64 : 32);
    return bc_apply(l->ir, bits, &bc_float_function, mode.index, sources);
}

static void arithmetic(struct bc_lowering *l)
{
    const union bc_float_mode mode = mode_of(l, (enum bc_float_operation)(l->variant & 0xf));
    const uint32_t count = mode.operation == BC_FLOAT_FUSED ? 3 : 2;
    struct bc_form form;
    if (bc_take_form(l, &form, count, count))
        bc_write(l, form.to, width(l), operate(l, mode, width(l), form.from, count));
}

enum { EXTREME, EITHER };

/* The last operand chooses the minimum, or the first source. */
static void choose(struct bc_lowering *l)
{
    struct bc_form form;
    bc_ref side[2];
    if (!bc_take_form(l, &form, 3, 3))
        return;
    for (size_t k = 0; k < 2; k++)
        side[k] =
            l->variant == EITHER
                ? read_float(l, &form.from[k], 32)
                : operate(l, mode_of(l, k ? BC_FLOAT_MAXIMUM : BC_FLOAT_MINIMUM), 32, form.from, 2);
    bc_write(l, form.to, 32,
             bc_select(l->ir, 32, bc_read_predicate(l, &form.from[2]), side[0], side[1]));
}

static bc_ref compare(struct bc_lowering *l, const struct bc_operand *from)
{
    union bc_float_mode mode = mode_of(l, BC_FLOAT_COMPARE);
    const int how = bc_which_modifier(l->in, COMPARISONS);
    mode.detail = (unsigned)how & 0xf;
    return how < 0 ? bc_give_up(l) : operate(l, mode, 1, from, 2);
}

static void set_predicate(struct bc_lowering *l)
{
    if (bc_expect_operands(l, 5, 5))
        bc_write_comparison(l, compare(l, &l->in->operands[2]), &l->in->operands[4]);
}

static void set_register(struct bc_lowering *l)
{
    struct bc_form form;
    if (!bc_take_form(l, &form, 3, 3))
        return;
    const uint64_t truth = bc_has_modifier(l->in, "BF") ? bc_float_bits(1, 32) : UINT32_MAX;
    const bc_ref holds = compare(l, form.from);
    const bc_ref both = bc_binary(l->ir, BC_OP_AND, 1, holds, bc_read_predicate(l, &form.from[2]));
    bc_write(l, form.to, 32,
             bc_select(l->ir, 32, both, bc_literal(l->ir, truth), bc_literal(l->ir, 0)));
}

static union bc_float_mode conversion_mode(const struct bc_lowering *l,
                                           enum bc_float_operation operation)
{
    union bc_float_mode mode = mode_of(l, operation);
    const int type = bc_which_modifier(l->in, INTEGERS);
    mode.is_signed = type < 0 || type % 2;
    mode.detail = (type < 0 ? 32U : 8U << type / 2) & 0xff;
    mode.from_double = mode.to_double = bc_has_modifier(l->in, "F64");
    return mode;
}

static void from_integer(struct bc_lowering *l)
{
    const union bc_float_mode mode = conversion_mode(l, BC_FLOAT_FROM_INTEGER);
    const uint32_t bits = mode.to_double ? 64 : 32;
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 1))
        return;
    struct bc_operand source = *form.from;
    const uint32_t shift = bc_take_part(&source);
    const bc_ref value =
        bc_binary(l->ir, BC_OP_SHIFT_RIGHT, 32, bc_read_integer(l, &source, MAX(mode.detail, 32U)),
                  bc_literal(l->ir, shift));
    bc_write(l, form.to, bits,
             bc_apply(l->ir, bits, &bc_float_function, mode.index, (const bc_ref[3]){value}));
}

/* F2I, FRND, and F2F, which names its result's type first. */
static void convert(struct bc_lowering *l)
{
    union bc_float_mode mode = conversion_mode(l, (enum bc_float_operation)l->variant);
    struct bc_form form;
    if (mode.operation == BC_FLOAT_CONVERT) {
        mode.to_double = strstr(l->in->modifiers, ".F64.F32") != NULL;
        mode.from_double = strstr(l->in->modifiers, ".F32.F64") != NULL;
        l->failed |= mode.to_double == mode.from_double;
    }
    const uint32_t bits = mode.operation == BC_FLOAT_TO_INTEGER ? MAX(mode.detail, 32U)
                          : mode.to_double                      ? 64
                                                                : 32;
    if (bc_take_form(l, &form, 1, 1))
        bc_write(l, form.to, bits, operate(l, mode, bits, form.from, 1));
}

static void approximate(struct bc_lowering *l)
{
    const int function = bc_which_modifier(l->in, "RCP RSQ RCP64H RSQ64H");
    union bc_float_mode mode =
        mode_of(l, function % 2 ? BC_FLOAT_RECIPROCAL_ROOT : BC_FLOAT_RECIPROCAL);
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 1))
        return;
    mode.from_double = mode.to_double = function >= 2;
    mode.flushes = !mode.to_double;
    bc_ref source = mode.to_double && form.from->kind == BC_OPERAND_FLOAT
                        ? bc_high(l->ir, read_float(l, form.from, 64))
                        : read_float(l, form.from, 32);
    const bc_ref fraction = bc_binary(l->ir, BC_OP_AND, 32, source, bc_literal(l->ir, bc_ones(23)));
    const bc_ref is_exact =
        function >= 0 && bc_is_corrected(l->frame->routine, l->in) ? bc_literal(l->ir, 1)
        : function == 0 ? bc_binary(l->ir, BC_OP_EQUAL, 32, fraction, bc_literal(l->ir, 0))
                        : bc_literal(l->ir, 0);
    const bc_ref rough =
        bc_compute(l->ir, (struct bc_instruction){.op = BC_OP_UNKNOWN,
                                                  .bits = 32,
                                                  .a = source,
                                                  .index = bc_unknown_reason(l, "is approximate")});
    if (mode.to_double)
        source = bc_pair(l->ir, bc_literal(l->ir, 0), source);
    const bc_ref value = bc_apply(l->ir, mode.to_double ? 64 : 32, &bc_float_function, mode.index,
                                  (const bc_ref[3]){source});
    bc_write(l, form.to, 32,
             bc_select(l->ir, 32, is_exact, mode.to_double ? bc_high(l->ir, value) : value, rough));
}

static bc_ref bits_of(struct bc_lowering *l, const struct bc_operand *operand)
{
    return bc_read_register(l, operand->kind == BC_OPERAND_REGISTER ? operand->reg : BC_RZ, 32);
}

/* FCHK asks for the slow path of a division. Its limits are not documented, but lanes with equal
 * operands get equal answers. */
static void check_quotient(struct bc_lowering *l)
{
    if (!bc_expect_operands(l, 3, 3))
        return;
    const struct bc_operand *operands = l->in->operands;
    const bc_ref is_easy = operate(l, mode_of(l, BC_FLOAT_EASY_QUOTIENT), 1, &operands[1], 2);
    const bc_ref either = bc_compute(
        l->ir, (struct bc_instruction){
                   .op = BC_OP_UNKNOWN,
                   .bits = 1,
                   .a = bits_of(l, &operands[1]),
                   .b = bits_of(l, &operands[2]),
                   .index = bc_unknown_reason(l, "may choose the slow path of a division")});
    bc_write(l, operands, 1, bc_select(l->ir, 1, is_easy, bc_literal(l->ir, 0), either));
}

/* HFMA2 d, -RZ, RZ, high, low is how a constant is made when the integer units are busy. */
static void move_halves(struct bc_lowering *l)
{
    struct bc_form form;
    uint64_t value = 0;
    if (l->in->count != 5 || !bc_modifiers_within(l->in, "MMA")) {
        bc_lower_lane_wise(l);
        return;
    }
    if (!bc_take_form(l, &form, 4, 4))
        return;
    bool is_move = form.from[0].reg == BC_RZ && form.from[1].reg == BC_RZ &&
                   form.from[0].negated != form.from[1].negated;
    for (size_t k = 2; k < 4; k++) {
        is_move &= form.from[k].kind == BC_OPERAND_FLOAT && !isnan(form.from[k].real);
        value = value << 16 | bc_float_bits(form.from[k].real, 16);
    }
    if (is_move)
        bc_write(l, form.to, 32, bc_literal(l->ir, value));
    else
        bc_lower_lane_wise(l);
}

const struct bc_opcode_row bc_float_opcodes[] = {
    {"FADD", arithmetic, "FTZ SAT RM RP RZ", BC_FLOAT_ADD},
    {"FMUL", arithmetic, "FTZ SAT RM RP RZ", BC_FLOAT_MULTIPLY},
    {"FFMA", arithmetic, "FTZ SAT RM RP RZ", BC_FLOAT_FUSED},
    {"DADD", arithmetic, "RM RP RZ", BC_FLOAT_ADD | DOUBLE},
    {"DMUL", arithmetic, "RM RP RZ", BC_FLOAT_MULTIPLY | DOUBLE},
    {"DFMA", arithmetic, "RM RP RZ", BC_FLOAT_FUSED | DOUBLE},
    {"FMNMX", choose, "FTZ", EXTREME},
    {"FSEL", choose, "", EITHER},
    {"FSETP", set_predicate, COMPARISONS " AND OR XOR FTZ", 0},
    {"DSETP", set_predicate, COMPARISONS " AND OR XOR", DOUBLE},
    {"FSET", set_register, COMPARISONS " AND BF FTZ", 0},
    {"I2F I2FP", from_integer, INTEGERS " F32 F64 RM RP RZ", 0},
    {"F2I", convert, "U32 S32 U64 S64 F64 FTZ NTZ FLOOR CEIL TRUNC", BC_FLOAT_TO_INTEGER},
    {"FRND", convert, "F64 FTZ FLOOR CEIL TRUNC", BC_FLOAT_ROUND},
    {"F2F", convert, "F32 F64 FTZ RM RP RZ", BC_FLOAT_CONVERT},
    {"MUFU", approximate, "RCP RSQ RCP64H RSQ64H SQRT EX2 LG2 SIN COS TANH", 0},
    {"FCHK", check_quotient, "", 0},
    {"HFMA2", move_halves, NULL, 0},
    {0},
};
