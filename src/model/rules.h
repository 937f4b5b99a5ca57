/* What the files of the model share. */
#ifndef BC_MODEL_RULES_H
#define BC_MODEL_RULES_H

#include <string.h>

#include "model/model.h"

bc_measure_fn bc_measure_banks, bc_measure_one_phase, bc_measure_units, bc_measure_spans;
bc_measure_fn bc_measure_one_word, bc_measure_transactions, bc_measure_local, bc_measure_constant,
    bc_measure_global_atomic, bc_measure_copy_shared, bc_measure_copy_global, bc_measure_bypass,
    bc_measure_bulk, bc_measure_bounds;

/* Addends from `first` to `last`. */
struct bc_addends {
    uint64_t first, step, last;
};

/* For bc_measure_spans, in one phase and with addends below a unit: the addends at which `lanes`
 * cost the least and the most. */
void bc_extreme_addends(const struct bc_cost_model *model, const uint64_t *address, uint64_t lanes,
                        struct bc_addends addends, uint64_t extremes[2]);

/* The distinct aligned pieces of 2^shift bytes that `lanes` touch. */
uint32_t bc_distinct(const uint64_t *address, uint64_t lanes, uint32_t shift);

/* The runs of neighbouring lanes that stay in one such piece. As many as there are pieces if no
 * piece is returned to. */
uint32_t bc_runs(const uint64_t *address, uint64_t lanes, uint32_t shift);

/* Lanes of a copy never share a destination, so each counts. */
uint32_t bc_most_in_a_bank(const struct bc_cost_model *model, const uint64_t *address,
                           uint64_t lanes);

/* A .cg copy has no phases, but is served line by line. */
static inline bool bc_goes_by_lines(const struct bc_cost_model *model,
                                    const struct bc_request *request)
{
    return model->kind.op == BC_COPY_CG && model->banks && request->partner;
}

/* For passes.c: these set the pass of each lane in one phase, and return how many there are. */
uint32_t bc_queue_by_bank(const struct bc_cost_model *model, const uint64_t *address,
                          uint64_t lanes, uint8_t *of_lane);
uint32_t bc_order_bypass(const struct bc_request *request, uint8_t *of_lane);
uint32_t bc_order_copy(const struct bc_cost_model *model, const struct bc_request *request,
                       uint64_t lanes, uint8_t *of_lane);

/* Makes the cost a range from `least` up, unless the two meet. */
static inline void bc_leave_open(struct bc_cost *cost, uint32_t least, const char *reason)
{
    cost->least = least;
    if (least == cost->counter[BC_COST])
        return;
    cost->unknown |= 1U << BC_COST | 1U << BC_BYTES_MOVED;
    cost->reason = reason;
}

#endif
