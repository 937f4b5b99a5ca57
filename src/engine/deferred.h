/* Addresses that are not affine under control flow that is, such as hashed indices. Instead of
 * shrinking the box to a point, such a value is deferred: it keeps the operations that make it, and
 * only those are repeated at each point when the request is counted. */
#ifndef BC_ENGINE_DEFERRED_H
#define BC_ENGINE_DEFERRED_H

#include "engine/operate.h"

enum { BC_MAX_DEFERRED_LENGTH = 96 };

/* Is the value a deferred expression over the dimensions that are open now? */
bool bc_is_deferred(const struct bc_domain *domain, const struct bc_value *value);
/* Is it sure that the active lanes agree at every point of the box? */
bool bc_stays_uniform(const struct bc_domain *domain, const struct bc_value *value);
/* The same for each set of active lanes that agree at the origin. */
bool bc_equal_lanes_stay_equal(const struct bc_domain *domain, const struct bc_value *value);
/* Could the operation be deferred? It must be defined at every point. */
bool bc_can_defer(const struct bc_domain *domain, const struct bc_instruction *in,
                  struct bc_value *const operand[3]);
struct bc_value *bc_defer(struct bc_domain *domain, const struct bc_instruction *in,
                          struct bc_value *const operand[3]);

/* A deferred expression in the order of its steps, with room for their results. */
struct bc_replay_steps {
    uint32_t count;
    struct bc_replay_step {
        const struct bc_value *source;
        const struct bc_value *operand[3];
        struct bc_value *result;
    } step[BC_MAX_DEFERRED_LENGTH];
};

void bc_replay_init(struct bc_replay_steps *steps, struct bc_domain *domain,
                    const struct bc_value *value);
void bc_replay_clear(struct bc_replay_steps *steps, struct bc_domain *domain);
/* The value's active lanes at a point of the box. */
const uint64_t *bc_replay_at(struct bc_replay_steps *steps, const struct bc_domain *domain,
                             const uint64_t point[BC_DIMS]);

#endif
