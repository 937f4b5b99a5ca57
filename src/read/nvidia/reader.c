/* The binary reader: which modules and kernels are wanted, and in what order the work is done. */
#include <string.h>

#include "read/nvidia/analyse.h"
#include "read/nvidia/binary.h"
#include "read/object/triton.h"

/* Under --launches, a cubin up to this size is disassembled whole, for the entries to come. */
enum { SMALL_CUBIN = 1 << 22 };

/* A module with work to do. */
struct task {
    struct bc_module *module;
    GArray *archs;      /* the targets that it is the best code for; empty for its own */
    GPtrArray *entries; /* the wanted kernels */
    bool all;
    GThread *thread; /* that disassembles it, or NULL */
    bool succeeded;
    struct bankcheck_error error;
};

static void free_task(gpointer data)
{
    struct task *task = data;
    if (!task)
        return;
    g_array_unref(task->archs);
    g_ptr_array_unref(task->entries);
    g_free(task);
}

static struct bc_module *module_at(const struct bc_binary *binary, guint index)
{
    return &g_array_index(binary->modules, struct bc_module, index);
}

/* A target gets the best code of each unit. Code that does not run on it is taken, as a what-if,
 * only if the binary has none that does. */
static void assign_target(const struct bc_binary *binary, GPtrArray *tasks,
                          const struct bc_arch *arch)
{
    uint32_t overall = UINT32_MAX;
    for (guint i = 0; i < tasks->len; i++)
        overall = MIN(overall, bc_misfit(&module_at(binary, i)->packed, arch->sm));
    for (guint first = 0, end = 0; first < tasks->len; first = end) {
        uint32_t best = UINT32_MAX;
        for (end = first; end < tasks->len && module_at(binary, end)->packed.unit ==
                                                  module_at(binary, first)->packed.unit;
             end++)
            best = MIN(best, bc_misfit(&module_at(binary, end)->packed, arch->sm));
        for (guint i = first; i < end; i++) {
            if (bc_misfit(&module_at(binary, i)->packed, arch->sm) == best &&
                (best < BC_DOES_NOT_RUN || best == overall))
                g_array_append_vals(((struct task *)tasks->pdata[i])->archs, arch, 1);
        }
    }
}

/* Returns how many kernels the module has. */
static size_t choose_kernels(struct bc_job *job, struct task *task)
{
    GArray *entries = task->module->object->entries;
    size_t kernels = 0;
    for (guint i = 0; i < entries->len; i++) {
        struct bc_entry *entry = &g_array_index(entries, struct bc_entry, i);
        g_autofree char *name = job->options->kernels->len ? bc_demangle(entry->name) : NULL;
        kernels += entry->is_kernel;
        if (entry->is_kernel && bc_job_wants(job, name ? name : entry->name, entry->name))
            g_ptr_array_add(task->entries, entry);
    }
    return kernels;
}

static bool explain_emptiness(const struct bc_binary *binary, const char *name,
                              struct bankcheck_error *error)
{
    uint32_t newest = 0;
    for (guint i = 0; i < binary->modules->len; i++)
        newest = MAX(newest, module_at(binary, i)->packed.sm);
    if (newest && newest < BC_OLDEST_SM)
        return bc_fail_at(error, BANKCHECK_INPUT, (struct bc_place){.file = name},
                          "the code is for sm_%u, and only that for sm_%d and later can be read",
                          newest, BC_OLDEST_SM);
    return bc_fail_at(error, BANKCHECK_INPUT, (struct bc_place){.file = name},
                      newest ? "the input holds no kernel"
                             : "the input names no architecture, as a listing from nvdisasm or "
                               "cuobjdump -sass does");
}

/* A task for each module that has wanted kernels. */
static GPtrArray *list_tasks(struct bc_job *job, const struct bc_binary *binary, const char *name,
                             struct bankcheck_error *error)
{
    const struct bc_read_options *options = job->options;
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(free_task);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(free_task);
    for (guint i = 0; i < binary->modules->len; i++) {
        struct task *task = g_new0(struct task, 1);
        task->module = module_at(binary, i);
        task->archs = g_array_new(FALSE, FALSE, sizeof(struct bc_arch));
        task->entries = g_ptr_array_new();
        task->all = options->reads_again && task->module->packed.plain_size <= SMALL_CUBIN;
        g_ptr_array_add(tasks, task);
    }
    for (guint i = 0; i < options->archs->len; i++)
        assign_target(binary, tasks, &g_array_index(options->archs, struct bc_arch, i));
    size_t kernels = 0;
    for (guint i = 0; i < tasks->len; i++) {
        struct task *task = tasks->pdata[i];
        if (task->module->packed.sm < BC_OLDEST_SM || (options->archs->len && !task->archs->len))
            continue;
        if (!bc_module_load(task->module, error))
            return NULL;
        if (task->module->path)
            bc_triton_note_files(job, task->module->path);
        kernels += choose_kernels(job, task);
        if (task->entries->len) {
            g_ptr_array_add(wanted, task);
            tasks->pdata[i] = NULL;
        }
    }
    return kernels || explain_emptiness(binary, name, error) ? g_steal_pointer(&wanted) : NULL;
}

/* Fills *kernel from the module and what lies beside it. Returns its variant, or NULL. */
static char *describe(struct bc_compiled *kernel, const struct bc_binary *binary,
                      const struct bc_module *module, const struct bc_entry *entry)
{
    bc_compiled_init(kernel, module->object, entry);
    if (binary->source)
        bc_names_from_source(kernel, binary->source);
    return module->path ? bc_triton_describe(kernel, module->path) : NULL;
}

static bool analyse_task(struct bc_job *job, const struct bc_binary *binary,
                         const struct task *task, bool is_alone, struct bankcheck_error *error)
{
    bool done = true;
    for (guint i = 0; done && i < task->entries->len; i++) {
        struct bc_compiled kernel;
        g_autofree char *variant = describe(&kernel, binary, task->module, task->entries->pdata[i]);
        const struct bc_object *listing = bc_module_code(task->module, kernel.symbol);
        const struct bc_kernel_request request = {task->module->name,
                                                  &kernel,
                                                  listing ? listing : task->module->object,
                                                  variant,
                                                  task->archs,
                                                  is_alone && task->entries->len == 1,
                                                  task->succeeded ? NULL : &task->error,
                                                  NULL};
        done = bc_analyse_compiled(job, &request, error);
        bc_compiled_clear(&kernel);
    }

    return done;
}

static gpointer disassemble(gpointer data)
{
    struct task *task = data;
    task->succeeded = bc_module_disassemble(task->module, task->entries, task->all, &task->error);
    return NULL;
}

/* Disassemblers run ahead of the analysis, as many at a time as there are threads. */
static bool run_tasks(struct bc_job *job, struct bc_binary *binary, const GPtrArray *tasks,
                      struct bankcheck_error *error)
{
    const guint ahead = job->options->engine.threads - 1;
    bool done = true;
    bool some_succeeded = false;
    for (guint i = 0, started = 1; i < tasks->len; i++) {
        struct task *task = tasks->pdata[i];
        for (; done && started < tasks->len && started <= i + ahead; started++) {
            struct task *later = tasks->pdata[started];
            if (started > i && later->module->packed.span.size)
                later->thread = g_thread_try_new("nvdisasm", disassemble, later, NULL);
        }
        if (task->thread)
            g_thread_join(task->thread);
        else if (done)
            disassemble(task);
        /* One cubin that the disassembler refuses does not cost the results of the others. */
        some_succeeded |= task->succeeded;
        if (done && !some_succeeded && i + 1 == tasks->len) {
            *error = task->error;
            done = false;
        }
        done = done && analyse_task(job, binary, task, tasks->len == 1, error);
        bc_module_release(binary, task->module);
    }
    return done;
}

static bool analyse(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    struct bc_binary *binary = bc_binary_of(job, input, error);
    g_autoptr(GPtrArray) tasks = binary ? list_tasks(job, binary, input->name, error) : NULL;
    return tasks && run_tasks(job, binary, tasks, error);
}

static bool list(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    const struct bc_binary *binary = bc_binary_of(job, input, error);
    g_autoptr(GPtrArray) tasks = binary ? list_tasks(job, binary, input->name, error) : NULL;
    for (guint i = 0; tasks && i < tasks->len; i++) {
        const struct task *task = tasks->pdata[i];
        for (guint k = 0; k < task->entries->len; k++) {
            struct bc_compiled kernel;
            g_autofree char *variant =
                describe(&kernel, binary, task->module, task->entries->pdata[k]);
            bc_list_compiled(job->sink, &kernel, variant, kernel.object->sm, NULL);
            bc_compiled_clear(&kernel);
        }
    }
    return tasks != NULL;
}

const struct bc_reader bc_binary_reader = {
    .kinds = (const char *const[]){"binary", "cubin", "sass", "triton", NULL},
    .vendors = 1U << BC_NVIDIA,
    .recognises = bc_is_binary,
    .analyse = analyse,
    .list = list,
};
