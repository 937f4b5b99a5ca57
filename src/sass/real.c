#include "sass/real.h"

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

uint64_t bc_real_bits(double value, uint32_t bits)
{
    const float single = (float)value;
    uint32_t word = 0;
    uint64_t pair = 0;
    memcpy(&word, &single, sizeof word);
    memcpy(&pair, &value, sizeof pair);
    return bits == 64 ? pair : bits == 32 ? word : half_bits(value);
}

static double flushed(double value, union bc_real_mode mode)
{
    return mode.flushes && fabs(value) < FLT_MIN ? copysign(0, value) : value;
}

static double decode(uint64_t bits, union bc_real_mode mode)
{
    const uint32_t word = (uint32_t)bits;
    float single = 0;
    double value = 0;
    memcpy(&single, &word, sizeof single);
    memcpy(&value, &bits, sizeof value);
    return mode.from_double ? value : flushed(single, mode);
}

static uint64_t encode(double value, union bc_real_mode mode)
{
    if (mode.saturates)
        value = value > 0 ? fmin(value, 1) : 0;
    if (mode.to_double)
        return bc_real_bits(value, 64);
    return isnan(value) ? INT32_MAX : bc_real_bits(flushed((float)value, mode), 32);
}

static double from_integer(uint64_t bits, union bc_real_mode mode)
{
    const int64_t number = bc_signed(bits, mode.detail);
    const uint64_t natural = bits & bc_ones(mode.detail);
    if (!natural)
        return 0;
    if (mode.to_double)
        return mode.is_signed ? (double)number : (double)natural;
    return mode.is_signed ? (float)number : (float)natural;
}

static uint64_t to_integer(double value, union bc_real_mode mode)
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

static bool is_moderate(double value) { return fabs(value) > 0x1p-40 && fabs(value) < 0x1p40; }

/* A sum or product of floats rounds the same by way of a double. */
static double compute(double a, double b, double c, union bc_real_mode mode)
{
    switch (mode.operation) {
    case BC_REAL_ADD: return a + b;
    case BC_REAL_MULTIPLY: return a * b;
    case BC_REAL_FUSED: return mode.to_double ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
    case BC_REAL_MINIMUM:
    case BC_REAL_MAXIMUM: return extreme(a, b, mode.operation == BC_REAL_MINIMUM);
    case BC_REAL_ROUND: return nearbyint(a);
    case BC_REAL_RECIPROCAL: return 1 / a;
    case BC_REAL_RECIPROCAL_ROOT: return 1 / sqrt(a);
    default: return a;
    }
}

static uint64_t evaluate(const volatile uint64_t bits[3], union bc_real_mode mode)
{
    const double a = decode(bits[0], mode);
    const double b = decode(bits[1], mode);
    switch (mode.operation) {
    case BC_REAL_FROM_INTEGER: return encode(from_integer(bits[0], mode), mode);
    case BC_REAL_TO_INTEGER: return to_integer(nearbyint(a), mode);
    case BC_REAL_COMPARE: return bc_has(mode.detail, a < b ? 0 : a == b ? 1 : a > b ? 2 : 3);
    case BC_REAL_EASY_QUOTIENT: return is_moderate(a) && is_moderate(b);
    default: return encode(compute(a, b, decode(bits[2], mode), mode), mode);
    }
}

/* Volatile operands and result keep the arithmetic between the changes of the rounding mode. */
uint64_t bc_real_lane(uint64_t a, uint64_t b, uint64_t c, uint32_t index)
{
    static const int roundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    const union bc_real_mode mode = {.index = index};
    const volatile uint64_t operands[] = {a, b, c};
    if (!mode.rounding)
        return evaluate(operands, mode);
    const int before = fegetround();
    (void)fesetround(roundings[mode.rounding]);
    const volatile uint64_t result = evaluate(operands, mode);
    (void)fesetround(before);
    return result;
}
