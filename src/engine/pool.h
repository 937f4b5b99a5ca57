/* What the threads of a launch ask of their workers. Blocks that a call leaves for later are in
 * the box's `cut_off`. */
#ifndef BC_ENGINE_POOL_H
#define BC_ENGINE_POOL_H

#include "engine/worker.h"

/* The caller sets the worker's `counts`, and keeps them. */
void bc_worker_init(struct bc_worker *worker, const struct bc_cfg *cfg,
                    const struct bc_launch *launch, uint32_t lanes);
void bc_worker_clear(struct bc_worker *worker);
/* These come before and after bc_run_warp. Without `counts`, what it logged is dropped. */
void bc_worker_start(struct bc_worker *worker, const struct bc_grid_range *blocks);
void bc_worker_count(struct bc_worker *worker, bool counts);
/* Counts as many of the blocks as fold into one run, and returns how many that was. */
uint64_t bc_worker_fold(struct bc_worker *worker, const struct bc_grid_range *blocks);
/* If that run ended at a checkpoint, counts the rest of the program for its blocks. */
void bc_worker_resume(struct bc_worker *worker);
/* Takes a chunk off the blocks, to be run one by one. */
struct bc_grid_range bc_worker_carve(struct bc_worker *worker, const struct bc_grid_range *blocks);
void bc_worker_enumerate(struct bc_worker *worker, const struct bc_grid_range *blocks);
uint32_t bc_warps_of(const struct bc_launch *launch, uint32_t lanes);
uint64_t bc_grid_range_volume(const struct bc_grid_range *blocks);
struct bc_grid_range bc_pop_grid_range(GArray *stack);

#endif
