/* Which top-level declarations a name finds: namespaces, using-directives, and the point of
 * declaration. */
#include "read/source/unit.h"

enum { MAX_DIRECTIVE_CHAIN = 4 };

static bool is_before(const struct token *point, const struct token *at)
{
    return !at || (uintptr_t)point <= (uintptr_t)at;
}

static bool nominates(const struct directive *directive, const struct space *wanted,
                      const struct token *at, uint32_t depth)
{
    for (; directive && depth < MAX_DIRECTIVE_CHAIN; directive = directive->next)
        if (is_before(directive->point, at) &&
            (directive->nominated == wanted ||
             nominates(directive->nominated->directives, wanted, at, depth + 1)))
            return true;
    return false;
}

static uint32_t common_depth(const struct space *a, const struct space *b)
{
    while (a != b) {
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a->depth;
}

/* The higher hides the lower; 0 is out of reach. What is built in comes last. A directive makes
 * names appear in the nearest namespace around both it and them. */
static uint32_t nearness(const struct query *query, const struct space *space)
{
    enum { BUILT_IN = 1, OUTERMOST = 2 };
    if (space == &spec_built_in_space || query->space == &spec_built_in_space)
        return space == &spec_built_in_space ? BUILT_IN : 0;
    if (query->is_qualified && space == query->space)
        return OUTERMOST + 1;
    if (query->is_qualified)
        return nominates(query->space->directives, space, query->at, 0) ? OUTERMOST : 0;
    if (nominates(query->directives, space, NULL, 0))
        return OUTERMOST + common_depth(query->space, space);
    for (const struct space *outer = query->space; outer; outer = outer->parent)
        if (outer == space || nominates(outer->directives, space, query->at, 0))
            return OUTERMOST + common_depth(outer, space);
    return 0;
}

static uint32_t rank_of(const struct entry *entry, const struct query *query)
{
    const bool is_declared =
        entry->space == &spec_built_in_space || is_before(entry->point, query->at);
    const bool is_member = entry->item && entry->item->owner;
    return is_declared && !is_member ? nearness(query, entry->space) : 0;
}

static bool are_all_as_near(const struct entry *entry, const struct query *query)
{
    const uint32_t rank = entry ? rank_of(entry, query) : 0;
    while (entry && rank_of(entry, query) == rank)
        entry = entry->next;
    return rank && !entry;
}

static const struct entry *nearest(const struct entry *entry, const struct query *query,
                                   struct arena *arena)
{
    if (are_all_as_near(entry, query))
        return entry;
    const struct entry *first = NULL;
    const struct entry **last = &first;
    for (uint32_t best = 1; entry; entry = entry->next) {
        const uint32_t rank = rank_of(entry, query);
        if (rank < best)
            continue;
        struct entry *copy = SPEC_NEW(arena, struct entry);
        *copy = *entry;
        copy->next = NULL;
        *(rank > best ? &first : last) = copy;
        last = &copy->next;
        best = rank;
    }
    return first;
}

const struct entry *spec_visible(const struct unit *unit, GHashTable *table, struct query query,
                                 struct arena *arena)
{
    const struct entry *all = table == unit->names ? spec_entries(unit, query.name)
                                                   : g_hash_table_lookup(table, query.name);
    /* An option or a pragma has no place among the unit's tokens. */
    if (query.at && (!is_before(unit->tokens, query.at) || !is_before(query.at, unit->end)))
        query.at = NULL;
    const struct entry *found = nearest(all, &query, arena);
    if (found || !all || !query.at)
        return found;
    /* Pasted code may use what it defines later. */
    query.at = NULL;
    return nearest(all, &query, arena);
}

static struct space *step(const struct unit *unit, const struct token *name, struct query *query,
                          struct arena *arena)
{
    query->name = name->text;
    const struct entry *entry = spec_visible(unit, unit->namespaces, *query, arena);
    struct space *named = entry ? entry->named : NULL;
    query->space = named ? named : &spec_built_in_space;
    query->is_qualified = true;
    return named;
}

void spec_follow_namespaces(const struct unit *unit, const struct token **at, struct query *query,
                            struct arena *arena)
{
    if (spec_is(*at, "::")) {
        query->space = unit->global;
        query->is_qualified = true;
        ++*at;
    }
    for (; (*at)->kind == TOKEN_NAME && spec_is(*at + 1, "::"); *at += 2)
        step(unit, *at, query, arena);
}

struct space *spec_named_space(const struct unit *unit, const struct token *at, struct query query,
                               struct arena *arena)
{
    spec_follow_namespaces(unit, &at, &query, arena);
    return step(unit, at, &query, arena);
}
