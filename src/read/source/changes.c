/* What a mention of a variable may do to it, judged from the tokens around it. Host code is not
 * parsed, so whatever is in doubt counts as a change. */
#include "read/source/unit.h"

enum { FARTHEST = 2048, LONGEST_TYPE = 128, DEEPEST_MEMBER = 3 };

static const char by_value[] =
    "if while for switch sizeof return alignof decltype dim3 min max abs labs ceil ceilf floor "
    "floorf sqrt sqrtf pow powf log log2 log2f logf exp expf fabs fabsf round fmin fmax printf "
    "fprintf sprintf snprintf malloc calloc realloc free memset memcpy fread fwrite srand exit "
    "unsigned bool static_cast reinterpret_cast const_cast vector resize reserve push_back assign "
    "at size to_string static_assert";

/* The bracket around a token, and which element of its list the token is in. */
static const struct token *enclosing(const struct unit *unit, const struct token *at,
                                     uint32_t *index)
{
    const struct token *limit = at - MIN(at - unit->tokens, FARTHEST);
    for (int depth = 0; at-- > limit;) {
        if (at->kind != TOKEN_MARK)
            continue;
        depth += spec_is_any(at, ") ] }") - spec_is_any(at, "( [ {");
        if (depth < 0)
            return at;
        *index += !depth && spec_is(at, ",");
    }
    return NULL;
}

/* The f of "f<a, b>" that ends at `at`. */
static const struct token *before_angles(const struct unit *unit, const struct token *at)
{
    const struct token *limit = at - MIN(at - unit->tokens, FARTHEST);
    for (int depth = 0; at > limit && (depth || spec_is(at, ">")); at--)
        depth += spec_is(at, ">") - spec_is(at, "<");
    return at;
}

static bool is_c_interface(const char *name)
{
    static const char *const prefixes[] = {"cuda",  "hip",   "cublas", "curand",
                                           "cufft", "cudnn", "make_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return !strstr(name, "Symbol") || strstr(name, "FromSymbol");
    return false;
}

/* In "dim3 grid(n)" it is the type that takes the arguments. */
static const struct token *callee_of(const struct unit *unit, const struct token *opening)
{
    const struct token *callee = before_angles(unit, opening - 1);
    const bool follows_type = !spec_is_any(callee - 1, "else return do new") &&
                              (callee[-1].kind == TOKEN_NAME || spec_is(callee - 1, ">"));
    return callee->kind == TOKEN_NAME && follows_type ? before_angles(unit, callee - 1) : callee;
}

bool spec_refers_to_const(const struct token *mark, const struct token *first)
{
    const struct token *limit = mark - MIN(mark - first, LONGEST_TYPE);
    int depth = 0;
    for (const struct token *at = mark - 1; at >= limit && !spec_is_any(at, "; { }"); at--) {
        if (!depth && spec_is_any(at, "const * : ( ) , <"))
            return spec_is(at, "const");
        depth += spec_is(at, ">") - spec_is(at, "<");
    }
    return false;
}

static bool is_writable(const struct unit *unit, const struct token *mark,
                        const struct token *first)
{
    return unit->casts_const_away || !spec_refers_to_const(mark, first);
}

static bool may_hold_reference(const struct unit *unit, const struct token *name, int depth);

/* Is this token of a class, outside its functions, the "&" of a member or a type that has one? */
static bool brings_reference(const struct unit *unit, const struct item *item,
                             const struct token *at, int depth)
{
    if (spec_is_any(at, "& &&"))
        return !spec_is(at + 1, "operator") && !spec_is(at + 2, "(") &&
               is_writable(unit, at, item->start);
    return !spec_is_any(at - 1, "struct class") && !spec_is_any(at + 1, "( * & && ::") &&
           !spec_is(at + 2, "(") && may_hold_reference(unit, at, depth - 1);
}

static bool declares_reference(const struct unit *unit, const struct token *name, int depth)
{
    for (const struct entry *entry = spec_entries(unit, name->text); entry; entry = entry->next) {
        const struct item *item = entry->item;
        if (item->parameters || !spec_is_any(item->start, "struct class typedef using"))
            continue;
        for (const struct token *at = item->start + 1; at + 1 < item->end; at++) {
            if (spec_is(at, "(")) {
                at = spec_skip_to(at, "; {");
                at += at->span;
            } else if (spec_is(at, "=") && !spec_is(at - 2, "using")) {
                at = spec_skip_to(at, ", ;");
            } else if (at->text != name->text && brings_reference(unit, item, at, depth)) {
                return true;
            }
        }
    }
    return false;
}

/* Does the type declare a reference that is not const: itself, in a member, or in a base? */
static bool may_hold_reference(const struct unit *unit, const struct token *name, int depth)
{
    if (spec_is(name, "reference_wrapper"))
        return !spec_is(name + 2, "const");
    if (name->kind != TOKEN_NAME || !depth)
        return false;
    const guint is_known = 1U << 2 * depth, holds = is_known << 1;
    guint answers = GPOINTER_TO_UINT(g_hash_table_lookup(unit->reference_holders, name->text));
    if (!(answers & is_known)) {
        answers |= is_known | (declares_reference(unit, name, depth) ? holds : 0);
        g_hash_table_insert(unit->reference_holders, (gpointer)name->text,
                            GUINT_TO_POINTER(answers));
    }
    return answers & holds;
}

/* "T &r{x}", "std::ref(x)", or an object that is made from x and may keep a reference to it. */
static bool is_kept_by_reference(const struct unit *unit, const struct token *argument)
{
    const struct token *opening = enclosing(unit, argument, &(uint32_t){0});
    while (opening && spec_is(opening, "{") && spec_is_any(opening - 1, "{ ,"))
        opening = enclosing(unit, opening, &(uint32_t){0});
    if (!opening || spec_is(opening, "["))
        return false;
    opening -= spec_is(opening, "{") && spec_is(opening - 1, "=");
    if (opening[-1].kind == TOKEN_NAME && spec_is(opening - 2, "&") && !spec_is(opening, "("))
        return is_writable(unit, opening - 2, unit->tokens);
    const struct token *callee = callee_of(unit, opening);
    return (spec_is_any(callee, "ref tie") && spec_is(callee - 1, "::")) ||
           (spec_is(callee + 1, "<") && spec_is(spec_skip_to(callee + 2, "& > ;"), "&")) ||
           may_hold_reference(unit, callee, DEEPEST_MEMBER);
}

/* The '(' or ',' before the parameter that takes an argument, or NULL. */
static const struct token *before_parameter(const struct item *function, uint32_t index)
{
    const struct token *at = function->parameters;
    for (uint32_t i = 0; i < index && spec_is_any(at, "( ,"); i++) {
        const struct token *next = spec_skip_in_list(at + 1, ", <");
        if (spec_is(next, ")") && spec_is(spec_skip_to(at + 1, "..."), "..."))
            break;
        at = next;
    }
    return spec_is_any(at, "( ,") ? at : NULL;
}

static bool takes_reference(const struct unit *unit, const struct item *function, uint32_t index)
{
    const struct token *before = before_parameter(function, index);
    const struct token *end = before ? spec_skip_in_list(before + 1, ", = <") : NULL;
    for (const struct token *at = before; at && ++at < end;)
        if (spec_is_any(at, "& &&") ? is_writable(unit, at, before)
                                    : may_hold_reference(unit, at, DEEPEST_MEMBER))
            return true;
    return false;
}

/* Do these parentheses follow a lambda, an object, a pointer to a function or an output of `asm`?
 */
static bool follows_unnamed_callee(const struct unit *unit, const struct token *opening)
{
    const struct token *last = opening - 1;
    if (last->kind == TOKEN_STRING)
        return strpbrk(last->text, "=+");
    if (!spec_is(last, ")"))
        return spec_is_any(last, "} ]");
    const struct token *group = enclosing(unit, last, &(uint32_t){0});
    const struct entry *entry = spec_entries(unit, last[-1].text);
    return group && (group + 1 == last || spec_is(group + 1, "*") ||
                     (group + 2 == last && entry && entry->item->parameters));
}

static bool call_may_change(const struct unit *unit, const struct token *argument)
{
    uint32_t index = 0;
    const struct token *opening = enclosing(unit, argument, &index);
    if (!opening || !spec_is(opening, "("))
        return false;
    if (spec_is(opening - 1, ">") && spec_is(opening - 2, ">") && spec_is(opening - 3, ">"))
        return false;
    if (before_angles(unit, opening - 1)->kind != TOKEN_NAME)
        return follows_unnamed_callee(unit, opening) || spec_assigns(spec_after(opening));
    const struct token *callee = callee_of(unit, opening);
    const struct entry *entry = spec_entries(unit, callee->text);
    const bool is_known = spec_is_any(callee, by_value) ||
                          spec_named_type(&unit->context->arena, callee->text, false);
    bool may_change = !entry && !is_known && !is_c_interface(callee->text);
    for (; entry; entry = entry->next)
        may_change |= entry->item->parameters
                          ? takes_reference(unit, entry->item, index)
                          : !is_known && !spec_is_any(entry->item->start, "typedef using");
    return may_change;
}

static bool ends_operand(const struct token *at)
{
    return (at->kind != TOKEN_MARK && !spec_is(at, "return")) || spec_is_any(at, "] >");
}

/* "for (T &element : x)" or "auto &[a, b] = x" */
static bool is_bound_by_reference(const struct unit *unit, const struct token *before,
                                  const struct token *next)
{
    if (!spec_is_any(before, ": =") || !spec_is_any(next, ") ;"))
        return false;
    const struct token *declared =
        spec_is(before - 1, "]") ? enclosing(unit, before - 1, &(uint32_t){0}) : before - 1;
    return declared && (spec_is(before, ":") || declared != before - 1) &&
           spec_is_any(declared - 1, "& &&");
}

/* "T &r = x", or "T r = x" where T is or holds a reference under another name. */
static bool initialises_reference(const struct unit *unit, const struct token *before,
                                  const struct token *next)
{
    if (!spec_is(before, "="))
        return false;
    if (spec_is_any(before - 2 - spec_is(before - 1, ")"), "& &&"))
        return true;
    if (!spec_is_any(next, "; ,") || before[-1].kind != TOKEN_NAME)
        return false;
    const bool is_deduced = spec_is(before - 2, ")") && spec_is(before - 5, "decltype");
    return is_deduced || may_hold_reference(unit, before_angles(unit, before - 2), DEEPEST_MEMBER);
}

/* "c ? x : y" may be x itself. Returns the token before such a conditional, or NULL. */
static const struct token *before_conditional(const struct unit *unit, const struct token *before,
                                              const struct token *next)
{
    if (!spec_is_any(before, "? :") || !spec_is_any(next, ": ) ; ,"))
        return NULL;
    const struct token *limit = before - MIN(before - unit->tokens, FARTHEST);
    bool asks = false;
    for (int depth = 0; before > limit && (depth || !spec_is_any(before, "( [ { = , ;"));
         before--) {
        depth += spec_is_any(before, ") ] }") - spec_is_any(before, "( [ {");
        asks |= spec_is(before, "?");
    }
    return asks ? before : NULL;
}

bool spec_assigns(const struct token *mark)
{
    return spec_is_any(mark, "++ -- = += -= *= /= %= &= |= ^= <<= and_eq or_eq xor_eq") ||
           (spec_is(mark, ">") && spec_is(mark + 1, ">="));
}

static enum change change_at(const struct unit *unit, const struct token *name)
{
    if (name->kind != TOKEN_NAME || spec_is_any(name - 1, ". ->"))
        return CHANGE_NONE;
    const struct token *before = name - 1;
    const struct token *next = name + 1;
    while (spec_is_any(next, ". ["))
        next = spec_after(next + spec_is(next, "."));
    if (next > name + 1 && spec_is(next, "("))
        return spec_is_any(next - 1, by_value) ? CHANGE_NONE : CHANGE_VALUE;
    const struct token *outer = before_conditional(unit, before, next);
    if (outer) {
        before = outer;
        next = spec_skip_to(next, ") ; ,");
    }
    /* A macro puts its arguments in parentheses. */
    for (; spec_is(before, "(") && before + before->span == next && !ends_operand(before - 1) &&
           !follows_unnamed_callee(unit, before);
         next++)
        before--;
    if (is_bound_by_reference(unit, before, next) || initialises_reference(unit, before, next) ||
        (spec_is_any(before, "( { ,") && spec_is_any(next, ", } )") &&
         is_kept_by_reference(unit, before + 1)))
        return CHANGE_ALIAS;
    if (spec_is_any(before, "& bitand") && !ends_operand(before - 1))
        return CHANGE_ALIAS;
    if (spec_is_any(before, "++ --") || spec_is_any(next, "++ -- += -="))
        return CHANGE_OFFSET;
    if (spec_is(next, "=") && (before->kind != TOKEN_NAME || spec_is_any(before, "else do")))
        return spec_is_any(spec_skip_to(next + 1, "+ - & ; ,"), "+ - &") ? CHANGE_OFFSET
                                                                         : CHANGE_VALUE;
    const bool is_read_into =
        spec_is(before, ">") && spec_is(before - 1, ">") && !spec_is(next, "(");
    if (is_read_into || (spec_assigns(next) && !spec_is(next, "=")))
        return CHANGE_VALUE;
    const bool is_argument = spec_is_any(before, "( ,") && spec_is_any(next, ", )");
    return spec_is_lent_to_operator(unit, before, next) ||
                   (is_argument && call_may_change(unit, before + 1))
               ? CHANGE_LENT
               : CHANGE_NONE;
}

enum change spec_change_at(const struct unit *unit, const struct token *name)
{
    uint8_t *known = &unit->changes[name - unit->tokens];
    if (!*known)
        *known = (uint8_t)(1 + change_at(unit, name));
    return (enum change)(*known - 1);
}

bool spec_is_dereferenced(const struct token *name)
{
    return spec_is(name + 1, "[") || spec_is(name - 1, "*");
}

static gpointer variable_of(const struct token *mention)
{
    return (gpointer)(mention->text + spec_is_dereferenced(mention));
}

static GPtrArray *find_last_changes(const struct unit *unit, const struct token *first,
                                    const struct token *end)
{
    g_autoptr(GHashTable) last = g_hash_table_new(NULL, NULL);
    GPtrArray *mentions = spec_pointers(&unit->context->arena);
    for (const struct token *at = first; at < end; at++)
        if (at->kind == TOKEN_NAME && spec_change_at(unit, at) != CHANGE_NONE)
            g_hash_table_insert(last, variable_of(at), (gpointer)at);
    for (const struct token *at = first; at < end; at++)
        if (at->kind == TOKEN_NAME && g_hash_table_lookup(last, variable_of(at)) == at)
            g_ptr_array_add(mentions, (gpointer)at);
    return mentions;
}

const GPtrArray *spec_last_changes(const struct unit *unit, const struct token *first,
                                   const struct token *end)
{
    struct range {
        const struct token *end;
        const GPtrArray *mentions;
        const struct range *other; /* that starts at the same token */
    };
    const struct range *ranges = g_hash_table_lookup(unit->last_changes, first);
    for (const struct range *known = ranges; known; known = known->other)
        if (known->end == end)
            return known->mentions;
    struct range *range = SPEC_NEW(&unit->context->arena, struct range);
    *range = (struct range){end, find_last_changes(unit, first, end), ranges};
    g_hash_table_insert(unit->last_changes, (gpointer)first, range);
    return range->mentions;
}

static const struct type *member_type(const struct type *type, const char *name)
{
    for (const struct field *field = type->fields; field; field = field->next) {
        const struct type *found = !field->name                ? member_type(field->type, name)
                                   : field->name->text == name ? field->type
                                                               : NULL;
        if (found)
            return found;
    }
    return NULL;
}

/* A class's own operator may do anything to it. */
static bool meets_operator(const struct type *type, const struct token *before,
                           const struct token *next)
{
    const bool is_left =
        next->kind == TOKEN_MARK && !spec_is_any(next, ", ; ) ] } : ( { >") && !spec_assigns(next);
    const bool is_right =
        before->kind == TOKEN_MARK && !spec_is_any(before, ", ; ( ) { } ? : :: = & > <<<");
    return type->kind == TYPE_RECORD && (is_left || is_right);
}

bool spec_escapes(const struct token *name, const struct type *type)
{
    const struct token *next = name + 1;
    while (type && (type->kind == TYPE_ARRAY ? spec_is(next, "[")
                                             : spec_is(next, ".") && next[1].kind == TOKEN_NAME)) {
        type = type->kind == TYPE_ARRAY ? type->element : member_type(type, next[1].text);
        next = spec_after(next + spec_is(next, "."));
    }
    const bool is_only_read = spec_is(name - 1 - spec_is(name - 1, "("), "sizeof") ||
                              (spec_is(name - 1, ":") && name[-2].kind == TOKEN_NAME &&
                               name[-3].kind == TOKEN_NAME && spec_is(next, ")"));
    return type && (type->kind == TYPE_ARRAY || meets_operator(type, name - 1, next)) &&
           !is_only_read && !spec_is_any(name - 1, ". ->");
}

static bool any_mention_changes(const struct unit *unit, const struct token *name,
                                const struct type *type)
{
    for (const struct token *at = unit->tokens; at < unit->end; at++) {
        if (at->text != name->text || at == name)
            continue;
        if (spec_escapes(at, type) || spec_change_at(unit, at) != CHANGE_NONE)
            return true;
    }
    return false;
}

bool spec_may_change(const struct unit *unit, const struct token *name, const struct type *type)
{
    gpointer key = (gpointer)((const char *)name + (type != NULL));
    gpointer known = NULL;
    if (!g_hash_table_lookup_extended(unit->changed, key, NULL, &known)) {
        known = GINT_TO_POINTER(any_mention_changes(unit, name, type));
        g_hash_table_insert(unit->changed, key, known);
    }
    return known;
}
