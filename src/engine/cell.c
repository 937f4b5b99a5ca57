#include "engine/cell.h"

#include <string.h>

enum kind { READ, WRITE, ADD };
/* In the place of a member: a write that comes before all accesses, and one that races with all. */
enum { LONG_AGO = UINT16_MAX, AT_ANY_TIME };

struct record {
    uint32_t next;
    enum kind kind;
    uint32_t member, time; /* on the member's clock */
    uint32_t origin;
    uint64_t step;             /* of the member */
    uint64_t lanes, path_mask; /* those that made the access, and those that ran with them */
    struct bc_content content;
};

void bc_records_init(struct bc_records *records)
{
    records->all = g_array_new(FALSE, FALSE, sizeof(struct record));
}

void bc_records_reset(struct bc_records *records)
{
    g_array_set_size(records->all, 1);
    records->spare = 0;
}

static struct record *record_at(const struct bc_records *records, uint32_t index)
{
    return index ? &g_array_index(records->all, struct record, index) : NULL;
}

static void drop(struct bc_records *records, uint32_t *link)
{
    const uint32_t index = *link;
    *link = record_at(records, index)->next;
    record_at(records, index)->next = records->spare;
    records->spare = index;
}

static struct record *prepend(struct bc_records *records, uint32_t *cell)
{
    const uint32_t index = records->spare ? records->spare : records->all->len;
    if (records->spare)
        records->spare = record_at(records, index)->next;
    else
        g_array_set_size(records->all, index + 1);
    *cell = index;
    return &g_array_index(records->all, struct record, index);
}

static void add(struct bc_records *records, uint32_t *cell, const struct bc_action *action,
                uint64_t lanes, enum kind kind, const struct bc_content *content)
{
    const struct bc_member *member = action->member;
    const uint32_t next = *cell;
    *prepend(records, cell) = (struct record){.next = next,
                                              .kind = kind,
                                              .member = member->number,
                                              .time = member->clock[member->number],
                                              .origin = action->in->origin,
                                              .step = member->steps,
                                              .lanes = lanes,
                                              .path_mask = bc_present_lanes(action),
                                              .content = *content};
}

static bool is_same_instruction(const struct record *record, const struct bc_member *member)
{
    return record && record->member == member->number && record->step == member->steps;
}

/* Does the recorded access come before this lane's, whatever the schedule? Lanes that run together
 * keep the order of machine code, but a compiler keeps only that of each thread. */
static bool is_before(const struct record *record, const struct bc_action *action, uint64_t lane)
{
    const struct bc_member *member = action->member;
    if (record->member != member->number)
        return record->member < LONG_AGO ? record->time <= member->clock[record->member]
                                         : record->member == LONG_AGO;
    if (record->step == member->steps)
        return false;
    if (record->step <= member->converged_at || record->lanes == bc_bit(lane))
        return true;
    const uint64_t present = bc_present_lanes(action);
    return !member->worker.cfg->program->structured &&
           (bc_has(record->path_mask, lane) || !(record->lanes & ~present));
}

bool bc_contents_are_equal(const struct bc_content *a, const struct bc_content *b)
{
    return a->is_known && b->is_known && a->number == b->number &&
           !memcmp(a->stride, b->stride, sizeof a->stride);
}

static void add_up(struct bc_content *sum, const struct bc_content *more)
{
    sum->is_known &= more->is_known;
    sum->wanted_store = MAX(sum->wanted_store, more->wanted_store);
    sum->number += more->number;
}

static void note_race(struct bc_plan *plan, const struct record *read)
{
    if (!plan->has_grown)
        plan->racy[read->origin] = plan->has_grown = true;
}

static bool is_unknown_write(enum kind kind, const struct bc_content *content)
{
    return kind == WRITE && !content->is_known && !content->wanted_store;
}

/* One record stands for a warp's writes of unknown values, or a scatter in a loop would leave one
 * for each lane and trip. It comes before an access only if all of them do. */
static void absorb(struct record *record, const struct bc_action *action, uint64_t lane)
{
    record->time = action->member->clock[record->member];
    record->step = action->member->steps;
    record->lanes |= bc_bit(lane);
    record->path_mask &= bc_present_lanes(action);
}

void bc_cell_write(struct bc_records *records, uint32_t *cell, const struct bc_action *action,
                   uint64_t lane, const struct bc_content *content)
{
    const enum kind kind = action->in->op == BC_OP_ACCUMULATE ? ADD : WRITE;
    struct bc_content own = *content;
    struct record *twin = NULL;
    struct record *unknown = NULL; /* by the same warp */
    for (uint32_t *link = cell; *link;) {
        struct record *record = record_at(records, *link);
        const bool is_earlier = is_before(record, action, lane);
        const bool is_twin = is_same_instruction(record, action->member);
        if (record->kind == READ && !is_earlier &&
            (kind == ADD || !bc_contents_are_equal(&record->content, content)))
            note_race(action->member->team->plan, record);
        /* A sum needs a start that comes before all that is added. */
        if (record->kind != READ && record->kind != kind && !is_earlier)
            own = (struct bc_content){0};
        if (is_earlier && kind == ADD && record->kind == ADD)
            add_up(&own, &record->content);
        if (is_earlier && (kind == WRITE || record->kind == ADD)) {
            drop(records, link);
            continue;
        }
        twin = is_twin && record->kind != READ ? record : twin;
        if (record->member == action->member->number &&
            is_unknown_write(record->kind, &record->content))
            unknown = record;
        action->member->worker.steps++;
        link = &record->next;
    }
    if (!twin && unknown && is_unknown_write(kind, &own)) {
        absorb(unknown, action, lane);
        return;
    }
    if (!twin) {
        add(records, cell, action, bc_bit(lane), kind, &own);
        return;
    }
    twin->lanes |= bc_bit(lane);
    if (kind == ADD)
        add_up(&twin->content, &own);
    else
        twin->content.is_known = bc_contents_are_equal(&twin->content, &own);
}

/* The value, if all writes come before the lane's read and agree. */
static struct bc_content content_for(const struct bc_records *records, uint32_t cell,
                                     const struct bc_action *action, uint64_t lane)
{
    struct bc_content found = {0};
    struct bc_content added = {.is_known = true};
    bool is_written = false;
    for (const struct record *record = record_at(records, cell); record;
         record = record_at(records, record->next)) {
        if (record->kind == READ)
            continue;
        const bool is_own = record->kind == WRITE && record->member == action->member->number &&
                            bc_has(record->lanes, lane);
        if (!is_own && !is_before(record, action, lane))
            return (struct bc_content){0};
        if (record->kind == ADD) {
            add_up(&added, &record->content);
            continue;
        }
        added.is_known &= !is_written || bc_contents_are_equal(&found, &record->content);
        added.wanted_store = MAX(added.wanted_store, record->content.wanted_store);
        found = record->content;
        is_written = true;
    }
    add_up(&found, &added);
    return found;
}

/* Only within a warp does the order of two accesses depend on the lane. */
static bool is_alike_for_lanes(const struct bc_records *records, uint32_t cell,
                               const struct bc_member *member)
{
    for (const struct record *record = record_at(records, cell); record;
         record = record_at(records, record->next))
        if (record->kind != READ && record->member == member->number)
            return false;
    return true;
}

struct bc_content bc_cell_read(struct bc_records *records, uint32_t *cell,
                               const struct bc_action *action, uint64_t *lanes)
{
    const uint64_t lane = bc_lowest(*lanes);
    if (*lanes != bc_bit(lane) && !is_alike_for_lanes(records, *cell, action->member))
        *lanes = bc_bit(lane);
    const struct bc_content found = content_for(records, *cell, action, lane);
    struct record *first = record_at(records, *cell);
    if (!found.is_known)
        return found;
    if (is_same_instruction(first, action->member)) {
        first->lanes |= *lanes;
        return found;
    }
    /* A write that races with an earlier read of this load's races with this one too. */
    for (uint32_t *link = cell; *link;) {
        struct record *record = record_at(records, *link);
        if (record->kind == READ && is_before(record, action, lane) &&
            bc_contents_are_equal(&record->content, &found))
            drop(records, link);
        else
            link = &record->next;
    }
    add(records, cell, action, *lanes, READ, &found);
    return found;
}

/* A write that changes nothing is recorded as a read, since it rests on the same thing: that no
 * other value is written at the same time. */
void bc_cell_maybe_write(struct bc_records *records, uint32_t *cell, const struct bc_action *action,
                         uint64_t lane, const struct bc_content *content)
{
    const struct bc_content old = content_for(records, *cell, action, lane);
    if (bc_contents_are_equal(&old, content)) {
        bc_cell_read(records, cell, action, &(uint64_t){bc_bit(lane)});
        return;
    }
    /* The two may yet prove equal, once both have been computed. */
    const bool may_be_equal =
        (old.is_known || old.wanted_store) && (content->is_known || content->wanted_store);
    const struct bc_content unknown = {
        .wanted_store = may_be_equal ? MAX(old.wanted_store, content->wanted_store) : 0};
    bc_cell_write(records, cell, action, lane, &unknown);
}

/* A hash of an access and of those who know of it. It is 0 if it comes before all that the team
 * will do. */
static uint64_t hash_if_pending(const struct record *record, const struct bc_team *team)
{
    if (record->member >= LONG_AGO)
        return 0;
    const struct bc_member *member = &team->members[record->member];
    const uint64_t others = bc_who_knows(team, record->member, record->time);
    const bool is_open_in_warp = !member->has_ended && record->step > member->converged_at;
    if (!others && !is_open_in_warp)
        return 0;
    const uint64_t access[] = {is_open_in_warp, record->kind, record->member, record->lanes,
                               record->path_mask};
    return bc_mix(bc_hash_words(access, G_N_ELEMENTS(access), others));
}

uint64_t bc_cell_pending(const struct bc_records *records, uint32_t cell,
                         const struct bc_team *team)
{
    uint64_t all = 0;
    for (const struct record *record = record_at(records, cell); record;
         record = record_at(records, record->next))
        all += hash_if_pending(record, team);
    return all;
}

struct bc_content bc_cell_at_rest(const struct bc_records *records, uint32_t cell,
                                  const struct bc_action *draw)
{
    for (const struct record *record = record_at(records, cell); record;
         record = record_at(records, record->next))
        if (record->kind != READ && hash_if_pending(record, draw->member->team))
            return (struct bc_content){0};
    return content_for(records, cell, draw, bc_lowest(draw->lanes));
}

void bc_cell_restore(struct bc_records *records, uint32_t *cell, const struct bc_team *team,
                     const struct bc_resting_cell *resting)
{
    for (uint32_t *link = cell; *link;) {
        struct record *record = record_at(records, *link);
        if (resting->is_unreliable || !hash_if_pending(record, team)) {
            drop(records, link);
            continue;
        }
        record->content = (struct bc_content){0}; /* it followed from an earlier ticket */
        link = &record->next;
    }
    const uint32_t next = *cell;
    *prepend(records, cell) =
        (struct record){.next = next,
                        .kind = WRITE,
                        .member = resting->is_unreliable ? AT_ANY_TIME : LONG_AGO,
                        .content = resting->content};
}
