/* Advice for global accesses. The cause is read off the worst request; the count is that of the
 * same request laid out as advised, scaled to the site. */
#include <inttypes.h>

#include "engine/box.h"
#include "fix/fix.h"
#include "report/result.h"

struct advice {
    const char *kind;
    char *text;
    uint32_t run; /* lanes that are adjacent in memory afterwards, from an aligned start */
};

/* The block's width, if it is under the warp's. */
static uint32_t row_lanes(const struct bc_kernel *kernel, const struct bc_meter *meter)
{
    const uint32_t *block = kernel->launch.block;
    return block[1] > 1 && block[0] < meter->lanes ? block[0] : meter->lanes;
}

static struct advice advise_on_runs(const struct bc_count *count, uint32_t run)
{
    const struct bc_meter *meter = count->meter;
    const struct bc_request request = bc_sample_request(count->worst);
    const uint64_t unit = meter->protocol <= BC_SEGMENTS ? 128 : bc_bit(meter->unit_shift);
    const uint64_t past = request.address[bc_lowest(request.mask) & 63] % unit;
    if ((uint64_t)run * meter->kind.bytes < bc_bit(meter->unit_shift))
        return (struct advice){
            "wider-rows",
            g_strdup_printf(
                "each row of threads covers only %u bytes: make the block or tile at least %" PRIu64
                " elements wide",
                run * meter->kind.bytes, unit / meter->kind.bytes),
            meter->lanes};
    /* If hardly a request is aligned the start is to blame, and otherwise the step between rows. */
    if (past && run == bc_popcount(request.mask) &&
        count->figure[BC_COST] - count->figure[BC_IDEAL] >= count->requests - count->requests / 16)
        return (struct advice){"align-base",
                               g_strdup_printf("the data starts %" PRIu64 " bytes past a %" PRIu64
                                               "-byte boundary: align the base or the offset",
                                               past, unit),
                               run};
    return (struct advice){"pad-pitch",
                           g_strdup_printf("rows start off a %" PRIu64
                                           "-byte boundary: pad the pitch to a multiple of %" PRIu64
                                           " bytes",
                                           unit, unit),
                           run};
}

static struct advice advise_on_stride(const struct bc_kernel *kernel, const struct bc_site *site,
                                      const struct bc_meter *meter, uint64_t stride)
{
    enum { LARGEST_RECORD = 64 };
    const uint32_t row = row_lanes(kernel, meter);
    if (site->array.element == stride)
        return (struct advice){
            "struct-of-arrays",
            g_strdup_printf(
                "an array of %" PRIu64
                "-byte structs is read a member at a time: give each member its own array",
                stride),
            row};
    if (kernel->launch.block[1] > 1 && stride > LARGEST_RECORD)
        return (struct advice){"swap-x-y",
                               g_strdup("threadIdx.x walks down a column: exchange x and y in this "
                                        "index, or stage the tile in shared memory"),
                               row};
    return (struct advice){
        "interleave",
        g_strdup_printf(
            "each thread has its own %" PRIu64 " bytes: let neighbouring threads take neighbouring "
            "elements and step by the thread count%s",
            stride,
            site->array.element ? "" : ", or split an array of structs into one array per member"),
        row};
}

static struct advice advise(const struct bc_kernel *kernel, const struct bc_site *site,
                            const struct bc_count *count)
{
    const struct bc_meter *meter = count->meter;
    const struct bc_request request = bc_sample_request(count->worst);
    const uint64_t row = request.mask & bc_ones(bc_lowest(request.mask) + row_lanes(kernel, meter));
    if (bc_first_group(&request, request.mask) != request.mask || site->kind.op == BC_COPY_CG ||
        count->misaligned)
        return (struct advice){0};
    const uint32_t run = bc_first_run(meter, &request);
    if (run > 1)
        return advise_on_runs(count, run);
    const uint64_t stride = bc_magnitude(bc_common_stride(&request, row));
    return stride > site->kind.bytes ? advise_on_stride(kernel, site, meter, stride)
                                     : (struct advice){0};
}

static uint64_t cost_after(const struct bc_count *count, uint32_t run)
{
    enum { FAR = 1 << 16 };
    uint64_t address[BC_MAX_LANES] = {0};
    const uint64_t first = bc_lowest(count->worst->mask);
    BC_EACH_BIT (lane, count->worst->mask)
        address[lane] =
            (lane - first) / run * FAR + (lane - first) % run * count->meter->kind.bytes;
    struct bc_cost cost;
    bc_measure(count->meter,
               &(const struct bc_request){.mask = count->worst->mask, .address = address}, &cost);
    return (uint64_t)((bc_wide)count->figure[BC_IDEAL] * cost.figure[BC_COST] /
                      MAX(cost.figure[BC_IDEAL], 1));
}

void bc_advise_global(json_t *fixes, const struct bc_kernel *kernel, const struct bc_result *result,
                      const struct bankcheck_options *options)
{
    for (uint32_t i = 0; i < result->tally->sites->len; i++) {
        const struct bc_site *site = bc_tally_site(result->tally, i);
        const struct bc_count *count = bc_tally_count(result->tally, i);
        if (site->kind.space != BC_GLOBAL || !count->excess || !bc_site_is_chosen(site, options))
            continue;
        const struct advice advice = advise(kernel, site, count);
        g_autofree char *text = advice.text;
        const uint64_t after = text ? cost_after(count, advice.run) : UINT64_MAX;
        if (after >= count->figure[BC_COST])
            continue;
        const bool counted = !count->unsure && !count->unknown && !site->inexact;
        json_t *fix =
            json_pack("{s:o, s:s, s:o}", "array",
                      bc_json_text(site->array.name ? site->array.name : "global memory"), "space",
                      "global", "site", bc_json_text(site->name ? site->name : ""));
        bc_set_place(fix, site->place);
        if (site->has_pc)
            bc_set_pc(fix, site->pc);
        json_object_set_new(fix, "candidates",
                            json_pack("[{s:s, s:s, s:i, s:o, s:o, s:o}]", "kind", advice.kind,
                                      "code", text, "bytes_added", 0, "cost_before",
                                      bc_json_count(count->figure[BC_COST], counted), "cost_after",
                                      bc_json_count(after, counted), "excess_after",
                                      bc_json_count(after - count->figure[BC_IDEAL], counted)));
        json_array_append_new(fixes, fix);
    }
}
