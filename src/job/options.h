/* The options, parsed. */
#ifndef BC_JOB_OPTIONS_H
#define BC_JOB_OPTIONS_H

#include "engine/engine.h"

struct bc_gate {
    uint32_t checks; /* enum bc_check */
    double ways, ratio, divergent_share;
};

struct bankcheck_options {
    json_t *settings; /* [name, value] as given, from which copies are made */
    GArray *archs;    /* struct bc_arch */
    uint32_t lanes;   /* the sizes asked for, added up */
    enum bc_unit unit;
    struct bc_launch launch; /* 0 where not given */
    bool has_shared;
    uint64_t shared; /* dynamic bytes */
    uint32_t registers;
    json_t *args;    /* name or index: the text of the value. Read through bc_job_arg. */
    json_t *data;    /* name or index: a path. Read through bc_job_data. */
    json_t *defines; /* "NAME" or "NAME(a,b)": the replacement text */
    json_t *sweeps;  /* name: an array of texts */
    GPtrArray *include_dirs, *kernels, *compile_flags;
    char *input_kind, *launches, *baseline;
    bool compile;
    bool partial;        /* report on the whole part of a damaged trace */
    bool split_launches; /* keep the launches of one kernel in a trace apart */
    bool fix, patch;
    GArray *lines;    /* pairs of uint64_t: the ranges that `explain` and `fix` keep to */
    uint32_t allowed; /* enum bc_check, for the whole launch */
    struct bc_gate gate;
    bool colour;
    uint32_t width;
    struct bc_engine_options engine; /* threads, shard and progress apply to traces too */
};

struct bankcheck_options *bc_options_copy(const struct bankcheck_options *options);
/* "conflicts", "uncoalesced", "divergence" or "errors" as an enum bc_check; else 0. */
uint32_t bc_check_parse(const char *name);
const char *bc_check_name(enum bc_check check);
bool bc_options_want_line(const struct bankcheck_options *options, uint64_t line);

typedef struct bankcheck_options bc_options;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bc_options, bankcheck_options_free)

#endif
