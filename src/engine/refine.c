#include "engine/refine.h"

#include <string.h>

#include "engine/queue.h"
#include "engine/ticket.h"

enum { STEPS_WITHOUT_QUEUE = 1 << 21, MOST_STEPS_BY_DEFAULT = 100000000 };

static bool is_open(const struct bc_site_sums *sums)
{
    return sums->unsure || bc_has(sums->unknown, BC_COST);
}

static bool has_open_site(const struct bc_tally *tally)
{
    for (uint32_t site = 0; site < tally->sites->len; site++)
        if (is_open(&bc_tallied_at(tally, site)->sums))
            return true;
    return false;
}

static bool sites_agree(const struct bc_site_sums *a, const struct bc_site_sums *b)
{
    return !a->unsure && !b->unsure && a->requests == b->requests && a->unknown == b->unknown &&
           a->least_total == b->least_total && a->most == b->most && a->verdict == b->verdict &&
           !memcmp(a->counter, b->counter, sizeof a->counter);
}

static bool branches_agree(const struct bc_branch_sums *a, const struct bc_branch_sums *b)
{
    return !a->unsure && !b->unsure && a->executions == b->executions &&
           a->divergent == b->divergent && a->paths == b->paths && a->lanes == b->lanes &&
           a->entered == b->entered && a->may_diverge == b->may_diverge;
}

static bool issues_agree(const struct bc_outcome *a, const struct bc_outcome *b)
{
    return !a->issued_unsure && !b->issued_unsure && a->issued == b->issued &&
           a->lanes_issued == b->lanes_issued;
}

static void adopt_branch(struct bc_branch_sums *branch, const struct bc_branch_sums *better,
                         const struct bc_branch_sums *witness)
{
    if (!branch->unsure && !branch->may_diverge)
        return;
    if (!witness || branches_agree(better, witness))
        *branch = *better;
    else if (!branch->executions)
        *branch = (struct bc_branch_sums){.executions = 1, .unsure = true, .may_diverge = true};
}

/* A site that stays open may still learn why: a larger budget would not help it. */
static bool adopt_site(struct bc_tally *tally, uint32_t index, struct bc_tallied *better,
                       const struct bc_site_sums *witness)
{
    struct bc_tallied *site = bc_tallied_at(tally, index);
    if (!is_open(&site->sums))
        return false;
    const bool is_adopted = !witness || sites_agree(&better->sums, witness);
    if (is_adopted)
        bc_tallied_swap(site, better);
    else if (better->sums.reason && (!site->sums.reason || site->sums.reason == tally->stop_reason))
        site->sums.reason = better->sums.reason;
    return is_adopted;
}

void bc_adopt(const struct bc_program *program, struct bc_counts counts, struct bc_counts found,
              const struct bc_counts *witness)
{
    bool has_changed = false;
    for (uint32_t site = 0; site < counts.tally->sites->len; site++)
        has_changed |= adopt_site(counts.tally, site, bc_tallied_at(found.tally, site),
                                  witness ? &bc_tallied_at(witness->tally, site)->sums : NULL);
    struct bc_outcome *outcome = counts.outcome;
    const struct bc_outcome *better = found.outcome;
    const struct bc_outcome *other = witness ? witness->outcome : NULL;
    for (guint i = 0; i < program->branches->len; i++)
        adopt_branch(&outcome->branches[i], &better->branches[i],
                     other ? &other->branches[i] : NULL);
    for (guint i = 0; !other && i < program->places->len; i++)
        outcome->faults[i] |= better->faults[i];
    if (outcome->issued_unsure && (!other || issues_agree(better, other))) {
        outcome->issued = better->issued;
        outcome->lanes_issued = better->lanes_issued;
        outcome->issued_unsure = better->issued_unsure;
    }
    outcome->assumed_no_wrap |= better->assumed_no_wrap;
    outcome->assumed_counter_start |= has_changed && better->assumed_counter_start;
}

void bc_open_all(const struct bc_program *program, struct bc_counts counts)
{
    for (uint32_t site = 0; site < counts.tally->sites->len; site++)
        bc_tallied_at(counts.tally, site)->sums.unsure = true;
    for (guint i = 0; i < program->branches->len; i++)
        counts.outcome->branches[i].unsure = true;
    counts.outcome->issued_unsure = true;
}

struct refinement {
    struct bc_team_job job; /* with the plan of the attempt at hand */
    struct bc_counts counts;
    bool is_complete;
    bool has_failed;                   /* the first run */
    bool is_first, has_passed_nothing; /* as in the plan */
};

static void adopt_all(struct refinement *work, struct bc_counts found)
{
    work->is_complete |= found.tally != NULL;
    if (found.tally)
        bc_adopt(work->job.program, work->counts, found, NULL);
}

/* For blocks that each draw once. */
static void adopt_if_any_order(struct refinement *work, struct bc_tickets *tickets,
                               struct bc_counts in_series)
{
    bc_tickets_reverse(tickets);
    struct bc_counts witness = bc_run_teams(&work->job, tickets);
    if (witness.tally && bc_tickets_are_valid(tickets))
        bc_adopt(work->job.program, work->counts, in_series, &witness);
    bc_counts_clear(&witness);
}

/* Returns whether its counts could be proven. */
static bool adopt_queue(struct refinement *work, const struct bc_tickets *in_series)
{
    const struct bc_ticket_counter *counter = bc_tickets_find_queue(in_series);
    struct bc_counts counts = counter ? bc_count_queue(&work->job, counter) : (struct bc_counts){0};
    const bool is_proven = counts.tally != NULL;
    adopt_all(work, counts);
    bc_counts_clear(&counts);
    return is_proven;
}

/* Sets up the tickets. */
static struct bc_counts run_in_series(struct refinement *work, struct bc_tickets *tickets)
{
    for (;;) {
        bc_tickets_init(tickets);
        struct bc_counts counts = bc_run_teams(&work->job, tickets);
        if (!counts.tally || !bc_tickets_drop_faulty(tickets, work->job.plan))
            return counts;
        bc_counts_clear(&counts);
        bc_tickets_clear(tickets);
    }
}

/* Returns whether all is done that can be. */
static bool adopt_for_any_schedule(struct refinement *work, struct bc_tickets *tickets,
                                   struct bc_counts in_series)
{
    if (!in_series.tally)
        return !tickets->were_drawn;
    if (tickets->were_drawn && !bc_tickets_are_valid(tickets))
        return false;
    in_series.outcome->assumed_counter_start = tickets->counters.assumes_start;
    if (bc_tickets_have_one_order(tickets)) {
        adopt_all(work, in_series);
        return true;
    }
    if (tickets->were_drawn_again)
        return adopt_queue(work, tickets);
    adopt_if_any_order(work, tickets, in_series);
    return false;
}

/* Returns the same. */
static bool count_with_tickets(struct refinement *work)
{
    struct bc_tickets tickets;
    struct bc_counts in_series = run_in_series(work, &tickets);
    work->has_failed = !in_series.tally && !tickets.were_drawn_again;
    const bool is_done = adopt_for_any_schedule(work, &tickets, in_series);
    /* Without its numbers, a queue's work is slow to run and tells little. */
    if (tickets.were_drawn_again)
        work->job.plan->budget = MIN(work->job.plan->budget, STEPS_WITHOUT_QUEUE);
    bc_counts_clear(&in_series);
    bc_tickets_clear(&tickets);
    return is_done;
}

bool bc_may_refine(const struct bc_cfg *cfg)
{
    return cfg->program->describes_stores && bc_cfg_needs_team(cfg);
}

/* A load that is counted already is of no more use, nor is the arithmetic of its address. */
static void choose_accesses(const struct bc_program *program, const struct bc_tally *tally,
                            bool *followed)
{
    for (guint i = 0; i < program->code->len; i++) {
        const struct bc_instruction *in = &g_array_index(program->code, struct bc_instruction, i);
        followed[i] =
            in->op == BC_OP_ACCESS && (in->b || in->flags & BC_GENERIC ||
                                       bc_tally_site(tally, in->index)->kind.op != BC_LOAD ||
                                       is_open(&bc_tallied_at(tally, in->index)->sums));
    }
}

static void count_in_teams(struct refinement *work, const struct bc_cfg *cfg)
{
    const bool is_done = work->job.launch->grid[0] && count_with_tickets(work);
    if (is_done)
        return;
    work->is_complete |= !has_open_site(work->counts.tally);
    if (has_open_site(work->counts.tally) && bc_cfg_needs_other_warps(cfg)) {
        struct bc_counts without_tickets = bc_run_teams(&work->job, NULL);
        adopt_all(work, without_tickets);
        bc_counts_clear(&without_tickets);
    }
}

/* Returns whether a pipeline was folded. */
static bool attempt(struct refinement *work, const struct bc_cfg *cfg, bool folds_pipelines)
{
    const guint length = work->job.program->code->len;
    g_autofree bool *followed = g_new0(bool, length);
    g_autofree bool *racy = g_new0(bool, length);
    g_autoptr(GHashTable) unreliable = g_hash_table_new(NULL, NULL);
    choose_accesses(work->job.program, work->counts.tally, followed);
    /* The launch has an answer already, so a better one gets only a share of the budget. */
    const uint64_t budget = work->job.options->budget;
    struct bc_plan plan = {.budget = MAX(MIN(budget, MOST_STEPS_BY_DEFAULT), budget / 16),
                           .followed = followed,
                           .racy = racy,
                           .unreliable = unreliable,
                           .folds_pipelines = folds_pipelines,
                           .is_first = work->is_first};
    work->job.plan = &plan;
    count_in_teams(work, cfg);
    work->job.plan = NULL;
    work->has_passed_nothing = plan.has_passed_nothing;
    return plan.has_folded_pipeline;
}

/* A main loop's mbarriers mostly order only its tiles, so the first attempt does without them. */
static void refine(struct refinement *work, const struct bc_cfg *cfg)
{
    work->is_complete = !has_open_site(work->counts.tally);
    if (!work->is_complete &&
        attempt(work, cfg, cfg->program->polls && !work->job.options->enumerate) &&
        work->has_failed)
        attempt(work, cfg, false);
}

void bc_refine(const struct bc_cfg *cfg, const struct bc_launch *launch,
               const struct bc_engine_options *options, struct bc_counts counts)
{
    struct refinement work = {.job = {cfg->program, launch, options, counts.tally, NULL},
                              .counts = counts};
    refine(&work, cfg);
}

enum bc_refined bc_refine_first(const struct bc_cfg *cfg, const struct bc_launch *launch,
                                const struct bc_engine_options *options, struct bc_counts counts)
{
    struct refinement work = {.job = {cfg->program, launch, options, counts.tally, NULL},
                              .counts = counts,
                              .is_first = true};
    refine(&work, cfg);
    if (work.is_complete)
        return BC_ALL_REFINED;
    return work.has_passed_nothing ? BC_NOTHING_PASSED : BC_SOME_LEFT_OPEN;
}
