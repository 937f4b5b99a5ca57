#include "tally/tally.h"

#include <string.h>

#include "tally/patterns.h"

static void clear_count(gpointer data)
{
    struct bc_count *count = data;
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
        .counts = g_array_new(FALSE, FALSE, sizeof(struct bc_count)),
        .meters = g_ptr_array_new_with_free_func(g_free),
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
    g_ptr_array_unref(tally->meters);
    g_free(tally);
}

static void find_meter(struct bc_tally *tally, struct bc_kind kind, struct bc_count *count)
{
    for (guint i = 0; i < tally->meters->len; i++) {
        const struct bc_meter *meter = tally->meters->pdata[i];
        if (!memcmp(&meter->kind, &kind, sizeof kind)) {
            count->meter = meter;
            return;
        }
    }
    struct bc_meter meter;
    count->refusal = bc_meter_init(&meter, &tally->target, kind);
    if (count->refusal)
        return;
    struct bc_meter *kept = g_memdup2(&meter, sizeof meter);
    g_ptr_array_add(tally->meters, kept);
    count->meter = kept;
}

uint32_t bc_tally_add_site(struct bc_tally *tally, const struct bc_site *site)
{
    struct bc_count count = {.least = UINT32_MAX, .lowest = INT64_MAX, .highest = INT64_MIN};
    find_meter(tally, site->kind, &count);
    g_array_append_vals(tally->sites, site, 1);
    g_array_append_val(tally->counts, count);
    return tally->sites->len - 1;
}

bool bc_moment_is_earlier(const struct bc_moment *a, const struct bc_moment *b)
{
    for (int axis = 2; axis >= 0; axis--)
        if (a->block[axis] != b->block[axis])
            return a->block[axis] < b->block[axis];
    return a->warp != b->warp ? a->warp < b->warp : a->time < b->time;
}

static void keep_worst(struct bc_count *count, const struct bc_request *request, uint32_t cost,
                       const struct bc_moment *moment, const struct bc_pitch *pitch)
{
    if (count->worst && (cost < count->most ||
                         (cost == count->most && !bc_moment_is_earlier(moment, &count->worst_at))))
        return;
    if (!count->worst)
        count->worst = g_new0(struct bc_sample, 1);
    struct bc_sample *worst = count->worst;
    const size_t size = count->meter->lanes * sizeof *worst->address;
    count->most = cost;
    count->worst_at = *moment;
    count->worst_pitch = *pitch;
    worst->mask = request->mask & count->meter->used;
    worst->maybe = request->maybe;
    worst->zero_filled = request->zero_filled;
    worst->has_partner = request->partner != NULL;
    worst->has_spread = request->spread != NULL;
    memcpy(worst->address, request->address, size);
    if (request->partner)
        memcpy(worst->partner, request->partner, size);
    if (request->spread)
        worst->spread = *request->spread;
}

/* Of several reasons the first in the alphabet stays, so that threads cannot change the choice. */
static void keep_reason(struct bc_count *count, const char *reason)
{
    if (reason && reason != count->reason && (!count->reason || strcmp(reason, count->reason) < 0))
        count->reason = reason;
}

BC_VECTORISED static bool within_extremes(const struct bc_count *count, const uint64_t *address)
{
    uint64_t outside = 0;
    for (size_t lane = 0; lane < (count->meter->lanes & ~7U); lane++)
        outside |=
            (address[lane] - (uint64_t)count->lowest) | ((uint64_t)count->highest - address[lane]);
    return count->lowest <= count->highest && !(outside >> 63);
}

void bc_tally_reach(struct bc_tally *tally, uint32_t site, const struct bc_request *request,
                    int64_t low, int64_t high)
{
    struct bc_count *count = bc_tally_count(tally, site);
    if (!bc_tally_site(tally, site)->array.bytes || request->spread || !count->meter)
        return;
    if (!low && !high && within_extremes(count, request->address))
        return;
    BC_EACH_BIT (lane, request->mask & count->meter->used & ~request->maybe) {
        count->lowest = MIN(count->lowest, (int64_t)(request->address[lane] + (uint64_t)low));
        count->highest = MAX(count->highest, (int64_t)(request->address[lane] + (uint64_t)high));
    }
}

static void add_figures(struct bc_count *count, const struct bc_cost *cost, uint64_t weight)
{
    if (weight == 1 && count->requests < UINT32_MAX) {
        for (size_t figure = 0; figure < BC_FIGURE_COUNT; figure++)
            count->figure[figure] += cost->figure[figure];
        count->least_total += cost->least;
        count->requests++;
        return;
    }
    for (size_t figure = 0; figure < BC_FIGURE_COUNT; figure++)
        count->figure[figure] =
            bc_add(count->figure[figure], bc_multiply(cost->figure[figure], weight));
    count->least_total = bc_add(count->least_total, bc_multiply(cost->least, weight));
    count->requests = bc_add(count->requests, weight);
}

static uint32_t above(uint32_t value, uint32_t floor) { return value > floor ? value - floor : 0; }

void bc_tally_add(struct bc_tally *tally, uint32_t site, const struct bc_request *request,
                  const struct bc_occasion *occasion)
{
    struct bc_count *count = bc_tally_count(tally, site);
    if (!count->meter) {
        count->requests += request->mask != 0;
        return;
    }
    const uint64_t lanes = request->mask & count->meter->used;
    if (!lanes)
        return;
    struct bc_cost cost;
    bc_measure(count->meter, request, &cost);
    add_figures(count, &cost, occasion->weight);
    count->least = MIN(count->least, cost.least);
    count->ways = MAX(count->ways, cost.ways);
    count->least_ways = MAX(count->least_ways, cost.least_ways);
    count->excess = MAX(count->excess, above(cost.figure[BC_COST], cost.figure[BC_IDEAL]));
    if (!cost.misaligned)
        count->proven_excess = MAX(count->proven_excess, above(cost.least, cost.figure[BC_IDEAL]));
    count->inferred |= cost.inferred;
    if (cost.unknown || occasion->unsure) {
        count->unknown |= cost.unknown;
        count->unsure |= occasion->unsure || !(lanes & ~request->maybe);
        count->misaligned |= cost.misaligned;
        keep_reason(count, cost.reason);
        if (occasion->unsure || request->maybe || request->spread || !cost.reason)
            keep_reason(count, occasion->reason);
    }
    keep_worst(count, request, cost.figure[BC_COST], &occasion->moment, &occasion->pitch);
    if (bc_tally_site(tally, site)->array.bytes && !occasion->unsure)
        bc_tally_reach(tally, site, request, 0, 0);
    if (tally->keeps_patterns && count->meter->kind.space == BC_SHARED)
        bc_patterns_add(count, request, occasion->weight);
}

void bc_tally_merge_site(struct bc_tally *tally, uint32_t site, const struct bc_tally *other,
                         uint32_t other_site)
{
    struct bc_count *count = bc_tally_count(tally, site);
    const struct bc_count *more = bc_tally_count(other, other_site);
    count->requests = bc_add(count->requests, more->requests);
    if (!more->worst)
        return;
    for (size_t figure = 0; figure < BC_FIGURE_COUNT; figure++)
        count->figure[figure] = bc_add(count->figure[figure], more->figure[figure]);
    count->least_total = bc_add(count->least_total, more->least_total);
    count->unknown |= more->unknown;
    count->least = MIN(count->least, more->least);
    count->ways = MAX(count->ways, more->ways);
    count->least_ways = MAX(count->least_ways, more->least_ways);
    count->excess = MAX(count->excess, more->excess);
    count->proven_excess = MAX(count->proven_excess, more->proven_excess);
    count->unsure |= more->unsure;
    count->inferred |= more->inferred;
    count->misaligned |= more->misaligned;
    count->lowest = MIN(count->lowest, more->lowest);
    count->highest = MAX(count->highest, more->highest);
    keep_reason(count, more->reason);
    const struct bc_request worst = bc_sample_request(more->worst);
    keep_worst(count, &worst, more->most, &more->worst_at, &more->worst_pitch);
    if (more->patterns)
        bc_patterns_merge(count, more);
}

struct bc_request bc_sample_request(const struct bc_sample *sample)
{
    return (struct bc_request){
        .mask = sample->mask,
        .address = sample->address,
        .partner = sample->has_partner ? sample->partner : NULL,
        .zero_filled = sample->zero_filled,
        .maybe = sample->maybe,
        .spread = sample->has_spread ? &sample->spread : NULL,
    };
}
