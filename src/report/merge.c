/* `bankcheck merge`: checks that the reports are all the shards of one job, and adds them up. */
#include "report/merge.h"

#include <inttypes.h>

static const json_t *shard_of(const struct bankcheck_report *report)
{
    return json_object_get(report->json, "shard");
}

static const json_t *results_of(const struct bankcheck_report *report)
{
    return json_object_get(report->json, "results");
}

static bool agree_on(const json_t *a, const json_t *b, const char *const *keys)
{
    for (; *keys; keys++) {
        const json_t *left = json_object_get(a, *keys);
        const json_t *right = json_object_get(b, *keys);
        if (left != right && !json_equal(left, right))
            return false;
    }
    return true;
}

/* Every shard of a job has the same results in the same order, if only empty ones. */
static bool are_of_one_job(const struct bankcheck_report *a, const struct bankcheck_report *b)
{
    static const char *const of_shards[] = {"job", "traces", NULL};
    static const char *const of_results[] = {"kernel", "basis",  "arch",   "lanes",    "grid",
                                             "block",  "params", "launch", "launches", NULL};
    bool same = agree_on(shard_of(a), shard_of(b), of_shards) &&
                json_array_size(results_of(a)) == json_array_size(results_of(b));
    for (size_t i = 0; same && i < json_array_size(results_of(a)); i++)
        same = agree_on(json_array_get(results_of(a), i), json_array_get(results_of(b), i),
                        of_results);
    return same;
}

static gint by_index(gconstpointer left, gconstpointer right)
{
    const int64_t a = bc_json_integer(shard_of(*(struct bankcheck_report *const *)left), "index");
    const int64_t b = bc_json_integer(shard_of(*(struct bankcheck_report *const *)right), "index");
    return (a > b) - (a < b);
}

static bool check_shard(const struct bankcheck_report *report, const struct bankcheck_report *first,
                        size_t position, struct bankcheck_error *error)
{
    const int64_t index = bc_json_integer(shard_of(report), "index");
    const int64_t count = bc_json_integer(shard_of(report), "count");
    if (index < 1 || index > count)
        return bc_fail(error, BANKCHECK_INPUT, "report %zu was not made with --shard", position);
    if (count != bc_json_integer(shard_of(first), "count"))
        return bc_fail(error, BANKCHECK_INPUT,
                       "report %zu is one of %" PRId64 " shards, and report 1 one of %" PRId64,
                       position, count, bc_json_integer(shard_of(first), "count"));
    return are_of_one_job(first, report) ||
           bc_fail(error, BANKCHECK_INPUT,
                   "reports 1 and %zu are shards of different jobs: their inputs or options differ",
                   position);
}

/* `sorted` is by index. */
static bool check_complete(const GPtrArray *sorted, struct bankcheck_error *error)
{
    const int64_t count = bc_json_integer(shard_of(sorted->pdata[0]), "count");
    int64_t missing = 0;
    for (guint i = 0; i < sorted->len; i++) {
        const int64_t index = bc_json_integer(shard_of(sorted->pdata[i]), "index");
        if (i && !by_index(&sorted->pdata[i - 1], &sorted->pdata[i]))
            return bc_fail(error, BANKCHECK_INPUT, "shard %" PRId64 "/%" PRId64 " is repeated",
                           index, count);
        if (!missing && index != i + 1)
            missing = i + 1;
    }
    if (sorted->len == count)
        return true;
    return bc_fail(error, BANKCHECK_INPUT,
                   "shard %" PRId64 "/%" PRId64 " is missing (%" PRId64 " missing in all)",
                   missing ? missing : sorted->len + 1, count, count - sorted->len);
}

/* The lane counts of one kernel on one architecture stand together, rising. */
static void note_lane_dependence(const json_t *results)
{
    static const char *const of_runs[] = {"input", "kernel", "arch", "params", NULL};
    g_autoptr(json_t) run = json_array();
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        const json_t *next = json_array_get(results, i + 1);
        json_array_append(run, result);
        if (agree_on(result, next, of_runs) &&
            bc_json_integer(next, "lanes") > bc_json_integer(result, "lanes"))
            continue;
        if (json_array_size(run) > 1)
            bc_note_lane_dependence(run);
        json_array_clear(run);
    }
}

static json_t *merged_result(const GPtrArray *sorted, size_t position)
{
    json_t *sum = json_deep_copy(json_array_get(results_of(sorted->pdata[0]), position));
    for (guint i = 1; i < sorted->len; i++) {
        g_autoptr(json_t) earlier = sum;
        g_autoptr(json_t) later =
            json_deep_copy(json_array_get(results_of(sorted->pdata[i]), position));
        sum = bc_merge_results(earlier, later);
    }
    bc_merge_finish(sum);
    return sum;
}

struct bankcheck_report *bankcheck_merge(const struct bankcheck_report *const *shards, size_t count,
                                         struct bankcheck_error *error)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    bool valid = count || bc_fail(error, BANKCHECK_USAGE, "merge takes the reports of all shards");
    for (size_t i = 0; valid && i < count; i++) {
        valid = check_shard(shards[i], shards[0], i + 1, error);
        g_ptr_array_add(sorted, (gpointer)shards[i]);
    }
    g_ptr_array_sort(sorted, by_index);
    if (!valid || !check_complete(sorted, error))
        return NULL;
    struct bankcheck_report *report = bc_report_new();
    json_t *results = json_object_get(report->json, "results");
    for (size_t i = 0; i < json_array_size(results_of(shards[0])); i++) {
        json_t *result = merged_result(sorted, i);
        json_array_append_new(results, result);
        if (!bc_result_summarise(result)) {
            bc_fail(error, BANKCHECK_LIMIT, "a count in %s is over 2^63",
                    bc_json_string(result, "kernel"));
            bankcheck_report_free(report);
            return NULL;
        }
    }
    note_lane_dependence(results);
    for (size_t i = 0; i < count; i++)
        json_object_update(report->sources, shards[i]->sources);
    return report;
}
