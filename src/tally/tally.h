/* Sites, and the sums of their requests on one target. */
#ifndef BC_TALLY_TALLY_H
#define BC_TALLY_TALLY_H

#include "model/model.h"

enum { BC_MAX_RANK = 6 };

/* The checks that a "bankcheck: allow(...)" comment can exempt a line from. */
enum bc_check {
    BC_CHECK_CONFLICTS = 1,
    BC_CHECK_UNCOALESCED = 2,
    BC_CHECK_DIVERGENCE = 4,
    BC_CHECK_ERRORS = 8
};

/* A declared array, or what a pointer parameter points to. */
struct bc_array {
    const char *name; /* NULL if the input does not say */
    uint64_t base;
    uint64_t bytes;   /* 0 if not known */
    uint32_t element; /* bytes per element; 0 if not known */
    uint32_t rank;
    uint64_t extent[BC_MAX_RANK]; /* outermost first; 0 if not known */
};

/* A place in the input that accesses memory in one way. Its strings belong to the reader. */
struct bc_site {
    const char *name;
    struct bc_place place;
    struct bc_kind kind;
    struct bc_array array;
    const char *opcode; /* machine code only */
    uint64_t pc;
    bool has_pc;
    uint32_t allowed;    /* enum bc_check */
    const char *inexact; /* why no cost is exact here whatever the addresses, or NULL */
    uint32_t
        merged_bytes; /* the vector that a compiler may merge it into, which `fix` keeps whole */
    const char *note; /* shown with the site: "likely to merge with ..." */
};

/* When a request was made. Among equally bad ones the earliest is reported. */
struct bc_moment {
    uint32_t block[3];
    uint32_t warp;
    uint64_t time; /* any number that rises within a warp */
};

/* Neighbouring lanes are `bytes` times an unknown value apart; 0 if nothing of the kind is known.
 */
struct bc_pitch {
    uint64_t bytes;
    const char *reason; /* why that value is unknown */
    bool throughout;    /* all of them, not just the first two */
};

/* How a request came about. */
struct bc_occasion {
    uint64_t weight; /* how many requests it stands for */
    struct bc_moment moment;
    bool unsure;        /* it may not happen, or happen more often */
    const char *reason; /* why, if it is unsure or partly known; must outlive the tally */
    struct bc_pitch pitch;
};

/* A request with its own storage. */
struct bc_sample {
    uint64_t mask, maybe, zero_filled;
    bool has_partner, has_spread;
    uint64_t address[BC_MAX_LANES], partner[BC_MAX_LANES];
    struct bc_spread spread;
};

struct bc_count {
    const struct bc_meter *meter; /* NULL if the target has no such instruction */
    const char *refusal;          /* why, then */
    uint64_t requests;
    uint64_t figure[BC_FIGURE_COUNT]; /* figure[BC_COST] sums the upper bounds */
    uint64_t least_total;             /* and this the lower ones */
    uint32_t unknown;                 /* a bit per figure */
    uint32_t least, most, ways, least_ways;
    uint32_t excess;        /* the most in one request, by its upper bound */
    uint32_t proven_excess; /* and by its lower bound */
    bool unsure, inferred, misaligned;
    const char *reason;
    int64_t lowest, highest; /* sure addresses, where the array's size is known */
    struct bc_moment worst_at;
    struct bc_pitch worst_pitch;
    struct bc_sample *worst;
    GHashTable *patterns;  /* of struct bc_pattern, if the tally keeps them */
    bool patterns_partial; /* some requests are not among them */
};

/* A distinct request and how often it was made. */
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
    GArray *counts; /* struct bc_count, one per site */
    GPtrArray *meters;
    bool keeps_patterns; /* of shared accesses and copies, for `fix` */
};

struct bc_tally *bc_tally_new(const struct bc_target *target, bool keeps_patterns);
/* An empty tally with the same target and sites. */
struct bc_tally *bc_tally_fork(const struct bc_tally *tally);
void bc_tally_free(struct bc_tally *tally);
/* Returns the new site's index. */
uint32_t bc_tally_add_site(struct bc_tally *tally, const struct bc_site *site);
/* A request with no active lane is no request. A copy is added once to each of its two sites. */
void bc_tally_add(struct bc_tally *tally, uint32_t site, const struct bc_request *request,
                  const struct bc_occasion *occasion);
/* Notes that a request already added also occurs shifted by `low` and by `high` bytes. */
void bc_tally_reach(struct bc_tally *tally, uint32_t site, const struct bc_request *request,
                    int64_t low, int64_t high);
/* Adds a site of another tally for the same target. The order of merging changes nothing. */
void bc_tally_merge_site(struct bc_tally *tally, uint32_t site, const struct bc_tally *other,
                         uint32_t other_site);
bool bc_moment_is_earlier(const struct bc_moment *a, const struct bc_moment *b);
struct bc_request bc_sample_request(const struct bc_sample *sample);
struct bc_request bc_pattern_request(const struct bc_pattern *pattern);

static inline struct bc_site *bc_tally_site(const struct bc_tally *tally, uint32_t site)
{
    return &g_array_index(tally->sites, struct bc_site, site);
}

static inline struct bc_count *bc_tally_count(const struct bc_tally *tally, uint32_t site)
{
    return &g_array_index(tally->counts, struct bc_count, site);
}

#endif
