// Kernels whose addresses or loops follow what other warps have put in shared memory, or a ticket.
#include <cooperative_groups.h>
#include <cuda/barrier>
#define KERNEL extern "C" __global__ void
#define T threadIdx.x

__device__ unsigned at(const void *p) { return __cvta_generic_to_shared(p); }
__device__ void init(long *b, int n) { asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(at(b)), "r"(n)); }
__device__ void arrive(long *b) { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(at(b)) : "memory"); }
__device__ void expect(long *b, int bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at(b)), "r"(bytes) : "memory");
}
__device__ void wait(long *b, int parity)
{
    asm volatile("{.reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra L;}" ::"r"(at(b)), "r"(parity) : "memory");
}
__device__ void bar_sync(int id, int n) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(n) : "memory"); }
__device__ void bar_arrive(int id, int n) { asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(n) : "memory"); }

KERNEL table_reversed(float *out)
{
    __shared__ int table[256];
    table[T] = T * 3 + blockIdx.x * 1000;
    __syncthreads();
    out[table[255 - T]] = 1;
}

KERNEL table_of_bytes(float *out)
{
    __shared__ unsigned char table[128];
    __shared__ float tile[256];
    table[T] = T * 37 + blockIdx.x;
    __syncthreads();
    tile[table[(T + 40) % 128] & 0xfe] = T;
    __syncthreads();
    out[blockIdx.x * 128 + T] = tile[T];
}

KERNEL table_of_pairs(float *out)
{
    __shared__ int2 corner[64];
    if (T < 64)
        corner[T] = make_int2(T % 5, T / 5);
    __syncthreads();
    const int2 c = corner[T % 64];
    out[c.x * 40 + c.y + blockIdx.x * 7] = 1;
}

KERNEL table_of_offsets64(float *out, int n)
{
    __shared__ long offset[8];
    if (T < 8)
        offset[T] = (long)(blockIdx.x * 8 + T) * n;
    __syncthreads();
    out[offset[T / 32] + T % 32] = 1;
}

KERNEL table_chased(float *out)
{
    __shared__ int next[128];
    next[T] = (T * 5 + 3) % 128;
    __syncthreads();
    int i = T;
    for (int hop = 0; hop < 6; hop++)
        i = next[i];
    out[i * 2] = 1;
}

KERNEL table_rewritten(float *out, int rounds)
{
    __shared__ int table[128];
    int i = T;
    for (int round = 0; round < rounds; round++) {
        table[T] = i * 3 + round;
        __syncthreads();
        i = table[(T + 33) % 128] % 500;
        __syncthreads();
        out[i] = 1;
    }
}

KERNEL flag_of_block(float *out)
{
    __shared__ bool is_wanted;
    if (T == 70)
        is_wanted = blockIdx.x % 3 == 1;
    __syncthreads();
    if (is_wanted)
        out[blockIdx.x * 300 + T * 2] = 1;
}

KERNEL count_as_bound(float *out)
{
    __shared__ int count;
    if (T == 0)
        count = blockIdx.x % 7 * 50 + 3;
    __syncthreads();
    for (int i = T; i < count; i += blockDim.x)
        out[blockIdx.x * 512 + i] = 1;
}

KERNEL count_by_atomics(float *out)
{
    __shared__ int count;
    if (T == 0)
        count = 0;
    __syncthreads();
    if ((T + blockIdx.x) % 3 == 0)
        atomicAdd(&count, T % 4);
    __syncthreads();
    if (T < count)
        out[T + count] = 1;
}

KERNEL prefix_of_warps(float *out)
{
    __shared__ int kept[8];
    const unsigned votes = __ballot_sync(~0u, (T * T + blockIdx.x) % 5 < 2);
    if (T % 32 == 0)
        kept[T / 32] = __popc(votes);
    __syncthreads();
    int before = 0;
    for (int warp = 0; warp < T / 32; warp++)
        before += kept[warp];
    if (votes >> T % 32 & 1)
        out[blockIdx.x * 256 + before + __popc(votes & (1u << T % 32) - 1)] = 1;
}

KERNEL scan_of_lengths(float *out)
{
    __shared__ int sums[128];
    sums[T] = T % 3 + blockIdx.x % 2;
    for (int step = 1; step < 128; step *= 2) {
        __syncthreads();
        const int more = T >= step ? sums[T - step] : 0;
        __syncthreads();
        sums[T] += more;
    }
    out[sums[T]] = 1;
}

KERNEL within_warp(float *out)
{
    __shared__ int table[128];
    table[T] = T * T % 61;
    __syncwarp();
    out[table[T ^ 5]] = 1;
}

KERNEL queue_by_named_barriers(float *out, int tiles)
{
    __shared__ int tile;
    if (T < 32) {
        for (int next = blockIdx.x;; next += gridDim.x) {
            bar_sync(1, 96);
            if (T == 0)
                tile = next;
            bar_arrive(2, 96);
            if (next >= tiles)
                break;
        }
        return;
    }
    for (;;) {
        bar_arrive(1, 96);
        bar_sync(2, 96);
        const int own = tile;
        if (own >= tiles)
            break;
        out[own * 67 + T] = 1;
    }
}

KERNEL ring_of_mbarriers(float *out, int tiles)
{
    __shared__ long full[3], empty[3];
    __shared__ int slot[3];
    if (T < 3) {
        init(&full[T], 1);
        init(&empty[T], 64);
    }
    __syncthreads();
    for (int k = 0;; k++) {
        int tile = blockIdx.x + k * gridDim.x;
        if (T < 32) {
            wait(&empty[k % 3], (k / 3 & 1) ^ 1);
            if (T == 0) {
                slot[k % 3] = tile;
                arrive(&full[k % 3]);
            }
            __syncwarp();
        } else {
            wait(&full[k % 3], k / 3 & 1);
            tile = slot[k % 3];
            arrive(&empty[k % 3]);
            if (tile < tiles)
                out[tile * 131 + T * (1 + tile % 2)] = 1;
        }
        if (tile >= tiles)
            break;
    }
}

KERNEL after_bulk_copy(const float *in, float *out)
{
    __shared__ __align__(128) float tile[256];
    __shared__ long full;
    __shared__ int stride;
    if (T == 0)
        init(&full, 1);
    __syncthreads();
    if (T == 0) {
        stride = blockIdx.x % 4 + 1;
        expect(&full, sizeof tile);
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 1024, [%2];" ::"r"(at(tile)), "l"(in + blockIdx.x * 256), "r"(at(&full)) : "memory");
    }
    __syncwarp();
    wait(&full, 0);
    out[blockIdx.x * 64 + T] = tile[T * stride];
}

KERNEL with_cuda_barrier(float *out)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int table[2][128];
    if (T == 0)
        init(&barrier, blockDim.x);
    __syncthreads();
    for (int round = 0; round < 4; round++) {
        table[round % 2][T] = T * (round + 1);
        barrier.arrive_and_wait();
        out[table[round % 2][127 - T]] = 1;
        __syncwarp();
    }
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) across_cluster(float *out)
{
    __shared__ long full;
    __shared__ int stride;
    const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    if (T == 0) {
        init(&full, 1);
        expect(&full, 4);
    }
    cluster.sync();
    if (T == 0) {
        unsigned there, signal;
        asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(at(&stride)), "r"(blockIdx.x % 2 ^ 1));
        asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(signal) : "r"(at(&full)), "r"(blockIdx.x % 2 ^ 1));
        asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(there), "r"(blockIdx.x % 6 + 1), "r"(signal) : "memory");
    }
    __syncwarp();
    wait(&full, 0);
    out[blockIdx.x * 1024 + T * stride] = 1;
    cluster.sync();
}

KERNEL last_block_sums(float *partial, unsigned *counter, float *out)
{
    __shared__ bool is_last;
    if (T == 0) {
        partial[blockIdx.x] = 1;
        __threadfence();
        is_last = atomicInc(counter, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last)
        return;
    float sum = 0;
    for (int i = T; i < gridDim.x; i += blockDim.x)
        sum += ((volatile float *)partial)[i];
    out[T] = sum;
    if (T == 0)
        *counter = 0;
}

KERNEL last_block_of_row(int *counters, float *out)
{
    __shared__ int ticket;
    if (T == 0)
        ticket = atomicAdd(&counters[blockIdx.y], 1);
    __syncthreads();
    if (ticket == gridDim.x - 1)
        out[blockIdx.y * 131 + T] = 1;
}

KERNEL tile_by_ticket(int *counter, float *out, int n)
{
    __shared__ int tile;
    if (T == 0)
        tile = atomicAdd(counter, 1);
    __syncthreads();
    if (tile * 100 + T < n && T < 100)
        out[tile * 100 + T] = 1;
}

KERNEL work_queue(int *counter, float *out, int tiles)
{
    __shared__ int tile;
    for (;;) {
        if (T == 0)
            tile = atomicAdd(counter, 1);
        __syncthreads();
        const int own = tile;
        __syncthreads();
        if (own >= tiles)
            return;
        for (int i = T; i < own % 9 * 40; i += blockDim.x)
            out[own * 401 + i] = 1;
    }
}

// In the next three the schedule decides, so nothing may be claimed.

KERNEL no_barrier(float *out)
{
    __shared__ volatile int stride;
    if (T == 0)
        stride = 1;
    __syncthreads();
    if (T == 96)
        stride = 8;
    out[T * stride] = 1;
}

KERNEL last_block_by_name(int *counter, float *out)
{
    __shared__ int ticket;
    if (T == 0)
        ticket = atomicAdd(counter, 1);
    __syncthreads();
    if (ticket == gridDim.x - 1 && blockIdx.x % 8 == 5)
        out[T] = 1;
}

KERNEL queue_with_memory(int *counter, float *out, int tiles)
{
    __shared__ int tile;
    for (int done = 0;; done++) {
        if (T == 0)
            tile = atomicAdd(counter, 1);
        __syncthreads();
        const int own = tile;
        __syncthreads();
        if (own >= tiles)
            return;
        out[T * (done % 16 + 1)] = 1;
    }
}

KERNEL votes_of_block(float *out)
{
    const int count = __syncthreads_count(T * blockIdx.x % 7 == 3);
    out[T * (count % 5)] = 1;
    if (__syncthreads_or(T == blockIdx.x * 3))
        out[T * 2] = 2;
    for (int limit = blockIdx.x; !__syncthreads_and(T < limit); limit += 40)
        out[T * 3 + limit] = 3;
}

// As in attention: one warp draws tiles and fetches their stages, and the others consume them.
KERNEL queue_into_pipeline(int *counter, const float *in, float *out, int tiles, int steps)
{
    __shared__ __align__(128) float stages[2][256];
    __shared__ long full[2], empty[2];
    __shared__ int tile;
    if (T < 2) {
        init(&full[T], 1);
        init(&empty[T], 64);
    }
    __syncthreads();
    int count = 0;
    if (T < 32) {
        for (;;) {
            int next = T == 0 ? atomicAdd(counter, 1) : 0;
            next = __shfl_sync(~0u, next, 0);
            bar_sync(1, 96);
            if (T == 0)
                tile = next;
            bar_arrive(2, 96);
            if (next >= tiles)
                return;
#pragma unroll 1
            for (int step = 0; step < steps; step++, count++) {
                wait(&empty[count & 1], ~count >> 1 & 1);
                if (T == 0) {
                    expect(&full[count & 1], 1024);
                    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 1024, [%2];" ::"r"(at(stages[count & 1])), "l"(in + (next * steps + step) * 256), "r"(at(&full[count & 1])) : "memory");
                }
                __syncwarp();
            }
        }
    }
    for (;;) {
        bar_arrive(1, 96);
        bar_sync(2, 96);
        const int own = tile;
        if (own >= tiles)
            return;
        float sum = 0;
#pragma unroll 1
        for (int step = 0; step < steps; step++, count++) {
            wait(&full[count & 1], count >> 1 & 1);
            sum += stages[count & 1][(T - 32) * (own % 4 + 1)];
            arrive(&empty[count & 1]);
        }
        out[own * 67 + T] = sum;
    }
}
