#include "driver/options.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "model/arch_json.h"

enum { MAX_THREADS = 1024, MAX_SWEEP_VALUES = 4096, MAX_BLOCK_THREADS = 1 << 16 };

struct setting {
    struct bankcheck_options *options;
    const struct option *option;
    const char *value;
    struct bankcheck_error *error;
};

struct option {
    struct bankcheck_option about;
    bool (*set)(const struct setting *setting);
    size_t offset; /* of the field, for the setters that serve several options */
    bool is_list;  /* the setter is given each comma-separated item */
};

static void *field_of(const struct setting *s) { return (char *)s->options + s->option->offset; }

static bool reject(const struct setting *s, const char *hint)
{
    return bc_fail(s->error, BANKCHECK_USAGE, "--%s takes %s, not '%s'%s", s->option->about.name,
                   s->option->about.argument, s->value, hint);
}

static bool parse_number(const struct setting *s, const char *text, uint64_t least, uint64_t most,
                         uint64_t *number)
{
    if (bc_parse_unsigned(text, number) && *number >= least && *number <= most)
        return true;
    g_autofree char *hint =
        g_strdup_printf(" (whole numbers from %" PRIu64 " to %" PRIu64 ")", least, most);
    return reject(s, hint);
}

static bool set_flag(const struct setting *s)
{
    *(bool *)field_of(s) = true;
    return true;
}

static bool set_string(const struct setting *s)
{
    char **field = field_of(s);
    g_free(*field);
    *field = g_strdup(s->value);
    return true;
}

static bool add_string(const struct setting *s)
{
    g_ptr_array_add(*(GPtrArray **)field_of(s), g_strdup(s->value));
    return true;
}

static bool set_count(const struct setting *s)
{
    uint64_t number = 0;
    if (!parse_number(s, s->value, 1, MAX_THREADS, &number))
        return false;
    *(uint32_t *)field_of(s) = (uint32_t)number;
    return true;
}

static bool set_budget(const struct setting *s)
{
    return parse_number(s, s->value, 1, INT64_MAX, &s->options->read.engine.budget);
}

static bool set_shared(const struct setting *s)
{
    s->options->read.has_shared = true;
    return parse_number(s, s->value, 0, UINT32_MAX, &s->options->read.shared);
}

static bool add_arch_file(const struct setting *s)
{
    g_autoptr(json_t) rows = bc_read_json(s->value, s->error);
    const size_t count = json_is_array(rows) ? json_array_size(rows) : 1;
    for (size_t i = 0; rows && i < MAX(count, 1); i++) {
        struct bc_arch arch;
        if (!bc_arch_from_json(json_is_array(rows) ? json_array_get(rows, i) : rows, s->value,
                               &arch, s->error))
            return false;
        g_array_append_val(s->options->read.archs, arch);
    }
    return rows != NULL;
}

static bool add_arch(const struct setting *s)
{
    if (!strcmp(s->value, "all")) {
        for (size_t i = 0; bc_arch_at(i); i++)
            if (!bc_arch_at(i)->variant)
                g_array_append_vals(s->options->read.archs, bc_arch_at(i), 1);
        return true;
    }
    const bool is_path = strchr(s->value, '/') || g_str_has_suffix(s->value, ".json");
    if (is_path || (!bc_arch_find(s->value) && g_file_test(s->value, G_FILE_TEST_EXISTS)))
        return add_arch_file(s);
    const struct bc_arch *arch = bc_arch_require(s->value, s->error);
    if (!arch)
        return false;
    bc_note_target_suffix(&s->options->read, arch->sm, s->value);
    g_array_append_vals(s->options->read.archs, arch, 1);
    return true;
}

static bool add_lanes(const struct setting *s)
{
    uint64_t lanes = 0;
    if (!bc_parse_unsigned(s->value, &lanes) || lanes < 8 || lanes > BC_MAX_LANES ||
        !bc_is_power_of_two(lanes))
        return reject(s, " (8, 16, 32 or 64)");
    s->options->read.lanes |= (uint32_t)lanes;
    return true;
}

static bool set_unit(const struct setting *s)
{
    s->options->read.unit = !strcmp(s->value, "half") ? BC_UNIT_HALF : BC_UNIT_WARP;
    return s->options->read.unit == BC_UNIT_HALF || !strcmp(s->value, "warp") || reject(s, "");
}

static bool set_shape(const struct setting *s)
{
    uint32_t *shape = field_of(s);
    g_auto(GStrv) parts = g_strsplit_set(s->value, ",xX", -1);
    const guint count = g_strv_length(parts);
    if (count < 1 || count > 3)
        return reject(s, "");
    uint64_t volume = 1;
    for (guint axis = 0; axis < 3; axis++) {
        uint64_t size = 1;
        if (axis < count && !parse_number(s, g_strstrip(parts[axis]), 1, UINT32_MAX, &size))
            return false;
        shape[axis] = (uint32_t)size;
        volume = bc_multiply(volume, size);
    }
    return shape != s->options->read.launch.block || volume <= MAX_BLOCK_THREADS ||
           reject(s, " (over 65536 threads)");
}

/* Returns the name, to be freed, and sets *value to what follows the '=' or to NULL. */
static char *split_assignment(const char *text, const char **value)
{
    const char *equals = strchr(text, '=');
    *value = equals ? equals + 1 : NULL;
    return g_strstrip(equals ? g_strndup(text, (size_t)(equals - text)) : g_strdup(text));
}

static bool add_assignment(const struct setting *s)
{
    struct bc_dict *table = field_of(s);
    const char *value = NULL;
    g_autofree char *name = split_assignment(s->value, &value);
    if (!value && table == &s->options->read.defines)
        value = "1";
    if (!*name || !value || !g_utf8_validate(name, -1, NULL))
        return reject(s, "");
    bc_dict_set(table, name, value);
    return true;
}

static bool add_sweep_item(GPtrArray *values, const char *item)
{
    g_auto(GStrv) ends = g_strsplit(item, "..", 2);
    gint64 low = 0;
    gint64 high = 0;
    if (!*item)
        return false;
    if (!ends[1]) {
        g_ptr_array_add(values, g_strdup(item));
        return true;
    }
    if (!g_ascii_string_to_signed(ends[0], 10, INT32_MIN, INT32_MAX, &low, NULL) ||
        !g_ascii_string_to_signed(ends[1], 10, low, low + MAX_SWEEP_VALUES - 1, &high, NULL))
        return false;
    for (; low <= high; low++)
        g_ptr_array_add(values, g_strdup_printf("%" PRId64, (int64_t)low));
    return true;
}

/* A name that is swept again keeps its place. The values are shared, and never change. */
static void set_sweep(GArray *sweeps, const char *name, GPtrArray *values)
{
    BC_EACH (struct bc_sweep, known, sweeps) {
        if (!strcmp(known->name, name)) {
            g_ptr_array_unref(known->values);
            known->values = g_ptr_array_ref(values);
            return;
        }
    }
    const struct bc_sweep sweep = {g_strdup(name), g_ptr_array_ref(values)};
    g_array_append_val(sweeps, sweep);
}

static bool add_sweep(const struct setting *s)
{
    const char *list = NULL;
    g_autofree char *name = split_assignment(s->value, &list);
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    bool valid = *name && *items && g_utf8_validate(s->value, -1, NULL);
    for (char **item = items; valid && *item; item++)
        valid = add_sweep_item(values, g_strstrip(*item));
    if (!valid)
        return reject(s, " (a range rises, through at most 4096 values)");
    set_sweep(s->options->sweeps, name, values);
    return true;
}

static bool set_shard(const struct setting *s)
{
    g_auto(GStrv) parts = g_strsplit(s->value, "/", -1);
    uint64_t shard = 0;
    uint64_t shards = 0;
    if (g_strv_length(parts) != 2)
        return reject(s, "");
    if (!parse_number(s, parts[1], 1, 1 << 20, &shards) ||
        !parse_number(s, parts[0], 1, shards, &shard))
        return false;
    s->options->read.engine.shard = (uint32_t)shard - 1;
    s->options->read.engine.shards = (uint32_t)shards;
    return true;
}

static bool add_lines(const struct setting *s)
{
    g_auto(GStrv) ends = g_strsplit(s->value, strstr(s->value, "..") ? ".." : "-", 2);
    uint64_t range[2] = {0};
    if (!ends[0])
        return reject(s, "");
    if (!parse_number(s, ends[0], 1, INT64_MAX, &range[0]) ||
        !parse_number(s, ends[ends[1] != NULL], range[0], INT64_MAX, &range[1]))
        return false;
    g_array_append_vals(s->options->format.lines, range, 2);
    return true;
}

static bool add_check(const struct setting *s)
{
    const char *limit = NULL;
    g_autofree char *name = split_assignment(s->value, &limit);
    const uint32_t check = bc_check_parse(name);
    struct bc_speller speller = {.word = name};
    BC_EACH_BIT (other, check ? 0 : bc_ones(BC_CHECK_COUNT))
        bc_speller_offer(&speller, bc_check_name((enum bc_check)bc_bit(other)));
    if (!check || (limit && (check >= BC_CHECK_ERRORS || field_of(s) == &s->options->allowed)))
        return reject(s, bc_speller_hint(&speller));
    *(uint32_t *)field_of(s) |= check;
    if (!limit)
        return true;
    struct bc_gate *gate = &s->options->format.gate;
    double *const limits[] = {&gate->ways, &gate->ratio, &gate->divergent_share};
    char *end = NULL;
    const double number = *limits[bc_lowest(check) % 3] = g_ascii_strtod(limit, &end);
    return (end != limit && !*end && number >= 0) || reject(s, "");
}

#define AT(field) offsetof(struct bankcheck_options, field)
/* clang-format off */
static const struct option table[] = {
    {{"arch", 'a', "LIST", "architectures, products, 'all' or JSON files (default: the input's, else sm_90)"}, add_arch, 0, true},
    {{"lanes", 0, "LIST", "warp, wave or sub-group sizes (default: all that apply)"}, add_lanes, 0, true},
    {{"unit", 0, "half|warp", "what-if: serve requests per half-warp or per warp"}, set_unit, 0, false},
    {{"grid", 0, "X[,Y[,Z]]", "blocks in the launch"}, set_shape, AT(read.launch.grid), false},
    {{"block", 0, "X[,Y[,Z]]", "threads in a block"}, set_shape, AT(read.launch.block), false},
    {{"shared", 0, "BYTES", "dynamic shared memory per block"}, set_shared, 0, false},
    {{"registers", 0, "N", "registers per thread, for the occupancy"}, set_count, AT(registers), false},
    {{"arg", 0, "NAME=VALUE", "a parameter, by name or index; p=+4 offsets a pointer"}, add_assignment, AT(read.args), false},
    {{"data", 0, "NAME=FILE", "an array's contents, .npy or raw"}, add_assignment, AT(read.data), false},
    {{"launches", 0, "FILE", "JSON with a launch for each kernel"}, set_string, AT(launches), false},
    {{"define", 'D', "NAME[=VALUE]", "define a macro"}, add_assignment, AT(read.defines), false},
    {{"include", 'I', "DIR", "look for included files here"}, add_string, AT(read.include_dirs), false},
    {{"pre-include", 0, "FILE", "include this before a source file; also spelt -include"}, add_string, AT(read.pre_includes), false},
    {{"sweep", 0, "NAME=1..8|a,b,c", "one result per value of a macro or parameter"}, add_sweep, 0, false},
    {{"kernel", 'k', "PATTERN", "only the kernels whose names match"}, add_string, AT(read.kernels), false},
    {{"input", 0, "KIND", "the input's kind, in place of recognising it"}, set_string, AT(read.input_kind), false},
    {{"compile", 0, NULL, "compile source with nvcc or clang, and read the machine code"}, set_flag, AT(read.compile), false},
    {{"no-compile", 0, NULL, "never start a compiler, for an unread kernel or to judge a patch"}, set_flag, AT(read.no_compile), false},
    {{"as-written", 0, NULL, "count each access of a kernel by itself, with no merging"}, set_flag, AT(read.as_written), false},
    {{"compile-flag", 'X', "FLAG", "a further flag for the compiler"}, add_string, AT(read.compile_flags), false},
    {{"partial", 0, NULL, "report on what is intact in a damaged trace"}, set_flag, AT(read.partial), false},
    {{"split-launches", 0, NULL, "keep a traced kernel's launches apart"}, set_flag, AT(read.split_launches), false},
    {{"line", 0, "N[-M],...", "explain or fix only these lines"}, add_lines, 0, true},
    {{"fix", 0, NULL, "search for fixes, as the fix command does"}, set_flag, AT(fix), false},
    {{"patch", 0, NULL, "with fix: print a unified diff of the description"}, set_flag, AT(patch), false},
    {{"fail-on", 0, "conflicts[=1],uncoalesced[=1.5],divergence[=0],errors", "exit 1 on these"}, add_check, AT(format.gate.checks), true},
    {{"allow", 0, "conflicts,uncoalesced,divergence,errors,unanalysed", "exempt every site from these checks"}, add_check, AT(allowed), true},
    {{"baseline", 0, "OLD.json", "fail only on what is new or worse"}, set_string, AT(baseline), false},
    {{"jobs", 'j', "N", "threads (default: all cores)"}, set_count, AT(read.engine.threads), false},
    {{"shard", 0, "I/N", "do one share of the work, for merge"}, set_shard, 0, false},
    {{"enumerate", 0, NULL, "run every warp and trip, with no folding"}, set_flag, AT(read.engine.enumerate), false},
    {{"budget", 0, "STEPS", "operations to run per result before giving up (default: 2000000000)"}, set_budget, 0, false},
    {{"color", 0, NULL, "colour text even if it is not for a terminal"}, set_flag, AT(format.colour), false},
    {{"width", 0, "COLUMNS", "the width that text should fit"}, set_count, AT(format.width), false},
};
/* clang-format on */

const struct bankcheck_option *bankcheck_option_at(size_t index)
{
    return index < G_N_ELEMENTS(table) ? &table[index].about : NULL;
}

static bool apply(struct setting setting)
{
    if (!setting.option->is_list || !setting.value || !*setting.value)
        return setting.option->set(&setting);
    g_auto(GStrv) items = g_strsplit(setting.value, ",", -1);
    for (char **item = items; *item; item++) {
        setting.value = g_strstrip(*item);
        if (!setting.option->set(&setting))
            return false;
    }
    return true;
}

static void note_setting(struct bankcheck_options *options, const char *name, const char *value)
{
    /* Architectures go into the fingerprint by their rules, not by their names. */
    static const char *const immaterial[] = {"shard",    "jobs",   "color", "width", "fail-on",
                                             "baseline", "budget", "arch",  NULL};
    if (!g_strv_contains(immaterial, name))
        g_string_append_printf(options->fingerprint, "%s=%s\n", name, bc_or_empty(value));
    options->read.keeps_patterns = options->fix || options->patch;
    options->read.reads_again = options->launches != NULL;
}

bool bankcheck_options_set(struct bankcheck_options *options, const char *name, const char *value,
                           struct bankcheck_error *error)
{
    struct bc_speller speller = {.word = name};
    for (const struct option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        if (strcmp(name, option->about.name) != 0)
            continue;
        if (!value != !option->about.argument)
            return bc_fail(error, BANKCHECK_USAGE, "--%s takes %s", name,
                           value ? "no value" : option->about.argument);
        if (!apply((struct setting){options, option, value, error}))
            return false;
        note_setting(options, name, value);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        bc_speller_offer(&speller, table[i].about.name);
    return bc_fail(error, BANKCHECK_USAGE, "unknown option '%s'%s", name,
                   bc_speller_hint(&speller));
}

static void clear_sweep(gpointer data)
{
    struct bc_sweep *sweep = data;
    g_free(sweep->name);
    g_ptr_array_unref(sweep->values);
}

static GArray *new_sweeps(void)
{
    GArray *sweeps = BC_ARRAY_OF(struct bc_sweep);
    g_array_set_clear_func(sweeps, clear_sweep);
    return sweeps;
}

struct bankcheck_options *bankcheck_options_new(void)
{
    struct bankcheck_options options = {
        .format = {.width = 110, .lines = BC_ARRAY_OF(uint64_t), .gate = {.ways = 1, .ratio = 1.5}},
        .sweeps = new_sweeps(),
        .fingerprint = g_string_new(NULL),
    };
    bc_read_options_init(&options.read);
    return g_memdup2(&options, sizeof options);
}

struct bankcheck_options *bc_options_copy(const struct bankcheck_options *options)
{
    struct bankcheck_options *copy = g_memdup2(options, sizeof *options);
    bc_read_options_copy(&copy->read, &options->read);
    copy->format.lines = g_array_copy(options->format.lines);
    copy->sweeps = new_sweeps();
    BC_EACH (const struct bc_sweep, sweep, options->sweeps)
        set_sweep(copy->sweeps, sweep->name, sweep->values);
    copy->launches = g_strdup(options->launches);
    copy->baseline = g_strdup(options->baseline);
    copy->fingerprint = g_string_new(options->fingerprint->str);
    return copy;
}

void bankcheck_options_free(struct bankcheck_options *options)
{
    if (!options)
        return;
    bc_read_options_clear(&options->read);
    g_array_unref(options->format.lines);
    g_array_unref(options->sweeps);
    g_free(options->launches);
    g_free(options->baseline);
    g_string_free(options->fingerprint, TRUE);
    g_free(options);
}

void bankcheck_options_progress(struct bankcheck_options *options, bankcheck_progress *callback,
                                void *context)
{
    options->read.engine.progress = callback;
    options->read.engine.progress_context = context;
}
