# Real recordings, where they lie beside the project, have the totals of a plain reader.
. "$SOURCE_DIR/tests/lib.sh"
samples=$SOURCE_DIR/../shared/traces
plain() { "$PYTHON" "$SOURCE_DIR/tests/trace/plain.py" "$@"; }

for trace in "$samples"/accel-sim/*.trace* "$samples"/nvbit-mem-trace/*; do
    report -a sm_90 "$trace" | plain "$trace" || fail "$trace"
done
app=$samples/accel-sim/v5-sm80-app
report -a sm_90 "$app" | plain "$app"/*.xz || fail "$app"
expect '[true]' '[.results[].exact] | unique' "$app"/kernelslist.g "$samples"/accel-sim/*.trace{,g}

expect '[["torn-record",1]]' '[.results[0].diagnostics[] | [.code, .count]]' \
    "$samples"/nvbit-mem-trace/write-1.7.4.txt
expect '[false,"no-addresses"]' '.results[0] | [.exact, .diagnostics[0].code]' \
    "$samples"/cutracer/reg-trace-only.ndjson.zst
expect_status 2 'kernel-1.traceg is missing' "$samples"/accel-sim/v3-bfs-kernelslist.g
