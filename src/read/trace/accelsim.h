/* Accel-Sim's traces. accelsim.c reads the header and the markers of blocks and warps,
 * accelsim_line.c the instructions, and accelsim_access.c their addresses. The other accelsim_
 * files are short cuts for what repeats. */
#ifndef BC_READ_TRACE_ACCELSIM_H
#define BC_READ_TRACE_ACCELSIM_H

#include "read/trace/deltas.h"
#include "read/trace/machine.h"
#include "read/trace/repeats.h"

enum { BC_RAW_COLUMNS = 4 }; /* a block and a warp */
enum bc_address_mode { BC_EACH_ADDRESS, BC_BASE_AND_STRIDE, BC_BASE_AND_DELTAS };

struct bc_accelsim {
    /* From the header. */
    bool grouped;
    bool has_source_lines;
    bool lists_idle_lanes; /* the tracer of 2020 wrote addresses for predicated-off lanes too */
    bool ends_lines_in_space;
    uint32_t last_warp, last_warp_lanes;
    struct bc_windows windows;

    struct bc_position prescanned; /* the block and warp at the end of the chunks prescanned */
    int64_t owed;                  /* as in a chunk, at the end of those committed */
    bool closed, cut_short;
};

/* What parsing one chunk needs. */
struct bc_accelsim_reading {
    struct bc_scanner *scanner;
    struct bc_chunk *chunk;
    const struct bc_accelsim *trace;
    struct bc_sums *sums;
    struct bc_known *known;
    bool may_follow;     /* a warp's lines are together, and have the same prefix */
    uint32_t columns;    /* in the prefix of the last new line */
    size_t prefix_bytes; /* of the last line that was read by itself */
    struct bc_record record;
    struct bc_unknown_offset unknown_offset;
    struct bc_deltas deltas;
};

void bc_accelsim_reading_init(struct bc_accelsim_reading *reading, struct bc_scanner *scanner);
/* Notes that the line lacks what was `expected`. Returns false. */
bool bc_accelsim_reject(struct bc_accelsim_reading *reading, const char *where,
                        const char *expected);
/* Counts the access of the line just read, now or in bc_accelsim_settle. The record has its
 * position. */
void bc_accelsim_access(struct bc_accelsim_reading *reading, struct bc_traced_op *instruction,
                        uint32_t mask, const char *addresses, bool has_width);
void bc_accelsim_settle(struct bc_scanner *scanner);

/* Some builds of 2022 wrote 0 for every global address. */
BC_INLINE bool bc_accelsim_may_be_null(const struct bc_traced_op *instruction, uint64_t base)
{
    return !base && instruction->does.kind.space == BC_GLOBAL &&
           !bc_is_copy(instruction->does.kind.op);
}

/* Can strided.h take the request? A single lane needs no stride. */
BC_INLINE bool bc_accelsim_is_strided(const struct bc_accelsim_reading *reading,
                                      const struct bc_written_request *request)
{
    const bool is_single = !(request->mask & (request->mask - 1));
    return (request->mode == BC_BASE_AND_STRIDE ||
            (request->mode == BC_BASE_AND_DELTAS && is_single)) &&
           request->instruction->period && !reading->trace->lists_idle_lanes;
}

void bc_accelsim_parse(struct bc_scanner *scanner);
/* Reads a line that is no instruction. */
void bc_accelsim_marker(const struct bc_accelsim *trace, struct bc_chunk *chunk);

#endif
