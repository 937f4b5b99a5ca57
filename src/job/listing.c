/* The `list` and `archs` commands. */
#include <string.h>

#include "job/job.h"
#include "report/render.h"

static char *as_format(const json_t *json, const char *format,
                       void (*as_text)(GString *, const json_t *), struct bankcheck_error *error)
{
    const bool is_json = !strcmp(format, "json");
    if (!is_json && strcmp(format, "text") != 0) {
        bc_fail(error, BANKCHECK_USAGE, "this command writes json or text, not '%s'", format);
        return NULL;
    }
    GString *out = g_string_new(NULL);
    (is_json ? bc_append_json : as_text)(out, json);
    return g_string_free(out, FALSE);
}

static void kernels_as_text(GString *out, const json_t *listing)
{
    BC_EACH_ITEM (kernel, listing, "kernels") {
        const json_t *parameters = json_object_get(kernel, "parameters");
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%s: %s", bc_json_string(kernel, "input"),
                        bc_json_string(kernel, "kernel"));
        if (*bc_json_string(kernel, "variant"))
            g_string_append_printf(line, " %s", bc_json_string(kernel, "variant"));
        if (json_object_get(kernel, "arch"))
            g_string_append_printf(line, " [%s]", bc_json_string(kernel, "arch"));
        bc_append_printable(out, line->str);
        g_string_append_c(out, '\n');
        for (size_t k = 0; k < json_array_size(parameters); k++) {
            const json_t *parameter = json_array_get(parameters, k);
            g_string_printf(line, "  %2zu  %s %s", k, bc_json_string(parameter, "type"),
                            bc_json_string(parameter, "name"));
            bc_append_printable(out, g_strchomp(line->str));
            g_string_append_c(out, '\n');
        }
    }
}

static bool list_input(struct bc_job *job, const char *path, json_t *kernels,
                       struct bankcheck_error *error)
{
    struct bc_input input;
    const size_t before = json_array_size(kernels);
    job->input = &input;
    job->reader =
        bc_input_open(&input, path, error) ? bc_input_reader(&input, job->options, error) : NULL;
    const bool listed = job->reader && job->reader->list(job, &input, kernels, error);
    for (size_t i = before; i < json_array_size(kernels); i++)
        json_object_set_new(json_array_get(kernels, i), "input", bc_json_text(path));
    job->input = NULL;
    bc_input_clear(&input);
    return listed;
}

char *bankcheck_list(const struct bankcheck_options *options, const char *const *paths,
                     size_t count, const char *format, struct bankcheck_error *error)
{
    g_autoptr(json_t) listing = json_pack("{s:[]}", "kernels");
    struct bc_job job;
    bc_job_init(&job, options, NULL);
    bool listed = count || bc_fail(error, BANKCHECK_USAGE, "no input");
    for (size_t i = 0; listed && i < count; i++)
        listed = list_input(&job, paths[i], json_object_get(listing, "kernels"), error);
    listed = listed && bc_job_check_names(&job, error);
    bc_job_clear(&job);
    return listed ? as_format(listing, format, kernels_as_text, error) : NULL;
}

static void archs_as_text(GString *out, const json_t *rows G_GNUC_UNUSED)
{
    static const char *const protocols[] = {"strict", "segments", "by width", "whole warp"};
    static const char layout[] = "%-12s %-21s %-9s %-9s %-18s %s\n";
    g_string_append_printf(out, layout, "name", "family", "lanes", "banks", "global loads",
                           "also called");
    for (size_t i = 0; bc_arch_at(i); i++) {
        const struct bc_arch *arch = bc_arch_at(i);
        g_autoptr(GString) lanes = g_string_new(NULL);
        BC_EACH_BIT (size, arch->lanes)
            g_string_append_printf(lanes, "%s%u", lanes->len ? "," : "", 1U << size);
        g_autofree char *banks =
            g_strdup_printf("%u x %u B", arch->read[BC_UP_TO_4].banks, arch->bank_bytes);
        g_autofree char *loads =
            arch->protocol <= BC_SEGMENTS
                ? g_strdup_printf("%s, half-warp", protocols[arch->protocol])
                : g_strdup_printf("%u B, %s", arch->load_bytes, protocols[arch->protocol]);
        g_string_append_printf(out, layout, arch->name, arch->family, lanes->str, banks, loads,
                               arch->aliases);
    }
}

char *bankcheck_archs(const char *name, const char *format, struct bankcheck_error *error)
{
    const struct bc_arch *arch = name ? bc_arch_require(name, error) : NULL;
    if (name && !arch)
        return NULL;
    g_autoptr(json_t) rows = arch ? bc_arch_to_json(arch) : json_array();
    for (size_t i = 0; !arch && bc_arch_at(i); i++)
        json_array_append_new(rows, bc_arch_to_json(bc_arch_at(i)));
    return as_format(rows, format, arch ? bc_append_json : archs_as_text, error);
}
