#include "read/trace/scan.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *bc_span_find(struct bc_span span, const char *text)
{
    return memmem(span.at, bc_span_size(span), text, strlen(text));
}

bool bc_span_pass(struct bc_span *span, const char *text)
{
    const char *found = bc_span_find(*span, text);
    if (found)
        span->at = found + strlen(text);
    return found != NULL;
}

char *bc_span_copy(struct bc_span span) { return g_strndup(span.at, bc_span_size(span)); }

BC_VECTORISED static uint64_t count_lines(struct bc_span span)
{
    uint64_t lines = 0;
    for (size_t at = 0; at < bc_span_size(span); at += 64)
        lines += bc_popcount(bc_bytes_among(span.at + at, '\n', '\n', '\n') &
                             bc_ones(bc_span_size(span) - at));
    return lines;
}

uint64_t bc_count_lines(struct bc_span span) { return count_lines(span); }

bool bc_long_number(struct bc_span digits, uint32_t base, uint64_t *value)
{
    *value = 0;
    for (const char *at = digits.at; at < digits.end; at++) {
        const uint32_t digit = (uint32_t)g_ascii_xdigit_value(*at);
        if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return !bc_span_empty(digits);
}

/* Digit by digit, which is quickest for numbers as short as these. */
bool bc_take_triple(struct bc_span *rest, uint32_t triple[3])
{
    struct bc_span text = *rest;
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t number = 0;
        if (axis && !bc_span_skip(&text, ","))
            return false;
        bc_span_skip(&text, " ");
        const char *first = text.at;
        for (; text.at < text.end && bc_is_digit(*text.at) && number <= UINT32_MAX; text.at++)
            number = 10 * number + (uint64_t)(*text.at - '0');
        if (text.at == first || number > UINT32_MAX)
            return false;
        triple[axis] = (uint32_t)number;
    }
    rest->at = text.at;
    return true;
}

struct key {
    const void *bytes;
    size_t size;
};

static guint hash_key(gconstpointer data)
{
    const struct key *key = data;
    return (guint)XXH3_64bits(key->bytes, key->size);
}

static gboolean keys_equal(gconstpointer left, gconstpointer right)
{
    const struct key *a = left;
    const struct key *b = right;
    return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

GHashTable *bc_memo_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_key, keys_equal, g_free, free_value);
}

void *bc_memo_find(GHashTable *memo, const void *key, size_t size)
{
    return g_hash_table_lookup(memo, &(struct key){key, size});
}

void bc_memo_keep(GHashTable *memo, const void *key, size_t size, void *value)
{
    struct key *kept = g_malloc(sizeof *kept + size);
    *kept = (struct key){memcpy(kept + 1, key, size), size};
    g_hash_table_insert(memo, kept, value);
}
