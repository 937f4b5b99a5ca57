/* Floating-point operations on one lane, bit for bit as the hardware does them. */
#ifndef BC_SASS_REAL_H
#define BC_SASS_REAL_H

#include <stdint.h>

enum bc_real_operation {
    BC_REAL_ADD,
    BC_REAL_MULTIPLY,
    BC_REAL_FUSED,
    BC_REAL_MINIMUM,
    BC_REAL_MAXIMUM,
    BC_REAL_CONVERT,
    BC_REAL_ROUND,
    BC_REAL_RECIPROCAL,
    BC_REAL_RECIPROCAL_ROOT,
    BC_REAL_FROM_INTEGER,
    BC_REAL_TO_INTEGER,
    BC_REAL_COMPARE,      /* `detail` has a bit each for less, equal, greater and unordered */
    BC_REAL_EASY_QUOTIENT /* can a / b do without the slow path? */
};

/* How an operation is done, packed into an instruction's `index`. */
union bc_real_mode {
    struct {
        unsigned operation : 4;
        unsigned rounding : 2; /* to nearest, down, up, towards zero */
        unsigned from_double : 1, to_double : 1;
        unsigned flushes : 1, saturates : 1, is_signed : 1;
        unsigned detail : 8; /* or an integer's width */
    };
    uint32_t index;
};

uint64_t bc_real_lane(uint64_t a, uint64_t b, uint64_t c, uint32_t index);
/* The encoding of the nearest number with 16, 32 or 64 bits. */
uint64_t bc_real_bits(double value, uint32_t bits);

#endif
