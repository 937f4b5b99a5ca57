#include "ir/float.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/bits.h"

static uint64_t half_bits(double value)
{
    const uint64_t sign = signbit(value) ? 0x8000 : 0;
    int exponent = 0;
    if (!(fabs(value) < 65520))
        return sign | (isnan(value) ? 0x7fff : 0x7c00);
    (void)frexp(fmax(fabs(value), 0x1p-14), &exponent);
    return sign |
           (((uint64_t)(exponent + 13) << 10) + (uint64_t)rint(ldexp(fabs(value), 11 - exponent)));
}

uint64_t bc_float_bits(double value, uint32_t bits)
{
    const float single = (float)value;
    uint32_t word = 0;
    uint64_t pair = 0;
    memcpy(&word, &single, sizeof word);
    memcpy(&pair, &value, sizeof pair);
    return bits == 64 ? pair : bits == 32 ? word : half_bits(value);
}

static double flushed(double value, union bc_float_mode mode)
{
    return mode.flushes && fabs(value) < FLT_MIN ? copysign(0, value) : value;
}

double bc_float_value(uint64_t encoding, uint32_t bits)
{
    const uint32_t word = (uint32_t)encoding;
    float single = 0;
    double value = 0;
    memcpy(&single, &word, sizeof single);
    memcpy(&value, &encoding, sizeof value);
    return bits == 64 ? value : single;
}

static double decode(uint64_t bits, union bc_float_mode mode)
{
    return mode.from_double ? bc_float_value(bits, 64) : flushed(bc_float_value(bits, 32), mode);
}

static uint64_t encode(double value, union bc_float_mode mode)
{
    if (mode.saturates)
        value = value > 0 ? fmin(value, 1) : 0;
    if (mode.to_double)
        return bc_float_bits(value, 64);
    return isnan(value) ? INT32_MAX : bc_float_bits(flushed((float)value, mode), 32);
}

static double from_integer(uint64_t bits, union bc_float_mode mode)
{
    const int64_t number = bc_signed(bits, mode.detail);
    const uint64_t natural = bits & bc_ones(mode.detail);
    if (!natural)
        return 0;
    if (mode.to_double)
        return mode.is_signed ? (double)number : (double)natural;
    return mode.is_signed ? (float)number : (float)natural;
}

/* Saturates. tests/data/sm90-conversions.tsv has what the hardware gives, for a NaN too. */
static uint64_t to_integer(double value, union bc_float_mode mode)
{
    const uint32_t bits = mode.detail - mode.is_signed;
    const double limit = ldexp(1, (int)bits);
    if (isnan(value))
        return mode.from_double || mode.detail == 64 ? bc_bit(mode.detail - 1U) : 0;
    if (value >= limit)
        return bc_ones(bits);
    if (value < 0)
        return mode.is_signed ? (uint64_t)(int64_t)fmax(value, -limit) : 0;
    return (uint64_t)value;
}

/* -0 is below +0, and a number beats a NaN. */
static double extreme(double a, double b, bool wants_least)
{
    if (a == b)
        return (signbit(a) != 0) == wants_least ? a : b;
    return wants_least ? fmin(a, b) : fmax(a, b);
}

static double rounded(double value, union bc_float_mode mode)
{
    static double (*const functions[])(double) = {nearbyint, floor, ceil, trunc};
    return functions[mode.rounding](value);
}

static bool is_moderate(double value) { return fabs(value) > 0x1p-40 && fabs(value) < 0x1p40; }

/* A sum, product or quotient of floats rounds the same by way of a double. */
static double compute(double a, double b, double c, union bc_float_mode mode)
{
    switch (mode.operation) {
    case BC_FLOAT_ADD: return a + b;
    case BC_FLOAT_SUBTRACT: return a - b;
    case BC_FLOAT_MULTIPLY: return a * b;
    case BC_FLOAT_DIVIDE: return a / b;
    case BC_FLOAT_FUSED: return mode.to_double ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
    case BC_FLOAT_MINIMUM:
    case BC_FLOAT_MAXIMUM: return extreme(a, b, mode.operation == BC_FLOAT_MINIMUM);
    case BC_FLOAT_ROUND: return rounded(a, mode);
    case BC_FLOAT_RECIPROCAL: return 1 / a;
    case BC_FLOAT_RECIPROCAL_ROOT: return 1 / sqrt(a);
    default: return a;
    }
}

static enum bc_float_order order_of(double a, double b)
{
    if (isunordered(a, b))
        return BC_IS_UNORDERED;
    if (a == b)
        return BC_IS_EQUAL;
    return a < b ? BC_IS_LESS : BC_IS_GREATER;
}

static uint64_t evaluate(const volatile uint64_t bits[3], union bc_float_mode mode)
{
    const double a = decode(bits[0], mode);
    const double b = decode(bits[1], mode);
    switch (mode.operation) {
    case BC_FLOAT_FROM_INTEGER: return encode(from_integer(bits[0], mode), mode);
    case BC_FLOAT_TO_INTEGER: return to_integer(rounded(a, mode), mode);
    case BC_FLOAT_COMPARE: return (mode.detail & order_of(a, b)) != 0;
    case BC_FLOAT_EASY_QUOTIENT: return is_moderate(a) && is_moderate(b);
    default: return encode(compute(a, b, decode(bits[2], mode), mode), mode);
    }
}

/* Volatile operands and result keep the arithmetic between the changes of the rounding mode. */
static uint64_t float_lane(uint64_t a, uint64_t b, uint64_t c, uint32_t index)
{
    static const int roundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    const union bc_float_mode mode = {.index = index};
    const volatile uint64_t operands[] = {a, b, c};
    if (!mode.rounding || mode.operation == BC_FLOAT_TO_INTEGER)
        return evaluate(operands, mode);
    const int before = fegetround();
    (void)fesetround(roundings[mode.rounding]);
    const volatile uint64_t result = evaluate(operands, mode);
    (void)fesetround(before);
    return result;
}

static bool converts_nan(uint64_t a, uint32_t index)
{
    const union bc_float_mode mode = {.index = index};
    return mode.operation == BC_FLOAT_TO_INTEGER && isnan(decode(a, mode));
}

const struct bc_function bc_float_function = {.name = "float", .lane = float_lane};
const struct bc_function bc_portable_float_function = {
    .name = "float", .lane = float_lane, .is_undefined = converts_nan};
