/* In a member function, a name may be that of a member, and then is not the file's. Classes of the
 * host are not parsed, so their members are found by the tokens around them. */
#include "read/source/host.h"

static bool names_member(const struct token *at)
{
    if (at->kind != TOKEN_NAME || spec_is_any(at - 1, "struct class union enum"))
        return false;
    if (spec_is(at - 1, "::"))
        return spec_is(at + 1, ";"); /* a using-declaration */
    const bool follows_type = at[-1].kind == TOKEN_NAME || spec_is_any(at - 1, "* & > )");
    if (spec_is(at + 1, "("))
        return follows_type;
    return spec_is_any(at + 1, "; , = [ { }") && (follows_type || spec_is_any(at - 1, ", { }"));
}

static bool is_declared_outside_classes(const struct unit *unit, const struct token *name)
{
    for (const struct entry *entry = spec_entries(unit, name->text); entry; entry = entry->next)
        if (!entry->item->owner)
            return true;
    return false;
}

/* A member function is passed whole, as its own names are no members. */
static const struct token *next_in_class(const struct token *at)
{
    if (spec_is(at, "friend"))
        at = spec_skip_to(at, "( ;");
    if (!spec_is(at, "("))
        return at + 1;
    const bool is_specifier = spec_skip_attributes(at - 1) > at || spec_is(at - 1, "decltype");
    return spec_after(is_specifier ? at : spec_skip_to(at, "{ ;"));
}

/* The members that have the name of something else in the file. */
static const GPtrArray *hiding_members(struct unit *unit, const struct token *body)
{
    GPtrArray *names = g_hash_table_lookup(unit->classes, body);
    if (names)
        return names;
    g_hash_table_insert(unit->classes, (gpointer)body,
                        names = spec_pointers(&unit->context->arena));
    for (const struct token *at = body; at < body + body->span; at = next_in_class(at))
        if (names_member(at) && is_declared_outside_classes(unit, at))
            g_ptr_array_add(names, (gpointer)at);
    return names;
}

static void hide_members(struct parser *p, const struct item *item, GHashTable *seen);

static void hide_members_of(struct parser *p, const struct token *name, GHashTable *seen)
{
    spec_descend(p);
    for (const struct entry *entry = spec_entries(p->unit, name->text); entry; entry = entry->next)
        if (entry->item->space != &spec_built_in_space)
            hide_members(p, entry->item, seen);
    spec_ascend(p);
}

/* Those of its bases too, or of the class that it is another name for. */
static void hide_members(struct parser *p, const struct item *item, GHashTable *seen)
{
    if (item->body || !spec_is_any(item->start, "struct class union typedef using") ||
        !g_hash_table_add(seen, (gpointer)item))
        return;
    const struct token *body = spec_skip_to(item->start, "{ ;");
    for (const struct token *at = spec_skip_to(item->start, ": = { ;"); at < body; at++)
        hide_members_of(p, at, seen);
    BC_EACH_POINTER (const struct token, name, hiding_members(p->unit, body))
        spec_host_declare(p, name, &spec_opaque, (struct value){0});
}

void spec_host_enter_class(struct parser *p, const struct item *item)
{
    GHashTable *seen = item->owner || !item->body ? spec_table(&p->arena) : NULL;
    for (const struct token *at = item->owner; at; at = spec_qualifier_of(item, at))
        hide_members_of(p, at, seen);
    if (!item->body)
        hide_members(p, item, seen);
}
