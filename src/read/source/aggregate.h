/* Integer atomics that nvcc makes once for a whole warp. */
#ifndef BC_READ_SOURCE_AGGREGATE_H
#define BC_READ_SOURCE_AGGREGATE_H

#include "read/source/parser.h"

/* An atomic sum, difference, minimum, maximum or bitwise operation. */
struct reduction {
    bc_ref operand; /* of a sum or a difference */
    bool adds;
    bool is_wide; /* 64 bits */
    bool is_used; /* its result */
};

bool spec_names_reduction(const char *function);
/* For the access that was emitted since the position `first`. */
void spec_note_reduction(struct parser *p, guint first, struct reduction reduction);
/* Flags the accesses of those whose address is uniform. */
void spec_aggregate(struct parser *p);

#endif
