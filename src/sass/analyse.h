/* One compiled kernel, from its code to its results. */
#ifndef BC_SASS_ANALYSE_H
#define BC_SASS_ANALYSE_H

#include "job/reader.h"
#include "sass/kernel.h"

struct bc_subject {
    const char *input;
    struct bc_compiled *kernel;
    const struct bc_object *listing; /* that holds its code */
    const char *variant;             /* or NULL */
    bool is_alone;                   /* if not, a limit that it meets is reported in its result */
};

bool bc_analyse_compiled(struct bc_job *job, const struct bc_subject *subject,
                         struct bankcheck_error *error);

#endif
