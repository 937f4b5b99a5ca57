/* What adds up over a site's requests or a branch's executions. Threads and shards both merge
 * these, and the order in which they do changes nothing. */
#ifndef BC_TALLY_SUMS_H
#define BC_TALLY_SUMS_H

#include "model/model.h"

/* Mildest first. */
#define BC_VERDICTS(X) X(CLEAN, "clean") X(POSSIBLE, "possible") X(PROVEN, "proven")
enum bc_verdict { BC_VERDICTS(BC_ENUMERATOR) BC_VERDICT_COUNT };

/* When a request was made. Among equally bad ones the earliest is reported. */
struct bc_position {
    uint32_t block[3];
    uint32_t warp;
    uint64_t time; /* any number that rises within a warp */
};

struct bc_site_sums {
    uint64_t requests;
    uint64_t counter[BC_COUNTER_COUNT]; /* counter[BC_COST] sums the upper bounds */
    uint64_t least_total;               /* and this the lower ones */
    uint32_t unknown;                   /* a bit per counter */
    uint32_t least, most;               /* bounds of one request's cost */
    uint32_t ways, least_ways;
    float most_ratio; /* of one request's cost to its ideal; a loaded report has 0 */
    enum bc_verdict verdict;
    bool unsure; /* the number of requests is not known */
    bool inferred, misaligned;
    const char *reason;          /* why something is unknown, or NULL */
    struct bc_position worst_at; /* of the first request that may cost `most` */
};

struct bc_branch_sums {
    uint64_t executions, divergent;
    uint64_t paths;   /* ways taken, summed over the executions */
    uint64_t lanes;   /* active lanes, likewise */
    uint64_t entered; /* lanes of the enclosing join, likewise: for a loop, those that began it */
    bool unsure;      /* the executions are not known */
    bool may_diverge; /* in executions beyond those counted */
};

static inline bool bc_position_is_earlier(const struct bc_position *a, const struct bc_position *b)
{
    for (int axis = 2; axis >= 0; axis--)
        if (a->block[axis] != b->block[axis])
            return a->block[axis] < b->block[axis];
    return a->warp != b->warp ? a->warp < b->warp : a->time < b->time;
}

/* Would a request of this cost and position be the new worst? */
static inline bool bc_is_worse(const struct bc_site_sums *sums, uint32_t cost,
                               const struct bc_position *at)
{
    /* An earlier request wins a tie. Ties are too common to branch on. */
    return (uint64_t)cost + bc_position_is_earlier(at, &sums->worst_at) > sums->most;
}

/* Of several reasons the first in the alphabet stays, so that threads cannot change the choice. */
const char *bc_first_reason(const char *a, const char *b);

/* Both have requests. Returns whether the worst request is now that of `more`. */
bool bc_site_sums_merge(struct bc_site_sums *sums, const struct bc_site_sums *more);
enum bc_verdict bc_branch_verdict(const struct bc_branch_sums *sums);
void bc_branch_sums_merge(struct bc_branch_sums *sums, const struct bc_branch_sums *more);

#endif
