/* What a reader is asked to do to an array's source, and what it answers. */
#ifndef BC_FIX_REWRITE_H
#define BC_FIX_REWRITE_H

#include "base/edits.h"
#include "model/remap.h"
#include "tally/site.h"

/* A new layout for a shared array, as a change to its declaration and its accesses. */
struct bc_rewrite {
    struct bc_array array; /* what is known of it chooses among overloads and instances */
    enum { BC_PAD_ROWS, BC_SWAP_LAST_DIMENSIONS, BC_MAP_INDEX } kind;
    struct bc_remap map;   /* on byte offsets */
    uint32_t merged_bytes; /* the vectors that a compiler should still make of its accesses */
    bool unrolls;          /* the loops around them, so that the map folds into constants */
    bool only_this_size;   /* other instances of a template keep their layout */
};

/* Why any other layout is refused for an array that wmma reads. */
#define BC_NEEDS_ROWS "wmma takes only rows with a pitch"

struct bc_changes {
    char *file;
    GArray *edits;       /* struct bc_edit */
    bool is_local;       /* no other kernel changes */
    bool is_description; /* of bare statements, which have no time of their own */
};

void bc_changes_clear(struct bc_changes *changes);

#endif
