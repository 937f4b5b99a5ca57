/* LLVM's disassembler and compiler, from ROCm or from a distribution. */
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "read/amd/module.h"
#include "read/object/cache.h"

enum { NEWEST_LLVM = 30, OLDEST_LLVM = 17 };

static const char prelude[] = {
#include "read/amd/prelude.hip.inc"
};

/* Where ROCm is, or would be. */
static const char *rocm_folder(void)
{
    const char *folder = g_getenv("ROCM_PATH");
    return folder && *folder ? folder : "/opt/rocm";
}

/* ROCm's own comes first, then the newest on PATH: a plain name is often an old version. */
static char *find(const char *tool, const char *input, struct bankcheck_error *error)
{
    g_autofree char *own = g_build_filename(rocm_folder(), "llvm", "bin", tool, NULL);
    char *path = g_find_program_in_path(own);
    for (int version = NEWEST_LLVM; !path && version >= OLDEST_LLVM; version--) {
        g_autofree char *name = g_strdup_printf("%s-%d", tool, version);
        path = g_find_program_in_path(name);
    }
    if (!path && !(path = g_find_program_in_path(tool)))
        bc_fail_at(error, BANKCHECK_SYSTEM, (struct bc_place){.file = input},
                   "%s is not on PATH or under $ROCM_PATH. It comes with ROCm, and with LLVM. A "
                   "compiler's assembly (-S or --save-temps) needs no tool",
                   tool);
    return path;
}

bool bc_amd_disassemble(struct bc_amd_module *module, uint64_t start, uint64_t end, uint32_t lanes,
                        struct bankcheck_error *error)
{
    if (!module->object || (module->listing && module->listed_lanes == lanes &&
                            module->listed_start <= start && module->listed_end - 1 >= end - 1))
        return true;
    g_autofree char *path = find("llvm-objdump", module->name, error);
    if (!path)
        return false;
    g_autofree char *from = g_strdup_printf("--start-address=%" PRIu64, start);
    g_autofree char *to = g_strdup_printf("--stop-address=%" PRIu64, end);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    /* The bits do not tell if a mask is one register or two, and RDNA's is taken to be one. */
    if (lanes == 64)
        g_strv_builder_add(arguments, "--mattr=+wavefrontsize64,-wavefrontsize32");
    if (module->has_lines)
        g_strv_builder_add(arguments, "-l");
    g_strv_builder_add_many(arguments, "-d", "-z", end ? from : NULL, to, NULL);
    g_autofree char *text =
        bc_run_tool_on(path, arguments, bc_region_of(module->object), ".co", module->name, error);
    if (!text) {
        g_autofree char *hint = g_strdup_printf("; it may be too old for %s", module->processor);
        g_strlcat(error->message, hint, sizeof error->message);
        return false;
    }
    bc_amd_listing_free(module->listing);
    module->listing = bc_amd_read_disassembly((struct bc_region){(uint8_t *)text, strlen(text)});
    module->listed_start = start;
    module->listed_end = end;
    module->listed_lanes = lanes;
    return true;
}

static bool has_in_rocm(const char *file)
{
    g_autofree char *path = g_build_filename(rocm_folder(), file, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool has_hip(void)
{
    return has_in_rocm("include/hip/hip_runtime.h") ||
           g_file_test("/usr/include/hip/hip_runtime.h", G_FILE_TEST_EXISTS);
}

/* The prelude stands in for <hip/hip_runtime.h>, through an overlay on the file system. */
static bc_scratch *overlay_for(const char *header, struct bankcheck_error *error)
{
    g_autoptr(json_t) overlay =
        json_pack("{s:i,s:[{s:s,s:s,s:s}]}", "version", 0, "roots", "type", "file", "name",
                  "/bankcheck/hip/hip_runtime.h", "external-contents", header);
    g_autofree char *text = json_dumps(overlay, 0);
    return bc_scratch_new(".json", (struct bc_region){(uint8_t *)text, text ? strlen(text) : 0},
                          error);
}

static void add_hip_flags(GStrvBuilder *arguments, const char *processor, const char *overlay)
{
    g_autofree char *target = g_strconcat("--offload-arch=", processor, NULL);
    g_strv_builder_add_many(arguments, "-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output",
                            "-fhip-kernel-arg-name", "-c", processor ? target : NULL, NULL);
    if (overlay)
        g_strv_builder_add_many(arguments, "-nogpuinc", "-nogpulib", "-ivfsoverlay", overlay,
                                "-I/bankcheck", NULL);
    g_strv_builder_add_many(arguments, "-include", "hip/hip_runtime.h", NULL);
}

static void add_opencl_flags(GStrvBuilder *arguments, const char *processor, const char *header)
{
    g_autofree char *target = g_strconcat("-mcpu=", processor, NULL);
    g_strv_builder_add_many(arguments, "-x", "cl", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa",
                            "-cl-kernel-arg-info", processor ? target : NULL, NULL);
    if (header)
        g_strv_builder_add_many(arguments, "-nogpulib", "-Wl,--no-undefined", "-include", header,
                                NULL);
}

GBytes *bc_amd_compile(const char *path, const GPtrArray *flags, const char *processor,
                       struct bankcheck_error *error)
{
    const bool is_opencl = g_str_has_suffix(path, ".cl");
    const bool has_rocm = is_opencl ? has_in_rocm("amdgcn/bitcode") : has_hip();
    g_autofree char *clang = find("clang", path, error);
    g_autoptr(bc_scratch) header =
        clang ? bc_scratch_new(".h", (struct bc_region){(const uint8_t *)prelude, strlen(prelude)},
                               error)
              : NULL;
    g_autoptr(bc_scratch) overlay = header ? overlay_for(header, error) : NULL;
    g_autoptr(bc_scratch) output =
        overlay ? bc_scratch_new(".co", (struct bc_region){0}, error) : NULL;
    if (!output)
        return NULL;
    g_autofree char *source = g_strconcat(path[0] == '-' || path[0] == '@' ? "./" : "", path, NULL);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    if (is_opencl)
        add_opencl_flags(arguments, processor, has_rocm ? NULL : header);
    else
        add_hip_flags(arguments, processor, has_rocm ? NULL : overlay);
    g_strv_builder_add_many(arguments, "-O3", "-gline-tables-only", "-w", NULL);
    BC_EACH_POINTER (const char, flag, flags)
        g_strv_builder_add(arguments, flag);
    g_strv_builder_add_many(arguments, "-o", output, source, NULL);
    return bc_run_compiler(clang, arguments, path, error)
               ? bc_read_file(output, BC_AMD_MAX_OBJECT_BYTES, error)
               : NULL;
}
