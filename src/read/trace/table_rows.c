/* The rows of a table, from text to numbers. */
#include "read/trace/forms.h"
#include "read/trace/table.h"
#include "read/trace/table_frame.h"

/* The cells that make a site, as some rows spell them. */
struct spelling {
    struct bc_row_site *site;
    struct spelling *next; /* the other one that followed it last */
    struct bc_span cell[BC_COLUMN_BYTES + 1];
    char text[]; /* of those, and a margin */
};

/* What parsing one chunk needs. */
struct reading {
    struct bc_scanner *scanner;
    const struct bc_table_header *header;
    GHashTable *spellings; /* by their text */
    struct spelling *last;
    uint32_t group; /* in threads */
    struct bc_cells cells;
    struct bc_text key;
};

BC_INLINE struct bc_span cell_of(const struct reading *reading, enum bc_column column)
{
    return reading->cells.cell[reading->header->position[column]];
}

static struct bc_row_site *learn_site(struct reading *reading)
{
    struct bc_trace_file *file = reading->scanner->file;
    struct bc_table *table = file->state;
    struct bc_row_site site = {.kind = {BC_SHARED, BC_LOAD, 4}};
    const struct bc_kind_text text = {bc_cell_trim(cell_of(reading, BC_COLUMN_SPACE)),
                                      bc_cell_trim(cell_of(reading, BC_COLUMN_OP)),
                                      bc_cell_digits(cell_of(reading, BC_COLUMN_BYTES))};
    if (!bc_read_kind(reading->scanner->chunk, text, !reading->cells.quoted, &site.kind))
        return NULL;
    g_autofree char *name = bc_site_name(bc_cell_trim(cell_of(reading, BC_COLUMN_SITE)), site.kind);
    g_autofree char *key =
        g_strdup_printf("%d %d %u %s", site.kind.space, site.kind.op, site.kind.bytes, name);
    BC_HOLD_TO_END_OF_SCOPE(&file->lock);
    table->lacks[BC_COLUMN_SPACE] |= bc_span_empty(text.space);
    table->lacks[BC_COLUMN_OP] |= bc_span_empty(text.op);
    table->lacks[BC_COLUMN_BYTES] |= bc_span_empty(text.bytes) && site.kind.bytes == 4;
    struct bc_row_site *kept = bc_memo_find(table->sites, key, strlen(key));
    if (!kept && g_hash_table_size(table->sites) == BC_MAX_SITES) {
        bc_damage_add(&reading->scanner->chunk->damage, BANKCHECK_LIMIT, 1, BC_TOO_MANY_SITES);
        return NULL;
    }
    if (!kept) {
        site.name = g_steal_pointer(&name);
        kept = g_memdup2(&site, sizeof site);
        bc_memo_keep(table->sites, key, strlen(key), kept);
    }

    return kept;
}

static struct spelling *find_spelling(struct reading *reading)
{
    struct bc_text *key = &reading->key;
    key->size = 0;
    for (enum bc_column column = BC_COLUMN_SITE; column <= BC_COLUMN_BYTES; column++) {
        const struct bc_span cell = cell_of(reading, column);
        bc_text_append(key, cell.at, bc_span_size(cell));
        bc_text_append(key, "\n", 1);
    }
    struct spelling *spelling = bc_memo_find(reading->spellings, key->bytes, key->size);
    struct bc_row_site *site = spelling ? NULL : learn_site(reading);
    if (!site)
        return spelling;
    spelling = g_malloc0(sizeof *spelling + key->size + sizeof(bc_bytes));
    spelling->site = site;
    spelling->next = spelling;
    memcpy(spelling->text, key->bytes, key->size);
    struct bc_span rest = {spelling->text, spelling->text + key->size};
    for (enum bc_column column = BC_COLUMN_SITE; column <= BC_COLUMN_BYTES; column++)
        spelling->cell[column] = bc_span_cut(&rest, '\n');
    bc_memo_keep(reading->spellings, key->bytes, key->size, spelling);
    return spelling;
}

BC_INLINE bool is_spelt(const struct reading *reading, const struct spelling *spelling)
{
#pragma GCC unroll 4
    for (enum bc_column column = BC_COLUMN_SITE; column <= BC_COLUMN_BYTES; column++)
        if (reading->header->position[column] != BC_MAX_CELLS &&
            !bc_spans_equal(cell_of(reading, column), spelling->cell[column]))
            return false;
    return true;
}

/* Rows come warp by warp, at one site, or thread by thread, with the sites in turn. */
BC_INLINE struct bc_row_site *site_of(struct reading *reading)
{
    struct spelling *last = reading->last;
    if (last && is_spelt(reading, last))
        return last->site;
    reading->last = last && is_spelt(reading, last->next) ? last->next : find_spelling(reading);
    if (last && reading->last)
        last->next = reading->last;
    return reading->last ? reading->last->site : NULL;
}

/* printf writes a null pointer in words. */
static bool read_unusual_number(struct bc_span cell, uint64_t *value)
{
    *value = 0;
    return bc_span_is(bc_cell_trim(cell), "(nil)") || bc_number(bc_cell_digits(cell), value);
}

/* A spreadsheet's errors, such as #REF! and #N/A, start like comments. */
static bool is_comment(const struct reading *reading)
{
    struct bc_span line = reading->scanner->chunk->line;
    if (!bc_span_skip(&line, "#"))
        return false;
    const struct bc_span first = bc_span_cut(&line, reading->header->separator);
    if (bc_span_empty(line) || bc_span_empty(first) || bc_span_find(first, " "))
        return true;
    return first.end[-1] != '!' && first.end[-1] != '?' && !bc_span_is(first, "N/A");
}

/* Rows that are passed over: empty ones, comments, and the header of a table that was appended. */
static bool holds_nothing(const struct reading *reading)
{
    const struct bc_cells *cells = &reading->cells;
    bool is_header = cells->count == reading->header->cells;
    for (enum bc_column column = 0; is_header && column < BC_COLUMN_COUNT; column++)
        is_header = reading->header->position[column] == BC_MAX_CELLS ||
                    bc_column_named(cell_of(reading, column)) == column;
    return is_header || bc_cells_are_empty(cells) || is_comment(reading);
}

BC_INLINE bool read_number(struct reading *reading, enum bc_column column, uint64_t most,
                           uint64_t *value)
{
    const struct bc_span cell = cell_of(reading, column);
    *value = 0;
    if (reading->header->position[column] == BC_MAX_CELLS ||
        ((bc_number(cell, value) || read_unusual_number(cell, value)) && *value <= most))
        return true;
    return !holds_nothing(reading) &&
           bc_chunk_reject(reading->scanner->chunk, reading->cells.quoted ? NULL : cell.at,
                           "the %s '%.*s' is no plain decimal or 0x number below 2^%u",
                           bc_column_names[column], BC_SHOWN(bc_cell_trim(cell)), bc_length(most));
}

/* Spreadsheets add empty cells at the end of a row, and drop them. */
static bool mend_length(struct reading *reading)
{
    struct bc_cells *cells = &reading->cells;
    const struct bc_table_header *header = reading->header;
    bool fits = cells->count <= BC_MAX_CELLS;
    for (size_t i = header->cells; fits && i < cells->count; i++)
        fits = bc_span_empty(bc_cell_trim(cells->cell[i]));
    for (enum bc_column column = 0; column < BC_COLUMN_COUNT; column++)
        fits &= header->position[column] == BC_MAX_CELLS || header->position[column] < cells->count;
    return fits ||
           (!holds_nothing(reading) && bc_chunk_reject(reading->scanner->chunk, NULL,
                                                       "the row has %zu cells, and the header %zu",
                                                       cells->count, header->cells));
}

BC_INLINE bool read_row(struct reading *reading, struct bc_rows *row)
{
    struct bc_chunk *chunk = reading->scanner->chunk;
    struct bc_span line = chunk->line;
    line.end -= line.end > line.at && line.end[-1] == '\r';
    /* The name of a site may start with a # too. */
    if (G_UNLIKELY(*line.at == '#') && reading->header->position[BC_COLUMN_SITE] &&
        is_comment(reading))
        return false;
    if (!bc_cells_split(line, reading->header->separator, &reading->cells))
        return !is_comment(reading) &&
               bc_chunk_reject(chunk, NULL, "a quote is misplaced, or does not end on its line");
    uint64_t thread = 0;
    uint64_t block = 0;
    if ((reading->cells.count != reading->header->cells && !mend_length(reading)) ||
        !read_number(reading, BC_COLUMN_THREAD, UINT32_MAX, &thread) ||
        !read_number(reading, BC_COLUMN_ADDRESS, UINT64_MAX, row->address) ||
        !read_number(reading, BC_COLUMN_BLOCK, UINT32_MAX, &block) ||
        !read_number(reading, BC_COLUMN_SEQ, UINT64_MAX, &row->seq))
        return false;
    row->thread = (uint32_t)thread;
    row->block = (uint32_t)block;
    row->line = (uint32_t)chunk->lines;
    row->count = 1;
    row->site = site_of(reading);
    return row->site != NULL;
}

/* The chunk's next lines, by their starts. */
struct lines {
    const char *const *next, *const *end;
    const char *start[BC_BATCH_STARTS];
};

BC_INLINE bool has_lines(struct lines *lines, struct bc_span rest)
{
    if (G_UNLIKELY(lines->next == lines->end)) {
        lines->next = lines->start;
        lines->end = lines->start + bc_find_lines(rest, lines->start);
    }
    return lines->next < lines->end;
}

BC_INLINE bool next_line(struct bc_chunk *chunk, struct lines *lines)
{
    if (!has_lines(lines, chunk->rest))
        return bc_chunk_next_line(chunk);
    chunk->line = (struct bc_span){lines->next[0], lines->next[1] - 1};
    chunk->rest.at = *++lines->next;
    chunk->lines++;
    return true;
}

/* Reads rows for as long as they have the frame of the one just read, which is `rows`. Returns the
 * last that it has filled in. */
BC_INLINE struct bc_rows *read_alike(struct reading *reading, struct lines *lines,
                                     struct bc_rows *rows)
{
    struct bc_chunk *chunk = reading->scanner->chunk;
    struct bc_frame frame;
    if (!bc_find_frame(&frame, chunk->line, cell_of(reading, BC_COLUMN_THREAD),
                       cell_of(reading, BC_COLUMN_ADDRESS)))
        return rows;
    const char *const *start = lines->next;
    const uint32_t last_lane = reading->group - 1;
    struct bc_thread_counter counter = {rows->thread, UINT64_MAX};
    uint32_t count = 1;
    for (; start < lines->end; start++) {
        const uint64_t next = counter.thread + 1;
        struct bc_span digits;
        uint64_t address = 0;
        if (!bc_read_framed(&frame, (struct bc_span){start[0], start[1] - 1}, &digits, &address) ||
            !bc_read_thread(&counter, digits))
            break;
        if (G_UNLIKELY(counter.thread != next || !(next & last_lane))) {
            rows->count = count;
            struct bc_rows later = *rows;
            later.thread = (uint32_t)counter.thread;
            later.line += count;
            *(rows = bc_rows_after(rows)) = later;
            count = 0;
        }
        rows->address[count++] = address;
    }
    rows->count = count;
    chunk->rest.at = start > lines->next ? *start : chunk->rest.at;
    chunk->lines += (uint64_t)(start - lines->next);
    lines->next = start;
    return rows;
}

BC_VECTORISED static void read_table_rows(struct reading *reading)
{
    struct bc_chunk *chunk = reading->scanner->chunk;
    /* Room that is never touched costs less than counting the lines. */
    const size_t most = bc_span_size(chunk->rest) / strlen("0,0\n") + 2;
    if (!chunk->left)
        chunk->left = g_array_new(FALSE, FALSE, 1);
    g_array_set_size(chunk->left, (guint)(most * (sizeof(struct bc_rows) + sizeof(uint64_t))));
    struct bc_rows *next = (struct bc_rows *)chunk->left->data;
    const struct bc_row_site *last_site = NULL;
    bool were_alike = true;
    struct lines lines;
    lines.next = lines.end = lines.start;
    while (next_line(chunk, &lines)) {
        if (!read_row(reading, next))
            continue;
        const uint64_t line = chunk->lines;
        if (!reading->cells.quoted && (were_alike || next->site == last_site))
            next = read_alike(reading, &lines, next);
        were_alike = chunk->lines > line;
        last_site = next->site;
        next = bc_rows_after(next);
    }
    g_array_set_size(chunk->left, (guint)((char *)next - chunk->left->data));
}

void bc_table_parse(struct bc_scanner *scanner)
{
    const struct bc_table *table = scanner->file->state;
    struct reading reading = {.scanner = scanner,
                              .header = &table->header,
                              .group = bc_assembly_group(table->assembly),
                              .spellings = bc_scanner_sums(scanner, scanner->file->kernel)->memo};
    for (size_t i = 0; i <= BC_MAX_CELLS; i++)
        reading.cells.cell[i] = (struct bc_span){scanner->chunk->start, scanner->chunk->start};
    read_table_rows(&reading);
    bc_text_clear(&reading.cells.unquoted);
    bc_text_clear(&reading.key);
}
