/* C's conversions and operators. */
#include "read/source/parser.h"

static struct value resize(struct parser *p, struct value value, const struct type *type)
{
    const uint8_t from = spec_bits(value.type);
    const uint8_t to = spec_bits(type);
    const struct bc_instruction extend = {
        .op = BC_OP_SIGN_EXTEND, .bits = to, .a = value.ref, .index = from};
    if (to < from)
        value.ref = bc_binary(p->ir, BC_OP_MOVE, to, value.ref, 0);
    else if (to > from && value.type->is_signed)
        value.ref = bc_compute(p->ir, extend);
    if (type->kind == TYPE_POINTER && !value.object && value.ref != bc_constant(p->program, 0))
        value.object = &p->anywhere[BC_SPACE_COUNT];
    value.type = type;
    return value;
}

static struct value convert(struct parser *p, struct value value, const struct type *type,
                            bool is_implicit, const struct token *at)
{
    value = spec_rvalue(p, value);
    if (spec_is_list(value.type))
        return spec_make_from_list(p, type, *value.type->arguments, at);
    if (type->kind == TYPE_VOID)
        return (struct value){.type = type};
    if (type->kind == TYPE_AUTO)
        return value;
    uint64_t offset = 0;
    if (spec_same_type(value.type, type) || spec_base_offset(value.type, type, &offset))
        return spec_part(p, value, type, offset);
    if (value.type->kind == TYPE_POINTER && type->kind == TYPE_POINTER) {
        if (spec_base_offset(type->element, value.type->element, &offset))
            return spec_part(p, value, type, 0 - offset);
        if (spec_base_offset(value.type->element, type->element, &offset))
            return spec_part(p, value, type, offset);
    }
    if (value.type->kind == TYPE_OPAQUE || (type->kind == TYPE_OPAQUE && value.ref))
        return spec_anything(p, type, BC_REASON_UNSET, value.ref, at);
    if (value.type->kind == TYPE_RECORD) {
        const struct value converted = spec_call_conversion(p, value, type, is_implicit, at);
        if (converted.type &&
            (converted.type->kind != TYPE_RECORD || spec_same_type(converted.type, type)))
            return spec_convert(p, converted, type, at);
    }
    if (type->kind == TYPE_RECORD && value.ref)
        return spec_make_from(p, type, value, true, at);
    const bool is_float = value.type->kind == TYPE_FLOAT || type->kind == TYPE_FLOAT;
    const enum type_kind last = is_float ? TYPE_FLOAT : TYPE_POINTER;
    if (!value.ref || value.type->kind > last || type->kind > last)
        SPEC_FAIL(p, at, "cannot convert %s to %s", SPEC_TYPE(p, value.type), SPEC_TYPE(p, type));
    if (type->kind == TYPE_BOOL)
        return spec_binary(p, "!=", value, spec_number(p, value.type, 0), at);
    return is_float ? spec_float_convert(p, value, type) : resize(p, value, type);
}

struct value spec_convert(struct parser *p, struct value value, const struct type *type,
                          const struct token *at)
{
    return convert(p, value, type, true, at);
}

struct value spec_convert_explicitly(struct parser *p, struct value value, const struct type *type,
                                     const struct token *at)
{
    return convert(p, value, type, false, at);
}

struct value spec_as_scalar(struct parser *p, struct value value, const struct token *at)
{
    const struct value converted = value.type->kind == TYPE_RECORD
                                       ? spec_call_conversion(p, value, NULL, true, at)
                                       : (struct value){0};
    return converted.type ? spec_rvalue(p, converted) : value;
}

struct value spec_truth(struct parser *p, struct value value, const struct token *at)
{
    return spec_convert_explicitly(p, value, &spec_bool, at);
}

static struct value negated(struct parser *p, struct value truth)
{
    truth.ref = bc_binary(p->ir, BC_OP_XOR, 1, truth.ref, bc_constant(p->program, 1));
    return truth;
}

static struct value compare(struct parser *p, const char *op, struct value a, struct value b)
{
    if (op[0] == '!')
        return negated(p, compare(p, "==", a, b));
    if (op[0] == '>')
        return compare(p, op[1] ? "<=" : "<", b, a);
    if (a.type->kind == TYPE_FLOAT)
        return spec_float_binary(p, op, a, b);
    if (!strcmp(op, "<="))
        return negated(p, compare(p, "<", b, a));
    const struct bc_instruction instruction = {.op = op[0] == '<' ? BC_OP_LESS : BC_OP_EQUAL,
                                               .bits = spec_bits(a.type),
                                               .flags = a.type->is_signed ? BC_SIGNED : 0,
                                               .a = a.ref,
                                               .b = b.ref};
    return (struct value){.type = &spec_bool,
                          .ref = bc_compute(p->ir, instruction),
                          .runtime = a.runtime || b.runtime};
}

/* "i ^ (i >> 5 & 7)" and "i + i / 32" count banks, not lanes. */
static bool spreads_over_banks(const struct parser *p, const struct token *op)
{
    if (op->source->is_option || op < p->unit->tokens + 3 || op >= p->unit->end)
        return false;
    const struct token *before = op - 2;
    while (before > p->unit->tokens && spec_is(before, "("))
        before--;
    return spec_is_any(before, "^ ^=") || (spec_is(op - 2, "+") && op[-3].text == op[-1].text);
}

static void warn_of_warp_size(struct parser *p, const char *op, struct value b,
                              const struct token *at)
{
    uint64_t number = 0;
    const uint64_t telling = op[0] == '&' ? 31 : op[0] == '>' ? 5 : strchr("/%", op[0]) ? 32 : 0;
    if (!telling || at->source->built_in || p->now.unevaluated || b.runtime ||
        !spec_is_constant(p, b, &number) || number != telling || spreads_over_banks(p, at))
        return;
    struct bc_diagnostic *warning =
        SPEC_WARN(p, BC_CODE_HARD_CODED_LANES, at,
                  "'%s %u' on the thread index stands for 32 lanes, but this target "
                  "has another count; if a warp is meant, use %s",
                  op, (unsigned)telling, p->context->opencl ? "get_sub_group_size()" : "warpSize");
    warning->unless_lanes = 32;
}

/* An address that is worked on as an integer still points into its object. */
static struct object *object_of_result(struct parser *p, enum bc_op op, struct value a,
                                       struct value b)
{
    const bool keeps = op == BC_OP_ADD || op == BC_OP_SUBTRACT || op == BC_OP_AND ||
                       op == BC_OP_OR || op == BC_OP_XOR;
    if (keeps && (!a.object || !b.object))
        return a.object ? a.object : b.object;
    spec_escape(p, a.object);
    spec_escape(p, b.object);
    return NULL;
}

static enum bc_op operation_spelt(const char *text)
{
    static const struct {
        const char *text;
        enum bc_op op;
    } operations[] = {{"+", BC_OP_ADD},          {"-", BC_OP_SUBTRACT},  {"*", BC_OP_MULTIPLY},
                      {"/", BC_OP_DIVIDE},       {"%", BC_OP_REMAINDER}, {"&", BC_OP_AND},
                      {"|", BC_OP_OR},           {"^", BC_OP_XOR},       {"<<", BC_OP_SHIFT_LEFT},
                      {">>", BC_OP_SHIFT_RIGHT}, {"min", BC_OP_MINIMUM}};
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (!strcmp(text, operations[i].text))
            return operations[i].op;
    return BC_OP_MAXIMUM;
}

static struct value integer_binary(struct parser *p, const char *op, struct value a, struct value b,
                                   const struct token *at)
{
    struct bc_instruction in = {
        .op = operation_spelt(op), .bits = spec_bits(a.type), .a = a.ref, .b = b.ref};
    const bool shifts = in.op == BC_OP_SHIFT_LEFT || in.op == BC_OP_SHIFT_RIGHT;
    const bool divides = in.op == BC_OP_DIVIDE || in.op == BC_OP_REMAINDER;
    uint64_t operand = 0;
    const bool is_safe = bc_constant_value(p->program, b.ref, &operand) &&
                         (shifts ? operand < in.bits : operand && operand != bc_ones(in.bits));
    const bool checked =
        shifts || divides ? !is_safe : bc_op_has(in.op, BC_OVERFLOWS) && a.type->is_signed;
    in.flags = (uint8_t)((a.type->is_signed ? BC_SIGNED : 0) | (checked ? BC_CHECKED : 0));
    if (checked)
        in.index = bc_add_place(p->program, spec_place(spec_shown(p, at)));
    if (a.thread_index)
        warn_of_warp_size(p, op, b, at);
    return (struct value){.type = a.type,
                          .ref = bc_compute(p->ir, in),
                          .object = object_of_result(p, in.op, a, b),
                          .runtime = a.runtime || b.runtime};
}

static bool compares(const char *op) { return spec_among(op, "< <= > >= == !="); }

static struct value pointer_binary(struct parser *p, const char *op, struct value a, struct value b,
                                   const struct token *at)
{
    const bool both = a.type->kind == b.type->kind;
    if (compares(op)) {
        a = spec_convert(p, a, &spec_size, at);
        return compare(p, op, a, spec_convert(p, b, &spec_size, at));
    }
    if (!both && !strcmp(op, "+") && b.type->kind == TYPE_POINTER)
        return pointer_binary(p, op, b, a, at);
    if (!spec_among(op, both ? "-" : "+ -") || a.type->kind != TYPE_POINTER)
        SPEC_FAIL(p, at, "'%s' cannot take %s and %s", op, SPEC_TYPE(p, a.type),
                  SPEC_TYPE(p, b.type));
    if (!both)
        return spec_advance(p, a, b, op[0] == '-', at);
    const struct value bytes = {.type = &spec_long,
                                .ref = bc_binary(p->ir, BC_OP_SUBTRACT, 64, a.ref, b.ref),
                                .runtime = a.runtime || b.runtime};
    return integer_binary(p, "/", bytes, spec_number(p, &spec_long, spec_stride_of(p, a.type)), at);
}

static struct value component(struct parser *p, struct value value, uint64_t index)
{
    const struct type *element = value.type->element;
    return spec_is_vector(value.type) ? spec_part(p, value, element, index * element->size) : value;
}

static struct value vector_binary(struct parser *p, const char *op, struct value a, struct value b,
                                  const struct token *at)
{
    const struct type *type = spec_is_vector(a.type) ? a.type : b.type;
    const struct type *other = type == a.type ? b.type : a.type;
    if (!spec_is_vector(type) || (other->kind == TYPE_RECORD && other->count != type->count))
        SPEC_FAIL(p, at, "'%s' cannot take %s and %s", op, SPEC_TYPE(p, a.type),
                  SPEC_TYPE(p, b.type));
    if (compares(op))
        return spec_unknown(p, &spec_opaque,
                            bc_add_reason(p->program, "comparisons of vectors are not followed"), 0,
                            0);
    struct value result = spec_fresh(p, type, at);
    result.temporary = true;
    for (uint64_t i = 0; i < type->count; i++)
        spec_initialise(p, component(p, result, i),
                        spec_binary(p, op, component(p, a, i), component(p, b, i), at));
    return result;
}

struct value spec_binary(struct parser *p, const char *op, struct value a, struct value b,
                         const struct token *at)
{
    a = spec_rvalue(p, a);
    b = spec_rvalue(p, b);
    if (!a.ref || !b.ref)
        SPEC_FAIL(p, at, "an operand of '%s' has no value", op);
    const struct value result =
        spec_call_operator(p, op, (struct values){(struct value[]){a, b}, 2}, at);
    if (result.type)
        return result;
    a = spec_as_scalar(p, a, at);
    b = spec_as_scalar(p, b, at);
    if (a.type->kind == TYPE_RECORD || b.type->kind == TYPE_RECORD)
        return vector_binary(p, op, a, b, at);
    p->issued += a.ref > 0 || b.ref > 0;
    if (a.type->kind == TYPE_POINTER || b.type->kind == TYPE_POINTER)
        return pointer_binary(p, op, a, b, at);
    if (a.type->kind == TYPE_OPAQUE || b.type->kind == TYPE_OPAQUE)
        return spec_unknown(p, compares(op) ? &spec_bool : &spec_opaque, BC_REASON_UNSET, a.ref,
                            b.ref);
    const struct type *type = spec_common_type(a.type, b.type);
    if (type->kind == TYPE_FLOAT && spec_among(op, "% & | ^ << >>"))
        SPEC_FAIL(p, at, "'%s' needs integers, not %s", op, type->name);
    type = spec_among(op, "<< >>") ? spec_promoted(a.type) : type;
    a = spec_convert(p, a, type, at);
    b = spec_convert(p, b, type, at);
    if (p->context->opencl && spec_among(op, "<< >>"))
        b = integer_binary(p, "&", b, spec_number(p, type, spec_bits(type) - 1U), at);
    if (compares(op))
        return compare(p, op, a, b);
    return type->kind == TYPE_FLOAT ? spec_float_binary(p, op, a, b)
                                    : integer_binary(p, op, a, b, at);
}

struct value spec_unary(struct parser *p, const struct token *op, struct value a)
{
    a = spec_rvalue(p, a);
    const struct value result = spec_call_operator(p, op->text, (struct values){&a, 1}, op);
    if (result.type)
        return result;
    a = spec_is(op, "!") ? a : spec_as_scalar(p, a, op);
    a.type = spec_is_enum(a.type) ? spec_integer_type(a.type->size, a.type->is_signed) : a.type;
    const struct type *scalar = spec_is_vector(a.type) ? a.type->element : a.type;
    switch (op->text[0]) {
    case '!': return negated(p, spec_truth(p, a, op));
    case '+': return spec_convert(p, a, spec_promoted(a.type), op);
    case '~': return spec_binary(p, "^", a, spec_number(p, &spec_int, UINT64_MAX), op);
    default:
        return scalar->kind == TYPE_FLOAT
                   ? spec_binary(p, "*", a, spec_number(p, &spec_int, UINT64_MAX), op)
                   : spec_binary(p, "-", spec_number(p, &spec_int, 0), a, op);
    }
}
