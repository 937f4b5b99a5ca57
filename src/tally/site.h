/* A site: a place in the input that accesses memory in one way. */
#ifndef BC_TALLY_SITE_H
#define BC_TALLY_SITE_H

#include "model/arch.h"

enum { BC_MAX_RANK = 6 };

/* What a gate can fail on, and a "bankcheck: allow(...)" comment can exempt a line from: name,
 * spelling and meaning. */
#define BC_CHECKS(X)                                                                               \
    X(CHECK_CONFLICTS, "conflicts",                                                                \
      "Lanes of a warp want different words of one shared-memory bank")                            \
    X(CHECK_UNCOALESCED, "uncoalesced", "A global access fetches more than its lanes use")         \
    X(CHECK_DIVERGENCE, "divergence", "Lanes of a warp take different paths")                      \
    X(CHECK_ERRORS, "errors", "An access or an operation is invalid")                              \
    X(CHECK_UNANALYSED, "unanalysed", "A kernel, or a part of one, was not analysed")

#define BC_CHECK_POSITION(name, ...) BC_##name##_POSITION,
#define BC_CHECK_BIT(name, ...) BC_##name = 1 << BC_##name##_POSITION,
enum { BC_CHECKS(BC_CHECK_POSITION) BC_CHECK_COUNT };
/* A bit each, so that they form sets. */
enum bc_check { BC_CHECKS(BC_CHECK_BIT) };

const char *bc_check_name(enum bc_check check);
const char *bc_check_meaning(enum bc_check check);
/* The enum bc_check of that name, or 0. */
uint32_t bc_check_parse(const char *name);

/* A declared array, or what a pointer parameter points to. */
struct bc_array {
    const char *name; /* NULL if the input does not say */
    uint64_t base;
    uint64_t bytes;   /* 0 if not known */
    uint32_t element; /* bytes per element; 0 if not known */
    uint32_t rank;
    uint64_t extent[BC_MAX_RANK]; /* outermost first; 0 if not known */
    /* In source, the file that declares it and the offset of its name there; else NULL. */
    const char *declared_in;
    uint32_t declared_at;
};

/* Its strings belong to the reader. */
struct bc_site {
    const char *name;
    struct bc_place place;
    struct bc_kind kind;
    uint32_t allowed; /* enum bc_check */
    struct bc_array array;
    const char *opcode;  /* machine code only */
    const char *inexact; /* why no cost is exact here whatever the addresses, or NULL */
    bool is_inferred;    /* no source gives a rule for this opcode: it is costed as its kind */
    const char *note;    /* shown with the site: "likely to merge with ..." */
    /* The vector that a compiler may merge it into, which `fix` keeps whole. */
    uint32_t merged_bytes;
    bool may_merge; /* a compiler may widen it so that it costs less: no excess is proven */
};

/* Why a shared atomic in source code is inexact: on every target, or on all but AMD's, which have
 * instructions for 64-bit integers and for adding floats. */
#define BC_RETRIED "a shared atomic of this type may be a retry loop"
#define BC_RETRIED_BUT_ON_AMD "a shared atomic of this type is a retry loop"

/* The site as it is on one target. */
struct bc_site bc_site_on(const struct bc_site *site, const struct bc_arch *arch);

/* Orders the instructions of a trace that share a pc: by name, then shared memory first. */
int bc_compare_instructions(const char *a, enum bc_space of_a, const char *b, enum bc_space of_b);

/* The lines that --line chooses, as pairs of uint64_t; all if there are none. A place that has no
 * line goes by its pc. */
bool bc_lines_include(const GArray *ranges, struct bc_place place);

#endif
