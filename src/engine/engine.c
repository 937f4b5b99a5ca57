/* A launch: boxes of blocks on a shared stack, and the threads that take them. How a box splits
 * never depends on which thread runs it, so neither does the result. */
#include <inttypes.h>
#include <string.h>

#include "engine/crew.h"

enum { STEPS_PER_CHECK = 1 << 15 };

struct crew {
    struct bc_plan plan;
    const struct bc_launch *launch;
    const struct bc_engine_options *options;
    struct bc_tally *tally;
    struct bc_outcome *outcome;
    GMutex lock;
    GCond changed;
    GArray *pending; /* struct bc_blocks */
    GPtrArray *threads;
    uint32_t busy;
    double done, total; /* warps */
    int state;          /* of the first worker that stopped */
    uint32_t stopped_in;
};

static gpointer work(gpointer data);

/* Short runs never get here, and so never pay for starting threads. */
static bool check_in(struct bc_worker *worker)
{
    struct crew *crew = worker->context;
    const struct bc_engine_options *options = crew->options;
    g_mutex_lock(&crew->lock);
    crew->outcome->steps += worker->steps;
    worker->steps = 0;
    const bool goes_on = !crew->state && crew->outcome->steps <= options->budget;
    if (goes_on && crew->pending->len && crew->threads->len + 1 < options->threads) {
        GThread *thread = g_thread_try_new("bankcheck", work, crew, NULL);
        if (thread)
            g_ptr_array_add(crew->threads, thread);
    }
    if (options->progress)
        options->progress(options->progress_context, options->name, crew->done / crew->total);
    g_mutex_unlock(&crew->lock);
    return goes_on;
}

/* With the lock held. */
static void publish(struct crew *crew, struct bc_worker *worker)
{
    GArray *cut_off = worker->domain.box.cut_off;
    g_array_append_vals(crew->pending, cut_off->data, cut_off->len);
    g_array_set_size(cut_off, 0);
    if (crew->threads->len)
        g_cond_broadcast(&crew->changed);
}

/* Called and left with the lock held. */
static void run_blocks(struct crew *crew, struct bc_worker *worker, struct bc_blocks blocks)
{
    const bool plain = blocks.plain_first;
    if (plain) {
        blocks = bc_worker_carve(worker, &blocks);
        publish(crew, worker);
    }
    crew->busy++;
    g_mutex_unlock(&crew->lock);
    uint64_t volume = bc_blocks_volume(&blocks);
    if (plain)
        bc_worker_enumerate(worker, &blocks);
    else
        volume = bc_worker_fold(worker, &blocks);
    g_mutex_lock(&crew->lock);
    crew->busy--;
    crew->done += (double)volume;
    if (worker->state && !crew->state) {
        crew->state = (int)worker->state;
        crew->stopped_in = worker->stopped_in;
    }
    publish(crew, worker);
}

static gpointer work(gpointer data)
{
    struct crew *crew = data;
    struct bc_worker worker;
    g_mutex_lock(&crew->lock);
    bc_worker_init(&worker, &crew->plan, crew->launch, crew->tally);
    worker.folds = !crew->options->enumerate;
    worker.check = check_in;
    worker.next_check = MIN(STEPS_PER_CHECK, crew->options->budget);
    worker.context = crew;
    while (!crew->state && (crew->pending->len || crew->busy)) {
        if (!crew->pending->len) {
            g_cond_wait(&crew->changed, &crew->lock);
            continue;
        }
        const struct bc_blocks blocks =
            g_array_index(crew->pending, struct bc_blocks, crew->pending->len - 1);
        g_array_set_size(crew->pending, crew->pending->len - 1);
        run_blocks(crew, &worker, blocks);
    }
    crew->outcome->steps += worker.steps;
    bc_worker_finish(&worker, crew->tally, crew->outcome);
    g_mutex_unlock(&crew->lock);
    return NULL;
}

static void add_warps(struct crew *crew)
{
    const struct bc_launch *launch = crew->launch;
    const struct bc_engine_options *options = crew->options;
    const uint64_t threads = (uint64_t)launch->block[0] * launch->block[1] * launch->block[2];
    for (uint32_t warp = (uint32_t)bc_divide_up(threads, crew->tally->target.lanes); warp-- > 0;) {
        const struct bc_blocks blocks = {
            .step = {1, 1, 1},
            .extent = {MAX(launch->grid[0], 1), MAX(launch->grid[1], 1), MAX(launch->grid[2], 1)},
            .warp = warp,
            .plain_first = options->enumerate,
        };
        if (options->shards && warp % options->shards != options->shard)
            continue;
        g_array_append_val(crew->pending, blocks);
        crew->total += (double)bc_blocks_volume(&blocks);
    }
}

/* The loop's own test if it has one, else any branch in it. */
static const struct bc_branch *branch_of_loop(const struct bc_plan *plan, uint32_t header)
{
    const struct bc_branch *found = NULL;
    for (uint32_t b = 0; header != BC_NO_BLOCK && b < plan->block_count; b++) {
        const struct bc_block *block = &plan->blocks[b];
        const uint32_t index =
            block->count ? plan->code[block->first + block->count - 1].branch : 0;
        const struct bc_branch *branch =
            &g_array_index(plan->program->branches, struct bc_branch, index);
        if (index && block->loop == header && (!found || (branch->is_loop && !found->is_loop)))
            found = branch;
    }
    return found;
}

static bool explain_stop(const struct crew *crew, struct bankcheck_error *error)
{
    const struct bc_branch *loop = branch_of_loop(&crew->plan, crew->stopped_in);
    const struct bc_place place = loop ? loop->place : (struct bc_place){0};
    g_autofree char *which =
        loop && loop->has_pc ? g_strdup_printf("the loop at 0x%04" PRIx64, loop->pc)
        : loop               ? g_strdup_printf("the loop on '%s'", loop->name)
                             : g_strdup(crew->stopped_in == BC_NO_BLOCK ? "the launch" : "a loop");
    if (crew->state == BC_TOO_DEEP)
        return bc_fail(error, BANKCHECK_LIMIT, "%s nests branches more than %d deep",
                       crew->options->name, BC_MAX_JOINS);
    if (crew->state == BC_ENDLESS)
        return bc_fail_at(error, BANKCHECK_LIMIT, place, "in %s, %s does not end (over 2^40 trips)",
                          crew->options->name, which);
    return bc_fail_at(error, BANKCHECK_LIMIT, place,
                      "in %s, %s does not fold and is over the budget of %" PRIu64
                      " steps; raise it with --budget",
                      crew->options->name, which, crew->options->budget);
}

/* Verdicts hold for any block, but how many there are is not known. */
static void doubt_counts(const struct bc_program *program, struct bc_tally *tally,
                         struct bc_outcome *outcome)
{
    for (uint32_t site = 0; site < tally->sites->len; site++) {
        struct bc_count *count = bc_tally_count(tally, site);
        count->unsure = true;
        if (!count->reason)
            count->reason = program->reasons->pdata[BC_REASON_NO_GRID];
    }
    for (guint i = 0; i < program->branches->len; i++)
        outcome->branches[i].unsure = true;
}

bool bc_engine_run(const struct bc_program *program, const struct bc_launch *launch,
                   const struct bc_engine_options *options, struct bc_tally *tally,
                   struct bc_outcome *outcome, struct bankcheck_error *error)
{
    struct crew crew = {.launch = launch,
                        .options = options,
                        .tally = tally,
                        .outcome = outcome,
                        .pending = g_array_new(FALSE, FALSE, sizeof(struct bc_blocks)),
                        .threads = g_ptr_array_new()};
    for (guint i = 0; i < program->sites->len; i++)
        bc_tally_add_site(tally, &g_array_index(program->sites, struct bc_site, i));
    bc_outcome_init(outcome, program);
    bc_plan_init(&crew.plan, program);
    g_mutex_init(&crew.lock);
    g_cond_init(&crew.changed);
    add_warps(&crew);
    work(&crew);
    for (guint i = 0; i < crew.threads->len; i++)
        g_thread_join(crew.threads->pdata[i]);
    const bool finished = !crew.state || explain_stop(&crew, error);
    if (!launch->grid[0])
        doubt_counts(program, tally, outcome);
    g_mutex_clear(&crew.lock);
    g_cond_clear(&crew.changed);
    g_ptr_array_unref(crew.threads);
    g_array_unref(crew.pending);
    bc_plan_clear(&crew.plan);
    return finished;
}

bool bc_program_reads(const struct bc_program *program, enum bc_special first, enum bc_special last)
{
    for (guint i = 0; i < program->code->len; i++) {
        const struct bc_instruction *in = &g_array_index(program->code, struct bc_instruction, i);
        if (in->op == BC_OP_SPECIAL && in->index >= first && in->index <= last)
            return true;
    }
    return false;
}
