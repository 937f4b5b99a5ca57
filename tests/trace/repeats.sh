# shellcheck shell=bash
# The reader's short cuts for text that repeats change no figure, and hide no damage.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"

for seed in 1 2; do
    "$PYTHON" "$SOURCE_DIR/tests/trace/repetitive.py" $seed
    for trace in k.traceg l.traceg k.trace k.csv l.csv; do
        wanted=$(report -a sm_90,sm_20 odd.$trace | jq -c '.results | map(del(.input))')
        for jobs in 1 3; do
            expect "$wanted" '.results | map(del(.input))' -a sm_90,sm_20 -j $jobs $trace
        done
    done
    report k.traceg | "$PYTHON" "$SOURCE_DIR/tests/trace/plain.py" k.traceg || fail "seed $seed"
done

# spoilt EDIT MESSAGE: the fifth of five equal warps, in lines 24 to 28, is edited.
spoilt() {
    {
        printf '%s\n' '-kernel name = k' '-accelsim tracer version = 5' '#BEGIN_TB'
        for warp in 0 1 2 3 4; do
            printf '%s\n' "warp = $warp" 'insts = 3' '0000 ffffffff 1 R1 MOV 0 0 ' \
                '0010 ffffffff 1 R1 MOV 0 0 ' '0020 000000ff 1 R4 LDS 1 R2 4 2 0x100 4 4 4 4 4 4 4 '
        done
        echo '#END_TB'
    } | sed "$1" >t
    expect_status 2 "$2" t
}
spoilt '27s/ffffffff/fffgffff/' 't:27:6: error: expected a mask'
spoilt '28s/0x100/0xg00/' 't:28:31: error: expected an address mode'
spoilt '28s/ 2 0x/ 3 0x/' 't:28:31: error: expected an address mode'
for word in - 4- 4x --4 +4; do
    spoilt "28s/4 4 $/$word 4 /" 't:28:49: error: expected an address for each'
done
spoilt '28s/4 $//' 't:28:51: error: expected an address for each'
spoilt '27s/ffffffff/0000ffff/; 28s/0x100/0xg00/' 't:28:31: error: expected an address mode'
spoilt 27d 't:28: error: the warp before this line has 1 fewer'

# The last of many strides is spoilt, when repeats are no longer looked for.
spoilt_stride() {
    {
        printf '%s\n' '-kernel name = k' '-accelsim tracer version = 5' '#BEGIN_TB' 'warp = 0' 'insts = 300'
        seq -f '0000 ffffffff 0 LDS 0 4 1 0x100 %g ' 4 4 1200
        echo '#END_TB'
    } | sed "305$1" >t
    expect_status 2 "t:305:$2" t
}
spoilt_stride 's/1200/12x0/' '33: error: expected a stride'
spoilt_stride 's/ 1200 //' '32: error: expected a stride'
spoilt_stride 's/0x100/0x1g0/' '25: error: expected an address mode'

seq 0 31 | sed 's/.*/&,a,128/; 1i thread,site,address' >whole.csv
sed '20s/128/12x/' whole.csv >t.csv && expect_status 2 "t.csv:20:6: error: the address '12x'" t.csv
sed '20s/^18/4294967296/' whole.csv >t.csv && expect_status 2 't.csv:20:1: error: the thread' t.csv
sed '20s/$/,4/' whole.csv >t.csv && expect_status 2 't.csv:20: error: the row has 4 cells' t.csv
sed '22s/^20/1:/' whole.csv >t.csv && expect_status 2 't.csv:22:1: error: the thread' t.csv
{ seq 10 15 && seq 12 20; } | sed 's/$/,0,128/; 1i thread,seq,address' >t.csv
expect_status 2 't.csv:8: error: thread 12 of block 0 has a second row' t.csv
# Where the rows of a run are cut apart does not change which request is the first of the worst.
{ seq 16 31 && seq 0 31 && seq 0 15; } | awk 'BEGIN { print "thread,address" } { print $1 "," 128 * NR }' >t.csv
sed 's/[^,]*/"&"/' t.csv >quoted.csv
expect "$(report quoted.csv | jq -c '.results[0].sites')" '.results[0].sites' t.csv
sed '20s/^18/1x/' whole.csv >t.csv && expect_status 2 't.csv:20:1: error: the thread' t.csv

# No row is shorter than these, so no chunk has more.
{ echo thread,address && printf '0,0\n%.0s' $(seq 100000) && printf 0,0; } >short.csv
expect 100001 '.results[0].sites[0].requests' short.csv
