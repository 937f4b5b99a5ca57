#include "report/picture.h"

#include <inttypes.h>
#include <string.h>

static uint64_t address_from_json(const json_t *value)
{
    return json_is_string(value) ? g_ascii_strtoull(json_string_value(value), NULL, 16)
                                 : (uint64_t)json_integer_value(value);
}

/* A loaded report may hold anything. */
static uint32_t size_at(const json_t *site, const char *key, uint32_t most)
{
    const int64_t size = bc_json_integer(site, key);
    return (uint32_t)CLAMP(size, 0, most);
}

struct bc_picture bc_picture_of(const json_t *site)
{
    const json_t *worst = json_object_get(site, "worst");
    const json_t *addresses = json_object_get(worst, "addresses");
    struct bc_picture picture = {.bytes = size_at(site, "bytes", 32),
                                 .bank_bytes = size_at(site, "bank_bytes", 16),
                                 .lanes_take_turns =
                                     json_is_true(json_object_get(site, "lanes_take_turns")),
                                 .unit_bytes = size_at(site, "unit_bytes", 256),
                                 .transactions = json_object_get(worst, "transactions")};
    for (size_t lane = 0; lane < MIN(json_array_size(addresses), BC_MAX_LANES); lane++) {
        picture.address[lane] = address_from_json(json_array_get(addresses, lane));
        picture.mask |= (uint64_t)!json_is_null(json_array_get(addresses, lane)) << lane;
    }
    BC_EACH_ITEM (phase, worst, "phases")
        if (picture.phases < BC_MAX_LANES)
            picture.phase[picture.phases++] = address_from_json(phase) & picture.mask;
    picture.slot_bytes = MAX(picture.bytes == 12 ? 16 : picture.bytes, MAX(picture.bank_bytes, 1));
    picture.slots = size_at(site, "banks", BC_MAX_LANES) * picture.bank_bytes / picture.slot_bytes;
    return picture;
}

uint32_t bc_slot_of(const struct bc_picture *picture, uint64_t lane)
{
    return (uint32_t)(picture->address[lane] / picture->slot_bytes % picture->slots);
}

struct bc_queues bc_queues_of(const struct bc_picture *picture, uint64_t lanes)
{
    struct bc_queues queues = {0};
    BC_EACH_BIT (lane, lanes) {
        uint64_t sharer = lane;
        BC_EACH_BIT (earlier, picture->lanes_take_turns ? 0 : lanes & bc_ones(lane))
            if (picture->address[earlier] / picture->slot_bytes ==
                picture->address[lane] / picture->slot_bytes)
                sharer = earlier;
        queues.place[lane] =
            sharer == lane ? queues.length[bc_slot_of(picture, lane)]++ : queues.place[sharer];
        queues.longest = MAX(queues.longest, queues.place[lane] + 1U);
    }
    return queues;
}

/* The cells of a row that some bytes cover. */
static uint32_t cells_of(uint64_t row, uint64_t address, uint64_t bytes)
{
    uint32_t cells = 0;
    for (uint64_t at = address & ~(BC_CELL_BYTES - UINT64_C(1));
         at - address + BC_CELL_BYTES < bytes + BC_CELL_BYTES; at += BC_CELL_BYTES)
        if (at - row < BC_ROW_BYTES)
            cells |= 1U << (at - row) / BC_CELL_BYTES;
    return cells;
}

uint32_t bc_memory_rows(const struct bc_picture *picture, struct bc_memory_row rows[BC_MAX_LANES])
{
    uint32_t count = 0;
    BC_EACH_BIT (lane, picture->mask) {
        const uint64_t address = picture->address[lane];
        const uint64_t start = address & ~(BC_ROW_BYTES - UINT64_C(1));
        struct bc_memory_row *row = rows;
        while (row < rows + count && row->start != start)
            row++;
        if (row == rows + count)
            rows[count++] = (struct bc_memory_row){.start = start};
        row->lanes |= bc_bit(lane);
        row->used |= cells_of(start, address, picture->bytes);
        row->fetched |=
            cells_of(start, address - address % MAX(picture->unit_bytes, 1), picture->unit_bytes);
    }
    BC_EACH_ELEMENT (transaction, picture->transactions)
        for (uint32_t i = 0; i < count; i++)
            rows[i].fetched |=
                cells_of(rows[i].start, address_from_json(json_array_get(transaction, 0)),
                         MIN(address_from_json(json_array_get(transaction, 1)), BC_ROW_BYTES));
    return count;
}

char *bc_lanes_text(uint64_t lanes)
{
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

char *bc_worst_text(const json_t *site)
{
    const json_t *worst = json_object_get(site, "worst");
    const json_t *block = json_object_get(worst, "block");
    const int64_t cost = bc_json_integer(worst, "cost");
    return g_strdup_printf(
        "%s %s of %" PRId64 " bytes in block (%" PRIu64 ",%" PRIu64 ",%" PRIu64 "), warp %" PRId64
        ": %s%" PRId64 " %s%s, ideal %" PRId64,
        bc_json_string(site, "space"), bc_json_string(site, "op"), bc_json_integer(site, "bytes"),
        address_from_json(json_array_get(block, 0)), address_from_json(json_array_get(block, 1)),
        address_from_json(json_array_get(block, 2)), bc_json_integer(worst, "warp"),
        json_is_true(json_object_get(site, "exact")) ? "" : "up to ", cost,
        bc_json_string(site, "unit"), cost == 1 ? "" : "s", bc_json_integer(worst, "ideal"));
}
