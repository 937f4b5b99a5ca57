/* The launches and instances of a kernel: one for each way that the host code reaches it. */
#include "read/source/parser.h"

enum { MAX_PATHS = 256 };

struct search {
    const struct kernel_config *model;
    GPtrArray *configs;
    GHashTable *signatures;
    uint32_t paths;
};

/* In the order of the file. */
static GPtrArray *mentions_of(struct unit *unit, const struct item *function)
{
    GPtrArray *mentions = spec_pointers(&unit->context->arena);
    const struct entry *last =
        function ? g_hash_table_lookup(unit->mentions, function->name->text) : NULL;
    gint count = 0;
    for (const struct entry *entry = last; entry; entry = entry->next)
        count++;
    g_ptr_array_set_size(mentions, count);
    for (const struct entry *entry = last; entry; entry = entry->next)
        mentions->pdata[--count] = (gpointer)entry;
    return mentions;
}

static struct launch_path with_step(struct launch_path path, const GPtrArray *mentions,
                                    uint32_t choice)
{
    path.choices[path.count] = choice;
    path.steps[path.count++] = mentions->pdata[choice];
    return path;
}

static const char *route_of(const struct kernel_config *model, const struct launch_path *path)
{
    const char *route = model->route;
    for (uint32_t i = 0; route && i < path->count; i++)
        route = spec_format(&model->unit->context->arena, "%s:%u", route, path->choices[i]);
    return route;
}

static void copy_fact(gpointer fact, gpointer value G_GNUC_UNUSED, gpointer facts)
{
    g_hash_table_add(facts, fact);
}

static void find_launch(void *config) { spec_find_launch(config); }

/* Returns whether the path leads to this kernel, or nowhere. */
static bool add_config(struct search *search, const struct launch_path *path)
{
    struct unit *unit = search->model->unit;
    struct context *context = unit->context;
    struct kernel_config *config = SPEC_NEW(&context->arena, struct kernel_config);
    spec_config_init(config, unit, search->model->item);

    config->path = *path;
    config->route = route_of(search->model, path);
    config->facts = search->model->facts; /* what is learnt of the host code holds for all */
    search->paths++;
    if (!spec_try(context, find_launch, config)) {
        *(config->failure = SPEC_NEW(&context->arena, struct bankcheck_error)) = *context->error;
        config->signature =
            spec_intern(context, context->error->message, strlen(context->error->message));
    }
    const bool is_launch = path->count && spec_is_launch(path->steps[0]->name);
    if (config->reach != REACH_LAUNCH)
        return config->reach == REACH_NEVER;
    /* An instance that is only named adds nothing to one that is launched. */
    if (!is_launch && config->instance &&
        g_hash_table_contains(search->signatures, config->instance))
        return true;
    if (!is_launch && config->failure && search->configs->len)
        return true;
    if (g_hash_table_add(search->signatures, (gpointer)config->signature)) {
        config->facts = spec_table(&context->arena);
        g_hash_table_foreach(search->model->facts, copy_fact, config->facts);
        g_ptr_array_add(search->configs, config);
    }
    g_hash_table_add(search->signatures, (gpointer)config->instance);
    return true;
}

static bool is_on(const struct launch_path *path, const struct item *function)
{
    for (uint32_t i = 0; i < path->count; i++)
        if (path->steps[i]->item == function)
            return true;
    return false;
}

/* Is it a template, or has it a parameter that is neither a pointer nor a reference? */
static bool takes_values(const struct item *function)
{
    const struct token *closing = function->parameters + function->parameters->span;
    for (const struct token *at = function->parameters; at + 1 < closing;
         at = spec_skip_in_list(at + 1, ", <"))
        if (!spec_is_any(spec_skip_in_list(at + 1, "* & , <"), "* &"))
            return true;
    return function->template_list;
}

/* Goes back through the callers. Where they are too many, what they pass is unknown. */
static bool extend(struct search *search, struct launch_path path)
{
    const struct item *function = path.steps[path.count - 1]->item;
    bool is_called = false;
    bool is_whole = true;
    if (function->body && !function->owner && (path.count == 1 || takes_values(function)) &&
        path.count < MAX_LAUNCH_DEPTH) {
        const GPtrArray *mentions = mentions_of(search->model->unit, function);
        for (uint32_t i = 0; i < mentions->len; i++) {
            const struct launch_path longer = with_step(path, mentions, i);
            if (is_on(&path, longer.steps[path.count]->item) || search->paths >= MAX_PATHS)
                is_whole = false;
            else
                is_called |= extend(search, longer);
        }
    }
    return (is_called && is_whole) || add_config(search, &path);
}

GPtrArray *spec_find_instances(const struct kernel_config *model)
{
    struct arena *arena = &model->unit->context->arena;
    struct search search = {model, spec_pointers(arena), spec_table(arena), 0};
    const GPtrArray *mentions = mentions_of(model->unit, model->item);
    const struct entry *const *each = (const struct entry *const *)mentions->pdata;
    for (uint32_t i = 0; i < mentions->len; i++)
        if (spec_is_launch(each[i]->name))
            extend(&search, with_step((struct launch_path){0}, mentions, i));
    for (uint32_t i = 0; i < mentions->len; i++)
        if (model->item->template_list && !spec_is_launch(each[i]->name))
            extend(&search, with_step((struct launch_path){0}, mentions, i));
    if (!search.configs->len)
        add_config(&search, &(struct launch_path){0});
    return search.configs;
}

GPtrArray *spec_find_instance(const struct kernel_config *model, const char *route)
{
    struct arena *arena = &model->unit->context->arena;
    struct search search = {model, spec_pointers(arena), spec_table(arena), 0};
    char **parts =
        spec_own(arena, g_strsplit(route, ":", MAX_LAUNCH_DEPTH + 1), (GDestroyNotify)g_strfreev);
    if (g_strcmp0(parts[0], model->route) != 0)
        return search.configs;
    struct launch_path path = {0};
    for (const struct item *function = model->item; parts[path.count + 1];
         function = path.steps[path.count - 1]->item) {
        const GPtrArray *mentions = mentions_of(model->unit, function);
        uint64_t choice = 0;
        if (!bc_parse_unsigned(parts[path.count + 1], &choice) || choice >= mentions->len)
            return search.configs;
        path = with_step(path, mentions, (uint32_t)choice);
    }
    add_config(&search, &path);
    return search.configs;
}
