/* Accel-Sim's lists of addresses, each given by its distance from the one before. */
#ifndef BC_READ_TRACE_DELTAS_H
#define BC_READ_TRACE_DELTAS_H

#include "read/trace/scan.h"

/* The list that was read last, since neighbouring instructions often have the same. Start with
 * zeros. */
struct bc_deltas {
    struct bc_span text;
    uint32_t count;
    uint64_t delta[32];
};

/* Gives each of `lanes` but the first its address, from signed decimals that each follow a blank.
 * Returns a bad word, or NULL. */
const char *bc_read_deltas(struct bc_deltas *deltas, struct bc_span text, uint32_t lanes,
                           uint64_t *address);

#endif
