#include "read/trace/machine.h"

enum { WINDOW_BYTES = 1 << 24 };

bool bc_instruction_id_set(struct bc_instruction_id *id, struct bc_span opcode)
{
    const size_t size = bc_span_size(opcode);
    if (!size || size > BC_MAX_OPCODE || !g_ascii_isupper(*opcode.at))
        return false;
    for (const char *at = opcode.at; at < opcode.end; at++)
        if (!g_ascii_isalnum(*at) && *at != '.' && *at != '_')
            return false;
    memcpy(id->opcode, opcode.at, size);
    id->opcode[size] = '\0';
    return true;
}

uint32_t bc_instruction_site(struct bc_sums *sums, struct bc_traced_op *instruction,
                             enum bc_space space)
{
    if (G_LIKELY(instruction->site[space]))
        return instruction->site[space] - 1;
    const struct bc_instruction_id *id = &instruction->id;
    const struct bc_traced_site site = {
        .name = id->opcode,
        .is_instruction = true,
        .line = id->line,
        .has_pc = id->has_pc,
        .pc = id->pc,
        .kind = {space, instruction->does.kind.op, instruction->does.kind.bytes},
        .inexact =
            instruction->does.retried ? "it is part of a retry loop, whose trips vary" : NULL,
    };
    instruction->site[space] = bc_sums_site(sums, &site) + 1;
    return instruction->site[space] - 1;
}

BC_VECTORISED static uint64_t nonzero_lanes(const uint64_t *address)
{
    uint64_t lanes = 0;
    for (uint64_t lane = 0; lane < BC_TRACED_LANES; lane++)
        lanes |= (uint64_t)(address[lane] != 0) << lane;
    return lanes;
}

uint64_t bc_nonzero_lanes(const uint64_t address[BC_TRACED_LANES])
{
    return nonzero_lanes(address);
}

void bc_add_without_mask(struct bc_sums *sums, uint32_t site, struct bc_request request,
                         struct bc_position position)
{
    /* Some lane is active. If all are at offset 0, which one makes no difference. */
    request.mask = bc_ones(BC_TRACED_LANES);
    request.maybe = request.mask & ~MAX(nonzero_lanes(request.address), 1);
    const struct bc_request_context context = {
        .weight = 1,
        .position = position,
        .reason = "the trace has no masks, so a lane at shared offset 0 may be inactive"};
    bc_sums_add(sums, site, &request, &context);
}

static void add_request(struct bc_sums *sums, struct bc_traced_op *instruction, enum bc_space space,
                        uint64_t mask, const struct bc_record *record)
{
    static const char shifted[] = "this old tracer's first address may be an inactive lane's";
    const struct bc_request request = {
        .mask = mask, .address = record->address, .unknown_offset = record->unknown_offset};
    const struct bc_request_context context = {.weight = 1,
                                               .position = record->position,
                                               .reason = record->unknown_offset ? shifted : NULL};
    if (mask)
        bc_sums_add(sums, bc_instruction_site(sums, instruction, space), &request, &context);
}

/* Each lane goes its own way. */
static void add_generic(struct bc_sums *sums, struct bc_traced_op *instruction,
                        struct bc_record *record)
{
    uint64_t lanes[BC_SPACE_COUNT] = {0};
    BC_EACH_BIT (lane, record->mask) {
        uint64_t *address = &record->address[lane];
        const enum bc_space space = *address - record->windows.shared < WINDOW_BYTES  ? BC_SHARED
                                    : *address - record->windows.local < WINDOW_BYTES ? BC_LOCAL
                                                                                      : BC_GLOBAL;
        lanes[space] |= bc_bit(lane);
        if (space != BC_GLOBAL)
            *address -= space == BC_SHARED ? record->windows.shared : record->windows.local;
    }
    for (enum bc_space space = 0; space < BC_SPACE_COUNT; space++)
        add_request(sums, instruction, space, lanes[space], record);
}

static void add_blind(struct bc_sums *sums, struct bc_traced_op *instruction,
                      const struct bc_record *record)
{
    const struct bc_blind_run run = {
        bc_instruction_site(sums, instruction, instruction->does.kind.space),
        record->mask,
        {.weight = 1, .position = record->position, .reason = "the trace lacks the addresses"}};
    sums->gaps[BC_GAP_ADDRESSES]++;
    bc_sums_add_blind(sums, instruction, &run);
}

void bc_record_add_any(struct bc_scanner *scanner, struct bc_sums *sums,
                       struct bc_traced_op *instruction, struct bc_record *record)
{
    const struct bc_opcode *does = &instruction->does;
    const bool is_request = does->role == BC_OPCODE_REQUEST;
    if (!record->lacks_mask && !record->mask)
        return;
    if (is_request && bc_is_copy(does->kind.op)) {
        bc_copies_add(scanner, sums, instruction, record);
        return;
    }
    if (scanner->chunk->foreign)
        return;
    if (record->lacks_mask)
        record->mask = bc_access_matrices(does->kind.op) ? bc_ones(BC_TRACED_LANES)
                                                         : nonzero_lanes(record->address);
    bc_sums_issue(sums, record->mask);
    sums->lacks_masks |= record->lacks_mask;
    const bool lacks_space =
        does->generic && (!record->windows.shared || !record->windows.local || record->blind);
    if (does->reason || lacks_space) {
        instruction->skipped++;
        instruction->why_skipped = lacks_space ? "its space is not known" : does->reason;
        sums->gaps[BC_GAP_SPACE] += lacks_space;
    } else if (!is_request || does->kind.space == BC_CONSTANT) {
        return;
    } else if (record->blind) {
        add_blind(sums, instruction, record);
    } else if (does->generic) {
        add_generic(sums, instruction, record);
    } else if (record->lacks_mask && does->kind.space == BC_SHARED &&
               record->mask != bc_ones(BC_TRACED_LANES)) {
        bc_add_without_mask(sums, bc_instruction_site(sums, instruction, BC_SHARED),
                            (struct bc_request){.address = record->address}, record->position);
    } else {
        add_request(sums, instruction, does->kind.space, record->mask, record);
        if (!instruction->plain_site && record->mask) {
            instruction->plain_site = instruction->site[does->kind.space];
            instruction->period = bc_sums_period(sums, instruction->plain_site - 1);
        }
    }
}
