/* From a kernel, or a file's bare statements, to a program that is run. */
#include "read/source/aggregate.h"
#include "read/source/host.h"
#include "read/source/pack.h"
#include "result/match.h"

struct stage {
    struct parser *p;
    spec_pass *pass;
    void *data;
};

static void run_stage(void *data)
{
    const struct stage *stage = data;
    spec_charge(stage->p, 1024);
    if (stage->pass)
        stage->pass(stage->p, stage->data);
}

void spec_lower(struct kernel_config *config, spec_pass *lower, spec_pass *use, void *data)
{
    struct context *context = config->unit->context;
    bool succeeded = false;
    for (bool again = true; again;) {
        struct parser p;
        spec_parser_init(&p, config);
        succeeded = spec_try(context, run_stage, &(struct stage){&p, lower, data});
        /* Dynamic shared memory follows all the static arrays. */
        again = p.learnt || (p.has_dynamic && config->dynamic_base < p.used[BC_SHARED]);
        again &= succeeded || context->error->status != BANKCHECK_LIMIT;
        config->dynamic_base = MAX(config->dynamic_base, p.used[BC_SHARED]);
        if (succeeded && !again)
            succeeded = spec_try(context, run_stage, &(struct stage){&p, use, data});
        spec_parser_clear(&p);
    }
    if (!succeeded)
        spec_raise(context);
}

struct condition {
    const struct token *tokens;
    uint64_t holds;
};

static void evaluate_condition(struct parser *p, void *data)
{
    struct condition *condition = data;
    p->now.at = condition->tokens;
    p->wide_literals = p->in_directive = true;
    condition->holds = spec_integer_constant(p);
    if (p->now.at->kind != TOKEN_END)
        spec_expected(p, "the end of the line");
}

bool spec_condition_holds(struct unit *unit, const struct token *tokens)
{
    struct condition condition = {.tokens = tokens};
    if (!unit->directive_facts)
        unit->directive_facts = spec_table(&unit->context->arena);
    spec_lower(&(struct kernel_config){.unit = unit, .facts = unit->directive_facts}, NULL,
               evaluate_condition, &condition);
    return condition.holds;
}

static const char *label_of_element(struct parser *p, const char *pack, uint32_t index)
{
    return spec_format(&p->arena, "%s[%u]", pack ? pack : "", index);
}

static void bind_kernel_pack(struct parser *p, struct symbol *pack, uint32_t position)
{
    const struct values *passed = &p->host.template_arguments;
    spec_bind_pack_if_known(p, pack, *passed, position);
    if (p->host.has_whole_instance)
        spec_elements_of(p, pack);
    for (uint32_t i = position; pack->elements && i < passed->count; i++)
        spec_show_parameter(p, label_of_element(p, pack->name, i - position), passed->at[i]);
}

void spec_bind_instance(struct parser *p, const struct item *kernel)
{
    const struct values *passed = &p->host.template_arguments;
    struct scope *scope = spec_bind_template(p, kernel, NULL, (struct values){0});
    uint32_t i = 0;
    for (struct symbol *parameter = scope->first; parameter; parameter = parameter->next, i++) {
        const char *name = parameter->name;
        const struct token *tokens = name ? spec_given(p, name, -1) : NULL;
        const bool is_passed =
            i < passed->count || (p->config->path.count && spec_is_deduced(kernel, name));
        if (parameter->kind == SYMBOL_PACK) {
            bind_kernel_pack(p, parameter, i);
            i = MAX(i, passed->count);
            continue;
        }
        if (tokens)
            spec_bind(p, parameter, spec_given_value(p, tokens));
        else if (i < passed->count && passed->at[i].type)
            spec_bind(p, parameter, passed->at[i]);
        else if ((is_passed || !spec_bind_default(p, parameter)) && name)
            SPEC_FAIL(p, parameter->token, "the template parameter '%s' needs a value: --arg %s=%s",
                      name, name, parameter->takes_type ? "TYPE" : "VALUE");
        if (name)
            spec_show_parameter(p, name, parameter->value);
    }
}

/* A program's functions and declarations, as against statements for each thread. */
static bool is_host_code(const struct unit *unit)
{
    bool has_function = false;
    BC_EACH_POINTER (const struct item, item, unit->items) {
        const bool declares =
            item->body ? item->name != item->first
                       : spec_looks_like_declaration(item->start) || spec_is(item->start, ";");
        if (item->is_statement || !declares || (!item->is_prototype && spec_names_thread(item)))
            return false;
        has_function |= item->body != NULL;
    }
    return has_function;
}

static void run_top_level(void *data)
{
    struct parser *p = data;
    p->runs_top_level = true;
    for (guint i = 0; i < p->unit->items->len; i++) {
        const struct item *item = p->unit->items->pdata[i];
        p->now.at = item->first;
        if (item->body && item->name == item->first)
            spec_undeclared(p, item->name);
        while (!item->body && !item->is_prototype && !item->template_list &&
               item->space == p->unit->global && p->now.at < item->end)
            spec_statement(p);
    }
}

static void lower_bare_statements(struct parser *p)
{
    const bool was_read = spec_try(p->context, run_top_level, p);
    if (!was_read && !is_host_code(p->unit))
        spec_raise(p->context);
    if (was_read && (p->program->sites->len || p->program->branches->len > 1))
        return;
    if (p->unit->skipped_kernel)
        SPEC_FAIL(
            p, p->unit->skipped_kernel,
            "there is nothing to analyse: an #if leaves this kernel out (-D defines a macro)");
    SPEC_FAIL(p, p->unit->tokens,
              "there is nothing to analyse: no __global__ or __kernel function, and no "
              "statement that accesses memory");
}

/* If its length is not known it stays unbound, so that any use is refused. */
static void declare_kernel_pack(struct parser *p, const struct parameters *parameters)
{
    const struct cursor before = p->now;
    struct symbol *pack = spec_declare_pack(p, spec_pack_name(parameters));
    if (parameters->is_variadic)
        return;
    p->now.scope = spec_elements_of(p, pack);
    for (uint32_t i = parameters->fixed; i < parameters->count; i++) {
        struct declarator element = parameters->at[i];
        element.label = label_of_element(p, pack->name, i - parameters->fixed);
        p->now.instance = spec_mix(before.instance, i);
        spec_parameter(p, &element, (int)i);
    }
    p->now = before;
}

void spec_lower_kernel(struct parser *p, void *data G_GNUC_UNUSED)
{
    const struct item *kernel = p->config->item;
    if (!kernel) {
        lower_bare_statements(p);
        return;
    }
    spec_read_host_launch(p);
    spec_bind_instance(p, kernel);
    const struct parameters parameters = spec_parameters(p, kernel->parameters);
    spec_open_scope(p, p->now.scope);
    for (uint32_t i = 0; i < parameters.fixed; i++)
        spec_parameter(p, &parameters.at[i], (int)i);
    if (parameters.pattern)
        declare_kernel_pack(p, &parameters);
    p->now.at = kernel->body;
    spec_block(p);
    spec_aggregate(p);
}

static void require_arguments_used(struct parser *p)
{
    for (guint i = 0; i < p->config->given->len; i++) {
        const struct given *given = &g_array_index(p->config->given, struct given, i);
        if (given->used)
            continue;
        struct bc_speller speller = {.word = given->name};
        BC_EACH (const struct bc_listed_parameter, parameter, p->parameters)
            bc_speller_offer(&speller, parameter->name);
        SPEC_FAIL(p, given->token, "there is no parameter '%s'%s", given->name,
                  bc_speller_hint(&speller));
    }
}

static void describe(struct parser *p)
{
    const struct kernel_config *config = p->config;
    struct bc_kernel *kernel = &p->kernel;
    kernel->id.input = p->unit->main->name;
    kernel->id.name = config->name;
    kernel->route = config->route;
    kernel->basis = config->merges ? BC_SOURCE : BC_AS_WRITTEN;
    kernel->archs = config->archs;
    kernel->block_is_guessed = config->block_is_guessed;
    kernel->lanes = config->lanes;
    kernel->launch = config->launch;
    kernel->dynamic_bytes = config->dynamic_bytes;
    kernel->shared_bytes += config->dynamic_bytes;
    bc_notes_append(&kernel->notes, config->notes);
    bc_notes_append(&kernel->notes, p->unit->notes);
    if (config->block_is_guessed)
        bc_assume(&kernel->notes, "a block of %ux%u threads%s (--block)", config->launch.block[0],
                  config->launch.block[1],
                  config->has_launch_bounds ? ", from the launch bounds" : "");
    if (!p->guess)
        return;
    const struct guess *guess = p->unit->guesses->pdata[p->guess->guess - 1];
    const char *name = guess->name.text;
    kernel->guess =
        spec_format(&p->arena, "%s is taken to be undefined (-I, or -D %s=VALUE)", name, name);
    SPEC_WARN(
        p, BC_CODE_MISSING_INCLUDE, &guess->name,
        "%s is taken to be undefined, but %s was not found and may define it (-I names its folder)",
        name, guess->header);
}

struct target_traits spec_traits_of(const struct bc_arch *arch)
{
    if (!arch)
        return (struct target_traits){
            .has_async_copy = true, .has_redux = true, .has_uniform_votes = true};
    return (struct target_traits){arch->vendor == BC_AMD, arch->has_async_copy,
                                  arch->has_32_byte_access, arch->sm >= 80, arch->sm >= 90};
}

struct target_traits spec_target(struct parser *p)
{
    const GArray *archs = p->config->archs ? p->config->archs : p->context->job->options->archs;
    p->config->follows_target = true;
    return spec_traits_of(archs->len ? &g_array_index(archs, struct bc_arch, 0) : NULL);
}

void spec_finish(struct parser *p)
{
    spec_emit(p, (struct bc_instruction){.op = BC_OP_EXIT});
    g_array_prepend_vals(p->program->code, p->prologue->data, p->prologue->len);
    describe(p);
    spec_add_images(p);
}

/* Options may have made two launches the same. */
static bool is_new(struct parser *p)
{
    const struct kernel_config *config = p->config;
    g_autoptr(GString) key = g_string_new(config->instance);
    bc_key_add_number(key, (uintptr_t)config->item);
    bc_key_add_number(key, (uintptr_t)config->archs);
    bc_key_add_number(key, p->kernel.shared_bytes * 2 + config->block_is_guessed);
    bc_key_add_launch(key, &(struct bc_result){.launch = config->launch, .notes = p->kernel.notes});
    return g_hash_table_add(p->unit->reported, (gpointer)spec_name(p, key->str));
}

void spec_run(struct parser *p, void *data G_GNUC_UNUSED)
{
    require_arguments_used(p);
    spec_finish(p);
    if (!is_new(p))
        return;
    p->config->was_read = true;
    spec_merge(p, p->config->merges);
    struct bc_sink *sink = p->context->job->sink;
    if (!sink->take_program(sink, &p->kernel, p->program, p->context->error))
        spec_raise(p->context);
}

/* Parameters are listed as written, so that a template needs no arguments. */
static void list_written(struct parser *p, const struct token *at, const struct token *end,
                         const char *prefix)
{
    while (at + 1 < end) {
        const struct token *first = at + 1;
        const struct token *name = spec_skip_to(first, ", = [ < >");
        while (spec_is(name, "<"))
            name = spec_skip_to(spec_skip_angles(name), ", = [ < >");
        at = spec_skip_to(name, ", >");
        const bool is_array = spec_is(name--, "[");
        const bool is_named = name > first && name->kind == TOKEN_NAME;
        if (name >= first && !(name == first && spec_is(first, "void")))
            spec_list_parameter(p, is_named ? name->text : "",
                                spec_format(&p->arena, "%s%s%s", prefix,
                                            spec_written(p, first, name - is_named),
                                            is_array ? " *" : ""));
    }
}

void spec_list(struct parser *p, void *data G_GNUC_UNUSED)
{
    const struct item *kernel = p->config->item;
    if (kernel)
        list_written(p, kernel->parameters, kernel->parameters + kernel->parameters->span, "");
    if (kernel && kernel->template_list)
        list_written(p, kernel->template_list, kernel->start - 1, "template ");
    const struct bc_listed_kernel listed = {.id.name = p->config->name,
                                            .parameters = p->parameters,
                                            .line = kernel ? kernel->name->line : 0};
    struct bc_sink *sink = p->context->job->sink;
    sink->take_listed(sink, &listed);
}
