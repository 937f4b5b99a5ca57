#include "read/nvidia/binary.h"

#include <string.h>

#include "base/file.h"
#include "read/nvidia/kernel.h"
#include "read/nvidia/toolkit.h"
#include "read/object/triton.h"

#define MAX_BINARY_BYTES ((size_t)MIN(UINT64_C(1) << 34, SIZE_MAX - 1))
enum {

    DEFAULT_SM = 90,
    OLDEST_COMPILED_SM = 75,
    MAX_KEPT_BYTES = 1 << 24,
    MAX_CHOSEN = 4096
};

static void clear_module(gpointer data)
{
    struct bc_module *module = data;
    bc_object_free(module->object);
    g_ptr_array_unref(module->listings);
}

static void free_binary(gpointer data)
{
    struct bc_binary *binary = data;
    g_array_unref(binary->modules);
    g_ptr_array_unref(binary->files);
    g_string_chunk_free(binary->strings);
    g_free(binary->source);
    g_free(binary->flags);
    g_free(binary);
}

static struct bc_binary *new_binary(void)
{
    struct bc_binary *binary = g_new0(struct bc_binary, 1);
    binary->modules = g_array_new(FALSE, FALSE, sizeof(struct bc_module));
    binary->files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    binary->strings = g_string_chunk_new(1024);
    g_array_set_clear_func(binary->modules, clear_module);
    return binary;
}

static void add_module(struct bc_binary *binary, struct bc_module module)
{
    module.listings = g_ptr_array_new_with_free_func((GDestroyNotify)bc_object_free);
    g_array_append_val(binary->modules, module);
}

/* Takes `file`, unless it is NULL. Its units are numbered from `unit`. */
static bool add_container(struct bc_binary *binary, GBytes *file, struct bc_module module,
                          uint32_t unit, struct bankcheck_error *error)
{
    if (!file)
        return false;
    g_ptr_array_add(binary->files, file);
    g_autoptr(GArray) cubins = bc_find_cubins(bc_region_of(file), module.name, error);
    for (guint i = 0; cubins && i < cubins->len; i++) {
        module.packed = g_array_index(cubins, struct bc_packed, i);
        module.packed.unit += unit;
        add_module(binary, module);
    }
    return cubins != NULL;
}

static bool add_folder(struct bc_binary *binary, const char *folder, struct bankcheck_error *error)
{
    g_autoptr(GPtrArray) paths = bc_binaries_in(folder, ".cubin");
    for (guint i = 0; i < paths->len; i++) {
        const char *path = g_string_chunk_insert(binary->strings, paths->pdata[i]);
        if (!add_container(binary, bc_read_file(path, BC_MAX_CUBIN_BYTES, error),
                           (struct bc_module){.name = path, .path = path}, binary->modules->len,
                           error))
            return false;
    }
    return true;
}

/* A listing does not show which cubins are one source, so each is a unit. */
static bool add_listing(struct bc_binary *binary, struct bc_region text, const char *name,
                        struct bankcheck_error *error)
{
    g_autoptr(GPtrArray) objects = bc_read_listing(text, name, error);
    for (guint i = 0; objects && i < objects->len; i++) {
        struct bc_object *object = g_steal_pointer(&objects->pdata[i]);
        add_module(binary, (struct bc_module){.packed = {.sm = object->sm, .unit = i},
                                              .name = name,
                                              .object = object});
    }
    return objects != NULL;
}

static bool is_source(const struct bc_input *input, const struct bc_read_options *options)
{
    return options->compile && !input->is_folder &&
           (g_str_has_suffix(input->name, ".cu") || g_str_has_suffix(input->name, ".ptx"));
}

bool bc_is_binary(const struct bc_input *input, const struct bc_read_options *options)
{
    g_autoptr(GPtrArray) cubins = input->is_folder ? bc_binaries_in(input->path, ".cubin") : NULL;
    if (cubins)
        return cubins->len > 0;
    const struct bc_region head = bc_region_of(input->head);
    return is_source(input, options) || g_str_has_suffix(input->name, ".ptx") ||
           bc_is_container(head) || bc_is_listing(head);
}

/* The architectures to compile for, as flags: none if the user's own flags name one. */
static GPtrArray *architecture_flags(const struct bc_read_options *options, const char *source)
{
    GPtrArray *flags = g_ptr_array_new_with_free_func(g_free);
    if (bc_flags_name_architecture(options->compile_flags))
        return flags;
    for (guint i = 0; i < options->archs->len; i++) {
        const uint32_t sm = g_array_index(options->archs, struct bc_arch, i).sm;
        g_autofree char *flag = bc_architecture_flag(options, sm);
        if (sm >= OLDEST_COMPILED_SM &&
            !g_ptr_array_find_with_equal_func(flags, flag, g_str_equal, NULL))
            g_ptr_array_add(flags, g_steal_pointer(&flag));
    }
    const char *target = strstr(source, "\n.target sm_");
    if (!flags->len && target) {
        target += strlen("\n.target ");
        g_ptr_array_add(
            flags, g_strdup_printf("-arch=%.*s", (int)strspn(target, "sm_0123456789af"), target));
    } else if (!flags->len) {
        g_ptr_array_add(flags, g_strdup_printf("-arch=sm_%d", DEFAULT_SM));
    }
    return flags;
}

static void keep(struct bc_input *input, struct bc_binary *binary)
{
    if (input->cache)
        input->free_cache(input->cache);
    input->cache = binary;
    input->free_cache = free_binary;
}

static struct bc_binary *kept_by(const struct bc_input *input)
{
    return input->free_cache == free_binary ? input->cache : NULL;
}

static bool compile(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    g_autofree char *source = bc_source_to_compile(input, error);
    if (!source)
        return false;
    g_autoptr(GPtrArray) flags = bc_compiler_flags(job, source);
    g_autoptr(GPtrArray) architectures = architecture_flags(job->options, source);
    g_autofree char *all_flags = bc_compilation_key(flags, architectures);
    if (kept_by(input) && !g_strcmp0(kept_by(input)->flags, all_flags))
        return true;
    struct bc_binary *binary = new_binary();
    keep(input, binary);
    binary->source = bc_source_with_kernel_headers(source, input->path, job->options->include_dirs);
    binary->flags = g_steal_pointer(&all_flags);
    for (guint i = 0; i < MAX(architectures->len, 1); i++) {
        GBytes *cubin = bc_compile(job->options, input->path, flags,
                                   architectures->len ? architectures->pdata[i] : NULL, error);
        if (!add_container(binary, cubin, (struct bc_module){.name = input->name}, 0, error))
            return false;
    }
    return true;
}

static bool read_input(struct bc_input *input, struct bankcheck_error *error)
{
    struct bc_binary *binary = new_binary();
    keep(input, binary);
    if (input->is_folder)
        return add_folder(binary, input->path, error);
    GBytes *bytes = bc_input_bytes(input, MAX_BINARY_BYTES, error);
    if (!bytes)
        return false;
    if (bc_is_container(bc_region_of(bytes)))
        return add_container(binary, g_bytes_ref(bytes),
                             (struct bc_module){.name = input->name, .path = input->path}, 0,
                             error);
    if (g_str_has_suffix(input->name, ".ptx"))
        return bc_fail_at(error, BANKCHECK_USAGE, (struct bc_place){.file = input->name},
                          "PTX is no machine code; --compile passes it through the CUDA toolkit");
    return add_listing(binary, bc_region_of(bytes), input->name, error);
}

struct bc_binary *bc_binary_of(struct bc_job *job, struct bc_input *input,
                               struct bankcheck_error *error)
{
    const bool is_ready = is_source(input, job->options)
                              ? compile(job, input, error)
                              : kept_by(input) || read_input(input, error);
    return is_ready ? input->cache : NULL;
}

bool bc_module_load(struct bc_module *module, struct bankcheck_error *error)
{
    g_autoptr(GBytes) cubin =
        module->object ? NULL : bc_unpack(&module->packed, module->name, error);
    if (cubin)
        module->object = bc_read_cubin(bc_region_of(cubin), module->name, error);
    return module->object != NULL;
}

const struct bc_object *bc_module_code(const struct bc_module *module, const char *kernel)
{
    if (!module->packed.span.size)
        return module->object;
    for (guint i = 0; i < module->listings->len; i++) {
        const struct bc_section *code =
            bc_object_find(module->listings->pdata[i], ".text.", kernel);
        if (code && code->lines->len)
            return module->listings->pdata[i];
    }
    return NULL;
}

bool bc_module_disassemble(struct bc_module *module, const GPtrArray *entries, bool all,
                           struct bankcheck_error *error)
{
    const GArray *functions = module->object->entries;
    g_autoptr(GString) symbols = g_string_new(NULL);
    uint32_t chosen = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct bc_entry *entry = entries->pdata[i];
        if (!bc_module_code(module, entry->name))
            g_string_append_printf(symbols, "%s%u", chosen++ ? "," : "", entry->symbol);
    }
    if (!chosen)
        return true;
    /* Any function that is no kernel may be called. */
    for (guint i = 0; i < functions->len; i++) {
        const struct bc_entry *entry = &g_array_index(functions, struct bc_entry, i);
        if (!entry->is_kernel)
            g_string_append_printf(symbols, "%s%u", chosen++ ? "," : "", entry->symbol);
    }
    all |= chosen >= MIN(functions->len, MAX_CHOSEN);
    g_autoptr(GBytes) cubin = bc_unpack(&module->packed, module->name, error);
    struct bc_object *listing =
        cubin ? bc_disassemble(cubin, all ? NULL : symbols->str, module->name, error) : NULL;
    if (listing)
        g_ptr_array_add(module->listings, listing);
    return listing != NULL;
}

void bc_module_release(struct bc_binary *binary, struct bc_module *module)
{
    binary->kept_bytes -= module->kept_bytes;
    module->kept_bytes = module->listings->len ? module->packed.plain_size : 0;
    if (binary->kept_bytes > MAX_KEPT_BYTES) {
        g_ptr_array_set_size(module->listings, 0);
        module->kept_bytes = 0;
    }
    binary->kept_bytes += module->kept_bytes;
}
