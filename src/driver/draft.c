#include "driver/draft.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/file.h"
#include "base/temporary.h"

enum { MAX_TEXT_BYTES = 1 << 26 };

/* Copies lie at their absolute paths under the root, so that relative includes still meet. */
static char *path_in_draft(const struct bc_draft *draft, const char *name)
{
    g_autofree char *absolute = g_canonicalize_filename(name, NULL);
    return g_build_filename(draft->root, absolute, NULL);
}

static void make_folder_of(struct bc_draft *draft, const char *path)
{
    char *folder = g_path_get_dirname(path);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_free(folder);
        return;
    }
    make_folder_of(draft, folder);
    (void)g_mkdir(folder, 0700);
    g_ptr_array_add(draft->made, folder);
}

static void close_inputs(struct bc_draft *draft)
{
    if (draft->source.name)
        bc_input_clear(&draft->source);
    if (draft->compiled.name)
        bc_input_clear(&draft->compiled);
}

static bool write_copy(struct bc_draft *draft, const char *name, const char *text,
                       struct bankcheck_error *error)
{
    if (!g_strcmp0(bc_dict_get(&draft->written, name), text))
        return true;
    g_autofree char *path = path_in_draft(draft, name);
    g_autoptr(GError) failure = NULL;
    close_inputs(draft);
    bc_dict_set(&draft->written, name, text);
    if (!bc_dict_get(&draft->names, path)) {
        make_folder_of(draft, path);
        g_ptr_array_add(draft->made, g_strdup(path));
        bc_dict_set(&draft->names, path, name);
    }
    /* A safer way to replace it would wait for the disk, and this one does not truncate. */
    (void)g_unlink(path);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &failure) ||
           bc_fail(error, BANKCHECK_SYSTEM, "%s", failure->message);
}

static struct bc_dict *accepted_texts(const struct bc_draft *draft)
{
    return &draft->job->collector->report->patched;
}

static GArray *edits_of_file(const GPtrArray *changes, const char *name)
{
    GArray *edits = bc_edits_new();
    BC_EACH_POINTER (const struct bc_changes, change, changes)
        if (!strcmp(change->file, name))
            BC_EACH (const struct bc_edit, edit, change->edits)
                bc_add_edit(edits, edit->from, edit->to, edit->text);
    return edits;
}

bool bc_draft_show(struct bc_draft *draft, const GPtrArray *changes, struct bankcheck_error *error)
{
    BC_EACH_ENTRY (copy, &draft->names) {
        g_autoptr(GArray) edits = edits_of_file(changes, copy->text);
        g_autofree char *text =
            bc_apply_edits(bc_dict_get(accepted_texts(draft), copy->text), edits);
        if (!write_copy(draft, copy->text, text, error))
            return false;
    }
    return true;
}

void bc_draft_accept(struct bc_draft *draft, const GPtrArray *changes)
{
    BC_EACH_ENTRY (copy, &draft->names) {
        const char *name = copy->text;
        g_autoptr(GArray) edits = edits_of_file(changes, name);
        if (!edits->len)
            continue;
        g_autofree char *text = bc_apply_edits(bc_dict_get(accepted_texts(draft), name), edits);
        bc_dict_set(accepted_texts(draft), name, text);
        GPtrArray *steps = g_hash_table_lookup(draft->history->edits, name);
        if (!steps) {
            steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
            g_hash_table_insert(draft->history->edits, g_strdup(name), steps);
        }
        g_ptr_array_add(steps, g_steal_pointer(&edits));
    }
}

static struct bc_history *history_of(struct bc_collector *collector)
{
    if (!collector->history) {
        collector->history = g_new0(struct bc_history, 1);
        collector->history->edits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                          (GDestroyNotify)g_ptr_array_unref);
    }
    return collector->history;
}

void bc_history_free(struct bc_history *history)
{
    g_hash_table_unref(history->edits);
    bc_dict_clear(&history->arrays);
    g_free(history);
}

static bool keep_original(const struct bc_patch_job *job, const char *name,
                          struct bankcheck_error *error)
{
    struct bankcheck_report *report = job->collector->report;
    if (bc_dict_get(&report->unpatched, name))
        return true;
    const bool is_input = !strcmp(name, job->input->name);
    g_autoptr(GBytes) header = is_input ? NULL : bc_read_file(name, MAX_TEXT_BYTES, error);
    GBytes *bytes = is_input ? bc_input_bytes(job->input, MAX_TEXT_BYTES, error) : header;
    if (!bytes)
        return false;
    g_autofree char *text =
        g_strndup(bc_or_empty(g_bytes_get_data(bytes, NULL)), g_bytes_get_size(bytes));
    bc_dict_set(&report->unpatched, name, text);
    bc_dict_set(&report->patched, name, text);
    return true;
}

static bool copy_file(struct bc_draft *draft, const char *name, struct bankcheck_error *error)
{
    return keep_original(draft->job, name, error) &&
           write_copy(draft, name, bc_dict_get(accepted_texts(draft), name), error);
}

/* A compiler may read headers that the source reader did not, so the real folders follow their
 * copies. Last come the real folders of the files, in place of which it searches the copies'. */
static GPtrArray *include_folders(const struct bc_draft *draft, const GPtrArray *given)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    BC_EACH_POINTER (const char, folder, given)
        g_ptr_array_add(folders, path_in_draft(draft, folder));
    BC_EACH_POINTER (const char, folder, given)
        g_ptr_array_add(folders, g_strdup(folder));
    BC_EACH_ENTRY (copy, &draft->names) {
        g_autofree char *folder = g_path_get_dirname(copy->text);
        if (!g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
            g_ptr_array_add(folders, g_steal_pointer(&folder));
    }
    return folders;
}

struct bankcheck_options *bc_draft_options(const struct bc_draft *draft,
                                           const struct bankcheck_options *given,
                                           const char *kernel)
{
    struct bankcheck_options *options = bc_options_copy(given);
    struct bc_read_options *read = &options->read;
    options->fix = options->patch = read->keeps_patterns = false;
    read->no_compile = read->reads_again = true;
    g_ptr_array_set_size(read->kernels, 0);
    g_ptr_array_add(read->kernels, g_strdup(kernel));
    g_ptr_array_unref(read->include_dirs);
    read->include_dirs = include_folders(draft, given->read.include_dirs);
    for (guint i = 0; i < read->pre_includes->len; i++) {
        char *name = read->pre_includes->pdata[i];
        if (!bc_dict_get(&draft->written, name))
            continue;
        read->pre_includes->pdata[i] = path_in_draft(draft, name);
        g_free(name);
    }
    return options;
}

bool bc_draft_init(struct bc_draft *draft, const struct bc_patch_job *job,
                   struct bankcheck_error *error)
{
    g_autoptr(GError) failure = NULL;
    bc_prepare_temporary_files();
    *draft = (struct bc_draft){.job = job,
                               .history = history_of(job->collector),
                               .root = g_dir_make_tmp("bankcheck-XXXXXX", &failure),
                               .made = g_ptr_array_new_with_free_func(g_free)};
    if (!draft->root)
        return bc_fail(error, BANKCHECK_SYSTEM, "%s", failure->message);
    if (!copy_file(draft, job->input->name, error))
        return false;
    BC_EACH_ENTRY (source, &job->sources)
        if (g_file_test(source->name, G_FILE_TEST_IS_REGULAR) &&
            !copy_file(draft, source->name, error))
            return false;
    draft->path = path_in_draft(draft, job->input->name);

    return true;
}

void bc_draft_clear(struct bc_draft *draft)
{
    close_inputs(draft);
    for (guint i = draft->made->len; i-- > 0;)
        (void)g_remove(draft->made->pdata[i]);
    if (draft->root)
        (void)g_rmdir(draft->root);
    g_ptr_array_unref(draft->made);
    bc_dict_clear(&draft->names);
    bc_dict_clear(&draft->written);
    g_free(draft->path);
    g_free(draft->root);
}

static const char *own_name(const struct bc_draft *draft, const char *path)
{
    g_autofree char *canonical = g_canonicalize_filename(path, NULL);
    const char *name = bc_dict_get(&draft->names, canonical);
    return name ? name : path;
}

/* A reader's job on the copy of the input. */
struct reading {
    struct bankcheck_report *report;
    struct bc_collector collector;
    struct bc_analysis analysis;
};

static bool start_reading(struct reading *reading, struct bc_draft *draft,
                          const struct bankcheck_options *options, struct bankcheck_error *error)
{
    struct bc_input *input = options->read.compile ? &draft->compiled : &draft->source;
    *reading = (struct reading){.report = bc_report_new()};
    reading->collector = (struct bc_collector){.report = reading->report, .keeps_results = true};
    bc_analysis_init(&reading->analysis, options, &reading->collector);
    reading->analysis.sink.note_source = NULL;
    reading->analysis.input = input;
    if (!input->name && !bc_input_open(input, draft->path, error)) {
        bc_input_clear(input);
        return false;
    }
    const struct bc_reader *of_source = draft->job->reader;
    const struct bc_reader *reader =
        options->read.compile ? bc_reader_for(input, &options->read, error) : of_source;
    if (options->read.compile && reader == of_source)
        return bc_fail(error, BANKCHECK_INPUT, "no compiler takes it");
    reading->analysis.reader = reader;
    return reader != NULL;
}

static void end_reading(struct reading *reading, const struct bc_draft *draft, bool failed,
                        struct bankcheck_error *error)
{
    g_autofree char *name = failed && *error->file ? g_strdup(own_name(draft, error->file)) : NULL;
    if (name)
        g_strlcpy(error->file, name, sizeof error->file);
    bc_job_clear(&reading->analysis.job);

    bankcheck_report_free(reading->report);
}

struct bankcheck_report *bc_draft_analyse(struct bc_draft *draft,
                                          const struct bankcheck_options *options,
                                          struct bankcheck_error *error)
{
    struct reading reading;
    const bool done =
        start_reading(&reading, draft, options, error) &&
        reading.analysis.reader->analyse(&reading.analysis.job, reading.analysis.input, error);
    struct bankcheck_report *report = done ? g_steal_pointer(&reading.report) : NULL;
    end_reading(&reading, draft, !done, error);
    return report;
}

bool bc_draft_rewrite(struct bc_draft *draft, const struct bankcheck_options *given,
                      const char *kernel, const char *route, struct bc_rewrite rewrite,
                      struct bc_changes *changes, struct bankcheck_error *error)
{
    struct bc_array *array = &rewrite.array;
    const GPtrArray *steps =
        g_hash_table_lookup(draft->history->edits, bc_or_empty(array->declared_in));
    for (guint i = 0; steps && i < steps->len; i++)
        array->declared_at = bc_offset_after(steps->pdata[i], array->declared_at);

    /* A patch must hold for any data. */
    g_autoptr(bc_options) options = bc_draft_options(draft, given, kernel);
    bc_dict_clear(&options->read.data);
    options->read.route = route;
    struct reading reading;
    const bool done = start_reading(&reading, draft, options, error) &&
                      draft->job->reader->rewrite(&reading.analysis.job, &draft->source, kernel,
                                                  &rewrite, changes, error);
    end_reading(&reading, draft, !done, error);
    if (!done)
        return false;
    g_autofree char *path = changes->file;
    changes->file = g_strdup(own_name(draft, path));
    if (strcmp(changes->file, path) != 0)
        return true;
    bc_changes_clear(changes);
    return bc_fail(error, BANKCHECK_INPUT, "%s cannot be edited", path);
}
