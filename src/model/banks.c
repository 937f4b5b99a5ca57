/* Shared memory: lanes are served in phases, and a phase takes as long as its busiest bank. */
#include "model/keys.h"
#include "model/rules.h"

typedef uint8_t bytes __attribute__((vector_size(32), aligned(1), may_alias));

/* Addresses 256 KiB apart are no real shared memory, but a trace may hold them: number their rows.
 */
static void renumber(struct bc_keys *keys, const uint64_t *address, uint64_t lanes)
{
    enum { ROW_SHIFT = 12 };
    uint64_t near[BC_MAX_LANES] = {0};
    BC_EACH_BIT (lane, lanes) {
        uint64_t row = 0;
        while (!bc_has(lanes, row) || (address[row] ^ address[lane]) >> ROW_SHIFT)
            row++;
        near[lane] = (address[lane] & bc_ones(ROW_SHIFT)) | row << ROW_SHIFT;
    }
    bc_gather(keys, near, lanes, 32, 0, BC_MAX_LANES);
}

/* The longest queue among the 32 banks from `first` on, given UINT8_MAX less each lane's bank. */
BC_INLINE uint32_t longest_of_32(struct bc_keys *inverted, size_t first, size_t size)
{
    /* Each lane adds the window on this that has the 1 at its bank. The first 32 windows lie in one
     * cache line. */
    enum { ONE_AT = 256 + 31 };
    static const _Alignas(64) uint8_t one[ONE_AT + 65] = {[ONE_AT] = 1};
    bytes lengths[4] = {{0}};
    BC_IN_MEMORY(inverted->key);
    BC_UNROLLED
    for (size_t i = 0; i < size; i++)
        lengths[i % 4] += *(const bytes *)(one + ONE_AT + first - UINT8_MAX + inverted->key[i]);
    const bytes sums = (lengths[0] + lengths[1]) + (lengths[2] + lengths[3]);
    uint8_t longest = 0;
#pragma GCC unroll 1
    for (size_t j = 0; j < sizeof(bytes); j++)
        longest = MAX(longest, sums[j]);
    return longest;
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
    struct bc_keys inverted;
    BC_EACH_VECTOR (v, size)
        inverted.vector[v] = bank[v] ^ UINT8_MAX;
    const uint32_t longest = longest_of_32(&inverted, 0, size);
    if (slots <= 32)
        return longest;
    const uint32_t beyond = longest_of_32(&inverted, 32, size);
    return MAX(longest, beyond);
}

/* Sets *odd if the addresses are far apart or misaligned. */
BC_INLINE uint32_t sized_degree(const struct bc_cost_model *model, const uint64_t *address,
                                uint64_t lanes, bool *odd, size_t size)
{
    const uint32_t shift = model->slot_shift;
    struct bc_keys keys;
    if (!bc_gather(&keys, address, lanes, 18, model->alignment - 1, size)) {
        renumber(&keys, address, lanes);
        *odd = true;
    }
    bc_words bank[BC_MAX_VECTORS];
    bc_words seen = {0};
    BC_EACH_VECTOR (v, size) {
        bank[v] = keys.vector[v] >> shift & (model->slots - 1);
        seen |= (bc_words){1, 1, 1, 1, 1, 1, 1, 1} << (bank[v] & 31);
    }
    BC_FOLD(seen, |);
    if (bc_popcount(seen[0]) == keys.count)
        return 1;
    if (model->ignored_bit)
        BC_EACH_VECTOR (v, size)
            keys.vector[v] &= ~model->ignored_bit;
    if (model->counts_lanes) {
        BC_EACH_VECTOR (v, size)
            bank[v] |= (bc_words)((bc_words){0, 1, 2, 3, 4, 5, 6, 7} + (uint32_t)v * BC_VECTOR >=
                                  keys.count) >>
                       24;
    } else {
        /* Most requests repeat no word. Their queues come first, to overlap with the test. */
        if (size > BC_VECTOR && keys.count == size) {
            const uint32_t longest = longest_queue(bank, model->slots, size);
            if (bc_all_differ(&keys, shift, size))
                return longest;
        }
        bc_words nearest[BC_MAX_VECTORS];
        bc_nearest(&keys, nearest, size);
        BC_EACH_VECTOR (v, size)
            bank[v] |= (bc_words)(nearest[v] >> shift == 0) >> 24;
    }
    return longest_queue(bank, model->slots, size);
}

BC_VECTORISED static uint32_t degree(const struct bc_cost_model *model, const uint64_t *address,
                                     uint64_t lanes, bool *odd)
{
    return BC_BY_SIZE(bc_popcount(lanes), sized_degree, model, address, lanes, odd);
}

uint32_t bc_bank_degree(const struct bc_cost_model *model, const uint64_t *address, uint64_t lanes)
{
    bool odd = false;
    return lanes ? degree(model, address, lanes, &odd) : 0;
}

static bool lanes_pair_up(const struct bc_request *request, uint32_t distance)
{
    const uint64_t lower = distance == 1 ? 0x5555555555555555 : 0x3333333333333333;
    BC_EACH_BIT (lane, request->mask & request->mask >> distance & lower)
        if (request->address[lane] != request->address[lane + distance])
            return false;
    return true;
}

uint32_t bc_phases_of(const struct bc_cost_model *model, const struct bc_request *request,
                      uint64_t phases[BC_MAX_LANES])
{
    if (bc_goes_by_lines(model, request)) {
        phases[0] = request->mask;
        return 1;
    }
    const bool merged = model->merging == BC_ALWAYS_MERGE ||
                        (model->merging == BC_MERGE_PAIRS &&
                         (lanes_pair_up(request, 1) || lanes_pair_up(request, 2)));
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->phase_count; i += merged ? 2 : 1)
        phases[count++] = request->mask & (model->phase[i] | (merged ? model->phase[i + 1] : 0));
    return count;
}

void bc_measure_banks(const struct bc_cost_model *model, const struct bc_request *request,
                      struct bc_cost *cost)
{
    uint64_t phases[BC_MAX_LANES];
    const uint32_t count = bc_phases_of(model, request, phases);
    uint32_t passes = 0;
    uint32_t ideal = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!phases[i]) {
            passes += model->empty_pass;
            ideal += model->empty_pass;
            continue;
        }
        const uint32_t ways =
            degree(model, request->address, phases[i], &cost->misaligned) + model->extra_pass;
        passes += ways;
        ideal += 1 + model->extra_pass;
        cost->ways = MAX(cost->ways, ways);
    }
    /* Each further word shifts every lane by one bank, so it costs the same as the first. */
    cost->least = cost->counter[BC_COST] = passes * model->words;
    cost->counter[BC_IDEAL] = ideal * model->words;
    cost->least_ways = cost->ways;
}

void bc_measure_one_phase(const struct bc_cost_model *model, const struct bc_request *request,
                          struct bc_cost *cost)
{
    cost->counter[BC_IDEAL] = 1;
    cost->least = cost->counter[BC_COST] = cost->least_ways = cost->ways =
        degree(model, request->address, request->mask & model->used, &cost->misaligned);
}
