# The command: options, errors, gates, diffs, and writing the output.
. "$SOURCE_DIR/tests/lib.sh"
column='__shared__ float t[32][32]; t[tx][0];'
row='__shared__ float t[32][32]; t[0][tx];'

# Mistakes name the nearest right word.
expect_status 2 "did you mean '--block'" --blokc 32 -e "$row"
expect_status 2 "did you mean 'gfx942'" -a gfx924 -e "$row"
expect_status 2 "did you mean 'json'" -f jsno -e "$row"
expect_status 2 "did you mean 'conflicts'" --fail-on conflict -e "$row"
expect_status 2 "did you mean 'rows'" --arg row=1 -e 'int rows; float *p; p[rows];'
expect_status 2 "--block takes" --block 0 -e "$row"
: >empty.bank
expect_status 2 'empty' empty.bank
expect_status 2 'No such file' missing.bank

# Architectures: aliases, edited rows and what-ifs. A half-warp of 1.x has 16 banks to itself.
expect '["sm_80","gfx942"]' '[.results[].arch]' -a A100,mi300x -e "$row"
"$BANKCHECK" archs sm_90 | jq '.name = "narrow" | .read["4"].banks = 16' >narrow.json
expect '["narrow",2]' '.results[0] | [.arch, .sites[0].ways]' -a narrow.json -e "$row"
jq '.bank_byte = 8' narrow.json >typo.json
expect_status 2 "did you mean 'bank_bytes'" -a typo.json -e "$row"
expect '[2,true]' '.results[0] | [.sites[0].ways, .what_if]' -a sm_13 --unit warp -e "$row"
expect 16 '.results[0].sites[0].ways' --unit half -e "$column"
expect '[8,16,32]' '[.results[].lanes]' -a xe-lp --block 32 -e "$row"
matrix='__shared__ half t[8][64]; ldmatrix_x1(&t[tx % 8][0]);'
expect '[false,true]' '[.results[] | has("refused")]' -a sm_90,gfx942 -e "$matrix"
expect_status 2 'no ldmatrix' -a gfx942 -e "$matrix"
expect '["launch"]' '[.results[0].diagnostics[].code]' -a sm_13 --block 1024 -e 'float *p; p[tx];'

# Loops that do not end, or not within the budget, are named.
expect_status 2 "the loop on 'i >= 0' does not end" -e 'float *p; for (unsigned i = 0; i >= 0; i++) p[0];'
expect '[[null,"proven",true]]' '[.results[0].sites[] | [.requests, .verdict, (.reason | test("loop on .h. .* over the budget"))]]' \
    --budget 100000 -e '__shared__ float s[1024]; for (unsigned h = 1; h; h = h * 5 + 2) s[32 * tx + h % 32];'

# Where only floating point does not fold, the other sites keep their counts.
expect '[[null,true],[8000000,false]]' '[.results[0].sites[] | [.requests, (.reason // "" | test("over the budget"))]]' \
    --budget 100000 --grid 1000000 --block 256 -e 'float *p, *q; int i = bx * 256 + tx; if (i * 0.001f < 5000) p[i]; q[i];'
# Nor does it cost anything where it only meets data. Each warp reads one unknown word.
expect '[8000000,8000000]' '[.results[0].sites[].cost]' \
    --budget 100000 --grid 1000000 --block 256 -e 'float *scale, *p; p[(int)(bx * scale[0])];'
# Here the lanes agree in block 0, but soon after that they do not.
expect '[null]' '[.results[0].sites[] | select(.array == "p") | .cost]' \
    --grid 1000 --block 16,2 -e 'float *scale, *p; p[(int)(floorf((bx + ty) / 100.f) * scale[0])];'

# A block's every other job takes the branch, so the total follows how the jobs are shared out.
expect '[[null,"it depends on which block gets which ticket"],[100,null]]' \
    '[.results[0].sites[] | select(.array == "p") | [.requests, .reason]]' --grid 8 --block 32 -e '
__global__ void k(int *queue, float *p) {
    for (int done = 0; __shfl_sync(~0u, threadIdx.x ? 0 : atomicAdd(queue, 1), 0) < 100; done++) {
        if (done % 2) p[0] = 0;
        p[32] = 0;
    }
}'

# A counter that hands out no tickets does not spoil the queue beside it.
expect '[null,100]' '[.results[0].sites[] | select(.array == "p") | .requests]' --grid 8 --block 32 -e '
__global__ void k(int *queue, int *total, float *p) {
    for (int job; (job = __shfl_sync(~0u, threadIdx.x ? 0 : atomicAdd(queue, 1), 0)) < 100;) {
        if (!threadIdx.x && atomicAdd(total, job + 1) % 2) p[0] = 0;
        p[32] = 0;
    }
}'

# Sweeps. A column is free of conflicts exactly at an odd pitch.
expect '[32,1,2,1]' '[.results[].sites[0].ways]' --sweep PAD=0..3 -e '__shared__ float t[32][32 + PAD]; t[tx][0];'
"$BANKCHECK" -f text --sweep PAD=0..3 --sweep n=0,1 -e 'int n; __shared__ float t[32][32 + PAD]; t[tx][n];' >sweep.txt
grep -Eq '^ +1 +0 .*<- best' sweep.txt && [ "$(grep -c best sweep.txt)" = 1 ] || fail "$(cat sweep.txt)"

# Launch files.
echo '__global__ void a(float *p, int n) { p[n * threadIdx.x] = 0; } __global__ void b(float *p) { p[0] = 0; }' >k.cu
echo '[{"input": "k.cu", "kernel": "a", "block": 64, "grid": [3], "args": {"n": 2}, "allow": ["uncoalesced"]}, {"input": "k.cu", "kernel": "b", "block": "32"}]' >l.json
expect '[48,1]' '[.results[].totals.global.store.cost]' --launches l.json --fail-on uncoalesced
echo '[{"input": "k.cu", "kernel": "a", "block": 32, "args": {"n": null}}]' >l.json
expect '[{},null]' '.results[0] | [.params, .sites[0].cost]' --launches l.json
echo '[{"input": "k.cu", "kernel": "c"}]' >l.json
expect_status 2 'entry 1: no kernel matches' --launches l.json
expect_status 2 'no kernel matches' k.cu -k $'\xfd*a broken character: \xf4'

# Gates.
expect_status 1 "proven failure of 'conflicts'" --fail-on conflicts -e "$column"
expect_status 0 '' --fail-on conflicts=32,uncoalesced,divergence,errors -e "$column"
expect_status 0 '' --fail-on conflicts -e "$column // bankcheck: allow(conflicts)"
expect_status 0 '' --fail-on conflicts -a sm_20 -e '__shared__ float4 v[32]; v[tx];'
expect_status 1 "possible failure of 'conflicts'" --fail-on conflicts -e 'int *p; __shared__ int t[999]; t[p[tx]];'
expect_status 1 '2 times the ideal' --fail-on uncoalesced -e 'float *p; p[2 * tx];'
expect_status 0 '' --fail-on uncoalesced -e 'float *p; p[tx + 1];'
expect_status 1 "'divergence'" --fail-on divergence -e 'float *p; if (tx & 1) p[tx];'
expect_status 1 'reaches byte 131' --fail-on errors -e '__shared__ float t[32]; t[tx + 1];'

# Baselines and diffs follow sites across moved lines and changed addresses.
printf '__shared__ float t[1024];\nt[2 * tx];\nt[tx] = 0;\n' >k.bank
report k.bank >old.json
printf '\n\n__shared__ float t[1024];\nt[tx] = 0;\nt[2 * tx + 64];\n' >k.bank
expect_status 0 '' --baseline old.json --fail-on conflicts k.bank
report k.bank >moved.json
expect_status 0 'no changes' diff -f text old.json moved.json
changed() {
    printf "int *p; __shared__ float t[1024];\n$3\n" >k.bank
    report k.bank >new.json
    expect_status "$1" "\"change\": \"$2\"" diff old.json new.json
}
changed 0 better 't[tx];\nt[tx] = 0;'
changed 1 vanished 't[2 * tx];'
changed 1 unknown 't[p[tx]];\nt[tx] = 0;'
changed 1 worse 't[4 * tx];\nt[tx] = 0;'
expect_status 1 '4-way' --baseline old.json k.bank
expect_status 2 'no JSON report' diff narrow.json old.json

# A patch applies, and removes the conflict.
cp "$SOURCE_DIR/examples/transpose.bank" 'my kernel.bank'
chmod u+w 'my kernel.bank'
"$BANKCHECK" fix --patch 'my kernel.bank' | patch -s -p0
expect_status 0 '' --fail-on conflicts,errors 'my kernel.bank'

# Nothing is lost.
cp k.bank copy.bank
ln -s k.bank link
expect_status 2 'would overwrite' -o link k.bank
expect_status 2 'would overwrite' -o old.json --baseline old.json k.bank
echo '#include "k.bank"' >outer.bank
expect_status 2 'would overwrite' -o k.bank outer.bank
cmp k.bank copy.bank
echo kept >out.json
expect_status 2 '' -o out.json -e 'not C'
(ulimit -f 1 && expect_status 2 'cannot write' -o out.json -a all k.bank)
[ "$(cat out.json*)" = kept ] || fail 'a failed run changed the output'
[ ! -w /dev/full ] || expect_status 2 'No space' -o /dev/full k.bank
"$BANKCHECK" -a all --sweep X=1..20 -e 'float *p; p[X * tx];' 2>errors | head -c 1 >/dev/null
[ ! -s errors ] || fail 'a closed pipe is not quiet'

# An index that is split by an unknown width and joined again is the index.
split='__global__ void k(float *p, int w) { int i = threadIdx.x, row = i / w; p[row * w + i % WIDTH] = 0; }'
expect 4 '.results[0].sites[0].cost' --block 32 -D WIDTH=w -e "$split"
expect null '.results[0].sites[0].cost' --block 32 -D 'WIDTH=(w + 1)' -e "$split"
