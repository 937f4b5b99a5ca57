#!/bin/bash
# Stored reports serve as baselines and shards, and long outputs are written as they come.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
cp "$SOURCE_DIR"/tests/data/version-1/* .
source=(kernel.cu -a 'sm_13,sm_90' --sweep 'PAD=0,1')

for name in source trace; do
    "$BANKCHECK" merge $name-2of2.json $name-1of2.json >merged.json
    diff <(jq -S . merged.json) <(jq -S . $name.json) || fail "the stored shards of $name do not add up"
done
expect_status 1 "failure of 'conflicts'" "${source[@]}" --fail-on conflicts
expect_status 0 '' "${source[@]}" --baseline source.json
expect_status 0 '' requests.trace -a sm_13,sm_90 --baseline trace.json

# Members that contradict each other, or are missing, are damage too.
damaged() {
    jq "$2" source.json >damaged.json
    expect_status 2 "$1" diff source.json damaged.json
    expect_status 2 "$1" "${source[@]}" --baseline damaged.json
}
damaged '.bankcheck is no whole number' '.bankcheck = "1"'
damaged '.results[1].sites[0].excess is no whole number' '.results[1].sites[0].excess = "x"'
damaged 'is not the cost less the ideal' '(.results[].sites[] | select(.excess > 0)).excess = 0'
damaged 'contradicts the excess' '.results[].sites[].verdict = "clean"'
damaged '.results[0].sites[0].cost is missing' 'del(.results[0].sites[0].cost)'
damaged '.results[0].diagnostics is missing' 'del(.results[0].diagnostics)'
jq '.results[].later = 1 | .results[].sites[].later = []' source.json >later.json
expect_status 0 'no changes' diff -f text source.json later.json

# An error leaves a short output unwritten, and a file as it was however long the output.
column='__shared__ float t[32][32 + PAD]; t[tx][0];'
[ -z "$("$BANKCHECK" --sweep 'PAD=0,1,(' -e "$column" 2>/dev/null)" ] || fail 'part of a short output is written'
echo kept >out.json
expect_status 2 'error' --sweep 'PAD=0..999,(' -e "$column" -o out.json
[ "$(cat out.json*)" = kept ] || fail 'a failed run changed the output'
"$BANKCHECK" --sweep PAD=0..999 -e "$column" -o out.json
[ "$(jq '.results | length' out.json)" = 1000 ] || fail 'a long output is not whole'

# A signal leaves nothing behind, here while a stand-in for the compiler runs.
mkdir tools temporary
printf '#!/bin/sh\ntouch "%s/started"\nexec sleep 2\n' "$PWD" >tools/nvcc && chmod +x tools/nvcc
echo '__global__ void k() { __shared__ float t[32][32]; t[threadIdx.x][0] = 0; }' >k.cu
PATH=$PWD/tools:$PATH TMPDIR=$PWD/temporary "$BANKCHECK" fix --patch k.cu --block 32 -o k.diff &
for _ in $(seq 500); do [ -e started ] || sleep 0.02; done
[ -n "$(ls temporary)" ] || fail 'there was nothing to remove'
kill $! && { wait $! || true; }
[ -z "$(ls temporary; find . -name 'k.diff*')" ] || fail 'a signal left files'

# Sanitizers reserve far more address space than any limit would allow.
[[ $(nm -D "$BANKCHECK") != *san_* ]] || exit 0
for format in csv json sarif text; do
    (ulimit -v 100000 && "$BANKCHECK" -j 1 -f $format --sweep PAD=0..511 -a all \
        -e "$column t[0][tx]; t[1][tx]; t[2][tx];" >/dev/null) || fail "a sweep as $format takes over 100 MB"
done
seq -f 's%g: shared load 4 0 128' 200000 >many.trace
(ulimit -v 100000 && expect_status 2 'error: out of memory' -j 1 -f html many.trace)
