/* A kernel and its runs, as readers hand them over. */
#ifndef BC_RESULT_KERNEL_H
#define BC_RESULT_KERNEL_H

#include "engine/engine.h"
#include "result/notes.h"

/* What was counted. */
#define BC_BASES(X)                                                                                \
    X(AS_WRITTEN, "as written")                                                                    \
    X(SOURCE, "source") X(MACHINE_CODE, "machine code") X(TRACE, "trace")
enum bc_basis { BC_BASES(BC_ENUMERATOR) BC_BASIS_COUNT };

/* A number that may not be known. If it is not, its value is 0. */
struct bc_count {
    uint64_t value;
    bool known;
};

static inline struct bc_count bc_count_if(uint64_t value, bool known)
{
    return (struct bc_count){known ? value : 0, known};
}

static inline struct bc_count bc_count_add(struct bc_count a, struct bc_count b)
{
    return bc_count_if(bc_add(a.value, b.value), a.known && b.known);
}

/* What tells one kernel of the inputs from another. */
struct bc_identity {
    const char *input, *name;
    const char *mangled;    /* NULL if it is the name */
    const char *variant;    /* what tells Triton's variants apart, or NULL */
    struct bc_count launch; /* which one of a trace's it is, if they are kept apart */
    uint64_t launches;      /* how many of them are summed; else 0 */
};

/* What holds on every target. Strings outside the notes belong to the reader. */
struct bc_kernel {
    struct bc_identity id;
    enum bc_basis basis;
    uint32_t sm;             /* the input's own architecture, or 0 */
    const char *processor;   /* the same for AMD's code, such as "gfx942"; else NULL */
    uint32_t lanes;          /* the only warp size that it permits, or 0 */
    const GArray *archs;     /* if not NULL, those of the chosen ones that this code is for */
    struct bc_launch launch; /* 0 where not known */
    uint64_t shared_bytes;   /* static and dynamic, without what the hardware reserves */
    uint64_t dynamic_bytes;  /* of those, as far as source tells */
    uint64_t unset_integers; /* in source, a bit by position for each such parameter */
    const char *route; /* in source, what finds this instance again in a patched file; or NULL */
    uint32_t registers;
    struct bc_notes notes;
    bool incomplete; /* requests may be missing altogether: no result is exact */
    /* Nothing that depends on a guess is exact or proven. */
    bool block_is_guessed;
    const char *guess; /* one on which all the code depends, as a clause; or NULL */
};

/* What a kernel did on one target. */
struct bc_run {
    struct bc_tally *tally;
    const struct bc_program *program; /* NULL for a trace */
    struct bc_outcome outcome;        /* a trace sets only `issued` and `lanes_issued` */
    char *refused;                    /* why the target cannot run this kernel, or NULL */
};

/* The row of the input's own architecture, or NULL. */
static inline const struct bc_arch *bc_own_arch(const struct bc_kernel *kernel)
{
    return kernel->processor ? bc_arch_find(kernel->processor) : bc_arch_for_sm(kernel->sm);
}

struct bc_listed_parameter {
    const char *name; /* NULL if it is not known */
    const char *type;
    uint32_t offset, bytes; /* in machine code; else 0 */
};

/* A kernel as `list` shows it. What is not known is 0. */
struct bc_listed_kernel {
    struct bc_identity id;
    const GArray *parameters; /* struct bc_listed_parameter, or NULL */
    uint64_t line;
    uint32_t sm;
    const char *processor;
    struct bc_count registers, shared_bytes;
    uint32_t block[3], max_threads;
};

#endif
