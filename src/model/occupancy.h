/* How many blocks fit on one multiprocessor. */
#ifndef BC_MODEL_OCCUPANCY_H
#define BC_MODEL_OCCUPANCY_H

#include "model/arch.h"

struct bc_footprint {
    uint64_t threads, shared_bytes;
    uint32_t registers; /* per thread; 0 if not known */
};

struct bc_occupancy {
    uint64_t blocks;
    double share;        /* of the warp slots */
    const char *limiter; /* NULL if the architecture's limits are not known */
};

struct bc_occupancy bc_occupancy_of(const struct bc_target *target, struct bc_footprint footprint);

#endif
