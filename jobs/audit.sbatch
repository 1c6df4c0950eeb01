#!/usr/bin/env bash
#SBATCH --job-name=tcmpi-audit
#SBATCH --ntasks=8
#SBATCH --time=00:30:00

# Records an MPI program, and prints who sent how much to whom, over what, and how fast.
#
#   sbatch [--nodes=2 --gpus-per-task=1 ...] jobs/audit.sbatch [PROGRAM [ARGS...]]
#
# Without a program it audits the example solver. $TCMPI_EXPECT and $TCMPI_FAIL_ON become the
# audit's --expect and --fail-on; the job exits with 3 where such a check fails.
#
# tcmpi comes from $TCMPI, from PATH, or from build/bin below the directory of submission.
# $TCMPI_LAUNCHER, such as "srun --mpi=pmix", replaces mpirun. The run goes to $TCMPI_OUTPUT, or
# else to tcmpi-JOB in that directory, which all nodes must share.
set -euo pipefail

tcmpi=${TCMPI:-$(command -v tcmpi || echo "$PWD/build/bin/tcmpi")}
run=${TCMPI_OUTPUT:-tcmpi-${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}
run+=${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}${SLURM_RESTART_COUNT:+-restart-$SLURM_RESTART_COUNT}
read -ra launch <<<"${TCMPI_LAUNCHER:-mpirun -n $SLURM_NTASKS}"
if [[ ! -x $tcmpi ]]; then
  echo "There is no $tcmpi; build it, or name it in the variable TCMPI." >&2
  exit 127
fi
(($#)) || set -- "$(dirname "$tcmpi")/solver" --uneven

# A job that fails is still audited, and still fails. After the time limit or scancel, Slurm
# leaves it KillWait seconds for that.
trap : TERM
status=0
"${launch[@]}" "$tcmpi" --no-merge -o "$run" -- "$@" || status=$?
if [[ -d $run/.scratch ]]; then # ranks were killed before they had moved their files
  srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 "$tcmpi" --gather "$run" || true
fi
verdict=0
"$tcmpi" audit "$run" ${TCMPI_EXPECT:+--expect "$TCMPI_EXPECT"} \
  ${TCMPI_FAIL_ON:+--fail-on "$TCMPI_FAIL_ON"} || verdict=$?
exit $((status ? status : verdict))
