/* An array's layouts are tried in turn. One is kept if the machine code is better for it or, with
 * no compiler, if a fresh analysis gives the promised cost. */
#include "driver/patch_kernel.h"

#include <inttypes.h>
#include <string.h>

struct bc_patcher *bc_patcher_new(const struct bankcheck_options *options,
                                  const struct bc_kernel *kernel, const GPtrArray *results,
                                  const GArray *fixes)
{
    struct bc_patcher *patcher = g_new0(struct bc_patcher, 1);
    patcher->options = bc_options_copy(options);
    patcher->results = g_ptr_array_ref((GPtrArray *)results);
    patcher->fixes = g_array_copy((GArray *)fixes);
    patcher->dynamic_bytes = kernel->dynamic_bytes;
    patcher->unset_integers = kernel->unset_integers;
    BC_EACH_POINTER (struct bc_result, result, results) {
        if (patcher->first || result->refused)
            continue;
        patcher->first = result;
        BC_EACH (struct bc_array_fix, fix, patcher->fixes) {
            fix->array.name = bc_keep(&result->notes, fix->array.name);
            fix->array.declared_in = bc_keep(&result->notes, fix->array.declared_in);
        }
    }
    return patcher;
}

static void clear_versions(struct bc_patcher *patcher)
{
    for (struct bc_version *version = patcher->versions;
         version < patcher->versions + BC_VERSION_COUNT; version++) {
        bc_changes_clear(&version->changes);
        bankcheck_report_free(version->report);
        *version = (struct bc_version){0};
    }
}

void bc_patcher_forget_costs(struct bc_patcher *patcher)
{
    g_clear_pointer(&patcher->before, bankcheck_report_free);
}

static void end_work(struct bc_patcher *patcher)
{
    clear_versions(patcher);
    bc_patcher_forget_costs(patcher);
    g_clear_pointer(&patcher->as_source, bankcheck_options_free);
    g_clear_pointer(&patcher->as_compiled, bankcheck_options_free);
}

void bc_patcher_free(struct bc_patcher *patcher)
{
    end_work(patcher);
    g_ptr_array_unref(patcher->results);
    g_array_unref(patcher->fixes);
    bankcheck_options_free(patcher->options);
    g_free(patcher);
}

bool bc_patcher_is_done(const struct bc_patcher *patcher)
{
    return !patcher->first || patcher->fix == patcher->fixes->len;
}

static const struct bc_array_fix *fix_at_hand(const struct bc_patcher *patcher)
{
    return &g_array_index(patcher->fixes, struct bc_array_fix, patcher->fix);
}

static struct bc_fix *fix_in(const struct bc_result *result, const struct bc_array *array)
{
    BC_EACH (struct bc_fix, fix, result->fixes)
        if (!fix->site && fix->base == array->base && !g_strcmp0(fix->array, array->name))
            return fix;
    return NULL;
}

/* Each layout is tried for all the instances of a template, and then for those of this size. */
static size_t rank_at_hand(const struct bc_patcher *patcher)
{
    const struct bc_array_fix *fix = fix_at_hand(patcher);
    return bc_rank_for_patch(fix, patcher->attempt % fix->count);
}

static bool is_for_one_size(const struct bc_patcher *patcher)
{
    return patcher->attempt >= fix_at_hand(patcher)->count;
}

static bool has_other_sizes(const struct bc_patcher *patcher)
{
    const struct bc_array_fix *fix = fix_at_hand(patcher);
    BC_EACH_POINTER (const struct bc_result, result, patcher->before->results)
        BC_EACH (const struct bc_site_result, site, result->sites)
            if (!g_strcmp0(site->id.array.name, fix->array.name) && !fix->is_part &&
                site->id.array.bytes != fix->array.bytes)
                return true;
    return false;
}

/* A patch holds for a declaration, but may be confined to one kernel and to one size. */
static char *key_of(const struct bc_patcher *patcher, bool in_kernel, bool of_size)
{
    const struct bc_array *array = &fix_at_hand(patcher)->array;
    return g_strdup_printf("%s:%u %s %" PRIu64, array->declared_in, array->declared_at,
                           in_kernel ? patcher->first->id.name : "", of_size ? array->bytes : 0);
}

static bool is_patched(const struct bc_patcher *patcher)
{
    for (unsigned confined = 0; confined < 4; confined++) {
        g_autofree char *key = key_of(patcher, confined & 1, confined & 2);
        if (bc_dict_get(&patcher->draft->history->arrays, key))
            return true;
    }
    return false;
}

static void next_array(struct bc_patcher *patcher)
{
    patcher->fix++;
    patcher->attempt = 0;
    patcher->why.status = BANKCHECK_OK;
}

/* The layout is given with the refusal, for the user to apply. */
static void refuse(const struct bc_patcher *patcher)
{
    const struct bc_array *array = &fix_at_hand(patcher)->array;
    const struct bankcheck_error *why = &patcher->why;
    const struct bc_remedy *best =
        &g_array_index(fix_in(patcher->first, array)->remedies, struct bc_remedy, 0);
    g_autoptr(GString) text = g_string_new(why->line ? why->file : patcher->first->id.input);
    if (why->line)
        g_string_append_printf(text, ":%" PRIu64 ":%u", why->line, why->column);
    g_string_append_printf(text, ": %s in %s is not patched: %s", array->name,
                           patcher->first->id.name, why->message);
    BC_EACH_POINTER (struct bc_result, result, patcher->results)
        if (!result->refused)
            fix_in(result, array)->not_patched = bc_keep(&result->notes, text->str);
    GString *failures = patcher->draft->job->collector->failures;
    if (!failures)
        return;
    g_string_append_printf(text, "; its best layout is %s%s%s", best->code,
                           best->replaces ? " in place of " : "", bc_or_empty(best->replaces));
    bc_append_printable(failures, text->str);
    g_string_append_c(failures, '\n');
}

static void next_attempt(struct bc_patcher *patcher)
{
    const struct bc_array_fix *fix = fix_at_hand(patcher);
    /* An index function can reach the most, so its reason says the most. */
    const bool says_most = fix->candidates[rank_at_hand(patcher)].layout == BC_SWIZZLE &&
                           !is_for_one_size(patcher) &&
                           !strstr(patcher->fault.message, BC_NEEDS_ROWS);
    if (!patcher->why.status || says_most)
        patcher->why = patcher->fault;
    if (++patcher->attempt < fix->count * (has_other_sizes(patcher) ? 2 : 1))
        return;
    refuse(patcher);
    next_array(patcher);
}

static bool compile(const struct bc_patcher *patcher, struct bc_code_cost *code,
                    struct bankcheck_error *error)
{
    g_autoptr(bc_report_t) report = bc_draft_analyse(patcher->draft, patcher->as_compiled, error);
    if (!report)
        return false;
    *code = bc_code_cost_of(report->results);
    return code->wavefronts ||
           bc_fail(error, BANKCHECK_INPUT, "the machine code has no such kernel");
}

/* A swizzle of dynamic memory asks for its size. If nothing gives that, it is judged for one that
 * allows it. */
static void assume_dynamic_bytes(struct bc_read_options *read, const GArray *fixes)
{
    enum { ANY_SWIZZLE_SPAN = 256 };
    BC_EACH (const struct bc_array_fix, fix, fixes) {
        if (!read->has_shared && fix->array.rank == 1 && !fix->array.extent[0]) {
            read->has_shared = true;
            read->shared = bc_round_up(fix->array.bytes, ANY_SWIZZLE_SPAN);
        }
    }
}

/* The compiler judges for the first target, and for this launch. */
static struct bankcheck_options *options_for_compiler(const struct bc_patcher *patcher)
{
    const struct bc_patch_job *job = patcher->draft->job;
    if (!job->input->path || patcher->options->read.no_compile)
        return NULL;
    struct bankcheck_options *options = bc_options_copy(patcher->as_source);
    struct bc_read_options *read = &options->read;
    read->compile = true;
    read->no_compile = false;
    read->reads_again = job->patchers->len > 1; /* so that all are disassembled at once */
    read->launch = patcher->first->launch;
    if (!read->has_shared && patcher->dynamic_bytes) {
        read->has_shared = true;
        read->shared = patcher->dynamic_bytes;
    }
    g_array_set_size(read->archs, MIN(read->archs->len, 1));
    bc_add_source_arguments(read, &patcher->first->notes);
    return options;
}

/* Instructions can be counted only for a whole launch. So if that gives a count and keeps the
 * conflicts, the code is judged for one block and a likely size of each unset integer. */
static void complete_launch(struct bc_patcher *patcher)
{
    struct bankcheck_options *given = patcher->as_compiled;
    struct bc_read_options *read = &(patcher->as_compiled = bc_options_copy(given))->read;
    if (!read->launch.grid[0])
        read->launch.grid[0] = read->launch.grid[1] = read->launch.grid[2] = 1;
    BC_EACH_BIT (position, patcher->unset_integers) {
        g_autofree char *name = g_strdup_printf("%u", (unsigned)position);
        bc_dict_set(&read->args, name, "1024");
    }
    struct bc_code_cost code = {0};
    struct bankcheck_error ignored;
    const bool is_better = compile(patcher, &code, &ignored) && code.instructions && code.excess;
    bankcheck_options_free(is_better ? given : patcher->as_compiled);
    patcher->as_compiled = is_better ? patcher->as_compiled : given;
    patcher->code = is_better ? code : patcher->code;
}

static bool measure_before(struct bc_patcher *patcher, struct bankcheck_error *error)
{
    struct bankcheck_error ignored;
    if (!patcher->as_source) {
        patcher->as_source =
            bc_draft_options(patcher->draft, patcher->options, patcher->first->id.name);
        assume_dynamic_bytes(&patcher->as_source->read, patcher->fixes);
        patcher->as_compiled = options_for_compiler(patcher);
    }
    if (patcher->as_compiled && !compile(patcher, &patcher->code, &ignored))
        g_clear_pointer(&patcher->as_compiled, bankcheck_options_free);
    if (patcher->as_compiled && !patcher->code.instructions)
        complete_launch(patcher);
    patcher->before = bc_draft_analyse(patcher->draft, patcher->as_source, error);
    return patcher->before != NULL;
}

static bool write_versions(struct bc_patcher *patcher)
{
    const char *kernel = patcher->first->id.name;
    struct bc_changes *kept = &patcher->versions[BC_LOOPS_KEPT].changes;
    struct bc_changes *unrolled = &patcher->versions[BC_LOOPS_UNROLLED].changes;
    struct bankcheck_error ignored;
    struct bc_rewrite rewrite = bc_rewrite_for(fix_at_hand(patcher), rank_at_hand(patcher));
    rewrite.only_this_size = is_for_one_size(patcher);
    if (!bc_draft_rewrite(patcher->draft, patcher->options, kernel, rewrite, kept, &patcher->fault))
        return false;
    rewrite.unrolls = true;
    if (patcher->as_compiled && rewrite.kind == BC_MAP_INDEX &&
        bc_draft_rewrite(patcher->draft, patcher->options, kernel, rewrite, unrolled, &ignored) &&
        unrolled->edits->len == kept->edits->len)
        bc_changes_clear(unrolled);
    return true;
}

bool bc_patcher_propose(struct bc_patcher *patcher, struct bc_draft *draft,
                        struct bankcheck_error *error)
{
    patcher->draft = draft;
    clear_versions(patcher);
    while (!bc_patcher_is_done(patcher)) {
        if (is_patched(patcher))
            next_array(patcher);
        else if (!patcher->before && !measure_before(patcher, error))
            return false;
        else if (write_versions(patcher))
            return true;
        else
            next_attempt(patcher);
    }
    end_work(patcher);
    return true;
}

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

/* The compiler judges one instance on one target, so the source must speak for the others. */
static bool harms_a_launch(const struct bc_patcher *patcher, const GPtrArray *after)
{
    const char *array = fix_at_hand(patcher)->array.name;
    for (guint i = 0; i < after->len; i++) {
        const struct bc_code_cost before = bc_array_cost(patcher->before->results->pdata[i], array);
        const struct bc_code_cost now = bc_array_cost(after->pdata[i], array);
        if (bc_comparable_wavefronts(&before, &now) > before.wavefronts)
            return true;
    }
    return false;
}

/* Each target must get most of what it was promised. It may not get all, if fewer accesses merge in
 * the new layout. */
static bool keeps_promise(const struct bc_patcher *patcher, const GPtrArray *after)
{
    const struct bc_array_fix *fix = fix_at_hand(patcher);
    const size_t rank = rank_at_hand(patcher);
    bool gains = false;
    for (guint i = 0; i < after->len; i++) {
        const struct bc_code_cost before =
            bc_array_cost(patcher->before->results->pdata[i], fix->array.name);
        const struct bc_code_cost now = bc_array_cost(after->pdata[i], fix->array.name);
        const uint64_t old = before.wavefronts;
        const uint64_t new = bc_comparable_wavefronts(&before, &now);
        const struct bc_fix *promised = after->len == patcher->results->len
                                            ? fix_in(patcher->results->pdata[i], &fix->array)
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
           bc_rewrite_for(fix_at_hand(patcher), rank_at_hand(patcher)).kind == BC_MAP_INDEX;
}

/* Each step of a tree computes the index function anew, between two barriers. That pays only if
 * shared memory is the limit, which only machine code can tell. */
static bool would_slow_tree(const struct bc_patcher *patcher, const struct bc_version *version)
{
    const struct bc_array_fix *fix = fix_at_hand(patcher);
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
    const struct bc_code_cost before = bc_code_cost_of(patcher->before->results);
    const struct bc_code_cost after = bc_code_cost_of(version->report->results);
    const uint64_t wavefronts = bc_comparable_wavefronts(&before, &after);
    const bool divides = bc_undoes_padding(fix_at_hand(patcher), rank_at_hand(patcher));
    return !bc_is_worth_occupancy(before.wavefronts, wavefronts) ||
           (divides && before.wavefronts - wavefronts < before.shared_requests);
}

/* What stands in for a compiler's verdict. NULL if the patch passes. */
static const char *why_not_in_source(const struct bc_patcher *patcher,
                                     const struct bc_version *version)
{
    if (!keeps_promise(patcher, version->report->results))
        return "the patched source does not give the promised cost";
    if (gains_too_little(patcher, version))
        return "its gain is too small to be sure of without compiling the kernel";
    return NULL;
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
        bc_has_padding_as_good(fix_at_hand(patcher), rank_at_hand(patcher)))
        return "in the machine code its registers lower the occupancy";
    if (!before->instructions &&
        !bc_is_worth_occupancy(before->wavefronts, bc_comparable_wavefronts(before, after)))
        return "its gain is too small to be sure of, since its instructions cannot be counted";
    return NULL;
}

bool bc_patcher_judge(struct bc_patcher *patcher, enum bc_version_kind kind)
{
    struct bc_version *version = &patcher->versions[kind];
    struct bankcheck_error ignored;
    struct bankcheck_error *error = kind == BC_LOOPS_KEPT ? &patcher->fault : &ignored;
    const char *fault = NULL;
    version->report = bc_draft_analyse(patcher->draft, patcher->as_source, error);
    if (!version->report)
        return false;
    if (!is_sound(patcher->before->results, version->report->results))
        fault = "the patched source has a new fault";
    else if (harms_a_launch(patcher, version->report->results))
        fault = "it adds wavefronts to one of the kernel's launches";
    else if (would_slow_tree(patcher, version))
        fault = "its conflicts are those of a tree's steps, which a layout seldom speeds up; let "
                "neighbouring threads take neighbouring elements instead";
    else if (!patcher->as_compiled)
        fault = why_not_in_source(patcher, version);
    else if (compile(patcher, &version->code, error))
        fault = why_not_compiled(patcher, version);
    else
        return false;
    version->passes = !fault || bc_fail(error, BANKCHECK_INPUT, "%s", fault);
    return true;
}

/* The quicker of those that pass, or NULL. */
static struct bc_version *best_version(struct bc_patcher *patcher)
{
    struct bc_version *kept = &patcher->versions[BC_LOOPS_KEPT];
    struct bc_version *unrolled = &patcher->versions[BC_LOOPS_UNROLLED];
    if (unrolled->passes &&
        (!kept->passes || bc_code_time(&unrolled->code) < bc_code_time(&kept->code)))
        return unrolled;
    return kept->passes ? kept : NULL;
}

const struct bc_changes *bc_patcher_decide(struct bc_patcher *patcher)
{
    struct bc_version *best = best_version(patcher);
    if (!best) {
        next_attempt(patcher);
        return NULL;
    }
    BC_EACH_POINTER (const struct bc_result, result, patcher->results) {
        const struct bc_fix *fix =
            result->refused ? NULL : fix_in(result, &fix_at_hand(patcher)->array);
        if (fix)
            g_array_index(fix->remedies, struct bc_remedy, rank_at_hand(patcher)).patched = true;
    }
    g_autofree char *key = key_of(patcher, best->changes.is_local, is_for_one_size(patcher));
    bc_dict_set(&patcher->draft->history->arrays, key, "");
    bankcheck_report_free(patcher->before);
    patcher->before = g_steal_pointer(&best->report);
    patcher->code = best->code;
    next_array(patcher);
    return &best->changes;
}
