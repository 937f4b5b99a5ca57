/* What becomes of a kernel that a reader hands over: it is run, and its results are collected. */
#include <math.h>
#include <xxhash.h>

#include "driver/driver.h"
#include "read/argument.h"
#include "result/build.h"

static struct bc_analysis *analysis_of(struct bc_sink *sink) { return (struct bc_analysis *)sink; }

static void refuse_missing_instructions(struct bc_run *run)
{
    const struct bc_tally *tally = run->tally;
    for (uint32_t site = 0; site < tally->sites->len && !run->refused; site++) {
        const struct bc_tallied *count = bc_tallied_at(tally, site);
        if (count->refusal && count->sums.requests)
            run->refused = g_strdup_printf("%s cannot run %s: %s", tally->target.arch.name,
                                           bc_tally_site(tally, site)->name, count->refusal);
    }
}

/* A swept value is shown as it was typed, since a macro gets the text and not its value. */
static struct bc_param swept_param(const struct bc_dict_entry *swept, uint32_t position)
{
    const struct bc_argument value = bc_parse_argument(swept->text);
    struct bc_param param = {.name = swept->name, .swept = position, .text = swept->text};
    if (value.is_decimal && value.kind == BC_ARGUMENT_INTEGER && value.integer <= INT64_MAX) {
        param.kind = BC_PARAM_INTEGER;
        param.integer = (int64_t)value.integer;
    } else if (value.is_decimal && value.kind == BC_ARGUMENT_FLOAT && isfinite(value.number)) {
        param.kind = BC_PARAM_FLOAT;
        param.number = value.number;
    }
    return param;
}

static GPtrArray *build_results(const struct bankcheck_options *options,
                                const struct bc_kernel *kernel, GArray *runs,
                                struct bankcheck_error *error)
{
    const struct bc_result_options how = {options->read.unit, options->allowed,
                                          options->read.engine.shards != 0};
    g_autoptr(GPtrArray) results = bc_result_list_new();
    BC_EACH (struct bc_run, run, runs) {
        refuse_missing_instructions(run);
        struct bc_result *result = bc_build_result(kernel, run, &how, error);
        if (!result)
            return NULL;
        g_ptr_array_add(results, result);
    }
    if (!how.is_shard)
        bc_note_lane_dependence((struct bc_result *const *)results->pdata, results->len);
    return g_steal_pointer(&results);
}

static bool take_runs(struct bc_sink *sink, struct bc_kernel *kernel, GArray *runs,
                      struct bankcheck_error *error)
{
    struct bc_analysis *analysis = analysis_of(sink);
    const struct bankcheck_options *options = analysis->options;
    if (analysis->collector->prints_programs)
        return bc_fail(error, BANKCHECK_USAGE, "%s has no program to print", kernel->id.name);
    for (uint32_t i = 0; i < analysis->job.swept.count; i++)
        bc_set_param(&kernel->notes, swept_param(&analysis->job.swept.entries[i], i + 1));
    if (options->registers)
        kernel->registers = options->registers;

    g_autoptr(GPtrArray) results = build_results(options, kernel, runs, error);
    if (!results)
        return false;
    if (options->fix || options->patch) {
        g_autoptr(GArray) fixes = bc_fix_kernel(kernel, runs, results, options->format.lines);
        if (options->patch)
            return bc_hold_for_patch(analysis, kernel, results, fixes, error);
    }
    BC_EACH_POINTER (const struct bc_result, result, results)
        if (!bc_collect(analysis->collector, result, error))
            return false;
    return true;
}

/* With no grid, a program that reads the block index is run for any grid. */
static bool take_program(struct bc_sink *sink, struct bc_kernel *kernel,
                         const struct bc_program *program, struct bankcheck_error *error)
{
    struct bc_analysis *analysis = analysis_of(sink);
    analysis->collector->some_ran |= analysis->collector->prints_programs;
    if (analysis->collector->prints_programs)
        return bc_write_program(analysis->collector->writer, kernel, program, error);
    uint32_t *grid = kernel->launch.grid;
    if (!grid[0] && !bc_program_reads(program, BC_BLOCK_X, BC_BLOCK_Z)) {
        grid[0] = grid[1] = grid[2] = 1;
        bc_assume(&kernel->notes, "one block, as no grid is given");
    }
    g_autoptr(GArray) runs = bc_job_run(&analysis->job, kernel, program, error);
    return runs && take_runs(sink, kernel, runs, error);
}

static void note_file(struct bc_sink *sink, const char *path)
{
    bc_dict_set(&analysis_of(sink)->collector->report->files, path, "");
}

static void note_source(struct bc_sink *sink, const char *name, const char *text, size_t size)
{
    struct bc_dict *sources = &analysis_of(sink)->collector->report->sources;
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    if (analysis_of(sink)->options->patch)
        bc_note_patchable(analysis_of(sink), name);
    if (bc_dict_get(sources, valid_name))
        return;
    const size_t mark = bc_bom_length(text, size);
    g_autofree char *copy = g_strndup(text + mark, size - mark);
    bc_dict_set(sources, valid_name, copy);
    note_file(sink, name);
}

static void note_trace_size(struct bc_sink *sink, uint64_t bytes)
{
    struct bc_count *hash = &analysis_of(sink)->collector->report->shard.traces;
    *hash = (struct bc_count){XXH3_64bits_withSeed(&bytes, sizeof bytes, hash->value), true};
}

void bc_analysis_init(struct bc_analysis *analysis, const struct bankcheck_options *options,
                      struct bc_collector *collector)
{
    *analysis = (struct bc_analysis){
        .sink = {.take_program = take_program,
                 .take_runs = take_runs,
                 .take_refusal = bc_take_refusal,
                 .note_file = note_file,
                 .note_source = note_source,
                 .note_trace_size = note_trace_size},
        .job = {.options = &options->read, .sink = &analysis->sink},
        .number = collector->analyses++,
        .options = options,
        .collector = collector,
    };
}
