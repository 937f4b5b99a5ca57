#include "base/text.h"

#include <string.h>

enum { MAX_WORD = 63 };

static bool is_printable(gunichar c)
{
    const GUnicodeType type = g_unichar_type(c);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

void bc_append_printable(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (c == '\t')
            g_string_append_c(out, ' ');
        else if (is_printable(c))
            g_string_append_unichar(out, c);
        else
            g_string_append_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
    }
}

size_t bc_display_width(const char *text)
{
    size_t width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (c < 0x80)
            width++;
        else if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

size_t bc_bom_length(const void *text, size_t size)
{
    return size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
}

bool bc_is_utf16(const void *text, size_t size)
{
    return size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2));
}

bool bc_parse_unsigned(const char *text, uint64_t *value)
{
    const bool hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    guint64 parsed = 0;
    if (!g_ascii_string_to_unsigned(text + (hex ? 2 : 0), hex ? 16 : 10, 0, G_MAXUINT64, &parsed,
                                    NULL))
        return false;
    *value = parsed;
    return true;
}

/* Edits between two words, a swap of neighbours counting as one and letter case as none. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = strlen(a);
    const size_t columns = strlen(b);
    uint8_t cost[MAX_WORD + 1][MAX_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            const int differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(cost[i - 1][j - 1] + differs, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void bc_speller_offer(struct bc_speller *speller, const char *candidate)
{
    const size_t length = strlen(speller->word);
    if (length > MAX_WORD || strlen(candidate) > MAX_WORD)
        return;
    const size_t distance = edit_distance(speller->word, candidate);
    if (distance > (length + 2) / 3 || (speller->best[0] && distance >= speller->distance))
        return;
    speller->distance = distance;
    g_strlcpy(speller->best, candidate, sizeof speller->best);
}

const char *bc_speller_hint(struct bc_speller *speller)
{
    if (!speller->best[0])
        return "";
    g_snprintf(speller->hint, sizeof speller->hint, "; did you mean '%s'?", speller->best);
    return speller->hint;
}

bool bc_glob_matches(const char *pattern, const char *text)
{
    if (!strpbrk(pattern, "*?"))
        return !strcmp(pattern, text);
    g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    return g_pattern_match_simple(valid_pattern, valid_text);
}
