/* At a checkpoint, a run with one path ends and is counted. The rest of the program is then run
 * over the same box, and the blocks that it cuts off start from the checkpoint too. */
#include "base/array.h"
#include "engine/pool.h"

struct bc_checkpoint {
    uint32_t block, skipped; /* the instructions of that block which are behind it */
    uint64_t mask, alive, time;
    struct bc_certainty certainty;
    GArray *joins;               /* struct bc_join: copies of those that the path holds */
    struct bc_grid_range blocks; /* the box that the strides are for */
    GArray *pending;             /* the pieces of that box which are still to go on from here */
    struct bc_value *reg[];      /* the scratch ones too, as it lies within a block */
};

static bool can_stop(const struct bc_worker *worker, const struct bc_path *path)
{
    const struct bc_domain *domain = &worker->domain;
    if (worker->paths > 1 || !domain->box.wide || domain->deferrable ||
        worker->frame != &worker->outermost)
        return false;
    for (bc_ref reg = 1; reg < (bc_ref)worker->cfg->registers; reg++) {
        const struct bc_value *value = bc_operand(worker, path, reg);
        if (value->deferred && value->dims & domain->box.wide)
            return false;
    }
    return true;
}

bool bc_stop_at_checkpoint(struct bc_worker *worker, struct bc_path *path, uint32_t skipped)
{
    if (!can_stop(worker, path))
        return false;
    const uint32_t registers = worker->cfg->registers;
    struct bc_checkpoint *checkpoint =
        g_malloc(sizeof *checkpoint + registers * sizeof(struct bc_value *));
    *checkpoint = (struct bc_checkpoint){.block = path->block,
                                         .skipped = skipped,
                                         .mask = path->mask,
                                         .alive = worker->alive,
                                         .time = worker->totals.time,
                                         .certainty = path->certainty,
                                         .joins = BC_ARRAY_OF(struct bc_join),
                                         .blocks = worker->domain.box.blocks,
                                         .pending = BC_ARRAY_OF(struct bc_grid_range)};
    checkpoint->blocks.misses = 0;
    checkpoint->blocks.plain_first = false;
    g_array_append_val(checkpoint->pending, checkpoint->blocks);
    for (uint32_t i = 0; i < path->depth; i++)
        g_array_append_vals(checkpoint->joins, path->join[i], 1);
    for (bc_ref reg = 1; reg < (bc_ref)registers; reg++)
        checkpoint->reg[reg] = bc_retain(*bc_slot(worker, path, reg));
    worker->reached = checkpoint;
    bc_path_drop(worker, path);
    return true;
}

void bc_checkpoint_free(struct bc_worker *worker, struct bc_checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    for (uint32_t reg = 1; reg < worker->cfg->registers; reg++)
        bc_release(&worker->domain, checkpoint->reg[reg]);
    g_array_unref(checkpoint->joins);
    g_array_unref(checkpoint->pending);
    g_free(checkpoint);
}

/* The same value over the box at hand, which is a piece of `whole`. */
static struct bc_value *value_over_piece(struct bc_domain *domain, struct bc_value *value,
                                         const struct bc_grid_range *whole)
{
    const uint64_t axes = value ? value->dims & bc_ones(BC_AXES) : 0;
    if (!axes)
        return bc_retain(value);
    const struct bc_grid_range *piece = &domain->box.blocks;
    struct bc_value *copy = bc_mutable_copy(domain, value, value->bits);
    uint64_t offset = 0;
    BC_EACH_BIT (axis, axes) {
        if (whole->extent[axis] == 1)
            continue;
        const uint64_t stride = (uint64_t)value->stride[axis];
        offset += stride * ((piece->origin[axis] - whole->origin[axis]) / whole->step[axis]);
        copy->stride[axis] = (int64_t)(stride * (piece->step[axis] / whole->step[axis]));
    }
    for (uint32_t lane = 0; lane < domain->lanes; lane++)
        copy->lane[lane] = (copy->lane[lane] + offset) & bc_ones(copy->bits);
    return bc_freeze(domain, copy);
}

static void reopen_join(struct bc_worker *worker, struct bc_path *path, const struct bc_join *copy)
{
    bc_join_open(worker, path, copy->id);
    struct bc_join *join = path->join[path->depth - 1];
    const struct bc_join opened = *join;
    *join = *copy;
    join->next = opened.next;
    join->serial = opened.serial;
}

void bc_enter_checkpoint(struct bc_worker *worker, struct bc_path *path)
{
    const struct bc_checkpoint *checkpoint = worker->resumed;
    path->block = checkpoint->block;
    path->mask = worker->domain.active = checkpoint->mask;
    path->certainty = checkpoint->certainty;
    worker->alive = checkpoint->alive;
    worker->totals.time = checkpoint->time;
    BC_EACH (const struct bc_join, join, checkpoint->joins)
        reopen_join(worker, path, join);
    for (bc_ref reg = 1; reg < (bc_ref)worker->cfg->registers; reg++)
        bc_assign(worker, path, reg,
                  value_over_piece(&worker->domain, checkpoint->reg[reg], &checkpoint->blocks));
}

/* A checkpoint's block is in no loop, so only the path that resumes there ever runs it. */
uint32_t bc_skipped_in(const struct bc_worker *worker, uint32_t block)
{
    return block == worker->resumed->block ? worker->resumed->skipped : 0;
}

static void resume_a_piece(struct bc_worker *worker, const struct bc_checkpoint *checkpoint)
{
    struct bc_grid_range blocks = bc_pop_grid_range(checkpoint->pending);
    worker->resumed = checkpoint;
    if (blocks.plain_first) {
        blocks = bc_worker_carve(worker, &blocks);
        bc_box_move_cut_off(&worker->domain.box, checkpoint->pending);
        bc_worker_enumerate(worker, &blocks);
    } else {
        bc_worker_fold(worker, &blocks);
    }
    bc_box_move_cut_off(&worker->domain.box, checkpoint->pending);
    worker->resumed = NULL;
}

void bc_worker_resume(struct bc_worker *worker)
{
    if (!worker->reached)
        return;
    GArray *of_caller = worker->domain.box.cut_off;
    g_autoptr(GArray) cut_off = BC_ARRAY_OF(struct bc_grid_range);
    worker->domain.box.cut_off = cut_off;
    GQueue stack = G_QUEUE_INIT;
    while (worker->reached || stack.length) {
        if (worker->reached)
            g_queue_push_head(&stack, g_steal_pointer(&worker->reached));
        const struct bc_checkpoint *latest = g_queue_peek_head(&stack);
        if (latest->pending->len && !worker->state)
            resume_a_piece(worker, latest);
        else
            bc_checkpoint_free(worker, g_queue_pop_head(&stack));
    }
    worker->domain.box.cut_off = of_caller;
}
