/* Counters in global memory that hand out each number once. Who gets which is up to the schedule,
 * so only what is proven not to depend on that is kept. */
#ifndef BC_ENGINE_TICKET_H
#define BC_ENGINE_TICKET_H

#include "engine/ticket_counter.h"

enum bc_ticket_order {
    BC_IN_SERIES, /* each block runs to its end before the next starts */
    BC_REVERSED   /* the same drawers get one number each, the last first */
};

struct bc_tickets {
    enum bc_ticket_order order;
    struct bc_queue *queue; /* if set, only its counter hands out numbers */
    struct bc_ticket_counters counters;
    GArray *drawers;      /* in the box at hand */
    uint32_t shared_axes; /* along which blocks have drawn from one counter */
    bool were_drawn, were_drawn_again;
    bool were_pooled; /* a block has had several drawers */
};

void bc_tickets_init(struct bc_tickets *tickets);
void bc_tickets_clear(struct bc_tickets *tickets);
/* Ends the run of a box: its draws are kept, for `blocks` of that many, or with NULL dropped. */
void bc_tickets_settle(struct bc_tickets *tickets, const struct bc_grid_range *blocks);
/* After a launch: was it a true schedule, with every number handed out once? */
bool bc_tickets_are_valid(const struct bc_tickets *tickets);
/* After a run in series: notes in the plan the draws from counters that hand out no tickets, such
 * as semaphores. Returns whether it is worth running again for the others. */
bool bc_tickets_drop_faulty(const struct bc_tickets *tickets, struct bc_plan *plan);
/* After a run in series: has no counter had more than one drawer? */
bool bc_tickets_have_one_order(const struct bc_tickets *tickets);
/* After a run in series: the counter that some drawer came back to. NULL unless there is just one.
 */
const struct bc_ticket_counter *bc_tickets_find_queue(const struct bc_tickets *tickets);
/* Sets the counters back for a run BC_REVERSED. */
void bc_tickets_reverse(struct bc_tickets *tickets);
/* The axes on which a block's index is to be unknown. If nobody draws twice, what is counted
 * without that index is proven to hold whichever block gets a number. */
uint32_t bc_anonymous_axes(const struct bc_tickets *tickets);

struct bc_value *bc_draw_ticket(const struct bc_action *action);
void bc_note_global_write(const struct bc_action *action, bool is_atomic);

#endif
