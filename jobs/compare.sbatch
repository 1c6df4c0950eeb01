#!/usr/bin/env bash
#SBATCH --job-name=tcmpi-compare
#SBATCH --ntasks=8
#SBATCH --time=01:00:00

# Runs two commands in turns on the same nodes, and says whether they differ by more than the noise.
#
#   sbatch [--nodes=2 ...] jobs/compare.sbatch [PROGRAM_A [ARGS...] --versus PROGRAM_B [ARGS...]]
#
# Either may start with `env NAME=VALUE`. Without them it compares the example solver with uneven
# and with even work. Each runs $TCMPI_REPEATS times, 6 by default. It needs python3.
#
# tcmpi comes from $TCMPI, from PATH, or from build/bin below the directory of submission.
# $TCMPI_LAUNCHER, such as "srun --mpi=pmix", replaces mpirun. The runs go below
# $TCMPI_OUTPUT, or else below tcmpi-JOB in that directory, which all nodes must share.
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
if [[ -e $run/a-1 && -z ${TCMPI_FORCE:-} ]]; then
  [[ -n $restart ]] || fail 1 "$run holds an earlier run; name another in TCMPI_OUTPUT."
  run+=$restart
fi

solver=$(dirname "$tcmpi")/tcmpi-solver
(($#)) || set -- "$solver" --uneven --versus "$solver"
a=()
while (($#)) && [[ $1 != --versus ]]; do a+=("$1") && shift; done
b=("${@:2}")
((${#a[@]} && ${#b[@]})) || fail 2 "Give two commands, with --versus between them."
repeats=${TCMPI_REPEATS:-6}
if [[ ! $repeats =~ ^[1-9][0-9]?$ ]] || ((repeats < 5)); then
  fail 2 "TCMPI_REPEATS must be from 5 to 99: fewer runs cannot tell a difference from noise."
fi
command -v python3 >/dev/null || fail 127 "The comparison needs python3."

# Records the command as the run of this name. Its output goes beside the run.
measure() {
  local one=$run/$1 status=0
  "${launch[@]}" "$tcmpi" --no-merge -o "$one" -- "${@:2}" >"$one.out" 2>&1 || status=$?
  if ((status)); then
    tail -n 20 "$one.out" >&2
    if [[ -d $one/.scratch ]]; then # ranks were killed before they had moved their files
      srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 "$tcmpi" --gather "$one" || true
    fi
    fail "$status" "$one failed with status $status, so nothing is compared."
  fi
  "$tcmpi" report "$one" --json >"$one.json"
}

# A B B A A B ...: neither is always first, and a machine that drifts meets both alike.
mkdir -p "$run"
for ((round = 1; round <= repeats; ++round)); do
  if ((round % 2)); then measure "a-$round" "${a[@]}"; fi
  measure "b-$round" "${b[@]}"
  if ((round % 2 == 0)); then measure "a-$round" "${a[@]}"; fi
done

python3 - "$run" "$repeats" <<'END'
import json
import sys
from statistics import mean, median
from typing import List, Optional

runs, repeats = sys.argv[1], int(sys.argv[2])
CHANCE = 0.01


def load(name: str) -> dict:
    with open(f"{runs}/{name}.json") as file:
        report = json.load(file)
    if not report["run"]["complete"]:
        sys.exit(f"{runs}/{name} is incomplete, so nothing is compared; see its report.")
    return report


def seconds(nanoseconds: Optional[float]) -> Optional[float]:
    return None if nanoseconds is None else nanoseconds / 1e9


def mean_of_ranks(report: dict, key: str) -> Optional[float]:
    times = [rank[key] for rank in report["ranks"]]
    return None if None in times else seconds(mean(times))


def efficiency(report: dict, key: str) -> Optional[float]:
    return (report["efficiency"] or {}).get(key)


def chance_of(a: List[float], b: List[float]) -> float:
    """That runs which do not differ lie this far apart: Mann and Whitney's exact test."""
    n = len(a)
    # A tie counts against a difference.
    overlap = min(sum(x >= y for x in a for y in b), sum(x <= y for x in a for y in b))
    # The orders of 2n runs, by their overlap, are the coefficients of a Gaussian binomial.
    orders = [1] + [0] * (n * n)
    for k in range(1, n + 1):
        for u in range(n * n, n + k - 1, -1):
            orders[u] -= orders[u - n - k]
        for u in range(k, n * n + 1):
            orders[u] += orders[u - k]
    return min(1, 2 * sum(orders[: overlap + 1]) / sum(orders))


def change(a: List[float], b: List[float]) -> str:
    if chance_of(a, b) > CHANCE:
        return "within the noise"
    return f"{median(b) / median(a) - 1:+.1%}" if median(a) else "more"


def spread(values: List[float]) -> str:
    return f"{median(values):.4g} ({min(values):.4g} to {max(values):.4g})"


FIGURES = [
    ("elapsed, s", lambda report: seconds(report["run"]["elapsed_ns"])),
    ("useful, s a rank", lambda report: mean_of_ranks(report, "useful_ns")),
    ("MPI, s a rank", lambda report: mean_of_ranks(report, "mpi_ns")),
    ("kernels, s a rank", lambda report: mean_of_ranks(report, "kernel_ns")),
    ("load balance", lambda report: efficiency(report, "load_balance")),
    ("communication", lambda report: efficiency(report, "communication")),
]
sides = [[load(f"{side}-{n}") for n in range(1, repeats + 1)] for side in "ab"]
for side, reports in zip("AB", sides):
    print(f"{side}: {json.dumps(reports[0]['run']['command'])}")
print(f"\n{f'median of {repeats} (range)':22}{'A':35} {'B':35} B against A")
for title, figure in FIGURES:
    a, b = ([figure(report) for report in reports] for reports in sides)
    if None in a + b:
        print(f"{title:22}unavailable")
    else:
        print(f"{title:22}{spread(a):35} {spread(b):35} {change(a, b)}")

a, b = ([report["run"]["elapsed_ns"] for report in reports] for reports in sides)
if None in a + b:
    sys.exit("The elapsed time was not measured, so there is no verdict.")
if chance_of(a, b) > CHANCE:
    print("\nNo difference in elapsed time stands out from the noise.")
else:
    verdict = "faster" if median(b) < median(a) else "slower"
    print(f"\nB is {verdict} than A: {change(a, b)} in elapsed time (p = {chance_of(a, b):.1g}).")
END
