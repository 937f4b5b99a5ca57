/* The addresses of an instruction line: a mode, an address, and a stride or a list. */
#include "read/trace/accelsim.h"

#include "read/trace/repeats.h"
#include "read/trace/strided.h"

enum { MAX_MISSES = 64, LET_BY = 4000 };

BC_INLINE bool read_address(struct bc_span word, uint64_t *address)
{
    return bc_has_0x(word) && bc_hex((struct bc_span){word.at + 2, word.end}, address);
}

/* Gives each of `lanes` but the first its address. Returns a bad word, or NULL. */
BC_VECTORISED static const char *read_listed(struct bc_span text, uint64_t lanes, uint64_t *address)
{
    struct bc_words words = bc_words_of(text, 0);
    BC_EACH_BIT (lane, lanes & (lanes - 1)) {
        const struct bc_span word = bc_word(&words);
        if (!read_address(word, &address[lane]))
            return word.at;
    }
    return NULL;
}

/* The lanes that a list of 2020 is for, going by its length; 0 if there is no telling. */
static uint64_t lanes_listed(const struct bc_accelsim_reading *reading, struct bc_span text)
{
    struct bc_words words = bc_words_of(text, 0);
    const struct bc_record *record = &reading->record;
    uint32_t count = 1;
    while (!bc_span_empty(bc_word(&words)))
        count++;
    if (count <= bc_popcount(record->mask))
        return record->mask;
    const bool is_last_warp = record->position.warp == reading->trace->last_warp &&
                              count == reading->trace->last_warp_lanes;
    const bool is_all = count == BC_TRACED_LANES || is_last_warp;
    return is_all && !(record->mask & ~bc_ones(count)) ? bc_ones(count) : 0;
}

/* In 2020 the base was the first converged lane's, which may be any up to the first active one. */
static void mark_base_uncertain(struct bc_accelsim_reading *reading, uint64_t stride)
{
    struct bc_record *record = &reading->record;
    const bool falls = (int64_t)stride < 0;
    const uint64_t span = bc_lowest(record->mask) * (falls ? 0 - stride : stride);
    for (size_t lane = 0; lane < BC_TRACED_LANES; lane++) {
        record->address[lane] -= falls ? span : 0;
        reading->unknown_offset.span[lane] = span;
        reading->unknown_offset.align[lane] = (uint8_t)bc_lowest(stride);
        reading->unknown_offset.group[lane] = 1;
    }
    record->unknown_offset = &reading->unknown_offset;
}

BC_INLINE void fill_strided(struct bc_accelsim_reading *reading, struct bc_strided request)
{
    const bool is_old = reading->trace->lists_idle_lanes;
    bc_fill_strided(request, is_old, reading->record.address);
    if (is_old && !bc_has(request.mask, 0) && request.stride)
        mark_base_uncertain(reading, request.stride);
}

/* Fills in the record's mask and addresses. */
BC_INLINE bool expand(struct bc_accelsim_reading *reading, const struct bc_written_request *request)
{
    struct bc_record *record = &reading->record;
    struct bc_span text = request->text;
    record->mask = request->mask;
    record->blind = false;
    record->unknown_offset = NULL;
    if (request->mode == BC_BASE_AND_STRIDE) {
        const struct bc_span word = bc_take_word(&text);
        uint64_t stride = 0;
        if (!bc_signed_decimal(word, &stride))
            return bc_accelsim_reject(reading, word.at, "a stride");
        fill_strided(reading, (struct bc_strided){request->base, stride, request->mask});
        return true;
    }
    const uint64_t lanes =
        reading->trace->lists_idle_lanes ? lanes_listed(reading, text) : record->mask;
    record->blind = !lanes;
    record->address[bc_lowest(lanes ? lanes : record->mask) % BC_TRACED_LANES] = request->base;
    const char *fault =
        request->mode == BC_EACH_ADDRESS
            ? read_listed(text, lanes, record->address)
            : bc_read_deltas(&reading->deltas, text, (uint32_t)lanes, record->address);
    return !fault || bc_accelsim_reject(reading, fault, "an address for each active lane");
}

BC_VECTORISED static void count_repeat(struct bc_accelsim_reading *reading,
                                       const struct bc_repeat *repeat)
{
    expand(reading, &repeat->request);
    const struct bc_request request = {.mask = repeat->request.mask,
                                       .address = reading->record.address};
    const struct bc_request_context context = {.weight = repeat->count,
                                               .position = repeat->position};
    bc_sums_issue_many(reading->sums, repeat->count, repeat->count * bc_popcount(request.mask));
    bc_sums_add(reading->sums, repeat->request.instruction->plain_site - 1, &request, &context);
}

void bc_accelsim_settle(struct bc_scanner *scanner)
{
    struct bc_repeats *repeats = scanner->repeats;
    if (!repeats || !repeats->count)
        return;
    struct bc_accelsim_reading reading;
    bc_accelsim_reading_init(&reading, scanner);
    for (uint32_t i = 0; i < repeats->count; i++)
        if (repeats->repeat[i].count)
            count_repeat(&reading, &repeats->repeat[i]);
    bc_repeats_forget(repeats);
}

/* Looking for repeats costs time, so an instruction that has few is left alone for a while. */
BC_INLINE bool is_worth_looking(struct bc_traced_op *instruction)
{
    if (++instruction->misses > MAX_MISSES)
        instruction->misses = -LET_BY;
    return instruction->plain_site && instruction->misses > 0;
}

BC_INLINE void add_request(struct bc_accelsim_reading *reading,
                           const struct bc_written_request *request, size_t digits)
{
    struct bc_traced_op *instruction = request->instruction;
    struct bc_repeats *repeats = reading->scanner->repeats;
    struct bc_record *record = &reading->record;
    const bool may_be_null = bc_accelsim_may_be_null(instruction, request->base);
    const bool may_repeat =
        is_worth_looking(instruction) && !may_be_null && !reading->chunk->foreign;
    const uint64_t bits_that_matter =
        request->mode == BC_EACH_ADDRESS ? UINT64_MAX : instruction->period - 1;
    struct bc_repeat *repeat =
        may_repeat ? bc_repeats_find(repeats, request, bits_that_matter) : NULL;
    instruction->last_repeat = repeat;
    if (repeat) {
        bc_repeat_count(repeat, request->base, &record->position);
        repeat->digits = (uint32_t)digits;
        /* This was no miss after all, unless its cost could have been looked up more quickly. */
        if (bc_accelsim_is_strided(reading, request))
            instruction->misses++;
        else
            instruction->misses -= instruction->misses > 0;
        return;
    }
    if (!expand(reading, request))
        return;
    if (may_be_null)
        record->blind |= !(bc_nonzero_lanes(record->address) & record->mask);
    /* The list of a last warp fits no other. */
    if (may_repeat && !record->blind && !record->unknown_offset &&
        !(reading->trace->lists_idle_lanes && reading->trace->last_warp_lanes) &&
        !bc_repeats_keep(repeats, request, bits_that_matter))
        bc_accelsim_settle(reading->scanner);
    bc_record_add(reading->scanner, reading->sums, instruction, record);
}

BC_VECTORISED static void read_accelsim_access(struct bc_accelsim_reading *reading,
                                               struct bc_traced_op *instruction, uint32_t mask,
                                               const char *at, bool has_width)
{
    const struct bc_opcode *does = &instruction->does;
    const char *end = reading->chunk->line.end;
    while (at < end && (uint8_t)*at <= ' ')
        at++;
    struct bc_span rest = {MIN(at + 1, end), end};
    const struct bc_span base = bc_take_word(&rest);
    struct bc_written_request request = {instruction, mask, (uint32_t)(*at - '0'), 0, rest};
    if (!does->reason && request.mode <= BC_BASE_AND_DELTAS && (uint8_t)at[1] <= ' ' &&
        read_address(base, &request.base)) {
        add_request(reading, &request, bc_span_size(base) - strlen("0x"));
    } else if (does->reason || (!has_width && !bc_is_copy(does->kind.op))) {
        struct bc_record *record = &reading->record;
        record->mask = mask;
        record->blind = true;
        record->unknown_offset = NULL;
        bc_record_add(reading->scanner, reading->sums, instruction, record);
    } else {
        bc_accelsim_reject(reading, at, "an address mode and an address");
    }
}

void bc_accelsim_access(struct bc_accelsim_reading *reading, struct bc_traced_op *instruction,
                        uint32_t mask, const char *addresses, bool has_width)
{
    read_accelsim_access(reading, instruction, mask, addresses, has_width);
}
