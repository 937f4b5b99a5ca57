#include "read/source/sharing.h"

struct store {
    struct parser *p;
    struct value to, from;
};

static bool runs_on_device(const struct parser *p) { return !p->now.unevaluated && !p->on_host; }

bool spec_is_followed(const struct type *type)
{
    return (spec_is_integer(type) || (type->kind == TYPE_FLOAT && type->size >= 4)) &&
           type->size <= sizeof(uint64_t);
}

static void mark_described(struct parser *p, guint first)
{
    for (guint i = first; i < p->program->code->len; i++) {
        struct bc_instruction *in = &g_array_index(p->program->code, struct bc_instruction, i);
        in->flags |= in->op == BC_OP_ACCESS ? BC_DESCRIBED : 0;
    }
}

static void emit_store(struct parser *p, enum bc_op op, struct value place, uint64_t offset,
                       const struct type *type, bc_ref value)
{
    spec_emit(p, (struct bc_instruction){.op = op,
                                         .bits = (uint8_t)(8 * type->size),
                                         .a = place.ref,
                                         .b = value,
                                         .c = offset ? bc_constant(p->program, offset) : 0,
                                         .guard = p->now.guard});
}

static void check_leaf(void *data, const struct type *type, uint64_t offset G_GNUC_UNUSED)
{
    *(bool *)data &= spec_is_followed(type);
}

static void store_leaf(void *data, const struct type *type, uint64_t offset)
{
    const struct store *store = data;
    const struct value part = spec_peek(store->p, spec_part(store->p, store->from, type, offset));
    emit_store(store->p, BC_OP_STORE, store->to, offset, type, part.ref);
}

void spec_describe_store(struct parser *p, guint first, struct value place, struct value value)
{
    const struct type *type = place.type;
    bool is_followed = runs_on_device(p) && place.object->space == BC_SHARED && value.type &&
                       spec_same_type(type, value.type) && type->leaves <= MAX_TRACKED_LEAVES;
    if (is_followed)
        spec_each_leaf(type, 0, check_leaf, &is_followed);
    if (!is_followed)
        return;
    mark_described(p, first);
    if (spec_is_aggregate(type))
        spec_each_leaf(type, 0, store_leaf, &(struct store){p, place, value});
    else
        emit_store(p, BC_OP_STORE, place, 0, type, value.ref);
}

bc_ref spec_describe_addition(struct parser *p, guint first, struct value place, bc_ref amount,
                              uint32_t reason)
{
    if (!runs_on_device(p) || !spec_is_integer(place.type) || place.type->size < 4)
        return 0;
    if (place.object->space == BC_GLOBAL)
        return bc_compute(p->ir, (struct bc_instruction){.op = BC_OP_TICKET,
                                                         .bits = spec_bits(place.type),
                                                         .a = place.ref,
                                                         .b = amount,
                                                         .index = reason});
    if (place.object->space == BC_SHARED) {
        mark_described(p, first);
        emit_store(p, BC_OP_ACCUMULATE, place, 0, place.type, amount);
    }
    return 0;
}

void spec_barrier(struct parser *p, struct bc_instruction in)
{
    if (runs_on_device(p))
        spec_emit(p, in);
}
