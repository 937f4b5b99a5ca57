#include "tally/tally.h"

#include <string.h>

#include "base/array.h"
#include "tally/patterns.h"

static void clear_count(gpointer data)
{
    struct bc_tallied *count = data;
    if (count->worst)
        g_free(count->worst->unknown_offset);
    g_free(count->worst);
    if (count->patterns)
        g_hash_table_unref(count->patterns);
}

struct bc_tally *bc_tally_new(const struct bc_target *target, bool keeps_patterns)
{
    struct bc_tally *tally = g_new(struct bc_tally, 1);
    *tally = (struct bc_tally){
        .target = *target,
        .sites = g_array_new(FALSE, FALSE, sizeof(struct bc_site)),
        .counts = g_array_new(FALSE, FALSE, sizeof(struct bc_tallied)),
        .models = g_ptr_array_new_with_free_func(g_free),
        .keeps_patterns = keeps_patterns,
    };
    g_array_set_clear_func(tally->counts, clear_count);
    return tally;
}

struct bc_tally *bc_tally_fork(const struct bc_tally *tally)
{
    struct bc_tally *fork = bc_tally_new(&tally->target, tally->keeps_patterns);
    for (uint32_t site = 0; site < tally->sites->len; site++)
        bc_tally_add_site(fork, bc_tally_site(tally, site));
    return fork;
}

void bc_tally_free(struct bc_tally *tally)
{
    if (!tally)
        return;
    g_array_unref(tally->sites);
    g_array_unref(tally->counts);
    g_ptr_array_unref(tally->models);
    g_free(tally->stop_reason);
    g_free(tally);
}

static void find_model(struct bc_tally *tally, struct bc_kind kind, struct bc_tallied *count)
{
    for (guint i = 0; i < tally->models->len; i++) {
        const struct bc_cost_model *model = tally->models->pdata[i];
        if (!memcmp(&model->kind, &kind, sizeof kind)) {
            count->model = model;
            return;
        }
    }
    struct bc_cost_model model;
    count->refusal = bc_cost_model_init(&model, &tally->target, kind);
    if (count->refusal)
        return;
    struct bc_cost_model *kept = g_memdup2(&model, sizeof model);
    g_ptr_array_add(tally->models, kept);
    count->model = kept;
}

static void add_count(struct bc_tally *tally, const struct bc_site *site)
{
    struct bc_tallied count = {.sums.least = UINT32_MAX, .lowest = INT64_MAX, .highest = INT64_MIN};
    find_model(tally, site->kind, &count);
    g_array_append_val(tally->counts, count);
}

void bc_tallied_swap(struct bc_tallied *a, struct bc_tallied *b)
{
    BC_SWAP(*a, *b);
    BC_SWAP(a->model, b->model); /* each tally keeps its own */
}

void bc_tally_reorder(struct bc_tally *tally, uint32_t *place)
{
    for (uint32_t site = 0; site < tally->sites->len; site++) {
        while (place[site] != site) {
            const uint32_t to = place[site];
            BC_SWAP(*bc_tally_site(tally, site), *bc_tally_site(tally, to));
            BC_SWAP(*bc_tallied_at(tally, site), *bc_tallied_at(tally, to));
            BC_SWAP(place[site], place[to]);
        }
    }
}

void bc_tally_forget_requests(struct bc_tally *tally)
{
    g_array_set_size(tally->counts, 0);
    for (uint32_t site = 0; site < tally->sites->len; site++)
        add_count(tally, bc_tally_site(tally, site));
}

uint32_t bc_tally_add_site(struct bc_tally *tally, const struct bc_site *site)
{
    add_count(tally, site);
    const struct bc_site adapted = bc_site_on(site, &tally->target.arch);
    g_array_append_val(tally->sites, adapted);
    return tally->sites->len - 1;
}

static void keep_worst(struct bc_tallied *count, const struct bc_request *request,
                       const struct bc_symbolic_stride *stride)
{
    const size_t lanes = count->model->lanes;
    const size_t size = lanes * sizeof(uint64_t);
    const bool is_copy = bc_is_copy(count->model->kind.op);
    if (!count->worst)
        count->worst = g_malloc0(sizeof *count->worst + (is_copy ? 2 : 1) * size);
    struct bc_sample *worst = count->worst;
    worst->stride = *stride;
    worst->request = (struct bc_request){.mask = request->mask & count->model->used,
                                         .address = memcpy(worst->address, request->address, size),
                                         .zero_filled = request->zero_filled,
                                         .maybe = request->maybe};
    if (is_copy && request->partner)
        worst->request.partner = memcpy(worst->address + lanes, request->partner, size);
    if (!request->unknown_offset)
        return;
    if (!worst->unknown_offset)
        worst->unknown_offset = g_new(struct bc_unknown_offset, 1);
    *worst->unknown_offset = *request->unknown_offset;
    worst->request.unknown_offset = worst->unknown_offset;
}

BC_INLINE bool all_within(const struct bc_tallied *count, const uint64_t *address, size_t lanes)
{
    uint64_t outside = 0;
    for (size_t lane = 0; lane < (lanes & ~7U); lane++)
        outside |=
            (address[lane] - (uint64_t)count->lowest) | ((uint64_t)count->highest - address[lane]);
    return count->lowest <= count->highest && !(outside >> 63);
}

BC_VECTORISED static bool within_extremes(const struct bc_tallied *count, const uint64_t *address)
{
    return BC_WITH_LANES(count->model->lanes, all_within, count, address);
}

void bc_tally_reach(struct bc_tally *tally, uint32_t site, const struct bc_request *request,
                    int64_t low, int64_t high)
{
    struct bc_tallied *count = bc_tallied_at(tally, site);
    if (!bc_tally_site(tally, site)->array.bytes || request->unknown_offset || !count->model)
        return;
    if (!low && !high && within_extremes(count, request->address))
        return;
    BC_EACH_BIT (lane, request->mask & count->model->used & ~request->maybe) {
        count->lowest = MIN(count->lowest, (int64_t)(request->address[lane] + (uint64_t)low));
        count->highest = MAX(count->highest, (int64_t)(request->address[lane] + (uint64_t)high));
    }
}

BC_INLINE void add_counters(struct bc_site_sums *sums, const struct bc_cost *cost, uint64_t weight)
{
    /* So few single requests cannot overflow, which spares the usual case the tests. */
    if (weight == 1 && sums->requests < UINT32_MAX) {
        for (size_t counter = 0; counter < BC_COUNTER_COUNT; counter++)
            sums->counter[counter] += cost->counter[counter];
        sums->least_total += cost->least;
        sums->requests++;
        return;
    }
    for (size_t counter = 0; counter < BC_COUNTER_COUNT; counter++)
        sums->counter[counter] =
            bc_add(sums->counter[counter], bc_multiply(cost->counter[counter], weight));
    sums->least_total = bc_add(sums->least_total, bc_multiply(cost->least, weight));
    sums->requests = bc_add(sums->requests, weight);
}

/* What the cache may add to a copy's passes is no fault of the layout in shared memory. */
static enum bc_verdict verdict_on(const struct bc_cost_model *model, const struct bc_cost *cost)
{
    const bool is_copy = model->banks && bc_is_copy(model->kind.op) && !cost->misaligned;
    const bool is_proven = cost->least > cost->counter[BC_IDEAL] && !cost->misaligned;
    const bool is_possible =
        is_copy ? cost->ways > 1 : cost->counter[BC_COST] > cost->counter[BC_IDEAL];
    return MAX(is_proven ? BC_PROVEN : BC_CLEAN, is_possible ? BC_POSSIBLE : BC_CLEAN);
}

static void note_unknowns(struct bc_site_sums *sums, const struct bc_request *request,
                          const struct bc_cost *cost, const struct bc_request_context *context,
                          uint64_t lanes)
{
    const bool has_sure_lane = lanes & ~request->maybe;
    sums->unknown |= cost->unknown;
    sums->unsure |= context->unsure || !has_sure_lane;
    sums->misaligned |= cost->misaligned;
    sums->reason = bc_first_reason(sums->reason, cost->reason);
    if (context->unsure || request->maybe || request->unknown_offset || !cost->reason)
        sums->reason = bc_first_reason(sums->reason, context->reason);
}

BC_INLINE void add_cost(struct bc_tally *tally, uint32_t site, const struct bc_cost *cost,
                        uint64_t weight)
{
    struct bc_tallied *count = bc_tallied_at(tally, site);
    struct bc_site_sums *sums = &count->sums;
    add_counters(sums, cost, weight);
    sums->least = MIN(sums->least, cost->least);
    sums->ways = MAX(sums->ways, cost->ways);
    sums->least_ways = MAX(sums->least_ways, cost->least_ways);
    if ((float)cost->counter[BC_COST] > sums->most_ratio * (float)cost->counter[BC_IDEAL])
        sums->most_ratio = (float)cost->counter[BC_COST] / (float)MAX(cost->counter[BC_IDEAL], 1);
    sums->verdict = MAX(sums->verdict, verdict_on(count->model, cost));
    sums->inferred |= cost->inferred || bc_tally_site(tally, site)->is_inferred;
}

bool bc_tally_add_cost(struct bc_tally *tally, uint32_t site, const struct bc_cost *cost,
                       const struct bc_position *position)
{
    const struct bc_tallied *count = bc_tallied_at(tally, site);
    if (cost->unknown || !count->worst || tally->keeps_patterns ||
        bc_tally_site(tally, site)->array.bytes ||
        bc_is_worse(&count->sums, cost->counter[BC_COST], position))
        return false;
    add_cost(tally, site, cost, 1);
    return true;
}

void bc_tally_add(struct bc_tally *tally, uint32_t site, const struct bc_request *request,
                  const struct bc_request_context *context)
{
    struct bc_tallied *count = bc_tallied_at(tally, site);
    struct bc_site_sums *sums = &count->sums;
    if (!count->model) {
        sums->requests += request->mask != 0;
        return;
    }
    const uint64_t lanes = request->mask & count->model->used;
    if (!lanes)
        return;

    struct bc_cost cost;
    bc_measure(count->model, request, &cost);
    add_cost(tally, site, &cost, context->weight);
    if (cost.unknown || context->unsure)
        note_unknowns(sums, request, &cost, context, lanes);
    if (!count->worst || bc_is_worse(sums, cost.counter[BC_COST], &context->position)) {
        sums->most = cost.counter[BC_COST];
        sums->worst_at = context->position;
        keep_worst(count, request, &context->stride);
    }
    if (bc_tally_site(tally, site)->array.bytes && !context->unsure)
        bc_tally_reach(tally, site, request, 0, 0);
    if (tally->keeps_patterns && !bc_is_bulk(count->model->kind.op))
        bc_patterns_add(count, request, context->weight);
}

void bc_tally_move_site(struct bc_tally *tally, uint32_t site, struct bc_tally *other,
                        uint32_t other_site)
{
    struct bc_tallied *count = bc_tallied_at(tally, site);
    struct bc_tallied *more = bc_tallied_at(other, other_site);
    if (!more->worst) {
        count->sums.requests = bc_add(count->sums.requests, more->sums.requests);
        return;
    }
    if (!count->worst) {
        count->sums = more->sums;
        count->worst = g_steal_pointer(&more->worst);
    } else if (bc_site_sums_merge(&count->sums, &more->sums)) {
        keep_worst(count, &more->worst->request, &more->worst->stride);
    }
    count->lowest = MIN(count->lowest, more->lowest);
    count->highest = MAX(count->highest, more->highest);
    if (more->patterns)
        bc_patterns_merge(count, more);
    clear_count(more);
    *more = (struct bc_tallied){0};
}
