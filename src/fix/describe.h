/* A layout in the words of C and CuTe. */
#ifndef BC_FIX_DESCRIBE_H
#define BC_FIX_DESCRIBE_H

#include "fix/search.h"

/* The new place of `variable`, as a C expression, in units of `unit` bytes. To be freed. */
char *bc_map_expression(const struct bc_remap *remap, const char *variable, uint32_t unit);
/* Sets "kind", "code", "bytes_added", "map", and where they apply the other forms. */
void bc_describe(json_t *json, const struct bc_candidate *candidate, const struct bc_array *array);

#endif
