/* An instruction line:
 *
 *   [prefix] PC MASK ndst dst... OPCODE nsrc src... [gmma] width [mode addresses] [tail] */
#include "read/trace/accelsim_batch.h"
#include "read/trace/accelsim_follow.h"
#include "read/trace/accelsim_quick.h"

/* Is a last line with no "\n" less than all of that line? */
static bool is_cut(const struct bc_accelsim *trace, struct bc_span line)
{
    return trace->grouped || (trace->ends_lines_in_space && (uint8_t)line.end[-1] > ' ');
}

BC_INLINE bool parse_warp(struct bc_span prefix, struct bc_position *position)
{
    struct bc_words words = bc_words_of(prefix, 0);
    uint64_t column[BC_RAW_COLUMNS];
    bool valid = true;
#pragma GCC unroll 4
    for (size_t i = 0; i < BC_RAW_COLUMNS; i++)
        valid &= bc_decimal(bc_word(&words), &column[i]);
    for (size_t axis = 0; axis < 3; axis++)
        position->block[axis] = (uint32_t)column[axis];
    position->warp = (uint32_t)column[3];
    return valid;
}

/* Only so many warps are on a GPU at a time, so their prefixes come again and again. */
BC_INLINE bool read_warp(const struct bc_accelsim_reading *reading, struct bc_span prefix,
                         struct bc_position *position)
{
    if (bc_span_size(prefix) - 1 >= sizeof(bc_bytes))
        return parse_warp(prefix, position);
    const bc_byte_octets text = (bc_byte_octets)(bc_bytes_at(prefix.end - sizeof(bc_bytes)) &
                                                 bc_last_bytes(bc_span_size(prefix)));
    struct bc_known_warp *known =
        &reading->known->warp[(text[0] * 31 + text[1]) * BC_MIXER >> (64 - BC_KNOWN_WARP_BITS)];
    if (known->text[0] != text[0] || known->text[1] != text[1]) {
        if (!parse_warp(prefix, position))
            return false;
        *known = (struct bc_known_warp){{text[0], text[1]}, *position};
    }
    *position = known->position;
    return true;
}

/* A raw line starts with its block and warp. The source line, if any, is the last column. */
BC_INLINE bool read_prefix(struct bc_accelsim_reading *reading, struct bc_span prefix,
                           struct bc_traced_op **instruction)
{
    struct bc_position *position = &reading->record.position;
    if (reading->trace->grouped) {
        *position = reading->chunk->grouped.at;
    } else if (!read_warp(reading, prefix, position)) {
        return bc_accelsim_reject(reading, prefix.at, "a block and a warp");
    }
    position->time = bc_scanner_time(reading->scanner);
    uint64_t line = 0;
    if (reading->trace->has_source_lines &&
        (bc_span_empty(prefix) || !bc_decimal(bc_word_before(prefix.end - 1), &line)))
        return bc_accelsim_reject(reading, prefix.at, "a source line");
    if (G_UNLIKELY((uint32_t)line != (*instruction)->id.line)) {
        struct bc_instruction_id id = (*instruction)->id;
        id.line = (uint32_t)line;
        *instruction = bc_sums_instruction(reading->sums, &id);
    }
    return true;
}

BC_INLINE void count_access(struct bc_accelsim_reading *reading, struct bc_known_line *known,
                            const char *pc, uint32_t mask)
{
    const struct bc_chunk *chunk = reading->chunk;
    const char *addresses = pc + known->size;
    if (read_prefix(reading, (struct bc_span){chunk->line.at, pc}, &known->instruction) &&
        (chunk->foreign ||
         !bc_count_quickly(reading, known->instruction, mask,
                           (struct bc_span){addresses, chunk->rest.at}, &reading->record.position)))
        bc_accelsim_access(reading, known->instruction, mask, addresses, known->has_width);
}

BC_INLINE void count_other(struct bc_accelsim_reading *reading, struct bc_known_line *known,
                           const char *pc, uint64_t mask)
{
    const uint32_t lanes = (uint32_t)__builtin_popcountll(mask);
    bc_sums_issue_many(reading->sums, mask != 0, lanes);
    known->counted.serial = known->size < BC_COMPARED_AT_ONCE ? known->serial : 0;
    known->counted.counts = (mask ? BC_ONE_ISSUED : 0) + lanes;
    memcpy(&known->counted.mask, pc + known->mask_at, sizeof known->counted.mask);
}

BC_INLINE void count_line(struct bc_accelsim_reading *reading, struct bc_known_line *known,
                          const char *pc)
{
    struct bc_chunk *chunk = reading->chunk;
    const struct bc_span line = chunk->line;
    uint64_t mask = 0;
    chunk->grouped.owed--;
    if (!bc_read_mask(pc + known->mask_at, &mask) ||
        (G_UNLIKELY(bc_chunk_line_is_open(chunk)) && is_cut(reading->trace, line)))
        bc_accelsim_reject(reading, pc + known->mask_at, "a mask");
    else if (known->instruction && mask)
        count_access(reading, known, pc, (uint32_t)mask);
    else if (!chunk->foreign && !known->is_pseudo)
        count_other(reading, known, pc, mask);
}

/* Short warps have many blank lines, and "#END_TB", "thread block", "warp" and "insts". */
BC_INLINE bool starts_marker(char c) { return c == '\n' || c == '#' || c > 'f'; }

/* Reads the line just cut, and returns its entry if it is an instruction. */
BC_INLINE struct bc_known_line *read_line(struct bc_accelsim_reading *reading)
{
    const struct bc_span line = reading->chunk->line;
    if ((!reading->columns || reading->trace->grouped) && starts_marker(*line.at)) {
        bc_accelsim_marker(reading->trace, reading->chunk);
        return NULL;
    }
    const char *pc = bc_skip_prefix(line.at, reading->columns, bc_prefix_reach(reading->columns));
    struct bc_known_line *known = bc_known_slot(reading->known->line, pc);
    if (G_UNLIKELY(!bc_is_known(reading, known, (struct bc_span){pc, line.end}))) {
        const char *found = NULL;
        if (!(known = bc_accelsim_new_line(reading, &found)))
            return NULL;
        pc = found;
    }
    reading->prefix_bytes = (size_t)(pc - line.at);
    count_line(reading, known, pc);
    return known;
}

/* Moves on to a line of the batch, past some that have been counted. */
BC_INLINE void pass_lines(struct bc_chunk *chunk, const struct bc_batch *batch, uint32_t from,
                          uint32_t to)
{
    chunk->lines += to - from;
    chunk->grouped.owed -= to - from;
    chunk->rest.at = batch->start[to];
}

BC_INLINE void read_rest_of_batch(struct bc_accelsim_reading *reading, const struct bc_batch *batch)
{
    struct bc_chunk *chunk = reading->chunk;
    uint32_t done = 0;
    for (uint32_t k = 0; k < batch->others; k++) {
        const uint32_t line = batch->other[k];
        pass_lines(chunk, batch, done, line);
        done = line + 1;
        chunk->line = (struct bc_span){batch->start[line], batch->start[done] - 1};
        chunk->rest.at = batch->start[done];
        chunk->lines++;
        if (bc_is_known(reading, batch->known[line],
                        (struct bc_span){batch->pc[line], chunk->line.end}))
            count_line(reading, batch->known[line], batch->pc[line]);
        else
            read_line(reading);
    }
    pass_lines(chunk, batch, done, batch->count);
}

BC_VECTORISED static void read_accelsim_lines(struct bc_accelsim_reading *reading)
{
    struct bc_known_line *last = NULL;
    struct bc_batch batch;
    while (bc_chunk_next_short_line(reading->chunk)) {
        struct bc_known_line *known = read_line(reading);
        while (reading->columns && !reading->may_follow && !reading->chunk->foreign &&
               bc_accelsim_count_batch(reading, &batch))
            read_rest_of_batch(reading, &batch);
        if (!known || !reading->may_follow)
            continue;
        if (last)
            last->next = known;
        last = bc_accelsim_follow(reading, known);
    }
}

void bc_accelsim_parse(struct bc_scanner *scanner)
{
    if (!scanner->known)
        scanner->known = g_new0(struct bc_known, 1);
    scanner->known->chunks++;
    struct bc_accelsim_reading reading;
    bc_accelsim_reading_init(&reading, scanner);
    reading.may_follow =
        reading.trace->grouped && !reading.trace->has_source_lines && !reading.chunk->foreign;
    if (!scanner->repeats)
        scanner->repeats = bc_repeats_new();
    read_accelsim_lines(&reading);
    bc_copies_leave(scanner);
}
