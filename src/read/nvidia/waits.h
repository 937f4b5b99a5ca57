/* Waits for an mbarrier. Machine code polls it in a loop, often after a first look that lets it
 * skip that loop. How many polls fail changes no request, so a wait is lowered as its shortest run
 * through the loop: each first look fails, and the loop's poll waits until it succeeds. */
#ifndef BC_READ_NVIDIA_WAITS_H
#define BC_READ_NVIDIA_WAITS_H

#include "read/nvidia/emit.h"

/* What an instruction is to a wait. A branch that only paces the polls is not reported. */
struct bc_wait_part {
    enum { BC_ALWAYS_JUMPS, BC_NEVER_JUMPS, BC_PACES, BC_POLLS } role;
    GArray *code; /* of a poll: the indices of all the instructions that waiting may run */
};

/* Fills the frame's `waits`. */
void bc_find_waits(struct bc_lowering *l);
/* NULL if the instruction at hand is no part of a wait. */
const struct bc_wait_part *bc_wait_part(const struct bc_lowering *l);

#endif
