/* The state of the counters that hand out tickets. A box's run works on copies, which are kept only
 * if the run holds. */
#ifndef BC_ENGINE_TICKET_COUNTER_H
#define BC_ENGINE_TICKET_COUNTER_H

#include "engine/team.h"

struct bc_ticket_counter {
    uint64_t address;
    uint64_t amount; /* that each draw adds */
    uint64_t draws, drawers, highest;
    uint64_t drawers_in_series;
    uint64_t draws_of_first, draws_of_last; /* of its drawers */
    uint32_t first_block[BC_AXES];
    uint32_t first_drawer; /* its number in the team */
    uint32_t origin;       /* of the instruction that drew last */
    uint32_t writes;       /* since the last draw */
    bool is_irregular, is_written_by_others;
    bool is_pooled; /* it has had several drawers in one block */
};

struct bc_ticket_counters {
    GHashTable *kept, *pending;
    /* If not 0, the box's blocks along `row_axis` each have their own counter, this many bytes
     * apart. One then stands for the whole row. */
    int64_t row_stride;
    uint32_t row_axis, row_step; /* the latter in blocks */
    bool assumes_start;
};

void bc_ticket_counters_init(struct bc_ticket_counters *counters);
void bc_ticket_counters_clear(struct bc_ticket_counters *counters);
/* The box's copy. NULL if there is no such counter and none is to be created. */
struct bc_ticket_counter *bc_ticket_counter_at(struct bc_ticket_counters *counters,
                                               uint64_t address, bool creates);
uint64_t bc_first_ticket(struct bc_ticket_counters *counters, const struct bc_action *action,
                         uint64_t address);
/* Shrinks the box until its blocks draw from one counter, or from a row of them that are alike. */
void bc_find_row(struct bc_ticket_counters *counters, const struct bc_action *action,
                 uint64_t address, bool may_be_row);
/* For a write to a counter: the row ends unless each block writes its own. */
void bc_keep_row_if_own(const struct bc_ticket_counters *counters, const struct bc_action *action);
/* Keeps the box's copies, or with no `blocks` drops them. `drawn` may be NULL. */
void bc_ticket_counters_settle(struct bc_ticket_counters *counters,
                               const struct bc_ticket_counter *drawn,
                               const struct bc_grid_range *blocks);

static inline bool bc_is_row_axis(const struct bc_ticket_counters *counters, uint32_t axis)
{
    return counters->row_stride && axis == counters->row_axis;
}

#endif
