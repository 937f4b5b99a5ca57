/* The cost of a request on a target. Pure functions: no state, no I/O. */
#ifndef BC_MODEL_MODEL_H
#define BC_MODEL_MODEL_H

#include <string.h>

#include "model/arch.h"

/* Name and JSON key of each counter that adds up over requests. */
#define BC_COUNTERS(X)                                                                             \
    X(COST, "cost")                                                                                \
    X(IDEAL, "ideal")                                                                              \
    X(BYTES_USED, "bytes_used")                                                                    \
    X(BYTES_MOVED, "bytes_moved")                                                                  \
    X(LINES, "lines")                                                                              \
    X(TRANSACTIONS_32, "32")                                                                       \
    X(TRANSACTIONS_64, "64")                                                                       \
    X(TRANSACTIONS_128, "128")
enum bc_counter { BC_COUNTERS(BC_ENUMERATOR) BC_COUNTER_COUNT };

/* What a cost counts. A wavefront is one pass through the banks. */
#define BC_COST_UNITS(X)                                                                           \
    X(WAVEFRONT, "wavefront")                                                                      \
    X(SECTOR, "sector") X(CACHE_LINE, "line") X(TRANSACTION, "transaction")
enum bc_cost_unit { BC_COST_UNITS(BC_ENUMERATOR) BC_COST_UNIT_COUNT };
const char *bc_cost_unit_name(enum bc_cost_unit unit);

struct bc_cost {
    uint32_t counter[BC_COUNTER_COUNT]; /* counter[BC_COST] is the upper bound */
    uint32_t least;                     /* the lower bound of the cost */
    uint32_t ways, least_ways;
    uint32_t unknown;   /* a bit per counter that is not certain */
    const char *reason; /* why the hardware, not the input, leaves the cost open */
    bool inferred;      /* this request goes beyond what the rule's source covers */
    bool misaligned;
};

static inline bool bc_costs_equal(const struct bc_cost *a, const struct bc_cost *b)
{
    return !memcmp(a->counter, b->counter, sizeof a->counter) && a->least == b->least &&
           a->ways == b->ways && a->least_ways == b->least_ways && a->unknown == b->unknown &&
           a->reason == b->reason && a->inferred == b->inferred && a->misaligned == b->misaligned;
}

struct bc_cost_model;
typedef void bc_measure_fn(const struct bc_cost_model *model, const struct bc_request *request,
                           struct bc_cost *cost);

enum bc_merging { BC_NEVER_MERGE, BC_MERGE_PAIRS, BC_ALWAYS_MERGE };

/* A target's rule for one kind of instruction, worked out once. */
struct bc_cost_model {
    bc_measure_fn *measure;
    struct bc_kind kind;
    enum bc_cost_unit unit;
    enum bc_rule rule;
    uint32_t lanes;
    uint64_t used;          /* the lanes whose addresses count */
    uint32_t alignment;     /* of a valid address */
    bool screens_alignment; /* `measure` sets `misaligned` unless all addresses are valid */
    uint32_t period;        /* adding a multiple of this to every address changes nothing */
    uint32_t phase_count;
    uint64_t phase[BC_MAX_LANES]; /* the lanes served together */

    /* Shared memory. A slot is the run of banks that one lane occupies. */
    uint32_t banks, bank_bytes, slot_shift, slots;
    uint32_t words;       /* passes that a wide access is split into */
    uint32_t ignored_bit; /* an address bit that tells no rows apart */
    uint32_t extra_pass, empty_pass;
    enum bc_merging merging;
    bool counts_lanes; /* lanes on one word are served in turn */
    bool one_word;

    /* Global and local memory. */
    enum bc_protocol protocol;
    uint32_t unit_shift, line_shift;
    bool replays;
};

/* Returns NULL, or why the target has no such instruction. */
const char *bc_cost_model_init(struct bc_cost_model *model, const struct bc_target *target,
                               struct bc_kind kind);
/* The cost, or proven bounds, of a request that has an active lane among `model->used`. */
void bc_measure(const struct bc_cost_model *model, const struct bc_request *request,
                struct bc_cost *cost);
/* The mean cost if each unknown part is uniformly random, from a fixed sample. */
double bc_random_mean(const struct bc_cost_model *model, const struct bc_request *request,
                      uint32_t samples);
/* The lanes of each phase that serves this request, after merging. Returns how many. */
uint32_t bc_phases_of(const struct bc_cost_model *model, const struct bc_request *request,
                      uint64_t phases[BC_MAX_LANES]);
/* The passes through the banks that `lanes` take as one phase. */
uint32_t bc_bank_degree(const struct bc_cost_model *model, const uint64_t *address, uint64_t lanes);
/* Those of `lanes` whose distances from the first of them are known. */
uint64_t bc_first_group(const struct bc_request *request, uint64_t lanes);

struct bc_transaction {
    uint64_t address;
    uint32_t bytes;
};
/* The transactions of one phase under the protocols before sm_20. Returns how many. */
uint32_t bc_transactions_of(const struct bc_cost_model *model, const uint64_t *address,
                            uint64_t lanes, struct bc_transaction out[BC_MAX_LANES]);

#endif
