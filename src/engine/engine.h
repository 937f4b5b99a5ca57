/* Runs a program over a whole launch, and tallies its requests and branches. */
#ifndef BC_ENGINE_ENGINE_H
#define BC_ENGINE_ENGINE_H

#include "ir/ir.h"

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

struct bc_branch_count {
    uint64_t executions, divergent;
    uint64_t paths;   /* ways taken, summed over the executions */
    uint64_t lanes;   /* active lanes, likewise */
    uint64_t entered; /* lanes of the enclosing join, likewise: for a loop, those that began it */
    bool unsure;      /* the executions are not known */
    bool may_diverge; /* in executions beyond those counted */
};

struct bc_outcome {
    struct bc_branch_count *branches; /* one per branch of the program */
    uint8_t *faults;                  /* per place, a bit per enum bc_fault */
    uint64_t issued, lanes_issued;    /* instructions by warps, and by their active lanes */
    bool issued_unsure;
    bool assumed_no_wrap; /* arithmetic on an unknown offset was taken not to wrap */
    uint64_t steps;
};

/* Adds the program's sites to the empty `tally` and fills it. The outcome is to be cleared
 * whether or not the run succeeds. */
bool bc_engine_run(const struct bc_program *program, const struct bc_launch *launch,
                   const struct bc_engine_options *options, struct bc_tally *tally,
                   struct bc_outcome *outcome, struct bankcheck_error *error);
void bc_outcome_clear(struct bc_outcome *outcome);
/* Does any instruction read the special registers from `first` to `last`? */
bool bc_program_reads(const struct bc_program *program, enum bc_special first,
                      enum bc_special last);

#endif
