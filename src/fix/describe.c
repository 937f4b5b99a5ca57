#include "fix/describe.h"

#include <inttypes.h>

#include "base/text.h"

char *bc_map_expression(const struct bc_remap *remap, const char *variable, uint32_t unit)
{
    GString *out = g_string_new(variable);
    for (size_t k = 0; k < BC_PAD_TERMS && remap->pad_period[k]; k++) {
        g_string_append_printf(out, " + %s / %u", variable, remap->pad_period[k] / unit);
        if (remap->pad_bytes > unit)
            g_string_append_printf(out, " * %u", remap->pad_bytes / unit);
    }
    /* Bits that move down by the same distance share a term. */
    for (uint32_t shift = 1; shift < BC_OFFSET_BITS; shift++) {
        uint32_t mask = 0;
        for (uint32_t bit = shift; bit < BC_OFFSET_BITS; bit++)
            mask |= remap->flips[bit] & 1U << (bit - shift);
        if (mask)
            g_string_append_printf(out, " ^ ((%s >> %u) & %u)", variable, shift, mask / unit);
    }
    return g_string_free(out, FALSE);
}

static char *declaration(const struct bc_candidate *candidate, const struct bc_array *array)
{
    const uint32_t last = array->rank - 1;
    GString *out = g_string_new(array->name);
    for (uint32_t i = 0; i <= last; i++) {
        const bool swapped = candidate->layout == BC_SWAPPED && i + 1 >= last;
        const uint64_t extent = array->extent[swapped ? 2 * last - 1 - i : i];
        const uint64_t padding = i == last ? candidate->remap.pad_bytes / array->element : 0;
        g_string_append_c(out, '[');
        if (extent)
            g_string_append_printf(out, "%" PRIu64, extent + padding);
        g_string_append_c(out, ']');
    }
    if (candidate->layout == BC_SWAPPED)
        g_string_append(out, ", with the last two subscripts exchanged");
    return g_string_free(out, FALSE);
}

static void describe_shape(json_t *json, const struct bc_candidate *candidate,
                           const struct bc_array *array)
{
    const uint64_t columns = array->extent[array->rank - 1];
    const bool swapped = candidate->layout == BC_SWAPPED;
    const uint64_t rows = swapped ? candidate->remap.rows : array->bytes / array->element / columns;
    g_autofree char *code = declaration(candidate, array);
    json_object_set_new(json, "code", bc_json_text(code));
    json_object_set_new(
        json, "cute_elements",
        json_sprintf("(_%" PRIu64 ",_%" PRIu64 "):(_%" PRIu64 ",_%" PRIu64 ")", rows, columns,
                     swapped ? 1 : columns + candidate->remap.pad_bytes / array->element,
                     swapped ? rows : 1));
}

static void describe_swizzle(json_t *json, struct bc_swizzle swizzle, const struct bc_array *array)
{
    if (array->name)
        json_object_set_new(json, "cute_elements",
                            json_sprintf("Swizzle<%u,%u,%u>", swizzle.bits,
                                         swizzle.base - bc_lowest(array->element), swizzle.shift));
    json_object_set_new(
        json, "cute_bytes",
        json_sprintf("Swizzle<%u,%u,%u>", swizzle.bits, swizzle.base, swizzle.shift));
    if (bc_tma_mode(swizzle))
        json_object_set_new(json, "tma", json_string(bc_tma_mode(swizzle)));
}

void bc_describe(json_t *json, const struct bc_candidate *candidate, const struct bc_array *array)
{
#define LAYOUT_NAME(name, text) text,
    static const char *const names[] = {BC_LAYOUTS(LAYOUT_NAME)};
    json_object_set_new(json, "kind", json_string(names[candidate->layout]));
    json_object_set_new(json, "bytes_added", json_integer((json_int_t)candidate->bytes_added));
    json_object_set_new(json, "map", bc_remap_to_json(&candidate->remap));
    if (candidate->layout <= BC_SWAPPED) {
        describe_shape(json, candidate, array);
        return;
    }
    g_autofree char *in_elements = bc_map_expression(&candidate->remap, "i", array->element);
    g_autofree char *in_bytes = bc_map_expression(&candidate->remap, "offset", 1);
    json_object_set_new(json, "code", json_string(array->name ? in_elements : in_bytes));
    json_object_set_new(json, "code_bytes", json_string(in_bytes));
    if (candidate->layout == BC_SWIZZLE)
        describe_swizzle(json, candidate->swizzle, array);
}
