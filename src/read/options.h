/* What the user asks of the readers. */
#ifndef BC_READ_OPTIONS_H
#define BC_READ_OPTIONS_H

#include "base/dict.h"
#include "engine/engine.h"

enum { BC_SM_LIMIT = 256 };

struct bc_read_options {
    GArray *archs;  /* struct bc_arch */
    uint32_t lanes; /* the sizes asked for, added up */
    enum bc_unit unit;
    struct bc_launch launch; /* 0 where not given */
    bool has_shared;
    uint64_t shared;        /* dynamic bytes */
    struct bc_dict args;    /* name or index: the text of the value. Read through bc_job_arg. */
    struct bc_dict data;    /* name or index: a path. Read through bc_job_data. */
    struct bc_dict defines; /* "NAME" or "NAME(a,b)": the replacement text */
    GPtrArray *include_dirs, *pre_includes, *kernels, *compile_flags;
    char *input_kind;
    const char *route; /* a struct bc_kernel's, to read only that instance; not owned */
    bool compile, no_compile, as_written;
    char suffixes[BC_SM_LIMIT];      /* by sm: the 'a' of sm_90a, the 'f' of sm_100f, or 0 */
    bool partial;                    /* report on the whole part of a damaged trace */
    bool split_launches;             /* keep the launches of one kernel in a trace apart */
    bool keeps_patterns;             /* in the tallies, for `fix` */
    bool reads_again;                /* other kernels of the same inputs will be asked for */
    struct bc_engine_options engine; /* threads, shard and progress apply to traces too */
};

/* The defaults. */
void bc_read_options_init(struct bc_read_options *options);
void bc_read_options_copy(struct bc_read_options *copy, const struct bc_read_options *options);
void bc_read_options_clear(struct bc_read_options *options);
/* Notes the suffix of the name by which a target was asked for. */
void bc_note_target_suffix(struct bc_read_options *options, uint32_t sm, const char *name);
/* "a", "f" or "". */
const char *bc_target_suffix(const struct bc_read_options *options, uint32_t sm);

#endif
