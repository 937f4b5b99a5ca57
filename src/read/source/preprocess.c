/* Directives: conditionals, includes, definitions and pragmas. */
#include "base/file.h"
#include "read/source/macro.h"
#include "read/source/unit.h"

struct conditional {
    const struct token *opening;
    bool live, taken;
    uint8_t guess; /* as in a token */
};

struct header {
    struct source source;
    const struct token *tokens;
    bool once;
};

struct preprocessor {
    struct unit *unit;
    struct context *context;
    struct macros macros;
    GArray *out, *conditionals;
    GArray *pending;       /* text that is yet to be expanded */
    GHashTable *pushed;    /* by push_macro: a name's definitions, the last first */
    GHashTable *decided;   /* names that were surely undefined by #undef */
    const char *skipped;   /* the last header that might have defined anything */
    uint8_t guess;         /* of the condition at hand */
    uint8_t left_out;      /* the guess that left out the text just before */
    GHashTable *stand_ins; /* those of spec_macros_of_header that have run */
    GHashTable *headers;   /* interned canonical path: struct header */
    struct header *header;
    size_t bytes;
    uint32_t depth;
    int open_arguments; /* the depth of parentheses in the call of a macro */
    bool unrolled, not_unrolled;
    uint64_t packs; /* a stack of bytes, the top one lowest */
};

static void run(struct preprocessor *pp, const struct token *at);
static void read_header(struct preprocessor *pp, const struct token *at, const char *path);

static struct conditional *innermost(const struct preprocessor *pp)
{
    GArray *open = pp->conditionals;
    return open->len ? &g_array_index(open, struct conditional, open->len - 1) : NULL;
}

static bool is_live(const struct preprocessor *pp) { return !innermost(pp) || innermost(pp)->live; }

/* A swept name becomes a macro once a directive names it; otherwise it may be a parameter. */
static struct macro *macro_named(struct preprocessor *pp, const struct token *name)
{
    struct macro *macro = g_hash_table_lookup(pp->macros.table, name->text);
    const char *swept = name->kind == TOKEN_NAME && !(macro && macro->fixed)
                            ? bc_job_swept(pp->context->job, name->text)
                            : NULL;
    if (swept) {
        macro = spec_define_text(&pp->macros, "--sweep", name->text, swept);
        macro->fixed = true;
        pp->context->has_swept_macro = true;
    }
    return macro;
}

static void note_guess(struct preprocessor *pp, const struct token *name)
{
    struct unit *unit = pp->unit;
    const bool is_reserved =
        name->text[0] == '_' || spec_dependence_of(name->text) != SAME_EVERYWHERE ||
        g_str_has_prefix(name->text, "cl_") || spec_is_any(name, "true false WIN32 WIN64 NDEBUG");
    if (pp->guess || !pp->skipped || is_reserved || g_hash_table_contains(pp->decided, name->text))
        return;
    struct guess *guess = SPEC_NEW(&pp->context->arena, struct guess);
    *guess = (struct guess){*name, pp->skipped};
    if (unit->guesses->len < UINT8_MAX)
        g_ptr_array_add(unit->guesses, guess);
    pp->guess = (uint8_t)unit->guesses->len;
}

/* A name that a condition asks about. */
static bool is_defined(struct preprocessor *pp, const struct token *name)
{
    const struct macro *macro = macro_named(pp, name);
    pp->unit->dependence = MAX(pp->unit->dependence, spec_dependence_of(name->text));
    if (!macro)
        note_guess(pp, name);
    else if (!pp->guess)
        pp->guess = macro->guess;
    return macro;
}

static struct token *expanded(struct preprocessor *pp, const struct token *first,
                              const struct token *end)
{
    GArray *list = spec_array(&pp->context->arena, sizeof(struct token));
    spec_expand(&pp->macros, first, end, list);
    struct token stop = end[-1];
    stop.kind = TOKEN_END;
    stop.text = "";
    stop.span = 0;
    struct token *tokens = &g_array_index(g_array_append_val(list, stop), struct token, 0);
    spec_match_brackets(pp->context, tokens);
    return tokens;
}

/* "#ifndef X" and "#define X" */
static bool is_guard(const struct token *word, const struct token *end)
{
    return spec_is(word, "ifndef") && spec_is(end, "#") && spec_is(end + 1, "define") &&
           end[2].text == word[1].text &&
           (end[3].starts_line || g_str_has_suffix(end[2].text, "_H"));
}

static const char *find_header(struct preprocessor *pp, const struct token *at, const char *name);

/* The name in "file" or <file>, or NULL. */
static const char *header_name(struct preprocessor *pp, const struct token *at,
                               const struct token *end)
{
    if (at->kind == TOKEN_STRING)
        return spec_intern(pp->context, at->text + 1, strlen(at->text) - 2);
    const struct token *closing = at;
    while (closing < end - 1 && !spec_is(closing, ">"))
        closing++;
    return spec_is(at, "<") && spec_is(closing, ">")
               ? spec_intern(pp->context, at->source->text + at->to, closing->from - at->to)
               : NULL;
}

static bool has_include(struct preprocessor *pp, const struct token *at, const struct token *end)
{
    const char *name = at < end ? header_name(pp, at, end) : NULL;
    return name && (find_header(pp, at, name) || spec_is_system_header(name));
}

static bool condition_holds(struct preprocessor *pp, const struct token *word,
                            const struct token *end)
{
    if (!spec_is_any(word, "if elif"))
        return (word + 1 < end && (is_guard(word, end) ? macro_named(pp, word + 1) != NULL
                                                       : is_defined(pp, word + 1))) ==
               !strstr(word->text, "ndef");
    GArray *line = spec_array(&pp->context->arena, sizeof(struct token));
    for (const struct token *at = word + 1; at < end; at++) {
        struct token token = *at;
        const bool is_query = g_str_has_prefix(at->text, "__has_");
        macro_named(pp, at);
        if ((spec_is(at, "defined") || is_query) && at + 1 < end) {
            const bool bracketed = spec_is(++at, "(");
            token.kind = TOKEN_NUMBER;
            const bool holds =
                is_query ? spec_is(&token, "__has_include") && has_include(pp, at + 1, end)
                         : is_defined(pp, at + bracketed);
            token.text = holds ? "1" : "0";
            while (bracketed && at + 1 < end && !spec_is(at, ")"))
                at++;
        }
        g_array_append_val(line, token);
    }
    if (!line->len)
        spec_raise_at(pp->context, BANKCHECK_INPUT, word, "#%s needs a condition", word->text);
    const struct token *first = &g_array_index(line, struct token, 0);
    pp->macros.work += 64;
    const struct token *tokens = expanded(pp, first, first + line->len);
    for (const struct token *at = tokens; at->kind != TOKEN_END; at++) {
        pp->guess = pp->guess ? pp->guess : at->guess;
        if (at->kind == TOKEN_NAME)
            is_defined(pp, at);
    }
    return spec_condition_holds(pp->unit, tokens);
}

static void conditional(struct preprocessor *pp, const struct token *word, const struct token *end)
{
    if (word->text[0] == 'i') {
        const struct conditional opened = {.opening = word,
                                           .taken = !is_live(pp),
                                           .guess = innermost(pp) ? innermost(pp)->guess : 0};
        g_array_append_val(pp->conditionals, opened);
    }
    struct conditional *open = innermost(pp);
    if (!open || open->opening->source != word->source)
        spec_raise_at(pp->context, BANKCHECK_INPUT, word, "#%s has no #if", word->text);
    if (spec_is(word, "endif")) {
        g_array_set_size(pp->conditionals, pp->conditionals->len - 1);
        return;
    }
    pp->guess = open->guess;
    open->live = !open->taken && (spec_is(word, "else") || condition_holds(pp, word, end));
    open->guess = pp->guess;
    open->taken |= open->live;
}

static const char *find_header(struct preprocessor *pp, const struct token *at, const char *name)
{
    const GPtrArray *folders = pp->context->job->options->include_dirs;
    struct arena *arena = &pp->context->arena;
    for (guint i = at->kind != TOKEN_STRING; i <= folders->len; i++) {
        const char *folder = i ? folders->pdata[i - 1]
                               : spec_own(arena, g_path_get_dirname(at->source->name), g_free);
        const char *path = g_path_is_absolute(name) || !strcmp(folder, ".")
                               ? name
                               : spec_format(arena, "%s/%s", folder, name);
        pp->macros.work += 64;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return path;
    }
    return NULL;
}

static struct header *load_header(struct preprocessor *pp, const struct token *at, const char *path)
{
    struct context *context = pp->context;
    const char *canonical = spec_own(&context->arena, g_canonicalize_filename(path, NULL), g_free);
    gpointer key = (gpointer)spec_intern(context, canonical, strlen(canonical));
    struct header *header = g_hash_table_lookup(pp->headers, key);
    if (header)
        return header;
    GBytes *bytes =
        bc_read_file(strcmp(path, "-") ? path : "./-", MAX_SOURCE_BYTES, context->error);
    if (!bytes)
        spec_raise(context);
    bc_job_note_file(context->job, path);
    spec_own(&context->arena, bytes, (GDestroyNotify)g_bytes_unref);
    header = SPEC_NEW(&context->arena, struct header);
    struct source *source = &header->source;
    source->name = path;
    source->text = g_bytes_get_data(bytes, &source->size);
    source->text = source->size ? source->text : "";
    pp->bytes += source->size;
    if (pp->bytes > MAX_SOURCE_BYTES)
        spec_raise_at(context, BANKCHECK_LIMIT, at, "the source and its includes are over %d MiB",
                      MAX_SOURCE_BYTES >> 20);
    header->tokens = &g_array_index(spec_lex(context, source), struct token, 0);
    g_hash_table_insert(pp->headers, key, header);
    g_ptr_array_add(pp->unit->sources, source);
    return header;
}

static void stand_in_for_header(struct preprocessor *pp, const char *name)
{
    const char *macros = spec_macros_of_header(name);
    if (macros && g_hash_table_add(pp->stand_ins, (gpointer)macros))
        run(pp, spec_lex_option(pp->context, "built in", macros));
}

static void include(struct preprocessor *pp, const struct token *at, const struct token *end)
{
    if (at->kind == TOKEN_NAME) {
        at = expanded(pp, at, end);
        end = at + 1;
    }
    const char *name = header_name(pp, at, end);
    const char *path = name ? find_header(pp, at, name) : NULL;
    if (!path && name && !spec_is_system_header(name))
        pp->skipped = name;
    if (!path && at->kind == TOKEN_STRING && pp->skipped == name)
        bc_diagnose(pp->unit->notes, BC_CODE_MISSING_INCLUDE, spec_place(at),
                    "%s was not found, and is skipped (-I names its folder)", at->text);
    if (path)
        read_header(pp, at, path);
    else if (name)
        stand_in_for_header(pp, name);
}

static void read_header(struct preprocessor *pp, const struct token *at, const char *path)
{
    if (++pp->depth > MAX_INCLUDE_DEPTH)
        spec_raise_at(pp->context, BANKCHECK_LIMIT, at, "includes are nested over %d deep",
                      MAX_INCLUDE_DEPTH);
    struct header *outer = pp->header;
    pp->header = load_header(pp, at, path);
    if (!pp->header->once)
        run(pp, pp->header->tokens);
    pp->header = outer;
    pp->depth--;
}

static void pack(struct preprocessor *pp, const struct token *at, const struct token *end)
{
    if (end - at == 2)
        pp->packs &= ~(uint64_t)UINT8_MAX;
    for (; at < end; at++) {
        if (spec_is(at, "push"))
            pp->packs = pp->packs << 8 | (pp->packs & UINT8_MAX);
        else if (spec_is(at, "pop"))
            pp->packs >>= 8;
        else if (spec_is_any(at, "1 2 4 8 16"))
            pp->packs = pp->packs >> 8 << 8 | g_ascii_strtoull(at->text, NULL, 10);
    }
}

struct pushed {
    struct macro *macro;
    struct pushed *next;
};

static void push_or_pop(struct preprocessor *pp, const char *name, bool pushes)
{
    struct pushed *top = g_hash_table_lookup(pp->pushed, name);
    if (pushes) {
        struct pushed *pushed = SPEC_NEW(&pp->context->arena, struct pushed);
        *pushed = (struct pushed){g_hash_table_lookup(pp->macros.table, name), top};
        g_hash_table_insert(pp->pushed, (gpointer)name, pushed);
    } else if (top) {
        g_hash_table_insert(pp->pushed, (gpointer)name, top->next);
        if (top->macro)
            g_hash_table_insert(pp->macros.table, (gpointer)name, top->macro);
        else
            g_hash_table_remove(pp->macros.table, name);
    }
}

static void pragma(struct preprocessor *pp, const struct token *at, const struct token *end)
{
    if (spec_is(at, "once") && pp->header) {
        pp->header->once = true;
    } else if (spec_is_any(at, "unroll nounroll")) {
        const struct token *count = expanded(pp, at + 1, end);
        pp->not_unrolled = spec_is(at, "nounroll") || spec_is(count + spec_is(count, "("), "1");
        pp->unrolled = !pp->not_unrolled;
    } else if (spec_is_any(at, "push_macro pop_macro") && end - at > 2 &&
               at[2].kind == TOKEN_STRING) {
        push_or_pop(pp, header_name(pp, at + 2, end), spec_is(at, "push_macro"));
    } else if (spec_is(at, "bankcheck")) {
        const struct pragma launch = {expanded(pp, at + 1, end), pp->out->len};
        g_array_append_val(pp->unit->pragmas, launch);
    } else if (spec_is(at, "pack")) {
        pack(pp, at + 1, end);
    }
}

static void directive(struct preprocessor *pp, const struct token *word, const struct token *end)
{
    static const char known[] = "define undef include pragma line warning ident include_next";
    const struct token *operand = word + 1;
    if (spec_is_any(word, "if ifdef ifndef elif elifdef elifndef else endif")) {
        conditional(pp, word, end);
        return;
    }
    /* A definition that a guess left out makes a guess of the one that stays. */
    struct macro *kept =
        !is_live(pp) && innermost(pp)->guess && spec_is_any(word, "define undef") && operand < end
            ? g_hash_table_lookup(pp->macros.table, operand->text)
            : NULL;
    if (kept && !kept->fixed)
        kept->guess = innermost(pp)->guess;
    if (!is_live(pp) || word->kind == TOKEN_NUMBER)
        return;
    /* The header that was skipped is what keeps a compiler from getting here. */
    if (spec_is(word, "error") && innermost(pp) && innermost(pp)->guess)
        return;
    if (spec_is(word, "error"))
        spec_raise_at(pp->context, BANKCHECK_INPUT, word, "#%.*s", (int)(end[-1].to - word->from),
                      word->spelled);
    if (!spec_is_any(word, known))
        spec_raise_at(pp->context, BANKCHECK_INPUT, word, "unknown directive '#%s'", word->text);
    if (operand == end)
        return;
    if (spec_is(word, "include")) {
        include(pp, operand, end);
    } else if (spec_is(word, "pragma")) {
        pragma(pp, operand, end);
    } else if (spec_is_any(word, "define undef")) {
        const struct macro *macro = macro_named(pp, operand);
        if (macro && macro->fixed)
            return;
        if (spec_is(word, "define")) {
            spec_define(&pp->macros, operand, end)->guess =
                innermost(pp) ? innermost(pp)->guess : 0;
        } else {
            g_hash_table_remove(pp->macros.table, operand->text);
            g_hash_table_add(pp->decided, (gpointer)operand->text);
        }
    }
}

const struct token *spec_end_of_piece(const struct token *at)
{
    const bool ends_with_line = spec_starts_directive(at);
    do
        at++;
    while (at->kind != TOKEN_END &&
           !(ends_with_line ? at->starts_line : spec_starts_directive(at)));
    return at;
}

static void mark_unrolling(struct preprocessor *pp, struct token *token)
{
    token->unrolled |= pp->unrolled;
    token->not_unrolled |= pp->not_unrolled;
    pp->unrolled = pp->not_unrolled = false;
}

static void pragma_operator(struct preprocessor *pp, const struct token *string)
{
    const char *text = header_name(pp, string, string + 1);
    if (!g_str_has_prefix(text, "pack") && !strstr(text, "unroll"))
        return;
    const struct token *first = spec_lex_option(pp->context, "_Pragma", text);
    const struct token *end = first;
    while (end->kind != TOKEN_END)
        end++;
    pragma(pp, first, end);
}

/* The end of "#pragma unroll 4" as a macro has given it, or NULL. */
static const struct token *end_of_unroll(const struct token *at, const struct token *end)
{
    if (end - at < 4 || !spec_is(at, "#") || !spec_is(at + 1, "pragma") ||
        !spec_is(at + 2, "unroll"))
        return NULL;
    return at + 3 + (at[3].kind == TOKEN_NUMBER);
}

static void expand_pending(struct preprocessor *pp)
{
    guint kept = pp->out->len;
    if (!pp->pending->len)
        return;
    const struct token *first = &g_array_index(pp->pending, struct token, 0);
    spec_expand(&pp->macros, first, first + pp->pending->len, pp->out);
    g_array_set_size(pp->pending, 0);
    for (guint i = kept; i < pp->out->len; i++) {
        struct token *token = &g_array_index(pp->out, struct token, i);
        if (spec_is(token, "_Pragma") && i + 3 < pp->out->len && token[2].kind == TOKEN_STRING) {
            pragma_operator(pp, token + 2);
            i += 3;
            continue;
        }
        const struct token *end = end_of_unroll(token, token + (pp->out->len - i));
        if (end) {
            pragma(pp, token + 2, end);
            i += (guint)(end - token) - 1;
            continue;
        }
        token->pack = (uint8_t)pp->packs;
        mark_unrolling(pp, token);
        g_array_index(pp->out, struct token, kept++) = *token;
    }
    g_array_set_size(pp->out, kept);
}

/* Text waits while it ends among a macro's arguments, where directives may stand too. */
static void take_text(struct preprocessor *pp, const struct token *first, const struct token *end)
{
    const guint start = pp->pending->len;
    const uint8_t guess = innermost(pp) ? innermost(pp)->guess : 0;
    g_array_append_vals(pp->pending, first, (guint)(end - first));
    struct token *tokens = &g_array_index(pp->pending, struct token, 0);
    mark_unrolling(pp, &tokens[start]);
    for (guint i = start; i < pp->pending->len; i++) {
        tokens[i].guess = guess;
        if (pp->open_arguments) {
            pp->open_arguments += spec_is(&tokens[i], "(") - spec_is(&tokens[i], ")");
        } else if (i && spec_is(&tokens[i], "(")) {
            const struct macro *macro = g_hash_table_lookup(pp->macros.table, tokens[i - 1].text);
            pp->open_arguments = macro && macro->parameters;
        }
    }
    if (pp->left_out && !guess) {
        tokens[start].guess = pp->left_out;
        tokens[start].follows_guess = true;
    }
    pp->left_out = 0;
    if (!pp->open_arguments)
        expand_pending(pp);
}

/* Text is copied before it is expanded. No macro's arguments reach past a semicolon outside all
 * parentheses, so a long file need not be copied whole. */
static void take_in_portions(struct preprocessor *pp, const struct token *first,
                             const struct token *end)
{
    enum { PORTION = 1024 };
    int depth = 0;
    for (const struct token *at = first; end - first > PORTION && at + 1 < end; at++) {
        depth += spec_is(at, "(") - spec_is(at, ")");
        if (at - first >= PORTION && !depth && spec_is(at, ";")) {
            take_text(pp, first, at + 1);
            first = at + 1;
        }
    }
    take_text(pp, first, end);
}

static void skip_text(struct preprocessor *pp, const struct token *at, const struct token *end)
{
    if (innermost(pp)->guess)
        pp->left_out = innermost(pp)->guess;
    g_array_append_vals(pp->unit->skipped, &(struct stretch){at, end, innermost(pp)->guess != 0},
                        1);
    for (; at < end && !pp->unit->skipped_kernel; at++)
        if (spec_is(at, "__global__") || spec_is(at, "__kernel"))
            pp->unit->skipped_kernel = at;
}

static void run(struct preprocessor *pp, const struct token *at)
{
    const guint open = pp->conditionals->len;
    for (const struct token *end = at; at->kind != TOKEN_END; at = end) {
        const bool is_directive = spec_starts_directive(at);
        end = spec_end_of_piece(at);
        pp->macros.work += (size_t)(end - at);
        if (pp->macros.work > MAX_EXPANDED_TOKENS)
            spec_raise_at(pp->context, BANKCHECK_LIMIT, at,
                          "macros and includes expand past the limit of %d tokens", MAX_TOKENS);
        if (is_directive && at + 1 < end) {
            directive(pp, at + 1, end);
        } else if (!is_directive && is_live(pp)) {
            take_in_portions(pp, at, end);
        } else if (!is_directive) {
            skip_text(pp, at, end);
        }
    }
    expand_pending(pp);
    if (pp->conditionals->len > open)
        spec_raise_at(pp->context, BANKCHECK_INPUT, innermost(pp)->opening,
                      "this #if has no #endif");
}

static bool is_opencl(const struct source *source, const struct token *token)
{
    for (; token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_NAME && strchr("_k", token->text[0]) &&
            (spec_is_any(token, "__kernel __local __global __global__") ||
             (spec_is(token, "kernel") && spec_is(token + 1, "void"))))
            return !spec_is(token, "__global__");
    return g_str_has_suffix(source->name, ".cl");
}

static bool is_hip(const struct source *source, const struct token *token)
{
    if (g_str_has_suffix(source->name, ".hip") || g_str_has_suffix(source->name, ".cu"))
        return g_str_has_suffix(source->name, ".hip");
    for (int depth = 0; token->kind != TOKEN_END; token++) {
        if (!spec_starts_directive(token))
            continue;
        depth += spec_is_any(token + 1, "if ifdef") - spec_is(token + 1, "endif");
        if (depth <= 0 && spec_is(token + 1, "include") &&
            (strstr(token[2].text, "hip/hip_") ||
             (spec_is(token + 2, "<") && spec_is(token + 3, "hip"))))
            return true;
    }
    return false;
}

static void predefine(struct preprocessor *pp, const struct token *first)
{
    struct unit *unit = pp->unit;
    struct arena *arena = &pp->context->arena;
    const GArray *archs = unit->archs ? unit->archs : pp->context->job->options->archs;
    const bool hip = !pp->context->opencl && is_hip(unit->main, first);
    pp->context->is_hip = hip;
    if (hip && !archs->len)
        archs = unit->archs = g_array_append_vals(spec_array(arena, sizeof(struct bc_arch)),
                                                  bc_arch_find("gfx942"), 1);
    const struct bc_arch *arch = archs->len ? &g_array_index(archs, struct bc_arch, 0) : NULL;
    pp->context->only_nvidia &= !arch || arch->vendor == BC_NVIDIA;
    run(pp, spec_lex_option(pp->context, "built in",
                            spec_own(arena, spec_predefined(pp->context, arch, hip), g_free)));
}

/* As a compiler does, this looks in the working folder and then in those of -I. */
static void pre_include(struct preprocessor *pp, const char *name)
{
    const struct token *at = spec_lex_option(pp->context, "-include", "file");
    const char *path = g_file_test(name, G_FILE_TEST_IS_REGULAR) ? name : find_header(pp, at, name);
    if (!path)
        spec_raise_at(pp->context, BANKCHECK_USAGE, at, "%s was not found", name);
    read_header(pp, at, path);
}

static void note_dependence(gpointer name, gpointer macro, gpointer data)
{
    struct unit *unit = data;
    if (((const struct macro *)macro)->used)
        unit->dependence = MAX(unit->dependence, spec_dependence_of(name));
}

static void define_options(struct preprocessor *pp)
{
    BC_EACH_ENTRY (define, &pp->context->job->options->defines) {
        const char *swept = bc_job_swept(pp->context->job, define->name);
        pp->context->has_swept_macro |= swept != NULL;
        spec_define_text(&pp->macros, "-D", define->name, swept ? swept : define->text)->fixed =
            true;
    }
}

void spec_preprocess(struct unit *unit)
{
    struct context *context = unit->context;
    struct preprocessor pp = {
        .unit = unit,
        .context = context,
        .out = spec_array(&context->arena, sizeof(struct token)),
        .conditionals = spec_array(&context->arena, sizeof(struct conditional)),
        .pending = spec_array(&context->arena, sizeof(struct token)),
        .pushed = spec_table(&context->arena),
        .decided = spec_table(&context->arena),
        .stand_ins = spec_table(&context->arena),
        .headers = spec_table(&context->arena),
        .bytes = unit->main->size,
    };
    GArray *raw = spec_lex(context, unit->main);
    const struct token *first = &g_array_index(raw, struct token, 0);
    context->opencl = is_opencl(unit->main, first);
    spec_macros_init(&pp.macros, context);
    predefine(&pp, first);
    const struct macro *arch = g_hash_table_lookup(
        pp.macros.table, spec_intern(context, "__CUDA_ARCH__", strlen("__CUDA_ARCH__")));
    define_options(&pp);
    BC_EACH_POINTER (const char, name, context->job->options->pre_includes)
        pre_include(&pp, name);
    run(&pp, first);
    g_hash_table_foreach(pp.macros.table, note_dependence, unit);
    if (arch && arch->used)
        bc_assume(unit->notes, "__CUDA_ARCH__ is %s", arch->body->text);
    g_array_append_vals(pp.out, first + raw->len - 1, 1);
    struct token margin[SPEC_MARGIN];
    for (size_t i = 0; i < SPEC_MARGIN; i++)
        margin[i] = first[raw->len - 1];
    g_array_prepend_vals(pp.out, margin, SPEC_MARGIN);
    struct token *tokens = &g_array_index(pp.out, struct token, SPEC_MARGIN);
    spec_match_brackets(context, tokens);
    unit->tokens = tokens;
}
