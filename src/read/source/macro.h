/* Macros and their expansion. */
#ifndef BC_READ_SOURCE_MACRO_H
#define BC_READ_SOURCE_MACRO_H

#include "read/source/token.h"

struct macro {
    const struct token *parameters; /* after the '('; NULL if it takes none */
    const struct token *body, *end;
    uint32_t count;
    bool variadic;
    bool active; /* being expanded */
    bool fixed;  /* by an option, which wins over the file */
    bool used;
    uint8_t guess; /* as in a token */
};

struct macros {
    struct context *context;
    GHashTable *table; /* interned name: struct macro */
    GPtrArray *spare;  /* token lists that are free for reuse */
    size_t work;
    uint32_t depth;
    uint32_t counter; /* for __COUNTER__ */
};

static inline bool spec_starts_directive(const struct token *at)
{
    return at->starts_line && spec_is(at, "#");
}

/* The end of a directive, or of the text up to the next one. */
const struct token *spec_end_of_piece(const struct token *at);

void spec_macros_init(struct macros *macros, struct context *context);
/* Defines the macro whose name, parameters and body are the tokens up to `end`. */
struct macro *spec_define(struct macros *macros, const struct token *name, const struct token *end);
/* As `-D head=text` does; `option` is for messages. */
struct macro *spec_define_text(struct macros *macros, const char *option, const char *head,
                               const char *text);
void spec_expand(struct macros *macros, const struct token *first, const struct token *end,
                 GArray *out);

#endif
