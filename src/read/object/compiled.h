/* A compiled kernel of any vendor, apart from its code. */
#ifndef BC_READ_OBJECT_COMPILED_H
#define BC_READ_OBJECT_COMPILED_H

#include "read/reader.h"

enum bc_type_class { BC_TYPE_UNKNOWN, BC_TYPE_POINTER, BC_TYPE_INTEGER, BC_TYPE_FLOAT };

struct bc_parameter {
    uint32_t offset, size; /* from the first parameter */
    enum bc_type_class kind;
    const char *name, *type; /* NULL if not known */
    uint32_t multiple;       /* the compiler took the value to be a multiple of this, or 0 */
};

struct bc_compiled {
    const struct bc_object *object; /* the cubin; NULL for other vendors */
    const char *symbol;
    const char *name;    /* demangled */
    GArray *parameters;  /* struct bc_parameter */
    bool has_layout;     /* if not, one parameter stands for all */
    uint32_t first_byte; /* of the parameters, in their bank */
    uint32_t block[3];   /* that it requires; 0 if none */
    uint32_t max_threads;
    uint32_t cluster[3];
    uint32_t registers;
    uint64_t shared, dynamic_shared;
    bool has_dynamic_shared;
    GStringChunk *strings;
};

static inline struct bc_parameter *bc_parameter_at(const struct bc_compiled *kernel, uint32_t index)
{
    return &g_array_index(kernel->parameters, struct bc_parameter, index);
}

void bc_compiled_clear(struct bc_compiled *kernel);
/* The parameter that holds a byte of their bank, or NULL. */
const struct bc_parameter *bc_parameter_holding(const struct bc_compiled *kernel, uint64_t offset);
/* How --arg names that byte: "n", "2" or "0+16". */
char *bc_argument_key(const struct bc_compiled *kernel, uint64_t offset);
/* The power of two that the compiler took the word there to be a multiple of. */
uint32_t bc_multiple_at(const struct bc_compiled *kernel, uint32_t offset);
/* Why that byte is not known, and how to set it. */
char *bc_unset_reason(const struct bc_compiled *kernel, uint64_t offset);

/* The description for a sink, with --shared applied. The caller adds the architecture and the
 * lanes, and clears the notes. */
struct bc_kernel bc_describe_compiled(const struct bc_job *job, struct bc_compiled *kernel,
                                      const char *input, const char *variant);
/* Gives `info` a block if it has none, and checks one that it has. */
void bc_choose_block(struct bc_kernel *info, const struct bc_compiled *kernel,
                     struct bc_program *program);
/* Turns the error into a result with no sites, so that the other kernels are not lost. */
bool bc_report_failure(struct bc_job *job, struct bc_kernel *info, struct bankcheck_error *error);
void bc_list_compiled(struct bc_sink *sink, const struct bc_compiled *kernel, const char *variant,
                      uint32_t sm, const char *processor);
/* What -D, -I, a sweep and the user's own flags ask of a compiler. */
GPtrArray *bc_compiler_flags(struct bc_job *job, const char *source);
/* The text of an input that is to be compiled, to be freed; NULL if a compiler cannot read it. */
char *bc_source_to_compile(struct bc_input *input, struct bankcheck_error *error);
/* A compiler's flags and its targets as one text, which tells if it must run again. To be freed. */
char *bc_compilation_key(const GPtrArray *flags, const GPtrArray *targets);

/* signature.c */

/* The items of the bracketed list that opens at `open`, or NULL if it does not close. */
GStrv bc_split_list(const char *open);
/* Sets its type, and the kind that follows from it. */
void bc_set_parameter_type(struct bc_compiled *kernel, struct bc_parameter *parameter,
                           const char *type);
/* Takes the parameters' types from the demangled name. */
void bc_types_from_name(struct bc_compiled *kernel);
/* The source, followed by each header that it leads to and that has a kernel. To be freed. */
char *bc_source_with_kernel_headers(const char *source, const char *path, const GPtrArray *folders);
/* Takes their names, and any types still missing, from the kernel's head in CUDA or PTX source. */
void bc_names_from_source(struct bc_compiled *kernel, const char *source);
bool bc_source_has_parameter(const char *source, const char *name);

/* numba.c: names and types the parameters from the arguments' types. False if it is not Numba's. */
bool bc_describe_numba_parameters(struct bc_compiled *kernel, char *const *types);

#endif
