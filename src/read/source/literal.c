/* Numbers, characters and strings. */
#include <errno.h>

#include "read/source/parser.h"

/* Reads up to `most` digits. */
static char code_at(const char **at, int base, size_t most)
{
    unsigned code = 0;
    for (int digit; most-- && (digit = g_ascii_xdigit_value(**at)) >= 0 && digit < base; ++*at)
        code = code * (unsigned)base + (unsigned)digit;
    return (char)code;
}

static char unescape(const char **at)
{
    static const char letters[] = "ntrabfv";
    const char c = *(*at)++;
    if (c != '\\' || !**at)
        return c;
    if (**at >= '0' && **at <= '7')
        return code_at(at, 8, 3);
    if (**at == 'x') {
        ++*at;
        return code_at(at, 16, SIZE_MAX);
    }
    const char *letter = strchr(letters, **at);
    return (char)(letter ? (++*at, "\n\t\r\a\b\f\v"[letter - letters]) : *(*at)++);
}

char *spec_string_bytes(struct parser *p, size_t *length)
{
    if (p->now.at->kind != TOKEN_STRING)
        spec_expected(p, "a string");
    size_t size = 1;
    for (const struct token *token = p->now.at; token->kind == TOKEN_STRING; token++)
        size += strlen(token->text);
    spec_charge(p, size / 8);
    char *text = spec_allocate(&p->arena, size);
    char *out = text;
    while (p->now.at->kind == TOKEN_STRING) {
        const char *at = spec_next(p)->text;
        const bool is_raw = at[0] == 'R' && strchr(at, '(') && strchr(at, ')');
        const char *end = strrchr(at, is_raw ? ')' : '"');
        for (at = strchr(at, is_raw ? '(' : '"') + 1; at < end;)
            *out++ = (char)(is_raw ? *at++ : unescape(&at));
    }
    *length = (size_t)(out - text);
    return text;
}

char *spec_string(struct parser *p) { return spec_string_bytes(p, &(size_t){0}); }

static const struct type *integer_type(uint64_t number, const char *suffix, bool is_decimal)
{
    const bool is_unsigned = strpbrk(suffix, "uU");
    if (!strpbrk(suffix, "lLzZ") && number <= UINT32_MAX) {
        if (!is_unsigned && number <= INT32_MAX)
            return &spec_int;
        if (is_unsigned || !is_decimal)
            return &spec_unsigned;
    }
    if (strstr(suffix, "ll") || strstr(suffix, "LL"))
        return is_unsigned || number > INT64_MAX ? &spec_unsigned_long_long : &spec_long_long;
    return is_unsigned || number > INT64_MAX ? &spec_size : &spec_long;
}

static struct value number(struct parser *p, const struct token *token)
{
    char digits[128] = "";
    for (size_t from = 0, to = 0; token->text[from] && to < sizeof digits - 1; from++)
        if (token->text[from] != '\'')
            digits[to++] = token->text[from];
    const int prefix = digits[0] == '0' ? g_ascii_tolower(digits[1]) : 0;
    char *suffix = NULL;
    if (strpbrk(digits, prefix == 'x' ? ".pP" : ".eE")) {
        const double real = g_ascii_strtod(digits, &suffix);
        if (!*suffix || spec_among(suffix, "f F h H l L")) /* a GPU has no long double */
            return spec_float_number(
                p, *suffix && strchr("fFhH", *suffix) ? &spec_float : &spec_double, real);
        SPEC_FAIL(p, token, "'%s' is not a number", digits);
    }
    errno = 0;
    const uint64_t whole = prefix == 'b' ? g_ascii_strtoull(digits + 2, &suffix, 2)
                                         : g_ascii_strtoull(digits, &suffix, 0);
    if (errno || suffix[strspn(suffix, "uUlLzZ")])
        SPEC_FAIL(p, token, "'%s' is %s", digits, errno ? "too large" : "not a number");
    const struct type *type = integer_type(whole, suffix, digits[0] != '0');
    if (p->wide_literals)
        type = strpbrk(suffix, "uU") || whole > INT64_MAX ? &spec_size : &spec_long;
    return spec_number(p, type, whole);
}

struct value spec_literal(struct parser *p)
{
    if (p->now.at->kind == TOKEN_STRING) {
        spec_string(p);
        return spec_unknown(p, &spec_opaque, bc_add_reason(p->program, "strings are not followed"),
                            0, 0);
    }
    const struct token *token = spec_next(p);
    if (token->kind == TOKEN_NUMBER)
        return number(p, token);
    const char *at = token->text + 1;
    const uint64_t code = (uint8_t)unescape(&at);
    if (at[1])
        SPEC_FAIL(p, token, "a constant of several characters is not supported");
    return spec_number(p, &spec_char, code);
}
