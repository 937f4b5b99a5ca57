/* In a member function, a name may be that of a member, and then is not the file's. Classes of the
 * host are not parsed, so their members are found by the tokens around them. */
#include "read/source/host.h"

static void hide_members(struct parser *p, const struct item *item, uint32_t depth);

static void hide_members_of(struct parser *p, const struct token *name, uint32_t depth)
{
    for (const struct entry *entry = spec_entries(p->unit, name->text); entry; entry = entry->next)
        if (entry->item->space != &spec_built_in_space && depth < MAX_LAUNCH_DEPTH)
            hide_members(p, entry->item, depth + 1);
}

static bool names_member(const struct token *at)
{
    if (at->kind != TOKEN_NAME || spec_is_any(at - 1, "struct class union enum"))
        return false;
    if (spec_is(at - 1, "::"))
        return spec_is(at + 1, ";"); /* a using-declaration */
    const bool follows_type = at[-1].kind == TOKEN_NAME || spec_is_any(at - 1, "* & > )");
    return spec_is(at + 1, "(") ? follows_type
                                : spec_is_any(at + 1, "; , = [ { }") &&
                                      (follows_type || spec_is_any(at - 1, ", { }"));
}

static void hide_members(struct parser *p, const struct item *item, uint32_t depth)
{
    if (item->body || !spec_is_any(item->start, "struct class union typedef using"))
        return;
    const struct token *body = spec_skip_to(item->start, "{ ;");
    for (const struct token *at = spec_skip_to(item->start, ": = { ;"); at < body; at++)
        hide_members_of(p, at, depth);
    for (const struct token *at = body; at < body + body->span; at++) {
        if (names_member(at) && spec_entries(p->unit, at->text))
            spec_host_declare(p, at, &spec_opaque, (struct value){0});
        if (spec_is(at, "friend"))
            at = spec_skip_to(at, "( ;");
        if (spec_is(at, "(")) /* a function's own names are no members */
            at = spec_after(spec_skip_attributes(at - 1) > at || spec_is(at - 1, "decltype")
                                ? at
                                : spec_skip_to(at, "{ ;")) -
                 1;
    }
}

/* The namespaces and classes of "a::B::function" are searched before those around it. */
static void enter_owners(struct parser *p, const struct item *function)
{
    const struct token *at = function->owner;
    while (at->after_scope && at[-2].kind == TOKEN_NAME)
        at -= 2;
    for (; at <= function->owner; at += 2) {
        const struct query query = {at->text, function->first, .space = p->now.scope->space};
        const struct entry *entry = spec_visible(p->unit, p->unit->namespaces, query, &p->arena);
        if (entry && entry->named)
            p->now.scope->space = entry->named;
        hide_members_of(p, at, 0);
    }
}

void spec_host_enter_class(struct parser *p, const struct item *item)
{
    if (item->owner)
        enter_owners(p, item);
    hide_members(p, item, 0);
}
