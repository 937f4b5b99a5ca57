#include "report/match.h"

#include <string.h>

static char *key_of(const json_t *item, const char *const *keys)
{
    GString *key = g_string_new(NULL);
    for (; *keys; keys++) {
        const json_t *value = json_object_get(item, *keys);
        g_autofree char *dumped = value && !json_is_string(value)
                                      ? json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS)
                                      : NULL;
        for (const char *at = dumped ? dumped : bc_json_string(item, *keys); *at; at++)
            if (!g_ascii_isspace(*at))
                g_string_append_c(key, *at);
        g_string_append_c(key, '\n');
    }
    return g_string_free(key, FALSE);
}

/* Pairs, in order, what is still single and agrees on the keys. */
static void match_on(const json_t *items, const json_t *others, const char *const *keys,
                     const json_t **matches, GHashTable *taken)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < json_array_size(others); i++) {
        json_t *other = json_array_get(others, i);
        if (g_hash_table_contains(taken, other))
            continue;
        g_autofree char *key = key_of(other, keys);
        GQueue *queue = g_hash_table_lookup(waiting, key);
        if (!queue)
            g_hash_table_insert(waiting, g_steal_pointer(&key), queue = g_queue_new());
        g_queue_push_tail(queue, other);
    }
    for (size_t i = 0; i < json_array_size(items); i++) {
        g_autofree char *key = matches[i] ? NULL : key_of(json_array_get(items, i), keys);
        GQueue *queue = key ? g_hash_table_lookup(waiting, key) : NULL;
        json_t *other = queue ? g_queue_pop_head(queue) : NULL;
        if (other) {
            matches[i] = other;
            g_hash_table_add(taken, other);
        }
    }
}

enum { MOST_KEYS = 11 };

static const json_t **match(const json_t *items, const json_t *others,
                            const char *const (*passes)[MOST_KEYS], size_t count)
{
    const json_t **matches = g_new0(const json_t *, json_array_size(items) + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t pass = 0; pass < count; pass++)
        match_on(items, others, passes[pass], matches, taken);
    return matches;
}

const json_t **bc_match_results(const json_t *items, const json_t *others)
{
    static const char *const passes[][MOST_KEYS] = {
        {"arch", "lanes", "sweep", "kernel", "input", "variant", "launch", "grid", "block",
         "params"},
        {"arch", "lanes", "sweep", "kernel", "input"},
        {"arch", "lanes", "sweep", "kernel"},
    };
    const json_t **matches = match(items, others, passes, G_N_ELEMENTS(passes));
    /* Bare statements are named after their file, so two lone results are taken to be the same. */
    if (json_array_size(items) == 1 && json_array_size(others) == 1 &&
        json_equal(json_object_get(json_array_get(items, 0), "arch"),
                   json_object_get(json_array_get(others, 0), "arch")))
        matches[0] = json_array_get(others, 0);
    return matches;
}

const json_t **bc_match_items(const json_t *items, const json_t *others)
{
    /* First what did not change at all, so that an added twin does not shift the others. */
    static const char *const passes[][MOST_KEYS] = {
        {"code", "kind", "space", "op", "bytes", "array", "name", "per_request", "verdict"},
        {"code", "kind", "space", "op", "bytes", "array", "name"},
        {"code", "kind", "space", "op", "array"},
    };
    return match(items, others, passes, G_N_ELEMENTS(passes));
}

const json_t **bc_match_in_place(const json_t *items, const json_t *others)
{
    static const char *const pass[][MOST_KEYS] = {
        {"file", "line", "column", "pc", "space", "op", "bytes", "name"}};
    return match(items, others, pass, 1);
}

bool bc_is_fault(const json_t *diagnostic)
{
    const char *code = bc_json_string(diagnostic, "code");
    for (enum bc_fault fault = 0; fault < BC_FAULT_COUNT; fault++)
        if (!strcmp(code, bc_fault_code(fault)))
            return true;
    return !strcmp(code, "out-of-bounds") ||
           !strcmp(bc_json_string(diagnostic, "severity"), "error");
}

static enum bc_change compare(double before, double after)
{
    const double tolerance = 1e-12 * MAX(before, after);
    return after > before + tolerance ? BC_WORSE : after < before - tolerance ? BC_BETTER : BC_SAME;
}

static double worst_excess(const json_t *site)
{
    const json_t *worst = json_object_get(site, "worst");
    return strcmp(bc_json_string(site, "verdict"), "clean")
               ? MAX(bc_json_number(worst, "cost") - bc_json_number(worst, "ideal"), 0.5)
               : 0;
}

enum bc_change bc_compare_sites(const json_t *before, const json_t *after)
{
    const bool was_exact = json_is_true(json_object_get(before, "exact"));
    const bool is_exact = json_is_true(json_object_get(after, "exact"));
    if (was_exact && !is_exact)
        return BC_NOW_UNKNOWN;
    if (!was_exact)
        return compare(worst_excess(before), worst_excess(after));
    /* More excess in all is worse, and so is more per request on a smaller launch. */
    const enum bc_change total =
        compare(bc_json_number(before, "excess"), bc_json_number(after, "excess"));
    const enum bc_change share =
        compare(bc_json_number(before, "excess") * bc_json_number(after, "ideal"),
                bc_json_number(after, "excess") * bc_json_number(before, "ideal"));
    return share == BC_WORSE || total == BC_SAME ? share : total;
}

double bc_divergent_share(const json_t *branch)
{
    if (!strcmp(bc_json_string(branch, "verdict"), "clean"))
        return 0;
    const bool known = json_is_integer(json_object_get(branch, "divergent")) &&
                       bc_json_number(branch, "executions") > 0;
    return known ? bc_json_number(branch, "divergent") / bc_json_number(branch, "executions") : 1;
}

enum bc_change bc_compare_branches(const json_t *before, const json_t *after)
{
    return compare(bc_divergent_share(before), bc_divergent_share(after));
}
