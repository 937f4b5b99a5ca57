/* From the declaration that a call chose to the body that it runs: an explicit specialisation, or a
 * definition elsewhere in the file. */
#include "read/source/pack.h"

enum { EXPLICIT = INT_MAX / 2 };

struct twin {
    struct parser *p;
    const struct overload *declared;
    struct overload overload;
    bool is_same;
    int specificity;
};

static const struct type *class_of(const struct overload *overload)
{
    return overload->home ? overload->home->record : NULL;
}

static const struct type *enclosing_class(const struct type *record)
{
    const struct scope *scope = record->scope->parent;
    while (scope && !scope->record)
        scope = scope->parent;
    return scope ? scope->record : NULL;
}

/* Does "A<T>::B::" name this class? Binds the parameters in it. */
static bool names_class(struct twin *twin, const struct token *name, const struct type *record)
{
    const struct item *item = twin->overload.item;
    for (; record; record = enclosing_class(record), name = spec_qualifier_of(item, name)) {
        if (!name || name->text != record->name)
            return false;
        if (spec_is(name + 1, "<") &&
            !(record->arguments &&
              spec_specialises(twin->p, name, *record->arguments, &twin->specificity)))
            return false;
    }
    return true;
}

static bool is_in_signature(const struct item *function, const char *name)
{
    for (const struct token *at = function->start; at < function->parameters; at++)
        if (at->text == name)
            return true;
    return spec_is_deduced(function, name);
}

/* "template <> void f<int>(int)" is also for the defaults of the parameters that it leaves out. */
static bool has_same_arguments(struct parser *p, const struct overload *declared,
                               const struct item *special)
{
    uint32_t given = 0;
    if (spec_is(special->name + 1, "<")) {
        p->now.at = special->name + 1;
        given = spec_template_arguments(p).count;
        if (!spec_specialises(p, special->name, spec_bound_arguments(p, declared->scope),
                              &(int){0}))
            return false;
    }
    p->now.scope = declared->scope;
    uint32_t i = 0;
    for (const struct symbol *parameter = declared->scope->first; parameter;
         parameter = parameter->next) {
        if (i++ < given || !parameter->fallback || !parameter->name ||
            is_in_signature(declared->item, parameter->name))
            continue;
        p->now.at = parameter->fallback;
        if (!spec_deduce(p, spec_template_argument(p), parameter->value, true))
            return false;
    }
    return true;
}

/* Only templates and conversions can differ in their results alone. */
static bool has_telling_result(const struct overload *declared)
{
    const struct item *item = declared->item;
    const struct type *record = class_of(declared);
    if (spec_is(item->name, "operator") && item->name[1].kind == TOKEN_NAME)
        return true;
    const bool needs_arguments =
        spec_is(spec_skip_to(item->parameters, "decltype { ;"), "decltype");
    return item->template_list && !needs_arguments && !(record && item->name->text == record->name);
}

static bool has_same_result(struct parser *p, const struct overload *a, const struct overload *b)
{
    p->now.scope = a->scope;
    const struct type *result = spec_result_type(p, a->item);
    p->now.scope = b->scope;
    return spec_is_auto(result) || spec_identical_type(result, spec_result_type(p, b->item));
}

static void try_twin(void *data)
{
    struct twin *twin = data;
    struct parser *p = twin->p;
    const struct overload *declared = twin->declared;
    const struct item *item = twin->overload.item;
    const bool is_special = spec_is_specialisation(item);
    struct scope *scope = twin->overload.scope = spec_bind_template(
        p, item, declared->home,
        is_special ? (struct values){0} : spec_bound_arguments(p, declared->scope));
    if (!names_class(twin, item->owner, class_of(declared)) ||
        (is_special && !has_same_arguments(p, declared, item)))
        return;
    for (const struct symbol *parameter = scope->first; parameter; parameter = parameter->next)
        twin->specificity--;
    twin->specificity = scope->first ? twin->specificity : EXPLICIT;
    spec_close_packs(p, p->now.scope = scope);
    twin->overload.parameters = spec_parameters(p, item->parameters);
    twin->is_same =
        spec_same_parameters(&twin->overload.parameters, &declared->parameters) &&
        spec_is_const_member(item) == spec_is_const_member(declared->item) &&
        (!has_telling_result(declared) || has_same_result(p, declared, &twin->overload));
}

static bool may_define(const struct item *item, const struct overload *declared)
{
    const struct item *first = declared->item;
    if (!item->body || item == first || item->space != first->space ||
        !item->owner != !class_of(declared) || spec_is(item->start, "template"))
        return false;
    if (spec_is_specialisation(item))
        return item->owner || (first->template_list && first->first < item->first);
    return !first->body && (item->owner || !item->template_list == !first->template_list);
}

struct overload spec_definition_of(struct parser *p, struct overload declared)
{
    struct twin best = {.overload = declared, .specificity = INT_MIN};
    if (!declared.item->name)
        return declared;
    const char *name = spec_function_name(p->context, declared.item);
    for (const struct entry *entry = spec_entries(p->unit, name);
         entry && best.specificity != EXPLICIT; entry = entry->next) {
        struct twin twin = {p, &declared, declared, .is_same = false};
        twin.overload.item = entry->item;
        if (may_define(entry->item, &declared) && spec_attempt(p, try_twin, &twin) &&
            twin.is_same && twin.specificity >= best.specificity)
            best = twin;
    }
    for (uint32_t i = 0; i < declared.parameters.count; i++)
        if (declared.parameters.at[i].fallback)
            best.overload.parameters.at[i].fallback = declared.parameters.at[i].fallback;
    return best.overload;
}
