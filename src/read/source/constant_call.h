/* A constexpr function gives the same for the same constants, so a pass reads its body once for
 * each set of them. Some are tables of thousands of lines, which a kernel consults again and again.
 */
#ifndef BC_READ_SOURCE_CONSTANT_CALL_H
#define BC_READ_SOURCE_CONSTANT_CALL_H

#include "read/source/parser.h"

struct constant_call {
    uint64_t key;    /* 0 if its result may depend on more than its parameters' constants */
    guint code_size; /* before the body */
};

/* The scope at hand holds the parameters, bound to the arguments. */
struct constant_call spec_begin_constant_call(struct parser *p, const struct overload *chosen);
/* What the same call gave before. Its type is NULL if there was none. */
struct value spec_earlier_result(struct parser *p, struct constant_call call,
                                 const struct token *at);
/* Does nothing unless the body has left no code, and a result that is all constants. */
void spec_keep_result(struct parser *p, struct constant_call call, struct value result);

#endif
