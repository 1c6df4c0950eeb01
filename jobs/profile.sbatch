#!/usr/bin/env bash
#SBATCH --job-name=tcmpi
#SBATCH --ntasks=8
#SBATCH --time=00:30:00

# Profiles an MPI program, and prints the report into the job's output.
#
#   sbatch [--nodes=2 --gpus-per-task=1 ...] jobs/profile.sbatch [PROGRAM [ARGS...]]
#
# Without a program it profiles the example solver.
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

(($#)) || set -- "$(dirname "$tcmpi")/tcmpi-solver" --uneven

# A job that fails is still reported on, and still fails. After the time limit or scancel, Slurm
# leaves it KillWait seconds for that.
trap : TERM
status=0
"${launch[@]}" "$tcmpi" --no-merge -o "$run" -- "$@" || status=$?
if [[ -d $run/.scratch ]]; then # ranks were killed before they had moved their files
  srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 "$tcmpi" --gather "$run" || true
fi
"$tcmpi" report "$run" || true
exit "$status"
