/* Requests and branches wait here until the box has its final size, and are then counted. A
 * request's cost is periodic in its offset, so each residue class is measured once. */
#include <string.h>

#include "engine/recipe.h"
#include "engine/worker.h"

enum { LONGEST_LOG = 1 << 13, MOST_CLASSES = 1 << 18, ALL_SHARED_MEMORY = 1 << 20, LINE = 128 };

struct entry {
    struct bc_event event;
    uint64_t time;
    uint32_t dims; /* those that it is repeated over */
    uint64_t extent[BC_DIMS], time_stride[BC_DIMS];
};

/* Points of the box with the same cost, by their earliest. */
struct class
{
    uint64_t offset[2]; /* of the address and its partner */
    struct bc_occasion occasion;
};

void bc_log_init(struct bc_worker *worker)
{
    worker->log = g_array_new(FALSE, FALSE, sizeof(struct entry));
}

static uint64_t stride_of(const struct bc_value *value, uint32_t dim)
{
    return value && bc_has(value->dims, dim) ? (uint64_t)value->stride[dim] : 0;
}

static uint64_t weight_of(const struct entry *entry)
{
    uint64_t weight = 1;
    BC_EACH_BIT (dim, entry->dims)
        weight = bc_multiply(weight, entry->extent[dim]);
    return weight;
}

static void count_branch(struct bc_worker *worker, const struct bc_event *event, uint64_t weight)
{
    struct bc_branch_count *count = &worker->outcome->branches[event->index];
    const bool known = event->paths && !(event->paths > 1 && event->certainty.maybe & event->mask);
    count->executions = bc_add(count->executions, weight);
    count->divergent = bc_add(count->divergent, known && event->paths > 1 ? weight : 0);
    count->paths = bc_add(count->paths, bc_multiply(event->paths, weight));
    count->lanes = bc_add(count->lanes, bc_multiply(bc_popcount(event->mask), weight));
    count->entered = bc_add(count->entered, bc_multiply(event->entered, weight));
    count->unsure |= event->certainty.unsure;
    count->may_diverge |= !known;
}

static struct bc_occasion occasion_of(const struct bc_worker *worker, const struct bc_event *event,
                                      uint64_t time)
{
    const struct bc_blocks *blocks = &worker->domain.box.blocks;
    uint32_t reason = event->certainty.reason;
    if (event->address->unknown & event->mask)
        reason = event->address->reason;
    else if (!event->certainty.unsure && event->partner && event->partner->unknown & event->mask)
        reason = event->partner->reason;
    const struct bc_trend *trend = &event->address->trend;
    const GPtrArray *reasons = worker->plan->program->reasons;
    const bool has_pitch = event->address->unknown & event->mask && trend->slope;
    return (struct bc_occasion){
        .pitch = {has_pitch ? bc_magnitude(trend->slope) : 0,
                  has_pitch ? reasons->pdata[trend->reason] : NULL, has_pitch && !trend->uneven},
        .weight = 1,
        .moment = {{blocks->origin[0], blocks->origin[1], blocks->origin[2]}, blocks->warp, time},
        .unsure = event->certainty.unsure,
        .reason = reasons->pdata[reason],
    };
}

/* `spread` is storage for the request. */
static struct bc_request request_of(const struct bc_event *event, struct bc_spread *spread)
{
    const struct bc_value *address = event->address;
    const bool partner_known = event->partner && !(event->partner->unknown & event->mask);
    struct bc_request request = {.mask = event->mask,
                                 .address = address->lane,
                                 .partner = partner_known ? event->partner->lane : NULL,
                                 .zero_filled = event->zero_filled,
                                 .maybe = event->certainty.maybe & event->mask};
    if (address->unknown & event->mask) {
        *spread = address->spread;
        BC_EACH_BIT (lane, ~address->unknown)
            spread->group[lane] = 0;
        request.spread = spread;
    }
    return request;
}

static void add_class(GArray *classes, GHashTable *positions, const struct class *class,
                      const uint64_t period[2])
{
    gpointer key = GSIZE_TO_POINTER((class->offset[0] & (period[0] - 1)) * period[1] +
                                    (class->offset[1] & (period[1] - 1)));
    const guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
    if (position) {
        uint64_t *weight = &g_array_index(classes, struct class, position - 1).occasion.weight;
        *weight = bc_add(*weight, class->occasion.weight);
        return;
    }
    g_array_append_vals(classes, class, 1);
    g_hash_table_insert(positions, key, GUINT_TO_POINTER(classes->len));
}

/* The steps along a dimension after which both offsets repeat. */
static uint64_t cycle_of(const struct entry *entry, uint32_t dim, const uint64_t period[2])
{
    const uint64_t stride[] = {stride_of(entry->event.address, dim),
                               stride_of(entry->event.partner, dim)};
    const uint64_t cycle = MAX(period[0] / bc_bit(bc_lowest(stride[0] | period[0])),
                               period[1] / bc_bit(bc_lowest(stride[1] | period[1])));
    return MIN(cycle, entry->extent[dim]);
}

/* Spreads the classes along one more dimension, keeping them in order of time. */
static GArray *spread_classes(const struct bc_worker *worker, const struct entry *entry,
                              uint32_t dim, const uint64_t period[2], GArray *classes)
{
    const uint64_t cycle = cycle_of(entry, dim, period);
    if (cycle == 1) {
        for (guint i = 0; i < classes->len; i++) {
            uint64_t *weight = &g_array_index(classes, struct class, i).occasion.weight;
            *weight = bc_multiply(*weight, entry->extent[dim]);
        }
        return classes;
    }
    GArray *spread = g_array_new(FALSE, FALSE, sizeof(struct class));
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < classes->len; i++) {
        for (uint64_t x = 0; x < cycle; x++) {
            struct class class = g_array_index(classes, struct class, i);
            class.offset[0] += x * stride_of(entry->event.address, dim);
            class.offset[1] += x * stride_of(entry->event.partner, dim);
            class.occasion.weight =
                bc_multiply(class.occasion.weight, bc_divide_up(entry->extent[dim] - x, cycle));
            if (dim < BC_AXES)
                class.occasion.moment.block[dim] +=
                    (uint32_t)x * worker->domain.box.blocks.step[dim];
            else
                class.occasion.moment.time += x * entry->time_stride[dim];
            add_class(spread, positions, &class, period);
        }
    }
    g_array_unref(classes);
    return spread;
}

/* `fix` moves shared addresses, so for it no two of them are alike. */
static uint64_t period_of(struct bc_worker *worker, const struct entry *entry)
{
    struct bc_count *count = bc_tally_count(worker->tally, entry->event.index);
    if (!count->meter)
        return 1;
    if (!worker->tally->keeps_patterns || count->meter->kind.space != BC_SHARED)
        return count->meter->period;
    uint64_t classes = 1;
    BC_EACH_BIT (dim, entry->dims)
        classes = bc_multiply(
            classes, cycle_of(entry, (uint32_t)dim, (const uint64_t[]){ALL_SHARED_MEMORY, LINE}));
    count->patterns_partial |= classes > MOST_CLASSES;
    return classes > MOST_CLASSES ? count->meter->period : ALL_SHARED_MEMORY;
}

static void note_reach(struct bc_worker *worker, const struct entry *entry,
                       const struct bc_request *request)
{
    uint64_t low = 0;
    uint64_t high = 0;
    BC_EACH_BIT (dim, entry->dims) {
        const uint64_t stride = stride_of(entry->event.address, (uint32_t)dim);
        *((int64_t)stride < 0 ? &low : &high) += stride * (entry->extent[dim] - 1);
    }
    if (!entry->event.certainty.unsure)
        bc_tally_reach(worker->tally, entry->event.index, request, (int64_t)low, (int64_t)high);
}

static void count_classes(struct bc_worker *worker, const struct entry *entry,
                          struct bc_request request, const struct bc_occasion *first)
{
    const struct bc_event *event = &entry->event;
    const uint64_t period[2] = {period_of(worker, entry), LINE};
    GArray *classes = g_array_new(FALSE, FALSE, sizeof(struct class));
    g_array_append_vals(classes, &(struct class){.occasion = *first}, 1);
    for (uint32_t rank = 0; rank < BC_DIMS; rank++) {
        const uint32_t dim = rank < BC_AXES ? BC_AXES - 1 - rank : rank;
        if (bc_has(entry->dims, dim))
            classes = spread_classes(worker, entry, dim, period, classes);
    }
    note_reach(worker, entry, &request);
    uint64_t address[BC_MAX_LANES];
    uint64_t partner[BC_MAX_LANES];
    request.address = address;
    request.partner = request.partner ? partner : NULL;
    for (guint i = 0; i < classes->len; i++) {
        const struct class *class = &g_array_index(classes, struct class, i);
        for (size_t lane = 0; lane < worker->domain.lanes; lane++)
            address[lane] = event->address->lane[lane] + class->offset[0];
        for (size_t lane = 0; request.partner && lane < worker->domain.lanes; lane++)
            partner[lane] = event->partner->lane[lane] + class->offset[1];
        bc_tally_add(worker->tally, event->index, &request, &class->occasion);
    }
    g_array_unref(classes);
}

/* Moves a point on through some dimensions, and its moment with it. False after the last. */
static bool next_point(const struct bc_worker *worker, const struct entry *entry, uint32_t dims,
                       uint64_t point[BC_DIMS], struct bc_moment *moment)
{
    BC_EACH_BIT (dim, dims) {
        const bool wraps = point[dim] + 1 == entry->extent[dim];
        const uint64_t change = wraps ? 0 - point[dim] : 1;
        point[dim] += change;
        if (dim < BC_AXES)
            moment->block[dim] += (uint32_t)change * worker->domain.box.blocks.step[dim];
        else
            moment->time += change * entry->time_stride[dim];
        if (!wraps)
            return true;
    }
    return false;
}

static void count_points(struct bc_worker *worker, const struct entry *entry,
                         struct bc_request request, struct bc_occasion occasion)
{
    struct bc_domain *domain = &worker->domain;
    const uint32_t dims = entry->dims & entry->event.address->dims;
    const uint64_t active = domain->active;
    uint64_t point[BC_DIMS] = {0};
    struct bc_replay_steps steps;
    BC_EACH_BIT (dim, entry->dims & ~dims)
        occasion.weight = bc_multiply(occasion.weight, entry->extent[dim]);
    domain->active = request.mask;
    bc_replay_init(&steps, domain, entry->event.address);
    do {
        request.address = bc_replay_at(&steps, domain, point);
        bc_tally_add(worker->tally, entry->event.index, &request, &occasion);
        worker->steps += steps.count;
    } while (next_point(worker, entry, dims, point, &occasion.moment));
    bc_replay_clear(&steps, domain);
    domain->active = active;
}

/* `entry` is NULL for an event that happens once. */
static void count_event(struct bc_worker *worker, const struct bc_event *event, uint64_t time,
                        const struct entry *entry)
{
    if (!event->address) {
        count_branch(worker, event, entry ? weight_of(entry) : 1);
        return;
    }
    struct bc_spread spread;
    const struct bc_request request = request_of(event, &spread);
    struct bc_occasion occasion = occasion_of(worker, event, time);
    if (entry &&
        entry->dims & (event->address->dims | (event->partner ? event->partner->dims : 0))) {
        if (event->address->recipe)
            count_points(worker, entry, request, occasion);
        else
            count_classes(worker, entry, request, &occasion);
        return;
    }
    occasion.weight = entry ? weight_of(entry) : 1;
    bc_tally_add(worker->tally, event->index, &request, &occasion);
}

static void release_event(struct bc_worker *worker, const struct bc_event *event)
{
    bc_release(&worker->domain, event->address);
    bc_release(&worker->domain, event->partner);
}

static void repeat_entries(struct bc_worker *worker, guint first, uint32_t dim,
                           uint64_t time_stride)
{
    for (guint i = first; bc_has(worker->domain.box.wide, dim) && i < worker->log->len; i++) {
        struct entry *entry = &g_array_index(worker->log, struct entry, i);
        entry->dims |= 1U << dim;
        entry->extent[dim] = worker->domain.box.extent[dim];
        entry->time_stride[dim] = time_stride;
    }
}

void bc_log_flush(struct bc_worker *worker, bool counts)
{
    if (!worker->log->len)
        return;
    for (uint32_t axis = 0; axis < BC_AXES; axis++)
        repeat_entries(worker, 0, axis, 0);
    for (guint i = 0; i < worker->log->len; i++) {
        const struct entry *entry = &g_array_index(worker->log, struct entry, i);
        if (counts)
            count_event(worker, &entry->event, entry->time, entry);
        release_event(worker, &entry->event);
    }
    g_array_set_size(worker->log, 0);
}

/* The open loops give up folding. The blocks cannot be counted while their box may shrink. */
static void make_room(struct bc_worker *worker)
{
    struct bc_box *box = &worker->domain.box;
    for (uint32_t dim = BC_AXES; dim < box->dims; dim++)
        bc_box_shrink(box, dim, 1);
    worker->log_spilled |= box->wide && !worker->settled;
    bc_log_flush(worker, !worker->log_spilled);
}

void bc_log(struct bc_worker *worker, const struct bc_event *event)
{
    const uint64_t time = worker->totals.time++;
    if (!worker->domain.box.wide && !worker->log_spilled) {
        count_event(worker, event, time, NULL);
        release_event(worker, event);
        return;
    }
    g_array_set_size(worker->log, worker->log->len + 1);
    struct entry *entry = &g_array_index(worker->log, struct entry, worker->log->len - 1);
    entry->event = *event;
    entry->time = time;
    entry->dims = 0;
    if (worker->log->len >= LONGEST_LOG)
        make_room(worker);
}

void bc_log_open_dim(struct bc_worker *worker, uint32_t dim)
{
    worker->log_start[dim] = worker->log->len;
    worker->totals_at[dim] = worker->totals;
}

static void repeat_total(uint64_t *total, uint64_t start, uint64_t times)
{
    *total = bc_add(start, bc_multiply(*total - start, times));
}

void bc_log_close_dim(struct bc_worker *worker, uint32_t dim)
{
    const struct bc_totals *start = &worker->totals_at[dim];
    const uint64_t extent = worker->domain.box.extent[dim];
    repeat_entries(worker, worker->log_start[dim], dim, worker->totals.time - start->time);
    repeat_total(&worker->totals.time, start->time, extent);
    repeat_total(&worker->totals.issued, start->issued, extent);
    repeat_total(&worker->totals.lanes_issued, start->lanes_issued, extent);
}
