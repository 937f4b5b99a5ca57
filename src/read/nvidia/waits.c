#include "read/nvidia/waits.h"

#include <string.h>

#include "base/array.h"

enum { MAX_WAITING_CODE = 64, MAX_SEARCHED = 4096 };

static const struct bc_sass *at(const struct bc_lowering *l, uint32_t index)
{
    return &l->frame->routine->code[index];
}

static bool is_poll(const struct bc_sass *in)
{
    return g_str_has_prefix(in->opcode, "SYNCS.PHASECHK") && in->count == 3;
}

static bool is_branch(const struct bc_sass *in) { return !strcmp(in->name, "BRA"); }

/* The only predicate that a branch depends on, or NULL. */
static const struct bc_operand *condition_of(const struct bc_sass *in)
{
    const struct bc_operand *second = bc_operand_of_kind(in, BC_OPERAND_PREDICATE);
    if (!is_branch(in) || *in->modifiers || (in->guard.reg != BC_PT) == (second != NULL))
        return NULL;
    return second ? second : &in->guard;
}

/* Where control is after any unconditional jumps. */
static uint32_t landing(struct bc_lowering *l, uint32_t index)
{
    for (int jumps = 0; jumps < 4 && index < l->frame->routine->count; jumps++) {
        uint32_t next[2];
        if (!is_branch(at(l, index)) || bc_successors(l, index, next) != 1)
            break;
        index = next[0];
    }
    return index;
}

/* Touches no memory and no other lane. */
static bool is_quiet(const struct bc_sass *in)
{
    static const char *const names[] = {
        "BRA", "NOP",  "YIELD", "NANOSLEEP", "MOV",  "IMAD", "IADD3", "IADD", "VIADD", "LEA", "SHF",
        "SEL", "LOP3", "PLOP3", "ISETP",     "PRMT", "CS2R", "S2R",   "S2UR", "R2UR",  "LDC", NULL};
    return is_poll(in) || g_strv_contains(names, in->name + (in->name[0] == 'U'));
}

static bool contains(const GArray *indices, uint32_t index)
{
    BC_EACH (const uint32_t, each, indices)
        if (*each == index)
            return true;
    return false;
}

static bool writes(const struct bc_sass *in, uint32_t reg)
{
    for (uint32_t i = 0; !is_branch(in) && i < bc_count_results(in); i++)
        if (in->operands[i].reg == reg)
            return true;
    return !strcmp(in->name, "R2P") || !strcmp(in->name, "CALL");
}

static void add_predecessors(struct bc_lowering *l, uint32_t index, GArray *work)
{
    const bool is_target = g_hash_table_contains(l->frame->labels, GUINT_TO_POINTER(index));
    const uint32_t end = is_target ? l->frame->routine->count : index;
    for (uint32_t from = is_target ? 0 : index - 1; from < end; from++) {
        uint32_t next[2];
        for (uint32_t k = 0, count = bc_successors(l, from, next); k < count; k++)
            if (next[k] == index)
                g_array_append_val(work, from);
    }
}

/* Is a poll the last to set the branch's condition, on every way to it? */
static bool follows_poll(struct bc_lowering *l, uint32_t branch)
{
    const struct bc_operand *condition = condition_of(at(l, branch));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) work = BC_ARRAY_OF(uint32_t);
    if (!condition)
        return false;
    add_predecessors(l, branch, work);
    for (guint i = 0; i < work->len; i++) {
        const uint32_t index = g_array_index(work, uint32_t, i);
        const bool sets_it = writes(at(l, index), condition->reg);
        if (!index || i > MAX_SEARCHED || (sets_it && !is_poll(at(l, index))))
            return false;
        if (!sets_it && g_hash_table_add(seen, GUINT_TO_POINTER(index)))
            add_predecessors(l, index, work);
    }
    return true;
}

/* The code from `start` until `end`, if it is quiet and only a poll that succeeds leaves it. */
static GArray *waiting_code(struct bc_lowering *l, uint32_t start, uint32_t end)
{
    g_autoptr(GArray) code = BC_ARRAY_OF(uint32_t);
    g_autoptr(GArray) exits = BC_ARRAY_OF(uint32_t);
    g_array_append_val(code, start);
    for (guint i = 0; i < code->len; i++) {
        const uint32_t index = g_array_index(code, uint32_t, i);
        uint32_t next[2];
        if (i == MAX_WAITING_CODE || index >= l->frame->routine->count || !is_quiet(at(l, index)))
            return NULL;
        for (uint32_t k = 0, count = bc_successors(l, index, next); k < count; k++) {
            const uint32_t to = landing(l, next[k]);
            if (to == end)
                g_array_append_val(exits, index);
            else if (!contains(code, to))
                g_array_append_val(code, to);
        }
    }
    BC_EACH (const uint32_t, exit, exits)
        if (!follows_poll(l, *exit))
            return NULL;
    return exits->len ? g_steal_pointer(&code) : NULL;
}

static void free_part(gpointer data)
{
    struct bc_wait_part *part = data;
    g_array_unref(part->code);
    g_free(part);
}

static struct bc_wait_part *part_at(GHashTable *parts, const struct bc_sass *in)
{
    struct bc_wait_part *part = g_hash_table_lookup(parts, in);
    if (!part) {
        part = g_new(struct bc_wait_part, 1);
        *part = (struct bc_wait_part){BC_POLLS, BC_ARRAY_OF(uint32_t)};
        g_hash_table_insert(parts, (gpointer)in, part);
    }
    return part;
}

/* Notes the branch as a loop's own, or with `is_loop` false as one that may skip a loop. */
static void examine_branch(struct bc_lowering *l, uint32_t branch, bool is_loop)
{
    const struct bc_operand *condition = condition_of(at(l, branch));
    uint32_t next[2];
    if (!condition || bc_successors(l, branch, next) != 2)
        return;
    const size_t failure = condition->inverted ? 1 : 0;
    g_autoptr(GArray) code =
        waiting_code(l, landing(l, next[failure]), landing(l, next[1 - failure]));
    if (!code || contains(code, branch) != is_loop || !follows_poll(l, branch))
        return;
    bool has_loop = false;
    BC_EACH (const uint32_t, index, code) {
        const struct bc_sass *in = at(l, *index);
        if (!is_poll(in) || (is_loop ? in->operands[0].reg != condition->reg
                                     : !g_hash_table_contains(l->frame->waits, in)))
            continue;
        g_array_append_vals(part_at(l->frame->waits, in)->code, code->data, code->len);
        has_loop = true;
    }
    if (!has_loop)
        return;
    BC_EACH (const uint32_t, index, code)
        if (is_branch(at(l, *index)) && !g_hash_table_contains(l->frame->waits, at(l, *index)))
            part_at(l->frame->waits, at(l, *index))->role = BC_PACES;
    part_at(l->frame->waits, at(l, branch))->role =
        (failure == 1) != is_loop ? BC_ALWAYS_JUMPS : BC_NEVER_JUMPS;
}

void bc_find_waits(struct bc_lowering *l)
{
    const struct bc_routine *routine = l->frame->routine;
    bool has_poll = false;
    for (uint32_t index = 0; index < routine->count && !has_poll; index++)
        has_poll = is_poll(&routine->code[index]);
    if (!has_poll)
        return;
    l->frame->waits = g_hash_table_new_full(NULL, NULL, NULL, free_part);
    for (int is_loop = 1; is_loop >= 0; is_loop--)
        for (uint32_t index = 0; index < routine->count; index++)
            examine_branch(l, index, is_loop);
}

const struct bc_wait_part *bc_wait_part(const struct bc_lowering *l)
{
    return l->frame->waits ? g_hash_table_lookup(l->frame->waits, l->in) : NULL;
}
