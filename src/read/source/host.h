/* Host code, read as far as it leads to a launch with constants in plain sight. */
#ifndef BC_READ_SOURCE_HOST_H
#define BC_READ_SOURCE_HOST_H

#include "read/source/parser.h"

/* What a statement did on the way to an earlier launch. It does the same on the way to a later one,
 * if the callers are the same. */
enum effect { EFFECT_UNSEEN, EFFECT_NONE, EFFECT_SPOILS, EFFECT_OTHER };

/* What walks of a host function have found, for one chain of callers. */
struct host_findings {
    GHashTable *effects;  /* by a statement: its enum effect */
    GHashTable *idle_ifs; /* by an `if` whose condition had none: its `else` branch */
    GHashTable *callees;  /* by a call's entry: the findings for the function that is called */
};

/* One host function on the way to a launch. */
struct host {
    struct parser *p;
    const struct item *function;
    const struct token *target; /* the name that is called or launched */
    GHashTable *aliased;        /* names that may change at any time */
    GHashTable *captured;       /* names that a lambda may read at any time */
    GHashTable *lent;           /* by a name: where a function is first given a reference to it */
    GHashTable *escaping; /* by a hash of an array or a class: whether spec_escapes anywhere */
    struct host_findings *seen;
    uint32_t changes; /* rises when a variable is changed or declared */
    bool has_goto;
    bool is_in_class; /* the statements at hand declare its members */
};

static inline enum effect spec_host_effect(const struct host *host, const struct token *statement)
{
    return (enum effect)GPOINTER_TO_INT(g_hash_table_lookup(host->seen->effects, statement));
}

/* Runs a step that may fail, on a small budget, and drops its code. The cursor is restored. */
bool spec_host_try(struct parser *p, const struct token *at, void (*step)(struct parser *, void *),
                   void *data);
/* A step that evaluates an expression into a struct value. */
void spec_host_expression(struct parser *p, void *data);
/* Declares a variable that holds what is constant of a value, and is unknown if the value's type
 * is NULL. */
void spec_host_declare(struct parser *p, const struct token *name, const struct type *type,
                       struct value value);
/* Declares each name in a list of parameters as unknown, and of no known type. */
void spec_host_hide(struct parser *p, const struct token *first, const struct token *end);
/* For a class, or a member function that is defined outside one: declares its members as unknown.
 */
void spec_host_enter_class(struct parser *p, const struct item *item);
bool spec_looks_like_declaration(const struct token *at);
/* Sets the tables of names, and `has_goto`. */
void spec_host_find_aliases(struct host *host);
/* May other code change a variable after it is set at this token? */
bool spec_host_is_aliased(const struct host *host, const struct symbol *variable,
                          const struct token *at);
/* The last label of a switch's body before the target, or NULL. */
const struct token *spec_host_label(const struct host *host, const struct token *body);
/* The first tokens of the statements in a block that matter to the target, the last of which holds
 * it. NULL stands for all of them. */
GPtrArray *spec_host_slice(const struct host *host, const struct token *opening);
/* Runs the function up to its target; false if that cannot be reached. */
bool spec_host_reach(struct host *host);

#endif
