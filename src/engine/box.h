/* A box of block indices and loop trips that one execution stands for.
 *
 * Values are affine over the box. When an operation would not be, it shrinks the box towards its
 * origin: all that was shown so far still holds, so nothing is ever undone. Blocks that are cut
 * off become boxes of their own, and trips that are cut off are run when the loop goes on. */
#ifndef BC_ENGINE_BOX_H
#define BC_ENGINE_BOX_H

#include <glib.h>

#include "base/bits.h"

enum { BC_AXES = 3, BC_DIMS = BC_AXES + 6 };
/* A run over a box costs about as much as this many runs of one point. */
enum { BC_WORTH_FOLDING = 8 };

/* One warp of the blocks origin + step * x, for x below extent. */
struct bc_grid_range {
    uint32_t origin[BC_AXES], step[BC_AXES], extent[BC_AXES];
    uint32_t warp;
    uint32_t part;    /* of the program, if it is run in parts */
    uint8_t misses;   /* runs in a row that folded next to nothing */
    bool plain_first; /* run some blocks one by one before folding again */
};

struct bc_box {
    struct bc_grid_range blocks;
    uint64_t extent[BC_DIMS];
    uint64_t opened[BC_DIMS]; /* the epoch in which each loop's dimension was opened */
    uint32_t period[BC_DIMS]; /* trips that a loop should fold at a time, as far as seen */
    uint32_t dims;            /* those in use */
    uint32_t wide;            /* a bit per dimension of more than one point */
    uint64_t epoch;
    GArray *cut_off;   /* struct bc_grid_range */
    guint classes_end; /* in `cut_off`, of the last residue classes of this box; or 0 */
};

/* How far a value may fall and rise from its origin. */
struct bc_slack {
    uint64_t down, up;
};
#define BC_ANY_SLACK ((struct bc_slack){UINT64_MAX, UINT64_MAX})

void bc_box_start(struct bc_box *box, const struct bc_grid_range *blocks);
void bc_box_shrink(struct bc_box *box, uint32_t dim, uint64_t extent);
/* Empties `cut_off` on to a stack of boxes. */
void bc_box_move_cut_off(struct bc_box *box, GArray *stack);
/* Shrinks it without setting aside what is cut off. */
void bc_box_set_extent(struct bc_box *box, uint32_t dim, uint64_t extent);
/* Shrinks to one point each dimension with a stride. */
void bc_box_collapse(struct bc_box *box, const int64_t stride[BC_DIMS]);
/* Shrinks until the strides stay within the slack. */
void bc_box_confine(struct bc_box *box, const int64_t stride[BC_DIMS], struct bc_slack slack);
/* Shrinks until floor(value / divisor) is affine, given the slack of value % divisor. */
void bc_box_divide(struct bc_box *box, const int64_t stride[BC_DIMS], uint64_t divisor,
                   struct bc_slack slack, int64_t quotient[BC_DIMS]);
/* How far the strides do fall and rise over the box. */
struct bc_slack bc_box_reach(const struct bc_box *box, const int64_t stride[BC_DIMS]);

static inline void bc_slack_limit(struct bc_slack *slack, bc_wide down, bc_wide up)
{
    slack->down = (uint64_t)MIN(slack->down, down);
    slack->up = (uint64_t)MIN(slack->up, up);
}

#endif
