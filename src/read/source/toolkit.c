#include "read/source/toolkit.h"

/* The prelude's functions of this name, if the file's have hidden them. */
static const struct symbol *hidden_in_prelude(struct parser *p, const struct callee *callee)
{
    const struct entry *own = callee->symbol->entries;
    if (own && own->space == &spec_built_in_space)
        return NULL;
    const struct entry *entry = spec_entries(p->unit, callee->symbol->name);
    while (entry && entry->space != &spec_built_in_space)
        entry = entry->next;
    return entry && entry->item->body
               ? spec_top_level(p, callee->symbol->name, callee->at, &spec_built_in_space)
               : NULL;
}

bool spec_toolkit_has(struct parser *p, const struct callee *callee)
{
    const struct symbol *symbol = callee->symbol;
    const struct space *space = symbol->entries ? symbol->entries->item->space : NULL;
    const bool is_in_reach =
        callee->is_unqualified || (callee->at->after_scope && !symbol->home &&
                                   (space == p->unit->global || (space && space->is_std)));
    return is_in_reach && (spec_is_builtin(symbol->name) || hidden_in_prelude(p, callee));
}

/* Within its namespace a function hides the toolkit's, unless `using` brings that in again. */
static bool hides_toolkit(const struct parser *p, const struct item *function)
{
    const struct space *space = p->now.scope->space;
    while (space && space != function->space)
        space = space->parent;
    return space && space != p->unit->global && !space->is_std &&
           !g_hash_table_contains(p->unit->used_names, function->name->text);
}

/* An intrinsic has an overload for each type of number, so it needs no conversion. */
static bool changes_number(const struct callee *callee, const struct parameters *parameters)
{
    for (uint32_t i = 0; i < MIN(callee->arguments.count, parameters->count); i++) {
        const struct type *from = callee->arguments.at[i].type;
        const struct type *to = parameters->at[i].type;
        to = to->kind == TYPE_REFERENCE ? to->element : to;
        if (spec_is_number(from) && spec_is_number(to) &&
            ((from->kind == TYPE_FLOAT) != (to->kind == TYPE_FLOAT) || from->size > to->size))
            return true;
    }
    return false;
}

static bool fits_badly(const struct parser *p, const struct callee *callee,
                       const struct overload *chosen)
{
    const char *name = callee->symbol->name;
    bool are_numbers = true;
    for (uint32_t i = 0; i < callee->arguments.count; i++) {
        if (callee->arguments.at[i].type->kind > TYPE_ARRAY)
            return false;
        are_numbers &= spec_is_number(callee->arguments.at[i].type);
    }
    if (g_str_has_prefix(name, "__") || g_str_has_prefix(name, "atomic"))
        return chosen->is_far_fetched ||
               (are_numbers && changes_number(callee, &chosen->parameters));
    if (hides_toolkit(p, chosen->item))
        return false;
    /* It has these for every number. */
    if (spec_among(name, "min max abs"))
        return are_numbers && !chosen->is_exact;
    return chosen->is_far_fetched && spec_is_cuda_maths(name);
}

/* A template that passes a float on to its own name wraps the toolkit's function. */
bool spec_toolkit_wins(const struct parser *p, const struct callee *callee,
                       const struct overload *chosen)
{
    const struct token *body = chosen->item ? chosen->item->body : NULL;
    if (!chosen->item || (!body && spec_is_builtin(callee->symbol->name)))
        return true;
    bool is_wrapped = body && chosen->item->template_list && !callee->template_arguments.count &&
                      (uintptr_t)callee->at - (uintptr_t)body < body->span * sizeof *body;
    for (uint32_t i = 0; i < callee->arguments.count; i++)
        is_wrapped &= callee->arguments.at[i].type->kind == TYPE_FLOAT;
    return is_wrapped || fits_badly(p, callee, chosen);
}

struct value spec_call_toolkit(struct parser *p, const struct callee *callee)
{
    const struct symbol *symbol = hidden_in_prelude(p, callee);
    if (!symbol)
        return spec_call_builtin(p, callee->at, callee->arguments);
    return spec_call(p, &(struct callee){symbol, callee->at, callee->template_arguments,
                                         .arguments = callee->arguments});
}
