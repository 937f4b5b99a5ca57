/* What every reader yields: one memory instruction executed by one warp. */
#ifndef BC_MODEL_REQUEST_H
#define BC_MODEL_REQUEST_H

#include "base/bits.h"

#define BC_SPACES(X)                                                                               \
    X(GLOBAL, "global") X(SHARED, "shared") X(LOCAL, "local") X(CONSTANT, "constant")

/* What totals are given for. */
#define BC_HEADINGS(X) X(LOADS, "load") X(STORES, "store") X(ATOMICS, "atomic") X(COPIES, "copy")

/* Name, spelling, the heading in the totals, and how many 8-row matrices it moves. */
#define BC_ACCESSES(X)                                                                             \
    X(LOAD, "load", LOADS, 0)                                                                      \
    X(STORE, "store", STORES, 0)                                                                   \
    X(ATOMIC, "atomic", ATOMICS, 0)                                                                \
    X(ATOMIC_INC, "atomic_inc", ATOMICS, 0)                                                        \
    X(COPY_CA, "copy.ca", COPIES, 0)                                                               \
    X(COPY_CG, "copy.cg", COPIES, 0)                                                               \
    X(LDMATRIX_X1, "ldmatrix.x1", LOADS, 1)                                                        \
    X(LDMATRIX_X2, "ldmatrix.x2", LOADS, 2)                                                        \
    X(LDMATRIX_X4, "ldmatrix.x4", LOADS, 4)                                                        \
    X(LDMATRIX_X1_TRANS, "ldmatrix.x1.trans", LOADS, 1)                                            \
    X(LDMATRIX_X2_TRANS, "ldmatrix.x2.trans", LOADS, 2)                                            \
    X(LDMATRIX_X4_TRANS, "ldmatrix.x4.trans", LOADS, 4)                                            \
    X(STMATRIX_X1, "stmatrix.x1", STORES, 1)                                                       \
    X(STMATRIX_X2, "stmatrix.x2", STORES, 2)                                                       \
    X(STMATRIX_X4, "stmatrix.x4", STORES, 4)                                                       \
    X(STMATRIX_X1_TRANS, "stmatrix.x1.trans", STORES, 1)                                           \
    X(STMATRIX_X2_TRANS, "stmatrix.x2.trans", STORES, 2)                                           \
    X(STMATRIX_X4_TRANS, "stmatrix.x4.trans", STORES, 4)                                           \
    X(WGMMA, "wgmma", LOADS, 0)                                                                    \
    X(TCGEN05_MMA, "tcgen05.mma", LOADS, 0)                                                        \
    X(TMA_LOAD, "tma.load", COPIES, 0)                                                             \
    X(TMA_STORE, "tma.store", COPIES, 0)

#define BC_ENUMERATOR(name, ...) BC_##name,
#define BC_SPELLING(name, text) text,
enum bc_space { BC_SPACES(BC_ENUMERATOR) BC_SPACE_COUNT };
enum bc_heading { BC_HEADINGS(BC_ENUMERATOR) BC_HEADING_COUNT };
enum bc_access { BC_ACCESSES(BC_ENUMERATOR) BC_ACCESS_COUNT };

/* An instruction, as far as its cost goes. */
struct bc_kind {
    enum bc_space space;
    enum bc_access op;
    uint32_t bytes; /* per lane */
};

/* What is not known about addresses: lane i's true address is address[i] plus a multiple of
 * 2^align[i] from 0 to span[i]. Lanes of one group have the same addend; group 0 has none. */
struct bc_unknown_offset {
    uint64_t span[BC_MAX_LANES]; /* UINT64_MAX: any */
    uint8_t align[BC_MAX_LANES];
    uint8_t group[BC_MAX_LANES];
};

struct bc_request {
    uint64_t mask; /* active lanes, those in `maybe` included */
    /* One per lane of the warp, readable but meaningless where inactive. Local addresses are
     * offsets in the thread's own frame. */
    const uint64_t *address;
    /* A copy's addresses in its other space, or NULL if they are not known. */
    const uint64_t *partner;
    uint64_t zero_filled; /* lanes of a copy that write zeros and fetch nothing */
    uint64_t maybe;       /* lanes that may be inactive */
    const struct bc_unknown_offset *unknown_offset; /* NULL if the addresses are known */
};

const char *bc_space_name(enum bc_space space);
const char *bc_access_name(enum bc_access op);
enum bc_heading bc_access_heading(enum bc_access op);
uint32_t bc_access_matrices(enum bc_access op);
bool bc_space_parse(const char *name, enum bc_space *space);
/* The first takes only requests of lanes, which are all that a description or a trace can give. */
bool bc_access_parse(const char *name, enum bc_access *op);
bool bc_any_access_parse(const char *name, enum bc_access *op);

static inline bool bc_is_copy(enum bc_access op) { return op == BC_COPY_CA || op == BC_COPY_CG; }
static inline bool bc_is_atomic(enum bc_access op)
{
    return op == BC_ATOMIC || op == BC_ATOMIC_INC;
}
static inline bool bc_is_ldmatrix(enum bc_access op)
{
    return op >= BC_LDMATRIX_X1 && op < BC_STMATRIX_X1;
}
static inline bool bc_is_read(enum bc_access op) { return op == BC_LOAD || bc_is_ldmatrix(op); }

/* These make no request of lanes, and have no width. See bulk.c. */
static inline bool bc_is_bulk(enum bc_access op) { return op >= BC_WGMMA; }
enum { BC_BULK_CYCLE_BYTES = 128 };

/* Why no GPU has such an instruction, or NULL if one does. */
const char *bc_kind_fault(struct bc_kind kind);

#endif
