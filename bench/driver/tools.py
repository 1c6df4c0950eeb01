"""What is compared: how each tool is started, and the evidence that it recorded."""

import json
import re
from pathlib import Path

from .errors import BenchError, output_of
from .jobs import RANKS, Job

BARE, FLOOR, TCMPI, EZTRACE = TOOL_NAMES = ("bare", "floor", "tcmpi", "EZTrace")


class Tool:
    """By itself, no tool at all."""

    name = BARE

    def prefix(self) -> list[str]:
        """What goes between mpirun and the program."""
        return []

    def files(self, folder: Path) -> list[Path]:
        """The file of each rank's events, after a job that ran in `folder`."""
        return []

    def check(self, job: Job, folder: Path, calls_per_rank: int) -> None:
        """Fails unless the tool recorded about that many calls, or more."""

    def require(self, holds: bool, otherwise: str) -> None:
        if not holds:
            raise BenchError(f"{self.name} did not record the job: {otherwise}")


class Floor(Tool):
    name = FLOOR

    def __init__(self, library: Path) -> None:
        self.library = library

    def prefix(self) -> list[str]:
        return ["env", f"LD_PRELOAD={self.library}"]

    def check(self, job: Job, folder: Path, calls_per_rank: int) -> None:
        calls = job.result("floor_calls")
        self.require(calls >= calls_per_rank, f"it saw {calls:.0f} of {calls_per_rank} calls")


class Tcmpi(Tool):
    name = TCMPI

    def __init__(self, program: Path) -> None:
        self.program = program
        self.dropped_events = 0  # in all jobs so far

    def prefix(self) -> list[str]:
        return [str(self.program), "--no-merge", "-o", "run", "--"]

    def files(self, folder: Path) -> list[Path]:
        return sorted(folder.glob("run/rank-*.h5"))

    def check(self, job: Job, folder: Path, calls_per_rank: int) -> None:
        files = self.files(folder)
        self.require(len(files) == RANKS, f"it left {len(files)} rank files\n{job.output}")
        self.dropped_events += sum(map(dropped_events_in, files))
        # Counting means merging, which would take longer than the large jobs themselves.
        if calls_per_rank <= 100_000:
            calls, made = self.count_calls(folder), RANKS * calls_per_rank
            self.require(calls >= made, f"its report has {calls} of {made} calls")

    def count_calls(self, folder: Path) -> int:
        report = json.loads(output_of(self.program, "report", folder / "run", "--json"))
        return sum(int(row["calls"]) for row in report["mpi_calls"] or [])


def dropped_events_in(rank_file: Path) -> int:
    found = re.search(r"\(0\): (\d+)", output_of("h5dump", "-a", "/dropped_events", rank_file))
    if not found:
        raise BenchError(f"{rank_file} does not say how many events were dropped")
    return int(found[1])


class EzTrace(Tool):
    name = EZTRACE

    def prefix(self) -> list[str]:
        return ["eztrace", "-t", "openmpi"]

    def files(self, folder: Path) -> list[Path]:
        return sorted(folder.glob("*_trace/eztrace_log/*.evt"))

    def check(self, job: Job, folder: Path, calls_per_rank: int) -> None:
        # OTF2 is not compressed: a call's entry and exit have a time stamp of 8 bytes each.
        least_bytes = 16 * calls_per_rank
        traced = [file for file in self.files(folder) if file.stat().st_size >= least_bytes]
        self.require(len(traced) >= RANKS, f"its trace is missing or too small\n{job.output}")
