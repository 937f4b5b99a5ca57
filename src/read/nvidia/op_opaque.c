/* Instructions whose results are not modelled. What matters is which registers they write. */
#include <string.h>

#include "read/nvidia/emit.h"
#include "read/nvidia/opcode.h"

static uint32_t not_modelled(struct bc_lowering *l)
{
    return bc_unknown_reason(l, "is not modelled");
}

static void list_if_memory(struct bc_lowering *l, bool is_listed)
{
    const struct bc_opcode opcode = bc_opcode_decode(l->in->opcode, strlen(l->in->opcode));
    if (opcode.reason)
        bc_list_unanalysed(l, opcode.reason);
    else if (!is_listed && bc_operand_of_kind(l->in, BC_OPERAND_MEMORY))
        bc_list_unanalysed(l, "this memory instruction is not modelled");
}

/* Results come first: predicates, and at most one group of registers among them. */
uint32_t bc_count_results(const struct bc_sass *in)
{
    uint32_t count = 0;
    if (strstr(in->name, "SETP") || strstr(in->name, "PLOP"))
        return MIN(in->count, 2);
    for (uint32_t groups = 0; count < in->count; count++) {
        const enum bc_operand_kind kind = in->operands[count].kind;
        if (kind == BC_OPERAND_REGISTER ? groups++ > 0 : kind != BC_OPERAND_PREDICATE)
            break;
    }
    return count;
}

static void clobber_results(struct bc_lowering *l, uint32_t registers)
{
    const struct bc_operand *operands = l->in->operands;
    for (uint32_t i = 0, count = bc_count_results(l->in); i < count; i++)
        bc_clobber(l, operands[i].reg, operands[i].kind == BC_OPERAND_REGISTER ? registers : 1,
                   not_modelled(l));
}

static bool has_wide_type(const struct bc_sass *in)
{
    return strstr(in->modifiers, "64") || in->name[0] == 'D' || strstr(in->modifiers, "WIDE");
}

/* Lanes with equal sources get equal results, so what the warp shares stays shared. */
void bc_lower_lane_wise(struct bc_lowering *l)
{
    const struct bc_sass *in = l->in;
    const uint32_t results = bc_count_results(in);
    bc_ref sources[BC_MAX_OPERANDS] = {bc_literal(l->ir, 0)};
    uint32_t count = 0;
    for (const struct bc_operand *from = in->operands + results; from < in->operands + in->count;
         from++)
        if (from->reg && from->reg != BC_RZ && from->reg != BC_PT)
            sources[count++] =
                bc_read_register(l, from->reg, has_wide_type(in) && from->reg < BC_P0 ? 64 : 32);
    struct bc_instruction value = {.op = BC_OP_UNKNOWN, .index = not_modelled(l)};
    if (count <= 3)
        value = (struct bc_instruction){.op = BC_OP_UNKNOWN,
                                        .a = sources[0],
                                        .b = sources[1],
                                        .c = sources[2],
                                        .index = value.index};
    for (const struct bc_operand *to = in->operands; to < in->operands + results; to++) {
        const bool is_register = to->kind == BC_OPERAND_REGISTER;
        value.bits = is_register ? 32 : 1;
        for (uint32_t k = 0;
             to->reg && k <= (is_register && has_wide_type(in)) && !bc_is_fixed(to->reg + k); k++)
            bc_write_register(l, to->reg + k, bc_compute(l->ir, value));
    }
}

/* The accumulators of a matrix product: its shape's rows times columns, over the lanes. */
static void multiply_matrices(struct bc_lowering *l)
{
    const struct bc_sass *in = l->in;
    const char *shape = strstr(in->modifiers, ".64x");
    const char *half = strstr(in->modifiers, ".F16");
    const char *single = strstr(in->modifiers, ".F32");
    uint64_t words = shape                          ? g_ascii_strtoull(shape + 4, NULL, 10) / 2
                     : strstr(in->modifiers, ".88") ? 2
                                                    : 4;
    if (in->name[0] == 'D' || strstr(in->modifiers, "STEP"))
        words *= 2;
    else if (half && (!single || half < single))
        words /= 2;
    if (strstr(in->name, "GMMA"))
        bc_lower_wgmma(l);
    clobber_results(l, strstr(in->name, "GMMA") && !shape ? UINT8_MAX
                                                          : (uint32_t)MIN(words, UINT8_MAX));
}

/* A texture's first two components go to the second register named, the others to the first. A
 * last operand masks them, unless all four are wanted. */
static void fetch_texture(struct bc_lowering *l)
{
    const struct bc_sass *in = l->in;
    const uint32_t results = bc_count_results(in);
    if (!bc_expect_operands(l, results + 2, BC_MAX_OPERANDS))
        return;
    const struct bc_operand *last = &in->operands[in->count - 1];
    const bool is_masked = last->kind == BC_OPERAND_INTEGER && last[-1].kind == BC_OPERAND_OTHER;
    list_if_memory(l, true);
    clobber_results(l, 2);
    if (in->operands[results].kind == BC_OPERAND_REGISTER)
        bc_clobber(l, in->operands[results].reg,
                   is_masked && bc_is_power_of_two(last->number) ? 1 : 2, not_modelled(l));
}

/* LDTM.16dp256bit.x4 reads 16 rows of 256 bits four times, over the lanes. */
static void load_tensor(struct bc_lowering *l)
{
    const char *repeats = strstr(l->in->modifiers, ".x");
    const uint64_t times = repeats ? g_ascii_strtoull(repeats + 2, NULL, 10) : 1;
    const uint32_t words = strstr(l->in->modifiers, "256bit")   ? 4
                           : strstr(l->in->modifiers, "128bit") ? 2
                                                                : 1;
    list_if_memory(l, true);
    clobber_results(l, words * (uint32_t)MIN(times, UINT8_MAX));
}

static void write_words(struct bc_lowering *l)
{
    list_if_memory(l, true);
    clobber_results(l, l->variant);
}

static void write_nothing(struct bc_lowering *l) { list_if_memory(l, true); }

static void reduce_in_cluster(struct bc_lowering *l)
{
    list_if_memory(l, true);
    bc_lose_track_of_shared(l);
}

/* Does a generic address lie in the shared, the local or the global window? */
static void query_space(struct bc_lowering *l)
{
    const struct bc_operand *place = bc_operand_of_kind(l->in, BC_OPERAND_MEMORY);
    const int space = bc_which_modifier(l->in, "G S L");
    if ((l->failed = !place || space < 0 || l->uses_clusters ||
                     l->in->operands[0].kind != BC_OPERAND_PREDICATE))
        return;
    const bc_ref window = bc_high(l->ir, bc_far_address(l, place));
    const bc_ref is_shared =
        bc_binary(l->ir, BC_OP_EQUAL, 32, window, bc_literal(l->ir, BC_SHARED_WINDOW >> 32));
    const bc_ref is_local =
        bc_binary(l->ir, BC_OP_EQUAL, 32, window, bc_literal(l->ir, BC_LOCAL_WINDOW >> 32));
    bc_write(l, l->in->operands, 1,
             space == BC_SHARED ? is_shared
             : space == BC_LOCAL
                 ? is_local
                 : bc_invert(l->ir, 1, bc_binary(l->ir, BC_OP_OR, 1, is_shared, is_local)));
    l->failed |= bc_count_results(l->in) > 1 && bc_is_wanted(&l->in->operands[1]);
}

/* An opcode that has no row may write any operand, and any number of registers from its first. A
 * group of registers starts at a multiple of its size, up to 4. */
static void clobber_all(struct bc_lowering *l)
{
    bool is_first = true;
    for (const struct bc_operand *to = l->in->operands; to < l->in->operands + l->in->count; to++) {
        if (to->kind == BC_OPERAND_REGISTER) {
            const uint32_t group = 1U << MIN(bc_lowest((to->reg - BC_R0) % 256U), 2);
            bc_clobber(l, to->reg, is_first && group == 4 ? UINT8_MAX : group, not_modelled(l));
            is_first = false;
        } else if (to->kind == BC_OPERAND_PREDICATE || to->kind == BC_OPERAND_PREDICATES) {
            bc_clobber(l, to->reg, to->kind == BC_OPERAND_PREDICATE ? 1 : UINT8_MAX,
                       not_modelled(l));
        }
    }
}

void bc_lower_unmodelled(struct bc_lowering *l, bool is_listed)
{
    const struct bc_sass *in = l->in;
    list_if_memory(l, is_listed);
    if (bc_operand_of_kind(in, BC_OPERAND_MEMORY))
        bc_lose_track_of_shared(l);
    if (!is_listed && bc_operand_of_kind(in, BC_OPERAND_SYMBOL))
        bc_taint_from_here(l, "may be a branch, and is not modelled");
    if (!is_listed || !bc_count_results(in))
        clobber_all(l);
    else
        clobber_results(l, strstr(in->modifiers, "128")              ? 4
                           : has_wide_type(in) || in->name[0] == 'C' ? 2
                                                                     : 1);
}

const struct bc_opcode_row bc_opaque_opcodes[] = {
    {"HADD2 HMUL2 HMNMX2 HSET2 HSETP2 VHMNMX F2FP F2IP I2I I2IP FMNMX3 VABSDIFF4 FHADD FHFMA",
     bc_lower_lane_wise, NULL, 0},
    {"HMMA IMMA BMMA DMMA QMMA OMMA HGMMA IGMMA QGMMA BGMMA", multiply_matrices, NULL, 0},
    {"TEX TLD TLD4 TXD TXQ TMML", fetch_texture, NULL, 0},
    {"LDTM", load_tensor, NULL, 0},
    {"SULD SUATOM SUQUERY LDGMC", write_words, NULL, 4},
    {"MOVM FSWZADD UTCATOMSWS", write_words, NULL, 1},
    {"LEPC FADD2 FMUL2 FFMA2 RPCMOV", write_words, NULL, 2},
    {"QSPC", query_space, NULL, 0},
    {"NOP DEPBAR LDGDEPBAR MEMBAR ERRBAR CGAERRBAR FENCE CCTL CCTLL CCTLT ENDCOLLECTIVE "
     "WARPGROUPSET ACQBULK ACQSHMINIT PREEXIT PMTRIG R2B UTMACCTL UTMACMDFLUSH UTCOMMA UTCCP "
     "UTCSHIFT STTM SUST SURED USETSHMSZ UVIRTCOUNT",
     write_nothing, NULL, 0},
    {"REDAS", reduce_in_cluster, NULL, 0},
    {0},
};
