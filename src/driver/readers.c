/* The table of readers, and which one takes an input. */
#include <string.h>

#include "driver/driver.h"

/* Asked in this order: descriptions have no signature, so they take what is left. */
static const struct bc_reader *const readers[] = {&bc_recording_reader, &bc_amd_reader,
                                                  &bc_binary_reader, &bc_trace_reader,
                                                  &bc_description_reader};

static const struct bc_reader *reader_of_kind(const char *kind, struct bankcheck_error *error)
{
    struct bc_speller speller = {.word = kind};
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        for (const char *const *name = readers[i]->kinds; *name; name++) {
            if (!strcmp(kind, *name))
                return readers[i];
            bc_speller_offer(&speller, *name);
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", *name);
        }
    }
    bc_fail(error, BANKCHECK_USAGE, "unknown input kind '%s' (%s)%s", kind, known->str,
            bc_speller_hint(&speller));
    return NULL;
}

static bool is_asked_for(const struct bc_reader *reader, const struct bc_read_options *options)
{
    BC_EACH (const struct bc_arch, arch, options->archs)
        if (bc_has(reader->vendors, arch->vendor))
            return true;
    return reader->vendors && !options->archs->len;
}

static bool finds_wanted_code(const struct bc_reader *reader, const struct bc_input *folder,
                              const struct bc_read_options *options)
{
    return is_asked_for(reader, options) && reader->recognises(folder, options);
}

const struct bc_reader *bc_next_reader_for(const struct bc_input *input,
                                           const struct bc_read_options *options,
                                           const struct bc_reader *reader)
{
    if (!input->is_folder || options->input_kind || reader->owns_folders)
        return NULL;
    bool is_later = false;
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        if (is_later && finds_wanted_code(readers[i], input, options))
            return readers[i];
        is_later |= readers[i] == reader;
    }
    return NULL;
}

const struct bc_reader *bc_reader_for(struct bc_input *input, const struct bc_read_options *options,
                                      struct bankcheck_error *error)
{
    const struct bc_place place = {.file = input->name};
    if (!input->is_folder && !g_bytes_get_size(input->head)) {
        bc_fail_at(error, BANKCHECK_INPUT, place, "the input is empty");
        return NULL;
    }
    if (options->input_kind)
        return reader_of_kind(options->input_kind, error);
    for (size_t i = 0; input->is_folder && i < G_N_ELEMENTS(readers); i++)
        if (readers[i]->owns_folders && readers[i]->recognises(input, options))
            return readers[i];
    for (size_t i = 0; input->is_folder && i < G_N_ELEMENTS(readers); i++)
        if (finds_wanted_code(readers[i], input, options))
            return readers[i];

    /* A launch file or a sweep asks again and again. */
    const bool is_kept = !input->is_folder && !options->compile;
    const struct bc_reader *reader = is_kept ? input->reader : NULL;
    for (size_t i = 0; !reader && i < G_N_ELEMENTS(readers); i++)
        reader = readers[i]->recognises(input, options) ? readers[i] : NULL;
    if (is_kept)
        input->reader = reader;
    if (reader)
        return reader;
    bc_fail_at(error, BANKCHECK_INPUT, place,
               input->is_folder ? "the folder holds no traces and no Triton cache"
                                : "this is no description, trace or binary that bankcheck knows");
    return NULL;
}
