/* Floating point. What every GPU rounds alike is computed; a sum is not, unless it is constant,
 * since a compiler may fuse it with a product. */
#include "ir/float.h"

#include <math.h>

#include "read/source/parser.h"

static bool is_tracked(const struct type *type)
{
    return type->kind != TYPE_FLOAT || type->size >= 4;
}

static bool is_double(const struct type *type)
{
    return type->kind == TYPE_FLOAT && type->size == 8;
}

static struct value untracked(struct parser *p, const struct type *type, bc_ref a, bc_ref b)
{
    return spec_unknown(p, type, bc_add_reason(p->program, "a floating-point result is not known"),
                        a, b);
}

/* `b` is left empty by an operation with one operand. */
static struct value applied(struct parser *p, union bc_float_mode mode, const struct type *type,
                            struct value a, struct value b)
{
    if (!is_tracked(type) || !is_tracked(a.type))
        return untracked(p, type, a.ref, b.ref);
    mode.from_double = is_double(a.type);
    mode.to_double = is_double(type);
    const bool is_measured = p->context->only_nvidia || mode.operation != BC_FLOAT_TO_INTEGER;
    const struct bc_function *function =
        is_measured ? &bc_float_function : &bc_portable_float_function;
    const bc_ref result =
        bc_apply(p->ir, spec_bits(type), function, mode.index, (const bc_ref[3]){a.ref, b.ref});
    return (struct value){.type = type, .ref = result, .runtime = a.runtime || b.runtime};
}

struct value spec_float_number(struct parser *p, const struct type *type, double number)
{
    return spec_number(p, type, bc_float_bits(number, type->size == 4 ? 32 : 64));
}

bool spec_float_constant(const struct parser *p, struct value value, double *number)
{
    uint64_t bits = 0;
    if (value.type->kind != TYPE_FLOAT || !is_tracked(value.type) ||
        !bc_constant_value(p->program, value.ref, &bits))
        return false;
    *number = bc_float_value(bits, spec_bits(value.type));
    return true;
}

struct value spec_float_convert(struct parser *p, struct value value, const struct type *type)
{
    union bc_float_mode mode = {.index = 0};
    mode.operation = BC_FLOAT_CONVERT;
    if (spec_is_integer(value.type)) {
        value = spec_convert(p, value, spec_integer_type(8, value.type->is_signed), p->now.at);
        mode.operation = BC_FLOAT_FROM_INTEGER;
        mode.is_signed = value.type->is_signed;
        mode.detail = 64;
    } else if (spec_is_integer(type)) {
        /* A char or a short is the low part of an int: only that saturates. */
        mode.operation = BC_FLOAT_TO_INTEGER;
        mode.rounding = BC_TOWARDS_ZERO;
        mode.is_signed = type->is_signed;
        mode.detail = type->size == 8 ? 64 : 32;
    }
    return applied(p, mode, type, value, (struct value){0});
}

struct value spec_float_round(struct parser *p, struct value value, bool up)
{
    union bc_float_mode mode = {.index = 0};
    mode.operation = BC_FLOAT_ROUND;
    mode.rounding = up ? BC_UPWARD : BC_DOWNWARD;
    return applied(p, mode, value.type, value, (struct value){0});
}

/* The lists go by nvcc 13.0's code for each function. */
void spec_note_maths(struct parser *p, const char *name, const struct type *argument)
{
    static const char always[] =
        "sqrt sin cos tan sincos pow atan2 fmod remainder hypot log1p asinh acosh atanh erfinv "
        "erfcinv erfcx normcdfinv lgamma tgamma j0 j1 y0 y1 logb nextafter";
    static const char in_double[] =
        "rsqrt exp exp2 exp10 expm1 log log2 log10 asin acos atan sinh cosh tanh erfc normcdf";
    const int stem = (int)strlen(name) - g_str_has_suffix(name, "f");
    if (spec_among(spec_format(&p->arena, "%.*s", stem, name), always) ||
        (spec_among(name, in_double) && !spec_same_type(argument, &spec_float)))
        spec_mark_slow_path(p);
}

/* To divide by a power of two is to multiply. */
static bool divides_slowly(const struct parser *p, struct value a, struct value b)
{
    double divisor = 0;
    if (!spec_float_constant(p, b, &divisor))
        return true;
    return a.ref >= 0 && fabs(frexp(divisor, &(int){0})) != 0.5;
}

struct value spec_float_binary(struct parser *p, const char *op, struct value a, struct value b)
{
    static const struct {
        const char *text;
        enum bc_float_operation operation;
        uint8_t holds_if; /* enum bc_float_order */
        bool may_fuse;
    } operations[] = {
        {"+", BC_FLOAT_ADD, 0, true},
        {"-", BC_FLOAT_SUBTRACT, 0, true},
        {"*", BC_FLOAT_MULTIPLY, 0, false},
        {"/", BC_FLOAT_DIVIDE, 0, false},
        {"<", BC_FLOAT_COMPARE, BC_IS_LESS, false},
        {"<=", BC_FLOAT_COMPARE, BC_IS_LESS | BC_IS_EQUAL, false},
        {"==", BC_FLOAT_COMPARE, BC_IS_EQUAL, false},
    };
    const bool is_constant = a.ref < 0 && b.ref < 0;
    if (op[0] == '/' && is_tracked(a.type) && divides_slowly(p, a, b))
        spec_mark_slow_path(p);
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        if (strcmp(op, operations[i].text) != 0 || (operations[i].may_fuse && !is_constant))
            continue;
        union bc_float_mode mode = {.index = 0};
        mode.operation = operations[i].operation & 0xf;
        mode.detail = operations[i].holds_if;
        return applied(p, mode, mode.detail ? &spec_bool : a.type, a, b);
    }
    return untracked(p, a.type, a.ref, b.ref);
}
