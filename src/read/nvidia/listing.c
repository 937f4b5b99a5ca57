/* Listings: the code as text, and the data sections assembled back into bytes. */
#include <string.h>

#include "read/nvidia/inlining.h"

enum { MAX_LINE = 1 << 20, MAX_DATA = 1 << 28 };

/* A value that names labels, which may come later. */
struct fixup {
    struct bc_section *section;
    uint32_t offset, size;
    const char *text;
};

struct parser {
    GPtrArray *objects;
    struct bc_object *object;
    struct bc_section *section;
    GArray *fixups;
    GHashTable *indices; /* symbol name: its number, since a listing shows none */
    struct bc_chain chain;
    GHashTable *files;   /* of the object at hand, for bc_chain_add */
    struct bc_line line; /* the last instruction, whose place the next one inherits */
    uint64_t data;       /* bytes assembled */
    struct bc_place place;
    struct bankcheck_error *error;
};

static char *skip_blanks(char *text) { return text + strspn(text, " \t"); }

/* What follows a leading word and its blanks, or NULL if the text does not start with it. */
static char *after(char *text, const char *word)
{
    const size_t length = strlen(word);
    if (strncmp(text, word, length) != 0 || (text[length] != ' ' && text[length] != '\t'))
        return NULL;
    return skip_blanks(text + length);
}

static uint32_t index_of(struct parser *parser, const char *name)
{
    gpointer key = (gpointer)bc_object_intern(parser->object, name);
    if (!g_hash_table_contains(parser->indices, key))
        g_hash_table_insert(parser->indices, key,
                            GUINT_TO_POINTER(g_hash_table_size(parser->indices) + 1));
    return GPOINTER_TO_UINT(g_hash_table_lookup(parser->indices, key));
}

static void store(struct bc_section *section, uint32_t offset, uint32_t size, uint64_t value)
{
    value = GUINT64_TO_LE(value);
    memcpy(section->bytes->data + offset, &value, size);
}

static uint64_t offset_of(const struct parser *parser, const char *name)
{
    const struct bc_label *label = g_hash_table_lookup(parser->object->labels, name);
    return label ? label->offset : 0;
}

/* "(a - b)", "index@(a)", "a@srel", or a symbol's address with an optional "+ number". */
static void resolve(struct parser *parser, const struct fixup *fixup)
{
    g_autofree char *copy = g_strdup(fixup->text);
    char *words[3] = {"", "", ""};
    char *rest = NULL;
    char *word = strtok_r(copy, "()@ ", &rest);
    for (size_t i = 0; word && i < G_N_ELEMENTS(words); word = strtok_r(NULL, "()@ ", &rest))
        words[i++] = word;
    uint64_t value = offset_of(parser, words[0]);
    if (g_str_has_prefix(fixup->text, "index@")) {
        value = index_of(parser, words[1]);
    } else if (!strcmp(words[1], "-")) {
        value -= offset_of(parser, words[2]);
    } else if (strcmp(words[1], "srel") != 0) {
        const struct bc_mark mark = {bc_object_intern(parser->object, words[0]), fixup->offset,
                                     g_ascii_strtoull(words[2], NULL, 0)};
        g_array_append_val(fixup->section->relocations, mark);
    }
    store(fixup->section, fixup->offset, fixup->size, value);
}

static void finish_object(struct parser *parser)
{
    for (guint i = 0; i < parser->fixups->len; i++)
        resolve(parser, &g_array_index(parser->fixups, struct fixup, i));
    g_array_set_size(parser->fixups, 0);
    g_hash_table_remove_all(parser->indices);
}

static void enter(struct parser *parser, struct bc_section *section)
{
    parser->section = section;
    parser->line = (struct bc_line){0};
    parser->chain = (struct bc_chain){0};
}

/* Each cubin names its architecture, some more than once. */
static void set_architecture(struct parser *parser, const char *digits, bool starts_cubin)
{
    if (starts_cubin && g_hash_table_size(parser->object->sections)) {
        finish_object(parser);
        g_ptr_array_add(parser->objects, parser->object = bc_object_new(0));
        g_hash_table_remove_all(parser->files);
        enter(parser, NULL);
    }
    if (starts_cubin || !parser->object->sm)
        parser->object->sm = (uint32_t)MIN(g_ascii_strtoull(digits, NULL, 10), UINT16_MAX);
}

static void add_kernel(struct parser *parser, const char *name)
{
    const struct bc_entry entry = {bc_object_intern(parser->object, name), index_of(parser, name),
                                   true};
    g_array_append_val(parser->object->entries, entry);
}

static void add_label(struct parser *parser, const char *text)
{
    const struct bc_mark mark = {.symbol = bc_object_intern(parser->object, text),
                                 .offset = parser->section->size};
    const struct bc_label label = {parser->section, mark.offset};
    g_hash_table_insert(parser->object->labels, (gpointer)mark.symbol,
                        g_memdup2(&label, sizeof label));
    if (text[0] != '.')
        g_array_append_val(parser->section->symbols, mark);
}

static bool grow(struct parser *parser, uint64_t by)
{
    struct bc_section *section = parser->section;
    section->size += MIN(by, UINT32_MAX);
    if (!bc_section_describes(section->name))
        return true;
    if (section->size > BC_MAX_SECTION_BYTES || (parser->data += by) > MAX_DATA)
        return bc_fail_at(parser->error, BANKCHECK_LIMIT, parser->place,
                          "data is over the limit of %d MiB a section, or %d MiB in all",
                          BC_MAX_SECTION_BYTES >> 20, MAX_DATA >> 20);
    const guint before = section->bytes->len;
    g_byte_array_set_size(section->bytes, (guint)section->size);
    if (section->bytes->len > before)
        memset(section->bytes->data + before, 0, section->bytes->len - before);
    return true;
}

static bool add_values(struct parser *parser, char *values, uint32_t size)
{
    struct bc_section *section = parser->section;
    char *rest = NULL;
    for (char *text = strtok_r(values, ",", &rest); text; text = strtok_r(NULL, ",", &rest)) {
        struct fixup fixup = {section, (uint32_t)section->size, size, NULL};
        uint64_t value = 0;
        if (!grow(parser, size))
            return false;
        if (!section->bytes->len)
            continue;
        if (bc_parse_unsigned(skip_blanks(text), &value)) {
            store(section, fixup.offset, size, value);
            continue;
        }
        fixup.text = bc_object_intern(parser->object, skip_blanks(text));
        g_array_append_val(parser->fixups, fixup);
    }
    return true;
}

static bool read_data(struct parser *parser, char *text)
{
    static const char *const names[] = {".byte", ".short", ".word", ".dword"};
    char *rest = NULL;
    for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++)
        if ((rest = after(text, names[i])))
            return add_values(parser, rest, 1U << i);
    if ((rest = after(text, ".zero")))
        return grow(parser, g_ascii_strtoull(rest, NULL, 0));
    const uint64_t alignment = (rest = after(text, ".align")) ? g_ascii_strtoull(rest, NULL, 0) : 0;
    return !alignment || parser->section->lines->len ||
           grow(parser, (alignment - parser->section->size % alignment) % alignment);
}

static bool add_instruction(struct parser *parser, uint64_t pc, char *text)
{
    struct bc_section *section = parser->section;
    char *end = strchr(text, ';');
    if (parser->object->sm < BC_OLDEST_SM && parser->object->sm)
        return true;
    if (!end)
        return bc_fail_at(parser->error, BANKCHECK_INPUT, parser->place,
                          "the instruction has no ';': the listing is cut short or damaged");
    if (pc != (uint64_t)section->lines->len * BC_INSTRUCTION_BYTES)
        return bc_fail_at(parser->error, BANKCHECK_INPUT, parser->place,
                          "expected the instruction at 0x%04x: lines are missing or repeated",
                          section->lines->len * BC_INSTRUCTION_BYTES);
    bc_chain_finish(&parser->chain, parser->object, &parser->line);
    parser->line.pc = (uint32_t)pc;
    parser->line.text = g_string_chunk_insert_len(parser->object->strings, text, end - text);
    g_array_append_val(section->lines, parser->line);
    section->size = pc + BC_INSTRUCTION_BYTES;
    return true;
}

/* A line that starts with its offset in a comment. */
static bool read_located(struct parser *parser, char *text)
{
    char *end = NULL;
    const uint64_t offset = g_ascii_strtoull(text + 2, &end, 16);
    if (!g_ascii_isxdigit(text[2]) || !g_str_has_prefix(end, "*/"))
        return true;
    text = skip_blanks(end + 2);
    if (*text == '.')
        return read_data(parser, text);
    return !g_str_has_prefix(parser->section->name, ".text.") ||
           add_instruction(parser, offset, text);
}

static bool read_heading(struct parser *parser, char *text)
{
    char *rest = NULL;
    if (((rest = after(text, ".target")) || (rest = after(text, "code for"))) &&
        g_str_has_prefix(rest, "sm_")) {
        set_architecture(parser, rest + strlen("sm_"), true);
    } else if (after(text, ".headerflags") && (rest = strstr(text, "EF_CUDA_SM"))) {
        set_architecture(parser, rest + strlen("EF_CUDA_SM"), false);
    } else if (after(text, ".elftype")) {
        parser->object->is_relocatable = strstr(text, "ET_REL") != NULL;
    } else if ((rest = after(text, ".section"))) {
        rest[strcspn(rest, ",")] = '\0';
        enter(parser, bc_object_open(parser->object, rest));
    } else if ((rest = after(text, "Function :"))) {
        g_autofree char *name = g_strconcat(".text.", rest, NULL);
        enter(parser, bc_object_open(parser->object, name));
        add_kernel(parser, rest);
    } else if ((rest = after(text, ".other")) && strstr(rest, "STO_CUDA_ENTRY")) {
        rest[strcspn(rest, ",")] = '\0';
        add_kernel(parser, rest);
    } else {
        return false;
    }
    return true;
}

static bool read_line(struct parser *parser, char *text)
{
    char *row = NULL;
    if (parser->section && g_str_has_prefix(text, "/*"))
        return read_located(parser, text);
    if ((row = after(text, "//## File")))
        bc_chain_add(&parser->chain, parser->object, parser->files, row);
    else if (!*text || read_heading(parser, text) || !parser->section)
        return true;
    else if (text[strlen(text) - 1] == ':' && !strchr(text, ' '))
        add_label(parser, g_strchomp(g_strdelimit(text, ":", ' ')));
    else
        return read_data(parser, text);
    return true;
}

static bool read_lines(struct parser *parser, struct bc_region text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    const char line_end = bc_line_end_of(text.bytes, text.size);
    size_t at = bc_bom_length(text.bytes, text.size);
    for (size_t length = 0; at < text.size; at += length + 1) {
        const uint8_t *end = memchr(text.bytes + at, line_end, text.size - at);
        length = end ? (size_t)(end - text.bytes) - at : text.size - at;
        parser->place.line++;
        if (length > MAX_LINE)
            return bc_fail_at(parser->error, BANKCHECK_LIMIT, parser->place,
                              "the line is over the limit of %d bytes", MAX_LINE);
        g_string_append_len(g_string_truncate(line, 0), (const char *)text.bytes + at,
                            (gssize)length);
        if (!read_line(parser, g_strchomp(skip_blanks(line->str))))
            return false;
    }
    finish_object(parser);
    return true;
}

GPtrArray *bc_read_listing(struct bc_region text, const char *file, struct bankcheck_error *error)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func((GDestroyNotify)bc_object_free);
    g_autoptr(GArray) fixups = g_array_new(FALSE, FALSE, sizeof(struct fixup));
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) files = bc_source_files_new();
    struct parser parser = {.objects = objects,
                            .files = files,
                            .object = bc_object_new(0),
                            .fixups = fixups,
                            .indices = indices,
                            .place = {.file = file},
                            .error = error};
    g_ptr_array_add(objects, parser.object);
    return read_lines(&parser, text) ? g_steal_pointer(&objects) : NULL;
}

bool bc_is_listing(struct bc_region head)
{
    static const char *const signs[] = {"\t.elftype\t@\"ET_", ".headerflags", "\tcode for sm_",
                                        "STO_CUDA_ENTRY", "Fatbin elf code:"};
    for (size_t i = 0; head.size && i < G_N_ELEMENTS(signs); i++)
        if (memmem(head.bytes, MIN(head.size, 1 << 14), signs[i], strlen(signs[i])))
            return true;
    return false;
}
