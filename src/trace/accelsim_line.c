/* An instruction line:
 *
 *   [prefix] PC MASK ndst dst... OPCODE nsrc src... [gmma] width [mode addresses] [tail]
 *
 * Neither the version nor the format comment fixes the prefix, so a new line is read outwards from
 * its first capital letter. From the PC to the width it comes again and again with only its mask
 * changed, and is then known by one comparison. */
#include "trace/accelsim.h"

enum { KNOWN_LINES = 1 << 14, MASK_DIGITS = 8, RAW_COLUMNS = 4 };
enum mode { EACH_ADDRESS, BASE_AND_STRIDE, BASE_AND_DELTAS };

struct known_line {
    char text[64];                    /* from the PC on */
    uint64_t fixed;                   /* a bit for each of those bytes that must be the same */
    struct bc_traced_op *instruction; /* NULL if it has nothing to do with memory */
    uint32_t serial;                  /* of the sums that own the instruction; 0 if unused */
    uint32_t mask_at, size;           /* to the end of the width */
    bool is_pseudo, has_width;
};

struct reading {
    struct bc_scanner *scanner;
    struct bc_chunk *chunk;
    const struct bc_accelsim *trace;
    struct bc_sums *sums;
    uint32_t columns; /* in the prefix of the last new line */
    struct bc_record record;
    struct bc_spread spread;
};

/* What precedes the first capital letter. */
struct front {
    struct bc_span pc, mask, destinations;
};

static bool reject(struct reading *reading, const char *where, const char *expected)
{
    struct bc_chunk *chunk = reading->chunk;
    chunk->cut_short = bc_chunk_line_is_open(chunk);
    if (chunk->cut_short)
        return bc_chunk_reject(chunk, chunk->line.end, "the trace is truncated in mid-line");
    return bc_chunk_reject(chunk, where, "expected %s", expected);
}

/* The word that ends just before the blank at `end`. A line has "\n" before it. */
BC_INLINE struct bc_span word_before(const char *end)
{
    const uint64_t blanks = bc_which((bc_bytes)(bc_bytes_at(end - 16) <= ' '));
    return (struct bc_span){end - 16 + bc_length(blanks), end};
}

static bool read_front(struct bc_span line, struct front *front, uint64_t *pc)
{
    const char *capital = line.at;
    while (capital < line.end && !g_ascii_isupper(*capital))
        capital++;
    if (capital == line.end || capital - line.at < MASK_DIGITS + 5 || capital[-1] != ' ')
        return false;
    front->destinations = word_before(capital - 1);
    front->mask = word_before(front->destinations.at - 1);
    front->pc = word_before(front->mask.at - 1);
    return front->pc.at >= line.at && bc_span_size(front->mask) == MASK_DIGITS &&
           bc_hex(front->pc, pc);
}

/* Four hexadecimal digits: the PC, or all but its last digit. Instructions are 8 or 16 bytes. */
BC_INLINE struct known_line *slot_for(const struct reading *reading, const char *pc)
{
    uint32_t text = 0;
    memcpy(&text, pc, sizeof text);
    uint32_t digits = __builtin_bswap32((text & 0x0f0f0f0f) + 9 * (text >> 6 & 0x01010101));
    digits = (digits | digits >> 4) & 0x00ff00ff;
    digits = (digits | digits >> 8) & 0xffff;
    return (struct known_line *)reading->scanner->known_lines +
           (pc[4] == ' ' ? digits >> 4 | (digits & 8) << 10 : digits) % KNOWN_LINES;
}

/* Where the PC is if the prefix is as last time. Anything else just fails to be known. */
BC_INLINE const char *skip_prefix(const char *at, uint32_t columns)
{
    if (!columns)
        return at;
    uint64_t blanks = 0;
    uint64_t digits = 0;
    for (size_t i = 0; i < (columns <= RAW_COLUMNS + 1 ? 32 : 64); i += sizeof(bc_bytes)) {
        blanks |= bc_which((bc_bytes)(bc_bytes_at(at + i) == ' ')) << i;
        digits |= bc_which((bc_bytes)(bc_bytes_at(at + i) - '0' <= 9)) << i;
    }
    const uint64_t others = ~(blanks | digits);
    blanks &= ~others & (others - 1); /* those before the first other character */
    for (; columns > 1; columns--)
        blanks &= blanks - 1;
    return blanks ? at + bc_lowest(blanks) + 1 : at;
}

BC_INLINE bool is_known(const struct reading *reading, const struct known_line *known,
                        struct bc_span text)
{
    uint64_t same = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < sizeof known->text; i += sizeof(bc_bytes))
        same |= bc_which((bc_bytes)(bc_bytes_at(text.at + i) == bc_bytes_at(known->text + i))) << i;
    return !(known->fixed & ~same) && known->serial == reading->sums->serial &&
           known->size <= bc_span_size(text);
}

static bool skip_registers(struct bc_words *words, struct bc_span count_text)
{
    uint64_t count = 0;
    bool valid = bc_decimal(count_text, &count);
    for (; valid && count; count--) {
        const struct bc_span name = bc_word(words);
        valid = !bc_span_empty(name) && g_ascii_isupper(*name.at);
    }
    return valid;
}

static bool learn_line(struct reading *reading, const struct front *front, uint64_t pc,
                       struct known_line *known)
{
    struct bc_words words =
        bc_words_of((struct bc_span){front->destinations.end, reading->chunk->line.end}, 0);
    struct bc_instruction_id id = {0};
    known->serial = 0;
    if (!skip_registers(&words, front->destinations))
        return reject(reading, front->destinations.at, "a count, and that many registers");
    struct bc_span word = bc_word(&words);
    if (!bc_instruction_id_set(&id, word))
        return reject(reading, word.at, "an opcode");
    const struct bc_opcode does = bc_sums_instruction(reading->sums, &id)->does;
    uint64_t width = 0;
    known->is_pseudo = bc_span_starts(word, "REPLAY_");
    if (!known->is_pseudo && !skip_registers(&words, word = bc_word(&words)))
        return reject(reading, word.at, "a count, and that many registers");
    if (!known->is_pseudo && !bc_decimal(word = bc_word(&words), &width))
        return reject(reading, word.at, "a width");
    const bool has_addresses = does.role == BC_OPCODE_REQUEST && does.kind.space != BC_CONSTANT;
    id.pc = pc;
    id.has_pc = true;
    known->instruction =
        has_addresses || does.reason ? bc_sums_instruction(reading->sums, &id) : NULL;
    known->has_width = width != 0;
    known->mask_at = (uint32_t)(front->mask.at - front->pc.at);
    known->size = (uint32_t)(word.end - front->pc.at);
    if (known->size < sizeof known->text) {
        memcpy(known->text, front->pc.at, sizeof known->text);
        known->fixed = bc_ones(known->size + 1) & ~(bc_ones(MASK_DIGITS) << known->mask_at);
        known->serial = reading->sums->serial;
    }
    return true;
}

/* Reads a line that is not known, and sets *pc to its PC. NULL if there is no more to do. */
static struct known_line *read_new_line(struct reading *reading, const char **pc)
{
    struct bc_chunk *chunk = reading->chunk;
    struct front front;
    uint64_t number = 0;
    if (!read_front(chunk->line, &front, &number)) {
        bc_accelsim_marker(reading->trace, chunk);
        return NULL;
    }
    *pc = front.pc.at;
    reading->columns = 0;
    for (const char *at = chunk->line.at; at < *pc; at++)
        reading->columns += *at == ' ';
    struct known_line *known = slot_for(reading, *pc);
    if (is_known(reading, known, (struct bc_span){*pc, chunk->line.end}) ||
        learn_line(reading, &front, number, known))
        return known;
    chunk->grouped.owed--;
    return NULL;
}

/* A raw line starts with its block and warp. The source line, if any, is the last column. */
BC_INLINE bool read_prefix(struct reading *reading, struct bc_span prefix, struct known_line *known)
{
    struct bc_moment *moment = &reading->record.moment;
    if (reading->trace->grouped) {
        *moment = reading->chunk->grouped.at;
    } else {
        struct bc_words words = bc_words_of(prefix, 0);
        for (size_t i = 0; i < RAW_COLUMNS; i++) {
            uint64_t number = 0;
            if (!bc_decimal(bc_word(&words), &number))
                return reject(reading, prefix.at, "a block and a warp");
            *(i < 3 ? &moment->block[i] : &moment->warp) = (uint32_t)number;
        }
    }
    moment->time = bc_scanner_time(reading->scanner);
    uint64_t line = 0;
    if (reading->trace->has_source_lines &&
        (bc_span_empty(prefix) || !bc_decimal(word_before(prefix.end - 1), &line)))
        return reject(reading, prefix.at, "a source line");
    if (G_UNLIKELY((uint32_t)line != known->instruction->id.line)) {
        struct bc_instruction_id id = known->instruction->id;
        id.line = (uint32_t)line;
        known->instruction = bc_sums_instruction(reading->sums, &id);
    }
    return true;
}

BC_INLINE bool read_address(struct bc_span word, uint64_t *address)
{
    return bc_has_0x(word) && bc_hex((struct bc_span){word.at + 2, word.end}, address);
}

/* Gives each of `lanes` but the first its address. */
BC_INLINE bool read_list(struct reading *reading, struct bc_words *words, uint64_t mode,
                         uint64_t lanes, uint64_t base)
{
    uint64_t *address = reading->record.address;
    address[bc_lowest(lanes) % BC_TRACED_LANES] = base;
    for (uint64_t rest = lanes & (lanes - 1); rest; rest &= rest - 1) {
        const struct bc_span word = bc_word(words);
        uint64_t number = 0;
        if (mode == EACH_ADDRESS ? !read_address(word, &number) : !bc_signed_decimal(word, &number))
            return reject(reading, word.at, "an address for each active lane");
        address[__builtin_ctzll(rest)] = base = mode == EACH_ADDRESS ? number : base + number;
    }
    return true;
}

/* The lanes that a list of 2020 is for, going by its length; 0 if there is no telling. */
static uint64_t lanes_listed(const struct reading *reading, struct bc_words words)
{
    const struct bc_record *record = &reading->record;
    uint32_t count = 1;
    while (!bc_span_empty(bc_word(&words)))
        count++;
    if (count <= bc_popcount(record->mask))
        return record->mask;
    const bool is_last_warp = record->moment.warp == reading->trace->last_warp &&
                              count == reading->trace->last_warp_lanes;
    const bool is_all = count == BC_TRACED_LANES || is_last_warp;
    return is_all && !(record->mask & ~bc_ones(count)) ? bc_ones(count) : 0;
}

/* In 2020 the base was the first converged lane's, which may be any up to the first active one. */
static void doubt_base(struct reading *reading, uint64_t stride)
{
    struct bc_record *record = &reading->record;
    const bool falls = (int64_t)stride < 0;
    const uint64_t span = bc_lowest(record->mask) * (falls ? 0 - stride : stride);
    for (size_t lane = 0; lane < BC_TRACED_LANES; lane++) {
        record->address[lane] -= falls ? span : 0;
        reading->spread.span[lane] = span;
        reading->spread.align[lane] = (uint8_t)bc_lowest(stride);
        reading->spread.group[lane] = 1;
    }
    record->spread = &reading->spread;
}

BC_INLINE void fill_strided(struct reading *reading, uint64_t base, uint64_t stride)
{
    struct bc_record *record = &reading->record;
    const uint32_t first = bc_lowest(record->mask);
    const uint64_t run = record->mask >> (first % BC_TRACED_LANES);
    const bool is_old = reading->trace->lists_idle_lanes;
    if (G_UNLIKELY(run & (run + 1)) && !is_old) {
        base -= stride;
        BC_EACH_BIT (lane, record->mask)
            record->address[lane] = base += stride;
        return;
    }
    typedef uint64_t four_lanes __attribute__((vector_size(32)));
    four_lanes next = (four_lanes){0, stride, 2 * stride, 3 * stride} + (base - first * stride);
#pragma GCC unroll 8
    for (size_t lane = 0; lane < BC_TRACED_LANES; lane += 4, next += 4 * stride)
        memcpy(&record->address[lane], &next, sizeof next);
    if (is_old && first && stride)
        doubt_base(reading, stride);
}

BC_INLINE bool read_addresses(struct reading *reading, struct bc_span text,
                              const struct known_line *known)
{
    struct bc_record *record = &reading->record;
    struct bc_words words = bc_words_of(text, 0);
    const struct bc_span mode_text = bc_word(&words);
    const uint64_t mode = (uint64_t)(*mode_text.at - '0');
    uint64_t base = 0;
    uint64_t stride = 0;
    if (bc_span_size(mode_text) != 1 || mode > BASE_AND_DELTAS ||
        !read_address(bc_word(&words), &base)) {
        record->blind = true;
        return (!known->has_width && !bc_is_copy(known->instruction->does.kind.op)) ||
               reject(reading, mode_text.at, "an address mode and an address");
    }
    if (mode == BASE_AND_STRIDE) {
        const struct bc_span word = bc_word(&words);
        if (!bc_signed_decimal(word, &stride))
            return reject(reading, word.at, "a stride");
        fill_strided(reading, base, stride);
    } else {
        const uint64_t lanes =
            reading->trace->lists_idle_lanes ? lanes_listed(reading, words) : record->mask;
        record->blind = !lanes;
        if (!read_list(reading, &words, mode, lanes ? lanes : bc_bit(bc_lowest(record->mask)),
                       base))
            return false;
    }
    /* Some builds of 2022 wrote 0 for every global address. */
    const struct bc_kind kind = known->instruction->does.kind;
    if (G_UNLIKELY(!base) && kind.space == BC_GLOBAL && !bc_is_copy(kind.op))
        record->blind |= !(bc_nonzero_lanes(record->address) & record->mask);
    return true;
}

BC_VECTORISED static void read_accelsim_access(struct reading *reading, struct known_line *known,
                                               const char *pc, uint64_t mask)
{
    const struct bc_span line = reading->chunk->line;
    struct bc_record *record = &reading->record;
    record->mask = mask;
    record->blind = false;
    record->spread = NULL;
    if (read_prefix(reading, (struct bc_span){line.at, pc}, known) &&
        (known->instruction->does.reason ||
         read_addresses(reading, (struct bc_span){pc + known->size, line.end}, known)))
        bc_record_add(reading->scanner, reading->sums, known->instruction, record);
}

/* Is a last line with no "\n" less than all of that line? */
static bool is_cut(const struct bc_accelsim *trace, struct bc_span line)
{
    return trace->grouped || (trace->ends_lines_in_space && (uint8_t)line.end[-1] > ' ');
}

BC_VECTORISED static void read_accelsim_lines(struct reading *reading)
{
    struct bc_chunk *chunk = reading->chunk;
    while (bc_chunk_next_short_line(chunk)) {
        const struct bc_span line = chunk->line;
        const char *pc = skip_prefix(line.at, reading->columns);
        struct known_line *known = slot_for(reading, pc);
        if (G_UNLIKELY(!is_known(reading, known, (struct bc_span){pc, line.end}))) {
            const char *found = NULL;
            if (!(known = read_new_line(reading, &found)))
                continue;
            pc = found;
        }
        const char *digits = pc + known->mask_at;
        uint64_t mask = UINT32_MAX;
        chunk->grouped.owed--;
        if ((memcmp(digits, "ffffffff", MASK_DIGITS) != 0 &&
             !bc_hex((struct bc_span){digits, digits + MASK_DIGITS}, &mask)) ||
            (G_UNLIKELY(bc_chunk_line_is_open(chunk)) && is_cut(reading->trace, line)))
            reject(reading, digits, "a mask");
        else if (known->instruction && mask)
            read_accelsim_access(reading, known, pc, mask);
        else if (!chunk->foreign && !known->is_pseudo)
            bc_sums_issue(reading->sums, mask);
    }
}

void bc_accelsim_parse(struct bc_scanner *scanner)
{
    const struct bc_accelsim *trace = scanner->file->state;
    struct reading reading = {
        .scanner = scanner,
        .chunk = scanner->chunk,
        .trace = trace,
        .sums = bc_scanner_sums(scanner, scanner->file->kernel),
        .record = {.windows = trace->windows, .in_sequence = trace->grouped},
    };
    if (!scanner->known_lines)
        scanner->known_lines = g_new0(struct known_line, KNOWN_LINES);
    read_accelsim_lines(&reading);
    bc_copies_leave(scanner);
}
