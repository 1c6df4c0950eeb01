#!/usr/bin/env bash
#SBATCH --job-name=tcmpi
#SBATCH --ntasks=8
#SBATCH --time=00:30:00

# Profiles an MPI program, and prints the report into the job's output.
#
#   sbatch [--nodes=2 --gpus-per-task=1 ...] jobs/profile.sbatch [PROGRAM [ARGS...]]
#
# tcmpi comes from $TCMPI, from PATH, or from build/bin below the directory of submission.
# Without a program it profiles the example solver. The run goes to $TCMPI_OUTPUT, or else to
# tcmpi-JOB in that directory, which all nodes must share.
set -euo pipefail

tcmpi=${TCMPI:-$(command -v tcmpi || echo "$PWD/build/bin/tcmpi")}
run=${TCMPI_OUTPUT:-tcmpi-$SLURM_JOB_ID${SLURM_RESTART_COUNT:+-restart-$SLURM_RESTART_COUNT}}
if [[ ! -x $tcmpi ]]; then
  echo "There is no $tcmpi; build it, or name it in the variable TCMPI." >&2
  exit 127
fi
(($#)) || set -- "$(dirname "$tcmpi")/solver" --uneven

# A job that fails is still reported on, and still fails.
status=0
mpirun -n "$SLURM_NTASKS" "$tcmpi" --no-merge -o "$run" -- "$@" || status=$?
"$tcmpi" report "$run" || true
exit "$status"
