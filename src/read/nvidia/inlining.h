/* Which source line an instruction is reported at. */
#ifndef BC_READ_NVIDIA_INLINING_H
#define BC_READ_NVIDIA_INLINING_H

#include "read/nvidia/object.h"

/* The "//## File" rows before an instruction, which run from the innermost call outwards. */
struct bc_chain {
    struct bc_place innermost, outermost;
    struct bc_place own; /* the innermost that is in no toolkit header */
};

/* `row` is what follows "//## File ". It is changed. `headers` is a set of pointers, at first
 * empty, in which the toolkit's paths are remembered. */
void bc_chain_add(struct bc_chain *chain, struct bc_object *object, GHashTable *headers, char *row);
/* Sets the line's place and empties the chain, unless it is empty already. */
void bc_chain_finish(struct bc_chain *chain, struct bc_object *object, struct bc_line *line);

#endif
