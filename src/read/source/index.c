/* The index of a unit: which items declare and mention each name, in which namespace. */
#include "read/source/type.h"
#include "read/source/unit.h"

static struct entry *enter(struct unit *unit, GHashTable *table, const char *key,
                           struct entry entry)
{
    struct entry *kept = SPEC_NEW(&unit->context->arena, struct entry);
    *kept = entry;
    kept->next = g_hash_table_lookup(table, key);
    g_hash_table_insert(table, (gpointer)key, kept);
    return kept;
}

static void declare(struct unit *unit, const char *key, const struct item *item,
                    const struct token *name)
{
    spec_entries(unit, key); /* what is built in comes first */
    const struct space *space = item->space->is_std ? &spec_built_in_space : item->space;
    enter(unit, unit->names, key, (struct entry){item, name, .space = space, .point = item->first});
}

static struct space *new_space(struct unit *unit, const struct space *parent,
                               const struct token *name)
{
    struct space *space = SPEC_NEW(&unit->context->arena, struct space);
    *space = (struct space){parent, parent->depth + 1, .is_std = spec_is(name, "std")};
    return space;
}

/* What is declared as "a::B::name" belongs to the namespace of a, or of B. */
static void place_qualified(struct unit *unit, struct item *item, const struct token *name)
{
    struct arena *arena = &unit->context->arena;
    const struct token *at = spec_qualifier_of(item, name);
    if (!at)
        return;
    if (spec_is(at, "std")) {
        item->space = new_space(unit, item->space, at);
        return;
    }
    while (spec_qualifier_of(item, at))
        at = spec_qualifier_of(item, at);
    for (struct query query = {.at = at, .space = item->space}; at < name; at += 2) {
        query.name = at->text;
        const struct entry *space = spec_visible(unit, unit->namespaces, query, arena);
        if (!space || !space->named) {
            const struct entry *class = spec_visible(unit, unit->names, query, arena);
            if (class && class->item->space != &spec_built_in_space)
                item->space = class->item->space;
            item->owner = spec_qualifier_of(item, name);
            return;
        }
        item->space = query.space = space->named;
        query.is_qualified = true;
    }
}

/* Indexes a tag and any enumerators, and returns the token after the definition. */
static const struct token *index_tag(struct unit *unit, struct item *item,
                                     const struct token *keyword)
{
    const bool is_scoped = spec_is_any(keyword + 1, "class struct");
    const struct token *tag = spec_skip_qualifiers(spec_skip_attributes(keyword + 1 + is_scoped));
    const struct token *body = tag + (tag->kind == TOKEN_NAME);
    body = spec_is(body, "<") ? spec_skip_angles(body) : body;
    body = spec_is_any(body, ": final") ? spec_skip_to(body, "{ ;") : body;
    const bool is_defined = spec_is(body, "{");
    if (is_defined && keyword == item->start)
        place_qualified(unit, item, tag);
    if (tag->kind == TOKEN_NAME && (is_defined || (item->template_list && spec_is(body, ";"))))
        declare(unit, tag->text, item, tag);
    if (!is_defined)
        return body;
    for (const struct token *at = body;
         spec_is(keyword, "enum") && !is_scoped && at < body + body->span;
         at = spec_skip_to(at + 1, ","))
        if (at[1].kind == TOKEN_NAME)
            declare(unit, at[1].text, item, at + 1);
    return spec_after(body);
}

static bool is_declarator(const struct item *item, const struct token *at)
{
    const struct token *next = at + 1;
    if (at->kind != TOKEN_NAME || at == item->start)
        return false;
    if (item->template_list && spec_is(next, "<")) /* a variable's specialisation */
        return spec_is(spec_skip_angles(next), "=");
    if (at[-1].kind != TOKEN_NAME && !spec_is_any(at - 1, "* & , > } )"))
        return false;
    return spec_is_any(spec_skip_attributes(next), "= ; , [ ( {") &&
           !spec_is_function_pointer(next);
}

static void declare_variable(struct unit *unit, struct item *item, const struct token *name)
{
    place_qualified(unit, item, name);
    declare(unit, name->text, item, name);
}

static void index_declarators(struct unit *unit, struct item *item)
{
    const struct token *at = item->start;
    /* "extern int n;" only refers to a definition. */
    if (spec_is(at, "extern") &&
        spec_is(spec_skip_to(at, "= __shared__ __constant__ __device__ ;"), ";"))
        return;
    while ((at = spec_skip_attributes(at)) < item->end) {
        if (spec_is_any(at, "struct class union enum")) {
            at = index_tag(unit, item, at);
        } else if (spec_is(at, "=")) {
            at = spec_skip_in_list(at, ", ; <");
        } else if (spec_is(at, "<")) {
            at = spec_skip_angles(at);
        } else {
            if (spec_is_function_pointer(at) && at[2].kind == TOKEN_NAME)
                declare(unit, at[2].text, item, at + 2);
            else if (is_declarator(item, at))
                declare_variable(unit, item, at);
            at = spec_after(at);
        }
    }
}

static bool names_type(const struct unit *unit, const struct token *name)
{
    const struct entry *entry = spec_entries(unit, name->text);
    if (entry)
        return spec_is_any(entry->item->start, "struct class union enum typedef using");
    return spec_is_any(name, "void bool signed unsigned const ...") ||
           spec_named_type(&unit->context->arena, name->text, unit->context->opencl);
}

/* "int f(int);" is one, and "dim3 d(n);" is not. */
static bool is_prototype(const struct unit *unit, const struct item *item)
{
    if (!item->parameters || item->body || item->name == item->start ||
        spec_is_any(item->start, "typedef using template"))
        return false;
    const struct token *first = item->parameters + 1;
    while (first->kind == TOKEN_NAME && spec_is(first + 1, "::"))
        first += 2;
    return item->is_prototype || item->template_list || spec_is(first, ")") ||
           spec_is(item->name - 1, "void") || names_type(unit, first) ||
           (first->kind == TOKEN_NAME && (first[1].kind == TOKEN_NAME || spec_is(first + 1, "<")));
}

static void index_using_declarator(struct unit *unit, const struct token *name,
                                   const struct query where)
{
    struct arena *arena = &unit->context->arena;
    struct query query = where;
    spec_follow_namespaces(unit, &name, &query, arena);
    query.name = name->text;
    for (const struct entry *entry = spec_visible(unit, unit->names, query, arena); entry;
         entry = entry->next)
        if (entry->space != &spec_built_in_space)
            enter(
                unit, unit->names, name->text,
                (struct entry){entry->item, entry->name, .space = where.space, .point = where.at});
}

static void index_using(struct unit *unit, const struct token *at, struct space *space)
{
    struct arena *arena = &unit->context->arena;
    struct query query = {.at = at, .space = space};
    if (spec_is(at + 1, "namespace")) {
        struct directive *directive = SPEC_NEW(arena, struct directive);
        *directive =
            (struct directive){spec_named_space(unit, at + 2, query, arena), at, space->directives};
        space->directives = directive->nominated ? directive : directive->next;
        return;
    }
    do {
        index_using_declarator(unit, at + 1, query);
        at = spec_skip_in_list(at + 1, ", ; <");
    } while (spec_is(at, ","));
}

/* A pragma binds to the kernel that it stands before or in. */
static void bind_pragmas(struct unit *unit, struct item *kernel)
{
    kernel->first_pragma = unit->bound_pragmas;
    while (unit->bound_pragmas < unit->pragmas->len &&
           unit->tokens +
                   g_array_index(unit->pragmas, struct pragma, unit->bound_pragmas).position <
               kernel->end)
        unit->bound_pragmas++;
    kernel->pragma_count = unit->bound_pragmas - kernel->first_pragma;
}

static const struct token *index_item(struct unit *unit, const struct token *first,
                                      struct space *space)
{
    struct item *item = SPEC_NEW(&unit->context->arena, struct item);
    *item = spec_scan_item(unit->context, first);
    item->space = space ? space : &spec_built_in_space;
    item->is_prototype = is_prototype(unit, item);
    if (space) {
        g_ptr_array_add(unit->items, item);
        unit->kernels += item->is_kernel;
        if (item->is_kernel)
            bind_pragmas(unit, item);
        if (first->follows_guess) /* what was left out is no part of it */
            ((struct token *)first)->guess = 0;
    }
    if (item->body || item->is_prototype) {
        place_qualified(unit, item, item->name);
        if (item->name == first || !spec_is(item->name - 1, "~"))
            declare(unit, spec_function_name(unit->context, item), item, item->name);
    } else if (spec_is(first, "using") && !spec_is(spec_skip_to(first, "= ;"), "=")) {
        if (space)
            index_using(unit, first, space);
    } else if (!item->is_statement && !spec_is_any(item->start, "template namespace")) {
        index_declarators(unit, item);
    }
    return item->end;
}

static void name_space(struct unit *unit, const struct token *name, const struct space *outer,
                       struct space *named)
{
    enter(unit, unit->namespaces, name->text,
          (struct entry){.name = name, .space = outer, .point = name, .named = named});
}

/* Opens or reopens the namespaces of "a::b {". */
static struct space *open_spaces(struct unit *unit, const struct token *at, struct space *space,
                                 bool is_inline)
{
    for (; at->kind == TOKEN_NAME; at += spec_is(at + 1, "::") ? 2 : 1) {
        const struct entry *entry = g_hash_table_lookup(unit->namespaces, at->text);
        while (entry && entry->space != space)
            entry = entry->next;
        struct space *inner = entry ? entry->named : space;
        if (!entry && !is_inline)
            inner = new_space(unit, space, at);
        if (!entry && !inner->is_std)
            name_space(unit, at, space, inner);
        space = inner;
    }
    return space;
}

/* `space` is NULL in the prelude. */
static void index_items(struct unit *unit, const struct token *at, struct space *space)
{
    while (at->kind != TOKEN_END && !spec_is_any(at, ") ] }")) {
        const bool is_inline = spec_is(at, "inline") && spec_is(at + 1, "namespace");
        const struct token *body = NULL;
        at += is_inline;
        if (spec_is(at, "namespace"))
            body = spec_skip_to(at, "{ = ;");
        else if (spec_is(at, "extern") && at[1].kind == TOKEN_STRING)
            body = at + 2;
        if (space && body && spec_is(body, "="))
            name_space(unit, at + 1, space,
                       spec_named_space(unit, body + 1, (struct query){.at = at, .space = space},
                                        &unit->context->arena));
        if (!space || !body || !spec_is(body, "{")) {
            at = index_item(unit, at, space);
            continue;
        }
        index_items(unit, body + 1, open_spaces(unit, at + 1, space, is_inline));
        at = spec_after(body);
    }
}

static void note_used_names(struct unit *unit, const struct token *at)
{
    do {
        at = spec_skip_to(at + 1, "= , ;");
        g_hash_table_add(unit->used_names, (gpointer)at[-1].text);
    } while (spec_is(at, ","));
}

static void index_mentions(struct unit *unit, const struct item *item)
{
    if (item->is_prototype)
        return;
    for (const struct token *at = item->body ? item->body : item->first; at < item->end; at++) {
        unit->has_goto |= spec_is(at, "goto");
        if (spec_is(at, "using"))
            note_used_names(unit, at);
        const struct entry *entry = at->kind == TOKEN_NAME && spec_is_any(at + 1, "( < <<<")
                                        ? spec_entries(unit, at->text)
                                        : NULL;
        if (entry && (entry->item->body || entry->item->is_prototype))
            enter(unit, unit->mentions, at->text, (struct entry){.item = item, .name = at});
    }
}

void spec_index_built_in(struct unit *unit, const struct token *tokens)
{
    index_items(unit, tokens, NULL);
}

void spec_index(struct unit *unit)
{
    spec_offer_prelude(unit);
    for (unit->end = unit->tokens; unit->end && unit->end->kind != TOKEN_END;)
        unit->end++;
    unit->changes = spec_allocate(&unit->context->arena, (size_t)(unit->end - unit->tokens));
    if (unit->tokens)
        index_items(unit, unit->tokens, unit->global);
    BC_EACH_POINTER (const struct item, item, unit->items)
        index_mentions(unit, item);
    spec_find_hidden_changes(unit);
}
