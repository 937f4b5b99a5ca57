/* A job: some inputs under one set of options, over every swept value. */
#ifndef BC_JOB_JOB_H
#define BC_JOB_JOB_H

#include "fix/fix.h"
#include "job/input.h"

void bc_job_init(struct bc_job *job, const struct bankcheck_options *options,
                 struct bankcheck_report *report);
void bc_job_clear(struct bc_job *job);
/* Appends the results to the report. */
bool bc_job_analyse(const struct bankcheck_options *options, struct bc_input *inputs, size_t count,
                    struct bankcheck_report *report, struct bankcheck_error *error);
/* The same for each entry of the --launches file. */
bool bc_job_analyse_launches(const struct bankcheck_options *options, struct bc_input *inputs,
                             size_t count, struct bankcheck_report *report,
                             struct bankcheck_error *error);
/* Rewrites the input at hand with a kernel's fixes, each a struct bc_array_fix. */
bool bc_job_patch(struct bc_job *job, json_t *results, const GArray *fixes,
                  struct bankcheck_error *error);
/* Fails if the options named a kernel or parameter that no input had. */
bool bc_job_check_names(const struct bc_job *job, struct bankcheck_error *error);

#endif
