#!/bin/bash
# --compile for HIP and OpenCL, and random integer code against the host's values.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
command -v clang-22 >/dev/null || exit 77
export ROCM_PATH=/nowhere

"$PYTHON" "$SOURCE_DIR/tests/amd/expressions.py" "$BANKCHECK" 1 30 gfx90a gfx942 gfx950 gfx1100 gfx1201
"$PYTHON" "$SOURCE_DIR/tests/amd/expressions.py" "$BANKCHECK" 1 30 gfx1201 -- --lanes 64

# The sample of rocprofiler-compute's tutorial, in which all threads read one bank. On an MI250 one
# thread takes 2 cycles, and two take 3, of which 1 is a conflict.
cat >bank.cu <<'EOF'
#include <hip/hip_runtime.h>
__global__ void one_bank(int *out, int fill)
{
    __shared__ int words[PITCH * 64];
    if (fill)
        words[threadIdx.x] = fill;
    __syncthreads();
    out[threadIdx.x] = words[PITCH * threadIdx.x];
}
EOF
load='[.results[].sites[] | select(.op == "load") | .cost, .excess]'
expect '[2,0]' "$load" --compile bank.cu -a mi250 -D PITCH=32 --block 1 --grid 1 --arg fill=0
expect '[3,1,2,0]' "$load" --compile bank.cu -a mi250 --sweep PITCH=32,33 --block 2 --grid 1 --arg fill=0
expect_status 2 "bank.cu:4: error: clang-22 failed: use of undeclared identifier 'PITCH'" --compile bank.cu -a gfx942
echo '#define PITCH 32' >pitch.h
expect '[3,1]' "$load" --compile bank.cu -a mi250 --pre-include pitch.h --block 2 --grid 1 --arg fill=0

cat >column.cl <<'EOF'
__kernel void column(__global float *out, __local float *tile, int pitch)
{
    tile[get_local_id(0) * pitch] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[get_local_id(0)];
}
EOF
expect '["gfx1201",64,8,true]' '.results[0] | [.arch, .lanes, .sites[0].ways, .exact]' \
    --compile column.cl -a gfx1201 --lanes 64 --block 64 --grid 4 --arg pitch=8

# One object may hold kernels of both wave sizes, and each is read with masks of its own width. Every
# third of 128 threads stores a word.
cat >waves.hip <<'EOF'
#define KERNEL(size) \
    __attribute__((target("wavefrontsize" #size))) __global__ void wave##size(float *out) \
    { const int t = __builtin_amdgcn_workitem_id_x(); if (t % 3 == 0) out[t] = 0; }
KERNEL(64) KERNEL(32)
EOF
expect '[[64,2,172],[32,4,172]]' '[.results[] | [.lanes, .sites[0].requests, .sites[0].bytes_used]]' \
    --compile waves.hip -a gfx1100 --block 128 --grid 1
