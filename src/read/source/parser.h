/* The parser emits the program as it reads: there is no syntax tree. A call or a template is
 * parsed again at each use, with its parameters bound.
 *
 * A pass starts hopeful: no variable changes after its initialiser, each pointer stays in one
 * array, each private array fits in registers. What proves otherwise is learnt as a fact, and the
 * kernel is parsed again until a pass learns nothing. */
#ifndef BC_READ_SOURCE_PARSER_H
#define BC_READ_SOURCE_PARSER_H

#include "ir/build.h"
#include "read/source/type.h"
#include "read/source/unit.h"

/* Pointers are generic 64-bit addresses; constant memory needs a window too. */
#define CONSTANT_WINDOW UINT64_C(0x7d0000000000)
enum { ARRAY_ALIGNMENT = 256, MAX_TRACKED_LEAVES = 64 };

struct value {
    const struct type *type;
    bc_ref ref;            /* of an lvalue, its address; 0 for a type as a template argument */
    struct object *object; /* what an lvalue lies in, or an address points into */
    bool lvalue;           /* aggregates always are */
    bool runtime;          /* a compiler cannot know it, even after unrolling */
    bool thread_index;
    const struct token *first, *last; /* as written */
    uint8_t qualifiers;               /* of an lvalue or a type */
    uint8_t vector_bytes;             /* of a member: how its struct is aligned, up to 16; else 0 */
    bool temporary;                   /* an aggregate that C++ takes for an rvalue */
    bool was_lvalue;                  /* as host code wrote it; only its value is kept */
    bool in_pack;                     /* as an argument of an instance, so it is no default */
    bool is_reference_member;         /* it is what one refers to */
    bool chooses_variables;           /* with `choice`: both are private */
    uint64_t choice;                  /* the key of the ?: that read it from one of two lvalues */
    const struct callee *function;    /* as a template argument */
};

struct values {
    struct value *at;
    uint32_t count;
};

/* A scalar inside a private object. */
struct cell {
    uint64_t offset;
    struct value value;
    struct object *owner;
    uint32_t assigned_at; /* by the parser's clock */
    bool read_unaimed;    /* it was read before it pointed into anything */
};

/* A variable, an array, or what a pointer parameter points to. */
struct object {
    const struct token *token;
    const char *name; /* NULL if it stands for any object in its space */
    const struct type *type;
    enum bc_space space; /* BC_SPACE_COUNT: any */
    uint64_t address;
    uint64_t key;
    uint32_t declared_at;
    bool is_private;
    bool changes; /* its cells are registers of their own */
    bool quiet;   /* a table or parameter: reading it makes no request */
    bool written, accessed, has_image, is_const;
    bool is_copy;  /* which a reference was bound to, for want of an lvalue */
    int parameter; /* its index, or -1 */
    GBytes *contents;
    const char *assumption; /* to be listed if it is accessed */
    struct cell *cells;
    uint32_t cell_count;
    struct object *either[2]; /* it stands for one of these private objects, by the address */
};

enum symbol_kind {
    SYMBOL_VALUE,
    SYMBOL_TYPE,
    SYMBOL_FIELD,
    SYMBOL_FUNCTION,
    SYMBOL_TEMPLATE,
    SYMBOL_UNBOUND, /* a template parameter */
    SYMBOL_PACK,
    SYMBOL_NAMESPACE, /* an alias in a block */
};

struct symbol {
    enum symbol_kind kind;
    const char *name;
    const struct scope *owner;
    struct value value;           /* for a type, only its `type` */
    const struct entry *entries;  /* of a function or template */
    struct scope *home;           /* where a member or lambda was declared */
    const struct token *fallback; /* a template parameter's default */
    const struct token *token;    /* and where its declaration starts */
    const struct token *point;    /* in a block: from where on it is visible */
    const struct space *space;    /* of a namespace */
    struct scope *elements;       /* of a pack; NULL until it is bound */
    struct symbol *stands_for;    /* an alias's parameter that was given one yet to be deduced */
    struct symbol *pack;          /* whose element this is, in an expansion */
    bool takes_type, is_reference;
    struct symbol *next; /* in its scope */
};

struct scope {
    struct scope *parent;
    const struct type *record; /* whose members it has */
    const struct space *space;
    const struct directive *directives; /* of this block and those around it */
    struct symbol *first, *last;
    uint64_t name_bits;      /* a Bloom filter, since most scopes that are searched lack the name */
    struct value self;       /* in a member function: its object */
    bool has_dependent_base; /* in which unqualified names are not sought */
    bool is_top;             /* an unset variable here is a parameter */
    bool sees_pack;
};

enum frame_kind { FRAME_CHOICE, FRAME_LOOP, FRAME_TRIP, FRAME_SWITCH, FRAME_CALL, FRAME_LABEL };

/* A construct inside which lanes may part, and at whose end they meet. */
struct frame {
    struct frame *outer;
    enum frame_kind kind;
    uint64_t key;
    uint32_t end;      /* its label, and the id of its join */
    const char *label; /* the name by which goto reaches its end */
    uint32_t opened_at, joins;
    guint first_assignment;
    bool has_join, runtime;
};

struct call {
    const struct token *site;     /* in the user's text */
    const struct token *shown_at; /* the call that its accesses are shown at, or NULL */
    uint32_t allowed;             /* enum bc_check, on the lines of the calls that lead here */
    const struct type *result;
    struct value value;
    struct object *holder; /* of the result, if there are several returns */
    uint32_t depth;
    bool returned;
};

/* What is restored after a look elsewhere, or an attempt that failed. */
struct cursor {
    const struct token *at, *statement;
    struct scope *scope;
    struct frame *frame;
    struct call *call;
    uint64_t instance; /* a hash of the calls that lead here */
    uint32_t depth;
    bc_ref guard; /* of a predicated PTX instruction */
    bool unevaluated, in_angles, in_bases;
};

enum fact {
    FACT_CHANGES,      /* an object is assigned after its initialiser */
    FACT_IN_MEMORY,    /* a private object is indexed at run time */
    FACT_ESCAPES,      /* and is reached through pointers that cannot be followed */
    FACT_MIXED_ARRAYS, /* a cell points into several objects */
    FACT_MIXED_SPACES,
    FACT_VARIES, /* at the start of a loop's trip, an object holds a run-time value */
    FACT_JUMPS,  /* a loop's body has a continue, or a function an early return */
    FACT_CALLED_TWICE,
    FACT_HAS_SHARED,    /* the kernel loads or stores shared memory */
    FACT_HAS_REDUCTION, /* or has an atomic that may be aggregated */
    FACT_DESIGNATES,    /* a ?: is used as an lvalue */
};

enum { MAX_LAUNCH_DEPTH = 6 };

/* The mention of a kernel, then that of the function in which it stands, and so on. */
struct launch_path {
    const struct entry *steps[MAX_LAUNCH_DEPTH];
    uint32_t choices[MAX_LAUNCH_DEPTH]; /* which of the function's mentions each step is */
    uint32_t count;
};

enum reach { REACH_LAUNCH, REACH_NEVER, REACH_OTHER /* an overload is called instead */ };

/* What the host code passes. Its values are constants or unknown. */
struct host_launch {
    struct bc_launch launch;
    uint64_t shared;
    bool has_shared;
    struct values template_arguments; /* one that is not known has no type */
    struct values arguments;
    bool has_whole_instance; /* so a pack with no arguments is empty */
};

/* An argument from a pragma. */
struct given {
    const char *name;
    const struct token *token, *value;
    bool used;
};

/* What the passes over one kernel share. */
struct kernel_config {
    struct unit *unit;
    const struct item *item; /* NULL for bare statements */
    const char *name;
    struct bc_launch launch;
    struct launch_path path;
    /* "unit.namesake", and for an instance ":choice" for each step. No patch changes that. */
    const char *route;
    enum reach reach;
    const char *instance, *signature; /* interned: its template arguments, and all of its launch */
    struct bankcheck_error *failure;  /* why its launch could not be found, or NULL */
    const GArray *archs;              /* the targets that the unit is for; NULL for all */
    struct bc_notes *arguments;       /* the host's constants by position, for a compiled kernel */
    uint32_t lanes;
    uint64_t dynamic_bytes, dynamic_base;
    bool block_assumed;  /* one warp, for bare statements */
    bool merges;         /* shared accesses, as nvcc does */
    bool follows_target; /* it has asked spec_target something */
    bool has_bad_option; /* which is no reason to go on with other kernels */
    bool was_read;       /* so that a failure is the engine's */
    bool block_is_guessed, has_launch_bounds, has_shared, listing;
    const struct token
        *probed;   /* the name of an array whose subscripts are checked, for any arguments */
    GArray *given; /* struct given */
    GHashTable *facts;
    struct bc_notes *notes;
    size_t work;
};

enum register_flag {
    REGISTER_VARIABLE = 1,
    REGISTER_HIDDEN = 2 /* a constant that no compiler knows */
};

/* What is known of a register. An address is kept as `base` plus a constant, so that constants
 * cancel and the engine adds less. */
struct register_note {
    uint64_t addend;
    bc_ref base;
    uint8_t flags;
};

struct parser {
    struct cursor now;
    struct context *context;
    struct unit *unit;
    struct kernel_config *config;
    struct arena arena;
    struct bc_program *program;
    struct bc_builder *ir;
    struct bc_kernel kernel;
    struct scope *top;
    GHashTable *symbols;
    GHashTable *memo;      /* by key: sites, branches, shared objects, items' scopes, instances */
    GHashTable *may_merge; /* a site's number: the bytes of its vector */
    struct host_launch host;
    guint host_mark;                 /* where the code of the host's statement at hand starts */
    const struct token *wanted_type; /* the last name that had to be a type */
    const struct token *guess;       /* the first that was read of those that an #if guessed */
    bc_ref column;                   /* the last subscript that was probed */
    GArray *prologue, *register_notes;
    GPtrArray *assignments; /* cells */
    GPtrArray *memories;    /* the objects that are not private */
    GArray *parameters;     /* struct bc_listed_parameter */
    struct object anywhere[BC_SPACE_COUNT + 1];
    uint64_t used[BC_SPACE_COUNT]; /* bytes of each space; for global memory, arrays */
    uint32_t clock, issued;
    bool learnt, runs_top_level, has_dynamic;
    bool wide_literals, in_directive;
    bool on_host;         /* the code before a launch is being read */
    bool follows_launch;  /* or a declaration that it needs, so no error will be shown */
    bool makes_parameter; /* of the kernel, which the host has constructed */
    bool lacks_member;    /* a name was not found in a struct, which is no error in a signature */
};

/* parser.c: tokens, errors, facts */
void spec_parser_init(struct parser *p, struct kernel_config *config);
void spec_parser_clear(struct parser *p);
/* The token itself, or for one in the prelude the user's call. */
const struct token *spec_shown(const struct parser *p, const struct token *token);
#define SPEC_FAIL(p, token, ...)                                                                   \
    spec_raise_at((p)->context, BANKCHECK_INPUT, spec_shown((p), (token)), __VA_ARGS__)
#define SPEC_LIMIT(p, token, ...)                                                                  \
    spec_raise_at((p)->context, BANKCHECK_LIMIT, spec_shown((p), (token)), __VA_ARGS__)
#define SPEC_WARN(p, code, token, ...)                                                             \
    bc_diagnose(&(p)->kernel.notes, (code), spec_place(spec_shown((p), (token))), __VA_ARGS__)
#define SPEC_TYPE(p, type) spec_type_text(&(p)->arena, (type))
void spec_charge(struct parser *p, size_t work);
const struct token *spec_next(struct parser *p);
static inline bool spec_sees(const struct parser *p, const char *text)
{
    return spec_is(p->now.at, text);
}
bool spec_accept(struct parser *p, const char *text);
const struct token *spec_expect(struct parser *p, const char *text);
_Noreturn void spec_expected(struct parser *p, const char *what);
const struct token *spec_expect_name(struct parser *p);
const char *spec_name(struct parser *p, const char *text);
/* Around anything recursive. */
void spec_descend(struct parser *p);
static inline void spec_ascend(struct parser *p) { p->now.depth--; }
/* As spec_try, but restores the cursor. A passed limit is still raised. */
bool spec_attempt(struct parser *p, void (*body)(void *), void *data);
/* The source text from `first` to `last`, on one line, interned in the program. */
const char *spec_written(struct parser *p, const struct token *first, const struct token *last);
uint32_t spec_allowed(const struct token *token);
void spec_assume(struct parser *p, const char *text);
void spec_not_analysed(struct parser *p, const struct token *at, const char *name,
                       const char *reason);
/* The same for what may make requests, so that the result is incomplete. */
void spec_leave_out(struct parser *p, const struct token *at, const char *name, const char *reason);
uint64_t spec_mix(uint64_t key, uint64_t more);
/* Identifies a token in this chain of calls, the same in every pass. */
uint64_t spec_key(const struct parser *p, const struct token *token);
bool spec_knows(const struct parser *p, uint64_t key, enum fact fact);
void spec_learn(struct parser *p, uint64_t key, enum fact fact);
void *spec_recall(const struct parser *p, uint64_t key);
void spec_remember(struct parser *p, uint64_t key, void *thing);
void spec_append(struct parser *p, struct values *values, struct value value);

/* scope.c */
GHashTable *spec_symbol_table(struct arena *arena);
struct scope *spec_open_scope(struct parser *p, struct scope *parent);
struct symbol *spec_declare(struct parser *p, const char *name, enum symbol_kind kind,
                            struct value value);
struct symbol *spec_member_symbol(const struct parser *p, const struct scope *scope,
                                  const char *name);
/* NULL if nothing has the name. `qualifier` is a namespace, or NULL. */
struct symbol *spec_look_up(struct parser *p, const char *name, const struct token *at,
                            const struct space *qualifier);
/* The same among the namespaces alone. */
struct symbol *spec_top_level(struct parser *p, const char *name, const struct token *at,
                              const struct space *qualifier);
/* "using a::b;", "using namespace a;" or "namespace a = b;" in a block or a struct. */
void spec_using(struct parser *p);
/* Parses a declaration into the scope at hand, which is then remembered under `key`. */
void spec_read_once(struct parser *p, const struct item *item, uint64_t key);
/* The scope in which a top-level item is parsed. */
struct scope *spec_home_of(struct parser *p, const struct item *item);
/* Parses a::b<c>::d, and returns what it names or NULL. A function's template arguments are left.
 */
struct symbol *spec_qualified_name(struct parser *p, const struct token **last);
/* The same for the part before `member`. */
struct symbol *spec_qualifier(struct parser *p, const struct token *member);
/* Does any of these tokens name a template parameter that is yet to be deduced? */
bool spec_names_unbound(const struct parser *p, const struct token *at, const struct token *end);
/* The object of the member function at hand; its type is NULL if there is none. */
struct value spec_self(const struct parser *p);
/* The part of an object that is the class with these members. */
struct value spec_as_owner(struct parser *p, struct value object, const struct scope *members);
_Noreturn void spec_undeclared(struct parser *p, const struct token *name);
const char *spec_spelling_hint(struct parser *p, const char *name);

/* emit.c: instructions and control flow */
void spec_emit(struct parser *p, struct bc_instruction instruction);

bc_ref spec_offset(struct parser *p, bc_ref address, uint64_t bytes);
/* Adds or subtracts a number of bytes. */
bc_ref spec_displace(struct parser *p, bc_ref address, enum bc_op op, bc_ref bytes);
void spec_move(struct parser *p, uint8_t bits, bc_ref to, bc_ref from);
uint8_t *spec_register_flags(struct parser *p, bc_ref ref);
bc_ref spec_variable(struct parser *p);
/* The value as it is now, in a register that no assignment changes. */
struct value spec_snapshot(struct parser *p, struct value value);
struct value spec_number(struct parser *p, const struct type *type, uint64_t number);
/* Is it an integer constant? Signed ones are extended. */
bool spec_is_constant(const struct parser *p, struct value value, uint64_t *number);
/* An unknown scalar. Lanes that agree on a and b, if given, agree on it. */
struct value spec_unknown(struct parser *p, const struct type *type, uint32_t reason, bc_ref a,
                          bc_ref b);
/* A constant of the launch, which the merging of accesses must not take for the compiler's. */
struct value spec_hide(struct parser *p, struct value value);
/* No access moves across this, as across a barrier. */
void spec_fence(struct parser *p);
bool spec_is_fence(const struct bc_instruction *in);
/* Inline assembly stands here, or something else whose effects an optimiser cannot see. */
void spec_mark_opaque(struct parser *p);
bool spec_is_opaque(const struct bc_instruction *in);
/* Arithmetic that has branches of its own, unless it is compiled as fast maths. */
void spec_mark_slow_path(struct parser *p);
bool spec_is_slow_path(const struct bc_instruction *in);
/* The "for", "while" or "do" of the loop that starts at a label, or NULL. */
const struct token *spec_loop_keyword(const struct parser *p, uint32_t top);
void spec_note_loop(struct parser *p, uint32_t top, const struct token *keyword);
uint32_t spec_branch(struct parser *p, const char *kind, const struct token *keyword,
                     const struct token *first, const struct token *last);
void spec_label(struct parser *p, uint32_t label);
void spec_jump(struct parser *p, uint32_t label);
void spec_jump_if(struct parser *p, bc_ref test, bool holds, uint32_t label, uint32_t branch);
void spec_open(struct parser *p, struct frame *frame, enum frame_kind kind, const struct token *at);
void spec_close(struct parser *p, struct frame *frame);
/* Jumps to the end of an enclosing frame. */
void spec_leave(struct parser *p, const struct frame *target);
/* The constant that the code from `mark` on leaves in a register, or 0. */
bc_ref spec_evaluate(struct parser *p, guint mark, bc_ref ref);
/* Runs the code from `mark` on, to turn a register into a constant, and then drops that code. */
bool spec_fold(struct parser *p, guint mark, struct value *value);

/* arithmetic.c, float.c */
struct value spec_convert(struct parser *p, struct value value, const struct type *type,
                          const struct token *at);
/* What a struct's conversion operator gives, if it has one. */
struct value spec_as_scalar(struct parser *p, struct value value, const struct token *at);
/* For a cast or a condition, where explicit conversion operators count too. */
struct value spec_convert_explicitly(struct parser *p, struct value value, const struct type *type,
                                     const struct token *at);
struct value spec_truth(struct parser *p, struct value value, const struct token *at);
/* `op` is spelt as in C, or "min" or "max". */
struct value spec_binary(struct parser *p, const char *op, struct value a, struct value b,
                         const struct token *at);
struct value spec_unary(struct parser *p, const struct token *op, struct value a);
struct value spec_float_number(struct parser *p, const struct type *type, double number);
bool spec_float_constant(const struct parser *p, struct value value, double *number);
struct value spec_float_convert(struct parser *p, struct value value, const struct type *type);
struct value spec_float_binary(struct parser *p, const char *op, struct value a, struct value b);
/* Marks a slow path if a call of this library function has one. */
void spec_note_maths(struct parser *p, const char *name, const struct type *argument);
struct value spec_float_round(struct parser *p, struct value value, bool up);

/* object.c: private objects and their cells */
struct object *spec_private(struct parser *p, const struct type *type, const struct token *token,
                            bool changes);
struct value spec_whole(struct parser *p, struct object *object, const struct token *at);
/* A new private object, as an lvalue. */
struct value spec_fresh(struct parser *p, const struct type *type, const struct token *at);
/* A member, or what it refers to if it is a reference. */
struct value spec_field(struct parser *p, struct value whole, const struct field *field);
struct value spec_part(struct parser *p, struct value whole, const struct type *type,
                       uint64_t offset);
typedef void leaf_visitor(void *data, const struct type *type, uint64_t offset);
void spec_each_leaf(const struct type *type, uint64_t offset, leaf_visitor *visit, void *data);
struct value spec_fetch_private(struct parser *p, struct value place);
void spec_put_private(struct parser *p, struct value place, struct value value, bool initialises);
/* Gives every cell that the place covers an unknown value, or zero. */
void spec_clobber(struct parser *p, struct value place, uint32_t reason);
void spec_zero(struct parser *p, struct value place);
/* The bytes of an object whose cells are all constants, or NULL. */
GBytes *spec_image_of(struct parser *p, const struct object *object);
/* What a pointer into either of two objects points into. */
struct object *spec_either(struct parser *p, struct object *a, struct object *b);
void spec_escape(struct parser *p, struct object *object);

/* memory.c: objects in memory, loads and stores */
struct object *spec_memory(struct parser *p, enum bc_space space, const struct type *type,
                           const struct token *token, uint32_t align);
/* Refuses a type that cannot lie in memory, or be measured, because its layout is not known. */
void spec_require_layout(struct parser *p, const struct type *type, const struct token *at);
/* Loads an lvalue; an array becomes a pointer. */
struct value spec_rvalue(struct parser *p, struct value value);
/* What a load would give, without its request. */
struct value spec_peek(struct parser *p, struct value place);
void spec_store(struct parser *p, struct value place, struct value value);
/* What a store would do, without its request. */
void spec_overwrite(struct parser *p, struct value place, struct value value);
void spec_initialise(struct parser *p, struct value place, struct value value);
struct value spec_address_of(struct parser *p, struct value place);
struct value spec_dereference(struct parser *p, struct value pointer, const struct token *at);
/* In bytes. */
uint64_t spec_stride_of(struct parser *p, const struct type *pointer);
struct value spec_advance(struct parser *p, struct value pointer, struct value index, bool back,
                          const struct token *at);
/* An unknown value of any type. */
struct value spec_anything(struct parser *p, const struct type *type, uint32_t reason, bc_ref from,
                           const struct token *at);
void spec_add_images(struct parser *p);

/* site.c: requests */
enum { WIDEST_ACCESS = 16 }; /* in bytes, but for the newest targets' global memory */
/* One instruction of `bytes` per lane. */
void spec_access(struct parser *p, struct value place, enum bc_access op, uint32_t bytes,
                 const char *inexact);
/* A load or store of a whole lvalue, in pieces as wide as its alignment. */
void spec_request(struct parser *p, struct value place, enum bc_access op);
bool spec_is_volatile_site(const struct parser *p, uint32_t site);
bool spec_is_site_of_halves(const struct parser *p, uint32_t site); /* in a static array */
/* If the site is a member of a struct that is aligned to more than its size, that alignment. */
uint32_t spec_vector_of_site(const struct parser *p, uint32_t site);
void spec_atomic(struct parser *p, struct value place, bool computes, bool counts);
void spec_copy(struct parser *p, struct value shared, struct value global, enum bc_access op,
               uint64_t bytes, bc_ref fetches);
/* What lies at an address in a space: a pointer, or an integer as PTX takes it. */
struct value spec_place_at(struct parser *p, struct value written, enum bc_space space);
/* merge.c */
/* Notes the shared accesses that a compiler would merge, and with `merges` does so. */
void spec_merge(struct parser *p, bool merges);

/* specifier.c, signature.c */
struct specifiers {
    const struct type *type;
    enum bc_space space; /* BC_SPACE_COUNT if none is named */
    uint32_t align;
    uint64_t vector_bytes, vector_count;
    uint8_t qualifiers;
    bool is_typedef, is_extern, is_static, is_constexpr, is_const, is_packed;
};
struct declarator {
    const struct token *name; /* NULL if it is abstract */
    const struct type *type;
    const struct token *first, *fallback; /* a parameter's start and default */
    const char *label;                    /* of an element of a kernel's pack, such as "x[1]" */
    enum bc_space space;
    uint8_t qualifiers;
};
struct parameters {
    struct declarator *at;
    uint32_t count;
    uint32_t fixed;   /* those after so many are the elements of a pack */
    bool is_variadic; /* an ellipsis follows them, or a pack whose length is not known yet */
    const struct token *pattern, *dots; /* of the pack, if there is one */
};
bool spec_starts_type(struct parser *p);
/* Does the name ahead stand for a type, whatever follows it? */
bool spec_starts_type_name(struct parser *p);
void spec_attributes(struct parser *p, struct specifiers *specifiers);
struct specifiers spec_specifiers(struct parser *p);
struct declarator spec_declarator(struct parser *p, struct specifiers *specifiers);
const struct type *spec_type_name(struct parser *p);
/* Parses "decltype(x)". */
const struct type *spec_decltype(struct parser *p);
/* A type's name with its qualifiers. */
struct value spec_qualified_type(struct parser *p);
/* A parenthesised list, with arrays turned into pointers. */
struct parameters spec_parameters(struct parser *p, const struct token *opening);
/* One of them. */
struct declarator spec_parameter_declarator(struct parser *p);
/* The name of their pack, or NULL. */
const char *spec_pack_name(const struct parameters *parameters);

/* record.c */
/* The name under which a class keeps its constructors. */
#define SPEC_CONSTRUCTOR "<constructor>"
const struct type *spec_record(struct parser *p);
const struct type *spec_enum(struct parser *p);
/* Raises the failure of a class that could not be read whole. */
void spec_require_whole(struct parser *p, const struct type *type);
bool spec_find_field(const struct type *type, const char *name, struct field *found);
/* Adds to the declarations that a name has in the scope at hand, and returns its symbol. */
struct symbol *spec_add_entry(struct parser *p, const char *name, enum symbol_kind kind,
                              struct entry entry);
/* Adds a function or template to the scope at hand. */
void spec_declare_item(struct parser *p, const char *name, struct item item);

/* using.c */
/* What follows the "using" of "using a::b, a::c;". */
void spec_using_declaration(struct parser *p);
/* Gives the class at hand its bases' conversions, less those to the same types as its own. */
void spec_inherit_conversions(struct parser *p);

/* template.c */
struct values spec_template_arguments(struct parser *p);
/* Opens a scope with an item's template parameters, the first of them bound to `arguments`. */
struct scope *spec_bind_template(struct parser *p, const struct item *item, struct scope *home,
                                 struct values arguments);
void spec_bind(struct parser *p, struct symbol *parameter, struct value argument);
/* A function as a value, which is a constant; and the function that a value is, or NULL. */
struct value spec_function_value(struct parser *p, const struct callee *function);
const struct callee *spec_function_of(const struct parser *p, struct value value);
/* "f", "&f" or "f<int>"; the type is NULL for anything else. */
struct value spec_function_argument(struct parser *p);
/* A type, a constant or a function. */
struct value spec_template_argument(struct parser *p);
/* The values of a template's parameters. */
struct values spec_bound_arguments(struct parser *p, const struct scope *scope);
/* Gives an unbound parameter its default; false if it has none. */
bool spec_bind_default(struct parser *p, struct symbol *parameter);
void spec_complete_template(struct parser *p, struct scope *scope, const struct token *at);
struct symbol *spec_instantiate(struct parser *p, const struct symbol *generic,
                                const struct token *at);

/* deduce.c */
/* Both are types. Unless `strict`, the pattern may have more qualifiers, as a parameter may. */
bool spec_deduce(struct parser *p, struct value pattern, struct value type, bool strict);
bool spec_is_pattern(const struct type *type);
/* A pattern that fits anything, and from which nothing is deduced. */
const struct type *spec_any_pattern(struct parser *p);
/* Of two patterns that both fit, the more specialised has more. */
int spec_specificity(struct value pattern);
/* Matches the arguments after a specialisation's name, and adds up their specificity. */
bool spec_specialises(struct parser *p, const struct token *name, struct values arguments,
                      int *specificity);
/* Is it an explicit specialisation that these arguments do not choose? */
bool spec_is_for_other_arguments(struct parser *p, const struct entry *special, struct scope *home,
                                 struct values arguments);
/* What a pack after so many other patterns adds to their specificity. */
int spec_specificity_of_pack(uint32_t fixed);
/* The pack that the last pattern stands for, or NULL. */
struct symbol *spec_pack_at_end(struct values patterns);

/* declaration.c, initialiser.c */
void spec_declaration(struct parser *p);
/* A variable or reference that starts as `value`, not yet declared. */
struct value spec_bind_variable(struct parser *p, const struct token *name, const struct type *type,
                                struct value value);
/* The same with the declarator's qualifiers, and declared if it has a name. */
struct value spec_declare_bound(struct parser *p, const struct declarator *declarator,
                                struct value value);
bool spec_is_auto(const struct type *type);
/* The type that `auto` in it stands for. */
const struct type *spec_resolve_auto(const struct type *type, struct value value);
/* Parses "= x", "= {...}", "{...}" or "(...)" into a new object. */
void spec_initialiser(struct parser *p, struct value place);
void spec_construct(struct parser *p, struct value place, struct values arguments,
                    const struct token *at);
/* A temporary from another type; `is_implicit` leaves out explicit constructors. */
struct value spec_make_from_list(struct parser *p, const struct type *type, struct values elements,
                                 const struct token *at);
struct value spec_make_from(struct parser *p, const struct type *type, struct value value,
                            bool is_implicit, const struct token *at);
void spec_default_construct(struct parser *p, struct value place, const struct token *at);
/* After a constructor that `place` has from `base`: makes the other bases and members. */
void spec_default_beside_base(struct parser *p, struct value place, const struct type *base);
/* Runs a constructor's list of initialisers, and the defaults of what it leaves out. */
void spec_initialise_members(struct parser *p, const struct item *item, struct value self);
/* The extent that the initialiser ahead gives an open array. */
uint64_t spec_count_elements(struct parser *p, const struct type *element);
/* Parses the "{...}" or "(...)" of a temporary. */
struct value spec_temporary(struct parser *p, const struct type *type);

/* binding.c. `first` is the '[' of the names, or the '&' before it. */
bool spec_sees_bindings(const struct parser *p, const struct specifiers *specifiers);
void spec_declare_bindings(struct parser *p, const struct specifiers *specifiers,
                           const struct token *first, struct value value);

/* parameter.c */
/* The tokens of the value that an option or a pragma gives, or NULL. */
const struct token *spec_given(struct parser *p, const char *name, int index);
/* A type or a constant, from the tokens of spec_given. */
struct value spec_given_value(struct parser *p, const struct token *tokens);
void spec_show_parameter(struct parser *p, const char *name, struct value value);
void spec_list_parameter(struct parser *p, const char *name, const char *type);
/* Declares a parameter of the kernel, or an unset variable at the top level. */
void spec_parameter(struct parser *p, const struct declarator *declarator, int index);
/* The given value of a scalar, converted; false if there is none. */
bool spec_given_scalar(struct parser *p, const char *name, int index, const struct type *type,
                       struct value *value);

/* expression.c, choice.c, postfix.c, literal.c */
struct value spec_expression(struct parser *p);
struct value spec_assignment(struct parser *p);
struct value spec_conditional(struct parser *p);
/* The operators that bind tighter than `precedence`. */
struct value spec_operators(struct parser *p, int precedence);
/* Parses the right operand of && or ||. */
struct value spec_logical(struct parser *p, struct value left, const struct token *first,
                          const struct token *op);
void spec_refuse_if_overloaded(struct parser *p, struct value left, const struct token *op);
struct value spec_postfix(struct parser *p);
struct value spec_increment(struct parser *p, const struct token *op, struct value place,
                            bool yields_old);
struct value spec_cast(struct parser *p, struct value value, const struct type *type,
                       const struct token *at);
/* For a use that needs an lvalue: if a ?: read the value from one, the pass is repeated. */
void spec_designate(struct parser *p, struct value value, const struct token *at);
/* An aggregate that nothing else refers to. */
struct value spec_copy_of(struct parser *p, struct value value, const struct token *at);
struct value spec_reinterpret(struct parser *p, struct value value, const struct type *type,
                              const struct token *at);
struct value spec_member(struct parser *p, struct value whole, const struct token *name);
/* An expression up to the bracket that closes the one just read. */
struct value spec_enclosed(struct parser *p, const char *closing);
struct value spec_constant(struct parser *p);
uint64_t spec_integer_constant(struct parser *p);
/* Parses an expression only for its type. */
struct value spec_unevaluated(struct parser *p, struct value (*parse)(struct parser *));
struct values spec_arguments(struct parser *p);
struct value spec_literal(struct parser *p);
/* Adjacent strings, joined and unescaped. */
char *spec_string(struct parser *p);
/* The same for one that may hold zeros. */
char *spec_string_bytes(struct parser *p, size_t *length);

/* overload.c, call.c */
struct callee {
    const struct symbol *symbol;
    const struct token *at;
    struct values template_arguments, arguments;
    struct value self;
    bool optional; /* no overload need fit */
    bool has_builtin;
    bool heeds_doubt;          /* even if it is optional, one that cannot be read is an error */
    bool is_implicit;          /* so explicit constructors do not count */
    bool is_unqualified;       /* so the arguments' namespaces are searched too */
    const struct type *wanted; /* of a conversion operator, or NULL */
};
/* A function, with its template parameters bound in `scope`. */
struct overload {
    const struct item *item; /* NULL if none fits */
    struct scope *home, *scope;
    struct parameters parameters;
    bool is_exact;       /* no argument is converted */
    bool is_far_fetched; /* one is converted by a class, or fits only loosely */
    uint32_t distance; /* less is better: by its worst conversion, and then by being no template */
};
struct overload spec_choose_overload(struct parser *p, const struct callee *callee);
/* In the scope at hand. */
const struct type *spec_result_type(struct parser *p, const struct item *item);
bool spec_is_explicit(const struct item *item);
bool spec_is_const_member(const struct item *item);
/* Inlines the overload that fits best. With `optional`, the result's type may be NULL. */
struct value spec_call(struct parser *p, const struct callee *callee);
/* Calls a member function, or returns a value whose type is NULL if there is none. */
struct value spec_call_member(struct parser *p, struct value self, const char *name,
                              struct values arguments, const struct token *at);
/* Likewise for a conversion operator; `wanted` may be NULL. */
struct value spec_call_conversion(struct parser *p, struct value self, const struct type *wanted,
                                  bool is_implicit, const struct token *at);
/* Likewise for an overloaded operator, member or not. */
struct value spec_call_operator(struct parser *p, const char *op, struct values operands,
                                const struct token *at);
void spec_return(struct parser *p);
struct value spec_lambda(struct parser *p);
bool spec_same_parameters(const struct parameters *a, const struct parameters *b);

/* definition.c */
/* The explicit specialisation of what was chosen, or the definition of a prototype, or itself. */
struct overload spec_definition_of(struct parser *p, struct overload declared);

/* position.c, builtin.c, ptx.c, layout.c */
struct value spec_block_threads(struct parser *p, const struct token *at);
bool spec_builtin_variable(struct parser *p, const struct token *name, struct value *value);
struct value spec_special(struct parser *p, enum bc_special special, const struct token *at);
/* A call of a function that has no definition. */
struct value spec_builtin_call(struct parser *p, const struct token *name);
/* The same once the arguments are read. */
struct value spec_call_builtin(struct parser *p, const struct token *name, struct values arguments);
bool spec_is_builtin(const char *name);
/* Is it a function of CUDA's maths library? */
bool spec_is_cuda_maths(const char *name);
/* Spoils all that the function could reach. `parameters` is NULL if it is not even declared. */
struct value spec_call_undefined(struct parser *p, const struct token *name,
                                 struct values arguments, const struct parameters *parameters,
                                 const struct type *result);
/* fragment.c: load_matrix_sync and store_matrix_sync */
void spec_move_fragment(struct parser *p, const struct token *name, struct values arguments);
void spec_asm(struct parser *p);
/* CuTe's Swizzle<B, M, S> of x. */
struct value spec_swizzle(struct parser *p, int64_t bits, int64_t base, int64_t shift,
                          struct value x, const struct token *at);
struct value spec_layout(struct parser *p, const struct token *name);

/* statement.c, switch.c */
void spec_statement(struct parser *p);
void spec_block(struct parser *p);
/* GNU's "({ ...; value; })", after its '('. */
struct value spec_statement_expression(struct parser *p);
void spec_switch(struct parser *p);

/* launch.c, host.c, kernel.c, json.c, rewrite.c */
void spec_config_init(struct kernel_config *config, struct unit *unit, const struct item *item);
/* Finds the launch: from the options, else what the configuration has, pragmas, or the host code.
 */
void spec_find_launch(struct kernel_config *config);
/* Each distinct launch of the model's kernel, as a struct kernel_config whose launch is found. */
GPtrArray *spec_find_instances(const struct kernel_config *model);
/* Only the one with this route, or none. */
GPtrArray *spec_find_instance(const struct kernel_config *model, const char *route);
/* Follows the configuration's path, and fills the parser's `host`. */
enum reach spec_read_host_launch(struct parser *p);
bool spec_is_launch(const struct token *name);
/* A pointer of the host that nothing is known of is taken to be the start of an allocation. */
struct value spec_allocation(struct parser *p, const struct type *type);
/* Does the function's list of parameters name this template parameter? */
bool spec_is_deduced(const struct item *function, const char *name);
/* Binds a kernel's template parameters, in a new scope. */
void spec_bind_instance(struct parser *p, const struct item *kernel);
/* Parses up to three sizes, or a dim3. */
void spec_shape(struct parser *p, struct values sizes, uint32_t shape[3], const struct token *at);
typedef void spec_pass(struct parser *p, void *data);
/* Runs `lower` until it learns nothing, then `use` on that pass. */
void spec_lower(struct kernel_config *config, spec_pass *lower, spec_pass *use, void *data);
void spec_lower_kernel(struct parser *p, void *data);
/* Ends the program, and gives it its memory images. */
/* What the meaning of source code can depend on, besides macros. */
struct target_traits {
    bool is_amd, has_async_copy, has_32_byte_access;
    bool has_redux;         /* a warp's sum or extreme in one instruction */
    bool has_uniform_votes; /* ptxas takes a ballot, and a shuffle from one lane, for uniform */
};
/* NULL stands for the default target. */
struct target_traits spec_traits_of(const struct bc_arch *arch);
/* Those of the first target. Once asked, the program is only for the targets that are like it. */
struct target_traits spec_target(struct parser *p);
void spec_finish(struct parser *p);
void spec_run(struct parser *p, void *data);
/* Analyses a JSON description, or lists it. */
void spec_read_json(struct unit *unit, GBytes *bytes, bool listing);
void spec_list(struct parser *p, void *data);
/* These add sites that tell whether a subscript, or a wmma fragment, may leave its row. */
void spec_probe_subscript(struct parser *p, struct value row, struct value index,
                          const struct token *at);
void spec_probe_fragment(struct parser *p, struct value start, uint32_t line_bytes);
/* Does nothing if this instance of the kernel has no such array. */
void spec_rewrite(struct parser *p, const struct bc_rewrite *rewrite, struct bc_changes *changes);

#endif
