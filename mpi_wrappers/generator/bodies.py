"""The wrappers of the calls that have a meaning, for one MPI's types."""

from __future__ import annotations

import re

from .header import VARIADIC_WORDS, Prototype
from .table import Meaning, Table

# The parameters that a form has beyond those in the table, and what `request` then is.
FORMS: dict[int, tuple[list[str], str]] = {
    0: ([], "constexpr MPI_Request* request = nullptr;"),
    1: (["request"], ""),
    2: (["info", "made"], "const Request request = Request::persistent(made);"),
}


def wrapper(prototype: Prototype, meaning: Meaning, table: Table) -> str:
    extra = len(prototype.parameters) - len(meaning.parameters)
    if extra not in FORMS or (extra and "MPI_Request" not in prototype.parameters[-1].type):
        raise SystemExit(f"{prototype.name} has other parameters in mpi.h than in the table")
    more_names, define_request = FORMS[extra]
    names = meaning.parameters + more_names
    declared = [f"{p.type} {name}{p.array}" for p, name in zip(prototype.parameters, names)]
    next_type = f"int (*)({', '.join(declared)}{', ...' if prototype.variadic else ''})"
    if prototype.variadic:
        names = names + [f"word{position}" for position in range(VARIADIC_WORDS)]
        declared += [f"Word {name}" for name in names[-VARIADIC_WORDS:]]

    def body(*leading: str) -> str:
        return f"{meaning.body}({', '.join(filter(None, [*leading, meaning.arguments]))})"

    lines = [
        f"static constinit Function function = {table.function(prototype.name)};",
        "void* next = function.next();",
        f"using Next = {next_type};",
        f"const auto run = [&] {{ return reinterpret_cast<Next>(next)({', '.join(names)}); }};",
        "prepare_start();" if meaning.verb == "starts" else "",
        "ThreadRecorder* recorder = collector::recorder();",
        "void* site = __builtin_return_address(0);",
        "if (recorder == nullptr || is_librarys_own(*recorder, site)) [[unlikely]] return run();",
        "Call call(*recorder, function, site, next);",
        f"{meaning.awaits};" if meaning.awaits and not extra else "",
        define_request if re.search(r"\brequest\b", meaning.arguments) else "",
        f"return call.then(run(), [&]() TCMPI_INLINE {{ {body('call')}; }});"
        if meaning.verb == "then"
        else f"return {body('call', 'run')};",
    ]
    text = "".join(f"  {line}\n" for line in lines if line)
    return f"int wrap_{prototype.name}({', '.join(declared)}) {{\n{text}}}\n\n"


def source(prototypes: list[Prototype], table: Table) -> str:
    wrappers = bodies = ""
    for prototype in prototypes:
        if meaning := table.meaning(prototype.name):
            wrappers += wrapper(prototype, meaning, table)
            bodies += f'    {{"{prototype.name}", address_of(wrap_{prototype.name})}},\n'
    return (
        '#include "bodies/bodies.hpp"\n\n'
        f"namespace tcmpi::mpi {{\nnamespace {{\n\n{wrappers}}}  // namespace\n\n"
        "std::span<const Body> all_bodies() {\n"
        f"  static const Body bodies[] = {{\n{bodies}  }};\n  return bodies;\n}}\n\n"
        "}  // namespace tcmpi::mpi\n"
    )
