/* Merging shared accesses as nvcc does, between two branches or barriers: a load of what is already
 * in a register is dropped, as is a store that is overwritten, and neighbours in a vector that is
 * provably aligned become one access. */
#include "read/source/merge.h"

enum { WIDEST = WIDEST_ACCESS, WORD = 4 };
#define ALL_BYTES UINT32_MAX

struct access {
    const struct event *event;
    const struct bc_site *site;
    guint position; /* among the events */
    guint run;      /* those of one run may merge */
    bool is_open;   /* later ones may join its run */
    bool is_held;   /* its value is in a register */
    bool is_read;   /* of a store: a load may have seen it */
    uint32_t bytes; /* 0 once it is dropped */
    int32_t shift;  /* to the start of its vector */
    /* Members of an aligned struct merge across accesses to its other members. */
    uint32_t vector;  /* that alignment, or 0 */
    uint32_t barred;  /* the bytes of the struct that can no longer join this access */
    guint branches;   /* that came before it */
    bool is_fragile;  /* a half, which merges or not by how nvcc computes its address */
    bool is_doubtful; /* so its vector is taken back */
};

static bool stores(const struct access *access) { return access->site->kind.op == BC_STORE; }

bool spec_may_share_array(const struct bc_site *a, const struct bc_site *b)
{
    return !a->array.name || !b->array.name || a->array.base == b->array.base;
}

/* nvcc merges at most four elements, and single bytes only within a `vector`. */
static uint32_t widest_for(const struct bc_site *site, struct form address, uint32_t vector)
{
    const uint32_t bytes = site->kind.bytes;
    const uint32_t widest = bytes == 1 ? CLAMP(vector, 1, 4) : MIN(4 * bytes, WIDEST);
    return (uint32_t)MIN(widest, bc_bit(MIN(address.align, WIDEST)));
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

static uint64_t offset_of(const struct access *access) { return access->event->address.constant; }

static uint32_t bytes_in_vector(const struct access *access)
{
    return (uint32_t)(bc_ones(access->site->kind.bytes) << offset_of(access) % access->vector);
}

static void relate(struct access *earlier, struct access *access)
{
    const struct form here = access->event->address;
    const struct form there = earlier->event->address;
    const bool is_near = here.terms == there.terms;
    const bool is_beside = is_near && (here.constant ^ there.constant) < WIDEST;
    const bool are_members = access->vector && access->vector == earlier->vector;
    const bool overlaps = is_near
                              ? here.constant - there.constant < earlier->site->kind.bytes ||
                                    there.constant - here.constant < access->site->kind.bytes
                              : !are_members || bytes_in_vector(access) & bytes_in_vector(earlier);
    const bool is_same = is_near && here.constant == there.constant &&
                         access->site->kind.bytes == earlier->site->kind.bytes;
    if (!spec_may_share_array(earlier->site, access->site))
        return;
    if (stores(access) && stores(earlier) && is_same && earlier->is_held && !earlier->is_read)
        earlier->bytes = 0;
    if (stores(access) && overlaps)
        earlier->is_held = false;
    earlier->is_read |= !stores(access) && overlaps;
    if (stores(earlier) ? overlaps : stores(access) && !are_members)
        earlier->barred = ALL_BYTES;
    else if (stores(access) && !stores(earlier) && !is_near)
        earlier->barred |= bytes_in_vector(access);
    if (stores(access) != stores(earlier) || (stores(access) && !is_beside))
        earlier->is_open = false;
    else if (earlier->is_open && is_near && access->site->kind.bytes == earlier->site->kind.bytes)
        access->run = earlier->run;
}

/* The first member of the same struct that it can still be moved to decides its run. */
static void join_members(const struct access *first, struct access *access)
{
    for (const struct access *at = first; access->vector && at < access; at++) {
        const bool is_sibling = at->vector == access->vector && stores(at) == stores(access) &&
                                at->site->kind.bytes == access->site->kind.bytes &&
                                at->event->address.terms == access->event->address.terms &&
                                (offset_of(at) ^ offset_of(access)) < access->vector;
        if (!is_sibling || !at->bytes || at->barred & bytes_in_vector(access))
            continue;
        access->run = at->run;
        access->is_open = at->is_open;
        access->barred = at->barred;
        return;
    }
}

static bool is_in_register(const struct access *first, const struct access *load)
{
    const struct form here = load->event->address;
    for (const struct access *at = first; at < load; at++)
        if (at->is_held && at->event->address.terms == here.terms &&
            at->event->address.constant == here.constant &&
            at->site->kind.bytes == load->site->kind.bytes)
            return true;
    return false;
}

static struct access access_at(const struct parser *p, const struct event *event, guint position)
{
    const struct bc_site *site = spec_site_at(p, event->site);
    const uint32_t vector = spec_vector_of_site(p, event->site);
    const bool is_half = site->kind.bytes == 2 && spec_is_site_of_halves(p, event->site);
    return (struct access){event,
                           site,
                           position,
                           position,
                           .is_open = true,
                           .is_held = true,
                           .bytes = site->kind.bytes,
                           .vector =
                               vector <= bc_bit(MIN(event->address.align, WIDEST)) ? vector : 0,
                           .is_fragile = is_half && event->address.terms};
}

/* The accesses that stay, each with its run. */
static GArray *find_runs(struct parser *p, const GArray *events, bool *dropped)
{
    struct access *all = spec_allocate(&p->arena, events->len * sizeof *all);
    struct access *first = all;
    struct access *end = all;
    guint branches = 0;
    for (guint i = 0; i < events->len; i++) {
        const struct event *event = &g_array_index(events, struct event, i);
        first = event->kind == EVENT_FENCE ? end : MAX(first, end - MIN(end - all, EVENT_WINDOW));
        for (struct access *at = first; event->kind == EVENT_BRANCH && at < end; at++) {
            at->is_open &= !stores(at) && at->position < event->index;
            at->barred = ALL_BYTES;
            at->is_read = true;
            at->is_held &= at->position < event->index;
        }
        branches += event->kind == EVENT_BRANCH;
        if (event->kind != EVENT_ACCESS)
            continue;
        *end = access_at(p, event, i);
        end->branches = branches;
        dropped[event->index] = !stores(end) && is_in_register(first, end);
        for (struct access *at = first; !dropped[event->index] && at < end; at++)
            relate(at, end);
        join_members(first, end);
        end += !dropped[event->index];
    }
    return g_array_append_vals(spec_array(&p->arena, sizeof *all), all, (guint)(end - all));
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
        has_odd_size |= is_static && object->type->size % WIDEST;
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
    GArray *accesses = find_runs(p, unrolled.events, dropped);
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
