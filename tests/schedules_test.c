/* Random kernels with barriers, shared tables and tickets, many of them racy. A plain interpreter
 * runs their threads one by one, under several schedules and with several sets of data, and
 * whatever bankcheck claims must hold under each. SCHEDULED_KERNELS sets how many. */
#include <stdlib.h>

#include "support.h"

enum { SLOTS = 128, WORDS = 4096, SECTOR_WORDS = 8, MAX_STATEMENTS = 64, SCHEDULES = 6 };
enum variable { THREAD, BLOCK_X, BLOCK_Y, ROUND, V0, V1, V2, DATUM, VARIABLES };
static const char *const names[] = {"t", "bx", "by", "r", "v0", "v1", "v2", "u"};

/* (a * x + b * y + c) / divisor % modulus */
struct formula {
    enum variable x, y;
    uint32_t a, b, c, divisor, modulus;
};

enum kind { STORE, LOAD, ADD, TICKET, BARRIER, VOTE, WRITE, LEAVE_IF_DONE, REPEAT };

/* It is for the threads in which `unless` is 0. */
struct statement {
    enum kind kind;
    struct formula unless, index, value;
    enum variable to;
};

struct kernel {
    GRand *random;
    struct statement code[MAX_STATEMENTS];
    uint32_t length, loop_start;
    uint32_t threads, grid[2], limit;
    uint32_t data_step; /* every so many threads load `u` from global memory; the others' is 0 */
    bool is_queue, has_moves;
    bool draws_twice; /* before the loop and at its end, instead of at its start */
};

static uint32_t pick(GRand *random, uint32_t count)
{
    return (uint32_t)g_rand_int_range(random, 0, (gint32)count);
}

static struct formula linear(enum variable x, uint32_t a, uint32_t c, uint32_t modulus)
{
    return (struct formula){x, x, a, 0, c, 1, modulus};
}

static struct formula constant(uint32_t c) { return linear(THREAD, 0, c, WORDS); }
static struct formula only_thread(uint32_t t) { return linear(THREAD, 1, WORDS - t, WORDS); }

static struct formula any_formula(GRand *random, uint32_t modulus)
{
    static const uint32_t factors[] = {0, 1, 1, 2, 3, 8, 33};
    return (struct formula){pick(random, DATUM),
                            V0 + pick(random, 3),
                            factors[pick(random, 7)],
                            factors[pick(random, 7)],
                            pick(random, 40),
                            pick(random, 4) ? 1 : 1 + pick(random, 5),
                            modulus};
}

static struct formula any_condition(GRand *random)
{
    return pick(random, 3) ? constant(0) : any_formula(random, 2 + pick(random, 3));
}

static void append(struct kernel *kernel, struct statement statement)
{
    kernel->code[kernel->length++] = statement;
}

static void add_barrier(struct kernel *kernel, bool may_forget)
{
    if (!may_forget || pick(kernel->random, 6))
        append(kernel, (struct statement){.kind = BARRIER, .unless = constant(0)});
}

/* A write of shared memory, and a read that usually waits for it. */
static void add_exchange(struct kernel *kernel)
{
    GRand *random = kernel->random;
    const struct formula slot = constant(1 + pick(random, 40));
    const struct formula value = any_formula(random, pick(random, 2) ? WORDS : 7);
    const struct formula one = only_thread(pick(random, kernel->threads));
    const struct statement writes[] = {
        {STORE, constant(0), linear(THREAD, 1, pick(random, 9), SLOTS), value, V0},
        {STORE, one, slot, value, V0},
        {STORE, any_condition(random), any_formula(random, SLOTS), value, V0},
        {ADD, any_condition(random), slot, value, V0},
        {TICKET, one, slot, linear(BLOCK_X + pick(random, 2), pick(random, 2), 1, WORDS), V0},
    };
    const struct statement write = writes[pick(random, G_N_ELEMENTS(writes))];
    append(kernel, write);
    add_barrier(kernel, true);
    append(kernel, (struct statement){LOAD, any_condition(random),
                                      write.index.a ? any_formula(random, SLOTS) : slot,
                                      constant(0), V0 + pick(random, 3)});
    add_barrier(kernel, true);
    append(kernel, (struct statement){WRITE, any_condition(random), any_formula(random, WORDS),
                                      constant(0), V0});
    kernel->code[kernel->length - 1].index.x = pick(random, 4) ? THREAD : BLOCK_X;
}

/* As in a sorting network: each thread that the data picks moves another's slot into its own. The
 * slots hold flags, so that many moves change nothing. */
static void add_move(struct kernel *kernel)
{
    GRand *random = kernel->random;
    const struct formula own = linear(THREAD, 1, 0, SLOTS);
    const struct formula picked = {DATUM, THREAD, 1, pick(random, 2), 0, 1, 2};
    const struct formula flag = {THREAD, THREAD, 1, 0, 0, 1 + pick(random, 100), 2};
    append(kernel, (struct statement){STORE, constant(0), own, flag, V0});
    add_barrier(kernel, true);
    append(kernel, (struct statement){LOAD, constant(0), linear(THREAD, 1, pick(random, 3), SLOTS),
                                      constant(0), V2});
    add_barrier(kernel, true);
    append(kernel, (struct statement){STORE, picked, own, linear(V2, 1, 0, WORDS), V0});
    add_barrier(kernel, true);
    const struct formula slot =
        pick(random, 2) ? constant(pick(random, 40)) : linear(THREAD, 1, pick(random, 3), SLOTS);
    append(kernel, (struct statement){LOAD, constant(0), slot, constant(0), V2});
    add_barrier(kernel, true);
    append(kernel, (struct statement){
                       WRITE, constant(0), {THREAD, V2, 1, 33, 0, 1, WORDS}, constant(0), V0});
}

static void add_vote(struct kernel *kernel)
{
    append(kernel,
           (struct statement){VOTE, constant(0), constant(0),
                              any_formula(kernel->random, 2 + pick(kernel->random, 40)), V1});
}

static void add_draw(struct kernel *kernel)
{
    append(kernel, (struct statement){TICKET, only_thread(0), constant(0), constant(0), V0});
    add_barrier(kernel, false);
    append(kernel, (struct statement){LOAD, constant(0), constant(0), constant(0), V0});
    add_barrier(kernel, false);
}

static void generate(struct kernel *kernel)
{
    GRand *random = kernel->random;
    kernel->threads = 32 + 32 * pick(random, 3) - 7 * !pick(random, 4);
    kernel->grid[0] = 1 + pick(random, 9);
    kernel->grid[1] = 1 + pick(random, 3);
    kernel->data_step = kernel->has_moves ? 1 + pick(random, 2) * pick(random, 40) : 1;
    kernel->is_queue |= !pick(random, 4);
    kernel->limit = kernel->is_queue ? 5 + pick(random, 25) : 1 + pick(random, 2) * pick(random, 4);
    for (uint32_t first = 0; first < SLOTS; first += kernel->threads)
        append(kernel, (struct statement){STORE, constant(0), linear(THREAD, 1, first, SLOTS),
                                          constant(5), V0});
    add_barrier(kernel, false);
    if (kernel->is_queue && kernel->draws_twice)
        add_draw(kernel);
    kernel->loop_start = kernel->length;
    if (kernel->is_queue && !kernel->draws_twice)
        add_draw(kernel);
    append(kernel, (struct statement){.kind = LEAVE_IF_DONE, .unless = constant(0)});
    for (uint32_t count = 1 + pick(random, 4); count--;) {
        if (!pick(random, 4))
            add_vote(kernel);
        (kernel->has_moves && pick(random, 2) ? add_move : add_exchange)(kernel);
    }
    add_barrier(kernel, !kernel->is_queue);
    if (kernel->is_queue && kernel->draws_twice)
        add_draw(kernel);
    append(kernel, (struct statement){.kind = REPEAT, .unless = constant(0)});
}

static char *text_of(struct formula f)
{
    return g_strdup_printf("(%uu * %s + %uu * %s + %uu) / %uu %% %uu", f.a, names[f.x], f.b,
                           names[f.y], f.c, MAX(f.divisor, 1), MAX(f.modulus, 1));
}

static void print_statement(GString *out, const struct kernel *kernel, const struct statement *s)
{
    g_autofree char *unless = text_of(s->unless);
    g_autofree char *index = text_of(s->index);
    g_autofree char *value = text_of(s->value);
    if (s->unless.a || s->unless.b || s->unless.c)
        g_string_append_printf(out, "if (%s == 0) ", unless);
    switch (s->kind) {
    case STORE: g_string_append_printf(out, "s[%s] = %s;\n", index, value); break;
    case LOAD: g_string_append_printf(out, "%s = s[%s];\n", names[s->to], index); break;
    case ADD: g_string_append_printf(out, "atomicAdd(&s[%s], %s);\n", index, value); break;
    case TICKET:
        g_string_append_printf(out, "s[%s] = atomicAdd(&c[%s], 1);\n", index, value);
        break;
    case BARRIER: g_string_append(out, "__syncthreads();\n"); break;
    case VOTE: g_string_append_printf(out, "v1 = __syncthreads_count(%s == 0);\n", value); break;
    case WRITE: g_string_append_printf(out, "p[%s] = 0;\n", index); break;
    case REPEAT: g_string_append(out, "r++; }\n"); break;
    case LEAVE_IF_DONE:
        g_string_append_printf(out, "if (%s >= %u) return;\n", kernel->is_queue ? "v0" : "r",
                               kernel->limit);
    }
}

/* Statement k is on line k + 2. */
static char *source_of(const struct kernel *kernel)
{
    GString *out = g_string_new(
        "__global__ void k(float *p, unsigned *c, const unsigned *__restrict__ d) { __shared__ "
        "unsigned s[128]; unsigned t = "
        "threadIdx.x, bx = blockIdx.x, by = blockIdx.y, r = 0, v0 = 0, v1 = 1, v2 = 2");
    g_string_append_printf(out, ", u = t %% %u ? 0 : d[t];\n", kernel->data_step);
    for (uint32_t k = 0; k < kernel->length; k++) {
        g_string_append(out, k == kernel->loop_start ? "for (;;) { " : "");
        print_statement(out, kernel, &kernel->code[k]);
    }
    return g_string_free(g_string_append(out, "}\n"), FALSE);
}

struct thread {
    uint32_t variable[VARIABLES];
    uint32_t next, barriers;
    bool has_ended;
};

struct block {
    uint32_t number, shared[SLOTS];
    struct thread threads[96];
    uint32_t passed, waiting, alive, votes;
    bool is_voting;
};

struct machine {
    const struct kernel *kernel;
    uint32_t counters[10], data[96];
    GHashTable *touched; /* statement, block, round, warp and sector */
    int64_t sectors[MAX_STATEMENTS];
};

static uint32_t value_of(struct formula f, const struct thread *thread)
{
    return (f.a * thread->variable[f.x] + f.b * thread->variable[f.y] + f.c) / MAX(f.divisor, 1) %
           MAX(f.modulus, 1);
}

static void touch(struct machine *machine, const struct block *block, const struct thread *thread,
                  uint32_t statement, uint32_t word)
{
    const size_t request =
        ((size_t)(statement * 32 + block->number) * 64 + thread->variable[ROUND]) * 4 +
        thread->variable[THREAD] / 32;
    machine->sectors[statement] +=
        g_hash_table_add(machine->touched, GSIZE_TO_POINTER(request * WORDS + word / SECTOR_WORDS));
}

static void open_barrier(struct block *block)
{
    for (size_t t = 0; block->is_voting && t < G_N_ELEMENTS(block->threads); t++)
        block->threads[t].variable[V1] = block->votes;
    block->waiting = block->votes = 0;
    block->passed++;
}

static void step(struct machine *machine, struct block *block, struct thread *thread)
{
    const struct kernel *kernel = machine->kernel;
    const struct statement *s = &kernel->code[thread->next++];
    const uint32_t index = value_of(s->index, thread);
    if (value_of(s->unless, thread))
        return;
    switch (s->kind) {
    case STORE: block->shared[index] = value_of(s->value, thread); break;
    case LOAD: thread->variable[s->to] = block->shared[index]; break;
    case ADD: block->shared[index] += value_of(s->value, thread); break;
    case TICKET: block->shared[index] = machine->counters[value_of(s->value, thread)]++; break;
    case WRITE: touch(machine, block, thread, thread->next - 1, index); break;
    case VOTE:
    case BARRIER:
        block->is_voting = s->kind == VOTE;
        block->votes += block->is_voting && !value_of(s->value, thread);
        thread->barriers++;
        block->waiting++;
        break;
    case LEAVE_IF_DONE:
        thread->has_ended = thread->variable[kernel->is_queue ? V0 : ROUND] >= kernel->limit;
        block->alive -= thread->has_ended;
        break;
    case REPEAT: thread->variable[ROUND]++; thread->next = kernel->loop_start;
    }
    if (block->waiting == block->alive)
        open_barrier(block);
}

static void start(struct block *block, const struct machine *machine, uint32_t number)
{
    const struct kernel *kernel = machine->kernel;
    *block = (struct block){.number = number, .alive = kernel->threads};
    for (uint32_t t = 0; t < kernel->threads; t++)
        block->threads[t] =
            (struct thread){.variable = {t, number % kernel->grid[0], number / kernel->grid[0], 0,
                                         0, 1, 2, t % kernel->data_step ? 0 : machine->data[t]}};
}

/* The threads of a warp make each statement together, though in any order. */
static void step_warp(struct machine *machine, struct block *block, GRand *random, uint32_t warp)
{
    const uint32_t passed = block->passed;
    const uint32_t shuffle = pick(random, 32);
    for (uint32_t lane = 0; lane < 32; lane++) {
        const uint32_t t = 32 * warp + (lane ^ shuffle);
        if (t < machine->kernel->threads && !block->threads[t].has_ended &&
            block->threads[t].barriers <= passed)
            step(machine, block, &block->threads[t]);
    }
}

static void run_for_a_while(struct machine *machine, struct block *block, GRand *random,
                            uint32_t picks)
{
    while (picks-- && block->alive) {
        const uint32_t warp = pick(random, 3);
        for (uint32_t steps = 1 + pick(random, 6); steps--;)
            step_warp(machine, block, random, warp);
    }
}

static void run_schedule(struct machine *machine, GRand *random, uint32_t picks)
{
    const uint32_t count = machine->kernel->grid[0] * machine->kernel->grid[1];
    g_autofree struct block *blocks = g_new(struct block, count);
    for (uint32_t number = 0; number < count; number++)
        start(&blocks[number], machine, number);
    for (uint32_t left = count; left;) {
        struct block *block = &blocks[pick(random, count)];
        const bool was_alive = block->alive;
        run_for_a_while(machine, block, random, picks);
        left -= was_alive && !block->alive;
    }
}

static void check_claims(const json_t *result, const struct machine *machine, const char *context)
{
    int64_t unclaimed[MAX_STATEMENTS];
    memcpy(unclaimed, machine->sectors, sizeof unclaimed);
    BC_EACH_ITEM (site, result, "sites") {
        if (g_strcmp0(json_string_value(at(site, "array")), "p") != 0)
            continue;
        const int line = (int)integer_at(site, "line");
        const int64_t truth = machine->sectors[line - 2];
        unclaimed[line - 2] = 0;
        ck_assert_msg(!json_is_true(at(site, "exact")) || integer_at(site, "cost") == truth,
                      "line %d took %d sectors\n%s", line, (int)truth, context);
        ck_assert_msg(!at(site, "bounds") || (integer_at(site, "bounds.min") <= truth &&
                                              truth <= integer_at(site, "bounds.max")),
                      "line %d is out of bounds\n%s", line, context);
    }
    for (int k = 0; k < MAX_STATEMENTS; k++)
        ck_assert_msg(!unclaimed[k], "line %d is missing\n%s", k + 2, context);
}

/* Returns whether all was exact. */
static bool check_kernel(uint32_t seed, struct kernel kernel)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    kernel.random = random;
    generate(&kernel);
    g_autofree char *source = source_of(&kernel);
    g_autofree char *options = g_strdup_printf("arch=sm_90 block=%u grid=%u,%u", kernel.threads,
                                               kernel.grid[0], kernel.grid[1]);
    g_autofree char *context = g_strdup_printf("seed %u: %s\n%s", seed, options, source);
    const json_t *result = at(report_on(source, options), "results.0");
    for (uint32_t schedule = 0; schedule < SCHEDULES; schedule++) {
        g_autoptr(GHashTable) touched = g_hash_table_new(NULL, NULL);
        struct machine machine = {.kernel = &kernel, .touched = touched};
        for (size_t t = 0; t < G_N_ELEMENTS(machine.data); t++)
            machine.data[t] = pick(random, 2);
        run_schedule(&machine, random, 1U << 2 * schedule);
        check_claims(result, &machine, context);
    }
    return json_is_true(at(result, "exact"));
}

enum { KERNELS_PER_TEST = 50 };

/* Knowing nothing would be sound too. */
START_TEST(claims_hold_under_every_schedule)
{
    int exact = 0;
    for (int k = 0; k < KERNELS_PER_TEST; k++)
        exact += check_kernel((uint32_t)(_i * KERNELS_PER_TEST + k), (struct kernel){0});
    ck_assert_int_ge(exact, KERNELS_PER_TEST / 4);
}
END_TEST

START_TEST(claims_hold_for_all_data)
{
    for (int k = 0; k < KERNELS_PER_TEST / 2; k++)
        check_kernel((uint32_t)(_i * KERNELS_PER_TEST + k), (struct kernel){.has_moves = true});
}
END_TEST

START_TEST(claims_hold_for_every_deal_of_a_queue)
{
    for (int k = 0; k < KERNELS_PER_TEST / 2; k++)
        check_kernel((uint32_t)(_i * KERNELS_PER_TEST + k),
                     (struct kernel){.is_queue = true, .draws_twice = k % 2});
}
END_TEST

/* Each starts with ones in `s`. The warp then stores with a stride of s[0] floats, which takes four
 * times that many sectors. 0 stands for a stride that the data decides. */
static const struct {
    const char *code;
    int64_t sectors;
} guarded_stores[] = {
    {"if (d[t]) s[t] = 1;", 4},
    {"if (d[t]) s[t] = 2;", 0},
    {"if (t == 0 || d[t]) s[t] = 2;", 8},
    {"if (t == 1 || d[t]) s[t] = 2;", 0},
    {"if (t == 0) s[0] = 2; else if (d[t]) s[0] = 1;", 0},
    {"if (t == 0) { s[9] = 2; for (int i = 0; i < d[0]; i++) for (int k = 0; k < 9; k++) "
     "s[k] = s[k + 1]; }",
     0},
    {"if (t == 0) s[9] = 2; for (int i = 0; i < d[0]; i++) { __syncwarp(); int v = s[t + 1]; "
     "__syncwarp(); s[t] = v; }",
     0},
};

START_TEST(a_store_that_data_guards_is_followed_if_it_decides_nothing)
{
    g_autofree char *source = g_strdup_printf(
        "__global__ void k(float *p, const int *d) { __shared__ int s[64]; int t = threadIdx.x;\n"
        "s[t] = s[t + 32] = 1; __syncthreads(); %s __syncthreads(); p[t * s[0]] = 0; }",
        guarded_stores[_i].code);
    const json_t *result = at(report_on(source, "arch=sm_90 block=32 grid=1"), "results.0");
    int64_t sectors = -1;
    BC_EACH_ITEM (site, result, "sites")
        if (!g_strcmp0(json_string_value(at(site, "array")), "p"))
            sectors = json_is_true(at(site, "exact")) ? integer_at(site, "cost") : 0;
    ck_assert_int_eq(sectors, guarded_stores[_i].sectors);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *count = g_getenv("SCHEDULED_KERNELS");
    check_set_max_msg_size(1 << 16);
    const int batches = (count ? (int)strtol(count, NULL, 10) : 200) / KERNELS_PER_TEST;
    tcase_add_loop_test(tests, claims_hold_under_every_schedule, 0, batches);
    tcase_add_loop_test(tests, claims_hold_for_all_data, 0, batches);
    tcase_add_loop_test(tests, claims_hold_for_every_deal_of_a_queue, 0, batches);
    tcase_add_loop_test(tests, a_store_that_data_guards_is_followed_if_it_decides_nothing, 0,
                        G_N_ELEMENTS(guarded_stores));
}
