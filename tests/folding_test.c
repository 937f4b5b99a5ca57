/* Random kernels: the folded report equals the enumerated one, and what is said without the
 * parameters, the grid or the data holds once they are given. FOLDING_KERNELS sets how many. */
#include <stdlib.h>

#include "support.h"

struct generator {
    GRand *random;
    GString *text;
    int variables, depth, loops;
    bool reads_data;
    bool has_many_guards; /* so that the engine runs it in parts */
};

static int pick(struct generator *g, int count) { return g_rand_int_range(g->random, 0, count); }
#define ONE_OF(g, ...)                                                                             \
    ((const char *const[]){                                                                        \
        __VA_ARGS__})[pick(g, (int)G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))]

static const char *constant(struct generator *g)
{
    return ONE_OF(g, "1", "2", "3", "4", "5", "7", "8", "15", "16", "31", "32", "33", "48", "64",
                  "100", "255", "256");
}

static void leaf(struct generator *g)
{
    if (g->reads_data && !pick(g, 6))
        g_string_append(
            g->text, ONE_OF(g, "q[tx]", "q[bx]", "q[tx / 4]", "q[v0 & 255]", "(q[g & 255] & 3)"));
    else if (pick(g, 2))
        g_string_append_printf(g->text, "v%d", g->variables - 1 - pick(g, MIN(g->variables, 4)));
    else
        g_string_append(g->text,
                        ONE_OF(g, "tx", "ty", "bx", "by", "g", "g", "n", "m", constant(g)));
}

static void expression(struct generator *g, int depth);

/* Writes a pattern, with an expression for each '@' and a constant for each '#'. */
static void expand(struct generator *g, const char *pattern, int depth)
{
    for (; *pattern; pattern++) {
        if (*pattern == '@')
            expression(g, depth);
        else if (*pattern == '#')
            g_string_append(g->text, constant(g));
        else
            g_string_append_c(g->text, *pattern);
    }
}

static void expression(struct generator *g, int depth)
{
    if (!depth || !pick(g, 4)) {
        leaf(g);
        return;
    }
    expand(g,
           ONE_OF(g, "(@ + @)", "(@ + @)", "(@ + @)", "(@ - @)", "(@ * # + @)", "(@ * # + @)",
                  "(@ - #)", "(@ / #)", "(@ % #)", "(@ & #)", "(@ ^ @)", "(@ | #)", "(@ & @)",
                  "(@ >> 2)", "(@ >> 5)", "(@ << 3)", "(-@ + #)", "(~@ & #)", "min((int)@, (int)@)",
                  "max((int)@, #)", "(@ < @ ? @ : @)", "(@ * @)", "(int)((unsigned)@ / #)",
                  "(int)(unsigned char)@", "(int)(short)(@ * 999)",
                  "(int)(((unsigned)@ + 4294967000u) >> 4)",
                  "(int)((unsigned)@ * 2654435761u >> 24)",
                  "(int)((long long)@ * 1431655766 >> 32)", "(@ ^ (@ >> 3 & 7))",
                  "(int)((float)(@ & 4095) * 0.01f)", "(int)((float)(short)@ * (float)(@ & 7))",
                  "__popc(@)"),
           depth - 1);
}

static void statements(struct generator *g, int count);

static void nested(struct generator *g, const char *head, const char *tail)
{
    expand(g, head, 2);
    g->depth++;
    statements(g, 1 + pick(g, 3));
    g->depth--;
    expand(g, tail, 1);
}

static void loop(struct generator *g)
{
    const char *form = ONE_OF(
        g, "for (int $ = 0; $ < 40; $++) {\n",
        "for (int $ = g; $ < n * 40; $ += gridDim.x * blockDim.x) {\n",
        "for (int $ = @ & 15; $ < m; $ += 3) {\n", "for (int $ = m; $ > -9; $ -= 2) {\n",
        "for (int $ = 0; $ < (@ & 31); $++) {\n", "for (int $ = 1; $ < n; $ *= 2) {\n",
        "for (unsigned char $ = 240; $ != 10; $++) {\n", "for (int $ = 0; $ < bx + 3; $++) {\n");
    g_autoptr(GString) head = g_string_new(form);
    g_autofree char *name = g_strdup_printf("i%d", g->loops);
    g_string_replace(head, "$", name, 0);
    expand(g, head->str, 1);
    g_string_append_printf(g->text, "int v%d = %s;\n", g->variables++, name);
    g->loops++;
    nested(g, "",
           ONE_OF(g, "}\n", "}\n", "v0 += #; }\n", "v1 ^= 1; }\n", "v0 = (v0 + 1) % 3; }\n",
                  "p += #; }\n"));
    g->loops--;
    g->variables--;
}

static void memory_access(struct generator *g)
{
    expand(g,
           ONE_OF(g, "p[@] = 0;\n", "p[@];\n", "s[@ & 1023];\n", "s[(unsigned)@ % 1000] = 0;\n",
                  "w[@ & 127];\n", "d[@];\n", "c[@] = 0;\n", "s[tx + 33 * (@ & 7)];\n"),
           g->has_many_guards ? 1 : 3);
}

static void guard(struct generator *g)
{
    expand(g, ONE_OF(g, "", "", "v0 += #; ", "d[g]; ", "v1 = by * # - v1; "), 1);
    expand(g,
           ONE_OF(g, "if (g + # < n) {\n", "if (@ > # * #) {\n", "if (bx % # == 1 && v0 < n) {\n",
                  "{ int u = v0 + v1; if (u > m) p[u]; }\nif (by == 1) {\n"),
           1);
    memory_access(g);
    if (!pick(g, 4))
        guard(g);
    expand(g, ONE_OF(g, "}\n", "}\n", "} else c[v0 + v1];\n"), 1);
}

static void statement(struct generator *g)
{
    const int kind = pick(g, g->depth < 3 ? 12 : 7);
    if (kind < 5)
        memory_access(g);
    else if (kind == 5)
        expand(g, ONE_OF(g, "v0 = @;\n", "v1 += @;\n", "p += @;\n"), 2);
    else if (kind == 6)
        expand(g,
               g->loops ? ONE_OF(g, "if (@ > @ + 20) break;\n", "if (@ % # == 1) continue;\n",
                                 "if (@ == 77) return;\n")
                        : "if (g + @ >= n * 4) return;\n",
               1);
    else if (kind < 9 && g->loops < 2)
        loop(g);
    else if (kind == 9)
        nested(g, "switch (@ % 4) { case 0: p[g]; case 1: s[tx]; break; default: {\n", "}}\n");
    else
        nested(g,
               ONE_OF(g, "if (@ < @) {\n", "if (g + @ < n) {\n", "if (@ % # == 0) {\n",
                      "if (@ >= 0 && @ < n) {\n", "if (@ != @ || tx < 5) {\n"),
               ONE_OF(g, "}\n", "}\n", "} else { v1 = @; p[@]; }\n"));
}

static void statements(struct generator *g, int count)
{
    while (count--)
        statement(g);
}

static void many_guards(struct generator *g)
{
    const bool in_loop = !pick(g, 3);
    const bool returns = !pick(g, 3);
    g_string_append(g->text, in_loop ? "for (int i = 0; i < 4; i++, v1++) {\n" : "{\n");
    for (int i = 0; i < 40; i++) {
        guard(g);
        if (returns)
            expand(g, ONE_OF(g, "if (g > 9000 - 30 * #) return;\n", "if (bx == #) return;\n"), 1);
        statements(g, !in_loop && !pick(g, 16));
    }
    g_string_append(g->text, "}\n");
}

static char *random_kernel(struct generator *g)
{
    g->text = g_string_new(
        "__global__ void k(float *p, double *d, char *c, const unsigned char *q, int n, int m) {\n"
        "__shared__ float s[1024]; __shared__ float4 w[128];\n"
        "int tx = threadIdx.x, ty = threadIdx.y, bx = blockIdx.x, by = blockIdx.y;\n"
        "int g = bx * blockDim.x + tx, v0 = g, v1 = by;\n");
    g->variables = 2;
    if (g->has_many_guards)
        many_guards(g);
    else
        statements(g, 3 + pick(g, 3));
    return g_string_free(g_string_append(g->text, "p[v0 + v1]; }\n"), FALSE);
}

static const json_t *site_like(const json_t *result, const json_t *site)
{
    BC_EACH_ITEM (other, result, "sites")
        if (integer_at(other, "line") == integer_at(site, "line") &&
            integer_at(other, "column") == integer_at(site, "column") &&
            json_equal(at(other, "op"), at(site, "op")))
            return other;
    return NULL;
}

/* What `vague` says must hold for `sharp`, which knows more. */
static void check_sound(const json_t *vague, const json_t *sharp, const char *context)
{
    static const char *const counts[] = {"requests", "cost", "ideal", "bytes_moved", "lines"};
    BC_EACH_ITEM (site, sharp, "sites") {
        const json_t *loose = site_like(vague, site);
        if (!json_is_true(at(site, "exact")))
            continue;
        const int line = (int)integer_at(site, "line");
        ck_assert_msg(loose, "line %d is missing\n%s", line, context);
        ck_assert_msg(integer_at(loose, "per_request.min") <= integer_at(site, "per_request.min") &&
                          integer_at(loose, "per_request.max") >=
                              integer_at(site, "per_request.max"),
                      "the bounds of line %d are wrong\n%s", line, context);
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
            ck_assert_msg(!json_is_integer(at(loose, counts[i])) ||
                              json_equal(at(loose, counts[i]), at(site, counts[i])),
                          "%s of line %d is wrong\n%s", counts[i], line, context);
    }
}

static bool has_undefined_values(const json_t *result)
{
    BC_EACH_ITEM (diagnostic, result, "diagnostics")
        if (!strcmp(string_at(diagnostic, "code"), "overflow"))
            return true;
    return false;
}

START_TEST(folding_changes_nothing)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    struct generator g = {
        .random = random, .reads_data = _i % 3 == 2, .has_many_guards = _i % 7 == 6};
    g_autofree char *kernel = random_kernel(&g);
    g_autofree char *target =
        g_strdup_printf("%s block=%s",
                        ONE_OF(&g, "arch=sm_10", "arch=sm_13", "arch=sm_20", "arch=sm_35",
                               "arch=sm_90", "arch=sm_90", "arch=gfx90a", "arch=gfx950",
                               "arch=gfx1100 lanes=32", "arch=xe-lp lanes=8", "arch=xe2 lanes=16"),
                        ONE_OF(&g, "32", "64", "40", "16,4", "7,5"));
    g_autofree char *grid = g_strdup_printf(
        "grid=%d,%d", 1 + pick(&g, _i % 4 && !g.has_many_guards ? 48 : 200), 1 + pick(&g, 4));
    g_autofree char *args = g_strdup_printf("arg=n=%d arg=m=%d", pick(&g, 900), pick(&g, 70));
    /* Any bytes will do as data. */
    g_autofree char *data = g_strdup_printf("'data=q=%s'", source_path("LICENSE"));
    g_autofree char *folded = g_strjoin(" ", target, grid, args, data, "jobs=2", NULL);
    g_autofree char *enumerated = g_strconcat(folded, " enumerate jobs=1", NULL);
    g_autofree char *context = g_strdup_printf("seed %d: %s\n%s", _i, folded, kernel);
    const json_t *truth = at(report_on(kernel, enumerated), "results.0");
    const json_t *result = at(report_on(kernel, folded), "results.0");
    if (has_undefined_values(truth) || (g.reads_data && !json_is_true(at(truth, "exact")))) {
        check_sound(result, truth, context);
        return;
    }
    ck_assert_msg(equals_enumerated(result, truth), "%s", context);
    g_autofree char *without_args = g_strjoin(" ", target, grid, NULL);
    g_autofree char *without_grid = g_strjoin(" ", target, args, NULL);
    check_sound(at(report_on(kernel, without_args), "results.0"), truth, context);
    g_autofree char *without_data = g_strjoin(" ", target, grid, args, NULL);
    if (g.reads_data)
        check_sound(at(report_on(kernel, without_data), "results.0"), truth, context);
    check_sound(at(report_on(kernel, without_grid), "results.0"), truth, context);
}
END_TEST

static const char *const hashed[] = {
    "float *p; p[(256 * bx + tx + 77 * by) * 2654435761u >> 20];",
    "float *p; for (unsigned i = tx; i < 9000 + bx; i += 32) { unsigned h = i * 2654435761u; p[(h "
    "^ h >> 15) % 1000]; }",
    "__shared__ float s[999]; for (unsigned i = 0; i < 70; i++) for (unsigned j = 0; j < 3; j++) "
    "if (tx + i < 80) s[(tx * (bx + i) + j) % 1001];",
    "char *p; for (unsigned i = 0; i < 90; i++) { unsigned h = (i + bx) * (tx + 40503u) >> 3; p[h "
    "& 255]; if (h % 5 == 0) p[h & 4095]; }",
};

START_TEST(addresses_that_do_not_fold_are_replayed)
{
    const json_t *folded = report_on(hashed[_i], "grid=150,2 block=40 arch=sm_35,gfx942");
    ck_assert(json_equal(folded,
                         report_on(hashed[_i], "grid=150,2 block=40 arch=sm_35,gfx942 enumerate")));
}
END_TEST

/* In block 110 alone, each lane loads another word, so the banks that they then use are unknown. */
START_TEST(lanes_that_agree_in_one_block_may_differ_in_the_next)
{
    const json_t *report =
        report_on("const int *p; __shared__ float s[1024]; unsigned h = bx * 2654435761u;"
                  "h ^= h >> 15; h *= 0x27d4eb2fu; h ^= h >> 13;"
                  "int v = p[(h >> 22) / 1023 * tx]; s[v & 1023] = 0;",
                  "grid=700 block=32");
    ck_assert(json_is_null(at(report, "results.0.sites.1.cost")));
    ck_assert_int_ge(integer_at(report, "results.0.sites.1.bounds.max"), 699 + 32);
}
END_TEST

/* A row's length cuts each plane into residue classes, and that must not count against the planes
 * after it. Each of the 73,728 warps would take 20 steps by itself. */
START_TEST(a_flat_index_is_taken_apart_plane_by_plane)
{
    const char *kernel = "float *p; int i = 32 * bx + tx, c = i / (384 * 160), h = i / 160 % 384;"
                         "p[(h * 160 + i % 160) * 3 + c];";
    const json_t *folded = at(report_on(kernel, "grid=73728 block=32 budget=30000"), "results.0");
    ck_assert(json_is_true(at(folded, "exact")));
    ck_assert(equals_enumerated(
        folded, at(report_on(kernel, "grid=73728 block=32 enumerate"), "results.0")));
}
END_TEST

static const char *const seeds[] = {"q[tx]", "q[0]"};

START_TEST(a_hash_of_data_does_not_keep_its_loop_from_folding)
{
    g_autofree char *kernel =
        g_strdup_printf("unsigned *q; float *p; unsigned h = %s; for (int i = 0; i < 1000000; i++)"
                        "{ h = h * 1664525 + 1013904223; q[h >> 20]; p[32 * i + tx] = 0; }",
                        seeds[_i]);
    const json_t *report = report_on(kernel, "block=32 budget=10000");
    ck_assert_int_eq(integer_at(report, "results.0.sites.2.cost"), 4000000);
}
END_TEST

/* The lanes of each row share a coordinate, and so an unknown index, in every block. */
START_TEST(coordinates_that_meet_data_do_not_cut_the_box)
{
    const char *kernel = "float *p, *q, scale; int y = 2 * by + ty;"
                         "q[(int)((float)y / scale) & 255]; p[16 * y + tx] = 0;";
    const json_t *folded = at(report_on(kernel, "grid=1,9000 block=16,2 budget=2000"), "results.0");
    const json_t *truth = at(report_on(kernel, "grid=1,9000 block=16,2 enumerate"), "results.0");
    ck_assert_int_eq(integer_at(folded, "sites.1.cost"), 36000);
    ck_assert(json_equal(at(folded, "sites.0.bounds"), at(truth, "sites.0.bounds")));
}
END_TEST

START_TEST(a_remainder_may_be_negative)
{
    const json_t *report =
        report_on("__global__ void k(float *p) { int g = 32 * blockIdx.x + threadIdx.x;"
                  "if ((3 - g) % 4 == -1) p[g] = 0; }",
                  "block=32");
    ck_assert_uint_eq(json_array_size(at(report, "results.0.sites")), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *count = g_getenv("FOLDING_KERNELS");
    check_set_max_msg_size(1 << 16);
    tcase_add_test(tests, a_remainder_may_be_negative);
    tcase_add_test(tests, coordinates_that_meet_data_do_not_cut_the_box);
    tcase_add_loop_test(tests, a_hash_of_data_does_not_keep_its_loop_from_folding, 0,
                        G_N_ELEMENTS(seeds));
    tcase_add_test(tests, a_flat_index_is_taken_apart_plane_by_plane);
    tcase_add_test(tests, lanes_that_agree_in_one_block_may_differ_in_the_next);
    tcase_add_loop_test(tests, addresses_that_do_not_fold_are_replayed, 0, G_N_ELEMENTS(hashed));
    tcase_add_loop_test(tests, folding_changes_nothing, 0,
                        count ? (int)strtol(count, NULL, 10) : 120);
}
