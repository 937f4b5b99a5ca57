/* Paths: making, parting and merging them. */
#include <string.h>

#include "engine/worker.h"

struct bc_path *bc_path_new(struct bc_worker *worker)
{
    struct bc_path *path = bc_pop_path(&worker->spare_paths);
    if (!path) {
        const size_t size = sizeof *path + worker->cfg->carried * sizeof(struct bc_value *);
        path = g_malloc(size + worker->most_joins * sizeof(struct bc_join *));
        memset(path, 0, size);
        path->join = (struct bc_join **)&path->reg[worker->cfg->carried];
    }
    worker->paths++;
    return path;
}

struct bc_path *bc_path_fork(struct bc_worker *worker, const struct bc_path *path)
{
    struct bc_path *fork = bc_path_new(worker);
    fork->block = path->block;
    fork->mask = path->mask;
    fork->certainty = path->certainty;
    fork->depth = path->depth;
    for (uint32_t i = 0; i < path->depth; i++) {
        fork->join[i] = path->join[i];
        fork->join[i]->holders++;
    }
    for (uint32_t reg = 1; reg < worker->cfg->carried; reg++)
        fork->reg[reg] = bc_retain(path->reg[reg]);
    return fork;
}

void bc_path_drop(struct bc_worker *worker, struct bc_path *path)
{
    while (path->depth)
        bc_join_remove(worker, path, path->depth - 1);
    for (uint32_t reg = 1; reg < worker->cfg->carried; reg++)
        bc_assign(worker, path, (bc_ref)reg, NULL);
    worker->paths--;
    bc_push_path(&worker->spare_paths, path);
}

static bool holds(const struct bc_path *path, const struct bc_join *join)
{
    for (uint32_t i = 0; i < path->depth; i++)
        if (path->join[i] == join)
            return true;
    return false;
}

bool bc_same_joins(const struct bc_path *a, const struct bc_path *b)
{
    return a->depth == b->depth && !memcmp(a->join, b->join, a->depth * sizeof(struct bc_join *));
}

static void keep_common_joins(struct bc_worker *worker, struct bc_path *path,
                              const struct bc_path *other)
{
    for (uint32_t i = path->depth; i-- > 0;) {
        if (holds(other, path->join[i]))
            continue;
        bc_join_note_leaving(path->join[i], path, path->mask);
        bc_join_remove(worker, path, i);
    }
}

static void merge_registers(struct bc_worker *worker, struct bc_path *path,
                            const struct bc_path *other, bool together)
{
    const struct bc_basic_block *block = &worker->cfg->blocks[path->block];
    for (uint32_t reg = 1; reg < worker->cfg->carried; reg++) {
        if (path->reg[reg] == other->reg[reg] || !bc_is_live(block, reg))
            continue;
        const struct bc_choice choice = {
            .value = {bc_operand(worker, path, (bc_ref)reg),
                      bc_operand(worker, other, (bc_ref)reg)},
            .lanes = {path->mask, other->mask},
            .together = together,
            .reason = (path->certainty.unsure ? path : other)->certainty.reason,
        };
        const uint32_t bits = MAX(path->reg[reg] ? path->reg[reg]->bits : 0,
                                  other->reg[reg] ? other->reg[reg]->bits : 0);
        bc_assign(worker, path, (bc_ref)reg, bc_choose(&worker->domain, &choice, bits));
    }
}

void bc_path_merge(struct bc_worker *worker, struct bc_path *path, struct bc_path *other,
                   bool together)
{
    assert(path != other && path->block == other->block);
    if (!bc_same_joins(path, other)) {
        keep_common_joins(worker, path, other);
        keep_common_joins(worker, other, path);
    }
    merge_registers(worker, path, other, together);
    path->mask |= other->mask;
    if (other->certainty.unsure)
        bc_mark_uncertain(&path->certainty, other->certainty.maybe, other->certainty.reason);
    bc_path_drop(worker, other);
}

void bc_path_merge_unsure(struct bc_worker *worker, struct bc_path *path, struct bc_path *other)
{
    const bool same_lanes = path->mask == other->mask;
    const bool parted = path->depth ? path->join[path->depth - 1]->scattered
                                    : (path->certainty.maybe | other->certainty.maybe) != 0;
    bc_path_merge(worker, path, other, same_lanes && !parted);
    if (!same_lanes)
        bc_mark_uncertain(&path->certainty, path->mask, path->certainty.reason);
}

struct bc_path *bc_state_new(struct bc_worker *worker)
{
    struct bc_path *state = bc_path_new(worker);
    worker->paths--;
    return state;
}

void bc_state_save(struct bc_worker *worker, struct bc_path *state, const struct bc_path *path)
{
    state->block = path->block;
    state->mask = path->mask;
    state->certainty = path->certainty;
    for (uint32_t reg = 1; reg < worker->cfg->carried; reg++)
        if (bc_is_live(&worker->cfg->blocks[path->block], reg))
            bc_assign(worker, state, (bc_ref)reg, bc_retain(path->reg[reg]));
}

void bc_state_free(struct bc_worker *worker, struct bc_path *state)
{
    worker->paths++;
    bc_path_drop(worker, state);
}
