/* Matching takes several passes, each with a looser key than the one before. */
#include "result/match.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

typedef void key_fn(GString *key, const void *item, size_t pass);

void bc_key_add_text(GString *key, const char *text)
{
    g_string_append_printf(key, "%zu:%s", strlen(bc_or_empty(text)), bc_or_empty(text));
}

void bc_key_add_number(GString *key, uint64_t number)
{
    g_string_append_printf(key, "%" PRIx64 ",", number);
}

void bc_key_add_place(GString *key, struct bc_place place)
{
    bc_key_add_text(key, place.file);
    bc_key_add_number(key, place.line);
    bc_key_add_number(key, place.column);
    bc_key_add_number(key, place.has_pc ? place.pc + 1 : 0);
}

/* Code that is only spaced differently is the same. */
static void add_code(GString *key, const char *code)
{
    for (const char *at = bc_or_empty(code); *at; at++)
        if (!g_ascii_isspace(*at))
            g_string_append_c(key, *at);
    g_string_append_c(key, '\n');
}

/* nvcc puts what is static into a namespace of its own, whose name holds a hash of the file's path
 * and often the compiler's process number. It shows in a template's arguments. */
void bc_key_add_kernel_name(GString *key, const char *name)
{
    g_autoptr(GString) plain = g_string_new(name);
    for (char *at = strstr(plain->str, "_INTERNAL_"); at; at = strstr(at, "_INTERNAL_")) {
        const size_t length = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
        if (at > plain->str && !g_ascii_isalnum(at[-1]) && g_str_has_prefix(at + length, "::"))
            g_string_erase(plain, at - plain->str, (gssize)(length + strlen("::")));
        else
            at += length;
    }
    add_code(key, plain->str);
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(((const struct bc_param *)a)->name, ((const struct bc_param *)b)->name);
}

static void add_params(GString *key, const struct bc_result *result, bool only_swept)
{
    g_autoptr(GArray) sorted = BC_ARRAY_OF(struct bc_param);
    g_array_append_vals(sorted, result->notes.params->data, result->notes.params->len);
    g_array_sort(sorted, compare_names);
    BC_EACH (const struct bc_param, param, sorted) {
        if (only_swept && !param->swept)
            continue;
        bc_key_add_text(key, param->name);
        if (param->kind == BC_PARAM_TEXT)
            add_code(key, param->text);
        else if (param->kind == BC_PARAM_INTEGER)
            bc_key_add_number(key, (uint64_t)param->integer);
        else /* to the digits that JSON keeps */
            g_string_append_printf(key, "%.12g;", param->number);
    }
}

void bc_key_add_launch(GString *key, const struct bc_result *result)
{
    for (size_t axis = 0; axis < 3; axis++) {
        bc_key_add_number(key, result->launch.grid[axis]);
        bc_key_add_number(key, result->launch.block[axis]);
    }
    add_params(key, result, false);
}

static GHashTable *queue_by_key(const GPtrArray *others, GHashTable *taken, key_fn *key_of,
                                size_t pass)
{
    GHashTable *waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    g_autoptr(GString) key = g_string_new(NULL);
    BC_EACH_POINTER (void, other, others) {
        if (g_hash_table_contains(taken, other))
            continue;
        key_of(g_string_truncate(key, 0), other, pass);
        GQueue *queue = g_hash_table_lookup(waiting, key->str);
        if (!queue) {
            queue = g_queue_new();
            g_hash_table_insert(waiting, g_strdup(key->str), queue);
        }
        g_queue_push_tail(queue, other);
    }
    return waiting;
}

/* Each pass pairs, in order, what is still single and agrees on the key. */
static void *match(const GPtrArray *items, const GPtrArray *others, key_fn *key_of, size_t passes)
{
    gpointer *matches = g_new0(gpointer, items->len + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t pass = 0; others && g_hash_table_size(taken) < others->len && pass < passes;
         pass++) {
        g_autoptr(GHashTable) waiting = queue_by_key(others, taken, key_of, pass);
        for (guint i = 0; i < items->len; i++) {
            if (matches[i])
                continue;
            key_of(g_string_truncate(key, 0), items->pdata[i], pass);
            GQueue *queue = g_hash_table_lookup(waiting, key->str);
            matches[i] = queue ? g_queue_pop_head(queue) : NULL;
            if (matches[i])
                g_hash_table_add(taken, matches[i]);
        }
    }
    return matches;
}

static GPtrArray *pointers_into(const GArray *array, size_t size)
{
    GPtrArray *pointers = g_ptr_array_new();
    for (guint i = 0; array && i < array->len; i++)
        g_ptr_array_add(pointers, array->data + i * size);
    return pointers;
}

static void *match_arrays(const GArray *items, const GArray *others, key_fn *key_of, size_t passes)
{
    const size_t size = g_array_get_element_size((GArray *)items);
    g_autoptr(GPtrArray) these = pointers_into(items, size);
    g_autoptr(GPtrArray) those = pointers_into(others, size);
    return match(these, those, key_of, passes);
}

static void result_key(GString *key, const void *item, size_t pass)
{
    const struct bc_result *result = item;
    bc_key_add_text(key, result->arch);
    bc_key_add_number(key, result->lanes);
    /* Last by the symbol, which another version may not have demangled alike. */
    bc_key_add_kernel_name(key,
                           pass == 3 && result->id.mangled ? result->id.mangled : result->id.name);
    add_params(key, result, true);
    if (pass < 2)
        bc_key_add_text(key, result->id.input);
    if (pass < 1) {
        bc_key_add_text(key, result->id.variant);
        bc_key_add_number(key, result->id.launch.value);
        bc_key_add_launch(key, result);
    }
}

const struct bc_result **bc_match_results(const GPtrArray *results, const GPtrArray *others)
{
    const struct bc_result **matches = match(results, others, result_key, 4);
    /* A report that was counted as written may have only one launch of a kernel, and HIP on
     * NVIDIA's default target. */
    for (guint i = 0; others && i < results->len; i++) {
        const struct bc_result *result = results->pdata[i];
        const bool is_hip_default =
            g_str_has_suffix(result->id.input, ".hip") && !strcmp(result->arch, "gfx942");
        for (guint k = 0; !matches[i] && k < others->len; k++) {
            const struct bc_result *other = others->pdata[k];
            const bool fits =
                is_hip_default ? !strcmp(other->arch, "sm_90")
                               : result->basis == BC_SOURCE && !strcmp(other->arch, result->arch);
            if (fits && other->basis == BC_AS_WRITTEN && !strcmp(result->id.name, other->id.name))
                matches[i] = other;
        }
    }
    /* Bare statements are named after their file, so two lone results are taken to be the same. */
    if (others && results->len == 1 && others->len == 1) {
        const struct bc_result *result = results->pdata[0];
        const struct bc_result *other = others->pdata[0];
        if (!strcmp(result->arch, other->arch))
            matches[0] = other;
    }
    return matches;
}

bool bc_is_same_launch(const struct bc_result *result, const struct bc_result *other)
{
    g_autoptr(GArray) kept = BC_ARRAY_OF(struct bc_param);
    BC_EACH (const struct bc_param, param, result->notes.params)
        BC_EACH (const struct bc_param, known, other->notes.params)
            if (!strcmp(param->name, known->name))
                g_array_append_vals(kept, param, 1);
    g_autoptr(GString) these = g_string_new(result->arch);
    g_autoptr(GString) those = g_string_new(other->arch);
    add_params(these, &(struct bc_result){.notes.params = kept}, false);
    add_params(those, other, false);
    return g_string_equal(these, those) &&
           !memcmp(result->launch.block, other->launch.block, sizeof other->launch.block);
}

bool bc_is_same_access(const struct bc_site_result *a, const struct bc_site_result *b)
{
    if (a->id.kind.space != b->id.kind.space || a->id.kind.op != b->id.kind.op)
        return false;
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    add_code(first, a->id.name);
    add_code(second, b->id.name);
    return g_string_equal(first, second);
}

/* First what did not change at all, so that an added twin does not shift the others. */
static void site_key(GString *key, const void *item, size_t pass)
{
    const struct bc_site_result *site = item;
    bc_key_add_number(key, site->id.kind.space);
    bc_key_add_number(key, site->id.kind.op);
    add_code(key, site->id.array.name);
    if (pass < 2) {
        bc_key_add_number(key, site->id.kind.bytes);
        add_code(key, site->id.name);
    }
    if (pass < 1) {
        bc_key_add_number(key, site->sums.least);
        bc_key_add_number(key, site->sums.most);
        bc_key_add_number(key, site->sums.verdict);
    }
}

const struct bc_site_result **bc_match_sites(const GArray *sites, const GArray *others)
{
    return match_arrays(sites, others, site_key, 3);
}

static void site_in_place_key(GString *key, const void *item, size_t pass G_GNUC_UNUSED)
{
    const struct bc_site *site = &((const struct bc_site_result *)item)->id;
    bc_key_add_place(key, site->place);
    bc_key_add_number(key, site->kind.space);
    bc_key_add_number(key, site->kind.op);
    bc_key_add_number(key, site->kind.bytes);
    add_code(key, site->name);
}

const struct bc_site_result **bc_match_sites_in_place(const GArray *sites, const GArray *others)
{
    return match_arrays(sites, others, site_in_place_key, 1);
}

static void branch_key(GString *key, const void *item, size_t pass)
{
    const struct bc_branch_result *branch = item;
    bc_key_add_text(key, branch->id.kind);
    if (pass < 2)
        add_code(key, branch->id.name);
    if (pass < 1)
        bc_key_add_number(key, bc_branch_verdict(&branch->sums));
}

const struct bc_branch_result **bc_match_branches(const GArray *branches, const GArray *others)
{
    return match_arrays(branches, others, branch_key, 3);
}

/* A fault of arithmetic has no text of its own, so its column stands for it. */
static void diagnostic_key(GString *key, const void *item, size_t pass G_GNUC_UNUSED)
{
    const struct bc_diagnostic *diagnostic = item;
    const enum bc_diagnostic_code code = diagnostic->code;
    bc_key_add_number(key, code);
    if (code == BC_CODE_OVERFLOW || code == BC_CODE_UNDEFINED_SHIFT ||
        code == BC_CODE_DIVISION_BY_ZERO)
        bc_key_add_number(key, diagnostic->place.column);
    /* A refusal starts with a place, which may move. */
    const char *after_place =
        code == BC_CODE_NOT_ANALYSED ? strstr(diagnostic->message, ": ") : NULL;
    add_code(key, after_place ? after_place : diagnostic->message);
}

const struct bc_diagnostic **bc_match_diagnostics(const GArray *diagnostics, const GArray *others)
{
    return match_arrays(diagnostics, others, diagnostic_key, 1);
}
