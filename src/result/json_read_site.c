/* Sites and branches from JSON, with their sums as a tally would have them. */
#include <math.h>
#include <string.h>

#include "result/json_read.h"
#include "result/summary.h"

struct range {
    uint64_t least, most;
};

static struct range read_range(const struct bc_node *object, const char *key, uint64_t limit)
{
    const struct bc_node node = bc_node_object(object, key, BC_REQUIRED);
    const struct range range = {bc_node_natural(&node, "min", BC_REQUIRED, limit),
                                bc_node_natural(&node, "max", BC_REQUIRED, limit)};
    if (range.least > range.most)
        bc_node_reject(&node, "min", "is above the maximum");
    return range;
}

static uint64_t read_address(const struct bc_node *node)
{
    if (json_is_integer(node->json))
        return (uint64_t)json_integer_value(node->json);
    return bc_node_hex(node, NULL, BC_REQUIRED);
}

static void read_lanes(const struct bc_node *node, struct bc_worst *worst)
{
    BC_EACH_NODE (lane, node, "addresses", BC_REQUIRED) {
        if (lane.index >= BC_MAX_LANES) {
            bc_node_reject(&lane, NULL, "is beyond the widest warp");
        } else if (!json_is_null(lane.json)) {
            worst->address[lane.index] = read_address(&lane);
            worst->mask |= bc_bit(lane.index);
        }
    }
    if (!worst->mask)
        bc_node_reject(node, "addresses", "has no active lane");
    BC_EACH_NODE (phase, node, "phases", BC_REQUIRED) {
        if (phase.index >= BC_MAX_LANES)
            bc_node_reject(&phase, NULL, "is one too many");
        else
            worst->phases[worst->phase_count++] = bc_node_hex(&phase, NULL, BC_REQUIRED);
    }
}

/* The worst's arrays are the caller's, but for the transactions, which are to be freed. */
static void read_worst(const struct bc_node *object, struct bc_site_result *site)
{
    const struct bc_node node = bc_node_object(object, "worst", BC_REQUIRED);
    struct bc_worst *worst = &site->worst;
    struct bc_position *at = &site->sums.worst_at;
    bc_read_numbers(&node, "block", BC_REQUIRED, at->block, G_N_ELEMENTS(at->block));
    at->warp = bc_node_u32(&node, "warp", BC_REQUIRED);
    at->time = bc_node_natural(&node, "time", BC_OPTIONAL, INT64_MAX);
    worst->cost = bc_node_u32(&node, "cost", BC_REQUIRED);
    worst->ideal = bc_node_u32(&node, "ideal", BC_REQUIRED);
    worst->partly_known = bc_node_flag(&node, "partly_known", BC_OPTIONAL);
    worst->cause = bc_node_text(&node, "cause", BC_OPTIONAL);
    read_lanes(&node, worst);

    worst->transactions =
        g_new(struct bc_transaction, json_array_size(bc_node_member(&node, "transactions").json));
    BC_EACH_NODE (pair, &node, "transactions", BC_OPTIONAL) {
        const struct bc_node address = bc_node_element(&pair, 0);
        const struct bc_node bytes = bc_node_element(&pair, 1);
        worst->transactions[worst->transaction_count++] =
            (struct bc_transaction){read_address(&address), bc_node_u32(&bytes, NULL, BC_REQUIRED)};
    }
}

static void read_layout(const struct bc_node *object, struct bc_array *array)
{
    const struct bc_node node = bc_node_object(object, "layout", BC_OPTIONAL);
    if (!node.json)
        return;
    array->base = bc_node_natural(&node, "base", BC_REQUIRED, INT64_MAX);
    array->element = bc_node_u32(&node, "element", BC_REQUIRED);
    BC_EACH_NODE (extent, &node, "shape", BC_REQUIRED) {
        if (array->rank == BC_MAX_RANK)
            bc_node_reject(&extent, NULL, "is one too many");
        else
            array->extent[array->rank++] = bc_read_count(&extent, NULL, BC_REQUIRED).value;
    }
}

static struct bc_site read_identity(const struct bc_node *node)
{
    struct bc_site id = {.name = bc_node_text(node, "name", BC_REQUIRED)};
    id.place = bc_read_place(node);
    id.opcode = bc_node_text(node, "opcode", BC_OPTIONAL);
    id.array.name = bc_node_text(node, "array", BC_OPTIONAL);
    id.kind.space = bc_read_space(node);
    if (!bc_any_access_parse(bc_node_text(node, "op", BC_REQUIRED), &id.kind.op))
        bc_node_reject(node, "op", "has an unknown value");
    id.kind.bytes = bc_node_u32(node, "bytes", BC_REQUIRED);
    if (!node->document->failed && bc_kind_fault(id.kind))
        bc_node_reject(node, "bytes", "does not fit the space and the operation");
    id.note = bc_node_text(node, "note", BC_OPTIONAL);
    id.allowed = bc_read_allowed(node);
    read_layout(node, &id.array);
    return id;
}

static void read_counter(const struct bc_node *object, enum bc_counter counter,
                         struct bc_site_sums *sums)
{
    const struct bc_count count = bc_read_count(object, bc_counter_keys[counter], BC_REQUIRED);
    sums->counter[counter] = count.value;
    sums->unknown |= (uint32_t)!count.known << counter;
}

static void read_sums(const struct bc_node *node, struct bc_site_result *site)
{
    struct bc_site_sums *sums = &site->sums;
    const struct bc_count requests = bc_read_count(node, "requests", BC_REQUIRED);
    const struct range per_request = read_range(node, "per_request", UINT32_MAX);
    sums->requests = requests.value;
    sums->unsure = !requests.known;
    sums->least = (uint32_t)per_request.least;
    sums->most = (uint32_t)per_request.most;
    sums->verdict = bc_node_choice(node, "verdict", bc_verdict_names, BC_VERDICT_COUNT);
    sums->inferred = site->rule == BC_INFERRED;

    for (enum bc_counter k = BC_COST; k <= (bc_is_banked(site) ? BC_IDEAL : BC_LINES); k++)
        read_counter(node, k, sums);
    if (bc_is_bulk(site->id.kind.op))
        read_counter(node, BC_BYTES_MOVED, sums);
    if (site->unit == BC_TRANSACTION) {
        const struct bc_node by_size = bc_node_object(node, "transactions", BC_REQUIRED);
        for (enum bc_counter k = BC_TRANSACTIONS_32; k <= BC_TRANSACTIONS_128; k++)
            read_counter(&by_size, k, sums);
    }
    if (bc_is_banked(site)) {
        sums->ways = bc_node_u32(node, "ways", BC_REQUIRED);
        sums->least_ways = bc_node_u32(node, "proven_ways", BC_REQUIRED);
    }
    sums->least_total = sums->counter[BC_COST];
}

/* The clause of a site's reason that came from its tally. Shards state it, but for those of the
 * first release. */
static const char *read_first_reason(struct bc_result *result, const struct bc_node *node,
                                     const char *reason)
{
    const struct bc_node first = bc_node_member(node, "first_reason");
    if (first.json)
        return json_is_null(first.json) ? NULL : bc_node_text(&first, NULL, BC_REQUIRED);
    const char *end = reason ? strstr(reason, "; ") : NULL;
    g_autofree char *clause = end ? g_strndup(reason, (size_t)(end - reason)) : g_strdup(reason);
    return bc_keep(&result->notes, clause);
}

static void read_inexactness(struct bc_result *result, const struct bc_node *node,
                             struct bc_site_result *site)
{
    site->reason = bc_node_text(node, "reason", BC_REQUIRED);
    site->sums.reason = read_first_reason(result, node, site->reason);

    if (bc_node_has(node, "bounds")) {
        const struct range bounds = read_range(node, "bounds", INT64_MAX);
        site->sums.least_total = bounds.least;
        site->sums.counter[BC_COST] = bounds.most;
    } else if (!site->sums.unsure) {
        site->id.inexact = site->reason;
    }
}

/* Some members follow from others. If they do not, there is no telling which to believe. */
static void check_agreement(const struct bc_node *node, const struct bc_site_result *site)
{
    const struct bc_count excess = bc_read_count(node, "excess", BC_REQUIRED);
    const struct bc_count implied = bc_excess_of(site);
    if (bc_node_flag(node, "exact", BC_REQUIRED) != bc_is_exact(site))
        bc_node_reject(node, "exact", "contradicts the cost and the ideal");
    if (excess.known != implied.known || excess.value != implied.value)
        bc_node_reject(node, "excess", "is not the cost less the ideal");
    if (excess.known && site->sums.unsure)
        bc_node_reject(node, "requests", "is null in an exact site");
    if (excess.value && bc_is_clean(site))
        bc_node_reject(node, "verdict", "contradicts the excess");
}

void bc_read_site(struct bc_result *result, const struct bc_node *node)
{
    static const char *const units[] = {BC_COST_UNITS(BC_SPELLING)};
    const char *const rules[] = {bc_rule_name(BC_MEASURED), bc_rule_name(BC_DOCUMENTED),
                                 bc_rule_name(BC_INFERRED)};
    uint64_t address[BC_MAX_LANES] = {0};
    uint64_t phases[BC_MAX_LANES];
    bc_node_object(node, NULL, BC_REQUIRED);
    struct bc_site_result site = {.id = read_identity(node),
                                  .worst = {.address = address, .phases = phases}};
    site.unit = bc_node_choice(node, "unit", units, G_N_ELEMENTS(units));
    site.rule = bc_node_choice(node, "rule", rules, G_N_ELEMENTS(rules));
    site.mean_if_random = bc_node_ratio(node, "mean_if_random", BC_OPTIONAL);
    site.banks = bc_node_u32(node, "banks", BC_OPTIONAL);
    site.bank_bytes = bc_node_u32(node, "bank_bytes", BC_OPTIONAL);
    site.unit_bytes = bc_node_u32(node, "unit_bytes", BC_OPTIONAL);
    site.lanes_take_turns = bc_node_flag(node, "lanes_take_turns", BC_OPTIONAL);
    site.order = bc_read_order(node);
    read_sums(node, &site);
    check_agreement(node, &site);
    if (!bc_is_exact(&site))
        read_inexactness(result, node, &site);
    read_worst(node, &site);
    if (!node->document->failed)
        bc_result_add_site(result, &site);
    g_free(site.worst.transactions);
}

static struct bc_branch_sums read_branch_sums(const struct bc_node *node)
{
    const enum bc_verdict verdict =
        bc_node_choice(node, "verdict", bc_verdict_names, BC_VERDICT_COUNT);
    const struct bc_count executions = bc_read_count(node, "executions", BC_REQUIRED);
    const struct bc_count divergent = bc_read_count(node, "divergent", BC_REQUIRED);
    if (divergent.known ? verdict != (divergent.value ? BC_PROVEN : BC_CLEAN) : verdict == BC_CLEAN)
        bc_node_reject(node, "verdict", "contradicts the divergent executions");
    return (struct bc_branch_sums){
        .executions = executions.value,
        /* Without a count, a proven divergence is one at least. */
        .divergent = divergent.known ? divergent.value : verdict == BC_PROVEN,
        .paths = bc_read_count(node, "paths", BC_REQUIRED).value,
        .lanes = bc_read_count(node, "active_lanes", BC_REQUIRED).value,
        .entered = bc_read_count(node, "entered_lanes", BC_OPTIONAL).value,
        .unsure = !executions.known,
        .may_diverge = !divergent.known,
    };
}

void bc_read_branch(struct bc_result *result, const struct bc_node *node)
{
    bc_node_object(node, NULL, BC_REQUIRED);
    const struct bc_branch_result branch = {
        .id = {.kind = bc_node_text(node, "kind", BC_REQUIRED),
               .name = bc_node_text(node, "name", BC_REQUIRED),
               .place = bc_read_place(node),
               .is_loop = bc_node_has(node, "entered_lanes"),
               .allowed = bc_read_allowed(node)},
        .sums = read_branch_sums(node),
        .order = bc_read_order(node),
    };
    bc_node_ratio(node, "serialisation", BC_REQUIRED);
    bc_node_ratio(node, "cumulative", BC_OPTIONAL);
    bc_result_add_branch(result, &branch);
}
