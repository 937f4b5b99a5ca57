/* Parsing a line that is new. Neither the version nor the format comment fixes the prefix, so it is
 * read outwards from its first capital letter. */
#include "read/trace/accelsim_known.h"

/* What precedes the first capital letter. */
struct front {
    struct bc_span pc, mask, destinations;
};

static bool read_front(struct bc_span line, struct front *front, uint64_t *pc)
{
    const char *capital = line.at;
    while (capital < line.end && !g_ascii_isupper(*capital))
        capital++;
    if (capital == line.end || capital - line.at < BC_MASK_DIGITS + 5 || capital[-1] != ' ')
        return false;
    front->destinations = bc_word_before(capital - 1);
    front->mask = bc_word_before(front->destinations.at - 1);
    front->pc = bc_word_before(front->mask.at - 1);
    return front->pc.at >= line.at && bc_span_size(front->mask) == BC_MASK_DIGITS &&
           bc_hex(front->pc, pc);
}

/* The tail of a line is compared too, unless it has been seen to vary. */
static void remember(const struct bc_accelsim_reading *reading, struct bc_known_line *known,
                     const char *pc, bool varies)
{
    const size_t whole = (size_t)(reading->chunk->line.end - pc) + 1;
    const bool is_plain = !known->instruction && !known->is_pseudo && reading->may_follow;
    known->whole = is_plain && !varies && whole <= BC_COMPARED_AT_ONCE ? (uint8_t)whole : 0;
    const size_t compared = MAX(known->whole, known->size + 1);
    if (compared > sizeof known->text)
        return;
    memcpy(known->text, pc, compared);
    for (size_t i = 0; i < sizeof known->fixed; i++)
        known->fixed[i] = i < compared && i - known->mask_at >= BC_MASK_DIGITS ? UINT8_MAX : 0;
    known->serial = reading->sums->serial;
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

static bool learn_line(struct bc_accelsim_reading *reading, const struct front *front, uint64_t pc,
                       struct bc_known_line *known)
{
    struct bc_words words =
        bc_words_of((struct bc_span){front->destinations.end, reading->chunk->line.end}, 0);
    struct bc_instruction_id id = {0};
    const bool varies = known->serial == reading->sums->serial;
    known->serial = known->counted.serial = 0;
    if (!skip_registers(&words, front->destinations))
        return bc_accelsim_reject(reading, front->destinations.at,
                                  "a count, and that many registers");
    struct bc_span word = bc_word(&words);
    if (!bc_instruction_id_set(&id, word))
        return bc_accelsim_reject(reading, word.at, "an opcode");
    const struct bc_opcode does = bc_sums_instruction(reading->sums, &id)->does;
    uint64_t width = 0;
    known->is_pseudo = bc_span_starts(word, "REPLAY_");
    if (!known->is_pseudo && !skip_registers(&words, word = bc_word(&words)))
        return bc_accelsim_reject(reading, word.at, "a count, and that many registers");
    if (!known->is_pseudo && !bc_decimal(word = bc_word(&words), &width))
        return bc_accelsim_reject(reading, word.at, "a width");
    const bool has_addresses = does.role == BC_OPCODE_REQUEST && does.kind.space != BC_CONSTANT;
    id.pc = pc;
    id.has_pc = true;
    known->instruction =
        has_addresses || does.reason ? bc_sums_instruction(reading->sums, &id) : NULL;
    known->has_width = width != 0;
    known->mask_at = (uint32_t)(front->mask.at - front->pc.at);
    known->size = (uint32_t)(word.end - front->pc.at);
    known->next = known;
    remember(reading, known, front->pc.at, varies);
    return true;
}

struct bc_known_line *bc_accelsim_new_line(struct bc_accelsim_reading *reading, const char **pc)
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
    struct bc_known_line *known = bc_known_slot(reading->known->line, *pc);
    if (bc_is_known(reading, known, (struct bc_span){*pc, chunk->line.end}) ||
        learn_line(reading, &front, number, known))
        return known;
    chunk->grouped.owed--;
    return NULL;
}
