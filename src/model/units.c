/* Global, local and constant memory where the cost is the distinct pieces that lanes touch. */
#include "model/rules.h"

enum { ADDRESSES, UNITS, LINES, GRAINS };

static void count_far_apart(const uint64_t *address, uint64_t lanes, const uint32_t shift[GRAINS],
                            uint32_t count[GRAINS])
{
    BC_EACH_BIT (lane, lanes) {
        uint64_t nearest = UINT64_MAX;
        BC_EACH_BIT (earlier, lanes & bc_ones(lane))
            nearest = MIN(nearest, address[lane] ^ address[earlier]);
        for (size_t grain = 0; grain < GRAINS; grain++)
            count[grain] += nearest >> shift[grain] != 0;
    }
}

BC_VECTORISED static void count_pieces(const uint64_t *address, uint64_t lanes,
                                       const uint32_t shift[GRAINS], uint32_t count[GRAINS])
{
    struct bc_keys keys;
    uint32_t nearest[BC_MAX_LANES];
    count[ADDRESSES] = count[UNITS] = count[LINES] = 0;
    if (!lanes)
        return;
    if (!bc_gather(&keys, address, lanes)) {
        count_far_apart(address, lanes, shift, count);
        return;
    }
    bc_nearest(&keys, nearest);
    /* The three counts share a word, so that one sum gives them all. */
    uint32_t packed = 0;
    for (size_t i = 0; i < (keys.padded & ~(uint32_t)(BC_VECTOR - 1)); i++)
        packed += (nearest[i] >> shift[ADDRESSES] ? 1U : 0) +
                  (nearest[i] >> shift[UNITS] ? 1U << 8 : 0) +
                  (nearest[i] >> shift[LINES] ? 1U << 16 : 0);
    for (size_t grain = 0; grain < GRAINS; grain++)
        count[grain] = packed >> 8 * grain & 0xff;
}

uint32_t bc_distinct(const uint64_t *address, uint64_t lanes, uint32_t shift)
{
    uint32_t count[GRAINS];
    count_pieces(address, lanes, (const uint32_t[GRAINS]){shift, shift, shift}, count);
    return count[ADDRESSES];
}

void bc_measure_units(const struct bc_meter *meter, const struct bc_request *request,
                      struct bc_cost *cost)
{
    const uint32_t shift[GRAINS] = {0, meter->unit_shift, meter->line_shift};
    uint32_t count[GRAINS];
    count_pieces(request->address, request->mask, shift, count);
    uint32_t units = count[UNITS];
    if (meter->phase_count > 1) {
        units = 0;
        for (uint32_t i = 0; i < meter->phase_count; i++)
            units += bc_distinct(request->address, request->mask & meter->phase[i], shift[UNITS]);
    }
    const uint32_t asked = bc_popcount(request->mask) * meter->kind.bytes;
    const uint32_t needed = (asked + (1U << shift[UNITS]) - 1) >> shift[UNITS];
    cost->least = cost->figure[BC_COST] = units;
    cost->figure[BC_IDEAL] = MIN(units, needed);
    cost->figure[BC_BYTES_USED] = count[ADDRESSES] * meter->kind.bytes;
    cost->figure[BC_BYTES_MOVED] = units << shift[UNITS];
    cost->figure[BC_LINES] = count[LINES];
}

/* Consecutive words of local memory belong to consecutive lanes. */
void bc_measure_local(const struct bc_meter *meter, const struct bc_request *request,
                      struct bc_cost *cost)
{
    struct bc_meter word_meter = *meter;
    word_meter.kind.bytes = word_meter.alignment = MIN(meter->kind.bytes, 4);
    uint64_t address[BC_MAX_LANES] = {0};
    const struct bc_request interleaved = {.mask = request->mask, .address = address};
    for (uint64_t word = 0; 4 * word < meter->kind.bytes; word++) {
        BC_EACH_BIT (lane, request->mask) {
            const uint64_t offset = request->address[lane];
            address[lane] = ((offset / 4 + word) * meter->lanes + lane) * 4 + offset % 4;
        }
        struct bc_cost part = {0};
        if (meter->protocol <= BC_SEGMENTS)
            bc_measure_transactions(&word_meter, &interleaved, &part);
        else
            bc_measure_units(&word_meter, &interleaved, &part);
        for (enum bc_figure figure = 0; figure < BC_FIGURE_COUNT; figure++)
            cost->figure[figure] += part.figure[figure];
    }
    cost->least = cost->figure[BC_COST];
}

void bc_measure_constant(const struct bc_meter *meter, const struct bc_request *request,
                         struct bc_cost *cost)
{
    for (uint32_t i = 0; i < meter->phase_count; i++) {
        const uint32_t passes = bc_distinct(request->address, request->mask & meter->phase[i], 0);
        cost->figure[BC_COST] += passes;
        cost->figure[BC_IDEAL] += passes > 0;
        cost->ways = MAX(cost->ways, passes);
    }
    cost->least = cost->figure[BC_COST];
    cost->least_ways = cost->ways;
}
