/* Objects in memory, and loads, stores and addresses of any object. */
#include "read/source/sharing.h"

struct copy {
    struct parser *p;
    struct value to, from;
    bool initialises;
    uint32_t reason;
};

void spec_require_layout(struct parser *p, const struct type *type, const struct token *at)
{
    spec_require_whole(p, spec_innermost(type));
    if (spec_innermost(type)->has_library_layout)
        SPEC_FAIL(p, at, "the layout of a tuple is not known (--compile reads any CUDA)");
}

struct object *spec_memory(struct parser *p, enum bc_space space, const struct type *type,
                           const struct token *token, uint32_t align)
{
    enum { MAX_ARRAYS = 4096, UNSIZED_BYTES = 1 << 20 };
    if (p->memories->len == MAX_ARRAYS)
        SPEC_LIMIT(p, token, "the kernel has over %d arrays", MAX_ARRAYS);
    struct object *object = SPEC_NEW(&p->arena, struct object);
    *object = (struct object){
        .token = token, .name = token->text, .type = type, .space = space, .parameter = -1};
    g_ptr_array_add(p->memories, object);
    if (space == BC_GLOBAL) {
        object->address = bc_global_base((uint32_t)p->used[space]++);
        return object;
    }
    const uint64_t window = space == BC_SHARED ? BC_SHARED_WINDOW : CONSTANT_WINDOW;
    align = MAX(MAX(align, type->align), ARRAY_ALIGNMENT);
    if (space == BC_SHARED && p->used[space])
        spec_assume(p, "each shared array starts on a 256-byte boundary");
    if (space == BC_SHARED && !type->size && type->kind == TYPE_ARRAY) {
        p->has_dynamic = true;
        object->address = window + bc_round_up(p->config->dynamic_base, align);
        return object;
    }
    const uint64_t offset = bc_round_up(p->used[space], align);
    p->used[space] = bc_add(offset, type->size ? type->size : UNSIZED_BYTES);
    if (p->used[space] > INT32_MAX)
        SPEC_LIMIT(p, token, "the %s arrays take over 2 GiB", bc_space_name(space));
    if (space == BC_SHARED)
        p->kernel.shared_bytes = bc_round_up(p->kernel.shared_bytes, type->align) + type->size;
    object->address = window + offset;
    return object;
}

static struct value fetch(struct parser *p, struct value place)
{
    const struct object *object = place.object;
    if (object->is_private)
        return spec_fetch_private(p, place);
    const bool can_be_given = object->space == BC_GLOBAL || object->space == BC_CONSTANT;
    const char *name = object->name ? object->name : "memory";
    const uint32_t reason =
        can_be_given && object->name
            ? bc_add_reason(p->program, "a value is read from %s (%s %s=%s)", name,
                            spec_is_aggregate(object->type) ? "--data" : "--arg", name,
                            spec_is_aggregate(object->type) ? "FILE" : "VALUE")
            : bc_add_reason(p->program, "a value is read from %s", name);
    const bool is_pointer = place.type->kind == TYPE_POINTER;
    enum bc_op op = is_pointer ? BC_OP_UNKNOWN : BC_OP_READ;
    if (object->space == BC_SHARED)
        op = spec_is_followed(place.type) ? BC_OP_LOAD : BC_OP_UNKNOWN;
    /* One address of local memory is another place in each lane. */
    const bool may_be_local = object->space == BC_LOCAL ||
                              (object->space == BC_SPACE_COUNT && spec_knows(p, 0, FACT_ESCAPES));
    const struct bc_instruction read = {.op = may_be_local ? BC_OP_UNKNOWN : op,
                                        .bits = spec_bits(place.type),
                                        .a = may_be_local ? 0 : place.ref,
                                        .index = reason};
    struct value value = {.type = place.type, .ref = bc_compute(p->ir, read), .runtime = true};
    if (is_pointer) {
        value.object = &p->anywhere[can_be_given ? BC_GLOBAL : BC_SPACE_COUNT];
        value.ref = bc_binary(p->ir, BC_OP_AND, 64, value.ref,
                              bc_constant(p->program, 0 - (uint64_t)place.type->element->align));
    }
    return value;
}

static void copy_leaf(void *data, const struct type *type, uint64_t offset)
{
    const struct copy *copy = data;
    struct parser *p = copy->p;
    const struct value value = copy->from.type
                                   ? fetch(p, spec_part(p, copy->from, type, offset))
                                   : spec_unknown(p, type, copy->reason, copy->from.ref, 0);
    if (copy->to.object->is_private)
        spec_put_private(p, spec_part(p, copy->to, type, offset), value, copy->initialises);
    else
        spec_escape(p, value.object);
}

static void put(struct parser *p, struct value place, struct value value, bool initialises)
{
    if (!spec_is_aggregate(place.type) && place.object->is_private)
        spec_put_private(p, place, value, initialises);
    else if (!spec_is_aggregate(place.type))
        spec_escape(p, value.object);
    else if (place.type->leaves <= MAX_TRACKED_LEAVES)
        spec_each_leaf(place.type, 0, copy_leaf, &(struct copy){p, place, value, initialises, 0});
    else if (place.object->is_private)
        spec_clobber(p, place, bc_add_reason(p->program, "a large struct is copied"));
}

struct value spec_anything(struct parser *p, const struct type *type, uint32_t reason, bc_ref from,
                           const struct token *at)
{
    if (type->kind == TYPE_VOID)
        return (struct value){.type = type};
    if (!spec_is_aggregate(type))
        return spec_unknown(p, type, reason, from, 0);
    const struct value made = spec_fresh(p, type, at);
    if (type->leaves <= MAX_TRACKED_LEAVES)
        spec_each_leaf(type, 0, copy_leaf, &(struct copy){p, made, {.ref = from}, true, reason});
    return made;
}

struct value spec_address_of(struct parser *p, struct value place)
{
    struct type *pointer = spec_pointer_to(&p->arena, place.type);
    pointer->qualifiers = place.qualifiers;
    place.type = pointer;
    place.lvalue = place.temporary = false;
    place.qualifiers = place.vector_bytes = 0;
    place.choice = 0;
    return place;
}

struct value spec_peek(struct parser *p, struct value place)
{
    if (!spec_is_aggregate(place.type))
        return fetch(p, place);
    if (place.object->is_private && !spec_knows(p, place.object->key, FACT_IN_MEMORY))
        return place;
    /* The copy gets a key of its own, lest it be taken to lie in memory too. */
    const uint64_t instance = p->now.instance;
    p->now.instance = spec_mix(instance, place.object->key);
    const struct value copy = spec_fresh(p, place.type, place.first);
    p->now.instance = instance;
    copy.object->quiet = true;
    put(p, copy, place, true);
    return copy;
}

struct value spec_rvalue(struct parser *p, struct value value)
{
    value.choice = 0;
    if (!value.lvalue)
        return value;
    if (value.type->kind == TYPE_ARRAY) {
        value.type = value.type->element;
        return spec_address_of(p, value);
    }
    spec_request(p, value, BC_LOAD);
    return spec_peek(p, value);
}

void spec_store(struct parser *p, struct value place, struct value value)
{
    const guint first = p->program->code->len;
    spec_request(p, place, BC_STORE);
    spec_describe_store(p, first, place, value);
    put(p, place, value, false);
}

void spec_overwrite(struct parser *p, struct value place, struct value value)
{
    put(p, place, value, false);
}

static struct value address_for_member(struct parser *p, struct value place, struct value value)
{
    const struct type *type =
        spec_reference_to(&p->arena, place.type->element, place.type->qualifiers);
    value = spec_bind_variable(p, place.first, type, value);
    /* The copy may be this reader's own, which would miss later changes. */
    if (value.object->is_copy)
        SPEC_FAIL(p, place.first, "a reference member that refers to a temporary is not supported");
    return spec_address_of(p, value);
}

void spec_initialise(struct parser *p, struct value place, struct value value)
{
    if (place.type->is_reference_member)
        value = address_for_member(p, place, value);
    const bool copies_array =
        place.type->kind == TYPE_ARRAY && spec_same_type(place.type, value.type);
    put(p, place, copies_array ? value : spec_convert(p, value, place.type, place.first), true);
}

struct value spec_dereference(struct parser *p, struct value pointer, const struct token *at)
{
    pointer = spec_rvalue(p, pointer);
    if (pointer.type->kind != TYPE_POINTER || pointer.type->element->kind == TYPE_VOID ||
        pointer.type->element->kind >= TYPE_AUTO)
        SPEC_FAIL(p, at, "cannot read through %s", SPEC_TYPE(p, pointer.type));
    if (!pointer.object || !pointer.object->is_private)
        spec_require_layout(p, pointer.type->element, at);
    return (struct value){.type = pointer.type->element,
                          .ref = pointer.ref,
                          .object = pointer.object ? pointer.object : &p->anywhere[BC_SPACE_COUNT],
                          .lvalue = true,
                          .runtime = pointer.runtime,
                          .first = at,
                          .last = at,
                          .qualifiers = pointer.type->qualifiers};
}

uint64_t spec_stride_of(struct parser *p, const struct type *pointer)
{
    spec_require_whole(p, spec_innermost(pointer->element));
    return MAX(pointer->element->size, 1);
}

struct value spec_advance(struct parser *p, struct value pointer, struct value index, bool back,
                          const struct token *at)
{
    index = spec_as_scalar(p, spec_rvalue(p, index), at);
    if (!spec_is_integer(index.type) && index.type->kind != TYPE_OPAQUE)
        SPEC_FAIL(p, at, "an index must be an integer, not %s", SPEC_TYPE(p, index.type));
    index = spec_convert(p, index, index.type->kind == TYPE_OPAQUE ? &spec_int : index.type, at);
    index = spec_convert(p, index, &spec_long, at);
    const bc_ref size = bc_constant(p->program, spec_stride_of(p, pointer.type));
    pointer.ref = spec_displace(p, pointer.ref, back ? BC_OP_SUBTRACT : BC_OP_ADD,
                                bc_binary(p->ir, BC_OP_MULTIPLY, 64, index.ref, size));
    pointer.runtime |= index.runtime;
    return pointer;
}

static void add_image(struct parser *p, struct object *object)
{
    const struct type *element = spec_innermost(object->type);
    GBytes *data = NULL;
    struct bc_element wanted = {.bytes = spec_is_number(element) ? (uint32_t)element->size : 0};
    /* NumPy has no bfloat16 or fp8, which are kept as integers. */
    if (spec_is_integer(element) || (element->kind == TYPE_FLOAT && element->size >= 4))
        wanted.kind = spec_is_integer(element) ? BC_INTEGERS : BC_FLOATS;
    if (!bc_job_typed_data(p->context->job, object->name, object->parameter, wanted, &data,
                           p->context->error)) {
        p->config->has_bad_option = true;
        spec_raise(p->context);
    }
    if (data)
        object->contents = spec_own(&p->arena, data, (GDestroyNotify)g_bytes_unref);
    const bool may_change =
        object->space == BC_GLOBAL &&
        (object->written || p->anywhere[BC_GLOBAL].written || p->anywhere[BC_SPACE_COUNT].written);
    if (data && may_change)
        SPEC_WARN(p, BC_CODE_DATA_IGNORED, object->token,
                  "--data is not used for %s: the kernel may write it", object->name);
    if (!object->contents || may_change)
        return;
    bc_add_image(p->program, object->address, object->contents);
    if (!data && object->has_image)
        spec_assume(p, spec_format(&p->arena, "%s keeps its initial value", object->name));
}

void spec_add_images(struct parser *p)
{
    p->program->describes_stores = !p->kernel.notes.omissions->len;
    for (guint i = 0; i < p->memories->len; i++) {
        struct object *object = p->memories->pdata[i];
        if (object->accessed && object->assumption)
            spec_assume(p, object->assumption);
        if (object->space != BC_SHARED)
            add_image(p, object);
    }
}
