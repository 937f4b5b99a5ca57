/* Constant and copy propagation for machine code, which keeps a launch's arguments in registers,
 * and works out from them in every thread what is the same in all, such as a divisor's reciprocal.
 */
#include "base/array.h"
#include "ir/cfg.h"

/* Positions in the code. All ways into a block, and on to the jumps that lead back to it, stay
 * within its range. */
struct range {
    uint32_t from, to;
};

struct fact {
    bc_ref constant;       /* 0 if the register has none */
    bc_ref copy_of;        /* the register that it was extended from, or 0 */
    uint32_t since, until; /* its assignment, and the next one in the code */
};

struct propagation {
    struct bc_cfg *cfg;
    struct fact *facts; /* per register */
    GArray *holders;    /* the registers that may have one */
    uint32_t block_start;
    GHashTable *refs; /* of the new constants, by their numbers */
};

static void cover(struct range *range, struct range more)
{
    *range = (struct range){MIN(range->from, more.from), MAX(range->to, more.to)};
}

static struct range *find_ranges(const struct bc_cfg *cfg)
{
    const struct bc_basic_block *blocks = cfg->blocks;
    struct range *ranges = g_new0(struct range, cfg->block_count);
    for (uint32_t b = 0; b < cfg->block_count; b++)
        ranges[b] = (struct range){blocks[b].first, blocks[b].first};
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        const uint32_t end = blocks[b].first + blocks[b].count;
        if (blocks[b].target != BC_NO_BLOCK)
            cover(&ranges[blocks[b].target], (struct range){end, end});
    }
    for (uint32_t b = cfg->block_count; b-- > 0;)
        for (uint32_t in = b + 1; in < cfg->block_count && blocks[in].first < ranges[b].to; in++)
            cover(&ranges[b], ranges[in]);
    return ranges;
}

/* Per instruction, the next one that assigns the same register. */
static uint32_t *find_next_assignments(const struct bc_cfg *cfg)
{
    uint32_t *next = g_new0(uint32_t, cfg->length);
    g_autofree uint32_t *later = g_new0(uint32_t, (size_t)cfg->program->registers + 1);
    for (uint32_t i = cfg->length; i-- > 0;) {
        const struct bc_instruction *in = &cfg->code[i];
        if (!bc_op_has(in->op, BC_WRITES))
            continue;
        next[i] = later[in->to] ? later[in->to] : cfg->length;
        later[in->to] = i;
    }
    return next;
}

/* Keeps the facts that hold on every way into a block. */
static void enter_block(struct propagation *work, struct range range)
{
    for (guint i = work->holders->len; i-- > 0;) {
        struct fact *fact = &work->facts[g_array_index(work->holders, bc_ref, i)];
        if (fact->constant && fact->since < range.from && fact->until >= range.to)
            continue;
        *fact = (struct fact){0};
        g_array_remove_index_fast(work->holders, i);
    }
}

static bc_ref constant_for(struct propagation *work, uint64_t number)
{
    GArray *constants = work->cfg->constants;
    bc_ref ref = GPOINTER_TO_INT(g_hash_table_lookup(work->refs, &number));
    if (!ref) {
        g_array_append_val(constants, number);
        ref = -(bc_ref)constants->len;
        g_hash_table_insert(work->refs, g_memdup2(&number, sizeof number), GINT_TO_POINTER(ref));
    }
    return ref;
}

/* An operation reads a narrower operand with zeros above it, so it can do without the extension. */
static bc_ref stand_in_for(const struct propagation *work, bc_ref operand)
{
    const struct fact *fact = &work->facts[MAX(operand, 0)];
    if (fact->constant)
        return fact->constant;
    const bool is_current = fact->copy_of && fact->since >= work->block_start &&
                            work->facts[fact->copy_of].since < fact->since;
    return is_current ? fact->copy_of : operand;
}

/* Puts constants in for the operands, and returns the result if they decide it; else 0. */
static bc_ref fold(struct propagation *work, struct bc_instruction *in)
{
    bc_ref *const operands[] = {&in->a, &in->b, &in->c};
    uint64_t numbers[G_N_ELEMENTS(operands)] = {0};
    bool is_decided = true;
    for (size_t k = 0; k < G_N_ELEMENTS(operands); k++) {
        *operands[k] = stand_in_for(work, *operands[k]);
        is_decided &= *operands[k] <= 0;
        numbers[k] = bc_cfg_constant(work->cfg, *operands[k]);
    }
    is_decided |= in->op == BC_OP_AND && ((in->a < 0 && !numbers[0]) || (in->b < 0 && !numbers[1]));
    uint64_t result = 0;
    if (!is_decided || bc_evaluate(in, numbers[0], numbers[1], numbers[2], &result) != BC_NO_FAULT)
        return 0;
    *in = (struct bc_instruction){.op = BC_OP_MOVE,
                                  .bits = (uint8_t)bc_result_bits(in),
                                  .flags = in->flags & BC_UNLESS,
                                  .to = in->to,
                                  .a = constant_for(work, result),
                                  .guard = in->guard,
                                  .origin = in->origin};
    return in->a;
}

static void follow(struct propagation *work, uint32_t position, uint32_t next_assignment)
{
    struct bc_instruction *in = &work->cfg->code[position];
    if (!bc_op_has(in->op, BC_WRITES))
        return;
    const bc_ref result = bc_op_has(in->op, BC_LANE_WISE) ? fold(work, in) : 0;
    struct fact *fact = &work->facts[in->to];
    if (!fact->until)
        g_array_append_val(work->holders, in->to);
    const bool extends = in->op == BC_OP_MOVE && in->bits == 64 && in->a > 0;
    *fact = (struct fact){.since = position, .until = next_assignment};
    if (!in->guard) {
        fact->constant = result;
        fact->copy_of = extends ? in->a : 0;
    }
}

void bc_cfg_propagate_constants(struct bc_cfg *cfg)
{
    g_autofree struct range *ranges = find_ranges(cfg);
    g_autofree uint32_t *next = find_next_assignments(cfg);
    g_autofree struct fact *facts = g_new0(struct fact, (size_t)cfg->program->registers + 1);
    g_autoptr(GArray) holders = BC_ARRAY_OF(bc_ref);
    g_autoptr(GHashTable) refs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct propagation work = {.cfg = cfg, .facts = facts, .holders = holders, .refs = refs};
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        const struct bc_basic_block *block = &cfg->blocks[b];
        work.block_start = block->first;
        if (ranges[b].from != ranges[b].to)
            enter_block(&work, ranges[b]);
        for (uint32_t i = block->first; i < block->first + block->count; i++)
            follow(&work, i, next[i]);
    }
}
