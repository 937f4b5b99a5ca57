/* `fix --patch`: rewrites a description, and keeps a layout only if a fresh analysis of the new
 * text gives the cost that was promised. */
#include <string.h>

#include "fix/describe.h"
#include "job/job.h"
#include "report/result.h"

enum { LARGEST_TEXT = 1 << 26 };

/* The same file with other contents. */
static void open_text(struct bc_input *input, const struct bc_input *original, const char *text)
{
    bc_input_from_text(input, original->name, text);
    input->path = original->path;
    input->whole = g_bytes_ref(input->head);
}

static char *rewrite(struct bc_job *job, const char *text, const char *kernel,
                     const struct bc_array *array, const struct bc_candidate *candidate,
                     struct bankcheck_error *error)
{
    g_autofree char *map = bc_map_expression(&candidate->remap, "i", array->element);
    const struct bc_rewrite change = {
        .array = array->name,
        .kind = candidate->layout == BC_ROW_PADDING ? BC_PAD_ROWS
                : candidate->layout == BC_SWAPPED   ? BC_SWAP_LAST_DIMENSIONS
                                                    : BC_MAP_INDEX,
        .padding = candidate->remap.pad_bytes / array->element,
        .map = map,
        .elements = (array->bytes + candidate->bytes_added) / array->element,
    };
    struct bc_input input;
    open_text(&input, job->input, text);
    char *patched = job->reader->rewrite(job, &input, kernel, &change, 1, error);
    bc_input_clear(&input);
    return patched;
}

/* The results for one kernel of the text; NULL if it cannot be analysed. */
static json_t *analyse_again(const struct bc_job *job, const char *text, const char *kernel,
                             struct bankcheck_error *error)
{
    g_autoptr(bc_options) options = bc_options_copy(job->options);
    options->fix = options->patch = false;
    g_ptr_array_set_size(options->kernels, 0);
    g_ptr_array_add(options->kernels, g_strdup(kernel));
    struct bankcheck_report *report = bc_report_new();
    struct bc_input input;
    struct bc_job again;
    open_text(&input, job->input, text);
    bc_job_init(&again, options, report);
    again.reader = job->reader;
    again.input = &input;
    json_t *results = job->reader->analyse(&again, &input, error)
                          ? json_incref(json_object_get(report->json, "results"))
                          : NULL;
    bc_job_clear(&again);
    bc_input_clear(&input);
    bankcheck_report_free(report);
    return results;
}

static const json_t *promise_for(const json_t *result, const char *array, size_t rank)
{
    BC_EACH_ITEM (fix, result, "fixes")
        if (!strcmp(bc_json_string(fix, "array"), array))
            return json_array_get(json_object_get(fix, "candidates"), rank);
    return NULL;
}

static bool keeps_promise(const json_t *before, const json_t *after, const char *array, size_t rank)
{
    const json_t *promise = promise_for(before, array, rank);
    const json_t *sites = json_object_get(after, "sites");
    int64_t cost = 0;
    bool conflicts = false;
    BC_EACH_ELEMENT (site, sites) {
        if (strcmp(bc_json_string(site, "array"), array) != 0 || !json_object_get(site, "banks"))
            continue;
        cost += bc_json_integer(site, "cost");
        conflicts |= !strcmp(bc_json_string(site, "verdict"), "proven");
    }
    if (json_array_size(sites) != json_array_size(json_object_get(before, "sites")) ||
        json_array_size(json_object_get(after, "diagnostics")) >
            json_array_size(json_object_get(before, "diagnostics")))
        return false;
    if (json_is_integer(json_object_get(promise, "cost_after")))
        return cost == bc_json_integer(promise, "cost_after");
    return !conflicts || !json_is_integer(json_object_get(promise, "excess_after"));
}

static char *try_candidate(struct bc_job *job, const char *text, const json_t *results,
                           const struct bc_array_fix *fix, size_t rank,
                           struct bankcheck_error *error)
{
    const char *kernel = bc_json_string(json_array_get(results, 0), "kernel");
    g_autofree char *patched =
        rewrite(job, text, kernel, &fix->array, &fix->candidates[rank], error);
    g_autoptr(json_t) again = patched ? analyse_again(job, patched, kernel, error) : NULL;
    if (!again)
        return NULL;
    for (size_t i = 0; i < json_array_size(results); i++) {
        if (!keeps_promise(json_array_get(results, i), json_array_get(again, i), fix->array.name,
                           rank)) {
            bc_fail(error, BANKCHECK_INPUT, "the rewritten source does not give the promised cost");
            return NULL;
        }
    }
    return g_steal_pointer(&patched);
}

static void mark_patched(json_t *results, const char *array, size_t rank)
{
    for (size_t i = 0; i < json_array_size(results); i++)
        json_object_set_new((json_t *)promise_for(json_array_get(results, i), array, rank),
                            "patched", json_true());
}

static bool patch_array(struct bc_job *job, json_t *texts, json_t *results,
                        const struct bc_array_fix *fix, struct bankcheck_error *error)
{
    for (size_t rank = 0; rank < fix->count; rank++) {
        g_autofree char *patched =
            try_candidate(job, bc_json_string(texts, "after"), results, fix, rank, error);
        if (!patched)
            continue;
        json_object_set_new(texts, "after", json_string_nocheck(patched));
        mark_patched(results, fix->array.name, rank);
        return true;
    }
    const struct bc_place place = {job->input->name, error->line, error->column};
    return bc_fail_at(error, BANKCHECK_INPUT, place,
                      "cannot patch '%s': %s; 'fix' without --patch prints the layouts",
                      fix->array.name, error->message);
}

bool bc_job_patch(struct bc_job *job, json_t *results, const GArray *fixes,
                  struct bankcheck_error *error)
{
    if (!job->reader->rewrite || json_object_size(job->swept))
        return bc_fail(error, BANKCHECK_USAGE, "--patch works on descriptions, without --sweep");
    json_t *texts = json_object_get(job->report->patches, job->input->name);
    if (!texts) {
        GBytes *bytes = bc_input_bytes(job->input, LARGEST_TEXT, error);
        if (!bytes)
            return false;
        json_t *text = json_stringn_nocheck(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        texts = json_pack("{s:O, s:o}", "before", text, "after", text);
        json_object_set_new_nocheck(job->report->patches, job->input->name, texts);
    }
    for (guint i = 0; i < fixes->len; i++)
        if (!patch_array(job, texts, results, &g_array_index(fixes, struct bc_array_fix, i), error))
            return false;
    return true;
}
