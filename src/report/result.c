#include "report/result.h"

#include <string.h>

static json_t *shape_to_json(const uint32_t shape[3])
{
    if (!shape[0])
        return json_null();
    return json_pack("[I, I, I]", (json_int_t)shape[0], (json_int_t)shape[1], (json_int_t)shape[2]);
}

static json_t *heading_to_json(const struct bc_kernel *kernel, const struct bc_target *target,
                               const struct bankcheck_options *options)
{
    json_t *json = json_pack("{s:o, s:o, s:s, s:o, s:i}", "input", bc_json_text(kernel->input),
                             "kernel", bc_json_text(kernel->name), "basis", kernel->basis, "arch",
                             bc_json_text(target->arch.name), "lanes", (int)target->lanes);
    json_object_update(json, kernel->extra);
    const bool replayed = kernel->sm && bc_arch_for_sm(kernel->sm) &&
                          bc_arch_for_sm(kernel->sm)->sm != target->arch.sm;
    if (replayed || options->unit != BC_UNIT_OWN)
        json_object_set_new(json, "what_if", json_true());
    if (options->unit != BC_UNIT_OWN)
        json_object_set_new(json, "request_unit",
                            json_string(options->unit == BC_UNIT_HALF ? "half" : "warp"));
    json_object_set_new(json, "grid", shape_to_json(kernel->launch.grid));
    json_object_set_new(json, "block", shape_to_json(kernel->launch.block));
    json_object_set(json, "params", kernel->params);
    json_object_set_new(json, "exact", json_true());
    return json;
}

json_t *bc_result_to_json(const struct bc_kernel *kernel, const struct bc_result *result,
                          const struct bankcheck_options *options, struct bankcheck_error *error)
{
    const struct bc_tally *tally = result->tally;
    g_autoptr(json_t) json = heading_to_json(kernel, &tally->target, options);
    if (result->refused)
        json_object_set_new(json, "refused", bc_json_text(result->refused));
    if (kernel->incomplete)
        json_object_set_new(json, "incomplete", json_true());
    json_t *assumptions = json_copy(kernel->assumptions);
    if (result->outcome.assumed_no_wrap)
        json_array_append_new(
            assumptions,
            json_string("indices with an unknown offset neither wrap around nor go negative"));
    json_object_set_new(json, "assumptions", assumptions);
    json_object_set_new(json, "totals", json_object());
    json_t *sites = json_array();
    for (uint32_t site = 0; !result->refused && site < tally->sites->len; site++)
        if (bc_tally_count(tally, site)->worst)
            json_array_append_new(sites, bc_site_to_json(result, site, options));
    json_object_set_new(json, "sites", sites);
    json_object_set(json, "not_analysed", kernel->not_analysed);
    bc_add_execution(json, kernel, result, options);
    json_t *diagnostics = json_array();
    if (!result->refused)
        bc_add_diagnostics(diagnostics, kernel, result, options);
    for (size_t i = 0; i < json_array_size(diagnostics); i++)
        bc_set_allowed(json_array_get(diagnostics, i), options->allowed & BC_CHECK_ERRORS);
    json_object_set_new(json, "diagnostics", diagnostics);
    if (bc_result_summarise(json))
        return g_steal_pointer(&json);
    bc_fail_at(error, BANKCHECK_LIMIT, (struct bc_place){.file = kernel->input},
               "a count in %s is over 2^63", kernel->name);
    return NULL;
}

/* What orders a list, taken out of the JSON once. */
struct ranked {
    json_t *item;
    const char *file, *words[2];
    uint64_t number[3];
    size_t position;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->number[0] != b->number[0])
        return a->number[0] < b->number[0] ? -1 : 1;
    const int by_file = strcmp(a->file, b->file);
    for (size_t i = 1; !by_file && i < G_N_ELEMENTS(a->number); i++)
        if (a->number[i] != b->number[i])
            return a->number[i] < b->number[i] ? -1 : 1;
    int order = by_file;
    for (size_t i = 0; !order && i < G_N_ELEMENTS(a->words); i++)
        order = strcmp(a->words[i], b->words[i]);
    return order ? order : a->position < b->position ? -1 : 1;
}

/* By pc, file, line, column and the members named `first` and `second`; ties keep their order. */
static void sort_list(json_t *result, const char *key, const char *first, const char *second)
{
    const json_t *items = json_object_get(result, key);
    const size_t count = json_array_size(items);
    g_autofree struct ranked *ranked = g_new(struct ranked, count + 1);
    for (size_t i = 0; i < count; i++) {
        json_t *item = json_array_get(items, i);
        ranked[i] = (struct ranked){item,
                                    bc_json_string(item, "file"),
                                    {bc_json_string(item, first), bc_json_string(item, second)},
                                    {g_ascii_strtoull(bc_json_string(item, "pc"), NULL, 16),
                                     (uint64_t)bc_json_integer(item, "line"),
                                     (uint64_t)bc_json_integer(item, "column")},
                                    i};
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, ranked[i].item);
    json_object_set_new(result, key, sorted);
}

static const char *const summed[] = {"requests",   "cost",        "ideal", "excess",
                                     "bytes_used", "bytes_moved", "lines"};
enum { SUMMED_EVERYWHERE = 4 };

static json_t *total_for(json_t *totals, const json_t *site)
{
    static const char *const headings[] = {"load", "store", "atomic", "copy"};
    json_t *space = json_object_get(totals, bc_json_string(site, "space"));
    if (!space) {
        json_object_set_new(totals, bc_json_string(site, "space"), space = json_object());
        const size_t figures =
            json_object_get(site, "lines") ? G_N_ELEMENTS(summed) : SUMMED_EVERYWHERE;
        for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
            json_t *total = json_pack("{s:s}", "unit", bc_json_string(site, "unit"));
            for (size_t k = 0; k < figures; k++)
                json_object_set_new(total, summed[k], json_integer(0));
            json_object_set_new(space, headings[i], total);
        }
    }
    enum bc_access op = BC_LOAD;
    return json_object_get(
        space, bc_access_heading(bc_access_parse(bc_json_string(site, "op"), &op) ? op : BC_LOAD));
}

static bool add_to_total(json_t *total, const json_t *site)
{
    bool fits = true;
    json_object_set(total, "unit", json_object_get(site, "unit"));
    for (size_t k = 0; k < G_N_ELEMENTS(summed); k++) {
        json_t *sum = json_object_get(total, summed[k]);
        const json_t *more = json_object_get(site, summed[k]);
        if (!json_is_integer(sum))
            continue;
        const uint64_t both =
            bc_add((uint64_t)json_integer_value(sum), (uint64_t)json_integer_value(more));
        fits &= both < INT64_MAX;
        if (json_is_integer(more))
            json_integer_set(sum, (json_int_t)both);
        else
            json_object_set_new(total, summed[k], json_null());
    }
    return fits;
}

bool bc_result_summarise(json_t *result)
{
    sort_list(result, "sites", "", "");
    sort_list(result, "diagnostics", "code", "message");
    sort_list(result, "not_analysed", "name", "reason");
    const json_t *sites = json_object_get(result, "sites");
    json_t *totals = json_object();
    bool exact = !json_object_get(result, "refused") && !json_object_get(result, "incomplete");
    bool fits = true;
    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_t *site = json_array_get(sites, i);
        const bool site_exact = json_is_true(json_object_get(site, "exact"));
        const uint64_t excess =
            (uint64_t)bc_json_integer(site, "cost") - (uint64_t)bc_json_integer(site, "ideal");
        json_object_set_new(site, "excess", bc_json_count(excess, site_exact));
        fits &= add_to_total(total_for(totals, site), site);
        exact &= site_exact;
    }
    json_object_set_new(result, "totals", totals);
    json_object_set_new(result, "exact", json_boolean(exact));
    bc_summarise_execution(result);
    return fits;
}
