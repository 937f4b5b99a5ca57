/* Finds the hammocks of a sliced graph. */
#include "ir/cfg.h"

/* Fewer than these cut a box into so few parts that all of the program may as well run on each. */
enum { MANY_HAMMOCKS = 16 };

static const struct bc_instruction *code_of(const struct bc_cfg *cfg, uint32_t block)
{
    return &cfg->code[cfg->blocks[block].first];
}

static bool writes_live(const struct bc_cfg *cfg, const struct bc_instruction *in, uint32_t block)
{
    return bc_op_has(in->op, BC_WRITES) && (uint32_t)in->to < cfg->carried &&
           bc_is_live(&cfg->blocks[block], (uint32_t)in->to);
}

/* The block that waits for the join, or BC_NO_BLOCK if a loop comes first. */
static uint32_t find_wait(const struct bc_cfg *cfg, uint32_t head, uint32_t join)
{
    for (uint32_t b = head; b < cfg->block_count && cfg->blocks[b].loop == BC_NO_BLOCK; b++) {
        if (!cfg->blocks[b].count)
            continue;
        const struct bc_instruction *last = code_of(cfg, b) + cfg->blocks[b].count - 1;
        if (last->op == BC_OP_WAIT && last->index == join)
            return cfg->blocks[b].order == BC_NO_BLOCK ? BC_NO_BLOCK : b;
    }
    return BC_NO_BLOCK;
}

/* Do all lanes get from the join to its wait, and leave nothing there for the code after it? */
static bool is_closed(const struct bc_cfg *cfg, uint32_t head, uint32_t at_join, uint32_t last)
{
    for (uint32_t b = head; b <= last; b++) {
        const struct bc_basic_block *block = &cfg->blocks[b];
        if (block->order == BC_NO_BLOCK)
            continue;
        if (block->target != BC_NO_BLOCK && (block->target <= head || block->target > last))
            return false;
        for (uint32_t i = b == head ? at_join : 0; i < block->count; i++) {
            const struct bc_instruction *in = code_of(cfg, b) + i;
            if (in->op == BC_OP_EXIT || in->op == BC_OP_SYNC || in->op == BC_OP_TAINT ||
                writes_live(cfg, in, last + 1))
                return false;
        }
    }
    return true;
}

static struct bc_hammock hammock_at(const struct bc_cfg *cfg, uint32_t head)
{
    const struct bc_instruction *code = code_of(cfg, head);
    const uint32_t count = cfg->blocks[head].count;
    uint32_t at_join = 0;
    while (at_join < count && !bc_op_has(code[at_join].op, BC_CONTROL))
        at_join++;
    if (at_join == count || code[at_join].op != BC_OP_JOIN)
        return (struct bc_hammock){0};
    const uint32_t last = find_wait(cfg, head, code[at_join].index);
    if (last == BC_NO_BLOCK || !is_closed(cfg, head, at_join, last))
        return (struct bc_hammock){0};

    struct bc_hammock hammock = {.end = last + 1, .join = code[at_join].index, .prefix = at_join};
    while (hammock.prefix && code[hammock.prefix - 1].op != BC_OP_ACCESS &&
           !writes_live(cfg, &code[hammock.prefix - 1], hammock.end))
        hammock.prefix--;
    return hammock;
}

void bc_cfg_find_hammocks(struct bc_cfg *cfg)
{
    uint32_t count = 0;
    for (uint32_t order = 0; order < cfg->reachable; order++) {
        struct bc_basic_block *block = &cfg->blocks[cfg->by_order[order]];
        block->hammock = hammock_at(cfg, cfg->by_order[order]);
        count += block->hammock.end != 0;
    }
    for (uint32_t b = 0; count < MANY_HAMMOCKS && b < cfg->block_count; b++)
        cfg->blocks[b].hammock.end = 0;
}
