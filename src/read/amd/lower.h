/* Lowering a routine to the IR.
 *
 * A scalar register has two forms, and the slice keeps whichever is used: its word, and as a lane
 * mask each lane's own bit, which is a predicate. So a mask that is unknown in one lane is still
 * known in the others. In wave64 the predicate belongs to an aligned pair. */
#ifndef BC_READ_AMD_LOWER_H
#define BC_READ_AMD_LOWER_H

#include "ir/build.h"
#include "read/amd/instruction.h"
#include "read/amd/kernel.h"

/* The places that hold a wave's state, of which the first are the registers' words. Place n is
 * register n + 1 of the program. */
enum {
    BC_AMD_MASKS = BC_AMD_REGISTERS,
    BC_AMD_SCC = BC_AMD_MASKS + BC_AMD_V0,
    BC_AMD_VSKIP,
    /* For each four scalar registers, the 16 bits that follow the base if they are a descriptor. */
    BC_AMD_LAYOUTS,
    BC_AMD_PLACES = BC_AMD_LAYOUTS + BC_AMD_M0 / 4,
    BC_AMD_MAX_OPERATIONS = 1 << 22,
};
/* The last word of the descriptor through which older processors reach scratch memory. */
#define BC_AMD_SCRATCH_FORMAT UINT32_C(0x00ea4fac)

struct bc_amd_lowered {
    struct bc_program *program;
    struct bc_notes notes;
    GHashTable *unset; /* the register of each word of the arguments that is not known */
    uint32_t prologue; /* the instructions that set those */
    bool incomplete, is_too_large;
};

struct bc_amd_lowered bc_amd_lower(const struct bc_amd_kernel *kernel,
                                   const struct bc_amd_routine *routine);
void bc_amd_lowered_clear(struct bc_amd_lowered *lowered);

/* What the places hold within a basic block: a constant, a register that is never assigned again,
 * or 0. Taking a wide or narrow value from here spares it the way through words, on which its
 * strides and unknown offsets would suffer. */
struct bc_amd_values {
    bc_ref of[BC_AMD_PLACES];
    bc_ref pair[BC_AMD_REGISTERS];
    bc_ref half[BC_AMD_REGISTERS][2];
    struct bc_recent recent; /* above all the fields of descriptors, which every access decodes */
};

struct bc_amd_lowering {
    struct bc_amd_lowered out;
    struct bc_builder *ir;
    const struct bc_amd_kernel *kernel;
    const struct bc_amd_routine *routine;
    const struct bc_amd_instruction *in;
    struct bc_amd_values now;
    GArray *writes;   /* struct bc_amd_write: those of the instruction, made when it has read all */
    GArray *prologue; /* struct bc_instruction */
    GHashTable *rows; /* of each opcode's name */
    bool failed;      /* the instruction has a form that is not modelled */
    bool is_silent;   /* only scalar values matter: no site or note is made */
    bc_ref enabled;   /* the lanes that DPP lets write, or 0 */
    /* s_set_gpr_idx_on: a bit for each of three sources and the result that M0 is added to. */
    uint32_t indexed;
};

/* A value for a place, a pair of them, or a half of one. */
struct bc_amd_write {
    enum { BC_AMD_WHOLE, BC_AMD_PAIR, BC_AMD_LOW_HALF, BC_AMD_HIGH_HALF } part;
    uint32_t place;
    bc_ref value, guard;
};

/* The place of the layout that a register holds in its high half; 0 if it can hold none. */
static inline uint32_t bc_amd_layout_of(uint32_t reg)
{
    return reg < BC_AMD_M0 && reg % 4 == 1 ? BC_AMD_LAYOUTS + reg / 4 : 0;
}

static inline bc_ref bc_amd_number(struct bc_amd_lowering *l, uint64_t number)
{
    return bc_literal(l->ir, number);
}
static inline bc_ref bc_amd_op(struct bc_amd_lowering *l, enum bc_op op, bc_ref a, bc_ref b)
{
    return bc_binary(l->ir, op, 32, a, b);
}
static inline bc_ref bc_amd_op_by(struct bc_amd_lowering *l, enum bc_op op, bc_ref a, uint64_t b)
{
    return bc_amd_op(l, op, a, bc_amd_number(l, b & UINT32_MAX));
}
static inline bc_ref bc_amd_both(struct bc_amd_lowering *l, bc_ref a, bc_ref b)
{
    return bc_binary(l->ir, BC_OP_AND, 1, a, b);
}
static inline bc_ref bc_amd_is_set(struct bc_amd_lowering *l, uint32_t bits, bc_ref a)
{
    return bc_invert(l->ir, 1, bc_binary(l->ir, BC_OP_EQUAL, bits, a, bc_amd_number(l, 0)));
}

/* registers.c */

bc_ref bc_amd_get(struct bc_amd_lowering *l, uint32_t place);
bc_ref bc_amd_get_pair(struct bc_amd_lowering *l, uint32_t reg);
/* What all lanes hold, the inactive ones too. */
bc_ref bc_amd_get_whole(struct bc_amd_lowering *l, const struct bc_amd_operand *operand);
/* The predicate of the lanes that a vector instruction acts on. */
bc_ref bc_amd_active(struct bc_amd_lowering *l);
/* An operand as `type` has it. What is narrower than a word is extended to one. */
bc_ref bc_amd_read(struct bc_amd_lowering *l, const struct bc_amd_operand *operand,
                   struct bc_amd_type type);
bc_ref bc_amd_read_word(struct bc_amd_lowering *l, uint32_t index);
bc_ref bc_amd_read_mask(struct bc_amd_lowering *l, const struct bc_amd_operand *operand);
/* Whether a predicate holds in any lane, and a value in the first lane in which one holds. */
bc_ref bc_amd_any(struct bc_amd_lowering *l, bc_ref predicate);
bc_ref bc_amd_first(struct bc_amd_lowering *l, uint32_t bits, bc_ref value, bc_ref predicate);

/* Writes a place in all lanes. */
void bc_amd_set(struct bc_amd_lowering *l, uint32_t place, bc_ref value);
/* These two keep a scalar's mask up to date, and leave a vector's inactive lanes alone. */
void bc_amd_write_word(struct bc_amd_lowering *l, uint32_t reg, bc_ref value);
void bc_amd_write(struct bc_amd_lowering *l, const struct bc_amd_operand *to, uint32_t bits,
                  bc_ref value);
/* The same for 64 bits whose low word is known better than the whole. */
void bc_amd_write_wide(struct bc_amd_lowering *l, const struct bc_amd_operand *to, bc_ref low,
                       bc_ref value);
/* Gives a scalar operand that is being written this predicate. */
void bc_amd_set_mask(struct bc_amd_lowering *l, const struct bc_amd_operand *to, bc_ref predicate);
/* Writes the lanes' votes in both forms. */
void bc_amd_write_votes(struct bc_amd_lowering *l, const struct bc_amd_operand *to,
                        bc_ref predicate);
struct bc_amd_operand bc_amd_mask_at(const struct bc_amd_lowering *l, uint32_t reg);
void bc_amd_forget_vectors(struct bc_amd_values *now);
void bc_amd_commit(struct bc_amd_lowering *l);

/* opcodes.c */

/* "NAME at 0x1234 WHAT" as a reason. */
uint32_t bc_amd_reason(struct bc_amd_lowering *l, const char *what);
/* Marks the instruction as not modelled, and returns a value to go on with. */
bc_ref bc_amd_give_up(struct bc_amd_lowering *l);
void bc_amd_omit(struct bc_amd_lowering *l, const char *reason);
struct bc_place bc_amd_place(struct bc_amd_lowering *l);
void bc_amd_lower_instruction(struct bc_amd_lowering *l, const struct bc_amd_instruction *in);

/* The operands of an arithmetic instruction. */
struct bc_amd_terms {
    bc_ref x[3];
    uint32_t bits;  /* 32 or 64 */
    uint32_t width; /* of the sources' type */
    bool is_signed;
    uint32_t variant;
};

enum bc_amd_scc { BC_AMD_KEEPS_SCC, BC_AMD_NOT_ZERO, BC_AMD_SETS_SCC };

struct bc_amd_row {
    const char *stems; /* with spaces between them */
    /* One of these. The first is given `sources` operands, and its result is written. */
    bc_ref (*compute)(struct bc_amd_lowering *l, const struct bc_amd_terms *t);
    void (*lower)(struct bc_amd_lowering *l);
    uint32_t sources;
    enum bc_amd_scc scc; /* what the scalar form does; one that sets it must do so itself */
    uint32_t variant;
};

/* Each ends with an empty row. The first two go by the opcode's types. */
extern const struct bc_amd_row bc_amd_integer_rows[], bc_amd_float_rows[], bc_amd_move_rows[];

/* op_compare.c */
void bc_amd_lower_compare(struct bc_amd_lowering *l);
void bc_amd_lower_logic(struct bc_amd_lowering *l, const struct bc_amd_logic *logic);

/* op_move.c */
/* The first source after DPP has moved it between lanes. Sets l->enabled. */
bc_ref bc_amd_shift_lanes(struct bc_amd_lowering *l, const struct bc_amd_operand *source);
/* The register that lies M0 after an operand's. */
bc_ref bc_amd_read_indexed(struct bc_amd_lowering *l, uint32_t reg);
void bc_amd_write_indexed(struct bc_amd_lowering *l, uint32_t reg, bc_ref value);

/* op_memory.c */
void bc_amd_lower_memory(struct bc_amd_lowering *l);
void bc_amd_lower_scalar_load(struct bc_amd_lowering *l);

/* entry.c */
void bc_amd_enter(struct bc_amd_lowering *l);
/* Up to a word at a 64-bit address, without a request. */
bc_ref bc_amd_fetch(struct bc_amd_lowering *l, bc_ref address, uint32_t bytes, uint32_t reason);

#endif
