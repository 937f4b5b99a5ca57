#include "fix/rewrite.h"

#include "fix/fix.h"

void bc_changes_clear(struct bc_changes *changes)
{
    g_free(changes->file);
    if (changes->edits)
        g_array_unref(changes->edits);
    *changes = (struct bc_changes){0};
}

struct bc_rewrite bc_rewrite_for(const struct bc_array_fix *fix, size_t rank)
{
    const struct bc_candidate *candidate = &fix->candidates[rank];
    const struct bc_prior *prior = &candidate->remap.prior;
    const uint32_t old_padding = prior->pitch - prior->row;
    struct bc_rewrite rewrite = {.array = fix->array,
                                 .kind = BC_MAP_INDEX,
                                 .map = candidate->remap,
                                 .merged_bytes = fix->merged_bytes};
    if (fix->is_part)
        rewrite.array.bytes = rewrite.array.element = 0;
    if (candidate->layout == BC_SWAPPED)
        rewrite.kind = BC_SWAP_LAST_DIMENSIONS;
    /* Some launch may use an old padding, so rows can only grow. */
    if (candidate->layout == BC_ROW_PADDING && !prior->swizzle.bits &&
        rewrite.map.pad_bytes > old_padding) {
        rewrite.kind = BC_PAD_ROWS;
        rewrite.map = (struct bc_remap){.pad_period = {rewrite.map.pad_period[0] + old_padding},
                                        .pad_bytes = rewrite.map.pad_bytes - old_padding};
    }
    return rewrite;
}

bool bc_undoes_padding(const struct bc_array_fix *fix, size_t rank)
{
    return bc_rewrite_for(fix, rank).map.prior.pitch != 0;
}

size_t bc_rank_for_patch(const struct bc_array_fix *fix, size_t attempt)
{
    size_t order[BC_LAYOUT_COUNT] = {0};
    for (size_t rank = 0; rank < fix->count; rank++) {
        size_t at = rank;
        for (; at && !bc_undoes_padding(fix, rank) && bc_undoes_padding(fix, order[at - 1]) &&
               fix->candidates[rank].cost <= fix->candidates[order[at - 1]].cost;
             at--)
            order[at] = order[at - 1];
        order[at] = rank;
    }
    return order[attempt];
}

bool bc_has_padding_as_good(const struct bc_array_fix *fix, size_t rank)
{
    for (size_t later = rank + 1; later < fix->count; later++)
        if (bc_rewrite_for(fix, later).kind == BC_PAD_ROWS &&
            fix->candidates[later].cost <= fix->candidates[rank].cost)
            return true;
    return false;
}
