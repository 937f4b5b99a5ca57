/* A cubin's sections, symbols and relocations. */
#include <string.h>

#include "read/nvidia/object.h"
#include "read/object/elf_file.h"

enum { MACHINE_CUDA = 190, ENTRY_FLAG = 0x10, FIRST_ABI_WITH_SHIFTED_SM = 8 };

struct cubin {
    struct bc_region file;
    Elf *elf;
    struct bc_object *object;
    Elf_Data *symbols;
    size_t symbol_names;
    uint64_t copied; /* bytes; sections that overlap could multiply a small file */
};

uint32_t bc_cubin_sm(struct bc_region file)
{
    if (file.size < sizeof(Elf64_Ehdr) || memcmp(file.bytes, ELFMAG, SELFMAG) != 0 ||
        bc_region_number(file, offsetof(Elf64_Ehdr, e_machine), 2) != MACHINE_CUDA)
        return 0;
    const bool shifted = file.bytes[EI_ABIVERSION] >= FIRST_ABI_WITH_SHIFTED_SM;
    return MAX(1, (uint32_t)bc_region_number(file, offsetof(Elf64_Ehdr, e_flags) + shifted, 1));
}

static bool read_section(struct cubin *cubin, Elf_Scn *source)
{
    GElf_Shdr header;
    const char *name = bc_elf_section(cubin->elf, source, &header);
    if (!name)
        return false;
    if (header.sh_type == SHT_SYMTAB && !cubin->symbols) {
        cubin->symbols = elf_getdata(source, NULL);
        cubin->symbol_names = header.sh_link;
    }
    struct bc_section *section = bc_object_open(cubin->object, name);
    section->size = header.sh_size;
    section->origin = header.sh_offset;
    if (!bc_section_describes(name) || header.sh_type == SHT_NOBITS)
        return true;
    struct bc_region contents;
    if (!bc_region_part(cubin->file, header.sh_offset, header.sh_size, &contents) ||
        contents.size > BC_MAX_SECTION_BYTES || (cubin->copied += contents.size) > cubin->file.size)
        return false;
    g_byte_array_append(section->bytes, contents.bytes, (guint)contents.size);
    return true;
}

static struct bc_section *section_at(const struct cubin *cubin, size_t index)
{
    GElf_Shdr header;
    const char *name = bc_elf_section(cubin->elf, elf_getscn(cubin->elf, index), &header);
    return name ? g_hash_table_lookup(cubin->object->sections, name) : NULL;
}

static const char *symbol_at(const struct cubin *cubin, int index, GElf_Sym *symbol)
{
    if (!gelf_getsym(cubin->symbols, index, symbol))
        return NULL;
    const char *name = elf_strptr(cubin->elf, cubin->symbol_names, symbol->st_name);
    return bc_object_intern(cubin->object, name ? name : "");
}

static void read_symbols(const struct cubin *cubin)
{
    GElf_Sym symbol;
    const char *name = NULL;
    for (int index = 0; (name = symbol_at(cubin, index, &symbol)); index++) {
        struct bc_section *section = section_at(cubin, symbol.st_shndx);
        if (!section || GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
            continue;
        const struct bc_mark mark = {.symbol = name, .offset = symbol.st_value};
        const struct bc_entry entry = {name, (uint32_t)index, symbol.st_other & ENTRY_FLAG};
        g_array_append_val(section->symbols, mark);
        if (bc_object_find(cubin->object, ".text.", name) == section)
            g_array_append_val(cubin->object->entries, entry);
    }
}

static void read_relocations(const struct cubin *cubin, Elf_Scn *source)
{
    GElf_Shdr header;
    if (!gelf_getshdr(source, &header) || (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
        return;
    struct bc_section *section = section_at(cubin, header.sh_info);
    Elf_Data *data = section && section->bytes->len ? elf_getdata(source, NULL) : NULL;
    for (int i = 0; data && section->relocations->len < section->bytes->len; i++) {
        GElf_Rela full = {0};
        GElf_Rel plain = {0};
        GElf_Sym symbol;
        if (header.sh_type == SHT_RELA ? !gelf_getrela(data, i, &full)
                                       : !gelf_getrel(data, i, &plain))
            return;
        if (header.sh_type == SHT_REL)
            full = (GElf_Rela){
                plain.r_offset, plain.r_info,
                (int64_t)bc_region_number(bc_section_region(section), plain.r_offset, 8)};
        const char *name = symbol_at(cubin, (int)(GELF_R_SYM(full.r_info) & INT32_MAX), &symbol);
        const struct bc_mark mark = {name ? name : "", full.r_offset, (uint64_t)full.r_addend};
        g_array_append_val(section->relocations, mark);
    }
}

static bool read_all(struct cubin *cubin)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));)
        if (!read_section(cubin, section))
            return false;
    if (!cubin->symbols)
        return false;
    read_symbols(cubin);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));)
        read_relocations(cubin, section);
    return true;
}

struct bc_object *bc_read_cubin(struct bc_region file, const char *name,
                                struct bankcheck_error *error)
{
    const uint32_t sm = bc_cubin_sm(file);
    g_autoptr(Elf) elf = sm ? bc_elf_open(file) : NULL;
    struct cubin cubin = {.file = file, .elf = elf, .object = bc_object_new(sm)};
    cubin.object->is_relocatable =
        bc_region_number(file, offsetof(Elf64_Ehdr, e_type), 2) == ET_REL;
    if (elf && read_all(&cubin))
        return cubin.object;
    bc_object_free(cubin.object);
    bc_fail_at(error, BANKCHECK_INPUT, (struct bc_place){.file = name},
               "a cubin is damaged or cut short");
    return NULL;
}
