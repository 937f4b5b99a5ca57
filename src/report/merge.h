/* Adding up what shards say about one result. */
#ifndef BC_REPORT_MERGE_H
#define BC_REPORT_MERGE_H

#include "report/result.h"

/* A new result from an earlier shard's and a later one's. It shares parts with them. */
json_t *bc_merge_results(const json_t *earlier, const json_t *later);
/* Removes what only merging needed, and orders the lists as a single run does. */
void bc_merge_finish(json_t *result);

#endif
