/* Fold expressions: "(x + ...)", "(... + x)", and either with a first or a last value. */
#include "read/source/pack.h"

struct fold {
    const struct token *opening, *op;
    const char *text;          /* of the operator */
    const struct token *extra; /* the operand that is no pack, or NULL */
    bool is_left;              /* the pack stands after the dots, and the extra operand is first */
    struct expansion expansion;
};

static uint32_t count_operands(const struct fold *fold)
{
    return fold->expansion.count + (fold->extra != NULL);
}

/* Goes to an operand, counted from the left. */
static void enter_operand(struct parser *p, const struct fold *fold, uint32_t index)
{
    const uint32_t skipped = fold->extra && fold->is_left;
    if (index < skipped || index - skipped == fold->expansion.count) {
        spec_leave_expansion(p, &fold->expansion);
        p->now.at = fold->extra;
    } else {
        spec_enter_element(p, &fold->expansion, index - skipped);
    }
}

static struct value operand(struct parser *p, const struct fold *fold, uint32_t index)
{
    enter_operand(p, fold, index);
    return spec_operators(p, INT_MAX);
}

/* The grouping of these makes no difference. */
static struct value in_sequence(struct parser *p, const struct fold *fold)
{
    struct value value = operand(p, fold, 0);
    for (uint32_t i = 1; i < count_operands(fold); i++) {
        spec_refuse_if_overloaded(p, value, fold->op);
        value = spec_rvalue(p, value);
        enter_operand(p, fold, i);
        value = spec_is(fold->op, ",") ? spec_operators(p, INT_MAX)
                                       : spec_logical(p, value, fold->opening + 1, fold->op);
    }
    return value;
}

static struct value settled(struct parser *p, struct value value)
{
    return spec_snapshot(p, spec_rvalue(p, value));
}

static struct value from_left(struct parser *p, const struct fold *fold)
{
    struct value value = operand(p, fold, 0);
    for (uint32_t i = 1; i < count_operands(fold); i++) {
        value = settled(p, value);
        value = spec_binary(p, fold->text, value, operand(p, fold, i), fold->op);
    }
    return value;
}

static struct value from_right(struct parser *p, const struct fold *fold)
{
    struct values operands = {0};
    for (uint32_t i = 0; i < count_operands(fold); i++)
        spec_append(p, &operands, settled(p, operand(p, fold, i)));
    struct value value = operands.at[operands.count - 1];
    for (uint32_t i = operands.count - 1; i-- > 0;) {
        enter_operand(p, fold, i); /* so that an overloaded operator is a new call each time */
        value = spec_binary(p, fold->text, operands.at[i], value, fold->op);
    }
    return value;
}

static struct value evaluate(struct parser *p, const struct fold *fold)
{
    const bool is_sequence = spec_is_any(fold->op, "&& || and or ,");
    if (!is_sequence && !spec_among(fold->text, "+ - * / % & | ^ << >> == != < <= >="))
        SPEC_FAIL(p, fold->op, "a fold over '%s' is not supported", fold->text);
    if (count_operands(fold))
        return (is_sequence ? in_sequence : fold->is_left ? from_left : from_right)(p, fold);
    if (!is_sequence)
        SPEC_FAIL(p, fold->op, "a fold over '%s' needs an operand", fold->text);
    return spec_is(fold->op, ",") ? (struct value){.type = &spec_void}
                                  : spec_number(p, &spec_bool, spec_is_any(fold->op, "&& and"));
}

static struct fold describe(struct parser *p, const struct token *opening, const struct token *dots)
{
    const struct token *closing = opening + opening->span;
    const bool has_left = dots > opening + 1;
    const bool has_right = dots + 1 < closing;
    const bool is_shift = spec_is(has_left ? dots - 1 : dots + 1, ">"); /* which is two tokens */
    const struct token *left_end = dots - 1 - is_shift;
    const struct token *right = MIN(dots + 2 + is_shift, closing);
    struct fold fold = {.opening = opening, .op = has_left ? left_end : dots + 1};
    fold.text = is_shift && spec_is(fold.op + 1, ">") ? ">>" : fold.op->text;
    fold.is_left = left_end <= opening || !spec_expansion(p, opening + 1, left_end).pack_count;
    fold.expansion = fold.is_left ? spec_bound_expansion(p, right, closing)
                                  : spec_bound_expansion(p, opening + 1, left_end);
    if (has_left && has_right)
        fold.extra = fold.is_left ? opening + 1 : right;
    return fold;
}

struct value spec_fold_expression(struct parser *p)
{
    const struct token *opening = p->now.at;
    const struct token *dots =
        p->now.scope && p->now.scope->sees_pack ? spec_fold_dots(opening) : NULL;
    if (!dots)
        return (struct value){0};
    const bool in_angles = p->now.in_angles;
    p->now.in_angles = false;
    const struct fold fold = describe(p, opening, dots);
    const struct value value = evaluate(p, &fold);
    spec_leave_expansion(p, &fold.expansion);
    p->now.at = spec_after(opening);
    p->now.in_angles = in_angles;
    return value;
}
