/* A range-based for. statement.c makes the loop of these steps. */
#ifndef BC_READ_SOURCE_RANGE_H
#define BC_READ_SOURCE_RANGE_H

#include "read/source/parser.h"

struct range_for {
    const struct token *declaration, *colon;
    struct value whole;
    struct value at, end; /* indices in an array, and otherwise iterators */
};

/* The ':' if "declaration : range" starts here; else NULL. */
const struct token *spec_range_colon(const struct token *first);
/* Goes from the declaration to the loop's body. */
struct range_for spec_begin_range(struct parser *p, const struct token *colon);
struct value spec_range_goes_on(struct parser *p, const struct range_for *range);
void spec_declare_range_element(struct parser *p, const struct range_for *range);
void spec_step_range(struct parser *p, const struct range_for *range);

#endif
