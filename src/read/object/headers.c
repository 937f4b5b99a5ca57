/* The headers of a source that is compiled, for the names of their kernels' parameters. */
#include <string.h>

#include "base/file.h"
#include "read/object/compiled.h"

enum { MAX_HEADERS = 4096, MAX_HEADER_BYTES = 1 << 24 };

/* Its canonical path, or NULL. */
static char *find_header(const char *name, const char *includer, const GPtrArray *folders)
{
    g_autofree char *beside = g_path_get_dirname(includer);
    for (guint i = 0; i <= folders->len; i++) {
        g_autofree char *folder = g_canonicalize_filename(i ? folders->pdata[i - 1] : beside, NULL);
        g_autofree char *path = g_canonicalize_filename(name, folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void add_included(GPtrArray *paths, const char *includer, const char *text,
                         const GPtrArray *folders)
{
    g_autoptr(GRegex) include = g_regex_new("^[ \t]*#[ \t]*include[ \t]*[\"<]([^\">\n]+)",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(include, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *path = find_header(name, includer, folders);
        if (path && paths->len < MAX_HEADERS &&
            !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
}

char *bc_source_with_kernel_headers(const char *source, const char *path, const GPtrArray *folders)
{
    GString *all = g_string_new(source);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_included(paths, path, source, folders);
    for (guint i = 0; i < paths->len; i++) {
        struct bankcheck_error ignored;
        g_autoptr(GBytes) bytes = bc_read_file(paths->pdata[i], MAX_HEADER_BYTES, &ignored);
        g_autofree char *text =
            bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
        if (!text)
            continue;
        if (strstr(text, "__global__"))
            g_string_append(g_string_append_c(all, '\n'), text);
        add_included(paths, paths->pdata[i], text, folders);
    }
    return g_string_free(all, FALSE);
}
