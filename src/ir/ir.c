/* A program and its tables. */
#include "ir/ir.h"

#include <string.h>

static void clear_image(gpointer image) { g_bytes_unref(((struct bc_image *)image)->bytes); }

struct bc_program *bc_program_new(void)
{
    struct bc_program *program = g_new(struct bc_program, 1);
    *program = (struct bc_program){
        .code = g_array_new(FALSE, FALSE, sizeof(struct bc_instruction)),
        .constants = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .sites = g_array_new(FALSE, FALSE, sizeof(struct bc_site)),
        .branches = g_array_new(FALSE, TRUE, sizeof(struct bc_branch)),
        .places = g_array_new(FALSE, FALSE, sizeof(struct bc_place)),
        .images = g_array_new(FALSE, FALSE, sizeof(struct bc_image)),
        .reasons = g_ptr_array_new(),
        .constant_refs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .reason_indices = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(4096),
    };
    g_array_set_size(program->branches, 1);
    g_array_set_clear_func(program->images, clear_image);
    bc_add_reason(program, "a value is used before it is set");
    bc_add_reason(program, "a shuffle reads a lane that is not active");
    bc_add_reason(program, "the result of an operation is undefined");
    bc_add_reason(program, "the grid is not set (--grid)");
    bc_add_reason(program, "the launch is over the budget");
    bc_add_reason(program, "it depends on which block gets which ticket");
    return program;
}

void bc_program_free(struct bc_program *program)
{
    if (!program)
        return;
    GArray *const arrays[] = {program->code,     program->constants, program->sites,
                              program->branches, program->places,    program->images};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(program->reasons);
    g_hash_table_unref(program->constant_refs);
    g_hash_table_unref(program->reason_indices);
    g_string_chunk_free(program->strings);
    g_free(program);
}

const char *bc_intern(struct bc_program *program, const char *text)
{
    return text ? g_string_chunk_insert_const(program->strings, text) : NULL;
}

bc_ref bc_register(struct bc_program *program) { return ++program->registers; }
uint32_t bc_label(struct bc_program *program) { return program->labels++; }

bc_ref bc_constant(struct bc_program *program, uint64_t value)
{
    bc_ref ref = GPOINTER_TO_INT(g_hash_table_lookup(program->constant_refs, &value));
    if (!ref) {
        ref = -(bc_ref)g_array_append_val(program->constants, value)->len;
        g_hash_table_insert(program->constant_refs, g_memdup2(&value, sizeof value),
                            GINT_TO_POINTER(ref));
    }
    return ref;
}

bool bc_constant_value(const struct bc_program *program, bc_ref ref, uint64_t *value)
{
    if (ref < 0)
        *value = g_array_index(program->constants, uint64_t, -ref - 1);
    return ref < 0;
}

bool bc_is_constant(const struct bc_program *program, bc_ref ref, uint64_t wanted)
{
    uint64_t value = 0;
    return bc_constant_value(program, ref, &value) && value == wanted;
}

uint32_t bc_add_site(struct bc_program *program, const struct bc_site *site)
{
    return g_array_append_vals(program->sites, site, 1)->len - 1;
}

uint32_t bc_add_branch(struct bc_program *program, const struct bc_branch *branch)
{
    return g_array_append_vals(program->branches, branch, 1)->len - 1;
}

uint32_t bc_add_place(struct bc_program *program, struct bc_place place)
{
    return g_array_append_val(program->places, place)->len - 1;
}

uint32_t bc_add_reason(struct bc_program *program, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    char *reason = g_string_chunk_insert_const(program->strings, text);
    gpointer index = NULL;
    if (g_hash_table_lookup_extended(program->reason_indices, reason, NULL, &index))
        return GPOINTER_TO_UINT(index);
    g_hash_table_insert(program->reason_indices, reason, GUINT_TO_POINTER(program->reasons->len));
    g_ptr_array_add(program->reasons, reason);
    return program->reasons->len - 1;
}

void bc_add_image(struct bc_program *program, uint64_t base, GBytes *bytes)
{
    const struct bc_image image = {base, g_bytes_ref(bytes)};
    g_array_append_val(program->images, image);
}

void bc_emit(struct bc_program *program, struct bc_instruction instruction)
{
    g_array_append_val(program->code, instruction);
}

bool bc_program_reads(const struct bc_program *program, enum bc_special first, enum bc_special last)
{
    for (guint i = 0; i < program->code->len; i++) {
        const struct bc_instruction *in = &g_array_index(program->code, struct bc_instruction, i);
        if (in->op == BC_OP_SPECIAL && in->index >= first && in->index <= last)
            return true;
    }
    return false;
}

bool bc_read_image(const struct bc_program *program, uint64_t address, uint64_t size,
                   uint64_t *number)
{
    for (guint i = 0; i < program->images->len; i++) {
        const struct bc_image *image = &g_array_index(program->images, struct bc_image, i);
        gsize length = 0;
        const uint8_t *bytes = g_bytes_get_data(image->bytes, &length);
        if (address < image->base || bc_add(address - image->base, size) > length)
            continue;
        *number = 0;
        memcpy(number, bytes + (address - image->base), size);
        *number = GUINT64_FROM_LE(*number);
        return true;
    }
    return false;
}
