/* What some requests of one kernel add up to, on all its targets. */
#ifndef BC_READ_TRACE_SUMS_H
#define BC_READ_TRACE_SUMS_H

#include "read/nvidia/opcode.h"
#include "result/kernel.h"

enum { BC_MAX_OPCODE = 79, BC_WARP_SIZES = 7 };

/* What a trace may fail to tell: name, code, whether requests are missing, and message. */
#define BC_GAPS(X)                                                                                 \
    X(GAP_TORN, BC_CODE_TORN_RECORD, true, "records that other output has torn are left out")      \
    X(GAP_SPACE, BC_CODE_UNKNOWN_SPACE, true,                                                      \
      "generic accesses are left out: the trace does not say where shared memory is")              \
    X(GAP_OPCODE, BC_CODE_UNKNOWN_INSTRUCTION, true,                                               \
      "records are left out: the trace does not say which instruction they are")                   \
    X(GAP_HALF, BC_CODE_COPY_HALF_MISSING, false,                                                  \
      "the trace has only one side of these cp.async; the tracer's raw files have both")           \
    X(GAP_ADDRESSES, BC_CODE_ADDRESSES_MISSING, false,                                             \
      "the tracer did not record which lane has which address")
enum bc_gap { BC_GAPS(BC_ENUMERATOR) BC_GAP_COUNT };

/* What tells instructions apart. Unused bytes are 0. */
struct bc_instruction_id {
    uint64_t pc;
    uint32_t line, has_pc;
    char opcode[BC_MAX_OPCODE + 1];
};

/* Equal requests whose addresses are unknown. Bounding one is slow, so it is done once. */
struct bc_blind_run {
    uint32_t site;
    uint64_t mask;
    struct bc_request_context context;
};

struct bc_traced_op {
    struct bc_instruction_id id;
    struct bc_opcode does;
    uint32_t site[BC_SPACE_COUNT]; /* plus 1; 0 until it is needed */
    uint32_t plain_site;           /* likewise, if its records are simply requests of one site */
    uint64_t period;               /* of that site */
    int32_t misses; /* in looking for repeats, less the hits; if negative, accesses to let by */
    struct bc_repeat *last_repeat; /* that its latest request was counted as, or NULL */
    uint64_t skipped;              /* executions that are not analysed */
    const char *why_skipped;
    struct bc_blind_run blind;
};

/* Not thread-safe: each thread fills its own. */
struct bc_sums {
    struct bc_traced_kernel *kernel;
    uint32_t serial;
    GPtrArray *tallies;  /* one per target that is not refused */
    uint32_t warp_sizes; /* theirs, added up */
    GArray *sites;       /* struct bc_traced_site */
    GHashTable *site_at, *instructions;
    GHashTable *memo; /* for the format */
    GStringChunk *names;
    uint64_t issued[BC_WARP_SIZES]; /* by the logarithm of the warp size */
    uint64_t lanes_issued;
    bool lacks_masks;
    uint64_t gaps[BC_GAP_COUNT];
    /* Kept for the usual request, since zeroing new ones would take a tenth of its time. */
    struct bc_request plain;
    struct bc_request_context once;
};

/* What a trace tells of a site, which is far less than a struct bc_site holds. */
struct bc_traced_site {
    const char *name;
    const char *inexact;
    uint64_t pc;
    uint64_t first; /* the time of its first request */
    struct bc_kind kind;
    uint32_t line;
    uint32_t index; /* in the tallies */
    bool has_pc;
    bool is_instruction; /* its name is an opcode */
};

/* `runs` are the kernel's. */
struct bc_sums *bc_sums_new(struct bc_traced_kernel *kernel, const GArray *runs);
void bc_sums_free(gpointer data);
/* The index of this site, which is added if it is new. Its strings are copied. */
uint32_t bc_sums_site(struct bc_sums *sums, const struct bc_traced_site *site);
struct bc_traced_op *bc_sums_instruction(struct bc_sums *sums, const struct bc_instruction_id *id);
/* A power of two by which all addresses of a request can move with no effect; 0 if there is none.
 */
uint64_t bc_sums_period(const struct bc_sums *sums, uint32_t site);
void bc_sums_merge(struct bc_sums *sums, struct bc_sums *more);

/* A request of one warp, on every target. */
BC_INLINE void bc_sums_add(struct bc_sums *sums, uint32_t site, const struct bc_request *request,
                           const struct bc_request_context *context)
{
    for (guint i = 0; i < sums->tallies->len; i++)
        bc_tally_add(sums->tallies->pdata[i], site, request, context);
}

/* Up to 64 consecutive threads from `first_thread`, in as many warps as each target makes. */
void bc_sums_add_threads(struct bc_sums *sums, uint32_t site, const struct bc_request *request,
                         uint64_t first_thread, struct bc_position position);
/* Counts an instruction of up to 64 threads for the lane efficiency. */
void bc_sums_issue_threads(struct bc_sums *sums, uint64_t mask);
/* The same for warps of 32, with so many active lanes between them. */
BC_INLINE void bc_sums_issue_many(struct bc_sums *sums, uint64_t warps, uint64_t lanes)
{
    sums->issued[bc_lowest(32)] += warps;
    sums->lanes_issued += lanes;
}

/* A warp whose predicate is false in every lane does not count. */
BC_INLINE void bc_sums_issue(struct bc_sums *sums, uint64_t mask)
{
    bc_sums_issue_many(sums, mask != 0, bc_popcount(mask));
}

/* Says of each lane that it may have any aligned address. */
void bc_offset_anywhere(struct bc_unknown_offset *unknown_offset, uint32_t bytes);
/* A request of an instruction's site, with its addresses unknown. */
void bc_sums_add_blind(struct bc_sums *sums, struct bc_traced_op *instruction,
                       const struct bc_blind_run *request);

#endif
