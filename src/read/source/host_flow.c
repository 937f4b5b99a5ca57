/* The statements of a host function before a call or a launch. Declarations and assignments that
 * surely run are followed. What any other statement may change becomes unknown. */
#include "read/source/host.h"

enum { STEP_BUDGET = 1 << 15 };

struct attempt {
    struct parser *p;
    void (*step)(struct parser *p, void *data);
    void *data;
};

static void run_step(void *data)
{
    const struct attempt *attempt = data;
    attempt->step(attempt->p, attempt->data);
}

bool spec_host_try(struct parser *p, const struct token *at, void (*step)(struct parser *, void *),
                   void *data)
{
    const struct cursor before = p->now;
    const size_t work = p->config->work;
    const guint mark = p->program->code->len;
    p->config->work = MAX_PARSED_TOKENS - STEP_BUDGET;
    p->now.at = at;
    p->host_mark = mark;
    const bool succeeded = spec_try(p->context, run_step, &(struct attempt){p, step, data});
    g_array_set_size(p->program->code, MIN(mark, p->program->code->len));
    p->config->work = work;
    p->now = before;
    return succeeded;
}

struct value spec_allocation(struct parser *p, const struct type *type)
{
    return (struct value){.type = type,
                          .ref = bc_constant(p->program, bc_global_base(0)),
                          .object = &p->anywhere[BC_GLOBAL]};
}

static struct value unknown_offset(struct parser *p, const struct type *type)
{
    return (struct value){
        .type = type, .ref = bc_register(p->program), .object = &p->anywhere[BC_GLOBAL]};
}

/* A scalar as it is once the step's code is dropped. */
static struct value settled(struct parser *p, struct value value)
{
    const bc_ref constant = spec_evaluate(p, p->host_mark, value.ref);
    if (value.type->kind == TYPE_POINTER &&
        (!constant || (value.object && value.object->space != BC_GLOBAL)))
        return value.object == &p->anywhere[BC_GLOBAL] ? unknown_offset(p, value.type)
                                                       : spec_allocation(p, value.type);
    return (struct value){.type = value.type,
                          .ref = constant ? constant : bc_register(p->program),
                          .object = value.type->kind == TYPE_POINTER ? value.object : NULL};
}

/* Each state of a variable is an object of its own, which never changes. */
static struct value new_state(struct parser *p, const struct token *name, const struct type *type,
                              struct value from)
{
    const uint64_t instance = p->now.instance;
    p->now.instance = spec_mix(instance, (uintptr_t)p->now.at);
    const bool is_followed = type->kind > TYPE_VOID && type->kind < TYPE_AUTO &&
                             !type->unmodelled && !type->has_mutable && !spec_is_pattern(type) &&
                             spec_leaves(type) <= MAX_TRACKED_LEAVES && type->size <= UINT16_MAX;
    const struct value state = spec_fresh(p, is_followed ? type : &spec_opaque, name);
    p->now.instance = instance;
    for (uint32_t i = 0; is_followed && i < state.object->cell_count; i++) {
        const struct cell *cell = &state.object->cells[i];
        const struct value part = spec_part(p, state, cell->value.type, cell->offset);
        if (from.type)
            spec_put_private(
                p, part,
                settled(p, from.lvalue ? spec_peek(p, spec_part(p, from, part.type, cell->offset))
                                       : from),
                true);
        else if (part.type->kind == TYPE_POINTER)
            spec_put_private(p, part, spec_allocation(p, part.type), true);
    }
    return state;
}

void spec_host_declare(struct parser *p, const struct token *name, const struct type *type,
                       struct value value)
{
    spec_declare(p, name->text, SYMBOL_VALUE, new_state(p, name, type, value));
}

void spec_host_expression(struct parser *p, void *data)
{
    const struct token *first = p->now.at;
    const struct value written = spec_assignment(p);
    struct value value = spec_rvalue(p, written);
    if (!value.ref || !spec_is_any(p->now.at, ", ) ; > :"))
        spec_expected(p, "the end of a value");
    if (value.type->kind == TYPE_POINTER && value.object != &p->anywhere[BC_GLOBAL] &&
        spec_skip_to(first, "+ - &") < p->now.at)
        value = unknown_offset(p, value.type);
    value = value.lvalue ? new_state(p, first, value.type, value) : settled(p, value);
    value.temporary = written.temporary;
    if (written.lvalue && written.type->kind != TYPE_ARRAY) {
        value.was_lvalue = !written.temporary;
        value.qualifiers = written.qualifiers;
    }
    *(struct value *)data = value;
}

static bool opens_bindings(const struct token *at)
{
    return spec_is(at, "[") && spec_is(at - 1 - spec_is_any(at - 1, "& &&"), "auto");
}

void spec_host_hide(struct parser *p, const struct token *first, const struct token *end)
{
    for (const struct token *at = first + 1; at < end; at = spec_after(at)) {
        const bool follows_type = at[-1].kind == TOKEN_NAME ||
                                  spec_is_any(at - 1, "* & && > ...") ||
                                  (spec_is(at - 1, ",") && spec_is(end, ";"));
        if (at->kind == TOKEN_NAME && follows_type && spec_is_any(at + 1, "= ( { [ , ; ) :"))
            spec_host_declare(p, at, &spec_opaque, (struct value){0});
        for (const struct token *name = at + 1; opens_bindings(at) && name < at + at->span;
             name += 2)
            spec_host_declare(p, name, &spec_opaque, (struct value){0});
        if (spec_is(at, "="))
            at = spec_skip_in_list(at, ", ; <") - 1;
    }
}

static struct symbol *local_variable(const struct parser *p, const struct token *name)
{
    struct symbol *symbol = NULL;
    for (const struct scope *scope = p->now.scope; scope && !symbol && !scope->is_top;
         scope = scope->parent)
        symbol = spec_member_symbol(p, scope, name->text);
    const bool is_variable = symbol && symbol->kind == SYMBOL_VALUE && symbol->value.lvalue;
    return is_variable && !(symbol->value.qualifiers & QUALIFIER_CONST) ? symbol : NULL;
}

static void spoil_mention(struct host *host, const struct token *at)
{
    struct parser *p = host->p;
    struct symbol *symbol = local_variable(p, at);
    if (!symbol)
        return;
    const struct type *type = symbol->value.type;
    if (type->kind == TYPE_POINTER && spec_is_dereferenced(at))
        return;
    const bool moves = type->kind == TYPE_POINTER && spec_change_at(p->unit, at) == CHANGE_OFFSET;
    symbol->value = new_state(p, at, type, moves ? unknown_offset(p, type) : (struct value){0});
    host->changes++;
}

static void spoil(struct host *host, const struct token *first, const struct token *end)
{
    const GPtrArray *mentions = spec_last_changes(host->p->unit, first, end);
    BC_EACH_POINTER (const struct token, mention, mentions)
        spoil_mention(host, mention);
}

static void settle_variable(struct host *host, struct symbol *symbol, const struct token *name,
                            struct value value)
{
    const uint8_t qualifiers = symbol->value.qualifiers;
    const bool is_aliased = spec_host_is_aliased(host, symbol, name) &&
                            !(qualifiers & QUALIFIER_CONST) &&
                            symbol->value.type->kind != TYPE_POINTER;
    symbol->value =
        new_state(host->p, name, symbol->value.type,
                  is_aliased || (symbol->is_reference && !qualifiers) ? (struct value){0} : value);
    symbol->value.qualifiers = qualifiers;
    host->changes++;
}

static void declaration(struct parser *p, void *host)
{
    const bool is_static = spec_sees(p, "static");
    spec_declaration(p);
    for (struct symbol *symbol = p->now.scope->first; symbol; symbol = symbol->next) {
        if (symbol->kind != SYMBOL_VALUE || !symbol->value.lvalue || !symbol->point)
            continue;
        const bool is_kept = is_static && !(symbol->value.qualifiers & QUALIFIER_CONST);
        const bool is_unset =
            spec_is_any(symbol->point + 1, ", ;") && !symbol->value.type->has_defaults;
        settle_variable(host, symbol, symbol->point,
                        is_kept || is_unset ? (struct value){0} : symbol->value);
    }
}

/* Its initialisers could not be read, but its variables still have their types. */
static void bare_declaration(struct parser *p, void *data G_GNUC_UNUSED)
{
    struct specifiers specifiers = spec_specifiers(p);
    do {
        const struct declarator declarator = spec_declarator(p, &specifiers);
        if (!declarator.name || specifiers.is_typedef)
            spec_expected(p, "a name");
        const struct type *type = declarator.type;
        const bool moves =
            type->kind == TYPE_POINTER && spec_change_at(p->unit, declarator.name) == CHANGE_OFFSET;
        spec_host_declare(p, declarator.name, type->kind == TYPE_REFERENCE ? type->element : type,
                          moves ? unknown_offset(p, type) : (struct value){0});
        p->now.at = spec_skip_in_list(p->now.at, ", ; <");
    } while (spec_accept(p, ","));
}

/* "n = ...;", "block.x *= ...;" */
static void assignment(struct parser *p, void *host)
{
    const struct token *name = p->now.at;
    struct symbol *symbol = local_variable(p, name);
    const struct value place = spec_postfix(p);
    const struct token *op = spec_next(p);
    uint64_t address = 0;
    if (!spec_is_any(op, "= += -= *= /= <<=") || place.object != symbol->value.object ||
        !bc_constant_value(p->program, place.ref, &address) || place.type->has_assignment)
        spec_expected(p, "an assignment");
    struct value value = spec_assignment(p);
    spec_expect(p, ";");
    if (!spec_is(op, "="))
        value = spec_binary(p, spec_intern(p->context, op->text, strlen(op->text) - 1), place,
                            value, op);
    const struct value next = new_state(p, op, symbol->value.type, symbol->value);
    spec_initialise(p, spec_part(p, next, place.type, address - place.object->address), value);
    settle_variable(host, symbol, name, next);
}

bool spec_looks_like_declaration(const struct token *at)
{
    at = spec_skip_attributes(at);
    if (spec_is_any(at, "return delete throw goto case else"))
        return false;
    for (at += spec_is(at, "::"); at->kind == TOKEN_NAME; at++) {
        at = spec_is(at + 1, "<") ? spec_skip_angles(at + 1) : at + 1;
        if (!spec_is(at, "::"))
            break;
    }
    while (spec_is_any(at, "* & &&"))
        at++;
    return at->kind == TOKEN_NAME || opens_bindings(at);
}

/* A constructor or any other member function may set a member, so only its type is known. */
static void member_declaration(struct host *host, const struct token *at)
{
    const struct scope *scope = spec_open_scope(host->p, host->p->now.scope);
    if (!spec_is(spec_skip_to(at, "( = ;"), "("))
        spec_host_try(host->p, at, bare_declaration, NULL);
    for (const struct symbol *member = scope->first; member; member = member->next)
        g_hash_table_add(host->aliased, (gpointer)member->name);
}

static enum effect simple_statement(struct host *host, const struct token *at,
                                    const struct token *end)
{
    struct parser *p = host->p;
    p->now.at = at;
    if (host->is_in_class && !spec_is_any(spec_skip_to(at, "static using typedef enum = ( { ;"),
                                          "static using typedef enum")) {
        member_declaration(host, at);
        return EFFECT_OTHER;
    }
    if (spec_looks_like_declaration(at)) {
        /* The names that it declares are not changed by it. */
        struct scope *outer = p->now.scope;
        struct scope *inner = spec_open_scope(p, outer);
        if (opens_bindings(spec_skip_to(spec_skip_attributes(at), "[ = ;")) ||
            (!spec_host_try(p, at, declaration, host) &&
             !spec_host_try(p, at, bare_declaration, NULL)))
            spec_host_hide(p, at, end - 1);
        p->now.scope = outer;
        spoil(host, at, end);
        p->now.scope = inner;
        return EFFECT_OTHER;
    }
    const bool assigns =
        at->kind == TOKEN_NAME && local_variable(p, at) && spec_host_try(p, at, assignment, host);
    spoil(host, at + assigns, end);
    return assigns ? EFFECT_OTHER : EFFECT_SPOILS;
}

static bool assigns_in(const struct token *opening)
{
    for (const struct token *at = opening; at < opening + opening->span; at++)
        if (spec_assigns(at))
            return true;
    return false;
}

/* Is the condition in these parentheses a constant? */
static bool is_decided(struct host *host, const struct token *opening, uint64_t *number)
{
    struct value value = {0};
    return !host->has_goto && !spec_looks_like_declaration(opening + 1) && !assigns_in(opening) &&
           spec_host_try(host->p, opening + 1, spec_host_expression, &value) &&
           spec_is_constant(host->p, value, number);
}

static const struct token *condition_of(const struct token *keyword)
{
    return keyword + 1 + spec_is(keyword + 1, "constexpr");
}

static const struct token *skip(const struct host *host, const struct token *at)
{
    return MAX(spec_skip_statement(host->p->context, at), at + 1);
}

/* A pass that has learnt something is made again, and what it found does not count. What rests on a
 * guess of the preprocessor's must be read again, so that each launch is known to rest on it. */
static void note(const struct host *host, GHashTable *table, const struct token *at,
                 gconstpointer finding)
{
    if (!host->p->learnt && !host->p->guess)
        g_hash_table_insert(table, (gpointer)at, (gpointer)finding);
}

static bool run_statement(struct host *host, const struct token *at, const struct token *end);

static enum effect run_unseen(struct host *host, const struct token *at, const struct token *end,
                              bool *goes_on)
{
    struct parser *p = host->p;
    struct scope *outer = p->now.scope;
    uint64_t holds = 0;
    if (spec_is(at, "{")) {
        for (const struct token *first = ++at; *goes_on && at < end - 1; first = at)
            *goes_on = run_statement(host, first, at = skip(host, first));
    } else if (spec_is(at, "if") && is_decided(host, condition_of(at), &holds)) {
        const struct token *then = spec_after(condition_of(at));
        const struct token *otherwise = skip(host, then);
        if (holds || otherwise < end)
            *goes_on = holds ? run_statement(host, then, otherwise)
                             : run_statement(host, otherwise + 1, end);
    } else if (spec_is_any(at, "if for while do switch try")) {
        spoil(host, at, end);
        return EFFECT_SPOILS;
    } else if (spec_is_any(at, "return break continue")) {
        *goes_on = host->has_goto;
    } else {
        return simple_statement(host, at, end);
    }
    p->now.scope = outer;
    return EFFECT_OTHER;
}

/* One that ends before the target. Returns whether the code after it is reached. */
static bool run_statement(struct host *host, const struct token *at, const struct token *end)
{
    const enum effect known = spec_host_effect(host, at);
    if (known == EFFECT_SPOILS)
        spoil(host, at, end);
    if (known == EFFECT_NONE || known == EFFECT_SPOILS)
        return true;
    const uint32_t changes = host->changes;
    const struct scope *scope = host->p->now.scope;
    bool goes_on = true;
    spec_descend(host->p);
    const enum effect effect = run_unseen(host, at, end, &goes_on);
    spec_ascend(host->p);
    const bool is_idle = goes_on && host->changes == changes && host->p->now.scope == scope;
    note(host, host->seen->effects, at, GINT_TO_POINTER(is_idle ? EFFECT_NONE : effect));
    return goes_on;
}

/* The following return where to go on from, or NULL if the target is not reached. */
static const struct token *enter_if(struct host *host, const struct token *opening)
{
    const struct token *then = spec_after(opening);
    const struct token *otherwise = skip(host, then);
    uint64_t holds = 0;
    if (is_decided(host, opening, &holds) && (holds != 0) != (host->target < otherwise))
        return NULL;
    return host->target < otherwise ? then : otherwise + 1;
}

static const struct token *enter_switch(struct host *host, const struct token *opening)
{
    struct parser *p = host->p;
    const struct token *body = spec_after(opening);
    const struct token *label = spec_host_label(host, body);
    uint64_t selector = 0;
    uint64_t wanted = 0;
    const bool is_known = is_decided(host, opening, &selector);
    spoil(host, body, spec_after(body));
    if (!label)
        return body;
    const struct token *last = label - 1 - spec_is(label - 1, "}");
    const bool is_alone =
        label == body + 1 || (spec_is(last, ";") && spec_is_any(last - 1, "break return"));
    struct value value = {0};
    if (is_alone && spec_is(label, "case") &&
        spec_host_try(p, label + 1, spec_host_expression, &value) &&
        spec_is_constant(p, value, &wanted)) {
        struct symbol *symbol = opening->span == 2 ? local_variable(p, opening + 1) : NULL;
        if (is_known && selector != wanted)
            return NULL;
        if (symbol && spec_is_integer(symbol->value.type))
            settle_variable(host, symbol, label, spec_number(p, symbol->value.type, wanted));
    }
    return spec_skip_to(label, ":") + 1;
}

static bool opens_class(const struct token *opening)
{
    const struct token *at = opening - 1;
    while (at->kind != TOKEN_END && !spec_is_any(at, "struct class union ; { } )"))
        at--;
    return spec_is_any(at, "struct class union");
}

/* A lambda, or what this reader does not know, may run at any time. So may a member function, but
 * it sees no variable whose value is followed. */
static const struct token *enter_expression(struct host *host, const struct token *at)
{
    const struct token *first = at;
    while (at < host->target && !(spec_is(at, "{") && host->target < spec_after(at)))
        at = host->target < spec_after(at) ? at + 1 : spec_after(at);
    if (at == host->target || spec_is(first, "try")) {
        spoil(host, first, at);
        return at;
    }
    if (!host->is_in_class && !opens_class(at))
        spoil(host, host->function->first, host->function->end);
    for (const struct token *list = first; list < at; list++)
        if (spec_is(list, "(") && spec_skip_to(spec_after(list), "{ ; ( ,") == at)
            spec_host_hide(host->p, list + 1, list + list->span);
    return at;
}

static const struct token *enter_block(struct host *host, const struct token *opening)
{
    host->is_in_class = opens_class(opening);
    const GPtrArray *slice = spec_host_slice(host, opening);
    if (!slice)
        return opening + 1;
    for (guint i = 0; i + 1 < slice->len; i++)
        if (!run_statement(host, slice->pdata[i], skip(host, slice->pdata[i])))
            return NULL;
    return slice->pdata[slice->len - 1];
}

/* Declares what the parentheses of a statement do, if they do. */
static bool declares_in(struct host *host, const struct token *opening)
{
    const struct token *declared = spec_skip_to(opening + 1, "; :");
    if (!spec_looks_like_declaration(opening + 1) ||
        (spec_is(declared, ")") && !spec_is(spec_skip_to(opening + 1, "="), "=")))
        return false;
    spec_open_scope(host->p, host->p->now.scope);
    if (!spec_host_try(host->p, opening + 1, bare_declaration, NULL))
        spec_host_hide(host->p, opening + 1, declared);
    return true;
}

static const struct token *enter(struct host *host, const struct token *at, const struct token *end)
{
    const struct token *opening = condition_of(at);
    if (spec_is(at, "{"))
        return enter_block(host, at);
    if (spec_is_any(at, "for while do"))
        spoil(host, at, end);
    if (spec_is(at, "do"))
        return at + 1;
    if (!spec_is_any(at, "if for while switch") || !spec_is(opening, "(") ||
        host->target < spec_after(opening))
        return enter_expression(host, at);
    const uint32_t changes = host->changes;
    const struct token *next = spec_is(at, "if")       ? enter_if(host, opening)
                               : spec_is(at, "switch") ? enter_switch(host, opening)
                                                       : spec_after(opening);
    spoil(host, opening, spec_after(opening));
    if (!declares_in(host, opening) && next && spec_is(next - 1, "else") &&
        host->changes == changes)
        note(host, host->seen->idle_ifs, at, next);
    return next;
}

/* Goes down a chain of `else if` as far as an earlier walk has found it to have no effect. */
static const struct token *skip_idle_ifs(const struct host *host, const struct token *at)
{
    while (spec_is(at, "if")) {
        const struct token *otherwise = g_hash_table_lookup(host->seen->idle_ifs, at);
        if (!otherwise || otherwise > host->target)
            break;
        at = otherwise;
    }
    return at;
}

bool spec_host_reach(struct host *host)
{
    struct parser *p = host->p;
    spec_host_find_aliases(host);
    for (struct symbol *parameter = p->now.scope->first; parameter; parameter = parameter->next)
        if (parameter->kind == SYMBOL_VALUE &&
            spec_host_is_aliased(host, parameter, host->function->first))
            settle_variable(host, parameter, host->function->first, parameter->value);
    const struct token *at = host->function->body ? host->function->body : host->function->first;
    for (const struct token *end = at; at && at < host->target;) {
        /* An `else` branch ends where its `if` does. */
        end = end > host->target && spec_is(at - 1, "else") ? end : skip(host, at);
        const struct token *later = end > host->target ? skip_idle_ifs(host, at) : at;
        if (later != at)
            at = later;
        else if (end > host->target)
            at = enter(host, at, end);
        else
            at = run_statement(host, at, end) ? end : NULL;
    }
    return at;
}
