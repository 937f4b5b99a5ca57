/* Loads, stores, atomics and copies. */
#include <string.h>

#include "read/nvidia/emit.h"
#include "read/nvidia/opcode.h"

uint32_t bc_site_of(struct bc_lowering *l, const struct bc_kind *kinds, uint32_t count,
                    const char *inexact)
{
    const struct bc_line *line = l->in->line;
    const uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(l->indices, l->in));
    const uint32_t first = l->program->sites->len;
    if (known)
        return known - 1;
    const char *opcode = bc_intern(l->program, l->in->opcode);
    for (uint32_t i = 0; i < count; i++)
        bc_add_site(l->program,
                    &(const struct bc_site){.name = opcode,
                                            .place = bc_place_of(l->in),
                                            .kind = kinds[i],
                                            .opcode = opcode,

                                            .inexact = kinds[i].space == BC_SHARED ? inexact : NULL,
                                            .note = line->inlining});
    g_hash_table_insert(l->indices, (gpointer)l->in, GUINT_TO_POINTER(first + 1));
    return first;
}

static bc_ref unknown_address(struct bc_lowering *l, uint32_t bits)
{
    return bc_unknown(l->ir, bits, 0, bc_unknown_reason(l, "has an address that is not modelled"));
}

/* A shared or local address. Up to sm_89 its register may be scaled. */
bc_ref bc_near_address(struct bc_lowering *l, const struct bc_operand *operand)
{
    uint64_t scale = 1;
    if (!operand || (*operand->text &&
                     (*operand->text != 'X' || !bc_parse_unsigned(operand->text + 1, &scale))))
        return unknown_address(l, 32);
    const bc_ref index = bc_binary(l->ir, BC_OP_MULTIPLY, 32, bc_read_register(l, operand->reg, 32),
                                   bc_literal(l->ir, scale & UINT32_MAX));
    const bc_ref offset = operand->is_unlinked ? bc_unlinked_address(l)
                                               : bc_literal(l->ir, operand->number & UINT32_MAX);
    const bc_ref base =
        bc_binary(l->ir, BC_OP_ADD, 32, bc_read_register(l, operand->uniform, 32), offset);
    return bc_binary(l->ir, BC_OP_ADD, 32, index, base);
}

/* In a cluster the top byte names the block, which is this one for all but generic accesses. */
static bc_ref own_address(struct bc_lowering *l, const struct bc_operand *operand)
{
    const bc_ref address = bc_near_address(l, operand);
    return l->banks->kernel->cluster[0] ? bc_field(l->ir, address, 0, BC_RANK_SHIFT, false)
                                        : address;
}

/* A global or generic address. Registers are pairs unless they say .U32. */
bc_ref bc_far_address(struct bc_lowering *l, const struct bc_operand *operand)
{
    const bool is_word = operand && !strcmp(operand->text, "U32");
    if (!operand || operand->is_unlinked ||
        (*operand->text && !is_word && strcmp(operand->text, "64") != 0))
        return unknown_address(l, 64);
    const bc_ref index = is_word
                             ? bc_widen(l->ir, 64, bc_read_register(l, operand->reg, 32), 32, false)
                             : bc_read_register(l, operand->reg, 64);
    const bc_ref base = bc_binary(l->ir, BC_OP_ADD, 64, bc_read_register(l, operand->uniform, 64),
                                  bc_literal(l->ir, operand->number));
    return bc_binary(l->ir, BC_OP_ADD, 64, index, base);
}

/* A predicate after the operands tells which lanes go to memory; NULL if there is none. */
static const struct bc_operand *fetching_lanes(const struct bc_lowering *l)
{
    const struct bc_operand *last = l->in->count > 1 ? &l->in->operands[l->in->count - 1] : NULL;
    return last && last->kind == BC_OPERAND_PREDICATE ? last : NULL;
}

static void copy(struct bc_lowering *l, struct bc_kind kind, const struct bc_operand *to)
{
    const struct bc_kind kinds[] = {{BC_SHARED, kind.op, kind.bytes}, kind};
    const bool has_source =
        to && to + 1 < l->in->operands + l->in->count && to[1].kind == BC_OPERAND_MEMORY;
    struct bc_instruction access = {
        .op = BC_OP_ACCESS, .bits = 32, .index = bc_site_of(l, kinds, 2, NULL)};
    access.a = own_address(l, to);
    access.b = bc_far_address(l, has_source ? to + 1 : NULL);
    access.c = fetching_lanes(l) ? bc_read_predicate(l, fetching_lanes(l)) : 0;
    /* The low bits of the source then count the bytes to fill with zeros. */
    if (bc_has_modifier(l->in, "ZFILL"))
        access.b =
            bc_binary(l->ir, BC_OP_AND, 64, access.b, bc_literal(l->ir, 0 - (uint64_t)kind.bytes));
    bc_emit_request(l, access, NULL);
}

static void request(struct bc_lowering *l, const struct bc_opcode *opcode,
                    struct bc_instruction access)
{
    const struct bc_kind kind = opcode->kind;
    const struct bc_kind kinds[] = {
        kind, {BC_SHARED, kind.op, kind.bytes}, {BC_LOCAL, kind.op, kind.bytes}};
    const char *inexact = opcode->retried ? "it is retried until it succeeds"
                          : opcode->generic && l->uses_clusters
                              ? "it may reach the shared memory of another block"
                              : NULL;
    access.index = bc_site_of(l, kinds, opcode->generic ? 3 : 1, inexact);
    access.flags |= opcode->generic ? BC_GENERIC : 0;
    bc_emit_request(l, access, fetching_lanes(l));
}

/* The word at `skip` bytes. Lanes that load from one address get one value, unless it is local. */
static bc_ref loaded(struct bc_lowering *l, const struct bc_opcode *opcode,
                     struct bc_instruction access, uint32_t skip, uint32_t reason)
{
    const struct bc_kind kind = opcode->kind;
    const uint32_t bytes = MIN(kind.bytes, 4);
    const bool is_plain = kind.op == BC_LOAD && !fetching_lanes(l);
    const bool may_be_local = kind.space == BC_LOCAL || (opcode->generic && l->takes_local_address);
    struct bc_instruction value = {
        .op = BC_OP_UNKNOWN, .bits = (uint8_t)(8 * bytes), .index = reason};
    if (is_plain && !may_be_local)
        value.a = access.a;
    if (value.a && kind.space == BC_SHARED) {
        value.op = BC_OP_LOAD;
        value.b = bc_literal(l->ir, skip);
    } else if (value.a && kind.space == BC_GLOBAL && l->has_data) {
        value.op = BC_OP_READ;
        value.a = bc_binary(l->ir, BC_OP_ADD, 64, access.a, bc_literal(l->ir, skip));
    }
    bc_ref word = bc_compute(l->ir, value);
    if (is_plain && kind.space == BC_LOCAL)
        word = bc_stack_load(l, bc_binary(l->ir, BC_OP_ADD, 32, access.a, bc_literal(l->ir, skip)),
                             bytes, word);
    return bc_which_modifier(l->in, "S8 S16") >= 0 ? bc_widen(l->ir, 32, word, 8 * bytes, true)
                                                   : word;
}

/* What an integer atomic on a counter returns, or 0 for any other instruction. */
static bc_ref ticket(struct bc_lowering *l, struct bc_instruction access, uint32_t reason)
{
    const struct bc_sass *in = l->in;
    const struct bc_operand *last = &in->operands[in->count - 1];
    const bool wraps = bc_has_modifier(in, "INC");
    const uint8_t bits = bc_has_modifier(in, "64") ? 64 : 32;
    if (strcmp(in->name, "ATOMG") != 0 || last->kind != BC_OPERAND_REGISTER ||
        !bc_modifiers_within(in, "E ADD INC 64 S32 STRONG GPU SYS"))
        return 0;
    const bc_ref operand = bc_read_register(l, last->reg, bits);
    const bc_ref number =
        bc_compute(l->ir, (struct bc_instruction){.op = BC_OP_TICKET,
                                                  .bits = bits,
                                                  .a = access.a,
                                                  .b = wraps ? bc_literal(l->ir, 1) : operand,
                                                  .index = reason});
    return wraps ? bc_wrap_ticket(l->ir, number, operand) : number;
}

/* The operands before the address are results. A 32-byte load names two groups of registers. */
static void write_results(struct bc_lowering *l, const struct bc_opcode *opcode,
                          struct bc_instruction access, uint32_t results)
{
    const uint32_t matrices = bc_access_matrices(opcode->kind.op);
    const uint32_t words = matrices ? matrices : CLAMP(opcode->kind.bytes / 4, 1, 4);
    const uint32_t reason = bc_add_reason(l->program, "it depends on data that %s at 0x%04x loads",
                                          l->in->opcode, l->in->line->pc);
    uint32_t skip = 0;
    for (const struct bc_operand *to = l->in->operands; to < l->in->operands + results; to++) {
        if (to->kind == BC_OPERAND_PREDICATE)
            bc_clobber(l, to->reg, 1, reason);
        if (to->kind != BC_OPERAND_REGISTER)
            continue;
        const bc_ref number = ticket(l, access, reason);
        if (number)
            bc_write(l, to, 32 * words, number);
        for (uint32_t k = 0; !number && k < words && !bc_is_fixed(to->reg + k); k++)
            bc_write_register(l, to->reg + k, loaded(l, opcode, access, skip + 4 * k, reason));
        skip += 4 * words;
    }
}

void bc_describe_store(struct bc_lowering *l, struct bc_instruction store, uint32_t bytes,
                       const struct bc_operand *from)
{
    store.bits = (uint8_t)(8 * MIN(bytes, 4));
    for (uint32_t skip = 0; skip < bytes; skip += 4) {
        store.b =
            !from ? bc_literal(l->ir, 1)
                  : bc_read_register(l, from->reg + (bc_is_fixed(from->reg) ? 0 : skip / 4), 32);
        store.c = bc_literal(l->ir, skip);
        bc_effect(l->ir, store);
    }
}

/* The operation that tells what the instruction does to shared memory, or BC_OP_COUNT. */
static enum bc_op description_of(const struct bc_lowering *l, struct bc_kind kind)
{
    const bool has_value = l->in->operands[MAX(l->in->count, 1) - 1].kind == BC_OPERAND_REGISTER;
    if (kind.space != BC_SHARED || fetching_lanes(l))
        return BC_OP_COUNT;
    if (kind.op == BC_STORE && has_value)
        return BC_OP_STORE;
    const bool adds =
        kind.op == BC_ATOMIC_INC || (has_value && !strcmp(l->in->opcode, "ATOMS.ADD"));
    return adds ? BC_OP_ACCUMULATE : BC_OP_COUNT;
}

void bc_lower_request(struct bc_lowering *l)
{
    const struct bc_sass *in = l->in;
    const struct bc_opcode opcode = bc_opcode_decode(in->opcode, strlen(in->opcode));
    const struct bc_operand *place = bc_operand_of_kind(in, BC_OPERAND_MEMORY);
    if (bc_is_copy(opcode.kind.op)) {
        copy(l, opcode.kind, place);
        return;
    }
    const bool is_far = opcode.kind.space == BC_GLOBAL;
    const enum bc_op description = description_of(l, opcode.kind);
    const struct bc_instruction access = {.op = BC_OP_ACCESS,
                                          .bits = is_far ? 64 : 32,
                                          .flags = description == BC_OP_COUNT ? 0 : BC_DESCRIBED,
                                          .a = (is_far ? bc_far_address : own_address)(l, place)};
    const uint32_t results = place ? (uint32_t)(place - in->operands) : in->count;
    request(l, &opcode, access);
    if (description != BC_OP_COUNT)
        bc_describe_store(l, (struct bc_instruction){.op = description, .a = access.a},
                          opcode.kind.bytes,
                          opcode.kind.op == BC_ATOMIC_INC ? NULL : &in->operands[in->count - 1]);
    if (results)
        write_results(l, &opcode, access, results);
    else if (opcode.kind.space == BC_LOCAL && in->count > 1)
        bc_stack_store(l, access.a, opcode.kind.bytes, &in->operands[1]);
}
