/* Lines with a prefix come in no order that could be followed. But most of them only need counting,
 * which is done for many at a time, in steps with no branch that a processor can overlap. */
#ifndef BC_READ_TRACE_ACCELSIM_BATCH_H
#define BC_READ_TRACE_ACCELSIM_BATCH_H

#include "read/trace/accelsim_known.h"

struct bc_batch {
    uint32_t count, others;
    const char *start[BC_BATCH_STARTS];
    const char *pc[BC_BATCH_LINES];
    struct bc_known_line *known[BC_BATCH_LINES]; /* what each may be */
    uint16_t other[BC_BATCH_LINES];              /* the lines that are still to be read */
};

/* Takes the chunk's next lines, without moving past them, and counts those that it can. Returns
 * false if it found none. */
bool bc_accelsim_count_batch(struct bc_accelsim_reading *reading, struct bc_batch *batch);

#endif
