/* An array's layouts are written in turn, until one is kept. */
#include "driver/patch_kernel.h"

#include <inttypes.h>
#include <string.h>

struct bc_patcher *bc_patcher_new(struct bc_instances *instances, const struct bc_kernel *kernel,
                                  const GPtrArray *results, const GArray *fixes)
{
    struct bc_patcher *patcher = g_new0(struct bc_patcher, 1);
    patcher->instances = instances;
    patcher->own = bc_instances_add(instances, kernel, fixes);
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
        g_clear_pointer(&version->changed, g_ptr_array_unref);
        g_clear_pointer(&version->reports, g_ptr_array_unref);
        *version = (struct bc_version){0};
    }
}

void bc_patcher_forget_costs(struct bc_patcher *patcher)
{
    patcher->is_measured = false;
    bc_instances_forget_costs(patcher->instances);
}

static void end_work(struct bc_patcher *patcher)
{
    clear_versions(patcher);
    g_clear_pointer(&patcher->as_compiled, bankcheck_options_free);
}

void bc_patcher_free(struct bc_patcher *patcher)
{
    end_work(patcher);
    g_ptr_array_unref(patcher->results);
    g_array_unref(patcher->fixes);
    g_free(patcher);
}

bool bc_patcher_is_done(const struct bc_patcher *patcher)
{
    return !patcher->first || patcher->fix == patcher->fixes->len;
}

struct bc_fix *bc_find_fix(const struct bc_result *result, const struct bc_array *array)
{
    BC_EACH (struct bc_fix, fix, result->fixes)
        if (!fix->site && fix->base == array->base && !g_strcmp0(fix->array, array->name))
            return fix;
    return NULL;
}

static bool has_other_sizes(const struct bc_patcher *patcher)
{
    const struct bc_array_fix *fix = bc_fix_at_hand(patcher);
    return !fix->is_part && bc_instances_have_other_sizes(patcher->instances, &fix->array);
}

/* A patch holds for a declaration, but may be confined to one kernel and to one size. */
static char *key_of(const struct bc_patcher *patcher, bool in_kernel, bool of_size)
{
    const struct bc_array *array = &bc_fix_at_hand(patcher)->array;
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
    const struct bc_array *array = &bc_fix_at_hand(patcher)->array;
    const struct bankcheck_error *why = &patcher->why;
    const struct bc_remedy *best =
        &g_array_index(bc_find_fix(patcher->first, array)->remedies, struct bc_remedy, 0);
    g_autoptr(GString) text = g_string_new(why->line ? why->file : patcher->first->id.input);
    if (why->line)
        g_string_append_printf(text, ":%" PRIu64 ":%u", why->line, why->column);
    g_string_append_printf(text, ": %s in %s is not patched: %s", array->name,
                           patcher->first->id.name, why->message);
    BC_EACH_POINTER (struct bc_result, result, patcher->results)
        if (!result->refused)
            bc_find_fix(result, array)->not_patched = bc_keep(&result->notes, text->str);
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
    const struct bc_array_fix *fix = bc_fix_at_hand(patcher);
    /* An index function can reach the most, so its reason says the most. */
    const bool says_most = fix->candidates[bc_rank_at_hand(patcher)].layout == BC_SWIZZLE &&
                           !bc_is_for_one_size(patcher) &&
                           !strstr(patcher->fault.message, BC_NEEDS_ROWS);
    if (!patcher->why.status || says_most)
        patcher->why = patcher->fault;
    if (++patcher->attempt < fix->count * (has_other_sizes(patcher) ? 2 : 1))
        return;
    refuse(patcher);
    next_array(patcher);
}

bool bc_patcher_compile(const struct bc_patcher *patcher, struct bc_code_cost *code,
                        struct bankcheck_error *error)
{
    g_autoptr(bc_report_t) report = bc_draft_analyse(patcher->draft, patcher->as_compiled, error);
    if (!report)
        return false;
    *code = (struct bc_code_cost){0};
    bc_add_code_cost(code, report->results);
    return code->wavefronts ||
           bc_fail(error, BANKCHECK_INPUT, "the machine code has no such kernel");
}

/* The compiler judges for the first target, and for this launch. */
static struct bankcheck_options *options_for_compiler(const struct bc_patcher *patcher)
{
    const struct bc_patch_job *job = patcher->draft->job;
    if (!job->input->path || patcher->instances->options->read.no_compile)
        return NULL;
    struct bankcheck_options *options = bc_options_copy(patcher->instances->as_source);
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
    const bool is_better =
        bc_patcher_compile(patcher, &code, &ignored) && code.instructions && code.excess;
    bankcheck_options_free(is_better ? given : patcher->as_compiled);
    patcher->as_compiled = is_better ? patcher->as_compiled : given;
    patcher->code = is_better ? code : patcher->code;
}

static bool measure_before(struct bc_patcher *patcher, struct bankcheck_error *error)
{
    struct bankcheck_error ignored;
    if (!bc_instances_measure(patcher->instances, patcher->draft, error))
        return false;
    if (!patcher->has_started)
        patcher->as_compiled = options_for_compiler(patcher);
    patcher->has_started = patcher->is_measured = true;
    if (patcher->as_compiled && !bc_patcher_compile(patcher, &patcher->code, &ignored))
        g_clear_pointer(&patcher->as_compiled, bankcheck_options_free);
    if (patcher->as_compiled && !patcher->code.instructions)
        complete_launch(patcher);
    return true;
}

static bool write_changes(const struct bc_patcher *patcher, struct bc_rewrite rewrite,
                          struct bc_changes *changes, struct bankcheck_error *error)
{
    const struct bc_instances *instances = patcher->instances;
    return bc_draft_rewrite(patcher->draft, instances->options, instances->kernel,
                            patcher->own->route, rewrite, changes, error);
}

static bool write_versions(struct bc_patcher *patcher)
{
    struct bc_changes *kept = &patcher->versions[BC_LOOPS_KEPT].changes;
    struct bc_changes *unrolled = &patcher->versions[BC_LOOPS_UNROLLED].changes;
    struct bankcheck_error ignored;
    struct bc_rewrite rewrite = bc_rewrite_for(bc_fix_at_hand(patcher), bc_rank_at_hand(patcher));
    rewrite.only_this_size = bc_is_for_one_size(patcher);
    if (!write_changes(patcher, rewrite, kept, &patcher->fault))
        return false;
    rewrite.unrolls = true;
    if (patcher->as_compiled && rewrite.kind == BC_MAP_INDEX &&
        write_changes(patcher, rewrite, unrolled, &ignored) &&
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
        else if (!patcher->is_measured && !measure_before(patcher, error))
            return false;
        else if (write_versions(patcher))
            return true;
        else
            next_attempt(patcher);
    }
    end_work(patcher);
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
            result->refused ? NULL : bc_find_fix(result, &bc_fix_at_hand(patcher)->array);
        if (fix)
            g_array_index(fix->remedies, struct bc_remedy, bc_rank_at_hand(patcher)).patched = true;
    }
    g_autofree char *key = key_of(patcher, best->changes.is_local, bc_is_for_one_size(patcher));
    bc_dict_set(&patcher->draft->history->arrays, key, "");
    for (guint i = 0; i < best->changed->len; i++) {
        struct bc_instance *instance = best->changed->pdata[i];
        bankcheck_report_free(instance->before);
        instance->before = g_steal_pointer(&best->reports->pdata[i]);
    }
    patcher->code = best->code;
    next_array(patcher);
    return &best->changes;
}
