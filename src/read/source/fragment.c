/* The requests of wmma's load_matrix_sync and store_matrix_sync, as nvcc emits them. A matrix is
 * read in tiles of eight lines, each a row or a column in memory. */
#include "read/source/parser.h"

enum { LONGEST_SIDE = 32, LINES = 8, TILE_BYTES = 16 };

struct matrix {
    struct parser *p;
    struct value start; /* the lvalue of its first element */
    bc_ref lane, pitch; /* the latter in bytes */
    enum bc_access op;
    uint32_t lines, line_bytes;
};

static bc_ref lane_bits(const struct matrix *m, uint32_t from, uint32_t count, uint64_t scale)
{
    struct bc_builder *ir = m->p->ir;
    const bc_ref field = bc_binary(
        ir, BC_OP_AND, 64, bc_binary(ir, BC_OP_SHIFT_RIGHT, 64, m->lane, bc_literal(ir, from)),
        bc_literal(ir, bc_ones(count)));
    return bc_binary(ir, BC_OP_MULTIPLY, 64, field, bc_literal(ir, scale));
}

static void request(const struct matrix *m, enum bc_access op, uint32_t bytes, bc_ref line,
                    bc_ref offset)
{
    struct parser *p = m->p;
    struct value place = m->start;
    offset = bc_binary(p->ir, BC_OP_ADD, 64, bc_binary(p->ir, BC_OP_MULTIPLY, 64, line, m->pitch),
                       offset);
    place.ref = spec_displace(p, place.ref, BC_OP_ADD, offset);
    place.qualifiers = QUALIFIER_VOLATILE;
    spec_access(p, place, op, bytes, NULL);
}

/* Four lanes share a line of each tile. */
static void by_lines(const struct matrix *m, uint32_t bytes)
{
    for (uint32_t line = 0; line < m->lines; line += LINES)
        for (uint32_t offset = 0; offset < m->line_bytes; offset += 4 * bytes)
            request(m, m->op, bytes, spec_offset(m->p, lane_bits(m, 2, 3, 1), line),
                    spec_offset(m->p, lane_bits(m, 0, 2, bytes), offset));
}

/* Words that lie across the lines: four lanes take a word each from lines `step` apart. */
static void across_lines(const struct matrix *m, uint32_t step)
{
    for (uint32_t first = 0; first < m->lines; first += 4 * step)
        for (uint32_t line = first; line < first + step; line++)
            for (uint32_t offset = 0; offset < m->line_bytes; offset += 4 * LINES)
                request(m, m->op, 4, spec_offset(m->p, lane_bits(m, 0, 2, step), line),
                        spec_offset(m->p, lane_bits(m, 2, 3, 4), offset));
}

/* Up to two by two tiles at a time. */
static void by_ldmatrix(const struct matrix *m, bool is_transposed)
{
    struct parser *p = m->p;
    const uint32_t line_bits = m->lines > LINES ? 4 : 3;
    const bool is_wide = m->line_bytes > TILE_BYTES;
    enum bc_access op = BC_LOAD;
    bc_access_parse(spec_format(&p->arena, "ldmatrix.x%d%s", is_wide && m->lines > LINES ? 4 : 2,
                                is_transposed ? ".trans" : ""),
                    &op);
    for (uint32_t line = 0; line < m->lines; line += 2 * LINES)
        for (uint32_t offset = 0; offset < m->line_bytes; offset += 2 * TILE_BYTES)
            request(m, op, TILE_BYTES, spec_offset(p, lane_bits(m, 0, line_bits, 1), line),
                    spec_offset(p, lane_bits(m, line_bits, is_wide, TILE_BYTES), offset));
}

/* The template arguments of a fragment. */
enum { USE, M, N, K, ELEMENT, LAYOUT, ARGUMENT_COUNT };

static bool is_named(struct value type, const char *name)
{
    return !g_strcmp0(type.type->name, name);
}

_Noreturn static void refuse(struct parser *p, const struct token *name)
{
    SPEC_FAIL(p, name, "this wmma fragment is not modelled on this target; --compile reads it");
}

static const struct value *form_of(struct parser *p, const struct token *name,
                                   const struct type *fragment)
{
    const GArray *archs = p->config->archs ? p->config->archs : p->context->job->options->archs;
    bool is_known = fragment->arguments && fragment->arguments->count == ARGUMENT_COUNT;
    BC_EACH (const struct bc_arch, arch, archs)
        is_known &= arch->has_ldmatrix;
    if (!is_known)
        refuse(p, name);
    return fragment->arguments->at;
}

static void set_shape(struct matrix *m, const struct token *name, const struct value *form,
                      bool is_by_columns)
{
    uint64_t rows = 0;
    uint64_t columns = 0;
    spec_is_constant(m->p, form[is_named(form[USE], "matrix_b") ? K : M], &rows);
    spec_is_constant(m->p, form[is_named(form[USE], "matrix_a") ? K : N], &columns);
    if (!bc_is_power_of_two(rows) || !bc_is_power_of_two(columns) || MIN(rows, columns) < LINES ||
        MAX(rows, columns) > LONGEST_SIDE || m->start.type->size > 4)
        refuse(m->p, name);
    m->lines = (uint32_t)(is_by_columns ? columns : rows);
    m->line_bytes = (uint32_t)((is_by_columns ? rows : columns) * m->start.type->size);
}

static void move_operand(struct matrix *m, const struct token *name, const struct value *form)
{
    const bool is_by_columns = is_named(form[LAYOUT], "col_major");
    const bool is_transposed = is_named(form[USE], "matrix_a") == is_by_columns;
    const bool is_shared = m->start.object->space == BC_SHARED;
    set_shape(m, name, form, is_by_columns);
    if (m->start.type->size == 1 && (is_transposed || is_shared))
        refuse(m->p, name);
    if (is_shared && is_named(form[ELEMENT], "half"))
        by_ldmatrix(m, is_transposed);
    else if (m->start.type->size == 4 && is_transposed)
        across_lines(m, 1);
    else
        by_lines(m, 4);
}

static void move_accumulator(struct matrix *m, const struct token *name, const struct value *form,
                             struct values arguments)
{
    const uint32_t size = (uint32_t)m->start.type->size;
    uint64_t is_by_columns = 0;
    if (arguments.count < 4 ||
        !spec_is_constant(m->p, spec_rvalue(m->p, arguments.at[3]), &is_by_columns))
        SPEC_FAIL(m->p, name, "the layout of an accumulator must be a constant");
    set_shape(m, name, form, is_by_columns);
    if (size == 1 || (is_by_columns && m->lines * size != m->line_bytes))
        refuse(m->p, name);
    if (size == 4 && is_by_columns)
        across_lines(m, 2);
    else
        by_lines(m, 2 * size);
}

void spec_move_fragment(struct parser *p, const struct token *name, struct values arguments)
{
    const bool stores = name->text[0] == 's';
    if (arguments.count < 3)
        SPEC_FAIL(p, name, "'%s' needs more arguments", name->text);
    const struct value pointer = arguments.at[!stores];
    const struct value *form = form_of(p, name, arguments.at[stores].type);
    struct matrix m = {p, spec_dereference(p, pointer, pointer.first),
                       spec_special(p, BC_LANE, name).ref, .op = stores ? BC_STORE : BC_LOAD};
    m.start.last = pointer.last;
    m.pitch = bc_binary(p->ir, BC_OP_MULTIPLY, 64,
                        spec_convert(p, arguments.at[2], &spec_unsigned, name).ref,
                        bc_constant(p->program, m.start.type->size));
    if (is_named(form[USE], "accumulator"))
        move_accumulator(&m, name, form, arguments);
    else
        move_operand(&m, name, form);
    if (p->config->probed)
        spec_probe_fragment(p, m.start, m.line_bytes);
}
