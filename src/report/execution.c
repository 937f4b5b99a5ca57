/* Branches, and the shape of the execution, as JSON. */
#include <math.h>
#include <string.h>

#include "model/occupancy.h"
#include "report/result.h"

static json_t *ratio(double above, double below)
{
    return below > 0 ? json_real(round(1e4 * above / below) / 1e4) : json_null();
}

static json_t *branch_to_json(const struct bc_branch *branch, const struct bc_branch_count *count,
                              uint32_t allowed)
{
    const bool known = !count->unsure && !count->may_diverge;
    const bool never = !count->divergent && !count->may_diverge;
    json_t *json = json_pack("{s:s, s:o}", "kind", branch->is_loop ? "loop" : branch->kind, "name",
                             bc_json_text(branch->name ? branch->name : ""));
    bc_set_place(json, branch->place);
    if (branch->has_pc)
        bc_set_pc(json, branch->pc);
    json_object_set_new(json, "verdict",
                        json_string(never              ? "clean"
                                    : count->divergent ? "proven"
                                                       : "possible"));
    json_object_set_new(json, "executions", bc_json_count(count->executions, !count->unsure));
    json_object_set_new(json, "divergent", bc_json_count(count->divergent, known || never));
    json_object_set_new(json, "paths", bc_json_count(count->paths, known));
    json_object_set_new(json, "active_lanes", bc_json_count(count->lanes, !count->unsure));
    if (branch->is_loop)
        json_object_set_new(json, "entered_lanes", bc_json_count(count->entered, !count->unsure));
    bc_set_allowed(json, branch->allowed | allowed);
    return json;
}

static void add_occupancy(json_t *execution, const struct bc_kernel *kernel,
                          const struct bc_target *target, uint64_t threads)
{
    const struct bc_occupancy occupancy = bc_occupancy_of(
        target, (struct bc_footprint){threads, kernel->shared_bytes, kernel->registers});
    json_object_set_new(execution, "shared_bytes", bc_json_count(kernel->shared_bytes, true));
    json_object_set_new(execution, "registers",
                        bc_json_count(kernel->registers, kernel->registers));
    json_object_set_new(execution, "occupancy", ratio(occupancy.share, occupancy.limiter != NULL));
    json_object_set_new(execution, "resident_blocks",
                        bc_json_count(occupancy.blocks, occupancy.limiter));
    json_object_set_new(execution, "limiter", bc_json_text(occupancy.limiter));
}

void bc_add_execution(json_t *json, const struct bc_kernel *kernel, const struct bc_result *result,
                      const struct bankcheck_options *options)
{
    const struct bc_target *target = &result->tally->target;
    const struct bc_outcome *outcome = &result->outcome;
    json_t *branches = json_array();
    for (guint i = 1; outcome->branches && i < result->program->branches->len; i++) {
        if (!outcome->branches[i].executions)
            continue;
        json_t *branch =
            branch_to_json(&g_array_index(result->program->branches, struct bc_branch, i),
                           &outcome->branches[i], options->allowed);
        bc_set_order(branch, i, result, options);
        json_array_append_new(branches, branch);
    }
    json_object_set_new(json, "branches", branches);

    const uint32_t *block = kernel->launch.block;
    const uint64_t threads = (uint64_t)block[0] * block[1] * block[2];
    const bool counted = !outcome->issued_unsure && (!result->program || kernel->launch.grid[0]);
    json_t *execution = json_pack(
        "{s:o, s:o, s:o, s:o, s:o}", "warps_per_block",
        bc_json_count(bc_divide_up(threads, target->lanes), threads), "idle_lanes",
        bc_json_count(bc_round_up(threads, target->lanes) - threads, threads), "issue_cycles",
        bc_json_count(bc_divide_up(target->lanes, target->arch.issue_lanes), true), "instructions",
        bc_json_count(outcome->issued, counted && outcome->issued < INT64_MAX), "lane_instructions",
        bc_json_count(outcome->lanes_issued, counted && outcome->lanes_issued < INT64_MAX));
    add_occupancy(execution, kernel, target, threads);
    json_object_set_new(json, "execution", execution);
}

static void summarise_branch(json_t *branch, double lanes)
{
    const double paths = bc_json_number(branch, "paths");
    const double active = paths > 0 ? bc_json_number(branch, "active_lanes") : 0;
    const bool is_loop = json_object_get(branch, "entered_lanes") != NULL;
    json_object_set_new(branch, "serialisation",
                        is_loop
                            ? ratio(bc_json_number(branch, "entered_lanes"), active)
                            : ratio(paths, paths > 0 ? bc_json_number(branch, "executions") : 0));
    json_object_set_new(
        branch, "cumulative",
        ratio(lanes * (is_loop ? bc_json_number(branch, "executions") : paths), active));
}

/* The sum of a figure over the sites of one space; null if one of them does not know it. */
static json_t *sum_over(const json_t *sites, const char *space, const char *key)
{
    uint64_t sum = 0;
    BC_EACH_ELEMENT (site, sites) {
        if (strcmp(bc_json_string(site, "space"), space) != 0)
            continue;
        if (!json_is_integer(json_object_get(site, key)))
            return json_null();
        sum = bc_add(sum, (uint64_t)bc_json_integer(site, key));
    }
    return bc_json_count(sum, sum < INT64_MAX);
}

void bc_summarise_execution(json_t *json)
{
    const json_t *branches = json_object_get(json, "branches");
    const json_t *sites = json_object_get(json, "sites");
    json_t *execution = json_object_get(json, "execution");
    for (size_t i = 0; i < json_array_size(branches); i++)
        summarise_branch(json_array_get(branches, i), bc_json_number(json, "lanes"));
    const uint64_t cycles = bc_multiply((uint64_t)bc_json_integer(execution, "instructions"),
                                        (uint64_t)bc_json_integer(execution, "issue_cycles"));
    const double lane_instructions = bc_json_number(execution, "lane_instructions");
    json_object_set_new(execution, "lane_efficiency",
                        ratio(lane_instructions, lane_instructions > 0
                                                     ? bc_json_number(execution, "instructions") *
                                                           bc_json_number(json, "lanes")
                                                     : 0));
    json_object_set_new(execution, "total_issue_cycles",
                        bc_json_count(cycles, cycles && cycles < INT64_MAX));
    json_object_set_new(execution, "shared_cycles", sum_over(sites, "shared", "cost"));
    json_object_set_new(execution, "bytes_moved", sum_over(sites, "global", "bytes_moved"));
}
