/* Branches, reconvergence and calls. The program has no indirect jumps: each call gets a copy of
 * its callee, and a jump table becomes a row of comparisons. */
#include <string.h>

#include "read/nvidia/emit.h"
#include "read/nvidia/idioms.h"
#include "read/nvidia/waits.h"

enum {

    MAX_CALL_DEPTH = 32,
    MAX_INLINED_PROGRAM = 1 << 22,

    FIRST_RESULT = BC_R0 + 4,
    RESULT_REGISTERS = 12
};

struct target {
    const struct bc_routine *routine; /* NULL if there is no such code */
    uint32_t index;
};

static struct target target_at(const struct bc_routine *routine, uint64_t offset)
{
    if (!routine || offset % BC_INSTRUCTION_BYTES ||
        offset / BC_INSTRUCTION_BYTES >= routine->count)
        return (struct target){0};
    return (struct target){routine, (uint32_t)(offset / BC_INSTRUCTION_BYTES)};
}

/* Where the last operand points: nvdisasm prints a label, cuobjdump an offset. */
static struct target target_of(struct bc_lowering *l, const struct bc_sass *in)
{
    const struct bc_operand *last = in->count ? &in->operands[in->count - 1] : NULL;
    if (last && last->kind == BC_OPERAND_INTEGER && !bc_has_modifier(in, "ABS"))
        return target_at(l->frame->routine, last->number - l->frame->routine->section->origin);
    const struct bc_label *label = last && last->kind == BC_OPERAND_SYMBOL
                                       ? g_hash_table_lookup(l->code->listing->labels, last->text)
                                       : NULL;
    return label ? target_at(bc_routine_of(l->code, label->section), label->offset)
                 : (struct target){0};
}

/* The compiler also leaves long loops by a CALL that nothing returns from. */
static bool is_jump(const struct bc_lowering *l, const struct bc_sass *in)
{
    if (!strcmp(in->name, "BRA"))
        return !bc_has_modifier(in, "DIV");
    if (!g_str_has_prefix(in->opcode, "CALL.REL") || in->count != 1)
        return false;
    if (in->operands[0].kind == BC_OPERAND_SYMBOL)
        return g_str_has_prefix(in->operands[0].text, ".L");
    return !bc_has_return_address(l->frame->routine, in);
}

static bool is_table_jump(const struct bc_sass *in) { return g_str_has_prefix(in->name, "BRX"); }

static bool falls_through(const struct bc_lowering *l, const struct bc_sass *in)
{
    const bool leaves = is_jump(l, in) || is_table_jump(in) || !strcmp(in->name, "EXIT") ||
                        !strcmp(in->name, "RET") || !strcmp(in->opcode, "BPT.TRAP");
    return !leaves || in->guard.reg != BC_PT || in->guard.inverted ||
           bc_operand_of_kind(in, BC_OPERAND_PREDICATE);
}

uint32_t bc_successors(struct bc_lowering *l, uint32_t index, uint32_t next[2])
{
    const struct bc_sass *in = &l->frame->routine->code[index];
    const struct target target = is_jump(l, in) ? target_of(l, in) : (struct target){0};
    uint32_t count = 0;
    if (falls_through(l, in))
        next[count++] = index + 1;
    if (target.routine == l->frame->routine)
        next[count++] = target.index;
    return count;
}

static struct bc_region table_of(const struct bc_lowering *l, const struct bc_sass *in)
{
    return bc_branch_targets(l->banks->kernel->object, l->frame->routine->name, in->line->pc);
}

/* Finding what a frame can reach. */
struct search {
    GHashTable *seen;
    GArray *reached; /* of indices */
};

static void visit(struct search *search, uint32_t index)
{
    if (g_hash_table_add(search->seen, GUINT_TO_POINTER(index)))
        g_array_append_val(search->reached, index);
}

/* The label of a target in this frame plus 1, or 0. */
static uint32_t label_of(const struct bc_lowering *l, struct target target)
{
    return target.routine == l->frame->routine
               ? GPOINTER_TO_UINT(
                     g_hash_table_lookup(l->frame->labels, GUINT_TO_POINTER(target.index)))
               : 0;
}

static void visit_target(struct bc_lowering *l, struct search *search, struct target target)
{
    if (target.routine != l->frame->routine || label_of(l, target))
        return;
    g_hash_table_insert(l->frame->labels, GUINT_TO_POINTER(target.index),
                        GUINT_TO_POINTER(bc_label(l->program) + 1));
    visit(search, target.index);
}

static int compare_indices(gconstpointer a, gconstpointer b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* The frame's instructions in order. Those that are jumped to get labels. */
static GArray *find_reachable(struct bc_lowering *l)
{
    const struct bc_routine *routine = l->frame->routine;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct search search = {seen, g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    visit_target(l, &search, (struct target){routine, l->frame->entry});
    for (guint i = 0; i < search.reached->len; i++) {
        const uint32_t index = g_array_index(search.reached, uint32_t, i);
        const struct bc_sass *in = &routine->code[index];
        const struct bc_region table = is_table_jump(in) ? table_of(l, in) : (struct bc_region){0};
        if (is_jump(l, in))
            visit_target(l, &search, target_of(l, in));
        for (size_t at = 0; at < table.size; at += 4)
            visit_target(l, &search, target_at(routine, bc_region_number(table, at, 4)));
        if (falls_through(l, in) && index + 1 < routine->count)
            visit(&search, index + 1);
    }
    g_array_sort(search.reached, compare_indices);
    return search.reached;
}

/* BREAK takes lanes out of a barrier without parting them from the others, which the program's
 * leave does. So it is put off until after the branch that parts them anyway. */
static void emit_leaves(struct bc_lowering *l)
{
    g_array_append_vals(l->program->code, l->leaves, l->leave_count);
}

static void flush_breaks(struct bc_lowering *l)
{
    emit_leaves(l);
    l->leave_count = 0;
}

static bool lets_leaves_pass(const struct bc_lowering *l, const struct bc_sass *in)
{
    static const char *const flow[] = {"BSSY", "BSYNC", "CALL",     "RET", "BRX",
                                       "BRXU", "BAR",   "WARPSYNC", NULL};
    for (uint32_t k = 0; k < l->leave_count; k++)
        for (uint32_t i = 0; i < MIN(in->count, 3); i++)
            if (in->operands[i].reg == l->leaves[k].guard ||
                in->operands[i].kind == BC_OPERAND_PREDICATES)
                return false;
    return !g_strv_contains(flow, in->name) && (strcmp(in->name, "BRA") != 0 || is_jump(l, in)) &&
           (falls_through(l, in) || is_jump(l, in));
}

void bc_taint_from_here(struct bc_lowering *l, const char *why)
{
    bc_list_unanalysed(l, "what runs after it is not known");
    bc_effect(l->ir,
              (struct bc_instruction){.op = BC_OP_TAINT, .index = bc_unknown_reason(l, why)});
    l->out.incomplete = true;
}

static void lose_track(struct bc_lowering *l, const char *why)
{
    bc_taint_from_here(l, why);
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_EXIT});
}

void bc_lower_frame(struct bc_lowering *l, struct bc_frame *frame)
{
    const struct bc_routine *routine = frame->routine;
    struct bc_frame *caller = l->frame;
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) joins = g_hash_table_new(NULL, NULL);
    frame->labels = labels;
    frame->convergence.by_end = joins;
    frame->caller = caller;
    frame->number = l->frames++;
    l->frame = frame;
    g_autoptr(GArray) reached = find_reachable(l);
    bc_find_waits(l);
    if (g_array_index(reached, uint32_t, 0) != frame->entry)
        bc_emit(l->program, (struct bc_instruction){
                                .op = BC_OP_JUMP,
                                .index = label_of(l, (struct target){routine, frame->entry}) - 1});
    for (guint i = 0; i < reached->len; i++) {
        const uint32_t index = g_array_index(reached, uint32_t, i);
        const uint32_t label = label_of(l, (struct target){routine, index});
        if (l->leave_count && (label || !lets_leaves_pass(l, &routine->code[index])))
            flush_breaks(l);
        if (label)
            bc_place_label(l, label - 1);
        bc_lower_instruction(l, &routine->code[index]);
        if (index + 1 == routine->count && falls_through(l, &routine->code[index])) {
            l->in = &routine->code[index];
            l->ir->guard = l->ir->unless = 0;
            lose_track(l, "is the last in the listing, which is cut short");
        }
    }
    g_clear_pointer(&frame->waits, g_hash_table_unref);
    l->frame = caller;
}

static uint32_t branch_of(struct bc_lowering *l, const char *kind, bool is_loop)
{
    uint32_t branch = GPOINTER_TO_UINT(g_hash_table_lookup(l->indices, l->in));
    if (!branch) {
        branch = bc_add_branch(
            l->program, &(const struct bc_branch){.kind = kind,
                                                  .name = bc_intern(l->program, l->in->opcode),
                                                  .place = bc_place_of(l->in),
                                                  .is_loop = is_loop});
        g_hash_table_insert(l->indices, (gpointer)l->in, GUINT_TO_POINTER(branch));
    }
    return branch;
}

/* A predicate among the operands is a second guard. */
static void take_condition(struct bc_lowering *l)
{
    const struct bc_operand *condition = bc_operand_of_kind(l->in, BC_OPERAND_PREDICATE);
    if (condition)
        bc_narrow_guard(l, condition);
}

static void jump_and_leave(struct bc_lowering *l, uint32_t label, uint32_t branch)
{
    bc_branch_if_unconverged(l, branch);
    if (!l->leave_count || !l->ir->guard) {
        flush_breaks(l);
        bc_effect(l->ir,
                  (struct bc_instruction){.op = BC_OP_JUMP, .index = label, .branch = branch});
        return;
    }
    const uint32_t stay = bc_label(l->program);
    l->ir->unless ^= BC_UNLESS;
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_JUMP, .index = stay, .branch = branch});
    emit_leaves(l);
    bc_emit(l->program, (struct bc_instruction){.op = BC_OP_JUMP, .index = label});
    bc_place_label(l, stay);
    flush_breaks(l);
}

static void jump(struct bc_lowering *l)
{
    const struct target target = target_of(l, l->in);
    const uint32_t label = label_of(l, target);
    const bool is_loop = target.index <= l->in->line->pc / BC_INSTRUCTION_BYTES;
    const bool is_reported = falls_through(l, l->in) && !bc_wait_part(l);
    take_condition(l);
    /* BRA.U takes all lanes or none. */
    if (bc_has_modifier(l->in, "U") && l->ir->guard && l->in->guard.reg < BC_PT)
        bc_vote_on_guard(l, bc_has_modifier(l->in, "ANY"));
    if (!label || !bc_modifiers_within(l->in, "U ANY CONV REL NOINC"))
        lose_track(l, "is a branch that cannot be followed");
    else if (target.index == l->in->line->pc / BC_INSTRUCTION_BYTES)
        bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_EXIT});
    else
        jump_and_leave(l, label - 1,
                       is_reported ? branch_of(l, is_loop ? "loop" : "branch", is_loop) : 0);
}

bool bc_settle_branch(struct bc_lowering *l)
{
    const struct bc_wait_part *part = bc_wait_part(l);
    if (!part || part->role == BC_PACES || part->role == BC_POLLS)
        return false;
    l->ir->guard = l->ir->unless = 0;
    if (part->role == BC_ALWAYS_JUMPS)
        jump_and_leave(l, label_of(l, target_of(l, l->in)) - 1, 0);
    return true;
}

/* Joins and syncs take no guard, so the lanes that fail it jump past. Returns the label that
 * `rejoin` must then place, plus 1, or 0. */
static uint32_t skip_unless_guarded(struct bc_lowering *l)
{
    if (!l->ir->guard)
        return 0;
    const uint32_t label = bc_label(l->program);
    l->ir->unless ^= BC_UNLESS;
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_JUMP, .index = label});
    l->ir->guard = l->ir->unless = 0;
    return label + 1;
}

static void rejoin(struct bc_lowering *l, uint32_t label)
{
    if (label)
        bc_place_label(l, label - 1);
}

static void synchronise(struct bc_lowering *l)
{
    const uint32_t past = skip_unless_guarded(l);
    const struct bc_operand *mask =
        l->variant && l->in->count && !bc_has_modifier(l->in, "ALL") ? l->in->operands : NULL;
    const bc_ref lanes = mask ? bc_read_integer(l, mask, 32) : 0;
    bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_SYNC, .a = lanes});
    bc_note_sync(l, lanes);
    if (!l->variant)
        bc_lower_named_barrier(l);
    rejoin(l, past);
}

/* BRA.DIV leads to a slow copy of a shuffle, which gathers the lanes of a mask and comes back. */
static void branch(struct bc_lowering *l)
{
    const struct bc_operand *mask = bc_operand_of_kind(l->in, BC_OPERAND_REGISTER);
    if (is_jump(l, l->in))
        jump(l);
    else if (mask && !mask->inverted && !l->ir->guard)
        bc_effect(l->ir,
                  (struct bc_instruction){.op = BC_OP_SYNC, .a = bc_read_integer(l, mask, 32)});
}

/* BRX index, offset goes to the next instruction's address plus both. */
static void jump_by_table(struct bc_lowering *l)
{
    const struct bc_sass *in = l->in;
    const struct bc_region table = table_of(l, in);
    if (!table.size || in->count != 2 || in->operands[0].kind != BC_OPERAND_REGISTER) {
        lose_track(l, "jumps through a table that is not in the input");
        return;
    }
    const uint32_t past = skip_unless_guarded(l);
    const bc_ref index = bc_read_register(l, in->operands[0].reg, 32);
    bc_branch_if_unconverged(l, branch_of(l, "switch", false));
    const uint64_t origin = in->line->pc + BC_INSTRUCTION_BYTES + in->operands[1].number;
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    uint32_t pending = 0;
    bc_effect(l->ir, (struct bc_instruction){
                         .op = BC_OP_FORK, .a = index, .index = branch_of(l, "switch", false)});
    for (size_t at = 0; at < table.size; at += 4) {
        const uint64_t offset = bc_region_number(table, at, 4);
        const uint32_t label = label_of(l, target_at(l->frame->routine, offset));
        if (!label || !g_hash_table_add(done, GUINT_TO_POINTER(label)))
            continue;
        if (pending)
            bc_emit(l->program,
                    (struct bc_instruction){
                        .op = BC_OP_JUMP,
                        .index = label - 1,
                        .guard = bc_binary(l->ir, BC_OP_EQUAL, 32, index,
                                           bc_literal(l->ir, (offset - origin) & UINT32_MAX))});
        else
            pending = label;
    }
    if (pending)
        bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_JUMP, .index = pending - 1});
    else
        lose_track(l, "jumps out of its function");
    rejoin(l, past);
}

static bool is_system_call(struct bc_lowering *l)
{
    static const char *const names[] = {"vprintf", "__assertfail", "malloc", "free", NULL};
    const struct bc_operand *callee = l->in->count ? l->in->operands : NULL;
    const char *name = callee && callee->kind == BC_OPERAND_SYMBOL ? callee->text : NULL;
    uint64_t address = 0;
    if (callee && callee->kind == BC_OPERAND_REGISTER &&
        bc_constant_value(l->program, bc_read_register(l, callee->reg, 64), &address))
        name = bc_symbol_at(l->banks, address);
    return name && (g_strv_contains(names, name) || g_str_has_prefix(name, "__cuda_syscall"));
}

static const char *why_not_inlined(const struct bc_lowering *l, struct target callee)
{
    if (!callee.routine || l->in->count != 1)
        return "calls a function that is not known";
    if (l->frame->depth == MAX_CALL_DEPTH || l->program->code->len > MAX_INLINED_PROGRAM)
        return "is past the limits on calls";
    for (const struct bc_frame *frame = l->frame; frame; frame = frame->caller)
        if (frame->routine == callee.routine && frame->entry == callee.index)
            return "is recursive";
    return NULL;
}

/* A callee that is not followed keeps every register that its caller goes on to read, except
 * those with its result. */
static void call(struct bc_lowering *l)
{
    const struct bc_sass *in = l->in;
    const struct target callee = target_of(l, in);
    const char *obstacle = why_not_inlined(l, callee);
    if (is_jump(l, in)) {
        jump(l);
    } else if (obstacle) {
        if (is_system_call(l))
            bc_list_unanalysed(l, "it calls the driver's code, as printf and assert do");
        else
            bc_taint_from_here(l, obstacle);
        bc_clobber(l, FIRST_RESULT, RESULT_REGISTERS, bc_unknown_reason(l, "returns a value"));
    } else {
        const uint32_t past = skip_unless_guarded(l);
        struct bc_frame frame = {.routine = callee.routine,
                                 .entry = callee.index,
                                 .depth = l->frame->depth + 1,
                                 .return_label = past ? past - 1 : bc_label(l->program)};
        bc_lower_frame(l, &frame);
        bc_place_label(l, frame.return_label);
        l->in = in;
        l->failed = false;
    }
}

static void return_to_caller(struct bc_lowering *l)
{
    take_condition(l);
    if (l->frame->caller)
        bc_effect(l->ir,
                  (struct bc_instruction){.op = BC_OP_JUMP, .index = l->frame->return_label});
    else
        lose_track(l, "returns to no known caller");
}

static void finish(struct bc_lowering *l)
{
    take_condition(l);
    if (!l->variant || bc_has_modifier(l->in, "TRAP"))
        bc_effect(l->ir, (struct bc_instruction){.op = BC_OP_EXIT});
}

static void converge(struct bc_lowering *l)
{
    const struct bc_operand *barrier = bc_operand_of_kind(l->in, BC_OPERAND_BARRIER);
    const enum bc_op op = (enum bc_op)l->variant;
    const uint32_t end = op == BC_OP_JOIN ? target_of(l, l->in).index : 0;
    uint32_t id = 0;
    if (!barrier || !bc_find_join(l, op, (uint32_t)barrier->number, end, &id)) {
        bc_taint_from_here(l, "uses a convergence barrier that cannot be followed");
        return;
    }
    take_condition(l);
    const uint32_t past = op == BC_OP_LEAVE ? 0 : skip_unless_guarded(l);
    if (l->ir->guard > 0 && l->ir->guard < BC_MACHINE_REGISTERS && l->leave_count < BC_MAX_LEAVES)
        l->leaves[l->leave_count++] = (struct bc_instruction){
            .op = op, .flags = l->ir->unless, .guard = l->ir->guard, .index = id};
    else
        bc_effect(l->ir, (struct bc_instruction){.op = op, .index = id});
    if (op == BC_OP_WAIT)
        bc_note_join(l);
    rejoin(l, past);
}

static void jump_anywhere(struct bc_lowering *l)
{
    lose_track(l, "jumps to an address that is not known");
}

const struct bc_opcode_row bc_flow_opcodes[] = {
    {"BRA", branch, NULL, 0},
    {"BRX BRXU", jump_by_table, NULL, 0},
    {"JMP JMX JMXU RTT KILL", jump_anywhere, NULL, 0},
    {"CALL", call, NULL, 0},
    {"RET", return_to_caller, NULL, 0},
    {"EXIT", finish, NULL, 0},
    {"BPT", finish, NULL, 1},
    {"BSSY", converge, NULL, BC_OP_JOIN},
    {"BREAK", converge, NULL, BC_OP_LEAVE},
    {"BSYNC", converge, NULL, BC_OP_WAIT},
    {"YIELD NANOSLEEP", bc_lower_yield, NULL, 0},
    {"BMOV", bc_lower_barrier_move, NULL, 0},
    {"BAR", synchronise, NULL, 0},
    {"WARPSYNC", synchronise, NULL, 1},
    {0},
};
