/* Calls of functions that have no definition: the built-ins, and those that are simply unknown. */
#include "read/source/aggregate.h"
#include "read/source/sharing.h"

struct invocation {
    struct parser *p;
    const struct token *name;
    struct values arguments;
    bool is_statement; /* its result is not used */
    bool is_builtin;
    const struct type *result; /* the T of tex2D<T>, or NULL */
};

static const struct value nothing = {.type = &spec_void};

static struct value argument(const struct invocation *call, uint32_t index)
{
    if (index >= call->arguments.count)
        SPEC_FAIL(call->p, call->name, "'%s' needs more arguments", call->name->text);
    return call->arguments.at[index];
}

static struct value converted(const struct invocation *call, uint32_t index,
                              const struct type *type)
{
    return spec_convert(call->p, argument(call, index), type, call->name);
}

static struct value ignore_from(const struct invocation *call, uint32_t first)
{
    for (uint32_t i = first; i < call->arguments.count; i++)
        spec_rvalue(call->p, call->arguments.at[i]);
    return nothing;
}

static struct value ignore(const struct invocation *call) { return ignore_from(call, 0); }

static struct value fence(const struct invocation *call)
{
    spec_fence(call->p);
    return ignore(call);
}

/* The block's barrier where `guard` holds, and in any case the warp's. */
static void meet(struct parser *p, bc_ref guard, bc_ref vote)
{
    const bc_ref id = bc_constant(p->program, 0);
    spec_fence(p);
    if (!bc_is_constant(p->program, guard, 0)) {
        spec_barrier(
            p, (struct bc_instruction){.op = BC_OP_BAR_ARRIVE, .a = id, .c = vote, .guard = guard});
        spec_barrier(p, (struct bc_instruction){.op = BC_OP_BAR_WAIT, .a = id, .guard = guard});
    }
    if (guard)
        spec_barrier(p, (struct bc_instruction){.op = BC_OP_BAR_WAIT,
                                                .a = bc_constant(p->program, BC_WARP_BARRIER)});
}

static struct value sync_block(const struct invocation *call)
{
    meet(call->p, 0, 0);
    return ignore(call);
}

static struct value sync_warp(const struct invocation *call)
{
    meet(call->p, bc_constant(call->p->program, 0), 0);
    return ignore(call);
}

/* The argument says whether the group is the whole block. */
static struct value sync_group(const struct invocation *call)
{
    meet(call->p, converted(call, 0, &spec_bool).ref, 0);
    return nothing;
}

/* Fragments stay in registers, and only a value to fill one with is read. */
static struct value in_registers(const struct invocation *call)
{
    for (uint32_t i = 0; i < call->arguments.count; i++)
        if (call->arguments.at[i].type->kind != TYPE_RECORD)
            spec_rvalue(call->p, call->arguments.at[i]);
    return nothing;
}

static struct value fragment(const struct invocation *call)
{
    spec_move_fragment(call->p, call->name, call->arguments);
    return nothing;
}

/* What a pointer leads to may be read and written, and so may all that it points to in turn. */
static void spoil(const struct invocation *call, struct object *target, uint32_t reason,
                  uint32_t depth)
{
    struct parser *p = call->p;
    if (!target || p->now.unevaluated || (p->on_host && !target->is_private) ||
        depth > MAX_CALL_DEPTH)
        return;
    if (!target->is_private) {
        spec_leave_out(p, call->name, call->name->text, "it may access memory");
        target->written = true;
        return;
    }
    for (size_t i = 0; target->either[0] && i < 2; i++)
        spoil(call, target->either[i], reason, depth + 1);
    for (uint32_t i = 0; i < target->cell_count; i++)
        if (target->cells[i].value.object != target)
            spoil(call, target->cells[i].value.object, reason, depth + 1);
    if (!target->either[0])
        spec_clobber(p, spec_whole(p, target, call->name), reason);
}

struct passed {
    const struct invocation *call;
    struct value whole;
    uint32_t reason;
};

static void spoil_through(void *data, const struct type *type, uint64_t offset)
{
    const struct passed *passed = data;
    struct parser *p = passed->call->p;
    if (type->kind == TYPE_POINTER)
        spoil(passed->call, spec_peek(p, spec_part(p, passed->whole, type, offset)).object,
              passed->reason, 0);
}

static struct value unknown_result(const struct invocation *call, uint32_t reason, bool is_pure)
{
    struct parser *p = call->p;
    bc_ref inputs = 0;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        const struct value value = spec_rvalue(p, call->arguments.at[i]);
        struct object *target = value.type->kind == TYPE_POINTER ? value.object : NULL;
        is_pure &= !target && !value.lvalue && value.ref;
        if (is_pure)
            inputs = spec_unknown(p, &spec_opaque, reason, value.ref, inputs).ref;
        spoil(call, target, reason, 0);
        if (value.lvalue && value.type->leaves <= MAX_TRACKED_LEAVES)
            spec_each_leaf(value.type, 0, spoil_through, &(struct passed){call, value, reason});
        if (value.type->scope && !g_strcmp0(value.type->name, "a lambda") && !call->is_builtin)
            SPEC_FAIL(p, call->name, "'%s' is given a lambda, but is not defined",
                      call->name->text);
    }
    p->issued++;
    return spec_unknown(p, &spec_opaque, reason, is_pure ? inputs : 0, 0);
}

static uint32_t result_reason(const struct invocation *call)
{
    return bc_add_reason(call->p->program, "the result of %s is not known", call->name->text);
}

/* The type of a result, where the name tells it; overloads are chosen by it. */
static const struct type *maths_type(const struct invocation *call)
{
    static const char *const endings[][2] = {{"22float2", "float2"},
                                             {"2float", "float"},
                                             {"as_float", "float"},
                                             {"as_int", "int"},
                                             {"as_uint", "uint"},
                                             {"2half2", "half2"},
                                             {"2half", "half"},
                                             {"as_half", "half"},
                                             {"2bfloat162", "nv_bfloat162"},
                                             {"2bfloat16", "nv_bfloat16"},
                                             {"2int", "int"},
                                             {"2uint", "uint"}};
    struct parser *p = call->p;
    char *name = spec_format(&p->arena, "%s", call->name->text);
    if (bc_glob_matches("*_r?", name))
        name[strlen(name) - strlen("_rn")] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i][0]))
            return spec_named_type(&p->arena, endings[i][1], false);
    const struct type *first = call->arguments.count ? call->arguments.at[0].type : &spec_void;
    if (spec_among(name, "__hadd __hsub __hmul __hdiv __hfma __hmax __hmin __hneg __hadd2 __hsub2 "
                         "__hmul2 __hfma2 __hmax2 __hmin2 hexp h2exp"))
        return first->kind == TYPE_FLOAT || spec_is_vector(first) ? first : NULL;
    if (spec_among(name + strspn(name, "_"),
                   "expf exp2f logf log2f sqrtf rsqrtf powf sinf cosf tanhf coshf erff fabsf fminf "
                   "fmaxf fmaf roundf fdividef"))
        return &spec_float;
    return NULL;
}

static struct value maths(const struct invocation *call)
{
    if (g_str_has_prefix(call->name->text, "clock"))
        spec_mark_opaque(call->p);
    const struct value value = unknown_result(call, result_reason(call), true);
    const struct type *type = maths_type(call);
    if (call->arguments.count)
        spec_note_maths(call->p, call->name->text, call->arguments.at[0].type);
    return type ? spec_anything(call->p, type, result_reason(call), value.ref, call->name) : value;
}

static struct value collective(const struct invocation *call)
{
    spec_mark_opaque(call->p);
    return unknown_result(call, result_reason(call), false);
}

static struct value sync_and_vote(const struct invocation *call)
{
    struct parser *p = call->p;
    const char *name = call->name->text;
    const enum bc_reduction reduction = g_str_has_suffix(name, "_or")    ? BC_ANY_VOTE
                                        : g_str_has_suffix(name, "_and") ? BC_ALL_VOTES
                                                                         : BC_COUNT_VOTES;
    meet(p, 0, bc_cast_vote(p->ir, reduction, converted(call, 0, &spec_bool).ref));
    const bc_ref result = bc_count_votes(p->ir, reduction, result_reason(call));
    const struct type *type = reduction == BC_COUNT_VOTES ? &spec_int : &spec_bool;
    return spec_convert(p, (struct value){.type = type, .ref = result, .runtime = true}, &spec_int,
                        call->name);
}

static struct value uniform(const struct invocation *call)
{
    /* Of a warp's reductions, only lanes with the same mask get the same result. */
    const bool has_mask = g_str_has_prefix(call->name->text, "__reduce");
    const bc_ref group =
        has_mask ? converted(call, 0, &spec_size).ref : bc_constant(call->p->program, 0);
    ignore_from(call, has_mask);
    if (!has_mask)
        spec_fence(call->p);
    return spec_unknown(call->p, &spec_opaque, result_reason(call), group, 0);
}

static struct value other_warp(const struct invocation *call)
{
    return spec_unknown(call->p, &spec_opaque,
                        bc_add_reason(call->p->program, "a value comes from another warp"), 0, 0);
}

static struct value texture(const struct invocation *call)
{
    spec_not_analysed(call->p, call->name, call->name->text,
                      "textures and surfaces are not modelled");
    const struct value value = collective(call);
    return call->result ? spec_anything(call->p, call->result, result_reason(call), 0, call->name)
                        : value;
}

/* With no declaration, any variable may be taken by reference. */
static bool may_be_changed(struct value argument, const struct parameters *parameters,
                           uint32_t index)
{
    if (!argument.lvalue || argument.temporary || argument.qualifiers & QUALIFIER_CONST ||
        argument.type->kind == TYPE_ARRAY)
        return false;
    if (!parameters)
        return true;
    const struct type *type = index < parameters->count ? parameters->at[index].type : &spec_void;
    return type->kind == TYPE_REFERENCE && !(type->qualifiers & QUALIFIER_CONST);
}

struct value spec_call_undefined(struct parser *p, const struct token *name,
                                 struct values arguments, const struct parameters *parameters,
                                 const struct type *result)
{
    const struct invocation call = {.p = p, .name = name, .arguments = arguments};
    const uint64_t key = spec_mix(1, (uintptr_t)name->text);
    if (!p->now.unevaluated && !p->on_host && !spec_recall(p, key)) {
        spec_remember(p, key, p);
        SPEC_WARN(p, BC_CODE_UNDEFINED_FUNCTION, name,
                  "'%s' is not defined, so its value is unknown%s", name->text,
                  parameters ? "" : spec_spelling_hint(p, name->text));
    }
    const struct value value = collective(&call);
    spec_fence(p);
    for (uint32_t i = 0; i < arguments.count; i++) {
        const struct value argument = arguments.at[i];
        if (!may_be_changed(argument, parameters, i))
            continue;
        if (p->on_host && !p->now.call)
            continue; /* the host's statements have their own account of changes */
        if (argument.object->is_private && !p->now.unevaluated)
            spec_clobber(p, argument, result_reason(&call));
        else
            spoil(&call, argument.object, result_reason(&call), 0);
    }
    /* One that returns nothing is called for what it does, and that may be to access memory. */
    if (result->kind == TYPE_VOID)
        spec_leave_out(p, name, name->text, "it may access memory");
    /* It can name the file's variables as well. */
    BC_EACH_POINTER (struct object, object, p->memories)
        object->written |= object->has_image && !p->on_host;
    if (result->kind == TYPE_REFERENCE)
        SPEC_FAIL(p, name, "'%s' returns a reference, but is not defined", name->text);
    return result->kind >= TYPE_OPAQUE ? value
                                       : spec_anything(p, result, result_reason(&call), 0, name);
}

static struct value undefined(const struct invocation *call)
{
    return spec_call_undefined(call->p, call->name, call->arguments, NULL, &spec_opaque);
}

static struct value extreme(const struct invocation *call)
{
    struct value value = spec_rvalue(call->p, argument(call, 0));
    for (uint32_t i = 1; i < MAX(call->arguments.count, 2); i++)
        value = spec_binary(call->p, strstr(call->name->text, "min") ? "min" : "max", value,
                            argument(call, i), call->name);
    return value;
}

static struct value rounding(const struct invocation *call)
{
    const struct type *type = argument(call, 0).type;
    if (!spec_is_number(type))
        return maths(call);
    const bool is_single = g_str_has_suffix(call->name->text, "f") || type == &spec_float;
    return spec_float_round(call->p, converted(call, 0, is_single ? &spec_float : &spec_double),
                            call->name->text[0] == 'c');
}

static uint64_t on_bits(uint64_t x, uint64_t b G_GNUC_UNUSED, uint64_t c G_GNUC_UNUSED,
                        uint32_t which)
{
    if (which != 'b')
        return which == 'p' ? bc_popcount(x) : 64 - bc_length(x);
    return bc_reverse_bits(x);
}

static const struct bc_function bit_function = {.name = "bits", .lane = on_bits};

static struct value bits(const struct invocation *call)
{
    const uint32_t which = (uint8_t)call->name->text[2];
    struct value value = converted(call, 0, &spec_size);
    /* A count is computed in 7 bits, which bounds it where the operand is unknown. */
    value.ref = bc_compute(call->p->ir, (struct bc_instruction){.op = BC_OP_APPLY,
                                                                .bits = which == 'b' ? 64 : 7,
                                                                .a = value.ref,
                                                                .index = which,
                                                                .function = &bit_function});
    return (struct value){which == 'b' ? &spec_size : &spec_int, value.ref,
                          .runtime = value.runtime};
}

static struct value lane_value(const struct invocation *call)
{
    struct parser *p = call->p;
    struct value value = spec_rvalue(p, argument(call, 0));
    if (value.lvalue || !value.ref)
        return spec_anything(p, value.type, result_reason(call), 0, call->name);
    p->issued++;
    value.ref = bc_binary(p->ir, BC_OP_SHUFFLE, spec_bits(value.type), value.ref,
                          converted(call, 1, &spec_unsigned).ref);
    value.runtime = true;
    value.thread_index = false;
    return value;
}

static struct value ballot(const struct invocation *call)
{
    const bc_ref votes =
        bc_binary(call->p->ir, BC_OP_BALLOT, 64, converted(call, 0, &spec_bool).ref, 0);
    return (struct value){.type = &spec_size, .ref = votes, .runtime = true};
}

/* As wide as __activemask's result is in CUDA, or in HIP for AMD. */
static struct value lane_mask(const struct invocation *call)
{
    return converted(call, 0,
                     spec_target(call->p).is_amd ? &spec_unsigned_long_long : &spec_unsigned);
}

static struct value block_threads(const struct invocation *call)
{
    return spec_block_threads(call->p, call->name);
}

static struct value static_shared(const struct invocation *call)
{
    return spec_number(call->p, &spec_unsigned, call->p->config->dynamic_base);
}

static struct value dynamic_shared(const struct invocation *call)
{
    struct parser *p = call->p;
    if (p->config->has_shared)
        return spec_hide(p, spec_number(p, &spec_unsigned, p->config->dynamic_bytes));
    const uint32_t reason =
        bc_add_reason(p->program, "the dynamic shared memory is not set (--shared)");
    return spec_unknown(p, &spec_unsigned, reason, 0, 0);
}

static struct value pointee(const struct invocation *call, uint32_t index)
{
    const struct value written = argument(call, index);
    struct value place = spec_dereference(call->p, written, written.first);
    place.last = written.last;
    return place;
}

static struct value atomic(const struct invocation *call)
{
    struct parser *p = call->p;
    const char *name = call->name->text;
    const struct value place = pointee(call, 0);
    if (strstr(name, "atomic_load")) {
        ignore_from(call, 1);
        return spec_rvalue(p, place);
    }
    if (strstr(name, "atomic_store") || !strcmp(name, "atomic_init")) {
        spec_store(p, place, converted(call, 1, place.type));
        ignore_from(call, 2);
        return nothing;
    }
    const bool exchanges = strstr(name, "Exch") || strstr(name, "CAS") || strstr(name, "xch");
    const bool adds = strstr(name, "Add") || strstr(name, "add");
    const bool wraps = g_str_has_prefix(name, "atomicInc") && place.object->space == BC_GLOBAL;
    uint64_t step = strstr(name, "_inc") != NULL;
    struct value operand = spec_number(p, &spec_int, 1);
    const bool sums = adds || strstr(name, "Sub") || strstr(name, "_sub");
    if (sums || wraps)
        operand = spec_rvalue(p, argument(call, 1));
    if (adds)
        step = !operand.runtime && spec_is_constant(p, operand, &step) ? step : 0;
    ignore_from(call, 1U + (sums || wraps));
    const guint first = p->program->code->len;
    spec_atomic(p, place, !exchanges, step == 1 && call->is_statement);
    if (spec_is_integer(place.type) && spec_names_reduction(name))
        spec_note_reduction(
            p, first,
            (struct reduction){operand.ref, sums, place.type->size > 4, !call->is_statement});

    bc_ref ticket = 0;
    if ((adds || wraps || step) && spec_is_integer(place.type) && spec_is_integer(operand.type)) {
        const bc_ref number = spec_convert(p, operand, place.type, call->name).ref;
        ticket = spec_describe_addition(
            p, first, place, wraps ? bc_constant(p->program, 1) : number, result_reason(call));
        ticket = ticket && wraps ? bc_wrap_ticket(p->ir, ticket, number) : ticket;
    }
    return ticket ? (struct value){.type = place.type, .ref = ticket, .runtime = true}
                  : spec_anything(p, place.type, result_reason(call), 0, call->name);
}

static struct value load(const struct invocation *call)
{
    spec_mark_opaque(call->p); /* which is what the toolkit makes of it */
    return spec_rvalue(call->p, pointee(call, 0));
}

static struct value store(const struct invocation *call)
{
    const struct value place = pointee(call, 0);
    spec_mark_opaque(call->p);
    spec_store(call->p, place, converted(call, 1, place.type));
    return nothing;
}

/* OpenCL's has two arguments, and returns the sine. */
static struct value sine_and_cosine(const struct invocation *call)
{
    if (call->arguments.count != 3)
        return maths(call);
    struct invocation of_angle = *call;
    of_angle.arguments.count = 1;
    const struct value result = maths(&of_angle);
    for (uint32_t i = 1; i < call->arguments.count; i++) {
        const struct value place = pointee(call, i);
        spec_store(call->p, place,
                   spec_anything(call->p, place.type, result_reason(call), result.ref, call->name));
    }
    return nothing;
}

/* nvcc moves single bytes of global memory, whose alignment it does not know. */
static void request_bytes(struct parser *p, struct value place, uint64_t bytes, enum bc_access op)
{
    const uint64_t align =
        place.object->space == BC_GLOBAL ? 1 : MIN(place.type->align, bc_bit(bc_lowest(bytes)));
    place.type =
        spec_array_of(&p->arena, spec_integer_type(MIN(align, 8), false), bytes / MIN(align, 8));
    spec_request(p, place, op);
}

static struct value untyped_pointee(const struct invocation *call, uint32_t index)
{
    const struct value written = argument(call, index);
    struct value place = spec_place_at(call->p, written, BC_SPACE_COUNT);
    place.type = place.type->size ? place.type : &spec_char;
    return place;
}

/* vloadn and vstoren need only their element's alignment. Lanes that have no more go by elements.
 */
static void request_vector(struct parser *p, struct value place, enum bc_access op)
{
    const struct type *type = place.type;
    const bc_ref rest = bc_binary(p->ir, BC_OP_AND, 64, place.ref,
                                  bc_constant(p->program, MIN(type->align, 16) - 1));
    const bc_ref is_aligned = bc_binary(p->ir, BC_OP_EQUAL, 64, rest, bc_constant(p->program, 0));
    spec_assume(p, "vloadn and vstoren move whole vectors where those are aligned");
    p->now.guard = is_aligned;
    spec_request(p, place, op);
    p->now.guard = bc_invert(p->ir, 1, is_aligned);
    place.type = spec_array_of(&p->arena, type->element, type->count);
    spec_request(p, place, op);
    p->now.guard = 0;
}

static struct value copy_bytes(const struct invocation *call)
{
    enum { LONGEST = 1024 };
    struct parser *p = call->p;
    const struct value size = converted(call, 2, &spec_size);
    uint64_t bytes = 0;
    if (p->on_host || size.runtime || !spec_is_constant(p, size, &bytes) || !bytes ||
        bytes > LONGEST)
        return collective(call);
    struct value to = untyped_pointee(call, 0);
    struct value from = untyped_pointee(call, 1);
    request_bytes(p, from, bytes, BC_LOAD);
    request_bytes(p, to, bytes, BC_STORE);
    const uint64_t count = bytes / to.type->size;
    to.type = from.type = bytes % to.type->size ? spec_array_of(&p->arena, &spec_char, bytes)
                                                : spec_array_of(&p->arena, to.type, count);
    spec_overwrite(p, to, from);
    return nothing;
}

static struct value vector_access(const struct invocation *call)
{
    struct parser *p = call->p;
    const bool stores = call->name->text[1] == 's';
    const uint64_t count = g_ascii_strtoull(strpbrk(call->name->text, "12348"), NULL, 10);
    const struct value first = pointee(call, 1 + stores);
    if (!spec_is_number(first.type))
        SPEC_FAIL(p, call->name, "%s needs a pointer to numbers", call->name->text);
    struct value place = first;
    place.type = spec_vector_of(&p->arena, first.type, count, count != 3);
    place = spec_dereference(
        p, spec_advance(p, spec_address_of(p, place), argument(call, stores), false, call->name),
        call->name);
    place.last = p->now.at - 1;
    const struct value value = stores ? converted(call, 0, place.type) : spec_peek(p, place);
    request_vector(p, place, stores ? BC_STORE : BC_LOAD);
    if (stores)
        spec_overwrite(p, place, value);
    return stores ? nothing : value;
}

/* "ldmatrix_x4_trans" is the operation "ldmatrix.x4.trans". */
static struct value matrix(const struct invocation *call)
{
    struct parser *p = call->p;
    enum bc_access op = BC_LOAD;
    if (!bc_access_parse(g_strdelimit(spec_format(&p->arena, "%s", call->name->text), "_", '.'),
                         &op) ||
        call->arguments.count != 1)
        SPEC_FAIL(p, call->name,
                  "the built-in is %.8s_x1, _x2 or _x4, perhaps with _trans, and takes the address "
                  "of each lane's row",
                  call->name->text);
    spec_access(p, spec_place_at(p, argument(call, 0), BC_SHARED), op, 16, NULL);
    return spec_unknown(p, &spec_opaque, result_reason(call), 0, 0);
}

/* What __pipeline_memcpy_async does on a GPU that has no cp.async. */
static struct value copy_through_registers(struct parser *p, struct value to, struct value from,
                                           uint64_t bytes)
{
    to.type = from.type = spec_vector_of(&p->arena, &spec_unsigned, bytes / 4, true);
    spec_store(p, to, spec_rvalue(p, from));
    return nothing;
}

static struct value copy(const struct invocation *call)
{
    struct parser *p = call->p;
    const struct value shared = spec_place_at(p, argument(call, 0), BC_SHARED);
    const struct value global = spec_place_at(p, argument(call, 1), BC_GLOBAL);
    uint64_t bytes = 0;
    if (!spec_is_constant(p, converted(call, 2, &spec_size), &bytes))
        SPEC_FAIL(p, argument(call, 2).first, "the size of a copy must be a constant");
    if (call->name->text[0] == '_' && call->arguments.count == 3 &&
        (bytes == 4 || bytes == 8 || bytes == 16) && !spec_target(p).has_async_copy)
        return copy_through_registers(p, shared, global, bytes);
    const bool bypasses = bytes == 16 && !g_str_has_suffix(call->name->text, "_ca");
    const bool is_guarded = call->arguments.count > 3 && call->name->text[0] == 'c';
    spec_copy(p, shared, global, bypasses ? BC_COPY_CG : BC_COPY_CA, bytes,
              is_guarded ? converted(call, 3, &spec_bool).ref : 0);
    return nothing;
}

/* PyTorch's is CUDA's, but it adds narrow integers in a loop, and on some targets narrow floats. */
static struct value torch_atomic(const struct invocation *call)
{
    const struct type *pointer = argument(call, 0).type;
    const struct type *type = pointer->kind == TYPE_POINTER ? pointer->element : &spec_void;
    const bool is_native =
        (spec_is_number(type) && type->size >= 4) ||
        (type->kind == TYPE_FLOAT && spec_target(call->p).has_async_copy); /* sm_80 and later */
    return is_native ? atomic(call) : undefined(call);
}

static struct value swizzle(const struct invocation *call)
{
    uint64_t shape[3];
    for (uint32_t i = 0; i < 3; i++)
        if (!spec_is_constant(call->p, converted(call, i, &spec_long), &shape[i]))
            SPEC_FAIL(call->p, argument(call, i).first,
                      "B, M and S of a swizzle must be constants");
    return spec_swizzle(call->p, (int64_t)shape[0], (int64_t)shape[1], (int64_t)shape[2],
                        argument(call, 3), call->name);
}

/* make_float4(...), convert_int(x), as_uint(x) */
static struct value conversion(const struct invocation *call)
{
    struct parser *p = call->p;
    const char *name = strchr(call->name->text, '_') + 1;
    const struct type *type = spec_named_type(&p->arena, name, p->context->opencl);
    if (!type || call->name->text[0] == 'a')
        return call->name->text[0] == 'm' && !strstr(name, "bfloat") ? undefined(call)
                                                                     : maths(call);
    const struct value made = spec_fresh(p, type, call->name);
    spec_construct(p, made, call->arguments, call->name);
    return spec_rvalue(p, made);
}

static const char cuda_maths[] =
    "sqrt rsqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p pow sin cos tan asin acos atan "
    "atan2 asinh acosh atanh sinh cosh tanh sinpi cospi sincos sincospi erf erfc erfinv normcdf "
    "lgamma tgamma fabs fmin fmax fma fmod remainder round rint lrint lround nearbyint trunc "
    "hypot copysign ldexp frexp modf fdivide isnan isinf isfinite signbit clock clock64 hexp "
    "hexp2 hlog hsqrt hrsqrt hrcp h2exp __byte_perm __dp4a __sad __usad __funnelshift_l "
    "__funnelshift_r logb ilogb scalbn nextafter fdim rnorm3d norm3d rhypot erfcx erfcinv "
    "normcdfinv rcbrt llrint llround j0 j1 y0 y1";
/* Of OpenCL, and of the headers that CUDA's samples bring. */
static const char other_maths[] =
    "shuffle shuffle2 fast_length distance mad dot cross length normalize mix lerp select fract "
    "sign step rotate powr pown smoothstep degrees radians fast_normalize fast_distance mul_hi "
    "hadd rhadd upsample bitselect any all clz saturate";

/* A name that ends in '*' is a prefix. */
static const struct {
    struct value (*handler)(const struct invocation *);
    const char *names;
} builtins[] = {
    {sync_block, "__syncthreads barrier work_group_barrier __builtin_amdgcn_s_barrier"},
    {sync_warp, "__syncwarp sub_group_barrier __builtin_amdgcn_wave_barrier"},
    {sync_group, "__sync_group"},
    {fence, "__nanosleep printf __threadfence* mem_fence read_mem_fence write_mem_fence "
            "__pipeline_wait_prior "
            "cp_async_wait* __builtin_amdgcn_s_* __builtin_amdgcn_fence"},
    {ignore, "__builtin_assume __builtin_unreachable __trap __builtin_trap "
             "__pipeline_commit cp_async_commit* __builtin_amdgcn_sched* prefetch "
             "cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion"},
    {in_registers, "fill_fragment mma_sync"},
    {fragment, "load_matrix_sync store_matrix_sync"},
    {copy_bytes, "memcpy __builtin_memcpy"},
    {lane_value, "__lane_value"},
    {ballot, "__ballot"},
    {lane_mask, "__lane_mask"},
    {block_threads, "__block_threads"},
    {static_shared, "__builtin_amdgcn_groupstaticsize"},
    {dynamic_shared, "__dynamic_shared"},
    {other_warp, "__other_warp"},
    {extreme, "min max umin umax llmin llmax"},
    {rounding, "floor floorf ceil ceilf"},
    {bits, "__popcll __clzll __brevll"},
    {atomic, "atomic* atom_* unsafeAtomicAdd __hip_atomic_fetch_* __nv_atomic_fetch_*"},
    {atomic, "__nv_atomic_load_n __nv_atomic_store_n"},
    {torch_atomic, "gpuAtomicAdd gpuAtomicAddNoReturn"},
    {load, "__ldg __ldca __ldcg __ldcs __ldlu __ldcv __builtin_nontemporal_load"},
    {store, "__stwb __stcg __stcs __stwt"},
    {sine_and_cosine, "sincos sincosf __sincosf sincospi sincospif"},
    {vector_access, "vload2 vload3 vload4 vload8 vload16 vstore2 vstore3 vstore4 vstore8 vstore16"},
    {matrix, "ldmatrix* stmatrix*"},
    {copy, "cp_async cp_async_ca cp_async_cg __pipeline_memcpy_async"},
    {swizzle, "swizzle"},
    {conversion, "make_* convert_* as_*"},
    {texture, "tex1D* tex2D* tex3D* texCubemap* get_image_* surf1D* surf2D* surf3D* read_image* "
              "write_image*"},
    {sync_and_vote, "__syncthreads_count __syncthreads_or __syncthreads_and"},
    {uniform, "__reduce_* sub_group_reduce_* work_group_reduce_*"},
    {collective, "__unknown memset memcpy_async "
                 "async_work_group_* reduce inclusive_scan exclusive_scan __match_* sub_group_* "
                 "work_group_* curand* "
                 "__builtin_amdgcn_*"},
    {maths, "__h* __f* __d* __int* __uint* __ll2* __ull2* __short* __ushort* __low* __bfloat* __v* "
            "native_* half_* __nv_cvt_* __builtin_isnan __builtin_isinf"},
};

static bool is_listed(const char *name, const char *names)
{
    for (const char *at = names; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " *");
        if (!strncmp(name, at, length) && (at[length] == '*' || !name[length]))
            return true;
        at += length + (at[length] == '*');
    }
    return false;
}

/* With or without leading underscores, and the "f" of a float's version. */
static bool is_maths_among(const char *name, const char *names)
{
    char stem[32];
    g_strlcpy(stem, name + strspn(name, "_"), sizeof stem);
    if (spec_among(name, names) || spec_among(stem, names))
        return true;
    if (!g_str_has_suffix(stem, "f"))
        return false;
    stem[strlen(stem) - 1] = '\0';
    return spec_among(stem, names);
}

bool spec_is_cuda_maths(const char *name) { return is_maths_among(name, cuda_maths); }

typedef struct value builtin_handler(const struct invocation *call);

static builtin_handler *handler_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (is_listed(name, builtins[i].names))
            return builtins[i].handler;
    return spec_is_cuda_maths(name) || is_maths_among(name, other_maths) ? maths : NULL;
}

bool spec_is_builtin(const char *name) { return handler_of(name); }

static struct value call_builtin(struct parser *p, const struct token *name,
                                 struct values arguments, const struct type *result)
{
    const bool ends = spec_sees(p, ";") || p->now.at->kind == TOKEN_END;
    const struct invocation call = {p,    name,  arguments, ends && name == p->now.statement,
                                    true, result};
    builtin_handler *handler = handler_of(name->text);
    return handler ? handler(&call) : undefined(&call);
}

struct value spec_call_builtin(struct parser *p, const struct token *name, struct values arguments)
{
    return call_builtin(p, name, arguments, NULL);
}

struct value spec_builtin_call(struct parser *p, const struct token *name)
{
    if (spec_is(name, "layout"))
        return spec_layout(p, name);
    const struct token *angles = spec_sees(p, "<") ? p->now.at : NULL;
    const struct values types = angles && handler_of(name->text) == texture
                                    ? spec_template_arguments(p)
                                    : (struct values){0};
    if (angles)
        p->now.at = spec_skip_angles(angles);
    struct callee callee = {&(struct symbol){.name = name->text}, name,
                            .arguments = spec_arguments(p), .optional = true,
                            .is_unqualified = true};
    /* It may yet be found in the namespace of an argument. */
    if (!name->after_scope && !angles && spec_choose_overload(p, &callee).item)
        return spec_call(p, &callee);
    if (spec_entries(p->unit, name->text) && !handler_of(name->text) && !name->after_scope)
        SPEC_FAIL(p, name, "'%s' is declared, but not where this call can see it", name->text);
    return call_builtin(p, name, callee.arguments, types.count ? types.at->type : NULL);
}
