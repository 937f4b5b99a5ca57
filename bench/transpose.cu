// A guarded, tiled transpose with 64-bit indices, for blocks of 32 x 8.
__global__ void transpose(float *out, const float *in, long long n)
{
    __shared__ float tile[32][32];
    long long x = blockIdx.x * 32LL + threadIdx.x, y = blockIdx.y * 32LL + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < n && y + j < n) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
    __syncthreads();
    x = blockIdx.y * 32LL + threadIdx.x;
    y = blockIdx.x * 32LL + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < n && y + j < n) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}
