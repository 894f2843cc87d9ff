#!/bin/bash
# Measures speedup; the study starts its own ranks. The arguments are those of pcv speedup:
#   sbatch slurm/speedup.sbatch data.csv --ranks 1,2,4,8
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --job-name=pcv-speedup
#SBATCH --output=pcv-%j.out
#SBATCH --ntasks=8
#SBATCH --time=1:00:00
#SBATCH --exclusive

trap 'warned=1; kill -USR1 "$pid" 2>/dev/null' USR1 TERM
# Make pcv and mpirun available here, unless they are when you submit: module load ...; source .../activate
export PCV_PROGRESS_FILE=$PWD/.pcv-progress-$SLURM_JOB_ID
((SLURM_RESTART_COUNT)) && export PCV_RESUMING=1

pcv speedup "$@" &

pid=$!
while kill -0 "$pid" 2>/dev/null; do wait "$pid"; done # a signal ends a wait early
wait "$pid"
status=$?
rm "$PCV_PROGRESS_FILE" 2>/dev/null && progressed=1
((status == 75 || (warned && status != 0 && status != 2))) || exit "$status"

# The job stopped early. It goes on in a new slot, unless it was cancelled or Slurm has requeued it already.
job=$(scontrol show job "$SLURM_JOB_ID")
[[ $job =~ JobState=RUNNING|Reason=TimeLimit|PreemptTime=[0-9] && $job == *" Restarts=${SLURM_RESTART_COUNT:-0} "* ]] || exit 75
if ! ((progressed)) && ! [[ $job =~ PreemptTime=[0-9] ]]; then
    echo "pcv: a whole slot made no progress, so the job is not queued again. Raise --time and submit it again." >&2
    exit 1
fi
[[ $job == *JobState=RUNNING* ]] && scontrol requeue "$SLURM_JOB_ID" ||
    PCV_RESUMING=1 SLURM_RESTART_COUNT=0 sbatch --dependency="afterany:$SLURM_JOB_ID" --partition="$SLURM_JOB_PARTITION" \
        ${SLURM_JOB_ACCOUNT:+"--account=$SLURM_JOB_ACCOUNT"} ${SLURM_ARRAY_TASK_ID:+"--array=$SLURM_ARRAY_TASK_ID"} "$0" "$@"
exit 75
