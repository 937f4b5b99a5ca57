/* Whether a patch helps, by the machine code before and after it. */
#ifndef BC_FIX_JUDGE_H
#define BC_FIX_JUDGE_H

#include "result/result.h"

/* A multiprocessor issues this many instructions in the time of one wavefront. */
enum { BC_ISSUE_WIDTH = 4 };

/* Sums over the results of a kernel. What is not known counts with the requests that were seen. */
struct bc_code_cost {
    uint64_t instructions; /* 0 if not known */
    uint64_t wavefronts, excess, shared_requests, local_requests, resident_blocks;
    bool is_unsure; /* of the number of shared requests */
};

void bc_add_code_cost(struct bc_code_cost *cost, const GPtrArray *results);
/* The same for the requests to one shared array. */
struct bc_code_cost bc_array_cost(const struct bc_result *result, const char *array);
/* The wavefronts after a patch. If one side was followed much farther than the other, they are
 * scaled to as many requests as there were before. */
uint64_t bc_comparable_wavefronts(const struct bc_code_cost *before,
                                  const struct bc_code_cost *after);
bool bc_is_bound_by_issue(const struct bc_code_cost *cost);
/* Is most of an array's excess at sites whose mean request costs at most two thirds of the worst?
 * So it is in a tree, whose stride doubles with each step. */
bool bc_has_changing_conflicts(const struct bc_result *result, const char *array);
/* A rough time, good for ranking versions of one kernel. */
uint64_t bc_code_time(const struct bc_code_cost *cost);
/* Why the patched code is no better, or NULL. */
const char *bc_why_no_better(const struct bc_code_cost *before, const struct bc_code_cost *after);
/* Does a cost fall by enough to make up for a lower occupancy? */
bool bc_is_worth_occupancy(uint64_t before, uint64_t after);

#endif
