/* Which source line an instruction is reported at. */
#ifndef BC_READ_NVIDIA_INLINING_H
#define BC_READ_NVIDIA_INLINING_H

#include "read/nvidia/object.h"

/* The "//## File" rows before an instruction, which run from the innermost call outwards. */
struct bc_chain {
    struct bc_place innermost, outermost;
    struct bc_place own; /* the innermost that is in no toolkit header */
};

/* Remembers what is known of each path in one object's rows. */
GHashTable *bc_source_files_new(void);
/* `row` is what follows "//## File ". It is changed. */
void bc_chain_add(struct bc_chain *chain, struct bc_object *object, GHashTable *files, char *row);
/* Sets the line's place and empties the chain, unless it is empty already. */
void bc_chain_finish(struct bc_chain *chain, struct bc_object *object, struct bc_line *line);

#endif
