/* The edits behind `fix --patch`, and when they are refused. */
#include "read/reader.h"
#include "support.h"

enum layout {
    PAD,
    PAD_VECTOR,
    SWAP,
    PERIODIC,
    SWIZZLE,
    SWIZZLE_VECTORS,
    PAD_ONE_SIZE,
    UNPAD,
    UNSWIZZLE
};

static const struct bc_rewrite layouts[] = {
    [PAD] = {.kind = BC_PAD_ROWS, .map = {.pad_period = {128}, .pad_bytes = 4}},
    [PAD_VECTOR] = {.kind = BC_PAD_ROWS, .map = {.pad_period = {32}, .pad_bytes = 16}},
    [SWAP] = {.kind = BC_SWAP_LAST_DIMENSIONS, .map = {.rows = 32, .columns = 32, .element = 4}},
    [PERIODIC] = {.kind = BC_MAP_INDEX, .map = {.pad_period = {128}, .pad_bytes = 4}},
    [SWIZZLE] = {.kind = BC_MAP_INDEX, .map = {.flips = {[7] = 4}}},
    [SWIZZLE_VECTORS] = {.kind = BC_MAP_INDEX, .map = {.flips = {[7] = 16}}, .merged_bytes = 16},
    [PAD_ONE_SIZE] = {.kind = BC_PAD_ROWS,
                      .map = {.pad_period = {128}, .pad_bytes = 4},
                      .only_this_size = true},
    [UNPAD] = {.kind = BC_MAP_INDEX,
               .map = {.prior = {.pitch = 36, .row = 32}, .flips = {[7] = 4}}},
    [UNSWIZZLE] = {.kind = BC_MAP_INDEX, .map = {.prior.swizzle = {1, 2, 6}, .flips = {[7] = 4}}},
};

#define TILE "__shared__ float t[32][32];"
#define FRAGMENT_AT(start, pitch)                                                                  \
    "wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;"                         \
    "__shared__ half t[16][16]; wmma::load_matrix_sync(a, " start ", " pitch ");"
#define FRAGMENT(pitch) FRAGMENT_AT("&t[0][0]", pitch)
#define KERNEL(body)                                                                               \
    "template <class T> __global__ void tile(T *p, int n) {" body                                  \
    "} void f(float *p) { tile<<<1, 32>>>(p, 0); }"
#define SHARED(result)                                                                             \
    "template <class T> struct S { __device__ operator T *() { extern __shared__ int t[]; "        \
    "return " result "; } };"
#define FLAT "__shared__ float t[64];"

static const struct {
    const char *text;
    enum layout layout;
    const char *wanted; /* in the new text, or in the refusal */
} edits[] = {
    {TILE "t[1][tx];", PAD, "t[32][33];"},
    /* A list in braces, a pack or a function's pointer may pass on a reference. */
    {TILE "typedef float &F; struct R { F v; }; R r{t[1][tx]}; t[0][0];", PAD,
     "may take its address"},
    {TILE "struct R { float &__restrict__ v; }; R r{t[1][tx]}; t[0][0];", PAD,
     "may take its address"},
    {TILE "float f(const float &x) { return (&x)[32]; } f({t[1][tx]}); t[0][0];", PAD,
     "may take its address"},
    {TILE
     "float g(float, float, float &c) { return (&c)[32]; }"
     "template <class... A> float f(float &x, A... a) { return g(a..., x); } f(t[2][tx], 1, 2);",
     PAD, "may take its address"},
    {TILE "float n(float &a) { return (&a)[32]; } float f(float a) { return a; }"
          "float c(float (*f)(float &), float &a) { return f(a); } c(n, t[1][tx]);",
     PAD, "may take its address"},
    {TILE "float a[] = {t[1][tx], 0};", PAD, "t[32][33];"},
    {TILE "struct R { int n; float &v; }; R r{1, t[1][tx]}; t[0][0];", PAD, "may take its address"},
    {TILE "struct R { float &v; }; R r = {.v = t[1][tx]}; t[0][0];", PAD, "may take its address"},
    {TILE "struct R { float *v; R(float &a) : v(&a) {} }; R r{t[1][tx]}; t[0][0];", PAD,
     "may take its address"},
    {TILE "std::tuple<float &, int> r{t[1][tx], 0}; t[0][0];", PAD, "may take its address"},
    {TILE "template <class... A> float f(A... a) { return (a + ...); } f(1, t[1][tx]);", PAD,
     "t[32][33];"},
    {TILE "void f(int, int, float) {} template <class... A> void f(A &&...a) { ((&a)[1], ...); }"
          "int n = 0; f(0.5, n, t[1][tx]);",
     PAD, "may take its address"},
    {TILE "float next(float &a) { return (&a)[1]; } auto f = next; f(t[1][tx]);", PAD,
     "may take its address"},
    {"__shared__ float t[4][31 + 1]; t[1][tx];", PAD, "t[4][31 + 2];"},
    {"__shared__ float t[4][1 << 5]; t[1][tx];", PAD, "t[4][(1 << 5) + 1]; t[1][tx];"},
    {"#define W 8 | 32\n__shared__ float t[4][W]; t[1][tx];", PAD, "t[4][(W) + 1];"},
    {"__shared__ float t[2][32][4]; t[1][tx][tx % 4]++;", SWAP, "t[2][4][32]; t[1][tx % 4][tx]++;"},
    {"__shared__ int t[64], u[64]; t[u[tx]];", PERIODIC, "t[66], u[64]; t[t_index(u[tx])];"},
    {"__shared__ int t[64]; t[t[tx]];", SWIZZLE, "t[t_index(t[t_index(tx)])]"},
    {"const int n = 40; __shared__ float t[n]; t[tx];", SWIZZLE, "t[(n + 1) / 2 * 2]"},
    {"__shared__ int t[2][3][32]; int t_at; t[1][tx & 1][tx];", SWIZZLE, "t_at2(1, tx & 1, tx)"},
    {TILE "t[1][tx];\n#if 0\nt[1][2];\n#endif", SWIZZLE, "t_at(1, 2);"},
    {TILE "float *row = t[1]; row[tx];", SWIZZLE, "row = t[1]; t_via(&t[0][0], row[tx]);"},
    {FLAT "float *p = t; p[tx]; atomicAdd(t + tx, 1);", SWIZZLE,
     "p[t_index(tx)]; atomicAdd(&t_via(t, *(t + tx)), 1)"},
    {"float get(float *p, int i) { return p[i]; }\n" FLAT "get(t, tx);", SWIZZLE,
     "return p[t_index(i)];"},
    {FLAT "for (int i = 0; i < 4; i++) t[4 * tx + i];", SWIZZLE_VECTORS, "t[t_step(4 * tx, i)]"},
    {FRAGMENT("16"), PAD_VECTOR, "t[16][24]; wmma::load_matrix_sync(a, &t[0][0], 16 + 8);"},
    {FRAGMENT("32"), PAD_VECTOR, "it is passed to load_matrix_sync"},
    {FRAGMENT("16"), SWIZZLE_VECTORS, "only rows with a pitch"},
    {"extern __shared__ int t[]; t[tx];", SWIZZLE, "bytes % 8 ? i :"},
    {FRAGMENT_AT("(half *)&t[0][0]", "(16)"), PAD_VECTOR, "(half *)&t[0][0], (16) + 8);"},
    {FRAGMENT_AT("t[0]", "16"), PAD_VECTOR, "t[0], 16 + 8);"},
    {FRAGMENT_AT("&t[0][8]", "16"), PAD_VECTOR, "may run past its row"},
    {"const int n = 32; __shared__ float t[4][n]; t[1][tx];", PAD_ONE_SIZE,
     "t[4][n + (n == 32 ? 1 : 0)]"},
    {"__shared__ float t[32][9]; t[tx][0];", UNPAD,
     "if (column >= 8) return 256 + row * 1 + (column - 8);"},
    {TILE "t[tx][0];", UNSWIZZLE, "i ^= (i >> 6) & 1;"},
    {KERNEL("extern __shared__ T t[]; t[tx] = 0;"), SWIZZLE, "t[t_index(sizeof *t, tx)]"},
    {KERNEL("extern __shared__ char t[]; float *u = (float *)t; u[tx] = 0;"), SWIZZLE,
     "u[u_index(tx)]"},
    {SHARED("(T *)t") KERNEL("T *u = S<T>(); u[tx] = 0;"), SWIZZLE, "u[u_index(sizeof *u, tx)]"},
    {SHARED("(T *)t") KERNEL("T *u = S<T>(); T *v = S<T>(); u[tx] = v[1];"), SWIZZLE,
     "may span several"},
    {SHARED("(T *)t + 1") KERNEL("T *u = S<T>(); u[tx] = 0;"), SWIZZLE, "may span several"},
    {"extern __shared__ int t[]; __global__ void other() { extern __shared__ int u[]; u[1] = t[1]; "
     "}" KERNEL("t[tx] = 0;"),
     SWIZZLE, "the same memory"},
    {KERNEL(FLAT "auto f = [](float &v) { return v; }; f(t[tx]);"), SWIZZLE, "f(t[t_index(tx)])"},
    {KERNEL(FLAT "auto f = [](float &v) { return (&v)[1]; }; f(t[tx]);"), SWIZZLE,
     "may take its address"},
    {KERNEL(TILE "t[1][(tx + n) & 31] = 0;"), PAD, "t[32][33]"},
    {KERNEL("__shared__ T t[4][8 * sizeof(T)]; t[1][tx] = 0;"), PAD, "t[4][8 * sizeof(T) + 1]"},
    {"#ifndef W\n#define W 32\n#endif\nconst int n = W; __shared__ float t[4][n]; t[1][tx];", PAD,
     "t[4][n + (n == 32 ? 1 : 0)]"},
    {KERNEL("extern __shared__ T t[][32]; t[tx][0] = 0;"), SWIZZLE, "t_index(sizeof **t, "},
    {"int a;\n#if 0\n__attribute__((x))\n#endif\n__global__ void tile() {" FLAT "t[tx] = 0; }",
     SWIZZLE, "}\n\n#if 0"},
    {"template <int N> __global__ void tile() {" FLAT
     "t[tx] = N; } void f() { tile<Unknown><<<1, 32>>>(); tile<1><<<1, 32>>>(); }",
     SWIZZLE, "t[t_index(tx)]"},
    {"\033[1m" FLAT, SWIZZLE, "a terminal's colour code"},
    {KERNEL(TILE "t[1][tx + n] = 0;"), PAD, "may run past its row"},
    {KERNEL(TILE "t[1][tx + blockIdx.x] = 0;"), PAD, "may run past its row"},
    {KERNEL(TILE "t[1][tx] = 0;") "void g(int *p) { tile<<<1, 64>>>(p, 0); }", PAD,
     "may run past its row"},

    {TILE "t[0][32 * tx];", PAD, "may run past its row"},
    {TILE "t[1][tx - 1];", SWAP, "may run past its row"},
    {TILE "t[1][tx];\n#if 0\nt[1][40];\n#endif", PAD, "may run past its row"},
    {TILE "float *row = t[1]; *row;", PAD, "computed other than by its subscripts"},
    {TILE "(&t[0][0])[tx];", PAD, "computed other than by its subscripts"},
    {TILE "t[1][sizeof t / 4096];", PAD, "its size or type is asked for"},
    {TILE "t[0][0]; { float t[2][2]; t[0][1] = 0; }", SWAP, "is declared again"},
    {"#if 0\nfloat t[9];\n#else\n" FLAT "\n#endif\nt[tx];", SWIZZLE, "is declared again"},
    {FLAT "t[tx]; if (0) *(float2 *)&t[2];", SWIZZLE, "8 bytes at a time"},
    {FLAT "struct S { float a, b; }; t[tx]; if (0) *(S *)&t[2];", SWIZZLE, "may span several"},
    {"float get(float *p) { return p[1]; }\n" FLAT "float u[2] = {}; get(t); get(u);", SWIZZLE,
     "also used for other memory"},
    {"#if 0\n#define M t[1]\n#else\n#define M 1\n#endif\n" FLAT "t[M];", SWIZZLE,
     "several definitions"},
    {"#define M t[1]\n{ float t[2]; M = 0; }\n{" FLAT "M; }", SWIZZLE, "also serves other code"},
    {"extern __shared__ int t[]; t[tx];", PERIODIC, "its size is set by the host"},
    {"extern __shared__ int t[]; extern __shared__ int u[]; t[tx];", SWIZZLE, "the same memory"},
};

START_TEST(arrays_are_rewritten_or_refused)
{
    struct bc_read_options options;
    bc_read_options_init(&options);
    struct bankcheck_error error;
    struct bc_input input;
    struct bc_job job = {.options = &options, .sink = &(struct bc_sink){0}};
    struct bc_changes changes = {0};
    struct bc_rewrite rewrite = layouts[edits[_i].layout];
    rewrite.array.name = "t";
    bc_input_from_text(&input, "tile.bank", edits[_i].text);
    const bool is_done =
        bc_description_reader.rewrite(&job, &input, "tile", &rewrite, &changes, &error);
    g_autofree char *text = is_done ? bc_apply_edits(edits[_i].text, changes.edits) : NULL;
    bc_changes_clear(&changes);
    ck_assert_contains(text ? text : error.message, edits[_i].wanted);
    bc_input_clear(&input);
    bc_job_clear(&job);
    bc_read_options_clear(&options);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, arrays_are_rewritten_or_refused, 0, G_N_ELEMENTS(edits));
}
