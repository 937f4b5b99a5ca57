/* Follows the high word of each candidate through moves and sums, to see which addresses it is a
 * term of. An integer that is added to a pointer is either scaled first, after which it is no
 * longer followed, or leaves two candidates in the sum, which proves neither to be the pointer. */
#include "ir/pointers.h"

/* Any value that may be a pointer, but is no candidate. */
#define OTHER_POINTER bc_bit(BC_MAX_POINTER_CANDIDATES)

struct provenance {
    uint64_t terms; /* the candidates that the value may be a sum of */
    uint64_t sole;  /* those of them that it may have as its only pointer-sized term */
    bc_ref guard;   /* of the last assignment, negated for BC_UNLESS */
};

/* What the jumps seen so far bring to a label, for the first `count` carriers. */
struct brought {
    struct provenance *of_carrier;
    uint32_t count;
};

struct tracer {
    const struct bc_program *program;
    uint32_t first_stack_word, lasting;
    struct provenance *provenance; /* by register */
    /* The lasting registers that have had a term. Only they need to be carried along a jump. */
    uint32_t *carriers, carrier_count;
    bool *is_carrier;
    struct brought *at_label;
    bool *is_wide;   /* by register: it has 64 bits, so a 32-bit move of it drops the high word */
    bool *is_behind; /* by label: already passed, so a jump to it goes round a loop */
    bool thorough, first_pass, changed;
    struct bc_pointer_evidence found;
};

static struct provenance provenance_of(const struct tracer *tracer, bc_ref ref, uint32_t bits)
{
    uint64_t value = 0;
    if (!bc_constant_value(tracer->program, ref, &value))
        return tracer->provenance[ref];
    const uint64_t high = bits == 64 ? value >> 32 : value;
    const bool is_address = high >= BC_LOCAL_WINDOW >> 32 && high <= INT32_MAX;
    return (struct provenance){.terms = is_address ? OTHER_POINTER : 0};
}

static struct provenance either(struct provenance a, struct provenance b)
{
    return (struct provenance){a.terms | b.terms, a.sole | b.sole, 0};
}

static void note_order(struct tracer *tracer, struct provenance a, struct provenance b)
{
    tracer->found.counted |= a.sole & ~b.terms;
    if (b.sole & ~a.terms)
        tracer->found.crossed |= a.sole & ~b.terms;
}

/* An indexed load from the stack chooses among all its words, which says nothing of any one. */
static struct provenance selected(const struct tracer *tracer, const struct bc_instruction *in,
                                  struct provenance both)
{
    const bool is_from_stack =
        in->b >= (bc_ref)tracer->first_stack_word && (uint32_t)in->b < tracer->lasting;
    return is_from_stack ? (struct provenance){.terms = both.terms} : both;
}

static struct provenance follow(struct tracer *tracer, const struct bc_instruction *in)
{
    const uint32_t bits = in->op == BC_OP_PAIR ? 32 : in->bits;
    const struct provenance a = provenance_of(tracer, in->a, bits);
    const struct provenance b = provenance_of(tracer, in->b, bits);
    const struct provenance none = {0};
    switch (in->op) {
    case BC_OP_MOVE: return in->bits == 32 && tracer->is_wide[MAX(in->a, 0)] ? none : a;
    case BC_OP_PAIR: return b;
    case BC_OP_FIRST:
    case BC_OP_SHUFFLE: return a;
    case BC_OP_SELECT: return selected(tracer, in, either(b, provenance_of(tracer, in->c, bits)));
    case BC_OP_ADD:
        return a.terms && b.terms ? (struct provenance){a.terms | b.terms, 0, 0} : either(a, b);
    case BC_OP_SUBTRACT: return b.terms ? (struct provenance){.terms = a.terms} : a;
    case BC_OP_AND:
    case BC_OP_OR:
        return in->b < 0 ? a : in->a < 0 ? b : (struct provenance){a.terms | b.terms, 0, 0};
    case BC_OP_SHIFT_RIGHT:
        return in->bits == 64 && bc_is_constant(tracer->program, in->b, 32) ? a : none;
    case BC_OP_MULTIPLY:
    case BC_OP_SHIFT_LEFT: tracer->found.counted |= a.sole | b.sole; return none;
    case BC_OP_LESS:
        note_order(tracer, a, b);
        note_order(tracer, b, a);
        return none;
    case BC_OP_UNKNOWN:
    case BC_OP_LOAD:
    case BC_OP_TICKET:
    case BC_OP_READ: return (struct provenance){.terms = in->bits == 32 ? OTHER_POINTER : 0};
    default: return none;
    }
}

static void set(struct tracer *tracer, uint32_t reg, struct provenance provenance)
{
    tracer->provenance[reg] = provenance;
    if (provenance.terms && reg < tracer->lasting && !tracer->is_carrier[reg]) {
        tracer->is_carrier[reg] = true;
        tracer->carriers[tracer->carrier_count++] = reg;
    }
}

/* Under a guard the old value may be stale, so it stays `sole` only under the opposite guard. */
static void assign(struct tracer *tracer, const struct bc_instruction *in)
{
    const struct provenance *old = &tracer->provenance[in->to];
    struct provenance provenance = follow(tracer, in);
    provenance.guard = in->flags & BC_UNLESS ? -in->guard : in->guard;
    if (in->guard && (uint32_t)in->to < tracer->lasting) {
        provenance.terms |= old->terms;
        provenance.sole |= old->guard == -provenance.guard ? old->sole : 0;
    }
    set(tracer, (uint32_t)in->to, provenance);
    tracer->is_wide[in->to] = in->bits == 64 && in->op != BC_OP_SHIFT_RIGHT;
}

static void note_access(struct tracer *tracer, const struct bc_instruction *in)
{
    const struct bc_site *site =
        &g_array_index(tracer->program->sites, struct bc_site, in->index + (in->b != 0));
    const struct bc_kind kind = site->kind;
    const struct provenance address = provenance_of(tracer, in->b ? in->b : in->a, 64);
    if (kind.space != BC_GLOBAL)
        return;
    tracer->found.reached |= address.terms;
    uint64_t *terms = g_hash_table_lookup(tracer->found.at_pc, GUINT_TO_POINTER(site->place.pc));
    if (!terms)
        g_hash_table_insert(tracer->found.at_pc, GUINT_TO_POINTER(site->place.pc),
                            terms = g_new0(uint64_t, 1));
    /* Later passes bring stale values round loops, unless this is the first to come here. */
    tracer->found.based |= tracer->first_pass || !*terms ? address.sole : 0;
    *terms |= address.terms;
    tracer->found.written |= kind.op == BC_LOAD || in->b ? 0 : address.terms;
}

static struct provenance brought_by(const struct brought *brought, uint32_t carrier)
{
    return carrier < brought->count ? brought->of_carrier[carrier] : (struct provenance){0};
}

static void note_jump(struct tracer *tracer, uint32_t label)
{
    struct brought *brought = &tracer->at_label[label];
    if (tracer->is_behind[label] && !tracer->thorough)
        return;
    brought->of_carrier = g_renew(struct provenance, brought->of_carrier, tracer->carrier_count);
    for (uint32_t i = 0; i < tracer->carrier_count; i++) {
        const struct provenance now = tracer->provenance[tracer->carriers[i]];
        const struct provenance earlier = brought_by(brought, i);
        tracer->changed |= tracer->is_behind[label] && now.terms & ~earlier.terms;
        brought->of_carrier[i] = either(earlier, now);
    }
    brought->count = tracer->carrier_count;
}

static void note_label(struct tracer *tracer, uint32_t label)
{
    struct brought *brought = &tracer->at_label[label];
    tracer->is_behind[label] = true;
    for (uint32_t i = 0; brought->count && i < tracer->carrier_count; i++) {
        struct provenance *own = &tracer->provenance[tracer->carriers[i]];
        *own = either(*own, brought_by(brought, i));
    }
    if (!tracer->thorough) {
        g_free(brought->of_carrier);
        *brought = (struct brought){0};
    }
}

static void step(struct tracer *tracer, const struct bc_instruction *in)
{
    if (bc_op_has(in->op, BC_WRITES))
        assign(tracer, in);
    else if (in->op == BC_OP_ACCESS)
        note_access(tracer, in);
    else if (in->op == BC_OP_LABEL)
        note_label(tracer, in->index);
    else if (in->op == BC_OP_JUMP)
        note_jump(tracer, in->index);
    if ((in->op == BC_OP_JUMP || in->op == BC_OP_EXIT) && !in->guard)
        for (uint32_t i = 0; i < tracer->carrier_count; i++)
            tracer->provenance[tracer->carriers[i]] = (struct provenance){0};
}

struct bc_pointer_evidence bc_infer_pointers(const struct bc_pointer_query *query)
{
    const struct bc_program *program = query->program;
    g_autofree struct provenance *provenance =
        g_new0(struct provenance, (size_t)program->registers + 1);
    g_autofree bool *is_wide = g_new0(bool, (size_t)program->registers + 1);
    g_autofree uint32_t *carriers = g_new(uint32_t, query->lasting);
    g_autofree bool *is_carrier = g_new0(bool, query->lasting);
    g_autofree struct brought *at_label = g_new0(struct brought, program->labels);
    g_autofree bool *is_behind = g_new0(bool, program->labels);
    struct tracer tracer = {.program = program,
                            .first_stack_word = query->first_stack_word,
                            .lasting = query->lasting,
                            .provenance = provenance,
                            .is_wide = is_wide,
                            .carriers = carriers,
                            .is_carrier = is_carrier,
                            .at_label = at_label,
                            .is_behind = is_behind,
                            .thorough = query->thorough,
                            .first_pass = true,
                            .changed = true,
                            .found.at_pc = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (uint32_t i = 0; i < query->count; i++)
        set(&tracer, (uint32_t)query->candidates[i], (struct provenance){bc_bit(i), bc_bit(i), 0});
    for (; tracer.changed; tracer.first_pass = false) {
        tracer.changed = false;
        for (guint i = query->prologue; i < program->code->len; i++)
            step(&tracer, &g_array_index(program->code, struct bc_instruction, i));
    }
    for (uint32_t label = 0; label < program->labels; label++)
        g_free(at_label[label].of_carrier);
    return tracer.found;
}
