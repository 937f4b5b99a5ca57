/* A site's worst request, laid out for drawing. */
#ifndef BC_REPORT_PICTURE_H
#define BC_REPORT_PICTURE_H

#include "report/result.h"

struct bc_picture {
    uint64_t address[BC_MAX_LANES];
    uint64_t mask;
    uint64_t phase[BC_MAX_LANES];
    uint32_t phases;
    uint32_t bytes;
    /* Shared memory: a slot is the banks that one lane occupies. No slots for other spaces. */
    uint32_t slots, slot_bytes, bank_bytes;
    bool lanes_take_turns; /* even on one word */
    uint32_t unit_bytes;   /* 0 for constant memory, too */
    const json_t *transactions;
};

/* Where a lane stands in the queue of its slot; lanes on one word share a place. */
struct bc_queues {
    uint8_t place[BC_MAX_LANES];
    uint8_t length[BC_MAX_LANES]; /* per slot */
    uint32_t longest;
};

enum { BC_ROW_BYTES = 128, BC_CELL_BYTES = 4, BC_ROW_CELLS = BC_ROW_BYTES / BC_CELL_BYTES };

/* 128 aligned bytes of global memory, with a bit per four of them. */
struct bc_memory_row {
    uint64_t start, lanes;
    uint32_t used, fetched;
};

struct bc_picture bc_picture_of(const json_t *site);
uint32_t bc_slot_of(const struct bc_picture *picture, uint64_t lane);
struct bc_queues bc_queues_of(const struct bc_picture *picture, uint64_t lanes);
/* The rows that the request touches, in the order of the lanes. Returns how many. */
uint32_t bc_memory_rows(const struct bc_picture *picture, struct bc_memory_row rows[BC_MAX_LANES]);
/* "0-3, 20-23". To be freed. */
char *bc_lanes_text(uint64_t lanes);
/* "shared load of 4 bytes in block (0,0,0), warp 0: 32 wavefronts, ideal 1". To be freed. */
char *bc_worst_text(const json_t *site);

#endif
