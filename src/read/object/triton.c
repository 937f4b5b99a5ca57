#include "read/object/triton.h"

#include <string.h>

#include "base/file.h"
#include "base/json.h"

enum {
    MAX_FOLDER_DEPTH = 3,
    MAX_METADATA_BYTES = 1 << 26,
    SHOWN_OF_HASH = 8,
    TENSOR_MAP_BYTES = 128
};

static void add_binaries(GPtrArray *paths, const char *folder, const char *extension,
                         uint32_t depth)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, extension) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (depth < MAX_FOLDER_DEPTH && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_binaries(paths, path, extension, depth + 1);
    }
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *bc_binaries_in(const char *folder, const char *extension)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    add_binaries(paths, folder, extension, 0);
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

static bool may_be_cached(const char *path)
{
    return g_str_has_suffix(path, ".cubin") || g_str_has_suffix(path, ".hsaco") ||
           g_str_has_suffix(path, ".amdgcn");
}

static char *sibling_of(const char *binary, const char *other)
{
    return g_strdup_printf("%.*s%s", (int)(strrchr(binary, '.') - binary), binary, other);
}

/* The extension of the IR that names the parameters. Gluon starts one level lower than Triton. */
static const char *ir_beside(const char *binary)
{
    g_autofree char *ttir = sibling_of(binary, ".ttir");
    return g_file_test(ttir, G_FILE_TEST_EXISTS) ? ".ttir" : ".ttgir";
}

void bc_triton_note_files(struct bc_job *job, const char *path)
{
    if (!may_be_cached(path))
        return;
    const char *const read[] = {strrchr(path, '.'), ".json", ir_beside(path)};
    g_autofree char *marker = sibling_of(path, read[2]);
    /* Beside any other binary, a .json file is more likely an earlier report. */
    const size_t count = g_file_test(marker, G_FILE_TEST_EXISTS) ? G_N_ELEMENTS(read) : 1;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *sibling = sibling_of(path, read[i]);
        bc_job_note_file(job, sibling);
    }
}

/* The text of the file beside a binary that has another extension, or NULL. */
static char *read_sibling(const char *binary, const char *other)
{
    struct bankcheck_error ignored;
    g_autofree char *path = sibling_of(binary, other);
    g_autoptr(GBytes) bytes = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                  ? bc_read_file(path, MAX_METADATA_BYTES, &ignored)
                                  : NULL;
    return bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

/* "%n: i32 {tt.divisibility = 16 : i32} loc(...)". Returns false for what is no single
 * parameter of the binary. */
static bool describe_parameter(struct bc_compiled *kernel, struct bc_parameter *parameter,
                               char *declaration)
{
    static const char hint[] = "tt.divisibility = ";
    char *type = strstr(declaration, ": ");
    if (*declaration != '%' || !type)
        return false;
    const char *multiple = strstr(type, hint);
    *type = '\0';
    type += 2;
    /* A descriptor's shape and strides follow it as parameters of their own. */
    if (g_str_has_prefix(type, "!tt.tensordesc<"))
        return parameter->size == TENSOR_MAP_BYTES;
    const bool is_pointer = g_str_has_prefix(type, "!tt.ptr<");
    if (is_pointer ? parameter->size != 8 : !*type || !strchr("ifb", *type) || parameter->size > 8)
        return false;
    if (multiple && !is_pointer)
        parameter->multiple = g_ascii_strtoull(multiple + strlen(hint), NULL, 10) & UINT16_MAX;
    type[strcspn(type, " ")] = '\0';
    parameter->kind = is_pointer ? BC_TYPE_POINTER : *type == 'i' ? BC_TYPE_INTEGER : BC_TYPE_FLOAT;
    parameter->name = g_string_chunk_insert(kernel->strings, declaration + 1);
    parameter->type = g_string_chunk_insert(kernel->strings, type);
    return true;
}

static void describe_parameters(struct bc_compiled *kernel, const char *ttir)
{
    g_autofree char *head = g_strconcat("tt.func public @", kernel->symbol, "(", NULL);
    const char *found = strstr(ttir, head);
    g_auto(GStrv) declarations = found ? bc_split_list(found + strlen(head) - 1) : NULL;
    for (uint32_t i = 0; declarations && declarations[i] && i < kernel->parameters->len; i++)
        if (!describe_parameter(kernel, bc_parameter_at(kernel, i), declarations[i]))
            return;
}

char *bc_triton_describe(struct bc_compiled *kernel, const char *path)
{
    g_autofree char *text = may_be_cached(path) ? read_sibling(path, ".json") : NULL;
    g_autoptr(json_t) metadata = text ? json_loads(text, 0, NULL) : NULL;
    const int64_t warps = bc_json_integer(metadata, "num_warps");
    if (warps < 1 || warps > 32 || strcmp(bc_json_string(metadata, "name"), kernel->symbol) != 0)
        return NULL;
    const uint32_t lanes = bc_json_integer(metadata, "warp_size") == 64 ? 64 : 32;
    if (!kernel->block[0])
        memcpy(kernel->block, (const uint32_t[]){(uint32_t)warps * lanes, 1, 1},
               sizeof kernel->block);
    kernel->dynamic_shared = (uint64_t)CLAMP(bc_json_integer(metadata, "shared"), 0, INT32_MAX);
    kernel->has_dynamic_shared = true;
    g_autofree char *ttir = read_sibling(path, ir_beside(path));
    if (ttir)
        describe_parameters(kernel, ttir);
    return g_strdup_printf("num_warps=%d num_stages=%d shared=%d hash=%.*s", (int)warps,
                           (int)bc_json_integer(metadata, "num_stages"),
                           (int)kernel->dynamic_shared, SHOWN_OF_HASH,
                           bc_json_string(metadata, "hash"));
}
