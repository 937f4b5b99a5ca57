/* Starting nvdisasm takes as long as reading 15,000 instructions, and a program has many small
 * cubins. So the kernels that need nothing but their bytes are joined, and read in one run. */
#include <string.h>

#include "base/array.h"
#include "read/nvidia/device_code.h"
#include "read/nvidia/toolkit.h"

enum { FULL_BYTES = 1 << 20 };

struct part {
    struct bc_device_code *code;
    const char *section;
    uint32_t first, count; /* instructions of the batch */
};

struct bc_batch {
    uint32_t sm;
    GByteArray *bytes;
    GArray *parts;
};

struct bc_batch *bc_batch_new(void)
{
    struct bc_batch *batch = g_new(struct bc_batch, 1);
    *batch = (struct bc_batch){.bytes = g_byte_array_new(), .parts = BC_ARRAY_OF(struct part)};
    return batch;
}

void bc_batch_free(struct bc_batch *batch)
{
    g_byte_array_unref(batch->bytes);
    g_array_unref(batch->parts);
    g_free(batch);
}

bool bc_batch_is_full(const struct bc_batch *batch) { return batch->bytes->len >= FULL_BYTES; }

static bool has_contents(const struct bc_object *object, const char *prefix, const char *rest)
{
    const struct bc_section *section = bc_object_find(object, prefix, rest);
    return section && section->size;
}

/* Bare bytes show no lines and no symbols, and so no callee in another section. */
static bool needs_only_bytes(const struct bc_object *object, const GPtrArray *symbols)
{
    BC_EACH_POINTER (const char, symbol, symbols)
        if (has_contents(object, ".rela.text.", symbol) ||
            has_contents(object, ".rel.text.", symbol))
            return false;
    BC_EACH (const struct bc_entry, entry, object->entries)
        if (!entry->is_kernel)
            return false;
    return object->sm >= BC_OLDEST_SM && !object->is_relocatable &&
           !has_contents(object, ".debug_line", "");
}

void bc_batch_add(struct bc_batch *batch, struct bc_device_code *code, const GPtrArray *symbols)
{
    const struct bc_object *object = code->module.object;
    if ((batch->parts->len && object->sm != batch->sm) || !needs_only_bytes(object, symbols))
        return;
    g_autoptr(GBytes) cubin = bc_unpack(&code->module.packed, "", &(struct bankcheck_error){0});
    batch->sm = object->sm;
    BC_EACH_POINTER (const char, symbol, symbols) {
        const struct bc_section *section = bc_object_find(object, ".text.", symbol);
        struct bc_region text;
        if (!cubin || !section || section->size % BC_INSTRUCTION_BYTES ||
            section->size > BC_MAX_SECTION_BYTES ||
            !bc_region_part(bc_region_of(cubin), section->origin, section->size, &text))
            continue;
        const struct part part = {code, section->name, batch->bytes->len / BC_INSTRUCTION_BYTES,
                                  (uint32_t)(text.size / BC_INSTRUCTION_BYTES)};
        g_array_append_val(batch->parts, part);
        g_byte_array_append(batch->bytes, text.bytes, (guint)text.size);
    }
}

static void add_listing(const struct part *part, const GArray *lines, uint32_t sm)
{
    struct bc_object *listing = bc_object_new(sm);
    struct bc_section *section = bc_object_open(listing, part->section);
    section->origin = (uint64_t)part->first * BC_INSTRUCTION_BYTES;
    section->size = (uint64_t)part->count * BC_INSTRUCTION_BYTES;
    for (uint32_t i = 0; i < part->count; i++) {
        const char *text = g_array_index(lines, struct bc_line, part->first + i).text;
        const struct bc_line line = {.text = g_string_chunk_insert(listing->strings, text),
                                     .pc = i * BC_INSTRUCTION_BYTES};
        g_array_append_val(section->lines, line);
    }
    g_ptr_array_add(part->code->module.listings, listing);
}

void bc_batch_disassemble(const struct bc_batch *batch)
{
    if (batch->parts->len < 2)
        return;
    struct bc_object *all =
        bc_disassemble_bytes((struct bc_region){batch->bytes->data, batch->bytes->len}, batch->sm);
    const struct bc_section *text = all ? bc_object_find(all, ".text.", "") : NULL;
    if (text && text->size == batch->bytes->len)
        BC_EACH (const struct part, part, batch->parts)
            add_listing(part, text->lines, batch->sm);
    bc_object_free(all);
}
