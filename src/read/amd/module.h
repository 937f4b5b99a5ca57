/* One code object, or one assembly listing: what it says about its kernels, and its code. */
#ifndef BC_READ_AMD_MODULE_H
#define BC_READ_AMD_MODULE_H

#include "base/json.h"
#include "base/region.h"
#include "read/object/compiled.h"

enum { BC_AMD_MAX_OBJECT_BYTES = 1 << 30, BC_AMD_MAX_METADATA_BYTES = 1 << 26 };

/* What a wave's registers start with. The first kinds come in this order in the user SGPRs. */
#define BC_AMD_SETTINGS(X)                                                                         \
    X(AMD_PRIVATE_BUFFER, "user_sgpr_private_segment_buffer")                                      \
    X(AMD_DISPATCH, "user_sgpr_dispatch_ptr")                                                      \
    X(AMD_QUEUE, "user_sgpr_queue_ptr")                                                            \
    X(AMD_KERNARG, "user_sgpr_kernarg_segment_ptr")                                                \
    X(AMD_DISPATCH_ID, "user_sgpr_dispatch_id")                                                    \
    X(AMD_FLAT_SCRATCH, "user_sgpr_flat_scratch_init")                                             \
    X(AMD_PRIVATE_SIZE, "user_sgpr_private_segment_size")                                          \
    X(AMD_PRELOAD_LENGTH, "user_sgpr_kernarg_preload_length")                                      \
    X(AMD_PRELOAD_OFFSET, "user_sgpr_kernarg_preload_offset")                                      \
    X(AMD_USER_SGPRS, "user_sgpr_count")                                                           \
    X(AMD_GROUP_X, "system_sgpr_workgroup_id_x")                                                   \
    X(AMD_GROUP_Y, "system_sgpr_workgroup_id_y")                                                   \
    X(AMD_GROUP_Z, "system_sgpr_workgroup_id_z")                                                   \
    X(AMD_LAST_AXIS, "system_vgpr_workitem_id")                                                    \
    X(AMD_LDS_BYTES, "group_segment_fixed_size")
enum bc_amd_setting { BC_AMD_SETTINGS(BC_ENUMERATOR) BC_AMD_SETTING_COUNT };

struct bc_amd_descriptor {
    uint32_t setting[BC_AMD_SETTING_COUNT];
    uint64_t start, end; /* of the code in a linked object; the end is 0 if it is not known */
};

struct bc_amd_line {
    const char *text;
    /* In assembly, which has no addresses, the pc only orders the instructions. */
    struct bc_place place;
    uint32_t section;
    uint16_t branch_offset; /* the low half of the first word, where there is a pc */
    bool is_labelled;
};

struct bc_amd_listing {
    GArray *lines;      /* struct bc_amd_line */
    GHashTable *labels; /* a name to its line's index plus 1 */
    GStringChunk *strings;
};

struct bc_amd_module {
    char *name;
    char *path;    /* if it is a file of its own; else NULL */
    uint32_t unit; /* modules of one unit are one source, for different processors */
    char processor[32];
    GBytes *object; /* NULL for assembly */
    json_t *metadata;
    GHashTable *descriptors;    /* by the kernel's symbol */
    bool has_functions;         /* that are no kernels */
    bool has_lines;             /* in DWARF */
    struct bc_region constants; /* .rodata */
    uint64_t constants_address;
    struct bc_amd_listing *listing;
    uint64_t listed_start, listed_end; /* the part of an object that the listing covers */
    uint32_t listed_lanes;
};

/* module.c */

struct bc_amd_module *bc_amd_module_new(const char *name);
void bc_amd_module_free(struct bc_amd_module *module);
/* Each returns NULL if the text is malformed or nested too deeply. */
json_t *bc_amd_read_msgpack(struct bc_region bytes);
json_t *bc_amd_read_yaml(struct bc_region text);

/* code_object.c */

bool bc_amd_is_code_object(struct bc_region file);
/* Names the processor. The rest is left to bc_amd_load, as most of a library is not wanted. */
struct bc_amd_module *bc_amd_open_object(GBytes *object, const char *name);
bool bc_amd_load(struct bc_amd_module *module, struct bankcheck_error *error);

/* container.c */

/* Is it a code object or a bundle, or a host file that holds some? */
bool bc_amd_holds_code(struct bc_region file);
/* Appends a module for each code object. */
bool bc_amd_find_objects(GBytes *file, const char *name, GPtrArray *modules,
                         struct bankcheck_error *error);

/* listing.c */

bool bc_amd_has_text(struct bc_region head, const char *text);
bool bc_amd_is_listing(struct bc_region head);
/* A compiler's assembly, with its descriptors and metadata. */
struct bc_amd_module *bc_amd_read_assembly(struct bc_region text, const char *name,
                                           struct bankcheck_error *error);
/* What llvm-objdump prints. */
struct bc_amd_listing *bc_amd_read_disassembly(struct bc_region text);
void bc_amd_listing_free(struct bc_amd_listing *listing);

/* toolchain.c */

/* Makes the module's listing cover the addresses from `start` to `end`, or to the last if 0, as
 * code for waves of so many lanes. */
bool bc_amd_disassemble(struct bc_amd_module *module, uint64_t start, uint64_t end, uint32_t lanes,
                        struct bankcheck_error *error);
/* HIP or OpenCL source to a code object. `processor` is NULL if the flags name one. */
GBytes *bc_amd_compile(const char *path, const GPtrArray *flags, const char *processor,
                       struct bankcheck_error *error);

#endif
