"""Each part measures one promise of the merge."""

import os

from .costs import Command, Cost, cost_of
from .figures import Figure, Result
from .runs import Run, Runs

RANKS = 64
ONE_THREAD = "--threads=1"

# The least that any tool on top of HDF5 must do: it reads each column, and keeps none.
READ_WITH_H5PY = """
import glob, sys, h5py
for path in glob.glob(sys.argv[1] + "/rank-*.h5"):
    with h5py.File(path) as file:
        file.visititems(lambda _, item: isinstance(item, h5py.Dataset) and item[()] is None or None)
"""
# Slurm's name for the node is part of what the processes know their machine by.
AS_IF_ON_OWN_NODE = ["sh", "-c", 'SLURMD_NODENAME=n$OMPI_COMM_WORLD_RANK exec "$@"', "sh"]


def rate(runs: Runs) -> Result:
    run = runs.of(RANKS, runs.options.events // 10)
    floor, alone, all_cores = [], [], []
    for _ in range(runs.options.rounds):
        floor.append(cost_of([os.environ["PYTHON_WITH_H5PY"], "-c", READ_WITH_H5PY, run.directory]))
        cost_of(runs.merge(run))  # a virtual machine is slow to give memory that has lain idle
        alone.append(cost_of(runs.merge(run, ONE_THREAD)))
        all_cores.append(cost_of(runs.merge(run)))
    runs.check(run)
    millions = run.events / 1e6
    return Result(
        "Rate",
        f"{run.events:,} events of {RANKS} ranks, from the rank files to the written timeline and "
        "all tables of the report.",
        [
            Figure("million events per CPU second", [millions / c.cpu_s for c in alone], least=5),
            Figure(
                "CPU time, over h5py's to only read",
                [one.cpu_s / other.cpu_s for one, other in zip(alone, floor)],
            ),
            Figure(
                f"speed-up on {len(os.sched_getaffinity(0))} cores",
                [one.wall_s / many.wall_s for one, many in zip(alone, all_cores)],
            ),
        ],
    )


def growth(runs: Runs, small: Run, large: Run, prefix: Command) -> list[Figure]:
    pairs: list[tuple[Cost, Cost]] = []
    for _ in range(runs.options.rounds):
        pairs.append((cost_of(prefix + runs.merge(small)), cost_of(prefix + runs.merge(large))))
    runs.check(small)
    runs.check(large)
    return [
        Figure("peak memory, MiB", [big.peak_bytes / 2**20 for _, big in pairs], 0, most=1024),
        Figure("seconds", [big.wall_s for _, big in pairs], 1),
        Figure(
            "million events per CPU second", [large.events / 1e6 / big.cpu_s for _, big in pairs]
        ),
        Figure(
            "CPU time, over a tenth's", [big.cpu_s / few.cpu_s for few, big in pairs], 1, most=12
        ),
    ]


def events(runs: Runs) -> Result:
    small, large = (runs.of(RANKS, runs.options.events // share) for share in (10, 1))
    return Result(
        "Many events",
        f"{large.events:,} events of {RANKS} ranks on all cores, against a tenth of the events.",
        growth(runs, small, large, []),
    )


def ranks(runs: Runs) -> Result:
    return wide("Many ranks", runs, runs.options.events // 10)


def both(runs: Runs) -> Result:
    return wide("Many ranks and many events", runs, runs.options.events)


def wide(title: str, runs: Runs, total: int) -> Result:
    small, large = (runs.of(runs.options.ranks // share, total // share) for share in (10, 1))
    return Result(
        title,
        f"{large.events:,} events of {runs.options.ranks:,} ranks on all cores under "
        "`ulimit -n 256`, against a tenth of those ranks.",
        growth(runs, small, large, ["sh", "-c", 'ulimit -n 256; exec "$@"', "sh"]),
    )


def processes(runs: Runs) -> Result:
    run, twin = (runs.of(RANKS, runs.options.events // 10, name) for name in ("run", "twin"))

    def mpirun(count: int, merged: Run, *between: str) -> Command:
        launcher: Command = ["mpirun", "-n", str(count), "--bind-to", "none", *between]
        return launcher + runs.merge(merged, ONE_THREAD)

    cost_of(mpirun(1, run), mpirun(1, twin))  # to warm up
    apart, shared, remote = [], [], []
    for _ in range(runs.options.rounds):
        alone = cost_of(mpirun(1, run)).wall_s
        apart.append(2 * alone / cost_of(mpirun(1, run), mpirun(1, twin)).wall_s)
        shared.append(alone / cost_of(mpirun(2, run)).wall_s)
        remote.append(alone / cost_of(mpirun(2, run, *AS_IF_ON_OWN_NODE)).wall_s)
    runs.check(run)

    def share(gains: list[float]) -> list[float]:
        return [100 * gain / most for gain, most in zip(gains, apart)]

    return Result(
        "Two processes",
        f"What two processes of one thread each gain over one, on {run.events:,} events, by the "
        "wall time of mpirun.",
        [
            Figure("two independent merges", apart),
            Figure("one merge, on one node", shared),
            Figure("that, in % of the first", share(shared), 0, least=85),
            Figure("one merge, as if on two nodes", remote),
            Figure("that, in % of the first", share(remote), 0, least=85),
        ],
    )


PARTS = {"rate": rate, "events": events, "ranks": ranks, "both": both, "processes": processes}
