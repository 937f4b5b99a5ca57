/* The text of the functions and the macro that a patch adds. */
#include <inttypes.h>

#include "fix/describe.h"
#include "read/source/rewrite.h"

const char *spec_first_part(const struct mapper *mapper, const char *name, uint32_t depth)
{
    while (depth--)
        name = spec_format(mapper->arena, "%s[0]", name);
    return name;
}

const char *spec_size_argument(const struct mapper *mapper, const char *name)
{
    if (mapper->bound == BOUND_BY_HOST_AND_TYPE)
        return spec_format(mapper->arena, "sizeof %.*s%s, ", (int)mapper->patch->uses.rank,
                           "******", name);
    return spec_takes_size(mapper)
               ? spec_format(mapper->arena, "sizeof %s / sizeof %s, ", name,
                             spec_first_part(mapper, name, mapper->patch->uses.rank))
               : "";
}

/* Some launch may use the columns of an old padding, so they are kept, after all the others. */
uint64_t spec_mapped_bytes(const struct patch *patch)
{
    const struct bc_remap *map = &patch->rewrite->map;
    const struct bc_prior *prior = &map->prior;
    const uint64_t rows = prior->pitch ? patch->bytes / prior->pitch : 0;
    return bc_remap_size(map, patch->bytes) + rows * (prior->pitch - prior->row);
}

/* Statements that turn i into an index of the plain tile. */
static void undo_prior(const struct patch *patch, GString *out)
{
    const struct bc_remap *map = &patch->rewrite->map;
    const struct bc_swizzle swizzle = map->prior.swizzle;
    const uint32_t pitch = map->prior.pitch / patch->element;
    const uint32_t row = map->prior.row / patch->element;
    if (swizzle.bits)
        g_string_append_printf(
            out, "    i ^= (i >> %u) & %" PRIu64 "; // takes the old swizzle out\n", swizzle.shift,
            (bc_ones(swizzle.bits) << swizzle.base) / patch->element);
    if (pitch)
        g_string_append_printf(out,
                               "    const unsigned row = i / %u, column = i %% %u;\n"
                               "    if (column >= %u) return %" PRIu64
                               " + row * %u + (column - %u); // the old padding goes to the end\n"
                               "    i = row * %u + column;\n",
                               pitch, pitch, row, bc_remap_size(map, patch->bytes) / patch->element,
                               pitch - row, row, row);
}

/* A statement that sets `bytes` to the size of the dynamic shared memory. */
static void ask_for_size(const struct parser *p, GString *out)
{
    static const char on_nvidia[] =
        "    asm(\"mov.u32 %0, %%dynamic_smem_size;\" : \"=r\"(bytes));\n";
    static const char on_amd[] =
        "    bytes = ((const unsigned *)__builtin_amdgcn_dispatch_ptr())[7] "
        "- __builtin_amdgcn_groupstaticsize();\n";
    g_string_append(out, "    unsigned bytes = 0;\n");
    if (p->context->only_nvidia && !p->context->is_hip)
        g_string_append(out, on_nvidia);
    else
        g_string_append_printf(out,
                               "#if defined __AMDGCN__\n%s#elif defined __CUDA_ARCH__\n%s#endif\n",
                               on_amd, on_nvidia);
}

/* When the function must leave i as it is; NULL for never. */
static const char *identity_condition(const struct mapper *mapper)
{
    const struct patch *patch = mapper->patch;
    const bool has_type = mapper->bound == BOUND_BY_HOST_AND_TYPE;
    const uint32_t span_bytes = mapper->span * patch->element;
    switch (mapper->bound) {
    case BOUND_BY_DECLARATION: return NULL;
    case BOUND_BY_MULTIPLE: return spec_format(mapper->arena, "size %% %u", mapper->span);
    case BOUND_BY_EXACT_SIZE:
        return spec_format(mapper->arena, "size != %" PRIu64, patch->bytes / patch->element);
    default: break;
    }
    const char *span = has_type ? spec_format(mapper->arena, "(%u * size)", mapper->span)
                                : spec_format(mapper->arena, "%u", span_bytes);
    /* The second is cheaper, but would turn the swizzle off for the size that this launch has. */
    if (patch->text->p->config->dynamic_bytes % span_bytes)
        return spec_format(mapper->arena, "i >= bytes / %s * %u", span, mapper->span);
    return spec_format(mapper->arena, "bytes %% %s", span);
}

static void define_index(const struct mapper *mapper, GString *out, const char *prefix)
{
    const struct patch *patch = mapper->patch;
    g_autofree char *map = bc_map_expression(&patch->rewrite->map, "i", patch->element);
    g_autoptr(GString) undoing = g_string_new(NULL);
    const char *condition = identity_condition(mapper);
    undo_prior(patch, undoing);
    const bool is_short = patch->bytes && !undoing->len;
    g_string_append_printf(out, "%sunsigned %s(%sunsigned i) {%s", prefix, mapper->index,
                           spec_takes_size(mapper) ? "unsigned size, " : "", is_short ? " " : "\n");
    if (!patch->bytes)
        ask_for_size(patch->text->p, out);
    if (undoing->len && condition)
        g_string_append_printf(out, "    if (%s) return i;\n", condition);
    g_string_append_printf(out, "%s%sreturn ", undoing->str, is_short ? "" : "    ");
    if (!undoing->len && condition)
        g_string_append_printf(out, "%s ? i : ", condition);
    g_string_append_printf(out, "%s;%s}\n", map, is_short ? " " : "\n");
}

/* The elements after which the swizzle repeats, if that is within a row; else 0. The rows can then
 * stay out of it, or the compiler would keep each one's address in a register. */
static uint32_t period_within_row(const struct mapper *mapper)
{
    const struct patch *patch = mapper->patch;
    const struct bc_remap *map = &patch->rewrite->map;
    const struct bc_array *array = &patch->rewrite->array;
    if (!mapper->at || !mapper->vector || !mapper->span || !patch->bytes || !array->rank ||
        map->prior.pitch || map->prior.swizzle.bits)
        return 0;
    uint32_t period = 1;
    for (uint32_t bit = 0; bit < BC_OFFSET_BITS; bit++)
        period = map->flips[bit] ? (uint32_t)(bc_bit(bit + 1) / patch->element) : period;
    return array->extent[array->rank - 1] % period ? 0 : period;
}

static void define_step(const struct mapper *mapper, GString *out, const char *prefix)
{
    const char *size = spec_takes_size(mapper) ? "size, " : "";
    const uint32_t vector = mapper->vector;
    const uint32_t period = period_within_row(mapper);
    const char *inside = period ? spec_format(mapper->arena, "%u", period - vector)
                                : spec_format(mapper->arena, "~%uu", vector - 1);
    const char *outside = period ? spec_format(mapper->arena, "~%uu", period - vector)
                                 : spec_format(mapper->arena, "%u", vector - 1);
    g_string_append_printf(
        out,
        "// The same for start + i, in a form that lets the compiler merge neighbours into "
        "vectors.\n"
        "%sunsigned %s(%sunsigned start, unsigned i) {\n"
        "    return start %% %u ? %s(%sstart + i) : %s(%sstart + (i & %s)) + (i & %s);\n}\n",
        prefix, mapper->step, *size ? "unsigned size, " : "", vector, mapper->index, size,
        mapper->index, size, inside, outside);
}

static void define_at(const struct mapper *mapper, GString *out)
{
    const uint32_t rank = mapper->patch->uses.rank;
    const char *element = spec_first_part(mapper, mapper->array, rank);
    const bool rows_are_steps = period_within_row(mapper);
    g_string_append_printf(out, "#define %s(", mapper->at);
    for (uint32_t i = 0; i < rank; i++)
        g_string_append_printf(out, "%si%u_", i ? ", " : "", i);
    g_string_append_printf(out, "%s) (&%s)[%s(%s", mapper->vector ? ", step_" : "", element,
                           mapper->vector ? mapper->step : mapper->index,
                           spec_size_argument(mapper, mapper->array));
    if (rows_are_steps)
        g_string_append_printf(out, "i%u_, ", rank - 1);
    for (uint32_t i = 0; i + 1 < rank; i++)
        g_string_append_printf(out, "(i%u_) * (unsigned)(sizeof %s / sizeof %s) + ", i,
                               spec_first_part(mapper, mapper->array, i + 1), element);
    if (rows_are_steps)
        g_string_append(out, "(step_))]\n");
    else
        g_string_append_printf(out, "(i%u_)%s)]\n", rank - 1, mapper->vector ? ", step_" : "");
}

static void define_via(const struct mapper *mapper, GString *out, const char *prefix)
{
    g_string_append_printf(
        out,
        "template <class E, class T> %sT &%s(E *start, T &x) {\n"
        "    const unsigned offset = (const char *)&x - (const char *)start;\n"
        "    return *(T *)((char *)(start + %s(%soffset / sizeof(E))) + offset %% sizeof(E));\n}\n",
        prefix, mapper->via, mapper->index, spec_takes_size(mapper) ? "sizeof(E), " : "");
}

void spec_define_functions(const struct mapper *mapper)
{
    struct patch *patch = mapper->patch;
    const struct parser *p = patch->text->p;
    const char *in_cuda = p->config->item ? "static __device__ __forceinline__ " : "";
    const char *prefix = p->context->opencl ? "static inline " : in_cuda;
    GString *out = g_string_new(NULL);
    g_string_printf(out, "// Where element i of %s lies, to avoid bank conflicts.\n",
                    mapper->array);
    define_index(mapper, out, prefix);
    if (mapper->step)
        define_step(mapper, out, prefix);
    if (mapper->at)
        define_at(mapper, out);
    if (mapper->via)
        define_via(mapper, out, prefix);
    g_string_append(out, p->config->item ? "\n" : "");
    const char *lines = spec_own(mapper->arena, g_string_free(out, FALSE), g_free);
    spec_insert_above(&patch->edits, patch->uses.declared, lines);
}
