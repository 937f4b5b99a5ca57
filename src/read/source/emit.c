/* Emitting instructions and structured control flow. */
#include "read/source/parser.h"

void spec_emit(struct parser *p, struct bc_instruction instruction)
{
    if (bc_op_has(instruction.op, BC_CONTROL) && p->issued) {
        bc_emit(p->program, (struct bc_instruction){.op = BC_OP_ISSUE, .index = p->issued});
        p->issued = 0;
    }
    bc_emit(p->program, instruction);
}

static struct register_note *note_on(struct parser *p, bc_ref ref)
{
    const guint index = (guint)MAX(ref, 0);
    if (index >= p->register_notes->len)
        g_array_set_size(p->register_notes, 2 * index + 1);
    return &g_array_index(p->register_notes, struct register_note, index);
}

bc_ref spec_offset(struct parser *p, bc_ref address, uint64_t bytes)
{
    const struct register_note known = *note_on(p, address);
    if (!bytes)
        return address;
    address = known.base ? known.base : address;
    bytes += known.addend;
    const bc_ref sum = bc_binary(p->ir, BC_OP_ADD, 64, address, bc_constant(p->program, bytes));
    if (address > 0 && sum != address && !(note_on(p, address)->flags & REGISTER_VARIABLE))
        *note_on(p, sum) = (struct register_note){.addend = bytes, .base = address};
    return sum;
}

bc_ref spec_displace(struct parser *p, bc_ref address, enum bc_op op, bc_ref bytes)
{
    struct register_note known = *note_on(p, address);
    uint64_t number = 0;
    if (bc_constant_value(p->program, bytes, &number))
        return spec_offset(p, address, op == BC_OP_ADD ? number : 0 - number);
    if (op == BC_OP_ADD && bc_constant_value(p->program, address, &known.addend))
        return spec_offset(p, bytes, known.addend);
    return spec_offset(p, bc_binary(p->ir, op, 64, known.base ? known.base : address, bytes),
                       known.addend);
}

void spec_move(struct parser *p, uint8_t bits, bc_ref to, bc_ref from)
{
    spec_emit(p, (struct bc_instruction){.op = BC_OP_MOVE, .bits = bits, .to = to, .a = from});
}

uint8_t *spec_register_flags(struct parser *p, bc_ref ref) { return &note_on(p, ref)->flags; }

bc_ref spec_variable(struct parser *p)
{
    const bc_ref ref = bc_register(p->program);
    *spec_register_flags(p, ref) = REGISTER_VARIABLE;
    return ref;
}

struct value spec_snapshot(struct parser *p, struct value value)
{
    if (*spec_register_flags(p, value.ref) & REGISTER_VARIABLE)
        value.ref =
            bc_binary(p->ir, BC_OP_MOVE, value.lvalue ? 64 : spec_bits(value.type), value.ref, 0);
    return value;
}

struct value spec_number(struct parser *p, const struct type *type, uint64_t number)
{
    return (struct value){.type = type,
                          .ref = bc_constant(p->program, number & bc_ones(spec_bits(type)))};
}

bool spec_is_constant(const struct parser *p, struct value value, uint64_t *number)
{
    if (value.lvalue || !spec_is_integer(value.type) ||
        !bc_constant_value(p->program, value.ref, number))
        return false;
    if (value.type->is_signed)
        *number = (uint64_t)bc_signed(*number, spec_bits(value.type));
    return true;
}

struct value spec_unknown(struct parser *p, const struct type *type, uint32_t reason, bc_ref a,
                          bc_ref b)
{
    const struct bc_instruction unknown = {
        .op = BC_OP_UNKNOWN, .bits = spec_bits(type), .a = a, .b = b, .index = reason};
    return (struct value){.type = type,
                          .ref = bc_compute(p->ir, unknown),
                          .object =
                              type->kind == TYPE_POINTER ? &p->anywhere[BC_SPACE_COUNT] : NULL,
                          .runtime = true};
}

struct value spec_hide(struct parser *p, struct value value)
{
    value.runtime = true;
    if (value.ref >= 0 || !p->config->item || p->on_host || !spec_knows(p, 0, FACT_HAS_SHARED))
        return value;
    const struct bc_instruction move = {.op = BC_OP_MOVE,
                                        .bits = spec_bits(value.type),
                                        .to = bc_register(p->program),
                                        .a = value.ref};
    *spec_register_flags(p, move.to) = REGISTER_HIDDEN;
    g_array_append_val(p->prologue, move);
    value.ref = move.to;
    return value;
}

void spec_fence(struct parser *p)
{
    bc_emit(p->program, (struct bc_instruction){.op = BC_OP_ISSUE, .flags = BC_UNIFORM});
}

bool spec_is_fence(const struct bc_instruction *in)
{
    return in->op == BC_OP_ISSUE && in->flags == BC_UNIFORM;
}

void spec_mark_opaque(struct parser *p)
{
    bc_emit(p->program, (struct bc_instruction){.op = BC_OP_ISSUE, .flags = BC_GENERIC});
}

bool spec_is_opaque(const struct bc_instruction *in)
{
    return in->op == BC_OP_ISSUE && in->flags == BC_GENERIC;
}

void spec_mark_slow_path(struct parser *p)
{
    if (!p->now.unevaluated && spec_knows(p, 0, FACT_HAS_SHARED))
        bc_emit(p->program, (struct bc_instruction){.op = BC_OP_ISSUE, .flags = BC_SIGNED});
}

bool spec_is_slow_path(const struct bc_instruction *in)
{
    return in->op == BC_OP_ISSUE && in->flags == BC_SIGNED;
}

void spec_note_loop(struct parser *p, uint32_t top, const struct token *keyword)
{
    spec_remember(p, spec_mix(3, top), (gpointer)keyword);
}

const struct token *spec_loop_keyword(const struct parser *p, uint32_t top)
{
    return spec_recall(p, spec_mix(3, top));
}

uint32_t spec_branch(struct parser *p, const char *kind, const struct token *keyword,
                     const struct token *first, const struct token *last)
{
    const uint64_t key = spec_mix((uintptr_t)keyword, (uintptr_t)bc_intern(p->program, kind));
    uint32_t index = GPOINTER_TO_UINT(spec_recall(p, key));
    if (index || keyword->source->built_in)
        return index;
    const struct bc_branch branch = {.kind = kind,
                                     .name = first <= last ? spec_written(p, first, last) : "",
                                     .place = spec_place(keyword),
                                     .is_loop = !strcmp(kind, "loop"),
                                     .allowed = spec_allowed(keyword)};
    index = bc_add_branch(p->program, &branch);
    spec_remember(p, key, GUINT_TO_POINTER(index));
    return index;
}

void spec_label(struct parser *p, uint32_t label)
{
    spec_emit(p, (struct bc_instruction){.op = BC_OP_LABEL, .index = label});
}

void spec_jump(struct parser *p, uint32_t label)
{
    spec_emit(p, (struct bc_instruction){.op = BC_OP_JUMP, .index = label});
}

void spec_jump_if(struct parser *p, bc_ref test, bool holds, uint32_t label, uint32_t branch)
{
    spec_emit(p, (struct bc_instruction){.op = BC_OP_JUMP,
                                         .guard = test,
                                         .flags = holds ? 0 : BC_UNLESS,
                                         .index = label,
                                         .branch = branch});
}

void spec_open(struct parser *p, struct frame *frame, enum frame_kind kind, const struct token *at)
{
    *frame = (struct frame){.outer = p->now.frame,
                            .kind = kind,
                            .key = spec_mix(spec_key(p, at), kind),
                            .end = bc_label(p->program),
                            .opened_at = ++p->clock,
                            .first_assignment = p->assignments->len};
    frame->has_join =
        (kind != FRAME_TRIP && kind != FRAME_CALL) || spec_knows(p, frame->key, FACT_JUMPS);
    frame->joins = (frame->outer ? frame->outer->joins : 0) + frame->has_join;
    if (frame->joins > MAX_OPEN_JOINS)
        SPEC_LIMIT(p, at, "branches and loops are nested over %d deep", MAX_OPEN_JOINS);
    if (frame->has_join)
        spec_emit(p, (struct bc_instruction){.op = BC_OP_JOIN, .index = frame->end});
    p->now.frame = frame;
}

/* What is assigned under a run-time condition is a run-time value. */
static void spread_runtime(struct parser *p, const struct frame *frame)
{
    spec_charge(p, (p->assignments->len - frame->first_assignment) / 8);
    for (guint i = frame->first_assignment; i < p->assignments->len; i++) {
        struct cell *cell = p->assignments->pdata[i];
        if (cell->owner->declared_at > frame->opened_at)
            continue;
        cell->value.runtime |= frame->runtime;
        if (cell->value.runtime && frame->kind == FRAME_LOOP)
            spec_learn(p, spec_mix(frame->key, cell->owner->key), FACT_VARIES);
    }
}

void spec_close(struct parser *p, struct frame *frame)
{
    if (frame->has_join) {
        spec_label(p, frame->end);
        spec_emit(p, (struct bc_instruction){.op = BC_OP_WAIT, .index = frame->end});
        spread_runtime(p, frame);
    }
    p->now.frame = frame->outer;
}

void spec_leave(struct parser *p, const struct frame *target)
{
    if (!target->has_join)
        spec_learn(p, target->key, FACT_JUMPS);
    for (const struct frame *frame = p->now.frame; frame != target; frame = frame->outer)
        if (frame->has_join)
            spec_emit(p, (struct bc_instruction){.op = BC_OP_LEAVE, .index = frame->end});
    spec_jump(p, target->end);
}

/* Registers hold constants here; 0 is unknown. */
static bc_ref folded(GHashTable *registers, bc_ref ref)
{
    return ref > 0 ? GPOINTER_TO_INT(g_hash_table_lookup(registers, GINT_TO_POINTER(ref))) : ref;
}

static bc_ref fold_instruction(struct parser *p, GHashTable *registers,
                               const struct bc_instruction *in)
{
    struct bc_instruction known = *in;
    bc_ref *const operands[] = {&known.a, &known.b, &known.c};
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        if (*operands[i] && !folded(registers, *operands[i]))
            return 0;
        *operands[i] = folded(registers, *operands[i]);
    }
    return bc_fold_constants(p->program, &known);
}

static bool interpret(struct parser *p, guint mark, GHashTable *registers)
{
    enum { MAX_STEPS = 1 << 18 };
    const GArray *code = p->program->code;
    guint steps = 0;
    for (guint at = mark; at < code->len && steps < MAX_STEPS; at++, steps++) {
        const struct bc_instruction *in = &g_array_index(code, struct bc_instruction, at);
        const bc_ref guard = folded(registers, in->guard);
        if (in->op == BC_OP_ACCESS || (in->guard && !guard))
            return false;
        if (bc_op_has(in->op, BC_WRITES))
            g_hash_table_insert(registers, GINT_TO_POINTER(in->to),
                                GINT_TO_POINTER(fold_instruction(p, registers, in)));
        if (in->op != BC_OP_JUMP ||
            (guard && bc_is_constant(p->program, guard, 0) == !(in->flags & BC_UNLESS)))
            continue;
        for (at = mark; at < code->len; at++, steps++) {
            const struct bc_instruction *label = &g_array_index(code, struct bc_instruction, at);
            if (label->op == BC_OP_LABEL && label->index == in->index)
                break;
        }
    }
    p->config->work += steps / 4;
    return steps < MAX_STEPS;
}

bc_ref spec_evaluate(struct parser *p, guint mark, bc_ref ref)
{
    if (ref <= 0)
        return ref;
    g_autoptr(GHashTable) registers = g_hash_table_new(NULL, NULL);
    return interpret(p, mark, registers) ? folded(registers, ref) : 0;
}

bool spec_fold(struct parser *p, guint mark, struct value *value)
{
    const bc_ref constant = value->lvalue ? 0 : spec_evaluate(p, mark, value->ref);
    if (!constant)
        return false;
    if (value->ref > 0)
        g_array_set_size(p->program->code, mark);
    value->ref = constant;
    value->runtime = false;
    return true;
}
