#include "fix/buffers.h"

/* A lane whose address has no upper bound is taken to stay in the buffer where it starts. */
static struct bc_buffer reach_of(const struct bc_tallied *count)
{
    const struct bc_request *worst = &count->worst->request;
    struct bc_buffer reach = {UINT64_MAX, 0};
    BC_EACH_BIT (lane, worst->mask) {
        const uint64_t span = worst->unknown_offset ? worst->unknown_offset->span[lane] : 0;
        reach.low = MIN(reach.low, worst->address[lane]);
        reach.end = MAX(reach.end, worst->address[lane] + (span >> BC_OFFSET_BITS ? 0 : span));
    }
    GHashTableIter iterator;
    gpointer key = NULL;
    g_hash_table_iter_init(&iterator, count->patterns);
    while (g_hash_table_iter_next(&iterator, &key, NULL)) {
        const struct bc_pattern *pattern = key;
        BC_EACH_BIT (lane, pattern->mask) {
            reach.low = MIN(reach.low, pattern->address[lane]);
            reach.end = MAX(reach.end, pattern->address[lane]);
        }
    }
    reach.end = bc_add(reach.end, count->model->kind.bytes);
    return reach;
}

bool bc_is_selected(const struct bc_selection *selection, const struct bc_site *site,
                    const struct bc_tallied *count)
{
    if (site->kind.space != BC_SHARED || !count->patterns ||
        g_strcmp0(site->array.name, selection->name) != 0 ||
        (!selection->name && !bc_lines_include(selection->lines, site->place)))
        return false;
    const struct bc_request *worst = &count->worst->request;
    const uint64_t address = worst->address[bc_lowest(worst->mask) & 63];
    return !selection->buffer.end ||
           (selection->buffer.low <= address && address < selection->buffer.end);
}

static gint by_start(gconstpointer left, gconstpointer right)
{
    return BC_COMPARE(((const struct bc_buffer *)left)->low,
                      ((const struct bc_buffer *)right)->low);
}

GArray *bc_find_buffers(const GArray *runs, const struct bc_selection *selection)
{
    GArray *buffers = BC_ARRAY_OF(struct bc_buffer);
    BC_EACH (const struct bc_run, run, runs) {
        for (uint32_t i = 0; !run->refused && i < run->tally->sites->len; i++) {
            const struct bc_tallied *count = bc_tallied_at(run->tally, i);
            if (!bc_is_selected(selection, bc_tally_site(run->tally, i), count))
                continue;
            const struct bc_buffer reach = reach_of(count);
            g_array_append_val(buffers, reach);
        }
    }
    g_array_sort(buffers, by_start);

    struct bc_buffer *buffer = (struct bc_buffer *)(void *)buffers->data;
    guint kept = 0;
    for (guint i = 0; i < buffers->len; i++) {
        if (kept && buffer[i].low < buffer[kept - 1].end)
            buffer[kept - 1].end = MAX(buffer[kept - 1].end, buffer[i].end);
        else
            buffer[kept++] = buffer[i];
    }
    /* The last row is seldom used to its end. */
    for (guint i = 0; i < kept; i++)
        buffer[i].end = MIN(buffer[i].low + bc_round_up(buffer[i].end - buffer[i].low, BC_BANK_ROW),
                            i + 1 < kept ? buffer[i + 1].low : UINT64_MAX);
    return g_array_set_size(buffers, kept);
}
