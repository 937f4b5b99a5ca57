/* A work queue: blocks, or warps, draw tickets until the work is done.
 *
 * What a drawer does with a ticket follows from the ticket and from its state when it draws. So at
 * each draw, that state is merged with the states at all earlier draws, and whatever differs
 * becomes unknown. A drawer's tickets rise, so under any schedule a ticket finds it in one of those
 * states. What is counted from the merged state therefore holds under every schedule. */
#ifndef BC_ENGINE_QUEUE_H
#define BC_ENGINE_QUEUE_H

#include "engine/cell.h"
#include "engine/ticket_counter.h"
#include "engine/trial.h"

/* The states at all the draws in one place, merged. */
struct bc_merged_state {
    GArray *place;           /* uint64_t: where the paths and barriers stand */
    GPtrArray *registers;    /* struct bc_value, or NULL if never set */
    GArray *pending;         /* uint64_t per cell: bc_cell_pending at the first draw */
    uint64_t draws, leaders; /* the latter counts the distinct values in `registers` */
};

struct bc_queue {
    /* As a run in series has left it. If it is pooled, each warp draws for itself, and the warps
     * are run apart with nothing shared. */
    struct bc_ticket_counter counter;
    struct bc_merged_state states[2]; /* with two places, the second is that of later draws */
    GArray *cells;                    /* struct bc_resting_cell, for both */
    uint64_t changes;                 /* rises whenever the merged state becomes vaguer */
    bool has_two_places, was_elsewhere;
    bool is_gathered;       /* an earlier run has added the states in which all blocks first draw */
    struct bc_trial *trial; /* if set, it picks the numbers */
};

/* queue.c */
void bc_queue_init(struct bc_queue *queue, const struct bc_ticket_counter *counter);
void bc_queue_clear(struct bc_queue *queue);
/* For a drawer's first draw or a later one. The team fails if its state cannot be merged. */
void bc_queue_merge_state(struct bc_queue *queue, const struct bc_action *draw, bool is_later);

/* queue_counts.c: counts that hold under every schedule, or no tally. */
struct bc_counts bc_count_queue(const struct bc_team_job *job,
                                const struct bc_ticket_counter *counter);

/* A team's drawer runs only when no other warp can, so that it draws when they have all done their
 * share of the last ticket. */
static inline bool bc_runs_last(const struct bc_member *member)
{
    const struct bc_queue *queue = member->team->queue;
    return queue && !queue->counter.is_pooled && member->number == queue->counter.first_drawer;
}

#endif
