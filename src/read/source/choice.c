/* ?:, && and ||. Each is emitted as a branch, which is taken out again if its operands turn out to
 * have no effects. */
#include "read/source/parser.h"

struct choice {
    struct frame frame;
    guint mark;
    guint test; /* the index of the jump */
};

static struct bc_instruction *instruction_at(struct parser *p, guint index)
{
    return &g_array_index(p->program->code, struct bc_instruction, index);
}

static void begin(struct parser *p, struct choice *choice, const struct token *at,
                  struct value test, bool holds, uint32_t label)
{
    choice->mark = p->program->code->len;
    spec_open(p, &choice->frame, FRAME_CHOICE, at);
    choice->frame.runtime = test.runtime;
    spec_jump_if(p, test.ref, holds, label == UINT32_MAX ? choice->frame.end : label, 0);
    choice->test = p->program->code->len - 1;
}

/* May the code from `first` to `end` run in lanes that would have skipped it? */
static bool is_harmless(struct parser *p, guint first, guint end)
{
    spec_charge(p, (end - first) / 8);
    for (guint i = first; i < end; i++) {
        const struct bc_instruction *in = instruction_at(p, i);
        if (in->op == BC_OP_ISSUE)
            continue;
        const bool is_pure = bc_op_has(in->op, BC_WRITES) && !bc_op_has(in->op, BC_ACROSS_LANES);
        const bool may_be_undefined = in->flags & BC_CHECKED && !bc_op_has(in->op, BC_OVERFLOWS);
        if (!is_pure || may_be_undefined || *spec_register_flags(p, in->to))
            return false;
    }
    return true;
}

static void flatten(struct parser *p, const struct choice *choice)
{
    for (guint i = choice->mark; i < p->program->code->len; i++)
        if (bc_op_has(instruction_at(p, i)->op, BC_CONTROL))
            *instruction_at(p, i) = (struct bc_instruction){.op = BC_OP_ISSUE};
    p->now.frame = choice->frame.outer;
    p->issued++;
}

static struct value and_operand(struct parser *p) { return spec_operators(p, 2); }
static struct value or_operand(struct parser *p) { return spec_operators(p, 1); }

struct value spec_logical(struct parser *p, struct value left, const struct token *first,
                          const struct token *op)
{
    const bool is_or = spec_is_any(op, "|| or");
    struct value (*const operand)(struct parser *) = is_or ? or_operand : and_operand;
    uint64_t known = 0;
    left = spec_truth(p, left, op);
    if (spec_is_constant(p, left, &known) && known == is_or) {
        spec_unevaluated(p, operand);
        return left;
    }
    struct value result = {.type = &spec_bool, .ref = bc_register(p->program)};
    if (left.ref < 0) {
        result = spec_truth(p, operand(p), op);
        result.runtime |= left.runtime;
        return result;
    }
    struct choice choice;
    spec_move(p, 1, result.ref, left.ref);
    begin(p, &choice, op, left, is_or, UINT32_MAX);
    const struct value right = spec_truth(p, operand(p), op);
    result.runtime = left.runtime || right.runtime;
    if (is_harmless(p, choice.test + 1, p->program->code->len)) {
        flatten(p, &choice);
        result.ref = bc_binary(p->ir, is_or ? BC_OP_OR : BC_OP_AND, 1, left.ref, right.ref);
        return result;
    }
    instruction_at(p, choice.test)->branch = spec_branch(p, is_or ? "||" : "&&", op, first, op - 1);
    spec_move(p, 1, result.ref, right.ref);
    spec_close(p, &choice.frame);
    return result;
}

static struct value first_arm(struct parser *p) { return spec_enclosed(p, ":"); }

void spec_designate(struct parser *p, struct value value, const struct token *at)
{
    if (!value.choice)
        return;
    spec_learn(p, value.choice, FACT_DESIGNATES);
    SPEC_FAIL(p, at, "this use of ?: as an lvalue is not supported");
}

static bool is_lvalue(struct value value)
{
    return ((value.lvalue && !value.temporary) || value.choice) && value.type->kind != TYPE_ARRAY;
}

static bool is_variable(struct value value)
{
    return value.choice ? value.chooses_variables : value.object->is_private;
}

/* The loads of its arms are separate requests, unless the choice is needed as an lvalue. */
static struct value read_arm(struct parser *p, struct value arm, bool designates,
                             const struct token *at)
{
    if (!designates)
        return spec_rvalue(p, arm);
    spec_designate(p, arm, at);
    return spec_address_of(p, arm);
}

/* A proxy against a scalar, as in "inside ? tensor[i] : 0", takes the scalar's type. */
static bool converts_to(struct parser *p, const struct type *class, const struct type *scalar)
{
    if (class->kind != TYPE_RECORD || scalar->kind == TYPE_VOID || scalar->kind > TYPE_POINTER ||
        !spec_member_symbol(p, class->scope, spec_name(p, "operator")))
        return false;
    struct value argument = {.type = scalar, .ref = bc_register(p->program)};
    const struct callee constructor = {
        spec_member_symbol(p, class->scope, spec_name(p, SPEC_CONSTRUCTOR)), p->now.at,
        .arguments = {&argument, 1}, .optional = true, .is_implicit = true};
    return !constructor.symbol || !spec_choose_overload(p, &constructor).item;
}

static const struct type *type_of_choice(struct parser *p, const struct type *a,
                                         const struct type *b)
{
    if (converts_to(p, a, b))
        return b;
    if (converts_to(p, b, a))
        return a;
    if (spec_same_type(a, b) && b->qualifiers & ~a->qualifiers)
        return b;
    if (spec_same_type(a, b) || a->kind == TYPE_VOID || b->kind == TYPE_OPAQUE)
        return a;
    if (spec_is_number(a) && spec_is_number(b))
        return spec_common_type(a, b);
    const bool b_is_null = b->kind == TYPE_POINTER && b->element->kind == TYPE_VOID;
    return a->kind != TYPE_OPAQUE && (a->kind > b->kind || (a->kind == b->kind && b_is_null)) ? a
                                                                                              : b;
}

static const struct type *decayed(struct parser *p, struct value value)
{
    return value.type->kind == TYPE_ARRAY ? spec_rvalue(p, value).type : value.type;
}

static struct value decided(struct parser *p, struct value test, bool holds, const struct token *at)
{
    const struct value yes = holds ? first_arm(p) : spec_unevaluated(p, first_arm);
    const struct value no = holds ? spec_unevaluated(p, spec_assignment) : spec_assignment(p);
    if (is_lvalue(yes) && is_lvalue(no) && spec_same_type(yes.type, no.type))
        return holds ? yes : no;
    const struct type *type = type_of_choice(p, decayed(p, yes), decayed(p, no));
    struct value result = spec_copy_of(p, spec_convert(p, holds ? yes : no, type, at), at);
    result.runtime |= test.runtime;
    return result;
}

static struct value selected(struct parser *p, struct value test, struct value yes, struct value no)
{
    return (struct value){.type = yes.type,
                          .ref = bc_select(p->ir, spec_bits(yes.type), test.ref, yes.ref, no.ref),
                          .object = spec_either(p, yes.object, no.object),
                          .runtime = test.runtime || yes.runtime || no.runtime};
}

/* `arms` gets them as they were written. */
static struct value undecided(struct parser *p, struct value test, const struct token *first,
                              struct value arms[2])
{
    /* The type is known only after both arms, so the end of the first is emitted last. */
    struct choice choice;
    const struct token *at = p->now.at - 1;
    const bool designates = spec_knows(p, spec_key(p, at), FACT_DESIGNATES);
    const uint32_t otherwise = bc_label(p->program);
    const uint32_t end_of_first = bc_label(p->program);
    begin(p, &choice, at, test, false, otherwise);
    struct value yes = read_arm(p, arms[0] = first_arm(p), designates, at);
    const bool is_plain = is_harmless(p, choice.test + 1, p->program->code->len);
    spec_jump(p, end_of_first);
    spec_label(p, otherwise);
    const guint second = p->program->code->len;
    const struct value no = read_arm(p, arms[1] = spec_assignment(p), designates, at);
    const struct type *type = type_of_choice(p, yes.type, no.type);
    if (is_plain && yes.ref && no.ref && yes.type->kind != TYPE_RECORD &&
        no.type->kind != TYPE_RECORD && is_harmless(p, second, p->program->code->len)) {
        flatten(p, &choice);
        yes = spec_convert(p, yes, type, at);
        return selected(p, test, yes, spec_convert(p, no, type, at));
    }
    instruction_at(p, choice.test)->branch = spec_branch(p, "?:", at, first, at - 1);
    struct value result = {.type = type};
    if (type->kind != TYPE_VOID) {
        result = spec_whole(p, spec_private(p, type, at, true), at);
        result.object->declared_at = 0;
        spec_store(p, result, spec_convert(p, no, type, at));
    }
    spec_jump(p, choice.frame.end);
    spec_label(p, end_of_first);
    if (result.lvalue)
        spec_store(p, result, spec_convert(p, yes, type, at));
    choice.frame.runtime |= no.runtime;
    spec_close(p, &choice.frame);
    return spec_rvalue(p, result);
}

struct value spec_conditional(struct parser *p)
{
    const struct token *first = p->now.at;
    struct value test = spec_operators(p, 0);
    const struct token *at = p->now.at;
    if (!spec_accept(p, "?"))
        return test;
    uint64_t known = 0;
    test = spec_truth(p, test, at);
    if (spec_is_constant(p, test, &known))
        return decided(p, test, known, at);
    struct value arms[2];
    struct value result = undecided(p, test, first, arms);
    if (spec_knows(p, spec_key(p, at), FACT_DESIGNATES)) {
        result = spec_dereference(p, result, first);
        result.last = p->now.at - 1;
    } else if (is_lvalue(arms[0]) && is_lvalue(arms[1]) &&
               spec_same_type(arms[0].type, arms[1].type)) {
        result.choice = spec_key(p, at);
        result.chooses_variables = is_variable(arms[0]) && is_variable(arms[1]);
        result.qualifiers = arms[0].qualifiers | arms[1].qualifiers;
    } else {
        result.temporary = result.lvalue;
    }
    return result;
}
