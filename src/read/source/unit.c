/* Finding where declarations end and what they name, without parsing them. */
#include "read/source/unit.h"

const struct space spec_built_in_space = {0};

static const char attribute_words[] =
    "__attribute__ __attribute __launch_bounds__ __align__ alignas _Alignas "
    "__declspec __cluster_dims__ __maxnreg__ __builtin_align__";

void spec_unit_init(struct unit *unit, struct context *context, struct source *main)
{
    struct arena *arena = &context->arena;
    *unit = (struct unit){
        .context = context,
        .main = main,
        .pragmas = spec_array(arena, sizeof(struct pragma)),
        .skipped = spec_array(arena, sizeof(struct stretch)),
        .items = spec_pointers(arena),
        .names = spec_table(arena),
        .unread = spec_table(arena),
        .namespaces = spec_table(arena),

        .hosts = spec_table(arena),
        .blocks = spec_table(arena),
        .labels = spec_table(arena),
        .classes = spec_table(arena),
        .changed = spec_table(arena),
        .last_changes = spec_table(arena),
        .lending_operators = spec_table(arena),
        .reference_holders = spec_table(arena),
        .options = spec_table(arena),
        .mentions = spec_table(arena),
        .used_names = spec_table(arena),
        .guesses = spec_pointers(arena),
        .reported = spec_table(arena),
        .global = SPEC_NEW(arena, struct space),
        .sources = spec_pointers(arena),
        .notes = spec_notes(arena),
    };
    g_ptr_array_add(unit->sources, main);
}

static bool closes(const struct token *at)
{
    return at->kind == TOKEN_END || (at->kind == TOKEN_MARK && strchr(")]}", at->text[0]));
}

const struct token *spec_skip_to(const struct token *at, const char *marks)
{
    while (!closes(at) && !spec_is_any(at, marks))
        at = spec_after(at);
    return at;
}

const struct token *spec_skip_angles(const struct token *opening)
{
    enum { FARTHEST = 512 };
    int depth = 0;
    for (const struct token *at = opening;
         !closes(at) && !spec_is(at, ";") && at - opening < FARTHEST; at = spec_after(at)) {
        depth += spec_is(at, "<") - spec_is(at, ">");
        if (!depth)
            return at + 1;
    }
    return opening + 1;
}

const struct token *spec_skip_in_list(const struct token *at, const char *marks)
{
    for (at = spec_skip_to(at, marks); spec_is(at, "<");)
        at = spec_skip_to(spec_skip_angles(at), marks);
    return at;
}

const struct token *spec_skip_attributes(const struct token *at)
{
    for (;;) {
        if (at->kind == TOKEN_NAME && spec_is(at + 1, "(") && spec_is_any(at, attribute_words))
            at = spec_after(at + 1);
        else if (spec_is(at, "[") && spec_is(at + 1, "["))
            at = spec_after(at);
        else
            return at;
    }
}

const struct token *spec_skip_qualifiers(const struct token *at)
{
    for (const struct token *next = at; at->kind == TOKEN_NAME; at = next + 1) {
        next = spec_is(at + 1, "<") ? spec_skip_angles(at + 1) : at + 1;
        if (!spec_is(next, "::"))
            break;
    }
    return at;
}

static const struct token *skip_condition(const struct token *keyword)
{
    const struct token *at = keyword + 1 + spec_is(keyword + 1, "constexpr");
    return spec_is(at, "(") ? spec_after(at) : at;
}

static const struct token *skip_statement(struct context *context, const struct token *at,
                                          uint32_t depth)
{
    if (depth > MAX_NESTING)
        spec_raise_at(context, BANKCHECK_LIMIT, at, "statements are nested over %d deep",
                      MAX_NESTING);
    for (at = spec_skip_attributes(at); spec_is(at, "if"); at++) {
        at = skip_statement(context, skip_condition(at), depth + 1);
        if (!spec_is(at, "else"))
            return at;
    }
    if (spec_is(at, "{"))
        return spec_after(at);
    if (spec_is_any(at, "for while switch"))
        return skip_statement(context, skip_condition(at), depth + 1);
    if (spec_is(at, "do"))
        at = skip_statement(context, at + 1, depth + 1);
    at = spec_skip_to(at, ";");
    return at + spec_is(at, ";");
}

const struct token *spec_skip_statement(struct context *context, const struct token *first)
{
    return skip_statement(context, first, 0);
}

bool spec_is_function_pointer(const struct token *opening)
{
    return spec_opens_declarator(opening) && spec_is(spec_after(opening), "(");
}

/* Notes a name that parameters follow, and returns the token to go on from. */
static const struct token *scan_name(struct item *item, const struct token *at)
{
    const struct token *next = at + 1;
    if (spec_is(at, "operator"))
        next = spec_skip_to(spec_is(next, "(") ? spec_after(next) : next, "( ;");
    else if (spec_is(next, "<"))
        next = spec_skip_angles(next);
    if (spec_is(next, "(") && !spec_is_any(at, "decltype noexcept throw sizeof requires") &&
        !spec_opens_declarator(next)) {
        item->name = at;
        item->parameters = next;
    }
    item->is_kernel |= spec_is(at, "__global__") || spec_is(at, "__kernel");
    return next;
}

/* "template <Number T> void f(T)" or "void f(Number auto)" */
static bool follows_concept(const struct item *item, const struct token *name)
{
    if (name->kind != TOKEN_NAME || name[-1].kind != TOKEN_NAME ||
        spec_is_any(name - 1, "class typename const volatile"))
        return false;
    for (const struct token *at = item->parameters; name < item->start && spec_is_any(at, "( ,");
         at = spec_skip_in_list(at + 1, ", <"))
        if (at[1 + spec_is(at + 1, "const")].text == name->text)
            return true;
    return name > item->parameters && spec_is(name, "auto");
}

static bool is_constrained(const struct item *item)
{
    for (const struct token *at = item->first + 1; at < item->body; at++)
        if (spec_is(at, "requires") || follows_concept(item, at))
            return true;
    return false;
}

struct item spec_scan_item(struct context *context, const struct token *first)
{
    struct item item = {.first = first, .start = first};
    if (spec_is_any(first, "if for while do switch { asm __asm__ return")) {
        item.is_statement = true;
        item.end = spec_skip_statement(context, first);
        return item;
    }
    if (spec_is(first, "template") && spec_is(first + 1, "<")) {
        item.template_list = first + 1;
        item.start = spec_skip_angles(first + 1);
    }
    /* A member template of a class template is specialised after two of these. */
    while (spec_is_specialisation(&item) && spec_is(item.start, "template") &&
           spec_is(item.start + 1, "<") && spec_is(item.start + 2, ">"))
        item.start += 3;
    bool after_colon = false;
    const struct token *at = item.start;
    while (!closes(at = spec_skip_attributes(at)) && !spec_is(at, ";") && !spec_is(at, "=")) {
        if (spec_is(at, "{") && item.parameters &&
            !(after_colon && (at[-1].kind == TOKEN_NAME || spec_is(at - 1, ">")))) {
            item.body = at;
            item.end = spec_after(at);
            item.is_constrained = is_constrained(&item);
            return item;
        }
        after_colon |= spec_is(at, ":");
        if (spec_is_any(at, "struct class union enum") && !after_colon)
            item.parameters = NULL; /* they were those of an unknown macro */
        at = at->kind == TOKEN_NAME && !after_colon ? scan_name(&item, at) : spec_after(at);
    }
    at = spec_skip_to(at, ";");
    item.end = at + spec_is(at, ";");
    item.is_prototype = item.is_kernel && item.parameters;
    item.is_kernel = false;
    return item;
}

const struct token *spec_qualifier_of(const struct item *item, const struct token *name)
{
    name -= name > item->start && spec_is(name - 1, "~");
    if (name < item->start + 2 || !spec_is(name - 1, "::"))
        return NULL;
    const struct token *at = name - 2;
    for (int depth = 0; at > item->start && (depth || spec_is(at, ">")); at--)
        depth += spec_is(at, ">") - spec_is(at, "<");
    return at;
}

bool spec_is_specialisation(const struct item *item)
{
    return item->template_list && spec_is(item->template_list + 1, ">");
}

bool spec_names_thread(const struct item *item)
{
    if (item->body || spec_is_any(item->start, "struct class typedef union"))
        return false;
    for (const struct token *at = item->first; at < item->end; at++)
        if (spec_is_any(at, "threadIdx tx tid lane"))
            return true;
    return false;
}

const char *spec_function_name(struct context *context, const struct item *item)
{
    char name[32] = "operator";
    if (!spec_is(item->name, name))
        return item->name->text;
    for (const struct token *at = item->name + 1;
         item->name[1].kind == TOKEN_MARK && at < item->parameters; at++)
        g_strlcat(name, at->text, sizeof name);
    return spec_intern(context, name, strlen(name));
}
