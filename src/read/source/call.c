/* Calls, which are inlined, and lambdas. */
#include "read/source/constant_call.h"
#include "read/source/pack.h"
#include "read/source/toolkit.h"

/* A longer function that is called from one place is shown by its own lines. */
enum { LONGEST_HELPER_LINES = 12 };

/* Only the arguments tell how long a pack of `auto` is. */
static void bind_pack(struct parser *p, const struct parameters *parameters,
                      struct values arguments)
{
    const struct cursor before = p->now;
    struct scope *elements = spec_elements_of(p, spec_declare_pack(p, spec_pack_name(parameters)));
    for (uint32_t i = parameters->fixed; i < arguments.count; i++) {
        p->now.at = parameters->pattern;
        const struct declarator parameter =
            i < parameters->count ? parameters->at[i] : spec_parameter_declarator(p);
        p->now.instance = spec_mix(before.instance, i);
        spec_open_scope(p, before.scope);
        spec_declare_bound(p, &parameter, arguments.at[i]);
        if (p->now.scope->last)
            spec_declare_like(p, elements, p->now.scope->last);
        p->now = before;
    }
}

static void bind_parameters(struct parser *p, const struct overload *chosen,
                            struct values arguments)
{
    struct scope *scope = p->now.scope;
    for (uint32_t i = 0; i < chosen->parameters.fixed; i++) {
        const struct declarator *parameter = &chosen->parameters.at[i];
        if (i >= arguments.count && !(p->now.at = parameter->fallback)) {
            p->now.at = parameter->first;
            spec_expected(p, "a parameter with a default");
        }
        p->now.scope = chosen->scope;
        const struct value argument = i < arguments.count ? arguments.at[i] : spec_assignment(p);
        p->now.scope = scope;
        spec_declare_bound(p, parameter, argument);
    }
    if (chosen->parameters.pattern)
        bind_pack(p, &chosen->parameters, arguments);
}

static struct value run_body(struct parser *p, const struct callee *callee, const struct item *item)
{
    struct call *call = p->now.call;
    const struct type *carrier = spec_carrier_of(&p->arena, call->result);
    if (p->now.unevaluated && !spec_is_auto(carrier))
        return spec_anything(p, carrier, BC_REASON_UNSET, 0, callee->at);
    struct frame frame;
    if (callee->symbol->name[0] == '<')
        spec_initialise_members(p, item, spec_as_owner(p, callee->self, spec_self(p).type->scope));
    spec_open(p, &frame, FRAME_CALL, item->body);
    p->now.at = item->body;
    spec_block(p);
    spec_close(p, &frame);
    if (call->holder)
        return spec_rvalue(p, spec_whole(p, call->holder, callee->at));
    if (call->value.type)
        return call->value;
    return spec_anything(p, carrier->kind == TYPE_AUTO ? &spec_void : carrier, BC_REASON_UNSET, 0,
                         callee->at);
}

static struct value run_body_once(struct parser *p, const struct callee *callee,
                                  const struct overload *chosen)
{
    const struct constant_call constant = spec_begin_constant_call(p, chosen);
    struct value result = spec_earlier_result(p, constant, chosen->item->body);
    if (!result.type)
        spec_keep_result(p, constant, result = run_body(p, callee, chosen->item));
    return result;
}

/* Are the accesses of this call shown at it? */
static bool is_helper(struct parser *p, const struct item *item)
{
    const struct token *body = item->body;
    if (body[body->span].line - body->line < LONGEST_HELPER_LINES)
        return true;
    const uint64_t key = spec_mix(FACT_CALLED_TWICE, (uintptr_t)body);
    if (!p->now.unevaluated && !p->on_host) {
        if (spec_recall(p, key))
            spec_learn(p, key, FACT_CALLED_TWICE);
        spec_remember(p, key, p);
    }
    return spec_knows(p, key, FACT_CALLED_TWICE);
}

static struct value object_of(struct parser *p, const struct callee *callee,
                              const struct overload *chosen)
{
    if (!callee->self.type || !chosen->home)
        return (struct value){0};
    struct value self = spec_snapshot(p, spec_as_owner(p, callee->self, chosen->home));
    self.qualifiers = spec_is_const_member(chosen->item) ? QUALIFIER_CONST : 0;
    self.temporary = false;
    self.choice = 0;
    return self;
}

static bool is_never_inlined(const struct item *item)
{
    for (const struct token *at = item->start; item->name && at < item->name; at++)
        if (spec_is(at, "__noinline__") || spec_is(at, "noinline"))
            return true;
    return false;
}

static struct value inline_call(struct parser *p, const struct callee *callee,
                                const struct overload *chosen)
{
    const struct cursor before = p->now;
    const struct call *outer = before.call;
    struct call call = {.site = spec_shown(p, callee->at), .depth = outer ? outer->depth + 1 : 1};
    if (call.depth > MAX_CALL_DEPTH)
        SPEC_LIMIT(p, callee->at, "calls are nested over %d deep; does '%s' call itself?",
                   MAX_CALL_DEPTH, callee->symbol->name);
    call.allowed = spec_allowed(call.site) | (outer ? outer->allowed : 0);
    call.shown_at = outer ? outer->shown_at : NULL;
    if (!call.shown_at && is_helper(p, chosen->item))
        call.shown_at = call.site;
    if (callee->self.choice && !spec_is_const_member(chosen->item))
        spec_designate(p, callee->self, callee->at);
    p->now.instance = spec_mix(spec_key(p, callee->at), (uintptr_t)chosen->item->body);
    p->now.call = &call;
    p->now.in_angles = false;
    spec_open_scope(p, chosen->scope)->self = object_of(p, callee, chosen);
    bind_parameters(p, chosen, callee->arguments);
    call.result = callee->symbol->name[0] == '<' ? &spec_void : spec_result_type(p, chosen->item);
    if (is_never_inlined(chosen->item))
        spec_mark_opaque(p);
    struct value result = run_body_once(p, callee, chosen);
    p->now = before;
    const bool is_reference = call.result->kind == TYPE_REFERENCE;
    if (is_reference)
        result = spec_dereference(p, result, callee->at);
    result.temporary = result.lvalue && (!is_reference || call.result->is_rvalue_reference);
    return result;
}

static struct value call_prototype(struct parser *p, const struct callee *callee,
                                   const struct overload *chosen)
{
    const struct cursor before = p->now;
    p->now.scope = chosen->scope;
    const bool constructs = callee->symbol->name[0] == '<';
    const struct type *result = constructs ? &spec_void : spec_result_type(p, chosen->item);
    p->now = before;
    struct values arguments = {0};
    for (uint32_t i = 0; i < callee->arguments.count; i++)
        spec_append(p, &arguments, callee->arguments.at[i]);
    if (callee->self.type && chosen->home)
        spec_append(p, &arguments, spec_address_of(p, callee->self));
    return spec_call_undefined(p, callee->at, arguments, &chosen->parameters, result);
}

static struct value call_chosen(struct parser *p, const struct callee *callee,
                                const struct overload *chosen)
{
    if (!chosen->item)
        return (struct value){0};
    const struct value result =
        (chosen->item->body ? inline_call : call_prototype)(p, callee, chosen);
    if (callee->symbol->name[0] == '<' && callee->self.type)
        spec_default_beside_base(p, callee->self, chosen->home->record);
    return result;
}

struct value spec_call(struct parser *p, const struct callee *callee)
{
    const bool has_builtin = spec_toolkit_has(p, callee);
    struct callee attempt = *callee;
    attempt.optional |= has_builtin;
    attempt.has_builtin = has_builtin;
    attempt.heeds_doubt = has_builtin && !spec_is_builtin(callee->symbol->name);
    const struct overload chosen = spec_choose_overload(p, &attempt);
    if (has_builtin && spec_toolkit_wins(p, callee, &chosen))
        return spec_call_toolkit(p, callee);
    return call_chosen(p, callee, &chosen);
}

/* It has no symbol if there is no such function. */
static struct callee member_callee(struct parser *p, struct value self, const char *name,
                                   struct values arguments, const struct token *at)
{
    const struct symbol *symbol = spec_member_symbol(p, self.type->scope, spec_name(p, name));
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        return (struct callee){0};
    return (struct callee){symbol, at, .arguments = arguments, .optional = true,
                           .self = symbol->entries->name ? self : (struct value){0}};
}

struct value spec_call_member(struct parser *p, struct value self, const char *name,
                              struct values arguments, const struct token *at)
{
    const struct callee callee = member_callee(p, self, name, arguments, at);
    return callee.symbol ? spec_call(p, &callee) : (struct value){0};
}

/* Compilers differ on whether "template <class T> operator T()" may give an operand its type. */
static void refuse_conversion_to_any(struct parser *p, const struct entry *entry,
                                     const struct token *at)
{
    for (; entry; entry = entry->next)
        if (entry->item->template_list && entry->item->parameters == entry->item->name + 2 &&
            !spec_is_explicit(entry->item))
            SPEC_FAIL(p, at, "an operand that converts to any type needs a cast");
}

struct value spec_call_conversion(struct parser *p, struct value self, const struct type *wanted,
                                  bool is_implicit, const struct token *at)
{
    const struct symbol *symbol = spec_member_symbol(p, self.type->scope, spec_name(p, "operator"));
    if (!symbol)
        return (struct value){0};
    if (!wanted)
        refuse_conversion_to_any(p, symbol->entries, at);
    return spec_call(p, &(struct callee){symbol, at, .self = self, .optional = true,
                                         .is_implicit = is_implicit, .wanted = wanted});
}

struct value spec_call_operator(struct parser *p, const char *op, struct values operands,
                                const struct token *at)
{
    bool has_class = false;
    for (uint32_t i = 0; i < operands.count; i++)
        has_class |= operands.at[i].type->kind == TYPE_RECORD || spec_is_enum(operands.at[i].type);
    if (!has_class)
        return (struct value){0};
    const char *name = spec_name(p, spec_format(&p->arena, "operator%s", op));
    const struct callee member = member_callee(
        p, operands.at[0], name, (struct values){operands.at + 1, operands.count - 1}, at);
    const struct overload own =
        member.symbol ? spec_choose_overload(p, &member) : (struct overload){0};
    if (own.item && !own.distance)
        return call_chosen(p, &member, &own);
    const struct symbol *symbol = spec_top_level(p, name, at, NULL);
    const struct callee callee = {symbol ? symbol : &(struct symbol){.name = name}, at,
                                  .arguments = operands, .optional = true, .is_unqualified = true};
    /* An enum has the built-in operators too, which no conversion beats. */
    const bool has_builtin = operands.at[0].type->kind != TYPE_RECORD &&
                             operands.at[operands.count - 1].type->kind != TYPE_RECORD;
    const struct overload other = spec_choose_overload(p, &callee);
    if (own.item && other.item && own.distance == other.distance)
        SPEC_FAIL(p, at, "both a member and a function fit this '%s'", op);
    if (!other.item || (own.item && own.distance < other.distance) ||
        (has_builtin && !other.is_exact))
        return call_chosen(p, &member, &own);
    return call_chosen(p, &callee, &other);
}

static struct value returned_value(struct parser *p, const struct type *type,
                                   const struct token *at)
{
    if (spec_sees(p, ";") || p->now.at->kind == TOKEN_END)
        return (struct value){.type = &spec_void};
    struct value value = spec_sees(p, "{") ? spec_temporary(p, type) : spec_expression(p);
    if (type->kind == TYPE_REFERENCE)
        return spec_address_of(p, spec_bind_variable(p, at, type, value));
    value = spec_rvalue(p, value);
    return spec_copy_of(p, spec_convert(p, value, spec_resolve_auto(type, value), at), at);
}

void spec_return(struct parser *p)
{
    const struct token *keyword = spec_next(p);
    struct call *call = p->now.call;
    const struct value value = returned_value(p, call ? call->result : &spec_void, keyword);
    spec_expect(p, ";");
    if (!call) {
        spec_emit(p, (struct bc_instruction){.op = BC_OP_EXIT});
        return;
    }
    struct frame *frame = p->now.frame;
    bool runtime = value.runtime;
    for (; frame->kind != FRAME_CALL; frame = frame->outer)
        runtime |= frame->runtime;
    call->returned = frame == p->now.frame;
    if (call->returned && !frame->has_join) {
        call->value = spec_snapshot(p, value);
        return;
    }
    frame->runtime |= runtime;
    if (value.ref && !call->holder) {
        call->holder = spec_private(p, value.type, keyword, true);
        call->holder->declared_at = 0;
    }
    if (value.ref)
        spec_store(p, spec_whole(p, call->holder, keyword),
                   spec_convert(p, value, call->holder->type, keyword));
    if (!call->returned)
        spec_leave(p, frame);
}

static bool captures_by_value(const struct token *list, const char *name)
{
    for (const struct token *at = list; at < list + list->span; at = spec_skip_to(at + 1, ","))
        if (at[1 + spec_is(at + 1, "&")].text == name)
            return !spec_is(at + 1, "&");
    return spec_is(list + 1, "=");
}

static void refuse_changing_pack(struct parser *p, const struct symbol *pack,
                                 const struct token *at)
{
    for (const struct symbol *element = pack->elements->first; element; element = element->next)
        if (element->value.lvalue &&
            (element->value.object->changes || !element->value.object->is_private))
            SPEC_FAIL(p, at, "the capture by value of a pack that may change is not supported");
}

/* Only a variable that changes needs a copy. */
static void capture(struct parser *p, const struct token *list, const struct token *name)
{
    const struct symbol *symbol = NULL;
    for (const struct scope *scope = p->now.scope; scope && !symbol; scope = scope->parent)
        symbol = spec_member_symbol(p, scope, name->text);
    if (symbol && symbol->elements && captures_by_value(list, name->text))
        refuse_changing_pack(p, symbol, name);
    if (!symbol || symbol->owner == p->now.scope || symbol->kind != SYMBOL_VALUE ||
        !symbol->value.lvalue || !captures_by_value(list, name->text))
        return;
    /* A host variable gets a new object when it changes. */
    if (!symbol->value.object->changes && (!p->on_host || symbol->owner->is_top))
        return;
    const struct value copy = spec_fresh(p, symbol->value.type, name);
    spec_initialise(p, copy, symbol->value);
    spec_declare(p, name->text, SYMBOL_VALUE, copy);
}

/* "[b = a * 2, &c = a]" */
static void init_captures(struct parser *p, const struct token *list)
{
    struct scope *members = p->now.scope;
    for (const struct token *at = list + 1; at < list + list->span;
         at = spec_skip_to(at, ",") + 1) {
        const struct token *name = at + spec_is(at, "&");
        if (spec_is(at, "*"))
            SPEC_FAIL(p, at, "the capture of *this is not supported");
        if (name->kind != TOKEN_NAME || !spec_is_any(name + 1, "= { ("))
            continue;
        const struct type *reference = spec_reference_to(&p->arena, &spec_auto, 0);
        p->now.at = name + 1;
        p->now.scope = members->parent;
        spec_expect(p, "=");
        const struct value value = spec_assignment(p);
        p->now.scope = members;
        spec_declare_bound(
            p, &(struct declarator){name, .type = name > at ? reference : &spec_auto}, value);
    }
}

struct value spec_lambda(struct parser *p)
{
    const struct token *list = p->now.at;
    struct item item = {.first = list, .start = spec_after(list)};
    if (spec_is(item.start, "<")) {
        item.template_list = item.start;
        item.start = spec_skip_angles(item.start);
    }
    const struct token *parameters = spec_skip_to(item.start, "( { ;");
    item.parameters = spec_is(parameters, "(") ? parameters : NULL;
    item.body = spec_skip_to(item.start, "{ ;");
    if (!spec_is(item.body, "{"))
        spec_expected(p, "an expression");
    struct scope *outer = p->now.scope;
    struct type *type = SPEC_NEW(&p->arena, struct type);
    *type = (struct type){.kind = TYPE_RECORD, .name = "a lambda", .size = 1, .align = 1};
    type->scope = spec_open_scope(p, outer);
    /* Its copies would share their captures. */
    type->has_state = spec_is(spec_skip_to(item.start, "mutable {"), "mutable");
    item.space = outer->space;
    init_captures(p, list);
    for (p->now.at = item.body; p->now.at < spec_after(item.body); spec_next(p))
        if (p->now.at->kind == TOKEN_NAME)
            capture(p, list, p->now.at);
    spec_declare_item(p, spec_name(p, "operator()"), item);
    p->now.scope = outer;
    struct value lambda = spec_fresh(p, type, list);
    lambda.temporary = true;
    return lambda;
}
