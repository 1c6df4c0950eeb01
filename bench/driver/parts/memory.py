"""Memory added to a rank, and whether it grows with the run."""

from ..rounds import Bench
from ..tables import Row, Table

TARGET_MIB = 32
WORKLOAD = "nonblocking"  # with its requests, it gives a tool the most to keep


def measure(bench: Bench) -> list[Table]:
    table = Table(
        "Peak memory per rank, MiB",
        "Private and shared-memory pages of the program and the tool's processes, up to the "
        f"finished files, on the {WORKLOAD} workload.",
        1,
    )
    short = max(1, bench.options.calls // 5)
    for calls in (short, 10 * short):
        command = bench.program("steady_loop", WORKLOAD, calls)
        rounds = bench.compare(command, calls, (bench.options.rounds + 1) // 2, watch_memory=True)
        added = rounds.over_bare(lambda run: run.job.peak_bytes / 2**20)
        table.rows.append(Row(f"{calls:,} calls", added, TARGET_MIB))
    return [table]
