#include "engine/threads.h"

#include "base/array.h"
#include "engine/parts.h"

enum {
    STEPS_PER_CHECK = 1 << 15,
    PASSES_BEFORE_PARTS = 48, /* through the code, by one warp */
    MANY_BOXES = 64
};

void bc_pool_init(struct bc_pool *pool, const struct bc_program *program,
                  const struct bc_launch *launch, const struct bc_engine_options *options,
                  struct bc_counts counts)
{
    *pool = (struct bc_pool){.launch = launch,
                             .options = options,
                             .budget = options->budget,
                             .tally = counts.tally,
                             .outcome = counts.outcome,
                             .pending = BC_ARRAY_OF(struct bc_grid_range),
                             .threads = g_ptr_array_new()};
    bc_cfg_init(&pool->cfg, program, NULL);
    pool->may_split = !options->enumerate && bc_has_many_guards(&pool->cfg);
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->changed);
}

void bc_pool_clear(struct bc_pool *pool)
{
    g_mutex_clear(&pool->lock);
    g_cond_clear(&pool->changed);
    g_ptr_array_unref(pool->threads);
    g_array_unref(pool->pending);
    g_clear_pointer(&pool->parts, g_array_unref);
    bc_cfg_clear(&pool->cfg);
}

static gpointer work(gpointer data);

/* Most guards cut nothing, so a program is split only if its first warp proves slow. No other
 * thread has started yet, so the finding is always the same. A single part can simply take over,
 * unless many boxes have been cut off already, which its checkpoints would not help. */
static void consider_parts(struct bc_pool *pool)
{
    pool->may_split = false;
    if (pool->done >= pool->first_warp)
        return;
    pool->parts = bc_split_into_parts(&pool->cfg);
    pool->starts_over = pool->parts->len > 1 || pool->pending->len > MANY_BOXES;
}

/* Short runs never get here, and so never pay for starting threads. */
static bool check_in(struct bc_worker *worker)
{
    struct bc_pool *pool = worker->context;
    const struct bc_engine_options *options = pool->options;
    g_mutex_lock(&pool->lock);
    pool->outcome->steps += worker->steps;
    worker->steps = 0;
    worker->next_check = MIN(STEPS_PER_CHECK, pool->budget);
    if (pool->may_split)
        consider_parts(pool);
    const bool goes_on = !pool->state && !pool->starts_over && pool->outcome->steps <= pool->budget;
    if (goes_on && pool->pending->len && pool->threads->len + 1 < options->threads) {
        GThread *thread = g_thread_try_new("bankcheck", work, pool, NULL);
        if (thread)
            g_ptr_array_add(pool->threads, thread);
    }
    if (options->progress)
        options->progress(options->progress_context, options->name, pool->done / pool->total);
    g_mutex_unlock(&pool->lock);
    return goes_on;
}

/* With the lock held. */
static void publish(struct bc_pool *pool, struct bc_worker *worker)
{
    bc_box_move_cut_off(&worker->domain.box, pool->pending);
    if (pool->threads->len)
        g_cond_broadcast(&pool->changed);
}

/* Called and left with the lock held. */
static void run_blocks(struct bc_pool *pool, struct bc_worker *worker, struct bc_grid_range blocks)
{
    const bool plain = blocks.plain_first;
    if (plain) {
        blocks = bc_worker_carve(worker, &blocks);
        publish(pool, worker);
    }
    pool->busy++;
    g_mutex_unlock(&pool->lock);
    uint64_t volume = bc_grid_range_volume(&blocks);
    if (plain)
        bc_worker_enumerate(worker, &blocks);
    else
        volume = bc_worker_fold(worker, &blocks);
    bc_worker_resume(worker);
    g_mutex_lock(&pool->lock);
    pool->busy--;
    pool->done += (double)volume;
    if (worker->state && !pool->state) {
        pool->state = (int)worker->state;
        pool->stopped_cfg = worker->cfg;
        pool->stopped_in = worker->stopped_in;
    }
    publish(pool, worker);
}

/* The rough run folds nothing, so it has no use for parts. */
static bool runs_parts(const struct bc_pool *pool) { return pool->parts && !pool->is_rough; }

static uint32_t count_parts(const struct bc_pool *pool)
{
    return runs_parts(pool) ? pool->parts->len : 1;
}

static const struct bc_cfg *cfg_of(const struct bc_pool *pool, uint32_t part)
{
    return runs_parts(pool) ? &g_array_index(pool->parts, struct bc_cfg, part) : &pool->cfg;
}

static uint64_t steps_to_first_check(const struct bc_pool *pool)
{
    const uint64_t passes = pool->may_split ? PASSES_BEFORE_PARTS : 0;
    return MIN(MAX(STEPS_PER_CHECK, passes * pool->cfg.length), pool->budget);
}

/* A worker is made for one graph. It takes on the counts and the steps of the last. */
static void take_up(struct bc_pool *pool, struct bc_worker *worker, uint32_t part)
{
    const struct bc_counts counts = worker->counts;
    const uint64_t steps = worker->steps;
    if (worker->cfg)
        bc_worker_clear(worker);
    bc_worker_init(worker, cfg_of(pool, part), pool->launch, pool->tally->target.lanes);
    worker->counts = counts;
    worker->steps = steps;
    worker->start_time = count_parts(pool) > 1 ? (part + 1) * BC_TIME_OF_A_PART : 0;
    worker->folds = !pool->options->enumerate && !pool->is_rough;
    worker->forgoes_functions = pool->forgoes_functions;
    worker->is_rough = pool->is_rough;
    worker->anonymous_axes = pool->is_rough ? (uint32_t)bc_ones(BC_AXES) : 0;
    worker->check = check_in;
    worker->next_check = steps_to_first_check(pool);
    worker->context = pool;
}

static gpointer work(gpointer data)
{
    struct bc_pool *pool = data;
    g_mutex_lock(&pool->lock);
    struct bc_worker worker = {.counts = bc_counts_new(pool->cfg.program, pool->tally)};
    while (!pool->state && (pool->pending->len || pool->busy)) {
        if (!pool->pending->len) {
            g_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        const struct bc_grid_range blocks = bc_pop_grid_range(pool->pending);
        if (worker.cfg != cfg_of(pool, blocks.part))
            take_up(pool, &worker, blocks.part);
        run_blocks(pool, &worker, blocks);
    }
    pool->outcome->steps += worker.steps;
    bc_counts_hand_over(pool->cfg.program, &worker.counts,
                        (struct bc_counts){pool->tally, pool->outcome});
    if (worker.cfg)
        bc_worker_clear(&worker);
    g_mutex_unlock(&pool->lock);
    return NULL;
}

static void add_warps(struct bc_pool *pool, uint32_t part)
{
    const struct bc_launch *launch = pool->launch;
    const struct bc_engine_options *options = pool->options;
    for (uint32_t warp = bc_warps_of(launch, pool->tally->target.lanes); warp-- > 0;) {
        struct bc_grid_range blocks = {
            .step = {1, 1, 1}, .warp = warp, .part = part, .plain_first = options->enumerate};
        for (uint32_t axis = 0; axis < BC_AXES; axis++)
            blocks.extent[axis] = pool->is_rough ? 1 : MAX(launch->grid[axis], 1);
        if (options->shards && warp % options->shards != options->shard)
            continue;
        g_array_append_val(pool->pending, blocks);
        pool->first_warp = (double)bc_grid_range_volume(&blocks);
        pool->total += pool->first_warp;
    }
}

static void run_threads(struct bc_pool *pool)
{
    for (uint32_t part = count_parts(pool); part-- > 0;)
        add_warps(pool, part);
    work(pool);
    for (guint i = 0; i < pool->threads->len; i++)
        g_thread_join(pool->threads->pdata[i]);
    g_ptr_array_set_size(pool->threads, 0);
}

void bc_pool_start_afresh(struct bc_pool *pool, uint64_t budget)
{
    bc_tally_forget_requests(pool->tally);
    bc_outcome_clear(pool->outcome);
    bc_outcome_init(pool->outcome, pool->cfg.program);
    g_array_set_size(pool->pending, 0);
    pool->budget = budget;
    pool->state = BC_RUNNING;
    pool->done = pool->total = 0;
}

void bc_pool_run(struct bc_pool *pool)
{
    run_threads(pool);
    if (!pool->starts_over)
        return;
    pool->starts_over = false;
    bc_pool_start_afresh(pool, pool->budget);
    run_threads(pool);
}
