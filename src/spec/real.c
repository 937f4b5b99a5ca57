/* Floating point. What every GPU rounds alike is computed; a sum is not, unless it is constant,
 * since a compiler may fuse it with a product. */
#include <math.h>

#include "spec/parser.h"

enum real_op { ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, AT_MOST, EQUAL, FLOOR, CEILING, CONVERT };
enum format { FLOAT, DOUBLE, SIGNED, UNSIGNED };

union real {
    uint64_t wide;
    uint32_t narrow;
    double as_double;
    float as_float;
};

static enum format format_of(const struct type *type)
{
    if (type->kind == TYPE_FLOAT)
        return type->size == 4 ? FLOAT : DOUBLE;
    return type->is_signed ? SIGNED : UNSIGNED;
}

static long double decode(uint64_t bits, enum format format)
{
    if (format == FLOAT)
        return (union real){.narrow = (uint32_t)bits}.as_float;
    if (format == DOUBLE)
        return (union real){.wide = bits}.as_double;
    return format == SIGNED ? (long double)(int64_t)bits : (long double)bits;
}

/* Conversions to integers saturate, as on a GPU. */
static uint64_t encode(long double x, enum format format, uint64_t bits)
{
    if (format == FLOAT)
        return (union real){.as_float = (float)x}.narrow;
    if (format == DOUBLE)
        return (union real){.as_double = (double)x}.wide;
    const uint64_t most = bc_ones(bits - (format == SIGNED));
    const long double least = format == SIGNED ? -(long double)most - 1 : 0;
    if (isnan(x) || x >= (long double)most)
        return isnan(x) ? 0 : most;
    return x < 0 ? (uint64_t)(int64_t)MAX(x, least) : (uint64_t)x;
}

/* The code holds the operation, the operands' format, and the result's. */
static uint64_t apply(uint64_t a, uint64_t b, uint64_t c G_GNUC_UNUSED, uint32_t code)
{
    const enum format from = code >> 2 & 3;
    const enum format to = code & 3;
    const double x = (double)decode(a, from);
    const double y = (double)decode(b, from);
    switch ((enum real_op)(code >> 4)) {
    case ADD: return encode(x + y, to, 0);
    case SUBTRACT: return encode(x - y, to, 0);
    case MULTIPLY: return encode(x * y, to, 0);
    case DIVIDE: return encode(x / y, to, 0);
    case LESS: return x < y;
    case AT_MOST: return x <= y;
    case EQUAL: return x == y;
    case FLOOR: return encode(floor(x), to, 0);
    case CEILING: return encode(ceil(x), to, 0);
    default: return encode(decode(a, from), to, b);
    }
}

static bool is_tracked(const struct type *type)
{
    return type->kind != TYPE_FLOAT || type->size >= 4;
}

static struct value untracked(struct parser *p, const struct type *type, bc_ref a, bc_ref b)
{
    return spec_unknown(p, type, bc_add_reason(p->program, "a floating-point result is not known"),
                        a, b);
}

static struct value applied(struct parser *p, enum real_op op, const struct type *type,
                            struct value a, struct value b)
{
    if (!is_tracked(type) || !is_tracked(a.type))
        return untracked(p, type, a.ref, b.ref);
    const uint32_t code = (uint32_t)op << 4 | (uint32_t)format_of(a.type) << 2 | format_of(type);
    const struct bc_instruction instruction = {.op = BC_OP_APPLY,
                                               .bits = spec_bits(type),
                                               .a = a.ref,
                                               .b = b.ref,
                                               .index = code,
                                               .lane_function = apply};
    return (struct value){
        .type = type, .ref = spec_compute(p, instruction), .runtime = a.runtime || b.runtime};
}

struct value spec_real(struct parser *p, const struct type *type, double number)
{
    return spec_number(p, type, encode(number, format_of(type), 0));
}

bool spec_real_constant(const struct parser *p, struct value value, double *number)
{
    uint64_t bits = 0;
    if (value.type->kind != TYPE_FLOAT || !is_tracked(value.type) ||
        !bc_constant_value(p->program, value.ref, &bits))
        return false;
    *number = (double)decode(bits, format_of(value.type));
    return true;
}

struct value spec_real_convert(struct parser *p, struct value value, const struct type *type)
{
    if (spec_is_integer(value.type))
        value = spec_convert(p, value, spec_integer_type(8, value.type->is_signed), p->now.at);
    return applied(p, CONVERT, type, value, spec_number(p, &spec_int, spec_bits(type)));
}

struct value spec_real_round(struct parser *p, struct value value, bool up)
{
    return applied(p, up ? CEILING : FLOOR, value.type, value, value);
}

struct value spec_real_binary(struct parser *p, const char *op, struct value a, struct value b)
{
    static const char *const names[] = {"+", "-", "*", "/", "<", "<=", "=="};
    for (enum real_op real = ADD; real <= EQUAL; real++)
        if (!strcmp(op, names[real]) && (real > SUBTRACT || (a.ref < 0 && b.ref < 0)))
            return applied(p, real, real >= LESS ? &spec_bool : a.type, a, b);
    return untracked(p, a.type, a.ref, b.ref);
}
