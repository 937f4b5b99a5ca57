/* Results as JSON. Every other output is made from that. */
#ifndef BC_REPORT_RESULT_H
#define BC_REPORT_RESULT_H

#include "base/text.h"
#include "job/options.h"
#include "report/kernel.h"

enum { BC_REPORT_VERSION = 1 };

struct bankcheck_report {
    json_t *json;    /* {"bankcheck", "results"}, and in a shard's "shard": {"index", "count"} */
    json_t *sources; /* file name: text; no part of the JSON */
    GString *patch;
};

struct bankcheck_report *bc_report_new(void);

/* NULL, with the error, if a count is too large to write. */
json_t *bc_result_to_json(const struct bc_kernel *kernel, const struct bc_result *result,
                          const struct bankcheck_options *options, struct bankcheck_error *error);
/* Sorts the sites, and works out "totals", "exact" and every ratio from the counts. Returns false
 * if a total overflows. */
bool bc_result_summarise(json_t *result);

/* Its parts. */
json_t *bc_site_to_json(const struct bc_result *result, uint32_t index, uint32_t allowed);
void bc_add_execution(json_t *json, const struct bc_kernel *kernel, const struct bc_result *result,
                      uint32_t allowed);
void bc_summarise_execution(json_t *json);
void bc_add_diagnostics(json_t *diagnostics, const struct bc_kernel *kernel,
                        const struct bc_result *result);
/* One plain sentence on why a request costs what it does; to be freed. */
char *bc_cause_of(const struct bc_meter *meter, const struct bc_request *request);

/* Sets "file", "line" and "column", as far as they are known. */
void bc_set_place(json_t *object, struct bc_place place);
void bc_set_pc(json_t *object, uint64_t pc);
void bc_set_allowed(json_t *object, uint32_t allowed);
/* A count, or null if it is not known. */
json_t *bc_json_count(uint64_t count, bool known);

#endif
