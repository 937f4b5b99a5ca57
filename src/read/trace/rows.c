#include "read/trace/rows.h"

#include <inttypes.h>

#define MAX_HELD_BYTES (UINT64_C(1) << 31)

enum { RECENT_QUEUES = 256 };

/* Whose rows belong together. */
struct key {
    struct bc_row_site *site;
    uint64_t seq;
    uint32_t block, group;
};

/* The requests of a group that still lack lanes, oldest first. A lane's next row goes to the
 * first that lacks it. */
struct queue {
    struct key key;
    uint64_t time;     /* of its first row */
    uint64_t *address; /* a ring of `capacity` requests */
    uint64_t waiting;  /* lanes that have rows here */
    uint64_t held;     /* how many rows are here */
    uint32_t capacity; /* a power of two */
    uint32_t done;     /* requests that are counted */
    uint32_t rows[];   /* per lane, those counted included */
};

/* A bit for each of 64 neighbouring keys that has had a full request. */
struct marks {
    struct key key;
    uint64_t bits;
};

struct bc_assembly {
    uint32_t lanes;
    bool has_seq;
    GHashTable *queues, *marks;
    struct queue *recent[RECENT_QUEUES]; /* some of `queues`, by their hashes */
    struct queue *spare;
    uint64_t time, held_bytes;
    const struct bc_scanner *scanner; /* that is committing */
};

static guint hash_key(gconstpointer data)
{
    const struct key *key = data;
    const uint64_t mixed = ((uintptr_t)key->site + (key->seq << 20)) * BC_MIXER +
                           ((uint64_t)key->block << 24) + key->group;
    return (guint)((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 32);
}

static gboolean keys_equal(gconstpointer left, gconstpointer right)
{
    const struct key *a = left;
    const struct key *b = right;
    return a->site == b->site && a->seq == b->seq && a->block == b->block && a->group == b->group;
}

static void free_queue(gpointer queue)
{
    g_free(((struct queue *)queue)->address);
    g_free(queue);
}

struct bc_assembly *bc_assembly_new(uint32_t warp_sizes, bool has_seq)
{
    const struct bc_assembly assembly = {
        .lanes = (uint32_t)bc_bit(bc_length(warp_sizes | 8) - 1),
        .has_seq = has_seq,
        .queues = g_hash_table_new_full(hash_key, keys_equal, free_queue, NULL),
        .marks = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL),
    };
    return g_memdup2(&assembly, sizeof assembly);
}

uint32_t bc_assembly_group(const struct bc_assembly *assembly) { return assembly->lanes; }

void bc_assembly_free(struct bc_assembly *assembly)
{
    if (!assembly)
        return;
    g_hash_table_unref(assembly->queues);
    g_hash_table_unref(assembly->marks);
    g_clear_pointer(&assembly->spare, free_queue);
    g_free(assembly);
}

/* Has this key had a full request? With `sets`, it has from now on. */
static bool was_full(struct bc_assembly *assembly, struct key key, bool sets)
{
    const uint32_t shift = assembly->has_seq ? 2 : 3;
    const uint64_t low = bc_ones(shift);
    const uint64_t bit =
        ((key.seq & low) << shift | (key.block & low)) << shift | (key.group & low);
    key = (struct key){key.site, key.seq >> shift, key.block >> shift, key.group >> shift};
    struct marks *marks = g_hash_table_lookup(assembly->marks, &key);
    const bool was = marks && bc_has(marks->bits, bit);
    if (sets && !marks) {
        marks = g_memdup2(&(struct marks){key, 0}, sizeof *marks);
        g_hash_table_add(assembly->marks, marks);
    }
    if (sets)
        marks->bits |= bc_bit(bit);
    return was;
}

static uint64_t *request_at(const struct bc_assembly *assembly, const struct queue *queue,
                            uint32_t number)
{
    return queue->address + (size_t)(number & (queue->capacity - 1)) * assembly->lanes;
}

static uint64_t ring_bytes(const struct bc_assembly *assembly, uint32_t capacity)
{
    return (uint64_t)capacity * assembly->lanes * sizeof(uint64_t);
}

/* An empty queue for a key. Most are soon empty again, so one is kept for the next. */
static struct queue *new_queue(struct bc_assembly *assembly, const struct key *key)
{
    const size_t size = sizeof(struct queue) + assembly->lanes * sizeof(uint32_t);
    struct queue *queue = g_steal_pointer(&assembly->spare);
    uint64_t *address = queue ? queue->address : g_new0(uint64_t, assembly->lanes);
    queue = memset(queue ? queue : g_malloc(size), 0, size);
    queue->key = *key;
    queue->time = assembly->time + 1;
    queue->capacity = 1;
    queue->address = address;
    assembly->held_bytes += ring_bytes(assembly, 1);
    return queue;
}

static void retire(struct bc_assembly *assembly, struct queue *queue)
{
    assembly->held_bytes -= ring_bytes(assembly, queue->capacity);
    if (assembly->spare || queue->capacity > 1)
        free_queue(queue);
    else
        assembly->spare = queue;
}

/* Doubling a ring by repeating it leaves every request where its number now points. */
static void grow(struct bc_assembly *assembly, struct queue *queue)
{
    const size_t size = (size_t)ring_bytes(assembly, queue->capacity);
    queue->address = g_realloc(queue->address, 2 * size);
    memcpy((char *)queue->address + size, queue->address, size);
    queue->capacity *= 2;
    assembly->held_bytes += size;
}

static uint32_t site_in(const struct bc_scanner *scanner, struct bc_sums *sums,
                        struct bc_row_site *site)
{
    if (site->scanner != scanner || site->serial != sums->serial) {
        site->scanner = scanner;
        site->serial = sums->serial;
        site->index = bc_sums_site(
            sums,
            &(struct bc_traced_site){.name = site->name, .kind = site->kind, .first = site->first});
    }
    return site->index;
}

static struct bc_position position_of(const struct bc_assembly *assembly, const struct queue *queue)
{
    return (struct bc_position){.block = {queue->key.block},
                                .time = assembly->has_seq ? queue->key.seq & INT64_MAX
                                                          : queue->time + queue->done};
}

/* Counts the oldest request with the lanes that it has. */
static void count_oldest(struct bc_assembly *assembly, struct bc_sums *sums, struct queue *queue)
{
    const struct bc_request request = {.mask = queue->waiting,
                                       .address = request_at(assembly, queue, queue->done)};
    bc_sums_issue_threads(sums, request.mask);
    bc_sums_add_threads(sums, site_in(assembly->scanner, sums, queue->key.site), &request,
                        (uint64_t)queue->key.group * assembly->lanes, position_of(assembly, queue));
    queue->done++;
    queue->held -= bc_popcount(queue->waiting);
    queue->waiting = 0;
    for (uint32_t lane = 0; queue->held && lane < assembly->lanes; lane++)
        queue->waiting |= (uint64_t)(queue->rows[lane] > queue->done) << lane;
}

static void reject_repeat(struct bc_chunk *chunk, const struct bc_rows *rows, uint32_t which)
{
    bc_damage_add(&chunk->damage, BANKCHECK_INPUT, rows->line + which,
                  "thread %u of block %u has a second row with seq %" PRIu64 " at the site '%s'",
                  rows->thread + which, rows->block, rows->seq, rows->site->name);
}

static struct key key_of(const struct bc_assembly *assembly, const struct bc_rows *rows)
{
    return (struct key){rows->site, rows->seq, rows->block,
                        rows->thread >> bc_lowest(assembly->lanes)};
}

/* For lanes that have no rows in the queue yet. */
BC_INLINE void queue_first_rows(const struct bc_assembly *assembly, struct queue *queue,
                                const struct bc_rows *rows, uint32_t first)
{
    uint64_t *address = request_at(assembly, queue, queue->done) + first;
    uint32_t *counts = queue->rows + first;
    const uint32_t count = queue->done + 1;
    for (size_t i = 0, end = rows->count; i < end; i++) {
        address[i] = rows->address[i];
        counts[i] = count;
    }
}

/* With a seq, a second row for a lane is an error. Those in `repeats` are such. */
BC_INLINE void queue_one_by_one(struct bc_assembly *assembly, struct bc_chunk *chunk,
                                struct queue *queue, const struct bc_rows *rows, uint64_t repeats)
{
    const uint32_t first = rows->thread & (assembly->lanes - 1);
    for (uint32_t lane = first; lane < first + rows->count; lane++) {
        if (bc_has(repeats, lane)) {
            reject_repeat(chunk, rows, lane - first);
            continue;
        }
        if (queue->rows[lane] - queue->done == queue->capacity)
            grow(assembly, queue);
        /* NOLINTNEXTLINE: the analyser takes a warp to have no lanes */
        request_at(assembly, queue, queue->rows[lane]++)[lane] = rows->address[lane - first];
    }
}

/* The rows that are left of `count` when these have been taken. They overwrite these. */
static struct bc_rows *rest_of(struct bc_rows *taken, uint32_t count)
{
    struct bc_rows rest = *taken;
    rest.thread += taken->count;
    rest.line += taken->count;
    rest.count = count - taken->count;
    return memcpy((uint64_t *)taken + taken->count, &rest, sizeof rest);
}

BC_INLINE void queue_run(struct bc_assembly *assembly, struct bc_chunk *chunk, struct queue *queue,
                         const struct bc_rows *rows, bool is_spent)
{
    const uint32_t first = rows->thread & (assembly->lanes - 1);
    const uint64_t lanes = bc_ones(rows->count) << first;
    const uint64_t again = is_spent ? lanes : lanes & queue->waiting;
    const uint64_t repeats = assembly->has_seq ? again : 0;
    if (again || rows->count == 1)
        queue_one_by_one(assembly, chunk, queue, rows, repeats);
    else
        queue_first_rows(assembly, queue, rows, first);
    queue->waiting |= lanes & ~repeats;
    queue->held += bc_popcount(lanes & ~repeats);
    assembly->time += rows->count;
}

/* Queues rows while they have the queue's key, until its oldest request is full. Returns the first
 * that are left. */
BC_VECTORISED static struct bc_rows *queue_rows(struct bc_assembly *assembly,
                                                struct bc_chunk *chunk, struct queue *queue,
                                                struct bc_rows *rows, const struct bc_rows *end)
{
    const struct key key = queue->key;
    const uint64_t full = bc_ones(assembly->lanes);
    const bool is_spent = assembly->has_seq && !queue->waiting && was_full(assembly, key, false);
    while (rows < end && queue->waiting != full) {
        const uint32_t first = rows->thread - key.group * assembly->lanes;
        if (first >= assembly->lanes || rows->site != key.site || rows->seq != key.seq ||
            rows->block != key.block)
            break;
        /* It stops after the last lane that is missing, wherever a chunk has cut the run. */
        const uint32_t wanted = bc_length(full & ~queue->waiting);
        const uint32_t count = rows->count;
        rows->count = wanted > first ? MIN(count, wanted - first) : count;
        queue_run(assembly, chunk, queue, rows, is_spent);
        rows = rows->count == count ? bc_rows_after(rows) : rest_of(rows, count);
    }
    return rows;
}

/* Takes at least one. Returns the first that are left. */
static struct bc_rows *add_rows(struct bc_assembly *assembly, struct bc_scanner *scanner,
                                struct bc_rows *first, const struct bc_rows *end)
{
    const struct key key = key_of(assembly, first);
    struct queue **recent = &assembly->recent[hash_key(&key) % RECENT_QUEUES];
    /* A table that is written thread by thread comes back to a few queues in turn. */
    if (!*recent || !keys_equal(*recent, &key))
        *recent = g_hash_table_size(assembly->queues) ? g_hash_table_lookup(assembly->queues, &key)
                                                      : NULL;
    struct queue *known = *recent;
    struct queue *queue = known ? known : new_queue(assembly, &key);
    if (!first->site->first)
        first->site->first = assembly->time + 1;
    struct bc_rows *left = queue_rows(assembly, scanner->chunk, queue, first, end);
    const bool is_full = queue->waiting == bc_ones(assembly->lanes);
    if (is_full)
        count_oldest(assembly, bc_scanner_sums(scanner, scanner->file->kernel), queue);
    if (is_full && !queue->waiting) {
        was_full(assembly, key, true);
        if (known)
            g_hash_table_steal(assembly->queues, queue);
        *recent = NULL;
        retire(assembly, queue);
    } else if (!known) {
        g_hash_table_add(assembly->queues, queue);
    }
    return left;
}

/* If the lanes of a warp have different numbers of rows, any of them may have gone together. A
 * request that stands for none widens the site's bounds to match. */
static void taint_uneven_warps(struct bc_assembly *assembly, struct bc_sums *sums,
                               const struct queue *queue, struct bc_tally *tally)
{
    const uint32_t lanes = tally->target.lanes;
    const uint32_t earlier = was_full(assembly, queue->key, false);
    for (uint32_t first = 0; first < assembly->lanes; first += lanes) {
        uint32_t fewest = UINT32_MAX;
        uint32_t most = 0;
        struct bc_request request = {.address = request_at(assembly, queue, queue->done) + first};
        for (uint32_t lane = 0; lane < lanes; lane++) {
            const uint32_t rows = queue->rows[first + lane] + earlier;
            request.maybe = request.mask |= (uint64_t)(rows != 0) << lane;
            fewest = rows ? MIN(fewest, rows) : fewest;
            most = MAX(most, rows);
        }
        if (fewest >= most)
            continue;
        struct bc_unknown_offset unknown_offset;
        bc_offset_anywhere(&unknown_offset, queue->key.site->kind.bytes);
        request.unknown_offset = &unknown_offset;
        struct bc_request_context context = {
            .position = position_of(assembly, queue),
            .unsure = true,
            .reason = "lanes of one warp have different numbers of rows; add a seq column"};
        context.position.warp = (queue->key.group * assembly->lanes + first) / lanes;
        bc_tally_add(tally, site_in(assembly->scanner, sums, queue->key.site), &request, &context);
    }
}

static void count_the_rest(struct bc_assembly *assembly, struct bc_sums *sums)
{
    GHashTableIter iterator;
    gpointer queue = NULL;
    g_hash_table_iter_init(&iterator, assembly->queues);
    while (g_hash_table_iter_next(&iterator, &queue, NULL)) {
        for (guint i = 0; !assembly->has_seq && i < sums->tallies->len; i++)
            taint_uneven_warps(assembly, sums, queue, sums->tallies->pdata[i]);
        while (((struct queue *)queue)->waiting)
            count_oldest(assembly, sums, queue);
    }
}

void bc_assembly_add(struct bc_assembly *assembly, struct bc_scanner *scanner)
{
    struct bc_chunk *chunk = scanner->chunk;
    assembly->scanner = scanner;
    struct bc_rows *rows = (struct bc_rows *)chunk->left->data;
    for (const void *end = chunk->left->data + chunk->left->len; rows != end;) {
        const uint32_t line = rows->line;
        rows = add_rows(assembly, scanner, rows, end);
        if (assembly->held_bytes > MAX_HELD_BYTES) {
            bc_damage_add(&chunk->damage, BANKCHECK_LIMIT, line,
                          "the rows that wait for the rest of their warp take over 2 GiB");
            return;
        }
    }
    if (!chunk->ends_file)
        return;
    if (!assembly->time && !chunk->damage.count && !scanner->file->damage.count)
        bc_damage_add(&chunk->damage, BANKCHECK_INPUT, chunk->lines, "the table has no rows");
    count_the_rest(assembly, bc_scanner_sums(scanner, scanner->file->kernel));
}
