#!/bin/bash
#SBATCH --job-name=bankcheck
#SBATCH --array=1-16
#SBATCH --cpus-per-task=8
#SBATCH --mem=2G
# Each task analyses its share of the traces. The array must count from 1. To submit and merge:
#
#   job=$(sbatch --parsable slurm-array.sh traces/)
#   sbatch --dependency=afterok:$job --wrap "bankcheck merge -o report.json bankcheck-$job/*.json"
set -euo pipefail
parts=bankcheck-$SLURM_ARRAY_JOB_ID
mkdir -p "$parts"
bankcheck -j "${SLURM_CPUS_PER_TASK:-1}" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
    -f json -o "$parts/$SLURM_ARRAY_TASK_ID.json" "$@"
