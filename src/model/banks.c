/* Shared memory: lanes are served in phases, and a phase takes as long as its busiest bank. */
#include "model/rules.h"

/* Addresses 4 GiB apart are no real shared memory, but a trace may hold them: number their rows. */
static void renumber(struct bc_keys *keys, const uint64_t *address, uint64_t lanes)
{
    enum { ROW_SHIFT = 16 };
    uint32_t next = 0;
    BC_EACH_BIT (lane, lanes) {
        uint32_t row = 0;
        while (!bc_has(lanes, row) || (address[row] ^ address[lane]) >> ROW_SHIFT)
            row++;
        keys->key[next++] = (uint32_t)(address[lane] & bc_ones(ROW_SHIFT)) | row << ROW_SHIFT;
    }
    while (next < keys->padded)
        keys->key[next++] = keys->key[0];
}

BC_INLINE bool all_banks_differ(const struct bc_meter *meter, const struct bc_keys *keys)
{
    uint32_t seen = 0;
    for (size_t i = 0; i < (keys->padded & ~(uint32_t)(BC_VECTOR - 1)); i++)
        seen |= 1U << (keys->key[i] >> meter->slot_shift & (meter->slots - 1) & 31);
    return bc_popcount(seen) == keys->count;
}

BC_INLINE uint32_t busiest_bank(const struct bc_meter *meter, struct bc_keys *keys)
{
    const size_t padded = keys->padded & ~(uint32_t)(BC_VECTOR - 1);
    const uint32_t shift = meter->slot_shift;
    const uint32_t last = meter->slots - 1;
    uint32_t nearest[BC_MAX_LANES];
    if (meter->counts_lanes) {
        for (size_t i = 0; i < padded; i++)
            nearest[i] = i < keys->count ? UINT32_MAX : 0;
    } else {
        if (meter->ignored_bit)
            for (size_t i = 0; i < padded; i++)
                keys->key[i] &= ~meter->ignored_bit;
        bc_nearest(keys, nearest);
    }
    /* Each lane counts the new words in its own bank; repeats sit in a bank that none has. */
    uint8_t bank[BC_MAX_LANES];
    uint8_t counted[BC_MAX_LANES];
    for (size_t i = 0; i < padded; i++)
        counted[i] = (uint8_t)(nearest[i] >> shift ? keys->key[i] >> shift & last : UINT8_MAX);
    uint8_t most = 0;
    for (uint32_t base = 0; base <= last; base += 32) {
        uint8_t load[32] = {0};
        for (size_t j = 0; j < 32; j++)
            bank[j] = (uint8_t)(base + j);
        for (size_t at = 0; at < padded; at += BC_VECTOR)
#pragma GCC unroll 8
            for (size_t i = 0; i < BC_VECTOR; i++)
#pragma GCC unroll 1
                for (size_t j = 0; j < 32; j++)
                    load[j] = (uint8_t)(load[j] + (bank[j] == counted[at + i]));
        for (size_t j = 0; j < 32; j++)
            most = MAX(most, load[j]);
    }
    return most;
}

BC_VECTORISED static uint32_t degree(const struct bc_meter *meter, const uint64_t *address,
                                     uint64_t lanes)
{
    struct bc_keys keys;
    if (!bc_gather(&keys, address, lanes))
        renumber(&keys, address, lanes);
    return all_banks_differ(meter, &keys) ? 1 : busiest_bank(meter, &keys);
}

uint32_t bc_bank_degree(const struct bc_meter *meter, const uint64_t *address, uint64_t lanes)
{
    return lanes ? degree(meter, address, lanes) : 0;
}

static bool lanes_pair_up(const struct bc_request *request, uint32_t distance)
{
    const uint64_t lower = distance == 1 ? 0x5555555555555555 : 0x3333333333333333;
    BC_EACH_BIT (lane, request->mask & request->mask >> distance & lower)
        if (request->address[lane] != request->address[lane + distance])
            return false;
    return true;
}

uint32_t bc_phases_of(const struct bc_meter *meter, const struct bc_request *request,
                      uint64_t phases[BC_MAX_LANES])
{
    const bool merged = meter->merging == BC_ALWAYS_MERGE ||
                        (meter->merging == BC_MERGE_PAIRS &&
                         (lanes_pair_up(request, 1) || lanes_pair_up(request, 2)));
    uint32_t count = 0;
    for (uint32_t i = 0; i < meter->phase_count; i += merged ? 2 : 1)
        phases[count++] = request->mask & (meter->phase[i] | (merged ? meter->phase[i + 1] : 0));
    return count;
}

void bc_measure_banks(const struct bc_meter *meter, const struct bc_request *request,
                      struct bc_cost *cost)
{
    uint64_t phases[BC_MAX_LANES];
    const uint32_t count = bc_phases_of(meter, request, phases);
    uint32_t passes = 0;
    uint32_t ideal = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!phases[i]) {
            passes += meter->empty_pass;
            ideal += meter->empty_pass;
            continue;
        }
        const uint32_t ways = degree(meter, request->address, phases[i]) + meter->extra_pass;
        passes += ways;
        ideal += 1 + meter->extra_pass;
        cost->ways = MAX(cost->ways, ways);
    }
    /* Each further word shifts every lane by one bank, so it costs the same as the first. */
    cost->least = cost->figure[BC_COST] = passes * meter->words;
    cost->figure[BC_IDEAL] = ideal * meter->words;
    cost->least_ways = cost->ways;
}
