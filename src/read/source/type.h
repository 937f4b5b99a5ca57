/* C types, with their sizes and alignments on a GPU. */
#ifndef BC_READ_SOURCE_TYPE_H
#define BC_READ_SOURCE_TYPE_H

#include "read/source/token.h"

enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_ARRAY,
    TYPE_RECORD, /* structs, unions, vectors and lambdas */
    TYPE_OPAQUE, /* nothing is known of it; it converts to anything */
    TYPE_AUTO,
    TYPE_PATTERN, /* a template parameter, or a template's instance, that is yet to be deduced */
};

/* These belong to a use of a type: a value, a member, or what a pointer or reference refers to. */
enum qualifier { QUALIFIER_CONST = 1, QUALIFIER_VOLATILE = 2 };

struct field {
    const struct token *name; /* NULL for a base or an anonymous member */
    const struct type *type;
    uint64_t offset;
    const struct token *initialiser;
    uint8_t qualifiers;
    bool is_base;
    struct field *next;
};

struct type {
    enum type_kind kind;
    const char *name; /* unless it is derived */
    uint64_t size;
    uint32_t align;
    bool is_signed, is_union;
    bool has_defaults;   /* it or a part has a constructor or a default member initialiser */
    bool has_assignment; /* it or a part has its own operator= */
    bool has_mutable;    /* it or a part has a member that `const` does not protect */
    bool has_private;
    bool has_state; /* a mutable lambda */
    bool is_rvalue_reference;
    bool is_reference_member; /* which is kept as a pointer */
    bool has_reference;       /* it or a part is one */
    bool has_library_layout;  /* it or a part is a tuple, whose layout differs between libraries */
    uint8_t qualifiers;       /* of what a pointer or reference refers to */
    const char *unmodelled;   /* what it has that keeps a thread from owning one, or NULL */
    /* Why a member or base could not be read. It then serves only as a scope, before "::". */
    const struct bankcheck_error *failure;
    const struct type *element; /* of a pointer, reference, array or vector */
    uint64_t count;             /* of an array (0 if open) or vector */
    uint64_t leaves;            /* the scalars in a record or array */
    uint32_t depth;             /* of the types inside it */
    uint32_t bases;             /* direct and indirect */
    struct field *fields;
    struct scope *scope;     /* the members of a struct or enum */
    struct symbol *deduced;  /* the parameter that a pattern, or an array's extent, stands for */
    const void *instance_of; /* its template; NULL in a pattern from which nothing is deduced */
    const struct values *arguments; /* of an instance, or the elements of a braced list */
    const struct symbol *generic;   /* the template that this stands for, as another's argument */
};

extern const struct type spec_void, spec_bool, spec_int, spec_unsigned, spec_long, spec_size,
    spec_float, spec_double, spec_opaque, spec_auto, spec_char, spec_long_long,
    spec_unsigned_long_long, spec_function_pointer;

/* "{a, b}" as an argument, until the parameter that it initialises is known. */
static inline bool spec_is_list(const struct type *type)
{
    return type->kind == TYPE_VOID && type->arguments;
}

const struct type *spec_integer_type(uint64_t size, bool is_signed);
/* A scalar or vector type that needs no declaration, or NULL. */
const struct type *spec_named_type(struct arena *arena, const char *name, bool opencl);
const struct type *spec_vector_of(struct arena *arena, const struct type *element, uint64_t count,
                                  bool opencl);
struct type *spec_pointer_to(struct arena *arena, const struct type *element);
struct type *spec_pointer_in_place_of(struct arena *arena, const struct type *reference);
struct type *spec_reference_to(struct arena *arena, const struct type *element, uint8_t qualifiers);
/* A reference travels as a pointer, and anything else as itself. */
const struct type *spec_carrier_of(struct arena *arena, const struct type *type);
/* The size saturates. */
struct type *spec_array_of(struct arena *arena, const struct type *element, uint64_t count);
/* The first ignores the qualifiers of what pointers point to. */
bool spec_same_type(const struct type *a, const struct type *b);
bool spec_identical_type(const struct type *a, const struct type *b);
/* Is `base` a base class of `type`? Then *offset is where it lies. */
bool spec_base_offset(const struct type *type, const struct type *base, uint64_t *offset);
const char *spec_type_text(struct arena *arena, const struct type *type);
/* The type after C's integer promotions, and after its usual arithmetic conversions. */
const struct type *spec_promoted(const struct type *type);
const struct type *spec_common_type(const struct type *a, const struct type *b);
/* What an array of any rank holds. */
const struct type *spec_innermost(const struct type *type);

static inline bool spec_is_integer(const struct type *type)
{
    return type->kind == TYPE_BOOL || type->kind == TYPE_INTEGER;
}
static inline bool spec_is_enum(const struct type *type)
{
    return type->kind == TYPE_INTEGER && type->scope;
}
static inline bool spec_is_number(const struct type *type)
{
    return spec_is_integer(type) || type->kind == TYPE_FLOAT;
}
static inline bool spec_is_aggregate(const struct type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD;
}
static inline bool spec_is_vector(const struct type *type)
{
    return type->kind == TYPE_RECORD && type->element;
}
static inline uint64_t spec_leaves(const struct type *type)
{
    return spec_is_aggregate(type) ? type->leaves : 1;
}
/* The width of a scalar's register. */
static inline uint8_t spec_bits(const struct type *type)
{
    return (uint8_t)(type->kind == TYPE_BOOL        ? 1
                     : type->size && type->size < 8 ? 8 * type->size
                                                    : 64);
}

#endif
