#include "fix/fix.h"

#include <inttypes.h>
#include <string.h>

#include "fix/describe.h"
#include "fix/judge.h"
#include "fix/prior.h"
#include "model/occupancy.h"
#include "result/summary.h"

enum { STATIC_SHARED_LIMIT = 48 * 1024, MAX_BUFFERS = 16 };

/* The search for one kernel. */
struct fixer {
    const struct bc_kernel *kernel;
    const GArray *runs;
    const GPtrArray *results;
    const GArray *lines;
    uint64_t used; /* shared bytes, with what the layouts so far add */
};

/* The layouts for an array or a buffer, and what each costs. */
struct finding {
    struct bc_workload workload;
    struct bc_array_fix fix;
    struct bc_score *scores; /* a row of targets as it is now, then one for each candidate */
};

static void clear_finding(gpointer data)
{
    struct finding *finding = data;
    bc_workload_clear(&finding->workload);
    g_free(finding->scores);
}

/* The names of the shared arrays with excess on a chosen line; NULL stands for unnamed memory. */
static GPtrArray *faulty_arrays(const GArray *runs, const GArray *lines)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    BC_EACH (const struct bc_run, run, runs) {
        for (uint32_t i = 0; !run->refused && i < run->tally->sites->len; i++) {
            const struct bc_site *site = bc_tally_site(run->tally, i);
            const struct bc_tallied *count = bc_tallied_at(run->tally, i);
            if (site->kind.space == BC_SHARED && count->patterns &&
                count->sums.verdict != BC_CLEAN && count->sums.ways > 1 &&
                bc_lines_include(lines, site->place) &&
                g_hash_table_add(seen, (gpointer)(site->array.name ? site->array.name : "")))
                g_ptr_array_add(names, (gpointer)site->array.name);
        }
    }
    return names;
}

static uint64_t spare_bytes(const GArray *runs, uint64_t used)
{
    uint64_t spare = UINT32_MAX;
    BC_EACH (const struct bc_run, run, runs) {
        const struct bc_arch *arch = &run->tally->target.arch;
        uint64_t limit = arch->capacity.shared_per_block;
        /* More than this needs dynamic shared memory and an opt-in. */
        if (arch->sm && used <= STATIC_SHARED_LIMIT)
            limit = MIN(limit, STATIC_SHARED_LIMIT);
        if (limit && !run->refused)
            spare = MIN(spare, limit - MIN(limit, used));
    }
    return spare;
}

static bool costs_occupancy(const struct fixer *fixer, uint64_t added)
{

    struct bc_footprint footprint = {.threads = MAX(bc_volume(fixer->kernel->launch.block), 1),
                                     .registers = fixer->kernel->registers};
    BC_EACH (const struct bc_run, run, fixer->runs) {
        footprint.shared_bytes = fixer->used;
        const uint64_t before = bc_occupancy_of(&run->tally->target, footprint).blocks;
        footprint.shared_bytes += added;
        if (bc_occupancy_of(&run->tally->target, footprint).blocks < before)
            return true;
    }
    return false;
}

/* The most that can be added with as many blocks resident as before. */
static uint64_t free_bytes(const struct fixer *fixer)
{
    uint64_t added = 0;
    for (uint64_t step = bc_bit(BC_OFFSET_BITS); step; step /= 2)
        added += costs_occupancy(fixer, added + step) ? 0 : step;
    return added;
}

static bool has_wider_rows(const struct bc_candidate *candidates, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (candidates[i].layout == BC_ROW_PADDING && candidates[i].bytes_added)
            return true;
    return false;
}

/* Where the array has a layout already, one that replaces it is better than one on top.  */
static void search_from_plain(const struct fixer *fixer, struct finding *finding)
{
    struct bc_array_fix *fix = &finding->fix;
    const struct bc_run *run = &g_array_index(fixer->runs, struct bc_run, 0);
    const struct bc_prior prior = bc_find_prior(&finding->workload, run);
    if (!prior.swizzle.bits && !prior.pitch)
        return;
    struct bc_candidate candidates[BC_LAYOUT_COUNT];
    const size_t targets = finding->workload.targets;
    g_autofree struct bc_score *scores = g_new0(struct bc_score, (BC_LAYOUT_COUNT + 1) * targets);
    size_t count = bc_search(&finding->workload, prior, candidates, scores);
    if (!count || (fix->count && candidates[0].cost > fix->candidates[0].cost))
        return;
    /* A wider padding replaces the old one too, and makes the simplest patch. */
    for (size_t i = 0; prior.pitch && i < fix->count && count < BC_LAYOUT_COUNT; i++) {
        if (fix->candidates[i].layout != BC_ROW_PADDING || has_wider_rows(candidates, count))
            continue;
        candidates[count++] = fix->candidates[i];
        memcpy(scores + count * targets, finding->scores + (i + 1) * targets,
               targets * sizeof *scores);
    }
    g_free(finding->scores);
    finding->scores = g_steal_pointer(&scores);
    memcpy(fix->candidates, candidates, count * sizeof *candidates);
    fix->count = count;
}

static struct finding find_layouts(const struct fixer *fixer, const struct bc_selection *selection)
{
    struct finding finding = {0};
    struct bc_workload *workload = &finding.workload;
    struct bc_array_fix *fix = &finding.fix;
    bc_workload_init(workload, fixer->runs, selection);
    workload->spare_bytes = spare_bytes(fixer->runs, MAX(fixer->used, workload->array.bytes));
    workload->free_bytes = free_bytes(fixer);
    *fix = (struct bc_array_fix){.array = workload->array,
                                 .merged_bytes = workload->merged_bytes,
                                 .is_part = selection->buffer.end != 0};
    finding.scores = g_new0(struct bc_score, (BC_LAYOUT_COUNT + 1) * workload->targets);
    if (workload->obstacle)
        return finding;
    fix->count = bc_search(workload, (struct bc_prior){0}, fix->candidates, finding.scores);
    if (!fix->is_part)
        search_from_plain(fixer, &finding);

    return finding;
}

/* Summed over the targets, as it is now or under the best layout. */
static uint64_t excess_of(const struct finding *finding, bool is_fixed)
{
    const size_t targets = finding->workload.targets;
    const struct bc_score *row = finding->scores + (is_fixed && finding->fix.count ? targets : 0);
    uint64_t excess = 0;
    for (size_t target = 0; target < targets; target++)
        excess = bc_add(excess, row[target].excess);
    return excess;
}

static uint64_t gain_of(const struct finding *finding)
{
    return excess_of(finding, false) - MIN(excess_of(finding, false), excess_of(finding, true));
}

/* One layout for the whole array, unless its buffers do better with one each. */
static GArray *findings_for(const struct fixer *fixer, const char *name)
{
    struct bc_selection selection = {.name = name, .lines = fixer->lines};
    GArray *findings = BC_ARRAY_OF(struct finding);
    g_array_set_clear_func(findings, clear_finding);
    const struct finding whole = find_layouts(fixer, &selection);
    g_array_append_val(findings, whole);
    if (whole.fix.array.rank > 1 || (!whole.workload.obstacle && !excess_of(&whole, true)))
        return findings;

    g_autoptr(GArray) buffers = bc_find_buffers(fixer->runs, &selection);
    uint64_t gain = 0;
    for (guint i = 0; buffers->len > 1 && buffers->len <= MAX_BUFFERS && i < buffers->len; i++) {
        selection.buffer = g_array_index(buffers, struct bc_buffer, i);
        struct finding part = find_layouts(fixer, &selection);
        gain = bc_add(gain, gain_of(&part));
        if (excess_of(&part, false) || part.workload.has_conflicts)
            g_array_append_val(findings, part);
        else
            clear_finding(&part);
    }
    return gain > gain_of(&whole) ? g_array_remove_index(findings, 0)
                                  : g_array_set_size(findings, 1);
}

/* A multiprocessor takes some 64 bytes from L2 in the time of
 * one wavefront. Source gives no count of instructions that is good enough for this. */
static const char *other_limit(const struct bc_result *result)
{
    const struct bc_work work = bc_work_of(result);
    if (!work.shared_cycles.known)
        return NULL;
    if (work.bytes_moved.value / 64 > work.shared_cycles.value)
        return "global memory";
    const bool issues_more = work.issue_cycles.value / BC_ISSUE_WIDTH > work.shared_cycles.value;
    return result->basis == BC_MACHINE_CODE && issues_more ? "issuing instructions" : NULL;
}

static void add_clause(GString *note, const char *clause)
{
    g_string_append(g_string_append(note, note->len ? "; " : ""), clause);
}

static char *note_on(const struct finding *finding, const struct bc_result *result, size_t target)
{
    const struct bc_array_fix *fix = &finding->fix;
    GString *note = g_string_new(NULL);
    if (fix->is_part)
        g_string_printf(note,
                        "the buffer of %" PRIu64 " bytes at offset %" PRIu64
                        ", if no other access strays into it",
                        fix->array.bytes, fix->array.base);
    g_autofree char *prior =
        fix->count ? bc_describe_prior(&fix->candidates[0].remap.prior, &fix->array) : NULL;
    if (prior)
        g_string_printf(note, "use one of these in place of %s", prior);

    if (finding->workload.obstacle) {
        add_clause(note, "no layout can be verified: ");
        g_string_append(note, finding->workload.obstacle);
    } else if (!fix->count) {
        add_clause(note, "no layout lowers the cost without harming another access");
    } else if (finding->scores[finding->workload.targets + target].excess) {
        add_clause(note, "no layout reaches zero excess; these are the best found");
    }
    if (fix->count && other_limit(result)) {
        add_clause(note, other_limit(result));
        g_string_append(note, " takes longer than shared memory here, so expect a small gain");
    }
    return g_string_free(note, !note->len);
}

static void add_to_result(struct bc_result *result, size_t target, const struct finding *finding)
{
    const struct bc_workload *workload = &finding->workload;
    const struct bc_array_fix *found = &finding->fix;
    g_autofree char *note = note_on(finding, result, target);
    struct bc_fix *fix =
        bc_result_add_fix(result, (struct bc_fix){.space = BC_SHARED,
                                                  .array = found->array.name,
                                                  .base = found->array.base,
                                                  .bytes = found->is_part ? found->array.bytes : 0,
                                                  .note = note});
    for (size_t i = 0; i < found->count; i++) {
        const struct bc_score *after = &finding->scores[(i + 1) * workload->targets + target];
        struct bc_remedy remedy = bc_describe(&result->notes, &found->candidates[i], &found->array);
        remedy.cost_before = bc_count_if(finding->scores[target].cost, workload->counted);
        remedy.cost_after = bc_count_if(after->cost, workload->counted);
        remedy.excess_after = bc_count_if(after->excess, workload->counted || !after->excess);
        bc_fix_add_remedy(result, fix, remedy);
    }
}

static void fix_array(struct fixer *fixer, const char *name, GArray *fixes)
{
    g_autoptr(GArray) findings = findings_for(fixer, name);
    BC_EACH (const struct finding, finding, findings) {
        for (guint target = 0; target < fixer->results->len; target++) {
            struct bc_result *result = fixer->results->pdata[target];
            if (!result->refused)
                add_to_result(result, target, finding);
        }
        fixer->used += finding->fix.count ? finding->fix.candidates[0].bytes_added : 0;
        struct bc_array_fix fix = finding->fix;
        fix.gain = gain_of(finding);
        if (name && fix.count)
            g_array_append_val(fixes, fix);
    }
}

static gint by_gain(gconstpointer left, gconstpointer right)
{
    return BC_COMPARE(((const struct bc_array_fix *)right)->gain,
                      ((const struct bc_array_fix *)left)->gain);
}

GArray *bc_fix_kernel(const struct bc_kernel *kernel, const GArray *runs, const GPtrArray *results,
                      const GArray *lines)
{
    struct fixer fixer = {kernel, runs, results, lines, kernel->shared_bytes};
    GArray *fixes = BC_ARRAY_OF(struct bc_array_fix);
    g_autoptr(GPtrArray) names = faulty_arrays(runs, lines);
    BC_EACH_POINTER (struct bc_result, result, results)
        bc_result_start_fixes(result);
    for (guint i = 0; i < names->len; i++)
        fix_array(&fixer, names->pdata[i], fixes);
    for (guint target = 0; target < runs->len; target++) {
        const struct bc_run *run = &g_array_index(runs, struct bc_run, target);
        if (!run->refused)
            bc_advise_global(results->pdata[target], kernel, run, lines);
    }
    g_array_sort(fixes, by_gain);
    return fixes;
}
