/* The shared side of cp.async.cg. No counter sees its writes, so this follows the profiler's own
 * model, as far as docs/accuracy.md has it measured: each global line arrives by itself, and takes
 * at most one pass if it goes whole, in order or swizzled, to one row of shared memory. */
#include "model/rules.h"

enum { LINE_SHIFT = 7, CHUNK_BYTES = 16, LANES_PER_ROW = 8 };

/* The global lines of a request, in the order of their first lanes. */
struct lines {
    uint32_t count;
    uint64_t shared; /* a bit for each that has several lanes */
    uint64_t lanes[BC_MAX_LANES];
};

static void group_by_line(const struct bc_request *request, struct lines *lines)
{
    uint8_t place[UINT8_MAX + 1] = {0}; /* a hash table of each line's index, plus 1 */
    uint64_t numbers[BC_MAX_LANES];
    uint8_t count = 0;
    uint64_t shared = 0;
    BC_EACH_BIT (lane, request->mask) {
        const uint64_t number = request->partner[lane] >> LINE_SHIFT;
        uint8_t slot = (uint8_t)(number * BC_MIXER >> 56);
        while (place[slot] && numbers[place[slot] - 1] != number)
            slot++;
        if (place[slot]) {
            lines->lanes[place[slot] - 1] |= bc_bit(lane);
            shared |= bc_bit(place[slot] - 1U);
        } else {
            numbers[count] = number;
            lines->lanes[count] = bc_bit(lane);
            place[slot] = ++count;
        }
    }
    lines->count = count;
    lines->shared = shared;
}

/* Do pairs of lanes move whole sectors, with one XOR between both addresses? */
static bool takes_one_pass(const struct bc_request *request, uint64_t line)
{
    const uint64_t *global = request->partner;
    const uint32_t first = bc_lowest(line) & 63;
    BC_EACH_BIT (lane, bc_is_power_of_two(line) ? 0 : line)
        if (!bc_has(line, lane ^ 1) || (global[lane] ^ global[lane ^ 1]) != CHUNK_BYTES ||
            (request->address[lane] ^ request->address[first]) != (global[lane] ^ global[first]))
            return false;
    return true;
}

/* The profiler counts lanes that write zeros by their lines or by their rows, as the instruction
 * has it, and a mix of them and others by no rule that we know. */
static bool is_mixed(const struct bc_request *request)
{
    const uint64_t zeros = request->zero_filled & request->mask;
    return zeros && zeros != request->mask;
}

void bc_measure_bypass(const struct bc_cost_model *model, const struct bc_request *request,
                       struct bc_cost *cost)
{
    const char *reason = "no counter shows whether parts of global lines share a pass";
    cost->ways = cost->least_ways = 1;
    struct lines lines;
    group_by_line(request, &lines);
    cost->counter[BC_COST] = lines.count;
    BC_EACH_BIT (i, lines.shared) {
        const uint64_t line = lines.lanes[i];
        const bool is_plain = takes_one_pass(request, line);
        cost->counter[BC_COST] += is_plain && !is_mixed(request) ? 0 : bc_popcount(line) - 1;

        if (is_plain)
            continue;
        cost->least_ways = MAX(cost->least_ways, bc_most_in_a_bank(model, request->address, line));
        cost->ways = MAX(cost->least_ways, 2);
        reason = "a global line does not go whole to one row, and no counter shows what that costs";
    }
    cost->counter[BC_IDEAL] = (uint32_t)bc_divide_up(bc_popcount(request->mask), LANES_PER_ROW);
    bc_leave_open(cost, cost->counter[BC_IDEAL] + cost->least_ways - 1, reason);
}

uint32_t bc_order_bypass(const struct bc_request *request, uint8_t *of_lane)
{
    uint8_t passes = 0;
    struct lines lines;
    group_by_line(request, &lines);
    for (uint32_t i = 0; i < lines.count; i++) {
        const uint64_t line = lines.lanes[i];
        const bool is_together = !is_mixed(request) && takes_one_pass(request, line);
        BC_EACH_BIT (lane, line)
            of_lane[lane] = is_together ? passes : passes++;
        passes += is_together;
    }
    return passes;
}
