/* Overload resolution, by C++'s ranks. Where they leave a doubt, the call is refused. */
#include "read/source/pack.h"

/* Best first. */
enum level { EXACT, QUALIFIED, PROMOTED, CONVERTED, TO_VOID, TO_BOOL, USER_DEFINED, LOOSE, NO_FIT };

struct rank {
    enum level level;
    bool is_reference;
    uint32_t binding;              /* tells two references of one level apart; less is better */
    const struct item *conversion; /* the argument's operator that it goes through, or NULL */
    enum level after_conversion;
};

struct candidate {
    struct parser *p;
    const struct callee *callee;
    struct overload overload;
    struct rank *ranks; /* of the arguments, the object, and a conversion's result */
    int specificity;
    bool is_ruled_out; /* by C++'s rules, and not by what this reader lacks */
    struct candidate *next;
};

static bool has_member(struct parser *p, const struct type *type, const char *name)
{
    return type->kind == TYPE_RECORD && spec_member_symbol(p, type->scope, spec_name(p, name));
}

static bool is_lvalue(struct value value)
{
    return (value.lvalue && !value.temporary) || value.choice || value.was_lvalue;
}

static enum level pointer_level(const struct type *parameter, const struct type *argument)
{
    uint64_t offset = 0;
    if (argument->qualifiers & ~parameter->qualifiers)
        return LOOSE;
    if (spec_same_type(parameter, argument))
        return spec_identical_type(parameter, argument) ? EXACT : QUALIFIED;
    if (spec_base_offset(argument->element, parameter->element, &offset))
        return CONVERTED;
    return parameter->element->kind == TYPE_VOID ? TO_VOID : LOOSE;
}

static enum level number_level(const struct type *parameter, const struct type *argument)
{
    const bool is_class = (parameter->kind == TYPE_FLOAT && parameter->size < 4) ||
                          (argument->kind == TYPE_FLOAT && argument->size < 4);
    if (spec_is_enum(parameter))
        return LOOSE;
    if (is_class)
        return USER_DEFINED;
    /* A narrow enum would rather be its own type of integer than an int. */
    if (spec_is_enum(argument) && argument->size < 4 && argument->name == parameter->name)
        return QUALIFIED;
    const struct type *promoted =
        argument->kind == TYPE_FLOAT ? &spec_double : spec_promoted(argument);
    const bool promotes =
        argument->kind == TYPE_FLOAT || argument->size < 4 || spec_is_enum(argument);
    return promotes && spec_same_type(parameter, promoted) ? PROMOTED : CONVERTED;
}

static enum level value_level(struct parser *p, const struct type *parameter, struct value value);

static enum level list_level(struct parser *p, const struct type *parameter, struct values elements)
{
    if (elements.count == 1 &&
        (!spec_is_aggregate(parameter) || spec_same_type(parameter, elements.at[0].type)))
        return value_level(p, parameter, elements.at[0]);
    if (spec_is_aggregate(parameter))
        return USER_DEFINED;
    return elements.count ? NO_FIT : EXACT;
}

static enum level value_level(struct parser *p, const struct type *parameter, struct value value)
{
    const struct type *argument = value.type;
    uint64_t number = 0;
    if (spec_is_list(argument))
        return list_level(p, parameter, *argument->arguments);
    if (argument->kind == TYPE_ARRAY && parameter->kind != TYPE_ARRAY)
        argument = spec_rvalue(p, value).type;
    if (parameter->kind == TYPE_POINTER && argument->kind == TYPE_POINTER &&
        !spec_is_auto(parameter))
        return pointer_level(parameter, argument);
    if (spec_is_auto(parameter) || spec_same_type(parameter, argument))
        return EXACT;
    if (spec_is_number(parameter) && spec_is_number(argument))
        return number_level(parameter, argument);
    if (spec_base_offset(argument, parameter, &number) ||
        (parameter->kind == TYPE_POINTER && spec_is_constant(p, value, &number) && !number))
        return CONVERTED;
    if (parameter->kind == TYPE_BOOL && argument->kind == TYPE_POINTER)
        return TO_BOOL;
    if (has_member(p, parameter, SPEC_CONSTRUCTOR) || has_member(p, argument, "operator"))
        return USER_DEFINED;
    const bool is_loose =
        parameter->kind == TYPE_OPAQUE || argument->kind == TYPE_OPAQUE ||
        (p->context->opencl && spec_is_vector(parameter) && spec_is_number(argument));
    return is_loose ? LOOSE : NO_FIT;
}

struct conversion {
    struct parser *p;
    struct callee callee;
    struct rank *rank;
};

bool spec_is_explicit(const struct item *item)
{
    return spec_is(spec_skip_to(item->start, "explicit ("), "explicit");
}

static bool are_all_explicit(const struct entry *entry)
{
    while (entry && spec_is_explicit(entry->item))
        entry = entry->next;
    return !entry;
}

/* The type that a conversion operator gives, or refers to. */
static const struct type *converted_type(struct parser *p, const struct item *item)
{
    const struct type *result = spec_result_type(p, item);
    return result->kind == TYPE_REFERENCE ? result->element : result;
}

static void rank_conversion(void *data)
{
    const struct conversion *conversion = data;
    struct parser *p = conversion->p;
    const struct overload chosen = spec_choose_overload(p, &conversion->callee);
    if (!chosen.item && are_all_explicit(conversion->callee.symbol->entries))
        conversion->rank->after_conversion = NO_FIT;
    if (!chosen.item || chosen.item->template_list)
        return;
    p->now.scope = chosen.scope;
    const struct type *result = converted_type(p, chosen.item);
    conversion->rank->after_conversion =
        value_level(p, conversion->callee.wanted, (struct value){.type = result});
    conversion->rank->conversion = chosen.item;
}

/* An argument takes one conversion by a class at most, and what follows that ranks it further. */
static struct rank through_operator(struct parser *p, struct rank rank,
                                    const struct type *parameter, struct value argument)
{
    if (rank.level != USER_DEFINED || !has_member(p, argument.type, "operator") ||
        has_member(p, parameter, SPEC_CONSTRUCTOR))
        return rank;
    const struct symbol *operators =
        spec_member_symbol(p, argument.type->scope, spec_name(p, "operator"));
    spec_attempt(p, rank_conversion,
                 &(struct conversion){p,
                                      {operators, p->now.at, .self = argument, .optional = true,
                                       .is_implicit = true, .wanted = parameter},
                                      &rank});
    if (rank.after_conversion == USER_DEFINED || rank.after_conversion == NO_FIT)
        rank.level = NO_FIT;
    return rank;
}

static struct rank rank_of(struct parser *p, const struct type *parameter, struct value argument)
{
    if (parameter->kind != TYPE_REFERENCE)
        return through_operator(p, (struct rank){.level = value_level(p, parameter, argument)},
                                parameter, argument);
    struct rank rank = {value_level(p, parameter->element, argument), true,
                        .binding = bc_popcount(parameter->qualifiers) +
                                   (parameter->is_rvalue_reference ? 0 : 4)};
    uint64_t offset = 0;
    const bool binds =
        is_lvalue(argument) &&
        (rank.level == EXACT || spec_base_offset(argument.type, parameter->element, &offset));
    if (rank.level == LOOSE ||
        (spec_is_auto(parameter->element) && (binds || parameter->is_rvalue_reference)))
        return rank;
    const bool takes_copies =
        parameter->is_rvalue_reference || parameter->qualifiers & QUALIFIER_CONST;
    if (binds ? parameter->is_rvalue_reference : !takes_copies)
        rank.level = NO_FIT;
    else if (binds && argument.qualifiers & ~parameter->qualifiers)
        rank.level = LOOSE;
    return through_operator(p, rank, parameter->element, argument);
}

bool spec_is_const_member(const struct item *item)
{
    return item->parameters && spec_is(spec_after(item->parameters), "const");
}

const struct type *spec_result_type(struct parser *p, const struct item *item)
{
    const struct token *arrow =
        spec_skip_to(item->parameters ? item->parameters : item->start, "-> { ;");
    const bool converts =
        item->name && spec_is(item->name, "operator") && item->name[1].kind == TOKEN_NAME;
    if (spec_is(arrow, "->") || converts) {
        p->now.at = converts ? item->name + 1 : arrow + 1;
        struct specifiers specifiers = spec_specifiers(p);
        const struct type *type = specifiers.type;
        /* The parentheses after a conversion's type are no declarator's. */
        return converts && p->now.at == item->parameters ? type
                                                         : spec_declarator(p, &specifiers).type;
    }
    if (!item->name)
        return &spec_auto;
    p->now.at = item->start;
    struct specifiers specifiers = spec_specifiers(p);
    return spec_declarator(p, &specifiers).type;
}

_Noreturn static void rule_out(struct candidate *candidate, const char *why)
{
    candidate->is_ruled_out = true;
    SPEC_FAIL(candidate->p, candidate->callee->at, "%s", why);
}

static bool deduce(struct parser *p, const struct type *parameter, struct value argument)
{
    struct value pattern = {.type = parameter};
    struct value type = {.type = argument.type, .qualifiers = argument.qualifiers};
    if (parameter->kind != TYPE_REFERENCE) {
        type =
            (struct value){.type = argument.type->kind == TYPE_ARRAY ? spec_rvalue(p, argument).type
                                                                     : argument.type};
        return spec_deduce(p, pattern, type, false);
    }
    pattern = (struct value){.type = parameter->element, .qualifiers = parameter->qualifiers};
    if (parameter->is_rvalue_reference && pattern.type->deduced && is_lvalue(argument))
        type = (struct value){.type =
                                  spec_reference_to(&p->arena, argument.type, argument.qualifiers)};
    return spec_deduce(p, pattern, type, false);
}

/* A launcher whose callers are not known casts to its own template parameters, as in "(T *)x". And
 * a host variable keeps its `auto` if its initialiser could not be read. */
static bool has_unknown_type(struct value argument)
{
    return argument.type == &spec_opaque || spec_is_pattern(argument.type) ||
           spec_is_auto(argument.type);
}

/* A value of unknown type decides only what no other argument does. */
static void deduce_arguments(struct candidate *candidate)
{
    struct parser *p = candidate->p;
    const struct values *arguments = &candidate->callee->arguments;
    const struct parameters *parameters = &candidate->overload.parameters;
    const uint32_t count = MIN(parameters->count, arguments->count);
    for (uint32_t i = 0; count && i < 2 * count; i++) {
        const struct type *type = parameters->at[i % count].type;
        const struct value argument = arguments->at[i % count];
        const bool is_opaque = has_unknown_type(argument);
        if (is_opaque != (i >= count) || (is_opaque && p->on_host) || spec_is_list(argument.type))
            continue;
        candidate->specificity += spec_specificity(
            (struct value){.type = type->kind == TYPE_REFERENCE ? type->element : type});
        if (spec_is_pattern(type) && !deduce(p, type, argument) && !is_opaque)
            rule_out(candidate,
                     spec_format(&p->arena, "argument %u of '%s' is %s, which does not fit %s",
                                 i % count + 1, candidate->callee->at->text,
                                 SPEC_TYPE(p, argument.type), SPEC_TYPE(p, type)));
    }
}

/* Each of the remaining arguments adds an element to the packs in the last parameter. */
static void deduce_pack(struct candidate *candidate)
{
    struct parser *p = candidate->p;
    const struct values *arguments = &candidate->callee->arguments;
    const struct parameters *parameters = &candidate->overload.parameters;
    const struct expansion expansion = spec_expansion(p, parameters->pattern, parameters->dots);
    for (uint32_t i = parameters->count; !expansion.is_bound && i < arguments->count; i++) {
        if (p->on_host && has_unknown_type(arguments->at[i]))
            SPEC_FAIL(p, candidate->callee->at, "the type of an argument is not known");
        spec_enter_element(p, &expansion, i - parameters->count);
        if (spec_is_list(arguments->at[i].type) ||
            !deduce(p, spec_parameter_declarator(p).type, arguments->at[i]))
            rule_out(candidate, spec_format(&p->arena, "argument %u of '%s' does not fit its pack",
                                            i + 1, candidate->callee->at->text));
        if (!spec_keep_deduced(p, &expansion, i - parameters->count))
            SPEC_FAIL(p, parameters->pattern, "this parameter pack cannot be deduced");
    }
    spec_leave_expansion(p, &expansion);
}

/* "template <class T> operator T()" */
static void deduce_conversion(struct candidate *candidate)
{
    const struct type *result = converted_type(candidate->p, candidate->overload.item);
    if (spec_is_pattern(result) &&
        !deduce(candidate->p, result, (struct value){.type = candidate->callee->wanted}))
        rule_out(candidate, "the conversion is to another type");
}

static bool result_has_condition(const struct item *item)
{
    for (const struct token *at = item->start; at < (item->body ? item->body : item->end); at++)
        if (strstr(at->text, "enable_if"))
            return true;
    return false;
}

static void bind_templates(struct candidate *candidate)
{
    struct parser *p = candidate->p;
    const struct callee *callee = candidate->callee;
    struct overload *overload = &candidate->overload;
    const struct item *item = overload->item;
    candidate->is_ruled_out = true;
    overload->scope = spec_bind_template(p, item, overload->home, callee->template_arguments);
    candidate->is_ruled_out = false;
    overload->parameters = spec_parameters(p, item->parameters);
    if (!overload->scope->first)
        return;
    deduce_arguments(candidate);
    if (callee->wanted)
        deduce_conversion(candidate);
    if (overload->parameters.pattern)
        deduce_pack(candidate);
    for (const struct symbol *symbol = overload->scope->first; symbol; symbol = symbol->next) {
        candidate->specificity--;
        candidate->is_ruled_out |= symbol->kind == SYMBOL_UNBOUND && !symbol->fallback;
    }
    spec_complete_template(p, overload->scope, callee->at);
    overload->parameters = spec_parameters(p, item->parameters);
    if (result_has_condition(item) && !spec_is(spec_skip_to(item->parameters, "-> { ;"), "->"))
        spec_result_type(p, item);
}

static void rank_object(struct candidate *candidate, struct rank *ranks)
{
    const struct callee *callee = candidate->callee;
    const struct item *item = candidate->overload.item;
    const bool is_const = spec_is_const_member(item);
    if (callee->self.type && item->name && candidate->overload.home &&
        !spec_is(spec_skip_to(item->start, "static friend ("), "static"))
        ranks[0] =
            (struct rank){!is_const && callee->self.qualifiers & QUALIFIER_CONST ? LOOSE : EXACT,
                          true, .binding = is_const};
    if (!callee->wanted)
        return;
    const struct type *result = converted_type(candidate->p, item);
    ranks[1].level = value_level(candidate->p, callee->wanted, (struct value){.type = result});
    /* An explicit one is for its own type. */
    if (spec_is_explicit(item) && ranks[1].level > QUALIFIED)
        ranks[1].level = MAX(ranks[1].level, LOOSE);
}

static void try_candidate(void *data)
{
    struct candidate *candidate = data;
    struct parser *p = candidate->p;
    const struct callee *callee = candidate->callee;
    const struct values *arguments = &callee->arguments;
    const struct parameters *parameters = &candidate->overload.parameters;
    bind_templates(candidate);
    if ((arguments->count > parameters->count && !parameters->is_variadic) ||
        (arguments->count < parameters->count && !parameters->at[arguments->count].fallback))
        rule_out(candidate, spec_format(&p->arena, "'%s' takes %u arguments, not %u",
                                        callee->at->text, parameters->count, arguments->count));
    struct rank *ranks = spec_allocate(&p->arena, (arguments->count + 2) * sizeof *ranks);
    candidate->overload.is_exact = true;
    if (parameters->dots)
        candidate->specificity += spec_specificity_of_pack(parameters->fixed);
    for (uint32_t i = 0; i < arguments->count; i++) {
        ranks[i] = i < parameters->count
                       ? rank_of(p, parameters->at[i].type, arguments->at[i])
                       : (struct rank){.level = parameters->pattern ? EXACT : LOOSE};
        candidate->overload.is_exact &= ranks[i].level <= QUALIFIED;
        candidate->overload.is_far_fetched |= ranks[i].level >= USER_DEFINED;
        candidate->overload.distance = MAX(candidate->overload.distance, 2 * ranks[i].level);
        if (ranks[i].level == NO_FIT)
            rule_out(candidate, spec_format(&p->arena, "argument %u of '%s' is %s, not %s", i + 1,
                                            callee->at->text, SPEC_TYPE(p, arguments->at[i].type),
                                            SPEC_TYPE(p, parameters->at[i].type)));
    }
    candidate->overload.distance += candidate->overload.item->template_list != NULL;
    rank_object(candidate, ranks + arguments->count);
    candidate->ranks = ranks;
}

bool spec_same_parameters(const struct parameters *a, const struct parameters *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = spec_identical_type(a->at[i].type, b->at[i].type);
    return same;
}

/* Is `b` one that the class of `a` has from a base, and declares again? */
static bool hides(const struct overload *a, const struct overload *b)
{
    struct parameters own = a->parameters;
    struct parameters inherited = b->parameters;
    own.count = inherited.count = MIN(own.count, inherited.count);
    return a->home->record && b->home->record &&
           spec_base_offset(a->home->record, b->home->record, &(uint64_t){0}) &&
           spec_same_parameters(&own, &inherited);
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    bool wins = false;
    for (uint32_t i = 0; i < a->callee->arguments.count + 2; i++) {
        const struct rank x = a->ranks[i];
        const struct rank y = b->ranks[i];
        int order = BC_COMPARE(x.level, y.level);
        if (!order && x.conversion && x.conversion == y.conversion)
            order = BC_COMPARE(x.after_conversion, y.after_conversion);
        if (!order && x.is_reference && y.is_reference)
            order = BC_COMPARE(x.binding, y.binding);
        if (order > 0)
            return false;
        wins |= order < 0;
    }
    const struct item *first = a->overload.item;
    const struct item *second = b->overload.item;
    if (wins || !first->template_list != !second->template_list)
        return wins || !first->template_list;
    if (a->specificity != b->specificity)
        return a->specificity > b->specificity;
    if (a->overload.home && b->overload.home && a->overload.home != b->overload.home)
        return hides(&a->overload, &b->overload);
    /* Declarations of one function: the first has the defaults. */
    return (!first->body || !second->body) && (uintptr_t)first->first < (uintptr_t)second->first &&
           first->space == second->space &&
           spec_same_parameters(&a->overload.parameters, &b->overload.parameters);
}

struct candidates {
    struct candidate *first;
    GHashTable *items;
};

/* "f<>(x)" */
static bool asks_for_template(const struct callee *callee)
{
    const struct token *name = callee->at;
    return name->text == callee->symbol->name && spec_is(name + 1, "<") && spec_is(name + 2, ">");
}

static void add_candidates(struct candidates *list, struct parser *p, const struct callee *callee,
                           const struct entry *entry)
{
    for (; entry; entry = entry->next) {
        bool is_new = (entry->item->body || entry->item->is_prototype) &&
                      !spec_is_specialisation(entry->item);
        is_new &= entry->item->template_list || !asks_for_template(callee);
        is_new &= !callee->is_implicit || !spec_is_explicit(entry->item);
        if (!is_new || !g_hash_table_add(list->items, (gpointer)entry->item))
            continue;
        struct candidate *candidate = SPEC_NEW(&p->arena, struct candidate);
        *candidate = (struct candidate){
            p, callee, {.item = entry->item, .home = entry->home}, .next = list->first};
        list->first = candidate;
    }
}

/* CUDA's vectors and narrow floats are classes in the global one. NULL if the file can declare
 * nothing beside the type. */
static const struct space *namespace_of(const struct parser *p, const struct type *type)
{
    if (spec_is_vector(type) || (type->kind == TYPE_FLOAT && type->size < 4))
        return p->context->opencl ? NULL : p->unit->global;
    return type->scope && type->scope->space != &spec_built_in_space ? type->scope->space : NULL;
}

/* The functions in the namespaces of the arguments' types, and their friends. */
static void add_associated(struct candidates *list, struct parser *p, const struct callee *callee,
                           const struct type *type)
{
    const char *name = callee->symbol->name;
    while (type->element && !spec_is_vector(type))
        type = type->element;
    const struct space *space = namespace_of(p, type);
    if (!space)
        return;
    const struct symbol *friends =
        spec_member_symbol(p, type->scope, spec_name(p, spec_format(&p->arena, "friend %s", name)));
    add_candidates(list, p, callee, friends ? friends->entries : NULL);
    for (const struct entry *entry = spec_entries(p->unit, name); entry; entry = entry->next)
        if (entry->space == space && !entry->item->owner)
            add_candidates(list, p, callee, &(struct entry){.item = entry->item});
    for (const struct field *base = type->fields; base && base->is_base; base = base->next)
        add_associated(list, p, callee, base->type);
}

static struct candidate *find_candidates(struct parser *p, const struct callee *callee)
{
    struct candidates list = {NULL, g_hash_table_new(NULL, NULL)};
    add_candidates(&list, p, callee, callee->symbol->entries);
    for (uint32_t i = 0; callee->is_unqualified && i < callee->arguments.count; i++)
        add_associated(&list, p, callee, callee->arguments.at[i].type);
    g_hash_table_unref(list.items);
    return list.first;
}

/* Constraints are not evaluated, so one must not have to decide. */
static void refuse_constraints(const struct candidate *list)
{
    for (const struct candidate *at = list; list && list->next && at; at = at->next)
        if (at->overload.item->is_constrained)
            SPEC_FAIL(at->p, at->callee->at, "overloads of '%s' with constraints are not supported",
                      at->callee->symbol->name);
}

struct overload spec_choose_overload(struct parser *p, const struct callee *callee)
{
    struct candidate *list = find_candidates(p, callee);
    const struct candidate *best = NULL;
    struct bankcheck_error *doubt = NULL;
    if (!list && !callee->optional)
        SPEC_FAIL(p, callee->at, "'%s' is specialised, but not declared", callee->at->text);
    refuse_constraints(list);
    for (struct candidate *candidate = list; candidate; candidate = candidate->next) {
        p->lacks_member = false;
        if (spec_attempt(p, try_candidate, candidate))
            best = !best || is_better(candidate, best) ? candidate : best;
        else if (!candidate->is_ruled_out && !p->lacks_member && !doubt)
            *(doubt = SPEC_NEW(&p->arena, struct bankcheck_error)) = *p->context->error;
    }
    /* One that could not be read may have fitted better. */
    const bool is_in_doubt =
        doubt && (best ? !best->overload.is_exact : !callee->optional || callee->heeds_doubt);
    if (is_in_doubt)
        *p->context->error = *doubt;
    if (is_in_doubt || (!best && !callee->optional))
        spec_raise(p->context);
    /* Beside overloads for vectors, a value of unknown type is for the built-in function. */
    for (uint32_t i = 0; best && callee->has_builtin && i < callee->arguments.count; i++)
        if (callee->arguments.at[i].type == &spec_opaque && i < best->overload.parameters.count &&
            !spec_is_number(best->overload.parameters.at[i].type) && best->ranks[i].level == LOOSE)
            best = NULL;
    for (const struct candidate *other = list; best && other; other = other->next)
        if (other != best && other->ranks && !is_better(best, other))
            SPEC_FAIL(p, callee->at, "several definitions of '%s' fit this call",
                      callee->symbol->name);
    return best ? spec_definition_of(p, best->overload) : (struct overload){0};
}
