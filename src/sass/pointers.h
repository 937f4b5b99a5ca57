/* Telling pointers from 64-bit integers, by what the code does with them. */
#ifndef BC_SASS_POINTERS_H
#define BC_SASS_POINTERS_H

#include "sass/lower.h"

enum { BC_MOST_SUSPECTS = 63 };

/* Sets of suspects, a bit each. */
struct bc_evidence {
    uint64_t reached;  /* a term of some global address, unscaled */
    uint64_t based;    /* the only such term */
    uint64_t counted;  /* scaled, or ordered against what it is no term of */
    uint64_t crossed;  /* ordered against another suspect, as an array's end is */
    uint64_t written;  /* a term of an address that is written to */
    GHashTable *at_pc; /* a pointer to the terms of each global site; the caller frees it */
};

/* Each suspect is the register that holds the high word of an unset value. Unless `thorough`, what
 * comes round a loop is not followed. */
struct bc_evidence bc_trace_suspects(const struct bc_lowered *lowered, const bc_ref *suspects,
                                     uint32_t count, bool thorough);

#endif
