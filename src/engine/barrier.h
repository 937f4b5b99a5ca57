/* The state of one barrier, for barrier.c and queue_barriers.c. team.h has the operations. */
#ifndef BC_ENGINE_BARRIER_H
#define BC_ENGINE_BARRIER_H

#include "engine/team.h"

#define BC_NAMED_BARRIER 0x80000000U
enum { BC_MAX_VOTES = 1 << 16 };
enum { BC_GATHERING_PHASE, BC_LAST_PHASE, BC_PHASE_BEFORE_LAST, BC_KEPT_PHASES };

struct bc_barrier {
    uint32_t key;
    uint32_t expected, arrived; /* threads; a named barrier for all of them expects 0 */
    uint32_t alive;             /* all of them, once they have been counted */
    int64_t bytes;              /* that copies have yet to deliver */
    uint64_t phases;            /* those that are complete */
    bool starts_odd, ignores_bytes, is_lost;
    uint64_t skipped; /* as in the first member that arrived, at the instruction `origin` */
    uint32_t origin;
    struct bc_votes votes, last_votes;
    uint32_t clocks[]; /* of the arrivals in this phase, and in the two before it */
};

static inline uint32_t *bc_clock_of(const struct bc_team *team, struct bc_barrier *barrier,
                                    size_t which)
{
    return barrier->clocks + which * team->size;
}

static inline bool bc_is_lost_by_plan(const struct bc_plan *plan, uint32_t key)
{
    return g_hash_table_contains(plan->unreliable, GUINT_TO_POINTER(key)) ||
           (plan->loses_mbarriers && !(key & BC_NAMED_BARRIER));
}

void bc_lose_mbarriers(struct bc_plan *plan);

#endif
