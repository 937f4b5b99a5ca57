/* Templates: their parameters, and the instances of types and constants. */
#include "read/source/pack.h"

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

static uint64_t function_key(uint64_t identity)
{
    return spec_mix((uintptr_t)&spec_function_pointer, identity);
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

struct value spec_function_value(struct parser *p, const struct callee *function)
{
    const struct entry *entries = function->symbol->entries;
    uint32_t definitions = 0;
    for (const struct entry *entry = entries; entry; entry = entry->next)
        definitions += entry->item->body && !spec_is(entry->name + 1, "<");
    if (definitions > 1)
        SPEC_FAIL(p, function->at, "an overloaded function as a value is not supported");
    if (entries->item->template_list && !function->template_arguments.count)
        SPEC_FAIL(p, function->at, "a function template as a value needs its template arguments");
    struct callee *kept = SPEC_NEW(&p->arena, struct callee);
    *kept = *function;
    const uint64_t identity =
        spec_mix((uintptr_t)entries->item->start, arguments_key(function->template_arguments));
    spec_remember(p, function_key(identity), kept);
    return (struct value){&spec_function_pointer, bc_constant(p->program, identity),
                          .function = kept};
}

const struct callee *spec_function_of(const struct parser *p, struct value value)
{
    uint64_t identity = 0;
    return bc_constant_value(p->program, value.ref, &identity)
               ? spec_recall(p, function_key(identity))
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
    struct callee function = {.symbol = symbol, .at = name};
    if (spec_sees(p, "<"))
        function.template_arguments = spec_template_arguments(p);
    return spec_function_value(p, &function);
}

static bool is_declared_only(const struct item *item)
{
    return !spec_is(item->end - 2, "}") && spec_is_any(item->start, "struct class union") &&
           spec_is(spec_skip_to(item->start, "{ ;"), ";");
}

/* The first declaration, or else the definition. */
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

static uint32_t count_defaults(const struct item *item)
{
    uint32_t count = 0;
    for (const struct token *at = item->template_list; at && at + 2 < item->start;
         at = spec_skip_in_list(at + 1, ", > <"))
        count += spec_is(spec_skip_in_list(at + 1, "= , > <"), "=");
    return count;
}

/* Any one declaration may give the defaults. */
static const struct item *declaration_with_defaults(const struct symbol *generic)
{
    const struct item *best = primary_of(generic, false);
    for (const struct entry *entry = generic->entries; entry; entry = entry->next)
        if (entry->item != best && !spec_is(entry->name + 1, "<") &&
            count_defaults(entry->item) > count_defaults(best))
            best = entry->item;
    return best;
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

static struct value pattern_for(struct parser *p, struct symbol *parameter)
{
    struct type *pattern = SPEC_NEW(&p->arena, struct type);
    *pattern = (struct type){
        .kind = TYPE_PATTERN, .name = parameter->name, .align = 1, .deduced = parameter};
    return (struct value){.type = pattern};
}

/* Nothing is deduced from a computation, so one on a parameter waits until that is bound. `value`
 * has a type if the argument starts with something that was taken for one. */
static struct value rest_of_argument(struct parser *p, const struct token *first,
                                     struct value value)
{
    if (value.type && (spec_is_any(p->now.at, ", > ...") || !spec_is_pattern(value.type)))
        return value;
    const struct token *end = spec_skip_in_list(p->now.at, ", > < ...");
    if (!spec_names_unbound(p, first, end))
        return value.type ? value : spec_constant(p);
    p->now.at = end;
    return (struct value){.type = spec_any_pattern(p)};
}

struct value spec_template_argument(struct parser *p)
{
    const struct token *first = p->now.at;
    struct symbol *symbol = first->kind == TOKEN_NAME && spec_is_any(first + 1, ", >")
                                ? spec_look_up(p, first->text, first, NULL)
                                : NULL;
    if (symbol && symbol->kind == SYMBOL_UNBOUND) {
        spec_next(p);
        return pattern_for(p, symbol);
    }
    const bool in_angles = p->now.in_angles;
    p->now.in_angles = true;
    struct value value = spec_starts_type(p) ? spec_qualified_type(p) : spec_function_argument(p);
    value = value.type ? value : template_as_argument(p);
    value = rest_of_argument(p, first, value);
    p->now.in_angles = in_angles;
    return value;
}

/* A pack that is yet to be deduced is one pattern, for all the remaining arguments. */
static void expand_arguments(struct parser *p, const struct token *dots, struct values *arguments)
{
    const struct expansion expansion = spec_expansion(p, p->now.at, dots);
    if (expansion.is_bound || dots != p->now.at + 1) {
        spec_expand_pattern(p, dots, spec_template_argument, arguments);
        return;
    }
    spec_append(p, arguments, pattern_for(p, expansion.packs[0]));
    spec_leave_expansion(p, &expansion);
}

/* The prelude's "__count_up_to N" is the arguments 0 to N - 1. */
static void count_up(struct parser *p, struct values *arguments)
{
    uint64_t count = 0;
    spec_is_constant(p, spec_template_argument(p), &count);
    for (uint64_t i = 0; i < count; i++)
        spec_append(p, arguments, spec_number(p, &spec_size, i));
}

struct values spec_template_arguments(struct parser *p)
{
    struct values arguments = {0};
    spec_descend(p);
    for (const struct token *opening = spec_expect(p, "<"); !spec_accept(p, ">");) {
        if (p->now.at > opening + 1)
            spec_expect(p, ",");
        const struct token *dots = spec_dots_ahead(p, true);
        if (p->now.at->source->built_in && spec_accept(p, "__count_up_to"))
            count_up(p, &arguments);
        else if (dots)
            expand_arguments(p, dots, &arguments);
        else
            spec_append(p, &arguments, spec_template_argument(p));
    }
    spec_ascend(p);
    return arguments;
}

void spec_bind(struct parser *p, struct symbol *parameter, struct value argument)
{
    if (argument.type->kind == TYPE_PATTERN && argument.type->deduced && !argument.qualifiers) {
        parameter->kind = SYMBOL_TYPE;
        parameter->stands_for = argument.type->deduced;
        return;
    }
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

static struct symbol *declare_template_pack(struct parser *p, const struct token *first,
                                            const struct token *dots)
{
    struct symbol *pack = spec_declare_pack(p, dots[1].kind == TOKEN_NAME ? dots[1].text : NULL);
    pack->takes_type =
        spec_is(first, "template") || (spec_is_any(first, "typename class") && dots == first + 1);
    pack->token = first;
    pack->home = p->now.scope;
    return pack;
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
            struct symbol *pack = declare_template_pack(p, first, end);
            if (count + 1 == arguments.count && spec_pack_at_end(arguments))
                pack->stands_for = spec_pack_at_end(arguments);
            else if (count < arguments.count)
                spec_bind_pack(p, pack, arguments, count);
            count = MAX(count, arguments.count);
            at = spec_skip_to(end, ", >");
            continue;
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

static void append_argument(struct parser *p, struct values *arguments, struct value value,
                            bool in_pack)
{
    value.in_pack = in_pack;
    spec_append(p, arguments, value);
}

struct values spec_bound_arguments(struct parser *p, const struct scope *scope)
{
    struct values arguments = {0};
    for (const struct symbol *parameter = scope->first; parameter; parameter = parameter->next) {
        if (parameter->value.type)
            append_argument(p, &arguments, parameter->value, false);
        for (const struct symbol *element = parameter->elements ? parameter->elements->first : NULL;
             element; element = element->next)
            append_argument(p, &arguments, element->value, true);
    }
    return arguments;
}

/* "bool = sizeof(T) == 4", as against "enable_if_t<C> * = nullptr", whose type is its only use. */
static bool is_unnamed_integer(struct parser *p, const struct symbol *parameter)
{
    const struct token *before = p->now.at;
    p->now.at = parameter->token;
    const bool is_integer = spec_is_integer(spec_specifiers(p).type) && spec_sees(p, "=");
    p->now.at = before;
    return is_integer;
}

bool spec_bind_default(struct parser *p, struct symbol *parameter)
{
    if (!parameter->fallback)
        return false;
    const struct cursor before = p->now;
    p->now.at = parameter->fallback;
    p->now.scope = parameter->home;
    if (parameter->name || parameter->takes_type || is_unnamed_integer(p, parameter))
        spec_bind(p, parameter, spec_template_argument(p));
    p->now = before;
    return true;
}

void spec_complete_template(struct parser *p, struct scope *scope, const struct token *at)
{
    spec_close_packs(p, scope);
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

static void refuse_outer_specialisation(struct parser *p, const struct symbol *generic)
{
    const struct type *record = generic->home ? generic->home->record : NULL;
    for (const struct entry *entry = record ? spec_entries(p->unit, generic->name) : NULL; entry;
         entry = entry->next)
        if (entry->item->owner && entry->item->owner->text == record->name && !entry->item->body)
            SPEC_FAIL(p, entry->name,
                      "a member type that is defined outside its class is not supported");
}

/* The name of the specialisation in whose arguments `at` stands, as in "struct S<S<int>::type>". */
static const struct token *enclosing_specialisation(const struct symbol *generic,
                                                    const struct token *at)
{
    for (const struct entry *entry = generic->entries; entry; entry = entry->next)
        if ((uintptr_t)entry->name < (uintptr_t)at && (uintptr_t)at < (uintptr_t)entry->item->end &&
            spec_is(entry->name + 1, "<") && at < spec_skip_angles(entry->name + 1))
            return entry->name;
    return NULL;
}

static bool is_yet_to_come(const struct entry *entry, const struct token *point)
{
    return point && !entry->name->source->built_in && (uintptr_t)entry->name >= (uintptr_t)point;
}

/* Binds the parameters of the primary template, or of the specialisation that fits best. */
static const struct item *choose_definition(struct parser *p, const struct symbol *generic,
                                            struct values *arguments, const struct token *at)
{
    refuse_outer_specialisation(p, generic);
    const struct item *chosen = primary_of(generic, true);
    const struct item *declared = declaration_with_defaults(generic);
    struct scope *scope = spec_bind_template(p, declared, generic->home, *arguments);
    spec_complete_template(p, scope, at);
    *arguments = spec_bound_arguments(p, scope);
    if (chosen != declared)
        spec_close_packs(p, scope = spec_bind_template(p, chosen, generic->home, *arguments));
    const struct token *enclosing = enclosing_specialisation(generic, at);
    int best = INT_MIN;
    bool is_tied = false;
    for (const struct entry *entry = generic->entries; entry; entry = entry->next) {
        if (!spec_is(entry->name + 1, "<") || is_declared_only(entry->item) ||
            is_yet_to_come(entry, enclosing) ||
            spec_is_for_other_arguments(p, entry, generic->home, *arguments))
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

struct alias {
    struct parser *p;
    const struct symbol *generic;
    struct values arguments;
    struct value meaning;
};

static void read_alias(void *data)
{
    struct alias *alias = data;
    struct parser *p = alias->p;
    const struct item *item = primary_of(alias->generic, false);
    spec_complete_template(p, spec_bind_template(p, item, alias->generic->home, alias->arguments),
                           item->start);
    p->now.at = spec_skip_to(item->start, "= ;") + 1;
    p->now.in_angles = false;
    alias->meaning = spec_qualified_type(p);
}

/* What an alias stands for, if that can be told before its arguments are deduced. */
static struct value pattern_of_alias(struct parser *p, const struct symbol *generic,
                                     struct values arguments)
{
    struct alias alias = {p, generic, arguments, {0}};
    const bool is_read =
        spec_is(primary_of(generic, false)->start, "using") && spec_attempt(p, read_alias, &alias);
    return is_read ? alias.meaning : (struct value){.type = spec_any_pattern(p)};
}

/* An instance whose arguments are yet to be deduced. */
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
    *symbol = (struct symbol){.kind = SYMBOL_TYPE, .value.type = pattern};
    if (!is_class)
        symbol->value = pattern_of_alias(p, generic, *arguments);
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
