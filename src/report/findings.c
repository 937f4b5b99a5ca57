#include "report/findings.h"

#include <inttypes.h>
#include <string.h>

#include "report/match.h"

static bool is_proven(const json_t *item)
{
    return !strcmp(bc_json_string(item, "verdict"), "proven");
}

static bool judge_banks(const json_t *site, const struct bc_gate *gate, struct bc_finding *finding)
{
    const int64_t ways = bc_json_integer(site, "ways");
    finding->check = BC_CHECK_CONFLICTS;
    finding->proven = is_proven(site) && (double)bc_json_integer(site, "proven_ways") > gate->ways;
    /* Fermi's extra pass makes a perfect 16-byte access 2-way. */
    const bool unavoidable = !strcmp(bc_json_string(site, "verdict"), "clean") &&
                             json_is_true(json_object_get(site, "exact"));
    if ((double)ways <= gate->ways || unavoidable)
        return false;
    finding->message =
        g_strdup_printf("%s has %s %" PRId64 "-way conflict", bc_json_string(site, "name"),
                        finding->proven ? "a" : "up to a", ways);
    return true;
}

static bool judge_coalescing(const json_t *site, const struct bc_gate *gate,
                             struct bc_finding *finding)
{
    const json_t *worst = json_object_get(site, "worst");
    const bool exact = json_is_true(json_object_get(site, "exact"));
    const json_t *counts = exact ? site : worst;
    const double ratio =
        (double)bc_json_integer(counts, "cost") / (double)MAX(bc_json_integer(counts, "ideal"), 1);
    const double least = (double)bc_json_integer(json_object_get(site, "per_request"), "min");
    finding->check = BC_CHECK_UNCOALESCED;
    finding->proven =
        exact || (is_proven(site) && least > gate->ratio * (double)bc_json_integer(worst, "ideal"));
    if (ratio <= gate->ratio)
        return false;
    finding->message =
        g_strdup_printf("%s takes %s%.3g times the ideal %ss", bc_json_string(site, "name"),
                        exact ? "" : "up to ", ratio, bc_json_string(site, "unit"));
    return true;
}

static bool judge_site(const json_t *site, const struct bc_gate *gate, struct bc_finding *finding)
{
    return (json_object_get(site, "ways") ? judge_banks : judge_coalescing)(site, gate, finding);
}

static bool judge_branch(const json_t *branch, const struct bc_gate *gate,
                         struct bc_finding *finding)
{
    const double share = bc_divergent_share(branch);
    const bool counted = json_is_integer(json_object_get(branch, "divergent"));
    finding->check = BC_CHECK_DIVERGENCE;
    finding->proven = counted || (is_proven(branch) && gate->divergent_share <= 0);
    if (share <= gate->divergent_share)
        return false;
    finding->message = g_strdup_printf(
        "%s (%s) diverges in %s%.3g%% of its executions", bc_json_string(branch, "kind"),
        bc_json_string(branch, "name"), counted ? "" : "up to ", 100 * share);
    return true;
}

static bool judge_diagnostic(const json_t *diagnostic, const struct bc_gate *gate G_GNUC_UNUSED,
                             struct bc_finding *finding)
{
    finding->check = BC_CHECK_ERRORS;
    finding->proven = true;
    if (!bc_is_fault(diagnostic))
        return false;
    finding->message = g_strdup(bc_json_string(diagnostic, "message"));
    return true;
}

static bool is_allowed(const json_t *item, enum bc_check check)
{
    BC_EACH_ITEM (name, item, "allow")
        if (!g_strcmp0(json_string_value(name), bc_check_name(check)))
            return true;
    return false;
}

struct list {
    const char *key;
    bool (*judge)(const json_t *item, const struct bc_gate *gate, struct bc_finding *finding);
    enum bc_change (*compare)(const json_t *before, const json_t *after);
};

static void find_in_list(GArray *findings, const json_t *result, const json_t *old_result,
                         const struct list *list, const struct bc_gate *gate)
{
    const json_t *items = json_object_get(result, list->key);
    g_autofree const json_t **old = bc_match_items(items, json_object_get(old_result, list->key));
    for (size_t i = 0; i < json_array_size(items); i++) {
        struct bc_finding finding = {.result = result, .item = json_array_get(items, i)};
        if (old[i] && (!list->compare || list->compare(old[i], finding.item) <= BC_BETTER))
            continue;
        if (!list->judge(finding.item, gate, &finding) || !(gate->checks & finding.check)) {
            g_free(finding.message);
            continue;
        }
        finding.allowed = is_allowed(finding.item, finding.check);
        g_array_append_val(findings, finding);
    }
}

static void clear_finding(gpointer finding) { g_free(((struct bc_finding *)finding)->message); }

GArray *bc_findings(const json_t *report, const json_t *baseline, const struct bc_gate *gate)
{
    static const struct list lists[] = {{"sites", judge_site, bc_compare_sites},
                                        {"branches", judge_branch, bc_compare_branches},
                                        {"diagnostics", judge_diagnostic, NULL}};
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct bc_finding));
    g_array_set_clear_func(findings, clear_finding);
    const json_t *results = json_object_get(report, "results");
    if (!gate->checks)
        return findings;
    g_autofree const json_t **old = bc_match_results(results, json_object_get(baseline, "results"));
    for (size_t i = 0; i < json_array_size(results); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(lists); k++)
            find_in_list(findings, json_array_get(results, i), old[i], &lists[k], gate);
    return findings;
}

void bc_append_place(GString *out, const json_t *result, const json_t *item)
{
    const char *file = bc_json_string(item, "file");
    g_string_append(out, *file ? file : bc_json_string(result, "input"));
    if (bc_json_integer(item, "line"))
        g_string_append_printf(out, ":%" PRId64, bc_json_integer(item, "line"));
    if (bc_json_integer(item, "column"))
        g_string_append_printf(out, ":%" PRId64, bc_json_integer(item, "column"));
    if (json_object_get(item, "pc"))
        g_string_append_printf(out, " [%s]", bc_json_string(item, "pc"));
}

char *bankcheck_gate(const struct bankcheck_report *report, const struct bankcheck_options *options,
                     struct bankcheck_error *error)
{
    struct bankcheck_report *baseline =
        options->baseline ? bankcheck_report_load(options->baseline, error) : NULL;
    if (options->baseline && !baseline)
        return NULL;
    struct bc_gate gate = options->gate;
    if (baseline && !gate.checks)
        gate.checks = BC_DEFAULT_CHECKS;
    g_autoptr(GArray) findings = bc_findings(report->json, baseline ? baseline->json : NULL, &gate);
    g_autoptr(GString) line = g_string_new(NULL);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < findings->len; i++) {
        const struct bc_finding *finding = &g_array_index(findings, struct bc_finding, i);
        if (finding->allowed)
            continue;
        bc_append_place(g_string_truncate(line, 0), finding->result, finding->item);
        g_string_append_printf(
            line, ": %s failure of '%s' in %s on %s: %s", finding->proven ? "proven" : "possible",
            bc_check_name(finding->check), bc_json_string(finding->result, "kernel"),
            bc_json_string(finding->result, "arch"), finding->message);
        bc_append_printable(out, line->str);
        g_string_append_c(out, '\n');
    }
    bankcheck_report_free(baseline);
    return g_string_free(out, FALSE);
}
