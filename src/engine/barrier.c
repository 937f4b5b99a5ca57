/* Named barriers, the cluster's barrier and mbarriers. A barrier passes the clocks of those who
 * arrive to those who wait. Where it is not sure who meets whom, the barrier is lost: it then holds
 * nobody up and orders nothing, which can only make loads unknown. */
#include <string.h>

#include "engine/barrier.h"
#include "engine/queue.h"

static struct bc_barrier *barrier_at(const struct bc_team *team, uint32_t key)
{
    struct bc_barrier *barrier = g_hash_table_lookup(team->barriers, GUINT_TO_POINTER(key));
    if (barrier)
        return barrier;
    barrier = g_malloc0(sizeof *barrier + sizeof(uint32_t) * BC_KEPT_PHASES * team->size);
    barrier->key = key;
    barrier->is_lost = bc_is_lost_by_plan(team->plan, key);
    g_hash_table_insert(team->barriers, GUINT_TO_POINTER(key), barrier);
    return barrier;
}

static uint32_t named_key(const struct bc_member *member, uint64_t id)
{
    const uint32_t rank = id == BC_CLUSTER_BARRIER ? 0 : member->rank;
    const uint32_t group =
        id == BC_WARPGROUP_BARRIER ? member->worker.domain.box.blocks.warp / 4 : 0;
    return BC_NAMED_BARRIER | rank << BC_RANK_SHIFT | group << 8 | (uint32_t)id;
}

static struct bc_barrier *mbarrier_at(const struct bc_action *action, uint64_t address)
{
    const uint32_t offset = (uint32_t)(address & bc_ones(BC_RANK_SHIFT));
    return barrier_at(action->member->team, bc_rank_of(action, address) << BC_RANK_SHIFT | offset);
}

static void merge_clock(uint32_t *into, const uint32_t *clock, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        into[i] = MAX(into[i], clock[i]);
}

/* Has every arrival of that phase happened before what the member does now? */
static bool knows(const struct bc_member *member, struct bc_barrier *barrier, size_t which)
{
    const uint32_t *clock = bc_clock_of(member->team, barrier, which);
    bool is_over = true;
    for (uint32_t i = 0; i < member->team->size; i++)
        is_over &= clock[i] <= member->clock[i];
    return is_over;
}

/* A wait for a parity could also have ended two phases earlier, unless the phase between is known
 * to be over. */
static void pass(struct bc_member *member, struct bc_barrier *barrier)
{
    if (!barrier->is_lost &&
        (barrier->key & BC_NAMED_BARRIER || knows(member, barrier, BC_PHASE_BEFORE_LAST)))
        merge_clock(member->clock, bc_clock_of(member->team, barrier, BC_LAST_PHASE),
                    member->team->size);
    if (!barrier->is_lost && barrier->key & BC_NAMED_BARRIER)
        member->votes = barrier->last_votes;
    member->waits_at = NULL;
}

static void release_waiting(struct bc_team *team, struct bc_barrier *barrier)
{
    for (struct bc_member *member = team->members; member < team->members + team->size; member++)
        if (member->waits_at == barrier)
            pass(member, barrier);
}

static void wait_at(struct bc_member *member, struct bc_barrier *barrier)
{
    member->waits_at = barrier;
    member->worker.is_blocked = true;
}

/* If the member might have come during an earlier phase, those phases were not sure either. */
static void lose(struct bc_member *member, struct bc_barrier *barrier)
{
    struct bc_plan *plan = member->team->plan;
    if (!plan->has_grown && !knows(member, barrier, BC_LAST_PHASE))
        plan->has_grown |= g_hash_table_add(plan->unreliable, GUINT_TO_POINTER(barrier->key));
    barrier->is_lost = true;
    release_waiting(member->team, barrier);
}

static uint32_t threads_alive(const struct bc_team *team, uint32_t key)
{
    uint32_t threads = 0;
    for (const struct bc_member *each = team->members; each < team->members + team->size; each++)
        if (!each->has_ended && named_key(each, (uint8_t)key) == key)
            threads += each->worker.domain.lanes;
    return threads;
}

static void complete_if_due(struct bc_team *team, struct bc_barrier *barrier)
{
    if (!barrier->expected && !barrier->alive)
        barrier->alive = threads_alive(team, barrier->key);
    const uint32_t expected = barrier->expected ? barrier->expected : barrier->alive;
    if (!barrier->arrived || barrier->arrived < expected ||
        (barrier->bytes && !barrier->ignores_bytes))
        return;
    const size_t size = sizeof(uint32_t) * team->size;
    memmove(bc_clock_of(team, barrier, BC_LAST_PHASE),
            bc_clock_of(team, barrier, BC_GATHERING_PHASE), 2 * size);
    memset(bc_clock_of(team, barrier, BC_GATHERING_PHASE), 0, size);
    barrier->arrived = 0;
    barrier->phases++;
    barrier->last_votes = barrier->votes;
    barrier->votes = (struct bc_votes){0};
    release_waiting(team, barrier);
}

/* An arrival belongs to this phase under every schedule only if the last phase is known to be
 * over. */
static void arrive(struct bc_member *member, struct bc_barrier *barrier, uint32_t threads)
{
    struct bc_team *team = member->team;
    barrier->arrived += threads;
    if (!knows(member, barrier, BC_LAST_PHASE) ||
        (barrier->expected && barrier->arrived > barrier->expected))
        lose(member, barrier);
    merge_clock(bc_clock_of(team, barrier, BC_GATHERING_PHASE), member->clock, team->size);
    member->clock[member->number]++;
    complete_if_due(team, barrier);
}

static bool happens_once(const struct bc_action *action)
{
    return action->is_sure && !action->member->worker.cannot_block;
}

static bool is_whole_warp(const struct bc_action *action)
{
    return happens_once(action) && action->lanes == action->member->worker.alive;
}

/* Warps that may have passed barriers unseen meet again if they all may have passed the same ones,
 * and this is another. */
static bool is_in_step(const struct bc_action *action, struct bc_barrier *barrier)
{
    const uint64_t skipped = action->member->skipped;
    const uint32_t origin = action->in->origin;
    if (!barrier->arrived) {
        barrier->skipped = skipped;
        barrier->origin = origin;
    }
    return skipped == barrier->skipped &&
           (!skipped || (origin == barrier->origin && !bc_has(skipped, origin % 61)));
}

static void add_votes(const struct bc_action *action, struct bc_votes *votes)
{
    const uint64_t *vote = bc_fixed_lanes(action, action->in->c);
    BC_EACH_BIT (lane, action->lanes) {
        votes->sure += vote && vote[lane] & 1;
        votes->unsure += !vote;
    }
}

struct bc_value *bc_barrier_votes(const struct bc_action *action)
{
    struct bc_member *member = action->member;
    struct bc_domain *domain = &member->worker.domain;
    const struct bc_votes votes =
        happens_once(action) ? member->votes : (struct bc_votes){0, BC_MAX_VOTES};
    member->team->has_learnt |= !votes.unsure;
    if (!votes.unsure)
        return bc_value_uniform(domain, action->in->bits, votes.sure);
    return bc_value_unknown(domain, action->in->bits,
                            (struct bc_lane){.base = votes.sure, .span = votes.unsure}, true,
                            action->in->index);
}

void bc_barrier_arrive(const struct bc_action *action)
{
    struct bc_member *member = action->member;
    member->votes = (struct bc_votes){0, BC_MAX_VOTES};
    const uint32_t first = bc_lowest(action->lanes) & 63;
    const uint64_t *id = bc_fixed_lanes(action, action->in->a);
    const uint64_t *threads = bc_fixed_lanes(action, action->in->b);
    if (!id || !threads || id[first] > BC_CLUSTER_BARRIER) {
        member->team->has_failed |= !member->team->plan->has_grown;
        return;
    }
    struct bc_barrier *barrier = barrier_at(member->team, named_key(member, id[first]));
    member->joined[id[first]] = 0;
    if (barrier->is_lost)
        return;
    if (!is_whole_warp(action) && !threads[first] && id[first] != BC_WARPGROUP_BARRIER) {
        member->skipped |= bc_bit(action->in->origin % 61);
        return;
    }
    if (!is_whole_warp(action) || (!threads[first] && !is_in_step(action, barrier))) {
        lose(member, barrier);
        return;
    }
    member->skipped = threads[first] ? member->skipped : 0;
    member->joined[id[first]] = barrier->phases + 1;
    barrier->expected = (uint32_t)threads[first];
    if (action->in->c)
        add_votes(action, &barrier->votes);
    arrive(member, barrier, member->worker.domain.lanes);
    member->worker.is_blocked |= bc_runs_last(member);
}

void bc_barrier_wait(const struct bc_action *action)
{
    struct bc_member *member = action->member;
    const uint64_t *ids = bc_fixed_lanes(action, action->in->a);
    if (!ids || !is_whole_warp(action))
        return;
    const uint64_t id = ids[bc_lowest(action->lanes) & 63];
    bc_note_convergence(&member->worker, action->path);
    member->worker.is_blocked |= bc_runs_last(member);
    if (id > BC_CLUSTER_BARRIER || !member->joined[id])
        return;
    struct bc_barrier *barrier = barrier_at(member->team, named_key(member, id));
    if (barrier->phases == member->joined[id])
        pass(member, barrier);
    else if (barrier->phases < member->joined[id] && !barrier->is_lost)
        wait_at(member, barrier);
}

void bc_barriers_note_end(struct bc_member *member)
{
    for (uint32_t id = 0; id <= BC_CLUSTER_BARRIER; id++) {
        struct bc_barrier *barrier =
            g_hash_table_lookup(member->team->barriers, GUINT_TO_POINTER(named_key(member, id)));
        if (!barrier)
            continue;
        barrier->alive = 0;
        complete_if_due(member->team, barrier);
    }
}

void bc_barrier_give_up(struct bc_member *member) { member->waits_at = NULL; }

void bc_lose_mbarriers(struct bc_plan *plan)
{
    if (!plan->has_grown && !plan->loses_mbarriers)
        plan->loses_mbarriers = plan->has_grown = true;
}

void bc_mbarrier_init(const struct bc_action *action)
{
    const struct bc_team *team = action->member->team;
    const uint64_t *address = bc_fixed_lanes(action, action->in->a);
    const uint64_t *threads = bc_fixed_lanes(action, action->in->b);
    const uint64_t *parity = bc_fixed_lanes(action, action->in->c);
    if (!address) {
        bc_lose_mbarriers(team->plan);
        return;
    }
    BC_EACH_BIT (lane, action->lanes) {
        struct bc_barrier *barrier = mbarrier_at(action, address[lane]);
        if (!threads || !parity || !threads[lane] || !happens_once(action)) {
            lose(action->member, barrier);
            continue;
        }
        *barrier = (struct bc_barrier){.key = barrier->key,
                                       .expected = (uint32_t)threads[lane],
                                       .starts_odd = parity[lane] & 1,
                                       .is_lost = barrier->is_lost};
        memset(barrier->clocks, 0, sizeof(uint32_t) * BC_KEPT_PHASES * team->size);
    }
}

void bc_mbarrier_arrive(const struct bc_action *action)
{
    const uint64_t *address = bc_fixed_lanes(action, action->in->a);
    const uint64_t *threads = bc_fixed_lanes(action, action->in->b);
    const uint64_t *bytes = bc_fixed_lanes(action, action->in->c);
    if (!address) {
        bc_lose_mbarriers(action->member->team->plan);
        return;
    }
    /* Neighbouring lanes with one barrier arrive as one. */
    for (uint64_t rest = action->lanes; rest;) {
        const uint64_t shared = address[bc_lowest(rest) & 63];
        struct bc_barrier *barrier = mbarrier_at(action, shared);
        uint32_t count = 0;
        for (uint32_t lane; rest && address[lane = bc_lowest(rest) & 63] == shared;
             rest &= rest - 1) {
            count += threads ? (uint32_t)threads[lane] : 0;
            barrier->bytes += bytes ? bc_signed(bytes[lane], 32) : 0;
        }
        /* A phase that ends without the copies orders less than the true one. */
        barrier->ignores_bytes |= !bytes;
        if (barrier->is_lost || (!bytes && threads && !count)) {
            complete_if_due(action->member->team, barrier);
        } else if (!threads || !barrier->expected || !happens_once(action)) {
            lose(action->member, barrier);
        } else {
            arrive(action->member, barrier, count);
        }
    }
}

static uint64_t parity_of(const struct bc_barrier *barrier)
{
    return (barrier->phases + barrier->starts_odd) & 1;
}

/* The barrier that all the lanes name, or NULL. */
static struct bc_barrier *common_mbarrier(const struct bc_action *action)
{
    const uint64_t *address = bc_fixed_lanes(action, action->in->a);
    const struct bc_domain *domain = &action->member->worker.domain;
    if (!address || !happens_once(action) ||
        !bc_is_uniform(domain, bc_action_operand(action, action->in->a)))
        return NULL;
    struct bc_barrier *barrier = mbarrier_at(action, address[bc_lowest(action->lanes) & 63]);
    return barrier->is_lost || !barrier->expected ? NULL : barrier;
}

void bc_mbarrier_wait(const struct bc_action *action)
{
    struct bc_barrier *barrier = common_mbarrier(action);
    const uint64_t *parity = barrier ? bc_fixed_lanes(action, action->in->b) : NULL;
    if (!parity)
        return;
    if (parity_of(barrier) == (parity[bc_lowest(action->lanes) & 63] & 1))
        wait_at(action->member, barrier);
    else
        pass(action->member, barrier);
}

struct bc_value *bc_mbarrier_phase(const struct bc_action *action)
{
    struct bc_domain *domain = &action->member->worker.domain;
    struct bc_barrier *barrier = common_mbarrier(action);
    if (barrier && knows(action->member, barrier, BC_LAST_PHASE))
        return bc_value_uniform(domain, action->in->bits, parity_of(barrier));
    return bc_value_unknown(domain, action->in->bits, (struct bc_lane){.span = 1}, false,
                            action->in->index);
}

uint64_t bc_next_mbarrier(const struct bc_team *team, uint32_t rank, uint64_t address)
{
    uint64_t next = BC_FOLLOWED_BYTES;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, team->barriers);
    for (gpointer key = NULL; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const uint64_t offset = GPOINTER_TO_UINT(key) & bc_ones(BC_RANK_SHIFT);
        if (GPOINTER_TO_UINT(key) >> BC_RANK_SHIFT == rank && offset >= address)
            next = MIN(next, offset);
    }
    return next;
}
