#include "base/udiff.h"

#include <stdbool.h>
#include <string.h>

enum { CONTEXT = 3, LOOKAHEAD = 256 };

struct edit {
    char sign;
    const char *line;
};

/* Each line keeps its end, if it has one. */
static GPtrArray *split_lines(const char *text)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    while (*text) {
        size_t length = strcspn(text, "\n");
        length += text[length] != '\0';
        g_ptr_array_add(lines, g_strndup(text, length));
        text += length;
    }
    return lines;
}

static bool agree(GPtrArray *const side[2], size_t old, size_t new)
{
    return old < side[0]->len && new < side[1]->len &&
           !strcmp(side[0]->pdata[old], side[1]->pdata[new]);
}

/* Blank lines and lone braces are everywhere, and so show nothing. */
static bool is_landmark(const char *line) { return line[strspn(line, " \t\r\n{};")]; }

/* The fewest lines to pass over on each side until the two agree again. */
static void find_common(GPtrArray *const side[2], const size_t at[2], size_t skip[2])
{
    for (size_t total = 0; total < LOOKAHEAD; total++) {
        for (skip[0] = 0, skip[1] = total; skip[0] <= total; skip[0]++, skip[1]--) {
            if (!agree(side, at[0] + skip[0], at[1] + skip[1]) ||
                (total && !is_landmark(side[0]->pdata[at[0] + skip[0]])))
                continue;
            while (skip[0] && skip[1] && agree(side, at[0] + skip[0] - 1, at[1] + skip[1] - 1)) {
                skip[0]--;
                skip[1]--;
            }
            return;
        }
    }
    for (size_t k = 0; k < 2; k++)
        skip[k] = at[k] < side[k]->len;
}

static GArray *list_edits(GPtrArray *const side[2])
{
    GArray *edits = g_array_new(FALSE, FALSE, sizeof(struct edit));
    for (size_t at[2] = {0, 0}; at[0] < side[0]->len || at[1] < side[1]->len;) {
        size_t skip[2];
        find_common(side, at, skip);
        if (!skip[0] && !skip[1]) {
            g_array_append_vals(edits, &(struct edit){' ', side[0]->pdata[at[0]++]}, 1);
            at[1]++;
        }
        for (size_t k = 0; k < 2; k++)
            while (skip[k]--)
                g_array_append_vals(edits, &(struct edit){"-+"[k], side[k] -> pdata[at[k]++]}, 1);
    }
    return edits;
}

static bool is_near_change(const GArray *edits, size_t index)
{
    for (size_t i = index - MIN(index, CONTEXT); i <= index + CONTEXT && i < edits->len; i++)
        if (g_array_index(edits, struct edit, i).sign != ' ')
            return true;
    return false;
}

void bc_append_unified_diff(GString *out, const char *name, const char *before, const char *after)
{
    g_autoptr(GPtrArray) old_lines = split_lines(before);
    g_autoptr(GPtrArray) new_lines = split_lines(after);
    g_autoptr(GArray) edits = list_edits((GPtrArray *const[]){old_lines, new_lines});
    g_autofree char *escaped = g_strescape(name, NULL);
    const char *quote = strcmp(escaped, name) != 0 || strchr(name, ' ') ? "\"" : "";
    g_string_append_printf(out, "--- %s%s%s\n+++ %s%s%s\n", quote, escaped, quote, quote, escaped,
                           quote);
    g_autoptr(GString) hunk = g_string_new(NULL);
    size_t start[2] = {1, 1};
    size_t count[2] = {0, 0};
    for (size_t i = 0; i <= edits->len; i++) {
        if (i < edits->len && is_near_change(edits, i)) {
            const struct edit *edit = &g_array_index(edits, struct edit, i);
            g_string_append_printf(
                hunk, "%c%s%s", edit->sign, edit->line,
                g_str_has_suffix(edit->line, "\n") ? "" : "\n\\ No newline at end of file\n");
            count[0] += edit->sign != '+';
            count[1] += edit->sign != '-';
            continue;
        }
        if (hunk->len)
            g_string_append_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n%s", start[0], count[0], start[1],
                                   count[1], hunk->str);
        g_string_truncate(hunk, 0);
        for (size_t k = 0; k < 2; k++) {
            start[k] += count[k] + 1;
            count[k] = 0;
        }
    }
}
