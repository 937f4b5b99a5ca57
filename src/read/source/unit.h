/* A preprocessed file, and an index of what it declares. A declaration is parsed only when a
 * kernel uses it, so host code and unknown C++ do no harm. */
#ifndef BC_READ_SOURCE_UNIT_H
#define BC_READ_SOURCE_UNIT_H

#include "read/source/type.h"

/* A namespace. An anonymous or inline one is its parent. */
struct space {
    const struct space *parent;
    uint32_t depth;
    const struct directive *directives;
    bool is_std; /* the file's additions to it are found among what is built in */
};

/* "using namespace" */
struct directive {
    const struct space *nominated;
    const struct token *point;
    const struct directive *next;
};

/* A declaration, function or statement, at the top level or in a struct. */
struct item {
    const struct token *first, *end;
    const struct token *template_list; /* its '<' */
    const struct token *start;         /* after the template header */
    const struct token *name;          /* of a function: its name, or "operator" */
    const struct token *parameters, *body;
    const struct token *owner; /* of a member that is defined outside its class: that class */
    const struct space *space; /* to which it belongs, wherever it stands */
    guint first_pragma, pragma_count; /* of a kernel: those before it or in it */
    bool is_kernel, is_statement, is_prototype;
    bool is_constrained; /* a function, by `requires` or a concept */
};

/* The items that declare one name. */
struct entry {
    const struct item *item;
    const struct token *name;
    const struct entry *next;
    const struct space *space; /* in which the name is found */
    const struct token *point; /* from where on */
    struct space *named;       /* of a namespace or an alias, which has no item */
    struct scope *home;        /* where a member, friend or lambda was declared */
};

/* From where a name is sought. */
struct query {
    const char *name;
    const struct token *at;
    const struct space *space;
    bool is_qualified;                  /* by `space` */
    const struct directive *directives; /* of the enclosing blocks */
};

/* An #if on a name that a skipped header might define. */
struct guess {
    struct token name;
    const char *header;
};

struct pragma {
    const struct token *tokens; /* after "#pragma bankcheck", expanded */
    guint position;             /* of the unit's next token */
};

/* Tokens as they stand in a file. */
struct stretch {
    const struct token *first, *end;
    bool is_guessed; /* that it is left out */
};

/* How the preprocessed text varies with the target. */
enum dependence { SAME_EVERYWHERE, BY_VENDOR, BY_ARCH };

/* So many TOKEN_ENDs stand before a source file's tokens, so that any of them can look back. */
enum { SPEC_MARGIN = 4 };

struct unit {
    struct context *context;
    struct source *main;
    const struct token *tokens;
    GArray *pragmas;        /* struct pragma */
    GPtrArray *items;       /* in order */
    GHashTable *names;      /* interned name: struct entry, the last first; read by spec_entries */
    GHashTable *namespaces; /* likewise */
    GHashTable *unread;     /* names that the prelude may declare, until they are sought */
    struct space *global;
    const struct token *end;
    uint8_t *changes;       /* by token: 1 + its enum change, once that is known */
    GHashTable *options;    /* "--arg n=4", interned: the tokens of the value */
    GHashTable *mentions;   /* a function's name: struct entry, of the items that name it */
    GHashTable *used_names; /* the last in each using-declaration, anywhere */
    /* The targets that it is preprocessed for, by the macros of the first; NULL for all. */
    const GArray *archs;
    enum dependence dependence;
    GPtrArray *guesses;   /* struct guess, by a token's `guess` less 1 */
    GHashTable *reported; /* the interned signatures of the results so far */
    GPtrArray *sources;
    struct bc_notes *notes; /* that hold for each of its kernels */
    GHashTable *directive_facts;
    GHashTable *lending_operators; /* by a mark: the operands that it may take by reference */
    GHashTable *reference_holders; /* by a type's name: two bits a depth, "known" and "holds" */
    /* What is worked out once for all the launches: by host function, by the '{' of a block, of a
     * switch or of a class, by the name of a variable, and by the first token of a statement.
     */
    GHashTable *hosts, *blocks, *labels, *classes, *changed, *last_changes;
    struct whole_text *whole_text; /* and for all the patches */
    uint32_t kernels;
    const struct token *skipped_kernel; /* the first that an #if leaves out, or NULL */
    GArray *skipped;                    /* struct stretch, of all that is left out */
    guint bound_pragmas;                /* those that a kernel follows */
    bool has_goto, casts_const_away;
};

/* The namespace of what is built in. */
extern const struct space spec_built_in_space;

void spec_unit_init(struct unit *unit, struct context *context, struct source *main);
/* language.c: raises an error that names the language, and what to give instead. */
void spec_refuse_other_language(struct context *context, const struct source *source);
/* predefined.c: the directives that a target's compiler starts with, to be freed. `arch` is NULL
 * for the default. */
char *spec_predefined(const struct context *context, const struct bc_arch *arch, bool is_hip);
enum dependence spec_dependence_of(const char *name);
/* Is it the C or C++ library's or a toolkit's, which define no macros of a project? */
bool spec_is_system_header(const char *name);
/* The directives that stand in for a library's header that is not found, or NULL. */
const char *spec_macros_of_header(const char *name);
void spec_preprocess(struct unit *unit);
/* Indexes the unit's tokens, if it has any. */
void spec_index(struct unit *unit);
void spec_index_built_in(struct unit *unit, const struct token *tokens);
/* prelude.c */
void spec_offer_prelude(struct unit *unit);
/* All that declares an interned name, built in or not. */
const struct entry *spec_entries(const struct unit *unit, const char *name);
/* The value of the expanded tokens of an #if. */
bool spec_condition_holds(struct unit *unit, const struct token *tokens);

/* namespace.c */
/* Those of a table's entries that C++ finds, the last first, allocated in `arena`. */
const struct entry *spec_visible(const struct unit *unit, GHashTable *table, struct query query,
                                 struct arena *arena);
/* Follows the namespaces at the start of "a::b::c" from *at on, and moves *at past them. The
 * query then has the last of them, and is built in after one that the file does not declare. */
void spec_follow_namespaces(const struct unit *unit, const struct token **at, struct query *query,
                            struct arena *arena);
/* The namespace that "a::b" at `at` names, or NULL. */
struct space *spec_named_space(const struct unit *unit, const struct token *at, struct query query,
                               struct arena *arena);

/* changes.c: what the tokens say about changes to variables, without parsing them */
enum change {
    CHANGE_NONE,
    CHANGE_VALUE,
    CHANGE_OFFSET, /* a pointer may move within its allocation */
    CHANGE_LENT,   /* to a function, which may change it and keep the reference */
    CHANGE_ALIAS,  /* it may change at any time */
};
/* Is the type before this "&" const? In "const T *&" only what is pointed to is. */
bool spec_refers_to_const(const struct token *mark, const struct token *first);
/* Is it an assignment's operator, "++" or "--"? */
bool spec_assigns(const struct token *mark);
/* What this mention of a variable may do to it. */
enum change spec_change_at(const struct unit *unit, const struct token *name);
/* Is the mention "p[i]" or "*p", which leaves a pointer as it is? */
bool spec_is_dereferenced(const struct token *name);
/* The last mention in a range that may change each variable, and the last that may change what it
 * points to. */
const GPtrArray *spec_last_changes(const struct unit *unit, const struct token *first,
                                   const struct token *end);
/* Does this mention of a variable give a pointer to an array in it, or a class in it to an
 * operator? Never if `type` is NULL. */
bool spec_escapes(const struct token *name, const struct type *type);
/* May anything in the file change the variable that this token declares? `type` is NULL if nothing
 * can be written through a pointer to it. */
bool spec_may_change(const struct unit *unit, const struct token *name, const struct type *type);

/* hidden_changes.c */
void spec_find_hidden_changes(struct unit *unit);
/* May an operator of the file's take the operand between these tokens by reference? */
bool spec_is_lent_to_operator(const struct unit *unit, const struct token *before,
                              const struct token *next);

struct item spec_scan_item(struct context *context, const struct token *first);
/* The X of "X::name" or "X<T>::name" in an item's declarator, or NULL. */
const struct token *spec_qualifier_of(const struct item *item, const struct token *name);
/* Does it start with "template <>"? */
bool spec_is_specialisation(const struct item *item);
/* Does it name the thread, outside any function or class? */
bool spec_names_thread(const struct item *item);
/* Does "(*name)(parameters)" start here? */
bool spec_is_function_pointer(const struct token *opening);
/* The name under which a function is found: "f", "operator+", or "operator" for a conversion. */
const char *spec_function_name(struct context *context, const struct item *item);
/* Each of these returns the token after what it skips. */
const struct token *spec_skip_statement(struct context *context, const struct token *first);
const struct token *spec_skip_angles(const struct token *opening);
const struct token *spec_skip_attributes(const struct token *at);
const struct token *spec_skip_qualifiers(const struct token *at); /* "a::B<T>::" */
/* As spec_skip_to, but past template arguments too; `marks` must include "<". */
const struct token *spec_skip_in_list(const struct token *at, const char *marks);
/* The first token at this level that is one of `marks`, or closes the level. */
const struct token *spec_skip_to(const struct token *at, const char *marks);

#endif
