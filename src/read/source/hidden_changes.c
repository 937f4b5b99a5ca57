/* What lets a variable change where its mention looks like a mere read: an operator that takes a
 * number by reference, and a cast that takes the `const` off a reference. */
#include "read/source/unit.h"

enum operand { OPERAND_LEFT = 1, OPERAND_RIGHT = 2 };

struct scan {
    struct unit *unit;
    GHashTable *type_parameters, *const_references; /* the names that were declared as such */
};

static bool may_name_number(const struct scan *scan, const struct token *name)
{
    const struct type *type = spec_named_type(&scan->unit->context->arena, name->text, false);
    const struct entry *entry = spec_entries(scan->unit, name->text);
    return (type && spec_is_number(type)) || spec_is_any(name, "auto bool signed unsigned") ||
           g_hash_table_contains(scan->type_parameters, name->text) ||
           (entry && spec_is_any(entry->item->start, "typedef using enum"));
}

/* Does the parameter after this '(' or ',' refer to what may be a number? */
static bool refers_to_number(const struct scan *scan, const struct token *before)
{
    const struct token *mark = spec_skip_in_list(before + 1, "& && , <");
    return spec_is_any(mark, "& &&") && !spec_refers_to_const(mark, before) &&
           may_name_number(scan, mark - 1);
}

static void note_operator(const struct scan *scan, const struct token *keyword)
{
    const struct token *opening = spec_skip_to(keyword + 1, "( ;");
    if (keyword[1].kind != TOKEN_MARK || !spec_is(opening, "(") || opening == keyword + 1)
        return;
    const struct token *comma = spec_skip_in_list(opening + 1, ", <");
    const bool has_two = spec_is(comma, ",");
    GHashTable *table = scan->unit->lending_operators;
    guint operands = GPOINTER_TO_UINT(g_hash_table_lookup(table, keyword[1].text));
    if (refers_to_number(scan, opening))
        operands |= has_two ? OPERAND_LEFT : OPERAND_RIGHT;
    if (has_two && refers_to_number(scan, comma))
        operands |= OPERAND_RIGHT;
    /* After ">>" a name always counts as changed. */
    if (operands && !spec_is(keyword + 2, ">"))
        g_hash_table_insert(table, (gpointer)keyword[1].text, GUINT_TO_POINTER(operands));
}

/* "(T &)name", "(T *)&name", or the same with const_cast. */
static bool is_cast_to_writable(const struct unit *unit, const struct token *name)
{
    const struct token *at = name - 1;
    const bool has_address = spec_is(at, "&");
    at -= has_address;
    while (spec_is(at, "("))
        at--;
    return spec_is_any(at, ") >") && spec_is(at - 1, has_address ? "*" : "&") &&
           !spec_refers_to_const(at - 1, unit->tokens);
}

static void note_name(const struct scan *scan, const struct token *name)
{
    struct unit *unit = scan->unit;
    if (spec_is(name, "operator"))
        note_operator(scan, name);
    else if (spec_is_any(name - 1, "class typename") && spec_is_any(name + 1, ", > ="))
        g_hash_table_add(scan->type_parameters, (gpointer)name->text);
    else if (spec_is(name - 1, "&") && spec_refers_to_const(name - 1, unit->tokens))
        g_hash_table_add(scan->const_references, (gpointer)name->text);
    else if (is_cast_to_writable(unit, name))
        unit->casts_const_away |= g_hash_table_contains(scan->const_references, name->text);
}

void spec_find_hidden_changes(struct unit *unit)
{
    struct arena *arena = &unit->context->arena;
    const struct scan scan = {unit, spec_table(arena), spec_table(arena)};
    for (const struct token *at = unit->tokens; at < unit->end; at++)
        if (at->kind == TOKEN_NAME)
            note_name(&scan, at);
}

/* One of an overloaded operator's operands is an object, so the other cannot be a literal. */
static bool lends(const struct unit *unit, const struct token *mark, enum operand operand)
{
    const struct token *other = operand == OPERAND_LEFT ? mark + 1 : mark - 1;
    return GPOINTER_TO_UINT(g_hash_table_lookup(unit->lending_operators, mark->text)) & operand &&
           other->kind != TOKEN_NUMBER;
}

bool spec_is_lent_to_operator(const struct unit *unit, const struct token *before,
                              const struct token *next)
{
    return lends(unit, before, OPERAND_RIGHT) || lends(unit, next, OPERAND_LEFT);
}
