/* Counting shared accesses as nvcc emits them. The loops that it would unroll are unrolled in the
 * program (unroll.c), each address is reduced to what a compiler knows of it (form.c), and
 * neighbours become one wider access (runs.c, merge.c). In the other loops, an element that does
 * not change is accessed once (hoist.c). */
#ifndef BC_READ_SOURCE_MERGE_H
#define BC_READ_SOURCE_MERGE_H

#include "read/source/parser.h"

/* A value as a constant plus multiples of values that are known only at run time. */
struct form {
    uint64_t terms; /* a hash that is linear in the multiples */
    uint64_t constant;
    uint32_t align; /* the low bits that are zero in all the terms */
    bool is_constant;
    /* A hash of the constant bits that were taken through a mask or a quotient. nvcc may not see
     * that two addresses are neighbours if they differ in this. */
    uint64_t masked;
};

static inline struct form spec_constant_form(uint64_t constant)
{
    return (struct form){0, constant, 64, .is_constant = true};
}

/* The low bits that are zero in the whole value. */
uint32_t spec_alignment_of(struct form form);
/* Of a lane-wise operation, from those of its three operands. */
struct form spec_result_form(const struct bc_instruction *in, const struct form operands[3]);

/* What happens to shared memory, in the order of the unrolled program. */
struct event {
    enum {
        EVENT_ACCESS,
        EVENT_BRANCH, /* nothing merges across it */
        EVENT_FENCE,  /* and no value is kept across this */
    } kind;
    guint index; /* of an access: its instruction; of a branch: the first event that it may skip */
    uint32_t site;
    struct form address;
    bool is_loop_test;
    bool is_atomic; /* a fence that has a site, and holds up only accesses to its array */
    bool is_hoisted;
    uint32_t slow_paths; /* that came before this access */
    /* Of an access in an unrolled loop. Unasked, the optimiser unrolls only short ones whole, and
     * it can move nothing out of those that are left to the assembler. */
    enum unrolling { UNROLLED_EARLY, UNROLLED_EITHER_WAY, UNROLLED_LATE } unrolling;
};

struct unrolled {
    GArray *code;         /* struct bc_instruction */
    GArray *events;       /* struct event */
    GHashTable *may_move; /* the sites that may or may not be moved out of a loop */
    bool has_hoisted;
};

enum { EVENT_WINDOW = 256 }; /* how far back an access looks for another */

static inline struct bc_site *spec_site_at(const struct parser *p, uint32_t index)
{
    return &g_array_index(p->program->sites, struct bc_site, index);
}

/* Returns false if the kernel is too large. */
bool spec_unroll(struct parser *p, struct unrolled *unrolled);
/* Marks the sites that would merge across two trips, whose events start at `first` and `second`. */
void spec_note_neighbours(struct parser *p, const GArray *events, guint first, guint second);
bool spec_may_share_array(const struct bc_site *a, const struct bc_site *b);

/* What a loop that stays rolled repeats. */
struct repeats {
    GHashTable *addresses; /* of its first two trips, with their sites */
    GHashTable *sites;     /* those whose element the second trip has from the first */
    /* Where the copy of its body starts, which stands for any trip. */
    guint first_event, first_instruction;
    bc_ref is_first_trip;
    bool may_not_run; /* as far as a compiler knows */
};

/* From two trips, whose events start at `first` and `second`. */
void spec_note_repeats(struct parser *p, const GArray *events, guint first, guint second,
                       struct repeats *repeats);
/* For the loop that has just been copied: limits an access that is hoisted to the first trip, and
 * notes the other repeats as doubtful. */
void spec_hoist(struct parser *p, struct unrolled *unrolled, const struct repeats *repeats);
/* At the end: an access to an element that a loop has left in a register is doubtful. */
void spec_note_uses_after_loops(struct parser *p, struct unrolled *unrolled);

#endif
