/* Names that a scope takes from another: by a using-declaration, or as a base's conversions. */
#include "read/source/parser.h"

/* The function keeps the home where it was declared. */
static void add_overload(struct parser *p, const char *name, const struct entry *entry)
{
    struct symbol *symbol = spec_add_entry(p, name, SYMBOL_FUNCTION, *entry);
    spec_charge(p, 1);
    symbol->home = p->now.scope->record ? p->now.scope : NULL;
}

static const struct entry *functions_of(struct parser *p, const struct type *type, const char *name)
{
    const struct symbol *symbol = spec_member_symbol(p, type->scope, spec_name(p, name));
    return symbol && symbol->kind == SYMBOL_FUNCTION ? symbol->entries : NULL;
}

/* A class makes its own default constructor. */
static void inherit_constructors(struct parser *p, const struct type *base)
{
    for (const struct entry *entry = functions_of(p, base, SPEC_CONSTRUCTOR); entry;
         entry = entry->next)
        if (!spec_is(entry->item->parameters + 1, ")"))
            add_overload(p, spec_name(p, SPEC_CONSTRUCTOR), entry);
}

/* The "f" of "A<T>::f", or the "operator" of "A::operator[]". */
static const struct token *last_name(const struct token *at)
{
    const struct token *end = spec_skip_in_list(at, "operator , ; <");
    return spec_is(end, "operator") ? end : end - 1;
}

static const struct token *end_of_declarator(const struct token *at)
{
    const struct token *name = last_name(at);
    if (!spec_is(name, "operator"))
        return name + 1;
    return name[1].kind == TOKEN_NAME ? spec_skip_in_list(name, ", ; <")
                                      : spec_skip_to(spec_after(name + 1), ", ;");
}

/* Fields are found by their names alone, so "using B::x;" must mean the x that is found anyway. */
static void refuse_other_field(struct parser *p, const struct type *base, const struct token *name)
{
    const struct type *type = p->now.scope->record;
    struct field meant;
    struct field found;
    uint64_t offset = 0;
    if (spec_find_field(base, name->text, &meant) && spec_find_field(type, name->text, &found) &&
        spec_base_offset(type, base, &offset) && offset + meant.offset != found.offset)
        SPEC_FAIL(p, name, "a using-declaration that chooses between fields is not supported");
}

/* "Base::f" in a class. False, with nothing read, if f is no function. */
static bool inherit_functions(struct parser *p, const struct token *end)
{
    const struct token *first = p->now.at;
    const struct token *name = last_name(first);
    if (!p->now.scope->record || !name->after_scope || spec_is(first, "decltype"))
        return false;
    const struct symbol *owner = spec_qualifier(p, name);
    const struct type *base = owner && owner->kind == SYMBOL_TYPE ? owner->value.type : NULL;
    p->now.at = first;
    if (!base || base->kind != TYPE_RECORD)
        return false;
    if (name->text == base->name || name->text == owner->name) {
        inherit_constructors(p, base);
        return true;
    }
    refuse_other_field(p, base, name);
    const char *spelled =
        spec_function_name(p->context, &(struct item){.name = name, .parameters = end});
    const struct entry *entries = functions_of(p, base, spelled);
    for (const struct entry *entry = entries; entry; entry = entry->next)
        add_overload(p, spelled, entry);
    return entries;
}

static void take_name(struct parser *p)
{
    const struct token *name = NULL;
    const struct symbol *symbol = spec_qualified_name(p, &name);
    if (!symbol || symbol->kind == SYMBOL_FIELD)
        return;
    if (p->now.scope->record && symbol->kind == SYMBOL_FUNCTION)
        SPEC_FAIL(p, name, "name the base of this member function without decltype");
    const struct symbol *earlier = spec_member_symbol(p, p->now.scope, name->text);
    struct symbol *alias = spec_declare(p, name->text, symbol->kind, symbol->value);
    alias->entries = symbol->entries;
    alias->home = symbol->home;
    for (const struct entry *entry = earlier && symbol->kind == SYMBOL_FUNCTION ? earlier->entries
                                                                                : NULL;
         entry; entry = entry->next)
        add_overload(p, name->text, entry);
}

void spec_using_declaration(struct parser *p)
{
    do {
        spec_accept(p, "typename");
        const struct token *end = end_of_declarator(p->now.at);
        if (!inherit_functions(p, end))
            take_name(p);
        p->now.at = end;
    } while (spec_accept(p, ","));
}

struct hiding {
    struct parser *p;
    const struct entry *own, *inherited;
    bool hides;
};

static const struct type *converts_to(struct parser *p, const struct entry *entry)
{
    p->now.scope = entry->home;
    return spec_result_type(p, entry->item);
}

static void compare_conversions(void *data)
{
    struct hiding *hiding = data;
    const struct type *own = converts_to(hiding->p, hiding->own);
    hiding->hides = spec_identical_type(own, converts_to(hiding->p, hiding->inherited));
}

static bool is_hidden(struct parser *p, const struct entry *own, const struct entry *inherited)
{
    const struct cursor before = p->now;
    struct hiding hiding = {p, own, inherited, false};
    for (; hiding.own && !hiding.hides; hiding.own = hiding.own->next)
        if (hiding.own->home == before.scope && !hiding.own->item->template_list &&
            !inherited->item->template_list)
            spec_attempt(p, compare_conversions, &hiding);
    p->now = before;
    return hiding.hides;
}

void spec_inherit_conversions(struct parser *p)
{
    const struct type *type = p->now.scope->record;
    const struct entry *own = type->bases ? functions_of(p, type, "operator") : NULL;
    for (const struct field *base = type->fields; own && base && base->is_base; base = base->next)
        for (const struct entry *entry = functions_of(p, base->type, "operator"); entry;
             entry = entry->next)
            if (!is_hidden(p, own, entry))
                add_overload(p, spec_name(p, "operator"), entry);
}
