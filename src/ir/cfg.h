/* The control-flow graph: a program cut into basic blocks, with its loops found, and sliced down to
 * what feeds an address or a branch. */
#ifndef BC_IR_CFG_H
#define BC_IR_CFG_H

#include "ir/ir.h"

#define BC_NO_BLOCK UINT32_MAX
/* The index of a bitwise instruction whose result is only tested for its sign. Compilers do that to
 * divide, and to check two bounds at once; the other bits would not fold. */
enum { BC_ONLY_SIGN = 1 };

struct bc_basic_block {
    uint32_t first, count; /* in the graph's code; a jump, exit, leave, wait or sync comes last */
    uint32_t next, target; /* by falling through and by the jump */
    uint32_t issued;
    uint32_t order;          /* reverse postorder; BC_NO_BLOCK if unreachable */
    uint32_t loop;           /* the header of the innermost loop that holds it */
    uint32_t outer;          /* for a header, that of the enclosing loop */
    uint32_t post_dominator; /* only in unstructured programs */
    bool is_post_dominator;
    /* For a header: the loop holds an operation on a barrier; a value goes between warps in it. */
    bool synchronises, passes_values;
    uint64_t *live; /* a bit per path register that is read before it is written */
};

struct bc_cfg {
    const struct bc_program *program;
    struct bc_instruction *code;
    uint32_t length;
    GArray *constants; /* the program's, and then its own */
    struct bc_basic_block *blocks;
    uint32_t block_count;
    uint32_t *by_order; /* the reachable blocks */
    uint32_t reachable;
    /* Registers below `carried` cross blocks and belong to a path; the others are scratch. */
    uint32_t carried, registers;
    uint64_t *live_bits;
};

/* With no `followed` the graph is for warps that run alone. Otherwise it tells, per instruction of
 * the program, the accesses that are to be made and the stores whose values are to be computed. */
void bc_cfg_init(struct bc_cfg *cfg, const struct bc_program *program, const bool *followed);
/* For code that was taken from another graph: it has that one's registers, and its blocks as
 * labels. */
void bc_cfg_init_from(struct bc_cfg *cfg, const struct bc_cfg *whole, const GArray *code);
/* Lets loops fold whose barriers order no value within them. Returns whether there are any. */
bool bc_cfg_fold_pipelines(struct bc_cfg *cfg);
/* The slice that holds all that any run of the engine may need. */
void bc_cfg_init_for_all_runs(struct bc_cfg *cfg, const struct bc_program *program);
/* In the graph for warps that run alone: is a value from another warp needed; or that or a ticket?
 */
bool bc_cfg_needs_other_warps(const struct bc_cfg *cfg);
bool bc_cfg_needs_team(const struct bc_cfg *cfg);
void bc_cfg_clear(struct bc_cfg *cfg);
/* Its steps, in order. */
void bc_cfg_simplify(struct bc_cfg *cfg);
void bc_cfg_propagate_constants(struct bc_cfg *cfg);
void bc_cfg_analyse_graph(struct bc_cfg *cfg);
void bc_cfg_slice(struct bc_cfg *cfg);
void bc_cfg_mark_rings(struct bc_cfg *cfg);

/* The instructions that remain after slicing. It nests two loops, so `break` does not end it. */
#define BC_EACH_SLICED(in, cfg)                                                                    \
    for (const uint32_t *at_ = (cfg)->by_order; at_ < (cfg)->by_order + (cfg)->reachable; at_++)   \
        for (const struct bc_instruction *(in) = &(cfg)->code[(cfg)->blocks[*at_].first],          \
                                         *end_ = (in) + (cfg)->blocks[*at_].count;                 \
             (in) < end_; (in)++)

/* The number of an operand that is a constant; else 0. */
static inline uint64_t bc_cfg_constant(const struct bc_cfg *cfg, bc_ref ref)
{
    return ref < 0 ? g_array_index(cfg->constants, uint64_t, -ref - 1) : 0;
}

static inline bool bc_block_in_loop(const struct bc_cfg *cfg, uint32_t block, uint32_t header)
{
    uint32_t loop = cfg->blocks[block].loop;
    while (loop != header && loop != BC_NO_BLOCK)
        loop = cfg->blocks[loop].outer;
    return loop == header;
}

static inline bool bc_is_live(const struct bc_basic_block *block, uint32_t reg)
{
    return bc_has(block->live[reg / 64], reg);
}

#endif
