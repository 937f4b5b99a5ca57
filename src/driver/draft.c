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

bool bc_draft_write(struct bc_draft *draft, const char *name, const char *text,
                    struct bankcheck_error *error)
{
    g_autofree char *path = path_in_draft(draft, name);
    g_autoptr(GError) failure = NULL;
    if (!bc_dict_get(&draft->names, path)) {
        make_folder_of(draft, path);
        g_ptr_array_add(draft->made, g_strdup(path));
        bc_dict_set(&draft->names, path, name);
    }
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    &failure) ||
           bc_fail(error, BANKCHECK_SYSTEM, "%s", failure->message);
}

const char *bc_draft_text(const struct bc_draft *draft, const char *name)
{
    return bc_dict_get(&draft->analysis->collector->report->patched, name);
}

static bool keep_original(const struct bc_analysis *analysis, const char *name,
                          struct bankcheck_error *error)
{
    struct bankcheck_report *report = analysis->collector->report;
    if (bc_dict_get(&report->unpatched, name))
        return true;
    const bool is_input = !strcmp(name, analysis->input->name);
    g_autoptr(GBytes) header = is_input ? NULL : bc_read_file(name, MAX_TEXT_BYTES, error);
    GBytes *bytes = is_input ? bc_input_bytes(analysis->input, MAX_TEXT_BYTES, error) : header;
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
    return keep_original(draft->analysis, name, error) &&
           bc_draft_write(draft, name, bc_draft_text(draft, name), error);
}

bool bc_draft_init(struct bc_draft *draft, const struct bc_analysis *analysis,
                   struct bankcheck_error *error)
{
    g_autoptr(GError) failure = NULL;
    bc_prepare_temporary_files();
    *draft = (struct bc_draft){.analysis = analysis,
                               .root = g_dir_make_tmp("bankcheck-XXXXXX", &failure),
                               .made = g_ptr_array_new_with_free_func(g_free)};
    if (!draft->root)
        return bc_fail(error, BANKCHECK_SYSTEM, "%s", failure->message);
    if (!copy_file(draft, analysis->input->name, error))
        return false;
    BC_EACH_ENTRY (source, &analysis->collector->report->sources)
        if (g_file_test(source->name, G_FILE_TEST_IS_REGULAR) &&
            !copy_file(draft, source->name, error))
            return false;
    return true;
}

void bc_draft_clear(struct bc_draft *draft)
{
    for (guint i = draft->made->len; i-- > 0;)
        (void)g_remove(draft->made->pdata[i]);
    if (draft->root)
        (void)g_rmdir(draft->root);
    g_ptr_array_unref(draft->made);
    bc_dict_clear(&draft->names);
    g_free(draft->root);
}

struct bankcheck_options *bc_draft_options(const struct bc_draft *draft, const char *kernel)
{
    struct bankcheck_options *options = bc_options_copy(draft->analysis->options);
    GPtrArray *folders = options->read.include_dirs;
    options->fix = options->patch = options->read.keeps_patterns = false;
    options->read.no_compile = true;
    g_ptr_array_set_size(options->read.kernels, 0);
    g_ptr_array_add(options->read.kernels, g_strdup(kernel));

    /* A compiler may read headers that the source reader did not, so the real folders come last. */
    const guint given = folders->len;
    for (guint i = given; i-- > 0;)
        g_ptr_array_insert(folders, 0, path_in_draft(draft, folders->pdata[given - 1]));
    BC_EACH_ENTRY (copy, &draft->names) {
        g_autofree char *folder = g_path_get_dirname(copy->text);
        if (!g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
            g_ptr_array_add(folders, g_steal_pointer(&folder));
    }
    return options;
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
    struct bc_input input;
    char *path;
};

static bool start_reading(struct reading *reading, const struct bc_draft *draft,
                          const struct bankcheck_options *options, struct bankcheck_error *error)
{
    *reading = (struct reading){.report = bc_report_new(),
                                .path = path_in_draft(draft, draft->analysis->input->name)};
    reading->collector = (struct bc_collector){.report = reading->report, .keeps_results = true};
    bc_analysis_init(&reading->analysis, options, &reading->collector);
    reading->analysis.input = &reading->input;
    return bc_input_open(&reading->input, reading->path, error) &&
           (reading->analysis.reader = bc_reader_for(&reading->input, &options->read, error));
}

static void end_reading(struct reading *reading, const struct bc_draft *draft, bool failed,
                        struct bankcheck_error *error)
{
    g_autofree char *name = failed && *error->file ? g_strdup(own_name(draft, error->file)) : NULL;
    if (name)
        g_strlcpy(error->file, name, sizeof error->file);
    bc_job_clear(&reading->analysis.job);
    bc_input_clear(&reading->input);
    bankcheck_report_free(reading->report);
    g_free(reading->path);
}

struct bankcheck_report *bc_draft_analyse(const struct bc_draft *draft,
                                          const struct bankcheck_options *options,
                                          struct bankcheck_error *error)
{
    struct reading reading;
    const bool done =
        start_reading(&reading, draft, options, error) &&
        reading.analysis.reader->analyse(&reading.analysis.job, &reading.input, error);
    struct bankcheck_report *report = done ? g_steal_pointer(&reading.report) : NULL;
    end_reading(&reading, draft, !done, error);
    return report;
}

char *bc_draft_rewrite(const struct bc_draft *draft, const char *kernel,
                       const struct bc_rewrite *rewrite, struct bankcheck_error *error)
{
    g_autoptr(bc_options) options = bc_draft_options(draft, kernel);
    struct reading reading;
    char *text = start_reading(&reading, draft, options, error)
                     ? draft->analysis->reader->rewrite(&reading.analysis.job, &reading.input,
                                                        kernel, rewrite, error)
                     : NULL;
    g_autofree char *name = text ? g_strdup(own_name(draft, rewrite->file->str)) : NULL;
    if (name)
        g_string_assign(rewrite->file, name);
    end_reading(&reading, draft, !text, error);
    return text;
}
