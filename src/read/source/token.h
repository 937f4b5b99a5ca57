/* Source text as tokens, and the memory and error handling that the whole reader shares.
 *
 * An error leaves by longjmp to the nearest spec_try, so what must be freed lives in an arena. */
#ifndef BC_READ_SOURCE_TOKEN_H
#define BC_READ_SOURCE_TOKEN_H

#include <setjmp.h>
#include <string.h>

#include "read/reader.h"

/* The limits that bankcheck-description(5) states. */
enum {
    MAX_SOURCE_BYTES = 8 << 20,
    MAX_TOKENS = 1 << 20,
    MAX_EXPANDED_TOKENS = 1 << 22,
    MAX_INCLUDE_DEPTH = 64,
    MAX_NESTING = 256,
    MAX_OPEN_JOINS = 90,
    MAX_CALL_DEPTH = 64,
    MAX_PARSED_TOKENS = 1 << 23,
    MAX_INSTRUCTIONS = 1 << 19,
    MAX_ARGUMENTS = 256,
    MAX_MEMBERS = 1024,
};

struct arena {
    GArray *owned;
    char *free;
    size_t room;
};

/* Zeroed memory that lives as long as the arena. */
void *spec_allocate(struct arena *arena, size_t size);
#define SPEC_NEW(arena, type) ((type *)spec_allocate((arena), sizeof(type)))
void *spec_own(struct arena *arena, void *thing, GDestroyNotify destroy);
GArray *spec_array(struct arena *arena, guint element_size);
GPtrArray *spec_pointers(struct arena *arena);
struct bc_notes *spec_notes(struct arena *arena);
/* A table that compares its keys as pointers. */
GHashTable *spec_table(struct arena *arena);
G_GNUC_PRINTF(2, 3) char *spec_format(struct arena *arena, const char *format, ...);
void spec_arena_clear(struct arena *arena);

struct source {
    const char *name;
    const char *text;
    size_t size;
    GHashTable *allowed; /* line: enum bc_check, from allow comments */
    bool built_in;
    bool is_option; /* the value of an option, which has no lines */
};

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_CHARACTER, TOKEN_MARK };

/* A token from a macro's body has the place of the macro's use. '>' is never joined to a following
 * '>', so that template arguments close. */
struct token {
    const char *text; /* interned */
    const struct source *source;
    const char *spelled; /* where its letters stand */
    uint32_t from, to;   /* offsets in the source */
    uint32_t line, column;
    uint32_t span; /* of an opening bracket: how far on the closing one is */
    uint8_t kind;
    uint8_t pack;  /* the cap that "#pragma pack" puts on members' alignment, or 0 */
    uint8_t guess; /* it is here by this guess of the unit's, from 1; else 0 */
    bool starts_line : 1, spaced : 1;
    bool painted : 1;       /* never to be expanded again */
    bool not_unrolled : 1;  /* after "#pragma unroll 1" */
    bool unrolled : 1;      /* after any other "#pragma unroll" */
    bool after_scope : 1;   /* "::" is the token before */
    bool follows_guess : 1; /* its guess only left out code before it */
};

struct context {
    struct bc_job *job;
    struct bankcheck_error *error;
    jmp_buf *escape;
    struct arena arena;
    GStringChunk *names;
    GString *scratch;
    struct host_findings *host_findings; /* NULL until host code is read for this job */
    size_t searched_for_hints;           /* in tokens */
    bool opencl, is_hip;
    bool only_nvidia; /* among the targets */
    bool has_swept_macro;
};

void spec_context_init(struct context *context, struct bc_job *job, struct bankcheck_error *error);
void spec_context_clear(struct context *context);
const char *spec_intern(struct context *context, const char *text, size_t length);
/* Returns false if `body` raised an error, which is then in the context's record. */
bool spec_try(struct context *context, void (*body)(void *), void *data);
/* Raises the error that is in the record already. */
_Noreturn void spec_raise(struct context *context);
G_GNUC_PRINTF(4, 5)
_Noreturn void spec_raise_at(struct context *context, enum bankcheck_status status,
                             const struct token *token, const char *format, ...);
struct bc_place spec_place(const struct token *token);

/* The tokens of a source, and a TOKEN_END. */
GArray *spec_lex(struct context *context, struct source *source);
/* Sets the span of each opening bracket. */
void spec_match_brackets(struct context *context, struct token *tokens);
/* The tokens of an option's value, with brackets matched. Errors in them name `label`. */
struct token *spec_lex_option(struct context *context, const char *label, const char *text);

static inline bool spec_is(const struct token *token, const char *text)
{
    return token->text[0] == text[0] && !strcmp(token->text, text);
}

/* Is `word` one of the space-separated `words`? */
bool spec_among(const char *word, const char *words);
static inline bool spec_is_any(const struct token *token, const char *words)
{
    return spec_among(token->text, words);
}

/* The next token, or the one after the group that this bracket opens. */
static inline const struct token *spec_after(const struct token *token)
{
    return token + token->span + (token->kind != TOKEN_END);
}

/* "(*name)[", "(&name)[" or "(*name)(" */
static inline bool spec_opens_declarator(const struct token *at)
{
    return spec_is(at, "(") && spec_is_any(at + 1, "* &") && spec_is_any(spec_after(at), "[ (");
}

/* "decltype(...)::" */
static inline bool spec_is_decltype_scope(const struct token *at)
{
    return spec_is(at, "decltype") && spec_is(spec_after(at + 1), "::");
}

#endif
