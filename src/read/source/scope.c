/* Names: scopes, namespaces, and top-level declarations that are parsed at their first use. */
#include "read/source/parser.h"

static guint hash_symbol(gconstpointer key)
{
    const struct symbol *symbol = key;
    return (guint)spec_mix((uintptr_t)symbol->owner, (uintptr_t)symbol->name);
}

static gboolean same_symbol(gconstpointer left, gconstpointer right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    return a->owner == b->owner && a->name == b->name;
}

GHashTable *spec_symbol_table(struct arena *arena)
{
    return spec_own(arena, g_hash_table_new(hash_symbol, same_symbol),
                    (GDestroyNotify)g_hash_table_unref);
}

struct scope *spec_open_scope(struct parser *p, struct scope *parent)
{
    struct scope *scope = SPEC_NEW(&p->arena, struct scope);
    *scope = (struct scope){.parent = parent,
                            .space = parent ? parent->space : p->unit->global,
                            .directives = parent ? parent->directives : NULL,
                            .sees_pack = parent && parent->sees_pack};
    return p->now.scope = scope;
}

static uint64_t bit_of(const char *name) { return UINT64_C(1) << bc_mix((uintptr_t)name) % 64; }

struct symbol *spec_declare(struct parser *p, const char *name, enum symbol_kind kind,
                            struct value value)
{
    struct scope *scope = p->now.scope;
    struct symbol *symbol = SPEC_NEW(&p->arena, struct symbol);
    *symbol = (struct symbol){.kind = kind, .name = name, .owner = scope, .value = value};
    *(scope->last ? &scope->last->next : &scope->first) = symbol;
    scope->last = symbol;
    scope->name_bits |= bit_of(name);
    g_hash_table_add(p->symbols, symbol);
    spec_charge(p, 16);
    return symbol;
}

struct symbol *spec_member_symbol(const struct parser *p, const struct scope *scope,
                                  const char *name)
{
    if (!scope)
        return NULL;
    struct symbol key;
    key.name = name;
    key.owner = scope;
    struct symbol *symbol =
        scope->name_bits & bit_of(name) ? g_hash_table_lookup(p->symbols, &key) : NULL;
    const bool is_inherited = scope->record && name[0] != '<' && strcmp(name, "operator=") != 0;
    for (const struct field *base = is_inherited ? scope->record->fields : NULL;
         !symbol && base && base->is_base; base = base->next)
        symbol = spec_member_symbol(p, base->type->scope, name);
    return symbol && symbol->stands_for ? symbol->stands_for : symbol;
}

struct scope *spec_home_of(struct parser *p, const struct item *item)
{
    struct scope *home = SPEC_NEW(&p->arena, struct scope);
    *home = (struct scope){.parent = item->space == &spec_built_in_space ? NULL : p->top,
                           .space = item->space,
                           .is_top = true};
    return home;
}

static void read_declaration(void *p) { spec_declaration(p); }

void spec_read_once(struct parser *p, const struct item *item, uint64_t key)
{
    const bool on_host = p->on_host;
    GArray *code = p->program->code;
    const guint mark = code->len;
    spec_remember(p, key, p->now.scope);
    p->now.at = item->start;
    p->on_host = false;
    const bool succeeded = spec_try(p->context, read_declaration, p);
    p->on_host = on_host;
    /* Its first use may lie in a branch, so its code runs before the kernel's. */
    if (succeeded && code->len > mark)
        g_array_append_vals(p->prologue, &g_array_index(code, struct bc_instruction, mark),
                            code->len - mark);
    g_array_set_size(code, mark);
    if (succeeded)
        return;
    spec_remember(p, key, NULL);
    spec_raise(p->context);
}

static struct scope *parse_item(struct parser *p, const struct item *item)
{
    const uint64_t key = spec_mix(0, (uintptr_t)item);
    struct scope *scope = spec_recall(p, key);
    if (scope)
        return scope;
    const struct cursor before = p->now;
    scope = spec_home_of(p, item);
    p->now = (struct cursor){.scope = scope, .depth = before.depth + 2};
    spec_read_once(p, item, key);
    p->now = before;
    return scope;
}

static struct query query_for(const struct parser *p, const char *name, const struct token *at,
                              const struct space *qualifier)
{
    const struct scope *scope = p->now.scope ? p->now.scope : p->top;
    return (struct query){name, at, qualifier ? qualifier : scope->space, qualifier != NULL,
                          scope->directives};
}

static bool is_function(const struct item *item) { return item->body || item->is_prototype; }

static bool is_tag(const struct entry *entry)
{
    return spec_is_any(entry->name - 1, "struct class union enum");
}

static bool may_have_changed(const struct unit *unit, struct value variable)
{
    return variable.type->has_mutable ||
           (!(variable.qualifiers & QUALIFIER_CONST) &&
            spec_may_change(unit, variable.object->token, variable.type));
}

/* A variable that host code may have changed keeps only its type. */
static struct symbol *as_host_sees(struct parser *p, struct symbol *symbol, const struct token *at)
{
    if (!p->on_host || !symbol || symbol->kind != SYMBOL_VALUE || !symbol->value.lvalue ||
        !may_have_changed(p->unit, symbol->value))
        return symbol;
    struct symbol *unknown = SPEC_NEW(&p->arena, struct symbol);
    *unknown = *symbol;
    unknown->value = spec_fresh(p, symbol->value.type, at);
    return unknown;
}

struct symbol *spec_top_level(struct parser *p, const char *name, const struct token *at,
                              const struct space *qualifier)
{
    const struct entry *found =
        spec_visible(p->unit, p->unit->names, query_for(p, name, at, qualifier), &p->arena);
    /* Bare statements declare their names as they run. */
    if (found && p->runs_top_level && found->space == p->unit->global &&
        !is_function(found->item) && !found->item->template_list) {
        struct symbol *declared = spec_member_symbol(p, p->top, name);
        return declared ? declared : spec_top_level(p, name, at, &spec_built_in_space);
    }
    if (!found)
        return NULL;
    const struct item *item = found->item;
    /* A specialisation counts wherever it stands. */
    if (item->template_list && !is_function(item))
        found = spec_visible(
            p->unit, p->unit->names,
            (struct query){name, NULL,
                           found->space == &spec_built_in_space ? found->space : item->space, true,
                           NULL},
            &p->arena);
    if (is_function(item) || item->template_list) {
        struct symbol *symbol = SPEC_NEW(&p->arena, struct symbol);
        *symbol = (struct symbol){.kind = is_function(item) ? SYMBOL_FUNCTION : SYMBOL_TEMPLATE,
                                  .name = name,
                                  .entries = found};
        return symbol;
    }
    if (found->next && found->next->item->space != item->space)
        SPEC_FAIL(p, at, "'%s' is declared in several namespaces; say which", name);
    if (found->next && is_tag(found) && !is_tag(found->next) &&
        !spec_is_any(found->next->item->start, "typedef using"))
        SPEC_FAIL(p, at, "'%s' names a struct and something else, which is not supported", name);
    return as_host_sees(p, spec_member_symbol(p, parse_item(p, item), name), at);
}

/* A name that only an option defines: "--sweep PAD=0..4" or "--arg T=half". */
static struct symbol *given_symbol(struct parser *p, const char *name)
{
    const struct token *tokens = spec_given(p, name, -1);
    if (!tokens)
        return NULL;
    struct symbol *symbol = SPEC_NEW(&p->arena, struct symbol);
    symbol->value = spec_given_value(p, tokens);
    symbol->kind = symbol->value.ref ? SYMBOL_VALUE : SYMBOL_TYPE;
    spec_show_parameter(p, name, symbol->value);
    return symbol;
}

/* A lambda's body is read at its calls, when later declarations of its block are there too. */
static struct symbol *in_blocks(const struct parser *p, const char *name, const struct token *at)
{
    for (const struct scope *scope = p->now.scope; scope; scope = scope->parent) {
        if (scope == p->top && p->now.scope->space != p->unit->global &&
            spec_entries(p->unit, name))
            return NULL;
        struct symbol *symbol = spec_member_symbol(p, scope, name);
        if (symbol && symbol->owner != scope && scope->has_dependent_base &&
            spec_entries(p->unit, name))
            continue;
        if (symbol && (!symbol->point || symbol->point->source->built_in != at->source->built_in ||
                       at->source->is_option || (uintptr_t)symbol->point <= (uintptr_t)at))
            return symbol;
    }
    return NULL;
}

static struct symbol *type_symbol(struct parser *p, const char *name, const struct type *type)
{
    struct symbol *symbol = SPEC_NEW(&p->arena, struct symbol);
    *symbol = (struct symbol){.kind = SYMBOL_TYPE, .name = name, .value.type = type};
    return symbol;
}

struct symbol *spec_look_up(struct parser *p, const char *name, const struct token *at,
                            const struct space *qualifier)
{
    struct symbol *symbol = qualifier ? NULL : in_blocks(p, name, at);
    symbol = symbol ? symbol : spec_top_level(p, name, at, qualifier);
    if (symbol && symbol->kind == SYMBOL_PACK)
        SPEC_FAIL(p, at, "the parameter pack '%s' is not expanded, or not in a supported way",
                  name);
    if (symbol)
        return symbol;
    const struct type *type = spec_named_type(&p->arena, name, p->context->opencl);
    if (type && type->size == 32 && type->align < 32 && spec_target(p).is_amd)
        type = spec_vector_of(&p->arena, type->element, type->count, true); /* as HIP aligns it */
    if (type)
        return type_symbol(p, name, type);
    return qualifier || at->source->built_in || at->source->is_option || at->text != name
               ? NULL
               : given_symbol(p, name);
}

static struct symbol *with_arguments(struct parser *p, struct symbol *symbol,
                                     const struct token *name)
{
    if (!symbol || !spec_sees(p, "<"))
        return symbol;
    if (symbol->kind == SYMBOL_TEMPLATE)
        return spec_instantiate(p, symbol, name);
    if (symbol->kind != SYMBOL_TYPE)
        return symbol;
    if (symbol->value.type->generic)
        return spec_instantiate(p, symbol->value.type->generic, name);
    /* Inside a template, its own name is the instance. */
    const struct symbol *generic = spec_top_level(p, name->text, name, NULL);
    if (generic && generic->kind == SYMBOL_TEMPLATE)
        return spec_instantiate(p, generic, name);
    if (symbol->value.type->kind == TYPE_OPAQUE)
        p->now.at = spec_skip_angles(p->now.at);
    return symbol;
}

static const struct space *space_named(struct parser *p, const struct token *name,
                                       const struct space *qualifier)
{
    const struct symbol *alias = qualifier ? NULL : in_blocks(p, name->text, name);
    if (alias && alias->kind == SYMBOL_NAMESPACE)
        return alias->space;
    const struct entry *entry = spec_visible(p->unit, p->unit->namespaces,
                                             query_for(p, name->text, name, qualifier), &p->arena);
    if (!entry)
        return NULL;
    return entry->named ? entry->named : &spec_built_in_space;
}

static bool is_dependent(const struct symbol *symbol)
{
    return symbol->kind == SYMBOL_UNBOUND ||
           (symbol->kind == SYMBOL_TYPE && symbol->value.type->kind == TYPE_PATTERN);
}

/* The rest of "T::a<b>::c" while T is yet to be deduced. */
static struct symbol *dependent_member(struct parser *p, const struct token *name)
{
    do {
        spec_accept(p, "template");
        spec_expect_name(p);
        p->now.at = spec_sees(p, "<") ? spec_skip_angles(p->now.at) : p->now.at;
    } while (spec_accept(p, "::"));
    return type_symbol(p, name->text, spec_any_pattern(p));
}

/* The prelude has only a part of a library's class. */
static bool knows_all_members(const struct scope *members)
{
    const struct type *record = members->record;
    if (members->space == &spec_built_in_space)
        return record && !g_strcmp0(record->name, "enable_if");
    return !record || !record->failure;
}

bool spec_names_unbound(const struct parser *p, const struct token *at, const struct token *end)
{
    for (; at < end; at++) {
        const struct symbol *symbol =
            at->kind == TOKEN_NAME && !at->after_scope && !spec_is_any(at - 1, ". ->")
                ? in_blocks(p, at->text, at)
                : NULL;
        if (symbol && is_dependent(symbol))
            return true;
    }
    return false;
}

/* Parses "decltype(x)::". */
static const struct scope *scope_of_decltype(struct parser *p)
{
    const struct token *keyword = p->now.at;
    const struct type *type = spec_decltype(p);
    if (!type->scope)
        SPEC_FAIL(p, keyword, "%s has no members", SPEC_TYPE(p, type));
    spec_expect(p, "::");
    spec_accept(p, "template");
    return type->scope;
}

static struct symbol *name_up_to(struct parser *p, const struct token **last,
                                 const struct token *member)
{
    const bool is_base = p->now.in_bases;
    p->now.in_bases = false;
    const struct scope *within = spec_sees(p, "decltype") ? scope_of_decltype(p) : NULL;
    const struct space *qualifier = spec_accept(p, "::") ? p->unit->global : NULL;
    for (;; spec_accept(p, "template")) {
        const struct token *name = *last = spec_expect_name(p);
        const struct symbol *local = qualifier ? NULL : in_blocks(p, name->text, name);
        const struct space *space =
            !within && spec_sees(p, "::") && (!local || local->kind != SYMBOL_TYPE)
                ? space_named(p, name, qualifier)
                : NULL;
        struct symbol *symbol = within  ? spec_member_symbol(p, within, name->text)
                                : space ? NULL
                                        : spec_look_up(p, name->text, name, qualifier);
        /* A variable hides no type before "::". */
        if (!within && symbol == local && local && local->kind == SYMBOL_VALUE &&
            spec_sees(p, "::"))
            symbol = spec_top_level(p, name->text, name, NULL);
        if (within && !symbol) {
            p->lacks_member = knows_all_members(within);
            SPEC_FAIL(p, name, "'%s' is no member of what stands before it", name->text);
        }
        symbol = with_arguments(p, symbol, name);
        const bool is_type = symbol && symbol->kind == SYMBOL_TYPE;
        if (is_type && !spec_sees(p, "::") && !is_base)
            spec_require_whole(p, symbol->value.type);
        if (!spec_accept(p, "::") || p->now.at == member)
            return symbol;
        if (symbol && is_dependent(symbol))
            return dependent_member(p, name);
        within = is_type ? symbol->value.type->scope : NULL;
        /* A namespace that the file does not declare is a library's. */
        qualifier = space ? space : &spec_built_in_space;
    }
}

struct symbol *spec_qualified_name(struct parser *p, const struct token **last)
{
    return name_up_to(p, last, NULL);
}

struct symbol *spec_qualifier(struct parser *p, const struct token *member)
{
    return name_up_to(p, &(const struct token *){NULL}, member);
}

void spec_using(struct parser *p)
{
    const struct token *first = spec_next(p);
    const struct token *end = spec_skip_to(first, ";");
    struct scope *scope = p->now.scope;
    const bool is_alias = spec_is(first, "namespace");
    if (is_alias || spec_sees(p, "namespace")) {
        const struct token *name = MIN(first + (is_alias ? 3 : 2), end);
        const struct space *space =
            spec_named_space(p->unit, name, query_for(p, NULL, first, NULL), &p->arena);
        struct directive *directive = SPEC_NEW(&p->arena, struct directive);
        *directive = (struct directive){space, first, scope->directives};
        if (is_alias)
            spec_declare(p, first[1].text, SYMBOL_NAMESPACE, (struct value){0})->space =
                space ? space : &spec_built_in_space;
        else if (space)
            scope->directives = directive;
    } else {
        spec_using_declaration(p);
    }
    p->now.at = end;
}

struct value spec_self(const struct parser *p)
{
    const struct scope *scope = p->now.scope;
    while (scope->parent && !scope->self.type)
        scope = scope->parent;
    return scope->self;
}

struct value spec_as_owner(struct parser *p, struct value object, const struct scope *members)
{
    uint64_t offset = 0;
    if (!object.type || !members || !members->record ||
        !spec_base_offset(object.type, members->record, &offset))
        return object;
    return spec_part(p, object, members->record, offset);
}

/* Each search goes through the whole file, so one with hundreds of errors gets hints for the first.
 */
static void offer_top_level(struct parser *p, struct bc_speller *speller)
{
    enum { MOST_SEARCHED = 1 << 21 };
    size_t *searched = &p->context->searched_for_hints;
    const size_t before = *searched;
    for (guint i = 0; before < MOST_SEARCHED && i < p->unit->items->len; i++) {
        const struct item *item = p->unit->items->pdata[i];
        for (const struct token *at = item->start; at < (item->body ? item->body : item->end);
             at = spec_after(at), ++*searched)
            if (at->text != speller->word && spec_entries(p->unit, at->text))
                bc_speller_offer(speller, at->text);
    }
    p->config->work += *searched - before;
}

const char *spec_spelling_hint(struct parser *p, const char *name)
{
    static const char *const words[] = {
        "threadIdx",     "blockIdx",  "blockDim",    "gridDim",    "warpSize", "lane",
        "__syncthreads", "atomicAdd", "ldmatrix_x4", "cp_async",   "swizzle",  "layout",
        "float",         "double",    "int",         "unsigned",   "char",     "short",
        "long",          "half",      "bool",        "void",       "float2",   "float4",
        "size_t",        "uint32_t",  "const",       "__shared__", "return",   "while"};
    if (p->follows_launch)
        return "";
    struct bc_speller *speller = SPEC_NEW(&p->arena, struct bc_speller);
    speller->word = name;
    for (const struct scope *scope = p->now.scope; scope; scope = scope->parent)
        for (const struct symbol *symbol = scope->first; symbol; symbol = symbol->next)
            if (symbol->name)
                bc_speller_offer(speller, symbol->name);
    offer_top_level(p, speller);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        bc_speller_offer(speller, words[i]);
    spec_charge(p, g_hash_table_size(p->symbols));
    return bc_speller_hint(speller);
}

/* What looks like its declaration, among the text that an #if leaves out; or NULL. */
static const struct token *skipped_declaration(const struct parser *p, const char *name)
{
    BC_EACH (const struct stretch, stretch, p->unit->skipped)
        for (const struct token *at = stretch->first + 1; at < stretch->end; at++)
            if (at->text == name && spec_is_any(at + 1, "; = { [") && !spec_is(at - 1, "return") &&
                (at[-1].kind == TOKEN_NAME || spec_is(at - 1, "}")))
                return at;
    return NULL;
}

void spec_undeclared(struct parser *p, const struct token *name)
{
    const struct token *skipped = p->follows_launch ? NULL : skipped_declaration(p, name->text);
    if (skipped)
        SPEC_FAIL(p, name,
                  "'%s' is not declared: an #if leaves out line %u of %s (-D defines a macro)",
                  name->text, skipped->line, skipped->source->name);
    if (name->text[0] & 0x80)
        SPEC_FAIL(p, name, "'%s' is not ASCII; was it pasted from a page?", name->text);
    if (name->from > 1 && !strncmp(name->source->text + name->from - 2, "::", 2))
        SPEC_FAIL(p, name, "'%s' is not declared here, nor built in (--compile reads any CUDA)",
                  name->text);
    if (name[1].kind == TOKEN_NAME || name == p->wanted_type) {
        const char *hint = spec_spelling_hint(p, name->text);
        if (!*hint)
            SPEC_FAIL(p, name,
                      "the type '%s' is not declared (-D %s=TYPE defines it, as a build or an "
                      "OpenCL host may; -I names a header's folder)",
                      name->text, name->text);
    }
    const char *hint = spec_spelling_hint(p, name->text);
    const bool may_be_macro = !*hint || !strpbrk(name->text, "abcdefghijklmnopqrstuvwxyz");
    if (may_be_macro && !name->source->is_option)
        hint = spec_format(&p->arena, " (-D %s=... defines it)%s", name->text, hint);
    SPEC_FAIL(p, name, "'%s' is not declared%s", name->text, hint);
}
