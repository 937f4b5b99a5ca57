/* Streams of bytes: a file or a pipe, and the decoders that can be stacked on one. */
#ifndef BC_TRACE_SOURCE_H
#define BC_TRACE_SOURCE_H

#include "trace/scan.h"

struct bc_source {
    /* Some of the next `size` bytes; 0 at the end, or after a fault. */
    size_t (*read)(struct bc_source *source, char *into, size_t size);
    void (*free)(struct bc_source *source);
    const char *fault; /* why it ended early, or NULL */
};

/* The bytes of `head`, then those of `fd` unless it is -1. Neither is taken over. `consumed`
 * counts the bytes read. */
struct bc_source *bc_source_raw(GBytes *head, int fd, uint64_t *consumed);
/* Reads until `size` bytes have come or the source ends. */
size_t bc_source_fill(struct bc_source *source, char *into, size_t size);
/* The same from a place in a file. After a failure errno is set, else 0. */
size_t bc_read_at(int fd, uint64_t offset, void *into, size_t size);

/* Does `head` start as gzip, xz or zstd does? */
bool bc_is_compressed(GBytes *head);
/* The decoded form of a source that starts with a compressed `head`. Takes over `below`. */
struct bc_source *bc_source_decoded(struct bc_source *below, GBytes *head);

/* The grouped text of Accel-Sim's .tracez file `fd`, whose header has `header_size` bytes before
 * its NUL. With `salvage`, a file that has lost its index yields the warps that it still has. */
struct bc_source *bc_source_tracez(int fd, size_t header_size, bool salvage, uint64_t *consumed);

#endif
