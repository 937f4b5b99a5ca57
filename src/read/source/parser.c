/* The parser's state: its cursor, its limits, and the facts that passes learn. */
#include "read/source/parser.h"

enum { MAX_NAME = 160 };

void spec_parser_init(struct parser *p, struct kernel_config *config)
{
    *p = (struct parser){.context = config->unit->context,
                         .unit = config->unit,
                         .config = config,
                         .program = bc_program_new()};
    struct arena *arena = &p->arena;
    p->program->structured = true;
    p->ir = SPEC_NEW(arena, struct bc_builder);
    p->ir->program = p->program;
    bc_notes_init(&p->kernel.notes);
    p->symbols = spec_symbol_table(arena);
    p->memo = spec_table(arena);
    p->prologue = spec_array(arena, sizeof(struct bc_instruction));
    p->register_notes = spec_array(arena, sizeof(struct register_note));
    p->assignments = spec_pointers(arena);
    p->memories = spec_pointers(arena);
    p->parameters = spec_array(arena, sizeof(struct bc_listed_parameter));
    p->top = spec_open_scope(p, NULL);
    p->top->is_top = true;
    p->now.at = config->unit->tokens;
    for (enum bc_space space = 0; space <= BC_SPACE_COUNT; space++)
        p->anywhere[space].space = space;
}

void spec_parser_clear(struct parser *p)
{
    bc_notes_clear(&p->kernel.notes);
    bc_program_free(p->program);
    spec_arena_clear(&p->arena);
}

const struct token *spec_shown(const struct parser *p, const struct token *token)
{
    return token->source->built_in && p->now.call ? p->now.call->site : token;
}

void spec_charge(struct parser *p, size_t work)
{
    p->config->work += work;
    if (p->config->work > MAX_PARSED_TOKENS || p->program->code->len > MAX_INSTRUCTIONS)
        SPEC_LIMIT(p, p->now.at,
                   "with its calls inlined, the kernel is past the limit of %d operations or %d "
                   "tokens read",
                   MAX_INSTRUCTIONS, MAX_PARSED_TOKENS);
}

const struct token *spec_next(struct parser *p)
{
    const struct token *token = p->now.at;
    spec_charge(p, 1);
    p->now.at += token->kind != TOKEN_END;
    if (token->guess && !p->guess)
        p->guess = token;
    return token;
}

bool spec_accept(struct parser *p, const char *text) { return spec_sees(p, text) && spec_next(p); }

void spec_expected(struct parser *p, const char *what)
{
    if (p->now.at->kind == TOKEN_END)
        SPEC_FAIL(p, p->now.at, "expected %s at the end", what);
    SPEC_FAIL(p, p->now.at, "expected %s before '%.80s'", what, p->now.at->text);
}

const struct token *spec_expect(struct parser *p, const char *text)
{
    /* The last statement of a one-liner needs no semicolon. */
    if (!spec_sees(p, text) && !(p->now.at->kind == TOKEN_END && !strcmp(text, ";")))
        spec_expected(p, spec_format(&p->arena, "'%s'", text));
    return spec_next(p);
}

const struct token *spec_expect_name(struct parser *p)
{
    if (p->now.at->kind != TOKEN_NAME)
        spec_expected(p, "a name");
    return spec_next(p);
}

const char *spec_name(struct parser *p, const char *text)
{
    return spec_intern(p->context, text, strlen(text));
}

void spec_descend(struct parser *p)
{
    /* A level of brackets takes two steps, and calls add theirs. */
    if (++p->now.depth > 3 * MAX_NESTING)
        SPEC_LIMIT(p, p->now.at, "the code is nested over %d deep", MAX_NESTING);
}

bool spec_attempt(struct parser *p, void (*body)(void *), void *data)
{
    const struct cursor before = p->now;
    const bool succeeded = spec_try(p->context, body, data);
    p->now = before;
    if (!succeeded && p->context->error->status == BANKCHECK_LIMIT)
        spec_raise(p->context);
    spec_charge(p, succeeded ? 0 : 64);
    return succeeded;
}

const char *spec_written(struct parser *p, const struct token *first, const struct token *last)
{
    uint32_t from = first->from;
    uint32_t to = first->to;
    for (const struct token *at = first; at->kind != TOKEN_END && at - first < MAX_NAME; at++) {
        if (at->source == first->source) {
            from = MIN(from, at->from);
            to = MAX(to, at->to);
        }
        if (at == last)
            break;
    }
    char text[MAX_NAME + sizeof "..."];
    size_t length = 0;
    for (; from < to && length < MAX_NAME; from++) {
        const char c = first->source->text[from];
        if (!g_ascii_isspace(c))
            text[length++] = c;
        else if (length && text[length - 1] != ' ')
            text[length++] = ' ';
    }
    g_strlcpy(text + length, from < to ? "..." : "", sizeof text - length);
    return bc_intern(p->program, text);
}

uint32_t spec_allowed(const struct token *token)
{
    GHashTable *allowed = token->source->allowed;
    return allowed ? GPOINTER_TO_UINT(g_hash_table_lookup(allowed, GUINT_TO_POINTER(token->line)))
                   : 0;
}

void spec_assume(struct parser *p, const char *text)
{
    const uint64_t key = spec_mix(0, (uintptr_t)bc_intern(p->program, text));
    if (!spec_recall(p, key))
        bc_assume(&p->kernel.notes, "%s", text);
    spec_remember(p, key, p);
}

void spec_not_analysed(struct parser *p, const struct token *at, const char *name,
                       const char *reason)
{
    at = spec_shown(p, at);
    const uint64_t key = spec_mix((uintptr_t)at, (uintptr_t)bc_intern(p->program, name));
    if (p->now.unevaluated || p->on_host || spec_recall(p, key))
        return;
    spec_remember(p, key, p);
    bc_omit(&p->kernel.notes,
            (struct bc_omission){.name = name, .reason = reason, .place = spec_place(at)});
}

void spec_leave_out(struct parser *p, const struct token *at, const char *name, const char *reason)
{
    const guint omissions = p->kernel.notes.omissions->len;
    spec_not_analysed(p, at, name, reason);
    if (p->kernel.notes.omissions->len == omissions)
        return;
    p->kernel.incomplete = true;
    SPEC_WARN(p, BC_CODE_NOT_ANALYSED, at, "%s is not analysed: %s", name, reason)->allowed =
        (spec_allowed(spec_shown(p, at)) | (p->now.call ? p->now.call->allowed : 0)) &
        BC_CHECK_UNANALYSED;
}

uint64_t spec_mix(uint64_t key, uint64_t more) { return bc_mix(bc_mix(key + 1) + more); }

uint64_t spec_key(const struct parser *p, const struct token *token)
{
    return spec_mix(p->now.instance, (uintptr_t)token);
}

bool spec_knows(const struct parser *p, uint64_t key, enum fact fact)
{
    return g_hash_table_contains(p->config->facts, GSIZE_TO_POINTER(spec_mix(key, fact)));
}

void spec_learn(struct parser *p, uint64_t key, enum fact fact)
{
    p->learnt |= g_hash_table_add(p->config->facts, GSIZE_TO_POINTER(spec_mix(key, fact))) != FALSE;
}

void *spec_recall(const struct parser *p, uint64_t key)
{
    return g_hash_table_lookup(p->memo, GSIZE_TO_POINTER(key));
}

void spec_remember(struct parser *p, uint64_t key, void *thing)
{
    g_hash_table_insert(p->memo, GSIZE_TO_POINTER(key), thing);
}

void spec_append(struct parser *p, struct values *values, struct value value)
{
    if (values->count == MAX_ARGUMENTS)
        SPEC_LIMIT(p, p->now.at, "a list has over %d arguments", MAX_ARGUMENTS);
    if (!values->count || bc_is_power_of_two(values->count)) {
        struct value *more = spec_allocate(&p->arena, sizeof value * MAX(2 * values->count, 1));
        for (uint32_t i = 0; i < values->count; i++)
            more[i] = values->at[i];
        values->at = more;
    }
    values->at[values->count++] = value;
}
