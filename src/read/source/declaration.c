/* Declarations of variables and type names. */
#include "read/source/parser.h"

const struct type *spec_resolve_auto(const struct type *type, struct value value)
{
    const struct type *inner = type;
    while (inner->kind == TYPE_POINTER)
        inner = inner->element;
    return inner->kind == TYPE_AUTO ? value.type : type;
}

bool spec_is_auto(const struct type *type)
{
    return spec_resolve_auto(type, (struct value){0}) != type;
}

/* What a reference refers to; its type is NULL if that is a temporary copy of the value. */
static struct value referent(struct parser *p, const struct token *name,
                             const struct type *reference, struct value value)
{
    const struct type *type = spec_resolve_auto(reference->element, value);
    const bool is_const = reference->qualifiers & QUALIFIER_CONST;
    uint64_t offset = 0;
    if (value.choice && (!is_const || value.chooses_variables))
        spec_designate(p, value, name);
    if (value.lvalue &&
        (spec_same_type(type, value.type) || spec_base_offset(value.type, type, &offset))) {
        value = spec_snapshot(p, spec_part(p, value, type, offset));
        value.qualifiers =
            reference->qualifiers | (type == reference->element ? 0 : value.qualifiers);
        return value;
    }
    if (!is_const && !reference->is_rvalue_reference && !name->source->built_in &&
        value.type->kind != TYPE_OPAQUE && type->kind != TYPE_OPAQUE)
        SPEC_FAIL(p, name, "a reference to %s cannot be bound to this %s", SPEC_TYPE(p, type),
                  SPEC_TYPE(p, value.type));
    return (struct value){0};
}

struct value spec_bind_variable(struct parser *p, const struct token *name, const struct type *type,
                                struct value value)
{
    const bool is_reference = type->kind == TYPE_REFERENCE;
    uint8_t qualifiers = 0;
    if (is_reference) {
        struct value place = referent(p, name, type, value);
        place.temporary = false;
        place.choice = 0;
        if (place.type)
            return place;
        qualifiers = type->qualifiers;
        type = type->element;
    }
    if (value.type->has_state && !value.temporary)
        SPEC_FAIL(p, name, "the copy of a mutable lambda is not supported");
    value = spec_rvalue(p, value);
    struct value place = spec_fresh(p, spec_resolve_auto(type, value), name);
    spec_initialise(p, place, value);
    spec_request(p, place, BC_STORE);
    place.qualifiers = qualifiers;
    place.object->is_copy = is_reference;
    return place;
}

static struct value declare_variable(struct parser *p, const struct declarator *declarator,
                                     struct value value)
{
    const bool is_reference = declarator->type->kind == TYPE_REFERENCE;
    value.qualifiers |= is_reference ? 0 : declarator->qualifiers;
    if (declarator->name)
        spec_declare(p, declarator->name->text, SYMBOL_VALUE, value)->is_reference = is_reference;
    return value;
}

struct value spec_declare_bound(struct parser *p, const struct declarator *declarator,
                                struct value value)
{
    const struct token *name = declarator->name ? declarator->name : declarator->first;
    return declare_variable(p, declarator, spec_bind_variable(p, name, declarator->type, value));
}

static bool has_initialiser(const struct parser *p) { return spec_is_any(p->now.at, "= { ("); }

static void skip_initialiser(struct parser *p)
{
    p->now.at = spec_skip_in_list(p->now.at, ", ; <");
}

static void give_contents(struct parser *p, struct object *object, bool is_const)
{
    struct value given;
    const struct value start = spec_fresh(p, object->type, object->token);
    object->is_const = is_const;
    /* The host, or an earlier launch, may have overwritten it. */
    const struct type *writable = object->space == BC_GLOBAL ? object->type : NULL;
    object->has_image =
        has_initialiser(p) && (is_const || !spec_may_change(p->unit, object->token, writable));
    if (object->has_image)
        spec_initialiser(p, start);
    if (spec_is_number(object->type) &&
        spec_given_scalar(p, object->name, -1, object->type, &given)) {
        spec_initialise(p, start, given);
        object->has_image = false;
    }
    object->contents = spec_image_of(p, start.object);
}

/* However often its function is called, it is one object. */
static struct value memory_variable(struct parser *p, const struct declarator *declarator,
                                    uint32_t align)
{
    const struct type *type = declarator->type;
    const uint64_t key =
        spec_mix(spec_mix((uintptr_t)declarator->name, type->size), spec_innermost(type)->size);
    if (type->has_defaults && declarator->space != BC_SHARED && !has_initialiser(p) &&
        !p->now.scope->is_top)
        SPEC_FAIL(p, declarator->name, "a static variable with a constructor is not supported");
    struct object *object = spec_recall(p, key);
    if (type->kind == TYPE_VOID || type->kind == TYPE_REFERENCE || type->kind >= TYPE_AUTO)
        SPEC_FAIL(p, declarator->name, "a variable in memory cannot be %s", SPEC_TYPE(p, type));
    spec_require_layout(p, type, declarator->name);
    if (!object) {
        spec_remember(p, key,
                      object = spec_memory(p, declarator->space, type, declarator->name, align));
        if (object->space != BC_SHARED && (has_initialiser(p) || spec_is_number(type)))
            give_contents(p, object, declarator->qualifiers & QUALIFIER_CONST);
    }
    if (has_initialiser(p))
        skip_initialiser(p);
    struct value whole = spec_whole(p, object, declarator->name);
    whole.type = type;
    return whole;
}

/* "= x", "(x)" or "{x}" */
static struct value single_value(struct parser *p)
{
    const char *closing = spec_accept(p, "(") ? ")" : spec_accept(p, "{") ? "}" : NULL;
    if (!closing)
        spec_expect(p, "=");
    return closing ? spec_enclosed(p, closing) : spec_assignment(p);
}

/* "T *p = (T *)malloc(sizeof *p)" */
static bool asks_own_type(const struct parser *p, const struct token *name)
{
    const struct token *end = spec_skip_in_list(p->now.at, ", ; <");
    for (const struct token *at = p->now.at; at < end; at++) {
        const struct token *before = at - 1;
        while (at->text == name->text && spec_is_any(before, "( *"))
            before--;
        if (at->text == name->text && spec_is_any(before, "sizeof decltype typeof __typeof__"))
            return true;
    }
    return false;
}

static struct value private_variable(struct parser *p, const struct specifiers *specifiers,
                                     const struct declarator *declarator)
{
    const struct token *name = declarator->name;
    const struct type *type = declarator->type;
    const bool is_fixed = specifiers->is_constexpr || specifiers->is_static || p->now.scope->is_top;
    const bool is_inferred = type->kind == TYPE_REFERENCE || spec_is_auto(type);
    struct value value;
    if (p->now.scope->is_top && spec_is_number(type) && !name->source->built_in &&
        spec_given_scalar(p, name->text, -1, type, &value)) {
        skip_initialiser(p);
        value.runtime = false;
        return spec_bind_variable(p, name, type, value);
    }
    if (is_inferred || (is_fixed && (spec_is_number(type) || type == &spec_function_pointer) &&
                        spec_sees(p, "=") && !spec_is(p->now.at + 1, "{"))) {
        const guint mark = p->program->code->len;
        value = single_value(p);
        if (is_fixed && specifiers->is_const && type->kind != TYPE_REFERENCE) {
            value = spec_rvalue(p, value);
            spec_fold(p, mark, &value);
        }
        return spec_bind_variable(p, name, type, value);
    }
    const struct value place = spec_fresh(p, type, name);
    place.object->quiet = p->now.scope->is_top;
    /* The flags of a sampler are not declared. */
    if (!has_initialiser(p) || (type->kind == TYPE_OPAQUE && p->context->opencl)) {
        spec_clobber(p, place, BC_REASON_UNSET);
        spec_default_construct(p, place, name);
        if (has_initialiser(p))
            skip_initialiser(p);
    } else {
        if (asks_own_type(p, name))
            declare_variable(p, declarator, place);
        spec_initialiser(p, place);
        spec_request(p, place, BC_STORE);
    }
    return place;
}

static void variable(struct parser *p, const struct specifiers *specifiers,
                     struct declarator declarator)
{
    const struct type *type = declarator.type;
    const bool is_set = has_initialiser(p);
    if (type->kind == TYPE_ARRAY && !type->count && is_set)
        type = declarator.type =
            spec_array_of(&p->arena, type->element, spec_count_elements(p, type->element));
    /* In OpenCL, "__local float *p" only points into that space. */
    const bool only_points = p->context->opencl && spec_innermost(type)->kind == TYPE_POINTER;
    const bool is_constant = specifiers->is_const && is_set && !spec_is_aggregate(type);
    if (only_points || is_constant || type->kind == TYPE_OPAQUE)
        declarator.space = BC_SPACE_COUNT;
    const bool is_unset = p->now.scope->is_top && !is_set && declarator.space == BC_SPACE_COUNT;
    if (is_unset && type->kind != TYPE_ARRAY) {
        if (specifiers->space != BC_SPACE_COUNT)
            declarator.space = specifiers->space;
        spec_parameter(p, &declarator, p->runs_top_level ? (int)p->parameters->len : -1);
        return;
    }
    /* A static table needs memory only if it is indexed at run time. */
    const bool is_static =
        specifiers->is_static && !p->now.scope->is_top &&
        (!specifiers->is_const || spec_knows(p, spec_key(p, declarator.name), FACT_IN_MEMORY));
    if (p->on_host)
        declarator.space = BC_SPACE_COUNT;
    else if (is_unset || (is_static && declarator.space == BC_SPACE_COUNT))
        declarator.space = BC_GLOBAL;
    const struct value value = declarator.space == BC_SPACE_COUNT
                                   ? private_variable(p, specifiers, &declarator)
                                   : memory_variable(p, &declarator, specifiers->align);
    declare_variable(p, &declarator, value);
    if (!p->now.scope->is_top && !p->now.scope->record)
        p->now.scope->last->point = declarator.name;
}

static void type_name(struct parser *p, struct declarator declarator, uint32_t align)
{
    const struct type *type = declarator.type;
    if (spec_sees(p, "(")) {
        type = &spec_function_pointer;
        p->now.at = spec_after(p->now.at);
    }
    if (align && align != type->align) {
        struct type *aligned = SPEC_NEW(&p->arena, struct type);
        *aligned = *type;
        aligned->align = align;
        type = aligned;
    }
    spec_declare(p, declarator.name->text, SYMBOL_TYPE,
                 (struct value){.type = type, .qualifiers = declarator.qualifiers});
}

static bool is_prototype(struct parser *p)
{
    const struct token *opening = p->now.at;
    if (!spec_accept(p, "("))
        return false;
    const bool has_types = spec_sees(p, ")") || spec_starts_type(p) ||
                           (opening[1].kind == TOKEN_NAME && opening[2].kind == TOKEN_NAME);
    p->now.at = has_types ? spec_skip_to(opening, ", ;") : opening;
    return has_types;
}

static bool other_declaration(struct parser *p)
{
    const struct token *first = p->now.at;
    if (spec_is(first, "using") && first[1].kind == TOKEN_NAME &&
        spec_is(spec_skip_attributes(first + 2), "=")) {
        struct specifiers attributes = {0};
        p->now.at += 2;
        spec_attributes(p, &attributes);
        spec_next(p);
        const struct value aliased = spec_qualified_type(p);
        attributes.type = aliased.type;
        attributes.qualifiers = aliased.qualifiers;
        struct declarator declarator = spec_declarator(p, &attributes);
        declarator.name = first + 1;
        type_name(p, declarator, attributes.align);
    } else if (spec_is_any(first, "using namespace")) {
        spec_using(p);
    } else if (spec_is_any(first, "static_assert _Static_assert")) {
        p->now.at = spec_skip_to(first, ";");
    } else {
        return false;
    }
    spec_expect(p, ";");
    return true;
}

static void declare_members(struct parser *p, struct value whole)
{
    for (const struct field *field = whole.type->fields; field; field = field->next) {
        struct value member = spec_part(p, whole, field->type, field->offset);
        member.qualifiers |= field->qualifiers;
        if (field->name)
            spec_declare(p, field->name->text, SYMBOL_VALUE, member)->point = field->name;
        else
            declare_members(p, member);
    }
}

/* Its members are variables of the block. */
static void anonymous_union(struct parser *p, const struct specifiers *specifiers,
                            const struct token *first)
{
    if (specifiers->space != BC_SPACE_COUNT || specifiers->is_static)
        SPEC_FAIL(p, first, "an anonymous union in memory is not supported; give it a name");
    const struct value whole = spec_fresh(p, specifiers->type, first);
    spec_clobber(p, whole, BC_REASON_UNSET);
    spec_default_construct(p, whole, first);
    declare_members(p, whole);
}

static void bindings(struct parser *p, const struct specifiers *specifiers)
{
    const struct token *first = p->now.at;
    p->now.at = spec_after(spec_skip_to(first, "["));
    spec_declare_bindings(p, specifiers, first, single_value(p));
    spec_expect(p, ";");
}

void spec_declaration(struct parser *p)
{
    if (other_declaration(p))
        return;
    const struct token *first = p->now.at;
    struct specifiers specifiers = spec_specifiers(p);
    if (spec_sees_bindings(p, &specifiers)) {
        bindings(p, &specifiers);
        return;
    }
    const bool is_in_kernel = !p->on_host && !p->now.scope->is_top && !p->now.scope->record;
    if (spec_sees(p, ";") && specifiers.type->is_union && !specifiers.type->name && is_in_kernel)
        anonymous_union(p, &specifiers, first);
    for (bool more = !spec_sees(p, ";"); more; more = spec_accept(p, ",")) {
        const struct declarator declarator = spec_declarator(p, &specifiers);
        if (!declarator.name)
            spec_expected(p, "a name");
        if (spec_sees(p, "<"))
            p->now.at = spec_skip_angles(p->now.at);
        if (specifiers.is_typedef)
            type_name(p, declarator, specifiers.align);
        else if (!is_prototype(p))
            variable(p, &specifiers, declarator);
    }
    spec_expect(p, ";");
}
