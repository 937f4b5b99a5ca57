/* Each guard on the block's index cuts the box, and each part would run all the other guards again.
 * So a run skips the hammocks (see cfg.h). Once its box is final, each of them is run over that
 * box, and cuts it for itself alone. */
#include "base/array.h"

#include "engine/pool.h"

struct bc_postponed {
    struct bc_path *state; /* on entering the hammock's first block */
    uint64_t time;
    struct bc_grid_range blocks; /* the box that the state's strides are for */
};

static const struct bc_hammock *hammock_of(const struct bc_worker *worker,
                                           const struct bc_path *path)
{
    return &worker->cfg->blocks[path->block].hammock;
}

uint64_t bc_time_after_hammock(const struct bc_worker *worker, const struct bc_path *path)
{
    enum { MOST_EVENTS_EACH = 3 }; /* a generic access makes a request in each space */
    const struct bc_basic_block *blocks = worker->cfg->blocks;
    const struct bc_basic_block *last = &blocks[hammock_of(worker, path)->end - 1];
    const uint64_t length = last->first + last->count - blocks[path->block].first;
    return bc_add(worker->totals.time, length * MOST_EVENTS_EACH);
}

static bool can_postpone(const struct bc_worker *worker, const struct bc_path *path)
{
    const struct bc_domain *domain = &worker->domain;
    if (!domain->box.wide || domain->deferrable || worker->frame != &worker->outermost)
        return false;
    for (uint32_t reg = 1; reg < worker->cfg->carried; reg++)
        if (path->reg[reg] && path->reg[reg]->deferred && path->reg[reg]->dims & domain->box.wide)
            return false;
    return true;
}

static void run_prefix(struct bc_worker *worker, struct bc_path *path, bool makes_requests)
{
    const struct bc_basic_block *block = &worker->cfg->blocks[path->block];
    const struct bc_instruction *code = &worker->cfg->code[block->first];
    for (uint32_t i = 0; i < block->hammock.prefix; i++)
        if (makes_requests || code[i].op != BC_OP_ACCESS)
            bc_step(worker, path, &code[i]);
    worker->steps += block->hammock.prefix + 1;
}

static void postpone(struct bc_worker *worker, struct bc_path *path)
{
    struct bc_postponed postponed = {.state = bc_state_new(worker)};
    bc_state_save(worker, postponed.state, path);
    run_prefix(worker, path, true);
    postponed.time = worker->totals.time;
    if (!worker->postponed)
        worker->postponed = BC_ARRAY_OF(struct bc_postponed);
    g_array_append_val(worker->postponed, postponed);
    worker->totals.time = bc_time_after_hammock(worker, path);
    path->block = hammock_of(worker, path)->end;
    bc_route(worker, path);
}

void bc_reach_hammock(struct bc_worker *worker, struct bc_path *path)
{
    if (worker->hammock && worker->hammock->state->block == path->block) {
        run_prefix(worker, path, false);
        bc_run_block(worker, path, hammock_of(worker, path)->prefix);
    } else if (can_postpone(worker, path)) {
        postpone(worker, path);
    } else {
        bc_run_block(worker, path, 0);
    }
}

bool bc_ends_hammock(const struct bc_worker *worker, const struct bc_path *path)
{
    return path->block == hammock_of(worker, worker->hammock->state)->end;
}

/* The same value over the box at hand, which is a part of `whole`. */
static struct bc_value *value_over_part(struct bc_domain *domain, struct bc_value *value,
                                        const struct bc_grid_range *whole)
{
    const uint64_t axes = value ? value->dims & bc_ones(BC_AXES) : 0;
    if (!axes)
        return bc_retain(value);
    const struct bc_grid_range *part = &domain->box.blocks;
    struct bc_value *copy = bc_mutable_copy(domain, value, value->bits);
    uint64_t offset = 0;
    BC_EACH_BIT (axis, axes) {
        if (whole->extent[axis] == 1)
            continue;
        const uint64_t stride = (uint64_t)value->stride[axis];
        offset += stride * ((part->origin[axis] - whole->origin[axis]) / whole->step[axis]);
        copy->stride[axis] = (int64_t)(stride * (part->step[axis] / whole->step[axis]));
    }
    for (uint32_t lane = 0; lane < domain->lanes; lane++)
        copy->lane[lane] = (copy->lane[lane] + offset) & bc_ones(copy->bits);
    return bc_freeze(domain, copy);
}

void bc_enter_hammock(struct bc_worker *worker, struct bc_path *path)
{
    const struct bc_postponed *hammock = worker->hammock;
    const struct bc_path *state = hammock->state;
    path->block = state->block;
    path->mask = worker->domain.active = state->mask;
    path->certainty = state->certainty;
    for (uint32_t reg = 1; reg < worker->cfg->carried; reg++)
        path->reg[reg] = value_over_part(&worker->domain, state->reg[reg], &hammock->blocks);
    worker->totals.time = hammock->time;
}

static void take_cut_off(struct bc_worker *worker, GArray *pending)
{
    GArray *cut_off = worker->domain.box.cut_off;
    g_array_append_vals(pending, cut_off->data, cut_off->len);
    g_array_set_size(cut_off, 0);
}

static void run_hammock(struct bc_worker *worker, GArray *pending)
{
    g_array_append_vals(pending, &worker->hammock->blocks, 1);
    while (pending->len && !worker->state) {
        struct bc_grid_range blocks = bc_pop_grid_range(pending);
        if (blocks.plain_first) {
            blocks = bc_worker_carve(worker, &blocks);
            take_cut_off(worker, pending);
            bc_worker_enumerate(worker, &blocks);
        } else {
            bc_worker_fold(worker, &blocks);
        }
        take_cut_off(worker, pending);
    }
}

void bc_end_postponed(struct bc_worker *worker, bool runs)
{
    if (!worker->postponed)
        return;
    g_autoptr(GArray) postponed = g_steal_pointer(&worker->postponed);
    g_autoptr(GArray) pending = BC_ARRAY_OF(struct bc_grid_range);
    g_autoptr(GArray) cut_off = BC_ARRAY_OF(struct bc_grid_range);
    const struct bc_box box = worker->domain.box;
    const struct bc_postponed *outer = worker->hammock;
    worker->domain.box.cut_off = cut_off;
    BC_EACH (struct bc_postponed, hammock, postponed) {
        hammock->blocks = box.blocks;
        hammock->blocks.misses = 0;
        hammock->blocks.plain_first = false;
        worker->hammock = hammock;
        if (runs)
            run_hammock(worker, pending);
        bc_state_free(worker, hammock->state);
    }
    worker->hammock = outer;
    worker->domain.box = box;
}
