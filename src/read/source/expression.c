/* Expressions, from the comma down to the unary operators. */
#include "read/source/pack.h"

struct operator
{
    const char *text;
    int precedence;
    uint32_t tokens;
};

static bool is_glued(const struct token *at, const char *next)
{
    return spec_is(at, ">") && spec_is(at + 1, next) && !at[1].spaced;
}

static struct operator binary_operator(const struct parser *p)
{
    static const char *const levels[] = {"|| or", "&& and",    "|",  "^",   "&",
                                         "== !=", "< > <= >=", "<<", "+ -", "* / %"};
    enum { SHIFT = 8 };
    const struct token *at = p->now.at;
    if (!strchr("|&^=!<>+-*/%oa", at->text[0]) || (spec_is(at, ">") && p->now.in_angles) ||
        is_glued(at, ">="))
        return (struct operator){0};
    if (is_glued(at, ">"))
        return (struct operator){">>", SHIFT, 2};
    for (int level = (int)G_N_ELEMENTS(levels); level > 0; level--)
        if (spec_is_any(at, levels[level - 1]))
            return (struct operator){at->text, level, 1};
    return (struct operator){0};
}

static void require_variable(struct parser *p, struct value place, const struct token *op)
{
    spec_designate(p, place, op);
    if (!place.lvalue || place.type->kind == TYPE_ARRAY)
        SPEC_FAIL(p, op, "the operand of '%s' cannot be assigned", op->text);
}

/* What an assignment yields: the place, unless to read it again would be a request. */
static struct value assigned(const struct parser *p, struct value place, struct value value)
{
    const bool is_register = place.object->is_private &&
                             !spec_knows(p, place.object->key, FACT_IN_MEMORY) &&
                             (place.object->cell_count || place.object->either[0]);
    return is_register && place.ref < 0 ? place : value;
}

struct value spec_increment(struct parser *p, const struct token *op, struct value place,
                            bool yields_old)
{
    require_variable(p, place, op);
    struct value operands[] = {place, spec_number(p, &spec_int, 0)};
    const struct value result =
        spec_call_operator(p, op->text, (struct values){operands, 1U + yields_old}, op);
    if (result.type)
        return result;
    struct value old = spec_rvalue(p, place);
    old = yields_old ? spec_snapshot(p, old) : old;
    const struct value sum = spec_binary(p, op->text + 1, old, spec_number(p, &spec_int, 1), op);
    const struct value new = spec_convert(p, sum, place.type, op);
    spec_store(p, place, new);
    return yields_old ? old : assigned(p, place, new);
}

static struct value cast_reference(struct parser *p, struct value value, const struct type *type,
                                   bool reinterprets)
{
    struct type *pointer = spec_pointer_to(&p->arena, type->element);
    pointer->qualifiers = type->qualifiers;
    struct value address = spec_address_of(p, value);
    address.type = reinterprets ? pointer : address.type;
    value = spec_dereference(p, spec_convert(p, address, pointer, value.first), value.first);
    value.temporary = type->is_rvalue_reference;
    return value;
}

struct value spec_cast(struct parser *p, struct value value, const struct type *type,
                       const struct token *at)
{
    if (type->has_defaults && type->kind == TYPE_RECORD && value.type->kind != TYPE_RECORD &&
        value.type->kind != TYPE_OPAQUE)
        return spec_make_from(p, type, value, false, at);
    if (type->kind != TYPE_REFERENCE)
        return spec_copy_of(p, spec_snapshot(p, spec_convert_explicitly(p, value, type, at)), at);
    spec_designate(p, value, at);
    value.first = at;
    return value.lvalue ? cast_reference(p, value, type, false)
                        : spec_convert(p, value, type->element, at);
}

struct value spec_reinterpret(struct parser *p, struct value value, const struct type *type,
                              const struct token *at)
{
    if (type->kind == TYPE_REFERENCE && value.lvalue && !value.choice) {
        value.first = at;
        return cast_reference(p, value, type, true);
    }
    if (type->kind == TYPE_POINTER) {
        value = spec_rvalue(p, value);
        value.type = value.type->kind == TYPE_POINTER ? type : value.type;
    }
    return spec_cast(p, value, type, at);
}

struct value spec_unevaluated(struct parser *p, struct value (*parse)(struct parser *))
{
    const bool unevaluated = p->now.unevaluated;
    const uint32_t issued = p->issued;
    const guint mark = p->program->code->len;
    p->now.unevaluated = true;
    const struct value value = parse(p);
    g_array_set_size(p->program->code, mark);
    p->now.unevaluated = unevaluated;
    p->issued = issued;
    return value;
}

static struct value unary(struct parser *p);

/* Parses "(type)" if that is what comes. */
static const struct type *parenthesised_type(struct parser *p)
{
    const struct token *opening = p->now.at;
    if (!spec_accept(p, "(") || (p->now.scope->sees_pack && spec_fold_dots(opening)) ||
        !spec_starts_type(p)) {
        p->now.at = opening;
        return NULL;
    }
    const struct type *type = spec_type_name(p);
    spec_expect(p, ")");
    return type;
}

static struct value size_of(struct parser *p)
{
    const struct token *keyword = spec_next(p);
    if (spec_sees(p, "..."))
        return spec_size_of_pack(p);
    const struct type *type = parenthesised_type(p);
    if (!type) {
        const struct value operand = spec_unevaluated(p, unary);
        type = operand.type;
    }
    type = type->kind == TYPE_REFERENCE ? type->element : type;
    if (!type->size || spec_innermost(type)->kind >= TYPE_OPAQUE)
        SPEC_FAIL(p, keyword, "the size of %s is not known", SPEC_TYPE(p, type));
    spec_require_layout(p, type, keyword);
    return spec_number(p, &spec_size, spec_is(keyword, "sizeof") ? type->size : type->align);
}

static struct value prefixed(struct parser *p)
{
    const struct token *op = spec_next(p);
    const struct value operand = unary(p);
    if (spec_is_any(op, "++ --"))
        return spec_increment(p, op, operand, false);
    struct value operands[] = {operand};
    const struct value result =
        spec_is_any(op, "* &") ? spec_call_operator(p, op->text, (struct values){operands, 1}, op)
                               : (struct value){0};
    if (result.type)
        return result;
    if (operand.type == &spec_function_pointer && spec_is_any(op, "* &") &&
        (spec_is(op, "*") || !operand.lvalue))
        return operand;
    if (spec_is(op, "*"))
        return spec_dereference(p, spec_as_scalar(p, operand, op), op);
    if (spec_is(op, "not"))
        return spec_binary(p, "==", spec_truth(p, operand, op), spec_number(p, &spec_int, 0), op);
    if (!spec_is(op, "&"))
        return spec_unary(p, op, operand);
    spec_designate(p, operand, op);
    if (!operand.lvalue)
        SPEC_FAIL(p, op, "the operand of '&' has no address");
    return spec_address_of(p, operand);
}

static struct value unary(struct parser *p)
{
    const struct token *first = p->now.at;
    struct value value;
    spec_descend(p);
    const struct type *type = parenthesised_type(p);
    if (type &&
        (spec_sees(p, "{") || (spec_sees(p, "(") && spec_is_vector(type) && p->context->opencl))) {
        value = spec_temporary(p, type);
    } else if (type) {
        value = spec_cast(p, unary(p), type, first);
    } else if (spec_is_any(first, "++ -- * & + - ! ~ not")) {
        value = prefixed(p);
    } else if (spec_is_any(first, "sizeof alignof __alignof__ __alignof")) {
        value = size_of(p);
    } else {
        value = spec_postfix(p);
        spec_ascend(p);
        return value;
    }
    spec_ascend(p);
    value.first = first;
    value.last = p->now.at - 1;
    return value;
}

void spec_refuse_if_overloaded(struct parser *p, struct value left, const struct token *op)
{
    if (!left.type->scope)
        return;
    const char *name = spec_name(p, spec_format(&p->arena, "operator%s", op->text));
    if (spec_member_symbol(p, left.type->scope, name) || spec_entries(p->unit, name))
        SPEC_FAIL(p, op, "an overloaded '%s' is not supported", op->text);
}

struct value spec_operators(struct parser *p, int precedence)
{
    enum { LOGICAL = 2 };
    const struct token *first = p->now.at;
    struct value left = unary(p);
    for (struct operator op; (op = binary_operator(p)).precedence > precedence;) {
        const struct token *at = p->now.at;
        left = spec_rvalue(p, left);
        /* A shift reads its left operand before it evaluates the right one. */
        if (spec_among(op.text, "<< >>") && p->now.at[op.tokens].kind != TOKEN_NUMBER)
            left = spec_snapshot(p, left);
        if (op.precedence <= LOGICAL) {
            spec_refuse_if_overloaded(p, left, at);
            left = spec_logical(p, left, first, spec_next(p));
        } else {
            p->now.at += op.tokens;
            left = spec_binary(p, op.text, left, spec_operators(p, op.precedence), at);
        }
    }
    return left;
}

/* The implicit operator= takes a copy better than any that would convert it. */
static bool has_own_assignment(struct parser *p, struct value place, struct value value,
                               const struct token *at)
{
    if (!place.type->has_assignment)
        return false;
    const struct symbol *symbol =
        spec_member_symbol(p, place.type->scope, spec_name(p, "operator="));
    const struct callee callee = {symbol, at, .arguments = {&value, 1}, .self = place,
                                  .optional = true};
    return symbol &&
           (!spec_same_type(place.type, value.type) || spec_choose_overload(p, &callee).is_exact);
}

static struct value assign(struct parser *p, struct value place, const struct token *at,
                           struct value value)
{
    const char *op = spec_is(at, ">") ? ">>=" : at->text;
    const bool is_plain = op[0] == '=';
    struct value operands[] = {place, value};
    const struct value result = is_plain && !has_own_assignment(p, place, value, at)
                                    ? (struct value){0}
                                    : spec_call_operator(p, op, (struct values){operands, 2}, at);
    if (result.type)
        return result.lvalue ? spec_peek(p, result) : result;
    if (is_plain && place.type->has_assignment)
        for (const struct field *field = place.type->fields; field; field = field->next)
            if (field->type->has_assignment)
                SPEC_FAIL(
                    p, at,
                    "the assignment of a struct whose member has an operator= is not supported");
    if (!is_plain)
        value = spec_binary(p, spec_intern(p->context, op, strlen(op) - 1), place, value, at);
    value = spec_convert(p, value, place.type, at);
    spec_store(p, place, value);
    return assigned(p, place, value);
}

static uint32_t assignment_tokens(const struct parser *p, const struct token *op)
{
    if (is_glued(op, ">=") && !p->now.in_angles)
        return 2;
    return spec_is_any(op, "= += -= *= /= %= &= |= ^= <<=");
}

/* The operator of the assignment that starts here, if its left side has subscripts or calls. */
static const struct token *operator_ahead(const struct parser *p)
{
    const struct token *at = p->now.at;
    bool has_brackets = false;
    for (; at->kind == TOKEN_NAME || spec_is_any(at, "( [ . -> * :: ++ --"); at = spec_after(at))
        has_brackets |= at->kind != TOKEN_NAME && !spec_is(at, ".");
    const uint32_t length = has_brackets ? assignment_tokens(p, at) : 0;
    return length && !spec_is(at + length, "{") && !spec_is(at - 1, "operator") ? at : NULL;
}

/* C++ evaluates the right side first. */
static struct value right_side_first(struct parser *p, const struct token *op)
{
    const struct token *first = p->now.at;
    p->now.at = op + assignment_tokens(p, op);
    struct value value = spec_rvalue(p, spec_assignment(p));
    const struct token *end = p->now.at;
    for (const struct token *at = first; at < op; at++)
        if (spec_is_any(at, "++ -- = += -="))
            value = spec_snapshot(p, value);
    p->now.at = first;
    const struct value place = spec_conditional(p);
    if (p->now.at != op)
        spec_expected(p, "';'");
    require_variable(p, place, op);
    p->now.at = end;
    return assign(p, place, op, value);
}

struct value spec_assignment(struct parser *p)
{
    spec_descend(p);
    const struct token *op = operator_ahead(p);
    struct value value = op ? right_side_first(p, op) : spec_conditional(p);
    op = p->now.at;
    if (assignment_tokens(p, op)) {
        require_variable(p, value, op);
        p->now.at += assignment_tokens(p, op);
        value = assign(p, value, op,
                       spec_sees(p, "{") ? spec_temporary(p, value.type)
                                         : spec_rvalue(p, spec_assignment(p)));
    }
    spec_ascend(p);
    return value;
}

struct value spec_expression(struct parser *p)
{
    struct value value = spec_assignment(p);
    while (spec_accept(p, ",")) {
        spec_refuse_if_overloaded(p, value, p->now.at - 1);
        spec_rvalue(p, value);
        value = spec_assignment(p);
    }
    return value;
}

struct value spec_enclosed(struct parser *p, const char *closing)
{
    const bool in_angles = p->now.in_angles;
    p->now.in_angles = false;
    const struct value value = spec_expression(p);
    spec_expect(p, closing);
    p->now.in_angles = in_angles;
    return value;
}

struct value spec_constant(struct parser *p)
{
    const struct token *first = p->now.at;
    const guint mark = p->program->code->len;
    const bool unevaluated = p->now.unevaluated;
    p->now.unevaluated = false;
    struct value value = spec_rvalue(p, spec_conditional(p));
    p->now.unevaluated = unevaluated;
    if (!spec_fold(p, mark, &value))
        SPEC_FAIL(p, first, "'%s' is not a constant, or its value is undefined",
                  spec_written(p, first, p->now.at - 1));
    return value;
}

uint64_t spec_integer_constant(struct parser *p)
{
    const struct token *first = p->now.at;
    uint64_t number = 0;
    if (!spec_is_constant(p, spec_constant(p), &number))
        SPEC_FAIL(p, first, "expected a whole number");
    return number;
}

static struct value braced_list(struct parser *p)
{
    struct values *elements = SPEC_NEW(&p->arena, struct values);
    struct type *type = SPEC_NEW(&p->arena, struct type);
    spec_descend(p);
    *elements = spec_arguments(p);
    spec_ascend(p);
    *type = (struct type){
        .kind = TYPE_VOID, .name = "a braced list", .align = 1, .arguments = elements};
    return (struct value){.type = type};
}

static struct value argument(struct parser *p)
{
    const struct token *first = p->now.at;
    struct value value = spec_sees(p, "{") ? braced_list(p) : spec_assignment(p);
    if (!value.lvalue) {
        value.first = first + spec_is(first, "&");
        value.last = p->now.at - 1;
    }
    return value;
}

static bool only_names_remain(const struct token *at)
{
    while (at->kind == TOKEN_NAME || at->kind == TOKEN_NUMBER || spec_is_any(at, ", . ..."))
        at++;
    return spec_is(at, "}");
}

/* Braces evaluate from left to right, so an element is read before a later one can change it. */
static struct value element_in_braces(struct parser *p)
{
    const struct token *first = p->now.at;
    const struct value value = argument(p);
    const bool is_safe = only_names_remain(spec_sees(p, "...") ? first : p->now.at);
    return is_safe || spec_is_aggregate(value.type) ? value
                                                    : spec_snapshot(p, spec_rvalue(p, value));
}

struct values spec_arguments(struct parser *p)
{
    struct values arguments = {0};
    const bool in_angles = p->now.in_angles;
    const char *closing = spec_accept(p, "{") ? "}" : (spec_expect(p, "("), ")");
    p->now.in_angles = false;
    struct value (*const parse)(struct parser *) = closing[0] == '}' ? element_in_braces : argument;
    while (!spec_accept(p, closing)) {
        const struct token *dots = spec_dots_ahead(p, false);
        if (dots)
            spec_expand_pattern(p, dots, parse, &arguments);
        else
            spec_append(p, &arguments, parse(p));
        if (!spec_accept(p, ",")) {
            spec_expect(p, closing);
            break;
        }
    }
    p->now.in_angles = in_angles;
    return arguments;
}
