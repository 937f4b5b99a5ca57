/* Deducing a template's arguments from a pattern, and ranking the patterns that fit. */
#include "read/source/pack.h"

struct symbol *spec_pack_at_end(struct values patterns)
{
    struct symbol *last = patterns.count ? patterns.at[patterns.count - 1].type->deduced : NULL;
    return last && last->kind == SYMBOL_PACK ? last : NULL;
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

static bool deduce_pack(struct parser *p, struct symbol *pack, struct values arguments,
                        uint32_t first)
{
    for (uint32_t i = first; i < arguments.count; i++)
        if (pack->takes_type == !!arguments.at[i].ref)
            return false;
    if (!pack->elements)
        spec_bind_pack(p, pack, arguments, first);
    const struct symbol *element = pack->elements->first;
    for (; element && first < arguments.count; element = element->next, first++)
        if (!same_argument(p, element->value, arguments.at[first]))
            return false;
    return !element && first == arguments.count;
}

static bool deduce_arguments(struct parser *p, struct values patterns, struct values arguments)
{
    struct symbol *pack = spec_pack_at_end(patterns);
    const uint32_t fixed = patterns.count - (pack != NULL);
    /* A pattern may leave out arguments that have defaults. */
    bool matches =
        fixed == arguments.count ||
        (fixed < arguments.count && (pack || !arguments.at[arguments.count - 1].in_pack));
    for (uint32_t i = 0; matches && i < fixed; i++)
        matches = spec_deduce(p, patterns.at[i], arguments.at[i], true);
    return matches && (!pack || deduce_pack(p, pack, arguments, fixed));
}

static bool deduce_parameter(struct parser *p, struct symbol *parameter, struct value argument)
{
    if (parameter->stands_for)
        return true;
    if (parameter->kind == SYMBOL_UNBOUND && !parameter->takes_type && !argument.ref)
        SPEC_FAIL(p, parameter->token, "a concept as a template's parameter is not supported");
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

enum { STEP = MAX_ARGUMENTS, CONCRETE = 16 * STEP };

/* Any list with a pack is less special than one with none, and more so the later it starts. */
int spec_specificity_of_pack(uint32_t fixed) { return 2 * (int)fixed - STEP / 2; }

static int specificity_of_list(struct values patterns)
{
    int sum = spec_pack_at_end(patterns) ? spec_specificity_of_pack(patterns.count - 1) : 0;
    for (uint32_t i = 0; i < patterns.count; i++)
        sum += spec_specificity(patterns.at[i]);
    return sum;
}

int spec_specificity(struct value pattern)
{
    const struct type *type = pattern.type;
    int sum = STEP * (int)bc_popcount(pattern.qualifiers);
    if (type->kind == TYPE_PATTERN && type->deduced)
        return sum;
    if (!spec_is_pattern(type) || (type->kind == TYPE_PATTERN && !type->instance_of))
        return sum + CONCRETE;
    if (type->arguments)
        sum += specificity_of_list(*type->arguments);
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

/* There may be hundreds of explicit specialisations to pass over, so each is read only once. */
static uint64_t key_of_explicit(const struct entry *special, const struct scope *home)
{
    return spec_mix((uintptr_t)(special->name + 1), (uintptr_t)home);
}

bool spec_is_for_other_arguments(struct parser *p, const struct entry *special, struct scope *home,
                                 struct values arguments)
{
    if (!spec_is_specialisation(special->item))
        return false;
    struct values *own = spec_recall(p, key_of_explicit(special, home));
    if (!own) {
        spec_bind_template(p, special->item, home, (struct values){0});
        p->now.at = special->name + 1;
        own = SPEC_NEW(&p->arena, struct values);
        *own = spec_template_arguments(p);
        spec_remember(p, key_of_explicit(special, home), own);
    }
    return !deduce_arguments(p, *own, arguments);
}

bool spec_specialises(struct parser *p, const struct token *name, struct values arguments,
                      int *specificity)
{
    p->now.at = name + 1;
    const struct values patterns = spec_template_arguments(p);
    if (!deduce_arguments(p, patterns, arguments))
        return false;
    *specificity += specificity_of_list(patterns);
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
