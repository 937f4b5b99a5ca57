/* The models against hardware counters: see docs/accuracy.md. */
#include <stdlib.h>

#include "model/model.h"
#include "support.h"

struct row {
    char **names, **cells;
    struct bc_kind kind;
    uint64_t shared[BC_MAX_LANES], global[BC_MAX_LANES];
};

struct score {
    uint32_t rows, exact;
};

static const char *cell(const struct row *row, const char *name)
{
    for (size_t i = 0; row->names[i]; i++)
        if (!strcmp(row->names[i], name))
            return row->cells[i];
    return NULL;
}

static uint32_t number(const struct row *row, const char *name)
{
    return cell(row, name) ? (uint32_t)strtoul(cell(row, name), NULL, 0) : 0;
}

static void read_addresses(const struct row *row, const char *name, uint64_t *address)
{
    char *text = (char *)(cell(row, name) ? cell(row, name) : cell(row, "addresses"));
    for (size_t lane = 0; lane < 32; lane++)
        address[lane] = strtoull(text, &text, 10);
}

static struct bc_cost measure(const struct row *row, enum bc_space space)
{
    const struct bc_target target = bc_target_make(bc_arch_find("sm_90"), 32, BC_UNIT_OWN);
    const bool shared = space == BC_SHARED;
    struct bc_cost_model model;
    ck_assert_ptr_null(bc_cost_model_init(&model, &target,
                                          (struct bc_kind){space, row->kind.op, row->kind.bytes}));
    const struct bc_request request = {.mask = number(row, "mask"),
                                       .zero_filled = number(row, "zero_filled"),
                                       .address = shared ? row->shared : row->global,
                                       .partner = shared ? row->global : row->shared};
    struct bc_cost cost;
    bc_measure(&model, &request, &cost);
    return cost;
}

static void check(const struct row *row, enum bc_space space, const char *counter,
                  struct score *score)
{
    const struct bc_cost cost = measure(row, space);
    const uint32_t measured = number(row, counter);
    ck_assert_msg(cost.least <= measured && measured <= cost.counter[BC_COST],
                  "%s %u, not %u to %u: %s", counter, measured, cost.least, cost.counter[BC_COST],
                  g_strjoinv(" | ", row->cells));
    ck_assert(bc_has(cost.unknown, BC_COST) == (cost.least != cost.counter[BC_COST]));
    if (cell(row, "lines")) {
        ck_assert_uint_eq(cost.counter[BC_LINES], number(row, "lines"));
        ck_assert_uint_eq(cost.counter[BC_IDEAL], number(row, "ideal_sectors"));
    }
    score->rows++;
    score->exact += !cost.unknown;
}

/* Each row lies within the bounds, and as many rows are exact as docs/accuracy.md claims. */
static const struct {
    const char *files[3], *op;
    enum bc_space space;
    const char *counter;
    struct score expected;
} tables[] = {
    {{"shared"}, "", BC_SHARED, "wavefronts", {4736, 4736}},
    {{"global"}, "load", BC_GLOBAL, "sectors", {1024, 1024}},
    {{"global"}, "store", BC_GLOBAL, "sectors", {640, 640}},
    {{"copy", "tiles", "lines"}, "copy", BC_GLOBAL, "sectors", {1896, 1896}},
    {{"copy", "tiles", "lines"}, "copy.ca", BC_SHARED, "wavefronts", {1052, 550}},
    {{"tiles", "lines"}, "copy.cg", BC_SHARED, "source_page", {460, 60}},
    {{"global", "tiles"}, "atomic", BC_GLOBAL, "sectors", {368, 286}},
};

static void check_file(const char *file, int table, struct score *score)
{
    g_autofree char *name = g_strdup_printf("tests/data/sm90-%s.tsv", file);
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(source_path(name), &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_auto(GStrv) names = g_strsplit(lines[0], "\t", -1);

    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", -1);
        struct row row = {.names = names, .cells = cells};
        ck_assert(bc_access_parse(cell(&row, "op"), &row.kind.op));
        row.kind.bytes = number(&row, "bytes");
        read_addresses(&row, "shared_addresses", row.shared);
        read_addresses(&row, "global_addresses", row.global);
        if (g_str_has_prefix(*line, tables[table].op))
            check(&row, tables[table].space, tables[table].counter, score);
    }
}

START_TEST(the_model_agrees_with_the_hardware)
{
    struct score score = {0};
    for (size_t k = 0; k < G_N_ELEMENTS(tables[_i].files) && tables[_i].files[k]; k++)
        check_file(tables[_i].files[k], _i, &score);
    ck_assert_uint_eq(score.rows, tables[_i].expected.rows);
    ck_assert_uint_ge(score.exact, tables[_i].expected.exact);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_model_agrees_with_the_hardware, 0, G_N_ELEMENTS(tables));
}
