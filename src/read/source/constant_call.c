#include "read/source/constant_call.h"

struct kept_result {
    struct value value;
    struct cell *cells; /* of a struct: copies, since the caller may change its own */
    uint32_t cell_count;
};

static bool is_constant_number(struct value value)
{
    return value.ref < 0 && !value.lvalue && spec_is_number(value.type);
}

/* Is it the whole of an object that holds nothing but such numbers? */
static bool holds_constants(const struct parser *p, struct value place)
{
    const struct object *object = place.object;
    bool holds = place.lvalue && object->type == place.type && object->cell_count &&
                 !spec_knows(p, object->key, FACT_IN_MEMORY);
    for (uint32_t i = 0; holds && i < object->cell_count; i++)
        holds = is_constant_number(object->cells[i].value);
    return holds;
}

/* A member, a lambda or a template has more than its parameters to go by. */
static bool is_plain_constexpr(const struct overload *chosen)
{
    const struct item *item = chosen->item;
    return item->name && !chosen->home && !item->template_list &&
           spec_is(spec_skip_to(item->start, "constexpr { ;"), "constexpr");
}

static uint64_t mix_cells(uint64_t key, const struct object *object)
{
    key = spec_mix(key, (uintptr_t)object->type);
    for (const struct cell *cell = object->cells; cell < object->cells + object->cell_count; cell++)
        key = spec_mix(spec_mix(key, (uint64_t)cell->value.ref), cell->value.runtime);
    return key;
}

struct constant_call spec_begin_constant_call(struct parser *p, const struct overload *chosen)
{
    if (p->now.unevaluated || !is_plain_constexpr(chosen))
        return (struct constant_call){0};
    uint64_t key = spec_mix((uintptr_t)chosen->item->body, p->on_host);
    for (const struct symbol *symbol = p->now.scope->first; symbol; symbol = symbol->next) {
        if (symbol->kind != SYMBOL_VALUE || symbol->is_reference ||
            !holds_constants(p, symbol->value))
            return (struct constant_call){0};
        key = mix_cells(key, symbol->value.object);
    }
    return (struct constant_call){key, p->program->code->len};
}

struct value spec_earlier_result(struct parser *p, struct constant_call call,
                                 const struct token *at)
{
    const struct kept_result *kept = call.key ? spec_recall(p, call.key) : NULL;
    if (!kept || !kept->cells)
        return kept ? kept->value : (struct value){0};
    const struct value result = spec_fresh(p, kept->value.type, at);
    for (const struct cell *cell = kept->cells; cell < kept->cells + kept->cell_count; cell++)
        spec_put_private(p, spec_part(p, result, cell->value.type, cell->offset), cell->value,
                         true);
    return result;
}

void spec_keep_result(struct parser *p, struct constant_call call, struct value result)
{
    if (!call.key || p->program->code->len != call.code_size ||
        (!is_constant_number(result) && !holds_constants(p, result)))
        return;
    struct kept_result *kept = SPEC_NEW(&p->arena, struct kept_result);
    kept->value = result;
    if (result.lvalue) {
        const size_t size = result.object->cell_count * sizeof *kept->cells;
        kept->cells = memcpy(spec_allocate(&p->arena, size), result.object->cells, size);
        kept->cell_count = result.object->cell_count;
    }
    spec_remember(p, call.key, kept);
}
