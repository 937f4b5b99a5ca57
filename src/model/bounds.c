/* Proven bounds for requests whose mask or addresses are only partly known. */
#include "model/rules.h"

static void cover(struct bc_cost *cost, const struct bc_cost *one)
{
    for (enum bc_counter counter = 0; counter < BC_COUNTER_COUNT; counter++) {
        const uint32_t a = cost->counter[counter];
        const uint32_t b = one->counter[counter];
        cost->unknown |= (uint32_t)(a != b) << counter;
        cost->counter[counter] = counter == BC_IDEAL ? MIN(a, b) : MAX(a, b);
    }
    cost->unknown |= one->unknown;
    cost->least = MIN(cost->least, one->least);
    cost->ways = MAX(cost->ways, one->ways);
    cost->least_ways = MIN(cost->least_ways, one->least_ways);
}

/* A valid program has no misaligned address, so addends that make one are ruled out. */
static struct bc_addends addends_of(const struct bc_cost_model *model,
                                    const struct bc_request *request, uint32_t lane)
{
    const struct bc_unknown_offset *unknown_offset = request->unknown_offset;
    if (!unknown_offset || !unknown_offset->group[lane])
        return (struct bc_addends){0, 1, 0};
    const uint64_t step = bc_bit(MIN(unknown_offset->align[lane], 32));
    const uint64_t to_boundary = (0 - request->address[lane]) & (model->alignment - 1);
    const uint64_t first =
        to_boundary % step == 0 && to_boundary <= unknown_offset->span[lane] ? to_boundary : 0;
    return (struct bc_addends){first, MAX(step, model->alignment),
                               MIN(unknown_offset->span[lane], model->period - 1)};
}

/* The cost over every value of an addend that all of `lanes` share. */
static void measure_shifted(const struct bc_cost_model *model, const struct bc_request *request,
                            uint64_t lanes, struct bc_cost *cost)
{
    struct bc_addends addends = addends_of(model, request, bc_lowest(lanes) & 63);
    /* Switching lanes off can split a copy's pairs of lanes, and so add passes. */
    const bool may_split = request->maybe && model->kind.op == BC_COPY_CG && model->banks;
    uint64_t address[BC_MAX_LANES] = {0};
    const struct bc_request shifted = {.mask = lanes,
                                       .address = address,
                                       .partner = may_split ? NULL : request->partner,
                                       .zero_filled = request->zero_filled};
    /* Past one unit only the lines can change, and they are not worth so many steps. */
    const uint64_t unit = bc_bit(model->unit_shift);
    const bool skips_lines =
        model->measure == bc_measure_units && addends.step < unit && addends.last >= unit;
    if (skips_lines)
        addends.last = unit - 1;
    /* All counters follow the lines, so only the cheapest and the dearest addend are measured. */
    if (model->measure == bc_measure_spans && model->phase_count == 1 &&
        model->unit_shift == model->line_shift && addends.last >= addends.step) {
        uint64_t extremes[2];
        bc_extreme_addends(model, request->address, lanes, addends, extremes);
        addends.first = MIN(extremes[0], extremes[1]);
        addends.last = MAX(extremes[0], extremes[1]);
        addends.step = MAX(addends.last - addends.first, 1);
    }
    for (uint64_t addend = addends.first; addend == addends.first || addend <= addends.last;
         addend += addends.step) {
        BC_EACH_BIT (lane, lanes)
            address[lane] = request->address[lane] + addend;
        struct bc_cost one;
        bc_measure(model, &shifted, &one);
        if (addend == addends.first)
            *cost = one;
        cover(cost, &one);
    }
    cost->unknown |= (uint32_t)skips_lines << BC_LINES;
}

uint64_t bc_first_group(const struct bc_request *request, uint64_t lanes)
{
    if (!request->unknown_offset)
        return lanes;
    const uint8_t *group = request->unknown_offset->group;
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t same = 0;
    /* Eight lanes at a time: find the bytes that are equal, and gather a bit from each. */
    for (uint32_t first = bc_lowest(lanes) & ~7U; first < bc_length(lanes); first += 8) {
        uint64_t eight = 0;
        memcpy(&eight, group + first, sizeof eight);
        eight = GUINT64_FROM_LE(eight) ^ group[bc_lowest(lanes)] * each_byte;
        const uint64_t is_zero =
            ~(((eight & 0x7f * each_byte) + 0x7f * each_byte) | eight) >> 7 & each_byte;
        same |= is_zero * UINT64_C(0x0102040810204080) >> 56 << first;
    }
    return same & lanes;
}

struct range {
    uint32_t least, most;
};

/* The most lanes that may meet in a bank, given the low address bits that are known. */
static uint32_t most_in_a_bank(const struct bc_cost_model *model, const struct bc_request *request,
                               uint64_t lanes)
{
    uint32_t known_bits = 63;
    BC_EACH_BIT (lane, lanes)
        if (request->unknown_offset->group[lane])
            known_bits = MIN(known_bits, request->unknown_offset->align[lane]);
    uint8_t load[BC_MAX_LANES] = {0};
    uint32_t most = 0;
    BC_EACH_BIT (lane, lanes) {
        const uint64_t known = request->address[lane] & bc_ones(known_bits);
        const uint32_t sharers = ++load[known >> model->slot_shift & (model->slots - 1)];
        most = MAX(most, sharers);
    }
    return most + model->extra_pass;
}

/* The aligned pieces of 2^shift bytes that the whole range of the addresses covers. */
static uint32_t pieces_in_range(const struct bc_request *request, uint64_t lanes, uint32_t shift,
                                uint32_t bytes)
{
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    BC_EACH_BIT (lane, lanes) {
        const uint64_t span =
            request->unknown_offset->group[lane] ? request->unknown_offset->span[lane] : 0;
        low = MIN(low, request->address[lane]);
        high = MAX(high, bc_add(request->address[lane], bc_add(span, bytes - 1)));
    }
    return (uint32_t)MIN((high >> shift) - (low >> shift), UINT16_MAX) + 1;
}

static uint32_t ceiling(const struct bc_cost_model *model, const struct bc_request *request,
                        uint64_t lanes)
{
    if (model->kind.space == BC_SHARED && !bc_is_copy(model->kind.op)) {
        const uint32_t rows =
            pieces_in_range(request, lanes, model->slot_shift + bc_lowest(model->slots), 1);
        const uint32_t sharers = most_in_a_bank(model, request, lanes);
        const bool by_lanes = model->counts_lanes || model->one_word;
        return (by_lanes ? sharers : MIN(sharers, rows + model->extra_pass)) * model->words;
    }
    if (model->measure == bc_measure_units)
        return pieces_in_range(request, lanes, model->unit_shift, 1);
    if (model->measure == bc_measure_spans)
        return pieces_in_range(request, lanes, model->unit_shift, model->kind.bytes);
    return UINT32_MAX;
}

/* The lines of one lane by itself, where its access may lie across two. */
static struct bc_cost lone_span(const struct bc_cost_model *model, const struct bc_request *request,
                                uint32_t lane)
{
    const struct bc_unknown_offset *unknown = request->unknown_offset;
    const uint32_t known_bits =
        unknown->group[lane] ? MIN(unknown->align[lane], model->unit_shift) : model->unit_shift;
    const bool may_cross =
        (request->address[lane] & bc_ones(known_bits)) + model->kind.bytes > bc_bit(known_bits);
    return (struct bc_cost){.counter = {[BC_COST] = 1 + may_cross}, .least = 1};
}

/* One phase whose groups of lanes move independently: at worst their costs add up, and at best
 * the dearest hides the rest. */
static struct range bound_phase(const struct bc_cost_model *model, const struct bc_request *request,
                                uint64_t lanes)
{
    struct range range = {0, 0};
    const bool lone_lanes_cost_one =
        model->screens_alignment && model->words <= 1 && !model->extra_pass;
    for (uint64_t rest = lanes; rest;) {
        const uint64_t group = bc_first_group(request, rest);
        struct bc_cost part = {.counter = {[BC_COST] = 1}, .least = 1};
        if (bc_is_power_of_two(group) && model->measure == bc_measure_spans)
            part = lone_span(model, request, bc_lowest(group) & 63);
        else if (group & (group - 1) || !lone_lanes_cost_one)
            measure_shifted(model, request, group, &part);
        range.least = MAX(range.least, part.least);
        /* Under these rules one group can spoil what another would get alone. */
        const bool interferes =
            model->one_word || model->replays || bc_is_copy(model->kind.op) ||
            (model->measure == bc_measure_transactions && model->protocol == BC_STRICT);
        const uint32_t apart = interferes ? bc_popcount(group) * MAX(model->words, 1) : 0;
        range.most += MAX(part.counter[BC_COST], apart);
        rest &= ~group;
    }
    range.most = MIN(range.most, ceiling(model, request, lanes));
    range.least = MIN(range.least, range.most);
    return range;
}

/* The model for one phase of `model` by itself. */
static struct bc_cost_model single_phase(const struct bc_cost_model *model, uint64_t lanes)
{
    struct bc_cost_model single = *model;
    single.merging = BC_NEVER_MERGE;
    if (model->phase_count > 1 && model->kind.space == BC_SHARED) {
        single.phase_count = 1;
        single.phase[0] = lanes;
    }
    return single;
}

/* Bounds for exactly `lanes`, with the phases merged or not as the model says. */
static void bound_lanes(const struct bc_cost_model *model, const struct bc_request *request,
                        uint64_t lanes, struct bc_cost *cost)
{
    *cost = (struct bc_cost){0};
    if (bc_first_group(request, lanes) == lanes) {
        measure_shifted(model, request, lanes, cost);
        return;
    }
    const struct bc_request masked = {.mask = lanes, .address = request->address};
    uint64_t phases[BC_MAX_LANES];
    const uint32_t count = bc_phases_of(model, &masked, phases);
    const bool banked = model->kind.space == BC_SHARED;
    const uint32_t words = MAX(model->words, 1);
    for (uint32_t i = 0; i < count; i++) {
        const struct bc_cost_model single = single_phase(model, phases[i]);
        const struct range range = phases[i] ? bound_phase(&single, request, phases[i])
                                             : (struct range){model->empty_pass, model->empty_pass};
        cost->least += range.least;
        cost->counter[BC_COST] += range.most;
        cost->counter[BC_IDEAL] += phases[i] ? (1 + model->extra_pass) * words : model->empty_pass;
        cost->ways = MAX(cost->ways, range.most / words);
        cost->least_ways = MAX(cost->least_ways, range.least / words);
    }
    if (!banked && model->unit_shift) {
        const uint32_t asked = bc_popcount(lanes) * model->kind.bytes;
        const uint32_t needed = (uint32_t)bc_divide_up(asked, bc_bit(model->unit_shift));
        cost->counter[BC_IDEAL] = MIN(cost->counter[BC_COST], needed);
    }
    const bool ideal_known = banked || model->measure == bc_measure_constant;
    cost->unknown = ~((uint32_t)ideal_known << BC_IDEAL |
                      (uint32_t)(cost->least == cost->counter[BC_COST]) << BC_COST);
}

/* Could the lanes that are surely active have the address of their lane ^ distance? */
static bool may_pair_up(const struct bc_request *request, uint64_t sure, uint32_t distance)
{
    BC_EACH_BIT (lane, sure) {
        const uint64_t other = lane ^ distance;
        if (!bc_has(sure, other))
            continue;
        const uint64_t apart = request->address[lane] - request->address[other];
        const struct bc_unknown_offset *unknown_offset = request->unknown_offset;
        uint32_t known_bits = 64;
        if (unknown_offset && unknown_offset->group[lane] != unknown_offset->group[other])
            known_bits = MIN(unknown_offset->group[lane] ? unknown_offset->align[lane] : 64U,
                             unknown_offset->group[other] ? unknown_offset->align[other] : 64U);
        if (apart & bc_ones(known_bits))
            return false;
    }
    return true;
}

/* Bounds over every mask from the sure lanes up to all, with merging decided one way. */
static void bound_masks(const struct bc_cost_model *model, const struct bc_request *request,
                        struct bc_cost *cost)
{
    const uint64_t lanes = request->mask & model->used;
    const uint64_t sure = lanes & ~request->maybe;
    bound_lanes(model, request, lanes, cost);
    if (sure == lanes)
        return;
    struct bc_cost fewest = {.least = 1, .least_ways = 1};
    if (sure)
        bound_lanes(model, request, sure, &fewest);
    if (bc_is_copy(model->kind.op) && model->kind.space == BC_GLOBAL && request->zero_filled)
        fewest.least = 0;
    cost->least = MIN(cost->least, fewest.least);
    cost->least_ways = MIN(cost->least_ways, fewest.least_ways);
    /* A counter that only grows with the lanes is known if both ends agree. */
    cost->unknown |=
        sure && model->measure != bc_measure_transactions ? fewest.unknown : UINT32_MAX;
    for (enum bc_counter counter = 0; counter < BC_COUNTER_COUNT; counter++)
        cost->unknown |= (uint32_t)(fewest.counter[counter] != cost->counter[counter]) << counter;
    cost->unknown |= (uint32_t)(cost->least != cost->counter[BC_COST]) << BC_COST;
    cost->misaligned &= fewest.misaligned;
}

void bc_measure_bounds(const struct bc_cost_model *model, const struct bc_request *request,
                       struct bc_cost *cost)
{
    const uint64_t lanes = request->mask & model->used;
    const uint64_t sure = lanes & ~request->maybe;
    if (model->merging != BC_MERGE_PAIRS ||
        (sure == lanes && bc_first_group(request, lanes) == lanes)) {
        bound_masks(model, request, cost);
        return;
    }
    /* Merging never adds a pass, but it can add a conflict. */
    struct bc_cost_model decided = *model;
    decided.merging = BC_NEVER_MERGE;
    bound_masks(&decided, request, cost);
    if (!may_pair_up(request, sure, 1) && !may_pair_up(request, sure, 2))
        return;
    struct bc_cost merged;
    decided.merging = BC_ALWAYS_MERGE;
    bound_masks(&decided, request, &merged);
    cost->least = MIN(cost->least, merged.least);
    cost->ways = MAX(cost->ways, merged.ways);
    cost->unknown = UINT32_MAX;
}

/* What may be added to a lane's address: one of `choices` multiples of 2^align, by its group's
 * draw. */
struct addend {
    uint32_t lane, group, align, choices;
};

static uint32_t list_addends(const struct bc_cost_model *model, const struct bc_request *request,
                             struct addend addends[BC_MAX_LANES])
{
    const struct bc_unknown_offset *offset = request->unknown_offset;
    uint32_t count = 0;
    BC_EACH_BIT (lane, request->mask) {
        if (!offset->group[lane])
            continue;
        const uint32_t align = MIN(offset->align[lane], 32);
        addends[count++] =
            (struct addend){(uint32_t)lane, MIN(offset->group[lane], model->lanes), align,
                            (uint32_t)MIN(offset->span[lane] >> align, UINT32_MAX - 1) + 1};
    }
    return count;
}

double bc_random_mean(const struct bc_cost_model *model, const struct bc_request *request,
                      uint32_t samples)
{
    const uint64_t alignment = model->measure == bc_measure_spans
                                   ? bc_bit(bc_length(model->kind.bytes - 1))
                                   : model->alignment;
    struct addend addends[BC_MAX_LANES];
    const uint32_t count = list_addends(model, request, addends);
    uint64_t address[BC_MAX_LANES] = {0};
    BC_EACH_BIT (lane, request->mask)
        address[lane] = request->address[lane];
    uint64_t state = 1;
    uint64_t total = 0;
    for (uint32_t sample = 0; sample < samples; sample++) {
        /* Where every lane has had a unit to itself so far, more samples would show nothing. */
        if (sample == samples / 8 + 1 && model->unit_shift &&
            total == (uint64_t)sample * bc_popcount(request->mask))
            return bc_popcount(request->mask);
        uint32_t draw[BC_MAX_LANES + 1];
        for (size_t group = 0; group <= model->lanes; group++)
            draw[group] =
                (uint32_t)((state = state * 6364136223846793005 + 1442695040888963407) >> 40);
        for (const struct addend *addend = addends; addend < addends + count; addend++) {
            const uint64_t choice = draw[addend->group] % addend->choices;
            address[addend->lane] =
                (request->address[addend->lane] + (choice << addend->align)) & ~(alignment - 1);
        }
        struct bc_cost cost;
        bc_measure(model, &(const struct bc_request){.mask = request->mask, .address = address},
                   &cost);
        total += cost.counter[BC_COST];
    }
    return (double)total / samples;
}
