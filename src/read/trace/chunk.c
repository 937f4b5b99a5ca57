/* Cutting a file into chunks of whole lines, and noting what is wrong with them. */
#include <errno.h>

#include "read/trace/trace.h"

/* How far past its end a plain file's chunk is read at first, to finish its last line. */
enum { OVERSHOOT = 2048 };
/* A decompressor and a parser push each other out of the cache, so they take long turns. */
enum { UNPACKED_AT_ONCE = 4 * BC_CHUNK_BYTES };

static const char too_long[] = "a line is over the limit of 16 MiB";

void bc_text_reserve(struct bc_text *text, size_t size)
{
    if (text->bytes && size <= text->capacity)
        return;
    text->capacity = MAX(size, 2 * text->capacity);
    char *block = g_realloc(text->bytes ? text->bytes - BC_TEXT_MARGIN : NULL,
                            text->capacity + (size_t)2 * BC_TEXT_MARGIN);
    memset(block, '\n', BC_TEXT_MARGIN);
    text->bytes = block + BC_TEXT_MARGIN;
}

void bc_text_append(struct bc_text *text, const void *bytes, size_t size)
{
    bc_text_reserve(text, text->size + size);
    if (size)
        memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
}

void bc_text_clear(struct bc_text *text)
{
    g_free(text->bytes ? text->bytes - BC_TEXT_MARGIN : NULL);
    *text = (struct bc_text){0};
}

static void set_lines(struct bc_chunk *chunk, size_t from, size_t to, uint64_t offset)
{
    memset(chunk->text.bytes + to, '\n', BC_TEXT_MARGIN);
    chunk->start = chunk->text.bytes + from;
    chunk->rest = (struct bc_span){chunk->start, chunk->text.bytes + to};
    chunk->offset = offset;
    chunk->size = to - from;
}

/* How many bytes of the text are in whole lines. */
static size_t whole_lines(const struct bc_text *text)
{
    const char *last = bc_last_byte(text->bytes, '\n', text->size);
    return last ? (size_t)(last + 1 - text->bytes) : 0;
}

static void cut_from_source(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    struct bc_text *text = &chunk->text;
    const size_t least = file->format ? UNPACKED_AT_ONCE : BC_HEAD_BYTES;
    size_t whole = 0;
    bc_text_append(text, file->carry.bytes, file->carry.size);
    for (size_t wanted = MAX(least, text->size + 1); !whole && !chunk->ends_file; wanted *= 2) {
        bc_text_reserve(text, wanted);
        text->size += bc_stream_fill(file->source, text->bytes + text->size, wanted - text->size);
        whole = whole_lines(text);
        chunk->fault = !whole && text->size >= BC_MAX_LINE ? too_long : file->source->fault;
        chunk->ends_file = text->size < wanted || chunk->fault;
    }
    if (chunk->ends_file && !chunk->fault)
        whole = text->size;
    file->carry.size = 0;
    bc_text_append(&file->carry, text->bytes + whole, text->size - whole);
    set_lines(chunk, 0, whole, file->carry_offset);
    file->carry_offset += whole;
    chunk->stored_bytes = file->consumed - file->reported;
    file->reported = file->consumed;
}

/* Reads on until the text has `size` bytes. False if the file ends first. */
static bool read_more(const struct bc_trace_file *file, struct bc_chunk *chunk, uint64_t base,
                      size_t size)
{
    struct bc_text *text = &chunk->text;
    const size_t there = (size_t)MIN(size, file->size - base);
    bc_text_reserve(text, there);
    text->size +=
        bc_read_at(file->fd, base + text->size, text->bytes + text->size, there - text->size);
    if (text->size < there)
        chunk->fault = errno ? g_strerror(errno) : "the file shrank while it was being read";
    return text->size == size;
}

/* A line belongs to the chunk that has the "\n" before it. */
static void cut_from_file(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    const uint64_t base = chunk->index * file->chunk_bytes;
    const size_t own = (size_t)MIN(file->chunk_bytes, file->size - base);
    const struct bc_text *text = &chunk->text;
    bool more = read_more(file, chunk, base, own + OVERSHOOT);
    const char *before = base ? memchr(text->bytes, '\n', MIN(own, text->size)) : NULL;
    const size_t from = before ? (size_t)(before + 1 - text->bytes) : 0;
    size_t to = 0;
    while (before || !base) {
        const char *last =
            text->size > own ? memchr(text->bytes + own, '\n', text->size - own) : NULL;
        to = last ? (size_t)(last + 1 - text->bytes) : text->size;
        if (!last && text->size >= own + BC_MAX_LINE)
            chunk->fault = too_long;
        if (last || !more || chunk->fault)
            break;
        more = read_more(file, chunk, base, MIN(2 * text->size, own + BC_MAX_LINE));
    }
    if (chunk->fault)
        to = MAX(from, MIN(to, whole_lines(text)));
    set_lines(chunk, from, to, base + from);
    chunk->stored_bytes = own;
    chunk->ends_file = base + own == file->size;
}

void bc_chunk_cut(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    chunk->text.size = 0;
    (file->source ? cut_from_source : cut_from_file)(file, chunk);
    chunk->foreign = chunk->index < file->first_own || chunk->index >= file->end_own;
    if (chunk->offset < file->body) {
        chunk->rest.at += MIN(file->body - chunk->offset, chunk->size);
        chunk->lines = bc_count_lines((struct bc_span){chunk->start, chunk->rest.at});
    }
}

void bc_chunk_clear(struct bc_chunk *chunk)
{
    bc_text_clear(&chunk->text);
    g_free(chunk->damage.first);
    if (chunk->left)
        g_array_unref(chunk->left);
    *chunk = (struct bc_chunk){0};
}

uint64_t bc_lines_skipped(struct bc_trace_file *file)
{
    struct bc_chunk chunk = {0};
    uint64_t lines = 0;
    for (; chunk.index < file->first; chunk.index++) {
        bc_chunk_cut(file, &chunk);
        lines += bc_count_lines((struct bc_span){chunk.start, chunk.rest.end});
    }
    bc_chunk_clear(&chunk);
    return lines;
}

/* The earliest damage is shown, unless a limit is passed, which --partial cannot get round. */
static bool outranks(enum bankcheck_status status, uint64_t line,
                     const struct bankcheck_error *other)
{
    if ((status == BANKCHECK_LIMIT) != (other->status == BANKCHECK_LIMIT))
        return status == BANKCHECK_LIMIT;
    return line < other->line;
}

/* Returns the error record if this is the damage to show, else NULL. */
G_GNUC_PRINTF(4, 0)
static struct bankcheck_error *add_damage(struct bc_damage *damage, enum bankcheck_status status,
                                          uint64_t line, const char *format, va_list args)
{
    damage->count++;
    if (damage->first && !outranks(status, line, damage->first))
        return NULL;
    if (!damage->first)
        damage->first = g_new(struct bankcheck_error, 1);
    g_autofree char *message = g_strdup_vprintf(format, args);
    bc_fail_at(damage->first, status, (struct bc_place){.line = line}, "%s", message);
    return damage->first;
}

bool bc_damage_add(struct bc_damage *damage, enum bankcheck_status status, uint64_t line,
                   const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_damage(damage, status, line, format, args);
    va_end(args);
    return false;
}

bool bc_chunk_reject(struct bc_chunk *chunk, const char *where, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct bankcheck_error *error =
        add_damage(&chunk->damage, BANKCHECK_INPUT, chunk->lines, format, args);
    va_end(args);
    if (error) {
        error->column = where ? (uint32_t)(where - chunk->line.at + 1) : 0;
        bc_error_quote(error, chunk->line.at, bc_span_size(chunk->line));
    }
    return false;
}

void bc_chunk_account(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    if (chunk->fault)
        bc_damage_add(&chunk->damage, chunk->fault == too_long ? BANKCHECK_LIMIT : BANKCHECK_INPUT,
                      chunk->lines + 1, "%s", chunk->fault);
    if (!chunk->foreign) {
        file->damage.count += chunk->damage.count;
        file->torn += chunk->torn;
    }
    const struct bankcheck_error *first = chunk->foreign ? NULL : chunk->damage.first;
    if (first &&
        (!file->damage.first || (file->traces->job->options->partial &&
                                 outranks(first->status, UINT64_MAX, file->damage.first)))) {
        g_free(file->damage.first);
        file->damage.first = g_steal_pointer(&chunk->damage.first);
        file->damage.first->line += file->lines + bc_lines_skipped(file);
    }
    file->lines += chunk->lines;
}
