/* Finding the same result, site, branch or diagnostic in another report. */
#ifndef BC_REPORT_MATCH_H
#define BC_REPORT_MATCH_H

#include "report/result.h"

/* For each member of the array `items`, its counterpart in `others` or NULL. To be freed. Lines,
 * columns and pcs only break ties, so code may move. */
const json_t **bc_match_results(const json_t *items, const json_t *others);
const json_t **bc_match_items(const json_t *items, const json_t *others);
/* The same for the sites of one kernel on two targets, where nothing has moved. */
const json_t **bc_match_in_place(const json_t *items, const json_t *others);

/* Is the diagnostic about something that is wrong, rather than a remark? */
bool bc_is_fault(const json_t *diagnostic);

enum bc_change { BC_SAME, BC_BETTER, BC_WORSE, BC_NOW_UNKNOWN };
enum bc_change bc_compare_sites(const json_t *before, const json_t *after);
enum bc_change bc_compare_branches(const json_t *before, const json_t *after);
/* The share of a branch's executions that diverge, at most. */
double bc_divergent_share(const json_t *branch);

#endif
