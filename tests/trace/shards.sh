# Merged shards are the single run, byte for byte, and nothing else merges.
. "$SOURCE_DIR/tests/lib.sh"

# merges COUNT ARGS...
merges() {
    local count=$1 i
    shift
    for i in $(seq $count); do report --shard $i/$count "$@" >shard$i; done
    report "$@" >whole
    report merge $(seq -f shard%g $count) | diff - whole >&2 || fail "$count shards of $*"
}

# Warps are dealt out: only some reach a site, a branch, unknown data or the end of the array.
cat >kernel.bank <<'END'
#pragma bankcheck grid(3) block(256)
int *index; float *out;
__shared__ float tile[200];
if (tx >= 64) tile[tx * 2] += 1;
if (tx < 32) tile[tx] = 0; else if (tx % 3) out[tx * 5 + bx] = tile[tx - 100];
tile[tx < 128 ? tx : index[tx]];
for (int i = 0; i < tx / 50; i++) out[i * tx];
if (tx > 200 && index[tx]) tile[8 * lane];
END
for count in 1 3 11; do merges $count -a sm_13,sm_90,gfx1100,xe-lp kernel.bank; done

mkdir app
"$PYTHON" "$SOURCE_DIR/tests/trace/generate.py" 3 6
gzip <k.trace >app/kernel-1.trace.gz
cp k.tracez app/kernel-2.tracez
sed 's/_Z1kPf/_Z1jPf/' k.traceg >app/kernel-3.traceg
awk '!/LDGSTS/ || NR % 3' k.trace >app/kernel-4.trace
sed '100s/.*/torn/; 600s/.*/torn/' k.trace >app/kernel-5.trace
sed '1d; 30s/.\{99\}$//; 200,$s/launch_id 0/launch_id 1/' k.log >unnamed.log
merges 5 --partial --split-launches app unnamed.log
merges 9 --partial -a sm_90,gfx942 app k.txt kernel.bank k.csv unnamed.log k.ndjson

merges 3 k.trace
expect_status 2 'shard 2/3 is missing' merge shard1 shard3
expect_status 2 'shard 3/3 is missing' merge shard1 shard2
expect_status 2 'shard 1/3 is repeated' merge shard1 shard2 shard3 shard1
expect_status 2 'report 2 was not made with --shard' merge shard1 whole
report --shard 2/4 k.trace >other
expect_status 2 'one of 4 shards' merge shard1 other shard3
report --shard 2/3 k.traceg >other
expect_status 2 'different jobs' merge shard1 other shard3
report --shard 2/3 -a sm_80 k.trace >other
expect_status 2 'different jobs' merge shard1 other shard3
report --partial --shard 1/2 app >shard1
echo >>app/kernel-4.trace
report --partial --shard 2/2 app >shard2
expect_status 2 'different jobs' merge shard1 shard2
expect_status 2 'all shards' merge

# The recipes of the manual: GNU parallel, and the Slurm script with its tasks run one by one.
export PATH=$(dirname "$BANKCHECK"):$PATH
if parallel --version 2>/dev/null | grep -q GNU; then
    HOME=$SCRATCH parallel bankcheck --shard {}/4 -o part{}.json k.trace ::: 1 2 3 4
    bankcheck merge part*.json | cmp - whole || fail 'GNU parallel'
fi
for task in 1 2 3; do
    SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_JOB_ID=7 \
        bash "$SOURCE_DIR/examples/slurm-array.sh" k.trace
done
bankcheck merge bankcheck-7/*.json | cmp - whole || fail 'the Slurm script'
