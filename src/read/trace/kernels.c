/* Launches are summed into kernels, and those are reported. */
#include <inttypes.h>

#include "read/object/names.h"
#include "read/trace/trace.h"

enum { MAX_REGISTERS = 255, MAX_UNREADABLE_LISTED = 10 };

static char *name_of(const struct bc_trace_file *file, const struct bc_traced_launch *launch)
{
    if (!launch->name)
        return g_strdup(file->format->lanes ? "(unnamed)" : "trace");
    return bc_demangle(launch->name);
}

/* What the launches that are summed have in common. */
static char *key_of(const struct bc_trace_file *file, const struct bc_traced_launch *launch)
{
    if (launch->provisional)
        return g_strdup_printf("?%u %" PRIx64 " %" PRIu64, file->index, launch->context,
                               launch->id);
    if (file->traces->job->options->split_launches && launch->name)
        return g_strdup_printf("@%u %" PRIu64, file->index, launch->offset);
    if (file->traces->job->options->split_launches || !launch->name)
        return g_strdup_printf("!%u %" PRIx64 " %" PRIu64, file->index, launch->context,
                               launch->id);
    g_autofree char *scope = file->format->scoped_by_folder ? g_path_get_dirname(file->name)
                                                            : g_strdup_printf("%u", file->index);
    return g_strdup_printf("%s %u %s\n%s", file->format->name, launch->sm, scope, launch->name);
}

static struct bc_traced_kernel *new_kernel(struct bc_trace_file *file,
                                           const struct bc_traced_launch *launch)
{
    struct bc_job *job = file->traces->job;
    struct bc_traced_kernel *kernel = g_new0(struct bc_traced_kernel, 1);
    kernel->name = name_of(file, launch);
    if (launch->name && strcmp(launch->name, kernel->name) != 0)
        kernel->mangled = g_strdup(launch->name);
    kernel->about = (struct bc_kernel){.id = {.name = kernel->name, .mangled = kernel->mangled},
                                       .basis = BC_TRACE,
                                       .sm = bc_arch_for_sm(launch->sm) ? launch->sm : 0,
                                       .lanes = file->format->lanes,
                                       .launch = launch->shape};
    bc_notes_init(&kernel->about.notes);
    kernel->time = UINT64_MAX;
    kernel->provisional = launch->provisional;
    kernel->wanted = launch->provisional || bc_job_wants(job, kernel->name, kernel->mangled);
    kernel->runs = bc_job_runs(job, &kernel->about);
    kernel->sums = bc_sums_new(kernel, kernel->runs);
    g_ptr_array_add(file->traces->kernels, kernel);
    return kernel;
}

static void add_launch(struct bc_traced_kernel *kernel, const struct bc_trace_file *file,
                       const struct bc_traced_launch *launch)
{
    struct bc_kernel *about = &kernel->about;
    const struct bc_launch *shape = &launch->shape;
    kernel->launches += launch->name != NULL;
    kernel->grids_differ |= memcmp(about->launch.grid, shape->grid, sizeof shape->grid) != 0;
    kernel->blocks_differ |= memcmp(about->launch.block, shape->block, sizeof shape->block) != 0;
    about->shared_bytes = MAX(about->shared_bytes, launch->shared_bytes);
    if (launch->registers <= MAX_REGISTERS)
        about->registers = MAX(about->registers, launch->registers);
    if (bc_trace_time(file, launch->offset) < kernel->time) {
        kernel->time = bc_trace_time(file, launch->offset);
        kernel->file = file;
        kernel->id = launch->id;
        kernel->has_id = launch->has_id;
    }
}

struct bc_traced_kernel *bc_traces_launch(struct bc_trace_file *file,
                                          const struct bc_traced_launch *launch)
{
    struct bc_traces *traces = file->traces;
    g_autofree char *key = key_of(file, launch);
    BC_HOLD_TO_END_OF_SCOPE(&traces->lock);
    struct bc_traced_kernel *kernel = g_hash_table_lookup(traces->kernel_at, key);
    if (!kernel) {
        kernel = new_kernel(file, launch);
        g_hash_table_insert(traces->kernel_at, g_steal_pointer(&key), kernel);
    }
    add_launch(kernel, file, launch);
    g_hash_table_add(file->kernels, kernel);
    return kernel;
}

void bc_traced_kernel_free(gpointer data)
{
    struct bc_traced_kernel *kernel = data;
    bc_notes_clear(&kernel->about.notes);
    g_clear_pointer(&kernel->runs, g_array_unref);
    bc_sums_free(kernel->sums);
    g_free(kernel->name);
    g_free(kernel->mangled);
    g_free(kernel);
}

static gint by_time(gconstpointer a, gconstpointer b)
{
    const uint64_t left = (*(struct bc_traced_kernel *const *)a)->time;
    const uint64_t right = (*(struct bc_traced_kernel *const *)b)->time;
    return (left > right) - (left < right);
}

/* Instructions are in the order of their names, before the report sorts them by pc. */
static gint by_appearance(gconstpointer left, gconstpointer right)
{
    const struct bc_traced_site *a = left;
    const struct bc_traced_site *b = right;
    if (a->is_instruction)
        return bc_compare_instructions(a->name, a->kind.space, b->name, b->kind.space);
    /* The two sides of a copy appear together, and the shared one comes first. */
    return a->first != b->first ? BC_COMPARE(a->first, b->first)
                                : BC_COMPARE(b->kind.space, a->kind.space);
}

/* The run takes the tally, with its sites in the order of those of the sums. */
static void hand_tally(const struct bc_sums *sums, struct bc_tally *tally, struct bc_run *run)
{
    g_autofree uint32_t *place = g_new(uint32_t, sums->sites->len);
    for (guint k = 0; k < sums->sites->len; k++)
        place[g_array_index(sums->sites, struct bc_traced_site, k).index] = k;
    bc_tally_reorder(tally, place);
    bc_tally_free(run->tally);
    run->tally = tally;
    run->outcome.issued = sums->issued[bc_lowest(tally->target.lanes)];
    run->outcome.lanes_issued = sums->lanes_issued;
}

static void fill_runs(struct bc_traced_kernel *kernel, bool is_shard)
{
    struct bc_sums *sums = kernel->sums;
    /* The results are built next, and may take the memory. */
    g_hash_table_remove_all(sums->memo);
    g_hash_table_remove_all(sums->site_at);
    g_hash_table_remove_all(sums->instructions);
    g_array_sort(sums->sites, by_appearance);
    BC_EACH (struct bc_run, run, kernel->runs) {
        run->outcome.issued_unsure = sums->lacks_masks || run->refused;
        if (run->refused)
            continue;
        hand_tally(sums, g_ptr_array_steal_index(sums->tallies, 0), run);
        /* A byte offset would tell apart files that differ only in their line ends. */
        for (uint32_t site = 0; !is_shard && site < sums->sites->len; site++)
            bc_tallied_at(run->tally, site)->sums.worst_at.time = 0;
    }
    g_array_unref(sums->sites);
    sums->sites = BC_ARRAY_OF(struct bc_traced_site);
}

static void warn(struct bc_traced_kernel *kernel, enum bc_diagnostic_code code,
                 struct bc_place place, uint64_t count, const char *message)
{
    bc_diagnose(&kernel->about.notes, code, place, "%s", message)->count = count;
}

static void describe_gaps(struct bc_traced_kernel *kernel)
{
#define GAP_ROW(name, code, loses_requests, message) {code, message, loses_requests},
    static const struct {
        enum bc_diagnostic_code code;
        const char *message;
        bool loses_requests;
    } gaps[] = {BC_GAPS(GAP_ROW)};
    for (size_t gap = 0; gap < BC_GAP_COUNT; gap++) {
        if (!kernel->sums->gaps[gap])
            continue;
        warn(kernel, gaps[gap].code, (struct bc_place){0}, kernel->sums->gaps[gap],
             gaps[gap].message);
        kernel->about.incomplete |= gaps[gap].loses_requests;
    }
}

static void describe_skipped(gpointer key G_GNUC_UNUSED, gpointer value, gpointer notes)
{
    const struct bc_traced_op *instruction = value;
    const struct bc_instruction_id *id = &instruction->id;
    bc_omit(notes,
            (struct bc_omission){.name = id->opcode,
                                 .reason = instruction->why_skipped,
                                 .place = {.line = id->line, .has_pc = id->has_pc, .pc = id->pc},
                                 .count = instruction->skipped});
}

static void describe(struct bc_traced_kernel *kernel, const struct bc_read_options *options)
{
    struct bc_kernel *about = &kernel->about;
    const struct bc_trace_format *format = kernel->file->format;
    about->id.input = options->split_launches ? kernel->file->name : kernel->file->operand;
    about->id.launch = bc_count_if(kernel->id, options->split_launches && kernel->has_id);
    about->id.launches = about->id.launch.known ? 0 : kernel->launches;
    if (kernel->grids_differ)
        memset(about->launch.grid, 0, sizeof about->launch.grid);
    if (kernel->blocks_differ)
        memset(about->launch.block, 0, sizeof about->launch.block);
    if (format->lanes && !about->sm && !options->archs->len)
        bc_assume(&about->notes,
                  "the architecture is sm_90, as the trace does not say; see --arch");
    if (format->names_kernels_anywhere && !kernel->launches && !options->split_launches)
        bc_assume(&about->notes,
                  "the records that no readable LAUNCH line names are of one kernel");
    if (kernel->sums->lacks_masks)
        bc_assume(&about->notes,
                  "the trace has no masks: a lane with global address 0 is inactive");
    describe_gaps(kernel);
    g_hash_table_foreach(kernel->sums->instructions, describe_skipped, &about->notes);
}

static void note_damage(const struct bc_trace_file *file, struct bc_traced_kernel *kernel)
{
    struct bc_place place = {.file = file->name};
    kernel->sums->gaps[BC_GAP_TORN] += file->torn;
    kernel->about.incomplete |= file->damage.count || file->no_addresses;
    if (file->no_addresses)
        warn(kernel, BC_CODE_NO_ADDRESSES, place, 1,
             "the trace has no memory records; it was made without address tracing");
    if (!file->damage.count)
        return;
    g_autofree char *message =
        g_strconcat("what is damaged is left out; first: ", file->damage.first->message, NULL);
    place.line = file->damage.first->line;
    warn(kernel, BC_CODE_DAMAGED, place, file->damage.count, message);
}

/* A file too damaged to name its kernel may be a launch of any. */
static void note_damage_in_kernels(const struct bc_trace_file *file)
{
    if (!file->damage.count && !file->torn && !file->no_addresses)
        return;
    GHashTableIter iterator;
    gpointer named = NULL;
    g_hash_table_iter_init(&iterator, file->kernels);
    while (g_hash_table_iter_next(&iterator, &named, NULL))
        note_damage(file, named);
    if (!g_hash_table_size(file->kernels))
        BC_EACH_POINTER (struct bc_traced_kernel, kernel, file->traces->kernels)
            note_damage(file, kernel);
}

/* Every kernel would list every unreadable file, so beyond some they are only counted. */
static void note_all_damage(struct bc_traces *traces)
{
    uint32_t listed = 0;
    uint64_t unlisted = 0;
    BC_EACH_POINTER (const struct bc_trace_file, file, traces->files) {
        if (file->is_unreadable && listed++ >= MAX_UNREADABLE_LISTED)
            unlisted += file->damage.count;
        else
            note_damage_in_kernels(file);
    }
    if (!unlisted)
        return;
    BC_EACH_POINTER (struct bc_traced_kernel, kernel, traces->kernels) {
        kernel->about.incomplete = true;
        warn(kernel, BC_CODE_DAMAGED, (struct bc_place){0}, unlisted,
             "more files cannot be read at all, and are left out");
    }
}

bool bc_traces_report(struct bc_traces *traces, struct bankcheck_error *error)
{
    const struct bc_read_options *options = traces->job->options;
    g_ptr_array_sort(traces->kernels, by_time);
    note_all_damage(traces);
    for (guint i = 0; i < traces->kernels->len; i++) {
        struct bc_traced_kernel *kernel = traces->kernels->pdata[i];
        if (!kernel->wanted || kernel->provisional)
            continue;
        if (kernel->sums->sites->len > BC_MAX_SITES)
            return bc_fail_at(error, BANKCHECK_LIMIT, (struct bc_place){.file = kernel->file->name},
                              BC_TOO_MANY_SITES);
        describe(kernel, options);
        fill_runs(kernel, options->engine.shards != 0);
        if (!traces->job->sink->take_runs(traces->job->sink, &kernel->about, kernel->runs, error))
            return false;
        g_clear_pointer(&kernel->runs, g_array_unref);
        g_clear_pointer(&kernel->sums, bc_sums_free);
    }
    return true;
}

void bc_traces_list(struct bc_traces *traces)
{
    g_ptr_array_sort(traces->kernels, by_time);
    for (guint i = 0; i < traces->kernels->len; i++) {
        struct bc_traced_kernel *kernel = traces->kernels->pdata[i];
        if (!kernel->wanted || kernel->provisional)
            continue;
        describe(kernel, traces->job->options);
        const struct bc_listed_kernel listed = {.id = kernel->about.id, .sm = kernel->about.sm};
        traces->job->sink->take_listed(traces->job->sink, &listed);
    }
}
