/* The reader of AMD's code: an input's modules, and which of their kernels are wanted. */
#include <string.h>

#include "base/file.h"
#include "read/amd/kernel.h"
#include "read/object/names.h"
#include "read/object/triton.h"

#define MAX_INPUT_BYTES ((size_t)MIN(UINT64_C(1) << 34, SIZE_MAX - 1))
static const char default_processor[] = "gfx942";

/* What an input keeps between the rounds of a sweep. */
struct binary {
    GPtrArray *modules;
    char *flags; /* that it was compiled with, or NULL */
};

static void free_binary(gpointer data)
{
    struct binary *binary = data;
    g_ptr_array_unref(binary->modules);
    g_free(binary->flags);
    g_free(binary);
}

static struct binary *kept_by(const struct bc_input *input)
{
    return input->free_cache == free_binary ? input->cache : NULL;
}

static struct binary *keep_new(struct bc_input *input)
{
    struct binary *binary = g_new0(struct binary, 1);
    binary->modules = g_ptr_array_new_with_free_func((GDestroyNotify)bc_amd_module_free);
    if (input->cache)
        input->free_cache(input->cache);
    input->cache = binary;
    input->free_cache = free_binary;
    return binary;
}

static bool names_processor(const struct bc_read_options *options)
{
    BC_EACH_POINTER (const char, flag, options->compile_flags)
        if (strstr(flag, "arch=gfx") || strstr(flag, "mcpu=gfx"))
            return true;
    return false;
}

/* HIP and OpenCL are ours unless all the targets are other vendors'. CUDA or C++ is HIP if it
 * includes HIP's headers, or if all the targets are AMD's. */
static bool is_source(const struct bc_input *input, const struct bc_read_options *options)
{
    static const char *const plain_suffixes[] = {".cu", ".cpp", ".cc", ".cxx", NULL};
    guint own_targets = 0;
    BC_EACH (const struct bc_arch, arch, options->archs)
        own_targets += arch->vendor == BC_AMD;
    if (!options->compile || input->is_folder || (options->archs->len && !own_targets))
        return false;
    const char *suffix = bc_or_empty(strrchr(input->name, '.'));
    const struct bc_region head = bc_region_of(input->head);
    if (!g_strv_contains(plain_suffixes, suffix))
        return !strcmp(suffix, ".hip") || !strcmp(suffix, ".cl");
    if (own_targets)
        return own_targets == options->archs->len;
    return names_processor(options) ||
           (bc_amd_has_text(head, "<hip/") && !bc_amd_has_text(head, "<cuda"));
}

static bool recognises(const struct bc_input *input, const struct bc_read_options *options)
{
    g_autoptr(GPtrArray) paths = input->is_folder ? bc_binaries_in(input->path, ".hsaco") : NULL;
    if (paths)
        return paths->len > 0;
    const struct bc_region head = bc_region_of(input->head);
    if (is_source(input, options) || bc_amd_is_listing(head) || bc_amd_holds_code(head))
        return true;
    /* A host file's table of sections is at its end. */
    const bool is_host_file =
        input->path && head.size == BC_HEAD_BYTES &&
        (!memcmp(head.bytes, "\177ELF", 4) || !memcmp(head.bytes, "!<arch>", 7));
    g_autoptr(GMappedFile) file = is_host_file ? g_mapped_file_new(input->path, FALSE, NULL) : NULL;
    return file &&
           bc_amd_holds_code((struct bc_region){(const uint8_t *)g_mapped_file_get_contents(file),
                                                g_mapped_file_get_length(file)});
}

/* `path` is NULL unless it is a file beside which Triton may have left more. */
static bool add_file(struct binary *binary, GBytes *bytes, const char *name, const char *path,
                     struct bankcheck_error *error)
{
    GPtrArray *modules = binary->modules;
    const guint first = modules->len;
    const struct bc_region file = bc_region_of(bytes);
    if (file.size && memchr(file.bytes, '\0', MIN(file.size, BC_HEAD_BYTES))) {
        if (!bc_amd_find_objects(bytes, name, modules, error))
            return false;
    } else {
        struct bc_amd_module *module = bc_amd_read_assembly(file, name, error);
        if (!module)
            return false;
        g_ptr_array_add(modules, module);
    }
    for (guint i = first; i < modules->len; i++)
        ((struct bc_amd_module *)modules->pdata[i])->path = g_strdup(path);
    return true;
}

static bool read_input(struct bc_input *input, struct bankcheck_error *error)
{
    struct binary *binary = keep_new(input);
    if (!input->is_folder) {
        GBytes *bytes = bc_input_bytes(input, MAX_INPUT_BYTES, error);
        return bytes && add_file(binary, bytes, input->name, input->path, error);
    }
    g_autoptr(GPtrArray) paths = bc_binaries_in(input->path, ".hsaco");
    BC_EACH_POINTER (const char, path, paths) {
        g_autoptr(GBytes) bytes = bc_read_file(path, BC_AMD_MAX_OBJECT_BYTES, error);
        if (!bytes || !add_file(binary, bytes, path, path, error))
            return false;
    }
    return true;
}

/* The processors to compile for: one NULL if the user's own flags name it. */
static GPtrArray *processors_for(const struct bc_read_options *options)
{
    GPtrArray *processors = g_ptr_array_new();
    BC_EACH (struct bc_arch, arch, options->archs)
        if (!names_processor(options) && arch->vendor == BC_AMD && arch->aliases &&
            !g_ptr_array_find_with_equal_func(processors, arch->name, g_str_equal, NULL))
            g_ptr_array_add(processors, arch->name);
    if (!processors->len)
        g_ptr_array_add(processors, names_processor(options) ? NULL : (gpointer)default_processor);
    return processors;
}

static bool compile(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    g_autofree char *source = bc_source_to_compile(input, error);
    if (!source)
        return false;
    g_autoptr(GPtrArray) flags = bc_compiler_flags(job, source);
    BC_EACH_POINTER (const char, header, job->options->pre_includes)
        g_ptr_array_add(flags, g_strconcat("--include=", header, NULL));
    if (job->options->lanes == 64)
        g_ptr_array_add(flags, g_strdup("-mwavefrontsize64"));
    g_autoptr(GPtrArray) processors = processors_for(job->options);
    g_autofree char *key = bc_compilation_key(flags, processors);
    if (kept_by(input) && !g_strcmp0(kept_by(input)->flags, key))
        return true;
    struct binary *binary = keep_new(input);
    for (guint i = 0; i < processors->len; i++) {
        g_autoptr(GBytes) object = bc_amd_compile(input->path, flags, processors->pdata[i], error);
        if (!object || !add_file(binary, object, input->name, NULL, error))
            return false;
    }
    BC_EACH_POINTER (struct bc_amd_module, module, binary->modules)
        module->unit = 0;
    binary->flags = g_steal_pointer(&key);
    return true;
}

/* The least is best: the target's own code, then that with its warp size, then the nearest row. */
static uint64_t misfit(const struct bc_amd_module *module, const struct bc_arch *target)
{
    const struct bc_arch *own = bc_arch_find(module->processor);
    const struct bc_arch *row = bc_arch_find(target->name);
    if (!own || own->vendor != BC_AMD)
        return UINT64_MAX;
    return (own->lanes & target->lanes & 32) == (target->lanes & 32)
               ? (row ? bc_magnitude(own - row) : 1)
               : UINT32_MAX;
}

/* A target gets the first best module of each unit. One that is not its own is taken, as a
 * what-if, only if the input has none better. `chosen` has the targets of each module. */
static void assign_target(const GPtrArray *modules, const struct bc_arch *target, GPtrArray *chosen)
{
    uint64_t best = UINT64_MAX - 1;
    BC_EACH_POINTER (const struct bc_amd_module, module, modules)
        best = MIN(best, misfit(module, target));
    const struct bc_amd_module *last = NULL;
    for (guint i = 0; i < modules->len; i++) {
        const struct bc_amd_module *module = modules->pdata[i];
        if (misfit(module, target) != best || (last && last->unit == module->unit))
            continue;
        g_array_append_vals(chosen->pdata[i], target, 1);
        last = module;
    }
}

struct visit {
    struct bc_job *job;
    bool lists;
    bool is_alone;  /* the input has no other module */
    size_t kernels; /* seen, wanted or not */
};

/* The entries of the wanted kernels. */
static GPtrArray *choose_kernels(struct visit *visit, const struct bc_amd_module *module)
{
    GPtrArray *entries = g_ptr_array_new();
    BC_EACH_ITEM (entry, module->metadata, "amdhsa.kernels") {
        g_autofree char *symbol = bc_amd_symbol_of(entry);
        g_autofree char *name = visit->job->options->kernels->len ? bc_demangle(symbol) : NULL;
        visit->kernels++;
        if (bc_job_wants(visit->job, name ? name : symbol, symbol))
            g_ptr_array_add(entries, (gpointer)entry);
    }
    return entries;
}

/* The only kernel that is wanted of many is disassembled by itself, unless it may call a function.
 */
static bool disassemble(const struct visit *visit, struct bc_amd_module *module,
                        const struct bc_amd_kernel *kernel, bool is_only,
                        struct bankcheck_error *error)
{
    const struct bc_amd_descriptor *part = kernel->descriptor;
    if (!part || !is_only || module->has_functions || visit->job->options->reads_again)
        return bc_amd_disassemble(module, 0, 0, kernel->lanes, error);
    return bc_amd_disassemble(module, part->start, part->end, kernel->lanes, error);
}

static bool visit_module(struct visit *visit, struct bc_amd_module *module, const GArray *archs,
                         struct bankcheck_error *error)
{
    if (!bc_amd_load(module, error))
        return false;
    if (module->path)
        bc_triton_note_files(visit->job, module->path);
    g_autoptr(GPtrArray) entries = choose_kernels(visit, module);
    const bool is_only = entries->len == 1;
    bool done = true;
    for (guint i = 0; done && i < entries->len; i++) {
        struct bc_amd_kernel kernel;
        bc_amd_kernel_init(&kernel, module, entries->pdata[i]);
        if (visit->lists)
            bc_list_compiled(visit->job->sink, &kernel.compiled, kernel.variant, 0,
                             module->processor);
        else
            done = disassemble(visit, module, &kernel, is_only, error) &&
                   bc_amd_analyse(visit->job, &kernel, archs, visit->is_alone && is_only, error);
        bc_amd_kernel_clear(&kernel);
    }
    /* The listings of a large library would not fit in memory together. */
    if (module->object && !visit->is_alone)
        g_clear_pointer(&module->listing, bc_amd_listing_free);
    return done;
}

static bool is_known(const struct bc_amd_module *module)
{
    return bc_arch_find(module->processor) != NULL;
}

/* A bundle may have code for several processors of one row, or with and without xnack. */
static bool repeats_row(const GPtrArray *modules, guint index)
{
    const struct bc_amd_module *module = modules->pdata[index];
    while (index-- > 0) {
        const struct bc_amd_module *earlier = modules->pdata[index];
        if (earlier->unit != module->unit)
            break;
        if (bc_arch_find(earlier->processor) == bc_arch_find(module->processor))
            return true;
    }
    return false;
}

static bool explain_emptiness(const GPtrArray *modules, const char *name,
                              struct bankcheck_error *error)
{
    const struct bc_place place = {.file = name};
    bool is_readable = !modules->len;
    BC_EACH_POINTER (const struct bc_amd_module, module, modules)
        is_readable |= is_known(module);
    if (is_readable)
        return bc_fail_at(error, BANKCHECK_INPUT, place,
                          "the input holds no kernel in AMD machine code");
    return bc_fail_at(error, BANKCHECK_INPUT, place,
                      "the code is for %s, which is not modelled ('bankcheck archs' lists what is)",
                      ((const struct bc_amd_module *)modules->pdata[0])->processor);
}

static bool visit_input(struct bc_job *job, struct bc_input *input, bool lists,
                        struct bankcheck_error *error)
{
    const struct bc_read_options *options = job->options;
    if (!(is_source(input, options) ? compile(job, input, error)
                                    : kept_by(input) || read_input(input, error)))
        return false;
    const GPtrArray *modules = kept_by(input)->modules;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (chosen->len < modules->len)
        g_ptr_array_add(chosen, BC_ARRAY_OF(struct bc_arch));
    BC_EACH (const struct bc_arch, target, options->archs)
        assign_target(modules, target, chosen);
    struct visit visit = {.job = job, .lists = lists, .is_alone = modules->len == 1};
    for (guint i = 0; i < modules->len; i++) {
        const GArray *archs = chosen->pdata[i];
        const bool is_wanted = options->archs->len
                                   ? archs->len > 0
                                   : is_known(modules->pdata[i]) && !repeats_row(modules, i);
        if (is_wanted && !visit_module(&visit, modules->pdata[i], archs, error))
            return false;
    }
    return visit.kernels || explain_emptiness(modules, input->name, error);
}

static bool analyse(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    return visit_input(job, input, false, error);
}

static bool list(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    return visit_input(job, input, true, error);
}

const struct bc_reader bc_amd_reader = {
    .kinds = (const char *const[]){"amd", NULL},
    .vendors = 1U << BC_AMD,
    .recognises = recognises,
    .analyse = analyse,
    .list = list,
};
