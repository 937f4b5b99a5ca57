// Shared accesses that nvcc merges, and some that it does not.
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;

#define KERNEL(name, T, ...)                                                                       \
    extern "C" __global__ void name(T *out, T *in, int n)                                          \
    {                                                                                              \
        __shared__ T s[2048];                                                                      \
        const int t = threadIdx.x;                                                                 \
        s[t] = in[t];                                                                              \
        __syncthreads();                                                                           \
        T r = 0;                                                                                   \
        __VA_ARGS__;                                                                               \
        __syncthreads();                                                                           \
        out[t] = r + s[n];                                                                         \
    }

KERNEL(four, float, for (int i = 0; i < 4; i++) r += s[4 * t + i])
KERNEL(three, float, r = s[4 * t] + s[4 * t + 1] + s[4 * t + 3])
KERNEL(pair, double, r = s[2 * t] + s[2 * t + 1])
KERNEL(straddling, float, r = s[4 * t + 1] + s[4 * t + 2])
KERNEL(by_parameter, float, for (int i = 0; i < 4; i++) r += s[n * t + i])
KERNEL(by_block, float, for (int i = 0; i < 4; i++) r += s[blockDim.x * t + i])
KERNEL(stores, float, s[4 * t] = in[0], s[4 * t + 1] = in[1], s[4 * t + 2] = in[2])
KERNEL(updates, float, for (int i = 0; i < 4; i++) s[4 * t + i] += in[i])
KERNEL(repeated, float, for (int i = 0; i < 4; i++) r += s[2 * t] * in[i])
KERNEL(barrier, float, r = s[2 * t]; __syncthreads(); r += s[2 * t + 1])
KERNEL(is_volatile, float, for (int i = 0; i < 4; i++) r += ((volatile float *)s)[4 * t + i])
KERNEL(bytes, char, for (int i = 0; i < 16; i++) r = r * r + s[16 * t + i])
KERNEL(swizzled, float, for (int i = 0; i < 4; i++) r += s[(4 * t + i) ^ (t / 8 * 4)])
KERNEL(swizzled_start, float, for (int i = 0; i < 4; i++) r += s[(4 * t ^ (t / 8 * 4)) + i])
KERNEL(copied, float, float v[4]; memcpy(v, s + 4 * t, 16); r = v[0] + v[1] + v[2] + v[3])

#define FRAGMENT(name, T, ...)                                                                     \
    KERNEL(name, T, fragment<__VA_ARGS__> f; load_matrix_sync(f, s, 48);                           \
           for (int i = 0; i < f.num_elements; i++) r = r * r + f.x[i])

FRAGMENT(rows, half, matrix_a, 16, 16, 16, half, row_major)
FRAGMENT(columns, half, matrix_a, 32, 8, 16, half, col_major)
FRAGMENT(narrow, half, matrix_b, 32, 8, 16, half, row_major)
FRAGMENT(words, float, matrix_a, 16, 16, 8, precision::tf32, row_major)
FRAGMENT(across, float, matrix_b, 16, 16, 8, precision::tf32, row_major)
KERNEL(sums, float, fragment<accumulator, 16, 16, 16, float> f; fill_fragment(f, in[0]);
       store_matrix_sync(s, f, 16, mem_col_major))
