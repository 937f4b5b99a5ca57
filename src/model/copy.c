/* cp.async, whose cost in each space depends on the addresses in both. */
#include "model/rules.h"

void bc_measure_copy_shared(const struct bc_meter *meter, const struct bc_request *request,
                            struct bc_cost *cost)
{
    bc_measure_banks(meter, request, cost);
    const uint32_t least = cost->least;
    cost->figure[BC_COST] = bc_popcount(request->mask);
    bc_leave_open(cost, least, "the hardware may split this copy further");
}

void bc_measure_copy_global(const struct bc_meter *meter, const struct bc_request *request,
                            struct bc_cost *cost)
{
    const struct bc_request fetching = {.mask = request->mask & ~request->zero_filled,
                                        .address = request->address};
    bc_measure_units(meter, &fetching, cost);
    if (meter->kind.op == BC_COPY_CA)
        return;
    const uint32_t least = cost->least;
    cost->figure[BC_COST] = bc_popcount(fetching.mask);
    bc_leave_open(cost, least, "the hardware may fetch a sector of this copy twice");
}
