/* A row per site. Counts that are not known are empty. */
#include <csv.h>
#include <string.h>

#include "report/render.h"

static const struct column {
    const char *title;
    bool of_result;
    const char *member; /* of the value, where that is an object */
} columns[] = {
    {"input", true, NULL},         {"kernel", true, NULL},        {"arch", true, NULL},
    {"lanes", true, NULL},         {"sweep", true, NULL},         {"name", false, NULL},
    {"file", false, NULL},         {"line", false, NULL},         {"column", false, NULL},
    {"pc", false, NULL},           {"opcode", false, NULL},       {"array", false, NULL},
    {"space", false, NULL},        {"op", false, NULL},           {"bytes", false, NULL},
    {"unit", false, NULL},         {"rule", false, NULL},         {"exact", false, NULL},
    {"verdict", false, NULL},      {"requests", false, NULL},     {"cost", false, NULL},
    {"ideal", false, NULL},        {"excess", false, NULL},       {"ways", false, NULL},
    {"per_request", false, "min"}, {"per_request", false, "max"}, {"bytes_used", false, NULL},
    {"bytes_moved", false, NULL},  {"lines", false, NULL},        {"reason", false, NULL},
};

static void append_cell(GString *out, const json_t *value)
{
    if (!value || json_is_null(value))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *dumped =
        json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    bc_append_printable(text, dumped ? dumped : json_string_value(value));
    /* A spreadsheet would run such text as a formula. */
    const char *start = text->str + strspn(text->str, " ");
    if (!dumped && *start && strchr("=+-@", *start) && strcmp(text->str, "-") != 0)
        g_string_prepend_c(text, '\'');
    if (!strpbrk(text->str, "\",;")) {
        g_string_append(out, text->str);
        return;
    }
    const size_t at = out->len;
    g_string_set_size(out, at + csv_write(NULL, 0, text->str, text->len));
    csv_write(out->str + at, out->len - at, text->str, text->len);
}

void bc_render_csv(GString *out, const struct bankcheck_report *report,
                   const struct bankcheck_options *options G_GNUC_UNUSED)
{
    const struct column *const last = &columns[G_N_ELEMENTS(columns) - 1];
    for (const struct column *column = columns; column <= last; column++)
        g_string_append_printf(out, "%s%s%s%c", column->title, column->member ? "_" : "",
                               column->member ? column->member : "", column == last ? '\n' : ',');
    BC_EACH_ITEM (result, report->json, "results") {
        BC_EACH_ITEM (site, result, "sites") {
            for (const struct column *column = columns; column <= last; column++) {
                const json_t *value =
                    json_object_get(column->of_result ? result : site, column->title);
                append_cell(out, column->member ? json_object_get(value, column->member) : value);
                g_string_append_c(out, column == last ? '\n' : ',');
            }
        }
    }
}
