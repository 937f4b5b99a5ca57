/* Finding a kernel's launch: options come first, then pragmas and attributes, then host code. */
#include <inttypes.h>

#include "read/source/parser.h"

enum { USUAL_THREADS = 256 };

void spec_config_init(struct kernel_config *config, struct unit *unit, const struct item *item)
{
    struct arena *arena = &unit->context->arena;
    char *stem = spec_own(arena, g_path_get_basename(unit->main->name), g_free);
    char *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    *config = (struct kernel_config){.unit = unit,
                                     .item = item,
                                     .name = item ? item->name->text : stem,
                                     .given = spec_array(arena, sizeof(struct given)),
                                     .archs = unit->archs,
                                     .arguments = spec_notes(arena),
                                     .facts = spec_table(arena),
                                     .notes = spec_notes(arena)};
}

void spec_shape(struct parser *p, struct values sizes, uint32_t shape[3], const struct token *at)
{
    const bool is_dim3 =
        sizes.count == 1 && sizes.at->type->kind == TYPE_RECORD && sizes.at->type->size == 12;
    if (!sizes.count || sizes.count > 3)
        SPEC_FAIL(p, at, "a grid or block has one to three sizes");
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t size = 1;
        if (!is_dim3 && axis >= sizes.count) {
            shape[axis] = 1;
            continue;
        }
        const struct value value =
            is_dim3 ? spec_part(p, sizes.at[0], &spec_unsigned, UINT64_C(4) * axis)
                    : sizes.at[axis];
        if (!spec_is_constant(p, spec_convert(p, value, &spec_long, at), &size) || !size ||
            size > INT32_MAX)
            SPEC_FAIL(p, at, "the sizes of a grid or block must be constants from 1 to 2^31 - 1");
        shape[axis] = (uint32_t)size;
    }
}

static void shape_clause(struct parser *p, const struct token *word, uint32_t wanted[3])
{
    uint32_t shape[3];
    p->now.at = word + 1;
    if (!wanted[0]) {
        spec_shape(p, spec_arguments(p), shape, word);
        memcpy(wanted, shape, sizeof shape);
    }
}

static void arguments_clause(struct parser *p, const struct token *word)
{
    for (p->now.at = word + 1; !spec_sees(p, ")"); p->now.at = spec_skip_to(p->now.at, ",")) {
        spec_next(p);
        struct given given = {.token = spec_expect_name(p)};
        const char *name = given.token->text;
        while (spec_accept(p, "."))
            name = spec_format(&p->arena, "%s.%s", name, spec_expect_name(p)->text);
        given.name = spec_name(p, name);
        given.value = spec_expect(p, "=") + 1;
        g_array_append_val(p->config->given, given);
    }
}

static void check_clause(struct parser *p, const struct token *word)
{
    static const char *const clauses[] = {"grid", "block", "shared", "arg"};
    struct bc_speller speller = {.word = word->text};
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++) {
        if (spec_is(word, clauses[i]) && spec_is(word + 1, "("))
            return;
        bc_speller_offer(&speller, clauses[i]);
    }
    SPEC_FAIL(p, word, "expected grid(...), block(...), shared(...) or arg(...)%s",
              bc_speller_hint(&speller));
}

/* The sizes may use the arguments, so those are read in a round of their own. */
static void read_pragma(struct parser *p, const struct token *word, bool arguments)
{
    struct kernel_config *config = p->config;
    for (; word->kind != TOKEN_END; word = spec_after(word + 1), word += spec_is(word, ",")) {
        check_clause(p, word);
        if (spec_is(word, "arg") != arguments)
            continue;
        if (arguments) {
            arguments_clause(p, word);
        } else if (!spec_is(word, "shared")) {
            shape_clause(p, word,
                         spec_is(word, "grid") ? config->launch.grid : config->launch.block);
        } else if (!config->has_shared) {
            p->now.at = word + 2;
            config->dynamic_bytes = spec_integer_constant(p);
            config->has_shared = spec_expect(p, ")");
            if (config->dynamic_bytes > INT32_MAX)
                SPEC_FAIL(p, word, "shared() takes a number of bytes below 2^31");
        }
    }
}

static void read_pragmas(struct parser *p, bool arguments)
{
    const struct unit *unit = p->unit;
    const struct item *kernel = p->config->item;
    const struct pragma *all = (const void *)unit->pragmas->data;
    const guint first = kernel ? kernel->first_pragma : 0;
    for (guint i = 0; i < (kernel ? kernel->pragma_count : unit->pragmas->len); i++)
        read_pragma(p, all[first + i].tokens, arguments);
    if (kernel && unit->bound_pragmas < unit->pragmas->len)
        SPEC_FAIL(p, all[unit->bound_pragmas].tokens, "no kernel follows this pragma");
}

static void read_attributes(struct parser *p, const struct item *kernel)
{
    for (const struct token *at = kernel->first; at < kernel->body; at++) {
        if (spec_is(at, "reqd_work_group_size") && spec_is(at + 1, "("))
            shape_clause(p, at, p->config->launch.block);
        if (!g_str_has_suffix(at->text, "reqd_sub_group_size") || !spec_is(at + 1, "(") ||
            at[2].kind == TOKEN_STRING)
            continue;
        p->now.at = at + 2;
        const uint64_t lanes = spec_integer_constant(p);
        if (!bc_is_power_of_two(lanes) || lanes > BC_MAX_LANES)
            SPEC_FAIL(p, at, "a sub-group has a power of two of lanes, at most %d", BC_MAX_LANES);
        p->config->lanes = (uint32_t)lanes;
    }
}

/* One warp of the widest target. */
static void assume_block(struct parser *p)
{
    struct kernel_config *config = p->config;
    uint32_t lanes = 1;
    p->kernel.lanes = config->lanes;
    p->kernel.archs = config->archs;
    g_autoptr(GArray) runs = bc_job_runs(p->context->job, &p->kernel);
    BC_EACH (const struct bc_run, run, runs)
        lanes = MAX(lanes, run->tally->target.lanes);
    memcpy(config->launch.block, (uint32_t[]){lanes, 1, 1}, sizeof config->launch.block);
    config->block_assumed = true;
    bc_assume(config->notes, "a block of one warp (%u threads), as no block is given", lanes);
}

static void read_launch_bounds(void *data)
{
    struct parser *p = data;
    const struct item *kernel = p->config->item;
    for (const struct token *at = kernel->first; at < kernel->body; at++) {
        if (!spec_is(at, "__launch_bounds__") || !spec_is(at + 1, "("))
            continue;
        p->now.at = at + 2;
        const uint64_t threads = spec_integer_constant(p);
        p->config->launch.block[0] = threads <= UINT16_MAX ? (uint32_t)threads : 0;
    }
}

static void guess_block(struct parser *p)
{
    uint32_t *block = p->config->launch.block;
    spec_attempt(p, read_launch_bounds, p);
    p->config->has_launch_bounds = block[0];
    block[0] = block[0] ? block[0] : USUAL_THREADS;
    block[1] = block[2] = 1;
    p->config->block_is_guessed = true;
}

static void take_host_launch(struct parser *p)
{
    struct kernel_config *config = p->config;
    const struct host_launch *host = &p->host;
    bool is_used = host->template_arguments.count > 0;
    if (!config->launch.grid[0] && host->launch.grid[0]) {
        memcpy(config->launch.grid, host->launch.grid, sizeof config->launch.grid);
        is_used = true;
    }
    if (!config->launch.block[0] && host->launch.block[0]) {
        memcpy(config->launch.block, host->launch.block, sizeof config->launch.block);
        is_used = true;
    }
    if (!config->has_shared && host->has_shared) {
        config->dynamic_bytes = host->shared;
        config->has_shared = true;
    }
    for (uint32_t i = 0; i < host->arguments.count; i++) {
        uint64_t number = 0;
        if (!spec_is_constant(p, host->arguments.at[i], &number))
            continue;
        bc_set_integer_param(config->arguments, spec_format(&p->arena, "%u", i), (int64_t)number);
        is_used = true;
    }
    if (is_used) {
        const struct token *name = config->path.steps[0]->name;
        bc_assume(config->notes, "what no option or pragma gives is as in the launch at %s:%u",
                  name->source->name, name->line);
    }
}

static void append_value(struct parser *p, GString *text, struct value value)
{
    uint64_t number = 0;
    for (uint32_t i = 0; value.lvalue && i < value.object->cell_count; i++)
        append_value(p, text, value.object->cells[i].value);
    if (!value.lvalue && value.type && !value.ref)
        g_string_append_printf(text, "%s %" PRIu64, SPEC_TYPE(p, value.type), value.type->size);
    else if (value.function)
        g_string_append(text, value.function->at->text);
    else if (!value.lvalue && bc_constant_value(p->program, value.ref, &number))
        g_string_append_printf(text, "%" PRIx64, number);
    for (uint32_t i = 0; value.type && value.type->arguments && i < value.type->arguments->count;
         i++)
        append_value(p, text, value.type->arguments->at[i]);
    for (uint32_t i = 0; value.function && i < value.function->template_arguments.count; i++)
        append_value(p, text, value.function->template_arguments.at[i]);
    g_string_append_c(text, ',');
}

/* Launches with one signature give one result. */
static void sign(struct parser *p)
{
    struct kernel_config *config = p->config;
    const struct bc_launch *launch = &config->launch;
    g_autoptr(GString) text = g_string_new(NULL);
    const struct values instance = spec_bound_arguments(p, p->now.scope);
    for (uint32_t i = 0; i < instance.count; i++)
        append_value(p, text, instance.at[i]);
    config->instance = spec_name(p, text->str);
    for (size_t axis = 0; axis < 3; axis++)
        g_string_append_printf(text, " %u %u", launch->grid[axis], launch->block[axis]);
    g_string_append_printf(text, " %" PRIu64 " ", config->dynamic_bytes);
    for (uint32_t i = 0; i < p->host.arguments.count; i++)
        append_value(p, text, p->host.arguments.at[i]);
    config->signature = spec_name(p, text->str);
}

static void read_host(struct parser *p, void *data G_GNUC_UNUSED)
{
    p->config->reach = spec_read_host_launch(p);
}

static void resolve_launch(struct parser *p, void *data G_GNUC_UNUSED)
{
    struct kernel_config *config = p->config;
    if (config->reach != REACH_LAUNCH)
        return;
    read_pragmas(p, true);
    read_pragmas(p, false);
    if (config->item) {
        read_attributes(p, config->item);
        take_host_launch(p);
        spec_bind_instance(p, config->item);
        if (!config->launch.block[0])
            guess_block(p);
        sign(p);
    } else if (!config->launch.block[0]) {
        assume_block(p);
    }
    if (!config->launch.grid[0] && !config->item) {
        memcpy(config->launch.grid, (uint32_t[]){1, 1, 1}, sizeof config->launch.grid);
        bc_assume(config->notes, "one block, as no grid is given");
    }
}

void spec_find_launch(struct kernel_config *config)
{
    const struct bc_read_options *options = config->unit->context->job->options;
    if (options->launch.grid[0])
        memcpy(config->launch.grid, options->launch.grid, sizeof config->launch.grid);
    if (options->launch.block[0])
        memcpy(config->launch.block, options->launch.block, sizeof config->launch.block);
    if (options->has_shared)
        config->dynamic_bytes = options->shared;
    config->has_shared |= options->has_shared;
    spec_lower(config, read_host, resolve_launch, NULL);
    config->work = 0;
}
