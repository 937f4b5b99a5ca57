/* Results to JSON. */
#include <inttypes.h>
#include <math.h>

#include "result/json.h"
#include "result/summary.h"

const char *const bc_verdict_names[BC_VERDICT_COUNT] = {BC_VERDICTS(BC_SPELLING)};
const char *const bc_basis_names[BC_BASIS_COUNT] = {BC_BASES(BC_SPELLING)};
const char *const bc_counter_keys[BC_COUNTER_COUNT] = {BC_COUNTERS(BC_SPELLING)};

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static json_t *natural(uint64_t number) { return json_integer((json_int_t)MIN(number, INT64_MAX)); }

static json_t *ratio(double number) { return isnan(number) ? json_null() : json_real(number); }

/* These three leave out what is NULL, 0 or false. */
static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        set(object, key, bc_json_text(text));
}

static void set_positive(json_t *object, const char *key, uint64_t number)
{
    if (number)
        set(object, key, natural(number));
}

static void set_flag(json_t *object, const char *key, bool flag)
{
    if (flag)
        set(object, key, json_true());
}

static void set_count(json_t *object, const char *key, struct bc_count count)
{
    set(object, key, bc_count_to_json(count));
}

json_t *bc_count_to_json(struct bc_count count)
{
    return count.known ? natural(count.value) : json_null();
}

json_t *bc_range_to_json(uint64_t least, uint64_t most)
{
    return json_pack("{s:o, s:o}", "min", natural(least), "max", natural(most));
}

json_t *bc_pc_to_json(uint64_t pc) { return json_sprintf("0x%04" PRIx64, pc); }

static json_t *numbers_to_json(const uint32_t *numbers, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, natural(numbers[i]));
    return array;
}

json_t *bc_shape_to_json(const uint32_t shape[3])
{
    return shape[0] ? numbers_to_json(shape, 3) : json_null();
}

static void set_place(json_t *object, struct bc_place place)
{
    set_text(object, "file", place.file);
    set_positive(object, "line", place.line);
    set_positive(object, "column", place.column);
    if (place.has_pc)
        set(object, "pc", bc_pc_to_json(place.pc));
}

static void set_allowed_and_order(json_t *object, uint32_t allowed, uint32_t order)
{
    json_t *names = allowed ? json_array() : NULL;
    BC_EACH_BIT (check, allowed)
        json_array_append_new(names, json_string(bc_check_name((enum bc_check)bc_bit(check))));
    if (names)
        set(object, "allow", names);
    if (order)
        set(object, "order", natural(order - 1));
}

/* Readers of JSON keep whole numbers only up to 2^53. */
static json_t *address_to_json(uint64_t address, bool is_offset)
{
    if (address <= bc_bit(53) || (is_offset && 0 - address <= bc_bit(53)))
        return json_integer((json_int_t)address);
    return json_sprintf("0x%" PRIx64, address);
}

static json_t *transactions_to_json(const struct bc_worst *worst)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < worst->transaction_count; i++)
        json_array_append_new(list, json_pack("[o, o]",
                                              address_to_json(worst->transactions[i].address, true),
                                              natural(worst->transactions[i].bytes)));
    return list;
}

static json_t *worst_to_json(const struct bc_result *result, const struct bc_site_result *site)
{
    const struct bc_worst *worst = &site->worst;
    const struct bc_position *at = &site->sums.worst_at;
    json_t *addresses = json_array();
    json_t *phases = json_array();
    for (uint32_t lane = 0; lane < bc_length(worst->mask); lane++)
        json_array_append_new(addresses,
                              bc_has(worst->mask, lane)
                                  ? address_to_json(worst->address[lane], result->basis != BC_TRACE)
                                  : json_null());
    for (uint32_t i = 0; i < worst->phase_count; i++)
        json_array_append_new(phases, json_sprintf("0x%" PRIx64, worst->phases[i]));

    json_t *json = json_object();
    set(json, "block", numbers_to_json(at->block, 3));
    set(json, "warp", natural(at->warp));
    set(json, "time", natural(at->time));
    set(json, "cost", natural(worst->cost));
    set(json, "ideal", natural(worst->ideal));
    set(json, "addresses", addresses);
    set(json, "phases", phases);
    set_flag(json, "partly_known", worst->partly_known);
    if (site->id.kind.space == BC_GLOBAL && site->unit == BC_TRANSACTION)
        set(json, "transactions", transactions_to_json(worst));
    set_text(json, "cause", worst->cause);
    return json;
}

static void set_site_counts(json_t *json, const struct bc_site_result *site)
{
    const struct bc_site_sums *sums = &site->sums;
    set_count(json, "requests", bc_requests_of(site));
    set_count(json, "cost", bc_counter_of(site, BC_COST));
    set_count(json, "ideal", bc_counter_of(site, BC_IDEAL));
    set_count(json, "excess", bc_excess_of(site));
    for (enum bc_counter k = BC_BYTES_USED; !bc_is_banked(site) && k <= BC_LINES; k++)
        set_count(json, bc_counter_keys[k], bc_counter_of(site, k));
    if (bc_is_bulk(site->id.kind.op)) {
        set_count(json, "bytes_moved", bc_counter_of(site, BC_BYTES_MOVED));
        set_count(json, "cycles", bc_cycles_of(site));
    }
    if (site->unit == BC_TRANSACTION) {
        json_t *by_size = json_object();
        for (enum bc_counter k = BC_TRANSACTIONS_32; k <= BC_TRANSACTIONS_128; k++)
            set_count(by_size, bc_counter_keys[k], bc_counter_of(site, k));
        set(json, "transactions", by_size);
    }
    if (!bc_is_exact(site) && bc_has_bounds(site))
        set(json, "bounds", bc_range_to_json(sums->least_total, sums->counter[BC_COST]));
    if (bc_is_banked(site)) {
        set(json, "ways", natural(sums->ways));
        set(json, "proven_ways", natural(sums->least_ways));
    }
    set(json, "per_request", bc_range_to_json(sums->least, sums->most));
    if (!isnan(site->mean_if_random))
        set(json, "mean_if_random", json_real(site->mean_if_random));
}

static void set_geometry(json_t *json, const struct bc_site_result *site)
{
    const struct bc_array *array = &site->id.array;
    set_positive(json, "banks", site->banks);
    set_positive(json, "bank_bytes", site->bank_bytes);
    set_flag(json, "lanes_take_turns", site->lanes_take_turns);
    set_positive(json, "unit_bytes", site->unit_bytes);
    if (!array->rank)
        return;
    json_t *shape = json_array();
    for (uint32_t i = 0; i < array->rank; i++)
        json_array_append_new(shape,
                              bc_count_to_json(bc_count_if(array->extent[i], array->extent[i])));
    set(json, "layout",
        json_pack("{s:o, s:o, s:o}", "base", natural(array->base), "element",
                  natural(array->element), "shape", shape));
}

static json_t *site_to_json(const struct bc_result *result, const struct bc_site_result *site,
                            bool is_shard)
{
    json_t *json = json_object();
    set_text(json, "name", site->id.name);
    set_place(json, site->id.place);
    set_text(json, "opcode", site->id.opcode);
    set_text(json, "array", site->id.array.name);
    set_text(json, "space", bc_space_name(site->id.kind.space));
    set_text(json, "op", bc_access_name(site->id.kind.op));
    set(json, "bytes", natural(site->id.kind.bytes));
    set_text(json, "unit", bc_cost_unit_name(site->unit));
    set_text(json, "rule", bc_rule_name(site->rule));
    set(json, "exact", json_boolean(bc_is_exact(site)));
    set_text(json, "reason", site->reason);
    if (is_shard && site->reason)
        set(json, "first_reason", bc_json_text(site->sums.reason));
    set_text(json, "verdict", bc_verdict_names[site->sums.verdict]);
    set_site_counts(json, site);
    set_geometry(json, site);
    set_text(json, "note", site->id.note);
    set_allowed_and_order(json, site->id.allowed, site->order);
    set(json, "worst", worst_to_json(result, site));
    return json;
}

static json_t *branch_to_json(const struct bc_branch_result *branch, uint32_t lanes)
{
    const struct bc_branch_summary summary = bc_summarise_branch(branch, lanes);
    json_t *json = json_object();
    set_text(json, "kind", branch->id.kind);
    set_text(json, "name", branch->id.name);
    set_place(json, branch->id.place);
    set_text(json, "verdict", bc_verdict_names[summary.verdict]);
    set_count(json, "executions", summary.executions);
    set_count(json, "divergent", summary.divergent);
    set_count(json, "paths", summary.paths);
    set_count(json, "active_lanes", summary.active_lanes);
    if (branch->id.is_loop)
        set_count(json, "entered_lanes", summary.entered_lanes);
    set_allowed_and_order(json, branch->id.allowed, branch->order);
    set(json, "serialisation", ratio(summary.serialisation));
    set(json, "cumulative", ratio(summary.cumulative));
    return json;
}

static json_t *total_to_json(const struct bc_total *total)
{
    json_t *json = json_object();
    set_text(json, "unit", bc_cost_unit_name(total->unit));
    set_count(json, "requests", total->requests);
    set_count(json, "cost", total->counter[BC_COST]);
    set_count(json, "ideal", total->counter[BC_IDEAL]);
    set_count(json, "excess", total->excess);
    for (enum bc_counter k = BC_BYTES_USED; total->unit != BC_WAVEFRONT && k <= BC_LINES; k++)
        set_count(json, bc_counter_keys[k], total->counter[k]);
    return json;
}

/* The spaces come in the order of their first sites. */
static json_t *totals_to_json(const struct bc_result *result)
{
    static const char *const headings[] = {BC_HEADINGS(BC_SPELLING)};
    struct bc_totals_by_space totals = bc_totals_of(result);
    json_t *json = json_object();
    BC_EACH (const struct bc_site_result, site, result->sites) {
        const enum bc_space space = site->id.kind.space;
        if (!totals.occurs[space])
            continue;
        totals.occurs[space] = false;
        json_t *by_heading = json_object();
        for (size_t heading = 0; heading < BC_HEADING_COUNT; heading++)
            set(by_heading, headings[heading], total_to_json(&totals.of[space][heading]));
        set(json, bc_space_name(space), by_heading);
    }
    return json;
}

static json_t *execution_to_json(const struct bc_result *result)
{
    const struct bc_execution *execution = &result->execution;
    const struct bc_work work = bc_work_of(result);
    json_t *json = json_object();
    set_count(json, "warps_per_block", execution->warps_per_block);
    set_count(json, "idle_lanes", execution->idle_lanes);
    set_count(json, "issue_cycles", execution->issue_cycles);
    set_count(json, "instructions", execution->instructions);
    set_count(json, "lane_instructions", execution->lane_instructions);
    set_count(json, "shared_bytes", execution->shared_bytes);
    set_count(json, "registers", execution->registers);
    set(json, "occupancy", ratio(execution->occupancy));
    set_count(json, "resident_blocks", execution->resident_blocks);
    set(json, "limiter", bc_json_text(execution->limiter));
    set(json, "lane_efficiency", ratio(work.lane_efficiency));
    set_count(json, "total_issue_cycles", work.issue_cycles);
    set_count(json, "shared_cycles", work.shared_cycles);
    set_count(json, "bytes_moved", work.bytes_moved);
    return json;
}

static json_t *diagnostic_to_json(const struct bc_diagnostic *diagnostic)
{
    json_t *json = json_object();
    set_text(json, "severity", bc_severity_names[bc_codes[diagnostic->code].severity]);
    set_text(json, "code", bc_codes[diagnostic->code].name);
    set_place(json, diagnostic->place);
    set_text(json, "message", diagnostic->message);
    if (diagnostic->code == BC_CODE_OUT_OF_BOUNDS)
        set(json, "byte", json_integer(diagnostic->byte));
    set_positive(json, "count", diagnostic->count);
    set_allowed_and_order(json, diagnostic->allowed, diagnostic->order);
    return json;
}

static json_t *omission_to_json(const struct bc_omission *omission)
{
    json_t *json = json_object();
    set_text(json, "name", omission->name);
    set_text(json, "reason", omission->reason);
    set_place(json, omission->place);
    set_positive(json, "count", omission->count);
    return json;
}

static json_t *without_last_zeros(const uint32_t *numbers, size_t count)
{
    while (count && !numbers[count - 1])
        count--;
    return numbers_to_json(numbers, count);
}

static json_t *map_to_json(const struct bc_remap *map)
{
    if (map->rows)
        return json_pack(
            "{s:o}", "transpose",
            numbers_to_json((const uint32_t[]){map->rows, map->columns, map->element}, 3));
    if (map->pad_bytes)
        return json_pack("{s:o, s:o}", "pad", natural(map->pad_bytes), "every",
                         without_last_zeros(map->pad_period, BC_PAD_TERMS));
    return json_pack("{s:o}", "xor", without_last_zeros(map->flips, BC_OFFSET_BITS));
}

static json_t *prior_to_json(const struct bc_remedy *remedy)
{
    const struct bc_prior *prior = &remedy->map.prior;
    const uint32_t rows[] = {prior->row, prior->pitch};
    const uint32_t swizzle[] = {prior->swizzle.bits, prior->swizzle.base, prior->swizzle.shift};
    json_t *json = json_object();
    set_text(json, "code", remedy->replaces);
    if (prior->pitch)
        set(json, "rows", numbers_to_json(rows, G_N_ELEMENTS(rows)));
    else
        set(json, "swizzle", numbers_to_json(swizzle, G_N_ELEMENTS(swizzle)));
    return json;
}

static json_t *remedy_to_json(const struct bc_fix *fix, const struct bc_remedy *remedy)
{
    json_t *json = json_object();
    set_text(json, "kind", remedy->kind);
    set(json, "bytes_added", natural(remedy->bytes_added));
    if (!fix->site)
        set(json, "map", map_to_json(&remedy->map));
    if (remedy->replaces)
        set(json, "replaces", prior_to_json(remedy));
    set_text(json, "code", remedy->code);
    set_text(json, "code_bytes", remedy->code_bytes);
    set_text(json, "cute_elements", remedy->cute_elements);
    set_text(json, "cute_bytes", remedy->cute_bytes);
    set_text(json, "tma", remedy->tma);
    set_count(json, "cost_before", remedy->cost_before);
    set_count(json, "cost_after", remedy->cost_after);
    set_count(json, "excess_after", remedy->excess_after);
    set_flag(json, "patched", remedy->patched);
    return json;
}

const char *bc_unnamed_memory(enum bc_space space)
{
    return space == BC_SHARED ? "shared memory" : "global memory";
}

static json_t *fix_to_json(const struct bc_fix *fix)
{
    json_t *json = json_object();
    json_t *candidates = json_array();
    BC_EACH (const struct bc_remedy, remedy, fix->remedies)
        json_array_append_new(candidates, remedy_to_json(fix, remedy));
    set_text(json, "array", fix->array ? fix->array : bc_unnamed_memory(fix->space));
    set_text(json, "space", bc_space_name(fix->space));
    if (!fix->site)
        set(json, "base", natural(fix->base));
    if (fix->bytes)
        set(json, "bytes", natural(fix->bytes));
    set_text(json, "site", fix->site);
    set_place(json, fix->place);
    set(json, "candidates", candidates);
    set_text(json, "note", fix->note);
    set_text(json, "not_patched", fix->not_patched);
    return json;
}

static json_t *param_to_json(const struct bc_param *param)
{
    switch (param->kind) {
    case BC_PARAM_INTEGER: return json_integer(param->integer);
    case BC_PARAM_FLOAT: return json_real(param->number);
    default: return json_string(param->text);
    }
}

static json_t *params_to_json(const struct bc_result *result)
{
    json_t *json = json_object();
    BC_EACH (const struct bc_param, param, result->notes.params)
        set(json, param->name, param_to_json(param));
    return json;
}

json_t *bc_sweep_to_json(const struct bc_result *result)
{
    json_t *json = json_object();
    const struct bc_param *param = NULL;
    for (uint32_t i = 0; (param = bc_swept_param(result, i)); i++)
        set(json, param->name, param_to_json(param));
    return json;
}

void bc_identity_to_json(json_t *object, const struct bc_identity *id)
{
    set_text(object, "mangled", id->mangled);
    set_text(object, "variant", id->variant);
    if (id->launch.known)
        set_count(object, "launch", id->launch);
    set_positive(object, "launches", id->launches);
}

static json_t *heading_to_json(const struct bc_result *result)
{
    json_t *json = json_object();
    set_text(json, "input", result->id.input);
    set_text(json, "kernel", result->id.name);
    set_text(json, "basis", bc_basis_names[result->basis]);
    set_text(json, "arch", result->arch);
    set(json, "lanes", natural(result->lanes));
    bc_identity_to_json(json, &result->id);
    if (result->built_for)
        set(json, "built_for", bc_json_text(result->built_for));
    set_flag(json, "what_if", result->what_if);
    if (result->request_unit != BC_UNIT_OWN)
        set_text(json, "request_unit", result->request_unit == BC_UNIT_HALF ? "half" : "warp");
    set(json, "grid", bc_shape_to_json(result->launch.grid));
    set(json, "block", bc_shape_to_json(result->launch.block));
    set(json, "params", params_to_json(result));
    set(json, "exact", json_boolean(bc_result_is_exact(result)));
    set_text(json, "refused", result->refused);
    set_flag(json, "incomplete", result->incomplete);

    json_t *assumptions = json_array();
    BC_EACH (const char *, assumption, result->notes.assumptions)
        json_array_append_new(assumptions, json_string(*assumption));
    set(json, "assumptions", assumptions);
    set(json, "totals", totals_to_json(result));
    return json;
}

static void write_lists(struct bc_json_writer *writer, const struct bc_result *result)
{
    bc_json_open(writer, "not_analysed", '[');
    BC_EACH (const struct bc_omission, omission, result->notes.omissions)
        bc_json_put(writer, NULL, omission_to_json(omission));
    bc_json_close(writer, ']');

    bc_json_open(writer, "branches", '[');
    BC_EACH (const struct bc_branch_result, branch, result->branches)
        bc_json_put(writer, NULL, branch_to_json(branch, result->lanes));
    bc_json_close(writer, ']');

    bc_json_put(writer, "execution", execution_to_json(result));

    bc_json_open(writer, "diagnostics", '[');
    BC_EACH (const struct bc_diagnostic, diagnostic, result->notes.diagnostics)
        bc_json_put(writer, NULL, diagnostic_to_json(diagnostic));
    bc_json_close(writer, ']');
}

void bc_write_result(struct bc_json_writer *writer, struct bc_output *output,
                     const struct bc_result *result, bool is_shard)
{
    bc_json_open(writer, NULL, '{');
    bc_json_put_members(writer, heading_to_json(result));
    bc_json_open(writer, "sites", '[');
    BC_EACH (const struct bc_site_result, site, result->sites) {
        bc_json_put(writer, NULL, site_to_json(result, site, is_shard));
        bc_output_flush_if_long(output);
    }
    bc_json_close(writer, ']');
    write_lists(writer, result);
    if (bc_is_swept(result))
        bc_json_put(writer, "sweep", bc_sweep_to_json(result));
    if (result->fixes) {
        bc_json_open(writer, "fixes", '[');
        BC_EACH (const struct bc_fix, fix, result->fixes)
            bc_json_put(writer, NULL, fix_to_json(fix));
        bc_json_close(writer, ']');
    }
    bc_json_close(writer, '}');
    bc_output_flush_if_long(output);
}

void bc_write_report_start(struct bc_json_writer *writer)
{
    bc_json_open(writer, NULL, '{');
    bc_json_put(writer, "bankcheck", json_integer(BC_REPORT_VERSION));
    bc_json_open(writer, "results", '[');
}

void bc_write_report_end(struct bc_json_writer *writer, const struct bc_shard *shard)
{
    bc_json_close(writer, ']');
    if (shard->count) {
        json_t *json = json_object();
        set(json, "index", natural(shard->index));
        set(json, "count", natural(shard->count));
        set(json, "job", json_sprintf("%016" PRIx64, shard->job));
        if (shard->traces.known)
            set(json, "traces", json_sprintf("%016" PRIx64, shard->traces.value));
        bc_json_put(writer, "shard", json);
    }
    bc_json_close(writer, '}');
}
