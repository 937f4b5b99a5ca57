/* From a recording to the results of its kernels. Their order never depends on the threads. */
#include "driver/program.h"

#include "driver/workers.h"

/* So many launches are run before their results are summed and freed. */
enum { BATCH = 256 };
/* The budget of a launch, unless one is given: a few that do not fold must not hold up the rest. */
enum { LAUNCH_BUDGET = 100000000 };

struct program {
    struct bc_analysis *analysis;
    const struct bc_recording *recording;
    GPtrArray *distinct;
    GHashTable *by_launch; /* with --split-launches */
    struct bc_written written;
    uint64_t budget;
    GPtrArray *sums; /* by target, of the kernel at hand */
    const struct bc_program_kernel *summed;
};

static void free_distinct(gpointer data)
{
    struct bc_distinct_launch *distinct = data;
    g_clear_pointer(&distinct->results, g_ptr_array_unref);
    g_free(distinct->error);
    g_free(distinct);
}

static bool replay(const struct program *program, const struct bc_distinct_launch *distinct,
                   struct bc_job *job, struct bankcheck_error *error)
{
    const struct bc_program_kernel *kernel = distinct->kernel;
    const struct bc_recorded_launch *launch = distinct->launch;
    const struct bc_recording *recording = program->recording;
    if (!kernel->code || !kernel->code->opened)
        return bc_report_loss(job, kernel->id, kernel->recorded->sm,
                              kernel->code ? kernel->code->error.message : kernel->recorded->loss,
                              error);
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < launch->memory_count; i++) {
        const struct bc_recorded_memory *memory = &launch->memory[i];
        const bool holds = memory->data &&
                           bc_contents_hold(distinct, memory, &program->written, recording->on_gpu);
        g_ptr_array_add(contents,
                        holds ? bc_recording_file(recording->folder, "data", memory->data, error)
                              : NULL);
        if (holds && !contents->pdata[i])
            return false;
    }
    g_autoptr(GArray) device = BC_ARRAY_OF(struct bc_arch);
    if (bc_arch_for_sm(kernel->recorded->sm))
        g_array_append_vals(device, bc_arch_for_sm(kernel->recorded->sm), 1);
    const struct bc_relaunch request = {.id = kernel->id,
                                        .launch = launch,
                                        .contents = (GBytes *const *)contents->pdata,
                                        .keeps_initialisers = !recording->on_gpu,
                                        .archs = job->options->archs->len ? NULL : device};
    return bc_device_code_replay(job, kernel->code->opened, &request, error);
}

/* Each launch has a job and a collector of its own, so that threads share nothing that changes. */
static void run_launch(void *context, void *item)
{
    const struct program *program = context;
    struct bc_distinct_launch *distinct = item;
    struct bankcheck_options options = *program->analysis->options;
    g_autoptr(bc_report_t) report = bc_report_new();
    struct bc_collector collector = {.report = report, .keeps_results = true};
    struct bc_analysis analysis;
    struct bankcheck_error error = {0};
    options.read.engine.progress = NULL;
    /* Threads that share a launch each repeat some of its work, so only spare ones do. */
    options.read.engine.threads = MAX(options.read.engine.threads / program->distinct->len, 1);
    options.read.engine.budget = program->budget;
    bc_analysis_init(&analysis, &options, &collector);
    if (!replay(program, distinct, &analysis.job, &error))
        distinct->error = g_memdup2(&error, sizeof error);
    bc_job_clear(&analysis.job);
    distinct->results = g_ptr_array_ref(report->results);
    BC_EACH_POINTER (struct bc_result, result, distinct->results)
        bc_weigh_result(result, distinct->launch, program->by_launch ? 1 : distinct->count);
}

static bool hand_over(const struct program *program, struct bc_result *result,
                      struct bankcheck_error *error)
{
    const struct bc_recording *recording = program->recording;
    if (!recording->on_gpu)
        bc_assume(&result->notes, "the program makes the same launches on a GPU: it was run with "
                                  "none, so its kernels did not execute");
    if (recording->exit_status)
        bc_assume(&result->notes, "the program, which exited with status %d, made all its launches",
                  recording->exit_status);
    if (result->fixes && result->fixes->len && result->id.launches > 1)
        bc_assume(&result->notes, "fixes are counted and verified on the launch that gains most");
    return bc_collect(program->analysis->collector, result, error);
}

static bool hand_over_sums(struct program *program, struct bankcheck_error *error)
{
    BC_EACH_POINTER (struct bc_result, sum, program->sums)
        if (!hand_over(program, sum, error))
            return false;
    g_ptr_array_set_size(program->sums, 0);
    return true;
}

/* Adds launches of one kernel to its sums, and frees their results. */
static bool add_to_sums(struct program *program, struct bc_distinct_launch *const *launches,
                        guint count, struct bankcheck_error *error)
{
    if (program->summed != launches[0]->kernel && !hand_over_sums(program, error))
        return false;
    program->summed = launches[0]->kernel;
    g_autoptr(GPtrArray) earlier = program->sums;
    program->sums = bc_result_list_new();
    for (guint target = 0; target < launches[0]->results->len; target++) {
        g_autoptr(GPtrArray) parts = g_ptr_array_new();
        if (earlier->len)
            g_ptr_array_add(parts, earlier->pdata[target]);
        for (guint i = 0; i < count; i++)
            g_ptr_array_add(parts, launches[i]->results->pdata[target]);
        struct bc_result *sum = bc_sum_launches(parts, error);
        if (!sum)
            return false;
        g_ptr_array_add(program->sums, sum);
    }
    for (guint i = 0; i < count; i++)
        g_clear_pointer(&launches[i]->results, g_ptr_array_unref);
    return true;
}

static bool take_batch(struct program *program, struct bc_distinct_launch **batch, guint count,
                       struct bankcheck_error *error)
{
    for (guint i = 0; i < count; i++) {
        if (batch[i]->error) {
            *error = *batch[i]->error;
            return false;
        }
    }
    for (guint first = 0, end = 0; !program->by_launch && first < count; first = end) {
        while (end < count && batch[end]->kernel == batch[first]->kernel)
            end++;
        if (!add_to_sums(program, batch + first, end - first, error))
            return false;
    }
    return true;
}

static bool hand_over_in_order(const struct program *program, struct bankcheck_error *error)
{
    const GPtrArray *order = program->recording->order;
    for (guint number = 0; number < order->len; number++) {
        const struct bc_distinct_launch *distinct =
            g_hash_table_lookup(program->by_launch, order->pdata[number]);
        for (guint target = 0; distinct && target < distinct->results->len; target++) {
            const GPtrArray part = {&distinct->results->pdata[target], 1};
            g_autoptr(bc_result_t) result = bc_sum_launches(&part, error);
            if (!result)
                return false;
            result->id.launch = (struct bc_count){number, true};
            result->id.launches = 0;
            if (!hand_over(program, result, error))
                return false;
        }
    }
    return true;
}

static bool print_programs(struct program *program, struct bankcheck_error *error)
{
    BC_EACH_POINTER (const struct bc_distinct_launch, distinct, program->distinct)
        if (distinct->kernel->code && !replay(program, distinct, &program->analysis->job, error))
            return false;
    return true;
}

static uint64_t budget_of(const struct bankcheck_options *options)
{
    g_autoptr(bc_options) defaults = bankcheck_options_new();
    const uint64_t budget = options->read.engine.budget;
    return budget == defaults->read.engine.budget ? LAUNCH_BUDGET : budget;
}

static bool run_launches(struct program *program, struct bankcheck_error *error)
{
    const GPtrArray *distinct = program->distinct;
    struct bc_step step = {"analysing launches",
                           run_launch,
                           program,
                           &program->analysis->options->read.engine,
                           distinct,
                           0};
    for (guint first = 0; first < distinct->len; first += BATCH) {
        const guint count = MIN(BATCH, distinct->len - first);
        bc_take_step(&step, count);
        if (!take_batch(program, (struct bc_distinct_launch **)distinct->pdata + first, count,
                        error))
            return false;
    }
    return program->by_launch ? hand_over_in_order(program, error) : hand_over_sums(program, error);
}

static bool analyse_parts(struct bc_analysis *analysis, const struct bc_program_parts *parts,
                          struct bankcheck_error *error)
{
    const bool is_split = analysis->options->read.split_launches;
    struct program program = {.analysis = analysis,
                              .recording = parts->recording,
                              .distinct = g_ptr_array_new_with_free_func(free_distinct),
                              .by_launch = is_split ? g_hash_table_new(NULL, NULL) : NULL,
                              .written.addresses = g_hash_table_new(g_int64_hash, g_int64_equal),
                              .budget = budget_of(analysis->options),
                              .sums = bc_result_list_new()};
    BC_EACH_POINTER (const struct bc_program_kernel, kernel, parts->kernels) {
        bc_note_writes(&program.written, kernel);
        if (kernel->is_wanted)
            bc_add_distinct(program.distinct, kernel, program.by_launch);
    }
    const bool done =
        (analysis->collector->prints_programs ? print_programs : run_launches)(&program, error);
    g_ptr_array_unref(program.sums);
    g_hash_table_unref(program.written.addresses);
    g_clear_pointer(&program.by_launch, g_hash_table_unref);
    g_ptr_array_unref(program.distinct);
    return done;
}

static void list_parts(struct bc_sink *sink, const struct bc_program_parts *parts)
{
    BC_EACH_POINTER (const struct bc_program_kernel, kernel, parts->kernels)
        if (kernel->is_wanted && kernel->code && kernel->code->opened)
            bc_device_code_list(kernel->code->opened, kernel->recorded->symbol, sink);
}

/* `analysis` is NULL for a list. */
static bool read_program(struct bc_job *job, struct bc_analysis *analysis,
                         const struct bc_input *input, struct bankcheck_error *error)
{
    g_autoptr(bc_recording_t) recording =
        bc_recording_read(job, input->path ? input->path : input->name, error);
    if (!recording)
        return false;
    if (job->sink->note_trace_size)
        job->sink->note_trace_size(job->sink, recording->log_bytes);
    struct bc_program_parts parts;
    bool done = bc_program_parts_init(&parts, recording, job, analysis != NULL, error);
    if (done && analysis)
        done = analyse_parts(analysis, &parts, error);
    else if (done)
        list_parts(job->sink, &parts);
    bc_program_parts_clear(&parts);
    return done;
}

bool bc_check_options_for_program(const struct bankcheck_options *options,
                                  struct bankcheck_error *error)
{
    const struct bc_read_options *read = &options->read;
    if (options->patch)
        return bc_fail(error, BANKCHECK_USAGE, "--patch needs source code, not a recording");
    return !(read->launch.grid[0] || read->launch.block[0] || read->has_shared ||
             read->args.count || read->data.count || options->sweeps->len || options->launches) ||
           bc_fail(error, BANKCHECK_USAGE,
                   "a program makes its own launches, so it takes no --grid, --block, --shared, "
                   "--arg, --data, --sweep or --launches");
}

/* The driver's own sink is the start of its analysis. */
static bool analyse(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    struct bc_analysis *analysis = (struct bc_analysis *)job->sink;
    return bc_check_options_for_program(analysis->options, error) &&
           read_program(job, analysis, input, error);
}

static bool list(struct bc_job *job, struct bc_input *input, struct bankcheck_error *error)
{
    return read_program(job, NULL, input, error);
}

const struct bc_reader bc_recording_reader = {
    .kinds = (const char *const[]){"recording", NULL},
    .owns_folders = true,
    .recognises = bc_is_recording,
    .analyse = analyse,
    .list = list,
};
