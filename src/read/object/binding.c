#include "read/object/binding.h"

#include <math.h>
#include <string.h>

#include "ir/float.h"
#include "read/argument.h"

enum { SHORT_POINTER = 48 };

/* Eight bytes of the parameters that may be a pointer. */
struct slot {
    uint32_t offset; /* in the bank */
    bool is_typed, is_given;
    uint64_t displacement;
    GBytes *data;
    uint64_t bit; /* among the candidates for a pointer, or 0 */
};

/* What an option names: a whole parameter, or bytes of one. A size of 0 is left to the value. */
struct field {
    const char *key;
    uint32_t offset, size, room;
    enum bc_type_class kind;
};

static struct slot *slot_at(const struct bc_binding *binding, uint32_t offset)
{
    for (guint i = 0; i < binding->slots->len; i++)
        if (g_array_index(binding->slots, struct slot, i).offset == offset)
            return &g_array_index(binding->slots, struct slot, i);
    return NULL;
}

static void find_slots(struct bc_binding *binding)
{
    const struct bc_compiled *kernel = binding->kernel;
    uint32_t next = 0;
    for (uint32_t i = 0; i < kernel->parameters->len; i++) {
        const struct bc_parameter *parameter = bc_parameter_at(kernel, i);
        const uint32_t start = kernel->first_byte + parameter->offset;
        const uint32_t end = MIN(start + parameter->size, BC_BANK_BYTES);
        struct slot slot = {.is_typed = parameter->kind == BC_TYPE_POINTER};
        for (slot.offset = MAX(next, (uint32_t)bc_round_up(start, 8));
             parameter->kind <= BC_TYPE_POINTER && slot.offset + 8 <= end; next = slot.offset += 8)
            g_array_append_val(binding->slots, slot);
    }
}

/* The functions that set a field return NULL, or why the value does not suit the field. */
static const char *set_pointer(struct bc_binding *binding, const struct field *field,
                               const struct bc_argument *value)
{
    struct slot *slot = field->size && field->size != 8 ? NULL : slot_at(binding, field->offset);
    if (!slot)
        return "only a pointer takes an offset";
    if (value->kind != BC_ARGUMENT_INTEGER)
        return "the offset is no whole number of bytes";
    slot->is_given = true;
    slot->displacement = (uint64_t)value->integer;
    return NULL;
}

static const char *check_float(const struct field *field, uint32_t size,
                               const struct bc_argument *value, const char *text)
{
    const bool has_type = field->kind != BC_TYPE_UNKNOWN;
    if ((has_type && field->kind != BC_TYPE_FLOAT) || size == 1 || !bc_is_power_of_two(size))
        return "the parameter takes a whole number";
    /* 1e3 is how people write a size, too. */
    if (!has_type && !strpbrk(text, ".fF") && value->number == trunc(value->number))
        return "the parameter's type is not recorded: write an integer in full, or a float with a "
               "point";
    return NULL;
}

/* A field with no size takes a word, or as much more as its value needs. */
static uint32_t size_of(const struct field *field, const struct bc_argument *value)
{
    uint32_t size = MIN(field->room, 4);
    while (value->kind == BC_ARGUMENT_INTEGER && size < 8 && !bc_argument_fits(value, 8 * size))
        size *= 2;
    return field->size ? field->size : size;
}

static const char *set_number(struct bc_binding *binding, const struct field *field,
                              const struct bc_argument *value, const char *text)
{
    const bool is_whole = value->kind == BC_ARGUMENT_INTEGER && field->kind != BC_TYPE_FLOAT;
    const uint32_t size = size_of(field, value);
    if (size > 8)
        return "a structure is set by fields, as NAME+OFFSET[:BYTES]=VALUE";
    if (size > field->room)
        return "the field lies outside its parameter";
    if (is_whole && !bc_argument_fits(value, 8 * size))
        return "the value is too large for the parameter";
    const char *fault = is_whole ? NULL : check_float(field, size, value, text);
    if (fault)
        return fault;

    bc_bank_set(binding->bank, field->offset, size,
                is_whole ? (uint64_t)value->integer : bc_float_bits(value->number, 8 * size));
    if (is_whole && value->integer <= INT64_MAX)
        bc_set_integer_param(&binding->info->notes, field->key, (int64_t)value->integer);
    else if (!is_whole && isfinite(value->number))
        bc_set_float_param(&binding->info->notes, field->key, value->number);
    return NULL;
}

static bool set_field(struct bc_binding *binding, const struct field *field, const char *text)
{
    const struct bc_argument value = bc_parse_argument(text);
    const bool is_offset = value.sign == '+' || (value.sign && field->kind == BC_TYPE_POINTER);
    const char *fault = value.fault;
    bc_set_text_param(&binding->info->notes, field->key, text);
    if (!fault)
        fault = is_offset ? set_pointer(binding, field, &value)
                          : set_number(binding, field, &value, text);
    return !fault || bc_fail(binding->error, BANKCHECK_USAGE, "--arg %s=%s: %s, in %s", field->key,
                             text, fault, binding->kernel->name);
}

/* Reads "NAME+OFFSET[:BYTES]" or "INDEX+OFFSET[:BYTES]", if it is a field of this kernel's. */
static bool parse_field(const struct bc_compiled *kernel, const char *key, struct field *field)
{
    g_auto(GStrv) parts = strchr(key, '+') ? g_strsplit_set(key, "+:", 3) : NULL;
    uint64_t index = UINT64_MAX;
    uint64_t offset = 0;
    uint64_t size = 0;
    if (!parts || !bc_parse_unsigned(parts[1], &offset) ||
        (parts[2] && (!bc_parse_unsigned(parts[2], &size) || size - 1 >= 8)))
        return false;
    if (kernel->has_layout)
        bc_parse_unsigned(parts[0], &index);
    for (uint32_t i = 0; i < kernel->parameters->len; i++) {
        const struct bc_parameter *parameter = bc_parameter_at(kernel, i);
        if ((i != index && g_strcmp0(parameter->name, parts[0]) != 0) || offset >= parameter->size)
            continue;
        *field =
            (struct field){key, kernel->first_byte + parameter->offset + (uint32_t)offset,
                           (uint32_t)size, parameter->size - (uint32_t)offset, BC_TYPE_UNKNOWN};
        return true;
    }
    return false;
}

/* `index` is the parameter's, or -1 for a field. */
static bool bind_field(struct bc_binding *binding, const struct field *field, const char *name,
                       int index)
{
    const char *text = bc_job_arg(binding->job, name, index);
    struct slot *slot = slot_at(binding, field->offset);
    if (text && !set_field(binding, field, text))
        return false;
    if (!slot || slot->data)
        return true;
    const bool was_read = bc_job_data(binding->job, name, index, 0, &slot->data, binding->error);
    slot->is_given |= slot->data != NULL;
    binding->has_data |= slot->data != NULL;
    return was_read;
}

static void clear_slot(gpointer slot) { g_bytes_unref(((struct slot *)slot)->data); }

bool bc_bind_parameters(struct bc_binding *binding)
{
    binding->slots = BC_ARRAY_OF(struct slot);
    g_array_set_clear_func(binding->slots, clear_slot);
    find_slots(binding);
    const struct bc_compiled *kernel = binding->kernel;
    for (uint32_t i = 0; kernel->has_layout && i < kernel->parameters->len; i++) {
        const struct bc_parameter *parameter = bc_parameter_at(kernel, i);
        g_autofree char *number = g_strdup_printf("%u", i);
        const struct field field = {parameter->name ? parameter->name : number,
                                    kernel->first_byte + parameter->offset, parameter->size,
                                    parameter->size, parameter->kind};
        if (!bind_field(binding, &field, parameter->name, (int)i))
            return false;
    }
    const struct bc_dict *const tables[] = {&binding->job->options->args, &binding->job->swept,
                                            &binding->job->options->data};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        BC_EACH_ENTRY (entry, tables[i]) {
            struct field field;
            if (parse_field(kernel, entry->name, &field) &&
                !bind_field(binding, &field, field.key, -1))
                return false;
        }
    }
    return true;
}

static bool is_unset(const struct bc_binding *binding, const struct slot *slot)
{
    uint64_t known = 0;
    bc_bank_get(binding->bank, slot->offset, 8, &known);
    return !known;
}

struct bc_pointer_evidence bc_gather_evidence(const struct bc_binding *binding,
                                              struct bc_pointer_query query, GHashTable *unset)
{
    query.thorough = binding->has_data || query.program->polls;
    BC_EACH (struct slot, slot, binding->slots) {
        const bc_ref high_word =
            GPOINTER_TO_INT(g_hash_table_lookup(unset, GUINT_TO_POINTER(slot->offset + 4)));
        if (!high_word || !is_unset(binding, slot) || query.count == BC_MAX_POINTER_CANDIDATES)
            continue;
        slot->bit = bc_bit(query.count);
        query.candidates[query.count++] = high_word;
    }
    return bc_infer_pointers(&query);
}

/* A pointer that is only tested, or that marks the end of another's array, stays unknown: an array
 * of its own would be a guess. */
static bool points_to_array(const struct slot *slot, const struct bc_pointer_evidence *evidence)
{
    if (slot->is_given)
        return true;
    if (slot->is_typed)
        return !slot->bit || slot->bit & evidence->reached & ~evidence->crossed;
    return slot->bit & evidence->based & ~evidence->counted;
}

static uint64_t array_of(const struct bc_binding *binding, const struct slot *slot)
{
    const uint64_t base = bc_global_base(slot->offset / 8);
    return binding->has_short_pointers && slot->data
               ? base | (base >> 12 & bc_ones(SHORT_POINTER - 2))
               : base;
}

static void add_data(const struct bc_binding *binding, const struct slot *slot,
                     struct bc_program *program)
{
    const uint64_t start = array_of(binding, slot) + slot->displacement;
    bc_add_image(program, start, slot->data);
    if (binding->has_short_pointers)
        bc_add_image(program, start & bc_ones(SHORT_POINTER), slot->data);
}

void bc_place_arrays(struct bc_binding *binding, const struct bc_pointer_evidence *evidence)
{
    g_autoptr(GString) names = g_string_new(NULL);
    uint32_t count = 0;
    for (guint i = 0; i < binding->slots->len; i++) {
        struct slot *slot = &g_array_index(binding->slots, struct slot, i);
        if (!is_unset(binding, slot) || !points_to_array(slot, evidence)) {
            slot->bit = 0;
            continue;
        }
        bc_bank_set(binding->bank, slot->offset, 8, array_of(binding, slot) + slot->displacement);
        g_autofree char *key = bc_argument_key(binding->kernel, slot->offset);
        if (slot->bit && !slot->displacement)
            g_string_append_printf(names, "%s%s", count++ ? ", " : "", key);
    }
    if (count)
        bc_assume(&binding->info->notes,
                  count == 1 ? "parameter %s points to a 256-byte aligned array"
                             : "parameters %s point to separate, 256-byte aligned arrays",
                  names->str);
}

void bc_describe_arrays(const struct bc_binding *binding,
                        const struct bc_pointer_evidence *evidence, struct bc_program *program)
{
    for (guint i = 0; i < binding->slots->len; i++) {
        const struct slot *slot = &g_array_index(binding->slots, struct slot, i);
        if (!slot->bit)
            continue;
        g_autofree char *key = bc_argument_key(binding->kernel, slot->offset);
        if (slot->data && slot->bit & evidence->written)
            bc_diagnose(&binding->info->notes, BC_CODE_DATA_IGNORED, (struct bc_place){0},
                        "--data %s is not used: the kernel may write the array", key);
        else if (slot->data)
            add_data(binding, slot, program);
        for (guint k = 0; !g_ascii_isdigit(*key) && k < program->sites->len; k++) {
            struct bc_site *site = &g_array_index(program->sites, struct bc_site, k);
            const uint64_t *terms =
                g_hash_table_lookup(evidence->at_pc, GUINT_TO_POINTER(site->place.pc));
            if (site->kind.space == BC_GLOBAL && terms && *terms == slot->bit)
                site->array.name = bc_intern(program, key);
        }
    }
}
