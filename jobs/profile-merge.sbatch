#!/usr/bin/env bash
#SBATCH --job-name=tcmpi
#SBATCH --ntasks=8
#SBATCH --time=00:30:00

# Records an MPI program and frees its nodes. A second, small job then merges the run and prints
# the report into slurm-JOB-merge.out, however the first has ended.
#
#   sbatch [--nodes=64 --ntasks=512 ...] jobs/profile-merge.sbatch [PROGRAM [ARGS...]]
#
# Without a program it profiles the example solver. $TCMPI_MERGE_JOB has further sbatch options for
# the second job, such as "--partition=cpu --ntasks=8 --time=2:00:00".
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
read -ra merge_options <<<"${TCMPI_MERGE_JOB:-}"

# Submits a job with this name and these options, and prints its id.
submit() (
  options=(--job-name="tcmpi-$1" --output="slurm-$job-$1.out" --open-mode=append --export=ALL
    --partition="$SLURM_JOB_PARTITION" ${SLURM_JOB_ACCOUNT:+--account="$SLURM_JOB_ACCOUNT"})
  # Its srun would take this job's variables for options.
  for name in "${!SLURM_@}" "${!SRUN_@}"; do
    [[ $name == SLURM_CONF* || $name == SLURM_MPI_TYPE ]] || unset "$name"
  done
  id=$(TCMPI=$tcmpi RUN=$run sbatch --parsable "${options[@]}" "${@:2}") || exit
  echo "${id%%;*}"
)

# They are submitted first, as this script may be killed with the program. One that Slurm refuses
# must not cost the run.
gather=
if [[ -n ${TCMPI_SCRATCH:-} ]]; then
  # shellcheck disable=SC2016 # for that job's shell
  gather=$(submit gather --dependency="afterany:$job" --time=00:10:00 \
    --nodelist="$SLURM_JOB_NODELIST" --nodes="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 \
    --wrap='srun "$TCMPI" --gather "$RUN"') || echo "No job will gather what a kill leaves." >&2
fi
# shellcheck disable=SC2016
if merge=$(submit merge --dependency="afterany:$job${gather:+:$gather}" --time=00:30:00 \
  --ntasks=1 --cpus-per-task=4 "${merge_options[@]}" \
  --wrap='srun --cpus-per-task="$SLURM_CPUS_PER_TASK" "$TCMPI" merge "$RUN" >/dev/null &&
    "$TCMPI" report "$RUN"'); then
  echo "Job $merge will merge $run, and report into slurm-$job-merge.out."
else
  echo "No job will merge $run; when this one has ended, run: tcmpi merge $run" >&2
fi

trap : TERM
status=0
"${launch[@]}" "$tcmpi" --no-merge -o "$run" -- "$@" || status=$?
# With nothing left on the nodes, the merge need not wait for them to be free again.
if [[ -n $gather && ! -d $run/.scratch ]]; then scancel "$gather" || true; fi
exit "$status"
