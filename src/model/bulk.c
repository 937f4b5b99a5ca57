/* TMA and the tensor cores, which walk whole rows of shared memory and so meet no conflict. The
 * address of such a request is the number of bytes that it moves. */
#include "model/rules.h"

void bc_measure_bulk(const struct bc_cost_model *model, const struct bc_request *request,
                     struct bc_cost *cost)
{
    const uint32_t lane = bc_lowest(request->mask) & 63;
    const bool is_known = !request->unknown_offset || !request->unknown_offset->group[lane];
    const uint32_t bytes = is_known ? (uint32_t)request->address[lane] : 0;
    /* The profiler counts wavefronts only for wgmma. */
    const uint32_t wavefronts =
        model->kind.op == BC_WGMMA ? (uint32_t)bc_divide_up(bytes, BC_BULK_CYCLE_BYTES) : 0;
    cost->counter[BC_COST] = cost->counter[BC_IDEAL] = cost->least = wavefronts;
    cost->counter[BC_BYTES_MOVED] = bytes;
    cost->ways = cost->least_ways = 1;
    cost->unknown = is_known ? 0 : 1U << BC_BYTES_MOVED;
}
