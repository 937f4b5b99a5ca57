/* What fails a check. The gate and SARIF both list these. */
#ifndef BC_REPORT_FINDINGS_H
#define BC_REPORT_FINDINGS_H

#include "report/result.h"

/* For a baseline or SARIF without --fail-on. */
enum { BC_DEFAULT_CHECKS = BC_CHECK_CONFLICTS | BC_CHECK_UNCOALESCED | BC_CHECK_ERRORS };

struct bc_finding {
    enum bc_check check;
    const json_t *result, *item; /* a site, a branch or a diagnostic */
    bool proven;
    bool allowed; /* exempted by a comment or an option */
    char *message;
};

/* An array of struct bc_finding. With a baseline, only what is new or worse. */
GArray *bc_findings(const json_t *report, const json_t *baseline, const struct bc_gate *gate);
/* Appends "file:line:column" as far as it is known, and the pc. */
void bc_append_place(GString *out, const json_t *result, const json_t *item);

#endif
