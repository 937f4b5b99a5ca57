/* Kernels with hundreds of guards, of which each cuts the box at another place. They are counted
 * exactly, in a number of steps that is linear in the guards. */
#include "support.h"

enum { GUARDS = 400, STEPS_PER_GUARD = 1500, THREADS_APART = 71, INSTRUCTION_BYTES = 16 };

/* `guard` is repeated, with a rising BOUND. */
struct shape {
    const char *before, *guard, *after;
};

static const struct shape sources[] = {
    {"", "if (t < BOUND) p[t + BOUND] = 0;", ""},
    {"", "p += 3; if (t < BOUND) p[t] = 0; else p[2 * t] = 0;", ""},
    {"if (t > 40) {", "if (t < BOUND) p[t + BOUND] = 0;", "} p[t] = 0;"},
    {"for (int i = 0; i < 4; i++) {", "if (t < BOUND) p[t + i] = 0;", "}"},
    {"auto put = [&](int n) { if (t < n) p[t + n] = 0; };", "put(BOUND); p[t] = 0;", ""},
    {"", "if (t < BOUND) { p[t + BOUND] = 0; return; }", ""},
    {"", "if (t > 30000 - BOUND) return; p[t + BOUND] = 0;", ""},
    {"", "if (t < BOUND) p[t + BOUND] = 0; else", " p[t] = 0;"},
};

#define TEST "ISETP.GE.AND P0, PT, R1, BOUND, PT;"
#define STORE "STG.E desc[UR4][R2.64+BOUND0], RZ;"
/* LAST is the address of the guard's last instruction, and NEXT that of the one after it. */
static const char *const listings[] = {
    TEST "@!P0 " STORE,
    TEST "@!P0 EXIT;" STORE,
    TEST "BSSY B0, NEXT; @P0 BRA LAST;" STORE "BSYNC B0;",
    /* The next guard's test has been moved up, behind this one's BSSY. */
    "PLOP3.LUT P1, PT, P0, PT, PT, 0x80, 0x0; BSSY B0, NEXT;" TEST "@P1 BRA LAST;" STORE
    "BSYNC B0;",
};

static void put_in(GString *text, const char *name, uint32_t number)
{
    g_autofree char *digits = g_strdup_printf("0x%x", number);
    g_string_replace(text, name, digits, 0);
}

static uint32_t count_statements(const char *code)
{
    uint32_t count = 0;
    for (; *code; code++)
        count += *code == ';';
    return count;
}

static void append_guards(GString *code, const char *guard)
{
    uint32_t next = count_statements(code->str) + 1; /* result_of_sass puts one in front */
    for (uint32_t i = 1; i <= GUARDS; i++) {
        g_autoptr(GString) text = g_string_new(guard);
        next += count_statements(guard);
        put_in(text, "BOUND", i * THREADS_APART);
        put_in(text, "LAST", (next - 1) * INSTRUCTION_BYTES);
        put_in(text, "NEXT", next * INSTRUCTION_BYTES);
        g_string_append_printf(code, " %s", text->str);
    }
}

static const json_t *result_of_source(const char *code, const char *settings)
{
    return at(report_on(code, settings), "results.0");
}

static void check_counts(const json_t *(*analyse)(const char *code, const char *settings),
                         const char *code)
{
    g_autofree char *settings =
        g_strdup_printf("grid=940 block=32 budget=%d", GUARDS * STEPS_PER_GUARD);
    const json_t *result = analyse(code, settings);
    ck_assert(json_is_true(at(result, "exact")));
    ck_assert_uint_ge(json_array_size(at(result, "sites")), GUARDS);
    ck_assert(equals_enumerated(result, analyse(code, "grid=940 block=32 enumerate")));
    ck_assert(json_equal(analyse(code, "grid=940,2 block=32 jobs=1"),
                         analyse(code, "grid=940,2 block=32 jobs=4")));
}

START_TEST(guards_in_source)
{
    g_autoptr(GString) code = g_string_new("float *p; int t = 32 * bx + tx;");
    g_string_append(code, sources[_i].before);
    append_guards(code, sources[_i].guard);
    check_counts(result_of_source, g_string_append(code, sources[_i].after)->str);
}
END_TEST

START_TEST(guards_in_machine_code)
{
    g_autoptr(GString) code =
        g_string_new("S2R R1, SR_CTAID.X; IMAD R1, R1, 0x20, R0; LDC.64 R2, c[0x0][0x210];"
                     "IMAD.WIDE R2, R1, 0x4, R2; ISETP.GE.AND P0, PT, R1, 0x5, PT;");
    append_guards(code, listings[_i]);
    check_counts(result_of_sass, g_string_append(code, "NOP")->str);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, guards_in_source, 0, G_N_ELEMENTS(sources));
    tcase_add_loop_test(tests, guards_in_machine_code, 0, G_N_ELEMENTS(listings));
}
