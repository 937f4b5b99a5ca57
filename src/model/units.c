/* Global, local and constant memory where the cost is the distinct pieces that lanes touch. */
#include "model/keys.h"
#include "model/rules.h"

/* Distinct addresses, units and lines, and active lanes: counted a byte each in one word. */
enum grain { ADDRESSES, UNITS, LINES, LANES };
#define ODD 0x80000000U /* with them: the addresses are far apart or misaligned */
struct shifts {
    uint32_t unit, line;
};

static uint32_t count_of(uint32_t counts, enum grain grain) { return counts >> 8 * grain & 0x7f; }

static uint32_t count_far_apart(const uint64_t *address, uint64_t lanes, struct shifts shifts)
{
    uint32_t counts = 0;
    BC_EACH_BIT (lane, lanes) {
        uint64_t nearest = UINT64_MAX;
        BC_EACH_BIT (earlier, lanes & bc_ones(lane))
            nearest = MIN(nearest, address[lane] ^ address[earlier]);
        counts += (nearest ? 1U : 0) + (nearest >> shifts.unit ? 1U << 8 * UNITS : 0) +
                  (nearest >> shifts.line ? 1U << 8 * LINES : 0);
    }
    return counts;
}

BC_INLINE uint32_t sized_counts(const uint64_t *address, uint64_t lanes, struct shifts shifts,
                                uint32_t odd, size_t size)
{
    const uint32_t coarsest = MAX(shifts.unit, shifts.line);
    struct bc_keys keys;
    bc_words nearest[BC_MAX_VECTORS];
    if (!bc_gather(&keys, address, lanes, 32, odd, size))
        return count_far_apart(address, lanes, shifts) | ODD;
    if (size > BC_VECTOR && (keys.key[0] ^ keys.key[1]) >> coarsest && keys.count == size &&
        bc_all_differ(&keys, coarsest, size))
        return keys.count * 0x010101;
    bc_nearest(&keys, nearest, size);
    bc_words repeats[LANES] = {0};
    BC_EACH_VECTOR (v, size) {
        repeats[ADDRESSES] -= (bc_words)(nearest[v] == 0);
        repeats[UNITS] -= (bc_words)(nearest[v] >> shifts.unit == 0);
        repeats[LINES] -= (bc_words)(nearest[v] >> shifts.line == 0);
    }
    bc_words packed =
        repeats[ADDRESSES] | repeats[UNITS] << 8 * UNITS | repeats[LINES] << 8 * LINES;
    BC_FOLD(packed, +);
    return (uint32_t)size * 0x010101 - packed[0];
}

BC_VECTORISED static uint32_t count_pieces(const uint64_t *address, uint64_t lanes,
                                           struct shifts shifts, uint32_t odd)
{
    const uint32_t count = bc_popcount(lanes);
    if (count <= 1)
        return count ? 0x01010101 | (address[bc_lowest(lanes)] & odd ? ODD : 0) : 0;
    return BC_BY_SIZE(count, sized_counts, address, lanes, shifts, odd) | count << 8 * LANES;
}

uint32_t bc_distinct(const uint64_t *address, uint64_t lanes, uint32_t shift)
{
    return count_of(count_pieces(address, lanes, (struct shifts){shift, shift}, 0), UNITS);
}

uint32_t bc_runs(const uint64_t *address, uint64_t lanes, uint32_t shift)
{
    uint32_t runs = lanes != 0;
    uint64_t previous = lanes ? address[bc_lowest(lanes)] : 0;
    BC_EACH_BIT (lane, lanes) {
        runs += (address[lane] ^ previous) >> shift != 0;
        previous = address[lane];
    }
    return runs;
}

void bc_measure_units(const struct bc_cost_model *model, const struct bc_request *request,
                      struct bc_cost *cost)
{
    const uint32_t shift = model->unit_shift;
    const uint32_t counts =
        count_pieces(request->address, request->mask, (struct shifts){shift, model->line_shift},
                     model->alignment - 1);
    cost->misaligned = counts & ODD;
    uint32_t units = count_of(counts, UNITS);
    /* Only a unit that several lanes share can be fetched in more than one phase. */
    if (model->phase_count > 1 && units < count_of(counts, LANES)) {
        units = 0;
        for (uint32_t i = 0; i < model->phase_count; i++)
            units += bc_distinct(request->address, request->mask & model->phase[i], shift);
    }
    const uint32_t needed =
        (count_of(counts, LANES) * model->kind.bytes + (1U << shift) - 1) >> shift;
    cost->least = cost->counter[BC_COST] = units;
    cost->counter[BC_IDEAL] = MIN(units, needed);
    cost->counter[BC_BYTES_USED] = count_of(counts, ADDRESSES) * model->kind.bytes;
    cost->counter[BC_BYTES_MOVED] = units << shift;
    cost->counter[BC_LINES] = count_of(counts, LINES);
}

/* Consecutive words of local memory belong to consecutive lanes. */
void bc_measure_local(const struct bc_cost_model *model, const struct bc_request *request,
                      struct bc_cost *cost)
{
    struct bc_cost_model word_model = *model;
    word_model.kind.bytes = word_model.alignment = MIN(model->kind.bytes, 4);
    uint64_t address[BC_MAX_LANES] = {0};
    const struct bc_request interleaved = {.mask = request->mask, .address = address};
    for (uint64_t word = 0; 4 * word < model->kind.bytes; word++) {
        BC_EACH_BIT (lane, request->mask) {
            const uint64_t offset = request->address[lane];
            address[lane] = ((offset / 4 + word) * model->lanes + lane) * 4 + offset % 4;
        }
        struct bc_cost part = {0};
        if (model->protocol <= BC_SEGMENTS)
            bc_measure_transactions(&word_model, &interleaved, &part);
        else
            bc_measure_units(&word_model, &interleaved, &part);
        for (enum bc_counter counter = 0; counter < BC_COUNTER_COUNT; counter++)
            cost->counter[counter] += part.counter[counter];
    }
    cost->least = cost->counter[BC_COST];
}

void bc_measure_constant(const struct bc_cost_model *model, const struct bc_request *request,
                         struct bc_cost *cost)
{
    for (uint32_t i = 0; i < model->phase_count; i++) {
        const uint32_t passes = bc_distinct(request->address, request->mask & model->phase[i], 0);
        cost->counter[BC_COST] += passes;
        cost->counter[BC_IDEAL] += passes > 0;
        cost->ways = MAX(cost->ways, passes);
    }
    cost->least = cost->counter[BC_COST];
    cost->least_ways = cost->ways;
}
