/* A kernel's parameters, and the values that options, pragmas and the host's launch give them. */
#include <inttypes.h>
#include <math.h>

#include "read/argument.h"
#include "read/source/parser.h"

const struct token *spec_given(struct parser *p, const char *name, int index)
{
    const char *text = bc_job_arg(p->context->job, name, index < 0 ? -1 : index);
    const struct token *found = NULL;
    spec_charge(p, p->config->given->len / 4);
    for (guint i = 0; i < p->config->given->len; i++) {
        struct given *given = &g_array_index(p->config->given, struct given, i);
        const bool matches = !g_strcmp0(given->name, name);
        given->used |= matches;
        if (matches)
            found = given->value;
    }
    if (!text)
        return found;
    const char *label = name ? spec_format(&p->arena, "--arg %s=%s", name, text)
                             : spec_format(&p->arena, "--arg %d=%s", index, text);
    /* The same tokens in every pass, since facts are kept by token. */
    gpointer key = (gpointer)spec_name(p, label);
    if (!g_hash_table_contains(p->unit->options, key))
        g_hash_table_insert(p->unit->options, key, spec_lex_option(p->context, label, text));
    return g_hash_table_lookup(p->unit->options, key);
}

static struct value value_of_argument(struct parser *p, const struct bc_argument *argument)
{
    if (argument->kind == BC_ARGUMENT_FLOAT)
        return spec_float_number(p, argument->bits == 32 ? &spec_float : &spec_double,
                                 argument->number);
    const struct type *type = argument->bits == 1
                                  ? &spec_bool
                                  : spec_integer_type(argument->bits / 8, argument->is_signed);
    return spec_number(p, type, (uint64_t)argument->integer);
}

struct value spec_given_value(struct parser *p, const struct token *tokens)
{
    /* An option's number is read as for any input. Types and names are the source's own. */
    if (tokens->source->is_option) {
        const struct bc_argument argument = bc_parse_argument(tokens->source->text);
        if (argument.kind == BC_ARGUMENT_INVALID)
            SPEC_FAIL(p, tokens, "%s", argument.fault);
        if (argument.kind != BC_ARGUMENT_OTHER)
            return value_of_argument(p, &argument);
    }

    const struct cursor before = p->now;
    p->now = (struct cursor){.at = tokens, .scope = p->top, .depth = before.depth + 4};
    const bool is_type = spec_starts_type(p);
    struct value value = is_type ? spec_qualified_type(p) : spec_function_argument(p);
    value = value.type ? value : spec_constant(p);
    if (p->now.at->kind != TOKEN_END &&
        (tokens->source->is_option || !spec_is_any(p->now.at, ", ) }")))
        spec_expected(p, "the end of the value");
    p->now = before;
    return value;
}

void spec_show_parameter(struct parser *p, const char *name, struct value value)
{
    struct bc_notes *notes = &p->kernel.notes;
    uint64_t integer = 0;
    double number = 0;
    const bool is_integer = value.ref && spec_is_constant(p, value, &integer);
    if (value.function)
        bc_set_text_param(notes, name, value.function->at->text);
    else if (!value.ref)
        bc_set_text_param(notes, name, SPEC_TYPE(p, value.type));
    else if (is_integer && (value.type->is_signed || integer <= INT64_MAX))
        bc_set_integer_param(notes, name, (int64_t)integer);
    else if (is_integer)
        bc_set_text_param(notes, name, spec_format(&p->arena, "0x%" PRIx64, integer));
    else if (spec_float_constant(p, value, &number) && isfinite(number))
        bc_set_float_param(notes, name, number);
}

void spec_list_parameter(struct parser *p, const char *name, const char *type)
{
    const struct bc_listed_parameter parameter = {.name = name, .type = type};
    g_array_append_val(p->parameters, parameter);
}

bool spec_given_scalar(struct parser *p, const char *name, int index, const struct type *type,
                       struct value *value)
{
    const struct token *tokens = spec_given(p, name, index);
    if (!tokens)
        return false;
    if (tokens->source->is_option && spec_is(tokens, "+"))
        SPEC_FAIL(p, tokens, "only a pointer takes an offset");
    const struct value given = spec_given_value(p, tokens);
    uint64_t number = 0;
    if (!given.ref || (spec_is_integer(type) && !spec_is_constant(p, given, &number)))
        SPEC_FAIL(p, tokens, "'%s' is %s, and needs %s", name, SPEC_TYPE(p, type),
                  spec_is_integer(type) ? "a whole number" : "a number");
    const uint8_t bits = spec_bits(type);
    const bool fits =
        (int64_t)number == bc_signed(number, bits) || (!type->is_signed && number <= bc_ones(bits));
    if (!fits)
        SPEC_FAIL(p, tokens, "the value is out of range for '%s', which is %s", name,
                  SPEC_TYPE(p, type));
    spec_show_parameter(p, name, given);
    *value = spec_convert(p, given, type, tokens);
    value->runtime = true;
    return true;
}

/* OpenCL's host gives the size of each __local parameter. */
static struct object *local_parameter(struct parser *p, const struct declarator *declarator,
                                      const char *name, int index)
{
    enum { ROOM_IF_UNSIZED = 1 << 18 };
    const struct type *element = declarator->type->element;
    struct value given;
    uint64_t bytes = 0;
    if (spec_given_scalar(p, name, index, &spec_unsigned, &given))
        spec_is_constant(p, given, &bytes);
    const uint64_t count = bc_divide_up(bytes ? bytes : ROOM_IF_UNSIZED, MAX(element->size, 1));
    const uint64_t before = p->kernel.shared_bytes;
    struct object *object =
        spec_memory(p, BC_SHARED, spec_array_of(&p->arena, element, count), declarator->name, 1);
    if (!bytes) {
        object->type = spec_array_of(&p->arena, element, 0);
        p->kernel.shared_bytes = before;
    }
    object->parameter = MAX(index, 0);
    return object;
}

static bool is_null(const struct token *tokens)
{
    if (!tokens->source->is_option)
        return spec_is_any(tokens, "0 NULL nullptr null");
    const struct bc_argument argument = bc_parse_argument(tokens->source->text);
    return argument.kind == BC_ARGUMENT_INTEGER && !argument.integer && !argument.sign;
}

/* A pointer that the host has moved by whole elements, but by how many is not known. */
static struct value moved_pointer(struct parser *p, struct value pointer, const char *name)
{
    const uint32_t reason = bc_add_reason(
        p->program, "the host's offset of %s is not known (--arg %s=+BYTES)", name, name);
    const struct value elements = {.type = &spec_unsigned,
                                   .ref = bc_unknown(p->ir, 32, BC_UNIFORM, reason)};
    bc_set_text_param(&p->kernel.notes, name, "+?");
    return spec_advance(p, pointer, elements, false, pointer.object->token);
}

static struct value pointer_parameter(struct parser *p, const struct declarator *declarator,
                                      const char *name, int index, struct value passed)
{
    const struct type *type = declarator->type;
    struct value pointer = {.type = type, .runtime = true};
    const struct token *tokens = declarator->space == BC_SHARED ? NULL : spec_given(p, name, index);
    uint64_t offset = 0;
    uint64_t address = 0;
    const bool is_passed = !tokens && passed.type &&
                           (passed.type->kind == TYPE_POINTER || spec_is_integer(passed.type));
    const bool is_constant = is_passed && bc_constant_value(p->program, passed.ref, &address);
    if (is_constant && passed.object)
        offset = (uint64_t)bc_signed(address, 41);
    if (tokens ? is_null(tokens) : is_constant && !address) {
        bc_set_integer_param(&p->kernel.notes, name, 0);
        pointer.ref = bc_constant(p->program, 0);
        return pointer;
    }
    if (tokens && (!spec_is_any(tokens, "+ -") ||
                   !spec_is_constant(p, spec_given_value(p, tokens), &offset) ||
                   (int64_t)offset != bc_signed(offset, 41)))
        SPEC_FAIL(p, tokens, "the pointer '%s' takes an offset in bytes, such as +4, or 0 for null",
                  name);
    if (declarator->space == BC_SHARED) {
        pointer.object = local_parameter(p, declarator, name, index);
    } else {
        pointer.object =
            spec_memory(p, declarator->space == BC_CONSTANT ? BC_CONSTANT : BC_GLOBAL,
                        spec_array_of(&p->arena, type->element, 0), declarator->name, 1);
        pointer.object->parameter = index;
    }
    pointer.object->name = name;
    pointer.ref = bc_constant(p->program, pointer.object->address + offset);
    if (is_passed && !is_constant && passed.object)
        return moved_pointer(p, pointer, name);
    pointer.object->assumption =
        offset ? spec_format(&p->arena, "%s is %+" PRId64 " bytes from a 256-byte boundary", name,
                             (int64_t)offset)
               : spec_format(&p->arena, "%s is 256-byte aligned", name);
    if (tokens || offset)
        bc_set_text_param(&p->kernel.notes, name,
                          spec_format(&p->arena, "%+" PRId64, (int64_t)offset));
    return pointer;
}

static bool passed_scalar(struct parser *p, const char *name, struct value passed,
                          const struct type *type, struct value *value)
{
    if (!passed.type || !spec_is_number(passed.type) || passed.ref >= 0)
        return false;
    *value = spec_convert(p, passed, type, p->now.at);
    value->runtime = true;
    spec_show_parameter(p, name, *value);
    return value->ref < 0;
}

static struct value part_passed(struct parser *p, struct value passed, const struct type *whole,
                                const struct type *type, uint64_t offset)
{
    if (!passed.lvalue || !spec_same_type(passed.type, whole))
        return (struct value){0};
    passed = spec_part(p, passed, type, offset);
    return spec_is_aggregate(type) ? passed : spec_peek(p, passed);
}

static void fill_parameter(struct parser *p, struct value place, struct declarator declarator,
                           const char *name, int index, struct value passed);

/* PyTorch's packed accessor: a pointer, sizes and strides. A stride that is not given is that of a
 * contiguous tensor. */
static void fill_accessor(struct parser *p, struct value place, struct declarator declarator,
                          const char *name)
{
    const struct field *data = place.type->fields;
    const struct value sizes = spec_field(p, place, data->next);
    const struct value strides = spec_field(p, place, data->next->next);
    const struct type *type = sizes.type->element;
    fill_parameter(p, spec_field(p, place, data), declarator, name, -1, (struct value){0});
    fill_parameter(p, sizes, declarator, spec_format(&p->arena, "%s.sizes", name), -1,
                   (struct value){0});
    struct value stride = spec_number(p, type, 1);
    for (uint64_t i = sizes.type->count; i-- > 0;) {
        const char *label = spec_format(&p->arena, "%s.strides[%" PRIu64 "]", name, i);
        if (!spec_given_scalar(p, label, -1, type, &stride))
            spec_assume(p, spec_format(&p->arena, "%s is contiguous", name));
        spec_initialise(p, spec_part(p, strides, type, i * type->size), spec_hide(p, stride));
        const struct value size = spec_peek(p, spec_part(p, sizes, type, i * type->size));
        stride.ref = bc_binary(p->ir, BC_OP_MULTIPLY, spec_bits(type), stride.ref, size.ref);
    }
}

static const char *name_of_field(struct parser *p, const char *whole, const struct field *field)
{
    return field->name && !spec_is(field->name, "__elements")
               ? spec_format(&p->arena, "%s.%s", whole, field->name->text)
               : whole;
}

/* The members of a struct are given as "--arg a.width=64". */
static void fill_parameter(struct parser *p, struct value place, struct declarator declarator,
                           const char *name, int index, struct value passed)
{
    const struct type *type = declarator.type = place.type;
    struct value value;
    if (spec_leaves(type) > MAX_TRACKED_LEAVES || !spec_leaves(type))
        return;
    const struct token *first = type->fields ? type->fields->name : NULL;
    if (first && first->source->built_in && spec_is(first, "__tensor") && !p->config->probed) {
        fill_accessor(p, place, declarator, name);
        return;
    }
    if (spec_is_aggregate(type)) {
        for (uint64_t i = 0; i < type->count; i++)
            fill_parameter(
                p, spec_part(p, place, type->element, i * type->element->size), declarator,
                type->kind == TYPE_RECORD && type->count <= 4
                    ? spec_format(&p->arena, "%s.%c", name, "xyzw"[i])
                    : spec_format(&p->arena, "%s[%" PRIu64 "]", name, i),
                -1, part_passed(p, passed, type, type->element, i * type->element->size));
        for (const struct field *field = type->fields; field; field = field->next)
            fill_parameter(p, spec_part(p, place, field->type, field->offset), declarator,
                           name_of_field(p, name, field), -1,
                           part_passed(p, passed, type, field->type, field->offset));
        return;
    }
    if (type->kind == TYPE_POINTER) {
        value = pointer_parameter(p, &declarator, name, index, passed);
    } else if (!spec_is_number(type) || p->config->probed ||
               (!spec_given_scalar(p, name, index, type, &value) &&
                !passed_scalar(p, name, passed, type, &value))) {
        const struct bc_instruction unset = {
            .op = BC_OP_UNKNOWN,
            .bits = spec_bits(type),
            .flags = BC_UNIFORM,
            .index = bc_add_reason(p->program, "%s is not set (--arg %s=VALUE)", name, name)};
        value = (struct value){.type = type, .ref = bc_compute(p->ir, unset), .runtime = true};
        if (type->kind == TYPE_INTEGER && type->size >= 2 && (uint32_t)index < 64)
            p->kernel.unset_integers |= bc_bit((uint32_t)index);
    }
    spec_initialise(p, place, spec_is_integer(type) ? spec_hide(p, value) : value);
}

void spec_parameter(struct parser *p, const struct declarator *declarator, int index)
{
    const struct token *name = declarator->name;
    const char *label = declarator->label ? declarator->label : name ? name->text : "";
    if (index >= 0)
        spec_list_parameter(p, label, SPEC_TYPE(p, declarator->type));
    if (!name)
        return;
    const struct values *passed = &p->host.arguments;
    const bool is_reference = declarator->type->kind == TYPE_REFERENCE;
    const bool is_passed = (uint32_t)index < passed->count && !is_reference;
    p->makes_parameter = true;
    struct value place = spec_fresh(p, spec_carrier_of(&p->arena, declarator->type), name);
    p->makes_parameter = false;
    place.object->quiet = true;
    fill_parameter(p, place, *declarator, label, index,
                   is_passed ? passed->at[index] : (struct value){0});
    place.qualifiers = declarator->qualifiers;
    spec_declare(p, name->text, SYMBOL_VALUE,
                 is_reference ? spec_dereference(p, place, name) : place)
        ->is_reference = is_reference;
}
