#include "job/job.h"

#include <sys/stat.h>

#include "report/result.h"

enum { MOST_SWEEP_ROUNDS = 1 << 16 };

void bc_job_init(struct bc_job *job, const struct bankcheck_options *options,
                 struct bankcheck_report *report)
{
    *job = (struct bc_job){.options = options,
                           .swept = json_object(),
                           .used = json_object(),
                           .seen = json_object(),
                           .kernel_names = json_object(),
                           .report = report};
}

void bc_job_clear(struct bc_job *job)
{
    json_decref(job->swept);
    json_decref(job->used);
    json_decref(job->seen);
    json_decref(job->kernel_names);
}

static const char *nearest_key(struct bc_speller *speller, json_t *table)
{
    for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at))
        bc_speller_offer(speller, json_object_iter_key(at));
    return bc_speller_hint(speller);
}

bool bc_job_check_names(const struct bc_job *job, struct bankcheck_error *error)
{
    const struct bankcheck_options *options = job->options;
    if (options->kernels->len && !job->matched) {
        struct bc_speller speller = {.word = options->kernels->pdata[0]};
        return bc_fail(error, BANKCHECK_USAGE,
                       "no kernel matches '%s' ('bankcheck list' shows them)%s", speller.word,
                       nearest_key(&speller, job->kernel_names));
    }
    json_t *const tables[] = {options->args, options->data, options->sweeps};
    static const char *const what[] = {"--arg: no kernel has a parameter",
                                       "--data: no kernel has an array",
                                       "--sweep: no kernel uses a macro or parameter"};
    for (size_t i = 0; job->report && i < G_N_ELEMENTS(tables); i++) {
        for (void *at = json_object_iter(tables[i]); at;
             at = json_object_iter_next(tables[i], at)) {
            struct bc_speller speller = {.word = json_object_iter_key(at)};
            if (!json_object_get(job->used, speller.word))
                return bc_fail(error, BANKCHECK_USAGE, "%s '%s'%s", what[i], speller.word,
                               nearest_key(&speller, job->seen));
        }
    }
    return true;
}

static bool analyse_round(struct bc_job *job, struct bc_input *inputs, size_t count,
                          struct bankcheck_error *error)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct bc_reader *reader = job->reader =
            bc_input_reader(&inputs[first], job->options, error);
        if (!reader)
            return false;
        end = first + 1;
        while (reader->analyse_all && end < count &&
               bc_input_reader(&inputs[end], job->options, error) == reader)
            end++;
        job->input = &inputs[first];
        if (reader->analyse_all ? !reader->analyse_all(job, &inputs[first], end - first, error)
                                : !reader->analyse(job, &inputs[first], error))
            return false;
    }
    return true;
}

/* The last swept name changes fastest. */
static void choose_round(struct bc_job *job, uint64_t round, uint64_t rounds)
{
    json_t *sweeps = job->options->sweeps;
    for (void *at = json_object_iter(sweeps); at; at = json_object_iter_next(sweeps, at)) {
        const json_t *values = json_object_iter_value(at);
        rounds /= json_array_size(values);
        json_object_set_new(
            job->swept, json_object_iter_key(at),
            json_deep_copy(json_array_get(values, round / rounds % json_array_size(values))));
    }
}

bool bc_job_analyse(const struct bankcheck_options *options, struct bc_input *inputs, size_t count,
                    struct bankcheck_report *report, struct bankcheck_error *error)
{
    uint64_t rounds = 1;
    for (void *at = json_object_iter(options->sweeps); at;
         at = json_object_iter_next(options->sweeps, at))
        rounds = bc_multiply(rounds, json_array_size(json_object_iter_value(at)));
    if (rounds > MOST_SWEEP_ROUNDS)
        return bc_fail(error, BANKCHECK_LIMIT, "--sweep has more than %d combinations",
                       MOST_SWEEP_ROUNDS);
    struct bc_job job;
    bc_job_init(&job, options, report);
    bool done = true;
    for (uint64_t round = 0; done && round < rounds; round++) {
        choose_round(&job, round, rounds);
        done = analyse_round(&job, inputs, count, error) &&
               (round > 0 || bc_job_check_names(&job, error));
    }
    bc_job_clear(&job);
    return done;
}

/* A report in which no target could run anything would pass for a clean one. */
static bool check_some_ran(const struct bankcheck_report *report, struct bankcheck_error *error)
{
    const json_t *results = json_object_get(report->json, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        if (!json_object_get(json_array_get(results, i), "refused"))
            return true;
    const json_t *first = json_array_get(results, 0);
    return !first || bc_fail_at(error, BANKCHECK_USAGE,
                                (struct bc_place){.file = bc_json_string(first, "input")}, "%s",
                                bc_json_string(first, "refused"));
}

static void digest(GChecksum *checksum, const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT);
    g_checksum_update(checksum, (const guchar *)(text ? text : ""), -1);
}

/* What the shards of one job have in common, so that merge can tell others apart. */
static json_t *fingerprint(const struct bankcheck_options *options, const struct bc_input *inputs,
                           size_t count)
{
    static const char *const immaterial[] = {"shard",   "jobs",     "color",  "width",
                                             "fail-on", "baseline", "budget", NULL};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    BC_EACH_ELEMENT (setting, options->settings)
        if (!g_strv_contains(immaterial, json_string_value(json_array_get(setting, 0))))
            digest(checksum, setting);
    for (guint i = 0; i < options->archs->len; i++) {
        g_autoptr(json_t) row = bc_arch_to_json(&g_array_index(options->archs, struct bc_arch, i));
        digest(checksum, row);
    }
    for (const struct bc_input *input = inputs; input < inputs + count; input++) {
        struct stat status = {0};
        const int64_t size =
            input->path && !input->is_folder && !stat(input->path, &status) ? status.st_size : 0;
        g_checksum_update(checksum, (const guchar *)&size, sizeof size);
        g_checksum_update(checksum, g_bytes_get_data(input->head, NULL),
                          (gssize)g_bytes_get_size(input->head));
    }
    return json_stringn(g_checksum_get_string(checksum), 16);
}

static struct bankcheck_report *analyse(const struct bankcheck_options *options,
                                        struct bc_input *inputs, size_t count,
                                        struct bankcheck_error *error)
{
    const struct bc_engine_options *engine = &options->engine;
    if (engine->shards && (options->fix || options->patch)) {
        bc_fail(error, BANKCHECK_USAGE, "fix needs every request, so it cannot run on a --shard");
        return NULL;
    }
    struct bankcheck_report *report = bc_report_new();
    if (engine->shards)
        json_object_set_new(report->json, "shard",
                            json_pack("{s:i, s:i, s:o}", "index", (int)engine->shard + 1, "count",
                                      (int)engine->shards, "job",
                                      fingerprint(options, inputs, count)));
    if ((options->launches ? bc_job_analyse_launches : bc_job_analyse)(options, inputs, count,
                                                                       report, error) &&
        check_some_ran(report, error))
        return report;
    bankcheck_report_free(report);
    return NULL;
}

struct bankcheck_report *bankcheck_analyse(const struct bankcheck_options *options,
                                           const char *const *paths, size_t count,
                                           struct bankcheck_error *error)
{
    g_autofree struct bc_input *inputs = g_new0(struct bc_input, count + 1);
    size_t opened = 0;
    bool readable = count || options->launches || bc_fail(error, BANKCHECK_USAGE, "no input");
    for (; readable && opened < count; opened++)
        readable = bc_input_open(&inputs[opened], paths[opened], error);
    struct bankcheck_report *report = readable ? analyse(options, inputs, count, error) : NULL;
    while (opened)
        bc_input_clear(&inputs[--opened]);
    return report;
}

struct bankcheck_report *bankcheck_analyse_text(const struct bankcheck_options *options,
                                                const char *text, struct bankcheck_error *error)
{
    struct bc_input input;
    bc_input_from_text(&input, "<text>", text);
    struct bankcheck_report *report = analyse(options, &input, 1, error);
    bc_input_clear(&input);
    return report;
}
