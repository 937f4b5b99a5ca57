/* Parameters' names and types, from a mangled name or from the source. */

#include <string.h>

#include "read/object/compiled.h"

enum { MAX_HEAD = 1 << 16 };

GStrv bc_split_list(const char *open)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    const char *start = open + 1;
    int depth = 0;
    for (const char *at = start; *at && at - open < MAX_HEAD; at++) {
        if (!depth && (*at == ',' || *at == ')')) {
            g_autofree char *item = g_strstrip(g_strndup(start, (size_t)(at - start)));
            if (*item && strcmp(item, "void") != 0)
                g_strv_builder_add(items, item);
            if (*at == ')')
                return g_strv_builder_end(items);
            start = at + 1;
        }
        depth += (strchr("(<[{", *at) != NULL) - (strchr(")>]}", *at) != NULL);
    }
    return NULL;
}

static enum bc_type_class class_of(const char *type)
{
    static const char *const integers[] = {"char",   "short",    "int",     "long",    "bool",
                                           "size_t", "unsigned", "int64_t", "uint64_t"};
    static const char *const floats[] = {"float", "double", "__half", "half", ".f32", ".f64"};
    const char *last = strrchr(type, ' ') ? strrchr(type, ' ') + 1 : type;
    if (g_str_has_suffix(type, "*") || strstr(last, "restrict") ||
        g_str_has_suffix(type, "* const"))
        return BC_TYPE_POINTER;
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
        if (!strcmp(last, integers[i]))
            return BC_TYPE_INTEGER;
    for (size_t i = 0; i < G_N_ELEMENTS(floats); i++)
        if (!strcmp(last, floats[i]))
            return BC_TYPE_FLOAT;
    return BC_TYPE_UNKNOWN;
}

void bc_set_parameter_type(struct bc_compiled *kernel, struct bc_parameter *parameter,
                           const char *type)
{
    const enum bc_type_class kind = class_of(type);
    parameter->type = g_string_chunk_insert(kernel->strings, type);
    if (kind && parameter->size <= 8 && (kind != BC_TYPE_POINTER || parameter->size == 8))
        parameter->kind = kind;
}

/* The bracket that opens the parameters of a demangled name, or NULL. */
static const char *parameter_list(const char *name)
{
    int depth = 0;
    for (size_t at = g_str_has_suffix(name, ")") ? strlen(name) : 0; at-- > 0;)
        if (!(depth += (name[at] == ')') - (name[at] == '(')))
            return name + at;
    return NULL;
}

void bc_types_from_name(struct bc_compiled *kernel)
{
    const char *list = parameter_list(kernel->name);
    g_auto(GStrv) types = list ? bc_split_list(list) : NULL;
    if (!types || bc_describe_numba_parameters(kernel, types) ||
        g_strv_length(types) != kernel->parameters->len)
        return;
    for (uint32_t i = 0; types[i]; i++)
        bc_set_parameter_type(kernel, bc_parameter_at(kernel, i), types[i]);
}

static bool is_word_character(char c) { return g_ascii_isalnum(c) || c == '_' || c == '$'; }

static const char *word_start(const char *text, const char *end)
{
    while (end > text && is_word_character(end[-1]))
        end--;
    return end;
}

/* Cuts a declaration after its name, and returns where the name starts. */
static char *declared_name(char *declaration)
{
    declaration[strcspn(declaration, "=[")] = '\0';
    g_strchomp(declaration);
    return declaration + (word_start(declaration, strchr(declaration, '\0')) - declaration);
}

/* Each kernel's head in the source, as its name followed by its parameters' declarations. */
static GPtrArray *heads_in(const char *source)
{
    g_autoptr(GRegex) comment = g_regex_new("//[^\n]*+|/\\*(?s).*?\\*/", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) head = g_regex_new(
        "(?:__global__|\\.entry)[^;{]{0,400}?\\b(?!__)([\\w$]+)\\s*\\(", G_REGEX_RAW, 0, NULL);
    g_autofree char *code = g_regex_replace_literal(comment, source, -1, 0, " ", 0, NULL);
    GPtrArray *heads = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GMatchInfo) match = NULL;
    if (!code)
        return heads;
    for (g_regex_match(head, code, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int end = 0;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_auto(GStrv) declarations = bc_split_list(code + end - 1);
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        if (!declarations)
            continue;
        g_strv_builder_add(words, name);
        g_strv_builder_addv(words, (const char **)declarations);
        g_ptr_array_add(heads, g_strv_builder_end(words));
    }
    return heads;
}

static bool is_named(const struct bc_compiled *kernel, const char *name)
{
    g_autofree char *mangled = g_strdup_printf("%zu%s", strlen(name), name);
    const char *list = parameter_list(kernel->name);
    const char *shown = strstr(kernel->name, name);
    return !strcmp(kernel->symbol, name) ||
           (strstr(kernel->symbol, mangled) && shown && list && shown < list);
}

void bc_names_from_source(struct bc_compiled *kernel, const char *source)
{
    g_autoptr(GPtrArray) heads = heads_in(source);
    GStrv found = NULL;
    for (guint i = 0; i < heads->len; i++) {
        GStrv head = heads->pdata[i];
        if (g_strv_length(head) != kernel->parameters->len + 1 || !is_named(kernel, head[0]))
            continue;
        /* Overloads that cannot be told apart keep their numbers. */
        if (found && !g_strv_equal((const char **)found, (const char **)head))
            return;
        found = head;
    }
    for (uint32_t i = 0; found && found[i + 1]; i++) {
        struct bc_parameter *parameter = bc_parameter_at(kernel, i);
        const bool is_array = strchr(found[i + 1], '[') != NULL;
        char *name = declared_name(found[i + 1]);
        if (name == found[i + 1] || !*name || parameter->name)
            continue;
        parameter->name = g_string_chunk_insert(kernel->strings, name);
        *name = '\0';
        if (!parameter->type && !is_array)
            bc_set_parameter_type(kernel, parameter, g_strchomp(found[i + 1]));
    }
}

bool bc_source_has_parameter(const char *source, const char *name)
{
    g_autoptr(GPtrArray) heads = heads_in(source);
    for (guint i = 0; i < heads->len; i++)
        for (GStrv item = (GStrv)heads->pdata[i] + 1; *item; item++)
            if (!strcmp(declared_name(*item), name))
                return true;
    return false;
}
