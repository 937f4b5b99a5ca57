/* Changes to a text, by byte offsets. */
#ifndef BC_BASE_EDITS_H
#define BC_BASE_EDITS_H

#include <stdint.h>

#include "base/array.h"

struct bc_edit {
    uint32_t from, to;
    char *text;
};

/* An array of struct bc_edit that owns their texts. */
GArray *bc_edits_new(void);
void bc_add_edit(GArray *edits, uint32_t from, uint32_t to, const char *text);
/* Sorts the edits, which must not overlap, and returns the new text. */
char *bc_apply_edits(const char *text, GArray *edits);
/* Where the byte at `offset` is after the edits. */
uint32_t bc_offset_after(const GArray *edits, uint32_t offset);

#endif
