/* The warps of a block, or of a cluster, run together so that they can pass values to each other.
 *
 * Each warp runs until it has to wait at a barrier. Vector clocks tell which accesses the barriers
 * put in order, and a load is known only if every schedule gives it the same value. */
#ifndef BC_ENGINE_TEAM_H
#define BC_ENGINE_TEAM_H

#include "engine/worker.h"

enum {
    BC_PAGE_BYTES = 128,
    BC_FOLLOWED_BYTES = 1 << 20, /* of a block's shared memory */
};

/* What runs have found out about a program. It only grows. A box whose run adds to it is run
 * again, and the boxes before that stay true. */
struct bc_plan {
    uint64_t budget; /* in steps, for each run */
    bool *followed;  /* per instruction: a store whose value some load needs */
    bool *racy;      /* per instruction: a load that races with a later store, or a draw that is no
                        ticket */
    /* Per page of shared memory: its place among those that are loaded from, plus 1. */
    uint16_t slot_of_page[BC_FOLLOWED_BYTES / BC_PAGE_BYTES];
    uint32_t pages;
    uint64_t end_of_pages;
    GHashTable *unreliable; /* the barriers whose phases depend on the schedule */
    bool folds_pipelines, has_folded_pipeline; /* which loses their barriers */
    bool loses_mbarriers;                      /* some warp arrives at one that is not known */
    bool is_first; /* the warps have not been run alone, which is quicker if they pass nothing */
    bool has_passed_nothing; /* and so the run has ended after one box */
    /* In the run at hand, which then proves nothing more about races and barriers. */
    bool has_grown, needs_new_slice;
};

/* The yes votes at a barrier. */
struct bc_votes {
    uint32_t sure, unsure;
};

/* One warp. */
struct bc_member {
    struct bc_worker worker;
    struct bc_team *team;
    uint32_t number, rank;    /* in the team; of its block in the cluster */
    uint32_t offset[BC_AXES]; /* of its block in the cluster */
    bool has_ended;
    /* Per member, the last time of that member which is known to be over. Its own is now. */
    uint32_t *clock;
    uint64_t steps;        /* counts its loads and stores */
    uint64_t converged_at; /* the last of those before all its lanes were together */
    struct bc_barrier *waits_at;
    struct bc_votes votes;
    uint64_t joined[BC_CLUSTER_BARRIER + 1]; /* the phase that it last arrived in, plus 1 */
    uint64_t skipped; /* a hash of the barriers that it may have passed since the last sure one */
};

struct bc_team {
    struct bc_plan *plan;
    struct bc_tickets *tickets; /* NULL leaves them unknown */
    struct bc_queue *queue;     /* NULL unless they are those of a work queue: see queue.h */
    struct bc_member *members;
    uint32_t size, ranks;
    struct bc_counts counts, of_other_shards; /* of the box at hand */
    struct bc_shared_memory *memory;
    GHashTable *barriers;
    bool has_asked;  /* for a load, a ticket or votes */
    bool has_learnt; /* one of them was known */
    bool has_failed; /* over the budget, say, or after something that may have written anywhere */
};

/* An instruction of the kind BC_COOPERATES or an access, as it is executed. */
struct bc_action {
    struct bc_member *member;
    const struct bc_path *path;
    const struct bc_instruction *in;
    uint64_t lanes;
    uint64_t sure_lanes; /* those of them that surely take part, and once */
    bool is_sure;        /* the path is certain, and the guard known */
};

/* What all the runs of a launch in teams have in common. */
struct bc_team_job {
    const struct bc_program *program;
    const struct bc_launch *launch;
    const struct bc_engine_options *options;
    const struct bc_tally *like; /* has the sites and the target */
    struct bc_plan *plan;
};

/* team.c */
/* Runs a launch block by block. Returns no tally if that failed, was over the budget or
 * would tell nothing new. */
struct bc_counts bc_run_teams(const struct bc_team_job *job, struct bc_tickets *tickets);

/* action.c */
static inline struct bc_value *bc_action_operand(const struct bc_action *action, bc_ref ref)
{
    return bc_operand(&action->member->worker, action->path, ref);
}
/* The lanes that surely run together here, whether or not they pass the guard. */
static inline uint64_t bc_present_lanes(const struct bc_action *action)
{
    return action->path->mask & ~action->path->certainty.maybe;
}
/* The lanes of a value, with the box shrunk until they are the same all over it. NULL if one of
 * them is unknown. */
const uint64_t *bc_fixed_lanes(const struct bc_action *action, bc_ref ref);
/* The block of the cluster that a shared address leads to. */
uint32_t bc_rank_of(const struct bc_action *action, uint64_t address);
/* What has an effect cannot stand for many trips. */
void bc_close_trips(const struct bc_action *action);

/* shared.c */
struct bc_shared_memory *bc_shared_memory_new(const struct bc_cfg *cfg);
void bc_shared_memory_reset(struct bc_team *team);
void bc_shared_memory_free(struct bc_shared_memory *memory);
struct bc_value *bc_shared_load(const struct bc_action *action);
void bc_shared_store(const struct bc_action *action);
void bc_shared_fill(const struct bc_action *action);
/* An access to a site that writes shared memory. */
void bc_shared_overwrite(const struct bc_action *access, const struct bc_site *site);
/* For a draw from a work queue: merges each cell with its earlier states. `pending` is that of
 * bc_merged_state. Returns whether a cell has become unreliable. */
bool bc_shared_merge(const struct bc_action *draw, GArray *pending);

/* barrier.c */
void bc_barrier_arrive(const struct bc_action *action);
void bc_barrier_wait(const struct bc_action *action);
struct bc_value *bc_barrier_votes(const struct bc_action *action);
void bc_mbarrier_init(const struct bc_action *action);
void bc_mbarrier_arrive(const struct bc_action *action);
void bc_mbarrier_wait(const struct bc_action *action);
struct bc_value *bc_mbarrier_phase(const struct bc_action *action);
/* The lowest address of an mbarrier from `address` on, or BC_FOLLOWED_BYTES. */
uint64_t bc_next_mbarrier(const struct bc_team *team, uint32_t rank, uint64_t address);
/* Barriers for all threads no longer wait for a member that has ended. */
void bc_barriers_note_end(struct bc_member *member);
/* Lets a member go on, though its barrier has not completed. */
void bc_barrier_give_up(struct bc_member *member);

/* queue_barriers.c */
/* A hash of the warps that do not know yet that a member's time is over, and of the barriers that
 * can tell them. It is 0 if all know. */
uint64_t bc_who_knows(const struct bc_team *team, uint32_t member, uint32_t time);
/* For a draw from a work queue: appends to `place` how far each barrier has come, and who knows. */
void bc_barriers_at_draw(struct bc_team *team, GArray *place);
/* Makes the plan do without all mbarriers from the start, and without the barriers lost so far. */
void bc_lose_pipeline(const struct bc_team *team);

#endif
