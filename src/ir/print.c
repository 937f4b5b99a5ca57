#include "ir/print.h"

#include <inttypes.h>

#include "base/array.h"
#include "base/text.h"

static void print_operand(GString *out, const struct bc_program *program, bc_ref ref)
{
    enum { MAX_DECIMAL = 1 << 20 };
    uint64_t number = 0;
    if (!ref)
        g_string_append_c(out, '_');
    else if (!bc_constant_value(program, ref, &number))
        g_string_append_printf(out, "r%" PRId32, ref);
    else if (number <= MAX_DECIMAL)
        g_string_append_printf(out, "%" PRIu64, number);
    else
        g_string_append_printf(out, "0x%" PRIx64, number);
}

static void print_opcode(GString *out, const struct bc_instruction *in)
{
    g_string_append(out, bc_ops[in->op].name);
    if (bc_op_has(in->op, BC_WRITES) || in->bits)
        g_string_append_printf(out, ".%c%u", in->flags & BC_SIGNED ? 's' : 'u', in->bits);
    if (in->flags & BC_CHECKED)
        g_string_append(out, ".checked");
    if (in->flags & BC_UNIFORM)
        g_string_append(out, ".uniform");
    if (in->flags & BC_REMOTE)
        g_string_append(out, ".remote");
    if (in->flags & BC_GENERIC)
        g_string_append(out, ".generic");
    if (in->flags & BC_AGGREGATED)
        g_string_append(out, in->flags & BC_IF_WHOLE_WARP ? ".aggregated.whole" : ".aggregated");
}

static void print_operands(GString *out, const struct bc_program *program,
                           const struct bc_instruction *in)
{
    const bc_ref operands[] = {in->a, in->b, in->c};
    size_t count = G_N_ELEMENTS(operands);
    while (count && !operands[count - 1])
        count--;
    for (size_t k = 0; k < count; k++) {
        g_string_append(out, k ? ", " : " ");
        print_operand(out, program, operands[k]);
    }
}

static void print_comment(GString *out, const char *kind, const char *text)
{
    g_string_append_printf(out, "  ; %s%s", kind, *kind ? " " : "");
    bc_append_printable(out, text ? text : "");
}

static void print_site(GString *out, const struct bc_site *site)
{
    g_autofree char *kind =
        g_strconcat(bc_space_name(site->kind.space), " ", bc_access_name(site->kind.op), NULL);
    print_comment(out, kind, site->name);
}

static void print_branch(GString *out, const struct bc_program *program, uint32_t index)
{
    const struct bc_branch *branch = &g_array_index(program->branches, struct bc_branch, index);
    if (index)
        print_comment(out, branch->kind, branch->name);
}

static void print_index(GString *out, const struct bc_program *program,
                        const struct bc_instruction *in)
{
#define SPECIAL_NAME(name, text) text,
    static const char *const specials[] = {BC_SPECIALS(SPECIAL_NAME)};
    switch (bc_ops[in->op].index) {
    case BC_INDEX_UNUSED:
    case BC_INDEX_PLACE: break;
    case BC_INDEX_WIDTH: g_string_append_printf(out, " from %u", in->index); break;
    case BC_INDEX_MODE:
        g_string_append_printf(out, " %s(0x%x)", in->function->name, in->index);
        break;
    case BC_INDEX_SPECIAL: g_string_append_printf(out, " %s", specials[in->index]); break;
    case BC_INDEX_REASON: print_comment(out, "", program->reasons->pdata[in->index]); break;
    case BC_INDEX_SITE:
        print_site(out, &g_array_index(program->sites, struct bc_site, in->index));
        break;
    case BC_INDEX_COUNT: g_string_append_printf(out, " %u", in->index); break;
    case BC_INDEX_BRANCH: print_branch(out, program, in->index); break;
    case BC_INDEX_LABEL: g_string_append_printf(out, " L%u", in->index); break;
    case BC_INDEX_JOIN: g_string_append_printf(out, " J%u", in->index); break;
    }
}

void bc_print_instruction(GString *out, const struct bc_program *program,
                          const struct bc_instruction *in)
{
    if (in->op == BC_OP_LABEL) {
        g_string_append_printf(out, "L%u:", in->index);
        return;
    }
    g_string_append(out, "    ");
    if (in->guard) {
        g_string_append(out, in->flags & BC_UNLESS ? "@!" : "@");
        print_operand(out, program, in->guard);
        g_string_append_c(out, ' ');
    }
    if (in->to)
        g_string_append_printf(out, "r%" PRId32 " = ", in->to);
    print_opcode(out, in);
    print_operands(out, program, in);
    print_index(out, program, in);
    print_branch(out, program, in->branch);
}

void bc_print_program(GString *out, const struct bc_program *program)
{
    BC_EACH (const struct bc_instruction, in, program->code) {
        if (in->op == BC_OP_ISSUE && !in->index)
            continue;
        bc_print_instruction(out, program, in);
        g_string_append_c(out, '\n');
    }
}
