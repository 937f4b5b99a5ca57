/* The step of a subscript: an addend that is a constant once loops are unrolled. A compiler merges
 * neighbours only if the step is kept out of the swizzle. */
#include "read/source/rewrite.h"

enum { MOST_VARIABLES_TO_FOLLOW = 3 };

static bool is_loop_counter(const struct whole_text *text, const struct token *name)
{
    BC_EACH_POINTER (const struct token, mention, spec_mentions(text, name)) {
        const struct token *opening = spec_enclosing(text, mention);
        if (opening && spec_is(opening - 1, "for") && spec_is(mention + 1, "=") && mention < name &&
            name < spec_scope_end(text, opening))
            return true;
    }
    return false;
}

bool spec_is_step(const struct whole_text *text, const struct token *token)
{
    return token->kind == TOKEN_NUMBER ||
           (token->kind == TOKEN_NAME && is_loop_counter(text, token));
}

bool spec_is_sum(const struct whole_text *text, const struct token *first, const struct token *end)
{
    for (const struct token *at = first; at < end; at += at->span + 1)
        if ((at->kind == TOKEN_MARK && !spec_is_any(at, "+ - * / % ( [ . ->")) ||
            !spec_is_one_operand(text, at))
            return false;
    return true;
}

static bool may_be_declared(const struct token *name)
{
    return spec_is_declared_with(name, "") || spec_is_declared_with(name, "&") ||
           (spec_is_any(name - 1, ", *") && spec_is(name + 1, "="));
}

/* The last declaration of a name before `use`. NULL if the one before it is in the same scope, as
 * in another arm of an #if. */
static const struct token *last_declaration(const struct whole_text *text, const struct token *name,
                                            const struct token *use)
{
    const struct token *last = NULL;
    const struct token *earlier = NULL;
    BC_EACH_POINTER (const struct token, mention, spec_mentions(text, name)) {
        if (mention < use && may_be_declared(mention)) {
            earlier = last;
            last = mention;
        }
    }
    return earlier && spec_enclosing(text, earlier) == spec_enclosing(text, last) ? NULL : last;
}

/* A lambda may not have captured the counter. */
static bool is_in_lambda(const struct whole_text *text, const struct token *use,
                         const struct token *after)
{
    for (const struct token *at = use; (at = spec_enclosing(text, at)) > after;) {
        const bool follows_condition =
            spec_is(at - 1, ")") && spec_is_any(spec_enclosing(text, at - 1) - 1, "for if while");
        if (spec_is(at, "{") && !follows_condition && !spec_is(at - 1, "else"))
            return true;
    }
    return false;
}

/* Would the name, written at `use`, be the integer counter of a loop around it? */
static bool counts_loop_around(const struct whole_text *text, const struct token *name,
                               const struct token *use)
{
    const struct token *declared = last_declaration(text, name, use);
    const struct token *opening = declared ? spec_enclosing(text, declared) : NULL;
    return opening && spec_is(opening - 1, "for") &&
           spec_is_any(declared - 1, "int unsigned uint int32_t uint32_t size_t") &&
           use < spec_skip_statement(text->p->context, opening - 1) &&
           !is_in_lambda(text, use, opening);
}

static const struct token *counter_in(const struct whole_text *text, const struct token *first,
                                      const struct token *end, const struct token *use,
                                      uint32_t depth);

/* `name` itself, or an addend of its initialiser. */
static const struct token *counter_behind(const struct whole_text *text, const struct token *name,
                                          const struct token *use, uint32_t depth)
{
    if (counts_loop_around(text, name, use))
        return name;
    const struct token *declared = last_declaration(text, name, name);
    if (depth == MOST_VARIABLES_TO_FOLLOW || !declared || !spec_is(declared + 1, "=") ||
        use >= spec_scope_end(text, declared))
        return NULL;
    return counter_in(text, declared + 2, spec_skip_to(declared + 2, "; ,"), use, depth + 1);
}

/* Of several counters, that of the innermost loop. */
static const struct token *counter_in(const struct whole_text *text, const struct token *first,
                                      const struct token *end, const struct token *use,
                                      uint32_t depth)
{
    const struct token *found = NULL;
    if (!spec_is_sum(text, first, end))
        return NULL;
    for (const struct token *at = first; at < end; at += at->span + 1) {
        const bool is_addend = at->kind == TOKEN_NAME && (at == first || spec_is(at - 1, "+")) &&
                               (at + 1 == end || spec_is_any(at + 1, "+ -"));
        const struct token *counter = is_addend ? counter_behind(text, at, use, depth) : NULL;
        if (counter &&
            (!found || last_declaration(text, counter, use) > last_declaration(text, found, use)))
            found = counter;
    }
    return found;
}

const struct token *spec_hidden_step(const struct whole_text *text, const struct token *opening)
{
    const struct token *closing = opening + opening->span;
    /* A macro may also be expanded where there is no such counter. */
    if (!spec_is_in_place(closing))
        return NULL;
    return counter_in(text, opening + 1, closing, opening, 0);
}
