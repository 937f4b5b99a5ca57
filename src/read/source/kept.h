/* Launch files, sweeps and patches read one input many times, so its units are kept with it. */
#ifndef BC_READ_SOURCE_KEPT_H
#define BC_READ_SOURCE_KEPT_H

#include "read/source/unit.h"

struct kept {
    struct context context;
    GPtrArray *units; /* NULL until they are read */
    char *settings;   /* all that preprocessing depends on */
    uint32_t uses;
};

/* What the input has for this job's options, or else a new one. */
struct kept *spec_take_kept(struct bc_job *job, struct bc_input *input,
                            struct bankcheck_error *error);
/* Gives it to the input, or frees it. */
void spec_return_kept(struct kept *kept, struct bc_input *input);

#endif
