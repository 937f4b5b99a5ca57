/* From a host function, through the functions that it calls, to a <<<grid, block>>>(arguments). */
#include "read/source/host.h"

#include "read/source/pack.h"

enum { HOST_VARIABLES_START = 1 << 30 };

/* What a call or a launch passes. The type of a template argument that is not known is NULL. */
struct host_call {
    struct callee callee;
    struct overload chosen;
    bool has_all_templates;
};

static void template_argument(struct parser *p, void *data)
{
    const struct value value = spec_template_argument(p);
    if (spec_is_any(p->now.at, ", >") && !spec_is_pattern(value.type) && value.type != &spec_opaque)
        *(struct value *)data = value;
}

static struct values each_element(struct parser *p, void (*step)(struct parser *, void *),
                                  const struct token *opening, const struct token *closing,
                                  struct value unknown)
{
    struct values values = {0};
    for (const struct token *at = opening; at + 1 < closing && values.count < MAX_ARGUMENTS;
         at = spec_skip_in_list(at + 1, ", <")) {
        const struct token *dots = spec_dots_of(at + 1, spec_is(opening, "<"));
        struct value value = unknown;
        /* How far a pack moves the later elements is not followed. */
        while (dots && dots < closing && values.count + 1 < MAX_ARGUMENTS)
            spec_append(p, &values, unknown);
        if (values.count + 1 < MAX_ARGUMENTS)
            spec_host_try(p, at + 1, step, &value);
        spec_append(p, &values, value);
    }
    return values;
}

static const struct token *after_name(const struct token *name)
{
    return spec_is(name + 1, "<") ? spec_skip_angles(name + 1) : name + 1;
}

/* The first of the three '>' that close a launch's "<<<". */
static const struct token *end_of_configuration(const struct token *opening)
{
    const struct token *end = spec_skip_to(opening, "; >");
    while (spec_is(end, ">") &&
           !(spec_is(end + 1, ">") && spec_is(end + 2, ">") && spec_is(end + 3, "(")))
        end = spec_skip_to(end + 1, "; >");
    return spec_is(end, ">") ? end : NULL;
}

static void choose(struct parser *p, void *data)
{
    struct host_call *call = data;
    const struct token *name = call->callee.at;
    while (p->now.at->after_scope && p->now.at[-2].kind == TOKEN_NAME &&
           !spec_is(p->now.at - 2, "return"))
        p->now.at -= 2;
    call->callee.symbol = spec_qualified_name(p, &name);
    if (!call->callee.symbol || call->callee.symbol->kind != SYMBOL_FUNCTION)
        return;
    if (call->has_all_templates)
        call->chosen = spec_choose_overload(p, &call->callee);
}

/* Is it among what the name may stand for? */
static bool may_name(const struct callee *callee, const struct item *function)
{
    const struct symbol *symbol = callee->symbol;
    for (const struct entry *entry = symbol ? symbol->entries : NULL; entry; entry = entry->next)
        if (entry->item->space == function->space || function->owner)
            return true;
    /* "thrust::reduce" is a library's, whatever the file calls its own functions. */
    return !symbol && (!callee->at->after_scope || function->owner || function->is_kernel);
}

static bool takes(const struct item *function, uint32_t arguments)
{
    uint32_t least = 0;
    uint32_t most = 0;
    const struct token *closing = function->parameters + function->parameters->span;
    for (const struct token *at = function->parameters; at + 1 < closing;
         at = spec_skip_in_list(at + 1, ", <")) {
        const struct token *mark = spec_skip_in_list(at + 1, "... = , <");
        least += !spec_is_any(mark, "= ...") && !(spec_is(at + 1, "void") && at + 2 == closing);
        most += spec_is(mark, "...") ? MAX_ARGUMENTS : 1;
    }
    return (arguments <= most || arguments == MAX_ARGUMENTS) &&
           (arguments >= least || !function->is_kernel);
}

/* A step that gives any value of a parameter's type, if that is known. */
static void declared_argument(struct parser *p, void *data)
{
    struct specifiers specifiers = spec_specifiers(p);
    const struct type *type = spec_declarator(p, &specifiers).type;
    if (type->kind == TYPE_POINTER)
        *(struct value *)data = spec_allocation(p, type);
    else if (spec_is_number(type))
        *(struct value *)data = (struct value){.type = type, .ref = bc_register(p->program)};
}

/* "template void f(float *);" deduces its template's arguments as a call does. */
static bool is_instantiation(const struct item *item)
{
    return spec_is(item->first, "template") && !spec_is(item->first + 1, "<");
}

/* Reads the call that a mention is; false if it is of another function than this. */
static bool read_call(struct parser *p, const struct entry *mention, const struct item *function,
                      struct host_call *call)
{
    const struct token *name = mention->name;
    const struct token *opening = after_name(name);
    struct callee *callee = &call->callee;
    *call = (struct host_call){.callee = {.at = name, .optional = true}, .has_all_templates = true};
    callee->template_arguments =
        each_element(p, template_argument, name + 1, opening - 1, (struct value){0});
    for (uint32_t i = 0; i < callee->template_arguments.count; i++)
        call->has_all_templates &= callee->template_arguments.at[i].type != NULL;
    if (spec_is(opening, "<<<") && end_of_configuration(opening))
        opening = end_of_configuration(opening) + 3;
    if (spec_is(opening, "("))
        callee->arguments = each_element(
            p, is_instantiation(mention->item) ? declared_argument : spec_host_expression, opening,
            opening + opening->span,
            (struct value){.type = &spec_opaque, .ref = bc_register(p->program)});
    else
        call->has_all_templates = false;
    spec_host_try(p, name, choose, call);
    if (call->chosen.item) {
        callee->template_arguments = spec_bound_arguments(p, call->chosen.scope);
        return call->chosen.item == function;
    }
    return !spec_is_specialisation(function) && may_name(callee, function) &&
           !spec_is_any(name - 1, ". ->") &&
           (!spec_is(opening, "(") || takes(function, callee->arguments.count));
}

struct binding {
    struct symbol *parameter;
    struct value argument;
    const struct item *function;
};

static void open_template(struct parser *p, void *data)
{
    struct overload *overload = data;
    overload->scope = spec_bind_template(p, overload->item, NULL, (struct values){0});
}

static void bind_template_parameter(struct parser *p, void *data)
{
    const struct binding *binding = data;
    const char *name = binding->parameter->name;
    if (binding->parameter->kind == SYMBOL_PACK)
        return;
    const struct token *given = name && !binding->argument.type ? spec_given(p, name, -1) : NULL;
    if (given || binding->argument.type)
        spec_bind(p, binding->parameter, given ? spec_given_value(p, given) : binding->argument);
    else if (binding->function && !spec_is_deduced(binding->function, name))
        spec_bind_default(p, binding->parameter);
}

bool spec_is_deduced(const struct item *function, const char *name)
{
    const struct token *opening = function->parameters;
    for (const struct token *at = opening; at < opening + opening->span; at++)
        if (at->text == name)
            return true;
    return false;
}

/* A step whose data is the argument, with no type if it is not known. */
static void bind_parameter(struct parser *p, void *data)
{
    const struct binding *binding = data;
    struct value argument = binding->argument;
    struct specifiers specifiers = spec_specifiers(p);
    const struct declarator parameter = spec_declarator(p, &specifiers);
    const struct type *type =
        parameter.type->kind == TYPE_REFERENCE ? parameter.type->element : parameter.type;
    if (type->kind == TYPE_ARRAY)
        type = spec_pointer_to(&p->arena, type->element);
    if (!argument.type && binding->function && spec_accept(p, "="))
        argument = spec_assignment(p);
    const bool is_known = argument.type && argument.type != &spec_opaque && !spec_is_pattern(type);
    if (parameter.name)
        spec_host_declare(p, parameter.name, type,
                          is_known ? spec_convert(p, argument, type, parameter.name)
                                   : (struct value){0});
}

/* `call` is NULL if the callers are not known. */
static void enter_function(struct parser *p, const struct item *function,
                           const struct host_call *call)
{
    struct overload overload = {.item = function, .scope = spec_home_of(p, function)};
    const struct values templates = call ? call->callee.template_arguments : (struct values){0};
    const struct values arguments = call ? call->callee.arguments : (struct values){0};
    uint32_t i = 0;
    spec_host_try(p, function->first, open_template, &overload);
    p->now.scope = overload.scope;
    for (struct symbol *parameter = overload.scope->first; parameter;
         parameter = parameter->next, i++) {
        struct binding binding = {parameter,
                                  .function = call && i >= templates.count ? function : NULL};
        binding.argument = i < templates.count ? templates.at[i] : binding.argument;
        spec_host_try(p, function->first, bind_template_parameter, &binding);
    }
    spec_open_scope(p, overload.scope);
    spec_host_enter_class(p, function);
    spec_open_scope(p, p->now.scope);
    const struct token *opening = function->body ? function->parameters : NULL;
    i = 0;
    for (const struct token *at = opening; at && at + 1 < opening + opening->span; i++) {
        struct binding binding = {.function = call ? function : NULL};
        const struct token *end = spec_skip_in_list(at + 1, ", <");
        binding.argument = i < arguments.count ? arguments.at[i] : binding.argument;
        if (!spec_host_try(p, at + 1, bind_parameter, &binding))
            spec_host_hide(p, at + 1, end);
        at = end;
    }
}

static void shape(struct parser *p, void *wanted)
{
    uint32_t sizes[3];
    struct value value;
    const struct token *first = p->now.at;
    p->now.in_angles = true;
    spec_host_expression(p, &value);
    spec_shape(p, (struct values){&value, 1}, sizes, first);
    memcpy(wanted, sizes, sizeof sizes);
}

static void shared_bytes(struct parser *p, void *data)
{
    struct host_launch *launch = data;
    struct value value;
    p->now.in_angles = true;
    spec_host_expression(p, &value);
    launch->has_shared = spec_is_constant(p, value, &launch->shared) && launch->shared <= INT32_MAX;
}

static void read_configuration(struct parser *p, const struct token *at, struct host_launch *launch)
{
    const struct token *end = spec_is(at, "<<<") ? end_of_configuration(at) : NULL;
    for (int i = 0; end && at < end && i < 3; i++, at = spec_skip_in_list(at + 1, ", <")) {
        if (i == 2)
            spec_host_try(p, at + 1, shared_bytes, launch);
        else
            spec_host_try(p, at + 1, shape, i ? launch->launch.block : launch->launch.grid);
    }
}

static struct host_findings *new_findings(struct arena *arena)
{
    struct host_findings *findings = SPEC_NEW(arena, struct host_findings);
    *findings = (struct host_findings){spec_table(arena), spec_table(arena), spec_table(arena)};
    return findings;
}

/* Those for the function that `call` leads to, or with no call for the outermost. A kernel's pragma
 * may give values to host code too, and then nothing is shared. */
static struct host_findings *findings_for(struct parser *p, const struct host_findings *of_caller,
                                          const struct entry *call)
{
    struct context *context = p->context;
    if (p->config->given->len)
        return new_findings(&p->arena);
    if (!context->host_findings)
        context->host_findings = new_findings(&context->arena);
    if (!call)
        return context->host_findings;
    if (!g_hash_table_contains(of_caller->callees, call))
        g_hash_table_insert(of_caller->callees, (gpointer)call, new_findings(&context->arena));
    return g_hash_table_lookup(of_caller->callees, call);
}

static enum reach follow(struct parser *p, const struct launch_path *path,
                         struct host_launch *launch)
{
    struct host_call call;
    struct host_findings *seen = NULL;
    for (uint32_t i = path->count; i-- > 0;) {
        const struct entry *step = path->steps[i];
        seen = findings_for(p, seen, i + 1 < path->count ? path->steps[i + 1] : NULL);
        struct host host = {p, step->item, .target = step->name, .seen = seen};
        p->now.instance = spec_mix(0, (uintptr_t)step->name);
        p->now.at = step->name;
        enter_function(p, step->item, i + 1 < path->count ? &call : NULL);
        if (!spec_host_reach(&host))
            return REACH_NEVER;
        if (!read_call(p, step, i ? path->steps[i - 1]->item : p->config->item, &call))
            return REACH_OTHER;
    }
    launch->template_arguments = call.callee.template_arguments;
    launch->arguments = call.callee.arguments;
    launch->has_whole_instance = call.chosen.item != NULL;
    read_configuration(p, after_name(path->steps[0]->name), launch);
    return REACH_LAUNCH;
}

enum reach spec_read_host_launch(struct parser *p)
{
    const struct cursor before = p->now;
    const size_t work = p->config->work;
    if (!p->config->path.count)
        return REACH_LAUNCH;
    /* The addresses of the kernel's own variables are not to depend on the host's. */
    const uint64_t local_bytes = p->used[BC_LOCAL];
    p->used[BC_LOCAL] = HOST_VARIABLES_START;
    p->on_host = p->follows_launch = true;
    const enum reach reach = follow(p, &p->config->path, &p->host);
    p->on_host = p->follows_launch = false;
    p->used[BC_LOCAL] = local_bytes;
    p->now = before;
    p->config->work = work;
    p->issued = 0;
    g_array_set_size(p->program->code, 0);
    return reach;
}

bool spec_is_launch(const struct token *name) { return spec_is(after_name(name), "<<<"); }
