/* From a kernel's run on one target to its result. */
#ifndef BC_RESULT_BUILD_H
#define BC_RESULT_BUILD_H

#include "result/result.h"

struct bc_result_options {
    enum bc_unit unit;
    uint32_t allowed; /* enum bc_check, for the whole launch */
    bool is_shard;
};

/* NULL, with the error, if a count is too large to write. */
struct bc_result *bc_build_result(const struct bc_kernel *kernel, const struct bc_run *run,
                                  const struct bc_result_options *options,
                                  struct bankcheck_error *error);

/* What a guess does to a site. */
struct bc_doubt {
    const char *reason; /* why it is not exact, or NULL */
    bool spares_proof;  /* what the first warp shows holds whatever was guessed */
};

/* For each site, whether its addresses or its lanes depend on the block's shape. To be freed. */
bool *bc_sites_by_block(const struct bc_program *program);

/* The last mean cost that was sampled, and its site. Start with zeros. */
struct bc_last_mean {
    const struct bc_tallied *of;
    double mean;
};

/* Its parts, in site.c and checks.c. */
void bc_build_site(struct bc_result *result, const struct bc_run *run, uint32_t index,
                   struct bc_doubt doubt, const struct bc_result_options *options,
                   struct bc_last_mean *last_mean);
void bc_check_run(struct bc_result *result, const struct bc_kernel *kernel,
                  const struct bc_run *run, const struct bc_result_options *options);
/* Records on a diagnostic that what is refused or incomplete is allowed to be. */
void bc_check_coverage(struct bc_result *result, const struct bc_result_options *options);

/* Notes where the verdicts differ between the lane counts of an architecture. The results are of
 * one kernel, with those of an architecture together. */
void bc_note_lane_dependence(struct bc_result *const *results, size_t count);

static inline uint32_t bc_order_of(const struct bc_run *run, uint32_t index,
                                   const struct bc_result_options *options)
{
    return options->is_shard && run->program ? index + 1 : 0;
}

#endif
