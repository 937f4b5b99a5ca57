#include "read/nvidia/constant_memory.h"

#include <inttypes.h>
#include <string.h>

#include "ir/ir.h"

/* Pointer parameters take the arrays below this one. */
enum { FIRST_SYMBOL_ARRAY = BC_BANK_BYTES / 8, MAX_SYMBOLS = 1 << 14 };

static struct bc_driver_layout layout_of(uint32_t sm)
{
    if (sm >= 100)
        return (struct bc_driver_layout){0x360,      0x370,      0x37c,      0x2f8, BC_NOWHERE,
                                         BC_NOWHERE, BC_NOWHERE, BC_NOWHERE, 0x348};
    if (sm >= 90)
        return (struct bc_driver_layout){0x0,  0xc,   0x28, 0x20, BC_NOWHERE,
                                         0x2c, 0x140, 0xc0, 0x198};
    return (struct bc_driver_layout){0x0,  0xc,        0x28,       0x20,      0x18,
                                     0x2c, BC_NOWHERE, BC_NOWHERE, BC_NOWHERE};
}

uint64_t bc_bank_base(uint32_t bank) { return BC_LOCAL_WINDOW / 2 + ((uint64_t)bank << 32); }

uint64_t bc_symbol_address(struct bc_banks *banks, const char *symbol)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(banks->symbol_numbers, symbol));
    if (!number) {
        char *copy = g_strdup(symbol);
        g_ptr_array_add(banks->symbols, copy);
        number = banks->symbols->len;
        g_hash_table_insert(banks->symbol_numbers, copy, GUINT_TO_POINTER(number));
    }
    return bc_global_base(FIRST_SYMBOL_ARRAY + (number - 1) % MAX_SYMBOLS);
}

const char *bc_symbol_at(const struct bc_banks *banks, uint64_t address)
{
    const uint64_t index = (address - bc_global_base(FIRST_SYMBOL_ARRAY)) / bc_global_base(0);
    return index < banks->symbols->len ? banks->symbols->pdata[index] : NULL;
}

const struct bc_mark *bc_variable_holding(const struct bc_section *section, uint64_t offset,
                                          uint64_t *end)
{
    const struct bc_mark *found = NULL;
    *end = section ? section->bytes->len : 0;
    for (guint i = 0; section && i < section->symbols->len; i++) {
        const struct bc_mark *mark = &g_array_index(section->symbols, struct bc_mark, i);
        if (mark->offset > offset)
            *end = MIN(*end, mark->offset);
        else if (!found || mark->offset > found->offset)
            found = mark;
    }
    return found;
}

const struct bc_mark *bc_variable_named(const struct bc_section *section, const char *name)
{
    if (section && name)
        BC_EACH (const struct bc_mark, mark, section->symbols)
            if (!strcmp(mark->symbol, name))
                return mark;
    return NULL;
}

/* A variable of nothing but zeros has no initialiser: the host fills it before the launch. */
static void fill_variables(struct bc_banks *banks, struct bc_bank *bank)
{
    const struct bc_region all = bc_section_region(banks->variables);
    struct bc_region variable;
    for (uint64_t start = 0, end = 0; start < MIN(all.size, bank->size); start = end) {
        bc_variable_holding(banks->variables, start, &end);
        bc_region_part(all, start, end - start, &variable);
        if (!variable.bytes[0] && !memcmp(variable.bytes, variable.bytes + 1, variable.size - 1))
            continue;
        bc_bank_fill(bank, start, variable);
        banks->keeps_initialisers = true;
    }
}

static void fill_from_section(struct bc_banks *banks, uint32_t number)
{
    const struct bc_compiled *kernel = banks->kernel;
    struct bc_bank *bank = &banks->bank[number];
    char name[32];
    g_snprintf(name, sizeof name, ".nv.constant%u.", number);
    const struct bc_section *section = bc_object_find(kernel->object, name, kernel->symbol);
    name[strlen(name) - 1] = '\0';
    if (!section && !(section = bc_object_find(kernel->object, name, "")))
        return;
    bc_bank_init(bank, section->bytes->len);
    if (number == BC_USER_BANK) {
        banks->variables = section;
        fill_variables(banks, bank);
    } else {
        bc_bank_fill(bank, 0, bc_section_region(section));
    }
    for (guint i = 0; i < section->relocations->len; i++) {
        const struct bc_mark *mark = &g_array_index(section->relocations, struct bc_mark, i);
        bc_bank_set(bank, mark->offset, 8, bc_symbol_address(banks, mark->symbol) + mark->addend);
    }
}

/* Code multiplies a block's index by this and truncates, so it must not be too small. */
static uint32_t reciprocal_bits(uint32_t extent)
{
    const float reciprocal = 1 / (float)extent;
    uint32_t bits = 0;
    memcpy(&bits, &reciprocal, sizeof bits);
    return bits + ((double)reciprocal * extent < 1);
}

static void fill_cluster(struct bc_bank *bank, uint32_t at, const uint32_t cluster[3])
{
    bc_bank_set(bank, at + 4 * BC_HAS_CLUSTER, 4, 1);
    bc_bank_set(bank, at + 4 * BC_CLUSTER_BLOCKS, 4, bc_volume(cluster));
    for (uint32_t axis = 0; axis < 3; axis++) {
        bc_bank_set(bank, at + 4 * (BC_CLUSTER_EXTENT + axis), 4, cluster[axis]);
        bc_bank_set(bank, at + 4 * (BC_CLUSTER_RECIPROCAL + axis), 4,
                    reciprocal_bits(cluster[axis]));
    }
}

static void fill_from_driver(struct bc_banks *banks)
{
    const struct bc_compiled *kernel = banks->kernel;
    struct bc_bank *bank = &banks->bank[0];
    uint64_t end = 0;
    for (uint32_t i = 0; i < kernel->parameters->len; i++)
        end = MAX(end, bc_parameter_at(kernel, i)->offset + bc_parameter_at(kernel, i)->size);
    bc_bank_init(bank, kernel->first_byte + end);
    bc_bank_set(bank, banks->layout.stack, 4, BC_STACK_TOP);
    bc_bank_set(bank, banks->layout.local_window, 8, BC_LOCAL_WINDOW);
    bc_bank_set(bank, banks->layout.shared_window, 8, BC_SHARED_WINDOW);
    bc_bank_set(bank, banks->layout.own_address, 8, bc_bank_base(0));
    bc_bank_set(bank, banks->layout.parameters_address, 8, bc_bank_base(0) + kernel->first_byte);
    if (bc_volume(kernel->cluster))
        fill_cluster(bank, banks->layout.cluster, kernel->cluster);
    if (kernel->has_dynamic_shared)
        bc_bank_set(bank, banks->layout.dynamic_shared, 4, kernel->dynamic_shared);
    /* The padding between parameters is as good as zero. */
    if (kernel->first_byte >= bank->size)
        return;
    memset(bank->known + kernel->first_byte, UINT8_MAX, bank->size - kernel->first_byte);
    for (uint32_t i = 0; i < kernel->parameters->len; i++) {
        const struct bc_parameter *parameter = bc_parameter_at(kernel, i);
        const uint32_t start = MIN(kernel->first_byte + parameter->offset, bank->size);
        memset(bank->known + start, 0, MIN(parameter->size, bank->size - start));
    }
}

void bc_banks_init(struct bc_banks *banks, const struct bc_compiled *kernel)
{
    *banks = (struct bc_banks){.kernel = kernel,
                               .layout = layout_of(kernel->object->sm),
                               .symbols = g_ptr_array_new_with_free_func(g_free),
                               .symbol_numbers = g_hash_table_new(g_str_hash, g_str_equal)};
    fill_from_driver(banks);
    for (uint32_t number = 1; number < BC_BANKS; number++)
        fill_from_section(banks, number);
}

void bc_banks_clear(struct bc_banks *banks)
{
    for (size_t i = 0; i < BC_BANKS; i++)
        bc_bank_clear(&banks->bank[i]);
    g_hash_table_unref(banks->symbol_numbers);
    g_ptr_array_unref(banks->symbols);
}

char *bc_bank_reason(const struct bc_banks *banks, uint32_t bank, uint64_t offset)
{
    uint64_t end = 0;
    const struct bc_mark *variable =
        bank == BC_USER_BANK ? bc_variable_holding(banks->variables, offset, &end) : NULL;
    if (variable && offset < end && banks->is_recorded)
        return g_strdup_printf("the contents of %s are not recorded (--with-data)",
                               variable->symbol);
    if (variable && offset < end)
        return g_strdup_printf("the contents of %s are not given (--data %s=FILE)",
                               variable->symbol, variable->symbol);
    if (bank == 0 && offset == banks->layout.dynamic_shared)
        return g_strdup("the dynamic shared size is not set (--shared)");
    if (bank != 0 || !bc_parameter_holding(banks->kernel, offset))
        return g_strdup_printf("the constant c[0x%x][0x%" PRIx64 "] is not in the input", bank,
                               offset);
    return bc_unset_reason(banks->kernel, offset);
}
