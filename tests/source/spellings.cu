// Less usual ways to say things, each of which decides a shared address. merging_test.sh holds
// them to nvcc.
#include <type_traits>

__global__ void aligned_storage(float *out, const float *in)
{
    typedef typename std::aligned_storage<4 * sizeof(float), 4 * alignof(float)>::type Four;
    __shared__ __align__(16) float s[512];
    ((Four *)s)[2 * threadIdx.x] = ((const Four *)in)[threadIdx.x];
    __syncthreads();
    ((Four *)out)[threadIdx.x] = ((Four *)s)[threadIdx.x];
}

__global__ void anonymous_union(float *out)
{
    __shared__ float s[512];
    int i = threadIdx.x;
    {
        union {
            int i;
            unsigned u;
        };
        i = 8 * threadIdx.x;
        s[u] = out[0];
    }
    __syncthreads();
    out[i] = s[i];
}

// Blanks, comments and labels are free in PTX, and string literals are often joined with no blank.
__global__ void free_form_ptx(float *out)
{
    __shared__ float s[2048];
    unsigned a = __cvta_generic_to_shared(s + threadIdx.x);
    unsigned x, y;
    asm volatile("/* skew; 16 bytes a lane */ add.u32 %0,%0,%1;" : "+r"(a) : "r"(12 * threadIdx.x));
    asm volatile("{ .reg .pred p; setp.lt .u32 p,%2,16; L%=:@ !p st.shared .f32[%0],%1; }"
                 :: "r"(a), "f"(1.f), "r"(threadIdx.x));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16"
                 "{%0,%1},[%2];" : "=r"(x), "=r"(y) : "r"(a));
    out[threadIdx.x] = x + y;
}

template <class T> __device__ T rsqrt(T x) { return T(1) / sqrt(x); }
template <> __device__ double rsqrt(double x) { return rsqrt(x); }

__global__ void wrapped_maths(double *out)
{
    __shared__ double s[64];
    s[2 * threadIdx.x] = rsqrt<double>(out[0]);
    __syncthreads();
    out[threadIdx.x] = s[threadIdx.x];
}
