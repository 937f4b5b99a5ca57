#include "read/trace/sums.h"

#include "base/array.h"
#include "read/trace/scan.h"

struct bc_sums *bc_sums_new(struct bc_traced_kernel *kernel, const GArray *runs)
{
    struct bc_sums *sums = g_new(struct bc_sums, 1);
    *sums = (struct bc_sums){
        .kernel = kernel,
        .once.weight = 1,
        .tallies = g_ptr_array_new_with_free_func((GDestroyNotify)bc_tally_free),
        .sites = g_array_new(FALSE, FALSE, sizeof(struct bc_traced_site)),
        .site_at = bc_memo_new(NULL),
        .instructions = bc_memo_new(g_free),
        .memo = bc_memo_new(g_free),
        .names = g_string_chunk_new(256),
    };
    for (guint i = 0; i < runs->len; i++) {
        const struct bc_run *run = &g_array_index(runs, struct bc_run, i);
        if (run->refused)
            continue;
        g_ptr_array_add(sums->tallies, bc_tally_fork(run->tally));
        sums->warp_sizes |= run->tally->target.lanes;
    }
    return sums;
}

void bc_sums_free(gpointer data)
{
    struct bc_sums *sums = data;
    if (!sums)
        return;
    g_ptr_array_unref(sums->tallies);
    g_array_unref(sums->sites);
    g_hash_table_unref(sums->site_at);
    g_hash_table_unref(sums->instructions);
    g_hash_table_unref(sums->memo);
    g_string_chunk_free(sums->names);
    g_free(sums);
}

static void add_site(struct bc_sums *sums, struct bc_traced_site traced, const char *name)
{
    const struct bc_site site = {
        .name = name,
        .opcode = traced.is_instruction ? name : NULL,
        .place = {.line = traced.line, .has_pc = traced.has_pc, .pc = traced.pc},
        .kind = traced.kind,
        .inexact = traced.inexact};
    traced.name = name;
    traced.index = sums->sites->len;
    g_array_append_val(sums->sites, traced);
    for (guint i = 0; i < sums->tallies->len; i++)
        bc_tally_add_site(sums->tallies->pdata[i], &site);
}

uint32_t bc_sums_site(struct bc_sums *sums, const struct bc_traced_site *site)
{
    const char *name = g_string_chunk_insert_const(sums->names, site->name);
    const uint64_t key[] = {(uintptr_t)name, site->pc, (uint64_t)site->line << 1 | site->has_pc,
                            (uint64_t)site->kind.bytes << 32 | site->kind.op << 8 |
                                site->kind.space};
    uint32_t number = GPOINTER_TO_UINT(bc_memo_find(sums->site_at, key, sizeof key));
    if (!number) {
        add_site(sums, *site, name);
        number = sums->sites->len;
        bc_memo_keep(sums->site_at, key, sizeof key, GUINT_TO_POINTER(number));
    }
    struct bc_traced_site *kept = &g_array_index(sums->sites, struct bc_traced_site, number - 1);
    kept->first = MIN(kept->first, site->first);
    return number - 1;
}

struct bc_traced_op *bc_sums_instruction(struct bc_sums *sums, const struct bc_instruction_id *id)
{
    const size_t length = strlen(id->opcode);
    const size_t size = offsetof(struct bc_instruction_id, opcode) + length;
    struct bc_traced_op *instruction = bc_memo_find(sums->instructions, id, size);
    if (!instruction) {
        instruction = g_new0(struct bc_traced_op, 1);
        instruction->id = *id;
        instruction->does = bc_opcode_decode(id->opcode, length);
        bc_memo_keep(sums->instructions, id, size, instruction);
    }
    return instruction;
}

uint64_t bc_sums_period(const struct bc_sums *sums, uint32_t site)
{
    uint64_t period = 1;
    for (guint i = 0; i < sums->tallies->len; i++) {
        const struct bc_tally *tally = sums->tallies->pdata[i];
        const struct bc_cost_model *model = bc_tallied_at(tally, site)->model;
        if (tally->keeps_patterns || !model || !bc_is_power_of_two(model->period))
            return 0;
        period = MAX(period, model->period);
    }
    return period;
}

void bc_sums_add_threads(struct bc_sums *sums, uint32_t site, const struct bc_request *request,
                         uint64_t first_thread, struct bc_position position)
{
    struct bc_request_context context = {.weight = 1, .position = position};
    for (guint i = 0; i < sums->tallies->len; i++) {
        struct bc_tally *tally = sums->tallies->pdata[i];
        const uint32_t lanes = tally->target.lanes;
        for (uint32_t first = 0; first < bc_length(request->mask); first += lanes) {
            const struct bc_request warp = {
                .mask = request->mask >> first & bc_ones(lanes),
                .address = request->address + first,
                .partner = request->partner ? request->partner + first : NULL,
                .zero_filled = request->zero_filled >> first & bc_ones(lanes),
            };
            context.position.warp = (uint32_t)((first_thread + first) >> bc_lowest(lanes));
            bc_tally_add(tally, site, &warp, &context);
        }
    }
}

void bc_sums_issue_threads(struct bc_sums *sums, uint64_t mask)
{
    sums->lanes_issued += bc_popcount(mask);
    BC_EACH_BIT (size, sums->warp_sizes)
        for (uint64_t first = 0; first < bc_length(mask); first += bc_bit(size))
            sums->issued[size] += (mask >> first & bc_ones(bc_bit(size))) != 0;
}

void bc_offset_anywhere(struct bc_unknown_offset *unknown_offset, uint32_t bytes)
{
    for (uint32_t lane = 0; lane < BC_MAX_LANES; lane++) {
        unknown_offset->span[lane] = UINT64_MAX;
        unknown_offset->align[lane] = (uint8_t)bc_length(bytes - 1);
        unknown_offset->group[lane] = (uint8_t)(lane + 1);
    }
}

static void end_blind_run(struct bc_sums *sums, struct bc_traced_op *instruction)
{
    static const uint64_t zeros[BC_MAX_LANES];
    struct bc_blind_run *run = &instruction->blind;
    if (!run->context.weight)
        return;
    struct bc_unknown_offset unknown_offset;
    bc_offset_anywhere(&unknown_offset, instruction->does.kind.bytes);
    const struct bc_request request = {
        .mask = run->mask, .address = zeros, .unknown_offset = &unknown_offset};
    bc_sums_add(sums, run->site, &request, &run->context);
    run->context.weight = 0;
}

void bc_sums_add_blind(struct bc_sums *sums, struct bc_traced_op *instruction,
                       const struct bc_blind_run *request)
{
    struct bc_blind_run *run = &instruction->blind;
    if (!run->context.weight || run->site != request->site || run->mask != request->mask ||
        run->context.reason != request->context.reason) {
        end_blind_run(sums, instruction);
        *run = *request;
        return;
    }
    run->context.weight++;
    if (bc_position_is_earlier(&request->context.position, &run->context.position))
        run->context.position = request->context.position;
}

static void move_sites(struct bc_sums *sums, struct bc_sums *more)
{
    for (uint32_t from = 0; from < more->sites->len; from++) {
        const uint32_t to =
            bc_sums_site(sums, &g_array_index(more->sites, struct bc_traced_site, from));
        for (guint i = 0; i < sums->tallies->len; i++)
            bc_tally_move_site(sums->tallies->pdata[i], to, more->tallies->pdata[i], from);
    }
}

/* The first sites that are handed in need no copy, which would double their memory. */
static void swap_sites(struct bc_sums *sums, struct bc_sums *more)
{
    BC_SWAP(sums->tallies, more->tallies);
    BC_SWAP(sums->sites, more->sites);
    BC_SWAP(sums->site_at, more->site_at);
    BC_SWAP(sums->names, more->names);
}

void bc_sums_merge(struct bc_sums *sums, struct bc_sums *more)
{
    GHashTableIter iterator;
    gpointer value = NULL;
    g_hash_table_iter_init(&iterator, more->instructions);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        struct bc_traced_op *instruction = value;
        end_blind_run(more, instruction);
        if (!instruction->skipped)
            continue;
        struct bc_traced_op *same = bc_sums_instruction(sums, &instruction->id);
        same->skipped += instruction->skipped;
        same->why_skipped = instruction->why_skipped;
    }
    (sums->sites->len ? move_sites : swap_sites)(sums, more);
    for (size_t size = 0; size < BC_WARP_SIZES; size++)
        sums->issued[size] += more->issued[size];
    for (size_t gap = 0; gap < BC_GAP_COUNT; gap++)
        sums->gaps[gap] += more->gaps[gap];
    sums->lanes_issued += more->lanes_issued;
    sums->lacks_masks |= more->lacks_masks;
}
