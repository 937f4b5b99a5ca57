/* The buffers that share one block of memory, told apart by the addresses that their sites use. */
#ifndef BC_FIX_BUFFERS_H
#define BC_FIX_BUFFERS_H

#include "model/remap.h"
#include "result/kernel.h"

/* The bytes that 32 banks hold side by side. */
enum { BC_BANK_ROW = 128 };

/* Offsets from `low` up to `end`. */
struct bc_buffer {
    uint64_t low, end;
};

/* The requests that a layout is sought for. */
struct bc_selection {
    const char *name;        /* of the array, or NULL for the sites that name none */
    const GArray *lines;     /* which choose among those that name none */
    struct bc_buffer buffer; /* all zeros for the whole array */
};

bool bc_is_selected(const struct bc_selection *selection, const struct bc_site *site,
                    const struct bc_tallied *count);
/* The struct bc_buffer of a whole array, in order. */
GArray *bc_find_buffers(const GArray *runs, const struct bc_selection *selection);

#endif
