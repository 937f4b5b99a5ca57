/* Integer arithmetic. A row serves the scalar and the vector form, and every width. */
#include <string.h>

#include "read/amd/lower.h"

enum { REVERSED = 1, SUBTRACTS = 2, TAKES_CARRY = 4 };
/* Two operations, for the opcodes that fuse them. */
#define FUSED(first, second) ((first) | (second) << 8)

static bc_ref apply(struct bc_amd_lowering *l, const struct bc_amd_terms *t, enum bc_op op,
                    bc_ref a, bc_ref b)
{
    const bool is_shift = op == BC_OP_SHIFT_LEFT || op == BC_OP_SHIFT_RIGHT;
    const bool has_sign =
        op == BC_OP_SHIFT_RIGHT || op == BC_OP_MINIMUM || op == BC_OP_MAXIMUM || op == BC_OP_LESS;
    if (is_shift)
        b = bc_amd_op_by(l, BC_OP_AND, b, t->width - 1);
    return bc_ordered(l->ir, op, t->bits, has_sign && t->is_signed, a, b);
}

static bc_ref plain(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return apply(l, t, t->variant, t->x[0], t->x[1]);
}

static bc_ref reversed(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return apply(l, t, t->variant, t->x[1], t->x[0]);
}

static bc_ref fused(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return apply(l, t, t->variant >> 8, apply(l, t, t->variant & UINT8_MAX, t->x[0], t->x[1]),
                 t->x[2]);
}

static bool is_scalar(const struct bc_amd_lowering *l) { return *l->in->name == 's'; }

/* `clamp` saturates. */
static bc_ref saturated(struct bc_amd_lowering *l, const struct bc_amd_terms *t, enum bc_op op,
                        bc_ref a, bc_ref b)
{
    const uint64_t most = bc_ones(t->width - t->is_signed);
    bc_ref exact = bc_binary(l->ir, op, 64, bc_widen(l->ir, 64, a, 32, t->is_signed),
                             bc_widen(l->ir, 64, b, 32, t->is_signed));
    l->failed |= t->bits == 64;
    exact = bc_ordered(l->ir, BC_OP_MINIMUM, 64, true, exact, bc_amd_number(l, most));
    return bc_low(l->ir, bc_ordered(l->ir, BC_OP_MAXIMUM, 64, true, exact,
                                    bc_amd_number(l, t->is_signed ? ~most : 0)));
}

/* The carry or borrow out of a op b, whose result is given. */
static bc_ref carry_of(struct bc_amd_lowering *l, enum bc_op op, bc_ref a, bc_ref b, bc_ref result)
{
    return op == BC_OP_ADD ? bc_amd_op(l, BC_OP_LESS, result, a) : bc_amd_op(l, BC_OP_LESS, a, b);
}

static bc_ref unmodelled_flag(struct bc_amd_lowering *l)
{
    return bc_unknown(l->ir, 1, is_scalar(l) ? BC_UNIFORM : 0,
                      bc_amd_reason(l, "sets a flag that is not modelled"));
}

static void write_carry(struct bc_amd_lowering *l, bc_ref carry)
{
    if (is_scalar(l))
        bc_amd_set(l, BC_AMD_SCC, carry);
    else if (bc_amd_results(l->in) == 2)
        bc_amd_write_votes(l, &l->in->operand[1], bc_amd_both(l, bc_amd_active(l), carry));
}

static bc_ref sum(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const enum bc_op op = t->variant & SUBTRACTS ? BC_OP_SUBTRACT : BC_OP_ADD;
    const bc_ref a = t->x[t->variant & REVERSED];
    const bc_ref b = t->x[!(t->variant & REVERSED)];
    const bool has_flag = t->bits == 32 && (is_scalar(l) || bc_amd_results(l->in) == 2);
    bc_ref result =
        bc_amd_modifier(l->in, "clamp") ? saturated(l, t, op, a, b) : apply(l, t, op, a, b);
    if (!has_flag)
        return result;
    bc_ref carry = carry_of(l, op, a, b, result);
    if (t->variant & TAKES_CARRY) {
        const bc_ref flag =
            is_scalar(l) ? bc_amd_get(l, BC_AMD_SCC) : bc_amd_read_mask(l, &l->in->operand[4]);
        const bc_ref extra = bc_amd_op(l, BC_OP_MOVE, flag, 0);
        const bc_ref partial = result;
        result = bc_amd_op(l, op, partial, extra);
        carry = bc_binary(l->ir, BC_OP_OR, 1, carry, carry_of(l, op, partial, extra, result));
    }
    l->failed |= bc_amd_modifier(l->in, "clamp") || l->in->has_dpp;
    write_carry(l, t->is_signed && is_scalar(l) ? unmodelled_flag(l) : carry);
    return result;
}

/* Hand-written code steps a descriptor's base in place. An address has 48 bits, so a carry alone
 * leaves the layout above it as it was, even if the carry is not known. */
static bc_ref sum_with_carry(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const struct bc_amd_operand *to = l->in->operand;
    const uint32_t layout = bc_amd_is_scalar(to) ? bc_amd_layout_of(to->reg) : 0;
    const bc_ref result = sum(l, t);
    const bool is_swapped = !(t->variant & SUBTRACTS) && bc_is_constant(l->ir->program, t->x[0], 0);
    if (!layout || t->x[is_swapped] != bc_amd_get(l, to->reg) ||
        !bc_is_constant(l->ir->program, t->x[!is_swapped], 0))
        return result;
    bc_amd_write(l, to, 32, result);
    bc_amd_set(l, layout, bc_amd_get(l, layout));
    return 0;
}

/* s_addk and s_mulk, whose result is also a source. */
static void with_immediate(struct bc_amd_lowering *l)
{
    const bool adds = *l->in->stem == 'a';
    const bc_ref constant = bc_widen(l->ir, 32, bc_amd_read_word(l, 1), 16, true);
    bc_amd_write(l, l->in->operand, 32,
                 bc_amd_op(l, adds ? BC_OP_ADD : BC_OP_MULTIPLY, bc_amd_read_word(l, 0), constant));
    if (adds)
        bc_amd_set(l, BC_AMD_SCC, unmodelled_flag(l));
}

static bc_ref scaled_sum(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    bc_amd_set(l, BC_AMD_SCC, unmodelled_flag(l));
    return bc_amd_op(l, BC_OP_ADD, bc_amd_op_by(l, BC_OP_SHIFT_LEFT, t->x[0], t->variant), t->x[1]);
}

static bc_ref long_product(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return bc_binary(l->ir, BC_OP_MULTIPLY, 64, bc_widen(l->ir, 64, t->x[0], 32, t->is_signed),
                     bc_widen(l->ir, 64, t->x[1], 32, t->is_signed));
}

static bc_ref high_product(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return bc_high(l->ir, long_product(l, t));
}

/* Where only the low word is used, the addend's high word is junk, so the low one is made apart. */
static bc_ref multiply_add(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const struct bc_amd_operand *addend = &l->in->operand[bc_amd_results(l->in) + 2];
    const bc_ref product = bc_amd_op(l, BC_OP_MULTIPLY, t->x[0], t->x[1]);
    if (t->bits == 32)
        return bc_amd_op(l, BC_OP_ADD, product, t->x[2]);
    const bc_ref low =
        addend->kind == BC_AMD_REGISTER ? bc_amd_get(l, addend->reg) : bc_low(l->ir, t->x[2]);
    const bc_ref whole = bc_binary(l->ir, BC_OP_ADD, 64, long_product(l, t), t->x[2]);
    bc_amd_write_wide(l, l->in->operand, bc_amd_op(l, BC_OP_ADD, product, low), whole);
    write_carry(l, t->is_signed ? unmodelled_flag(l)
                                : bc_binary(l->ir, BC_OP_LESS, 64, whole, t->x[2]));
    return 0;
}

/* The scalar forms tell whether they chose the first. */
static bc_ref extreme(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const bool is_maximum = t->variant == BC_OP_MAXIMUM;
    if (is_scalar(l))
        bc_amd_set(l, BC_AMD_SCC,
                   is_maximum ? unmodelled_flag(l) : apply(l, t, BC_OP_LESS, t->x[0], t->x[1]));
    return plain(l, t);
}

static bc_ref median(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const bc_ref least = apply(l, t, BC_OP_MINIMUM, t->x[0], t->x[1]);
    const bc_ref most = apply(l, t, BC_OP_MAXIMUM, t->x[0], t->x[1]);
    return apply(l, t, BC_OP_MAXIMUM, least, apply(l, t, BC_OP_MINIMUM, most, t->x[2]));
}

static bc_ref magnitude(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const bc_ref x = t->variant ? bc_amd_op(l, BC_OP_SUBTRACT, t->x[0], t->x[1]) : t->x[0];
    return apply(l, t, BC_OP_MAXIMUM, x, bc_amd_op(l, BC_OP_SUBTRACT, bc_amd_number(l, 0), x));
}

static bc_ref distance_sum(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    l->failed |= t->width != 32;
    return bc_amd_op(l, BC_OP_ADD, t->x[2],
                     bc_amd_op(l, BC_OP_SUBTRACT, bc_amd_op(l, BC_OP_MAXIMUM, t->x[0], t->x[1]),
                               bc_amd_op(l, BC_OP_MINIMUM, t->x[0], t->x[1])));
}

static bc_ref same(struct bc_amd_lowering *l G_GNUC_UNUSED, const struct bc_amd_terms *t)
{
    return t->x[0];
}

static bc_ref inverse(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return bc_invert(l->ir, t->bits, t->variant ? plain(l, t) : t->x[0]);
}

static bc_ref ones_below(struct bc_amd_lowering *l, uint32_t bits, bc_ref count)
{
    const bc_ref one = bc_amd_number(l, 1);
    return bc_binary(l->ir, BC_OP_SUBTRACT, bits,
                     bc_binary(l->ir, BC_OP_SHIFT_LEFT, bits, one, count), one);
}

static bc_ref field_mask(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return apply(l, t, BC_OP_SHIFT_LEFT,
                 ones_below(l, t->bits, bc_amd_op_by(l, BC_OP_AND, t->x[0], t->bits - 1)), t->x[1]);
}

/* The scalar form packs the offset and the width into one operand. */
static bc_ref extract(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const bc_ref width = is_scalar(l) ? bc_field(l->ir, bc_low(l->ir, t->x[1]), 16, 7, false)
                                      : bc_amd_op_by(l, BC_OP_AND, bc_amd_read_word(l, 3), 31);
    const bc_ref shifted = apply(l, t, BC_OP_SHIFT_RIGHT, t->x[0], t->x[1]);
    const bc_ref mask = ones_below(l, t->bits, width);
    const bc_ref field = apply(l, t, BC_OP_AND, shifted, mask);
    uint64_t fixed = 0;
    if (!t->is_signed)
        return field;
    if (bc_constant_value(l->ir->program, width, &fixed) && fixed)
        return bc_widen(l->ir, t->bits, shifted, (uint32_t)fixed, true);
    const bc_ref sign =
        apply(l, t, BC_OP_XOR, mask,
              bc_binary(l->ir, BC_OP_SHIFT_RIGHT, t->bits, mask, bc_amd_number(l, 1)));
    return apply(l, t, BC_OP_SUBTRACT, apply(l, t, BC_OP_XOR, field, sign), sign);
}

static bc_ref insert(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return bc_amd_op(l, BC_OP_OR, bc_amd_op(l, BC_OP_AND, t->x[0], t->x[1]),
                     bc_amd_op(l, BC_OP_AND, bc_invert(l->ir, 32, t->x[0]), t->x[2]));
}

/* A shift by bits or by bytes of two words. */
static bc_ref funnel(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const bc_ref by =
        bc_amd_op_by(l, BC_OP_AND, bc_amd_op_by(l, BC_OP_MULTIPLY, t->x[2], t->variant), 31);
    const bc_ref rest = bc_amd_op(l, BC_OP_SUBTRACT, bc_amd_number(l, 32), by);
    return bc_amd_op(l, BC_OP_ADD, bc_amd_op(l, BC_OP_SHIFT_RIGHT, t->x[1], by),
                     bc_amd_op(l, BC_OP_SHIFT_LEFT, t->x[0], rest));
}

/* s_pack_lh joins the low half of one word and the high half of another. */
static void pack(struct bc_amd_lowering *l)
{
    const char *halves = l->in->stem + strlen("pack_");
    const bc_ref low =
        bc_field(l->ir, bc_amd_read_word(l, 1), halves[0] == 'h' ? 16 : 0, 16, false);
    const bc_ref high =
        bc_field(l->ir, bc_amd_read_word(l, 2), halves[1] == 'h' ? 16 : 0, 16, false);
    bc_amd_write(l, l->in->operand, 32,
                 bc_amd_op(l, BC_OP_ADD, low, bc_amd_op_by(l, BC_OP_SHIFT_LEFT, high, 16)));
}

static void set_bit(struct bc_amd_lowering *l)
{
    const uint32_t bits = l->in->type[0].bits == 64 ? 64 : 32;
    const bc_ref old = bc_amd_read(l, l->in->operand, (struct bc_amd_type){'b', (uint8_t)bits});
    const bc_ref bit = bc_binary(l->ir, BC_OP_SHIFT_LEFT, bits, bc_amd_number(l, 1),
                                 bc_amd_op_by(l, BC_OP_AND, bc_amd_read_word(l, 1), bits - 1));
    bc_amd_write(l, l->in->operand, bits,
                 g_str_has_suffix(l->in->stem, "1")
                     ? bc_binary(l->ir, BC_OP_OR, bits, old, bit)
                     : bc_binary(l->ir, BC_OP_AND, bits, old, bc_invert(l->ir, bits, bit)));
}

enum counting { ONES, ZEROS, LOWEST_ONE, LEADING_ZEROS, LEADING_SIGNS, REVERSAL, PERMUTATION };

static uint64_t permuted(uint64_t bytes, uint64_t selectors)
{
    uint64_t word = 0;
    for (uint32_t at = 0; at < 32; at += 8) {
        const uint64_t selector = selectors >> at & UINT8_MAX;
        const bool is_full =
            selector > 12 || (selector < 12 && bc_has(bytes, 16 * (selector & 3) + 15));
        word |= (selector < 8 ? bytes >> 8 * selector & UINT8_MAX : is_full ? UINT8_MAX : 0) << at;
    }
    return word;
}

/* The mode is an enum counting, and above it the width. */
static uint64_t count_lane(uint64_t a, uint64_t b, uint64_t c, uint32_t mode)
{
    const uint32_t bits = mode >> 8;
    a &= bc_ones(bits);
    switch (mode & UINT8_MAX) {
    case ONES: return bc_popcount(a);
    case ZEROS: return bits - bc_popcount(a);
    case LOWEST_ONE: return a ? bc_lowest(a) : UINT32_MAX;
    case LEADING_SIGNS:
        return count_lane(bc_signed(a, bits) < 0 ? ~a : a, b, c, LEADING_ZEROS | bits << 8);
    case LEADING_ZEROS: return a ? bits - bc_length(a) : UINT32_MAX;
    case PERMUTATION: return permuted(a << 32 | (b & UINT32_MAX), c);
    default: return bc_reverse_bits(a) >> (64 - bits);
    }
}

static bc_ref counted(struct bc_amd_lowering *l, uint32_t bits, uint32_t mode, const bc_ref x[3])
{
    static const struct bc_function function = {.name = "bits", .lane = count_lane};
    return bc_apply(l->ir, bits, &function, mode, x);
}

static bc_ref count(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const enum counting what =
        t->variant == LEADING_ZEROS && t->is_signed ? LEADING_SIGNS : t->variant;
    return counted(l, t->bits, what | t->width << 8, t->x);
}

static bc_ref count_and_add(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    return bc_amd_op(l, BC_OP_ADD, counted(l, 32, ONES | 32 << 8, (const bc_ref[3]){t->x[0]}),
                     t->x[1]);
}

/* The ones of a mask's low or high word that belong to lower lanes. */
static bc_ref count_lower_lanes(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    const bc_ref below = ones_below(l, 64, bc_special(l->ir, BC_LANE));
    struct bc_amd_terms masked = *t;
    masked.x[0] =
        bc_amd_op(l, BC_OP_AND, t->x[0], t->variant ? bc_high(l->ir, below) : bc_low(l->ir, below));
    return count_and_add(l, &masked);
}

/* Bit 4a + 2b + c of the table is the result. Exclusive-or of products keeps the usual cases,
 * such as a ^ (b & c), as short as their plain forms. */
static bc_ref truth_table(struct bc_amd_lowering *l, const struct bc_amd_terms *t)
{
    uint64_t terms = (uint64_t)bc_amd_modifier_number(l->in, "bitop3", 0) & UINT8_MAX;
    terms ^= (terms & 0x55) << 1;
    terms ^= (terms & 0x33) << 2;
    terms ^= (terms & 0x0f) << 4;
    bc_ref result = bc_amd_number(l, 0);
    BC_EACH_BIT (term, terms) {
        bc_ref product = bc_amd_number(l, UINT32_MAX);
        BC_EACH_BIT (source, term)
            product = bc_amd_op(l, BC_OP_AND, product, t->x[2 - source]);
        result = bc_amd_op(l, BC_OP_XOR, result, product);
    }
    return result;
}

#define KEEPS BC_AMD_KEEPS_SCC
#define TESTS BC_AMD_NOT_ZERO
#define SETS BC_AMD_SETS_SCC

/* clang-format off */
const struct bc_amd_row bc_amd_integer_rows[] = {
    {"add add_nc add_co", sum, NULL, 2, SETS, 0},
    {"sub sub_nc sub_co", sum, NULL, 2, SETS, SUBTRACTS},
    {"subrev subrev_nc subrev_co", sum, NULL, 2, SETS, SUBTRACTS | REVERSED},
    {"addc addc_co add_co_ci", sum_with_carry, NULL, 2, SETS, TAKES_CARRY},
    {"subb subb_co sub_co_ci", sum_with_carry, NULL, 2, SETS, TAKES_CARRY | SUBTRACTS},
    {"subbrev_co subrev_co_ci", sum, NULL, 2, SETS, TAKES_CARRY | SUBTRACTS | REVERSED},
    {"addk addk_co mulk", NULL, with_immediate, 0, SETS, 0},
    {"lshl1_add", scaled_sum, NULL, 2, SETS, 1},
    {"lshl2_add", scaled_sum, NULL, 2, SETS, 2},
    {"lshl3_add", scaled_sum, NULL, 2, SETS, 3},
    {"lshl4_add", scaled_sum, NULL, 2, SETS, 4},
    {"mul mul_lo", plain, NULL, 2, KEEPS, BC_OP_MULTIPLY},
    {"mul_hi", high_product, NULL, 2, KEEPS, 0},
    {"mad mad_co mad_legacy", multiply_add, NULL, 3, KEEPS, 0},
    {"min", extreme, NULL, 2, SETS, BC_OP_MINIMUM},
    {"max", extreme, NULL, 2, SETS, BC_OP_MAXIMUM},
    {"med3", median, NULL, 3, KEEPS, 0},
    {"abs", magnitude, NULL, 1, TESTS, false},
    {"absdiff", magnitude, NULL, 2, TESTS, true},
    {"sad", distance_sum, NULL, 3, KEEPS, 0},
    {"sext cvt", same, NULL, 1, KEEPS, 0},
    {"and", plain, NULL, 2, TESTS, BC_OP_AND},
    {"or", plain, NULL, 2, TESTS, BC_OP_OR},
    {"xor", plain, NULL, 2, TESTS, BC_OP_XOR},
    {"not", inverse, NULL, 1, TESTS, 0},
    {"xnor", inverse, NULL, 2, TESTS, BC_OP_XOR},
    {"lshl", plain, NULL, 2, TESTS, BC_OP_SHIFT_LEFT},
    {"lshr ashr", plain, NULL, 2, TESTS, BC_OP_SHIFT_RIGHT},
    {"lshlrev", reversed, NULL, 2, KEEPS, BC_OP_SHIFT_LEFT},
    {"lshrrev ashrrev", reversed, NULL, 2, KEEPS, BC_OP_SHIFT_RIGHT},
    {"add3", fused, NULL, 3, KEEPS, FUSED(BC_OP_ADD, BC_OP_ADD)},
    {"or3", fused, NULL, 3, KEEPS, FUSED(BC_OP_OR, BC_OP_OR)},
    {"xor3", fused, NULL, 3, KEEPS, FUSED(BC_OP_XOR, BC_OP_XOR)},
    {"min3", fused, NULL, 3, KEEPS, FUSED(BC_OP_MINIMUM, BC_OP_MINIMUM)},
    {"max3", fused, NULL, 3, KEEPS, FUSED(BC_OP_MAXIMUM, BC_OP_MAXIMUM)},
    {"minmax", fused, NULL, 3, KEEPS, FUSED(BC_OP_MINIMUM, BC_OP_MAXIMUM)},
    {"maxmin", fused, NULL, 3, KEEPS, FUSED(BC_OP_MAXIMUM, BC_OP_MINIMUM)},
    {"lshl_add", fused, NULL, 3, KEEPS, FUSED(BC_OP_SHIFT_LEFT, BC_OP_ADD)},
    {"add_lshl", fused, NULL, 3, KEEPS, FUSED(BC_OP_ADD, BC_OP_SHIFT_LEFT)},
    {"lshl_or", fused, NULL, 3, KEEPS, FUSED(BC_OP_SHIFT_LEFT, BC_OP_OR)},
    {"and_or", fused, NULL, 3, KEEPS, FUSED(BC_OP_AND, BC_OP_OR)},
    {"xad", fused, NULL, 3, KEEPS, FUSED(BC_OP_XOR, BC_OP_ADD)},
    {"bitop3", truth_table, NULL, 3, KEEPS, 0},
    {"bfm", field_mask, NULL, 2, KEEPS, 0},
    {"bfe", extract, NULL, 2, TESTS, 0},
    {"bfi", insert, NULL, 3, KEEPS, 0},
    {"alignbit", funnel, NULL, 3, KEEPS, 1},
    {"alignbyte", funnel, NULL, 3, KEEPS, 8},
    {"pack_ll pack_lh pack_hl pack_hh", NULL, pack, 0, KEEPS, 0},
    {"bitset0 bitset1", NULL, set_bit, 0, KEEPS, 0},
    {"bcnt1", count, NULL, 1, TESTS, ONES},
    {"bcnt0", count, NULL, 1, TESTS, ZEROS},
    {"ff1 ffbl ctz", count, NULL, 1, KEEPS, LOWEST_ONE},
    {"flbit ffbh clz cls", count, NULL, 1, KEEPS, LEADING_ZEROS},
    {"brev bfrev", count, NULL, 1, KEEPS, REVERSAL},
    {"perm", count, NULL, 3, KEEPS, PERMUTATION},
    {"bcnt", count_and_add, NULL, 2, KEEPS, 0},
    {"mbcnt_lo", count_lower_lanes, NULL, 2, KEEPS, false},
    {"mbcnt_hi", count_lower_lanes, NULL, 2, KEEPS, true},
    {0},
};
/* clang-format on */
