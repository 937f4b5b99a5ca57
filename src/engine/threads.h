/* A launch's boxes of blocks on a shared stack, and the threads that take them. How a box splits
 * never depends on which thread runs it, so neither does the result. */
#ifndef BC_ENGINE_THREADS_H
#define BC_ENGINE_THREADS_H

#include "engine/pool.h"

struct bc_pool {
    struct bc_cfg cfg;
    GArray *parts;    /* struct bc_cfg; NULL while the program is run whole */
    bool may_split;   /* it has many guards, and the first check is still to come */
    bool starts_over; /* that check has split it */
    const struct bc_launch *launch;
    const struct bc_engine_options *options;
    struct bc_tally *tally;
    struct bc_outcome *outcome;
    GMutex lock;
    GCond changed;
    GArray *pending; /* struct bc_grid_range */
    GPtrArray *threads;
    uint32_t busy;
    double done, total, first_warp; /* warps */
    uint64_t budget;
    bool forgoes_functions, is_rough;
    int state; /* of the first worker that stopped */
    const struct bc_cfg *stopped_cfg;
    uint32_t stopped_in;
};

void bc_pool_init(struct bc_pool *pool, const struct bc_program *program,
                  const struct bc_launch *launch, const struct bc_engine_options *options,
                  struct bc_counts counts);
void bc_pool_clear(struct bc_pool *pool);
/* Runs each warp by itself, until all are counted or one stops, which sets `state`. */
void bc_pool_run(struct bc_pool *pool);
/* Drops what was counted, for another run. */
void bc_pool_start_afresh(struct bc_pool *pool, uint64_t budget);

#endif
