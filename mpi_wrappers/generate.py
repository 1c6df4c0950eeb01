"""Writes a wrapper for each function that the installed mpi.h declares.

The signatures come from the header, so they follow its version; the meaning comes from calls.txt.
"""

from __future__ import annotations

import argparse
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Programs built long ago still call the functions that MPI 3 removed.
HEADER = "#define OMPI_OMIT_MPI1_COMPAT_DECLS 0\n#include <mpi.h>\n"


@dataclass(frozen=True)
class Parameter:
    type: str
    array: str


@dataclass(frozen=True)
class Prototype:
    name: str
    result: str
    parameters: list[Parameter]
    variadic: bool


@dataclass(frozen=True)
class Meaning:
    parameters: list[str]
    verb: str
    body: str
    arguments: str

    def call(self, *leading: str) -> str:
        return f"{self.body}({', '.join(filter(None, [*leading, self.arguments]))})"


def parse_parameter(text: str) -> Parameter:
    match = re.fullmatch(r"\s*(.*?[\s*])\w+\s*((?:\[\w*\])*)\s*", text)
    if match is None:
        raise SystemExit(f"cannot read the parameter '{text}' in mpi.h")
    return Parameter(match[1].strip(), match[2])


def read_prototypes(preprocessed: str) -> list[Prototype]:
    text = re.sub(r'"(?:[^"\\]|\\.)*"', "", preprocessed)
    text = re.sub(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)", "", text)
    prototypes = {}
    for statement in text.split(";"):
        match = re.fullmatch(r"(\w+) (MPI_\w+) ?\((.*)\)", " ".join(statement.split()))
        if match is None:
            continue
        words = [word.strip() for word in match[3].split(",")]
        parameters = [parse_parameter(word) for word in words if word not in ("void", "...")]
        prototypes[match[2]] = Prototype(match[2], match[1], parameters, "..." in words)
    return [prototypes[name] for name in sorted(prototypes)]


def read_table(text: str) -> dict[str, Meaning]:
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    meanings = {}
    for head, action in zip(lines[::2], lines[1::2]):
        row = re.fullmatch(
            r"([\w ]+) \((.*)\) +(then|around|starts|absent) (\w+)\((.*)\)", head + action
        )
        if row is None:
            raise SystemExit(f"cannot read the row '{head}' in the table")
        for name in row[1].split():
            meanings[f"MPI_{name}"] = Meaning(re.findall(r"\w+", row[2]), row[3], row[4], row[5])
    return meanings


def parameter_names(prototype: Prototype, meaning: Meaning | None) -> list[str]:
    count = len(prototype.parameters)
    if meaning is None:
        return [f"argument{position}" for position in range(count)]
    if count == len(meaning.parameters):
        return meaning.parameters
    if count == len(meaning.parameters) + 1 and "MPI_Request" in prototype.parameters[-1].type:
        return [*meaning.parameters, "request"]
    raise SystemExit(f"{prototype.name} has {count} parameters in mpi.h, unlike in the table")


def recorded_call(prototype: Prototype, meaning: Meaning | None, names: list[str]) -> list[str]:
    if meaning is None or meaning.verb == "absent":
        returns_error_code = prototype.result == "int" and not prototype.name.endswith("_c2f")
        return ["return call.returned(run());" if returns_error_code else "return run();"]
    lines = []
    if "request" not in names and re.search(r"\brequest\b", meaning.arguments):
        lines.append("constexpr MPI_Request* request = nullptr;")
    if meaning.verb == "then":
        return [*lines, f"return call.then(run(), [&] {{ {meaning.call('call')}; }});"]
    return [*lines, f"return {meaning.call('call', 'run')};"]


def wrapper(index: int, prototype: Prototype, meaning: Meaning | None) -> str:
    names = parameter_names(prototype, meaning)
    declared = [f"{p.type} {name}{p.array}" for p, name in zip(prototype.parameters, names)]
    if prototype.variadic:
        declared.append("...")
    absent = f"without_mpi<{prototype.result}>(function)"
    if meaning and meaning.verb == "absent":
        absent = meaning.call()
    lines = [
        f"Function& function = functions[{index}];",
        f"const auto next = reinterpret_cast<decltype(&{prototype.name})>(function.next());",
        f"if (next == nullptr) [[unlikely]] return {absent};",
        f"const auto run = [&] {{ return next({', '.join(names)}); }};",
        *(["prepare_start();"] if meaning and meaning.verb == "starts" else []),
        "ThreadRecorder* recorder = mpi_recorder();",
        "if (recorder == nullptr) [[unlikely]] return run();",
        "Call call(*recorder, function, __builtin_return_address(0));",
        *recorded_call(prototype, meaning, names),
    ]
    body = "".join(f"  {line}\n" for line in lines)
    # With one @ the symbol is hidden from dlsym, while calls still bind to it. Programs such as
    # mpi4py look MPI's functions up to learn whether an MPI is loaded, and must not find ours.
    return (
        f'asm(".symver wrap_{prototype.name}, {prototype.name}@TCMPI");\n'
        f"{prototype.result} wrap_{prototype.name}({', '.join(declared)}) {{\n{body}}}\n"
    )


def source(prototypes: list[Prototype], meanings: dict[str, Meaning]) -> str:
    missing = sorted(set(meanings) - {prototype.name for prototype in prototypes})
    if missing:
        raise SystemExit(f"mpi.h does not declare {', '.join(missing)}")
    entries = "".join(f'    Function("{prototype.name}"),\n' for prototype in prototypes)
    wrappers = [wrapper(i, p, meanings.get(p.name)) for i, p in enumerate(prototypes)]
    return (
        "// Generated from mpi.h and calls.txt.\n"
        '#include "bodies.hpp"\n\n'
        "using namespace tcmpi::mpi;\n\n"
        f"static constinit Function functions[] = {{\n{entries}}};\n\n"
        "std::span<Function> tcmpi::mpi::all_functions() { return functions; }\n\n"
        'extern "C" {\n\n' + "\n".join(wrappers) + "\n}\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("compiler")
    parser.add_argument("include_directories", nargs="*")
    options = parser.parse_args()
    includes = [f"-I{directory}" for directory in options.include_directories]
    preprocessed = subprocess.run(
        [options.compiler, "-E", "-P", "-x", "c", *includes, "-"],
        input=HEADER,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    meanings = read_table(options.table.read_text())
    options.output.write_text(source(read_prototypes(preprocessed), meanings))


if __name__ == "__main__":
    main()
