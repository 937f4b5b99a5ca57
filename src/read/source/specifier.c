/* Types as written: specifiers and declarators. */
#include "read/source/parser.h"

static const char ignored_words[] =
    "restrict __restrict__ __restrict inline __inline__ __inline __forceinline__ "
    "__noinline__ __host__ register __private __global__ __kernel explicit mutable typename "
    "friend __grid_constant__ __read_only __write_only __generic __read_write __extension__";
static const char storage_words[] =
    "typedef extern static constexpr consteval const volatile __volatile__ __shared__ "
    "__local __constant__ __constant __device__ __global __managed__";
static const char basic_words[] =
    "void bool _Bool char short int long float double signed unsigned auto";
static const char compound_words[] = "struct class union enum decltype typeof __typeof__";

static bool names_type(const struct symbol *symbol)
{
    return symbol &&
           (symbol->kind == SYMBOL_TYPE || (symbol->kind == SYMBOL_UNBOUND && symbol->takes_type));
}

bool spec_starts_type(struct parser *p)
{
    const struct token *first = p->now.at;
    if ((first->kind != TOKEN_NAME && !spec_is(first, "::")) || p->in_directive)
        return false;
    const struct token *next = first + 1;
    if (!spec_is_decltype_scope(first) &&
        (spec_is_any(first, ignored_words) || spec_is_any(first, storage_words) ||
         spec_is_any(first, compound_words) || spec_skip_attributes(first) != first))
        return true;
    if (!spec_is_any(first, basic_words)) {
        const struct token *name = NULL;
        const bool is_type = names_type(spec_qualified_name(p, &name));
        next = p->now.at;
        p->now.at = first;
        if (!is_type)
            return false;
    }
    /* Otherwise it makes a value: int(x), dim3{1, 2}. */
    return !spec_is_any(next, "( {") || spec_opens_declarator(next);
}

bool spec_starts_type_name(struct parser *p)
{
    const struct token *first = p->now.at;
    const struct token *name = NULL;
    const bool is_type = names_type(spec_qualified_name(p, &name));
    p->now.at = first;
    return is_type;
}

static uint64_t attribute_operand(struct parser *p, const struct token *word)
{
    p->now.at = word + 2;
    const uint64_t number =
        spec_starts_type(p) ? spec_type_name(p)->align : spec_integer_constant(p);
    if (!number || number > UINT16_MAX || (!bc_is_power_of_two(number) && number != 3))
        SPEC_FAIL(p, word, "%s needs a power of two below 65536", word->text);
    return number;
}

void spec_attributes(struct parser *p, struct specifiers *specifiers)
{
    const struct token *end = spec_skip_attributes(p->now.at);
    for (const struct token *at = p->now.at; at < end; at++) {
        specifiers->is_packed |= spec_is_any(at, "packed __packed__");
        if (!spec_is(at + 1, "("))
            continue;
        if (spec_is_any(at, "__align__ alignas _Alignas aligned __aligned__ __builtin_align__")) {
            const uint32_t align = (uint32_t)attribute_operand(p, at);
            specifiers->align = MAX(specifiers->align, align + (align == 3));
        } else if (spec_is_any(at, "vector_size __vector_size__")) {
            specifiers->vector_bytes = attribute_operand(p, at);
        } else if (spec_is_any(at, "ext_vector_type __ext_vector_type__")) {
            specifiers->vector_count = attribute_operand(p, at);
        } else if (spec_is_any(at, "mode __mode__")) {
            SPEC_FAIL(p, at, "the attribute 'mode' is not supported");
        }
    }
    p->now.at = end;
}

static uint8_t qualifier_of(const struct token *word)
{
    if (spec_is(word, "const"))
        return QUALIFIER_CONST;
    return spec_is_any(word, "volatile __volatile__") ? QUALIFIER_VOLATILE : 0;
}

static void storage(struct parser *p, struct specifiers *specifiers)
{
    const struct token *word = spec_next(p);
    specifiers->is_typedef |= spec_is(word, "typedef");
    specifiers->is_extern |= spec_is(word, "extern");
    specifiers->is_static |= spec_is(word, "static");
    specifiers->is_constexpr |= spec_is(word, "constexpr");
    specifiers->is_const |= spec_is_any(word, "const constexpr");
    specifiers->qualifiers |= qualifier_of(word);
    if (spec_is_any(word, "__shared__ __local"))
        specifiers->space = BC_SHARED;
    else if (spec_is_any(word, "__constant__ __constant"))
        specifiers->space = BC_CONSTANT;
    else if (spec_is_any(word, "__device__ __global __managed__") &&
             specifiers->space == BC_SPACE_COUNT)
        specifiers->space = BC_GLOBAL;
    if (spec_is(word, "extern") && p->now.at->kind == TOKEN_STRING)
        spec_next(p);
}

/* The words so far of "unsigned long long int" and the like. */
struct basic {
    uint32_t words, longs;
    uint64_t size;
    bool is_signed, is_unsigned, is_double;
};

static const struct type *basic_type(struct parser *p, struct basic *basic,
                                     const struct token *word)
{
    static const struct type *const whole[] = {&spec_void, &spec_bool, &spec_float, &spec_double,
                                               &spec_auto};
    basic->words++;
    basic->longs += spec_is(word, "long");
    basic->is_signed |= spec_is(word, "signed");
    basic->is_unsigned |= spec_is(word, "unsigned");
    basic->is_double |= spec_is(word, "double");
    if (spec_is_any(word, "char short"))
        basic->size = spec_is(word, "char") ? 1 : 2;
    if (basic->is_double && basic->longs)
        SPEC_FAIL(p, word, "long double is not supported");
    for (size_t i = 0; i < G_N_ELEMENTS(whole); i++)
        if (spec_is(word, whole[i]->name))
            return whole[i];
    if (spec_is(word, "_Bool"))
        return &spec_bool;
    if (basic->longs > 1)
        return basic->is_unsigned ? &spec_unsigned_long_long : &spec_long_long;
    if (basic->size == 1 && !basic->is_signed && !basic->is_unsigned)
        return &spec_char;
    return spec_integer_type(basic->longs ? 8 : basic->size ? basic->size : 4, !basic->is_unsigned);
}

static const struct type *named_type(struct parser *p, struct specifiers *specifiers)
{
    const struct token *name = NULL;
    p->wanted_type = p->now.at;
    struct symbol *symbol = spec_qualified_name(p, &name);
    if (!symbol && p->on_host) {
        p->now.at = spec_sees(p, "<") ? spec_skip_angles(p->now.at) : p->now.at;
        return &spec_opaque;
    }
    if (!symbol)
        spec_undeclared(p, name);
    if (!names_type(symbol))
        SPEC_FAIL(p, name, "'%s' is not a type", name->text);
    specifiers->qualifiers |= symbol->value.qualifiers;
    if (symbol->kind == SYMBOL_TYPE)
        return symbol->value.type;
    struct type *pattern = SPEC_NEW(&p->arena, struct type);
    *pattern = (struct type){
        .kind = TYPE_PATTERN, .name = name->text, .size = 1, .align = 1, .deduced = symbol};
    return pattern;
}

static struct value parenthesised(struct parser *p)
{
    spec_expect(p, "(");
    return spec_enclosed(p, ")");
}

/* A name or a member has its declared type, and any other lvalue is a reference. */
static const struct type *declared_type(struct parser *p, struct specifiers *specifiers)
{
    const bool is_decltype = spec_is(spec_next(p), "decltype");
    const struct token *first = p->now.at + 1;
    const struct value value = spec_unevaluated(p, parenthesised);
    const struct token *last = p->now.at - 2;
    const struct symbol *symbol = first == last && first->kind == TOKEN_NAME
                                      ? spec_look_up(p, first->text, first, NULL)
                                      : NULL;
    const bool is_named =
        last->kind == TOKEN_NAME &&
        (first == last || (first->kind == TOKEN_NAME && spec_is_any(last - 1, ". -> ::") &&
                           spec_skip_to(first, "? = ,") > last));
    const bool is_lvalue = (value.lvalue && !value.temporary) || value.choice;
    if (!is_decltype || !is_lvalue ||
        (is_named && !value.is_reference_member && !(symbol && symbol->is_reference))) {
        specifiers->qualifiers |= value.qualifiers;
        return value.type;
    }
    return spec_reference_to(&p->arena, value.type, value.qualifiers);
}

const struct type *spec_decltype(struct parser *p)
{
    return declared_type(p, &(struct specifiers){0});
}

/* "struct S<int>" or "struct outer::S", with no body. */
static bool only_names_record(const struct token *keyword)
{
    return spec_is_any(keyword, "struct class union") && keyword[1].kind == TOKEN_NAME &&
           spec_is_any(keyword + 2, "< ::") &&
           !spec_is_any(spec_skip_in_list(keyword + 1, "{ : ; = ( , <"), "{ :");
}

static const struct type *compound_type(struct parser *p, struct specifiers *specifiers)
{
    if (spec_sees(p, "enum"))
        return spec_enum(p);
    if (spec_is_decltype_scope(p->now.at))
        return named_type(p, specifiers);
    if (only_names_record(p->now.at)) {
        spec_next(p);
        return named_type(p, specifiers);
    }
    if (spec_is_any(p->now.at, "struct class union"))
        return spec_record(p);
    return declared_type(p, specifiers);
}

struct specifiers spec_specifiers(struct parser *p)
{
    struct specifiers specifiers = {.space = BC_SPACE_COUNT};
    spec_descend(p);
    for (struct basic basic = {0};;) {
        spec_attributes(p, &specifiers);
        const struct token *at = p->now.at;
        if (at->kind != TOKEN_NAME && !spec_is(at, "::"))
            break;
        if (spec_is_any(at, basic_words) && (basic.words || !specifiers.type)) {
            specifiers.type = basic_type(p, &basic, spec_next(p));
        } else if (spec_is_any(at, storage_words)) {
            storage(p, &specifiers);
        } else if (spec_is_any(at, ignored_words)) {
            spec_next(p);
        } else if (specifiers.type && !(basic.words && spec_is(at, "__int128"))) {
            break;
        } else {
            specifiers.type = spec_is_any(at, compound_words) ? compound_type(p, &specifiers)
                                                              : named_type(p, &specifiers);
        }
    }
    if (!specifiers.type)
        spec_expected(p, "a type");
    spec_ascend(p);
    return specifiers;
}

static const struct type *checked(struct parser *p, const struct type *type)
{
    if (type->size > UINT64_C(1) << 46 || type->depth > MAX_NESTING)
        SPEC_LIMIT(p, p->now.at - 1, "a type is over 2^46 bytes, or nested over %d deep",
                   MAX_NESTING);
    return type;
}

static const struct type *array_suffixes(struct parser *p, const struct type *element)
{
    if (!spec_sees(p, "[") || spec_is(p->now.at + 1, "["))
        return element;
    const struct token *first = spec_next(p) + 1;
    struct symbol *deduced = first->kind == TOKEN_NAME && spec_is(first + 1, "]")
                                 ? spec_look_up(p, first->text, first, NULL)
                                 : NULL;
    const bool in_angles = p->now.in_angles;
    uint64_t count = 0;
    deduced = deduced && deduced->kind == SYMBOL_UNBOUND ? deduced : NULL;
    p->now.in_angles = false;
    if (deduced)
        spec_next(p);
    else if (!spec_sees(p, "]") && (int64_t)(count = spec_integer_constant(p)) <= 0)
        SPEC_FAIL(p, first, "the size of an array must be positive");
    p->now.in_angles = in_angles;
    spec_expect(p, "]");
    spec_descend(p);
    element = array_suffixes(p, element);
    spec_ascend(p);
    if (element->kind == TYPE_VOID || element->kind == TYPE_REFERENCE || element->kind == TYPE_AUTO)
        SPEC_FAIL(p, first, "an array cannot hold %s", SPEC_TYPE(p, element));
    struct type *array = spec_array_of(&p->arena, element, count);
    array->deduced = deduced;
    return checked(p, array);
}

/* A reference to a reference is one, and an rvalue reference only if both are. */
static const struct type *indirection(struct parser *p, const struct type *type, uint8_t qualifiers)
{
    const bool collapses = type->kind == TYPE_REFERENCE;
    struct type *derived = spec_pointer_to(&p->arena, collapses ? type->element : type);
    derived->kind = spec_sees(p, "*") ? TYPE_POINTER : TYPE_REFERENCE;
    derived->qualifiers = collapses ? type->qualifiers : qualifiers;
    derived->is_rvalue_reference = spec_sees(p, "&&") && (!collapses || type->is_rvalue_reference);
    return checked(p, derived);
}

static struct declarator derive(struct parser *p, struct specifiers *specifiers,
                                const struct type *type, uint8_t qualifiers)
{
    for (;; spec_next(p)) {
        spec_attributes(p, specifiers);
        if (spec_is_any(p->now.at, "* & &&")) {
            type = indirection(p, type, qualifiers);
            qualifiers = 0;
        } else if (!qualifier_of(p->now.at) && !spec_is_any(p->now.at, ignored_words)) {
            break;
        }
        qualifiers |= qualifier_of(p->now.at);
    }
    struct declarator declarator = {.space = specifiers->space, .qualifiers = qualifiers};
    if (spec_is_function_pointer(p->now.at)) {
        const struct token *end = spec_after(spec_after(p->now.at));
        p->now.at += 2;
        declarator = derive(p, specifiers, &spec_function_pointer, 0);
        spec_expect(p, ")");
        p->now.at = end;
        return declarator;
    }
    if (spec_opens_declarator(p->now.at)) {
        const struct token *inner = p->now.at + 1;
        p->now.at = spec_after(p->now.at);
        type = array_suffixes(p, type);
        const struct token *end = p->now.at;
        p->now.at = inner;
        declarator = derive(p, specifiers, type, qualifiers);
        spec_expect(p, ")");
        p->now.at = end;
        return declarator;
    }
    if (p->now.at->kind == TOKEN_NAME)
        declarator.name = spec_next(p);
    const bool is_operator = declarator.name && spec_is(declarator.name, "operator");
    declarator.type = is_operator ? type : array_suffixes(p, type);
    return declarator;
}

struct declarator spec_declarator(struct parser *p, struct specifiers *specifiers)
{
    struct declarator declarator = derive(p, specifiers, specifiers->type, specifiers->qualifiers);
    if (specifiers->is_constexpr)
        declarator.qualifiers |= QUALIFIER_CONST;
    spec_attributes(p, specifiers);
    const struct type *type = declarator.type;
    if ((specifiers->vector_bytes || specifiers->vector_count) && spec_is_number(type))
        declarator.type = spec_vector_of(
            &p->arena, type,
            MAX(MAX(specifiers->vector_count, specifiers->vector_bytes / type->size), 1), true);
    return declarator;
}

const struct type *spec_type_name(struct parser *p) { return spec_qualified_type(p).type; }

struct value spec_qualified_type(struct parser *p)
{
    struct specifiers specifiers = spec_specifiers(p);
    const struct declarator declarator = spec_declarator(p, &specifiers);
    if (declarator.name)
        SPEC_FAIL(p, declarator.name, "expected the end of the type before '%s'",
                  declarator.name->text);
    return (struct value){.type = declarator.type, .qualifiers = declarator.qualifiers};
}
