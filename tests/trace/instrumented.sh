# The traps of NVBit's mem_trace and of CUTracer.
. "$SOURCE_DIR/tests/lib.sh"

# padded FORMAT ADDRESS...: 32 addresses.
padded() {
    local format=$1
    shift
    printf "$format" "$@" $(yes 0 | head -n $((32 - $#)))
}
marker='MEMTRACE: CTX 0x0000560000000010'
shape='grid size 4,1,1 - block size 64,1,1 - nregs 8 - shmem 0 - cuda stream id 0'
launch() { echo "$marker - LAUNCH - Kernel pc 0x0 - Kernel name $2 - grid launch id $1 - $shape"; }
access() { echo "CTA 3,0,0 - warp 6 - $1 - $(padded '0x%016x ' "${@:2}")"; }
record() { echo "$marker - grid_launch_id $1 - $(access "${@:2}")"; }
load=(LDG.E 0x7f0000000000 0x7f0000000040)
kernels='[.results[] | [.kernel, .totals.global.load.cost]]'

# Records go by id, wherever their LAUNCH line is; the program's output is passed over.
{
    printf 'output with \0 and \377\n'
    echo 'MEMTRACE: CTX 0x560000000010, Inspecting CUfunction 0x1'
    launch 0 'a<1 - 2>(int, int)' && record 1 "${load[@]}" && launch 1 b && launch 2 b
    echo -n 'x = ' && record 0 "${load[@]}" && record 2 "${load[@]}"
    record 2 "${load[@]}" | sed 's/ - CTA/ - SM_id 4&/'
} >log
expect '[["a<1 - 2>(int, int)",2],["b",6]]' "$kernels" log
expect '[true,[4,1,1],2,null]' '.results[1] | [.exact, .grid, .launches, .execution.lane_efficiency]' log
expect '[["b",2],["b",4]]' "$kernels" --split-launches -k b log
grep -av LAUNCH log >filtered
expect '[["(unnamed)",8]]' "$kernels" filtered
expect true '.results[0].assumptions | any(contains("no readable LAUNCH line"))' filtered
expect '[1,0,2]' '[.results[].launch]' --split-launches filtered
{ record 0 "${load[@]}" && seq 200000 && launch 0 late; } >log
expect '[["late",2]]' "$kernels" log

# NVBit 1.5 counts its LAUNCH lines from 1, and 1.4 has no ids.
{ launch 1 a && record 0 "${load[@]}" && launch 2 b && record 1 LDG.E 0x7f0000000000; } >log
expect '[["a",2],["b",1]]' "$kernels" log
{ launch 1 a && record 1 "${load[@]}" && launch 2 b && record 2 LDG.E 0x7f0000000000; } >log
expect '[["a",2],["b",1]]' "$kernels" log
{ echo "Kernel a - $shape" && access "${load[@]}" && echo "Kernel b - $shape" && access LDG.E 64; } >log
expect '[["a",2],["b",1]]' "$kernels" log

# Offset 0 may be an inactive lane, unless all lanes must take part.
site='.results[0].sites[0] | [.exact, .requests, .per_request.min, .per_request.max]'
record 0 LDS 128 256 >log && expect '[false,1,2,3]' "$site" log
record 0 STS $(seq 8 8 256) >log && expect '[true,1,2,2]' "$site" log
record 0 LDS 0 >log && expect '[1,1,1]' "$site[1:]" log
record 0 LDSM.16.M88 $(seq 0 128 896) >log && expect '[true,1,8,8]' "$site" log
gaps='.results[0] | [.exact, (.diagnostics[] | .code, .count)]'
record 0 LD.E 0x7f0000000000 >log && expect '[false,"unknown-space",1]' "$gaps" log

# A record may be torn anywhere, and a killed run ends in the middle of one.
whole=$(record 0 "${load[@]}")
for at in 5 20 45 70 100 300; do
    printf '%s\n' "$whole" "${whole:0:at}x = 1" "${whole:at}" "$whole" >log
    expect '[false,"torn-record",1]' "$gaps" log
    expect '[["(unnamed)",4]]' "$kernels" log
done
printf '%s\n%s' "$whole" "${whole:0:300}" >log
expect_status 2 'log:2: error: the log is truncated' log
expect '[["(unnamed)",2]]' "$kernels" --partial log

# CUTracer before 0.2: no metadata, no mask, the pc a number and the instruction in the record.
list() { padded '%s,' "$@" | sed 's/,$//'; }
old=kernel_1f_iter0_scale.ndjson
echo "{\"addrs\":[$(list 9007199254741023 9007199254741024)],\"cta\":[1,0,0],\"pc\":144," \
    '"sass":"@!UP1 LDG.E.U8 R2, desc[UR4][R2.64] ;", "x": {"type": ["]\""]}, "type":"mem_trace","warp":2}' >$old
echo '{"cta":[0,0,0],"regs":[[0],[1]],"type":"reg_trace","warp":2}' >>$old
expect '["scale","0x0090",1,2]' '.results[0] | [.kernel, (.sites[0] | .pc, .bytes, .cost)]' $old

metadata='{"instructions":{"9":{"sass":"LDS.64 R2, [R0] ;"}},"mangled_name":"_Z1kPf","sm_family":80,"type":"kernel_metadata"}'
values="{\"active_mask\":\"0x3\",\"addrs\":[$(list 0 128)],\"opcode_id\":9,\"pc\":\"0x90\",\"type\":\"mem_value_trace\",\"values\":[[1]]}"
mkdir run
printf '%s\n' "$metadata" "$values" | tee run/kernel_1f_iter0_k.ndjson >run/kernel_1f_iter1_k.ndjson
expect '["k(float*)","sm_80",2,true,4]' '.results[0] | [.kernel, .arch, .launches, .exact, .sites[0].cost]' run
# By default CUTracer saves each kernel's code there too, and on request a list of launches.
cp "$SOURCE_DIR"/tests/nvidia/binaries/lz4.fatbin run/kernel_1f_k.cubin
echo '{"kernel_name":"k","type":"kernel_launch"}' >run/cutracer_kernel_events_20260101_000000.ndjson
expect '[["trace",4]]' '[.results[] | [.basis, .sites[0].cost]]' run
{ gzip <run/kernel_1f_iter0_k.ndjson && head -c 512 /dev/zero; } >padded.gz
expect 2 '.results[0].sites[0].cost' padded.gz
printf '%s\n' "$metadata" "${values/:9/:8}" >t && expect '[false,"unknown-instruction",1]' "$gaps" t
printf '%s\n' "$metadata" >t && expect '[false,"no-addresses",1]' "$gaps" t
printf '%s\n' "$metadata" "${values/0,128,/}" >t && expect_status 2 't:2:31: error: expected "addrs" with 32' t
printf '%s\n%s' "$metadata" "${values:0:60}" >t && expect_status 2 'truncated in mid-line' t

# A launch's line that has been through a word processor would lose its kernel's name.
for typeset in 's/ /\xc2\xa0/g' 's/ - / \xe2\x80\x93 /g'; do
    { echo 'some output' && sed "1$typeset" "$SOURCE_DIR/tests/trace/seeds/nvbit.txt"; } >typeset.txt
    expect_status 2 'typeset.txt:2: error: the line has typographic' typeset.txt
done
