/* What the barriers add to the state of a work queue: how far each has come, and which warps know
 * of what has happened. The clocks themselves differ at every draw, so only their order counts. */
#include "base/array.h"
#include "engine/barrier.h"

uint64_t bc_who_knows(const struct bc_team *team, uint32_t member, uint32_t time)
{
    uint64_t unaware = 0;
    for (const struct bc_member *each = team->members; each < team->members + team->size; each++)
        if (!each->has_ended && each->clock[member] < time)
            unaware += bc_mix(each->number + 1);
    if (!unaware)
        return 0;
    uint64_t carriers = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, team->barriers);
    for (gpointer value = NULL; g_hash_table_iter_next(&iterator, NULL, &value);) {
        struct bc_barrier *barrier = value;
        for (size_t phase = BC_GATHERING_PHASE; phase <= BC_LAST_PHASE && !barrier->is_lost;
             phase++)
            if (bc_clock_of(team, barrier, phase)[member] >= time)
                carriers += bc_mix((uint64_t)barrier->key * BC_KEPT_PHASES + phase);
    }
    return bc_mix(unaware) + carriers;
}

/* A hash that is 0 if all warps know of all arrivals in the phase. */
static uint64_t who_knows_phase(const struct bc_team *team, struct bc_barrier *barrier,
                                size_t phase)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < team->size; i++)
        hash = hash * BC_MIXER + bc_who_knows(team, i, bc_clock_of(team, barrier, phase)[i]);
    return hash;
}

/* It is 0 for a barrier that is as good as new. */
static uint64_t hash_of(const struct bc_team *team, struct bc_barrier *barrier)
{
    if (barrier->is_lost)
        return !bc_is_lost_by_plan(team->plan, barrier->key);
    const uint64_t last = who_knows_phase(team, barrier, BC_LAST_PHASE);
    if (!barrier->arrived)
        return last;
    const uint64_t state[] = {who_knows_phase(team, barrier, BC_GATHERING_PHASE),
                              barrier->arrived,
                              barrier->expected,
                              barrier->origin,
                              barrier->skipped,
                              barrier->votes.sure,
                              barrier->votes.unsure};
    return bc_hash_words(state, G_N_ELEMENTS(state), last);
}

void bc_barriers_at_draw(struct bc_team *team, GArray *place)
{
    uint64_t all = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, team->barriers);
    for (gpointer value = NULL; g_hash_table_iter_next(&iterator, NULL, &value);) {
        struct bc_barrier *barrier = value;
        all += bc_mix(hash_of(team, barrier) * (bc_mix(barrier->key) | 1));
    }
    BC_APPEND_WORDS(place, all);
    for (struct bc_member *each = team->members; each < team->members + team->size; each++) {
        BC_APPEND_WORDS(place, each->waits_at ? each->waits_at->key : 0, each->skipped);
        each->votes = (struct bc_votes){0, BC_MAX_VOTES};
    }
}

void bc_lose_pipeline(const struct bc_team *team)
{
    struct bc_plan *plan = team->plan;
    if (plan->has_grown)
        return;
    bc_lose_mbarriers(plan);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, team->barriers);
    for (gpointer key = NULL, barrier = NULL; g_hash_table_iter_next(&iterator, &key, &barrier);)
        if (((struct bc_barrier *)barrier)->is_lost &&
            !bc_is_lost_by_plan(plan, GPOINTER_TO_UINT(key)))
            plan->has_grown |= g_hash_table_add(plan->unreliable, key);
}
