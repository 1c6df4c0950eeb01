"""The synthetic runs, and the proof that a merge of one is right."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import BenchError, output_of
from .costs import Command
from .options import Options


@dataclass(frozen=True)
class Run:
    directory: Path
    truth: dict[str, Any]

    @property
    def events(self) -> int:
        return int(self.truth["events"])


class Runs:
    def __init__(self, options: Options, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.made: dict[tuple[int, int, str], Run] = {}

    def of(self, ranks: int, events: int, name: str = "run") -> Run:
        key = (ranks, events, name)
        if key not in self.made:
            print(f"writing {events:,} events of {ranks:,} ranks", file=sys.stderr)
            directory = self.folder / f"{name}-{ranks}-{events}"
            generator = self.options.programs / "synthetic_run"
            truth = output_of(generator, directory, f"--ranks={ranks}", f"--events={events}")
            self.made[key] = Run(directory, json.loads(truth))
        return self.made[key]

    def merge(self, run: Run, *options: str) -> Command:
        (run.directory / "timeline.h5").unlink(missing_ok=True)
        return [self.options.tcmpi, "merge", run.directory, *options]

    def check(self, run: Run) -> None:
        """Fails unless the timeline that is there gives the planted answers."""
        timeline = run.directory / "timeline.h5"
        report = json.loads(output_of(self.options.tcmpi, "report", timeline, "--json"))
        found = {
            "ranks": report["run"]["ranks_present"],
            "events": report["run"]["events"],
            "messages": report["messages"]["matched"],
            "slow_rank": report["kernels"][0]["slowest_rank"],
        }
        for name, value in [*found.items(), ("slow_rank", report["root_causes"][0]["rank"])]:
            if value != run.truth[name]:
                raise BenchError(f"the merge gives {name} = {value}, not {run.truth[name]}")
