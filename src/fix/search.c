#include "fix/search.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLE = 768, WIDEST_BANK_ROW = 256, MAX_PAD_PERIOD = 4096 };

struct search {
    const struct bc_workload *workload;
    struct bc_prior prior;
    struct bc_array array; /* without the prior layout */
    struct bc_score *before, *after;
    struct bc_score *kept; /* a row of targets for each of `best` */
    uint64_t cost_before;
    struct bc_candidate best[BC_LAYOUT_COUNT];
    bool found[BC_LAYOUT_COUNT];
};

const char *bc_tma_mode(struct bc_swizzle swizzle)
{
    static const struct {
        struct bc_swizzle swizzle;
        const char *name;
    } modes[] = {{{1, 4, 3}, "32B"},
                 {{2, 4, 3}, "64B"},
                 {{3, 4, 3}, "128B"},
                 {{2, 5, 2}, "128B_ATOM_32B"},
                 {{1, 6, 1}, "128B_ATOM_64B"}};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (modes[i].swizzle.bits == swizzle.bits && modes[i].swizzle.base == swizzle.base &&
            modes[i].swizzle.shift == swizzle.shift)
            return modes[i].name;
    return NULL;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct bc_candidate *a = left;
    const struct bc_candidate *b = right;
    const uint64_t ranks[][2] = {{a->cost, b->cost},
                                 {a->lowers_occupancy, b->lowers_occupancy},
                                 {a->layout, b->layout},
                                 {a->bytes_added, b->bytes_added},
                                 {a->complexity, b->complexity}};
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++)
        if (ranks[i][0] != ranks[i][1])
            return ranks[i][0] < ranks[i][1] ? -1 : 1;
    return 0;
}

bool bc_harms_nothing(const struct bc_workload *workload, const struct bc_score *before,
                      const struct bc_score *after)
{
    for (size_t target = 0; target < workload->targets; target++)
        if (after[target].cost > before[target].cost ||
            after[target].copy_sectors > before[target].copy_sectors)
            return false;
    return true;
}

static struct bc_score *kept_scores(const struct search *search, enum bc_layout layout)
{
    return search->kept + layout * search->workload->targets;
}

static void consider(struct search *search, struct bc_candidate candidate)
{
    const struct bc_workload *workload = search->workload;
    struct bc_candidate *best = &search->best[candidate.layout];
    const bool found = search->found[candidate.layout];
    candidate.remap.prior = search->prior;
    const uint64_t size = bc_remap_size(&candidate.remap, workload->array.bytes);
    candidate.bytes_added = size - MIN(size, workload->array.bytes);
    candidate.lowers_occupancy = candidate.bytes_added > workload->free_bytes;
    if (candidate.bytes_added > workload->spare_bytes)
        return;
    const uint64_t limit = found ? best->cost : search->cost_before - 1;
    candidate.cost = bc_workload_score(workload, &candidate.remap, limit, search->after);
    if (candidate.cost > limit || !bc_harms_nothing(workload, search->before, search->after) ||
        (found && compare_candidates(&candidate, best) >= 0))
        return;
    *best = candidate;
    memcpy(kept_scores(search, candidate.layout), search->after,
           workload->targets * sizeof *search->after);
    search->found[candidate.layout] = true;
}

/* The least padding that keeps both elements and vectors whole. */
static uint32_t padding_step(const struct bc_workload *workload)
{
    uint32_t step = workload->array.element;
    while (step % workload->granule)
        step += workload->array.element;
    return step;
}

static void try_paddings(struct search *search, enum bc_layout layout, uint32_t period,
                         uint32_t second)
{
    const uint32_t step = padding_step(search->workload);
    if (period % step || MAX(period, second) >= search->workload->array.bytes)
        return;
    for (uint32_t pad = step; pad <= (second ? step : MAX(step, MIN(period, WIDEST_BANK_ROW / 2)));
         pad += step)
        consider(search,
                 (struct bc_candidate){.layout = layout,
                                       .remap = {.pad_period = {period, second}, .pad_bytes = pad},
                                       .complexity = second != 0});
}

static void try_shapes(struct search *search)
{
    const struct bc_array *array = &search->array;
    const uint32_t columns = array->rank >= 2 ? (uint32_t)array->extent[array->rank - 1] : 0;
    const uint32_t rows = columns ? (uint32_t)array->extent[array->rank - 2] : 0;
    if (search->prior.pitch || search->prior.swizzle.bits)
        consider(search, (struct bc_candidate){.layout = BC_PLAIN_LAYOUT});
    if (columns)
        try_paddings(search, BC_ROW_PADDING, columns * array->element, 0);
    if (rows && array->element % search->workload->granule == 0)
        consider(search,
                 (struct bc_candidate){
                     .layout = BC_SWAPPED,
                     .remap = {.rows = rows, .columns = columns, .element = array->element}});
    for (uint32_t period = 4 * padding_step(search->workload); period <= MAX_PAD_PERIOD;
         period *= 2) {
        if (period != columns * array->element)
            try_paddings(search, BC_PERIODIC_PADDING, period, 0);
        for (uint32_t second = 8 * period; second <= 64 * period; second *= 2)
            try_paddings(search, BC_PERIODIC_PADDING, period, second);
    }
}

uint32_t bc_flippable_bits(const struct bc_workload *workload)
{
    uint32_t bits = 0;
    for (guint i = 0; bc_is_power_of_two(workload->array.element) && i < workload->replays->len;
         i++) {
        const struct bc_cost_model *model =
            g_array_index(workload->replays, struct bc_replay, i).model;
        bits |= (model->slots - 1) << model->slot_shift;
    }
    return bits & ~(MAX(workload->granule, workload->array.element) - 1);
}

static void try_swizzles(struct search *search, uint32_t flippable)
{
    const uint32_t top = bc_length(search->workload->array.bytes - 1);
    BC_EACH_BIT (base, flippable) {
        for (uint32_t bits = 1; bc_has(flippable, base + bits - 1); bits++) {
            for (uint32_t shift = bits; base + shift + bits <= top; shift++) {
                struct bc_candidate candidate = {.layout = BC_SWIZZLE,
                                                 .swizzle = {bits, (uint32_t)base, shift}};
                for (uint32_t k = 0; k < bits; k++)
                    candidate.remap.flips[base + shift + k] = 1U << (base + k);
                candidate.complexity = bc_tma_mode(candidate.swizzle) ? bits : 8 + bits;
                consider(search, candidate);
            }
        }
    }
}

struct bc_array bc_plain_array(struct bc_array array, const struct bc_prior *prior)
{
    if (prior->pitch) {
        array.bytes = array.bytes / prior->pitch * prior->row;
        array.extent[array.rank - 1] = prior->row / array.element;
    }
    return array;
}

static struct search start_search(const struct bc_workload *workload, struct bc_prior prior)
{
    struct search search = {.workload = workload,
                            .prior = prior,
                            .array = bc_plain_array(workload->array, &prior),
                            .before =
                                g_new0(struct bc_score, (2 + BC_LAYOUT_COUNT) * workload->targets)};
    search.after = search.before + workload->targets;
    search.kept = search.after + workload->targets;
    search.cost_before =
        bc_workload_score(workload, &(const struct bc_remap){0}, UINT64_MAX, search.before);
    return search;
}

static bool swizzle_suffices(const struct search *search)
{
    uint64_t excess = 0;

    for (size_t target = 0; target < search->workload->targets; target++)
        excess |= kept_scores(search, BC_SWIZZLE)[target].excess;
    return search->found[BC_SWIZZLE] && !excess;
}

size_t bc_search(const struct bc_workload *workload, struct bc_prior prior,
                 struct bc_candidate best[BC_LAYOUT_COUNT], struct bc_score *scores)
{
    struct bc_workload sample = bc_workload_sample(workload, SAMPLE);
    struct search rough = start_search(&sample, prior);
    struct search full = start_search(workload, prior);
    const uint32_t flippable = bc_flippable_bits(workload);
    try_shapes(&rough);
    try_swizzles(&rough, flippable);
    for (enum bc_layout layout = 0; layout < BC_XOR_MAP; layout++)
        if (rough.found[layout])
            consider(&full, rough.best[layout]);
    if (flippable && !prior.pitch && !swizzle_suffices(&full)) {
        consider(&full, (struct bc_candidate){.layout = BC_XOR_MAP,
                                              .remap = bc_solve_xor(&sample, prior)});
        full.found[BC_XOR_MAP] &=
            !full.found[BC_SWIZZLE] || full.best[BC_XOR_MAP].cost < full.best[BC_SWIZZLE].cost;
    }
    size_t count = 0;
    for (enum bc_layout layout = 0; layout < BC_LAYOUT_COUNT; layout++)
        if (full.found[layout])
            best[count++] = full.best[layout];
    qsort(best, count, sizeof *best, compare_candidates);
    /* People try row padding first and want to know how it fares; other losers are noise. */
    while (count > 1 && best[count - 1].cost > best[0].cost &&
           best[count - 1].layout != BC_ROW_PADDING && best[count - 1].layout != BC_SWIZZLE)
        count--;
    const size_t row_bytes = workload->targets * sizeof *scores;
    memcpy(scores, full.before, row_bytes);
    for (size_t i = 0; i < count; i++)
        memcpy(scores + (i + 1) * workload->targets, kept_scores(&full, best[i].layout), row_bytes);
    g_free(rough.before);
    g_free(full.before);
    bc_workload_clear(&sample);
    return count;
}
