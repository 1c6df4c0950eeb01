"""Runs the chosen parts and prints each one's table as it ends."""

import json
import tempfile
from pathlib import Path

from ..errors import ending_with_a_message
from ..machine import describe_machine
from .options import Options, parse_options
from .parts import PARTS
from .runs import Runs


def run_parts(options: Options) -> None:
    machine = describe_machine(options.tcmpi)
    print(*(f"- {name}: {value}" for name, value in machine.items()), "", sep="\n")
    print("A figure is the median of the rounds, ± half their range.\n", flush=True)
    tables = []
    with tempfile.TemporaryDirectory(prefix="tcmpi-bench-") as folder:
        runs = Runs(options, Path(folder))
        for name in options.parts:
            result = PARTS[name](runs)
            print(result.as_markdown(), flush=True)
            tables.append(result.as_json())
    if options.json:
        options.json.write_text(json.dumps({"machine": machine, "tables": tables}, indent=1) + "\n")


def main() -> None:
    options = parse_options(list(PARTS))
    with ending_with_a_message():
        run_parts(options)


if __name__ == "__main__":
    main()
