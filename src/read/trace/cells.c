#include "read/trace/cells.h"

#include <csv.h>

static void take_cell(void *text, size_t size, void *data)
{
    struct bc_cells *cells = data;
    const char *at = cells->unquoted.bytes + cells->unquoted.size;
    bc_text_append(&cells->unquoted, text, size);
    if (cells->count < BC_MAX_CELLS)
        cells->cell[cells->count] = (struct bc_span){at, at + size};
    cells->count++;
}

static void take_row(int terminator G_GNUC_UNUSED, void *cells)
{
    ((struct bc_cells *)cells)->rows++;
}
static int is_padding(unsigned char c) { return c == ' '; }

bool bc_cells_split_quoted(struct bc_span line, char separator, struct bc_cells *cells)
{
    struct csv_parser parser;
    cells->count = cells->rows = cells->unquoted.size = 0;
    cells->quoted = true;
    bc_text_reserve(&cells->unquoted, bc_span_size(line));
    csv_init(&parser, CSV_STRICT_FINI | CSV_STRICT);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, is_padding);
    const bool valid = csv_parse(&parser, line.at, bc_span_size(line), take_cell, take_row,
                                 cells) == bc_span_size(line) &&
                       csv_fini(&parser, take_cell, take_row, cells) == 0;
    csv_free(&parser);
    return valid && cells->rows == 1;
}

bool bc_cells_are_empty(const struct bc_cells *cells)
{
    for (size_t i = 0; i < MIN(cells->count, BC_MAX_CELLS); i++)
        if (!bc_span_empty(bc_cell_trim(cells->cell[i])))
            return false;
    return true;
}

struct bc_span bc_cell_digits(struct bc_span cell)
{
    cell = bc_cell_trim(cell);
    if (bc_span_size(cell) > 2 && !memcmp(cell.end - 2, ".0", 2))
        cell.end -= 2;
    return cell;
}
