/* Every extern array of a kernel is the same memory, so a patch must be sure that the kernel
 * reaches it by one name: the array's own, or that of the one pointer that views it as another
 * type. */
#include "read/source/rewrite.h"

/* Is it in another kernel than the one whose code is patched? */
static bool is_elsewhere(const struct whole_text *text, const struct token *at,
                         const struct token *patched)
{
    const struct token *own = spec_kernel_around(text, patched);
    const struct token *other = own ? spec_kernel_around(text, at) : NULL;
    return other && other != own;
}

/* The name of the first array that "extern" declares, or NULL if it declares no shared one. */
static const struct token *extern_array(const struct whole_text *text, const struct token *keyword)
{
    const struct token *first = spec_statement_start(text, keyword);
    if (keyword[1].kind == TOKEN_STRING ||
        !spec_is(spec_skip_to(first, "__shared__ ;"), "__shared__"))
        return NULL;
    return spec_skip_to(keyword, "[ ;") - 1;
}

/* The name of the struct in a member function of which the token stands, or NULL. */
static const struct token *struct_around(const struct whole_text *text, const struct token *at)
{
    const struct token *body = spec_enclosing(text, at);
    const struct token *members = body ? spec_enclosing(text, body) : NULL;
    if (!members || !spec_is(members, "{"))
        return NULL;
    const struct token *angle =
        spec_is(members - 1, ">") ? spec_opening_angle(text, members - 1) : NULL;
    const struct token *name = (angle ? angle : members) - 1;
    return spec_is_any(name - 1, "struct class") ? name : NULL;
}

static struct range with_casts(const struct whole_text *text, struct range range)
{
    struct cast cast;
    while (spec_find_cast(text, range = spec_grouped(text, range), &cast))
        range = cast.whole;
    return range;
}

/* The pointer that is declared with this value, or NULL. */
static const struct token *pointer_to(const struct whole_text *text, struct range value)
{
    const struct token *name = spec_assigned_name(with_casts(text, value));
    return name && spec_is_declared_with(name, "*") && !spec_is(name - 2, ",") ? name : NULL;
}

/* The only mention of a name in its scope, or NULL. */
static const struct token *only_use(const struct whole_text *text, const struct token *declared)
{
    const struct token *use = NULL;
    const struct token *end = spec_scope_end(text, declared);
    for (const struct token *at = declared + 1; at < end; at++) {
        if (spec_is(at, "#") || spec_may_hide(text, at, declared->text) ||
            (use && at->text == declared->text))
            return NULL;
        use = at->text == declared->text ? at : use;
    }
    return use;
}

/* "extern __shared__ int memory[]; return (T *)memory;" */
static bool is_only_returned(const struct whole_text *text, const struct token *declared)
{
    const struct token *use = only_use(text, declared);
    const struct range value = use ? with_casts(text, (struct range){use, use}) : (struct range){0};
    return use && spec_is(value.first - 1, "return") && spec_is(value.last + 1, ";");
}

/* Could a member function of the struct at `name` compute another address, or keep one? */
static bool does_more(const struct token *name)
{
    const struct token *members = spec_skip_to(name, "{ ;");
    for (const struct token *at = members; at < members + members->span; at++)
        if (spec_is_any(at, "+ - & = this") || (spec_is(at, "[") && at->span > 1))
            return true;
    return false;
}

/* "T *p = Shared<T>();" or "Shared<T> shared; T *p = shared.get();", from the struct's name. */
static const struct token *pointer_from_struct(const struct whole_text *text,
                                               const struct token *name)
{
    const struct token *next = spec_is(name + 1, "<") ? spec_skip_angles(name + 1) : name + 1;
    if (spec_is(next, "(") && next->span == 1)
        return pointer_to(text, (struct range){name, next + 1});
    const struct token *object =
        next->kind == TOKEN_NAME && spec_is(next + 1, ";") ? only_use(text, next) : NULL;
    const bool is_called =
        object && spec_is(object + 1, ".") && spec_is(object + 3, "(") && object[3].span == 1;
    return is_called ? pointer_to(text, (struct range){object, object + 4}) : NULL;
}

static const struct token *view_through_struct(const struct whole_text *text,
                                               const struct token *wrapper)
{
    const struct item *kernel = text->p->config->item;
    const struct token *own = NULL;
    const struct token *other = NULL;
    uint32_t in_kernel = 0;
    uint32_t in_helpers = 0;
    BC_EACH_POINTER (const struct token, mention, spec_mentions(text, wrapper)) {
        if (spec_is_any(mention - 1, "struct class")) {
            if (does_more(mention))
                return NULL;
        } else if (kernel && mention->source == kernel->body->source &&
                   kernel->body->from < mention->from && mention->from < kernel->end[-1].from) {
            own = mention;
            in_kernel++;
        } else if (!spec_kernel_around(text, mention)) {
            in_helpers++;
            own = own ? own : mention;
        } else {
            other = mention;
        }
    }
    /* A helper may be called by any kernel. */
    return in_kernel + in_helpers == 1 && !(in_helpers && other) ? pointer_from_struct(text, own)
                                                                 : NULL;
}

static void require_no_other_array(const struct whole_text *text, const struct token *declared,
                                   const struct token *wrapper, const struct token *patched)
{
    const struct token keyword = {.text = spec_name(text->p, "extern")};
    const GPtrArray *externs = spec_mentions(text, &keyword);
    for (guint i = 0; externs && i < externs->len; i++) {
        const struct token *at = externs->pdata[i];
        const struct token *name = is_elsewhere(text, at, patched) ? NULL : extern_array(text, at);
        if (!name)
            continue;
        const struct token *around = wrapper ? struct_around(text, at) : NULL;
        const bool is_known =
            wrapper ? around && around->text == wrapper->text && is_only_returned(text, name)
                    : name == declared;
        if (!is_known || !spec_is(spec_skip_to(at, ", ;"), ";"))
            SPEC_REFUSE(text, at, "another extern array may be the same memory");
    }
}

const struct token *spec_name_of_dynamic_memory(const struct whole_text *text,
                                                const struct token *declared)
{
    const bool is_flat = !spec_is(spec_subscript(declared, 1), "[");
    const struct token *wrapper = is_flat ? struct_around(text, declared) : NULL;
    const struct token *use = is_flat ? only_use(text, declared) : NULL;
    const struct token *view = NULL;
    if (wrapper && is_only_returned(text, declared))
        view = view_through_struct(text, wrapper);
    else if (use && spec_is_in_function(text, declared))
        view = pointer_to(text, (struct range){use, use});
    if (view && spec_is_moved(view, spec_scope_end(text, view)))
        view = NULL;
    const bool is_wrapped = view && wrapper && is_only_returned(text, declared);
    require_no_other_array(text, declared, is_wrapped ? wrapper : NULL, view ? view : declared);
    return view ? view : declared;
}
