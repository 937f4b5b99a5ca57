/* Putting warp requests together from rows that each hold one thread's access. */
#ifndef BC_READ_TRACE_ROWS_H
#define BC_READ_TRACE_ROWS_H

#include "read/trace/trace.h"

struct bc_row_site {
    char *name;
    struct bc_kind kind;
    uint64_t first; /* the time of its first row; 0 until that is committed */
    /* Its index in the sums that it was last counted in, which are known by their thread and
     * serial. */
    const struct bc_scanner *scanner;
    uint32_t serial, index;
};

/* Rows on consecutive lines that differ only in their address and in that their thread rises by
 * one. The threads lie in one group. */
struct bc_rows {
    struct bc_row_site *site;
    uint64_t seq;
    uint32_t block, thread;
    uint32_t line; /* in its chunk */
    uint32_t count;
    uint64_t address[];
};

/* A chunk's rows follow each other in memory. */
static inline struct bc_rows *bc_rows_after(const struct bc_rows *rows)
{
    return (struct bc_rows *)(rows->address + rows->count);
}

struct bc_assembly;

/* `warp_sizes` are those of the targets, added up. */
struct bc_assembly *bc_assembly_new(uint32_t warp_sizes, bool has_seq);
/* A group is as many threads as the widest warp has. */
uint32_t bc_assembly_group(const struct bc_assembly *assembly);
void bc_assembly_free(struct bc_assembly *assembly);
/* Takes the rows that the scanner's chunk left. Full warps are counted at once, and the others
 * when the file ends. */
void bc_assembly_add(struct bc_assembly *assembly, struct bc_scanner *scanner);

#endif
