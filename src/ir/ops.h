/* The table of operations. Code asks it about an operation, and never relies on the enum's order.
 */
#ifndef BC_IR_OPS_H
#define BC_IR_OPS_H

#include <stdbool.h>
#include <stdint.h>

enum bc_op_trait {
    BC_WRITES = 1,        /* sets the register `to`, and may be dropped if nothing reads that */
    BC_LANE_WISE = 2,     /* bc_evaluate gives each lane's result from its own operands */
    BC_BUILT_IN = 4,      /* lane-wise with no function to call, so it has a vector form */
    BC_COMMUTES = 8,      /* in a and b */
    BC_OVERFLOWS = 16,    /* BC_CHECKED with BC_SIGNED can find fault only with overflow */
    BC_COMPARES = 32,     /* reads `bits` and gives a predicate */
    BC_ACROSS_LANES = 64, /* its result depends on which other lanes are active */
    BC_CONTROL = 128,     /* belongs to the control flow */
    BC_ENDS_BLOCK = 256,
    /* Concerns other warps. Where warps run alone it does nothing, and its result is unknown. */
    BC_COOPERATES = 512,
    BC_SYNCHRONISES = 1024, /* belongs to a barrier */
    BC_BITWISE = 2048,      /* each bit of the result follows from the same bit of the operands */
    BC_CUTS = 4096,         /* it is affine only piece by piece, so it often cuts the box */
    BC_ARITHMETIC = BC_WRITES | BC_LANE_WISE | BC_BUILT_IN,
    BC_TERMINATOR = BC_CONTROL | BC_ENDS_BLOCK,
    BC_SIGNAL = BC_COOPERATES | BC_SYNCHRONISES,
};

/* What an instruction's `index` is. */
enum bc_index_kind {
    BC_INDEX_UNUSED,
    BC_INDEX_PLACE, /* in the program's places, with BC_CHECKED only */
    BC_INDEX_WIDTH,
    BC_INDEX_MODE, /* for the instruction's function to interpret */
    BC_INDEX_SPECIAL,
    BC_INDEX_REASON,
    BC_INDEX_SITE,
    BC_INDEX_COUNT,
    BC_INDEX_BRANCH,
    BC_INDEX_LABEL,
    BC_INDEX_JOIN,
};

/* Name, spelling, the least and the most operands among a, b and c, the index, and traits. */
/* clang-format off */
#define BC_OPS(X) \
    /* a, truncated or zero-extended */ \
    X(MOVE,        "mov",     1, 1, UNUSED,  BC_ARITHMETIC) \
    /* The low `index` bits of a. */ \
    X(SIGN_EXTEND, "sext",    1, 1, WIDTH,   BC_ARITHMETIC) \
    /* 64 bits from the words a (low) and b (high). */ \
    X(PAIR,        "pair",    2, 2, UNUSED,  BC_ARITHMETIC) \
    X(ADD,         "add",     2, 2, PLACE,   BC_ARITHMETIC | BC_COMMUTES | BC_OVERFLOWS) \
    X(SUBTRACT,    "sub",     2, 2, PLACE,   BC_ARITHMETIC | BC_OVERFLOWS) \
    X(MULTIPLY,    "mul",     2, 2, PLACE,   BC_ARITHMETIC | BC_COMMUTES | BC_OVERFLOWS) \
    /* By zero: unknown. */ \
    X(DIVIDE,      "div",     2, 2, PLACE,   BC_ARITHMETIC | BC_CUTS) \
    X(REMAINDER,   "rem",     2, 2, PLACE,   BC_ARITHMETIC | BC_CUTS) \
    X(AND,         "and",     2, 2, UNUSED,  BC_ARITHMETIC | BC_COMMUTES | BC_BITWISE | BC_CUTS) \
    X(OR,          "or",      2, 2, UNUSED,  BC_ARITHMETIC | BC_COMMUTES | BC_BITWISE | BC_CUTS) \
    X(XOR,         "xor",     2, 2, UNUSED,  BC_ARITHMETIC | BC_COMMUTES | BC_BITWISE | BC_CUTS) \
    /* By `bits` or more: everything is shifted out. */ \
    X(SHIFT_LEFT,  "shl",     2, 2, PLACE,   BC_ARITHMETIC) \
    X(SHIFT_RIGHT, "shr",     2, 2, PLACE,   BC_ARITHMETIC | BC_CUTS) \
    X(MINIMUM,     "min",     2, 2, UNUSED,  BC_ARITHMETIC | BC_COMMUTES | BC_CUTS) \
    X(MAXIMUM,     "max",     2, 2, UNUSED,  BC_ARITHMETIC | BC_COMMUTES | BC_CUTS) \
    X(EQUAL,       "eq",      2, 2, UNUSED,  BC_ARITHMETIC | BC_COMMUTES | BC_COMPARES | BC_CUTS) \
    X(LESS,        "lt",      2, 2, UNUSED,  BC_ARITHMETIC | BC_COMPARES | BC_CUTS) \
    /* a ? b : c, for a predicate a. In a slice, the result is never an `index` other than 0. */ \
    X(SELECT,      "select",  3, 3, UNUSED,  BC_ARITHMETIC) \
    /* function->lane(a, b, c, index). It stops folding where its operands vary. */ \
    X(APPLY,       "apply",   1, 3, MODE,    BC_WRITES | BC_LANE_WISE | BC_CUTS) \
    /* An enum bc_special, of 32 bits. */ \
    X(SPECIAL,     "special", 0, 0, SPECIAL, BC_WRITES) \
    /* Any value. With no operands it differs by lane, unless BC_UNIFORM; with operands, lanes \
     * that agree on them agree on it. */ \
    X(UNKNOWN,     "unknown", 0, 3, REASON,  BC_WRITES) \
    /* a in lane b (modulo the lane count); unknown if that lane is inactive. */ \
    X(SHUFFLE,     "shuffle", 2, 2, UNUSED,  BC_WRITES | BC_ACROSS_LANES) \
    /* In all lanes, a in the lowest lane whose predicate b holds, or else in the lowest lane. */ \
    X(FIRST,       "first",   2, 2, UNUSED,  BC_WRITES | BC_ACROSS_LANES) \
    /* The mask of the active lanes whose predicate a holds. */ \
    X(BALLOT,      "ballot",  1, 1, UNUSED,  BC_WRITES | BC_ACROSS_LANES) \
    /* Does a differ between the active lanes? */ \
    X(VARIES,      "varies",  1, 1, UNUSED,  BC_WRITES | BC_ACROSS_LANES) \
    /* function->warp(a, b); unknown unless the operands and the mask are known. */ \
    X(COLLECTIVE,  "collect", 1, 2, MODE,    BC_WRITES | BC_ACROSS_LANES) \
    /* The bits at address a in an image, else unknown. It makes no request. */ \
    X(READ,        "read",    1, 1, REASON,  BC_WRITES) \
    /* A request at address a, of width `bits`. For a copy, a is the shared address, b the 64-bit \
     * global one, c (optional) a predicate for the lanes that fetch, and the global site is \
     * index + 1. With BC_GENERIC the window of each lane's address picks the site index + its \
     * enum bc_space (global, shared, local). */ \
    X(ACCESS,      "access",  1, 3, SITE,    0) \
    /* The shared memory at a plus the constant b. Like the next three, it makes no request. */ \
    X(LOAD,        "load",    1, 2, REASON,  BC_WRITES | BC_COOPERATES) \
    /* These put b in the shared memory at a plus the constant c, or add it there at one go. */ \
    X(STORE,       "store",   2, 3, UNUSED,  BC_COOPERATES) \
    X(ACCUMULATE,  "accum",   2, 3, UNUSED,  BC_COOPERATES) \
    /* Data fills b bytes of shared memory from a on; if b is unknown, all up to an mbarrier. */ \
    X(FILL,        "fill",    2, 2, UNUSED,  BC_COOPERATES) \
    /* The counter at the global address a, to which b is then added at one go. */ \
    X(TICKET,      "ticket",  2, 2, REASON,  BC_WRITES | BC_COOPERATES) \
    /* The warp arrives at the named barrier a, which is for b threads, or else for all. Each \
     * lane may cast the vote c. */ \
    X(BAR_ARRIVE,  "bar.arrive",  1, 3, UNUSED, BC_SIGNAL) \
    /* It waits for the others of its last arrival there. */ \
    X(BAR_WAIT,    "bar.wait",    1, 1, UNUSED, BC_SIGNAL | BC_ENDS_BLOCK) \
    /* How many threads voted yes at the barrier that it last arrived at. */ \
    X(VOTES,       "bar.votes",   0, 0, REASON, BC_WRITES | BC_COOPERATES) \
    /* The mbarrier at a is for b arrivals a phase, and starts with the parity c. */ \
    X(MBAR_INIT,   "mbar.init",   2, 3, UNUSED, BC_SIGNAL) \
    /* Each lane arrives b times, and expects c more bytes, or if c is negative delivers them. */ \
    X(MBAR_ARRIVE, "mbar.arrive", 2, 3, UNUSED, BC_SIGNAL) \
    /* Waits until the phase with the parity b is over. */ \
    X(MBAR_WAIT,   "mbar.wait",   2, 2, UNUSED, BC_SIGNAL | BC_ENDS_BLOCK) \
    /* The parity of the phase that the mbarrier at a is in. */ \
    X(PHASE,       "mbar.phase",  1, 1, REASON, BC_WRITES | BC_SIGNAL) \
    /* So many instructions are issued here, for the lane efficiency. */ \
    X(ISSUE,       "issue",   0, 0, COUNT,   0) \
    /* Statistics only: at this branch, lanes with equal a go the same way. */ \
    X(FORK,        "fork",    1, 1, BRANCH,  BC_CONTROL) \
    /* Statistics only: if the predicate a may hold, this branch may be executed more often. */ \
    X(REPEAT,      "repeat",  1, 1, BRANCH,  BC_CONTROL) \
    /* The engine's own: blocks that are cut off after it may start from here. */ \
    X(CHECKPOINT,  "checkpoint", 0, 0, UNUSED, BC_CONTROL) \
    X(LABEL,       "label",   0, 0, LABEL,   BC_CONTROL) \
    /* These two are for the lanes whose guard holds, and `branch` counts them. */ \
    X(JUMP,        "jump",    0, 0, LABEL,   BC_TERMINATOR) \
    X(EXIT,        "exit",    0, 0, UNUSED,  BC_TERMINATOR) \
    /* Opens a join for the active lanes (BSSY). Lanes that diverge stay apart until they wait on \
     * a join that they opened together. */ \
    X(JOIN,        "join",    0, 0, JOIN,    BC_CONTROL) \
    /* Lanes that will not reach a join's wait must leave it (BREAK). */ \
    X(LEAVE,       "leave",   0, 0, JOIN,    BC_TERMINATOR) \
    /* Waits for the join's other lanes, and goes on together with them (BSYNC). */ \
    X(WAIT,        "wait",    0, 0, JOIN,    BC_TERMINATOR) \
    /* Waits for the living lanes in the mask a, or for all (WARPSYNC, BAR). */ \
    X(SYNC,        "sync",    0, 1, UNUSED,  BC_TERMINATOR) \
    /* Lanes that get here do something that cannot be followed, and so may have left.   */ \
    X(TAINT,       "taint",   0, 0, REASON,  BC_CONTROL)
/* clang-format on */

#define BC_OP_ENUMERATOR(name, ...) BC_OP_##name,
enum bc_op { BC_OPS(BC_OP_ENUMERATOR) BC_OP_COUNT };

struct bc_op_info {
    const char *name;
    uint8_t least_operands, most_operands;
    enum bc_index_kind index;
    uint32_t traits; /* enum bc_op_trait */
};

extern const struct bc_op_info bc_ops[BC_OP_COUNT];

static inline bool bc_op_has(enum bc_op op, enum bc_op_trait trait)
{
    return (bc_ops[op].traits & trait) != 0;
}

#endif
