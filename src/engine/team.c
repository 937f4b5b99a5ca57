/* A launch, a box of clusters at a time. All the warps of a cluster share the box's axes, so blocks
 * still fold. */
#include "engine/team.h"

#include <string.h>

#include "base/array.h"
#include "engine/pool.h"
#include "engine/queue.h"
#include "engine/ticket.h"

enum { MAX_MEMBERS = 512, STEPS_PER_CHECK = 1 << 11, BOXES_TO_FORECAST = 64 };
enum { BRIEF_ATTEMPTS = 4, MAX_ATTEMPTS = 128 };

struct run {
    struct bc_team team;
    const struct bc_program *program;
    const struct bc_launch *launch;
    const struct bc_engine_options *options;
    struct bc_cfg cfg;
    uint32_t cluster[BC_AXES], warps;
    uint32_t *clocks;
    GArray *pending;             /* struct bc_grid_range, of the first blocks of clusters */
    struct bc_grid_range blocks; /* the box at hand */
    struct bc_counts counts;
    uint64_t steps;
    uint32_t attempts;                  /* at the box at hand */
    uint64_t started_at, goes_on_until; /* in steps, for this attempt */
};

#define EACH_MEMBER(member, run)                                                                   \
    for (struct bc_member * (member) = (run)->team.members;                                        \
         (member) < (run)->team.members + (run)->team.size; (member)++)

/* A run that must be repeated goes on only briefly, to find more of what the next one needs. If
 * that keeps happening, it goes twice as far as it was good, so that a long kernel takes few
 * attempts. */
static bool check_in(struct bc_worker *worker)
{
    struct run *run = worker->context;
    run->steps += worker->steps;
    worker->steps = 0;
    run->team.has_failed |= run->steps > run->team.plan->budget;
    if (!run->team.plan->has_grown && run->attempts > BRIEF_ATTEMPTS)
        run->goes_on_until = 2 * run->steps - run->started_at;
    return !run->team.has_failed && (!run->team.plan->has_grown || run->steps < run->goes_on_until);
}

static void add_member(struct run *run, uint32_t number, uint32_t anonymous_axes)
{
    struct bc_member *member = &run->team.members[number];
    const uint32_t rank = number / run->warps;
    const uint32_t *size = run->cluster;
    *member = (struct bc_member){
        .team = &run->team,
        .number = number,
        .rank = rank,
        .offset = {rank % size[0], rank / size[0] % size[1], rank / size[0] / size[1]},
        .clock = run->clocks + (size_t)number * run->team.size};
    struct bc_worker *worker = &member->worker;
    bc_worker_init(worker, &run->cfg, run->launch, run->counts.tally->target.lanes);
    worker->member = member;
    worker->folds = !run->options->enumerate;
    worker->anonymous_axes = anonymous_axes;
    worker->second_pass = true;
    worker->check = check_in;
    worker->next_check = STEPS_PER_CHECK;
    worker->context = run;
}

static void form_team(struct run *run, uint32_t anonymous_axes)
{
    bc_cfg_init(&run->cfg, run->program, run->team.plan->followed);
    if (run->team.plan->folds_pipelines)
        run->team.plan->has_folded_pipeline |= bc_cfg_fold_pipelines(&run->cfg);
    run->team.plan->needs_new_slice = false;
    run->team.memory = bc_shared_memory_new(&run->cfg);
    for (uint32_t number = 0; number < run->team.size; number++)
        add_member(run, number, anonymous_axes);
}

static void dissolve_team(struct run *run)
{
    EACH_MEMBER (member, run)
        bc_worker_clear(&member->worker);
    bc_shared_memory_free(run->team.memory);
    bc_cfg_clear(&run->cfg);
}

static struct bc_grid_range blocks_of(const struct run *run, const struct bc_member *member)
{
    struct bc_grid_range blocks = run->blocks;
    for (uint32_t axis = 0; axis < BC_AXES; axis++)
        blocks.origin[axis] += member->offset[axis];
    blocks.warp = member->number % run->warps;
    return blocks;
}

/* Gives a member the box as others have shrunk it. */
static void share_box(const struct run *run, struct bc_member *member)
{
    for (uint32_t axis = 0; axis < BC_AXES; axis++)
        bc_box_set_extent(&member->worker.domain.box, axis, run->blocks.extent[axis]);
}

static void take_box(struct run *run, struct bc_member *member)
{
    struct bc_box *box = &member->worker.domain.box;
    memcpy(run->blocks.extent, box->blocks.extent, sizeof run->blocks.extent);
    BC_EACH (struct bc_grid_range, rest, box->cut_off) {
        for (uint32_t axis = 0; axis < BC_AXES; axis++)
            rest->origin[axis] -= member->offset[axis];
        g_array_append_vals(run->pending, rest, 1);
    }
    g_array_set_size(box->cut_off, 0);
}

static void start_member(struct run *run, struct bc_member *member, struct bc_counts counts)
{
    const struct bc_grid_range blocks = blocks_of(run, member);
    memset(member->clock, 0, sizeof *member->clock * run->team.size);
    memset(member->joined, 0, sizeof member->joined);
    member->clock[member->number] = 1;
    member->steps = member->converged_at = member->skipped = 0;
    member->has_ended = false;
    member->worker.counts = counts;
    member->worker.state = BC_RUNNING;
    if (run->team.queue) {
        bc_forget_specials(&member->worker);
        member->worker.anonymous_axes = 0;
    }
    bc_worker_start(&member->worker, &blocks);
}

static struct bc_trial *trial_of(const struct run *run)
{
    return run->team.queue ? run->team.queue->trial : NULL;
}

static void run_member(struct run *run, struct bc_member *member)
{
    share_box(run, member);
    member->has_ended = bc_run_warp(&member->worker);
    take_box(run, member);
    run->team.has_failed |=
        member->worker.state != BC_RUNNING && member->worker.state != BC_STOPPED;
    if (member->has_ended)
        bc_barriers_note_end(member);
    /* Warps that draw for themselves run one after the other. */
    if (trial_of(run) && run->team.queue->counter.is_pooled)
        bc_trial_end_ticket(trial_of(run), &run->team);
}

static bool gives_way(const struct run *run, const struct bc_member *member)
{
    if (!bc_runs_last(member))
        return false;
    EACH_MEMBER (other, run)
        if (other != member && !other->has_ended && !other->waits_at)
            return true;
    return false;
}

/* Lost barriers and unknown branches can leave all warps waiting. One then goes on regardless. */
static void run_members(struct run *run)
{
    for (uint32_t left = run->team.size; left;) {
        struct bc_member *waiting = NULL;
        bool has_moved = false;
        EACH_MEMBER (member, run) {
            if (member->has_ended || gives_way(run, member))
                continue;
            if (member->waits_at) {
                waiting = waiting ? waiting : member;
                continue;
            }
            run_member(run, member);
            left -= member->has_ended;
            has_moved = true;
        }
        if (!has_moved)
            bc_barrier_give_up(waiting);
    }
}

static bool is_in_shard(const struct run *run, const struct bc_member *member)
{
    const struct bc_engine_options *options = run->options;
    return !options->shards || member->number % run->warps % options->shards == options->shard;
}

/* Runs the box once. Returns whether its counts hold, and then adds them to the launch's. */
static bool attempt_box(struct run *run)
{
    struct bc_team *team = &run->team;
    team->counts = bc_counts_new(run->program, run->counts.tally);
    if (run->options->shards)
        team->of_other_shards = bc_counts_new(run->program, run->counts.tally);
    const uint64_t volume = bc_grid_range_volume(&run->blocks);
    team->plan->has_grown = false;
    run->started_at = run->goes_on_until = run->steps;
    g_hash_table_remove_all(team->barriers);
    bc_shared_memory_reset(team);
    EACH_MEMBER (member, run)
        start_member(run, member, is_in_shard(run, member) ? team->counts : team->of_other_shards);
    run_members(run);
    if (trial_of(run))
        bc_trial_end_ticket(trial_of(run), team);

    bool holds = !team->plan->has_grown && !team->has_failed;
    EACH_MEMBER (member, run)
        holds &= !member->worker.counted_early || volume == bc_grid_range_volume(&run->blocks);
    EACH_MEMBER (member, run) {
        share_box(run, member);
        bc_worker_count(&member->worker, holds);
        check_in(&member->worker);
    }
    if (team->tickets)
        bc_tickets_settle(team->tickets, holds ? &run->blocks : NULL);
    if (holds)
        bc_counts_hand_over(run->program, &team->counts, run->counts);
    bc_counts_clear(&team->counts);
    bc_counts_clear(&team->of_other_shards);
    run->steps += run->program->sites->len;
    return holds;
}

static void keep_first_block(struct run *run)
{
    struct bc_box box = {.cut_off = run->pending};
    bc_box_start(&box, &run->blocks);
    for (uint32_t axis = BC_AXES; axis-- > 0;)
        bc_box_shrink(&box, axis, 1);
    run->blocks = box.blocks;
}

static void run_box(struct run *run, uint32_t anonymous_axes)
{
    struct bc_team *team = &run->team;
    run->blocks = bc_pop_grid_range(run->pending);
    if (run->options->enumerate || trial_of(run))
        keep_first_block(run);
    for (run->attempts = 1; !team->has_failed && !attempt_box(run); run->attempts++) {
        /* A queue's merged state belongs to one plan. */
        team->has_failed |= run->attempts == MAX_ATTEMPTS || (team->queue && team->plan->has_grown);
        if (team->plan->needs_new_slice) {
            dissolve_team(run);
            form_team(run, anonymous_axes);
        }
    }
    /* The first box that asks, which may be that of the last tile, tells if anything is gained. */
    team->has_failed |= team->has_asked && !team->has_learnt;
}

/* The boxes after the first tell what the launch will cost. */
static bool run_boxes(struct run *run, uint32_t anonymous_axes)
{
    struct bc_team *team = &run->team;
    const uint64_t all =
        bc_grid_range_volume(&g_array_index(run->pending, struct bc_grid_range, 0));
    run_box(run, anonymous_axes);
    if (team->plan->is_first && !team->has_failed && !team->has_asked) {
        team->plan->has_passed_nothing = true;
        return false;
    }
    const uint64_t first_steps = run->steps;
    const double rest = (double)(all - bc_grid_range_volume(&run->blocks));
    double done = 0;
    for (uint64_t boxes = 1; run->pending->len && !team->has_failed; boxes++) {
        run_box(run, anonymous_axes);
        done += (double)bc_grid_range_volume(&run->blocks);
        team->has_failed |=
            boxes >= BOXES_TO_FORECAST && run->pending->len &&
            (double)(run->steps - first_steps) * rest > 4 * done * (double)team->plan->budget;
    }
    return !team->has_failed && team->has_learnt;
}

/* Returns false if the launch is no whole number of clusters. */
static bool shape_team(struct run *run, uint32_t lanes)
{
    const struct bc_launch *launch = run->launch;
    struct bc_grid_range all = {0};
    bool fits = true;
    run->team.ranks = 1;
    for (uint32_t axis = 0; axis < BC_AXES; axis++) {
        const uint32_t size = run->cluster[axis] = MAX(run->program->cluster[axis], 1);
        const uint32_t blocks = MAX(launch->grid[axis], 1);
        all.step[axis] = size;
        all.extent[axis] = blocks / size;
        fits &= blocks % size == 0 && size <= MAX_MEMBERS;
        run->team.ranks *= size;
    }
    g_array_append_val(run->pending, all);
    run->warps = bc_warps_of(launch, lanes);
    run->team.size = run->team.ranks * run->warps;
    return fits && (uint64_t)run->team.ranks * run->warps <= MAX_MEMBERS;
}

struct bc_counts bc_run_teams(const struct bc_team_job *job, struct bc_tickets *tickets)
{
    g_autoptr(GArray) pending = BC_ARRAY_OF(struct bc_grid_range);
    g_autoptr(GHashTable) barriers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct run run = {.team = {.plan = job->plan,
                               .tickets = tickets,
                               .queue = tickets ? tickets->queue : NULL,
                               .barriers = barriers},
                      .program = job->program,
                      .launch = job->launch,
                      .options = job->options,
                      .pending = pending};
    if (!shape_team(&run, job->like->target.lanes))
        return run.counts;
    g_autofree struct bc_member *members = g_new(struct bc_member, run.team.size);
    g_autofree uint32_t *clocks = g_new(uint32_t, (size_t)run.team.size * run.team.size);
    run.team.members = members;
    run.clocks = clocks;
    run.counts = bc_counts_new(job->program, job->like);

    const uint32_t anonymous_axes = bc_anonymous_axes(tickets);
    form_team(&run, anonymous_axes);
    if (run_boxes(&run, anonymous_axes))
        run.counts.outcome->steps = run.steps;
    else
        bc_counts_clear(&run.counts);
    dissolve_team(&run);
    return run.counts;
}
