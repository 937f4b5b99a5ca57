/* Finding the same result, site, branch or diagnostic in another report. */
#ifndef BC_RESULT_MATCH_H
#define BC_RESULT_MATCH_H

#include "result/result.h"

/* Each returns, for every member of the first list, its counterpart in the second or NULL. To be
 * freed. The second list may be NULL. Lines, columns and pcs only break ties, so code may move. */
const struct bc_result **bc_match_results(const GPtrArray *results, const GPtrArray *others);
const struct bc_site_result **bc_match_sites(const GArray *sites, const GArray *others);
const struct bc_branch_result **bc_match_branches(const GArray *branches, const GArray *others);
const struct bc_diagnostic **bc_match_diagnostics(const GArray *diagnostics, const GArray *others);
/* The same for the sites of one kernel on two targets, where nothing has moved. */
const struct bc_site_result **bc_match_sites_in_place(const GArray *sites, const GArray *others);

/* The same text, space and operation. */
bool bc_is_same_access(const struct bc_site_result *a, const struct bc_site_result *b);
/* Has it the other's target and block, and each parameter that the other has? */
bool bc_is_same_launch(const struct bc_result *result, const struct bc_result *other);

/* Parts of a key by which two things are the same. */
void bc_key_add_text(GString *key, const char *text);
void bc_key_add_number(GString *key, uint64_t number);
void bc_key_add_place(GString *key, struct bc_place place);
/* Without what differs from one build of the kernel to the next. */
void bc_key_add_kernel_name(GString *key, const char *name);
/* The grid, the block and the parameters. */
void bc_key_add_launch(GString *key, const struct bc_result *result);

#endif
