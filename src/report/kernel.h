/* A kernel and its results, as readers hand them to the report. */
#ifndef BC_REPORT_KERNEL_H
#define BC_REPORT_KERNEL_H

#include "engine/engine.h"

/* What holds on every target. Strings belong to the reader. */
struct bc_kernel {
    const char *input, *name;
    const char *basis;       /* "as written", "machine code" or "trace" */
    uint32_t sm;             /* the input's own architecture, or 0 */
    uint32_t lanes;          /* the only warp size that it permits, or 0 */
    struct bc_launch launch; /* 0 where not known */
    uint64_t shared_bytes;   /* static and dynamic, without what the hardware reserves */
    uint32_t registers;
    json_t *params;      /* name: value */
    json_t *assumptions; /* of strings */
    json_t *diagnostics;
    json_t
        *not_analysed; /* of {"name", "reason"}, with "pc", "file", "line", "count" where known */
    json_t *extra;     /* further members of each result, such as "mangled" or "variant" */
    json_t *sources;   /* file name: text, of descriptions, for the HTML report */
    bool incomplete;   /* requests may be missing altogether: no result is exact */
};

struct bc_result {
    struct bc_tally *tally;
    const struct bc_program *program; /* NULL for a trace */
    struct bc_outcome outcome;        /* a trace sets only `issued` and `lanes_issued` */
    char *refused;                    /* why the target cannot run this kernel, or NULL */
};

/* Sets up the JSON members, empty. */
void bc_kernel_init(struct bc_kernel *kernel);
void bc_kernel_clear(struct bc_kernel *kernel);
G_GNUC_PRINTF(2, 3) void bc_assume(struct bc_kernel *kernel, const char *format, ...);

enum bc_severity { BC_NOTE, BC_WARNING, BC_ERROR };
/* Appends a diagnostic to an array and returns it, borrowed. A reader may add "count", "pc", or
 * "unless_lanes": the warp size whose results leave it out. */
G_GNUC_PRINTF(5, 6)
json_t *bc_diagnose(json_t *diagnostics, enum bc_severity severity, const char *code,
                    struct bc_place place, const char *format, ...);

#endif
