#include "base/edits.h"

#include <string.h>

static void clear_edit(gpointer edit) { g_free(((struct bc_edit *)edit)->text); }

GArray *bc_edits_new(void)
{
    GArray *edits = BC_ARRAY_OF(struct bc_edit);
    g_array_set_clear_func(edits, clear_edit);
    return edits;
}

void bc_add_edit(GArray *edits, uint32_t from, uint32_t to, const char *text)
{
    const struct bc_edit edit = {from, to, g_strdup(text)};
    g_array_append_val(edits, edit);
}

static gint compare_edits(gconstpointer left, gconstpointer right)
{
    const struct bc_edit *a = left;
    const struct bc_edit *b = right;
    return a->from != b->from ? BC_COMPARE(a->from, b->from) : BC_COMPARE(a->to, b->to);
}

char *bc_apply_edits(const char *text, GArray *edits)
{
    GString *out = g_string_new(NULL);
    uint32_t done = 0;
    g_array_sort(edits, compare_edits);
    BC_EACH (const struct bc_edit, edit, edits) {
        g_string_append_len(out, text + done, edit->from - MIN(done, edit->from));
        g_string_append(out, edit->text);
        done = MAX(done, edit->to);
    }
    return g_string_free(g_string_append(out, text + done), FALSE);
}

uint32_t bc_offset_after(const GArray *edits, uint32_t offset)
{
    uint32_t moved = offset;
    BC_EACH (const struct bc_edit, edit, edits)
        if (edit->to <= offset)
            moved += (uint32_t)strlen(edit->text) - (edit->to - edit->from);
    return moved;
}
