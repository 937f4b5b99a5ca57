/* Each guard on an index cuts the box, and each piece would test all the other guards again. So a
 * program with many is run in parts: excerpts that hold few each, with checkpoints among those that
 * cannot be parted. */
#ifndef BC_ENGINE_PARTS_H
#define BC_ENGINE_PARTS_H

#include "ir/cfg.h"

/* Each of several parts has its own stretch of time, from this on, so that the requests of a site
 * that lies in more than one of them are still in an order. */
#define BC_TIME_OF_A_PART (UINT64_C(1) << 40)

bool bc_has_many_guards(const struct bc_cfg *cfg);
/* Graphs (struct bc_cfg) whose counts add up to those of `cfg`. The array clears them. */
GArray *bc_split_into_parts(const struct bc_cfg *cfg);

#endif
