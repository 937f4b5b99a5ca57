/* What the options say about a kernel's name and parameters. */
#include <string.h>

#include "base/file.h"
#include "read/reader.h"

enum { MAX_DATA_BYTES = 1 << 30 };

void bc_job_clear(struct bc_job *job)
{
    bc_dict_clear(&job->swept);
    bc_dict_clear(&job->used);
    bc_dict_clear(&job->seen);
    bc_dict_clear(&job->kernel_names);
    bc_dict_clear(&job->matched_patterns);
}

void bc_job_note_file(struct bc_job *job, const char *path)
{
    if (job->sink->note_file)
        job->sink->note_file(job->sink, path);
}

static bool matches(const char *pattern, const char *name)
{
    if (!name)
        return false;
    /* A plain name also matches "name(int)", "name[abi:v1](int)" and "void ns::name<8>(int)". */
    for (const char *at = name; *pattern && (at = strstr(at, pattern)); at++)
        if ((at == name || strchr(" :", at[-1])) && strchr("(<[", at[strlen(pattern)]) &&
            !memchr(name, '(', (size_t)(at - name)))
            return true;
    return bc_glob_matches(pattern, name);
}

bool bc_job_wants(struct bc_job *job, const char *name, const char *other_name)
{
    const GPtrArray *patterns = job->options->kernels;
    bool wanted = !patterns->len;
    BC_EACH_POINTER (const char, pattern, patterns) {
        if (!matches(pattern, name) && !matches(pattern, other_name))
            continue;
        bc_dict_set(&job->matched_patterns, pattern, "");
        wanted = true;
    }
    bc_dict_set(&job->kernel_names, name, "");
    return wanted;
}

static const char *look_up(struct bc_job *job, const struct bc_dict *table, const char *name,
                           int index)
{
    char position[16];
    g_snprintf(position, sizeof position, "%d", index);
    if (name)
        bc_dict_set(&job->seen, name, "");
    const char *key = name && bc_dict_get(table, name) ? name : position;
    const char *text = bc_dict_get(table, key);
    if (text)
        bc_dict_set(&job->used, key, "");
    return text;
}

const char *bc_job_swept(struct bc_job *job, const char *name)
{
    return job->swept.count ? look_up(job, &job->swept, name, -1) : NULL;
}

const char *bc_job_arg(struct bc_job *job, const char *name, int index)
{
    const char *given = look_up(job, &job->options->args, name, index);
    const char *swept = look_up(job, &job->swept, name, index);
    return swept ? swept : given;
}

/* The array in a NumPy file: a magic string, a version, the header's length, then the header. */
static GBytes *npy_payload(GBytes *file, const char *path, struct bc_element element,
                           struct bankcheck_error *error)
{
    const struct bc_place place = {.file = path};
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(file, &size);
    const size_t start = bytes[6] == 1 ? 10 : 12;
    uint32_t length = 0;
    memcpy(&length, bytes + 8, start - 8);
    length = GUINT32_FROM_LE(length);
    g_autofree char *header = g_strndup((const char *)bytes + start, MIN(length, size - start));
    const char *type = strstr(header, "'descr': '");
    if (length > size - start || !type || strlen(type) < 13 || !strchr("<|", type[10]) ||
        strstr(header, "'fortran_order': True")) {
        bc_fail_at(error, BANKCHECK_INPUT, place,
                   "this is no whole little-endian NumPy array in C order");
        return NULL;
    }
    const uint64_t item = g_ascii_strtoull(type + 12, NULL, 10);
    if (strchr("OUS", type[11]) ||
        (element.kind && !strchr(element.kind == BC_FLOATS ? "f" : "biu", type[11]))) {
        bc_fail_at(error, BANKCHECK_INPUT, place,
                   "its elements are of type '%.3s', but the kernel's are %s", type + 10,
                   element.kind == BC_FLOATS ? "floats"
                   : element.kind            ? "integers"
                                             : "numbers");
        return NULL;
    }
    if (element.bytes && item != element.bytes) {
        bc_fail_at(error, BANKCHECK_INPUT, place,
                   "its elements have %u bytes, but the kernel's have %u", (unsigned)item,
                   element.bytes);
        return NULL;
    }
    return g_bytes_new_from_bytes(file, start + length, size - start - length);
}

static bool starts_with(GBytes *file, const char *magic)
{
    return g_bytes_get_size(file) >= strlen(magic) &&
           !memcmp(g_bytes_get_data(file, NULL), magic, strlen(magic));
}

/* Numbers written out. Text for a kernel that reads bytes is data like any other. */
static bool is_text(GBytes *file, const char *path, struct bc_element element)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(file, &size);
    const bool is_listed = g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".csv");
    bool is_printable = size >= 2;
    for (size_t i = bc_bom_length(text, size); is_printable && i < size; i++)
        is_printable = g_ascii_isprint(text[i]) || g_ascii_isspace(text[i]);
    return is_printable && (is_listed || (element.bytes != 1 &&
                                          (memchr(text, '\n', size) || memchr(text, ',', size))));
}

static const char *raw_fault(GBytes *file, const char *path, struct bc_element element)
{
    static const char *const archives[] = {"PK\3\4",   "\x1f\x8b\x08", "\x28\xb5\x2f\xfd",
                                           "\3757zXZ", "\x89HDF",      "\x80\x04\x95"};
    for (size_t i = 0; i < G_N_ELEMENTS(archives); i++)
        if (starts_with(file, archives[i]))
            return "this is an archive (.npz, .pt and the like) or is compressed";
    if (is_text(file, path, element))
        return "this is text";
    return element.bytes && g_bytes_get_size(file) % element.bytes
               ? "its size is no whole number of the kernel's elements"
               : NULL;
}

bool bc_job_data(struct bc_job *job, const char *name, int index, uint32_t element, GBytes **bytes,
                 struct bankcheck_error *error)
{
    return bc_job_typed_data(job, name, index, (struct bc_element){.bytes = element}, bytes, error);
}

bool bc_job_typed_data(struct bc_job *job, const char *name, int index, struct bc_element element,
                       GBytes **bytes, struct bankcheck_error *error)
{
    const char *path = look_up(job, &job->options->data, name, index);
    *bytes = NULL;
    if (!path)
        return true;
    bc_job_note_file(job, path);
    g_autoptr(GBytes) file = bc_read_file(path, MAX_DATA_BYTES, error);
    if (!file)
        return false;
    const bool is_npy = g_bytes_get_size(file) >= 12 && starts_with(file, "\x93NUMPY");
    const char *fault = is_npy ? NULL : raw_fault(file, path, element);
    if (fault)
        return bc_fail_at(error, BANKCHECK_INPUT, (struct bc_place){.file = path},
                          "%s; --data takes one array, as a .npy file or as raw bytes", fault);
    *bytes = is_npy ? npy_payload(file, path, element, error) : g_steal_pointer(&file);
    return *bytes != NULL;
}
