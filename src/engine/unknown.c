/* Arithmetic on partly known lanes: their low bits, their range, and which share an addend. */
#include "engine/operate.h"

/* One lane's operation. Unless a rule knows better, lanes share the result's addend only if they
 * have the same operands. */
struct operation {
    const struct bc_instruction *in;
    struct bc_lane a, b;
    struct bc_key *key;
    bool assumed_no_wrap;
};

struct range {
    bc_wide low, high;
};

static struct bc_lane known(uint64_t number) { return (struct bc_lane){number, 0, 64, 0}; }
static struct bc_lane anything(void) { return (struct bc_lane){0, BC_UNBOUNDED, 0, 0}; }

static struct bc_lane between(bc_wide low, bc_wide high)
{
    return (struct bc_lane){(uint64_t)low, (uint64_t)MIN(high - low, (bc_wide)BC_UNBOUNDED), 0, 0};
}

static bool is_bounded(const struct bc_instruction *in, struct bc_lane x)
{
    const bool is_signed = in->flags & BC_SIGNED;
    return x.span != BC_UNBOUNDED && bc_as_integer(x.base, in->bits, is_signed) + x.span <=
                                         bc_type_maximum(in->bits, is_signed);
}

static struct range range_of(const struct bc_instruction *in, struct bc_lane x)
{
    const bool is_signed = in->flags & BC_SIGNED;
    if (!is_bounded(in, x))
        return (struct range){bc_type_minimum(in->bits, is_signed),
                              bc_type_maximum(in->bits, is_signed)};
    const bc_wide low = bc_as_integer(x.base, in->bits, is_signed);
    return (struct range){low, low + x.span};
}

static void key_on(struct operation *op, uint64_t first, uint64_t second)
{
    op->key->part[1] = first;
    op->key->part[2] = second;
}

/* Rules under which the result's addend follows from the operands' addends and not from their
 * bases, so that lanes with different bases can stay in one group. */
enum group_rule { SUM = 1, SCALED, MASKED, SHIFTED, CHOSEN, PAIRED };

/* The key's first part has the operands' groups in its low 16 bits. The rule goes above them, so
 * that lanes which took different rules never share a group. `first` and `second` are whatever else
 * the new addend depends on. */
static void keep_groups(struct operation *op, enum group_rule rule, uint64_t first, uint64_t second)
{
    op->key->part[0] |= (uint64_t)rule << 16;
    key_on(op, first, second);
}

static struct bc_lane add(struct operation *op, bool subtracts)
{
    const struct bc_lane a = op->a;
    const struct bc_lane b = op->b;
    const uint64_t lowered = subtracts && b.span != BC_UNBOUNDED ? b.span : 0;
    keep_groups(op, SUM, lowered, 0);
    return (struct bc_lane){subtracts ? a.base - b.base - lowered : a.base + b.base,
                            bc_add(a.span, b.span), MIN(a.align, b.align), 0};
}

static struct bc_lane scale(struct operation *op, struct bc_lane x, int64_t factor)
{
    const uint64_t span = bc_multiply(x.span, bc_magnitude(factor));
    const uint64_t lowered = factor < 0 && span != BC_UNBOUNDED ? span : 0;
    keep_groups(op, SCALED, (uint64_t)factor, lowered);
    return (struct bc_lane){x.base * (uint64_t)factor - lowered, span,
                            x.align + bc_lowest((uint64_t)factor), 0};
}

static struct bc_lane multiply(struct operation *op)
{
    const struct bc_lane a = op->a;
    const struct bc_lane b = op->b;
    if (!a.span || !b.span)
        return scale(op, a.span ? a : b, bc_signed((a.span ? b : a).base, op->in->bits));
    const uint64_t most = bc_multiply(bc_add(a.base, a.span), bc_add(b.base, b.span));
    const uint32_t align =
        MIN(a.align + MIN(bc_lowest(b.base), b.align), b.align + bc_lowest(a.base));
    return (struct bc_lane){a.base * b.base, most == BC_UNBOUNDED ? most : most - a.base * b.base,
                            align, 0};
}

static uint64_t unknown_bits(struct bc_lane x, uint32_t bits)
{
    const uint64_t top = bc_add(x.base, x.span);
    return bc_ones(MIN(bc_length(x.base ^ top) | (top == UINT64_MAX ? 64 : 0), bits)) &
           ~bc_ones(x.align);
}

/* The bits of an operand's base that can affect the open bits of a bitwise result. Where the base
 * has an addend, lower bits can carry into them. */
static uint64_t bits_affecting(struct bc_lane x, uint64_t open)
{
    if (!x.span)
        return x.base & open;
    return x.base & bc_ones(bc_length(open)) & ~bc_ones(MIN(x.align, bc_lowest(open)));
}

static struct bc_lane bitwise(struct operation *op, enum bc_op code)
{
    const struct bc_lane a = op->a;
    const struct bc_lane b = op->b;
    const uint64_t open_a = unknown_bits(a, op->in->bits);
    const uint64_t open_b = unknown_bits(b, op->in->bits);
    const uint64_t may_a = a.base | open_a;
    const uint64_t may_b = b.base | open_b;
    if (code != BC_OP_AND && !(may_a & may_b))
        return add(op, false);
    /* A mask that keeps every bit from the addend up leaves the addend as it is. */
    const struct bc_lane x = a.span ? a : b;
    const uint64_t mask = (a.span ? b : a).base;
    const uint64_t high_bits = (a.span ? may_a : may_b) & ~bc_ones(x.align);
    if (code == BC_OP_AND && (!a.span || !b.span) && !(high_bits & ~mask)) {
        keep_groups(op, MASKED, 0, 0);
        return (struct bc_lane){x.base & (mask | ~bc_ones(x.align)), x.span, x.align, 0};
    }
    uint64_t ones = (a.base ^ b.base) & ~(open_a | open_b);
    uint64_t open = open_a | open_b;
    if (code == BC_OP_AND) {
        ones = a.base & b.base & ~open;
        open = may_a & may_b & ~ones;
    } else if (code == BC_OP_OR) {
        ones = (a.base & ~open_a) | (b.base & ~open_b);
        open &= ~ones;
    }
    /* Lanes share the new addend if the same bits are open, and their bases agree wherever that can
     * affect those bits. The key has 40 bits left for `open`, so it takes a hash of it. */
    key_on(op, bits_affecting(a, open), bits_affecting(b, open));
    op->key->part[0] |= (open * BC_MIXER) << 24;
    return (struct bc_lane){ones, open, bc_lowest(open), 0};
}

static struct bc_lane shift_right(struct operation *op, uint32_t by)
{
    const struct bc_lane a = op->a;
    const struct range range = range_of(op->in, a);
    if (a.align >= by && is_bounded(op->in, a)) {
        keep_groups(op, SHIFTED, by, 0);
        return (struct bc_lane){(uint64_t)(range.low >> by), a.span >> by, a.align - by, 0};
    }
    if (a.align >= by) {
        op->assumed_no_wrap = true;
        keep_groups(op, SHIFTED, by, 0);
        return (struct bc_lane){(uint64_t)(bc_signed(a.base, op->in->bits) >> by), BC_UNBOUNDED,
                                a.align - by, 0};
    }
    key_on(op, a.base >> a.align, by);
    /* The high word of a pointer keeps its base, which tells the space that it points into. */
    if (!is_bounded(op->in, a) && op->in->bits == 64 && by == 32)
        return (struct bc_lane){a.base >> by, BC_UNBOUNDED, 0, 0};
    return between(range.low >> by, range.high >> by);
}

/* By 2^power, of a number with known low bits: those bits, or if it is negative 2^power less. */
static struct bc_lane signed_remainder(struct operation *op, uint32_t power)
{
    const uint64_t low = op->a.base & bc_ones(power);
    key_on(op, op->a.base >> MIN(op->a.align, 63), power);
    return low ? (struct bc_lane){low - bc_bit(power), bc_bit(power), power, 0} : known(0);
}

static struct bc_lane divide(struct operation *op)
{
    const struct range a = range_of(op->in, op->a);
    const struct range b = range_of(op->in, op->b);
    const bool wants_remainder = op->in->op == BC_OP_REMAINDER;
    if (b.low <= 0)
        return anything();
    const uint32_t power = bc_lowest((uint64_t)b.low) & 63;
    const bool whole_steps = !is_bounded(op->in, op->a) && op->a.align >= power;
    if (!op->b.span && bc_is_power_of_two((uint64_t)b.low) && (a.low >= 0 || whole_steps)) {
        if (wants_remainder && a.low < 0)
            return signed_remainder(op, power);
        op->assumed_no_wrap |= a.low < 0;
        op->b = known((uint64_t)b.low - 1);
        return wants_remainder ? bitwise(op, BC_OP_AND) : shift_right(op, power);
    }
    if (wants_remainder)
        return between(MAX(MIN(a.low, 0), 1 - b.high), MIN(MAX(a.high, 0), b.high - 1));
    return between(a.low / (a.low < 0 ? b.low : b.high), a.high / (a.high < 0 ? b.high : b.low));
}

static struct bc_lane extreme(struct operation *op)
{
    const struct range a = range_of(op->in, op->a);
    const struct range b = range_of(op->in, op->b);
    const bool lower = op->in->op == BC_OP_MINIMUM;
    if (a.high <= b.low || b.high <= a.low) {
        const bool takes_a = (a.high <= b.low) == lower;
        keep_groups(op, CHOSEN, takes_a, 0);
        return takes_a ? op->a : op->b;
    }
    return lower ? between(MIN(a.low, b.low), MIN(a.high, b.high))
                 : between(MAX(a.low, b.low), MAX(a.high, b.high));
}

static struct bc_lane compare(const struct operation *op)
{
    const struct range a = range_of(op->in, op->a);
    const struct range b = range_of(op->in, op->b);
    if (op->in->op == BC_OP_LESS && a.high < b.low)
        return known(1);
    if (op->in->op == BC_OP_LESS)
        return a.low >= b.high ? known(0) : anything();
    const uint64_t low_bits = bc_ones(MIN(op->a.align, op->b.align));
    const bool differ = a.high < b.low || b.high < a.low || (op->a.base ^ op->b.base) & low_bits;
    return differ ? known(0) : anything();
}

/* Carries out of an unknown low word are taken to be the same for the lanes that share it. */
static struct bc_lane pair(struct operation *op)
{
    const uint64_t base = op->a.base | op->b.base << 32;
    const bool low_fits = bc_add(op->a.base, op->a.span) <= UINT32_MAX;
    if (!op->a.span || (!op->b.span && low_fits)) {
        keep_groups(op, PAIRED, 0, 0);
        return (struct bc_lane){base, op->a.span ? op->a.span : bc_multiply(op->b.span, bc_bit(32)),
                                MIN(op->a.align, op->b.align + 32), 0};
    }
    op->assumed_no_wrap = true;
    *op->key = (struct bc_key){{op->a.group}};
    /* Global arrays lie 2^48 bytes apart, so the high word of a pointer may have borrowed from or
     * carried into its array's base. Round it to that base, and take the low word as an offset. */
    const uint64_t array = (op->b.base + 0x8000) >> 16 << 48;
    const bool is_global_pointer = op->b.base >> 16;
    const uint64_t pointer = array + (uint64_t)bc_signed(op->a.base, 32);
    return (struct bc_lane){is_global_pointer ? pointer : base, BC_UNBOUNDED, op->a.align, 0};
}

static struct bc_lane operate(struct operation *op)
{
    const uint32_t bits = op->in->bits;
    const bool known_shift = !op->b.span && op->b.base < bits;
    switch (op->in->op) {
    case BC_OP_ADD: return add(op, false);
    case BC_OP_SUBTRACT: return add(op, true);
    case BC_OP_MULTIPLY: return multiply(op);
    case BC_OP_DIVIDE:
    case BC_OP_REMAINDER: return divide(op);
    case BC_OP_SHIFT_LEFT:
        return known_shift ? scale(op, op->a, (int64_t)bc_bit(op->b.base)) : anything();
    case BC_OP_SHIFT_RIGHT: return known_shift ? shift_right(op, (uint32_t)op->b.base) : anything();
    case BC_OP_MINIMUM:
    case BC_OP_MAXIMUM: return extreme(op);
    case BC_OP_EQUAL:
    case BC_OP_LESS: return compare(op);
    case BC_OP_PAIR: return pair(op);
    default: return bitwise(op, op->in->op);
    }
}

/* Strides pass through sums and products with a plain number; elsewhere they become unknown. */
static void carry_strides(struct bc_domain *domain, const struct bc_instruction *in,
                          struct bc_value *a, struct bc_value *b, struct bc_value *out)
{
    const bool a_scalar = !a->unknown && !bc_has_strides(domain, a) && bc_is_uniform(domain, a);
    const bool b_scalar = !b->unknown && !bc_has_strides(domain, b) && bc_is_uniform(domain, b);
    if (in->op == BC_OP_ADD || in->op == BC_OP_SUBTRACT ||
        (in->op == BC_OP_MULTIPLY && (a_scalar || b_scalar)) ||
        (in->op == BC_OP_SHIFT_LEFT && b_scalar)) {
        const struct bc_instruction unchecked = {.op = in->op, .bits = in->bits};
        const bool swaps = in->op == BC_OP_MULTIPLY && b_scalar;
        bc_operate_strides(domain, &unchecked, swaps ? b : a, swaps ? a : b, out);
        return;
    }
    bc_absorb_strides(domain, a);
    bc_absorb_strides(domain, b);
}

static bool same_lane(struct bc_lane a, struct bc_lane b)
{
    return a.base == b.base && a.span == b.span && a.align == b.align && a.group == b.group;
}

static struct bc_lane evaluate(const struct bc_instruction *in, uint64_t a, uint64_t b)
{
    uint64_t number = 0;
    return bc_evaluate(in, a, b, 0, &number) ? anything() : known(number);
}

/* An unbounded addend covers the base's high bits. In a product they would differ in every trip of
 * a hash or a random generator, whose loop could then not fold. In a pointer's high word, they name
 * its array. */
static uint64_t idle_bits(const struct bc_instruction *in, struct bc_lane result)
{
    const bool scales =
        (in->op == BC_OP_MULTIPLY || in->op == BC_OP_SHIFT_LEFT) && result.align < 32;
    const bool is_unbounded = (result.span | bc_ones(result.align)) >= bc_ones(in->bits);
    return scales && is_unbounded ? result.base & ~bc_ones(result.align) : 0;
}

struct bc_lane bc_operate_on_lane(struct bc_domain *domain, const struct bc_instruction *in,
                                  struct bc_lane a, struct bc_lane b)
{
    struct operation op = {in, a, b, &(struct bc_key){{0}}, false};
    struct bc_lane result = operate(&op);
    domain->assumed_no_wrap |= op.assumed_no_wrap;
    result.base -= idle_bits(in, result);
    return result;
}

struct bc_value *bc_operate_unknown(struct bc_domain *domain, const struct bc_instruction *in,
                                    struct bc_value *a, struct bc_value *b)
{
    struct bc_value *out = bc_mutable_new(domain, bc_result_bits(in));
    struct bc_key keys[BC_MAX_LANES];
    out->reason = bc_either_reason(a, b);
    out->dependence = bc_dependence_of(domain, in->op, a, b);
    carry_strides(domain, in, a, b, out);
    struct operation op = {0};
    struct bc_lane last[2] = {0};
    struct bc_lane result = {0};
    BC_EACH_BIT (lane, domain->active) {
        const struct bc_lane x = bc_lane_of(a, lane);
        const struct bc_lane y = bc_lane_of(b, lane);
        /* Much of what is unknown is the same in all lanes. */
        if (!op.in || !same_lane(x, last[0]) || !same_lane(y, last[1])) {
            keys[lane] = (struct bc_key){{x.group | y.group << 8, x.base, y.base}};
            op = (struct operation){in, last[0] = x, last[1] = y, &keys[lane], false};
            result = x.span || y.span ? operate(&op) : evaluate(in, x.base, y.base);
            domain->assumed_no_wrap |= op.assumed_no_wrap;
        } else {
            keys[lane] = *op.key;
        }
        bc_set_lane(out, lane, result);
    }
    bc_regroup(out, keys);
    const uint64_t idle = idle_bits(in, result);
    if (idle && bc_is_uniform(domain, out))
        BC_EACH_BIT (lane, domain->active)
            out->lane[lane] = (out->lane[lane] - idle) & bc_ones(out->bits);
    return bc_freeze(domain, out);
}
