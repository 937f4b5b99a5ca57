#include "read/object/compiled.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_THREADS = 256, ROW = 32 };

void bc_compiled_clear(struct bc_compiled *kernel)
{
    g_array_unref(kernel->parameters);
    g_string_chunk_free(kernel->strings);
}

const struct bc_parameter *bc_parameter_holding(const struct bc_compiled *kernel, uint64_t offset)
{
    for (uint32_t i = 0; i < kernel->parameters->len; i++) {
        const struct bc_parameter *parameter = bc_parameter_at(kernel, i);
        if (offset - kernel->first_byte - parameter->offset < parameter->size)
            return parameter;
    }
    return NULL;
}

char *bc_argument_key(const struct bc_compiled *kernel, uint64_t offset)
{
    const struct bc_parameter *parameter = bc_parameter_holding(kernel, offset);
    GString *key = g_string_new(parameter->name);
    if (!parameter->name)
        g_string_printf(key, "%td", parameter - bc_parameter_at(kernel, 0));
    if (parameter->size > 8)
        g_string_append_printf(key, "+%" PRIu64, offset - kernel->first_byte - parameter->offset);
    return g_string_free(key, FALSE);
}

uint32_t bc_multiple_at(const struct bc_compiled *kernel, uint32_t offset)
{
    const struct bc_parameter *parameter = bc_parameter_holding(kernel, offset);
    const bool starts_there = parameter && kernel->first_byte + parameter->offset == offset;
    return starts_there && bc_is_power_of_two(parameter->multiple) ? parameter->multiple : 1;
}

char *bc_unset_reason(const struct bc_compiled *kernel, uint64_t offset)
{
    g_autofree char *key = bc_argument_key(kernel, offset);
    return g_strdup_printf("%s%s is not set (--arg %s=VALUE)",
                           g_ascii_isdigit(*key) ? "parameter " : "", key, key);
}

struct bc_kernel bc_describe_compiled(const struct bc_job *job, struct bc_compiled *kernel,
                                      const char *input, const char *variant)
{
    if (job->options->has_shared) {
        kernel->has_dynamic_shared = true;
        kernel->dynamic_shared = job->options->shared;
    }
    const bool is_mangled = strcmp(kernel->name, kernel->symbol) != 0;
    struct bc_kernel info = {.id = {.input = input,
                                    .name = kernel->name,
                                    .mangled = is_mangled ? kernel->symbol : NULL,
                                    .variant = variant},
                             .basis = BC_MACHINE_CODE,
                             .launch = job->options->launch,
                             .shared_bytes = bc_add(kernel->shared, kernel->dynamic_shared),
                             .registers = kernel->registers};
    bc_notes_init(&info.notes);
    return info;
}

/* Verdicts are for a usual shape, and no count is exact. */
static void assume_block(struct bc_kernel *info, const struct bc_compiled *kernel,
                         struct bc_program *program)
{
    const uint32_t threads = kernel->max_threads ? kernel->max_threads : USUAL_THREADS;
    const bool has_rows = bc_program_reads(program, BC_THREAD_Y, BC_THREAD_Z) && threads % ROW == 0;
    uint32_t *block = info->launch.block;
    block[0] = has_rows ? ROW : threads;
    block[1] = threads / block[0];
    block[2] = 1;
    bc_assume(&info->notes, "a block of %ux%u threads%s (--block)", block[0], block[1],
              kernel->max_threads ? ", from the launch bounds" : "");
    for (guint i = 0; i < program->sites->len; i++)
        g_array_index(program->sites, struct bc_site, i).inexact = "the block is assumed (--block)";
}

void bc_choose_block(struct bc_kernel *info, const struct bc_compiled *kernel,
                     struct bc_program *program)
{
    uint32_t *block = info->launch.block;
    if (!block[0] && !kernel->block[0])
        assume_block(info, kernel, program);
    else if (!block[0])
        memcpy(block, kernel->block, sizeof kernel->block);
    else if (kernel->block[0] && memcmp(block, kernel->block, sizeof kernel->block) != 0)
        bc_diagnose(&info->notes, BC_CODE_LAUNCH, (struct bc_place){0},
                    "the kernel requires a block of %ux%ux%u threads", kernel->block[0],
                    kernel->block[1], kernel->block[2]);
    else if (kernel->max_threads && bc_volume(block) > kernel->max_threads)
        bc_diagnose(&info->notes, BC_CODE_LAUNCH, (struct bc_place){0},
                    "the kernel's launch bounds allow %u threads per block", kernel->max_threads);
}

bool bc_report_failure(struct bc_job *job, struct bc_kernel *info, struct bankcheck_error *error)
{
    info->incomplete = true;
    bc_diagnose(&info->notes, BC_CODE_NOT_ANALYSED, (struct bc_place){0}, "%s", error->message);
    bc_omit(&info->notes, (struct bc_omission){.name = info->id.name, .reason = error->message});
    *error = (struct bankcheck_error){0};
    g_autoptr(GArray) runs = bc_job_runs(job, info);
    return job->sink->take_runs(job->sink, info, runs, error);
}

static const char *type_of(const struct bc_parameter *parameter, GStringChunk *strings)
{
    if (parameter->type)
        return parameter->type;
    g_autofree char *size = g_strdup_printf("%u bytes", parameter->size);
    return parameter->kind == BC_TYPE_POINTER ? "pointer" : g_string_chunk_insert(strings, size);
}

void bc_list_compiled(struct bc_sink *sink, const struct bc_compiled *kernel, const char *variant,
                      uint32_t sm, const char *processor)
{
    g_autoptr(GArray) parameters = BC_ARRAY_OF(struct bc_listed_parameter);
    BC_EACH (const struct bc_parameter, parameter, kernel->parameters) {
        const struct bc_listed_parameter listed = {parameter->name,
                                                   type_of(parameter, kernel->strings),
                                                   parameter->offset, parameter->size};
        g_array_append_val(parameters, listed);
    }
    const struct bc_listed_kernel listed = {
        .id = {.name = kernel->name, .mangled = kernel->symbol, .variant = variant},
        .parameters = kernel->has_layout ? parameters : NULL,
        .sm = sm,
        .processor = processor,
        .registers = bc_count_if(kernel->registers, kernel->has_layout),
        .shared_bytes = bc_count_if(kernel->shared + kernel->dynamic_shared, kernel->has_layout),
        .block = {kernel->block[0], kernel->block[1], kernel->block[2]},
        .max_threads = kernel->max_threads,
    };
    sink->take_listed(sink, &listed);
}

/* A swept name is a macro, unless a kernel has such a parameter or the source never says it. */
GPtrArray *bc_compiler_flags(struct bc_job *job, const char *source)
{
    const struct bc_read_options *options = job->options;
    GPtrArray *flags = g_ptr_array_new_with_free_func(g_free);
    struct bc_dict macros = {0};
    bc_dict_set_all(&macros, &options->defines);
    BC_EACH_ENTRY (swept, &job->swept) {
        const char *name = swept->name;
        if ((g_ascii_isalpha(*name) || *name == '_') && strstr(source, name) &&
            !bc_source_has_parameter(source, name))
            bc_dict_set(&macros, name, bc_job_swept(job, name));
    }
    BC_EACH_ENTRY (macro, &macros)
        g_ptr_array_add(flags, g_strdup_printf("-D%s=%s", macro->name, macro->text));
    bc_dict_clear(&macros);
    for (guint i = 0; i < options->include_dirs->len; i++)
        g_ptr_array_add(flags, g_strconcat("-I", options->include_dirs->pdata[i], NULL));
    for (guint i = 0; i < options->compile_flags->len; i++)
        g_ptr_array_add(flags, g_strdup(options->compile_flags->pdata[i]));
    return flags;
}

char *bc_source_to_compile(struct bc_input *input, struct bankcheck_error *error)
{
    enum { MAX_SOURCE_BYTES = 1 << 26 };
    GBytes *bytes = bc_input_bytes(input, MAX_SOURCE_BYTES, error);
    if (!bytes)
        return NULL;
    if (!input->path) {
        bc_fail(error, BANKCHECK_USAGE, "--compile needs a regular file");
        return NULL;
    }
    return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

char *bc_compilation_key(const GPtrArray *flags, const GPtrArray *targets)
{
    GString *key = g_string_new(NULL);
    BC_EACH_POINTER (const char, flag, flags)
        g_string_append_printf(key, "%s\n", flag);
    for (guint i = 0; i < targets->len; i++)
        g_string_append_printf(key, "%s\n", bc_or_empty(targets->pdata[i]));
    return g_string_free(key, FALSE);
}
