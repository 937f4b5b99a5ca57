#include "report/svg.h"

#include <inttypes.h>

#include "report/view.h"

enum { WIDTH = 560, MARGIN = 40, MOST_TILE_ROWS = 32, MOST_TILE_COLUMNS = 64 };

static void open_svg(GString *out, uint32_t width, uint32_t height, const char *label)
{
    g_string_append_printf(
        out, "<svg viewBox=\"0 0 %u %u\" width=\"%u\" role=\"img\" aria-label=\"%s\">", width,
        height, width, label);
}

static void box(GString *out, uint32_t x, uint32_t y, uint32_t width, uint32_t height,
                const char *class)
{
    g_string_append_printf(out, "<rect x=\"%u\" y=\"%u\" width=\"%u\" height=\"%u\" class=\"%s\"/>",
                           x, y, width, height, class);
}

static void label(GString *out, uint32_t x, uint32_t y, const char *class, const char *text)
{
    g_string_append_printf(out, "<text x=\"%u\" y=\"%u\" class=\"%s\">", x, y, class);
    bc_append_html(out, text);
    g_string_append(out, "</text>");
}

static void number(GString *out, uint32_t x, uint32_t y, const char *class, int64_t value)
{
    g_string_append_printf(out, "<text x=\"%u\" y=\"%u\" class=\"%s\">%" PRId64 "</text>", x, y,
                           class, value);
}

void bc_svg_banks(GString *out, const struct bc_picture *picture, uint64_t lanes)
{
    enum { LANE_Y = 16, BANK_Y = 84, QUEUE_Y = 104, QUEUE_HEIGHT = 48 };
    const struct bc_queues queues = bc_queues_of(picture, lanes);
    const uint32_t lane_step = (WIDTH - MARGIN - 8) / MAX(bc_popcount(lanes), 1);
    const uint32_t slot_step = (WIDTH - MARGIN - 8) / picture->slots;
    const uint32_t pass_height = MIN(8, MAX(QUEUE_HEIGHT / MAX(queues.longest, 1), 1));
    open_svg(out, WIDTH, QUEUE_Y + 16 + pass_height * queues.longest,
             "lanes and the banks that they hit");
    label(out, 0, LANE_Y - 4, "", "lane");
    label(out, 0, BANK_Y + 12, "", "bank");
    label(out, 0, QUEUE_Y + 8, "", "passes");
    uint32_t x = MARGIN + lane_step / 2;
    BC_EACH_BIT (lane, lanes) {
        const uint32_t slot = bc_slot_of(picture, lane);
        if (lane_step >= 12 || lane % 2 == 0)
            number(out, x, LANE_Y - 4, "middle", (int64_t)lane);
        g_string_append_printf(out, "<line x1=\"%u\" y1=\"%d\" x2=\"%u\" y2=\"%d\" class=\"%s\"/>",
                               x, LANE_Y, MARGIN + slot * slot_step + slot_step / 2, BANK_Y,
                               queues.length[slot] > 1 ? "bad" : "good");
        x += lane_step;
    }
    for (uint32_t slot = 0; slot < picture->slots; slot++) {
        const uint32_t left = MARGIN + slot * slot_step;
        const uint32_t length = queues.length[slot];
        box(out, left + 1, BANK_Y, slot_step - 2, 16, "empty");
        if (slot_step >= 12 || slot % 2 == 0)
            number(out, left + slot_step / 2, BANK_Y + 12, "middle",
                   slot * picture->slot_bytes / picture->bank_bytes);
        box(out, left + 1, QUEUE_Y, slot_step - 2, length * pass_height,
            length > 1 ? "bad" : "good");
        if (length > 1)
            number(out, left + slot_step / 2, QUEUE_Y + length * pass_height + 11, "middle",
                   length);
    }
    g_string_append(out, "</svg>\n");
}

void bc_svg_sectors(GString *out, const struct bc_picture *picture)
{
    enum { LEFT = 104, CELL = 10, SECTOR_GAP = 4, ROW = 13 };
    struct bc_memory_row rows[BC_MAX_LANES];
    const uint32_t count = bc_memory_rows(picture, rows);
    open_svg(out, WIDTH, ROW * count + 2, "the bytes used and the bytes fetched");
    for (uint32_t i = 0; i < count; i++) {
        g_autofree char *lanes = bc_lanes_text(rows[i].lanes);
        number(out, LEFT - 6, ROW * i + 10, "end", (int64_t)rows[i].start);
        for (uint32_t cell = 0; cell < BC_ROW_CELLS; cell++)
            box(out, LEFT + cell * CELL + cell / 8 * SECTOR_GAP, ROW * i + 1, CELL - 1, ROW - 2,
                bc_has(rows[i].used, cell)      ? "good"
                : bc_has(rows[i].fetched, cell) ? "bad"
                                                : "empty");
        label(out, LEFT + BC_ROW_CELLS * CELL + 5 * SECTOR_GAP, ROW * i + 10, "", lanes);
    }
    g_string_append(out, "</svg>\n");
}

struct tile {
    uint64_t base, element, columns, rows;
};

/* A flat array is shown one row of banks to a line, and unnamed memory by the slot. */
static struct tile tile_of(const json_t *site, const struct bc_picture *picture)
{
    const json_t *layout = json_object_get(site, "layout");
    const json_t *shape = json_object_get(layout, "shape");
    struct tile tile = {(uint64_t)bc_json_integer(layout, "base"),
                        (uint64_t)bc_json_integer(layout, "element"), 0, 0};
    if (!tile.element)
        tile.element = picture->slot_bytes;
    if (json_array_size(shape) >= 2)
        tile.columns =
            (uint64_t)json_integer_value(json_array_get(shape, json_array_size(shape) - 1));
    if (!tile.columns)
        tile.columns = MAX((uint64_t)picture->slots * picture->slot_bytes / tile.element, 1);
    uint64_t elements = json_array_size(shape) > 0;
    BC_EACH_ELEMENT (extent, shape)
        elements = bc_multiply(elements, (uint64_t)json_integer_value(extent));
    tile.rows = elements ? bc_divide_up(elements, tile.columns) : UINT32_MAX;
    return tile;
}

void bc_svg_tile(GString *out, const json_t *site, const struct bc_picture *picture,
                 const struct bc_remap *remap)
{
    const struct tile tile = tile_of(site, picture);
    const uint64_t first =
        (picture->address[bc_lowest(picture->mask) & 63] - tile.base) / tile.element;
    const uint64_t top = first / tile.columns / MOST_TILE_ROWS * MOST_TILE_ROWS;
    const uint64_t left = first % tile.columns / MOST_TILE_COLUMNS * MOST_TILE_COLUMNS;
    const uint32_t rows = (uint32_t)MIN(tile.rows - MIN(top, tile.rows), MOST_TILE_ROWS);
    const uint32_t columns = (uint32_t)MIN(tile.columns - left, MOST_TILE_COLUMNS);
    const uint32_t cell = columns > 32 ? 6 : 8;
    const uint64_t banks = (uint64_t)picture->slots * picture->slot_bytes / picture->bank_bytes;
    open_svg(out, columns * cell, rows * cell, "the array coloured by bank");
    for (uint32_t i = 0; i < rows * columns; i++) {
        const uint64_t offset =
            ((top + i / columns) * tile.columns + left + i % columns) * tile.element;
        const uint64_t bank =
            (tile.base + bc_remap_offset(remap, offset)) / picture->bank_bytes % banks;
        g_string_append_printf(
            out, "<path d=\"M%u %uh%uv%uh-%uz\" fill=\"hsl(%" PRIu64 " 62%% %d%%)\"/>",
            i % columns * cell, i / columns * cell, cell, cell, cell, bank * 330 / banks,
            bank % 2 ? 70 : 58);
    }
    BC_EACH_BIT (lane, picture->mask) {
        const uint64_t index = (picture->address[lane] - tile.base) / tile.element;
        const uint64_t row = index / tile.columns - top;
        const uint64_t column = index % tile.columns - left;
        if (row < rows && column < columns)
            box(out, (uint32_t)column * cell + 2, (uint32_t)row * cell + 2,
                (uint32_t)MAX(picture->bytes / tile.element, 1) * cell - 4, cell - 4, "mark");
    }
    g_string_append(out, "</svg>\n");
}

void bc_svg_targets(GString *out, const json_t *group, bool banked)
{
    enum { LEFT = 90, BAR = 380, ROW = 20 };
    open_svg(out, WIDTH, ROW * (uint32_t)json_array_size(group),
             "the share of excess on each architecture");
    uint32_t y = 0;
    BC_EACH_ELEMENT (result, group) {
        int64_t cost = 0;
        int64_t ideal = 0;
        const bool known = bc_sum_of(result, banked, "cost", &cost) &&
                           bc_sum_of(result, banked, "ideal", &ideal) && ideal > 0 && ideal <= cost;
        const uint32_t needed = known ? (uint32_t)(BAR * (double)ideal / (double)cost) : 0;
        g_autofree char *name = bc_target_label(group, result);
        g_autofree char *factor =
            known ? g_strdup_printf("%.3g x ideal", (double)cost / (double)ideal)
                  : g_strdup("no count");
        label(out, LEFT - 6, y + 13, "end", name);
        box(out, LEFT, y + 2, needed, ROW - 5, "good");
        box(out, LEFT + needed, y + 2, BAR - needed, ROW - 5, known ? "bad" : "empty");
        label(out, LEFT + BAR + 6, y + 13, "", factor);
        y += ROW;
    }
    g_string_append(out, "</svg>\n");
}
