/* What is known of the constant banks, byte by byte: parameters, tables and addresses. */
#ifndef BC_READ_NVIDIA_CONSTANT_MEMORY_H
#define BC_READ_NVIDIA_CONSTANT_MEMORY_H

#include "read/nvidia/kernel.h"
#include "read/object/bank.h"

enum { BC_BANKS = 32, BC_USER_BANK = 3, BC_STACK_TOP = 0xfffdc0 };

/* Where the driver puts things in bank 0. */
struct bc_driver_layout {
    uint32_t block, grid, stack, local_window, shared_window, dynamic_shared;
    uint32_t cluster;                         /* the words of enum bc_cluster_word */
    uint32_t own_address, parameters_address; /* generic ones, of the bank and of its parameters */
};
/* Is there a cluster, its extents, their reciprocals as floats, the clusters of the grid, and the
 * blocks of a cluster. */
enum bc_cluster_word {
    BC_HAS_CLUSTER,
    BC_CLUSTER_EXTENT,
    BC_CLUSTER_RECIPROCAL = 4,
    BC_CLUSTER_COUNT = 7,
    BC_CLUSTER_BLOCKS = 18
};
#define BC_NOWHERE UINT32_C(0x7fff0000)

struct bc_banks {
    const struct bc_compiled *kernel;
    struct bc_driver_layout layout;
    struct bc_bank bank[BC_BANKS];
    const struct bc_section *variables; /* __constant__, or NULL */
    bool keeps_initialisers;            /* of those variables */
    bool is_recorded;                   /* their contents come from a recording, not from --data */
    GPtrArray *symbols;                 /* those that have been given an address */
    GHashTable *symbol_numbers;
};

/* Where a bank lies for BC_OP_READ: below every window and array. */
uint64_t bc_bank_base(uint32_t bank);

void bc_banks_init(struct bc_banks *banks, const struct bc_compiled *kernel);
void bc_banks_clear(struct bc_banks *banks);
/* Why the bytes there are not known, and how to set them. */
char *bc_bank_reason(const struct bc_banks *banks, uint32_t bank, uint64_t offset);

/* The variable that holds a byte of a section, or NULL. Sets *end to where it ends. */
const struct bc_mark *bc_variable_holding(const struct bc_section *section, uint64_t offset,
                                          uint64_t *end);
/* NULL if there is none, or if either argument is. */
const struct bc_mark *bc_variable_named(const struct bc_section *section, const char *name);
/* A variable or function outside the kernel gets an address of its own. */
uint64_t bc_symbol_address(struct bc_banks *banks, const char *symbol);
/* The symbol at such an address, or NULL. */
const char *bc_symbol_at(const struct bc_banks *banks, uint64_t address);

#endif
