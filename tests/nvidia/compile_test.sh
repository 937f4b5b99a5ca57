# Sources through nvcc.
. "$SOURCE_DIR/tests/lib.sh"
command -v nvcc > /dev/null && command -v nvdisasm > /dev/null || exit 77
export PYTHONDONTWRITEBYTECODE=1

mkdir 'my headers'
echo '#define ROWS 32' > 'my headers/rows.h'
cat > 'my kernel.cu' <<'SOURCE'
#include "rows.h"
__device__ __noinline__ void put(float *to, int at, float value) { to[at] = value; }
__global__ void __launch_bounds__(64) column(float *__restrict__ out, /* (apart) */ int n, float scale)
{
    __shared__ float tile[ROWS][WIDTH + PAD];
    tile[threadIdx.x][0] = n;
    __syncthreads();
    if (scale == 1)
        put(out, threadIdx.x * n, tile[0][threadIdx.x]);
}
SOURCE
options=(--compile -I 'my headers' -D WIDTH=32 --block 32 --arg scale=1)
expect '[[32,8],[32,16],[1,8],[1,16]]' '[.results[].totals | [.shared.store.cost, .global.store.cost]]' \
    'my kernel.cu' "${options[@]}" --sweep PAD=0,1 --sweep n=2,4
expect '["my kernel.cu",6]' '.results[0].sites[0] | [(.file | split("/")[-1]), .line]' \
    'my kernel.cu' "${options[@]}" -D PAD=0
# A debug build keeps its callee in a section of its own.
expect '[32,8]' '.results[0].totals | [.shared.store.cost, .global.store.cost]' \
    'my kernel.cu' "${options[@]}" -D PAD=0 --arg n=2 -X -G
expect_status 2 'my kernel.cu:5: error: nvcc failed: identifier "PAD"' 'my kernel.cu' "${options[@]}"
# The symbol and the parameters are as Numba 0.68 makes them for (float32[:, ::1], int32, complex64).
cat > numba.cu <<'SOURCE'
extern "C" __global__ void _ZN6cudapy8__main__6columnB2v1B4cw51E5ArrayIfLi2E1C7mutable7alignedEi9complex64(
    void *, void *, long, long, float *data, long, long columns, long, long, int n, float, float imag)
{
    if (threadIdx.x < n) data[threadIdx.x * columns] = imag;
}
SOURCE
nvcc -arch=sm_90 -ptx numba.cu
expect '["arg0",5]' '.results[0].sites[0] | [.array, .cost]' --compile numba.ptx -k column --block 32 --grid 1 \
    --arg arg0.shape1=2 --arg arg1=20 --arg arg2.imag=1
# A macro may have commas, and a flag that mentions an architecture need not choose one.
expect '["sm_90",1]' '.results[0] | [.built_for, .totals.shared.store.cost]' \
    'my kernel.cu' "${options[@]}" -D 'PAD=(0,1)' -X -I/opt/gemm_sm_utils -a sm_90a

cat > plain.cu <<'SOURCE'
extern "C" __global__ void plain(float *out)
{
    __shared__ float tile[32][32];
    tile[threadIdx.x][0] = out[0];
    __syncthreads();
    out[threadIdx.x] = tile[0][threadIdx.x];
}
#if __CUDA_ARCH__ >= 900
__global__ void __cluster_dims__(2) paired(float *out) { out[threadIdx.x] = 0; }
#endif
SOURCE
build() { nvcc -fatbin plain.cu -o "$@"; }
code() { for sm; do echo "-gencode=arch=compute_$sm,code=sm_$sm"; done; }
facts='[.results[] | [.built_for, .exact, .totals.shared.store.cost, .execution.shared_bytes]]'
# Code that is not linked yet counts as it will once it is.
build unlinked.fatbin -rdc=true $(code 80 90)
expect '[["sm_80",true,32,4096],["sm_90",true,32,4096]]' "$facts" unlinked.fatbin -k plain --block 32
expect '["launch"]' '[.results[0].diagnostics[].code]' unlinked.fatbin -k paired --block 64 --grid 3
# Tegra code does not run on a desktop GPU, nor sm_100a code on sm_103.
build several.fatbin $(code 86 87 100 100a)
expect '[["sm_86",true,32,4096],["sm_87",true,32,4096],["sm_100",true,32,4096]]' "($facts | sort_by(.[0][3:] | tonumber))" \
    several.fatbin -k plain --block 32 -a rtx4090,sm_87,sm_103

nvcc -arch=sm_80 -ptx -I 'my headers' -DWIDTH=32 -DPAD=2 'my kernel.cu' -o kernel.ptx
expect '["sm_80",2]' '.results[0] | [.arch, .totals.shared.store.cost]' --compile kernel.ptx --block 32

# In a file with no external symbol, nvcc's name for a static function differs in each build.
cat > unary.cu <<'SOURCE'
static __device__ int twice(int t) { return FACTOR * t; }
static __device__ int fourfold(int t) { return 4 * t; }
template <int index(int)> static __global__ void unary(float *out)
{
    __shared__ float tile[128];
    tile[index(threadIdx.x)] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}
__attribute__((used)) static void launch(float *out)
{
    unary<twice><<<1, 32>>>(out);
    unary<fourfold><<<1, 32>>>(out);
}
SOURCE
unary=(--compile unary.cu --block 32 --grid 10)
for shard in 1 2; do
    report "${unary[@]}" -D FACTOR=2 --shard "$shard/2" > "shard$shard.json"
done
"$BANKCHECK" merge shard1.json shard2.json -o merged.json
expect '[20,40]' '[.results[].totals.shared.store.cost] | sort' merge shard1.json shard2.json
expect_status 0 '' "${unary[@]}" -D FACTOR=2 --baseline merged.json
expect_status 1 'twice>(float*) on sm_90: STS has a 4-way' "${unary[@]}" -D FACTOR=4 --baseline merged.json

# In relocatable code that name is also put before the symbol. A stored report may have it as the name.
nvcc -arch=sm_90 -rdc=true -cubin -DFACTOR=2 unary.cu -o unary.cubin
expect '[2,4]' '[.results[].totals.shared.store.cost] | sort' unary.cubin -k unary --block 32 --grid 1
report unary.cubin --block 32 --grid 1 > named.json
jq '.results[] |= (.kernel = .mangled | del(.mangled))' named.json > raw.json
expect_status 0 '' unary.cubin --block 32 --grid 1 --baseline raw.json
nvcc -arch=sm_90 -rdc=true -cubin -DFACTOR=2 unary.cu -o unary.cubin
expect_status 0 '' unary.cubin --block 32 --grid 1 --baseline named.json

"$PYTHON" "$SOURCE_DIR/tests/nvidia/semantics.py" "$BANKCHECK" 1 330 sm_75 sm_80 sm_90 sm_100 sm_120
