/* Logic, shifts and permutations, in forms that the engine can fold. */
#include "read/nvidia/emit.h"

/* A truth table has a bit for each row; an input holds in these rows. */
static const uint32_t rows_of[3] = {0xf0, 0xcc, 0xaa};
enum { ALL_ROWS = 0xff };

/* The table with one input held at a value. */
static uint32_t restricted(uint32_t table, size_t input, bool value)
{
    const uint32_t distance = 4U >> input;
    const uint32_t kept = table & (value ? rows_of[input] : ~rows_of[input]);
    return value ? kept | kept >> distance : kept | kept << distance;
}

/* The table as one input joined to a table of the others, if it is one; else 0. */
static bc_ref peel(struct bc_lowering *l, uint32_t bits, uint32_t table, const bc_ref inputs[3],
                   size_t k)
{
    const uint32_t off = restricted(table, k, false);
    const uint32_t on = restricted(table, k, true);
    const bool inverts = (on == 0 || off == ALL_ROWS) && off != 0 && on != ALL_ROWS;
    if (off == on)
        return 0;
    const enum bc_op op = !off || !on                         ? BC_OP_AND
                          : off == ALL_ROWS || on == ALL_ROWS ? BC_OP_OR
                                                              : BC_OP_XOR;
    if (op == BC_OP_XOR && (off ^ on) != ALL_ROWS)
        return 0;
    const uint32_t rest = op == BC_OP_AND ? off | on : op == BC_OP_OR ? off & on : off;
    const bc_ref input = inverts ? bc_invert(l->ir, bits, inputs[k]) : inputs[k];
    return bc_binary(l->ir, op, bits, input, bc_truth_table(l, bits, rest, inputs));
}

/* The general case chooses between two tables, by a constant input if there is one. */
static bc_ref multiplex(struct bc_lowering *l, uint32_t bits, uint32_t table,
                        const bc_ref inputs[3])
{
    const size_t k = inputs[1] < 0 ? 1 : inputs[2] < 0 ? 2 : 0;
    const bc_ref on = bc_truth_table(l, bits, restricted(table, k, true), inputs);
    const bc_ref off = bc_truth_table(l, bits, restricted(table, k, false), inputs);
    const bc_ref kept = bc_binary(l->ir, BC_OP_AND, bits, on, inputs[k]);
    return bc_binary(l->ir, BC_OP_OR, bits, kept,
                     bc_binary(l->ir, BC_OP_AND, bits, off, bc_invert(l->ir, bits, inputs[k])));
}

bc_ref bc_truth_table(struct bc_lowering *l, uint32_t bits, uint32_t table, const bc_ref inputs[3])
{
    table &= ALL_ROWS;
    for (size_t k = 0; k < 3; k++)
        if (bc_is_constant(l->program, inputs[k], 0) ||
            bc_is_constant(l->program, inputs[k], bc_ones(bits)))
            table = restricted(table, k, !bc_is_constant(l->program, inputs[k], 0));
    if (!table || table == ALL_ROWS)
        return bc_literal(l->ir, table ? bc_ones(bits) : 0);
    for (size_t k = 0; k < 3; k++) {
        const bc_ref result = peel(l, bits, table, inputs, k);
        if (result)
            return result;
    }
    return multiplex(l, bits, table, inputs);
}

static void logic(struct bc_lowering *l)
{
    struct bc_form form;
    bc_ref inputs[3];
    if (!bc_take_form(l, &form, 5, 5))
        return;
    for (size_t k = 0; k < 3; k++)
        inputs[k] = bc_read_integer(l, &form.from[k], 32);
    const bc_ref value = bc_truth_table(l, 32, (uint32_t)form.from[3].number, inputs);
    if (bc_is_wanted(form.flag[0])) {
        const enum bc_op joins = bc_has_modifier(l->in, "PAND") ? BC_OP_AND : BC_OP_OR;
        const bc_ref nonzero =
            bc_invert(l->ir, 1, bc_binary(l->ir, BC_OP_EQUAL, 32, value, bc_literal(l->ir, 0)));
        bc_write(l, form.flag[0], 1,
                 bc_binary(l->ir, joins, 1, nonzero, bc_read_predicate(l, &form.from[4])));
    }
    bc_write(l, form.to, 32, value);
}

/* A count of bits either wraps (.W) or stops at the width. */
static bc_ref read_count(struct bc_lowering *l, const struct bc_operand *operand, uint32_t limit)
{
    const bc_ref count = bc_read_integer(l, operand, 32);
    if (bc_has_modifier(l->in, "W"))
        return bc_binary(l->ir, BC_OP_AND, 32, count, bc_literal(l->ir, limit - 1));
    return bc_binary(l->ir, BC_OP_MINIMUM, 32, count, bc_literal(l->ir, limit));
}

/* SHF d, low, count, high shifts the pair and keeps one word of it. */
static void funnel_shift(struct bc_lowering *l)
{
    const enum bc_op op = bc_has_modifier(l->in, "L") ? BC_OP_SHIFT_LEFT : BC_OP_SHIFT_RIGHT;
    const bool keeps_high = bc_has_modifier(l->in, "HI");
    const bool is_signed = bc_which_modifier(l->in, "S32 S64") >= 0;
    struct bc_form form;
    if (!bc_take_form(l, &form, 3, 3))
        return;
    const bc_ref low = bc_read_integer(l, &form.from[0], 32);
    const bc_ref count =
        read_count(l, &form.from[1], bc_which_modifier(l->in, "U64 S64") >= 0 ? 64 : 32);
    const bc_ref high = bc_read_integer(l, &form.from[2], 32);
    if (keeps_high == (op == BC_OP_SHIFT_RIGHT)) {
        bc_write(l, form.to, 32,
                 bc_ordered(l->ir, op, 32, is_signed, keeps_high ? high : low, count));
        return;
    }
    const bc_ref pair = bc_pair(l->ir, low, high);
    const bc_ref shifted =
        bc_ordered(l->ir, op, 64, is_signed, pair, bc_widen(l->ir, 64, count, 32, false));
    bc_write(l, form.to, 32, keeps_high ? bc_high(l->ir, shifted) : bc_low(l->ir, shifted));
}

static bc_ref low_ones(struct bc_lowering *l, bc_ref count)
{
    return bc_invert(l->ir, 32,
                     bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, bc_literal(l->ir, UINT32_MAX), count));
}

static void extend(struct bc_lowering *l)
{
    struct bc_form form;
    uint64_t bits = 0;
    if (!bc_take_form(l, &form, 2, 2))
        return;
    const bc_ref value = bc_read_integer(l, &form.from[0], 32);
    const bc_ref count = read_count(l, &form.from[1], 32);
    if (bc_has_modifier(l->in, "U32")) {
        bc_write(l, form.to, 32, bc_binary(l->ir, BC_OP_AND, 32, value, low_ones(l, count)));
    } else if (bc_constant_value(l->program, count, &bits) && bits) {
        bc_write(l, form.to, 32, bc_widen(l->ir, 32, value, (uint32_t)bits, true));
    } else {
        const bc_ref spare = bc_binary(l->ir, BC_OP_SUBTRACT, 32, bc_literal(l->ir, 32), count);
        const bc_ref raised = bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, value, spare);
        bc_write(l, form.to, 32, bc_ordered(l->ir, BC_OP_SHIFT_RIGHT, 32, true, raised, spare));
    }
}

/* BMSK d, position, width */
static void bit_mask(struct bc_lowering *l)
{
    struct bc_form form;
    if (!bc_take_form(l, &form, 2, 2))
        return;
    const bc_ref ones = low_ones(l, read_count(l, &form.from[1], 32));
    bc_write(l, form.to, 32,
             bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, ones, read_count(l, form.from, 32)));
}

enum { COPIES_SIGN = 8 };

static uint64_t permuted(uint64_t a, uint64_t selector, uint64_t b, uint32_t index G_GNUC_UNUSED)
{
    uint64_t result = 0;
    for (uint32_t byte = 0; byte < 4; byte++, selector >>= 4) {
        const uint64_t chosen = (a | b << 32) >> (selector & 7) * 8 & 0xff;
        result |= (selector & COPIES_SIGN ? (chosen >> 7) * 0xff : chosen) << byte * 8;
    }
    return result;
}

static const struct bc_function permute_function = {.name = "permute", .lane = permuted};

/* Bytes that stay neighbours move as one field, with the copies of its sign that end the word. */
static bc_ref permute_by_fields(struct bc_lowering *l, const bc_ref words[2], uint64_t selector)
{
    bc_ref result = bc_literal(l->ir, 0);
    for (uint32_t byte = 0, length = 0; byte < 4; byte += length) {
        const uint32_t from = selector >> 4 * byte & 0xf;
        const bool is_sign = from & COPIES_SIGN;
        for (length = 1; !is_sign && byte + length < 4 && from % 4 + length < 4 &&
                         (selector >> 4 * (byte + length) & 0xf) == from + length;)
            length++;
        const uint32_t end = byte + length;
        const uint64_t signs = UINT64_C(0x1111) * ((from + length - 1) | COPIES_SIGN);
        const bool extends = !is_sign && end < 4 && !(((selector ^ signs) & 0xffff) >> 4 * end);
        bc_ref field =
            bc_field(l->ir, words[from / 4 % 2], from % 4 * 8, length * 8, extends || is_sign);
        if (is_sign)
            field = bc_field(l->ir, field, 8, 8, false);
        result = bc_binary(
            l->ir, BC_OP_ADD, 32, result,
            bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, field, bc_literal(l->ir, (uint64_t)byte * 8)));
        if (extends)
            break;
    }
    return result;
}

/* PRMT d, a, selector, b */
static void permute(struct bc_lowering *l)
{
    struct bc_form form;
    bc_ref sources[3];
    uint64_t selector = 0;
    if (!bc_take_form(l, &form, 3, 3))
        return;
    for (size_t k = 0; k < 3; k++)
        sources[k] = bc_read_integer(l, &form.from[k], 32);
    bc_write(l, form.to, 32,
             bc_constant_value(l->program, sources[1], &selector)
                 ? permute_by_fields(l, (const bc_ref[]){sources[0], sources[2]}, selector)
                 : bc_apply(l->ir, 32, &permute_function, 0, sources));
}

enum { COUNT_ONES, REVERSE, HIGHEST, SIGNED_SEARCH = 4, AS_SHIFT = 8 };

static uint64_t of_bits(uint64_t a, uint64_t b G_GNUC_UNUSED, uint64_t c G_GNUC_UNUSED,
                        uint32_t how)
{
    if (how == COUNT_ONES)
        return bc_popcount(a);
    if (how == REVERSE)
        return bc_reverse_bits(a) >> 32;
    const uint32_t length = bc_length(how & SIGNED_SEARCH && a >> 31 ? a ^ UINT32_MAX : a);
    return how & AS_SHIFT && length ? 32 - length : length - 1;
}

static const struct bc_function bits_function = {.name = "bits", .lane = of_bits};

/* A count is known to be small even when it is not known. */
bc_ref bc_count_ones(struct bc_lowering *l, bc_ref word)
{
    return bc_apply(l->ir, 6, &bits_function, COUNT_ONES, (const bc_ref[3]){word});
}

static void scan_bits(struct bc_lowering *l)
{
    uint32_t how = l->variant;
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 1))
        return;
    if (how == HIGHEST)
        how |= (bc_has_modifier(l->in, "U32") ? 0U : SIGNED_SEARCH) |
               (bc_has_modifier(l->in, "SH") ? AS_SHIFT : 0U);
    l->failed |= bc_is_wanted(form.flag[0]);
    const bc_ref word = bc_read_integer(l, form.from, 32);
    bc_write(l, form.to, 32,
             how == COUNT_ONES ? bc_count_ones(l, word)
                               : bc_apply(l->ir, 32, &bits_function, how, (const bc_ref[3]){word}));
}

const struct bc_opcode_row bc_bit_opcodes[] = {
    {"LOP3", logic, "LUT PAND", 0},
    {"SHF", funnel_shift, "L R W HI U32 S32 U64 S64", 0},
    {"SGXT", extend, "U32 W", 0},
    {"BMSK", bit_mask, "W", 0},
    {"PRMT", permute, "", 0},
    {"POPC", scan_bits, "", COUNT_ONES},
    {"BREV", scan_bits, "", REVERSE},
    {"FLO", scan_bits, "U32 SH", HIGHEST},
    {0},
};
