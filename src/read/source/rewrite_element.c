/* Whether a use of an element depends on what lies beside it. A reference or an address is followed
 * into variables and functions, none of which may do arithmetic on it. */
#include "read/source/rewrite.h"

enum { MAX_FOLLOWED = 16, WIDEST_INSTRUCTION = 16 };

/* Functions of the toolkit that take values. So does any that starts with one of `prefixes`. */
static const char by_value[] =
    "if while switch for sizeof decltype assert printf min max abs fabs fabsf fmin fminf fmax "
    "fmaxf "
    "fma fmaf mad sqrt sqrtf rsqrt rsqrtf exp expf exp2 exp2f log logf log2 log2f pow powf sin "
    "sinf "
    "cos cosf tanh tanhf floor floorf ceil ceilf round roundf rint rintf isnan isinf clamp dot "
    "reduce shfl shfl_up shfl_down shfl_xor static_cast";
static const char *const prefixes[] = {"__", "make_", "atomic", "atom_", "convert_", "native_"};
static const char take_address[] =
    "ldmatrix_x1 ldmatrix_x2 ldmatrix_x4 ldmatrix_x1_trans ldmatrix_x2_trans "
    "ldmatrix_x4_trans stmatrix_x1 stmatrix_x2 stmatrix_x4 stmatrix_x1_trans stmatrix_x2_trans "
    "stmatrix_x4_trans "
    "cp_async cp_async_ca cp_async_cg __pipeline_memcpy_async";

struct follower {
    const struct whole_text *text;
    uint32_t widest;
    uint32_t depth;
    bool in_callables;
};

typedef bool check(struct follower *follower, struct range range);
static check element_stays, address_stays;

static bool every_mention(struct follower *follower, const struct token *name,
                          const struct token *end, check *stays)
{
    bool holds = ++follower->depth < MAX_FOLLOWED;
    for (const struct token *at = name + 1; holds && at < end; at++) {
        holds = !spec_may_hide(follower->text, at, name->text);
        if (holds && at->text == name->text && !spec_is_any(at - 1, ". -> ::"))
            holds = stays(follower, (struct range){at, at});
    }
    follower->depth--;
    return holds;
}

static bool has_mark(struct range range, const char *marks)
{
    for (const struct token *at = range.first; at <= range.last; at++)
        if (spec_is_any(at, marks))
            return true;
    return false;
}

static bool parameter_stays(struct follower *follower, struct range parameter,
                            const struct token *body, check *stays)
{
    return parameter.last->kind == TOKEN_NAME && !has_mark(parameter, "...") &&
           every_mention(follower, parameter.last, body + body->span, stays);
}

/* Checks the parameter in each definition of the callee. An element may be taken by value. */
static bool callee_keeps(struct follower *follower, struct argument argument, check *stays)
{
    bool is_taken = false;
    bool needs_body = false;
    bool has_body = false;
    BC_EACH_POINTER (const struct token, name,
                     spec_declarations_of(follower->text, argument.callee)) {
        const struct range parameter = spec_parameter_at(name, argument.position);
        const struct token *body = spec_body_of(name);
        is_taken |= parameter.first != NULL;
        if (!parameter.first || (stays == element_stays && !has_mark(parameter, "& &&")))
            continue;
        needs_body = true;
        has_body |= body != NULL;
        if (body && !parameter_stays(follower, parameter, body, stays))
            return false;
    }
    return is_taken && has_body == needs_body && !argument.follows_pack;
}

/* Is the name a parameter or a variable here, and so a functor or a lambda? */
static bool names_object(const struct whole_text *text, const struct token *callee)
{
    if (callee->kind != TOKEN_NAME || spec_is_any(callee - 1, ". -> ::") ||
        g_hash_table_contains(text->varying, callee->text))
        return false;
    BC_EACH_POINTER (const struct token, name, spec_mentions(text, callee)) {
        if (spec_is_function_pointer(name - 2))
            return true;
        const struct token *opening = spec_enclosing(text, name);
        const struct token *body =
            opening && spec_is(opening, "(") ? spec_body_of(opening - 1) : opening;
        if (body && name < callee && callee < body + body->span &&
            spec_is_any(name + 1, ", ) = ; {") &&
            (spec_is_declared_with(name, "") || spec_is_declared_with(name, "& &&")))
            return true;
    }
    return false;
}

static bool is_device_lambda(const struct whole_text *text, const struct token *parameters)
{
    const struct token *at = parameters - 1;
    bool is_marked = false;
    for (; spec_is_any(at, "__device__ __host__"); at--)
        is_marked = true;
    if (spec_is(at, ">") && spec_opening_angle(text, at))
        at = spec_opening_angle(text, at) - 1;
    return spec_is(at, "]") && !spec_ends_operand(spec_enclosing(text, at) - 1) &&
           (is_marked || spec_function_around(text, at, "__global__ __device__ constexpr"));
}

static bool is_passed_around(const struct whole_text *text, const struct token *function)
{
    if (function->kind != TOKEN_NAME || spec_is_in_function(text, function))
        return false;
    BC_EACH_POINTER (const struct token, name, spec_mentions(text, function))
        if (!spec_is_any(spec_is(name + 1, "<") ? spec_skip_angles(name + 1) : name + 1, "( <<<"))
            return spec_declarations_of(text, function)->len > 0;
    return false;
}

/* Could an object be a function with these parameters? */
static bool is_callable(const struct whole_text *text, const struct token *parameters)
{
    return (spec_is(parameters - 1, ")") && spec_is(parameters - 3, "operator")) ||
           is_device_lambda(text, parameters) || is_passed_around(text, parameters - 1);
}

/* A functor may be any that the text has. Other files cannot add to them unless it is a header. */
static bool every_callable_keeps(struct follower *follower, struct argument argument)
{
    const struct whole_text *text = follower->text;
    if (follower->in_callables || argument.follows_pack ||
        spec_is_header(text->p->unit, argument.callee->source))
        return false;
    bool holds = true;
    follower->in_callables = true;
    for (const struct token *at = text->first; holds && at < text->end; at++) {
        const struct range parameter =
            spec_is(at, "(") ? spec_parameter_at(at - 1, argument.position) : (struct range){0};
        const bool has_pack = spec_is(at, "(") && spec_is(spec_skip_to(at + 1, "..."), "...");
        if ((!has_pack && (!parameter.first || !has_mark(parameter, "& &&"))) ||
            !is_callable(text, at))
            continue;
        const struct token *body = spec_skip_to(spec_after(at), "{ ;");
        holds = !has_pack && spec_is(body, "{") &&
                parameter_stays(follower, parameter, body, element_stays);
    }
    follower->in_callables = false;
    const struct range call = {argument.callee, argument.opening + argument.opening->span};
    return holds && element_stays(follower, call);
}

static bool is_type_name(const struct whole_text *text, const struct token *name)
{
    BC_EACH_POINTER (const struct token, mention, spec_mentions(text, name))
        if (spec_is_any(mention - 1, "typename using") ||
            (spec_is(mention - 1, "class") && spec_is_any(mention - 2, "< ,")))
            return true;
    return spec_bytes_of((struct range){name, name});
}

static bool takes_values(const struct whole_text *text, const struct token *callee)
{
    if (callee->kind != TOKEN_NAME)
        return callee->kind == TOKEN_STRING; /* an operand of asm */
    if (g_hash_table_contains(text->varying, callee->text) ||
        spec_declarations_of(text, callee)->len)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(callee->text, prefixes[i]))
            return !strstr(callee->text, "addressof");
    return spec_is_any(callee, by_value) || is_type_name(text, callee);
}

/* Could the function around this `return` give a reference? */
static bool may_return_reference(const struct whole_text *text, const struct token *at)
{
    while ((at = spec_enclosing(text, at))) {
        const struct token *head = at - 1;
        for (; spec_is(at, "{") && head >= text->first && !spec_is_any(head, "; { } ( ="); head--) {
            if (spec_is_any(head, "& && decltype"))
                return true;
            head = spec_is_any(head, ") ]") ? spec_enclosing(text, head) : head;
        }
    }
    return false;
}

/* "c ? x : y", "x = 1" and "++x" are lvalues too, so the use of the whole counts. */
static struct range widen_to_same_lvalue(const struct whole_text *text, struct range range)
{
    const bool is_arm =
        spec_is_any(range.first - 1, "? :") && spec_is_any(range.last + 1, ": ) , ;");
    if (!is_arm && !spec_is_any(range.first - 1, "++ --") && !spec_is_assignment(range.last + 1))
        return range;
    while (range.first > text->first && !spec_is_any(range.first - 1, "( [ { } , ; return") &&
           !spec_is_assignment(range.first - 1)) {
        range.first--;
        range.first =
            spec_is_any(range.first, ") ]") ? spec_enclosing(text, range.first) : range.first;
    }
    range.last = spec_skip_to(range.last + 1, ", ;") - 1;
    return range;
}

static bool note_type(struct follower *follower, struct range type)
{
    while (type.last > type.first && !spec_is_any(type.last, "* &"))
        type.last--;
    type.last--;
    follower->widest = MAX(follower->widest, spec_bytes_of(type));
    return spec_bytes_of(type) != 0;
}

static struct range with_members(const struct whole_text *text, struct range range)
{
    for (range = spec_grouped(text, range); spec_is(range.last + 1, ".");
         range = spec_grouped(text, range)) {
        range.last += 2;
        while (spec_is_any(range.last + 1, "[ ("))
            range.last += range.last[1].span + 1;
    }
    return range;
}

static bool is_in_braced_list(const struct whole_text *text, struct range range)
{
    const struct token *opening = spec_enclosing(text, range.first);
    const bool is_designated = spec_is(range.first - 1, "=") && spec_is(range.first - 3, ".");
    return opening && spec_is(opening, "{") && spec_is_any(range.last + 1, ", }") &&
           (spec_is_any(range.first - 1, "{ ,") || is_designated);
}

static bool element_stays(struct follower *follower, struct range range)
{
    const struct whole_text *text = follower->text;
    struct cast cast;
    range = with_members(text, range);
    if (spec_has_prefix(text, range, "&"))
        return address_stays(follower, (struct range){range.first - 1, range.last});
    if (spec_find_cast(text, range, &cast))
        return !spec_is_any(cast.type.last, "& &&") ||
               (note_type(follower, cast.type) && element_stays(follower, cast.whole));
    const struct range wider = widen_to_same_lvalue(text, range);
    if (wider.first != range.first || wider.last != range.last)
        return element_stays(follower, wider);

    const struct argument argument = spec_as_argument(text, range);
    if (argument.callee)
        return takes_values(text, argument.callee) ||
               (names_object(text, argument.callee)
                    ? every_callable_keeps(follower, argument)
                    : callee_keeps(follower, argument, element_stays));
    if (is_in_braced_list(text, range) && text->may_hold_references)
        return false;
    if (spec_is(range.first - 1, "{") && spec_is(range.last + 1, "}") &&
        spec_is_any(range.first - 2, "( , return"))
        return element_stays(follower, (struct range){range.first - 1, range.last + 1});
    const struct token *name = spec_assigned_name(range);
    if (name && spec_is_any(name - 1, "& &&"))
        return every_mention(follower, name, spec_scope_end(text, name), element_stays);
    if (spec_is(range.first - 1, "{") && spec_is_any(range.first - 3, "& &&"))
        return false;
    return !spec_is(range.first - 1, "return") || !spec_is(range.last + 1, ";") ||
           !may_return_reference(text, range.first);
}

/* Does the asm around this operand use addresses only as they are given? */
static bool is_plain_ptx(const struct whole_text *text, const struct token *constraint)
{
    static const char *const accesses[] = {"ldmatrix", "stmatrix", "cp.async.c", "ld.shared",
                                           "st.shared"};
    static const char *const arithmetic[] = {"+", "-", "add", "sub", "xor", "mad", "bulk"};
    const struct token *opening = spec_enclosing(text, constraint);
    bool is_access = false;
    for (const struct token *at = opening + 1; opening && at->kind == TOKEN_STRING; at++) {
        for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++)
            is_access |= strstr(at->text, accesses[i]) != NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(arithmetic); i++)
            if (strstr(at->text, arithmetic[i]))
                return false;
    }
    return is_access;
}

static bool argument_stays(struct follower *follower, struct argument argument)
{
    const struct token *callee = argument.callee;
    const struct range call = {callee, argument.opening + argument.opening->span};
    if (spec_declarations_of(follower->text, callee)->len)
        return callee_keeps(follower, argument, address_stays);
    if (spec_is(callee, "__cvta_generic_to_shared") || spec_is_any(callee, "uint32_t unsigned"))
        return address_stays(follower, call);
    if (callee->kind == TOKEN_STRING ? is_plain_ptx(follower->text, callee)
                                     : spec_is_any(callee, take_address)) {
        follower->widest = WIDEST_INSTRUCTION;
        return true;
    }
    return !argument.position &&
           (g_str_has_prefix(callee->text, "atomic") || g_str_has_prefix(callee->text, "atom_"));
}

static bool address_stays(struct follower *follower, struct range range)
{
    const struct whole_text *text = follower->text;
    struct cast cast;
    range = spec_grouped(text, range);
    const struct token *next = range.last + 1;
    if (spec_is(next, "[") && spec_is(next + 1, "0") && next->span == 2)
        return element_stays(follower, (struct range){range.first, next + 2});
    if (spec_is(next, "->"))
        return element_stays(follower, (struct range){range.first, next + 1});
    if (spec_has_prefix(text, range, "*"))
        return element_stays(follower, (struct range){range.first - 1, range.last});
    if (spec_find_cast(text, range, &cast)) {
        const bool has_no_size = !has_mark(cast.type, "*") || has_mark(cast.type, "void");
        return (has_no_size || note_type(follower, cast.type)) &&
               address_stays(follower, cast.whole);
    }
    const struct argument argument = spec_as_argument(text, range);
    if (argument.callee)
        return argument_stays(follower, argument);
    const struct token *name = spec_assigned_name(range);
    return name && (spec_is_declared_with(name, "") || spec_is_declared_with(name, "*")) &&
           every_mention(follower, name, spec_scope_end(text, name), address_stays);
}

static bool follow(const struct whole_text *text, struct range range, check *stays,
                   uint32_t *widest)
{
    struct follower follower = {.text = text};
    const bool holds = stays(&follower, range);
    *widest = MAX(*widest, holds ? follower.widest : 0);
    return holds;
}

bool spec_stays_at_element(const struct whole_text *text, struct range element, uint32_t *widest)
{
    return follow(text, element, element_stays, widest);
}

bool spec_stays_at_address(const struct whole_text *text, struct range address, uint32_t *widest)
{
    return follow(text, address, address_stays, widest);
}
