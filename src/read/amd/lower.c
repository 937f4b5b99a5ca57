/* Control flow. In a structured routine, lanes that are parked leave the path, and join it again
 * where they wake, so that EXEC is true throughout. In any other, all lanes stay on one path, and
 * EXEC guards each vector instruction.
 *
 * The blocks are first lowered for their scalar constants alone, until those settle. Among them is
 * the pointer to the arguments, without which no load could be told to be of one. */
#include "read/amd/lower.h"

#include <string.h>

struct walk {
    struct bc_amd_lowering *l;
    bc_ref **constants; /* at the start of each block that is reached; see `place_of` */
    bool *is_stale;
    bc_ref *is_open; /* by where lanes wake: the register that tells if their join is open */
    bool is_final;
};

static uint32_t scalar_places(const struct walk *w)
{
    return 2 * w->l->routine->scalars + BC_AMD_PLACES - BC_AMD_SCC;
}

/* The words, then the masks, then the flags and the layouts. */
static uint32_t place_of(const struct walk *w, uint32_t index)
{
    const uint32_t scalars = w->l->routine->scalars;
    return index < scalars       ? index
           : index < 2 * scalars ? BC_AMD_MASKS + index - scalars
                                 : BC_AMD_SCC + index - 2 * scalars;
}

static void emit(struct walk *w, enum bc_op op, uint32_t index)
{
    bc_emit(w->l->ir->program, (struct bc_instruction){.op = op, .index = index});
}

/* Notes what is constant on one way to a block. */
static void reach(struct walk *w, uint32_t target)
{
    const bool is_new = !w->constants[target];
    if (is_new)
        w->constants[target] = g_new0(bc_ref, scalar_places(w));
    for (uint32_t i = 0; !w->is_final && i < scalar_places(w); i++) {
        const bc_ref value = MIN(w->l->now.of[place_of(w, i)], 0);
        bc_ref *known = &w->constants[target][i];
        if (is_new || (*known && *known != value)) {
            *known = is_new ? value : 0;
            w->is_stale[target] = true;
        }
    }
}

static void go_to(struct walk *w, uint32_t target)
{
    reach(w, target);
    emit(w, BC_OP_JUMP, target);
}

static uint32_t add_branch(struct walk *w, const struct bc_amd_instruction *in, bool is_loop)
{
    struct bc_program *program = w->l->ir->program;
    w->l->in = in;
    return w->is_final
               ? bc_add_branch(program,
                               &(const struct bc_branch){.kind = "branch",
                                                         .name = bc_intern(program, in->name),
                                                         .place = bc_amd_place(w->l),
                                                         .is_loop = is_loop})
               : 0;
}

static bool touches_scalars(const struct bc_amd_instruction *in)
{
    return *in->name == 's'
               ? in->name[1] == '_'
               : *in->name == 'v' &&
                     (bc_amd_is_scalar(in->operand) || g_str_has_prefix(in->stem, "cmpx") ||
                      (bc_amd_is_scalar(in->operand + 1) && bc_amd_results(in) == 2));
}

static void set_exec(struct bc_amd_lowering *l, bool is_on)
{
    const struct bc_amd_operand exec = bc_amd_mask_at(l, BC_AMD_EXEC);
    bc_amd_write_votes(l, &exec, bc_amd_number(l, is_on));
    bc_amd_commit(l);
}

/* Parked lanes go the way of a wave that has no active lane, through its scalar instructions. */
static void skip_region(struct walk *w, uint32_t index)
{
    struct bc_amd_lowering *l = w->l;
    const uint32_t end = bc_amd_at(l->routine, index)->wakes_at;
    const bool was_silent = l->is_silent;
    l->is_silent = true;
    set_exec(l, false);
    while ((index = bc_amd_next_when_parked(l->routine, index)) != end) {
        const struct bc_amd_instruction *in = bc_amd_at(l->routine, index);
        if (in->flow != BC_AMD_NEXT || !touches_scalars(in))
            continue;
        bc_amd_lower_instruction(l, in);
        if (bc_amd_writes_exec(in))
            set_exec(l, false);
    }
    go_to(w, end);
    l->is_silent = was_silent;
}

static void set_open(struct walk *w, uint32_t join, bool is_open)
{
    struct bc_program *program = w->l->ir->program;
    struct bc_instruction set = {.op = BC_OP_MOVE, .bits = 1, .a = bc_constant(program, 0)};
    if (!w->is_open[join]) {
        set.to = w->is_open[join] = bc_register(program);
        g_array_append_val(w->l->prologue, set);
    }
    set.to = w->is_open[join];
    set.a = bc_constant(program, is_open);
    bc_emit(program, set);
}

/* The lanes that leave a loop on its different trips all wait at the join of the first. */
static void open_join(struct walk *w, const struct bc_amd_instruction *in)
{
    struct bc_program *program = w->l->ir->program;
    const uint32_t opened = bc_label(program);
    if (in->shares_join && w->is_open[in->wakes_at])
        bc_emit(program, (struct bc_instruction){
                             .op = BC_OP_JUMP, .guard = w->is_open[in->wakes_at], .index = opened});
    emit(w, BC_OP_JOIN, in->wakes_at);
    set_open(w, in->wakes_at, true);
    if (in->shares_join)
        emit(w, BC_OP_LABEL, opened);
}

static void park(struct walk *w, uint32_t index)
{
    struct bc_amd_lowering *l = w->l;
    const struct bc_amd_instruction *in = bc_amd_at(l->routine, index);
    const bc_ref stays = bc_amd_active(l);
    const uint32_t on = bc_label(l->ir->program);
    const bool returns = in->wakes_at != BC_AMD_NOWHERE;
    if (returns)
        open_join(w, in);
    bc_emit(l->ir->program, (struct bc_instruction){.op = BC_OP_JUMP,
                                                    .guard = stays,
                                                    .index = on,
                                                    .branch = add_branch(w, in, in->parks_again)});
    g_autofree struct bc_amd_values *before = g_memdup2(&l->now, sizeof l->now);
    if (returns)
        skip_region(w, index);
    else
        emit(w, BC_OP_EXIT, 0);
    l->now = *before;
    emit(w, BC_OP_LABEL, on);
}

static bc_ref condition_of(struct bc_amd_lowering *l, const struct bc_amd_instruction *in)
{
    const struct bc_amd_operand mask =
        bc_amd_mask_at(l, in->flow == BC_AMD_IF_VCC ? BC_AMD_VCC : BC_AMD_EXEC);
    const bc_ref is_set = in->flow == BC_AMD_IF_SCC ? bc_amd_get(l, BC_AMD_SCC)
                                                    : bc_amd_any(l, bc_amd_read_mask(l, &mask));
    return in->if_zero ? bc_invert(l->ir, 1, is_set) : is_set;
}

static void branch(struct walk *w, uint32_t index)
{
    const struct bc_amd_instruction *in = bc_amd_at(w->l->routine, index);
    const bc_ref is_taken = condition_of(w->l, in);
    if (is_taken > 0) {
        reach(w, in->target);
        const bool is_loop =
            in->flow != BC_AMD_IF_EXEC && bc_amd_at(w->l->routine, in->target)->line <= in->line;
        bc_emit(w->l->ir->program, (struct bc_instruction){.op = BC_OP_JUMP,
                                                           .guard = is_taken,
                                                           .index = in->target,
                                                           .branch = add_branch(w, in, is_loop)});
    }
    go_to(w, bc_is_constant(w->l->ir->program, is_taken, 1) ? in->target : index + 1);
}

/* After a call that cannot be followed, any register but EXEC may have changed. */
static void lose_track(struct walk *w, uint32_t index)
{
    struct bc_amd_lowering *l = w->l;
    l->in = bc_amd_at(l->routine, index);
    const uint32_t reason = *l->in->name ? bc_amd_reason(l, "cannot be followed")
                                         : bc_add_reason(l->ir->program, "the code ends early");
    bc_amd_omit(l, "what runs from here on is not known");
    l->out.incomplete |= w->is_final;
    emit(w, BC_OP_TAINT, reason);
    if (strcmp(l->in->stem, "swappc") != 0) {
        emit(w, BC_OP_EXIT, 0);
        return;
    }
    for (uint32_t reg = 0; reg < BC_AMD_REGISTERS;
         reg = reg + 1 == BC_AMD_TTMP0 ? BC_AMD_V0 : reg + 1) {
        bc_amd_write_word(l, reg, bc_unknown(l->ir, 32, reg < BC_AMD_V0 ? BC_UNIFORM : 0, reason));
        bc_amd_commit(l);
    }
    go_to(w, index + 1);
}

static void end_block(struct walk *w, uint32_t index)
{
    const struct bc_amd_instruction *in = bc_amd_at(w->l->routine, index);
    switch (in->flow) {
    case BC_AMD_NEXT: go_to(w, index + 1); break;
    case BC_AMD_JUMP: go_to(w, in->target); break;
    case BC_AMD_END: emit(w, BC_OP_EXIT, 0); break;
    case BC_AMD_LOST: lose_track(w, index); break;
    default: branch(w, index); break;
    }
}

static void step(struct walk *w, uint32_t index)
{
    struct bc_amd_lowering *l = w->l;
    const struct bc_amd_instruction *in = bc_amd_at(l->routine, index);
    if (w->is_final || touches_scalars(in))
        bc_amd_lower_instruction(l, in);
    if (!w->is_final && *in->name == 'v' && touches_scalars(in))
        bc_amd_forget_vectors(&l->now);
    if (!l->routine->is_structured || !bc_amd_writes_exec(in))
        return;
    if (in->parks)
        park(w, index);
    set_exec(l, true);
}

static void lower_block(struct walk *w, uint32_t index)
{
    struct bc_amd_lowering *l = w->l;
    memset(&l->now, 0, sizeof l->now);
    for (uint32_t i = 0; i < scalar_places(w); i++)
        l->now.of[place_of(w, i)] = w->constants[index][i];
    emit(w, BC_OP_LABEL, index);
    if (bc_amd_at(l->routine, index)->wakes) {
        emit(w, BC_OP_WAIT, index);
        set_open(w, index, false);
    }
    for (; !l->out.is_too_large; index++) {
        const struct bc_amd_instruction *in = bc_amd_at(l->routine, index);
        if (*in->name && !in->is_dual)
            emit(w, BC_OP_ISSUE, 1);
        if (in->flow == BC_AMD_NEXT)
            step(w, index);
        l->out.is_too_large = l->ir->program->code->len > BC_AMD_MAX_OPERATIONS ||
                              l->ir->program->registers > 4 * BC_AMD_MAX_OPERATIONS;
        if (in->flow != BC_AMD_NEXT || in[1].starts_block) {
            end_block(w, index);
            return;
        }
    }
}

static void settle_constants(struct walk *w)
{
    struct bc_program *program = w->l->ir->program;
    const guint entry = program->code->len;
    w->l->is_silent = true;
    for (bool is_stale = true; is_stale && !w->l->out.is_too_large;) {
        is_stale = false;
        BC_EACH (const uint32_t, block, w->l->routine->blocks) {
            if (!w->is_stale[*block])
                continue;
            is_stale = true;
            w->is_stale[*block] = false;
            lower_block(w, *block);
            g_array_set_size(program->code, entry);
        }
    }
    w->l->is_silent = false;
    w->l->indexed = 0;
}

/* The last pass knows more within a block than the others, so it may reach fewer blocks, but never
 * more. */
static void lower_blocks(struct bc_amd_lowering *l)
{
    const uint32_t count = l->routine->code->len;
    g_autofree bc_ref **constants = g_new0(bc_ref *, count);
    g_autofree bool *is_stale = g_new0(bool, count);
    g_autofree bc_ref *is_open = g_new0(bc_ref, count);
    struct walk w = {.l = l, .constants = constants, .is_stale = is_stale, .is_open = is_open};
    l->ir->program->labels = count;
    bc_amd_enter(l);
    reach(&w, 0);
    settle_constants(&w);
    w.is_final = true;
    BC_EACH (const uint32_t, block, l->routine->blocks)
        if (constants[*block])
            lower_block(&w, *block);
    for (uint32_t index = 0; index < count; index++)
        g_free(constants[index]);
}

struct bc_amd_lowered bc_amd_lower(const struct bc_amd_kernel *kernel,
                                   const struct bc_amd_routine *routine)
{
    struct bc_builder builder = {.program = bc_program_new()};
    g_autoptr(GArray) writes = BC_ARRAY_OF(struct bc_amd_write);
    g_autoptr(GArray) prologue = BC_ARRAY_OF(struct bc_instruction);
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree struct bc_amd_lowering *l = g_new(struct bc_amd_lowering, 1);
    *l = (struct bc_amd_lowering){
        .out = {.program = builder.program, .unset = g_hash_table_new(NULL, NULL)},
        .ir = &builder,
        .kernel = kernel,
        .routine = routine,
        .in = bc_amd_at(routine, 0),
        .writes = writes,
        .prologue = prologue,
        .rows = rows};
    bc_notes_init(&l->out.notes);
    builder.program->registers = BC_AMD_PLACES;
    builder.last_variable = BC_AMD_PLACES;
    builder.recent = &l->now.recent;
    lower_blocks(l);
    g_array_prepend_vals(builder.program->code, prologue->data, prologue->len);
    l->out.prologue = prologue->len;
    return l->out;
}

void bc_amd_lowered_clear(struct bc_amd_lowered *lowered)
{
    bc_program_free(lowered->program);
    g_hash_table_unref(lowered->unset);
    bc_notes_clear(&lowered->notes);
}
