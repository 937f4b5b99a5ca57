/* The tokens of a unit under every setting of its #ifs. */
#include "read/source/macro.h"
#include "read/source/rewrite.h"

struct file {
    const struct source *source;
    const struct token *tokens;
    bool is_included;
};

struct builder {
    struct whole_text *text;
    struct macros macros;
    GArray *files; /* struct file */
    GArray *out;
};

static bool is_directive(const struct token *at, const char *words)
{
    return spec_starts_directive(at) && !at[1].starts_line && spec_is_any(at + 1, words);
}

static GPtrArray *list_for(struct whole_text *text, GHashTable *table, const char *name)
{
    GPtrArray *list = g_hash_table_lookup(table, name);
    if (!list)
        g_hash_table_insert(table, (gpointer)name, list = spec_pointers(&text->p->context->arena));
    return list;
}

static bool are_same(const struct macro *a, const struct macro *b)
{
    const struct token *left = a->parameters ? a->parameters : a->body;
    const struct token *right = b->parameters ? b->parameters : b->body;
    while (left < a->end && right < b->end && left->text == right->text)
        left++, right++;
    return left == a->end && right == b->end;
}

/* "#ifndef N / #define N 32" leaves N to the command line. */
static void collect_definitions(struct builder *builder, const struct token *at)
{
    struct whole_text *text = builder->text;
    for (const char *defaulted = NULL; at->kind != TOKEN_END; at = spec_end_of_piece(at)) {
        if (is_directive(at, "define") && at[2].kind == TOKEN_NAME && !at[2].starts_line) {
            GPtrArray *list = list_for(text, text->definitions, at[2].text);
            struct macro *macro = spec_define(&builder->macros, at + 2, spec_end_of_piece(at));
            if (defaulted == at[2].text || (list->len && !are_same(macro, list->pdata[0])))
                g_hash_table_add(text->varying, (gpointer)at[2].text);
            g_ptr_array_add(list, macro);
        }
        defaulted = NULL;
        for (const struct token *word = at;
             is_directive(at, "if ifndef") && word < spec_end_of_piece(at); word++)
            defaulted = word->kind == TOKEN_NAME ? word->text : defaulted;
    }
}

static void add_file(struct builder *builder, struct source *source)
{
    const GArray *tokens = spec_lex(builder->text->p->context, source);
    const struct file file = {source, &g_array_index(tokens, struct token, 0), false};
    g_array_append_val(builder->files, file);
    collect_definitions(builder, file.tokens);
}

static void expand_file(struct builder *builder, struct file *file);

static void include(struct builder *builder, const struct token *directive)
{
    const struct token *last = spec_end_of_piece(directive) - 1;
    g_autofree char *written = g_strndup(directive[2].spelled, last->to - directive[2].from);
    g_autofree char *name = g_path_get_basename(g_strstrip(g_strdelimit(written, "<>\"", ' ')));
    BC_EACH (struct file, file, builder->files) {
        g_autofree char *other = g_path_get_basename(file->source->name);
        if (!file->is_included && !strcmp(name, other)) {
            expand_file(builder, file);
            return;
        }
    }
    g_array_append_vals(builder->out, directive, 1);
}

/* Does the arm after this directive leave a bracket open, or close one from outside? */
static bool is_unbalanced(const struct token *at)
{
    int brackets = 0;
    int nested = 0;
    for (at = spec_end_of_piece(at); at->kind != TOKEN_END; at = spec_end_of_piece(at)) {
        if (!nested && is_directive(at, "elif else endif"))
            break;
        nested += is_directive(at, "if ifdef ifndef") - is_directive(at, "endif");
        const struct token *end = spec_starts_directive(at) ? at : spec_end_of_piece(at);
        for (const struct token *token = at; token < end; token++)
            brackets += spec_is_any(token, "( [ {") - spec_is_any(token, ") ] }");
    }
    return brackets != 0;
}

/* Keeps only the names of the tokens from `first` on, so that a use among them is still refused. */
static void reduce_to_names(GArray *out, guint first)
{
    guint kept = first;
    for (guint i = first; i < out->len; i++)
        if (g_array_index(out, struct token, i).kind == TOKEN_NAME)
            g_array_index(out, struct token, kept++) = g_array_index(out, struct token, i);
    g_array_set_size(out, kept);
}

static void expand_file(struct builder *builder, struct file *file)
{
    int depth = 0;
    int broken_depth = 0; /* of a later arm whose brackets would double those of the first */
    file->is_included = true;
    for (const struct token *at = file->tokens; at->kind != TOKEN_END; at = spec_end_of_piece(at)) {
        const guint first = builder->out->len;
        if (!spec_starts_directive(at))
            spec_expand(&builder->macros, at, spec_end_of_piece(at), builder->out);
        else if (is_directive(at, "include") && !at[2].starts_line)
            include(builder, at);
        else if (is_directive(at, "define") && at[2].kind == TOKEN_NAME &&
                 !g_hash_table_contains(builder->text->varying, at[2].text))
            spec_define(&builder->macros, at + 2, spec_end_of_piece(at));
        if (broken_depth)
            reduce_to_names(builder->out, first);

        if (broken_depth == depth && is_directive(at, "elif else endif"))
            broken_depth = 0;
        if (!broken_depth && is_directive(at, "elif else") && is_unbalanced(at))
            broken_depth = depth;
        depth += is_directive(at, "if ifdef ifndef") - is_directive(at, "endif");
    }
}

/* A macro that is not expanded may open a brace that another closes. In a file that is not edited,
 * such a closing brace does no harm. */
static void drop_stray_braces(GArray *out, const struct source *edited)
{
    guint kept = 0;
    int depth = 0;
    BC_EACH (const struct token, token, out) {
        if (!depth && spec_is(token, "}") && token->source != edited)
            continue;
        depth += spec_is(token, "{") - spec_is(token, "}");
        g_array_index(out, struct token, kept++) = *token;
    }
    g_array_set_size(out, kept);
}

static void index_tokens(struct whole_text *text)
{
    const struct token *open = NULL;
    text->enclosing = spec_allocate(&text->p->context->arena,
                                    (size_t)(text->end - text->first + 1) * sizeof(struct token *));
    for (const struct token *at = text->first; at < text->end; at++) {
        text->enclosing[at - text->first] = open;
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(text->expansions, at->spelled));
        g_hash_table_insert(text->expansions, (gpointer)at->spelled, GUINT_TO_POINTER(count + 1));
        if (at->kind == TOKEN_NAME)
            g_ptr_array_add(list_for(text, text->mentions, at->text), (gpointer)at);
        else if (at->span)
            open = at;
        else if (open && at == open + open->span)
            open = spec_enclosing(text, open);
    }
}

/* The name of the class whose body this is, its keyword if it has none, or NULL. */
static const struct token *class_of(const struct whole_text *text, const struct token *opening)
{
    if (!opening || !spec_is(opening, "{"))
        return NULL;
    const struct token *at = opening - 1;
    while (at >= text->first && !spec_is_any(at, "struct class ; { }"))
        at--;
    const struct token *name = spec_skip_attributes(at + 1);
    if (!spec_is_any(at, "struct class") || spec_is_any(at - 1, "< ,"))
        return NULL;
    return name->kind == TOKEN_NAME ? name : at;
}

static bool is_in_typedef(const struct whole_text *text, const struct token *at)
{
    while (at > text->first && !spec_is_any(at, "typedef using ; { } ("))
        at--;
    return spec_is_any(at, "typedef using");
}

/* Is this '&' that of a member, of a constructor's parameter, or of a type that one may have? */
static bool may_be_held(const struct whole_text *text, const struct token *mark)
{
    const struct token *opening = spec_enclosing(text, mark);
    const struct token *next = mark + 1 + spec_is_any(mark + 1, "__restrict__ __restrict");
    if (opening && spec_is(opening, "(") && !spec_is(next, ">")) {
        const struct token *owner = class_of(text, spec_enclosing(text, opening));
        return owner && owner->text == opening[-1].text && mark[-1].text != owner->text;
    }
    if (spec_is_any(next, "> , ... ;"))
        return !spec_is(next + 1, "("); /* which would be a cast */
    return next->kind == TOKEN_NAME && spec_is_any(next + 1, "; , = {") &&
           (class_of(text, opening) || is_in_typedef(text, mark));
}

static struct whole_text build(struct parser *p, const struct source *edited)
{
    struct arena *arena = &p->context->arena;
    struct whole_text text = {.p = p,
                              .edited = edited,
                              .expansions = spec_table(arena),
                              .new_names = spec_table(arena),
                              .name_counts = spec_table(arena),
                              .mentions = spec_table(arena),
                              .definitions = spec_table(arena),
                              .varying = spec_table(arena)};
    struct builder builder = {.text = &text,
                              .files = spec_array(arena, sizeof(struct file)),
                              .out = spec_array(arena, sizeof(struct token))};
    spec_macros_init(&builder.macros, p->context);
    BC_EACH_ENTRY (define, &p->context->job->options->defines)
        g_hash_table_add(text.varying, (gpointer)spec_intern(p->context, define->name,
                                                             strcspn(define->name, "(")));
    BC_EACH_POINTER (struct source, source, p->unit->sources)
        if (!source->built_in)
            add_file(&builder, source);
    g_hash_table_remove_all(builder.macros.table);

    /* Room at both ends lets every rule look a few tokens to either side. */
    enum { MARGIN = 4 };
    const struct token end = {.text = "", .source = p->unit->main, .spelled = ""};
    for (size_t i = 0; i < MARGIN; i++)
        g_array_append_val(builder.out, end);
    BC_EACH (struct file, file, builder.files)
        if (!file->is_included)
            expand_file(&builder, file);
    for (size_t i = 0; i < MARGIN; i++)
        g_array_append_val(builder.out, end);

    drop_stray_braces(builder.out, edited);
    struct token *tokens = &g_array_index(builder.out, struct token, MARGIN);
    spec_match_brackets(p->context, tokens);
    text.first = tokens;
    text.end = &g_array_index(builder.out, struct token, builder.out->len - MARGIN);
    index_tokens(&text);
    for (const struct token *at = text.first; at < text.end; at++)
        text.may_hold_references |= spec_is_any(at, "& &&") && may_be_held(&text, at);
    return text;
}

const struct whole_text *spec_whole_text(struct parser *p, const struct source *edited)
{
    struct whole_text *text = p->unit->whole_text;
    if (!text || text->edited != edited) {
        const struct whole_text *earlier = text;
        *(text = SPEC_NEW(&p->context->arena, struct whole_text)) = build(p, edited);
        text->new_names = earlier ? earlier->new_names : text->new_names;
        text->name_counts = earlier ? earlier->name_counts : text->name_counts;
    }
    text->p = p;
    return p->unit->whole_text = text;
}

const GPtrArray *spec_mentions(const struct whole_text *text, const struct token *name)
{
    return g_hash_table_lookup(text->mentions, name->text);
}

const struct token *spec_enclosing(const struct whole_text *text, const struct token *token)
{
    return token < text->first || token >= text->end ? NULL : text->enclosing[token - text->first];
}

const struct token *spec_scope_end(const struct whole_text *text, const struct token *token)
{
    do
        token = spec_enclosing(text, token);
    while (token && !spec_is(token, "{"));
    return token ? token + token->span : text->end;
}

const struct token *spec_opening_angle(const struct whole_text *text, const struct token *closing)
{
    int depth = 0;
    for (const struct token *at = closing; at >= text->first && !spec_is_any(at, "; { } ( [");
         at--) {
        if (spec_is_any(at, ") ]"))
            at = spec_enclosing(text, at);
        depth += spec_is(at, ">") - spec_is(at, "<");
        if (!depth)
            return at;
    }
    return NULL;
}

bool spec_is_in_function(const struct whole_text *text, const struct token *token)
{
    while ((token = spec_enclosing(text, token)))
        if (spec_is(token, "{") && spec_is_any(token - 1, ") const noexcept"))
            return true;
    return false;
}

const struct token *spec_statement_start(const struct whole_text *text, const struct token *token)
{
    while (token > text->first && !spec_is_any(token - 1, "; { } #"))
        token--;
    return token;
}

static bool has_word_before(const struct whole_text *text, const struct token *body,
                            const char *words)
{
    for (const struct token *at = spec_statement_start(text, body); at < body; at++)
        if (spec_is_any(at, words))
            return true;
    return false;
}

const struct token *spec_function_around(const struct whole_text *text, const struct token *token,
                                         const char *words)
{
    while ((token = spec_enclosing(text, token)))
        if (spec_is(token, "{") && spec_is_any(token - 1, ") const noexcept") &&
            has_word_before(text, token, words))
            return token;
    return NULL;
}

static bool is_parameter(const struct macro *macro, const char *name)
{
    for (const struct token *at = macro->parameters; at && at < macro->body; at++)
        if (at->text == name)
            return true;
    return false;
}

static bool body_names(const struct whole_text *text, const char *macro, const char *name,
                       GHashTable *seen)
{
    const GPtrArray *definitions = g_hash_table_lookup(text->definitions, macro);
    if (!definitions || !g_hash_table_add(seen, (gpointer)macro))
        return false;
    BC_EACH_POINTER (const struct macro, definition, definitions)
        for (const struct token *at = definition->body; at < definition->end; at++)
            if (!is_parameter(definition, at->text) &&
                (at->text == name || body_names(text, at->text, name, seen)))
                return true;
    return false;
}

bool spec_may_hide(const struct whole_text *text, const struct token *macro, const char *name)
{
    if (!g_hash_table_contains(text->varying, macro->text))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return body_names(text, macro->text, name, seen);
}

bool spec_is_one_operand(const struct whole_text *text, const struct token *token)
{
    if (!g_hash_table_contains(text->varying, token->text))
        return true;
    const GPtrArray *definitions = g_hash_table_lookup(text->definitions, token->text);
    for (guint i = 0; definitions && i < definitions->len; i++) {
        const struct macro *macro = definitions->pdata[i];
        if (macro->end - macro->body != 1 || macro->body->kind != TOKEN_NUMBER)
            return false;
    }
    return true;
}

const struct source *spec_spelt_in(const struct whole_text *text, const struct token *token)
{
    BC_EACH_POINTER (const struct source, source, text->p->unit->sources) {
        const size_t offset = (uintptr_t)token->spelled - (uintptr_t)source->text;
        const size_t length = strlen(token->text);
        if (offset < source->size && length <= source->size - offset &&
            !memcmp(token->spelled, token->text, length))
            return source;
    }
    return NULL;
}

bool spec_is_header(const struct unit *unit, const struct source *source)
{
    const char *suffix = strrchr(source->name, '.');
    return source != unit->main ||
           (suffix && spec_among(suffix, ".h .cuh .hpp .hh .hxx .inc .inl"));
}
