/* Copies a program with its constant loops unrolled, and follows what a compiler knows of each
 * register. Every jump is kept, so the copy does what the original does, branch counts included. */
#include "read/source/merge.h"

enum { MAX_TRIPS = 1024, MAX_UNROLLED = 1 << 17, MAX_STEPS = 1 << 21, LARGEST_BODY = 128 };

/* The jumps so far to a label that is yet to come. */
struct arrival {
    uint32_t name; /* of the label in the copy */
    uint32_t jumps;
    guint writes, events; /* how many there were at the first jump */
    bool is_conditional;
};

/* An assignment, with what it replaced. */
struct write {
    bc_ref to;
    struct form old;
};

struct walker {
    struct parser *p;
    const struct bc_instruction *code;
    struct unrolled *out;
    struct form *forms;
    struct arrival *arrivals;
    guint *back_jumps; /* by label: the index of the jump that makes it a loop's top, or 0 */
    struct write *writes;
    guint write_count, write_room;
    GHashTable *extents; /* struct extent, by key_of_trips */
    uint64_t fresh;
    uint32_t slow_paths;
    size_t steps, trips;
    guint length;       /* of the copy, with what trials would add */
    size_t size;        /* of the code so far: 2 for an access or a multiply-add */
    bool is_dead;       /* a jump was surely taken, and its label has not come yet */
    bool needs_size;    /* to tell whether a loop around here is unrolled */
    bool is_open_ended; /* the loop at hand has a test that is not constant */
    bool gives_up;      /* on the trip at hand, once that is so */
    bool is_trial;      /* what is walked now will be rolled back */
};

/* From its top label to its back jump. */
struct loop {
    guint top, back;
};

static void walk(struct walker *w, guint from, guint to);

static inline struct form form_of(const struct walker *w, bc_ref ref)
{
    if (ref > 0)
        return w->forms[ref];
    uint64_t constant = 0;
    if (ref)
        bc_constant_value(w->p->program, ref, &constant);
    return spec_constant_form(constant);
}

static struct form fresh(struct walker *w)
{
    return (struct form){.terms = spec_mix(1, ++w->fresh)};
}

static void assign(struct walker *w, bc_ref to, struct form form)
{
    if (w->write_count == w->write_room)
        w->writes = g_renew(struct write, w->writes, w->write_room = 2 * w->write_room + 64);
    w->writes[w->write_count++] = (struct write){to, w->forms[to]};
    w->forms[to] = form;
}

static void note(struct walker *w, struct event event)
{
    g_array_append_val(w->out->events, event);
}

static void copy(struct walker *w, struct bc_instruction in)
{
    w->length++;
    if (w->is_trial)
        return;
    if (bc_ops[in.op].index == BC_INDEX_LABEL)
        in.index = w->arrivals[in.index].name;
    g_array_append_val(w->out->code, in);
}

static bool is_in_constant_table(const struct parser *p, uint64_t address)
{
    BC_EACH_POINTER (const struct object, object, p->memories)
        if (object->is_const && object->has_image && address - object->address < object->type->size)
            return true;
    return address - BC_LOCAL_WINDOW < BC_WINDOW_BYTES;
}

/* A compiler looks into a const table, or a thread's own, once it knows the index. */
static struct form entry_of_table(struct walker *w, const struct bc_instruction *read)
{
    const struct form address = form_of(w, read->a);
    uint64_t entry = 0;
    const bool is_known =
        address.is_constant && is_in_constant_table(w->p, address.constant) &&
        bc_read_image(w->p->program, address.constant, bc_divide_up(read->bits, 8), &entry);
    return is_known ? spec_constant_form(entry) : fresh(w);
}

static void compute(struct walker *w, const struct bc_instruction *in)
{
    const struct form operands[] = {form_of(w, in->a), form_of(w, in->b), form_of(w, in->c)};
    if (in->op == BC_OP_SPECIAL)
        assign(w, in->to,
               in->index == BC_LANE_COUNT ? fresh(w)
                                          : (struct form){.terms = spec_mix(2, in->index)});
    else if (in->op == BC_OP_READ)
        assign(w, in->to, entry_of_table(w, in));
    else if (!bc_op_has(in->op, BC_LANE_WISE) || in->guard ||
             *spec_register_flags(w->p, in->to) & REGISTER_HIDDEN)
        assign(w, in->to, fresh(w));
    else
        assign(w, in->to, spec_result_form(in, operands));
}

static bool may_touch_shared(const struct walker *w, const struct bc_instruction *in)
{
    return in->op == BC_OP_ACCESS &&
           (in->flags & BC_GENERIC ||
            g_array_index(w->p->program->sites, struct bc_site, in->index).kind.space == BC_SHARED);
}

static void note_access(struct walker *w, const struct bc_instruction *in)
{
    const struct bc_site *site = &g_array_index(w->p->program->sites, struct bc_site, in->index);
    const bool is_plain = !(in->flags & ~BC_DESCRIBED) && !in->guard && site->kind.op <= BC_STORE &&
                          bc_is_power_of_two(site->kind.bytes) &&
                          !spec_is_volatile_site(w->p, in->index);
    const bool is_atomic =
        !(in->flags & BC_GENERIC) && (site->kind.op == BC_ATOMIC || site->kind.op == BC_ATOMIC_INC);
    note(w, is_plain
                ? (struct event){EVENT_ACCESS, w->out->code->len, in->index,
                                 .address = form_of(w, in->a), .slow_paths = w->slow_paths}
                : (struct event){.kind = EVENT_FENCE, .site = in->index, .is_atomic = is_atomic});
}

static void jump(struct walker *w, const struct bc_instruction *in)
{
    const struct form guard =
        in->guard ? form_of(w, in->guard) : spec_constant_form(!(in->flags & BC_UNLESS));
    struct arrival *arrival = &w->arrivals[in->index];
    if (guard.is_constant && !guard.constant == !(in->flags & BC_UNLESS))
        return;
    if (!arrival->jumps++) {
        arrival->writes = w->write_count;
        arrival->events = w->out->events->len;
    }
    w->is_dead = guard.is_constant;
    if (guard.is_constant)
        return;
    arrival->is_conditional = true;
    const bool is_loop_test =
        g_array_index(w->p->program->branches, struct bc_branch, in->branch).is_loop;
    w->is_open_ended |= is_loop_test;
    note(w, (struct event){.kind = EVENT_BRANCH, .index = UINT_MAX, .is_loop_test = is_loop_test});
}

/* Where paths meet, what any of them assigned keeps only its alignment. */
static void arrive(struct walker *w, uint32_t label)
{
    struct arrival *arrival = &w->arrivals[label];
    const bool is_meeting = arrival->is_conditional || arrival->jumps > w->is_dead;
    for (guint i = w->write_count; is_meeting && i-- > arrival->writes; w->steps++) {
        const struct write write = w->writes[i];
        const uint32_t align =
            MIN(spec_alignment_of(w->forms[write.to]), spec_alignment_of(write.old));
        w->forms[write.to] = fresh(w);
        w->forms[write.to].align = align;
    }
    if (is_meeting)
        note(w, (struct event){.kind = EVENT_BRANCH, .index = arrival->events});
    w->is_dead &= !arrival->jumps;
    *arrival = (struct arrival){.name = arrival->name};
}

static void trip(struct walker *w, struct loop loop)
{
    for (guint i = loop.top + 1; i < loop.back; i++)
        if (w->code[i].op == BC_OP_LABEL)
            w->arrivals[w->code[i].index] = (struct arrival){.name = bc_label(w->p->program)};
    w->trips++;
    walk(w, loop.top + 1, loop.back);
}

/* A state to go back to. */
struct checkpoint {
    guint code, events, writes;
    size_t size;
    bool is_trial;
};

static struct checkpoint checkpoint(const struct walker *w)
{
    return (struct checkpoint){w->length, w->out->events->len, w->write_count, w->size,
                               w->is_trial};
}

static void roll_back(struct walker *w, struct checkpoint to, struct loop loop)
{
    for (guint i = w->write_count; i-- > to.writes;) {
        const struct write *write = &w->writes[i];
        w->forms[write->to] = write->old;
    }
    for (guint i = loop.top; i < loop.back; i++) {
        struct arrival *arrival =
            w->code[i].op == BC_OP_JUMP ? &w->arrivals[w->code[i].index] : NULL;
        if (arrival && arrival->events >= to.events && arrival->writes >= to.writes)
            *arrival = (struct arrival){.name = arrival->name};
    }
    w->length = to.code;
    g_array_set_size(w->out->code, MIN(to.code, w->out->code->len));
    g_array_set_size(w->out->events, to.events);
    w->write_count = to.writes;
    w->is_trial = to.is_trial;
    w->size = to.size;
    w->is_dead = false;
}

static void note_unrolling(const struct walker *w, struct checkpoint start)
{
    const size_t size = w->size - start.size;
    for (guint i = start.events; size > LARGEST_BODY && i < w->out->events->len; i++)
        g_array_index(w->out->events, struct event, i).unrolling =
            size > (size_t)4 * LARGEST_BODY ? UNROLLED_LATE : UNROLLED_EITHER_WAY;
}

static bool unroll(struct walker *w, struct loop loop)
{
    const struct checkpoint start = checkpoint(w);
    const struct token *keyword = spec_loop_keyword(w->p, w->code[loop.top].index);
    size_t length = 0;
    w->is_open_ended = false;
    w->gives_up = true;
    for (uint32_t trips = 0; keyword && trips <= MAX_TRIPS && w->length < MAX_UNROLLED; trips++) {
        const size_t before = w->trips;
        const size_t size = w->size;
        trip(w, loop);
        if (w->is_open_ended || (trips && keyword->not_unrolled))
            break;
        if (w->is_dead) {
            if (!keyword->unrolled)
                note_unrolling(w, start);
            return true;
        }
        /* Unasked, nvcc unrolls neither a large body nor one with a loop whose length varies. */
        if (!keyword->unrolled &&
            (w->size - size > LARGEST_BODY || (trips && w->trips - before != length)))
            break;
        length = w->trips - before;
    }
    roll_back(w, start, loop);
    return false;
}

/* The form of a register at the top of any trip, from those at the first three. */
static struct form carried(struct walker *w, const struct form at[3])
{
    struct form form = fresh(w);
    const struct form step = {at[1].terms - at[0].terms, at[1].constant - at[0].constant,
                              .align = MIN(at[0].align, at[1].align)};
    if (step.terms == at[2].terms - at[1].terms &&
        step.constant == at[2].constant - at[1].constant) {
        form.align = spec_alignment_of(step);
        form.constant = at[0].constant & bc_ones(form.align);
    } else if (at[0].terms == at[2].terms && at[0].constant == at[2].constant) {
        form.align = MIN(spec_alignment_of(at[0]), spec_alignment_of(at[1]));
    }
    return form;
}

struct induction {
    bc_ref variable;
    struct form at[3];
};

static GArray *variables_of(struct walker *w, struct loop loop)
{
    GArray *variables = BC_ARRAY_OF(struct induction);
    for (guint i = loop.top; i < loop.back; i++) {
        const bc_ref to = w->code[i].to;
        if (!to || !(*spec_register_flags(w->p, to) & REGISTER_VARIABLE))
            continue;
        const struct induction induction = {to, {w->forms[to], fresh(w), fresh(w)}};
        g_array_append_val(variables, induction);
    }
    return variables;
}

/* Two trips are tried, to see how variables step, and what would merge if a compiler unrolled a few
 * trips, as it does with the loops that it cannot unroll whole. */
static void try_trips(struct walker *w, struct loop loop, GArray *variables,
                      struct repeats *repeats)
{
    const struct checkpoint start = checkpoint(w);
    const struct token *keyword = spec_loop_keyword(w->p, w->code[loop.top].index);
    guint second = start.events;
    w->is_trial = true;
    for (size_t i = 1; i < 3 && !w->is_dead; i++) {
        second = w->out->events->len;
        trip(w, loop);
        BC_EACH (struct induction, induction, variables)
            induction->at[i] = w->forms[induction->variable];
    }
    if (keyword && !keyword->not_unrolled &&
        (keyword->unrolled || w->size - start.size <= (size_t)2 * LARGEST_BODY))
        spec_note_neighbours(w->p, w->out->events, start.events, second);
    spec_note_repeats(w->p, w->out->events, start.events, second, repeats);
    roll_back(w, start, loop);
}

static void set_flag(struct walker *w, bc_ref flag, bool holds)
{
    if (flag)
        copy(w,
             (struct bc_instruction){
                 .op = BC_OP_MOVE, .bits = 1, .to = flag, .a = bc_constant(w->p->program, holds)});
}

static void copy_loop(struct walker *w, struct loop loop, struct repeats *repeats)
{
    const bool has_repeats = g_hash_table_size(repeats->sites);
    repeats->first_event = w->out->events->len;
    repeats->first_instruction = w->out->code->len;
    repeats->is_first_trip = has_repeats ? bc_register(w->p->program) : 0;
    set_flag(w, repeats->is_first_trip, true);
    copy(w, w->code[loop.top]);
    trip(w, loop);
    set_flag(w, repeats->is_first_trip, false);
    copy(w, w->code[loop.back]);
    if (has_repeats)
        spec_hoist(w->p, w->out, repeats);
}

static void keep_loop(struct walker *w, struct loop loop, bool has_shared)
{
    g_autoptr(GArray) variables = variables_of(w, loop);
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    struct repeats repeats = {.addresses = addresses, .sites = sites};
    w->gives_up = false;
    /* To a loop around it that is being tried, this one is a fence whatever its variables are. */
    if (has_shared && !w->is_trial)
        try_trips(w, loop, variables, &repeats);
    BC_EACH (const struct induction, induction, variables)
        assign(w, induction->variable, carried(w, induction->at));
    const struct event boundary = {.kind = has_shared ? EVENT_FENCE : EVENT_BRANCH,
                                   .index = UINT_MAX};
    note(w, boundary);
    copy_loop(w, loop, &repeats);
    note(w, boundary);
    BC_EACH (const struct induction, induction, variables)
        assign(w, induction->variable, fresh(w));
    w->is_dead = false;
}

/* Of all that decides how often a loop and those in it run. */
static gpointer key_of_trips(const struct walker *w, struct loop loop)
{
    uint64_t key = loop.top;
    for (guint i = loop.top; i < loop.back; i++) {
        const bc_ref operands[] = {w->code[i].a, w->code[i].b, w->code[i].c, w->code[i].guard};
        for (size_t k = 0; k < G_N_ELEMENTS(operands); k++) {
            const struct form *form = operands[k] > 0 ? &w->forms[operands[k]] : NULL;
            if (form && form->is_constant)
                key = spec_mix(key + i, form->constant);
        }
    }
    return GSIZE_TO_POINTER(key);
}

struct extent {
    size_t size, trips;
};

static struct extent try_unrolling(struct walker *w, struct loop loop)
{
    const struct checkpoint start = checkpoint(w);
    const size_t trips = w->trips;
    w->is_trial = true;
    w->gives_up = w->is_open_ended = false;
    for (size_t before = SIZE_MAX; w->size != before && !w->is_dead && !w->is_open_ended &&
                                   w->size - start.size <= LARGEST_BODY;) {
        before = w->size;
        trip(w, loop);
    }
    const struct extent extent = {w->size - start.size, w->trips - trips};
    roll_back(w, start, loop);
    w->trips = trips;
    return extent;
}

/* The size so far if a loop that this copy leaves rolled were unrolled, as far as that matters. */
static size_t size_if_unrolled(struct walker *w, struct loop loop)
{
    gpointer key = key_of_trips(w, loop);
    struct extent *extent = g_hash_table_lookup(w->extents, key);
    if (!extent) {
        *(extent = SPEC_NEW(&w->p->arena, struct extent)) = try_unrolling(w, loop);
        g_hash_table_insert(w->extents, key, extent);
    }
    w->trips += extent->trips;
    return w->size + extent->size;
}

static void walk_loop(struct walker *w, struct loop loop)
{
    const bool is_open_ended = w->is_open_ended;
    const bool gives_up = w->gives_up;
    const bool needs_size = w->needs_size;
    const struct token *keyword = spec_loop_keyword(w->p, w->code[loop.top].index);
    bool has_shared = false;
    for (guint i = loop.top; i < loop.back; i++, w->steps++)
        has_shared |= may_touch_shared(w, &w->code[i]);
    const size_t size = !has_shared && needs_size && keyword ? size_if_unrolled(w, loop) : 0;
    w->needs_size = has_shared && keyword && (needs_size || !keyword->unrolled);
    if (!has_shared || !unroll(w, loop))
        keep_loop(w, loop, has_shared);
    w->size = MAX(w->size, size);
    w->is_open_ended = is_open_ended;
    w->gives_up = gives_up;
    w->needs_size = needs_size;
}

static void walk(struct walker *w, guint from, guint to)
{
    for (guint i = from; i < to && w->steps++ < MAX_STEPS; i++) {
        const struct bc_instruction *in = &w->code[i];
        if (w->is_open_ended && w->gives_up)
            return;
        if (in->op == BC_OP_LABEL && w->back_jumps[in->index] && !w->is_dead) {
            walk_loop(w, (struct loop){i, w->back_jumps[in->index]});
            i = w->back_jumps[in->index];
            continue;
        }
        if (in->op == BC_OP_LABEL)
            arrive(w, in->index);
        else if (w->is_dead)
            w->steps++;
        else if (bc_op_has(in->op, BC_WRITES))
            compute(w, in);
        else if (in->op == BC_OP_JUMP)
            jump(w, in);
        else if (may_touch_shared(w, in))
            note_access(w, in);
        else if (spec_is_fence(in))
            note(w, (struct event){.kind = EVENT_FENCE});
        else
            w->slow_paths += spec_is_slow_path(in);
        if (!w->is_dead)
            w->size += in->op == BC_OP_ACCESS
                           ? 2
                           : in->b && (in->op == BC_OP_APPLY || in->op == BC_OP_UNKNOWN);
        copy(w, *in);
    }
}

bool spec_unroll(struct parser *p, struct unrolled *unrolled)
{
    struct bc_program *program = p->program;
    struct arena *arena = &p->arena;
    struct walker w = {.p = p,
                       .code = (const void *)program->code->data,
                       .out = unrolled,
                       .forms =
                           spec_allocate(arena, ((size_t)program->registers + 1) * sizeof *w.forms),
                       .arrivals = spec_allocate(arena, program->labels * sizeof *w.arrivals),
                       .back_jumps = spec_allocate(arena, program->labels * sizeof *w.back_jumps),
                       .extents = spec_table(arena)};
    bool *is_placed = spec_allocate(arena, program->labels);
    *unrolled =
        (struct unrolled){spec_array(arena, sizeof(struct bc_instruction)),
                          spec_array(arena, sizeof(struct event)), .may_move = spec_table(arena)};
    for (uint32_t label = 0; label < program->labels; label++)
        w.arrivals[label].name = label;
    for (bc_ref ref = 1; ref <= program->registers; ref++)
        w.forms[ref] = (struct form){.terms = spec_mix(3, (uint64_t)ref), .align = 64};
    for (guint i = 0; i < program->code->len; i++) {
        if (w.code[i].op == BC_OP_LABEL)
            is_placed[w.code[i].index] = true;
        else if (w.code[i].op == BC_OP_JUMP && is_placed[w.code[i].index])
            w.back_jumps[w.code[i].index] = i;
    }
    walk(&w, 0, program->code->len);
    g_free(w.writes);
    spec_note_uses_after_loops(p, unrolled);
    return w.steps < MAX_STEPS;
}
