/* A result: one launch of one kernel on one target. It owns all that it points to, and once it is
 * complete it does not change, so threads and reports can share it. What follows from its counts,
 * such as totals and ratios, is in summary.h.
 *
 * In a shard of a program, sites, branches and some diagnostics have an `order` from 1, by which
 * merging pairs and sorts them. Everywhere else that is 0. */
#ifndef BC_RESULT_RESULT_H
#define BC_RESULT_RESULT_H

#include "model/remap.h"
#include "result/kernel.h"

/* The dearest request of a site. A program's global addresses count from the start of their array.
 */
struct bc_worst {
    uint32_t cost, ideal;
    uint64_t mask, zero_filled;
    uint64_t *address;                   /* up to the last active lane */
    uint64_t *partner;                   /* likewise, of a copy; NULL if not known */
    uint64_t *phases;                    /* the lanes of each that has any */
    struct bc_transaction *transactions; /* before sm_20 */
    uint32_t phase_count, transaction_count;
    bool partly_known; /* the addresses take what is unknown as 0 */
    const char *cause; /* of its excess, or NULL */
};

struct bc_site_result {
    struct bc_site id; /* it has a name, and only a shared array's layout */
    struct bc_site_sums sums;
    struct bc_worst worst;
    enum bc_cost_unit unit;
    enum bc_rule rule;
    const char *reason;    /* all that keeps it from being exact, in words; else NULL */
    double mean_if_random; /* NAN if that says nothing */
    uint32_t banks, bank_bytes, unit_bytes; /* 0 where they do not apply */
    bool lanes_take_turns;
    uint32_t order;
};

struct bc_branch_result {
    struct bc_branch id;
    struct bc_branch_sums sums;
    uint32_t order;
};

struct bc_execution {
    struct bc_count warps_per_block, idle_lanes, issue_cycles;
    struct bc_count instructions, lane_instructions;
    struct bc_count shared_bytes, registers, resident_blocks;
    double occupancy;    /* NAN if not known */
    const char *limiter; /* NULL then */
};

/* One way to lower a cost. Forms that do not apply are NULL. */
struct bc_remedy {
    const char *kind;
    const char *code, *code_bytes, *cute_elements, *cute_bytes, *tma;
    const char *replaces; /* the layout that the array has now, if this one takes its place */
    struct bc_remap map;  /* of a shared array */
    uint64_t bytes_added;
    struct bc_count cost_before, cost_after, excess_after;
    bool patched;
};

/* Layouts for a shared array, or advice for one global site. */
struct bc_fix {
    enum bc_space space;
    const char *array; /* NULL if the input does not name it */
    uint64_t base;
    uint64_t bytes;   /* of a buffer that is a part of the array; else 0 */
    const char *site; /* NULL for a shared array */
    struct bc_place place;
    const char *note;
    const char *not_patched; /* why --patch left the array as it is */
    GArray *remedies;        /* struct bc_remedy, best first */
};

struct bc_result {
    struct bc_identity id;
    enum bc_basis basis;
    const char *built_for; /* the architecture of machine code; else NULL */
    const char *arch;
    uint32_t lanes;
    enum bc_unit request_unit;
    bool what_if;
    /* The rules that were applied. A loaded report has them only for a built-in architecture. */
    struct bc_target *target;
    struct bc_launch launch;
    const char *refused;
    bool incomplete;
    struct bc_notes notes;
    GArray *sites;    /* struct bc_site_result */
    GArray *branches; /* struct bc_branch_result */
    struct bc_execution execution;
    GArray *fixes; /* struct bc_fix; NULL unless they were searched for */
};

/* An empty result with the heading of `like`: all that comes before the notes. */
struct bc_result *bc_result_new(const struct bc_result *like);
/* For a result that has no sites yet. */
void bc_result_expect_sites(struct bc_result *result, uint32_t count);
struct bc_result *bc_result_ref(const struct bc_result *result);
void bc_result_unref(struct bc_result *result);
typedef struct bc_result bc_result_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bc_result_t, bc_result_unref)
/* An array that holds a reference to each result in it. */
GPtrArray *bc_result_list_new(void);

/* These copy all that their arguments point to. */
void bc_result_add_site(struct bc_result *result, const struct bc_site_result *site);
void bc_result_replace_worst(struct bc_result *result, struct bc_site_result *site,
                             const struct bc_worst *worst);
void bc_result_add_branch(struct bc_result *result, const struct bc_branch_result *branch);
void bc_result_start_fixes(struct bc_result *result);
/* The fix starts with no remedies, and stays where it is until the next one is added. */
struct bc_fix *bc_result_add_fix(struct bc_result *result, struct bc_fix fix);
void bc_fix_add_remedy(struct bc_result *result, struct bc_fix *fix, struct bc_remedy remedy);

/* The layouts for the shared array or the buffer of a site, or NULL. */
const struct bc_fix *bc_result_layouts(const struct bc_result *result,
                                       const struct bc_site_result *site);
/* Sorts the lists by place. Fails if a total is too large to write. */
bool bc_result_finish(struct bc_result *result, struct bankcheck_error *error);

#endif
