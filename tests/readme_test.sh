# Every command in the README's sh blocks runs, and the report that it shows is today's.
. "$SOURCE_DIR/tests/lib.sh"
ln -s "$BANKCHECK" bankcheck
ln -s "$SOURCE_DIR/examples" examples
block() { awk -v fence="\`\`\`$1" '$0 == "```" { on = 0 } on; $0 == fence { on = 1 }' "$SOURCE_DIR/README.md"; }
block sh | sed 's|^./bootstrap && ||' >commands.sh
[ "$(grep -c bankcheck commands.sh)" -ge 9 ] || fail 'the commands were not found'
bash -euo pipefail commands.sh >/dev/null
./bankcheck -f text examples/transpose.bank | diff <(block text) -
