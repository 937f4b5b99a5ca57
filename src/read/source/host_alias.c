/* The variables of a host function that are changed or read in other ways than statement by
 * statement. */
#include "read/source/host.h"

/* Variables whose address is taken, or which a lambda or a goto may change out of order. */
static void find_aliases(struct host *host)
{
    const struct item *function = host->function;
    const struct token *lambda_end = function->first;
    host->aliased = spec_table(&host->p->unit->context->arena);
    for (const struct token *at = function->first; host->p->unit->has_goto && at < function->end;
         at++)
        host->has_goto |= spec_is(at, "goto");
    for (const struct token *at = function->body ? function->body : function->first;
         at < function->end; at++) {
        if (spec_is(at, "[") && spec_is(at + 1, "&") && spec_is_any(spec_after(at), "( {"))
            lambda_end = MAX(lambda_end, spec_after(spec_skip_to(at, "{")));
        const bool is_unordered = host->has_goto || at < lambda_end;
        if (at->kind != TOKEN_NAME || (!is_unordered && !spec_is_any(at - 1, "& = ( { , ? :")))
            continue;
        const enum change change = spec_change_at(host->p->unit, at);
        if (change == CHANGE_ALIAS || (change != CHANGE_NONE && is_unordered))
            g_hash_table_add(host->aliased, (gpointer)at->text);
    }
}

/* As in text that has not been preprocessed, whose brackets are not paired. */
static bool seems_changed(const struct token *name, const struct stretch *text)
{
    const struct token *next = name + 1;
    while (next + 1 < text->end && spec_is(next, "."))
        next += 2;
    return (name > text->first && spec_is_any(name - 1, "++ -- &")) ||
           (next < text->end && spec_is_any(next, "[ ++ -- = += -= *= /= %= &= |= ^= <<="));
}

/* A skipped header may define what would have let in code that changes a variable. */
static void find_guessed_changes(struct host *host)
{
    const struct token *first = host->function->first;
    const struct token *last = host->function->end - 1;
    BC_EACH (const struct stretch, text, host->p->unit->skipped) {
        if (!text->is_guessed || text->first->source != last->source ||
            text->first->line < first->line || text->first->line > last->line)
            continue;
        for (const struct token *at = text->first; at < text->end; at++)
            if (at->kind == TOKEN_NAME && seems_changed(at, text))
                g_hash_table_add(host->aliased, (gpointer)at->text);
    }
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
        *(known = SPEC_NEW(&p->context->arena, struct host)) = *host;
        g_hash_table_insert(p->unit->hosts, (gpointer)host->function, known);
    }
    host->aliased = known->aliased;
    host->captured = known->captured;
    host->has_goto = known->has_goto;
}
