/* An instruction line:
 *
 *   [prefix] PC MASK ndst dst... OPCODE nsrc src... [gmma] width [mode addresses] [tail]
 *
 * Where a warp's lines are together, each is first taken for the one that followed its predecessor
 * last time. If that holds, nothing has to be searched for, not even the line's end. */
#include "read/trace/accelsim_known.h"
#include "read/trace/repeats.h"

/* Where the PC is if the prefix is as last time. Anything else just fails to be known. */
BC_INLINE const char *skip_prefix(const char *at, uint32_t columns)
{
    if (!columns)
        return at;
    uint64_t blanks = 0;
    uint64_t digits = 0;
    const size_t reach = columns <= BC_RAW_COLUMNS + 1 ? 32 : 64;
#pragma GCC unroll 4
    for (size_t i = 0; i < reach; i += sizeof(bc_bytes)) {
        blanks |= bc_which((bc_bytes)(bc_bytes_at(at + i) == ' ')) << i;
        digits |= bc_which((bc_bytes)(bc_bytes_at(at + i) - '0' <= 9)) << i;
    }
    const uint64_t others = ~(blanks | digits);
    blanks &= ~others & (others - 1); /* those before the first other character */
    for (; columns > 1; columns--)
        blanks &= blanks - 1;
    return blanks ? at + bc_lowest(blanks) + 1 : at;
}

/* Is a last line with no "\n" less than all of that line? */
static bool is_cut(const struct bc_accelsim *trace, struct bc_span line)
{
    return trace->grouped || (trace->ends_lines_in_space && (uint8_t)line.end[-1] > ' ');
}

/* A raw line starts with its block and warp. The source line, if any, is the last column. */
BC_INLINE bool read_prefix(struct bc_accelsim_reading *reading, struct bc_span prefix,
                           struct bc_traced_op **instruction)
{
    struct bc_position *position = &reading->record.position;
    if (reading->trace->grouped) {
        *position = reading->chunk->grouped.at;
    } else {
        struct bc_words words = bc_words_of(prefix, 0);
        uint64_t column[BC_RAW_COLUMNS];
        bool valid = true;
#pragma GCC unroll 4
        for (size_t i = 0; i < BC_RAW_COLUMNS; i++)
            valid &= bc_decimal(bc_word(&words), &column[i]);
        if (!valid)
            return bc_accelsim_reject(reading, prefix.at, "a block and a warp");
        for (size_t axis = 0; axis < 3; axis++)
            position->block[axis] = (uint32_t)column[axis];
        position->warp = (uint32_t)column[3];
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

/* Do the addresses at the start of `rest` repeat the instruction's last, to the end of the line? If
 * so, they are counted, and that end is returned. */
BC_INLINE const char *count_if_as_last(const struct bc_traced_op *instruction, uint64_t mask,
                                       struct bc_span rest, const struct bc_position *position)
{
    enum { LEAD = sizeof " 1 0x" - 1 };
    struct bc_repeat *repeat = instruction->last_repeat;
    if (!repeat || repeat->request.mask != mask)
        return NULL;
    const struct bc_written_request *last = &repeat->request;
    if (LEAD + repeat->digits + bc_span_size(last->text) >= bc_span_size(rest))
        return NULL;
    const struct bc_span digits = {rest.at + LEAD, rest.at + LEAD + repeat->digits};
    const struct bc_span text = {digits.end, digits.end + bc_span_size(last->text)};
    uint64_t base = 0;
    if (rest.at[0] != ' ' || rest.at[1] != (char)('0' + last->mode) ||
        memcmp(rest.at + 2, " 0x", 3) != 0 || *text.end != '\n' ||
        !bc_text_is_at(last->text, text.at) || !bc_hex(digits, &base) ||
        (base ^ last->base) & repeat->bits_that_matter ||
        bc_accelsim_may_be_null(instruction, base))
        return NULL;
    bc_repeat_count(repeat, base, position);
    return text.end;
}

BC_INLINE bool read_mask(const char *digits, uint64_t *mask)
{
    uint64_t text = 0;
    memcpy(&text, digits, sizeof text);
    /* All lanes and none are by far the commonest, and alternate too freely for a branch. */
    const uint64_t is_full = 0 - (text >> 6 & 1);
    *mask = (uint32_t)is_full;
    return G_LIKELY(text == ('0' + (is_full & ('f' - '0'))) * 0x0101010101010101) ||
           bc_hex((struct bc_span){digits, digits + BC_MASK_DIGITS}, mask);
}

/* Counts lines for as long as they are those that came after `last` before, and any access is as
 * it was last time. Returns the last of them. */
BC_INLINE struct bc_known_line *follow(struct bc_accelsim_reading *reading,
                                       struct bc_known_line *last)
{
    struct bc_chunk *chunk = reading->chunk;
    const uint32_t serial = reading->sums->serial;
    const uint64_t start = bc_trace_time(reading->scanner->file, chunk->offset);
    struct bc_position position = chunk->grouped.at;
    struct bc_span rest = chunk->rest;
    uint64_t lines = 0;
    uint64_t issued = 0;
    uint64_t lanes = 0;
    for (struct bc_known_line *known = last->next;; last = known, known = known->next, lines++) {
        uint64_t mask = 0;
        if (MAX(known->whole, known->size) > bc_span_size(rest) ||
            !bc_starts_as_known(known, rest.at, serial) ||
            !read_mask(rest.at + known->mask_at, &mask))
            break;
        if (known->whole) {
            rest.at += known->whole;
            issued += mask != 0;
            lanes += (uint64_t)__builtin_popcountll(mask);
            continue;
        }
        position.time = start + (uint64_t)(rest.at - chunk->start);
        const char *end =
            known->instruction && known->size < BC_COMPARED_AT_ONCE
                ? count_if_as_last(known->instruction, mask,
                                   (struct bc_span){rest.at + known->size, rest.end}, &position)
                : NULL;
        if (!end)
            break;
        rest.at = end + 1;
    }
    chunk->rest.at = rest.at;
    chunk->lines += lines;
    chunk->grouped.owed -= (int64_t)lines;
    bc_sums_issue_many(reading->sums, issued, lanes);
    return last;
}

BC_INLINE void count_access(struct bc_accelsim_reading *reading, struct bc_known_line *known,
                            const char *pc, uint32_t mask)
{
    const struct bc_chunk *chunk = reading->chunk;
    const char *addresses = pc + known->size;
    if (read_prefix(reading, (struct bc_span){chunk->line.at, pc}, &known->instruction) &&
        (chunk->foreign ||
         !count_if_as_last(known->instruction, mask, (struct bc_span){addresses, chunk->rest.at},
                           &reading->record.position)))
        bc_accelsim_access(reading, known->instruction, mask, addresses, known->has_width);
}

BC_INLINE void count_line(struct bc_accelsim_reading *reading, struct bc_known_line *known,
                          const char *pc)
{
    struct bc_chunk *chunk = reading->chunk;
    const struct bc_span line = chunk->line;
    uint64_t mask = 0;
    chunk->grouped.owed--;
    if (!read_mask(pc + known->mask_at, &mask) ||
        (G_UNLIKELY(bc_chunk_line_is_open(chunk)) && is_cut(reading->trace, line)))
        bc_accelsim_reject(reading, pc + known->mask_at, "a mask");
    else if (known->instruction && mask)
        count_access(reading, known, pc, (uint32_t)mask);
    else if (!chunk->foreign && !known->is_pseudo)
        bc_sums_issue_many(reading->sums, mask != 0, (uint64_t)__builtin_popcountll(mask));
}

/* Short warps have many blank lines, and "#END_TB", "thread block", "warp" and "insts". */
BC_INLINE bool starts_marker(char c) { return c == '\n' || c == '#' || c > 'f'; }

/* Reads the line just cut, and returns its entry if it is an instruction. */
BC_INLINE struct bc_known_line *read_line(struct bc_accelsim_reading *reading)
{
    const struct bc_span line = reading->chunk->line;
    if (!reading->columns && starts_marker(*line.at)) {
        bc_accelsim_marker(reading->trace, reading->chunk);
        return NULL;
    }
    const char *pc = reading->columns == BC_RAW_COLUMNS ? skip_prefix(line.at, BC_RAW_COLUMNS)
                                                        : skip_prefix(line.at, reading->columns);
    struct bc_known_line *known = bc_known_slot(reading, pc);
    if (G_UNLIKELY(!bc_is_known(reading, known, (struct bc_span){pc, line.end}))) {
        const char *found = NULL;
        if (!(known = bc_accelsim_new_line(reading, &found)))
            return NULL;
        pc = found;
    }
    count_line(reading, known, pc);
    return known;
}

BC_VECTORISED static void read_accelsim_lines(struct bc_accelsim_reading *reading)
{
    const bool may_follow =
        reading->trace->grouped && !reading->trace->has_source_lines && !reading->chunk->foreign;
    struct bc_known_line *last = NULL;
    while (bc_chunk_next_short_line(reading->chunk)) {
        struct bc_known_line *known = read_line(reading);
        if (!known || !may_follow || reading->columns)
            continue;
        if (last)
            last->next = known;
        last = follow(reading, known);
    }
}

void bc_accelsim_parse(struct bc_scanner *scanner)
{
    struct bc_accelsim_reading reading;
    bc_accelsim_reading_init(&reading, scanner);
    if (!scanner->repeats)
        scanner->repeats = bc_repeats_new();
    if (!scanner->known_lines)
        scanner->known_lines = g_new0(struct bc_known_line, BC_KNOWN_LINES);
    read_accelsim_lines(&reading);
    bc_copies_leave(scanner);
}
