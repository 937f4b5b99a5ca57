#include "read/source/type.h"

#include <inttypes.h>

#define SCALAR(what, text, bytes, sign)                                                            \
    {                                                                                              \
        .kind = TYPE_##what, .name = (text), .size = (bytes), .align = (bytes),                    \
        .is_signed = (sign)                                                                        \
    }

const struct type spec_void = {.kind = TYPE_VOID, .name = "void", .align = 1};
const struct type spec_auto = {.kind = TYPE_AUTO, .name = "auto", .align = 1};
const struct type spec_opaque = SCALAR(OPAQUE, "a value of unknown type", 8, false);
const struct type spec_bool = SCALAR(BOOL, "bool", 1, false);
const struct type spec_int = SCALAR(INTEGER, "int", 4, true);
const struct type spec_unsigned = SCALAR(INTEGER, "unsigned", 4, false);
const struct type spec_long = SCALAR(INTEGER, "long", 8, true);
const struct type spec_size = SCALAR(INTEGER, "unsigned long", 8, false);
const struct type spec_float = SCALAR(FLOAT, "float", 4, true);
const struct type spec_double = SCALAR(FLOAT, "double", 8, true);
const struct type spec_char = SCALAR(INTEGER, "char", 1, true);
const struct type spec_long_long = SCALAR(INTEGER, "long long", 8, true);
const struct type spec_unsigned_long_long = SCALAR(INTEGER, "unsigned long long", 8, false);
const struct type spec_function_pointer = SCALAR(OPAQUE, "a function pointer", 8, false);
static const struct type int8 = SCALAR(INTEGER, "signed char", 1, true);
static const struct type uint8 = SCALAR(INTEGER, "unsigned char", 1, false);
static const struct type int16 = SCALAR(INTEGER, "short", 2, true);
static const struct type uint16 = SCALAR(INTEGER, "unsigned short", 2, false);
static const struct type half = SCALAR(FLOAT, "half", 2, true);
static const struct type bfloat16 = SCALAR(FLOAT, "__nv_bfloat16", 2, true);
static const struct type torch_half = SCALAR(FLOAT, "at::Half", 2, true);
static const struct type torch_bfloat16 = SCALAR(FLOAT, "at::BFloat16", 2, true);
static const struct type float8 = SCALAR(FLOAT, "__nv_fp8_e4m3", 1, true);
static const struct type wide_range_float8 = SCALAR(FLOAT, "__nv_fp8_e5m2", 1, true);
static const struct type library = SCALAR(OPAQUE, "a library's object", 8, false);

/* Each name may take a count, as in "uchar4" and "__nv_bfloat162". */
static const struct {
    const struct type *type;
    const char *names;
} named[] = {
    {&spec_float, "float atomic_float"},
    {&spec_double, "double atomic_double"},
    {&spec_int, "int int32_t atomic_int atomic_flag"},
    {&spec_unsigned, "uint uint32_t atomic_uint __nv_fp8x4_storage_t"},
    {&spec_long,
     "long int64_t ptrdiff_t intptr_t ssize_t clock_t intmax_t atomic_long atomic_intptr_t"},
    {&spec_long_long, "longlong"},
    {&spec_unsigned_long_long, "ulonglong"},
    {&spec_size,
     "ulong uint64_t size_t uintptr_t uintmax_t atomic_ulong atomic_size_t atomic_uintptr_t"},
    {&int16, "short int16_t"},
    {&uint16, "ushort uint16_t __nv_fp8x2_storage_t __nv_fp4x4_storage_t"},
    {&int8, "char int8_t"},
    {&uint8, "uchar uint8_t __nv_fp8_storage_t __nv_fp4_storage_t __nv_fp4x2_storage_t"},
    {&half, "half __half __nv_half nv_half _Float16 __fp16 half_t"},
    {&bfloat16, "__nv_bfloat16 nv_bfloat16 __hip_bfloat16 hip_bfloat16 __bf16 bfloat16_t"},
    {&torch_half, "Half"},
    {&torch_bfloat16, "BFloat16"},
    {&float8, "__nv_fp8_e4m3 __hip_fp8_e4m3 __hip_fp8_e4m3_fnuz"},
    {&wide_range_float8, "__nv_fp8_e5m2 __hip_fp8_e5m2 __hip_fp8_e5m2_fnuz"},
    {&spec_unsigned_long_long, "cudaTextureObject_t cudaSurfaceObject_t CUtexObject CUsurfObject "
                               "hipTextureObject_t hipSurfaceObject_t"},
    {&library, "__hidden texture surface CUtensorMap image1d_t image1d_buffer_t image1d_array_t "
               "image2d_t image2d_array_t image3d_t sampler_t event_t cudaStream_t hipStream_t "
               "curandStatePhilox4_32_10_t curandStateSobol32 curandStateSobol64 hiprandState"},
};

const struct type *spec_integer_type(uint64_t size, bool is_signed)
{
    static const struct type *const types[][2] = {
        {&uint8, &int8}, {&uint16, &int16}, {&spec_unsigned, &spec_int}, {&spec_size, &spec_long}};
    return types[MIN(bc_lowest(size), 3)][is_signed];
}

static const struct type *scalar_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (spec_among(name, named[i].names))
            return named[i].type;
    return NULL;
}

const struct type *spec_vector_of(struct arena *arena, const struct type *element, uint64_t count,
                                  bool opencl)
{
    const uint64_t size = element->size * (opencl && count == 3 ? 4 : count);
    const uint64_t align = opencl ? size : count == 3 ? element->size : MIN(size, 16);
    struct type *type = SPEC_NEW(arena, struct type);
    *type = (struct type){.kind = TYPE_RECORD,
                          .size = size,
                          .align = (uint32_t)align,
                          .element = element,
                          .count = count,
                          .leaves = count};
    return type;
}

const struct type *spec_named_type(struct arena *arena, const char *name, bool opencl)
{
    const struct type *scalar = scalar_named(name);
    const size_t length = strlen(name);
    char stem[32];
    if (!strcmp(name, "char"))
        return &spec_char;
    if (scalar || length < 2 || length >= sizeof stem)
        return scalar;
    if (g_str_has_suffix(name, "4_16a") || g_str_has_suffix(name, "4_32a")) {
        g_strlcpy(stem, name, length - strlen("4_16a") + 1);
        scalar = scalar_named(stem);
        return scalar && scalar->size == 8 && scalar != &library
                   ? spec_vector_of(arena, scalar, 4, name[length - 2] == '2')
                   : NULL;
    }
    const size_t digits = g_str_has_suffix(name, "16") ? 2 : 1;
    const char *count = name + length - digits;
    if (!spec_among(count, opencl ? "2 3 4 8 16" : "1 2 3 4"))
        return NULL;
    g_strlcpy(stem, name, length - digits + 1);
    scalar = scalar_named(stem);
    if (!scalar || scalar == &library)
        return NULL;
    return spec_vector_of(arena, scalar, g_ascii_strtoull(count, NULL, 10), opencl);
}

struct type *spec_pointer_to(struct arena *arena, const struct type *element)
{
    struct type *type = SPEC_NEW(arena, struct type);
    *type = (struct type){.kind = TYPE_POINTER,
                          .size = 8,
                          .align = 8,
                          .element = element,
                          .depth = element->depth + 1};
    return type;
}

struct type *spec_array_of(struct arena *arena, const struct type *element, uint64_t count)
{
    struct type *type = SPEC_NEW(arena, struct type);
    *type = (struct type){.kind = TYPE_ARRAY,
                          .size = bc_multiply(element->size, count),
                          .align = element->align,
                          .element = element,
                          .count = count,
                          .leaves = bc_multiply(spec_leaves(element), count),
                          .has_defaults = element->has_defaults,
                          .has_assignment = element->has_assignment,
                          .has_mutable = element->has_mutable,
                          .unmodelled = element->unmodelled,
                          .depth = element->depth + 1};
    return type;
}

struct type *spec_reference_to(struct arena *arena, const struct type *element, uint8_t qualifiers)
{
    struct type *type = spec_pointer_to(arena, element);
    type->kind = TYPE_REFERENCE;
    type->qualifiers = qualifiers;
    return type;
}

struct type *spec_pointer_in_place_of(struct arena *arena, const struct type *reference)
{
    struct type *pointer = spec_pointer_to(arena, reference->element);
    pointer->qualifiers = reference->qualifiers;
    return pointer;
}

const struct type *spec_carrier_of(struct arena *arena, const struct type *type)
{
    return type->kind == TYPE_REFERENCE ? spec_pointer_in_place_of(arena, type) : type;
}

bool spec_same_type(const struct type *a, const struct type *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->count != b->count)
        return false;
    if (a->element && b->element)
        return spec_same_type(a->element, b->element);
    /* A typedef that adds an alignment copies the type. */
    return (a->name || a->scope) && a->name == b->name && a->scope == b->scope;
}

bool spec_identical_type(const struct type *a, const struct type *b)
{
    if (!spec_same_type(a, b))
        return false;
    for (; a->element && b->element; a = a->element, b = b->element)
        if (a->qualifiers != b->qualifiers || a->is_rvalue_reference != b->is_rvalue_reference)
            return false;
    return true;
}

bool spec_base_offset(const struct type *type, const struct type *base, uint64_t *offset)
{
    for (const struct field *field = type->fields; field && field->is_base; field = field->next) {
        *offset = 0;
        if (spec_same_type(field->type, base) || spec_base_offset(field->type, base, offset)) {
            *offset += field->offset;
            return true;
        }
    }
    return false;
}

const char *spec_type_text(struct arena *arena, const struct type *type)
{
    if (type->name || !type->element)
        return type->name ? type->name : "struct";
    const char *element =
        spec_type_text(arena, type->kind == TYPE_ARRAY ? spec_innermost(type) : type->element);
    if (type->kind == TYPE_ARRAY) {
        for (; type->kind == TYPE_ARRAY; type = type->element)
            element = spec_format(arena, "%s[%" PRIu64 "]", element, type->count);
        return element;
    }
    if (type->kind != TYPE_RECORD)
        return spec_format(arena, "%s %c", element, type->kind == TYPE_POINTER ? '*' : '&');
    const bool is_integer = type->element->kind == TYPE_INTEGER;
    if (is_integer)
        element =
            type->element->size == 1 ? "char" : spec_integer_type(type->element->size, true)->name;
    return spec_format(arena, "%s%s%" PRIu64, is_integer && !type->element->is_signed ? "u" : "",
                       element, type->count);
}

static bool is_long_long(const struct type *type)
{
    return type->name == spec_long_long.name || type->name == spec_unsigned_long_long.name;
}

const struct type *spec_promoted(const struct type *type)
{
    if (!spec_is_integer(type))
        return type;
    if (is_long_long(type))
        return type->is_signed ? &spec_long_long : &spec_unsigned_long_long;
    return type->size < 4 ? &spec_int : spec_integer_type(type->size, type->is_signed);
}

const struct type *spec_common_type(const struct type *a, const struct type *b)
{
    a = spec_promoted(a);
    b = spec_promoted(b);
    if (a->kind != b->kind)
        return a->kind > b->kind ? a : b;
    if (a->size != b->size)
        return a->size > b->size ? a : b;
    if (is_long_long(a) || is_long_long(b))
        return a->is_signed && b->is_signed ? &spec_long_long : &spec_unsigned_long_long;
    return a->is_signed ? b : a;
}

const struct type *spec_innermost(const struct type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}
