/* One thread's state while it runs a warp over a box. docs/engine.md has the terms and invariants.
 */
#ifndef BC_ENGINE_WORKER_H
#define BC_ENGINE_WORKER_H

#include <assert.h>

#include "engine/counts.h"
#include "engine/operate.h"
#include "ir/cfg.h"

enum { BC_MAX_JOINS = 1024, BC_DEEPEST_IMPLICIT_JOIN = 48 };

/* How sure it is that a path's lanes are here. Totals are exact only while it is all zero.
 * Invariant: `maybe` lies within the path's mask. It and `spared` are empty unless `unsure` is set.
 */
struct bc_certainty {
    uint64_t maybe;  /* lanes that may be absent while others are present */
    uint64_t spared; /* lanes that no unknown condition has touched: they are here, and once */
    bool unsure;     /* the path may not run at all, or may stand for several runs */
    uint32_t reason; /* the first cause of that */
};

/* A point of reconvergence, from the BC_OP_JOIN that opens it until its paths go on together. */
struct bc_join {
    struct bc_join *next;
    uint32_t id;
    uint32_t holders; /* the paths that it still waits for, and those that are waiting */
    uint64_t serial;  /* rises with each join that is opened */
    uint64_t members; /* the lanes that opened it */
    struct bc_certainty at_opening; /* which they get back if none can have gone missing */
    uint64_t left;       /* lanes that have left on some path, by an exit, a leave or a taint */
    uint64_t left_alone; /* those of them that may have left while other members stayed */
    /* An unknown condition that can differ between lanes was branched on inside. Without one, the
     * members have taken each unknown branch all together. */
    bool scattered;
    uint32_t reason; /* why it is not sure that lanes left */
    struct bc_path *waiting;
};

/* Lanes that execute together. After a branch on an unknown value, a lane is in the masks of two
 * paths, though in truth it runs only one of them. */
struct bc_path {
    struct bc_path *next;
    uint32_t block;
    uint64_t mask; /* never empty */
    struct bc_certainty certainty;
    uint32_t depth;
    struct bc_join **join;  /* those that it holds, outermost first; they lie after `reg` */
    struct bc_value *reg[]; /* the registers that cross blocks; NULL if never set */
};

/* The paths of one trip of a loop, or of the whole program. */
struct bc_loop_frame {
    uint32_t header;         /* BC_NO_BLOCK for the program */
    bool is_unsure;          /* the loop was entered by an unsure path */
    uint64_t first_serial;   /* joins with a higher serial were opened in this trip */
    struct bc_path *ready;   /* in block order */
    struct bc_path *again;   /* back at the header, for the next trip */
    struct bc_path *outside; /* have left the loop, and go on when it has ended */
    GArray *entries;         /* of inner loops in this trip, for loop.c; NULL if there were none */
};

/* Sums that every point of the box adds to alike. */
struct bc_totals {
    uint64_t time, issued, lanes_issued;
};

/* Much follows from the arguments and the thread's index alone, such as a divisor's reciprocal. A
 * worker that runs one warp for many boxes keeps the first few such results of each instruction. */
enum { BC_INVARIANTS_EACH = 4 };
struct bc_invariant {
    const struct bc_value *operand[3];
    struct bc_value *result;
};

struct bc_worker {
    struct bc_domain domain;
    const struct bc_cfg *cfg;
    const struct bc_launch *launch;
    bool folds;
    bool forgoes_functions;   /* what they make of a value that varies over the box is unknown */
    bool is_rough;            /* every loop is widened at once */
    uint32_t anonymous_axes;  /* those on which the block is any of the grid */
    struct bc_member *member; /* NULL unless it runs with other warps: see team.h */
    bool is_blocked; /* at a barrier; its loops and paths stay as they are until it is run again */
    uint32_t cannot_block; /* how many loops around it are being folded or widened */
    uint32_t last_carried;
    uint32_t most_joins; /* that a path has room for */
    /* Indexed by a bc_ref: the scratch registers, and from 0 down the constants that are used. */
    struct bc_value **scratch;
    struct bc_value *special[BC_SPECIAL_COUNT];
    uint32_t special_warp;
    struct bc_value *undefined;
    struct bc_invariant *invariants; /* NULL until many boxes have run */
    uint64_t boxes;                  /* since the warp changed */

    struct bc_path *spare_paths;
    struct bc_join *spare_joins;
    struct bc_path *syncing; /* paths that wait at a BC_OP_SYNC */
    struct bc_join *joins;   /* those open, the newest first */
    struct bc_loop_frame *frame, outermost;
    uint32_t paths;
    uint64_t alive;  /* lanes that have not surely exited */
    uint64_t serial; /* of the last join */
    uint64_t exits, unsure_exits;

    GArray *log; /* requests and branches whose weight is not final yet */
    guint log_start[BC_DIMS];
    uint64_t start_time;
    struct bc_totals totals, totals_at[BC_DIMS];
    struct bc_counts counts;
    /* The log keeps events until the box has its final size. If it grows too long, its events are
     * dropped and the run goes on only to find that size. The box is then run a second time, and a
     * full log is simply counted, since the box is expected not to shrink again. */
    bool log_spilled, second_pass;
    bool counted_early; /* a full log was counted, which holds only if the box does not shrink */

    const struct bc_checkpoint *resumed; /* where this run started, or NULL for the entry */
    struct bc_checkpoint *reached;       /* where it ended, or NULL */

    uint64_t steps, next_check;
    bool (*check)(struct bc_worker *worker); /* every so many steps; false stops the run */
    void *context;
    enum { BC_RUNNING, BC_ENDLESS, BC_TOO_DEEP, BC_STOPPED } state;
    uint32_t stopped_in; /* the loop's header */
};

/* What a guard says of a path's lanes. */
struct bc_guard_result {
    uint64_t yes;     /* the lanes in which it surely holds */
    uint64_t unknown; /* those in which it may or may not */
    bool together;    /* the unknown lanes are all the lanes, and they agree */
    uint32_t reason;
};

/* step.c */

struct bc_guard_result bc_eval_guard(struct bc_worker *worker, const struct bc_path *path,
                                     bc_ref guard, bool inverted);
/* Executes an instruction that is not BC_CONTROL. */
void bc_step(struct bc_worker *worker, struct bc_path *path, const struct bc_instruction *in);

/* plain.c: executes instructions from `in` on while they are simple, and returns the next. */
const struct bc_instruction *bc_run_plain(struct bc_worker *worker, struct bc_path *path,
                                          const struct bc_instruction *in,
                                          const struct bc_instruction *end);

/* intrinsic.c: the operations that write a register but are not BC_LANE_WISE. */
struct bc_value *bc_eval_intrinsic(struct bc_worker *worker, const struct bc_path *path,
                                   const struct bc_instruction *in, bool lanes_sure);
/* Any value, shared by the lanes that agree on the operands. */
struct bc_value *bc_unknown_of(struct bc_domain *domain, struct bc_value *const operand[3],
                               uint32_t bits, uint32_t reason);
struct bc_value *bc_mutable_unknown_of(struct bc_domain *domain, struct bc_value *const operand[3],
                                       uint32_t bits, uint32_t reason);
struct bc_value *bc_special_value(struct bc_worker *worker, enum bc_special special);
void bc_forget_specials(struct bc_worker *worker);
void bc_forget_invariants(struct bc_worker *worker);

/* action.c, for a member of a team. */
/* Does to the team what an access, a taint or a BC_COOPERATES instruction does in the active lanes.
 * Returns the result, if there is one. */
struct bc_value *bc_cooperate(struct bc_worker *worker, const struct bc_path *path,
                              const struct bc_instruction *in, uint64_t sure_lanes);
/* If the path is the whole warp, its lanes' accesses so far come before their next ones. */
void bc_note_convergence(struct bc_worker *worker, const struct bc_path *path);

/* access.c */
/* Can a lane's generic address lie in shared memory? */
bool bc_may_be_shared(const struct bc_value *address, uint64_t lane);
void bc_access(struct bc_worker *worker, const struct bc_path *path,
               const struct bc_instruction *in, struct bc_certainty certainty);

/* log.c */
struct bc_event {
    uint32_t index;                     /* of the site, or of the branch if there is no address */
    struct bc_value *address, *partner; /* frozen values, which the log takes over */
    uint64_t mask, zero_filled;
    struct bc_certainty certainty;
    uint8_t paths, entered; /* of a branch; no paths if they are not known */
};
void bc_log_init(struct bc_worker *worker);
void bc_log(struct bc_worker *worker, const struct bc_event *event);
void bc_log_open_dim(struct bc_worker *worker, uint32_t dim);
void bc_log_close_dim(struct bc_worker *worker, uint32_t dim);
/* Counts the logged events over the box, or with `counts` false drops them. */
void bc_log_flush(struct bc_worker *worker, bool counts);

/* path.c */
struct bc_path *bc_path_new(struct bc_worker *worker);
/* A copy that holds the same joins. */
struct bc_path *bc_path_fork(struct bc_worker *worker, const struct bc_path *path);
/* Frees a path; its joins no longer wait for it. */
void bc_path_drop(struct bc_worker *worker, struct bc_path *path);
/* Merges `other`, which is at the same block, into `path`, and drops it. A lane that is in only one
 * keeps its values. One that is in both gets, for each register, a range that covers both; with
 * `together`, all such lanes are known to have come the same way, and so keep their distances. */
void bc_path_merge(struct bc_worker *worker, struct bc_path *path, struct bc_path *other,
                   bool together);
/* The same for paths of which either may be the one that runs. */
void bc_path_merge_unsure(struct bc_worker *worker, struct bc_path *path, struct bc_path *other);
bool bc_same_joins(const struct bc_path *a, const struct bc_path *b);
/* A state is a path that does not run, and only keeps the lanes and live registers of one. */
struct bc_path *bc_state_new(struct bc_worker *worker);
void bc_state_save(struct bc_worker *worker, struct bc_path *state, const struct bc_path *path);
void bc_state_free(struct bc_worker *worker, struct bc_path *state);

/* join.c */

void bc_join_open(struct bc_worker *worker, struct bc_path *path, uint32_t id);
/* The position of a join among the path's, or its depth if it holds none such. */
uint32_t bc_join_find(const struct bc_path *path, uint32_t id);
/* Records that `lanes` may not reach the join. */
void bc_join_note_leaving(struct bc_join *join, const struct bc_path *path, uint64_t lanes);
/* Notes that the path's lanes may part. */
void bc_scatter(const struct bc_path *path);
/* Takes the path out of one of its joins, which may set the join's other paths going. */
void bc_join_remove(struct bc_worker *worker, struct bc_path *path, uint32_t position);
/* Makes the path wait, merged with any that waits at the same block. When all that hold the join
 * wait, they go on. They then have the certainty from the opening again, unless one of their lanes
 * may have left on another path; or they wait at different blocks; or the join is implicit and
 * scattered, for nothing then makes the hardware bring the lanes together. */
void bc_join_wait(struct bc_worker *worker, struct bc_path *path, uint32_t position);
void bc_sync_wait(struct bc_worker *worker, struct bc_path *path);
/* When nothing else can run: sets some waiting paths going. Returns false if there are none. */
bool bc_wake_waiting(struct bc_worker *worker);

/* flow.c */
/* Hands a path that is about to enter its block to the current loop frame. */
void bc_route(struct bc_worker *worker, struct bc_path *path);
/* Runs `path` from its block, if it is not NULL, and then all that the loop frame has ready. */
void bc_run_frame(struct bc_worker *worker, struct bc_loop_frame *frame, struct bc_path *path);
void bc_start_warp(struct bc_worker *worker, uint64_t lanes);
/* Runs the warp until it ends, and then returns true, or until it is blocked. */
bool bc_run_warp(struct bc_worker *worker);

/* checkpoint.c */
/* If it can, ends the run with the path `skipped` instructions into its block, and returns true. */
bool bc_stop_at_checkpoint(struct bc_worker *worker, struct bc_path *path, uint32_t skipped);
/* These two are for a run that resumes. The first sets up the warp's new path. */
void bc_enter_checkpoint(struct bc_worker *worker, struct bc_path *path);
uint32_t bc_skipped_in(const struct bc_worker *worker, uint32_t block);
void bc_checkpoint_free(struct bc_worker *worker, struct bc_checkpoint *checkpoint);

/* loop.c: runs a path at a loop's header until its lanes have left the loop. */
void bc_run_loop(struct bc_worker *worker, struct bc_path *path);
/* Goes on with the innermost loop of a warp that was blocked. */
void bc_resume_loop(struct bc_worker *worker);
void bc_forget_entries(struct bc_worker *worker, struct bc_loop_frame *frame);
/* The first path, or NULL, of each list in which the warp's paths wait for their turn. */
GPtrArray *bc_path_lists(const struct bc_worker *worker);

static inline struct bc_value **bc_slot(const struct bc_worker *worker, const struct bc_path *path,
                                        bc_ref ref)
{
    const bool carried = (uint32_t)ref - 1 < worker->last_carried;
    return (carried ? (struct bc_value **)path->reg : worker->scratch) + ref;
}

static inline struct bc_value *bc_operand(const struct bc_worker *worker,
                                          const struct bc_path *path, bc_ref ref)
{
    struct bc_value *value = *bc_slot(worker, path, ref);
    return value ? value : worker->undefined;
}

BC_INLINE void bc_assign(struct bc_worker *worker, struct bc_path *path, bc_ref ref,
                         struct bc_value *value)
{
    bc_replace(&worker->domain, bc_slot(worker, path, ref), value);
}

static inline void bc_push_path(struct bc_path **list, struct bc_path *path)
{
    path->next = *list;
    *list = path;
}

static inline struct bc_path *bc_pop_path(struct bc_path **list)
{
    struct bc_path *path = *list;
    if (path)
        *list = path->next;
    return path;
}

/* Notes that the path may not run, and that the lanes in `maybe` may be absent if it does. */
static inline void bc_mark_uncertain(struct bc_certainty *certainty, uint64_t maybe,
                                     uint32_t reason)
{
    if (!certainty->unsure)
        certainty->reason = reason;
    certainty->unsure = true;
    certainty->maybe |= maybe;
    certainty->spared = 0;
}

/* Those of a path's lanes that are surely here, exactly once. */
static inline uint64_t bc_sure_lanes(const struct bc_certainty *certainty, uint64_t lanes)
{
    return certainty->unsure ? certainty->spared & lanes : lanes;
}

/* For the lanes on one side of a guard that is unknown in some of them. */
static inline void bc_mark_guarded(struct bc_certainty *certainty, uint64_t lanes,
                                   const struct bc_guard_result *guard)
{
    const uint64_t spared = bc_sure_lanes(certainty, lanes) & ~guard->unknown;
    bc_mark_uncertain(certainty, guard->together ? 0 : guard->unknown, guard->reason);
    certainty->spared = spared;
}

#endif
