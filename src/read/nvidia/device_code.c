/* The code of a recording, as the driver sees it. */
#include <string.h>

#include "read/nvidia/analyse.h"
#include "read/nvidia/device_code.h"
#include "read/nvidia/replay.h"

static const struct bc_packed *best_cubin(const GArray *cubins, uint32_t sm)
{
    const struct bc_packed *best = &g_array_index(cubins, struct bc_packed, 0);
    BC_EACH (const struct bc_packed, cubin, cubins)
        if (bc_misfit(cubin, sm) < bc_misfit(best, sm))
            best = cubin;
    return best;
}

struct bc_device_code *bc_device_code_open(GBytes *file, uint32_t sm, const char *name,
                                           struct bankcheck_error *error)
{
    g_autoptr(GArray) cubins = bc_find_cubins(bc_region_of(file), name, error);
    if (!cubins)
        return NULL;
    struct bc_device_code *code = g_new(struct bc_device_code, 1);
    *code = (struct bc_device_code){
        .file = g_bytes_ref(file),
        .module = {.packed = *best_cubin(cubins, sm),
                   .name = name,
                   .listings = g_ptr_array_new_with_free_func((GDestroyNotify)bc_object_free)},
        .entries = g_hash_table_new(g_str_hash, g_str_equal)};
    if (!bc_module_load(&code->module, error)) {
        bc_device_code_free(code);
        return NULL;
    }
    BC_EACH (struct bc_entry, entry, code->module.object->entries)
        if (entry->is_kernel)
            g_hash_table_insert(code->entries, (gpointer)entry->name, entry);
    return code;
}

void bc_device_code_free(struct bc_device_code *code)
{
    if (!code)
        return;
    g_hash_table_unref(code->entries);
    g_ptr_array_unref(code->module.listings);
    bc_object_free(code->module.object);
    g_bytes_unref(code->file);
    g_free(code);
}

static bool describe(struct bc_compiled *kernel, const struct bc_device_code *code,
                     const char *symbol)
{
    const struct bc_entry *entry = g_hash_table_lookup(code->entries, symbol);
    if (entry)
        bc_compiled_init(kernel, code->module.object, entry);
    return entry != NULL;
}

bool bc_device_code_list(const struct bc_device_code *code, const char *symbol,
                         struct bc_sink *sink)
{
    struct bc_compiled kernel;
    if (!describe(&kernel, code, symbol))
        return false;
    bc_list_compiled(sink, &kernel, NULL, kernel.object->sm, NULL);
    bc_compiled_clear(&kernel);
    return true;
}

bool bc_device_code_disassemble(struct bc_device_code *code, const GPtrArray *symbols,
                                struct bankcheck_error *error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    if (code->module.object->sm < BC_OLDEST_SM)
        return bc_fail(error, BANKCHECK_INPUT,
                       "the code is for sm_%u, and only that for sm_%d and later can be read",
                       code->module.object->sm, BC_OLDEST_SM);
    BC_EACH_POINTER (const char, symbol, symbols)
        if (g_hash_table_contains(code->entries, symbol))
            g_ptr_array_add(entries, g_hash_table_lookup(code->entries, symbol));
    return bc_module_disassemble(&code->module, entries, false, error);
}

void bc_device_code_inspect(const struct bc_device_code *code, const char *symbol,
                            struct bc_parameter_use *use)
{
    const struct bc_object *listing = code ? bc_module_code(&code->module, symbol) : NULL;
    struct bc_compiled kernel;
    memset(use->matters, true, sizeof use->matters);
    use->writes_elsewhere = true;
    if (!listing || !describe(&kernel, code, symbol))
        return;
    bc_inspect_parameters(&kernel, listing, use);
    bc_compiled_clear(&kernel);
}

bool bc_device_code_is_constant(const struct bc_device_code *code, const char *variable)
{
    return bc_variable_named(bc_object_find(code->module.object, ".nv.constant3", ""), variable);
}

bool bc_device_code_replay(struct bc_job *job, const struct bc_device_code *code,
                           const struct bc_relaunch *replay, struct bankcheck_error *error)
{
    const struct bc_recorded_launch *launch = replay->launch;
    const struct bc_object *listing = bc_module_code(&code->module, launch->kernel->symbol);
    struct bc_compiled kernel;
    if (!listing || !describe(&kernel, code, launch->kernel->symbol))
        return bc_report_loss(job, replay->id, launch->kernel->sm,
                              "the recorded code does not have this kernel", error);
    kernel.has_dynamic_shared = true;
    kernel.dynamic_shared = launch->shared;
    for (size_t axis = 0; axis < 3 && bc_volume(launch->cluster) > 1; axis++)
        kernel.cluster[axis] = launch->cluster[axis];
    const struct bc_kernel_request request = {.input = replay->id.input,
                                              .kernel = &kernel,
                                              .listing = listing,
                                              .variant = replay->id.variant,
                                              .archs = replay->archs,
                                              .replay = replay};
    const bool done = bc_analyse_compiled(job, &request, error);
    bc_compiled_clear(&kernel);
    return done;
}
