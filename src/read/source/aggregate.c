/* Warp-aggregated atomics. Where ptxas can tell that all lanes have one address, it combines their
 * operands, and one lane makes the request. */
#include "read/source/aggregate.h"

enum { MOST_SCANS = 8, NEVER = G_MAXINT };

struct open_join {
    guint first;
    guint farthest, farthest_apart; /* that a jump in it goes; and one that only some lanes take */
    bool is_divergent;
};

struct analysis {
    struct parser *p;
    const struct bc_instruction *code;
    guint *labels;      /* their positions */
    guint *varies_from; /* by register: from where in the code it may differ between lanes */
    bool has_uniform_votes, has_changed;
};

bool spec_names_reduction(const char *function)
{
    static const char *const parts[] = {"Add",  "Sub",  "Min",  "Max",  "And",  "Or",  "Xor",
                                        "_add", "_sub", "_min", "_max", "_and", "_or", "_xor"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (strstr(function, parts[i]))
            return true;
    return false;
}

static uint64_t key_of(uint32_t site) { return spec_mix(6, site); }

void spec_note_reduction(struct parser *p, guint first, struct reduction reduction)
{
    for (guint i = first; p->config->merges && i < p->program->code->len; i++) {
        const struct bc_instruction *in =
            &g_array_index(p->program->code, struct bc_instruction, i);
        if (in->op != BC_OP_ACCESS || in->flags & BC_GENERIC)
            continue;
        struct reduction *kept = SPEC_NEW(&p->arena, struct reduction);
        *kept = reduction;
        spec_remember(p, key_of(in->index), kept);
        spec_learn(p, 0, FACT_HAS_REDUCTION);
    }
}

static bool varies(const struct analysis *a, bc_ref ref, guint position)
{
    return ref > 0 && a->varies_from[ref] <= position;
}

static bool result_varies(const struct analysis *a, guint i)
{
    const struct bc_instruction *in = &a->code[i];
    switch (in->op) {
    case BC_OP_SPECIAL:
        return in->index <= BC_THREAD_Z || in->index == BC_LANE || in->index == BC_WARP;
    case BC_OP_TICKET: return true;
    case BC_OP_SHUFFLE:
    case BC_OP_BALLOT: return !a->has_uniform_votes;
    default: break;
    }
    if (in->op == BC_OP_UNKNOWN && !in->a)
        return !(in->flags & BC_UNIFORM) && in->index != BC_REASON_UNSET;
    return varies(a, in->a, i) || varies(a, in->b, i) || varies(a, in->c, i) ||
           varies(a, in->guard, i);
}

static void mark(struct analysis *a, bc_ref ref, guint from)
{
    a->has_changed |= !varies(a, ref, from);
    a->varies_from[ref] = MIN(a->varies_from[ref], from);
}

/* Only variables: the other registers are set once, and follow their operands. */
static void mark_written(struct analysis *a, guint first, guint end, guint from)
{
    for (const struct bc_instruction *in = a->code + first; in < a->code + end; in++)
        if (in->to && *spec_register_flags(a->p, in->to) & REGISTER_VARIABLE)
            mark(a, in->to, from);
}

/* What some lanes set differs once all meet again. */
static void close_join(struct analysis *a, struct open_join *outer, const struct open_join *join,
                       guint end)
{
    if (join->is_divergent)
        mark_written(a, join->first, end, end);
    outer->farthest = MAX(outer->farthest, join->farthest);
    outer->farthest_apart =
        MAX(outer->farthest_apart, join->is_divergent ? join->farthest : join->farthest_apart);
}

/* All that a loop sets differs if its lanes may leave it one by one. */
static void follow_jump(struct analysis *a, struct open_join *join, guint i)
{
    const struct bc_instruction *in = &a->code[i];
    const guint target = in->op == BC_OP_EXIT ? NEVER : a->labels[in->index];
    const bool parts = varies(a, in->guard, i);
    if (target < i && (parts || join->farthest_apart > i))
        mark_written(a, target, i, target);
    join->is_divergent |= parts;
    join->farthest = MAX(join->farthest, target);
    join->farthest_apart = MAX(join->farthest_apart, parts ? target : 0);
}

static void scan(struct analysis *a, guint length)
{
    g_autoptr(GArray) joins = BC_ARRAY_OF(struct open_join);
    g_array_append_vals(joins, &(struct open_join){0}, 1);
    for (guint i = 0; i < length; i++) {
        const struct bc_instruction *in = &a->code[i];
        struct open_join *inner = &g_array_index(joins, struct open_join, joins->len - 1);
        if (in->op == BC_OP_JOIN) {
            g_array_append_vals(joins, &(struct open_join){.first = i}, 1);
        } else if (in->op == BC_OP_WAIT && joins->len > 1) {
            close_join(a, inner - 1, inner, i);
            g_array_set_size(joins, joins->len - 1);
        } else if (in->op == BC_OP_JUMP || in->op == BC_OP_EXIT) {
            follow_jump(a, inner, i);
        } else if (in->to && result_varies(a, i)) {
            mark(a, in->to, 0);
        }
    }
}

static struct analysis find_varying(struct parser *p, bool has_uniform_votes)
{
    const struct bc_program *program = p->program;
    struct analysis a = {
        p,
        (const void *)program->code->data,
        spec_allocate(&p->arena, program->labels * sizeof *a.labels),
        spec_allocate(&p->arena, ((size_t)program->registers + 1) * sizeof *a.varies_from),
        has_uniform_votes,
        .has_changed = true};
    for (guint i = 0; i < program->code->len; i++)
        if (a.code[i].op == BC_OP_LABEL)
            a.labels[a.code[i].index] = i;
    for (bc_ref ref = 1; ref <= program->registers; ref++)
        a.varies_from[ref] = NEVER;
    /* The engine checks the addresses too, so a search that stops early does little harm. */
    for (int scans = 0; a.has_changed && scans < MOST_SCANS; scans++) {
        a.has_changed = false;
        scan(&a, program->code->len);
    }
    return a;
}

/* Equal steps need only a count of the lanes. Others need REDUX, or shuffles among all 32. */
static uint16_t flags_for(const struct reduction *reduction, bool operand_varies, bool has_redux)
{
    if (reduction->adds && !operand_varies)
        return BC_AGGREGATED;
    if (reduction->is_wide || (reduction->is_used && !reduction->adds))
        return 0;
    return has_redux && !reduction->is_used ? BC_AGGREGATED : BC_AGGREGATED | BC_IF_WHOLE_WARP;
}

void spec_aggregate(struct parser *p)
{
    if (!p->config->merges || !spec_knows(p, 0, FACT_HAS_REDUCTION))
        return;
    const struct target_traits target = spec_target(p);
    const struct analysis a = find_varying(p, target.has_uniform_votes);
    for (guint i = 0; i < p->program->code->len; i++) {
        struct bc_instruction *in = &g_array_index(p->program->code, struct bc_instruction, i);
        const struct reduction *reduction =
            in->op == BC_OP_ACCESS ? spec_recall(p, key_of(in->index)) : NULL;
        if (reduction && !varies(&a, in->a, i))
            in->flags |= flags_for(reduction, varies(&a, reduction->operand, i), target.has_redux);
    }
}
