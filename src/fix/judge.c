#include "fix/judge.h"

#include "result/summary.h"

static uint64_t excess_of(const struct bc_site_sums *sums)
{
    return sums->counter[BC_COST] - MIN(sums->counter[BC_COST], sums->counter[BC_IDEAL]);
}

static void add_site(struct bc_code_cost *cost, const struct bc_site_result *site)
{
    cost->local_requests += site->id.kind.space == BC_LOCAL ? site->sums.requests : 0;
    if (site->id.kind.space != BC_SHARED)
        return;
    cost->wavefronts += site->sums.counter[BC_COST];
    cost->excess += excess_of(&site->sums);
    cost->shared_requests += site->sums.requests;
    cost->is_unsure |= site->sums.unsure;
}

static bool accesses(const struct bc_site_result *site, const char *array)
{
    return site->banks && !g_strcmp0(site->id.array.name, array);
}

struct bc_code_cost bc_array_cost(const struct bc_result *result, const char *array)
{
    struct bc_code_cost cost = {0};
    BC_EACH (const struct bc_site_result, site, result->sites)
        if (accesses(site, array))
            add_site(&cost, site);
    return cost;
}

bool bc_has_changing_conflicts(const struct bc_result *result, const char *array)
{
    uint64_t changing = 0;
    BC_EACH (const struct bc_site_result, site, result->sites)
        if (accesses(site, array) && site->sums.counter[BC_COST] <=
                                         bc_multiply(site->sums.requests, site->sums.most) / 3 * 2)
            changing += excess_of(&site->sums);
    return changing > bc_array_cost(result, array).excess / 2;
}

uint64_t bc_comparable_wavefronts(const struct bc_code_cost *before,
                                  const struct bc_code_cost *after)
{
    enum { MOST_MERGED = 4 };
    const uint64_t fewer = MIN(before->shared_requests, after->shared_requests);
    const uint64_t more = MAX(before->shared_requests, after->shared_requests);
    if (!(before->is_unsure || after->is_unsure) || !fewer || more / fewer <= MOST_MERGED)
        return after->wavefronts;
    return (uint64_t)((double)after->wavefronts / (double)after->shared_requests *
                      (double)before->shared_requests);
}

bool bc_is_bound_by_issue(const struct bc_code_cost *cost)
{
    return cost->instructions / BC_ISSUE_WIDTH > cost->wavefronts / 2 * 3;
}

void bc_add_code_cost(struct bc_code_cost *cost, const GPtrArray *results)
{
    BC_EACH_POINTER (const struct bc_result, result, results) {
        cost->instructions += result->execution.instructions.value;
        cost->resident_blocks += result->execution.resident_blocks.value;
        BC_EACH (const struct bc_site_result, site, result->sites)
            add_site(cost, site);
    }
}

/* The two overlap, but not wholly. */
uint64_t bc_code_time(const struct bc_code_cost *cost)
{
    const uint64_t issuing = cost->instructions / BC_ISSUE_WIDTH;
    return MAX(issuing, cost->wavefronts) + MIN(issuing, cost->wavefronts) / 3;
}

bool bc_is_worth_occupancy(uint64_t before, uint64_t after) { return after <= before - before / 4; }

const char *bc_why_no_better(const struct bc_code_cost *before, const struct bc_code_cost *after)
{
    if (bc_comparable_wavefronts(before, after) >= before->wavefronts)
        return "in the machine code it saves no wavefronts";
    if (after->local_requests > before->local_requests)
        return "in the machine code it makes registers spill";
    /* Where latency is the limit, instructions cost more than their share of the time suggests. */
    const uint64_t added = after->instructions - MIN(after->instructions, before->instructions);
    if (before->instructions && (added / 2 > before->wavefronts - after->wavefronts ||
                                 bc_code_time(after) > bc_code_time(before)))
        return "in the machine code its instructions cost more than it saves";

    if (bc_is_bound_by_issue(before) && added > before->instructions / 1000)
        return "the kernel is limited by its instructions, and the layout adds to them";
    if (after->resident_blocks < before->resident_blocks &&
        !bc_is_worth_occupancy(bc_code_time(before), bc_code_time(after)))
        return "in the machine code it lowers the occupancy for a small gain";
    return NULL;
}
