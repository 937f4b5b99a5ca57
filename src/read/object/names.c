#include "read/object/names.h"

#include <stdlib.h>
#include <string.h>

/* The C++ ABI's demangler has C linkage, but only a C++ header. */
char *cxa_demangle(const char *symbol, char *buffer, size_t *size,
                   int *status) __asm__(G_STRINGIFY(__USER_LABEL_PREFIX__) "__cxa_demangle");

/* The demangler refuses a symbol of over 1,024 characters, as a template's can be. Its qualified
 * name is plain to see, and the rest keeps it apart from the template's other instances. */
static char *name_of_template(const char *symbol)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const char *at = symbol + strlen("_Z") + (symbol[2] == 'N');
    while (g_ascii_isdigit(*at)) {
        char *start = NULL;
        const size_t length = strtoul(at, &start, 10);
        if (length > strlen(start))
            break;
        g_string_append_printf(name, "%s%.*s", name->len ? "::" : "", (int)length, start);
        at = start + length;
    }
    return name->len && *at == 'I' ? g_strdup_printf("%s<%s>", name->str, at + 1)
                                   : g_strdup(symbol);
}

/* In relocatable code, nvcc calls what is static __nv_static_<length>_<the file's id>_<symbol>. */
static const char *without_file_id(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (!g_str_has_prefix(symbol, prefix))
        return symbol;
    char *end = NULL;
    const size_t length = strtoul(symbol + strlen(prefix), &end, 10);
    const char *id = end + 1;
    return *end == '_' && length < strlen(id) && id[length] == '_' ? id + length + 1 : symbol;
}

char *bc_demangle(const char *symbol)
{
    symbol = without_file_id(symbol);
    /* It takes any other name for a type, and would turn a kernel "f" into "float". */
    int status = 0;
    char *plain = g_str_has_prefix(symbol, "_Z") ? cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    char *name = status ? name_of_template(symbol) : g_strdup(plain ? plain : symbol);
    free(plain);
    return name;
}
