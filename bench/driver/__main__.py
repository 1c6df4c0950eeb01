"""Runs the chosen parts and prints each one's tables as it ends."""

import json

from .errors import ending_with_a_message
from .machine import describe_machine
from .options import Options, parse_options
from .parts import PARTS
from .rounds import Bench
from .tables import LEGEND, Row, Table, as_json, as_markdown, paragraph
from .tools import TCMPI


def dropped_events(bench: Bench) -> list[Table]:
    row = Row("events", {TCMPI: [bench.tcmpi.dropped_events]}, target=0)
    return [Table("Events dropped", "The sum over the rank files of all the runs above.", 0, [row])]


def run_parts(options: Options) -> None:
    machine = describe_machine(options.tcmpi)
    print(*(f"- {name}: {value}" for name, value in machine.items()), "", sep="\n")
    print(paragraph(LEGEND), flush=True)

    bench = Bench(options)
    tables = []
    for measure in [*(PARTS[name] for name in options.parts), dropped_events]:
        for table in measure(bench):
            print(as_markdown(table), flush=True)
            tables.append(as_json(table))
    if options.json:
        options.json.write_text(json.dumps({"machine": machine, "tables": tables}, indent=1) + "\n")


def main() -> None:
    options = parse_options(list(PARTS))
    with ending_with_a_message():
        run_parts(options)


if __name__ == "__main__":
    main()
