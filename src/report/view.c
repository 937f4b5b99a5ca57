/* Grouping and ordering results, and the words for their parts. */
#include "report/view.h"

#include <inttypes.h>
#include <string.h>

bool bc_is_clean(const json_t *item) { return !strcmp(bc_json_string(item, "verdict"), "clean"); }

enum bc_style bc_style_of(const json_t *item)
{
    return bc_is_clean(item)                                   ? BC_GOOD
           : strcmp(bc_json_string(item, "verdict"), "proven") ? BC_DOUBTFUL
                                                               : BC_BAD;
}

bool bc_depends_on_mask(const json_t *site)
{
    return bc_style_of(site) == BC_DOUBTFUL && !json_object_get(site, "mean_if_random") &&
           !json_is_integer(json_object_get(site, "requests")) &&
           strncmp(bc_json_string(site, "op"), "copy", 4) != 0;
}

/* What is proven comes first, by excess. The rest goes by the waste in its worst request, which
 * counts double if only a guard can prevent it. */
static double badness(const json_t *site)
{
    const json_t *worst = json_object_get(site, "worst");
    const double cost = (double)bc_json_integer(worst, "cost");
    const double per_request = 1 - (double)bc_json_integer(worst, "ideal") / MAX(cost, 1);
    if (bc_is_clean(site))
        return 0;
    return bc_style_of(site) == BC_BAD ? 3 + (double)bc_json_integer(site, "excess") + per_request
                                       : per_request * (bc_depends_on_mask(site) ? 2 : 1) + 1e-3;
}

struct ranked {
    const json_t *item;
    double rank;
    size_t position;
    double own; /* orders the sites of one line */
    size_t index;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    const double order[] = {b->rank - a->rank, (double)a->position - (double)b->position,
                            b->own - a->own};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        if (order[i] < 0 || order[i] > 0)
            return order[i] < 0 ? -1 : 1;
    const int by_opcode =
        strcmp(bc_json_string(a->item, "opcode"), bc_json_string(b->item, "opcode"));
    return by_opcode ? by_opcode : a->index < b->index ? -1 : 1;
}

const json_t **bc_sites_by_excess(const json_t *result)
{
    const json_t *sites = json_object_get(result, "sites");
    const size_t count = json_array_size(sites);
    g_autofree struct ranked *ranked = g_new0(struct ranked, count + 1);
    g_autofree size_t *leader = g_new(size_t, count + 1);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        const json_t *site = json_array_get(sites, i);
        leader[i] = i;
        if (json_object_get(site, "pc") && bc_json_integer(site, "line")) {
            char *line = bc_short_place(result, site);
            const size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(lines, line));
            leader[i] = first ? first - 1 : i;
            g_hash_table_replace(lines, line, GSIZE_TO_POINTER(leader[i] + 1));
        }
        double *rank = &ranked[leader[i]].rank;
        *rank = bc_style_of(site) == BC_BAD ? *rank + badness(site) : MAX(*rank, badness(site));
    }
    for (size_t i = count; i-- > 0;)
        ranked[i] = (struct ranked){json_array_get(sites, i), ranked[leader[i]].rank, leader[i],
                                    badness(json_array_get(sites, i)), i};
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    const json_t **sorted = g_new0(const json_t *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = ranked[i].item;
    return sorted;
}

static char *group_key(const json_t *result)
{
    const bool swept = json_object_get(result, "sweep") != NULL;
    g_autoptr(json_t) key = json_array();
    static const char *const members[] = {"input", "kernel", "variant", "launch",
                                          "grid",  "block",  "params"};
    for (size_t i = 0; i < (swept ? 4 : G_N_ELEMENTS(members)); i++)
        json_array_append_new(key, json_object_get(result, members[i])
                                       ? json_deep_copy(json_object_get(result, members[i]))
                                       : json_null());
    return json_dumps(key, JSON_COMPACT);
}

json_t *bc_group_results(const json_t *report)
{
    g_autoptr(json_t) by_key = json_object();
    BC_EACH_ITEM (result, report, "results") {
        g_autofree char *key = group_key(result);
        if (!json_object_get(by_key, key))
            json_object_set_new(by_key, key, json_array());
        json_array_append(json_object_get(by_key, key), (json_t *)result);
    }
    g_autofree struct ranked *ranked = g_new0(struct ranked, json_object_size(by_key) + 1);
    size_t count = 0;
    for (void *at = json_object_iter(by_key); at; at = json_object_iter_next(by_key, at), count++) {
        ranked[count] = (struct ranked){.item = json_object_iter_value(at), .position = count};
        BC_EACH_ITEM (site, json_array_get(ranked[count].item, 0), "sites")
            ranked[count].rank = MAX(ranked[count].rank, badness(site));
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    json_t *groups = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(groups, (json_t *)ranked[i].item);
    return groups;
}

char *bc_target_label(const json_t *group, const json_t *result)
{
    const char *arch = bc_json_string(result, "arch");
    BC_EACH_ELEMENT (other, group)
        if (!strcmp(bc_json_string(other, "arch"), arch) &&
            bc_json_integer(other, "lanes") != bc_json_integer(result, "lanes"))
            return g_strdup_printf("%s/%" PRId64, arch, bc_json_integer(result, "lanes"));
    return g_strdup(arch);
}

char *bc_per_request_text(const json_t *site)
{
    const int64_t least = bc_json_integer(json_object_get(site, "per_request"), "min");
    const int64_t most = bc_json_integer(json_object_get(site, "per_request"), "max");
    const int64_t ways = bc_json_integer(site, "ways");
    const char *inferred = strcmp(bc_json_string(site, "rule"), "inferred") ? "" : "~";
    if (ways > 1 && !bc_is_clean(site))
        return g_strdup_printf(
            "%s%s%" PRId64 "-way", inferred,
            bc_style_of(site) == BC_BAD && bc_json_integer(site, "proven_ways") == ways ? ""
                                                                                        : "up to ",
            ways);
    if (json_object_get(site, "ways") && bc_is_clean(site))
        return g_strdup_printf("%sno conflict", inferred);
    if (least == most)
        return g_strdup_printf("%s%" PRId64 " %s%s", inferred, most, bc_json_string(site, "unit"),
                               most == 1 ? "" : "s");
    return g_strdup_printf("%s%" PRId64 "-%" PRId64 " %ss", inferred, least, most,
                           bc_json_string(site, "unit"));
}

char *bc_short_place(const json_t *result, const json_t *item)
{
    const char *file = bc_json_string(item, "file");
    if (!bc_json_integer(item, "line"))
        return g_strdup("");
    if (!*file || !strcmp(file, bc_json_string(result, "input")))
        return g_strdup_printf("%" PRId64, bc_json_integer(item, "line"));
    return g_strdup_printf("%s:%" PRId64, strrchr(file, '/') ? strrchr(file, '/') + 1 : file,
                           bc_json_integer(item, "line"));
}

bool bc_sum_of(const json_t *result, bool banked, const char *figure, int64_t *sum)
{
    bool known = true;
    uint64_t total = 0;
    BC_EACH_ITEM (site, result, "sites") {
        if ((json_object_get(site, "ways") != NULL) != banked)
            continue;
        total = bc_add(total, (uint64_t)bc_json_integer(site, figure));
        known &= json_is_integer(json_object_get(site, figure)) ||
                 (!strcmp(figure, "excess") && bc_is_clean(site));
    }
    *sum = (int64_t)MIN(total, INT64_MAX);
    return known;
}

void bc_show_line(const struct bc_page *page, enum bc_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (page->is_html) {
        g_string_append_printf(page->out, "<p class=\"%s\">", bc_style_class(style));
        bc_append_html(page->out, text);
        g_string_append(page->out, "</p>\n");
    } else {
        g_string_append(page->out, "  ");
        bc_append_styled(page->out, page->options, style, text);
        g_string_append_c(page->out, '\n');
    }
}

void bc_show_table(const struct bc_page *page, const struct bc_table *table)
{
    if (bc_table_is_empty(table))
        return;
    if (page->is_html) {
        bc_table_append_html(page->out, table);
        return;
    }
    if (!g_str_has_suffix(page->out->str + page->out->len - MIN(page->out->len, 2), "\n\n"))
        g_string_append_c(page->out, '\n');
    bc_table_append_text(page->out, table, page->options);
    g_string_append_c(page->out, '\n');
}
