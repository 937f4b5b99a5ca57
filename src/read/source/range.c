#include "read/source/range.h"

static struct value bound_of(struct parser *p, struct value whole, const char *name,
                             const struct token *at)
{
    const struct value member = spec_call_member(p, whole, name, (struct values){0}, at);
    if (member.type)
        return member;
    const struct callee callee = {&(struct symbol){.name = spec_name(p, name)}, at,
                                  .arguments = {&whole, 1}, .optional = true,
                                  .is_unqualified = true};
    const struct value found = spec_call(p, &callee);
    if (!found.type)
        SPEC_FAIL(p, at, "%s has no %s(), so it is no range", SPEC_TYPE(p, whole.type), name);
    return found;
}

/* "{1, 2, 4}" is an array of the first value's type. */
static struct value listed(struct parser *p)
{
    const struct token *opening = p->now.at;
    const struct values elements = spec_arguments(p);
    if (!elements.count || spec_is_list(elements.at->type) || elements.at->type->kind == TYPE_ARRAY)
        SPEC_FAIL(p, opening, "a range in braces must hold values");
    spec_expect(p, ")");
    return spec_make_from_list(p, spec_array_of(&p->arena, elements.at->type, elements.count),
                               elements, opening);
}

/* A compiler knows the length of a std::array, which its two pointers would hide. */
static struct value as_array(struct parser *p, struct value value)
{
    const struct field *field = value.type->fields;
    const bool is_array = field && field->name && spec_is(field->name, "__elements");
    return is_array && value.lvalue ? spec_field(p, value, field) : value;
}

struct range_for spec_begin_range(struct parser *p, const struct token *colon)
{
    struct range_for range = {.declaration = p->now.at, .colon = colon};
    p->now.at = colon + 1;
    const struct value value = as_array(p, spec_sees(p, "{") ? listed(p) : spec_enclosed(p, ")"));
    const struct token *closing = p->now.at - 1;
    spec_designate(p, value, colon);
    if (!value.lvalue || !spec_is_aggregate(value.type))
        SPEC_FAIL(p, colon + 1, "%s is no range", SPEC_TYPE(p, value.type));
    range.whole = spec_snapshot(p, value);
    range.whole.temporary = false;
    const bool is_array = value.type->kind == TYPE_ARRAY;
    if (is_array && !value.type->count)
        SPEC_FAIL(p, colon + 1, "the size of this array is not known");
    range.at = spec_bind_variable(p, colon, &spec_auto,
                                  is_array ? spec_number(p, &spec_long, 0)
                                           : bound_of(p, range.whole, "begin", colon));
    range.end = is_array ? spec_number(p, &spec_long, value.type->count)
                         : spec_bind_variable(p, closing, &spec_auto,
                                              bound_of(p, range.whole, "end", closing));
    return range;
}

struct value spec_range_goes_on(struct parser *p, const struct range_for *range)
{
    const char *op = range->whole.type->kind == TYPE_ARRAY ? "<" : "!=";
    return spec_truth(p, spec_binary(p, op, range->at, range->end, range->colon), range->colon);
}

static struct value element_of(struct parser *p, const struct range_for *range)
{
    const struct token *colon = range->colon;
    struct value at = range->at;
    if (range->whole.type->kind == TYPE_ARRAY)
        return spec_dereference(p, spec_advance(p, spec_rvalue(p, range->whole), at, false, colon),
                                colon);
    const struct value element = spec_call_operator(p, "*", (struct values){&at, 1}, colon);
    return element.type ? element : spec_dereference(p, at, colon);
}

void spec_declare_range_element(struct parser *p, const struct range_for *range)
{
    const struct token *body = p->now.at;
    struct value element = element_of(p, range);
    element.first = range->whole.first;
    element.last = range->whole.last;
    p->now.at = range->declaration;
    struct specifiers specifiers = spec_specifiers(p);
    if (spec_sees_bindings(p, &specifiers)) {
        spec_declare_bindings(p, &specifiers, p->now.at, element);
    } else {
        const struct declarator declarator = spec_declarator(p, &specifiers);
        if (!declarator.name)
            spec_expected(p, "a name");
        spec_expect(p, ":");
        spec_declare_bound(p, &declarator, element);
    }
    p->now.at = body;
}

void spec_step_range(struct parser *p, const struct range_for *range)
{
    struct value at = range->at;
    if (!spec_call_operator(p, "++", (struct values){&at, 1}, range->colon).type)
        spec_store(p, at, spec_binary(p, "+", at, spec_number(p, &spec_int, 1), range->colon));
}

const struct token *spec_range_colon(const struct token *first)
{
    const struct token *mark = spec_skip_to(first, ": ; ?");
    return spec_is(mark, ":") ? mark : NULL;
}
