#!/bin/bash
# Runs each fuzz target for some seconds, from seeds that the tests already hold.
# usage: run.sh BUILD SECONDS [TARGET]...   after `make fuzzers`; see docs/internals.md.
set -euo pipefail
tests=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd) seconds=$2
shift 2
[ $# -gt 0 ] || mapfile -t all < <(basename -s _fuzz.c "$tests"/fuzz/*_fuzz.c)
[ $# -gt 0 ] || set -- "${all[@]}"

# prefixed BYTE FILE...: for the targets whose first byte chooses options.
prefixed() {
    local byte=$1 file
    shift
    for file; do { printf '%b' "$byte" && cat "$file"; } >"$(basename "$file")"; done
}

seed() {
    case $1 in
    description) cp "$tests"/../examples/*.{bank,cu,cl} . ;;
    json_description)
        cp "$tests"/../examples/generated.json .
        sed 's/"when": "[^"]*"/"when": "0"/' generated.json >empty-loop.json
        ;;
    container) cp "$tests"/nvidia/binaries/*.{cubin,fatbin} . ;;
    listing) for file in "$tests"/nvidia/binaries/*.sass.xz; do xz -dc "$file" >"$(basename "$file" .xz)"; done ;;
    amd_container) cp "$tests"/amd/binaries/* . ;;
    amd_listing) for file in "$tests"/amd/listings/unknowns-*.xz; do xz -dc "$file" >"$(basename "$file" .xz)"; done ;;
    trace) prefixed '\x0c' "$tests"/../examples/*.{trace,csv} "$tests"/trace/seeds/* ;;
    recording) cp "$tests"/run/version1/launches/* . ;;
    options) prefixed '\xff' "$tests"/data/version-1/*.json ;;
    *) echo "run.sh has no seeds for $1" && exit 1 ;;
    esac
}

for target; do
    mkdir -p "$build/corpus/$target"
    cd "$build/corpus/$target"
    seed "$target"
    chmod -R u+w .
    G_SLICE=always-malloc "$build/tests/fuzz/${target}_fuzz" -seed=1 -max_total_time="$seconds" -timeout=60 \
        -artifact_prefix="$build/$target-" . 2>"$build/$target.log" || { tail -n 60 "$build/$target.log" && exit 1; }
    echo "$target: $(tail -n 1 "$build/$target.log")"
done
