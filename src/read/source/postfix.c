/* Primary expressions, subscripts, members and calls. */
#include "read/source/pack.h"

enum { MAX_COMPONENTS = 16 };

/* The components that ".x", ".zyx", ".s01" or ".lo" choose; 0 if the name is none of these. */
static uint32_t components_named(const char *name, uint64_t size, uint32_t chosen[MAX_COMPONENTS])
{
    uint32_t count = 0;
    if (spec_among(name, "lo hi even odd")) {
        const uint32_t half = (uint32_t)MIN(size / 2, MAX_COMPONENTS);
        for (; count < half; count++)
            chosen[count] = name[0] == 'l'   ? count
                            : name[0] == 'h' ? half + count
                                             : 2 * count + (name[0] == 'o');
        return count;
    }
    const bool is_numbered = g_ascii_tolower(name[0]) == 's';
    const char *letters = is_numbered ? "0123456789abcdef" : "xyzw";
    for (const char *at = name + is_numbered; *at; at++) {
        const char *letter = strchr(letters, g_ascii_tolower(*at));
        if (!letter || (uint64_t)(letter - letters) >= size || count == MAX_COMPONENTS)
            return 0;
        chosen[count++] = (uint32_t)(letter - letters);
    }
    return count == 3 || bc_is_power_of_two(count) ? count : 0;
}

static struct value components(struct parser *p, struct value whole, const struct token *name)
{
    const struct type *element = whole.type->element;
    uint32_t chosen[MAX_COMPONENTS];
    const uint32_t count = components_named(name->text, whole.type->count, chosen);
    if (!count)
        SPEC_FAIL(p, name, "%s has no member '%s'", SPEC_TYPE(p, whole.type), name->text);
    const struct type *type =
        count == 1 ? element : spec_vector_of(&p->arena, element, count, true);
    bool is_run = count != 3 && chosen[0] % count == 0;
    for (uint32_t i = 0; i < count; i++)
        is_run &= chosen[i] == chosen[0] + i;
    if (is_run)
        return spec_part(p, whole, type, chosen[0] * element->size);
    if (spec_is_any(p->now.at, "= += -= *= /= %= &= |= ^= <<= ++ --")) {
        spec_request(p, whole, BC_STORE);
        if (whole.object->is_private)
            spec_clobber(p, whole, bc_add_reason(p->program, "a swizzle is assigned"));
    }
    whole = spec_is(p->now.at, "=") ? spec_peek(p, whole) : spec_rvalue(p, whole);
    const struct value made = spec_fresh(p, type, name);
    for (uint32_t i = 0; i < count; i++)
        spec_initialise(p, spec_part(p, made, element, i * element->size),
                        spec_part(p, whole, element, chosen[i] * element->size));
    return made;
}

/* Something inside a library's object, such as a fragment's elements. */
static struct value hidden_part(struct parser *p, struct value whole, const struct token *at)
{
    const struct value part = spec_fresh(p, whole.type, at);
    const uint32_t reason = bc_add_reason(p->program, "a value of unknown type is used");
    spec_initialise(p, part, spec_unknown(p, whole.type, reason, spec_rvalue(p, whole).ref, 0));
    return part;
}

struct value spec_member(struct parser *p, struct value whole, const struct token *name)
{
    const struct type *type = whole.type;
    struct field field;
    if (type->kind == TYPE_OPAQUE)
        return hidden_part(p, whole, name);
    if (spec_is_vector(type))
        return components(p, whole, name);
    if (type->kind == TYPE_RECORD && spec_find_field(type, name->text, &field))
        return spec_field(p, whole, &field);
    const struct symbol *symbol = spec_member_symbol(p, type->scope, name->text);
    if (symbol && symbol->kind == SYMBOL_VALUE)
        return symbol->value;
    struct bc_speller speller = {.word = name->text};
    for (symbol = type->scope ? type->scope->first : NULL; symbol; symbol = symbol->next)
        bc_speller_offer(&speller, symbol->name);
    SPEC_FAIL(p, name, "%s has no member '%s'%s", SPEC_TYPE(p, type), name->text,
              bc_speller_hint(&speller));
}

static struct value call(struct parser *p, const struct symbol *symbol, const struct token *name,
                         struct value self)
{
    struct callee callee = {.symbol = symbol, .at = name, .self = self};
    if (symbol->value.function) {
        callee.symbol = symbol->value.function->symbol;
        callee.template_arguments = symbol->value.function->template_arguments;
    }
    callee.is_unqualified = !symbol->home && !symbol->value.function && !name->after_scope;
    if (spec_sees(p, "<"))
        callee.template_arguments = spec_template_arguments(p);
    if (spec_sees(p, "<<<") || (symbol->home && !symbol->value.function && !spec_sees(p, "(")))
        SPEC_FAIL(p, name, "the function '%s' can only be called", name->text);
    if (!spec_sees(p, "("))
        return spec_function_value(p, &callee);
    callee.arguments = spec_arguments(p);
    return spec_call(p, &callee);
}

/* What follows "tensor.data_ptr" in a PyTorch extension. A launch may deduce its types from it. */
static struct value tensor_data(struct parser *p)
{
    spec_expect(p, "<");
    const struct type *element = spec_type_name(p);
    spec_expect(p, ">");
    spec_expect(p, "(");
    spec_expect(p, ")");
    return spec_allocation(p, spec_pointer_to(&p->arena, element));
}

/* As in "tensor.contiguous()" or "tensor.size(0)", whose results are unknown like any member. */
static bool passes_no_variable(const struct token *opening)
{
    return spec_is(opening, "(") &&
           (opening->span == 1 || (opening->span == 2 && opening[1].kind == TOKEN_NUMBER));
}

static struct value member_or_call(struct parser *p, struct value whole)
{
    spec_accept(p, "template");
    const struct token *name = spec_expect_name(p);
    if (spec_accept(p, "::")) {
        const struct symbol *base = spec_look_up(p, name->text, name, NULL);
        if (!base || base->kind != SYMBOL_TYPE)
            SPEC_FAIL(p, name, "'%s' is not a type", name->text);
        return member_or_call(p, spec_as_owner(p, whole, base->value.type->scope));
    }
    const bool may_be_tensor = p->on_host && whole.type == &spec_opaque;
    if (may_be_tensor && spec_sees(p, "<") &&
        spec_is_any(name, "data_ptr const_data_ptr mutable_data_ptr data"))
        return tensor_data(p);
    if (may_be_tensor && spec_is_any(name, "packed_accessor32 packed_accessor64"))
        return call(p, spec_top_level(p, name->text, name, &spec_built_in_space), name,
                    (struct value){0});
    if (may_be_tensor && passes_no_variable(p->now.at))
        p->now.at = spec_after(p->now.at);
    const bool is_call_operator =
        spec_is(name, "operator") && spec_sees(p, "(") && p->now.at->span == 1;
    p->now.at += is_call_operator ? 2 : 0;
    const struct symbol *symbol = spec_member_symbol(
        p, whole.type->scope, is_call_operator ? spec_name(p, "operator()") : name->text);
    return symbol && symbol->kind == SYMBOL_FUNCTION ? call(p, symbol, name, whole)
                                                     : spec_member(p, whole, name);
}

static struct value subscript(struct parser *p, struct value base)
{
    const struct token *opening = spec_next(p);
    if (base.type->kind == TYPE_POINTER)
        base = spec_rvalue(p, base);
    if (base.type->kind == TYPE_ARRAY && base.choice)
        spec_designate(p, base, opening);
    struct value index = spec_rvalue(p, spec_enclosed(p, "]"));
    p->issued += index.ref > 0;
    if (base.type->kind == TYPE_OPAQUE && base.type != &spec_opaque)
        return hidden_part(p, base, opening);
    if (spec_is_vector(base.type)) {
        base.type = spec_array_of(&p->arena, base.type->element, base.type->count);
    } else if (base.type->kind == TYPE_RECORD) {
        const struct value result =
            spec_call_member(p, base, "operator[]", (struct values){&index, 1}, opening);
        if (result.type)
            return result;
        base = spec_as_scalar(p, base, opening);
    }
    if (base.type->kind != TYPE_POINTER && base.type->kind != TYPE_ARRAY)
        SPEC_FAIL(p, opening, "%s cannot be subscripted", SPEC_TYPE(p, base.type));
    if (p->config->probed && base.type->kind == TYPE_ARRAY)
        spec_probe_subscript(p, base, index, opening);
    return spec_dereference(p, spec_advance(p, spec_rvalue(p, base), index, false, opening),
                            opening);
}

static struct value named_cast(struct parser *p)
{
    const struct token *keyword = spec_next(p);
    spec_expect(p, "<");
    const struct type *type = spec_type_name(p);
    spec_expect(p, ">");
    spec_expect(p, "(");
    const struct value value = spec_enclosed(p, ")");
    if (spec_is(keyword, "reinterpret_cast"))
        return spec_reinterpret(p, value, type, keyword);
    /* Unlike C's cast, this makes a temporary for a reference to another number. */
    const bool converts = type->kind == TYPE_REFERENCE && spec_is_number(type->element) &&
                          !spec_same_type(type->element, value.type);
    return spec_cast(p, value, converts ? type->element : type, keyword);
}

static struct value field_of_self(struct parser *p, const struct token *name,
                                  const struct scope *members)
{
    struct value self = spec_as_owner(p, spec_self(p), members);
    /* "sizeof(S::member)" needs no object. */
    if (p->now.unevaluated && members && members->record && members->record->align &&
        !members->record->failure && (!self.type || !spec_same_type(self.type, members->record)))
        self = spec_fresh(p, members->record, name);
    if (!self.type)
        SPEC_FAIL(p, name, "'%s' is used outside a member function", name->text);
    return spec_is(name, "this") ? spec_address_of(p, self) : spec_member(p, self, name);
}

static struct value named(struct parser *p)
{
    const struct token *name = NULL;
    const struct symbol *symbol = spec_qualified_name(p, &name);
    struct value value;
    if (symbol && symbol->kind == SYMBOL_TEMPLATE && spec_sees(p, "(") &&
        spec_is_builtin(name->text))
        symbol = NULL; /* barrier(), which is a template too */
    if (!symbol &&
        (spec_sees(p, "(") ||
         (spec_sees(p, "<") && spec_is(spec_skip_angles(p->now.at), "(") &&
          spec_skip_angles(p->now.at) > p->now.at + 1 && !spec_builtin_variable(p, name, NULL))))
        return spec_builtin_call(p, name);
    if (!symbol && spec_builtin_variable(p, name, &value))
        return value;
    if (!symbol)
        spec_undeclared(p, name);
    switch (symbol->kind) {
    case SYMBOL_TYPE: return spec_temporary(p, symbol->value.type);
    case SYMBOL_FIELD: return field_of_self(p, name, symbol->owner);
    case SYMBOL_FUNCTION:
        return call(p, symbol, name, symbol->home ? spec_self(p) : (struct value){0});
    case SYMBOL_VALUE: break;
    default: SPEC_FAIL(p, name, "'%s' needs its template arguments", name->text);
    }
    return symbol->value;
}

static struct value primary(struct parser *p)
{
    const struct token *first = p->now.at;
    if (first->kind == TOKEN_NUMBER || first->kind == TOKEN_STRING ||
        first->kind == TOKEN_CHARACTER)
        return spec_literal(p);
    const struct value folded = spec_fold_expression(p);
    if (folded.type)
        return folded;
    if (spec_accept(p, "("))
        return spec_sees(p, "{") ? spec_statement_expression(p) : spec_enclosed(p, ")");
    if (spec_is_any(first, "true false"))
        return spec_number(p, &spec_bool, spec_is(spec_next(p), "true"));
    if (p->in_directive && first->kind == TOKEN_NAME) {
        p->now.at = spec_is(first + 1, "(") ? spec_after(first + 1) : first + 1;
        return spec_number(p, &spec_long, 0);
    }
    if (spec_is(first, "["))
        return spec_lambda(p);
    if (first->kind != TOKEN_NAME && !spec_is(first, "::"))
        spec_expected(p, "an expression");
    if (spec_accept(p, "nullptr") || spec_accept(p, "NULL"))
        return spec_number(p, spec_pointer_to(&p->arena, &spec_void), 0);
    if (spec_is(first, "this"))
        return field_of_self(p, spec_next(p), NULL);
    if (spec_is_any(first, "static_cast reinterpret_cast const_cast"))
        return named_cast(p);
    if (spec_is_decltype_scope(first))
        return named(p);
    if (spec_is_any(first, "unsigned signed bool decltype typename"))
        return spec_temporary(p, spec_specifiers(p).type);
    if (spec_is_any(first, "new delete throw try dynamic_cast typeid noexcept"))
        SPEC_FAIL(p, first, "'%s' is not supported", first->text);
    if (spec_is_any(first, "if else for while do switch case default return break continue goto "
                           "struct typedef template namespace void const"))
        spec_expected(p, "an expression");
    return named(p);
}

static struct value call_value(struct parser *p, struct value value)
{
    const struct token *opening = p->now.at;
    const struct callee *function =
        value.type == &spec_function_pointer ? spec_function_of(p, spec_rvalue(p, value)) : NULL;
    const struct values arguments = spec_arguments(p);
    if (function)
        return spec_call(p, &(struct callee){function->symbol, opening - 1,
                                             function->template_arguments, .arguments = arguments});
    if (value.type == &spec_function_pointer)
        SPEC_FAIL(p, opening, "a call through a function pointer that may vary is not supported");
    const struct value result = spec_call_member(p, value, "operator()", arguments, opening);
    if (!result.type)
        SPEC_FAIL(p, opening, "%s cannot be called like this", SPEC_TYPE(p, value.type));
    return result;
}

struct value spec_postfix(struct parser *p)
{
    const struct token *first = p->now.at;
    struct value value = primary(p);
    /* An access is named without the parentheses around it. */
    for (bool keeps_name = spec_is(first, "(") && value.lvalue;; keeps_name = false) {
        const struct token *at = p->now.at;
        if (!keeps_name) {
            value.first = first;
            value.last = at - 1;
        }
        if (spec_is(at, "[")) {
            value = subscript(p, value);
        } else if (spec_accept(p, ".")) {
            value = member_or_call(p, value);
        } else if (spec_accept(p, "->")) {
            const struct value pointer =
                spec_call_member(p, value, "operator->", (struct values){0}, at);
            value = member_or_call(p, spec_dereference(p, pointer.type ? pointer : value, at));
        } else if (spec_accept(p, "++") || spec_accept(p, "--")) {
            value = spec_increment(p, at, value, true);
        } else if (spec_is(at, "(")) {
            value = call_value(p, value);
        } else {
            return value;
        }
    }
}
