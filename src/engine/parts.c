#include "engine/parts.h"

#include "base/array.h"
#include "ir/excerpt.h"

/* In instructions that may cut the box. */
enum { MANY = 48, MOST_IN_A_PART = 8, BETWEEN_CHECKPOINTS = 4 };
enum { STEPS_PER_CUT = 4 }; /* the least that a guard with its request takes */
/* Fewer parts gain little if the guards do cut, and repeat their shared code if not. */
enum { LEAST_PARTS = 4 };

static bool may_cut(const struct bc_instruction *in)
{
    return bc_op_has(in->op, BC_CUTS) && in->bits > 1;
}

static uint32_t count_cuts(const struct bc_cfg *cfg)
{
    uint32_t count = 0;
    BC_EACH_SLICED (in, cfg)
        count += may_cut(in);
    return count;
}

bool bc_has_many_guards(const struct bc_cfg *cfg) { return count_cuts(cfg) >= MANY; }

/* The positions of the instructions that may cut, in the order of the code. */
static GArray *find_cuts(const struct bc_cfg *cfg, bool in_loops_too)
{
    GArray *cuts = BC_ARRAY_OF(uint32_t);
    for (const struct bc_basic_block *block = cfg->blocks; block < cfg->blocks + cfg->block_count;
         block++) {
        if (block->order == BC_NO_BLOCK || (block->loop != BC_NO_BLOCK && !in_loops_too))
            continue;
        for (uint32_t position = block->first; position < block->first + block->count; position++)
            if (may_cut(&cfg->code[position]))
                g_array_append_val(cuts, position);
    }
    return cuts;
}

/* Its checkpoints start after `skipped` cuts. */
static void add_part(GArray *parts, const struct bc_cfg *cfg, uint32_t skipped)
{
    g_autoptr(GArray) cuts = find_cuts(cfg, false);
    g_autofree bool *is_marked = g_new0(bool, cfg->length);
    /* Each register is saved at a checkpoint, which is to cost no more than the code between. */
    const uint32_t apart = MAX(BETWEEN_CHECKPOINTS, cfg->registers / 2);
    for (guint i = skipped; i < cuts->len; i += apart)
        is_marked[g_array_index(cuts, uint32_t, i)] = true;
    struct bc_cfg part;
    bc_cfg_init_with_checkpoints(&part, cfg, is_marked);
    g_array_append_val(parts, part);
}

/* Each part repeats the code that leads up to its cuts. Once that is most of its work, more parts
 * would only add to it. */
static bool is_small_enough(const struct bc_cfg *cfg, uint64_t cuts)
{
    return cuts <= MOST_IN_A_PART || cuts * cuts * STEPS_PER_CUT <= cfg->length;
}

/* A part may make as many boxes as it has cuts, and each box runs them all. Halves that keep up to
 * two thirds each are therefore less work than the whole. */
static void add_parts(GArray *parts, const struct bc_cfg *cfg)
{
    g_autoptr(GArray) cuts = find_cuts(cfg, true);
    if (is_small_enough(cfg, cuts->len)) {
        add_part(parts, cfg, 0);
        return;
    }
    const uint32_t middle = g_array_index(cuts, uint32_t, cuts->len / 2);
    struct bc_cfg first;
    struct bc_cfg second;
    bc_cfg_init_excerpt(&first, cfg, 0, middle);
    bc_cfg_init_excerpt(&second, cfg, middle, UINT32_MAX);
    if (MAX(count_cuts(&first), count_cuts(&second)) <= cuts->len / 3 * 2) {
        add_parts(parts, &first);
        add_parts(parts, &second);
    } else {
        add_part(parts, cfg, 0);
    }
    bc_cfg_clear(&first);
    bc_cfg_clear(&second);
}

static void clear_part(gpointer part) { bc_cfg_clear(part); }

GArray *bc_split_into_parts(const struct bc_cfg *cfg)
{
    GArray *parts = BC_ARRAY_OF(struct bc_cfg);
    g_array_set_clear_func(parts, clear_part);
    add_parts(parts, cfg);
    if (parts->len < LEAST_PARTS) {
        /* Only one thread can resume from a checkpoint, so the early cuts are left to share out. */
        g_array_set_size(parts, 0);
        add_part(parts, cfg, MANY);
    }
    return parts;
}
