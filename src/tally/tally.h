/* The requests of a kernel's sites, added up on one target. */
#ifndef BC_TALLY_TALLY_H
#define BC_TALLY_TALLY_H

#include "tally/site.h"
#include "tally/sums.h"

/* Neighbouring lanes are `bytes` times an unknown value apart; 0 if nothing of the kind is known.
 */
struct bc_symbolic_stride {
    uint64_t bytes;
    const char *reason; /* why that value is unknown */
    bool throughout;    /* all of them, not just the first two */
};

/* How a request came about. */
struct bc_request_context {
    uint64_t weight; /* how many requests it stands for */
    struct bc_position position;
    bool unsure;        /* it may not happen, or happen more often */
    const char *reason; /* why, if it is unsure or partly known; must outlive the tally */
    struct bc_symbolic_stride stride;
};

/* A request with its own storage, of which only what it needs is allocated. */
struct bc_sample {
    struct bc_request request;
    struct bc_symbolic_stride stride;
    struct bc_unknown_offset *unknown_offset;
    uint64_t address[]; /* one per lane, then for a copy the partner's */
};

/* What a tally holds of one site. */
struct bc_tallied {
    const struct bc_cost_model *model; /* NULL if the target has no such instruction */
    const char *refusal;               /* why, then */
    struct bc_site_sums sums;
    int64_t lowest, highest; /* sure addresses, where the array's size is known */
    struct bc_sample *worst; /* NULL until a request is counted */
    GHashTable *patterns;    /* of struct bc_pattern, if the tally keeps them */
    bool patterns_partial;   /* some requests are not among them */
};

/* A distinct request and how often it was made. Outside shared memory only its mask is kept. */
struct bc_pattern {
    uint64_t weight;
    uint64_t mask, zero_filled;
    uint32_t lanes;
    bool has_partner;
    uint64_t address[]; /* one per lane, then the partner's */
};

/* Not thread-safe: each thread fills its own, and they are merged. */
struct bc_tally {
    struct bc_target target;
    GArray *sites;  /* struct bc_site */
    GArray *counts; /* struct bc_tallied, one per site */
    GPtrArray *models;
    char *stop_reason;   /* why the engine gave up counting, for the sites to point to; or NULL */
    bool keeps_patterns; /* for `fix` */
};

struct bc_tally *bc_tally_new(const struct bc_target *target, bool keeps_patterns);
/* An empty tally with the same target and sites. */
struct bc_tally *bc_tally_fork(const struct bc_tally *tally);
/* For the same site in two tallies of one target. */
void bc_tallied_swap(struct bc_tallied *a, struct bc_tallied *b);
/* Moves each site to its `place`, which is overwritten. */
void bc_tally_reorder(struct bc_tally *tally, uint32_t *place);
/* Keeps only the sites. */
void bc_tally_forget_requests(struct bc_tally *tally);
void bc_tally_free(struct bc_tally *tally);
/* Returns the new site's index. */
uint32_t bc_tally_add_site(struct bc_tally *tally, const struct bc_site *site);
/* A request with no active lane is no request. A copy is added once to each of its two sites. */
void bc_tally_add(struct bc_tally *tally, uint32_t site, const struct bc_request *request,
                  const struct bc_request_context *context);
/* Adds a sure request whose cost has been measured before. Returns false, and adds nothing, if its
 * addresses are needed too. */
bool bc_tally_add_cost(struct bc_tally *tally, uint32_t site, const struct bc_cost *cost,
                       const struct bc_position *position);
/* Notes that a request already added also occurs shifted by `low` and by `high` bytes. */
void bc_tally_reach(struct bc_tally *tally, uint32_t site, const struct bc_request *request,
                    int64_t low, int64_t high);
/* Adds a site of another tally for the same target, in which it is then unusable. The order of
 * merging changes nothing. */
void bc_tally_move_site(struct bc_tally *tally, uint32_t site, struct bc_tally *other,
                        uint32_t other_site);

/* Does it keep patterns, and can its target run every site? */
bool bc_tally_has_all_patterns(const struct bc_tally *tally);
/* Takes the patterns of a tally that was given the same requests. */
void bc_tally_share_patterns(struct bc_tally *tally, const struct bc_tally *other);
struct bc_request bc_pattern_request(const struct bc_pattern *pattern);

static inline struct bc_site *bc_tally_site(const struct bc_tally *tally, uint32_t site)
{
    return &g_array_index(tally->sites, struct bc_site, site);
}

static inline struct bc_tallied *bc_tallied_at(const struct bc_tally *tally, uint32_t site)
{
    return &g_array_index(tally->counts, struct bc_tallied, site);
}

#endif
