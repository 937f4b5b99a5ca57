/* Loads and stores of shared memory. Only the pages that loads have been seen to need have cells,
 * so a kernel's tiles cost next to nothing. */
#include <string.h>

#include "engine/cell.h"
#include "engine/noise.h"
#include "engine/queue.h"

enum { MAX_CELL_BYTES = 8 };

/* The bytes that a lane may touch. */
struct span {
    uint64_t start, end;
};

/* A store to unknown addresses. */
struct scatter {
    const struct bc_member *member;
    uint64_t time, step, present, lanes;
    struct span span;
};

struct bc_shared_memory {
    uint32_t cell_bytes; /* those of the narrowest load */
    uint32_t pages;      /* of the plan, when the run began */
    GArray *cells;
    struct bc_records records;
    struct scatter last_write; /* with no member if the last write was of another kind */
};

struct bc_shared_memory *bc_shared_memory_new(const struct bc_cfg *cfg)
{
    struct bc_shared_memory *memory = g_new0(struct bc_shared_memory, 1);
    memory->cell_bytes = MAX_CELL_BYTES;
    memory->cells = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    bc_records_init(&memory->records);
    BC_EACH_SLICED (in, cfg)
        if (in->op == BC_OP_LOAD)
            memory->cell_bytes = MIN(memory->cell_bytes, (uint32_t)bc_divide_up(in->bits, 8));
    return memory;
}

void bc_shared_memory_reset(struct bc_team *team)
{
    struct bc_shared_memory *memory = team->memory;
    memory->pages = team->plan->pages;
    memory->last_write.member = NULL;
    bc_records_reset(&memory->records);
    g_array_set_size(memory->cells, 0);
    g_array_set_size(memory->cells,
                     team->ranks * memory->pages * (BC_PAGE_BYTES / memory->cell_bytes));
    for (guint i = 0; team->queue && i < MIN(team->queue->cells->len, memory->cells->len); i++) {
        const struct bc_resting_cell *kept =
            &g_array_index(team->queue->cells, struct bc_resting_cell, i);
        if (kept->is_unreliable)
            bc_cell_restore(&memory->records, &g_array_index(memory->cells, uint32_t, i), team,
                            kept);
    }
}

/* Returns whether the cell has become unreliable. */
static bool merge_cell(const struct bc_action *draw, guint index, GArray *pending)
{
    const struct bc_team *team = draw->member->team;
    struct bc_records *records = &team->memory->records;
    GArray *resting = team->queue->cells;
    uint32_t *cell = &g_array_index(team->memory->cells, uint32_t, index);
    const struct bc_content content = bc_cell_at_rest(records, *cell, draw);
    const uint64_t pending_now = bc_cell_pending(records, *cell, team);
    /* With no strides, so that a content which differs between blocks is not kept. */
    const struct bc_resting_cell first = {.content = {.is_known = true, .number = content.number}};
    if (index == resting->len)
        g_array_append_val(resting, first);
    if (index == pending->len)
        g_array_append_val(pending, pending_now);

    struct bc_resting_cell *kept = &g_array_index(resting, struct bc_resting_cell, index);
    const bool is_known = bc_contents_are_equal(&kept->content, &content);
    const bool is_lost =
        !kept->is_unreliable && pending_now != g_array_index(pending, uint64_t, index);
    team->queue->changes += is_lost || is_known != kept->content.is_known;
    kept->content.is_known = is_known;
    kept->is_unreliable |= is_lost;
    bc_cell_restore(records, cell, team, kept);
    return is_lost;
}

bool bc_shared_merge(const struct bc_action *draw, GArray *pending)
{
    struct bc_shared_memory *memory = draw->member->team->memory;
    bool has_lost_one = false;
    memory->last_write.member = NULL;
    for (guint i = 0; i < memory->cells->len; i++)
        has_lost_one |= merge_cell(draw, i, pending);
    return has_lost_one;
}

void bc_shared_memory_free(struct bc_shared_memory *memory)
{
    g_array_unref(memory->cells);
    g_array_unref(memory->records.all);
    g_free(memory);
}

/* NULL if the page has no cells in this run. */
static uint32_t *cell_at(const struct bc_team *team, uint32_t rank, uint64_t offset)
{
    const struct bc_shared_memory *memory = team->memory;
    const uint32_t slot =
        offset < BC_FOLLOWED_BYTES ? team->plan->slot_of_page[offset / BC_PAGE_BYTES] : 0;
    if (!slot || slot > memory->pages)
        return NULL;
    const uint64_t page = (uint64_t)rank * memory->pages + slot - 1;
    return &g_array_index(memory->cells, uint32_t,
                          (page * BC_PAGE_BYTES + offset % BC_PAGE_BYTES) / memory->cell_bytes);
}

/* The start of the first cell in the span, or its end. */
static uint64_t first_cell_in(const struct bc_team *team, struct span span)
{
    for (uint64_t at = span.start; at < MIN(span.end, team->plan->end_of_pages);
         at = (at / BC_PAGE_BYTES + 1) * BC_PAGE_BYTES)
        if (cell_at(team, 0, at))
            return at - at % team->memory->cell_bytes;
    return span.end;
}

static uint64_t offset_of(uint64_t address) { return address & bc_ones(BC_RANK_SHIFT); }

static struct span span_of(struct bc_lane address, uint64_t bytes)
{
    const uint64_t start = offset_of(address.base);
    if (bc_add(start, address.span) > bc_ones(BC_RANK_SHIFT))
        return (struct span){0, BC_FOLLOWED_BYTES};
    return (struct span){start, start + address.span + bytes};
}

static void forget(const struct bc_action *action, uint32_t rank, uint64_t lanes, struct span span)
{
    struct bc_team *team = action->member->team;
    struct bc_shared_memory *memory = team->memory;
    memory->last_write.member = NULL;
    while ((span.start = first_cell_in(team, span)) < span.end) {
        const uint64_t end = MIN(span.end, (span.start / BC_PAGE_BYTES + 1) * BC_PAGE_BYTES);
        bc_close_trips(action);
        for (uint32_t *cell = cell_at(team, rank, span.start); span.start < end;
             span.start += memory->cell_bytes, cell++) {
            BC_EACH_BIT (lane, lanes)
                bc_cell_write(&memory->records, cell, action, lane, &(const struct bc_content){0});
            action->member->worker.steps += bc_popcount(lanes);
        }
    }
}

static void forget_in_any_block(const struct bc_action *action, uint64_t lanes, struct span span)
{
    const bool may_be_remote = action->in->flags & (BC_REMOTE | BC_GENERIC);
    for (uint32_t rank = 0; rank < action->member->team->ranks; rank++)
        if (may_be_remote || rank == action->member->rank)
            forget(action, rank, lanes, span);
}

/* The address with its strides turned into ranges. */
static struct bc_value *address_over_box(const struct bc_action *action)
{
    struct bc_domain *domain = &action->member->worker.domain;
    struct bc_value *address =
        bc_mutable_copy(domain, bc_action_operand(action, action->in->a), 32);
    bc_absorb_strides(domain, address);
    return address;
}

/* A quick test that most stores to tiles pass. */
static bool lies_past_cells(const struct bc_action *action)
{
    const struct bc_domain *domain = &action->member->worker.domain;
    const struct bc_value *address = bc_action_operand(action, action->in->a);
    if (!bc_is_plain(domain, address))
        return false;
    const struct bc_extremes range = bc_extremes_of(domain, (const int64_t *)address->lane);
    return range.least >= (int64_t)action->member->team->plan->end_of_pages &&
           range.most < BC_FOLLOWED_BYTES;
}

static uint64_t lanes_that_reach_cells(const struct bc_action *action, uint64_t bytes)
{
    if (lies_past_cells(action))
        return 0;
    struct bc_value *address = address_over_box(action);
    uint64_t lanes = 0;
    BC_EACH_BIT (lane, action->lanes) {
        const struct span span = span_of(bc_lane_of(address, lane), bytes);
        lanes |= (uint64_t)(first_cell_in(action->member->team, span) < span.end) << lane;
    }
    bc_release(&action->member->worker.domain, address);
    return lanes;
}

/* An unknown index is taken to stay within its array. */
static struct span within_array(struct span span, const struct bc_array *array)
{
    const struct span whole = {array->base, array->base + array->bytes};
    return array->bytes && span.end - span.start > array->bytes ? whole : span;
}

static uint64_t lanes_in_window(const struct bc_action *action)
{
    const struct bc_value *address = bc_action_operand(action, action->in->a);
    uint64_t lanes = 0;
    BC_EACH_BIT (lane, action->lanes)
        if (bc_may_be_shared(address, lane))
            lanes |= bc_bit(lane);
    return lanes;
}

/* Such stores come in runs. The first stands for all, unless the warp has converged in between. */
static bool stands_for(const struct scatter *first, const struct scatter *later)
{
    const struct bc_member *member = later->member;
    const bool is_in_step =
        !member->worker.cfg->program->structured && later->present == member->worker.alive;
    const bool is_by_same_lanes =
        first->member == member && first->present == later->present && first->lanes == later->lanes;
    const bool covers =
        first->span.start <= later->span.start && first->span.end >= later->span.end;
    return is_by_same_lanes && covers && first->time == later->time &&
           (is_in_step || first->step > member->converged_at);
}

static void scatter(const struct bc_action *action, uint64_t lanes, struct span span)
{
    const struct bc_member *member = action->member;
    struct scatter *last = &member->team->memory->last_write;
    const struct scatter now = {.member = member,
                                .time = member->clock[member->number],
                                .step = member->steps,
                                .present = bc_present_lanes(action),
                                .lanes = lanes,
                                .span = span};
    if (!(action->in->flags & (BC_REMOTE | BC_GENERIC)) && stands_for(last, &now))
        return;
    forget_in_any_block(action, lanes, span);
    *last = now;
}

/* Lanes whose ranges overlap are taken together. Two of them stand for all, since no lane's own
 * program orders the writes of both. */
static void forget_ranges(const struct bc_action *action, uint64_t lanes,
                          const struct bc_site *site)
{
    struct bc_value *address = address_over_box(action);
    while (lanes) {
        const uint64_t first = bc_lowest(lanes);
        uint64_t last = first;
        struct span all = span_of(bc_lane_of(address, first), site->kind.bytes);
        BC_EACH_BIT (lane, lanes) {
            const struct span span = span_of(bc_lane_of(address, lane), site->kind.bytes);
            if (span.start >= all.end || span.end <= all.start)
                continue;
            all = (struct span){MIN(all.start, span.start), MAX(all.end, span.end)};
            lanes &= ~bc_bit(last = lane);
        }
        lanes &= ~bc_bit(first);
        scatter(action, bc_bit(first) | bc_bit(last), within_array(all, &site->array));
    }
    bc_release(&action->member->worker.domain, address);
}

void bc_shared_overwrite(const struct bc_action *access, const struct bc_site *site)
{
    struct bc_domain *domain = &access->member->worker.domain;
    struct bc_action action = *access;
    const uint64_t unknown = bc_action_operand(access, access->in->a)->unknown;
    if (action.in->flags & BC_GENERIC)
        action.lanes = lanes_in_window(access);
    if (action.in->flags & BC_DESCRIBED && !(action.lanes & unknown))
        return;
    domain->active = action.lanes;
    const uint64_t lanes = action.lanes ? lanes_that_reach_cells(&action, site->kind.bytes) : 0;
    if (!lanes)
        return;
    const uint64_t *fixed = bc_fixed_lanes(&action, action.in->a);
    if (!fixed)
        forget_ranges(&action, lanes, site);
    BC_EACH_BIT (lane, fixed ? lanes : 0)
        forget(&action, bc_rank_of(&action, fixed[lane]), bc_bit(lane),
               span_of((struct bc_lane){.base = fixed[lane]}, site->kind.bytes));
}

/* From the lowest address at which a copy may start to the highest at which it may end. */
static struct span span_of_fill(const struct bc_action *action, uint32_t rank,
                                struct bc_lane address)
{
    const uint64_t *bytes = bc_fixed_lanes(action, action->in->b);
    struct span span = span_of(address, 0);
    span.end = bytes ? span.end + bytes[bc_lowest(action->lanes) & 63]
                     : bc_next_mbarrier(action->member->team, rank, span.end);
    return span;
}

void bc_shared_fill(const struct bc_action *action)
{
    const uint32_t lane = bc_lowest(action->lanes) & 63;
    const uint64_t *address = bc_fixed_lanes(action, action->in->a);
    if (address) {
        const uint32_t rank = bc_rank_of(action, address[lane]);
        forget(action, rank, bc_bit(lane),
               span_of_fill(action, rank, (struct bc_lane){.base = address[lane]}));
        return;
    }
    struct bc_value *range = address_over_box(action);
    forget_in_any_block(action, bc_bit(lane),
                        span_of_fill(action, action->member->rank, bc_lane_of(range, lane)));
    bc_release(&action->member->worker.domain, range);
}

static uint64_t constant_of(const struct bc_action *action, bc_ref ref)
{
    return bc_action_operand(action, ref)->lane[0];
}

/* Strides survive only in a value that fills one cell. */
static struct bc_value *value_to_store(const struct bc_action *action)
{
    struct bc_domain *domain = &action->member->worker.domain;
    const struct bc_instruction *in = action->in;
    struct bc_value *value = bc_mutable_copy(domain, bc_action_operand(action, in->b), in->bits);
    if (value->unknown != domain->active &&
        (in->bits != 8 * action->member->team->memory->cell_bytes || in->op == BC_OP_ACCUMULATE))
        bc_box_collapse(&domain->box, value->stride);
    return value;
}

/* A loop is widened until its registers stop changing, which tells nothing about memory. So a store
 * can be seen to change nothing only where each trip is run by itself. */
static bool may_change_nothing(const struct bc_action *action)
{
    const struct bc_worker *worker = &action->member->worker;
    const bool is_one_run = !worker->cannot_block && !worker->frame->is_unsure &&
                            worker->cfg->blocks[action->path->block].loop == worker->frame->header;
    return is_one_run && action->in->op == BC_OP_STORE &&
           !action->member->team->plan->racy[action->in->origin];
}

static void store_lane(const struct bc_action *action, uint64_t lane, uint64_t address,
                       const struct bc_value *value)
{
    const struct bc_instruction *in = action->in;
    struct bc_team *team = action->member->team;
    const uint32_t size = team->memory->cell_bytes;
    const uint64_t start = offset_of(address) + constant_of(action, in->c);
    const uint32_t bytes = in->bits / 8;
    team->memory->last_write.member = NULL;
    const bool fits = start % size == 0 && (in->op == BC_OP_STORE ? bytes >= size : bytes == size);
    const bool is_sure = bc_has(action->sure_lanes, lane);
    if (!fits || (!is_sure && !may_change_nothing(action))) {
        forget(action, bc_rank_of(action, address), bc_bit(lane),
               (struct span){start, start + bytes});
        return;
    }
    struct bc_content content = {.is_known = in->b && !bc_has(value->unknown, lane),
                                 .wanted_store = in->b ? 0 : in->origin + 1};
    memcpy(content.stride, value->stride, sizeof content.stride);
    for (uint32_t at = 0; at < bytes; at += size) {
        uint32_t *cell = cell_at(team, bc_rank_of(action, address), start + at);
        content.number = value->lane[lane] >> 8 * at & bc_ones(UINT64_C(8) * size);
        if (cell && is_sure)
            bc_cell_write(&team->memory->records, cell, action, lane, &content);
        else if (cell)
            bc_cell_maybe_write(&team->memory->records, cell, action, lane, &content);
    }
}

/* Where the address is unknown, the access that this describes has done what is needed. A store to
 * another block has no access. */
void bc_shared_store(const struct bc_action *action)
{
    const struct bc_instruction *in = action->in;
    const uint64_t lanes =
        lanes_that_reach_cells(action, constant_of(action, in->c) + in->bits / 8U);
    const uint64_t *address = lanes ? bc_fixed_lanes(action, in->a) : NULL;
    if (lanes && !address && in->flags & BC_REMOTE)
        forget_in_any_block(action, bc_bit(bc_lowest(lanes)), (struct span){0, BC_FOLLOWED_BYTES});
    if (!address)
        return;
    bc_close_trips(action);
    struct bc_value *value = value_to_store(action);
    BC_EACH_BIT (lane, lanes)
        store_lane(action, lane, address[lane], value);
    action->member->worker.steps += bc_popcount(lanes) / 4;
    bc_release(&action->member->worker.domain, value);
}

static void add_page(struct bc_plan *plan, uint64_t offset)
{
    if (offset >= BC_FOLLOWED_BYTES || plan->slot_of_page[offset / BC_PAGE_BYTES])
        return;
    plan->slot_of_page[offset / BC_PAGE_BYTES] = (uint16_t)++plan->pages;
    plan->end_of_pages = MAX(plan->end_of_pages, (offset / BC_PAGE_BYTES + 1) * BC_PAGE_BYTES);
    plan->has_grown = true;
}

static struct bc_content load_cell(const struct bc_action *action, uint64_t *lanes, uint64_t offset)
{
    struct bc_team *team = action->member->team;
    struct bc_plan *plan = team->plan;
    uint32_t *cell = cell_at(team, action->member->rank, offset);
    if (!cell) {
        add_page(plan, offset);
        return (struct bc_content){0};
    }
    const struct bc_content content = bc_cell_read(&team->memory->records, cell, action, lanes);
    if (content.wanted_store)
        plan->followed[content.wanted_store - 1] = plan->needs_new_slice = plan->has_grown = true;
    return content;
}

static void collapse_axes(struct bc_box *box, const int64_t a[BC_AXES], const int64_t b[BC_AXES])
{
    for (uint32_t axis = 0; axis < BC_AXES; axis++)
        if (a[axis] != b[axis])
            bc_box_shrink(box, axis, 1);
}

/* As bc_cell_read, for lanes that load from one address. */
static struct bc_content load_lanes(const struct bc_action *action, uint64_t *lanes, uint64_t start)
{
    static const int64_t no_strides[BC_AXES] = {0};
    const uint32_t size = action->member->team->memory->cell_bytes;
    if (start % size)
        return (struct bc_content){0};
    if (action->in->bits <= 8 * size)
        return load_cell(action, lanes, start);
    *lanes = bc_bit(bc_lowest(*lanes));
    struct bc_content whole = {.is_known = true};
    for (uint32_t at = 0; 8 * at < action->in->bits; at += size) {
        const struct bc_content part = load_cell(action, lanes, start + at);
        if (part.is_known)
            collapse_axes(&action->member->worker.domain.box, part.stride, no_strides);
        whole.is_known &= part.is_known;
        whole.number |= (part.number & bc_ones(UINT64_C(8) * size)) << 8 * at;
    }
    return whole;
}

/* Lanes that agree on the address agree on what they find. */
static void leave_unknown(const struct bc_action *action, struct bc_value *out)
{
    struct bc_domain *domain = &action->member->worker.domain;
    struct bc_value *const none = bc_action_operand(action, 0);
    struct bc_value *const by_address[3] = {bc_action_operand(action, action->in->a), none, none};
    struct bc_value *any = bc_unknown_of(domain, by_address, out->bits, action->in->index);
    BC_EACH_BIT (lane, out->unknown)
        out->lane[lane] = any->lane[lane];
    out->unknown_offset = any->unknown_offset;
    out->reason = any->reason;
    out->dependence = any->dependence;
    bc_release(domain, any);
}

/* Takes the lanes whose content is known out of `out->unknown`. */
static void load_all(const struct bc_action *action, const uint64_t *address, struct bc_value *out)
{
    struct bc_domain *domain = &action->member->worker.domain;
    const bool is_broadcast = bc_all_equal(domain, address);
    const uint64_t offset = constant_of(action, action->in->b);
    for (uint64_t rest = action->lanes, lanes = 0; rest; rest &= ~lanes) {
        const uint32_t first = bc_lowest(rest) & 63;
        lanes = is_broadcast ? rest : bc_bit(first);
        const struct bc_content content =
            load_lanes(action, &lanes, offset_of(address[first]) + offset);
        if (!content.is_known)
            continue;
        /* The lanes of a value share its strides. */
        if (out->unknown == action->lanes)
            memcpy(out->stride, content.stride, sizeof content.stride);
        collapse_axes(&domain->box, out->stride, content.stride);
        const uint64_t number = content.number & bc_ones(out->bits);
        BC_EACH_BIT (lane, lanes)
            out->lane[lane] = number;
        out->unknown &= ~lanes;
        action->member->team->has_learnt = true;
    }
}

struct bc_value *bc_shared_load(const struct bc_action *action)
{
    const struct bc_instruction *in = action->in;
    struct bc_team *team = action->member->team;
    struct bc_domain *domain = &action->member->worker.domain;
    const uint64_t *address = team->plan->racy[in->origin] ? NULL : bc_fixed_lanes(action, in->a);
    struct bc_value *out = bc_mutable_new(domain, in->bits);
    out->unknown = action->lanes;
    if (address)
        load_all(action, address, out);
    if (out->unknown)
        leave_unknown(action, out);
    /* The barriers that folding has lost may be those that order this load. Without tickets, it is
     * more likely one of those. */
    team->has_failed |=
        out->unknown && team->tickets && team->plan->has_folded_pipeline && !team->plan->has_grown;
    action->member->worker.steps += bc_popcount(action->lanes) / 4;
    return bc_as_noise(domain, bc_freeze(domain, out));
}
