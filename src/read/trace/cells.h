/* The cells of one line of a table. */
#ifndef BC_READ_TRACE_CELLS_H
#define BC_READ_TRACE_CELLS_H

#include "read/trace/trace.h"

enum { BC_MAX_CELLS = 256 };

struct bc_cells {
    size_t count;
    struct bc_span cell[BC_MAX_CELLS + 1]; /* the last stays empty */
    bool quoted;                           /* the cells are in `unquoted`, not in the line */
    struct bc_text unquoted;
    size_t rows;
};

bool bc_cells_split_quoted(struct bc_span line, char separator, struct bc_cells *cells);
bool bc_cells_are_empty(const struct bc_cells *cells);
/* A data frame may write 128 as "128.0". */
struct bc_span bc_cell_digits(struct bc_span cell);

/* False if its quotes are wrong. */
BC_INLINE bool bc_cells_split(struct bc_span line, char separator, struct bc_cells *cells)
{
    const char *start = line.at;
    size_t count = 0;
    for (size_t done = 0; done < bc_span_size(line); done += 64) {
        const char *window = line.at + done;
        BC_EACH_BIT (at, bc_bytes_among(window, '"', '"', (uint8_t)separator) &
                             bc_ones(bc_span_size(line) - done)) {
            if (window[at] == '"')
                return bc_cells_split_quoted(line, separator, cells);
            cells->cell[MIN(count, BC_MAX_CELLS - 1)] = (struct bc_span){start, window + at};
            count++;
            start = window + at + 1;
        }
    }
    cells->cell[MIN(count, BC_MAX_CELLS - 1)] = (struct bc_span){start, line.end};
    cells->count = count + 1;
    cells->quoted = false;
    return true;
}

/* Without blanks around it, nor the no-break spaces that web pages leave. */
BC_INLINE struct bc_span bc_cell_trim(struct bc_span cell)
{
    cell = bc_span_trim(cell);
    while (G_UNLIKELY(bc_span_starts(cell, "\xc2\xa0")))
        cell = bc_span_trim((struct bc_span){cell.at + 2, cell.end});
    while (G_UNLIKELY(bc_span_size(cell) >= 2 && !memcmp(cell.end - 2, "\xc2\xa0", 2)))
        cell = bc_span_trim((struct bc_span){cell.at, cell.end - 2});
    return cell;
}

#endif
