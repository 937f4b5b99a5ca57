/* cp.async, whose cost in each space depends on the addresses in both. docs/accuracy.md has the
 * measurements behind these rules. */
#include "model/rules.h"

enum { LINE_SHIFT = 7, SECTOR_SHIFT = 5, MOST_SLOTS = 32 };

/* A .ca copy reads L1's banks and writes shared memory's in the same pass. A lane goes one pass
 * after the last lane before it that has its bank on either side. */
static uint32_t passes_in_order(const struct bc_meter *meter, const struct bc_request *request,
                                uint64_t lanes)
{
    uint8_t written[MOST_SLOTS] = {0};
    uint8_t read[MOST_SLOTS + 1] = {0};
    const uint32_t last = MIN(meter->slots, MOST_SLOTS) - 1;
    uint8_t passes = 0;
    BC_EACH_BIT (lane, lanes) {
        const bool fetches = request->partner && !bc_has(request->zero_filled, lane);
        const uint64_t to = request->address[lane] >> meter->slot_shift & last;
        const uint64_t from =
            fetches ? request->partner[lane] >> meter->slot_shift & last : MOST_SLOTS;
        const uint8_t pass = (uint8_t)(MAX(written[to], read[from]) + 1);
        written[to] = pass;
        read[from] = fetches ? pass : 0;
        passes = MAX(passes, pass);
    }
    return passes;
}

/* Lanes of a copy never share a destination, so each counts. */
static uint32_t most_in_a_bank(const struct bc_meter *meter, const uint64_t *address,
                               uint64_t lanes)
{
    uint8_t load[BC_MAX_LANES] = {0};
    uint8_t most = 0;
    BC_EACH_BIT (lane, lanes) {
        const uint8_t sharers = ++load[address[lane] >> meter->slot_shift & (meter->slots - 1)];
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
static uint32_t most_cached_passes(const struct bc_meter *meter, const struct bc_request *request,
                                   uint64_t lanes)
{
    const uint64_t fetching = lanes & ~request->zero_filled;
    const uint32_t runs = bc_runs(request->partner, fetching, LINE_SHIFT);
    const uint32_t count = bc_popcount(lanes);
    if (runs == count || (runs > 2 && runs > bc_distinct(request->partner, fetching, LINE_SHIFT)))
        return count;
    uint32_t passes = fetching == lanes ? 0 : passes_in_order(meter, request, lanes & ~fetching);
    for (uint64_t rest = fetching; rest;) {
        const uint64_t run = first_line(request->partner, rest);
        passes += passes_in_order(meter, request, run);
        rest &= ~run;
    }
    return passes;
}

/* No counter sees a .cg copy's writes. While pairs of lanes move whole sectors into one row of
 * shared memory, the profiler's own model takes a pass per global line. */
static uint32_t most_bypassing_passes(const struct bc_request *request, uint64_t lanes)
{
    const uint64_t *shared = request->address;
    const uint64_t *global = request->partner;
    BC_EACH_BIT (lane, lanes) {
        const uint64_t mate = lane ^ 1;
        if (!bc_has(lanes & ~request->zero_filled, mate) ||
            ((shared[lane] ^ shared[mate]) | (global[lane] ^ global[mate])) >> SECTOR_SHIFT ||
            (shared[lane] ^ shared[bc_lowest(lanes) & 63]) >> LINE_SHIFT)
            return bc_popcount(lanes);
    }
    return bc_runs(global, lanes, LINE_SHIFT);
}

void bc_measure_copy_shared(const struct bc_meter *meter, const struct bc_request *request,
                            struct bc_cost *cost)
{
    const bool cached = meter->kind.op == BC_COPY_CA;
    uint32_t least = 0;
    for (uint32_t i = 0; i < meter->phase_count; i++) {
        const uint64_t lanes = request->mask & meter->phase[i];
        if (!lanes)
            continue;
        const uint32_t ways = most_in_a_bank(meter, request->address, lanes);
        const uint32_t fewest = cached ? passes_in_order(meter, request, lanes) : ways;
        const uint32_t most = !request->partner ? bc_popcount(lanes)
                              : cached          ? most_cached_passes(meter, request, lanes)
                                                : most_bypassing_passes(request, lanes);
        least += fewest;
        cost->figure[BC_COST] += MAX(most, fewest);
        cost->figure[BC_IDEAL]++;
        cost->least_ways = cost->ways = MAX(cost->ways, ways);
    }
    bc_leave_open(cost, least,
                  !request->partner ? "the copy's global addresses are not known"
                  : cached
                      ? "the hardware's hash of the global lines decides which share a pass"
                      : "no hardware counter shows whether this copy's global lines share a pass");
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

void bc_measure_copy_global(const struct bc_meter *meter, const struct bc_request *request,
                            struct bc_cost *cost)
{
    const uint64_t lanes = request->mask & ~request->zero_filled;
    bc_measure_units(meter, &(const struct bc_request){.mask = lanes, .address = request->address},
                     cost);
    if (meter->kind.op == BC_COPY_CA || !lanes)
        return;
    const uint32_t count = bc_popcount(lanes);
    cost->figure[BC_COST] = request->partner ? bypassing_sectors(request, lanes) : count;
    cost->figure[BC_IDEAL] = MIN(cost->figure[BC_IDEAL], cost->figure[BC_COST]);
    /* The counter can fall below the sectors that have to be fetched. */
    cost->figure[BC_BYTES_MOVED] =
        MAX(cost->figure[BC_BYTES_MOVED], cost->figure[BC_COST] << meter->unit_shift);
    bc_leave_open(cost,
                  request->partner ? cost->figure[BC_COST]
                                   : MAX(cost->figure[BC_LINES], (count + 1) / 2),
                  "the copy's shared addresses are not known");
}
