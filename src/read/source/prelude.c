/* The prelude is lexed a declaration at a time, when one of its names is first sought: all of it
 * would take longer than a small kernel does. */
#include "read/source/unit.h"

static const char prelude[] = {
#include "read/source/prelude.cuh.inc"
};

/* One declaration. */
struct piece {
    struct source source;
    bool is_read;
};

/* A piece that may declare a name. */
struct offer {
    struct piece *piece;
    struct offer *next;
};

static void offer(struct unit *unit, struct piece *piece, const char *word, size_t length)
{
    const char *name = spec_intern(unit->context, word, length);
    struct offer *added = SPEC_NEW(&unit->context->arena, struct offer);
    struct offer *last = g_hash_table_lookup(unit->unread, name);
    added->piece = piece;
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = added;
    else
        g_hash_table_insert(unit->unread, (gpointer)name, added);
}

/* Only the first line of a declaration starts with a letter, or the one after "template <...>". */
static const char *end_of_piece(const char *at)
{
    while ((at = strchr(at, '\n') + 1, *at))
        if (*at == '\n' || *at == '/' || (g_ascii_islower(*at) && strchr(";}", at[-2])))
            break;
    return at;
}

/* Offers each name outside brackets that ends a declarator or follows "struct". */
static void offer_names(struct unit *unit, struct piece *piece)
{
    const char *at = piece->source.text;
    const char *end = at + piece->source.size;
    const bool is_enum = g_str_has_prefix(at, "enum");
    for (int angles = 0; at < end;) {
        const char *word = at;
        while (g_ascii_isalnum(*at) || *at == '_')
            at++;
        const bool is_tag = word >= prelude + 7 && !memcmp(word - 7, "struct ", 7);
        if (at > word && !angles && (is_tag || strchr("(,;=\n", at[*at == ' '])))
            offer(unit, piece, word, (size_t)(at - word));
        angles += (*at == '<') - (*at == '>');
        if (g_str_has_prefix(word, "alignas(")) {
            at = strchr(at, ' ') + 1;
            offer(unit, piece, at, strcspn(at, " "));
            continue;
        }
        if (*at == '(') /* the rest is a function's, or an initialiser */
            return;
        at = *at == '{' && !is_enum ? g_strrstr_len(at, end - at, "}") : at + 1;
    }
}

void spec_offer_prelude(struct unit *unit)
{
    for (const char *at = prelude; *at;) {
        if (!g_ascii_islower(*at)) {
            at = strchr(at, '\n') + 1;
            continue;
        }
        struct piece *piece = SPEC_NEW(&unit->context->arena, struct piece);
        piece->source =
            (struct source){"<built in>", at, (size_t)(end_of_piece(at) - at), .built_in = true};
        offer_names(unit, piece);
        at += piece->source.size;
    }
}

const struct entry *spec_entries(const struct unit *unit, const char *name)
{
    gpointer offers = NULL;
    g_hash_table_steal_extended(unit->unread, name, NULL, &offers);
    for (const struct offer *offered = offers; offered; offered = offered->next) {
        struct piece *piece = offered->piece;
        if (piece->is_read)
            continue;
        piece->is_read = true;
        struct token *tokens =
            &g_array_index(spec_lex(unit->context, &piece->source), struct token, 0);
        spec_match_brackets(unit->context, tokens);
        spec_index_built_in((struct unit *)unit, tokens);
    }
    return g_hash_table_lookup(unit->names, name);
}
