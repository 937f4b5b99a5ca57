/* The mask and the addresses of a known line, where they are written just as tracers do. Anything
 * else, damage included, is left to accelsim_access.c. */
#ifndef BC_READ_TRACE_ACCELSIM_QUICK_H
#define BC_READ_TRACE_ACCELSIM_QUICK_H

#include "read/trace/accelsim_known.h"

enum { BC_ADDRESS_LEAD = sizeof " 1 0x" - 1 };

BC_INLINE bool bc_has_lead(const char *at, uint32_t mode)
{
    return at[0] == ' ' && at[1] == (char)('0' + mode) && !memcmp(at + 2, " 0x", 3);
}

/* Do the addresses at the start of `rest` repeat the instruction's last, to the end of the line? If
 * so, they are counted, and that end is returned. */
BC_INLINE const char *bc_count_if_as_last(const struct bc_traced_op *instruction, uint64_t mask,
                                          struct bc_span rest, const struct bc_position *position)
{
    struct bc_repeat *repeat = instruction->last_repeat;
    if (!repeat || repeat->request.mask != mask)
        return NULL;
    const struct bc_written_request *last = &repeat->request;
    if (BC_ADDRESS_LEAD + repeat->digits + bc_span_size(last->text) >= bc_span_size(rest))
        return NULL;
    const struct bc_span digits = {rest.at + BC_ADDRESS_LEAD,
                                   rest.at + BC_ADDRESS_LEAD + repeat->digits};
    const struct bc_span text = {digits.end, digits.end + bc_span_size(last->text)};
    uint64_t base = 0;
    if (!bc_has_lead(rest.at, last->mode) || *text.end != '\n' ||
        !bc_text_is_at(last->text, text.at) || !bc_hex(digits, &base) ||
        (base ^ last->base) & repeat->bits_that_matter ||
        bc_accelsim_may_be_null(instruction, base))
        return NULL;
    bc_repeat_count(repeat, base, position);
    return text.end;
}

/* Like bc_count_if_as_last, for evenly spaced addresses of an instruction that has few repeats. */
BC_INLINE const char *bc_count_if_strided(struct bc_accelsim_reading *reading,
                                          struct bc_traced_op *instruction, uint32_t mask,
                                          struct bc_span rest, const struct bc_position *position)
{
    const struct bc_written_request written = {
        .instruction = instruction, .mask = mask, .mode = (uint32_t)(rest.at[1] - '0')};
    if (instruction->misses >= 0 || !bc_accelsim_is_strided(reading, &written) ||
        !bc_has_lead(rest.at, written.mode))
        return NULL;
    const char *at = rest.at + BC_ADDRESS_LEAD;
    const uint64_t blanks = bc_blanks_in_32(at) | UINT64_C(3) << 32;
    const struct bc_span base = {at, at + __builtin_ctzll(blanks)};
    const struct bc_span stride = {base.end + 1, at + __builtin_ctzll(blanks & (blanks - 1))};
    const char *end = bc_span_cut_short_line(&(struct bc_span){rest.at, rest.end}).end;
    struct bc_strided request = {.mask = mask};
    if (end == rest.end || base.end > MIN(end, at + 16) || !bc_hex(base, &request.base) ||
        !request.base ||
        (written.mode == BC_BASE_AND_STRIDE &&
         (stride.end > MIN(end, at + 31) || !bc_signed_decimal(stride, &request.stride))))
        return NULL;
    instruction->misses++;
    bc_strided_add(&reading->known->strides, reading->sums, instruction, &request, position);
    return end;
}

/* Counts the addresses at the start of `rest` if that is quick, and then returns the line's end. */
BC_INLINE const char *bc_count_quickly(struct bc_accelsim_reading *reading,
                                       struct bc_traced_op *instruction, uint32_t mask,
                                       struct bc_span rest, const struct bc_position *position)
{
    const char *end = bc_count_if_as_last(instruction, mask, rest, position);
    return end ? end : bc_count_if_strided(reading, instruction, mask, rest, position);
}

BC_INLINE bool bc_read_mask(const char *digits, uint64_t *mask)
{
    uint64_t text = 0;
    memcpy(&text, digits, sizeof text);
    /* All lanes and none are by far the commonest, and alternate too freely for a branch. */
    const uint64_t is_full = 0 - (text >> 6 & 1);
    *mask = (uint32_t)is_full;
    return G_LIKELY(text == ('0' + (is_full & ('f' - '0'))) * 0x0101010101010101) ||
           bc_hex((struct bc_span){digits, digits + BC_MASK_DIGITS}, mask);
}

#endif
