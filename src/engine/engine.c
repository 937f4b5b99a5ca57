/* A launch: boxes of blocks on a shared stack, and the threads that take them. How a box splits
 * never depends on which thread runs it, so neither does the result. */
#include <inttypes.h>
#include <string.h>

#include "engine/pool.h"
#include "engine/refine.h"
#include "ir/verify.h"

enum {
    STEPS_PER_CHECK = 1 << 15,
    LEAST_ROUGH_BUDGET = 100000,
    FIRST_LOOK_BUDGET = 100000,
    PIPELINE_BUDGET_SHARE = 32,
    SECOND_TRY_BUDGET_SHARE = 32
};

struct pool {
    struct bc_cfg cfg;
    const struct bc_launch *launch;
    const struct bc_engine_options *options;
    struct bc_tally *tally;
    struct bc_outcome *outcome;
    GMutex lock;
    GCond changed;
    GArray *pending; /* struct bc_grid_range */
    GPtrArray *threads;
    uint32_t busy;
    double done, total; /* warps */
    uint64_t budget;
    bool forgoes_functions, is_rough;
    int state; /* of the first worker that stopped */
    uint32_t stopped_in;
};

static gpointer work(gpointer data);

/* Short runs never get here, and so never pay for starting threads. */
static bool check_in(struct bc_worker *worker)
{
    struct pool *pool = worker->context;
    const struct bc_engine_options *options = pool->options;
    g_mutex_lock(&pool->lock);
    pool->outcome->steps += worker->steps;
    worker->steps = 0;
    const bool goes_on = !pool->state && pool->outcome->steps <= pool->budget;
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
static void publish(struct pool *pool, struct bc_worker *worker)
{
    GArray *cut_off = worker->domain.box.cut_off;
    g_array_append_vals(pool->pending, cut_off->data, cut_off->len);
    g_array_set_size(cut_off, 0);
    if (pool->threads->len)
        g_cond_broadcast(&pool->changed);
}

/* Called and left with the lock held. */
static void run_blocks(struct pool *pool, struct bc_worker *worker, struct bc_grid_range blocks)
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
    g_mutex_lock(&pool->lock);
    pool->busy--;
    pool->done += (double)volume;
    if (worker->state && !pool->state) {
        pool->state = (int)worker->state;
        pool->stopped_in = worker->stopped_in;
    }
    publish(pool, worker);
}

static gpointer work(gpointer data)
{
    struct pool *pool = data;
    struct bc_worker worker;
    g_mutex_lock(&pool->lock);
    bc_worker_init(&worker, &pool->cfg, pool->launch, pool->tally->target.lanes);
    worker.counts = bc_counts_new(pool->cfg.program, pool->tally);
    worker.folds = !pool->options->enumerate && !pool->is_rough;
    worker.forgoes_functions = pool->forgoes_functions;
    worker.is_rough = pool->is_rough;
    worker.anonymous_axes = pool->is_rough ? (uint32_t)bc_ones(BC_AXES) : 0;
    worker.check = check_in;
    worker.next_check = MIN(STEPS_PER_CHECK, pool->budget);
    worker.context = pool;
    while (!pool->state && (pool->pending->len || pool->busy)) {
        if (!pool->pending->len) {
            g_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        run_blocks(pool, &worker, bc_pop_grid_range(pool->pending));
    }
    pool->outcome->steps += worker.steps;
    bc_counts_hand_over(pool->cfg.program, &worker.counts,
                        (struct bc_counts){pool->tally, pool->outcome});
    bc_worker_clear(&worker);
    g_mutex_unlock(&pool->lock);
    return NULL;
}

static void add_warps(struct pool *pool)
{
    const struct bc_launch *launch = pool->launch;
    const struct bc_engine_options *options = pool->options;
    for (uint32_t warp = bc_warps_of(launch, pool->tally->target.lanes); warp-- > 0;) {
        struct bc_grid_range blocks = {
            .step = {1, 1, 1}, .warp = warp, .plain_first = options->enumerate};
        for (uint32_t axis = 0; axis < BC_AXES; axis++)
            blocks.extent[axis] = pool->is_rough ? 1 : MAX(launch->grid[axis], 1);
        if (options->shards && warp % options->shards != options->shard)
            continue;
        g_array_append_val(pool->pending, blocks);
        pool->total += (double)bc_grid_range_volume(&blocks);
    }
}

/* The loop's own test if it has one, else any branch in it. */
static const struct bc_branch *branch_of_loop(const struct bc_cfg *cfg, uint32_t header)
{
    const struct bc_branch *found = NULL;
    for (uint32_t b = 0; header != BC_NO_BLOCK && b < cfg->block_count; b++) {
        const struct bc_basic_block *block = &cfg->blocks[b];
        const uint32_t index = block->count ? cfg->code[block->first + block->count - 1].branch : 0;
        const struct bc_branch *branch =
            &g_array_index(cfg->program->branches, struct bc_branch, index);
        if (index && block->loop == header && (!found || (branch->is_loop && !found->is_loop)))
            found = branch;
    }
    return found;
}

static char *describe_loop(const struct bc_branch *loop, uint32_t header)
{
    if (!loop)
        return g_strdup(header == BC_NO_BLOCK ? "the launch" : "a loop");
    if (loop->place.has_pc)
        return g_strdup_printf("the loop at 0x%04" PRIx64, loop->place.pc);
    return g_strdup_printf("the loop on '%s'", loop->name);
}

static bool explain_stop(const struct pool *pool, struct bankcheck_error *error)
{
    const struct bc_branch *loop = branch_of_loop(&pool->cfg, pool->stopped_in);
    const struct bc_place place = loop ? loop->place : (struct bc_place){0};
    g_autofree char *which = describe_loop(loop, pool->stopped_in);
    if (pool->state == BC_TOO_DEEP)
        return bc_fail(error, BANKCHECK_LIMIT, "%s nests branches more than %d deep",
                       pool->options->name, BC_MAX_JOINS);
    if (pool->state == BC_ENDLESS)
        return bc_fail_at(error, BANKCHECK_LIMIT, place, "in %s, %s does not end (over 2^40 trips)",
                          pool->options->name, which);
    return bc_fail_at(error, BANKCHECK_LIMIT, place,
                      "in %s, %s does not fold and is over the budget of %" PRIu64
                      " steps; raise it with --budget",
                      pool->options->name, which, pool->options->budget);
}

/* Verdicts hold for any block, but how many there are is not known. */
static void mark_counts_uncertain(const struct bc_program *program, struct bc_tally *tally,
                                  struct bc_outcome *outcome)
{
    for (uint32_t site = 0; site < tally->sites->len; site++) {
        struct bc_site_sums *sums = &bc_tallied_at(tally, site)->sums;
        sums->unsure = true;
        if (!sums->reason)
            sums->reason = program->reasons->pdata[BC_REASON_NO_GRID];
    }
    for (guint i = 0; i < program->branches->len; i++)
        outcome->branches[i].unsure = true;
}

static void run_launch(struct pool *pool)
{
    add_warps(pool);
    work(pool);
    for (guint i = 0; i < pool->threads->len; i++)
        g_thread_join(pool->threads->pdata[i]);
    g_ptr_array_set_size(pool->threads, 0);
}

static void start_afresh(struct pool *pool, uint64_t budget)
{
    bc_tally_forget_requests(pool->tally);
    bc_outcome_clear(pool->outcome);
    bc_outcome_init(pool->outcome, pool->cfg.program);
    g_array_set_size(pool->pending, 0);
    pool->budget = budget;
    pool->state = BC_RUNNING;
    pool->done = pool->total = 0;
}

static bool has_function(const struct bc_cfg *cfg)
{
    BC_EACH_SLICED (in, cfg)
        if (in->op == BC_OP_APPLY)
            return true;
    return false;
}

/* What was counted depends on the threads' timing, so it is dropped. If it was floating point that
 * did not fold, all else can be counted without it. Otherwise one run for any block and any trip
 * still gives verdicts and the bounds of a request. */
static bool settle_for_less(struct pool *pool, const struct bankcheck_error *why)
{
    const struct bc_program *program = pool->cfg.program;
    const uint64_t budget = MAX(pool->budget, LEAST_ROUGH_BUDGET);
    struct bc_tally *tally = pool->tally;
    if (has_function(&pool->cfg) && !pool->options->enumerate) {
        start_afresh(pool, MAX(budget / SECOND_TRY_BUDGET_SHARE, LEAST_ROUGH_BUDGET));
        pool->forgoes_functions = true;
        run_launch(pool);
    }
    if (pool->state) {
        start_afresh(pool, budget);
        pool->is_rough = true;
        run_launch(pool);
    }
    tally->stop_reason = g_strdup(why->message);
    for (uint32_t site = 0; site < tally->sites->len; site++) {
        struct bc_site_sums *sums = &bc_tallied_at(tally, site)->sums;
        if (sums->reason == program->reasons->pdata[BC_REASON_OVER_BUDGET])
            sums->reason = tally->stop_reason;
    }
    return !pool->state;
}

/* Runs each warp by itself, and if that is over the budget, settles for less. */
static bool run_alone(struct pool *pool, struct bankcheck_error *error)
{
    struct bankcheck_error why = {0};
    run_launch(pool);
    const bool finished = !pool->state || explain_stop(pool, &why) ||
                          (pool->state == BC_STOPPED && settle_for_less(pool, &why));
    if (!finished)
        *error = why;
    return finished;
}

/* Warps that run alone mostly tell all, and soon. But without their tile numbers they can take far
 * longer than together, so after a first look the order is turned round. */
static bool run_and_refine(struct pool *pool, struct bankcheck_error *error)
{
    const struct bc_program *program = pool->cfg.program;
    const struct bc_counts counts = {pool->tally, pool->outcome};
    const uint64_t budget = pool->budget;
    pool->budget = MIN(budget, FIRST_LOOK_BUDGET);
    run_launch(pool);
    if (!pool->state) {
        bc_refine(&pool->cfg, pool->launch, pool->options, counts);
        return true;
    }
    /* Alone, the warps of a pipeline tell little more than a rough run does. */
    start_afresh(pool, program->polls ? budget / PIPELINE_BUDGET_SHARE : budget);
    struct bc_counts together = bc_counts_new(program, pool->tally);
    bc_open_all(program, together);
    if (bc_refine(&pool->cfg, pool->launch, pool->options, together)) {
        bc_counts_hand_over(program, &together, counts);
        return true;
    }
    const bool finished = run_alone(pool, error);
    bc_adopt(program, counts, together, &together);
    bc_counts_clear(&together);
    return finished;
}

bool bc_engine_run(const struct bc_program *program, const struct bc_launch *launch,
                   const struct bc_engine_options *options, struct bc_tally *tally,
                   struct bc_outcome *outcome, struct bankcheck_error *error)
{
    bc_outcome_init(outcome, program);
    if (!bc_verify(program, error))
        return false;

    struct pool pool = {.launch = launch,
                        .options = options,
                        .budget = options->budget,
                        .tally = tally,
                        .outcome = outcome,
                        .pending = g_array_new(FALSE, FALSE, sizeof(struct bc_grid_range)),
                        .threads = g_ptr_array_new()};
    for (guint i = 0; i < program->sites->len; i++)
        bc_tally_add_site(tally, &g_array_index(program->sites, struct bc_site, i));
    bc_cfg_init(&pool.cfg, program, NULL);
    g_mutex_init(&pool.lock);
    g_cond_init(&pool.changed);
    const bool finished = (bc_may_refine(&pool.cfg) ? run_and_refine : run_alone)(&pool, error);
    if (!launch->grid[0])
        mark_counts_uncertain(program, tally, outcome);
    g_mutex_clear(&pool.lock);
    g_cond_clear(&pool.changed);
    g_ptr_array_unref(pool.threads);
    g_array_unref(pool.pending);
    bc_cfg_clear(&pool.cfg);
    return finished;
}
