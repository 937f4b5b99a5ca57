/* The report for a terminal. */
#include "report/render.h"
#include "report/view.h"

void bc_render_text(GString *out, const struct bankcheck_report *report,
                    const struct bankcheck_options *options)
{
    const struct bc_page page = {out, options, false};
    g_autoptr(json_t) groups = bc_group_results(report->json);
    if (!json_array_size(groups))
        g_string_append(out, "No kernels.\n");
    BC_EACH_ELEMENT (group, groups) {
        bc_show_heading(&page, group);
        bc_show_costs(&page, group);
        bc_show_fixes(&page, group);
        bc_show_details(&page, group);
        while (g_str_has_suffix(out->str + out->len - 2, "\n\n"))
            g_string_truncate(out, out->len - 1);
        if (group != json_array_get(groups, json_array_size(groups) - 1))
            g_string_append_c(out, '\n');
    }
}
