/* Reconvergence. A join also knows how sure its lanes were when it opened, and gives them that
 * certainty back if none of them can have gone missing. */
#include <string.h>

#include "engine/worker.h"

uint32_t bc_join_find(const struct bc_path *path, uint32_t id)
{
    for (uint32_t i = path->depth; i-- > 0;)
        if (path->join[i]->id == id)
            return i;
    return path->depth;
}

static void scatter_all(const struct bc_path *path)
{
    for (uint32_t i = 0; i < path->depth; i++)
        path->join[i]->scattered = true;
}

void bc_join_note_leaving(struct bc_join *join, const struct bc_path *path, uint64_t lanes)
{
    if (join->scattered)
        scatter_all(path);
    join->left |= lanes;
    if (join->scattered || lanes != join->members)
        join->left_alone |= lanes;
    if (path->certainty.unsure)
        join->reason = path->certainty.reason;
}

/* An implicit join is spared while a join inside it will bring the lanes together again. */
void bc_scatter(const struct bc_path *path)
{
    bool is_confined = false;
    for (uint32_t i = path->depth; i-- > 0;) {
        const bool is_implicit = path->join[i]->id & BC_IMPLICIT_JOIN;
        path->join[i]->scattered |= !is_implicit || !is_confined;
        is_confined |= !is_implicit;
    }
}

void bc_join_open(struct bc_worker *worker, struct bc_path *path, uint32_t id)
{
    const uint32_t held = bc_join_find(path, id);
    if (held < path->depth) {
        bc_join_note_leaving(path->join[held], path, path->mask);
        bc_join_remove(worker, path, held);
    }
    if (path->depth == worker->most_joins) {
        worker->state = BC_TOO_DEEP;
        return;
    }
    struct bc_join *join = worker->spare_joins ? worker->spare_joins : g_new0(struct bc_join, 1);
    worker->spare_joins = join->next;
    *join = (struct bc_join){.next = worker->joins,
                             .id = id,
                             .holders = 1,
                             .serial = ++worker->serial,
                             .members = path->mask,
                             .at_opening = path->certainty};
    worker->joins = join;
    path->join[path->depth++] = join;
}

static void unlist(struct bc_path *path, uint32_t position)
{
    assert(position < path->depth && path->join[position]->holders > 0);
    path->join[position]->holders--;
    path->depth--;
    if (position < path->depth) /* it is nearly always the innermost */
        memmove(&path->join[position], &path->join[position + 1],
                (path->depth - position) * sizeof(struct bc_join *));
}

/* The path is all that has come to the join. */
static void restore_certainty(const struct bc_join *join, struct bc_path *path)
{
    /* An implicit join is only the engine's note of where both sides of a uniform branch meet. No
     * instruction reconverges there, so lanes that diverged inside may stay apart. */
    if (join->id & BC_IMPLICIT_JOIN && join->scattered) {
        bc_mark_uncertain(&path->certainty, path->mask, path->certainty.reason);
        return;
    }
    path->certainty = join->at_opening;

    /* A lane that both left and arrived was on both sides of an unknown branch. If all the members
     * left together, the path runs whole or not at all; otherwise any that left may be missing. */
    const uint64_t may_have_left = join->left & path->mask;
    const bool all_or_none = !(join->left_alone & path->mask) && join->members == path->mask;
    if (may_have_left)
        bc_mark_uncertain(&path->certainty, all_or_none ? 0 : may_have_left, join->reason);
    path->certainty.maybe &= path->mask;
    path->certainty.spared &= path->mask;
}

static void close_join(struct bc_worker *worker, struct bc_join *join)
{
    struct bc_join **link = &worker->joins;
    while (*link != join)
        link = &(*link)->next;
    *link = join->next;
    join->next = worker->spare_joins;
    worker->spare_joins = join;
}

static void release_waiting(struct bc_worker *worker, struct bc_join *join, bool restores)
{
    struct bc_path *released = NULL;
    const bool one_place = join->waiting && !join->waiting->next;
    for (struct bc_path *path; (path = bc_pop_path(&join->waiting));) {
        unlist(path, bc_join_find(path, join->id));
        if (restores && one_place)
            restore_certainty(join, path);
        if (join->scattered && (!restores || !one_place || join->left))
            scatter_all(path);
        bc_push_path(&released, path);
    }
    if (!join->holders)
        close_join(worker, join);
    for (struct bc_path *path; (path = bc_pop_path(&released));)
        bc_route(worker, path);
}

static void release_if_complete(struct bc_worker *worker, struct bc_join *join)
{
    uint32_t waiting = 0;
    for (const struct bc_path *path = join->waiting; path; path = path->next)
        waiting++;
    assert(waiting <= join->holders);
    if (waiting == join->holders)
        release_waiting(worker, join, true);
}

void bc_join_remove(struct bc_worker *worker, struct bc_path *path, uint32_t position)
{
    struct bc_join *join = path->join[position];
    unlist(path, position);
    release_if_complete(worker, join);
}

static struct bc_path *take_path_at(struct bc_path **list, uint32_t block)
{
    while (*list && (*list)->block != block)
        list = &(*list)->next;
    return bc_pop_path(list);
}

void bc_join_wait(struct bc_worker *worker, struct bc_path *path, uint32_t position)
{
    struct bc_join *join = path->join[position];
    if (join->id & BC_IMPLICIT_JOIN &&
        (path->mask != join->members || path->certainty.maybe & ~join->at_opening.maybe))
        join->scattered = true;
    struct bc_path *earlier = take_path_at(&join->waiting, path->block);
    if (earlier)
        bc_path_merge(worker, path, earlier, !join->scattered);
    bc_push_path(&join->waiting, path);
    release_if_complete(worker, join);
}

void bc_sync_wait(struct bc_worker *worker, struct bc_path *path)
{
    struct bc_path *earlier = take_path_at(&worker->syncing, path->block);
    if (earlier)
        bc_path_merge(worker, path, earlier, false);
    const bool complete = !(worker->alive & ~path->mask);
    if (complete)
        bc_route(worker, path);
    else
        bc_push_path(&worker->syncing, path);
}

bool bc_wake_waiting(struct bc_worker *worker)
{
    struct bc_path **first = &worker->syncing;
    for (struct bc_path **link = first; *link; link = &(*link)->next)
        if (worker->cfg->blocks[(*link)->block].order < worker->cfg->blocks[(*first)->block].order)
            first = link;
    if (*first) {
        bc_route(worker, bc_pop_path(first));
        return true;
    }
    /* Paths wait for each other at different joins: the newest yields. */
    struct bc_join *newest = worker->joins;
    while (newest && !newest->waiting)
        newest = newest->next;
    if (newest)
        release_waiting(worker, newest, false);
    return newest != NULL;
}
