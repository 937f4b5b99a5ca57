/* What the lowerings of opcodes share. Each reads its operands, computes with ir/build.h,
 * and queues its results; if it fails, all of that is undone and the results are unknown. */
#ifndef BC_READ_NVIDIA_EMIT_H
#define BC_READ_NVIDIA_EMIT_H

#include "ir/build.h"
#include "read/nvidia/lower.h"

enum { BC_MAX_STACK_WORDS = 1024, BC_MAX_TEMPORARIES = 256, BC_MAX_LEAVES = 16 };

/* The program's registers: the machine's, the words of the stack frame, a 64-bit copy of each pair
 * of machine registers, and temporaries, which last for one instruction. */
enum {
    BC_FIRST_STACK_WORD = BC_MACHINE_REGISTERS,
    BC_FIRST_PAIR = BC_FIRST_STACK_WORD + BC_MAX_STACK_WORDS,
    BC_FIRST_TEMPORARY = BC_FIRST_PAIR + BC_P0,
    BC_FIRST_FREE = BC_FIRST_TEMPORARY + BC_MAX_TEMPORARIES
};

struct bc_open_join {
    uint32_t id;
    uint32_t end; /* the index of the instruction after its BSYNC */
};

struct bc_convergence {
    uint32_t open, saved; /* barriers, a bit each */
    bool have_moved;      /* so a barrier's number no longer tells its join */
    struct bc_open_join latest[BC_CONVERGENCE_BARRIERS];
    GHashTable *by_end; /* a join's id plus 1 */
};

/* One inlined call, or the kernel itself. */
struct bc_frame {
    const struct bc_frame *caller;
    const struct bc_routine *routine;
    uint32_t entry, number, depth;
    uint32_t return_label;
    GHashTable *labels; /* instruction's index: its label plus 1 */
    GHashTable *waits;  /* instruction: struct bc_wait_part; NULL if there are none */
    struct bc_convergence convergence;
};

struct bc_write {
    bc_ref to, value;
    bool is_pair;
};

struct bc_lowering {
    struct bc_lowered out;
    struct bc_program *program;
    struct bc_builder *ir; /* has the guard and the temporaries of the instruction at hand */
    struct bc_code *code;
    struct bc_banks *banks;
    bool has_data;
    GArray *prologue;    /* struct bc_instruction */
    GHashTable *indices; /* instruction: its site or branch plus 1, which its copies share */
    GHashTable *listed;  /* the instructions in `not_analysed` */
    uint32_t frames, imaged_banks;

    /* Found before lowering. */
    bool uses_clusters, takes_local_address;
    const struct bc_sass *opens_frame; /* NULL if the stack's contents are not followed */
    uint32_t indexed_accesses;
    uint32_t stack_words;
    /* Registers, if the kernel yields: may the warp be unconverged, and the lanes that were active
     * at every YIELD so far. See yield.c. */
    bc_ref unconverged, yield_mask;

    /* Since the last label. */
    enum bc_reduction reduction; /* of the last BAR */
    bc_ref constant[BC_MACHINE_REGISTERS];
    bool paired[BC_P0];
    struct bc_instruction leaves[BC_MAX_LEAVES]; /* that wait for the next branch */
    uint32_t leave_count;

    /* The instruction at hand. */
    struct bc_frame *frame;
    const struct bc_sass *in;
    uint32_t variant;

    bc_ref voters; /* the lanes that passed the guard of a write to a uniform register, or 0 */

    GArray *writes; /* struct bc_write */
    bool failed;
};

typedef void bc_lowerer(struct bc_lowering *l);

struct bc_opcode_row {
    const char *names; /* separated by spaces; the uniform twin, with a U in front, comes free */
    bc_lowerer *lower;
    const char *modifiers; /* those that `lower` understands; NULL for any */
    uint32_t variant;
};

/* Each ends with an empty row. */
extern const struct bc_opcode_row bc_integer_opcodes[], bc_bit_opcodes[], bc_predicate_opcodes[],
    bc_float_opcodes[], bc_warp_opcodes[], bc_constant_opcodes[], bc_flow_opcodes[],
    bc_barrier_opcodes[], bc_bulk_opcodes[], bc_opaque_opcodes[];

/* emit.c */
/* Narrows the guard to the lanes in which a predicate operand holds too. */
void bc_narrow_guard(struct bc_lowering *l, const struct bc_operand *predicate);
void bc_narrow_to(struct bc_lowering *l, bc_ref predicate);
/* Removes the guard, and returns the predicate of the lanes that pass it. */
bc_ref bc_take_guard(struct bc_lowering *l);
/* The reason "OPCODE at 0x0010 `what`". */
uint32_t bc_unknown_reason(struct bc_lowering *l, const char *what);
/* Gives up on the instruction, and returns a value to go on with. */
bc_ref bc_give_up(struct bc_lowering *l);

/* operand.c: an instruction's operands. */
struct bc_form {
    const struct bc_operand *to;      /* a register */
    const struct bc_operand *flag[2]; /* predicates that it also sets, or NULL */
    const struct bc_operand *from;
    uint32_t count;
};
/* Fails unless the instruction writes a register and has that many sources. */
bool bc_take_form(struct bc_lowering *l, struct bc_form *form, uint32_t least, uint32_t most);
bool bc_expect_operands(struct bc_lowering *l, uint32_t least, uint32_t most);
bc_ref bc_read_register(struct bc_lowering *l, uint32_t reg, uint32_t bits);
/* 32 or 64 bits as they are stored, whatever the operand's signs say. */
bc_ref bc_unlinked_address(struct bc_lowering *l);
bc_ref bc_read_bits(struct bc_lowering *l, const struct bc_operand *operand, uint32_t bits);
/* The same with - and ~ applied. */
bc_ref bc_read_integer(struct bc_lowering *l, const struct bc_operand *operand, uint32_t bits);
/* Takes a suffix such as .B1 or .H1 off the operand, and returns the bit that it selects. */
uint32_t bc_take_part(struct bc_operand *operand);
bc_ref bc_read_predicate(struct bc_lowering *l, const struct bc_operand *operand);
void bc_write_register(struct bc_lowering *l, uint32_t reg, bc_ref value);
/* Writes a predicate, a word or a pair. Does nothing with a NULL operand. */
void bc_write(struct bc_lowering *l, const struct bc_operand *operand, uint32_t bits, bc_ref value);
/* Makes `count` registers unknown, as far as their file goes. */
void bc_clobber(struct bc_lowering *l, uint32_t first, uint32_t count, uint32_t reason);
void bc_commit(struct bc_lowering *l);
static inline bool bc_is_wanted(const struct bc_operand *operand)
{
    return operand && !bc_is_fixed(operand->reg);
}

/* lower.c */
void bc_lower_instruction(struct bc_lowering *l, const struct bc_sass *in);
void bc_place_label(struct bc_lowering *l, uint32_t label);
void bc_list_unanalysed(struct bc_lowering *l, const char *reason);

/* op_bits.c */
bc_ref bc_truth_table(struct bc_lowering *l, uint32_t bits, uint32_t table, const bc_ref inputs[3]);
bc_ref bc_count_ones(struct bc_lowering *l, bc_ref word);
/* op_predicate.c */
void bc_write_comparison(struct bc_lowering *l, bc_ref holds, const struct bc_operand *with);
/* op_constant.c: up to 4 bytes, `skip` bytes into the operand. */
bc_ref bc_read_constant(struct bc_lowering *l, const struct bc_operand *operand, uint32_t skip,
                        uint32_t bytes);

/* Lets BC_OP_READ find what is known of a bank. */
void bc_add_bank_images(struct bc_lowering *l, uint32_t number);

/* op_memory.c */
void bc_lower_request(struct bc_lowering *l);
bc_ref bc_near_address(struct bc_lowering *l, const struct bc_operand *operand);
/* Emits `store` for each word of the registers `from`. */
void bc_describe_store(struct bc_lowering *l, struct bc_instruction store, uint32_t bytes,
                       const struct bc_operand *from);
bc_ref bc_far_address(struct bc_lowering *l, const struct bc_operand *operand);
/* The first of the instruction's sites, one per kind. `inexact` applies to shared memory. */
uint32_t bc_site_of(struct bc_lowering *l, const struct bc_kind *kinds, uint32_t count,
                    const char *inexact);

/* op_warp.c */
bc_ref bc_ballot(struct bc_lowering *l, bc_ref predicate);
/* The word in the lowest lane that passes the guard. */
bc_ref bc_first(struct bc_lowering *l, bc_ref word);
/* Makes the guard one for the whole warp: that some lane passes it, or else that all do. Returns
 * the lanes that pass, or else those that fail. */
bc_ref bc_vote_on_guard(struct bc_lowering *l, bool needs_one);

/* convergence.c */
/* The join of the BSSY, BREAK or BSYNC at hand; false if it is not known. `end` is a BSSY's. */
bool bc_find_join(struct bc_lowering *l, enum bc_op op, uint32_t barrier, uint32_t end,
                  uint32_t *id);
void bc_lower_barrier_move(struct bc_lowering *l);

/* op_flow.c */
void bc_lower_frame(struct bc_lowering *l, struct bc_frame *frame);
/* The indices at which an instruction of the frame may go on, that of its jump last. Returns how
 * many. */
uint32_t bc_successors(struct bc_lowering *l, uint32_t index, uint32_t next[2]);
/* Lowers a branch that belongs to a wait (waits.h), and returns whether it was one. */
bool bc_settle_branch(struct bc_lowering *l);
void bc_taint_from_here(struct bc_lowering *l, const char *why);

/* op_barrier.c */
void bc_lower_named_barrier(struct bc_lowering *l);
void bc_deliver_bytes(struct bc_lowering *l, bc_ref mbarrier, bc_ref bytes);
/* For what may write any shared memory, or arrive at any mbarrier. */
void bc_lose_track_of_shared(struct bc_lowering *l);

/* op_bulk.c: the request of an HGMMA and its kin. */
void bc_lower_wgmma(struct bc_lowering *l);

/* op_opaque.c. `is_listed`: the opcode has a row, which did not understand this use of it. */
/* How many of the first operands are results. */
uint32_t bc_count_results(const struct bc_sass *in);
void bc_lower_lane_wise(struct bc_lowering *l);
void bc_lower_unmodelled(struct bc_lowering *l, bool is_listed);

/* stack.c */
void bc_prescan_stack(struct bc_lowering *l, const struct bc_routine *kernel);
void bc_open_frame(struct bc_lowering *l);
bc_ref bc_stack_load(struct bc_lowering *l, bc_ref address, uint32_t bytes, bc_ref otherwise);
void bc_stack_store(struct bc_lowering *l, bc_ref address, uint32_t bytes,
                    const struct bc_operand *from);

/* yield.c. A `mask` of 0 is the whole warp. */
void bc_prescan_yields(struct bc_lowering *l, const struct bc_routine *kernel);
void bc_lower_yield(struct bc_lowering *l);
/* Lanes that differ in this value may go on apart. */
void bc_part_unless_equal(struct bc_lowering *l, bc_ref value);
void bc_note_join(struct bc_lowering *l);
void bc_note_sync(struct bc_lowering *l, bc_ref mask);
bc_ref bc_if_converged(struct bc_lowering *l, uint32_t bits, bc_ref value);
/* Only the lanes in which `predicate` holds take part, if there is one. */
void bc_emit_request(struct bc_lowering *l, struct bc_instruction access,
                     const struct bc_operand *predicate);
void bc_branch_if_unconverged(struct bc_lowering *l, uint32_t branch);

#endif
