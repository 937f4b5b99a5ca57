/* From an instruction to what it does to the team. */
#include "engine/queue.h"
#include "engine/ticket.h"

const uint64_t *bc_fixed_lanes(const struct bc_action *action, bc_ref ref)
{
    struct bc_domain *domain = &action->member->worker.domain;
    const struct bc_value *value = bc_action_operand(action, ref);
    if (value->unknown & action->lanes)
        return NULL;
    if (value->dims & domain->box.wide) {
        struct bc_value *copy = bc_mutable_copy(domain, value, value->bits);
        bc_box_collapse(&domain->box, copy->stride);
        bc_release(domain, copy);
    }
    return value->lane;
}

uint32_t bc_rank_of(const struct bc_action *action, uint64_t address)
{
    const struct bc_member *member = action->member;
    const bool may_be_remote = action->in->flags & (BC_REMOTE | BC_GENERIC);
    return may_be_remote ? (uint8_t)(address >> BC_RANK_SHIFT) % member->team->ranks : member->rank;
}

void bc_close_trips(const struct bc_action *action)
{
    struct bc_box *box = &action->member->worker.domain.box;
    for (uint32_t dim = BC_AXES; dim < box->dims; dim++)
        bc_box_shrink(box, dim, 1);
}

static void note_access(const struct bc_action *action)
{
    const struct bc_instruction *in = action->in;
    const struct bc_site *site =
        &g_array_index(action->member->worker.cfg->program->sites, struct bc_site, in->index);
    if (bc_is_read(site->kind.op) || bc_is_bulk(site->kind.op))
        return;
    if (site->kind.space == BC_GLOBAL && action->member->team->tickets)
        bc_note_global_write(action, bc_is_atomic(site->kind.op));
    if (site->kind.space == BC_SHARED || in->flags & BC_GENERIC)
        bc_shared_overwrite(action, site);
}

struct bc_value *bc_cooperate(struct bc_worker *worker, const struct bc_path *path,
                              const struct bc_instruction *in, uint64_t sure_lanes)
{
    const struct bc_action action = {.member = worker->member,
                                     .path = path,
                                     .in = in,
                                     .lanes = worker->domain.active,
                                     .sure_lanes = sure_lanes,
                                     .is_sure = !path->certainty.unsure &&
                                                sure_lanes == worker->domain.active};
    const struct bc_queue *queue = worker->member->team->queue;
    if (queue && queue->counter.is_pooled && bc_op_has(in->op, BC_COOPERATES) &&
        in->op != BC_OP_TICKET)
        return NULL;
    worker->member->steps++;
    worker->member->team->has_asked |= in->to && in->op != BC_OP_PHASE;
    switch (in->op) {
    case BC_OP_LOAD: return bc_shared_load(&action);
    case BC_OP_TICKET: return bc_draw_ticket(&action);
    case BC_OP_PHASE: return bc_mbarrier_phase(&action);
    case BC_OP_VOTES: return bc_barrier_votes(&action);
    case BC_OP_STORE:
    case BC_OP_ACCUMULATE: bc_shared_store(&action); break;
    case BC_OP_FILL: bc_shared_fill(&action); break;
    case BC_OP_BAR_ARRIVE: bc_barrier_arrive(&action); break;
    case BC_OP_BAR_WAIT: bc_barrier_wait(&action); break;
    case BC_OP_MBAR_INIT: bc_mbarrier_init(&action); break;
    case BC_OP_MBAR_ARRIVE: bc_mbarrier_arrive(&action); break;
    case BC_OP_MBAR_WAIT: bc_mbarrier_wait(&action); break;
    case BC_OP_ACCESS: note_access(&action); break;
    default:
        worker->member->team->has_failed |= !worker->member->team->plan->has_grown;
        break; /* a taint */
    }
    worker->domain.active = action.lanes;
    return NULL;
}

void bc_note_convergence(struct bc_worker *worker, const struct bc_path *path)
{
    if (path->mask == worker->alive && !path->certainty.unsure)
        worker->member->converged_at = worker->member->steps;
}
