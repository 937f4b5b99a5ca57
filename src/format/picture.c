#include "format/picture.h"

#include <string.h>

#include "result/summary.h"

static void find_passes(struct bc_bank_picture *picture, const struct bc_worst *worst)
{
    const struct bc_request request = {.mask = picture->mask,
                                       .address = picture->address,
                                       .partner = worst->partner,
                                       .zero_filled = worst->zero_filled};
    bc_passes_of(&picture->model, &request, &picture->passes);
}

bool bc_picture_banks(struct bc_bank_picture *picture, const struct bc_result *result,
                      const struct bc_site_result *site, const struct bc_remap *remap,
                      uint64_t base)
{
    const struct bc_worst *worst = &site->worst;
    if (!result->target || site->id.kind.space != BC_SHARED || bc_is_bulk(site->id.kind.op) ||
        bc_cost_model_init(&picture->model, result->target, site->id.kind))
        return false;
    picture->mask = worst->mask & picture->model.used;
    memset(picture->address, 0, sizeof picture->address);
    BC_EACH_BIT (lane, picture->mask)
        picture->address[lane] = worst->address[lane];
    find_passes(picture, worst);
    if (!picture->mask || (bc_is_exact(site) && bc_passes_total(&picture->passes) != worst->cost))
        return false;

    BC_EACH_BIT (lane, picture->mask)
        picture->address[lane] = base + bc_remap_offset(remap, picture->address[lane] - base);
    find_passes(picture, worst);
    return true;
}

uint32_t bc_queue_length(const struct bc_bank_picture *picture, uint64_t lanes, uint64_t slot)
{
    uint32_t length = 0;
    BC_EACH_BIT (lane, lanes)
        if (bc_slot_of(&picture->model, picture->address[lane]) == slot)
            length = MAX(length, picture->passes.of_lane[lane] + 1U);
    return length;
}

uint32_t bc_bank_of_slot(const struct bc_bank_picture *picture, uint64_t slot)
{
    return (uint32_t)(slot << picture->model.slot_shift) / picture->model.bank_bytes;
}

/* The cells of a row that some bytes cover. Addresses may be negative offsets, so all is modular.
 */
static uint32_t cells_of(uint64_t row, uint64_t address, uint64_t bytes)
{
    const uint64_t lead = address % BC_CELL_BYTES;
    uint32_t cells = 0;
    for (uint64_t offset = 0; offset < lead + MIN(bytes, 2 * (uint64_t)BC_ROW_BYTES);
         offset += BC_CELL_BYTES) {
        const uint64_t in_row = address - lead + offset - row;
        if (in_row < BC_ROW_BYTES)
            cells |= 1U << in_row / BC_CELL_BYTES;
    }
    return cells;
}

uint32_t bc_memory_rows(const struct bc_site_result *site, struct bc_memory_row rows[BC_MAX_LANES])
{
    const struct bc_worst *worst = &site->worst;
    uint32_t count = 0;
    BC_EACH_BIT (lane, worst->mask) {
        const uint64_t address = worst->address[lane];
        const uint64_t start = address & ~(BC_ROW_BYTES - UINT64_C(1));
        struct bc_memory_row *row = rows;
        while (row < rows + count && row->start != start)
            row++;
        if (row == rows + count)
            rows[count++] = (struct bc_memory_row){.start = start};
        row->lanes |= bc_bit(lane);
        row->used |= cells_of(start, address, site->id.kind.bytes);
        if (site->unit_bytes)
            row->fetched |= cells_of(start, address - address % site->unit_bytes, site->unit_bytes);
    }
    for (uint32_t k = 0; k < worst->transaction_count; k++)
        for (uint32_t i = 0; i < count; i++)
            rows[i].fetched |= cells_of(rows[i].start, worst->transactions[k].address,
                                        worst->transactions[k].bytes);
    return count;
}

char *bc_lanes_text(uint64_t lanes)
{
    if (!lanes)
        return g_strdup("no lanes");
    GString *text = g_string_new(bc_popcount(lanes) == 1 ? "lane " : "lanes ");
    for (const char *separator = ""; lanes; separator = ", ") {
        const uint32_t first = bc_lowest(lanes) & 63;
        const uint32_t length = bc_lowest(~(lanes >> first));
        g_string_append_printf(text, "%s%u", separator, first);
        if (length > 1)
            g_string_append_printf(text, "-%u", first + length - 1);
        lanes &= ~bc_ones(first + length);
    }
    return g_string_free(text, FALSE);
}

char *bc_worst_text(const struct bc_site_result *site)
{
    const struct bc_kind kind = site->id.kind;
    const struct bc_position *at = &site->sums.worst_at;
    return g_strdup_printf(
        "%s %s of %u bytes in block (%u,%u,%u), warp %u: %s%u %s%s, ideal %u",
        bc_space_name(kind.space), bc_access_name(kind.op), kind.bytes, at->block[0], at->block[1],
        at->block[2], at->warp, bc_is_exact(site) ? "" : "up to ", site->worst.cost,
        bc_cost_unit_name(site->unit), site->worst.cost == 1 ? "" : "s", site->worst.ideal);
}
