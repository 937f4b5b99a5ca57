/* Structs, unions and enums. */
#include "read/source/parser.h"

struct builder;
typedef void part_reader(struct parser *p, struct builder *builder);

struct builder {
    struct parser *p;
    part_reader *part; /* that is being tried */
    struct type *type;
    struct field **last;
    uint32_t count;
    uint32_t pack; /* a cap on the alignment of members, or 0 */
    bool has_reusable_padding, has_empty_base;
};

bool spec_find_field(const struct type *type, const char *name, struct field *found)
{
    for (const struct field *field = type->fields; field; field = field->next) {
        if (field->name && field->name->text == name) {
            *found = *field;
            return true;
        }
    }
    for (const struct field *field = type->fields; field; field = field->next) {
        if (!field->name && field->type->leaves && spec_find_field(field->type, name, found)) {
            found->offset += field->offset;
            found->qualifiers |= field->qualifiers;
            return true;
        }
    }
    return false;
}

struct symbol *spec_add_entry(struct parser *p, const char *name, enum symbol_kind kind,
                              struct entry entry)
{
    struct symbol *symbol = spec_member_symbol(p, p->now.scope, name);
    if (!symbol || symbol->owner != p->now.scope || symbol->kind != kind)
        symbol = spec_declare(p, name, kind, (struct value){0});
    struct entry *kept = SPEC_NEW(&p->arena, struct entry);
    *kept = entry;
    kept->next = symbol->entries;
    symbol->entries = kept;
    return symbol;
}

void spec_declare_item(struct parser *p, const char *name, struct item item)
{
    const enum symbol_kind kind =
        item.body || item.is_prototype ? SYMBOL_FUNCTION : SYMBOL_TEMPLATE;
    struct item *kept = SPEC_NEW(&p->arena, struct item);
    *kept = item;
    struct symbol *symbol =
        spec_add_entry(p, name, kind, (struct entry){kept, item.name, .home = p->now.scope});
    symbol->home = p->now.scope;
}

static void declare_fields(struct parser *p, const struct field *field)
{
    if (field->name)
        spec_declare(p, field->name->text, SYMBOL_FIELD, (struct value){0});
    spec_charge(p, 1);
    for (const struct field *inner = field->name || field->is_base ? NULL : field->type->fields;
         inner; inner = inner->next)
        declare_fields(p, inner);
}

static bool is_empty(const struct type *type)
{
    for (const struct field *field = type->fields; field; field = field->next)
        if (!field->is_base || !is_empty(field->type))
            return false;
    return !type->element;
}

static bool is_plain(const struct type *type)
{
    return !type->has_defaults && !type->has_private && !type->has_assignment &&
           !(type->fields && type->fields->is_base);
}

static bool has_tail_padding(const struct type *type)
{
    uint64_t end = 0;
    for (const struct field *field = type->fields; field; field = field->next)
        end = MAX(end, field->offset + field->type->size);
    return end && end < type->size;
}

static const struct type *kept_as_pointer(struct parser *p, const struct type *reference)
{
    struct type *pointer = spec_pointer_in_place_of(&p->arena, reference);
    pointer->is_reference_member = pointer->has_reference = true;
    return pointer;
}

static void add_field(struct parser *p, struct builder *builder, struct field field, uint32_t align)
{
    struct type *type = builder->type;
    if (field.type->kind == TYPE_REFERENCE)
        field.type = kept_as_pointer(p, field.type);
    const enum type_kind kind = field.type->kind;
    const struct type *element = spec_innermost(field.type);
    if (kind == TYPE_VOID || kind >= TYPE_AUTO || (element->kind == TYPE_RECORD && !element->align))
        SPEC_FAIL(p, p->now.at, "a member of type %s is not supported", SPEC_TYPE(p, field.type));
    if (++builder->count > MAX_MEMBERS)
        SPEC_LIMIT(p, p->now.at, "a struct has over %d members", MAX_MEMBERS);
    align = MAX(align, builder->pack ? MIN(builder->pack, field.type->align) : field.type->align);
    const bool takes_room = !field.is_base || !is_empty(field.type);
    field.offset = type->is_union || !takes_room ? 0 : bc_round_up(type->size, align);
    if (takes_room && builder->has_reusable_padding && field.type->align < type->align)
        SPEC_FAIL(p, p->now.at, "a member in the padding of a base is not supported");
    if (!field.is_base && builder->has_empty_base && element->kind == TYPE_RECORD &&
        is_empty(element))
        SPEC_FAIL(p, p->now.at, "an empty member beside an empty base is not supported");
    builder->has_empty_base |= !takes_room;
    builder->has_reusable_padding =
        field.is_base && !is_plain(field.type) && has_tail_padding(field.type);
    type->size = MAX(type->size, takes_room ? field.offset + field.type->size : 0);
    type->has_assignment |= field.type->has_assignment;
    type->has_mutable |= field.type->has_mutable;
    type->has_reference |= element->has_reference;
    type->has_library_layout |= element->has_library_layout;
    type->unmodelled = type->unmodelled ? type->unmodelled : field.type->unmodelled;
    type->align = MAX(type->align, align);
    type->leaves = bc_add(type->leaves, spec_leaves(field.type));
    type->depth = MAX(type->depth, field.type->depth + 1);
    type->has_defaults |= field.initialiser || field.type->has_defaults;
    if (type->size > UINT64_C(1) << 46 || type->depth > MAX_NESTING)
        SPEC_LIMIT(p, p->now.at, "a type is over 2^46 bytes, or nested over %d deep", MAX_NESTING);
    *(*builder->last = SPEC_NEW(&p->arena, struct field)) = field;
    builder->last = &(*builder->last)->next;
    declare_fields(p, &field);
}

static void fields(struct parser *p, struct builder *builder)
{
    if (spec_sees(p, "[") && spec_is(p->now.at + 2, "no_unique_address"))
        SPEC_FAIL(p, p->now.at, "no_unique_address is not supported");
    builder->type->has_mutable |= spec_is(spec_skip_to(p->now.at, "mutable ;"), "mutable");
    const struct specifiers common = spec_specifiers(p);
    struct specifiers specifiers = common;
    if (spec_accept(p, ";")) {
        if (specifiers.type->kind == TYPE_RECORD && !specifiers.type->name)
            add_field(p, builder, (struct field){.type = specifiers.type}, specifiers.align);
        return;
    }
    do {
        specifiers = common;
        const struct declarator declarator = spec_declarator(p, &specifiers);
        struct field field = {
            .name = declarator.name, .type = declarator.type, .qualifiers = declarator.qualifiers};
        if (spec_sees(p, ":"))
            SPEC_FAIL(p, p->now.at, "bit-fields are not supported");
        if (!field.name)
            spec_expected(p, "a name");
        if (spec_is_any(p->now.at, "= {")) {
            field.initialiser = p->now.at;
            p->now.at = spec_skip_in_list(p->now.at, ", ; <");
        }
        const uint32_t pack = builder->pack;
        builder->pack = specifiers.is_packed && field.type->kind != TYPE_RECORD ? 1 : pack;
        add_field(p, builder, field, specifiers.align);
        builder->pack = pack;
    } while (spec_accept(p, ","));
    spec_expect(p, ";");
}

/* "S(const S &)" or "S(S &&)" */
static bool copies(const struct type *type, const struct item *constructor)
{
    const struct token *at = constructor->parameters + 1;
    at += spec_is(at, "const");
    /* "template <class T> S(T &)" takes copies too. */
    if (constructor->template_list) {
        const bool has_pack = spec_is(constructor->template_list + 2, "...");
        return at == constructor->parameters + 1 &&
               at->text == constructor->template_list[2 + has_pack].text &&
               spec_is_any(at + 1, "& &&") && constructor->parameters->span <= 4U + has_pack;
    }
    if (at->text != type->name)
        return false;
    at = spec_is(at + 1, "<") ? spec_skip_angles(at + 1) : at + 1;
    return spec_is_any(at + spec_is(at, "const"), "& &&") && !spec_is(spec_skip_to(at, ","), ",");
}

static void member_function(struct parser *p, struct type *type, struct item item)
{
    const bool constructs = item.name->text == type->name;
    const char *name = spec_function_name(p->context, &item);
    item.is_prototype = !item.body;
    if (!item.body && spec_is_any(item.end - 2, "default delete"))
        return;
    if (item.name > item.first && spec_is(item.name - 1, "~")) {
        if (!item.body || item.body->span > 1)
            type->unmodelled = "a destructor";
    } else if (constructs && spec_is(spec_skip_to(item.parameters + 1, "initializer_list ,"),
                                     "initializer_list")) {
        type->unmodelled = "a constructor from an initializer_list";
    } else if (constructs && copies(type, &item)) {
        type->unmodelled = "a copy or move constructor";
    } else if (spec_is(spec_skip_to(item.start, "friend ("), "friend")) {
        if (item.body)
            spec_declare_item(p, spec_name(p, spec_format(&p->arena, "friend %s", name)), item);
    } else {
        type->has_defaults |= constructs;
        type->has_assignment |= !strcmp(name, "operator=");
        spec_declare_item(p, constructs ? spec_name(p, SPEC_CONSTRUCTOR) : name, item);
    }
}

void spec_require_whole(struct parser *p, const struct type *type)
{
    if (!type->failure)
        return;
    *p->context->error = *type->failure;
    spec_raise(p->context);
}

static void refuse_virtual(struct parser *p, struct builder *builder G_GNUC_UNUSED)
{
    SPEC_FAIL(p, p->now.at, "virtual functions are not supported");
}

static void run_part(void *data)
{
    struct builder *builder = data;
    builder->part(builder->p, builder);
}

/* A class of the host often holds what cannot be read, beside a struct that kernels take. */
static void try_part(struct builder *builder, part_reader *part, const struct token *end)
{
    struct parser *p = builder->p;
    builder->part = part;
    if (spec_attempt(p, run_part, builder))
        return;
    if (!builder->type->failure) {
        struct bankcheck_error *failure = SPEC_NEW(&p->arena, struct bankcheck_error);
        *failure = *p->context->error;
        builder->type->failure = failure;
    }
    /* Its names still hide those outside. */
    for (const struct token *at = p->now.at; at < end; at = spec_skip_in_list(at, ", ; <") + 1) {
        const struct token *name = spec_skip_in_list(at, ", ; = [ { : <") - 1;
        if (part == fields && name > p->now.at && name->kind == TOKEN_NAME)
            spec_declare(p, name->text, SYMBOL_FIELD, (struct value){0});
    }
}

/* "using Base::f;", where f is not among the members that could be read. */
static bool names_virtual_function(const struct parser *p, const struct builder *builder,
                                   const struct item *item)
{
    return builder->type->failure && spec_is(item->first, "using") && item->end[-2].after_scope &&
           !spec_is(spec_skip_to(item->first, "= ;"), "=") &&
           !spec_member_symbol(p, p->now.scope, item->end[-2].text);
}

static void member(struct parser *p, struct builder *builder)
{
    const struct token *first = p->now.at;
    if (spec_is_any(first, "public private protected") && spec_is(first + 1, ":")) {
        builder->type->has_private |= !spec_is(first, "public");
        p->now.at += 2;
        return;
    }
    struct item item = spec_scan_item(p->context, first);
    spec_charge(p, (size_t)(item.end - first) / 8 + 1);
    item.space = p->now.scope->space;
    if (spec_is(spec_skip_to(item.start, "virtual ( { ;"), "virtual")) {
        try_part(builder, refuse_virtual, item.end);
    } else if (item.parameters && !spec_is_any(item.start, "typedef using static_assert")) {
        member_function(p, builder->type, item);
    } else if (item.template_list && spec_is_any(item.start, "struct class union using")) {
        item.name = item.start + 1;
        spec_declare_item(p, item.name->text, item);
    } else if (item.template_list || spec_is_any(first, "; friend static_assert") ||
               names_virtual_function(p, builder, &item)) {
        /* nothing to declare */
    } else if (spec_skip_to(first, "using typedef static ;") < item.end - 1) {
        spec_declaration(p);
    } else {
        try_part(builder, fields, item.end);
    }
    p->now.at = item.end;
}

static bool names_parameter(struct parser *p, const struct token *at, const struct token *end)
{
    for (; at < end; at++)
        for (const struct scope *scope = p->now.scope; scope; scope = scope->parent)
            if (spec_member_symbol(p, scope, at->text) &&
                spec_member_symbol(p, scope, at->text)->token)
                return true;
    return false;
}

static void bases(struct parser *p, struct builder *builder)
{
    do {
        while (spec_is_any(p->now.at, "public private protected"))
            spec_next(p);
        if (spec_sees(p, "virtual"))
            SPEC_FAIL(p, p->now.at, "virtual bases are not supported");
        const struct token *first = p->now.at;
        p->now.in_bases = true;
        const struct type *base = spec_specifiers(p).type;
        p->now.in_bases = false;
        if (!builder->type->failure)
            builder->type->failure = base->failure;
        builder->type->scope->has_dependent_base |= names_parameter(p, first, p->now.at);
        if (base->kind != TYPE_RECORD || !base->align)
            SPEC_FAIL(p, p->now.at - 1, "a base must be a struct");
        builder->type->depth = MAX(builder->type->depth, base->depth + 1);
        if ((builder->type->bases += 1 + base->bases) > MAX_MEMBERS)
            SPEC_LIMIT(p, first, "a struct has over %d members", MAX_MEMBERS);
        if (spec_is_vector(base))
            SPEC_FAIL(p, p->now.at - 1, "a vector as a base is not supported");
        add_field(p, builder, (struct field){.type = base, .is_base = true}, 1);
    } while (spec_accept(p, ","));
}

/* "struct S" with no body. */
static const struct type *tag_type(struct parser *p, const struct token *tag)
{
    if (!tag)
        spec_expected(p, "a name or '{'");
    const struct symbol *symbol = spec_look_up(p, tag->text, tag, NULL);
    if (!symbol || symbol->kind != SYMBOL_TYPE)
        return &spec_opaque;
    spec_require_whole(p, symbol->value.type);
    return symbol->value.type;
}

const struct type *spec_record(struct parser *p)
{
    struct type *type = SPEC_NEW(&p->arena, struct type);
    struct specifiers attributes = {0};
    const struct token *keyword = spec_next(p);
    *type = (struct type){.kind = TYPE_RECORD,
                          .is_union = spec_is(keyword, "union"),
                          .has_private = spec_is(keyword, "class")};
    spec_attributes(p, &attributes);
    p->now.at = spec_skip_qualifiers(p->now.at);
    const struct token *tag = p->now.at->kind == TOKEN_NAME ? spec_next(p) : NULL;
    if (spec_sees(p, "<"))
        p->now.at = spec_skip_angles(p->now.at);
    spec_accept(p, "final");
    if (!spec_is_any(p->now.at, "{ :"))
        return tag_type(p, tag);
    type->name = tag ? tag->text : NULL;
    type->has_library_layout = tag && tag->source->built_in && spec_is(tag, "tuple");
    if (tag)
        spec_declare(p, tag->text, SYMBOL_TYPE, (struct value){.type = type});
    const struct cursor before = p->now;
    p->now.at = spec_after(spec_skip_to(p->now.at, "{ ;"));
    spec_attributes(p, &attributes);
    p->now.at = before.at;
    p->now.in_angles = false;
    type->scope = spec_open_scope(p, before.scope);
    /* The type has no alignment until it is whole, so it cannot hold itself. */
    struct type growing = *type;
    struct builder builder = {.p = p,
                              .type = &growing,
                              .last = &growing.fields,
                              .pack = attributes.is_packed ? 1 : before.at->pack};
    type->scope->record = type;
    if (spec_accept(p, ":"))
        bases(p, &builder);
    type->fields = growing.fields; /* its members see those of its bases */
    for (spec_expect(p, "{"); !spec_accept(p, "}");)
        member(p, &builder);
    *type = growing;
    spec_inherit_conversions(p);
    type->align = MAX(MAX(type->align, attributes.align), 1);
    type->size = bc_round_up(MAX(type->size, 1), type->align);
    p->now.scope = before.scope;
    p->now.in_angles = before.in_angles;
    if (!tag || !spec_sees(p, ";"))
        spec_require_whole(p, type);
    return type;
}

const struct type *spec_enum(struct parser *p)
{
    spec_next(p);
    const bool is_scoped = spec_accept(p, "class") || spec_accept(p, "struct");
    const struct token *tag = p->now.at->kind == TOKEN_NAME ? spec_next(p) : NULL;
    const bool is_fixed = is_scoped || spec_sees(p, ":");
    bool has_negative = false;
    const struct type *base = spec_accept(p, ":") ? spec_specifiers(p).type : &spec_int;
    if (!spec_sees(p, "{"))
        return tag_type(p, tag);
    if (!spec_is_integer(base))
        SPEC_FAIL(p, p->now.at, "an enum needs an integer type");
    struct scope *outer = p->now.scope;
    struct type *type = SPEC_NEW(&p->arena, struct type);
    *type = *base;
    if (tag)
        spec_declare(p, tag->text, SYMBOL_TYPE, (struct value){.type = type});
    type->scope = spec_open_scope(p, outer);
    spec_next(p);
    for (uint64_t number = 0; !spec_accept(p, "}"); number++) {
        const struct token *name = spec_expect_name(p);
        if (spec_accept(p, "="))
            number = spec_integer_constant(p);
        has_negative |= (int64_t)number < 0;
        if (!is_fixed && (int64_t)number != bc_signed(number, 32)) {
            if (has_negative)
                SPEC_FAIL(p, name, "an enum with negative values beyond an int is not supported");
            type->size = type->align = MAX(type->align, number > UINT32_MAX ? 8U : 4U);
            type->is_signed = type->size == 8;
        }
        const struct value value = spec_number(p, type, number);
        spec_declare(p, name->text, SYMBOL_VALUE, value);
        p->now.scope = outer;
        if (!is_scoped)
            spec_declare(p, name->text, SYMBOL_VALUE, value);
        p->now.scope = type->scope;
        if (!spec_sees(p, "}"))
            spec_expect(p, ",");
    }
    p->now.scope = outer;
    return type;
}
