#include "format/groups.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "format/view.h"
#include "result/match.h"

struct bc_groups {
    GPtrArray *list;
    GHashTable *by_key;
};

static void free_group(gpointer data)
{
    struct bc_group *group = data;
    g_ptr_array_unref(group->results);
    g_array_unref(group->rows);
    g_array_unref(group->remarks);
    g_hash_table_unref(group->said);
    g_hash_table_unref(group->lanes_of_arch);
    g_string_chunk_free(group->strings);
    g_free(group);
}

void bc_start_groups(struct bc_writer *writer)
{
    writer->groups = g_new(struct bc_groups, 1);
    writer->groups->list = g_ptr_array_new_with_free_func(free_group);
    writer->groups->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void bc_groups_free(struct bc_groups *groups)
{
    g_ptr_array_unref(groups->list);
    g_hash_table_unref(groups->by_key);
    g_free(groups);
}

static struct bc_group *new_group(const struct bc_result *first)
{
    struct bc_group group = {.results = bc_result_list_new(),
                             .rows = BC_ARRAY_OF(struct bc_sweep_row),
                             .remarks = BC_ARRAY_OF(struct bc_remark),
                             .said = g_hash_table_new(NULL, NULL),
                             .lanes_of_arch = g_hash_table_new(g_str_hash, g_str_equal),
                             .strings = g_string_chunk_new(256)};
    BC_EACH (const struct bc_site_result, site, first->sites)
        group.rank = MAX(group.rank, bc_badness(site));
    return g_memdup2(&group, sizeof group);
}

static struct bc_group *group_for(struct bc_groups *groups, const struct bc_result *result)
{
    g_autoptr(GString) key = g_string_new(NULL);
    bc_key_add_text(key, result->id.input);
    bc_key_add_text(key, result->id.name);
    bc_key_add_text(key, result->id.variant);
    bc_key_add_number(key, result->id.launch.value + result->id.launch.known);
    /* AMD's generations share no opcodes, so their sites cannot stand side by side. */
    if (g_str_has_prefix(bc_or_empty(result->built_for), "gfx"))
        bc_key_add_text(key, result->built_for);
    if (!bc_is_swept(result))
        bc_key_add_launch(key, result);
    struct bc_group *group = g_hash_table_lookup(groups->by_key, key->str);
    if (!group) {
        group = new_group(result);
        g_ptr_array_add(groups->list, group);
        g_hash_table_insert(groups->by_key, g_strdup(key->str), group);
    }
    return group;
}

/* Targets mostly have the same to say, which is said once. Takes over `text`. */
static void remark(struct bc_group *group, enum bc_style style, char *text)
{
    char *kept = g_string_chunk_insert_const(group->strings, text);
    if (g_hash_table_add(group->said, kept))
        g_array_append_vals(group->remarks, &(struct bc_remark){style, kept}, 1);
    g_free(text);
}

static void remark_on_diagnostic(struct bc_group *group, const struct bc_result *result,
                                 const struct bc_diagnostic *diagnostic)
{
    static const enum bc_style styles[] = {
        [BC_NOTE] = BC_PLAIN, [BC_WARNING] = BC_DOUBTFUL, [BC_ERROR] = BC_BAD};
    const enum bc_severity severity = bc_codes[diagnostic->code].severity;
    GString *text = g_string_new(NULL);
    bc_append_place(text, result, diagnostic->place);
    g_string_append_printf(text, ": %s: %s", bc_severity_names[severity], diagnostic->message);
    if (diagnostic->count > 1)
        g_string_append_printf(text, " (%" PRIu64 " times)", diagnostic->count);
    remark(group, styles[severity], g_string_free(text, FALSE));
}

/* What is assumed of several arrays takes one line. */
static const char *const of_arrays[] = {" is contiguous", " is 256-byte aligned"};

static void remark_on_arrays(struct bc_group *group, const struct bc_result *result,
                             const char *ending)
{
    g_autoptr(GString) arrays = g_string_new(NULL);
    size_t count = 0;
    BC_EACH (const char *, assumption, result->notes.assumptions)
        if (g_str_has_suffix(*assumption, ending))
            g_string_append_printf(arrays, "%s%.*s", count++ ? ", " : "",
                                   (int)(strlen(*assumption) - strlen(ending)), *assumption);
    if (count)
        remark(group, BC_FAINT,
               g_strdup_printf("assumed: %s %s %s", arrays->str, count > 1 ? "are" : "is",
                               ending + strlen(" is ")));
}

static void remark_on_assumptions(struct bc_group *group, const struct bc_result *result)
{
    BC_EACH (const char *, assumption, result->notes.assumptions) {
        bool is_of_array = false;
        for (size_t i = 0; i < G_N_ELEMENTS(of_arrays); i++)
            is_of_array |= g_str_has_suffix(*assumption, of_arrays[i]);
        if (!is_of_array)
            remark(group, BC_FAINT, g_strconcat("assumed: ", *assumption, NULL));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(of_arrays); i++)
        remark_on_arrays(group, result, of_arrays[i]);
}

static void add_remarks(struct bc_group *group, const struct bc_result *result)
{
    if (result->refused)
        remark(group, BC_DOUBTFUL, g_strconcat("refused: ", result->refused, NULL));
    BC_EACH (const struct bc_diagnostic, diagnostic, result->notes.diagnostics)
        if (diagnostic->code != BC_CODE_NOT_ANALYSED) /* the refusal or an omission says it */
            remark_on_diagnostic(group, result, diagnostic);
    BC_EACH (const struct bc_omission, omission, result->notes.omissions)
        remark(group, BC_DOUBTFUL,
               g_strconcat("not analysed: ", omission->name, ": ", omission->reason, NULL));
    remark_on_assumptions(group, result);
    BC_EACH (const struct bc_site_result, site, result->sites)
        if (site->rule == BC_INFERRED)
            remark(group, BC_FAINT,
                   g_strdup("~ the hardware's rule is inferred, neither documented nor measured"));
}

static const char *swept_values(struct bc_group *group, const struct bc_result *result)
{
    g_autoptr(GString) values = g_string_new(NULL);
    const struct bc_param *param = NULL;
    for (uint32_t i = 0; (param = bc_swept_param(result, i)); i++) {
        g_autofree char *text = bc_param_text(param);
        if (i)
            g_string_append_c(values, '\n');
        bc_append_printable(values, text);
    }
    return g_string_chunk_insert_const(group->strings, values->str);
}

static struct bc_sweep_row row_of(struct bc_group *group, const struct bc_result *result)
{
    struct bc_sweep_row row = {.values = swept_values(group, result),
                               .arch = g_string_chunk_insert_const(group->strings, result->arch),
                               .lanes = result->lanes,
                               .shared_bytes = result->execution.shared_bytes,
                               .occupancy = result->execution.occupancy};
    for (int banked = 0; banked < 2; banked++) {
        row.cost[banked] = bc_sum_of(result, banked, BC_COLUMN_COST);
        row.excess[banked] = bc_sum_of(result, banked, BC_COLUMN_EXCESS);
    }
    BC_EACH (const struct bc_site_result, site, result->sites)
        row.badness += bc_is_exact(site) ? (double)bc_excess_of(site).value
                                         : (double)site->worst.cost - site->worst.ideal;
    BC_EACH (const struct bc_diagnostic, diagnostic, result->notes.diagnostics)
        row.has_errors |= bc_codes[diagnostic->code].is_fault;
    return row;
}

static uint32_t lane_counts_of(const struct bc_group *group, const char *arch)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(group->lanes_of_arch, arch));
}

static void add(struct bc_groups *groups, const struct bc_result *result, bool keeps_whole)
{
    struct bc_group *group = group_for(groups, result);
    const uint32_t known_lanes = lane_counts_of(group, result->arch);
    const bool is_new_target = !(known_lanes & result->lanes);
    g_hash_table_insert(group->lanes_of_arch,
                        g_string_chunk_insert_const(group->strings, result->arch),
                        GUINT_TO_POINTER(known_lanes | result->lanes));
    group->count++;
    add_remarks(group, result);
    if (bc_is_swept(result) && !result->refused) {
        const struct bc_sweep_row row = row_of(group, result);
        g_array_append_val(group->rows, row);
    }
    if (keeps_whole || is_new_target || !bc_is_swept(result) || result->fixes)
        g_ptr_array_add(group->results, bc_result_ref(result));
}

void bc_add_to_group(struct bc_writer *writer, const struct bc_result *result)
{
    add(writer->groups, result, false);
}

void bc_add_whole_to_group(struct bc_writer *writer, const struct bc_result *result)
{
    add(writer->groups, result, true);
}

static int by_falling_rank(gconstpointer left, gconstpointer right)
{
    const struct bc_group *a = *(const struct bc_group *const *)left;
    const struct bc_group *b = *(const struct bc_group *const *)right;
    return BC_COMPARE(b->rank, a->rank);
}

const GPtrArray *bc_sorted_groups(struct bc_groups *groups)
{
    g_ptr_array_sort(groups->list, by_falling_rank); /* stable */
    return groups->list;
}

char *bc_target_label(const struct bc_group *group, const char *arch, uint32_t lanes)
{
    return lane_counts_of(group, arch) == lanes ? g_strdup(arch)
                                                : g_strdup_printf("%s/%u", arch, lanes);
}
