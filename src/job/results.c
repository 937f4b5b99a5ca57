/* One kernel on each chosen target. */
#include <string.h>

#include "job/job.h"
#include "report/result.h"

static void clear_result(gpointer data)
{
    struct bc_result *result = data;
    bc_tally_free(result->tally);
    bc_outcome_clear(&result->outcome);
    g_free(result->refused);
}

static bool has_result(const GArray *results, const struct bc_arch *arch)
{
    for (guint i = 0; i < results->len; i++)
        if (arch->aliases &&
            !strcmp(g_array_index(results, struct bc_result, i).tally->target.arch.name,
                    arch->name) &&
            g_array_index(results, struct bc_result, i).tally->target.arch.aliases)
            return true;
    return false;
}

static void add_results(GArray *results, const struct bankcheck_options *options,
                        const struct bc_kernel *kernel, const struct bc_arch *arch)
{
    /* --lanes chooses where there is a choice; asked of one architecture, it must be met. */
    const bool has_choice = !bc_is_power_of_two(arch->lanes) || options->archs->len <= 1;
    const uint32_t asked =
        arch->lanes & (options->lanes && has_choice ? options->lanes : UINT32_MAX);
    const uint32_t sizes = asked & (kernel->lanes ? kernel->lanes : UINT32_MAX);
    BC_EACH_BIT (size, sizes ? sizes : bc_bit(bc_lowest(arch->lanes))) {
        const struct bc_target target = bc_target_make(arch, (uint32_t)bc_bit(size), options->unit);
        struct bc_result result = {.tally = bc_tally_new(&target, options->fix || options->patch)};
        if (!asked)
            result.refused =
                g_strdup_printf("%s has no warps of the size that --lanes asks for", arch->name);
        else if (!sizes)
            result.refused =
                g_strdup_printf("the input is for %u lanes, and %s runs %u", kernel->lanes,
                                arch->name, (unsigned)bc_bit(bc_lowest(asked)));
        g_array_append_val(results, result);
    }
}

GArray *bc_job_results(const struct bc_job *job, const struct bc_kernel *kernel)
{
    const struct bankcheck_options *options = job->options;
    GArray *results = g_array_new(FALSE, FALSE, sizeof(struct bc_result));
    g_array_set_clear_func(results, clear_result);
    for (guint i = 0; i < options->archs->len; i++)
        if (!has_result(results, &g_array_index(options->archs, struct bc_arch, i)))
            add_results(results, options, kernel,
                        &g_array_index(options->archs, struct bc_arch, i));
    if (!options->archs->len)
        add_results(results, options, kernel, bc_arch_for_sm(kernel->sm >= 10 ? kernel->sm : 90));
    return results;
}

static void refuse_missing_instructions(struct bc_result *result)
{
    const struct bc_tally *tally = result->tally;
    for (uint32_t site = 0; site < tally->sites->len && !result->refused; site++) {
        const struct bc_count *count = bc_tally_count(tally, site);
        if (count->refusal && count->requests)
            result->refused = g_strdup_printf("%s cannot run %s: %s", tally->target.arch.name,
                                              bc_tally_site(tally, site)->name, count->refusal);
    }
}

bool bc_job_report(struct bc_job *job, const struct bc_kernel *kernel, GArray *results,
                   struct bankcheck_error *error)
{
    struct bc_kernel shown = *kernel;
    g_autoptr(json_t) params = shown.params = json_copy(kernel->params);
    g_autoptr(json_t) list = json_array();
    const char *name = NULL;
    const json_t *text = NULL;
    g_autoptr(json_t) swept = json_object();
    json_object_foreach (job->swept, name, text) {
        json_t *number = json_loads(json_string_value(text), JSON_DECODE_ANY, NULL);
        json_object_set(swept, name, json_is_number(number) ? number : (json_t *)text);
        json_decref(number);
    }
    json_object_update(params, swept);
    if (job->options->registers)
        shown.registers = job->options->registers;
    for (guint i = 0; i < results->len; i++) {
        struct bc_result *result = &g_array_index(results, struct bc_result, i);
        refuse_missing_instructions(result);
        json_t *json = bc_result_to_json(&shown, result, job->options, error);
        if (!json)
            return false;
        if (json_object_size(swept))
            json_object_set(json, "sweep", swept);
        json_array_append_new(list, json);
    }
    if (!job->options->engine.shards)
        bc_note_lane_dependence(list);
    if (job->options->fix || job->options->patch) {
        g_autoptr(GArray) fixes = bc_fix_kernel(&shown, results, list, job->options);
        if (job->options->patch && !bc_job_patch(job, list, fixes, error))
            return false;
    }
    json_array_extend(json_object_get(job->report->json, "results"), list);
    json_object_foreach (kernel->sources, name, text)
        if (!json_object_get(job->report->sources, name))
            bc_job_note_file(job, name);
    json_object_update(job->report->sources, kernel->sources);
    return true;
}

bool bc_job_run(struct bc_job *job, struct bc_kernel *kernel, const struct bc_program *program,
                struct bankcheck_error *error)
{
    struct bc_launch *launch = &kernel->launch;
    if (!launch->grid[0] && !bc_program_reads(program, BC_BLOCK_X, BC_BLOCK_Z)) {
        launch->grid[0] = launch->grid[1] = launch->grid[2] = 1;
        bc_assume(kernel, "one block, as no grid is given");
    }
    g_autoptr(GArray) results = bc_job_results(job, kernel);
    struct bc_engine_options engine = job->options->engine;
    engine.name = kernel->name;
    for (guint i = 0; i < results->len; i++) {
        struct bc_result *result = &g_array_index(results, struct bc_result, i);
        result->program = program;
        if (result->refused ||
            bc_engine_run(program, launch, &engine, result->tally, &result->outcome, error))
            continue;
        if (!error->file[0])
            g_strlcpy(error->file, kernel->input, sizeof error->file);
        return false;
    }
    return bc_job_report(job, kernel, results, error);
}
