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

struct bc_queue {
    uint64_t counter; /* its address */
    uint32_t drawer;  /* the member that draws for its team */
    /* Or else each warp draws for itself. They are then run apart, with nothing shared. */
    bool is_per_warp;

    /* The merged state. Its first run only gathers the states in which blocks first draw. */
    GArray *place;        /* uint64_t: where the paths and barriers stand. It must never differ. */
    GPtrArray *registers; /* struct bc_value, or NULL if never set */
    GArray *cells;        /* struct bc_resting_cell */
    bool is_gathered;
};

void bc_queue_init(struct bc_queue *queue, const struct bc_ticket_counter *counter,
                   bool is_per_warp);
void bc_queue_clear(struct bc_queue *queue);
/* For a draw. The team fails if its state cannot be merged. */
void bc_queue_merge_state(struct bc_queue *queue, const struct bc_action *draw);

/* A team's drawer runs only when no other warp can, so that it draws when they have all done their
 * share of the last ticket. */
static inline bool bc_runs_last(const struct bc_member *member)
{
    const struct bc_queue *queue = member->team->queue;
    return queue && !queue->is_per_warp && member->number == queue->drawer;
}

#endif
