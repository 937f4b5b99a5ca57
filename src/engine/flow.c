/* Control flow: running basic blocks, and splitting paths at branches. A lane whose condition is
 * unknown goes both ways. */
#include "engine/worker.h"

static bool holds_join_of_trip(const struct bc_loop_frame *frame, const struct bc_path *path)
{
    for (uint32_t i = path->depth; i-- > 0;)
        if (!(path->join[i]->id & BC_IMPLICIT_JOIN))
            return path->join[i]->serial > frame->first_serial;
    return false;
}

static bool has_left(const struct bc_worker *worker, const struct bc_path *path)
{
    const struct bc_loop_frame *frame = worker->frame;
    if (frame->header == BC_NO_BLOCK || bc_block_in_loop(worker->cfg, path->block, frame->header))
        return false;
    /* On its way out a path first leaves the trip's joins, at which others may be waiting. */
    return !holds_join_of_trip(frame, path) ||
           bc_block_in_loop(worker->cfg, frame->header, path->block);
}

/* Unsure paths that meet are merged, or a row of unknown branches would double them each time. */
static void enqueue(struct bc_worker *worker, struct bc_path **list, struct bc_path *path)
{
    const struct bc_basic_block *blocks = worker->cfg->blocks;
    for (; *list && blocks[(*list)->block].order <= blocks[path->block].order;
         list = &(*list)->next) {
        if ((*list)->block == path->block && path->certainty.unsure && (*list)->certainty.unsure &&
            path->mask & (*list)->mask && bc_same_joins(*list, path)) {
            bc_path_merge_unsure(worker, *list, path);
            return;
        }
    }
    bc_push_path(list, path);
}

void bc_route(struct bc_worker *worker, struct bc_path *path)
{
    struct bc_loop_frame *frame = worker->frame;
    if (has_left(worker, path)) {
        worker->unsure_exits += path->certainty.unsure;
        bc_push_path(&frame->outside, path);
        return;
    }
    if (worker->cfg->blocks[path->block].is_post_dominator) {
        const uint32_t position = bc_join_find(path, BC_IMPLICIT_JOIN | path->block);
        if (position < path->depth) {
            bc_join_wait(worker, path, position);
            return;
        }
    }
    enqueue(worker, path->block == frame->header ? &frame->again : &frame->ready, path);
}

static void go_to(struct bc_worker *worker, struct bc_path *path, uint32_t block)
{
    path->block = block;
    bc_route(worker, path);
}

static void log_branch(struct bc_worker *worker, const struct bc_path *path, uint32_t branch,
                       uint32_t ways)
{
    const uint64_t entered = path->depth ? path->join[path->depth - 1]->members : path->mask;
    bc_log(worker, &(const struct bc_event){.index = branch,
                                            .mask = path->mask,
                                            .certainty = path->certainty,
                                            .paths = (uint8_t)ways,
                                            .entered = (uint8_t)bc_popcount(entered | path->mask)});
}

static void log_fork(struct bc_worker *worker, const struct bc_path *path,
                     const struct bc_instruction *in)
{
    const struct bc_value *value = bc_operand(worker, path, in->a);
    worker->domain.active = path->mask;
    uint32_t ways = 0;
    for (uint64_t rest = path->mask; rest; ways++) {
        const uint64_t way = value->lane[bc_lowest(rest)];
        BC_EACH_BIT (lane, rest)
            rest &= ~((uint64_t)(value->lane[lane] == way) << lane);
    }
    if (!bc_is_known(&worker->domain, value))
        ways = bc_is_uniform(&worker->domain, value);
    log_branch(worker, path, in->index, ways);
}

static void log_repeat(struct bc_worker *worker, const struct bc_path *path,
                       const struct bc_instruction *in)
{
    const struct bc_guard_result result = bc_eval_guard(worker, path, in->a, false);
    if (!result.yes && !result.unknown)
        return;
    worker->counts.outcome->issued_unsure = true;
    bc_log(worker, &(const struct bc_event){.index = in->index,
                                            .mask = path->mask,
                                            .certainty = {.unsure = true},
                                            .paths = 1,
                                            .entered = (uint8_t)bc_popcount(path->mask)});
}

static void note_leaving_all(const struct bc_path *path)
{
    for (uint32_t i = 0; i < path->depth; i++)
        bc_join_note_leaving(path->join[i], path, path->mask);
}

/* What the lanes that pass the guard of a jump, exit or leave do. */
static void take_branch(struct bc_worker *worker, struct bc_path *path,
                        const struct bc_instruction *in)
{
    const struct bc_basic_block *block = &worker->cfg->blocks[path->block];
    if (in->op == BC_OP_JUMP) {
        go_to(worker, path, block->target);
    } else if (in->op == BC_OP_EXIT) {
        worker->exits++;
        worker->unsure_exits += path->certainty.unsure;
        worker->alive &= path->certainty.unsure ? UINT64_MAX : ~path->mask;
        note_leaving_all(path);
        bc_path_drop(worker, path);
    } else {
        const uint32_t position = bc_join_find(path, in->index);
        if (position < path->depth) {
            bc_join_note_leaving(path->join[position], path, path->mask);
            bc_join_remove(worker, path, position);
        }
        go_to(worker, path, block->next);
    }
}

static void narrow(struct bc_worker *worker, struct bc_path *path, uint64_t lanes,
                   const struct bc_instruction *in, const struct bc_guard_result *result,
                   bool passed)
{
    path->mask = lanes;
    path->certainty.maybe &= lanes;
    path->certainty.spared &= lanes;
    if (!result->unknown)
        return;
    bc_mark_guarded(&path->certainty, lanes, result);
    /* On each side the guard is known from here on. */
    const bool holds = passed != ((in->flags & BC_UNLESS) != 0);
    if (in->guard > 0 && bc_operand(worker, path, in->guard)->bits == 1)
        bc_assign(worker, path, in->guard, bc_value_uniform(&worker->domain, 1, holds));
}

/* 1 or 2, or 0 if that is not known. */
static uint32_t ways_taken(const struct bc_path *path, const struct bc_guard_result *result)
{
    const uint64_t surely_staying = path->mask & ~(result->yes | result->unknown);
    if (result->yes && surely_staying)
        return 2;
    return !result->unknown || result->together ? 1 : 0;
}

/* Machine code opens no join for a branch that the whole warp takes one way. If that way is not
 * known, the two paths need one to regain their certainty. */
static void open_implicit_join(struct bc_worker *worker, struct bc_path *path,
                               uint32_t post_dominator)
{
    const uint32_t id = BC_IMPLICIT_JOIN | post_dominator;
    const bool is_open = bc_join_find(path, id) < path->depth;
    if (post_dominator != BC_NO_BLOCK && !is_open && path->depth < BC_DEEPEST_IMPLICIT_JOIN)
        bc_join_open(worker, path, id);
}

static void branch(struct bc_worker *worker, struct bc_path *path, const struct bc_instruction *in)
{
    const struct bc_basic_block *block = &worker->cfg->blocks[path->block];
    const struct bc_guard_result result =
        bc_eval_guard(worker, path, in->guard, in->flags & BC_UNLESS);
    const uint64_t taking = result.yes | result.unknown;
    const uint64_t staying = path->mask & ~result.yes;

    if (in->branch)
        log_branch(worker, path, in->branch, ways_taken(path, &result));
    if (!taking || !staying) {
        if (taking)
            take_branch(worker, path, in);
        else
            go_to(worker, path, block->next);
        return;
    }
    if (result.unknown && !result.together)
        bc_scatter(path);
    else if (result.unknown && in->op == BC_OP_JUMP)
        open_implicit_join(worker, path, block->post_dominator);
    struct bc_path *taken = bc_path_fork(worker, path);
    narrow(worker, taken, taking, in, &result, true);
    narrow(worker, path, staying, in, &result, false);
    take_branch(worker, taken, in);
    go_to(worker, path, block->next);
}

static bool must_sync(struct bc_worker *worker, const struct bc_path *path,
                      const struct bc_instruction *in)
{
    const struct bc_value *named = bc_operand(worker, path, in->a);
    const uint32_t first = bc_lowest(path->mask) & 63;
    const uint64_t lanes =
        in->a && !bc_has(named->unknown, first) ? named->lane[first] : UINT64_MAX;
    return worker->paths > 1 && lanes & worker->alive & ~path->mask;
}

static void end_block(struct bc_worker *worker, struct bc_path *path,
                      const struct bc_instruction *in)
{
    if (in->op != BC_OP_WAIT && in->op != BC_OP_SYNC) {
        branch(worker, path, in);
        return;
    }
    path->block = worker->cfg->blocks[path->block].next;
    const uint32_t position = bc_join_find(path, in->index);
    if (in->op == BC_OP_WAIT && position < path->depth)
        bc_join_wait(worker, path, position);
    else if (in->op == BC_OP_SYNC && must_sync(worker, path, in))
        bc_sync_wait(worker, path);
    else
        bc_route(worker, path);
}

static void taint(struct bc_worker *worker, struct bc_path *path, const struct bc_instruction *in)
{
    const struct bc_guard_result result =
        bc_eval_guard(worker, path, in->guard, in->flags & BC_UNLESS);
    if (!result.yes && !result.unknown)
        return;
    if (worker->member)
        bc_cooperate(worker, path, in, 0);
    worker->counts.outcome->issued_unsure = true;
    bc_mark_uncertain(&path->certainty, path->mask, in->index);
    bc_scatter(path);
    note_leaving_all(path);
}

static void count_issue(struct bc_worker *worker, const struct bc_path *path, uint32_t issued)
{
    struct bc_totals *totals = &worker->totals;
    totals->issued = bc_add(totals->issued, issued);
    totals->lanes_issued = bc_add(totals->lanes_issued, (uint64_t)issued * bc_popcount(path->mask));
    if (path->certainty.unsure && issued)
        worker->counts.outcome->issued_unsure = true;
}

static void run_block(struct bc_worker *worker, struct bc_path *path)
{
    const struct bc_basic_block *block = &worker->cfg->blocks[path->block];
    const uint32_t skipped = worker->resumed ? bc_skipped_in(worker, path->block) : 0;
    assert(path->mask && !(path->certainty.maybe & ~path->mask));
    assert(path->certainty.unsure || !path->certainty.maybe);
    count_issue(worker, path, skipped ? 0 : block->issued);
    worker->steps += block->count - skipped + 1;
    if (worker->member && !worker->cfg->program->structured)
        bc_note_convergence(worker, path);
    const struct bc_instruction *first = &worker->cfg->code[block->first];
    const struct bc_instruction *end = first + block->count;
    for (const struct bc_instruction *in = first + skipped; in < end; in++) {
        if (bc_op_has(in->op, BC_WRITES) && (in = bc_run_plain(worker, path, in, end)) == end)
            break;
        if (!bc_op_has(in->op, BC_CONTROL)) {
            bc_step(worker, path, in);
        } else if (bc_op_has(in->op, BC_ENDS_BLOCK)) {
            end_block(worker, path, in);
            return;
        } else if (in->op == BC_OP_FORK) {
            log_fork(worker, path, in);
        } else if (in->op == BC_OP_REPEAT) {
            log_repeat(worker, path, in);
        } else if (in->op == BC_OP_JOIN) {
            bc_join_open(worker, path, in->index);
        } else if (in->op == BC_OP_TAINT) {
            taint(worker, path, in);
        } else if (bc_stop_at_checkpoint(worker, path, (uint32_t)(in + 1 - first))) {
            worker->steps -= (uint64_t)(end - in);
            return;
        }
    }
    go_to(worker, path, block->next);
}

/* Drops the path if the run has stopped, or stops now for its budget. */
static bool goes_on(struct bc_worker *worker, struct bc_path *path)
{
    if (worker->steps >= worker->next_check && !worker->state && !worker->check(worker)) {
        worker->state = BC_STOPPED;
        worker->stopped_in = worker->frame->header;
    }
    if (worker->state)
        bc_path_drop(worker, path);
    return !worker->state;
}

static void run_ready(struct bc_worker *worker)
{
    for (struct bc_path *path;
         !worker->is_blocked && (path = bc_pop_path(&worker->frame->ready));) {
        if (!goes_on(worker, path))
            continue;
        if (worker->cfg->blocks[path->block].loop == path->block)
            bc_run_loop(worker, path);
        else
            run_block(worker, path);
    }
}

void bc_run_frame(struct bc_worker *worker, struct bc_loop_frame *frame, struct bc_path *path)
{
    /* A loop of one block never has a ready path. */
    if (path && goes_on(worker, path)) {
        frame->first_serial = worker->serial;
        run_block(worker, path);
    }
    run_ready(worker);
    if (!worker->is_blocked)
        bc_forget_entries(worker, frame);
}

void bc_start_warp(struct bc_worker *worker, uint64_t lanes)
{
    struct bc_path *path = bc_path_new(worker);
    path->next = NULL;
    path->block = 0;
    path->mask = worker->alive = lanes;
    path->certainty = (struct bc_certainty){0};
    if (worker->is_rough)
        bc_mark_uncertain(&path->certainty, 0, BC_REASON_OVER_BUDGET);
    worker->totals = (struct bc_totals){.time = worker->start_time};
    worker->outermost = (struct bc_loop_frame){
        .header = BC_NO_BLOCK, .first_serial = worker->serial, .ready = path};
    worker->frame = &worker->outermost;
    if (worker->resumed)
        bc_enter_checkpoint(worker, path);
}

bool bc_run_warp(struct bc_worker *worker)
{
    worker->is_blocked = false;
    while (!worker->is_blocked && worker->frame != &worker->outermost)
        bc_resume_loop(worker);
    do
        run_ready(worker);
    while (!worker->is_blocked && worker->paths && bc_wake_waiting(worker));
    if (worker->is_blocked)
        return false;
    bc_forget_entries(worker, &worker->outermost);
    assert(!worker->paths && !worker->joins);
    assert(worker->domain.box.dims == BC_AXES);
    return true;
}
