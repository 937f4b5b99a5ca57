#include "engine/box.h"

#include <assert.h>

enum { MAX_PERIOD = 64, MAX_CLASSES = 4096, LIKELY_TRIPS = 4096 };

void bc_box_start(struct bc_box *box, const struct bc_grid_range *blocks)
{
    box->blocks = *blocks;
    box->dims = BC_AXES;
    box->wide = 0;
    box->classes_end = 0;
    for (uint32_t axis = 0; axis < BC_AXES; axis++) {
        box->extent[axis] = blocks->extent[axis];
        box->wide |= (uint32_t)(blocks->extent[axis] > 1) << axis;
    }
}

/* Sets aside every `every`th point along an axis, from `first` on. */
static void cut_off(struct bc_box *box, uint32_t axis, uint32_t first, uint32_t every)
{
    struct bc_grid_range rest = box->blocks;
    rest.origin[axis] += first * rest.step[axis];
    rest.extent[axis] = (uint32_t)bc_divide_up(rest.extent[axis] - first, every);
    rest.step[axis] *= every;
    g_array_append_val(box->cut_off, rest);
}

void bc_box_move_cut_off(struct bc_box *box, GArray *stack)
{
    g_array_append_vals(stack, box->cut_off->data, box->cut_off->len);
    g_array_set_size(box->cut_off, 0);
}

void bc_box_set_extent(struct bc_box *box, uint32_t dim, uint64_t extent)
{
    box->extent[dim] = extent;
    if (dim < BC_AXES)
        box->blocks.extent[dim] = (uint32_t)extent;
    if (extent == 1)
        box->wide &= ~(1U << dim);
}

void bc_box_shrink(struct bc_box *box, uint32_t dim, uint64_t extent)
{
    assert(dim < box->dims && extent >= 1);
    if (extent >= box->extent[dim])
        return;
    if (dim < BC_AXES)
        cut_off(box, dim, (uint32_t)extent, 1);
    bc_box_set_extent(box, dim, extent);
}

void bc_box_collapse(struct bc_box *box, const int64_t stride[BC_DIMS])
{
    BC_EACH_BIT (dim, box->wide)
        if (stride[dim])
            bc_box_shrink(box, (uint32_t)dim, 1);
}

/* Block axes come first, the finest foremost so that rows stay whole; then loops from outside. */
static uint32_t next_to_confine(const int64_t stride[BC_DIMS], uint32_t pending)
{
    uint32_t best = bc_lowest(pending);
    BC_EACH_BIT (axis, pending & bc_ones(BC_AXES))
        if (bc_magnitude(stride[axis]) < bc_magnitude(stride[best]))
            best = (uint32_t)axis;
    return best;
}

void bc_box_confine(struct bc_box *box, const int64_t stride[BC_DIMS], struct bc_slack slack)
{
    uint32_t pending = 0;
    BC_EACH_BIT (dim, box->wide)
        pending |= (uint32_t)(stride[dim] != 0) << dim;
    while (pending) {
        const uint32_t dim = next_to_confine(stride, pending);
        pending &= ~(1U << dim);
        uint64_t *left = stride[dim] < 0 ? &slack.down : &slack.up;
        const uint64_t size = bc_magnitude(stride[dim]);
        /* An outer loop that cannot have all it asks for leaves half to the inner ones. */
        if (bc_multiply(box->extent[dim] - 1, size) > *left)
            bc_box_shrink(box, dim, *left / size / (dim >= BC_AXES && pending ? 2 : 1) + 1);
        *left -= (box->extent[dim] - 1) * size;
    }
}

/* The number of residue classes, up to `most`, that cuts `extent` points into the fewest pieces
 * when each step adds `excess` to a remainder. The candidates are the denominators of the
 * continued fraction of excess / divisor. */
static uint64_t best_period(uint64_t excess, uint64_t divisor, uint64_t extent, uint64_t most)
{
    const double cuts_per_wrap = 3;
    uint64_t best = 1;
    double fewest = (double)extent * cuts_per_wrap;
    uint64_t period = 1;
    uint64_t earlier_period = 0;
    for (uint64_t earlier = divisor; period <= most;) {
        const double pieces =
            (double)period + cuts_per_wrap * (double)extent * (double)excess / (double)divisor;
        if (pieces < fewest) {
            fewest = pieces;
            best = period;
        }
        if (!excess)
            break;
        const uint64_t next = bc_add(bc_multiply(earlier / excess, period), earlier_period);
        const uint64_t remainder = earlier % excess;
        earlier = excess;
        excess = remainder;
        earlier_period = period;
        period = next;
    }
    return best;
}

static void split_by_residue(struct bc_box *box, uint32_t dim, uint64_t excess, uint64_t divisor)
{
    const bool is_loop = dim >= BC_AXES;
    const uint64_t extent = is_loop ? MIN(box->extent[dim], LIKELY_TRIPS) : box->extent[dim];
    const uint64_t most = is_loop ? MIN(MAX_PERIOD, extent / 4) : MIN(MAX_CLASSES, extent / 4);
    const uint32_t period = (uint32_t)best_period(excess, divisor, extent, most);
    if (period == 1)
        return;
    if (is_loop) {
        box->period[dim] = period;
    } else {
        for (uint32_t first = 1; first <= period; first++)
            cut_off(box, dim, first, period);
        box->classes_end = box->cut_off->len;
    }
    bc_box_set_extent(box, dim, 1);
}

void bc_box_divide(struct bc_box *box, const int64_t stride[BC_DIMS], uint64_t divisor,
                   struct bc_slack slack, int64_t quotient[BC_DIMS])
{
    int64_t excess[BC_DIMS] = {0};
    for (uint32_t dim = 0; dim < BC_DIMS; dim++)
        quotient[dim] = 0;
    BC_EACH_BIT (dim, box->wide) {
        const uint64_t size = bc_magnitude(stride[dim]);
        const uint64_t nearest = size / divisor + (size % divisor > divisor / 2);
        quotient[dim] = (int64_t)(stride[dim] < 0 ? 0 - nearest : nearest);
        excess[dim] = (int64_t)((uint64_t)stride[dim] - (uint64_t)quotient[dim] * divisor);
        const uint64_t needed = bc_multiply(box->extent[dim] - 1, bc_magnitude(excess[dim]));
        if (needed > (excess[dim] < 0 ? slack.down : slack.up))
            split_by_residue(box, (uint32_t)dim, bc_magnitude(excess[dim]), divisor);
    }
    bc_box_confine(box, excess, slack);
}

struct bc_slack bc_box_reach(const struct bc_box *box, const int64_t stride[BC_DIMS])
{
    struct bc_slack reach = {0, 0};
    BC_EACH_BIT (dim, box->wide) {
        uint64_t *side = stride[dim] < 0 ? &reach.down : &reach.up;
        *side = bc_add(*side, bc_multiply(box->extent[dim] - 1, bc_magnitude(stride[dim])));
    }
    return reach;
}
