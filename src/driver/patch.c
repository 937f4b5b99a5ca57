/* `fix --patch`. An input's kernels are patched side by side, in rounds: each proposes a layout,
 * one draft with all of them is read and compiled, and each judges its own. */
#include "driver/patch_kernel.h"

static void free_patcher(gpointer patcher) { bc_patcher_free(patcher); }

static void free_instances(gpointer instances) { bc_instances_free(instances); }

static void free_job(gpointer data)
{
    struct bc_patch_job *job = data;
    bc_dict_clear(&job->sources);
    g_ptr_array_unref(job->patchers);
    g_hash_table_unref(job->latest);
    g_ptr_array_unref(job->instances);
    g_free(job);
}

static struct bc_patch_job *job_at_hand(const struct bc_analysis *analysis)
{
    struct bc_collector *collector = analysis->collector;
    if (!collector->patch_jobs) {
        collector->patch_jobs = g_ptr_array_new_with_free_func(free_job);
        collector->patchers = g_ptr_array_new_with_free_func(free_patcher);
    }
    BC_EACH_POINTER (struct bc_patch_job, job, collector->patch_jobs)
        if (job->input == analysis->input)
            return job;
    struct bc_patch_job *job = g_new(struct bc_patch_job, 1);
    *job = (struct bc_patch_job){.collector = collector,
                                 .input = analysis->input,
                                 .reader = analysis->reader,
                                 .patchers = g_ptr_array_new(),
                                 .instances = g_ptr_array_new_with_free_func(free_instances),
                                 .latest = g_hash_table_new(g_str_hash, g_str_equal)};
    g_ptr_array_add(collector->patch_jobs, job);
    return job;
}

void bc_note_patchable(struct bc_analysis *analysis, const char *name)
{
    bc_dict_set(&job_at_hand(analysis)->sources, name, "");
}

static struct bc_instances *instances_at_hand(const struct bc_analysis *analysis,
                                              const char *kernel)
{
    struct bc_patch_job *job = job_at_hand(analysis);
    struct bc_instances *instances = g_hash_table_lookup(job->latest, kernel);
    if (instances && instances->analysis == analysis->number)
        return instances;
    instances = bc_instances_new(analysis, kernel);
    g_ptr_array_add(job->instances, instances);
    g_hash_table_insert(job->latest, instances->kernel, instances);
    return instances;
}

bool bc_hold_for_patch(struct bc_analysis *analysis, const struct bc_kernel *kernel,
                       const GPtrArray *results, const GArray *fixes, struct bankcheck_error *error)
{
    if (!analysis->reader->rewrite || analysis->job.swept.count)
        return bc_fail(error, BANKCHECK_USAGE, "--patch works on descriptions, without --sweep");
    struct bc_patcher *patcher =
        bc_patcher_new(instances_at_hand(analysis, kernel->id.name), kernel, results, fixes);
    g_ptr_array_add(job_at_hand(analysis)->patchers, patcher);
    g_ptr_array_add(analysis->collector->patchers, patcher);
    return true;
}

/* The first launch with work to do of each kernel. The others are linked to it. */
static GPtrArray *first_launches(const GPtrArray *patchers)
{
    GPtrArray *firsts = g_ptr_array_new();
    g_autoptr(GHashTable) lasts = g_hash_table_new(g_str_hash, g_str_equal);
    BC_EACH_POINTER (struct bc_patcher, patcher, patchers) {
        if (bc_patcher_is_done(patcher))
            continue;
        struct bc_patcher *last = g_hash_table_lookup(lasts, patcher->first->id.name);
        if (last)
            last->next = patcher;
        else
            g_ptr_array_add(firsts, patcher);
        g_hash_table_insert(lasts, (gpointer)patcher->first->id.name, patcher);
    }
    return firsts;
}

/* Goes on to the kernel's later launches, and leaves NULL in `*place` once they are all done. */
static bool propose(gpointer *place, struct bc_draft *draft, struct bankcheck_error *error)
{
    for (struct bc_patcher *patcher; (patcher = *place); *place = patcher->next) {
        if (!bc_patcher_propose(patcher, draft, error))
            return false;
        if (!bc_patcher_is_done(patcher))
            break;
        if (!patcher->next || patcher->next->instances != patcher->instances)
            bc_instances_forget_costs(patcher->instances);
    }
    return true;
}

static bool can_share_draft(const struct bc_patcher *patcher)
{
    return patcher->versions[BC_LOOPS_KEPT].changes.is_local && !patcher->needs_own_draft;
}

/* Fills the round with all who can share a draft, or with one who cannot. */
static bool gather(GPtrArray *round, GPtrArray *kernels, struct bc_draft *draft,
                   struct bankcheck_error *error)
{
    for (guint i = 0; i < kernels->len; i++) {
        if (!propose(&kernels->pdata[i], draft, error))
            return false;
        struct bc_patcher *patcher = kernels->pdata[i];
        if (!patcher || (round->len && !can_share_draft(patcher)))
            continue;
        g_ptr_array_add(round, patcher);
        if (!can_share_draft(patcher))
            break;
    }
    return true;
}

static bool judge(const GPtrArray *round, enum bc_version_kind kind, struct bc_draft *draft,
                  struct bankcheck_error *error)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    BC_EACH_POINTER (struct bc_patcher, patcher, round)
        if (patcher->versions[kind].changes.edits)
            g_ptr_array_add(changes, &patcher->versions[kind].changes);
    if (changes->len && !bc_draft_show(draft, changes, error))
        return false;
    BC_EACH_POINTER (struct bc_patcher, patcher, round)
        if (patcher->versions[kind].changes.edits && !bc_patcher_judge(patcher, kind))
            patcher->needs_own_draft |= round->len > 1;
    return true;
}

static void decide(const GPtrArray *round, const GPtrArray *kernels, struct bc_draft *draft)
{
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();
    BC_EACH_POINTER (struct bc_patcher, patcher, round) {
        const bool tries_again = patcher->needs_own_draft && round->len > 1;
        const struct bc_changes *changes = tries_again ? NULL : bc_patcher_decide(patcher);
        if (changes)
            g_ptr_array_add(accepted, (gpointer)changes);
        for (guint i = 0; changes && !changes->is_local && i < kernels->len; i++)
            if (kernels->pdata[i] && kernels->pdata[i] != patcher)
                bc_patcher_forget_costs(kernels->pdata[i]);
    }
    bc_draft_accept(draft, accepted);
}

static bool run_rounds(GPtrArray *kernels, struct bc_draft *draft, struct bankcheck_error *error)
{
    for (;;) {
        g_autoptr(GPtrArray) round = g_ptr_array_new();
        if (!bc_draft_show(draft, round, error) || !gather(round, kernels, draft, error))
            return false;
        if (!round->len)
            return true;
        if (!judge(round, BC_LOOPS_KEPT, draft, error) ||
            !judge(round, BC_LOOPS_UNROLLED, draft, error))
            return false;
        decide(round, kernels, draft);
    }
}

static bool patch(const struct bc_patch_job *job, struct bankcheck_error *error)
{
    g_autoptr(GPtrArray) kernels = first_launches(job->patchers);
    if (!kernels->len)
        return true;
    struct bc_draft draft;
    const bool done = bc_draft_init(&draft, job, error) && run_rounds(kernels, &draft, error);
    bc_draft_clear(&draft);
    return done;
}

bool bc_patch_held(struct bc_collector *collector, bool were_read, struct bankcheck_error *error)
{
    g_autoptr(GPtrArray) jobs = g_steal_pointer(&collector->patch_jobs);
    g_autoptr(GPtrArray) patchers = g_steal_pointer(&collector->patchers);
    bool done = were_read;
    if (!jobs)
        return done;
    BC_EACH_POINTER (const struct bc_patch_job, job, jobs)
        done = done && patch(job, error);
    BC_EACH_POINTER (const struct bc_patcher, patcher, patchers)
        BC_EACH_POINTER (const struct bc_result, result, patcher->results)
            done = done && bc_collect(collector, result, error);
    return done;
}
