/* Loops. The change over one period of trips is taken as a guess of each register's stride. The
 * next period is then run with the trip as a new dimension of the box; if it ends one stride
 * further on, induction proves the guess for every trip that the box still holds. If not, the
 * dimension shrinks to one point and that was an ordinary run.
 *
 * A loop that ends on an unknown value is instead widened until its state covers every trip. */
#include "base/array.h"
#include "engine/worker.h"

#define ENDLESS (UINT64_C(1) << 40)
enum {
    MAX_PERIOD = 512,
    MAX_UNSURE_TRIPS = 4096,
    MAX_PAUSE = 12,
    WORTHWHILE = 4,
    FREE_ENTRIES = 24
};

struct loop {
    struct bc_loop_frame frame; /* first, so that a frame leads to its loop */
    struct bc_worker *worker;
    struct bc_loop_frame *outer;
    uint64_t lanes; /* that entered */
    /* The worker's counts when the loop began, and when this trip did. */
    uint64_t exits, unsure_exits, unsure_exits_before_trip;
    struct bc_path *pending; /* other paths at the header */
    struct bc_path *earlier; /* registers only: the state some trips ago */
    uint64_t trips, runs;
    uint32_t period, failures;
    bool widening;
    bool defers;     /* addresses that do not fold are deferred */
    uint64_t step[]; /* per register, the guess of its stride */
};

static bool is_carried(const struct loop *loop, uint32_t reg)
{
    return bc_is_live(&loop->worker->cfg->blocks[loop->frame.header], reg);
}

/* Runs one trip, or with no path the rest of one. Returns a path that came round, if any did. */
static struct bc_path *run_trip(struct loop *loop, struct bc_path *path)
{
    struct bc_worker *worker = loop->worker;
    if (path)
        loop->unsure_exits_before_trip = worker->unsure_exits;
    bc_run_frame(worker, &loop->frame, path);
    if (worker->is_blocked)
        return NULL;
    loop->trips++;
    loop->runs++;
    path = bc_pop_path(&loop->frame.again);
    if (path && path->certainty.unsure)
        loop->widening |= worker->is_rough ||
                          worker->unsure_exits != loop->unsure_exits_before_trip ||
                          loop->runs > MAX_UNSURE_TRIPS;
    for (struct bc_path *other; (other = bc_pop_path(&loop->frame.again));) {
        if (loop->widening)
            bc_path_merge_unsure(worker, path, other);
        else
            bc_push_path(&loop->pending, other);
    }
    return path;
}

/* Runs some trips. Sets *steady if the same lanes, and only they, came round each time. */
static struct bc_path *run_trips(struct loop *loop, struct bc_path *path, uint64_t count,
                                 bool *steady)
{
    struct bc_worker *worker = loop->worker;
    const struct bc_certainty certainty = path->certainty;
    const uint64_t mask = path->mask;
    const uint64_t exits = worker->exits;
    const uint64_t serial = worker->serial;
    const uint32_t paths = worker->paths;
    const uint32_t depth = path->depth;
    *steady = true;
    while (count-- && *steady) {
        path = run_trip(loop, path);
        if (!path || loop->widening || worker->state) {
            *steady = false;
            break;
        }
        const bool same_lanes =
            path->mask == mask && worker->paths == paths && worker->exits == exits;
        const bool same_joins =
            path->depth == depth && (!depth || path->join[depth - 1]->serial <= serial);
        const bool same_certainty =
            path->certainty.maybe == certainty.maybe && path->certainty.unsure == certainty.unsure;
        *steady = same_lanes && same_joins && same_certainty;
    }
    return path;
}

static bool find_steps(struct loop *loop, const struct bc_path *path, uint64_t *step)
{
    loop->worker->domain.active = path->mask;
    for (uint32_t reg = 1; reg < loop->worker->cfg->carried; reg++) {
        step[reg] = 0;
        if (is_carried(loop, reg) && path->reg[reg] != loop->earlier->reg[reg] &&
            !bc_differs_by_step(&loop->worker->domain, loop->earlier->reg[reg], path->reg[reg],
                                &step[reg]))
            return false;
    }
    return true;
}

static void open_dim(struct loop *loop, struct bc_path *path, const uint64_t *step)
{
    struct bc_domain *domain = &loop->worker->domain;
    assert(domain->box.dims < BC_DIMS);
    const uint32_t dim = domain->box.dims++;
    domain->box.extent[dim] = ENDLESS + 1;
    domain->box.opened[dim] = ++domain->box.epoch;
    domain->box.period[dim] = 1;
    domain->box.wide |= 1U << dim;
    bc_log_open_dim(loop->worker, dim);
    for (uint32_t reg = 1; reg < loop->worker->cfg->carried; reg++) {
        if (!step[reg])
            continue;
        struct bc_value *moving = bc_mutable_copy(domain, path->reg[reg], path->reg[reg]->bits);
        moving->stride[dim] = (int64_t)step[reg];
        bc_assign(loop->worker, path, (bc_ref)reg, bc_freeze(domain, moving));
    }
    bc_state_save(loop->worker, loop->earlier, path);
}

static bool guess_holds(struct loop *loop, const struct bc_path *path, const uint64_t *step)
{
    g_autofree uint64_t *seen = g_new0(uint64_t, loop->worker->cfg->carried);
    bool holds = find_steps(loop, path, seen);
    for (uint32_t reg = 1; holds && reg < loop->worker->cfg->carried; reg++)
        holds = seen[reg] == step[reg];
    return holds;
}

/* Moves the registers from the end of the first period to the end of the last. */
static void skip_ahead(struct loop *loop, struct bc_path *path, const uint64_t *step, uint32_t dim)
{
    struct bc_domain *domain = &loop->worker->domain;
    for (uint32_t reg = 1; reg < loop->worker->cfg->carried; reg++) {
        if (!step[reg])
            continue;
        struct bc_value *moved = bc_mutable_copy(domain, path->reg[reg], path->reg[reg]->bits);
        BC_EACH_BIT (lane, path->mask)
            moved->lane[lane] = (moved->lane[lane] + step[reg] * (domain->box.extent[dim] - 1)) &
                                bc_ones(moved->bits);
        moved->stride[dim] = 0;
        bc_assign(loop->worker, path, (bc_ref)reg, bc_freeze(domain, moved));
    }
}

static void stop_endless(struct loop *loop, const struct bc_path *path)
{
    /* An endless loop is an error only if it is surely reached. Otherwise it is widened. */
    if (path->certainty.unsure) {
        loop->widening = true;
        return;
    }
    loop->worker->state = BC_ENDLESS;
    loop->worker->stopped_in = loop->frame.header;
}

/* Runs one period over a new dimension. Sets *periods to how many that stood for. */
static struct bc_path *fold(struct loop *loop, struct bc_path *path, const uint64_t *step,
                            uint64_t *periods)
{
    struct bc_box *box = &loop->worker->domain.box;
    const uint32_t dim = box->dims;
    bool steady = false;
    open_dim(loop, path, step);
    loop->worker->domain.deferrable |= (uint32_t)loop->defers << dim;
    path = run_trips(loop, path, loop->period, &steady);
    loop->worker->domain.deferrable &= ~(1U << dim);
    if (steady && bc_has(box->wide, dim) && guess_holds(loop, path, step))
        skip_ahead(loop, path, step, dim);
    else
        bc_box_shrink(box, dim, 1);
    assert(box->dims == dim + 1); /* inner loops have closed theirs */
    *periods = box->extent[dim];
    loop->trips = bc_add(loop->trips, (*periods - 1) * loop->period);
    bc_log_close_dim(loop->worker, dim);
    bc_box_shrink(box, dim, 1);
    box->dims--;
    if (path && loop->trips > ENDLESS)
        stop_endless(loop, path);
    return path;
}

/* State that repeats only every few trips (a toggled buffer) shows no strides until then. */
static void try_next_period(struct loop *loop)
{
    /* Likeliest first. 1 comes again, to be tried with deferred addresses. */
    static const uint8_t periods[] = {1, 1, 2, 3, 4, 1, 6, 5, 8, 12, 7, 16};
    loop->period = periods[++loop->failures % G_N_ELEMENTS(periods)];
    loop->defers = loop->failures > 1 && loop->period == 1;
}

static struct bc_path *try_folding(struct loop *loop, struct bc_path *path, uint64_t *step)
{
    struct bc_box *box = &loop->worker->domain.box;
    const uint32_t rounds_failed = MIN(loop->failures / 4, MAX_PAUSE);
    bool steady = true;
    if (loop->failures > 12)
        path = run_trips(loop, path, bc_bit(rounds_failed), &steady);
    if (!steady)
        return path;
    bc_state_save(loop->worker, loop->earlier, path);
    path = run_trips(loop, path, loop->period, &steady);
    if (!steady)
        return path;
    uint64_t periods = 0;
    box->period[box->dims] = 1;
    if (find_steps(loop, path, step))
        path = fold(loop, path, step, &periods);
    const uint32_t wanted = loop->period * box->period[box->dims];
    if (periods >= WORTHWHILE)
        loop->failures = 0;
    else if (wanted > loop->period && wanted <= MAX_PERIOD)
        loop->period = wanted;
    else
        try_next_period(loop);
    return path;
}

/* Widens the path to cover the earlier state too. Returns whether that had covered it already. */
static bool widen(struct loop *loop, struct bc_path *path)
{
    struct bc_worker *worker = loop->worker;
    const struct bc_path *earlier = loop->earlier;
    bool covered =
        !(path->mask & ~earlier->mask) && !(path->certainty.maybe & ~earlier->certainty.maybe);
    bc_mark_uncertain(&path->certainty, earlier->certainty.maybe & path->mask,
                      earlier->certainty.reason);
    covered &= path->mask == earlier->mask;
    for (uint32_t reg = 1; reg < worker->cfg->carried; reg++) {
        if (!is_carried(loop, reg) || path->reg[reg] == earlier->reg[reg])
            continue;
        const struct bc_choice choice = {
            .value = {bc_operand(worker, earlier, (bc_ref)reg),
                      bc_operand(worker, path, (bc_ref)reg)},
            .lanes = {earlier->mask & path->mask, path->mask},
            .together = true,
            .widens = true,
            .reason = path->certainty.reason,
        };
        const uint32_t bits =
            earlier->reg[reg] ? MAX(choice.value[0]->bits, choice.value[1]->bits) : 64;
        struct bc_value *wide = bc_choose(&worker->domain, &choice, bits);
        uint64_t step = 0;
        worker->domain.active = path->mask;
        covered &= bc_differs_by_step(&worker->domain, choice.value[0], wide, &step) && !step;
        bc_assign(worker, path, (bc_ref)reg, wide);
    }
    return covered;
}

/* Widens until a trip changes nothing. That state is run twice, so that lanes leaving on different
 * trips are seen to differ. */
static void run_to_fixpoint(struct loop *loop, struct bc_path *path)
{
    for (uint32_t stable_trips = 0; path && stable_trips < 2 && !loop->worker->state;) {
        bc_state_save(loop->worker, loop->earlier, path);
        path = run_trip(loop, path);
        if (path)
            stable_trips = widen(loop, path) ? stable_trips + 1 : 0;
    }
    if (path)
        bc_path_drop(loop->worker, path);
}

static void run_path(struct loop *loop, struct bc_path *path)
{
    struct bc_worker *worker = loop->worker;
    const bool folds = worker->folds && worker->domain.box.dims < BC_DIMS &&
                       !worker->cfg->blocks[loop->frame.header].synchronises;
    /* Paths that branched off on the way to a widening would only come to it again. */
    loop->widening &= path->certainty.unsure;
    while (!folds && path && !loop->widening && !worker->state)
        path = run_trip(loop, path);
    worker->cannot_block++;
    while (path && !loop->widening && !worker->state)
        path = try_folding(loop, path, loop->step);
    run_to_fixpoint(loop, path);
    worker->cannot_block--;
}

/* How the unsure paths with some lanes have come to an inner loop during one trip of the frame
 * around it. */
struct loop_entry {
    uint32_t header;
    uint64_t lanes;
    uint32_t count, stable;
    bool was_widened;
    struct bc_path *earlier;
};

static struct loop_entry *entry_at(struct bc_worker *worker, uint32_t header, uint64_t lanes)
{
    GArray **entries = &worker->frame->entries;
    *entries = *entries ? *entries : BC_ARRAY_OF(struct loop_entry);
    BC_EACH (struct loop_entry, entry, *entries)
        if (entry->header == header && entry->lanes == lanes)
            return entry;
    const struct loop_entry entry = {
        .header = header, .lanes = lanes, .earlier = bc_state_new(worker)};
    g_array_append_val(*entries, entry);
    return &g_array_index(*entries, struct loop_entry, (*entries)->len - 1);
}

void bc_forget_entries(struct bc_worker *worker, struct bc_loop_frame *frame)
{
    if (!frame->entries)
        return;
    BC_EACH (struct loop_entry, entry, frame->entries)
        bc_state_free(worker, entry->earlier);
    g_clear_pointer(&frame->entries, g_array_unref);
}

/* A path can come to one loop again and again with no frame that counts it as a trip: round an
 * irreducible loop that was entered from the side, or from a join that it waited at until the loop
 * had ended. Such paths are widened against each other. */
static bool comes_again(struct bc_worker *worker, const struct bc_path *path)
{
    if (!path->certainty.unsure)
        return false;
    if (worker->cfg->blocks[path->block].outer != worker->frame->header)
        return true;
    return worker->frame->entries && entry_at(worker, path->block, path->mask)->was_widened;
}

static bool is_covered(struct bc_worker *worker, struct bc_path *path)
{
    struct loop_entry *entry = entry_at(worker, path->block, path->mask);
    struct loop loop = {
        .worker = worker, .frame = {.header = path->block}, .earlier = entry->earlier};
    if (++entry->count > FREE_ENTRIES)
        entry->stable = widen(&loop, path) ? entry->stable + 1 : 0;
    bc_state_save(worker, entry->earlier, path);
    return entry->stable >= 2;
}

static void end_loop(struct loop *loop)
{
    struct bc_worker *worker = loop->worker;
    worker->frame = loop->outer;
    if (loop->widening)
        entry_at(worker, loop->frame.header, loop->lanes)->was_widened = true;
    bc_state_free(worker, loop->earlier);
    /* Leaving this loop is no exit from the enclosing one. */
    if (worker->exits == loop->exits)
        worker->unsure_exits = loop->unsure_exits;
    struct bc_path **lists[] = {&loop->frame.outside, &loop->frame.ready, &loop->frame.again};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (struct bc_path *path; (path = bc_pop_path(lists[i]));)
            bc_route(worker, path);
    g_free(loop);
}

static void run_paths(struct loop *loop, struct bc_path *path)
{
    while (!loop->worker->is_blocked && (path || loop->pending)) {
        run_path(loop, path ? path : bc_pop_path(&loop->pending));
        path = NULL;
    }
    if (!loop->worker->is_blocked)
        end_loop(loop);
}

void bc_run_loop(struct bc_worker *worker, struct bc_path *path)
{
    const bool is_again = comes_again(worker, path);
    if (is_again && is_covered(worker, path)) {
        bc_path_drop(worker, path);
        return;
    }
    struct loop *loop = g_malloc(sizeof *loop + worker->cfg->carried * sizeof *loop->step);
    *loop = (struct loop){.frame = {.header = path->block, .is_unsure = path->certainty.unsure},
                          .worker = worker,
                          .outer = worker->frame,
                          .lanes = path->mask,
                          .exits = worker->exits,
                          .unsure_exits = worker->unsure_exits,
                          .earlier = bc_state_new(worker),
                          .period = 1,
                          .widening =
                              is_again && entry_at(worker, path->block, path->mask)->was_widened};
    worker->frame = &loop->frame;
    run_paths(loop, path);
}

void bc_resume_loop(struct bc_worker *worker)
{
    struct loop *loop = (struct loop *)worker->frame;
    run_paths(loop, run_trip(loop, NULL));
}

GPtrArray *bc_path_lists(const struct bc_worker *worker)
{
    GPtrArray *lists = g_ptr_array_new();
    g_ptr_array_add(lists, worker->syncing);
    for (const struct bc_join *join = worker->joins; join; join = join->next)
        g_ptr_array_add(lists, join->waiting);
    for (const struct bc_loop_frame *frame = worker->frame; frame != &worker->outermost;) {
        const struct loop *loop = (const struct loop *)frame;
        g_ptr_array_add(lists, frame->ready);
        g_ptr_array_add(lists, frame->again);
        g_ptr_array_add(lists, frame->outside);
        g_ptr_array_add(lists, loop->pending);
        frame = loop->outer;
    }
    g_ptr_array_add(lists, worker->outermost.ready);
    return lists;
}
