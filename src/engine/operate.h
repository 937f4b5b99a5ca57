/* Operations on values. Each returns a new reference and borrows its operands. */
#ifndef BC_ENGINE_OPERATE_H
#define BC_ENGINE_OPERATE_H

#include "engine/value.h"

/* Lanes whose result is undefined, and why. */
struct bc_undefined {
    uint64_t lanes;
    enum bc_fault fault;
};

/* The lanes of any BC_LANE_WISE operation, at the origin of the box. */
void bc_operate_lanes(const struct bc_domain *domain, const struct bc_instruction *in,
                      const struct bc_value *const operand[3], struct bc_value *out,
                      struct bc_undefined *undefined);
/* The strides of a binary operation on known mutable values, which it may change; the box may
 * shrink. */
void bc_operate_strides(struct bc_domain *domain, const struct bc_instruction *in,
                        struct bc_value *a, struct bc_value *b, struct bc_value *out);
/* A binary operation on mutable values, which it may change, of which one has unknown lanes. */
struct bc_value *bc_operate_unknown(struct bc_domain *domain, const struct bc_instruction *in,
                                    struct bc_value *a, struct bc_value *b);
/* The same for one lane, whose group is left to the caller. */
struct bc_lane bc_operate_on_lane(struct bc_domain *domain, const struct bc_instruction *in,
                                  struct bc_lane a, struct bc_lane b);
struct bc_param_dependence bc_dependence_of(const struct bc_domain *domain, enum bc_op op,
                                            const struct bc_value *a, const struct bc_value *b);
/* The lanes whose lowest bit is set. */
uint64_t bc_true_lanes(const struct bc_domain *domain, const struct bc_value *value);

/* Two candidates for a value. A lane in both masks may have either. */
struct bc_choice {
    struct bc_value *value[2];
    uint64_t lanes[2];
    /* Lanes that agree on this make the same choice. If it is NULL, all do or none, by `together`.
     */
    const struct bc_value *decider;
    bool together;
    bool widens; /* a range that grows becomes unbounded, so that loops reach a fixpoint */
    uint32_t reason;
};
/* The narrowest range that covers both. */
struct bc_lane bc_hull(struct bc_lane a, struct bc_lane b, uint32_t bits, bool widens);
struct bc_value *bc_choose(struct bc_domain *domain, const struct bc_choice *choice, uint32_t bits);

#endif
