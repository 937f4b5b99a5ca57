/* The syntax of one instruction. */
#ifndef BC_READ_NVIDIA_INSTRUCTION_H
#define BC_READ_NVIDIA_INSTRUCTION_H

#include "read/nvidia/object.h"

/* All register files in one numbering, from 1. The last of each is constant: RZ, URZ, PT, UPT. */
enum {
    BC_R0 = 1,
    BC_RZ = BC_R0 + 255,
    BC_UR0,
    BC_URZ = BC_UR0 + 255,
    BC_P0,
    BC_PT = BC_P0 + 7,
    BC_UP0,
    BC_UPT = BC_UP0 + 7,
    BC_MACHINE_REGISTERS,
    BC_MAX_OPERANDS = 12
};

enum { BC_CONVERGENCE_BARRIERS = 16 };

enum bc_operand_kind {
    BC_OPERAND_OTHER,
    BC_OPERAND_REGISTER,
    BC_OPERAND_PREDICATE,
    BC_OPERAND_PREDICATES, /* PR or UPR; `reg` is the first of them */
    BC_OPERAND_INTEGER,
    BC_OPERAND_FLOAT,
    BC_OPERAND_CONSTANT,   /* c[bank][reg + uniform + number] */
    BC_OPERAND_MEMORY,     /* [reg + uniform + number] */
    BC_OPERAND_DESCRIPTOR, /* gdesc[uniform] or idesc[uniform], which `text` tells */
    BC_OPERAND_SPECIAL,    /* `text` is its name */
    BC_OPERAND_BARRIER,    /* B0 to B15, in `number` */
    BC_OPERAND_SYMBOL      /* `text` plus `number`; `part` tells which word of its address */
};

struct bc_operand {
    bool is_unlinked; /* an address that the linker has yet to add a variable's offset to */
    enum bc_operand_kind kind;
    uint16_t reg, uniform;
    uint8_t bank;
    enum { BC_WHOLE, BC_LOW_WORD, BC_HIGH_WORD } part;
    bool negated, inverted, absolute; /* -x, ~x or !x, |x| */
    uint64_t number;
    double real;
    const char *text; /* of a register, constant or address: what follows its dot, or "" */
};

struct bc_sass {
    const struct bc_line *line;
    const char *opcode;    /* with its modifiers */
    const char *name;      /* without them */
    const char *modifiers; /* each after a dot */
    struct bc_operand guard;
    uint32_t count;
    struct bc_operand *operands; /* with none, one that is BC_OPERAND_OTHER */
};

/* What it cannot read becomes BC_OPERAND_OTHER. The caller frees the operands. */
struct bc_sass bc_parse_instruction(const struct bc_line *line, GStringChunk *strings);
bool bc_has_modifier(const struct bc_sass *in, const char *modifier);
/* Is each of its modifiers among these, which are separated by spaces? */
bool bc_modifiers_within(const struct bc_sass *in, const char *known);
/* The position of its first modifier among the space-separated choices, or -1. */
int bc_which_modifier(const struct bc_sass *in, const char *choices);
/* Its first operand of a kind, or NULL. */
const struct bc_operand *bc_operand_of_kind(const struct bc_sass *in, enum bc_operand_kind kind);

static inline bool bc_is_fixed(uint32_t reg)
{
    return reg == BC_RZ || reg == BC_URZ || reg == BC_PT || reg == BC_UPT;
}

static inline struct bc_place bc_place_of(const struct bc_sass *in)
{
    struct bc_place place = in->line->place;
    place.has_pc = true;
    place.pc = in->line->pc;
    return place;
}

#endif
