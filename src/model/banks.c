/* Shared memory: lanes are served in phases, and a phase takes as long as its busiest bank. */
#include "model/keys.h"
#include "model/rules.h"

typedef int8_t bytes __attribute__((vector_size(32)));

/* Addresses 256 KiB apart are no real shared memory, but a trace may hold them: number their rows.
 */
static void renumber(struct bc_keys *keys, const uint64_t *address, uint64_t lanes,
                     uint32_t ignored)
{
    enum { ROW_SHIFT = 12 };
    uint64_t near[BC_MAX_LANES] = {0};
    BC_EACH_BIT (lane, lanes) {
        uint64_t row = 0;
        while (!bc_has(lanes, row) || (address[row] ^ address[lane]) >> ROW_SHIFT)
            row++;
        near[lane] = (address[lane] & bc_ones(ROW_SHIFT)) | row << ROW_SHIFT;
    }
    bc_gather(keys, near, lanes, 32, ignored, BC_MAX_LANES);
}

/* The longest queue, given each lane's bank; one that is served with another has UINT8_MAX. */
BC_INLINE uint32_t longest_queue(const bc_words *bank, uint32_t slots, size_t size)
{
    if (size == BC_VECTOR && slots <= BC_VECTOR) {
        /* Eight queues of up to eight fit in a word. */
        bc_words queues = ((bank[0] >> 7) ^ 1) << (bank[0] << 2 & 31);
        BC_FOLD(queues, +);
        bc_words lengths = (bc_words){1, 1, 1, 1, 1, 1, 1, 1}
                           << (queues >> (bc_words){0, 4, 8, 12, 16, 20, 24, 28} & 15);
        BC_FOLD(lengths, |);
        return bc_length(lengths[0]) - 1;
    }
    /* With a bank in each of a word's bytes, a word's broadcast compares it with 32 banks. */
    uint32_t repeated[BC_MAX_LANES];
    BC_EACH_VECTOR (v, size)
        *(bc_words *)&repeated[v * BC_VECTOR] = bank[v] * 0x01010101;
    bytes banks = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    int8_t least = 0;
    for (uint32_t first = 0; first < slots; first += 32, banks += 32) {
        bytes negated = {0};
        BC_IN_MEMORY(repeated);
        BC_UNROLLED
        for (size_t i = 0; i < size; i++)
            negated += banks == (bytes)((bc_words){0} + repeated[i]);
#pragma GCC unroll 1
        for (size_t j = 0; j < sizeof negated; j++)
            least = MIN(least, negated[j]);
    }
    return (uint32_t)-least;
}

BC_INLINE uint32_t sized_degree(const struct bc_meter *meter, const uint64_t *address,
                                uint64_t lanes, size_t size)
{
    struct bc_keys keys;
    if (!bc_gather(&keys, address, lanes, 18, meter->ignored_bit, size))
        renumber(&keys, address, lanes, meter->ignored_bit);
    bc_words slot[BC_MOST_VECTORS];
    bc_words bank[BC_MOST_VECTORS];
    bc_words seen = {0};
    BC_EACH_VECTOR (v, size) {
        slot[v] = keys.vector[v] >> meter->slot_shift;
        bank[v] = slot[v] & (meter->slots - 1);
        seen |= (bc_words){1, 1, 1, 1, 1, 1, 1, 1} << (bank[v] & 31);
    }
    BC_FOLD(seen, |);
    if (bc_popcount(seen[0]) == keys.count)
        return 1;
    if (meter->counts_lanes) {
        BC_EACH_VECTOR (v, size)
            bank[v] |= (bc_words)((bc_words){0, 1, 2, 3, 4, 5, 6, 7} + (uint32_t)v * BC_VECTOR >=
                                  keys.count) >>
                       24;
    } else if (size == BC_VECTOR) {
        bc_words nearest[BC_MOST_VECTORS];
        bc_nearest(&keys, nearest, size);
        bank[0] |= (bc_words)(nearest[0] >> meter->slot_shift == 0) >> 24;
    } else {
        bc_words repeats[BC_MOST_VECTORS / 2];
        bc_repeats(slot, repeats, size);
        /* A branch, so that the queues need not wait for this test when it finds nothing. */
        if (bc_any_repeats(repeats, size))
            BC_EACH_VECTOR (v, size)
                bank[v] |= repeats[v / 2] >> 16 * (v % 2) & UINT8_MAX;
    }
    return longest_queue(bank, meter->slots, size);
}

BC_VECTORISED static uint32_t degree(const struct bc_meter *meter, const uint64_t *address,
                                     uint64_t lanes)
{
    return BC_BY_SIZE(bc_popcount(lanes), sized_degree, meter, address, lanes);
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
    phases[0] = request->mask & meter->phase[0];
    const uint32_t count = meter->phase_count == 1 ? 1 : bc_phases_of(meter, request, phases);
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
