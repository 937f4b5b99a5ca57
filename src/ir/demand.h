/* Which values are worth knowing, and which cannot be known. */
#ifndef BC_IR_DEMAND_H
#define BC_IR_DEMAND_H

#include "ir/ir.h"

/* Per register, to be freed: can its number reach an address, a branch or another warp? One that
 * only goes into unknown results cannot, as a tile's element that goes into a floating-point sum.
 */
bool *bc_find_demanded(const struct bc_program *program);
/* Is all that goes into shared memory a copy of memory whose contents are not given? */
bool bc_stores_only_data(const struct bc_program *program);

#endif
