#!/bin/bash
# Kernels that a patch once broke or slowed, and layouts that were misread or missed.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
cp "$SOURCE_DIR"/tests/patch/cases/* .
launch=(--no-compile --block '32,32' --grid 1)
best='.results[0].fixes[0].candidates[0]'

expect '[["good",1],["bad",2]]' '[.results[0].sites[] | [.array, .ways]]' cute-tensor-print.bank
expect '["Swizzle<2,3,2>","Swizzle<3,2,3>",0]' "$best | [.cute_elements, .replaces.code, .excess_after]" \
    fix fix-already-swizzled.bank
expect 0 '[.results[0].sites[].excess] | add' fix-already-swizzled.bank \
    -D 'TILE="Sw<2,3,2> o _0 o (_32,_8):(_1,_32)"'
expect '[]' '.results[0].fixes' fix fix-unknown-pitch.cu --grid 8 --block 32
expect '["Swizzle<5,0,5>",0]' "$best | [.cute_elements, .bytes_added]" fix fix-work-queue.cu --block 32 --shared 4352

# A layout that is there already is replaced: a padding, and a swizzle by hand.
expect '["t[32][33]","t[32][40]"]' "$best | [.code, .replaces.code]" fix --block 32,32 \
    -e '__shared__ float t[32][40]; t[ty][tx] = 0; t[tx][ty];'
expect '["Swizzle<5,0,5>","Swizzle<3,0,5>"]' \
    '.results[0].fixes[0].candidates[] | select(.kind == "swizzle") | [.cute_elements, .replaces.code]' \
    fix --block 32,32 -e '__shared__ float t[32][32]; t[ty][tx ^ (ty % 8)] = 0; t[tx][ty ^ (tx & 7)];'

for name in pointer-compare reference-to-undefined side-effects; do
    expect_status 1 'its best layout is t[32][33]' fix --patch "patch-$name.cu" "${launch[@]}"
done
expect_status 1 'patch-unreached-vector.cu:7:' fix --patch patch-unreached-vector.cu "${launch[@]}" --arg n=1001
expect_status 0 '+__shared__ float t[N][N + (N == 32 ? 1 : 0)];' fix --patch patch-redefined-extent.cu "${launch[@]}"
expect_status 0 '+#define PUT(a, b) t_at(a, b)' fix --patch patch-unreached-macro.cu "${launch[@]}"

# The helpers' blank lines and braces do not throw the diff out of step with the kernel's.
cat >spaced.cu <<'END'
__global__ void k(float *out) {

    __shared__ float s[1024], t[1024];

    s[32 * threadIdx.y + threadIdx.x] = t[32 * threadIdx.y + threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = s[32 * threadIdx.x + threadIdx.y] + t[32 * threadIdx.x + threadIdx.y];
}
END
"$BANKCHECK" fix --patch spaced.cu "${launch[@]}" >spaced.diff
[ "$(grep -c '^-[^-]\|^-$' spaced.diff)" = 2 ] || fail 'the patch removes other lines than the two with accesses'

# An array in a header is patched there, once for all instances.
mkdir include
cat >include/turn.cuh <<'END'
template <int N> __global__ void turn(float *out) {
    __shared__ float t[N][N];
    t[threadIdx.y][threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = t[threadIdx.x][threadIdx.y];
}
END
cat >main.cu <<'END'
#ifdef OTHER
#define TABLE const short table[] = {
#else
#define TABLE const int table[] = {
#endif
TABLE 1, 2 };
#include "turn.cuh"
END
"$BANKCHECK" fix --patch main.cu -I include --arg N=32 "${launch[@]}" | patch -s -p0
grep -qF 't[N][N + (N == 32 ? 1 : 0)];' include/turn.cuh || fail "the header: $(cat include/turn.cuh)"

command -v nvcc >/dev/null || exit 77

# Each declaration is patched once, whatever its launches, overloads and neighbours.
cat >many.cu <<'END'
#define TURN t[threadIdx.y][threadIdx.x] = 1; out[threadIdx.x] = t[threadIdx.x][threadIdx.y];
__global__ void turn(float *out) { __shared__ float t[32][32]; TURN }
__global__ void turn(double *out) { __shared__ double t[32][32]; TURN }
__global__ void first(float *out) { __shared__ float t[1024]; out[0] = t[32 * threadIdx.x]; }
__global__ void second(float *out) { __shared__ float t[1024]; out[0] = t[16 * threadIdx.x]; }
template <int PAD> __global__ void padded(float *out) {
    __shared__ float t[8][128 + PAD];
    *(float4 *)out = *(float4 *)&t[0][threadIdx.x * 4];
    t[threadIdx.x % 2 * 4][threadIdx.x / 2] = 1;
}
void launch(float *f, double *d) {
    turn<<<1, dim3(32, 32)>>>(f), turn<<<2, dim3(32, 32)>>>(f), turn<<<1, dim3(32, 32)>>>(d);
    first<<<1, 32>>>(f), second<<<1, 32>>>(f), padded<0><<<1, 32>>>(f), padded<4><<<1, 32>>>(f);
}
END
# The entries of a launch file share one draft, and keep their own options.
echo '[{"kernel": "first", "block": 32}, {"kernel": "second", "block": 1}]' >launches.json
"$BANKCHECK" fix --patch --no-compile --launches launches.json many.cu >entries.diff
grep -q '^+.*void first' entries.diff || fail "the first entry: $(cat entries.diff)"
! grep -q '^+.*void second' entries.diff || fail "one thread has no conflict: $(cat entries.diff)"
shared_excess='[.results[].sites[] | select(.space == "shared").excess] | add'
"$BANKCHECK" fix --patch --no-compile many.cu | patch -s -p0
expect 0 "$shared_excess" many.cu
[ "$(grep -c 't\[32\]\[33\];' many.cu)" = 2 ] || fail "the overloads: $(cat many.cu)"
nvcc -cubin many.cu

# A padding that does not work is taken out, and so is a swizzle.
echo '__shared__ float t[32][9]; t[tx][ty] = 0; t[tx / 8 + 4 * ty][tx % 8];' >padded.bank
echo '__shared__ float t[32][32]; t[ty][tx ^ (ty % 8)] = 0; t[tx][ty ^ (tx & 7)];' >swizzled.bank
for file in padded.bank swizzled.bank; do
    "$BANKCHECK" fix --patch $file --block 32,8 | patch -s -p0
    expect 0 "$shared_excess" $file --block 32,8
done

# On AMD, the dispatch packet tells how much dynamic memory there is.
echo '__global__ void k(float *out) { extern __shared__ float t[]; t[threadIdx.x * 32] = 1; out[0] = t[threadIdx.x]; }' >dynamic.hip
for compiler in --no-compile --compile; do
    [ $compiler = --compile ] || "$BANKCHECK" fix --patch --no-compile dynamic.hip --block 32 --shared 4096 | patch -s -p0
    expect '[0,0]' "[($shared_excess), (.results[0].diagnostics | length)]" $compiler dynamic.hip --grid 1 --block 32 --shared 4096
done

# This one was slower on a GPU with its patch.
expect_status 1 "a tree's steps" fix --patch --no-compile -k tree_sum --block 256 --grid 1 "$SOURCE_DIR/tests/measure/tiles.cu"

# The machine code keeps its 16-byte loads, and loses its conflicts.
"$BANKCHECK" fix --patch sgemm.cu | patch -s -p0
expect '[[16],0]' '[.results[0].sites[] | select(.space == "shared")] |
    [(map(select(.op == "load").bytes) | unique), (map(.excess) | add)]' \
    --compile sgemm.cu --grid 32,32 --block 256 --arg n=4096

# So it does with no compiler as judge, and a subscript that is a variable. The rows stay out of the
# swizzle, or their addresses would take registers.
cat >variable.cu <<'END'
__global__ void k(float *out, int n) {
    __shared__ __align__(16) float tile[8][128];
    float sums[8] = {};
    for (int trip = 0; trip < n; trip++) {
        *(float4 *)&tile[threadIdx.x / 32][threadIdx.x % 32 * 4] = ((float4 *)out)[trip];
        __syncthreads();
#pragma unroll
        for (int row = 0; row < 8; row++)
            for (int i = 0; i < 8; i++) {
                const int column = i + threadIdx.x % 16 * 8;
                sums[i] += tile[row][column];
            }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++)
        out[256 * i + threadIdx.x] = sums[i];
}
END
"$BANKCHECK" fix --patch --no-compile variable.cu --block 256 | patch -s -p0
grep -qF 'i1_, (i0_) *' variable.cu || fail "the rows are in the swizzle: $(cat variable.cu)"
expect '[[16],0]' '[.results[0].sites[] | select(.space == "shared")] | [(map(.bytes) | unique), (map(.excess) | add)]' \
    --compile variable.cu --grid 1 --block 256 --arg n=4

# A small gain does not make up for registers that no compiler has counted.
echo '__global__ void k(float *out) { __shared__ float t[1024]; t[2 * threadIdx.x] = 1; __syncthreads();
    for (int i = 0; i < 16; i++) out[32 * i + threadIdx.x] = t[32 * i + threadIdx.x]; }' >small.cu
expect_status 1 'too small to be sure of' fix --patch --no-compile small.cu --block 32 --grid 1

# Nor does it for instructions that cannot be counted. Such a kernel was 4% slower on a GPU.
echo '__global__ void k(float *out) { __shared__ float t[1024]; t[2 * threadIdx.x] = 1; __syncthreads();
    for (int i = 0; i < 16; i++) out[32 * i + threadIdx.x] = t[32 * i + threadIdx.x];
    while (out[0] > 1) atomicAdd(out + 1, 1); }' >uncounted.cu
expect_status 1 'instructions cannot be counted' fix --patch uncounted.cu --block 32 --grid 1

# The compiler judges one instance. Another, which has its padding already, must not get it twice.
cat >twice.cu <<'END'
template <int PAD> __global__ void k(float *out) {
    __shared__ float t[32][32 + PAD];
    t[threadIdx.y][threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = t[threadIdx.x][threadIdx.y];
}
void launch(float *f) { k<0><<<1, dim3(32, 32)>>>(f), k<1><<<1, dim3(32, 32)>>>(f); }
END
"$BANKCHECK" fix --patch twice.cu | patch -s -p0
expect 0 "$shared_excess" twice.cu

# Nor must a launch that gains nothing pay for another's index function.
cat >burden.cu <<'END'
template <int STRIDE> __global__ void k(float *out) {
    __shared__ float t[1024];
    for (int i = 0; i < 8; i++) t[(STRIDE * threadIdx.x + 32 * i) % 1024] = out[i];
    __syncthreads();
    out[threadIdx.x] = t[threadIdx.x];
}
void launch(float *f) { k<32><<<1, 32>>>(f); k<1><<<1, 1024>>>(f); }
END
expect_status 1 "it adds instructions to one of the kernel's launches" fix --patch burden.cu

# With the registers of an index function, only one of this tree's blocks would be resident.
cat >resident.cu <<'END'
template <int N> __global__ void k(int *p, int rounds) {
    __shared__ int sums[N];
    const int t = threadIdx.x;
    for (int round = 0; round < rounds; round++, p += N) {
        sums[2 * t] = p[t], sums[2 * t + 1] = p[t + N / 2];
        for (int span = 1; span < N; span *= 2) {
            __syncthreads();
            if (2 * span * t < N) sums[2 * span * (t + 1) - 1] += sums[2 * span * t + span - 1];
        }
        for (int span = N / 4; span; span /= 2) {
            __syncthreads();
            if (2 * span * (t + 1) < N) sums[2 * span * (t + 1) + span - 1] += sums[2 * span * (t + 1) - 1];
        }
        __syncthreads();
        p[t] = sums[t], p[t + N / 2] = sums[t + N / 2];
        __syncthreads();
    }
}
void launch(int *p) { k<2048><<<1, 1024>>>(p, 8); }
END
expect_status 1 'lower the occupancy of a tree' fix --patch resident.cu

# A swizzle is ranked first to keep the occupancy. If its registers lower that, the padding is better.
cat >registers.cu <<'END'
__global__ void k(float *out, int n) {
    __shared__ __align__(16) float q[8][128], rest[8448];
    const int t = threadIdx.x;
    q[t / 32][t % 32] = rest[t] = out[t];
    __syncthreads();
    float sum = 0;
    for (int trip = 0; trip < n; trip++) {
        for (int i = 0; i < 128; i++)
            sum += q[t % 8][i] * rest[trip % 64 * 128 + i];
        __syncthreads();
    }
    out[t] = sum;
}
END
"$BANKCHECK" fix --patch registers.cu --block 256 --grid 1 | patch -s -p0
grep -qF 'q[8][132]' registers.cu || fail "no padding: $(cat registers.cu)"

# With no compiler, a division in every access needs more gain than this.
echo '__global__ void k(float *out) { __shared__ float t[16][17]; t[threadIdx.y][threadIdx.x] = 1; __syncthreads();
    out[threadIdx.x] = t[threadIdx.x][threadIdx.y] + t[0][threadIdx.x]; }' >divides.cu
"$BANKCHECK" fix --patch --no-compile divides.cu --block 16,16 --grid 1 | patch -s -p0
grep -qF 't[16][18];' divides.cu || fail "no padding: $(cat divides.cu)"

# A padding for one length of row reaches each instance with such rows, whatever its size. Here it
# would harm the second, which another launcher starts.
cat >instances.cu <<'END'
template <int M, int N, bool DIAGONAL> __global__ void k(float *out) {
    __shared__ float t[M][N];
    const unsigned x = threadIdx.x;
    t[x % M][DIAGONAL ? 31 - x : 0] = out[x];
    __syncthreads();
    out[x] = t[0][x];
}
template <int M> void other(float *f) { k<M, 32, true><<<1, 32>>>(f); }
void launch(float *f) { k<32, 32, false><<<1, 32>>>(f); other<16>(f); k<32, 64, true><<<1, 32>>>(f); }
END
"$BANKCHECK" fix --patch --no-compile instances.cu | patch -s -p0
expect '[0,0,0]' '[.results[] | [.sites[] | select(.space == "shared") | .excess] | add]' --no-compile instances.cu

# Each size that needs a padding adds one term to the extent.
echo 'template <int N> __global__ void k(float *g) { __shared__ float t[32][N]; t[threadIdx.x][0] = g[0]; __syncthreads();
    g[threadIdx.x] = t[1][threadIdx.x % N]; }
void go(float *g) { k<2><<<1, 32>>>(g); k<4><<<1, 32>>>(g); k<5><<<1, 32>>>(g); k<8><<<1, 32>>>(g); }' >sizes.cu
"$BANKCHECK" fix --patch --no-compile sizes.cu | patch -s -p0
grep -qF 't[32][N + (N == 2 ? 1 : 0) + (N == 4 ? 1 : 0) + (N == 8 ? 1 : 0)];' sizes.cu || fail "$(cat sizes.cu)"
