#include "fix/fix.h"

#include "fix/describe.h"
#include "report/result.h"

enum { STATIC_SHARED_LIMIT = 48 * 1024 };

static const struct bc_result *result_at(const GArray *results, size_t index)
{
    return &g_array_index(results, struct bc_result, index);
}

/* The names of the shared arrays with excess on a chosen line; NULL stands for unnamed memory. */
static GPtrArray *faulty_arrays(const GArray *results, const struct bankcheck_options *options)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint target = 0; target < results->len; target++) {
        const struct bc_tally *tally = result_at(results, target)->tally;
        for (uint32_t i = 0; !result_at(results, target)->refused && i < tally->sites->len; i++) {
            const struct bc_site *site = bc_tally_site(tally, i);
            const struct bc_count *count = bc_tally_count(tally, i);
            if (count->patterns && count->excess && count->ways > 1 &&
                bc_site_is_chosen(site, options) &&
                g_hash_table_add(seen, (gpointer)(site->array.name ? site->array.name : "")))
                g_ptr_array_add(names, (gpointer)site->array.name);
        }
    }
    return names;
}

static uint64_t spare_bytes(const GArray *results, uint64_t used)
{
    uint64_t spare = UINT32_MAX;
    for (guint target = 0; target < results->len; target++) {
        const struct bc_arch *arch = &result_at(results, target)->tally->target.arch;
        uint64_t limit = arch->capacity.shared_per_block;
        /* More than this needs dynamic shared memory and an opt-in. */
        if (arch->sm && used <= STATIC_SHARED_LIMIT)
            limit = MIN(limit, STATIC_SHARED_LIMIT);
        if (limit && !result_at(results, target)->refused)
            spare = MIN(spare, limit - MIN(limit, used));
    }
    return spare;
}

static json_t *candidate_to_json(const struct bc_candidate *candidate,
                                 const struct bc_workload *workload, const struct bc_score *before,
                                 const struct bc_score *after)
{
    json_t *json = json_object();
    bc_describe(json, candidate, &workload->array);
    json_object_set_new(json, "cost_before", bc_json_count(before->cost, workload->counted));
    json_object_set_new(json, "cost_after", bc_json_count(after->cost, workload->counted));
    json_object_set_new(json, "excess_after",
                        bc_json_count(after->excess, workload->counted || !after->excess));
    return json;
}

static const char *shortfall(const struct bc_array_fix *fix, const struct bc_score *best)
{
    if (!fix->count)
        return "no layout lowers the cost without harming another access";
    return best->excess ? "no layout reaches zero excess; these are the best found" : NULL;
}

static void add_fix(json_t *results_json, const struct bc_workload *workload,
                    const struct bc_array_fix *fix)
{
    const size_t targets = workload->targets;
    g_autofree struct bc_score *scores = g_new0(struct bc_score, (fix->count + 2) * targets);
    for (size_t i = 0; !workload->obstacle && i <= fix->count; i++)
        bc_workload_score(workload, i ? &fix->candidates[i - 1].remap : &(const struct bc_remap){0},
                          UINT64_MAX, &scores[i * targets]);
    for (size_t target = 0; target < targets; target++) {
        json_t *candidates = json_array();
        for (size_t i = 0; i < fix->count; i++)
            json_array_append_new(candidates,
                                  candidate_to_json(&fix->candidates[i], workload, &scores[target],
                                                    &scores[(i + 1) * targets + target]));
        json_t *json =
            json_pack("{s:o, s:s, s:I, s:o}", "array",
                      bc_json_text(fix->array.name ? fix->array.name : "shared memory"), "space",
                      "shared", "base", (json_int_t)fix->array.base, "candidates", candidates);
        g_autofree char *note =
            workload->obstacle
                ? g_strconcat("no layout can be verified: ", workload->obstacle, NULL)
                : g_strdup(shortfall(fix, &scores[targets + target]));
        if (note)
            json_object_set_new(json, "note", bc_json_text(note));
        json_t *result = json_array_get(results_json, target);
        if (json_object_get(result, "refused"))
            json_decref(json);
        else
            json_array_append_new(json_object_get(result, "fixes"), json);
    }
}

GArray *bc_fix_kernel(const struct bc_kernel *kernel, const GArray *results, json_t *results_json,
                      const struct bankcheck_options *options)
{
    GArray *fixes = g_array_new(FALSE, FALSE, sizeof(struct bc_array_fix));
    g_autoptr(GPtrArray) names = faulty_arrays(results, options);
    uint64_t used = kernel->shared_bytes;
    for (guint target = 0; target < results->len; target++)
        json_object_set_new(json_array_get(results_json, target), "fixes", json_array());
    for (guint i = 0; i < names->len; i++) {
        struct bc_workload workload;
        bc_workload_init(&workload, results, names->pdata[i], options);
        workload.spare_bytes = spare_bytes(results, MAX(used, workload.array.bytes));
        struct bc_array_fix fix = {.array = workload.array};
        if (!workload.obstacle)
            fix.count = bc_search(&workload, fix.candidates);
        used += fix.count ? fix.candidates[0].bytes_added : 0;
        add_fix(results_json, &workload, &fix);
        if (fix.array.name && fix.count)
            g_array_append_val(fixes, fix);
        bc_workload_clear(&workload);
    }
    for (guint target = 0; target < results->len; target++)
        if (!result_at(results, target)->refused)
            bc_advise_global(json_object_get(json_array_get(results_json, target), "fixes"), kernel,
                             result_at(results, target), options);
    return fixes;
}
