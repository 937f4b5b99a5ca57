/* What the files of the model share. */
#ifndef BC_MODEL_RULES_H
#define BC_MODEL_RULES_H

#include <string.h>

#include "model/model.h"

bc_measure_fn bc_measure_banks, bc_measure_one_word, bc_measure_units, bc_measure_transactions,
    bc_measure_local, bc_measure_constant, bc_measure_global_atomic, bc_measure_copy_shared,
    bc_measure_copy_global, bc_measure_bounds;

/* The distinct aligned pieces of 2^shift bytes that `lanes` touch. */
uint32_t bc_distinct(const uint64_t *address, uint64_t lanes, uint32_t shift);

enum { BC_VECTOR = 8 };

/* The low words of some lanes' addresses, padded to whole vectors with copies of the first. */
struct bc_keys {
    _Alignas(32) uint32_t key[BC_MAX_LANES];
    uint32_t count, padded;
};

/* Returns false if the addresses differ in their high words too. */
BC_INLINE bool bc_gather(struct bc_keys *keys, const uint64_t *restrict address, uint64_t lanes)
{
    const uint32_t first = bc_lowest(lanes) & 63;
    const uint32_t count = bc_popcount(lanes);
    const uint64_t leader = address[first];
    uint64_t differing = 0;
    keys->count = count;
    keys->padded = (count + BC_VECTOR - 1) & ~(uint32_t)(BC_VECTOR - 1);
    if (count == keys->padded && lanes >> first == bc_ones(count)) {
        for (size_t i = 0; i < (count & ~(uint32_t)(BC_VECTOR - 1)); i++) {
            keys->key[i] = (uint32_t)address[first + i];
            differing |= address[first + i] ^ leader;
        }
        return !(differing >> 32);
    }
    for (size_t i = 0; i < BC_VECTOR; i++)
        keys->key[keys->padded - BC_VECTOR + i] = (uint32_t)leader;
    uint32_t next = 0;
    BC_EACH_BIT (lane, lanes) {
        keys->key[next++] = (uint32_t)address[lane];
        differing |= address[lane] ^ leader;
    }
    return !(differing >> 32);
}

/* nearest[j] is the least XOR of key j with an earlier key. Key j is the first in its aligned
 * piece of 2^n bytes if that is at least 2^n, so one pass serves words, sectors and lines. */
BC_INLINE void bc_nearest(const struct bc_keys *keys, uint32_t *restrict nearest)
{
    static const uint32_t not_earlier[2 * BC_VECTOR] = {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
    for (size_t at = 0; at < keys->padded; at += BC_VECTOR) {
        const uint32_t *own = &keys->key[at];
        uint32_t least[BC_VECTOR] = {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
#pragma GCC unroll 8
        for (size_t i = 0; i < BC_VECTOR - 1; i++)
#pragma GCC unroll 1
            for (size_t j = 0; j < BC_VECTOR; j++)
                least[j] = MIN(least[j], (own[j] ^ own[i]) | not_earlier[BC_VECTOR - 1 - i + j]);
        for (const uint32_t *earlier = keys->key; earlier < own; earlier += BC_VECTOR)
#pragma GCC unroll 8
            for (size_t i = 0; i < BC_VECTOR; i++)
#pragma GCC unroll 1
                for (size_t j = 0; j < BC_VECTOR; j++)
                    least[j] = MIN(least[j], own[j] ^ earlier[i]);
        memcpy(&nearest[at], least, sizeof least);
    }
}

static inline void bc_leave_open(struct bc_cost *cost, uint32_t least, const char *reason)
{
    cost->least = least;
    if (least == cost->figure[BC_COST])
        return;
    cost->unknown |= 1U << BC_COST | 1U << BC_BYTES_MOVED;
    cost->reason = reason;
}

#endif
