/* Inline PTX: its memory instructions, and the arithmetic that usually feeds them. Whatever else
 * an instruction writes is unknown. */
#include "read/source/sharing.h"

enum { MAX_OPERANDS = 8 };

struct assembly {
    struct parser *p;
    const struct token *keyword;
    struct values places;   /* of the outputs */
    struct values numbered; /* %0, %1, ...; an unset one has no type */
    GHashTable *named;      /* interned name: struct value */
    bool branches;
};

struct instruction {
    const char *opcode; /* with its dots turned into spaces */
    char *operand[MAX_OPERANDS];
    uint32_t count;
};

static bool has(const struct instruction *in, const char *part)
{
    return spec_among(part, in->opcode);
}
static bool begins(const struct instruction *in, const char *text)
{
    return g_str_has_prefix(in->opcode, text);
}

static struct value unknown(struct assembly *a)
{
    return spec_unknown(a->p, &spec_long,
                        bc_add_reason(a->p->program, "inline PTX computes a value"), 0, 0);
}

static struct value *register_named(struct assembly *a, const char *text)
{
    if (text[0] == '%' && g_ascii_isdigit(text[1])) {
        const uint64_t index = g_ascii_strtoull(text + 1, NULL, 10);
        if (index >= a->numbered.count)
            SPEC_FAIL(a->p, a->keyword, "the asm has no operand %s", text);
        return &a->numbered.at[index];
    }
    gpointer name = (gpointer)spec_name(a->p, text);
    if (!g_hash_table_contains(a->named, name))
        g_hash_table_insert(a->named, name, SPEC_NEW(&a->p->arena, struct value));
    return g_hash_table_lookup(a->named, name);
}

static struct value term(struct assembly *a, char *text)
{
    text = g_strstrip(text);
    if (g_ascii_isdigit(text[text[0] == '-']))
        return spec_number(a->p, &spec_int, (uint64_t)g_ascii_strtoll(text, NULL, 0));
    if (g_str_has_suffix(text, "%laneid"))
        return spec_special(a->p, BC_LANE, a->keyword);
    if (g_str_has_suffix(text, "%dynamic_smem_size") && a->p->config->has_shared)
        return spec_number(a->p, &spec_int, a->p->config->dynamic_bytes);
    const struct value value = *register_named(a, text);
    return value.type ? value : unknown(a);
}

static struct value as_integer(struct assembly *a, struct value value, const struct type *type)
{
    struct value integer = spec_convert(a->p, value, type, a->keyword);
    integer.first = value.first;
    integer.last = value.last;
    return integer;
}

static struct value operand(struct assembly *a, const struct instruction *in, uint32_t index)
{
    if (index >= in->count)
        SPEC_FAIL(a->p, a->keyword, "'%s' needs more operands", in->opcode);
    return term(a, in->operand[index]);
}

/* The nth operand of the form "[base + offset]". */
static struct value place(struct assembly *a, const struct instruction *in, uint32_t nth,
                          enum bc_space space)
{
    uint32_t i = 0;
    while (i < in->count && (in->operand[i][0] != '[' || nth--))
        i++;
    if (i == in->count)
        SPEC_FAIL(a->p, a->keyword, "'%s' needs an address", in->opcode);
    char *base = g_strdelimit(spec_format(&a->p->arena, "%s", in->operand[i] + 1), "]", '\0');
    char *offset = strchr(base, '+');
    if (offset)
        *offset++ = '\0';
    const struct value written = term(a, base);
    struct value address = as_integer(a, written, &spec_size);
    if (offset)
        address = spec_binary(a->p, "+", address, term(a, offset), a->keyword);
    address.first = written.first ? written.first : a->keyword;
    address.last = written.first ? written.last : a->keyword;
    if (space == BC_SPACE_COUNT)
        address = as_integer(a, address, spec_pointer_to(&a->p->arena, &spec_void));
    return spec_place_at(a->p, address, space);
}

/* The type that the last suffix of the form "u32" names; NULL if there is none. */
static const struct type *type_of(const struct instruction *in)
{
    const char *last = strrchr(in->opcode, ' ');
    const char *digits = last && strchr("bsuf", last[1]) ? strpbrk(last, "1368") : NULL;
    const uint64_t bits = digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
    if (!bc_is_power_of_two(bits) || bits < 8)
        return NULL;
    return spec_integer_type(bits / 8 * (strstr(last, "x2") ? 2 : 1), last[1] == 's');
}

static void copy(struct assembly *a, const struct instruction *in)
{
    struct parser *p = a->p;
    uint64_t bytes = 0;
    bc_ref fetches = 0;
    if (!spec_is_constant(p, operand(a, in, 2), &bytes))
        SPEC_FAIL(p, a->keyword, "the size of a copy must be a constant");
    if (in->count > 3U + has(in, "cache_hint")) {
        const struct value size = operand(a, in, 3);
        const bool is_predicate = size.type->kind == TYPE_BOOL && in->operand[3][0] != '%';
        fetches = spec_binary(p, is_predicate ? "==" : "!=", size, spec_number(p, &spec_int, 0),
                              a->keyword)
                      .ref;
    }
    const struct value shared = place(a, in, 0, BC_SHARED);
    spec_copy(p, shared, place(a, in, 1, BC_GLOBAL), has(in, "cg") ? BC_COPY_CG : BC_COPY_CA, bytes,
              fetches);
}

static void plain_access(struct assembly *a, const struct instruction *in)
{
    struct parser *p = a->p;
    enum bc_space space = 0;
    while (space < BC_SPACE_COUNT &&
           !has(in, space == BC_CONSTANT ? "const" : bc_space_name(space)))
        space++;
    const struct type *type = type_of(in);
    if (!type)
        SPEC_FAIL(p, a->keyword, "'%s' names no type that is known", in->opcode);
    const uint32_t count = has(in, "v2") || has(in, "b128") ? 2
                           : has(in, "v4")                  ? 4
                           : has(in, "v8")                  ? 8
                                                            : 1;
    struct value target = place(a, in, 0, space);
    target.qualifiers = QUALIFIER_VOLATILE; /* it stays as it is written */
    if (target.object->is_private)
        spec_escape(p, target.object);
    if (begins(in, "ld") || begins(in, "st")) {
        spec_access(p, target, begins(in, "ld") ? BC_LOAD : BC_STORE, count * (uint32_t)type->size,
                    NULL);
        return;
    }
    uint64_t step = 0;
    const bool is_float = strstr(in->opcode, " f") || strstr(in->opcode, " bf");
    const bool counts = begins(in, "red") && has(in, "add") &&
                        spec_is_constant(p, operand(a, in, 1), &step) && step == 1;
    target.type = count > 1 || is_float ? spec_vector_of(&p->arena, type, count, true) : type;
    spec_atomic(p, target, has(in, "add"), counts);
}

/* Returns whether the instruction accesses memory. */
static bool access_memory(struct assembly *a, const struct instruction *in)
{
    struct parser *p = a->p;
    enum bc_access op = BC_LOAD;
    const bool is_matrix = (has(in, "ldmatrix") || has(in, "stmatrix")) && has(in, "m8n8");
    const bool is_plain = (begins(in, "ld ") || begins(in, "ldu ") || begins(in, "st ") ||
                           begins(in, "atom ") || begins(in, "red ")) &&
                          !has(in, "param") && !has(in, "cluster") && !has(in, "async");
    const bool is_copy = begins(in, "cp async c") && (has(in, "ca") || has(in, "cg"));
    if ((is_matrix || is_plain || is_copy) && a->branches)
        SPEC_FAIL(p, a->keyword,
                  "inline PTX that both branches and accesses memory is not supported");
    if (is_matrix) {
        bc_access_parse(spec_format(&p->arena, "%.8s.x%d%s", in->opcode,
                                    has(in, "x4") ? 4 : 1 + has(in, "x2"),
                                    has(in, "trans") ? ".trans" : ""),
                        &op);
        spec_access(p, place(a, in, 0, BC_SHARED), op, 16, NULL);
    } else if (is_copy) {
        copy(a, in);
    } else if (is_plain) {
        plain_access(a, in);
    }
    return is_matrix || is_plain || is_copy;
}

static void note_unmodelled(struct assembly *a, const struct instruction *in)
{
    bool has_address = false;
    for (uint32_t i = 0; i < in->count; i++)
        has_address |= in->operand[i][0] == '[';
    const bool is_engine = has(in, "bulk") || has(in, "wgmma") || has(in, "tcgen05");
    const bool is_harmless = has(in, "mbarrier") || begins(in, "prefetch") || has(in, "fence");
    const char *name = g_strdelimit(spec_format(&a->p->arena, "%s", in->opcode), " ", '.');
    if (is_engine && (has_address || has(in, "mma_async"))) {
        spec_not_analysed(a->p, a->keyword, name, "it makes no warp requests");
        a->p->anywhere[BC_GLOBAL].written |= begins(in, "cp async bulk") || has(in, "reduce");
    } else if (!is_harmless && (has_address || begins(in, "ds_") || strstr(name, "_load") ||
                                strstr(name, "_store"))) {
        spec_leave_out(a->p, a->keyword, name, "this instruction is not modelled");
        a->p->anywhere[BC_GLOBAL].written = true;
    }
}

/* bar.sync and bar.arrive. Any barrier that is left out only orders less. */
static void named_barrier(struct assembly *a, const struct instruction *in)
{
    struct parser *p = a->p;
    const bool waits = has(in, "sync");
    if (!begins(in, "bar") || has(in, "warp") || has(in, "cluster") ||
        !(waits || has(in, "arrive")))
        return;
    const bc_ref id =
        as_integer(a, a->branches ? unknown(a) : operand(a, in, 0), &spec_unsigned).ref;
    const bc_ref threads = in->count > 1 ? as_integer(a, operand(a, in, 1), &spec_unsigned).ref : 0;
    spec_barrier(p, (struct bc_instruction){
                        .op = BC_OP_BAR_ARRIVE, .a = id, .b = threads, .guard = p->now.guard});
    if (waits)
        spec_barrier(p,
                     (struct bc_instruction){.op = BC_OP_BAR_WAIT, .a = id, .guard = p->now.guard});
}

/* The value that simple integer arithmetic writes; its type is NULL for anything else. */
static struct value computed(struct assembly *a, const struct instruction *in)
{
    static const char *const operators[][2] = {
        {"add ", "+"},     {"sub ", "-"},      {"mul lo ", "*"},   {"and ", "&"},
        {"or ", "|"},      {"xor ", "^"},      {"setp eq ", "=="}, {"setp ne ", "!="},
        {"setp lt ", "<"}, {"setp le ", "<="}, {"setp gt ", ">"},  {"setp ge ", ">="}};
    const struct type *type = type_of(in);
    if (!type || in->count < 2 || strstr(in->opcode, " f") || strstr(in->opcode, " bf") ||
        has(in, "sat") || in->operand[1][0] == '{' || a->branches || a->p->now.guard)
        return (struct value){0};
    const struct value first = operand(a, in, 1);
    if (!spec_is_integer(first.type) && first.type->kind != TYPE_POINTER)
        return (struct value){0};
    if (begins(in, "cvta to shared"))
        return as_integer(a, first, &spec_unsigned);
    if (begins(in, "mov ") || begins(in, "cvt u32 u") || begins(in, "cvt u64 u") ||
        begins(in, "cvta to global"))
        return as_integer(a, as_integer(a, first, type),
                          begins(in, "cvt u32") ? &spec_unsigned : type);
    for (size_t i = 0; i < G_N_ELEMENTS(operators) && in->count == 3; i++) {
        if (!begins(in, operators[i][0]))
            continue;
        type = begins(in, "setp") ? type : spec_integer_type(type->size, false);
        const struct value left = as_integer(a, first, type);
        return spec_binary(a->p, operators[i][1], left, as_integer(a, operand(a, in, 2), type),
                           a->keyword);
    }
    return (struct value){0};
}

static void split_operands(struct instruction *in, char *text)
{
    for (int depth = 0; *(text += strspn(text, " ")) && in->count < MAX_OPERANDS;) {
        in->operand[in->count++] = text;
        for (; *text && (depth || *text != ','); text++)
            depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
        if (*text)
            *text++ = '\0';
    }
}

static char *take_word(char **text)
{
    char *word = *text += strspn(*text, " {}");
    *text += strcspn(word, " ");
    if (**text)
        *(*text)++ = '\0';
    return word;
}

/* Steps over braces and labels. */
static char *skip_to_instruction(char *text)
{
    for (;;) {
        text += strspn(text, " {}");
        const size_t name = strcspn(text, " .:,");
        char *after = text + name + strspn(text + name, " ");
        if (*after != ':')
            return text;
        text = after + 1;
    }
}

/* No blank has to follow an opcode, and one may come before each of its modifiers. */
static char *take_opcode(struct parser *p, char **text)
{
    char *opcode = spec_format(&p->arena, "%s", *text += strspn(*text, " "));
    char *end = opcode;
    do {
        *text += strspn(*text, " ");
        while (g_ascii_isalnum(**text) || (**text && strchr("_.:", **text)))
            *end++ = *(*text)++;
    } while ((*text)[strspn(*text, " ")] == '.');
    *end = '\0';
    return opcode;
}

/* Takes "@p" or "@!p". Returns 0 if there is none. */
static bc_ref take_guard(struct assembly *a, char **text)
{
    if (**text != '@')
        return 0;
    const size_t marks = strspn(*text, "@! ");
    const bool is_negated = memchr(*text, '!', marks);
    *text += marks;
    const struct value predicate = term(a, take_word(text));
    return spec_binary(a->p, is_negated ? "==" : "!=", predicate, spec_number(a->p, &spec_int, 0),
                       a->keyword)
        .ref;
}

static void instruction(struct assembly *a, char *text)
{
    struct parser *p = a->p;
    text = skip_to_instruction(text);
    p->now.guard = take_guard(a, &text);
    char *word = take_opcode(p, &text);
    const bool is_declaration = word[0] == '.';
    struct instruction in = {.opcode = g_strdelimit(word, ".:", ' ')};
    split_operands(&in, text);
    if (!strcmp(in.opcode, "exit"))
        spec_emit(p, (struct bc_instruction){.op = BC_OP_EXIT, .guard = p->now.guard});
    if (in.count && !is_declaration) {
        named_barrier(a, &in);
        if (!access_memory(a, &in))
            note_unmodelled(a, &in);
        const struct value result = computed(a, &in);
        const bool is_single = !strpbrk(in.operand[0], "{|");
        const bool writes = in.operand[0][0] != '[' && in.count > 1 && !begins(&in, "bar");
        for (char *names = g_strdelimit(in.operand[0], ",|", ' ');
             writes && *(word = take_word(&names));)
            *register_named(a, g_strdelimit(word, "}", '\0')) =
                is_single ? result : (struct value){0};
    }
    p->now.guard = 0;
}

static void operands(struct assembly *a, bool are_outputs)
{
    struct parser *p = a->p;
    for (bool more = p->now.at->kind == TOKEN_STRING; more;
         more = spec_accept(p, ",") || p->now.at->kind == TOKEN_STRING) { /* nvcc needs no comma */
        const bool is_read = spec_string(p)[0] != '=';
        const struct token *first = spec_expect(p, "(") + 1;
        const struct value written = spec_enclosed(p, ")");
        if (are_outputs && (!written.lvalue || written.type->kind == TYPE_ARRAY))
            SPEC_FAIL(p, first, "an output of asm must be a variable");
        if (are_outputs)
            spec_append(p, &a->places, written);
        struct value value =
            is_read ? spec_snapshot(p, spec_rvalue(p, written)) : (struct value){0};
        value.first = first;
        value.last = p->now.at - 2;
        spec_append(p, &a->numbered, value);
    }
}

static void blank_comments(char *text)
{
    for (; (text = strchr(text, '/')); text++) {
        const char *close = text[1] == '*' ? strstr(text + 2, "*/") : NULL;
        if (close || text[1] == '/')
            memset(text, ' ', close ? (size_t)(close + 2 - text) : strcspn(text, "\n"));
    }
}

void spec_asm(struct parser *p)
{
    struct assembly a = {.p = p, .keyword = spec_next(p), .named = spec_table(&p->arena)};
    while (spec_accept(p, "volatile") || spec_accept(p, "__volatile__"))
        continue;
    const struct token *opening = spec_expect(p, "(");
    char *text = spec_string(p);
    const bool has_no_outputs = spec_accept(p, "::");
    if (!has_no_outputs && spec_accept(p, ":"))
        operands(&a, true);
    if (has_no_outputs || spec_accept(p, ":"))
        operands(&a, false);
    p->now.at = spec_after(opening);
    spec_expect(p, ";");
    spec_charge(p, 64);
    blank_comments(text);
    g_strdelimit(text, "\n\t\r", ' ');
    spec_mark_opaque(p);
    if (strstr(text, "bar") || strstr(text, "wait") || strstr(text, "fence"))
        spec_fence(p);
    a.branches = strstr(text, " bra") || g_str_has_prefix(text, "bra");
    for (char *statement; (statement = strsep(&text, ";")); p->issued++)
        instruction(&a, statement);
    for (uint32_t i = 0; i < a.places.count; i++) {
        const struct value output = a.places.at[i];
        const struct value value = a.numbered.at[i];
        const bool is_known = value.type && spec_is_integer(value.type) &&
                              (spec_is_integer(output.type) || output.type->kind == TYPE_POINTER);
        spec_store(
            p, output,
            is_known ? spec_convert(p, value, output.type, a.keyword)
                     : spec_anything(p, output.type, BC_REASON_UNSET, unknown(&a).ref, a.keyword));
    }
}
