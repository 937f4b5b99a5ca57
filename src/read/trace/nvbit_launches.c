/* Another thread prints the records, so they may come before their LAUNCH line or after later
 * ones, and those lines may have been filtered out. */
#include "read/trace/nvbit.h"

/* A record that is more launches than this ahead of the LAUNCH lines is taken to have none. */
enum { MAX_LAUNCHES_AHEAD = 256 };

struct launch {
    struct bc_nvbit_launch_id id; /* first, as the key of a table */
    uint64_t offset;
    struct bc_traced_kernel *kernel;
    struct launch *earlier; /* with the same id, in a log of several runs */
};

static guint hash_id(gconstpointer key)
{
    const struct bc_nvbit_launch_id *id = key;
    return (guint)((id->context >> 4) * 31 + id->number);
}

static gboolean ids_equal(gconstpointer a, gconstpointer b)
{
    return !memcmp(a, b, sizeof(struct bc_nvbit_launch_id));
}

static void free_launches(gpointer latest)
{
    for (struct launch *launch = latest, *next; launch; launch = next) {
        next = launch->earlier;
        g_free(launch);
    }
}

struct bc_nvbit *bc_nvbit_new(void)
{
    struct bc_nvbit *log = g_new0(struct bc_nvbit, 1);
    log->launch_at = g_hash_table_new_full(hash_id, ids_equal, free_launches, NULL);
    log->provisional = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return log;
}

void bc_nvbit_free(gpointer data)
{
    struct bc_nvbit *log = data;
    g_hash_table_unref(log->launch_at);
    g_hash_table_unref(log->provisional);
    g_free(log);
}

const char *bc_nvbit_launch_in(const struct bc_nvbit *log, struct bc_span line)
{
    const bool found =
        log->is_old ? bc_span_pass(&line, "Kernel ")
                    : bc_span_pass(&line, " - LAUNCH - ") && bc_span_pass(&line, "Kernel name ");
    return found && bc_span_find(line, log->is_old ? " - grid size " : " - grid launch id ")
               ? line.at
               : NULL;
}

static uint64_t number_after(struct bc_span text, const char *label)
{
    uint64_t number = 0;
    return bc_span_pass(&text, label) && bc_take_decimal(&text, &number) ? number : 0;
}

static void shape_after(struct bc_span text, const char *label, uint32_t shape[3])
{
    if (!bc_span_pass(&text, label) || !bc_take_triple(&text, shape))
        memset(shape, 0, 3 * sizeof *shape);
}

/* Without a banner: NVBit 1.5 numbers its first LAUNCH line 1 and that launch's records 0. */
static bool ids_are_one_more(uint64_t first_id, struct bc_span after)
{
    const char *next_launch = bc_span_find(after, " - LAUNCH - ");
    bool has_lower = false;
    if (next_launch)
        after.end = next_launch;
    for (uint64_t id = 0;
         bc_span_pass(&after, "grid_launch_id ") && bc_take_decimal(&after, &id);) {
        if (id == first_id)
            return false;
        has_lower |= id + 1 == first_id;
    }
    return has_lower || first_id == 1;
}

static void add_launch(struct bc_trace_file *file, const struct bc_chunk *chunk,
                       struct bc_span line, const char *name_at)
{
    struct bc_nvbit *log = file->state;
    struct bc_span rest = {name_at, line.end};
    rest.at = bc_span_find(rest, log->is_old ? " - grid size " : " - grid launch id ");
    g_autofree char *name = bc_span_copy((struct bc_span){name_at, rest.at});
    struct bc_traced_launch launch = {
        .name = name,
        .registers = (uint32_t)MIN(number_after(rest, " - nregs "), UINT16_MAX),
        .shared_bytes = number_after(rest, " - shmem "),
        .id = log->is_old ? log->launches : number_after(rest, " - grid launch id "),
        .has_id = true,
        .offset = bc_chunk_offset(chunk, line.at)};
    shape_after(rest, " - grid size ", launch.shape.grid);
    shape_after(rest, " - block size ", launch.shape.block);
    if (!log->is_old) {
        if (log->ids == BC_IDS_UNDECIDED)
            log->ids = ids_are_one_more(launch.id, (struct bc_span){line.end, chunk->rest.end})
                           ? BC_IDS_ONE_MORE
                           : BC_IDS_EQUAL;
        launch.id -= log->ids == BC_IDS_ONE_MORE;
        if (!bc_span_pass(&line, BC_NVBIT_MARKER) ||
            !bc_number(bc_span_cut(&line, ' '), &launch.context))
            return;
    }
    log->launches = MAX(log->launches, launch.id + 1);
    struct launch kept = {
        {launch.context, launch.id}, launch.offset, bc_traces_launch(file, &launch), NULL};
    g_hash_table_steal_extended(log->launch_at, &kept, (gpointer *)&kept.earlier, NULL);
    g_hash_table_add(log->launch_at, g_memdup2(&kept, sizeof kept));
}

/* A web page or a word processor puts in no-break spaces and long dashes. */
static bool is_typeset_launch(struct bc_span line)
{
    return bc_span_pass(&line, "MEMTRACE:") && bc_span_find(line, "LAUNCH") &&
           (bc_span_find(line, "\u00a0") || bc_span_find(line, "\u2013") ||
            bc_span_find(line, "\u2014"));
}

/* "Kernel" is in every launch's line, and a K is rare elsewhere. */
void bc_nvbit_prescan(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    struct bc_nvbit *log = file->state;
    chunk->launches.before = log->launches;
    struct bc_span rest = chunk->rest;
    for (const char *found; (found = memchr(rest.at, 'K', bc_span_size(rest)));) {
        const char *before = bc_last_byte(rest.at, '\n', (size_t)(found - rest.at));
        rest.at = before ? before + 1 : rest.at;
        const struct bc_span line = bc_span_cut(&rest, '\n');
        const char *name = bc_nvbit_launch_in(log, line);
        if (name)
            add_launch(file, chunk, line, name);
        else if (is_typeset_launch(line))
            bc_damage_add(&chunk->damage, BANKCHECK_INPUT,
                          chunk->lines + bc_count_lines((struct bc_span){chunk->rest.at, line.at}) +
                              1,
                          "the line has typographic spaces or dashes; use the tool's own output");
    }
    chunk->launches.after = log->launches;
}

/* The latest launch with this id before `offset`, or else the first. */
static const struct launch *launch_for(const struct bc_nvbit *log, struct bc_nvbit_launch_id id,
                                       uint64_t offset)
{
    const struct launch *launch = g_hash_table_lookup(log->launch_at, &id);
    while (launch && launch->earlier && launch->offset > offset)
        launch = launch->earlier;
    return launch;
}

static struct bc_traced_kernel *unnamed_kernel(struct bc_trace_file *file,
                                               struct bc_nvbit_launch_id id, uint64_t offset)
{
    if (!file->traces->job->options->split_launches)
        id = (struct bc_nvbit_launch_id){0};
    return bc_traces_launch(
        file, &(struct bc_traced_launch){
                  .id = id.number, .context = id.context, .has_id = true, .offset = offset});
}

struct bc_traced_kernel *bc_nvbit_kernel(struct bc_scanner *scanner, struct bc_nvbit_launch_id id)
{
    struct bc_trace_file *file = scanner->file;
    struct bc_nvbit *log = file->state;
    const struct bc_chunk *chunk = scanner->chunk;
    const uint64_t offset = bc_chunk_offset(chunk, chunk->line.at);
    BC_HOLD_TO_END_OF_SCOPE(&file->lock);
    /* What other threads have prescanned beyond this chunk must not matter. */
    const struct launch *launch = launch_for(log, id, offset);
    if (launch && launch->offset < chunk->offset + chunk->size)
        return launch->kernel;
    if (log->is_old || id.number >= chunk->launches.after + MAX_LAUNCHES_AHEAD)
        return unnamed_kernel(file, id, offset);
    struct bc_traced_kernel *kernel = bc_traces_launch(
        file, &(struct bc_traced_launch){
                  .id = id.number, .context = id.context, .offset = offset, .provisional = true});
    if (!g_hash_table_contains(log->provisional, kernel))
        g_hash_table_insert(log->provisional, kernel, g_memdup2(&id, sizeof id));
    return kernel;
}

static void resolve(gpointer key, gpointer value, gpointer data)
{
    struct bc_traced_kernel *holder = key;
    const struct bc_nvbit_launch_id *id = value;
    struct bc_trace_file *file = data;
    const struct launch *launch = launch_for(file->state, *id, 0);
    struct bc_traced_kernel *kernel =
        launch ? launch->kernel
               : unnamed_kernel(file, *id, holder->time & bc_ones(BC_FILE_OFFSET_BITS));
    bc_sums_merge(kernel->sums, holder->sums);
}

void bc_nvbit_conclude(struct bc_trace_file *file)
{
    g_hash_table_foreach(((struct bc_nvbit *)file->state)->provisional, resolve, file);
}
