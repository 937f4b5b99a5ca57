#include "read/nvidia/toolkit.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/tool.h"
#include "read/nvidia/container.h"
#include "read/object/cache.h"
#include "read/object/compiled.h"
#include "read/recorded.h"

static const char *const homes[] = {"CUDA_HOME", "CUDA_PATH", NULL};

char *bc_find_cuda_tool(const char *tool, const char *name, struct bankcheck_error *error)
{
    char *path = bc_find_tool(tool, homes);
    if (path)
        return path;
    bc_fail_at(error, BANKCHECK_SYSTEM, (struct bc_place){.file = name},
               "%s is not on PATH or under $CUDA_HOME. It comes with the CUDA toolkit "
               "(developer.nvidia.com/cuda-downloads), and as conda-forge's cuda-%s. A listing "
               "saved from nvdisasm elsewhere needs no toolkit",
               tool, tool);
    return NULL;
}

struct bc_object *bc_disassemble(GBytes *cubin, const char *symbols, const char *name,
                                 struct bankcheck_error *error)
{
    g_autofree char *path = bc_find_cuda_tool("nvdisasm", name, error);
    if (!path)
        return NULL;
    /* Code only, with lines through inlining. Its dataflow pass takes time and adds nothing. */
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "-c", "-gi", "-ndf", NULL);
    if (symbols)
        g_strv_builder_add_many(arguments, "-fun", symbols, NULL);
    g_autofree char *text =
        bc_run_tool_on(path, arguments, bc_region_of(cubin), ".cubin", name, error);
    g_autofree char *shown = g_strdup_printf("nvdisasm's listing of %s", name);
    g_autoptr(GPtrArray) objects =
        text ? bc_read_listing((struct bc_region){(uint8_t *)text, strlen(text)}, shown, error)
             : NULL;
    return objects ? g_ptr_array_steal_index(objects, 0) : NULL;
}

struct bc_object *bc_disassemble_bytes(struct bc_region code, uint32_t sm)
{
    struct bankcheck_error error = {0};
    g_autofree char *path = bc_find_tool("nvdisasm", homes);
    g_autofree char *target = g_strdup_printf("SM%u%s", sm, sm >= 90 ? "a" : "");
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "-ndf", "-b", target, NULL);
    g_autofree char *lines =
        path ? bc_run_tool_on(path, arguments, code, ".bin", "", &error) : NULL;
    g_autofree char *text = lines ? g_strconcat(".section .text.\n", lines, NULL) : NULL;
    g_autoptr(GPtrArray) objects =
        text ? bc_read_listing((struct bc_region){(uint8_t *)text, strlen(text)}, "", &error)
             : NULL;
    return objects ? g_ptr_array_steal_index(objects, 0) : NULL;
}

/* nvcc hands its arguments to a shell, inside double quotes. */
static bool check_inert(const char *argument, struct bankcheck_error *error)
{
    return !strpbrk(argument, "$`\"\\\n") ||
           bc_fail(error, BANKCHECK_USAGE,
                   "cannot pass '%s': nvcc would let a shell read its $, `, \" or \\", argument);
}

static bool add_source(GStrvBuilder *arguments, const char *path, struct bankcheck_error *error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *source = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    g_strv_builder_add(arguments, source);
    return check_inert(absolute, error);
}

static bool add_flags(GStrvBuilder *arguments, const struct bc_read_options *options,
                      const GPtrArray *flags, struct bankcheck_error *error)
{
    BC_EACH_POINTER (const char, flag, flags) {
        if (!check_inert(flag, error))
            return false;
        /* nvcc would take the commas in a macro's value for a list of macros. -X is its own. */
        g_autoptr(GString) escaped = g_string_new(flag);
        if (g_str_has_prefix(flag, "-D") &&
            !g_ptr_array_find_with_equal_func(options->compile_flags, flag, g_str_equal, NULL))
            g_string_replace(escaped, ",", "\\,", 0);
        g_strv_builder_add(arguments, escaped->str);
    }
    return true;
}

char *bc_architecture_flag(const struct bc_read_options *options, uint32_t sm)
{
    return g_strdup_printf("-arch=sm_%u%s", sm, bc_target_suffix(options, sm));
}

static bool run_nvcc(GStrvBuilder *arguments, const char *name, struct bankcheck_error *error)
{
    g_autofree char *nvcc = bc_find_cuda_tool("nvcc", name, error);
    return nvcc && bc_run_compiler(nvcc, arguments, name, error);
}

bool bc_flags_name_architecture(const GPtrArray *flags)
{
    BC_EACH_POINTER (const char, flag, flags)
        if (g_regex_match_simple("^(-arch|-code|-gencode|--gpu-architecture|--gpu-code|"
                                 "--generate-code)($|[= ])",
                                 flag, 0, 0))
            return true;
    return false;
}

GBytes *bc_compile(const struct bc_read_options *options, const char *path, const GPtrArray *flags,
                   const char *architecture, struct bankcheck_error *error)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "-cubin", "-lineinfo", architecture, NULL);
    g_autoptr(bc_scratch) output =
        add_flags(arguments, options, flags, error) && add_source(arguments, path, error)
            ? bc_scratch_new(".cubin", (struct bc_region){0}, error)
            : NULL;
    if (!output)
        return NULL;
    g_strv_builder_add_many(arguments, "-o", output, NULL);
    return run_nvcc(arguments, path, error) ? bc_read_file(output, BC_MAX_CUBIN_BYTES, error)
                                            : NULL;
}

bool bc_build_program(const struct bc_read_options *options, const char *const *sources,
                      uint32_t sm, const char *output, struct bankcheck_error *error)
{
    struct bc_job job = {.options = options};
    g_autoptr(GPtrArray) flags = bc_compiler_flags(&job, "");
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_autofree char *architecture =
        sm ? bc_architecture_flag(options, sm) : g_strdup("-arch=native");
    g_strv_builder_add_many(arguments, "-cudart", "shared", "-lineinfo", "-O2", "-o", output, NULL);
    if (!bc_flags_name_architecture(options->compile_flags))
        g_strv_builder_add(arguments, architecture);
    for (const char *const *source = sources; *source; source++)
        if (!add_source(arguments, *source, error))
            return false;
    return add_flags(arguments, options, flags, error) && run_nvcc(arguments, *sources, error);
}

GStrv bc_toolkit_folders(void)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_autofree char *nvcc = bc_find_tool("nvcc", homes);
    g_autofree char *real = nvcc ? realpath(nvcc, NULL) : NULL;
    g_autofree char *home = real ? g_canonicalize_filename("../..", real) : NULL;
    if (home)
        g_strv_builder_add(folders, home);
    for (const char *const *variable = homes; *variable; variable++)
        if (g_getenv(*variable))
            g_strv_builder_add(folders, g_getenv(*variable));
    g_strv_builder_add(folders, "/usr/local/cuda");
    return g_strv_builder_end(folders);
}
