/* What kernels do, with counts worked out by hand: divergence, tiles, sub-groups, memory spaces. */
#include "figure.h"

#define KERNEL(body) "__global__ void k(float *p, int n) {" body "}"
#define CL(body) "__kernel void k(__global float *p) {" body "}"
#define TILES(size)                                                                                \
    "auto block = cg::this_thread_block(); auto tile = cg::tiled_partition<" #size ">(block);"
#define NESTED(bit, inner) "if (tx & " #bit ") { " inner " } else { " inner " }"

static const struct figure figures[] = {
    /* Divergence */
    {"float *p; if (tx & 1) p[tx]; else p[tx + 32];", "",
     "branches.0.executions=1 branches.0.divergent=1 " FETCH "requests=2"},
    {"float *p; if (warp & 1) p[tx]; else p[tx + 32];", "block=128",
     "branches.0.executions=4 branches.0.divergent=0 execution.lane_efficiency=1.0 " FETCH
     "requests=4"},
    {"float *p; for (int i = 0; i < (tx == 7 ? 100 : 1); i++) p[i];", "",
     "branches.0.kind=\"loop\" branches.0.executions=101 sites.0.requests=100"},
    {"float *p;" NESTED(1, NESTED(2, NESTED(4, NESTED(8, NESTED(16, "p[0];"))))), "",
     FETCH "requests=32"},
    {"float *p; if (tx & 1) p[0]; p[tx];", "", "sites.1.requests=1"},
    {"float *p; switch (tx % 4) { case 0: p[0]; case 1: p[1]; break; default: p[2]; } p[3];", "",
     "sites.1.requests=1 sites.1.worst.addresses.4=4 sites.1.worst.addresses.2=null "
     "sites.3.requests=1 branches.0.divergent=1"},
    {"float *p; for (int i = 0; i < 4; i++) { if (tx % 4 == i) continue; p[0]; } p[1];", "",
     "sites.0.requests=4 sites.1.requests=1"},
    {KERNEL("if (tx >= 8) return; p[tx] = 0;"), "block=32", "sites.0.cost=1"},
    {"float *p; tx < 8 && p[tx] > 0; tx < 16 ? p[tx] : 0;", "", "sites.0.cost=1 sites.1.cost=2"},
    /* Tiles */
    {KERNEL(TILES(8) "p[64 * tile.meta_group_rank() + tile.thread_rank()] = 0;"), "block=64",
     "sites.0.requests=2 sites.0.cost=8 sites.0.worst.addresses.9=260"},
    {KERNEL(TILES(8) "for (int i = 0; i < 4; i++) if (tile.meta_group_rank() == i) "
                     "p[tile.thread_rank()] = 0;"),
     "block=32", "sites.0.requests=4 sites.0.cost=4"},
    {KERNEL(TILES(4) "p[tile.shfl(tx, 1) + 100 * tile.shfl_down(tile.thread_rank(), 2)] = 0;"),
     "block=32", "sites.0.worst.addresses.4=820 sites.0.worst.addresses.7=1220"},
    {KERNEL(TILES(64) "if (tile.thread_rank() >= 48) p[tile.size() * tile.meta_group_rank()] = 0;"),
     "block=256", "sites.0.requests=4 branches.0.divergent=4"},
    {KERNEL(TILES(64) "p[tile.shfl(tx, 40)] = 0;"), "block=64", "exact=false"},
    {KERNEL(TILES(64) "p[tile.shfl(tx, 40)] = 0;"), "block=64 arch=gfx942",
     "sites.0.worst.addresses.0=160"},
    /* Sub-groups and waves */
    {CL("p[get_sub_group_local_id() + 100 * get_sub_group_id()] = 0;"),
     "arch=xe-lp lanes=8 block=64", "sites.0.requests=8"},
    {CL("if (get_sub_group_size() == 4) p[get_num_sub_groups()] = 0;"),
     "arch=xe-lp lanes=16 block=36", "sites.0.requests=1 sites.0.worst.addresses.0=12"},
    {"__attribute__((intel_reqd_sub_group_size(16)))" CL("p[0] = 0;"), "arch=xe-lp",
     "lanes=16 block=[256,1,1] exact=false"},
    {"float *p; p[warpSize];", "arch=gfx942", "block=[64,1,1] sites.0.worst.addresses.0=256"},
    {KERNEL("int t = threadIdx.x; p[t & 31] = 0;"), "arch=gfx942",
     "diagnostics.0.code=\"hard-coded-lanes\""},
    {KERNEL("p[threadIdx.x >> 5] = p[n & 31];"), "", "diagnostics=[]"},
    /* OpenCL */
    {"kernel void k(global float4 *in, local float *t, constant int *c) { size_t i = "
     "get_global_id(0);"
     "float4 v = in[i] * (float4)(1.0f, 2, 3, c[0]); t[2 * i] = v.s3 + v.wzyx.x; in[i].hi = v.xy; "
     "}",
     "block=32 grid=1 arg=t=256",
     "sites.0.bytes=16 sites.1.space=\"constant\" sites.2.ways=2 sites.3.bytes=8 "
     "sites.3.worst.addresses.0=8"},
    {CL("vstore4(vload4(get_local_id(0), p), get_local_id(0), p + 4);"), "block=32",
     FETCH "cost=16 totals.global.store.cost=17"},
    /* Launches */
    {KERNEL("p[blockIdx.x * 32 + tx] = 0;"), "",
     "grid=null sites.0.cost=null sites.0.per_request.max=4"},
    {KERNEL("p[tx] = 0;"), "block=32", "grid=[1,1,1] sites.0.cost=4"},
    {"const int N = 64;\n#pragma bankcheck arg(n = 4 * N), grid(n / N) block(N)\nint n; float *p; "
     "p[tx];",
     "", "grid=[4,1,1] block=[64,1,1] params.n=256"},
    {KERNEL("p[n] = 0;") "void f(float *p) { int n = 100; dim3 g((n + 31) / 32, 2); k<<<g, 32, "
                         "64>>>(p, n); }",
     "block=64", "grid=[4,2,1] block=[64,1,1] params.n=100"},
    {KERNEL("p[bx + n] = 0;") "void f(float *p) { int n = 1; scanf(\"%d\", &n); dim3 g(1); g.x = "
                              "9; k<<<g, 64>>>(p, n); }",
     "", "grid=[9,1,1] block=[64,1,1] params={}"},
    {"const int n = 5;" KERNEL("p[n] = 0;") "void f(float *p, int n) { k<<<1, 32>>>(p, n); }", "",
     "params={}"},
    {KERNEL("p[0] = 0;") "int main() { hipLaunchKernelGGL(k, dim3(ceil(100 / 32.)), dim3(8, 8), 0, "
                         "0, 0, 1); }",
     "arg=p=+0", "grid=[4,1,1] block=[8,8,1]"},
    {KERNEL("p[n] = 0;") "void halve(int &n) { n /= 2; } void f(float *p) { int n = 8; halve(n); "
                         "k<<<1, 32>>>(p, n); }",
     "", "params={}"},
    {KERNEL("if (p) p[tx] = 0;"), "arg=p=0", "sites=[]"},
    /* Shared memory */
    {KERNEL("extern __shared__ float d[]; __shared__ char c[300]; c[0] = 0; d[tx] = 0;"),
     "shared=64 block=32",
     "sites.1.layout.base=512 sites.1.layout.shape=[16] diagnostics.0.code=\"out-of-bounds\""},
    {S "float a[32], b[64]; float *x = a, *y = b; for (int i = 0; i < 3; i++) { x[tx]; float *t = "
       "x; x = y; y = t; }",
     "", "sites.0.space=\"shared\" sites.0.requests=3 sites.0.exact=true"},
    {"float *g;" S "float s[64]; (tx < 16 ? g : s)[2 * tx];", "", FETCH "cost=4 " LOAD "cost=1"},
    {S "int c[32]; " S
       "float f[32]; atomicAdd(&c[0], 1); int old = atomicAdd(c, 1); atomicAdd(f + tx, 1.f);",
     "",
     "sites.0.op=\"atomic_inc\" sites.0.cost=1 sites.1.op=\"atomic\" sites.1.cost=32 "
     "sites.2.exact=false"},
    {S "float s[128]; s[4 * tx] + s[4 * tx + 1]; s[3 * tx] + s[3 * tx + 1];", "",
     "sites.0.note=\"likely\\u0020to\\u0020merge\\u0020with\\u0020its\\u0020neighbours"
     "\\u0020into\\u00208-byte\\u0020accesses\""},
    {FLOATS "s[32 * tx]; // bankcheck: allow(conflicts, errors)", "",
     "sites.0.allow=[\"conflicts\",\"errors\"]"},
    /* Private arrays */
    {KERNEL(
         "float a[8]; int i; for (i = 0; i < n; i++) p[i] = 0; for (i = 0; i < 8; i++) a[i] = 0;"),
     "arg=n=2 block=32", "totals.global.store.requests=2 sites.0.name=\"p[i]\""},
    {KERNEL("float a[8]; for (int i = 0; i < n; i++) a[i] = 0;"), "arg=n=8 block=32",
     "sites.0.space=\"local\" sites.0.cost=32"},
    {KERNEL("float a[8]; a[0] = 1; a[tx % 8];"), "block=32",
     "totals.local.store.cost=4 totals.local.load.cost=32"},
    {KERNEL("float a[8];\n#pragma unroll 1\nfor (int i = 0; i < 8; i++) a[i] = 0;"), "block=32",
     "sites.0.requests=8"},
    {KERNEL(
         "float a[8];\n#define KEEP #pragma unroll 1\nKEEP\nfor (int i = 0; i < 8; i++) a[i] = 0;"),
     "block=32", "sites.0.requests=8"},
    {KERNEL("static const int t[16] = {1}; t[tx % 16];"), "block=32",
     "sites.0.space=\"global\" sites.0.cost=2"},
    {"__constant__ float w[32]; w[0]; w[tx % 4];", "", "sites.0.cost=1 sites.1.cost=4"},
    /* Unknown values */
    {"float *p; p[tx]; p[(int)sqrtf(tx)];", "",
     "sites.0.exact=true sites.1.exact=false diagnostics=[]"},
    {"float *p; p[tx]; p[mystery(tx)];", "",
     "sites.0.exact=true sites.1.exact=false diagnostics.0.code=\"undefined-function\""},
    {"float *p; p[tx]; mystery(p);", "", "exact=false not_analysed.0.name=\"mystery\""},
    {"float *p; int i = 0; mystery(&i); p[i * tx];", "", "sites.0.exact=false"},
    {FLOATS "int n; for (int i = 0; i < n; i++) s[2 * tx + i];", "",
     "sites.0.cost=null sites.0.ways=2"},
    {"float *p; p[1 / (tx - 3)];", "",
     "diagnostics.0.code=\"division-by-zero\" diagnostics.0.column=15"},
    {"float *p; p[tx * 100000000];", "", "diagnostics.0.code=\"overflow\""},
    /* Copies and inline PTX */
    {"float4 *g;" S "float4 s[32]; cp_async(&s[tx], &g[tx], 16);", "",
     "totals.shared.copy.cost=4 totals.global.copy.cost=16"},
    {"float *g;" S "float s[64]; unsigned a;"
     "asm(\"{ .reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t; }\" : \"=r\"(a) : \"l\"(s "
     "+ 2 * tx));"
     "asm volatile(\"{\\n .reg .pred q;\\n setp.ne.b32 q, %2, 0;\\n @q cp.async.ca.shared.global "
     "[%0], [%1], %3;\\n}\""
     ":: \"r\"(a), \"l\"(g + tx), \"r\"((int)(tx < 8)), \"n\"(4));"
     "float x, y; asm(\"ld.shared.v2.f32 {%0, %1}, [%2 + 0];\" : \"=f\"(x), \"=f\"(y) : \"r\"(a));",
     "", "totals.global.copy.cost=1 " LOAD "cost=2 sites.2.array=\"s\" sites.2.bytes=8"},
    {S "half s[512]; asm(\"stmatrix.sync.aligned.x2.trans.m8n8.shared.b16 [%0], {%1, %1};\""
       ":: \"r\"((unsigned)__cvta_generic_to_shared(s + 16 * tx)), \"r\"(0));",
     "", "sites.0.op=\"stmatrix.x2.trans\" sites.0.cost=4"},
    {"float *p; p[0]; asm(\"wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0}, 0, 0;\" :: "
     "\"f\"(1.f));",
     "", "not_analysed.0.line=1 sites.0.exact=true"},
    /* The JSON form */
    {"{\"args\": {\"k\": 2}, \"accesses\": [{\"address\": \"4 * k * tx\", \"loops\": ["
     "{\"var\": \"i\", \"to\": 3}, {\"var\": \"j\", \"from\": \"i\", \"to\": -1, \"step\": -1}]}]}",
     "", "sites.0.requests=6 sites.0.ways=2 sites.0.column=33"},
    {"{\"accesses\": [{\"op\": \"copy.ca\", \"address\": {\"tx\": 16}, \"source\": \"32 * tx\"}]}",
     "", "totals.global.copy.cost=32"},
};

START_TEST(kernels_behave) { check_figure(&figures[_i]); }
END_TEST

START_TEST(only_provable_neighbours_are_likely_to_merge)
{
    const json_t *report = report_on(
        FLOATS
        "s[3 * tx] + s[3 * tx + 1]; for (int i = 0; i < 4; i++) s[4 * tx + i] + s[5 * tx + i];",
        "");
    ck_assert_ptr_null(at(report, "results.0.sites.0.note"));
    ck_assert_contains(string_at(report, "results.0.sites.2.note"), "16-byte");
    ck_assert_ptr_null(at(report, "results.0.sites.3.note"));
}
END_TEST

START_TEST(arrays_indexed_by_unrolled_loops_stay_in_registers)
{
    ck_assert_ptr_null(
        at(report_on("void fill(float *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; }" KERNEL(
                         "float a[8]; int i; for (i = 0; i < n; i++) fill(a, 8);"
                         "if (tx) for (i = 0; i < 8; i++) p[tx] += a[i];"),
                     "arg=n=2"),
           "results.0.totals.local"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, kernels_behave, 0, G_N_ELEMENTS(figures));
    tcase_add_test(tests, only_provable_neighbours_are_likely_to_merge);
    tcase_add_test(tests, arrays_indexed_by_unrolled_loops_stay_in_registers);
}
