/* Threads. Each takes the next file, or when none is left helps with one that is open. */
#include "read/trace/repeats.h"

enum {
    MAX_READY = 4,         /* chunks that a decoder runs ahead */
    MAX_UNCOMMITTED = 32,  /* chunks that threads run ahead of a slow one, besides one each */
    MAX_HELD_SITES = 4096, /* in a thread's sums before it hands them in */
    SITES_PER_SUMS = 4,    /* what empty sums weigh */
    LIKELY_RATIO = 32      /* of compression */
};

struct bc_sums *bc_scanner_sums(struct bc_scanner *scanner, struct bc_traced_kernel *kernel)
{
    struct bc_sums *sums = g_hash_table_lookup(scanner->sums, kernel);
    if (!sums) {
        sums = bc_sums_new(kernel, kernel->runs);
        sums->serial = ++scanner->serial;
        g_hash_table_insert(scanner->sums, kernel, sums);
    }
    return sums;
}

static gboolean hand_in(gpointer key, gpointer sums, gpointer traces)
{
    struct bc_traced_kernel *kernel = key;
    BC_HOLD_TO_END_OF_SCOPE(&((struct bc_traces *)traces)->lock);
    bc_sums_merge(kernel->sums, sums);
    return TRUE;
}

static void settle(struct bc_scanner *scanner)
{
    if (scanner->file->format->settle)
        scanner->file->format->settle(scanner);
}

/* Keeps memory from growing with threads times kernels, or without bound. */
static void lighten(struct bc_scanner *scanner)
{
    size_t held = 0;
    GHashTableIter iterator;
    gpointer value = NULL;
    g_hash_table_iter_init(&iterator, scanner->sums);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const struct bc_sums *sums = value;
        held += sums->sites->len + SITES_PER_SUMS;
        if (g_hash_table_size(sums->memo) > BC_MAX_SITES)
            g_hash_table_remove_all(sums->memo);
        if (sums->sites->len > BC_MAX_SITES ||
            g_hash_table_size(sums->instructions) > 2 * BC_MAX_SITES)
            bc_damage_add(&scanner->chunk->damage, BANKCHECK_LIMIT, 1, BC_TOO_MANY_SITES);
    }
    if (held > MAX_HELD_SITES && g_hash_table_size(scanner->sums) > 1) {
        settle(scanner);
        g_hash_table_foreach_remove(scanner->sums, hand_in, scanner->traces);
    }
}

static void show_progress(struct bc_trace_file *file, uint64_t bytes)
{
    struct bc_traces *traces = file->traces;
    const struct bc_engine_options *options = &traces->job->options->engine;
    if (!options->progress || (file->input && !file->input->path) || traces->from == traces->to)
        return;
    BC_HOLD_TO_END_OF_SCOPE(&traces->lock);
    traces->bytes_done += bytes;
    options->progress(options->progress_context, file->operand,
                      MIN(1, (double)traces->bytes_done / (double)(traces->to - traces->from)));
}

static bool has_failed(const struct bc_trace_file *file)
{
    return file->damage.first &&
           (!file->traces->job->options->partial || file->damage.first->status == BANKCHECK_LIMIT);
}

/* The functions from here to work_on are called with the file locked. */

static struct bc_chunk *cut_chunk(struct bc_trace_file *file)
{
    struct bc_chunk *chunk = g_new0(struct bc_chunk, 1);
    g_autofree struct bc_text *spare = g_queue_pop_head(&file->spare);
    if (spare)
        chunk->text = *spare;
    chunk->left = g_queue_pop_head(&file->spare_left);
    chunk->index = file->cut++;
    file->ended = file->cut == file->end;
    file->reading = file->source != NULL;
    g_mutex_unlock(&file->lock);
    bc_chunk_cut(file, chunk);
    g_mutex_lock(&file->lock);
    file->reading = false;
    file->ended |= chunk->ends_file;
    return chunk;
}

/* One thread stays with the decoder while others parse, which keeps its window in one cache. */
static struct bc_chunk *take_chunk(struct bc_trace_file *file, bool *decodes)
{
    for (;;) {
        const bool may_cut = !file->ended && !file->reading &&
                             file->cut - file->committed < MAX_UNCOMMITTED + file->helpers;
        const guint ahead = *decodes && file->helpers > 1 ? MAX_READY : 1;
        if (may_cut && !file->source)
            return cut_chunk(file);
        if (may_cut && file->ready.length < ahead) {
            g_queue_push_tail(&file->ready, cut_chunk(file));
            g_cond_broadcast(&file->changed);
            *decodes = true;
        } else if (file->ready.length || (file->ended && !file->reading)) {
            return g_queue_pop_head(&file->ready);
        } else {
            *decodes = false;
            g_cond_wait(&file->changed, &file->lock);
        }
    }
}

static void prescan(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    while (file->prescanned != chunk->index)
        g_cond_wait(&file->changed, &file->lock);
    file->format->prescan(file, chunk);
    file->prescanned++;
    g_cond_broadcast(&file->changed);
}

static gint by_index(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return ((const struct bc_chunk *)a)->index < ((const struct bc_chunk *)b)->index ? -1 : 1;
}

/* Whichever thread parses the chunk that is due commits it, and those that waited for it. */
static void commit(struct bc_scanner *scanner)
{
    struct bc_trace_file *file = scanner->file;
    struct bc_chunk *chunk = NULL;
    while (!file->committing && (chunk = g_queue_peek_head(&file->parsed)) &&
           chunk->index == file->committed) {
        scanner->chunk = g_queue_pop_head(&file->parsed);
        file->committing = true;
        g_mutex_unlock(&file->lock);
        if (file->format->commit && !has_failed(file))
            file->format->commit(scanner);
        bc_chunk_account(file, chunk);
        show_progress(file, chunk->foreign ? 0 : chunk->stored_bytes);
        GArray *left = g_steal_pointer(&chunk->left);
        bc_chunk_clear(chunk);
        g_free(chunk);
        g_mutex_lock(&file->lock);
        if (left)
            g_queue_push_head(&file->spare_left, g_array_set_size(left, 0));
        file->committing = false;
        file->committed++;
        if (has_failed(file))
            file->ended = true;
        g_cond_broadcast(&file->changed);
    }
}

static void work_on(struct bc_scanner *scanner, struct bc_trace_file *file)
{
    bool decodes = false;
    scanner->file = file;
    for (struct bc_chunk *chunk; (chunk = take_chunk(file, &decodes));) {
        if (file->format->prescan)
            prescan(file, chunk);
        g_mutex_unlock(&file->lock);
        scanner->chunk = chunk;
        file->format->parse(scanner);
        lighten(scanner);
        g_mutex_lock(&file->lock);
        g_queue_push_head(&file->spare, g_memdup2(&chunk->text, sizeof chunk->text));
        chunk->text = (struct bc_text){0};
        g_queue_insert_sorted(&file->parsed, chunk, by_index, NULL);
        commit(scanner);
        scanner->chunk = NULL; /* any thread may have freed it */
    }
    if (file->format)
        settle(scanner);
}

/* The last thread to leave a file closes it. */
static void visit(struct bc_scanner *scanner, struct bc_trace_file *file)
{
    g_mutex_lock(&file->lock);
    file->helpers++;
    work_on(scanner, file);
    const bool is_last = --file->helpers == 0;
    const bool failed = is_last && has_failed(file);
    if (is_last)
        bc_trace_close(file);
    g_mutex_unlock(&file->lock);
    BC_HOLD_TO_END_OF_SCOPE(&scanner->traces->lock);
    g_ptr_array_remove(scanner->traces->active, file);
    scanner->traces->failed |= failed;
}

/* After a failure no new file is opened, but earlier ones are finished: the first error counts. */
static struct bc_trace_file *take_file(struct bc_traces *traces)
{
    BC_HOLD_TO_END_OF_SCOPE(&traces->lock);
    if (traces->opened < traces->files->len && !traces->failed) {
        struct bc_trace_file *file = traces->files->pdata[traces->opened++];
        traces->opening++;
        g_mutex_unlock(&traces->lock);
        file->ended = !bc_trace_open(file);
        g_mutex_lock(&traces->lock);
        traces->opening--;
        g_ptr_array_add(traces->active, file);
        g_cond_broadcast(&traces->changed);
        return file;
    }
    while (!traces->active->len && traces->opening)
        g_cond_wait(&traces->changed, &traces->lock);
    if (!traces->active->len)
        return NULL;
    /* Helpers spread over the open files. */
    g_ptr_array_add(traces->active, g_ptr_array_steal_index(traces->active, 0));
    return traces->active->pdata[traces->active->len - 1];
}

static gpointer run_scanner(gpointer traces)
{
    struct bc_scanner scanner = {.traces = traces,
                                 .sums = g_hash_table_new_full(NULL, NULL, NULL, bc_sums_free)};
    for (struct bc_trace_file *file; (file = take_file(traces));)
        visit(&scanner, file);
    g_hash_table_foreach_remove(scanner.sums, hand_in, traces);
    g_hash_table_unref(scanner.sums);
    g_clear_pointer(&scanner.halves, g_hash_table_unref);
    g_free(scanner.known);
    bc_repeats_free(scanner.repeats);
    g_free(scanner.addresses);
    return NULL;
}

/* No more threads than there may be chunks. */
static uint32_t threads_for(const struct bc_traces *traces)
{
    uint64_t chunks = 0;
    for (guint i = 0; i < traces->files->len; i++) {
        const struct bc_trace_file *file = traces->files->pdata[i];
        const struct bc_input *input = file->input;
        const bool may_be_packed = !input || bc_is_compressed(input->head);
        if (input && input->fd >= 0 && file->size >= BC_HEAD_BYTES)
            chunks += UINT16_MAX;
        chunks += 1 + file->size * (may_be_packed ? LIKELY_RATIO : 1) / BC_CHUNK_BYTES;
    }
    return (uint32_t)MIN(chunks, traces->job->options->engine.threads);
}

void bc_traces_read(struct bc_traces *traces)
{
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    for (uint32_t count = threads_for(traces); count > 1; count--) {
        GThread *helper = g_thread_try_new("trace", run_scanner, traces, NULL);
        if (helper)
            g_ptr_array_add(helpers, helper);
    }
    run_scanner(traces);
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    for (guint i = 0; i < traces->files->len; i++) {
        struct bc_trace_file *file = traces->files->pdata[i];
        if (file->state)
            file->format->conclude(file);
    }
}
