// Shared accesses that nvcc merges, and some that it does not.
#include <cuda/std/array>
#include <cuda_fp16.h>
#include <initializer_list>
#include <mma.h>
using namespace nvcuda::wmma;

__constant__ const int fixed[] = {0, 1, 2, 3};
__constant__ int preset[] = {0, 1, 2, 3};
template <int... I> __device__ float sum_at(const float *p) { return (p[I] + ...); }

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
KERNEL(ranged, float, for (float x : ((float(*)[4])s)[t]) r += x)
KERNEL(listed, float, for (int i : {0, 1, 2, 3}) r += s[4 * t + i])
KERNEL(tabled, float, const int at[] = {2, 0, 3, 1}; for (int i = 0; i < 4; i++) r += s[4 * t + at[i]])
KERNEL(const_table, float, for (int i = 0; i < 4; i++) r += s[4 * t + fixed[i]])
KERNEL(host_table, float, for (int i = 0; i < 4; i++) r += s[4 * t + preset[i]])
KERNEL(std_array, float, for (float x : ((cuda::std::array<float, 4> *)s)[t]) r += x)
KERNEL(bound, float, auto [a, b] = ((float2 *)s)[3 * t]; r = a + b)
KERNEL(folded, float, r = sum_at<0, 1, 2, 3>(s + 4 * t))
KERNEL(three, float, r = s[4 * t] + s[4 * t + 1] + s[4 * t + 3])
KERNEL(pair, double, r = s[2 * t] + s[2 * t + 1])
KERNEL(straddling, float, r = s[4 * t + 1] + s[4 * t + 2])
KERNEL(by_parameter, float, for (int i = 0; i < 4; i++) r += s[n * t + i])
KERNEL(by_block, float, for (int i = 0; i < 4; i++) r += s[blockDim.x * t + i])
KERNEL(stores, float, s[4 * t] = in[0], s[4 * t + 1] = in[1], s[4 * t + 2] = in[2])
KERNEL(updates, float, for (int i = 0; i < 4; i++) s[4 * t + i] += in[i])
KERNEL(repeated, float, for (int i = 0; i < 4; i++) r += s[2 * t] * in[i])
KERNEL(hoisted, float, for (int i = t; i < 99 * n; i += blockDim.x) out[i] = (in[i] - s[0]) * s[1])
KERNEL(hoisted_row, float, for (int i = 0; i < n; i++) for (int k = 0; k < 16; k++) r += s[k] * in[16 * i + k])
KERNEL(hoisted_once, float, for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) r += s[32 * i + t] * in[k])
KERNEL(not_from_long_row, float, for (int i = 0; i < n; i++) for (int k = 0; k < 128; k++) r += s[k] * in[128 * i + k])
KERNEL(promoted, float, for (int i = 0; i < t; i++) s[2 * t] += in[i])
KERNEL(promoted_sum, float, s[2 * t] = 0; for (int i = t; i < 99 * n; i += blockDim.x) s[2 * t] += in[i])
KERNEL(not_past_store, float, for (int i = 0; i < n; i++) s[t + 32 * i] = s[2 * t] * in[i])
KERNEL(not_past_barrier, float, for (int i = 0; i < n; i++) { r += s[2 * t] * in[i]; __syncwarp(); })
KERNEL(not_past_sleep, float, for (int i = 0; i < n; i++) { r += s[2 * t] * in[i]; __nanosleep(1); })
KERNEL(not_past_if, float, for (int i = 0; i < n; i++) if (i % 3) r += s[2 * t] * in[i])
KERNEL(barrier, float, r = s[2 * t]; __syncthreads(); r += s[2 * t + 1])
KERNEL(is_volatile, float, for (int i = 0; i < 4; i++) r += ((volatile float *)s)[4 * t + i])
KERNEL(bytes, char, for (int i = 0; i < 16; i++) r = r * r + s[16 * t + i])
KERNEL(swizzled, float, for (int i = 0; i < 4; i++) r += s[(4 * t + i) ^ (t / 8 * 4)])
KERNEL(swizzled_start, float, for (int i = 0; i < 4; i++) r += s[(4 * t ^ (t / 8 * 4)) + i])
KERNEL(interleaved, float, for (int i = 0; i < 8; i++) s[4 * t + i % 2 * 128 + i / 2] = in[i])
KERNEL(between_roots, float, r = sqrtf(s[4 * t] * s[4 * t + 1] + s[4 * t + 2]); r += sqrtf(s[t]))
KERNEL(halved, float, for (int i = 0; i < 4; i++) r += s[4 * t + i] / 2)

// Members of an aligned struct merge across accesses to the others.
struct Loose { float x, y; };
#define MEMBERS(name, T, ...) KERNEL(name, float, T *v = (T *)s; __VA_ARGS__)
MEMBERS(sum_of_members, float2, v[t].x += v[t + n].x, v[t].y += v[t + n].y)
MEMBERS(three_members, float4, v[t].x *= v[n].x, v[t].y *= v[n].y, v[t].z *= v[n].z)
MEMBERS(loose_members, Loose, v[t].x += v[t + n].x, v[t].y += v[t + n].y)
MEMBERS(byte_members, uchar4, r = v[t].x + v[t].y * v[t].z)
MEMBERS(not_past_same_member, float2, r = v[t].x; v[n].y = r; r += v[t].y)
MEMBERS(reloaded_member, float2, r = v[t].x; v[n].x = r + 1; r += v[t].y; r *= v[t].x)
MEMBERS(member_past_root, float2, r = sqrtf(v[t].x); r += v[t].y)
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
