#include "base/error.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

G_GNUC_PRINTF(4, 0)
static void fill(struct bankcheck_error *error, enum bankcheck_status status, struct bc_place place,
                 const char *format, va_list args)
{
    /* Built apart, since the arguments may point into the record. */
    struct bankcheck_error next = {.status = status, .line = place.line, .column = place.column};
    g_strlcpy(next.file, place.file ? place.file : "", sizeof next.file);
    g_vsnprintf(next.message, sizeof next.message, format, args);
    *error = next;
}

bool bc_fail(struct bankcheck_error *error, enum bankcheck_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fill(error, status, (struct bc_place){0}, format, args);
    va_end(args);
    return false;
}

bool bc_fail_at(struct bankcheck_error *error, enum bankcheck_status status, struct bc_place place,
                const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fill(error, status, place, format, args);
    va_end(args);
    return false;
}

void bc_error_quote(struct bankcheck_error *error, const char *line, size_t length)
{
    const size_t room = sizeof error->excerpt - 1;
    while (length && (line[length - 1] == '\n' || line[length - 1] == '\r'))
        length--;
    const size_t at = MIN(error->column ? error->column - 1 : 0, length);
    const size_t start = at > room - 40 ? at - room / 2 : 0;
    const size_t size = MIN(length - start, room);
    for (size_t i = 0; i < size; i++)
        error->excerpt[i] = (char)(line[start + i] == '\t' ? ' ' : line[start + i]);
    error->excerpt[size] = '\0';
    error->caret = (uint32_t)(at - start);
}

static void append_excerpt(GString *out, const struct bankcheck_error *error)
{
    g_string_append(out, "  ");
    bc_append_printable(out, error->excerpt);
    g_string_append_c(out, '\n');
    if (!error->column)
        return;
    g_autofree char *before = g_strndup(error->excerpt, error->caret);
    g_autoptr(GString) shown = g_string_new(NULL);
    bc_append_printable(shown, before);
    g_string_append_printf(out, "  %*s^\n", (int)bc_display_width(shown->str), "");
}

char *bankcheck_error_text(const struct bankcheck_error *error)
{
    GString *out = g_string_new(NULL);
    bc_append_printable(out, error->file[0] ? error->file : "bankcheck");
    if (error->line)
        g_string_append_printf(out, ":%" PRIu64, error->line);
    if (error->line && error->column)
        g_string_append_printf(out, ":%" PRIu32, error->column);
    g_string_append(out, ": error: ");
    bc_append_printable(out, error->message);
    g_string_append_c(out, '\n');
    if (error->excerpt[0])
        append_excerpt(out, error);
    return g_string_free(out, FALSE);
}
