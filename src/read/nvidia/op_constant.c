/* Reading the constant banks. What is known of them becomes literals. */
#include "read/nvidia/emit.h"

static uint32_t reason_at(struct bc_lowering *l, uint32_t bank, uint64_t offset)
{
    g_autofree char *reason = bc_bank_reason(l->banks, bank, offset);
    return bc_add_reason(l->program, "%s", reason);
}

/* One register stands for a word wherever it is read, so that all reads agree. */
static bc_ref unset_word(struct bc_lowering *l, uint32_t bank, uint32_t offset, uint32_t missing)
{
    gpointer key = GUINT_TO_POINTER(bank << 16 | offset);
    bc_ref word = GPOINTER_TO_INT(g_hash_table_lookup(l->out.unset, key));
    if (word)
        return word;
    word =
        bc_unset_word(l->program, l->prologue, bank ? 1 : bc_multiple_at(l->banks->kernel, offset),
                      reason_at(l, bank, missing));
    g_hash_table_insert(l->out.unset, key, GINT_TO_POINTER(word));
    return word;
}

static bc_ref read_word(struct bc_lowering *l, uint32_t bank, uint32_t offset)
{
    const struct bc_driver_layout *layout = &l->banks->layout;
    if (!bank && offset - layout->block < 12)
        return bc_special(l->ir, (enum bc_special)(BC_BLOCK_DIM_X + (offset - layout->block) / 4));
    if (!bank && offset - layout->grid < 12)
        return bc_special(l->ir, (enum bc_special)(BC_GRID_DIM_X + (offset - layout->grid) / 4));
    const uint32_t axis = (offset - layout->cluster) / 4 - BC_CLUSTER_COUNT;
    if (!bank && axis < 3 && l->banks->kernel->cluster[axis])
        return bc_binary(l->ir, BC_OP_DIVIDE, 32,
                         bc_special(l->ir, (enum bc_special)(BC_GRID_DIM_X + axis)),
                         bc_literal(l->ir, l->banks->kernel->cluster[axis]));
    uint64_t known = 0;
    const uint64_t value = bc_bank_get(&l->banks->bank[bank], offset, 4, &known);
    if (known == UINT32_MAX)
        return bc_literal(l->ir, value);
    const bc_ref word = unset_word(l, bank, offset, offset + bc_lowest(~known) / 8);
    return bc_binary(l->ir, BC_OP_OR, 32,
                     bc_binary(l->ir, BC_OP_AND, 32, word, bc_literal(l->ir, known ^ UINT32_MAX)),
                     bc_literal(l->ir, value));
}

static bc_ref read_at(struct bc_lowering *l, uint32_t bank, uint64_t offset, uint32_t bytes)
{
    uint64_t known = 0;
    const uint64_t value = bc_bank_get(&l->banks->bank[bank], offset, bytes, &known);
    if (offset >= BC_BANK_BYTES || offset % bytes)
        return bc_give_up(l);
    if (known == bc_ones(8 * (uint64_t)bytes))
        return bc_literal(l->ir, value);
    return bc_field(l->ir, read_word(l, bank, (uint32_t)offset & ~3U), offset % 4 * 8, 8 * bytes,
                    false);
}

void bc_add_bank_images(struct bc_lowering *l, uint32_t number)
{
    const struct bc_bank *bank = &l->banks->bank[number];
    if (bc_has(l->imaged_banks, number))
        return;
    l->imaged_banks |= 1U << number;
    bc_bank_add_images(bank, l->program, bc_bank_base(number));
}

static bc_ref offset_of(struct bc_lowering *l, const struct bc_operand *operand, uint32_t skip)
{
    const bc_ref index = bc_binary(l->ir, BC_OP_ADD, 32, bc_read_register(l, operand->reg, 32),
                                   bc_read_register(l, operand->uniform, 32));
    return bc_binary(l->ir, BC_OP_ADD, 32, index,
                     bc_literal(l->ir, (operand->number + skip) & UINT32_MAX));
}

bc_ref bc_read_constant(struct bc_lowering *l, const struct bc_operand *operand, uint32_t skip,
                        uint32_t bytes)
{
    const bc_ref offset = offset_of(l, operand, skip);
    uint64_t fixed = 0;
    l->out.reads_variables |= operand->bank == BC_USER_BANK;
    if (bc_constant_value(l->program, offset, &fixed))
        return read_at(l, operand->bank, fixed, bytes);
    bc_add_bank_images(l, operand->bank);
    l->out.indexes_parameters |= !operand->bank;
    const bc_ref address = bc_binary(l->ir, BC_OP_ADD, 64, bc_widen(l->ir, 64, offset, 32, false),
                                     bc_literal(l->ir, bc_bank_base(operand->bank)));
    const char *why = operand->bank == BC_USER_BANK && l->banks->is_recorded
                          ? "reads a __constant__ variable that is not recorded (--with-data)"
                      : operand->bank == BC_USER_BANK
                          ? "reads a __constant__ variable that is not given (--data)"
                      : operand->bank ? "reads a table that is not in the input"
                                      : "reads a parameter that is not set (--arg)";
    return bc_compute(l->ir, (struct bc_instruction){.op = BC_OP_READ,
                                                     .bits = (uint8_t)(8 * bytes),
                                                     .a = address,
                                                     .index = bc_unknown_reason(l, why)});
}

/* Lanes that index a bank differently are served one address at a time; other loads are free. */
static void load_constant(struct bc_lowering *l)
{
    static const uint32_t sizes[] = {4, 1, 1, 2, 2, 8, 16};
    const struct bc_kind kind = {BC_CONSTANT, BC_LOAD,
                                 sizes[bc_which_modifier(l->in, "U8 S8 U16 S16 64 128") + 1]};
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 1) ||
        (l->failed = form.from->kind != BC_OPERAND_CONSTANT || *form.from->text))
        return;
    for (uint32_t skip = 0; skip < kind.bytes && !bc_is_fixed(form.to->reg + skip / 4); skip += 4) {
        const bc_ref value = bc_read_constant(l, form.from, skip, MIN(kind.bytes, 4));
        const bool is_signed = bc_which_modifier(l->in, "S8 S16") >= 0;
        bc_write_register(l, form.to->reg + skip / 4,
                          is_signed ? bc_widen(l->ir, 32, value, 8 * kind.bytes, true) : value);
    }
    if (!l->failed && bc_read_register(l, form.from->reg, 32) > 0 && kind.bytes <= 8)
        bc_emit_request(l,
                        (struct bc_instruction){.op = BC_OP_ACCESS,
                                                .bits = 32,
                                                .a = offset_of(l, form.from, 0),
                                                .index = bc_site_of(l, &kind, 1, NULL)},
                        NULL);
}

const struct bc_opcode_row bc_constant_opcodes[] = {
    {"LDC LDCU", load_constant, "U8 S8 U16 S16 64 128", 0},
    {0},
};
