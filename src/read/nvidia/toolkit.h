/* Programs of the CUDA toolkit. They are started with an argument vector, never by a shell. */
#ifndef BC_READ_NVIDIA_TOOLKIT_H
#define BC_READ_NVIDIA_TOOLKIT_H

#include "read/nvidia/object.h"
#include "read/options.h"

/* The program's path, to be freed. A failure is placed in `name`. */
char *bc_find_cuda_tool(const char *tool, const char *name, struct bankcheck_error *error);
/* The code of the functions with these comma-separated symbol numbers, or with NULL of all. */
struct bc_object *bc_disassemble(GBytes *cubin, const char *symbols, const char *name,
                                 struct bankcheck_error *error);
/* Bare instructions, as the section ".text."; NULL if that fails in any way. */
struct bc_object *bc_disassemble_bytes(struct bc_region code, uint32_t sm);
/* "-arch=sm_90", with the "a" if --arch asked for it and there is one. To be freed. */
char *bc_architecture_flag(const struct bc_read_options *options, uint32_t sm);
/* Do flags for nvcc say what to compile for? */
bool bc_flags_name_architecture(const GPtrArray *flags);
/* The cubin that nvcc makes of a source file. `flags` holds strings; `architecture` is one more, or
 * NULL. */
GBytes *bc_compile(const struct bc_read_options *options, const char *path, const GPtrArray *flags,
                   const char *architecture, struct bankcheck_error *error);

#endif
