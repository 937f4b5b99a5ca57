/* Finding the cubins in fatbins, executables, libraries, objects and archives. */
#ifndef BC_SASS_CONTAINER_H
#define BC_SASS_CONTAINER_H

#include "sass/object.h"

enum { BC_LARGEST_CUBIN = 1 << 30 };

/* A cubin as it lies in its container. */
struct bc_packed {
    struct bc_span span;
    enum { BC_PLAIN, BC_ZSTD, BC_LZ4 } codec;
    uint64_t plain_size;
    uint32_t sm;
    uint32_t unit; /* cubins of one unit are one source, built for different architectures */
};

bool bc_is_container(struct bc_span head);
/* An array of struct bc_packed that point into `file`. To hold no cubin is an error. */
GArray *bc_find_cubins(struct bc_span file, const char *name, struct bankcheck_error *error);
/* Plain bytes are borrowed from the container. */
GBytes *bc_unpack(const struct bc_packed *packed, const char *name, struct bankcheck_error *error);

static inline struct bc_span bc_span_of(GBytes *bytes)
{
    return (struct bc_span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

#endif
