/* Reading and writing operands. */
#include <string.h>

#include "ir/float.h"
#include "read/amd/lower.h"

static bc_ref register_of(uint32_t place) { return (bc_ref)place + 1; }

static uint32_t bits_of(uint32_t place)
{
    return place < BC_AMD_MASKS || place >= BC_AMD_LAYOUTS ? 32 : 1;
}

static bc_ref copy_of(struct bc_amd_lowering *l, uint32_t place)
{
    return bc_binary(l->ir, BC_OP_MOVE, bits_of(place), register_of(place), 0);
}

bc_ref bc_amd_get(struct bc_amd_lowering *l, uint32_t place)
{
    if (place == BC_AMD_NULL)
        return bc_amd_number(l, 0);
    if (!l->now.of[place])
        l->now.of[place] = copy_of(l, place);
    return l->now.of[place];
}

bc_ref bc_amd_get_pair(struct bc_amd_lowering *l, uint32_t reg)
{
    if (reg == BC_AMD_NULL)
        return bc_amd_number(l, 0);
    if (reg + 1 >= BC_AMD_REGISTERS)
        return bc_amd_give_up(l);
    return l->now.pair[reg] ? l->now.pair[reg]
                            : bc_pair(l->ir, bc_amd_get(l, reg), bc_amd_get(l, reg + 1));
}

static uint32_t mask_place(const struct bc_amd_lowering *l, uint32_t reg)
{
    const bool is_paired = l->routine->lanes == 64 && reg < BC_AMD_FIRST_SLOT;
    return BC_AMD_MASKS + (is_paired ? reg & ~1U : reg);
}

struct bc_amd_operand bc_amd_mask_at(const struct bc_amd_lowering *l, uint32_t reg)
{
    return (struct bc_amd_operand){
        .kind = BC_AMD_REGISTER, .reg = (uint16_t)reg, .count = (uint16_t)(l->routine->lanes / 32)};
}

bc_ref bc_amd_active(struct bc_amd_lowering *l)
{
    return bc_amd_both(l, bc_amd_get(l, mask_place(l, BC_AMD_EXEC)),
                       bc_invert(l->ir, 1, bc_amd_get(l, BC_AMD_VSKIP)));
}

bc_ref bc_amd_get_whole(struct bc_amd_lowering *l, const struct bc_amd_operand *operand)
{
    if (operand->kind != BC_AMD_REGISTER || l->indexed)
        return bc_amd_give_up(l);
    return bc_is_constant(l->ir->program, bc_amd_active(l), 1) ? bc_amd_get(l, operand->reg)
                                                               : copy_of(l, operand->reg);
}

/* A literal has 32 bits. It is the high word of a double, and extended by its sign where the
 * operand is signed. */
static uint64_t integer_literal(uint64_t number, struct bc_amd_type type)
{
    if (type.bits < 64)
        return number & UINT32_MAX;
    if (number > UINT32_MAX || number <= 64)
        return number;
    return type.kind == 'f'   ? number << 32
           : type.kind == 'i' ? (uint64_t)bc_signed(number, 32)
                              : number;
}

static bc_ref read_special(struct bc_amd_lowering *l, const char *name, uint32_t bits)
{
    const uint64_t window = !strcmp(name, "src_shared_base")    ? BC_SHARED_WINDOW
                            : !strcmp(name, "src_private_base") ? BC_LOCAL_WINDOW
                                                                : 0;
    if (window && bits == 64)
        return bc_amd_number(l, window);
    if (!strcmp(name, "src_scc") || !strcmp(name, "scc"))
        return bc_binary(l->ir, BC_OP_MOVE, bits, bc_amd_get(l, BC_AMD_SCC), 0);
    return bc_amd_give_up(l);
}

static bc_ref read_plain(struct bc_amd_lowering *l, const struct bc_amd_operand *operand,
                         struct bc_amd_type type)
{
    const uint32_t bits = MAX(type.bits, 32);
    const ptrdiff_t source = operand - l->in->operand - 1;
    switch (operand->kind) {
    case BC_AMD_INTEGER: return bc_amd_number(l, integer_literal(operand->number, type));
    case BC_AMD_REAL:
        return type.bits == 16 ? bc_amd_give_up(l)
                               : bc_amd_number(l, bc_float_bits(operand->real, bits));
    case BC_AMD_OTHER:
        return operand->text ? read_special(l, operand->text, bits) : bc_amd_give_up(l);
    case BC_AMD_OFF: return bc_amd_number(l, 0);
    default: break;
    }
    if (l->indexed && *l->in->name == 'v' && operand->reg >= BC_AMD_V0 &&
        bc_has(l->indexed & 7, (uint64_t)source))
        return bits == 64 || bc_amd_results(l->in) != 1 ? bc_amd_give_up(l)
                                                        : bc_amd_read_indexed(l, operand->reg);
    if (l->in->has_dpp && operand == &l->in->operand[bc_amd_results(l->in)])
        return bits == 64 ? bc_amd_give_up(l) : bc_amd_shift_lanes(l, operand);
    return bits == 64 ? bc_amd_get_pair(l, operand->reg) : bc_amd_get(l, operand->reg);
}

static bc_ref read_part(struct bc_amd_lowering *l, const struct bc_amd_operand *operand,
                        bc_ref word, uint32_t width, bool is_signed)
{
    const bool is_plain = operand->kind == BC_AMD_REGISTER && word == l->now.of[operand->reg];
    const bc_ref half = is_plain && width == 16 ? l->now.half[operand->reg][operand->at / 16] : 0;
    return half ? bc_widen(l->ir, 32, half, is_signed ? 16 : 32, true)
                : bc_field(l->ir, word, operand->at, width, is_signed);
}

bc_ref bc_amd_read(struct bc_amd_lowering *l, const struct bc_amd_operand *operand,
                   struct bc_amd_type type)
{
    if (type.bits > 64)
        return bc_amd_give_up(l);
    bc_ref value = read_plain(l, operand, type);
    const bool is_selected = operand->width && operand->width < type.bits;
    if (is_selected && type.bits <= 32)
        value = read_part(l, operand, value, operand->width, operand->extends_sign);
    if (type.bits < 32)
        value = is_selected ? bc_widen(l->ir, 32, value, type.bits, type.kind == 'i')
                            : read_part(l, operand, value, type.bits, type.kind == 'i');
    const uint32_t bits = MAX(type.bits, 32);
    const uint64_t sign = bc_bit(type.bits - 1U);
    if (operand->is_absolute)
        value = bc_binary(l->ir, BC_OP_AND, bits, value, bc_amd_number(l, sign - 1));
    if (operand->is_negated)
        value = bc_binary(l->ir, BC_OP_XOR, bits, value, bc_amd_number(l, sign));
    return value;
}

bc_ref bc_amd_read_word(struct bc_amd_lowering *l, uint32_t index)
{
    return bc_amd_read(l, &l->in->operand[index], (struct bc_amd_type){'b', 32});
}

/* Each lane's bit of a value. */
static bc_ref own_bit(struct bc_amd_lowering *l, uint32_t bits, bc_ref value)
{
    if (bc_is_constant(l->ir->program, value, 0) ||
        bc_is_constant(l->ir->program, value, bc_ones(bits)))
        return bc_binary(l->ir, BC_OP_MOVE, 1, value, 0);
    const bc_ref position = bc_amd_op_by(l, BC_OP_AND, bc_special(l->ir, BC_LANE), bits - 1);
    const bc_ref shifted = bc_binary(l->ir, BC_OP_SHIFT_RIGHT, bits, value, position);
    return bc_amd_is_set(l, bits, bc_binary(l->ir, BC_OP_AND, bits, shifted, bc_amd_number(l, 1)));
}

bc_ref bc_amd_read_mask(struct bc_amd_lowering *l, const struct bc_amd_operand *operand)
{
    if (bc_amd_is_scalar(operand) && operand->reg != BC_AMD_NULL)
        return bc_amd_get(l, mask_place(l, operand->reg));
    const uint32_t lanes = l->routine->lanes;
    return own_bit(l, lanes, bc_amd_read(l, operand, (struct bc_amd_type){'b', (uint8_t)lanes}));
}

bc_ref bc_amd_first(struct bc_amd_lowering *l, uint32_t bits, bc_ref value, bc_ref predicate)
{
    const struct bc_instruction first = {
        .op = BC_OP_FIRST, .bits = (uint8_t)bits, .a = value, .b = predicate};
    return value < 0 ? value : bc_compute(l->ir, first);
}

bc_ref bc_amd_any(struct bc_amd_lowering *l, bc_ref predicate)
{
    return bc_amd_first(l, 1, predicate, predicate);
}

static void queue(struct bc_amd_lowering *l, struct bc_amd_write write)
{
    g_array_append_val(l->writes, write);
}

void bc_amd_set(struct bc_amd_lowering *l, uint32_t place, bc_ref value)
{
    queue(l, (struct bc_amd_write){.place = place, .value = value});
}

/* What a place will hold once the writes so far are made. */
static bc_ref upcoming(struct bc_amd_lowering *l, uint32_t place)
{
    for (guint i = l->writes->len; i-- > 0;) {
        const struct bc_amd_write *write = &g_array_index(l->writes, struct bc_amd_write, i);
        if (write->place == place && write->part == BC_AMD_WHOLE)
            return write->value;
    }
    return bc_amd_get(l, place);
}

void bc_amd_set_mask(struct bc_amd_lowering *l, const struct bc_amd_operand *to, bc_ref predicate)
{
    const uint32_t place = mask_place(l, to->reg);
    if (!bc_amd_is_scalar(to) || to->reg == BC_AMD_NULL)
        return;
    if (l->routine->lanes == 64 && to->count == 1 && to->reg < BC_AMD_FIRST_SLOT) {
        const bc_ref is_low = bc_amd_op_by(l, BC_OP_LESS, bc_special(l->ir, BC_LANE), 32);
        const bc_ref old = upcoming(l, place);
        predicate = to->reg % 2 ? bc_select(l->ir, 1, is_low, old, predicate)
                                : bc_select(l->ir, 1, is_low, predicate, old);
    }
    bc_amd_set(l, place, predicate);
}

static void write_scalar(struct bc_amd_lowering *l, uint32_t reg, bc_ref value)
{
    if (reg == BC_AMD_NULL)
        return;
    bc_amd_set(l, reg, value);
    if (bc_amd_layout_of(reg))
        bc_amd_set(l, bc_amd_layout_of(reg), bc_amd_op_by(l, BC_OP_SHIFT_RIGHT, value, 16));
    const bool is_paired = l->routine->lanes == 64 && reg < BC_AMD_FIRST_SLOT;
    const bc_ref other = is_paired && value < 0 ? upcoming(l, reg ^ 1) : 0;
    if (other == value)
        bc_amd_set(l, mask_place(l, reg), own_bit(l, 32, value));
    else
        bc_amd_set_mask(
            l, &(const struct bc_amd_operand){BC_AMD_REGISTER, .reg = (uint16_t)reg, .count = 1},
            own_bit(l, 32, value));
}

void bc_amd_write_word(struct bc_amd_lowering *l, uint32_t reg, bc_ref value)
{
    if (reg < BC_AMD_V0) {
        write_scalar(l, reg, value);
    } else if (l->indexed & 8 && *l->in->name == 'v') {
        bc_amd_write_indexed(l, reg, value);
    } else if (reg < BC_AMD_REGISTERS) {
        if (l->enabled)
            value = bc_select(l->ir, 32, l->enabled, value, bc_amd_get(l, reg));
        queue(l, (struct bc_amd_write){.place = reg, .value = value, .guard = bc_amd_active(l)});
    }
}

void bc_amd_write_wide(struct bc_amd_lowering *l, const struct bc_amd_operand *to, bc_ref low,
                       bc_ref value)
{
    if (to->kind != BC_AMD_REGISTER || to->reg == BC_AMD_NULL)
        return;
    if (to->count != 2) {
        bc_amd_give_up(l);
        return;
    }
    bc_amd_write_word(l, to->reg, low);
    bc_amd_write_word(l, to->reg + 1U, bc_high(l->ir, value));
    if (l->routine->lanes == 64 && bc_amd_is_scalar(to))
        bc_amd_set_mask(l, to, own_bit(l, 64, value));
    if (!l->indexed && !l->enabled)
        queue(l, (struct bc_amd_write){.part = BC_AMD_PAIR, .place = to->reg, .value = value});
}

/* The rest of the word is kept, unless SDWA says otherwise. */
static void write_part(struct bc_amd_lowering *l, const struct bc_amd_operand *to, bc_ref value)
{
    const char *rest = bc_amd_modifier(l->in, "dst_unused");
    const bool keeps = !rest || g_str_has_prefix(rest, "UNUSED_PRESERVE");
    const bc_ref part =
        bc_widen(l->ir, 32, value, to->width, rest && g_str_has_prefix(rest, "UNUSED_SEXT"));
    bc_ref word = bc_amd_op_by(l, BC_OP_SHIFT_LEFT, part, to->at);
    const bool is_half = keeps && to->width == 16 && !l->indexed && !l->enabled;
    const bc_ref other = is_half ? l->now.half[to->reg][!to->at] : 0;
    if (keeps) {
        const bc_ref old = other ? bc_amd_op_by(l, BC_OP_SHIFT_LEFT, other, 16 - to->at)
                                 : bc_amd_op_by(l, BC_OP_AND, bc_amd_get(l, to->reg),
                                                ~(bc_ones(to->width) << to->at));
        word = bc_amd_op(l, BC_OP_ADD, old, word);
    }
    bc_amd_write_word(l, to->reg, word);
    if (is_half) {
        queue(l, (struct bc_amd_write){BC_AMD_LOW_HALF, to->reg, to->at ? other : part, 0});
        queue(l, (struct bc_amd_write){BC_AMD_HIGH_HALF, to->reg, to->at ? part : other, 0});
    }
}

void bc_amd_write(struct bc_amd_lowering *l, const struct bc_amd_operand *to, uint32_t bits,
                  bc_ref value)
{
    if (to->kind != BC_AMD_REGISTER || (bits <= 32 && to->count != 1) || bits > 64)
        bc_amd_give_up(l);
    else if (bits == 64)
        bc_amd_write_wide(l, to, bc_low(l->ir, value), value);
    else if (to->width)
        write_part(l, to, value);
    else
        bc_amd_write_word(l, to->reg, bc_widen(l->ir, 32, value, bits, false));
}

void bc_amd_write_votes(struct bc_amd_lowering *l, const struct bc_amd_operand *to,
                        bc_ref predicate)
{
    const uint32_t lanes = l->routine->lanes;
    const struct bc_instruction ballot = {
        .op = BC_OP_BALLOT, .bits = (uint8_t)lanes, .a = predicate};
    if (!bc_amd_is_scalar(to))
        bc_amd_give_up(l);
    if (!bc_amd_is_scalar(to) || to->reg == BC_AMD_NULL)
        return;
    bc_amd_write(l, to, lanes,
                 bc_is_constant(l->ir->program, predicate, 0) ? predicate
                                                              : bc_compute(l->ir, ballot));
    bc_amd_set_mask(l, to, predicate);
}

void bc_amd_forget_vectors(struct bc_amd_values *now)
{
    const size_t count = BC_AMD_REGISTERS - BC_AMD_V0;
    memset(&now->of[BC_AMD_V0], 0, count * sizeof *now->of);
    memset(&now->pair[BC_AMD_V0], 0, count * sizeof *now->pair);
    memset(&now->half[BC_AMD_V0], 0, count * sizeof *now->half);
}

static void assign(struct bc_amd_lowering *l, const struct bc_amd_write *write)
{
    const uint32_t place = write->place;
    if (bc_is_constant(l->ir->program, write->guard, 0))
        return;
    /* Under a guard, what is remembered of a vector register holds only for the lanes that pass it.
     */
    if (!l->routine->is_structured &&
        (place == BC_AMD_VSKIP || place == mask_place(l, BC_AMD_EXEC)))
        bc_amd_forget_vectors(&l->now);
    bc_emit(l->ir->program, (struct bc_instruction){.op = BC_OP_MOVE,
                                                    .bits = (uint8_t)bits_of(place),
                                                    .to = register_of(place),
                                                    .a = write->value,
                                                    .guard = MAX(write->guard, 0)});
    l->now.of[place] = write->value;
    if (place >= BC_AMD_REGISTERS)
        return;
    l->now.pair[place] = l->now.pair[place ? place - 1 : 0] = 0;
    l->now.half[place][0] = l->now.half[place][1] = 0;
}

void bc_amd_commit(struct bc_amd_lowering *l)
{
    BC_EACH (const struct bc_amd_write, write, l->writes) {
        if (write->part == BC_AMD_WHOLE)
            assign(l, write);
        else if (write->part == BC_AMD_PAIR)
            l->now.pair[write->place] = write->value;
        else
            l->now.half[write->place][write->part == BC_AMD_HIGH_HALF] = write->value;
    }
    g_array_set_size(l->writes, 0);
}
