# Descriptions, the models and fix, each beside its baseline.
set -euo pipefail
timed() { "$BUILD_DIR/bench/time_bench" "$@"; }
calculate() { awk "BEGIN { printf \"%.1f\", $1 }"; }
requests() { "$BANKCHECK" "$@" | jq '[.results[0].sites[].requests] | add'; }

# folded LABEL TARGET ARGS...: sets $ms.
folded() {
    local label=$1 target=$2 mb
    shift 2
    read -r ms mb < <(timed 20 "$BANKCHECK" "$@")
    echo "$label: $(requests "$@") requests in $ms ms and $mb MB, $(calculate "$ms / $start") x start-up (target $target)"
}

read -r start _ < <(timed 50 "$BANKCHECK" --version)
echo "start-up (--version): $start ms"
folded 'a small description' '5 ms' "$SOURCE_DIR/examples/transpose.bank"
sgemm=("$SOURCE_DIR/bench/sgemm.cu" --block 256)
folded 'SGEMM 4096^3' '20 ms, 20 MB' "${sgemm[@]}" --grid 32,32 --arg M=4096 --arg N=4096 --arg K=4096
folded 'SGEMM 4001 x 4093 x 4090' 'none' "${sgemm[@]}" --grid 32,32 --arg M=4001 --arg N=4093 --arg K=4090
transpose=("$SOURCE_DIR/bench/transpose.cu" --block 32,8)
folded 'transpose 10,000^2' '20 ms, 20 MB' "${transpose[@]}" --grid 313,313 --arg n=10000
small=$ms
folded 'transpose 320,016^2' "$(calculate "2 * $small") ms" "${transpose[@]}" --grid 10001,10001 --arg n=320016
read -r ms _ < <(timed 3 "$BANKCHECK" -j 1 --enumerate "${transpose[@]}" --grid 313,313 --arg n=10000)
echo "transpose 10,000^2 with --enumerate -j 1: $ms ms, $(calculate "$ms / $small") x folded"

hashed=(--grid 512 --block 256 -e 'float *p;
    for (unsigned i = 256 * bx + tx; i < 1u << 27; i += 131072) { unsigned h = i * 2654435761u; p[(h ^ h >> 15) & 0xffffff]; }')
count=$(requests "${hashed[@]}")
read -r one _ < <(timed 3 "$BANKCHECK" -j 1 "${hashed[@]}")
read -r two _ < <(timed 3 "$BANKCHECK" -j 2 "${hashed[@]}")
echo "a hashed index: $(calculate "$count / $one / 1000") million requests a second on one core (target 8), $(calculate "$one / $two") x that on two"

tile=(--block 128 -e '__shared__ half t[128][64];
    for (int i = 0; i < 128; i += 16) *(float4 *)&t[i + tx / 8][tx % 8 * 8] = 0;
    for (int i = 0; i < 32; i += 16) for (int k = 0; k < 64; k += 16) ldmatrix_x4(&t[32 * warp + i + lane % 16][k + lane / 16 * 8]);')
read -r plain _ < <(timed 20 "$BANKCHECK" "${tile[@]}")
read -r ms _ < <(timed 20 "$BANKCHECK" fix "${tile[@]}")
echo "fix on a 128 x 64 half tile: $ms ms, $(calculate "$ms / $plain") x its analysis (target 100 ms)"

# guards LABEL BEFORE GUARD AFTER: GUARD is repeated, with a rising bound for each '&'.
guards() {
    local count times=()
    for count in 100 1000; do
        read -r ms _ < <(timed 5 "$BANKCHECK" -j 1 --grid 4096 --block 256 -e \
            "float *p; int t = 256 * bx + tx; $2 $(seq 199 199 $((199 * count)) | sed "s/.*/$3/") $4")
        times+=("$ms")
    done
    echo "1,000 guards $1: $ms ms, $(calculate "$ms / ${times[0]}") x 100 of them (target 15)"
}
guards 'in a row' '' 'if (t < &) p[t + &] = 0;' ''
guards 'in a loop' 'for (int i = 0; i < 9000; i++) {' 'if (t < &) p[t + 4096 * i] = 0;' '}'
guards 'that return' '' 'if (t < &) { p[t + &] = 0; return; }' ''
guards 'in an else-if chain' '' 'if (t < &) p[t + &] = 0; else' 'p[t] = 0;'

times=()
for count in 100 1000; do
    read -r ms _ < <(timed 5 "$BANKCHECK" -j 1 --no-compile -e "struct P { float *g; int a, b; };
        template <int I> __global__ void k(P q) { q.g[threadIdx.x * q.a + I] = 0; }
        void run(P p, int m) { $(seq $count | sed 's/.*/if (m == &) { p.b = &; k<&><<<4, 64>>>(p); }/') }")
    times+=("$ms")
done
echo "a dispatcher with 1,000 launches: $ms ms, $(calculate "$ms / ${times[0]}") x one with 100 (target 15)"

"$BUILD_DIR/bench/model_bench"
