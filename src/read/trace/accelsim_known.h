/* From the PC to the width, an instruction's line comes again and again with only its mask changed.
 * It is parsed once, and then known by one comparison. */
#ifndef BC_READ_TRACE_ACCELSIM_KNOWN_H
#define BC_READ_TRACE_ACCELSIM_KNOWN_H

#include "read/trace/accelsim.h"
#include "read/trace/strided.h"

enum {
    BC_KNOWN_LINES = 1 << 14,
    BC_KNOWN_WARP_BITS = 13,
    BC_ONE_ISSUED = 1 << 16,
    BC_MASK_DIGITS = 8
};

/* Lines in a row that need only counting. Most warps repeat them to the letter, masks and all. */
struct bc_stretch {
    const char *text;           /* where they last were */
    struct bc_known_line *last; /* of them */
    uint32_t chunk;             /* the serial of the chunk that `text` lies in */
    uint32_t size, lines;
    uint32_t issued, lanes;
};

struct bc_known_line {
    struct bc_stretch stretch;        /* that began with it last time */
    struct bc_known_line *next;       /* the line that followed it last time */
    struct bc_traced_op *instruction; /* NULL if it has nothing to do with memory */
    uint32_t serial;                  /* of the sums that own the instruction; 0 if unused */
    uint32_t mask_at, size;           /* to the end of the width */
    uint8_t whole; /* the size with the "\n", if all that is compared and needs only counting */
    bool is_pseudo, has_width;
    /* The last time that it needed only counting, with no serial if there was none. */
    struct {
        uint64_t mask; /* as it is written */
        uint32_t serial;
        uint32_t counts; /* the lanes, and BC_ONE_ISSUED unless there are none */
    } counted;
    uint8_t fixed[BC_COMPARED_AT_ONCE]; /* all ones for each byte that must be the same */
    char text[96];                      /* from the PC on */
};

/* A raw line's prefix of at most 16 bytes, with zeros before it, and the warp that it names. */
struct bc_known_warp {
    uint64_t text[2];
    struct bc_position position;
};

/* What one thread has learnt of Accel-Sim's lines. Start with zeros. */
struct bc_known {
    uint32_t chunks; /* the serial of the one being read */
    struct bc_known_line line[BC_KNOWN_LINES];
    struct bc_known_warp warp[1 << BC_KNOWN_WARP_BITS];
    struct bc_known_strides strides;
};

BC_INLINE size_t bc_prefix_reach(uint32_t columns)
{
    return columns <= BC_RAW_COLUMNS + 1 ? 32 : 64;
}

/* Where the PC is if the prefix is as last time. Anything else just fails to be known. */
BC_INLINE const char *bc_skip_prefix(const char *at, uint32_t columns, size_t reach)
{
    typedef int8_t signed_bytes __attribute__((vector_size(16)));
    if (!columns)
        return at;
    uint64_t blanks = 0;
    uint64_t others = bc_bit(reach - 1); /* neither digits, blanks nor signs */
#pragma GCC unroll 4
    for (size_t i = 0; i < reach; i += sizeof(bc_bytes)) {
        const bc_bytes text = bc_bytes_at(at + i);
        blanks |= bc_which((bc_bytes)(text == ' ')) << i;
        others |= bc_which((bc_bytes)((signed_bytes)(text + (128 - ' ')) > INT8_MIN + '9' - ' '))
                  << i;
    }
    for (; columns > 1; columns--)
        blanks &= blanks - 1;
    /* If another character comes first, this is not the start of a word. */
    return at + __builtin_ctzll(blanks << 1 | others);
}

/* Four hexadecimal digits: the PC, or all but its last digit. Instructions are 8 or 16 bytes. */
BC_INLINE struct bc_known_line *bc_known_slot(struct bc_known_line *all, const char *pc)
{
    uint32_t text = 0;
    memcpy(&text, pc, sizeof text);
    const uint64_t nibbles = (text & 0x0f0f0f0f) + 9 * (text >> 6 & 0x01010101);
    /* One product lines them up. It also adds the first to the last, which keeps them apart. */
    const uint64_t digits = nibbles * 0x1001001001000000 >> 48;
    return all + (pc[4] == ' ' ? digits >> 4 | (digits & 8) << 10 : digits) % BC_KNOWN_LINES;
}

BC_INLINE uint64_t bc_differs_from_known(const struct bc_known_line *known, const char *pc)
{
    return bc_differs_where(pc, known->text, known->fixed);
}

BC_INLINE bool bc_starts_as_known(const struct bc_known_line *known, const char *pc,
                                  uint32_t serial)
{
    return !bc_differs_from_known(known, pc) && known->serial == serial;
}

BC_INLINE bool bc_is_known(const struct bc_accelsim_reading *reading,
                           const struct bc_known_line *known, struct bc_span text)
{
    return bc_starts_as_known(known, text.at, reading->sums->serial) &&
           known->size <= bc_span_size(text) &&
           (known->size < BC_COMPARED_AT_ONCE ||
            !memcmp(text.at + BC_COMPARED_AT_ONCE, known->text + BC_COMPARED_AT_ONCE,
                    known->size + 1 - BC_COMPARED_AT_ONCE));
}

/* Reads a line that is not known, and sets *pc to its PC. NULL if there is no more to do. */
struct bc_known_line *bc_accelsim_new_line(struct bc_accelsim_reading *reading, const char **pc);

#endif
