/* Joining the two records of a cp.async: the shared destination, then the global source. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "read/trace/machine.h"

struct half {
    uint64_t warp;    /* first, as the key of a table */
    uint64_t expires; /* the last time at which the other half may come */
    bool is_shared;
    struct bc_traced_kernel *kernel;
    struct bc_instruction_id id;
    struct bc_record record;
};

static GHashTable *halves_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static bool has_addresses(const struct bc_record *side)
{
    return side && !side->blind && !side->unknown_offset;
}

static void add_side(struct bc_sums *sums, struct bc_traced_op *instruction, enum bc_space space,
                     const struct bc_record *side, const struct bc_record *other, uint64_t mask)
{
    const uint32_t site = bc_instruction_site(sums, instruction, space);
    struct bc_request_context context = {.weight = 1, .position = (side ? side : other)->position};
    if (!has_addresses(other))
        other = NULL;
    if (!has_addresses(side)) {
        context.reason = "the trace lacks the addresses on this side of the copy";
        bc_sums_add_blind(sums, instruction, &(struct bc_blind_run){site, mask, context});
        return;
    }
    struct bc_request request = {
        .mask = mask, .address = side->address, .partner = other ? other->address : NULL};
    if (space == BC_SHARED && side->lacks_mask && !other) {
        bc_add_without_mask(sums, site, request, side->position);
        return;
    }
    if (side->lacks_mask && other)
        request.zero_filled =
            mask & ~bc_nonzero_lanes((space == BC_GLOBAL ? side : other)->address);
    if (space == BC_GLOBAL && strstr(instruction->id.opcode, ".ZFILL")) {
        request.maybe = mask;
        context.reason = "the trace does not say which lanes fill with zeros and fetch nothing";
    }
    bc_sums_add(sums, site, &request, &context);
}

/* One of the halves may be NULL. `instruction` is theirs, or NULL if it is not at hand. */
static void add_copy(struct bc_scanner *scanner, struct bc_traced_op *instruction,
                     const struct half *shared, const struct half *global)
{
    if (scanner->chunk->foreign)
        return;
    const struct half *either = global ? global : shared;
    struct bc_sums *sums = bc_scanner_sums(scanner, either->kernel);
    if (!instruction)
        instruction = bc_sums_instruction(sums, &either->id);
    uint64_t mask = either->record.mask;
    if (either->record.lacks_mask)
        mask = (global ? bc_nonzero_lanes(global->record.address) : bc_ones(BC_TRACED_LANES)) |
               (shared ? bc_nonzero_lanes(shared->record.address) : 0);
    bc_sums_issue(sums, mask);
    sums->lacks_masks |= either->record.lacks_mask;
    sums->gaps[BC_GAP_HALF] += !shared || !global;
    const struct bc_record *to = shared ? &shared->record : NULL;
    const struct bc_record *from = global ? &global->record : NULL;
    add_side(sums, instruction, BC_SHARED, to, from, mask);
    add_side(sums, instruction, BC_GLOBAL, from, to, mask);
}

/* Keeps a shared half until its global one comes. An older one of the warp has none, then. */
static void hold(struct bc_scanner *scanner, GHashTable *halves, const struct half *shared)
{
    struct half *older = g_hash_table_lookup(halves, shared);
    if (older) {
        add_copy(scanner, NULL, older, NULL);
        *older = *shared;
    } else {
        g_hash_table_add(halves, g_memdup2(shared, sizeof *shared));
    }
}

/* Counts a global half, with the shared one that waits for it. */
static void join(struct bc_scanner *scanner, struct bc_traced_op *instruction, GHashTable *halves,
                 const struct half *global)
{
    const struct half *shared = g_hash_table_lookup(halves, global);
    const bool matches = shared && global->record.position.time <= shared->expires &&
                         shared->record.mask == global->record.mask &&
                         !memcmp(&shared->id, &global->id, sizeof shared->id);
    if (shared && !matches)
        add_copy(scanner, NULL, shared, NULL);
    add_copy(scanner, instruction, matches ? shared : NULL, global);
    if (shared)
        g_hash_table_remove(halves, global);
}

static void leave(struct bc_chunk *chunk, const struct half *half)
{
    if (!chunk->left)
        chunk->left = g_array_new(FALSE, FALSE, sizeof *half);
    g_array_append_vals(chunk->left, half, 1);
}

/* Shared addresses are offsets, and no global address is below 2^32. */
static bool is_shared_half(const struct bc_record *record)
{
    if (!record->lacks_mask)
        return record->address[bc_lowest(record->mask) % BC_TRACED_LANES] <= UINT32_MAX;
    uint64_t bits = 0;
    for (size_t lane = 0; lane < BC_TRACED_LANES; lane++)
        bits |= record->address[lane];
    return bits <= UINT32_MAX;
}

void bc_copies_add(struct bc_scanner *scanner, struct bc_sums *sums,
                   struct bc_traced_op *instruction, const struct bc_record *record)
{
    struct bc_chunk *chunk = scanner->chunk;
    const struct bc_position *at = &record->position;
    const uint64_t warp[] = {record->launch, at->block[0], at->block[1],
                             at->block[2],   at->warp,     record->mask};
    struct half half = {.expires = at->time + BC_COPY_REACH,
                        .is_shared = is_shared_half(record),
                        .kernel = sums->kernel,
                        .id = instruction->id,
                        .record = *record};
    if (record->in_sequence)
        half.expires = at->time + (uint64_t)(bc_span_trim(chunk->rest).at - chunk->line.at);
    else
        half.warp = XXH3_64bits(warp, sizeof warp);
    if (!scanner->halves)
        scanner->halves = halves_new();
    if (half.is_shared)
        hold(scanner, scanner->halves, &half);
    else if ((record->in_sequence && chunk->lines > 1) ||
             g_hash_table_contains(scanner->halves, &half))
        join(scanner, instruction, scanner->halves, &half);
    else
        leave(chunk, &half);
}

static gboolean leave_held(gpointer half, gpointer same G_GNUC_UNUSED, gpointer chunk)
{
    leave(chunk, half);
    return TRUE;
}

void bc_copies_leave(struct bc_scanner *scanner)
{
    if (scanner->halves)
        g_hash_table_foreach_remove(scanner->halves, leave_held, scanner->chunk);
}

static gint by_time(gconstpointer a, gconstpointer b)
{
    return BC_COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

/* Counts the held halves whose other half would have had to come before `time`. */
static void give_up_before(struct bc_scanner *scanner, uint64_t time)
{
    struct bc_trace_file *file = scanner->file;
    for (GTreeNode *first; (first = g_tree_node_first(file->expiries)) &&
                           GPOINTER_TO_SIZE(g_tree_node_key(first)) < time;) {
        const uint64_t warp = GPOINTER_TO_SIZE(g_tree_node_value(first));
        const struct half *half = g_hash_table_lookup(file->halves, &warp);
        if (half && half->expires < time) {
            add_copy(scanner, NULL, half, NULL);
            g_hash_table_remove(file->halves, half);
        }
        g_tree_remove(file->expiries, g_tree_node_key(first));
    }
}

void bc_copies_commit(struct bc_scanner *scanner)
{
    struct bc_trace_file *file = scanner->file;
    const struct bc_chunk *chunk = scanner->chunk;
    if (chunk->left && !file->halves) {
        file->halves = halves_new();
        file->expiries = g_tree_new(by_time);
    }
    for (guint i = 0; chunk->left && i < chunk->left->len; i++) {
        const struct half *half = &g_array_index(chunk->left, struct half, i);
        if (half->is_shared) {
            hold(scanner, file->halves, half);
            g_tree_insert(file->expiries, GSIZE_TO_POINTER(half->expires),
                          GSIZE_TO_POINTER(half->warp));
        } else {
            join(scanner, NULL, file->halves, half);
        }
    }
    if (file->halves)
        give_up_before(scanner, chunk->ends_file
                                    ? UINT64_MAX
                                    : bc_trace_time(file, chunk->offset + chunk->size));
}
