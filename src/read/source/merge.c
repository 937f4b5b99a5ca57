/* Merging shared accesses as nvcc does: the neighbours of a run that lie in a vector which is
 * provably aligned become one access. */
#include "read/source/runs.h"

enum { WORD = 4 };

/* nvcc merges at most four elements, and single bytes only within a `vector`. */
static uint32_t widest_for(const struct bc_site *site, struct form address, uint32_t vector)
{
    const uint32_t bytes = site->kind.bytes;
    const uint32_t widest = bytes == 1 ? CLAMP(vector, 1, 4) : MIN(4 * bytes, WIDEST_ACCESS);
    return (uint32_t)MIN(widest, bc_bit(MIN(address.align, WIDEST_ACCESS)));
}

static void note_merge(struct parser *p, struct bc_site *site, uint32_t width, const char *how)
{
    if (width <= site->merged_bytes)
        return;
    const char *note = spec_format(&p->arena, "%s into %u-byte accesses", how, width);
    const bool has_call = site->note && !site->merged_bytes;
    site->note =
        bc_intern(p->program, has_call ? spec_format(&p->arena, "%s; %s", site->note, note) : note);
    site->merged_bytes = width;
}

static bool are_adjacent(const struct parser *p, const struct event *a, const struct event *b)
{
    const struct bc_kind kinds[] = {spec_site_at(p, a->site)->kind, spec_site_at(p, b->site)->kind};
    return a->address.terms == b->address.terms && kinds[0].op == kinds[1].op &&
           kinds[0].bytes == kinds[1].bytes &&
           bc_magnitude((int64_t)(a->address.constant - b->address.constant)) == kinds[0].bytes;
}

/* Unrolling brings the neighbours of two trips together, and aligns those that lie differently in
 * each trip's vector. */
static void note_neighbours_of(struct parser *p, const struct event *first,
                               const struct event *second, const struct event *event)
{
    const struct bc_site *site = spec_site_at(p, event->site);
    const uint32_t width = widest_for(site, event->address, 0);
    const struct event *twin = first + (event - second);
    const bool has_step =
        twin < second && twin->site == event->site && twin->address.terms == event->address.terms;
    const uint64_t step = event->address.constant - (has_step ? twin->address.constant : 0);
    if (has_step && !step)
        return;
    const bool shifts = has_step && step % width;
    const struct event *end = shifts ? event : second;
    for (const struct event *at = end;
         at > first && end - at < EVENT_WINDOW && at[-1].kind != EVENT_FENCE;) {
        at--;
        if (at->kind != EVENT_ACCESS || !are_adjacent(p, event, at) ||
            !(shifts || (at->address.constant ^ event->address.constant) < width))
            continue;
        g_hash_table_insert(p->may_merge, GUINT_TO_POINTER(event->site), GUINT_TO_POINTER(width));
        g_hash_table_insert(p->may_merge, GUINT_TO_POINTER(at->site), GUINT_TO_POINTER(width));
    }
}

void spec_note_neighbours(struct parser *p, const GArray *events, guint first, guint second)
{
    const struct event *all = (const void *)events->data;
    for (guint i = second; i < events->len && all[i].kind != EVENT_FENCE; i++)
        if (all[i].kind == EVENT_ACCESS)
            note_neighbours_of(p, all + first, all + second, all + i);
}

static int by_run_and_address(gconstpointer left, gconstpointer right)
{
    const struct access *a = left;
    const struct access *b = right;
    const int order = BC_COMPARE(a->run, b->run);
    return order ? order : BC_COMPARE(a->event->address.constant, b->event->address.constant);
}

/* A short branch may become a predicate, and a slow path is gone with fast maths. The loads of one
 * struct's members are merged before there are any slow paths. */
static bool surely_joins(const struct access *access, const struct access *leader, uint32_t width)
{
    const bool is_early = !stores(access) && access->vector >= width;
    return !access->is_fragile && access->branches == leader->branches &&
           access->event->address.masked == leader->event->address.masked &&
           (is_early || access->event->slow_paths == leader->event->slow_paths);
}

/* These lie in one aligned vector. A load takes all four words for the sake of three. */
static void cover(struct access *first, struct access *end, uint32_t width)
{
    const uint32_t bytes = first < end ? first->site->kind.bytes : width;
    if (width <= bytes)
        return;
    uint64_t filled = 0;
    struct access *leader = NULL;
    struct access *middle = first;
    for (struct access *at = first; at < end; at++) {
        middle += offset_of(at) % width < width / 2;
        if (!at->bytes || offset_of(at) % bytes)
            continue;
        filled |= bc_bit(offset_of(at) % width / bytes);
        leader = !leader || at->position < leader->position ? at : leader;
    }
    const uint32_t spare =
        !stores(first) && width == 4 * bytes && (bytes == WORD || first->vector >= width);
    if (!leader || bc_popcount(filled) + spare < width / bytes) {
        cover(first, middle, width / 2);
        cover(middle, end, width / 2);
        return;
    }
    bool is_doubtful = false;
    for (const struct access *at = first; at < end; at++)
        is_doubtful |= at->bytes && !surely_joins(at, leader, width);
    for (struct access *at = first; at < end; at++) {
        at->is_doubtful = is_doubtful;
        at->bytes = at == leader ? width : 0;
    }
    leader->shift = -(int32_t)(offset_of(leader) % width);
}

static void cover_runs(GArray *accesses)
{
    g_array_sort(accesses, by_run_and_address);
    struct access *all = (void *)accesses->data;
    for (guint first = 0, end = 0; first < accesses->len; first = end) {
        const uint32_t width =
            widest_for(all[first].site, all[first].event->address, all[first].vector);
        for (end = first + 1; end < accesses->len && all[end].run == all[first].run &&
                              offset_of(&all[end]) / width == offset_of(&all[first]) / width;)
            end++;
        cover(all + first, all + end, width);
    }
}

/* A site whose accesses all get one width keeps its number; otherwise each width has its own. */
static uint32_t site_for(struct parser *p, const struct access *access, const uint32_t *widths)
{
    const uint32_t index = access->event->site;
    const uint64_t key = spec_mix(spec_mix(4, index), access->bytes);
    struct bc_site site = *spec_site_at(p, index);
    if (access->bytes == site.kind.bytes)
        return index;
    if (!spec_recall(p, key)) {
        const bool is_alone = widths[index] == access->bytes;
        site.kind.bytes = access->bytes;
        site.merged_bytes = 0;
        note_merge(p, &site, access->bytes, "merged with its neighbours");
        if (is_alone)
            *spec_site_at(p, index) = site;
        const uint32_t merged = is_alone ? index : bc_add_site(p->program, &site);
        spec_remember(p, key, GUINT_TO_POINTER(1 + merged));
        g_hash_table_insert(p->may_merge, GUINT_TO_POINTER(merged),
                            g_hash_table_lookup(p->may_merge, GUINT_TO_POINTER(index)));
    }
    return GPOINTER_TO_UINT(spec_recall(p, key)) - 1;
}

static void rewrite_program(struct parser *p, const struct unrolled *unrolled,
                            const GArray *accesses, const bool *dropped)
{
    const struct access **at = spec_allocate(&p->arena, unrolled->code->len * sizeof(gpointer));
    uint32_t *widths = spec_allocate(&p->arena, p->program->sites->len * sizeof *widths);
    BC_EACH (const struct access, access, accesses) {
        at[access->event->index] = access;
        widths[access->event->site] |= access->bytes;
    }
    g_array_set_size(p->program->code, 0);
    for (guint i = 0; i < unrolled->code->len; i++) {
        struct bc_instruction in = g_array_index(unrolled->code, struct bc_instruction, i);
        if (dropped[i] || (at[i] && !at[i]->bytes))
            continue;
        if (at[i]) {
            in.a = bc_binary(p->ir, BC_OP_ADD, 64, in.a,
                             bc_constant(p->program, (uint64_t)(int64_t)at[i]->shift));
            in.index = site_for(p, at[i], widths);
            /* A vector may take in stores whose values are not described. */
            if (spec_site_at(p, in.index)->merged_bytes)
                in.flags &= (uint16_t)~BC_DESCRIBED;
        }
        bc_emit(p->program, in);
    }
}

/* ptxas packs the arrays, so one of an odd size may leave the next unaligned. */
static bool is_placement_known(const struct parser *p)
{
    uint32_t arrays = 0;
    bool has_odd_size = false;
    BC_EACH_POINTER (const struct object, object, p->memories) {
        const bool is_static = object->space == BC_SHARED && object->accessed && object->type->size;
        arrays += is_static;
        has_odd_size |= is_static && object->type->size % WIDEST_ACCESS;
    }
    return arrays < 2 || !has_odd_size;
}

static void note_doubts(struct parser *p, bool merges)
{
    for (uint32_t i = 0; i < p->program->sites->len; i++) {
        struct bc_site *site = spec_site_at(p, i);
        const uint32_t width =
            GPOINTER_TO_UINT(g_hash_table_lookup(p->may_merge, GUINT_TO_POINTER(i)));
        if (width <= site->kind.bytes)
            continue;
        note_merge(p, site, width, "likely to merge with its neighbours");
        site->may_merge = merges;
    }
}

static void note_motion(struct parser *p, const struct unrolled *unrolled)
{
    for (uint32_t i = 0; i < p->program->sites->len; i++)
        if (g_hash_table_contains(unrolled->may_move, GUINT_TO_POINTER(i)))
            spec_site_at(p, i)->inexact = "nvcc may keep this element in a register across a loop";
}

/* Takes back the vectors, or only the doubtful ones, and notes their sites instead. */
static void only_note(struct parser *p, GArray *accesses, bool merges, bool keeps_sure)
{
    bool *stays = spec_allocate(&p->arena, p->program->sites->len);
    BC_EACH (const struct access, access, accesses)
        stays[access->event->site] |= access->bytes == access->site->kind.bytes;
    struct access *all = (void *)accesses->data;
    for (guint first = 0, end = 0; first < accesses->len; first = end) {
        uint32_t width = 0;
        for (end = first; end < accesses->len && all[end].run == all[first].run; end++)
            width = MAX(width, all[end].bytes);
        for (struct access *at = all + first; at < all + end; at++) {
            if (at->bytes == at->site->kind.bytes || width <= at->site->kind.bytes ||
                (keeps_sure && !at->is_doubtful))
                continue;
            if (merges || !stays[at->event->site])
                g_hash_table_insert(p->may_merge, GUINT_TO_POINTER(at->event->site),
                                    GUINT_TO_POINTER(width));
            at->bytes = at->site->kind.bytes;
            at->shift = 0;
        }
    }
}

void spec_merge(struct parser *p, bool merges)
{
    struct unrolled unrolled;
    if (!spec_knows(p, 0, FACT_HAS_SHARED))
        return;
    p->may_merge = spec_table(&p->arena);
    if (!spec_unroll(p, &unrolled)) {
        p->kernel.basis = BC_AS_WRITTEN;
        return;
    }
    bool *dropped = spec_allocate(&p->arena, unrolled.code->len);
    GArray *accesses = spec_find_runs(p, unrolled.events, dropped);
    cover_runs(accesses);
    only_note(p, accesses, merges, merges && is_placement_known(p));
    bool changes = unrolled.has_hoisted || memchr(dropped, true, unrolled.code->len);
    BC_EACH (const struct access, access, accesses)
        changes |= access->bytes != access->site->kind.bytes;
    if (merges)
        note_motion(p, &unrolled);
    if (merges && changes)
        rewrite_program(p, &unrolled, accesses, dropped);
    note_doubts(p, merges);
}
