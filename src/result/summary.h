/* What follows from a result's counts. A ratio that is not known is NAN. */
#ifndef BC_RESULT_SUMMARY_H
#define BC_RESULT_SUMMARY_H

#include "result/result.h"

/* Shared and constant memory are served in passes; the other spaces fetch units. */
static inline bool bc_is_banked(const struct bc_site_result *site)
{
    return site->unit == BC_WAVEFRONT;
}

static inline bool bc_is_exact(const struct bc_site_result *site)
{
    return !bc_has(site->sums.unknown, BC_COST) && !bc_has(site->sums.unknown, BC_IDEAL);
}

static inline bool bc_is_clean(const struct bc_site_result *site)
{
    return site->sums.verdict == BC_CLEAN;
}

/* The check that a site's excess or a diagnostic fails; for the latter, perhaps 0. */
static inline enum bc_check bc_check_at(const struct bc_site_result *site)
{
    return bc_is_banked(site) ? BC_CHECK_CONFLICTS : BC_CHECK_UNCOALESCED;
}
uint32_t bc_check_of(const struct bc_diagnostic *diagnostic);
/* Of a result that is refused or incomplete. */
static inline const char *bc_what_is_unanalysed(const struct bc_result *result)
{
    return result->refused ? result->refused : "some of its accesses are not analysed";
}
/* Its lanes are contiguous, and only their unknown alignment may cost one unit more. */
bool bc_is_unaligned_row(const struct bc_site_result *site);

struct bc_count bc_requests_of(const struct bc_site_result *site);
struct bc_count bc_counter_of(const struct bc_site_result *site, enum bc_counter counter);
/* For how long a site keeps shared memory busy. */
struct bc_count bc_cycles_of(const struct bc_site_result *site);
struct bc_count bc_excess_of(const struct bc_site_result *site);
/* Do the sums of the requests' bounds hold for the whole site? */
bool bc_has_bounds(const struct bc_site_result *site);
bool bc_result_is_exact(const struct bc_result *result);
/* The swept values in turn, from 0; NULL after the last. */
const struct bc_param *bc_swept_param(const struct bc_result *result, uint32_t index);

static inline bool bc_is_swept(const struct bc_result *result) { return bc_swept_param(result, 0); }

struct bc_total {
    enum bc_cost_unit unit;
    struct bc_count requests, excess;
    struct bc_count counter[BC_COUNTER_COUNT];
};

struct bc_totals_by_space {
    bool occurs[BC_SPACE_COUNT];
    struct bc_total of[BC_SPACE_COUNT][BC_HEADING_COUNT];
    bool fits; /* each is below 2^63 */
};

struct bc_totals_by_space bc_totals_of(const struct bc_result *result);

struct bc_branch_summary {
    enum bc_verdict verdict;
    struct bc_count executions, divergent, paths, active_lanes, entered_lanes;
    double serialisation, cumulative;
};

struct bc_branch_summary bc_summarise_branch(const struct bc_branch_result *branch, uint32_t lanes);
/* The share of a branch's executions that diverge, at most. */
double bc_divergent_share(const struct bc_branch_result *branch);

/* Work of three kinds, to show which dominates. */
struct bc_work {
    double lane_efficiency;
    struct bc_count issue_cycles, shared_cycles, bytes_moved;
};

struct bc_work bc_work_of(const struct bc_result *result);
/* To four places, as reports give it. */
double bc_ratio(double above, double below);

#endif
