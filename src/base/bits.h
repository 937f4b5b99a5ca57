/* Lane masks, fixed-width integers and counts that saturate. */
#ifndef BC_BASE_BITS_H
#define BC_BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BC_MAX_LANES = 64 };

/* 2^64 over the golden ratio. The top bits of a product with it make a good hash. */
#define BC_MIXER UINT64_C(0x9e3779b97f4a7c15)

/* Spreads every bit of a number over the whole result, so that sums of such hashes differ. */
static inline uint64_t bc_mix(uint64_t number)
{
    const uint64_t mixed = number * BC_MIXER;
    const uint64_t more = (mixed ^ mixed >> 32) * BC_MIXER;
    return more ^ more >> 32;
}

/* Goes on from `hash`. It is linear in the words. */
static inline uint64_t bc_hash_words(const uint64_t *words, size_t count, uint64_t hash)
{
    for (size_t i = 0; i < count; i++)
        hash = hash * BC_MIXER + words[i];
    return hash;
}

__extension__ typedef __int128 bc_wide;

/* Lane loops are written once and compiled for plain x86-64, AVX2 and AVX-512. Only for static
 * functions with names that no other file uses: compilers disagree on how to link them. */
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__SANITIZE_THREAD__)
#ifdef __clang__
#define BC_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define BC_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#endif
#else
#define BC_VECTORISED
#endif
#define BC_INLINE static inline __attribute__((always_inline))

/* Calls a BC_INLINE function with `lanes` as its last argument, so that its loops have a constant
 * length for the usual warp. */
#define BC_WITH_LANES(lanes, function, ...)                                                        \
    ((lanes) == 32 ? function(__VA_ARGS__, 32) : function(__VA_ARGS__, lanes))

/* Runs the next statement with `index` at each set bit of `mask`, lowest first. */
#define BC_EACH_BIT(index, mask)                                                                   \
    for (uint64_t index##_rest = (mask), (index) = 0;                                              \
         index##_rest && ((index) = bc_lowest(index##_rest), true);                                \
         index##_rest &= index##_rest - 1)

BC_INLINE uint64_t bc_bit(uint64_t index) { return UINT64_C(1) << (index & 63); }
BC_INLINE bool bc_has(uint64_t mask, uint64_t index) { return (mask & bc_bit(index)) != 0; }
/* The lowest `count` bits set. */
BC_INLINE uint64_t bc_ones(uint64_t count) { return count >= 64 ? UINT64_MAX : bc_bit(count) - 1; }
/* Outside BC_VECTORISED functions the builtin is a library call, which a full warp is spared. */
BC_INLINE uint32_t bc_popcount(uint64_t x)
{
    return x == UINT32_MAX ? 32 : (uint32_t)__builtin_popcountll(x);
}
/* The index of the lowest set bit; 64 for 0. */
BC_INLINE uint32_t bc_lowest(uint64_t x) { return x ? (uint32_t)__builtin_ctzll(x) : 64; }
/* The bits needed to write x. */
BC_INLINE uint32_t bc_length(uint64_t x) { return x ? 64 - (uint32_t)__builtin_clzll(x) : 0; }
BC_INLINE bool bc_is_power_of_two(uint64_t x) { return x && !(x & (x - 1)); }
BC_INLINE uint64_t bc_divide_up(uint64_t x, uint64_t by) { return (x + by - 1) / by; }
BC_INLINE uint64_t bc_round_up(uint64_t x, uint64_t to) { return bc_divide_up(x, to) * to; }

BC_INLINE uint64_t bc_reverse_bits(uint64_t x)
{
    x = __builtin_bswap64(x);
    x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
}

BC_INLINE uint64_t bc_magnitude(int64_t x) { return x < 0 ? 0 - (uint64_t)x : (uint64_t)x; }

/* The low `bits` of x as a signed number. */
BC_INLINE int64_t bc_signed(uint64_t x, uint32_t bits)
{
    const uint64_t sign = bc_bit(bits - 1);
    return (int64_t)(((x & bc_ones(bits)) ^ sign) - sign);
}

/* Counts stick at UINT64_MAX, which the report refuses to print. */
BC_INLINE uint64_t bc_add(uint64_t a, uint64_t b)
{
    uint64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

BC_INLINE uint64_t bc_multiply(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* The points of a grid, or the threads of a block. */
BC_INLINE uint64_t bc_volume(const uint32_t shape[3])
{
    return bc_multiply((uint64_t)shape[0] * shape[1], shape[2]);
}

#endif
