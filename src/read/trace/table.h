/* Our table form. table.c reads the header and table_rows.c the rows, which rows.c puts together.
 */
#ifndef BC_READ_TRACE_TABLE_H
#define BC_READ_TRACE_TABLE_H

#include "read/trace/cells.h"
#include "read/trace/rows.h"

#define BC_COLUMNS(X)                                                                              \
    X(SITE, "site")                                                                                \
    X(SPACE, "space")                                                                              \
    X(OP, "op")                                                                                    \
    X(BYTES, "bytes") X(THREAD, "thread") X(ADDRESS, "address") X(BLOCK, "block") X(SEQ, "seq")
#define BC_COLUMN_ENUMERATOR(name, text) BC_COLUMN_##name,
enum bc_column { BC_COLUMNS(BC_COLUMN_ENUMERATOR) BC_COLUMN_COUNT };
extern const char *const bc_column_names[];

struct bc_table_header {
    char separator;
    size_t cells;
    size_t position[BC_COLUMN_COUNT]; /* BC_MAX_CELLS where there is no such column */
    const char *repeated;
};

struct bc_table {
    struct bc_table_header header;
    GHashTable *sites;           /* struct bc_row_site; guarded by the file's lock */
    bool lacks[BC_COLUMN_COUNT]; /* some row has left the default in force; guarded likewise */
    struct bc_assembly *assembly;
};

/* BC_COLUMN_COUNT if the cell names none. */
enum bc_column bc_column_named(struct bc_span cell);
void bc_table_parse(struct bc_scanner *scanner);

#endif
