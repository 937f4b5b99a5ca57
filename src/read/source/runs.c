#include "read/source/runs.h"

#define ALL_BYTES UINT32_MAX

bool spec_may_share_array(const struct bc_site *a, const struct bc_site *b)
{
    return !a->array.name || !b->array.name || a->array.base == b->array.base;
}

static uint32_t bytes_in_vector(const struct access *access)
{
    return (uint32_t)(bc_ones(access->site->kind.bytes) << offset_of(access) % access->vector);
}

static void relate(struct access *earlier, struct access *access)
{
    const struct form here = access->event->address;
    const struct form there = earlier->event->address;
    const bool is_near = here.terms == there.terms;
    const bool is_beside = is_near && (here.constant ^ there.constant) < WIDEST_ACCESS;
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
    return (struct access){
        .event = event,
        .site = site,
        .position = position,
        .run = position,
        .is_open = true,
        .is_held = true,
        .bytes = site->kind.bytes,
        .vector = vector <= bc_bit(MIN(event->address.align, WIDEST_ACCESS)) ? vector : 0,
        .is_fragile = is_half && event->address.terms};
}

GArray *spec_find_runs(struct parser *p, const GArray *events, bool *dropped)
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
