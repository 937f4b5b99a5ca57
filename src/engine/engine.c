/* How a launch is counted: warp by warp or in teams, and with less if it is over the budget. */
#include <inttypes.h>

#include "engine/refine.h"
#include "engine/threads.h"
#include "ir/verify.h"

enum {
    LEAST_ROUGH_BUDGET = 100000,
    FIRST_LOOK_BUDGET = 100000,
    PIPELINE_BUDGET_SHARE = 32,
    SECOND_TRY_BUDGET_SHARE = 32
};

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

static bool explain_stop(const struct bc_pool *pool, struct bankcheck_error *error)
{
    const struct bc_branch *loop = branch_of_loop(pool->stopped_cfg, pool->stopped_in);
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
static bool settle_for_less(struct bc_pool *pool, const struct bankcheck_error *why)
{
    const struct bc_program *program = pool->cfg.program;
    const uint64_t budget = MAX(pool->budget, LEAST_ROUGH_BUDGET);
    struct bc_tally *tally = pool->tally;
    if (has_function(&pool->cfg) && !pool->options->enumerate) {
        bc_pool_start_afresh(pool, MAX(budget / SECOND_TRY_BUDGET_SHARE, LEAST_ROUGH_BUDGET));
        pool->forgoes_functions = true;
        bc_pool_run(pool);
    }
    if (pool->state) {
        bc_pool_start_afresh(pool, budget);
        pool->is_rough = true;
        bc_pool_run(pool);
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
static bool run_alone(struct bc_pool *pool, struct bankcheck_error *error)
{
    struct bankcheck_error why = {0};
    bc_pool_run(pool);
    const bool finished = !pool->state || explain_stop(pool, &why) ||
                          (pool->state == BC_STOPPED && settle_for_less(pool, &why));
    if (!finished)
        *error = why;
    return finished;
}

/* Warps that run alone mostly tell all, and soon. But without their tile numbers they can take far
 * longer than together, so after a first look the order is turned round. */
static bool run_and_refine(struct bc_pool *pool, struct bankcheck_error *error)
{
    const struct bc_program *program = pool->cfg.program;
    const struct bc_counts counts = {pool->tally, pool->outcome};
    const uint64_t budget = pool->budget;
    pool->budget = MIN(budget, FIRST_LOOK_BUDGET);
    bc_pool_run(pool);
    if (!pool->state) {
        bc_refine(&pool->cfg, pool->launch, pool->options, counts);
        return true;
    }
    /* Alone, the warps of a pipeline tell little more than a rough run does. */
    bc_pool_start_afresh(pool, program->polls ? budget / PIPELINE_BUDGET_SHARE : budget);
    struct bc_counts together = bc_counts_new(program, pool->tally);
    bc_open_all(program, together);
    const enum bc_refined refined =
        bc_refine_first(&pool->cfg, pool->launch, pool->options, together);
    if (refined == BC_ALL_REFINED) {
        bc_counts_hand_over(program, &together, counts);
        return true;
    }
    const bool finished = run_alone(pool, error);
    bc_adopt(program, counts, together, &together);
    bc_counts_clear(&together);
    if (finished && refined == BC_NOTHING_PASSED)
        bc_refine(&pool->cfg, pool->launch, pool->options, counts);
    return finished;
}

bool bc_engine_run(const struct bc_program *program, const struct bc_launch *launch,
                   const struct bc_engine_options *options, struct bc_tally *tally,
                   struct bc_outcome *outcome, struct bankcheck_error *error)
{
    bc_outcome_init(outcome, program);
    if (!bc_verify(program, error))
        return false;

    for (guint i = 0; i < program->sites->len; i++)
        bc_tally_add_site(tally, &g_array_index(program->sites, struct bc_site, i));
    struct bc_pool pool;
    bc_pool_init(&pool, program, launch, options, (struct bc_counts){tally, outcome});
    const bool finished = (bc_may_refine(&pool.cfg) ? run_and_refine : run_alone)(&pool, error);
    if (!launch->grid[0])
        mark_counts_uncertain(program, tally, outcome);
    bc_pool_clear(&pool);
    return finished;
}
