"""The command line."""

import argparse
from dataclasses import dataclass
from pathlib import Path

WORKLOADS = ["ping-pong", "nonblocking", "allreduce"]


@dataclass(frozen=True)
class Options:
    tcmpi: Path
    programs: Path
    parts: list[str]
    workloads: list[str]
    rounds: int
    calls: int
    steps: int
    melt: Path
    json: Path | None


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def absolute(text: str) -> Path:
    return Path(text).absolute()


def parse_options(parts: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures tcmpi beside the bare program, the floor and EZTrace, on 2 ranks.",
        epilog="With --gpu or --merge first, it measures on a GPU or the merge; see their --help.",
    )
    add = parser.add_argument
    add("--parts", nargs="+", choices=parts, default=parts, metavar="PART", help=", ".join(parts))
    add(
        "--workloads",
        nargs="+",
        choices=WORKLOADS,
        default=WORKLOADS,
        metavar="NAME",
        help=", ".join(WORKLOADS),
    )
    add("--rounds", type=positive, default=4, help="runs under each tool (%(default)s)")
    add("--calls", type=positive, default=3_000_000, help="traced calls per rank (%(default)s)")
    add("--steps", type=positive, default=5000, help="time steps of LAMMPS (%(default)s)")
    add("--json", type=absolute, metavar="FILE", help="also write every sample there")
    add("--tcmpi", type=absolute, required=True, metavar="FILE", help="the tcmpi to measure")
    add("--programs", type=absolute, required=True, metavar="DIR", help="the build's bench/")
    add(
        "--melt",
        type=absolute,
        default="/usr/share/lammps/examples/melt/in.melt",
        metavar="FILE",
        help="LAMMPS's example (%(default)s)",
    )
    return Options(**vars(parser.parse_args()))
