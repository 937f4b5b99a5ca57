/* How each part of a result adds up over shards. Counts merge as they do between threads. */
#include <math.h>
#include <string.h>

#include "result/match.h"
#include "result/merge.h"
#include "result/summary.h"

/* New items come last, so those of a trace stay in the order of their appearance. */
struct merger {
    struct bc_result *sum;
    GHashTable *positions; /* the key of an item of any list: its position there, plus 1 */
    GString *key;
};

static GString *start_key(struct merger *merger, const char *list, uint32_t order,
                          struct bc_place place)
{
    g_string_assign(merger->key, list);
    bc_key_add_number(merger->key, order);
    bc_key_add_place(merger->key, place);
    return merger->key;
}

/* The item of the list that has the key at hand. If there is none, the caller is to add it. */
static void *find_item(struct merger *merger, GArray *list)
{
    const size_t position =
        GPOINTER_TO_SIZE(g_hash_table_lookup(merger->positions, merger->key->str));
    if (position)
        return list->data + (position - 1) * g_array_get_element_size(list);
    g_hash_table_insert(merger->positions, g_strdup(merger->key->str),
                        GSIZE_TO_POINTER(list->len + (size_t)1));
    return NULL;
}

static void merge_site(struct bc_result *sum, struct bc_site_result *site,
                       const struct bc_site_result *more)
{
    const char *own_reason = site->sums.reason;
    const bool is_worse = bc_site_sums_merge(&site->sums, &more->sums);
    if (is_worse) {
        bc_result_replace_worst(sum, site, &more->worst);
        site->mean_if_random = more->mean_if_random;
    }
    /* The words go with the reason that stays, or else with the request that they may describe. */
    const bool is_same_reason = !g_strcmp0(own_reason, more->sums.reason);
    const bool takes_words = is_same_reason ? is_worse : site->sums.reason != own_reason;
    if (more->reason && (takes_words || !site->reason))
        site->reason = bc_keep(&sum->notes, more->reason);
    site->sums.reason = bc_keep(&sum->notes, site->sums.reason);
    if (!site->id.inexact)
        site->id.inexact = bc_keep(&sum->notes, more->id.inexact);
    site->rule = MAX(site->rule, more->rule);
}

static void add_sites(struct merger *merger, const GArray *sites)
{
    BC_EACH (const struct bc_site_result, more, sites) {
        GString *key = start_key(merger, "site", more->order, more->id.place);
        bc_key_add_text(key, more->id.name);
        bc_key_add_number(key, more->id.kind.space);
        bc_key_add_number(key, more->id.kind.op);
        bc_key_add_number(key, more->id.kind.bytes);
        struct bc_site_result *site = find_item(merger, merger->sum->sites);
        if (site)
            merge_site(merger->sum, site, more);
        else
            bc_result_add_site(merger->sum, more);
    }
}

static void add_branches(struct merger *merger, const GArray *branches)
{
    BC_EACH (const struct bc_branch_result, more, branches) {
        start_key(merger, "branch", more->order, more->id.place);
        struct bc_branch_result *branch = find_item(merger, merger->sum->branches);
        if (branch)
            bc_branch_sums_merge(&branch->sums, &more->sums);
        else
            bc_result_add_branch(merger->sum, more);
    }
}

/* An access out of bounds is reported at its lowest negative byte, or else at its highest. */
static bool reaches_further(int64_t byte, int64_t than)
{
    return byte < 0 || than < 0 ? byte < than : byte > than;
}

static void add_diagnostics(struct merger *merger, const GArray *diagnostics)
{
    struct bc_notes *notes = &merger->sum->notes;
    BC_EACH (const struct bc_diagnostic, more, diagnostics) {
        /* Each shard tells of the first damage that it met, and of its own furthest byte. */
        const bool wording_varies = more->code == BC_CODE_DAMAGED || more->order;
        const struct bc_place file = {.file = more->place.file};
        GString *key =
            start_key(merger, "diagnostic", more->order, wording_varies ? file : more->place);
        bc_key_add_number(key, more->code);
        bc_key_add_text(key, wording_varies ? "" : more->message);
        struct bc_diagnostic *known = find_item(merger, notes->diagnostics);
        if (!known) {
            bc_add_diagnostic(notes, *more);
            continue;
        }
        known->count = bc_add(known->count, more->count);
        if (reaches_further(more->byte, known->byte)) {
            known->byte = more->byte;
            known->message = bc_keep(notes, more->message);
        }
    }
}

static void add_remarks(struct merger *merger, const struct bc_notes *more)
{
    struct bc_notes *notes = &merger->sum->notes;
    BC_EACH (const char *, assumption, more->assumptions) {
        bc_key_add_text(start_key(merger, "assumption", 0, (struct bc_place){0}), *assumption);
        if (!find_item(merger, notes->assumptions))
            bc_assume(notes, "%s", *assumption);
    }
    BC_EACH (const struct bc_omission, omission, more->omissions) {
        bc_key_add_text(start_key(merger, "omission", 0, omission->place), omission->name);
        struct bc_omission *known = find_item(merger, notes->omissions);
        if (known)
            known->count = bc_add(known->count, omission->count);
        else
            bc_omit(notes, *omission);
    }
}

/* A program's sites have an order. A trace's instructions go by name, then shared memory first. */
static int compare_sites(gconstpointer left, gconstpointer right)
{
    const struct bc_site_result *a = left;
    const struct bc_site_result *b = right;
    if (a->order || !a->id.opcode)
        return BC_COMPARE(a->order, b->order);
    return bc_compare_instructions(a->id.name, a->id.kind.space, b->id.name, b->id.kind.space);
}

static int compare_branches(gconstpointer left, gconstpointer right)
{
    const struct bc_branch_result *a = left;
    const struct bc_branch_result *b = right;
    return BC_COMPARE(a->order, b->order);
}

/* Removes what only merging needed, and orders the lists as a single run does. */
static void make_whole(struct bc_result *sum)
{
    g_array_sort(sum->sites, compare_sites); /* stable */
    g_array_sort(sum->branches, compare_branches);
    BC_EACH (struct bc_site_result, site, sum->sites) {
        site->order = 0;
        if (site->sums.least == site->sums.most)
            site->mean_if_random = NAN;
        if (sum->basis == BC_TRACE)
            site->sums.worst_at.time = 0;
    }
    BC_EACH (struct bc_branch_result, branch, sum->branches)
        branch->order = 0;
    BC_EACH (struct bc_diagnostic, diagnostic, sum->notes.diagnostics)
        diagnostic->order = 0;
}

static struct bc_result *start_sum(const struct bc_result *const *parts, size_t count)
{
    struct bc_result heading = *parts[0];
    struct bc_execution execution = parts[0]->execution;
    for (size_t i = 1; i < count; i++) {
        const struct bc_execution *more = &parts[i]->execution;
        heading.incomplete |= parts[i]->incomplete;
        if (!heading.refused)
            heading.refused = parts[i]->refused;
        execution.instructions = bc_count_add(execution.instructions, more->instructions);
        execution.lane_instructions =
            bc_count_add(execution.lane_instructions, more->lane_instructions);
    }
    struct bc_result *sum = bc_result_new(&heading);
    sum->execution = execution;
    sum->execution.limiter = bc_keep(&sum->notes, execution.limiter);
    BC_EACH (const struct bc_param, param, parts[0]->notes.params)
        bc_set_param(&sum->notes, *param);
    return sum;
}

struct bc_result *bc_merge_results(const struct bc_result *const *parts, size_t count)
{
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    struct merger merger = {start_sum(parts, count), positions, key};
    for (size_t i = 0; i < count; i++) {
        add_remarks(&merger, &parts[i]->notes);
        add_branches(&merger, parts[i]->branches);
        if (merger.sum->refused)
            continue;
        add_sites(&merger, parts[i]->sites);
        add_diagnostics(&merger, parts[i]->notes.diagnostics);
    }
    make_whole(merger.sum);
    return merger.sum;
}
