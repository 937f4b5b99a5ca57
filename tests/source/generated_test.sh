# shellcheck shell=bash
# Random and written C++ against the host's compiler. generated.py takes any count.
. "$SOURCE_DIR/tests/lib.sh"
"$PYTHON" "$SOURCE_DIR/tests/source/generated.py" "$BANKCHECK" 60 600
"$PYTHON" -B "$SOURCE_DIR/tests/source/written.py" "$BANKCHECK"
"$PYTHON" "$SOURCE_DIR/tests/source/hosts.py" "$BANKCHECK" 30
