/* The stage of a pipeline counts round a ring: `stage = stage + 1 == N ? 0 : stage + 1`. If it is
 * known only by its range, that range would grow at each step. So such a select is told the number
 * that its comparison rules out. */
#include "ir/cfg.h"

enum { REACH = 256 }; /* instructions between a definition and its use */

/* A register as some instruction reads it, plus a number. */
struct term {
    const struct bc_instruction *reader;
    bc_ref reg;
    uint32_t offset;
};

struct scope {
    const struct bc_cfg *cfg;
    const struct bc_instruction *first; /* that the search may look at */
};

/* NULL if it lies before the scope. */
static const struct bc_instruction *definition_of(const struct scope *scope, struct term term)
{
    for (const struct bc_instruction *in = term.reader; term.reg > 0 && in-- > scope->first;)
        if (bc_op_has(in->op, BC_WRITES) && in->to == term.reg)
            return in;
    return NULL;
}

/* Follows moves, and the operation `op` with a constant. Those constants are summed. */
static struct term root_of(const struct scope *scope, struct term term, enum bc_op op,
                           uint32_t bits)
{
    for (;;) {
        const struct bc_instruction *in = definition_of(scope, term);
        const bool has_constant = in && in->op == op && (in->a < 0 || in->b < 0);
        if (!in || in->guard || in->bits != bits || (in->op != BC_OP_MOVE && !has_constant))
            return term;
        term.reader = in;
        term.reg = has_constant ? MAX(in->a, in->b) : in->a;
        term.offset += has_constant ? (uint32_t)bc_cfg_constant(scope->cfg, MIN(in->a, in->b)) : 0;
    }
}

/* A number that the comparison's register cannot hold if its result is `holds`. */
static bool rules_out(const struct bc_cfg *cfg, const struct bc_instruction *test, bool holds,
                      uint32_t *number)
{
    *number = (uint32_t)bc_cfg_constant(cfg, MIN(test->a, test->b));
    if (test->op == BC_OP_EQUAL)
        return !holds;
    if (test->b < 0)
        return holds;
    /* At the top of a signed type, the next number is the least. */
    return !holds && (*number)++ < INT32_MAX;
}

/* What the select's register cannot be where it is chosen; else 0. */
static uint32_t find_excluded(const struct scope *scope, const struct bc_instruction *select)
{
    const struct term decider = root_of(scope, (struct term){select, select->a, 0}, BC_OP_XOR, 1);
    const struct bc_instruction *test = definition_of(scope, decider);
    const bool is_chosen_if = (select->b > 0) != (decider.offset & 1);
    uint32_t number = 0;
    if (!test || test->guard || !bc_op_has(test->op, BC_COMPARES) || test->bits != 32 ||
        (test->a < 0) == (test->b < 0) || !rules_out(scope->cfg, test, is_chosen_if, &number))
        return 0;
    const struct term tested =
        root_of(scope, (struct term){test, MAX(test->a, test->b), 0}, BC_OP_ADD, 32);
    const struct term chosen =
        root_of(scope, (struct term){select, MAX(select->b, select->c), 0}, BC_OP_ADD, 32);
    const bool is_same =
        tested.reg == chosen.reg && definition_of(scope, tested) == definition_of(scope, chosen);
    return is_same ? number - tested.offset + chosen.offset : 0;
}

static bool may_close_ring(const struct bc_cfg *cfg, const struct bc_instruction *in)
{
    return in->op == BC_OP_SELECT && in->bits == 32 && MIN(in->b, in->c) < 0 &&
           MAX(in->b, in->c) > 0 && !bc_cfg_constant(cfg, MIN(in->b, in->c));
}

void bc_cfg_mark_rings(struct bc_cfg *cfg)
{
    for (uint32_t order = 0; order < cfg->reachable; order++) {
        const struct bc_basic_block *block = &cfg->blocks[cfg->by_order[order]];
        for (uint32_t i = 0; i < block->count; i++) {
            struct bc_instruction *in = &cfg->code[block->first + i];
            if (may_close_ring(cfg, in))
                in->index = find_excluded(&(const struct scope){cfg, in - MIN(i, REACH)}, in);
        }
    }
}
