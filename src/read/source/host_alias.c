/* The variables of a host function that are changed or read in other ways than statement by
 * statement. */
#include "read/source/host.h"

/* Variables whose address is taken, or which a lambda or a goto may change out of order. */
static void find_aliases(struct host *host)
{
    const struct item *function = host->function;
    const struct token *lambda_end = function->first;
    host->aliased = spec_table(&host->p->unit->context->arena);
    host->lent = spec_table(&host->p->unit->context->arena);
    for (const struct token *at = function->first; host->p->unit->has_goto && at < function->end;
         at++)
        host->has_goto |= spec_is(at, "goto");
    for (const struct token *at = function->body ? function->body : function->first;
         at < function->end; at++) {
        if (spec_is(at, "[") && spec_is(at + 1, "&") && spec_is_any(spec_after(at), "( {"))
            lambda_end = MAX(lambda_end, spec_after(spec_skip_to(at, "{")));
        const bool is_unordered = host->has_goto || at < lambda_end;
        if (at->kind != TOKEN_NAME || (!is_unordered && at[-1].kind != TOKEN_MARK))
            continue;
        const enum change change = spec_change_at(host->p->unit, at);
        if (change == CHANGE_ALIAS || (change != CHANGE_NONE && is_unordered))
            g_hash_table_add(host->aliased, (gpointer)at->text);
        if (change == CHANGE_LENT && !g_hash_table_contains(host->lent, at->text))
            g_hash_table_insert(host->lent, (gpointer)at->text, (gpointer)at);
    }
}

static void match_brackets(void *data)
{
    const struct unit *unit = data;
    spec_match_brackets(unit->context, (struct token *)unit->tokens);
}

/* Makes `unit` hold only a copy of the text. Returns false unless that is whole statements. */
static bool read_apart(struct unit *unit, const struct stretch *text)
{
    const size_t count = (size_t)(text->end - text->first);
    const size_t room = count + 2 * (size_t)SPEC_MARGIN;
    struct token *tokens = spec_allocate(&unit->context->arena, room * sizeof *tokens);
    for (size_t i = 0; i < room; i++)
        tokens[i] = i - SPEC_MARGIN < count ? text->first[i - SPEC_MARGIN] : *unit->end;
    unit->tokens = tokens + SPEC_MARGIN;
    unit->end = unit->tokens + count;
    unit->changes = spec_allocate(&unit->context->arena, count);
    return spec_is_any(text->end - 1, "; }") && spec_try(unit->context, match_brackets, unit);
}

/* A declaration there would hide a variable, which is as good as changing it. */
static void find_changes_in(struct host *host, const struct stretch *text)
{
    struct unit apart = *host->p->unit;
    const bool is_whole = read_apart(&apart, text);
    for (const struct token *at = apart.tokens; at < apart.end; at++) {
        const bool is_declared = at[-1].kind == TOKEN_NAME || spec_is_any(at + 1, "= ( {");
        if (at->kind == TOKEN_NAME &&
            (!is_whole || is_declared || spec_change_at(&apart, at) != CHANGE_NONE))
            g_hash_table_add(host->aliased, (gpointer)at->text);
    }
}

/* A skipped header may define what would have let in code that changes a variable. */
static void find_guessed_changes(struct host *host)
{
    const struct token *first = host->function->first;
    const struct token *last = host->function->end - 1;
    BC_EACH (const struct stretch, text, host->p->unit->skipped)
        if (text->is_guessed && text->first->source == last->source &&
            text->first->line >= first->line && text->first->line <= last->line)
            find_changes_in(host, text);
}

/* Only a lambda that a variable holds is ever called by the code that is followed. */
static void find_captures(struct host *host)
{
    host->captured = spec_table(&host->p->unit->context->arena);
    for (const struct token *at = host->function->first; at < host->function->end; at++) {
        if (!spec_is(at, "[") || !spec_is(at - 1, "="))
            continue;
        for (const struct token *end = spec_after(spec_skip_to(at, "{ ;")); at + 1 < end; at++)
            if (at->kind == TOKEN_NAME)
                g_hash_table_add(host->captured, (gpointer)at->text);
    }
}

void spec_host_find_aliases(struct host *host)
{
    struct parser *p = host->p;
    struct host *known = g_hash_table_lookup(p->unit->hosts, host->function);
    if (!known) {
        find_aliases(host);
        find_guessed_changes(host);
        find_captures(host);
        host->escaping = spec_table(&p->context->arena);
        *(known = SPEC_NEW(&p->context->arena, struct host)) = *host;
        g_hash_table_insert(p->unit->hosts, (gpointer)host->function, known);
    }
    host->aliased = known->aliased;
    host->captured = known->captured;
    host->lent = known->lent;
    host->escaping = known->escaping;
    host->has_goto = known->has_goto;
}

static bool any_mention_escapes(const struct item *function, const struct symbol *variable)
{
    for (const struct token *at = function->first; at < function->end; at++)
        if (at->text == variable->name && spec_escapes(at, variable->value.type))
            return true;
    return false;
}

static bool escapes(const struct host *host, const struct symbol *variable)
{
    const struct type *type = variable->value.type;
    if (!spec_is_aggregate(type))
        return false;
    /* In a template, one declaration has a type for each instance. */
    const uint64_t declared = spec_mix((uintptr_t)variable->point, (uintptr_t)variable->name);
    gpointer key =
        GSIZE_TO_POINTER(spec_mix(spec_mix(declared, type->size), type->leaves << 8 | type->depth));
    if (!g_hash_table_contains(host->escaping, key))
        g_hash_table_insert(host->escaping, key,
                            GINT_TO_POINTER(any_mention_escapes(host->function, variable)));
    return g_hash_table_lookup(host->escaping, key);
}

bool spec_host_is_aliased(const struct host *host, const struct symbol *variable,
                          const struct token *at)
{
    const struct token *lent = g_hash_table_lookup(host->lent, variable->name);
    return g_hash_table_contains(host->aliased, variable->name) ||
           (lent && lent < at && at != variable->point) || escapes(host, variable);
}
