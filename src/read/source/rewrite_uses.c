/* Follows an array from each mention of its name to the elements that are accessed, through
 * arithmetic, casts, pointer variables and helper functions. Pointers keep their old values, so
 * only the accesses need to change. */
#include "read/source/rewrite.h"

enum { MAX_NAMES = 256 };

/* An expression that leads into the array. */
struct pointer {
    struct range range;
    uint32_t depth;           /* subscripts that are left before an element */
    const struct token *base; /* the name that the array has here */
    bool is_at_start;         /* it is such a name, with nothing but subscripts */
};

/* A name whose mentions are followed. */
struct alias {
    struct pointer value; /* its range is the name in its declaration */
    const struct token *end;
};

struct finder {
    const struct whole_text *text;
    struct array_uses uses;
    GArray *aliases;
    GHashTable *fed; /* the '=' and the arguments' '(' that are known to be given the array */
    GPtrArray *need_feeding; /* the tokens that must be among those */
};

static const char lost[] = "its addresses are computed other than by its subscripts, or escape";

static void note_first(const struct token **first, const struct token *at)
{
    *first = *first ? *first : at;
}

static void note_width(struct finder *finder, const struct token *at, uint32_t bytes)
{
    if (bytes)
        note_first(&finder->uses.recast, at);
    finder->uses.widest = MAX(finder->uses.widest, bytes);
}

static const struct alias *alias_at(const struct finder *finder, const struct token *name)
{
    BC_EACH (const struct alias, alias, finder->aliases)
        if (alias->value.range.first->text == name->text && alias->value.range.first <= name &&
            name < alias->end)
            return alias;
    return NULL;
}

static bool is_changed(const struct token *name)
{
    return (spec_is_assignment(name + 1) && !spec_is(name - 1, "*")) ||
           spec_is_any(name + 1, "++ --") ||
           (spec_is_any(name - 1, "++ --") && !spec_is_any(name + 1, "[ ->"));
}

bool spec_is_moved(const struct token *name, const struct token *end)
{
    for (const struct token *at = name + 1; at < end; at++)
        if (at->text == name->text && is_changed(at))
            return true;
    return false;
}

static void add_alias(struct finder *finder, const struct token *name, const struct token *end,
                      struct pointer value)
{
    const struct alias *known = alias_at(finder, name);
    if (known && known->value.range.first == name)
        return;
    if (finder->aliases->len == MAX_NAMES)
        SPEC_REFUSE(finder->text, name, "it has over %d pointers into it", MAX_NAMES);
    value.is_at_start &= !spec_is_moved(name, end);
    value.range = (struct range){name, name};
    const struct alias alias = {value, end};
    g_array_append_val(finder->aliases, alias);
}

static void add_access(struct finder *finder, struct pointer pointer)
{
    struct access access = {.range = pointer.range, .kind = ACCESS_POINTER, .base = pointer.base};
    if (!pointer.depth)
        access.kind = pointer.is_at_start ? ACCESS_SUBSCRIPTS : ACCESS_LVALUE;
    if (access.kind != ACCESS_SUBSCRIPTS ||
        access.range.first->text != finder->uses.declared->text ||
        pointer.base != finder->uses.declared)
        note_first(&finder->uses.indirect, access.range.first);
    g_array_append_val(finder->uses.accesses, access);
}

/* The helper's accesses change, so it must have no other caller, and know where the array starts.
 */
static void follow_into_helper(struct finder *finder, struct pointer pointer,
                               struct argument argument)
{
    const struct whole_text *text = finder->text;
    const GPtrArray *declarations = spec_declarations_of(text, argument.callee);
    const struct token *name = declarations->len == 1 ? declarations->pdata[0] : NULL;
    const struct token *body = name ? spec_body_of(name) : NULL;
    const struct range parameter =
        body ? spec_parameter_at(name, argument.position) : (struct range){0};
    if (!parameter.first || !spec_is_declared_with(parameter.last, "*"))
        SPEC_REFUSE(
            text, pointer.range.first,
            "it is passed to %s, which does not have one definition that takes a plain pointer",
            argument.callee->text);
    if (!pointer.is_at_start || pointer.depth != 1 || finder->uses.rank != 1)
        SPEC_REFUSE(text, pointer.range.first, "%s is not told where the array starts",
                    argument.callee->text);

    pointer.base = parameter.last;
    add_alias(finder, parameter.last, body + body->span, pointer);
    if (!alias_at(finder, parameter.last)->value.is_at_start)
        SPEC_REFUSE(text, parameter.last, "%s moves its pointer to the array's start", name->text);
    BC_EACH_POINTER (const struct token, mention, spec_mentions(text, name)) {
        const struct token *opening =
            spec_is(mention + 1, "<") ? spec_skip_angles(mention + 1) : mention + 1;
        const struct token *given =
            spec_is(opening, "(") ? spec_parameter_at(opening - 1, argument.position).first : NULL;
        if (mention != name)
            g_ptr_array_add(finder->need_feeding, (gpointer)(given ? given : mention));
    }
    g_hash_table_add(finder->fed, (gpointer)pointer.range.first);
}

static void follow_into_variable(struct finder *finder, struct pointer pointer,
                                 const struct token *name)
{
    const struct alias *known = alias_at(finder, name);
    const bool is_new = spec_is_declared_with(name, "*") || spec_is(name - 1, "auto");
    if (pointer.depth != 1 ||
        (!is_new && (!known || known->value.base != pointer.base || spec_is(name - 1, "*"))))
        SPEC_REFUSE(finder->text, name, "%s may point elsewhere too", name->text);
    pointer.is_at_start &= finder->uses.rank == 1;
    if (is_new)
        add_alias(finder, name, spec_scope_end(finder->text, name), pointer);
    g_hash_table_add(finder->fed, (gpointer)(name + 1));
}

/* Takes in "+ i * n - 1". */
static const struct token *end_of_sum(const struct token *at)
{
    static const char looser[] = ", ; ? : = == != < > <= >= << && || | ^ ) ] } += -=";
    while (at->kind != TOKEN_END && !spec_is_any(at, looser) &&
           !(spec_is(at, "&") && spec_ends_operand(at - 1)))
        at += at->span + 1;
    return at - 1;
}

static bool apply_cast(struct finder *finder, struct pointer *pointer, struct cast cast)
{
    while (spec_is_any(cast.type.last, "const __restrict__"))
        cast.type.last--;
    const uint32_t bytes = spec_is(cast.type.last, "*")
                               ? spec_bytes_of((struct range){cast.type.first, cast.type.last - 1})
                               : 0;
    note_width(finder, cast.whole.first, bytes);
    pointer->range = cast.whole;
    pointer->depth = 1;
    return bytes != 0;
}

/* Takes in the operator that binds next. Returns false if that gives no pointer into the array. */
static bool step_outwards(struct finder *finder, struct pointer *pointer)
{
    const struct whole_text *text = finder->text;
    struct range *range = &pointer->range;
    const struct token *next = range->last + 1;
    const struct range grouped = spec_grouped(text, *range);
    struct cast cast;
    if (spec_is(next, "[")) {
        range->last += next->span + 1;
        pointer->depth--;
        return true;
    }
    const struct pointer before = *pointer;
    pointer->is_at_start = false;
    if (grouped.first != range->first) {
        *range = grouped;
    } else if (spec_is_any(next, "++ --")) {
        range->last++;
    } else if (spec_has_prefix(text, *range, "*")) {
        range->first--;
        pointer->depth--;
    } else if (spec_has_prefix(text, *range, "++") || spec_has_prefix(text, *range, "--")) {
        range->first--;
    } else if (spec_find_cast(text, *range, &cast)) {
        if (!apply_cast(finder, pointer, cast))
            SPEC_REFUSE(text, cast.whole.first,
                        "it is cast to a type that may span several elements");
    } else if (spec_is_any(next, "+ -") && spec_is_any(range->first - 1, "( , =")) {
        range->last = end_of_sum(next);
    } else {
        *pointer = before;
        return false;
    }
    return true;
}

static bool is_whole_statement(struct range range)
{
    const struct token *last =
        spec_is_any(range.last + 1, "+= -=") ? spec_skip_to(range.last + 1, ", ;") - 1 : range.last;
    return spec_is(last + 1, ";")
               ? spec_is_any(range.first - 1, "; { } ) , else")
               : spec_is_any(last + 1, ", )") && spec_is_any(range.first - 1, "; ,");
}

static struct range without_parentheses(struct range range)
{
    while (spec_is(range.first, "(") && range.first + range.first->span == range.last)
        range = (struct range){range.first + 1, range.last - 1};
    return range;
}

static bool is_spelt_as_last_extent(const struct finder *finder, struct range pitch)
{
    const struct token *opening = spec_subscript(finder->uses.declared, finder->uses.rank - 1);
    const struct range extent =
        without_parentheses((struct range){opening + 1, opening + opening->span - 1});
    pitch = without_parentheses(pitch);
    bool is_same = pitch.last - pitch.first == extent.last - extent.first;
    for (const struct token *at = pitch.first; is_same && at <= pitch.last; at++)
        is_same = at->text == extent.first[at - pitch.first].text &&
                  !g_hash_table_contains(finder->text->varying, at->text) &&
                  (at->kind != TOKEN_MARK || spec_is_any(at, "+ - * / ( )"));
    return is_same;
}

/* Takes in a cast to the array's own type, which leaves the pitch its meaning. */
static struct range with_idle_cast(const struct finder *finder, struct range address)
{
    struct cast cast;
    address = spec_grouped(finder->text, address);
    if (!spec_find_cast(finder->text, address, &cast))
        return address;
    const struct token *type = cast.type.first + spec_is(cast.type.first, "const");
    const bool is_idle = type + 1 == cast.type.last && spec_is(cast.type.last, "*") &&
                         type->text == finder->uses.declared[-1].text;
    return is_idle ? spec_grouped(finder->text, cast.whole) : address;
}

/* "load_matrix_sync(fragment, &tile[y][x], COLUMNS)" or the same with "tile[y]", where the pitch is
 * spelt as the last extent. */
static bool add_fragment(struct finder *finder, struct pointer start)
{
    enum { FRAGMENT_ROW_BYTES = 16 };
    struct range address = start.depth ? start.range : spec_grouped(finder->text, start.range);
    if (!start.is_at_start || finder->uses.rank < 2 ||
        (!start.depth && !spec_is(--address.first, "&")))
        return false;
    const struct argument argument =
        spec_as_argument(finder->text, with_idle_cast(finder, address));
    if (!argument.callee || !spec_is_any(argument.callee, "load_matrix_sync store_matrix_sync"))
        return false;
    const struct range pitch = spec_parameter_at(argument.opening - 1, 2);
    if (!pitch.first || !is_spelt_as_last_extent(finder, pitch))
        return false;
    const struct access access = {start.range, ACCESS_FRAGMENT, start.base, pitch};
    g_array_append_val(finder->uses.accesses, access);
    note_width(finder, address.first, FRAGMENT_ROW_BYTES);
    return true;
}

static void follow(struct finder *finder, struct pointer pointer)
{
    const struct whole_text *text = finder->text;
    while (pointer.depth && step_outwards(finder, &pointer))
        continue;
    if (pointer.depth <= 1 && add_fragment(finder, pointer))
        return;
    uint32_t widest = 0;
    const bool stays = pointer.depth
                           ? pointer.depth == 1 && spec_as_argument(text, pointer.range).callee &&
                                 spec_stays_at_address(text, pointer.range, &widest)
                           : spec_stays_at_element(text, pointer.range, &widest);
    const struct range grouped = spec_grouped(text, pointer.range);
    note_width(finder, pointer.range.first, widest);
    if (stays)
        add_access(finder, pointer);
    else if (!pointer.depth && spec_has_prefix(text, grouped, "&"))
        follow(finder, (struct pointer){{grouped.first - 1, grouped.last}, 1, pointer.base, false});
    else if (!pointer.depth)
        SPEC_REFUSE(text, pointer.range.first,
                    "an element is given to code that may take its address");
    else if (spec_as_argument(text, pointer.range).callee)
        follow_into_helper(finder, pointer, spec_as_argument(text, pointer.range));
    else if (spec_assigned_name(pointer.range))
        follow_into_variable(finder, pointer, spec_assigned_name(pointer.range));
    else if (!is_whole_statement(pointer.range))
        SPEC_REFUSE(text, pointer.range.first, "%s", lost);
}

static void require_no_varying_macro_around(const struct whole_text *text, const struct token *name)
{
    for (const struct token *at = name; (at = spec_enclosing(text, at));)
        if (spec_is(at, "(") && g_hash_table_contains(text->varying, at[-1].text))
            SPEC_REFUSE(text, name, "it is given to %s, which has several definitions",
                        at[-1].text);
}

static void follow_mention(struct finder *finder, const struct alias *alias, const struct token *at)
{
    struct pointer pointer = alias->value;
    pointer.range = (struct range){at, at};
    require_no_varying_macro_around(finder->text, at);
    if (spec_is(at - 1, "sizeof") ||
        (spec_is(at - 1, "(") && spec_is_any(at - 2, "sizeof decltype")))
        SPEC_REFUSE(finder->text, at, "its size or type is asked for");
    if (spec_is_declared_with(at, "") || (spec_is_declared_with(at, "* &") && spec_is(at + 1, "=")))
        SPEC_REFUSE(finder->text, at, "the name %s is declared again", at->text);
    if (spec_is(at + 1, "=") && !spec_is(at - 1, "*"))
        g_ptr_array_add(finder->need_feeding, (gpointer)(at + 1));
    else
        follow(finder, pointer);
}

static void follow_alias(struct finder *finder, struct alias alias)
{
    const struct token *name = alias.value.range.first;
    for (const struct token *at = name + 1; at < alias.end; at++) {
        if (spec_is(at, "#") && spec_is_in_function(finder->text, at))
            SPEC_REFUSE(finder->text, at, "it may be used in a file that was not read");
        if (spec_may_hide(finder->text, at, name->text))
            SPEC_REFUSE(finder->text, at, "it is used in %s, which has several definitions",
                        at->text);
        if (at->text == name->text && !spec_is_any(at - 1, ". ->"))
            follow_mention(finder, &alias, at);
    }
}

/* Another arm of an #if may declare it first. */
static void require_one_declaration(const struct whole_text *text, const struct token *declared)
{
    BC_EACH_POINTER (const struct token, mention, spec_mentions(text, declared))
        if (mention < declared && spec_enclosing(text, mention) == spec_enclosing(text, declared))
            SPEC_REFUSE(text, mention, "the name %s is declared again", declared->text);
}

struct array_uses spec_find_uses(const struct whole_text *text, const struct token *declared,
                                 uint32_t rank)
{
    struct arena *arena = &text->p->arena;
    struct finder finder = {.text = text,
                            .uses = {.declared = declared,
                                     .rank = rank,
                                     .accesses = spec_array(arena, sizeof(struct access))},
                            .aliases = spec_array(arena, sizeof(struct alias)),
                            .fed = spec_table(arena),
                            .need_feeding = spec_pointers(arena)};
    const struct token *end =
        spec_is_in_function(text, declared) ? spec_scope_end(text, declared) : text->end;
    require_one_declaration(text, declared);
    add_alias(&finder, declared, end,
              (struct pointer){.depth = rank, .base = declared, .is_at_start = true});
    for (guint i = 0; i < finder.aliases->len; i++)
        follow_alias(&finder, g_array_index(finder.aliases, struct alias, i));
    BC_EACH_POINTER (const struct token, at, finder.need_feeding)
        if (!g_hash_table_contains(finder.fed, at))
            SPEC_REFUSE(text, at,
                        "a pointer or a function that reaches it is also used for other memory");
    return finder.uses;
}
