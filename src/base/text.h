/* Users' text: showing it safely, and guessing what a misspelt word meant. */
#ifndef BC_BASE_TEXT_H
#define BC_BASE_TEXT_H

#include <glib.h>

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Appends valid UTF-8 with control and direction characters spelt out as escapes. */
void bc_append_printable(GString *out, const char *text);
/* With * and ?. Neither text need be valid UTF-8, on which GLib's own would abort. */
bool bc_glob_matches(const char *pattern, const char *text);
/* Terminal columns of valid UTF-8. */
size_t bc_display_width(const char *text);
/* The bytes of the UTF-8 byte order mark that the text starts with, or 0. */
size_t bc_bom_length(const void *text, size_t size);
/* Does it start with the byte order mark of UTF-16? */
bool bc_is_utf16(const void *text, size_t size);
/* For a string that may be NULL. */
static inline const char *bc_or_empty(const char *text) { return text ? text : ""; }
/* A whole decimal or 0x number. */
bool bc_parse_unsigned(const char *text, uint64_t *value);

/* Start with {.word = typed}, offer every valid word, then ask for the hint. */
struct bc_speller {
    const char *word;
    size_t distance;
    char best[64];
    char hint[96];
};
void bc_speller_offer(struct bc_speller *speller, const char *candidate);
/* "; did you mean 'x'?", or "" if nothing was near. */
const char *bc_speller_hint(struct bc_speller *speller);

#define BC_BARE_CR "lines end in a bare CR; save it with LF or CRLF"

/* What ends the lines of a text: "\n", unless it has none. */
static inline char bc_line_end_of(const void *text, size_t size)
{
    return !size || memchr(text, '\n', size) ? '\n' : '\r';
}

#endif
