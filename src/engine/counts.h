/* Counts that are kept apart until they are known to hold, or until their thread ends. */
#ifndef BC_ENGINE_COUNTS_H
#define BC_ENGINE_COUNTS_H

#include "engine/engine.h"

struct bc_counts {
    struct bc_tally *tally; /* NULL if there are none */
    struct bc_outcome *outcome;
};

void bc_outcome_init(struct bc_outcome *outcome, const struct bc_program *program);
/* Empty counts for the sites and the target of `like`. */
struct bc_counts bc_counts_new(const struct bc_program *program, const struct bc_tally *like);
/* Adds `from` to `to`, and frees it. */
void bc_counts_hand_over(const struct bc_program *program, struct bc_counts *from,
                         struct bc_counts to);
void bc_counts_clear(struct bc_counts *counts);

#endif
