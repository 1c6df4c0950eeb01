"""The functions that an mpi.h declares. Signatures come from there, so they follow its version."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass

# Programs built long ago still call the functions that MPI 3 removed.
HEADER = "#define OMPI_OMIT_MPI1_COMPAT_DECLS 0\n#include <mpi.h>\n"

# What follows MPI_Pcontrol's level is for other tools, and they take a word or two.
VARIADIC_WORDS = 5


@dataclass(frozen=True)
class Parameter:
    type: str
    array: str = ""


@dataclass(frozen=True)
class Prototype:
    name: str
    result: str
    parameters: list[Parameter]
    variadic: bool = False

    @property
    def words(self) -> int:
        """Every argument in MPI is an integer or a pointer, and so is passed as one word."""
        return len(self.parameters) + (VARIADIC_WORDS if self.variadic else 0)


def parse_parameter(text: str) -> Parameter:
    if re.fullmatch(r"\w+", text):  # it has no name
        return Parameter(text)
    match = re.fullmatch(r"(.*?[\s*])\w*\s*((?:\[\w*\])*)", text)
    if match is None or re.fullmatch(r"(const )?(float|double) ", match[1]):
        raise SystemExit(f"cannot pass on the parameter '{text}' in mpi.h")
    return Parameter(match[1].strip(), match[2])


def parse(declarations: str) -> dict[str, Prototype]:
    text = re.sub(r'"(?:[^"\\]|\\.)*"|^#.*', "", declarations, flags=re.MULTILINE)
    text = re.sub(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)", "", text)
    prototypes = {}
    for statement in text.split(";"):
        match = re.fullmatch(r"(\w+) (MPI_\w+) ?\((.*)\)", " ".join(statement.split()))
        if match is None or match[2].isupper():  # those are callbacks that MPI provides
            continue
        words = [word.strip() for word in match[3].split(",")]
        parameters = [parse_parameter(word) for word in words if word not in ("void", "...")]
        prototypes[match[2]] = Prototype(match[2], match[1], parameters, "..." in words)
    return prototypes


def read(compiler: str, include_directories: list[str]) -> dict[str, Prototype]:
    includes = [f"-I{directory}" for directory in include_directories]
    command = [compiler, "-E", "-P", "-x", "c", *includes, "-"]
    return parse(
        subprocess.run(command, input=HEADER, stdout=subprocess.PIPE, text=True, check=True).stdout
    )
