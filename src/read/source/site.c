/* Sites, and the requests that are made at them. */
#include "read/source/parser.h"

enum { WIDEST_GLOBAL_ACCESS = 32, MAX_INLINE_PIECES = 16 };

static uint64_t window_of(enum bc_space space)
{
    static const uint64_t windows[BC_SPACE_COUNT + 1] = {[BC_SHARED] = BC_SHARED_WINDOW,
                                                         [BC_LOCAL] = BC_LOCAL_WINDOW,
                                                         [BC_CONSTANT] = CONSTANT_WINDOW};
    return windows[space];
}

static struct bc_array array_of(struct parser *p, const struct object *object)
{
    if (!object->name)
        return (struct bc_array){0};
    struct bc_array array = {.name = bc_intern(p->program, object->name),
                             .base = object->address - window_of(object->space),
                             .bytes = object->type->size};
    if (object->token) {
        array.declared_in = object->token->source->name;
        array.declared_at = object->token->from;
    }
    const struct type *type = object->type;
    for (; type->kind == TYPE_ARRAY && array.rank < BC_MAX_RANK; type = type->element)
        array.extent[array.rank++] = type->count;
    array.element = (uint32_t)MIN(type->size, UINT32_MAX);
    if (object->space == BC_SHARED && !array.bytes && array.rank && object->parameter < 0) {
        array.bytes = p->config->dynamic_bytes;
        array.extent[0] = array.bytes / MAX(object->type->element->size, 1);
    }
    return array;
}

static void add_site(struct parser *p, struct value place, struct bc_kind kind, const char *inexact)
{
    const struct token *first = spec_shown(p, place.first);
    if (bc_kind_fault(kind))
        SPEC_FAIL(p, first, "%s", bc_kind_fault(kind));
    const struct call *call = p->now.call;
    const struct token *shown = call && call->shown_at ? call->shown_at : first;
    const bool is_elsewhere = shown->source != first->source || shown->line != first->line;
    const struct bc_site site = {
        .name = spec_written(p, first, first == place.first ? place.last : first),
        .place = spec_place(is_elsewhere ? shown : first),
        .note = is_elsewhere
                    ? bc_intern(p->program,
                                spec_format(&p->arena, "in the call of %s; written at %s:%u",
                                            shown->text, first->source->name, first->line))
                    : NULL,
        .kind = kind,
        .array = array_of(p, place.object),
        .allowed = spec_allowed(first) | (call ? call->allowed : 0),
        .inexact = kind.space == BC_SHARED ? inexact : NULL};
    bc_add_site(p->program, &site);
}

/* Loop trips share a site, and calls do not. */
static uint64_t site_key(const struct parser *p, struct value place, enum bc_access op,
                         uint64_t bytes)
{
    const uint64_t where = spec_mix(spec_key(p, spec_shown(p, place.first)), (uintptr_t)place.last);
    return spec_mix(spec_mix(where, (uintptr_t)place.object), bytes * BC_ACCESS_COUNT + op);
}

static bc_ref address_in_space(struct parser *p, struct value place)
{
    return spec_offset(p, place.ref, 0 - window_of(place.object->space));
}

static bool makes_requests(struct parser *p, struct value place)
{
    const struct object *object = place.object;
    if (p->now.unevaluated || p->on_host || object->quiet)
        return false;
    if (!object->is_private)
        return true;
    if (place.runtime)
        spec_learn(p, object->key, FACT_IN_MEMORY);
    if (!spec_knows(p, object->key, FACT_IN_MEMORY))
        return false;
    spec_assume(p, spec_format(&p->arena, "%s is in local memory, as it is addressed at run time",
                               object->name));
    return true;
}

static bool is_static_array_of_halves(const struct object *object)
{
    const struct type *element = object->type ? spec_innermost(object->type) : NULL;
    return element && object->type->size && element->kind == TYPE_FLOAT && element->size == 2;
}

void spec_access(struct parser *p, struct value place, enum bc_access op, uint32_t bytes,
                 const char *inexact)
{
    struct object *object = place.object;
    const bool is_generic = object->space == BC_SPACE_COUNT;
    if (!makes_requests(p, place))
        return;
    const uint64_t key = site_key(p, place, op, bytes);
    if (!spec_recall(p, key)) {
        spec_remember(p, key, GUINT_TO_POINTER(p->program->sites->len + 1));
        for (enum bc_space space = BC_GLOBAL; is_generic && space <= BC_LOCAL; space++) {
            const bool lacks_op = space == BC_LOCAL && op != BC_LOAD;
            add_site(p, place, (struct bc_kind){space, lacks_op ? BC_STORE : op, bytes}, inexact);
        }
        if (!is_generic)
            add_site(p, place, (struct bc_kind){object->space, op, bytes}, inexact);
    }
    const uint32_t site = GPOINTER_TO_UINT(spec_recall(p, key)) - 1;
    if (place.qualifiers & QUALIFIER_VOLATILE)
        spec_remember(p, spec_mix(5, site), p);
    else if (object->space == BC_SHARED && op <= BC_STORE)
        spec_learn(p, 0, FACT_HAS_SHARED);
    if (object->space == BC_SHARED && is_static_array_of_halves(object))
        spec_remember(p, spec_mix(8, site), p);
    if (object->space == BC_SHARED && place.vector_bytes > bytes)
        spec_remember(p, spec_mix(7, site), GUINT_TO_POINTER(place.vector_bytes));
    object->accessed = true;
    object->written |= !bc_is_read(op);
    p->issued++;
    spec_emit(p, (struct bc_instruction){.op = BC_OP_ACCESS,
                                         .bits = 64,
                                         .flags = is_generic ? BC_GENERIC : 0,
                                         .a = address_in_space(p, place),
                                         .guard = p->now.guard,
                                         .index = site});
}

bool spec_is_volatile_site(const struct parser *p, uint32_t site)
{
    return spec_recall(p, spec_mix(5, site));
}

bool spec_is_site_of_halves(const struct parser *p, uint32_t site)
{
    return spec_recall(p, spec_mix(8, site));
}

uint32_t spec_vector_of_site(const struct parser *p, uint32_t site)
{
    return GPOINTER_TO_UINT(spec_recall(p, spec_mix(7, site)));
}

static void request_in_loop(struct parser *p, struct value place, enum bc_access op, uint32_t piece)
{
    const bc_ref offset = spec_variable(p);
    const bc_ref size = bc_constant(p->program, place.type->size);
    const uint32_t again = bc_label(p->program);
    spec_move(p, 64, offset, bc_constant(p->program, 0));
    spec_label(p, again);
    place.ref = bc_binary(p->ir, BC_OP_ADD, 64, place.ref, offset);
    spec_access(p, place, op, piece, NULL);
    spec_move(p, 64, offset, spec_offset(p, offset, piece));
    spec_jump_if(p, bc_binary(p->ir, BC_OP_LESS, 64, offset, size), true, again, 0);
}

/* How many bytes of a value one access moves. */
static uint32_t piece_of(struct parser *p, struct value place)
{
    const uint64_t aligned = MIN(place.type->align, bc_bit(bc_lowest(place.type->size)));
    const bool goes_wide = aligned >= WIDEST_GLOBAL_ACCESS && place.object->space == BC_GLOBAL &&
                           !p->context->opencl && spec_target(p).has_32_byte_access;
    return goes_wide ? WIDEST_GLOBAL_ACCESS : (uint32_t)MIN(aligned, WIDEST_ACCESS);
}

void spec_request(struct parser *p, struct value place, enum bc_access op)
{
    const struct type *type = place.type;
    if (!makes_requests(p, place) || !type->size)
        return;
    if (type->kind == TYPE_OPAQUE) {
        spec_leave_out(p, place.first, spec_written(p, place.first, place.last),
                       "the size of its type is not known");
        return;
    }
    const uint32_t piece = piece_of(p, place);
    if (type->size / piece > MAX_INLINE_PIECES) {
        request_in_loop(p, place, op, piece);
        return;
    }
    for (uint64_t offset = 0; offset < type->size; offset += piece)
        spec_access(p, spec_part(p, place, type, offset), op, piece, NULL);
}

void spec_atomic(struct parser *p, struct value place, bool computes, bool counts)
{
    const struct type *type = place.type;
    const bool is_word = type->kind == TYPE_INTEGER && type->size == 4;
    if (place.object->is_private || type->size > WIDEST_ACCESS)
        SPEC_FAIL(p, place.first, "an atomic needs a number in shared or global memory");
    const bool increments = counts && is_word && place.object->space == BC_SHARED;
    const char *retried =
        type->kind == TYPE_INTEGER || type->size == 4 ? BC_RETRIED_BUT_ON_AMD : BC_RETRIED;
    spec_access(p, place, increments ? BC_ATOMIC_INC : BC_ATOMIC, (uint32_t)type->size,
                computes && !is_word ? retried : NULL);
}

void spec_copy(struct parser *p, struct value shared, struct value global, enum bc_access op,
               uint64_t bytes, bc_ref fetches)
{
    if (p->now.unevaluated)
        return;
    const uint64_t key = spec_mix(site_key(p, shared, op, bytes), (uintptr_t)global.object);
    if (!spec_recall(p, key)) {
        const uint32_t width = (uint32_t)MIN(bytes, UINT32_MAX);
        spec_remember(p, key, GUINT_TO_POINTER(p->program->sites->len + 1));
        add_site(p, shared, (struct bc_kind){BC_SHARED, op, width}, NULL);
        add_site(p, global, (struct bc_kind){BC_GLOBAL, op, width}, NULL);
    }
    shared.object->accessed = global.object->accessed = true;
    p->issued++;
    spec_emit(p, (struct bc_instruction){.op = BC_OP_ACCESS,
                                         .bits = 64,
                                         .a = address_in_space(p, shared),
                                         .b = global.ref,
                                         .c = fetches,
                                         .guard = p->now.guard,
                                         .index = GPOINTER_TO_UINT(spec_recall(p, key)) - 1});
}

struct value spec_place_at(struct parser *p, struct value written, enum bc_space space)
{
    struct value place = spec_rvalue(p, written);
    const bool is_pointer = place.type->kind == TYPE_POINTER;
    if (!is_pointer && !spec_is_integer(place.type))
        SPEC_FAIL(p, written.first, "expected an address, not %s", SPEC_TYPE(p, place.type));
    if (!place.object || (place.object->space == BC_SPACE_COUNT && space != BC_SPACE_COUNT))
        place.object = &p->anywhere[space];
    if (space != BC_SPACE_COUNT && place.object->space != space)
        SPEC_FAIL(p, written.first, "expected an address in %s memory, not in %s memory",
                  bc_space_name(space), bc_space_name(place.object->space));
    if (!is_pointer && window_of(space))
        place.ref =
            spec_offset(p, bc_binary(p->ir, BC_OP_MOVE, 32, place.ref, 0), window_of(space));
    place.type = is_pointer ? place.type->element : &spec_void;
    place.lvalue = true;
    place.first = written.first;
    place.last = written.last;
    return place;
}
