/* `bankcheck explain`: the worst request of a site, drawn in characters. */
#include <inttypes.h>

#include "format/picture.h"
#include "format/view.h"

enum { LABEL = 10, COLUMN = 3, MAX_PASSES = 8, MAX_ROWS = 16 };

/* All slots if they fit the terminal, else those in use. */
static uint64_t shown_slots(const struct bc_page *page, const struct bc_bank_picture *picture,
                            uint64_t lanes)
{
    if (LABEL + COLUMN * picture->model.slots <= page->options->width)
        return bc_ones(picture->model.slots);
    uint64_t slots = 0;
    BC_EACH_BIT (lane, lanes)
        slots |= bc_bit(bc_slot_of(&picture->model, picture->address[lane]));
    return slots;
}

static uint64_t lanes_in_pass(const struct bc_bank_picture *picture, uint64_t lanes, uint32_t pass)
{
    uint64_t served = 0;
    BC_EACH_BIT (lane, lanes)
        if (picture->passes.of_lane[lane] == pass)
            served |= bc_bit(lane);
    return served;
}

/* Returns whether the slot serves several lanes at once. */
static bool draw_cell(const struct bc_page *page, const struct bc_bank_picture *picture,
                      uint64_t phase, uint64_t lanes, uint64_t slot)
{
    BC_EACH_BIT (lane, lanes)
        if (bc_slot_of(&picture->model, picture->address[lane]) != slot)
            lanes &= ~bc_bit(lane);
    if (!lanes) {
        bc_append_styled(page->out, page->options, BC_FAINT, "  .");
        return false;
    }
    const bool is_shared = bc_popcount(lanes) > 1;
    char cell[8];
    g_snprintf(cell, sizeof cell, "%c%2u", is_shared ? '*' : ' ', bc_lowest(lanes));
    bc_append_styled(page->out, page->options,
                     bc_queue_length(picture, phase, slot) > 1 ? BC_BAD : BC_GOOD, cell);
    return is_shared;
}

/* Returns whether some slot serves several lanes at once. */
static bool draw_pass(const struct bc_page *page, const struct bc_bank_picture *picture,
                      uint64_t phase, uint32_t pass)
{
    const uint64_t lanes = lanes_in_pass(picture, phase, pass);
    bool is_shared = false;
    g_string_append_printf(page->out, "  pass %-3u", pass + 1);
    if (!lanes)
        bc_append_styled(page->out, page->options, BC_FAINT,
                         "  serves no lane, but this hardware takes it");
    BC_EACH_BIT (slot, lanes ? shown_slots(page, picture, phase) : 0)
        is_shared |= draw_cell(page, picture, phase, lanes, slot);
    g_string_append_c(page->out, '\n');
    return is_shared;
}

static void draw_phase_title(const struct bc_page *page, const struct bc_bank_picture *picture,
                             uint32_t index, uint32_t word)
{
    const struct bc_passes *passes = &picture->passes;
    const uint64_t lanes = passes->phase[index].lanes;
    g_autofree char *names = bc_lanes_text(lanes);
    g_autoptr(GString) text = g_string_new(NULL);
    if (passes->words > 1)
        g_string_printf(text, "word %u of %u, ", word + 1, passes->words);
    g_string_append_c(page->out, '\n');
    bc_show_line(page, BC_PLAIN, "%sphase %u of %u: %s", text->str, index + 1, passes->phase_count,
                 names);

    /* Each further word lies one bank on. */
    g_string_assign(text, "bank    ");
    BC_EACH_BIT (slot, shown_slots(page, picture, lanes))
        g_string_append_printf(text, "%3u",
                               (bc_bank_of_slot(picture, slot) + word) % picture->model.banks);
    if (lanes)
        bc_show_line(page, BC_FAINT, "%s", text->str);
}

static void draw_phase(const struct bc_page *page, const struct bc_bank_picture *picture,
                       const struct bc_phase_passes *phase)
{
    uint64_t later = phase->lanes;
    bool is_shared = false;
    for (uint32_t pass = 0; pass < MIN(phase->passes, MAX_PASSES); pass++) {
        is_shared |= draw_pass(page, picture, phase->lanes, pass);
        later &= ~lanes_in_pass(picture, phase->lanes, pass);
    }
    g_autofree char *rest = bc_lanes_text(later);
    if (phase->passes > MAX_PASSES)
        bc_show_line(page, BC_PLAIN, "and %u more passes, for %s", phase->passes - MAX_PASSES,
                     rest);
    if (is_shared)
        bc_show_line(page, BC_FAINT, "* with later lanes on the same word%s",
                     picture->model.ignored_bit ? ", or on its partner in the paired row" : "");
}

static void draw_banks(const struct bc_page *page, const struct bc_result *result,
                       const struct bc_site_result *site)
{
    struct bc_bank_picture picture;
    if (!bc_picture_banks(&picture, result, site, &(const struct bc_remap){0}, 0)) {
        bc_show_line(page, BC_DOUBTFUL,
                     "a saved report holds too little to draw this; analyse the input again");
        return;
    }
    for (uint32_t word = 0; word < picture.passes.words; word++) {
        for (uint32_t i = 0; i < picture.passes.phase_count; i++) {
            draw_phase_title(page, &picture, i, word);
            draw_phase(page, &picture, &picture.passes.phase[i]);
        }
    }
}

static void draw_row(const struct bc_page *page, const struct bc_memory_row *row)
{
    g_string_append_printf(page->out, "  %16" PRId64 "  |", (int64_t)row->start);
    for (uint32_t cell = 0; cell < BC_ROW_CELLS; cell++) {
        if (bc_has(row->used, cell))
            bc_append_styled(page->out, page->options, BC_GOOD, "#");
        else
            bc_append_styled(page->out, page->options, BC_BAD,
                             bc_has(row->fetched, cell) ? "-" : " ");
        g_string_append(page->out, cell % 8 == 7 ? "|" : "");
    }
    g_autofree char *lanes = bc_lanes_text(row->lanes);
    g_string_append_printf(page->out, "  %s\n", lanes);
}

static void draw_memory(const struct bc_page *page, const struct bc_site_result *site)
{
    struct bc_memory_row rows[BC_MAX_LANES];
    const uint32_t count = bc_memory_rows(site, rows);
    g_string_append_c(page->out, '\n');
    bc_show_line(page, BC_FAINT, "%16s  %s", "byte", "4 bytes each: # used, - fetched in vain");
    for (uint32_t i = 0; i < MIN(count, MAX_ROWS); i++)
        draw_row(page, &rows[i]);
    if (count > MAX_ROWS)
        bc_show_line(page, BC_PLAIN, "and %u more rows of 128 bytes", count - MAX_ROWS);
}

static void explain_site(const struct bc_page *page, const struct bc_result *result,
                         const struct bc_site_result *site, const char *target)
{
    g_autoptr(GString) title = g_string_new(NULL);
    g_autofree char *request = bc_worst_text(site);
    bc_append_place(title, result, site->id.place);
    g_string_append_printf(title, ": %s in %s on %s", site->id.name, result->id.name, target);
    bc_append_styled(page->out, page->options, BC_STRONG, title->str);
    g_string_append_c(page->out, '\n');
    bc_show_line(page, BC_PLAIN, "%s", request);
    if (site->worst.partly_known && site->reason)
        bc_show_line(page, BC_DOUBTFUL, "%s; the picture takes what is unknown as 0", site->reason);

    if (site->id.kind.space == BC_SHARED)
        draw_banks(page, result, site);
    else if (site->id.kind.space != BC_LOCAL)
        draw_memory(page, site);
    const char *cause =
        site->worst.cause && *site->worst.cause ? site->worst.cause : "nothing is wasted";
    g_string_append_c(page->out, '\n');
    bc_show_line(page, bc_style_of(site->sums.verdict), "%c%s.", g_ascii_toupper(cause[0]),
                 cause + 1);
}

/* `explained` counts the sites so far. */
static void explain_result(struct bc_writer *writer, const struct bc_group *group,
                           const struct bc_result *result, size_t *explained)
{
    const struct bc_page page = {writer->output.text, writer->options, false};
    const GArray *lines = writer->options->lines;
    g_autofree const struct bc_site_result **sites = bc_sites_by_excess(result);
    g_autofree char *target = bc_target_label(group, result->arch, result->lanes);
    for (size_t i = 0; sites[i]; i++) {
        if (bc_is_bulk(sites[i]->id.kind.op) ||
            (lines->len ? !bc_lines_include(lines, sites[i]->id.place) : bc_is_clean(sites[i])))
            continue;
        if ((*explained)++)
            g_string_append_c(page.out, '\n');
        explain_site(&page, result, sites[i], target);
        bc_output_flush_if_long(&writer->output);
    }
}

static void finish(struct bc_writer *writer)
{
    const GPtrArray *groups = bc_sorted_groups(writer->groups);
    size_t explained = 0;
    BC_EACH_POINTER (const struct bc_group, group, groups)
        BC_EACH_POINTER (const struct bc_result, result, group->results)
            explain_result(writer, group, result, &explained);
    if (!explained)
        g_string_append(writer->output.text, writer->options->lines->len
                                                 ? "No access on those lines.\n"
                                                 : "No site has excess.\n");
}

const struct bc_format bc_explain_format = {"explain", bc_start_groups, bc_add_whole_to_group,
                                            finish};
