#!/bin/bash
# A program of several cubins with no line tables is disassembled in one run.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
command -v nvcc >/dev/null && command -v nvdisasm >/dev/null || exit 77
export BANKCHECK_CACHE=

# Three trips of a loop, in each of which a warp stores floats n apart: 4n sectors.
for n in 1 2; do
    cat >part$n.cu <<END
__global__ void k$n(float *p, int trips)
{
#pragma unroll 1
    for (int i = 0; i < trips; i++)
        p[1024 * i + $n * threadIdx.x] = 1;
}
void launch$n(float *p) { k$n<<<1, 32>>>(p, 3); }
END
done
echo 'void launch1(float *), launch2(float *);
int main() { float *p; cudaMalloc(&p, 1 << 14); launch1(p); launch2(p); }' >>part1.cu
nvcc -arch=sm_90 -cudart shared part1.cu part2.cu -o app

mkdir bin
printf '#!/bin/sh\necho run >>"%s/runs"\nexec "%s" "$@"\n' "$PWD" "$(command -v nvdisasm)" >bin/nvdisasm
chmod +x bin/nvdisasm
PATH=$PWD/bin:$PATH expect '[["k1",12],["k2",24]]' '[.results[] | [.kernel[:2], .totals.global.store.cost]]' \
    run --gpu no ./app
[ "$(wc -l <runs)" = 1 ] || fail "nvdisasm ran $(wc -l <runs) times"
