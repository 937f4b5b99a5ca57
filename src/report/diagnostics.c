/* What is wrong with a kernel, apart from its cost. */
#include <inttypes.h>
#include <string.h>

#include "report/result.h"

static void diagnose_site(json_t *diagnostics, const struct bc_result *result, uint32_t index,
                          const struct bankcheck_options *options)
{
    const struct bc_site *site = bc_tally_site(result->tally, index);
    const struct bc_count *count = bc_tally_count(result->tally, index);
    const struct bc_array *array = &site->array;
    const char *name = site->name ? site->name : "the access";
    const size_t before = json_array_size(diagnostics);
    if (count->misaligned)
        bc_diagnose(diagnostics, BC_ERROR, "misaligned", site->place,
                    "%s is not aligned to %u bytes", name, count->meter->alignment);
    const bc_wide low = (bc_wide)count->lowest - (int64_t)array->base;
    const bc_wide end = (bc_wide)count->highest - (int64_t)array->base + site->kind.bytes;
    if (count->lowest <= count->highest && (low < 0 || end > array->bytes)) {
        const int64_t byte = (int64_t)(low < 0 ? low : end - 1);
        json_t *diagnostic =
            bc_diagnose(diagnostics, BC_WARNING, "out-of-bounds", site->place,
                        "%s reaches byte %" PRId64 " of %s, which has %" PRIu64, name, byte,
                        array->name ? array->name : "its memory", array->bytes);
        json_object_set_new(diagnostic, "byte", json_integer(byte));
        bc_set_order(diagnostic, index, result, options);
    }
    for (size_t i = before; i < json_array_size(diagnostics); i++) {
        if (site->has_pc)
            bc_set_pc(json_array_get(diagnostics, i), site->pc);
        bc_set_allowed(json_array_get(diagnostics, i), site->allowed & BC_CHECK_ERRORS);
    }
}

static void diagnose_arithmetic(json_t *diagnostics, const struct bc_result *result)
{
    static const char *const messages[] = {
        [BC_OVERFLOW] = "signed integer overflow; use a wider type",
        [BC_UNDEFINED_SHIFT] = "the shift count is negative, or not below the width of the type",
        [BC_DIVISION_BY_ZERO] = "division by zero",
    };
    for (guint i = 0; result->outcome.faults && i < result->program->places->len; i++) {
        const struct bc_place place = g_array_index(result->program->places, struct bc_place, i);
        BC_EACH_BIT (fault, result->outcome.faults[i])
            bc_diagnose(diagnostics, BC_WARNING, bc_fault_code((enum bc_fault)fault), place, "%s",
                        messages[fault]);
    }
}

static void check_limit(json_t *diagnostics, const struct bc_arch *arch, const char *code,
                        uint64_t asked, uint64_t limit, const char *what)
{
    if (limit && asked > limit)
        bc_diagnose(diagnostics, BC_ERROR, code, (struct bc_place){0},
                    "%s allows %" PRIu64 " %s, not %" PRIu64, arch->name, limit, what, asked);
}

static void diagnose_launch(json_t *diagnostics, const struct bc_kernel *kernel,
                            const struct bc_target *target)
{
    const struct bc_arch *arch = &target->arch;
    const struct bc_capacity *capacity = &arch->capacity;
    const struct bc_launch *launch = &kernel->launch;
    const uint64_t threads = (uint64_t)launch->block[0] * launch->block[1] * launch->block[2];
    check_limit(diagnostics, arch, "launch", threads, capacity->threads_per_block,
                "threads per block");
    check_limit(diagnostics, arch, "launch", launch->block[2], arch->sm ? 64 : 0, "threads in z");
    check_limit(diagnostics, arch, "launch", launch->grid[0], capacity->grid_x, "blocks in x");
    check_limit(diagnostics, arch, "launch", launch->grid[1], MIN(capacity->grid_x, UINT16_MAX),
                "blocks in y");
    check_limit(diagnostics, arch, "launch", launch->grid[2], capacity->grid_z, "blocks in z");
    check_limit(diagnostics, arch, "launch", kernel->registers, capacity->registers_per_thread,
                "registers per thread");
    check_limit(diagnostics, arch, "launch", kernel->registers * threads,
                capacity->registers_per_block, "registers per block");
    check_limit(diagnostics, arch, "shared-size", kernel->shared_bytes, capacity->shared_per_block,
                "bytes of shared memory per block");
    if (threads && threads < UINT64_C(2) * target->lanes &&
        (launch->grid[0] > 1 || launch->grid[1] > 1))
        bc_diagnose(diagnostics, BC_NOTE, "small-block", (struct bc_place){0},
                    "a block of %" PRIu64
                    " threads is under two warps of %u, which hides little latency",
                    threads, target->lanes);
}

static void drop_repeats(json_t *diagnostics)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (size_t i = 0; i < json_array_size(diagnostics);) {
        if (g_hash_table_add(seen, json_dumps(json_array_get(diagnostics, i), JSON_COMPACT)))
            i++;
        else
            json_array_remove(diagnostics, i);
    }
}

void bc_add_diagnostics(json_t *diagnostics, const struct bc_kernel *kernel,
                        const struct bc_result *result, const struct bankcheck_options *options)
{
    const struct bc_tally *tally = result->tally;
    for (size_t i = 0; i < json_array_size(kernel->diagnostics); i++) {
        json_t *given = json_array_get(kernel->diagnostics, i);
        if (bc_json_integer(given, "unless_lanes") == tally->target.lanes)
            continue;
        json_t *copy = json_copy(given);
        json_object_del(copy, "unless_lanes");
        json_array_append_new(diagnostics, copy);
    }
    diagnose_launch(diagnostics, kernel, &tally->target);
    diagnose_arithmetic(diagnostics, result);
    for (uint32_t site = 0; site < tally->sites->len; site++)
        if (bc_tally_count(tally, site)->worst)
            diagnose_site(diagnostics, result, site, options);
    drop_repeats(diagnostics);
}

static bool same_faults(const json_t *a, const json_t *b)
{
    const json_t *sites[] = {json_object_get(a, "sites"), json_object_get(b, "sites")};
    bool same = json_array_size(sites[0]) == json_array_size(sites[1]);
    for (size_t i = 0; same && i < json_array_size(sites[0]); i++)
        same = !strcmp(bc_json_string(json_array_get(sites[0], i), "verdict"),
                       bc_json_string(json_array_get(sites[1], i), "verdict"));
    return same;
}

/* The results of one architecture stand together, one per warp size. */
void bc_note_lane_dependence(const json_t *results)
{
    for (size_t first = 0, end = 0; first < json_array_size(results); first = end) {
        const json_t *leader = json_array_get(results, first);
        bool differs = false;
        for (end = first + 1; json_equal(json_object_get(json_array_get(results, end), "arch"),
                                         json_object_get(leader, "arch"));
             end++)
            differs |= !same_faults(leader, json_array_get(results, end));
        for (size_t i = first; differs && i < end; i++)
            bc_diagnose(json_object_get(json_array_get(results, i), "diagnostics"), BC_NOTE,
                        "depends-on-lanes", (struct bc_place){0},
                        "the verdict on %s depends on the lane count that the compiler picks",
                        bc_json_string(leader, "arch"));
    }
}
