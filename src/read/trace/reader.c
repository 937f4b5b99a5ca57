/* The trace reader's entry in the table. */

#include "read/trace/trace.h"

static bool recognises(const struct bc_input *input,
                       const struct bc_read_options *options G_GNUC_UNUSED)
{
    if (input->is_folder)
        return bc_folder_has_traces(input->path);
    if (bc_is_compressed(input->head))
        return true;
    struct bc_text text = {0};
    bc_text_append(&text, g_bytes_get_data(input->head, NULL),
                   MIN(g_bytes_get_size(input->head), BC_HEAD_BYTES));
    memset(text.bytes + text.size, '\n', BC_TEXT_MARGIN);
    /* A trace with bare CRs is recognised, so that its error can name them. */
    if (!memchr(text.bytes, '\n', text.size))
        for (char *at = text.bytes; (at = memchr(at, '\r', text.size - (size_t)(at - text.bytes)));)
            *at = '\n';
    struct bc_span head = bc_text_span(&text);
    bc_span_skip_bom(&head);
    const bool known = bc_is_kernel_list(head) || bc_trace_format_of(NULL, head, input->name);
    bc_text_clear(&text);
    return known;
}

static void traces_init(struct bc_traces *traces, struct bc_job *job)
{
    *traces = (struct bc_traces){
        .job = job,
        .files = g_ptr_array_new_with_free_func(bc_trace_file_free),
        .kernel_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .kernels = g_ptr_array_new_with_free_func(bc_traced_kernel_free),
        .active = g_ptr_array_new(),
    };
    g_mutex_init(&traces->lock);
    g_cond_init(&traces->changed);
}

static void traces_clear(struct bc_traces *traces)
{
    g_ptr_array_unref(traces->files);
    g_hash_table_unref(traces->kernel_at);
    g_ptr_array_unref(traces->kernels);
    g_ptr_array_unref(traces->active);
    g_mutex_clear(&traces->lock);
    g_cond_clear(&traces->changed);
}

/* Shards take equal runs of the stored bytes. The files' sizes go into the report, so that
 * `merge` can tell if the shards saw different ones. */
static void take_share(struct bc_traces *traces)
{
    const struct bc_engine_options *options = &traces->job->options->engine;
    traces->to = traces->bytes;
    if (!options->shards)
        return;
    traces->from = (uint64_t)((bc_wide)traces->bytes * options->shard / options->shards);
    traces->to = (uint64_t)((bc_wide)traces->bytes * (options->shard + 1) / options->shards);
    struct bc_sink *sink = traces->job->sink;
    BC_EACH_POINTER (const struct bc_trace_file, file, traces->files)
        if (sink->note_trace_size)
            sink->note_trace_size(sink, file->size);
}

/* With --partial, damage is an error only if it leaves nothing to report on. */
static bool check_files(const struct bc_traces *traces, struct bankcheck_error *error)
{
    const bool tolerant = traces->job->options->partial && traces->kernels->len;
    for (guint i = 0; i < traces->files->len; i++) {
        const struct bc_trace_file *file = traces->files->pdata[i];
        const struct bankcheck_error *damage = file->damage.first;
        if (!damage || (tolerant && damage->status != BANKCHECK_LIMIT))
            continue;
        *error = *damage;
        g_strlcpy(error->file, file->name, sizeof error->file);
        if (damage->status == BANKCHECK_INPUT && g_hash_table_size(file->kernels) &&
            file->format->lanes)
            g_strlcat(error->message, " (--partial reports on the rest)", sizeof error->message);
        return false;
    }
    return traces->kernels->len ||
           bc_fail_at(
               error, BANKCHECK_INPUT,
               (struct bc_place){.file = ((struct bc_trace_file *)*traces->files->pdata)->name},
               "the trace holds no launches and no whole records");
}

static bool analyse_all(struct bc_job *job, struct bc_input *inputs, size_t count,
                        struct bankcheck_error *error)
{
    struct bc_traces traces;
    traces_init(&traces, job);
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = bc_traces_add(&traces, &inputs[i], error);
    if (done) {
        take_share(&traces);
        bc_traces_read(&traces);
        done = check_files(&traces, error) && bc_traces_report(&traces, error);
    }
    traces_clear(&traces);
    return done;
}

/* Listing is reading with a share of nothing. */
static bool list(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    struct bc_traces traces;
    traces_init(&traces, job);
    bool done = bc_traces_add(&traces, input, error);
    if (done) {
        bc_traces_read(&traces);
        done = check_files(&traces, error);
    }
    if (done)
        bc_traces_list(&traces);
    traces_clear(&traces);
    return done;
}

const struct bc_reader bc_trace_reader = {
    .kinds = (const char *const[]){"trace", "lines", "csv", "accel-sim", "nvbit", "cutracer", NULL},
    .owns_folders = true,
    .recognises = recognises,
    .analyse_all = analyse_all,
    .list = list,
};
