/* A new layout for an array: a one-to-one map of its byte offsets. */
#ifndef BC_MODEL_REMAP_H
#define BC_MODEL_REMAP_H

#include <stddef.h>

#include "base/bits.h"

enum { BC_OFFSET_BITS = 20, BC_PAD_TERMS = 2 };

struct bc_swizzle {
    uint32_t bits, base, shift; /* CuTe's B, M and S, on bytes */
};

/* A layout that an array has already: rows of `row` bytes that are `pitch` apart, or a swizzle. */
struct bc_prior {
    uint32_t pitch, row;
    struct bc_swizzle swizzle;
};

/* The prior layout is undone first. Of the three other parts, at most one is in use. */
struct bc_remap {
    struct bc_prior prior;
    /* pad_bytes are inserted after every pad_period[k] bytes that is not 0. */
    uint32_t pad_period[BC_PAD_TERMS], pad_bytes;
    /* Bit j of the offset flips the bits flips[j], which all lie below it. */
    uint32_t flips[BC_OFFSET_BITS];
    /* Each plane of rows * columns elements is transposed. */
    uint32_t rows, columns, element;
};

uint64_t bc_remap_offset(const struct bc_remap *remap, uint64_t offset);
/* The same for up to BC_MAX_LANES addresses in an array at `base`. */
void bc_remap_addresses(const struct bc_remap *remap, uint64_t base, const uint64_t *address,
                        uint64_t *moved, size_t count);
/* The bits of an offset that the map may flip. */
uint32_t bc_flipped_bits(const struct bc_remap *remap);
/* The bytes that an array of `bytes` needs under the map. */
uint64_t bc_remap_size(const struct bc_remap *remap, uint64_t bytes);

#endif
