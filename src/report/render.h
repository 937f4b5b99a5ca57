/* The output formats. Each reads only the JSON, so a loaded report renders like a fresh one. */
#ifndef BC_REPORT_RENDER_H
#define BC_REPORT_RENDER_H

#include "report/result.h"

typedef void bc_render_fn(GString *out, const struct bankcheck_report *report,
                          const struct bankcheck_options *options);

bc_render_fn bc_render_text, bc_render_csv, bc_render_sarif, bc_render_html, bc_render_explain;

/* Indented down to the members of a result's lists, which take a line each. */
void bc_append_json(GString *out, const json_t *value);

#endif
