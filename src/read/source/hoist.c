/* Shared accesses that a loop which stays rolled repeats. Unless a barrier or another access stands
 * in the way, a compiler moves them out of the loop, or passes their values from trip to trip. */
#include "read/source/merge.h"

enum { MOST_EVENTS = 1024, WIDEST_LOG = 4, UNROLLED_TRIPS = 4 };

struct trip {
    const struct parser *p;
    const struct event *all, *first, *end;
};

static struct trip trip_from(const struct parser *p, const GArray *events, guint first)
{
    const struct event *all = (const void *)events->data;
    return (struct trip){p, all, all + first, all + events->len};
}

static bool stores(const struct trip *trip, const struct event *event)
{
    return spec_site_at(trip->p, event->site)->kind.op == BC_STORE;
}

static gpointer key_of(const struct event *event)
{
    const uint64_t address = spec_mix(event->address.terms, event->address.constant);
    return GSIZE_TO_POINTER(spec_mix(address, event->site));
}

/* The edge of a loop is a fence only to merging. */
static bool bars(const struct trip *trip, const struct event *event, const struct event *access)
{
    return event->kind == EVENT_FENCE && event->index != UINT_MAX &&
           (!event->is_atomic || spec_may_share_array(spec_site_at(trip->p, event->site),
                                                      spec_site_at(trip->p, access->site)));
}

/* Is one of them a store, and the other in the same array? */
static bool interferes(const struct trip *trip, const struct event *other,
                       const struct event *access)
{
    return other->kind == EVENT_ACCESS && (stores(trip, other) || stores(trip, access)) &&
           spec_may_share_array(spec_site_at(trip->p, other->site),
                                spec_site_at(trip->p, access->site));
}

/* The last access to its element among the events from `first` to `end`, if its value may still be
 * in a register; else NULL. */
static const struct event *held_by(const struct trip *trip, const struct event *first,
                                   const struct event *end, const struct event *access)
{
    for (const struct event *at = end;
         at > first && end - at < EVENT_WINDOW && !bars(trip, at - 1, access);) {
        const bool is_near =
            (--at)->kind == EVENT_ACCESS && at->address.terms == access->address.terms;
        if (is_near && at->address.constant == access->address.constant)
            return at;
        if (!is_near && interferes(trip, at, access))
            break;
    }
    return NULL;
}

static bool is_unobstructed(const struct trip *trip, const struct event *access)
{
    for (const struct event *at = trip->first; at < trip->end; at++)
        if (bars(trip, at, access) ||
            (interferes(trip, at, access) && at->address.terms != access->address.terms))
            return false;
    return true;
}

/* nvcc unrolls four trips, within which an access may find its element loaded by an earlier one.
 * `access` is in the second trip, which starts at `second`. */
static bool meets_earlier_trip(const struct trip *trips, const struct event *second,
                               const struct event *access)
{
    const struct event *twin = trips->first + (access - second);
    const bool has_step = twin < second && twin->kind == EVENT_ACCESS &&
                          twin->site == access->site &&
                          twin->address.terms == access->address.terms;
    struct event later = *access;
    for (uint32_t trip = 1; trip < (has_step ? UNROLLED_TRIPS : 2); trip++) {
        const struct event *earlier = held_by(trips, trips->first, access, &later);
        if (earlier && earlier < second)
            return true;
        later.address.constant += access->address.constant - twin->address.constant;
    }
    return false;
}

void spec_note_repeats(struct parser *p, const GArray *events, guint first, guint second,
                       struct repeats *repeats)
{
    const struct trip trips = trip_from(p, events, first);
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    repeats->may_not_run = trips.first < trips.end && trips.first->is_loop_test;
    for (const struct event *at = trips.first; at < trips.end; at++) {
        if (at->kind != EVENT_ACCESS || at->unrolling == UNROLLED_LATE)
            continue;
        gpointer site = GUINT_TO_POINTER(at->site);
        const bool is_new = g_hash_table_add(repeats->addresses, key_of(at));
        if (at < trips.all + second)
            continue;
        const bool is_invariant = !is_new && g_hash_table_add(checked, site);
        if (meets_earlier_trip(&trips, trips.all + second, at) ||
            (is_invariant && is_unobstructed(&trips, at)))
            g_hash_table_add(repeats->sites, site);
    }
}

/* Are it and all that it interferes with the same in every trip, and reached by each that passes
 * the loop's test? */
static bool is_hoisted(const struct trip *trip, const struct event *access,
                       const struct repeats *repeats)
{
    bool has_branched = false;
    for (const struct event *at = trip->first; at < trip->end; at++) {
        has_branched |= at->kind != EVENT_ACCESS && !(at == trip->first && at->is_loop_test);
        if (bars(trip, at, access))
            return false;
        if (at != access && !interferes(trip, at, access))
            continue;
        /* Once out of the loop, neighbours may merge that its order kept apart. */
        const uint64_t distance = at->address.constant ^ access->address.constant;
        const bool may_merge =
            distance && distance < bc_bit(MIN(access->address.align, WIDEST_LOG));
        if (has_branched || may_merge || at->unrolling != UNROLLED_EARLY ||
            at->address.terms != access->address.terms ||
            !g_hash_table_contains(repeats->addresses, key_of(at)))
            return false;
    }
    return true;
}

/* The guard that leaves what a compiler does once, or 0 if there is no telling. An element that was
 * accessed just before the loop needs no load, and a store to it may be dead if the loop must run.
 */
static bc_ref guard_for(const struct trip *trip, const struct event *access,
                        const struct repeats *repeats)
{
    const struct event *before = held_by(trip, trip->all, trip->first, access);
    if (!before)
        return repeats->is_first_trip;
    for (const struct event *at = before; at < trip->first - 1; at++)
        if (at->kind != EVENT_ACCESS)
            return 0;
    if (stores(trip, access))
        return repeats->may_not_run ? repeats->is_first_trip : 0;
    return bc_constant(trip->p->program, 0);
}

/* These keep the optimiser from moving loads. The assembler may still move some. */
static bool has_opaque_operation(const GArray *code, guint first)
{
    for (guint i = first; i < code->len; i++) {
        const struct bc_instruction *in = &g_array_index(code, struct bc_instruction, i);
        if (bc_op_has(in->op, BC_ACROSS_LANES) || spec_is_opaque(in))
            return true;
    }
    return false;
}

void spec_hoist(struct parser *p, struct unrolled *unrolled, const struct repeats *repeats)
{
    const struct trip trip = trip_from(p, unrolled->events, repeats->first_event);
    const bool is_predictable = trip.end - trip.first <= MOST_EVENTS &&
                                !has_opaque_operation(unrolled->code, repeats->first_instruction);
    for (const struct event *at = trip.first; at < trip.end; at++) {
        if (at->kind != EVENT_ACCESS ||
            !g_hash_table_contains(repeats->sites, GUINT_TO_POINTER(at->site)))
            continue;
        const bc_ref guard =
            is_predictable && is_hoisted(&trip, at, repeats) ? guard_for(&trip, at, repeats) : 0;
        g_array_index(unrolled->code, struct bc_instruction, at->index).guard = guard;
        g_array_index(unrolled->events, struct event, at - trip.all).is_hoisted = guard != 0;
        unrolled->has_hoisted |= guard != 0;
        if (!guard)
            g_hash_table_add(unrolled->may_move, GUINT_TO_POINTER(at->site));
    }
}

void spec_note_uses_after_loops(struct parser *p, struct unrolled *unrolled)
{
    const struct trip all = trip_from(p, unrolled->events, 0);
    for (const struct event *at = all.first; unrolled->has_hoisted && at < all.end; at++) {
        const struct event *earlier =
            at->kind == EVENT_ACCESS && !at->is_hoisted ? held_by(&all, all.first, at, at) : NULL;
        if (!earlier || !earlier->is_hoisted)
            continue;
        g_hash_table_add(unrolled->may_move, GUINT_TO_POINTER(at->site));
        if (stores(&all, earlier))
            g_hash_table_add(unrolled->may_move, GUINT_TO_POINTER(earlier->site));
    }
}
