/* A graph that counts only a stretch of another's code, and is sliced down to what that needs. */
#ifndef BC_IR_EXCERPT_H
#define BC_IR_EXCERPT_H

#include "ir/cfg.h"

/* It makes the requests of the instructions from `from` to before `to`, and counts their branches
 * and issues. Excerpts whose stretches cover the code once add up to the whole. */
void bc_cfg_init_excerpt(struct bc_cfg *cfg, const struct bc_cfg *whole, uint32_t from,
                         uint32_t to);
/* All of `whole`, with a checkpoint before each instruction that `is_marked`. */
void bc_cfg_init_with_checkpoints(struct bc_cfg *cfg, const struct bc_cfg *whole,
                                  const bool *is_marked);

#endif
