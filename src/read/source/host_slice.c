/* Which statements of a long block matter to a launch in it: those that may declare or change a
 * name that it needs. Running them all for each launch would take quadratic time. */
#include "read/source/host.h"

struct writer {
    guint statement;
    bool is_whole; /* it does not just write through a pointer or to an element */
    bool replaces; /* it is "name = ...;" */
};

struct block {
    GPtrArray *starts;     /* the first token of each statement, and the token after the last */
    GPtrArray *reads;      /* for each, the names in it that an earlier one may set */
    GHashTable *declarers; /* a name: the numbers of the statements that may declare it */
    GHashTable *writers;   /* a name: a struct writer for each statement that may change it */
    GArray *always;        /* the numbers of those that may end the block, or declare anything */
};

static GArray *list_for(struct unit *unit, GHashTable *lists, const char *name, guint element_size)
{
    if (!g_hash_table_contains(lists, name))
        g_hash_table_insert(lists, (gpointer)name, spec_array(&unit->context->arena, element_size));
    return g_hash_table_lookup(lists, name);
}

static void note_declarer(struct unit *unit, struct block *block, const struct token *name)
{
    const guint statement = block->starts->len - 1;
    g_array_append_val(list_for(unit, block->declarers, name->text, sizeof statement), statement);
}

static void note_writer(struct unit *unit, struct block *block, const struct token *name,
                        bool replaces)
{
    GArray *writers = list_for(unit, block->writers, name->text, sizeof(struct writer));
    const struct writer writer = {block->starts->len - 1, !spec_is_dereferenced(name), replaces};
    struct writer *last =
        writers->len ? &g_array_index(writers, struct writer, writers->len - 1) : NULL;
    if (last && last->statement == writer.statement)
        last->is_whole |= writer.is_whole;
    else
        g_array_append_val(writers, writer);
}

static GPtrArray *names_read(struct unit *unit, const struct block *block,
                             const struct token *first, const struct token *end)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *names = spec_pointers(&unit->context->arena);
    for (const struct token *at = first; at < end; at++)
        if ((g_hash_table_contains(block->writers, at->text) ||
             g_hash_table_contains(block->declarers, at->text)) &&
            g_hash_table_add(seen, (gpointer)at->text))
            g_ptr_array_add(names, (gpointer)at->text);
    return names;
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
            note_declarer(unit, block, at);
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
    const bool assigns = first->kind == TOKEN_NAME && spec_is(first + 1, "=");
    g_ptr_array_add(block->starts, (gpointer)first);
    g_ptr_array_add(block->reads, names_read(unit, block, first + assigns, end));
    bool is_always = !is_compound && spec_looks_like_declaration(first) &&
                     !note_declarators(unit, block, first, end);
    for (const struct token *at = first; at < end; at++) {
        is_always |= !is_only_spoilt && spec_is_any(at, "return break continue");
        if (at->kind == TOKEN_NAME && spec_change_at(unit, at) != CHANGE_NONE)
            note_writer(unit, block, at, assigns && at == first);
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
    *block = (struct block){spec_pointers(arena), spec_pointers(arena), spec_table(arena),
                            spec_table(arena), spec_array(arena, sizeof(guint))};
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
    const struct host *host;
    const struct block *block;
    guint last;        /* the statement that holds the target */
    GHashTable *seen;  /* writers, and the first tokens of the statements in the slice */
    GPtrArray *chosen; /* a pointer into `starts` for each of those statements */
};

static enum effect effect_of(const struct slicer *slicer, guint statement)
{
    return spec_host_effect(slicer->host, slicer->block->starts->pdata[statement]);
}

static void choose(struct slicer *slicer, guint statement)
{
    gpointer *start = &slicer->block->starts->pdata[statement];
    if (g_hash_table_add(slicer->seen, *start))
        g_ptr_array_add(slicer->chosen, start);
}

/* One that only makes variables unknown matters only for those. */
static void choose_all(struct slicer *slicer, const GArray *statements)
{
    for (guint i = 0; statements && i < statements->len; i++) {
        const guint statement = g_array_index(statements, guint, i);
        if (statement >= slicer->last)
            break;
        const enum effect effect = effect_of(slicer, statement);
        if (effect != EFFECT_NONE && effect != EFFECT_SPOILS)
            choose(slicer, statement);
    }
}

static guint count_before(const GArray *writers, guint statement)
{
    guint low = 0;
    for (guint end = writers ? writers->len : 0; low < end;) {
        const guint middle = low + (end - low) / 2;
        if (g_array_index(writers, struct writer, middle).statement < statement)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

/* Goes back from the reader until a writer leaves nothing of the earlier value. A lambda may read
 * any value that the variable has had. */
static void choose_writers(struct slicer *slicer, const char *name, guint reader)
{
    GArray *writers = g_hash_table_lookup(slicer->block->writers, name);
    const bool is_captured = g_hash_table_contains(slicer->host->captured, name);
    for (guint i = count_before(writers, reader); i-- > 0;) {
        struct writer *writer = &g_array_index(writers, struct writer, i);
        const enum effect effect = effect_of(slicer, writer->statement);
        if (effect == EFFECT_NONE)
            continue;
        if (!g_hash_table_add(slicer->seen, writer))
            return;
        choose(slicer, writer->statement);
        if (!is_captured && (writer->replaces || (effect == EFFECT_SPOILS && writer->is_whole)))
            return;
    }
}

static void choose_inputs(struct slicer *slicer, guint statement)
{
    const struct block *block = slicer->block;
    const struct token *first = block->starts->pdata[statement];
    if (statement < slicer->last && effect_of(slicer, statement) == EFFECT_SPOILS)
        return;
    BC_EACH_POINTER (const char, name, (const GPtrArray *)block->reads->pdata[statement]) {
        choose_all(slicer, g_hash_table_lookup(block->declarers, name));
        choose_writers(slicer, name, statement);
    }
    choose_all(slicer, g_hash_table_lookup(block->declarers, first->text));
}

/* Of tokens that are in order. */
static guint count_up_to(const GPtrArray *tokens, const struct token *last)
{
    guint low = 0;
    for (guint end = tokens->len; low < end;) {
        const guint middle = low + (end - low) / 2;
        if ((const struct token *)tokens->pdata[middle] <= last)
            low = middle + 1;
        else
            end = middle;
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
    struct slicer slicer = {host, block, count_up_to(block->starts, host->target) - 1,
                            spec_table(arena), spec_pointers(arena)};
    choose(&slicer, slicer.last);
    choose_all(&slicer, block->always);
    GHashTableIter captured;
    g_hash_table_iter_init(&captured, host->captured);
    for (gpointer name; g_hash_table_iter_next(&captured, &name, NULL);)
        choose_writers(&slicer, name, slicer.last);
    for (guint i = 0; i < slicer.chosen->len; i++)
        choose_inputs(&slicer, (guint)((gpointer *)slicer.chosen->pdata[i] - block->starts->pdata));
    for (guint i = 0; i < slicer.chosen->len; i++)
        slicer.chosen->pdata[i] = *(gpointer *)slicer.chosen->pdata[i];
    g_ptr_array_sort(slicer.chosen, by_address);
    return slicer.chosen;
}

const struct token *spec_host_label(const struct host *host, const struct token *body)
{
    struct unit *unit = host->p->unit;
    GPtrArray *labels = g_hash_table_lookup(unit->labels, body);
    if (!labels) {
        g_hash_table_insert(unit->labels, (gpointer)body,
                            labels = spec_pointers(&unit->context->arena));
        const struct token *end = spec_skip_statement(unit->context, body);
        for (const struct token *at = body + 1; at < end; at = spec_after(at))
            if (spec_is_any(at, "case default"))
                g_ptr_array_add(labels, (gpointer)at);
    }
    const guint count = count_up_to(labels, host->target);
    return count ? labels->pdata[count - 1] : NULL;
}
