from __future__ import annotations

import argparse
from pathlib import Path

from . import bodies, entries, header
from .table import Table

SOURCES = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes the MPI wrappers.")
    parser.add_argument("part", choices=["entries", "bodies"])
    parser.add_argument("output", type=Path)
    parser.add_argument("compiler")
    parser.add_argument(
        "--mpi", nargs="*", action="append", metavar="DIR", help="one MPI's include directories"
    )
    options = parser.parse_args()
    prototypes = header.parse((SOURCES / "mpi_4.txt").read_text())
    for directories in options.mpi:
        prototypes.update(header.read(options.compiler, directories))
    table = Table((SOURCES / "calls.txt").read_text())
    write = entries.source if options.part == "entries" else bodies.source
    text = write(table.complete(prototypes), table)
    options.output.write_text(f"// Generated from mpi.h and calls.txt.\n{text}")


if __name__ == "__main__":
    main()
