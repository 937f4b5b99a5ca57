/* Integer arithmetic. */
#include <string.h>

#include "read/nvidia/emit.h"
#include "read/nvidia/idioms.h"

static uint32_t width(const struct bc_lowering *l)
{
    return bc_which_modifier(l->in, "64 S64 U64") >= 0 ? 64 : 32;
}

static bool is_signed(const struct bc_lowering *l)
{
    return bc_which_modifier(l->in, "U32 U64") < 0;
}

/* A running sum, with a carry for each term that was added to it. */
struct sum {
    uint32_t bits;
    bool needs_carries;
    bc_ref value;
    bc_ref carry[5];
    uint32_t carries;
};

static struct sum start_sum(struct bc_lowering *l, const struct bc_form *form, uint32_t bits)
{
    return (struct sum){
        .bits = bits, .needs_carries = bc_is_wanted(form->flag[0]), .value = bc_literal(l->ir, 0)};
}

/* The hardware subtracts by adding ~x + 1, which carries unless it borrows. */
static void add_term(struct bc_lowering *l, struct sum *sum, bc_ref term, bool subtracts)
{
    const bc_ref before = sum->value;
    sum->value = bc_binary(l->ir, subtracts ? BC_OP_SUBTRACT : BC_OP_ADD, sum->bits, before, term);
    if (!sum->needs_carries)
        return;
    const bc_ref carry =
        subtracts ? bc_invert(l->ir, 1, bc_binary(l->ir, BC_OP_LESS, sum->bits, before, term))
                  : bc_binary(l->ir, BC_OP_LESS, sum->bits, sum->value, before);
    if (!bc_is_constant(l->program, carry, 0))
        sum->carry[sum->carries++] = carry;
}

static void add_operand(struct bc_lowering *l, struct sum *sum, const struct bc_operand *operand)
{
    struct bc_operand plain = *operand;
    plain.negated = false;
    add_term(l, sum, bc_read_integer(l, &plain, sum->bits), operand->negated);
}

/* What reads two carries adds them, so it only matters how many are set. */
static void write_sum(struct bc_lowering *l, const struct bc_form *form, const struct sum *sum)
{
    bc_ref any = bc_literal(l->ir, 0);
    bc_ref two = any;
    for (uint32_t i = 0; i < sum->carries; i++) {
        if (bc_is_wanted(form->flag[1]))
            two = bc_binary(l->ir, BC_OP_OR, 1, two,
                            bc_binary(l->ir, BC_OP_AND, 1, any, sum->carry[i]));
        any = bc_binary(l->ir, BC_OP_OR, 1, any, sum->carry[i]);
    }
    l->failed |= bc_is_wanted(form->flag[1]) && !bc_is_wanted(form->flag[0]);
    bc_write(l, form->flag[0], 1, any);
    bc_write(l, form->flag[1], 1, two);
}

static void add_carries_in(struct bc_lowering *l, struct sum *sum, const struct bc_form *form,
                           uint32_t first)
{
    l->failed |= (form->count > first) != bc_has_modifier(l->in, "X");
    for (uint32_t i = first; i < form->count; i++)
        add_term(l, sum,
                 bc_widen(l->ir, sum->bits, bc_read_predicate(l, &form->from[i]), 32, false),
                 false);
}

static void add(struct bc_lowering *l)
{
    const uint32_t terms = l->variant;
    struct bc_form form;
    if (!bc_take_form(l, &form, terms, 2 * terms - 1))
        return;
    struct sum sum = start_sum(l, &form, width(l));
    for (int negated = 0; negated < 2; negated++)
        for (uint32_t i = 0; i < terms; i++)
            if (form.from[i].negated == negated)
                add_operand(l, &sum, &form.from[i]);
    add_carries_in(l, &sum, &form, terms);
    write_sum(l, &form, &sum);
    bc_write(l, form.to, sum.bits, sum.value);
}

/* a * b + c. With .WIDE and .HI, c is a pair and the sum has 64 bits. */
static void multiply_add(struct bc_lowering *l)
{
    const bool keeps_high = bc_has_modifier(l->in, "HI");
    struct bc_form form;
    if (!bc_take_form(l, &form, 3, 4))
        return;
    struct sum sum = start_sum(l, &form, keeps_high || bc_has_modifier(l->in, "WIDE") ? 64 : 32);
    const bc_ref a =
        bc_widen(l->ir, sum.bits, bc_read_integer(l, &form.from[0], 32), 32, is_signed(l));
    const bc_ref b =
        bc_widen(l->ir, sum.bits, bc_read_integer(l, &form.from[1], 32), 32, is_signed(l));
    l->failed |= sum.bits == 64 && (form.from[0].negated || form.from[1].negated);
    sum.value = bc_binary(l->ir, BC_OP_MULTIPLY, sum.bits, a, b);
    add_operand(l, &sum, &form.from[2]);
    add_carries_in(l, &sum, &form, 3);
    write_sum(l, &form, &sum);
    bc_write(l, form.to, keeps_high ? 32 : sum.bits,
             keeps_high ? bc_high(l->ir, sum.value) : sum.value);
}

/* The high word of high:low << shift. With no `high`, low's sign stands for it. */
static bc_ref shifted_high(struct bc_lowering *l, bc_ref low, bc_ref high, uint64_t shift)
{
    if (!high)
        return bc_ordered(l->ir, BC_OP_SHIFT_RIGHT, 32, true, low,
                          bc_literal(l->ir, MIN(32 - shift, 31)));
    const bc_ref spilt =
        shift ? bc_binary(l->ir, BC_OP_SHIFT_RIGHT, 32, low, bc_literal(l->ir, 32 - shift))
              : bc_literal(l->ir, 0);
    return bc_binary(l->ir, BC_OP_ADD, 32, spilt,
                     bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, high, bc_literal(l->ir, shift)));
}

/* (a << shift) + b. The sign on a applies after the shift. */
static void shift_add(struct bc_lowering *l)
{
    const bool keeps_high = bc_has_modifier(l->in, "HI");
    const bool has_high = keeps_high && !bc_has_modifier(l->in, "SX32");
    const uint32_t sources = has_high ? 4 : 3;
    struct bc_form form;
    if (!bc_take_form(l, &form, sources, sources + 1))
        return;
    struct sum sum = start_sum(l, &form, 32);
    const struct bc_operand *a = &form.from[0];
    const uint64_t shift = form.from[sources - 1].number & 31;
    l->failed |= form.from[sources - 1].kind != BC_OPERAND_INTEGER;
    /* The rank in a shared address picks no bank, so it need not be known there. */
    const bc_ref low = l->uses_clusters && !l->banks->kernel->cluster[0] &&
                               bc_places_rank(l->frame->routine, l->in)
                           ? bc_literal(l->ir, 0)
                           : bc_read_bits(l, a, 32);
    const bc_ref high = has_high ? bc_read_bits(l, &form.from[2], 32) : 0;
    const bc_ref shifted =
        keeps_high ? shifted_high(l, low, high, shift)
                   : bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, low, bc_literal(l->ir, shift));
    if (!a->negated)
        sum.value = a->inverted ? bc_invert(l->ir, 32, shifted) : shifted;
    add_operand(l, &sum, &form.from[1]);
    if (a->negated)
        add_term(l, &sum, shifted, true);
    add_carries_in(l, &sum, &form, sources);
    write_sum(l, &form, &sum);
    bc_write(l, form.to, 32, sum.value);
}

static void move(struct bc_lowering *l)
{
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 2))
        return;
    /* A second source is a mask of bytes or of lanes. */
    l->failed |= (form.count == 2 && form.from[1].number != 0xf) || bc_is_wanted(form.flag[0]);
    bc_write(l, form.to, width(l), bc_read_integer(l, form.from, width(l)));
}

static void choose(struct bc_lowering *l)
{
    struct bc_form form;
    if (!bc_take_form(l, &form, 3, 3))
        return;
    const bc_ref yes = bc_read_integer(l, &form.from[0], width(l));
    const bc_ref no = bc_read_integer(l, &form.from[1], width(l));
    bc_write(l, form.to, width(l),
             bc_select(l->ir, width(l), bc_read_predicate(l, &form.from[2]), yes, no));
}

static bc_ref either_extreme(struct bc_lowering *l, bc_ref wants_least, bc_ref a, bc_ref b)
{
    const bc_ref least = bc_ordered(l->ir, BC_OP_MINIMUM, width(l), is_signed(l), a, b);
    return bc_select(l->ir, width(l), wants_least, least,
                     bc_ordered(l->ir, BC_OP_MAXIMUM, width(l), is_signed(l), a, b));
}

enum { OF_TWO, OF_THREE, OF_SUM };

/* The predicate after the sources chooses the minimum. */
static void extreme(struct bc_lowering *l)
{
    const uint32_t sources = l->variant == OF_TWO ? 2 : 3;
    struct bc_form form;
    if (!bc_take_form(l, &form, sources + 1, sources + 2))
        return;
    const bc_ref wants_least = bc_read_predicate(l, &form.from[sources]);
    bc_ref value = bc_read_integer(l, form.from, width(l));
    for (uint32_t i = 1; i < sources; i++) {
        const bc_ref next = bc_read_integer(l, &form.from[i], width(l));
        value = l->variant == OF_SUM && i == 1 ? bc_binary(l->ir, BC_OP_ADD, 32, value, next)
                                               : either_extreme(l, wants_least, value, next);
    }
    if (bc_has_modifier(l->in, "RELU"))
        value = bc_ordered(l->ir, BC_OP_MAXIMUM, 32, true, value, bc_literal(l->ir, 0));
    l->failed |= form.count > sources + 1 &&
                 !bc_is_constant(l->program, bc_read_predicate(l, &form.from[sources + 1]), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(form.flag); i++)
        if (bc_is_wanted(form.flag[i]))
            bc_clobber(l, form.flag[i]->reg, 1,
                       bc_unknown_reason(l, "sets a predicate that is not modelled"));
    bc_write(l, form.to, width(l), value);
}

static void absolute(struct bc_lowering *l)
{
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 1))
        return;
    const bc_ref value = bc_read_integer(l, form.from, 32);
    const bc_ref negative = bc_binary(l->ir, BC_OP_SUBTRACT, 32, bc_literal(l->ir, 0), value);
    bc_write(l, form.to, 32, bc_ordered(l->ir, BC_OP_MAXIMUM, 32, true, value, negative));
}

/* |a - b| + c */
static void distance(struct bc_lowering *l)
{
    struct bc_form form;
    if (!bc_take_form(l, &form, 3, 3))
        return;
    const bc_ref a = bc_read_integer(l, &form.from[0], 32);
    const bc_ref b = bc_read_integer(l, &form.from[1], 32);
    const bc_ref most = either_extreme(l, bc_literal(l->ir, 0), a, b);
    const bc_ref apart =
        bc_binary(l->ir, BC_OP_SUBTRACT, 32, most, either_extreme(l, bc_literal(l->ir, 1), a, b));
    l->failed |= bc_is_wanted(form.flag[0]);
    bc_write(l, form.to, 32,
             bc_binary(l->ir, BC_OP_ADD, 32, apart, bc_read_integer(l, &form.from[2], 32)));
}

/* IDP.4A.S8.U8 or IDP.2A.LO.U16.S8: a's bytes or halves times b's bytes, plus c. */
static void dot_product(struct bc_lowering *l)
{
    const uint32_t terms = bc_has_modifier(l->in, "4A") ? 4 : 2;
    const uint32_t first = bc_has_modifier(l->in, "HI") ? 2 : 0;
    const bool a_signed = bc_which_modifier(l->in, "U8 U16 S8 S16") >= 2;
    const bool b_signed = g_str_has_suffix(l->in->modifiers, ".S8");
    struct bc_form form;
    if (!bc_take_form(l, &form, 3, 3))
        return;
    const bc_ref a = bc_read_integer(l, &form.from[0], 32);
    const bc_ref b = bc_read_integer(l, &form.from[1], 32);
    bc_ref sum = bc_read_integer(l, &form.from[2], 32);
    for (uint32_t i = 0; i < terms; i++) {
        const bc_ref x = bc_field(l->ir, a, i * 32 / terms, 32 / terms, a_signed);
        const bc_ref y = bc_field(l->ir, b, (first + i) * 8, 8, b_signed);
        sum = bc_binary(l->ir, BC_OP_ADD, 32, sum, bc_binary(l->ir, BC_OP_MULTIPLY, 32, x, y));
    }
    bc_write(l, form.to, 32, sum);
}

const struct bc_opcode_row bc_integer_opcodes[] = {
    {"IADD3", add, "X 64", 3},
    {"IADD VIADD", add, "X 64 32 U32 S32", 2},
    {"IMAD", multiply_add, "MOV SHL IADD U32 WIDE HI X", 0},
    {"LEA", shift_add, "HI X SX32", 0},
    {"MOV MOV32I", move, "64", 0},
    {"SEL", choose, "64", 0},
    {"IMNMX VIMNMX", extreme, "U32 S32 U64 S64 RELU", OF_TWO},
    {"VIMNMX3", extreme, "U32 S32 RELU", OF_THREE},
    {"VIADDMNMX", extreme, "U32 S32 RELU", OF_SUM},
    {"IABS", absolute, "", 0},
    {"VABSDIFF", distance, "U32", 0},
    {"IDP", dot_product, "4A 2A LO HI U8 S8 U16 S16", 0},
    {0},
};
