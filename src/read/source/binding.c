/* Structured bindings: "auto [a, b] = value". */
#include "read/source/parser.h"

bool spec_sees_bindings(const struct parser *p, const struct specifiers *specifiers)
{
    const struct token *at = p->now.at + spec_is_any(p->now.at, "& &&");
    return specifiers->type->kind == TYPE_AUTO && spec_is(at, "[") && !spec_is(at + 1, "[");
}

/* A class may name its parts itself, with get() and tuple_size. */
static bool may_have_get(struct parser *p, const struct type *type)
{
    const char *get = spec_name(p, "get");
    const struct symbol *member = spec_member_symbol(p, type->scope, get);
    const struct entry *entry = member ? member->entries : spec_entries(p->unit, get);
    for (; entry; entry = entry->next)
        if (entry->item->template_list && entry->item->space != &spec_built_in_space)
            return true;
    return spec_member_symbol(p, type->scope, spec_name(p, "friend get"));
}

static void list_parts(struct parser *p, struct value whole, struct values *parts)
{
    const struct type *type = whole.type;
    for (uint64_t i = 0; i < type->count; i++)
        spec_append(p, parts, spec_part(p, whole, type->element, i * type->element->size));
    for (const struct field *field = type->fields; field; field = field->next) {
        const struct value part = spec_field(p, whole, field);
        /* The prelude's tuple and array keep their parts one level down. */
        if (!field->name || spec_is_any(field->name, "__rest __elements"))
            list_parts(p, part, parts);
        else
            spec_append(p, parts, part);
    }
}

/* The variable that the names are parts of. */
static struct value hidden_variable(struct parser *p, const struct specifiers *specifiers,
                                    const struct token *first, struct value value)
{
    if (spec_is(first, "[") && value.type->kind == TYPE_ARRAY)
        SPEC_FAIL(p, first, "a structured binding that copies an array is not supported");
    struct type *reference = spec_reference_to(&p->arena, &spec_auto, specifiers->qualifiers);
    reference->is_rvalue_reference = spec_is(first, "&&");
    struct value whole =
        spec_bind_variable(p, first, spec_is(first, "[") ? &spec_auto : reference, value);
    whole.qualifiers |= specifiers->qualifiers;
    return whole;
}

void spec_declare_bindings(struct parser *p, const struct specifiers *specifiers,
                           const struct token *first, struct value value)
{
    const struct token *end = p->now.at;
    const struct type *type = value.type;
    if (!spec_is_aggregate(type) || type->is_union)
        SPEC_FAIL(p, first, "%s has no parts to bind", SPEC_TYPE(p, type));
    if (type->scope && type->scope->space != &spec_built_in_space && may_have_get(p, type))
        SPEC_FAIL(p, first, "a structured binding through get() is not supported");
    struct values parts = {0};
    list_parts(p, hidden_variable(p, specifiers, first, value), &parts);
    p->now.at = first + !spec_is(first, "[");
    for (uint32_t i = 0; i < parts.count; i++) {
        spec_expect(p, i ? "," : "[");
        const struct token *name = spec_expect_name(p);
        spec_declare(p, name->text, SYMBOL_VALUE, parts.at[i])->point = name;
    }
    spec_expect(p, "]");
    p->now.at = end;
}
