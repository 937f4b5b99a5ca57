/* New extents move the rows apart, so no subscript may run on from one row into the next. To show
 * that, each instance is run with its arguments and its grid unknown, and with two more sites for
 * each subscript: one that it always requests, and one that it requests when it is out of range. */
#include "read/source/rewrite.h"

static const char reached[] = "subscript";
static const char overrun[] = "subscript out of range";

/* The same for a token of the unit and its twin in the whole text. 0 stands for all fragments. */
static uint64_t key_of(const struct token *opening)
{
    return spec_mix(spec_mix((uintptr_t)opening->spelled, (uintptr_t)opening->source),
                    opening->from);
}

static void emit_probe(struct parser *p, const char *name, uint64_t key, bc_ref guard)
{
    const struct bc_site site = {.name = name, .kind = {BC_SHARED, BC_LOAD, 1}, .array.base = key};

    spec_emit(p, (struct bc_instruction){.op = BC_OP_ACCESS,
                                         .bits = 64,
                                         .guard = guard,
                                         .a = bc_constant(p->program, 0),
                                         .index = bc_add_site(p->program, &site)});
}

static void probe_range(struct parser *p, uint64_t key, bc_ref index, uint64_t last)
{
    const bc_ref is_past =
        bc_ordered(p->ir, BC_OP_LESS, 64, false, bc_constant(p->program, last), index);
    uint64_t holds = 0;
    if (!bc_constant_value(p->program, is_past, &holds))
        emit_probe(p, overrun, key, is_past);
    else if (holds)
        emit_probe(p, overrun, key, 0);
}

void spec_probe_subscript(struct parser *p, struct value row, struct value index,
                          const struct token *at)
{
    if (row.object->token != p->config->probed || !spec_is_integer(index.type))
        return;
    const bc_ref number = spec_convert(p, index, &spec_long, at).ref;
    p->column = row.type->element->kind == TYPE_ARRAY ? bc_constant(p->program, 0) : number;
    if (row.type == row.object->type)
        return;
    emit_probe(p, reached, key_of(at), 0);
    probe_range(p, key_of(at), number, row.type->count - 1);
}

void spec_probe_fragment(struct parser *p, struct value start, uint32_t line_bytes)
{
    const struct type *row = start.object->type;
    if (start.object->token != p->config->probed || !p->column)
        return;
    while (row->element->kind == TYPE_ARRAY)
        row = row->element;
    if (line_bytes > row->size)
        emit_probe(p, overrun, 0, 0);
    else
        probe_range(p, 0, p->column, (row->size - line_bytes) / row->element->size);
}

struct findings {
    GHashTable *reached, *overrun; /* sets of keys */
    GArray *columns;               /* uint64_t: each last extent that an instance has */
    bool lacks_launch;
};

static void note_columns(const struct parser *p, GArray *all)
{
    BC_EACH_POINTER (const struct object, object, p->memories) {
        if (object->token != p->config->probed)
            continue;
        const struct type *row = object->type;
        while (row->element->kind == TYPE_ARRAY)
            row = row->element;
        bool is_new = true;
        BC_EACH (const uint64_t, columns, all)
            is_new &= *columns != row->count;
        if (is_new)
            g_array_append_val(all, row->count);
    }
}

static void run_probes(struct parser *p, void *data)
{
    const struct findings *findings = data;
    note_columns(p, findings->columns);
    spec_finish(p);
    memset(p->kernel.launch.grid, 0, sizeof p->kernel.launch.grid);
    GArray *runs = bc_job_run(p->context->job, &p->kernel, p->program, p->context->error);
    if (!runs)
        spec_raise(p->context);
    BC_EACH (const struct bc_run, run, runs) {
        for (uint32_t i = 0; !run->refused && i < run->tally->sites->len; i++) {
            const struct bc_site *site = bc_tally_site(run->tally, i);
            if ((site->name == reached || site->name == overrun) &&
                bc_tallied_at(run->tally, i)->worst)
                g_hash_table_add(site->name == reached ? findings->reached : findings->overrun,
                                 GSIZE_TO_POINTER(site->array.base));
        }
    }
    g_array_unref(runs);
}

static bool is_given_arguments(const struct parser *p, const struct item *kernel)
{
    for (const struct token *at = kernel->template_list; at < kernel->start; at++)
        if (bc_dict_get(&p->context->job->options->args, at->text))
            return true;
    return false;
}

static void probe_kernel(const struct patch *patch, const struct item *kernel,
                         struct findings *findings)
{
    struct parser *p = patch->text->p;
    struct kernel_config model;
    spec_config_init(&model, p->unit, kernel);
    GHashTable *done = spec_table(&p->arena);
    const GPtrArray *configs = spec_find_instances(&model);
    BC_EACH_POINTER (struct kernel_config, config, configs) {
        if (config->failure)
            SPEC_REFUSE(patch->text, patch->uses.declared, "a launch of %s cannot be checked: %s",
                        config->name, config->failure->message);
        const uint32_t *block = config->launch.block;
        const char *key = spec_format(&p->arena, "%s %u %u %u", bc_or_empty(config->instance),
                                      block[0], block[1], block[2]);
        config->probed = patch->object->token;
        findings->lacks_launch |= kernel && kernel->template_list &&
                                  (!config->path.count || is_given_arguments(p, kernel));
        if (g_hash_table_add(done, (gpointer)spec_name(p, key)))
            spec_lower(config, spec_lower_kernel, run_probes, findings);
    }
}

/* Can -D, or another arm of an #if, change what these tokens come to? */
static bool depends_on_build(const struct whole_text *text, struct range range, GHashTable *seen)
{
    for (const struct token *at = range.first; at <= range.last; at++) {
        if (g_hash_table_contains(text->varying, at->text))
            return true;
        if (at->kind != TOKEN_NAME || !g_hash_table_add(seen, (gpointer)at->text))
            continue;
        const struct token *earlier = NULL;
        BC_EACH_POINTER (const struct token, name, spec_mentions(text, at)) {
            const struct token *scope = spec_enclosing(text, name);
            const bool is_in_sight = name < at && (!scope || at < scope + scope->span);
            if (!is_in_sight || !spec_is(name + 1, "=") || !spec_is(spec_skip_to(name, "; {"), ";"))
                continue;
            const struct range value = {name + 2, spec_skip_to(name, "; ,") - 1};
            if ((earlier && spec_enclosing(text, earlier) == scope) ||
                depends_on_build(text, value, seen))
                return true;
            earlier = name;
        }
    }
    return false;
}

/* Could the array have extents that no launch in this file gives it? */
static bool has_unseen_instances(const struct patch *patch, const struct findings *findings)
{
    struct parser *p = patch->text->p;
    const struct token *declared = patch->uses.declared;
    const struct range extents = {declared + 1, spec_subscript(declared, patch->uses.rank) - 1};
    const struct item *kernel = p->config->item;
    const bool is_template = kernel && (kernel->template_list || !patch->is_local);
    return !patch->has_fixed_extents &&
           (findings->lacks_launch || (is_template && spec_is_header(p->unit, declared->source)) ||
            depends_on_build(patch->text, extents, spec_table(&p->arena)));
}

static bool stays_in_row(const struct findings *findings, const struct access *access,
                         uint32_t dimension)
{
    const struct token *opening = spec_subscript(access->range.first, dimension);
    gpointer key = GSIZE_TO_POINTER(key_of(opening));
    if (access->kind == ACCESS_FRAGMENT && g_hash_table_contains(findings->overrun, NULL))
        return false;
    return opening > access->range.last || (g_hash_table_contains(findings->reached, key) &&
                                            !g_hash_table_contains(findings->overrun, key));
}

const GArray *spec_require_separate_rows(const struct patch *patch, uint32_t dimensions)
{
    struct parser *p = patch->text->p;
    const uint32_t rank = patch->uses.rank;
    if (patch->uses.indirect)
        SPEC_REFUSE(patch->text, patch->uses.indirect,
                    "its addresses are computed other than by its subscripts");
    if (!patch->bytes)
        SPEC_REFUSE(patch->text, patch->uses.declared, "its size is set by the host");
    struct findings findings = {spec_table(&p->arena), spec_table(&p->arena),
                                spec_array(&p->arena, sizeof(uint64_t)), false};
    probe_kernel(patch, p->config->item, &findings);
    for (guint i = 0; !patch->is_local && i < p->unit->items->len; i++) {
        const struct item *item = p->unit->items->pdata[i];
        if (item->is_kernel && item != p->config->item)
            probe_kernel(patch, item, &findings);
    }
    BC_EACH (const struct access, access, patch->uses.accesses)
        for (uint32_t i = MAX(rank - dimensions, 1); i < rank; i++)
            if (!stays_in_row(&findings, access, i))
                SPEC_REFUSE(patch->text, access->range.first, "a subscript may run past its row");
    return has_unseen_instances(patch, &findings) ? findings.columns : NULL;
}
