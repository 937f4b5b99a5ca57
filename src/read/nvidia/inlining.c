#include "read/nvidia/inlining.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

/* Drops "./" and doubled slashes, in place. The path is only ever shown, never opened. */
static void tidy(char *path)
{
    char *out = path;
    for (const char *in = path; *in;) {
        const bool starts_part = out == path || out[-1] == '/';
        if (starts_part && in[0] == '.' && in[1] == '/')
            in += 2;
        else if (starts_part && in[0] == '/' && in != path)
            in++;
        else
            *out++ = *in++;
    }
    *out = '\0';
}

static bool is_toolkit_header(const char *path)
{
    static const char *const patterns[] = {"*/targets/*/include/*", "*/cuda/include/*",
                                           "*/cuda-*/include/*",    "*/cuda/bin/../include/*",
                                           "*/include/cccl/*",      "*/triton/language/*"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (!fnmatch(patterns[i], path, 0))
            return true;
    return false;
}

struct source_file {
    const char *path; /* interned */
    bool is_toolkit_header;
};

/* Paths are long, and differ at their ends. */
static guint hash_end(gconstpointer path)
{
    enum { END = 16 };
    const size_t length = strlen(path);
    return g_str_hash((const char *)path + length - MIN(length, END)) + (guint)length;
}

GHashTable *bc_source_files_new(void)
{
    return g_hash_table_new_full(hash_end, g_str_equal, g_free, g_free);
}

static const struct source_file *find_file(GHashTable *files, struct bc_object *object, char *path)
{
    struct source_file *file = g_hash_table_lookup(files, path);
    if (file)
        return file;
    file = g_new(struct source_file, 1);
    g_hash_table_insert(files, g_strdup(path), file);
    tidy(path);
    *file = (struct source_file){bc_object_intern(object, path), is_toolkit_header(path)};
    return file;
}

void bc_chain_add(struct bc_chain *chain, struct bc_object *object, GHashTable *files, char *row)
{
    static const char separator[] = "\", line ";
    char *end = row[0] == '"' ? strstr(row + 1, separator) : NULL;
    if (!end)
        return;
    const uint64_t line = g_ascii_strtoull(end + strlen(separator), NULL, 10);
    *end = '\0';
    const struct source_file *file = find_file(files, object, row + 1);
    chain->outermost = (struct bc_place){.file = file->path, .line = line};
    if (!chain->innermost.file)
        chain->innermost = chain->outermost;
    if (!chain->own.file && !file->is_toolkit_header)
        chain->own = chain->outermost;
}

static bool differ(struct bc_place a, struct bc_place b)
{
    return a.file != b.file || a.line != b.line;
}

static void append_place(GString *text, const char *lead, struct bc_place place)
{
    const char *slash = strrchr(place.file, '/');
    g_string_append_printf(text, "%s%s %s:%" PRIu64, text->len ? ", " : "", lead,
                           slash ? slash + 1 : place.file, place.line);
}

void bc_chain_finish(struct bc_chain *chain, struct bc_object *object, struct bc_line *line)
{
    if (!chain->innermost.file)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    line->place = chain->own.file ? chain->own : chain->innermost;
    if (differ(chain->innermost, line->place))
        append_place(text, "from", chain->innermost);
    if (differ(chain->outermost, line->place))
        append_place(text, "inlined at", chain->outermost);
    line->inlining = text->len ? bc_object_intern(object, text->str) : NULL;
    *chain = (struct bc_chain){0};
}
