/* Reading a row of a table by comparing it with one that has been parsed in full. */
#ifndef BC_READ_TRACE_TABLE_FRAME_H
#define BC_READ_TRACE_TABLE_FRAME_H

#include "read/trace/scan.h"

/* The text on one side of a row's address. */
struct bc_side {
    const char *text;
    size_t size;
    uint8_t fixed[BC_COMPARED_AT_ONCE]; /* all ones for each byte that is no digit of the thread */
};

/* The rows of a warp differ only in their address and in the digits of their thread. */
struct bc_frame {
    struct bc_side before, after;
    bool thread_is_first;
    ptrdiff_t thread_at; /* from the line's start if it is first, else from the address's end */
    size_t thread_digits;
};

BC_INLINE bool bc_find_side(struct bc_side *side, const char *at, const char *end,
                            struct bc_span thread)
{
    const uint8_t size = (uint8_t)(end - at);
    const bool has_thread = thread.at >= at && thread.at < end;
    const uint8_t first_digit = has_thread ? (uint8_t)(thread.at - at) : size;
    side->text = at;
    side->size = size;
    for (uint8_t i = 0; i < (uint8_t)BC_COMPARED_AT_ONCE; i++) {
        const bool is_digit = (uint8_t)(i - first_digit) < (uint8_t)bc_span_size(thread);
        side->fixed[i] = i < size && !is_digit ? UINT8_MAX : 0;
    }
    return end - at <= BC_COMPARED_AT_ONCE;
}

/* False if the row is too long to have one. */
BC_INLINE bool bc_find_frame(struct bc_frame *frame, struct bc_span line, struct bc_span thread,
                             struct bc_span address)
{
    frame->thread_is_first = thread.at < address.at;
    frame->thread_at = thread.at - (frame->thread_is_first ? line.at : address.end);
    frame->thread_digits = bc_span_size(thread);
    return frame->thread_digits - 1 < sizeof(uint64_t) &&
           bc_find_side(&frame->before, line.at, address.at, thread) &&
           bc_find_side(&frame->after, address.end, line.end, thread);
}

/* Does the line have this frame around an address? Then *digits are its thread's. */
BC_INLINE bool bc_read_framed(const struct bc_frame *frame, struct bc_span line,
                              struct bc_span *digits, uint64_t *address)
{
    if (frame->before.size + frame->after.size >= bc_span_size(line))
        return false;
    const struct bc_span middle = {line.at + frame->before.size, line.end - frame->after.size};
    digits->at = (frame->thread_is_first ? line.at : middle.end) + frame->thread_at;
    digits->end = digits->at + frame->thread_digits;
    return !bc_differs_where(line.at, frame->before.text, frame->before.fixed) &&
           (!frame->after.size ||
            !bc_differs_where(middle.end, frame->after.text, frame->after.fixed)) &&
           bc_number(middle, address);
}

/* A thread's number, and how the next would be written. */
struct bc_thread_counter {
    uint64_t thread;
    uint64_t next_text; /* no number if that takes a carry */
};

/* Most threads follow the last, which their text shows more quickly than their value. */
BC_INLINE bool bc_read_thread(struct bc_thread_counter *counter, struct bc_span digits)
{
    uint64_t text = 0;
    memcpy(&text, digits.end - sizeof text, sizeof text);
    text &= UINT64_MAX << (64 - 8 * bc_span_size(digits));
    const bool follows = text == counter->next_text && text >> 56 <= '9';
    counter->next_text = text + bc_bit(56);
    counter->thread++;
    return G_LIKELY(follows) || bc_short_decimal(digits, &counter->thread);
}

#endif
