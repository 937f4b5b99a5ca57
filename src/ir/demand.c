#include "ir/demand.h"

#include "base/array.h"
#include "ir/definitions.h"

static bool passes_demand(const struct bc_instruction *in, const bool *is_demanded)
{
    if (!bc_op_has(in->op, BC_WRITES))
        return true;
    return in->op != BC_OP_UNKNOWN && in->to > 0 && is_demanded[in->to];
}

/* Returns whether that is new. */
static bool demand(bc_ref ref, bool *is_demanded)
{
    if (ref <= 0 || is_demanded[ref])
        return false;
    return is_demanded[ref] = true;
}

bool *bc_find_demanded(const struct bc_program *program)
{
    bool *is_demanded = g_new0(bool, (size_t)program->registers + 1);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (guint i = program->code->len; i-- > 0;) {
            const struct bc_instruction *in =
                &g_array_index(program->code, struct bc_instruction, i);
            const bc_ref operands[] = {in->a, in->b, in->c};
            has_grown |= demand(in->guard, is_demanded);
            for (size_t k = 0; k < G_N_ELEMENTS(operands) && passes_demand(in, is_demanded); k++)
                has_grown |= demand(operands[k], is_demanded);
        }
    }
    return is_demanded;
}

static bool is_data(const struct bc_definitions *definitions, bc_ref value)
{
    const bc_ref original = bc_original(definitions, value);
    const struct bc_instruction *in = original > 0 ? definitions->of[original] : NULL;
    return in && (in->op == BC_OP_UNKNOWN ||
                  (in->op == BC_OP_READ && !definitions->program->images->len));
}

bool bc_stores_only_data(const struct bc_program *program)
{
    struct bc_definitions definitions;
    bool is_all_data = true;
    bc_definitions_init(&definitions, program);
    BC_EACH (const struct bc_instruction, in, program->code)
        if (in->op == BC_OP_STORE || in->op == BC_OP_ACCUMULATE)
            is_all_data &= is_data(&definitions, in->b);
    bc_definitions_clear(&definitions);
    return is_all_data;
}
