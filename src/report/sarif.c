/* SARIF 2.1.0, for code scanning: the gate's findings, by default under every check but divergence.
 */
#include <string.h>

#include "report/findings.h"
#include "report/render.h"

static json_t *rules_to_json(void)
{
    static const char *const about[] = {
        "Lanes of a warp want different words of one shared-memory bank",
        "A global access fetches more than its lanes use",
        "Lanes of a warp take different paths",
        "An access or an operation is invalid",
    };
    json_t *rules = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(about); i++)
        json_array_append_new(rules, json_pack("{s:s, s:{s:s}}", "id",
                                               bc_check_name((enum bc_check)bc_bit(i)),
                                               "shortDescription", "text", about[i]));
    return rules;
}

static json_t *location_of(const struct bc_finding *finding)
{
    const json_t *item = finding->item;
    const char *file = json_object_get(item, "file") ? bc_json_string(item, "file")
                                                     : bc_json_string(finding->result, "input");
    g_autofree char *escaped = g_uri_escape_string(file, "/", FALSE);
    json_t *physical = json_pack("{s:{s:s+}}", "artifactLocation", "uri",
                                 file[0] == '/' ? "file://" : "", escaped);
    if (bc_json_integer(item, "line") > 0) {
        json_t *region = json_pack("{s:I}", "startLine", (json_int_t)bc_json_integer(item, "line"));
        if (bc_json_integer(item, "column") > 0)
            json_object_set_new(region, "startColumn",
                                json_integer(bc_json_integer(item, "column")));
        json_object_set_new(physical, "region", region);
    }
    return json_pack("{s:o, s:[{s:s, s:s}]}", "physicalLocation", physical, "logicalLocations",
                     "name", bc_json_string(finding->result, "kernel"), "kind", "function");
}

static json_t *finding_to_json(const struct bc_finding *finding)
{
    const char *cause = bc_json_string(json_object_get(finding->item, "worst"), "cause");
    g_autofree char *plain =
        g_strconcat(finding->message, " on ", bc_json_string(finding->result, "arch"),
                    *cause ? ": " : "", cause, NULL);
    /* Brackets would make links of a message, and braces placeholders. */
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = plain; *at; at++) {
        if (strchr("[]\\{}", *at))
            g_string_append_c(text, strchr("{}", *at) ? *at : '\\');
        g_string_append_c(text, *at);
    }
    const char *level = finding->check == BC_CHECK_ERRORS ? "error"
                        : finding->proven                 ? "warning"
                                                          : "note";
    json_t *json =
        json_pack("{s:s, s:i, s:s, s:{s:s}, s:[o]}", "ruleId", bc_check_name(finding->check),
                  "ruleIndex", (int)bc_lowest(finding->check), "level", level, "message", "text",
                  text->str, "locations", location_of(finding));
    if (finding->allowed)
        json_object_set_new(json, "suppressions", json_pack("[{s:s}]", "kind", "inSource"));
    return json;
}

void bc_render_sarif(GString *out, const struct bankcheck_report *report,
                     const struct bankcheck_options *options)
{
    struct bc_gate gate = options->gate;
    if (!gate.checks)
        gate.checks = BC_DEFAULT_CHECKS;
    g_autoptr(GArray) findings = bc_findings(report->json, NULL, &gate);
    json_t *results = json_array();
    for (guint i = 0; i < findings->len; i++)
        json_array_append_new(results,
                              finding_to_json(&g_array_index(findings, struct bc_finding, i)));
    g_autoptr(json_t) log =
        json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:o}]}", "$schema",
                  "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs",
                  "tool", "driver", "name", "bankcheck", "version", bankcheck_version(), "rules",
                  rules_to_json(), "results", results);
    bc_append_json(out, log);
}
