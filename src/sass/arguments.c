#include "sass/arguments.h"

#include <string.h>

#include "sass/container.h"
#include "sass/pointers.h"
#include "sass/real.h"

/* Eight bytes of the parameters that may be a pointer. */
struct slot {
    uint32_t offset; /* in bank 0 */
    bool is_typed, is_given;
    uint64_t displacement;
    GBytes *data;
    uint64_t bit; /* among the suspects, or 0 */
};

struct binding {
    struct bc_job *job;
    const struct bc_compiled *kernel;
    struct bc_kernel *shown;
    struct bc_banks banks;
    GArray *slots; /* struct slot */
    bool has_data;
    struct bankcheck_error *error;
};

/* What an option names: a whole parameter, or bytes of one. A size of 0 is left to the value. */
struct field {
    const char *key;
    uint32_t offset, size, room;
    enum bc_type_class kind;
};

static struct slot *slot_at(const struct binding *binding, uint32_t offset)
{
    for (guint i = 0; i < binding->slots->len; i++)
        if (g_array_index(binding->slots, struct slot, i).offset == offset)
            return &g_array_index(binding->slots, struct slot, i);
    return NULL;
}

static void find_slots(struct binding *binding)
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

static bool reject(const struct binding *binding, const struct field *field, const char *text,
                   const char *why)
{
    return bc_fail(binding->error, BANKCHECK_USAGE, "--arg %s=%s: %s, in %s", field->key, text, why,
                   binding->kernel->name);
}

/* A whole number, in two's complement. Sets *bytes to the least of 1, 2, 4 and 8 that hold it. */
static bool parse_integer(const char *text, uint64_t *value, uint32_t *bytes)
{
    const bool negative = *text == '-';
    if (!strcmp(text, "true") || !strcmp(text, "false"))
        text = *text == 't' ? "1" : "0";
    if (!bc_parse_unsigned(text + negative, value) || (negative && *value > bc_bit(63)))
        return false;
    const uint32_t bits = negative && *value ? bc_length(*value - 1) + 1 : bc_length(*value);
    *bytes = bits > 32 ? 8 : bits > 16 ? 4 : bits > 8 ? 2 : 1;
    *value = negative ? 0 - *value : *value;
    return true;
}

static bool set_pointer(struct binding *binding, const struct field *field, const char *text)
{
    struct slot *slot = field->size && field->size != 8 ? NULL : slot_at(binding, field->offset);
    uint32_t bytes = 0;
    if (!slot)
        return reject(binding, field, text, "only a pointer takes an offset");
    slot->is_given = true;
    return parse_integer(text + 1, &slot->displacement, &bytes) ||
           reject(binding, field, text, "the offset is no whole number of bytes");
}

static bool set_field(struct binding *binding, const struct field *field, const char *text)
{
    uint64_t value = 0;
    uint32_t needed = 0;
    char *end = NULL;
    json_object_set_new_nocheck(binding->shown->params, field->key, bc_json_text(text));
    if (*text == '+')
        return set_pointer(binding, field, text);
    const bool is_whole = field->kind != BC_TYPE_REAL && parse_integer(text, &value, &needed);
    const uint32_t size = field->size ? field->size : MAX(needed, MIN(field->room, 4));
    const double real = g_ascii_strtod(text, &end);
    if (size > MIN(field->room, 8))
        return reject(binding, field, text,
                      size > 8 ? "a structure is set by fields, as NAME+OFFSET[:BYTES]=VALUE"
                               : "the field lies outside its parameter");
    if (is_whole && needed > size)
        return reject(binding, field, text, "the value is too large for the parameter");
    if (!is_whole && (end == text || (*end && strcmp(end, "f") != 0)))
        return reject(binding, field, text, "the value is no number");
    if (!is_whole &&
        ((field->kind && field->kind != BC_TYPE_REAL) || size == 1 || !bc_is_power_of_two(size)))
        return reject(binding, field, text, "the parameter takes a whole number");
    bc_bank_set(&binding->banks.bank[0], field->offset, size,
                is_whole ? value : bc_real_bits(real, 8 * size));
    json_t *number = !is_whole                            ? json_real(real)
                     : *text == '-' || value <= INT64_MAX ? json_integer((json_int_t)value)
                                                          : NULL;
    if (number)
        json_object_set_new_nocheck(binding->shown->params, field->key, number);
    return true;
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
static bool bind_field(struct binding *binding, const struct field *field, const char *name,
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

static bool bind_parameters(struct binding *binding)
{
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
    json_t *const tables[] = {binding->job->options->args, binding->job->swept,
                              binding->job->options->data};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (void *at = json_object_iter(tables[i]); at;
             at = json_object_iter_next(tables[i], at)) {
            struct field field;
            if (parse_field(kernel, json_object_iter_key(at), &field) &&
                !bind_field(binding, &field, field.key, -1))
                return false;
        }
    }
    return true;
}

static bool bind_variables(struct binding *binding)
{
    const struct bc_section *section = binding->banks.variables;
    for (guint i = 0; section && i < section->symbols->len; i++) {
        const struct bc_mark *mark = &g_array_index(section->symbols, struct bc_mark, i);
        g_autoptr(GBytes) data = NULL;
        uint64_t end = 0;
        if (!bc_job_data(binding->job, mark->symbol, -1, 0, &data, binding->error))
            return false;
        if (!data)
            continue;
        bc_variable_holding(section, mark->offset, &end);
        if (bc_add(mark->offset, g_bytes_get_size(data)) > end)
            return bc_fail(binding->error, BANKCHECK_USAGE,
                           "--data %s: the file is larger than the variable", mark->symbol);
        bc_bank_fill(&binding->banks.bank[BC_USER_BANK], mark->offset, bc_span_of(data));
    }
    return true;
}

static bool is_unset(const struct binding *binding, const struct slot *slot)
{
    uint64_t known = 0;
    bc_bank_get(&binding->banks.bank[0], slot->offset, 8, &known);
    return !known;
}

static struct bc_evidence gather_evidence(const struct binding *binding,
                                          const struct bc_lowered *trial)
{
    bc_ref suspects[BC_MOST_SUSPECTS];
    uint32_t count = 0;
    for (guint i = 0; i < binding->slots->len && count < BC_MOST_SUSPECTS; i++) {
        struct slot *slot = &g_array_index(binding->slots, struct slot, i);
        suspects[count] =
            GPOINTER_TO_INT(g_hash_table_lookup(trial->unset, GUINT_TO_POINTER(slot->offset + 4)));
        if (suspects[count] && is_unset(binding, slot))
            slot->bit = bc_bit(count++);
    }
    return bc_trace_suspects(trial, suspects, count, binding->has_data);
}

/* A pointer that is only tested, or that marks the end of another's array, stays unknown: an array
 * of its own would be a guess. */
static bool points_to_array(const struct slot *slot, const struct bc_evidence *evidence)
{
    if (slot->is_given)
        return true;
    if (slot->is_typed)
        return !slot->bit || slot->bit & evidence->reached & ~evidence->crossed;
    return slot->bit & evidence->based & ~evidence->counted;
}

static uint64_t array_of(const struct slot *slot) { return bc_global_base(slot->offset / 8); }

static void place_arrays(struct binding *binding, const struct bc_evidence *evidence)
{
    g_autoptr(GString) names = g_string_new(NULL);
    uint32_t count = 0;
    for (guint i = 0; i < binding->slots->len; i++) {
        struct slot *slot = &g_array_index(binding->slots, struct slot, i);
        if (!is_unset(binding, slot) || !points_to_array(slot, evidence)) {
            slot->bit = 0;
            continue;
        }
        bc_bank_set(&binding->banks.bank[0], slot->offset, 8, array_of(slot) + slot->displacement);
        g_autofree char *key = bc_argument_key(binding->kernel, slot->offset);
        if (slot->bit && !slot->displacement)
            g_string_append_printf(names, "%s%s", count++ ? ", " : "", key);
    }
    if (count)
        bc_assume(binding->shown,
                  count == 1 ? "parameter %s points to a 256-byte aligned array"
                             : "parameters %s point to separate, 256-byte aligned arrays",
                  names->str);
}

/* Gives the program the arrays' contents, and their names for its sites. */
static void describe_arrays(const struct binding *binding, const struct bc_evidence *evidence,
                            struct bc_program *program)
{
    for (guint i = 0; i < binding->slots->len; i++) {
        const struct slot *slot = &g_array_index(binding->slots, struct slot, i);
        if (!slot->bit)
            continue;
        g_autofree char *key = bc_argument_key(binding->kernel, slot->offset);
        if (slot->data && slot->bit & evidence->written)
            bc_diagnose(binding->shown->diagnostics, BC_WARNING, "data-ignored",
                        (struct bc_place){0},
                        "--data %s is not used: the kernel may write the array", key);
        else if (slot->data)
            bc_add_image(program, array_of(slot) + slot->displacement, slot->data);
        for (guint k = 0; !g_ascii_isdigit(*key) && k < program->sites->len; k++) {
            struct bc_site *site = &g_array_index(program->sites, struct bc_site, k);
            const uint64_t *terms =
                g_hash_table_lookup(evidence->at_pc, GUINT_TO_POINTER(site->pc));
            if (site->kind.space == BC_GLOBAL && terms && *terms == slot->bit)
                site->array.name = bc_intern(program, key);
        }
    }
}

static void clear_slot(gpointer slot) { g_bytes_unref(((struct slot *)slot)->data); }

/* The first lowering, with every possible pointer unknown, shows what the code does with them. */
static struct bc_lowered lower_twice(struct binding *binding, struct bc_code *code,
                                     const struct bc_routine *routine)
{
    struct bc_lowered trial = bc_lower(code, routine, &binding->banks, false);
    const struct bc_evidence evidence = gather_evidence(binding, &trial);
    place_arrays(binding, &evidence);
    const struct bc_lowered lowered = bc_lower(code, routine, &binding->banks, binding->has_data);
    describe_arrays(binding, &evidence, lowered.program);
    if (lowered.reads_variables && binding->banks.keeps_initialisers)
        bc_assume(binding->shown,
                  "__constant__ variables keep their initialisers (--data NAME=FILE)");
    g_hash_table_unref(evidence.at_pc);
    bc_lowered_clear(&trial);
    return lowered;
}

bool bc_lower_with_arguments(struct bc_job *job, struct bc_code *code,
                             const struct bc_routine *routine, const struct bc_compiled *kernel,
                             struct bc_kernel *shown, struct bc_lowered *lowered,
                             struct bankcheck_error *error)
{
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(struct slot));
    struct binding binding = {
        .job = job, .kernel = kernel, .shown = shown, .slots = slots, .error = error};
    g_array_set_clear_func(slots, clear_slot);
    bc_banks_init(&binding.banks, kernel);
    find_slots(&binding);
    const bool bound = bind_parameters(&binding) && bind_variables(&binding);
    *lowered = bound ? lower_twice(&binding, code, routine) : (struct bc_lowered){0};
    bc_banks_clear(&binding.banks);
    return bound;
}
