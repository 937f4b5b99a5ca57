#include "driver/patch_instances.h"

static void free_instance(gpointer data)
{
    struct bc_instance *instance = data;
    bankcheck_report_free(instance->before);
    g_free(instance->route);
    g_free(instance);
}

struct bc_instances *bc_instances_new(const struct bc_analysis *analysis, const char *kernel)
{
    struct bc_instances *instances = g_new(struct bc_instances, 1);
    *instances = (struct bc_instances){.analysis = analysis->number,
                                       .kernel = g_strdup(kernel),
                                       .options = bc_options_copy(analysis->options),
                                       .all = g_ptr_array_new_with_free_func(free_instance)};
    return instances;
}

void bc_instances_free(struct bc_instances *instances)
{
    g_ptr_array_unref(instances->all);
    bankcheck_options_free(instances->as_source);
    bankcheck_options_free(instances->options);
    g_free(instances->kernel);
    g_free(instances);
}

/* A swizzle of dynamic memory asks for its size. If nothing gives that, it is judged for one that
 * allows it. */
static void assume_dynamic_bytes(struct bc_instances *instances, const GArray *fixes)
{
    enum { ANY_SWIZZLE_SPAN = 256 };
    BC_EACH (const struct bc_array_fix, fix, fixes)
        if (fix->array.rank == 1 && !fix->array.extent[0])
            instances->assumed_bytes =
                MAX(instances->assumed_bytes, bc_round_up(fix->array.bytes, ANY_SWIZZLE_SPAN));
}

struct bc_instance *bc_instances_add(struct bc_instances *instances, const struct bc_kernel *kernel,
                                     const GArray *fixes)
{
    GPtrArray *all = instances->all;
    assume_dynamic_bytes(instances, fixes);
    /* One instance comes once for each run of targets that get the same program. */
    struct bc_instance *instance = all->len ? all->pdata[all->len - 1] : NULL;
    if (instance && !g_strcmp0(instance->route, kernel->route))
        return instance;
    instance = g_new(struct bc_instance, 1);
    *instance = (struct bc_instance){.route = g_strdup(kernel->route)};
    g_ptr_array_add(all, instance);
    return instance;
}

struct bankcheck_report *bc_instance_analyse(struct bc_instances *instances,
                                             const struct bc_instance *instance,
                                             struct bc_draft *draft, struct bankcheck_error *error)
{
    instances->as_source->read.route = instance->route;
    struct bankcheck_report *report = bc_draft_analyse(draft, instances->as_source, error);
    instances->as_source->read.route = NULL;
    return report;
}

static struct bankcheck_options *options_for_source(const struct bc_instances *instances,
                                                    const struct bc_draft *draft)
{
    struct bankcheck_options *options =
        bc_draft_options(draft, instances->options, instances->kernel);
    if (!options->read.has_shared && instances->assumed_bytes) {
        options->read.has_shared = true;
        options->read.shared = instances->assumed_bytes;
    }
    return options;
}

bool bc_instances_measure(struct bc_instances *instances, struct bc_draft *draft,
                          struct bankcheck_error *error)
{
    if (!instances->as_source)
        instances->as_source = options_for_source(instances, draft);
    BC_EACH_POINTER (struct bc_instance, instance, instances->all) {
        if (!instance->before)
            instance->before = bc_instance_analyse(instances, instance, draft, error);
        if (!instance->before)
            return false;
    }
    return true;
}

void bc_instances_forget_costs(struct bc_instances *instances)
{
    BC_EACH_POINTER (struct bc_instance, instance, instances->all)
        g_clear_pointer(&instance->before, bankcheck_report_free);
}

/* The instance's array of this name, or NULL if it makes no access to one. */
static const struct bc_array *array_in(const struct bc_instance *instance, const char *name)
{
    BC_EACH_POINTER (const struct bc_result, result, instance->before->results)
        BC_EACH (const struct bc_site_result, site, result->sites)
            if (!g_strcmp0(site->id.array.name, name))
                return &site->id.array;
    return NULL;
}

bool bc_instances_have_other_sizes(const struct bc_instances *instances,
                                   const struct bc_array *array)
{
    BC_EACH_POINTER (const struct bc_instance, instance, instances->all) {
        const struct bc_array *other = array_in(instance, array->name);
        if (other && other->bytes != array->bytes)
            return true;
    }
    return false;
}

/* An index function tests the array's bytes, and a padding the length of its rows. */
static bool may_have_size_of(const struct bc_instance *instance, const struct bc_array *array)
{
    const struct bc_array *other = array_in(instance, array->name);
    const uint32_t last = MAX(array->rank, 1) - 1;
    return !other || other->bytes == array->bytes || other->extent[last] == array->extent[last];
}

GPtrArray *bc_instances_changed(const struct bc_instances *instances, struct bc_instance *own,
                                const struct bc_array *sized)
{
    GPtrArray *changed = g_ptr_array_new();
    g_ptr_array_add(changed, own);
    BC_EACH_POINTER (struct bc_instance, instance, instances->all)
        if (instance != own && (!sized || may_have_size_of(instance, sized)))
            g_ptr_array_insert(changed, instance == instances->objector ? 1 : -1, instance);
    return changed;
}
