/* Known values over a box: each operation shows that its result is affine, shrinking the box
 * until it is. */
#include <string.h>

#include "engine/operate.h"

static bc_wide number_at(const struct bc_value *value, uint64_t lane, bool is_signed)
{
    return bc_as_integer(value->lane[lane], value->bits, is_signed);
}

static uint64_t first_lane(const struct bc_domain *domain, const struct bc_value *value)
{
    return value->lane[bc_lowest(domain->active) & 63];
}

/* out = a * times_a + b * times_b, modulo 2^64. */
static void combine(int64_t *out, const int64_t *a, uint64_t times_a, const int64_t *b,
                    uint64_t times_b)
{
    for (size_t dim = 0; dim < BC_DIMS; dim++)
        out[dim] = (int64_t)((uint64_t)a[dim] * times_a + (uint64_t)b[dim] * times_b);
}

/* The same as true integers. A dimension where that does not fit is collapsed. */
static void combine_exactly(struct bc_domain *domain, int64_t *out, const int64_t *a,
                            bc_wide times_a, const int64_t *b, bc_wide times_b)
{
    memset(out, 0, BC_DIMS * sizeof *out);
    BC_EACH_BIT (dim, domain->box.wide) {
        const bc_wide exact = a[dim] * times_a + b[dim] * times_b;
        if (exact == (int64_t)exact)
            out[dim] = (int64_t)exact;
        else
            bc_box_shrink(&domain->box, (uint32_t)dim, 1);
    }
}

/* Makes `factor` one number for the whole box and warp, or else takes the strides off `other`. */
static bool make_scalar(struct bc_domain *domain, const struct bc_value *factor,
                        const struct bc_value *other)
{
    bc_box_collapse(&domain->box, factor->stride);
    if (bc_is_uniform(domain, factor))
        return true;
    bc_box_collapse(&domain->box, other->stride);
    return false;
}

/* The slack where no lane overflows, as is usual, without the cost of 128-bit products. */
static bool fits_narrow(const struct bc_domain *domain, const struct bc_value *a, bc_wide times_a,
                        const struct bc_value *b, bc_wide times_b, struct bc_slack *slack)
{
    if (a->bits != 32 || b->bits != 32 || ABS(times_a) > INT32_MAX || ABS(times_b) > INT32_MAX)
        return false;
    int64_t sum[BC_MAX_LANES];
    for (size_t lane = 0, lanes = domain->lanes; lane < lanes; lane++)
        sum[lane] = (int64_t)(int32_t)a->lane[lane] * (int32_t)times_a +
                    (int64_t)(int32_t)b->lane[lane] * (int32_t)times_b;
    const struct bc_extremes found = bc_extremes_of(domain, sum);
    *slack =
        (struct bc_slack){(uint64_t)(found.least - INT32_MIN), (uint64_t)(INT32_MAX - found.most)};
    return found.least >= INT32_MIN && found.most <= INT32_MAX;
}

/* Keeps each lane on its side of the limits of the type, so that it overflows always or never. */
static void keep_overflow(struct bc_domain *domain, const struct bc_value *a, bc_wide times_a,
                          const struct bc_value *b, bc_wide times_b)
{
    const bc_wide low = bc_type_minimum(a->bits, true);
    const bc_wide high = bc_type_maximum(a->bits, true);
    bc_keep_in_type(domain, a, true);
    bc_keep_in_type(domain, b, true);
    int64_t stride[BC_DIMS];
    combine_exactly(domain, stride, a->stride, times_a, b->stride, times_b);
    struct bc_slack slack;
    if (fits_narrow(domain, a, times_a, b, times_b, &slack)) {
        bc_box_confine(&domain->box, stride, slack);
        return;
    }
    slack = BC_ANY_SLACK;
    BC_EACH_BIT (lane, domain->active) {
        const bc_wide x = number_at(a, lane, true) * times_a + number_at(b, lane, true) * times_b;
        if (x > high)
            bc_slack_limit(&slack, x - high - 1, UINT64_MAX);
        else if (x < low)
            bc_slack_limit(&slack, UINT64_MAX, low - x - 1);
        else
            bc_slack_limit(&slack, x - low, high - x);
    }
    bc_box_confine(&domain->box, stride, slack);
}

static void linear(struct bc_domain *domain, const struct bc_instruction *in,
                   const struct bc_value *a, bc_wide times_a, const struct bc_value *b,
                   bc_wide times_b, struct bc_value *out)
{
    if (in->flags & BC_CHECKED && in->flags & BC_SIGNED)
        keep_overflow(domain, a, times_a, b, times_b);
    combine(out->stride, a->stride, (uint64_t)times_a, b->stride, (uint64_t)times_b);
}

static void multiply(struct bc_domain *domain, const struct bc_instruction *in,
                     const struct bc_value *a, const struct bc_value *b, struct bc_value *out)
{
    const bool a_is_factor =
        !bc_has_strides(domain, a) || (bc_has_strides(domain, b) && !bc_is_uniform(domain, b));
    const struct bc_value *factor = a_is_factor ? a : b;
    const struct bc_value *other = a_is_factor ? b : a;
    if (make_scalar(domain, factor, other))
        linear(domain, in, other, bc_signed(first_lane(domain, factor), in->bits), factor, 0, out);
}

/* How far the lanes are from the next multiples of a power of two. */
static struct bc_slack slack_in_low_bits(const struct bc_domain *domain, const struct bc_value *a,
                                         uint64_t power)
{
    int64_t low[BC_MAX_LANES];
    for (size_t lane = 0, lanes = domain->lanes; lane < lanes; lane++)
        low[lane] = (int64_t)(a->lane[lane] & (power - 1));
    const struct bc_extremes found = bc_extremes_of(domain, low);
    return (struct bc_slack){(uint64_t)found.least, power - 1 - (uint64_t)found.most};
}

/* The strides of a / divisor. Negative numbers are rounded down, or with `truncates` up. */
static void quotient(struct bc_domain *domain, const struct bc_value *a, bool is_signed,
                     bool truncates, uint64_t divisor, int64_t *out)
{
    if (!truncates && bc_is_power_of_two(divisor)) {
        bc_box_divide(&domain->box, a->stride, divisor, slack_in_low_bits(domain, a, divisor), out);
        return;
    }
    struct bc_slack slack = BC_ANY_SLACK;
    struct bc_slack sign_slack = BC_ANY_SLACK;
    BC_EACH_BIT (lane, domain->active) {
        const bc_wide x = number_at(a, lane, is_signed);
        const uint64_t size = (uint64_t)(x < 0 ? -x - !truncates : x);
        const uint64_t part = bc_is_power_of_two(divisor) ? size & (divisor - 1) : size % divisor;
        const uint64_t below = x < 0 ? divisor - 1 - part : part;
        bc_slack_limit(&slack, below, divisor - 1 - below);
        if (truncates)
            bc_slack_limit(&sign_slack, x < 0 ? UINT64_MAX : x, x < 0 ? -x : UINT64_MAX);
    }
    bc_box_divide(&domain->box, a->stride, divisor, slack, out);
    if (truncates)
        bc_box_confine(&domain->box, a->stride, sign_slack);
}

static void divide(struct bc_domain *domain, const struct bc_instruction *in,
                   const struct bc_value *a, const struct bc_value *b, struct bc_value *out)
{
    const bool is_signed = in->flags & BC_SIGNED;
    if (!make_scalar(domain, b, a))
        return;
    const bc_wide divisor = bc_as_integer(first_lane(domain, b), in->bits, is_signed);
    if (divisor <= 0) {
        if (divisor)
            bc_box_collapse(&domain->box, a->stride);
        return;
    }
    bc_keep_in_type(domain, a, is_signed);
    quotient(domain, a, is_signed, is_signed, (uint64_t)divisor, out->stride);
    if (in->op == BC_OP_REMAINDER)
        combine(out->stride, a->stride, 1, out->stride, 0 - (uint64_t)divisor);
}

static void shift(struct bc_domain *domain, const struct bc_instruction *in,
                  const struct bc_value *a, const struct bc_value *b, struct bc_value *out)
{
    if (!make_scalar(domain, b, a))
        return;
    const uint64_t by = first_lane(domain, b);
    const bool is_signed = in->flags & BC_SIGNED;
    if (in->op == BC_OP_SHIFT_LEFT) {
        combine(out->stride, a->stride, by < in->bits ? bc_bit(by) : 0, a->stride, 0);
    } else if (by < in->bits || is_signed) {
        bc_keep_in_type(domain, a, is_signed);
        quotient(domain, a, is_signed, false, bc_bit(MIN(by, in->bits - 1U)), out->stride);
    }
}

/* The bits that change somewhere in the box. */
static uint64_t varying_bits(const struct bc_domain *domain, const struct bc_value *value)
{
    const struct bc_slack reach = bc_box_reach(&domain->box, value->stride);
    uint64_t any = 0;
    uint64_t changed = 0;
    BC_EACH_BIT (dim, domain->box.wide)
        any |= (uint64_t)value->stride[dim];
    BC_EACH_BIT (lane, domain->active) {
        const uint64_t x = value->lane[lane];
        changed |= reach.down > x ? UINT64_MAX : (x - reach.down) ^ bc_add(x, reach.up);
    }
    return bc_ones(MIN(bc_length(changed), value->bits)) & ~bc_ones(bc_lowest(any));
}

/* The strides of a & mask, where the mask does not change in the bits in which `a` does. Each
 * run of kept bits is a difference of two quotients by powers of two. */
static void mask_strides(struct bc_domain *domain, const struct bc_value *a, uint64_t varying,
                         const struct bc_value *mask, int64_t *out)
{
    uint64_t all = UINT64_MAX;
    uint64_t any = 0;
    BC_EACH_BIT (lane, domain->active) {
        all &= mask->lane[lane];
        any |= mask->lane[lane];
    }
    const uint64_t runs[] = {all & varying, any & ~all & varying};
    for (size_t mixed = 0; mixed < 2; mixed++) {
        int64_t sum[BC_DIMS] = {0};
        BC_EACH_BIT (edge, (runs[mixed] ^ runs[mixed] << 1) & bc_ones(a->bits)) {
            int64_t above[BC_DIMS];
            quotient(domain, a, false, false, bc_bit(edge), above);
            const uint64_t weight = bc_has(runs[mixed], edge) ? bc_bit(edge) : 0 - bc_bit(edge);
            combine(sum, sum, 1, above, weight);
        }
        /* Bits that only some lanes keep would give those lanes strides of their own. */
        if (mixed)
            bc_box_collapse(&domain->box, sum);
        else
            combine(out, out, 1, sum, 1);
    }
}

static void bitwise(struct bc_domain *domain, const struct bc_instruction *in,
                    const struct bc_value *a, const struct bc_value *b, struct bc_value *out)
{
    uint64_t varying_a = varying_bits(domain, a);
    uint64_t varying_b = varying_bits(domain, b);
    if (varying_a & varying_b) {
        bc_box_collapse(&domain->box, (varying_a < varying_b ? a : b)->stride);
        varying_a = varying_bits(domain, a);
        varying_b = varying_bits(domain, b);
    }
    int64_t both[BC_DIMS] = {0};
    mask_strides(domain, a, varying_a, b, both);
    mask_strides(domain, b, varying_b, a, both);
    /* a | b is a + b - (a & b), and a ^ b is a + b - 2 * (a & b). */
    const uint64_t operands = in->op != BC_OP_AND;
    combine(out->stride, a->stride, operands, b->stride, operands);
    combine(out->stride, out->stride, 1, both,
            in->op == BC_OP_AND ? 1 : 0 - (uint64_t)(in->op == BC_OP_OR ? 1 : 2));
}

static void keep_equality(struct bc_domain *domain, const struct bc_value *a,
                          const struct bc_value *b)
{
    int64_t stride[BC_DIMS];
    uint64_t any = 0;
    combine(stride, a->stride, 1, b->stride, UINT64_MAX);
    BC_EACH_BIT (dim, domain->box.wide) {
        stride[dim] = bc_signed((uint64_t)stride[dim], a->bits);
        any |= (uint64_t)stride[dim];
    }
    struct bc_slack slack = BC_ANY_SLACK;
    BC_EACH_BIT (lane, domain->active) {
        const uint64_t apart = (a->lane[lane] - b->lane[lane]) & bc_ones(a->bits);
        if (!apart)
            slack = (struct bc_slack){0, 0};
        else if (bc_lowest(apart) >= bc_lowest(any))
            bc_slack_limit(&slack, apart - 1, bc_ones(a->bits) - apart);
    }
    bc_box_confine(&domain->box, stride, slack);
}

/* Is a < b in all lanes or in none, as is usual? If so, sets the slack of a - b. For 32 bits at
 * most. */
static bool agree_on_order(const struct bc_domain *domain, const struct bc_value *a,
                           const struct bc_value *b, bool is_signed, struct bc_slack *slack)
{
    const uint64_t flip = is_signed ? bc_bit(a->bits - 1) : 0;
    int64_t apart[BC_MAX_LANES];
    for (size_t lane = 0, lanes = domain->lanes; lane < lanes; lane++)
        apart[lane] = (int64_t)((a->lane[lane] ^ flip) - (b->lane[lane] ^ flip));
    const struct bc_extremes found = bc_extremes_of(domain, apart);
    if (found.most < 0)
        slack->up = (uint64_t)(-found.most - 1);
    else if (found.least >= 0)
        slack->down = (uint64_t)found.least;
    return found.most < 0 || found.least >= 0;
}

/* Keeps a < b as it is at the origin, and returns the lanes where it holds. */
static uint64_t keep_order(struct bc_domain *domain, const struct bc_value *a,
                           const struct bc_value *b, bool is_signed)
{
    int64_t stride[BC_DIMS];
    struct bc_slack slack = BC_ANY_SLACK;
    uint64_t less = 0;
    bc_keep_in_type(domain, a, is_signed);
    bc_keep_in_type(domain, b, is_signed);
    combine_exactly(domain, stride, a->stride, 1, b->stride, -1);
    if (a->bits <= 32 && agree_on_order(domain, a, b, is_signed, &slack)) {
        bc_box_confine(&domain->box, stride, slack);
        return slack.down == UINT64_MAX ? domain->active : 0;
    }
    BC_EACH_BIT (lane, domain->active) {
        const bc_wide apart = number_at(a, lane, is_signed) - number_at(b, lane, is_signed);
        less |= (uint64_t)(apart < 0) << lane;
        bc_slack_limit(&slack, apart < 0 ? UINT64_MAX : apart, apart < 0 ? -apart - 1 : UINT64_MAX);
    }
    bc_box_confine(&domain->box, stride, slack);
    return less;
}

static void extreme(struct bc_domain *domain, const struct bc_instruction *in,
                    const struct bc_value *a, const struct bc_value *b, struct bc_value *out)
{
    const uint64_t less = keep_order(domain, a, b, in->flags & BC_SIGNED);
    if (less && less != domain->active) {
        combine(out->stride, a->stride, 1, b->stride, UINT64_MAX);
        bc_box_collapse(&domain->box, out->stride);
    }
    const bool takes_a = (less != 0) == (in->op == BC_OP_MINIMUM);
    memcpy(out->stride, (takes_a ? a : b)->stride, sizeof out->stride);
}

void bc_operate_strides(struct bc_domain *domain, const struct bc_instruction *in,
                        struct bc_value *a, struct bc_value *b, struct bc_value *out)
{
    switch (in->op) {
    case BC_OP_ADD: linear(domain, in, a, 1, b, 1, out); break;
    case BC_OP_SUBTRACT: linear(domain, in, a, 1, b, -1, out); break;
    case BC_OP_MULTIPLY: multiply(domain, in, a, b, out); break;
    case BC_OP_DIVIDE:
    case BC_OP_REMAINDER: divide(domain, in, a, b, out); break;
    case BC_OP_SHIFT_LEFT:
    case BC_OP_SHIFT_RIGHT: shift(domain, in, a, b, out); break;
    case BC_OP_MINIMUM:
    case BC_OP_MAXIMUM: extreme(domain, in, a, b, out); break;
    case BC_OP_EQUAL: keep_equality(domain, a, b); break;
    case BC_OP_LESS: keep_order(domain, a, b, in->flags & BC_SIGNED); break;
    case BC_OP_PAIR:
        bc_extend(domain, a, 64, false);
        combine(out->stride, a->stride, 1, b->stride, bc_bit(32));
        break;
    default: bitwise(domain, in, a, b, out); break;
    }
}
