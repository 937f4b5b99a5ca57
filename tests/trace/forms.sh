# Our line form and our table form, as people write and save them.
. "$SOURCE_DIR/tests/lib.sh"
sites='[.results[].sites[] | [.name, .requests, .cost]]'

cat >lines <<END
# A comment: shared load 4 0
row: shared load 4 0 4 8 12 - - 0x18 0x1c
kernel.cu:12: shared store 4 0 128 256 # three words of bank 0

shared load 8 0 128
Shared LOAD 8	0 8
wide: global load 4 $(seq -s ' ' 0 4 380)
idle: shared load 4 - -
END
wanted='[["row",1,1],["kernel.cu:12",1,3],["shared load 8",2,3],["wide",3,12]]'
expect "$wanted" "$sites" lines
expect "$wanted" "$sites" -e "$(cat lines)"
{ printf '\357\273\277' && sed 's/$/\r/' lines | head -c -2; } >'saved on windows'
expect "$wanted" "$sites" 'saved on windows'
expect '[[64,2],[32,3]]' '[.results[] | [.lanes, .sites[3].requests]]' -a gfx942,sm_90 lines
expect '[["shared",1,1],["global",1,2]]' '[.results[0].sites[] | [.space, .requests, .per_request.min]]' \
    -e 'shared copy.ca 4 0 4 8 <- 0 32 -'
expect '"0xffffffffffffff00"' '.results[0].sites[0].worst.addresses[0]' \
    -e 'global load 4 18446744073709551360'

bad_line() { expect_status 2 "$1" -e "shared load 4 0"$'\n'"$2"; }
bad_line ":2:1: error: unknown space 'shard'; did you mean 'shared'?" 'shard load 4 0'
bad_line ":2:8: error: unknown operation 'stor'; did you mean 'store'?" 'shared stor 4 0'
bad_line ":2:17: error: '4x' is no address" 'shared load 4 0 4x'
bad_line "'-4' is no address" 'shared load 4 -4'
bad_line 'below 2^64' 'shared load 4 18446744073709551616'
bad_line 'an access moves 1, 2, 4' 'shared load 3 0'
bad_line 'expected an address' 'shared load 4'
bad_line "then '<-'" 'shared copy.ca 4 0 4'
bad_line '2 shared and 1 global' 'shared copy.ca 4 0 4 <- 0'
bad_line 'only a copy' 'shared load 4 0 <- 0'
{ echo -n 'shared load 4 ' && seq -s ' ' 0 4 262144; } >long
expect_status 2 'at most 65536 addresses' long
{ echo 'shared load 4 0' && head -c 20000000 /dev/zero | tr '\0' ' '; } >long
expect_status 2 'long:2: error: a line is over the limit of 16 MiB' --partial long
expect_status 2 '-:2: error: a line is over the limit of 16 MiB' - <long
tr '\n' '\r' <lines >mac
expect_status 2 'bare CR' mac
echo '# nothing' >comment
expect_status 2 'no requests' --input lines comment

# Thread by thread, as an emulator runs: a column of a tile, then a row, in two warps.
{
    echo thread,site,address
    for t in $(seq 0 63); do printf '%d,t,%d\n' $t $((128 * t)) $t $((4 * t)); done
} >table
wanted='[["t",4,66]]'
expect "$wanted" "$sites" table
saved_as() {
    "$@" <table >variant
    expect "$wanted" "$sites" variant
}
saved_as tr , '\t'
saved_as tr , ';'
saved_as sed 's/$/\r/; 1s/^/\xef\xbb\xbf/'
saved_as sed '1s/.*/\U&/; s/,/ , /g'
saved_as awk -F, '{ print $3 "," $1 "," $2 ",ignored" }'
saved_as sed 's/[^,]*/"&"/g'
saved_as sed -e '1i Addresses of my kernel,,' -e '9a ,,\n\n# a comment\nthread,site,address'
saved_as head -c -1
saved_as sed '1s/$/,bytes/; 2,$s/$/.0,4.0/'
expect '"a, \"b\""' '.results[0].sites[0].name' -e $'site,thread,address\n"a, ""b""",0,(nil)'
expect '[2]' '[.results[].sites[].requests]' -a gfx942 table

# Lane 0 has one row more: which of its rows goes with lane 1's is open, until seq says.
echo 0,t,0 >>table
expect '[false,null,32]' '.results[0].sites[0] | [.exact, .cost, .per_request.max]' table
expect '[false,2]' '.results[0].sites[0] | [.exact, .ways]' -e $'thread,address\n0,4\n0,0\n1,128'
expect '[["shared load 4",2,3]]' "$sites" -e $'thread,address,seq\n0,4,0\n0,0,1\n1,128,1'
expect '[["shared load 4",2,2]]' "$sites" -e $'block,thread,address\n0,0,0\n1,1,128'

expect_status 2 ':3: error: thread 0 of block 0 has a second row' -e $'thread,address,seq\n0,0,1\n0,4,1'
expect_status 2 ":2:3: error: the address '1.4E+14' is no plain" -e $'thread,address\n0,1.4E+14'
for error in '#N/A' '#REF!' '#NAME?'; do
    expect_status 2 ":3:1: error: the thread '$error'" -e $'thread,address\n0,0\n'"$error,128"
done
expect '[["shared load 4",1,1]]' "$sites" -e $'row,thread,address\n1,0,0\n#2,1,128\n# wrong!,2,256'
expect '[["#1",1,2]]' "$sites" -e $'site,thread,address\n#1,0,0\n#1,1,128'
printf '%s\n' thread,space,op,bytes,address 0,shared,store,4,0 1,shared,,4,128 >merged
assumed='["op is load where its cell is empty"]'
expect "$assumed" '.results[0].assumptions' merged
for i in 1 2 3; do report --shard $i/3 merged >shard$i; done
expect "$assumed" '.results[0].assumptions' merge shard1 shard2 shard3
expect_status 2 'the row has 3 cells' -e $'thread,address\n0,1,024'
expect_status 2 'does not end on its line' -e $'thread,address\n0,"4'
expect_status 2 "unknown column 'byte'; did you mean 'bytes'?" -e $'thread,address,byte\n0,0,8'
expect_status 2 'there twice' -e $'thread,address,Address\n0,0,8'
expect_status 2 'no rows' -e 'thread,address'
echo 'tid,addr' >other.csv
expect_status 2 "expected a header with the columns 'thread' and 'address'" other.csv
{ echo site,thread,address && seq -f '%.0f,0,0' 300000; } >many
expect_status 2 'more than 262144 sites' many

expect '[["row",1,1],["column",1,8],["broadcast",1,1]]' "$sites" "$SOURCE_DIR/examples/requests.trace"
expect '[["particle.x",1,8],["x[i]",1,1]]' "$sites" "$SOURCE_DIR/examples/threads.csv"
