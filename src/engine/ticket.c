#include "engine/ticket.h"

#include <string.h>

#include "base/array.h"
#include "engine/queue.h"

/* A warp that has drawn from a counter. */
struct drawer {
    struct bc_ticket_counter *counter;
    uint32_t member;
    uint64_t place, draws; /* among the counter's drawers; its own */
};

void bc_tickets_init(struct bc_tickets *tickets)
{
    *tickets = (struct bc_tickets){.drawers = BC_ARRAY_OF(struct drawer)};
    bc_ticket_counters_init(&tickets->counters);
}

void bc_tickets_clear(struct bc_tickets *tickets)
{
    bc_ticket_counters_clear(&tickets->counters);
    g_array_unref(tickets->drawers);
}

static bool has_drawer(const struct bc_tickets *tickets, const struct bc_ticket_counter *counter)
{
    BC_EACH (const struct drawer, drawer, tickets->drawers)
        if (drawer->counter == counter)
            return true;
    return false;
}

/* After the last draw a counter may be reset, but only by the block that made it. */
void bc_note_global_write(const struct bc_action *action, bool is_atomic)
{
    struct bc_tickets *tickets = action->member->team->tickets;
    const uint64_t address =
        bc_action_operand(action, action->in->a)->lane[bc_lowest(action->lanes) & 63];
    struct bc_ticket_counter *counter =
        tickets->order == BC_IN_SERIES
            ? bc_ticket_counter_at(&tickets->counters, address, is_atomic)
            : NULL;
    if (!counter)
        return;
    counter->writes++;
    counter->is_written_by_others = counter->draws && !has_drawer(tickets, counter);
    bc_keep_row_if_own(&tickets->counters, action);
}

static struct drawer *drawer_of(struct bc_tickets *tickets, struct bc_ticket_counter *counter,
                                uint32_t member)
{
    BC_EACH (struct drawer, drawer, tickets->drawers)
        if (drawer->counter == counter && drawer->member == member)
            return drawer;
    counter->is_pooled |= has_drawer(tickets, counter);
    const struct drawer drawer = {
        .counter = counter, .member = member, .place = counter->drawers++};
    counter->first_drawer = drawer.place ? counter->first_drawer : member;
    g_array_append_val(tickets->drawers, drawer);
    return &g_array_index(tickets->drawers, struct drawer, tickets->drawers->len - 1);
}

/* Blocks that each draw once get numbers in a row along one axis, which is returned. */
static uint32_t keep_one_axis(const struct bc_tickets *tickets, struct bc_box *box,
                              bool are_in_a_row)
{
    uint32_t longest = bc_is_row_axis(&tickets->counters, 0) ? 1 : 0;
    for (uint32_t axis = 1; axis < BC_AXES; axis++)
        if (!bc_is_row_axis(&tickets->counters, axis) && box->extent[axis] > box->extent[longest])
            longest = axis;
    for (uint32_t axis = 0; axis < BC_AXES; axis++)
        if (!are_in_a_row || (axis != longest && !bc_is_row_axis(&tickets->counters, axis)))
            bc_box_shrink(box, axis, 1);
    return longest;
}

static void note_block(struct bc_tickets *tickets, struct bc_ticket_counter *counter,
                       const uint32_t block[BC_AXES])
{
    if (!counter->draws)
        memcpy(counter->first_block, block, sizeof counter->first_block);
    for (uint32_t axis = 0; axis < BC_AXES; axis++)
        tickets->shared_axes |= (uint32_t)(block[axis] != counter->first_block[axis]) << axis;
}

static uint64_t pick_number(const struct bc_tickets *tickets, const struct drawer *drawer,
                            struct bc_team *team)
{
    if (tickets->queue && tickets->queue->trial)
        return bc_trial_draw(tickets->queue->trial, team, drawer->draws > 0);
    return tickets->order == BC_IN_SERIES ? drawer->counter->draws
                                          : drawer->counter->drawers_in_series - 1 - drawer->place;
}

static uint64_t next_number(struct bc_tickets *tickets, struct bc_ticket_counter *counter,
                            const struct bc_action *action)
{
    struct drawer *drawer = drawer_of(tickets, counter, action->member->number);
    const uint64_t number = pick_number(tickets, drawer, action->member->team);
    if (tickets->queue)
        bc_queue_merge_state(tickets->queue, action, drawer->draws > 0);
    tickets->were_drawn = true;
    tickets->were_pooled |= tickets->drawers->len > 1;
    tickets->were_drawn_again |= drawer->draws++ > 0;
    counter->draws++;
    counter->draws_of_first += drawer->place == 0;
    counter->draws_of_last = drawer->draws;
    counter->highest = MAX(counter->highest, number);
    return number;
}

/* Beside a work queue, the numbers of other counters are left unknown. */
static bool is_from_queue(const struct bc_action *action, const struct bc_value *address)
{
    struct bc_team *team = action->member->team;
    bool may_be = false;
    bc_fixed_lanes(action, action->in->a);
    BC_EACH_BIT (lane, action->lanes) {
        const struct bc_lane each = bc_lane_of(address, lane);
        may_be |=
            each.span != BC_UNBOUNDED && team->queue->counter.address - each.base <= each.span;
    }
    team->has_failed |=
        may_be && (address->unknown & action->lanes || bc_popcount(action->lanes) > 1);
    return may_be;
}

/* NULL unless one lane surely adds what all others add, to a counter that nothing else changes. */
static struct bc_ticket_counter *regular_counter(const struct bc_action *action)
{
    struct bc_tickets *tickets = action->member->team->tickets;
    const uint32_t lane = bc_lowest(action->lanes) & 63;
    const bool is_single = action->is_sure && action->lanes == bc_bit(lane);
    const struct bc_value *address = bc_action_operand(action, action->in->a);
    if (!tickets || (tickets->queue && !is_from_queue(action, address)) ||
        address->unknown & action->lanes)
        return NULL;
    if (is_single)
        bc_find_row(&tickets->counters, action, address->lane[lane], !tickets->drawers->len);
    const uint64_t *amount = is_single ? bc_fixed_lanes(action, action->in->b) : NULL;
    struct bc_ticket_counter *counter =
        bc_ticket_counter_at(&tickets->counters, address->lane[lane], true);
    counter->is_irregular |= action->member->team->plan->racy[action->in->origin] || !amount ||
                             bc_signed(amount[lane], action->in->bits) <= 0 ||
                             (counter->draws && counter->amount != amount[lane]) ||
                             counter->writes > 1;
    counter->writes = 0;
    counter->is_written_by_others = false;
    counter->amount = amount ? amount[lane] : 0;
    return counter->is_irregular ? NULL : counter;
}

struct bc_value *bc_draw_ticket(const struct bc_action *action)
{
    struct bc_team *team = action->member->team;
    struct bc_tickets *tickets = team->tickets;
    struct bc_domain *domain = &action->member->worker.domain;
    const uint32_t bits = action->in->bits;
    struct bc_ticket_counter *counter = regular_counter(action);
    if (!counter && tickets && tickets->counters.row_stride)
        bc_box_shrink(&domain->box, tickets->counters.row_axis, 1);
    if (!counter)
        return bc_value_unknown(domain, bits, (struct bc_lane){.span = BC_UNBOUNDED}, false,
                                action->in->index);
    bc_close_trips(action);
    const uint32_t axis = keep_one_axis(tickets, &domain->box, !tickets->drawers->len);
    note_block(tickets, counter, domain->box.blocks.origin);
    counter->origin = action->in->origin;

    const uint64_t start = bc_first_ticket(&tickets->counters, action, counter->address);
    const uint64_t number = next_number(tickets, counter, action);
    struct bc_value *ticket = bc_value_uniform(domain, bits, start + number * counter->amount);
    memset(ticket->stride, 0, sizeof ticket->stride);
    ticket->stride[axis] =
        (int64_t)(tickets->order == BC_IN_SERIES ? counter->amount : 0 - counter->amount);
    team->has_learnt = true;
    /* An mbarrier's phase follows from the tickets before, so a queue must do without them. */
    if (tickets->were_drawn_again && action->member->worker.cfg->program->polls)
        bc_lose_pipeline(team);
    return bc_freeze(domain, ticket);
}

/* The box's one draw was made by each of its blocks. */
static void repeat_draw(struct bc_tickets *tickets, struct bc_ticket_counter *counter,
                        const struct bc_grid_range *blocks)
{
    for (uint32_t axis = 0; axis < BC_AXES; axis++) {
        const uint32_t others =
            bc_is_row_axis(&tickets->counters, axis) ? 0 : blocks->extent[axis] - 1;
        counter->draws += others;
        counter->drawers += others;
        counter->highest += tickets->order == BC_IN_SERIES ? others : 0;
        counter->is_irregular |= others && counter->writes;
        tickets->shared_axes |= (uint32_t)(others != 0) << axis;
    }
}

void bc_tickets_settle(struct bc_tickets *tickets, const struct bc_grid_range *blocks)
{
    struct bc_ticket_counter *drawn =
        blocks && tickets->drawers->len ? g_array_index(tickets->drawers, struct drawer, 0).counter
                                        : NULL;
    if (drawn)
        repeat_draw(tickets, drawn, blocks);
    bc_ticket_counters_settle(&tickets->counters, drawn, blocks);
    g_array_set_size(tickets->drawers, 0);
}

/* In series, the first block empties a work queue. Blocks that each draw several numbers whatever
 * they get can be dealt them in ways that our schedules say nothing about. */
static bool is_no_queue(const struct bc_ticket_counter *counter)
{
    return counter->drawers > 1 && counter->draws_of_last > 1 &&
           counter->draws_of_last >= counter->draws_of_first;
}

static gboolean is_faulty(gpointer key, gpointer unused G_GNUC_UNUSED, gpointer order)
{
    const struct bc_ticket_counter *counter = key;
    if (GPOINTER_TO_UINT(order) == BC_IN_SERIES ? is_no_queue(counter)
                                                : counter->drawers != counter->drawers_in_series)
        return TRUE;
    return counter->draws && (counter->is_irregular || counter->is_written_by_others ||
                              counter->highest + 1 != counter->draws);
}

/* Nothing is proven of which single numbers meet in one block. */
bool bc_tickets_are_valid(const struct bc_tickets *tickets)
{
    const bool is_covered =
        tickets->were_drawn_again ? tickets->order == BC_IN_SERIES : !tickets->were_pooled;
    return is_covered &&
           !g_hash_table_find(tickets->counters.kept, is_faulty, GUINT_TO_POINTER(tickets->order));
}

bool bc_tickets_drop_faulty(const struct bc_tickets *tickets, struct bc_plan *plan)
{
    bool has_sound = false;
    bool has_dropped = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tickets->counters.kept);
    for (gpointer key = NULL; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const struct bc_ticket_counter *counter = key;
        const bool is_dropped = is_faulty(key, NULL, GUINT_TO_POINTER(tickets->order));
        has_sound |= counter->draws && !is_dropped;
        has_dropped |= is_dropped && !plan->racy[counter->origin];
        plan->racy[counter->origin] |= is_dropped;
    }
    return has_sound && has_dropped;
}

static gboolean has_several_drawers(gpointer key, gpointer unused G_GNUC_UNUSED,
                                    gpointer data G_GNUC_UNUSED)
{
    return ((const struct bc_ticket_counter *)key)->drawers > 1;
}

bool bc_tickets_have_one_order(const struct bc_tickets *tickets)
{
    return !g_hash_table_find(tickets->counters.kept, has_several_drawers, NULL);
}

const struct bc_ticket_counter *bc_tickets_find_queue(const struct bc_tickets *tickets)
{
    const struct bc_ticket_counter *queue = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tickets->counters.kept);
    for (gpointer key = NULL; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const struct bc_ticket_counter *counter = key;
        if (counter->draws <= counter->drawers)
            continue;
        if (queue)
            return NULL;
        queue = counter;
    }
    return queue;
}

static void rewind_counter(gpointer key, gpointer value G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
    struct bc_ticket_counter *counter = key;
    *counter = (struct bc_ticket_counter){.address = counter->address,
                                          .drawers_in_series = counter->drawers,
                                          .is_irregular = counter->is_irregular};
}

void bc_tickets_reverse(struct bc_tickets *tickets)
{
    tickets->order = BC_REVERSED;
    g_hash_table_foreach(tickets->counters.kept, rewind_counter, NULL);
}

uint32_t bc_anonymous_axes(const struct bc_tickets *tickets)
{
    return tickets && tickets->order == BC_REVERSED ? tickets->shared_axes : 0;
}
