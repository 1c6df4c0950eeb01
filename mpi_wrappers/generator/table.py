"""The meaning of calls, from calls.txt."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass, replace

from .header import Parameter, Prototype

ROW = (
    r"([\w ]+) \((.*)\)\n +(then|joins|around|starts|always) (\w+)\((.*)\)"
    r"(?:\n +awaits (\w+)\((.*)\))?"
)


@dataclass(frozen=True)
class Meaning:
    parameters: list[str]
    verb: str
    body: str
    arguments: str
    awaits: str  # the call that shows what the blocking form waits for, or ""


def ordinary_form(name: str) -> str:
    """The name without the ending of a large-count form."""
    return re.sub(r"_c$", "", name)


class Table:
    def __init__(self, text: str) -> None:
        lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
        self.meanings: dict[str, Meaning] = {}
        for text_of_row in re.split(r"\n(?! )", "\n".join(lines)):
            row = re.fullmatch(ROW, text_of_row)
            if row is None:
                raise SystemExit(f"cannot read the row '{text_of_row}' in the table")
            parameters, verb = re.findall(r"\w+", row[2]), row[3]
            awaits = f"await_{row[6]}(call, {row[7]})" if row[6] else ""
            if verb == "joins":
                group = [name for name in ("comm", "window", "root") if name in parameters]
                verb, awaits = "then", f"await_a_collective(call, {', '.join(group)})"
            meaning = Meaning(parameters, verb, row[4], row[5], awaits)
            self.meanings.update({f"MPI_{name}": meaning for name in row[1].split()})

    def meaning(self, name: str) -> Meaning | None:
        return self.meanings.get(ordinary_form(name).replace("MPIX_", "MPI_"))

    def function(self, name: str) -> str:
        """The C++ that makes this function's Function."""
        meaning = self.meaning(name)
        roles = {"starts": "starts", "always": "steers"}
        role = roles.get(meaning.verb, "body") if meaning else "timed"
        family = zlib.crc32(ordinary_form(name).encode())
        return f'Function("{name}", Role::{role}, {family}U)'

    def complete(self, prototypes: dict[str, Prototype]) -> list[Prototype]:
        """Adds the persistent collectives where the header is older than they are."""
        known = dict(prototypes)
        for name in self.meanings.keys() - known.keys():
            blocking = known.get(re.sub(r"_init$", "", name))
            if blocking is None:
                raise SystemExit(f"mpi.h does not declare {name}")
            more = [Parameter("MPI_Info"), Parameter("MPI_Request *")]
            known[name] = Prototype(name, "int", blocking.parameters + more)
        # Open MPI 4 has them as an extension.
        for name, meaning in self.meanings.items():
            if len(known[name].parameters) == len(meaning.parameters) + 2:
                extension = name.replace("MPI_", "MPIX_")
                known[extension] = replace(known[name], name=extension)
        return [known[name] for name in sorted(known)]
