/* Small listings, each with something that could tempt the reader into a wrong exact count. */
#include <string.h>

#include "support.h"

static const json_t *last_site(const json_t *result)
{
    const json_t *sites = at(result, "sites");
    return json_array_get(sites, json_array_size(sites) - 1);
}

#define COLUMN "IMAD.SHL.U32 R6, R0, 0x80, RZ;"
#define TWO_WORDS "LDC.64 R2, c[0x0][0x210]; LDC.64 R4, c[0x0][0x218];"
#define SUM "IADD3 R2, P0, R2, R4, RZ; IADD3.X R3, R3, R5, RZ, P0, !PT;"
#define STORE "IMAD.WIDE R8, R0, 0x4, R2; STG.E desc[UR4][R8.64], R0"
#define FRAME "LDC R1, c[0x0][0x28]; VIADD R1, R1, 0xfffffff0;"

static const struct {
    const char *code, *settings;
    int64_t cost;       /* of the last site */
    const char *reason; /* if it is not exact */
} cases[] = {
    {COLUMN "STS [R6], R0", "", 32, NULL},
    /* What is not modelled spoils all that it may write, and nothing else. */
    {COLUMN "NOVEL R4, R0; STS [R6], R0", "", 0, "NOVEL at 0x0020"},
    {COLUMN "NOVEL R5, R0; STS [R6], R0", "", 32, NULL},
    {COLUMN "IADD3.NOVEL R6, R6, RZ, RZ; STS [R6], R0", "", 0, "IADD3.NOVEL"},
    {COLUMN "IMNMX.NOVEL PT, PT, R6, R6, RZ, PT, !PT; STS [R6], R0", "", 0, "IMNMX.NOVEL"},
    {COLUMN "MOV R6, R6.NOVEL; STS [R6], R0", "", 0, "MOV at"},
    {COLUMN "STS [R6.NOVEL], R0", "", 0, "address"},
    {COLUMN "HMMA.16816.F32 R4, R8, R12, RZ; STS [R6], R0", "", 0, "HMMA"},
    {COLUMN "HMMA.16816.F16 R4, R8, R12, RZ; STS [R6], R0", "", 32, NULL},
    {COLUMN "LDTM.16dp256bit R4, tmem[UR4]; STS [R6], R0", "", 0, "LDTM"},
    {COLUMN "LDS.128 R4, [RZ]; IMAD R6, R6, R0, RZ; STS [R6], R0", "", 0, "LDS.128"},
    {COLUMN "CS2R R5, SRZ; STS [R6], R0", "", 1, NULL},
    /* A reciprocal is approximate, unless it is of a power of two. */
    {"I2F R2, R0; MUFU.RCP R3, 3; FMUL R2, R2, R3; F2I.TRUNC R2, R2; STS [R2.X4], R0", "", 0,
     "approximate"},
    {"I2F R2, R0; MUFU.RCP R3, 0.5; FMUL R2, R2, R3; F2I.TRUNC R2, R2; STS [R2.X4], R0", "", 2,
     NULL},
    /* Eight bytes are a pointer only if nothing else can be. */
    {TWO_WORDS STORE, "", 4, NULL},
    {TWO_WORDS SUM STORE, "", 0, "--arg params+"},
    {TWO_WORDS SUM STORE, "arg=params+8:8=4", 5, NULL},
    {TWO_WORDS "LDG.E.64 R4, desc[UR4][R4.64];" SUM STORE, "", 0, ""},
    {TWO_WORDS "ISETP.GE.U32.AND P0, PT, R0, R4, PT; ISETP.GE.U32.AND.EX P0, PT, RZ, R5, PT, P0; "
               "@P0 EXIT;" STORE,
     "", 0, "--arg params+"},
    /* Spills are followed, but not past a store that may land on them. */
    {FRAME COLUMN "STL [R1+0x4], R6; LDL R7, [R1+0x4]; STS [R7], R0", "", 32, NULL},
    {FRAME COLUMN "STL [R1+0x4], R6; STL.U8 [R1+0x5], RZ; LDL R7, [R1+0x4]; STS [R7], R0", "", 2,
     NULL},
    {FRAME COLUMN "STL [R1+0x4], R6; LDS R2, [R6]; STL [R2], R0; LDL R7, [R1+0x4]; STS [R7], R0",
     "", 0, ""},
    /* One lane's write to a uniform register reaches all. */
    {"UMOV UR4, URZ; ISETP.EQ.AND P0, PT, R0, 0x8, PT; @P0 R2UR.BROADCAST UR4, R0; IMAD R2, R0, "
     "UR4, RZ; STS [R2], R0",
     "", 2, NULL},
    /* What cannot be followed. */
    {COLUMN "CALL.ABS.NOINC R2; STS [RZ], R0", "", 0, "not known"},
    {"MOV R20, 0x30; CALL.REL.NOINC 0x10; STS [RZ], R0", "", 0, "recursive"},
};

START_TEST(counts_are_right_or_unknown)
{
    const json_t *site = last_site(result_of_sass(cases[_i].code, cases[_i].settings));
    ck_assert_msg(json_is_true(at(site, "exact")) == !cases[_i].reason, "%s", cases[_i].code);
    if (cases[_i].reason)
        ck_assert_contains(string_at(site, "reason"), cases[_i].reason);
    else
        ck_assert_int_eq(integer_at(site, "cost"), cases[_i].cost);
}
END_TEST

/* 32 words in a row take at most 4 sectors, whichever lanes store them. */
START_TEST(an_unknown_guard_leaves_the_address_known)
{
    static const char *const others[] = {"NOP;", "YIELD;"};
    g_autofree char *code =
        g_strconcat(others[_i], TWO_WORDS "IMAD.WIDE R8, R0, 0x4, R2; LDG.E R6, desc[UR4][R8.64];",
                    "ISETP.NE.AND P0, PT, R6, RZ, PT; @P0 STG.E desc[UR4][R8.64+0x80], R0", NULL);
    const json_t *site = last_site(result_of_sass(code, ""));
    ck_assert_int_eq(integer_at(site, "per_request.max"), 4);
    ck_assert_str_eq(string_at(site, "verdict"), "clean");
}
END_TEST

/* As in CUB's guarded store, only the last block passes a value: the stride of a column. */
START_TEST(a_value_is_followed_that_only_the_last_block_passes)
{
    const json_t *site = last_site(result_of_sass(
        "S2R R2, SR_CTAID.X; ISETP.NE.AND P0, PT, R2, 0x63, PT; @P0 EXIT; MOV R4, 0x80;"
        "ISETP.EQ.AND P1, PT, R0, RZ, PT; @P1 STS [RZ], R4; BAR.SYNC.DEFER_BLOCKING 0x0;"
        "LDS R5, [RZ]; IMAD R6, R5, R0, R5; STS [R6], R0",
        "grid=100"));
    ck_assert_int_eq(integer_at(site, "cost"), 32);
}
END_TEST

START_TEST(textures_are_listed_and_cost_nothing)
{
    const json_t *result =
        result_of_sass("TLD.LZ RZ, R4, R0, 0x0, 0x58, 1D, 0x1; STS [RZ], R0", "");
    ck_assert_str_eq(string_at(result, "not_analysed.0.name"), "TLD.LZ");
    ck_assert_str_eq(string_at(result, "not_analysed.0.pc"), "0x0010");
    ck_assert(json_is_true(at(result, "exact")));
}
END_TEST

START_TEST(a_lost_trail_makes_the_result_incomplete)
{
    const json_t *result = result_of_sass("STS [RZ], R0; BRX R2 -0x30", "");
    ck_assert(json_is_true(at(result, "incomplete")));
    ck_assert(json_is_false(at(result, "exact")));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, counts_are_right_or_unknown, 0, G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, an_unknown_guard_leaves_the_address_known, 0, 2);
    tcase_add_test(tests, a_value_is_followed_that_only_the_last_block_passes);
    tcase_add_test(tests, textures_are_listed_and_cost_nothing);
    tcase_add_test(tests, a_lost_trail_makes_the_result_incomplete);
}
