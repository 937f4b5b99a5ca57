/* Takes out of a structured program what its compiler would not compute either. */
#include "ir/cfg.h"
#include "ir/definitions.h"

enum { TABLE_BITS = 8 };

struct simplifier {
    struct bc_cfg *cfg;
    struct bc_definitions definitions;
    bc_ref *same_as;       /* per register: an earlier one with the same value, or 0 */
    uint32_t *assigned_at; /* per register: the position after its last assignment */
    uint32_t since;        /* every way to here passes the instructions from this one on */
    uint32_t recent[1 << TABLE_BITS]; /* by a hash of each result: the position after it */
};

/* Kernels often split an index into a row and a column, only to join them again. */
static void recombine(const struct simplifier *work, struct bc_instruction *in)
{
    const bc_ref whole = bc_recombined(&work->definitions, in);
    if (whole)
        bc_make_move(in, whole);
}

/* A move may set a variable, and a guard is narrowed on each side of its branch. */
static bool is_temporary(const struct simplifier *work, const struct bc_instruction *in)
{
    return (bc_op_has(in->op, BC_BUILT_IN) || in->op == BC_OP_SPECIAL) && in->op != BC_OP_MOVE &&
           in->bits > 1 && !bc_op_has(in->op, BC_COMPARES) && work->definitions.of[in->to];
}

/* A repeated fault is reported at its first place. */
static bool repeats(const struct simplifier *work, const struct bc_instruction *in, uint32_t after)
{
    const struct bc_instruction *earlier = &work->cfg->code[after - 1];
    const bc_ref operands[] = {in->a, in->b, in->c};
    for (size_t k = 0; k < G_N_ELEMENTS(operands); k++)
        if (operands[k] > 0 && work->assigned_at[operands[k]] >= after)
            return false;
    return earlier->op == in->op && earlier->bits == in->bits && earlier->flags == in->flags &&
           earlier->a == in->a && earlier->b == in->b && earlier->c == in->c &&
           (earlier->index == in->index || in->flags & BC_CHECKED);
}

static void reuse_results(struct simplifier *work, uint32_t position)
{
    struct bc_instruction *in = &work->cfg->code[position];
    bc_ref *const operands[] = {&in->a, &in->b, &in->c};
    for (size_t k = 0; k < G_N_ELEMENTS(operands); k++)
        if (*operands[k] > 0 && work->same_as[*operands[k]])
            *operands[k] = work->same_as[*operands[k]];
    if (is_temporary(work, in)) {
        const uint64_t key = ((uint64_t)in->a << 32 | (uint32_t)in->b) +
                             (uint64_t)in->op * 0x10001 + (in->a ? 0 : in->index);
        uint32_t *after = &work->recent[key * BC_MIXER >> (64 - TABLE_BITS)];
        if (*after > work->since && repeats(work, in, *after))
            work->same_as[in->to] = work->cfg->code[*after - 1].to;
        else
            *after = position + 1;
    }
    if (bc_op_has(in->op, BC_WRITES))
        work->assigned_at[in->to] = position + 1;
}

void bc_cfg_simplify(struct bc_cfg *cfg)
{
    const size_t registers = (size_t)cfg->program->registers + 1;
    g_autofree bc_ref *same_as = g_new0(bc_ref, registers);
    g_autofree uint32_t *assigned_at = g_new0(uint32_t, registers);
    g_autofree bool *is_target = g_new0(bool, cfg->block_count);
    struct simplifier work = {.cfg = cfg, .same_as = same_as, .assigned_at = assigned_at};
    bc_definitions_init(&work.definitions, cfg->program);
    for (uint32_t b = 0; b < cfg->block_count; b++)
        if (cfg->blocks[b].target != BC_NO_BLOCK)
            is_target[cfg->blocks[b].target] = true;
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        const struct bc_basic_block *block = &cfg->blocks[b];
        work.since = is_target[b] ? block->first : work.since;
        for (uint32_t i = block->first; i < block->first + block->count; i++) {
            recombine(&work, &cfg->code[i]);
            reuse_results(&work, i);
        }
    }
    bc_definitions_clear(&work.definitions);
}
