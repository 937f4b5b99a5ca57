/* From an architecture row and a kind of instruction to the rule that measures it. */
#include "model/rules.h"

static uint32_t phase_of(enum bc_grouping grouping, uint32_t size, uint32_t t)
{
    if (grouping == BC_SCATTERED_8)
        return (t >> 5) * 4 + (t >> 3 & 1) * 2 + ((t >> 2 ^ t >> 4) & 1);
    if (grouping == BC_SCATTERED_16)
        return (t >> 5) * 2 + ((t >> 2 ^ t >> 3 ^ t >> 4) & 1);
    return t / size;
}

static void set_phases(struct bc_meter *meter, enum bc_grouping grouping, uint32_t size)
{
    BC_EACH_BIT (lane, meter->used) {
        const uint32_t phase = phase_of(grouping, size, (uint32_t)lane);
        meter->phase[phase] |= bc_bit(lane);
        meter->phase_count = MAX(meter->phase_count, phase + 1);
    }
}

static enum bc_width width_of(uint32_t bytes)
{
    return bytes <= 4 ? BC_UP_TO_4 : (enum bc_width)(MIN(bytes, 16) / 4 - 1);
}

static enum bc_basis shared_basis(const struct bc_target *target, struct bc_kind kind,
                                  enum bc_basis plain)
{
    const struct bc_arch *arch = &target->arch;
    if (target->lanes > arch->known_lanes || (arch->vendor != BC_NVIDIA && kind.bytes < 4))
        return BC_INFERRED;
    if (bc_access_matrices(kind.op))
        return arch->matrix_rule;
    if (bc_is_copy(kind.op))
        return arch->copy_rule;
    return bc_is_atomic(kind.op) ? MAX(plain, arch->atomic_rule) : plain;
}

static void init_shared(struct bc_meter *meter, const struct bc_target *target)
{
    const struct bc_arch *arch = &target->arch;
    const struct bc_kind kind = meter->kind;
    const bool reads = bc_is_read(kind.op);
    struct bc_phases phases = (reads ? arch->read : arch->write)[width_of(kind.bytes)];
    if (bc_access_matrices(kind.op)) {
        meter->used &= bc_ones(UINT64_C(8) * bc_access_matrices(kind.op));
        phases.lanes = 8;
    }
    set_phases(meter, phases.grouping, phases.lanes);
    meter->words = arch->splits_words ? (kind.bytes + 3) / 4 : 1;
    if (arch->splits_words)
        meter->alignment = MIN(kind.bytes, 4);
    const uint32_t slot = MAX(meter->alignment, arch->bank_bytes);
    const uint32_t row = phases.banks * arch->bank_bytes;
    meter->unit = "wavefront";
    meter->rule = shared_basis(target, kind, phases.rule);
    meter->banks = phases.banks;
    meter->bank_bytes = arch->bank_bytes;
    meter->slot_shift = bc_lowest(slot);
    meter->slots = MAX(row / slot, 1);
    meter->ignored_bit = arch->pairs_rows ? row : 0;
    meter->period = arch->pairs_rows ? 2 * row : slot;
    meter->extra_pass = arch->extra_wide_pass && kind.bytes == 16;
    meter->empty_pass = arch->empty_phase_costs;
    if (arch->merges_pairs && kind.op == BC_LOAD && kind.bytes >= 8 &&
        2 * phases.lanes <= arch->read[BC_UP_TO_4].lanes)
        meter->merging = BC_MERGE_PAIRS;
    meter->counts_lanes = kind.op == BC_ATOMIC ||
                          (kind.op == BC_ATOMIC_INC && !arch->merges_increments) ||
                          (!reads && arch->broadcast == BC_READS_ONLY);
    meter->one_word = arch->broadcast == BC_ONE_WORD && !meter->counts_lanes;
    meter->measure = meter->one_word ? bc_measure_one_word : bc_measure_banks;
    if (meter->phase_count == 1 && !meter->one_word && meter->words == 1 && !meter->extra_pass)
        meter->measure = bc_measure_one_phase;
    if (bc_is_copy(kind.op)) {
        meter->measure = bc_measure_copy_shared;
        meter->period = 128;
    }
}

static void init_global(struct bc_meter *meter, const struct bc_arch *arch)
{
    const struct bc_kind kind = meter->kind;
    /* Local memory is interleaved by word, so its width splits no request. */
    const uint32_t bytes = kind.space == BC_LOCAL ? 4 : meter->alignment;
    const uint32_t unit = kind.op == BC_LOAD ? arch->load_bytes : arch->store_bytes;
    const bool splits = arch->protocol == BC_SPLIT_BY_WIDTH && bytes > 4;
    set_phases(meter, BC_CONSECUTIVE, MIN(arch->request_lanes, splits ? 128 / bytes : 64));
    meter->protocol = arch->protocol;
    meter->unit_shift = bc_lowest(unit);
    meter->line_shift = bc_lowest(arch->line_bytes);
    meter->period = MAX(MAX(unit, arch->line_bytes), meter->alignment);
    meter->rule = kind.op == BC_LOAD ? arch->load_rule : arch->store_rule;
    meter->unit = unit == arch->line_bytes ? "line" : "sector";
    meter->measure = bc_measure_units;
    if (arch->protocol <= BC_SEGMENTS) {
        meter->unit = "transaction";
        meter->measure = bc_measure_transactions;
        meter->period = 256;
    }
    if (bc_is_atomic(kind.op)) {
        meter->rule = arch->global_atomic_rule;
        meter->replays = arch->atomics_replay && arch->protocol > BC_SEGMENTS;
        if (meter->replays)
            meter->measure = bc_measure_global_atomic;
    } else if (bc_is_copy(kind.op)) {
        meter->rule = arch->copy_rule;
        meter->measure = bc_measure_copy_global;
    } else if (kind.space == BC_LOCAL) {
        meter->rule = meter->rule == BC_MEASURED ? BC_MEASURED : BC_INFERRED;
        meter->measure = bc_measure_local;
        meter->period = MAX(meter->alignment, MAX(4, meter->period / meter->lanes));
    }
}

static void init_constant(struct bc_meter *meter, const struct bc_arch *arch)
{
    set_phases(meter, BC_CONSECUTIVE, arch->request_lanes);
    meter->unit = "wavefront";
    meter->rule = BC_DOCUMENTED;
    meter->period = meter->alignment;
    meter->measure = bc_measure_constant;
}

static const char *missing_instruction(const struct bc_arch *arch, struct bc_kind kind)
{
    if (bc_access_matrices(kind.op) && bc_is_ldmatrix(kind.op) && !arch->has_ldmatrix)
        return "it has no ldmatrix";
    if (bc_access_matrices(kind.op) && !bc_is_ldmatrix(kind.op) && !arch->has_stmatrix)
        return "it has no stmatrix";
    if (bc_is_copy(kind.op) && !arch->has_async_copy)
        return "it has no cp.async";
    if (kind.bytes == 32 && !arch->has_32_byte_access)
        return "it has no 32-byte accesses";
    const struct bc_phases *widths = bc_is_read(kind.op) ? arch->read : arch->write;
    const bool only_as_words = kind.bytes == 12 && arch->splits_words && kind.space != BC_SHARED;
    if (!widths[width_of(kind.bytes)].lanes || only_as_words)
        return "it has no single instruction of this width";
    return NULL;
}

const char *bc_meter_init(struct bc_meter *meter, const struct bc_target *target,
                          struct bc_kind kind)
{
    const char *refusal = bc_kind_fault(kind);
    if (!refusal)
        refusal = missing_instruction(&target->arch, kind);
    if (refusal)
        return refusal;
    *meter = (struct bc_meter){.kind = kind,
                               .lanes = target->lanes,
                               .used = bc_ones(target->lanes),
                               .alignment = kind.bytes == 12 ? 16 : kind.bytes};
    if (kind.space == BC_SHARED)
        init_shared(meter, target);
    else if (kind.space == BC_CONSTANT && target->arch.constant_cached)
        init_constant(meter, &target->arch);
    else
        init_global(meter, &target->arch);
    meter->screens_alignment = meter->measure == bc_measure_banks ||
                               meter->measure == bc_measure_one_phase ||
                               meter->measure == bc_measure_units;
    return NULL;
}

/* Hardware faults on misaligned addresses. Their bounds let each lane straddle two accesses. */
__attribute__((noinline)) static void check_alignment(const struct bc_meter *meter,
                                                      const struct bc_request *request,
                                                      struct bc_cost *cost)
{
    const uint64_t idle = meter->kind.space == BC_GLOBAL ? request->zero_filled : 0;
    const uint64_t mask = request->mask & meter->used & ~idle;
    uint64_t bits = 0;
    BC_EACH_BIT (lane, mask)
        bits |= request->address[lane];
    cost->misaligned = (bits & (meter->alignment - 1)) != 0;
    if (!cost->misaligned)
        return;

    const uint32_t lanes = bc_popcount(mask);
    const uint32_t pieces = meter->kind.space == BC_SHARED && meter->words == 1
                                ? 1 + meter->extra_pass
                                : (meter->kind.bytes + 3) / 4;
    cost->figure[BC_COST] = 2 * lanes * pieces + meter->empty_pass * meter->phase_count;
    cost->ways = lanes;
    cost->least = cost->least_ways = 1;
    cost->unknown = UINT32_MAX;

    cost->reason = "the address is misaligned";
}

void bc_measure(const struct bc_meter *meter, const struct bc_request *request,
                struct bc_cost *cost)
{
    *cost = (struct bc_cost){0};
    if (request->maybe || request->spread) {
        bc_measure_bounds(meter, request, cost);
        return;
    }
    meter->measure(meter, request, cost);
    if (cost->misaligned || !meter->screens_alignment)
        check_alignment(meter, request, cost);
}
