/* Constant propagation for machine code, which keeps a launch's arguments in registers,
 * and works out from them in every thread what is the same in all, such as a divisor's reciprocal.
 */
#include "base/array.h"
#include "ir/peephole.h"

/* Positions in the code. All ways into a block, and on to the jumps that lead back to it, stay
 * within its range. */
struct range {
    uint32_t from, to;
};

struct fact {
    bc_ref constant;       /* 0 if the register has none */
    uint32_t since, until; /* its assignment, and the next one in the code */
};

struct propagation {
    struct bc_cfg *cfg;
    struct fact *facts; /* per register */
    GArray *holders;    /* the registers that may have one */
    struct bc_peephole peephole;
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

static bc_ref stand_in_for(const struct propagation *work, bc_ref operand)
{
    const bc_ref constant = work->facts[MAX(operand, 0)].constant;
    return constant ? constant : operand;
}

/* Simplifies a lane-wise instruction, and returns its result if that is a constant; else 0. */
static bc_ref fold(struct propagation *work, struct bc_instruction *in)
{
    in->a = stand_in_for(work, in->a);
    in->b = stand_in_for(work, in->b);
    in->c = stand_in_for(work, in->c);
    bc_peephole_rewrite(&work->peephole, in);
    const uint64_t a = bc_cfg_constant(work->cfg, in->a);
    const uint64_t b = bc_cfg_constant(work->cfg, in->b);
    const bool is_decided = in->a <= 0 && in->b <= 0 && in->c <= 0;
    uint64_t result = 0;
    if (!is_decided ||
        bc_evaluate(in, a, b, bc_cfg_constant(work->cfg, in->c), &result) != BC_NO_FAULT)
        return 0;
    bc_make_move(in, bc_peephole_constant(&work->peephole, result));
    return in->a;
}

/* A guard that always holds is dropped. Returns false if it never does. */
static bool decide_guard(const struct propagation *work, struct bc_instruction *in)
{
    const bc_ref guard = stand_in_for(work, in->guard);
    if (guard >= 0)
        return true;
    if ((bc_cfg_constant(work->cfg, guard) & 1) == ((in->flags & BC_UNLESS) != 0))
        return false;
    in->guard = 0;
    in->flags &= (uint16_t)~BC_UNLESS;
    return true;
}

static void follow(struct propagation *work, uint32_t position, uint32_t next_assignment)
{
    struct bc_instruction *in = &work->cfg->code[position];
    if (bc_op_has(in->op, BC_CONTROL))
        return;
    if (!decide_guard(work, in))
        in->to = 0; /* for slicing to drop it */
    if (!in->to)
        return;
    const bc_ref result = bc_op_has(in->op, BC_LANE_WISE) ? fold(work, in) : 0;
    struct fact *fact = &work->facts[in->to];
    if (!fact->until)
        g_array_append_val(work->holders, in->to);
    *fact = (struct fact){
        .constant = in->guard ? 0 : result, .since = position, .until = next_assignment};
    bc_peephole_note(&work->peephole, in);
}

void bc_cfg_propagate_constants(struct bc_cfg *cfg)
{
    g_autofree struct range *ranges = find_ranges(cfg);
    g_autofree uint32_t *next = find_next_assignments(cfg);
    g_autofree struct fact *facts = g_new0(struct fact, (size_t)cfg->program->registers + 1);
    g_autoptr(GArray) holders = BC_ARRAY_OF(bc_ref);
    struct propagation work = {.cfg = cfg, .facts = facts, .holders = holders};
    bc_peephole_init(&work.peephole, cfg);
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        const struct bc_basic_block *block = &cfg->blocks[b];
        work.peephole.block_start = block->first;
        if (ranges[b].from != ranges[b].to)
            enter_block(&work, ranges[b]);
        for (uint32_t i = block->first; i < block->first + block->count; i++)
            follow(&work, i, next[i]);
    }
    bc_peephole_clear(&work.peephole);
}
