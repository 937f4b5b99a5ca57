/* Our table form: CSV or TSV with a header, one thread's access a row. */
#include "read/trace/table.h"

#include "read/trace/forms.h"

enum { MAX_TITLE_LINES = 64 };

#define COLUMN_NAME(name, text) text,
const char *const bc_column_names[] = {BC_COLUMNS(COLUMN_NAME)};

enum bc_column bc_column_named(struct bc_span cell)
{
    enum bc_column column = 0;
    cell = bc_cell_trim(cell);
    while (column < BC_COLUMN_COUNT &&
           (bc_span_size(cell) != strlen(bc_column_names[column]) ||
            g_ascii_strncasecmp(cell.at, bc_column_names[column], bc_span_size(cell)) != 0))
        column++;
    return column;
}

/* Leaves the header's cells in `cells`. */
static bool read_header(struct bc_span line, struct bc_table_header *header, struct bc_cells *cells)
{
    for (const char *separator = ",\t;|"; *separator; separator++) {
        if (!bc_cells_split(line, *separator, cells) || cells->count > BC_MAX_CELLS)
            continue;
        *header = (struct bc_table_header){.separator = *separator, .cells = cells->count};
        for (enum bc_column column = 0; column < BC_COLUMN_COUNT; column++)
            header->position[column] = BC_MAX_CELLS;
        for (size_t i = 0; i < cells->count; i++) {
            const enum bc_column column = bc_column_named(cells->cell[i]);
            if (column < BC_COLUMN_COUNT && header->position[column] < BC_MAX_CELLS)
                header->repeated = bc_column_names[column];
            else if (column < BC_COLUMN_COUNT)
                header->position[column] = i;
        }
        if (header->position[BC_COLUMN_THREAD] < BC_MAX_CELLS &&
            header->position[BC_COLUMN_ADDRESS] < BC_MAX_CELLS)
            return true;
    }
    return false;
}

static bool find_header(struct bc_chunk *chunk, struct bc_table_header *header,
                        struct bc_cells *cells)
{
    while (chunk->lines < MAX_TITLE_LINES && bc_chunk_next_line(chunk))
        if (read_header(chunk->line, header, cells))
            return true;
    return false;
}

/* C has lists of names too, so the header must be the first line or have a number below it. */
static bool recognises(struct bc_span head, const char *name)
{
    struct bc_chunk chunk = {.rest = head};
    struct bc_table_header header = {0};
    struct bc_cells cells = {0};
    bool known = find_header(&chunk, &header, &cells);
    if (known &&
        (chunk.lines > 1 || bc_span_find(chunk.line, "(") || bc_span_find(chunk.line, "/"))) {
        uint64_t thread = 0;
        while (bc_chunk_next_line(&chunk) && bc_cells_split(chunk.line, header.separator, &cells) &&
               bc_cells_are_empty(&cells))
            ;
        known = header.position[BC_COLUMN_THREAD] < cells.count &&
                bc_number(bc_cell_digits(cells.cell[header.position[BC_COLUMN_THREAD]]), &thread);
    }
    bc_text_clear(&cells.unquoted);
    return known || g_str_has_suffix(name, ".csv") || g_str_has_suffix(name, ".tsv");
}

static void free_site(gpointer site)
{
    g_free(((struct bc_row_site *)site)->name);
    g_free(site);
}

static void free_table(gpointer data)
{
    struct bc_table *table = data;
    g_hash_table_unref(table->sites);
    bc_assembly_free(table->assembly);
    g_free(table);
}

/* A misspelt column would silently leave its default in force. */
static bool check_unknown_columns(struct bc_chunk *chunk, const struct bc_table_header *header,
                                  const struct bc_cells *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        const struct bc_span cell = bc_cell_trim(cells->cell[i]);
        g_autofree char *word = g_ascii_strdown(cell.at, (gssize)bc_span_size(cell));
        struct bc_speller speller = {.word = word};
        for (enum bc_column column = 0; column < BC_COLUMN_COUNT; column++)
            if (header->position[column] == BC_MAX_CELLS && *word == *bc_column_names[column])
                bc_speller_offer(&speller, bc_column_names[column]);
        if (bc_column_named(cell) == BC_COLUMN_COUNT && *bc_speller_hint(&speller))
            return bc_chunk_reject(chunk, cells->quoted ? NULL : cell.at, "unknown column '%.*s'%s",
                                   BC_SHOWN(cell), speller.hint);
    }
    return true;
}

static const char *const defaults[] = {
    [BC_COLUMN_SPACE] = "shared", [BC_COLUMN_OP] = "load", [BC_COLUMN_BYTES] = "4"};

static bool open_table(struct bc_trace_file *file, struct bc_chunk *first)
{

    struct bc_table_header header = {0};
    struct bc_cells cells = {0};
    bool valid = find_header(first, &header, &cells) ||
                 bc_damage_add(&first->damage, BANKCHECK_INPUT, 1,
                               "expected a header with the columns 'thread' and 'address', apart "
                               "by commas, tabs, semicolons or bars");
    valid = valid && check_unknown_columns(first, &header, &cells);
    bc_text_clear(&cells.unquoted);
    if (!valid)
        return false;
    if (header.repeated)
        return bc_chunk_reject(first, NULL, "the column '%s' is there twice", header.repeated);
    bc_form_start(file);
    for (enum bc_column column = BC_COLUMN_SPACE; column <= BC_COLUMN_BYTES; column++)
        if (header.position[column] == BC_MAX_CELLS)
            bc_assume(&file->kernel->about.notes, "%s is %s, as the table has no such column",
                      bc_column_names[column], defaults[column]);
    const struct bc_table table = {
        .header = header,
        .sites = bc_memo_new(free_site),
        .assembly = bc_assembly_new(file->kernel->sums->warp_sizes,
                                    header.position[BC_COLUMN_SEQ] < BC_MAX_CELLS)};
    file->state = g_memdup2(&table, sizeof table);
    file->indivisible = true;
    return true;
}

static void note_empty_cells(struct bc_trace_file *file)
{
    const struct bc_table *table = file->state;
    for (enum bc_column column = BC_COLUMN_SPACE; column <= BC_COLUMN_BYTES; column++)
        if (table->lacks[column] && table->header.position[column] != BC_MAX_CELLS)
            bc_assume(&file->kernel->about.notes, "%s is %s where its cell is empty",
                      bc_column_names[column], defaults[column]);
}

static void commit(struct bc_scanner *scanner)
{
    bc_assembly_add(((struct bc_table *)scanner->file->state)->assembly, scanner);
    if (scanner->chunk->ends_file)
        note_empty_cells(scanner->file);
}

const struct bc_trace_format bc_table_format = {.name = "csv",
                                                .recognises = recognises,
                                                .open = open_table,
                                                .parse = bc_table_parse,
                                                .commit = commit,
                                                .free_state = free_table};
