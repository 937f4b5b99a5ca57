/* `bankcheck merge`: checks that the reports are all the shards of one job, and adds them up. */
#include "result/merge.h"

#include <string.h>

#include "result/build.h"
#include "result/match.h"
#include "result/report.h"

/* What the lane counts of one launch on one architecture have in common. */
static GString *launch_key(const struct bc_result *result)
{
    GString *key = g_string_new(NULL);
    bc_key_add_kernel_name(key, result->id.name);
    bc_key_add_text(key, result->arch);
    bc_key_add_number(key, result->basis);
    bc_key_add_number(key, result->id.launch.value);
    bc_key_add_number(key, result->id.launches);
    bc_key_add_launch(key, result);
    return key;
}

static bool are_of_one_launch(const struct bc_result *a, const struct bc_result *b)
{
    g_autoptr(GString) left = launch_key(a);
    g_autoptr(GString) right = launch_key(b);
    return g_string_equal(left, right);
}

/* Every shard of a job has the same results in the same order, if only empty ones. */
static bool are_of_one_job(const struct bankcheck_report *a, const struct bankcheck_report *b)
{
    bool same = a->shard.job == b->shard.job && a->shard.traces.value == b->shard.traces.value &&
                a->results->len == b->results->len;
    for (guint i = 0; same && i < a->results->len; i++) {
        const struct bc_result *left = a->results->pdata[i];
        const struct bc_result *right = b->results->pdata[i];
        same = left->lanes == right->lanes && are_of_one_launch(left, right);
    }
    return same;
}

static bool check_shard(const struct bankcheck_report *report, const struct bankcheck_report *first,
                        size_t position, struct bankcheck_error *error)
{
    if (!report->shard.count)
        return bc_fail(error, BANKCHECK_INPUT, "report %zu was not made with --shard", position);
    if (report->shard.count != first->shard.count)
        return bc_fail(error, BANKCHECK_INPUT,
                       "report %zu is one of %u shards, and report 1 one of %u", position,
                       report->shard.count, first->shard.count);
    if (!are_of_one_job(first, report))
        return bc_fail(
            error, BANKCHECK_INPUT,
            "reports 1 and %zu are shards of different jobs: their inputs or options differ",
            position);
    return true;
}

static int by_index(const void *left, const void *right)
{
    const struct bankcheck_report *a = *(const struct bankcheck_report *const *)left;
    const struct bankcheck_report *b = *(const struct bankcheck_report *const *)right;
    return BC_COMPARE(a->shard.index, b->shard.index);
}

static bool check_complete(const struct bankcheck_report *const *sorted, size_t count,
                           struct bankcheck_error *error)
{
    const uint32_t shards = sorted[0]->shard.count;
    for (size_t i = 1; i < count; i++)
        if (sorted[i]->shard.index == sorted[i - 1]->shard.index)
            return bc_fail(error, BANKCHECK_INPUT, "shard %u/%u is repeated",
                           sorted[i]->shard.index, shards);
    if (count == shards)
        return true;
    size_t missing = 1;
    while (missing <= count && sorted[missing - 1]->shard.index == missing)
        missing++;
    return bc_fail(error, BANKCHECK_INPUT, "shard %zu/%u is missing (%zu missing in all)", missing,
                   shards, shards - count);
}

static bool is_next_lane_count(const struct bc_result *result, const struct bc_result *next)
{
    return next->lanes > result->lanes && !strcmp(result->id.input, next->id.input) &&
           are_of_one_launch(result, next);
}

static void note_lane_dependence(const GPtrArray *list)
{
    struct bc_result *const *results = (struct bc_result *const *)list->pdata;
    for (size_t first = 0, end = 0; first < list->len; first = end) {
        end = first + 1;
        while (end < list->len && is_next_lane_count(results[end - 1], results[end]))
            end++;
        bc_note_lane_dependence(results + first, end - first);
    }
}

static struct bankcheck_report *add_up(const struct bankcheck_report *const *sorted, size_t count,
                                       struct bankcheck_error *error)
{
    g_autoptr(bc_report_t) report = bc_report_new();
    g_autofree const struct bc_result **parts = g_new(const struct bc_result *, count);
    for (guint position = 0; position < sorted[0]->results->len; position++) {
        for (size_t i = 0; i < count; i++)
            parts[i] = sorted[i]->results->pdata[position];
        struct bc_result *sum = bc_merge_results(parts, count);
        g_ptr_array_add(report->results, sum);
        if (!bc_result_finish(sum, error))
            return NULL;
    }
    note_lane_dependence(report->results);
    for (size_t i = 0; i < count; i++)
        bc_dict_set_all(&report->sources, &sorted[i]->sources);
    return g_steal_pointer(&report);
}

struct bankcheck_report *bankcheck_merge(const struct bankcheck_report *const *shards, size_t count,
                                         struct bankcheck_error *error)
{
    if (!count) {
        bc_fail(error, BANKCHECK_USAGE, "merge takes the reports of all shards");
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (!check_shard(shards[i], shards[0], i + 1, error))
            return NULL;
    g_autofree const struct bankcheck_report **sorted = g_memdup2(shards, count * sizeof(void *));
    qsort(sorted, count, sizeof(void *), by_index);
    return check_complete(sorted, count, error) ? add_up(sorted, count, error) : NULL;
}
