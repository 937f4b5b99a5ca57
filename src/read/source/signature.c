/* A function's list of parameters. */
#include "read/source/pack.h"

struct declarator spec_parameter_declarator(struct parser *p)
{
    const struct token *first = p->now.at;
    struct specifiers specifiers = spec_specifiers(p);
    struct declarator parameter = spec_declarator(p, &specifiers);
    parameter.first = first;
    if (spec_sees(p, "...") && p->now.at[1].kind == TOKEN_NAME)
        parameter.name = p->now.at + 1;
    if (parameter.type->kind == TYPE_ARRAY) {
        struct type *pointer = spec_pointer_to(&p->arena, parameter.type->element);
        pointer->qualifiers = parameter.qualifiers;
        parameter.qualifiers = 0;
        parameter.type = pointer;
    } else if (spec_sees(p, "(")) {
        parameter.type = &spec_function_pointer;
        p->now.at = spec_after(p->now.at);
    }
    if (spec_accept(p, "=")) {
        parameter.fallback = p->now.at;
        p->now.at = spec_skip_in_list(p->now.at, ", <");
    }
    return parameter;
}

static void make_room(struct parser *p, struct parameters *list, uint32_t most)
{
    if (most > MAX_ARGUMENTS)
        SPEC_LIMIT(p, p->now.at, "a function has over %d parameters", MAX_ARGUMENTS);
    struct declarator *room = spec_allocate(&p->arena, most * sizeof *room);
    if (list->count)
        memcpy(room, list->at, list->count * sizeof *room);
    list->at = room;
}

/* An ellipsis, or a pack, which is expanded if its types are known. */
static void tail(struct parser *p, struct parameters *list, const struct token *dots)
{
    const struct expansion expansion = spec_expansion(p, p->now.at, dots);
    list->pattern = dots > p->now.at ? p->now.at : NULL;
    list->dots = dots;
    list->is_variadic = !expansion.pack_count || !expansion.is_bound;
    if (!list->is_variadic)
        make_room(p, list, list->count + expansion.count);
    for (uint32_t i = 0; !list->is_variadic && i < expansion.count; i++) {
        spec_enter_element(p, &expansion, i);
        list->at[list->count++] = spec_parameter_declarator(p);
    }
    spec_leave_expansion(p, &expansion);
    p->now.at += p->now.at->kind == TOKEN_NAME;
}

struct parameters spec_parameters(struct parser *p, const struct token *opening)
{
    struct parameters list = {0};
    if (!opening || opening->span == 1 || (opening->span == 2 && spec_is(opening + 1, "void")))
        return list;
    uint32_t most = 0;
    for (const struct token *at = opening; at < opening + opening->span;
         at = spec_skip_to(at + 1, ","))
        most++;
    p->now.at = opening;
    make_room(p, &list, most);
    spec_next(p);
    do {
        const struct token *mark = spec_skip_in_list(p->now.at, "... , = <");
        if (spec_is(mark, "...")) {
            tail(p, &list, mark);
            break;
        }
        list.at[list.count++] = spec_parameter_declarator(p);
        list.fixed++;
    } while (list.count < most && spec_accept(p, ","));
    spec_expect(p, ")");
    return list;
}

const char *spec_pack_name(const struct parameters *parameters)
{
    const struct token *name = parameters->pattern ? parameters->dots + 1 : NULL;
    return name && name->kind == TOKEN_NAME ? name->text : NULL;
}
