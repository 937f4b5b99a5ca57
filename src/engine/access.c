/* From a memory instruction to the requests that it makes. */
#include "engine/deferred.h"
#include "engine/worker.h"

static struct bc_value *address_of(struct bc_domain *domain, const struct bc_value *value,
                                   uint32_t bits)
{
    struct bc_value *address = bc_mutable_copy(domain, value, bits);
    bc_extend(domain, address, 64, false);
    return bc_freeze(domain, address);
}

static void copy(struct bc_worker *worker, const struct bc_path *path,
                 const struct bc_instruction *in, struct bc_event event)
{
    struct bc_domain *domain = &worker->domain;
    const struct bc_guard_result fetching = bc_eval_guard(worker, path, in->c, false);
    domain->active = event.mask;
    event.zero_filled = event.mask & ~(fetching.yes | fetching.unknown);
    if (fetching.unknown & event.mask)
        bc_mark_uncertain(&event.certainty, fetching.unknown & event.mask, fetching.reason);
    struct bc_value *shared = address_of(domain, bc_operand(worker, path, in->a), in->bits);
    struct bc_value *global = address_of(domain, bc_operand(worker, path, in->b), 64);
    event.address = bc_retain(shared);
    event.partner = bc_retain(global);
    bc_log(worker, &event);
    event.index++;
    event.address = global;
    event.partner = shared;
    bc_log(worker, &event);
}

static enum bc_space window_of(uint64_t address)
{
    if (address - BC_SHARED_WINDOW + BC_WINDOW_BYTES < 2 * BC_WINDOW_BYTES)
        return BC_SHARED;
    return address - BC_LOCAL_WINDOW + BC_WINDOW_BYTES < 2 * BC_WINDOW_BYTES ? BC_LOCAL : BC_GLOBAL;
}

bool bc_may_be_shared(const struct bc_value *address, uint64_t lane)
{
    const enum bc_space space = window_of(address->lane[lane]);
    return space == BC_SHARED || (space == BC_GLOBAL && bc_has(address->unknown, lane) &&
                                  address->lane[lane] < bc_global_base(0) / 2);
}

static void generic(struct bc_worker *worker, const struct bc_value *value, struct bc_event event)
{
    static const uint64_t window[] = {[BC_SHARED] = BC_SHARED_WINDOW, [BC_LOCAL] = BC_LOCAL_WINDOW};
    struct bc_domain *domain = &worker->domain;
    uint64_t lanes[G_N_ELEMENTS(window)] = {0};
    uint64_t anywhere = 0;
    BC_EACH_BIT (lane, event.mask) {
        const enum bc_space space = window_of(value->lane[lane]);
        lanes[space] |= bc_bit(lane);
        if (space == BC_GLOBAL && bc_may_be_shared(value, lane))
            anywhere |= bc_bit(lane);
    }
    if (anywhere)
        bc_mark_uncertain(&event.certainty, anywhere, value->reason);
    lanes[BC_SHARED] |= anywhere;
    const uint32_t first_site = event.index;
    for (enum bc_space space = BC_GLOBAL; space <= BC_LOCAL; space++) {
        if (!lanes[space])
            continue;
        domain->active = event.mask = lanes[space];
        event.index = first_site + space;
        event.address = address_of(domain, value, 64);
        BC_EACH_BIT (lane, event.mask)
            event.address->lane[lane] -= window[space];
        bc_log(worker, &event);
    }
}

/* One lane stands for all, and it is one that is surely here if any is. */
static void aggregate(const struct bc_domain *domain, const struct bc_instruction *in,
                      struct bc_event *event)
{
    const bool needs_all = in->flags & BC_IF_WHOLE_WARP;
    if (needs_all && event->mask != bc_ones(domain->lanes))
        return;
    const uint64_t sure = event->mask & ~event->certainty.maybe;
    const uint64_t leader = bc_bit(bc_lowest(sure ? sure : event->mask));
    if (needs_all && sure != event->mask)
        event->certainty.maybe |= event->mask & ~leader;
    else
        event->mask = leader;
}

void bc_access(struct bc_worker *worker, const struct bc_path *path,
               const struct bc_instruction *in, struct bc_certainty certainty)
{
    struct bc_domain *domain = &worker->domain;
    struct bc_value *value = bc_operand(worker, path, in->a);
    struct bc_event event = {.index = in->index, .mask = domain->active, .certainty = certainty};
    if (in->b) {
        copy(worker, path, in, event);
    } else if (in->flags & BC_GENERIC) {
        generic(worker, value, event);
    } else {
        const bool as_it_is =
            value->bits <= in->bits && !value->unknown &&
            (!value->dims || (value->dims & domain->deferrable && bc_is_deferred(domain, value)));
        if (in->flags & BC_AGGREGATED && bc_stays_uniform(domain, value))
            aggregate(domain, in, &event);
        event.address = as_it_is ? bc_retain(value) : address_of(domain, value, in->bits);
        bc_log(worker, &event);
    }
}
