#include "read/nvidia/instruction.h"

#include <math.h>
#include <string.h>

enum { BANKS = 32 };

/* Reads "R5", "URZ", "P0" or "UPT" and moves past it. Returns 0 if there is none. */
static uint16_t take_register(char **text)
{
    const bool uniform = **text == 'U';
    char *at = *text + uniform;
    if (*at != 'R' && *at != 'P')
        return 0;
    const bool is_predicate = *at++ == 'P';
    const uint16_t first = is_predicate ? (uniform ? BC_UP0 : BC_P0) : (uniform ? BC_UR0 : BC_R0);
    const uint32_t last = is_predicate ? BC_PT - BC_P0 : BC_RZ - BC_R0;
    uint32_t number = 0;
    if (*at == (is_predicate ? 'T' : 'Z')) {
        *text = at + 1;
        return (uint16_t)(first + last);
    }
    if (!g_ascii_isdigit(*at))
        return 0;
    while (g_ascii_isdigit(*at) && number < last)
        number = number * 10 + (uint32_t)(*at++ - '0');
    if (number >= last)
        return 0;
    *text = at;
    return (uint16_t)(first + number);
}

static bool parse_integer(const char *text, uint64_t *number)
{
    const bool negative = *text == '-';
    if (!g_str_has_prefix(text + negative, "0x") || !bc_parse_unsigned(text + negative, number))
        return false;
    *number = negative ? 0 - *number : *number;
    return true;
}

/* What stands between the brackets of an address: terms joined by '+'. */
static bool parse_terms(char *text, struct bc_operand *operand)
{
    char *rest = NULL;
    for (char *term = strtok_r(text, "+", &rest); term; term = strtok_r(NULL, "+", &rest)) {
        const uint16_t reg = take_register(&term);
        uint16_t *slot = reg >= BC_UR0 ? &operand->uniform : &operand->reg;
        if (reg ? *slot || reg >= BC_P0 || (*term && *term != '.')
                : operand->number || !parse_integer(term, &operand->number))
            return false;
        if (reg)
            *slot = reg;
        if (reg && reg < BC_UR0 && *term)
            operand->text = term + 1;
    }
    return true;
}

/* "[...]", "desc[...][...]" or "c[bank][...]", of which the last may have a suffix. */
static enum bc_operand_kind parse_address(char *text, struct bc_operand *operand)
{
    const bool is_constant = g_str_has_prefix(text, "c[0x");
    if (!is_constant && *text != '[' && !g_str_has_prefix(text, "desc["))
        return BC_OPERAND_OTHER;
    char *open = strrchr(text, '[');
    char *close = strchr(open, ']');
    const uint64_t bank = is_constant ? g_ascii_strtoull(text + 2, NULL, 16) : 0;
    if (!close || bank >= BANKS)
        return BC_OPERAND_OTHER;
    operand->bank = (uint8_t)bank;
    *close = '\0';
    operand->is_unlinked = !is_constant && strchr(open, '`');
    if (operand->is_unlinked)
        *strchr(open, '`') = '\0';
    if (!parse_terms(open + 1, operand))
        operand->text = "?"; /* no instruction takes this suffix */
    const char *suffix = close + 1 + strspn(close + 1, "| .");
    if (*suffix)
        operand->text = suffix;
    return is_constant ? BC_OPERAND_CONSTANT : BC_OPERAND_MEMORY;
}

/* "`(name)", "32@lo(name)" or "32@hi((name + 0x10))". */
static enum bc_operand_kind parse_symbol(char *text, struct bc_operand *operand)
{
    operand->part = g_str_has_prefix(text, "32@lo(")   ? BC_LOW_WORD
                    : g_str_has_prefix(text, "32@hi(") ? BC_HIGH_WORD
                                                       : BC_WHOLE;
    char *name = text + strcspn(text, "(");
    name += strspn(name, "(");
    char *end = name + strcspn(name, " )");
    if (g_str_has_prefix(end, " + "))
        operand->number = g_ascii_strtoull(end + 3, NULL, 0);
    *end = '\0';
    operand->text = name;
    return BC_OPERAND_SYMBOL;
}

static bool parse_float(const char *text, double *real)
{
    char *end = NULL;
    const char *digits = text + strspn(text, "+-");
    if (g_str_has_suffix(digits, "NAN")) {
        *real = NAN;
        return true;
    }
    if (!g_ascii_isdigit(*digits) && strcmp(digits, "INF") != 0)
        return false;
    *real = g_ascii_strtod(text, &end);
    return !*end;
}

static enum bc_operand_kind parse_named(char *text, struct bc_operand *operand)
{
    if (!strcmp(text, "PR") || !strcmp(text, "UPR")) {
        operand->reg = *text == 'U' ? BC_UP0 : BC_P0;
        return BC_OPERAND_PREDICATES;
    }
    if (g_str_has_prefix(text, "gdesc[") || g_str_has_prefix(text, "idesc[")) {
        operand->text = text;
        text += strlen("gdesc[");
        operand->uniform = take_register(&text);
        return BC_OPERAND_DESCRIPTOR;
    }
    if (g_str_has_prefix(text, "SR")) {
        operand->text = text;
        return BC_OPERAND_SPECIAL;
    }
    if (*text == 'B' && bc_parse_unsigned(text + 1, &operand->number))
        return operand->number < BC_CONVERGENCE_BARRIERS ? BC_OPERAND_BARRIER : BC_OPERAND_OTHER;
    if (!(operand->reg = take_register(&text)))
        return parse_address(text, operand);
    text += *text == '|';
    if (*text && *text != '.')
        return BC_OPERAND_OTHER;
    text[strcspn(text, "|")] = '\0';
    operand->text = text + (*text == '.');
    return operand->reg >= BC_P0 ? BC_OPERAND_PREDICATE : BC_OPERAND_REGISTER;
}

static struct bc_operand parse_operand(char *text)
{
    struct bc_operand operand = {.text = ""};
    char *reuse = strstr(text, ".reuse");
    if (reuse)
        memmove(reuse, reuse + strlen(".reuse"), strlen(reuse) - strlen(".reuse") + 1);
    if (*text == '`' || g_str_has_prefix(text, "32@")) {
        operand.kind = parse_symbol(text, &operand);
    } else if (parse_integer(text, &operand.number)) {
        operand.kind = BC_OPERAND_INTEGER;
    } else if (parse_float(text, &operand.real)) {
        operand.kind = BC_OPERAND_FLOAT;
    } else {
        text += operand.negated = *text == '-';
        text += operand.inverted = *text == '~' || *text == '!';
        text += operand.absolute = *text == '|';
        operand.kind = parse_named(text, &operand);
    }
    return operand;
}

/* Cuts off the next word: blanks and commas part them, except inside or before brackets. */
static char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, ", \t");
    char *end = word;
    for (int depth = 0; *end; end++) {
        depth += (*end == '(' || *end == '[') - (*end == ')' || *end == ']');
        const bool joins = *end == ' ' && end[-1] == ']' && end[1] == '[';
        if (depth <= 0 && (*end == ',' || *end == ' ' || *end == '\t') && !joins)
            break;
    }
    *rest = end + (*end != '\0');
    *end = '\0';
    return word;
}

/* Annotations and scheduling hints follow the operands. */
static bool ends_operands(const char *word)
{
    return !*word || *word == '&' || *word == '?' || g_str_has_prefix(word, "(*");
}

struct bc_sass bc_parse_instruction(const struct bc_line *line, GStringChunk *strings)
{
    struct bc_sass in = {.line = line,
                         .guard = {.kind = BC_OPERAND_PREDICATE, .reg = BC_PT, .text = ""}};
    struct bc_operand operands[BC_MAX_OPERANDS];
    operands[0] = (struct bc_operand){.text = ""};
    char *rest = g_string_chunk_insert(strings, line->text);
    char *word = take_word(&rest);
    if (*word == '@') {
        in.guard = parse_operand(word + 1);
        word = take_word(&rest);
    }
    in.opcode = word;
    in.modifiers = word + strcspn(word, ".");
    in.name = g_string_chunk_insert_len(strings, word, in.modifiers - word);
    while (in.count < BC_MAX_OPERANDS && !ends_operands(word = take_word(&rest)))
        operands[in.count++] = parse_operand(word);
    in.operands = g_memdup2(operands, MAX(in.count, 1) * sizeof *operands);
    return in;
}

/* The position of a word in a list that `separator` parts, or -1. */
static int position_in(const char *list, const char *separator, const char *word, size_t length)
{
    for (int position = 0; *(list += strspn(list, separator)); position++) {
        const size_t size = strcspn(list, separator);
        if (size == length && !memcmp(list, word, length))
            return position;
        list += size;
    }
    return -1;
}

bool bc_has_modifier(const struct bc_sass *in, const char *modifier)
{
    return position_in(in->modifiers, ".", modifier, strlen(modifier)) >= 0;
}

int bc_which_modifier(const struct bc_sass *in, const char *choices)
{
    int position = -1;
    for (const char *at = in->modifiers; position < 0 && *at++; at += strcspn(at, "."))
        position = position_in(choices, " ", at, strcspn(at, "."));
    return position;
}

bool bc_modifiers_within(const struct bc_sass *in, const char *known)
{
    for (const char *at = in->modifiers; *at++; at += strcspn(at, "."))
        if (position_in(known, " ", at, strcspn(at, ".")) < 0)
            return false;
    return true;
}

const struct bc_operand *bc_operand_of_kind(const struct bc_sass *in, enum bc_operand_kind kind)
{
    for (uint32_t i = 0; i < in->count; i++)
        if (in->operands[i].kind == kind)
            return &in->operands[i];
    return NULL;
}
