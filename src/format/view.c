/* Ordering sites, and the words for their parts. */
#include "format/view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

enum bc_style bc_style_of(enum bc_verdict verdict)
{
    static const enum bc_style styles[] = {
        [BC_CLEAN] = BC_GOOD, [BC_POSSIBLE] = BC_DOUBTFUL, [BC_PROVEN] = BC_BAD};
    return styles[verdict];
}

bool bc_depends_on_mask(const struct bc_site_result *site)
{
    return site->sums.verdict == BC_POSSIBLE && site->sums.unsure && isnan(site->mean_if_random) &&
           !bc_is_copy(site->id.kind.op) && !site->id.inexact && !site->worst.partly_known;
}

/* A possible fault goes by the share of its worst request that is wasted, which counts double if
 * only a guard can prevent it. So it stays below 3. */
double bc_badness(const struct bc_site_result *site)
{
    const double wasted = 1 - (double)site->worst.ideal / MAX(site->worst.cost, 1);
    if (bc_is_clean(site) || bc_is_unaligned_row(site))
        return 0;
    if (site->sums.verdict == BC_PROVEN)
        return 3 + (double)bc_excess_of(site).value + wasted;
    return 1e-3 + (bc_depends_on_mask(site) ? 2 * wasted : wasted);
}

/* A site of machine code ranks with the first site of its source line. */
struct ranked {
    const struct bc_site_result *site;
    size_t leader;
    double rank; /* the leader's */
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    int order = BC_COMPARE(b->rank, a->rank);
    if (!order)
        order = BC_COMPARE(a->leader, b->leader);
    if (!order)
        order = BC_COMPARE(bc_badness(b->site), bc_badness(a->site));
    if (!order)
        order = strcmp(bc_or_empty(a->site->id.opcode), bc_or_empty(b->site->id.opcode));
    return order ? order : BC_COMPARE(a->site, b->site);
}

static size_t leader_of(const struct bc_result *result, size_t index, GHashTable *leaders)
{
    const struct bc_place place =
        g_array_index(result->sites, struct bc_site_result, index).id.place;
    if (!place.has_pc || !place.line)
        return index;
    g_autofree char *line = bc_short_place(result, place);
    gpointer leader = NULL;
    if (g_hash_table_lookup_extended(leaders, line, NULL, &leader))
        return GPOINTER_TO_SIZE(leader);
    g_hash_table_insert(leaders, g_steal_pointer(&line), GSIZE_TO_POINTER(index));
    return index;
}

const struct bc_site_result **bc_sites_by_excess(const struct bc_result *result)
{
    const size_t count = result->sites->len;
    g_autofree struct ranked *ranked = g_new0(struct ranked, count + 1);
    g_autoptr(GHashTable) leaders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        const struct bc_site_result *site = &g_array_index(result->sites, struct bc_site_result, i);
        ranked[i] = (struct ranked){.site = site, .leader = leader_of(result, i, leaders)};
        double *rank = &ranked[ranked[i].leader].rank;
        *rank = site->sums.verdict == BC_PROVEN ? *rank + bc_badness(site)
                                                : MAX(*rank, bc_badness(site));
    }
    for (size_t i = 0; i < count; i++)
        ranked[i].rank = ranked[ranked[i].leader].rank;
    qsort(ranked, count, sizeof *ranked, compare_ranked);

    const struct bc_site_result **sorted = g_new0(const struct bc_site_result *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = ranked[i].site;
    return sorted;
}

char *bc_per_request_text(const struct bc_site_result *site)
{
    const struct bc_site_sums *sums = &site->sums;
    const char *inferred = site->rule == BC_INFERRED ? "~" : "";
    const char *unit = bc_cost_unit_name(site->unit);
    const bool is_reached = sums->verdict == BC_PROVEN && sums->least_ways == sums->ways;
    const struct bc_count bytes = bc_counter_of(site, BC_BYTES_MOVED);
    if (bc_is_bulk(site->id.kind.op) && bytes.known && sums->requests)
        return g_strdup_printf("%s%" PRIu64 " bytes", inferred, bytes.value / sums->requests);
    if (bc_is_banked(site) && bc_is_clean(site))
        return g_strdup_printf("%sno conflict", inferred);
    if (bc_is_banked(site) && sums->verdict == BC_PROVEN && sums->least_ways > 1 && !is_reached)
        return g_strdup_printf("%s%u to %u-way", inferred, sums->least_ways, sums->ways);
    if (bc_is_banked(site) && sums->ways > 1)
        return g_strdup_printf("%s%s%u-way", inferred, is_reached ? "" : "up to ", sums->ways);
    if (sums->least == sums->most)
        return g_strdup_printf("%s%u %s%s", inferred, sums->most, unit, sums->most == 1 ? "" : "s");
    return g_strdup_printf("%s%u-%u %ss", inferred, sums->least, sums->most, unit);
}

char *bc_short_place(const struct bc_result *result, struct bc_place place)
{
    const char *file = bc_or_empty(place.file);
    if (!place.line)
        return g_strdup("");
    if (!*file || !strcmp(file, result->id.input))
        return g_strdup_printf("%" PRIu64, place.line);
    const char *slash = strrchr(file, '/');
    return g_strdup_printf("%s:%" PRIu64, slash ? slash + 1 : file, place.line);
}

char *bc_pc_text(struct bc_place place)
{
    return place.has_pc ? g_strdup_printf("0x%04" PRIx64, place.pc) : g_strdup("");
}

char *bc_param_text(const struct bc_param *param)
{
    if (param->kind == BC_PARAM_TEXT)
        return g_strdup(param->text);
    if (param->kind == BC_PARAM_INTEGER)
        return g_strdup_printf("%" PRId64, param->integer);
    /* Unlike printf's, JSON's form keeps the point of a whole number. */
    g_autoptr(json_t) number = json_real(param->number);
    return json_dumps(number, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
}

struct bc_count bc_column_of(const struct bc_site_result *site, enum bc_column column)
{
    switch (column) {
    case BC_COLUMN_REQUESTS: return bc_requests_of(site);
    case BC_COLUMN_COST: return bc_counter_of(site, BC_COST);
    case BC_COLUMN_IDEAL: return bc_counter_of(site, BC_IDEAL);
    default: return bc_is_clean(site) ? (struct bc_count){0, true} : bc_excess_of(site);
    }
}

struct bc_count bc_sum_of(const struct bc_result *result, bool banked, enum bc_column column)
{
    struct bc_count sum = {.known = true};
    BC_EACH (const struct bc_site_result, site, result->sites) {
        if (bc_is_banked(site) != banked)
            continue;
        const struct bc_count more = bc_column_of(site, column);
        sum = (struct bc_count){bc_add(sum.value, more.value), sum.known && more.known};
    }
    return sum;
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
        bc_append_wrapped(page->out, page->options, style, 2, text);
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
