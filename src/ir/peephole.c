#include "ir/peephole.h"

void bc_peephole_init(struct bc_peephole *peephole, struct bc_cfg *cfg)
{
    *peephole = (struct bc_peephole){
        .cfg = cfg,
        .assigned_at = g_new0(uint32_t, cfg->registers),
        .width = g_new0(uint8_t, cfg->registers),
        .refs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    for (const struct bc_instruction *in = cfg->code; in < cfg->code + cfg->length; in++)
        if (bc_op_has(in->op, BC_WRITES))
            peephole->width[in->to] = (uint8_t)MAX(peephole->width[in->to], bc_result_bits(in));
}

void bc_peephole_clear(struct bc_peephole *peephole)
{
    g_free(peephole->assigned_at);
    g_free(peephole->width);
    g_hash_table_unref(peephole->refs);
}

bc_ref bc_peephole_constant(struct bc_peephole *peephole, uint64_t number)
{
    GArray *constants = peephole->cfg->constants;
    bc_ref ref = GPOINTER_TO_INT(g_hash_table_lookup(peephole->refs, &number));
    if (!ref) {
        g_array_append_val(constants, number);
        ref = -(bc_ref)constants->len;
        g_hash_table_insert(peephole->refs, g_memdup2(&number, sizeof number),
                            GINT_TO_POINTER(ref));
    }
    return ref;
}

static bool is_number(const struct bc_peephole *peephole, bc_ref ref, uint64_t number)
{
    return ref < 0 && bc_cfg_constant(peephole->cfg, ref) == number;
}

static bool is_unchanged(const struct bc_peephole *peephole, bc_ref ref, uint32_t after)
{
    return ref <= 0 || peephole->assigned_at[ref] < after;
}

/* The instruction of this block that has set a register in all the lanes of `reader`, or NULL. */
static const struct bc_instruction *assignment(const struct bc_peephole *peephole, bc_ref reg,
                                               const struct bc_instruction *reader)
{
    const uint32_t after = reg > 0 ? peephole->assigned_at[reg] : 0;
    if (after <= peephole->block_start)
        return NULL;
    const struct bc_instruction *in = &peephole->cfg->code[after - 1];
    const bool has_same_guard = in->guard == reader->guard &&
                                !((in->flags ^ reader->flags) & BC_UNLESS) &&
                                is_unchanged(peephole, in->guard, after);
    return !in->guard || has_same_guard ? in : NULL;
}

/* The same, if it is of that kind and its operands are still what they were. */
static const struct bc_instruction *definition(const struct bc_peephole *peephole, bc_ref reg,
                                               enum bc_op op, const struct bc_instruction *reader)
{
    const struct bc_instruction *in = assignment(peephole, reg, reader);
    if (!in || in->op != op)
        return NULL;
    const uint32_t after = peephole->assigned_at[reg];
    return is_unchanged(peephole, in->a, after) && is_unchanged(peephole, in->b, after) ? in : NULL;
}

static uint32_t width_of(const struct bc_peephole *peephole, bc_ref reg,
                         const struct bc_instruction *reader)
{
    const struct bc_instruction *in = assignment(peephole, reg, reader);
    if (!in)
        return peephole->width[reg];
    const bool is_high_word = in->op == BC_OP_SHIFT_RIGHT && in->bits == 64 &&
                              !(in->flags & BC_SIGNED) && is_number(peephole, in->b, 32);
    return is_high_word ? 32 : bc_result_bits(in);
}

/* An operation reads a narrower operand with zeros above it, so it can do without the extension. */
static bc_ref original_of(const struct bc_peephole *peephole, bc_ref operand,
                          const struct bc_instruction *reader)
{
    const struct bc_instruction *move = definition(peephole, operand, BC_OP_MOVE, reader);
    if (!move || !move->a)
        return operand;
    const bool fits = move->a > 0 ? width_of(peephole, move->a, reader) <= move->bits
                                  : bc_cfg_constant(peephole->cfg, move->a) <= bc_ones(move->bits);
    return fits ? move->a : operand;
}

/* The value whose two words a pair puts together again, or 0. */
static bc_ref whole_of(const struct bc_peephole *peephole, const struct bc_instruction *pair)
{
    const struct bc_instruction *low = definition(peephole, pair->a, BC_OP_MOVE, pair);
    const struct bc_instruction *high = definition(peephole, pair->b, BC_OP_SHIFT_RIGHT, pair);
    const bool are_halves = low && high && low->bits == 32 && high->bits == 64 &&
                            is_number(peephole, high->b, 32) && high->a == low->a;
    return are_halves ? low->a : 0;
}

/* There is no operation for x >= c, but c - 1 < x says the same. */
static void absorb_negation(struct bc_peephole *peephole, struct bc_instruction *in)
{
    const bool negates = in->op == BC_OP_XOR && in->bits == 1 && is_number(peephole, in->a, 1);
    const struct bc_instruction *less =
        negates ? definition(peephole, in->b, BC_OP_LESS, in) : NULL;
    if (!less || less->b >= 0)
        return;
    const uint64_t bound = bc_cfg_constant(peephole->cfg, less->b) & bc_ones(less->bits);
    if (bound == (less->flags & BC_SIGNED ? bc_bit(less->bits - 1U) : 0))
        return;
    in->op = BC_OP_LESS;
    in->bits = less->bits;
    in->flags = (in->flags & (BC_UNLESS | BC_DROPS_OLD)) | (less->flags & BC_SIGNED);
    in->a = bc_peephole_constant(peephole, (bound - 1) & bc_ones(less->bits));
    in->b = less->a;
}

/* Machine code gets a remainder by multiplying the negated quotient. */
static void negate_factor(struct bc_peephole *peephole, struct bc_instruction *in)
{
    const bc_ref factor = MIN(in->a, in->b);
    const struct bc_instruction *negation =
        definition(peephole, MAX(in->a, in->b), BC_OP_SUBTRACT, in);
    if (factor >= 0 || !negation || negation->bits != in->bits ||
        !is_number(peephole, negation->a, 0))
        return;
    in->a = negation->b;
    in->b = bc_peephole_constant(peephole,
                                 (0 - bc_cfg_constant(peephole->cfg, factor)) & bc_ones(in->bits));
}

void bc_peephole_rewrite(struct bc_peephole *peephole, struct bc_instruction *in)
{
    bc_ref *const operands[] = {&in->a, &in->b, &in->c};
    for (size_t k = 0; k < G_N_ELEMENTS(operands); k++)
        *operands[k] = original_of(peephole, *operands[k], in);
    const bc_ref same = in->op == BC_OP_PAIR ? whole_of(peephole, in)
                                             : bc_deciding_operand(peephole->cfg->constants, in);
    if (same)
        bc_make_move(in, same);
    else if (in->op == BC_OP_MULTIPLY)
        negate_factor(peephole, in);
    else
        absorb_negation(peephole, in);
}
