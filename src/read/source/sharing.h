/* What a kernel's warps pass to each other, and the barriers that order it. */
#ifndef BC_READ_SOURCE_SHARING_H
#define BC_READ_SOURCE_SHARING_H

#include "read/source/parser.h"

/* Can the engine follow a value of this type through shared memory? */
bool spec_is_followed(const struct type *type);
/* Tells what the store, whose requests are the instructions from `first` on, leaves in shared
 * memory. */
void spec_describe_store(struct parser *p, guint first, struct value place, struct value value);
/* The same for an atomic that adds `amount`. Returns the number that it draws, or 0. */
bc_ref spec_describe_addition(struct parser *p, guint first, struct value place, bc_ref amount,
                              uint32_t reason);
/* Emits a BC_OP_BAR_ARRIVE or BC_OP_BAR_WAIT, in code that runs on the device. */
void spec_barrier(struct parser *p, struct bc_instruction in);

#endif
