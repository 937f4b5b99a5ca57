/* Cutting a program into basic blocks. */
#include "ir/cfg.h"

#include <string.h>

#include "ir/demand.h"

static struct bc_basic_block *start_block(GArray *blocks, uint32_t first)
{
    const struct bc_basic_block block = {.first = first,
                                         .next = blocks->len + 1,
                                         .target = BC_NO_BLOCK,
                                         .order = BC_NO_BLOCK,
                                         .loop = BC_NO_BLOCK,
                                         .outer = BC_NO_BLOCK,
                                         .post_dominator = BC_NO_BLOCK};
    g_array_append_val(blocks, block);
    return &g_array_index(blocks, struct bc_basic_block, blocks->len - 1);
}

static void link_blocks(struct bc_cfg *cfg, const uint32_t *label_block)
{
    for (uint32_t i = 0; i < cfg->block_count; i++) {
        struct bc_basic_block *block = &cfg->blocks[i];
        if (!block->count)
            continue;
        const struct bc_instruction *last = &cfg->code[block->first + block->count - 1];
        if (last->op == BC_OP_JUMP)
            block->target = label_block[last->index];
        if ((last->op == BC_OP_JUMP || last->op == BC_OP_EXIT) && !last->guard)
            block->next = BC_NO_BLOCK;
    }
}

/* Returns false if nothing is left of the instruction. */
static bool adapt(struct bc_instruction *in, const bool *followed)
{
    if (followed && in->op == BC_OP_ACCESS)
        return followed[in->origin];
    if (!bc_op_has(in->op, BC_COOPERATES))
        return true;
    if (followed) {
        if ((in->op == BC_OP_STORE || in->op == BC_OP_ACCUMULATE) && !followed[in->origin])
            in->b = 0;
        return true;
    }
    const bool writes = bc_op_has(in->op, BC_WRITES);
    in->a = in->op == BC_OP_LOAD ? in->a : 0;
    in->b = 0;
    in->op = BC_OP_UNKNOWN;
    return writes;
}

/* Does it pass a value between warps, or set up a barrier? */
static bool communicates(const struct bc_instruction *in)
{
    if (in->op == BC_OP_STORE || in->op == BC_OP_ACCUMULATE)
        return in->b;
    return bc_op_has(in->op, BC_COOPERATES) &&
           (bc_op_has(in->op, BC_WRITES) || in->op == BC_OP_MBAR_INIT);
}

static void mark_cooperating_loops(struct bc_cfg *cfg)
{
    for (const struct bc_basic_block *block = cfg->blocks; block < cfg->blocks + cfg->block_count;
         block++) {
        bool synchronises = false;
        bool passes_values = false;
        for (uint32_t i = block->first; i < block->first + block->count; i++) {
            synchronises |= bc_op_has(cfg->code[i].op, BC_SYNCHRONISES);
            passes_values |= communicates(&cfg->code[i]);
        }
        for (uint32_t loop = block->loop; loop != BC_NO_BLOCK; loop = cfg->blocks[loop].outer) {
            cfg->blocks[loop].synchronises |= synchronises;
            cfg->blocks[loop].passes_values |= passes_values;
        }
    }
}

static void cut_into_blocks(struct bc_cfg *cfg, const GArray *code, uint32_t labels,
                            const bool *followed)
{
    cfg->code = g_new(struct bc_instruction, code->len + 1);
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct bc_basic_block));
    g_autofree uint32_t *label_block = g_new0(uint32_t, labels + 1);
    uint32_t size = 0;
    /* The entry block stays empty, so that it heads no loop. */
    start_block(blocks, 0);
    struct bc_basic_block *block = start_block(blocks, 0);
    for (guint i = 0; i < code->len; i++) {
        const struct bc_instruction *in = &g_array_index(code, struct bc_instruction, i);
        if (in->op == BC_OP_LABEL) {
            if (block->count || block->issued)
                block = start_block(blocks, size);
            label_block[in->index] = blocks->len - 1;
        } else if (in->op == BC_OP_ISSUE) {
            block->issued += in->index;
        } else {
            cfg->code[size] = *in;
            cfg->code[size].origin = i;
            if (!adapt(&cfg->code[size], followed))
                continue;
            size++;
            block->count++;
            if (bc_op_has(in->op, BC_ENDS_BLOCK))
                block = start_block(blocks, size);
        }
    }
    cfg->code[size] = (struct bc_instruction){.op = BC_OP_EXIT};
    cfg->length = size + 1;
    block->count++;
    cfg->block_count = blocks->len;
    cfg->blocks = (struct bc_basic_block *)(void *)g_array_free(blocks, FALSE);
    link_blocks(cfg, label_block);
}

void bc_cfg_init(struct bc_cfg *cfg, const struct bc_program *program, const bool *followed)
{
    *cfg = (struct bc_cfg){.program = program,
                           .constants = g_array_copy(program->constants),
                           .registers = (uint32_t)program->registers + 1};
    cut_into_blocks(cfg, program->code, program->labels, followed);
    if (program->structured)
        bc_cfg_simplify(cfg);
    else
        bc_cfg_propagate_constants(cfg);
    bc_cfg_analyse_graph(cfg);
    bc_cfg_slice(cfg);
    if (followed) {
        mark_cooperating_loops(cfg);
        bc_cfg_mark_rings(cfg);
    }
}

void bc_cfg_init_from(struct bc_cfg *cfg, const struct bc_cfg *whole, const GArray *code)
{
    *cfg = (struct bc_cfg){.program = whole->program,
                           .constants = g_array_ref(whole->constants),
                           .registers = whole->registers};
    cut_into_blocks(cfg, code, whole->block_count, NULL);
    bc_cfg_analyse_graph(cfg);
    bc_cfg_slice(cfg);
}

/* Does the slice hold an unknown value that stands for one of these operations, and whose number
 * would be of use and may be learnt? */
static bool needs(const struct bc_cfg *cfg, bool (*is_wanted)(enum bc_op op))
{
    g_autofree bool *is_demanded = NULL;
    bool stores_only_data = false;
    BC_EACH_SLICED (in, cfg) {
        if (in->op != BC_OP_UNKNOWN)
            continue;
        const struct bc_instruction *original =
            &g_array_index(cfg->program->code, struct bc_instruction, in->origin);
        if (!is_wanted(original->op))
            continue;
        if (!is_demanded) {
            is_demanded = bc_find_demanded(cfg->program);
            stores_only_data = bc_stores_only_data(cfg->program);
        }
        if (is_demanded[original->to] && !(original->op == BC_OP_LOAD && stores_only_data))
            return true;
    }
    return false;
}

static bool reads_other_warps(enum bc_op op) { return op == BC_OP_LOAD || op == BC_OP_VOTES; }
static bool takes_team(enum bc_op op) { return reads_other_warps(op) || op == BC_OP_TICKET; }

bool bc_cfg_needs_other_warps(const struct bc_cfg *cfg) { return needs(cfg, reads_other_warps); }

bool bc_cfg_needs_team(const struct bc_cfg *cfg) { return needs(cfg, takes_team); }

bool bc_cfg_fold_pipelines(struct bc_cfg *cfg)
{
    bool has_pipeline = false;
    for (struct bc_basic_block *block = cfg->blocks; block < cfg->blocks + cfg->block_count;
         block++) {
        has_pipeline |= block->synchronises && !block->passes_values;
        block->synchronises &= block->passes_values;
    }
    return has_pipeline;
}

void bc_cfg_init_for_all_runs(struct bc_cfg *cfg, const struct bc_program *program)
{
    bc_cfg_init(cfg, program, NULL);
    if (!bc_cfg_needs_team(cfg))
        return;
    g_autofree bool *followed = memset(g_new(bool, program->code->len), true, program->code->len);
    bc_cfg_clear(cfg);
    bc_cfg_init(cfg, program, followed);
}

void bc_cfg_clear(struct bc_cfg *cfg)
{
    g_array_unref(cfg->constants);
    g_free(cfg->code);
    g_free(cfg->blocks);
    g_free(cfg->by_order);
    g_free(cfg->live_bits);
}
