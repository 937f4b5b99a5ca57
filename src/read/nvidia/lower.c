/* The table of opcodes, and the way of one instruction through it. */
#include <string.h>

#include "base/array.h"
#include "read/nvidia/emit.h"
#include "read/nvidia/idioms.h"
#include "read/nvidia/opcode.h"

static void free_routine(gpointer data)
{
    struct bc_routine *routine = data;
    for (uint32_t i = 0; i < routine->count; i++)
        g_free(routine->code[i].operands);
    g_free(routine->code);
    g_free(routine);
}

static void add_row(struct bc_code *code, const struct bc_opcode_row *row)
{
    for (const char *at = row->names; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        g_hash_table_insert(code->opcodes,
                            g_string_chunk_insert_len(code->strings, at, (gssize)length),
                            (gpointer)row);
        at += length;
    }
}

void bc_code_init(struct bc_code *code, const struct bc_object *listing)
{
    const struct bc_opcode_row *const tables[] = {
        bc_integer_opcodes, bc_bit_opcodes,      bc_predicate_opcodes, bc_float_opcodes,
        bc_warp_opcodes,    bc_constant_opcodes, bc_flow_opcodes,      bc_barrier_opcodes,
        bc_bulk_opcodes,    bc_opaque_opcodes};
    *code = (struct bc_code){.listing = listing,
                             .routines = g_hash_table_new_full(NULL, NULL, NULL, free_routine),
                             .opcodes = g_hash_table_new(g_str_hash, g_str_equal),
                             .strings = g_string_chunk_new(1 << 16)};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const struct bc_opcode_row *row = tables[i]; row->names; row++)
            add_row(code, row);
}

void bc_code_clear(struct bc_code *code)
{
    g_hash_table_unref(code->routines);
    g_hash_table_unref(code->opcodes);
    g_string_chunk_free(code->strings);
}

const struct bc_routine *bc_routine_of(struct bc_code *code, const struct bc_section *section)
{
    struct bc_routine *routine = g_hash_table_lookup(code->routines, section);
    if (routine || !section || !section->lines->len || section->lines->len > BC_MAX_INSTRUCTIONS)
        return routine;
    routine = g_new(struct bc_routine, 1);
    *routine = (struct bc_routine){section, section->name + strlen(".text."), section->lines->len,
                                   g_new(struct bc_sass, section->lines->len)};
    for (uint32_t i = 0; i < routine->count; i++)
        routine->code[i] =
            bc_parse_instruction(&g_array_index(section->lines, struct bc_line, i), code->strings);
    g_hash_table_insert(code->routines, (gpointer)section, routine);
    return routine;
}

void bc_place_label(struct bc_lowering *l, uint32_t label)
{
    const bc_ref stack = l->stack_words ? l->constant[BC_R0 + 1] : 0;
    bc_emit(l->program, (struct bc_instruction){.op = BC_OP_LABEL, .index = label});
    memset(l->constant, 0, sizeof l->constant);
    memset(l->paired, 0, sizeof l->paired);
    l->constant[BC_R0 + 1] = stack;
}

void bc_list_unanalysed(struct bc_lowering *l, const char *reason)
{
    if (!g_hash_table_add(l->listed, (gpointer)l->in))
        return;
    bc_omit(
        &l->out.notes,
        (struct bc_omission){.name = l->in->opcode, .reason = reason, .place = bc_place_of(l->in)});
}

/* What one lane writes to a uniform register, all read. */
static bool writes_uniform(const struct bc_sass *in)
{
    return in->count && in->operands[0].kind == BC_OPERAND_REGISTER &&
           in->operands[0].reg >= BC_UR0 && in->operands[0].reg < BC_URZ &&
           !g_str_has_prefix(in->name, "BR") && !strstr(in->name, "REDUX") &&
           !strstr(in->name, "VOTE");
}

/* Sets the guard. Returns false if no lane can pass it. */
static bool take_guard(struct bc_lowering *l)
{
    const struct bc_operand *guard = &l->in->guard;
    l->ir->guard = l->voters = 0;
    l->ir->unless = 0;
    const bc_ref value =
        guard->kind == BC_OPERAND_PREDICATE
            ? bc_read_register(l, guard->reg, 1)
            : bc_unknown(l->ir, 1, 0, bc_unknown_reason(l, "has a guard that is not modelled"));
    if (value < 0)
        return bc_is_constant(l->program, value, !guard->inverted);
    l->ir->guard = value;
    l->ir->unless = guard->inverted ? BC_UNLESS : 0;
    if (guard->reg < BC_PT && writes_uniform(l->in))
        l->voters = bc_vote_on_guard(l, true);
    return true;
}

static const struct bc_opcode_row *row_of(const struct bc_lowering *l, const char *name)
{
    const struct bc_opcode_row *row = g_hash_table_lookup(l->code->opcodes, name);
    return row || name[0] != 'U' ? row : g_hash_table_lookup(l->code->opcodes, name + 1);
}

static void dispatch(struct bc_lowering *l, const struct bc_opcode_row *row)
{
    if (row) {
        l->variant = row->variant;
        l->failed = row->modifiers && !bc_modifiers_within(l->in, row->modifiers);
        if (!l->failed)
            row->lower(l);
    } else if (bc_opcode_decode(l->in->opcode, strlen(l->in->opcode)).role == BC_OPCODE_REQUEST) {
        bc_lower_request(l);
    } else {
        l->failed = true;
    }
}

void bc_lower_instruction(struct bc_lowering *l, const struct bc_sass *in)
{
    l->in = in;
    /* Temporaries are reused late, so that those who read a copy of one can read it instead. */
    if (l->ir->next_temporary >= BC_FIRST_TEMPORARY + BC_MAX_TEMPORARIES / 2)
        l->ir->next_temporary = BC_FIRST_TEMPORARY;
    l->failed = false;
    bc_emit(l->program, (struct bc_instruction){.op = BC_OP_ISSUE, .index = 1});
    if (bc_settle_branch(l) || !take_guard(l))
        return;
    const struct bc_opcode_row *row = row_of(l, in->name);
    const guint before = l->program->code->len;
    const struct bc_instruction guarded = {.guard = l->ir->guard, .flags = l->ir->unless};
    dispatch(l, row);
    if (l->failed) {
        g_array_set_size(l->program->code, before);
        l->ir->guard = guarded.guard;
        l->ir->unless = guarded.flags;
        g_array_set_size(l->writes, 0);
        bc_lower_unmodelled(l, row != NULL);
    }
    bc_commit(l);
    g_array_set_size(l->writes, 0);
    if (in == l->opens_frame)
        bc_open_frame(l);
}

/* Code for sm_87 starts by resetting its barriers unless UR2 is set, which nothing in it has done.
 */
static void set_entry_state(struct bc_lowering *l, const struct bc_routine *kernel)
{
    const struct bc_instruction clear = {
        .op = BC_OP_MOVE, .bits = 32, .to = BC_UR0 + 2, .a = bc_literal(l->ir, 0)};
    if (l->banks->kernel->object->sm == 87 && kernel->count &&
        strstr(kernel->code->line->text, "ISETP.NE.U32.AND P0, PT, RZ, UR2,"))
        bc_emit(l->program, clear);
}

struct bc_lowered bc_lower(struct bc_code *code, const struct bc_routine *kernel,
                           struct bc_banks *banks, bool has_data)
{
    struct bc_program *program = bc_program_new();
    g_autoptr(GArray) prologue = g_array_new(FALSE, FALSE, sizeof(struct bc_instruction));
    g_autoptr(GArray) writes = g_array_new(FALSE, FALSE, sizeof(struct bc_write));
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    struct bc_builder builder = {program, .next_temporary = BC_FIRST_TEMPORARY,
                                 .end_of_temporaries = BC_FIRST_FREE};
    struct bc_lowering l = {
        .out = {.program = program, .unset = g_hash_table_new(NULL, NULL)},
        .program = program,
        .ir = &builder,
        .code = code,
        .banks = banks,
        .has_data = has_data,
        .prologue = prologue,
        .indices = indices,
        .listed = listed,
        .writes = writes,
        .uses_clusters = banks->kernel->cluster[0] || bc_uses_clusters(kernel),
    };
    bc_notes_init(&l.out.notes);
    bc_array_make_room(&program->code, 4 * kernel->count, NULL);
    program->registers = BC_FIRST_FREE;
    program->describes_stores = !l.uses_clusters || banks->kernel->cluster[0];
    memcpy(program->cluster, banks->kernel->cluster, sizeof program->cluster);
    bc_prescan_stack(&l, kernel);
    bc_prescan_yields(&l, kernel);
    set_entry_state(&l, kernel);
    bc_lower_frame(&l, &(struct bc_frame){.routine = kernel});
    g_array_prepend_vals(program->code, prologue->data, prologue->len);
    l.out.lasting = BC_FIRST_STACK_WORD + l.stack_words;
    l.out.prologue = prologue->len;
    return l.out;
}

void bc_lowered_clear(struct bc_lowered *lowered)
{
    g_clear_pointer(&lowered->program, bc_program_free);
    g_clear_pointer(&lowered->unset, g_hash_table_unref);
    bc_notes_clear(&lowered->notes);
}
