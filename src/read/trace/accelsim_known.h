/* From the PC to the width, an instruction's line comes again and again with only its mask changed.
 * It is parsed once, and then known by one comparison. */
#ifndef BC_READ_TRACE_ACCELSIM_KNOWN_H
#define BC_READ_TRACE_ACCELSIM_KNOWN_H

#include "read/trace/accelsim.h"

enum { BC_KNOWN_LINES = 1 << 14, BC_MASK_DIGITS = 8, BC_COMPARED_AT_ONCE = 64 };

struct bc_known_line {
    struct bc_known_line *next;       /* the line that followed it last time */
    struct bc_traced_op *instruction; /* NULL if it has nothing to do with memory */
    uint32_t serial;                  /* of the sums that own the instruction; 0 if unused */
    uint32_t mask_at, size;           /* to the end of the width */
    uint8_t whole; /* the size with the "\n", if all that is compared and needs only counting */
    bool is_pseudo, has_width;
    uint8_t fixed[BC_COMPARED_AT_ONCE]; /* all ones for each byte that must be the same */
    char text[96];                      /* from the PC on */
};

/* Four hexadecimal digits: the PC, or all but its last digit. Instructions are 8 or 16 bytes. */
BC_INLINE struct bc_known_line *bc_known_slot(const struct bc_accelsim_reading *reading,
                                              const char *pc)
{
    uint32_t text = 0;
    memcpy(&text, pc, sizeof text);
    const uint64_t nibbles = (text & 0x0f0f0f0f) + 9 * (text >> 6 & 0x01010101);
    /* One product lines them up. It also adds the first to the last, which keeps them apart. */
    const uint64_t digits = nibbles * 0x1001001001000000 >> 48;
    return (struct bc_known_line *)reading->scanner->known_lines +
           (pc[4] == ' ' ? digits >> 4 | (digits & 8) << 10 : digits) % BC_KNOWN_LINES;
}

BC_INLINE bool bc_starts_as_known(const struct bc_known_line *known, const char *pc,
                                  uint32_t serial)
{
    typedef uint64_t block __attribute__((vector_size(32), aligned(1), may_alias));
    const block *text = (const block *)pc;
    const block *wanted = (const block *)known->text;
    const block *fixed = (const block *)known->fixed;
    const block differ = ((text[0] ^ wanted[0]) & fixed[0]) | ((text[1] ^ wanted[1]) & fixed[1]);
    const bc_byte_octets folded = __builtin_shufflevector(differ, differ, 0, 1) |
                                  __builtin_shufflevector(differ, differ, 2, 3);
    return bc_which((bc_bytes)((bc_bytes)folded == 0)) == 0xffff && known->serial == serial;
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
