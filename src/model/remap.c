#include "model/remap.h"

#include <glib.h>

BC_INLINE uint64_t plain_offset(const struct bc_prior *prior, uint64_t offset)
{
    const struct bc_swizzle *swizzle = &prior->swizzle;
    if (prior->pitch)
        return offset / prior->pitch * prior->row + offset % prior->pitch;
    return offset ^ (offset >> swizzle->shift & bc_ones(swizzle->bits) << swizzle->base);
}

static uint64_t transposed_offset(const struct bc_remap *remap, uint64_t offset)
{
    const uint64_t plane = (uint64_t)remap->rows * remap->columns;
    const uint64_t index = offset / remap->element;
    const uint64_t moved = index % remap->columns * remap->rows + index % plane / remap->columns;
    return (index / plane * plane + moved) * remap->element + offset % remap->element;
}

BC_INLINE void add_padding(const struct bc_remap *remap, const uint64_t *from, uint64_t *to,
                           size_t count)
{
    for (size_t k = 0; k < BC_PAD_TERMS && remap->pad_period[k]; k++) {
        const uint32_t period = remap->pad_period[k];
        const uint32_t shift = bc_lowest(period);
        const bool shifts = bc_is_power_of_two(period);
        for (size_t i = 0; i < count; i++) {
            const uint32_t pads = shifts ? (uint32_t)from[i] >> shift : (uint32_t)from[i] / period;
            to[i] += (uint64_t)pads * remap->pad_bytes;
        }
    }
}

BC_INLINE void flip_bits(const struct bc_remap *remap, const uint64_t *from, uint64_t *to,
                         size_t count)
{
    for (size_t bit = 0; bit < BC_OFFSET_BITS; bit++) {
        const uint64_t flips = remap->flips[bit];
        if (!flips)
            continue;
        for (size_t i = 0; i < count; i++)
            to[i] ^= flips & (0 - (from[i] >> bit & 1));
    }
}

BC_INLINE void remap_lanes(const struct bc_remap *remap, uint64_t base, const uint64_t *address,
                           uint64_t *restrict moved, size_t count)
{
    uint64_t plain[BC_MAX_LANES];
    const struct bc_prior prior = remap->prior; /* a copy, which no store can change */
    for (size_t i = 0; i < count; i++)
        moved[i] = plain[i] = plain_offset(&prior, address[i] - base);
    if (remap->rows && remap->columns && remap->element) {
        for (size_t i = 0; i < count; i++)
            moved[i] = transposed_offset(remap, plain[i]);
    } else if (remap->pad_bytes) {
        add_padding(remap, plain, moved, count);
    } else {
        flip_bits(remap, plain, moved, count);
    }
    for (size_t i = 0; i < count; i++)
        moved[i] += base;
}

BC_VECTORISED static void remap_addresses(const struct bc_remap *remap, uint64_t base,
                                          const uint64_t *address, uint64_t *moved, size_t count)
{
    BC_WITH_LANES(count, remap_lanes, remap, base, address, moved);
}

void bc_remap_addresses(const struct bc_remap *remap, uint64_t base, const uint64_t *address,
                        uint64_t *moved, size_t count)
{
    remap_addresses(remap, base, address, moved, count);
}

uint64_t bc_remap_offset(const struct bc_remap *remap, uint64_t offset)
{
    uint64_t moved = 0;
    remap_lanes(remap, 0, &offset, &moved, 1);
    return moved;
}

uint32_t bc_flipped_bits(const struct bc_remap *remap)
{
    uint32_t flipped = 0;
    for (size_t bit = 0; bit < BC_OFFSET_BITS; bit++)
        flipped |= remap->flips[bit];
    return flipped;
}

uint64_t bc_remap_size(const struct bc_remap *remap, uint64_t bytes)
{
    if (remap->prior.pitch)
        bytes = plain_offset(&remap->prior, bytes);
    if (bc_flipped_bits(remap))
        return bc_round_up(bytes, bc_bit(bc_length(bc_flipped_bits(remap))));
    struct bc_remap from_plain = *remap;
    from_plain.prior = (struct bc_prior){0};
    return remap->pad_bytes ? bc_remap_offset(&from_plain, bytes) : bytes;
}
