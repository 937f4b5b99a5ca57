#include "engine/trial.h"

void bc_trial_init(struct bc_trial *trial, const struct bc_program *program, uint64_t numbers)
{
    *trial = (struct bc_trial){.numbers = numbers,
                               .sites = g_new0(struct bc_account, program->sites->len),
                               .branches = g_new0(struct bc_account, program->branches->len)};
}

void bc_trial_clear(struct bc_trial *trial)
{
    g_free(trial->sites);
    g_free(trial->branches);
}

static uint64_t weight_of(uint64_t number) { return bc_mix(number + 1); }

static uint64_t hash_of_site(struct bc_counts counts, uint32_t site)
{
    if (!counts.tally)
        return 0;
    const struct bc_site_sums *sums = &bc_tallied_at(counts.tally, site)->sums;
    return bc_hash_words(sums->counter, BC_COUNTER_COUNT,
                         sums->requests * BC_MIXER + sums->least_total);
}

static uint64_t hash_of_branch(struct bc_counts counts, uint32_t branch)
{
    if (!counts.tally)
        return 0;
    const struct bc_branch_sums *sums = &counts.outcome->branches[branch];
    const uint64_t all[] = {sums->executions, sums->divergent, sums->paths, sums->lanes,
                            sums->entered};
    return bc_hash_words(all, G_N_ELEMENTS(all), 0);
}

static void charge(struct bc_account *account, uint64_t weight, uint64_t counted)
{
    account->balance += weight * (counted - account->counted);
    account->counted = counted;
}

void bc_trial_end_ticket(struct bc_trial *trial, struct bc_team *team)
{
    const struct bc_program *program = team->members->worker.cfg->program;
    uint64_t issued = 0;
    for (struct bc_member *each = team->members; each < team->members + team->size; each++) {
        bc_log_flush(&each->worker, true);
        issued += each->worker.totals.issued * BC_MIXER + each->worker.totals.lanes_issued;
    }
    charge(&trial->issued, trial->weight, issued);
    for (uint32_t i = 0; i < program->sites->len; i++)
        charge(&trial->sites[i], trial->weight,
               hash_of_site(team->counts, i) + hash_of_site(team->of_other_shards, i));
    for (uint32_t i = 0; i < program->branches->len; i++)
        charge(&trial->branches[i], trial->weight,
               hash_of_branch(team->counts, i) + hash_of_branch(team->of_other_shards, i));
    trial->weight = 0;
    team->members->worker.steps += program->sites->len + program->branches->len;
}

/* Once a place has had all numbers, the first leads on to the other place, and the last ends the
 * drawer's work. */
uint64_t bc_trial_draw(struct bc_trial *trial, struct bc_team *team, bool is_later)
{
    charge(&trial->redraws, trial->weight, trial->redraws.counted + is_later);
    bc_trial_end_ticket(trial, team);
    if (trial->next[is_later] == trial->numbers)
        return is_later ? trial->numbers - 1 : 0;
    const uint64_t number = trial->next[is_later]++;
    const uint64_t weight = weight_of((number + 1) % trial->numbers) - weight_of(number);
    trial->weight = is_later ? weight : 0 - weight;
    return number;
}

static bool have_same_limits(const struct bc_site_sums *a, const struct bc_site_sums *b)
{
    return a->unsure == b->unsure && a->unknown == b->unknown && a->least == b->least &&
           a->most == b->most && a->ways == b->ways && a->verdict == b->verdict;
}

bool bc_trial_confirms(const struct bc_trial *trial, struct bc_counts tried,
                       struct bc_counts counts)
{
    for (uint32_t i = 0; i < counts.tally->sites->len; i++) {
        const struct bc_site_sums *sums = &bc_tallied_at(counts.tally, i)->sums;
        if (!trial->sites[i].balance &&
            (bc_has(sums->unknown, BC_COST) ||
             !have_same_limits(sums, &bc_tallied_at(tried.tally, i)->sums)))
            return false;
    }
    return true;
}

void bc_trial_judge(const struct bc_trial *trial, const struct bc_program *program,
                    struct bc_counts tried, struct bc_counts counts)
{
    for (uint32_t i = 0; i < program->sites->len; i++) {
        struct bc_tallied *site = bc_tallied_at(counts.tally, i);
        if (!trial->sites[i].balance &&
            have_same_limits(&site->sums, &bc_tallied_at(tried.tally, i)->sums))
            continue;
        bc_tallied_swap(site, bc_tallied_at(tried.tally, i));
        site->sums.unsure = true;
        site->sums.reason =
            site->sums.reason ? site->sums.reason : program->reasons->pdata[BC_REASON_SCHEDULE];
    }
    for (guint i = 0; i < program->branches->len; i++) {
        struct bc_branch_sums *branch = &counts.outcome->branches[i];
        const struct bc_branch_sums *all = &tried.outcome->branches[i];
        if (!trial->branches[i].balance && !all->unsure && all->may_diverge == branch->may_diverge)
            continue;
        *branch = *all;
        branch->unsure = true;
    }
    counts.outcome->issued_unsure |= trial->issued.balance || tried.outcome->issued_unsure;
    counts.outcome->assumed_no_wrap |= tried.outcome->assumed_no_wrap;
}
