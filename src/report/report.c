/* The report as the library's users hold it. */
#include <string.h>

#include "base/file.h"
#include "base/udiff.h"
#include "config.h"
#include "report/render.h"

const char *bankcheck_version(void) { return PACKAGE_VERSION; }
void bankcheck_free(char *text) { g_free(text); }

struct bankcheck_report *bc_report_new(void)
{
    struct bankcheck_report *report = g_new(struct bankcheck_report, 1);
    report->json = json_pack("{s:i, s:[]}", "bankcheck", BC_REPORT_VERSION, "results");
    report->sources = json_object();
    report->patches = json_object();
    report->files = g_ptr_array_new_with_free_func(g_free);
    return report;
}

void bankcheck_report_free(struct bankcheck_report *report)
{
    if (!report)
        return;
    json_decref(report->json);
    json_decref(report->sources);
    json_decref(report->patches);
    g_ptr_array_unref(report->files);
    g_free(report);
}

const char *bankcheck_report_file(const struct bankcheck_report *report, size_t index)
{
    return index < report->files->len ? report->files->pdata[index] : NULL;
}

static bool is_report(const json_t *json)
{
    const json_t *results = json_object_get(json, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *sites = json_object_get(json_array_get(results, i), "sites");
        if (!json_is_array(sites))
            return false;
        for (size_t k = 0; k < json_array_size(sites); k++)
            if (!json_is_object(json_object_get(json_array_get(sites, k), "per_request")))
                return false;
    }
    return json_is_array(results) && bc_json_integer(json, "bankcheck") > 0;
}

struct bankcheck_report *bankcheck_report_load(const char *path, struct bankcheck_error *error)
{
    const struct bc_place place = {.file = path};
    g_autoptr(json_t) json = bc_read_json(path, error);
    if (!json)
        return NULL;
    if (bc_json_integer(json, "bankcheck") > BC_REPORT_VERSION) {
        bc_fail_at(error, BANKCHECK_INPUT, place, "the report is from a newer bankcheck");
        return NULL;
    }
    if (!is_report(json)) {
        bc_fail_at(error, BANKCHECK_INPUT, place, "this is no JSON report of bankcheck");
        return NULL;
    }
    struct bankcheck_report *report = bc_report_new();
    json_decref(report->json);
    report->json = g_steal_pointer(&json);
    return report;
}

static void render_json(GString *out, const struct bankcheck_report *report,
                        const struct bankcheck_options *options G_GNUC_UNUSED)
{
    bc_append_json(out, report->json);
}

static void render_patch(GString *out, const struct bankcheck_report *report,
                         const struct bankcheck_options *options G_GNUC_UNUSED)
{
    const char *name = NULL;
    const json_t *texts = NULL;
    json_object_foreach (report->patches, name, texts)
        if (!json_equal(json_object_get(texts, "before"), json_object_get(texts, "after")))
            bc_append_unified_diff(out, name, bc_json_string(texts, "before"),
                                   bc_json_string(texts, "after"));
}

char *bankcheck_render(const struct bankcheck_report *report,
                       const struct bankcheck_options *options, const char *format,
                       struct bankcheck_error *error)
{
    static const struct {
        const char *name;
        bc_render_fn *render;
    } formats[] = {
        {"json", render_json},      {"text", bc_render_text}, {"csv", bc_render_csv},
        {"sarif", bc_render_sarif}, {"html", bc_render_html}, {"explain", bc_render_explain},
        {"patch", render_patch},
    };
    struct bc_speller speller = {.word = format};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        bc_speller_offer(&speller, formats[i].name);
        if (strcmp(format, formats[i].name) != 0)
            continue;
        GString *out = g_string_new(NULL);
        formats[i].render(out, report, options);
        return g_string_free(out, FALSE);
    }
    bc_fail(error, BANKCHECK_USAGE, "unknown format '%s'%s", format, bc_speller_hint(&speller));
    return NULL;
}
