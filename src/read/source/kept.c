#include "read/source/kept.h"

enum { LEAST_USES = 256 };

static void free_kept(gpointer data)
{
    struct kept *kept = data;
    spec_context_clear(&kept->context);
    g_free(kept->settings);
    g_free(kept);
}

static void append_texts(GString *out, const GPtrArray *texts)
{
    BC_EACH_POINTER (const char, text, texts)
        g_string_append_printf(out, "%zu:%s", strlen(text), text);
    g_string_append_c(out, ';');
}

static char *settings_of(const struct bc_job *job)
{
    const struct bc_read_options *options = job->options;
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%u ", options->lanes);
    BC_EACH (const struct bc_arch, arch, options->archs)
        g_string_append_printf(out, "%s%s,", arch->name, bc_target_suffix(options, arch->sm));
    BC_EACH_ENTRY (define, &options->defines)
        g_string_append_printf(out, " %s=%zu:%s", define->name, strlen(define->text), define->text);
    BC_EACH_ENTRY (swept, &job->swept)
        g_string_append_printf(out, " %s;", swept->name);
    append_texts(out, options->include_dirs);
    append_texts(out, options->pre_includes);
    return g_string_free(out, FALSE);
}

struct kept *spec_take_kept(struct bc_job *job, struct bc_input *input,
                            struct bankcheck_error *error)
{
    g_autofree char *settings =
        job->options->reads_again || job->swept.count ? settings_of(job) : NULL;
    /* It is taken out, since a compiler's reader may want the input's cache meanwhile. */
    struct kept *kept = input->free_cache == free_kept ? g_steal_pointer(&input->cache) : NULL;
    if (kept)
        input->free_cache = NULL;
    if (kept && !g_strcmp0(kept->settings, settings)) {
        kept->context.job = job;
        kept->context.error = error;
        kept->context.searched_for_hints = 0;
        kept->context.host_findings = NULL; /* they follow from the job's arguments */
        return kept;
    }
    if (kept)
        free_kept(kept);
    kept = g_new0(struct kept, 1);
    kept->settings = g_steal_pointer(&settings);
    spec_context_init(&kept->context, job, error);
    return kept;
}

/* Each use leaves a little in the arena, so it is started afresh now and then. */
static bool is_worth_keeping(const struct kept *kept)
{
    const struct unit *first = kept->units ? kept->units->pdata[0] : NULL;
    return first && kept->settings && !kept->context.has_swept_macro &&
           kept->uses < MAX(LEAST_USES, first->kernels);
}

void spec_return_kept(struct kept *kept, struct bc_input *input)
{
    kept->uses++;
    if (input->cache || !is_worth_keeping(kept)) {
        free_kept(kept);
        return;
    }
    input->cache = kept;
    input->free_cache = free_kept;
}
