/* Accel-Sim's traces. accelsim.c reads the header and the markers of blocks and warps, and
 * accelsim_line.c the instructions. */
#ifndef BC_TRACE_ACCELSIM_H
#define BC_TRACE_ACCELSIM_H

#include "trace/machine.h"

struct bc_accelsim {
    /* From the header. */
    bool grouped;
    bool has_source_lines;
    bool lists_idle_lanes; /* the tracer of 2020 wrote addresses for predicated-off lanes too */
    bool ends_lines_in_space;
    uint32_t last_warp, last_warp_lanes;
    struct bc_windows windows;

    struct bc_moment surveyed; /* the block and warp at the end of the chunks surveyed */
    int64_t owed;              /* as in a chunk, at the end of those settled */
    bool closed, cut_short;
};

void bc_accelsim_parse(struct bc_scanner *scanner);
/* Reads a line that is no instruction. */
void bc_accelsim_marker(const struct bc_accelsim *trace, struct bc_chunk *chunk);

#endif
