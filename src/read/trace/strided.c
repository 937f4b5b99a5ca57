#include "read/trace/strided.h"

#include "base/array.h"

/* It takes the place of any other with the same hash. */
BC_INLINE struct bc_known_stride *find_stride(struct bc_known_strides *all, uint32_t serial,
                                              const struct bc_cost_model *model,
                                              const struct bc_strided *request)
{
    const uint64_t key =
        request->stride + ((uint64_t)request->mask << 32) + (uintptr_t)model * 1021;
    struct bc_known_stride *known = &all->stride[key * BC_MIXER >> (64 - BC_STRIDE_HASH_BITS)];
    if (G_UNLIKELY(known->model != model || known->stride != request->stride ||
                   known->mask != request->mask || known->serial != serial)) {
        known->model = model;
        known->stride = request->stride;
        known->mask = request->mask;
        known->serial = serial;
        known->costs = 0;
        memset(known->cost_at, 0, sizeof known->cost_at);
    }
    return known;
}

BC_INLINE uint8_t *cost_at(struct bc_known_stride *known, uint64_t base)
{
    return &known->cost_at[(base & (known->model->period - 1)) % BC_MAX_STRIDE_PERIOD];
}

/* Returns what belongs in `cost_at`, which is 0 if there is no room. */
static uint8_t keep_cost(struct bc_known_stride *known, const struct bc_cost *cost)
{
    uint32_t index = 0;
    while (index < known->costs && !bc_costs_equal(&known->cost[index], cost))
        index++;
    if (index == BC_COSTS_OF_A_STRIDE)
        return 0;
    known->cost[index] = *cost;
    known->costs = MAX(known->costs, index + 1);
    return (uint8_t)(index + 1);
}

__attribute__((noinline)) static void add_in_full(struct bc_tally *tally, uint32_t site,
                                                  struct bc_known_stride *known,
                                                  const struct bc_strided *strided,
                                                  const struct bc_position *position)
{
    const struct bc_cost_model *model = known->model;
    uint64_t address[BC_TRACED_LANES] = {0};
    bc_fill_strided(*strided, false, address);
    const struct bc_request request = {.mask = strided->mask, .address = address};
    if (model->period <= BC_MAX_STRIDE_PERIOD && request.mask & model->used) {
        struct bc_cost cost;
        bc_measure(model, &request, &cost);
        *cost_at(known, strided->base) = keep_cost(known, &cost);
        if (bc_tally_add_cost(tally, site, &cost, position))
            return;
    }
    bc_tally_add(tally, site, &request,
                 &(const struct bc_request_context){.weight = 1, .position = *position});
}

void bc_strided_add(struct bc_known_strides *all, struct bc_sums *sums,
                    const struct bc_traced_op *instruction, const struct bc_strided *request,
                    const struct bc_position *position)
{
    const uint32_t site = instruction->plain_site - 1;
    bc_sums_issue(sums, request->mask);
    BC_EACH_POINTER (struct bc_tally, tally, sums->tallies) {
        const struct bc_cost_model *model = bc_tallied_at(tally, site)->model;
        struct bc_known_stride *known = find_stride(all, sums->serial, model, request);
        const uint8_t number = *cost_at(known, request->base);
        if (!number || !bc_tally_add_cost(tally, site, &known->cost[number - 1], position))
            add_in_full(tally, site, known, request, position);
    }
}
