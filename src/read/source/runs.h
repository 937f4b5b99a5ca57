/* Which shared accesses a compiler can bring together, as nothing that might touch their elements
 * stands between them. A load of what is in a register is dropped, as is a store that is
 * overwritten. */
#ifndef BC_READ_SOURCE_RUNS_H
#define BC_READ_SOURCE_RUNS_H

#include "read/source/merge.h"

struct access {
    const struct event *event;
    const struct bc_site *site;
    guint position; /* among the events */
    guint run;      /* those of one run may merge */
    bool is_open;   /* later ones may join its run */
    bool is_held;   /* its value is in a register */
    bool is_read;   /* of a store: a load may have seen it */
    uint32_t bytes; /* 0 once it is dropped */
    int32_t shift;  /* to the start of its vector */
    /* Members of an aligned struct merge across accesses to its other members. */
    uint32_t vector;  /* that alignment, or 0 */
    uint32_t barred;  /* the bytes of the struct that can no longer join this access */
    guint branches;   /* that came before it */
    bool is_fragile;  /* a half, which merges or not by how nvcc computes its address */
    bool is_doubtful; /* so its vector is taken back */
};

static inline bool stores(const struct access *access) { return access->site->kind.op == BC_STORE; }
static inline uint64_t offset_of(const struct access *access)
{
    return access->event->address.constant;
}

/* The accesses that stay, each with its run. Sets `dropped` for the instructions of the loads that
 * do not. */
GArray *spec_find_runs(struct parser *p, const GArray *events, bool *dropped);

#endif
