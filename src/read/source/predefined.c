/* What each target's compiler defines before it reads a file, and which headers it brings. */
#include "read/source/macro.h"
#include "read/source/unit.h"

enum { DEFAULT_SM = 90 };

static const char common[] =
    "#define assert(...) ((void)0)\n#define __FILE__ \"\"\n#define __func__ \"\"\n"
    "#define __FUNCTION__ \"\"\n#define __PRETTY_FUNCTION__ \"\"\n#define HIP_KERNEL_NAME(...) "
    "__VA_ARGS__\n"
    "#define hipLaunchKernelGGL(k, g, b, s, stream, ...) k<<<g, b, s>>>(__VA_ARGS__)\n"
    "#define __const const\n#define __const__ const\n#define __volatile volatile\n"
    "#define __signed signed\n#define __signed__ signed\n"
    "#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];\n";
static const char limits[] = {
#include "read/source/limits.cuh.inc"
};
static const char opencl[] =
    "#define __OPENCL_VERSION__ 300\n#define __OPENCL_C_VERSION__ 300\n#define cl_khr_fp64 1\n"
    "#define CL_VERSION_1_0 100\n#define CL_VERSION_1_1 110\n#define CL_VERSION_1_2 120\n"
    "#define CL_VERSION_2_0 200\n#define CL_VERSION_3_0 300\n#define __ENDIAN_LITTLE__ 1\n"
    "#define kernel __kernel\n#define global __global\n#define local __local\n"
    "#define constant __constant\n#define private __private\n#define abs __unsigned_abs\n"
    "#define read_only\n#define write_only\n#define read_write\n";
static const char host[] = {
#include "read/source/host.cuh.inc"
};
static const char cuda[] =
    "#define __CUDACC__ 1\n#define __NVCC__ 1\n#define __CUDACC_VER_MAJOR__ 13\n"
    "#define __CUDACC_VER_MINOR__ 0\n#define CUDART_VERSION 13000\n#define CUDA_VERSION 13000\n"
    "#define __CUDACC_VER_BUILD__ 88\n#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1\n"
    "#define __CUDA_ARCH_HAS_FEATURE__(feature) __CUDA_ARCH_FEAT_##feature\n";
static const char hip[] = "#define __HIPCC__ 1\n#define __HIP_DEVICE_COMPILE__ 1\n"
                          "#define HIP_VERSION_MAJOR 6\n#define HIP_VERSION 60400000\n";
static const char amd_hip[] =
    "#define __HIP__ 1\n#define __HIP_PLATFORM_AMD__ 1\n#define __clang__ 1\n";

/* The versions that come with that CUDA. */
static const char cccl_macros[] =
    "#if !defined THRUST_VERSION && !defined CUB_VERSION\n"
    "#define THRUST_VERSION 300001\n#define THRUST_MAJOR_VERSION 3\n#define THRUST_MINOR_VERSION "
    "0\n"
    "#define CUB_VERSION 300001\n#define CUB_MAJOR_VERSION 3\n#define CUB_MINOR_VERSION 0\n"
    "#define CCCL_VERSION 3000001\n#define CCCL_MAJOR_VERSION 3\n#define CCCL_MINOR_VERSION 0\n"
    "#endif\n";
static const char torch_macros[] = {
#include "read/source/torch.cuh.inc"
};

static void append_amd(GString *text, const struct bc_arch *arch, uint32_t lanes)
{
    const size_t length = strspn(arch->name, "abcdefgx0123456789");
    const uint32_t sizes = arch->lanes & lanes ? arch->lanes & lanes : arch->lanes;
    const unsigned wave = (unsigned)bc_bit(bc_lowest(sizes));
    g_string_append_printf(
        text,
        "#define __AMDGCN__ 1\n#define __AMDGPU__ 1\n"
        "#define __AMDGCN_WAVEFRONT_SIZE %u\n#define __AMDGCN_WAVEFRONT_SIZE__ %u\n",
        wave, wave);
    if (g_str_has_prefix(arch->name, "gfx") && length > strlen("gfx00"))
        g_string_append_printf(text, "#define __%.*s__ 1\n#define __GFX%.*s__ 1\n", (int)length,
                               arch->name, (int)(length - strlen("gfx00")),
                               arch->name + strlen("gfx"));
}

/* sm_100a has all that sm_100f has. */
static void append_nvidia(GString *text, uint32_t sm, const char *suffix)
{
    const unsigned specific = *suffix == 'a' ? sm : 0, family = *suffix ? sm : 0;
    g_string_append_printf(text, "#define __CUDA_ARCH__ %u0\n#define __CUDA_ARCH_LIST__ %u0\n", sm,
                           sm);
    if (specific)
        g_string_append_printf(
            text, "#define __CUDA_ARCH_FEAT_SM%u_ALL 1\n#define __CUDA_ARCH_SPECIFIC__ %u0\n", sm,
            sm);
    if (family)
        g_string_append_printf(text, "#define __CUDA_ARCH_FAMILY_SPECIFIC__ %u0\n", sm);
    g_string_append_printf(
        text,
        "#define __CUDA_HAS_ARCH_SPECIFIC(n) ((n) == %u)\n"
        "#define __CUDA_HAS_ARCH_FAMILY_SPECIFIC(n) "
        "((n) == %u || ((n) != 101 && %u != 101 && (n) < %u && (n) + 10 > %u))\n",
        specific, family, family, family, family);
}

char *spec_predefined(const struct context *context, const struct bc_arch *arch, bool is_hip)
{
    const struct bc_read_options *options = context->job->options;
    const bool is_amd = arch && arch->vendor == BC_AMD;
    const uint32_t sm = arch && arch->sm ? arch->sm : DEFAULT_SM;
    GString *text = g_string_new(common);
    g_string_append(text, limits);
    g_string_append(text, context->opencl ? opencl : host);
    if (is_amd)
        append_amd(text, arch, options->lanes);
    if (context->opencl)
        return g_string_free(text, FALSE);
    g_string_append(text, is_hip || is_amd ? hip : "");
    g_string_append(text, is_amd ? amd_hip : cuda);
    if (is_hip && !is_amd)
        g_string_append(text, "#define __HIP_PLATFORM_NVIDIA__ 1\n");
    if (!is_amd)
        append_nvidia(text, sm, bc_target_suffix(options, sm));
    return g_string_free(text, FALSE);
}

static bool starts_with_any(const char *name, const char *prefixes)
{
    for (const char *at = prefixes; *at; at += strcspn(at, " "), at += *at == ' ')
        if (!strncmp(name, at, strcspn(at, " ")))
            return true;
    return false;
}

enum dependence spec_dependence_of(const char *name)
{
    if (starts_with_any(name, "__CUDA_ARCH __CUDA_HAS_ARCH __gfx __GFX __AMDGCN_WAVE"))
        return BY_ARCH;
    return starts_with_any(
               name, "__CUDA __NVCC __HIP __AMD __clang CUDA_VERSION CUDART_VERSION HIP_VERSION")
               ? BY_VENDOR
               : SAME_EVERYWHERE;
}

bool spec_is_system_header(const char *name)
{
    static const char c_library[] =
        "assert.h ctype.h errno.h fcntl.h float.h getopt.h inttypes.h limits.h locale.h malloc.h "
        "math.h memory.h omp.h pthread.h signal.h stdarg.h stdbool.h stddef.h stdint.h stdio.h "
        "stdlib.h string.h strings.h time.h unistd.h dirent.h dlfcn.h complex.h mma.h cuda.h "
        "builtin_types.h driver_types.h cuComplex.h mpi.h";
    return !strchr(name, '.') || spec_among(name, c_library) || spec_macros_of_header(name) ||
           starts_with_any(name,
                           "sys/ cuda_ cuda/ cudaTypedefs cooperative_groups device_ vector_ math_ "
                           "sm_ cublas curand cufft cusparse cusolver nvrtc nvtx nvTools hip/ "
                           "CL/ GL/ arpa/ netinet/");
}

const char *spec_macros_of_header(const char *name)
{
    if (starts_with_any(name, "torch/ ATen/ c10/"))
        return torch_macros;
    return starts_with_any(name, "cub/ thrust/") ? cccl_macros : NULL;
}
