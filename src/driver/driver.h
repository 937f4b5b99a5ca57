/* The driver gives inputs to readers, runs what they hand back, and passes the results on. */
#ifndef BC_DRIVER_DRIVER_H
#define BC_DRIVER_DRIVER_H

#include "driver/options.h"
#include "fix/fix.h"
#include "read/reader.h"

/* Where the finished results of all jobs go. */
struct bc_collector {
    struct bankcheck_report *report;
    bool keeps_results;         /* in the report */
    struct bc_writer *writer;   /* optional */
    const struct bc_gate *gate; /* optional: applied to each result, with its lines in `failures` */
    GString *failures;
    bool prints_programs; /* to the writer, instead of running them */
    bool some_ran;
    uint64_t analyses;
    struct bankcheck_error first_refusal;
    GString *refusals;          /* optional: a line for each kernel that cannot be read */
    struct bc_history *history; /* of --patch; NULL until there is one */
    /* For --patch, or NULL: the kernels whose results are held back, and their inputs. */
    GPtrArray *patchers, *patch_jobs;
    bool patches_at_end; /* instead of after each input, since inputs may come again */
};

void bc_history_free(struct bc_history *history);

bool bc_collect(struct bc_collector *collector, const struct bc_result *result,
                struct bankcheck_error *error);

/* A job with the sink that runs its kernels. */
struct bc_analysis {
    struct bc_sink sink; /* first, so that the sink's functions can find the rest */
    struct bc_job job;
    uint64_t number; /* among the collector's */
    const struct bankcheck_options *options;
    struct bc_collector *collector;
    const struct bc_reader *reader;
    struct bc_input *input; /* the one at hand, unless the reader takes them all at once */
};

/* To be ended by clearing the job. */
void bc_analysis_init(struct bc_analysis *analysis, const struct bankcheck_options *options,
                      struct bc_collector *collector);

/* It is the driver's, since it takes two readers. */
extern const struct bc_reader bc_recording_reader;
/* The sink's function for a kernel that cannot be read. */
bool bc_take_refusal(struct bc_sink *sink, struct bc_refusal *refusal,
                     struct bankcheck_error *error);

const struct bc_reader *bc_reader_for(struct bc_input *input, const struct bc_read_options *options,
                                      struct bankcheck_error *error);
/* The reader for what `reader` leaves of a Triton cache that holds both vendors' code, or NULL. */
const struct bc_reader *bc_next_reader_for(const struct bc_input *input,
                                           const struct bc_read_options *options,
                                           const struct bc_reader *reader);
/* Analyses the inputs for every swept value. */
bool bc_analyse_sweep(const struct bankcheck_options *options, struct bc_input *inputs,
                      size_t count, struct bc_collector *collector, struct bankcheck_error *error);
/* The same for each entry of the --launches file. */
bool bc_analyse_launches(const struct bankcheck_options *options, struct bc_input *inputs,
                         size_t count, struct bc_collector *collector,
                         struct bankcheck_error *error);
/* Gives a compiled kernel the integers that its source was given. Those of the options win. */
void bc_add_source_arguments(struct bc_read_options *options, const struct bc_notes *notes);
/* Holds a kernel's results back, with their struct bc_array_fix. */
bool bc_hold_for_patch(struct bc_analysis *analysis, const struct bc_kernel *kernel,
                       const GPtrArray *results, const GArray *fixes,
                       struct bankcheck_error *error);
/* Notes a file that the input at hand includes, and that a patch may edit. */
void bc_note_patchable(struct bc_analysis *analysis, const char *name);
/* Patches the inputs and collects the results that were held, or only drops them. */
bool bc_patch_held(struct bc_collector *collector, bool were_read, struct bankcheck_error *error);
/* Fails if --kernel chose nothing. */
bool bc_check_kernel_names(const struct bc_job *job, struct bankcheck_error *error);
/* The lines of the gate for a whole report. `baseline` may be NULL. */
void bc_append_gate(GString *out, const struct bankcheck_report *report,
                    const struct bankcheck_report *baseline, const struct bc_gate *gate);

#endif
