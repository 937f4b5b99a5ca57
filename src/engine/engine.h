/* Runs a program over a whole launch, and tallies its requests and branches. */
#ifndef BC_ENGINE_ENGINE_H
#define BC_ENGINE_ENGINE_H

#include "ir/ir.h"
#include "tally/tally.h"

struct bc_launch {
    uint32_t grid[3]; /* all 0 if not known */
    uint32_t block[3];
};

struct bc_engine_options {
    uint32_t threads;
    uint64_t budget; /* operations that the engine may execute */
    bool enumerate;
    uint32_t shard, shards; /* from 0; the warps of a block are dealt out */
    bankcheck_progress *progress;
    void *progress_context;
    const char *name; /* for the progress report */
};

struct bc_outcome {
    struct bc_branch_sums *branches; /* one per branch of the program */
    uint8_t *faults;                 /* per place, a bit per enum bc_fault */
    uint64_t issued, lanes_issued;   /* instructions by warps, and by their active lanes */
    bool issued_unsure;
    bool assumed_no_wrap;       /* arithmetic on an unknown offset was taken not to wrap */
    bool assumed_counter_start; /* a counter that hands out tickets was taken to start at 0 */
    uint64_t steps;
};

/* Adds the program's sites to the empty `tally` and fills it. The outcome is to be cleared
 * whether or not the run succeeds. */
bool bc_engine_run(const struct bc_program *program, const struct bc_launch *launch,
                   const struct bc_engine_options *options, struct bc_tally *tally,
                   struct bc_outcome *outcome, struct bankcheck_error *error);
void bc_outcome_clear(struct bc_outcome *outcome);

#endif
