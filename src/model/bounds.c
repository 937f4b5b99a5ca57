/* Proven bounds for requests whose mask or addresses are only partly known. */
#include "model/rules.h"

static void cover(struct bc_cost *cost, const struct bc_cost *one)
{
    for (enum bc_figure figure = 0; figure < BC_FIGURE_COUNT; figure++) {
        const uint32_t a = cost->figure[figure];
        const uint32_t b = one->figure[figure];
        cost->unknown |= (uint32_t)(a != b) << figure;
        cost->figure[figure] = figure == BC_IDEAL ? MIN(a, b) : MAX(a, b);
    }
    cost->unknown |= one->unknown;
    cost->least = MIN(cost->least, one->least);
    cost->ways = MAX(cost->ways, one->ways);
    cost->least_ways = MIN(cost->least_ways, one->least_ways);
}

/* Addends from `first` to `last`. */
struct addends {
    uint64_t first, step, last;
};

/* A valid program has no misaligned address, so addends that make one are ruled out. */
static struct addends addends_of(const struct bc_meter *meter, const struct bc_request *request,
                                 uint32_t lane)
{
    const struct bc_spread *spread = request->spread;
    if (!spread || !spread->group[lane])
        return (struct addends){0, 1, 0};
    const uint64_t step = bc_bit(MIN(spread->align[lane], 32));
    const uint64_t to_boundary = (0 - request->address[lane]) & (meter->alignment - 1);
    const uint64_t first =
        to_boundary % step == 0 && to_boundary <= spread->span[lane] ? to_boundary : 0;
    return (struct addends){first, MAX(step, meter->alignment),
                            MIN(spread->span[lane], meter->period - 1)};
}

/* The cost over every value of an addend that all of `lanes` share. */
static void measure_shifted(const struct bc_meter *meter, const struct bc_request *request,
                            uint64_t lanes, struct bc_cost *cost)
{
    struct addends addends = addends_of(meter, request, bc_lowest(lanes) & 63);
    /* Switching lanes off can split a copy's pairs of lanes, and so add passes. */
    const bool may_split = request->maybe && meter->kind.op == BC_COPY_CG && meter->banks;
    uint64_t address[BC_MAX_LANES] = {0};
    const struct bc_request shifted = {.mask = lanes,
                                       .address = address,
                                       .partner = may_split ? NULL : request->partner,
                                       .zero_filled = request->zero_filled};
    /* Past one unit only the lines can change, and they are not worth so many steps. */
    const uint64_t unit = bc_bit(meter->unit_shift);
    const bool skips_lines =
        meter->measure == bc_measure_units && addends.step < unit && addends.last >= unit;
    if (skips_lines)
        addends.last = unit - 1;
    for (uint64_t addend = addends.first; addend == addends.first || addend <= addends.last;
         addend += addends.step) {
        BC_EACH_BIT (lane, lanes)
            address[lane] = request->address[lane] + addend;
        struct bc_cost one;
        bc_measure(meter, &shifted, &one);
        if (addend == addends.first)
            *cost = one;
        cover(cost, &one);
    }
    cost->unknown |= (uint32_t)skips_lines << BC_LINES;
}

uint64_t bc_first_group(const struct bc_request *request, uint64_t lanes)
{
    if (!request->spread)
        return lanes;
    const uint8_t *group = request->spread->group;
    uint64_t same = 0;
    BC_EACH_BIT (lane, lanes)
        same |= (uint64_t)(group[lane] == group[bc_lowest(lanes) & 63]) << lane;
    return same;
}

struct range {
    uint32_t least, most;
};

/* The most lanes that may meet in a bank, given the low address bits that are known. */
static uint32_t most_in_a_bank(const struct bc_meter *meter, const struct bc_request *request,
                               uint64_t lanes)
{
    uint32_t known_bits = 63;
    BC_EACH_BIT (lane, lanes)
        if (request->spread->group[lane])
            known_bits = MIN(known_bits, request->spread->align[lane]);
    uint8_t load[BC_MAX_LANES] = {0};
    uint32_t most = 0;
    BC_EACH_BIT (lane, lanes) {
        const uint64_t known = request->address[lane] & bc_ones(known_bits);
        const uint32_t sharers = ++load[known >> meter->slot_shift & (meter->slots - 1)];
        most = MAX(most, sharers);
    }
    return most + meter->extra_pass;
}

/* The aligned pieces of 2^shift bytes that the whole range of the addresses covers. */
static uint32_t pieces_in_range(const struct bc_request *request, uint64_t lanes, uint32_t shift)
{
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    BC_EACH_BIT (lane, lanes) {
        const uint64_t span = request->spread->group[lane] ? request->spread->span[lane] : 0;
        low = MIN(low, request->address[lane]);
        high = MAX(high, bc_add(request->address[lane], span));
    }
    return (uint32_t)MIN((high >> shift) - (low >> shift), UINT16_MAX) + 1;
}

static uint32_t ceiling(const struct bc_meter *meter, const struct bc_request *request,
                        uint64_t lanes)
{
    if (meter->kind.space == BC_SHARED && !bc_is_copy(meter->kind.op)) {
        const uint32_t rows =
            pieces_in_range(request, lanes, meter->slot_shift + bc_lowest(meter->slots));
        const uint32_t sharers = most_in_a_bank(meter, request, lanes);
        const bool by_lanes = meter->counts_lanes || meter->one_word;
        return (by_lanes ? sharers : MIN(sharers, rows + meter->extra_pass)) * meter->words;
    }
    if (meter->measure == bc_measure_units)
        return pieces_in_range(request, lanes, meter->unit_shift);
    return UINT32_MAX;
}

/* One phase whose groups of lanes move independently: at worst their costs add up, and at best
 * the dearest hides the rest. */
static struct range bound_phase(const struct bc_meter *meter, const struct bc_request *request,
                                uint64_t lanes)
{
    struct range range = {0, 0};
    const bool lone_lanes_cost_one =
        meter->screens_alignment && meter->words <= 1 && !meter->extra_pass;
    for (uint64_t rest = lanes; rest;) {
        const uint64_t group = bc_first_group(request, rest);
        struct bc_cost part = {.figure = {[BC_COST] = 1}, .least = 1};
        if (group & (group - 1) || !lone_lanes_cost_one)
            measure_shifted(meter, request, group, &part);
        range.least = MAX(range.least, part.least);
        /* Under these rules one group can spoil what another would get alone. */
        const bool interferes =
            meter->one_word || meter->replays || bc_is_copy(meter->kind.op) ||
            (meter->measure == bc_measure_transactions && meter->protocol == BC_STRICT);
        const uint32_t apart = interferes ? bc_popcount(group) * MAX(meter->words, 1) : 0;
        range.most += MAX(part.figure[BC_COST], apart);
        rest &= ~group;
    }
    range.most = MIN(range.most, ceiling(meter, request, lanes));
    range.least = MIN(range.least, range.most);
    return range;
}

/* The meter for one phase of `meter` by itself. */
static struct bc_meter single_phase(const struct bc_meter *meter, uint64_t lanes)
{
    struct bc_meter single = *meter;
    single.merging = BC_NEVER_MERGE;
    if (meter->phase_count > 1 && meter->kind.space == BC_SHARED) {
        single.phase_count = 1;
        single.phase[0] = lanes;
    }
    return single;
}

/* Bounds for exactly `lanes`, with the phases merged or not as the meter says. */
static void bound_lanes(const struct bc_meter *meter, const struct bc_request *request,
                        uint64_t lanes, struct bc_cost *cost)
{
    *cost = (struct bc_cost){0};
    if (bc_first_group(request, lanes) == lanes) {
        measure_shifted(meter, request, lanes, cost);
        return;
    }
    const struct bc_request masked = {.mask = lanes, .address = request->address};
    uint64_t phases[BC_MAX_LANES];
    const uint32_t count = bc_phases_of(meter, &masked, phases);
    const bool banked = meter->kind.space == BC_SHARED;
    const uint32_t words = MAX(meter->words, 1);
    for (uint32_t i = 0; i < count; i++) {
        const struct bc_meter single = single_phase(meter, phases[i]);
        const struct range range = phases[i] ? bound_phase(&single, request, phases[i])
                                             : (struct range){meter->empty_pass, meter->empty_pass};
        cost->least += range.least;
        cost->figure[BC_COST] += range.most;
        cost->figure[BC_IDEAL] += phases[i] ? (1 + meter->extra_pass) * words : meter->empty_pass;
        cost->ways = MAX(cost->ways, range.most / words);
        cost->least_ways = MAX(cost->least_ways, range.least / words);
    }
    if (!banked && meter->unit_shift) {
        const uint32_t asked = bc_popcount(lanes) * meter->kind.bytes;
        const uint32_t needed = (uint32_t)bc_divide_up(asked, bc_bit(meter->unit_shift));
        cost->figure[BC_IDEAL] = MIN(cost->figure[BC_COST], needed);
    }
    const bool ideal_known = banked || meter->measure == bc_measure_constant;
    cost->unknown = ~((uint32_t)ideal_known << BC_IDEAL |
                      (uint32_t)(cost->least == cost->figure[BC_COST]) << BC_COST);
}

/* Could the lanes that are surely active have the address of their lane ^ distance? */
static bool may_pair_up(const struct bc_request *request, uint64_t sure, uint32_t distance)
{
    BC_EACH_BIT (lane, sure) {
        const uint64_t other = lane ^ distance;
        if (!bc_has(sure, other))
            continue;
        const uint64_t apart = request->address[lane] - request->address[other];
        const struct bc_spread *spread = request->spread;
        uint32_t known_bits = 64;
        if (spread && spread->group[lane] != spread->group[other])
            known_bits = MIN(spread->group[lane] ? spread->align[lane] : 64U,
                             spread->group[other] ? spread->align[other] : 64U);
        if (apart & bc_ones(known_bits))
            return false;
    }
    return true;
}

/* Bounds over every mask from the sure lanes up to all, with merging settled one way. */
static void bound_masks(const struct bc_meter *meter, const struct bc_request *request,
                        struct bc_cost *cost)
{
    const uint64_t lanes = request->mask & meter->used;
    const uint64_t sure = lanes & ~request->maybe;
    bound_lanes(meter, request, lanes, cost);
    if (sure == lanes)
        return;
    struct bc_cost fewest = {.least = 1, .least_ways = 1};
    if (sure)
        bound_lanes(meter, request, sure, &fewest);
    if (bc_is_copy(meter->kind.op) && meter->kind.space == BC_GLOBAL && request->zero_filled)
        fewest.least = 0;
    cost->least = MIN(cost->least, fewest.least);
    cost->least_ways = MIN(cost->least_ways, fewest.least_ways);
    /* A figure that only grows with the lanes is settled if both ends agree. */
    cost->unknown |=
        sure && meter->measure != bc_measure_transactions ? fewest.unknown : UINT32_MAX;
    for (enum bc_figure figure = 0; figure < BC_FIGURE_COUNT; figure++)
        cost->unknown |= (uint32_t)(fewest.figure[figure] != cost->figure[figure]) << figure;
    cost->unknown |= (uint32_t)(cost->least != cost->figure[BC_COST]) << BC_COST;
    cost->misaligned &= fewest.misaligned;
}

void bc_measure_bounds(const struct bc_meter *meter, const struct bc_request *request,
                       struct bc_cost *cost)
{
    const uint64_t lanes = request->mask & meter->used;
    const uint64_t sure = lanes & ~request->maybe;
    if (meter->merging != BC_MERGE_PAIRS ||
        (sure == lanes && bc_first_group(request, lanes) == lanes)) {
        bound_masks(meter, request, cost);
        return;
    }
    /* Merging never adds a pass, but it can add a conflict. */
    struct bc_meter settled = *meter;
    settled.merging = BC_NEVER_MERGE;
    bound_masks(&settled, request, cost);
    if (!may_pair_up(request, sure, 1) && !may_pair_up(request, sure, 2))
        return;
    struct bc_cost merged;
    settled.merging = BC_ALWAYS_MERGE;
    bound_masks(&settled, request, &merged);
    cost->least = MIN(cost->least, merged.least);
    cost->ways = MAX(cost->ways, merged.ways);
    cost->unknown = UINT32_MAX;
}

double bc_random_mean(const struct bc_meter *meter, const struct bc_request *request,
                      uint32_t samples)
{
    uint64_t state = 1;
    const struct bc_spread *spread = request->spread;
    uint64_t total = 0;
    for (uint32_t sample = 0; sample < samples; sample++) {
        uint64_t address[BC_MAX_LANES] = {0};
        uint32_t draw[BC_MAX_LANES + 1];
        for (size_t group = 0; group <= meter->lanes; group++)
            draw[group] =
                (uint32_t)((state = state * 6364136223846793005 + 1442695040888963407) >> 40);
        BC_EACH_BIT (lane, request->mask) {
            address[lane] = request->address[lane];
            if (spread->group[lane]) {
                const uint32_t align = MIN(spread->align[lane], 32);
                const uint64_t choices = bc_add(spread->span[lane] >> align, 1);
                address[lane] += draw[MIN(spread->group[lane], meter->lanes)] % choices << align;
                address[lane] &= ~(meter->alignment - UINT64_C(1));
            }
        }
        struct bc_cost cost;
        bc_measure(meter, &(const struct bc_request){.mask = request->mask, .address = address},
                   &cost);
        total += cost.figure[BC_COST];
    }
    return (double)total / samples;
}
