/* Each check returns NULL, or what is wrong with the instruction. */
#include "ir/verify.h"

static bool exists(const struct bc_program *program, bc_ref ref)
{
    return ref <= program->registers && -(int64_t)ref <= program->constants->len;
}

static const char *check_operands(const struct bc_program *program, const struct bc_instruction *in)
{
    const bc_ref operands[] = {in->a, in->b, in->c};
    for (size_t k = 0; k < G_N_ELEMENTS(operands); k++) {
        if (!operands[k] && k < bc_ops[in->op].least_operands)
            return "an operand is missing";
        if (operands[k] && k >= bc_ops[in->op].most_operands)
            return "it has too many operands";
        if (!exists(program, operands[k]))
            return "an operand does not exist";
    }
    return exists(program, in->guard) ? NULL : "its guard does not exist";
}

static const char *check_form(const struct bc_program *program, const struct bc_instruction *in)
{
    const bool writes = bc_op_has(in->op, BC_WRITES);
    if (writes && (in->to <= 0 || !exists(program, in->to)))
        return "it writes no register";
    if (!writes && in->to)
        return "it has no result to write";
    if ((writes || in->op == BC_OP_ACCESS) && (in->bits < 1 || in->bits > 64))
        return "its width is not 1 to 64 bits";
    if ((in->op == BC_OP_STORE || in->op == BC_OP_ACCUMULATE) && (!in->bits || in->bits % 8))
        return "it stores no whole bytes";
    if (in->flags & BC_DROPS_OLD && !writes)
        return "it has no old value to drop";
    if (in->flags & BC_CHECKED && bc_ops[in->op].index != BC_INDEX_PLACE)
        return "it has nothing to check";
    if (in->branch >= program->branches->len)
        return "its branch does not exist";
    if (in->branch && !bc_op_has(in->op, BC_ENDS_BLOCK))
        return "it is no branch";
    return NULL;
}

static bool site_is_in(const struct bc_program *program, uint64_t index, enum bc_space space)
{
    return index < program->sites->len &&
           g_array_index(program->sites, struct bc_site, index).kind.space == space;
}

static bool has_sites(const struct bc_program *program, const struct bc_instruction *in)
{
    const uint64_t first = in->index;
    if (in->b)
        return site_is_in(program, first, BC_SHARED) && site_is_in(program, first + 1, BC_GLOBAL);
    if (in->flags & BC_GENERIC)
        return site_is_in(program, first + BC_GLOBAL, BC_GLOBAL) &&
               site_is_in(program, first + BC_SHARED, BC_SHARED) &&
               site_is_in(program, first + BC_LOCAL, BC_LOCAL);
    return first < program->sites->len;
}

static bool has_valid_index(const struct bc_program *program, const struct bc_instruction *in)
{
    switch (bc_ops[in->op].index) {
    case BC_INDEX_PLACE: return !(in->flags & BC_CHECKED) || in->index < program->places->len;
    case BC_INDEX_WIDTH: return in->index >= 1 && in->index <= 64;
    case BC_INDEX_MODE:
        return in->function &&
               (in->op == BC_OP_APPLY ? in->function->lane != NULL : in->function->warp != NULL);
    case BC_INDEX_SPECIAL: return in->index < BC_SPECIAL_COUNT;
    case BC_INDEX_REASON: return in->index < program->reasons->len;
    case BC_INDEX_SITE: return has_sites(program, in);
    case BC_INDEX_BRANCH: return in->index < program->branches->len;
    case BC_INDEX_LABEL: return in->index < program->labels;
    case BC_INDEX_JOIN: return in->index < BC_IMPLICIT_JOIN;
    default: return true;
    }
}

/* `placed` says how often each label is in the program. */
static const char *check(const struct bc_program *program, const struct bc_instruction *in,
                         const uint32_t *placed)
{
    if (in->op >= BC_OP_COUNT)
        return "there is no such operation";
    const char *fault = check_operands(program, in);
    if (!fault)
        fault = check_form(program, in);
    if (fault)
        return fault;
    if (!has_valid_index(program, in))
        return "its index is invalid";
    if (bc_ops[in->op].index == BC_INDEX_LABEL && placed[in->index] != 1)
        return "its label is not placed exactly once";
    return NULL;
}

bool bc_verify(const struct bc_program *program, struct bankcheck_error *error)
{
    const struct bc_instruction *code = (const void *)program->code->data;
    g_autofree uint32_t *placed = g_new0(uint32_t, program->labels + 1);
    for (guint i = 0; i < program->code->len; i++)
        if (code[i].op == BC_OP_LABEL && code[i].index < program->labels)
            placed[code[i].index]++;

    for (guint i = 0; i < program->code->len; i++) {
        const char *fault = check(program, &code[i], placed);
        if (fault)
            return bc_fail(error, BANKCHECK_SYSTEM,
                           "a fault in bankcheck: IR instruction %u (%s) is invalid: %s", i,
                           code[i].op < BC_OP_COUNT ? bc_ops[code[i].op].name : "?", fault);
    }
    return true;
}
