/* The report as one HTML file that needs nothing else. */
#include <inttypes.h>
#include <string.h>

#include "report/render.h"
#include "report/svg.h"
#include "report/view.h"

enum { MOST_PICTURED_SITES = 6, MOST_PICTURED_TARGETS = 4, MOST_PICTURES = 96, SOURCE_CONTEXT = 6 };

static const char style[] =
    ":root{color-scheme:light "
    "dark;--page:#fff;--ink:#1c2128;--faint:#5d6670;--line:#dde1e6;--card:#f5f6f8;--bad:#c62f2f;--"
    "doubtful:#8f6200;--good:#1a7f45}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#14171c;--ink:#e3e7ec;--faint:#9aa4af;--line:#"
    "343b45;--card:#1d222a;--bad:#ff7b72;--doubtful:#e3b341;--good:#56d08a}}\n"
    "body{font:15px/1.45 "
    "system-ui,sans-serif;background:var(--page);color:var(--ink);max-width:1180px;margin:auto;"
    "padding:0 20px 40px}\n"
    "h2{margin:28px 0 2px;overflow-wrap:anywhere}h3{margin:22px 0 6px;font-size:16px}p{margin:3px "
    "0}\n"
    ".bad{color:var(--bad)}.doubtful{color:var(--doubtful)}.good{color:var(--good)}.faint,th,"
    "figcaption,.remark{color:var(--faint)}.strong{font-weight:600}\n"
    ".scroll{overflow-x:auto;margin:10px 0}table{border-collapse:collapse;font:13px/1.5 "
    "ui-monospace,monospace}\n"
    "td,th{padding:1px 10px;text-align:left;white-space:pre}.r{text-align:right}.remark "
    "td{white-space:normal}\n"
    ".sortable tbody{border-top:1px solid "
    "var(--line)}th{cursor:pointer}th[aria-sort=descending]:after{content:' "
    "\\25be'}th[aria-sort=ascending]:after{content:' \\25b4'}\n"
    ".source{background:var(--card);border-radius:6px;padding:8px 0}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:12px}figure{margin:0;padding:10px;background:var(--"
    "card);border-radius:6px;max-width:100%;box-sizing:border-box}\n"
    "figcaption{font-size:13px;margin-bottom:6px}svg{display:block;max-width:100%}\n"
    "text{font:10px "
    "ui-monospace,monospace;fill:var(--ink)}.middle{text-anchor:middle}.end{text-anchor:end}\n"
    "rect{fill:currentColor}rect.empty{fill:var(--line)}rect.mark{fill:#000}line{stroke:"
    "currentColor}\n";

static const char script[] =
    "function sortBy(title) {\n"
    "  const table = title.closest('table'), down = title.ariaSort !== 'descending';\n"
    "  const text = body => body.rows[0].cells[title.cellIndex].textContent.replaceAll(',', '');\n"
    "  const order = (a, b) => text(a).localeCompare(text(b), 'en', {numeric: true});\n"
    "  for (const other of title.parentNode.cells) other.ariaSort = null;\n"
    "  title.ariaSort = down ? 'descending' : 'ascending';\n"
    "  table.append(...[...table.tBodies].sort((a, b) => down ? order(b, a) : order(a, b)));\n"
    "}\n"
    "for (const title of document.querySelectorAll('.sortable th')) {\n"
    "  title.onclick = () => sortBy(title);\n"
    "  title.onkeydown = event => event.key === 'Enter' && sortBy(title);\n"
    "}\n";

static void open_figure(GString *out, const char *caption, const char *more)
{
    g_string_append(out, "<figure><figcaption>");
    bc_append_html(out, caption);
    bc_append_html(out, more);
    g_string_append(out, "</figcaption>");
}

static void show_source_line(GString *out, int64_t line, const char *text, const json_t *sites)
{
    g_string_append_printf(out, "<tr><td class=\"r faint\">%" PRId64 "</td><td>", line);
    BC_EACH_ELEMENT (site, sites) {
        g_autofree char *cost = bc_per_request_text(site);
        g_string_append_printf(out, "%s<span class=\"%s\">",
                               site == json_array_get(sites, 0) ? "" : "\n",
                               bc_style_class(bc_style_of(site)));
        bc_append_html(out, bc_json_string(site, "op"));
        g_string_append(out, ": ");
        bc_append_html(out, cost);
        g_string_append(out, "</span>");
    }
    g_string_append(out, "</td><td>");
    bc_append_html(out, text);
    g_string_append(out, "</td></tr>\n");
}

/* The lines of a file around the result's sites in it. */
static void show_source(GString *out, const json_t *result, const char *file, const char *text)
{
    g_autoptr(GHashTable) by_line =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref);
    int64_t first = INT64_MAX;
    int64_t last = 0;
    BC_EACH_ITEM (site, result, "sites") {
        const int64_t line = bc_json_integer(site, "line");
        if (strcmp(bc_json_string(site, "file"), file) != 0)
            continue;
        if (!g_hash_table_contains(by_line, GSIZE_TO_POINTER(line)))
            g_hash_table_insert(by_line, GSIZE_TO_POINTER(line), json_array());
        json_array_append(g_hash_table_lookup(by_line, GSIZE_TO_POINTER(line)), (json_t *)site);
        first = MIN(first, line);
        last = MAX(last, line);
    }
    if (!last)
        return;
    g_string_append(out, "<div class=\"scroll source\"><table>\n");
    for (int64_t line = 1; *text && line <= last + SOURCE_CONTEXT; line++) {
        const size_t length = strcspn(text, "\n");
        g_autofree char *content = line + SOURCE_CONTEXT >= first ? g_strndup(text, length) : NULL;
        if (content)
            show_source_line(out, line, g_strchomp(content),
                             g_hash_table_lookup(by_line, GSIZE_TO_POINTER(line)));
        text += length + (text[length] != '\0');
    }
    g_string_append(out, "</table></div>\n");
}

static const json_t *fix_for(const json_t *result, const json_t *site)
{
    const char *array =
        json_object_get(site, "array") ? bc_json_string(site, "array") : "shared memory";
    BC_EACH_ITEM (fix, result, "fixes")
        if (!json_object_get(fix, "site") && !strcmp(bc_json_string(fix, "array"), array))
            return fix;
    return NULL;
}

static uint64_t slowest_phase(const struct bc_picture *picture)
{
    uint64_t slowest = picture->phase[0];
    for (uint32_t i = 1; i < picture->phases; i++)
        if (bc_queues_of(picture, picture->phase[i]).longest >
            bc_queues_of(picture, slowest).longest)
            slowest = picture->phase[i];
    return slowest;
}

static void show_layout(GString *out, const json_t *site, const struct bc_picture *picture,
                        const struct bc_remap *remap, uint64_t base, const char *caption)
{
    struct bc_picture moved = *picture;
    BC_EACH_BIT (lane, picture->mask)
        moved.address[lane] = base + bc_remap_offset(remap, picture->address[lane] - base);
    g_string_append(out, "<div class=\"figures\">");
    open_figure(out, caption, picture->phases > 1 ? " (the slowest phase)" : "");
    bc_svg_banks(out, &moved, slowest_phase(picture));
    g_string_append(out, "</figure>");
    open_figure(out, "The array by bank; dots are the lanes", "");
    bc_svg_tile(out, site, picture, remap);
    g_string_append(out, "</figure></div><br>\n");
}

static void show_site(const struct bc_page *page, const json_t *result, const json_t *site,
                      const char *target)
{
    GString *out = page->out;
    const struct bc_picture picture = bc_picture_of(site);
    const json_t *fix = fix_for(result, site);
    const json_t *best = json_array_get(json_object_get(fix, "candidates"), 0);
    g_autofree char *request = bc_worst_text(site);
    g_autofree char *title = g_strconcat(bc_json_string(site, "name"), " on ", target, NULL);
    g_string_append(out, "<h3>");
    bc_append_html(out, title);
    g_string_append(out, "</h3>");
    bc_show_line(page, bc_style_of(site), "%s",
                 bc_json_string(json_object_get(site, "worst"), "cause"));
    if (!picture.slots) {
        g_string_append(out, "<div class=\"figures\">");
        open_figure(out, request, "; green is used, red fetched in vain");
        bc_svg_sectors(out, &picture);
        g_string_append(out, "</figure></div>\n");
        return;
    }
    show_layout(out, site, &picture, &(const struct bc_remap){0}, 0, request);
    if (!best)
        return;
    const struct bc_remap remap = bc_remap_from_json(json_object_get(best, "map"));
    g_autofree char *after = g_strconcat("After the fix: ", bc_json_string(best, "code"), NULL);
    show_layout(out, site, &picture, &remap, (uint64_t)bc_json_integer(fix, "base"), after);
}

static void show_pictures(const struct bc_page *page, const json_t *group, size_t *budget)
{
    for (size_t i = 0; i < MIN(json_array_size(group), MOST_PICTURED_TARGETS); i++) {
        const json_t *result = json_array_get(group, i);
        g_autofree const json_t **sites = bc_sites_by_excess(result);
        g_autofree char *target = bc_target_label(group, result);
        size_t shown = 0;
        for (const json_t **site = sites; *site && shown < MOST_PICTURED_SITES && *budget; site++) {
            if (bc_style_of(*site) != BC_BAD || !strcmp(bc_json_string(*site, "space"), "local"))
                continue;
            show_site(page, result, *site, target);
            shown++;
            --*budget;
        }
    }
}

static void show_targets(GString *out, const json_t *group)
{
    g_string_append(out, "<div class=\"figures\">");
    for (int banked = 1; banked >= 0; banked--) {
        open_figure(out, banked ? "Shared" : "Global",
                    " memory: green is the ideal cost, red the excess");
        bc_svg_targets(out, group, banked);
        g_string_append(out, "</figure>");
    }
    g_string_append(out, "</div>\n");
}

void bc_render_html(GString *out, const struct bankcheck_report *report,
                    const struct bankcheck_options *options)
{
    const struct bc_page page = {out, options, true};
    g_autoptr(json_t) groups = bc_group_results(report->json);
    size_t budget = MOST_PICTURES;
    g_string_append_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
        "<title>bankcheck report</title><style>\n%s</style></head><body>\n",
        style);
    BC_EACH_ELEMENT (group, groups) {
        const json_t *first = json_array_get(group, 0);
        const bool swept = json_object_get(first, "sweep") != NULL;
        const char *file = NULL;
        const json_t *text = NULL;
        bc_show_heading(&page, group);
        bc_show_costs(&page, group);
        if (json_array_size(group) > 1 && !swept)
            show_targets(out, group);
        json_object_foreach (report->sources, file, text)
            if (!swept)
                show_source(out, first, file, json_string_value(text));
        if (!swept)
            show_pictures(&page, group, &budget);
        bc_show_fixes(&page, group);
        bc_show_details(&page, group);
    }
    g_string_append_printf(out, "<script>\n%s</script></body></html>\n", script);
}
