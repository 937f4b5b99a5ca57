# Every request measured on sm_90 gets its measured figure, through both of our trace forms.
. "$SOURCE_DIR/tests/lib.sh"

# rows SPACE: the table's requests as "row op bytes figures lane0 lane1 ...", with - where inactive.
rows() {
    awk -F'\t' -v space="$1" '
        function active(mask, lane, digit) {
            digit = index("0123456789abcdef", substr(mask, 10 - int(lane / 4), 1)) - 1
            return int(digit / 2 ^ (lane % 4)) % 2
        }
        NR > 1 && (space == "shared" || $1 == "load" || $1 == "store") {
            printf "row%d %s %s %s", NR, $1, $2, space == "shared" ? $4 : $4 "," $5 "," $6
            split($NF, address, " ")
            for (lane = 0; lane < 32; lane++)
                printf " %s", active($3, lane) ? address[lane + 1] : "-"
            print ""
        }' "$SOURCE_DIR/tests/data/sm90-$1.tsv"
}

# check SPACE COUNT FIGURES
check() {
    rows "$1" >rows
    [ "$(wc -l <rows)" = "$2" ] || fail "the $1 table does not have $2 rows"
    awk '{ print $1, "true", $4 }' rows >wanted
    awk -v space="$1" '{ $4 = $3; $3 = $2; $2 = space; $1 = $1 ":"; print }' rows >requests.txt
    awk -v space="$1" '
        BEGIN { print "site,space,op,bytes,thread,address" }
        { for (i = 5; i <= NF; i++) if ($i != "-") print $1 "," space "," $2 "," $3 "," i - 5 "," $i }
    ' rows >requests.csv
    for trace in requests.txt requests.csv; do
        "$BANKCHECK" -f json -a sm_90 $trace |
            jq -r ".results[0].sites[] | \"\(.name) \(.exact) $3\"" >got
        diff wanted got >&2 || fail "$1 requests in $trace"
    done
}

check shared 4736 '\(.cost)'
check global 1664 '\(.cost),\(.lines),\(.ideal)'
