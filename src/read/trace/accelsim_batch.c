#include "read/trace/accelsim_batch.h"

BC_INLINE void skip_prefixes(struct bc_batch *batch, uint32_t columns, size_t reach)
{
    for (size_t i = 0, count = batch->count; i < count; i++)
        batch->pc[i] = bc_skip_prefix(batch->start[i], columns, reach);
}

/* Counts the lines that are as they last were, mask and all. */
BC_INLINE void count_lines(struct bc_sums *sums, struct bc_batch *batch)
{
    const uint32_t serial = sums->serial;
    uint64_t counts = 0;
    size_t others = 0;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const struct bc_known_line *known = batch->known[i];
        uint64_t mask = 0;
        memcpy(&mask, batch->pc[i] + known->mask_at, sizeof mask);
        const uint64_t differences = bc_differs_from_known(known, batch->pc[i]) |
                                     (known->counted.serial ^ serial) |
                                     (known->counted.mask ^ mask);
        batch->other[others] = (uint16_t)i;
        others += differences != 0;
        counts += known->counted.counts;
    }
    for (size_t k = 0; k < others; k++)
        counts -= batch->known[batch->other[k]]->counted.counts;
    batch->others = (uint32_t)others;
    bc_sums_issue_many(sums, counts / BC_ONE_ISSUED, counts % BC_ONE_ISSUED);
}

BC_VECTORISED static void count_accelsim_batch(struct bc_accelsim_reading *reading,
                                               struct bc_batch *batch)
{
    struct bc_known_line *all = reading->known->line;
    batch->count = bc_find_lines(reading->chunk->rest, batch->start);
    if (reading->columns == BC_RAW_COLUMNS && reading->prefix_bytes < sizeof(bc_bytes))
        skip_prefixes(batch, BC_RAW_COLUMNS, sizeof(bc_bytes));
    else
        skip_prefixes(batch, reading->columns, bc_prefix_reach(reading->columns));
    for (size_t i = 0, count = batch->count; i < count; i++)
        batch->known[i] = bc_known_slot(all, batch->pc[i]);
    count_lines(reading->sums, batch);
}

bool bc_accelsim_count_batch(struct bc_accelsim_reading *reading, struct bc_batch *batch)
{
    count_accelsim_batch(reading, batch);
    return batch->count;
}
