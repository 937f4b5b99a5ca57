# Listings, arguments and assumptions. Needs no toolkit.
. "$SOURCE_DIR/tests/lib.sh"
for tool in nvdisasm cuobjdump; do xzcat "$SOURCE_DIR/tests/nvidia/binaries/$tool.sass.xz" > $tool.sass; done
costs='[.results[0].sites[].cost]'
column=(nvdisasm.sass -k column --block 32)
strided=(nvdisasm.sass -k strided --block 32)

# A column of a 32x32 tile is 32 ways; lanes n floats apart take min(32, 4n) sectors.
expect '[32,1,12]' "$costs" "${column[@]}" --arg 1=3
expect '["void column<32>(float*, int)","_Z6columnILi32EEvPfi","machine code","sm_90",4096,{"1":3}]' \
    '.results[0] | [.kernel, .mangled, .basis, .arch, .execution.shared_bytes, .params]' "${column[@]}" --arg 1=3
expect '[4,8,32]' '[.results[].sites[2].cost]' "${column[@]}" --sweep 1=1,2,-8
expect '[32,1,5]' "$costs" "${column[@]}" --arg 1=1 --arg 0=+4
expect 1 '.results | length' nvdisasm.sass -k _Z6columnILi32EEvPfi
expect true '.results[0].what_if' "${column[@]}" --arch sm_80

# What is not given is named, and nothing that rests on an assumed block is exact.
expect '[32,1,null]' "$costs" "${column[@]}"
expect true '.results[0].sites[2].reason | contains("--arg 1=VALUE")' "${column[@]}"
expect '["proven",false,true]' '.results[0].sites[0] | [.verdict, .exact, (.reason | contains("--block"))]' nvdisasm.sass -k column
expect '[64,1,1]' '.results[0].block' nvdisasm.sass -k strided
expect true 'any(.results[0].diagnostics[]; .code == "launch")' nvdisasm.sass -k strided --block 128

# Fields of a structure, arrays' contents and __constant__ variables.
"$PYTHON" -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("<32i", *range(0, 64, 2)))' > order.bin
head -c 16 order.bin > steps.bin
stores='[.results[0].sites[] | select(.op == "store") | .cost]'
expect '[16,null,null]' "$stores" "${strided[@]}" --arg 0+0=4
expect '[16,8,8]' "$stores" "${strided[@]}" --arg 0+0:4=4 --data 1=order.bin --data steps=steps.bin
expect '[5,null,null]' "$stores" "${strided[@]}" --arg 0+0=1 --arg 0+8=+4
expect true '.results[0].sites[-1].reason | contains("--data steps=FILE")' "${strided[@]}"
expect '"data-ignored"' '.results[0].diagnostics[0].code' "${strided[@]}" --data 0+8=order.bin
expect_status 2 "larger than the variable" "${strided[@]}" --data steps=order.bin
expect_status 2 "set by fields" "${strided[@]}" --arg 0=1
expect_status 2 "outside its parameter" "${strided[@]}" --arg 0+12:8=1
expect_status 2 "no kernel has a parameter" "${strided[@]}" --arg 0+16=1
expect_status 2 "takes a whole number" "${column[@]}" --arg 1=1.5
expect_status 2 "too large" "${column[@]}" --arg 1=0x100000000
expect_status 2 "no number" "${column[@]}" --arg 1=many
expect_status 2 "only a pointer" "${column[@]}" --arg 1=+4

# cuobjdump shows no layout, so parameters go by their offset; each target gets its own code.
expect '[["sm_80",32,1,12],["sm_90",32,1,12]]' '[.results[] | [.built_for, .sites[].cost]]' \
    cuobjdump.sass -k column --block 32 --arg params+8=3
expect '[["sm_86","sm_80"]]' '[.results[] | [.arch, .built_for]]' cuobjdump.sass -k column --arch sm_86

# assemble: a listing of the instructions on standard input.
assemble() {
    printf '\tcode for sm_90\n\t\tFunction : k\n'
    awk '{ printf "        /*%04x*/ %s ;\n", 16 * (NR - 1), $0 }'
}

# A product that is only its factor overwrites that factor's register. The lanes are 128 bytes apart.
assemble > wide.sass <<'END'
S2R R3, SR_TID.X
IMAD.SHL.U32 R3, R3, 0x80, RZ
ULDC.64 UR4, c[0x0][0x210]
IMAD.WIDE.U32 R2, R3, 0x1, RZ
LDG.E R4, [R2.64+UR4]
EXIT
END
expect '[32]' "$costs" wide.sass --block 32

# A register holds a constant until the loop's first trip changes it: strides of 1, 2 and 4 words.
assemble > doubling.sass <<'END'
S2R R0, SR_TID.X
MOV R1, 0x4
IMAD R2, R0, R1, RZ
STS [R2], R0
IMAD.SHL.U32 R1, R1, 0x2, RZ
ISETP.LT.AND P0, PT, R1, 0x20, PT
@P0 BRA 0x20
EXIT
END
expect '[7]' "$costs" doubling.sass --block 32

# An open convergence barrier is parked in a register, its number is used again, and it comes back
# under another. Half the warp leaves the inner region early, and all of it meets for the last store.
assemble > parked.sass <<'END'
S2R R0, SR_TID.X
SHF.L.U32 R2, R0, 0x7, RZ
ISETP.GE.U32.AND P0, PT, R0, 0x10, PT
ISETP.GE.U32.AND P1, PT, R0, 0x4, PT
BSSY B1, 0xf0
BMOV.32.CLEAR R4, B1
BSSY B1, 0xc0
@P0 BREAK B1
@P0 BRA 0xd0
@P1 BRA 0xb0
STS [R2], R0
BSYNC B1
STS [R2], R0
BMOV.32 B0, R4
BSYNC B0
STS [R2], R0
EXIT
END
expect '[[1,4],[1,16],[1,32]]' '[.results[0].sites[] | [.requests, .cost]]' parked.sass --block 32
sed 's/BSSY B1, 0xf0/BSSY B1, 0x100/' parked.sass > astray.sass
expect null '.results[0].sites[2].requests' astray.sass --block 32

# Each block opens the inner region at a BSSY of its own, and both wait at one BSYNC.
assemble > twins.sass <<'END'
S2R R0, SR_TID.X
S2R R5, SR_CTAID.X
ISETP.LT.AND P0, PT, R0, 0x10, PT
ISETP.EQ.AND P1, PT, R5, RZ, PT
BSSY B0, 0x100
BMOV.32.CLEAR R8, B0
@P1 BRA 0x90
BSSY B0, 0xd0
BRA 0xa0
BSSY B0, 0xd0
@P0 BRA 0xc0
STS [RZ], RZ
BSYNC B0
STS [RZ], RZ
BMOV.32 B0, R8
BSYNC B0
EXIT
END
expect '[2,2]' '[.results[0].sites[].requests]' twins.sass --grid 2 --block 32

# As people save them.
for tool in nvdisasm cuobjdump; do
    clean=$(report $tool.sass | jq -c 'del(.results[].input)')
    { printf '\357\273\277'; sed 's/$/\r/' $tool.sass; } | head -c -2 > 'saved on windows.txt'
    expect "$clean" 'del(.results[].input)' 'saved on windows.txt'
    tr '\n' '\r' < $tool.sass | expect "$clean" 'del(.results[].input)' -
    expand $tool.sass | expect "$clean" 'del(.results[].input)' -
done
grep -v '/\*0020\*/ [A-Z]' nvdisasm.sass > gap.sass
expect_status 2 "expected the instruction at 0x0020" gap.sass
sed '/STS/{s/,.*//;q}' nvdisasm.sass > cut.sass
expect_status 2 "cut short" cut.sass
sed '/STS/q' nvdisasm.sass > short.sass
expect '[true,false]' '.results[0] | [.incomplete, .exact]' short.sass -k column --block 32
sed 's/sm_90/sm_61/' nvdisasm.sass > old.sass
expect_status 2 "for sm_61" old.sass
sed 's/^.nv.constant3:/.zero 99999999999/' nvdisasm.sass > huge.sass
expect_status 2 "over the limit" huge.sass

# Lines come through inlining: a toolkit header's line gives way to the one that called it.
xzcat "$SOURCE_DIR/tests/nvidia/kernels/cub_scan.sass.xz" > scan.sass
expect '["cub_scan.cu",27,"from uninitialized_copy.cuh:60"]' \
    '.results[0].sites[] | select(.pc == "0x04f0") | [.file, .line, .note]' scan.sass --block 128

# A source path in a listing is shown, and never opened.
echo "the secret" > secret.txt
sed "s|\"cub_scan.cu\", line [0-9]*|\"$PWD/secret.txt\", line 1|" scan.sass > nosy.sass
for format in text html sarif; do
    "$BANKCHECK" -f $format nosy.sass > shown
    ! grep -q "the secret" shown || fail "$format shows a file that the listing named"
done

# A kernel that is over the budget does not take the others with it.
xzcat "$SOURCE_DIR/tests/nvidia/kernels/assorted.sass.xz" > assorted.sass
expect '[["collatz",false,true],["clustered",true,false]]' \
    '[.results[] | [.kernel, .exact, any(.sites[].reason // ""; test("over the budget"))]] | sort | reverse' \
    assorted.sass -k collatz -k clustered --grid 1000,2 --block 128 --budget 200000
