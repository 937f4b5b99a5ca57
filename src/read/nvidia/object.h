/* One architecture's compiled kernels. A cubin and a listing are both read into this. */
#ifndef BC_READ_NVIDIA_OBJECT_H
#define BC_READ_NVIDIA_OBJECT_H

#include "base/error.h"
#include "base/region.h"
#include "base/text.h"

enum {
    BC_OLDEST_SM = 70, /* before it, machine code is another language */
    BC_INSTRUCTION_BYTES = 16,
    BC_MAX_SECTION_BYTES = 1 << 24 /* of those whose contents are read */
};

/* A symbol that is defined at an offset, or whose address the loader writes there. */
struct bc_mark {
    const char *symbol;
    uint64_t offset;
    uint64_t addend;
};

/* An instruction as the disassembler printed it. */
struct bc_line {
    const char *text;
    uint32_t pc;
    struct bc_place place;
    const char *inlining; /* how it came there, or NULL */
};

struct bc_section {
    const char *name;
    uint64_t size;
    uint64_t origin;   /* its offset in the cubin, or in the bytes that a listing was made of */
    GByteArray *bytes; /* empty unless the section describes a kernel */
    GArray *symbols, *relocations; /* struct bc_mark */
    GArray *lines;                 /* struct bc_line, of a listing's code */
};

struct bc_label {
    const struct bc_section *section;
    uint64_t offset;
};

/* A function with a section of its own. */
struct bc_entry {
    const char *name;
    uint32_t symbol;
    bool is_kernel;
};

struct bc_object {
    uint32_t sm;
    bool is_relocatable;  /* it is not linked yet */
    GHashTable *sections; /* by name */
    GHashTable *labels;   /* of a listing, by name */
    GArray *entries;      /* struct bc_entry */
    GStringChunk *strings;
};

struct bc_object *bc_object_new(uint32_t sm);
void bc_object_free(struct bc_object *object);
const char *bc_object_intern(struct bc_object *object, const char *text);
/* The section of that name, which is added if it is new. */
struct bc_section *bc_object_open(struct bc_object *object, const char *name);
/* The section named by the two parts, or NULL. */
const struct bc_section *bc_object_find(const struct bc_object *object, const char *prefix,
                                        const char *rest);
/* Are its contents needed: is it a constant bank or a list of attributes? */
bool bc_section_describes(const char *name);
/* No bytes for a NULL section. */
struct bc_region bc_section_region(const struct bc_section *section);

/* Everything but the code. Errors are placed in `name`. */
struct bc_object *bc_read_cubin(struct bc_region file, const char *name,
                                struct bankcheck_error *error);
/* The architecture in an ELF header, or 0 if this is no cubin. */
uint32_t bc_cubin_sm(struct bc_region file);

bool bc_is_listing(struct bc_region head);
/* The output of nvdisasm or cuobjdump -sass: an array that owns an object per cubin. */
GPtrArray *bc_read_listing(struct bc_region text, const char *file, struct bankcheck_error *error);

#endif
