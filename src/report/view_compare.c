/* Targets side by side, and the table of a sweep. */
#include <inttypes.h>
#include <string.h>

#include "report/match.h"
#include "report/view.h"

enum { FIRST_COLUMNS_WIDTH = 44, TARGET_WIDTH = 16 };

static void add_sum(struct bc_table *table, const json_t *result, bool banked, const char *figure)
{
    int64_t sum = 0;
    const bool known = bc_sum_of(result, banked, figure, &sum);
    g_autoptr(json_t) count = bc_json_count((uint64_t)sum, known);
    const bool is_excess = !strcmp(figure, "excess");
    bc_table_count(table,
                   !is_excess ? BC_PLAIN
                   : !known   ? BC_DOUBTFUL
                   : sum      ? BC_BAD
                              : BC_GOOD,
                   count);
}

static void add_site_rows(struct bc_table *table, const json_t *leader, GPtrArray *matches)
{
    const json_t *sites = json_object_get(leader, "sites");
    g_autofree const json_t **sorted = bc_sites_by_excess(leader);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < json_array_size(sites); i++)
        g_hash_table_insert(positions, json_array_get(sites, i), GSIZE_TO_POINTER(i));
    for (const json_t **site = sorted; *site; site++) {
        g_autofree char *place = bc_short_place(leader, *site);
        bc_table_cell(table, BC_PLAIN, "%s", *place ? place : bc_json_string(*site, "pc"));
        bc_table_cell(table, BC_PLAIN, "%s", bc_json_string(*site, "name"));
        bc_table_cell(table, BC_PLAIN, "%s %s", bc_json_string(*site, "space"),
                      bc_json_string(*site, "op"));
        for (guint k = 0; k < matches->len; k++) {
            const json_t *same =
                ((const json_t **)
                     matches->pdata[k])[GPOINTER_TO_SIZE(g_hash_table_lookup(positions, *site))];
            g_autofree char *text = same ? bc_per_request_text(same) : g_strdup("-");
            bc_table_cell(table, same ? bc_style_of(same) : BC_FAINT, "%s", text);
        }
    }
}

static void show_targets(const struct bc_page *page, const json_t *group, const json_t *leader,
                         const json_t *const *results, size_t count)
{
    g_auto(bc_table_t) table;
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    bc_table_init(&table);
    bc_table_titles(&table, ">line|access|kind");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *label = bc_target_label(group, results[i]);
        bc_table_title(&table, label, true);
        g_ptr_array_add(matches, bc_match_in_place(json_object_get(leader, "sites"),
                                                   json_object_get(results[i], "sites")));
    }
    add_site_rows(&table, leader, matches);
    for (int banked = 1; banked >= 0; banked--) {
        bc_table_cell(&table, BC_PLAIN, "%s", "");
        bc_table_cell(&table, BC_STRONG, "total excess");
        bc_table_cell(&table, BC_STRONG, "%s", banked ? "shared" : "global");
        for (size_t i = 0; i < count; i++)
            add_sum(&table, results[i], banked, "excess");
    }
    bc_show_table(page, &table);
}

void bc_show_comparison(const struct bc_page *page, const json_t *group)
{
    const size_t room = page->options->width - MIN(page->options->width, FIRST_COLUMNS_WIDTH);
    const size_t per_table = page->is_html ? 8 : MAX(room / TARGET_WIDTH, 2);
    g_autoptr(GPtrArray) ran = g_ptr_array_new();
    const json_t *leader = NULL;
    BC_EACH_ELEMENT (result, group) {
        if (json_object_get(result, "refused"))
            continue;
        g_ptr_array_add(ran, (gpointer)result);
        if (!leader || json_array_size(json_object_get(result, "sites")) >
                           json_array_size(json_object_get(leader, "sites")))
            leader = result;
    }
    for (size_t first = 0; first < ran->len; first += per_table)
        show_targets(page, group, leader, (const json_t *const *)ran->pdata + first,
                     MIN(per_table, ran->len - first));
}

/* What ranks a swept value, most important first. Where counts are unknown, worst requests do. */
struct merit {
    double figure[3];
};

static struct merit merit_of(const json_t *result)
{
    struct merit merit = {{0}};
    BC_EACH_ITEM (site, result, "sites") {
        const json_t *worst = json_object_get(site, "worst");
        merit.figure[0] +=
            json_is_true(json_object_get(site, "exact"))
                ? (double)bc_json_integer(site, "excess")
                : (double)bc_json_integer(worst, "cost") - (double)bc_json_integer(worst, "ideal");
        merit.figure[1] += (double)bc_json_integer(site, "cost");
    }
    merit.figure[2] = (double)bc_json_integer(json_object_get(result, "execution"), "shared_bytes");
    BC_EACH_ITEM (diagnostic, result, "diagnostics")
        if (bc_is_fault(diagnostic))
            merit.figure[0] = G_MAXDOUBLE;
    return merit;
}

static bool is_better(const json_t *result, const json_t *best)
{
    const struct merit a = merit_of(result);
    const struct merit b = best ? merit_of(best) : (struct merit){{G_MAXDOUBLE}};
    for (size_t i = 0; i < G_N_ELEMENTS(a.figure); i++)
        if (a.figure[i] < b.figure[i] || a.figure[i] > b.figure[i])
            return a.figure[i] < b.figure[i];
    return false;
}

static void add_sweep_row(struct bc_table *table, const json_t *result, const char *label,
                          bool is_best)
{
    const json_t *execution = json_object_get(result, "execution");
    const json_t *occupancy = json_object_get(execution, "occupancy");
    json_t *sweep = json_object_get(result, "sweep");
    for (void *at = json_object_iter(sweep); at; at = json_object_iter_next(sweep, at)) {
        const json_t *value = json_object_iter_value(at);
        g_autofree char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        bc_table_cell(table, is_best ? BC_STRONG : BC_PLAIN, "%s",
                      json_is_string(value) ? json_string_value(value) : dumped);
    }
    bc_table_cell(table, BC_PLAIN, "%s", label);
    for (int banked = 1; banked >= 0; banked--) {
        add_sum(table, result, banked, "cost");
        add_sum(table, result, banked, "excess");
    }
    bc_table_count(table, BC_PLAIN, json_object_get(execution, "shared_bytes"));
    bc_table_cell(table, BC_PLAIN, json_is_number(occupancy) ? "%.0f%%" : "?",
                  100 * json_number_value(occupancy));
    const bool faulty = merit_of(result).figure[0] >= G_MAXDOUBLE;
    bc_table_cell(table, faulty ? BC_BAD : BC_GOOD, "%s",
                  is_best  ? "<- best"
                  : faulty ? "has errors"
                           : "");
}

void bc_show_sweep(const struct bc_page *page, const json_t *group)
{
    g_auto(bc_table_t) table;
    g_autoptr(json_t) by_target = json_object();
    g_autoptr(json_t) first_round = json_array();
    json_t *sweep = json_object_get(json_array_get(group, 0), "sweep");
    bc_table_init(&table);
    for (void *at = json_object_iter(sweep); at; at = json_object_iter_next(sweep, at))
        bc_table_title(&table, json_object_iter_key(at), true);
    bc_table_titles(&table,
                    "arch|>shared cost|>excess|>global cost|>excess|>shared bytes|>occupancy|");
    BC_EACH_ELEMENT (result, group) {
        if (json_equal(json_object_get(result, "sweep"), sweep))
            json_array_append(first_round, (json_t *)result);
    }
    BC_EACH_ELEMENT (result, group) {
        g_autofree char *label = bc_target_label(first_round, result);
        if (json_object_get(result, "refused") ||
            json_object_size(json_object_get(result, "sweep")) != json_object_size(sweep))
            continue;
        if (!json_object_get(by_target, label))
            json_object_set_new(by_target, label, json_array());
        json_array_append(json_object_get(by_target, label), (json_t *)result);
    }
    const char *label = NULL;
    const json_t *results = NULL;
    json_object_foreach (by_target, label, results) {
        const json_t *best = NULL;
        BC_EACH_ELEMENT (result, results)
            best = is_better(result, best) ? result : best;
        BC_EACH_ELEMENT (result, results)
            add_sweep_row(&table, result, label, result == best);
    }
    bc_show_table(page, &table);
}
