// Source whose accesses depend on the target, and the toolkit's less usual types. targets_test.sh
// holds them to nvcc.
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>

#include <cfloat>
#include <cstdint>
#include <thrust/version.h>

#define COPIES(name, ...)                                                                          \
    __global__ void name(__VA_ARGS__ *to, const __VA_ARGS__ *from) { to[threadIdx.x] = from[threadIdx.x]; }

template <int N> struct alignas(32) Floats {
    float v[N];
};

COPIES(aligned_to_32, struct Floats<8>)
COPIES(two_pieces_of_32, Floats<16>)
COPIES(doubles_32, double4_32a)
COPIES(doubles_16, double4_16a)
COPIES(longs_32, ulonglong4_32a)
COPIES(wide_integer, unsigned __int128)
COPIES(raw_halves, __half2_raw)
COPIES(two_fp8, __nv_fp8x2_e5m2)
COPIES(four_fp8, __nv_fp8x4_e4m3)
COPIES(two_fp4, __nv_fp4x2_e2m1)

__global__ void converts(__nv_fp8x2_e4m3 *to, const __nv_fp8x4_e4m3 *from)
{
    const float4 v = static_cast<float4>(from[threadIdx.x]);
    to[threadIdx.x] = __nv_fp8x2_e4m3(make_float2(v.x + v.y, v.z + v.w));
}

__global__ void from_raw(__half2 *to, const __half2_raw *from)
{
    const __half2_raw raw = from[threadIdx.x];
    to[threadIdx.x] = __half2(raw);
}

__global__ void sines(float *sine, float *cosine)
{
    __sincosf(threadIdx.x, &sine[2 * threadIdx.x], &cosine[threadIdx.x]);
}

// The file's overloads stand beside the toolkit's.
struct Wide {
    int4 low, high;
};
__device__ Wide __ldg(const Wide *p) { return {__ldg(&p->low), __ldg(&p->high)}; }
__device__ long long __shfl_xor_sync(unsigned, Wide, int) { return 0; }

__global__ void overloads(Wide *to, const Wide *from, const int *words)
{
    Wide v = __ldg(from + __shfl_xor_sync(~0u, 3 * threadIdx.x, 1));
    v.low.x += __ldg(words + threadIdx.x);
    to[threadIdx.x] = v;
}

// A vector is a class of the global namespace, so its operators are found from anywhere.
__device__ int2 operator+(int2 a, int2 b) { return {a.x + 8 * b.x, 0}; }
namespace inner {
struct Own {};
__device__ Own operator+(Own a, Own) { return a; }
__device__ int first(int2 v) { return (v + v).x; }
} // namespace inner

__global__ void found_by_argument(float *g) { g[inner::first(make_int2(threadIdx.x, 0))] = 0; }

// Code asks its compiler and its libraries what they have. Each answer moves the stride.
__global__ void asks_for_features(char *g)
{
    int stride = 1;
#if __GNUG__ && __GLIBCXX__ && __cpp_if_constexpr >= 201606 && __SIZEOF_INT128__ == 16
    stride += 2;
#endif
#if THRUST_VERSION >= 200000 && SHRT_MIN < 0 && INT64_MIN < INT32_MIN && RAND_MAX == INT_MAX
    stride += 4;
#endif
#if __CUDA_ARCH_LIST__ == __CUDA_ARCH__ && FLT_MANT_DIG == 24
    stride += 8;
#endif
    g[threadIdx.x * stride] = 0;
}

__global__ void asks_for_its_target(char *g)
{
    int stride = 1;
#if __CUDA_HAS_ARCH_FAMILY_SPECIFIC(100)
    stride += 2;
#endif
#if __CUDA_HAS_ARCH_SPECIFIC(100) || __CUDA_ARCH_HAS_FEATURE__(SM90_ALL)
    stride += 4;
#endif
#ifdef __CUDA_ARCH_FAMILY_SPECIFIC__
    stride += 8;
#endif
    g[threadIdx.x * stride] = 0;
}

__global__ void shared_stays_at_16(Floats<8> *g)
{
    __shared__ Floats<8> s[32];
    s[threadIdx.x] = g[threadIdx.x];
    __syncthreads();
    g[threadIdx.x] = s[31 - threadIdx.x];
}

__global__ void pipeline(float *g)
{
    __shared__ __align__(16) float s[256];
    __pipeline_memcpy_async(&s[8 * threadIdx.x], &g[4 * threadIdx.x], 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    g[threadIdx.x] = s[threadIdx.x];
}
