// Five kernels with bank conflicts. patched.py fixes them with bankcheck and measures both versions.
extern "C" __global__ void transpose32(float *out, const float *in, int n)
{
    __shared__ float t[32][32];
    const int tx = threadIdx.x, ty = threadIdx.y;
    for (int j = 0; j < 32; j += 8) t[ty + j][tx] = in[(blockIdx.y * 32 + ty + j) * n + blockIdx.x * 32 + tx];
    __syncthreads();
    for (int j = 0; j < 32; j += 8) out[(blockIdx.x * 32 + ty + j) * n + blockIdx.y * 32 + tx] = t[tx][ty + j];
}

extern "C" __global__ void transpose_double(double *out, const double *in, int n)
{
    __shared__ double t[32][32];
    const int tx = threadIdx.x, ty = threadIdx.y;
    t[tx][ty] = in[(blockIdx.y * 32 + ty) * n + blockIdx.x * 32 + tx];
    __syncthreads();
    out[(blockIdx.x * 32 + ty) * n + blockIdx.y * 32 + tx] = t[ty][tx];
}

extern "C" __global__ void transpose16(float *out, const float *in, int n)
{
    __shared__ float t[16][16];
    const int tx = threadIdx.x, ty = threadIdx.y;
    t[ty][tx] = in[(blockIdx.y * 16 + ty) * n + blockIdx.x * 16 + tx];
    __syncthreads();
    out[(blockIdx.x * 16 + ty) * n + blockIdx.y * 16 + tx] = t[tx][ty];
}

extern "C" __global__ void tree_sum(float *out, const float *in, int n)
{
    __shared__ float t[512];
    const int tx = threadIdx.x;
    t[tx] = in[blockIdx.x * 512 + tx];
    t[tx + 256] = in[blockIdx.x * 512 + tx + 256];
    for (int d = 1; d <= blockDim.x; d *= 2) {
        __syncthreads();
        if (tx < 256 / d) t[d * (2 * tx + 2) - 1] += t[d * (2 * tx + 1) - 1];
    }
    __syncthreads();
    out[blockIdx.x * 512 + tx] = t[tx];
    out[blockIdx.x * 512 + tx + 256] = t[tx + 256];
}

extern "C" __global__ void vector_tile(float4 *out, const float4 *in, int n)
{
    __shared__ float4 t[8][32];
    const int tx = threadIdx.x;
    t[tx % 8][tx / 8] = in[blockIdx.x * 256 + tx];
    __syncthreads();
    out[blockIdx.x * 256 + tx] = t[tx / 32][tx % 32];
}
