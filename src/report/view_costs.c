/* A kernel's heading, its headline and the table of its sites. */
#include <inttypes.h>
#include <string.h>

#include "report/view.h"

/* On a terminal a table ends after so many rows, and sooner if only clean sites are left. */
enum { MOST_ROWS = 40, MOST_ROWS_IF_CLEAN = 16 };

static void append_shape(GString *out, const json_t *result, const char *key)
{
    const json_t *shape = json_object_get(result, key);
    size_t axes = json_array_size(shape);
    while (axes > 1 && json_integer_value(json_array_get(shape, axes - 1)) == 1)
        axes--;
    for (size_t axis = 0; axis < axes; axis++) {
        if (!axis)
            g_string_append_printf(out, ", %s ", key);
        g_string_append_printf(out, "%s%" PRId64, axis ? "x" : "",
                               (int64_t)json_integer_value(json_array_get(shape, axis)));
    }
}

static char *launch_text(const json_t *group)
{
    const json_t *result = json_array_get(group, 0);
    GString *text = g_string_new(bc_json_string(result, "basis"));
    if (json_array_size(group) == 1)
        g_string_append_printf(text, " on %s", bc_json_string(result, "arch"));
    bool what_if = false;
    BC_EACH_ELEMENT (other, group)
        what_if |= json_is_true(json_object_get(other, "what_if"));
    g_string_append(text, what_if ? " (what-if)" : "");
    if (json_object_get(result, "launch"))
        g_string_append_printf(text, ", launch %" PRId64, bc_json_integer(result, "launch"));
    else if (bc_json_integer(result, "launches") > 1)
        g_string_append_printf(text, ", %" PRId64 " launches", bc_json_integer(result, "launches"));
    append_shape(text, result, "grid");
    append_shape(text, result, "block");
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach (json_object_get(result, "params"), name, value) {
        g_autofree char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        if (!json_is_null(value) && !json_object_get(json_object_get(result, "sweep"), name))
            g_string_append_printf(text, ", %s%s = %s", g_ascii_isdigit(*name) ? "arg " : "", name,
                                   json_is_string(value) ? json_string_value(value) : dumped);
    }
    return g_string_free(text, FALSE);
}

void bc_show_heading(const struct bc_page *page, const json_t *group)
{
    const json_t *result = json_array_get(group, 0);
    const char *variant = bc_json_string(result, "variant");
    const bool named =
        !json_equal(json_object_get(result, "kernel"), json_object_get(result, "input"));
    g_autofree char *title =
        g_strconcat(bc_json_string(result, "kernel"), *variant ? " " : "", variant,
                    named ? " in " : NULL, bc_json_string(result, "input"), NULL);
    g_autofree char *launch = launch_text(group);
    if (page->is_html) {
        g_string_append(page->out, "<h2>");
        bc_append_html(page->out, title);
        g_string_append(page->out, "</h2>\n");
    } else {
        bc_append_styled(page->out, page->options, BC_STRONG, title);
        g_string_append_c(page->out, '\n');
    }
    bc_show_line(page, BC_FAINT, "%s", launch);
}

static void append_excess(GString *text, const json_t *result, bool banked)
{
    int64_t excess = 0;
    const bool known = bc_sum_of(result, banked, "excess", &excess);
    const char *unit = "";
    BC_EACH_ITEM (site, result, "sites")
        if ((json_object_get(site, "ways") != NULL) == banked)
            unit = bc_json_string(site, "unit");
    if (!excess)
        return;
    g_string_append_printf(text, "%s %s", strchr(text->str, ':') ? "," : ":",
                           known ? "" : "at least ");
    bc_append_count(text, excess);
    g_string_append_printf(text, " excess %s%s", unit, excess == 1 ? "" : "s");
}

static void show_headline(const struct bc_page *page, const json_t *result)
{
    const size_t sites = json_array_size(json_object_get(result, "sites"));
    size_t by_style[BC_STRONG] = {0};
    size_t guarded = 0;
    BC_EACH_ITEM (site, result, "sites") {
        by_style[bc_style_of(site)]++;
        guarded += bc_depends_on_mask(site);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (by_style[BC_BAD])
        g_string_printf(text, "%zu of %zu sites %s excess", by_style[BC_BAD], sites,
                        by_style[BC_BAD] == 1 ? "has" : "have");
    else if (by_style[BC_DOUBTFUL])
        g_string_printf(text, "No proven excess in %zu site%s", sites, sites == 1 ? "" : "s");
    else
        g_string_printf(text, sites ? "No excess in %zu site%s" : "No memory requests", sites,
                        sites == 1 ? "" : "s");
    append_excess(text, result, true);
    append_excess(text, result, false);
    if (guarded)
        g_string_append_printf(text, "; %zu would have some with all lanes active", guarded);
    if (by_style[BC_DOUBTFUL] > guarded)
        g_string_append_printf(text, "; %zu may have some", by_style[BC_DOUBTFUL] - guarded);
    if (json_array_size(json_object_get(result, "not_analysed")))
        g_string_append_printf(text, "; %zu not analysed",
                               json_array_size(json_object_get(result, "not_analysed")));
    bc_show_line(page,
                 by_style[BC_BAD]        ? BC_BAD
                 : by_style[BC_DOUBTFUL] ? BC_DOUBTFUL
                                         : BC_GOOD,
                 "%s.", text->str);
}

/* `said` holds the remarks made so far, which are not repeated from row to row. */
static void remark_on(struct bc_table *table, const json_t *site, const char *said[3])
{
    const char *const remarks[] = {bc_json_string(json_object_get(site, "worst"), "cause"),
                                   bc_json_string(site, "reason"), bc_json_string(site, "note")};
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++) {
        if (*remarks[i] && g_strcmp0(remarks[i], said[i]) != 0)
            bc_table_remark(table, "%s", remarks[i]);
        said[i] = i == 1 && !*remarks[i] ? said[i] : remarks[i];
    }
    if (json_object_get(site, "mean_if_random"))
        bc_table_remark(table, "mean %.3g if uniformly random",
                        bc_json_number(site, "mean_if_random"));
}

/* The sum of a count over a run of sites. */
static void add_count(struct bc_table *table, enum bc_style style, const json_t *const *sites,
                      size_t run, const char *key)
{
    uint64_t sum = 0;
    bool known = true;
    for (size_t i = 0; i < run; i++) {
        sum = bc_add(sum, (uint64_t)bc_json_integer(sites[i], key));
        known &= json_is_integer(json_object_get(sites[i], key)) ||
                 (!strcmp(key, "excess") && bc_is_clean(sites[i]));
    }
    g_autoptr(json_t) count = bc_json_count(sum, known);
    bc_table_count(table, style, count);
}

static void add_site_row(struct bc_table *table, const json_t *const *sites, size_t run,
                         const char *place)
{
    const json_t *site = sites[0];
    g_autofree char *per_request = bc_per_request_text(site);
    const enum bc_style style = bc_style_of(site);
    const char *pc = bc_json_string(site, "pc");
    bc_table_cell(table, BC_PLAIN, "%s", place);
    if (run > 1)
        bc_table_cell(table, BC_PLAIN, "%zu x %s", run, bc_json_string(site, "opcode"));
    else
        bc_table_cell(table, BC_PLAIN, "%s%s%s", pc, *pc ? " " : "",
                      bc_json_string(site, *pc ? "opcode" : "name"));
    bc_table_cell(table, BC_PLAIN, "%s %s", bc_json_string(site, "space"),
                  bc_json_string(site, "op"));
    add_count(table, BC_PLAIN, sites, run, "requests");
    add_count(table, BC_PLAIN, sites, run, "cost");
    add_count(table, BC_PLAIN, sites, run, "ideal");
    add_count(table, style == BC_GOOD ? BC_PLAIN : style, sites, run, "excess");
    bc_table_cell(table, style, "%s", per_request);
}

/* The instructions from the first on that one source line unrolled into. */
static size_t count_alike(const json_t *const *sites)
{
    static const char *const keys[] = {"opcode",  "space", "file",       "line",
                                       "verdict", "exact", "per_request"};
    size_t run = 1;
    for (; sites[run]; run++)
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            if (!json_equal(json_object_get(sites[0], keys[i]),
                            json_object_get(sites[run], keys[i])))
                return run;
    return run;
}

static void show_sites(const struct bc_page *page, const json_t *result)
{
    g_auto(bc_table_t) table;
    bc_table_init(&table);
    bc_table_titles(&table, ">line|access|kind|>requests|>cost|>ideal|>excess|per request");
    g_autofree const json_t **sites = bc_sites_by_excess(result);
    g_autofree char *previous = NULL;
    const char *said[3] = {0};
    size_t hidden = 0;
    size_t clean = 0;
    for (size_t at = 0, rows = 0, run = 0; sites[at]; at += run) {
        run = page->is_html ? 1 : count_alike(&sites[at]);
        if (!page->is_html && rows >= (bc_is_clean(sites[at]) ? MOST_ROWS_IF_CLEAN : MOST_ROWS)) {
            hidden += run;
            clean += bc_is_clean(sites[at]) ? run : 0;
            continue;
        }
        char *place = bc_short_place(result, sites[at]);
        const bool same_line =
            !page->is_html && json_object_get(sites[at], "pc") && !g_strcmp0(place, previous);
        add_site_row(&table, &sites[at], run, same_line ? "" : place);
        remark_on(&table, sites[at], page->is_html ? (const char *[3]){0} : said);
        g_free(previous);
        previous = place;
        rows++;
    }
    bc_show_table(page, &table);
    if (hidden)
        bc_show_line(page, BC_FAINT, "%zu more sites, %zu of them clean; -f csv lists all", hidden,
                     clean);
}

void bc_show_costs(const struct bc_page *page, const json_t *group)
{
    const json_t *first = json_array_get(group, 0);
    if (json_object_get(first, "sweep")) {
        bc_show_sweep(page, group);
    } else if (json_array_size(group) > 1) {
        bc_show_comparison(page, group);
    } else if (!json_object_get(first, "refused")) {
        show_headline(page, first);
        show_sites(page, first);
    }
}
