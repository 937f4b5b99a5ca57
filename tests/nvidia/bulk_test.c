/* The bytes that TMA and the tensor cores move. */
#include <stdlib.h>

#include "support.h"

enum column { RANK, TYPE, INTERLEAVE, BOX, STEPS, BYTES, MAP };
enum { MAP_BYTES = 64, UNKNOWN = -1 };

static int64_t bytes_moved(const char *code, const char *settings)
{
    const json_t *bytes = at(result_of_sass(code, settings), "sites.0.bytes_moved");
    ck_assert_ptr_nonnull(bytes);
    return json_is_null(bytes) ? UNKNOWN : json_integer_value(bytes);
}

static char *as_arguments(const char *hexadecimal)
{
    GString *settings = g_string_new("grid=1");
    for (size_t byte = 0; byte < MAP_BYTES; byte++)
        g_string_append_printf(settings, " arg=params+%zu:1=0x%.2s", byte, hexadecimal + 2 * byte);
    return g_string_free(settings, FALSE);
}

/* The maps were encoded by the driver. The size of an interleaved box is not claimed. */
START_TEST(a_tensor_map_gives_the_size_of_its_box)
{
    g_autofree char *text = NULL;
    ck_assert(
        g_file_get_contents(source_path("tests/data/sm90-tensor-maps.tsv"), &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 101);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", -1);
        g_autofree char *settings = as_arguments(cells[MAP]);
        g_autofree char *code =
            g_strdup_printf("ULDC.64 UR4, c[0x0][0x198]; UTMASTG.%sD [UR8], [UR4]", cells[RANK]);
        const int64_t bytes = bytes_moved(code, settings);
        ck_assert_msg(bytes ==
                          (cells[INTERLEAVE][0] == '0' ? strtol(cells[BYTES], NULL, 10) : UNKNOWN),
                      "%d bytes for %s", (int)bytes, *line);
    }
}
END_TEST

#define PLACES "UMOV UR8, 0x400; UMOV UR9, 0x800;"
/* The PTX manual's instruction descriptor for M = 128 and N = 64; then sparse; then M = 256. */
#define DENSE "UMOV UR27, 0x8100010;"
#define SPARSE "UMOV UR27, 0x8100014;"
#define PAIRED "UMOV UR27, 0x10100010;"
#define REST "gdesc[UR12], tmem[UR11], tmem[UR26], idesc[UR27], UPT"

static const struct {
    const char *code;
    int64_t bytes;
} cases[] = {
    {PLACES "UMOV UR6, 0x20; UBLKCP.S.G [UR8], [UR4], UR6", 512},
    {PLACES "UMOV UR6, 0x20; UBLKCP.G.S [UR4], [UR8], UR6", 512},
    {PLACES "UMOV UR6, 0xb0020; UBLKCP.S.G.MULTICAST [UR8], [UR4], UR6", 1536},
    {PLACES "ULDC.64 UR4, c[0x0][0x210]; UTMALDG.2D [UR8], [UR4]", UNKNOWN},
    /* K is 16 halves, so each row of A and each column of B has 32 bytes. */
    {DENSE "UTCHMMA gdesc[UR6]," REST, 4096 + 2048},
    {DENSE "UTCHMMA tmem[UR6]," REST, 2048},
    {SPARSE "UTCHMMA gdesc[UR6]," REST, 4096 + 4096},
    {PAIRED "UTCHMMA.2CTA gdesc[UR6]," REST, 4096 + 1024},
};

START_TEST(an_instruction_moves_what_its_operands_say)
{
    ck_assert_int_eq(bytes_moved(cases[_i].code, "grid=1"), cases[_i].bytes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_tensor_map_gives_the_size_of_its_box);
    tcase_add_loop_test(tests, an_instruction_moves_what_its_operands_say, 0, G_N_ELEMENTS(cases));
}
