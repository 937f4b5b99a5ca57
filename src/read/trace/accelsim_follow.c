#include "read/trace/accelsim_follow.h"

#include "read/trace/accelsim_quick.h"

/* Following the lines of one warp. What has been counted is kept here until that ends. */
struct following {
    struct bc_span rest;
    struct bc_span prefix; /* that each line has */
    struct bc_position position;
    uint64_t lines, issued, lanes;
    struct bc_stretch *growing; /* the stretch that ends at `rest`, or NULL */
};

BC_INLINE bool repeats_stretch(const struct bc_stretch *stretch, uint32_t chunk,
                               struct bc_span rest)
{
    return stretch->chunk == chunk && stretch->size <= bc_span_size(rest) &&
           !memcmp(stretch->text, rest.at, stretch->size);
}

/* Counts lines that begin with `first`, and keeps them as a stretch, or as more of one. */
BC_INLINE struct bc_known_line *pass_stretch(struct following *following,
                                             struct bc_known_line *first, struct bc_stretch passed)
{
    struct bc_stretch *growing = following->growing;
    if (growing) {
        growing->last = passed.last;
        growing->size += passed.size;
        growing->lines += passed.lines;
        growing->issued += passed.issued;
        growing->lanes += passed.lanes;
    } else {
        passed.text = following->rest.at;
        first->stretch = passed;
        following->growing = &first->stretch;
    }
    following->rest.at += passed.size;
    following->lines += passed.lines;
    following->issued += passed.issued;
    following->lanes += passed.lanes;
    return passed.last;
}

/* Counts the access whose addresses start here. False if its line is cut short. */
BC_INLINE bool follow_access(struct bc_accelsim_reading *reading, struct following *following,
                             const struct bc_known_line *known, const char *addresses,
                             uint32_t mask)
{
    struct bc_chunk *chunk = reading->chunk;
    struct bc_span after = {addresses, following->rest.end};
    following->position.time =
        bc_trace_time(reading->scanner->file, bc_chunk_offset(chunk, following->rest.at));
    const char *end =
        bc_count_quickly(reading, known->instruction, mask, after, &following->position);
    following->growing = NULL;
    if (end) {
        following->rest.at = end + 1;
        following->lines++;
        return true;
    }
    chunk->line = (struct bc_span){following->rest.at, bc_span_cut_short_line(&after).end};
    if (bc_chunk_line_is_open(chunk))
        return false;
    chunk->rest.at = following->rest.at = after.at;
    chunk->lines += following->lines + 1;
    chunk->grouped.owed -= (int64_t)following->lines + 1;
    following->lines = 0;
    reading->record.position = following->position;
    bc_accelsim_access(reading, known->instruction, mask, addresses, known->has_width);
    return true;
}

/* With no lane active, its addresses mean nothing. False if its line is cut short. */
BC_INLINE bool pass_idle_access(struct following *following, const char *addresses)
{
    struct bc_span after = {addresses, following->rest.end};
    if (bc_span_cut_short_line(&after).end == after.end)
        return false;
    following->growing = NULL;
    following->rest.at = after.at;
    following->lines++;
    return true;
}

/* Counts the next line if it is `known`, or the stretch that began with that. Returns the last line
 * that it counted, or NULL. */
BC_INLINE struct bc_known_line *follow_line(struct bc_accelsim_reading *reading,
                                            struct following *following,
                                            struct bc_known_line *known)
{
    const struct bc_span rest = following->rest;
    const uint32_t chunk = reading->known->chunks;
    const size_t prefix = bc_span_size(following->prefix);
    if (!prefix && repeats_stretch(&known->stretch, chunk, rest))
        return pass_stretch(following, known, known->stretch);
    const char *pc = rest.at + prefix;
    uint64_t mask = 0;
    if (prefix + MAX(known->whole, known->size) > bc_span_size(rest) ||
        (prefix && !bc_text_is_at(following->prefix, rest.at)) ||
        !bc_starts_as_known(known, pc, reading->sums->serial) ||
        !bc_read_mask(pc + known->mask_at, &mask))
        return NULL;
    if (known->whole)
        return pass_stretch(following, known,
                            (struct bc_stretch){.last = known,
                                                .chunk = chunk,
                                                .size = (uint32_t)prefix + known->whole,
                                                .lines = 1,
                                                .issued = mask != 0,
                                                .lanes = (uint32_t)__builtin_popcountll(mask)});
    if (!known->instruction || known->size >= BC_COMPARED_AT_ONCE)
        return NULL;
    const char *addresses = pc + known->size;
    const bool is_counted =
        mask ? follow_access(reading, following, known, addresses, (uint32_t)mask)
             : pass_idle_access(following, addresses);
    return is_counted ? known : NULL;
}

BC_INLINE struct bc_known_line *follow_with(struct bc_accelsim_reading *reading,
                                            struct bc_known_line *last, size_t prefix_bytes)
{
    struct bc_chunk *chunk = reading->chunk;
    struct following following = {.rest = chunk->rest,
                                  .prefix = {chunk->line.at, chunk->line.at + prefix_bytes},
                                  .position = chunk->grouped.at};
    for (struct bc_known_line *next; (next = follow_line(reading, &following, last->next));)
        last = next;
    chunk->rest.at = following.rest.at;
    chunk->lines += following.lines;
    chunk->grouped.owed -= (int64_t)following.lines;
    bc_sums_issue_many(reading->sums, following.issued, following.lanes);
    return last;
}

BC_VECTORISED static struct bc_known_line *
follow_accelsim_lines(struct bc_accelsim_reading *reading, struct bc_known_line *last)
{
    /* Only version 1.2 has a prefix here, and the others are spared its tests. */
    return reading->prefix_bytes ? follow_with(reading, last, reading->prefix_bytes)
                                 : follow_with(reading, last, 0);
}

struct bc_known_line *bc_accelsim_follow(struct bc_accelsim_reading *reading,
                                         struct bc_known_line *last)
{
    return follow_accelsim_lines(reading, last);
}
