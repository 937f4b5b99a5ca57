/* Arenas, interned names and errors. */
#include "read/source/token.h"

enum { BLOCK_BYTES = 1 << 14, ALIGNMENT = 16 };

struct owned {
    void *thing;
    GDestroyNotify destroy;
};

void *spec_own(struct arena *arena, void *thing, GDestroyNotify destroy)
{
    const struct owned owned = {thing, destroy};
    if (!arena->owned)
        arena->owned = g_array_new(FALSE, FALSE, sizeof owned);
    g_array_append_val(arena->owned, owned);
    return thing;
}

void *spec_allocate(struct arena *arena, size_t size)
{
    size = bc_round_up(MAX(size, 1), ALIGNMENT);
    if (size > BLOCK_BYTES / 4)
        return spec_own(arena, g_malloc0(size), g_free);
    if (size > arena->room) {
        arena->free = spec_own(arena, g_malloc0(BLOCK_BYTES), g_free);
        arena->room = BLOCK_BYTES;
    }
    arena->room -= size;
    return arena->free + arena->room;
}

/* It has storage even while it is empty, since C allows no arithmetic on a null pointer. */
GArray *spec_array(struct arena *arena, guint element_size)
{
    return spec_own(arena, g_array_sized_new(FALSE, TRUE, element_size, 1),
                    (GDestroyNotify)g_array_unref);
}

GPtrArray *spec_pointers(struct arena *arena)
{
    return spec_own(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

static void free_notes(gpointer notes)
{
    bc_notes_clear(notes);
    g_free(notes);
}

struct bc_notes *spec_notes(struct arena *arena)
{
    struct bc_notes *notes = g_new(struct bc_notes, 1);
    bc_notes_init(notes);
    return spec_own(arena, notes, free_notes);
}

GHashTable *spec_table(struct arena *arena)
{
    return spec_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

char *spec_format(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return spec_own(arena, text, g_free);
}

void spec_arena_clear(struct arena *arena)
{
    for (guint i = arena->owned ? arena->owned->len : 0; i-- > 0;) {
        const struct owned *owned = &g_array_index(arena->owned, struct owned, i);
        owned->destroy(owned->thing);
    }
    if (arena->owned)
        g_array_unref(arena->owned);
    *arena = (struct arena){0};
}

void spec_context_init(struct context *context, struct bc_job *job, struct bankcheck_error *error)
{
    *context = (struct context){.job = job,
                                .error = error,
                                .names = g_string_chunk_new(BLOCK_BYTES),
                                .scratch = g_string_new(NULL)};
    context->only_nvidia = true;
    BC_EACH (const struct bc_arch, arch, job->options->archs)
        context->only_nvidia &= arch->vendor == BC_NVIDIA;
}

void spec_context_clear(struct context *context)
{
    spec_arena_clear(&context->arena);
    g_string_chunk_free(context->names);
    g_string_free(context->scratch, TRUE);
}

const char *spec_intern(struct context *context, const char *text, size_t length)
{
    g_string_append_len(g_string_truncate(context->scratch, 0), text, (gssize)length);
    return g_string_chunk_insert_const(context->names, context->scratch->str);
}

bool spec_try(struct context *context, void (*body)(void *), void *data)
{
    jmp_buf escape;
    jmp_buf *const outer = context->escape;
    context->escape = &escape;
    if (setjmp(escape)) {
        context->escape = outer;
        return false;
    }
    body(data);
    context->escape = outer;
    return true;
}

void spec_raise(struct context *context) { longjmp(*context->escape, 1); }

struct bc_place spec_place(const struct token *token)
{
    return (struct bc_place){
        .file = token->source->name, .line = token->line, .column = token->column};
}

void spec_raise_at(struct context *context, enum bankcheck_status status, const struct token *token,
                   const char *format, ...)
{
    const struct source *source = token->source;
    struct bankcheck_error *error = context->error;
    char message[sizeof error->message];
    va_list args;
    va_start(args, format);
    g_vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (source->is_option) {
        bc_fail(error, status == BANKCHECK_LIMIT ? status : BANKCHECK_USAGE, "%s: %s", source->name,
                message);
        spec_raise(context);
    }
    bc_fail_at(error, status, spec_place(token), "%s", message);
    size_t end = token->from;
    while (end < MIN(source->size, token->from + sizeof error->excerpt) &&
           source->text[end] != '\n' && source->text[end] != '\r')
        end++;
    const size_t start = token->from - (token->column - 1);
    bc_error_quote(error, source->text + start, end - start);
    spec_raise(context);
}

bool spec_among(const char *word, const char *words)
{
    for (const char *at = words; *word && (at = strstr(at, word)); at++) {
        const char *end = at + strlen(word);
        if ((at == words || at[-1] == ' ') && (*end == ' ' || !*end))
            return true;
    }
    return false;
}
