/* Numba passes one Python argument as several parameters, and records only the argument's type. */
#include <string.h>

#include "base/array.h"
#include "read/object/compiled.h"

enum { MAX_RANK = 64 };

struct part {
    char *name;
    const char *type;
};

static void clear_part(gpointer part) { g_free(((struct part *)part)->name); }

static void add(GArray *parts, uint32_t argument, const char *member, const char *type)
{
    const struct part part = {g_strdup_printf("arg%u%s", argument, member), type};
    g_array_append_val(parts, part);
}

static void add_each(GArray *parts, uint32_t argument, const char *member, uint64_t count,
                     const char *type)
{
    for (uint32_t i = 0; i < MIN(count, MAX_RANK); i++) {
        g_autofree char *numbered = g_strdup_printf("%s%u", member, i);
        add(parts, argument, numbered, type);
    }
}

/* The members of Numba's ArrayModel. The array's own name goes to its data. */
static void add_array(GArray *parts, uint32_t argument, const char *pointer, uint64_t rank)
{
    add(parts, argument, ".meminfo", "void*");
    add(parts, argument, ".parent", "void*");
    add(parts, argument, ".size", "long");
    add(parts, argument, ".itemsize", "long");
    add(parts, argument, "", pointer);
    add_each(parts, argument, ".shape", rank, "long");
    add_each(parts, argument, ".strides", rank, "long");
}

/* `type` is such as "int", "complex64", "UniTuple<int, 2>" or "Array<float, 2, C, ...>". */
static void add_argument(GArray *parts, GStringChunk *strings, uint32_t argument, const char *type)
{
    const char *comma = strchr(type, ',');
    const char *element = type + strcspn(type, "<");
    const bool is_array = g_str_has_prefix(type, "Array<");
    if (comma && comma > element && (is_array || g_str_has_prefix(type, "UniTuple<"))) {
        const uint64_t count = g_ascii_strtoull(comma + 1, NULL, 10);
        g_autofree char *text =
            g_strdup_printf("%.*s%s", (int)(comma - element - 1), element + 1, is_array ? "*" : "");
        if (is_array)
            add_array(parts, argument, g_string_chunk_insert(strings, text), count);
        else
            add_each(parts, argument, ".item", count, g_string_chunk_insert(strings, text));
    } else if (!strcmp(type, "complex64") || !strcmp(type, "complex128")) {
        const char *real = strcmp(type, "complex64") ? "double" : "float";
        add(parts, argument, ".real", real);
        add(parts, argument, ".imag", real);
    } else {
        add(parts, argument, "", type);
    }
}

bool bc_describe_numba_parameters(struct bc_compiled *kernel, char *const *types)
{
    const char *tag = strstr(kernel->name, "[abi:v");
    if (!tag || !g_ascii_isdigit(tag[strlen("[abi:v")]) || !strstr(tag + 1, "][abi:"))
        return false;
    g_autoptr(GArray) parts = BC_ARRAY_OF(struct part);
    g_array_set_clear_func(parts, clear_part);
    for (uint32_t i = 0; types[i] && parts->len <= kernel->parameters->len; i++)
        add_argument(parts, kernel->strings, i, types[i]);
    /* Other types are flattened too, and then nothing tells which parameter is whose. */
    for (uint32_t i = 0; parts->len == kernel->parameters->len && i < parts->len; i++) {
        const struct part *part = &g_array_index(parts, struct part, i);
        struct bc_parameter *parameter = bc_parameter_at(kernel, i);
        parameter->name = g_string_chunk_insert(kernel->strings, part->name);
        bc_set_parameter_type(kernel, parameter, part->type);
    }
    return true;
}
