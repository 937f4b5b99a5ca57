#include "read/trace/accelsim.h"

#include <inttypes.h>

static bool recognises(struct bc_span head, const char *name G_GNUC_UNUSED)
{
    return bc_span_starts(bc_span_trim(head), "-kernel name =");
}

struct header {
    struct bc_traced_launch launch;
    struct bc_span name;
    uint64_t sm, registers, has_source_lines;
    bool has_version;
};

static bool read_shape(struct bc_span value, uint32_t shape[3])
{
    return bc_span_skip(&value, "(") && bc_take_triple(&value, shape) && bc_span_is(value, ")");
}

static bool read_key(struct bc_accelsim *trace, struct header *header, struct bc_span key,
                     struct bc_span value)
{
    const struct {
        const char *key;
        uint64_t *number;
    } numbers[] = {{"-kernel id", &header->launch.id},
                   {"-shmem", &header->launch.shared_bytes},
                   {"-nregs", &header->registers},
                   {"-binary version", &header->sm},
                   {"-enable lineinfo", &header->has_source_lines},
                   {"-shmem base_addr", &trace->windows.shared},
                   {"-local mem base_addr", &trace->windows.local}};
    /* These are hints: real files have nonsense in some. */
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (bc_span_is(key, numbers[i].key) && !bc_number(value, numbers[i].number))
            *numbers[i].number = 0;
    if (bc_span_is(key, "-kernel name"))
        header->name = value;
    if (bc_span_is(key, "-nvbit version"))
        trace->lists_idle_lanes = bc_span_is(value, "1.4") || bc_span_is(value, "1.5");
    header->has_version |= bc_span_is(key, "-accelsim tracer version");
    if (bc_span_is(key, "-grid dim"))
        return read_shape(value, header->launch.shape.grid);
    return !bc_span_is(key, "-block dim") || read_shape(value, header->launch.shape.block);
}

/* Stops before the first line of the body. */
static bool read_header(struct bc_accelsim *trace, struct header *header, struct bc_chunk *chunk)
{
    while (!bc_span_empty(chunk->rest)) {
        struct bc_span rest = chunk->rest;
        const struct bc_span whole = bc_span_cut(&rest, '\n');
        struct bc_span line = bc_span_trim(whole);
        trace->grouped = bc_span_starts(line, "#BEGIN_TB");
        if (trace->grouped || (!bc_span_empty(line) && *line.at != '-' && *line.at != '#')) {
            trace->ends_lines_in_space = line.end < whole.end && *line.end == ' ';
            return true;
        }
        bc_chunk_next_line(chunk);
        const struct bc_span key = bc_span_trim(bc_span_cut(&line, '='));
        if (!read_key(trace, header, key, bc_span_trim(line)))
            return bc_chunk_reject(chunk, line.at, "expected (X,Y,Z)");
    }
    return bc_damage_add(&chunk->damage, BANKCHECK_INPUT, chunk->lines,
                         "the trace is truncated: it ends before its first instruction");
}

static bool open_accelsim(struct bc_trace_file *file, struct bc_chunk *first)
{
    struct bc_accelsim trace = {0};
    struct header header = {.launch.has_id = true};
    if (!read_header(&trace, &header, first))
        return false;
    if (!header.name.at || !header.has_version)
        return bc_damage_add(&first->damage, BANKCHECK_INPUT, first->lines + 1,
                             header.name.at ? "the header has no '-accelsim tracer version'; "
                                              "traces from before June 2020 cannot be read"
                                            : "the header has no '-kernel name'");
    const uint32_t *block = header.launch.shape.block;
    const uint32_t threads = block[0] * block[1] * block[2];
    trace.last_warp = threads / BC_TRACED_LANES;
    trace.last_warp_lanes = threads % BC_TRACED_LANES;
    trace.has_source_lines = header.has_source_lines;
    g_autofree char *name = bc_span_copy(header.name);
    header.launch.name = name;
    header.launch.sm = (uint32_t)MIN(header.sm, UINT16_MAX);
    header.launch.registers = (uint32_t)MIN(header.registers, UINT16_MAX);
    file->kernel = bc_traces_launch(file, &header.launch);
    file->state = g_memdup2(&trace, sizeof trace);
    file->anchor = trace.grouped ? "#BEGIN_TB" : NULL;
    file->look_behind = trace.grouped ? 1 : BC_COPY_REACH;
    return true;
}

/* Reads "thread block = x,y,z" or "warp = w". */
static bool read_position(struct bc_span line, struct bc_position *at)
{
    uint64_t warp = 0;
    if (bc_span_skip(&line, "thread block = "))
        return bc_take_triple(&line, at->block) && bc_span_empty(line);
    if (!bc_span_skip(&line, "warp = ") || !bc_decimal(line, &warp) || warp > UINT32_MAX)
        return false;
    at->warp = (uint32_t)warp;
    return true;
}

/* Reads the last marker that starts with `letter`, which no instruction has. */
static void read_last(struct bc_span text, char letter, size_t index, struct bc_position *at)
{
    for (const char *end = text.end;
         (end = bc_last_byte(text.at, letter, (size_t)(end - text.at)));) {
        struct bc_span rest = {end - index, text.end};
        if (rest.at >= text.at && read_position(bc_span_trim(bc_span_cut(&rest, '\n')), at))
            return;
    }
}

static void prescan(struct bc_trace_file *file, struct bc_chunk *chunk)
{
    struct bc_accelsim *trace = file->state;
    chunk->grouped.at = trace->prescanned;
    if (!trace->grouped)
        return;
    read_last(chunk->rest, 'h', 1, &trace->prescanned);
    read_last(chunk->rest, 'w', 0, &trace->prescanned);
}

void bc_accelsim_reading_init(struct bc_accelsim_reading *reading, struct bc_scanner *scanner)
{
    const struct bc_accelsim *trace = scanner->file->state;
    *reading = (struct bc_accelsim_reading){
        .scanner = scanner,
        .chunk = scanner->chunk,
        .trace = trace,
        .known = scanner->known,
        .sums = bc_scanner_sums(scanner, scanner->file->kernel),
        .record = {.windows = trace->windows, .in_sequence = trace->grouped},
    };
}

bool bc_accelsim_reject(struct bc_accelsim_reading *reading, const char *where,
                        const char *expected)
{
    struct bc_chunk *chunk = reading->chunk;
    chunk->cut_short = bc_chunk_line_is_open(chunk);
    if (chunk->cut_short)
        return bc_chunk_reject(chunk, chunk->line.end, "the trace is truncated in mid-line");
    return bc_chunk_reject(chunk, where, "expected %s", expected);
}

static void check_count(struct bc_chunk *chunk, uint64_t line, int64_t owed)
{
    if (owed)
        bc_damage_add(&chunk->damage, BANKCHECK_INPUT, line,
                      "the warp before this line has %" PRId64 " %s instructions than it announces",
                      ABS(owed), owed > 0 ? "fewer" : "more");
}

void bc_accelsim_marker(const struct bc_accelsim *trace, struct bc_chunk *chunk)
{
    struct bc_span line = bc_span_trim(chunk->line);
    if (bc_span_empty(line) || bc_span_starts(line, "cluster ") || bc_span_starts(line, "#traces"))
        return;
    const bool closes = bc_span_is(line, "#END_TB");
    uint64_t count = 0;
    const bool known =
        closes || bc_span_is(line, "#BEGIN_TB") || read_position(line, &chunk->grouped.at) ||
        (bc_span_skip(&line, "insts = ") && bc_decimal(line, &count) && count < bc_bit(48));
    if (!known || !trace->grouped) {
        chunk->grouped.owed--;
        chunk->cut_short = bc_chunk_line_is_open(chunk);
        bc_chunk_reject(chunk, NULL,
                        bc_span_starts(line, "-kernel name")
                            ? "a second trace starts here; give each file by itself"
                        : chunk->cut_short ? "the trace is truncated in mid-line"
                                           : "this is no line of an Accel-Sim trace");
        return;
    }
    if (chunk->grouped.marker_line) {
        check_count(chunk, chunk->lines, chunk->grouped.owed);
    } else {
        chunk->grouped.marker_line = chunk->lines;
        chunk->grouped.owed_at_marker = chunk->grouped.owed;
    }
    chunk->grouped.owed = (int64_t)count;
    chunk->grouped.closed = closes;
}

/* A warp's count of instructions and the last #END_TB show whether lines are missing. */
static void commit(struct bc_scanner *scanner)
{
    struct bc_accelsim *trace = scanner->file->state;
    struct bc_chunk *chunk = scanner->chunk;
    bc_copies_commit(scanner);
    if (!trace->grouped)
        return;
    if (chunk->grouped.marker_line) {
        check_count(chunk, chunk->grouped.marker_line, trace->owed + chunk->grouped.owed_at_marker);
        trace->owed = 0;
        trace->closed = chunk->grouped.closed;
    }
    trace->owed += chunk->grouped.owed;
    trace->cut_short |= chunk->cut_short || chunk->fault;
    if (chunk->ends_file && !trace->cut_short && (!trace->closed || trace->owed))
        bc_damage_add(&chunk->damage, BANKCHECK_INPUT, chunk->lines,
                      "the trace is truncated: it does not end in #END_TB");
}

const struct bc_trace_format bc_accelsim_format = {.name = "accel-sim",
                                                   .recognises = recognises,
                                                   .open = open_accelsim,
                                                   .prescan = prescan,
                                                   .parse = bc_accelsim_parse,
                                                   .commit = commit,
                                                   .settle = bc_accelsim_settle,
                                                   .free_state = g_free,
                                                   .scoped_by_folder = true,
                                                   .lanes = BC_TRACED_LANES};
