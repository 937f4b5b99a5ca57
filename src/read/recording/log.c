/* The log of one process: a line for each launch. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fields.h"
#include "read/object/names.h"
#include "read/recording/recording.h"

enum { MAX_BLOCK_THREADS = 1 << 16 };

static struct bc_recorded_kernel *find_kernel(struct bc_loader *loader,
                                              struct bc_recorded_kernel like)
{
    g_autofree char *key = g_strdup_printf("%u %s %s\n%s", like.sm, bc_or_empty(like.code),
                                           bc_or_empty(like.symbol), bc_or_empty(like.loss));
    struct bc_recorded_kernel *kernel = g_hash_table_lookup(loader->kernels, key);
    if (kernel)
        return kernel;
    g_autofree char *name = like.symbol ? bc_demangle(like.symbol) : NULL;
    kernel = g_new(struct bc_recorded_kernel, 1);
    *kernel = (struct bc_recorded_kernel){.name = bc_loader_keep(loader, name),
                                          .symbol = bc_loader_keep(loader, like.symbol),
                                          .code = bc_loader_keep(loader, like.code),
                                          .loss = bc_loader_keep(loader, like.loss),
                                          .sm = like.sm,
                                          .launches = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(loader->recording->kernels, kernel);
    g_hash_table_insert(loader->kernels, g_steal_pointer(&key), kernel);
    return kernel;
}

static void count_launch(struct bc_loader *loader, struct bc_recorded_launch *launch)
{
    launch->count++;
    g_ptr_array_add(loader->recording->order, launch);
}

/* The launches that are lost for one reason are all alike. */
static void add_loss(struct bc_loader *loader, const char *symbol, const char *why)
{
    struct bc_recorded_kernel *kernel =
        find_kernel(loader, (struct bc_recorded_kernel){.symbol = symbol, .loss = why});
    if (!kernel->launches->len)
        g_ptr_array_add(kernel->launches, g_memdup2(&(struct bc_recorded_launch){.kernel = kernel},
                                                    sizeof(struct bc_recorded_launch)));
    count_launch(loader, kernel->launches->pdata[0]);
}

void bc_loader_add_loss(struct bc_loader *loader, const char *why) { add_loss(loader, NULL, why); }

static void read_shape(const struct bc_node *line, const char *key, enum bc_need need,
                       uint32_t shape[3])
{
    const struct bc_node list = bc_node_array(line, key, need);
    for (size_t axis = 0; list.json && axis < 3; axis++) {
        const struct bc_node size = bc_node_element(&list, axis);
        shape[axis] = bc_node_u32(&size, NULL, BC_REQUIRED);
        if (!shape[axis] || json_array_size(list.json) != 3)
            bc_node_reject(line, key, "is not three positive numbers");
    }
}

static const char *read_file_name(const struct bc_node *node, const char *key, enum bc_need need)
{
    const char *name = bc_node_text(node, key, need);
    if (name && !bc_is_file_name(name))
        bc_node_reject(node, key, "is not 32 hexadecimal digits");
    return name;
}

static struct bc_recorded_memory read_memory(struct bc_loader *loader, const struct bc_node *node)
{
    struct bc_recorded_memory memory = {0};
    memory.address = bc_node_hex(node, "address", BC_REQUIRED);
    memory.bytes = bc_node_natural(node, "bytes", BC_REQUIRED, INT64_MAX);
    memory.symbol = bc_loader_keep(loader, bc_node_text(node, "symbol", BC_OPTIONAL));
    memory.data = bc_loader_keep(loader, read_file_name(node, "data", BC_OPTIONAL));
    memory.offset = bc_node_natural(node, "offset", BC_OPTIONAL, memory.bytes);
    memory.lent = bc_node_flag(node, "lent", BC_OPTIONAL);
    return memory;
}

/* One allocation holds the launch, its memories and its parameters. */
static struct bc_recorded_launch *new_launch(const struct bc_node *line)
{
    const char *digits = bc_or_empty(bc_node_text(line, "parameters", BC_REQUIRED));
    const size_t size = strlen(digits) / 2;
    const size_t memories = json_array_size(bc_node_array(line, "memory", BC_OPTIONAL).json);
    if (strspn(digits, "0123456789abcdefABCDEF") != 2 * size || digits[2 * size] ||
        size > BC_MAX_PARAMETER_BYTES)
        bc_node_reject(line, "parameters", "is not up to 32 KiB in hexadecimal");
    struct bc_recorded_launch *launch =
        g_malloc0(sizeof *launch + memories * sizeof *launch->memory + size);
    uint8_t *bytes = (uint8_t *)(launch->memory + memories);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(16 * g_ascii_xdigit_value(digits[2 * i]) +
                             g_ascii_xdigit_value(digits[2 * i + 1]));
    launch->parameters = (struct bc_region){bytes, size};
    return launch;
}

static void add_launch(struct bc_loader *loader, const struct bc_node *line)
{
    struct bc_recorded_kernel like = {.symbol = bc_node_text(line, "kernel", BC_REQUIRED)};
    like.code = read_file_name(line, "code", BC_REQUIRED);
    like.sm = (uint32_t)bc_node_natural(line, "sm", BC_REQUIRED, UINT16_MAX);
    g_autofree struct bc_recorded_launch *launch = new_launch(line);
    read_shape(line, "grid", BC_REQUIRED, launch->shape.grid);
    read_shape(line, "block", BC_REQUIRED, launch->shape.block);
    read_shape(line, "cluster", BC_OPTIONAL, launch->cluster);
    launch->shared = bc_node_u32(line, "shared", BC_OPTIONAL);
    launch->after_read = bc_node_flag(line, "after_read", BC_OPTIONAL);
    BC_EACH_NODE (memory, line, "memory", BC_OPTIONAL)
        launch->memory[launch->memory_count++] = read_memory(loader, &memory);
    if (line->document->failed)
        return;
    if (bc_volume(launch->shape.block) > MAX_BLOCK_THREADS) {
        add_loss(loader, like.symbol, "its block has more threads than any GPU allows");
        return;
    }
    launch->kernel = find_kernel(loader, like);
    count_launch(loader, launch);
    g_ptr_array_add(launch->kernel->launches, launch);
    launch = NULL;
}

/* `first` is the place in the order of this log's first line. */
static bool read_line(struct bc_loader *loader, const char *text, guint first,
                      struct bc_place place, struct bankcheck_error *error)
{
    const GPtrArray *order = loader->recording->order;
    uint64_t earlier = 0;
    if (bc_parse_unsigned(text, &earlier)) {
        if (!earlier || earlier > order->len - first)
            return bc_fail_at(error, BANKCHECK_INPUT, place, "this repeats no earlier line");
        count_launch(loader, order->pdata[first + earlier - 1]);
        return true;
    }
    json_error_t fault;
    g_autoptr(json_t) json = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (!json_is_object(json))
        return bc_fail_at(error, BANKCHECK_INPUT, place, "the line is damaged: %s",
                          json ? "it is no object" : fault.text);
    struct bc_document document = {place.file, "the line is damaged", error, false};
    const struct bc_node line = {&document, json, NULL, NULL, 0};
    const char *loss = bc_node_text(&line, "lost", BC_OPTIONAL);
    if (loss)
        add_loss(loader, bc_node_text(&line, "kernel", BC_OPTIONAL), loss);
    else
        add_launch(loader, &line);
    if (document.failed)
        error->line = place.line;
    return !document.failed;
}

static bool is_whole_object(const char *text)
{
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    return json_is_object(json);
}

bool bc_read_log(struct bc_loader *loader, const char *path, struct bankcheck_error *error)
{
    struct bc_place place = {.file = path};
    FILE *stream = fopen(path, "re");
    if (!stream)
        return bc_fail_at(error, BANKCHECK_SYSTEM, place, "%s", g_strerror(errno));
    bc_job_note_file(loader->job, path);
    const guint first = loader->recording->order->len;
    char *line = NULL;
    size_t room = 0;
    bool done = true;
    for (ssize_t length; done && (length = getline(&line, &room, stream)) > 0;) {
        char *text = line + (place.line++ ? 0 : bc_bom_length(line, (size_t)length));
        loader->recording->log_bytes += (uint64_t)length;
        const bool is_ended = line[length - 1] == '\n';
        if (!*g_strstrip(text) && is_ended)
            continue;
        if (strchr(text, '\r') && !is_whole_object(text))
            done = bc_fail_at(error, BANKCHECK_INPUT, place, BC_BARE_CR);
        else if (is_ended || is_whole_object(text))
            done = read_line(loader, text, first, place, error);
        else
            bc_loader_add_loss(loader, "a log ends within a line, so launches are missing");
    }
    if (done && ferror(stream))
        done = bc_fail_at(error, BANKCHECK_SYSTEM, place, "%s", g_strerror(errno));
    free(line);
    (void)fclose(stream);
    return done;
}
