#include "base/json.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

enum { MAX_JSON_BYTES = 1 << 30, INDENTED_LEVELS = 4 };

json_t *bc_parse_json(GBytes *bytes, const char *name, struct bankcheck_error *error)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    const size_t mark = bc_bom_length(text, size);
    json_error_t failure;
    json_t *value =
        json_loadb(size ? text + mark : "", size - mark, JSON_REJECT_DUPLICATES, &failure);
    if (value)
        return value;
    const struct bc_place place = {.file = name,
                                   .line = (uint64_t)MAX(failure.line, 0),
                                   .column = (uint32_t)MAX(failure.column, 0)};
    bc_fail_at(error, BANKCHECK_INPUT, place, "bad JSON: %s",
               bc_is_utf16(text, size) ? "the file is UTF-16; save it as UTF-8" : failure.text);
    return NULL;
}

json_t *bc_read_json(const char *path, struct bankcheck_error *error)
{
    g_autoptr(GBytes) bytes = bc_read_file(path, MAX_JSON_BYTES, error);
    return bytes ? bc_parse_json(bytes, path, error) : NULL;
}

json_t *bc_json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

const char *bc_json_string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t bc_json_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Jansson gives a few bytes at a time, so GLib is called only when the string has to grow. */
static int append_bytes(const char *bytes, size_t size, void *string)
{
    GString *out = string;
    if (out->len + size >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)size);
        return 0;
    }
    memcpy(out->str + out->len, bytes, size);
    out->len += size;
    out->str[out->len] = '\0';
    return 0;
}

static void append_flat(GString *out, const json_t *value)
{
    json_dump_callback(value, append_bytes, out,
                       JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
}

static void start_line(const struct bc_json_writer *writer)
{
    g_string_append_c(writer->out, '\n');
    for (int level = 0; level < writer->level; level++)
        g_string_append(writer->out, "  ");
}

static void start_value(struct bc_json_writer *writer, const char *key)
{
    if (!writer->level)
        return;
    if (!writer->is_empty)
        g_string_append_c(writer->out, ',');
    writer->is_empty = false;
    start_line(writer);
    if (!key)
        return;
    g_autoptr(json_t) name = bc_json_text(key);
    append_flat(writer->out, name);
    g_string_append(writer->out, ": ");
}

static void end_value(const struct bc_json_writer *writer)
{
    if (!writer->level)
        g_string_append_c(writer->out, '\n');
}

void bc_json_open(struct bc_json_writer *writer, const char *key, char bracket)
{
    start_value(writer, key);
    g_string_append_c(writer->out, bracket);
    writer->level++;
    writer->is_empty = true;
}

void bc_json_close(struct bc_json_writer *writer, char bracket)
{
    writer->level--;
    if (!writer->is_empty)
        start_line(writer);
    writer->is_empty = false;
    g_string_append_c(writer->out, bracket);
    end_value(writer);
}

void bc_json_put_members(struct bc_json_writer *writer, json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value)
        bc_json_put(writer, key, json_incref(value));
    json_decref(object);
}

void bc_json_put(struct bc_json_writer *writer, const char *key, json_t *value)
{
    const bool indents = writer->level < INDENTED_LEVELS;
    if (indents && json_is_object(value)) {
        bc_json_open(writer, key, '{');
        bc_json_put_members(writer, json_incref(value));
        bc_json_close(writer, '}');
    } else if (indents && json_is_object(json_array_get(value, 0))) {
        bc_json_open(writer, key, '[');
        for (size_t i = 0; i < json_array_size(value); i++)
            bc_json_put(writer, NULL, json_incref(json_array_get(value, i)));
        bc_json_close(writer, ']');
    } else {
        start_value(writer, key);
        append_flat(writer->out, value);
        end_value(writer);
    }
    json_decref(value);
}

void bc_append_json(GString *out, json_t *value)
{
    bc_json_put(&(struct bc_json_writer){.out = out}, NULL, value);
}
