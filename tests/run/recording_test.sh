#!/bin/bash
# A stored recording of ../nvidia/binaries/tiny.cu, with a saved listing in place of nvdisasm.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
binaries=$SOURCE_DIR/tests/nvidia/binaries
mkdir bin
printf '#!/bin/sh\nexec xzcat "%s"\n' "$binaries/nvdisasm.sass.xz" >bin/nvdisasm
chmod +x bin/nvdisasm
export PATH=$PWD/bin:$PATH
log=r/launches/01-100.ndjson
fresh() {
    rm -rf r
    cp -r "$SOURCE_DIR/tests/run/version1" r
    chmod -R u+w r
    mkdir r/code
    cp "$binaries/tiny.cubin" "r/code/$(head -1 $log | jq -r .code)"
}
stores='[.results[] | .totals.global.store.cost]'

# Five warps hit one bank 32 ways. They store floats 1, 1, 3 and 3 apart, and 1 apart off a sector.
# Two more store floats 4, 8 and 2 apart.
fresh
expect '[["./tiny",4,null,true,160,37],["./tiny",2,[1,1,1],true,null,112]]' \
    '[.results[] | [.input, .launches, .grid, .exact, .totals.shared.store.cost, .totals.global.store.cost]]' r
expect '[[0,4],[1,4],[2,24],[3,5],[4,56],[5,56]]' '[.results[] | [.launch, .totals.global.store.cost]]' --split-launches r
expect '[0,4]' '[.results[2,3].sites[-1].worst.addresses[0]]' --split-launches r
expect '[112]' "$stores" -k strided r
expect '["sm_80","sm_13"]' '[.results[].arch]' -k column -a a100,sm_13 r
expect true '.results[0].fixes[0].candidates | length > 0' fix r
[ "$(report -j1 r)" = "$(report -j4 r)" ]
for shard in 1 2; do "$BANKCHECK" --shard $shard/2 r -o $shard.json; done
expect '[37,112]' "$stores" merge 1.json 2.json
expect_status 1 '32-way' --fail-on conflicts r
expect_status 0 'bank 0' explain r
expect_status 0 strided list r

# The overview ranks by excess: 155 + 17 against 88.
"$BANKCHECK" -f text r >overview
grep -q '^./tiny: 6 launches of 2 kernels on sm_90' overview
[ "$(grep -E '^  (column|strided)' overview | tr -s ' ')" = $' column<32> 4 155 17 3/3\n strided 2 0 88 4/4' ] || fail "$(cat overview)"
"$BANKCHECK" -f html r >page
[ "$(grep -c -e 'href="#kernel-1"' -e 'id="kernel-1"' page)" = 2 ] || fail 'the overview leads nowhere'

# Contents that were lent to a kernel that writes them are not known, nor is a GPU's constant memory.
sed -i '1s/^\(.*parameters":"\)00002000007f/\100004000007f/; 1s/0x7f0000200000/0x7f0000400000/' $log
expect '[32,null,16]' '[.results[0].sites[] | select(.op == "store").cost]' -k strided r
fresh
sed -i 's/"gpu": false/"gpu": true/' r/recording.json
sed -i 's/,{[^{]*"symbol[^}]*}//' r/launches/02-101.ndjson
expect '[32,64,null]' '[.results[0].sites[] | select(.op == "store").cost]' -k strided r

# What is missing is a result of its own, and the rest stands.
lost='[.results[] | select(.incomplete) | .not_analysed[0].reason]'
fresh
truncate -s -9 $log
expect '["a log ends within a line, so launches are missing"]' "$lost" r
expect '[32]' "${stores}[:1]" r
fresh
sed -i 's/, "exit_status": 0//' r/recording.json
expect_status 1 'later launches may be missing' --fail-on errors r
fresh
sed -i 's/$/\r\n/; 1s/^/\xef\xbb\xbf/' $log
truncate -s -3 $log
expect '[37,112]' "$stores" r

damaged() {
    fresh
    sed -i "$2" "${3:-$log}"
    expect_status 2 "$1" r
}
damaged '100.ndjson:2: error: this repeats no earlier line' '2s/1/2/'
damaged '100.ndjson:3: error: the line is damaged: .grid' '3s/"grid":\[2/"grid":[0/'
damaged 'lines end in a bare CR' ':a;N;$!ba;s/\n/\r/g'
damaged '.code is not 32' '1s|"code":"|&../|'
damaged '.parameters is not' '1s/"parameters":"/&0/'
damaged 'reads version 1' 's/"version": 1/"version": 2/' r/recording.json
fresh
for file in r/code/*; do echo >>"$file"; done
expect_status 2 'its hash is not its name' r
