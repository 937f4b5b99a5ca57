# The traps of Accel-Sim's format, its folders and lists, and damaged files.
. "$SOURCE_DIR/tests/lib.sh"

# header [NAME [ID [NVBIT [MORE]]]]
header() {
    printf '%s\n' "-kernel name = ${1:-_Z1kPf}" "-kernel id = ${2:-1}" '-grid dim = (1,1,1)' \
        '-block dim = (48,1,1)' '-binary version = 90' '-shmem base_addr = 0x00007f0002000000' \
        '-local mem base_addr = 0x00007f0001000000' "-nvbit version = ${3:-1.7.4}" \
        '-accelsim tracer version = 5' "${4:-}" '#traces format = anything' ''
}
block() {
    printf '%s\n' '#BEGIN_TB' 'thread block = 3,2,1' 'cluster id = 0,0,0' 'warp = 1' "insts = $#"
    printf '%s \n' "$@"
    echo '#END_TB'
}
# gives WANTED LINE...: a grouped trace of these lines has these sites.
gives() {
    local wanted=$1
    shift
    { header '' '' "${nvbit:-}" && block "$@"; } >t
    expect "$wanted" '[.results[0].sites[] | [.space, .bytes, .requests, .cost]]' t
}
notes='[.results[0] | (.diagnostics[] | [.code, .count]), (.not_analysed[] | [.name, .count])]'

# Widths and lanes come from the opcode, and a zero mask is no request.
gives '[["shared",16,1,8]]' '0010 ffffffff 1 R4 LDSM.16.M88 1 R2 2 1 0x0 128 0'
expect '["k(float*)","sm_90",[3,2,1],1]' '.results[0] | [.kernel, .arch, .sites[0].worst["block", "warp"]]' t
gives '[["shared",16,1,4]]' '0010 ffffffff 1 R4 LDSM.U4x16P64TO8.M816.4 1 R2 0 1 0x0 16 0'
gives '[["global",1,1,1]]' '0010 ffffffff 1 R4 LDG.E.S8.LTC128B 1 R2 4 1 0x7f0000000000 1' \
    '0020 00000000 0 STS 2 R1 R2 4 1 0x0 0'
gives '[["shared",4,1,2]]' '0010 00000005 0 STS 2 R1 R2 4 0 0x80 0x100 0 0 Val 1 2'
gives '[["shared",4,1,3]]' '0010 00000700 0 STS 2 R1 R2 4 1 0x100 -128 0 STORE_DATA F64'
gives '[["local",4,1,4]]' '0010 ffffffff 0 STL 2 R1 R4 4 1 0xfffbd0 0 0'
gives '[["shared",4,1,2],["local",4,1,1],["global",4,1,1]]' \
    '0010 0000000f 1 R4 LD.E 1 R2 4 0 0x7f0002000000 0x7f0002000080 0x7f0001fffbd0 0x7f0003000000'
sed -i /base_addr/d t
expect '[["unknown-space",1],["LD.E",1]]' "$notes" t
expect false '.results[0].exact' t
gives '[["global",4,1,null]]' '0010 ffffffff 1 R4 LDG.E 1 R2 4 1 0x0 0'
gives '[["shared",4,1,null]]' '0010 00000001 1 R4 ATOMS.CAST.SPIN 1 R2 4 2 0x0'

# A called function starts again at PC 0. Other instructions are counted, or passed over.
gives '[["shared",4,1,1],["shared",4,1,1]]' '0010 0000ffff 1 R4 LDS 1 R2 4 1 0x0 4' \
    '0010 0000ffff 0 STS 2 R1 R2 4 1 0x0 4' '0020 ffffffff 0 REPLAY_START 0 0' \
    '0030 0000ffff 1 R4 LDC 0 0' '0040 0000ffff 0 UTMALDG.2D 0 2 0x400 0 64 0 4 0x7f0000000000 2 2' \
    '0050 0000ffff 1 R24 HGMMA.64x8x16.F32 1 UR4 1 0' '0060 00000000 0 EXIT 0 0'
expect '[["UTMALDG.2D",1],["HGMMA.64x8x16.F32",1]]' "$notes" t
expect '[true,0.5]' '.results[0] | [.exact, .execution.lane_efficiency]' t

# In 2020 predicated-off lanes had addresses too.
zeros() { printf '0 %.0s' $(seq "$1"); }
nvbit=1.4 gives '[["shared",4,1,2]]' "0010 00010001 0 STS 2 R7 R2 4 2 0x0 4 $(zeros 14)124 $(zeros 15)"
nvbit=1.4 gives '[["shared",4,1,2]]' "0010 00008001 0 STS 2 R7 R2 4 2 0x0 4 $(zeros 13)124"
nvbit=1.4 gives '[["shared",4,1,null]]' '0010 00000005 0 STS 2 R7 R2 4 2 0x0 4 4 4'
nvbit=1.4 gives '[["shared",4,1,2]]' '0010 00000005 0 STS 2 R7 R2 4 1 0x0 64'
nvbit=1.4 gives '[["global",4,1,null]]' '0010 0000ff00 1 R4 LDG.E 1 R2 4 1 0x7f0000000000 4'

# Either half of a cp.async may be missing, and halves of different instructions are no pair.
to='ffffffff 0 LDGSTS.E 2 R9 R10 4 1 0x0 4' from='ffffffff 0 LDGSTS.E 2 R9 R10 4 1 0x7f0000000000 4'
gives '[["shared",4,1,1],["global",4,1,4]]' "0010 $to" "0010 $from"
gives '[["shared",4,2,null],["global",4,2,8]]' "0010 $from" "0010 $from"
expect '[["copy-half-missing",2]]' "$notes" t
gives '[["shared",4,2,null],["global",4,2,null]]' "0010 $to" '0020 ffffffff 0 BRA 0 0' "0010 $from"

# The prefix of version 6 with cores, and source lines.
{
    header '' '' '' '-enable lineinfo = 1'
    echo '5 6 7 1 0 0 0 0 0 0 0 131 12 42 10010 ffffffff 1 R4 LDS 1 R2 4 1 0x0 8 0 0 NoVal '
} >t
expect '[42,"0x10010",2,[5,6,7]]' '.results[0].sites[0] | [.line, .pc, .cost, .worst.block]' t
expect '[true,false]' '[.results[] | has("what_if") , has("refused")][:2]' -a sm_13,gfx942 t

# Launches in a folder are summed by kernel, in the order of the list.
load='0010 ffffffff 1 R4 LDS 1 R2 4 1 0x0 8'
mkdir 'an app'
for id in 1 2 10; do
    { header "_Z1$([ $id = 2 ] && echo b || echo a)v" $id && block "$load"; } >"an app/kernel-$id.traceg"
done
gzip 'an app/kernel-10.traceg'
launches='[.results[] | [.kernel, .launches // .launch, .totals.shared.load.cost]]'
expect '[["a()",2,4],["b()",1,2]]' "$launches" 'an app'
expect '[["a()",1,2],["b()",2,2],["a()",10,2]]' "$launches" --split-launches 'an app'
printf '%s\r\n' MemcpyHtoD,0x7f00,64 kernel-{2,1,10}.traceg >'an app/kernelslist.g'
expect '[["b()",1,2],["a()",2,4]]' "$launches" 'an app'
expect '[["a()",2,4]]' "$launches" -k a 'an app/kernelslist.g'
expect_status 0 'an app: b() [sm_90]' -f text list 'an app'
expect_status 2 "no kernel matches 'c'" -k c 'an app'
expect_status 2 'input' -o 'an app/kernel-1.traceg' 'an app'
rm 'an app/kernel-1.traceg'
expect_status 2 'kernelslist.g:3: error: the listed trace' 'an app'
expect '[false,false]' '[.results[].exact]' --partial 'an app'

printf 'kernel-%s.traceg\n' 2 {20..34} >'an app/kernelslist.g'
expect '[11,15]' '[.results[0].diagnostics[].count] | [length, add]' --partial 'an app'

# damaged MESSAGE REQUESTS: t is an error, and --partial finds that many requests.
damaged() {
    expect_status 2 "$1" t
    expect "[false,$2,\"damaged\"]" \
        '.results[0] | [.exact, .totals.shared.load.requests, .diagnostics[0].code]' --partial t
}
{ header && block "$load" "$load" "$load"; } >whole
head -n -1 whole >t && damaged 't:20: error: the trace is truncated' 3
head -c -11 whole >t && damaged 'truncated in mid-line' 2
sed 19d whole >t && damaged 't:20: error: the warp before this line has 1 fewer' 2
sed '19s/ 8 $//' whole >t && damaged 't:19:36: error: expected a stride' 2
sed '19s/ffffffff/ffff/' whole >t && damaged 't:19: error: this is no line' 2
sed '19s/1 0x0 8/2 0x0 8/' whole >t && damaged 'an address for each active lane' 2
cat whole whole >t && expect_status 2 't:22: error: a second trace starts here' t
gzip <whole | head -c -4 >t && damaged 'compressed data is truncated' 3
{ header && printf '0 0 0 0 %s \n0 0 0 0 %s' "$load" "${load% 8} 1"; } >t && damaged 'in mid-line' 1
header >t && expect_status 2 'before its first instruction' t
grep -v 'tracer version' whole >t && expect_status 2 'before June 2020' t
echo 'some text' | gzip >t && expect_status 2 'no trace that bankcheck knows' t

# Far into a file, the line is right whatever the threads, and a .tracez keeps what it has.
"$PYTHON" "$SOURCE_DIR/tests/trace/generate.py" 2 60
sed '7000s/.*/torn/; 7500s/.*/torn/' k.trace >t
for jobs in 1 4; do expect_status 2 't:7000: error' -j $jobs t; done
expect_status 2 't:7000: error' --shard 2/2 t
expect '[["damaged",2]]' '[.results[0].diagnostics[] | select(.line == 7000) | [.code, .count]]' --partial t
head -c 100000 k.tracez >t
expect_status 2 'truncated' t
expect true '.results[0] | .incomplete and .totals.shared.load.requests > 100' --partial t
