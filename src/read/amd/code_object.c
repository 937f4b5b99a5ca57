/* The ELF file that holds kernels for one processor, as LLVM's AMDGPUUsage describes it. */
#include <string.h>

#include "read/amd/module.h"
#include "read/object/elf_file.h"

enum { MACHINE_AT = 18, FLAGS_AT = 48, AMDGPU = 224, METADATA_NOTE = 32, DESCRIPTOR_BYTES = 64 };

/* By the low byte of e_flags. */
static const char *const processors[] = {
    [0x28] = "801",         [0x29] = "802",          [0x2a] = "803",          [0x2b] = "810",
    [0x2c] = "900",         [0x2d] = "902",          [0x2e] = "904",          [0x2f] = "906",
    [0x30] = "908",         [0x31] = "909",          [0x32] = "90c",          [0x33] = "1010",
    [0x34] = "1011",        [0x35] = "1012",         [0x36] = "1030",         [0x37] = "1031",
    [0x38] = "1032",        [0x39] = "1033",         [0x3d] = "1035",         [0x3e] = "1034",
    [0x3f] = "90a",         [0x40] = "940",          [0x41] = "1100",         [0x42] = "1013",
    [0x43] = "1150",        [0x44] = "1103",         [0x45] = "1036",         [0x46] = "1101",
    [0x47] = "1102",        [0x48] = "1200",         [0x49] = "1250",         [0x4a] = "1151",
    [0x4b] = "941",         [0x4c] = "942",          [0x4e] = "1201",         [0x4f] = "950",
    [0x51] = "9-generic",   [0x52] = "10-1-generic", [0x53] = "10-3-generic", [0x54] = "11-generic",
    [0x55] = "1152",        [0x58] = "1153",         [0x59] = "12-generic",   [0x5a] = "1251",
    [0x5f] = "9-4-generic",
};

/* Where each setting lies in a descriptor. */
static const struct {
    uint8_t byte, bit, width;
} fields[BC_AMD_SETTING_COUNT] = {
    [BC_AMD_PRIVATE_BUFFER] = {56, 0, 1}, [BC_AMD_DISPATCH] = {56, 1, 1},
    [BC_AMD_QUEUE] = {56, 2, 1},          [BC_AMD_KERNARG] = {56, 3, 1},
    [BC_AMD_DISPATCH_ID] = {56, 4, 1},    [BC_AMD_FLAT_SCRATCH] = {56, 5, 1},
    [BC_AMD_PRIVATE_SIZE] = {56, 6, 1},   [BC_AMD_PRELOAD_LENGTH] = {58, 0, 7},
    [BC_AMD_PRELOAD_OFFSET] = {58, 7, 9}, [BC_AMD_USER_SGPRS] = {52, 1, 5},
    [BC_AMD_GROUP_X] = {52, 7, 1},        [BC_AMD_GROUP_Y] = {52, 8, 1},
    [BC_AMD_GROUP_Z] = {52, 9, 1},        [BC_AMD_LAST_AXIS] = {52, 11, 2},
    [BC_AMD_LDS_BYTES] = {0, 0, 32},
};

bool bc_amd_is_code_object(struct bc_region file)
{
    return bc_region_number(file, MACHINE_AT, 2) == AMDGPU && !memcmp(file.bytes, ELFMAG, SELFMAG);
}

struct bc_amd_module *bc_amd_open_object(GBytes *object, const char *name)
{
    struct bc_amd_module *module = bc_amd_module_new(name);
    const uint32_t number = (uint32_t)bc_region_number(bc_region_of(object), FLAGS_AT, 1);
    module->object = g_bytes_ref(object);
    if (number < G_N_ELEMENTS(processors) && processors[number])
        g_snprintf(module->processor, sizeof module->processor, "gfx%s", processors[number]);
    else
        g_snprintf(module->processor, sizeof module->processor, "AMD processor 0x%x", number);
    return module;
}

/* A linker that joins objects keeps the note of each. */
static bool add_metadata(struct bc_amd_module *module, struct bc_region note)
{
    json_t *more = note.size <= BC_AMD_MAX_METADATA_BYTES ? bc_amd_read_msgpack(note) : NULL;
    if (!more)
        return false;
    if (!module->metadata) {
        module->metadata = more;
        return true;
    }
    json_array_extend(json_object_get(module->metadata, "amdhsa.kernels"),
                      json_object_get(more, "amdhsa.kernels"));
    json_decref(more);
    return true;
}

static bool read_notes(struct bc_amd_module *module, struct bc_region notes)
{
    for (uint64_t at = 0; at + sizeof(GElf_Nhdr) <= notes.size;) {
        const uint64_t start =
            at + sizeof(GElf_Nhdr) + bc_round_up(bc_region_number(notes, at, 4), 4);
        struct bc_region note;
        if (!bc_region_part(notes, start, bc_region_number(notes, at + 4, 4), &note) ||
            (bc_region_number(notes, at + 8, 4) == METADATA_NOTE && !add_metadata(module, note)))
            return false;
        at = start + bc_round_up(note.size, 4);
    }
    return true;
}

static struct bc_amd_descriptor *descriptor_of(struct bc_amd_module *module, const char *name,
                                               size_t length)
{
    g_autofree char *kernel = g_strndup(name, length);
    struct bc_amd_descriptor *descriptor = g_hash_table_lookup(module->descriptors, kernel);
    if (!descriptor)
        g_hash_table_insert(module->descriptors, g_steal_pointer(&kernel),
                            descriptor = g_new0(struct bc_amd_descriptor, 1));
    return descriptor;
}

static bool read_descriptor(struct bc_amd_module *module, Elf *elf, const GElf_Sym *symbol,
                            const char *name)
{
    GElf_Shdr header;
    struct bc_region bytes;
    if (!bc_elf_section(elf, elf_getscn(elf, symbol->st_shndx), &header) ||
        !bc_region_part(bc_region_of(module->object),
                        header.sh_offset + symbol->st_value - header.sh_addr, DESCRIPTOR_BYTES,
                        &bytes))
        return false;
    struct bc_amd_descriptor *descriptor =
        descriptor_of(module, name, strlen(name) - strlen(".kd"));
    for (size_t i = 0; i < BC_AMD_SETTING_COUNT; i++)
        descriptor->setting[i] =
            (uint32_t)(bc_region_number(bytes, fields[i].byte, 4) >> fields[i].bit &
                       bc_ones(fields[i].width));
    return true;
}

static void note_function(struct bc_amd_module *module, const GElf_Sym *symbol, const char *name)
{
    struct bc_amd_descriptor *descriptor = g_hash_table_lookup(module->descriptors, name);
    module->has_functions |= !descriptor;
    if (descriptor && symbol->st_size) {
        descriptor->start = symbol->st_value;
        descriptor->end = symbol->st_value + symbol->st_size;
    }
}

/* The descriptors come first, as they tell which functions are kernels. */
static bool read_symbols(struct bc_amd_module *module, Elf *elf, Elf_Scn *section, size_t strings)
{
    Elf_Data *data = elf_getdata(section, NULL);
    const bool is_linked = bc_region_number(bc_region_of(module->object), EI_NIDENT, 2) == ET_DYN;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (!name ||
            (g_str_has_suffix(name, ".kd") && !read_descriptor(module, elf, &symbol, name)))
            return false;
    }
    for (int i = 0; data && is_linked && gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            note_function(module, &symbol, elf_strptr(elf, strings, symbol.st_name));
    return data != NULL;
}

static bool read_section(struct bc_amd_module *module, Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    struct bc_region contents = {0};
    const char *name = bc_elf_section(elf, section, &header);
    if (!name || (header.sh_type != SHT_NOBITS &&
                  !bc_region_part(bc_region_of(module->object), header.sh_offset, header.sh_size,
                                  &contents)))
        return false;
    module->has_lines |= g_str_has_suffix(name, "debug_line");
    if (!strcmp(name, ".rodata") && header.sh_addr) {
        module->constants = contents;
        module->constants_address = header.sh_addr;
    }
    if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
        return read_symbols(module, elf, section, header.sh_link);
    return header.sh_type != SHT_NOTE || read_notes(module, contents);
}

bool bc_amd_load(struct bc_amd_module *module, struct bankcheck_error *error)
{
    if (module->metadata)
        return true;
    /* A bundle need not align its members, and libelf reads them in place. */
    if ((uintptr_t)g_bytes_get_data(module->object, NULL) % sizeof(uint64_t)) {
        g_autoptr(GBytes) unaligned = module->object;
        module->object =
            g_bytes_new(g_bytes_get_data(unaligned, NULL), g_bytes_get_size(unaligned));
    }
    const struct bc_place place = {.file = module->name};
    g_autoptr(Elf) elf = bc_elf_open(bc_region_of(module->object));
    bool is_whole = elf && elf_getscn(elf, 1);
    for (Elf_Scn *section = NULL; is_whole && (section = elf_nextscn(elf, section));)
        is_whole = read_section(module, elf, section);
    if (!is_whole) {
        g_clear_pointer(&module->metadata, json_decref);
        return bc_fail_at(error, BANKCHECK_INPUT, place,
                          "the code object for %s is damaged or cut short", module->processor);
    }
    return module->metadata ||
           bc_fail_at(error, BANKCHECK_INPUT, place,
                      "the code object for %s has no metadata of version 3 or later",
                      module->processor);
}
