/* Templates: their parameters, deduction, and the instances of types and constants. */
#include "read/source/parser.h"

static uint64_t type_key(const struct type *type)
{
    const uint64_t inner = type->element ? type_key(type->element) : (uintptr_t)type->scope;
    const uint64_t kind = spec_mix(type->kind, type->qualifiers * 2U + type->is_rvalue_reference);
    return spec_mix(spec_mix(inner, (uintptr_t)type->name), spec_mix(type->count, kind));
}

static uint64_t arguments_key(struct values arguments)
{
    uint64_t key = 0;
    for (const struct value *at = arguments.at; at && at < arguments.at + arguments.count; at++)
        key = spec_mix(spec_mix(key, type_key(at->type)),
                       at->ref ? (uint64_t)at->ref : at->qualifiers);
    return key;
}

static const struct token *function_name(const struct token *at)
{
    at += spec_is(at, "&");
    while (at->kind == TOKEN_NAME && spec_is(at + 1, "::"))
        at += 2;
    const struct token *end =
        at->kind == TOKEN_NAME && spec_is(at + 1, "<") ? spec_skip_angles(at + 1) : spec_after(at);
    return at->kind == TOKEN_NAME && (spec_is_any(end, ", >") || end->kind == TOKEN_END) ? at
                                                                                         : NULL;
}

struct value spec_function_argument(struct parser *p)
{
    const struct token *first = p->now.at;
    const struct token *name = function_name(first);
    if (!name)
        return (struct value){0};
    spec_accept(p, "&");
    const struct symbol *symbol = spec_qualified_name(p, &name);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION ||
        (!symbol->entries && !symbol->value.function)) {
        p->now.at = first;
        return (struct value){0};
    }
    if (symbol->value.function)
        return symbol->value;
    uint32_t definitions = 0;
    for (const struct entry *entry = symbol->entries; entry; entry = entry->next)
        definitions += entry->item->body && !spec_is(entry->name + 1, "<");
    if (definitions > 1)
        SPEC_FAIL(p, name, "an overloaded function as a template argument is not supported");
    struct callee *function = SPEC_NEW(&p->arena, struct callee);
    *function = (struct callee){.symbol = symbol, .at = name};
    if (spec_sees(p, "<"))
        function->template_arguments = spec_template_arguments(p);
    const uint64_t identity = spec_mix((uintptr_t)symbol->entries->item->start,
                                       arguments_key(function->template_arguments));
    return (struct value){&spec_function_pointer, bc_constant(p->program, identity),
                          .function = function};
}

static bool is_declared_only(const struct item *item)
{
    return spec_is_any(item->start, "struct class union") &&
           spec_is(spec_skip_to(item->start, "{ ;"), ";");
}

/* The first declaration, which has the defaults, or else the definition. */
static const struct item *primary_of(const struct symbol *generic, bool is_defined)
{
    const struct item *primary = NULL;
    g_assert(generic->entries);
    for (const struct entry *entry = generic->entries; entry; entry = entry->next)
        if (!spec_is(entry->name + 1, "<") &&
            !(is_defined && primary && is_declared_only(entry->item)))
            primary = entry->item;
    return primary ? primary : generic->entries->item;
}

/* A template that is named without arguments is passed as a type, which takes them later. Its
 * `count` tells it from others of its name. */
static struct value template_as_argument(struct parser *p)
{
    const struct token *first = p->now.at;
    const struct token *name = function_name(first);
    if (!name || spec_is(name + 1, "<") || spec_is(first, "&"))
        return (struct value){0};
    const struct symbol *symbol = spec_qualified_name(p, &name);
    if (!symbol || symbol->kind != SYMBOL_TEMPLATE) {
        p->now.at = first;
        return (struct value){0};
    }
    struct type *type = SPEC_NEW(&p->arena, struct type);
    *type = (struct type){.kind = TYPE_VOID,
                          .name = symbol->name,
                          .align = 1,
                          .scope = symbol->home,
                          .count = (uintptr_t)primary_of(symbol, false)->start,
                          .generic = symbol};
    return (struct value){.type = type};
}

struct value spec_template_argument(struct parser *p)
{
    const struct token *first = p->now.at;
    struct symbol *symbol = first->kind == TOKEN_NAME && spec_is_any(first + 1, ", >")
                                ? spec_look_up(p, first->text, first, NULL)
                                : NULL;
    if (symbol && symbol->kind == SYMBOL_UNBOUND) {
        struct type *pattern = SPEC_NEW(&p->arena, struct type);
        *pattern = (struct type){
            .kind = TYPE_PATTERN, .name = spec_next(p)->text, .align = 1, .deduced = symbol};
        return (struct value){.type = pattern};
    }
    const bool in_angles = p->now.in_angles;
    p->now.in_angles = true;
    struct value value = spec_starts_type(p) ? spec_qualified_type(p) : spec_function_argument(p);
    value = value.type ? value : template_as_argument(p);
    value = value.type ? value : spec_constant(p);
    p->now.in_angles = in_angles;
    return value;
}

struct values spec_template_arguments(struct parser *p)
{
    struct values arguments = {0};
    spec_descend(p);
    for (spec_expect(p, "<"); !spec_accept(p, ">");) {
        if (arguments.count)
            spec_expect(p, ",");
        spec_append(p, &arguments, spec_template_argument(p));
    }
    spec_ascend(p);
    return arguments;
}

void spec_bind(struct parser *p, struct symbol *parameter, struct value argument)
{
    if (parameter->takes_type != !argument.ref)
        SPEC_FAIL(p, parameter->token, "the template parameter '%s' takes a %s",
                  parameter->name ? parameter->name : "", argument.ref ? "type" : "value");
    if (argument.function) {
        parameter->kind = SYMBOL_FUNCTION;
        parameter->value = argument;
        return;
    }
    if (argument.ref) {
        const struct cursor before = p->now;
        p->now.at = parameter->token;
        p->now.scope = parameter->home;
        argument = spec_convert(p, argument, spec_specifiers(p).type, parameter->token);
        argument.runtime = false;
        p->now = before;
    }
    parameter->kind = argument.ref ? SYMBOL_VALUE : SYMBOL_TYPE;
    parameter->value = argument;
}

struct scope *spec_bind_template(struct parser *p, const struct item *item, struct scope *home,
                                 struct values arguments)
{
    struct scope *scope = spec_open_scope(p, home ? home : spec_home_of(p, item));
    uint32_t count = 0;
    for (const struct token *at = item->template_list; at && at + 2 < item->start; count++) {
        const struct token *first = at + 1;
        const struct token *end = spec_skip_in_list(first, "= , > < ...");
        if (spec_is(end, "...")) {
            spec_declare(p, end[1].text, SYMBOL_PACK, (struct value){0});
            if (!item->parameters)
                SPEC_FAIL(p, end, "variadic templates are not supported");
            return scope;
        }
        const struct token *opening = spec_skip_to(first, "( = , > <");
        const struct token *name =
            spec_is_function_pointer(opening) ? opening + opening->span - 1 : end - 1;
        const bool is_named = name > first && name->kind == TOKEN_NAME && !spec_is(name - 1, "::");
        struct symbol *parameter =
            spec_declare(p, is_named ? name->text : NULL, SYMBOL_UNBOUND, (struct value){0});
        parameter->takes_type = spec_is(first, "template") ||
                                (spec_is_any(first, "typename class") && end <= first + 2);
        parameter->token = first;
        parameter->home = scope;
        parameter->fallback = spec_is(end, "=") ? end + 1 : NULL;
        at = spec_skip_in_list(end, ", > <");
        if (count < arguments.count)
            spec_bind(p, parameter, arguments.at[count]);
    }
    if (count < arguments.count)
        SPEC_FAIL(p, p->now.at, "the template takes %u arguments, not %u", count, arguments.count);
    return scope;
}

static bool same_argument(struct parser *p, struct value a, struct value b)
{
    uint64_t numbers[2] = {0};
    if (!a.ref || !b.ref)
        return a.ref == b.ref && a.qualifiers == b.qualifiers &&
               spec_identical_type(a.type, b.type);
    if (a.function || b.function)
        return a.ref == b.ref;
    return spec_is_constant(p, a, &numbers[0]) && spec_is_constant(p, b, &numbers[1]) &&
           numbers[0] == numbers[1];
}

static bool deduce_arguments(struct parser *p, struct values patterns, struct values arguments)
{
    bool matches = patterns.count <= arguments.count;
    for (uint32_t i = 0; matches && i < patterns.count; i++)
        matches = spec_deduce(p, patterns.at[i], arguments.at[i], true);
    return matches;
}

static bool deduce_parameter(struct parser *p, struct symbol *parameter, struct value argument)
{
    if (parameter->kind == SYMBOL_UNBOUND && parameter->takes_type == !argument.ref)
        spec_bind(p, parameter, argument);
    return parameter->kind != SYMBOL_UNBOUND && same_argument(p, parameter->value, argument);
}

static bool deduce_instance(struct parser *p, const struct type *pattern, const struct type *type,
                            bool strict)
{
    if (pattern->instance_of == type->instance_of)
        return deduce_arguments(p, *pattern->arguments, *type->arguments);
    for (const struct field *base = type->fields; !strict && base && base->is_base;
         base = base->next)
        if (deduce_instance(p, pattern, base->type, false))
            return true;
    return false;
}

bool spec_deduce(struct parser *p, struct value pattern, struct value type, bool strict)
{
    const struct type *form = pattern.type;
    if (form->kind == TYPE_PATTERN && !form->deduced && !form->instance_of)
        return true;
    if (strict && pattern.qualifiers & ~type.qualifiers)
        return false;
    if (form->kind == TYPE_PATTERN && form->deduced) {
        type.qualifiers &= (uint8_t)~pattern.qualifiers;
        return deduce_parameter(p, form->deduced, type);
    }
    if (pattern.ref || type.ref)
        return same_argument(p, pattern, type);
    const bool is_array = form->kind == TYPE_ARRAY;
    if (strict && !is_array && pattern.qualifiers != type.qualifiers)
        return false;
    if (form->kind == TYPE_PATTERN)
        return deduce_instance(p, form, type.type, strict);
    if (form->kind != type.type->kind || !form->element || form->kind == TYPE_RECORD)
        return spec_same_type(form, type.type);
    if (form->deduced
            ? !deduce_parameter(p, form->deduced, spec_number(p, &spec_size, type.type->count))
            : form->count != type.type->count)
        return false;
    return form->is_rvalue_reference == type.type->is_rvalue_reference &&
           spec_deduce(
               p,
               (struct value){form->element,
                              .qualifiers = is_array ? pattern.qualifiers : form->qualifiers},
               (struct value){type.type->element,
                              .qualifiers = is_array ? type.qualifiers : type.type->qualifiers},
               strict);
}

bool spec_is_pattern(const struct type *type)
{
    while (type->element && !type->deduced)
        type = type->element;
    return type->kind == TYPE_PATTERN || type->deduced;
}

const struct type *spec_any_pattern(struct parser *p)
{
    struct type *pattern = SPEC_NEW(&p->arena, struct type);
    *pattern =
        (struct type){.kind = TYPE_PATTERN, .name = "a dependent type", .size = 1, .align = 1};
    return pattern;
}

int spec_specificity(struct value pattern)
{
    enum { STEP = MAX_ARGUMENTS, CONCRETE = 16 * STEP };
    const struct type *type = pattern.type;
    int sum = STEP * (int)bc_popcount(pattern.qualifiers);
    if (type->kind == TYPE_PATTERN && type->deduced)
        return sum;
    if (!spec_is_pattern(type) || (type->kind == TYPE_PATTERN && !type->instance_of))
        return sum + CONCRETE;
    for (uint32_t i = 0; type->arguments && i < type->arguments->count; i++)
        sum += spec_specificity(type->arguments->at[i]);
    if (type->element)
        sum += spec_specificity((struct value){type->element, .qualifiers = type->qualifiers});
    return sum + STEP * (1 + (type->count != 0));
}

struct respelling {
    struct parser *p;
    struct values arguments;
};

static void read_arguments(void *data)
{
    struct respelling *respelling = data;
    respelling->arguments = spec_template_arguments(respelling->p);
}

bool spec_specialises(struct parser *p, const struct token *name, struct values arguments,
                      int *specificity)
{
    p->now.at = name + 1;
    const struct values patterns = spec_template_arguments(p);
    if (!deduce_arguments(p, patterns, arguments))
        return false;
    for (uint32_t i = 0; i < patterns.count; i++)
        *specificity += spec_specificity(patterns.at[i]);
    /* Read again with the parameters bound, for the arguments that nothing is deduced from. */
    struct respelling bound = {.p = p};
    p->now.at = name + 1;
    p->lacks_member = false;
    if (spec_attempt(p, read_arguments, &bound))
        return deduce_arguments(p, bound.arguments, arguments);
    if (!p->lacks_member)
        spec_raise(p->context);
    return false;
}

struct values spec_bound_arguments(struct parser *p, const struct scope *scope)
{
    struct values arguments = {0};
    for (const struct symbol *parameter = scope->first; parameter; parameter = parameter->next)
        if (parameter->value.type)
            spec_append(p, &arguments, parameter->value);
    return arguments;
}

bool spec_bind_default(struct parser *p, struct symbol *parameter)
{
    if (!parameter->fallback)
        return false;
    const struct cursor before = p->now;
    p->now.at = parameter->fallback;
    p->now.scope = parameter->home;
    /* An unnamed one is there for enable_if, whose test is in its type or its default. */
    if (parameter->name || parameter->takes_type) {
        spec_bind(p, parameter, spec_template_argument(p));
    } else {
        p->now.at = parameter->token;
        spec_specifiers(p);
    }
    p->now = before;
    return true;
}

void spec_complete_template(struct parser *p, struct scope *scope, const struct token *at)
{
    for (struct symbol *parameter = scope->first; parameter; parameter = parameter->next)
        if (parameter->kind == SYMBOL_UNBOUND && !spec_bind_default(p, parameter))
            SPEC_FAIL(p, at, "the template argument '%s' of '%s' is not known",
                      parameter->name ? parameter->name : "", at->text);
}

static int parameter_count(const struct scope *scope)
{
    int count = 0;
    for (const struct symbol *parameter = scope->first; parameter; parameter = parameter->next)
        count++;
    return count;
}

/* Binds the parameters of the primary template, or of the specialisation that fits best. */
static const struct item *choose_definition(struct parser *p, const struct symbol *generic,
                                            struct values *arguments, const struct token *at)
{
    const struct item *chosen = primary_of(generic, true);
    struct scope *scope =
        spec_bind_template(p, primary_of(generic, false), generic->home, *arguments);
    spec_complete_template(p, scope, at);
    *arguments = spec_bound_arguments(p, scope);
    if (chosen != primary_of(generic, false))
        scope = spec_bind_template(p, chosen, generic->home, *arguments);
    int best = INT_MIN;
    bool is_tied = false;
    for (const struct entry *entry = generic->entries; entry; entry = entry->next) {
        if (!spec_is(entry->name + 1, "<") || is_declared_only(entry->item))
            continue;
        struct scope *special =
            spec_bind_template(p, entry->item, generic->home, (struct values){0});
        int specificity = special->first ? -parameter_count(special) : INT_MAX / 2;
        if (!spec_specialises(p, entry->name, *arguments, &specificity) || specificity < best)
            continue;
        is_tied = specificity == best;
        best = specificity;
        chosen = entry->item;
        scope = special;
    }
    if (is_tied)
        SPEC_FAIL(p, at, "several specialisations of '%s' fit", at->text);
    p->now.scope = scope;
    return chosen;
}

/* An instance whose arguments are yet to be deduced. An alias hides what it stands for. */
static struct symbol *pattern_of(struct parser *p, const struct symbol *generic,
                                 const struct values *arguments)
{
    const struct item *primary = primary_of(generic, false);
    struct symbol *symbol = SPEC_NEW(&p->arena, struct symbol);
    struct type *pattern = SPEC_NEW(&p->arena, struct type);
    *pattern = (struct type){.kind = TYPE_PATTERN,
                             .name = generic->name,
                             .align = 1,
                             .instance_of = primary->start,
                             .arguments = arguments};
    const bool is_class = spec_is_any(primary->start, "struct class union");
    *symbol = (struct symbol){.kind = SYMBOL_TYPE,
                              .value.type = is_class ? pattern : spec_any_pattern(p)};
    return symbol;
}

struct symbol *spec_instantiate(struct parser *p, const struct symbol *generic,
                                const struct token *at)
{
    struct values *arguments = SPEC_NEW(&p->arena, struct values);
    *arguments = spec_template_arguments(p);
    for (uint32_t i = 0; i < arguments->count; i++)
        if (spec_is_pattern(arguments->at[i].type))
            return pattern_of(p, generic, arguments);
    const struct cursor before = p->now;
    p->now = (struct cursor){.at = at, .call = before.call, .depth = before.depth + 2};
    const struct item *item = choose_definition(p, generic, arguments, at);
    const uint64_t key = spec_mix(spec_mix((uintptr_t)item->start, (uintptr_t)generic->home),
                                  arguments_key(*arguments));
    struct scope *scope = spec_recall(p, key);
    if (!scope) {
        scope = spec_open_scope(p, p->now.scope);
        p->now.instance = key;
        spec_read_once(p, item, key);
    }
    p->now = before;
    struct symbol *symbol = spec_member_symbol(p, scope, generic->name);
    if (symbol && symbol->kind == SYMBOL_TYPE && spec_is_any(item->start, "struct class union") &&
        symbol->value.type->scope && symbol->value.type->scope->parent == scope) {
        struct type *instance = (struct type *)symbol->value.type;
        instance->instance_of = primary_of(generic, false)->start;
        instance->arguments = arguments;
    }
    return symbol;
}
