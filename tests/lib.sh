# What the shell tests share. They run in a scratch folder; exit status 77 skips a test.
set -euo pipefail
SCRATCH=$(mktemp -d)
cd "$SCRATCH"

finish() {
    local status=$?
    if [ $status = 0 ] && [ -e "$SCRATCH/.reports" ]; then
        "$PYTHON" "$SOURCE_DIR/tests/validate.py" "$SCRATCH/.reports" || status=1
    fi
    rm -rf "$SCRATCH"
    exit $status
}
trap finish EXIT

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# report ARGS...: prints the JSON report, which is held to the schema when the test ends.
report() {
    "$BANKCHECK" -f json "$@" | tee -a "$SCRATCH/.reports"
}

# expect WANTED FILTER ARGS...: jq's FILTER on the report gives WANTED.
expect() {
    local wanted=$1 filter=$2 got
    shift 2
    got=$(report "$@" | jq -c "$filter") || fail "bankcheck $*"
    [ "$got" = "$wanted" ] || fail "bankcheck $* | jq '$filter': $got, not $wanted"
}

# expect_status STATUS TEXT ARGS...: the command exits so, and its output holds TEXT.
expect_status() {
    local wanted=$1 text=$2 status=0 output
    shift 2
    output=$("$BANKCHECK" "$@" 2>&1) || status=$?
    [ $status = "$wanted" ] || fail "bankcheck $*: exit $status, not $wanted: $output"
    [[ $output == *"$text"* ]] || fail "bankcheck $*: no '$text' in: $output"
}
