// Launches one warp per row of standard input, for ncu to count. A row is: the operation's number,
// the mask, the zero-filled lanes, 32 shared addresses and 32 global ones.
#include <cstdio>

struct Row {
    unsigned op, mask, zero_filled, shared[32], global[32];
};

template <int op> __global__ void probe(Row row, char *memory)
{
    __shared__ __align__(1024) char tile[32768];
    const unsigned lane = threadIdx.x;
    const unsigned to = (unsigned)__cvta_generic_to_shared(tile) + row.shared[lane];
    char *from = memory + row.global[lane];
    const unsigned size = row.zero_filled >> lane & 1 ? 0 : op == 3 ? 16 : 4 << op;
    if (row.mask >> lane & 1) {
        if (op < 3)
            asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from), "n"(4 << op % 3), "r"(size));
        else if (op == 3)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(size));
        else if (op == 4)
            asm volatile("red.global.add.u32 [%0], %1;" ::"l"(from), "r"(to));
        else
            asm volatile("red.global.add.u64 [%0], %1;" ::"l"(from), "l"((unsigned long long)to));
    }
    asm volatile("cp.async.wait_all;");
}

int main()
{
    void (*const probes[])(Row, char *) = {probe<0>, probe<1>, probe<2>, probe<3>, probe<4>, probe<5>};
    char *memory;
    cudaMalloc(&memory, 1 << 24);
    for (Row row; scanf("%u %u %u", &row.op, &row.mask, &row.zero_filled) == 3;) {
        for (unsigned &address : row.shared) scanf("%u", &address);
        for (unsigned &address : row.global) scanf("%u", &address);
        probes[row.op]<<<1, 32>>>(row, memory);
    }
    return cudaDeviceSynchronize();
}
