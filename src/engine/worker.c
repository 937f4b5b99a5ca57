/* A worker's life, and the run of one box. */
#include "base/array.h"
#include "engine/pool.h"

enum {
    PATIENCE = 3,
    WORTH_DEFERRING = 64, /* blocks */
    MAX_CHUNK = 12,
    ENUMERATED_CHUNK = 6,
    BOXES_TO_KEEP_INVARIANTS = 256
};

static void make_constant(struct bc_worker *worker, bc_ref ref)
{
    if (ref > 0 || worker->scratch[ref])
        return;
    worker->scratch[ref] = bc_value_uniform(&worker->domain, 64, bc_cfg_constant(worker->cfg, ref));
    worker->scratch[ref]->is_invariant = worker->scratch[ref]->is_constant = true;
}

static void make_constants(struct bc_worker *worker)
{
    BC_EACH_SLICED (in, worker->cfg) {
        const bc_ref operands[] = {in->a, in->b, in->c, in->guard};
        for (size_t k = 0; k < G_N_ELEMENTS(operands); k++)
            make_constant(worker, operands[k]);
    }
}

/* A path holds no join twice. */
static uint32_t count_joins(const struct bc_cfg *cfg)
{
    uint32_t count = BC_DEEPEST_IMPLICIT_JOIN;
    BC_EACH_SLICED (in, cfg)
        count += in->op == BC_OP_JOIN;
    return count;
}

void bc_worker_init(struct bc_worker *worker, const struct bc_cfg *cfg,
                    const struct bc_launch *launch, uint32_t lanes)
{
    const size_t constants = cfg->constants->len;
    *worker = (struct bc_worker){
        .domain = {.lanes = lanes,
                   .box.cut_off = g_array_new(FALSE, FALSE, sizeof(struct bc_grid_range))},
        .cfg = cfg,
        .launch = launch,
        .last_carried = cfg->carried - 1,
        .most_joins = MIN(count_joins(cfg), BC_MAX_JOINS),
        .scratch = g_new0(struct bc_value *, constants + cfg->registers) + constants,
    };
    worker->undefined = bc_value_unknown(
        &worker->domain, 64, (struct bc_lane){.span = BC_UNBOUNDED}, false, BC_REASON_UNSET);
    bc_log_init(worker);
    make_constants(worker);
}

static size_t count_invariants(const struct bc_worker *worker)
{
    return (size_t)worker->cfg->length * BC_INVARIANTS_EACH;
}

void bc_forget_invariants(struct bc_worker *worker)
{
    for (size_t i = 0; worker->invariants && i < count_invariants(worker); i++)
        bc_release(&worker->domain, worker->invariants[i].result);
    g_clear_pointer(&worker->invariants, g_free);
    worker->boxes = 0;
}

void bc_worker_clear(struct bc_worker *worker)
{
    const struct bc_cfg *cfg = worker->cfg;

    struct bc_value **values = worker->scratch - cfg->constants->len;
    for (struct bc_value **value = values; value < worker->scratch + cfg->registers; value++)
        bc_release(&worker->domain, *value);
    bc_release(&worker->domain, worker->undefined);
    bc_forget_specials(worker);
    bc_domain_clear(&worker->domain);
    for (struct bc_path *path; (path = bc_pop_path(&worker->spare_paths));)
        g_free(path);
    for (struct bc_join *join; (join = worker->spare_joins); g_free(join))
        worker->spare_joins = join->next;
    g_free(values);
    g_array_unref(worker->log);
    g_array_unref(worker->domain.box.cut_off);
}

uint64_t bc_grid_range_volume(const struct bc_grid_range *blocks)
{
    return bc_multiply((uint64_t)blocks->extent[0] * blocks->extent[1], blocks->extent[2]);
}

struct bc_grid_range bc_pop_grid_range(GArray *stack)
{
    const struct bc_grid_range blocks = g_array_index(stack, struct bc_grid_range, stack->len - 1);
    g_array_set_size(stack, stack->len - 1);
    return blocks;
}

uint32_t bc_warps_of(const struct bc_launch *launch, uint32_t lanes)
{
    return (uint32_t)bc_divide_up((uint64_t)launch->block[0] * launch->block[1] * launch->block[2],
                                  lanes);
}

void bc_worker_start(struct bc_worker *worker, const struct bc_grid_range *blocks)
{
    const uint32_t *size = worker->launch->block;
    const uint32_t before = blocks->warp * worker->domain.lanes;

    bc_box_start(&worker->domain.box, blocks);
    if (worker->special_warp != blocks->warp)
        bc_forget_specials(worker);
    worker->special_warp = blocks->warp;
    bc_checkpoint_free(worker, g_steal_pointer(&worker->reached));
    if (++worker->boxes == BOXES_TO_KEEP_INVARIANTS)
        worker->invariants = g_new0(struct bc_invariant, count_invariants(worker));
    worker->log_spilled = worker->counted_early = false;
    bc_start_warp(worker, bc_ones(MIN(size[0] * size[1] * size[2] - before, worker->domain.lanes)));
}

void bc_worker_count(struct bc_worker *worker, bool counts)
{
    bc_log_flush(worker, counts);
    if (!counts)
        return;
    const uint64_t volume = bc_grid_range_volume(&worker->domain.box.blocks);
    struct bc_outcome *outcome = worker->counts.outcome;
    outcome->issued = bc_add(outcome->issued, bc_multiply(worker->totals.issued, volume));
    outcome->lanes_issued =
        bc_add(outcome->lanes_issued, bc_multiply(worker->totals.lanes_issued, volume));
    outcome->assumed_no_wrap |= worker->domain.assumed_no_wrap;
}

static void run_once(struct bc_worker *worker, const struct bc_grid_range *blocks)
{
    bc_worker_start(worker, blocks);
    bc_run_warp(worker);
    bc_worker_count(worker, !worker->log_spilled);
}

/* Runs a box whose log did not fit. Its counts are kept apart until it has proved not to shrink. */
static void run_second_pass(struct bc_worker *worker)
{
    const struct bc_counts counts = worker->counts;
    worker->second_pass = true;
    for (bool shrank = true; shrank && !worker->state;) {
        const struct bc_grid_range blocks = worker->domain.box.blocks;
        worker->counts = bc_counts_new(worker->cfg->program, counts.tally);
        run_once(worker, &blocks);
        shrank = bc_grid_range_volume(&blocks) != bc_grid_range_volume(&worker->domain.box.blocks);
        if (shrank)
            bc_counts_clear(&worker->counts);
        else
            bc_counts_hand_over(worker->cfg->program, &worker->counts, counts);
    }
    worker->second_pass = false;
    worker->counts = counts;
}

static uint64_t fold_once(struct bc_worker *worker, const struct bc_grid_range *blocks)
{
    run_once(worker, blocks);
    if (worker->log_spilled)
        run_second_pass(worker);
    return bc_grid_range_volume(&worker->domain.box.blocks);
}

static struct bc_grid_range take_last_class(struct bc_box *box)
{
    const guint last = box->classes_end - 1;
    const struct bc_grid_range class = g_array_index(box->cut_off, struct bc_grid_range, last);
    g_array_remove_index(box->cut_off, last);
    return class;
}

uint64_t bc_worker_fold(struct bc_worker *worker, const struct bc_grid_range *blocks)
{
    struct bc_box *box = &worker->domain.box;
    uint64_t volume = fold_once(worker, blocks);
    uint64_t done = volume;
    /* A split by residue leaves one block, so only a class can tell whether the rest folds. */
    while (volume < BC_WORTH_FOLDING && box->classes_end && !worker->reached && !worker->state) {
        const struct bc_grid_range class = take_last_class(box);
        done += volume = fold_once(worker, &class);
    }
    BC_EACH (struct bc_grid_range, rest, box->cut_off) {
        rest->misses =
            (uint8_t)(volume >= BC_WORTH_FOLDING ? 0 : MIN(blocks->misses + 1, MAX_CHUNK));
        rest->plain_first = rest->misses > PATIENCE;
    }
    return done;
}

struct bc_grid_range bc_worker_carve(struct bc_worker *worker, const struct bc_grid_range *blocks)
{
    struct bc_box *box = &worker->domain.box;
    const uint64_t chunk = bc_bit(worker->folds ? blocks->misses : ENUMERATED_CHUNK);
    bc_box_start(box, blocks);
    box->blocks.plain_first = !worker->folds;
    for (uint32_t axis = BC_AXES; axis-- > 0;) {
        const uint64_t inner = (axis > 0 ? box->extent[0] : 1) * (axis > 1 ? box->extent[1] : 1);
        bc_box_shrink(box, axis, MAX(chunk / inner, 1));
    }
    return box->blocks;
}

static void run_one_by_one(struct bc_worker *worker, const struct bc_grid_range *blocks)
{
    struct bc_grid_range one = {.step = {1, 1, 1}, .extent = {1, 1, 1}, .warp = blocks->warp};
    for (uint32_t z = 0; z < blocks->extent[2]; z++) {
        for (uint32_t y = 0; y < blocks->extent[1]; y++) {
            for (uint32_t x = 0; x < blocks->extent[0] && !worker->state; x++) {
                one.origin[0] = blocks->origin[0] + x * blocks->step[0];
                one.origin[1] = blocks->origin[1] + y * blocks->step[1];
                one.origin[2] = blocks->origin[2] + z * blocks->step[2];
                run_once(worker, &one);
            }
        }
    }
}

void bc_worker_enumerate(struct bc_worker *worker, const struct bc_grid_range *blocks)
{
    if (!worker->folds || bc_grid_range_volume(blocks) < WORTH_DEFERRING) {
        run_one_by_one(worker, blocks);
        return;
    }
    /* The control flow may still fold, if the addresses need not. */
    GArray *cut_off = worker->domain.box.cut_off;
    worker->domain.deferrable = (uint32_t)bc_ones(BC_AXES);
    bc_worker_fold(worker, blocks);
    worker->domain.deferrable = 0;
    for (guint i = 0; i < cut_off->len; i++)
        run_one_by_one(worker, &g_array_index(cut_off, struct bc_grid_range, i));
    g_array_set_size(cut_off, 0);
}
