/* What people are shown of a report, whether on a terminal or in HTML. */
#ifndef BC_REPORT_VIEW_H
#define BC_REPORT_VIEW_H

#include "report/table.h"

/* Where a view goes. */
struct bc_page {
    GString *out;
    const struct bankcheck_options *options;
    bool is_html;
};

/* The results for one launch of one kernel, on its targets and swept values: an array of arrays,
 * those with proven faults first. */
json_t *bc_group_results(const json_t *report);
/* Sites by falling excess; machine code keeps the sites of a source line together. To be freed. */
const json_t **bc_sites_by_excess(const json_t *result);
bool bc_is_clean(const json_t *item);
enum bc_style bc_style_of(const json_t *item);
/* Is it known to have excess, unless an unknown guard switches lanes off? */
bool bc_depends_on_mask(const json_t *site);
/* "sm_90", or "xe-lp/16" if the group has several lane counts. To be freed. */
char *bc_target_label(const json_t *group, const json_t *result);
/* "32-way", "4 sectors", "1-32 sectors". To be freed. */
char *bc_per_request_text(const json_t *site);
/* The line, with the file's name if it is another than the input, else the pc. To be freed. */
char *bc_short_place(const json_t *result, const json_t *item);

G_GNUC_PRINTF(3, 4)
void bc_show_line(const struct bc_page *page, enum bc_style style, const char *format, ...);
void bc_show_table(const struct bc_page *page, const struct bc_table *table);

void bc_show_heading(const struct bc_page *page, const json_t *group);
/* The headline and the table that suits the group: of sites, of targets, or of swept values. */
void bc_show_costs(const struct bc_page *page, const json_t *group);
void bc_show_comparison(const struct bc_page *page, const json_t *group);
void bc_show_sweep(const struct bc_page *page, const json_t *group);
/* Branches, the execution's shape, diagnostics and assumptions. */
void bc_show_details(const struct bc_page *page, const json_t *group);
void bc_show_fixes(const struct bc_page *page, const json_t *group);

/* The sum of a figure over a result's sites with banks, or over the others. Clean sites have no
 * excess even if their counts are not known. Returns false if the sum is not known. */
bool bc_sum_of(const json_t *result, bool banked, const char *figure, int64_t *sum);

#endif
