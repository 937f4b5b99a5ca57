// An index that is read from memory gives bounds, not a count (--data values=FILE makes it exact).
// With a column of bins per lane, though, no value can change the bank, and that is proven.
#pragma bankcheck grid(64) block(32)
__global__ void histogram(const unsigned char *values)
{
    __shared__ unsigned together[256], per_lane[256][32];
    const unsigned value = values[blockIdx.x * 32 + threadIdx.x];
    atomicAdd(&together[value], 1);
    per_lane[value][threadIdx.x]++;
}
