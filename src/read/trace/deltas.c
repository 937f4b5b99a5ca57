/* Most deltas are short and one blank apart. Those are first all found and then all converted, so
 * that none waits for another. */
#include "read/trace/deltas.h"

enum { MAX_DELTAS = 31, FOUND_AT_ONCE = 12, CONVERTED_AT_ONCE = 4 };

typedef uint16_t pairs __attribute__((vector_size(32)));
typedef uint32_t quads __attribute__((vector_size(32)));
typedef uint64_t octets __attribute__((vector_size(32), aligned(8), may_alias));

/* Where the blanks are, the one after the text included, until there are more than `count`.
 */
BC_INLINE bool find_blanks(struct bc_span text, uint32_t count, uint64_t *blank)
{
    uint32_t found = 0;
    for (uint64_t window = 0; found <= count; window += 64) {
        if (window > bc_span_size(text))
            return false;
        uint64_t bits = bc_bytes_among(text.at + window, 0, ' ', 0);
        volatile uint64_t *next = blank + found; /* packing these stores into vectors is slower */
        found += (uint32_t)__builtin_popcountll(bits);
        do {
#pragma GCC unroll 16
            for (size_t i = 0; i < FOUND_AT_ONCE; i++, bits &= bits - 1)
                *next++ = window + (uint64_t)__builtin_ctzll(bits | bc_bit(63));
        } while (bits && next <= blank + count);
    }
    return !blank[0] && blank[count] <= bc_span_size(text);
}

BC_INLINE uint64_t octet_before(const char *end)
{
    uint64_t octet = 0;
    memcpy(&octet, end - sizeof octet, sizeof octet);
    return octet;
}

/* Converts the four words between five blanks. Where one is no decimal of at most 8 characters,
 * *bad is not 0. */
BC_INLINE void convert(const char *text, const uint64_t *blank, octets *values, octets *bad)
{
    const octets words = {octet_before(text + blank[1]), octet_before(text + blank[2]),
                          octet_before(text + blank[3]), octet_before(text + blank[4])};
    const octets spare = 9 - (*(const octets *)(blank + 1) - *(const octets *)blank);
    const octets spare_bits = (spare & 7) << 3;
    const octets negative = (octets)((words >> spare_bits & 0xff) == '-');
    const octets digits = (words ^ 0x3030303030303030) & (~(negative & 0xff) << spare_bits);
    const pairs twos = (pairs)digits * (10 << 8 | 1) >> 8;
    const quads fours = (quads)twos * (100 << 16 | 1) >> 16;
    const octets magnitude =
        (octets)(fours * (quads){10000, 0, 10000, 0, 10000, 0, 10000, 0}) + ((octets)fours >> 32);
    *values = (magnitude ^ negative) - negative;
    *bad = (((digits + 0x7676767676767676) | digits) & 0x8080808080808080) |
           (spare | (spare - negative)) >> 3;
}

BC_INLINE bool read_short(struct bc_span text, uint32_t count, uint64_t *delta)
{
    uint64_t blank[MAX_DELTAS + 1 + FOUND_AT_ONCE];
    if (!find_blanks(text, count, blank))
        return false;
    memset(blank + count + 1, 0, (CONVERTED_AT_ONCE - 1) * sizeof *blank);
    octets any_bad = {0};
    octets beyond = (octets){0, 1, 2, 3} - count; /* negative while the word is wanted */
    for (size_t i = 0; i < count; i += CONVERTED_AT_ONCE, beyond += CONVERTED_AT_ONCE) {
        octets bad;
        convert(text.at, blank + i, (octets *)(delta + i), &bad);
        any_bad |= bad & -(beyond >> 63);
    }
    return !(any_bad[0] | any_bad[1] | any_bad[2] | any_bad[3]);
}

/* Returns a bad word, or NULL. */
BC_INLINE const char *read_any(struct bc_span text, uint32_t count, uint64_t *delta)
{
    struct bc_words words = bc_words_of(text, 0);
    for (uint32_t i = 0; i < count; i++) {
        const struct bc_span word = bc_word(&words);
        if (!bc_signed_decimal(word, &delta[i]))
            return word.at;
    }
    return NULL;
}

BC_VECTORISED static const char *read_deltas(struct bc_deltas *deltas, const char *at,
                                             const char *end, uint32_t lanes, uint64_t *address)
{
    const struct bc_span text = {at, end};
    const uint32_t later = lanes & (lanes - 1);
    const uint32_t count = bc_popcount(later);
    uint64_t *delta = deltas->delta;
    if (count != deltas->count || !bc_spans_equal(text, deltas->text)) {
        const char *fault = count >= CONVERTED_AT_ONCE && read_short(text, count, delta)
                                ? NULL
                                : read_any(text, count, delta);
        deltas->count = fault ? 0 : count;
        deltas->text = text;
        if (fault)
            return fault;
    }
    uint64_t last = address[bc_lowest(lanes)];
    if (count == MAX_DELTAS) {
#pragma GCC unroll 32
        for (size_t i = 0; i < MAX_DELTAS; i++)
            address[i + 1] = last += delta[i];
        return NULL;
    }
    const uint64_t *next = delta;
    BC_EACH_BIT (lane, later)
        address[lane] = last += *next++;
    return NULL;
}

const char *bc_read_deltas(struct bc_deltas *deltas, struct bc_span text, uint32_t lanes,
                           uint64_t *address)
{
    return lanes & (lanes - 1) ? read_deltas(deltas, text.at, text.end, lanes, address) : NULL;
}
