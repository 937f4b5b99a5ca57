/* Requests and branches wait here until the box has its final size, and are then counted. A
 * request's cost is periodic in its offset, so each residue class is measured once. */
#include <string.h>

#include "engine/deferred.h"
#include "engine/worker.h"

enum { MAX_LOG = 1 << 13, MAX_CLASSES = 1 << 18, ALL_SHARED_MEMORY = 1 << 20, LINE = 128 };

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
    struct bc_request_context context;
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
    const bool parts = event->paths > 1;
    const bool known = event->paths && !(parts && event->certainty.maybe & event->mask);
    const struct bc_branch_sums more = {.executions = weight,
                                        .divergent = known && parts ? weight : 0,
                                        .paths = bc_multiply(event->paths, weight),
                                        .lanes = bc_multiply(bc_popcount(event->mask), weight),
                                        .entered = bc_multiply(event->entered, weight),
                                        .unsure = event->certainty.unsure,
                                        .may_diverge = !known};
    bc_branch_sums_merge(&worker->counts.outcome->branches[event->index], &more);
}

static struct bc_request_context context_of(const struct bc_worker *worker,
                                            const struct bc_event *event, uint64_t time)
{
    const struct bc_grid_range *blocks = &worker->domain.box.blocks;
    uint32_t reason = event->certainty.reason;
    if (event->address->unknown & event->mask)
        reason = event->address->reason;
    else if (!event->certainty.unsure && event->partner && event->partner->unknown & event->mask)
        reason = event->partner->reason;
    const struct bc_param_dependence *dependence = &event->address->dependence;
    const GPtrArray *reasons = worker->cfg->program->reasons;
    const bool has_stride = event->address->unknown & event->mask && dependence->slope;
    return (struct bc_request_context){
        .stride = {has_stride ? bc_magnitude(dependence->slope) : 0,
                   has_stride ? reasons->pdata[dependence->reason] : NULL,
                   has_stride && !dependence->uneven},
        .weight = 1,
        .position = {{blocks->origin[0], blocks->origin[1], blocks->origin[2]}, blocks->warp, time},
        .unsure = event->certainty.unsure,
        .reason = reasons->pdata[reason],
    };
}

/* `unknown_offset` is storage for the request. */
static struct bc_request request_of(const struct bc_event *event,
                                    struct bc_unknown_offset *unknown_offset)
{
    const struct bc_value *address = event->address;
    const bool partner_known = event->partner && !(event->partner->unknown & event->mask);
    struct bc_request request = {.mask = event->mask,
                                 .address = address->lane,
                                 .partner = partner_known ? event->partner->lane : NULL,
                                 .zero_filled = event->zero_filled,
                                 .maybe = event->certainty.maybe & event->mask};
    if (address->unknown & event->mask) {
        *unknown_offset = address->unknown_offset;
        BC_EACH_BIT (lane, ~address->unknown)
            unknown_offset->group[lane] = 0;
        request.unknown_offset = unknown_offset;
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
        uint64_t *weight = &g_array_index(classes, struct class, position - 1).context.weight;
        *weight = bc_add(*weight, class->context.weight);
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

/* Extends the classes along one more dimension, keeping them in order of time. */
static GArray *extend_classes(const struct bc_worker *worker, const struct entry *entry,
                              uint32_t dim, const uint64_t period[2], GArray *classes)
{
    const uint64_t cycle = cycle_of(entry, dim, period);
    if (cycle == 1) {
        for (guint i = 0; i < classes->len; i++) {
            uint64_t *weight = &g_array_index(classes, struct class, i).context.weight;
            *weight = bc_multiply(*weight, entry->extent[dim]);
        }
        return classes;
    }
    GArray *longer = g_array_new(FALSE, FALSE, sizeof(struct class));
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < classes->len; i++) {
        for (uint64_t x = 0; x < cycle; x++) {
            struct class class = g_array_index(classes, struct class, i);
            class.offset[0] += x * stride_of(entry->event.address, dim);
            class.offset[1] += x * stride_of(entry->event.partner, dim);
            class.context.weight =
                bc_multiply(class.context.weight, bc_divide_up(entry->extent[dim] - x, cycle));
            if (dim < BC_AXES)
                class.context.position.block[dim] +=
                    (uint32_t)x * worker->domain.box.blocks.step[dim];
            else
                class.context.position.time += x * entry->time_stride[dim];
            add_class(longer, positions, &class, period);
        }
    }
    g_array_unref(classes);
    return longer;
}

/* `fix` moves shared addresses, so for it no two of them are alike. */
static uint64_t period_of(struct bc_worker *worker, const struct entry *entry)
{
    struct bc_tallied *count = bc_tallied_at(worker->counts.tally, entry->event.index);
    if (!count->model)
        return 1;
    if (!worker->counts.tally->keeps_patterns || count->model->kind.space != BC_SHARED)
        return count->model->period;
    uint64_t classes = 1;
    BC_EACH_BIT (dim, entry->dims)
        classes = bc_multiply(
            classes, cycle_of(entry, (uint32_t)dim, (const uint64_t[]){ALL_SHARED_MEMORY, LINE}));
    count->patterns_partial |= classes > MAX_CLASSES;
    return classes > MAX_CLASSES ? count->model->period : ALL_SHARED_MEMORY;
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
        bc_tally_reach(worker->counts.tally, entry->event.index, request, (int64_t)low,
                       (int64_t)high);
}

static void count_classes(struct bc_worker *worker, const struct entry *entry,
                          struct bc_request request, const struct bc_request_context *first)
{
    const struct bc_event *event = &entry->event;
    const uint64_t period[2] = {period_of(worker, entry), LINE};
    GArray *classes = g_array_new(FALSE, FALSE, sizeof(struct class));
    g_array_append_vals(classes, &(struct class){.context = *first}, 1);
    for (uint32_t rank = 0; rank < BC_DIMS; rank++) {
        const uint32_t dim = rank < BC_AXES ? BC_AXES - 1 - rank : rank;
        if (bc_has(entry->dims, dim))
            classes = extend_classes(worker, entry, dim, period, classes);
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
        bc_tally_add(worker->counts.tally, event->index, &request, &class->context);
    }
    g_array_unref(classes);
}

/* Moves a point on through some dimensions, and its position with it. False after the last. */
static bool next_point(const struct bc_worker *worker, const struct entry *entry, uint32_t dims,
                       uint64_t point[BC_DIMS], struct bc_position *position)
{
    BC_EACH_BIT (dim, dims) {
        const bool wraps = point[dim] + 1 == entry->extent[dim];
        const uint64_t change = wraps ? 0 - point[dim] : 1;
        point[dim] += change;
        if (dim < BC_AXES)
            position->block[dim] += (uint32_t)change * worker->domain.box.blocks.step[dim];
        else
            position->time += change * entry->time_stride[dim];
        if (!wraps)
            return true;
    }
    return false;
}

static void count_points(struct bc_worker *worker, const struct entry *entry,
                         struct bc_request request, struct bc_request_context context)
{
    struct bc_domain *domain = &worker->domain;
    const uint32_t dims = entry->dims & entry->event.address->dims;
    const uint64_t active = domain->active;
    uint64_t point[BC_DIMS] = {0};
    struct bc_replay_steps steps[2];
    BC_EACH_BIT (dim, entry->dims & ~dims)
        context.weight = bc_multiply(context.weight, entry->extent[dim]);
    domain->active = request.mask;
    for (size_t k = 0; k < 2; k++)
        bc_replay_init(&steps[k], domain, entry->event.address);
    /* Each point is worked out before the last is counted, so that a processor overlaps the two. */
    struct bc_position position = context.position;
    const uint64_t *next = bc_replay_at(&steps[0], domain, point);
    for (size_t k = 1; next; k ^= 1) {
        request.address = next;
        context.position = position;
        next = next_point(worker, entry, dims, point, &position)
                   ? bc_replay_at(&steps[k], domain, point)
                   : NULL;
        bc_tally_add(worker->counts.tally, entry->event.index, &request, &context);
        worker->steps += steps[0].count;
    }
    for (size_t k = 0; k < 2; k++)
        bc_replay_clear(&steps[k], domain);
    domain->active = active;
}

static void count_request(struct bc_worker *worker, const struct bc_event *event, uint64_t time,
                          const struct entry *entry)
{
    struct bc_unknown_offset unknown_offset;
    const struct bc_request request = request_of(event, &unknown_offset);
    struct bc_request_context context = context_of(worker, event, time);
    if (entry &&
        entry->dims & (event->address->dims | (event->partner ? event->partner->dims : 0))) {
        if (event->address->deferred)
            count_points(worker, entry, request, context);
        else
            count_classes(worker, entry, request, &context);
        return;
    }
    context.weight = entry ? weight_of(entry) : 1;
    bc_tally_add(worker->counts.tally, event->index, &request, &context);
}

/* `entry` is NULL for an event that happens once. */
BC_INLINE void count_event(struct bc_worker *worker, const struct bc_event *event, uint64_t time,
                           const struct entry *entry)
{
    if (event->address)
        count_request(worker, event, time, entry);
    else
        count_branch(worker, event, entry ? weight_of(entry) : 1);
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
static void spill_log(struct bc_worker *worker)
{
    struct bc_box *box = &worker->domain.box;
    for (uint32_t dim = BC_AXES; dim < box->dims; dim++)
        bc_box_shrink(box, dim, 1);
    worker->log_spilled |= box->wide && !worker->second_pass;
    worker->counted_early |= box->wide != 0;
    bc_log_flush(worker, !worker->log_spilled);
}

void bc_log(struct bc_worker *worker, const struct bc_event *event)
{
    assert(event->mask);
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
    if (worker->log->len >= MAX_LOG)
        spill_log(worker);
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
