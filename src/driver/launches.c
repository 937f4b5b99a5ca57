/* --launches: a JSON array with the options for each kernel of a project. */
#include <string.h>

#include "driver/driver.h"

struct launches {
    const struct bankcheck_options *options;
    struct bc_input *given;
    size_t given_count;
    GHashTable *opened; /* path: struct bc_input, so that entries share what was read */
    char *folder;
    struct bc_collector *collector;
};

/* A number, a string, or a list of them joined by commas. */
static char *value_text(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (!json_is_array(value)) {
        char text[64] = {0};
        json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY);
        return g_strdup(text);
    }
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *item = value_text(json_array_get(value, i));
        g_string_append_printf(list, "%s%s", i ? "," : "", item);
    }
    return g_string_free(list, FALSE);
}

/* Paths in the file are relative to it. */
static char *resolve(const struct launches *launches, const char *path)
{
    if (g_path_is_absolute(path) || !strcmp(launches->folder, "."))
        return g_strdup(path);
    return g_build_filename(launches->folder, path, NULL);
}

static bool set_members(const struct launches *launches, struct bankcheck_options *options,
                        const char *option, json_t *members, struct bankcheck_error *error)
{
    if (!json_is_object(members))
        return bc_fail(error, BANKCHECK_INPUT,
                       "args, defines and data are objects of names and values");
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach (members, name, value) {
        /* Tools write null for what they lack, and as C it would be 0. */
        if (json_is_null(value))
            continue;
        g_autofree char *text = value_text(value);
        g_autofree char *path = strcmp(option, "data") ? NULL : resolve(launches, text);
        g_autofree char *assignment = g_strconcat(name, "=", path ? path : text, NULL);
        if (!bankcheck_options_set(options, option, assignment, error))
            return false;
    }
    return true;
}

static bool set_key(const struct launches *launches, struct bankcheck_options *options,
                    const char *key, json_t *value, struct bankcheck_error *error)
{
    static const struct {
        const char *key, *option;
        bool has_members;
    } keys[] = {
        {"input", NULL, false},    {"kernel", "kernel", false}, {"grid", "grid", false},
        {"block", "block", false}, {"shared", "shared", false}, {"registers", "registers", false},
        {"allow", "allow", false}, {"args", "arg", true},       {"defines", "define", true},
        {"data", "data", true},
    };
    struct bc_speller speller = {.word = key};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        bc_speller_offer(&speller, keys[i].key);
        if (strcmp(key, keys[i].key) != 0)
            continue;
        if (keys[i].has_members)
            return set_members(launches, options, keys[i].option, value, error);
        g_autofree char *text = value_text(value);
        return !keys[i].option || (json_is_array(value) && !*text) ||
               bankcheck_options_set(options, keys[i].option, text, error);
    }
    return bc_fail(error, BANKCHECK_INPUT, "unknown key '%s'%s", key, bc_speller_hint(&speller));
}

static void free_input(gpointer input)
{
    bc_input_clear(input);
    g_free(input);
}

static struct bc_input *input_named(struct launches *launches, const char *name,
                                    struct bankcheck_error *error)
{
    for (size_t i = 0; i < launches->given_count; i++)
        if (!strcmp(launches->given[i].name, name))
            return &launches->given[i];
    char *path = resolve(launches, name);
    struct bc_input *input = g_hash_table_lookup(launches->opened, path);
    if (input) {
        g_free(path);
        return input;
    }
    bc_dict_set(&launches->collector->report->files, path, "");
    input = g_new0(struct bc_input, 1);
    g_hash_table_insert(launches->opened, path, input);
    return bc_input_open(input, path, error) ? input : NULL;
}

static bool analyse_entry(struct launches *launches, json_t *entry, struct bankcheck_error *error)
{
    g_autoptr(bc_options) options = bc_options_copy(launches->options);
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_is_object(entry))
        return bc_fail(error, BANKCHECK_INPUT, "it is no object");
    if (json_object_get(entry, "kernel"))
        g_ptr_array_set_size(options->read.kernels, 0);
    json_object_foreach (entry, key, value)
        if (!set_key(launches, options, key, value, error))
            return false;
    if (json_object_get(entry, "input")) {
        struct bc_input *input = input_named(launches, bc_json_string(entry, "input"), error);
        return input && bc_analyse_sweep(options, input, 1, launches->collector, error);
    }
    if (!launches->given_count)
        return bc_fail(error, BANKCHECK_USAGE,
                       "it names no input, and none is on the command line");
    return bc_analyse_sweep(options, launches->given, launches->given_count, launches->collector,
                            error);
}

static bool analyse_entries(struct launches *launches, const json_t *entries,
                            struct bankcheck_error *error)
{
    const struct bc_place place = {.file = launches->options->launches};
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!analyse_entry(launches, json_array_get(entries, i), error))
            return !error->file[0] &&
                   bc_fail_at(error, error->status, place, "entry %zu: %s", i + 1, error->message);
    return true;
}

bool bc_analyse_launches(const struct bankcheck_options *options, struct bc_input *inputs,
                         size_t count, struct bc_collector *collector,
                         struct bankcheck_error *error)
{
    const struct bc_place place = {.file = options->launches};
    g_autoptr(json_t) entries = bc_read_json(options->launches, error);
    if (!entries)
        return false;
    if (!json_array_size(entries))
        return bc_fail_at(error, BANKCHECK_INPUT, place,
                          "expected an array with an object for each launch");
    g_autoptr(GHashTable) opened =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_input);
    g_autofree char *folder = g_path_get_dirname(options->launches);
    struct launches launches = {options, inputs, count, opened, folder, collector};
    collector->patches_at_end = true;
    return bc_patch_held(collector, analyse_entries(&launches, entries, error), error);
}
