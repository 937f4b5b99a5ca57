/* From a site's tally to its result. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "result/build.h"
#include "result/cause.h"
#include "result/summary.h"

/* What a struct bc_worst points to until the result copies it. */
struct worst_storage {
    uint64_t address[BC_MAX_LANES], phases[BC_MAX_LANES];
    struct bc_transaction transactions[2 * BC_MAX_LANES];
};

/* A program's global addresses are shown from the start of their array. */
static uint64_t array_base(const struct bc_run *run, const struct bc_tallied *count)
{
    if (!run->program || count->model->kind.space != BC_GLOBAL)
        return 0;
    const uint64_t address = count->worst->address[bc_lowest(count->worst->request.mask) & 63];
    return (address + bc_global_base(0) / 2) & ~(bc_global_base(0) - 1);
}

static void add_phases(struct bc_worst *worst, const struct bc_cost_model *model,
                       const struct bc_request *request)
{
    const uint32_t count = bc_phases_of(model, request, worst->phases);
    for (uint32_t i = 0; i < count; i++)
        if (worst->phases[i])
            worst->phases[worst->phase_count++] = worst->phases[i];
}

static void add_transactions(struct bc_worst *worst, const struct bc_cost_model *model,
                             const struct bc_request *request, uint64_t base)
{
    for (uint32_t i = 0; i < model->phase_count && worst->transaction_count <= BC_MAX_LANES; i++)
        worst->transaction_count +=
            bc_transactions_of(model, request->address, request->mask & model->phase[i],
                               worst->transactions + worst->transaction_count);
    for (uint32_t k = 0; k < worst->transaction_count; k++)
        worst->transactions[k].address -= base;
}

static struct bc_worst worst_of(const struct bc_run *run, const struct bc_tallied *count,
                                struct worst_storage *storage)
{
    const struct bc_cost_model *model = count->model;
    const struct bc_request *request = &count->worst->request;
    const uint64_t base = array_base(run, count);
    struct bc_cost cost;
    bc_measure(model, request, &cost);
    struct bc_worst worst = {
        .cost = cost.counter[BC_COST],
        .ideal = cost.counter[BC_IDEAL],
        .mask = request->mask,
        .zero_filled = request->zero_filled,
        .address = storage->address,
        .partner = model->kind.space == BC_SHARED ? (uint64_t *)request->partner : NULL,
        .phases = storage->phases,
        .transactions = storage->transactions,
        .partly_known = request->unknown_offset != NULL,
    };
    const uint64_t with_address = bc_is_bulk(model->kind.op) ? 0 : request->mask;
    for (uint32_t lane = 0; lane < model->lanes; lane++)
        worst.address[lane] = bc_has(with_address, lane) ? request->address[lane] - base : 0;
    add_phases(&worst, model, request);
    if (model->kind.space == BC_GLOBAL && model->unit == BC_TRANSACTION)
        add_transactions(&worst, model, request, base);
    return worst;
}

/* "lanes are 4 * rows bytes apart: 32 sectors once rows >= 8" */
static void append_symbolic_stride(GString *text, const struct bc_tallied *count)
{
    const struct bc_symbolic_stride *stride = &count->worst->stride;
    const struct bc_cost_model *model = count->model;
    const char *end = stride->bytes ? strstr(stride->reason, " is not set") : NULL;
    if (!end)
        return;
    g_autofree char *name = g_strndup(stride->reason, (size_t)(end - stride->reason));
    if (!strstr(text->str, stride->reason))
        g_string_append_printf(text, "; %s", stride->reason);
    g_string_append_printf(text, "; %slanes are %" PRIu64 " * %s bytes apart",
                           stride->throughout ? "" : "neighbouring ", stride->bytes, name);
    if (stride->throughout && model->kind.space == BC_GLOBAL && model->unit != BC_TRANSACTION)
        g_string_append_printf(text, ": %u %ss once %s >= %" PRIu64,
                               bc_popcount(count->worst->request.mask),
                               bc_cost_unit_name(model->unit), name,
                               bc_divide_up(bc_bit(model->unit_shift), stride->bytes));
}

static char *reason_of(const struct bc_site *site, const struct bc_tallied *count)
{
    const char *first = count->sums.reason ? count->sums.reason : site->inexact;
    GString *text = g_string_new(first ? first : "the addresses are not known");
    append_symbolic_stride(text, count);
    if (site->inexact && !strstr(text->str, site->inexact))
        g_string_append_printf(text, "; %s", site->inexact);
    return g_string_free(text, FALSE);
}

static bool is_same_request(const struct bc_request *a, const struct bc_request *b)
{
    BC_EACH_BIT (lane, a->mask == b->mask ? a->mask : 0) {
        const struct bc_unknown_offset *x = a->unknown_offset;
        const struct bc_unknown_offset *y = b->unknown_offset;
        if (a->address[lane] != b->address[lane] || x->group[lane] != y->group[lane] ||
            (x->group[lane] &&
             (x->span[lane] != y->span[lane] || x->align[lane] != y->align[lane])))
            return false;
    }
    return a->mask == b->mask;
}

/* Sampling is slow, and the sites of an unrolled loop are often alike in all that is known. */
static double sampled_mean(const struct bc_tallied *count, struct bc_last_mean *last)
{
    const struct bc_tallied *other = last->of;
    const struct bc_request *worst = &count->worst->request;
    if (!other || other->model != count->model || other->sums.unsure != count->sums.unsure ||
        !is_same_request(&other->worst->request, worst))
        *last = (struct bc_last_mean){
            count, bc_random_mean(count->model, worst, count->sums.unsure ? 100 : 2000)};
    return last->mean;
}

/* A shard cannot tell yet whether all requests cost the same, which would make the mean idle. */
static double mean_if_random(const struct bc_tallied *count, bool is_shard,
                             struct bc_last_mean *last)
{
    const struct bc_request *worst = &count->worst->request;
    const bool are_distances_known = bc_first_group(worst, worst->mask) == worst->mask;
    if (are_distances_known || count->worst->stride.bytes ||
        (count->sums.least == count->sums.most && !is_shard))
        return NAN;
    return round(100 * sampled_mean(count, last)) / 100;
}

static void apply_doubt(struct bc_site_result *site, struct bc_doubt doubt)
{
    struct bc_site_sums *sums = &site->sums;
    bool is_disproved = doubt.reason && (!doubt.spares_proof || sums->worst_at.warp);
    if (site->id.may_merge) {
        /* A vector of n words is served in n phases, which share the conflict among them. */
        sums->least_ways = MAX(sums->least_ways * site->id.kind.bytes / site->id.merged_bytes, 1);
        is_disproved |= sums->least_ways == 1;
        doubt.reason = doubt.reason ? doubt.reason : "a compiler may merge it (--compile tells)";
    }
    if (!doubt.reason)
        return;
    sums->unsure = true;
    site->id.inexact = site->id.inexact ? site->id.inexact : doubt.reason;
    if (sums->verdict == BC_PROVEN && is_disproved) {
        sums->verdict = BC_POSSIBLE;
        sums->least_ways = MIN(sums->least_ways, 1);
    }
}

void bc_build_site(struct bc_result *result, const struct bc_run *run, uint32_t index,
                   struct bc_doubt doubt, const struct bc_result_options *options,
                   struct bc_last_mean *last_mean)
{
    const struct bc_tallied *count = bc_tallied_at(run->tally, index);
    const struct bc_cost_model *model = count->model;
    struct worst_storage storage;
    struct bc_site_result site = {
        .id = *bc_tally_site(run->tally, index),
        .sums = count->sums,
        .worst = worst_of(run, count, &storage),
        .unit = model->unit,
        .rule = count->sums.inferred ? BC_INFERRED : model->rule,
        .mean_if_random = mean_if_random(count, options->is_shard, last_mean),
        .banks = model->banks,
        .bank_bytes = model->bank_bytes,
        .unit_bytes = model->unit_shift ? 1U << model->unit_shift : 0,
        .lanes_take_turns = model->counts_lanes,
        .order = bc_order_of(run, index, options),
    };
    site.id.name = bc_or_empty(site.id.name);
    site.id.allowed |= options->allowed;
    if (site.id.kind.space != BC_SHARED || !site.id.array.element || !site.id.array.rank)
        site.id.array = (struct bc_array){.name = site.id.array.name};
    apply_doubt(&site, doubt);
    if (!bc_has_bounds(&site))
        site.sums.unknown = UINT32_MAX;

    const bool has_excess = site.worst.cost > site.worst.ideal;
    g_autofree char *cause = has_excess ? bc_cause_of(model, &count->worst->request) : NULL;
    g_autofree char *reason = bc_is_exact(&site) ? NULL : reason_of(&site.id, count);
    site.worst.cause = cause;
    site.reason = reason;
    bc_result_add_site(result, &site);
}
