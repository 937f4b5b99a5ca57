#include "model/remap.h"

#include <glib.h>

uint64_t bc_remap_offset(const struct bc_remap *remap, uint64_t offset)
{
    if (remap->rows && remap->columns && remap->element) {
        const uint64_t plane = (uint64_t)remap->rows * remap->columns;
        const uint64_t index = offset / remap->element;
        const uint64_t moved =
            index % remap->columns * remap->rows + index % plane / remap->columns;
        return (index / plane * plane + moved) * remap->element + offset % remap->element;
    }
    uint64_t moved = offset;
    for (size_t k = 0; k < BC_PAD_TERMS && remap->pad_period[k]; k++)
        moved += (uint64_t)((uint32_t)offset / remap->pad_period[k]) * remap->pad_bytes;
    BC_EACH_BIT (bit, remap->pad_bytes ? 0 : offset & bc_ones(BC_OFFSET_BITS))
        moved ^= remap->flips[bit];
    return moved;
}

uint64_t bc_remap_size(const struct bc_remap *remap, uint64_t bytes)
{
    uint64_t flipped = 0;
    for (size_t bit = 0; bit < BC_OFFSET_BITS; bit++)
        flipped |= remap->flips[bit];
    if (flipped)
        return bc_round_up(bytes, bc_bit(bc_length(flipped)));
    return remap->pad_bytes ? bc_remap_offset(remap, bytes) : bytes;
}

static json_t *numbers_to_json(const uint32_t *numbers, size_t count)
{
    json_t *array = json_array();
    while (count && !numbers[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(numbers[i]));
    return array;
}

json_t *bc_remap_to_json(const struct bc_remap *remap)
{
    if (remap->rows)
        return json_pack(
            "{s:o}", "transpose",
            numbers_to_json((const uint32_t[]){remap->rows, remap->columns, remap->element}, 3));
    if (remap->pad_bytes)
        return json_pack("{s:I, s:o}", "pad", (json_int_t)remap->pad_bytes, "every",
                         numbers_to_json(remap->pad_period, BC_PAD_TERMS));
    return json_pack("{s:o}", "xor", numbers_to_json(remap->flips, BC_OFFSET_BITS));
}

static uint32_t number_at(const json_t *json, const char *key, size_t index)
{
    return (uint32_t)json_integer_value(json_array_get(json_object_get(json, key), index));
}

struct bc_remap bc_remap_from_json(const json_t *json)
{
    struct bc_remap remap = {
        .pad_period = {number_at(json, "every", 0), number_at(json, "every", 1)},
        .pad_bytes = (uint32_t)json_integer_value(json_object_get(json, "pad")),
        .rows = number_at(json, "transpose", 0),
        .columns = number_at(json, "transpose", 1),
        .element = number_at(json, "transpose", 2)};
    for (size_t bit = 0; bit < BC_OFFSET_BITS; bit++)
        remap.flips[bit] = number_at(json, "xor", bit);
    return remap;
}
