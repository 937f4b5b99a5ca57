#include "read/source/pack.h"

struct symbol *spec_declare_pack(struct parser *p, const char *name)
{
    p->now.scope->sees_pack = true;
    return spec_declare(p, name, SYMBOL_PACK, (struct value){0});
}

struct scope *spec_elements_of(struct parser *p, struct symbol *pack)
{
    if (!pack->elements) {
        pack->elements = SPEC_NEW(&p->arena, struct scope);
        *pack->elements = (struct scope){.space = pack->owner->space};
    }
    return pack->elements;
}

struct symbol *spec_declare_like(struct parser *p, struct scope *scope, const struct symbol *like)
{
    struct scope *outer = p->now.scope;
    p->now.scope = scope;
    struct symbol *symbol = spec_declare(p, like->name, like->kind, like->value);
    p->now.scope = outer;
    symbol->home = like->home;
    symbol->token = like->token;
    symbol->takes_type = like->takes_type;
    symbol->is_reference = like->is_reference;
    return symbol;
}

static struct symbol *declare_unbound(struct parser *p, struct scope *scope,
                                      const struct symbol *pack)
{
    struct symbol *element = spec_declare_like(p, scope, pack);
    element->kind = SYMBOL_UNBOUND;
    return element;
}

void spec_bind_pack(struct parser *p, struct symbol *pack, struct values arguments, uint32_t first)
{
    struct scope *elements = spec_elements_of(p, pack);
    for (uint32_t i = first; i < arguments.count; i++)
        spec_bind(p, declare_unbound(p, elements, pack), arguments.at[i]);
}

void spec_bind_pack_if_known(struct parser *p, struct symbol *pack, struct values arguments,
                             uint32_t first)
{
    bool is_known = first < arguments.count;
    for (uint32_t i = first; i < arguments.count; i++)
        is_known &= arguments.at[i].type != NULL;
    if (is_known)
        spec_bind_pack(p, pack, arguments, first);
}

void spec_close_packs(struct parser *p, const struct scope *scope)
{
    for (struct symbol *parameter = scope->first; parameter; parameter = parameter->next)
        if (parameter->kind == SYMBOL_PACK)
            spec_elements_of(p, parameter);
}

const struct token *spec_dots_of(const struct token *first, bool in_angles)
{
    const char *marks = in_angles ? "... , > <" : "... , <";
    const struct token *mark = spec_skip_in_list(first, marks);
    while (spec_is(mark, "...") && spec_is(mark - 1, "sizeof"))
        mark = spec_skip_in_list(mark + 1, marks);
    return spec_is(mark, "...") ? mark : NULL;
}

const struct token *spec_dots_ahead(const struct parser *p, bool in_angles)
{
    return p->now.scope && p->now.scope->sees_pack ? spec_dots_of(p->now.at, in_angles) : NULL;
}

static struct symbol *pack_named(const struct parser *p, const struct token *name)
{
    if (name->kind != TOKEN_NAME || spec_is_any(name - 1, ". -> ::"))
        return NULL;
    for (const struct scope *scope = p->now.scope; scope; scope = scope->parent) {
        struct symbol *symbol = spec_member_symbol(p, scope, name->text);
        if (symbol)
            return symbol->kind == SYMBOL_PACK ? symbol : symbol->pack;
    }
    return NULL;
}

static void add_pack(struct expansion *expansion, struct symbol *pack)
{
    for (uint32_t i = 0; i < expansion->pack_count; i++)
        if (expansion->packs[i] == pack)
            return;
    expansion->packs[expansion->pack_count++] = pack;
}

const struct token *spec_fold_dots(const struct token *opening)
{
    if (!spec_is(opening, "("))
        return NULL;
    const struct token *dots = spec_skip_to(opening + 1, "...");
    while (spec_is(dots, "...") && spec_is(dots - 1, "sizeof"))
        dots = spec_skip_to(dots + 1, "...");
    /* In a list of arguments, they follow the end of an operand. */
    const bool follows_operator = dots[-1].kind == TOKEN_MARK
                                      ? !spec_is_any(dots - 1, ") ] } ++ --")
                                      : spec_is_any(dots - 1, "and or");
    return spec_is(dots, "...") && follows_operator ? dots : NULL;
}

/* Where to go on if an inner expansion starts after this token, whose packs are its own. */
static const struct token *past_inner(const struct token *at, const struct token *end)
{
    if (spec_is(at, "sizeof") && spec_is(at + 1, "..."))
        return spec_after(at + 2);
    if (spec_fold_dots(at) && at[-1].kind != TOKEN_NAME)
        return spec_after(at);
    const struct token *dots =
        spec_is_any(at, "( { [ < ,") ? spec_dots_of(at + 1, !spec_is_any(at, "( { [")) : NULL;
    return dots && dots < end ? dots + 1 : at + 1;
}

static uint32_t count_elements(const struct symbol *pack)
{
    uint32_t count = 0;
    for (const struct symbol *element = pack->elements->first; element; element = element->next)
        count++;
    return count;
}

struct expansion spec_expansion(struct parser *p, const struct token *first,
                                const struct token *dots)
{
    const size_t length = (size_t)(dots - first);
    struct expansion expansion = {.first = first, .dots = dots, .is_bound = true, .before = p->now};
    spec_charge(p, 2 * length);
    expansion.packs = spec_allocate(&p->arena, (length + 1) * sizeof(struct symbol *));
    for (const struct token *at = first; at < dots; at = past_inner(at, dots))
        if (pack_named(p, at))
            add_pack(&expansion, pack_named(p, at));
    for (uint32_t i = 0; i < expansion.pack_count; i++) {
        const struct symbol *pack = expansion.packs[i];
        expansion.is_bound &= pack->elements != NULL;
        if (!expansion.is_bound)
            break;
        if (i && count_elements(pack) != expansion.count)
            SPEC_FAIL(p, dots, "the packs of this expansion differ in length");
        expansion.count = count_elements(pack);
    }
    return expansion;
}

struct expansion spec_bound_expansion(struct parser *p, const struct token *first,
                                      const struct token *dots)
{
    const struct expansion expansion = spec_expansion(p, first, dots);
    if (!expansion.pack_count)
        SPEC_FAIL(p, dots, "there is no parameter pack to expand");
    if (!expansion.is_bound)
        SPEC_FAIL(p, first, "the elements of this parameter pack are not known");
    return expansion;
}

static const struct symbol *element_at(const struct symbol *pack, uint32_t index)
{
    const struct symbol *element = pack->elements ? pack->elements->first : NULL;
    for (; element && index; index--)
        element = element->next;
    return element;
}

void spec_enter_element(struct parser *p, const struct expansion *expansion, uint32_t index)
{
    struct scope *scope = spec_open_scope(p, expansion->before.scope);
    p->now.at = expansion->first;
    p->now.instance = spec_mix(spec_mix(expansion->before.instance, (uintptr_t)p->now.at), index);
    for (uint32_t i = 0; i < expansion->pack_count; i++) {
        struct symbol *pack = expansion->packs[i];
        const struct symbol *element = element_at(pack, index);
        (element ? spec_declare_like(p, scope, element) : declare_unbound(p, scope, pack))->pack =
            pack;
    }
}

bool spec_keep_deduced(struct parser *p, const struct expansion *expansion, uint32_t index)
{
    for (uint32_t i = 0; i < expansion->pack_count; i++) {
        const struct symbol *element =
            spec_member_symbol(p, p->now.scope, expansion->packs[i]->name);
        if (element->kind == SYMBOL_UNBOUND)
            return false;
        if (!element_at(expansion->packs[i], index))
            spec_declare_like(p, spec_elements_of(p, expansion->packs[i]), element);
    }
    return true;
}

void spec_leave_expansion(struct parser *p, const struct expansion *expansion)
{
    p->now.scope = expansion->before.scope;
    p->now.instance = expansion->before.instance;
    p->now.at = expansion->dots + 1;
}

void spec_expand_pattern(struct parser *p, const struct token *dots,
                         struct value (*parse)(struct parser *), struct values *values)
{
    const struct expansion expansion = spec_bound_expansion(p, p->now.at, dots);
    for (uint32_t i = 0; i < expansion.count; i++) {
        spec_enter_element(p, &expansion, i);
        spec_append(p, values, parse(p));
        spec_expect(p, "...");
    }
    spec_leave_expansion(p, &expansion);
}

struct value spec_size_of_pack(struct parser *p)
{
    spec_expect(p, "...");
    spec_expect(p, "(");
    const struct token *name = spec_expect_name(p);
    return spec_number(p, &spec_size, spec_bound_expansion(p, name, spec_expect(p, ")")).count);
}
