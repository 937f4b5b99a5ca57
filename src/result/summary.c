#include "result/summary.h"

#include <math.h>

struct bc_count bc_requests_of(const struct bc_site_result *site)
{
    return bc_count_if(site->sums.requests, !site->sums.unsure);
}

struct bc_count bc_counter_of(const struct bc_site_result *site, enum bc_counter counter)
{
    return bc_count_if(site->sums.counter[counter], !bc_has(site->sums.unknown, counter));
}

struct bc_count bc_excess_of(const struct bc_site_result *site)
{
    return bc_count_if(site->sums.counter[BC_COST] - site->sums.counter[BC_IDEAL],
                       bc_is_exact(site));
}

struct bc_count bc_cycles_of(const struct bc_site_result *site)
{
    const struct bc_count bytes = bc_counter_of(site, BC_BYTES_MOVED);
    if (!bc_is_bulk(site->id.kind.op) || site->id.kind.op == BC_WGMMA)
        return bc_counter_of(site, BC_COST);
    return bc_count_if(bc_divide_up(bytes.value, BC_BULK_CYCLE_BYTES), bytes.known);
}

uint32_t bc_check_of(const struct bc_diagnostic *diagnostic)
{
    if (diagnostic->code == BC_CODE_NOT_ANALYSED || diagnostic->code == BC_CODE_DAMAGED)
        return BC_CHECK_UNANALYSED;
    return bc_codes[diagnostic->code].is_fault ? BC_CHECK_ERRORS : 0;
}

bool bc_is_unaligned_row(const struct bc_site_result *site)
{
    const struct bc_worst *worst = &site->worst;
    const uint32_t first = bc_lowest(worst->mask);
    bool is_row = !bc_is_banked(site) && site->sums.verdict == BC_POSSIBLE && worst->partly_known &&
                  worst->cost <= worst->ideal + 1;
    BC_EACH_BIT (lane, is_row ? worst->mask : 0)
        is_row &= worst->address[lane] ==
                  worst->address[first] + (uint64_t)(lane - first) * site->id.kind.bytes;
    return is_row;
}

bool bc_has_bounds(const struct bc_site_result *site)
{
    return !site->sums.unsure && !site->id.inexact;
}

bool bc_result_is_exact(const struct bc_result *result)
{
    BC_EACH (const struct bc_site_result, site, result->sites)
        if (!bc_is_exact(site))
            return false;
    return !result->refused && !result->incomplete;
}

const struct bc_param *bc_swept_param(const struct bc_result *result, uint32_t index)
{
    BC_EACH (const struct bc_param, param, result->notes.params)
        if (param->swept == index + 1)
            return param;
    return NULL;
}

static struct bc_total empty_total(enum bc_cost_unit unit)
{
    struct bc_total total = {.unit = unit, .requests.known = true, .excess.known = true};
    for (size_t counter = 0; counter < BC_COUNTER_COUNT; counter++)
        total.counter[counter].known = true;
    return total;
}

/* Returns whether the sum can still be written. */
static bool add_to(struct bc_count *sum, struct bc_count more)
{
    const bool fits = bc_add(sum->value, more.value) < INT64_MAX;
    *sum = bc_count_add(*sum, more);
    return fits;
}

struct bc_totals_by_space bc_totals_of(const struct bc_result *result)
{
    struct bc_totals_by_space totals = {.fits = true};
    BC_EACH (const struct bc_site_result, site, result->sites) {
        const enum bc_space space = site->id.kind.space;
        for (size_t heading = 0; !totals.occurs[space] && heading < BC_HEADING_COUNT; heading++)
            totals.of[space][heading] = empty_total(site->unit);
        totals.occurs[space] = true;

        struct bc_total *total = &totals.of[space][bc_access_heading(site->id.kind.op)];
        total->unit = site->unit;
        totals.fits &= add_to(&total->requests, bc_requests_of(site));
        totals.fits &= add_to(&total->excess, bc_excess_of(site));
        for (enum bc_counter counter = 0; counter < BC_COUNTER_COUNT; counter++)
            totals.fits &= add_to(&total->counter[counter], bc_counter_of(site, counter));
    }
    return totals;
}

double bc_ratio(double above, double below)
{
    return below > 0 ? round(1e4 * above / below) / 1e4 : NAN;
}

struct bc_branch_summary bc_summarise_branch(const struct bc_branch_result *branch, uint32_t lanes)
{
    const struct bc_branch_sums *sums = &branch->sums;
    const bool known = !sums->unsure && !sums->may_diverge;
    struct bc_branch_summary summary = {
        .verdict = bc_branch_verdict(sums),
        .executions = bc_count_if(sums->executions, !sums->unsure),
        .divergent = bc_count_if(sums->divergent, known || bc_branch_verdict(sums) == BC_CLEAN),
        .paths = bc_count_if(sums->paths, known),
        .active_lanes = bc_count_if(sums->lanes, !sums->unsure),
        .entered_lanes = bc_count_if(sums->entered, !sums->unsure),
        .serialisation = NAN,
        .cumulative = NAN,
    };
    if (!summary.paths.value)
        return summary;
    if (branch->id.is_loop) {
        summary.serialisation = bc_ratio((double)sums->entered, (double)sums->lanes);
        summary.cumulative = bc_ratio(lanes * (double)sums->executions, (double)sums->lanes);
    } else {
        summary.serialisation = bc_ratio((double)sums->paths, (double)sums->executions);
        summary.cumulative = bc_ratio(lanes * (double)sums->paths, (double)sums->lanes);
    }
    return summary;
}

double bc_divergent_share(const struct bc_branch_result *branch)
{
    const struct bc_branch_sums *sums = &branch->sums;
    if (bc_branch_verdict(sums) == BC_CLEAN)
        return 0;
    if (sums->unsure || sums->may_diverge || !sums->executions)
        return 1;
    return (double)sums->divergent / (double)sums->executions;
}

static struct bc_count sum_over(const struct bc_result *result, enum bc_space space)
{
    struct bc_count sum = {.known = true};
    BC_EACH (const struct bc_site_result, site, result->sites)
        if (site->id.kind.space == space)
            sum = bc_count_add(sum, space == BC_SHARED ? bc_cycles_of(site)
                                                       : bc_counter_of(site, BC_BYTES_MOVED));
    return bc_count_if(sum.value, sum.known && sum.value < INT64_MAX);
}

struct bc_work bc_work_of(const struct bc_result *result)
{
    const struct bc_execution *execution = &result->execution;
    const uint64_t cycles =
        bc_multiply(execution->instructions.value, execution->issue_cycles.value);
    const double busy_lanes = (double)execution->lane_instructions.value;
    const double all_lanes = (double)execution->instructions.value * result->lanes;
    return (struct bc_work){
        .lane_efficiency = busy_lanes > 0 ? bc_ratio(busy_lanes, all_lanes) : NAN,
        .issue_cycles = bc_count_if(cycles, cycles && cycles < INT64_MAX),
        .shared_cycles = sum_over(result, BC_SHARED),
        .bytes_moved = sum_over(result, BC_GLOBAL),
    };
}
