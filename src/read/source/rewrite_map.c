/* A swizzle or a periodic padding, as a function that every access goes through. */

#include "fix/describe.h"
#include "read/source/rewrite.h"

enum { MOST_UNROLLED_TRIPS = 32 };

/* An array keeps its names over all attempts, and no two arrays have the same. */
static const char *new_name(const struct mapper *mapper, const char *suffix)
{
    const struct whole_text *text = mapper->patch->text;
    const char *stem =
        spec_name(text->p, spec_format(mapper->arena, "%s_%s", mapper->array, suffix));
    gpointer key = GSIZE_TO_POINTER(
        spec_mix((uintptr_t)mapper->patch->uses.declared->spelled, (uintptr_t)stem));
    const char *name = g_hash_table_lookup(text->new_names, key);
    while (!name || g_hash_table_contains(text->mentions, name) ||
           g_hash_table_contains(text->definitions, name)) {
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(text->name_counts, stem)) + 1;
        g_hash_table_insert(text->name_counts, (gpointer)stem, GUINT_TO_POINTER(count));
        name =
            count > 1 ? spec_name(text->p, spec_format(mapper->arena, "%s%u", stem, count)) : stem;
    }
    g_hash_table_insert(text->new_names, key, (gpointer)name);
    return name;
}

static const char *need(const struct mapper *mapper, const char **name, const char *suffix)
{
    return *name = *name ? *name : new_name(mapper, suffix);
}

/* The '+' in a subscript of the form "start + step", or NULL. */
static const struct token *plus_before_step(const struct mapper *mapper,
                                            const struct token *opening)
{
    const struct whole_text *text = mapper->patch->text;
    const struct token *plus = opening + opening->span - 2;
    if (!mapper->vector || plus <= opening + 1 || !spec_is(plus, "+") ||
        !spec_ends_operand(plus - 1) || !spec_is_step(text, plus + 1) ||
        plus->source != opening->source || spec_is_in_place(plus) != spec_is_in_place(opening))
        return NULL;
    return spec_is_sum(text, opening + 1, plus) ? plus : NULL;
}

static bool is_all_step(const struct mapper *mapper, const struct token *opening)
{
    return mapper->vector && opening->span == 2 && spec_is_step(mapper->patch->text, opening + 1);
}

/* For a step that is no last addend, what turns the subscript into a start and that step. Whatever
 * the counter holds, the two add up to the subscript. */
static const char *hidden_step(const struct mapper *mapper, const struct token *opening)
{
    const struct token *step = mapper->vector && !is_all_step(mapper, opening)
                                   ? spec_hidden_step(mapper->patch->text, opening)
                                   : NULL;
    return step ? spec_format(mapper->arena, " - %s, %s", step->text, step->text) : NULL;
}

static const char *step_to_add(const struct mapper *mapper, const struct token *opening)
{
    const char *hidden = hidden_step(mapper, opening);
    return hidden ? hidden : ", 0";
}

/* Turns " + " into ", ". */
static void split_at(struct mapper *mapper, const struct token *plus)
{
    spec_replace_with_blank_before(&mapper->patch->edits, plus, ",");
}

static void map_subscript(struct mapper *mapper, const struct token *opening)
{
    struct edits *edits = &mapper->patch->edits;
    const struct token *plus = plus_before_step(mapper, opening);
    const char *step = plus ? NULL : hidden_step(mapper, opening);
    const char *function = plus || step ? need(mapper, &mapper->step, "step") : mapper->index;
    spec_replace(edits, opening,
                 spec_format(mapper->arena, "[%s(%s", function,
                             spec_size_argument(mapper, opening[-1].text)));
    if (plus)
        split_at(mapper, plus);
    spec_replace(edits, opening + opening->span,
                 spec_format(mapper->arena, "%s)]", bc_or_empty(step)));
}

/* tile[y][x] becomes tile_at(y, x). With vectors, the last subscript is a start and a step. */
static void map_subscripts(struct mapper *mapper, const struct token *name)
{
    struct edits *edits = &mapper->patch->edits;
    const uint32_t last = mapper->patch->uses.rank - 1;
    spec_replace(edits, name, need(mapper, &mapper->at, "at"));
    for (uint32_t i = 0; i <= last; i++) {
        const struct token *opening = spec_subscript(name, i);
        const struct token *plus = i == last ? plus_before_step(mapper, opening) : NULL;
        const bool is_whole = i == last && mapper->vector && !plus;
        const bool has_no_start = is_whole && is_all_step(mapper, opening);
        const char *step = is_whole && !has_no_start ? step_to_add(mapper, opening) : "";
        const char *between = has_no_start ? " 0, " : " ";
        spec_replace(edits, opening, i ? between : "(");
        spec_replace(edits, opening + opening->span,
                     i < last ? "," : spec_format(mapper->arena, "%s)", step));
        if (plus)
            split_at(mapper, plus);
    }
    if (mapper->vector)
        need(mapper, &mapper->step, "step");
}

static void map_pointer(struct mapper *mapper, const struct access *access)
{
    struct patch *patch = mapper->patch;
    const uint32_t rank = patch->uses.rank;
    const bool is_lvalue = access->kind == ACCESS_LVALUE;
    if (patch->text->p->context->opencl)
        SPEC_REFUSE(patch->text, access->range.first,
                    "it is reached through a pointer, and OpenCL has no templates");
    const char *base =
        spec_format(mapper->arena, "%s%s", rank > 1 ? "&" : "",
                    spec_first_part(mapper, access->base->text, rank > 1 ? rank : 0));
    spec_insert(&patch->edits, access->range.first,
                spec_format(mapper->arena, is_lvalue ? "%s(%s, " : "&%s(%s, *(",
                            need(mapper, &mapper->via, "via"), base),
                "");
    spec_insert(&patch->edits, access->range.last, "", is_lvalue ? ")" : "))");
}

/* An array of no fixed size can take only a map that stays inside what was analysed. */
static enum bound bound_by_exact_size(const struct patch *patch)
{
    if (spec_mapped_bytes(patch) > patch->bytes)
        SPEC_REFUSE(patch->text, patch->uses.declared,
                    "its extents can vary, so the padding has no fixed size");
    return BOUND_BY_EXACT_SIZE;
}

static void round_up_extent(const struct mapper *mapper)
{
    struct patch *patch = mapper->patch;
    const char *extent = spec_extent_text(patch, 0);
    char *padded = bc_map_expression(&patch->rewrite->map,
                                     spec_format(mapper->arena, "(%s)", extent), patch->element);
    spec_own(mapper->arena, padded, g_free);
    spec_replace_bracketed(&patch->edits, patch->uses.declared + 1,
                           mapper->span ? spec_format(mapper->arena, "(%s + %u) / %u * %u", extent,
                                                      mapper->span - 1, mapper->span, mapper->span)
                                        : padded);
}

/* The map must stay inside the array, whatever its size is. */
static enum bound make_room(const struct mapper *mapper)
{
    struct patch *patch = mapper->patch;
    const struct bc_prior *prior = &patch->rewrite->map.prior;
    const bool has_prior = prior->pitch || prior->swizzle.bits;
    const uint64_t old_span = bc_bit(prior->swizzle.base + prior->swizzle.bits);
    if (prior->swizzle.bits &&
        (bc_bit(prior->swizzle.base) % patch->element || patch->bytes % old_span))
        SPEC_REFUSE(patch->text, patch->uses.declared, "its swizzle must be taken out by hand");
    if (!patch->bytes) {
        if (!mapper->span || has_prior || patch->rewrite->only_this_size)
            SPEC_REFUSE(patch->text, patch->uses.declared, "its size is set by the host");
        return patch->has_fixed_type ? BOUND_BY_HOST : BOUND_BY_HOST_AND_TYPE;
    }
    if (patch->has_fixed_extents) {
        const uint64_t added = spec_mapped_bytes(patch) - patch->bytes;
        if (added)
            spec_add_to_extent(patch, 0, bc_divide_up(added, patch->row_bytes));
        return BOUND_BY_DECLARATION;
    }
    if (has_prior || patch->rewrite->only_this_size || (patch->uses.rank > 1 && !mapper->span))
        return bound_by_exact_size(patch);
    if (patch->uses.rank > 1)
        return BOUND_BY_MULTIPLE;
    round_up_extent(mapper);
    return BOUND_BY_DECLARATION;
}

/* A short loop that holds another loop with an access, and no barrier. */
static bool is_worth_unrolling(const struct patch *patch, const struct token *keyword)
{
    const struct token *limit = spec_skip_to(spec_skip_to(keyword + 2, ";") + 1, ";") - 1;
    if (!spec_is(limit - 1, "<") || (limit->kind == TOKEN_NUMBER &&
                                     g_ascii_strtoull(limit->text, NULL, 0) > MOST_UNROLLED_TRIPS))
        return false;
    const struct token *end = spec_skip_statement(patch->text->p->context, keyword);
    bool has_loop = false;
    for (const struct token *at = keyword + 1; at < end; at++) {
        has_loop |= spec_is(at, "for");
        if (spec_is_any(at, "__syncthreads barrier"))
            return false;
    }
    BC_EACH (const struct access, access, patch->uses.accesses)
        if (has_loop && keyword < access->range.first && access->range.first < end)
            return true;
    return false;
}

static void unroll_loops(struct patch *patch)
{
    const struct token keyword = {.text = spec_name(patch->text->p, "for")};
    const GPtrArray *loops = spec_mentions(patch->text, &keyword);
    for (guint i = 0; loops && i < loops->len; i++)
        if (spec_is((const struct token *)loops->pdata[i] + 1, "(") &&
            is_worth_unrolling(patch, loops->pdata[i]))
            spec_insert_line(&patch->edits, loops->pdata[i], "#pragma unroll");
}

void spec_map_accesses(struct patch *patch)
{
    const struct bc_remap *map = &patch->rewrite->map;
    const uint32_t flipped = bc_flipped_bits(map);
    const uint32_t vector = patch->rewrite->merged_bytes / patch->element;
    const bool stays_whole = patch->rewrite->merged_bytes <= spec_whole_bytes(map);
    struct mapper mapper = {
        .patch = patch,
        .arena = &patch->text->p->arena,
        .array = patch->uses.declared->text,
        .span = flipped ? (uint32_t)bc_bit(bc_length(flipped)) / patch->element : 0,
        .vector = vector > 1 && bc_is_power_of_two(vector) && stays_whole ? vector : 0};
    mapper.index = new_name(&mapper, "index");
    mapper.bound = make_room(&mapper);
    if (patch->bytes && spec_takes_size(&mapper) && patch->uses.indirect)
        SPEC_REFUSE(patch->text, patch->uses.indirect,
                    "it is reached through a pointer, and its extents can vary");
    BC_EACH (const struct access, access, patch->uses.accesses) {
        if (access->kind != ACCESS_SUBSCRIPTS)
            map_pointer(&mapper, access);
        else if (patch->uses.rank == 1)
            map_subscript(&mapper, access->range.first + 1);
        else
            map_subscripts(&mapper, access->range.first);
    }
    if (patch->rewrite->unrolls)
        unroll_loops(patch);
    spec_define_functions(&mapper);
}
