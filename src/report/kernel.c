#include "report/kernel.h"

#include "base/text.h"
#include "report/result.h"

void bc_kernel_init(struct bc_kernel *kernel)
{
    kernel->params = json_object();
    kernel->assumptions = json_array();
    kernel->diagnostics = json_array();
    kernel->not_analysed = json_array();
    kernel->extra = json_object();
    kernel->sources = json_object();
}

void bc_kernel_clear(struct bc_kernel *kernel)
{
    json_t **const members[] = {&kernel->params,       &kernel->assumptions, &kernel->diagnostics,
                                &kernel->not_analysed, &kernel->extra,       &kernel->sources};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        g_clear_pointer(members[i], json_decref);
}

void bc_assume(struct bc_kernel *kernel, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    json_array_append_new(kernel->assumptions, bc_json_text(text));
}

json_t *bc_diagnose(json_t *diagnostics, enum bc_severity severity, const char *code,
                    struct bc_place place, const char *format, ...)
{
    static const char *const severities[] = {"note", "warning", "error"};
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    json_t *diagnostic = json_pack("{s:s, s:s}", "severity", severities[severity], "code", code);
    bc_set_place(diagnostic, place);
    json_object_set_new(diagnostic, "message", bc_json_text(message));
    json_array_append_new(diagnostics, diagnostic);
    return diagnostic;
}
