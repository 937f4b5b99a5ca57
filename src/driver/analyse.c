/* The library's calls that analyse: into a report, or straight to an output. */
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "driver/driver.h"
#include "model/arch_json.h"

/* Files, or else text in memory. */
struct request {
    const struct bankcheck_options *options;
    const char *const *paths;
    size_t count;
    const char *text;
};

static bool fail_to_write(struct bankcheck_error *error)
{
    return bc_fail(error, BANKCHECK_SYSTEM, "the output cannot be written");
}

bool bc_collect(struct bc_collector *collector, const struct bc_result *result,
                struct bankcheck_error *error)
{
    collector->some_ran |= !result->refused;
    if (result->refused && !collector->first_refusal.status)
        bc_fail_at(&collector->first_refusal, BANKCHECK_USAGE,
                   (struct bc_place){.file = result->id.input}, "%s", result->refused);
    if (collector->keeps_results)
        g_ptr_array_add(collector->report->results, bc_result_ref(result));
    if (collector->gate)
        bc_append_failures(collector->failures, result, NULL, collector->gate);
    if (!collector->writer)
        return true;
    bc_writer_add(collector->writer, result);
    return !collector->writer->output.failed || fail_to_write(error);
}

/* What the shards of one job have in common, so that merge can tell others apart. */
static uint64_t fingerprint(const struct bankcheck_options *options, const struct bc_input *inputs,
                            size_t count)
{
    g_autoptr(GString) settings = g_string_new(options->fingerprint->str);
    BC_EACH (const struct bc_arch, arch, options->read.archs)
        bc_append_json(settings, bc_arch_to_json(arch));
    uint64_t hash = XXH3_64bits(settings->str, settings->len);
    for (const struct bc_input *input = inputs; input < inputs + count; input++) {
        struct stat status;
        const bool has_size = input->path && !input->is_folder && !stat(input->path, &status);
        hash += has_size ? (uint64_t)status.st_size : 0;
        hash = XXH3_64bits_withSeed(g_bytes_get_data(input->head, NULL),
                                    g_bytes_get_size(input->head), hash);
    }
    return hash;
}

static bool analyse_inputs(const struct bankcheck_options *options, struct bc_input *inputs,
                           size_t count, struct bc_collector *collector,
                           struct bankcheck_error *error)
{
    const struct bc_engine_options *engine = &options->read.engine;
    if (engine->shards && (options->fix || options->patch))
        return bc_fail(error, BANKCHECK_USAGE,
                       "fix needs every request, so it cannot run on a --shard");
    if (engine->shards)
        collector->report->shard = (struct bc_shard){.index = engine->shard + 1,
                                                     .count = engine->shards,
                                                     .job = fingerprint(options, inputs, count)};

    const bool done = options->launches
                          ? bc_analyse_launches(options, inputs, count, collector, error)
                          : bc_analyse_sweep(options, inputs, count, collector, error);
    if (!done || collector->some_ran || !collector->first_refusal.status)
        return done;
    /* A report in which no target could run anything would pass for a clean one. */
    *error = collector->first_refusal;
    return false;
}

static bool analyse(const struct request *request, struct bc_collector *collector,
                    struct bankcheck_error *error)
{
    if (!request->text && !request->count && !request->options->launches)
        return bc_fail(error, BANKCHECK_USAGE, "no input");
    g_autofree struct bc_input *inputs = g_new0(struct bc_input, request->count + 1);
    size_t opened = 0;
    bool done = true;
    if (request->text)
        bc_input_from_text(&inputs[opened++], "<text>", request->text);
    for (; done && opened < request->count; opened++)
        done = bc_input_open(&inputs[opened], request->paths[opened], error);
    done = done && analyse_inputs(request->options, inputs, opened, collector, error);
    while (opened)
        bc_input_clear(&inputs[--opened]);
    g_clear_pointer(&collector->history, bc_history_free);
    return done;
}

static struct bankcheck_report *analyse_to_report(const struct request *request,
                                                  struct bankcheck_error *error)
{
    g_autoptr(bc_report_t) report = bc_report_new();
    struct bc_collector collector = {.report = report, .keeps_results = true};
    return analyse(request, &collector, error) ? g_steal_pointer(&report) : NULL;
}

struct bankcheck_report *bankcheck_analyse(const struct bankcheck_options *options,
                                           const char *const *paths, size_t count,
                                           struct bankcheck_error *error)
{
    return analyse_to_report(&(struct request){options, paths, count, NULL}, error);
}

struct bankcheck_report *bankcheck_analyse_text(const struct bankcheck_options *options,
                                                const char *text, struct bankcheck_error *error)
{
    return analyse_to_report(&(struct request){.options = options, .text = text}, error);
}

static bool finish_output(struct bc_writer *writer, const struct bankcheck_output *output,
                          struct bankcheck_error *error)
{
    BC_EACH_ENTRY (file, &writer->report->files)
        if (output->note_file)
            output->note_file(output->context, file->name);
    bc_writer_finish(writer);
    return !writer->output.failed || fail_to_write(error);
}

static char *analyse_to_output(const struct request *request, const struct bankcheck_output *output,
                               struct bankcheck_error *error)
{
    const struct bankcheck_options *options = request->options;
    g_autoptr(bc_report_t) baseline =
        options->baseline ? bankcheck_report_load(options->baseline, error) : NULL;
    g_autoptr(bc_report_t) report = bc_report_new();
    struct bc_writer writer;
    if ((options->baseline && !baseline) ||
        !bc_writer_init(&writer, output->format, &options->format, report, output, error))
        return NULL;

    /* A result's counterpart in a baseline can be told only once all the results are there. */
    g_autoptr(GString) failures = g_string_new(NULL);
    g_autoptr(GString) refusals = g_string_new(NULL);
    struct bc_collector collector = {.report = report,
                                     .refusals = refusals,
                                     .keeps_results = baseline != NULL,
                                     .writer = &writer,
                                     .gate = baseline ? NULL : &options->format.gate,
                                     .failures = failures,
                                     .prints_programs = !strcmp(output->format, "ir")};

    const bool done = analyse(request, &collector, error) && finish_output(&writer, output, error);
    bc_writer_clear(&writer);
    /* If nothing was analysed, the error is the first of them. */
    const char *lines = done || !refusals->len ? refusals->str : strchr(refusals->str, '\n') + 1;
    if (*lines && output->note_refusals)
        output->note_refusals(output->context, lines);
    if (done && baseline)
        bc_append_gate(failures, report, baseline, &options->format.gate);
    return done ? g_strdup(failures->str) : NULL;
}

char *bankcheck_analyse_to(const struct bankcheck_options *options, const char *const *paths,
                           size_t count, const struct bankcheck_output *output,
                           struct bankcheck_error *error)
{
    return analyse_to_output(&(struct request){options, paths, count, NULL}, output, error);
}

char *bankcheck_analyse_text_to(const struct bankcheck_options *options, const char *text,
                                const struct bankcheck_output *output,
                                struct bankcheck_error *error)
{
    return analyse_to_output(&(struct request){.options = options, .text = text}, output, error);
}
