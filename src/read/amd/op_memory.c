/* Loads, stores and atomics: LDS, global, flat, scratch and buffer, and scalar loads. */
#include <string.h>

#include "read/amd/lower.h"

/* What an opcode moves for each lane. */
struct transfer {
    enum bc_access op;
    uint32_t bytes; /* 0 if it is not known */
    bool is_signed;
};

static bc_ref add_wide(struct bc_amd_lowering *l, bc_ref a, bc_ref b)
{
    return bc_binary(l->ir, BC_OP_ADD, 64, a, b);
}

static bc_ref widened(struct bc_amd_lowering *l, bc_ref word)
{
    return bc_widen(l->ir, 64, word, 32, false);
}

static uint64_t offset_of(const struct bc_amd_instruction *in, const char *name)
{
    return (uint64_t)bc_amd_modifier_number(in, name, 0);
}

/* From "dwordx2" and the like, or else from the last part of the name such as "b64" or "i8". */
static struct transfer transfer_of(const struct bc_amd_instruction *in)
{
    static const struct {
        const char *word;
        uint32_t bytes;
    } sizes[] = {{"dwordx16", 64}, {"dwordx8", 32}, {"dwordx4", 16}, {"dwordx3", 12},
                 {"dwordx2", 8},   {"dword", 4},    {"_x2", 8},      {"short", 2},
                 {"byte", 1},      {"_pk_", 4},     {"b512", 64},    {"b256", 32},
                 {"128", 16},      {"96", 12},      {"_b64", 8},     {"_u64", 8},
                 {"_i64", 8},      {"_f64", 8},     {"32", 4},       {"_b8", 1},
                 {"_u8", 1},       {"_i8", 1},      {"_b16", 2},     {"_u16", 2},
                 {"_i16", 2},      {"atomic", 4}};
    const bool is_read = strstr(in->stem, "load") || g_str_has_prefix(in->stem, "read");
    const bool is_write =
        (strstr(in->stem, "store") && !strstr(in->stem, "cmpstore") && !strstr(in->stem, "xchg")) ||
        g_str_has_prefix(in->stem, "write");
    struct transfer transfer = {.op = is_read    ? BC_LOAD
                                      : is_write ? BC_STORE
                                                 : BC_ATOMIC,
                                .is_signed = strstr(in->name, "_sbyte") ||
                                             strstr(in->name, "_sshort") ||
                                             strstr(in->name, "_i8") || strstr(in->name, "_i16")};
    for (size_t i = 0; !transfer.bytes && i < G_N_ELEMENTS(sizes); i++)
        if (strstr(in->name, sizes[i].word))
            transfer.bytes = sizes[i].bytes;
    return transfer;
}

static uint32_t add_site(struct bc_amd_lowering *l, struct bc_kind kind, bool is_inferred,
                         const char *note)
{
    const char *name = bc_intern(l->ir->program, l->in->name);
    const struct bc_site site = {.name = name,
                                 .place = bc_amd_place(l),
                                 .kind = kind,
                                 .opcode = name,
                                 .is_inferred = is_inferred,
                                 .note = note};
    return bc_add_site(l->ir->program, &site);
}

/* `lanes` is the predicate of those that make it. */
static void request(struct bc_amd_lowering *l, struct bc_instruction access, bc_ref lanes)
{
    access.op = BC_OP_ACCESS;
    access.guard = MAX(lanes, 0);
    if (!bc_is_constant(l->ir->program, lanes, 0))
        bc_emit(l->ir->program, access);
}

static void request_lds(struct bc_amd_lowering *l, struct transfer transfer, bc_ref address,
                        bool is_inferred, const char *note)
{
    const uint32_t site =
        add_site(l, (struct bc_kind){BC_SHARED, transfer.op, transfer.bytes}, is_inferred, note);
    request(l, (struct bc_instruction){.bits = 32, .a = address, .index = site}, bc_amd_active(l));
}

/* How the result follows from the address. */
enum source { ANYTHING, SAME_FOR_SAME_ADDRESS, IMAGE };

static bc_ref loaded(struct bc_amd_lowering *l, enum source source, bc_ref address, uint32_t skip,
                     uint32_t bytes, uint32_t reason)
{
    if (source == IMAGE)
        return bc_amd_fetch(l, add_wide(l, address, bc_amd_number(l, skip)), bytes, reason);
    return bc_compute(l->ir, (struct bc_instruction){.op = BC_OP_UNKNOWN,
                                                     .bits = (uint8_t)(8 * bytes),
                                                     .a = source ? address : 0,
                                                     .index = reason});
}

/* Lanes that are not `in_range` get zeros. A d16 load fills one half of its register. */
static void write_results(struct bc_amd_lowering *l, struct transfer transfer, enum source source,
                          bc_ref address, bc_ref in_range)
{
    struct bc_amd_operand to = l->in->operand[0];
    if (!bc_amd_results(l->in) || to.kind != BC_AMD_REGISTER)
        return;
    const uint32_t reason = bc_amd_reason(l, "loads data that it depends on");
    const uint32_t bytes = MIN(transfer.bytes, 4);
    for (uint32_t k = 0; k < to.count; k++) {
        bc_ref word =
            loaded(l, transfer.op == BC_LOAD ? source : ANYTHING, address, 4 * k, bytes, reason);
        if (bytes < 4)
            word = bc_widen(l->ir, 32, bc_amd_op(l, BC_OP_MOVE, word, 0),
                            transfer.is_signed ? 8 * bytes : 32, true);
        word = bc_select(l->ir, 32, in_range, word, bc_amd_number(l, 0));
        if (!strstr(l->in->name, "d16")) {
            bc_amd_write_word(l, to.reg + k, word);
        } else if (l->kernel->generation == 9) {
            /* With ECC the other half is not kept. */
            bc_amd_give_up(l);
        } else {
            to.width = 16;
            to.at = strstr(l->in->name, "d16_hi") ? 16 : 0;
            bc_amd_write(l, &to, 16, word);
        }
    }
}

static void leave_out(struct bc_amd_lowering *l)
{
    bc_amd_omit(l, "its accesses are not modelled");
    bc_amd_give_up(l);
}

/* No source has a rule for the paired forms but that they take two turns. */
static void lower_pair(struct bc_amd_lowering *l, struct transfer transfer, bc_ref base)
{
    const uint64_t scale =
        (uint64_t)transfer.bytes *
        (strstr(l->in->stem, "st64") || strstr(l->in->stem, "stride64") ? 64 : 1);
    request_lds(l, transfer, bc_amd_op_by(l, BC_OP_ADD, base, offset_of(l->in, "offset0") * scale),
                true, "the first of its two addresses");
    request_lds(l, transfer, bc_amd_op_by(l, BC_OP_ADD, base, offset_of(l->in, "offset1") * scale),
                true, "the second of its two addresses");
    write_results(l, transfer, SAME_FOR_SAME_ADDRESS, base, bc_amd_number(l, 1));
}

static bc_ref after_m0(struct bc_amd_lowering *l, uint32_t bits, uint32_t stride)
{
    return bc_amd_op(l, BC_OP_ADD, bc_widen(l->ir, 32, bc_amd_get(l, BC_AMD_M0), bits, false),
                     bc_amd_op_by(l, BC_OP_MULTIPLY, bc_special(l->ir, BC_LANE), stride));
}

static void lower_lds(struct bc_amd_lowering *l, struct transfer transfer)
{
    const struct bc_amd_instruction *in = l->in;
    /* These move data between lanes, and use no bank. */
    if (strstr(in->stem, "permute") || strstr(in->stem, "swizzle")) {
        bc_amd_give_up(l);
        return;
    }
    const bool has_no_address = strstr(in->stem, "addtid") != NULL;
    const bool transposes = strstr(in->stem, "_tr") != NULL;
    const bc_ref base =
        has_no_address ? after_m0(l, 16, 4) : bc_amd_read_word(l, bc_amd_results(in));
    if (l->failed || bc_amd_modifier(in, "gds") || strstr(in->stem, "bvh") ||
        strstr(in->stem, "_gs_") || strstr(in->stem, "param") || strstr(in->stem, "direct") ||
        bc_kind_fault((struct bc_kind){BC_SHARED, transfer.op, transfer.bytes})) {
        leave_out(l);
    } else if (strchr(in->stem, '2')) {
        lower_pair(l, transfer, base);
    } else {
        const bc_ref address = bc_amd_op_by(l, BC_OP_ADD, base, offset_of(in, "offset"));
        request_lds(l, transfer, address, transposes, NULL);
        write_results(l, transfer, transposes ? ANYTHING : SAME_FOR_SAME_ADDRESS, address,
                      bc_amd_number(l, 1));
    }
}

static bool goes_to_lds(const struct bc_amd_instruction *in)
{
    return strstr(in->stem, "_lds") || bc_amd_modifier(in, "lds");
}

/* The request of a vector instruction outside the LDS, and what it loads. */
static void finish(struct bc_amd_lowering *l, struct transfer transfer, enum bc_space space,
                   bc_ref address, bc_ref in_range)
{
    const bool is_flat = g_str_has_prefix(l->in->name, "flat_");
    const struct bc_kind kind = {space, transfer.op, transfer.bytes};
    if (l->failed || bc_kind_fault(kind)) {
        leave_out(l);
        return;
    }
    const struct bc_instruction access = {.bits = space == BC_LOCAL ? 32 : 64,
                                          .flags = is_flat ? BC_GENERIC : 0,
                                          .a = address,
                                          .index = add_site(l, kind, false, NULL)};
    for (enum bc_space other = BC_SHARED; is_flat && other <= BC_LOCAL; other++)
        add_site(l, (struct bc_kind){other, transfer.op, transfer.bytes}, false, NULL);
    request(l, access, bc_amd_both(l, bc_amd_active(l), in_range));
    if (goes_to_lds(l->in)) {
        /* Lanes land side by side after M0, in a word at least, and three words take four. */
        const bc_ref to = after_m0(l, 18, transfer.bytes > 4 ? 16 : 4);
        request_lds(l, (struct transfer){BC_STORE, MAX(transfer.bytes, 4), false},
                    bc_amd_op_by(l, BC_OP_ADD, to, offset_of(l->in, "offset")), true, NULL);
        return;
    }
    /* A flat address may be private, where lanes differ at one address. */
    const bool may_be_private =
        space == BC_LOCAL ||
        (is_flat && bc_json_integer(l->kernel->metadata, ".private_segment_fixed_size"));
    write_results(l, transfer, may_be_private ? ANYTHING : IMAGE, address, in_range);
}

/* [result,] address, [data,] base. With a scalar base, the address is a word. */
static void lower_flat(struct bc_amd_lowering *l, struct transfer transfer)
{
    const struct bc_amd_instruction *in = l->in;
    const struct bc_amd_operand *vector = &in->operand[bc_amd_results(in)];
    const struct bc_amd_operand *base = &in->operand[MAX(in->count, 1) - 1];
    const bc_ref offset = bc_amd_number(l, offset_of(in, "offset"));
    const struct bc_amd_type word = {'b', 32};
    const struct bc_amd_type pointer = {'b', 64};
    l->failed |= strstr(in->stem, "addtid") || strstr(in->stem, "_tr") || strstr(in->stem, "block");
    if (*in->name == 's') {
        const bc_ref sum =
            bc_amd_op(l, BC_OP_ADD, bc_amd_read(l, vector, word), bc_amd_read(l, base, word));
        finish(l, transfer, BC_LOCAL, bc_amd_op(l, BC_OP_ADD, sum, bc_low(l->ir, offset)),
               bc_amd_number(l, 1));
        return;
    }
    const bc_ref address =
        bc_amd_is_scalar(base) && base->reg != BC_AMD_NULL
            ? add_wide(l, bc_amd_read(l, base, pointer), widened(l, bc_amd_read(l, vector, word)))
            : bc_amd_read(l, vector, pointer);
    finish(l, transfer, BC_GLOBAL, add_wide(l, address, offset), bc_amd_number(l, 1));
}

/* The fields of a buffer's descriptor, and where a lane is in it. */
struct buffer {
    bc_ref base, stride, records, flags;
    bc_ref index, offset, scalar_offset;
    bool has_index;
};

static bc_ref is_below(struct bc_amd_lowering *l, bc_ref a, bc_ref b)
{
    return bc_amd_op(l, BC_OP_LESS, a, b);
}

/* AMD's manuals and LLVM's differ on whether the scalar offset counts. Where that decides, it is
 * not known. */
static bc_ref is_in_bytes(struct bc_amd_lowering *l, const struct buffer *b, uint32_t last_byte)
{
    const bc_ref end = bc_amd_op_by(l, BC_OP_ADD, b->offset, last_byte);
    const bc_ref without = is_below(l, end, b->records);
    if (bc_is_constant(l->ir->program, b->scalar_offset, 0))
        return without;
    const bc_ref with =
        bc_binary(l->ir, BC_OP_LESS, 64, add_wide(l, widened(l, end), widened(l, b->scalar_offset)),
                  widened(l, b->records));
    const bc_ref doubt = bc_unknown(
        l->ir, 1, BC_UNIFORM, bc_amd_reason(l, "leaves its buffer only by its scalar offset"));
    return bc_amd_both(l, without, bc_binary(l->ir, BC_OP_OR, 1, with, doubt));
}

/* A lane counts if its first word is in range. */
static bc_ref is_in_range(struct bc_amd_lowering *l, const struct buffer *b, uint32_t bytes)
{
    const bc_ref has_record = is_below(l, b->index, b->records);
    if (l->kernel->generation == 9) {
        const bc_ref is_structured =
            b->has_index ? bc_amd_is_set(l, 32, b->stride) : bc_amd_number(l, 0);
        return bc_select(l->ir, 1, is_structured, has_record, is_in_bytes(l, b, 0));
    }
    /* RDNA has four checks, which the descriptor chooses from. */
    const uint32_t last_byte = MIN(bytes, 4) - 1;
    const bc_ref checks[] = {
        bc_amd_both(l, has_record,
                    is_below(l, bc_amd_op_by(l, BC_OP_ADD, b->offset, last_byte), b->stride)),
        has_record, bc_amd_is_set(l, 32, b->records), is_in_bytes(l, b, last_byte)};
    const bc_ref choice = bc_field(l->ir, b->flags, 28, 2, false);
    bc_ref passes = checks[0];
    for (uint32_t k = 1; k < G_N_ELEMENTS(checks); k++)
        passes = bc_select(l->ir, 1, bc_amd_op_by(l, BC_OP_EQUAL, choice, k), checks[k], passes);
    return passes;
}

/* [data,] index and offset, descriptor, scalar offset. */
static void lower_buffer(struct bc_amd_lowering *l, struct transfer transfer)
{
    enum { ADDS_LANE = 1 << 23 };
    const struct bc_amd_instruction *in = l->in;
    const struct bc_amd_operand *vector = &in->operand[MAX(in->count, 3) - 3];
    const struct bc_amd_operand *descriptor = vector + 1;
    const bool has_index = bc_amd_modifier(in, "idxen") != NULL;
    if (!bc_amd_is_scalar(descriptor) || descriptor->count != 4 ||
        !bc_amd_layout_of(descriptor->reg + 1U) || strstr(in->stem, "format") ||
        vector->reg + 1 >= BC_AMD_REGISTERS) {
        leave_out(l);
        return;
    }
    const bc_ref second = bc_amd_get(l, descriptor->reg + 1U);
    const bc_ref layout = bc_amd_get(l, bc_amd_layout_of(descriptor->reg + 1U));
    const bc_ref zero = bc_amd_number(l, 0);
    const struct buffer b = {
        .base = bc_pair(l->ir, bc_amd_get(l, descriptor->reg),
                        bc_amd_op_by(l, BC_OP_AND, second, UINT16_MAX)),
        .stride = bc_field(l->ir, layout, 0, 14, false),
        .records = bc_amd_get(l, descriptor->reg + 2U),
        .flags = bc_amd_get(l, descriptor->reg + 3U),
        .index = has_index ? bc_amd_get(l, vector->reg) : zero,
        .offset = bc_amd_op_by(l, BC_OP_ADD,
                               bc_amd_modifier(in, "offen") ? bc_amd_get(l, vector->reg + has_index)
                                                            : zero,
                               offset_of(in, "offset")),
        .scalar_offset = bc_amd_read(l, vector + 2, (struct bc_amd_type){'b', 32}),
        .has_index = has_index};
    if (bc_is_constant(l->ir->program, b.flags, BC_AMD_SCRATCH_FORMAT)) {
        const bc_ref frame = bc_amd_op_by(l, BC_OP_DIVIDE, b.scalar_offset, l->routine->lanes);
        finish(l, transfer, BC_LOCAL, bc_amd_op(l, BC_OP_ADD, b.offset, frame),
               bc_amd_number(l, 1));
        return;
    }
    const bc_ref within =
        add_wide(l,
                 widened(l, bc_amd_op(l, BC_OP_ADD, bc_amd_op(l, BC_OP_MULTIPLY, b.index, b.stride),
                                      b.offset)),
                 widened(l, b.scalar_offset));
    /* Swizzling and the added lane number are for private memory, and are not followed. */
    const bc_ref oddities = bc_amd_op(
        l, BC_OP_OR, bc_amd_op_by(l, BC_OP_AND, b.flags, ADDS_LANE),
        bc_amd_op_by(l, BC_OP_SHIFT_RIGHT, layout, l->kernel->generation >= 11 ? 14 : 15));
    const bc_ref is_odd = bc_amd_is_set(l, 32, oddities);
    const bc_ref anywhere = bc_unknown(l->ir, 64, 0, bc_amd_reason(l, "may use a swizzled buffer"));
    finish(l, transfer, BC_GLOBAL,
           add_wide(l, b.base, bc_select(l->ir, 64, is_odd, anywhere, within)),
           bc_binary(l->ir, BC_OP_OR, 1, is_odd, is_in_range(l, &b, transfer.bytes)));
}

void bc_amd_lower_memory(struct bc_amd_lowering *l)
{
    const char *name = l->in->name;
    const struct transfer transfer = transfer_of(l->in);
    if (g_str_has_prefix(name, "ds_"))
        lower_lds(l, transfer);
    else if (g_str_has_prefix(name, "buffer_") && transfer.bytes)
        lower_buffer(l, transfer);
    else if (g_str_has_prefix(name, "global_") || g_str_has_prefix(name, "flat_") ||
             g_str_has_prefix(name, "scratch_"))
        lower_flat(l, transfer);
    else
        leave_out(l);
}

/* One address serves the wave through the scalar cache, so it is no site. */
void bc_amd_lower_scalar_load(struct bc_amd_lowering *l)
{
    const struct bc_amd_instruction *in = l->in;
    const struct transfer transfer = transfer_of(in);
    const struct bc_amd_operand *offset = &in->operand[2];
    bc_ref address = add_wide(l, bc_amd_read(l, &in->operand[1], (struct bc_amd_type){'b', 64}),
                              bc_amd_number(l, offset_of(in, "offset")));
    address = add_wide(l, address,
                       offset->kind == BC_AMD_INTEGER ? bc_amd_number(l, offset->number)
                                                      : widened(l, bc_amd_read_word(l, 2)));
    l->failed |= !transfer.bytes || !bc_amd_is_scalar(in->operand);
    if (!l->failed)
        write_results(l, transfer, IMAGE, address, bc_amd_number(l, 1));
}
