/* Comparing the lanes' addresses with each other, eight at a time. Everything here is inlined into
 * a BC_VECTORISED function with a constant size, so that its loops unroll. */
#ifndef BC_MODEL_KEYS_H
#define BC_MODEL_KEYS_H

#include <glib.h>
#include <string.h>

#include "base/bits.h"

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "words are taken apart in place");

enum { BC_VECTOR = 8, BC_MOST_VECTORS = BC_MAX_LANES / BC_VECTOR };
typedef uint32_t bc_words __attribute__((vector_size(32), aligned(4), may_alias));

#define BC_UNROLLED _Pragma("GCC unroll 64")
#define BC_EACH_VECTOR(v, size)                                                                    \
    BC_UNROLLED                                                                                    \
    for (size_t v = 0; (v) < (size) / BC_VECTOR; (v)++)

/* Calls a function with a last argument of 8, 16, 32 or 64: the least that is not below `count`. */
#define BC_BY_SIZE(count, function, ...)                                                           \
    ((count) <= 8    ? function(__VA_ARGS__, 8)                                                    \
     : (count) <= 16 ? function(__VA_ARGS__, 16)                                                   \
     : (count) <= 32 ? function(__VA_ARGS__, 32)                                                   \
                     : function(__VA_ARGS__, 64))

/* Words are broadcast cheaply from memory, and dearly out of a vector register. */
#define BC_IN_MEMORY(object) __asm__("" : "+m"(object))

/* The low words of some lanes' addresses, padded with copies of the first. */
struct bc_keys {
    union {
        _Alignas(32) uint32_t key[BC_MAX_LANES];
        bc_words vector[BC_MOST_VECTORS];
    };
    uint32_t count;
};

/* Folds the eight words of a vector into its first. */
#define BC_FOLD(words, op)                                                                         \
    do {                                                                                           \
        (words) = (words)op __builtin_shufflevector(words, words, 4, 5, 6, 7, 0, 1, 2, 3);         \
        (words) = (words)op __builtin_shufflevector(words, words, 2, 3, 0, 1, 6, 7, 4, 5);         \
        (words) = (words)op __builtin_shufflevector(words, words, 1, 0, 3, 2, 5, 4, 7, 6);         \
    } while (0)

/* C has no minimum of vectors, but compilers turn this into one. */
#define BC_KEEP_LEAST(least, other)                                                                \
    do {                                                                                           \
        __typeof__(least) both_;                                                                   \
        _Pragma("GCC unroll 1") for (size_t j_ = 0; j_ < sizeof both_ / sizeof both_[0]; j_++)     \
            both_[j_] = MIN((least)[j_], (other)[j_]);                                             \
        (least) = both_;                                                                           \
    } while (0)

/* Returns false if the addresses differ above their low `bits`, of at most 32. Only the first key
 * keeps its place. The bits of `ignored` are cleared. */
BC_INLINE bool bc_gather(struct bc_keys *keys, const uint64_t *address, uint64_t lanes,
                         uint32_t bits, uint32_t ignored, size_t size)
{
    const uint32_t first = bc_lowest(lanes) & 63;
    const uint64_t leader = address[first];
    keys->count = bc_popcount(lanes);
    if (lanes >> first != bc_ones(size)) {
        uint64_t differing = 0;
        BC_EACH_VECTOR (v, size) {
            bc_words low = {0};
            BC_UNROLLED
            for (size_t i = 0; i < BC_VECTOR; i++, lanes &= lanes - 1) {
                const uint64_t next = address[lanes ? bc_lowest(lanes) : first];
                low[i] = (uint32_t)next;
                differing |= next ^ leader;
            }
            keys->vector[v] = low & ~ignored;
        }
        return !(differing >> bits);
    }
    const bc_words *halves = (const bc_words *)&address[first];
    bc_words differing = {0};
    BC_EACH_VECTOR (v, size) {
        const bc_words a = halves[2 * v];
        const bc_words b = halves[2 * v + 1];
        const bc_words low = __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14);
        keys->vector[v] = low & ~ignored;
        differing |= (low ^ (uint32_t)leader) & ~(uint32_t)bc_ones(bits);
        differing |=
            __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15) ^ (uint32_t)(leader >> 32);
    }
    BC_FOLD(differing, |);
    return !differing[0];
}

/* For each key, the least XOR with an earlier one. A key is the first in its aligned piece of 2^n
 * bytes if that is at least 2^n, so one pass serves words, sectors and lines. */
BC_INLINE void bc_nearest(struct bc_keys *keys, bc_words nearest[BC_MOST_VECTORS], size_t size)
{
    BC_IN_MEMORY(*keys);
    BC_EACH_VECTOR (v, size) {
        const bc_words own = keys->vector[v];
        const bc_words place = (bc_words){0, 1, 2, 3, 4, 5, 6, 7} + (uint32_t)v * BC_VECTOR;
        bc_words least = ~(bc_words){0};
        BC_UNROLLED
        for (uint32_t other = 0; other < v * BC_VECTOR + BC_VECTOR - 1; other++) {
            const bc_words apart = (own ^ keys->key[other]) | (bc_words)(place <= other);
            BC_KEEP_LEAST(least, apart);
        }
        nearest[v] = least;
    }
}

typedef uint16_t bc_halves __attribute__((vector_size(32), aligned(2), may_alias));

/* The same for keys of 16 bits and at least 16 lanes, in half the time. Sets all bits of a key's
 * half-word if it equals an earlier one; vectors 2v and 2v + 1 are the low and high halves of v. */
BC_INLINE void bc_repeats(const bc_words *key, bc_words repeats[BC_MOST_VECTORS / 2], size_t size)
{
    uint32_t doubled[BC_MAX_LANES];
    BC_EACH_VECTOR (v, size)
        *(bc_words *)&doubled[v * BC_VECTOR] = (key[v] & UINT16_MAX) | key[v] << 16;
    BC_IN_MEMORY(doubled);
    BC_EACH_VECTOR (v, size / 2) {
        const bc_halves own = (bc_halves)((key[2 * v] & UINT16_MAX) | key[2 * v + 1] << 16);
        const bc_halves place =
            (bc_halves){0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15} + (uint16_t)(16 * v);
        bc_halves equal = {0};
        BC_UNROLLED
        for (uint16_t other = 0; other < 16 * v + 15; other++)
            equal |=
                (bc_halves)((own == (bc_halves)((bc_words){0} + doubled[other])) & (place > other));
        repeats[v] = (bc_words)equal;
    }
}

BC_INLINE bool bc_any_repeats(const bc_words repeats[BC_MOST_VECTORS / 2], size_t size)
{
    bc_words any = {0};
    BC_EACH_VECTOR (v, size / 2)
        any |= repeats[v];
    BC_FOLD(any, |);
    return any[0];
}

#endif
