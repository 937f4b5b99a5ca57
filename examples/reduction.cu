// Three ways to pick the threads of a tree sum: by remainder they diverge, by a stride they
// conflict, and from the front they do neither until under a warp is left.
// Try: bankcheck examples/reduction.cu --sweep WAY=0..2
#pragma bankcheck grid(1024) block(256)
template <int WAY = 1> __global__ void sum(const float *in, float *out)
{
    __shared__ float part[256];
    const unsigned t = threadIdx.x;
    part[t] = in[blockIdx.x * 256 + t];
    for (unsigned step = 1; step < 256; step *= 2) {
        __syncthreads();
        if constexpr (WAY == 0) {
            if (t % (2 * step) == 0)
                part[t] += part[t + step];
        } else if constexpr (WAY == 1) {
            if (2 * step * t < 256)
                part[2 * step * t] += part[2 * step * t + step];
        } else if (t < 128 / step) {
            part[t] += part[t + 128 / step];
        }
    }
    if (t == 0)
        out[blockIdx.x] = part[0];
}
