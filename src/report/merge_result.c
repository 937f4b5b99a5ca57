/* How each part of a result adds up over shards. */
#include <string.h>

#include "report/merge.h"

typedef json_t *merge_fn(const json_t *earlier, const json_t *later);

/* The members of both, each in its usual place. Where both have one, it is the earlier's. */
static json_t *union_of(const json_t *earlier, const json_t *later)
{
    json_t *both = json_object();
    void *other = json_object_iter((json_t *)later);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)earlier, key, value) {
        for (; other && json_object_get(later, key) && !json_object_get(both, key);
             other = json_object_iter_next((json_t *)later, other))
            json_object_set(both, json_object_iter_key(other), json_object_iter_value(other));
        json_object_set(both, key, value);
    }
    json_object_update_missing(both, (json_t *)later);
    json_object_update(both, (json_t *)earlier);
    return both;
}

/* What one shard does not know is not known. */
static json_t *sum_of(const json_t *a, const json_t *b)
{
    return bc_json_count(bc_add((uint64_t)json_integer_value(a), (uint64_t)json_integer_value(b)),
                         json_is_integer(a) && json_is_integer(b));
}

static void add_counts(json_t *sum, const json_t *later, const char *const *keys)
{
    for (; *keys; keys++)
        if (json_object_get(sum, *keys))
            json_object_set_new(sum, *keys,
                                sum_of(json_object_get(sum, *keys), json_object_get(later, *keys)));
}

static void take(json_t *sum, const json_t *from, const char *key)
{
    if (json_object_get(from, key))
        json_object_set(sum, key, json_object_get(from, key));
    else
        json_object_del(sum, key);
}

static void take_larger(json_t *sum, const json_t *later, const char *key)
{
    if (bc_json_integer(later, key) > bc_json_integer(sum, key))
        take(sum, later, key);
}

/* "clean", "possible" and "proven" are in the order of the alphabet. */
static void take_graver_verdict(json_t *sum, const json_t *later)
{
    if (strcmp(bc_json_string(later, "verdict"), bc_json_string(sum, "verdict")) > 0)
        take(sum, later, "verdict");
}

static struct bc_moment moment_of(const json_t *site)
{
    const json_t *worst = json_object_get(site, "worst");
    struct bc_moment moment = {.warp = (uint32_t)bc_json_integer(worst, "warp"),
                               .time = (uint64_t)bc_json_integer(worst, "time")};
    for (size_t axis = 0; axis < 3; axis++)
        moment.block[axis] =
            (uint32_t)json_integer_value(json_array_get(json_object_get(worst, "block"), axis));
    return moment;
}

static void merge_extremes(json_t *sum, const json_t *earlier, const json_t *later)
{
    const json_t *a = json_object_get(earlier, "per_request");
    const json_t *b = json_object_get(later, "per_request");
    const json_int_t most[] = {bc_json_integer(a, "max"), bc_json_integer(b, "max")};
    const struct bc_moment at[] = {moment_of(earlier), moment_of(later)};
    const bool later_is_worse =
        most[0] != most[1] ? most[1] > most[0] : bc_moment_is_earlier(&at[1], &at[0]);
    take(sum, later_is_worse ? later : earlier, "worst");
    take(sum, later_is_worse ? later : earlier, "mean_if_random");
    take_larger(sum, later, "ways");
    take_larger(sum, later, "proven_ways");
    json_object_set_new(
        sum, "per_request",
        json_pack("{s:I, s:I}", "min",
                  (json_int_t)MIN(bc_json_integer(a, "min"), bc_json_integer(b, "min")), "max",
                  MAX(most[0], most[1])));
}

/* An exact cost is both its bounds. */
static const json_t *bound_of(const json_t *site, const char *end)
{
    return json_is_true(json_object_get(site, "exact"))
               ? json_object_get(site, "cost")
               : json_object_get(json_object_get(site, "bounds"), end);
}

/* As in a tally the first reason in the alphabet stays, but any is better than the default. */
static bool has_better_reason(const json_t *site, const json_t *than)
{
    const char *reason = bc_json_string(site, "reason");
    const char *other = bc_json_string(than, "reason");
    if (g_str_has_suffix(reason, other) || g_str_has_suffix(other, reason))
        return strlen(reason) > strlen(other);
    static const char vague[] = "the addresses are not known";
    return !strcmp(other, vague) || (strcmp(reason, vague) != 0 && strcmp(reason, other) < 0);
}

static void merge_exactness(json_t *sum, const json_t *earlier, const json_t *later)
{
    if (!json_is_true(json_object_get(later, "exact")))
        take(sum, later, "exact");
    if (has_better_reason(later, earlier))
        take(sum, later, "reason");
    if (!strcmp(bc_json_string(later, "rule"), "inferred"))
        take(sum, later, "rule");
    if (json_object_get(sum, "bounds") && bound_of(earlier, "max") && bound_of(later, "max"))
        json_object_set_new(
            sum, "bounds",
            json_pack("{s:o, s:o}", "min", sum_of(bound_of(earlier, "min"), bound_of(later, "min")),
                      "max", sum_of(bound_of(earlier, "max"), bound_of(later, "max"))));
    else
        json_object_del(sum, "bounds");
}

static json_t *merge_sites(const json_t *earlier, const json_t *later)
{
    static const char *const counts[] = {"requests",    "cost",  "ideal", "bytes_used",
                                         "bytes_moved", "lines", NULL};
    static const char *const sizes[] = {"32", "64", "128", NULL};
    json_t *sum = union_of(earlier, later);
    add_counts(sum, later, counts);
    add_counts(json_object_get(sum, "transactions"), json_object_get(later, "transactions"), sizes);
    take_graver_verdict(sum, later);
    merge_exactness(sum, earlier, later);
    merge_extremes(sum, earlier, later);
    return sum;
}

static json_t *merge_branches(const json_t *earlier, const json_t *later)
{
    static const char *const counts[] = {"executions",   "divergent",     "paths",
                                         "active_lanes", "entered_lanes", NULL};
    json_t *sum = union_of(earlier, later);
    add_counts(sum, later, counts);
    take_graver_verdict(sum, later);
    if (json_is_null(json_object_get(sum, "paths")) && bc_json_integer(sum, "divergent"))
        json_object_set_new(sum, "divergent", json_null());
    return sum;
}

/* Each shard of a trace counts its own part, but each of a program repeats the same count. */
static json_t *merge_counted(const json_t *earlier, const json_t *later)
{
    static const char *const counts[] = {"count", NULL};
    json_t *sum = json_copy((json_t *)earlier);
    add_counts(sum, later, counts);
    return sum;
}

/* An access out of bounds is reported at its lowest negative byte, or else at its highest. */
static json_t *merge_repeated(const json_t *earlier, const json_t *later)
{
    const int64_t a = bc_json_integer(earlier, "byte");
    const int64_t b = bc_json_integer(later, "byte");
    return json_incref((json_t *)((a < 0 || b < 0 ? b < a : b > a) ? later : earlier));
}

/* What an item of any list has in common with the same item of another shard. */
static char *identity_of(const json_t *item)
{
    static const char *const keys[] = {"order", "pc",    "file", "name",  "space",
                                       "op",    "bytes", "code", "column"};
    if (!json_is_object(item))
        return json_dumps(item, JSON_ENCODE_ANY);
    g_autoptr(json_t) parts = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_array_append(parts, json_object_get(item, keys[i]) ? json_object_get(item, keys[i])
                                                                : json_null());
    const bool tells_of_first = !strcmp(bc_json_string(item, "code"), "damaged");
    if (!tells_of_first && !json_object_get(item, "order")) {
        json_array_append_new(parts, json_integer(bc_json_integer(item, "line")));
        json_array_append(parts, json_object_get(item, "message"));
    }
    return json_dumps(parts, JSON_COMPACT);
}

/* Items that are new come last, so those of a trace stay in the order of their appearance. */
static void merge_list(json_t *sum, const json_t *later, const char *key, merge_fn *merge)
{
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    json_t *items = json_object_get(sum, key);
    for (size_t i = 0; i < json_array_size(items); i++)
        g_hash_table_insert(positions, identity_of(json_array_get(items, i)),
                            GSIZE_TO_POINTER(i + 1));
    const json_t *more = json_object_get(later, key);
    for (size_t i = 0; items != more && i < json_array_size(more); i++) {
        json_t *item = json_array_get(more, i);
        char *identity = identity_of(item);
        const size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(positions, identity));
        free(identity);
        if (position)
            json_array_set_new(items, position - 1,
                               merge(json_array_get(items, position - 1), item));
        else
            json_array_append(items, item);
    }
}

static bool is_trace(const json_t *result)
{
    return !strcmp(bc_json_string(result, "basis"), "trace");
}

json_t *bc_merge_results(const json_t *earlier, const json_t *later)
{
    static const char *const instructions[] = {"instructions", "lane_instructions", NULL};
    merge_fn *const merge_notes = is_trace(earlier) ? merge_counted : merge_repeated;
    json_t *sum = union_of(earlier, later);
    merge_list(sum, later, "assumptions", merge_repeated);
    merge_list(sum, later, "sites", merge_sites);
    merge_list(sum, later, "branches", merge_branches);
    merge_list(sum, later, "not_analysed", merge_notes);
    merge_list(sum, later, "diagnostics", merge_notes);
    add_counts(json_object_get(sum, "execution"), json_object_get(later, "execution"),
               instructions);
    return sum;
}

/* A program's items have an order. A trace's instructions go by name, then shared memory first. */
static gint by_order(gconstpointer left, gconstpointer right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    if (json_object_get(a, "order") || !json_object_get(a, "opcode"))
        return (bc_json_integer(a, "order") > bc_json_integer(b, "order")) -
               (bc_json_integer(a, "order") < bc_json_integer(b, "order"));
    const int by_name = strcmp(bc_json_string(a, "name"), bc_json_string(b, "name"));
    return by_name ? by_name : strcmp(bc_json_string(b, "space"), bc_json_string(a, "space"));
}

static void restore_order(json_t *list)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(list); i++)
        g_ptr_array_add(items, json_incref(json_array_get(list, i)));
    g_ptr_array_sort(items, by_order); /* stable */
    for (guint i = 0; i < items->len; i++) {
        json_object_del(items->pdata[i], "order");
        json_array_set_new(list, i, items->pdata[i]);
    }
}

/* Two sites may be out of bounds in the same words. */
static void drop_repeats(json_t *diagnostics)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (size_t i = 0; i < json_array_size(diagnostics);) {
        json_t *diagnostic = json_array_get(diagnostics, i);
        json_object_del(diagnostic, "order");
        if (g_hash_table_add(seen, json_dumps(diagnostic, JSON_ENCODE_ANY)))
            i++;
        else
            json_array_remove(diagnostics, i);
    }
}

void bc_merge_finish(json_t *result)
{
    json_t *sites = json_object_get(result, "sites");
    if (json_object_get(result, "refused")) {
        json_array_clear(sites);
        json_array_clear(json_object_get(result, "diagnostics"));
    }
    restore_order(sites);
    restore_order(json_object_get(result, "branches"));
    drop_repeats(json_object_get(result, "diagnostics"));
    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_t *site = json_array_get(sites, i);
        const json_t *range = json_object_get(site, "per_request");
        if (bc_json_integer(range, "min") == bc_json_integer(range, "max"))
            json_object_del(site, "mean_if_random");
        if (is_trace(result))
            json_object_set_new(json_object_get(site, "worst"), "time", json_integer(0));
    }
}
