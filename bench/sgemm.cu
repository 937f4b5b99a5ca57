// Register-tiled SGEMM with bounds checks: 128 x 128 x 8 tiles, 8 x 8 outputs per thread.
#define BM 128
#define BN 128
#define BK 8
#define T 8

__global__ void sgemm(int M, int N, int K, const float *A, const float *B, float *C)
{
    __shared__ float sA[BK][BM], sB[BK][BN];
    const int tid = threadIdx.x, tr = tid / (BN / T) * T, tc = tid % (BN / T) * T;
    const int row0 = blockIdx.y * BM, col0 = blockIdx.x * BN;
    float acc[T][T] = {}, a[T], b[T];

    for (int k0 = 0; k0 < K; k0 += BK) {
        for (int i = tid; i < BM * BK; i += blockDim.x) {
            const int r = row0 + i / BK, k = k0 + i % BK;
            sA[i % BK][i / BK] = r < M && k < K ? A[(size_t)r * K + k] : 0.f;
        }
        for (int i = tid; i < BK * BN; i += blockDim.x) {
            const int k = k0 + i / BN, c = col0 + i % BN;
            sB[i / BN][i % BN] = k < K && c < N ? B[(size_t)k * N + c] : 0.f;
        }
        __syncthreads();
        for (int k = 0; k < BK; k++) {
            for (int i = 0; i < T; i++) a[i] = sA[k][tr + i];
            for (int j = 0; j < T; j++) b[j] = sB[k][tc + j];
            for (int i = 0; i < T; i++)
                for (int j = 0; j < T; j++) acc[i][j] += a[i] * b[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < T; i++)
        for (int j = 0; j < T; j++)
            if (row0 + tr + i < M && col0 + tc + j < N)
                C[(size_t)(row0 + tr + i) * N + col0 + tc + j] = acc[i][j];
}
