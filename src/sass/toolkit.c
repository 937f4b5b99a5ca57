#include "sass/toolkit.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "sass/container.h"

static char *find_tool(const char *tool)
{
    static const char *const homes[] = {"CUDA_HOME", "CUDA_PATH"};
    char *path = g_find_program_in_path(tool);
    for (size_t i = 0; !path && i < G_N_ELEMENTS(homes); i++) {
        const char *home = g_getenv(homes[i]);
        g_autofree char *candidate =
            home && *home ? g_build_filename(home, "bin", tool, NULL) : NULL;
        path = candidate ? g_find_program_in_path(candidate) : NULL;
    }
    return path;
}

/* Returns what the tool wrote to its standard output. */
static char *run(const char *tool, GStrvBuilder *arguments, const char *name,
                 struct bankcheck_error *error)
{
    const struct bc_place place = {.file = name};
    g_autofree char *path = find_tool(tool);
    if (!path) {
        bc_fail_at(error, BANKCHECK_SYSTEM, place,
                   "%s is not on PATH or under $CUDA_HOME. It comes with the CUDA toolkit "
                   "(developer.nvidia.com/cuda-downloads), and as conda-forge's cuda-%s. A listing "
                   "saved from nvdisasm elsewhere needs no toolkit",
                   tool, tool);
        return NULL;
    }
    g_auto(GStrv) rest = g_strv_builder_end(arguments);
    g_autofree char **vector = g_new0(char *, g_strv_length(rest) + 2);
    vector[0] = path;
    memcpy(vector + 1, rest, g_strv_length(rest) * sizeof *rest);
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    if (g_spawn_sync(NULL, vector, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output, &complaint, &status,
                     &failure) &&
        g_spawn_check_wait_status(status, &failure))
        return g_steal_pointer(&output);
    const char *why = complaint && *complaint ? g_strchomp(complaint) : failure->message;
    bc_fail_at(error, BANKCHECK_SYSTEM, place, "%s failed: %s", tool, why);
    return NULL;
}

/* The path of a file that is removed with it. */
typedef char scratch;

static void remove_scratch(scratch *path)
{
    g_unlink(path);
    g_free(path);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scratch, remove_scratch)

static scratch *new_scratch(struct bc_span contents, struct bankcheck_error *error)
{
    g_autoptr(scratch) path = NULL;
    g_autoptr(GError) failure = NULL;
    const int fd = g_file_open_tmp("bankcheck-XXXXXX.cubin", &path, &failure);
    if (fd >= 0 && g_close(fd, &failure) &&
        g_file_set_contents_full(path, (const char *)contents.bytes, (gssize)contents.size,
                                 G_FILE_SET_CONTENTS_NONE, 0600, &failure))
        return g_steal_pointer(&path);
    bc_fail(error, BANKCHECK_SYSTEM, "%s", failure->message);
    return NULL;
}

struct bc_object *bc_disassemble(GBytes *cubin, const char *symbols, const char *name,
                                 struct bankcheck_error *error)
{
    g_autoptr(scratch) path = new_scratch(bc_span_of(cubin), error);
    if (!path)
        return NULL;
    /* Code only, with lines through inlining. Its dataflow pass takes time and adds nothing. */
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "-c", "-gi", "-ndf", path, NULL);
    if (symbols)
        g_strv_builder_add_many(arguments, "-fun", symbols, NULL);
    g_autofree char *text = run("nvdisasm", arguments, name, error);
    g_autofree char *shown = g_strdup_printf("nvdisasm's listing of %s", name);
    g_autoptr(GPtrArray) objects =
        text ? bc_read_listing((struct bc_span){(uint8_t *)text, strlen(text)}, shown, error)
             : NULL;
    return objects ? g_ptr_array_steal_index(objects, 0) : NULL;
}

/* nvcc hands its arguments to a shell, inside double quotes. */
static bool check_inert(const char *argument, struct bankcheck_error *error)
{
    return !strpbrk(argument, "$`\"\\\n") ||
           bc_fail(error, BANKCHECK_USAGE,
                   "--compile cannot pass '%s': nvcc would let a shell read its $, `, \" or \\",
                   argument);
}

GBytes *bc_compile(const char *path, const GPtrArray *flags, const char *architecture,
                   struct bankcheck_error *error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    bool is_inert = check_inert(absolute, error);
    for (guint i = 0; is_inert && i < flags->len; i++)
        is_inert = check_inert(flags->pdata[i], error);
    g_autoptr(scratch) output = is_inert ? new_scratch((struct bc_span){0}, error) : NULL;
    if (!output)
        return NULL;
    g_autofree char *source = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "-cubin", "-lineinfo", architecture, NULL);
    for (guint i = 0; i < flags->len; i++)
        g_strv_builder_add(arguments, flags->pdata[i]);
    g_strv_builder_add_many(arguments, "-o", output, source, NULL);
    g_autofree char *said = run("nvcc", arguments, path, error);
    return said ? bc_read_file(output, BC_LARGEST_CUBIN, error) : NULL;
}
