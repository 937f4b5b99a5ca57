/* Initialisers and constructors. */
#include "read/source/pack.h"

static bool has_constructor(struct parser *p, const struct type *type)
{
    return type->kind == TYPE_RECORD && type->scope &&
           spec_member_symbol(p, type->scope, spec_name(p, SPEC_CONSTRUCTOR));
}

static void default_field(struct parser *p, struct value whole, const struct field *field)
{
    const struct value part = spec_part(p, whole, field->type, field->offset);
    const struct cursor before = p->now;
    if (field->initialiser) {
        p->now.at = field->initialiser;
        p->now.instance = spec_mix(before.instance, (uint64_t)whole.object->key + field->offset);
        spec_open_scope(p, whole.type->scope)->self = whole;
        spec_initialiser(p, part);
    } else if (field->type->has_defaults) {
        spec_default_construct(p, part, whole.first);
    }
    p->now = before;
}

/* Constructs the elements from `first` on, and the fields from `field` on. */
static void default_rest(struct parser *p, struct value place, uint64_t first,
                         const struct field *field)
{
    const struct type *type = place.type;
    if (!type->has_defaults)
        return;
    if (type->count > MAX_TRACKED_LEAVES) {
        spec_clobber(p, place, bc_add_reason(p->program, "a large array is constructed"));
        return;
    }
    const uint64_t instance = p->now.instance;
    for (uint64_t i = first; i < type->count; i++) {
        p->now.instance = spec_mix(instance, i);
        spec_default_construct(p, spec_part(p, place, type->element, i * type->element->size),
                               place.first);
    }
    p->now.instance = instance;
    for (; field; field = field->next)
        if (!type->is_union || field->initialiser)
            default_field(p, place, field);
}

void spec_default_construct(struct parser *p, struct value place, const struct token *at)
{
    if (!has_constructor(p, place.type) ||
        !spec_call_member(p, place, SPEC_CONSTRUCTOR, (struct values){0}, at).type)
        default_rest(p, place, 0, place.type->fields);
}

void spec_default_beside_base(struct parser *p, struct value place, const struct type *base)
{
    if (spec_same_type(place.type, base))
        return;
    for (const struct field *field = place.type->fields; field; field = field->next) {
        if (field->is_base && (spec_same_type(field->type, base) ||
                               spec_base_offset(field->type, base, &(uint64_t){0})))
            spec_default_beside_base(p, spec_part(p, place, field->type, field->offset), base);
        else
            default_field(p, place, field);
    }
}

/* The "(...)" or "{...}" that a constructor's list gives a member, a base or the class itself. */
static const struct token *initialiser_of(struct parser *p, const struct item *item,
                                          const struct field *field)
{
    for (const struct token *at = spec_skip_to(item->parameters, ": {"); at < item->body;) {
        const struct token *name = at + 1;
        const struct token *opening = spec_skip_in_list(name, "( { <");
        p->now.at = name;
        const bool is_member = opening == name + 1 && !spec_starts_type_name(p);
        if (field->name ? is_member && name->text == field->name->text
                        : !is_member && spec_same_type(spec_specifiers(p).type, field->type))
            return opening;
        at = spec_after(opening);
    }
    return NULL;
}

static bool initialise_listed(struct parser *p, const struct item *item, struct value whole,
                              const struct field *field)
{
    const struct value part = spec_part(p, whole, field->type, field->offset);
    bool is_listed = false;
    if (!field->name && !field->is_base) {
        for (const struct field *inner = field->type->fields; inner; inner = inner->next)
            is_listed |= initialise_listed(p, item, part, inner);
        return is_listed;
    }
    const struct token *opening = initialiser_of(p, item, field);
    if (opening) {
        p->now.at = opening;
        spec_initialiser(p, part);
    }
    return opening;
}

/* Members are made in the order of their declarations, whatever that of the list. */
void spec_initialise_members(struct parser *p, const struct item *item, struct value self)
{
    if (initialise_listed(p, item, self, &(struct field){.type = self.type, .is_base = true}))
        return;
    for (const struct field *field = self.type->fields; field; field = field->next)
        if (!initialise_listed(p, item, self, field) &&
            (!self.type->is_union || field->initialiser))
            default_field(p, self, field);
}

/* A class may convert to the vector, as __half2_raw does. */
static struct value as_components(struct parser *p, struct value value, const struct type *vector,
                                  const struct token *at)
{
    value = spec_rvalue(p, value);
    const struct value converted = value.type->kind == TYPE_RECORD
                                       ? spec_call_conversion(p, value, vector, false, at)
                                       : (struct value){0};
    return converted.type && spec_same_type(converted.type, vector) ? spec_rvalue(p, converted)
                                                                    : value;
}

/* OpenCL builds a vector from any mix of scalars and vectors, or from one scalar. */
static void construct_vector(struct parser *p, struct value place, struct values arguments,
                             const struct token *at)
{
    const struct type *element = place.type->element;
    uint64_t filled = 0;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const struct value argument = as_components(p, arguments.at[i], place.type, at);
        const struct type *from = spec_is_vector(argument.type) ? argument.type->element : NULL;
        const uint64_t count = from                   ? argument.type->count
                               : arguments.count == 1 ? place.type->count
                                                      : 1;
        if (argument.type->kind == TYPE_RECORD && !from)
            SPEC_FAIL(p, at, "cannot convert %s to %s", SPEC_TYPE(p, argument.type),
                      SPEC_TYPE(p, place.type));
        for (uint64_t k = 0; k < count && filled < place.type->count; k++)
            spec_initialise(p, spec_part(p, place, element, element->size * filled++),
                            from ? spec_part(p, argument, from, k * from->size) : argument);
    }
    if (filled < place.type->count)
        SPEC_FAIL(p, at, "too few components for %s", SPEC_TYPE(p, place.type));
}

/* "T x(y)" may use a conversion operator of y, even an explicit one. False if there is none. */
static bool construct_by_conversion(struct parser *p, struct value place, struct values arguments,
                                    const struct token *at)
{
    if (arguments.count != 1 || place.type->is_reference_member ||
        arguments.at[0].type->kind != TYPE_RECORD ||
        !spec_member_symbol(p, arguments.at[0].type->scope, spec_name(p, "operator")))
        return false;
    const struct value converted =
        spec_call_conversion(p, spec_rvalue(p, arguments.at[0]), place.type, false, at);
    if (converted.type)
        spec_initialise(p, place, converted);
    return converted.type;
}

void spec_construct(struct parser *p, struct value place, struct values arguments,
                    const struct token *at)
{
    const struct type *type = place.type;
    uint64_t offset = 0;
    const bool converts =
        arguments.count == 1 &&
        (type->kind != TYPE_RECORD || spec_same_type(type, arguments.at[0].type) ||
         spec_base_offset(arguments.at[0].type, type, &offset));
    spec_descend(p);
    if (converts) {
        if (spec_is_aggregate(type) || !construct_by_conversion(p, place, arguments, at))
            spec_initialise(p, place, arguments.at[0]);
    } else if (has_constructor(p, type) &&
               spec_call_member(p, place, SPEC_CONSTRUCTOR, arguments, at).type) {
        /* done */
    } else if (!arguments.count || type->kind == TYPE_OPAQUE) {
        for (uint32_t i = 0; i < arguments.count; i++)
            spec_rvalue(p, arguments.at[i]);
        spec_zero(p, place);
        default_rest(p, place, 0, type->fields);
    } else if (spec_is_vector(type)) {
        construct_vector(p, place, arguments, at);
    } else if (!construct_by_conversion(p, place, arguments, at)) {
        SPEC_FAIL(p, at, "cannot make %s from %s", SPEC_TYPE(p, type),
                  arguments.count == 1 ? SPEC_TYPE(p, arguments.at[0].type) : "these arguments");
    }
    spec_ascend(p);
}

struct value spec_make_from(struct parser *p, const struct type *type, struct value value,
                            bool is_implicit, const struct token *at)
{
    struct value made = spec_fresh(p, type, at);
    const struct values arguments = {&value, 1};
    spec_descend(p);
    if (is_implicit && has_constructor(p, type))
        spec_call(
            p, &(struct callee){spec_member_symbol(p, type->scope, spec_name(p, SPEC_CONSTRUCTOR)),
                                at, .arguments = arguments, .self = made, .is_implicit = true});
    else
        spec_construct(p, made, arguments, at);
    spec_ascend(p);
    made.temporary = true;
    return made;
}

static void fill_aggregate(struct parser *p, struct value place, struct values elements,
                           const struct token *at)
{
    const struct type *type = place.type;
    const struct field *field = type->fields;
    uint32_t used = 0;
    /* The braces of a struct's only array may be left out. */
    if (field && !field->next && field->type->kind == TYPE_ARRAY && elements.count &&
        (elements.count > 1 || !spec_is_list(elements.at->type))) {
        fill_aggregate(p, spec_part(p, place, field->type, 0), elements, at);
        return;
    }
    spec_zero(p, place);
    for (; used < MIN(type->count, elements.count); used++)
        spec_initialise(p, spec_part(p, place, type->element, used * type->element->size),
                        elements.at[used]);
    for (; field && used < elements.count; field = type->is_union ? NULL : field->next)
        spec_initialise(p, spec_part(p, place, field->type, field->offset), elements.at[used++]);
    if (used < elements.count)
        SPEC_FAIL(p, at, "too many initialisers for %s", SPEC_TYPE(p, type));
    default_rest(p, place, used, field);
}

static void fill_from_list(struct parser *p, struct value place, struct values elements,
                           const struct token *at)
{
    const bool is_copy = elements.count == 1 && spec_same_type(place.type, elements.at[0].type);
    if (spec_is_aggregate(place.type) && !has_constructor(p, place.type) && !is_copy)
        fill_aggregate(p, place, elements, at);
    else
        spec_construct(p, place, elements, at);
}

struct value spec_make_from_list(struct parser *p, const struct type *type, struct values elements,
                                 const struct token *at)
{
    if (type->kind == TYPE_VOID || type->kind == TYPE_AUTO)
        SPEC_FAIL(p, at, "a braced list has no type of its own");
    struct value made = spec_fresh(p, type, at);
    fill_from_list(p, made, elements, at);
    made.temporary = true;
    return spec_is_aggregate(type) ? made : spec_rvalue(p, made);
}

static bool sees_text_for(const struct parser *p, const struct type *element)
{
    return p->now.at->kind == TOKEN_STRING && spec_is_integer(element) && element->size == 1;
}

/* Returns false unless an array of characters is given a string. */
static bool fill_from_string(struct parser *p, struct value place)
{
    const struct type *type = place.type;
    const struct token *first = p->now.at;
    if (type->kind != TYPE_ARRAY || !sees_text_for(p, type->element))
        return false;
    size_t length = 0;
    const char *text = spec_string_bytes(p, &length);
    if (length > type->count)
        SPEC_FAIL(p, first, "the string is too long for %s", SPEC_TYPE(p, type));
    spec_zero(p, place);
    for (size_t i = 0; i < length; i++)
        spec_initialise(p, spec_part(p, place, type->element, i),
                        spec_number(p, type->element, (uint8_t)text[i]));
    return true;
}

static void braced(struct parser *p, struct value place);
static void members(struct parser *p, struct value place, struct value *pending);

/* Inner braces may be left out, so a value that has been read may be `pending` for a member. */
static void element(struct parser *p, struct value place, struct value *pending)
{
    spec_charge(p, 1);
    if (!pending->type) {
        if (spec_sees(p, "{"))
            braced(p, place);
        else if (!fill_from_string(p, place))
            *pending = spec_assignment(p);
        if (pending->type && !spec_innermost(place.type)->has_reference)
            *pending = spec_rvalue(p, *pending);
        if (!spec_sees(p, "}"))
            spec_expect(p, ",");
    }
    if (!pending->type)
        return;
    if (spec_is_aggregate(place.type) && !spec_same_type(place.type, pending->type) &&
        !has_constructor(p, place.type)) {
        members(p, place, pending);
        return;
    }
    spec_initialise(p, place, *pending);
    pending->type = NULL;
}

static void members(struct parser *p, struct value place, struct value *pending)
{
    const struct type *type = place.type;
    const struct field *field = type->fields;
    uint64_t i = 0;
    for (; i < type->count && (pending->type || !spec_sees(p, "}")); i++)
        element(p, spec_part(p, place, type->element, i * type->element->size), pending);
    for (; field && (pending->type || !spec_sees(p, "}"));
         field = type->is_union ? NULL : field->next)
        element(p, spec_part(p, place, field->type, field->offset), pending);
    default_rest(p, place, i, field);
}

/* "{.a = 1, .c = 3}". C++ wants them in the order of the members. */
static void designated(struct parser *p, struct value place)
{
    const struct field *field = place.type->fields;
    while (spec_accept(p, ".")) {
        const struct token *name = spec_expect_name(p);
        for (; field && (!field->name || field->name->text != name->text); field = field->next)
            if (!place.type->is_union)
                default_field(p, place, field);
        if (!field)
            SPEC_FAIL(p, name, "'%s' is not among the next members of %s", name->text,
                      SPEC_TYPE(p, place.type));
        spec_initialiser(p, spec_part(p, place, field->type, field->offset));
        field = place.type->is_union ? NULL : field->next;
        if (!spec_sees(p, "}"))
            spec_expect(p, ",");
    }
    default_rest(p, place, place.type->count, field);
}

static bool has_expansion(const struct parser *p, const struct token *opening)
{
    for (const struct token *at = opening; p->now.scope->sees_pack && at < opening + opening->span;
         at = spec_skip_in_list(at + 1, ", <"))
        if (spec_dots_of(at + 1, false))
            return true;
    return false;
}

/* As against with a value that may be the whole's. */
static bool starts_with_member(const struct parser *p, const struct type *type)
{
    return spec_is_any(p->now.at, "{ }") ||
           (type->kind == TYPE_ARRAY && p->now.at->kind == TOKEN_STRING &&
            !sees_text_for(p, type->element));
}

static void braced(struct parser *p, struct value place)
{
    const struct token *opening = p->now.at;
    if (has_constructor(p, place.type)) {
        spec_construct(p, place, spec_arguments(p), opening);
        return;
    }
    const bool is_direct_scalar = !spec_is_aggregate(place.type) && opening[1].kind == TOKEN_NAME &&
                                  !spec_is_any(opening - 1, "= { ,");
    if (is_direct_scalar || has_expansion(p, opening)) {
        fill_from_list(p, place, spec_arguments(p), opening);
        return;
    }
    struct value pending = {0};
    const bool in_angles = p->now.in_angles;
    p->now.in_angles = false;
    spec_descend(p);
    spec_next(p);
    spec_zero(p, place);
    if (spec_sees(p, "."))
        designated(p, place);
    else if (spec_is_aggregate(place.type) && starts_with_member(p, place.type))
        members(p, place, &pending);
    else if (!spec_sees(p, "}"))
        element(p, place, &pending);
    if (pending.type || !spec_accept(p, "}"))
        SPEC_FAIL(p, p->now.at, "too many initialisers for %s", SPEC_TYPE(p, place.type));
    p->now.in_angles = in_angles;
    spec_ascend(p);
}

void spec_initialiser(struct parser *p, struct value place)
{
    const struct token *first = p->now.at;
    const bool assigns = spec_accept(p, "=");
    if (spec_sees(p, "{"))
        braced(p, place);
    else if (!assigns)
        spec_construct(p, place, spec_arguments(p), first);
    else if (!fill_from_string(p, place))
        spec_initialise(p, place, spec_assignment(p));
}

/* With its closing zero, if a string of such elements is at `at`; else 0. */
static uint64_t size_of_string(struct parser *p, const struct token *at, const struct type *element)
{
    const struct token *start = p->now.at;
    size_t length = 0;
    p->now.at = at;
    const bool is_string = sees_text_for(p, element) && spec_string_bytes(p, &length);
    p->now.at = start;
    return is_string ? length + 1 : 0;
}

uint64_t spec_count_elements(struct parser *p, const struct type *element)
{
    const struct token *opening = p->now.at + spec_sees(p, "=");
    uint64_t count = size_of_string(p, opening + spec_is(opening, "{"), element);
    if (count)
        return count;
    for (const struct token *at = opening; at + 1 < opening + opening->span;
         at = spec_skip_in_list(at + 1, ", <")) {
        const struct token *dots = p->now.scope->sees_pack ? spec_dots_of(at + 1, false) : NULL;
        count += dots ? spec_bound_expansion(p, at + 1, dots).count : 1;
    }
    if (!spec_is(opening, "{"))
        SPEC_FAIL(p, opening, "the size of this array cannot be told from its initialiser");
    bool is_flat = count && !spec_is(opening + 1, "{") && spec_is_aggregate(element) &&
                   (element->kind != TYPE_ARRAY || opening[1].kind != TOKEN_STRING) &&
                   !has_constructor(p, element) && !has_expansion(p, opening);
    if (is_flat && element->kind == TYPE_RECORD) {
        const struct token *start = p->now.at;
        p->now.at = opening + 1;
        is_flat = !spec_same_type(spec_unevaluated(p, spec_assignment).type, element);
        p->now.at = start;
    }
    return MAX(is_flat ? bc_divide_up(count, MAX(element->leaves, 1)) : count, 1);
}

struct value spec_temporary(struct parser *p, const struct type *type)
{
    struct value place = spec_fresh(p, type, p->now.at);
    if (!spec_is_any(p->now.at, "( {"))
        spec_expected(p, "'(' after a type");
    spec_initialiser(p, place);
    place.temporary = true;
    return spec_is_aggregate(type) ? place : spec_rvalue(p, place);
}

struct value spec_copy_of(struct parser *p, struct value value, const struct token *at)
{
    if (!value.lvalue || value.type->has_state)
        return value;
    struct value copy = spec_fresh(p, value.type, at);
    spec_initialise(p, copy, value);
    copy.temporary = true;
    return copy;
}
