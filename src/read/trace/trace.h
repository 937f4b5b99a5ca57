/* Reading traces. A file is cut into chunks of whole lines, and each chunk takes three steps:
 *
 *   prescan in order, briefly: what later chunks need to know, such as the current block
 *   parse   on any thread: requests go to that thread's own sums
 *   commit  in order: what spans chunks, such as line numbers and the two halves of a copy
 *
 * Sums do not depend on the order in which they are added up, so neither does the report. */
#ifndef BC_READ_TRACE_TRACE_H
#define BC_READ_TRACE_TRACE_H

#include "base/stream.h"
#include "read/reader.h"
#include "read/trace/scan.h"
#include "read/trace/sums.h"

#ifndef BC_CHUNK_BYTES
#define BC_CHUNK_BYTES (1 << 18)
#endif
#define BC_TOO_MANY_SITES "a kernel has more than 262144 sites"
enum {
    BC_MAX_SITES = 1 << 18,
    BC_MAX_LINE = 1 << 24,
    BC_FILE_OFFSET_BITS = 43,
    BC_MAX_TRACE_FILES = 1 << 20
};

#define BC_HOLD_TO_END_OF_SCOPE(mutex)                                                             \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)

/* All the traces of one job. */
struct bc_traces {
    struct bc_job *job;
    GPtrArray *files;      /* struct bc_trace_file */
    uint64_t bytes;        /* of all the files, as stored */
    uint64_t from, to;     /* this shard's part of those */
    GMutex lock;           /* guards what follows, the kernels, and the job */
    GHashTable *kernel_at; /* by what launches of one kernel have in common */
    GPtrArray *kernels;    /* struct bc_traced_kernel */
    GPtrArray *active;     /* files that other threads can help with */
    uint32_t opened, opening;
    GCond changed;
    bool failed;
    uint64_t bytes_done;
};

/* What is wrong with a chunk or a file. */
struct bc_damage {
    uint64_t count;
    struct bankcheck_error *first; /* with the line counted from the start of the same */
};

/* A buffer with margins. */
struct bc_text {
    char *bytes;
    size_t size, capacity;
};

struct bc_chunk {
    uint64_t index;
    uint64_t offset; /* of `rest.at` in the file's text, when the chunk is cut */
    uint64_t size, stored_bytes;
    struct bc_text text;
    struct bc_span rest; /* the lines not yet read */
    const char *start;
    struct bc_span line; /* the last one read, without its "\n" */
    uint64_t lines;      /* how many have been read */
    bool foreign;        /* another shard's: read for what it tells, but not counted */
    bool ends_file;
    bool cut_short;    /* its last line is known to be truncated */
    const char *fault; /* why the file cannot be read beyond it */
    struct bc_damage damage;
    uint64_t torn; /* records of no known kernel that other output has torn */
    GArray *left;  /* what parsing leaves to be committed; the format's own elements */
    union {
        struct {
            struct bc_position at;
            /* Instructions that the current warp has yet to show. Until the chunk's first marker
             * it counts down from 0. */
            int64_t owed, owed_at_marker;
            uint64_t marker_line; /* of that marker; 0 if there is none */
            bool closed;          /* the last marker is #END_TB */
        } grouped;
        struct {
            uint64_t before, after; /* the number that follows the highest so far */
        } launches;
        bool has_values; /* CUTracer: the records to use are those with values */
    };
};

struct bc_trace_file {
    struct bc_traces *traces;
    uint32_t index;
    char *name;             /* as messages show it; the path, unless `input` has none */
    const char *operand;    /* the folder or list that it is from; else the name */
    struct bc_input *input; /* if it is an operand itself */
    uint64_t start, size;   /* its place among the bytes of all the files */

    /* Set on opening. */
    const struct bc_trace_format *format;
    void *state;        /* the format's */
    bool is_unreadable; /* not even its header */
    int fd;
    GBytes *head;
    struct bc_stream *source; /* NULL for a plain file, which is read at any place */
    uint64_t consumed, reported;
    struct bc_text carry; /* read from the source, but in no chunk yet */
    uint64_t carry_offset;
    uint64_t body;        /* the offset after the header */
    uint64_t chunk_bytes; /* of a plain file */
    /* The chunks to read, and this shard's among them. */
    uint64_t first, end, first_own, end_own;
    bool indivisible;                /* one shard must read all of it */
    const char *anchor;              /* reading may start only before this text */
    uint64_t look_behind;            /* or this many bytes early */
    struct bc_traced_kernel *kernel; /* its only one, in most formats */
    GHashTable *kernels;             /* all of them */

    GMutex lock; /* guards what follows */
    GCond changed;
    uint64_t cut, prescanned, committed; /* the next chunk for each step */
    GQueue ready;                        /* cut from the source */
    GQueue parsed;                       /* waiting to be committed */
    GQueue spare, spare_left;            /* chunks' texts, and their `left` */
    uint32_t helpers;
    bool reading, committing, ended;

    /* For the thread that is committing. */
    uint64_t lines, torn;
    struct bc_damage damage;
    bool no_addresses; /* it has no memory records at all */
    GHashTable *halves;
    GTree *expiries; /* for each half that was held there, its warp by its last time */
};

/* One thread's own. */
struct bc_scanner {
    struct bc_traces *traces;
    struct bc_trace_file *file;
    struct bc_chunk *chunk;
    GHashTable *sums; /* by kernel */
    uint32_t serial;  /* of the latest sums */
    GHashTable *halves;
    /* Working memory of some formats. */
    void *addresses;
    struct bc_known *known;
    struct bc_repeats *repeats;
};

struct bc_trace_format {
    const char *name; /* for --input */
    /* `name` is the file's; `head` is its first lines, after any byte order mark. */
    bool (*recognises)(struct bc_span head, const char *name);
    /* Reads the header, which is at the start of the first chunk. False after damage. */
    bool (*open)(struct bc_trace_file *file, struct bc_chunk *first);
    void (*prescan)(struct bc_trace_file *file, struct bc_chunk *chunk);
    void (*parse)(struct bc_scanner *scanner);
    void (*commit)(struct bc_scanner *scanner);
    /* Adds what `parse` has held back to the sums, before the thread leaves them or the file. */
    void (*settle)(struct bc_scanner *scanner);
    /* After all files have been read, and their sums gathered. */
    void (*conclude)(struct bc_trace_file *file);
    GDestroyNotify free_state;
    bool names_kernels_anywhere; /* so every shard must go through all of it */
    bool scoped_by_folder;       /* a file is one launch, summed with those beside it */
    uint32_t lanes;              /* the warp size that it implies, or 0 */
};

extern const struct bc_trace_format bc_accelsim_format, bc_nvbit_format, bc_cutracer_format,
    bc_line_format, bc_table_format;

/* files.c: operands to files. */
bool bc_is_kernel_list(struct bc_span head);
bool bc_folder_has_traces(const char *path);
bool bc_traces_add(struct bc_traces *traces, struct bc_input *input, struct bankcheck_error *error);
void bc_trace_file_free(gpointer data);

/* tracez.c: the grouped text of Accel-Sim's .tracez file `fd`, whose header has `header_size` bytes
 * before its NUL. With `salvage`, a file that has lost its index yields the warps that it still
 * has. */
struct bc_stream *bc_stream_tracez(int fd, size_t header_size, bool salvage, uint64_t *consumed);

/* open.c */
/* The format called `kind`, or with NULL the one that recognises `head`; else NULL. */
const struct bc_trace_format *bc_trace_format_of(const char *kind, struct bc_span head,
                                                 const char *name);
/* Reads the header and chooses the chunks. Returns whether there are any. */
bool bc_trace_open(struct bc_trace_file *file);
void bc_trace_close(struct bc_trace_file *file);

/* chunk.c */
/* Makes room for `size` bytes, keeping those that it holds. */
void bc_text_reserve(struct bc_text *text, size_t size);
void bc_text_append(struct bc_text *text, const void *bytes, size_t size);
void bc_text_clear(struct bc_text *text);
static inline struct bc_span bc_text_span(const struct bc_text *text)
{
    return (struct bc_span){text->bytes, text->bytes + text->size};
}
/* Fills a chunk with the next lines of the source, or with a plain file's at chunk->index. */
void bc_chunk_cut(struct bc_trace_file *file, struct bc_chunk *chunk);
void bc_chunk_clear(struct bc_chunk *chunk);
/* The lines of a plain file that precede its first chunk to be read. */
uint64_t bc_lines_skipped(struct bc_trace_file *file);
/* Notes that the line just read is bad at `where`, which may be NULL. Returns false. */
G_GNUC_PRINTF(3, 4)
bool bc_chunk_reject(struct bc_chunk *chunk, const char *where, const char *format, ...);
/* The same for any line of the chunk, whose text may be gone. */
G_GNUC_PRINTF(4, 5)
bool bc_damage_add(struct bc_damage *damage, enum bankcheck_status status, uint64_t line,
                   const char *format, ...);
/* Moves the chunk's damage and lines to the file. */
void bc_chunk_account(struct bc_trace_file *file, struct bc_chunk *chunk);

BC_INLINE bool bc_chunk_next_line(struct bc_chunk *chunk)
{
    if (bc_span_empty(chunk->rest))
        return false;
    chunk->line = bc_span_cut(&chunk->rest, '\n');
    chunk->lines++;
    return true;
}

/* The same, but faster where most lines are under 64 bytes. */
BC_INLINE bool bc_chunk_next_short_line(struct bc_chunk *chunk)
{
    if (bc_span_empty(chunk->rest))
        return false;
    chunk->line = bc_span_cut_short_line(&chunk->rest);
    chunk->lines++;
    return true;
}

/* Is the line just read the file's last, with no "\n"? */
BC_INLINE bool bc_chunk_line_is_open(const struct bc_chunk *chunk)
{
    return chunk->line.end == chunk->rest.end;
}

BC_INLINE uint64_t bc_chunk_offset(const struct bc_chunk *chunk, const char *at)
{
    return chunk->offset + (uint64_t)(at - chunk->start);
}

/* A number that rises through all the files. */
BC_INLINE uint64_t bc_trace_time(const struct bc_trace_file *file, uint64_t offset)
{
    return (uint64_t)file->index << BC_FILE_OFFSET_BITS | offset;
}

BC_INLINE uint64_t bc_scanner_time(const struct bc_scanner *scanner)
{
    return bc_trace_time(scanner->file, bc_chunk_offset(scanner->chunk, scanner->chunk->line.at));
}

/* pool.c: reads all the files, on all the threads. */
void bc_traces_read(struct bc_traces *traces);
struct bc_sums *bc_scanner_sums(struct bc_scanner *scanner, struct bc_traced_kernel *kernel);

/* kernels.c */
struct bc_traced_launch {
    const char *name; /* mangled or not; NULL if the trace does not say */
    uint32_t sm, registers;
    uint64_t shared_bytes;
    struct bc_launch shape;
    uint64_t id, context;
    bool has_id;
    uint64_t offset;  /* of its first mention */
    bool provisional; /* a holder for requests until the launch's name is known */
};

struct bc_traced_kernel {
    struct bc_kernel about;
    char *name, *mangled;
    const struct bc_trace_file *file; /* of its first launch */
    uint64_t time, id, launches;
    bool has_id, wanted, provisional, grids_differ, blocks_differ;
    GArray *runs; /* struct bc_run, one per target */
    struct bc_sums *sums;
};

/* The kernel that a launch is summed into. */
struct bc_traced_kernel *bc_traces_launch(struct bc_trace_file *file,
                                          const struct bc_traced_launch *launch);
void bc_traced_kernel_free(gpointer data);
bool bc_traces_report(struct bc_traces *traces, struct bankcheck_error *error);
void bc_traces_list(struct bc_traces *traces);

#endif
