# Reading traces, as a multiple of the time of `wc -l` or of the decompressor on the same file.
# Each figure is the best of 7 runs in the page cache. TRACE_MB sets the size of the files.
set -euo pipefail
megabytes=${TRACE_MB:-200}
generate=$BUILD_DIR/bench/trace_bench
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# best COMMAND...: its shortest time, in microseconds.
best() {
    local run start took least=
    for run in 1 2 3 4 5 6 7; do
        start=${EPOCHREALTIME//[.,]/}
        "$@" >/dev/null
        took=$((${EPOCHREALTIME//[.,]/} - start))
        if [ -z "$least" ] || [ $took -lt "$least" ]; then least=$took; fi
    done
    echo "$least"
}

# compare LABEL FILE REFERENCE...
compare() {
    local label=$1 file=$2
    shift 2
    awk -v label="$label" -v base="$(best "$@" "$file")" \
        -v one="$(best "$BANKCHECK" -j 1 "$file")" -v two="$(best "$BANKCHECK" -j 2 "$file")" \
        'BEGIN { printf "%-10s %9.0f ms %9.0f ms %7.2f x %9.0f ms %7.2f x %9.2f\n", label,
                 base / 1e3, one / 1e3, one / base, two / 1e3, two / base, one / two }'
}

heading() {
    printf '\n%-10s %12s %22s %22s %9s\n' "$megabytes MB" "$1" "one thread" "two threads" speed-up
}

heading "wc -l"
for kind in csv lines ndjson nvbit deltas raw grouped; do
    "$generate" $kind "$megabytes" >"$scratch/trace"
    compare $kind "$scratch/trace" wc -l
done

heading decompressor
for packer in gzip xz zstd; do
    command -v $packer >/dev/null || continue
    $packer -1 <"$scratch/trace" >"$scratch/packed"
    compare $packer "$scratch/packed" $packer -dc
done

if [ -x /usr/bin/time ]; then
    echo
    "$generate" grouped $((10 * megabytes)) >"$scratch/trace"
    /usr/bin/time -f "$((10 * megabytes)) MB grouped: %e s, %M kB of memory at most" \
        "$BANKCHECK" -j 2 "$scratch/trace" >/dev/null
fi
