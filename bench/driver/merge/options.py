"""The command line."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from ..options import absolute, positive


@dataclass(frozen=True)
class Options:
    tcmpi: Path
    programs: Path
    parts: list[str]
    rounds: int
    events: int
    ranks: int
    json: Path | None


def parse_options(parts: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="bench/run --merge",
        description="Measures the merge on synthetic runs. It takes about 30 GB in $TMPDIR.",
    )
    add = parser.add_argument
    add("--parts", nargs="+", choices=parts, default=parts, metavar="PART", help=", ".join(parts))
    add("--rounds", type=positive, default=3, help="merges of each kind (%(default)s)")
    add("--events", type=positive, default=100_000_000, help="of the longest run (%(default)s)")
    add("--ranks", type=positive, default=10_000, help="of the widest run (%(default)s)")
    add("--json", type=absolute, metavar="FILE", help="also write every sample there")
    add("--tcmpi", type=absolute, required=True, metavar="FILE", help="the tcmpi to measure")
    add("--programs", type=absolute, required=True, metavar="DIR", help="the build's bench/")
    return Options(**vars(parser.parse_args()))
