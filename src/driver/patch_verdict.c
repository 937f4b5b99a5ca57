/* Whether a version of a layout is kept: if the machine code is better for it or, with no compiler,
 * if a fresh analysis gives the promised cost. */
#include <string.h>

#include "driver/patch_kernel.h"

static bool has_new_fault(const struct bc_result *old, const struct bc_result *new)
{
    return new->notes.diagnostics->len > old->notes.diagnostics->len ||
           (new->refused && !old->refused) || (new->incomplete && !old->incomplete);
}

static bool is_sound(const GPtrArray *before, const GPtrArray *after)
{
    for (guint i = 0; after->len == before->len && i < after->len; i++)
        if (has_new_fault(before->pdata[i], after->pdata[i]))
            return false;
    return after->len == before->len;
}

static bool adds_wavefronts(const GPtrArray *before, const GPtrArray *after, const char *array)
{
    for (guint i = 0; i < after->len; i++) {
        const struct bc_code_cost old = bc_array_cost(before->pdata[i], array);
        const struct bc_code_cost now = bc_array_cost(after->pdata[i], array);
        if (bc_comparable_wavefronts(&old, &now) > old.wavefronts)
            return true;
    }
    return false;
}

/* The compiler judges one launch on one target, so the source must speak for the others. NULL if
 * the instance is no worse off. */
static const char *objection_of(const struct bc_patcher *patcher,
                                const struct bc_instance *instance,
                                const struct bankcheck_report *after)
{
    const GPtrArray *before = instance->before->results;
    if (!is_sound(before, after->results))
        return "the patched source has a new fault";
    if (adds_wavefronts(before, after->results, bc_fix_at_hand(patcher)->array.name))
        return "it adds wavefronts to one of the kernel's launches";
    return NULL;
}

/* Each target must get most of what it was promised. It may not get all, if fewer accesses merge in
 * the new layout. */
static bool keeps_promise(const struct bc_patcher *patcher, const struct bankcheck_report *report)
{
    const GPtrArray *after = report->results;
    const struct bc_array_fix *fix = bc_fix_at_hand(patcher);
    const size_t rank = bc_rank_at_hand(patcher);
    bool gains = false;
    for (guint i = 0; i < after->len; i++) {
        const struct bc_code_cost before =
            bc_array_cost(patcher->own->before->results->pdata[i], fix->array.name);
        const struct bc_code_cost now = bc_array_cost(after->pdata[i], fix->array.name);
        const uint64_t old = before.wavefronts;
        const uint64_t new = bc_comparable_wavefronts(&before, &now);
        const struct bc_fix *promised = after->len == patcher->results->len
                                            ? bc_find_fix(patcher->results->pdata[i], &fix->array)
                                            : NULL;
        const struct bc_count cost =
            promised ? g_array_index(promised->remedies, struct bc_remedy, rank).cost_after
                     : (struct bc_count){0};
        if (cost.known && !fix->is_part && new > (old + cost.value) / 2)
            return false;
        gains |= new < old;
    }
    return gains;
}

static bool adds_index_function(const struct bc_patcher *patcher, const struct bc_version *version)
{
    return !version->changes.is_description &&
           bc_rewrite_for(bc_fix_at_hand(patcher), bc_rank_at_hand(patcher)).kind == BC_MAP_INDEX;
}

/* Each step of a tree computes the index function anew, between two barriers. That pays only if
 * shared memory is the limit, which only machine code can tell. */
static bool would_slow_tree(const struct bc_patcher *patcher, const struct bc_version *version)
{
    const struct bc_array_fix *fix = bc_fix_at_hand(patcher);
    const bool has_room =
        patcher->as_compiled && patcher->code.instructions && !bc_is_bound_by_issue(&patcher->code);
    return !has_room && adds_index_function(patcher, version) &&
           bc_has_changing_conflicts(patcher->first, fix->array.name);
}

/* An index function may take registers and so lower the occupancy. If no compiler can tell, it must
 * gain enough to be worth that. One that undoes a padding also divides in every request. */
static bool gains_too_little(const struct bc_patcher *patcher, const struct bc_version *version)
{
    if (!adds_index_function(patcher, version))
        return false;
    struct bc_code_cost before = {0};
    struct bc_code_cost after = {0};
    for (guint i = 0; i < version->reports->len; i++) {
        const struct bc_instance *instance = version->changed->pdata[i];
        const struct bankcheck_report *report = version->reports->pdata[i];
        bc_add_code_cost(&before, instance->before->results);
        bc_add_code_cost(&after, report->results);
    }
    const uint64_t wavefronts = bc_comparable_wavefronts(&before, &after);
    const bool divides = bc_undoes_padding(bc_fix_at_hand(patcher), bc_rank_at_hand(patcher));
    return !bc_is_worth_occupancy(before.wavefronts, wavefronts) ||
           (divides && before.wavefronts - wavefronts < before.shared_requests);
}

/* The compiler does not see another launch, which pays for an index function all the same. */
static bool burdens_other_launch(const struct bc_patcher *patcher, const struct bc_version *version,
                                 guint index)
{
    const struct bc_instance *instance = version->changed->pdata[index];
    const GPtrArray *before = instance->before->results;
    const struct bankcheck_report *after = version->reports->pdata[index];
    if (!before->len || !adds_index_function(patcher, version))
        return false;
    const struct bc_result *result = before->pdata[0];
    const char *array = bc_fix_at_hand(patcher)->array.name;
    const struct bc_code_cost old = bc_array_cost(result, array);
    const struct bc_code_cost now = bc_array_cost(after->results->pdata[0], array);
    return memcmp(result->launch.block, patcher->first->launch.block,
                  sizeof result->launch.block) != 0 &&
           !bc_is_worth_occupancy(old.wavefronts, bc_comparable_wavefronts(&old, &now));
}

/* The compiler's verdict. NULL if the patch passes. */
static const char *why_not_compiled(const struct bc_patcher *patcher,
                                    const struct bc_version *version)
{
    const struct bc_code_cost *before = &patcher->code;
    const struct bc_code_cost *after = &version->code;
    const char *fault = bc_why_no_better(before, after);
    if (fault || !adds_index_function(patcher, version))
        return fault;
    /* It came before the padding only because it was to keep the occupancy. */
    if (after->resident_blocks < before->resident_blocks &&
        bc_has_padding_as_good(bc_fix_at_hand(patcher), bc_rank_at_hand(patcher)))
        return "in the machine code its registers lower the occupancy";
    /* A tree waits at its barriers, and only other blocks can fill that time. */
    if (after->resident_blocks < before->resident_blocks &&
        bc_has_changing_conflicts(patcher->first, bc_fix_at_hand(patcher)->array.name))
        return "in the machine code its registers lower the occupancy of a tree";
    if (!before->instructions &&
        !bc_is_worth_occupancy(before->wavefronts, bc_comparable_wavefronts(before, after)))
        return "its gain is too small to be sure of, since its instructions cannot be counted";
    return NULL;
}

/* What the instances so far say, of which the patcher's own is the first. NULL if they let it pass.
 */
static const char *why_not_so_far(const struct bc_patcher *patcher,
                                  const struct bc_version *version)
{
    const guint last = version->reports->len - 1;
    struct bc_instance *instance = version->changed->pdata[last];
    const char *objection = objection_of(patcher, instance, version->reports->pdata[last]);
    if (!objection && burdens_other_launch(patcher, version, last))
        objection = "it adds instructions to one of the kernel's launches, and saves little there";
    if (objection) {
        patcher->instances->objector = last ? instance : patcher->instances->objector;
        return objection;
    }
    if (!last && would_slow_tree(patcher, version))
        return "its conflicts are those of a tree's steps, which a layout seldom speeds up; let "
               "neighbouring threads take neighbouring elements instead";
    if (patcher->as_compiled)
        return NULL;
    if (!last && !keeps_promise(patcher, version->reports->pdata[0]))
        return "the patched source does not give the promised cost";
    if ((!last || last + 1 == version->changed->len) && gains_too_little(patcher, version))
        return "its gain is too small to be sure of without compiling the kernel";
    return NULL;
}

static void free_report(gpointer report) { bankcheck_report_free(report); }

bool bc_patcher_judge(struct bc_patcher *patcher, enum bc_version_kind kind)
{
    struct bc_version *version = &patcher->versions[kind];
    struct bankcheck_error ignored;
    struct bankcheck_error *error = kind == BC_LOOPS_KEPT ? &patcher->fault : &ignored;
    const char *fault = NULL;
    version->changed =
        bc_instances_changed(patcher->instances, patcher->own,
                             bc_is_for_one_size(patcher) ? &bc_fix_at_hand(patcher)->array : NULL);
    version->reports = g_ptr_array_new_with_free_func(free_report);
    for (guint i = 0; !fault && i < version->changed->len; i++) {
        struct bankcheck_report *report = bc_instance_analyse(
            patcher->instances, version->changed->pdata[i], patcher->draft, error);
        if (!report)
            return false;
        g_ptr_array_add(version->reports, report);
        fault = why_not_so_far(patcher, version);
    }
    if (!fault && patcher->as_compiled) {
        if (!bc_patcher_compile(patcher, &version->code, error))
            return false;
        fault = why_not_compiled(patcher, version);
    }
    version->passes = !fault || bc_fail(error, BANKCHECK_INPUT, "%s", fault);
    return true;
}
