/* The IR's own tools: the verifier, the printer, the builder and the float evaluator. */
#include <stdlib.h>
#include <string.h>

#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "support.h"

/* Each is the only instruction after label 0 of a program with two registers, two labels and one
 * global site. */
static const struct {
    struct bc_instruction in;
    const char *fault;
} instructions[] = {
    {{.op = BC_OP_ADD, .bits = 32, .to = 1, .a = 1, .b = 2}, NULL},
    {{.op = BC_OP_JUMP, .guard = 1}, NULL},
    {{.op = BC_OP_COUNT}, "no such operation"},
    {{.op = BC_OP_ADD, .bits = 32, .to = 1, .a = 1}, "an operand is missing"},
    {{.op = BC_OP_MOVE, .bits = 32, .to = 1, .a = 1, .b = 2}, "too many operands"},
    {{.op = BC_OP_MOVE, .bits = 32, .to = 1, .a = 3}, "an operand does not exist"},
    {{.op = BC_OP_MOVE, .bits = 32, .to = 1, .a = -1}, "an operand does not exist"},
    {{.op = BC_OP_MOVE, .bits = 32, .a = 1}, "writes no register"},
    {{.op = BC_OP_MOVE, .bits = 65, .to = 1, .a = 1}, "width"},
    {{.op = BC_OP_EXIT, .to = 1}, "no result"},
    {{.op = BC_OP_EXIT, .guard = 9}, "guard"},
    {{.op = BC_OP_EXIT, .branch = 1}, "branch does not exist"},
    {{.op = BC_OP_AND, .bits = 8, .flags = BC_CHECKED, .to = 1, .a = 1, .b = 1},
     "nothing to check"},
    {{.op = BC_OP_ADD, .bits = 8, .flags = BC_CHECKED, .to = 1, .a = 1, .b = 1}, "index"},
    {{.op = BC_OP_APPLY, .bits = 8, .to = 1, .a = 1}, "index"},
    {{.op = BC_OP_ACCESS, .bits = 64, .a = 1, .index = 1}, "index"},
    {{.op = BC_OP_ACCESS, .bits = 64, .a = 1, .b = 2}, "index"},
    {{.op = BC_OP_ACCESS, .bits = 64, .flags = BC_GENERIC, .a = 1}, "index"},
    {{.op = BC_OP_JUMP, .index = 1}, "not placed exactly once"},
    {{.op = BC_OP_LABEL}, "not placed exactly once"},
};

START_TEST(the_verifier_names_what_is_wrong)
{
    struct bc_program *program = bc_program_new();
    struct bankcheck_error error;
    program->registers = 2;
    program->labels = 2;
    bc_add_site(program, &(const struct bc_site){.kind = {BC_GLOBAL, BC_LOAD, 4}});
    bc_emit(program, (struct bc_instruction){.op = BC_OP_LABEL});
    bc_emit(program, instructions[_i].in);
    ck_assert(bc_verify(program, &error) == !instructions[_i].fault);
    if (instructions[_i].fault)
        ck_assert_contains(error.message, instructions[_i].fault);
    bc_program_free(program);
}
END_TEST

START_TEST(the_builder_emits_only_what_is_undecided)
{
    struct bc_builder ir = {.program = bc_program_new()};
    const bc_ref lane = bc_special(&ir, BC_LANE);
    const bc_ref eight =
        bc_binary(&ir, BC_OP_SHIFT_LEFT, 32, bc_literal(&ir, 1), bc_literal(&ir, 3));
    const bc_ref same = bc_binary(&ir, BC_OP_ADD, 32, bc_literal(&ir, 0), lane);
    ir.guard = bc_ordered(&ir, BC_OP_LESS, 32, true, same, eight);
    ir.unless = BC_UNLESS;
    bc_binary(&ir, BC_OP_SUBTRACT, 32, bc_literal(&ir, 0), lane);

    g_autoptr(GString) text = g_string_new(NULL);
    bc_print_program(text, ir.program);
    ck_assert_str_eq(text->str, "    r1 = special.u32 lane\n"
                                "    r2 = lt.s32 r1, 8\n"
                                "    @!r2 r3 = sub.u32 0, r1\n");
    bc_program_free(ir.program);
}
END_TEST

/* A kernel whose column access is made only if its argument converts to the measured result. */
static bool source_agrees(char **row)
{
    g_autofree char *kernel = g_strdup_printf(
        "%s x; __shared__ float s[1024]; if ((long long)(%s)x == (long long)%sull) s[32 * tx];",
        row[0], row[1], row[4]);
    g_autofree char *settings =
        g_strdup_printf("block=32 arg=x=%s%s", row[2], strpbrk(row[2], ".en") ? "" : ".0");
    return at(report_on(kernel, settings), "results.0.sites.0") != NULL;
}

/* The same for the instruction that nvcc makes of the conversions to int and to unsigned. */
static bool machine_code_agrees(char **row)
{
    const uint64_t bits = g_ascii_strtoull(row[3], NULL, 16);
    g_autofree char *listing = g_strdup_printf(
        "\tcode for sm_90\n\tFunction : k\n/*0000*/ MOV R2, 0x%x ;\n/*0010*/ MOV R3, 0x%x ;\n"
        "/*0020*/ F2I%s%s R4, R2 ;\n/*0030*/ ISETP.EQ.U32.AND P0, PT, R4, 0x%x, PT ;\n"
        "/*0040*/ @P0 STS [RZ], R4 ;\n/*0050*/ EXIT ;\n",
        (unsigned)bits, (unsigned)(bits >> 32), strcmp(row[1], "int") ? ".U32" : "",
        strcmp(row[0], "float") ? ".F64.TRUNC" : ".TRUNC.NTZ",
        (unsigned)g_ascii_strtoull(row[4], NULL, 16));
    const json_t *site = at(report_on(listing, "block=32"), "results.0.sites.0");
    return json_is_true(at(site, "exact"));
}

START_TEST(conversions_equal_the_hardware)
{
    g_autofree char *text = NULL;
    ck_assert(
        g_file_get_contents(source_path("tests/data/sm90-conversions.tsv"), &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 1 + 304);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, "\t", -1);
        ck_assert_msg(source_agrees(row), "source: %s", *line);
        if (!strcmp(row[1], "int") || !strcmp(row[1], "unsigned"))
            ck_assert_msg(machine_code_agrees(row), "machine code: %s", *line);
    }
}
END_TEST

START_TEST(a_nan_is_unknown_on_unmeasured_vendors)
{
    static const char kernel[] = "double x; __shared__ float s[1024]; s[(int)x ? tx : 32 * tx];";
    ck_assert(
        json_is_false(at(report_on(kernel, "arch=gfx942 block=32 arg=x=nan"), "results.0.exact")));
    ck_assert(
        json_is_true(at(report_on(kernel, "arch=gfx942 block=32 arg=x=2.5"), "results.0.exact")));
}
END_TEST

/* A value goes through shared memory into an address. Teams are of use only if its number can be
 * known when it is stored, and still matters after it is loaded. */
START_TEST(teams_are_needed_only_for_numbers_that_tell)
{
    const bool stores_data = _i & 1;
    const bool loses_number = _i & 2;
    struct bc_builder ir = {.program = bc_program_new()};
    const bc_ref lane = bc_special(&ir, BC_LANE);
    const struct bc_instruction stored = {
        .op = stores_data ? BC_OP_READ : BC_OP_MOVE, .bits = 32, .a = lane};
    bc_add_site(ir.program, &(const struct bc_site){.kind = {BC_GLOBAL, BC_LOAD, 4}});
    bc_emit(ir.program,
            (struct bc_instruction){
                .op = BC_OP_STORE, .bits = 32, .a = lane, .b = bc_compute(&ir, stored)});
    const struct bc_instruction used = {
        .op = loses_number ? BC_OP_UNKNOWN : BC_OP_MOVE,
        .bits = 64,
        .a = bc_compute(&ir, (struct bc_instruction){.op = BC_OP_LOAD, .bits = 32, .a = lane})};
    bc_emit(ir.program,
            (struct bc_instruction){.op = BC_OP_ACCESS, .bits = 64, .a = bc_compute(&ir, used)});
    struct bc_cfg cfg;
    bc_cfg_init(&cfg, ir.program, NULL);
    ck_assert(bc_cfg_needs_team(&cfg) == (!stores_data && !loses_number));
    bc_cfg_clear(&cfg);
    bc_program_free(ir.program);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, teams_are_needed_only_for_numbers_that_tell, 0, 4);
    tcase_add_loop_test(tests, the_verifier_names_what_is_wrong, 0, G_N_ELEMENTS(instructions));
    tcase_add_test(tests, the_builder_emits_only_what_is_undecided);
    tcase_add_test(tests, conversions_equal_the_hardware);
    tcase_add_test(tests, a_nan_is_unknown_on_unmeasured_vendors);
}
