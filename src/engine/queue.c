#include "engine/queue.h"

#include <string.h>

#include "base/array.h"

/* A range that still grows by then is that of a count, and not of a pipeline's stage. */
enum { DRAWS_BEFORE_WIDENING = 32 };

/* The state of the warps that a draw is for. */
struct state {
    GArray *place;
    GArray *slots; /* struct slot */
    bool is_certain;
};

struct slot {
    struct bc_domain *domain;
    struct bc_value **value;
    uint64_t lanes;
    guint leader; /* the first slot with the same value, now and at earlier draws */
};

void bc_queue_init(struct bc_queue *queue, const struct bc_ticket_counter *counter)
{
    *queue = (struct bc_queue){.counter = *counter, .cells = BC_ARRAY_OF(struct bc_resting_cell)};
    for (size_t k = 0; k < G_N_ELEMENTS(queue->states); k++)
        queue->states[k] = (struct bc_merged_state){.place = BC_ARRAY_OF(uint64_t),
                                                    .registers = g_ptr_array_new(),
                                                    .pending = BC_ARRAY_OF(uint64_t)};
}

void bc_queue_clear(struct bc_queue *queue)
{
    struct bc_domain domain = {0};
    for (size_t k = 0; k < G_N_ELEMENTS(queue->states); k++) {
        for (guint i = 0; i < queue->states[k].registers->len; i++)
            bc_release(&domain, queue->states[k].registers->pdata[i]);
        g_ptr_array_unref(queue->states[k].registers);
        g_array_unref(queue->states[k].place);
        g_array_unref(queue->states[k].pending);
    }
    bc_domain_clear(&domain);
    g_array_unref(queue->cells);
}

static void add_slot(struct state *state, struct bc_worker *worker, struct bc_value **value,
                     uint64_t lanes)
{
    const struct slot slot = {&worker->domain, value, lanes, state->slots->len};
    g_array_append_val(state->slots, slot);
}

/* Whether a join's lanes have parted would differ between draws, so all are taken to have. */
static void add_path(struct state *state, struct bc_worker *worker, const struct bc_path *path)
{
    BC_APPEND_WORDS(state->place, path->block, path->mask, path->depth);
    state->is_certain &= !path->certainty.unsure;
    bc_scatter(path);
    for (uint32_t i = 0; i < path->depth; i++) {
        const struct bc_join *join = path->join[i];
        BC_APPEND_WORDS(state->place, join->id, join->members, join->left, join->left_alone);
    }
    for (uint32_t reg = 1; reg < worker->cfg->carried; reg++)
        if (bc_is_live(&worker->cfg->blocks[path->block], reg))
            add_slot(state, worker, bc_slot(worker, path, (bc_ref)reg), path->mask);
}

/* The drawer's path is in the middle of a block. */
static void add_drawing_path(struct state *state, const struct bc_action *draw)
{
    struct bc_worker *worker = &draw->member->worker;
    const struct bc_path *path = draw->path;
    BC_APPEND_WORDS(state->place, draw->in->origin, draw->lanes);
    add_path(state, worker, path);
    const struct bc_instruction *first = &worker->cfg->code[worker->cfg->blocks[path->block].first];
    for (const struct bc_instruction *in = first; in < draw->in; in++)
        if (in->to)
            add_slot(state, worker, bc_slot(worker, path, in->to), path->mask);
}

/* Which block and warp it is belongs to its state too. */
static void add_identity(struct state *state, struct bc_worker *worker)
{
    static const enum bc_special of_warp[] = {BC_THREAD_X, BC_THREAD_Y, BC_THREAD_Z, BC_WARP};
    for (size_t k = 0; k < G_N_ELEMENTS(of_warp); k++) {
        bc_release(&worker->domain, bc_special_value(worker, of_warp[k]));
        add_slot(state, worker, &worker->special[of_warp[k]], bc_ones(worker->domain.lanes));
    }
    for (uint32_t axis = 0; axis < BC_AXES; axis++)
        worker->anonymous_axes |= (uint32_t)(worker->launch->grid[axis] > 1) << axis;
}

static void add_warp(struct state *state, struct bc_member *member)
{
    struct bc_worker *worker = &member->worker;
    BC_APPEND_WORDS(state->place, member->has_ended, worker->alive);
    if (member->has_ended)
        return;
    add_identity(state, worker);
    g_autoptr(GPtrArray) lists = bc_path_lists(worker);
    for (guint i = 0; i < lists->len; i++) {
        for (const struct bc_path *path = lists->pdata[i]; path; path = path->next) {
            BC_APPEND_WORDS(state->place, i);
            add_path(state, worker, path);
        }
    }
}

static uint32_t bits_of(const struct bc_value *value) { return value ? value->bits : 0; }

/* A value that covers the register in all blocks of the box, and what it was before. */
static struct bc_value *merged(const struct slot *slot, struct bc_value *before,
                               struct bc_value *undefined, bool widens)
{
    struct bc_domain *domain = slot->domain;
    const uint32_t bits = MAX(bits_of(*slot->value), bits_of(before));
    if (before == *slot->value && (!before || !before->dims))
        return bc_retain(before);
    domain->active = slot->lanes;
    struct bc_value *now = bc_mutable_copy(domain, *slot->value ? *slot->value : undefined, bits);
    now->reason = now->unknown ? now->reason : BC_REASON_SCHEDULE;
    bc_absorb_strides(domain, now);
    const struct bc_choice choice = {.value = {before ? before : undefined, bc_freeze(domain, now)},
                                     .lanes = {slot->lanes, slot->lanes},
                                     .together = true,
                                     .widens = widens,
                                     .reason = BC_REASON_SCHEDULE};
    struct bc_value *both = bc_choose(domain, &choice, bits);
    bc_release(domain, now);
    return both;
}

/* The drawing lane has a path of its own. A value that it shares with the other lanes is merged for
 * all at once, so that they keep their distances. */
static void find_leaders(const GPtrArray *kept, GArray *slots)
{
    g_autoptr(GHashTable) by_value = g_hash_table_new(NULL, NULL);
    BC_EACH (struct slot, slot, slots) {
        struct slot *first = g_hash_table_lookup(by_value, *slot->value);
        if (first && kept->pdata[first->leader] == kept->pdata[slot->leader]) {
            first->lanes |= slot->lanes;
            slot->leader = first->leader;
        } else {
            g_hash_table_insert(by_value, *slot->value, slot);
        }
    }
}

static bool are_alike(const struct slot *slot, const struct bc_value *before,
                      const struct bc_value *after)
{
    uint64_t step = 0;
    slot->domain->active = slot->lanes;
    return before == after || (bc_differs_by_step(slot->domain, before, after, &step) && !step);
}

/* Returns whether the state has changed. */
static bool merge_registers(struct bc_merged_state *state, GArray *slots,
                            struct bc_value *undefined)
{
    GPtrArray *kept = state->registers;
    const bool widens = ++state->draws > DRAWS_BEFORE_WIDENING;
    const uint64_t leaders_before = state->leaders;
    bool has_changed = false;
    for (guint i = kept->len; i < slots->len; i++)
        g_ptr_array_add(kept, bc_retain(*g_array_index(slots, struct slot, i).value));
    find_leaders(kept, slots);
    state->leaders = 0;
    for (guint i = 0; i < slots->len; i++) {
        const struct slot *slot = &g_array_index(slots, struct slot, i);
        struct bc_value *before = kept->pdata[i];
        const bool leads = slot->leader == i;
        kept->pdata[i] =
            leads ? merged(slot, before, undefined, widens) : bc_retain(kept->pdata[slot->leader]);
        state->leaders += leads;
        has_changed = has_changed || (leads && !are_alike(slot, before, kept->pdata[i]));
        bc_release(slot->domain, before);
        bc_replace(slot->domain, slot->value, bc_retain(kept->pdata[i]));
    }
    return has_changed || state->leaders != leaders_before;
}

static bool is_same_place(GArray *kept, const GArray *place)
{
    if (!kept->len)
        g_array_append_vals(kept, place->data, place->len);
    return kept->len == place->len &&
           !memcmp(kept->data, place->data, place->len * sizeof(uint64_t));
}

void bc_queue_merge_state(struct bc_queue *queue, const struct bc_action *draw, bool is_later)
{
    struct bc_merged_state *kept = &queue->states[queue->has_two_places && is_later];
    struct bc_worker *worker = &draw->member->worker;
    struct bc_team *team = draw->member->team;
    g_autoptr(GArray) place = BC_ARRAY_OF(uint64_t);
    g_autoptr(GArray) slots = BC_ARRAY_OF(struct slot);
    struct state state = {.place = place, .slots = slots, .is_certain = true};
    add_drawing_path(&state, draw);
    for (struct bc_member *each = team->members; each < team->members + team->size; each++)
        if (!queue->counter.is_pooled || each == draw->member)
            add_warp(&state, each);
    state.is_certain &= team->ranks == 1;
    bc_barriers_at_draw(team, place);
    queue->was_elsewhere |= !is_same_place(kept->place, place);
    team->has_failed |= !state.is_certain || queue->was_elsewhere;
    if (team->has_failed) {
        /* The run goes on for a moment, and must not put false races in the plan. */
        team->plan->has_grown = true;
        return;
    }
    queue->changes += merge_registers(kept, slots, worker->undefined);
    /* Loads of a cell that proves unreliable only now were wrongly taken as known. */
    const bool has_lost_cell = !queue->counter.is_pooled && bc_shared_merge(draw, kept->pending);
    team->has_failed |= has_lost_cell && queue->is_gathered;
    worker->steps += slots->len + queue->cells->len / 8;
    worker->domain.active = draw->lanes;
}
