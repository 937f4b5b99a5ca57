/* What follows a kernel's costs: branches, the execution's shape, fixes and diagnostics. */
#include <inttypes.h>
#include <string.h>

#include "report/findings.h"
#include "report/view.h"

enum { MOST_BRANCHES = 12 };

static void add_factor(struct bc_table *table, const json_t *factor)
{
    bc_table_cell(table, BC_PLAIN, json_is_number(factor) ? "%.3gx" : "?",
                  json_number_value(factor));
}

static void show_branches(const struct bc_page *page, const json_t *result)
{
    g_auto(bc_table_t) table;
    size_t shown = 0;
    bc_table_init(&table);
    bc_table_titles(&table,
                    ">line|divergent branch|>executions|>divergent|>serialisation|>cumulative");
    BC_EACH_ITEM (branch, result, "branches") {
        if (bc_style_of(branch) != BC_BAD || (shown++ >= MOST_BRANCHES && !page->is_html))
            continue;
        g_autofree char *place = bc_short_place(result, branch);
        const char *pc = bc_json_string(branch, "pc");
        bc_table_cell(&table, BC_PLAIN, "%s", place);
        bc_table_cell(&table, BC_PLAIN, "%s %s", *pc ? pc : bc_json_string(branch, "kind"),
                      bc_json_string(branch, "name"));
        bc_table_count(&table, BC_PLAIN, json_object_get(branch, "executions"));
        bc_table_count(&table, BC_DOUBTFUL, json_object_get(branch, "divergent"));
        add_factor(&table, json_object_get(branch, "serialisation"));
        add_factor(&table, json_object_get(branch, "cumulative"));
    }
    bc_show_table(page, &table);
    if (shown > MOST_BRANCHES && !page->is_html)
        bc_show_line(page, BC_FAINT, "%zu more divergent branches", shown - MOST_BRANCHES);
}

static void append_figure(GString *text, const json_t *execution, const char *key,
                          const char *words)
{
    const json_t *value = json_object_get(execution, key);
    if (json_number_value(value) <= 0)
        return;
    g_string_append(text, text->len ? ", " : "");
    if (json_is_real(value))
        g_string_append_printf(text, "%.3g%%", 100 * json_real_value(value));
    else
        bc_append_count(text, json_integer_value(value));
    g_string_append_printf(text, " %s", words);
}

static void show_execution(const struct bc_page *page, const json_t *result)
{
    const json_t *execution = json_object_get(result, "execution");
    g_autoptr(GString) shape = g_string_new(NULL);
    g_autoptr(GString) work = g_string_new(NULL);
    append_figure(shape, execution, "warps_per_block",
                  bc_json_integer(execution, "warps_per_block") == 1 ? "warp per block"
                                                                     : "warps per block");
    append_figure(shape, execution, "idle_lanes", "idle lanes");
    append_figure(shape, execution, "lane_efficiency", "lane efficiency");
    append_figure(shape, execution, "occupancy", "occupancy");
    if (bc_json_number(execution, "occupancy") > 0 && bc_json_number(execution, "occupancy") < 1)
        g_string_append_printf(shape, " (limited by %s)", bc_json_string(execution, "limiter"));
    append_figure(work, execution, "total_issue_cycles", "issue cycles");
    append_figure(work, execution, "shared_cycles", "shared-memory cycles");
    append_figure(work, execution, "bytes_moved", "global bytes moved");
    if (shape->len)
        bc_show_line(page, BC_PLAIN, "%s", shape->str);
    if (work->len)
        bc_show_line(page, BC_PLAIN, "%s", work->str);
}

/* Targets mostly have the same to say, which is said once. Takes over `text`. */
static void show_once(const struct bc_page *page, GHashTable *said, enum bc_style style, char *text)
{
    if (g_hash_table_add(said, text))
        bc_show_line(page, style, "%s", text);
}

static void show_remarks(const struct bc_page *page, const json_t *result, GHashTable *said)
{
    if (json_object_get(result, "refused"))
        show_once(page, said, BC_DOUBTFUL,
                  g_strconcat("refused: ", bc_json_string(result, "refused"), NULL));
    BC_EACH_ITEM (diagnostic, result, "diagnostics") {
        GString *text = g_string_new(NULL);
        const char *severity = bc_json_string(diagnostic, "severity");
        bc_append_place(text, result, diagnostic);
        g_string_append_printf(text, ": %s: %s", severity, bc_json_string(diagnostic, "message"));
        if (bc_json_integer(diagnostic, "count") > 1)
            g_string_append_printf(text, " (%" PRId64 " times)",
                                   bc_json_integer(diagnostic, "count"));
        show_once(page, said,
                  severity[0] == 'e'   ? BC_BAD
                  : severity[0] == 'w' ? BC_DOUBTFUL
                                       : BC_PLAIN,
                  g_string_free(text, FALSE));
    }
    BC_EACH_ITEM (item, result, "not_analysed")
        show_once(page, said, BC_DOUBTFUL,
                  g_strconcat("not analysed: ", bc_json_string(item, "name"), ": ",
                              bc_json_string(item, "reason"), NULL));
    BC_EACH_ITEM (assumption, result, "assumptions")
        show_once(page, said, BC_FAINT,
                  g_strconcat("assumed: ", json_string_value(assumption), NULL));
    BC_EACH_ITEM (site, result, "sites")
        if (!strcmp(bc_json_string(site, "rule"), "inferred"))
            show_once(
                page, said, BC_FAINT,
                g_strdup("~ the hardware's rule is inferred, neither documented nor measured"));
}

void bc_show_details(const struct bc_page *page, const json_t *group)
{
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const json_t *first = json_array_get(group, 0);
    if (json_array_size(group) == 1 && !json_object_get(first, "refused")) {
        show_branches(page, first);
        show_execution(page, first);
    }
    BC_EACH_ELEMENT (result, group)
        show_remarks(page, result, said);
}

static void add_candidate_row(struct bc_table *table, const json_t *candidate)
{
    static const char *const forms[][2] = {{"code_bytes", "C, in bytes"},
                                           {"cute_elements", "CuTe, in elements"},
                                           {"cute_bytes", "CuTe, in bytes"},
                                           {"tma", "TMA mode"}};
    const json_t *excess = json_object_get(candidate, "excess_after");
    const char *code = bc_json_string(candidate, "code");
    bc_table_cell(table, BC_PLAIN, "%s", bc_json_string(candidate, "kind"));
    bc_table_count(table, BC_PLAIN, json_object_get(candidate, "cost_before"));
    bc_table_count(table, BC_PLAIN, json_object_get(candidate, "cost_after"));
    bc_table_count(table,
                   json_is_integer(excess) && !json_integer_value(excess) ? BC_GOOD : BC_DOUBTFUL,
                   excess);
    bc_table_count(table, BC_PLAIN, json_object_get(candidate, "bytes_added"));
    bc_table_cell(table, BC_STRONG, "%s", code);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (json_object_get(candidate, forms[i][0]) &&
            strcmp(bc_json_string(candidate, forms[i][0]), code) != 0)
            bc_table_remark(table, "%s: %s", forms[i][1], bc_json_string(candidate, forms[i][0]));
}

static void show_layouts(const struct bc_page *page, const json_t *fix, const char *target)
{
    const bool named = strcmp(bc_json_string(fix, "array"), "shared memory") != 0;
    g_autofree char *from =
        g_strdup_printf("C, with offset in bytes from %" PRId64, bc_json_integer(fix, "base"));
    g_auto(bc_table_t) table;
    bc_table_init(&table);
    bc_table_titles(&table, "layout|>before|>after|>excess|>added bytes");
    bc_table_title(&table, named ? "C, with i the flat index in elements" : from, false);
    BC_EACH_ITEM (candidate, fix, "candidates")
        add_candidate_row(&table, candidate);
    bc_show_line(page, BC_STRONG, "Fixes for %s on %s%s%s", bc_json_string(fix, "array"), target,
                 json_object_get(fix, "note") ? ": " : "", bc_json_string(fix, "note"));
    bc_show_table(page, &table);
}

static void show_advice(const struct bc_page *page, const json_t *result, const json_t *fix,
                        const char *target)
{
    const json_t *candidate = json_array_get(json_object_get(fix, "candidates"), 0);
    g_autoptr(GString) text = g_string_new(NULL);
    bc_append_place(text, result, fix);
    g_string_append_printf(text, ": %s on %s", bc_json_string(fix, "site"), target);
    if (json_is_integer(json_object_get(candidate, "cost_after"))) {
        g_string_append(text, " would go from ");
        bc_append_count(text, bc_json_integer(candidate, "cost_before"));
        g_string_append(text, " to about ");
        bc_append_count(text, bc_json_integer(candidate, "cost_after"));
    }
    bc_show_line(page, BC_STRONG, "%s", text->str);
    bc_show_line(page, BC_PLAIN, "  %s", bc_json_string(candidate, "code"));
}

void bc_show_fixes(const struct bc_page *page, const json_t *group)
{
    BC_EACH_ELEMENT (result, group) {
        const json_t *fixes = json_object_get(result, "fixes");
        g_autofree char *target = fixes ? bc_target_label(group, result) : NULL;
        if (fixes && !json_array_size(fixes) && !json_object_get(result, "refused"))
            bc_show_line(page, BC_PLAIN, "No fix to offer on %s.", target);
        BC_EACH_ELEMENT (fix, fixes) {
            if (json_object_get(fix, "site"))
                show_advice(page, result, fix, target);
            else
                show_layouts(page, fix, target);
        }
    }
}
