/* The program that the engine runs: integer operations on lane vectors, with explicit
 * reconvergence. Descriptions and machine code are both lowered to it.
 *
 * Registers may be assigned many times. An operation of width `bits` reads the low `bits` of its
 * operands and writes a zero-extended result. Predicates have width 1. A register that is read
 * before it is written is unknown. What feeds no address and no branch is dropped before the run,
 * so a reader need not avoid emitting it. */
#ifndef BC_IR_IR_H
#define BC_IR_IR_H

#include "tally/tally.h"

/* An operand: above 0 a register, below 0 a constant, 0 none. */
typedef int32_t bc_ref;

enum bc_op {
    BC_OP_MOVE,        /* a, truncated or zero-extended */
    BC_OP_SIGN_EXTEND, /* the low `index` bits of a */
    BC_OP_PAIR,        /* 64 bits from the words a (low) and b (high) */
    BC_OP_ADD,
    BC_OP_SUBTRACT,
    BC_OP_MULTIPLY,
    BC_OP_DIVIDE, /* by zero: unknown */
    BC_OP_REMAINDER,
    BC_OP_AND,
    BC_OP_OR,
    BC_OP_XOR,
    BC_OP_SHIFT_LEFT, /* by `bits` or more: everything is shifted out */
    BC_OP_SHIFT_RIGHT,
    BC_OP_MINIMUM,
    BC_OP_MAXIMUM,
    BC_OP_EQUAL, /* comparisons read `bits` and give a predicate */
    BC_OP_LESS,
    BC_OP_SELECT,  /* a ? b : c, for a predicate a */
    BC_OP_APPLY,   /* lane_function(a, b, c, index); stops folding where operands vary */
    BC_OP_SPECIAL, /* enum bc_special in `index`, 32 bits */
    /* Any `bits`-wide value, for the reason `index`. With no operands it differs by lane, unless
     * BC_UNIFORM; with operands, lanes that agree on them agree on it. */
    BC_OP_UNKNOWN,
    BC_OP_SHUFFLE,    /* a in lane b (modulo the lane count); unknown if that lane is inactive */
    BC_OP_BALLOT,     /* the mask of the active lanes whose predicate a holds */
    BC_OP_COLLECTIVE, /* warp_function(a, b); unknown unless the operands and the mask are known */
    /* The bits at address a in an image, else unknown for the reason `index`. Makes no request. */
    BC_OP_READ,

    /* A request to site `index` at address a; `bits` is the address's width. For a copy, a is the
     * shared address, b the 64-bit global one, c (optional) a predicate for the lanes that fetch,
     * and the global site is index + 1. With BC_GENERIC the window of each lane's address picks
     * site index + its enum bc_space (global, shared, local). */
    BC_OP_ACCESS,
    BC_OP_ISSUE, /* `index` instructions are issued here, for the lane efficiency */
    BC_OP_FORK,  /* statistics only: at branch `index`, lanes with equal a go the same way */
    BC_OP_LABEL, /* label `index` */
    BC_OP_JUMP,  /* to label `index`, by the lanes whose guard holds; `branch` counts it */
    BC_OP_EXIT,  /* by the lanes whose guard holds; `branch` counts it */
    /* Lanes that part stay apart until they wait on a join that they opened together. */
    BC_OP_JOIN,  /* open join `index` for the active lanes (BSSY) */
    BC_OP_LEAVE, /* lanes that will not reach its wait must leave it (BREAK) */
    BC_OP_WAIT,  /* wait for its other lanes, and go on together (BSYNC) */
    BC_OP_SYNC,  /* wait for the living lanes in mask a, or for all (WARPSYNC, BAR) */
    /* Lanes that get here do something that cannot be followed (reason `index`): from here on,
     * no count is sure. */
    BC_OP_DOUBT,
};

enum bc_flag {
    BC_SIGNED = 1, /* for division, right shifts, minimum, maximum, less, and BC_CHECKED */
    /* C's rules: signed overflow, a shift out of range and division by zero give an unknown value
     * and a diagnostic at the place `index`. */
    BC_CHECKED = 2,
    BC_UNIFORM = 4, /* an unknown result is the same in all lanes */
    BC_GENERIC = 8,
    BC_UNLESS = 16, /* the guard is inverted */
};

enum bc_special {
    BC_THREAD_X,
    BC_THREAD_Y,
    BC_THREAD_Z,
    BC_BLOCK_X,
    BC_BLOCK_Y,
    BC_BLOCK_Z,
    BC_BLOCK_DIM_X,
    BC_BLOCK_DIM_Y,
    BC_BLOCK_DIM_Z,
    BC_GRID_DIM_X,
    BC_GRID_DIM_Y,
    BC_GRID_DIM_Z,
    BC_LANE,
    BC_WARP,
    BC_LANE_COUNT,
    BC_SPECIAL_COUNT
};

/* The reasons for unknown values that every program starts with. */
enum { BC_REASON_UNSET, BC_REASON_ABSENT_LANE, BC_REASON_UNDEFINED, BC_REASON_NO_GRID };

/* Where readers put things. Shared, local and constant addresses are offsets from 0; in a generic
 * address they lie in a window. Global array n is at bc_global_base(n). */
#define BC_SHARED_WINDOW UINT64_C(0x7f0000000000)
#define BC_LOCAL_WINDOW UINT64_C(0x7e0000000000)
#define BC_WINDOW_BYTES UINT64_C(0x100000000)
static inline uint64_t bc_global_base(uint32_t n) { return ((uint64_t)n + 1) << 48; }

typedef uint64_t bc_lane_function(uint64_t a, uint64_t b, uint64_t c, uint32_t index);
typedef void bc_warp_function(uint64_t *out, const uint64_t *a, const uint64_t *b, uint64_t active,
                              uint32_t index);

struct bc_instruction {
    enum bc_op op;
    uint8_t bits;
    uint8_t flags;
    bc_ref to, a, b, c;
    bc_ref guard; /* a predicate; lanes that fail it keep their old `to` and do nothing */
    uint32_t index;
    uint32_t branch; /* from bc_add_branch, or 0 */
    union {
        bc_lane_function *lane_function;
        bc_warp_function *warp_function;
    };
};

/* A branch or loop that the report lists. */
struct bc_branch {
    const char *kind; /* "if", "switch", "loop", "branch", ... */
    const char *name; /* its condition as written, or its opcode */
    struct bc_place place;
    uint64_t pc;
    bool has_pc;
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
};

struct bc_program *bc_program_new(void);
void bc_program_free(struct bc_program *program);
/* A copy of `text` that lives as long as the program. */
const char *bc_intern(struct bc_program *program, const char *text);

bc_ref bc_register(struct bc_program *program);
bc_ref bc_constant(struct bc_program *program, uint64_t value);
bool bc_constant_value(const struct bc_program *program, bc_ref ref, uint64_t *value);
uint32_t bc_label(struct bc_program *program);
/* These return the index to put in an instruction. Strings in the structs must be interned. */
uint32_t bc_add_site(struct bc_program *program, const struct bc_site *site);
uint32_t bc_add_branch(struct bc_program *program, const struct bc_branch *branch);
uint32_t bc_add_place(struct bc_program *program, struct bc_place place);
/* A cause of an unknown value, as a clause: "n is not set (--arg n=VALUE)". */
uint32_t bc_add_reason(struct bc_program *program, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes a reference to `bytes`. */
void bc_add_image(struct bc_program *program, uint64_t base, GBytes *bytes);

void bc_emit(struct bc_program *program, struct bc_instruction instruction);
/* Emits into a new register and returns it, or returns a constant if the operands decide it. */
bc_ref bc_emit_value(struct bc_program *program, struct bc_instruction instruction);

#define BC_FAULTS(X)                                                                               \
    X(OVERFLOW, "overflow")                                                                        \
    X(UNDEFINED_SHIFT, "undefined-shift") X(DIVISION_BY_ZERO, "division-by-zero")
enum bc_fault { BC_FAULTS(BC_ENUMERATOR) BC_FAULT_COUNT };
const char *bc_fault_code(enum bc_fault fault);

/* One lane of an operation from BC_OP_MOVE to BC_OP_APPLY. Returns NULL, or the diagnostic code
 * of what leaves the result undefined. */
const char *bc_evaluate(const struct bc_instruction *instruction, uint64_t a, uint64_t b,
                        uint64_t c, uint64_t *result);

#endif
