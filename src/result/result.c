#include "result/result.h"

#include <string.h>

#include "base/text.h"
#include "result/summary.h"

static void clear_worst(struct bc_worst *worst)
{
    g_free(worst->address);
    g_free(worst->partner);
    g_free(worst->phases);
    g_free(worst->transactions);
}

static void clear_site(gpointer site) { clear_worst(&((struct bc_site_result *)site)->worst); }

static void clear_fix(gpointer fix) { g_array_unref(((struct bc_fix *)fix)->remedies); }

static void clear_result(gpointer data)
{
    struct bc_result *result = data;
    g_free(result->target);
    bc_notes_clear(&result->notes);
    g_array_unref(result->sites);
    g_array_unref(result->branches);
    g_clear_pointer(&result->fixes, g_array_unref);
}

struct bc_result *bc_result_new(const struct bc_result *like)
{
    struct bc_result *result = g_atomic_rc_box_new0(struct bc_result);
    memcpy(result, like, offsetof(struct bc_result, notes));
    bc_notes_init(&result->notes);
    const char **const texts[] = {&result->id.input,   &result->id.name, &result->id.mangled,
                                  &result->id.variant, &result->arch,    &result->refused,
                                  &result->built_for};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = bc_keep(&result->notes, *texts[i]);
    result->target = g_memdup2(like->target, sizeof *like->target);
    result->sites = BC_ARRAY_OF(struct bc_site_result);
    result->branches = BC_ARRAY_OF(struct bc_branch_result);
    g_array_set_clear_func(result->sites, clear_site);
    return result;
}

struct bc_result *bc_result_ref(const struct bc_result *result)
{
    return g_atomic_rc_box_acquire((struct bc_result *)result);
}

void bc_result_unref(struct bc_result *result)
{
    g_atomic_rc_box_release_full(result, clear_result);
}

GPtrArray *bc_result_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)bc_result_unref);
}

static struct bc_worst copy_worst(struct bc_result *result, struct bc_worst worst)
{
    const size_t lane_bytes = bc_length(worst.mask) * sizeof(uint64_t);
    worst.address = g_memdup2(worst.address, lane_bytes);
    worst.partner = g_memdup2(worst.partner, lane_bytes);
    worst.phases = g_memdup2(worst.phases, worst.phase_count * sizeof *worst.phases);
    worst.transactions =
        g_memdup2(worst.transactions, worst.transaction_count * sizeof *worst.transactions);
    worst.cause = bc_keep(&result->notes, worst.cause);
    return worst;
}

void bc_result_expect_sites(struct bc_result *result, uint32_t count)
{
    bc_array_make_room(&result->sites, count, clear_site);
}

void bc_result_add_site(struct bc_result *result, const struct bc_site_result *site)
{
    struct bc_site_result copy = *site;
    const char **const texts[] = {&copy.id.name,       &copy.id.place.file, &copy.id.opcode,
                                  &copy.id.array.name, &copy.id.inexact,    &copy.id.note,
                                  &copy.sums.reason,   &copy.reason};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = bc_keep(&result->notes, *texts[i]);
    copy.worst = copy_worst(result, site->worst);
    g_array_append_val(result->sites, copy);
}

void bc_result_replace_worst(struct bc_result *result, struct bc_site_result *site,
                             const struct bc_worst *worst)
{
    clear_worst(&site->worst);
    site->worst = copy_worst(result, *worst);
}

void bc_result_add_branch(struct bc_result *result, const struct bc_branch_result *branch)
{
    struct bc_branch_result copy = *branch;
    copy.id.kind = bc_keep(&result->notes, copy.id.kind);
    copy.id.name = bc_keep(&result->notes, copy.id.name);
    copy.id.place = bc_keep_place(&result->notes, copy.id.place);
    g_array_append_val(result->branches, copy);
}

void bc_result_start_fixes(struct bc_result *result)
{
    result->fixes = BC_ARRAY_OF(struct bc_fix);
    g_array_set_clear_func(result->fixes, clear_fix);
}

struct bc_fix *bc_result_add_fix(struct bc_result *result, struct bc_fix fix)
{
    const char **const texts[] = {&fix.array, &fix.site, &fix.place.file, &fix.note,
                                  &fix.not_patched};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = bc_keep(&result->notes, *texts[i]);
    fix.remedies = BC_ARRAY_OF(struct bc_remedy);
    g_array_append_val(result->fixes, fix);
    return &g_array_index(result->fixes, struct bc_fix, result->fixes->len - 1);
}

void bc_fix_add_remedy(struct bc_result *result, struct bc_fix *fix, struct bc_remedy remedy)
{
    const char **const texts[] = {&remedy.kind,          &remedy.code,       &remedy.code_bytes,
                                  &remedy.cute_elements, &remedy.cute_bytes, &remedy.tma,
                                  &remedy.replaces};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = bc_keep(&result->notes, *texts[i]);
    g_array_append_val(fix->remedies, remedy);
}

const struct bc_fix *bc_result_layouts(const struct bc_result *result,
                                       const struct bc_site_result *site)
{
    if (!result->fixes || !site->worst.mask)
        return NULL;
    const uint64_t address = site->worst.address[bc_lowest(site->worst.mask)];
    BC_EACH (const struct bc_fix, fix, result->fixes)
        if (fix->space == BC_SHARED && !g_strcmp0(fix->array, site->id.array.name) &&
            (!fix->bytes || address - fix->base < fix->bytes))
            return fix;
    return NULL;
}

static int compare_sites(gconstpointer left, gconstpointer right)
{
    const struct bc_site_result *a = left;
    const struct bc_site_result *b = right;
    return bc_compare_places(&a->id.place, &b->id.place);
}

bool bc_result_finish(struct bc_result *result, struct bankcheck_error *error)
{
    g_array_sort(result->sites, compare_sites); /* stable */
    bc_notes_tidy(&result->notes);
    if (bc_totals_of(result).fits)
        return true;
    return bc_fail_at(error, BANKCHECK_LIMIT, (struct bc_place){.file = result->id.input},
                      "a count in %s is over 2^63", result->id.name);
}
