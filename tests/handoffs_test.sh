# shellcheck shell=bash
# Random queues with a producer warp, against schedules on the host. handoffs.py takes any count.
. "$SOURCE_DIR/tests/lib.sh"
"$PYTHON" "$SOURCE_DIR/tests/handoffs.py" "$BANKCHECK" 60
