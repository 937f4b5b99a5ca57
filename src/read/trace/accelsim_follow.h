/* Where a warp's lines are together, each is first taken for the one that followed its predecessor
 * last time. If that holds, nothing has to be searched for, not even the line's end. */
#ifndef BC_READ_TRACE_ACCELSIM_FOLLOW_H
#define BC_READ_TRACE_ACCELSIM_FOLLOW_H

#include "read/trace/accelsim_known.h"

/* `last` is the line just read. Counts lines for as long as they are those that came after it
 * before, and returns the last of them. */
struct bc_known_line *bc_accelsim_follow(struct bc_accelsim_reading *reading,
                                         struct bc_known_line *last);

#endif
