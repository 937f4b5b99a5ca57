/* One site as JSON. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/result.h"

#define FIGURE_KEY(name, key) key,
static const char *const figure_keys[] = {BC_FIGURES(FIGURE_KEY)};

json_t *bc_json_count(uint64_t count, bool known)
{
    return known ? json_integer((json_int_t)MIN(count, INT64_MAX)) : json_null();
}

void bc_set_place(json_t *object, struct bc_place place)
{
    if (place.file)
        json_object_set_new(object, "file", bc_json_text(place.file));
    if (place.line)
        json_object_set_new(object, "line", bc_json_count(place.line, true));
    if (place.column)
        json_object_set_new(object, "column", json_integer(place.column));
}

void bc_set_pc(json_t *object, uint64_t pc)
{
    json_object_set_new(object, "pc", json_sprintf("0x%04" PRIx64, pc));
}

void bc_set_order(json_t *object, uint32_t index, const struct bc_result *result,
                  const struct bankcheck_options *options)
{
    if (options->engine.shards && result->program)
        json_object_set_new(object, "order", json_integer(index));
}

void bc_set_allowed(json_t *object, uint32_t allowed)
{
    if (!allowed)
        return;
    json_t *names = json_array();
    BC_EACH_BIT (check, allowed)
        json_array_append_new(names, json_string(bc_check_name((enum bc_check)bc_bit(check))));
    json_object_set_new(object, "allow", names);
}

static json_t *address_to_json(uint64_t address, bool is_offset)
{
    if (address <= bc_bit(53) || (is_offset && 0 - address <= bc_bit(53)))
        return json_integer((json_int_t)address);
    return json_sprintf("0x%" PRIx64, address);
}

/* A program's global addresses are shown from the start of their array. */
static uint64_t array_base(const struct bc_result *result, const struct bc_count *count)
{
    if (!result->program || count->meter->kind.space != BC_GLOBAL)
        return 0;
    const uint64_t address = count->worst->address[bc_lowest(count->worst->mask) & 63];
    return (address + bc_global_base(0) / 2) & ~(bc_global_base(0) - 1);
}

static json_t *phases_to_json(const struct bc_meter *meter, const struct bc_request *request)
{
    uint64_t phases[BC_MAX_LANES];
    const uint32_t count = bc_phases_of(meter, request, phases);
    json_t *masks = json_array();
    for (uint32_t i = 0; i < count; i++)
        if (phases[i])
            json_array_append_new(masks, json_sprintf("0x%" PRIx64, phases[i]));
    return masks;
}

static json_t *transactions_to_json(const struct bc_meter *meter, const struct bc_request *request,
                                    uint64_t base)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < meter->phase_count; i++) {
        struct bc_transaction issued[BC_MAX_LANES];
        const uint32_t count =
            bc_transactions_of(meter, request->address, request->mask & meter->phase[i], issued);
        for (uint32_t k = 0; k < count; k++)
            json_array_append_new(list, json_pack("[o, i]",
                                                  address_to_json(issued[k].address - base, true),
                                                  (int)issued[k].bytes));
    }
    return list;
}

static json_t *worst_to_json(const struct bc_result *result, const struct bc_count *count)
{
    const struct bc_meter *meter = count->meter;
    const struct bc_request request = bc_sample_request(count->worst);
    const struct bc_moment *at = &count->worst_at;
    const uint64_t base = array_base(result, count);
    struct bc_cost cost;
    bc_measure(meter, &request, &cost);
    json_t *addresses = json_array();
    for (uint32_t lane = 0; lane < bc_length(request.mask); lane++)
        json_array_append_new(addresses,
                              bc_has(request.mask, lane)
                                  ? address_to_json(request.address[lane] - base, result->program)
                                  : json_null());
    json_t *worst =
        json_pack("{s:[I, I, I], s:I, s:I, s:i, s:i, s:o, s:o}", "block", (json_int_t)at->block[0],
                  (json_int_t)at->block[1], (json_int_t)at->block[2], "warp", (json_int_t)at->warp,
                  "time", (json_int_t)MIN(at->time, INT64_MAX), "cost", (int)cost.figure[BC_COST],
                  "ideal", (int)cost.figure[BC_IDEAL], "addresses", addresses, "phases",
                  phases_to_json(meter, &request));
    if (request.spread)
        json_object_set_new(worst, "partly_known", json_true());
    if (meter->kind.space == BC_GLOBAL && meter->protocol <= BC_SEGMENTS)
        json_object_set_new(worst, "transactions", transactions_to_json(meter, &request, base));
    if (cost.figure[BC_COST] > cost.figure[BC_IDEAL]) {
        g_autofree char *cause = bc_cause_of(meter, &request);
        json_object_set_new(worst, "cause", json_string(cause));
    }
    return worst;
}

static void add_identity(json_t *json, const struct bc_site *site)
{
    json_object_set_new(json, "name", bc_json_text(site->name ? site->name : ""));
    bc_set_place(json, site->place);
    if (site->has_pc)
        bc_set_pc(json, site->pc);
    if (site->opcode)
        json_object_set_new(json, "opcode", bc_json_text(site->opcode));
    if (site->array.name)
        json_object_set_new(json, "array", bc_json_text(site->array.name));
    json_object_set_new(json, "space", json_string(bc_space_name(site->kind.space)));
    json_object_set_new(json, "op", json_string(bc_access_name(site->kind.op)));
    json_object_set_new(json, "bytes", json_integer(site->kind.bytes));
}

static void add_figures(json_t *json, const struct bc_count *count, uint32_t unknown)
{
    const struct bc_meter *meter = count->meter;
    const bool fetches = meter->unit_shift != 0;
    const bool by_size = fetches && meter->protocol <= BC_SEGMENTS;
    json_t *transactions = by_size ? json_object() : NULL;
    for (enum bc_figure figure = 0; figure < BC_FIGURE_COUNT; figure++) {
        json_t *into = figure >= BC_TRANSACTIONS_32 ? transactions : json;
        if (into && (fetches || figure <= BC_IDEAL))
            json_object_set_new(into, figure_keys[figure],
                                bc_json_count(count->figure[figure], !bc_has(unknown, figure)));
        if (figure == BC_IDEAL)
            json_object_set_new(json, "excess", json_null()); /* worked out in the summary */
    }
    if (by_size)
        json_object_set_new(json, "transactions", transactions);
}

static void add_geometry(json_t *json, const struct bc_site *site, const struct bc_meter *meter)
{
    if (meter->banks) {
        json_object_set_new(json, "banks", json_integer(meter->banks));
        json_object_set_new(json, "bank_bytes", json_integer(meter->bank_bytes));
        if (meter->counts_lanes)
            json_object_set_new(json, "lanes_take_turns", json_true());
    } else if (meter->unit_shift) {
        json_object_set_new(json, "unit_bytes", bc_json_count(bc_bit(meter->unit_shift), true));
    }
    const struct bc_array *array = &site->array;
    if (site->kind.space != BC_SHARED || !array->element || !array->rank)
        return;
    json_t *shape = json_array();
    for (uint32_t i = 0; i < array->rank; i++)
        json_array_append_new(shape, bc_json_count(array->extent[i], array->extent[i]));
    json_object_set_new(json, "layout",
                        json_pack("{s:I, s:I, s:o}", "base", (json_int_t)array->base, "element",
                                  (json_int_t)array->element, "shape", shape));
}

/* "lanes are 4 * rows bytes apart: 32 sectors once rows >= 8" */
static void append_pitch(GString *text, const struct bc_count *count)
{
    const struct bc_pitch *pitch = &count->worst_pitch;
    const struct bc_meter *meter = count->meter;
    const char *end = pitch->bytes ? strstr(pitch->reason, " is not set") : NULL;
    if (!end)
        return;
    const int length = (int)(end - pitch->reason);
    if (!strstr(text->str, pitch->reason))
        g_string_append_printf(text, "; %s", pitch->reason);
    g_string_append_printf(text, "; %slanes are %" PRIu64 " * %.*s bytes apart",
                           pitch->throughout ? "" : "neighbouring ", pitch->bytes, length,
                           pitch->reason);
    if (pitch->throughout && meter->kind.space == BC_GLOBAL && meter->protocol > BC_SEGMENTS)
        g_string_append_printf(text, ": %u %ss once %.*s >= %" PRIu64,
                               bc_popcount(count->worst->mask), meter->unit, length, pitch->reason,
                               bc_divide_up(bc_bit(meter->unit_shift), pitch->bytes));
}

static json_t *reason_to_json(const struct bc_site *site, const struct bc_count *count)
{
    const char *first = count->reason ? count->reason : site->inexact;
    g_autoptr(GString) text = g_string_new(first ? first : "the addresses are not known");
    append_pitch(text, count);
    if (site->inexact && !strstr(text->str, site->inexact))
        g_string_append_printf(text, "; %s", site->inexact);
    return bc_json_text(text->str);
}

json_t *bc_site_to_json(const struct bc_result *result, uint32_t index,
                        const struct bankcheck_options *options)
{
    const struct bc_site *site = bc_tally_site(result->tally, index);
    const struct bc_count *count = bc_tally_count(result->tally, index);
    const struct bc_meter *meter = count->meter;
    const uint32_t unknown = count->unsure || site->inexact ? UINT32_MAX : count->unknown;
    const bool exact = !bc_has(unknown, BC_COST) && !bc_has(unknown, BC_IDEAL);
    json_t *json = json_object();
    add_identity(json, site);
    json_object_set_new(json, "unit", json_string(meter->unit));
    json_object_set_new(json, "rule",
                        json_string(bc_basis_name(count->inferred ? BC_INFERRED : meter->rule)));
    json_object_set_new(json, "exact", json_boolean(exact));
    if (!exact)
        json_object_set_new(json, "reason", reason_to_json(site, count));
    json_object_set_new(json, "verdict",
                        json_string(count->proven_excess ? "proven"
                                    : count->excess      ? "possible"
                                                         : "clean"));
    json_object_set_new(json, "requests", bc_json_count(count->requests, !count->unsure));
    add_figures(json, count, unknown);
    if (!exact && !count->unsure && !site->inexact)
        json_object_set_new(json, "bounds",
                            json_pack("{s:o, s:o}", "min", bc_json_count(count->least_total, true),
                                      "max", bc_json_count(count->figure[BC_COST], true)));
    if (!meter->unit_shift) {
        json_object_set_new(json, "ways", json_integer(count->ways));
        json_object_set_new(json, "proven_ways", json_integer(count->least_ways));
    }
    json_object_set_new(json, "per_request",
                        json_pack("{s:i, s:i}", "min", (int)count->least, "max", (int)count->most));
    const struct bc_request worst = bc_sample_request(count->worst);
    if (bc_first_group(&worst, worst.mask) != worst.mask &&
        (count->least != count->most || options->engine.shards))
        json_object_set_new(
            json, "mean_if_random",
            json_real(round(100 * bc_random_mean(meter, &worst, count->unsure ? 100 : 2000)) /
                      100));
    add_geometry(json, site, meter);
    if (site->note)
        json_object_set_new(json, "note", bc_json_text(site->note));
    bc_set_allowed(json, site->allowed | options->allowed);
    bc_set_order(json, index, result, options);
    json_object_set_new(json, "worst", worst_to_json(result, count));
    return json;
}
