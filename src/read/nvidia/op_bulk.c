/* What moves shared memory with no request from the lanes: TMA, and tensor cores that read their
 * own operands. docs/accuracy.md has the measurements behind the sizes. */

#include <string.h>

#include "read/nvidia/emit.h"

enum {
    MAX_RANKS = 16,
    WARPS_IN_GROUP = 4,
    OPERAND_ROW_BYTES = 32, /* K times the element's size, for every type */
    /* Where a CUtensorMap has its type, and its shape: 3 bytes of element strides, then the box. */
    MAP_TYPE = 8,
    MAP_SHAPE = 52,
    STRIDE_BYTES = 3
};

static bc_ref number(struct bc_lowering *l, uint64_t value) { return bc_literal(l->ir, value); }

static bc_ref product(struct bc_lowering *l, bc_ref a, bc_ref b)
{
    return bc_binary(l->ir, BC_OP_MULTIPLY, 32, a, b);
}

static bc_ref sum(struct bc_lowering *l, bc_ref a, bc_ref b)
{
    return bc_binary(l->ir, BC_OP_ADD, 32, a, b);
}

static void add_request(struct bc_lowering *l, enum bc_access op, bc_ref bytes)
{
    const struct bc_kind kind = {BC_SHARED, op, 0};
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_ACCESS,
                                             .bits = 32,
                                             .a = bytes,
                                             .index = bc_site_of(l, &kind, 1, NULL)});
}

/* The group reads A and B once, and a sparse product has twice the B. Its warps share the passes as
 * evenly as they can. */
void bc_lower_wgmma(struct bc_lowering *l)
{
    const struct bc_sass *in = l->in;
    const char *shape = strstr(in->modifiers, ".64x");
    const bool has_a = in->count > 1 && in->operands[1].kind == BC_OPERAND_DESCRIPTOR;
    if (!shape) {
        bc_list_unanalysed(l, "its shape is not known");
        return;
    }
    const uint64_t columns = MIN(g_ascii_strtoull(shape + 4, NULL, 10), 256);
    const uint64_t rows = (has_a ? 64 : 0) + columns * (bc_has_modifier(in, "SP") ? 2 : 1);
    const uint64_t passes = rows * OPERAND_ROW_BYTES / BC_BULK_CYCLE_BYTES;
    const bc_ref place = passes % WARPS_IN_GROUP
                             ? bc_field(l->ir, bc_special(l->ir, BC_WARP), 0, 2, false)
                             : number(l, 0);
    const bc_ref takes_fewer = bc_binary(l->ir, BC_OP_LESS, 32, place,
                                         number(l, WARPS_IN_GROUP - passes % WARPS_IN_GROUP));
    const uint64_t least = passes / WARPS_IN_GROUP * BC_BULK_CYCLE_BYTES;
    add_request(l, BC_WGMMA,
                bc_select(l->ir, 32, takes_fewer, number(l, least),
                          number(l, least + BC_BULK_CYCLE_BYTES)));
}

/* The instruction descriptor of tcgen05.mma has N / 8 at bit 17, M / 16 at bit 24, and sparsity at
 * bit 2. A pair of blocks halves both operands. */
static void multiply_in_tensor_memory(struct bc_lowering *l)
{
    const struct bc_operand *shape = NULL;
    for (uint32_t i = 0; i < l->in->count; i++)
        if (l->in->operands[i].kind == BC_OPERAND_DESCRIPTOR && l->in->operands[i].text[0] == 'i')
            shape = &l->in->operands[i];
    if ((l->failed = !shape))
        return;
    const bool has_a = l->in->operands[0].text[0] == 'g';
    const bc_ref word = bc_read_register(l, shape->uniform, 32);
    const bc_ref per_column =
        product(l, sum(l, bc_field(l->ir, word, 2, 1, false), number(l, 1)), number(l, 8));
    const bc_ref rows =
        sum(l, product(l, bc_field(l->ir, word, 17, 6, false), per_column),
            product(l, bc_field(l->ir, word, 24, 5, false), number(l, has_a ? 16 : 0)));
    add_request(l, BC_TCGEN05_MMA,
                product(l, rows, number(l, OPERAND_ROW_BYTES >> bc_has_modifier(l->in, "2CTA"))));
}

static bc_ref map_field(struct bc_lowering *l, bc_ref map, uint32_t offset, uint8_t bits)
{
    return bc_compute(l->ir,
                      (struct bc_instruction){
                          .op = BC_OP_READ,
                          .bits = bits,
                          .a = bc_binary(l->ir, BC_OP_ADD, 64, map, number(l, offset)),
                          .index = bc_unknown_reason(l, "has a tensor map that is not known")});
}

/* In the order of the hardware's type numbers; the packed ones beyond them have no size here. */
static const uint8_t element_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};

static uint64_t type_of(uint64_t word) { return word >> 7 & 15; }

static bool is_odd_map(uint64_t word, uint32_t mode G_GNUC_UNUSED)
{
    const uint64_t interleaving = word >> 11 & 3;
    return type_of(word) >= sizeof element_bytes || interleaving;
}

/* The map keeps each extent and each stride less one. The innermost stride is not used. */
static uint64_t box_bytes(uint64_t word, uint64_t shape, uint64_t c G_GNUC_UNUSED, uint32_t rank)
{
    uint64_t bytes = type_of(word) < sizeof element_bytes ? element_bytes[type_of(word)] : 0;
    for (uint32_t dim = 0; dim < rank; dim++) {
        const uint32_t stride = dim ? shape >> 3 * dim & 7 : 0;
        const uint32_t last = (uint8_t)(shape >> 8 * (STRIDE_BYTES + dim));
        bytes *= last / (stride + 1) + 1;
    }
    return bytes;
}

static const struct bc_function box_bytes_function = {
    .name = "box_bytes", .lane = box_bytes, .is_undefined = is_odd_map};

static bc_ref bytes_of_tensor_copy(struct bc_lowering *l, const struct bc_operand *map)
{
    const int rank = bc_which_modifier(l->in, "1D 2D 3D 4D 5D") + 1;
    if (!rank ||
        !bc_modifiers_within(l->in, "1D 2D 3D 4D 5D MULTICAST ADD MIN MAX INC DEC AND OR XOR"))
        return bc_unknown(l->ir, 32, BC_UNIFORM,
                          bc_unknown_reason(l, "has a mode that is not modelled"));
    bc_add_bank_images(l, 0);
    l->out.indexes_parameters = true;
    const bc_ref address = bc_read_register(l, map->uniform, 64);
    const bc_ref type = map_field(l, address, MAP_TYPE, 32);
    return bc_apply(l->ir, 32, &box_bytes_function, (uint32_t)rank,
                    (const bc_ref[3]){type, map_field(l, address, MAP_SHAPE, 64)});
}

/* A uniform instruction acts once for the warp. */
static void keep_one_lane(struct bc_lowering *l)
{
    const bc_ref lane = bc_special(l->ir, BC_LANE);
    bc_narrow_to(l, bc_binary(l->ir, BC_OP_EQUAL, 32, lane, bc_first(l, lane)));
}

static void land(struct bc_lowering *l, bc_ref address, bc_ref mbarrier, bc_ref bytes)
{
    bc_effect(l->ir, (struct bc_instruction){
                         .op = BC_OP_FILL, .flags = BC_REMOTE, .a = address, .b = bytes});
    bc_deliver_bytes(l, mbarrier, bytes);
}

static bc_ref in_block(struct bc_lowering *l, bc_ref address, uint32_t rank)
{
    return sum(l, bc_field(l->ir, address, 0, BC_RANK_SHIFT, false),
               number(l, rank << BC_RANK_SHIFT));
}

/* The upper half of `blocks` masks a multicast. */
static bc_ref is_receiver(struct bc_lowering *l, const struct bc_operand *blocks, uint32_t rank)
{
    return bc_field(l->ir, bc_read_register(l, blocks->reg, 32), MAX_RANKS + rank, 1, false);
}

static void add_load(struct bc_lowering *l, bc_ref bytes, const struct bc_operand *blocks)
{
    const bc_ref mask =
        blocks ? bc_field(l->ir, bc_read_register(l, blocks->reg, 32), MAX_RANKS, MAX_RANKS, false)
               : number(l, 1);
    add_request(l, BC_TMA_LOAD, product(l, bytes, bc_count_ones(l, mask)));
}

/* `to` names the address and then the mbarrier. */
static void copy_in(struct bc_lowering *l, const struct bc_operand *to, bc_ref bytes,
                    const struct bc_operand *mask)
{
    const struct bc_operand *blocks = bc_has_modifier(l->in, "MULTICAST") ? mask : NULL;
    const bc_ref address = bc_read_register(l, to->uniform, 32);
    const bc_ref mbarrier = bc_read_register(l, to->uniform + 1U, 32);
    add_load(l, bytes, blocks);
    keep_one_lane(l);
    if (!blocks) {
        land(l, address, mbarrier, bytes);
        return;
    }
    const bc_ref guard = l->ir->guard;
    const uint64_t ranks = MAX(bc_volume(l->banks->kernel->cluster), 1);
    for (uint32_t rank = 0; rank < MIN(ranks, MAX_RANKS); rank++) {
        l->ir->guard = guard;
        bc_narrow_to(l,
                     bc_binary(l->ir, BC_OP_EQUAL, 32, is_receiver(l, blocks, rank), number(l, 1)));
        land(l, in_block(l, address, rank), in_block(l, mbarrier, rank), bytes);
    }
}

static bool has_two_places(struct bc_lowering *l)
{
    const struct bc_operand *operands = l->in->operands;
    l->failed |= l->in->count < 2 || operands[0].kind != BC_OPERAND_MEMORY ||
                 operands[1].kind != BC_OPERAND_MEMORY;
    return !l->failed;
}

/* UTMALDG [shared and coordinates], [tensor map], mask */
static void copy_tensor(struct bc_lowering *l)
{
    if (!has_two_places(l))
        return;
    const bc_ref bytes = bytes_of_tensor_copy(l, &l->in->operands[1]);
    if (l->variant == BC_TMA_LOAD)
        copy_in(l, l->in->operands, bytes, bc_operand_of_kind(l->in, BC_OPERAND_REGISTER));
    else
        add_request(l, BC_TMA_STORE, bytes);
}

/* UBLKCP.to.from [to], [from], size in 16 bytes and mask */
static void copy_bytes(struct bc_lowering *l)
{
    const struct bc_operand *size = bc_operand_of_kind(l->in, BC_OPERAND_REGISTER);
    const bool loads = g_str_has_prefix(l->in->modifiers, ".S.");
    if (!has_two_places(l) || (l->failed = !size))
        return;
    const bc_ref bytes = product(
        l, bc_field(l->ir, bc_read_register(l, size->reg, 32), 0, 16, false), number(l, 16));
    if (loads)
        copy_in(l, l->in->operands, bytes, size);
    else
        add_request(l, BC_TMA_STORE, bytes);
}

/* STAS [address and mbarrier], value */
static void store_to_cluster(struct bc_lowering *l)
{
    const struct bc_operand *place = l->in->operands;
    if (!bc_expect_operands(l, 2, 2) ||
        (l->failed = place->kind != BC_OPERAND_MEMORY || !place->reg))
        return;
    const uint32_t bytes = 4U << (bc_which_modifier(l->in, "64 128") + 1);
    const bc_ref address =
        sum(l, bc_read_register(l, place->reg, 32), number(l, place->number & UINT32_MAX));
    bc_list_unanalysed(l, "another block's shared memory is not modelled");

    bc_describe_store(l,
                      (struct bc_instruction){.op = BC_OP_STORE, .flags = BC_REMOTE, .a = address},
                      bytes, place + 1);
    bc_deliver_bytes(l, bc_read_register(l, place->reg + 1U, 32), number(l, bytes));
}

static void prefetch(struct bc_lowering *l G_GNUC_UNUSED) {}

const struct bc_opcode_row bc_bulk_opcodes[] = {
    {"UTMALDG", copy_tensor, NULL, BC_TMA_LOAD},
    {"UTMASTG UTMAREDG", copy_tensor, NULL, BC_TMA_STORE},
    {"UBLKCP UBLKRED", copy_bytes, NULL, 0},
    {"UTMAPF UBLKPF", prefetch, NULL, 0},
    {"UTCHMMA UTCIMMA UTCQMMA", multiply_in_tensor_memory, "2CTA", 0},
    {"STAS", store_to_cluster, "64 128", 0},
    {0},
};
