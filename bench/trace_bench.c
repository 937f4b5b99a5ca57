/* Writes a trace for bench/trace.sh: trace_bench KIND MEGABYTES. No address pattern repeats. */
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LANES = 32, PROGRAM_LENGTH = 400, WARPS = 8 };

struct writer {
    GString *text;
    GRand *random;
    uint64_t count; /* of the pieces written */
};

#define PUT(...) g_string_append_printf(writer->text, __VA_ARGS__)

static uint32_t below(struct writer *writer, int32_t limit)
{
    return (uint32_t)g_rand_int_range(writer->random, 0, limit);
}

/* Odd pieces are shared and even ones global, with a random base, and random or strided lanes. */
static bool choose_addresses(struct writer *writer, uint64_t piece, bool scattered,
                             uint64_t address[LANES])
{
    const bool shared = piece % 2;
    const uint64_t base = shared ? UINT64_C(4) * (1 + below(writer, 4096))
                                 : 0x7f0000000000 + UINT64_C(4) * below(writer, 1 << 28);
    const uint64_t stride = UINT64_C(4) * (1 + below(writer, 33));
    for (uint64_t lane = 0; lane < LANES; lane++)
        address[lane] = base + (scattered ? UINT64_C(4) * below(writer, shared ? 4096 : 1 << 18)
                                          : lane * stride);
    return shared;
}

static void put_access(struct writer *writer, uint32_t piece, bool scattered)
{
    uint64_t address[LANES];
    const bool shared = choose_addresses(writer, piece, scattered, address);
    PUT("1 R%u %s 1 R2 4 %d 0x%" PRIx64, piece % 40, shared ? "LDS" : "LDG.E", 1 + scattered,
        address[0]);
    for (size_t lane = 1; lane < (scattered ? LANES : 2); lane++)
        PUT(" %" PRId64, (int64_t)(address[lane] - address[lane - 1]));
    PUT(" 0 \n");
}

/* As in a tiled matrix product: one line in five is an access, and a fifth of those have deltas. */
static void put_instruction(struct writer *writer, uint32_t index, bool only_deltas)
{
    static const char *const others[] = {"1 R4 FFMA 3 R12 R21 R4 0",
                                         "1 R8 IMAD.WIDE 2 R8 R9 0",
                                         "0 ISETP.GE.AND 1 R8 0",
                                         "1 R17 IADD3 3 R17 R255 R255 0",
                                         "1 R1 MOV 0 0",
                                         "0 BRA 0 0",
                                         "1 R6 LOP3.LUT 3 R6 R10 R255 0"};
    PUT("%04x %s ", 16 * index, index % 16 == 7 && !only_deltas ? "0000ffff" : "ffffffff");
    if (only_deltas || (index % 5 == 0 && index % 16 != 7))
        put_access(writer, index, only_deltas || index % 25 == 0);
    else
        PUT("%s 0 \n", others[index * index / 3 % G_N_ELEMENTS(others)]);
}

static void put_block(struct writer *writer, bool grouped, bool only_deltas)
{
    if (!writer->count)
        PUT("-kernel name = _Z5benchPf\n-kernel id = 1\n-grid dim = (1000000,1,1)\n"
            "-block dim = (256,1,1)\n-binary version = 90\n-nvbit version = 1.7.4\n"
            "-accelsim tracer version = 5\n\n");
    if (grouped)
        PUT("#BEGIN_TB\n\nthread block = %" PRIu64 ",0,0\n", writer->count);
    for (uint32_t i = 0; i < WARPS * PROGRAM_LENGTH; i++) {
        if (!grouped)
            PUT("%" PRIu64 " 0 0 %u ", writer->count, i % WARPS);
        else if (i % PROGRAM_LENGTH == 0)
            PUT("\nwarp = %u\ninsts = %d\n", i / PROGRAM_LENGTH, PROGRAM_LENGTH);
        put_instruction(writer, grouped ? i % PROGRAM_LENGTH : i / WARPS, only_deltas);
    }
    if (grouped)
        PUT("\n#END_TB\n\n");
}

static void put_grouped(struct writer *writer) { put_block(writer, true, false); }
static void put_raw(struct writer *writer) { put_block(writer, false, false); }
static void put_deltas(struct writer *writer) { put_block(writer, true, true); }

static void put_nvbit(struct writer *writer)
{
    uint64_t address[LANES];
    const bool shared = choose_addresses(writer, writer->count, writer->count % 5 == 0, address);
    /* A quarter of the shared requests have a lane at offset 0, which needs bounds. */
    if (writer->count % 8 == 1)
        address[0] = 0;
    if (writer->count % 10000 == 0)
        PUT("MEMTRACE: CTX 0x000059464a01e570 - LAUNCH - Kernel pc 0x000076f1a8e5e900 - Kernel "
            "name bench(float*) - grid launch id %" PRIu64 " - grid size 100,1,1 - block size "
            "256,1,1 - nregs 8 - shmem 0 - cuda stream id 0\n",
            writer->count / 10000);
    PUT("MEMTRACE: CTX 0x000059464a01e570 - grid_launch_id %" PRIu64
        " - CTA %u,0,0 - warp %u - %s - ",
        writer->count / 10000, below(writer, 100), below(writer, 64), shared ? "LDS" : "LDG.E");
    for (size_t lane = 0; lane < LANES; lane++)
        PUT("0x%016" PRIx64 " ", address[lane]);
    PUT("\n");
}

static void put_ndjson(struct writer *writer)
{
    uint64_t address[LANES];
    const bool shared = choose_addresses(writer, writer->count, true, address);
    if (!writer->count)
        PUT("{\"block\":[256,1,1],\"grid\":[100,1,1],\"instructions\":{\"0\":{\"sass\":\"LDG.E R2, "
            "[R4.64] ;\"},\"1\":{\"sass\":\"@P0 LDS R2, [R0] ;\"}},\"mangled_name\":\"_Z5benchPf\","
            "\"sm_family\":90,\"type\":\"kernel_metadata\"}\n");
    PUT("{\"active_mask\":\"0xffffffff\",\"addrs\":");
    for (size_t lane = 0; lane < LANES; lane++)
        PUT("%c%" PRIu64, lane ? ',' : '[', address[lane]);
    PUT("],\"cta\":[%u,0,0],\"ctx\":\"0x5a10e0\",\"grid_launch_id\":0,\"opcode_id\":%d,\"pc\":\"0x%"
        "x\","
        "\"timestamp\":%" PRIu64 ",\"trace_index\":%" PRIu64
        ",\"type\":\"mem_addr_trace\",\"warp\":%u}\n",
        below(writer, 100), shared, 16 * (unsigned)(writer->count % 64),
        1763070348722507966 + writer->count, writer->count, below(writer, 800));
}

static void put_line(struct writer *writer)
{
    uint64_t address[LANES];
    const bool shared = choose_addresses(writer, writer->count, true, address);
    PUT("site%" PRIu64 ": %s load 4", writer->count % 64, shared ? "shared" : "global");
    for (size_t lane = 0; lane < LANES; lane++)
        PUT(shared ? " %" PRIu64 : " 0x%" PRIx64, address[lane]);
    PUT("\n");
}

static void put_rows(struct writer *writer)
{
    uint64_t address[LANES];
    const bool shared = choose_addresses(writer, writer->count, true, address);
    if (!writer->count)
        PUT("block,thread,site,space,address\n");
    for (size_t lane = 0; lane < LANES; lane++)
        PUT("%" PRIu64 ",%" PRIu64 ",s%" PRIu64 ",%s,%" PRIu64 "\n", writer->count / 512,
            writer->count / 64 % WARPS * LANES + lane, writer->count % 8,
            shared ? "shared" : "global", address[lane]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*put)(struct writer *writer);
    } kinds[] = {{"grouped", put_grouped}, {"raw", put_raw},       {"deltas", put_deltas},
                 {"nvbit", put_nvbit},     {"ndjson", put_ndjson}, {"lines", put_line},
                 {"csv", put_rows}};
    size_t kind = 0;
    while (argc == 3 && kind < G_N_ELEMENTS(kinds) && strcmp(argv[1], kinds[kind].name) != 0)
        kind++;
    if (argc != 3 || kind == G_N_ELEMENTS(kinds)) {
        (void)fputs("usage: trace_bench KIND MEGABYTES\n", stderr);
        return 2;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct writer writer = {text, random, 0};
    const uint64_t size = g_ascii_strtoull(argv[2], NULL, 10) * 1000000;
    for (uint64_t written = 0; written < size; written += text->len, writer.count++) {
        g_string_truncate(text, 0);
        kinds[kind].put(&writer);
        if (fwrite(text->str, 1, text->len, stdout) != text->len)
            return 1;
    }
    return 0;
}
