/* The kernels of a recording that are needed, with their code. */
#include "driver/program.h"
#include "driver/workers.h"

static void free_code(gpointer data)
{
    struct bc_program_code *code = data;
    g_ptr_array_unref(code->symbols);
    bc_device_code_free(code->opened);
    g_free(code);
}

static void free_kernel(gpointer kernel)
{
    g_free(((struct bc_program_kernel *)kernel)->use);
    g_free(kernel);
}

static bool has_contents(const struct bc_recorded_kernel *kernel, bool only_lent)
{
    BC_EACH_POINTER (const struct bc_recorded_launch, launch, kernel->launches)
        for (size_t i = 0; i < launch->memory_count; i++)
            if (launch->memory[i].data && (launch->memory[i].lent || !only_lent))
                return true;
    return false;
}

static struct bc_program_code *code_for(struct bc_program_parts *parts, GHashTable *by_key,
                                        const struct bc_recorded_kernel *kernel)
{
    g_autofree char *key = g_strdup_printf("%s %u", kernel->code, kernel->sm);
    struct bc_program_code *code = g_hash_table_lookup(by_key, key);
    if (!code) {
        code = g_new(struct bc_program_code, 1);
        *code = (struct bc_program_code){.first = kernel, .symbols = g_ptr_array_new()};
        g_ptr_array_add(parts->codes, code);
        g_hash_table_insert(by_key, g_steal_pointer(&key), code);
    }
    g_ptr_array_add(code->symbols, (gpointer)kernel->symbol);
    return code;
}

/* Kernels of one name are numbered by their first launches, which stays so if they are rebuilt. */
static struct bc_identity identify(const struct bc_recording *recording, GHashTable *namesakes,
                                   const struct bc_recorded_kernel *kernel)
{
    const char *name = kernel->name ? kernel->name : "(unrecorded launches)";
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(namesakes, name)) + 1;
    g_autofree char *variant = g_strdup_printf("#%u", number);
    g_hash_table_insert(namesakes, (gpointer)name, GUINT_TO_POINTER(number));
    return (struct bc_identity){
        .input = recording->program,
        .name = name,
        .mangled = g_strcmp0(kernel->name, kernel->symbol) ? kernel->symbol : NULL,
        .variant = number > 1 ? g_string_chunk_insert_const(recording->strings, variant) : NULL};
}

/* Whether contents were lent to kernels that write them takes a look at all kernels. */
static void choose_kernels(struct bc_program_parts *parts, struct bc_job *job)
{
    g_autoptr(GHashTable) codes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) namesakes = g_hash_table_new(g_str_hash, g_str_equal);
    bool needs_all = false;
    BC_EACH_POINTER (const struct bc_recorded_kernel, recorded, parts->recording->kernels)
        needs_all |= has_contents(recorded, true);
    BC_EACH_POINTER (const struct bc_recorded_kernel, recorded, parts->recording->kernels) {
        struct bc_program_kernel *kernel = g_new0(struct bc_program_kernel, 1);
        kernel->recorded = recorded;
        kernel->id = identify(parts->recording, namesakes, recorded);
        kernel->is_wanted = !recorded->name || bc_job_wants(job, recorded->name, recorded->symbol);
        if (recorded->code && (kernel->is_wanted || needs_all))
            kernel->code = code_for(parts, codes, recorded);
        if (kernel->code &&
            (needs_all || recorded->launches->len > 1 || has_contents(recorded, false)))
            kernel->use = g_new0(struct bc_parameter_use, 1);
        g_ptr_array_add(parts->kernels, kernel);
    }
}

static void open_code(void *context, void *item)
{
    const struct bc_program_parts *parts = context;
    struct bc_program_code *code = item;
    const struct bc_recording *recording = parts->recording;
    g_autoptr(GBytes) file =
        bc_recording_file(recording->folder, "code", code->first->code, &code->error);
    if (file)
        code->opened = bc_device_code_open(file, code->first->sm, recording->program, &code->error);
}

static void disassemble_batch(void *unused G_GNUC_UNUSED, void *batch)
{
    bc_batch_disassemble(batch);
}

static void disassemble(void *unused G_GNUC_UNUSED, void *item)
{
    struct bc_program_code *code = item;
    if (code->opened && !bc_device_code_disassemble(code->opened, code->symbols, &code->error))
        g_clear_pointer(&code->opened, bc_device_code_free);
}

static void disassemble_all(const GPtrArray *codes, const struct bc_engine_options *engine)
{
    g_autoptr(GPtrArray) batches = g_ptr_array_new_with_free_func((GDestroyNotify)bc_batch_free);
    BC_EACH_POINTER (const struct bc_program_code, code, codes) {
        if (!batches->len || bc_batch_is_full(batches->pdata[batches->len - 1]))
            g_ptr_array_add(batches, bc_batch_new());
        if (code->opened)
            bc_batch_add(batches->pdata[batches->len - 1], code->opened, code->symbols);
    }
    bc_take_step(&(struct bc_step){"disassembling", disassemble_batch, NULL, engine, batches, 0},
                 batches->len);
    bc_take_step(&(struct bc_step){"disassembling", disassemble, NULL, engine, codes, 0},
                 codes->len);
}

static void inspect(void *unused, void *item)
{
    struct bc_program_kernel *kernel = item;
    (void)unused;
    if (!kernel->use)
        return;
    bc_find_pointers(kernel->recorded, kernel->use);
    bc_device_code_inspect(kernel->code->opened, kernel->recorded->symbol, kernel->use);
}

/* A report in which nothing was analysed would pass for a clean one. */
static bool check_some_code(const struct bc_program_parts *parts, struct bankcheck_error *error)
{
    const struct bc_recording *recording = parts->recording;
    const struct bc_place place = {.file = recording->program};
    BC_EACH_POINTER (const struct bc_program_code, code, parts->codes)
        if (code->opened)
            return true;
    if (parts->codes->len) {
        *error = ((const struct bc_program_code *)parts->codes->pdata[0])->error;
        return false;
    }
    BC_EACH_POINTER (const struct bc_recorded_kernel, kernel, recording->kernels)
        if (kernel->code)
            return true; /* --kernel chose none, which the job will say */
    BC_EACH_POINTER (const struct bc_recorded_kernel, kernel, recording->kernels)
        return bc_fail_at(error, BANKCHECK_INPUT, place, "no launch was recorded: %s",
                          kernel->loss);
    return bc_fail_at(error, BANKCHECK_INPUT, place,
                      "the program launched no kernel, and exited with status %d",
                      recording->exit_status);
}

bool bc_program_parts_init(struct bc_program_parts *parts, const struct bc_recording *recording,
                           struct bc_job *job, bool reads_code, struct bankcheck_error *error)
{
    const struct bc_engine_options *engine = &job->options->engine;
    *parts = (struct bc_program_parts){.recording = recording,
                                       .codes = g_ptr_array_new_with_free_func(free_code),
                                       .kernels = g_ptr_array_new_with_free_func(free_kernel)};
    choose_kernels(parts, job);
    struct bc_step opening = {"reading code", open_code, parts, engine, parts->codes, 0};
    struct bc_step comparing = {"comparing launches", inspect, NULL, engine, parts->kernels, 0};
    bc_take_step(&opening, parts->codes->len);
    if (reads_code) {
        disassemble_all(parts->codes, engine);
        bc_take_step(&comparing, parts->kernels->len);
    }
    return check_some_code(parts, error);
}

void bc_program_parts_clear(struct bc_program_parts *parts)
{
    g_ptr_array_unref(parts->kernels);
    g_ptr_array_unref(parts->codes);
}
