/* Loading a report. Every member that this version knows is validated; others are passed over, as
 * later versions may add some. Totals and ratios are checked for their kind, and worked out anew.
 */
#include "result/json_read.h"

#include <string.h>

#include "base/text.h"

struct bc_count bc_read_count(const struct bc_node *object, const char *key, enum bc_need need)
{
    const struct bc_node node = bc_node_member(object, key);
    if (json_is_null(node.json))
        return (struct bc_count){0};
    return bc_count_if(bc_node_natural(&node, NULL, need, INT64_MAX), node.json != NULL);
}

size_t bc_read_numbers(const struct bc_node *object, const char *key, enum bc_need need,
                       uint32_t *numbers, size_t room)
{
    size_t count = 0;
    BC_EACH_NODE (number, object, key, need) {
        if (count == room)
            bc_node_reject(&number, NULL, "is one too many");
        else
            numbers[count++] = bc_node_u32(&number, NULL, BC_REQUIRED);
    }
    return count;
}

struct bc_place bc_read_place(const struct bc_node *object)
{
    return (struct bc_place){.file = bc_node_text(object, "file", BC_OPTIONAL),
                             .line = bc_node_natural(object, "line", BC_OPTIONAL, INT64_MAX),
                             .column = bc_node_u32(object, "column", BC_OPTIONAL),
                             .has_pc = bc_node_has(object, "pc"),
                             .pc = bc_node_hex(object, "pc", BC_OPTIONAL)};
}

uint32_t bc_read_allowed(const struct bc_node *object)
{
    uint32_t allowed = 0;
    BC_EACH_NODE (name, object, "allow", BC_OPTIONAL) {
        const uint32_t check = bc_check_parse(bc_node_text(&name, NULL, BC_REQUIRED));
        if (!check)
            bc_node_reject(&name, NULL, "is no check");
        allowed |= check;
    }
    return allowed;
}

uint32_t bc_read_order(const struct bc_node *object)
{
    if (!bc_node_has(object, "order"))
        return 0;
    return (uint32_t)bc_node_natural(object, "order", BC_REQUIRED, INT32_MAX) + 1;
}

enum bc_space bc_read_space(const struct bc_node *object)
{
    static const char *const names[] = {BC_SPACES(BC_SPELLING)};
    return bc_node_choice(object, "space", names, BC_SPACE_COUNT);
}

static enum bc_diagnostic_code read_code(const struct bc_node *node)
{
    const char *name = bc_node_text(node, "code", BC_REQUIRED);
    if (!strcmp(name, "data-void")) /* the first release's name for it in descriptions */
        return BC_CODE_DATA_IGNORED;
    for (enum bc_diagnostic_code code = 0; code < BC_CODE_COUNT; code++)
        if (!strcmp(name, bc_codes[code].name))
            return code;
    bc_node_reject(node, "code", "has an unknown value");
    return 0;
}

static void read_diagnostic(struct bc_notes *notes, const struct bc_node *node)
{
    const struct bc_node byte = bc_node_member(node, "byte");
    bc_node_choice(node, "severity", bc_severity_names, BC_SEVERITY_COUNT);
    if (byte.json && !json_is_integer(byte.json))
        bc_node_reject(&byte, NULL, "is no whole number");
    bc_add_diagnostic(notes, (struct bc_diagnostic){
                                 .code = read_code(node),
                                 .place = bc_read_place(node),
                                 .message = bc_node_text(node, "message", BC_REQUIRED),
                                 .count = bc_node_natural(node, "count", BC_OPTIONAL, INT64_MAX),
                                 .byte = json_integer_value(byte.json),
                                 .allowed = bc_read_allowed(node),
                                 .order = bc_read_order(node),
                             });
}

static void read_params(struct bc_notes *notes, const struct bc_node *result, const char *key,
                        bool are_swept)
{
    const struct bc_node node = bc_node_object(result, key, are_swept ? BC_OPTIONAL : BC_REQUIRED);
    uint32_t position = 0;
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach ((json_t *)node.json, name, value) {
        struct bc_param param = {.name = name, .swept = are_swept ? ++position : 0};
        if (json_is_integer(value)) {
            param.kind = BC_PARAM_INTEGER;
            param.integer = json_integer_value(value);
        } else if (json_is_real(value)) {
            param.kind = BC_PARAM_FLOAT;
            param.number = json_real_value(value);
        } else {
            param.text = bc_node_text(&node, name, BC_REQUIRED);
        }
        bc_set_param(notes, param);
    }
}

static void read_notes(struct bc_notes *notes, const struct bc_node *node)
{
    read_params(notes, node, "params", false);
    read_params(notes, node, "sweep", true);
    BC_EACH_NODE (assumption, node, "assumptions", BC_REQUIRED)
        bc_assume(notes, "%s", bc_node_text(&assumption, NULL, BC_REQUIRED));
    BC_EACH_NODE (diagnostic, node, "diagnostics", BC_REQUIRED)
        read_diagnostic(notes, &diagnostic);
    BC_EACH_NODE (item, node, "not_analysed", BC_REQUIRED)
        bc_omit(notes,
                (struct bc_omission){.name = bc_node_text(&item, "name", BC_REQUIRED),
                                     .reason = bc_node_text(&item, "reason", BC_REQUIRED),
                                     .place = bc_read_place(&item),
                                     .count = bc_read_count(&item, "count", BC_OPTIONAL).value});
}

static void read_execution(struct bc_result *result, const struct bc_node *object)
{
    const struct bc_node node = bc_node_object(object, "execution", BC_REQUIRED);
    const bool has_limiter = !json_is_null(bc_node_member(&node, "limiter").json);
    const char *limiter = has_limiter ? bc_node_text(&node, "limiter", BC_REQUIRED) : NULL;
    result->execution = (struct bc_execution){
        .warps_per_block = bc_read_count(&node, "warps_per_block", BC_REQUIRED),
        .idle_lanes = bc_read_count(&node, "idle_lanes", BC_REQUIRED),
        .issue_cycles = bc_read_count(&node, "issue_cycles", BC_REQUIRED),
        .instructions = bc_read_count(&node, "instructions", BC_REQUIRED),
        .lane_instructions = bc_read_count(&node, "lane_instructions", BC_REQUIRED),
        .shared_bytes = bc_read_count(&node, "shared_bytes", BC_REQUIRED),
        .registers = bc_read_count(&node, "registers", BC_REQUIRED),
        .resident_blocks = bc_read_count(&node, "resident_blocks", BC_REQUIRED),
        .occupancy = bc_node_ratio(&node, "occupancy", BC_REQUIRED),
        .limiter = bc_keep(&result->notes, limiter),
    };
    bc_node_ratio(&node, "lane_efficiency", BC_REQUIRED);
    bc_read_count(&node, "total_issue_cycles", BC_REQUIRED);
    bc_read_count(&node, "shared_cycles", BC_REQUIRED);
    bc_read_count(&node, "bytes_moved", BC_REQUIRED);
}

static void check_total(const struct bc_node *total)
{
    static const char *const units[] = {BC_COST_UNITS(BC_SPELLING)};
    bc_node_choice(total, "unit", units, G_N_ELEMENTS(units));
    bc_read_count(total, "requests", BC_REQUIRED);
    bc_read_count(total, "excess", BC_REQUIRED);
    for (enum bc_counter k = BC_COST; k <= BC_LINES; k++)
        bc_read_count(total, bc_counter_keys[k], k <= BC_IDEAL ? BC_REQUIRED : BC_OPTIONAL);
}

static void check_totals(const struct bc_node *result)
{
    static const char *const headings[] = {BC_HEADINGS(BC_SPELLING)};
    const struct bc_node totals = bc_node_object(result, "totals", BC_REQUIRED);
    for (enum bc_space space = 0; space < BC_SPACE_COUNT; space++) {
        const struct bc_node of_space = bc_node_object(&totals, bc_space_name(space), BC_OPTIONAL);
        for (size_t i = 0; of_space.json && i < BC_HEADING_COUNT; i++) {
            const struct bc_node total = bc_node_object(&of_space, headings[i], BC_REQUIRED);
            check_total(&total);
        }
    }
}

static struct bc_prior read_prior(const struct bc_node *candidate)
{
    const struct bc_node node = bc_node_object(candidate, "replaces", BC_OPTIONAL);
    uint32_t rows[2] = {0};
    uint32_t swizzle[3] = {0};
    bc_read_numbers(&node, "rows", BC_OPTIONAL, rows, G_N_ELEMENTS(rows));
    bc_read_numbers(&node, "swizzle", BC_OPTIONAL, swizzle, G_N_ELEMENTS(swizzle));
    if (MAX(swizzle[0], MAX(swizzle[1], swizzle[2])) > BC_OFFSET_BITS)
        bc_node_reject(&node, "swizzle", "has more bits than an offset");
    return (struct bc_prior){rows[1], rows[0], {swizzle[0], swizzle[1], swizzle[2]}};
}

static struct bc_remap read_map(const struct bc_node *candidate, enum bc_need need)
{
    const struct bc_node node = bc_node_object(candidate, "map", need);
    struct bc_remap map = {.prior = read_prior(candidate),
                           .pad_bytes = bc_node_u32(&node, "pad", BC_OPTIONAL)};
    uint32_t transposed[3] = {0};
    bc_read_numbers(&node, "every", BC_OPTIONAL, map.pad_period, BC_PAD_TERMS);
    bc_read_numbers(&node, "xor", BC_OPTIONAL, map.flips, BC_OFFSET_BITS);
    bc_read_numbers(&node, "transpose", BC_OPTIONAL, transposed, G_N_ELEMENTS(transposed));
    map.rows = transposed[0];
    map.columns = transposed[1];
    map.element = transposed[2];
    return map;
}

static struct bc_remedy read_remedy(const struct bc_node *node, const struct bc_fix *fix)
{
    const struct bc_node prior = bc_node_object(node, "replaces", BC_OPTIONAL);
    return (struct bc_remedy){
        .replaces = bc_node_text(&prior, "code", BC_OPTIONAL),
        .kind = bc_node_text(node, "kind", BC_REQUIRED),
        .code = bc_node_text(node, "code", BC_REQUIRED),
        .code_bytes = bc_node_text(node, "code_bytes", BC_OPTIONAL),
        .cute_elements = bc_node_text(node, "cute_elements", BC_OPTIONAL),
        .cute_bytes = bc_node_text(node, "cute_bytes", BC_OPTIONAL),
        .tma = bc_node_text(node, "tma", BC_OPTIONAL),
        .map = read_map(node, fix->site ? BC_OPTIONAL : BC_REQUIRED),
        .bytes_added = bc_node_natural(node, "bytes_added", BC_REQUIRED, INT64_MAX),
        .cost_before = bc_read_count(node, "cost_before", BC_REQUIRED),
        .cost_after = bc_read_count(node, "cost_after", BC_REQUIRED),
        .excess_after = bc_read_count(node, "excess_after", BC_REQUIRED),
        .patched = bc_node_flag(node, "patched", BC_OPTIONAL),
    };
}

static void read_fix(struct bc_result *result, const struct bc_node *node)
{
    const enum bc_space space = bc_read_space(node);
    const char *array = bc_node_text(node, "array", BC_REQUIRED);
    struct bc_fix *fix = bc_result_add_fix(
        result,
        (struct bc_fix){
            .space = space,
            .array = strcmp(array, bc_unnamed_memory(space)) != 0 ? array : NULL,
            .base = bc_node_natural(node, "base", BC_OPTIONAL, INT64_MAX),
            .bytes = bc_node_natural(node, "bytes", BC_OPTIONAL, INT64_MAX),
            .not_patched = bc_node_text(node, "not_patched", BC_OPTIONAL),
            .site = bc_node_text(node, "site", space == BC_SHARED ? BC_OPTIONAL : BC_REQUIRED),
            .place = bc_read_place(node),
            .note = bc_node_text(node, "note", BC_OPTIONAL),
        });
    BC_EACH_NODE (candidate, node, "candidates", BC_REQUIRED)
        bc_fix_add_remedy(result, fix, read_remedy(&candidate, fix));
}

static void read_shape(const struct bc_node *node, const char *key, uint32_t shape[3])
{
    if (json_is_null(bc_node_member(node, key).json))
        return;
    if (bc_read_numbers(node, key, BC_REQUIRED, shape, 3) != 3)
        bc_node_reject(node, key, "does not have three sizes");
}

static struct bc_identity read_identity(const struct bc_node *node)
{
    return (struct bc_identity){
        .input = bc_node_text(node, "input", BC_REQUIRED),
        .name = bc_node_text(node, "kernel", BC_REQUIRED),
        .mangled = bc_node_text(node, "mangled", BC_OPTIONAL),
        .variant = bc_node_text(node, "variant", BC_OPTIONAL),
        .launch = bc_read_count(node, "launch", BC_OPTIONAL),
        .launches = bc_node_natural(node, "launches", BC_OPTIONAL, INT64_MAX),
    };
}

static struct bc_result *read_heading(const struct bc_node *node)
{
    static const char *const units[] = {[BC_UNIT_HALF] = "half", [BC_UNIT_WARP] = "warp"};
    struct bc_result heading = {.id = read_identity(node)};
    heading.basis = bc_node_choice(node, "basis", bc_basis_names, BC_BASIS_COUNT);
    heading.built_for = bc_node_text(node, "built_for", BC_OPTIONAL);
    heading.arch = bc_node_text(node, "arch", BC_REQUIRED);
    heading.lanes = (uint32_t)bc_node_natural(node, "lanes", BC_REQUIRED, BC_MAX_LANES);
    if (!bc_is_power_of_two(heading.lanes))
        bc_node_reject(node, "lanes", "is no power of two");
    if (bc_node_has(node, "request_unit"))
        heading.request_unit = bc_node_choice(node, "request_unit", units, G_N_ELEMENTS(units));
    heading.what_if = bc_node_flag(node, "what_if", BC_OPTIONAL);
    read_shape(node, "grid", heading.launch.grid);
    read_shape(node, "block", heading.launch.block);
    heading.refused = bc_node_text(node, "refused", BC_OPTIONAL);
    heading.incomplete = bc_node_flag(node, "incomplete", BC_OPTIONAL);
    bc_node_flag(node, "exact", BC_REQUIRED);

    const struct bc_arch *arch = node->document->failed ? NULL : bc_arch_find(heading.arch);
    struct bc_target target;
    if (arch && arch->lanes & heading.lanes) {
        target = bc_target_make(arch, heading.lanes, heading.request_unit);
        heading.target = &target;
    }
    return bc_result_new(&heading);
}

static struct bc_result *read_result(const struct bc_node *node)
{
    bc_node_object(node, NULL, BC_REQUIRED);
    struct bc_result *result = read_heading(node);
    read_notes(&result->notes, node);
    check_totals(node);
    BC_EACH_NODE (site, node, "sites", BC_REQUIRED)
        bc_read_site(result, &site);
    BC_EACH_NODE (branch, node, "branches", BC_REQUIRED)
        bc_read_branch(result, &branch);
    read_execution(result, node);
    if (bc_node_has(node, "fixes"))
        bc_result_start_fixes(result);
    BC_EACH_NODE (fix, node, "fixes", BC_OPTIONAL)
        read_fix(result, &fix);
    return result;
}

static struct bc_count read_hash(const struct bc_node *node, const char *key)
{
    const char *text = bc_node_text(node, key, BC_OPTIONAL);
    guint64 hash = 0;
    if (text && !g_ascii_string_to_unsigned(text, 16, 0, G_MAXUINT64, &hash, NULL))
        bc_node_reject(node, key, "is no hash");
    return bc_count_if(hash, text);
}

static struct bc_shard read_shard(const struct bc_node *report)
{
    const struct bc_node node = bc_node_object(report, "shard", BC_OPTIONAL);
    if (!node.json)
        return (struct bc_shard){0};
    const struct bc_shard shard = {.index = bc_node_u32(&node, "index", BC_REQUIRED),
                                   .count = bc_node_u32(&node, "count", BC_REQUIRED),
                                   .job = read_hash(&node, "job").value,
                                   .traces = read_hash(&node, "traces")};
    if (shard.index < 1 || shard.index > shard.count)
        bc_node_reject(&node, "index", "is out of range");
    return shard;
}

struct bankcheck_report *bankcheck_report_load(const char *path, struct bankcheck_error *error)
{
    g_autoptr(json_t) json = bc_read_json(path, error);
    if (!json)
        return NULL;
    const json_t *mark = json_object_get(json, "bankcheck");
    if (mark && !json_is_integer(mark)) {
        bc_fail_at(error, BANKCHECK_INPUT, (struct bc_place){.file = path},
                   "the report is damaged: .bankcheck is no whole number; a tool may have "
                   "rewritten its numbers as text or with a point");
        return NULL;
    }
    const int64_t version = json_integer_value(mark);
    if (version < 1 || version > BC_REPORT_VERSION) {
        bc_fail_at(error, BANKCHECK_INPUT, (struct bc_place){.file = path},
                   version < 1 ? "this is no JSON report of bankcheck"
                               : "the report is from a newer bankcheck");
        return NULL;
    }

    struct bc_document document = {path, "the report is damaged", error, false};
    const struct bc_node root = {.document = &document, .json = json};
    g_autoptr(bc_report_t) report = bc_report_new();
    report->shard = read_shard(&root);
    BC_EACH_NODE (result, &root, "results", BC_REQUIRED)
        g_ptr_array_add(report->results, read_result(&result));
    return document.failed ? NULL : g_steal_pointer(&report);
}
