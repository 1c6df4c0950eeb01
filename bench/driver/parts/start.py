"""Time added to a job's start and end."""

from ..rounds import Bench
from ..tables import Row, Table

TARGET_S = 0.1


def measure(bench: Bench) -> list[Table]:
    command = bench.program("small_job")
    bench.warm_up(command, calls_per_rank=1)
    rounds = bench.compare(command, 1, 2 * bench.options.rounds)
    row = Row("small job", rounds.over_bare(lambda run: run.job.wall_s), TARGET_S)
    note = "MPI_Init, MPI_Barrier and MPI_Finalize, up to the finished files."
    return [Table("Start and end, s", note, 3, [row])]
