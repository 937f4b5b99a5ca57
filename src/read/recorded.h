/* The launches of a program. The recording reader gives them to the driver, which hands each to the
 * reader of NVIDIA's code. docs/run.md describes the files. */
#ifndef BC_READ_RECORDED_H
#define BC_READ_RECORDED_H

#include "base/region.h"
#include "read/reader.h"

enum { BC_RECORDING_VERSION = 1, BC_MAX_PARAMETER_BYTES = 1 << 15 };

/* An allocation that a launch points into, or a variable. */
struct bc_recorded_memory {
    uint64_t address, bytes;
    const char *symbol; /* NULL for an allocation */
    const char *data;   /* the file with its contents from `offset` on, or NULL */
    uint64_t offset;
    bool lent; /* kernels that did not execute may have changed those contents */
};

struct bc_recorded_launch {
    struct bc_recorded_kernel *kernel;
    uint64_t count; /* how often it was made */
    struct bc_launch shape;
    uint32_t cluster[3], shared;
    bool after_read; /* of results that no kernel computed */
    struct bc_region parameters;
    size_t memory_count;
    struct bc_recorded_memory memory[];
};

struct bc_recorded_kernel {
    const char *name, *symbol; /* NULL for a loss that names no kernel */
    const char *code;          /* the file of its cubin or fatbin; NULL if it is lost */
    const char *loss;          /* why its launches are missing, or NULL */
    uint32_t sm;               /* of the device */
    GPtrArray *launches;       /* struct bc_recorded_launch */
};

struct bc_recording {
    const char *folder, *program;
    bool on_gpu;
    int exit_status;    /* 0 also if the program did not exit */
    uint64_t log_bytes; /* of all processes */
    GPtrArray *kernels; /* struct bc_recorded_kernel, by their first launches */
    GPtrArray *order; /* each launch in turn, process by process; one that repeats is there again */
    GStringChunk *strings;
};

/* How a recorded program ended. */
struct bc_ending {
    int exit_status, signal;
};

/* read/recording/ */

bool bc_is_recording(const struct bc_input *input, const struct bc_read_options *options);
/* Makes the folders of an empty recording. With `ending`, completes it instead. */
bool bc_recording_write(const char *folder, const char *program, bool on_gpu,
                        const struct bc_ending *ending, struct bankcheck_error *error);
struct bc_recording *bc_recording_read(struct bc_job *job, const char *folder,
                                       struct bankcheck_error *error);
void bc_recording_free(struct bc_recording *recording);
typedef struct bc_recording bc_recording_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bc_recording_t, bc_recording_free)
/* A file of "code" or of "data", whose contents are checked against its name. */
GBytes *bc_recording_file(const char *folder, const char *kind, const char *name,
                          struct bankcheck_error *error);
/* Hands the sink a result with no sites, which says why. */
bool bc_report_loss(struct bc_job *job, struct bc_identity id, uint32_t sm, const char *why,
                    struct bankcheck_error *error);

/* read/nvidia/ */

/* The cubin of a file that suits a device best. Once it is disassembled, threads can share it. */
struct bc_device_code;

/* What a kernel does with its parameters, whatever their values. */
struct bc_parameter_use {
    /* By 4-byte word: it may decide an address or a branch. */
    bool matters[BC_MAX_PARAMETER_BYTES / 4];
    /* By 8-byte word. The caller says which are pointers. */
    bool is_pointer[BC_MAX_PARAMETER_BYTES / 8], is_written[BC_MAX_PARAMETER_BYTES / 8];
    bool writes_elsewhere;
};

/* A launch, and what is sure to be in its memory. */
struct bc_relaunch {
    struct bc_identity id;
    const struct bc_recorded_launch *launch;
    GBytes *const *contents; /* for each of the launch's memories, or NULL */
    bool keeps_initialisers; /* of the variables that the launch does not list */
    const GArray *archs;
};

struct bc_device_code *bc_device_code_open(GBytes *file, uint32_t sm, const char *name,
                                           struct bankcheck_error *error);
void bc_device_code_free(struct bc_device_code *code);

/* Kernels of several files, which one run of the disassembler reads. What it leaves out, or fails
 * on, is still to be disassembled by itself. */
struct bc_batch;
struct bc_batch *bc_batch_new(void);
void bc_batch_free(struct bc_batch *batch);
bool bc_batch_is_full(const struct bc_batch *batch);
void bc_batch_add(struct bc_batch *batch, struct bc_device_code *code, const GPtrArray *symbols);
void bc_batch_disassemble(const struct bc_batch *batch);

/* Hands the kernel to the sink's take_listed, if the code has it. */
bool bc_device_code_list(const struct bc_device_code *code, const char *symbol,
                         struct bc_sink *sink);
bool bc_device_code_disassemble(struct bc_device_code *code, const GPtrArray *symbols,
                                struct bankcheck_error *error);
void bc_device_code_inspect(const struct bc_device_code *code, const char *symbol,
                            struct bc_parameter_use *use);
/* Only the launch's memory in __constant__ variables is safe from kernels. */
bool bc_device_code_is_constant(const struct bc_device_code *code, const char *variable);
bool bc_device_code_replay(struct bc_job *job, const struct bc_device_code *code,
                           const struct bc_relaunch *replay, struct bankcheck_error *error);

/* Builds a program that uses the shared runtime, for an sm or with 0 for this machine's GPU. */
bool bc_build_program(const struct bc_read_options *options, const char *const *sources,
                      uint32_t sm, const char *output, struct bankcheck_error *error);
/* The folders in which a CUDA toolkit may be. */
GStrv bc_toolkit_folders(void);

#endif
