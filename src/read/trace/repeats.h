/* Real kernels make one request over and over, but for a shift that leaves its cost alone. Its
 * repeats are known by their text and only counted, to be parsed and measured later as one. */
#ifndef BC_READ_TRACE_REPEATS_H
#define BC_READ_TRACE_REPEATS_H

#include "read/trace/trace.h"

enum { BC_MAX_REPEATS = 1 << 13, BC_REPEAT_HASH_BITS = 15, BC_REPEAT_TRIES = 4 };

/* A request as a trace writes it: a base address, and text that gives the others from it. */
struct bc_written_request {
    struct bc_traced_op *instruction;
    uint32_t mask;
    uint32_t mode; /* how the format reads the text */
    uint64_t base;
    struct bc_span text;
};

struct bc_repeat {
    struct bc_written_request request; /* with the base of the earliest repeat */
    struct bc_position position;       /* of the same */
    uint64_t count;
    uint64_t bits_that_matter; /* of the base, to the cost */
    uint32_t digits;           /* with which the latest base was written */
};

struct bc_repeats {
    uint32_t count;
    struct bc_text text;
    uint16_t number[(1 << BC_REPEAT_HASH_BITS) + BC_REPEAT_TRIES]; /* by hash; plus 1 */
    struct bc_repeat repeat[BC_MAX_REPEATS];
};

struct bc_repeats *bc_repeats_new(void);
void bc_repeats_free(struct bc_repeats *repeats);
void bc_repeats_forget(struct bc_repeats *repeats);
/* Starts to count the repeats of a request, unless there is no room.  */
bool bc_repeats_keep(struct bc_repeats *repeats, const struct bc_written_request *request,
                     uint64_t bits_that_matter);

BC_INLINE size_t bc_repeat_hash(const struct bc_written_request *request, uint64_t bits_that_matter)
{
    const size_t size = bc_span_size(request->text);
    uint64_t start = 0;
    memcpy(&start, request->text.at, sizeof start);
    const uint64_t key = (start & bc_ones(8 * size)) * BC_MIXER +
                         (request->base & bits_that_matter) + ((uint64_t)request->mask << 12) +
                         (((uintptr_t)request->instruction + size) << 32);
    return (key ^ key >> 32) * 0xbf58476d1ce4e5b9 >> (64 - BC_REPEAT_HASH_BITS);
}

/* The kept request that differs only in other bits of its base, or NULL. */
BC_INLINE struct bc_repeat *bc_repeats_find(struct bc_repeats *repeats,
                                            const struct bc_written_request *request,
                                            uint64_t bits_that_matter)
{
    const uint16_t *number = &repeats->number[bc_repeat_hash(request, bits_that_matter)];
    for (size_t i = 0; i < BC_REPEAT_TRIES && number[i]; i++) {
        struct bc_repeat *repeat = &repeats->repeat[number[i] - 1];
        const struct bc_written_request *kept = &repeat->request;
        if (kept->instruction == request->instruction && kept->mask == request->mask &&
            kept->mode == request->mode && !((kept->base ^ request->base) & bits_that_matter) &&
            bc_spans_equal(kept->text, request->text))
            return repeat;
    }
    return NULL;
}

BC_INLINE void bc_repeat_count(struct bc_repeat *repeat, uint64_t base,
                               const struct bc_position *position)
{
    repeat->request.instruction->misses -= repeat->request.instruction->misses > 0;
    if (!repeat->count++ || bc_position_is_earlier(position, &repeat->position)) {
        repeat->position = *position;
        repeat->request.base = base;
    }
}

#endif
