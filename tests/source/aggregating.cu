// Atomics on one address that nvcc makes once for a warp, and some that it does not.
typedef unsigned long long wide;

#define KERNEL(name, T, ...)                                                                       \
    extern "C" __global__ void name(T *p, T *q, int n)                                             \
    {                                                                                              \
        __shared__ T s[64];                                                                        \
        const int t = threadIdx.x;                                                                 \
        __VA_ARGS__;                                                                               \
        __syncthreads();                                                                           \
        q[t + 32] = s[t];                                                                          \
    }

KERNEL(count, int, q[t] = atomicAdd(p, 1))
KERNEL(count_in_shared, int, if (t & 1) q[t] = atomicSub(s, n))
KERNEL(sum, int, atomicAdd(s, q[t]))
KERNEL(sum_of_some, int, if (t & 1) atomicAdd(s, q[t]))
KERNEL(prefix_sum, int, q[t] = atomicAdd(p, q[t]))
KERNEL(prefix_sum_of_some, int, if (t & 1) q[t] = atomicAdd(p, q[t]))
KERNEL(maximum, int, atomicMax(s, q[t]))
KERNEL(used_maximum, int, q[t] = atomicMax(s, q[t]))
KERNEL(bits, unsigned, atomicOr(p, q[t]))
KERNEL(wide_count, wide, atomicAdd(p, (wide)n))
KERNEL(wide_sum, wide, atomicAdd(p, q[t]))
KERNEL(wide_minimum, wide, atomicMin(p, q[t]))
KERNEL(real_sum, float, atomicAdd(p, 1.f))
KERNEL(wrapping, unsigned, atomicInc(p, 99u))
KERNEL(exchange, int, atomicExch(s, t))
KERNEL(by_block, int, atomicAdd(p + blockIdx.x / n, q[t]))
KERNEL(by_loaded_index, int, atomicAdd(p + q[n], 2))
KERNEL(by_warp, int, atomicAdd(s + t / 32, 2))
KERNEL(by_row, int, atomicAdd(p + threadIdx.y, 2))
KERNEL(by_ballot, int, atomicAdd(p + __ballot_sync(~0u, t > n), 2))
KERNEL(by_trip, int, if (t & 1) for (int i = 0; i < n; i++) atomicAdd(p + i, 2))
KERNEL(in_own_loop, int, for (int i = t; i < 16 * n; i += 32) { int j = 4 * n; atomicAdd(p + j, q[i]); })
KERNEL(by_own_trip, int, for (int i = 0; i < t % 3; i++) atomicAdd(p + i, 2))
KERNEL(by_trip_with_break, int, for (int i = 0; i < n; i++) { atomicAdd(p + i, 2); if (t == 99 * n + i) break; })
KERNEL(after_uniform_branch, int, int i = 0; if (n > 99) i = 1, q[t] = 0; atomicAdd(p + i, 2))
KERNEL(after_own_branch, int, int i = 0; if (t > 99 * n) i = 1, q[t] = 0; atomicAdd(p + i, 2))
