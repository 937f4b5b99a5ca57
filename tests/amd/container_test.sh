#!/bin/bash
# AMD's code objects, bundles, host files and Triton's cache.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
cp "$SOURCE_DIR"/tests/amd/binaries/* .
chmod u+w tile*
ar rc tile.a tile.host

listed() { "$BANKCHECK" list -f json "$@" | jq -c '[.. | objects | select(.kernel) | [.arch, .shared, .parameters[2].name]]'; }
[ "$(listed tile.co)" = '[["gfx942",4096,"n"]]' ] || fail "list tile.co: $(listed tile.co)"
for file in tile.bundle tile-v2.ccob tile.host tile.a; do
    [ "$(listed $file)" = '[["gfx1100",4096,"n"],["gfx90a",4096,"n"]]' ] || fail "list $file: $(listed $file)"
done
for file in tile.co tile.bundle tile-v2.ccob; do
    head -c 1000 $file >short
    expect_status 2 'damaged or cut short' list short
done
cp tile-v2.ccob huge
printf '\xff\xff\xff\x7f' | dd of=huge bs=1 seek=12 conv=notrunc status=none
expect_status 2 'over the limit of 1 GiB' list huge
PATH=/nowhere ROCM_PATH=/nowhere "$BANKCHECK" tile.co 2>message && fail 'no disassembler is needed'
grep -q 'llvm-objdump is not on PATH' message || fail "$(cat message)"

command -v llvm-objdump-22 >/dev/null || exit 77
# 16 waves in each of 4 blocks read a column in two phases of 32 passes.
launch=(--block "32,32" --grid "2,2" --arg n=64)
read_site='.sites[] | select(.name | test("ds_(read|load)"))'
expect '[7,32,4096,true]' ".results[0]$read_site | [.line, .ways, .cost, .exact]" tile.co "${launch[@]}"
expect '[["gfx1100",32,4096],["gfx90a",64,4096]]' "[.results[] | [.arch, .lanes, ($read_site | .cost)]]" \
    tile.host "${launch[@]}"
expect '[["gfx942","gfx90a",true]]' '[.results[] | [.arch, .built_for, .what_if]]' tile.bundle -a mi300x "${launch[@]}"
for opcode in ds_read_b32 ds_load_b32; do
    expect_status 0 $opcode tile.host "${launch[@]}" -f text
done
expect_status 1 'ds_read_b32' tile.co "${launch[@]}" --fail-on conflicts
expect_status 0 'bank' explain tile.co "${launch[@]}" --line 7 -f text
expect 0 '.results[0].fixes[0].candidates[0].excess_after' fix tile.co "${launch[@]}"

mkdir -p cache/ABC
cp tile.co cache/ABC/k.hsaco
echo '{"name": "_Z9transposePKfPfi", "num_warps": 4, "warp_size": 64, "shared": 100}' >cache/ABC/k.json
expect '[[256,1,1],4196]' '.results[0] | [.block, .execution.shared_bytes]' cache
# Gluon leaves no .ttir.
echo 'tt.func public @_Z9transposePKfPfi(%a: !tt.ptr<f32>, %b: !tt.ptr<f32>, %rows: i32)' >cache/ABC/k.ttgir
expect '{"rows":64}' '.results[0].params' cache --arg rows=64

# A cache that holds both vendors' code gives the kernels of both, or of the one that is asked for.
command -v nvdisasm >/dev/null || exit 77
mkdir cache/DEF && cp "$SOURCE_DIR/tests/nvidia/binaries/tiny.cubin" cache/DEF/
vendors='[.results[].arch[0:2]] | unique'
expect '["gf","sm"]' "$vendors" cache
expect '["sm"]' "$vendors" cache -a sm_90
expect '["gf"]' "$vendors" cache -a gfx942
