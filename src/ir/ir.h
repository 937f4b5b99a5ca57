/* The program that the engine runs: integer operations on lane vectors, with explicit
 * reconvergence. Descriptions and machine code are both lowered to it.
 *
 * Registers may be assigned many times. An operation of width `bits` reads the low `bits` of its
 * operands and writes a zero-extended result. Predicates have width 1. A register that is read
 * before it is written is unknown. What feeds no address and no branch is dropped before the run,
 * so a reader need not avoid emitting it. */
#ifndef BC_IR_IR_H
#define BC_IR_IR_H

#include "ir/ops.h"
#include "tally/site.h"

/* An operand: above 0 a register, below 0 a constant, 0 none. */
typedef int32_t bc_ref;

enum bc_flag {
    BC_SIGNED = 1, /* for division, right shifts, minimum, maximum, less, and BC_CHECKED */
    /* C's rules: signed overflow, a shift out of range and division by zero give an unknown value
     * and a diagnostic at the place `index`. */
    BC_CHECKED = 2,
    BC_UNIFORM = 4, /* an unknown result is the same in all lanes */
    BC_GENERIC = 8,
    BC_UNLESS = 16,    /* the guard is inverted */
    BC_REMOTE = 32,    /* the top byte of the shared address names a block of the cluster */
    BC_DESCRIBED = 64, /* on an access: what it writes is told by the stores that follow it */
    /* Nothing reads the old value in the lanes that fail the guard. Slicing finds most of these. */
    BC_DROPS_OLD = 128,
    BC_AGGREGATED = 256,    /* on an access: if all lanes have one address, only one makes it */
    BC_IF_WHOLE_WARP = 512, /* and that only if none is missing */
};

/* The launch, as a lane sees it. The axes of each kind follow each other. */
/* clang-format off */
#define BC_SPECIALS(X) \
    X(THREAD_X, "threadIdx.x")   X(THREAD_Y, "threadIdx.y")   X(THREAD_Z, "threadIdx.z") \
    X(BLOCK_X, "blockIdx.x")     X(BLOCK_Y, "blockIdx.y")     X(BLOCK_Z, "blockIdx.z") \
    X(BLOCK_DIM_X, "blockDim.x") X(BLOCK_DIM_Y, "blockDim.y") X(BLOCK_DIM_Z, "blockDim.z") \
    X(GRID_DIM_X, "gridDim.x")   X(GRID_DIM_Y, "gridDim.y")   X(GRID_DIM_Z, "gridDim.z") \
    X(LANE, "lane")              X(WARP, "warp")              X(LANE_COUNT, "warpSize")
/* clang-format on */
enum bc_special { BC_SPECIALS(BC_ENUMERATOR) BC_SPECIAL_COUNT };

/* A reader numbers its joins below this. The engine's own are this plus the basic block at which
 * they wait. */
#define BC_IMPLICIT_JOIN 0x80000000U

/* Named barriers beyond the hardware's: that of the four warps which make one wgmma, that of the
 * cluster, and one that only orders the accesses of a warp's own lanes. */
enum { BC_WARPGROUP_BARRIER = 16, BC_CLUSTER_BARRIER, BC_WARP_BARRIER };

/* The reasons for unknown values that every program starts with. */
enum {
    BC_REASON_UNSET,
    BC_REASON_ABSENT_LANE,
    BC_REASON_UNDEFINED,
    BC_REASON_NO_GRID,
    BC_REASON_OVER_BUDGET,
    BC_REASON_SCHEDULE
};

/* Where readers put things. Shared, local and constant addresses are offsets from 0; in a generic
 * address they lie in a window. Global array n is at bc_global_base(n). A recording's real pointers
 * lie above the windows. */
#define BC_SHARED_WINDOW UINT64_C(0x3f0000000000)
#define BC_LOCAL_WINDOW UINT64_C(0x3e0000000000)
#define BC_WINDOW_BYTES UINT64_C(0x100000000)
enum { BC_RANK_SHIFT = 24 }; /* a shared address in a cluster has its block's rank above this */
static inline uint64_t bc_global_base(uint32_t n) { return ((uint64_t)n + 1) << 48; }

/* What BC_OP_APPLY or BC_OP_COLLECTIVE computes. `mode` is the instruction's index. */
struct bc_function {
    const char *name;
    uint64_t (*lane)(uint64_t a, uint64_t b, uint64_t c, uint32_t mode);
    bool (*is_undefined)(uint64_t a, uint32_t mode); /* optional: then the lane is unknown */
    void (*warp)(uint64_t *out, const uint64_t *a, const uint64_t *b, uint64_t active,
                 uint32_t mode);
};

struct bc_instruction {
    enum bc_op op;
    uint8_t bits;
    uint16_t flags;
    bc_ref to, a, b, c;
    bc_ref guard;    /* a predicate; lanes that fail it keep their old `to` and do nothing */
    uint32_t index;  /* see enum bc_index_kind */
    uint32_t branch; /* from bc_add_branch, or 0 */
    uint32_t origin; /* in a graph: its place in the code that it was made from */
    const struct bc_function *function;
};

static inline uint32_t bc_result_bits(const struct bc_instruction *in)
{
    return bc_op_has(in->op, BC_COMPARES) ? 1 : in->bits;
}

/* Makes an instruction copy `from` in the place of its result. */
static inline void bc_make_move(struct bc_instruction *in, bc_ref from)
{
    *in = (struct bc_instruction){.op = BC_OP_MOVE,
                                  .bits = (uint8_t)bc_result_bits(in),
                                  .flags = in->flags & (BC_UNLESS | BC_DROPS_OLD),
                                  .to = in->to,
                                  .a = from,
                                  .guard = in->guard,
                                  .origin = in->origin};
}

/* A branch or loop that the report lists. */
struct bc_branch {
    const char *kind; /* "if", "switch", "loop", "branch", ... */
    const char *name; /* its condition as written, or its opcode */
    struct bc_place place;

    bool is_loop;
    uint32_t allowed; /* enum bc_check */
};

/* Memory whose contents are known: --data, constant banks. BC_OP_READ has one flat address space,
 * so a reader gives constant banks bases of its own. */
struct bc_image {
    uint64_t base;
    GBytes *bytes;
};

struct bc_program {
    GArray *code;      /* struct bc_instruction */
    GArray *constants; /* uint64_t */
    GArray *sites;     /* struct bc_site */
    GArray *branches;  /* struct bc_branch; the first is unused */
    GArray *places;    /* struct bc_place */
    GArray *images;    /* struct bc_image */
    GPtrArray *reasons;
    GHashTable *constant_refs, *reason_indices;
    GStringChunk *strings;
    int32_t registers;
    uint32_t labels;
    /* Every branch lies inside a join, as in C. Otherwise a branch on an unknown value that the
     * lanes share is taken to end at its post-dominator. */
    bool structured;
    /* All that may write shared memory is an access, a fill or a taint, so loads can be followed.
     */
    bool describes_stores;
    bool polls;          /* it waits in loops, so the number of its instructions is not known */
    uint32_t cluster[3]; /* in blocks; 0 for none */
};

struct bc_program *bc_program_new(void);
void bc_program_free(struct bc_program *program);
/* A copy of `text` that lives as long as the program. */
const char *bc_intern(struct bc_program *program, const char *text);

bc_ref bc_register(struct bc_program *program);
bc_ref bc_constant(struct bc_program *program, uint64_t value);
bool bc_constant_value(const struct bc_program *program, bc_ref ref, uint64_t *value);
bool bc_is_constant(const struct bc_program *program, bc_ref ref, uint64_t wanted);
uint32_t bc_label(struct bc_program *program);
/* These return the index to put in an instruction. Strings in the structs must be interned. */
uint32_t bc_add_site(struct bc_program *program, const struct bc_site *site);
uint32_t bc_add_branch(struct bc_program *program, const struct bc_branch *branch);
uint32_t bc_add_place(struct bc_program *program, struct bc_place place);
/* A cause of an unknown value, as a clause: "n is not set (--arg n=VALUE)". */
uint32_t bc_add_reason(struct bc_program *program, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes a reference to `bytes`. */
void bc_add_image(struct bc_program *program, uint64_t base, GBytes *bytes);

/* The little-endian number at an address, if an image holds all of it. */
bool bc_read_image(const struct bc_program *program, uint64_t address, uint64_t size,
                   uint64_t *number);

/* Appends an instruction as it is. Values are better made with build.h. */
void bc_emit(struct bc_program *program, struct bc_instruction instruction);
/* Does any instruction read the special registers from `first` to `last`? */
bool bc_program_reads(const struct bc_program *program, enum bc_special first,
                      enum bc_special last);

/* What leaves a result undefined. */
enum bc_fault {
    BC_NO_FAULT,
    BC_OVERFLOW,
    BC_UNDEFINED_SHIFT,
    BC_DIVISION_BY_ZERO,
    BC_UNDEFINED_RESULT,
    BC_FAULT_COUNT
};

/* One lane of a BC_LANE_WISE operation: the definition of each. */
enum bc_fault bc_evaluate(const struct bc_instruction *instruction, uint64_t a, uint64_t b,
                          uint64_t c, uint64_t *result);
/* The constant that an instruction's operands make of it, or 0 if they do not. */
bc_ref bc_fold_constants(struct bc_program *program, const struct bc_instruction *instruction);
/* The operand that is also the result, as x is of x + 0 and 0 of x * 0; else 0. */
bc_ref bc_deciding_operand(const GArray *constants, const struct bc_instruction *in);

#endif
