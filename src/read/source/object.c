/* Private objects. Each scalar in one is a cell, whose value is followed in a register. */
#include "read/source/parser.h"

/* An object that never changes costs no code, so it may be a large table. */
enum { MAX_TABLE_LEAVES = 1 << 16 };

void spec_each_leaf(const struct type *type, uint64_t offset, leaf_visitor *visit, void *data)
{
    if (!spec_is_aggregate(type)) {
        visit(data, type, offset);
        return;
    }
    if (!type->leaves)
        return;
    for (uint64_t i = 0; i < type->count; i++)
        spec_each_leaf(type->element, offset + i * type->element->size, visit, data);
    for (const struct field *field = type->fields; field; field = field->next)
        spec_each_leaf(field->type, offset + field->offset, visit, data);
}

static void add_cell(void *data, const struct type *type, uint64_t offset)
{
    struct object *object = data;
    object->cells[object->cell_count++] = (struct cell){
        .offset = offset, .value.type = type, .owner = object, .assigned_at = object->declared_at};
}

static bool can_follow_changes(const struct type *type)
{
    const struct type *element = spec_innermost(type);
    element = spec_is_vector(element) ? element->element : element;
    const bool holds_data = element->kind == TYPE_FLOAT || element->kind == TYPE_OPAQUE;
    return spec_leaves(type) <= MAX_TRACKED_LEAVES && !(type->kind == TYPE_ARRAY && holds_data);
}

static void make_changeable(struct parser *p, struct object *object)
{
    object->changes = true;
    if (!can_follow_changes(object->type))
        object->cell_count = 0;
    for (uint32_t i = 0; i < object->cell_count; i++) {
        struct value *value = &object->cells[i].value;
        value->ref = spec_variable(p);
        value->thread_index = false;
    }
}

struct object *spec_private(struct parser *p, const struct type *type, const struct token *token,
                            bool changes)
{
    const enum type_kind kind = spec_innermost(type)->kind;
    if (kind == TYPE_VOID || kind >= TYPE_AUTO || kind == TYPE_REFERENCE)
        SPEC_FAIL(p, token, "a variable cannot be %s", SPEC_TYPE(p, type));
    if (type->unmodelled && !p->makes_parameter)
        SPEC_FAIL(p, token, "%s has %s, which is not supported", SPEC_TYPE(p, type),
                  type->unmodelled);
    const uint64_t offset = bc_round_up(p->used[BC_LOCAL], MAX(type->align, 16));
    p->used[BC_LOCAL] = bc_add(offset, type->size);
    if (p->used[BC_LOCAL] > INT32_MAX)
        SPEC_LIMIT(p, token, "a thread's own variables take over 2 GiB");
    struct object *object = SPEC_NEW(&p->arena, struct object);
    *object = (struct object){.token = token,
                              .name = token->text,
                              .type = type,
                              .space = BC_LOCAL,
                              .address = BC_LOCAL_WINDOW + offset,
                              .key = spec_key(p, token),
                              .declared_at = ++p->clock,
                              .is_private = true};
    changes = changes || spec_knows(p, object->key, FACT_CHANGES);
    spec_charge(p, 16);
    if (!spec_knows(p, object->key, FACT_ESCAPES) &&
        (changes ? can_follow_changes(type) : spec_leaves(type) <= MAX_TABLE_LEAVES)) {
        spec_charge(p, 4 * spec_leaves(type));
        object->cells = spec_allocate(&p->arena, spec_leaves(type) * sizeof(struct cell));
        spec_each_leaf(type, 0, add_cell, object);
    }
    if (changes)
        make_changeable(p, object);
    return object;
}

struct value spec_whole(struct parser *p, struct object *object, const struct token *at)
{
    return (struct value){.type = object->type,
                          .ref = bc_constant(p->program, object->address),
                          .object = object,
                          .lvalue = true,
                          .first = at,
                          .last = at};
}

struct value spec_fresh(struct parser *p, const struct type *type, const struct token *at)
{
    return spec_whole(p, spec_private(p, type, at, false), at);
}

struct value spec_part(struct parser *p, struct value whole, const struct type *type,
                       uint64_t offset)
{
    if (whole.type->kind == TYPE_RECORD)
        whole.vector_bytes = (uint8_t)CLAMP(whole.type->align, whole.vector_bytes, WIDEST_ACCESS);
    whole.type = type;
    whole.is_reference_member = false;
    whole.ref = spec_offset(p, whole.ref, offset);
    return whole;
}

struct value spec_field(struct parser *p, struct value whole, const struct field *field)
{
    whole.qualifiers |= field->qualifiers;
    struct value part = spec_part(p, whole, field->type, field->offset);
    if (field->type->is_reference_member)
        part = spec_dereference(p, part, whole.first);
    part.is_reference_member = field->type->is_reference_member;
    return part;
}

void spec_escape(struct parser *p, struct object *object)
{
    if (!object)
        return;
    if (object->either[0]) {
        spec_escape(p, object->either[0]);
        spec_escape(p, object->either[1]);
    } else if (object->is_private) {
        if (!p->on_host)
            spec_learn(p, 0, FACT_ESCAPES);
        spec_learn(p, object->key, FACT_ESCAPES);
        spec_learn(p, object->key, FACT_IN_MEMORY);
    }
}

/* A compiler keeps it in registers, even if a pointer is to either it or another. */
static bool is_selectable(const struct parser *p, const struct object *object)
{
    return object->is_private && object->type->kind != TYPE_ARRAY &&
           !spec_knows(p, object->key, FACT_IN_MEMORY);
}

static struct object *pair_of(struct parser *p, struct object *a, struct object *b)
{
    const uint64_t key = spec_mix(spec_mix(2, (uintptr_t)a), (uintptr_t)b);
    struct object *pair = spec_recall(p, key);
    if (pair)
        return pair;
    spec_remember(p, key, pair = SPEC_NEW(&p->arena, struct object));
    *pair = (struct object){.token = a->token,
                            .name = a->name,
                            .type = a->type,
                            .space = BC_LOCAL,
                            .key = spec_mix(a->key, b->key),
                            .is_private = true,
                            .quiet = true,
                            .changes = true,
                            .either = {a, b}};
    return pair;
}

struct object *spec_either(struct parser *p, struct object *a, struct object *b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    if (is_selectable(p, a) && is_selectable(p, b) && !b->either[0])
        return pair_of(p, a, b);
    if (a->space != b->space && (a->space == BC_CONSTANT || b->space == BC_CONSTANT))
        SPEC_FAIL(p, p->now.at, "a pointer into either constant or other memory is not supported");
    spec_escape(p, a);
    spec_escape(p, b);
    return &p->anywhere[a->space == b->space ? a->space : BC_SPACE_COUNT];
}

static bool offset_of(const struct parser *p, struct value place, uint64_t *offset)
{
    const bool known = bc_constant_value(p->program, place.ref, offset);
    *offset -= place.object->address;
    return known;
}

struct span {
    uint32_t first, end;
};

static bool lies_apart(const struct cell *cell, uint64_t address, uint64_t size)
{
    const uint64_t own = cell->owner->address + cell->offset;
    return own > address + size || own + cell->value.type->size < address;
}

/* The cells that may overlap a place. In a large table they are in order. */
static struct span cells_near(struct parser *p, struct value place)
{
    const struct object *object = place.object;
    const struct type *element = spec_innermost(object->type);
    struct span span = {0, object->cell_count};
    uint64_t offset = 0;
    const bool is_fixed = offset_of(p, place, &offset) && offset < object->type->size;
    if (span.end > MAX_TRACKED_LEAVES && element->size && is_fixed) {
        const uint64_t leaves = spec_leaves(element);
        const uint64_t end = bc_divide_up(offset + place.type->size, element->size) * leaves;
        span = (struct span){(uint32_t)(offset / element->size * leaves),
                             (uint32_t)MIN(span.end, end)};
    }
    spec_charge(p, (span.end - span.first) / 4);
    const uint64_t address = object->address + offset;
    while (is_fixed && span.first < span.end &&
           lies_apart(&object->cells[span.first], address, place.type->size))
        span.first++;
    while (is_fixed && span.first < span.end &&
           lies_apart(&object->cells[span.end - 1], address, place.type->size))
        span.end--;
    return span;
}

static bc_ref is_at(struct parser *p, struct value place, const struct cell *cell)
{
    return bc_binary(p->ir, BC_OP_EQUAL, 64, place.ref,
                     bc_constant(p->program, cell->owner->address + cell->offset));
}

static bc_ref overlaps(struct parser *p, struct value place, const struct cell *cell)
{
    const uint64_t reach = place.type->size - 1;
    const bc_ref distance = spec_offset(p, place.ref, reach - cell->owner->address - cell->offset);
    return bc_binary(p->ir, BC_OP_LESS, 64, distance,
                     bc_constant(p->program, reach + cell->value.type->size));
}

static bool is_false(struct parser *p, bc_ref test) { return test == bc_constant(p->program, 0); }

static bool fits(const struct cell *cell, const struct type *type)
{
    return spec_bits(cell->value.type) == spec_bits(type) &&
           (cell->value.type->kind == TYPE_OPAQUE) == (type->kind == TYPE_OPAQUE);
}

static struct value read_cell(struct parser *p, struct cell *cell, const struct type *type)
{
    struct value value = cell->value;
    if (!value.ref)
        return spec_unknown(p, type, BC_REASON_UNSET, 0, 0);
    for (const struct frame *frame = p->now.frame;
         cell->owner->changes && !value.runtime && frame && frame->opened_at > cell->assigned_at;
         frame = frame->outer)
        value.runtime = frame->kind == FRAME_LOOP &&
                        spec_knows(p, spec_mix(frame->key, cell->owner->key), FACT_VARIES);
    cell->read_unaimed |= !value.object && type->kind == TYPE_POINTER;
    value.type = type;
    value.choice = value.qualifiers = 0;
    return value;
}

GBytes *spec_image_of(struct parser *p, const struct object *object)
{
    if (!object->cell_count || object->type->size > MAX_SOURCE_BYTES)
        return NULL;
    spec_charge(p, object->type->size / 16);
    g_autofree uint8_t *bytes = g_malloc0(object->type->size);
    for (uint32_t i = 0; i < object->cell_count; i++) {
        const struct cell *cell = &object->cells[i];
        uint64_t number = 0;
        if (cell->value.object || !bc_constant_value(p->program, cell->value.ref, &number))
            return NULL;
        number = GUINT64_TO_LE(number);
        memcpy(bytes + cell->offset, &number, cell->value.type->size);
    }
    return spec_own(&p->arena, g_bytes_new_take(g_steal_pointer(&bytes), object->type->size),
                    (GDestroyNotify)g_bytes_unref);
}

static bool is_table(struct parser *p, struct object *object)
{
    GBytes *image = object->changes || object->has_image ? NULL : spec_image_of(p, object);
    if (image)
        bc_add_image(p->program, object->address, image);
    object->has_image |= image != NULL;
    return object->has_image && !object->changes;
}

static struct value within(struct value place, size_t alternative)
{
    place.object = place.object->either[alternative];
    return place;
}

static struct value fetch_either(struct parser *p, struct value place)
{
    const struct object *second = place.object->either[1];
    const bc_ref in_second =
        bc_binary(p->ir, BC_OP_LESS, 64, spec_offset(p, place.ref, 0 - second->address),
                  bc_constant(p->program, second->type->size));
    struct value value = spec_fetch_private(p, within(place, 0));
    const struct value other = spec_fetch_private(p, within(place, 1));
    value.ref = bc_select(p->ir, spec_bits(place.type), in_second, other.ref, value.ref);
    value.object = spec_either(p, value.object, other.object);
    value.runtime |= other.runtime;
    value.thread_index = false;
    return value;
}

struct value spec_fetch_private(struct parser *p, struct value place)
{
    struct object *object = place.object;
    if (object->either[0])
        return fetch_either(p, place);
    const struct span span = cells_near(p, place);
    uint64_t offset = 0;
    const bool is_fixed = offset_of(p, place, &offset);
    for (uint32_t i = span.first; is_fixed && i < span.end; i++)
        if (object->cells[i].offset == offset && fits(&object->cells[i], place.type))
            return read_cell(p, &object->cells[i], place.type);
    const uint32_t reason =
        bc_add_reason(p->program, "the contents of %s are not followed", object->name);
    struct value value = spec_unknown(p, place.type, reason, 0, 0);
    if (place.type->kind != TYPE_POINTER && is_table(p, object)) {
        const struct bc_instruction read = {
            .op = BC_OP_READ, .bits = spec_bits(place.type), .a = place.ref, .index = reason};
        value.ref = bc_compute(p->ir, read);
        value.runtime = place.runtime;
    } else if (!is_fixed && span.end && span.end <= MAX_TRACKED_LEAVES) {
        value.object = NULL;
        value.runtime = place.runtime;
        for (struct cell *cell = object->cells; cell < object->cells + span.end; cell++) {
            if (!fits(cell, place.type))
                continue;
            const struct value held = read_cell(p, cell, place.type);
            value.ref =
                bc_select(p->ir, spec_bits(place.type), is_at(p, place, cell), held.ref, value.ref);
            value.object = spec_either(p, value.object, held.object);
            value.runtime |= held.runtime;
        }
    }
    return value;
}

/* A cell that changes points into one object throughout, or else into none in particular. */
static struct object *aim(struct parser *p, const struct cell *cell, struct object *target)
{
    const uint64_t key = spec_mix(cell->owner->key, cell->offset);
    struct object *before = cell->value.object;
    if (!target)
        return before;
    if (!before && cell->read_unaimed)
        spec_escape(p, target);
    if (before && before != target)
        spec_learn(p, key, before->space == target->space ? FACT_MIXED_ARRAYS : FACT_MIXED_SPACES);
    if (spec_knows(p, key, FACT_MIXED_SPACES))
        return spec_either(p, &p->anywhere[BC_SPACE_COUNT], target);
    if (spec_knows(p, key, FACT_MIXED_ARRAYS))
        return spec_either(p, &p->anywhere[target->space], target);
    return target;
}

/* Sets the cell in the lanes where `where` holds. */
static void write_cell(struct parser *p, struct cell *cell, struct value value, bc_ref where)
{
    const uint8_t bits = spec_bits(cell->value.type);
    value.type = cell->value.type;
    if (!cell->owner->changes) {
        cell->value = spec_snapshot(p, value);
        return;
    }
    spec_move(p, bits, cell->value.ref, bc_select(p->ir, bits, where, value.ref, cell->value.ref));
    cell->value.object = aim(p, cell, value.object);
    cell->value.runtime = value.runtime || (where > 0 && cell->value.runtime);
    cell->assigned_at = where > 0 ? cell->assigned_at : ++p->clock;
    g_ptr_array_add(p->assignments, cell);
}

static void note_change(struct parser *p, struct object *object)
{
    if (object->changes)
        return;
    spec_learn(p, object->key, FACT_CHANGES);
    make_changeable(p, object);
}

void spec_put_private(struct parser *p, struct value place, struct value value, bool initialises)
{
    for (size_t i = 0; place.object->either[0] && i < 2; i++)
        spec_put_private(p, within(place, i), value, false);
    if (place.object->either[0])
        return;
    if (!initialises || place.ref > 0)
        note_change(p, place.object);
    if (!place.object->cell_count)
        spec_escape(p, value.object);
    value.runtime |= place.runtime;
    for (struct span span = cells_near(p, place); span.first < span.end; span.first++) {
        struct cell *cell = &place.object->cells[span.first];
        const bool whole = fits(cell, place.type);
        if (!whole && place.object->type->is_union && value.object)
            spec_escape(p, value.object);
        const bc_ref where = whole ? is_at(p, place, cell) : overlaps(p, place, cell);
        if (is_false(p, where))
            continue;
        const uint32_t reason =
            whole ? 0
                  : bc_add_reason(p->program, "%s is written as another type", place.object->name);
        write_cell(p, cell, whole ? value : spec_unknown(p, cell->value.type, reason, 0, 0), where);
    }
}

void spec_clobber(struct parser *p, struct value place, uint32_t reason)
{
    for (size_t i = 0; place.object->either[0] && i < 2; i++)
        spec_clobber(p, within(place, i), reason);
    if (reason != BC_REASON_UNSET)
        note_change(p, place.object);
    if (!place.object->changes)
        return;
    for (struct span span = cells_near(p, place); span.first < span.end; span.first++) {
        struct cell *cell = &place.object->cells[span.first];
        const bc_ref where = overlaps(p, place, cell);
        if (is_false(p, where))
            continue;
        const struct value unknown = spec_unknown(p, cell->value.type, reason, 0, 0);
        write_cell(p, cell, reason ? unknown : (struct value){.ref = unknown.ref}, where);
    }
}

void spec_zero(struct parser *p, struct value place)
{
    for (struct span span = cells_near(p, place); span.first < span.end; span.first++) {
        struct cell *cell = &place.object->cells[span.first];
        const bc_ref where = overlaps(p, place, cell);
        if (!is_false(p, where))
            write_cell(p, cell, spec_number(p, cell->value.type, 0), where);
    }
}
