/* Results as JSON. Every other output is made from that. */
#ifndef BC_REPORT_RESULT_H
#define BC_REPORT_RESULT_H

#include "base/text.h"
#include "job/options.h"
#include "report/kernel.h"

enum { BC_REPORT_VERSION = 1 };

struct bankcheck_report {
    json_t *json;     /* {"bankcheck", "results"}, and in a shard's "shard": {"index", "count"} */
    json_t *sources;  /* file name: text; no part of the JSON */
    GPtrArray *files; /* those read, beyond the ones that the caller named */
    json_t *patches;  /* file name: {"before", "after"} */
};

struct bankcheck_report *bc_report_new(void);

/* NULL, with the error, if a count is too large to write. */
json_t *bc_result_to_json(const struct bc_kernel *kernel, const struct bc_result *result,
                          const struct bankcheck_options *options, struct bankcheck_error *error);
/* Sorts the lists, and works out "totals", "exact" and every ratio from the counts. Returns false
 * if a total overflows. */
bool bc_result_summarise(json_t *result);

/* Its parts. */
json_t *bc_site_to_json(const struct bc_result *result, uint32_t index,
                        const struct bankcheck_options *options);
void bc_add_execution(json_t *json, const struct bc_kernel *kernel, const struct bc_result *result,
                      const struct bankcheck_options *options);
void bc_summarise_execution(json_t *json);
void bc_add_diagnostics(json_t *diagnostics, const struct bc_kernel *kernel,
                        const struct bc_result *result, const struct bankcheck_options *options);
/* Notes where the verdict differs between the lane counts of an architecture. */
void bc_note_lane_dependence(const json_t *results);
/* One plain sentence on why a request costs what it does; to be freed. */
char *bc_cause_of(const struct bc_meter *meter, const struct bc_request *request);

/* The distance between neighbouring lanes if it is the same throughout, else 0. */
int64_t bc_common_stride(const struct bc_request *request, uint64_t lanes);
/* The lanes from the first on that are adjacent in memory. */
uint32_t bc_first_run(const struct bc_meter *meter, const struct bc_request *request);

/* Sets "file", "line" and "column", as far as they are known. */
void bc_set_place(json_t *object, struct bc_place place);
void bc_set_pc(json_t *object, uint64_t pc);
/* In a shard of a program, sets "order", by which merge pairs and sorts items. */
void bc_set_order(json_t *object, uint32_t index, const struct bc_result *result,
                  const struct bankcheck_options *options);
void bc_set_allowed(json_t *object, uint32_t allowed);
/* A count, or null if it is not known. */
json_t *bc_json_count(uint64_t count, bool known);

#endif
