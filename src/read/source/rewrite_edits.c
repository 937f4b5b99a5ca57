/* From edits of expanded tokens to the text of a file. A token in a macro, or in its argument,
 * stands for all its expansions, so each of them must want the same edit. */
#include "read/source/rewrite.h"

struct edit {
    const struct token *token;
    uint32_t from, to;
    const char *text;
};

static uint32_t offset_of(const struct edits *edits, const struct token *token)
{
    if (spec_spelt_in(edits->text, token) != edits->source)
        SPEC_REFUSE(edits->text, token, "it is used in another file, or by pasting tokens");
    return (uint32_t)(token->spelled - edits->source->text);
}

struct edits spec_edits(const struct whole_text *text, const struct token *in_file)
{
    return (struct edits){text, in_file->source, spec_array(&text->p->arena, sizeof(struct edit))};
}

static void add(struct edits *edits, struct edit edit) { g_array_append_val(edits->list, edit); }

void spec_replace(struct edits *edits, const struct token *token, const char *with)
{
    const uint32_t from = offset_of(edits, token);
    add(edits, (struct edit){token, from, from + (uint32_t)strlen(token->text), with});
}

void spec_replace_with_blank_before(struct edits *edits, const struct token *token,
                                    const char *with)
{
    spec_replace(edits, token, with);
    struct edit *edit = &g_array_index(edits->list, struct edit, edits->list->len - 1);
    edit->from -= edit->from && edits->source->text[edit->from - 1] == ' ';
}

void spec_insert(struct edits *edits, const struct token *token, const char *before,
                 const char *after)
{
    const uint32_t from = offset_of(edits, token);
    const uint32_t to = from + (uint32_t)strlen(token->text);
    if (*before)
        add(edits, (struct edit){token, from, from, before});
    if (*after)
        add(edits, (struct edit){token, to, to, after});
}

static struct edit inside(const struct edits *edits, const struct token *opening)
{
    const struct edit edit = {opening, offset_of(edits, opening) + 1,
                              offset_of(edits, opening + opening->span), ""};
    if (edit.to < edit.from || memchr(edits->source->text + edit.from, '#', edit.to - edit.from))
        SPEC_REFUSE(edits->text, opening, "a subscript holds a directive, or spans macros");
    return edit;
}

const char *spec_bracketed(const struct edits *edits, const struct token *opening)
{
    const struct edit edit = inside(edits, opening);
    return spec_format(&edits->text->p->arena, "%.*s", (int)(edit.to - edit.from),
                       edits->source->text + edit.from);
}

void spec_replace_bracketed(struct edits *edits, const struct token *opening, const char *with)
{
    struct edit edit = inside(edits, opening);
    edit.text = with;
    add(edits, edit);
}

static uint32_t line_start(const struct source *source, uint32_t offset)
{
    const uint32_t first = (uint32_t)bc_bom_length(source->text, source->size);
    while (offset > first && source->text[offset - 1] != '\n')
        offset--;
    return MAX(offset, first);
}

static bool line_starts_with(const struct source *source, uint32_t line, const char *word)
{
    while (line < source->size &&
           strchr(*word == '#' || *word == '/' ? " \t" : " \t#", source->text[line]))
        line++;
    return source->size - line >= strlen(word) && !memcmp(source->text + line, word, strlen(word));
}

static void insert_lines(struct edits *edits, uint32_t at, const char *lines)
{
    const struct source *source = edits->source;
    g_autoptr(GString) text = g_string_new(lines);
    const char *end = memchr(source->text, '\n', source->size);
    if (end && end > source->text && end[-1] == '\r')
        g_string_replace(text, "\n", "\r\n", 0);
    add(edits, (struct edit){NULL, at, at, spec_format(&edits->text->p->arena, "%s", text->str)});
}

void spec_insert_line(struct edits *edits, const struct token *token, const char *line)
{
    const struct source *source = edits->source;
    if (token->source != source || !token->starts_line || !spec_is_in_place(token))
        return;
    const uint32_t start = line_start(source, token->from);
    if (!start || !line_starts_with(source, line_start(source, start - 1), "#pragma"))
        insert_lines(edits, start,
                     spec_format(&edits->text->p->arena, "%.*s%s\n", (int)(token->from - start),
                                 source->text + start, line));
}

static bool opens_namespace(const struct token *brace)
{
    return spec_is(brace - 1, "namespace") || spec_is(brace - 2, "namespace") ||
           brace[-1].kind == TOKEN_STRING;
}

/* The first token of the declaration at namespace scope that holds `token`. */
static const struct token *start_of_declaration(const struct whole_text *text,
                                                const struct token *token)
{
    for (const struct token *outer;
         (outer = spec_enclosing(text, token)) && !opens_namespace(outer);)
        token = outer;
    return spec_statement_start(text, token);
}

/* Lines put at `from` are seen at `to` unless an arm of an #if ends between them. */
static bool stays_in_arm(const struct source *source, uint32_t from, uint32_t to)
{
    int depth = 0;
    for (uint32_t line = from; line < to; line++) {
        if ((line > from && source->text[line - 1] != '\n') || !line_starts_with(source, line, "#"))
            continue;
        if (!depth &&
            (line_starts_with(source, line, "el") || line_starts_with(source, line, "endif")))
            return false;
        depth += line_starts_with(source, line, "if") - line_starts_with(source, line, "endif");
    }
    return true;
}

/* The start of the line of `home`, or of the #if above it if its arm ends before `last`, as that of
 * an attribute does. */
static uint32_t start_outside_arm(const struct source *source, const struct token *home,
                                  const struct token *last)
{
    const uint32_t own = line_start(source, home->from);
    const uint32_t first = home[-1].source == source ? home[-1].to : 0;
    if (stays_in_arm(source, own, last->from))
        return own;
    for (uint32_t line = own;
         line > line_start(source, 0) && (line = line_start(source, line - 1)) >= first;)
        if (line_starts_with(source, line, "#") && line_starts_with(source, line, "if"))
            return line;
    return own;
}

void spec_insert_above(struct edits *edits, const struct token *token, const char *lines)
{
    const struct source *source = edits->source;
    const struct token *last = token;
    BC_EACH (const struct edit, edit, edits->list) {
        token = edit->token ? MIN(token, edit->token) : token;
        last = edit->token ? MAX(last, edit->token) : last;
    }
    const struct token *home = start_of_declaration(edits->text, token);
    const struct token *outer = spec_enclosing(edits->text, home);
    const bool is_in_file = home->source == source && last->source == source;
    uint32_t start = is_in_file ? start_outside_arm(source, home, last) : 0;
    if (!is_in_file || !stays_in_arm(source, start, last->from) ||
        (outer && outer + outer->span < last))
        SPEC_REFUSE(edits->text, home,
                    "there is no one place before its uses for the index function");
    if (!home->starts_line) {
        insert_lines(edits, home->from, spec_format(&edits->text->p->arena, "\n%s", lines));
        return;
    }
    /* Comments and pragmas stay with what they are about. */
    for (uint32_t above; start && (above = line_start(source, start - 1)) < start; start = above)
        if (!line_starts_with(source, above, "//") &&
            !line_starts_with(source, above, "#pragma bankcheck"))
            break;
    insert_lines(edits, start, lines);
}

static gint compare_edits(gconstpointer left, gconstpointer right)
{
    const struct edit *a = left;
    const struct edit *b = right;
    return a->from != b->from ? BC_COMPARE(a->from, b->from) : BC_COMPARE(a->to, b->to);
}

static bool are_alike(const struct edit *a, const struct edit *b)
{
    return !compare_edits(a, b) && !strcmp(a->text, b->text) && a->token && b->token &&
           a->token->spelled == b->token->spelled;
}

/* Drops the repeats of each edit, of which there must be one per expansion. */
static void join_expansions(const struct edits *edits)
{
    GHashTable *counts = edits->text->expansions;
    struct edit *edit = (struct edit *)(void *)edits->list->data;
    guint kept = 0;
    for (guint i = 0, next = 1; i < edits->list->len; i = next++) {
        while (next < edits->list->len && are_alike(&edit[i], &edit[next]))
            next++;
        const struct token *token = edit[i].token;
        if (token && next - i != GPOINTER_TO_UINT(g_hash_table_lookup(counts, token->spelled)))
            SPEC_REFUSE(edits->text, token, "it is used in a macro that also serves other code");
        if (token && kept && edit[i].from < edit[kept - 1].to)
            SPEC_REFUSE(edits->text, token, "a subscript holds the array itself");
        edit[kept++] = edit[i];
    }
    g_array_set_size(edits->list, kept);
}

GArray *spec_finish_edits(const struct edits *edits)
{
    g_array_sort(edits->list, compare_edits);
    join_expansions(edits);
    GArray *finished = bc_edits_new();
    BC_EACH (const struct edit, edit, edits->list)
        bc_add_edit(finished, edit->from, edit->to, edit->text);
    return finished;
}
