#!/usr/bin/env bash
#SBATCH --job-name=tcmpi-acceptance
#SBATCH --ntasks=8
#SBATCH --time=00:30:00

# Sends between every pair of ranks, and fails where a pair is slower than expected of its path.
#
#   sbatch [--nodes=2 --ntasks=16 --gpus-per-node=8 ...] jobs/acceptance.sbatch [ALL-PAIRS OPTIONS...]
#
# Give it one task for each GPU. $TCMPI_EXPECT replaces the bandwidths below.
#
# tcmpi comes from $TCMPI, from PATH, or from build/bin below the directory of submission.
# $TCMPI_LAUNCHER, such as "srun --mpi=pmix", replaces mpirun. The run goes to $TCMPI_OUTPUT, or
# else to tcmpi-JOB in that directory, which all nodes must share.
set -euo pipefail

fail() { echo "$2" >&2 && exit "$1"; }

tcmpi=$(command -v "${TCMPI:-tcmpi}" || echo "${TCMPI:-$PWD/build/bin/tcmpi}")
[[ -x $tcmpi ]] || fail 127 "There is no $tcmpi; build it, or name it in the variable TCMPI."
read -ra launch <<<"${TCMPI_LAUNCHER:-mpirun -n $SLURM_NTASKS}"

restart=${SLURM_RESTART_COUNT:+-restart-$SLURM_RESTART_COUNT}
run=${TCMPI_OUTPUT:-tcmpi-$SLURM_JOB_ID$restart}
job=$SLURM_JOB_ID task=${SLURM_ARRAY_JOB_ID:-}_${SLURM_ARRAY_TASK_ID:-}
# Slurm is asked, because a job that an array's task has submitted inherits that task's variables.
if [[ $task != _ && $(scontrol show job "$task" 2>&1) == "JobId=$job "* ]]; then
  job=$task
  if [[ -n ${TCMPI_OUTPUT:-} ]]; then run+=_${task#*_}; else ln -sfn "$run" "tcmpi-$task" || true; fi
fi
earlier=("$run"/rank-*)
if [[ (-e ${earlier[0]} || -d $run/.scratch) && -z ${TCMPI_FORCE:-} ]]; then
  [[ -n $restart ]] || fail 1 "$run holds an earlier run; name another in TCMPI_OUTPUT."
  run+=$restart
fi

# An expectation that no pair tests would fail.
nodes=${SLURM_JOB_NUM_NODES:-1} expect=
((SLURM_NTASKS <= nodes)) || expect=nvlink=200GB/s
((nodes == 1)) || expect+=${expect:+,}network=20GB/s
expect=${TCMPI_EXPECT:-$expect}

# A job that fails is still audited, and still fails. After the time limit or scancel, Slurm
# leaves it KillWait seconds for that.
trap : TERM
status=0
"${launch[@]}" "$tcmpi" --no-merge -o "$run" -- "$(dirname "$tcmpi")/tcmpi-all-pairs" "$@" || status=$?
if [[ -d $run/.scratch ]]; then # ranks were killed before they had moved their files
  srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 "$tcmpi" --gather "$run" || true
fi
verdict=0
"$tcmpi" audit "$run" --expect "$expect" --fail-on slow || verdict=$?
exit $((status ? status : verdict))
