"""Size of the files, and time added, on a real program."""

import re
import shutil
import tempfile
from pathlib import Path

from ..errors import BenchError
from ..rounds import Bench
from ..tables import Row, Table
from ..tools import EZTRACE, TCMPI

TARGET_BYTES_PER_CALL = 6


def melt_command(example: Path, steps: int, folder: Path) -> list[str]:
    program = shutil.which("lmp")
    if not program:
        raise BenchError("LAMMPS's lmp is not on PATH; install it, or choose other --parts")
    script, runs = re.subn(r"(?m)^run\s+\d+", f"run {steps}", example.read_text())
    if runs != 1:
        raise BenchError(f"{example} has {runs} run commands, where one was expected")
    path = folder / f"in.melt-{steps}"
    path.write_text(script)
    return [program, "-in", str(path), "-log", "none", "-screen", "none"]


def measure(bench: Bench) -> list[Table]:
    steps = bench.options.steps
    with tempfile.TemporaryDirectory(prefix="tcmpi-bench-") as scripts:
        command = melt_command(bench.options.melt, steps, Path(scripts))
        # Every run makes the same calls, at least one a step. This one also warms the page cache.
        with bench.run(bench.tcmpi, command, calls_per_rank=steps) as (_, folder):
            calls = bench.tcmpi.count_calls(folder)
        rounds = bench.compare(command, steps, (bench.options.rounds + 1) // 2)

    sizes = rounds.each(lambda run: run.file_bytes / calls)
    rows = [
        Row("bytes/call", {tool: sizes[tool] for tool in (TCMPI, EZTRACE)}, TARGET_BYTES_PER_CALL),
        Row("wall time, s", rounds.over_bare(lambda run: run.job.wall_s)),
    ]
    note = f"{steps:,} steps, with {calls:,} MPI calls on both ranks together."
    return [Table("LAMMPS melt", note, 2, rows)]
