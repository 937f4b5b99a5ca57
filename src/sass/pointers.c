/* High words are followed through moves and sums. An integer that is added to a pointer is either
 * scaled first, which loses its trail, or leaves two suspects in the sum, which proves neither. */
#include "sass/pointers.h"

#include <string.h>

/* Any value that may be a pointer, but is no suspect. */
#define STRANGER bc_bit(BC_MOST_SUSPECTS)

struct trail {
    uint64_t terms, sole;
    bc_ref guard; /* of the last assignment, negated for BC_UNLESS */
};

struct tracer {
    const struct bc_program *program;
    uint32_t lasting;
    struct trail *trail;     /* by register */
    struct trail **at_label; /* what the jumps seen so far bring */
    bool *is_wide;           /* by register: its low word is no high word */
    bool *is_behind;         /* by label */
    bool thorough, first_pass, changed;
    struct bc_evidence found;
};

static struct trail trail_of(const struct tracer *tracer, bc_ref ref, uint32_t bits)
{
    uint64_t value = 0;
    if (!bc_constant_value(tracer->program, ref, &value))
        return tracer->trail[ref];
    const uint64_t high = bits == 64 ? value >> 32 : value;
    const bool is_address = high >= BC_LOCAL_WINDOW >> 32 && high <= INT32_MAX;
    return (struct trail){.terms = is_address ? STRANGER : 0};
}

static struct trail either(struct trail a, struct trail b)
{
    return (struct trail){a.terms | b.terms, a.sole | b.sole, 0};
}

static void note_order(struct tracer *tracer, struct trail a, struct trail b)
{
    tracer->found.counted |= a.sole & ~b.terms;
    if (b.sole & ~a.terms)
        tracer->found.crossed |= a.sole & ~b.terms;
}

static bool is_number(const struct tracer *tracer, bc_ref ref, uint64_t number)
{
    uint64_t value = 0;
    return bc_constant_value(tracer->program, ref, &value) && value == number;
}

/* An indexed load from the stack chooses among all its words, which says nothing of any one. */
static struct trail selected(const struct tracer *tracer, const struct bc_instruction *in,
                             struct trail both)
{
    const bool is_from_stack = in->b >= BC_MACHINE_REGISTERS && (uint32_t)in->b < tracer->lasting;
    return is_from_stack ? (struct trail){.terms = both.terms} : both;
}

static struct trail follow(struct tracer *tracer, const struct bc_instruction *in)
{
    const uint32_t bits = in->op == BC_OP_PAIR ? 32 : in->bits;
    const struct trail a = trail_of(tracer, in->a, bits);
    const struct trail b = trail_of(tracer, in->b, bits);
    const struct trail none = {0};
    switch (in->op) {
    case BC_OP_MOVE: return in->bits == 32 && tracer->is_wide[MAX(in->a, 0)] ? none : a;
    case BC_OP_PAIR: return b;
    case BC_OP_SHUFFLE: return a;
    case BC_OP_SELECT: return selected(tracer, in, either(b, trail_of(tracer, in->c, bits)));
    case BC_OP_ADD:
        return a.terms && b.terms ? (struct trail){a.terms | b.terms, 0, 0} : either(a, b);
    case BC_OP_SUBTRACT: return b.terms ? (struct trail){.terms = a.terms} : a;
    case BC_OP_AND:
    case BC_OP_OR: return in->b < 0 ? a : in->a < 0 ? b : (struct trail){a.terms | b.terms, 0, 0};
    case BC_OP_SHIFT_RIGHT: return in->bits == 64 && is_number(tracer, in->b, 32) ? a : none;
    case BC_OP_MULTIPLY:
    case BC_OP_SHIFT_LEFT: tracer->found.counted |= a.sole | b.sole; return none;
    case BC_OP_LESS:
        note_order(tracer, a, b);
        note_order(tracer, b, a);
        return none;
    case BC_OP_UNKNOWN:
    case BC_OP_READ: return (struct trail){.terms = in->bits == 32 ? STRANGER : 0};
    default: return none;
    }
}

/* Under a guard the old value may be stale, so it stays `sole` only under the opposite guard. */
static void assign(struct tracer *tracer, const struct bc_instruction *in)
{
    struct trail *old = &tracer->trail[in->to];
    struct trail trail = follow(tracer, in);
    trail.guard = in->flags & BC_UNLESS ? -in->guard : in->guard;
    if (in->guard && (uint32_t)in->to < tracer->lasting) {
        trail.terms |= old->terms;
        trail.sole |= old->guard == -trail.guard ? old->sole : 0;
    }
    *old = trail;
    tracer->is_wide[in->to] = in->bits == 64 && in->op != BC_OP_SHIFT_RIGHT;
}

static void note_access(struct tracer *tracer, const struct bc_instruction *in)
{
    const struct bc_site *site =
        &g_array_index(tracer->program->sites, struct bc_site, in->index + (in->b != 0));
    const struct bc_kind kind = site->kind;
    const struct trail address = trail_of(tracer, in->b ? in->b : in->a, 64);
    if (kind.space != BC_GLOBAL)
        return;
    tracer->found.reached |= address.terms;
    uint64_t *terms = g_hash_table_lookup(tracer->found.at_pc, GUINT_TO_POINTER(site->pc));
    if (!terms)
        g_hash_table_insert(tracer->found.at_pc, GUINT_TO_POINTER(site->pc),
                            terms = g_new0(uint64_t, 1));
    *terms |= address.terms;
    tracer->found.based |= tracer->first_pass ? address.sole : 0;
    tracer->found.written |= kind.op == BC_LOAD || in->b ? 0 : address.terms;
}

static bool merge(const struct tracer *tracer, struct trail *into, const struct trail *from)
{
    bool grew = false;
    for (uint32_t reg = 1; reg < tracer->lasting; reg++) {
        grew |= (from[reg].terms & ~into[reg].terms) != 0;
        into[reg] = either(into[reg], from[reg]);
    }
    return grew;
}

static void note_jump(struct tracer *tracer, uint32_t label)
{
    struct trail **saved = &tracer->at_label[label];
    if (tracer->is_behind[label] && !tracer->thorough)
        return;
    if (!*saved)
        *saved = g_new0(struct trail, tracer->lasting);
    tracer->changed |= merge(tracer, *saved, tracer->trail) && tracer->is_behind[label];
}

static void step(struct tracer *tracer, const struct bc_instruction *in)
{
    if (in->op < BC_OP_ACCESS) {
        assign(tracer, in);
    } else if (in->op == BC_OP_ACCESS) {
        note_access(tracer, in);
    } else if (in->op == BC_OP_LABEL) {
        tracer->is_behind[in->index] = true;
        if (tracer->at_label[in->index])
            merge(tracer, tracer->trail, tracer->at_label[in->index]);
        if (!tracer->thorough)
            g_clear_pointer(&tracer->at_label[in->index], g_free);
    } else if (in->op == BC_OP_JUMP) {
        note_jump(tracer, in->index);
    }
    if ((in->op == BC_OP_JUMP || in->op == BC_OP_EXIT) && !in->guard)
        memset(tracer->trail, 0, tracer->lasting * sizeof *tracer->trail);
}

struct bc_evidence bc_trace_suspects(const struct bc_lowered *lowered, const bc_ref *suspects,
                                     uint32_t count, bool thorough)
{
    const struct bc_program *program = lowered->program;
    g_autofree struct trail *trail = g_new0(struct trail, (size_t)program->registers + 1);
    g_autofree bool *is_wide = g_new0(bool, (size_t)program->registers + 1);
    g_autofree struct trail **at_label = g_new0(struct trail *, program->labels);
    g_autofree bool *is_behind = g_new0(bool, program->labels);
    struct tracer tracer = {.program = program,
                            .lasting = lowered->lasting,
                            .trail = trail,
                            .is_wide = is_wide,
                            .at_label = at_label,
                            .is_behind = is_behind,
                            .thorough = thorough,
                            .first_pass = true,
                            .changed = true,
                            .found.at_pc = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (uint32_t i = 0; i < count; i++)
        trail[suspects[i]] = (struct trail){bc_bit(i), bc_bit(i), 0};
    for (; tracer.changed; tracer.first_pass = false) {
        tracer.changed = false;
        for (guint i = lowered->prologue; i < program->code->len; i++)
            step(&tracer, &g_array_index(program->code, struct bc_instruction, i));
    }
    for (uint32_t label = 0; label < program->labels; label++)
        g_free(at_label[label]);
    return tracer.found;
}
