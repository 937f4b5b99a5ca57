/* Users' text: showing it safely, and guessing what a misspelt word meant. */
#ifndef BC_BASE_TEXT_H
#define BC_BASE_TEXT_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Run the next statement with `item` at each element of a JSON array, or of an object's member. */
#define BC_EACH_ELEMENT(item, array)                                                               \
    for (struct bc_cursor item##_at = {(array), 0}; item##_at.list; item##_at.list = NULL)         \
        for (const json_t *(item); ((item) = json_array_get(item##_at.list, item##_at.index++));)
#define BC_EACH_ITEM(item, object, key) BC_EACH_ELEMENT (item, json_object_get(object, key))
struct bc_cursor {
    const json_t *list;
    size_t index;
};

/* Appends valid UTF-8 with control and direction characters spelt out as escapes. */
void bc_append_printable(GString *out, const char *text);
/* Terminal columns of valid UTF-8. */
size_t bc_display_width(const char *text);
/* A JSON string from any bytes; JSON null from NULL. */
json_t *bc_json_text(const char *text);
/* A string member, or "" if there is none. */
const char *bc_json_string(const json_t *object, const char *key);
/* An integer member, or 0 if there is none. */
int64_t bc_json_integer(const json_t *object, const char *key);
/* Any number, or 0. */
double bc_json_number(const json_t *object, const char *key);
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

#endif
