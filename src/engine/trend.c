/* Following an unset parameter through sums and products, to say how far apart it puts the lanes.
 */
#include "engine/operate.h"

static struct bc_trend own_trend(const struct bc_value *draft)
{
    return draft->unknown ? draft->trend : (struct bc_trend){0};
}

struct steps {
    bool known, uneven; /* the distance of the first two lanes is known; others have another */
    int64_t first;
};

static struct steps steps_of(const struct bc_domain *domain, const struct bc_value *draft)
{
    const uint32_t first = bc_lowest(domain->active) & 63;
    const uint32_t second = (first + 1) & 63;
    const uint32_t group = bc_lane_of(draft, first).group;
    const uint64_t step = draft->lane[second] - draft->lane[first];
    struct steps steps = {bc_has(domain->active, second) &&
                              bc_lane_of(draft, second).group == group,
                          false, bc_signed(step, draft->bits)};
    BC_EACH_BIT (lane, domain->active)
        steps.uneven |=
            bc_lane_of(draft, lane).group != group ||
            (draft->lane[lane] - draft->lane[first] - (lane - first) * step) & bc_ones(draft->bits);
    return steps;
}

static int64_t times(int64_t a, uint64_t b) { return (int64_t)((uint64_t)a * b); }

struct bc_trend bc_trend_of(const struct bc_domain *domain, enum bc_op op, const struct bc_value *a,
                            const struct bc_value *b)
{
    const bool commutes = op == BC_OP_ADD || op == BC_OP_MULTIPLY;
    const bool b_leads =
        commutes && !own_trend(a).slope && (own_trend(b).slope || !own_trend(a).scale);
    const struct bc_value *other = b_leads ? a : b;
    const struct steps steps = steps_of(domain, other);
    const uint64_t number = other->lane[bc_lowest(domain->active) & 63];
    struct bc_trend trend = own_trend(b_leads ? b : a);
    if (op == BC_OP_PAIR)
        return trend;
    trend.uneven |= steps.uneven;
    const bool adds = op == BC_OP_ADD || op == BC_OP_SUBTRACT;
    if (steps.known && adds && !steps.first)
        return (struct bc_trend){trend.reason, 0, trend.slope, trend.uneven};
    if (steps.known && op == BC_OP_MULTIPLY && steps.first)
        return (struct bc_trend){trend.reason, 0, times(trend.scale, (uint64_t)steps.first),
                                 trend.uneven};
    if (!steps.known || steps.first || other->unknown ||
        (op != BC_OP_MULTIPLY && op != BC_OP_SHIFT_LEFT))
        return (struct bc_trend){0};
    const uint64_t factor =
        op == BC_OP_MULTIPLY ? (uint64_t)bc_signed(number, other->bits) : bc_bit(number);
    return (struct bc_trend){trend.reason, times(trend.scale, factor), times(trend.slope, factor),
                             trend.uneven};
}
