/* A work queue is counted if its totals are the same under every schedule, and only then. */
#include "support.h"

static const char prelude[] =
    "#define T threadIdx.x\n"
    "__device__ int next(int *c) { __shared__ int s; __syncthreads();"
    " if (T == 0) s = atomicAdd(c, 1); __syncthreads(); return s; }\n"
    "__device__ int next_of_warp(int *c) { int j; if (T % 32 == 0) j = atomicAdd(c, 1);"
    " return __shfl_sync(~0u, j, 0); }\n"
    /* Warp 0 hands its tickets to warp 1, through a slot that is either free or full. */
    "#define ARRIVE(id) asm volatile(\"bar.arrive %0, 64;\" :: \"r\"(id))\n"
    "#define SYNC(id) asm volatile(\"bar.sync %0, 64;\" :: \"r\"(id))\n"
    "enum { FREE = 1, FULL }; __shared__ int slot;\n"
    "__device__ int give(int *c) { int j = next_of_warp(c); SYNC(FREE); if (T == 0) slot = j;"
    " ARRIVE(FULL); return j; }\n"
    "__device__ int take() { SYNC(FULL); int j = slot; ARRIVE(FREE); return j; }\n"
    "#define PRODUCER if (T < 32) { while (give(c) < 96) {} SYNC(FREE); return; } ARRIVE(FREE);\n"
    "__global__ void k(int *c, float *p, const int *d) { __shared__ int u[64]; int v = 1;\n";

/* Eight blocks of two warps share 96 jobs. A warp's store to p[j + T] takes 4 sectors if j is a
 * multiple of 8, and else 5. */
enum { ONE_WARP = 12 * 4 + 84 * 5, BOTH_WARPS = 2 * ONE_WARP, BY_SCHEDULE = 0 };

static const struct {
    const char *code;
    int64_t sectors;
} queues[] = {
    {"for (int j; (j = next(c)) < 96;) p[j + T] = 0;", BOTH_WARPS},
    {"for (int j = blockIdx.x; j < 96; j = gridDim.x + next(c)) p[j + T] = 0;", BOTH_WARPS},
    {"for (int j; (j = next_of_warp(c)) < 96;) p[j + T % 32] = 0;", ONE_WARP},
    {"for (int j = next(c); j < 96; j = next(c)) p[j + T] = 0;", BOTH_WARPS},
    {"for (int j = next_of_warp(c); j < 96; j = next_of_warp(c)) p[j + T] = 0;", ONE_WARP},
    {"for (int j; (j = next(c)) < 96;) p[j + T] = 0; if (T == 0) v = atomicAdd(c + 1, 1); "
     "if (v == 7) c[1] = 0;",
     BOTH_WARPS},
    /* Who does a job moves its addresses, but only by whole sectors. */
    {"for (int j; (j = next(c)) < 96;) p[j + T + blockIdx.x * 64] = 0;", BOTH_WARPS},
    {"for (int j; (j = next_of_warp(c)) < 96;) p[j + T] = 0;", ONE_WARP},
    {"for (int j; (j = next(c)) < 96; v += 8) p[j + T + v - 1] = 0;", BOTH_WARPS},
    /* Branches on data, a table, and a reset by the block that draws last. */
    {"for (int j; (j = next(c)) < 96;) { if (d[T]) v++; p[j + T] = v; }", BOTH_WARPS},
    {"u[T] = T; for (int j; (j = next(c)) < 96;) p[j + u[T]] = 0;", BOTH_WARPS},
    {"int j; while ((j = next(c)) < 96) p[j + T] = 0; if (j == 103 && T == 0) *c = 0;", BOTH_WARPS},
    /* A stage that counts round a ring of three, in each way that it is written. */
    {"for (int j; (j = next(c)) < 96; v = v == 2 ? 0 : v + 1) p[j + T + (v > 2)] = 0;", BOTH_WARPS},
    {"for (int j; (j = next(c)) < 96; v = v < 2 ? v + 1 : 0) p[j + T + (v > 2)] = 0;", BOTH_WARPS},
    {"for (int j; (j = next(c)) < 96; v++, v = v > 2 ? 0 : v) p[j + T + (v > 2)] = 0;", BOTH_WARPS},
    /* Those that do reach 3. */
    {"for (int j; (j = next(c)) < 96; v = v == 3 ? 0 : v + 1) p[j + T + (v > 2)] = 0;",
     BY_SCHEDULE},
    {"for (int j; (j = next(c)) < 96; v = v > 2 ? 0 : v + 1) p[j + T + (v > 2)] = 0;", BY_SCHEDULE},
    {"for (int j; (j = next(c)) < 96; v = v != 2 ? 0 : v + 1, v += 2 * (j == 40)) "
     "p[j + T + (v > 2)] = 0;",
     BY_SCHEDULE},
    {"for (int j; (j = next(c)) < 96; v = j == 2 ? 0 : v + 1) p[j + T + (v > 2)] = 0;",
     BY_SCHEDULE},

    /* A producer that draws, and a consumer that works. */
    {"PRODUCER for (int j; (j = take()) < 96;) p[j + T] = 0;", ONE_WARP},
    {"PRODUCER for (int j = take(); j < 96; j = take(), v ^= 32) p[j + T + v - 1] = 0;", ONE_WARP},

    /* The consumer's cost follows its last job; it frees the slot too soon, or reads it twice. */
    {"PRODUCER for (int j; (j = take()) < 96; v = j) p[T * (j == 90 && v == 3 ? 2 : 1)] = 0;",
     BY_SCHEDULE},
    {"PRODUCER for (;;) { SYNC(FULL); ARRIVE(FREE); int j = slot; if (j >= 96) break; p[j + T] = "
     "0; }",
     BY_SCHEDULE},
    {"PRODUCER for (int j; (j = take()) < 96;) p[(j == 90 ? slot : j) + T] = 0;", BY_SCHEDULE},
    /* It reads late for job 3, and the producer changes that word for a moment at job 90. */
    {"volatile int *w = u; if (T == 0) *w = 1; __syncthreads(); if (T < 32) { for (int j = 0; j < "
     "96;) {"
     " j = next_of_warp(c); SYNC(FREE); if (T == 0) { if (j == 90) *w = 2, *w = 1; slot = j; }"
     " ARRIVE(FULL); } SYNC(FREE); return; } ARRIVE(FREE);"
     " for (int j; (j = take()) < 96;) if (j == 3) p[T * *w] = 0;",
     BY_SCHEDULE},
    /* Its job is always the one before. */
    {"PRODUCER for (int j, last = 0; (j = take()) < 96; last = j) p[last + T] = 0;", BY_SCHEDULE},
    /* One job costs more in one block, in one warp, or after certain others. */
    {"for (int j; (j = next(c)) < 96;) p[T * (j == 50 && blockIdx.x == 5 ? 2 : 1)] = 0;",
     BY_SCHEDULE},
    {"v = blockIdx.x; for (int j; (j = next(c)) < 96;) p[T * (j == 50 && v == 5 ? 2 : 1)] = 0;",
     BY_SCHEDULE},
    {"for (int j; (j = next_of_warp(c)) < 96;) p[T * (j == 50 && T >= 32 ? 2 : 1)] = 0;",
     BY_SCHEDULE},
    {"for (int j; (j = next(c)) < 96; v = j) p[T * (j == 90 && v == 3 ? 2 : 1)] = 0;", BY_SCHEDULE},
    {"for (int j; (j = next(c)) < 96; v += j) p[T * (v == 1 + 7 + 90 ? 2 : 1)] = 0;", BY_SCHEDULE},
    {"for (int j; (j = next(c)) < 96;) { if (j == 9) v = 2; p[T * (j == 10 ? v : 1)] = 0; }",
     BY_SCHEDULE},
    {"u[T] = 1; for (int j; (j = next(c)) < 96;) { p[T * (j == 90 && u[T] == 3 ? 2 : 1)] = 0; u[T] "
     "= j; }",
     BY_SCHEDULE},
    {"u[T] = blockIdx.x; for (int j; (j = next(c)) < 96;) p[T * (j == 50 && u[T] == 5 ? 2 : 1)] = "
     "0;",
     BY_SCHEDULE},
    /* A block's first job, and one that races with the job before it. */
    {"int j = next(c); for (v = 5;; v = 96) { p[T] = 0; if (j >= 96 || j == v) break; j = next(c); "
     "}",
     BY_SCHEDULE},
    {"int j = next(c); if (j == 90) p[T] = 0; while (j < 96) j = next(c);", BY_SCHEDULE},
    {"for (int j = next(c); j < 96; j = next(c), v = 2) p[T * (j == 90 ? v : 1)] = 0;",
     BY_SCHEDULE},
    {"for (int j = next(c); j < 96; j = next(c), v = 2) p[T * (j == 90 ? v : j == 80 ? 3 - v : 1)] "
     "= 0;",
     BY_SCHEDULE},
    {"int j = next(c); if (j == 90) v = 2; for (; j < 96; j = next(c)) p[T * v] = 0;", BY_SCHEDULE},
    {"__shared__ int s; u[T] = 1; __syncthreads(); for (;;) {"
     " if (T == 0) { s = atomicAdd(c, 1); if (s == 90) u[0] = 2; } __syncthreads();"
     " int j = s; if (T == 0 && j == 90) u[0] = 1; __syncthreads(); if (j >= 96) break;"
     " if (j == 3) p[T * u[0]] = 0; }",
     BY_SCHEDULE},
};

START_TEST(a_queue_is_counted_if_no_schedule_changes_it)
{
    g_autofree char *source = g_strconcat(prelude, queues[_i].code, "}", NULL);
    const json_t *result = at(report_on(source, "arch=sm_90 block=64 grid=8"), "results.0");
    int64_t sectors = -1;
    BC_EACH_ITEM (site, result, "sites")
        if (!g_strcmp0(json_string_value(at(site, "array")), "p"))
            sectors = json_is_true(at(site, "exact")) ? integer_at(site, "cost") : BY_SCHEDULE;
    ck_assert_int_eq(sectors, queues[_i].sectors);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_queue_is_counted_if_no_schedule_changes_it, 0,
                        G_N_ELEMENTS(queues));
}
