/* Cutting a program into basic blocks. */
#include "engine/plan.h"

static struct bc_block *start_block(GArray *blocks, uint32_t first)
{
    const struct bc_block block = {.first = first,
                                   .next = blocks->len + 1,
                                   .target = BC_NO_BLOCK,
                                   .order = BC_NO_BLOCK,
                                   .loop = BC_NO_BLOCK,
                                   .outer = BC_NO_BLOCK,
                                   .post_dominator = BC_NO_BLOCK};
    g_array_append_val(blocks, block);
    return &g_array_index(blocks, struct bc_block, blocks->len - 1);
}

static void link_blocks(struct bc_plan *plan, const uint32_t *label_block)
{
    for (uint32_t i = 0; i < plan->block_count; i++) {
        struct bc_block *block = &plan->blocks[i];
        if (!block->count)
            continue;
        const struct bc_instruction *last = &plan->code[block->first + block->count - 1];
        if (last->op == BC_OP_JUMP)
            block->target = label_block[last->index];
        if ((last->op == BC_OP_JUMP || last->op == BC_OP_EXIT) && !last->guard)
            block->next = BC_NO_BLOCK;
    }
}

void bc_plan_init(struct bc_plan *plan, const struct bc_program *program)
{
    *plan = (struct bc_plan){.program = program,
                             .code = g_new(struct bc_instruction, program->code->len + 1)};
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct bc_block));
    g_autofree uint32_t *label_block = g_new0(uint32_t, program->labels + 1);
    uint32_t size = 0;
    /* The entry block stays empty, so that it heads no loop. */
    start_block(blocks, 0);
    struct bc_block *block = start_block(blocks, 0);
    for (guint i = 0; i < program->code->len; i++) {
        const struct bc_instruction *in = &g_array_index(program->code, struct bc_instruction, i);
        if (in->op == BC_OP_LABEL) {
            if (block->count || block->issued)
                block = start_block(blocks, size);
            label_block[in->index] = blocks->len - 1;
        } else if (in->op == BC_OP_ISSUE) {
            block->issued += in->index;
        } else {
            plan->code[size++] = *in;
            block->count++;
            if (bc_ends_block(in->op))
                block = start_block(blocks, size);
        }
    }
    plan->code[size] = (struct bc_instruction){.op = BC_OP_EXIT};
    block->count++;
    plan->block_count = blocks->len;
    plan->blocks = (struct bc_block *)(void *)g_array_free(blocks, FALSE);
    link_blocks(plan, label_block);
    bc_plan_analyse_graph(plan);
    bc_plan_slice(plan);
}

void bc_plan_clear(struct bc_plan *plan)
{
    g_free(plan->code);
    g_free(plan->blocks);
    g_free(plan->by_order);
    g_free(plan->live_bits);
}
