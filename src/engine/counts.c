#include "engine/counts.h"

void bc_outcome_init(struct bc_outcome *outcome, const struct bc_program *program)
{
    *outcome =
        (struct bc_outcome){.branches = g_new0(struct bc_branch_sums, program->branches->len),
                            .faults = g_new0(uint8_t, program->places->len + 1),
                            .issued_unsure = program->polls};
}

void bc_outcome_clear(struct bc_outcome *outcome)
{
    g_clear_pointer(&outcome->branches, g_free);
    g_clear_pointer(&outcome->faults, g_free);
}

struct bc_counts bc_counts_new(const struct bc_program *program, const struct bc_tally *like)
{
    const struct bc_counts counts = {bc_tally_fork(like), g_new(struct bc_outcome, 1)};
    bc_outcome_init(counts.outcome, program);
    return counts;
}

void bc_counts_hand_over(const struct bc_program *program, struct bc_counts *from,
                         struct bc_counts to)
{
    const struct bc_outcome *more = from->outcome;
    for (uint32_t site = 0; site < to.tally->sites->len; site++)
        bc_tally_move_site(to.tally, site, from->tally, site);
    for (guint i = 0; i < program->branches->len; i++)
        bc_branch_sums_merge(&to.outcome->branches[i], &more->branches[i]);
    for (guint i = 0; i < program->places->len; i++)
        to.outcome->faults[i] |= more->faults[i];
    to.outcome->issued = bc_add(to.outcome->issued, more->issued);
    to.outcome->lanes_issued = bc_add(to.outcome->lanes_issued, more->lanes_issued);
    to.outcome->issued_unsure |= more->issued_unsure;
    to.outcome->assumed_no_wrap |= more->assumed_no_wrap;
    to.outcome->assumed_counter_start |= more->assumed_counter_start;
    bc_counts_clear(from);
}

void bc_counts_clear(struct bc_counts *counts)
{
    if (counts->outcome)
        bc_outcome_clear(counts->outcome);
    g_clear_pointer(&counts->tally, bc_tally_free);
    g_clear_pointer(&counts->outcome, g_free);
}
