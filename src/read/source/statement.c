/* Statements. */
#include "read/source/range.h"

static void simple_statement(struct parser *p);

static void statement_in_scope(struct parser *p)
{
    struct scope *outer = p->now.scope;
    spec_open_scope(p, outer);
    spec_statement(p);
    p->now.scope = outer;
}

static void skip_statement(struct parser *p)
{
    p->now.at = spec_skip_statement(p->context, p->now.at);
}

static bool is_label(const struct token *at)
{
    return at->kind == TOKEN_NAME && spec_is(at + 1, ":") && !spec_is_any(at, "default case") &&
           spec_is_any(at - 1, "; { } :");
}

/* The statements before a label are a frame, which a goto among them leaves. */
static void statements_until(struct parser *p, const struct token *end)
{
    const struct token *label = NULL;
    for (const struct token *at = p->now.at; p->unit->has_goto && at < end; at = spec_after(at))
        label = is_label(at) ? at : label;
    if (label) {
        struct frame frame;
        spec_open(p, &frame, FRAME_LABEL, label);
        frame.label = label->text;
        statements_until(p, label);
        spec_close(p, &frame);
        p->now.at = label + 2;
    }
    while (p->now.at < end && !(p->now.call && p->now.call->returned))
        spec_statement(p);
}

void spec_block(struct parser *p)
{
    const struct token *opening = spec_expect(p, "{");
    struct scope *outer = p->now.scope;
    spec_open_scope(p, outer);
    statements_until(p, opening + opening->span);
    p->now.at = opening + opening->span;
    spec_next(p);
    p->now.scope = outer;
}

struct value spec_statement_expression(struct parser *p)
{
    const struct token *opening = spec_next(p);
    const struct token *closing = opening + opening->span;
    const struct token *last = opening + 1;
    struct scope *outer = p->now.scope;
    struct value value = {.type = &spec_void};
    struct frame frame;
    for (const struct token *next;
         (next = spec_skip_statement(p->context, last)) < closing && next > last;)
        last = next;
    spec_open(p, &frame, FRAME_CHOICE, opening);
    spec_open_scope(p, outer);
    statements_until(p, last);
    if (last < closing && !spec_scan_item(p->context, last).is_statement &&
        !spec_is_any(last, "; break continue goto") && !spec_starts_type(p))
        value = spec_rvalue(p, spec_enclosed(p, ";"));
    statements_until(p, closing);
    spec_close(p, &frame);
    p->now.scope = outer;
    spec_expect(p, "}");
    spec_expect(p, ")");
    return value;
}

static void go_to(struct parser *p)
{
    spec_next(p);
    const struct token *name = spec_expect_name(p);
    struct frame *target = p->now.frame;
    bool runtime = false;
    for (; target && target->kind != FRAME_CALL && target->label != name->text;
         target = target->outer)
        runtime |= target->runtime;
    if (!target || target->kind == FRAME_CALL)
        SPEC_FAIL(p, name, "goto may only jump forward, to a label in a block around it");
    target->runtime |= runtime;
    spec_leave(p, target);
    spec_expect(p, ";");
}

static struct value if_condition(struct parser *p, const struct token *keyword)
{
    const bool is_constexpr = spec_accept(p, "constexpr");
    spec_expect(p, "(");
    if (spec_is(spec_skip_to(p->now.at, ";"), ";")) {
        simple_statement(p);
    } else if (spec_starts_type(p)) {
        struct specifiers specifiers = spec_specifiers(p);
        const struct declarator declarator = spec_declarator(p, &specifiers);
        if (!declarator.name || !spec_accept(p, "="))
            spec_expected(p, "a condition");
        return spec_truth(p, spec_declare_bound(p, &declarator, spec_enclosed(p, ")")), keyword);
    }
    const struct value test =
        spec_truth(p, is_constexpr ? spec_constant(p) : spec_expression(p), keyword);
    spec_expect(p, ")");
    return test;
}

/* A chain of else-ifs shares one join. A branch that a compiler would drop is not even parsed. */
static void if_statement(struct parser *p)
{
    struct frame frame = {0};
    struct scope *outer = p->now.scope;
    bool taken = false;
    spec_open_scope(p, outer);
    for (bool more = true; more;) {
        const struct token *keyword = spec_next(p);
        const struct value test = if_condition(p, keyword);
        uint64_t holds = 0;
        if (!test.runtime && spec_is_constant(p, test, &holds)) {
            taken = holds;
            (taken ? statement_in_scope : skip_statement)(p);
        } else {
            const uint32_t otherwise = bc_label(p->program);
            if (!frame.has_join)
                spec_open(p, &frame, FRAME_CHOICE, keyword);
            frame.runtime |= test.runtime;
            spec_jump_if(p, test.ref, false, otherwise,
                         spec_branch(p, "if", keyword, keyword + 2, p->now.at - 2));
            statement_in_scope(p);
            if (spec_sees(p, "else"))
                spec_jump(p, frame.end);
            spec_label(p, otherwise);
        }
        if (!spec_accept(p, "else"))
            break;
        more = !taken && spec_sees(p, "if");
        if (!more)
            (taken ? skip_statement : statement_in_scope)(p);
    }
    if (frame.has_join)
        spec_close(p, &frame);
    p->now.scope = outer;
}

static void loop_body(struct parser *p, const struct token *keyword)
{
    struct frame trip;
    spec_open(p, &trip, FRAME_TRIP, keyword);
    statement_in_scope(p);
    spec_close(p, &trip);
}

/* The test is written from `first` to `last`. */
static void leave_loop_unless(struct parser *p, const struct token *keyword, struct value test,
                              const struct token *first, const struct token *last)
{
    struct frame *loop = p->now.frame;
    uint64_t holds = 1;
    /* "do { } while (0)" is no loop. */
    const bool is_once = !test.runtime && spec_is_constant(p, test, &holds) && !holds;
    loop->runtime = test.runtime || keyword->not_unrolled;
    if (is_once)
        spec_jump(p, loop->end);
    else
        spec_jump_if(p, test.ref, false, loop->end, spec_branch(p, "loop", keyword, first, last));
}

/* Leaves the loop unless the condition before `closing` holds. */
static void loop_test(struct parser *p, const struct token *keyword, const char *closing)
{
    const struct token *first = p->now.at;
    const struct value test =
        spec_truth(p,
                   spec_is(keyword, "for") && spec_sees(p, closing) ? spec_number(p, &spec_bool, 1)
                                                                    : spec_expression(p),
                   keyword);
    leave_loop_unless(p, keyword, test, first, spec_expect(p, closing) - 1);
}

static void simple_statement(struct parser *p)
{
    p->now.statement = p->now.at;
    if (spec_accept(p, ";"))
        return;
    if (spec_is_any(p->now.at, "using namespace static_assert _Static_assert") ||
        spec_starts_type(p)) {
        spec_declaration(p);
        return;
    }
    const struct value value = spec_expression(p);
    if (value.lvalue && value.type->kind == TYPE_ARRAY && !value.object->is_private &&
        !spec_is(p->now.statement, "("))
        SPEC_FAIL(p, value.first, "this is a whole %s; an access needs all its subscripts",
                  SPEC_TYPE(p, value.type));
    spec_rvalue(p, value);
    spec_expect(p, ";");
}

static void for_loop(struct parser *p, const struct token *keyword, const struct token *opening)
{
    const struct token *step = (loop_test(p, keyword, ";"), p->now.at);
    p->now.at = spec_after(opening);
    loop_body(p, keyword);
    const struct token *end = p->now.at;
    p->now.at = step;
    if (!spec_accept(p, ")"))
        spec_rvalue(p, spec_enclosed(p, ")"));
    p->now.at = end;
}

static void range_loop(struct parser *p, const struct token *keyword, const struct range_for *range)
{
    leave_loop_unless(p, keyword, spec_range_goes_on(p, range), range->declaration, p->now.at - 2);
    spec_declare_range_element(p, range);
    loop_body(p, keyword);
    spec_step_range(p, range);
}

/* Runs what comes before the first trip of a for. The range has no colon unless it is over one. */
static struct range_for start_for(struct parser *p)
{
    if (!spec_range_colon(p->now.at))
        simple_statement(p);
    const struct token *colon = spec_range_colon(p->now.at);
    return colon ? spec_begin_range(p, colon) : (struct range_for){0};
}

static void loop_statement(struct parser *p)
{
    const struct token *keyword = spec_next(p);
    const struct token *opening = spec_is(keyword, "do") ? keyword : spec_expect(p, "(");
    const uint32_t top = bc_label(p->program);
    struct scope *outer = p->now.scope;
    struct frame loop;
    spec_open_scope(p, outer);
    const struct range_for range = spec_is(keyword, "for") ? start_for(p) : (struct range_for){0};
    spec_open(p, &loop, FRAME_LOOP, keyword);
    spec_label(p, top);
    spec_note_loop(p, top, keyword);
    if (range.colon) {
        range_loop(p, keyword, &range);
    } else if (spec_is(keyword, "for")) {
        for_loop(p, keyword, opening);
    } else if (spec_is(keyword, "while")) {
        loop_test(p, keyword, ")");
        loop_body(p, keyword);
    } else {
        loop_body(p, keyword);
        spec_expect(p, "while");
        spec_expect(p, "(");
        loop_test(p, keyword, ")");
        spec_expect(p, ";");
    }
    spec_jump(p, top);
    spec_close(p, &loop);
    p->now.scope = outer;
}

static void break_or_continue(struct parser *p)
{
    const struct token *keyword = spec_next(p);
    const bool breaks = spec_is(keyword, "break");
    const struct frame *target = p->now.frame;
    while (target && target->kind != FRAME_CALL &&
           !(breaks ? target->kind == FRAME_LOOP || target->kind == FRAME_SWITCH
                    : target->kind == FRAME_TRIP))
        target = target->outer;
    if (!target || target->kind == FRAME_CALL)
        SPEC_FAIL(p, keyword, "'%s' is outside a loop", keyword->text);
    spec_leave(p, target);
    spec_expect(p, ";");
}

void spec_statement(struct parser *p)
{
    spec_descend(p);
    if (spec_sees(p, "["))
        p->now.at = spec_skip_attributes(p->now.at);
    if (spec_is_any(p->now.at, "__attribute__ __attribute") &&
        spec_is_any(spec_skip_attributes(p->now.at), "for while do ;"))
        p->now.at = spec_skip_attributes(p->now.at);
    const struct token *first = p->now.at;
    if (spec_is(first, "{"))
        spec_block(p);
    else if (spec_is(first, "if"))
        if_statement(p);
    else if (spec_is_any(first, "for while do"))
        loop_statement(p);
    else if (spec_is(first, "switch"))
        spec_switch(p);
    else if (spec_is_any(first, "break continue"))
        break_or_continue(p);
    else if (spec_is(first, "return"))
        spec_return(p);
    else if (spec_is_any(first, "asm __asm__ __asm"))
        spec_asm(p);
    else if (spec_is_any(first, "case default"))
        SPEC_FAIL(p, first, "'%s' must stand directly in the block of its switch", first->text);
    else if (spec_is(first, "goto"))
        go_to(p);
    else
        simple_statement(p);
    spec_ascend(p);
}
