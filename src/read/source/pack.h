/* Parameter packs. A pattern that "..." follows is parsed once for each element, in a scope where
 * the name of each of its packs stands for that element. */
#ifndef BC_READ_SOURCE_PACK_H
#define BC_READ_SOURCE_PACK_H

#include "read/source/parser.h"

struct expansion {
    const struct token *first, *dots;
    struct symbol **packs;
    uint32_t pack_count;
    uint32_t count; /* of the elements in each */
    bool is_bound;  /* otherwise a pack is yet to be deduced */
    struct cursor before;
};

/* A pack starts unbound. */
struct symbol *spec_declare_pack(struct parser *p, const char *name);
/* Makes it bound, if it is not yet. What is then declared in the returned scope is an element. */
struct scope *spec_elements_of(struct parser *p, struct symbol *pack);
/* Declares a name in `scope` to mean what `like` does. */
struct symbol *spec_declare_like(struct parser *p, struct scope *scope, const struct symbol *like);
/* Gives a template's pack the arguments from `first` on. */
void spec_bind_pack(struct parser *p, struct symbol *pack, struct values arguments, uint32_t first);
/* The same for what a launch passes, unless there is no such argument or one is not known. */
void spec_bind_pack_if_known(struct parser *p, struct symbol *pack, struct values arguments,
                             uint32_t first);
/* The packs of a template that are still unbound are empty. */
void spec_close_packs(struct parser *p, const struct scope *scope);

/* The "..." in the element of a list that starts here, or NULL. */
const struct token *spec_dots_of(const struct token *first, bool in_angles);
/* The same for the element at hand, but quick where no pack is in sight. */
const struct token *spec_dots_ahead(const struct parser *p, bool in_angles);
/* The "..." of the fold expression that opens here, or NULL. */
const struct token *spec_fold_dots(const struct token *opening);
struct expansion spec_expansion(struct parser *p, const struct token *first,
                                const struct token *dots);
/* The same where the packs must be known. */
struct expansion spec_bound_expansion(struct parser *p, const struct token *first,
                                      const struct token *dots);
/* Goes to the pattern's start. In an unbound pack the element is new, and is to be deduced. */
void spec_enter_element(struct parser *p, const struct expansion *expansion, uint32_t index);
/* Adds what was deduced in the element at hand to its packs; false if something was not. */
bool spec_keep_deduced(struct parser *p, const struct expansion *expansion, uint32_t index);
/* Restores the scope, and goes past the dots. */
void spec_leave_expansion(struct parser *p, const struct expansion *expansion);
/* Appends what `parse` makes of the pattern ahead, for each element. */
void spec_expand_pattern(struct parser *p, const struct token *dots,
                         struct value (*parse)(struct parser *), struct values *values);
/* What follows "sizeof". */
struct value spec_size_of_pack(struct parser *p);

/* fold.c: "(x + ...)" and its kin. The type is NULL if something else is ahead. */
struct value spec_fold_expression(struct parser *p);

#endif
