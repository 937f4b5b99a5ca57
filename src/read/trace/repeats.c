#include "read/trace/repeats.h"

enum { MAX_TEXT_BYTES = 1 << 20 };

struct bc_repeats *bc_repeats_new(void)
{
    struct bc_repeats *repeats = g_new0(struct bc_repeats, 1);
    bc_text_reserve(&repeats->text, MAX_TEXT_BYTES); /* so that it never moves */
    return repeats;
}

void bc_repeats_free(struct bc_repeats *repeats)
{
    if (repeats)
        bc_text_clear(&repeats->text);
    g_free(repeats);
}

void bc_repeats_forget(struct bc_repeats *repeats)
{
    for (uint32_t i = 0; i < repeats->count; i++)
        repeats->repeat[i].request.instruction->last_repeat = NULL;
    memset(repeats->number, 0, sizeof repeats->number);
    repeats->count = 0;
    repeats->text.size = 0;
}

bool bc_repeats_keep(struct bc_repeats *repeats, const struct bc_written_request *request,
                     uint64_t bits_that_matter)
{
    const size_t size = bc_span_size(request->text);
    if (repeats->count == BC_MAX_REPEATS || repeats->text.size + size > MAX_TEXT_BYTES)
        return false;
    uint16_t *number = &repeats->number[bc_repeat_hash(request, bits_that_matter)];
    for (size_t tries = 1; *number && tries < BC_REPEAT_TRIES; tries++)
        number++;
    const char *copy = repeats->text.bytes + repeats->text.size;
    bc_text_append(&repeats->text, request->text.at, size);
    struct bc_repeat *repeat = &repeats->repeat[repeats->count++];
    *repeat = (struct bc_repeat){.request = *request, .bits_that_matter = bits_that_matter};
    repeat->request.text = (struct bc_span){copy, copy + size};
    *number = (uint16_t)repeats->count;
    return true;
}
