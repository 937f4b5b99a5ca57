/* One job: some inputs under one set of options, over every swept value. */
#include "driver/driver.h"

enum { MAX_SWEEP_ROUNDS = 1 << 16 };

static const char *nearest_name(struct bc_speller *speller, const struct bc_dict *names)
{
    BC_EACH_ENTRY (entry, names)
        bc_speller_offer(speller, entry->name);
    return bc_speller_hint(speller);
}

bool bc_check_kernel_names(const struct bc_job *job, struct bankcheck_error *error)
{
    BC_EACH_POINTER (const char, pattern, job->options->kernels) {
        struct bc_speller speller = {.word = pattern};
        if (!bc_dict_get(&job->matched_patterns, pattern))
            return bc_fail(error, BANKCHECK_USAGE,
                           "no kernel matches '%s' ('bankcheck list' shows them)%s", pattern,
                           nearest_name(&speller, &job->kernel_names));
    }
    return true;
}

static bool check_used(const struct bc_job *job, const struct bc_dict *given, const char *complaint,
                       struct bankcheck_error *error)
{
    BC_EACH_ENTRY (entry, given) {
        struct bc_speller speller = {.word = entry->name};
        if (!bc_dict_get(&job->used, entry->name) && !job->has_refused)
            return bc_fail(error, BANKCHECK_USAGE, "%s '%s'%s", complaint, entry->name,
                           nearest_name(&speller, &job->seen));
    }
    return true;
}

static bool check_names(const struct bc_job *job, struct bankcheck_error *error)
{
    return bc_check_kernel_names(job, error) &&
           check_used(job, &job->options->args, "--arg: no kernel has a parameter", error) &&
           check_used(job, &job->options->data, "--data: no kernel has an array", error) &&
           check_used(job, &job->swept, "--sweep: no kernel uses a macro or parameter", error);
}

static bool analyse_round(struct bc_analysis *analysis, struct bc_input *inputs, size_t count,
                          struct bankcheck_error *error)
{
    struct bc_job *job = &analysis->job;
    struct bc_collector *collector = analysis->collector;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct bc_reader *reader = bc_reader_for(&inputs[first], job->options, error);
        if (!reader)
            return false;
        end = first + 1;
        while (reader->analyse_all && end < count &&
               bc_reader_for(&inputs[end], job->options, error) == reader)
            end++;
        analysis->input = &inputs[first];
        for (; reader; reader = bc_next_reader_for(&inputs[first], job->options, reader)) {
            analysis->reader = reader;
            const bool done = reader->analyse_all
                                  ? reader->analyse_all(job, &inputs[first], end - first, error)
                                  : reader->analyse(job, &inputs[first], error);
            if (collector->patches_at_end ? !done : !bc_patch_held(collector, done, error))
                return false;
        }
    }
    return true;
}

/* The last swept name changes fastest. */
static void choose_round(struct bc_job *job, const GArray *sweeps, uint64_t round, uint64_t rounds)
{
    BC_EACH (const struct bc_sweep, sweep, sweeps) {
        rounds /= sweep->values->len;
        bc_dict_set(&job->swept, sweep->name,
                    sweep->values->pdata[round / rounds % sweep->values->len]);
    }
}

bool bc_analyse_sweep(const struct bankcheck_options *options, struct bc_input *inputs,
                      size_t count, struct bc_collector *collector, struct bankcheck_error *error)
{
    uint64_t rounds = 1;
    BC_EACH (const struct bc_sweep, sweep, options->sweeps)
        rounds = bc_multiply(rounds, sweep->values->len);
    if (rounds > MAX_SWEEP_ROUNDS)
        return bc_fail(error, BANKCHECK_LIMIT, "--sweep has more than %d combinations",
                       MAX_SWEEP_ROUNDS);

    struct bc_analysis analysis;
    bc_analysis_init(&analysis, options, collector);
    bool done = true;
    for (uint64_t round = 0; done && round < rounds; round++) {
        choose_round(&analysis.job, options->sweeps, round, rounds);
        done = analyse_round(&analysis, inputs, count, error) &&
               (round > 0 || check_names(&analysis.job, error));
    }
    bc_job_clear(&analysis.job);
    return done;
}
