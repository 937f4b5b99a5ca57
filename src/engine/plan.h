/* A program made ready to run: cut into blocks, sliced, and with its loops found. */
#ifndef BC_ENGINE_PLAN_H
#define BC_ENGINE_PLAN_H

#include "ir/ir.h"

#define BC_NO_BLOCK UINT32_MAX
/* On a guarded instruction: nothing reads the old value in the lanes that fail the guard. */
enum { BC_DROPS_OLD = 128 };

struct bc_block {
    uint32_t first, count; /* in the plan's code; a jump, exit, leave, wait or sync comes last */
    uint32_t next, target; /* by falling through and by the jump */
    uint32_t issued;
    uint32_t order;          /* reverse postorder; BC_NO_BLOCK if unreachable */
    uint32_t loop;           /* the header of the innermost loop that holds it */
    uint32_t outer;          /* for a header, that of the enclosing loop */
    uint32_t post_dominator; /* only in unstructured programs */
    bool is_post_dominator;
    uint64_t *live; /* a bit per path register that is read before it is written */
};

struct bc_plan {
    const struct bc_program *program;
    struct bc_instruction *code;
    struct bc_block *blocks;
    uint32_t block_count;
    uint32_t *by_order; /* the reachable blocks */
    uint32_t reachable;
    /* Registers below `carried` cross blocks and belong to a path; the others are scratch. */
    uint32_t carried, registers;
    uint64_t *live_bits;
};

void bc_plan_init(struct bc_plan *plan, const struct bc_program *program);
void bc_plan_clear(struct bc_plan *plan);
/* Its steps, in order. */
void bc_plan_analyse_graph(struct bc_plan *plan);
void bc_plan_slice(struct bc_plan *plan);

static inline bool bc_ends_block(enum bc_op op)
{
    return op == BC_OP_JUMP || op == BC_OP_EXIT || op == BC_OP_LEAVE || op == BC_OP_WAIT ||
           op == BC_OP_SYNC;
}

static inline bool bc_block_in_loop(const struct bc_plan *plan, uint32_t block, uint32_t header)
{
    uint32_t loop = plan->blocks[block].loop;
    while (loop != header && loop != BC_NO_BLOCK)
        loop = plan->blocks[loop].outer;
    return loop == header;
}

static inline bool bc_is_live(const struct bc_block *block, uint32_t reg)
{
    return bc_has(block->live[reg / 64], reg);
}

#endif
