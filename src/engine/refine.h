/* A second look at a launch whose warps pass values to each other. */
#ifndef BC_ENGINE_REFINE_H
#define BC_ENGINE_REFINE_H

#include "engine/counts.h"
#include "ir/cfg.h"

/* Does the slice for warps that run alone hold values which running them together may tell? */
bool bc_may_refine(const struct bc_cfg *cfg);
/* Replaces what is open in `counts` by what runs of whole blocks find. */
void bc_refine(const struct bc_cfg *cfg, const struct bc_launch *launch,
               const struct bc_engine_options *options, struct bc_counts counts);

enum bc_refined {
    BC_ALL_REFINED,
    BC_SOME_LEFT_OPEN,
    BC_NOTHING_PASSED, /* between the warps of the first box, so it did not go on */
};

/* The same, before the warps have been run alone. */
enum bc_refined bc_refine_first(const struct bc_cfg *cfg, const struct bc_launch *launch,
                                const struct bc_engine_options *options, struct bc_counts counts);
/* Makes empty counts open throughout. */
void bc_open_all(const struct bc_program *program, struct bc_counts counts);
/* Replaces what is open in `counts` by what is `found`, as far as a `witness`, if there is one, has
 * found the same. */
void bc_adopt(const struct bc_program *program, struct bc_counts counts, struct bc_counts found,
              const struct bc_counts *witness);

#endif
