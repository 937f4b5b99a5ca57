#include "result/build.h"

#include <string.h>

#include "base/text.h"
#include "model/occupancy.h"
#include "result/summary.h"

static struct bc_result *new_result(const struct bc_kernel *kernel, const struct bc_run *run,
                                    const struct bc_result_options *options)
{
    struct bc_target *target = &run->tally->target;
    const struct bc_arch *own = bc_own_arch(kernel);
    const bool is_replayed =
        own && (own->sm ? own->sm != target->arch.sm : strcmp(own->name, target->arch.name) != 0);
    g_autofree char *built_for =
        kernel->sm ? g_strdup_printf("sm_%u", kernel->sm) : g_strdup(kernel->processor);
    return bc_result_new(&(const struct bc_result){
        .id = kernel->id,
        .basis = kernel->basis,
        .built_for = kernel->basis == BC_MACHINE_CODE ? built_for : NULL,
        .arch = target->arch.name,
        .lanes = target->lanes,
        .request_unit = options->unit,
        .what_if = is_replayed || options->unit != BC_UNIT_OWN,
        .target = target,
        .launch = kernel->launch,
        .refused = run->refused,
        .incomplete = kernel->incomplete,
    });
}

static void add_sites(struct bc_result *result, const struct bc_kernel *kernel,
                      const struct bc_run *run, const struct bc_result_options *options)
{
    g_autofree bool *by_block =
        kernel->block_is_guessed && run->program ? bc_sites_by_block(run->program) : NULL;
    struct bc_last_mean last_mean = {0};
    bc_result_expect_sites(result, run->tally->sites->len);
    for (uint32_t site = 0; site < run->tally->sites->len; site++) {
        struct bc_doubt doubt = {.reason = kernel->guess};
        if (by_block && !kernel->guess)
            doubt = (struct bc_doubt){"the block is assumed (--block)", !by_block[site]};
        if (bc_tallied_at(run->tally, site)->worst)
            bc_build_site(result, run, site, doubt, options, &last_mean);
    }
}

static void add_branches(struct bc_result *result, const struct bc_run *run, bool is_guessed,
                         const struct bc_result_options *options)
{
    for (guint i = 1; run->outcome.branches && i < run->program->branches->len; i++) {
        struct bc_branch_result branch = {
            g_array_index(run->program->branches, struct bc_branch, i), run->outcome.branches[i],
            bc_order_of(run, i, options)};
        if (branch.id.is_loop)
            branch.id.kind = "loop";
        branch.id.name = bc_or_empty(branch.id.name);
        branch.id.allowed |= options->allowed;
        if (is_guessed) {
            branch.sums.unsure = true;
            branch.sums.may_diverge |= branch.sums.divergent > 0;
            branch.sums.divergent = 0;
        }
        if (branch.sums.executions)
            bc_result_add_branch(result, &branch);
    }
}

static struct bc_execution execution_of(const struct bc_kernel *kernel, const struct bc_run *run)
{
    const struct bc_target *target = &run->tally->target;
    const struct bc_outcome *outcome = &run->outcome;
    const uint64_t threads = bc_volume(kernel->launch.block);
    const bool counted = !outcome->issued_unsure && !kernel->block_is_guessed && !kernel->guess &&
                         (!run->program || kernel->launch.grid[0]);
    const struct bc_occupancy occupancy = bc_occupancy_of(
        target, (struct bc_footprint){threads, kernel->shared_bytes, kernel->registers});
    return (struct bc_execution){
        .warps_per_block = bc_count_if(bc_divide_up(threads, target->lanes), threads),
        .idle_lanes = bc_count_if(bc_round_up(threads, target->lanes) - threads, threads),
        .issue_cycles = {bc_divide_up(target->lanes, target->arch.issue_lanes), true},
        .instructions = bc_count_if(outcome->issued, counted && outcome->issued < INT64_MAX),
        .lane_instructions =
            bc_count_if(outcome->lanes_issued, counted && outcome->lanes_issued < INT64_MAX),
        .shared_bytes = {kernel->shared_bytes, true},
        .registers = bc_count_if(kernel->registers, kernel->registers),
        .resident_blocks = bc_count_if(occupancy.blocks, occupancy.limiter),
        .occupancy = bc_ratio(occupancy.share, occupancy.limiter != NULL),
        .limiter = occupancy.limiter,
    };
}

/* Leaves out the reader's diagnostics that are not about this target. */
static void add_notes(struct bc_result *result, const struct bc_kernel *kernel)
{
    GArray *diagnostics = result->notes.diagnostics;
    bc_notes_append(&result->notes, &kernel->notes);
    for (guint i = diagnostics->len; i-- > 0;)
        if (result->refused ||
            g_array_index(diagnostics, struct bc_diagnostic, i).unless_lanes == result->lanes)
            g_array_remove_index_fast(diagnostics, i);
}

struct bc_result *bc_build_result(const struct bc_kernel *kernel, const struct bc_run *run,
                                  const struct bc_result_options *options,
                                  struct bankcheck_error *error)
{
    g_autoptr(bc_result_t) result = new_result(kernel, run, options);
    add_notes(result, kernel);
    if (run->outcome.assumed_no_wrap)
        bc_assume(&result->notes,
                  "indices with an unknown offset neither wrap around nor go negative");
    if (run->outcome.assumed_counter_start)
        bc_assume(&result->notes, "a counter from which atomics hand out numbers starts at 0");
    if (!run->refused)
        add_sites(result, kernel, run, options);
    add_branches(result, run, kernel->guess || kernel->block_is_guessed, options);
    result->execution = execution_of(kernel, run);
    if (!run->refused)
        bc_check_run(result, kernel, run, options);
    bc_check_coverage(result, options);
    return bc_result_finish(result, error) ? g_steal_pointer(&result) : NULL;
}
