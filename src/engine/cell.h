/* One cell of shared memory: the accesses to it that no later one has made irrelevant. */
#ifndef BC_ENGINE_CELL_H
#define BC_ENGINE_CELL_H

#include "engine/team.h"

/* What a store leaves in a cell, or a load finds there. */
struct bc_content {
    bool is_known;
    uint32_t wanted_store; /* if a store's value was not computed: its origin, plus 1 */
    uint64_t number;
    int64_t stride[BC_AXES];
};

/* The records of all cells. A cell is the index of its first record, or 0. */
struct bc_records {
    GArray *all;
    uint32_t spare;
};

/* What a cell holds whenever a ticket is drawn from a work queue. */
struct bc_resting_cell {
    struct bc_content content;
    bool is_unreliable; /* the accesses that are pending differ between draws */
};

void bc_records_init(struct bc_records *records);
void bc_records_reset(struct bc_records *records);
void bc_cell_write(struct bc_records *records, uint32_t *cell, const struct bc_action *action,
                   uint64_t lane, const struct bc_content *content);

/* A write that the lane may or may not make. The cell stays known if it holds that value already.
 */
void bc_cell_maybe_write(struct bc_records *records, uint32_t *cell, const struct bc_action *action,
                         uint64_t lane, const struct bc_content *content);

/* Reads for the lowest of some lanes, and narrows them to those that were served with it. */
struct bc_content bc_cell_read(struct bc_records *records, uint32_t *cell,
                               const struct bc_action *action, uint64_t *lanes);

/* An access is pending while it is not ordered before all that the team will do. This is a hash of
 * the cell's, and of who knows of each. */
uint64_t bc_cell_pending(const struct bc_records *records, uint32_t cell,
                         const struct bc_team *team);
/* What the cell holds, unless a write to it is pending. */
struct bc_content bc_cell_at_rest(const struct bc_records *records, uint32_t cell,
                                  const struct bc_action *draw);
/* Makes a cell hold that. Only the pending accesses are kept, without their values. */
void bc_cell_restore(struct bc_records *records, uint32_t *cell, const struct bc_team *team,
                     const struct bc_resting_cell *resting);
bool bc_contents_are_equal(const struct bc_content *a, const struct bc_content *b);

#endif
