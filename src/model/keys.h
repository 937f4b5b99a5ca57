/* Comparing the lanes' addresses with each other, eight at a time. Everything here is inlined into
 * a BC_VECTORISED function with a constant size, so that its loops unroll. */
#ifndef BC_MODEL_KEYS_H
#define BC_MODEL_KEYS_H

#include <glib.h>
#include <string.h>

#include "base/bits.h"

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "words are taken apart in place");

enum { BC_VECTOR = 8, BC_MAX_VECTORS = BC_MAX_LANES / BC_VECTOR };
typedef uint32_t bc_words __attribute__((vector_size(32), aligned(4), may_alias));

/* Unrolled and instrumented, these loops would take minutes to compile. */
#ifdef __has_feature
#define BC_SANITISED __has_feature(address_sanitizer)
#else
#define BC_SANITISED 0
#endif
#if BC_SANITISED || defined(__SANITIZE_ADDRESS__)
#define BC_UNROLLED
#else
#define BC_UNROLLED _Pragma("GCC unroll 64")
#endif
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

/* The low words of some lanes' addresses, padded with copies of the last. */
struct bc_keys {
    union {
        _Alignas(32) uint32_t key[BC_MAX_LANES];
        bc_words vector[BC_MAX_VECTORS];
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

BC_INLINE bool bc_any(const bc_words *words)
{
    typedef uint64_t longs __attribute__((vector_size(32)));
    longs any = (longs)*words;
    any |= __builtin_shufflevector(any, any, 2, 3, 0, 1);
    return any[0] | any[1];
}

/* Returns false if the addresses differ above their low `bits`, of at most 32, or if one has a bit
 * of `odd`. */
BC_INLINE bool bc_gather(struct bc_keys *keys, const uint64_t *address, uint64_t lanes,
                         uint32_t bits, uint32_t odd, size_t size)
{
    const uint32_t first = bc_lowest(lanes) & 63;
    const uint64_t expected = address[first] & ~bc_ones(bits);
    const uint64_t checked = ~bc_ones(bits) | odd;
    keys->count = bc_popcount(lanes);
    if (lanes >> first != bc_ones(size)) {
        const uint64_t last = bc_bit(bc_length(lanes | 1) - 1);
        uint64_t differing = 0;
        BC_EACH_VECTOR (v, size) {
            bc_words low = {0};
            BC_UNROLLED
            for (size_t i = 0; i < BC_VECTOR; i++, lanes &= lanes - 1) {
                const uint64_t next = address[bc_lowest(lanes | last) & 63];
                low[i] = (uint32_t)next;
                differing |= next ^ expected;
            }
            keys->vector[v] = low;
        }
        return !(differing & checked);
    }
    typedef uint64_t longs __attribute__((vector_size(32), aligned(8)));
    const longs *run = (const longs *)&address[first];
    longs differing = {0};
    BC_EACH_VECTOR (v, size) {
        keys->vector[v] = __builtin_shufflevector((bc_words)run[2 * v], (bc_words)run[2 * v + 1], 0,
                                                  2, 4, 6, 8, 10, 12, 14);
        differing |= (run[2 * v] ^ expected) | (run[2 * v + 1] ^ expected);
    }
    const bc_words unexpected = (bc_words)(differing & checked);
    return !bc_any(&unexpected);
}

/* bc_nearest for keys that never fall, as most real ones do. Returns whether they are such. */
BC_INLINE bool bc_nearest_if_rising(const struct bc_keys *keys, bc_words nearest[BC_MAX_VECTORS],
                                    size_t size)
{
    bc_words falls = {0};
    BC_EACH_VECTOR (v, size) {
        const bc_words own = keys->vector[v];
        const bc_words before =
            v ? __builtin_shufflevector(keys->vector[v - 1], own, 7, 8, 9, 10, 11, 12, 13, 14)
              : __builtin_shufflevector(own, own, 0, 0, 1, 2, 3, 4, 5, 6);
        falls |= (bc_words)(own < before);
        nearest[v] = own ^ before;
    }
    nearest[0] |= (bc_words){UINT32_MAX};
    return !bc_any(&falls);
}

/* For each key, the least XOR with an earlier one. A key is the first in its aligned piece of 2^n
 * bytes if that is at least 2^n, so one pass serves words, sectors and lines. */
BC_INLINE void bc_nearest(struct bc_keys *keys, bc_words nearest[BC_MAX_VECTORS], size_t size)
{
    if (size > BC_VECTOR && bc_nearest_if_rising(keys, nearest, size))
        return;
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

/* Do the keys all differ in the 16 bits from `shift` on? Far quicker than bc_nearest, as two keys
 * share a word and no order is kept. For at least 16 keys. */
BC_INLINE bool bc_all_differ(const struct bc_keys *keys, uint32_t shift, size_t size)
{
    typedef uint16_t halves __attribute__((vector_size(32)));
#define BC_MEETS(other)                                                                            \
    ((bc_words)((halves)own == (halves)(other)) | (bc_words)((halves)swapped == (halves)(other)))
    struct bc_keys pairs;
    bc_words equal = {0};
    BC_EACH_VECTOR (v, size / 2)
        pairs.vector[v] =
            (keys->vector[2 * v] >> shift & UINT16_MAX) | keys->vector[2 * v + 1] >> shift << 16;
    BC_IN_MEMORY(pairs.key);
    BC_EACH_VECTOR (v, size / 2) {
        const bc_words own = pairs.vector[v];
        const bc_words swapped = own << 16 | own >> 16;
        const bc_words across = __builtin_shufflevector(own, own, 4, 5, 6, 7, 0, 1, 2, 3);
        equal |= (bc_words)(own == swapped) | BC_MEETS(across) |
                 BC_MEETS(__builtin_shufflevector(own, own, 1, 2, 3, 0, 5, 6, 7, 4)) |
                 BC_MEETS(__builtin_shufflevector(own, own, 2, 3, 0, 1, 6, 7, 4, 5)) |
                 BC_MEETS(__builtin_shufflevector(across, across, 1, 2, 3, 0, 5, 6, 7, 4)) |
                 BC_MEETS(__builtin_shufflevector(across, across, 2, 3, 0, 1, 6, 7, 4, 5));
        BC_UNROLLED
        for (size_t other = 0; other < v * BC_VECTOR; other++)
            equal |= BC_MEETS((bc_words){0} + pairs.key[other]);
    }
    return !bc_any(&equal);
}

#endif
