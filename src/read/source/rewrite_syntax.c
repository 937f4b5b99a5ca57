/* What surrounds an expression, told from the tokens alone. */
#include "read/source/rewrite.h"

static const char statement_words[] = "return else do case throw";
static const char head_words[] = "if while for switch constexpr";
static const char qualifiers[] = "const volatile __restrict__ __restrict restrict __local local";
static const char named_casts[] = "reinterpret_cast static_cast const_cast";

bool spec_ends_operand(const struct token *token)
{
    if (token->kind == TOKEN_MARK)
        return spec_is_any(token, ") ] ++ --");
    return token->kind != TOKEN_END && !spec_is_any(token, statement_words);
}

bool spec_is_assignment(const struct token *token)
{
    return spec_is_any(token, "= += -= *= /= %= &= |= ^= <<=");
}

/* "(float4 *)", "(unsigned)", "(float4 &)". `closing` is its ')'. */
static bool is_cast_type(const struct whole_text *text, const struct token *closing)
{
    const struct token *opening = spec_enclosing(text, closing);
    const struct token *last = closing - 1;
    while (spec_is_any(last, qualifiers))
        last--;
    return opening &&
           (opening[-1].kind != TOKEN_NAME || spec_is_any(opening - 1, statement_words)) &&
           (spec_is_any(last, "* &") || spec_bytes_of((struct range){opening + 1, last}));
}

static bool ends_head(const struct whole_text *text, const struct token *closing)
{
    const struct token *opening = spec_enclosing(text, closing);
    return opening && spec_is_any(opening - 1, head_words);
}

/* Could an operator after this token be a binary one, or a '(' a call? */
static bool continues_operand(const struct whole_text *text, const struct token *token)
{
    return spec_ends_operand(token) &&
           !(spec_is(token, ")") && (is_cast_type(text, token) || ends_head(text, token)));
}

static bool has_postfix(struct range range)
{
    return spec_is_any(range.last + 1, "[ ( . -> ++ --");
}

bool spec_has_prefix(const struct whole_text *text, struct range range, const char *op)
{
    return spec_is(range.first - 1, op) && !has_postfix(range) &&
           !continues_operand(text, range.first - 2);
}

struct range spec_grouped(const struct whole_text *text, struct range range)
{
    while (spec_is(range.first - 1, "(") &&
           range.first - 1 + range.first[-1].span == range.last + 1 &&
           !continues_operand(text, range.first - 2) &&
           !(spec_is(range.first - 2, ">") && spec_opening_angle(text, range.first - 2)))
        range = (struct range){range.first - 1, range.last + 1};
    return range;
}

bool spec_find_cast(const struct whole_text *text, struct range operand, struct cast *cast)
{
    const struct token *before = operand.first - 1;
    if (spec_is(before, ")") && is_cast_type(text, before) && !has_postfix(operand)) {
        const struct token *opening = spec_enclosing(text, before);
        *cast = (struct cast){{opening + 1, before - 1}, {opening, operand.last}};
        return true;
    }
    const bool is_enclosed = spec_is(before, "(") && before + before->span == operand.last + 1;
    const struct token *angle =
        is_enclosed && spec_is(before - 1, ">") ? spec_opening_angle(text, before - 1) : NULL;
    if (!angle || !spec_is_any(angle - 1, named_casts))
        return false;
    *cast = (struct cast){{angle + 1, before - 2}, {angle - 1, operand.last + 1}};
    return true;
}

static uint32_t bytes_of_name(const char *name)
{
    static const struct {
        const char *names;
        uint32_t bytes;
    } scalars[] = {
        {"char uchar bool int8_t uint8_t", 1},
        {"short ushort half __half __nv_bfloat16 nv_bfloat16 int16_t uint16_t", 2},
        {"int uint unsigned float int32_t uint32_t __half2 __nv_bfloat162 nv_bfloat162", 4},
        {"long ulong longlong ulonglong double int64_t uint64_t size_t uintptr_t", 8},
    };
    const size_t length = strlen(name);
    const uint32_t count = strchr("24", name[length - 1]) ? (uint32_t)(name[length - 1] - '0') : 1;
    g_autofree char *scalar = g_strndup(name, length - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
        if (spec_among(name, scalars[i].names))
            return scalars[i].bytes;
        if (count > 1 && count * scalars[i].bytes <= 16 && spec_among(scalar, scalars[i].names))
            return count * scalars[i].bytes;
    }
    return 0;
}

uint32_t spec_bytes_of(struct range type)
{
    uint32_t bytes = 0;
    for (const struct token *at = type.first; at <= type.last; at++) {
        if (spec_is_any(at, qualifiers) || spec_is_any(at, "signed std ::"))
            continue;
        const uint32_t own = at->kind == TOKEN_NAME ? bytes_of_name(at->text) : 0;
        if (!own)
            return 0;
        /* "unsigned short int" */
        bytes = bytes && spec_is_any(at, "int unsigned") ? bytes : own;
    }
    return bytes;
}

/* The token after a list's element. Commas between template arguments do not count. */
static const struct token *end_of_element(const struct token *at, bool has_templates)
{
    for (int angles = 0; at->kind != TOKEN_END && !spec_is(at, ")"); at += at->span + 1) {
        angles += has_templates ? spec_is(at, "<") - spec_is(at, ">") : 0;
        if (angles <= 0 && spec_is(at, ","))
            break;
    }
    return at;
}

struct argument spec_as_argument(const struct whole_text *text, struct range range)
{
    const struct token *opening = spec_enclosing(text, range.first);
    if (!opening || !spec_is(opening, "(") || !spec_is_any(range.first - 1, "( ,") ||
        !spec_is_any(range.last + 1, ") ,"))
        return (struct argument){0};
    const struct token *angle =
        spec_is(opening - 1, ">") ? spec_opening_angle(text, opening - 1) : NULL;
    struct argument argument = {.callee = angle ? angle - 1 : opening - 1, .opening = opening};
    if (!continues_operand(text, argument.callee))
        return (struct argument){0};
    for (const struct token *at = opening + 1; at < range.first; argument.position++) {
        at = end_of_element(at, false) + 1;
        argument.follows_pack |= spec_is(at - 2, "...");
    }
    return argument;
}

const struct token *spec_assigned_name(struct range range)
{
    const bool is_whole = spec_is(range.first - 1, "=") && spec_is_any(range.last + 1, "; , )");
    return is_whole && range.first[-2].kind == TOKEN_NAME &&
                   !spec_is_any(range.first - 3, ". -> ::")
               ? range.first - 2
               : NULL;
}

bool spec_is_declared_with(const struct token *name, const char *mark)
{
    const struct token *before = name - 1;
    while (*mark && spec_is_any(before, qualifiers))
        before--;
    if (*mark && !spec_is_any(before--, mark))
        return false;
    return (before->kind == TOKEN_NAME && !spec_is_any(before, statement_words)) ||
           (*mark && spec_is_any(before, "> ,"));
}

GPtrArray *spec_declarations_of(const struct whole_text *text, const struct token *callee)
{
    GPtrArray *names = spec_pointers(&text->p->arena);
    if (callee->kind != TOKEN_NAME)
        return names;
    BC_EACH_POINTER (const struct token, name, spec_mentions(text, callee))
        if (spec_is(name + 1, "(") && !spec_is_in_function(text, name) &&
            (spec_is_declared_with(name, "") || spec_is_declared_with(name, "* &") ||
             spec_is(name - 1, ">")))
            g_ptr_array_add(names, (gpointer)name);
    return names;
}

struct range spec_parameter_at(const struct token *name, uint32_t position)
{
    const struct token *first = name + 2;
    const struct token *end = end_of_element(first, true);
    for (; position && spec_is(end, ","); position--) {
        first = end + 1;
        end = end_of_element(first, true);
    }
    const bool takes_the_rest = spec_skip_to(first, "...") < end;
    if ((position && !takes_the_rest) || first == end)
        return (struct range){0};
    const struct token *fallback = spec_skip_to(first, "= ,");
    return (struct range){first, (fallback < end && spec_is(fallback, "=") ? fallback : end) - 1};
}

const struct token *spec_body_of(const struct token *name)
{
    const struct token *at = name + 1 + name[1].span + 1;
    while (spec_is_any(at, "const noexcept"))
        at++;
    return spec_is(at, "{") ? at : NULL;
}
