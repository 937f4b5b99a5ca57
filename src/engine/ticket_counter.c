#include "engine/ticket_counter.h"

#include <string.h>

static GHashTable *new_counters(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

void bc_ticket_counters_init(struct bc_ticket_counters *counters)
{
    *counters = (struct bc_ticket_counters){.kept = new_counters(), .pending = new_counters()};
}

void bc_ticket_counters_clear(struct bc_ticket_counters *counters)
{
    g_hash_table_unref(counters->kept);
    g_hash_table_unref(counters->pending);
}

struct bc_ticket_counter *bc_ticket_counter_at(struct bc_ticket_counters *counters,
                                               uint64_t address, bool creates)
{
    struct bc_ticket_counter *counter = g_hash_table_lookup(counters->pending, &address);
    const struct bc_ticket_counter *kept =
        counter ? NULL : g_hash_table_lookup(counters->kept, &address);
    if (counter || (!kept && !creates))
        return counter;
    counter = g_new(struct bc_ticket_counter, 1);
    *counter = kept ? *kept : (struct bc_ticket_counter){.address = address};
    g_hash_table_add(counters->pending, counter);
    return counter;
}

uint64_t bc_first_ticket(struct bc_ticket_counters *counters, const struct bc_action *action,
                         uint64_t address)
{
    uint64_t start = 0;
    counters->assumes_start |=
        !bc_read_image(action->member->worker.cfg->program, address, action->in->bits / 8U, &start);
    return start;
}

/* What the counter so many places along the row would be, if it were in the same state. */
static struct bc_ticket_counter along_row(const struct bc_ticket_counters *counters,
                                          struct bc_ticket_counter counter, uint64_t places)
{
    counter.address += places * (uint64_t)counters->row_stride;
    counter.first_block[counters->row_axis] +=
        counter.draws ? (uint32_t)places * counters->row_step : 0;
    return counter;
}

static struct bc_ticket_counter kept_state(const struct bc_ticket_counters *counters,
                                           uint64_t address)
{
    const struct bc_ticket_counter *kept = g_hash_table_lookup(counters->kept, &address);
    return kept ? *kept : (struct bc_ticket_counter){.address = address};
}

static bool are_alike(const struct bc_ticket_counter *a, const struct bc_ticket_counter *b)
{
    return a->amount == b->amount && a->draws == b->draws && a->drawers == b->drawers &&
           a->highest == b->highest && a->drawers_in_series == b->drawers_in_series &&
           a->draws_of_first == b->draws_of_first && a->draws_of_last == b->draws_of_last &&
           a->writes == b->writes && a->is_irregular == b->is_irregular &&
           a->is_written_by_others == b->is_written_by_others &&
           !memcmp(a->first_block, b->first_block, sizeof a->first_block);
}

static void cut_row(struct bc_ticket_counters *counters, const struct bc_action *action,
                    uint64_t address)
{
    struct bc_worker *worker = &action->member->worker;
    const struct bc_ticket_counter first = kept_state(counters, address);
    const uint64_t start = bc_first_ticket(counters, action, address);
    for (uint64_t place = 1; place < worker->domain.box.extent[counters->row_axis]; place++) {
        const struct bc_ticket_counter expected = along_row(counters, first, place);
        const struct bc_ticket_counter found = kept_state(counters, expected.address);
        worker->steps++;
        if (!are_alike(&expected, &found) ||
            bc_first_ticket(counters, action, expected.address) != start)
            bc_box_shrink(&worker->domain.box, counters->row_axis, place);
    }
}

void bc_find_row(struct bc_ticket_counters *counters, const struct bc_action *action,
                 uint64_t address, bool may_be_row)
{
    struct bc_domain *domain = &action->member->worker.domain;
    struct bc_value *strided =
        bc_mutable_copy(domain, bc_action_operand(action, action->in->a), 64);
    for (uint32_t axis = 0; may_be_row && axis < BC_AXES && !counters->row_stride; axis++) {
        counters->row_axis = axis;
        counters->row_step = domain->box.blocks.step[axis];
        counters->row_stride = MAX(strided->stride[axis], 0);
        strided->stride[axis] -= counters->row_stride;
    }
    bc_box_collapse(&domain->box, strided->stride);
    bc_release(domain, strided);
    if (counters->row_stride)
        cut_row(counters, action, address);
}

void bc_keep_row_if_own(const struct bc_ticket_counters *counters, const struct bc_action *action)
{
    struct bc_domain *domain = &action->member->worker.domain;
    struct bc_value *address =
        bc_mutable_copy(domain, bc_action_operand(action, action->in->a), 64);
    if (counters->row_stride && address->stride[counters->row_axis] != counters->row_stride)
        bc_box_shrink(&domain->box, counters->row_axis, 1);
    bc_release(domain, address);
}

/* A counter of the row that the box has touched in some other way too is of no use. */
static void repeat_along_row(struct bc_ticket_counters *counters,
                             const struct bc_ticket_counter *first, uint32_t length)
{
    for (uint32_t place = 1; place < length; place++) {
        const struct bc_ticket_counter copy = along_row(counters, *first, place);
        const bool is_touched = g_hash_table_contains(counters->pending, &copy.address);
        struct bc_ticket_counter *counter = bc_ticket_counter_at(counters, copy.address, true);
        *counter = copy;
        counter->is_irregular |= is_touched;
    }
}

static gboolean keep_counter(gpointer counter, gpointer unused G_GNUC_UNUSED, gpointer counters)
{
    g_hash_table_add(counters, counter);
    return TRUE;
}

void bc_ticket_counters_settle(struct bc_ticket_counters *counters,
                               const struct bc_ticket_counter *drawn,
                               const struct bc_grid_range *blocks)
{
    if (blocks && drawn && counters->row_stride)
        repeat_along_row(counters, drawn, blocks->extent[counters->row_axis]);
    if (blocks)
        g_hash_table_foreach_steal(counters->pending, keep_counter, counters->kept);
    g_hash_table_remove_all(counters->pending);
    counters->row_stride = 0;
}
