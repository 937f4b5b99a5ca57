/* Finds the array of a patch, checks that the layout is safe for its uses, and changes its extents.
 */
#include "read/source/rewrite.h"

#include <inttypes.h>

const struct token *spec_subscript(const struct token *name, uint32_t dimension)
{
    const struct token *opening = name + 1;
    while (dimension--)
        opening += opening->span + 1;
    return opening;
}

const char *spec_extent_text(const struct patch *patch, uint32_t dimension)
{
    const struct token *opening = spec_subscript(patch->uses.declared, dimension);
    bool is_sum = true;
    for (const struct token *at = opening + 1; at < opening + opening->span; at += at->span + 1)
        is_sum &= (at->kind != TOKEN_MARK || spec_is_any(at, "+ - * / % ( :: .")) &&
                  spec_is_one_operand(patch->text, at);
    return spec_format(&patch->text->p->arena, is_sum ? "%s" : "(%s)",
                       spec_bracketed(&patch->edits, opening));
}

/* 32 becomes 33, and "N + 1" becomes "N + 2". */
void spec_add_to_extent(struct patch *patch, uint32_t dimension, uint64_t more)
{
    struct arena *arena = &patch->text->p->arena;
    const char *extent = spec_extent_text(patch, dimension);
    const char *plus = strrchr(extent, '+');
    const char *term = plus ? plus + 1 + strspn(plus + 1, " ") : extent;
    uint64_t number = 0;
    const bool ends_in_number = *term != '0' && bc_parse_unsigned(term, &number);
    spec_replace_bracketed(&patch->edits, spec_subscript(patch->uses.declared, dimension),
                           ends_in_number ? spec_format(arena, "%.*s%" PRIu64, (int)(term - extent),
                                                        extent, number + more)
                                          : spec_format(arena, "%s + %" PRIu64, extent, more));
}

/* "N" for "N + (N == 16 ? 1 : 0) + (N == 32 ? 4 : 0)". To test all of that would double its length
 * with each size that is padded. */
static const char *without_paddings(struct arena *arena, const char *extent)
{
    for (const char *term = extent; (term = strstr(term, " + (")); term++) {
        const int length = (int)(term - extent);
        if (g_str_has_prefix(term, spec_format(arena, " + (%.*s == ", length, extent)))
            return spec_format(arena, "%.*s", length, extent);
    }
    return extent;
}

/* " + (N == 16 || N == 32 ? 1 : 0)" */
static const char *padding_for(const struct patch *patch, const uint64_t *columns, size_t count,
                               uint32_t padding)
{
    struct arena *arena = &patch->text->p->arena;
    const char *extent = spec_extent_text(patch, patch->uses.rank - 1);
    const char *test = "";
    if (patch->rewrite->only_this_size)
        extent = without_paddings(arena, extent);
    for (size_t i = 0; i < count; i++)
        test = spec_format(arena, "%s%s%s == %" PRIu64, test, i ? " || " : "", extent, columns[i]);
    return spec_format(arena, " + (%s ? %u : 0)", test, padding);
}

/* Rows of a length that was not checked stay as they are. */
static void pad_rows(struct patch *patch)
{
    struct arena *arena = &patch->text->p->arena;
    const uint32_t last = patch->uses.rank - 1;
    const uint32_t padding = patch->rewrite->map.pad_bytes / patch->element;
    const uint64_t columns = patch->rewrite->map.pad_period[0] / patch->element;
    const GArray *checked = spec_require_separate_rows(patch, 1);
    const char *term = NULL;
    if (patch->rewrite->only_this_size)
        term = padding_for(patch, &columns, 1, padding);
    else if (checked)
        term = padding_for(patch, (const void *)checked->data, checked->len, padding);
    if (term)
        spec_replace_bracketed(&patch->edits, spec_subscript(patch->uses.declared, last),
                               spec_format(arena, "%s%s", spec_extent_text(patch, last), term));
    else
        spec_add_to_extent(patch, last, padding);
    BC_EACH (const struct access, access, patch->uses.accesses)
        if (access->kind == ACCESS_FRAGMENT)
            spec_insert(&patch->edits, access->pitch.last + 1,
                        term ? term : spec_format(arena, " + %u", padding), "");
}

static void swap_last(struct patch *patch, const struct token *name)
{
    const struct token *outer = spec_subscript(name, patch->uses.rank - 2);
    const struct token *inner = spec_subscript(name, patch->uses.rank - 1);
    spec_replace_bracketed(&patch->edits, outer, spec_bracketed(&patch->edits, inner));
    spec_replace_bracketed(&patch->edits, inner, spec_bracketed(&patch->edits, outer));
}

/* The order in which subscripts are evaluated differs between versions of C++, and a patch may
 * change it. */
static void require_plain_subscripts(const struct patch *patch, const struct token *name)
{
    const struct token *end = spec_subscript(name, patch->uses.rank);
    for (const struct token *at = name + 1; at < end; at++) {
        const struct token *outer = spec_enclosing(patch->text, at);
        if (spec_is(at, ",") && spec_is(outer, "["))
            SPEC_REFUSE(patch->text, at, "a subscript has a comma");
        if (patch->uses.rank > 1 && (spec_is_assignment(at) || spec_is_any(at, "++ --")))
            SPEC_REFUSE(patch->text, at, "a subscript has a side effect");
    }
}

/* The aligned pieces that the map keeps whole. */
uint64_t spec_whole_bytes(const struct bc_remap *map)
{
    const struct bc_prior *prior = &map->prior;
    const uint64_t moves = bc_flipped_bits(map) | map->pad_bytes | map->pad_period[0] |
                           map->element | prior->pitch | prior->row |
                           bc_ones(prior->swizzle.bits) << prior->swizzle.base;
    return bc_bit(bc_lowest(moves));
}

static void require_whole_vectors(const struct patch *patch)
{
    const struct array_uses *uses = &patch->uses;
    if (uses->recast && !patch->has_fixed_type)
        SPEC_REFUSE(patch->text, uses->recast,
                    "it is accessed as another type, and its own can vary");
    if (uses->widest > spec_whole_bytes(&patch->rewrite->map))
        SPEC_REFUSE(patch->text, uses->recast,
                    "it is accessed %u bytes at a time, which the layout would tear", uses->widest);
}

static bool is_as_analysed(const struct object *object, const struct bc_array *array)
{
    const struct type *type = object->type;
    if (array->declared_in && object->token->from != array->declared_at)
        return false;
    if (type->size && array->bytes && type->size != array->bytes)
        return false;
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return !array->element || type->size == array->element;
}

/* NULL if this instance of the kernel has no such array. */
static const struct object *find_array(struct parser *p, const struct bc_array *array)
{
    const struct object *found = NULL;
    BC_EACH_POINTER (const struct object, object, p->memories) {
        if (object->space != BC_SHARED || strcmp(object->name, array->name) != 0)
            continue;
        if (found)
            SPEC_FAIL(p, object->token, "several arrays have its name");
        found = object;
    }
    if (found && found->parameter >= 0)
        SPEC_FAIL(p, found->token, "its size is set by the host");
    return found && is_as_analysed(found, array) ? found : NULL;
}

static const struct token *find_declaration(const struct whole_text *text,
                                            const struct object *object, uint32_t rank)
{
    const struct token *name = object->token;
    const GPtrArray *mentions = spec_mentions(text, name);
    for (guint i = 0; mentions && i < mentions->len; i++) {
        const struct token *mention = mentions->pdata[i];
        if (mention->spelled != name->spelled || mention->source != name->source ||
            mention->from != name->from)
            continue;
        uint32_t written = 0;
        while (spec_is(spec_subscript(mention, written), "["))
            written++;
        if (!rank || rank > BC_MAX_RANK || written != rank)
            break;
        if (!spec_is_in_function(text, mention) && mention->source != text->p->unit->main)
            SPEC_REFUSE(text, name, "other files that include its header may use it");
        return mention;
    }
    SPEC_REFUSE(text, name, "it is not declared as a plain array");
}

static bool has_fixed_type(const struct whole_text *text, const struct token *declared)
{
    for (const struct token *at = spec_statement_start(text, declared); at < declared;
         at += at->span + 1) {
        if (spec_is_any(at, "< * ,"))
            return false;
        if (spec_bytes_of((struct range){at, at}))
            return true;
    }
    return false;
}

static bool has_fixed_extents(const struct token *declared, uint32_t rank)
{
    for (const struct token *at = declared + 1; at < spec_subscript(declared, rank); at++)
        if (at->kind == TOKEN_NAME)
            return false;
    return true;
}

/* The narrowest access to an array is taken for an element of a pointer whose type can vary. If
 * that is wrong, the patch is safe but gains nothing. */
static uint32_t narrowest_access(const struct parser *p, const struct object *object)
{
    uint32_t bytes = UINT32_MAX;
    BC_EACH (const struct bc_site, site, p->program->sites)
        if (!g_strcmp0(site->array.name, object->name))
            bytes = MIN(bytes, (uint32_t)bc_bit(bc_lowest(site->kind.bytes)));
    return bytes;
}

static void take_view(struct patch *patch, const struct token *pointer)
{
    const struct token *star = pointer;
    while (!spec_is(star, "*"))
        star--;
    const uint32_t bytes =
        spec_bytes_of((struct range){spec_statement_start(patch->text, pointer), star - 1});
    patch->has_fixed_type = bytes != 0;
    patch->element = bytes ? bytes : narrowest_access(patch->text->p, patch->object);
}

static struct patch start_patch(const struct whole_text *text, const struct object *object,
                                const struct bc_rewrite *rewrite)
{
    const struct type *type = object->type;
    uint32_t rank = 0;
    for (; type->kind == TYPE_ARRAY; type = type->element)
        rank++;
    const struct token *declared = find_declaration(text, object, rank);

    const struct token *name =
        object->type->size ? declared : spec_name_of_dynamic_memory(text, declared);
    struct patch patch = {.text = text,
                          .rewrite = rewrite,
                          .object = object,
                          .uses = spec_find_uses(text, name, rank),
                          .edits = spec_edits(text, name),
                          .element = (uint32_t)MAX(type->size, 1),
                          .bytes = object->type->size,
                          .row_bytes = object->type->element->size,
                          .has_fixed_type = has_fixed_type(text, declared),
                          .has_fixed_extents = has_fixed_extents(declared, rank),
                          .is_local = spec_kernel_around(text, name) != NULL};
    if (name != declared)
        take_view(&patch, name);
    return patch;
}

static void swap_dimensions(struct patch *patch)
{
    const struct bc_prior *prior = &patch->rewrite->map.prior;
    if (prior->pitch || prior->swizzle.bits || patch->rewrite->only_this_size ||
        spec_require_separate_rows(patch, 2))
        SPEC_REFUSE(patch->text, patch->uses.declared, "its dimensions must be swapped by hand");
    swap_last(patch, patch->uses.declared);
    BC_EACH (const struct access, access, patch->uses.accesses)
        swap_last(patch, access->range.first);
}

void spec_rewrite(struct parser *p, const struct bc_rewrite *rewrite, struct bc_changes *changes)
{
    const struct object *object = find_array(p, &rewrite->array);
    if (!object)
        return;
    const struct whole_text *text = spec_whole_text(p, object->token->source);
    struct patch patch = start_patch(text, object, rewrite);
    require_whole_vectors(&patch);
    BC_EACH (const struct access, access, patch.uses.accesses) {
        if (access->kind == ACCESS_SUBSCRIPTS)
            require_plain_subscripts(&patch, access->range.first);
        if (access->kind == ACCESS_FRAGMENT && rewrite->kind != BC_PAD_ROWS)
            SPEC_REFUSE(text, access->range.first, BC_NEEDS_ROWS);
    }

    if (rewrite->kind == BC_MAP_INDEX)
        spec_map_accesses(&patch);
    else if (rewrite->kind == BC_PAD_ROWS)
        pad_rows(&patch);
    else
        swap_dimensions(&patch);
    changes->edits = spec_finish_edits(&patch.edits);
    changes->file = g_strdup(patch.edits.source->name);
    changes->is_description = !p->config->item;
    changes->is_local = patch.is_local;
}
