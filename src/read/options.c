#include "read/options.h"

#include "base/array.h"

#include <string.h>

#define DEFAULT_BUDGET UINT64_C(2000000000)

void bc_read_options_init(struct bc_read_options *options)
{
    *options = (struct bc_read_options){
        .archs = BC_ARRAY_OF(struct bc_arch),
        .include_dirs = g_ptr_array_new_with_free_func(g_free),
        .pre_includes = g_ptr_array_new_with_free_func(g_free),
        .kernels = g_ptr_array_new_with_free_func(g_free),
        .compile_flags = g_ptr_array_new_with_free_func(g_free),
        .engine = {.threads = g_get_num_processors(), .budget = DEFAULT_BUDGET},
    };
}

static GPtrArray *copy_strings(const GPtrArray *strings)
{
    GPtrArray *copy = g_ptr_array_new_with_free_func(g_free);
    BC_EACH_POINTER (const char, text, strings)
        g_ptr_array_add(copy, g_strdup(text));
    return copy;
}

static struct bc_dict copy_dict(const struct bc_dict *dict)
{
    struct bc_dict copy = {0};
    bc_dict_set_all(&copy, dict);
    return copy;
}

void bc_read_options_copy(struct bc_read_options *copy, const struct bc_read_options *options)
{
    *copy = *options;
    copy->archs = g_array_copy(options->archs);
    copy->args = copy_dict(&options->args);
    copy->data = copy_dict(&options->data);
    copy->defines = copy_dict(&options->defines);
    copy->include_dirs = copy_strings(options->include_dirs);
    copy->pre_includes = copy_strings(options->pre_includes);
    copy->kernels = copy_strings(options->kernels);
    copy->compile_flags = copy_strings(options->compile_flags);
    copy->input_kind = g_strdup(options->input_kind);
}

void bc_read_options_clear(struct bc_read_options *options)
{
    g_array_unref(options->archs);
    bc_dict_clear(&options->args);
    bc_dict_clear(&options->data);
    bc_dict_clear(&options->defines);
    g_ptr_array_unref(options->include_dirs);
    g_ptr_array_unref(options->pre_includes);
    g_ptr_array_unref(options->kernels);
    g_ptr_array_unref(options->compile_flags);
    g_free(options->input_kind);
}

void bc_note_target_suffix(struct bc_read_options *options, uint32_t sm, const char *name)
{
    const size_t length = strlen(name);
    if (!sm || sm >= BC_SM_LIMIT || length < 2 || !g_ascii_isdigit(name[length - 2]))
        return;
    const char suffix = g_ascii_tolower(name[length - 1]);
    if (suffix == 'a' || (suffix == 'f' && !options->suffixes[sm]))
        options->suffixes[sm] = suffix;
}

const char *bc_target_suffix(const struct bc_read_options *options, uint32_t sm)
{
    if (sm >= BC_SM_LIMIT || !options->suffixes[sm])
        return "";
    return options->suffixes[sm] == 'a' ? "a" : "f";
}
