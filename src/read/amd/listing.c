/* The two forms of text: a compiler's assembly, and llvm-objdump's disassembly. Instructions are
 * only cut out here. Those of wanted kernels are parsed later. */
#include <string.h>

#include "base/text.h"
#include "read/amd/module.h"

enum { MAX_LINE = 1 << 16 };

struct reading {
    struct bc_amd_listing *listing;
    struct bc_region rest;
    char line_end;
    GString *text; /* of the current line */
    uint64_t number;
    struct bc_place source; /* of the instructions to come */
    uint32_t section;
    bool has_label;

    /* Assembly only. */
    struct bc_amd_module *module;
    GHashTable *files; /* by number */
    struct bc_amd_descriptor *descriptor;
    struct bankcheck_error *error;
};

void bc_amd_listing_free(struct bc_amd_listing *listing)
{
    if (!listing)
        return;
    g_array_unref(listing->lines);
    g_hash_table_unref(listing->labels);
    g_string_chunk_free(listing->strings);
    g_free(listing);
}

static struct reading start_reading(struct bc_region text)
{
    struct bc_amd_listing *listing = g_new(struct bc_amd_listing, 1);
    *listing = (struct bc_amd_listing){BC_ARRAY_OF(struct bc_amd_line),
                                       g_hash_table_new(g_str_hash, g_str_equal),
                                       g_string_chunk_new(1 << 16)};
    const size_t mark = bc_bom_length(text.bytes, text.size);
    bc_region_part(text, mark, text.size - mark, &text);
    const char line_end = bc_line_end_of(text.bytes, text.size);
    return (struct reading){
        .listing = listing, .rest = text, .line_end = line_end, .text = g_string_new(NULL)};
}

/* Without white space around it; NULL after the last. */
static char *next_line(struct reading *r)
{
    if (!r->rest.size)
        return NULL;
    const uint8_t *end = memchr(r->rest.bytes, r->line_end, r->rest.size);
    const size_t length = end ? (size_t)(end + 1 - r->rest.bytes) : r->rest.size;
    g_string_truncate(r->text, 0);
    g_string_append_len(r->text, (const char *)r->rest.bytes, (gssize)MIN(length, MAX_LINE));
    bc_region_part(r->rest, length, r->rest.size - length, &r->rest);
    r->number++;
    return g_strchomp(r->text->str + strspn(r->text->str, " \t"));
}

static void add_label(struct reading *r, const char *name, size_t length)
{
    g_hash_table_insert(r->listing->labels,
                        g_string_chunk_insert_len(r->listing->strings, name, (gssize)length),
                        GUINT_TO_POINTER(r->listing->lines->len + 1));
    r->has_label = true;
}

static void add_instruction(struct reading *r, char *text, struct bc_amd_line line)
{
    line.text = g_string_chunk_insert(r->listing->strings, g_strchomp(text));
    line.section = r->section;
    line.is_labelled = r->has_label;
    r->has_label = false;
    g_array_append_val(r->listing->lines, line);
}

/* "; path:line", or "; function():". */
static void read_source_comment(struct reading *r, char *text)
{
    char *colon = strrchr(text, ':');
    uint64_t line = 0;
    if (!colon || !bc_parse_unsigned(colon + 1, &line))
        return;
    *colon = '\0';
    r->source = (struct bc_place){.file = g_string_chunk_insert_const(r->listing->strings, text),
                                  .line = line};
}

/* The comment after an instruction is "// ADDRESS: WORD...". */
static void read_disassembled(struct reading *r, char *text, char *comment)
{
    struct bc_amd_line line = {.place = r->source};
    char *end = NULL;
    line.place.has_pc = true;
    line.place.pc = g_ascii_strtoull(comment + 2, &end, 16);
    line.branch_offset = *end ? (uint16_t)g_ascii_strtoull(end + 1, NULL, 16) : 0;
    *comment = '\0';
    text[strcspn(text, ";")] = '\0';
    add_instruction(r, text, line);
}

struct bc_amd_listing *bc_amd_read_disassembly(struct bc_region text)
{
    struct reading r = start_reading(text);
    for (char *line; (line = next_line(&r));) {
        char *comment = strstr(line, "// ");
        const char *name = strchr(line, '<');
        if (g_str_has_prefix(line, "; ")) {
            read_source_comment(&r, line + 2);
        } else if (comment) {
            read_disassembled(&r, line, comment);
        } else if (name && g_str_has_suffix(name, ">:")) {
            add_label(&r, name + 1, strlen(name) - strlen("<>:"));
            r.source = (struct bc_place){0};
        } else if (g_str_has_prefix(line, "Disassembly of section")) {
            r.section++;
        }
    }
    g_string_free(r.text, TRUE);
    return r.listing;
}

bool bc_amd_has_text(struct bc_region head, const char *text)
{
    return head.size && memmem(head.bytes, head.size, text, strlen(text));
}

bool bc_amd_is_listing(struct bc_region head)
{
    g_autoptr(GRegex) mark =
        bc_amd_has_text(head, "amdg")
            ? g_regex_new(
                  "^(\\xef\\xbb\\xbf)?[ \\t]*\\.amdgcn_target\\s|file format elf64-amdgpu\\s*$",
                  G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL)
            : NULL;
    return mark && !memchr(head.bytes, '\0', head.size) &&
           g_regex_match_full(mark, (const char *)head.bytes, (gssize)head.size, 0, 0, NULL, NULL);
}

static bool reject(const struct reading *r, const char *why)
{
    return bc_fail_at(r->error, BANKCHECK_INPUT,
                      (struct bc_place){.file = r->module->name, .line = r->number}, "%s", why);
}

/* "amdgcn-amd-amdhsa--gfx90a:xnack-" */
static void read_target(struct reading *r, const char *target)
{
    const char *name = strstr(target, "gfx");
    if (name)
        g_snprintf(r->module->processor, sizeof r->module->processor, "%.*s",
                   (int)strcspn(name, ":+\""), name);
}

/* NUMBER ["FOLDER"] "NAME" */
static void read_file_name(struct reading *r, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "\"", 5);
    const guint count = g_strv_length(parts);
    if (count < 3 || !g_ascii_isdigit(*text))
        return;
    const char *name = parts[count == 5 ? 3 : 1];
    g_autofree char *joined = count == 5 && *parts[1] && !g_path_is_absolute(name)
                                  ? g_build_filename(parts[1], name, NULL)
                                  : g_strdup(name);
    g_autofree char *path = g_strcompress(joined);
    g_hash_table_insert(r->files, GUINT_TO_POINTER(g_ascii_strtoull(text, NULL, 10)),
                        g_string_chunk_insert(r->listing->strings, path));
}

/* FILE LINE COLUMN. Line 0 is code that belongs to no one line, and keeps the place before it. */
static void read_location(struct reading *r, char *text)
{
    const char *file =
        g_hash_table_lookup(r->files, GUINT_TO_POINTER(g_ascii_strtoull(text, &text, 10)));
    const uint64_t line = g_ascii_strtoull(text, &text, 10) & INT32_MAX;
    const uint32_t column = g_ascii_strtoull(text, NULL, 10) & UINT16_MAX;
    if (file && line)
        r->source = (struct bc_place){.file = file, .line = line, .column = column};
}

static bool read_setting(struct reading *r, const char *name, const char *value)
{
    static const char *const names[] = {BC_AMD_SETTINGS(BC_SPELLING)};
    for (size_t i = 0; r->descriptor && i < BC_AMD_SETTING_COUNT; i++) {
        uint64_t number = 0;
        if (strcmp(name, names[i]) != 0)
            continue;
        if (!bc_parse_unsigned(value, &number) ||
            number > (i == BC_AMD_LDS_BYTES ? UINT32_MAX : 511))
            return reject(
                r, "this setting is no plain number in its range; give the code object instead");
        r->descriptor->setting[i] = (uint32_t)number;
    }
    return true;
}

static bool read_metadata(struct reading *r)
{
    struct bc_region text = r->rest;
    const char *line = NULL;
    do
        text.size = (size_t)(r->rest.bytes - text.bytes);
    while ((line = next_line(r)) && !g_str_has_prefix(line, ".end_amdgpu_metadata"));
    if (r->module->metadata)
        return reject(r, "a second listing ends here; give each as a file of its own");
    if (line && text.size <= BC_AMD_MAX_METADATA_BYTES)
        r->module->metadata = bc_amd_read_yaml(text);
    return r->module->metadata || reject(r, "the metadata that ends here is damaged or cut short");
}

static bool read_directive(struct reading *r, char *name)
{
    static const char *const expanding[] = {".macro", ".rept", ".irp", ".irpc", ".include", NULL};
    char *rest = name + strcspn(name, " \t");
    if (*rest)
        *rest++ = '\0';
    g_strchug(rest);
    if (!strcmp(name, ".loc")) {
        read_location(r, rest);
    } else if (!strcmp(name, ".file")) {
        read_file_name(r, rest);
    } else if (!strcmp(name, ".amdgcn_target")) {
        read_target(r, rest);
    } else if (!strcmp(name, ".amdhsa_kernel")) {
        r->descriptor = g_new0(struct bc_amd_descriptor, 1);
        r->descriptor->setting[BC_AMD_GROUP_X] = 1;
        g_hash_table_insert(r->module->descriptors, g_strdup(rest), r->descriptor);
    } else if (g_str_has_prefix(name, ".amdhsa_")) {
        return read_setting(r, name + strlen(".amdhsa_"), rest);
    } else if (!strcmp(name, ".amdgpu_metadata")) {
        return read_metadata(r);
    } else if (!strcmp(name, ".long") || !strcmp(name, ".byte")) {
        /* If it is run, it is an instruction that cannot be read. */
        add_instruction(
            r, name, (struct bc_amd_line){.place = {.file = r->module->name, .line = r->number}});
    } else if (g_strv_contains(expanding, name) || g_str_has_prefix(name, ".if")) {
        return reject(
            r, "macros and conditions are not expanded; give the assembled code object instead");
    }
    return true;
}

/* An opcode with a stray character, such as a colour code, would pass for one that is not modelled
 * and writes nothing. */
static bool starts_with_opcode(const char *line)
{
    while (g_ascii_isalnum(*line) || *line == '_')
        line++;
    return !*line || *line == ' ' || *line == '\t';
}

static bool read_statement(struct reading *r, char *line)
{
    char *comment = strstr(line, "//");
    if (!g_str_has_prefix(line, ".file")) {
        if (comment)
            *comment = '\0';
        line[strcspn(line, ";")] = '\0';
    }
    const size_t length = strcspn(line, " \t:");
    if (line[length] == ':') {
        add_label(r, line, length);
        if (*line != '.')
            r->source = (struct bc_place){0};
        line += length + 1;
    }
    g_strstrip(line);
    if (*line == '.')
        return read_directive(r, line);
    if (strstr(line, "file format elf64-amdgpu"))
        return reject(
            r, "llvm-objdump's text lacks the kernels' arguments and initial registers; give "
               "the code object, or the compiler's assembly (-S or --save-temps)");
    if (*line && !starts_with_opcode(line))
        return reject(r, "this is no instruction, label or directive");
    struct bc_amd_line instruction = {.place = r->source};
    if (!r->source.file)
        instruction.place = (struct bc_place){.file = r->module->name, .line = r->number};
    instruction.place.pc = r->listing->lines->len;
    if (*line)
        add_instruction(r, line, instruction);
    return true;
}

struct bc_amd_module *bc_amd_read_assembly(struct bc_region text, const char *name,
                                           struct bankcheck_error *error)
{
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    struct reading r = start_reading(text);
    r.module = bc_amd_module_new(name);
    r.module->listing = r.listing;
    r.files = files;
    r.error = error;
    bool is_read = true;
    for (char *line; is_read && (line = next_line(&r));)
        is_read = read_statement(&r, line);
    is_read = is_read &&
              (*r.module->processor || reject(&r, "the listing has no .amdgcn_target")) &&
              (r.module->metadata || reject(&r, "the listing ends without .amdgpu_metadata"));
    g_string_free(r.text, TRUE);
    if (!is_read)
        g_clear_pointer(&r.module, bc_amd_module_free);
    return r.module;
}
