/* Words and numbers of a trace's text, 16 bytes at a time. Every span must lie in a buffer with
 * BC_TEXT_MARGIN readable bytes on either side. */
#ifndef BC_READ_TRACE_SCAN_H
#define BC_READ_TRACE_SCAN_H

#include <glib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bits.h"
#include "base/portable.h"
#include "base/text.h"

enum { BC_TEXT_MARGIN = 64 };

struct bc_span {
    const char *at, *end;
};

BC_INLINE size_t bc_span_size(struct bc_span span) { return (size_t)(span.end - span.at); }
BC_INLINE bool bc_span_empty(struct bc_span span) { return span.at == span.end; }
BC_INLINE bool bc_is_digit(char c) { return c >= '0' && c <= '9'; }
/* For "%.*s" in a message. */
#define BC_SHOWN(span) (int)MIN(bc_span_size(span), 60), (span).at

BC_INLINE bool bc_span_starts(struct bc_span span, const char *text)
{
    return bc_span_size(span) >= strlen(text) && !memcmp(span.at, text, strlen(text));
}

BC_INLINE bool bc_span_is(struct bc_span span, const char *text)
{
    return bc_span_size(span) == strlen(text) && !memcmp(span.at, text, strlen(text));
}

/* Steps over `text` if the span starts with it. */
BC_INLINE bool bc_span_skip(struct bc_span *span, const char *text)
{
    const bool starts = bc_span_starts(*span, text);
    span->at += starts ? strlen(text) : 0;
    return starts;
}

BC_INLINE void bc_span_skip_bom(struct bc_span *span)
{
    span->at += bc_bom_length(span->at, bc_span_size(*span));
}

BC_INLINE struct bc_span bc_span_trim(struct bc_span span)
{
    while (span.at < span.end && (uint8_t)span.at[0] <= ' ')
        span.at++;
    size_t size = bc_span_size(span);
    while (size && (uint8_t)span.at[size - 1] <= ' ')
        size--;
    return (struct bc_span){span.at, span.at + size};
}

/* Takes what precedes the next `stop`, or everything, off `rest`, and the `stop` with it. */
BC_INLINE struct bc_span bc_span_cut(struct bc_span *rest, char stop)
{
    const char *found = memchr(rest->at, stop, bc_span_size(*rest));
    const struct bc_span part = {rest->at, found ? found : rest->end};
    rest->at = part.end + (found != NULL);
    return part;
}

/* Where `text` first occurs, or NULL. */
const char *bc_span_find(struct bc_span span, const char *text);
/* Steps to just after the first `text`, if there is one. */
bool bc_span_pass(struct bc_span *span, const char *text);
char *bc_span_copy(struct bc_span span);
uint64_t bc_count_lines(struct bc_span span);

typedef uint8_t bc_bytes __attribute__((vector_size(16)));
typedef uint16_t bc_byte_pairs __attribute__((vector_size(16)));
typedef uint32_t bc_byte_quads __attribute__((vector_size(16)));
typedef uint64_t bc_byte_octets __attribute__((vector_size(16)));
_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "digits are combined in little-endian order");

BC_INLINE bc_bytes bc_bytes_at(const void *at)
{
    bc_bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each byte of a comparison that is true. */
BC_INLINE uint64_t bc_which(bc_bytes truths)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)truths);
#else
    const bc_byte_octets bits = ((bc_byte_octets)truths & 0x8040201008040201) * 0x0101010101010101;
    return bits[0] >> 56 | bits[1] >> 56 << 8;
#endif
}

/* A bit for each of 64 bytes that is from `low` to `high`, or is `also`. */
BC_INLINE uint64_t bc_bytes_among(const char *at, uint8_t low, uint8_t high, uint8_t also)
{
    uint64_t found = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 64; i += sizeof(bc_bytes)) {
        const bc_bytes bytes = bc_bytes_at(at + i);
        if (low == high)
            found |= bc_which((bc_bytes)((bytes == low) | (bytes == also))) << i;
        else if (low == also)
            found |= bc_which((bc_bytes)(bytes - low <= (uint8_t)(high - low))) << i;
        else
            found |= bc_which((bc_bytes)((bytes - low <= (uint8_t)(high - low)) | (bytes == also)))
                     << i;
    }
    return found;
}

/* Faster than memcmp on short text. */
BC_INLINE bool bc_text_is_at(struct bc_span text, const char *at)
{
    for (size_t done = 0, left = bc_span_size(text);;
         done += sizeof(bc_bytes), left -= sizeof(bc_bytes)) {
        const uint64_t same =
            bc_which((bc_bytes)(bc_bytes_at(text.at + done) == bc_bytes_at(at + done)));
        if (left <= sizeof(bc_bytes) || same != 0xffff)
            return (size_t)__builtin_ctzll(~same) >= left;
    }
}

BC_INLINE bool bc_spans_equal(struct bc_span a, struct bc_span b)
{
    return bc_span_size(a) == bc_span_size(b) && bc_text_is_at(a, b.at);
}

enum { BC_COMPARED_AT_ONCE = 64 };

/* Not 0 if two texts of BC_COMPARED_AT_ONCE bytes differ where `fixed` has ones. */
BC_INLINE uint64_t bc_differs_where(const char *a, const char *b, const uint8_t *fixed)
{
    typedef uint64_t block __attribute__((vector_size(32), aligned(1), may_alias));
    const block *left = (const block *)a;
    const block *right = (const block *)b;
    const block *mask = (const block *)fixed;
    const block differ = ((left[0] ^ right[0]) & mask[0]) | ((left[1] ^ right[1]) & mask[1]);
    const bc_byte_octets folded = __builtin_shufflevector(differ, differ, 0, 1) |
                                  __builtin_shufflevector(differ, differ, 2, 3);
    return folded[0] | folded[1];
}

/* Cuts a line off `rest`, faster than bc_span_cut where most are under 64 bytes. */
BC_INLINE struct bc_span bc_span_cut_short_line(struct bc_span *rest)
{
    const char *at = rest->at;
    const uint64_t ends = bc_bytes_among(at, '\n', '\n', '\n');
    if (G_UNLIKELY(!ends || bc_span_size(*rest) < 64))
        return bc_span_cut(rest, '\n');
    rest->at += __builtin_ctzll(ends) + 1;
    return (struct bc_span){at, rest->at - 1};
}

enum { BC_BATCH_LINES = 256, BC_BATCH_STARTS = BC_BATCH_LINES + 4 };

/* Finds where some whole lines start, and the one after them, so that no line has to wait for the
 * end of the last. Returns how many, which is 0 near the end of the text. */
BC_INLINE uint32_t bc_find_lines(struct bc_span text, const char *start[BC_BATCH_STARTS])
{
    enum { WINDOW = 64, USUAL_ENDS_IN_WINDOW = 3 };
    size_t count = 0;
    start[0] = text.at;
    for (const char *at = text.at; text.end - at >= WINDOW && count + WINDOW <= BC_BATCH_LINES;
         at += WINDOW) {
        uint64_t ends = bc_bytes_among(at, '\n', '\n', '\n');
        const char *volatile *next = start + count + 1; /* vector stores would be slower */
        count += (size_t)__builtin_popcountll(ends);
        do {
#pragma GCC unroll 3
            for (size_t i = 0; i < USUAL_ENDS_IN_WINDOW; i++, ends &= ends - 1)
                *next++ = at + 1 + __builtin_ctzll(ends | bc_bit(63));
        } while (G_UNLIKELY(ends));
    }
    return (uint32_t)count;
}

/* The words of a span, which blanks and one other character keep apart. */
struct bc_words {
    const char *window, *end;
    uint64_t edges; /* where words start and end in the 64 bytes of the window */
    uint64_t after_gap;
    uint8_t separator;
};

BC_INLINE void bc_words_look(struct bc_words *words)
{
    const uint64_t gaps = bc_bytes_among(words->window, 0, ' ', words->separator) |
                          ~bc_ones((uint64_t)(words->end - words->window));
    words->edges = gaps ^ (gaps << 1 | words->after_gap);
    words->after_gap = gaps >> 63;
}

/* `separator` is 0 if blanks are the only ones. */
BC_INLINE struct bc_words bc_words_of(struct bc_span span, uint8_t separator)
{
    struct bc_words words = {span.at, span.end, 0, 1, separator};
    bc_words_look(&words);
    return words;
}

BC_INLINE const char *bc_words_edge(struct bc_words *words)
{
    while (G_UNLIKELY(!words->edges)) {
        if (words->end - words->window < 64)
            return words->end;
        words->window += 64;
        bc_words_look(words);
    }
    const char *edge = words->window + __builtin_ctzll(words->edges);
    words->edges &= words->edges - 1;
    return edge;
}

/* The next word; empty after the last. */
BC_INLINE struct bc_span bc_word(struct bc_words *words)
{
    const char *at = bc_words_edge(words);
    return (struct bc_span){at, bc_words_edge(words)};
}

BC_INLINE uint64_t bc_blanks_in_32(const char *at)
{
    return bc_which((bc_bytes)(bc_bytes_at(at) <= ' ')) |
           bc_which((bc_bytes)(bc_bytes_at(at + 16) <= ' ')) << 16;
}

/* Takes one word off `rest`, which is faster than bc_words for a few. It is cut at 32 bytes. */
BC_INLINE struct bc_span bc_take_word(struct bc_span *rest)
{
    const char *at = rest->at;
    while (at < rest->end && (uint8_t)*at <= ' ')
        at++;
    const uint64_t blanks = bc_blanks_in_32(at) | bc_bit(32);
    rest->at = MIN(at + __builtin_ctzll(blanks), rest->end);
    return (struct bc_span){at, rest->at};
}

/* The word that ends just before the blank at `end`. A line has "\n" before it. */
BC_INLINE struct bc_span bc_word_before(const char *end)
{
    const uint64_t blanks = bc_which((bc_bytes)(bc_bytes_at(end - 16) <= ' '));
    return (struct bc_span){end - 16 + bc_length(blanks), end};
}

/* Digits of any number, one by one. */
bool bc_long_number(struct bc_span digits, uint32_t base, uint64_t *value);

/* All ones in the last `count` bytes. */
BC_INLINE bc_bytes bc_last_bytes(size_t count)
{
    static const uint64_t edge[] = {0, 0, UINT64_MAX, UINT64_MAX};
    return bc_bytes_at((const char *)edge + count);
}

/* One to eight digits, combined in twos, fours and eights. */
BC_INLINE bool bc_short_decimal(struct bc_span word, uint64_t *value)
{
    uint64_t digits = 0;
    memcpy(&digits, word.end - sizeof digits, sizeof digits);
    digits = (digits ^ 0x3030303030303030) & UINT64_MAX << (64 - 8 * bc_span_size(word));
    const uint64_t twos = digits * (10 << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
    const uint64_t fours = twos * (100 << 16 | 1) >> 16 & 0x0000ffff0000ffff;
    *value = fours * (UINT64_C(10000) << 32 | 1) >> 32;
    return !(((digits + 0x7676767676767676) | digits) & 0x8080808080808080);
}

BC_INLINE bool bc_decimal(struct bc_span word, uint64_t *value)
{
    if (G_LIKELY(bc_span_size(word) - 1 < sizeof *value))
        return bc_short_decimal(word, value);
    if (G_UNLIKELY(bc_span_size(word) - 1 >= sizeof(bc_bytes))) {
        uint64_t number = 0; /* keeps the caller's variable in a register */
        const bool valid = bc_long_number(word, 10, &number);
        *value = number;
        return valid;
    }
    const bc_bytes digits = (bc_bytes_at(word.end - 16) - '0') & bc_last_bytes(bc_span_size(word));
    const bc_byte_pairs twos = (bc_byte_pairs)digits * (10 << 8 | 1) >> 8;
    const bc_byte_octets fours = (bc_byte_octets)((bc_byte_quads)twos * (100 << 16 | 1) >> 16);
    const uint64_t combine = UINT64_C(10000) << 32 | 1;
    *value = (fours[0] * combine >> 32) * 100000000 + (fours[1] * combine >> 32);
    return bc_which((bc_bytes)(digits <= 9)) == 0xffff;
}

/* Hexadecimal digits, with no "0x". */
BC_INLINE bool bc_hex(struct bc_span word, uint64_t *value)
{
    typedef uint8_t eight_bytes __attribute__((vector_size(8)));
    if (G_UNLIKELY(bc_span_size(word) - 1 >= sizeof(bc_bytes))) {
        uint64_t number = 0;
        const bool valid = bc_long_number(word, 16, &number);
        *value = number;
        return valid;
    }
    const bc_bytes text = bc_bytes_at(word.end - 16);
    const bc_bytes wanted = bc_last_bytes(bc_span_size(word));
    const bc_bytes letters = (bc_bytes)((text | 0x20) - 'a' <= 5);
    const bc_byte_pairs digits = (bc_byte_pairs)(((text & 15) + (letters & 9)) & wanted);
    const eight_bytes packed = __builtin_convertvector(digits << 4 | digits >> 8, eight_bytes);
    *value = __builtin_bswap64((uint64_t)packed);
    return !bc_which(~(letters | (bc_bytes)(text - '0' <= 9)) & wanted);
}

BC_INLINE bool bc_has_0x(struct bc_span word)
{
    return (word.at[1] | 0x20) == 'x' && word.at[0] == '0' && bc_span_size(word) > 2;
}

/* Decimal, or hexadecimal after "0x". */
BC_INLINE bool bc_number(struct bc_span word, uint64_t *value)
{
    return bc_has_0x(word) ? bc_hex((struct bc_span){word.at + 2, word.end}, value)
                           : bc_decimal(word, value);
}

/* A decimal that may be negative, modulo 2^64. */
BC_INLINE bool bc_signed_decimal(struct bc_span word, uint64_t *value)
{
    const uint64_t negative = (word.at[0] == '-') & !bc_span_empty(word);
    const bool valid = bc_decimal((struct bc_span){word.at + negative, word.end}, value);
    *value = (*value ^ (0 - negative)) + negative;
    return valid;
}

/* Takes a decimal off the front of `rest`. */
BC_INLINE bool bc_take_decimal(struct bc_span *rest, uint64_t *value)
{
    struct bc_span digits = {rest->at, rest->at};
    for (size_t more = sizeof(bc_bytes); more == sizeof(bc_bytes) && digits.end < rest->end;) {
        more = bc_lowest(~bc_which((bc_bytes)(bc_bytes_at(digits.end) - '0' <= 9)));
        digits.end = MIN(digits.end + more, rest->end);
    }
    rest->at = digits.end;
    return bc_decimal(digits, value);
}

/* Takes "x,y,z" off the front of `rest`. */
bool bc_take_triple(struct bc_span *rest, uint32_t triple[3]);

/* Remembers what was worked out from a piece of text. The keys are copied. */
GHashTable *bc_memo_new(GDestroyNotify free_value);
void *bc_memo_find(GHashTable *memo, const void *key, size_t size);
void bc_memo_keep(GHashTable *memo, const void *key, size_t size, void *value);

#endif
