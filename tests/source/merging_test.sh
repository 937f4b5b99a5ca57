# shellcheck shell=bash
# Shared wavefronts and atomics from source, against those of nvcc's code.
. "$SOURCE_DIR/tests/lib.sh"
CASES=$SOURCE_DIR/tests/source/cases
launch=(--block 32 --grid 1)
costs='[.results[] | {(.kernel | sub("\\(.*"; "")): [.totals.shared[].cost] | add}] | add | to_entries | sort'

# as_compiled FILE ARGS...
as_compiled() {
    expect "$(report --compile "$@" "${launch[@]}" | jq -c "$costs")" "$costs" --no-compile "$@" "${launch[@]}"
}
if command -v nvcc >/dev/null; then
    as_compiled "$SOURCE_DIR/tests/source/merging.cu" --arg 2=4
    as_compiled "$SOURCE_DIR/tests/source/spellings.cu"
    as_compiled "$CASES/wmma-passes-the-gate.cu"
    for arch in sm_75 sm_80 sm_90; do
        costs=${costs/.shared\[\]/[].atomic} as_compiled "$SOURCE_DIR/tests/source/aggregating.cu" --arg 2=4 -a $arch
    done
fi
expect '[40,24]' '[.results[] | [.totals.shared[].cost] | add]' "$CASES/wmma-padding.cu" "${launch[@]}" --sweep PAD=0,8

load='[.results[] | [.basis, (.sites[] | select(.space == "shared" and .op == "load") | .bytes, .verdict)]]'
expect '[["source",16,"clean"]]' "$load" "$CASES/merged-loads-false-alarm.cu"
expect '[["as written",4,"proven"]]' "$load" "$CASES/merged-loads-false-alarm.cu" --as-written
expect '[["source",16,"clean"],["as written",4,"proven"]]' "$load" "$CASES/merged-loads-false-alarm.cu" -a sm_90,gfx942

# With an unknown bound, only a conflict that merging would leave is proven.
loop() { echo "__global__ void k(int n) { __shared__ float s[4096]; for (int i = 0; i < n; i++) s[$1 * threadIdx.x + i]; }"; }
expect '[["source",4,"possible"]]' "$load" -e "$(loop 4)" "${launch[@]}" --arg n=4
expect '[["source",4,"proven"]]' "$load" -e "$(loop 32)" "${launch[@]}" --arg n=4

# Nor is it known how many trips nvcc unrolls, to make vectors of several trips' elements.
for term in 's[2 * i] * s[2 * i + 1]' 's[3 * i] * s[3 * i + 1] + s[3 * i + 2]' 's[7 * i] * s[7 * i + 1]'; do
    expect '[null]' '[.results[0].sites[].cost] | unique' "${launch[@]}" --arg n=16 \
        -e "__global__ void k(float r, int n) { __shared__ float s[128]; for (int i = 0; i < n; i++) r += $term; }"
done

# Neighbours may or may not merge across a slow path, a short branch or a remainder, and as halves.
for step in 'r += r / s[j]' 'r += sqrtf(s[j])' 'r += exp((double)s[j])' 'if (s[j] > r) r = s[j]' \
    'r += s[j / 32 * 32 + j % 32]' 'r += (float)h[j]'; do
    expect '["possible"]' '[.results[0].sites[].verdict]' "${launch[@]}" -e "__global__ void k(float r) {
        __shared__ float s[128]; __shared__ half h[128]; for (int i = 0; i < 4; i++) { const int j = 4 * tx + i; $step; } }"
done

# What a compiler may pass from trip to trip has no count, but keeps its conflict.
for body in 'r += s[32 * tx + i] * s[32 * tx + i + 2];' 'r += __shfl_xor_sync(~0u, r, i) * s[32 * tx];' \
    'r += s[32 * tx] * clock();' 'add_to(s + 32 * tx);' 'r += s[32 * tx]; r += s[32 * tx];' \
    'for (int j = 0; j < n; j++) r += s[32 * tx];' '{ s[32 * tx] += i; s[32 * tx + 1] += i; }'; do
    expect '[null,"proven"]' '[.results[0].sites[] | select(.exact | not)][0] | [.cost, .verdict]' "${launch[@]}" --arg n=4 \
        -e "__device__ __noinline__ void add_to(float *sum) { *sum += 1; }
            __global__ void k(int n) { __shared__ float s[4096]; float r = 0; for (int i = 0; i < n; i++) $body }"
done
