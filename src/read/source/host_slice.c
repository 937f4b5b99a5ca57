/* Which statements of a long block matter to a launch in it: those that may declare or change a
 * name that it needs. Running them all for each launch would take quadratic time. */
#include "read/source/host.h"

struct block {
    GPtrArray *starts;   /* the first token of each statement, and the token after the last */
    GHashTable *writers; /* a name: the numbers of the statements that may set it, in a GArray */
    GArray *always;      /* the numbers of those that may end the block, or declare anything */
};

static void note_writer(struct unit *unit, struct block *block, const struct token *name)
{
    const guint statement = block->starts->len - 1;
    GArray *writers = g_hash_table_lookup(block->writers, name->text);
    if (!writers) {
        writers = spec_array(&unit->context->arena, sizeof statement);
        g_hash_table_insert(block->writers, (gpointer)name->text, writers);
    }
    g_array_append_val(writers, statement);
}

/* Returns false if the declaration has a form whose names are not plain to see. */
static bool note_declarators(struct unit *unit, struct block *block, const struct token *first,
                             const struct token *end)
{
    for (const struct token *at = first; at < end; at = spec_after(at)) {
        if (spec_is_any(at, "struct class union enum typedef using namespace") ||
            (spec_is(at, "(") && spec_is_any(at + 1, "* &")) ||
            (spec_is(at, "[") && spec_is_any(at - 1, "auto & &&")))
            return false;
        if (at > first && at->kind == TOKEN_NAME &&
            spec_is_any(spec_skip_attributes(at + 1), "= ( { [ , ; :"))
            note_writer(unit, block, at);
        if (spec_is(at, "="))
            at = spec_skip_in_list(at, ", ; <") - 1;
    }
    return true;
}

static void index_statement(struct unit *unit, struct block *block, const struct token *first,
                            const struct token *end)
{
    const guint statement = block->starts->len;
    const bool is_only_spoilt = spec_is_any(first, "for while do switch try");
    const bool is_compound = is_only_spoilt || spec_is_any(first, "if {");
    g_ptr_array_add(block->starts, (gpointer)first);
    bool is_always = !is_compound && spec_looks_like_declaration(first) &&
                     !note_declarators(unit, block, first, end);
    for (const struct token *at = first; at < end; at++) {
        is_always |= !is_only_spoilt && spec_is_any(at, "return break continue");
        if (at->kind == TOKEN_NAME && spec_change_at(unit, at) != CHANGE_NONE)
            note_writer(unit, block, at);
    }
    if (is_always)
        g_array_append_val(block->always, statement);
}

/* NULL for a block that is too short to be worth it. */
static const struct block *block_at(struct unit *unit, const struct token *opening)
{
    enum { FEWEST_TOKENS = 256 };
    struct arena *arena = &unit->context->arena;
    struct block *block = g_hash_table_lookup(unit->blocks, opening);
    if (block || opening->span < FEWEST_TOKENS)
        return block;
    block = SPEC_NEW(arena, struct block);
    *block =
        (struct block){spec_pointers(arena), spec_table(arena), spec_array(arena, sizeof(guint))};
    const struct token *at = opening + 1;
    for (const struct token *end; at < opening + opening->span; at = end) {
        end = MAX(spec_skip_statement(unit->context, at), at + 1);
        index_statement(unit, block, at, end);
    }
    g_ptr_array_add(block->starts, (gpointer)at);
    g_hash_table_insert(unit->blocks, (gpointer)opening, block);
    return block;
}

struct slicer {
    const struct block *block;
    guint last;        /* the statement that holds the target */
    GHashTable *seen;  /* names, and the first tokens of the statements in the slice */
    GPtrArray *chosen; /* a pointer into `starts` for each of those */
};

static void choose(struct slicer *slicer, guint statement)
{
    gpointer *start = &slicer->block->starts->pdata[statement];
    if (statement <= slicer->last && g_hash_table_add(slicer->seen, *start))
        g_ptr_array_add(slicer->chosen, start);
}

static void choose_all(struct slicer *slicer, const GArray *statements)
{
    for (guint i = 0; i < statements->len && g_array_index(statements, guint, i) < slicer->last;
         i++)
        choose(slicer, g_array_index(statements, guint, i));
}

static guint statement_with(const struct block *block, const struct token *target)
{
    guint low = 0;
    for (guint end = block->starts->len - 1; end - low > 1;) {
        const guint middle = low + (end - low) / 2;
        *((const struct token *)block->starts->pdata[middle] <= target ? &low : &end) = middle;
    }
    return low;
}

static gint by_address(gconstpointer left, gconstpointer right)
{
    return BC_COMPARE(*(const uintptr_t *)left, *(const uintptr_t *)right);
}

GPtrArray *spec_host_slice(const struct host *host, const struct token *opening)
{
    struct arena *arena = &host->p->arena;
    const struct block *block = block_at(host->p->unit, opening);
    if (!block)
        return NULL;
    struct slicer slicer = {block, statement_with(block, host->target), spec_table(arena),
                            spec_pointers(arena)};
    choose(&slicer, slicer.last);
    choose_all(&slicer, block->always);
    for (guint i = 0; i < slicer.chosen->len; i++) {
        const struct token *const *start = slicer.chosen->pdata[i];
        for (const struct token *at = start[0]; at < start[1]; at++) {
            const GArray *writers = g_hash_table_lookup(block->writers, at->text);
            if (writers && g_hash_table_add(slicer.seen, (gpointer)at->text))
                choose_all(&slicer, writers);
        }
    }
    for (guint i = 0; i < slicer.chosen->len; i++)
        slicer.chosen->pdata[i] = *(gpointer *)slicer.chosen->pdata[i];
    g_ptr_array_sort(slicer.chosen, by_address);
    return slicer.chosen;
}
