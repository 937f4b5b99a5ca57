/* `bankcheck diff`. */
#include <inttypes.h>
#include <string.h>

#include "report/findings.h"
#include "report/match.h"
#include "report/render.h"

static json_t *figures_of(const json_t *item)
{
    static const char *const keys[] = {"line",   "pc",          "requests",   "cost",
                                       "excess", "per_request", "executions", "divergent"};
    json_t *figures = item ? json_object() : json_null();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_object_get(item, keys[i]))
            json_object_set_new(figures, keys[i], json_deep_copy(json_object_get(item, keys[i])));
    return figures;
}

static void add_change(json_t *changes, const char *change, bool fails, const json_t *result,
                       const json_t *before, const json_t *after)
{
    const json_t *item = after ? after : before;
    g_autoptr(GString) place = g_string_new(NULL);
    bc_append_place(place, result, item);
    json_array_append_new(changes,
                          json_pack("{s:s, s:b, s:s, s:s, s:s, s:s, s:o, s:o}", "change", change,
                                    "fails", fails, "kernel", bc_json_string(result, "kernel"),
                                    "arch", bc_json_string(result, "arch"), "place", place->str,
                                    "name", bc_json_string(item, "name"), "before",
                                    figures_of(before), "after", figures_of(after)));
}

static GHashTable *set_of(const json_t **matches, size_t count)
{
    GHashTable *set = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(set, (gpointer)matches[i]);
    return set;
}

/* Either result may be NULL. */
static void diff_list(json_t *changes, const json_t *before, const json_t *after, bool of_sites)
{
    static const char *const names[] = {"same", "better", "worse", "unknown"};
    const json_t *items = json_object_get(after, of_sites ? "sites" : "branches");
    const json_t *old_items = json_object_get(before, of_sites ? "sites" : "branches");
    g_autofree const json_t **old = bc_match_items(items, old_items);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const bool faulty = strcmp(bc_json_string(item, "verdict"), "clean") != 0;
        const enum bc_change change =
            !old[i] ? BC_SAME : (of_sites ? bc_compare_sites : bc_compare_branches)(old[i], item);
        if (!old[i] && (of_sites || faulty))
            add_change(changes, "new", faulty && of_sites, after, NULL, item);
        else if (change != BC_SAME)
            add_change(changes, names[change], change > BC_BETTER, after, old[i], item);
    }
    g_autoptr(GHashTable) kept = set_of(old, json_array_size(items));
    for (size_t i = 0; of_sites && i < json_array_size(old_items); i++)
        if (!g_hash_table_contains(kept, json_array_get(old_items, i)))
            add_change(changes, "vanished", true, before, json_array_get(old_items, i), NULL);
}

static json_t *diff_reports(const json_t *before, const json_t *after)
{
    json_t *changes = json_array();
    const json_t *results = json_object_get(after, "results");
    const json_t *old_results = json_object_get(before, "results");
    g_autofree const json_t **old = bc_match_results(results, old_results);
    for (size_t i = 0; i < json_array_size(results); i++) {
        diff_list(changes, old[i], json_array_get(results, i), true);
        diff_list(changes, old[i], json_array_get(results, i), false);
    }
    g_autoptr(GHashTable) kept = set_of(old, json_array_size(results));
    for (size_t i = 0; i < json_array_size(old_results); i++)
        if (!g_hash_table_contains(kept, json_array_get(old_results, i)))
            diff_list(changes, json_array_get(old_results, i), NULL, true);
    return changes;
}

static void append_figures(GString *out, const json_t *figures)
{
    if (json_is_null(figures))
        g_string_append(out, "none");
    else if (json_is_integer(json_object_get(figures, "excess")))
        g_string_append_printf(out, "excess %" PRId64, bc_json_integer(figures, "excess"));
    else if (json_object_get(figures, "per_request"))
        g_string_append_printf(out, "up to %" PRId64 " a request",
                               bc_json_integer(json_object_get(figures, "per_request"), "max"));
    else if (json_is_integer(json_object_get(figures, "divergent")))
        g_string_append_printf(out, "%" PRId64 " divergent", bc_json_integer(figures, "divergent"));
    else
        g_string_append(out, "may diverge");
}

static void append_change(GString *out, const json_t *change)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%-8s %s: %s in %s on %s: ", bc_json_string(change, "change"),
                    bc_json_string(change, "place"), bc_json_string(change, "name"),
                    bc_json_string(change, "kernel"), bc_json_string(change, "arch"));
    append_figures(line, json_object_get(change, "before"));
    g_string_append(line, " -> ");
    append_figures(line, json_object_get(change, "after"));
    bc_append_printable(out, line->str);
    g_string_append_c(out, '\n');
}

char *bankcheck_diff(const struct bankcheck_report *before, const struct bankcheck_report *after,
                     const char *format, bool *worse, struct bankcheck_error *error)
{
    const bool as_text = !strcmp(format, "text");
    if (!as_text && strcmp(format, "json") != 0) {
        bc_fail(error, BANKCHECK_USAGE, "diff writes json or text, not '%s'", format);
        return NULL;
    }
    json_t *changes = diff_reports(before->json, after->json);
    GString *out = g_string_new(as_text && !json_array_size(changes) ? "no changes\n" : "");
    *worse = false;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        *worse |= json_is_true(json_object_get(json_array_get(changes, i), "fails"));
        if (as_text)
            append_change(out, json_array_get(changes, i));
    }
    g_autoptr(json_t) json = json_pack("{s:b, s:o}", "worse", *worse, "changes", changes);
    if (!as_text)
        bc_append_json(out, json);
    return g_string_free(out, FALSE);
}
