/* cp.async, whose cost in each space depends on the addresses in both. docs/accuracy.md has the
 * measurements behind these rules. */
#include "model/rules.h"

enum { LINE_SHIFT = 7, SECTOR_SHIFT = 5, MAX_SLOTS = 32 };

/* A .ca copy reads L1's banks and writes shared memory's in the same pass. A lane goes one pass
 * after the last lane before it that has its bank on either side. `of_lane` may be NULL. */
BC_INLINE uint32_t passes_in_order(const struct bc_cost_model *model,
                                   const struct bc_request *request, uint64_t lanes,
                                   uint8_t *of_lane)
{
    uint8_t written[MAX_SLOTS] = {0};
    uint8_t read[MAX_SLOTS + 1] = {0};
    const uint32_t last = MIN(model->slots, MAX_SLOTS) - 1;
    uint8_t passes = 0;
    BC_EACH_BIT (lane, lanes) {
        const bool fetches = request->partner && !bc_has(request->zero_filled, lane);
        const uint64_t to = request->address[lane] >> model->slot_shift & last;
        const uint64_t from =
            fetches ? request->partner[lane] >> model->slot_shift & last : MAX_SLOTS;
        const uint8_t pass = (uint8_t)(MAX(written[to], read[from]) + 1);
        written[to] = pass;
        read[from] = fetches ? pass : 0;
        passes = MAX(passes, pass);
        if (of_lane)
            of_lane[lane] = (uint8_t)(pass - 1);
    }
    return passes;
}

uint32_t bc_most_in_a_bank(const struct bc_cost_model *model, const uint64_t *address,
                           uint64_t lanes)
{
    uint8_t load[BC_MAX_LANES] = {0};
    uint8_t most = 0;
    BC_EACH_BIT (lane, lanes) {
        const uint8_t sharers = ++load[address[lane] >> model->slot_shift & (model->slots - 1)];
        most = MAX(most, sharers);
    }
    return most;
}

/* The lanes from the first on that read its global line. */
static uint64_t first_line(const uint64_t *global, uint64_t lanes)
{
    const uint64_t line = global[bc_lowest(lanes) & 63];
    BC_EACH_BIT (lane, lanes)
        if ((global[lane] ^ line) >> LINE_SHIFT)
            return lanes & bc_ones(lane);
    return lanes;
}

/* At worst each line takes its own passes: which lines go together depends on a hash of their
 * full addresses. */
static uint32_t most_cached_passes(const struct bc_cost_model *model,
                                   const struct bc_request *request, uint64_t lanes)
{
    const uint64_t fetching = lanes & ~request->zero_filled;
    const uint32_t runs = bc_runs(request->partner, fetching, LINE_SHIFT);
    const uint32_t count = bc_popcount(lanes);
    if (runs == count || (runs > 2 && runs > bc_distinct(request->partner, fetching, LINE_SHIFT)))
        return count;
    uint32_t passes =
        fetching == lanes ? 0 : passes_in_order(model, request, lanes & ~fetching, NULL);
    for (uint64_t rest = fetching; rest;) {
        const uint64_t run = first_line(request->partner, rest);
        passes += passes_in_order(model, request, run, NULL);
        rest &= ~run;
    }
    return passes;
}

struct phase_cost {
    uint32_t ways, fewest, most;
};

BC_INLINE struct phase_cost cost_of_phase(const struct bc_cost_model *model,
                                          const struct bc_request *request, uint64_t lanes)
{
    const bool cached = model->kind.op == BC_COPY_CA;

    const uint32_t ways = bc_most_in_a_bank(model, request->address, lanes);
    const uint32_t fewest = cached ? passes_in_order(model, request, lanes, NULL) : ways;
    const uint32_t most =
        request->partner ? most_cached_passes(model, request, lanes) : bc_popcount(lanes);
    return (struct phase_cost){ways, fewest, MAX(most, fewest)};
}

void bc_measure_copy_shared(const struct bc_cost_model *model, const struct bc_request *request,
                            struct bc_cost *cost)
{
    if (bc_goes_by_lines(model, request)) {
        bc_measure_bypass(model, request, cost);
        return;
    }
    uint32_t least = 0;
    for (uint32_t i = 0; i < model->phase_count; i++) {
        const uint64_t lanes = request->mask & model->phase[i];
        if (!lanes)
            continue;
        const struct phase_cost phase = cost_of_phase(model, request, lanes);
        least += phase.fewest;
        cost->counter[BC_COST] += phase.most;
        cost->counter[BC_IDEAL]++;
        cost->least_ways = cost->ways = MAX(cost->ways, phase.ways);
    }
    bc_leave_open(cost, least,
                  request->partner
                      ? "the hardware's hash of the global lines decides which share a pass"
                      : "the copy's global addresses are not known");
}

/* Serves `lanes` in as few passes as their banks allow, after `earlier` passes. */
static uint32_t order_after(const struct bc_cost_model *model, const struct bc_request *request,
                            uint64_t lanes, uint32_t earlier, uint8_t *of_lane)
{
    struct bc_cost_model unshared = *model;
    unshared.counts_lanes = true;
    const uint32_t passes = model->kind.op == BC_COPY_CA
                                ? passes_in_order(model, request, lanes, of_lane)
                                : bc_queue_by_bank(&unshared, request->address, lanes, of_lane);
    BC_EACH_BIT (lane, lanes)
        of_lane[lane] = (uint8_t)(of_lane[lane] + earlier);
    return earlier + passes;
}

uint32_t bc_order_copy(const struct bc_cost_model *model, const struct bc_request *request,
                       uint64_t lanes, uint8_t *of_lane)
{
    if (bc_goes_by_lines(model, request))
        return bc_order_bypass(request, of_lane);
    const struct phase_cost phase = cost_of_phase(model, request, lanes);
    if (phase.most == phase.fewest)
        return order_after(model, request, lanes, 0, of_lane);

    /* The upper bound gives passes of their own to each lane, or to each global line. */
    const bool by_lane = !request->partner || phase.most == bc_popcount(lanes);
    const uint64_t zero_filled = by_lane ? 0 : lanes & request->zero_filled;
    uint32_t passes = order_after(model, request, zero_filled, 0, of_lane);
    for (uint64_t rest = lanes & ~zero_filled; rest;) {
        const uint64_t run = by_lane ? bc_bit(bc_lowest(rest)) : first_line(request->partner, rest);
        passes = order_after(model, request, run, passes, of_lane);
        rest &= ~run;
    }
    return passes;
}

/* A .cg copy takes a sector for each pair of a global line and a 32-byte piece of shared memory. */
static uint32_t bypassing_sectors(const struct bc_request *request, uint64_t lanes)
{
    enum { PIECE_BITS = 13 };
    const uint64_t first = request->address[bc_lowest(lanes) & 63] >> LINE_SHIFT;
    uint64_t pair[BC_MAX_LANES] = {0};
    BC_EACH_BIT (lane, lanes)
        pair[lane] = (((request->address[lane] >> LINE_SHIFT) - first) << PIECE_BITS) + bc_bit(31) +
                     (request->partner[lane] >> SECTOR_SHIFT & bc_ones(PIECE_BITS));
    return bc_distinct(pair, lanes, 0);
}

void bc_measure_copy_global(const struct bc_cost_model *model, const struct bc_request *request,
                            struct bc_cost *cost)
{
    const uint64_t lanes = request->mask & ~request->zero_filled;
    bc_measure_units(model, &(const struct bc_request){.mask = lanes, .address = request->address},
                     cost);
    if (model->kind.op == BC_COPY_CA || !lanes)
        return;
    const uint32_t count = bc_popcount(lanes);
    cost->counter[BC_COST] = request->partner ? bypassing_sectors(request, lanes) : count;
    cost->counter[BC_IDEAL] = MIN(cost->counter[BC_IDEAL], cost->counter[BC_COST]);
    /* The counter can fall below the sectors that have to be fetched. */
    cost->counter[BC_BYTES_MOVED] =
        MAX(cost->counter[BC_BYTES_MOVED], cost->counter[BC_COST] << model->unit_shift);
    bc_leave_open(cost,
                  request->partner ? cost->counter[BC_COST]
                                   : MAX(cost->counter[BC_LINES], (count + 1) / 2),
                  "the copy's shared addresses are not known");
}
