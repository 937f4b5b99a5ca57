/* Editing a shared array's declaration and accesses, for `fix --patch`.
 *
 * A patch must hold for every launch, instance and #if branch, and the parser sees only one of
 * each. So uses are found in the tokens, and what is not plainly harmless is refused. */
#ifndef BC_READ_SOURCE_REWRITE_H
#define BC_READ_SOURCE_REWRITE_H

#include "read/source/parser.h"

/* rewrite_text.c */

/* A unit with all the arms of each #if in a row. A macro is expanded unless it can vary: by -D, or
 * because it has different definitions. A skipped #include leaves its '#'. */
struct whole_text {
    struct parser *p;
    const struct source *edited;
    const struct token *first, *end;
    GHashTable *mentions;    /* interned name: its tokens, in a GPtrArray */
    GHashTable *definitions; /* a macro's name: its struct macro, in a GPtrArray */
    GHashTable *varying;     /* names of macros */
    GHashTable *expansions;  /* where a token is spelt: how often it stands here */
    /* The names that patches add, by their array's token and stem, and the count of each stem. */
    GHashTable *new_names, *name_counts;
    const struct token **enclosing; /* per token, the bracket that is open there, or NULL */
    bool may_hold_references;       /* some class may keep one to what it is made from */
};

/* It is kept with the unit. */
const struct whole_text *spec_whole_text(struct parser *p, const struct source *edited);
const GPtrArray *spec_mentions(const struct whole_text *text, const struct token *name);
/* For a closing bracket, its opening one. */
const struct token *spec_enclosing(const struct whole_text *text, const struct token *token);
/* The end of the innermost braces around a token, or of the text. */
const struct token *spec_scope_end(const struct whole_text *text, const struct token *token);
/* The '<' of the template arguments that end at `closing`, or NULL. */
const struct token *spec_opening_angle(const struct whole_text *text, const struct token *closing);
bool spec_is_in_function(const struct whole_text *text, const struct token *token);
const struct token *spec_statement_start(const struct whole_text *text, const struct token *token);
/* The '{' of a function around the token that is declared with one of `words`, or NULL. */
const struct token *spec_function_around(const struct whole_text *text, const struct token *token,
                                         const char *words);
static inline const struct token *spec_kernel_around(const struct whole_text *text,
                                                     const struct token *token)
{
    return spec_function_around(text, token, "__global__ __kernel kernel");
}
/* Might other files include it? */
bool spec_is_header(const struct unit *unit, const struct source *source);
/* Might a macro that is not expanded bring in `name`? */
bool spec_may_hide(const struct whole_text *text, const struct token *macro, const char *name);
/* False for a macro that is not expanded and may hold an operator. */
bool spec_is_one_operand(const struct whole_text *text, const struct token *token);
/* The file in which a token's letters stand; NULL if it was made by pasting. */
const struct source *spec_spelt_in(const struct whole_text *text, const struct token *token);

/* rewrite_syntax.c */

/* An expression. */
struct range {
    const struct token *first, *last;
};

/* An argument in a call. */
struct argument {
    const struct token *callee, *opening; /* NULL if there is no such call */
    uint32_t position;
    bool follows_pack; /* so that its position is not known */
};

/* A cast, with the type as written and the whole expression. */
struct cast {
    struct range type, whole;
};

bool spec_ends_operand(const struct token *token);
bool spec_is_assignment(const struct token *token);
/* Is the token before the range this unary operator, with no postfix one to bind tighter? */
bool spec_has_prefix(const struct whole_text *text, struct range range, const char *op);
/* Widens the range over parentheses that only group it. */
struct range spec_grouped(const struct whole_text *text, struct range range);
bool spec_find_cast(const struct whole_text *text, struct range operand, struct cast *cast);
/* The bytes of a built-in type that is aligned to its size, or 0. */
uint32_t spec_bytes_of(struct range type);
struct argument spec_as_argument(const struct whole_text *text, struct range range);
/* The name that the range is the whole initialiser of, or is assigned to; else NULL. */
const struct token *spec_assigned_name(struct range range);
/* Is the name being declared, with `mark` ("*", "&" or "" for neither) before it? */
bool spec_is_declared_with(const struct token *name, const char *mark);
/* The names in the function's declarations, as a GPtrArray of tokens. */
GPtrArray *spec_declarations_of(const struct whole_text *text, const struct token *callee);
/* A parameter of the function declared at `name`; `first` is NULL if it has too few. */
struct range spec_parameter_at(const struct token *name, uint32_t position);
/* The '{' of the function declared at `name`, or NULL. */
const struct token *spec_body_of(const struct token *name);

/* rewrite_element.c */

/* Is this element only read or written where it is, so that it does not matter what lies beside it?
 * `*widest` is raised to the bytes that are accessed from its address under another type. */
bool spec_stays_at_element(const struct whole_text *text, struct range element, uint32_t *widest);
/* The same for a pointer to it. */
bool spec_stays_at_address(const struct whole_text *text, struct range address, uint32_t *widest);

/* rewrite_uses.c */

struct access {
    struct range range;
    enum {
        ACCESS_SUBSCRIPTS, /* the array's name, or a pointer to its start, with all subscripts */
        ACCESS_LVALUE,     /* reached by other arithmetic */
        ACCESS_POINTER,    /* likewise, and given to an atomic or to PTX */
        ACCESS_FRAGMENT,   /* subscripts whose address wmma is given, with the pitch */
    } kind;
    const struct token *base; /* the name that the array has here */
    struct range pitch;       /* of ACCESS_FRAGMENT */
};

struct array_uses {
    const struct token *declared;
    uint32_t rank;
    GArray *accesses; /* struct access */
    const struct token
        *indirect;              /* the first use that is not a subscript of the array's own name */
    const struct token *recast; /* the first under another type */
    uint32_t widest;            /* the bytes of the widest such type */
};

#define SPEC_REFUSE(text, at, ...) SPEC_FAIL((text)->p, (at), __VA_ARGS__)
/* Raises an error at the first use that it cannot follow. */
struct array_uses spec_find_uses(const struct whole_text *text, const struct token *declared,
                                 uint32_t rank);

/* Is the pointer that is declared at `name` changed before `end`? */
bool spec_is_moved(const struct token *name, const struct token *end);

/* rewrite_dynamic.c */

/* The one name by which the kernel reaches an extern array: its own, or a pointer's. */
const struct token *spec_name_of_dynamic_memory(const struct whole_text *text,
                                                const struct token *declared);

/* rewrite_step.c */

/* Is the token a constant once loops are unrolled? */
bool spec_is_step(const struct whole_text *text, const struct token *token);
/* Do all operators from `first` up to `end` bind at least as tightly as '+'? */
bool spec_is_sum(const struct whole_text *text, const struct token *first, const struct token *end);
/* A loop's counter that a subscript adds, in any place or through variables; else NULL. */
const struct token *spec_hidden_step(const struct whole_text *text, const struct token *opening);

/* Does the token stand where it is written, and not come from a macro's body? */
static inline bool spec_is_in_place(const struct token *token)
{
    return token->spelled == token->source->text + token->from;
}

/* rewrite_edits.c */

/* Changes to one file. Each belongs to a token of the whole text. */
struct edits {
    const struct whole_text *text;
    const struct source *source;
    GArray *list;
};

struct edits spec_edits(const struct whole_text *text, const struct token *in_file);
void spec_replace(struct edits *edits, const struct token *token, const char *with);
void spec_replace_with_blank_before(struct edits *edits, const struct token *token,
                                    const char *with);
void spec_insert(struct edits *edits, const struct token *token, const char *before,
                 const char *after);
/* The text between a bracket and its partner, and replacing it. */
const char *spec_bracketed(const struct edits *edits, const struct token *opening);
void spec_replace_bracketed(struct edits *edits, const struct token *opening, const char *with);
/* Adds whole lines above the declaration that holds the earliest edit or `token`. */
void spec_insert_above(struct edits *edits, const struct token *token, const char *lines);
/* Adds a line above that of `token`, if the token starts it. */
void spec_insert_line(struct edits *edits, const struct token *token, const char *line);
/* An array of struct bc_edit, to be freed. */
GArray *spec_finish_edits(const struct edits *edits);

/* rewrite.c, rewrite_rows.c, rewrite_map.c, rewrite_functions.c */

/* An array that is being given a layout. */
struct patch {
    const struct whole_text *text;
    const struct bc_rewrite *rewrite;
    const struct object *object;
    struct array_uses uses;
    struct edits edits;
    uint32_t element;
    uint64_t bytes;     /* 0 if the host sets them */
    uint64_t row_bytes; /* of one step of the outermost subscript */
    /* Whether these are the same in every instance and under every -D. */
    bool has_fixed_type, has_fixed_extents;
    bool is_local; /* to one kernel */
};

/* The '[' of a subscript or extent after `name`. */
const struct token *spec_subscript(const struct token *name, uint32_t dimension);
/* An extent as written, in parentheses unless it binds at least as tightly as a sum. */
const char *spec_extent_text(const struct patch *patch, uint32_t dimension);
void spec_add_to_extent(struct patch *patch, uint32_t dimension, uint64_t more);
/* The aligned pieces that the map keeps whole. */
uint64_t spec_whole_bytes(const struct bc_remap *map);
/* Refuses unless the last `dimensions` subscripts stay in their ranges. If there may be instances
 * that were not checked, returns the last extents of those that were, as uint64_t; else NULL. */
const GArray *spec_require_separate_rows(const struct patch *patch, uint32_t dimensions);
/* Sends every access through an index function. */
void spec_map_accesses(struct patch *patch);

/* How an index function keeps inside the array. All but the first and the last take a size. */
enum bound {
    BOUND_BY_DECLARATION,
    BOUND_BY_MULTIPLE,      /* it does nothing unless the array holds whole spans */
    BOUND_BY_EXACT_SIZE,    /* or unless it is of the size that was analysed */
    BOUND_BY_HOST_AND_TYPE, /* the size is an element's */
    BOUND_BY_HOST,
};

/* What is added to the file. A name is NULL until an access needs it. */
struct mapper {
    struct patch *patch;
    struct arena *arena;
    const char *array;
    uint32_t span;   /* elements within which a swizzle moves them; 0 for a padding */
    uint32_t vector; /* elements that a compiler merges, or 0 */
    enum bound bound;
    const char *index, *step, *at, *via;
};

static inline bool spec_takes_size(const struct mapper *mapper)
{
    return mapper->bound != BOUND_BY_DECLARATION && mapper->bound != BOUND_BY_HOST;
}

/* "tile[0][0]" for a depth of 2. */
const char *spec_first_part(const struct mapper *mapper, const char *name, uint32_t depth);
/* The first argument of the index function with its comma, or "". */
const char *spec_size_argument(const struct mapper *mapper, const char *name);
/* The bytes that the array needs under the map. */
uint64_t spec_mapped_bytes(const struct patch *patch);
void spec_define_functions(const struct mapper *mapper);

#endif
