/* Text to tokens. Stray characters become tokens too: they are errors only if they are parsed. */
#include "read/source/token.h"

struct lexer {
    struct context *context;
    struct source *source;
    size_t at, line_start;
    uint32_t line;
};

static char peek(const struct lexer *lexer, size_t ahead)
{
    return (char)(lexer->at + ahead < lexer->source->size ? lexer->source->text[lexer->at + ahead]
                                                          : '\0');
}

static bool sees(const struct lexer *lexer, const char *text)
{
    size_t i = 0;
    while (text[i] && peek(lexer, i) == text[i])
        i++;
    return !text[i];
}

static bool at_end(const struct lexer *lexer) { return lexer->at >= lexer->source->size; }
static bool is_break(char c) { return c == '\n' || c == '\r'; }

static void step(struct lexer *lexer)
{
    const bool ends_line = is_break(peek(lexer, 0));
    lexer->at += sees(lexer, "\r\n") ? 2 : 1;
    if (ends_line) {
        lexer->line++;
        lexer->line_start = lexer->at;
    }
}

static struct token token_here(const struct lexer *lexer)
{
    return (struct token){.text = "",
                          .source = lexer->source,
                          .spelled = lexer->source->text + lexer->at,
                          .from = (uint32_t)lexer->at,
                          .to = (uint32_t)lexer->at,
                          .line = lexer->line,
                          .column = (uint32_t)(lexer->at - lexer->line_start + 1)};
}

/* A backslash that ends a line. Pastes often leave blanks after it. */
static bool skip_splice(struct lexer *lexer)
{
    if (peek(lexer, 0) != '\\')
        return false;
    size_t length = 1;
    while (peek(lexer, length) == ' ' || peek(lexer, length) == '\t')
        length++;
    if (!is_break(peek(lexer, length)))
        return false;
    lexer->at += length;
    step(lexer);
    return true;
}

/* "bankcheck: allow(conflicts, uncoalesced)" */
static void read_allowance(struct lexer *lexer, const struct token *comment)
{
    static const char mark[] = "bankcheck:";
    struct context *context = lexer->context;
    const char *at = memmem(comment->spelled, lexer->at - comment->from, mark, strlen(mark));
    if (!at)
        return;
    at = spec_intern(context, at, (size_t)(lexer->source->text + lexer->at - at)) + strlen(mark);
    at += strspn(at, " \t");
    if (!g_str_has_prefix(at, "allow(") && !g_str_has_prefix(at, "allow ("))
        return;
    uint32_t checks = 0;
    for (at = strchr(at, '('); *(at += strspn(at, "(, \t")) != ')'; at += strcspn(at, "(), \t")) {
        struct bc_speller speller = {.word = spec_intern(context, at, strcspn(at, "(), \t"))};
        checks |= bc_check_parse(speller.word);
        if (bc_check_parse(speller.word))
            continue;
        for (uint32_t check = 1; check < bc_bit(BC_CHECK_COUNT); check *= 2)
            bc_speller_offer(&speller, bc_check_name((enum bc_check)check));
        spec_raise_at(
            context, BANKCHECK_INPUT, comment,
            "allow() takes conflicts, uncoalesced, divergence, errors or unanalysed, not '%s'%s",
            speller.word, bc_speller_hint(&speller));
    }
    if (!lexer->source->allowed)
        lexer->source->allowed = spec_table(&context->arena);
    gpointer line = GUINT_TO_POINTER(comment->line);
    checks |= GPOINTER_TO_UINT(g_hash_table_lookup(lexer->source->allowed, line));
    g_hash_table_insert(lexer->source->allowed, line, GUINT_TO_POINTER(checks));
}

static void skip_comment(struct lexer *lexer)
{
    const struct token start = token_here(lexer);
    const bool to_end_of_line = peek(lexer, 1) == '/';
    lexer->at += 2;
    while (!at_end(lexer) && !(to_end_of_line ? is_break(peek(lexer, 0)) : sees(lexer, "*/")))
        if (!skip_splice(lexer))
            step(lexer);
    if (!to_end_of_line && at_end(lexer))
        spec_raise_at(lexer->context, BANKCHECK_INPUT, &start, "this comment is never closed");
    read_allowance(lexer, &start);
    lexer->at += to_end_of_line ? 0 : 2;
}

/* Web pages put no-break and zero-width spaces into pasted code. */
static size_t wide_blank(const struct lexer *lexer)
{
    if (sees(lexer, "\xc2\xa0"))
        return 2;
    return sees(lexer, "\u200b") || sees(lexer, "\ufeff") ? 3 : 0;
}

/* Returns whether a line ended. */
static bool skip_blanks(struct lexer *lexer)
{
    for (bool new_line = false;;) {
        const char c = peek(lexer, 0);
        new_line |= is_break(c);
        if (g_ascii_isspace(c) || c == '\v')
            step(lexer);
        else if (sees(lexer, "//") || sees(lexer, "/*"))
            skip_comment(lexer);
        else if (wide_blank(lexer))
            lexer->at += wide_blank(lexer);
        else if (!skip_splice(lexer))
            return new_line;
    }
}

static bool in_name(const struct lexer *lexer)
{
    const char c = peek(lexer, 0);
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80 && !wide_blank(lexer));
}

static void scan_number(struct lexer *lexer)
{
    for (char last = '\0';; last = peek(lexer, 0), lexer->at++) {
        const char c = peek(lexer, 0);
        const bool is_sign = (c == '+' || c == '-') && last && strchr("eEpP", last);
        if (!g_ascii_isalnum(c) && c != '.' && !is_sign &&
            !(c == '\'' && g_ascii_isalnum(peek(lexer, 1))))
            return;
    }
}

static bool scan_quoted(struct lexer *lexer)
{
    const struct lexer start = *lexer;
    const char quote = peek(lexer, 0);
    for (lexer->at++; !at_end(lexer) && !is_break(peek(lexer, 0));) {
        if (skip_splice(lexer))
            continue;
        const char c = peek(lexer, 0);
        lexer->at += c == '\\' ? 2 : 1;
        if (c == quote)
            return true;
    }
    *lexer = start;
    return false;
}

static void scan_raw_string(struct lexer *lexer, const struct token *start)
{
    char closing[20] = ")";
    size_t length = 1;
    for (lexer->at += 2; length < sizeof closing - 2 && peek(lexer, 0) && peek(lexer, 0) != '(';
         step(lexer))
        closing[length++] = peek(lexer, 0);
    closing[length++] = '"';
    while (!at_end(lexer) && !sees(lexer, closing))
        step(lexer);
    if (at_end(lexer))
        spec_raise_at(lexer->context, BANKCHECK_INPUT, start, "this string is never closed");
    lexer->at += length;
}

static size_t mark_length(const struct lexer *lexer)
{
    static const char marks[][4] = {
        "<<<", "<<=", "...", "->", "++", "--", "<<", "<=", ">=", "==", "!=", "&&",
        "||",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "::", "##"};
    const char first = peek(lexer, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (marks[i][0] == first && sees(lexer, marks[i]))
            return strlen(marks[i]);
    return 1;
}

static enum token_kind scan(struct lexer *lexer, const struct token *start)
{
    const char c = peek(lexer, 0);
    if (g_ascii_isdigit(c) || (c == '.' && g_ascii_isdigit(peek(lexer, 1)))) {
        scan_number(lexer);
        return TOKEN_NUMBER;
    }
    if (sees(lexer, "R\"")) {
        scan_raw_string(lexer, start);
        return TOKEN_STRING;
    }
    if (in_name(lexer)) {
        while (in_name(lexer))
            lexer->at++;
        return TOKEN_NAME;
    }
    const bool is_escaped = lexer->at && lexer->source->text[lexer->at - 1] == '\\';
    if ((c == '"' || c == '\'') && !is_escaped && scan_quoted(lexer))
        return c == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
    if (sees(lexer, "\033["))
        spec_raise_at(lexer->context, BANKCHECK_INPUT, start,
                      "this is a terminal's colour code; copy the text without colours");
    lexer->at += mark_length(lexer);
    return TOKEN_MARK;
}

static void require_text(const struct lexer *lexer)
{
    const struct source *source = lexer->source;
    if (!memchr(source->text, '\0', source->size))
        return;
    const bool is_wide = sees(lexer, "\xff\xfe") || sees(lexer, "\xfe\xff");
    bc_fail_at(lexer->context->error, BANKCHECK_INPUT, (struct bc_place){.file = source->name},
               is_wide ? "the file is in UTF-16; save it as UTF-8"
                       : "the file holds a NUL byte, so it is no source text");
    spec_raise(lexer->context);
}

GArray *spec_lex(struct context *context, struct source *source)
{
    struct lexer lexer = {.context = context, .source = source, .line = 1};
    GArray *tokens = spec_array(&context->arena, sizeof(struct token));
    require_text(&lexer);
    lexer.at = lexer.line_start = bc_bom_length(source->text, source->size);
    for (;;) {
        struct token end = token_here(&lexer);
        const bool new_line = skip_blanks(&lexer);
        if (at_end(&lexer)) {
            end.starts_line = true;
            return g_array_append_val(tokens, end);
        }
        struct token token = token_here(&lexer);
        if (tokens->len == MAX_TOKENS)
            spec_raise_at(context, BANKCHECK_LIMIT, &token, "the source has over %d tokens",
                          MAX_TOKENS);
        token.starts_line = new_line || !tokens->len;
        token.spaced = token.from != end.from;
        token.kind = (uint8_t)scan(&lexer, &token);
        token.to = (uint32_t)lexer.at;
        token.text = spec_intern(context, token.spelled, token.to - token.from);
        g_array_append_val(tokens, token);
    }
}

void spec_match_brackets(struct context *context, struct token *tokens)
{
    static const char opening[] = "([{";
    static const char closing[] = ")]}";
    struct token *open[MAX_NESTING];
    size_t depth = 0;
    for (struct token *token = tokens; token->kind != TOKEN_END; token++) {
        const char *closes = strchr(closing, token->text[0]);
        token->span = 0;
        token->after_scope = token > tokens && spec_is(token - 1, "::");
        if (strchr(opening, token->text[0])) {
            if (depth == MAX_NESTING)
                spec_raise_at(context, BANKCHECK_LIMIT, token, "brackets are nested over %d deep",
                              MAX_NESTING);
            open[depth++] = token;
        } else if (closes && !depth) {
            spec_raise_at(context, BANKCHECK_INPUT, token, "this '%s' closes nothing", token->text);
        } else if (closes) {
            struct token *partner = open[--depth];
            if (partner->text[0] != opening[closes - closing])
                spec_raise_at(context, BANKCHECK_INPUT, token,
                              "this '%s' does not match the '%s' at %u:%u", token->text,
                              partner->text, partner->line, partner->column);
            partner->span = (uint32_t)(token - partner);
        }
    }
    if (depth)
        spec_raise_at(context, BANKCHECK_INPUT, open[depth - 1], "this '%s' is never closed",
                      open[depth - 1]->text);
}

struct token *spec_lex_option(struct context *context, const char *label, const char *text)
{
    struct source *source = SPEC_NEW(&context->arena, struct source);
    *source = (struct source){.name = spec_intern(context, label, strlen(label)),
                              .text = spec_intern(context, text, strlen(text)),
                              .size = strlen(text),
                              .is_option = true};
    struct token *tokens = &g_array_index(spec_lex(context, source), struct token, 0);
    spec_match_brackets(context, tokens);
    return tokens;
}
