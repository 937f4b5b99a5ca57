/* Slicing keeps every branch. An excerpt also leaves out each idle hammock: the branches between a
 * join and its wait, if lanes come out of them as they went in and nothing in them is counted. */
#include "ir/excerpt.h"

#include "base/array.h"

enum { MAX_NESTING = 32 };

/* The first and the last block that jump to a block. */
struct sources {
    uint32_t first, last;
};

struct excerpt {
    const struct bc_cfg *whole;
    uint32_t from, to;
    const bool *is_marked;   /* or NULL */
    struct sources *sources; /* per block */
    GArray *code;
};

struct hammock {
    uint32_t head, last; /* the blocks that open its join, and that wait for it */
    uint32_t join;
    /* In the head. What compilers put between the join and this is for all lanes. */
    uint32_t start;
};

/* The joins that are open at a place in a hammock, its own first. */
struct nesting {
    uint32_t id[MAX_NESTING];
    uint32_t depth;
};

static struct sources *find_sources(const struct bc_cfg *cfg)
{
    struct sources *sources = g_new0(struct sources, cfg->block_count);
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        const struct bc_basic_block *block = &cfg->blocks[b];
        if (block->order == BC_NO_BLOCK || block->target == BC_NO_BLOCK)
            continue;
        /* The entry block jumps nowhere, so 0 is free to mean none. */
        struct sources *into = &sources[block->target];
        *into = (struct sources){into->first ? into->first : b, b};
    }
    return sources;
}

static bool covers(const struct excerpt *excerpt, uint32_t position)
{
    return position >= excerpt->from && position < excerpt->to;
}

static bool is_only_counted(const struct bc_instruction *in)
{
    return in->op == BC_OP_ACCESS || in->op == BC_OP_FORK || in->op == BC_OP_REPEAT;
}

/* Returns false if the instruction affects lanes beyond the hammock's inner joins. */
static bool keeps_nesting(struct nesting *nesting, const struct bc_instruction *in)
{
    uint32_t at = 0;
    while (at < nesting->depth && nesting->id[at] != in->index)
        at++;
    switch (in->op) {
    case BC_OP_JOIN:
        if (at < nesting->depth || at == MAX_NESTING)
            return false;
        nesting->id[nesting->depth++] = in->index;
        return true;
    case BC_OP_LEAVE: return at > 0 && at < nesting->depth;
    case BC_OP_WAIT: return at == --nesting->depth;
    default: return in->op != BC_OP_EXIT && in->op != BC_OP_SYNC && in->op != BC_OP_TAINT;
    }
}

static uint32_t end_of(const struct bc_basic_block *block) { return block->first + block->count; }

static bool is_idle_from(const struct excerpt *excerpt, const struct bc_basic_block *block,
                         uint32_t position, struct nesting *nesting)
{
    for (; position < end_of(block); position++) {
        const struct bc_instruction *in = &excerpt->whole->code[position];
        if ((covers(excerpt, position) && (is_only_counted(in) || in->branch)) ||
            !keeps_nesting(nesting, in))
            return false;
    }
    return true;
}

/* The block that waits for the join, if no jump enters or leaves the code between them and nothing
 * in it is counted; else BC_NO_BLOCK. */
static uint32_t find_idle_wait(const struct excerpt *excerpt, const struct hammock *hammock)
{
    const struct bc_cfg *cfg = excerpt->whole;
    const uint32_t head = hammock->head;
    struct nesting nesting = {.id = {hammock->join}, .depth = 1};
    uint32_t furthest = head; /* of the blocks that jumps tie to those so far */
    for (uint32_t b = head; b < cfg->block_count; b++) {
        const struct bc_basic_block *block = &cfg->blocks[b];
        const struct sources *into = &excerpt->sources[b];
        if (block->order == BC_NO_BLOCK)
            continue;
        if (b > head && ((into->first && into->first < head) ||
                         (block->issued && covers(excerpt, block->first))))
            return BC_NO_BLOCK;
        if (block->target <= head ||
            !is_idle_from(excerpt, block, MAX(block->first, hammock->start), &nesting))
            return BC_NO_BLOCK;
        furthest = MAX(furthest, b == head ? 0 : into->last);
        furthest = MAX(furthest, block->target == BC_NO_BLOCK ? 0 : block->target);
        if (!nesting.depth)
            return furthest <= b ? b : BC_NO_BLOCK;
    }
    return BC_NO_BLOCK;
}

static bool sets_live_register(const struct bc_cfg *cfg, const struct hammock *hammock)
{
    for (uint32_t b = hammock->head; b <= hammock->last; b++) {
        const struct bc_basic_block *block = &cfg->blocks[b];
        if (block->order == BC_NO_BLOCK)
            continue;
        for (uint32_t i = MAX(block->first, hammock->start); i < end_of(block); i++) {
            const uint32_t reg = (uint32_t)cfg->code[i].to;
            if (reg && reg < cfg->carried && bc_is_live(&cfg->blocks[hammock->last + 1], reg))
                return true;
        }
    }
    return false;
}

/* Is the instruction the join of an idle hammock? Then describes that. */
static bool opens_idle_hammock(const struct excerpt *excerpt, uint32_t head, uint32_t position,
                               struct hammock *hammock)
{
    const struct bc_cfg *cfg = excerpt->whole;
    if (cfg->code[position].op != BC_OP_JOIN)
        return false;
    *hammock =
        (struct hammock){.head = head, .join = cfg->code[position].index, .start = position + 1};
    while (hammock->start < end_of(&cfg->blocks[head]) &&
           !bc_op_has(cfg->code[hammock->start].op, BC_CONTROL))
        hammock->start++;
    hammock->last = find_idle_wait(excerpt, hammock);
    return hammock->last != BC_NO_BLOCK && !sets_live_register(cfg, hammock);
}

static void append(const struct excerpt *excerpt, enum bc_op op, uint32_t index)
{
    const struct bc_instruction in = {.op = op, .index = index};
    g_array_append_val(excerpt->code, in);
}

static void copy_instruction(const struct excerpt *excerpt, const struct bc_basic_block *block,
                             uint32_t position)
{
    struct bc_instruction in = excerpt->whole->code[position];
    if (excerpt->is_marked && excerpt->is_marked[position])
        append(excerpt, BC_OP_CHECKPOINT, 0);
    if (!covers(excerpt, position)) {
        if (is_only_counted(&in))
            return;
        in.branch = 0;
    }
    if (in.op == BC_OP_JUMP)
        in.index = block->target;
    g_array_append_val(excerpt->code, in);
}

/* Returns the last block that it has dealt with. */
static uint32_t copy_block(const struct excerpt *excerpt, uint32_t b)
{
    const struct bc_basic_block *block = &excerpt->whole->blocks[b];
    if (excerpt->sources[b].first)
        append(excerpt, BC_OP_LABEL, b);
    if (block->issued && covers(excerpt, block->first))
        append(excerpt, BC_OP_ISSUE, block->issued);
    for (uint32_t position = block->first; position < end_of(block); position++) {
        struct hammock hammock;
        if (opens_idle_hammock(excerpt, b, position, &hammock)) {
            while (++position < hammock.start)
                copy_instruction(excerpt, block, position);
            return hammock.last;
        }
        copy_instruction(excerpt, block, position);
    }
    return b;
}

static void init(struct bc_cfg *cfg, struct excerpt excerpt)
{
    const struct bc_cfg *whole = excerpt.whole;
    excerpt.sources = find_sources(whole);
    excerpt.code = BC_ARRAY_OF(struct bc_instruction);
    for (uint32_t b = 0; b < whole->block_count; b++)
        if (whole->blocks[b].order != BC_NO_BLOCK)
            b = copy_block(&excerpt, b);
    bc_cfg_init_from(cfg, whole, excerpt.code);
    g_array_unref(excerpt.code);
    g_free(excerpt.sources);
}

void bc_cfg_init_excerpt(struct bc_cfg *cfg, const struct bc_cfg *whole, uint32_t from, uint32_t to)
{
    init(cfg, (struct excerpt){.whole = whole, .from = from, .to = to});
}

void bc_cfg_init_with_checkpoints(struct bc_cfg *cfg, const struct bc_cfg *whole,
                                  const bool *is_marked)
{
    init(cfg, (struct excerpt){.whole = whole, .to = UINT32_MAX, .is_marked = is_marked});
}
