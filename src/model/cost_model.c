/* From an architecture row and a kind of instruction to the rule that measures it. */
#include "model/rules.h"

const char *bc_cost_unit_name(enum bc_cost_unit unit)
{
    static const char *const names[] = {BC_COST_UNITS(BC_SPELLING)};
    return names[unit];
}

static uint32_t phase_of(enum bc_grouping grouping, uint32_t size, uint32_t t)
{
    if (grouping == BC_SCATTERED_8)
        return (t >> 5) * 4 + (t >> 3 & 1) * 2 + ((t >> 2 ^ t >> 4) & 1);
    if (grouping == BC_SCATTERED_16)
        return (t >> 5) * 2 + ((t >> 2 ^ t >> 3 ^ t >> 4) & 1);
    return t / size;
}

static void set_phases(struct bc_cost_model *model, enum bc_grouping grouping, uint32_t size)
{
    BC_EACH_BIT (lane, model->used) {
        const uint32_t phase = phase_of(grouping, size, (uint32_t)lane);
        model->phase[phase] |= bc_bit(lane);
        model->phase_count = MAX(model->phase_count, phase + 1);
    }
}

static enum bc_width width_of(uint32_t bytes)
{
    return bytes <= 4 ? BC_UP_TO_4 : (enum bc_width)(MIN(bytes, 16) / 4 - 1);
}

static enum bc_rule shared_rule(const struct bc_target *target, struct bc_kind kind,
                                enum bc_rule plain)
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

static void init_shared(struct bc_cost_model *model, const struct bc_target *target)
{
    const struct bc_arch *arch = &target->arch;
    const struct bc_kind kind = model->kind;
    const bool reads = bc_is_read(kind.op);
    struct bc_phases phases = (reads ? arch->read : arch->write)[width_of(kind.bytes)];
    if (bc_access_matrices(kind.op)) {
        model->used &= bc_ones(UINT64_C(8) * bc_access_matrices(kind.op));
        phases.lanes = 8;
    }
    set_phases(model, phases.grouping, phases.lanes);
    model->words = arch->splits_words ? (kind.bytes + 3) / 4 : 1;
    if (arch->splits_words)
        model->alignment = MIN(kind.bytes, 4);
    const uint32_t slot = MAX(model->alignment, arch->bank_bytes);
    const uint32_t row = phases.banks * arch->bank_bytes;
    model->unit = BC_WAVEFRONT;
    model->rule = shared_rule(target, kind, phases.rule);
    model->banks = phases.banks;
    model->bank_bytes = arch->bank_bytes;
    model->slot_shift = bc_lowest(slot);
    model->slots = MAX(row / slot, 1);
    model->ignored_bit = arch->pairs_rows ? row : 0;
    model->period = arch->pairs_rows ? 2 * row : slot;
    model->extra_pass = arch->extra_wide_pass && kind.bytes == 16;
    model->empty_pass = arch->empty_phase_costs;
    if (arch->merges_pairs && kind.op == BC_LOAD && kind.bytes >= 8 &&
        2 * phases.lanes <= arch->read[BC_UP_TO_4].lanes)
        model->merging = BC_MERGE_PAIRS;
    model->counts_lanes = kind.op == BC_ATOMIC ||
                          (kind.op == BC_ATOMIC_INC && !arch->merges_increments) ||
                          (!reads && arch->broadcast == BC_READS_ONLY);
    model->one_word = arch->broadcast == BC_ONE_WORD && !model->counts_lanes;
    model->measure = model->one_word ? bc_measure_one_word : bc_measure_banks;
    if (model->phase_count == 1 && !model->one_word && model->words == 1 && !model->extra_pass)
        model->measure = bc_measure_one_phase;
    if (bc_is_copy(kind.op)) {
        model->measure = bc_measure_copy_shared;
        model->period = 128;
    }
}

static void init_global(struct bc_cost_model *model, const struct bc_arch *arch)
{
    const struct bc_kind kind = model->kind;
    /* Local memory is interleaved by word, so its width splits no request. */
    const uint32_t bytes = kind.space == BC_LOCAL ? 4 : model->alignment;
    const uint32_t unit = kind.op == BC_LOAD ? arch->load_bytes : arch->store_bytes;
    const bool splits = arch->protocol == BC_SPLIT_BY_WIDTH && bytes > 4;
    set_phases(model, BC_CONSECUTIVE, MIN(arch->request_lanes, splits ? 128 / bytes : 64));
    model->protocol = arch->protocol;
    model->unit_shift = bc_lowest(unit);
    model->line_shift = bc_lowest(arch->line_bytes);
    model->period = MAX(MAX(unit, arch->line_bytes), model->alignment);
    model->rule = kind.op == BC_LOAD ? arch->load_rule : arch->store_rule;
    model->unit = unit == arch->line_bytes ? BC_CACHE_LINE : BC_SECTOR;
    model->measure = bc_measure_units;
    if (arch->protocol <= BC_SEGMENTS) {
        model->unit = BC_TRANSACTION;
        model->measure = bc_measure_transactions;
        model->period = 256;
    }
    if (bc_is_atomic(kind.op)) {
        model->rule = arch->global_atomic_rule;
        model->replays = arch->atomics_replay && arch->protocol > BC_SEGMENTS;
        if (model->replays)
            model->measure = bc_measure_global_atomic;
    } else if (bc_is_copy(kind.op)) {
        model->rule = arch->copy_rule;
        model->measure = bc_measure_copy_global;
    } else if (kind.space == BC_LOCAL) {
        model->rule = model->rule == BC_MEASURED ? BC_MEASURED : BC_INFERRED;
        model->measure = bc_measure_local;
        model->period = MAX(model->alignment, MAX(4, model->period / model->lanes));
    }
    if (arch->allows_unaligned && model->measure == bc_measure_units && !bc_is_atomic(kind.op)) {
        model->alignment = 1;
        model->measure = bc_measure_spans;
    }
}

static void init_bulk(struct bc_cost_model *model, const struct bc_arch *arch)
{
    set_phases(model, BC_CONSECUTIVE, model->lanes);
    model->unit = BC_WAVEFRONT;
    if (bc_access_heading(model->kind.op) == BC_COPIES)
        model->rule = BC_DOCUMENTED;
    else
        model->rule = model->kind.op == BC_WGMMA && arch->sm == 90 ? BC_MEASURED : BC_INFERRED;
    model->banks = arch->read[BC_UP_TO_4].banks;
    model->bank_bytes = arch->bank_bytes;
    model->period = 1 << 20; /* no two sizes are alike */
    model->measure = bc_measure_bulk;
}

static void init_constant(struct bc_cost_model *model, const struct bc_arch *arch)
{
    set_phases(model, BC_CONSECUTIVE, arch->request_lanes);
    model->unit = BC_WAVEFRONT;
    model->rule = BC_DOCUMENTED;
    model->period = model->alignment;
    model->measure = bc_measure_constant;
}

static const char *missing_instruction(const struct bc_arch *arch, struct bc_kind kind)
{
    if (bc_access_matrices(kind.op) && bc_is_ldmatrix(kind.op) && !arch->has_ldmatrix)
        return "it has no ldmatrix";
    if (bc_access_matrices(kind.op) && !bc_is_ldmatrix(kind.op) && !arch->has_stmatrix)
        return "it has no stmatrix";
    if (bc_is_copy(kind.op) && !arch->has_async_copy)
        return "it has no cp.async";
    if (bc_is_bulk(kind.op) && !arch->has_stmatrix)
        return "it has no TMA and no tensor cores that read shared memory";
    if (kind.bytes == 32 && !arch->has_32_byte_access)
        return "it has no 32-byte accesses";
    const struct bc_phases *widths = bc_is_read(kind.op) ? arch->read : arch->write;
    const bool only_as_words = kind.bytes == 12 && arch->splits_words && kind.space != BC_SHARED;
    if (!widths[width_of(kind.bytes)].lanes || only_as_words)
        return "it has no single instruction of this width";
    return NULL;
}

const char *bc_cost_model_init(struct bc_cost_model *model, const struct bc_target *target,
                               struct bc_kind kind)
{
    const char *refusal = bc_kind_fault(kind);
    if (!refusal)
        refusal = missing_instruction(&target->arch, kind);
    if (refusal)
        return refusal;
    *model = (struct bc_cost_model){.kind = kind,
                                    .lanes = target->lanes,
                                    .used = bc_ones(target->lanes),
                                    .alignment = kind.bytes == 12 ? 16 : kind.bytes};
    if (bc_is_bulk(kind.op))
        init_bulk(model, &target->arch);
    else if (kind.space == BC_SHARED)
        init_shared(model, target);
    else if (kind.space == BC_CONSTANT && target->arch.constant_cached)
        init_constant(model, &target->arch);
    else
        init_global(model, &target->arch);
    model->screens_alignment = model->measure == bc_measure_banks ||
                               model->measure == bc_measure_one_phase ||
                               model->measure == bc_measure_units;
    return NULL;
}

/* Hardware faults on misaligned addresses. Their bounds let each lane straddle two accesses. */
__attribute__((noinline)) static void check_alignment(const struct bc_cost_model *model,
                                                      const struct bc_request *request,
                                                      struct bc_cost *cost)
{
    const uint64_t idle = model->kind.space == BC_GLOBAL ? request->zero_filled : 0;
    const uint64_t mask = request->mask & model->used & ~idle;
    uint64_t bits = 0;
    BC_EACH_BIT (lane, mask)
        bits |= request->address[lane];
    cost->misaligned = (bits & (model->alignment - 1)) != 0;
    if (!cost->misaligned)
        return;

    const uint32_t lanes = bc_popcount(mask);
    const uint32_t pieces = model->kind.space == BC_SHARED && model->words == 1
                                ? 1 + model->extra_pass
                                : (model->kind.bytes + 3) / 4;
    cost->counter[BC_COST] = 2 * lanes * pieces + model->empty_pass * model->phase_count;
    cost->ways = lanes;
    cost->least = cost->least_ways = 1;
    cost->unknown = UINT32_MAX;

    cost->reason = "the address is misaligned";
}

void bc_measure(const struct bc_cost_model *model, const struct bc_request *request,
                struct bc_cost *cost)
{
    *cost = (struct bc_cost){0};
    if ((request->maybe || request->unknown_offset) && !bc_is_bulk(model->kind.op)) {
        bc_measure_bounds(model, request, cost);
        return;
    }
    model->measure(model, request, cost);
    if (cost->misaligned || (!model->screens_alignment && model->alignment > 1))
        check_alignment(model, request, cost);
}
