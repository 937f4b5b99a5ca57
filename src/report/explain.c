/* `bankcheck explain`: the worst request of a site, drawn in characters. */
#include <inttypes.h>
#include <string.h>

#include "report/findings.h"
#include "report/picture.h"
#include "report/render.h"
#include "report/view.h"

enum { LABEL = 10, COLUMN = 3, MOST_PASSES = 8, MOST_ROWS = 16 };

/* All slots if they fit the terminal, else those in use. */
static uint64_t shown_slots(const struct bc_page *page, const struct bc_picture *picture,
                            const struct bc_queues *queues)
{
    uint64_t slots = 0;
    for (uint32_t slot = 0; slot < picture->slots; slot++)
        slots |= (uint64_t)(queues->length[slot] ||
                            LABEL + COLUMN * picture->slots <= page->options->width)
                 << slot;
    return slots;
}

static void draw_pass(const struct bc_page *page, const struct bc_picture *picture, uint64_t lanes,
                      const struct bc_queues *queues, uint32_t pass)
{
    g_string_append_printf(page->out, "  pass %-3u", pass + 1);
    BC_EACH_BIT (slot, shown_slots(page, picture, queues)) {
        uint64_t served = 0;
        BC_EACH_BIT (lane, lanes)
            served |= (uint64_t)(bc_slot_of(picture, lane) == slot && queues->place[lane] == pass)
                      << lane;
        char cell[8] = "  .";
        if (served)
            g_snprintf(cell, sizeof cell, "%c%2u", served & (served - 1) ? '*' : ' ',
                       bc_lowest(served));
        bc_append_styled(page->out, page->options,
                         !served                    ? BC_FAINT
                         : queues->length[slot] > 1 ? BC_BAD
                                                    : BC_GOOD,
                         cell);
    }
    g_string_append_c(page->out, '\n');
}

static void draw_phase(const struct bc_page *page, const struct bc_picture *picture, uint32_t phase)
{
    const uint64_t lanes = picture->phase[phase];
    const struct bc_queues queues = bc_queues_of(picture, lanes);
    g_autofree char *names = bc_lanes_text(lanes);
    g_autoptr(GString) banks = g_string_new("bank    ");
    g_string_append_c(page->out, '\n');
    bc_show_line(page, BC_PLAIN, "phase %u of %u: %s", phase + 1, picture->phases, names);
    BC_EACH_BIT (slot, shown_slots(page, picture, &queues))
        g_string_append_printf(banks, "%3" PRIu64,
                               slot * picture->slot_bytes / picture->bank_bytes);
    bc_show_line(page, BC_FAINT, "%s", banks->str);
    for (uint32_t pass = 0; pass < MIN(queues.longest, MOST_PASSES); pass++)
        draw_pass(page, picture, lanes, &queues, pass);
    uint64_t later = 0;
    uint32_t places = 0;
    BC_EACH_BIT (lane, lanes)
        later |= (uint64_t)(queues.place[lane] >= MOST_PASSES) << lane;
    for (uint32_t slot = 0; slot < picture->slots; slot++)
        places += queues.length[slot];
    g_autofree char *rest = bc_lanes_text(later);
    if (later)
        bc_show_line(page, BC_PLAIN, "and %u more passes, for %s", queues.longest - MOST_PASSES,
                     rest);
    if (places < bc_popcount(lanes))
        bc_show_line(page, BC_FAINT, "* with later lanes on the same word");
}

static void draw_memory(const struct bc_page *page, const struct bc_picture *picture)
{
    struct bc_memory_row rows[BC_MAX_LANES];
    const uint32_t count = bc_memory_rows(picture, rows);
    g_string_append_c(page->out, '\n');
    bc_show_line(page, BC_FAINT, "%16s  %s", "byte", "4 bytes each: # used, - fetched in vain");
    for (uint32_t i = 0; i < MIN(count, MOST_ROWS); i++) {
        g_autofree char *lanes = bc_lanes_text(rows[i].lanes);
        g_string_append_printf(page->out, "  %16" PRId64 "  |", (int64_t)rows[i].start);
        for (uint32_t cell = 0; cell < BC_ROW_CELLS; cell++) {
            const bool used = bc_has(rows[i].used, cell);
            bc_append_styled(page->out, page->options, used ? BC_GOOD : BC_BAD,
                             used                            ? "#"
                             : bc_has(rows[i].fetched, cell) ? "-"
                                                             : " ");
            g_string_append(page->out, cell % 8 == 7 ? "|" : "");
        }
        g_string_append_printf(page->out, "  %s\n", lanes);
    }
    if (count > MOST_ROWS)
        bc_show_line(page, BC_PLAIN, "and %u more rows of 128 bytes", count - MOST_ROWS);
}

static void explain_site(const struct bc_page *page, const json_t *result, const json_t *site,
                         const char *target)
{
    const json_t *worst = json_object_get(site, "worst");
    const struct bc_picture picture = bc_picture_of(site);
    g_autoptr(GString) title = g_string_new(NULL);
    g_autofree char *request = bc_worst_text(site);
    bc_append_place(title, result, site);
    g_string_append_printf(title, ": %s in %s on %s", bc_json_string(site, "name"),
                           bc_json_string(result, "kernel"), target);
    bc_append_styled(page->out, page->options, BC_STRONG, title->str);
    g_string_append_c(page->out, '\n');
    bc_show_line(page, BC_PLAIN, "%s", request);
    if (json_object_get(worst, "partly_known"))
        bc_show_line(page, BC_DOUBTFUL, "%s; the picture takes what is unknown as 0",
                     bc_json_string(site, "reason"));
    for (uint32_t phase = 0; picture.slots && phase < picture.phases; phase++)
        draw_phase(page, &picture, phase);
    if (!picture.slots && strcmp(bc_json_string(site, "space"), "local") != 0)
        draw_memory(page, &picture);
    const char *cause =
        json_object_get(worst, "cause") ? bc_json_string(worst, "cause") : "nothing is wasted";
    g_string_append_c(page->out, '\n');
    bc_show_line(page, bc_style_of(site), "%c%s.", g_ascii_toupper(cause[0]),
                 cause + (cause[0] != '\0'));
    g_string_append_c(page->out, '\n');
}

void bc_render_explain(GString *out, const struct bankcheck_report *report,
                       const struct bankcheck_options *options)
{
    const struct bc_page page = {out, options, false};
    g_autoptr(json_t) groups = bc_group_results(report->json);
    BC_EACH_ELEMENT (group, groups) {
        BC_EACH_ELEMENT (result, group) {
            g_autofree const json_t **sites = bc_sites_by_excess(result);
            g_autofree char *target = bc_target_label(group, result);
            for (const json_t **site = sites; *site; site++) {
                const uint64_t line = (uint64_t)bc_json_integer(*site, "line");
                const uint64_t pc = g_ascii_strtoull(bc_json_string(*site, "pc"), NULL, 16);
                if (options->lines->len ? bc_options_want_line(options, line ? line : pc)
                                        : !bc_is_clean(*site))
                    explain_site(&page, result, *site, target);
            }
        }
    }
    if (out->len)
        g_string_truncate(out, out->len - 1);
    else
        g_string_append(out, options->lines->len ? "No access on those lines.\n"
                                                 : "No site has excess.\n");
}
