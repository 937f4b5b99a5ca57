#include "sass/analyse.h"

#include <string.h>

#include "sass/arguments.h"

enum { USUAL_THREADS = 256, WARP = 32 };

static uint64_t volume(const uint32_t shape[3]) { return (uint64_t)shape[0] * shape[1] * shape[2]; }

/* Verdicts are for a usual shape, and no count is exact. */
static void assume_block(struct bc_kernel *shown, const struct bc_compiled *kernel,
                         struct bc_program *program)
{
    const uint32_t threads = kernel->most_threads ? kernel->most_threads : USUAL_THREADS;
    const bool has_rows =
        bc_program_reads(program, BC_THREAD_Y, BC_THREAD_Z) && threads % WARP == 0;
    uint32_t *block = shown->launch.block;
    block[0] = has_rows ? WARP : threads;
    block[1] = threads / block[0];
    block[2] = 1;
    bc_assume(shown, "a block of %ux%u threads%s (--block)", block[0], block[1],
              kernel->most_threads ? ", from the launch bounds" : "");
    for (guint i = 0; i < program->sites->len; i++)
        g_array_index(program->sites, struct bc_site, i).inexact = "the block is assumed (--block)";
}

static void settle_block(struct bc_kernel *shown, const struct bc_compiled *kernel,
                         struct bc_program *program)
{
    uint32_t *block = shown->launch.block;
    if (!block[0] && !kernel->block[0])
        assume_block(shown, kernel, program);
    else if (!block[0])
        memcpy(block, kernel->block, sizeof kernel->block);
    else if (kernel->block[0] && memcmp(block, kernel->block, sizeof kernel->block) != 0)
        bc_diagnose(shown->diagnostics, BC_ERROR, "launch", (struct bc_place){0},
                    "the kernel requires a block of %ux%ux%u threads", kernel->block[0],
                    kernel->block[1], kernel->block[2]);
    else if (kernel->most_threads && volume(block) > kernel->most_threads)
        bc_diagnose(shown->diagnostics, BC_ERROR, "launch", (struct bc_place){0},
                    "the kernel's launch bounds allow %u threads per block", kernel->most_threads);
}

/* A result with no sites, which says why, so that the other kernels are not lost. */
static bool report_failure(struct bc_job *job, struct bc_kernel *shown,
                           struct bankcheck_error *error)
{
    shown->incomplete = true;
    bc_diagnose(shown->diagnostics, BC_ERROR, "not-analysed", (struct bc_place){0}, "%s",
                error->message);
    json_array_append_new(shown->not_analysed,
                          json_pack("{s:o, s:o}", "name", bc_json_text(shown->name), "reason",
                                    bc_json_text(error->message)));
    *error = (struct bankcheck_error){0};
    g_autoptr(GArray) results = bc_job_results(job, shown);
    return bc_job_report(job, shown, results, error);
}

static bool run(struct bc_job *job, const struct bc_subject *subject, struct bc_code *code,
                struct bc_kernel *shown, struct bankcheck_error *error)
{
    const struct bc_compiled *kernel = subject->kernel;
    const struct bc_section *section = bc_object_find(subject->listing, ".text.", kernel->symbol);
    const struct bc_routine *routine = bc_routine_of(code, section);
    const struct bc_place place = {.file = subject->input};
    if (!section || !section->lines->len)
        return bc_fail_at(error, BANKCHECK_INPUT, place, "the code of %s is missing", kernel->name);
    if (!routine)
        return bc_fail_at(error, BANKCHECK_LIMIT, place, "%s is over the limit of %d instructions",
                          kernel->name, BC_MOST_INSTRUCTIONS);
    struct bc_lowered lowered;
    bool done = bc_lower_with_arguments(job, code, routine, kernel, shown, &lowered, error);
    if (done) {
        json_array_extend(shown->not_analysed, lowered.not_analysed);
        shown->incomplete = lowered.incomplete;
        settle_block(shown, kernel, lowered.program);
        done = bc_job_run(job, shown, lowered.program, error);
    }
    bc_lowered_clear(&lowered);
    return done;
}

bool bc_analyse_compiled(struct bc_job *job, const struct bc_subject *subject,
                         struct bankcheck_error *error)
{
    struct bc_compiled *kernel = subject->kernel;
    if (job->options->has_shared) {
        kernel->has_dynamic_shared = true;
        kernel->dynamic_shared = job->options->shared;
    }
    struct bc_kernel shown = {.input = subject->input,
                              .name = kernel->name,
                              .basis = "machine code",
                              .sm = kernel->object->sm,
                              .lanes = WARP,
                              .launch = job->options->launch,
                              .shared_bytes = bc_add(kernel->shared, kernel->dynamic_shared),
                              .registers = kernel->registers};
    struct bc_code code;
    bc_kernel_init(&shown);
    bc_code_init(&code, subject->listing);
    if (strcmp(kernel->name, kernel->symbol) != 0)
        json_object_set_new(shown.extra, "mangled", bc_json_text(kernel->symbol));
    if (subject->variant)
        json_object_set_new(shown.extra, "variant", bc_json_text(subject->variant));
    json_object_set_new(shown.extra, "built_for", json_sprintf("sm_%u", kernel->object->sm));
    const bool done = run(job, subject, &code, &shown, error) ||
                      (!subject->is_alone && error->status == BANKCHECK_LIMIT &&
                       report_failure(job, &shown, error));
    bc_code_clear(&code);
    bc_kernel_clear(&shown);
    return done;
}
