/* JSON laid out for people and for line-based tools: a site is one line. */
#include "report/render.h"

enum { INDENTED_LEVELS = 4 };

static int append_bytes(const char *bytes, size_t size, void *out)
{
    g_string_append_len(out, bytes, (gssize)size);
    return 0;
}

static void append_flat(GString *out, const json_t *value)
{
    json_dump_callback(value, append_bytes, out,
                       JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
}

static void append_value(GString *out, const json_t *value, int level)
{
    const bool is_object = json_object_size(value) > 0;
    const bool is_list = json_is_object(json_array_get(value, 0));
    if (level >= INDENTED_LEVELS || (!is_object && !is_list)) {
        append_flat(out, value);
        return;
    }
    void *member = json_object_iter((json_t *)value);
    for (size_t i = 0; is_object ? member != NULL : i < json_array_size(value); i++) {
        g_string_append_printf(out, "%s\n%*s", i ? "," : is_object ? "{" : "[", 2 * level + 2, "");
        if (is_object) {
            g_autoptr(json_t) key = bc_json_text(json_object_iter_key(member));
            append_flat(out, key);
            g_string_append(out, ": ");
        }
        append_value(out, is_object ? json_object_iter_value(member) : json_array_get(value, i),
                     level + 1);
        member = json_object_iter_next((json_t *)value, member);
    }
    g_string_append_printf(out, "\n%*s%c", 2 * level, "", is_object ? '}' : ']');
}

void bc_append_json(GString *out, const json_t *value)
{
    append_value(out, value, 0);
    g_string_append_c(out, '\n');
}
