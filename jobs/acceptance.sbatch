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

# An expectation that no pair tests would fail.
nodes=${SLURM_JOB_NUM_NODES:-1} expect=
((SLURM_NTASKS <= nodes)) || expect=nvlink=200GB/s
((nodes == 1)) || expect+=${expect:+,}network=20GB/s
expect=${TCMPI_EXPECT:-$expect}
tcmpi=${TCMPI:-$(command -v tcmpi || echo "$PWD/build/bin/tcmpi")}
run=${TCMPI_OUTPUT:-tcmpi-${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}
run+=${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}${SLURM_RESTART_COUNT:+-restart-$SLURM_RESTART_COUNT}
read -ra launch <<<"${TCMPI_LAUNCHER:-mpirun -n $SLURM_NTASKS}"
if [[ ! -x $tcmpi ]]; then
  echo "There is no $tcmpi; build it, or name it in the variable TCMPI." >&2
  exit 127
fi

# A job that fails is still audited, and still fails. After the time limit or scancel, Slurm
# leaves it KillWait seconds for that.
trap : TERM
status=0
"${launch[@]}" "$tcmpi" --no-merge -o "$run" -- "$(dirname "$tcmpi")/all-pairs" "$@" || status=$?
if [[ -d $run/.scratch ]]; then # ranks were killed before they had moved their files
  srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 "$tcmpi" --gather "$run" || true
fi
verdict=0
"$tcmpi" audit "$run" --expect "$expect" --fail-on slow || verdict=$?
exit $((status ? status : verdict))
