/* Nanoseconds per request of each model on random addresses that never repeat, beside the time
 * to merely sum those addresses. */
#include <stdio.h>
#include <time.h>

#include "tally/tally.h"

enum { REQUESTS = 512, PASSES = 60 };

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static volatile uint64_t sink;
static uint64_t addresses[REQUESTS + 1][BC_MAX_LANES];

static void draw(const struct bc_cost_model *model, bool aligned, uint64_t *state)
{
    const uint64_t range = model->kind.space == BC_GLOBAL ? 1 << 24 : 1 << 15;
    const uint64_t aligned_to = !aligned ? 1 : model->kind.bytes == 12 ? 16 : model->kind.bytes;
    for (size_t i = 0; i <= REQUESTS; i++) {
        for (size_t lane = 0; lane < model->lanes; lane++) {
            *state = *state * 6364136223846793005 + 1442695040888963407;
            addresses[i][lane] = *state >> 33 & (range - aligned_to);
        }
    }
}

enum work { ALIGNED, UNALIGNED, ONLY_SUMS };

/* The fastest of several passes; 0 if the target has no such instruction. */
static double time_model(const struct bc_target *target, struct bc_kind kind, enum work work)
{
    const bool only_sums = work == ONLY_SUMS;
    struct bc_cost_model model;
    if (bc_cost_model_init(&model, target, kind))
        return 0;
    uint64_t state = 1;

    double best = 1;
    for (int pass = 0; pass < PASSES; pass++) {
        draw(&model, work != UNALIGNED, &state);
        const double start = seconds();
        for (size_t i = 0; i < REQUESTS; i++) {
            const struct bc_request request = {
                .mask = model.used, .address = addresses[i], .partner = addresses[i + 1]};
            struct bc_cost cost = {0};
            if (!only_sums)
                bc_measure(&model, &request, &cost);
            for (size_t lane = 0; only_sums && lane < model.lanes; lane++)
                cost.least += (uint32_t)addresses[i][lane];
            sink += cost.least;
        }
        best = MIN(best, seconds() - start);
    }
    return 1e9 * best / REQUESTS;
}

static void find_slowest(const struct bc_target *target, double *slowest, char *which, size_t size)
{
    static const enum bc_access ops[] = {BC_LOAD,    BC_STORE,   BC_ATOMIC,
                                         BC_COPY_CA, BC_COPY_CG, BC_LDMATRIX_X4};
    for (size_t k = 0; k < G_N_ELEMENTS(ops) * 2; k++) {
        for (uint32_t bytes = 1; bytes <= 16; bytes *= 2) {
            const struct bc_kind kind = {k % 2 ? BC_SHARED : BC_GLOBAL, ops[k / 2], bytes};
            const double time = time_model(target, kind, ALIGNED);
            if (time > *slowest)
                g_snprintf(which, size, "%s, %u lanes, %s %s of %u bytes", target->arch.name,
                           target->lanes, bc_space_name(kind.space), bc_access_name(kind.op),
                           bytes);
            *slowest = MAX(*slowest, time);
        }
    }
}

int main(void)
{
    static const char *const families[] = {"sm_10",  "sm_13",  "sm_20",   "sm_35", "sm_90",
                                           "gfx942", "gfx950", "gfx1100", "xe-lp"};
    const struct bc_target hopper = bc_target_make(bc_arch_find("sm_90"), 32, BC_UNIT_OWN);
    const double floor = time_model(&hopper, (struct bc_kind){BC_SHARED, BC_LOAD, 4}, ONLY_SUMS);
    for (enum bc_space space = BC_GLOBAL; space <= BC_SHARED; space++) {
        const double time = time_model(&hopper, (struct bc_kind){space, BC_LOAD, 4}, ALIGNED);
        printf("sm_90 %s load of 4 bytes: %.0f ns, %.1f x summing its addresses (target 30 ns)\n",
               bc_space_name(space), time, time / floor);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        const struct bc_arch *arch = bc_arch_find(families[i]);
        const struct bc_target target =
            bc_target_make(arch, (uint32_t)bc_bit(bc_length(arch->lanes) - 1), BC_UNIT_OWN);
        double slowest = 0;
        char which[128];
        find_slowest(&target, &slowest, which, sizeof which);
        printf("slowest on %s: %.0f ns (target 200 ns)\n", which, slowest);
    }
    const struct bc_target amd = bc_target_make(bc_arch_find("gfx942"), 64, BC_UNIT_OWN);
    printf("gfx942 global load of 4 bytes, unaligned: %.0f ns\n",
           time_model(&amd, (struct bc_kind){BC_GLOBAL, BC_LOAD, 4}, UNALIGNED));
    return 0;
}
