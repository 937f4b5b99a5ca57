#include "fix/workload.h"

#include <string.h>

enum { WIDEST_ACCESS = 16 };

static int compare_replays(gconstpointer left, gconstpointer right)
{
    const struct bc_replay *a = left;
    const struct bc_replay *b = right;
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    const int by_address =
        memcmp(a->pattern->address, b->pattern->address, a->pattern->lanes * sizeof(uint64_t));
    if (by_address || a->pattern->mask != b->pattern->mask)
        return by_address ? by_address : a->pattern->mask < b->pattern->mask ? -1 : 1;
    return memcmp(&a->model->kind, &b->model->kind, sizeof a->model->kind);
}

/* Sorts the replays, which hash tables gave in any order, and joins those that are the same. */
static void join_replays(GArray *replays)
{
    struct bc_replay *replay = (struct bc_replay *)(void *)replays->data;
    guint kept = 0;
    g_array_sort(replays, compare_replays);
    for (guint i = 0; i < replays->len; i++) {
        if (kept && !replay[i].pattern->has_partner &&
            !compare_replays(&replay[kept - 1], &replay[i]))
            replay[kept - 1].weight = bc_add(replay[kept - 1].weight, replay[i].weight);
        else
            replay[kept++] = replay[i];
    }
    g_array_set_size(replays, kept);
}

static bool cost_alike(const struct bc_cost_model *a, const struct bc_cost_model *b)
{
    return a->measure == b->measure && !memcmp(a->phase, b->phase, sizeof a->phase) &&
           a->slots == b->slots && a->slot_shift == b->slot_shift && a->words == b->words &&
           a->ignored_bit == b->ignored_bit && a->extra_pass == b->extra_pass &&
           a->empty_pass == b->empty_pass && a->merging == b->merging &&
           a->counts_lanes == b->counts_lanes && !bc_is_copy(a->kind.op);
}

/* Runs of one program with one warp size make the same requests. */
static bool are_twins(const struct bc_run *a, const struct bc_run *b,
                      const struct bc_selection *selection)
{
    if (a->refused || b->refused || a->tally->target.lanes != b->tally->target.lanes ||
        a->program != b->program || a->tally->sites->len != b->tally->sites->len)
        return false;
    for (uint32_t i = 0; i < a->tally->sites->len; i++)
        if (bc_is_selected(selection, bc_tally_site(a->tally, i), bc_tallied_at(a->tally, i)) &&
            !cost_alike(bc_tallied_at(a->tally, i)->model, bc_tallied_at(b->tally, i)->model))
            return false;
    return true;
}

static void add_site(struct bc_workload *workload, const struct bc_tally *tally, uint32_t index,
                     uint32_t target)
{
    const struct bc_site *site = bc_tally_site(tally, index);
    const struct bc_tallied *count = bc_tallied_at(tally, index);
    struct bc_cost_model *global = NULL;
    if (site->kind.op == BC_COPY_CG) {
        g_ptr_array_add(workload->models, global = g_new(struct bc_cost_model, 1));
        bc_cost_model_init(global, &tally->target,
                           (struct bc_kind){BC_GLOBAL, BC_COPY_CG, site->kind.bytes});
    }
    if (site->array.name)
        workload->array = site->array;
    workload->has_conflicts |= count->sums.verdict == BC_PROVEN;
    workload->merged_bytes = MAX(workload->merged_bytes, site->merged_bytes);
    workload->granule = MAX(workload->granule, site->merged_bytes);
    workload->granule =
        MAX(workload->granule, site->kind.bytes == 12 ? WIDEST_ACCESS : site->kind.bytes);
    workload->counted &= !count->sums.unsure && !count->sums.unknown && !site->inexact;
    if (count->patterns_partial)
        workload->obstacle =
            count->sums.reason ? count->sums.reason : "it has too many different requests";
    if (count->sums.misaligned)
        workload->obstacle = "an access is misaligned";
    GHashTableIter iterator;
    gpointer key = NULL;
    g_hash_table_iter_init(&iterator, count->patterns);
    while (g_hash_table_iter_next(&iterator, &key, NULL)) {
        const struct bc_pattern *pattern = key;
        const struct bc_replay replay = {
            pattern, count->model, pattern->has_partner ? global : NULL, pattern->weight, target};
        g_array_append_val(workload->replays, replay);
    }
}

/* Where the input does not give the array's size or place, its requests do. */
static void find_extent(struct bc_workload *workload)
{
    struct bc_array *array = &workload->array;
    uint64_t low = UINT64_MAX;
    uint64_t end = 0;
    for (guint i = 0; i < workload->replays->len; i++) {
        const struct bc_replay *replay = &g_array_index(workload->replays, struct bc_replay, i);
        BC_EACH_BIT (lane, replay->pattern->mask) {
            low = MIN(low, replay->pattern->address[lane]);
            end = MAX(end, bc_add(replay->pattern->address[lane], replay->model->kind.bytes));
        }
    }
    if (!array->name && !array->bytes)
        array->base = low & ~(BC_BANK_ROW - UINT64_C(1));
    array->element = MAX(array->element, 1);
    if (!array->bytes)
        array->bytes = bc_round_up(end - array->base, array->element);
    if (low < array->base || end - array->base > array->bytes ||
        array->bytes > bc_bit(BC_OFFSET_BITS))
        workload->obstacle = "an access lies outside the array";
}

/* A buffer's elements are taken to be its narrowest accesses. */
static void narrow_to_buffer(struct bc_workload *workload, struct bc_buffer buffer)
{
    uint32_t element = workload->granule;
    BC_EACH (const struct bc_replay, replay, workload->replays)
        element = MIN(element, replay->model->kind.bytes);
    const uint64_t base = buffer.low - buffer.low % workload->granule;
    workload->array = (struct bc_array){
        .name = workload->array.name, .base = base, .bytes = buffer.end - base, .element = element};
}

void bc_workload_init(struct bc_workload *workload, const GArray *runs,
                      const struct bc_selection *selection)
{
    *workload = (struct bc_workload){.granule = 1,
                                     .targets = runs->len,
                                     .twins = BC_ARRAY_OF(uint32_t),
                                     .replays = g_array_new(FALSE, FALSE, sizeof(struct bc_replay)),
                                     .models = g_ptr_array_new_with_free_func(g_free),
                                     .counted = true};
    for (uint32_t target = 0; target < runs->len; target++) {
        const struct bc_run *run = &g_array_index(runs, struct bc_run, target);
        uint32_t twin = 0;
        while (twin < target &&
               !are_twins(&g_array_index(runs, struct bc_run, twin), run, selection))
            twin++;
        g_array_append_val(workload->twins, twin);
        for (uint32_t i = 0; twin == target && !run->refused && i < run->tally->sites->len; i++) {
            if (bc_is_selected(selection, bc_tally_site(run->tally, i),
                               bc_tallied_at(run->tally, i)))
                add_site(workload, run->tally, i, target);
        }
    }
    join_replays(workload->replays);
    if (selection->buffer.end)
        narrow_to_buffer(workload, selection->buffer);
    if (workload->replays->len)
        find_extent(workload);
}

void bc_workload_clear(struct bc_workload *workload)
{
    g_array_unref(workload->replays);
    g_ptr_array_unref(workload->models);
    g_array_unref(workload->twins);
}

struct bc_workload bc_workload_sample(const struct bc_workload *workload, size_t most)
{
    struct bc_workload sample = *workload;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    sample.models = g_ptr_array_ref(workload->models);
    sample.twins = g_array_ref(workload->twins);
    sample.replays = g_array_new(FALSE, FALSE, sizeof(struct bc_replay));
    for (guint i = 0, count = workload->replays->len; i < count; i++)
        if (g_rand_int(random) % (count - i) < most - sample.replays->len)
            g_array_append_val(sample.replays,
                               g_array_index(workload->replays, struct bc_replay, i));
    return sample;
}

static void replay_one(const struct bc_workload *workload, const struct bc_replay *replay,
                       const struct bc_remap *remap, struct bc_score *score)
{
    uint64_t moved[BC_MAX_LANES];
    struct bc_request request = bc_pattern_request(replay->pattern);
    bc_remap_addresses(remap, workload->array.base, request.address, moved, replay->pattern->lanes);
    request.address = moved;
    struct bc_cost cost;
    bc_measure(replay->model, &request, &cost);
    /* What a copy's global lines may add is beyond any shared layout. */
    const uint32_t passes = bc_is_copy(replay->model->kind.op) ? cost.least : cost.counter[BC_COST];
    score->cost = bc_add(score->cost, bc_multiply(passes, replay->weight));
    score->excess = bc_add(
        score->excess, bc_multiply(passes - MIN(passes, cost.counter[BC_IDEAL]), replay->weight));
    if (!replay->global)
        return;
    request.address = request.partner;
    request.partner = moved;
    bc_measure(replay->global, &request, &cost);
    score->copy_sectors =
        bc_add(score->copy_sectors, bc_multiply(cost.counter[BC_COST], replay->weight));
}

uint64_t bc_workload_score(const struct bc_workload *workload, const struct bc_remap *remap,
                           uint64_t limit, struct bc_score *scores)
{
    uint64_t total = 0;
    memset(scores, 0, workload->targets * sizeof *scores);
    for (guint i = 0; i < workload->replays->len && total <= limit; i++) {
        const struct bc_replay *replay = &g_array_index(workload->replays, struct bc_replay, i);
        const uint64_t before = scores[replay->target].cost;
        replay_one(workload, replay, remap, &scores[replay->target]);
        total = bc_add(total, scores[replay->target].cost - before);
    }
    for (uint32_t target = 0; target < workload->targets; target++)
        scores[target] = scores[g_array_index(workload->twins, uint32_t, target)];
    return total;
}
