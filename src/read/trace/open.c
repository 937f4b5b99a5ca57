/* Opening a trace: its decoder, its format, and the chunks that this shard reads. */
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/file.h"
#include "read/trace/trace.h"

enum { MAGIC_BYTES = 8, SMALLEST_CHUNK = 256, CHUNKS_PER_SHARD = 8 };

const struct bc_trace_format *bc_trace_format_of(const char *kind, struct bc_span head,
                                                 const char *name)
{
    static const struct bc_trace_format *const formats[] = {&bc_accelsim_format,
                                                            &bc_cutracer_format, &bc_line_format,
                                                            &bc_nvbit_format, &bc_table_format};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (kind ? !strcmp(kind, formats[i]->name) : formats[i]->recognises(head, name))
            return formats[i];
    return NULL;
}

static bool refuse(struct bc_chunk *chunk, enum bankcheck_status status, const char *why)
{
    return bc_damage_add(&chunk->damage, status, 0, "%s", why);
}

static bool open_source(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    const bool has_path = !file->input || file->input->path;
    if (has_path) {
        struct bankcheck_error error;
        g_autoptr(GByteArray) magic = g_byte_array_new();
        file->fd = open(file->name, O_RDONLY | O_CLOEXEC);
        if (file->fd < 0 || !bc_read_up_to(file->fd, file->name, magic, MAGIC_BYTES, &error))
            return refuse(chunk, BANKCHECK_SYSTEM, g_strerror(errno));
        file->head = g_byte_array_free_to_bytes(g_steal_pointer(&magic));
    } else {
        file->head = g_bytes_ref(file->input->head);
    }
    file->source =
        bc_stream_raw(file->head, has_path ? file->fd : file->input->fd, &file->consumed);
    if (bc_is_compressed(file->head))
        file->source = bc_stream_decoded(file->source, file->head);
    return true;
}

static void free_source(struct bc_trace_file *file)
{
    if (file->source)
        file->source->free(file->source);
    file->source = NULL;
}

static bool is_plain(const struct bc_trace_file *file)
{
    return file->fd >= 0 && !bc_is_compressed(file->head);
}

/* Puts a chunk's text back before what the source has yet to give. */
static void unread(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    chunk->text.size = (size_t)chunk->size;
    bc_text_append(&chunk->text, file->carry.bytes, file->carry.size);
    const struct bc_text carry = file->carry;
    file->carry = chunk->text;
    chunk->text = carry;
    file->carry_offset = file->reported = 0;
}

/* The index of a .tracez file is at its end, so one from a pipe is first copied to a file. */
static bool spool(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    g_autofree char *path = NULL;
    const int fd = g_file_open_tmp("bankcheck-XXXXXX", &path, NULL);
    if (fd < 0)
        return refuse(chunk, BANKCHECK_SYSTEM, "there is no room for a temporary file");
    (void)g_unlink(path);
    struct bc_text *text = &file->carry;
    bool written = true;
    for (; written && text->size;
         text->size = bc_stream_fill(file->source, text->bytes, text->capacity))
        written = write(fd, text->bytes, text->size) == (ssize_t)text->size;
    if (file->fd >= 0)
        close(file->fd);
    file->fd = fd;
    return written || refuse(chunk, BANKCHECK_SYSTEM, "there is no room for a temporary file");
}

/* Cuts the first chunk again, as text, if it shows a .tracez file. */
static bool unpack_tracez(struct bc_trace_file *file, struct bc_chunk *chunk, bool *is_tracez)
{
    const struct bc_span head = chunk->rest;
    const char *nul = bc_span_starts(head, "-kernel name") ? memchr(head.at, 0, chunk->size) : NULL;
    if (!nul && bc_span_starts(head, "-kernel name") && file->carry.size && !file->carry.bytes[0])
        nul = head.end;
    /* In a header every line starts with '-' or '#'. */
    for (struct bc_span rest = {head.at, nul ? nul : head.at}; nul && !bc_span_empty(rest);)
        if (g_ascii_isxdigit(*bc_span_cut(&rest, '\n').at))
            nul = NULL;
    *is_tracez = nul != NULL;
    if (!nul)
        return true;
    const size_t header_size = (size_t)(nul - head.at);
    unread(file, chunk);
    if (!is_plain(file) && !spool(file, chunk))
        return false;
    free_source(file);
    file->source = bc_stream_tracez(file->fd, header_size, file->traces->job->options->partial,
                                    &file->consumed);
    file->carry.size = 0;
    bc_chunk_clear(chunk);
    bc_chunk_cut(file, chunk);
    return true;
}

static bool read_header(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    const char *kind = file->traces->job->options->input_kind;
    if (bc_is_utf16(chunk->rest.at, bc_span_size(chunk->rest)))
        return refuse(chunk, BANKCHECK_INPUT, "the file is UTF-16; save it as UTF-8");
    bc_span_skip_bom(&chunk->rest);
    const struct bc_span head = chunk->rest;
    if (bc_span_empty(head))
        return !chunk->fault && refuse(chunk, BANKCHECK_INPUT, "the trace is empty");
    if (!memchr(head.at, '\n', bc_span_size(head)) && memchr(head.at, '\r', bc_span_size(head) - 1))
        return refuse(chunk, BANKCHECK_INPUT, BC_BARE_CR);
    file->format = kind ? bc_trace_format_of(kind, head, file->name) : NULL;
    if (!file->format)
        file->format = bc_trace_format_of(NULL, head, file->name);
    if (!file->format)
        return !chunk->fault &&
               refuse(chunk, BANKCHECK_INPUT,
                      bc_is_compressed(file->head)
                          ? "this is no trace that bankcheck knows, and only traces are read "
                            "compressed"
                          : "this is no trace that bankcheck knows; --input can name its kind");
    if (!file->format->open(file, chunk))
        return false;
    file->body = bc_chunk_offset(chunk, chunk->rest.at);
    return true;
}

/* The first chunk that starts at or after a place among the bytes of all files. */
static uint64_t chunk_from(const struct bc_trace_file *file, uint64_t place)
{
    return bc_divide_up(CLAMP(place, file->start, file->start + file->size) - file->start,
                        file->chunk_bytes);
}

static uint64_t chunk_to_start_at(struct bc_trace_file *file)
{
    const uint64_t early = file->look_behind ? file->look_behind / file->chunk_bytes + 2 : 0;
    struct bc_chunk chunk = {.index = file->first_own - MIN(file->first_own, early)};
    for (bool found = !file->anchor; !found && chunk.index;) {
        chunk.index--;
        bc_chunk_cut(file, &chunk);
        found = bc_span_find(chunk.rest, file->anchor) != NULL;
    }
    const uint64_t index = chunk.index;
    bc_chunk_clear(&chunk);
    return index;
}

/* A shard has a run of a plain file's chunks. */
static void choose_chunks(struct bc_trace_file *file, bool owns_middle)
{
    const struct bc_traces *traces = file->traces;
    const uint64_t shards = traces->job->options->engine.shards;
    const uint64_t fair = shards ? file->size / (shards * CHUNKS_PER_SHARD) : UINT64_MAX;
    file->chunk_bytes = MIN(MAX(fair, SMALLEST_CHUNK), BC_CHUNK_BYTES);
    file->end = chunk_from(file, UINT64_MAX);
    file->first_own = file->indivisible ? 0 : chunk_from(file, traces->from);
    file->end_own = !file->indivisible ? chunk_from(file, traces->to) : owns_middle ? file->end : 0;
    if (file->format->names_kernels_anywhere)
        return;
    file->first = file->first_own < file->end_own ? chunk_to_start_at(file) : file->end_own;
    file->end = file->end_own;
}

bool bc_trace_open(struct bc_trace_file *file)
{
    const uint64_t middle = file->start + file->size / 2;
    const bool owns_middle = middle >= file->traces->from && middle < file->traces->to;
    struct bc_chunk chunk = {0};
    bool is_tracez = false;
    file->end_own = UINT64_MAX;
    bool opened = open_source(file, &chunk);
    if (opened) {
        bc_chunk_cut(file, &chunk);
        opened = unpack_tracez(file, &chunk, &is_tracez) && read_header(file, &chunk);
    }
    if (!opened) {
        /* A header that is cut short is no fault of its own. */
        if (chunk.fault)
            g_clear_pointer(&chunk.damage.first, g_free);
        bc_chunk_account(file, &chunk);
        file->damage.count = owns_middle;
        file->is_unreadable = true;
    } else if (is_plain(file) && !is_tracez && file->size >= chunk.size) {
        free_source(file);
        choose_chunks(file, owns_middle);
    } else {
        unread(file, &chunk);
        file->end_own = owns_middle ? UINT64_MAX : 0;
        file->end = file->format->names_kernels_anywhere ? UINT64_MAX : file->end_own;
    }
    bc_chunk_clear(&chunk);
    file->cut = file->prescanned = file->committed = file->first;
    return opened && file->first < file->end && (!file->kernel || file->kernel->wanted);
}

void bc_trace_close(struct bc_trace_file *file)
{
    free_source(file);
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
    g_clear_pointer(&file->head, g_bytes_unref);
    g_clear_pointer(&file->halves, g_hash_table_unref);
    g_clear_pointer(&file->expiries, g_tree_unref);
    bc_text_clear(&file->carry);
    for (struct bc_text *text; (text = g_queue_pop_head(&file->spare)); g_free(text))
        bc_text_clear(text);
    g_queue_clear_full(&file->spare_left, (GDestroyNotify)g_array_unref);
    if (file->state && !file->format->conclude)
        file->format->free_state(g_steal_pointer(&file->state));
}
