/* Our line form: "[SITE:] SPACE OP BYTES ADDRESS...", a request a line. */
#include "read/trace/forms.h"

enum { MAX_ADDRESSES = 1 << 16, GROUPS = MAX_ADDRESSES / BC_MAX_LANES };

/* The addresses on one side of a request, with a mask for each 64. */
struct side {
    size_t count;
    uint64_t mask[GROUPS];
    uint64_t address[MAX_ADDRESSES];
};

/* What the text before the addresses stands for. */
struct heading {
    struct bc_kind kind;
    uint32_t site, global_site; /* a copy has both */
};

struct parts {
    struct bc_span label, addresses;
    struct bc_kind_text kind;
};

/* A label may hold colons itself: "kernel.cu:12:". */
BC_INLINE struct parts split(struct bc_span line)
{
    line = bc_span_cut(&line, '#');
    const char *colon = bc_last_byte(line.at, ':', bc_span_size(line));
    struct bc_words words = bc_words_of((struct bc_span){colon ? colon + 1 : line.at, line.end}, 0);
    struct parts parts = {.label = {line.at, colon ? colon : line.at}};
    parts.kind.space = bc_word(&words);
    parts.kind.op = bc_word(&words);
    parts.kind.bytes = bc_word(&words);
    parts.addresses = (struct bc_span){parts.kind.bytes.end, line.end};
    return parts;
}

BC_INLINE bool is_blank(const struct parts *parts)
{
    return bc_span_empty(parts->kind.space) && bc_span_empty(parts->label);
}

/* One right word of the two is enough, so that a typing error gets its proper message. */
static bool recognises(struct bc_span head, const char *name G_GNUC_UNUSED)
{
    struct parts parts = split(bc_span_cut(&head, '\n'));
    while (is_blank(&parts) && !bc_span_empty(head))
        parts = split(bc_span_cut(&head, '\n'));
    g_autofree char *space = bc_span_copy(parts.kind.space);
    g_autofree char *op = bc_span_copy(parts.kind.op);
    const struct bc_span label = bc_span_trim(parts.label);
    struct bc_kind kind;
    uint64_t bytes = 0;
    const int signs = bc_space_parse(space, &kind.space) + bc_access_parse(op, &kind.op) +
                      bc_number(parts.kind.bytes, &bytes);
    return signs >= 2 && g_ascii_isalpha(*space) && !bc_span_starts(label, "//") &&
           !bc_span_starts(label, "/*");
}

static bool open_lines(struct bc_trace_file *file, struct bc_chunk *first)
{
    struct bc_span rest = first->rest;
    struct parts parts = {0};
    while (is_blank(&parts) && !bc_span_empty(rest))
        parts = split(bc_span_cut(&rest, '\n'));
    if (is_blank(&parts) && first->ends_file)
        return bc_damage_add(&first->damage, BANKCHECK_INPUT, 0, "the trace has no requests");
    bc_form_start(file);
    return true;
}

static const struct heading *learn_heading(struct bc_scanner *scanner, struct bc_sums *sums,
                                           const struct parts *parts, struct bc_span text)
{
    struct heading heading = {0};
    if (bc_span_empty(parts->kind.bytes)) {
        bc_chunk_reject(scanner->chunk, parts->kind.bytes.at,
                        "expected [SITE:] SPACE OP BYTES ADDRESS...");
        return NULL;
    }
    if (!bc_read_kind(scanner->chunk, parts->kind, true, &heading.kind))
        return NULL;
    struct bc_traced_site site = {.kind = heading.kind, .first = bc_scanner_time(scanner)};
    for (int side = 0; side <= bc_is_copy(site.kind.op); side++) {
        if (bc_is_copy(site.kind.op))
            site.kind.space = side ? BC_GLOBAL : BC_SHARED;
        g_autofree char *name = bc_site_name(bc_span_trim(parts->label), site.kind);
        site.name = name;
        *(side ? &heading.global_site : &heading.site) = bc_sums_site(sums, &site);
    }
    struct heading *kept = g_memdup2(&heading, sizeof heading);
    bc_memo_keep(sums->memo, text.at, bc_span_size(text), kept);
    return kept;
}

/* Returns the first word that is no address, which is empty at the end of the line. */
BC_INLINE struct bc_span read_side(struct bc_span text, struct side *side)
{
    struct bc_words words = bc_words_of(text, ',');
    for (size_t first = 0; first < MAX_ADDRESSES; first += BC_MAX_LANES) {
        uint64_t inactive = 0;
        for (size_t lane = 0; lane < BC_MAX_LANES; lane++) {
            const struct bc_span word = bc_word(&words);
            if (!bc_span_empty(word) && bc_number(word, &side->address[first + lane]))
                continue;
            if (!bc_span_is(word, "-")) {
                side->count = first + lane;
                side->mask[first / BC_MAX_LANES] = ~inactive & bc_ones(lane);
                return word;
            }
            inactive |= bc_bit(lane);
            side->address[first + lane] = 0;
        }
        side->mask[first / BC_MAX_LANES] = ~inactive;
    }
    side->count = MAX_ADDRESSES;
    return bc_word(&words);
}

static bool check_end(struct bc_chunk *chunk, const struct side *side, struct bc_span word)
{
    if (bc_span_empty(word))
        return side->count || bc_chunk_reject(chunk, word.at, "expected an address");
    if (side->count == MAX_ADDRESSES)
        return bc_chunk_reject(chunk, word.at, "a line has at most %d addresses", MAX_ADDRESSES);
    if (bc_span_is(word, "<-"))
        return bc_chunk_reject(chunk, word.at, "only a copy has a '<-', and only one");
    return bc_chunk_reject(chunk, word.at,
                           "'%.*s' is no address: expected a decimal or 0x number below 2^64, or -",
                           BC_SHOWN(word));
}

/* A lane with no global address is filled with zeros. */
static bool read_global_side(struct bc_chunk *chunk, struct bc_span arrow, const char *end,
                             struct side sides[2])
{
    if (bc_span_empty(arrow))
        return bc_chunk_reject(chunk, arrow.at,
                               "a copy gives shared addresses, then '<-', then global ones");
    if (!bc_span_is(arrow, "<-"))
        return check_end(chunk, &sides[0], arrow);
    if (!check_end(chunk, &sides[1], read_side((struct bc_span){arrow.end, end}, &sides[1])))
        return false;
    return sides[0].count == sides[1].count ||
           bc_chunk_reject(chunk, arrow.at, "the copy has %zu shared and %zu global addresses",
                           sides[0].count, sides[1].count);
}

static void add_requests(struct bc_sums *sums, const struct heading *heading,
                         const struct side sides[2], uint64_t time)
{
    const struct bc_position position = {.time = time};
    for (size_t first = 0; first < sides[0].count; first += BC_MAX_LANES) {
        struct bc_request request = {.mask = sides[0].mask[first / BC_MAX_LANES],
                                     .address = sides[0].address + first};
        bc_sums_issue_threads(sums, request.mask);
        if (bc_is_copy(heading->kind.op)) {
            request.zero_filled = request.mask & ~sides[1].mask[first / BC_MAX_LANES];
            struct bc_request global = request;
            global.partner = request.address;
            global.address = request.partner = sides[1].address + first;
            bc_sums_add_threads(sums, heading->global_site, &global, first, position);
        }
        bc_sums_add_threads(sums, heading->site, &request, first, position);
    }
}

BC_VECTORISED static void read_request_lines(struct bc_scanner *scanner)
{
    struct bc_chunk *chunk = scanner->chunk;
    struct bc_sums *sums = bc_scanner_sums(scanner, scanner->file->kernel);
    if (!scanner->addresses)
        scanner->addresses = g_new0(struct side, 2);
    struct side *sides = scanner->addresses;
    while (bc_chunk_next_line(chunk)) {
        const struct parts parts = split(chunk->line);
        if (is_blank(&parts))
            continue;
        const struct bc_span text = {chunk->line.at, parts.addresses.at};
        const struct heading *heading = bc_memo_find(sums->memo, text.at, bc_span_size(text));
        if (!heading && !(heading = learn_heading(scanner, sums, &parts, text)))
            continue;
        const struct bc_span stop = read_side(parts.addresses, &sides[0]);
        if (bc_is_copy(heading->kind.op) ? read_global_side(chunk, stop, parts.addresses.end, sides)
                                         : check_end(chunk, &sides[0], stop))
            add_requests(sums, heading, sides, bc_scanner_time(scanner));
    }
}

static void parse(struct bc_scanner *scanner) { read_request_lines(scanner); }

const struct bc_trace_format bc_line_format = {
    .name = "lines", .recognises = recognises, .open = open_lines, .parse = parse};
