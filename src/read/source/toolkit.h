/* A file may overload a name of the toolkit, such as __ldg or abs. Its functions then stand beside
 * the toolkit's, whose signatures are not known here. */
#ifndef BC_READ_SOURCE_TOOLKIT_H
#define BC_READ_SOURCE_TOOLKIT_H

#include "read/source/parser.h"

/* Might the call be of a built-in, or of a function in the prelude, in place of the file's? */
bool spec_toolkit_has(struct parser *p, const struct callee *callee);
/* Is it? `chosen` is the best of the file's, and has no item if none fits. */
bool spec_toolkit_wins(const struct parser *p, const struct callee *callee,
                       const struct overload *chosen);
struct value spec_call_toolkit(struct parser *p, const struct callee *callee);

#endif
