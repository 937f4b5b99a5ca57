/* The builder that every reader computes values with. What the operands decide is not emitted: the
 * result is then a constant, or one of the operands. So an operand must be no wider than the
 * operation, and a result may be a register that is assigned again later. */
#ifndef BC_IR_BUILD_H
#define BC_IR_BUILD_H

#include "ir/ir.h"

/* Results that can be used again, by a hash of their instructions. All zeros is an empty table. */
struct bc_recent {
    struct bc_instruction slot[256];
};

struct bc_builder {
    struct bc_program *program;
    bc_ref guard;    /* put on all that is emitted; 0 for none */
    uint16_t unless; /* BC_UNLESS or 0 */
    /* Registers that a reader sets aside for results, and hands out again when those are dead. */
    bc_ref next_temporary, end_of_temporaries;
    /* For a reader that uses no guard and assigns each register after `last_variable` once: what is
     * in `recent` is not computed again. It must empty the table where paths meet. Else NULL. */
    struct bc_recent *recent;
    bc_ref last_variable;
};

static inline bc_ref bc_literal(struct bc_builder *ir, uint64_t number)
{
    return bc_constant(ir->program, number);
}

/* Emits an instruction as it is, but for the guard. */
void bc_effect(struct bc_builder *ir, struct bc_instruction in);
/* The value of an instruction whose `to` is left out. */
bc_ref bc_compute(struct bc_builder *ir, struct bc_instruction in);

bc_ref bc_binary(struct bc_builder *ir, enum bc_op op, uint32_t bits, bc_ref a, bc_ref b);
/* For operations in which the sign matters. */
bc_ref bc_ordered(struct bc_builder *ir, enum bc_op op, uint32_t bits, bool is_signed, bc_ref a,
                  bc_ref b);
bc_ref bc_select(struct bc_builder *ir, uint32_t bits, bc_ref condition, bc_ref yes, bc_ref no);
bc_ref bc_invert(struct bc_builder *ir, uint32_t bits, bc_ref a);
/* 64 bits from two words, and back. */
bc_ref bc_pair(struct bc_builder *ir, bc_ref low, bc_ref high);
bc_ref bc_low(struct bc_builder *ir, bc_ref pair);
bc_ref bc_high(struct bc_builder *ir, bc_ref pair);
/* The low `from` bits of a word, widened to `bits`. */
bc_ref bc_widen(struct bc_builder *ir, uint32_t bits, bc_ref a, uint32_t from, bool is_signed);
/* The `width` bits of a word from bit `at` on. */
bc_ref bc_field(struct bc_builder *ir, bc_ref word, uint32_t at, uint32_t width, bool is_signed);
bc_ref bc_apply(struct bc_builder *ir, uint32_t bits, const struct bc_function *function,
                uint32_t mode, const bc_ref operands[3]);
/* What atomicInc returns for a ticket: it starts again after `limit`. */
bc_ref bc_wrap_ticket(struct bc_builder *ir, bc_ref ticket, bc_ref limit);
/* What a barrier makes of its threads' predicates: the vote that each casts, and then the result.
 */
enum bc_reduction { BC_NO_REDUCTION, BC_COUNT_VOTES, BC_ANY_VOTE, BC_ALL_VOTES };
bc_ref bc_cast_vote(struct bc_builder *ir, enum bc_reduction reduction, bc_ref predicate);
bc_ref bc_count_votes(struct bc_builder *ir, enum bc_reduction reduction, uint32_t reason);
bc_ref bc_special(struct bc_builder *ir, enum bc_special special);
bc_ref bc_unknown(struct bc_builder *ir, uint32_t bits, uint8_t flags, uint32_t reason);

#endif
