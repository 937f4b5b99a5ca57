/* Rewrites that look only at the instructions before one in its block. Machine code is lowered an
 * instruction at a time, which leaves copies, and 64-bit values that are split only to be paired
 * again. Slicing then drops what is no longer read. */
#ifndef BC_IR_PEEPHOLE_H
#define BC_IR_PEEPHOLE_H

#include "ir/cfg.h"

struct bc_peephole {
    struct bc_cfg *cfg;
    uint32_t block_start;
    uint32_t *assigned_at; /* per register: the position after its last assignment so far */
    uint8_t *width;        /* per register: the most bits that it is ever given */
    GHashTable *refs;      /* of the new constants, by their numbers */
};

void bc_peephole_init(struct bc_peephole *peephole, struct bc_cfg *cfg);
void bc_peephole_clear(struct bc_peephole *peephole);
bc_ref bc_peephole_constant(struct bc_peephole *peephole, uint64_t number);
/* For a lane-wise instruction, once all before it have been noted. */
void bc_peephole_rewrite(struct bc_peephole *peephole, struct bc_instruction *in);

static inline void bc_peephole_note(struct bc_peephole *peephole, const struct bc_instruction *in)
{
    peephole->assigned_at[in->to] = (uint32_t)(in - peephole->cfg->code) + 1;
}

#endif
