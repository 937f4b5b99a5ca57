/* A switch is a row of arms. Each runs for the lanes that enter there or fall into it, together. */
#include "read/source/parser.h"

/* Longer rows of cases or arms become trees, so that a warp need not test them all. */
enum { MOST_IN_A_ROW = 16, GROUPS = 4 };

static bool is_label(const struct token *at) { return spec_is_any(at, "case default"); }

/* Arms are numbered from 1. */
struct label {
    uint64_t value, arm;
};

struct labels {
    GArray *cases;      /* struct label */
    uint64_t otherwise; /* the arm of `default`, or 0 */
    uint64_t arms;
};

static struct labels read_labels(struct parser *p, const struct type *type)
{
    const struct token *opening = p->now.at;
    struct labels labels = {spec_array(&p->arena, sizeof(struct label)), 0, 0};
    for (spec_expect(p, "{"); !spec_sees(p, "}");) {
        for (labels.arms += is_label(p->now.at); is_label(p->now.at); spec_expect(p, ":")) {
            const struct token *keyword = spec_next(p);
            struct label label = {.arm = labels.arms};
            if (spec_is(keyword, "default")) {
                labels.otherwise = labels.arms;
                continue;
            }
            const struct value value = spec_convert(p, spec_constant(p), type, keyword);
            if (!bc_constant_value(p->program, value.ref, &label.value))
                SPEC_FAIL(p, keyword, "this case is not a constant");
            g_array_append_val(labels.cases, label);
        }
        const struct token *end = spec_skip_statement(p->context, p->now.at);
        if (end == p->now.at && !spec_sees(p, "}"))
            spec_expected(p, "a statement");
        p->now.at = end;
    }
    p->now.at = opening + 1;
    return labels;
}

static bc_ref try_each(struct parser *p, struct value value, const struct label *cases, guint count,
                       uint64_t otherwise)
{
    bc_ref entry = bc_constant(p->program, otherwise);
    for (const struct label *label = cases; label < cases + count; label++)
        entry = bc_select(p->ir, 32,
                          bc_binary(p->ir, BC_OP_EQUAL, spec_bits(value.type), value.ref,
                                    bc_constant(p->program, label->value)),
                          bc_constant(p->program, label->arm), entry);
    return entry;
}

/* The arm at which each lane enters, or 0 if there is none. The cases are in order of value. */
static bc_ref entry_arm(struct parser *p, struct value value, const struct label *cases,
                        guint count, uint64_t otherwise)
{
    if (count <= MOST_IN_A_ROW || value.ref < 0)
        return try_each(p, value, cases, count, otherwise);
    const guint half = count / 2;
    const bc_ref is_low = bc_ordered(p->ir, BC_OP_LESS, spec_bits(value.type), false, value.ref,
                                     bc_constant(p->program, cases[half].value));
    const bc_ref entry = spec_variable(p);
    spec_move(p, 32, entry, bc_constant(p->program, otherwise));
    for (guint is_high = 0; is_high < 2; is_high++) {
        struct frame frame;
        spec_open(p, &frame, FRAME_CHOICE, p->now.at);
        spec_jump_if(p, is_low, is_high, frame.end, 0);
        spec_move(p, 32, entry,
                  entry_arm(p, value, is_high ? cases + half : cases, is_high ? count - half : half,
                            otherwise));
        spec_close(p, &frame);
    }
    return entry;
}

static void arm(struct parser *p)
{
    while (is_label(p->now.at)) {
        if (spec_is(spec_next(p), "case"))
            spec_constant(p);
        spec_expect(p, ":");
    }
    while (!is_label(p->now.at) && !spec_sees(p, "}"))
        spec_statement(p);
}

/* Reads the arms after the first `done`, up to `last`. `passed` is how many a lane passes over. */
static void arms(struct parser *p, bc_ref passed, uint64_t done, uint64_t last)
{
    const uint64_t group = last - done <= MOST_IN_A_ROW ? 1 : bc_divide_up(last - done, GROUPS);
    for (uint64_t end; done < last; done = end) {
        struct frame frame;
        end = MIN(done + group, last);
        spec_open(p, &frame, FRAME_CHOICE, p->now.at);
        /* Lanes that entered earlier and are still here have fallen through. */
        spec_jump_if(p, bc_binary(p->ir, BC_OP_LESS, 32, passed, bc_constant(p->program, end)),
                     false, frame.end, 0);
        if (group == 1)
            arm(p);
        else
            arms(p, passed, done, end);
        spec_close(p, &frame);
    }
}

static int by_value(gconstpointer left, gconstpointer right)
{
    return BC_COMPARE(((const struct label *)left)->value, ((const struct label *)right)->value);
}

void spec_switch(struct parser *p)
{
    const struct token *keyword = spec_next(p);
    spec_expect(p, "(");
    struct value value = spec_rvalue(p, spec_enclosed(p, ")"));
    const struct token *last = p->now.at - 2;
    value = spec_convert(
        p, value, spec_is_integer(value.type) ? spec_promoted(value.type) : &spec_int, keyword);
    struct scope *outer = p->now.scope;
    struct frame frame;
    const struct labels labels = read_labels(p, value.type);
    g_array_sort(labels.cases, by_value);
    const bc_ref entry = entry_arm(p, value, (const struct label *)labels.cases->data,
                                   labels.cases->len, labels.otherwise);
    const uint32_t branch =
        value.runtime || value.ref > 0 ? spec_branch(p, "switch", keyword, keyword + 2, last) : 0;
    spec_open_scope(p, outer);
    spec_open(p, &frame, FRAME_SWITCH, keyword);
    frame.runtime = value.runtime;
    if (branch)
        spec_emit(p, (struct bc_instruction){.op = BC_OP_FORK, .a = entry, .index = branch});
    while (!is_label(p->now.at) && !spec_sees(p, "}"))
        spec_declaration(p);
    arms(p, bc_binary(p->ir, BC_OP_SUBTRACT, 32, entry, bc_constant(p->program, 1)), 0,
         labels.arms);
    spec_expect(p, "}");
    spec_close(p, &frame);
    p->now.scope = outer;
}
