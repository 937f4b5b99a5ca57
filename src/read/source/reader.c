/* The description reader's entry in the table. */
#include "read/source/kept.h"
#include "read/source/parser.h"

enum { OLDEST_MERGING_SM = 70 };

struct reading {
    struct context *context;
    struct kept *kept;
    struct bc_input *input;
    struct source source;
    GHashTable *done; /* the kernels' items */
    bool listing, cannot_compile;
    /* For `rewrite`: */
    const char *kernel;
    const struct bc_rewrite *rewrite;
    struct bc_changes *changes;
    bool has_reached_rewrite; /* so an error is a refusal, and not that of some other instance */
};

/* Any text is taken. So is UTF-16, to be refused by name. */
static bool recognises(const struct bc_input *input,
                       const struct bc_read_options *options G_GNUC_UNUSED)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(input->head, &size);
    return !input->is_folder && size && (!memchr(text, '\0', size) || bc_is_utf16(text, size));
}

static bool is_json(const struct source *source, const char *kind)
{
    if (kind || g_str_has_suffix(source->name, ".json"))
        return !kind || !strcmp(kind, "json");
    const char *wanted = "{\"";
    for (size_t i = 0; i < source->size && *wanted; i++)
        if (!g_ascii_isspace(source->text[i]) && !(source->text[i] & 0x80) &&
            source->text[i] != *wanted++)
            return false;
    return !*wanted;
}

static void note_source(struct bc_sink *sink, const struct source *source)
{
    if (sink->note_source)
        sink->note_source(sink, source->name, source->text, source->size);
}

static void rewrite_kernel(struct parser *p, void *data)
{
    struct reading *reading = data;
    reading->has_reached_rewrite = true;
    spec_rewrite(p, reading->rewrite, reading->changes);
    reading->has_reached_rewrite = false;
}

static bool is_fatal(const struct reading *reading, const struct bankcheck_error *error)
{
    return reading->kernel || !reading->context->job->sink->take_refusal ||
           (error->status != BANKCHECK_INPUT && error->status != BANKCHECK_LIMIT);
}

/* Returns whether the kernel was compiled instead. */
static bool refuse(struct reading *reading, const struct kernel_config *config, bool may_compile)
{
    struct context *context = reading->context;
    struct bc_kernel kernel = {.id = {.input = reading->input->name, .name = config->name},
                               .basis = BC_SOURCE,
                               .archs = config->archs,
                               .launch = config->launch,
                               .shared_bytes = config->dynamic_bytes,
                               .notes = *config->arguments};
    if (config->block_is_guessed)
        memset(kernel.launch.block, 0, sizeof kernel.launch.block);
    may_compile &= !reading->cannot_compile;
    struct bc_refusal refusal = {&kernel, config->failure, config->has_shared, may_compile, false};
    struct bc_sink *sink = context->job->sink;
    *context->error = (struct bankcheck_error){0};
    if (!sink->take_refusal(sink, &refusal, context->error))
        spec_raise(context);
    reading->cannot_compile |= may_compile && !refusal.may_compile;
    return refusal.compiled;
}

/* The compiler gives all the instances of a template at once, so they keep what they share. */
static void keep_common(struct kernel_config *config, const struct kernel_config *other)
{
    struct bc_launch *launch = &config->launch;
    if (memcmp(launch->grid, other->launch.grid, sizeof launch->grid) != 0)
        memset(launch->grid, 0, sizeof launch->grid);
    config->block_is_guessed |=
        other->block_is_guessed ||
        memcmp(launch->block, other->launch.block, sizeof launch->block) != 0;
    config->has_shared &= other->has_shared && config->dynamic_bytes == other->dynamic_bytes;
    config->arguments = spec_notes(&config->unit->context->arena);
}

static void refuse_all(struct reading *reading, const GPtrArray *configs)
{
    struct arena *arena = &reading->context->arena;
    GHashTable *messages = spec_table(arena);
    BC_EACH_POINTER (const struct kernel_config, config, configs) {
        if (!config->failure)
            continue;
        struct kernel_config common = *config;
        const bool is_template = config->item->template_list != NULL;
        BC_EACH_POINTER (const struct kernel_config, other, configs)
            if (is_template && other != config)
                keep_common(&common, other);
        const char *message = config->failure->message;
        if (g_hash_table_contains(messages,
                                  spec_intern(reading->context, message, strlen(message))))
            continue;
        if (!refuse(reading, &common, !config->was_read))
            g_hash_table_add(messages,
                             (gpointer)spec_intern(reading->context, message, strlen(message)));
        else if (is_template)
            return;
    }
}

struct instance {
    struct reading *reading;
    struct kernel_config *config;
    const GArray *archs;
    guint first, end; /* those of them that the program at hand is for */
};

/* How accesses merge is known of nvcc, for the targets whose code can be compared. */
static bool merges_on(const struct kernel_config *config, const struct bc_arch *arch)
{
    const struct context *context = config->unit->context;
    return config->item && !context->opencl && !context->job->options->as_written &&
           (!arch || arch->sm >= OLDEST_MERGING_SM);
}

static bool are_alike(const struct kernel_config *config, const struct bc_arch *a,
                      const struct bc_arch *b)
{
    const struct target_traits traits[] = {spec_traits_of(a), spec_traits_of(b)};
    return merges_on(config, a) == merges_on(config, b) &&
           (!config->follows_target || !memcmp(&traits[0], &traits[1], sizeof *traits));
}

/* Keeps the first of the targets that are left, and those after it that get the same program. */
static void choose_targets(struct instance *instance)
{
    const struct bc_arch *all = (const void *)instance->archs->data;
    struct kernel_config *config = instance->config;
    instance->end = instance->first;
    while (instance->end < instance->archs->len &&
           (instance->reading->kernel ||
            are_alike(config, &all[instance->first], &all[instance->end])))
        instance->end++;
    const guint count = instance->end - instance->first;
    if (count < instance->archs->len)
        config->archs =
            g_array_append_vals(spec_array(&instance->reading->context->arena, sizeof *all),
                                all + instance->first, count);
}

/* Only the lowered kernel tells how alike its targets have to be. */
static void use_instance(struct parser *p, void *data)
{
    struct instance *instance = data;
    choose_targets(instance);
    (instance->reading->kernel ? rewrite_kernel : spec_run)(p, instance->reading);
}

static void read_instance(void *data)
{
    struct instance *instance = data;
    struct kernel_config *config = instance->config;
    const GArray *archs = instance->archs =
        config->archs ? config->archs : instance->reading->context->job->options->archs;
    do {
        instance->first = instance->end;
        config->merges = merges_on(
            config, archs->len ? &g_array_index(archs, struct bc_arch, instance->first) : NULL);
        choose_targets(instance);
        spec_lower(config, spec_lower_kernel, use_instance, instance);
    } while (instance->end < archs->len);
}

static void list_kernel(struct kernel_config *config)
{
    config->listing = true;
    if (!config->item)
        spec_find_launch(config);
    spec_lower(config, config->item ? NULL : spec_lower_kernel, spec_list, NULL);
}

static void read_kernel(struct reading *reading, struct unit *unit, const struct item *item,
                        const char *route)
{
    struct context *context = reading->context;
    const char *wanted = context->job->options->route;
    struct kernel_config model;
    spec_config_init(&model, unit, item);
    model.route = route;
    if (reading->kernel ? strcmp(reading->kernel, model.name) != 0
                        : !bc_job_wants(context->job, model.name, NULL))
        return;
    if (reading->listing) {
        list_kernel(&model);
        return;
    }
    const GPtrArray *configs =
        wanted ? spec_find_instance(&model, wanted) : spec_find_instances(&model);
    BC_EACH_POINTER (struct kernel_config, config, configs) {
        if (reading->changes && reading->changes->edits)
            return;
        if (!config->failure &&
            !spec_try(context, read_instance, &(struct instance){reading, .config = config}))
            *(config->failure = SPEC_NEW(&context->arena, struct bankcheck_error)) =
                *context->error;
        if (reading->kernel && item && !reading->has_reached_rewrite)
            continue;
        if (config->failure &&
            (!item || config->has_bad_option || is_fatal(reading, config->failure))) {
            *context->error = *config->failure;
            spec_raise(context);
        }
    }
    if (!reading->kernel)
        refuse_all(reading, configs);
}

static void warn_of_skipped_statements(struct unit *unit)
{
    for (guint i = 0; unit->kernels && i < unit->items->len; i++) {
        const struct item *item = unit->items->pdata[i];
        if (!item->parameters && spec_names_thread(item)) {
            bc_diagnose(unit->notes, BC_CODE_SKIPPED, spec_place(item->first),
                        "in a file with kernels, statements outside them are not analysed");
            return;
        }
    }
}

static struct unit *read_unit(struct reading *reading, const struct source *source,
                              const GArray *archs)
{
    struct context *context = reading->context;
    struct unit *unit = SPEC_NEW(&context->arena, struct unit);
    struct source *main = SPEC_NEW(&context->arena, struct source);
    *main = *source;
    spec_unit_init(unit, context, main);
    unit->archs = archs;
    spec_preprocess(unit);
    spec_index(unit);

    warn_of_skipped_statements(unit);
    return unit;
}

/* One for each run of targets whose compilers' macros give the same text. */
static GPtrArray *read_units(struct reading *reading, const struct source *source)
{
    struct arena *arena = &reading->context->arena;
    const GArray *archs = reading->context->job->options->archs;
    GPtrArray *units = spec_pointers(arena);
    struct unit *unit = read_unit(reading, source, NULL);
    g_ptr_array_add(units, unit);
    if (unit->dependence == SAME_EVERYWHERE || archs->len < 2 || reading->listing)
        return units;
    GArray *run = spec_array(arena, sizeof(struct bc_arch));
    unit->archs = run;
    BC_EACH (const struct bc_arch, arch, archs) {
        const struct bc_arch *first = run->len ? &g_array_index(run, struct bc_arch, 0) : arch;
        const bool differs = unit->dependence == BY_ARCH ? strcmp(first->name, arch->name) != 0
                                                         : first->vendor != arch->vendor;
        run = differs ? spec_array(arena, sizeof(struct bc_arch)) : run;
        g_array_append_vals(run, arch, 1);
        if (differs)
            g_ptr_array_add(units, unit = read_unit(reading, source, run));
    }
    return units;
}

/* The one kernel that is asked for by its plain name, interned; else NULL. */
static const char *only_name(struct reading *reading)
{
    const GPtrArray *patterns = reading->context->job->options->kernels;
    const char *name = patterns->len == 1 ? patterns->pdata[0] : NULL;
    name = reading->kernel ? reading->kernel : name;
    return name && !strpbrk(name, "*?") ? spec_intern(reading->context, name, strlen(name)) : NULL;
}

/* In the order of the file. */
static GPtrArray *kernels_named(struct unit *unit, const char *name)
{
    GPtrArray *items = spec_pointers(&unit->context->arena);
    for (const struct entry *entry = spec_entries(unit, name); entry; entry = entry->next)
        if (entry->item->is_kernel && entry->point == entry->item->first)
            g_ptr_array_insert(items, 0, (gpointer)entry->item);
    return items;
}

/* A kernel's results on all targets stay together. */
static void read_twins(struct reading *reading, const struct item *item, guint first)
{
    const GPtrArray *units = reading->kept->units;
    for (guint i = first; i < units->len; i++) {
        const GPtrArray *namesakes = kernels_named(units->pdata[i], item->name->text);
        for (guint k = 0; k < namesakes->len; k++) {
            const struct item *twin = namesakes->pdata[k];
            if ((i == first ? twin == item : twin->name->from == item->name->from) &&
                g_hash_table_add(reading->done, (gpointer)twin))
                read_kernel(reading, units->pdata[i], twin,
                            spec_format(&reading->context->arena, "%u.%u", i, k));
        }
    }
}

static void read_all_kernels(struct reading *reading)
{
    const GPtrArray *units = reading->kept->units;
    const char *name = only_name(reading);
    reading->done = spec_table(&reading->context->arena);
    BC_EACH_POINTER (struct unit, unit, units) {
        g_hash_table_remove_all(unit->reported);
        for (guint i = 1; i < unit->sources->len; i++)
            note_source(reading->context->job->sink, unit->sources->pdata[i]);
    }
    for (guint i = 0; i < units->len; i++) {
        struct unit *unit = units->pdata[i];
        const GPtrArray *named = name ? kernels_named(unit, name) : NULL;
        const GPtrArray *items = named && named->len ? named : unit->items;
        if (!unit->kernels)
            read_kernel(reading, unit, NULL, NULL);
        BC_EACH_POINTER (const struct item, item, items)
            if (item->is_kernel)
                read_twins(reading, item, i);
    }
}

static void read_source(void *data)
{
    struct reading *reading = data;
    reading->kept->units = read_units(reading, &reading->source);
}

/* A file that cannot even be preprocessed may still compile. */
static void compile_file(struct reading *reading)
{
    struct context *context = reading->context;
    struct bankcheck_error why = *context->error;
    const struct kernel_config config = {.failure = &why, .arguments = spec_notes(&context->arena)};
    if (!reading->listing && !is_fatal(reading, &why) && refuse(reading, &config, true))
        return;
    *context->error = why;
    spec_raise(context);
}

static void read_input(void *data)
{
    struct reading *reading = data;
    struct context *context = reading->context;
    struct source *source = &reading->source;
    GBytes *bytes = bc_input_bytes(reading->input, MAX_SOURCE_BYTES, context->error);
    if (!bytes)
        spec_raise(context);
    source->name = reading->input->name;
    source->text = g_bytes_get_data(bytes, &source->size);
    note_source(context->job->sink, source);
    if (is_json(source, context->job->options->input_kind)) {
        struct unit unit;
        spec_unit_init(&unit, context, source);
        if (!reading->kernel)
            spec_read_json(&unit, bytes, reading->listing);
        return;
    }
    if (!reading->kept->units)
        spec_refuse_other_language(context, source);
    if (reading->kept->units || spec_try(context, read_source, reading))
        read_all_kernels(reading);
    else
        compile_file(reading);
}

static bool run(struct bc_job *job, struct reading *reading, struct bankcheck_error *error)
{
    reading->kept = spec_take_kept(job, reading->input, error);
    reading->context = &reading->kept->context;
    const bool succeeded = spec_try(reading->context, read_input, reading);
    spec_return_kept(reading->kept, reading->input);
    return succeeded;
}

static bool analyse(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    return run(job, &(struct reading){.input = input}, error);
}

static bool list(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    return run(job, &(struct reading){.input = input, .listing = true}, error);
}

static bool rewrite(struct bc_job *job, struct bc_input *input, const char *kernel,
                    const struct bc_rewrite *wanted, struct bc_changes *changes,
                    struct bankcheck_error *error)
{
    struct reading reading = {
        .input = input, .kernel = kernel, .rewrite = wanted, .changes = changes};
    return run(job, &reading, error) &&
           (changes->edits || bc_fail(error, BANKCHECK_INPUT, "only a kernel in C can be patched"));
}

const struct bc_reader bc_description_reader = {
    .kinds = (const char *const[]){"description", "json", NULL},
    .recognises = recognises,
    .analyse = analyse,
    .list = list,
    .rewrite = rewrite};
