# One random launch gives the same figures in every format, however it is packed, piped, split
# across threads or sharded. The files span several chunks.
. "$SOURCE_DIR/tests/lib.sh"
"$PYTHON" "$SOURCE_DIR/tests/trace/generate.py" 1 100

for trace in k.trace k.traceg k.log; do
    report $trace | "$PYTHON" "$SOURCE_DIR/tests/trace/plain.py" $trace || fail "$trace is misread"
done
expect '["copy.cg"]' '[.results[0].sites[] | select(.exact | not).op] + ["copy.cg"] | unique' k.trace
expect '[]' '.results[0].diagnostics' k.trace

# same FILTER REFERENCE TRACE...
same() {
    local filter=$1 wanted trace
    wanted=$(report "$2" | jq -c "$filter")
    shift 2
    for trace; do expect "$wanted" "$filter" "$trace"; done
}
figures='[.space, .op, .requests, .cost, .ideal, .bounds]'
same '.results[0] | del(.input)' k.trace k.traceg k.tracez
same '.results[0] | [.kernel, .grid, .sites]' k.trace k.ndjson
same "[.results[0].sites[] | $figures] | sort" k.trace k.txt
same "[.results[0].sites[] | select(.op != \"copy.cg\") | $figures] | sort" k.trace k.csv
same "[.results[0].sites[] | select(.op == \"copy.cg\") | $figures]" k.trace k.log

for trace in k.*; do
    options=(-f json -a sm_90,sm_80)
    "$BANKCHECK" "${options[@]}" -j 1 $trace >whole
    "$BANKCHECK" "${options[@]}" -j 5 $trace | cmp - whole || fail "$trace on 5 threads"
    sed "s/\"$trace\"/\"-\"/" whole >piped
    for packer in cat gzip xz zstd; do
        command -v $packer >/dev/null || continue
        [ $packer = cat ] || packer="$packer -1"
        # In two members, as appending to a compressed file leaves it.
        { head -c 1000 $trace | $packer && tail -c +1001 $trace | $packer; } >packed
        cat packed | "$BANKCHECK" "${options[@]}" -j 3 - | cmp - piped || fail "$packer <$trace"
    done
    "$BANKCHECK" "${options[@]}" packed | sed 's/"packed"/"-"/' | cmp - piped || fail "packed $trace"
    for shards in 2 7; do
        for i in $(seq $shards); do report "${options[@]}" --shard $i/$shards $trace >shard$i; done
        "$BANKCHECK" -f json merge $(seq -f shard%g $shards -1 1) | cmp - whole ||
            fail "$trace in $shards shards"
    done
done
